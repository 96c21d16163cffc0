//! Merging a block into its only predecessor.

use super::Simplifier;
use crate::ir::{Block, Body, Edge, Region, Table};
use crate::phases::edges::makes_token;

#[inline(never)]
fn entering_edge_counts(body: &Body, regions: &[Region]) -> Table<Block, u32> {
    let mut counts = Table::new(body.all_blocks().len(), 0);
    for block in regions.iter().flat_map(|&region| body.blocks(region)) {
        body.successors(block).for_each(|target| counts[target] += 1);
    }
    counts
}

impl Simplifier<'_, '_> {
    pub(super) fn merge_blocks(&mut self) -> bool {
        let entering = entering_edge_counts(self.body(), &self.regions);
        let (mut has_changed, mut index) = (false, 0);
        // Chains are met at their heads, so no op moves twice.
        while let Some(skipped) = self.order[index..].iter().position(|&block| {
            self.jump(block).is_some_and(|it| entering[self.body().target(it)] == 1)
        }) {
            let block = self.order[index + skipped];
            while let Some(jump) =
                self.jump(block).filter(|&jump| self.can_merge(block, jump, &entering))
            {
                self.merge(block, jump);
                has_changed = true;
            }
            index += skipped + 1;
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
