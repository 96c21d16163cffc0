//! Which stores each load of a private stack slot may read.
//!
//! Contents are kept in SSA form, with a join only where a load needs one. So the whole takes about
//! linear space, however many stores reach each load.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::fields::StackSlot;
use super::value_flow::value_flow;
use crate::graph::{Digraph, JoinFinder, Joins};
use crate::ir::{Block, Body, Edge, Incoming, Op, Role, Table, Type};
use crate::source::{Db, Version};

/// Finding the joins of all fields may take this many steps for each op. Those left over are not
/// followed.
const STEPS_PER_OP: usize = 64;

/// What a field holds at some point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Contents {
    /// What this op left: a store, or an op that reserves the slot or marks its life.
    Left(Op),
    /// The join at this position.
    Joined(u32),
}

/// Where different contents of a field meet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Join {
    pub(super) block: Block,
    pub(super) ty: Type,
    /// What comes along each edge from a reachable block.
    pub(super) incoming: Vec<(Edge, Contents)>,
}

/// The reaching stores of the fields of stack slots. A load is followed if, on every path to it, the
/// address has gone only to loads and stores.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ReachingStores {
    /// By the index of each op.
    accesses: Vec<Option<Access>>,
    pub(super) joins: Vec<Join>,
    /// Whether a store reaches each join.
    is_stored: Vec<bool>,
}

/// A load or store that is followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Access {
    Load { slot: Op, contents: Contents },
    Store { slot: Op, is_read: bool },
}

#[salsa::tracked]
fn reaching_stores<'db>(db: &'db dyn Db, version: Version<'db>) -> Arc<ReachingStores> {
    let _span = db.recorder().enter(version.unit(db), "reaching-stores");
    value_flow(db, version).reaching.clone()
}

impl<'db> Version<'db> {
    /// The stores that each load of a stack slot may read.
    pub fn reaching_stores(self, db: &'db dyn Db) -> &'db ReachingStores {
        reaching_stores(db, self)
    }
}

impl ReachingStores {
    /// The op that reserves the slot which `access` loads or stores, if that is followed.
    #[inline]
    pub fn slot(&self, access: Op) -> Option<Op> {
        self.access(access).map(|(Access::Load { slot, .. } | Access::Store { slot, .. })| slot)
    }

    /// What `load` may read, in order: stores, and for unwritten contents the op that reserves the slot
    /// or marks its life. `None` if the load is not followed.
    pub fn of(&self, load: Op) -> Option<Vec<Op>> {
        let mut ops = self.writers(self.contents(load).map(|it| vec![it])?);
        ops.sort_unstable();
        ops.dedup();
        Some(ops)
    }

    /// The one store that `load` reads, if no other meets it on the way.
    pub fn only_store(&self, load: Op) -> Option<Op> {
        match self.contents(load)? {
            Contents::Left(op) => self.access(op).map(|_| op),
            Contents::Joined(_) => None,
        }
    }

    /// Whether `load` is followed, and no store reaches it.
    pub fn is_unwritten(&self, load: Op) -> bool {
        self.contents(load).is_some_and(|contents| !self.holds_store(contents))
    }

    /// Whether `store` is to a slot that never escapes, and reaches no load.
    pub fn is_unread(&self, store: Op) -> bool {
        matches!(self.access(store), Some(Access::Store { is_read: false, .. }))
    }

    #[inline]
    fn access(&self, op: Op) -> Option<Access> {
        *self.accesses.get(op.index())?
    }

    #[inline]
    pub(super) fn contents(&self, load: Op) -> Option<Contents> {
        match self.access(load)? {
            Access::Load { contents, .. } => Some(contents),
            Access::Store { .. } => None,
        }
    }

    fn holds_store(&self, contents: Contents) -> bool {
        match contents {
            Contents::Left(op) => self.access(op).is_some(),
            Contents::Joined(join) => self.is_stored[join as usize],
        }
    }

    fn writers(&self, mut waiting: Vec<Contents>) -> Vec<Op> {
        let (mut seen, mut ops) = (FxHashSet::default(), Vec::new());
        while let Some(contents) = waiting.pop() {
            match contents {
                Contents::Left(op) => ops.push(op),
                Contents::Joined(join) if seen.insert(join) => {
                    waiting.extend(self.joins[join as usize].incoming.iter().map(|it| it.1));
                }
                Contents::Joined(_) => {}
            }
        }
        ops
    }

