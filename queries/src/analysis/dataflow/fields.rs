//! The parts of stack slots that behave as variables.

use std::cell::LazyCell;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::graph::DominatorTree;
use crate::ir::{Block, Body, Op, Role, Table, Type, Value};
use crate::source::{Format, MemoryLayout, UnitEnv};

/// A stack slot whose address goes nowhere but to loads and stores, each of one whole field.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PrivateSlot {
    /// The op that reserves it.
    pub alloca: Op,
    /// The loads and stores of each field or element that has any.
    pub fields: Vec<Vec<Op>>,
    /// The other ops that use its address: offsets, lifetime markers and debug ops.
    pub other_users: Vec<Op>,
}

/// A stack slot that is private on each path until that passes one of the `escapes`.
pub(super) struct StackSlot {
    pub(super) slot: PrivateSlot,
    /// The ops that use its address in any other way.
    pub(super) escapes: Vec<Op>,
}

/// An offset in each of the format's layouts. It is empty for the start of a slot.
type Offsets = SmallVec<[i64; 3]>;

struct Candidate {
    alloca: Op,
    accesses: Vec<(Offsets, Op)>,
    other_users: Vec<Op>,
    escapes: Vec<Op>,
    /// Whether some load may come before all escapes.
    has_early_load: bool,
    /// Whether it escapes in an inner region, from which no edge leads back.
    is_lost: bool,
}

struct Finder<'a, 'db, L> {
    body: &'a Body,
    env: &'a UnitEnv<'db>,
    dominators: Option<&'a DominatorTree>,
    layouts: LazyCell<Vec<&'db dyn MemoryLayout>, L>,
    candidates: Vec<Candidate>,
    /// The candidate into which each value points.
    owners: Table<Value, Option<u32>>,
    offsets: FxHashMap<Value, Offsets>,
}

/// The private slots of `body`. Only `blocks` count, in which each comes after its dominators.
pub(crate) fn private_slots(
    body: &Body,
    blocks: &[Block],
    format: &dyn Format,
    env: &UnitEnv<'_>,
) -> Vec<PrivateSlot> {
    stack_slots(body, blocks, None, format, env).into_iter().map(|found| found.slot).collect()
}

/// The [`private_slots`] and, given the `dominators`, those that may be loaded before they escape.
pub(super) fn stack_slots(
    body: &Body,
    blocks: &[Block],
    dominators: Option<&DominatorTree>,
    format: &dyn Format,
    env: &UnitEnv<'_>,
) -> Vec<StackSlot> {
    let ops = || blocks.iter().flat_map(|&block| body.ops(block));
    // A closure may run during any call.
    if body.has_labels() && ops().any(|op| body.role(op) == Role::Closure) {
        return Vec::new();
    }
    let mut finder = Finder {
        body,
        env,
        dominators,
        layouts: LazyCell::new(|| format.memory_layouts(env)),
        candidates: Vec::new(),
        owners: Table::new(body.all_values().len(), None),
        offsets: FxHashMap::default(),
    };
    let mut calls = Vec::new();
    for op in ops() {
        match body.role(op) {
            Role::Call => calls.push(op),
            Role::Alloca | Role::Offset => finder.note_address(op),
            _ => {}
        }
    }
    // The second return of a call comes along no edge.
    let mut seen = FxHashSet::default();
    let returns_twice = |&call: &Op| {
        seen.insert((body.shape(call), body.callee(call)))
            && format.linkage().is_some_and(|it| it.may_return_twice(body, call, env))
    };
    if finder.candidates.is_empty() || calls.iter().any(returns_twice) {
        return Vec::new();
    }
    for op in ops() {
        body.for_each_input(op, |value| {
            if let Some(owner) = finder.owners[value] {
                finder.note_use(op, value, owner as usize);
            }
        });
    }
    let is_followed = |it: &Candidate| {
        it.escapes.is_empty() || dominators.is_some() && it.has_early_load && !it.is_lost
    };
    let candidates = std::mem::take(&mut finder.candidates).into_iter();
    candidates.filter(is_followed).filter_map(|it| finder.split(it)).collect()
}

impl<'db, L: FnOnce() -> Vec<&'db dyn MemoryLayout>> Finder<'_, 'db, L> {
    fn note_address(&mut self, op: Op) {
        let body = self.body;
        let Some(result) = body.result(op) else { return };
        match body.role(op) {
            Role::Alloca if body.region_of_op(op).is_some_and(|it| !body.is_graph_region(it)) => {
                self.owners[result] = Some(self.candidates.len() as u32);
                self.candidates.push(Candidate {
                    alloca: op,
                    accesses: Vec::new(),
                    other_users: Vec::new(),
                    escapes: Vec::new(),
                    has_early_load: false,
                    is_lost: false,
                });
            }
            Role::Offset => {
                if let Some(base) =
                    body.base_address(op).filter(|&base| self.owners[base].is_some())
                    && let Some(offsets) = self.displaced(op, base)
                {
                    self.owners[result] = self.owners[base];
                    self.offsets.insert(result, offsets);
                }
            }
            _ => {}
        }
    }

