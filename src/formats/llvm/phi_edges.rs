//! The edges for which phis have entries.

use crate::ir::{Block, Body, Edge, Region};

/// What `entry` makes of each edge of `region` that enters a block with arguments. It gets that block,
/// the block that the edge leaves, and the edge.
#[inline(never)]
pub(super) fn edges_to_phis<T>(
    body: &Body,
    region: Region,
    entry: impl Fn(Block, Block, Edge) -> T,
) -> Vec<T> {
    let mut entries = Vec::with_capacity(body.all_blocks().len());
    for (from, op) in body.blocks(region).filter_map(|it| Some((it, body.last_op(it)?))) {
        for (index, target) in (0..).zip(body.targets(op)) {
            if body.has_arguments(target) {
                entries.push(entry(target, from, Edge { op, index }));
            }
        }
    }
    entries
}
