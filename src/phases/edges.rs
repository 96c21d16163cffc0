//! Edges and block arguments, as several phases need them.

use smallvec::SmallVec;

use crate::ir::{Block, Body, Edge, Op, Table, Traits, Value, ValueDef};
use crate::phase::Rewriter;

/// A short list of values.
pub(super) type Values = SmallVec<[Value; 8]>;

/// The edges that enter each block, at the time of its making.
pub(super) struct Incoming {
    /// Where each block's edges start, and where the last ends.
    starts: Vec<u32>,
    edges: Vec<Edge>,
}

impl Incoming {
    /// Collects the edges that leave `blocks`.
    pub(super) fn new(body: &Body, blocks: impl Iterator<Item = Block>) -> Self {
        let outgoing: Vec<(Edge, Block)> = blocks
            .flat_map(|block| body.out_edges(block))
            .map(|edge| (edge, body.target(edge)))
            .collect();
        let mut starts = vec![0; body.all_blocks().len() + 1];
        outgoing.iter().for_each(|(_, target)| starts[target.index()] += 1);
        let mut end = 0;
        for start in &mut starts {
            end += *start;
            *start = end;
        }
        let mut edges = vec![Edge { op: Op::new(0), index: 0 }; outgoing.len()];
        for &(edge, target) in outgoing.iter().rev() {
            starts[target.index()] -= 1;
            edges[starts[target.index()] as usize] = edge;
        }
        Self { starts, edges }
    }

    pub(super) fn of(&self, block: Block) -> &[Edge] {
        &self.edges[self.starts[block.index()] as usize..self.starts[block.index() + 1] as usize]
    }
}

/// The blocks that are entered in ways other than by edges that a phase may change. They keep their
/// arguments.
pub(super) fn blocks_with_fixed_arguments(body: &Body) -> Table<Block, bool> {
    let mut anchored = Table::new(body.all_blocks().len(), false);
    for block in body.all_blocks() {
        anchored[block] |= body.is_pinned(block) || body.previous_block(block).is_none();
        if body.last_op(block).is_some_and(|op| body.shape(op).has(Traits::SEALED)) {
            body.out_edges(block).for_each(|edge| anchored[body.target(edge)] = true);
        }
    }
    body.all_ops().filter_map(|op| body.closure_block(op)).for_each(|block| anchored[block] = true);
    anchored
}

/// The blocks that must stay: those with fixed arguments, and those that labels refer to.
pub(super) fn anchored_blocks(body: &Body) -> Table<Block, bool> {
    let mut anchored = blocks_with_fixed_arguments(body);
    for value in body.all_values() {
        if let ValueDef::Label(block) = body.def(value) {
            anchored[block] = true;
        }
    }
    anchored
}

/// Takes from `block` the arguments that `keep` refuses, and what `incoming` edges pass to them.
pub(super) fn retain_arguments(
    rewriter: &mut Rewriter<'_>,
    block: Block,
    incoming: &[Edge],
    keep: impl Fn(&Body, Value) -> bool,
) {
    let body = rewriter.body();
    if body.arguments(block).iter().all(|&argument| keep(body, argument)) {
        return;
    }
    let body = rewriter.edit();
    let kept: SmallVec<[bool; 8]> =
        body.arguments(block).iter().map(|&value| keep(body, value)).collect();
    let select = |values: &mut dyn Iterator<Item = Value>| -> Values {
        values.zip(&kept).filter(|&(_, &is_kept)| is_kept).map(|(value, _)| value).collect()
    };
    for &edge in incoming {
        let passed = select(&mut body.edge_arguments(edge));
        body.set_edge(edge, block, &passed);
    }
    let arguments = select(&mut body.arguments(block).iter().copied());
    body.set_arguments(block, &arguments);
}
