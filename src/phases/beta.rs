//! Beta reduction: inlining each block that occurs once, as the target of a jump.

use super::closures::{
    closure_of, has_only_plain_mentions, mention_counts, remove_unused_closures,
};
use super::edges::{Values, makes_token, replace_by_jump};
use crate::ir::{Block, Body, Op, Region, Role, Table, Uses};
use crate::phase::{Phase, Rebuilder, Rewriter};

pub(super) struct Beta;

impl Phase for Beta {
    fn name(&self) -> &str {
        "beta"
    }

    fn description(&self) -> &str {
        "Inlines blocks that are jumped to once, and makes jumps to known closures direct"
    }

    fn run(&self, rewriter: &mut Rewriter<'_>) {
        let body = rewriter.input();
        if !has_only_plain_mentions(body) || body.all_blocks().any(|block| body.is_pinned(block)) {
            return;
        }
        let inlined = inlined_blocks(body);
        let has_known_callee = |op| {
            body.role(op) == Role::IndirectJump && closure_of(body, body.operand(op, 0)).is_some()
        };
        if inlined.iter().any(|(_, &is)| is) || body.all_ops().any(has_known_callee) {
            for &region in body.ops(body.top()).flat_map(|op| body.regions(op)) {
                rebuild(rewriter, region, &inlined);
            }
            remove_unused_closures(rewriter);
        }
    }
}

/// The block that the terminator `op` is sure to enter, and what it passes.
fn callee(body: &Body, op: Op) -> Option<(Block, Values)> {
    let (block, passed) = match body.role(op) {
        Role::Jump => {
            let edge = body.edges(op).next()?;
            (body.target(edge), body.edge_arguments(edge).collect())
        }
        Role::IndirectJump => {
            (closure_of(body, body.operand(op, 0))?, body.operands(op).skip(1).collect())
        }
        _ => return None,
    };
    (body.region_of(block) == body.region_of_op(op)).then_some((block, passed))
}

fn inlined_blocks(body: &Body) -> Table<Block, bool> {
    let (mentions, uses) = (mention_counts(body), Uses::new(body));
    let mut inlined = Table::new(body.all_blocks().len(), false);
    for op in body.all_ops() {
        if let Some((block, _)) = callee(body, op) {
            let is_only_use =
                body.role(op) == Role::Jump || uses.of(body.operand(op, 0)).len() == 1;
            inlined[block] = mentions[block] == 1 && is_only_use && !makes_token(body, block);
        }
    }
    inlined
}

/// Replaces the blocks of `region`, and of those within it, by copies of what the entry reaches.
fn rebuild(rewriter: &mut Rewriter<'_>, region: Region, inlined: &Table<Block, bool>) {
    let body = rewriter.input();
    let Some(entry) = body.entry(region) else { return };
    let mut rebuilder = Rebuilder::moving(rewriter);
    rebuilder.block(entry);
    while let Some((old, stub)) = rebuilder.next_stub() {
        let mut next = body.first_op(old);
        while let Some(op) = next {
            next = body.next_op(op);
            if let Some((block, passed)) = callee(body, op).filter(|&(block, _)| inlined[block]) {
                for (&argument, value) in body.arguments(block).iter().zip(passed) {
                    let value = rebuilder.value(value);
                    rebuilder.map(argument, value);
                }
                next = body.first_op(block);
            } else if !body.closure_block(op).is_some_and(|block| inlined[block]) {
                rebuilder.copy_op(op, stub);
            }
        }
        make_jump_direct(rebuilder.rewriter(), stub);
    }
    body.blocks(region).for_each(|block| rewriter.edit().remove_block(block));
}

fn make_jump_direct(rewriter: &mut Rewriter<'_>, block: Block) -> Option<()> {
    let body = rewriter.body();
    let op = body.last_op(block).filter(|&op| body.role(op) == Role::IndirectJump)?;
    let (target, passed) = callee(body, op)?;
    let jump = rewriter.conventions().jump(body.shape(op))?;
    replace_by_jump(rewriter, op, jump, target, &passed);
    Some(())
}
