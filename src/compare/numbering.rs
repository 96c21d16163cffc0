//! Numbers for values and blocks that follow from the structure alone.

use crate::ir::{Block, Body, Op, Origin, Value};

/// The numbers of some values, or of some blocks, by origin.
#[derive(Default)]
pub(super) struct Numbers {
    /// The least origin that has a number.
    first: usize,
    table: Vec<Option<u32>>,
}

impl Numbers {
    /// Counts in steps of two from `start`.
    fn new(origins: impl Iterator<Item = Option<Origin>> + Clone, start: u32) -> Self {
        let indices = origins.clone().flatten().map(|origin| origin.index());
        let (first, end) =
            indices.fold((usize::MAX, 0), |(low, high), it| (low.min(it), high.max(it + 1)));
        let mut table = vec![None; end.saturating_sub(first)];
        for (number, origin) in (start..).step_by(2).zip(origins) {
            origin.into_iter().for_each(|origin| table[origin.index() - first] = Some(number));
        }
        Self { first, table }
    }

    pub(super) fn of(&self, origin: Origin) -> Option<u32> {
        *self.table.get(origin.index().checked_sub(self.first)?)?
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (Option<Origin>, u32)> {
        let entries = self.table.iter().zip(self.first..);
        entries.filter_map(|(&number, index)| Some((Some(Origin::new(index)), number?)))
    }

    pub(super) fn len(&self) -> usize {
        self.table.len()
    }
}

/// Values have the even numbers, and blocks the odd ones.
#[derive(Default)]
pub(super) struct Numbering {
    pub(super) values: Numbers,
    pub(super) blocks: Numbers,
}

impl Numbering {
    pub(super) fn of_body(body: &Body) -> Self {
        let values = body.all_values().filter(|&value| body.defining_block(value).is_some());
        Self::new(body, &Vec::from_iter(values), &Vec::from_iter(body.all_blocks()))
    }

    /// That of the results of `ops`, and of the blocks and arguments of their own regions.
    pub(super) fn of_ops(body: &Body, ops: &[Op]) -> Self {
        let regions = ops.iter().flat_map(|&op| body.regions(op));
        let blocks: Vec<_> = regions.flat_map(|&region| body.blocks(region)).collect();
        let arguments = blocks.iter().flat_map(|&block| body.arguments(block)).copied();
        let values = arguments.chain(ops.iter().flat_map(|&op| body.results(op)));
        Self::new(body, &Vec::from_iter(values), &blocks)
    }

    fn new(body: &Body, values: &[Value], blocks: &[Block]) -> Self {
        Self {
            values: Numbers::new(values.iter().map(|&value| body.value_origin(value)), 0),
            blocks: Numbers::new(blocks.iter().map(|&block| body.block_origin(block)), 1),
        }
    }
}
