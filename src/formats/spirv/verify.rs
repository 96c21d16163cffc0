//! The rules of block structure that SPIR-V adds to the common ones.

use crate::ir::{Body, Role, ValueDef};
use crate::source::{Anchor, Problem};

pub(super) fn verify(body: &Body, problems: &mut Vec<Problem>) {
    for op in body.all_ops() {
        let is_in_entry =
            || body.block_of(op).is_none_or(|block| body.previous_block(block).is_none());
        if body.role(op) == Role::Alloca && !is_in_entry() {
            problems.push(Problem::new(Anchor::Op(op), "`OpVariable` must be in the entry block"));
        }
        if !body
            .operands(op)
            .next()
            .is_some_and(|first| matches!(body.def(first), ValueDef::Label(_)))
        {
            continue;
        }
        let fault = match (body.shape(op).name(), body.next_op(op).map(|next| body.role(next))) {
            ("OpSelectionMerge", Some(Role::Branch | Role::Switch))
            | ("OpLoopMerge", Some(Role::Branch | Role::Jump)) => continue,
            ("OpSelectionMerge", _) => {
                "`OpSelectionMerge` must directly precede an `OpBranchConditional` or `OpSwitch`"
            }
            ("OpLoopMerge", _) => {
                "`OpLoopMerge` must directly precede an `OpBranch` or `OpBranchConditional`"
            }
            _ => continue,
        };
        problems.push(Problem::new(Anchor::Op(op), fault));
    }
}
