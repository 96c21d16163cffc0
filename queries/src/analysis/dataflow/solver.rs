//! The sparse, optimistic, conditional solver behind every lattice within a unit.

use std::collections::VecDeque;
use std::num::NonZeroU32;

use crate::ir::{Block, Body, Edge, Handover, Op, Predicate, Region, Role, Table, Traits, Value};

/// Which of a terminator's edges, or of an op's [handovers](Body::handovers), may be taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Taken {
    /// Any of them.
    All,
    /// Only the one with this index.
    Only(u32),
    /// None of them, as far as is known yet.
    None,
}

impl Taken {
    /// Whether the edge or handover at `index` is among them.
    pub fn includes(self, index: u32) -> bool {
        self == Self::All || self == Self::Only(index)
    }
}

/// A forward analysis that gives each value a fact. Its author writes the lattice and the transfer
/// function.
///
/// [`solve`] quickly finds the least fixed point over the code that can run.
/// [`Version::solve`](crate::source::Version::solve) also sees through stack slots and learns from
/// conditions, and [`Project::solve`](crate::world::Project::solve) through calls and globals too.
pub trait Analysis {
    /// An element of the lattice above bottom, which is the absence of a fact. Every rising chain
    /// must be finite, or be cut short by [`Analysis::widen`].
    type Fact: Clone;

    /// Whether facts pass into and out of the regions of [structured](Body::is_structured) ops as they
    /// do along edges. Then a fact may reach places from which the values that it mentions are not seen.
    const FOLLOWS_HANDOVERS: bool = false;

    /// How often [`Version::solve`](crate::source::Version::solve) works all facts out again from
    /// the fixed point, to win back what [widening](Analysis::widen) gave up.
    const NARROWING_ROUNDS: usize = 0;

    /// The fact of a value that no transfer function or edge defines: a constant, or an argument of
    /// a region's entry.
    fn initial(&self, body: &Body, value: Value) -> Self::Fact;

    /// Raises `fact` to include `other`, and tells whether that changed it.
    fn join(&self, fact: &mut Self::Fact, other: &Self::Fact) -> bool;

    /// Like [`Analysis::join`], for what comes around a loop. Where rising chains are long, it goes
    /// further than it must, so that few calls reach the top. [`solve`] does not call it.
    fn widen(&self, fact: &mut Self::Fact, other: &Self::Fact) -> bool {
        self.join(fact, other)
    }

    /// Lowers the `fact` of a value, where a branch has shown that it compares as `relation` to a value
    /// with the fact `other`. [`solve`] does not call it.
    fn refine(&self, _fact: &mut Self::Fact, _relation: Predicate, _other: &Self::Fact) {}

    /// Whether `fact` can rise no further. Saying so spares the solver from tracking its readers.
    fn is_top(&self, _fact: &Self::Fact) -> bool {
        false
    }

    /// The fact of `result`, which `op` defines. It may read the facts of the op's operands only.
    /// In a graph region, an operand may have none yet.
    fn transfer(
        &self,
        body: &Body,
        op: Op,
        result: Value,
        facts: &Solution<Self::Fact>,
    ) -> Self::Fact;

    /// The edges or handovers of `op` that may be taken, by the facts of its operands.
    fn taken(&self, _body: &Body, _op: Op, _facts: &Solution<Self::Fact>) -> Taken {
        Taken::All
    }

    /// Whether one `edge` of a switch may be taken, where [`Analysis::taken`] allows all. It may read
    /// the facts of the switch's operands. [`solve`] does not call it.
    fn may_take(&self, _body: &Body, _edge: Edge, _facts: &Solution<Self::Fact>) -> bool {
        true
    }
}

/// The facts that an [`Analysis`] found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Solution<F> {
    pub(super) facts: Table<Value, Option<F>>,
    pub(super) executable: Table<Block, bool>,
}

impl<F> Solution<F> {
    /// The fact of `value`; `None` if it is defined only where nothing runs.
    #[inline]
    pub fn fact(&self, value: Value) -> Option<&F> {
        self.facts[value].as_ref()
    }