    /// Those of the `slots` of a flattened body. `incoming` has the edges from its reachable blocks.
    pub(super) fn new(
        body: &Body,
        slots: &[StackSlot],
        finder: &JoinFinder,
        incoming: &Incoming,
    ) -> Self {
        let mut found = Self::default();
        if slots.is_empty() {
            return found;
        }
        found.accesses = vec![None; body.all_ops().len()];
        let mut positions = Table::new(body.all_ops().len(), 0);
        let ops = body.all_blocks().flat_map(|block| body.ops(block));
        ops.zip(0..).for_each(|(op, position)| positions[op] = position);
        let (mut budget, mut events) = (STEPS_PER_OP * body.all_ops().len(), Vec::new());
        for stack_slot @ StackSlot { slot, escapes } in slots {
            let Some(escaped) = Escaped::new(body, finder, &positions, stack_slot, &mut budget)
            else {
                continue;
            };
            let marks = slot.other_users.iter().filter(|&&op| body.role(op) == Role::Lifetime);
            for accesses in &slot.fields {
                let followed =
                    accesses.iter().filter(|&&op| !(is_load(body, op) && escaped.reaches(op)));
                events.clear();
                events.extend(followed.chain(marks.clone()).chain([&slot.alloca]));
                events.sort_unstable_by_key(|&op| positions[op]);
                if let Some(field) = Field::new(body, finder, incoming, &events, &mut budget) {
                    field.connect(slot.alloca, !escapes.is_empty(), &events, &mut found);
                }
            }
        }
        found.summarise();
        found
    }

    fn summarise(&mut self) {
        let loaded = self.accesses.iter().filter_map(|access| match access {
            Some(Access::Load { contents, .. }) => Some(*contents),
            _ => None,
        });
        // A join is made only for a load, or for another join.
        let joined = self.joins.iter().flat_map(|join| &join.incoming).map(|it| it.1);
        for contents in loaded.chain(joined).collect::<Vec<_>>() {
            if let Contents::Left(op) = contents
                && let Some(Access::Store { is_read, .. }) = &mut self.accesses[op.index()]
            {
                *is_read = true;
            }
        }
        self.is_stored = vec![false; self.joins.len()];
        let (mut edges, mut waiting) = (Vec::new(), Vec::new());
        for (to, join) in (0..).zip(&self.joins) {
            for &(_, contents) in &join.incoming {
                match contents {
                    Contents::Joined(from) => edges.push((from, to)),
                    left => waiting.extend(self.holds_store(left).then_some(to)),
                }
            }
        }
        let feeds = Digraph::new(self.joins.len(), &edges);
        while let Some(join) = waiting.pop() {
            if !std::mem::replace(&mut self.is_stored[join as usize], true) {
                waiting.extend(feeds.targets(join));
            }
        }
    }
}

fn is_load(body: &Body, op: Op) -> bool {
    matches!(body.role(op), Role::Load { .. })
}

/// The part of a body in which the address of one slot may have escaped.
struct Escaped<'a> {
    body: &'a Body,
    finder: &'a JoinFinder,
    positions: &'a Table<Op, u32>,
    home: Block,
    /// The position of the first escape in each block.
    firsts: FxHashMap<Block, u32>,
    /// Where paths with and without an escape meet, if there is any escape.
    joins: Option<Joins>,
}

impl<'a> Escaped<'a> {
    fn new(
        body: &'a Body,
        finder: &'a JoinFinder,
        positions: &'a Table<Op, u32>,
        StackSlot { slot, escapes }: &StackSlot,
        budget: &mut usize,
    ) -> Option<Self> {
        let home = body.block_of(slot.alloca)?;
        let placed = escapes.iter().filter_map(|&op| Some((body.block_of(op)?, positions[op])));
        let blocks = placed.clone().map(|(block, _)| block).chain([home]).map(Block::as_u32);
        let joins = if escapes.is_empty() { None } else { Some(finder.find(blocks, budget)?) };
        Some(Self { body, finder, positions, home, firsts: placed.rev().collect(), joins })
    }

