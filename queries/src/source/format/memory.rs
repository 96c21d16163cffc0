//! How a format measures stack slots, and the addresses within them.

use smallvec::SmallVec;

use crate::ir::{Body, Op, Slot, Value};
use crate::source::UnitEnv;

/// How far an op moves an address: by a constant, and by a multiple of some of its operands.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Displacement {
    /// The part that depends on no operand.
    pub constant: i64,
    /// The operands that are indices.
    pub indices: SmallVec<[Index; 2]>,
    /// The number of bits in which the sum wraps around, unless that would be undefined.
    pub wraps_at: Option<u32>,
}

/// An operand that counts elements, as a signed number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Index {
    /// Its position among the op's operands.
    pub operand: usize,
    /// The size of each element.
    pub stride: i64,
    /// The number of elements, if an access with any other index is undefined.
    pub bound: Option<u64>,
}

/// An operand of a load or store that has to lie within one dimension, from zero on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Subscript {
    /// Its position among the op's operands.
    pub operand: usize,
    /// The length of the dimension.
    pub length: Length,
}

/// The number of elements in one dimension.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Length {
    /// This one.
    Fixed(u64),
    /// The operand of this op at this position.
    Operand(Op, usize),
    /// Any.
    Unknown,
}

/// A format's sizes and offsets. They are in bytes, or in any one unit for all that concerns one slot.
/// Each method gives `None` unless its answer is certain.
pub trait MemoryLayout: Send + Sync {
    /// The size of what the [`Role::Alloca`](crate::ir::Role::Alloca) `op` reserves.
    fn slot_size(&self, body: &Body, op: Op, env: &UnitEnv<'_>) -> Option<u64>;

    /// The size of the variable that `body` defines, unless a linker may put in another.
    fn variable_size(&self, _body: &Body, _env: &UnitEnv<'_>) -> Option<u64> {
        None
    }

    /// The symbol from which the constant `address` is computed, and its distance from that.
    fn constant_address(
        &self,
        _body: &Body,
        _address: Value,
        _env: &UnitEnv<'_>,
    ) -> Option<(Slot, i64)> {
        None
    }

    /// The size of what the load or store `op` accesses.
    fn access_size(&self, body: &Body, op: Op, env: &UnitEnv<'_>) -> Option<u64>;

    /// The subscripts of the load or store `op`, which are known even where its displacement is not.
    fn subscripts(&self, _body: &Body, _op: Op, _env: &UnitEnv<'_>) -> Vec<Subscript> {
        Vec::new()
    }

    /// How far the [`Role::Offset`](crate::ir::Role::Offset), load or store `op` goes from its
    /// [base address](Body::base_address).
    fn displacement(&self, body: &Body, op: Op, env: &UnitEnv<'_>) -> Option<Displacement>;
}