    /// Whether `block` may run.
    #[inline]
    pub fn is_executable(&self, block: Block) -> bool {
        self.executable[block]
    }
}

/// Solves `analysis` for a compact body.
pub fn solve<A: Analysis>(analysis: &A, body: &Body) -> Solution<A::Fact> {
    let mut solver = Solver::new(analysis, body);
    solver.reach(body, body.top());
    solver.drain(body);
    if super::exhaustive::is_dense() {
        solver.revisit_all();
    }
    solver.solution
}

/// What depends on the fact of a value.
#[derive(Clone, Copy)]
enum Reader {
    Op(Op),
    /// An argument or result to which an edge or handover that is taken passes the value. It is
    /// raised alone, since passing all else again would be quadratic in a chain of such values.
    Receiver(Value),
}

struct Solver<'a, A: Analysis> {
    analysis: &'a A,
    body: &'a Body,
    solution: Solution<A::Fact>,
    /// For each value whose fact may still rise, the position of its last reader in `readers`.
    last_reader: Table<Value, Option<NonZeroU32>>,
    /// Each reader of such a value, and the position, from one, of the reader before it.
    readers: Vec<(Reader, Option<NonZeroU32>)>,
    /// Whether an op has been visited since its operands last changed.
    is_fresh: Table<Op, bool>,
    /// The edges or handovers that each op took at its last visit.
    taken: Table<Op, Taken>,
    /// Whether a region belongs to an op whose handovers are followed.
    is_followed: Table<Region, bool>,
    /// Whether any region does.
    follows_any: bool,
    /// For the first region of such an op, whether the op has been seen to finish.
    is_left: Table<Region, bool>,
    /// The ops at which stretches start that can run and are yet to be visited.
    reached: VecDeque<Op>,
    stale: VecDeque<Op>,
    /// Values whose facts have risen, each with a receiver that has yet to follow.
    risen: VecDeque<(Value, Value)>,
    /// How often a fact has risen.
    changes: usize,
}

impl<'a, A: Analysis> Solver<'a, A> {
    fn new(analysis: &'a A, body: &'a Body) -> Self {
        let mut facts: Table<Value, _> = body.all_values().map(|_| None).collect();
        for value in body.free_values() {
            facts[value] = Some(analysis.initial(body, value));
        }
        let mut is_followed = Table::new(body.all_regions().len(), false);
        for region in body.all_regions().filter(|_| A::FOLLOWS_HANDOVERS) {
            let Some(op) = body.parent_op(region) else { continue };
            let (first, place) = (body.regions(op)[0], body.region_of_op(op));
            is_followed[region] = match first == region {
                true => body.is_structured(op) && place.is_some_and(|r| !body.is_graph_region(r)),
                false => is_followed[first],
            };
        }
        let follows_any = is_followed.iter().any(|(_, &is_followed)| is_followed);
        Self {
            analysis,
            body,
            solution: Solution { facts, executable: Table::new(body.all_blocks().len(), false) },
            last_reader: Table::new(body.all_values().len(), None),
            readers: Vec::with_capacity(body.all_blocks().len()),
            is_fresh: Table::new(body.all_ops().len(), false),
            taken: Table::new(body.all_ops().len(), Taken::None),
            follows_any,
            is_followed,
            is_left: Table::new(body.all_regions().len(), false),
            reached: VecDeque::with_capacity(body.all_blocks().len()),
            stale: VecDeque::new(),
            risen: VecDeque::new(),
            changes: 0,
        }
    }

    /// `body` is the solver's own.
    #[inline(never)]
    fn drain(&mut self, body: &Body) {
        loop {
            if let Some((passed, receiver)) = self.risen.pop_front() {
                self.raise_to(receiver, passed);
            } else if let Some(op) = self.stale.pop_front() {
                self.visit(op);
            } else if let Some(op) = self.reached.pop_front() {
                self.visit_from(body, op);
            } else {
                return;
            }
        }
    }

