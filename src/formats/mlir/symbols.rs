//! What the shape of an op says of the symbol that it defines.

use super::{kinds, types};
use crate::ir::{Role, Shape, Slot};

/// The symbol that an op defines, unless that is a guess.
pub(super) fn certain_symbol(shape: Shape) -> Option<Slot> {
    shape.attribute("sym_name").filter(|_| !kinds::is_inferred(shape))?.slots().next()
}

/// The spellings of the inputs and results of a function whose type is a builtin one.
pub(super) fn signature(shape: Shape) -> Option<[Vec<&'static str>; 2]> {
    types::signature(function_type(shape)?).map(Into::into)
}

pub(super) fn function_type(shape: Shape) -> Option<&'static str> {
    Some(shape.attribute("function_type").filter(|_| shape.role() == Role::Function)?.as_str())
}

/// The spellings of the inputs of a function, whose type may be one of `llvm` too.
pub(super) fn parameters(shape: Shape) -> Option<Vec<&'static str>> {
    let of_llvm = || {
        Some(
            types::llvm::parameters(function_type(shape)?)?
                .into_iter()
                .map(types::spelled)
                .collect(),
        )
    };
    signature(shape).map(|[inputs, _]| inputs).or_else(of_llvm)
}
