//! The stack slots of a body, and the loads and stores that are assumed to go to each.

use std::ops::Range;

use super::wiring::Wiring;
use crate::ir::{Atom, Body, Const, Op, Role, Type, Value};
use crate::phase::Rewriter;

/// A position in [`Slots::list`].
pub(super) type SlotId = usize;

pub(super) struct Slot {
    pub(super) alloca: Op,
    pub(super) address: Value,
    /// The addressing and the type that all its accesses have.
    pub(super) contents: Option<(Atom, Type)>,
    /// The placeholder for what it holds before any store, and the constant to use for that.
    pub(super) blank: Option<(Value, Const)>,
    /// Whether its contents can be passed to each of its loads.
    pub(super) is_candidate: bool,
    /// Its virtual arguments, by their indices.
    pub(super) arguments: Range<usize>,
}

/// How an op takes part in the promotion of a slot.
#[derive(Clone, Copy, Default)]
pub(super) struct Access {
    /// The slot that it is assumed to load or store.
    pub(super) slot: Option<u32>,
    /// What a load then yields.
    pub(super) source: Option<Value>,
    /// Whether its address is computed, and was found to be a slot's by an earlier run.
    pub(super) is_indirect: bool,
}

#[derive(Default)]
pub(super) struct Slots {
    pub(super) list: Vec<Slot>,
    pub(super) accesses: Vec<Access>,
    by_address: Vec<Option<u32>>,
    /// The input with the virtual arguments and placeholders, unless there are none.
    pub(super) body: Option<Body>,
}

/// The address of a load or store that has nothing but that, and the value that it stores.
#[inline]
pub(super) fn plain_access(body: &Body, op: Op) -> Option<(Value, Option<Value>)> {
    match (body.role(op), body.operands(op).len()) {
        (Role::Load { .. }, 1) => Some((body.operand(op, 0), None)),
        (Role::Store { value, .. }, 2) => {
            let value = usize::from(value);
            Some((body.operand(op, 1 - value), Some(body.operand(op, value))))
        }
        _ => None,
    }
}

impl Slots {
    /// `indirect` lists accesses whose computed address is assumed to be a slot's.
    pub(super) fn new(rewriter: &Rewriter<'_>, indirect: &[(Op, SlotId)]) -> Self {
        let body = rewriter.input();
        let mut slots = Self::default();
        for alloca in body.all_ops().filter(|&op| body.role(op) == Role::Alloca) {
            slots.add(rewriter, alloca);
        }
        if slots.list.is_empty() {
            return slots;
        }
        slots.accesses = vec![Access::default(); body.all_ops().len()];
        let mut events: Vec<(SlotId, Op)> = Vec::new();
        events.extend(slots.list.iter().enumerate().map(|(id, slot)| (id, slot.alloca)));
        let direct = body.all_ops().filter_map(|op| {
            Some((op, slots.by_address[plain_access(body, op)?.0.index()]? as usize))
        });
        for (op, id) in direct.chain(indirect.iter().copied()).collect::<Vec<_>>() {
            if slots.admits(rewriter, id, op) {
                slots.accesses[op.index()].slot = Some(id as u32);
                events.push((id, op));
            }
        }
        indirect.iter().for_each(|(op, _)| slots.accesses[op.index()].is_indirect = true);
        if events.len() > slots.list.len() {
            events.sort_unstable();
            Wiring::new(rewriter).connect_all(&mut slots, &events);
        }
        slots
    }

    fn add(&mut self, rewriter: &Rewriter<'_>, alloca: Op) {
        let body = rewriter.input();
        let Some(address) = body.result(alloca).filter(|&value| rewriter.can_replace(value)) else {
            return;
        };
        if body.region_of_op(alloca).is_some_and(|region| !body.is_graph_region(region)) {
            self.by_address.resize(body.all_values().len(), None);
            self.by_address[address.index()] = Some(self.list.len() as u32);
            let (contents, blank) = (None, None);
            self.list.push(Slot {
                alloca,
                address,
                contents,
                blank,
                is_candidate: true,
                arguments: 0..0,
            });
        }
    }

    /// Whether `op` accesses the slot as the others do, from the slot's own region.
    fn admits(&mut self, rewriter: &Rewriter<'_>, id: SlotId, op: Op) -> bool {
        let (body, slot) = (rewriter.input(), &mut self.list[id]);
        let (addressing, value) = match (body.role(op), body.result(op)) {
            (Role::Load { addressing }, Some(result)) if rewriter.can_replace(result) => {
                (addressing, result)
            }
            (Role::Store { addressing, value }, None) => {
                (addressing, body.operand(op, value.into()))
            }
            _ => return false,
        };
        let contents = (addressing, body.ty(value));
        body.region_of_op(op) == body.region_of_op(slot.alloca)
            && rewriter.conventions().can_promote(contents.1, body.operands(slot.alloca).len())
            && *slot.contents.get_or_insert(contents) == contents
    }

    #[inline]
    pub(super) fn access(&self, op: Op) -> Access {
        self.accesses.get(op.index()).copied().unwrap_or_default()
    }

    /// The slot whose address `value` is.
    #[inline]
    pub(super) fn at(&self, value: Value) -> Option<SlotId> {
        self.by_address.get(value.index())?.map(|id| id as usize)
    }

    /// The slot whose contents `argument` passes, if it is virtual.
    #[inline]
    pub(super) fn owner(&self, argument: Value) -> Option<SlotId> {
        let id = self.list.partition_point(|slot| slot.arguments.end <= argument.index());
        self.list.get(id)?.arguments.contains(&argument.index()).then_some(id)
    }
}