    /// Visits every op that can run until no fact rises. None does if the analysis reads only what
    /// it may.
    #[cold]
    fn revisit_all(&mut self) {
        let mut before = None;
        while before.replace(self.changes) != Some(self.changes) {
            for op in self.body.all_ops() {
                if self.is_fresh[op] {
                    self.taken[op] = Taken::None;
                    self.visit(op);
                }
                self.drain(self.body);
            }
        }
    }

    #[inline(always)]
    fn reach(&mut self, body: &Body, block: Block) {
        if !std::mem::replace(&mut self.solution.executable[block], true) {
            body.first_op(block).into_iter().for_each(|op| self.reached.push_back(op));
        }
    }

    /// Visits ops up to the end of the block, or to a structured op, whose results come later.
    #[inline(always)]
    fn visit_from(&mut self, body: &Body, mut op: Op) {
        loop {
            let (role, next) = (body.role(op), body.next_op(op));
            if self.follows_any && self.hands_over(op) {
                self.note_reads(op);
                return self.visit(op);
            }
            if !body.has_edges_or_regions(op) && !matches!(role, Role::Closure) {
                self.compute(body, op);
            } else if !(role.is_plain_branch() && self.settle_branch(body, op)) {
                self.note_reads(op);
                self.visit(op);
            }
            let Some(next) = next else { return };
            op = next;
        }
    }

    /// Visits an op that only computes for the first time. Most reach the top, and need no other visit.
    #[inline(always)]
    fn compute(&mut self, body: &Body, op: Op) {
        for result in body.results(op) {
            let fact = self.analysis.transfer(body, op, result, &self.solution);
            if !self.analysis.is_top(&fact) && !std::mem::replace(&mut self.is_fresh[op], true) {
                self.note_reads(op);
            }
            self.raise(result, fact);
        }
    }

    /// Follows all edges of an op that only chooses among them, if it may take all. Then it never needs
    /// another visit.
    #[inline(always)]
    fn settle_branch(&mut self, body: &Body, op: Op) -> bool {
        let only_chooses = body.results(op).len() == 0
            && !body.has_regions(op)
            && !body.shape(op).has(Traits::SEALED);
        let is_settled =
            only_chooses && self.analysis.taken(body, op, &self.solution) == Taken::All;
        if is_settled {
            self.follow_all(body, op);
        }
        is_settled
    }

    #[inline(never)]
    fn note_reads(&mut self, op: Op) {
        self.body.operands(op).for_each(|value| self.note_read(value, Reader::Op(op)));
    }

    /// Makes `reader` one of `value`, if the fact of that may still rise.
    #[inline]
    fn note_read(&mut self, value: Value, reader: Reader) {
        let is_final = self
            .solution
            .fact(value)
            .is_some_and(|fact| self.analysis.is_top(fact) || self.body.as_const(value).is_some());
        if !is_final {
            self.readers.push((reader, self.last_reader[value]));
            self.last_reader[value] = NonZeroU32::new(self.readers.len() as u32);
        }
    }

    #[inline]
    fn hands_over(&self, op: Op) -> bool {
        let region = match self.body.role(op) {
            Role::If | Role::Choice | Role::For { .. } | Role::While => {
                self.body.regions(op).first().copied()
            }
            Role::Yield | Role::Condition => self.body.region_of_op(op),
            _ => None,
        };
        region.is_some_and(|region| self.is_followed[region])
    }

    /// The edges or handovers of `op` that may be taken, unless they have been followed already.
    fn newly_taken(&mut self, op: Op) -> Taken {
        if self.taken[op] == Taken::All {
            return Taken::None;
        }
        let taken = self.analysis.taken(self.body, op, &self.solution);
        if std::mem::replace(&mut self.taken[op], taken) == taken { Taken::None } else { taken }
    }

    fn follow_handovers(&mut self, op: Op) {
        let taken = self.newly_taken(op);
        if taken == Taken::None {
            return;
        }
        for (index, handover) in (0..).zip(self.body.handovers(op)) {
            if taken.includes(index) {
                self.hand_over(handover);
            }
        }
    }

