//! Merging a block into its only predecessor.

use super::Simplifier;
use crate::ir::{Block, Edge, Table};
use crate::phases::edges::makes_token;

impl Simplifier<'_, '_> {
    pub(super) fn merge_blocks(&mut self) -> bool {
        let body = self.body();
        let mut entering: Table<Block, u32> = Table::new(body.all_blocks().len(), 0);
        self.attached_blocks()
            .flat_map(|block| body.successors(block))
            .for_each(|target| entering[target] += 1);
        let mut has_changed = false;
        // Chains are met at their heads, so no op moves twice.
        for index in 0..self.order.len() {
            let block = self.order[index];
            while let Some(jump) =
                self.jump(block).filter(|&jump| self.can_merge(block, jump, &entering))
            {
                self.merge(block, jump);
                has_changed = true;
            }
        }
        let body = self.rewriter.body();
        self.order.retain(|&block| body.region_of(block).is_some());
        has_changed
    }

    fn can_merge(&self, block: Block, jump: Edge, entering: &Table<Block, u32>) -> bool {
        let next = self.body().target(jump);
        next != block
            && entering[next] == 1
            && !makes_token(self.body(), next)
            && !self.anchored[next]
            && self.marker(block).is_none()
            && self.rewriter.can_remove(next)
            && self
                .body()
                .arguments(next)
                .iter()
                .all(|&argument| self.rewriter.can_replace(argument))
    }

    fn merge(&mut self, block: Block, jump: Edge) {
        let body = self.rewriter.edit();
        let next = body.target(jump);
        for position in 0..body.arguments(next).len() {
            if let Some(passed) = body.edge_argument(jump, position) {
                body.replace_uses(body.arguments(next)[position], passed);
            }
        }
        body.remove_op(jump.op);
        while let Some(op) = body.first_op(next) {
            body.append_op(block, op);
        }
        body.remove_block(next);
    }
}
