//! Sparse conditional constant propagation.

use super::edges::{blocks_with_fixed_arguments, retain_arguments};
use crate::analysis::Constants;
use crate::dialect::{Conventions, can_fold, fold_with};
use crate::ir::{Body, Folded, Incoming, Op, Role, Table, Value};
use crate::phase::{Phase, Rewriter};

pub(super) struct Sccp;

impl Phase for Sccp {
    fn name(&self) -> &str {
        "sccp"
    }

    fn description(&self) -> &str {
        "Replaces values that are constant on every path that can run, and applies identities"
    }

    fn is_safe_on(&self, _format: &dyn Conventions) -> bool {
        true
    }

    fn tolerates_garbage(&self) -> bool {
        true
    }

    fn run(&self, rewriter: &mut Rewriter<'_>) {
        let body = rewriter.input();
        let constants = rewriter.constants();
        // Other units may use what the top block defines.
        let is_inner = |&(value, _): &_| body.defining_block(value) != Some(body.top());
        for (value, constant) in constants.iter().filter(is_inner) {
            rewriter.fold_to_constant(value, constant);
        }
        apply_identities(rewriter, body, constants);
        drop_constant_arguments(rewriter);
    }
}

/// Applies the identities that the search has met, and those that replacing their results uncovers.
#[inline(never)]
fn apply_identities(rewriter: &mut Rewriter<'_>, body: &Body, constants: &Constants) {
    let Some(&first) = constants.identities().first() else { return };
    let mut is_replaced: Table<Value, bool> = Table::new(body.all_values().len(), false);
    for (value, _) in constants.iter() {
        is_replaced[value] = rewriter.body().resolve(value) != value;
    }
    let mut is_met = Table::new(body.all_ops().len(), false);
    constants.identities().iter().for_each(|&op| is_met[op] = true);
    let can_run = |block| block != body.top() && constants.is_executable(block);
    for op in (first.index()..body.all_ops().len()).map(Op::new) {
        let has_new_operand = || body.operands(op).any(|value| is_replaced[value]);
        if (is_met[op] || can_fold(body.shape(op)) && has_new_operand())
            && body.block_of(op).is_some_and(can_run)
            && let Some(result) = apply_identity(rewriter, op)
        {
            is_replaced[result] = true;
        }
    }
}

/// Replaces an op that reduces to another value, now that its operands are as simple as they get.
/// Returns the result that it had.
#[inline(never)]
fn apply_identity(rewriter: &mut Rewriter<'_>, op: Op) -> Option<Value> {
    let body = rewriter.body();
    let result = body.result(op).filter(|&result| body.resolve(result) == result)?;
    if body.role(op) == Role::Constant {
        return None;
    }
    let is_replaced = match fold_with(body, op, |value| body.as_const(value)) {
        Some(Folded::Value(same)) => rewriter.replace(result, same),
        Some(Folded::Const(constant)) => rewriter.replace_by_constant(result, &constant),
        _ => false,
    };
    if is_replaced {
        rewriter.remove_if_effectless(op);
    }
    is_replaced.then_some(result)
}

/// A replaced block argument would be found constant, and replaced, again and again.
fn drop_constant_arguments(rewriter: &mut Rewriter<'_>) {
    let (input, body) = (rewriter.input(), rewriter.body());
    let is_kept = |body: &Body, value| body.resolve(value) == value;
    let mut blocks = input.all_blocks().filter(|&block| input.has_arguments(block));
    if blocks.all(|block| input.arguments(block).iter().all(|&value| is_kept(body, value))) {
        return;
    }
    let incoming = Incoming::with_arguments(input, input.all_blocks());
    let anchored = blocks_with_fixed_arguments(input);
    for block in input.all_blocks().filter(|&block| !anchored[block]) {
        retain_arguments(rewriter, block, incoming.of(block), is_kept);
    }
}
