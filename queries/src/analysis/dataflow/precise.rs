//! The solver that sees through stack slots and learns from conditions, with widening and narrowing.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::steps::Step;
use super::value_facts::Solved;
use super::value_flow::ValueFlow;
use crate::analysis::{Analysis, Solution, Taken};
use crate::ir::{Block, Body, Edge, Op, Role, Table, Traits, Value};

/// What is known of a parameter or a result from other units.
pub(crate) enum Crossed<F> {
    /// Nothing, so the analysis decides.
    Unknown,
    Fact(F),
    /// It comes from a call that is not known to return.
    Pending,
}

impl ValueFlow {
    pub(crate) fn solve<A: Analysis<Fact: PartialEq>>(&self, analysis: &A) -> Solved<'_, A::Fact> {
        self.solve_within(analysis, &|_| Crossed::Unknown)
    }

    /// `border` is asked about the arguments of entries, and the results of direct calls and of loads
    /// of symbols.
    pub(crate) fn solve_within<A: Analysis<Fact: PartialEq>>(
        &self,
        analysis: &A,
        border: &dyn Fn(Value) -> Crossed<A::Fact>,
    ) -> Solved<'_, A::Fact> {
        let mut solver = Solver::new(self, analysis, border);
        solver.reach(self.body.top(), 0);
        while let Some(Reverse((_, block))) = solver.waiting.pop() {
            solver.ascend(block);
        }
        for _ in 0..A::NARROWING_ROUNDS {
            for &block in self.order.iter().skip(1) {
                if std::mem::take(&mut solver.marks[block].may_narrow) {
                    solver.descend(block);
                }
            }
        }
        Solved { flow: self, solution: solver.solution, taken: solver.taken }
    }
}

#[derive(Clone, Copy, Default)]
struct Marks {
    is_waiting: bool,
    is_visited: bool,
    /// Whether a fact was widened in the block, or it reads one which has been narrowed since.
    may_narrow: bool,
}

/// One visit of a block on the way up.
#[derive(Clone, Copy)]
struct Visit {
    block: Block,
    rank: u32,
    /// Whether a reader of the block's values may have been visited. None is before their first visit.
    has_readers: bool,
}

struct Solver<'a, A: Analysis> {
    flow: &'a ValueFlow,
    body: &'a Body,
    analysis: &'a A,
    border: &'a dyn Fn(Value) -> Crossed<A::Fact>,
    solution: Solution<A::Fact>,
    taken: Table<Op, Taken>,
    /// Blocks by their priority, the lowest first.
    waiting: BinaryHeap<Reverse<(u32, Block)>>,
    marks: Table<Block, Marks>,
    /// Whether an operand may lack a fact. None does until a visit has left a value without one.
    has_gaps: bool,
}

impl<'a, A: Analysis<Fact: PartialEq>> Solver<'a, A> {
    fn new(
        flow: &'a ValueFlow,
        analysis: &'a A,
        border: &'a dyn Fn(Value) -> Crossed<A::Fact>,
    ) -> Self {
        let body = &flow.body;
        let mut facts = Table::new(body.all_values().len(), None);
        for &value in &flow.given {
            facts[value] = Some(analysis.initial(body, value));
        }
        let executable = Table::new(body.all_blocks().len(), false);
        Self {
            flow,
            body,
            analysis,
            border,
            solution: Solution { facts, executable },
            taken: Table::new(body.all_ops().len(), Taken::None),
            waiting: BinaryHeap::new(),
            marks: Table::new(body.all_blocks().len(), Marks::default()),
            has_gaps: !flow.is_valid,
        }
    }

    fn source_rank(&self, edge: Edge) -> u32 {
        self.body.block_of(edge.op).map_or(0, |source| self.flow.ranks[source])
    }

    /// Has `block` visited, because of the block with the rank `current`.
    fn reach(&mut self, block: Block, current: u32) {
        self.solution.executable[block] = true;
        if std::mem::replace(&mut self.marks[block].is_waiting, true) {
            return;
        }
        let rank = self.flow.ranks[block];
        // The head of a loop waits for all its latches, of which there may be thousands.
        let latches = if rank <= current { self.flow.incoming.of(block) } else { &[] };
        let last_latch = latches.iter().map(|&edge| 2 * self.source_rank(edge) + 1).max();
        self.waiting.push(Reverse((last_latch.unwrap_or(0).max(2 * rank), block)));
    }

