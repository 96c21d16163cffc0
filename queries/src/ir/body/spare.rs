//! Memory for the body that a thread is editing. That of the one before is still in the cache.

use std::cell::Cell;

use super::storage::{BlockData, EdgeData, Links, OpData, ValueData};
use crate::ir::{Body, Const, Value};

/// The memory of a body with room for more ops than this is freed.
const MOST_OPS: usize = 4096;

/// The vectors of a body that is gone, emptied.
#[derive(Default)]
struct Spare {
    ops: Vec<OpData>,
    blocks: Vec<BlockData>,
    values: Vec<ValueData>,
    constants: Vec<Const>,
    links: Vec<Links>,
    edges: Vec<EdgeData>,
    value_pool: Vec<Value>,
}

thread_local! {
    static SPARE: Cell<Spare> = Cell::default();
}

/// A copy of `items` in the memory of `spare`, with room for `more`.
#[inline]
fn copied<T: Clone>(items: &[T], mut spare: Vec<T>, more: usize) -> Vec<T> {
    if spare.capacity() < items.len() + more {
        // Growing would copy what is not needed.
        spare = Vec::with_capacity(items.len() + more);
    }
    spare.extend_from_slice(items);
    spare
}

fn emptied<T>(items: impl Into<Vec<T>>) -> Vec<T> {
    let mut items = items.into();
    items.clear();
    items
}

impl Body {
    /// Makes room for about `ops` more ops in a body that has few.
    #[doc(hidden)]
    pub fn reserve(&mut self, ops: usize) {
        *self = self.with_room_for(ops);
        self.constant_index.reserve(ops / 4);
    }

    /// A copy in which a few edits make nothing grow, which would copy it all again.
    pub(crate) fn with_room(&self) -> Self {
        self.with_room_for(self.ops.len() / 8 + 16)
    }

    fn with_room_for(&self, ops: usize) -> Self {
        let spare = SPARE.take();
        Self {
            ops: copied(self.ops.as_values_slice(), spare.ops, ops).into(),
            blocks: copied(self.blocks.as_values_slice(), spare.blocks, ops / 4).into(),
            regions: self.regions.clone(),
            values: copied(self.values.as_values_slice(), spare.values, ops * 3 / 2).into(),
            constants: copied(&self.constants, spare.constants, ops / 4),
            links: copied(&self.links, spare.links, ops / 4),
            edges: copied(&self.edges, spare.edges, ops / 3),
            value_pool: copied(&self.value_pool, spare.value_pool, ops * 2),
            region_pool: self.region_pool.clone(),
            argument_shapes: self.argument_shapes.clone(),
            constant_index: self.constant_index.clone(),
            imports: self.imports.clone(),
            ..*self
        }
    }

    /// Like [`Body::compacted`]. The memory serves the next body that is edited.
    pub(crate) fn into_compacted(self) -> Self {
        let compact = self.compacted();
        let (ops, known) = (emptied(self.ops), SPARE.take());
        SPARE.set(match (known.ops.capacity()..=MOST_OPS).contains(&ops.capacity()) {
            false => known,
            true => Spare {
                ops,
                blocks: emptied(self.blocks),
                values: emptied(self.values),
                constants: emptied(self.constants),
                links: emptied(self.links),
                edges: emptied(self.edges),
                value_pool: emptied(self.value_pool),
            },
        });
        compact
    }
}
