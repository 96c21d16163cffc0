//! Constants, which are operands and not ops.

use super::{Int, Slot, Template};

/// A value known before the program runs. Its type is kept by the [`Value`](super::Value).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Const {
    /// An integer, index or truth value.
    Int(Int),
    /// The bits of a floating-point number, so that NaN equals itself and zeros keep their sign.
    Float(Int),
    /// The null pointer, or an aggregate or vector of zeros.
    Zero,
    /// Any value, perhaps another at each use.
    Undef,
    /// The result of an operation that broke its promises.
    Poison,
    /// What another unit defines: a symbol's address, or metadata.
    Slot(Slot),
    /// Any other constant, known by its spelling alone.
    Text(Template),
}

impl Const {
    /// A one-bit truth value.
    pub fn bool(value: bool) -> Self {
        Self::Int(Int::new(1, value.into()))
    }

    /// The integer, if this is one.
    #[inline]
    pub fn as_int(&self) -> Option<&Int> {
        match self {
            Self::Int(value) => Some(value),
            _ => None,
        }
    }

    /// Whether any value may stand in for this one.
    #[inline]
    pub fn is_undefined(&self) -> bool {
        matches!(self, Self::Undef | Self::Poison)
    }
}