    /// Where `op` arrives from `base`, if that is constant.
    fn displaced(&self, op: Op, base: Value) -> Option<Offsets> {
        let (body, start) = (self.body, self.offsets.get(&base).cloned().unwrap_or_default());
        if body.operands(op).len() == 1 + usize::from(body.stored_value(op).is_some())
            && body.role(op) != Role::Offset
        {
            return Some(start);
        }
        let moved = self.layouts.iter().enumerate().map(|(index, layout)| {
            let displacement = layout.displacement(body, op, self.env)?;
            let from = displacement.constant.checked_add(start.get(index).copied().unwrap_or(0))?;
            displacement.indices.iter().try_fold(from, |sum, index| {
                let count = body.as_const(body.operand(op, index.operand))?.as_int()?.to_i64()?;
                let is_within = |bound| u64::try_from(count).is_ok_and(|count| count < bound);
                index.bound.is_none_or(is_within).then_some(())?;
                sum.checked_add(count.checked_mul(index.stride)?)
            })
        });
        let moved = moved.collect::<Option<Offsets>>().filter(|moved| !moved.is_empty())?;
        Some(if moved.iter().all(|&offset| offset == 0) { Offsets::new() } else { moved })
    }

    /// Notes that `op` uses `address`, which points into the candidate at `owner`.
    fn note_use(&mut self, op: Op, address: Value, owner: usize) {
        let (body, role) = (self.body, self.body.role(op));
        let is_base =
            body.base_address(op) == Some(address) && body.stored_value(op) != Some(address);
        let is_at_home = body.region_of_op(op) == body.region_of_op(self.candidates[owner].alloca);
        let is_access = is_base && is_at_home && role != Role::Offset;
        let offsets = is_access.then(|| self.displaced(op, address)).flatten();
        let is_followed = || body.result(op).is_some_and(|it| self.owners[it].is_some());
        let candidate = &mut self.candidates[owner];
        if let Some(offsets) = offsets {
            candidate.accesses.push((offsets, op));
            let dominates = |&escape: &Op| {
                let blocks = body.block_of(escape).zip(body.block_of(op));
                self.dominators
                    .zip(blocks)
                    .is_none_or(|(tree, (a, b))| tree.dominates(a.as_u32(), b.as_u32()))
            };
            candidate.has_early_load |= matches!(role, Role::Load { .. })
                && !candidate.escapes.first().is_some_and(dominates);
        } else if matches!(role, Role::Lifetime | Role::Debug)
            || role == Role::Offset && is_base && is_followed()
        {
            candidate.other_users.push(op);
        } else {
            candidate.escapes.push(op);
            candidate.is_lost |= !is_at_home;
        }
    }

    /// `None` if accesses overlap without being alike.
    fn split(
        &self,
        Candidate { alloca, mut accesses, other_users, escapes, .. }: Candidate,
    ) -> Option<StackSlot> {
        accesses.sort_by(|a, b| a.0.cmp(&b.0));
        let groups: SmallVec<[_; 2]> = accesses.chunk_by(|a, b| a.0 == b.0).collect();
        let is_uniform = |group: &&[(Offsets, Op)]| {
            let first = contents(self.body, group[0].1);
            first.is_some() && group.iter().all(|&(_, op)| contents(self.body, op) == first)
        };
        let is_whole = groups.iter().all(|group| group[0].0.is_empty());
        let are_apart = |(index, &layout): (usize, &&dyn MemoryLayout)| {
            let end = groups.iter().try_fold(0, |end, group| {
                let (offsets, op) = &group[0];
                let start = u64::try_from(offsets.get(index).copied().unwrap_or(0)).ok()?;
                let size = layout.access_size(self.body, *op, self.env).filter(|_| start >= end)?;
                start.checked_add(size)
            });
            end.zip(layout.slot_size(self.body, alloca, self.env))
                .is_some_and(|(end, size)| end <= size)
        };
        let fields = groups.iter().map(|group| group.iter().map(|&(_, op)| op).collect());
        (groups.iter().all(is_uniform)
            && (is_whole || self.layouts.iter().enumerate().all(are_apart)))
        .then(|| StackSlot {
            slot: PrivateSlot { alloca, fields: fields.collect(), other_users },
            escapes,
        })
    }
}

/// How the load or store `op` addresses memory, and the type that it moves.
fn contents(body: &Body, op: Op) -> Option<(crate::ir::Atom, Type)> {
    match body.role(op) {
        Role::Load { addressing } => Some((addressing, body.ty(body.result(op)?))),
        Role::Store { addressing, .. } => Some((addressing, body.ty(body.stored_value(op)?))),
        _ => None,
    }
}