    /// Whether a path leads from an escape to `op`, without reserving the slot anew.
    fn reaches(&self, op: Op) -> bool {
        let Some((joins, block)) = self.joins.as_ref().zip(self.body.block_of(op)) else {
            return false;
        };
        let enters_private = block == self.home
            || self.finder.source(joins, block.as_u32()) == Some(self.home.as_u32())
                && !self.firsts.contains_key(&self.home);
        !enters_private || self.firsts.get(&block).is_some_and(|&first| first < self.positions[op])
    }
}

/// Connects the loads of one field to its stores.
struct Field<'a> {
    body: &'a Body,
    finder: &'a JoinFinder,
    incoming: &'a Incoming,
    changes: Changes,
}

enum Changes {
    /// All are in the block that reserves the slot, so every other block sees this last one.
    InOneBlock(Op),
    Spread {
        joins: Joins,
        /// The last op of each block that changes the field.
        leaving: FxHashMap<Block, Op>,
        joined: FxHashMap<Block, u32>,
    },
}

impl<'a> Field<'a> {
    /// `events` are the ops that load or change the field, in order within each block.
    fn new(
        body: &'a Body,
        finder: &'a JoinFinder,
        incoming: &'a Incoming,
        events: &[Op],
        budget: &mut usize,
    ) -> Option<Self> {
        let ops = events.iter().filter(|&&op| !is_load(body, op));
        let mut ops = ops.filter_map(|&op| Some((body.block_of(op)?, op)));
        let (block, last) = ops.clone().next_back()?;
        let changes = if ops.clone().next()?.0 == block {
            Changes::InOneBlock(last)
        } else {
            let joins = finder.find(ops.clone().map(|(block, _)| block.as_u32()), budget)?;
            Changes::Spread { joins, leaving: ops.by_ref().collect(), joined: FxHashMap::default() }
        };
        Some(Self { body, finder, incoming, changes })
    }

    /// If the `slot` `escapes`, any of its stores may be read.
    fn connect(mut self, slot: Op, escapes: bool, events: &[Op], found: &mut ReachingStores) {
        let (body, mut done, mut last) = (self.body, found.joins.len(), None);
        for &op in events {
            let Some(block) = body.block_of(op) else { continue };
            let Some(loaded) = body.result(op).filter(|_| op != slot) else {
                let store = Access::Store { slot, is_read: escapes };
                found.accesses[op.index()] = body.stored_value(op).map(|_| store);
                last = Some((block, op));
                continue;
            };
            let contents = match last.filter(|&(home, _)| home == block) {
                Some((_, change)) => Contents::Left(change),
                None => self.entering(block, body.ty(loaded), &mut found.joins),
            };
            found.accesses[op.index()] = Some(Access::Load { slot, contents });
        }
        while let Some(&Join { block, ty, .. }) = found.joins.get(done) {
            let incoming = self.incoming.of(block).iter().map(|&edge| {
                let source = body.block_of(edge.op).expect("an edge leaves a block");
                (edge, self.left_by(source, ty, &mut found.joins))
            });
            found.joins[done].incoming = incoming.collect();
            done += 1;
        }
    }

    fn left_by(&mut self, block: Block, ty: Type, all: &mut Vec<Join>) -> Contents {
        match &self.changes {
            Changes::Spread { leaving, .. } if let Some(&op) = leaving.get(&block) => {
                Contents::Left(op)
            }
            _ => self.entering(block, ty, all),
        }
    }

    fn entering(&mut self, block: Block, ty: Type, all: &mut Vec<Join>) -> Contents {
        let (joins, leaving, joined) = match &mut self.changes {
            Changes::InOneBlock(last) => return Contents::Left(*last),
            Changes::Spread { joins, leaving, joined } => (joins, leaving, joined),
        };
        let source = self.finder.source(joins, block.as_u32()).map(Block::from_u32);
        if let Some(&op) = source.and_then(|source| leaving.get(&source)) {
            return Contents::Left(op);
        }
        let block = source.unwrap_or(block);
        Contents::Joined(*joined.entry(block).or_insert_with(|| {
            all.push(Join { block, ty, incoming: Vec::new() });
            all.len() as u32 - 1
        }))
    }
}
