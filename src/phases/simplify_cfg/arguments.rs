//! Dropping block arguments that are always one value, or are never used.

use rustc_hash::FxHashSet;

use super::Simplifier;
use crate::ir::{Block, Edge, Incoming, Value};
use crate::phases::edges::retain_arguments;

impl Simplifier<'_, '_> {
    pub(super) fn drop_trivial_arguments(&mut self) -> bool {
        let blocks = self.blocks_with_arguments();
        if blocks.is_empty() {
            return false;
        }
        let incoming = Incoming::new(self.body(), self.attached_blocks());
        let mut has_changed = false;
        for block in blocks {
            let edges = incoming.of(block);
            for position in 0..self.body().arguments(block).len() {
                let argument = self.body().arguments(block)[position];
                let only = self.only_value(argument, position, edges);
                has_changed |= only.is_some_and(|only| self.rewriter.replace(argument, only));
            }
            retain_arguments(self.rewriter, block, edges, |body, argument| {
                body.resolve(argument) == argument
            });
        }
        has_changed
    }

    /// It looks at every op, so it waits until the other steps are done.
    pub(super) fn drop_dead_arguments(&mut self) -> bool {
        let mut blocks = self.blocks_with_arguments();
        if blocks.is_empty() {
            return false;
        }
        let mut counts = self.use_counts();
        if blocks
            .iter()
            .flat_map(|&block| self.body().arguments(block))
            .all(|&argument| counts[argument] > 0)
        {
            return false;
        }
        let incoming = Incoming::new(self.body(), self.attached_blocks());
        // Later blocks come first, since what only feeds their dead arguments is dead too.
        while let Some(block) = blocks.pop() {
            let (body, edges) = (self.body(), incoming.of(block));

            let dead: FxHashSet<Value> = body
                .arguments(block)
                .iter()
                .copied()
                .filter(|&argument| counts[argument] == 0)
                .collect();
            let passed =
                edges.iter().flat_map(|&edge| body.edge_arguments(edge).zip(body.arguments(block)));
            passed
                .filter(|(_, argument)| dead.contains(argument))
                .for_each(|(value, _)| counts[value] -= 1);
            retain_arguments(self.rewriter, block, edges, |_, argument| !dead.contains(&argument));
        }
        true
    }

    fn blocks_with_arguments(&self) -> Vec<Block> {
        let has_arguments = |&block: &Block| {
            !self.has_fixed_arguments[block] && !self.body().arguments(block).is_empty()
        };
        self.order.iter().copied().filter(has_arguments).collect()
    }

    /// The one value, other than `argument` itself, that `edges` pass at `position`.
    fn only_value(&self, argument: Value, position: usize, edges: &[Edge]) -> Option<Value> {
        let passed = edges.iter().map(|&edge| self.body().edge_argument(edge, position));
        let mut others = passed.filter(|&value| value != Some(argument));
        let first = others.next()?;
        first.filter(|_| others.all(|other| other == first))
    }
}
