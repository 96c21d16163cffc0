//! What a solution on a [`ValueFlow`] says of the body from which that was made.

use super::value_flow::{ValueFlow, value_flow};
use crate::analysis::{Analysis, Solution, Taken};
use crate::ir::{Body, Op, Role, Table, Value};
use crate::source::{Db, Version};

/// The facts that an [`Analysis`] found through stack slots and conditions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ValueFacts<F> {
    facts: Table<Value, Option<F>>,
    /// The operands of which a condition says more than their definitions do, in order.
    operands: Vec<((Op, usize), F)>,
    /// `None` for an op that never runs.
    taken: Table<Op, Option<Taken>>,
}

impl<F> ValueFacts<F> {
    /// The fact of `value` where it is defined; `None` if nothing runs there.
    pub fn fact(&self, value: Value) -> Option<&F> {
        self.facts[value].as_ref()
    }

    /// The fact of the operand at `index`, given all that is known where `op` runs.
    pub fn operand(&self, body: &Body, op: Op, index: usize) -> Option<&F> {
        match self.operands.binary_search_by_key(&(op, index), |(key, _)| *key) {
            Ok(found) => Some(&self.operands[found].1),
            Err(_) => self.fact(body.operand(op, index)).filter(|_| self.runs(op)),
        }
    }

    /// Whether `op` may run.
    pub fn runs(&self, op: Op) -> bool {
        self.taken[op].is_some()
    }

    /// The edges of a terminator, or the ways of an if or a condition, that may be taken.
    pub fn taken(&self, op: Op) -> Taken {
        self.taken[op].unwrap_or(Taken::None)
    }
}

impl<'db> Version<'db> {
    /// Solves `analysis` through structured ops, stack slots and the conditions of branches. To have
    /// the result remembered, call this from a tracked function.
    ///
    /// The analysis is shown a copy of the body with more ops and blocks, in which these have become
    /// plain values and edges.
    pub fn solve<A: Analysis>(self, db: &'db dyn Db, analysis: &A) -> ValueFacts<A::Fact>
    where
        A::Fact: PartialEq,
    {
        value_flow(db, self).solve(analysis).into_facts(self.body(db))
    }
}

/// A solution on the body of a [`ValueFlow`].
pub(crate) struct Solved<'a, F> {
    pub(super) flow: &'a ValueFlow,
    pub(super) solution: Solution<F>,
    pub(super) taken: Table<Op, Taken>,
}

impl<F: Clone + PartialEq> Solved<'_, F> {
    fn runs(&self, op: Op) -> bool {
        self.flow.body.block_of(op).is_some_and(|block| self.solution.is_executable(block))
    }

    /// The ops that may run and pass something to other units: direct calls, stores to symbols, and
    /// those behind which control goes to no block.
    pub(crate) fn outlets(&self) -> impl Iterator<Item = Op> {
        self.flow.steps.outlets.iter().copied().filter(|&op| self.runs(op))
    }

    /// The fact of an operand of one of the [outlets](Self::outlets).
    pub(crate) fn operand(&self, op: Op, index: usize) -> Option<&F> {
        self.solution.fact(self.flow.body.operand(op, index))
    }

    /// Gives facts to the results that other values have replaced.
    fn complete(&mut self) {
        let body = &self.flow.body;
        for &(load, result) in &self.flow.loads {
            if self.runs(load) {
                self.solution.facts[result] = self.solution.facts[body.operand(load, 0)].clone();
            }
        }
        for result in self.flow.stand_ins.keys().flat_map(|&op| body.results(op)) {
            self.solution.facts[result] = self.solution.facts[body.resolve(result)].clone();
        }
    }

    /// The facts of all values and blocks, among which those of the original body come first.
    pub(crate) fn into_solution(mut self) -> Solution<F> {
        self.complete();
        self.solution
    }

    /// What it says of the entities of the `original` body.
    pub(crate) fn into_facts(mut self, original: &Body) -> ValueFacts<F> {
        self.complete();
        let taken = |op| self.runs(op).then(|| self.taken[op]);
        let mut ways: Table<Op, Option<Taken>> = original.all_ops().map(taken).collect();
        for (&op, &stand_in) in &self.flow.stand_ins {
            // The edges of a switch are in another order than the regions of a choice.
            let is_choice = original.role(op) == Role::Choice;
            ways[op] = taken(stand_in).map(|taken| if is_choice { Taken::All } else { taken });
        }
        let refined = self.flow.refinements.operands.iter().filter_map(|&(op, index, name)| {
            let fact = ways[op].and(self.solution.fact(name))?;
            let is_new = Some(fact) != self.solution.fact(original.operand(op, index));
            is_new.then(|| ((op, index), fact.clone()))
        });
        let mut operands: Vec<_> = refined.collect();
        operands.sort_unstable_by_key(|&(key, _)| key);
        let facts = original.all_values().map(|it| self.solution.facts[it].take()).collect();
        ValueFacts { facts, operands, taken: ways }
    }
}
