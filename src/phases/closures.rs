//! What `beta` and `eta` both need to know of blocks that are used as values.

use super::edges::has_merge_labels;
use crate::ir::{Block, Body, Op, Role, Table, Traits, Value};
use crate::phase::Rewriter;

/// Whether every way into a block is an edge or a closure that a phase may change.
pub(super) fn has_only_plain_mentions(body: &Body) -> bool {
    !(body.all_ops().any(|op| body.shape(op).has(Traits::SEALED)) || has_merge_labels(body))
}

/// The block of which `value` is a closure, if that is evident.
pub(super) fn closure_of(body: &Body, value: Value) -> Option<Block> {
    body.closure_block(body.producer(value)?)
}

/// How often each block is mentioned.
pub(super) fn mention_counts(body: &Body) -> Table<Block, u32> {
    let mut counts = Table::new(body.all_blocks().len(), 0);
    body.all_ops().flat_map(|op| body.mentions(op)).for_each(|block| counts[block] += 1);
    counts
}

/// Removes the closures that nothing uses any more.
pub(super) fn remove_unused_closures(rewriter: &mut Rewriter<'_>) {
    let body = rewriter.body();
    let attached = || body.all_ops().filter(|&op| body.region_of_op(op).is_some());
    let mut is_used = Table::new(body.all_values().len(), false);
    attached().flat_map(|op| body.inputs(op)).for_each(|value| is_used[value] = true);
    let is_unused =
        |&op: &Op| body.role(op) == Role::Closure && body.results(op).all(|value| !is_used[value]);
    for op in attached().filter(is_unused).collect::<Vec<_>>() {
        rewriter.edit().remove_op(op);
    }
}