    /// The join of what the edges into `block` that `counts` accepts pass at `position`.
    fn passed(
        &self,
        block: Block,
        position: usize,
        counts: impl Fn(Edge) -> bool,
    ) -> Option<A::Fact> {
        let edges = self.flow.incoming.of(block).iter().copied();
        let edges = edges.filter(|&edge| self.taken[edge.op].includes(edge.index) && counts(edge));
        let mut facts =
            edges.filter_map(|it| self.solution.fact(self.body.edge_argument(it, position)?));
        let mut joined = facts.next()?.clone();
        facts.for_each(|fact| _ = self.analysis.join(&mut joined, fact));
        Some(joined)
    }

    /// The value that `step` defines.
    #[inline]
    fn result(&self, step: Step) -> Option<Value> {
        match step {
            Step::Compute { result, .. } | Step::Import { result, .. } => Some(result),
            Step::Refine(position) => Some(self.flow.refinements.all[position as usize].result),
            Step::Leave(_) => None,
        }
    }

    /// The fact of the value that `step` defines.
    #[inline]
    fn transfer(&self, step: Step) -> Option<A::Fact> {
        let own = |op, result| self.analysis.transfer(self.body, op, result, &self.solution);
        match step {
            Step::Compute { op, result } => self.has_operands(op).then(|| own(op, result)),
            Step::Import { op, result } if self.has_operands(op) => {
                self.crossed(result, || own(op, result))
            }
            Step::Refine(position) => {
                let refinement = &self.flow.refinements.all[position as usize];
                let mut fact = self.solution.fact(refinement.value)?.clone();
                let other = self.solution.fact(refinement.other)?;
                self.analysis.refine(&mut fact, refinement.relation, other);
                Some(fact)
            }
            Step::Import { .. } | Step::Leave(_) => None,
        }
    }

    fn crossed(&self, value: Value, own: impl FnOnce() -> A::Fact) -> Option<A::Fact> {
        match (self.border)(value) {
            Crossed::Unknown => Some(own()),
            Crossed::Fact(fact) => Some(fact),
            Crossed::Pending => None,
        }
    }

    fn knows_operands(&self, op: Op) -> bool {
        self.body.operands(op).all(|value| self.solution.fact(value).is_some())
    }

    /// Whether no operand of `op` waits for a call to return. In a graph region one may come later.
    #[inline]
    fn has_operands(&self, op: Op) -> bool {
        let body = self.body;
        !self.has_gaps
            || self.knows_operands(op)
            || body.shape(op).has(Traits::SEALED)
            || body.region_of_op(op).is_none_or(|region| body.is_graph_region(region))
    }

    fn ways(&self, op: Op) -> Taken {
        match self.body.shape(op).has(Traits::SEALED) {
            true => Taken::All,
            false if !self.has_operands(op) => Taken::None,
            false => self.analysis.taken(self.body, op, &self.solution),
        }
    }

    /// Whether the analysis is asked about each edge of `op`. Each of those has a target of its own,
    /// which may run just if the edge may be taken.
    fn is_undecided_switch(&self, op: Op) -> bool {
        self.taken[op] == Taken::All
            && self.body.role(op) == Role::Switch
            && !self.body.shape(op).has(Traits::SEALED)
            && self.body.operands(op).next().is_some_and(|it| self.solution.fact(it).is_some())
    }

    fn is_settled(&self, value: Value) -> bool {
        self.solution.fact(value).is_some_and(|fact| self.analysis.is_top(fact))
    }

    /// Raises the facts of `block`.
    fn ascend(&mut self, block: Block) {
        let body = self.body;
        // Uses in a graph region may form cycles that pass no head of a loop.
        let may_cycle = body.region_of(block).is_none_or(|region| body.is_graph_region(region));
        self.marks[block].is_waiting = false;
        let is_again = std::mem::replace(&mut self.marks[block].is_visited, true);
        let has_readers = is_again || may_cycle || !self.flow.is_valid;
        let visit = Visit { block, rank: self.flow.ranks[block], has_readers };
        for (position, &argument) in body.arguments(block).iter().enumerate() {
            if !self.is_settled(argument) {
                self.raise_argument(argument, position, visit);
            }
        }
        for &step in self.flow.steps.of(block) {
            if let Step::Leave(op) = step {
                self.leave(op, visit.rank);
            } else if let Some(result) = self.result(step).filter(|&it| !self.is_settled(it)) {
                let fact = self.transfer(step);
                self.has_gaps |= fact.is_none();
                self.raise(result, fact, may_cycle, visit);
            }
        }
    }

    fn raise_argument(&mut self, argument: Value, position: usize, visit: Visit) {
        if self.flow.is_open[visit.block] {
            let fact = self.crossed(argument, || self.analysis.initial(self.body, argument));
            self.raise(argument, fact, false, visit);
        } else {
            for is_back in [false, true] {
                let counts = |edge| is_back == (self.source_rank(edge) >= visit.rank);
                self.raise(argument, self.passed(visit.block, position, counts), is_back, visit);
            }
        }
        self.has_gaps |= self.solution.fact(argument).is_none();
    }

