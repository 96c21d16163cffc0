//! Keeping what a branch says of a loop, such as that it ends, with that loop.

use super::Simplifier;
use crate::ir::{Block, Edge, Op, Table};

/// The headers of loops, found from the edges that go back in reverse post-order.
pub(super) struct Headers {
    positions: Table<Block, u32>,
    is_header: Table<Block, bool>,
    /// Whether a branch back to the block describes its loop.
    is_described: Table<Block, bool>,
}

impl Headers {
    fn goes_back(&self, from: Block, to: Block) -> bool {
        self.positions[to] <= self.positions[from]
    }
}

impl Simplifier<'_, '_> {
    pub(super) fn describes_loop(&self, terminator: Op) -> bool {
        self.rewriter.conventions().describes_loop(self.body().shape(terminator))
    }

    /// `None` if no branch describes a loop.
    fn headers(&self) -> Option<&Headers> {
        self.headers.get_or_init(|| self.find_headers()).as_ref()
    }

    fn find_headers(&self) -> Option<Headers> {
        let body = self.body();
        let describes = |block| body.last_op(block).is_some_and(|op| self.describes_loop(op));
        self.order.iter().find(|&&block| describes(block))?;
        let count = body.all_blocks().len();
        let mut headers = Headers {
            positions: Table::new(count, u32::MAX),
            is_header: Table::new(count, false),
            is_described: Table::new(count, false),
        };
        for (position, &block) in (0..).zip(&self.order) {
            headers.positions[block] = position;
            for target in body.successors(block) {
                if headers.goes_back(block, target) {
                    headers.is_header[target] = true;
                    headers.is_described[target] |= describes(block);
                }
            }
        }
        Some(headers)
    }

    /// Whether the edges of `branch` may go past the empty block that ends in `jump`. They may not
    /// if its description would then cover a further loop, or two loops would share a header.
    pub(super) fn keeps_loops_apart(&self, branch: Op, jump: Edge) -> bool {
        let (Some(headers), Some(empty)) = (self.headers(), self.body().block_of(jump.op)) else {
            return true;
        };
        let target = self.body().target(jump);
        let spreads = headers.goes_back(empty, target) && self.describes_loop(branch);
        let joins = headers.is_header[empty]
            && headers.is_header[target]
            && (headers.is_described[empty] || headers.is_described[target]);
        !spreads && !joins
    }

    /// Notes that an edge now goes past the block that ends in `jump`, whose target heads its loop.
    pub(super) fn note_bypass(&mut self, jump: Edge) {
        let (empty, target) = (self.body().block_of(jump.op), self.body().target(jump));
        if let (Some(Some(headers)), Some(empty)) = (self.headers.get_mut(), empty) {
            headers.is_header[target] |= headers.is_header[empty];
            headers.is_described[target] |= headers.is_described[empty];
        }
    }
}
