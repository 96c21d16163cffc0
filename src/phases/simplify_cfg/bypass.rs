//! Sending edges past blocks that only jump on.

use rustc_hash::FxHashMap;

use super::Simplifier;
use crate::dialect::ParallelEdges;
use crate::ir::{Block, Body, Edge, Op, Role, Table, Value};
use crate::phases::edges::{Values, can_enter};

/// What one pass of bypassing works out only if it needs to.
#[derive(Default)]
struct Lookups {
    use_counts: Option<Table<Value, u32>>,
    /// The terminator whose edges are in `edge_to`.
    indexed: Option<Op>,
    /// One of its edges to each block.
    edge_to: FxHashMap<Block, Edge>,
}

/// Whether `block` starts as one does that [only jumps](Simplifier::only_jump). Most do not.
#[inline(always)]
pub(super) fn may_only_jump(body: &Body, block: Block) -> bool {
    body.first_op(block).is_some_and(|op| matches!(body.role(op), Role::Jump | Role::Debug))
}

impl Simplifier<'_, '_> {
    pub(super) fn bypass_empty_blocks(&mut self) -> bool {
        let mut lookups = Lookups::default();
        let mut has_changed = false;
        // Successors come first, so that one hop goes past a whole chain.
        let mut end = self.order.len();
        let may_bypass = |body: &Body, op| body.targets(op).any(|to| may_only_jump(body, to));
        while let Some(op) = self.previous_branch(&mut end, may_bypass) {
            for edge in self.body().edges(op) {
                has_changed |= self.bypass(edge, &mut lookups).is_some();
            }
        }
        self.use_counts = lookups.use_counts;
        has_changed
    }

    /// The jump of a block that holds nothing else but debug ops, and that edges may skip.
    #[inline]
    pub(super) fn only_jump(&self, block: Block) -> Option<Edge> {
        let body = self.body();
        may_only_jump(body, block).then_some(())?;
        let jump = self.jump(block)?;
        let is_alone = body.ops(block).all(|op| op == jump.op || body.role(op) == Role::Debug);
        // Hints on a jump describe a loop, and would be lost.
        let is_plain = body.shape(jump.op).hints().len() == 0;
        (is_alone && is_plain && !self.anchored[block] && body.target(jump) != block)
            .then_some(jump)
    }

    #[inline(never)]
    fn bypass(&mut self, edge: Edge, lookups: &mut Lookups) -> Option<()> {
        let block = self.body().target(edge);
        let jump = self.only_jump(block)?;
        if !self.keeps_loops_apart(edge.op, jump) || !self.keeps_arguments_to_itself(block, lookups)
        {
            return None;
        }
        let body = self.body();
        let (target, own) = (body.target(jump), body.arguments(block));
        let passed =
            body.edge_arguments(jump).map(|value| match own.iter().position(|&own| own == value) {
                Some(position) => body.edge_argument(edge, position),
                None => Some(value),
            });
        let passed: Values = passed.collect::<Option<_>>()?;
        if !passed.is_empty() && !self.may_add_edge(edge, target, &passed, lookups) {
            return None;
        }
        if let Some(counts) = &mut lookups.use_counts {
            passed.iter().for_each(|&value| counts[value] += 1);
        }
        self.note_bypass(jump);
        self.rewriter.edit().set_edge(edge, target, &passed);
        Some(())
    }

    /// Whether no other block uses the arguments of `block`.
    fn keeps_arguments_to_itself(&self, block: Block, lookups: &mut Lookups) -> bool {
        let body = self.body();
        let arguments = body.arguments(block);
        if arguments.is_empty() {
            return true;
        }
        let counts = lookups.use_counts.get_or_insert_with(|| body.use_counts());
        let all: u32 = arguments.iter().map(|&argument| counts[argument]).sum();
        let inputs = body.ops(block).flat_map(|op| body.inputs(op));
        inputs.filter(|&value| body.defining_block(value) == Some(block)).count() == all as usize
    }

    /// Whether `edge` may go to `target` with `passed`, beside the other edges of its terminator.
    fn may_add_edge(
        &self,
        edge: Edge,
        target: Block,
        passed: &[Value],
        lookups: &mut Lookups,
    ) -> bool {
        let body = self.body();
        if !can_enter(self.rewriter, body.shape(edge.op), target) {
            return false;
        }
        if self.rewriter.conventions().parallel_edges() == ParallelEdges::AnyArguments {
            return true;
        }
        let passes_the_same = |other| body.edge_arguments(other).eq(passed.iter().copied());
        if body.edges(edge.op).len() <= 2 {
            let mut parallel = body.edges(edge.op).filter(|&other| body.target(other) == target);
            return parallel.all(passes_the_same);
        }
        if lookups.indexed.replace(edge.op) != Some(edge.op) {
            lookups.edge_to = body.edges(edge.op).map(|edge| (body.target(edge), edge)).collect();
        }
        let other = *lookups.edge_to.entry(target).or_insert(edge);
        // If the other edge has moved on, a third may still be there. The next pass will know.
        other == edge || (body.target(other) == target && passes_the_same(other))
    }
}
