//! The records in which a body stores its ops, blocks, regions and values.

use std::ops::Range;

use cranelift_entity::packed_option::PackedOption;

use crate::ir::{Block, Op, Origin, Region, Shape, Type, Value};

/// A stretch of one of the body's pools.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct List {
    pub(super) start: u32,
    pub(super) len: u32,
}

impl List {
    /// Appends `items` to `pool`.
    #[inline]
    pub(super) fn push<T>(pool: &mut Vec<T>, items: impl IntoIterator<Item = T>) -> Self {
        let start = pool.len();
        pool.extend(items);
        Self { start: start as u32, len: (pool.len() - start) as u32 }
    }

    #[inline]
    pub(super) fn range(self) -> Range<usize> {
        // A sum that cannot wrap spares slicing one of its checks.
        self.start as usize..self.start as usize + self.len as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct OpData {
    pub(super) shape: Shape,
    pub(super) operands: List,
    /// An op's results are consecutive values.
    pub(super) first_result: u32,
    /// An index into `Body::links`. Most ops have none, and share the empty first entry.
    pub(super) links: u32,
    pub(super) block: PackedOption<Block>,
    pub(super) previous: PackedOption<Op>,
    pub(super) next: PackedOption<Op>,
    pub(super) origin: PackedOption<Origin>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Links {
    pub(super) edges: List,
    pub(super) regions: List,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct EdgeData {
    pub(super) target: Block,
    pub(super) arguments: List,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct BlockData {
    pub(super) arguments: List,
    pub(super) first: PackedOption<Op>,
    pub(super) last: PackedOption<Op>,
    pub(super) region: PackedOption<Region>,
    pub(super) previous: PackedOption<Block>,
    pub(super) next: PackedOption<Block>,
    pub(super) origin: PackedOption<Origin>,
    pub(super) pinned: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct RegionData {
    pub(super) first: PackedOption<Block>,
    pub(super) last: PackedOption<Block>,
    pub(super) parent: PackedOption<Op>,
}

/// Where a value comes from, with its kind in the low bits so that a value takes 16 bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct PackedDef(u32);

#[derive(Clone, Copy)]
pub(super) enum Def {
    Result(Op),
    Argument(Block),
    Const(usize),
    Label(Block),
    /// The value has been replaced by this one.
    Alias(Value),
    Missing,
}

impl PackedDef {
    #[inline]
    pub(super) fn new(def: Def) -> Self {
        let (index, kind) = match def {
            Def::Result(op) => (op.index(), 0),
            Def::Argument(block) => (block.index(), 1),
            Def::Const(index) => (index, 2),
            Def::Label(block) => (block.index(), 3),
            Def::Alias(value) => (value.index(), 4),
            Def::Missing => (0, 5),
        };
        Self((index as u32) << 3 | kind)
    }

    #[inline]
    pub(super) fn is_alias(self) -> bool {
        self.0 & 7 == 4
    }

    #[inline(always)]
    pub(super) fn get(self) -> Def {
        let index = (self.0 >> 3) as usize;
        match self.0 & 7 {
            0 => Def::Result(Op::new(index)),
            1 => Def::Argument(Block::new(index)),
            2 => Def::Const(index),
            3 => Def::Label(Block::new(index)),
            4 => Def::Alias(Value::new(index)),
            _ => Def::Missing,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct ValueData {
    pub(super) ty: Type,
    pub(super) def: PackedDef,
    pub(super) origin: PackedOption<Origin>,
}
