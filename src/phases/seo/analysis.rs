//! What each op computes, which edges are taken, and which slots escape.

use smallvec::SmallVec;

use super::arguments::{Arguments, Arrival};
use super::slots::{SlotId, Slots, plain_access};
use crate::analysis::{Def, DefAnalysis, DefGraph, DefKind, Lattice, LatticeError, Normal, Taken};
use crate::ir::{Block, Edge, Op, Role, Table, Traits, Type, Value};
use crate::phase::Rewriter;
use crate::phases::edges::has_merge_labels;

/// The fixed point.
pub(super) struct Findings {
    pub(super) graph: DefGraph,
    /// The abstract value of each value, the virtual ones included.
    pub(super) values: Vec<Def>,
    pub(super) is_reached: Vec<bool>,
    /// The edges that each block's terminator may take.
    pub(super) taken: Table<Block, Option<Taken>>,
    pub(super) arrivals: Table<Block, SmallVec<[Arrival; 2]>>,
    pub(super) is_promoted: Vec<bool>,
    pub(super) visits: usize,
    /// Accesses that turned out to go to a slot. If there are any, the rest is void.
    pub(super) indirect: Vec<(Op, SlotId)>,
}

pub(super) fn run(
    rewriter: &Rewriter<'_>,
    mut lattice: Lattice<'_>,
    slots: &Slots,
    may_restart: bool,
) -> Result<Findings, LatticeError> {
    let body = lattice.body();
    let mut seo = Seo::new(rewriter, slots, &mut lattice, may_restart);
    lattice.solve(&mut seo)?;

    let is_promoted: Vec<bool> = seo.escapes.iter().map(|&it| !lattice.is_top(it)).collect();
    seo.suspects.sort_unstable();
    seo.suspects.dedup();
    let indirect = seo.suspects.iter().filter_map(|&op| {
        let slot = seo.slot_behind(&mut lattice, plain_access(body, op)?.0)?;
        is_promoted[slot].then_some((op, slot))
    });
    Ok(Findings {
        indirect: indirect.collect(),
        values: body.all_values().map(|value| lattice.value(value)).collect(),
        is_reached: body.all_blocks().map(|block| lattice.is_reached(block)).collect(),
        visits: lattice.visits(),
        graph: lattice.into_graph(),
        taken: seo.taken,
        arrivals: seo.arguments.arrivals,
        is_promoted,
    })
}

struct Seo<'a, 'db> {
    rewriter: &'a Rewriter<'db>,
    slots: &'a Slots,
    /// For each slot a proxy, which is pinned once its address is needed as a value.
    escapes: Vec<Def>,
    /// The types of the slots' addresses. No other operand can make one escape.
    address_types: SmallVec<[Type; 2]>,
    arguments: Arguments,
    taken: Table<Block, Option<Taken>>,
    /// Whether blocks refer to others as merge targets, so that no edge may simply go.
    is_structured: bool,
    may_restart: bool,
    /// Loads and stores whose computed address has been a slot's.
    suspects: Vec<Op>,
}

impl<'a, 'db> Seo<'a, 'db> {
    fn new(
        rewriter: &'a Rewriter<'db>,
        slots: &'a Slots,
        lattice: &mut Lattice<'_>,
        may_restart: bool,
    ) -> Self {
        let body = lattice.body();
        let (mut escapes, mut address_types) = (Vec::new(), SmallVec::new());
        for slot in &slots.list {
            let ty = body.ty(slot.address);
            let escape = lattice.graph_mut().proxy(ty);
            escapes.push(escape);
            if !slot.is_candidate {
                lattice.pin(escape);
            } else if !address_types.contains(&ty) {
                address_types.push(ty);
            }
            if let Some((placeholder, constant)) = slot.blank.clone() {
                let constant = lattice.graph_mut().constant(body.ty(placeholder), constant);
                lattice.set(Def::of(placeholder), constant);
            }
        }
        Self {
            rewriter,
            slots,
            escapes,
            address_types,
            arguments: Arguments::new(body),
            taken: Table::new(body.all_blocks().len(), None),
            is_structured: has_merge_labels(body),
            may_restart,
            suspects: Vec::new(),
        }
    }

    #[inline]
    fn slot_behind(&self, lattice: &mut Lattice<'_>, value: Value) -> Option<SlotId> {
        if !self.address_types.contains(&lattice.body().ty(value)) {
            return None;
        }
        let def = lattice.value(value);
        match lattice.graph().kind(def) {
            DefKind::Var(address) => self.slots.at(address),
            _ => None,
        }
    }

    #[inline]
    fn escape(&self, lattice: &mut Lattice<'_>, value: Value) {
        if let Some(slot) = self.slot_behind(lattice, value) {
            lattice.pin(self.escapes[slot]);
        }
    }

