//! Which ops use each value, and which edges enter each block. A body keeps no such lists, so they
//! are built when needed, and do not follow later edits.

use super::storage::List;
use crate::graph::Csr;
use crate::ir::{Block, Body, Edge, Op, Table, Value};

/// The users of every value of a compact body.
#[derive(Clone, Debug)]
pub struct Uses(Csr<Op>);

impl Uses {
    /// Collects the uses in `body`, as operands and as arguments of edges.
    pub fn new(body: &Body) -> Self {
        let uses_by = |op| body.inputs(op).map(move |value| (value.as_u32(), op));
        Self(Csr::new(body.all_values().len(), || body.all_ops().flat_map(uses_by)))
    }

    /// The ops that use `value`, in order, once for each use.
    #[inline]
    pub fn of(&self, value: Value) -> &[Op] {
        self.0.of(value.as_u32())
    }
}

impl Body {
    /// How often the ops of blocks that are in a region use each value.
    pub fn use_counts(&self) -> Table<Value, u32> {
        let mut counts = Table::new(self.values.len(), 0);
        let mut count =
            |list: List| self.value_pool[list.range()].iter().for_each(|&it| counts[it] += 1);
        let is_placed = |block: Block| self.blocks[block].region.is_some();
        for op in self.ops.values().filter(|op| op.block.expand().is_some_and(is_placed)) {
            count(op.operands);
            if op.links != 0 {
                let edges = &self.edges[self.links[op.links as usize].edges.range()];
                let passing = edges.iter().filter(|edge| edge.arguments.len > 0);
                passing.for_each(|edge| count(edge.arguments));
            }
        }
        // Few values have been replaced, so that is seen to once for each and not at each use.
        if self.has_aliases {
            for (value, _) in self.values.iter().filter(|(_, data)| data.def.is_alias()) {
                counts[self.resolve(value)] += std::mem::take(&mut counts[value]);
            }
        }
        counts
    }
}

/// The edges that enter each block of a body.
#[derive(Clone, Debug)]
pub struct Incoming(Csr<Edge>);

impl Incoming {
    /// Collects the edges that leave `blocks`.
    pub fn new(body: &Body, blocks: impl Iterator<Item = Block>) -> Self {
        Self::entering(body, blocks, |_| true)
    }

    /// Like [`Incoming::new`], but faster for leaving out the edges to blocks without arguments.
    pub fn with_arguments(body: &Body, blocks: impl Iterator<Item = Block>) -> Self {
        Self::entering(body, blocks, |target| body.has_arguments(target))
    }

    fn entering(
        body: &Body,
        blocks: impl Iterator<Item = Block>,
        is_wanted: impl Fn(Block) -> bool,
    ) -> Self {
        let mut edges = Vec::with_capacity(body.all_blocks().len());
        for op in blocks.filter_map(|block| body.last_op(block)) {
            for (index, edge) in (0..).zip(&body.edges[body.links_of(op).edges.range()]) {
                if is_wanted(edge.target) {
                    edges.push((edge.target.as_u32(), Edge { op, index }));
                }
            }
        }
        Self(Csr::new(body.all_blocks().len(), || edges.iter().copied()))
    }

    /// Those that enter `block`, in order.
    #[inline]
    pub fn of(&self, block: Block) -> &[Edge] {
        self.0.of(block.as_u32())
    }
}
