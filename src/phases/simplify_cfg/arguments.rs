//! Dropping block arguments that are always one value, or are never used.

use rustc_hash::FxHashMap;

use super::{Simplifier, trivial};
use crate::ir::{Block, Edge, Incoming, Value};
use crate::phases::edges::retain_arguments;

impl Simplifier<'_, '_> {
    pub(super) fn drop_trivial_arguments(&mut self) -> bool {
        let blocks = self.blocks_with_arguments();
        if blocks.is_empty() {
            return false;
        }
        let incoming = Incoming::with_arguments(self.body(), self.attached_blocks());
        let mut has_changed = false;
        for &block in &blocks {
            for position in 0..self.body().arguments(block).len() {
                let argument = self.body().arguments(block)[position];
                let only = self.only_value(argument, position, incoming.of(block));
                has_changed |= only.is_some_and(|only| self.rewriter.replace(argument, only));
            }
        }
        if has_changed {
            self.replace_newly_trivial(&blocks, &incoming);
        }
        for block in blocks {
            retain_arguments(self.rewriter, block, incoming.of(block), |body, argument| {
                body.resolve(argument) == argument
            });
        }
        has_changed
    }

    /// Replaces the arguments that have become trivial through those of later blocks.
    fn replace_newly_trivial(&mut self, blocks: &[Block], incoming: &Incoming) {
        let body = self.body();
        let all = blocks.iter().flat_map(|&block| {
            let arguments = body.arguments(block).iter().enumerate();
            arguments.map(move |(position, &argument)| (argument, position, incoming.of(block)))
        });
        let left = all.filter(|&(it, ..)| body.resolve(it) == it && self.rewriter.can_replace(it));
        if left.clone().all(|(it, position, edges)| self.only_value(it, position, edges).is_none())
        {
            return;
        }
        let joins = left.filter_map(|(argument, position, edges)| {
            let passed = edges.iter().map(|&edge| body.edge_argument(edge, position));
            Some((argument, passed.collect::<Option<_>>()?))
        });
        for (argument, value) in trivial::find(&joins.collect::<Vec<_>>()) {
            self.rewriter.replace(argument, value);
        }
    }

    /// It looks at every op, so it waits for a pass that changes nothing.
    pub(super) fn drop_dead_arguments(&mut self) -> bool {
        let blocks = self.blocks_with_arguments();
        if blocks.is_empty() {
            return false;
        }
        let mut counts = self.use_counts.take().unwrap_or_else(|| self.body().use_counts());
        debug_assert_eq!(counts, self.body().use_counts());
        if blocks
            .iter()
            .flat_map(|&block| self.body().arguments(block))
            .all(|&argument| counts[argument] > 0)
        {
            return false;
        }
        let incoming = Incoming::with_arguments(self.body(), self.attached_blocks());
        let body = self.body();
        let arguments = blocks.iter().flat_map(|&block| body.arguments(block).iter().zip(0..));
        let positions: FxHashMap<Value, usize> = arguments.map(|(&it, at)| (it, at)).collect();
        let mut dead: Vec<Value> =
            positions.keys().copied().filter(|&it| counts[it] == 0).collect();
        // What only feeds a dead argument is dead too.
        while let Some(argument) = dead.pop() {
            let edges = body.defining_block(argument).map_or(&[][..], |block| incoming.of(block));
            for passed in
                edges.iter().filter_map(|&it| body.edge_argument(it, positions[&argument]))
            {
                counts[passed] -= 1;
                if counts[passed] == 0 && positions.contains_key(&passed) {
                    dead.push(passed);
                }
            }
        }
        for block in blocks {
            retain_arguments(self.rewriter, block, incoming.of(block), |_, it| counts[it] > 0);
        }
        true
    }

    fn blocks_with_arguments(&self) -> Vec<Block> {
        let body = self.body();
        let has_arguments =
            |&block: &Block| body.has_arguments(block) && !self.has_fixed_arguments[block];
        self.order.iter().copied().filter(has_arguments).collect()
    }

    /// The one value, other than `argument` itself, that `edges` pass at `position`.
    fn only_value(&self, argument: Value, position: usize, edges: &[Edge]) -> Option<Value> {
        let passed = edges.iter().map(|&edge| self.body().edge_argument(edge, position));
        trivial::only_value(Some(argument), passed)?
    }
}
