//! A named set of op descriptions.

use crate::ir::{OpKind, OpSpec};

/// The ops of one MLIR dialect, described in Rust.
///
/// ```
/// use nestdb_queries::dialect::Dialect;
/// use nestdb_queries::ir::OpSpec;
///
/// let toy = Dialect::new("toy").op(OpSpec::new("neg").pure());
/// assert_eq!(toy.ops()[0].name(), "toy.neg");
/// ```
#[derive(Clone, Debug)]
pub struct Dialect {
    name: String,
    ops: Vec<OpKind>,
}

impl Dialect {
    /// A dialect without ops.
    pub fn new(name: &str) -> Self {
        Self { name: name.to_owned(), ops: Vec::new() }
    }

    /// Adds an op. Its name gets the dialect's in front, unless it has that already.
    pub fn op(mut self, spec: OpSpec) -> Self {
        self.ops.push(spec.qualified(&self.name).register());
        self
    }

    /// The name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The op called `name`, with or without the dialect's name in front.
    pub fn kind(&self, name: &str) -> Option<OpKind> {
        let own = |kind: &OpKind| &kind.name()[self.name.len() + 1..];
        self.ops.iter().copied().rfind(|kind| kind.name() == name || own(kind) == name)
    }

    /// The ops, in the order in which they were added.
    pub fn ops(&self) -> &[OpKind] {
        &self.ops
    }
}
