//! Sparse conditional constant propagation.

use super::edges::{blocks_with_fixed_arguments, retain_arguments};
use crate::analysis::Constants;
use crate::dialect::{Conventions, can_fold, fold_with};
use crate::ir::{Body, Folded, Incoming, Op, Role};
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
        apply_identities(rewriter, constants);
        drop_constant_arguments(rewriter);
    }
}

/// Applies the identities that the search has met, and those that replacing their results uncovers.
fn apply_identities(rewriter: &mut Rewriter<'_>, constants: &Constants) {
    let body = rewriter.input();
    let Some(&first) = constants.identities().first() else { return };
    let mut met = constants.identities().iter().copied().peekable();
    let can_run = |block| block != body.top() && constants.is_executable(block);
    for op in body.all_ops().skip(first.index()) {
        let is_met = met.next_if_eq(&op).is_some();
        let has_new_operand =
            || body.operands(op).any(|value| rewriter.body().resolve(value) != value);
        if (is_met || can_fold(body.shape(op)) && has_new_operand())
            && body.block_of(op).is_some_and(can_run)
        {
            apply_identity(rewriter, op);
        }
    }
}

/// Replaces an op that reduces to another value, now that its operands are as simple as they get.
fn apply_identity(rewriter: &mut Rewriter<'_>, op: Op) {
    let body = rewriter.body();
    let Some(result) = body.result(op).filter(|&result| body.resolve(result) == result) else {
        return;
    };
    if body.role(op) == Role::Constant {
        return;
    }
    let is_replaced = match fold_with(body, op, |value| body.as_const(value)) {
        Some(Folded::Value(same)) => rewriter.replace(result, same),
        Some(Folded::Const(constant)) => rewriter.replace_by_constant(result, &constant),
        _ => false,
    };
    if is_replaced {
        rewriter.remove_if_effectless(op);
    }
}

/// A replaced block argument would be found constant, and replaced, again and again.
fn drop_constant_arguments(rewriter: &mut Rewriter<'_>) {
    let (input, body) = (rewriter.input(), rewriter.body());
    let is_kept = |body: &Body, value| body.resolve(value) == value;
    let mut blocks = input.all_blocks();
    if blocks.all(|block| input.arguments(block).iter().all(|&value| is_kept(body, value))) {
        return;
    }
    let incoming = Incoming::with_arguments(input, input.all_blocks());
    let anchored = blocks_with_fixed_arguments(input);
    for block in input.all_blocks().filter(|&block| !anchored[block]) {
        retain_arguments(rewriter, block, incoming.of(block), is_kept);
    }
}
