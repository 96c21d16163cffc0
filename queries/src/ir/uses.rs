//! Which ops use each value, and which edges enter each block. A body keeps no such lists, so they
//! are built when needed, and do not follow later edits.

use super::{Block, Body, Edge, Op, Value};
use crate::graph::Lists;

/// The users of every value of a compact body.
#[derive(Clone, Debug)]
pub struct Uses(Lists<Op>);

impl Uses {
    /// Collects the uses in `body`, as operands and as arguments of edges.
    pub fn new(body: &Body) -> Self {
        let uses_by = |op| body.inputs(op).map(move |value| (value.as_u32(), op));
        Self(Lists::new(body.all_values().len(), || body.all_ops().flat_map(uses_by)))
    }

    /// The ops that use `value`, in order, once for each use.
    #[inline]
    pub fn of(&self, value: Value) -> &[Op] {
        self.0.of(value.as_u32())
    }
}

/// The edges that enter each block of a body.
#[derive(Clone, Debug)]
pub struct Incoming(Lists<Edge>);

impl Incoming {
    /// Collects the edges that leave `blocks`.
    pub fn new(body: &Body, blocks: impl Iterator<Item = Block>) -> Self {
        let edges = blocks.flat_map(|block| body.out_edges(block));
        let edges: Vec<_> = edges.map(|edge| (body.target(edge).as_u32(), edge)).collect();
        Self(Lists::new(body.all_blocks().len(), || edges.iter().copied()))
    }

    /// Those that enter `block`, in order.
    #[inline]
    pub fn of(&self, block: Block) -> &[Edge] {
        self.0.of(block.as_u32())
    }
}