    fn hand_over(&mut self, handover: Handover) {
        let body = self.body;
        self.pass(body.passed(handover), body.receivers(handover));
        if let Some(entry) = handover.to.and_then(|region| body.entry(region)) {
            for &argument in &body.arguments(entry)[..handover.own_arguments] {
                self.raise(argument, self.analysis.initial(body, argument));
            }
            self.reach(body, entry);
        } else if !std::mem::replace(&mut self.is_left[body.regions(handover.holder)[0]], true) {
            self.reached.extend(body.next_op(handover.holder));
        }
    }

    #[inline(never)]
    fn visit(&mut self, op: Op) {
        let body = self.body;
        self.is_fresh[op] = true;
        if self.hands_over(op) {
            return self.follow_handovers(op);
        }
        for result in body.results(op) {
            let fact = self.analysis.transfer(body, op, result, &self.solution);
            self.raise(result, fact);
        }
        if let Some(block) = body.closure_block(op) {
            self.enter_from_outside(block);
        }
        if body.has_edges_or_regions(op) {
            self.leave(op);
        }
    }

    /// Follows the ways by which control goes on from `op`, other than to the next op.
    fn leave(&mut self, op: Op) {
        let body = self.body;
        for entry in body.regions(op).iter().filter_map(|&region| body.entry(region)) {
            self.enter_from_outside(entry);
        }

        if body.edges(op).len() == 0 {
            return;
        }
        if body.shape(op).has(Traits::SEALED) {
            // What an op of guessed structure passes along its edges is a guess too.
            return body.edges(op).for_each(|edge| self.enter_from_outside(body.target(edge)));
        }
        match self.newly_taken(op) {
            Taken::All => self.follow_all(body, op),
            Taken::Only(index) => {
                self.follow(body, Edge { op, index }, body.target(Edge { op, index }))
            }
            Taken::None => {}
        }
    }

    fn enter_from_outside(&mut self, block: Block) {
        for &argument in self.body.arguments(block) {
            self.raise(argument, self.analysis.initial(self.body, argument));
        }
        self.reach(self.body, block);
    }

    #[inline(always)]
    fn follow_all(&mut self, body: &Body, op: Op) {
        for (index, target) in (0..).zip(body.targets(op)) {
            self.follow(body, Edge { op, index }, target);
        }
    }

    #[inline(always)]
    fn follow(&mut self, body: &Body, edge: Edge, target: Block) {
        if body.has_arguments(target) {
            self.pass_along(body, edge, target);
        }
        self.reach(body, target);
    }

    #[inline(never)]
    fn pass_along(&mut self, body: &Body, edge: Edge, target: Block) {
        self.pass(body.edge_arguments(edge), body.arguments(target).iter().copied());
    }

    #[inline(always)]
    fn pass(
        &mut self,
        passed: impl Iterator<Item = Value>,
        receivers: impl Iterator<Item = Value>,
    ) {
        for (passed, receiver) in passed.zip(receivers) {
            if !self.solution.fact(receiver).is_some_and(|fact| self.analysis.is_top(fact)) {
                self.note_read(passed, Reader::Receiver(receiver));
                self.raise_to(receiver, passed);
            }
        }
    }

    #[inline]
    fn raise_to(&mut self, receiver: Value, passed: Value) {
        if let Some(fact) = self.solution.facts[passed].clone() {
            self.raise(receiver, fact);
        }
    }

    #[inline(always)]
    fn raise(&mut self, value: Value, fact: A::Fact) {
        match &mut self.solution.facts[value] {
            Some(known) => {
                if !self.analysis.join(known, &fact) {
                    return;
                }
            }
            absent => *absent = Some(fact),
        }
        self.changes += 1;
        if self.last_reader[value].is_some() {
            self.tell_readers(value);
        }
    }

    fn tell_readers(&mut self, value: Value) {
        let mut next = self.last_reader[value];
        while let Some(position) = next {
            let reader;
            (reader, next) = self.readers[position.get() as usize - 1];
            match reader {
                Reader::Op(op) if std::mem::take(&mut self.is_fresh[op]) => {
                    self.stale.push_back(op)
                }
                Reader::Op(_) => {}
                Reader::Receiver(receiver) => self.risen.push_back((value, receiver)),
            }
        }
    }
}
