//! Dropping block arguments that are always one value, or are never used.

use super::Simplifier;
use crate::ir::{Edge, Value};
use crate::phases::edges::{Incoming, retain_arguments};

impl Simplifier<'_, '_> {
    pub(super) fn drop_arguments(&mut self) -> bool {
        let has_arguments = |&block: &_| {
            !self.has_fixed_arguments[block] && !self.body().arguments(block).is_empty()
        };
        let blocks: Vec<_> = self.order.iter().copied().filter(has_arguments).collect();
        if blocks.is_empty() {
            return false;
        }
        let incoming = Incoming::new(self.body(), self.attached_blocks());
        let mut counts = self.use_counts();
        let mut has_changed = false;
        for block in blocks {
            let (edges, before) = (incoming.of(block), self.body().arguments(block).len());
            for position in 0..before {
                let argument = self.body().arguments(block)[position];
                if let Some(only) = self.only_value(argument, position, edges)
                    && self.rewriter.replace(argument, only)
                {
                    counts[only] += std::mem::take(&mut counts[argument]);
                }
            }
            retain_arguments(self.rewriter, block, edges, |_, argument| counts[argument] > 0);
            has_changed |= self.body().arguments(block).len() < before;
        }
        has_changed
    }

    /// The one value, other than `argument` itself, that `edges` pass at `position`.
    fn only_value(&self, argument: Value, position: usize, edges: &[Edge]) -> Option<Value> {
        let passed = edges.iter().map(|&edge| self.body().edge_argument(edge, position));
        let mut others = passed.filter(|&value| value != Some(argument));
        let first = others.next()?;
        first.filter(|_| others.all(|other| other == first))
    }
}