    /// Handles a load or store of a slot that has not escaped. Returns whether it was one.
    #[inline]
    fn access(&mut self, lattice: &mut Lattice<'_>, op: Op) -> bool {
        let body = lattice.body();
        let Some((address, stored)) = plain_access(body, op) else { return false };
        let (access, found) = (self.slots.access(op), self.slot_behind(lattice, address));
        let loaded = match access.slot.map(|slot| slot as usize) {
            Some(slot) if found != Some(slot) => {
                lattice.pin(self.escapes[slot]);
                return false;
            }
            Some(slot) if !lattice.is_top(self.escapes[slot]) => access.source,
            None if found.is_some()
                && self.may_restart
                && !access.is_indirect
                && self.slots.at(address).is_none() =>
            {
                self.suspects.push(op);
                stored.into_iter().for_each(|value| self.escape(lattice, value));
                None
            }
            _ => return false,
        };
        for result in body.results(op).map(Def::of) {
            let value = loaded.map_or(result, |source| lattice.value(source));
            lattice.force(result, value);
        }
        true
    }

    /// Gives the results their values. Returns whether the op is then no longer needed.
    #[inline]
    fn compute(&self, lattice: &mut Lattice<'_>, op: Op) -> bool {
        let body = lattice.body();
        let may_go = body.result(op).is_some_and(|result| self.rewriter.can_replace(result));
        let normal =
            may_go.then(|| lattice.evaluate(op)).flatten().filter(|&normal| match normal {
                // The rewrite finds the value for an expression only among the operands.
                Normal::Reduced(def)
                    if matches!(lattice.graph().kind(def), DefKind::Immutable(_)) =>
                {
                    body.operands(op).any(|operand| lattice.value(operand) == def)
                }
                _ => true,
            });
        for result in body.results(op).map(Def::of) {
            lattice.force(result, normal.map_or(result, Normal::def));
        }
        matches!(normal, Some(Normal::Reduced(_)))
    }

    fn decide(&self, lattice: &mut Lattice<'_>, op: Op) -> Option<Edge> {
        let body = lattice.body();
        if self.is_structured || !matches!(body.role(op), Role::Branch | Role::Switch) {
            return None;
        }
        let selector = lattice.value(body.operands(op).next()?);
        let edge = body.edge_taken(op, lattice.graph().as_const(selector)?)?;
        self.rewriter.conventions().jump(body.shape(op))?;
        self.rewriter.can_change(body.region_of_op(op)?).then_some(edge)
    }

    fn branch(&mut self, lattice: &mut Lattice<'_>, op: Op, block: Block) {
        let body = lattice.body();
        let before = self.taken[block];
        let decided = self.decide(lattice, op).map(|edge| Taken::Only(edge.index));
        let now = decided.filter(|&only| before.is_none_or(|it| it == only)).unwrap_or(Taken::All);
        self.taken[block] = Some(now);
        let takes =
            |taken: Taken, edge: Edge| taken == Taken::All || taken == Taken::Only(edge.index);
        for edge in body.edges(op).filter(|&edge| takes(now, edge)) {
            if !before.is_some_and(|before| takes(before, edge)) {
                self.arguments.arrive(lattice, block, edge);
            }
            self.pass_addresses(lattice, edge);
        }
    }

    /// An address escapes into an argument that may be anything else.
    #[inline]
    fn pass_addresses(&self, lattice: &mut Lattice<'_>, edge: Edge) {
        let body = lattice.body();
        if self.address_types.is_empty() {
            return;
        }
        for (passed, &argument) in body.edge_arguments(edge).zip(body.arguments(body.target(edge)))
        {
            if let Some(slot) = self.slot_behind(lattice, passed)
                && let Some(value) = lattice.get(Def::of(argument))
                && value != Def::of(self.slots.list[slot].address)
            {
                lattice.pin(self.escapes[slot]);
            }
        }
    }
}

impl DefAnalysis for Seo<'_, '_> {
    fn enter(&mut self, lattice: &mut Lattice<'_>, block: Block) {
        let Self { rewriter, slots, escapes, arguments, .. } = self;
        arguments.join(rewriter, lattice, block, |lattice, argument| match slots.owner(argument) {
            Some(slot) => lattice.is_top(escapes[slot]),
            None => !rewriter.can_replace(argument),
        });
    }

    #[inline]
    fn transfer(&mut self, lattice: &mut Lattice<'_>, op: Op) {
        let (body, shape) = (lattice.body(), lattice.body().shape(op));
        let has_slots = !self.address_types.is_empty();
        if matches!(shape.role(), Role::Debug | Role::Lifetime)
            || (has_slots && self.access(lattice, op))
        {
            return;
        }
        if !self.compute(lattice, op) && has_slots {
            body.operands(op).for_each(|operand| self.escape(lattice, operand));
        }
        match lattice.current() {
            Some(block) if body.edges(op).len() > 0 && !shape.has(Traits::SEALED) => {
                self.branch(lattice, op, block);
                let entries = body.regions(op).iter().filter_map(|&region| body.entry(region));
                entries.for_each(|entry| lattice.reach(entry));
            }
            _ => body.mentions(op).for_each(|block| lattice.reach(block)),
        }
    }
}
