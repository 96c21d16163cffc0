//! Giving a value a new name wherever a branch or a select has shown something of it.

use std::ops::Range;

use crate::graph::DominatorTree;
use crate::ir::{Block, Body, Const, Edge, Incoming, IntOp, Op, Predicate, Role, Table, Value};

/// How many logical ops a condition is followed through.
const MAX_DEPTH: usize = 3;

/// A new name for a value, which is known to compare in some way to another.
pub(super) struct Refinement {
    /// The new name, a placeholder.
    pub(super) result: Value,
    pub(super) value: Value,
    pub(super) relation: Predicate,
    pub(super) other: Value,
    /// The first op for which it holds.
    pub(super) before: Op,
}

#[derive(Default)]
pub(super) struct Refinements {
    /// Those that are used, in the order of their ops along the pre-order of the dominator tree.
    pub(super) all: Vec<Refinement>,
    /// Each op and position of an operand that has a new name wherever the op runs, and that name.
    pub(super) operands: Vec<(Op, usize, Value)>,
    /// The indices of all new names, used or not, and the block of each.
    names: Range<usize>,
    homes: Vec<Option<Block>>,
}

impl Refinements {
    pub(super) fn is_name(&self, value: Value) -> bool {
        self.names.contains(&value.index())
    }

    /// The block that defines `value`, which may be a new name.
    #[inline]
    pub(super) fn home(&self, body: &Body, value: Value) -> Option<Block> {
        match self.is_name(value) {
            true => self.homes[value.index() - self.names.start],
            false => body.defining_block(value),
        }
    }
}

/// What a value is compared to. Few truth values are used, so their constants are made last.
#[derive(Clone, Copy)]
enum Other {
    Value(Value),
    Truth(bool),
}

/// A refinement that may turn out to have no use.
struct Candidate {
    result: Value,
    /// The value of the body that it names, and its name so far.
    original: Value,
    value: Value,
    relation: Predicate,
    other: Other,
    before: Op,
    is_used: bool,
}

struct Renamer<'a> {
    body: &'a mut Body,
    /// Their results follow the `value_count` values of the body.
    candidates: Vec<Candidate>,
    value_count: usize,
    names: Table<Value, Value>,
    /// Each renamed value with its name from before, the latest last.
    undo: Vec<(Value, Value)>,
    operands: Vec<(Op, usize, Value)>,
}

/// Renames within the blocks of `dominators`, into which only `incoming` edges lead.
pub(super) fn refine(
    body: &mut Body,
    dominators: &DominatorTree,
    incoming: &Incoming,
    is_open: &Table<Block, bool>,
) -> Refinements {
    let (names, value_count) = (body.all_values().collect(), body.all_values().len());
    let (candidates, undo, operands) = Default::default();
    let mut renamer = Renamer { body, candidates, value_count, names, undo, operands };
    let mut path: Vec<(u32, usize)> = Vec::new();
    for &node in dominators.pre_order() {
        while let Some((_, mark)) = path.pop_if(|above| Some(above.0) != dominators.parent(node)) {
            renamer.forget_since(mark);
        }
        path.push((node, renamer.undo.len()));
        let block = Block::from_u32(node);
        let mut next = renamer.body.first_op(block);
        if let (&[edge], Some(first), false) = (incoming.of(block), next, is_open[block]) {
            renamer.learn(edge, first);
        }
        while let Some(op) = next {
            renamer.rename_inputs(op);
            next = renamer.body.next_op(op);
        }
    }
    renamer.finish()
}

