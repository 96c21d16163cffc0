//! Dropping the results of structured ops that nothing needs, with all that is passed on for them.

use smallvec::SmallVec;

use crate::ir::{Body, Op, Role, Shape, Type, Value};
use crate::phase::Rewriter;
use crate::phases::edges::Values;

/// The operands of a [`Role::For`] that come before the carried values.
const BOUNDS: usize = 3;

/// Whether `op` is an if or a counted loop that can lose any of its results.
pub(super) fn can_narrow(rewriter: &Rewriter<'_>, op: Op) -> bool {
    let body = rewriter.input();
    let is_plain = |&region: &_| rewriter.can_change(region) && body.has_one_block(region);
    let can_respell = |op| rewriter.conventions().carrying(body.shape(op), &[]).is_some();
    matches!(body.role(op), Role::If | Role::For { .. })
        && body.results(op).len() > 0
        && body.block_of(op) != Some(body.top())
        && body.is_structured(op)
        && body.regions(op).iter().all(is_plain)
        && body.results(op).all(|result| rewriter.can_replace(result))
        && yields(body, op).all(|exit| body.role(exit) == Role::Yield && can_respell(exit))
        && can_respell(op)
}

fn yields(body: &Body, op: Op) -> impl Iterator<Item = Op> {
    body.regions(op).iter().filter_map(|&region| body.last_op(body.entry(region)?))
}

/// The operands that `op` needs whichever results it keeps: a condition, or bounds.
pub(super) fn controls(body: &Body, op: Op) -> impl Iterator<Item = Value> {
    body.operands(op).take(BOUNDS)
}

/// The values that stay or go with the result of `op` at `position`, itself included.
pub(super) fn column(body: &Body, op: Op, position: usize) -> Values {
    let first = (body.role(op) != Role::If).then(|| body.operand(op, BOUNDS + position));
    let result = body.results(op).next().map(|first| Value::new(first.index() + position));
    let carried = body.region_arguments(body.regions(op)[0]).get(1 + position).copied();
    let yielded = yields(body, op).map(|exit| body.operand(exit, position));
    yielded.chain(first).chain(carried).chain(result).collect()
}

/// Replaces `op` by one that has only the results that `is_live` accepts.
pub(super) fn narrow(
    rewriter: &mut Rewriter<'_>,
    op: Op,
    is_live: impl Fn(Value) -> bool,
) -> Option<()> {
    let input = rewriter.input();
    let kept: SmallVec<[bool; 8]> = input.results(op).map(is_live).collect();
    if !kept.contains(&false) {
        return None;
    }
    let select = |fixed: usize, values: &mut dyn Iterator<Item = Value>| -> Values {
        let is_kept = |&(index, _): &(usize, _)| index < fixed || kept[index - fixed];
        values.enumerate().filter(is_kept).map(|(_, value)| value).collect()
    };
    let results = select(0, &mut input.results(op));
    let types: Vec<Type> = results.iter().map(|&result| input.ty(result)).collect();
    let respelled = |op| Some((op, rewriter.conventions().carrying(input.shape(op), &types)?));
    let exits: Vec<(Op, Shape)> = yields(input, op).map(respelled).collect::<Option<_>>()?;
    let (_, shape) = respelled(op)?;

    let operands = select(BOUNDS, &mut rewriter.body().operands(op));
    let narrowed = rewriter.insert(shape, &operands, op);
    let body = rewriter.edit();
    for (exit, shape) in exits {
        let operands = select(0, &mut body.operands(exit));
        body.set_operands(exit, &operands);
        body.set_shape(exit, shape);
    }
    let entry = body.entry(input.regions(op)[0])?;
    body.set_arguments(entry, &select(1, &mut input.arguments(entry).iter().copied()));
    body.set_regions(narrowed, input.regions(op));
    for (old, new) in results.into_iter().zip(body.results(narrowed)) {
        body.set_value_origin(new, body.value_origin(old));
        body.replace_uses(old, new);
    }
    body.remove_op(op);
    Some(())
}
