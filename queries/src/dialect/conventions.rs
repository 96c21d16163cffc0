//! The questions that a phase asks of a format before it makes or redirects anything.

use crate::ir::{Const, Shape, Type};

/// How a format turns a constant into a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ConstantForm {
    /// It is used directly.
    Operand,
    /// It is the operand of a [`Role::Constant`](crate::ir::Role::Constant) op of this shape.
    Op(Shape),
    /// The format cannot spell it.
    Unavailable,
}

/// What a format allows of two edges between the same pair of blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ParallelEdges {
    /// Each passes what it likes.
    AnyArguments,
    /// They pass equal arguments, since phis name blocks and not edges.
    EqualArguments,
}

/// How a format spells the ops and constants that phases make up.
///
/// Where a method takes `beside`, that is the shape of a nearby op, which tells a format with
/// several dialects which one is in use.
///
/// Only formats implement it, so it may gain methods.
pub trait Conventions: Send + Sync {
    /// The format's name: `llvm`, `mlir`, `spv` or `spvasm`.
    fn name(&self) -> &str;

    /// How to make a value of `constant`.
    fn constant(&self, ty: Type, constant: &Const, beside: Shape) -> ConstantForm;

    /// An unconditional jump that can replace the terminator `beside`.
    fn jump(&self, beside: Shape) -> Option<Shape>;

    /// An op that picks one of two values of type `ty` by the condition of the branch `beside`.
    fn select(&self, _ty: Type, _beside: Shape) -> Option<Shape> {
        None
    }

    /// The shape of an [if](crate::ir::Role::If), a [counted loop](crate::ir::Role::For) or one of
    /// their yields, once the results have these `types`.
    #[doc(hidden)]
    fn carrying(&self, _shape: Shape, _types: &[Type]) -> Option<Shape> {
        None
    }

    /// Whether values of type `contents` may stand in for a [stack slot](crate::ir::Role::Alloca)
    /// that has this many operands.
    #[doc(hidden)]
    fn can_promote(&self, _contents: Type, _operands: usize) -> bool {
        true
    }

    /// If the [debug op](crate::ir::Role::Debug) `declare` says that a variable lives at an address,
    /// the op that says instead that it has a value of type `ty`, given in place of the address.
    #[doc(hidden)]
    fn debug_value(&self, _declare: Shape, _ty: Type) -> Option<Shape> {
        None
    }

    /// Whether blocks must form nested constructs, as in SPIR-V.
    ///
    /// A block heads a construct if the op before its terminator, its *marker*, has a
    /// [label](crate::ir::ValueDef::Label) as its first operand: that of the merge block, where the
    /// construct ends. The marker of a loop has a second label, that of its continue target.
    fn is_structured(&self) -> bool {
        false
    }

    /// What two edges between the same blocks may pass.
    fn parallel_edges(&self) -> ParallelEdges;
}