impl Renamer<'_> {
    fn original(&self, value: Value) -> Value {
        let candidate = value.index().checked_sub(self.value_count);
        candidate.map_or(value, |position| self.candidates[position].original)
    }

    fn forget_since(&mut self, mark: usize) {
        self.undo.drain(mark..).rev().for_each(|(value, name)| self.names[value] = name);
    }

    fn mark_used(&mut self, name: Value) {
        if let Some(position) = name.index().checked_sub(self.value_count) {
            self.candidates[position].is_used = true;
        }
    }

    /// The new name of `value`, if it has one, which is in use from now on.
    #[inline]
    fn take_name(&mut self, value: Value) -> Option<Value> {
        Some(self.names[value]).filter(|&name| name != value).inspect(|&name| self.mark_used(name))
    }

    /// Renames, from `before` on, what taking `edge` says something of.
    fn learn(&mut self, edge: Edge, before: Op) {
        let operand = |index| self.body.operand(edge.op, index);
        match self.body.role(edge.op) {
            Role::Branch => self.assume(operand(0), edge.index == 0, before, MAX_DEPTH),
            Role::Switch if edge.index > 0 => {
                let case = Other::Value(operand(edge.index as usize));
                self.relate(operand(0), Predicate::EQUAL, case, before);
            }
            _ => {}
        }
    }

    fn assume(&mut self, condition: Value, holds: bool, before: Op, depth: usize) {
        let condition = self.original(condition);
        if self.body.ty(condition).int_width() != Some(1) {
            return;
        }
        self.relate(condition, Predicate::EQUAL, Other::Truth(holds), before);
        let Some(op) = self.body.producer(condition).filter(|&op| self.body.operands(op).len() > 1)
        else {
            return;
        };
        let (a, b) = (self.body.operand(op, 0), self.body.operand(op, 1));
        let is = |value, truth| self.body.as_const(value) == Some(&Const::bool(truth));
        let parts = match self.body.role(op) {
            Role::IntCompare(predicate) => {
                let outcomes = Predicate::LESS | Predicate::EQUAL | Predicate::GREATER;
                let relation = if holds { predicate } else { predicate ^ outcomes };
                self.relate(a, relation, Other::Value(b), before);
                return self.relate(b, relation.swapped(), Other::Value(a), before);
            }
            _ if depth == 0 => return,
            Role::Int(IntOp::Xor) if is(b, true) => {
                return self.assume(a, !holds, before, depth - 1);
            }
            Role::Int(kind) if kind == if holds { IntOp::And } else { IntOp::Or } => {
                [(a, holds), (b, holds)]
            }
            // An arm that is the opposite constant was not chosen. So LLVM spells `&&` and `||`.
            Role::Select if is(self.body.operand(op, 2), !holds) => [(a, true), (b, holds)],
            Role::Select if is(b, !holds) => [(a, false), (self.body.operand(op, 2), holds)],
            _ => return,
        };
        parts.into_iter().for_each(|(part, holds)| self.assume(part, holds, before, depth - 1));
    }

    fn relate(&mut self, value: Value, relation: Predicate, other: Other, before: Op) {
        let original = self.original(value);
        if self.body.as_const(original).is_some() || self.body.defining_block(original).is_none() {
            return;
        }
        let other = match other {
            Other::Value(other) => Other::Value(self.names[self.original(other)]),
            truth => truth,
        };
        let result = self.body.placeholder(self.body.ty(original));
        let value = std::mem::replace(&mut self.names[original], result);
        self.undo.push((original, value));
        self.candidates.push(Candidate {
            result,
            original,
            value,
            relation,
            other,
            before,
            is_used: false,
        });
    }

    fn rename_inputs(&mut self, op: Op) {
        if !self.undo.is_empty() {
            let count = self.body.operands(op).len();
            for index in 0..count {
                if let Some(name) = self.take_name(self.body.operand(op, index)) {
                    self.body.set_operand(op, index, name);
                    self.operands.push((op, index, name));
                }
            }
            self.body.edges(op).for_each(|edge| self.rename_arguments(edge));
        }
        if self.body.role(op) == Role::Select {
            self.rename_arms(op);
        }
    }

    fn rename_arguments(&mut self, edge: Edge) {
        let count = self.body.edge_arguments(edge).len();
        for index in 0..count {
            let passed = self.body.edge_argument(edge, index);
            if let Some(name) = passed.and_then(|passed| self.take_name(passed)) {
                self.body.set_edge_argument(edge, index, name);
            }
        }
    }

    /// Each arm of a `select` counts only if it is chosen.
    fn rename_arms(&mut self, select: Op) {
        for (index, holds) in [(1, true), (2, false)] {
            let mark = self.undo.len();
            self.assume(self.body.operand(select, 0), holds, select, MAX_DEPTH);
            if let Some(name) = self.take_name(self.original(self.body.operand(select, index))) {
                self.body.set_operand(select, index, name);
            }
            self.forget_since(mark);
        }
    }

    fn finish(mut self) -> Refinements {
        for position in (0..self.candidates.len()).rev() {
            if let Candidate { value, other, is_used: true, .. } = self.candidates[position] {
                self.mark_used(value);
                if let Other::Value(other) = other {
                    self.mark_used(other);
                }
            }
        }
        let Self { body, candidates, value_count, operands, .. } = self;
        let homes = candidates.iter().map(|it| body.block_of(it.before)).collect();
        let all = candidates.iter().filter(|it| it.is_used).map(|candidate| {
            let Candidate { result, value, relation, before, .. } = *candidate;
            let other = match candidate.other {
                Other::Value(other) => other,
                Other::Truth(truth) => body.constant(body.ty(value), Const::bool(truth)),
            };
            Refinement { result, value, relation, other, before }
        });
        let names = value_count..value_count + candidates.len();
        Refinements { all: all.collect(), operands, names, homes }
    }
}
