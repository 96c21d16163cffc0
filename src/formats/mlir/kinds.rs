//! The kinds of ops that no table describes, and the generic form in which any op can be written.

use std::sync::{LazyLock, Mutex, PoisonError};

use rustc_hash::FxHashMap;

use crate::ir::{Body, Op, OpKind, OpSpec, Shape, Template, Traits};

/// The kind of the ops called `name`, of which nothing is known. As in MLIR, such an op may end its
/// block, and a single block of it is a graph region that needs no terminator.
pub(super) fn unknown(name: &str) -> OpKind {
    static KINDS: LazyLock<Mutex<FxHashMap<&'static str, OpKind>>> = LazyLock::new(Mutex::default);
    let mut kinds = KINDS.lock().unwrap_or_else(PoisonError::into_inner);
    kinds.get(name).copied().unwrap_or_else(|| {
        let traits = Traits::MAYBE_TERMINATOR | Traits::GRAPH_REGIONS | Traits::NO_TERMINATOR;
        let kind = OpSpec::new(name).traits(traits).register();
        kinds.insert(kind.name(), kind);
        kind
    })
}

/// The shape of a part of the file that is no op, such as an alias. It prints as `syntax`.
pub(super) fn item(name: &str, syntax: &str) -> Shape {
    let mut parts = Shape::builder(unknown(name));
    parts.syntax = Template::new(syntax);
    parts.finish()
}

/// Whether the structure of such an op is a guess. Other ops are sealed only against phases.
pub(super) fn is_inferred(shape: Shape) -> bool {
    shape.parts().traits.contains(Traits::SEALED | Traits::MAYBE_TERMINATOR)
}

/// Whether `op` is written in the generic form.
pub(super) fn is_generic(body: &Body, op: Op) -> bool {
    body.shape(op).parts().syntax.as_str().starts_with('"')
}