    fn leave(&mut self, op: Op, rank: u32) {
        let body = self.body;
        let entries = body.regions(op).iter().filter_map(|&region| body.entry(region));
        for block in entries.chain(body.closure_block(op)) {
            if !self.solution.is_executable(block) {
                self.reach(block, rank);
            }
        }
        if body.edges(op).len() == 0 {
            return;
        }
        let old = self.taken[op];
        let new = match old {
            Taken::All => Taken::All,
            Taken::None => self.ways(op),
            only if [only, Taken::None].contains(&self.ways(op)) => only,
            Taken::Only(_) => Taken::All,
        };
        self.taken[op] = new;
        let asks_each = self.is_undecided_switch(op);
        for edge in body.edges(op).filter(|_| asks_each || old != new) {
            let is_new = match asks_each {
                true => {
                    !self.solution.is_executable(body.target(edge))
                        && self.analysis.may_take(body, edge, &self.solution)
                }
                false => new.includes(edge.index) && !old.includes(edge.index),
            };
            if is_new {
                self.reach(body.target(edge), rank);
            }
        }
    }

    #[inline]
    fn raise(&mut self, value: Value, fact: Option<A::Fact>, widens: bool, visit: Visit) {
        let Some(fact) = fact else { return };
        let has_risen = match &mut self.solution.facts[value] {
            Some(known) if widens => self.analysis.widen(known, &fact),
            Some(known) => self.analysis.join(known, &fact),
            absent => absent.replace(fact).is_none(),
        };
        self.marks[visit.block].may_narrow |= widens && has_risen;
        if has_risen && visit.has_readers {
            for &reader in self.flow.steps.readers(value) {
                if self.solution.is_executable(reader) {
                    self.reach(reader, visit.rank);
                }
            }
        }
    }

    /// Whether `block` can still be entered other than from within its own loop.
    fn is_entered(&self, block: Block) -> bool {
        let enters = |&edge: &Edge| {
            let is_own =
                |source: Block| self.flow.dominators.dominates(block.as_u32(), source.as_u32());
            self.taken[edge.op].includes(edge.index)
                && !self.body.block_of(edge.op).is_some_and(is_own)
                && (!self.is_undecided_switch(edge.op)
                    || self.analysis.may_take(self.body, edge, &self.solution))
        };
        match self.flow.is_open[block] {
            true => {
                self.body.enclosing_block(block).is_some_and(|it| self.solution.is_executable(it))
            }
            false => self.flow.incoming.of(block).iter().any(enters),
        }
    }

    /// Works the facts of `block` out again from those around it, which hold already.
    fn descend(&mut self, block: Block) {
        let body = self.body;
        let ran = self.solution.is_executable(block);
        let runs = ran && self.is_entered(block);
        self.solution.executable[block] = runs;
        for (position, &argument) in body.arguments(block).iter().enumerate() {
            if !(runs && self.flow.is_open[block]) {
                self.lower(argument, self.passed(block, position, |_| runs));
            }
        }
        for &step in self.flow.steps.of(block) {
            match (step, self.result(step)) {
                (Step::Leave(op), _) => self.narrow_ways(op, ran, runs),
                (_, Some(result)) if !runs => self.lower(result, None),
                (Step::Compute { op, .. } | Step::Import { op, .. }, _)
                    if !self.knows_operands(op) => {}
                (_, result) => {
                    result
                        .zip(self.transfer(step))
                        .into_iter()
                        .for_each(|(result, fact)| self.lower(result, Some(fact)));
                }
            }
        }
    }

    fn narrow_ways(&mut self, op: Op, ran: bool, runs: bool) {
        let body = self.body;
        let taken = match self.taken[op] {
            _ if !runs => Taken::None,
            Taken::All if self.knows_operands(op) => self.ways(op),
            taken => taken,
        };
        if std::mem::replace(&mut self.taken[op], taken) != taken || self.is_undecided_switch(op) {
            body.edges(op).for_each(|edge| self.marks[body.target(edge)].may_narrow = true);
        }
        let inner = body.regions(op).iter().filter_map(|&region| body.entry(region));
        inner.filter(|_| ran != runs).for_each(|entry| self.marks[entry].may_narrow = true);
    }

    fn lower(&mut self, value: Value, fact: Option<A::Fact>) {
        if self.solution.facts[value] != fact {
            self.solution.facts[value] = fact;
            let readers = self.flow.steps.readers(value);
            readers.iter().for_each(|&reader| self.marks[reader].may_narrow = true);
        }
    }
}
