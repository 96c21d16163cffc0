//! The description of a kind of op.

use std::fmt;
use std::sync::Arc;

use crate::debug::debug_briefly;
use crate::ir::intern::identity_by_address;
use crate::ir::{Atom, Body, Const, Effects, Op, Role, Value};

bitflags::bitflags! {
    /// The structural properties of an op.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Traits: u16 {
        /// It ends its block.
        const TERMINATOR = 1;
        /// Whether it ends its block is unknown, so either is accepted.
        const MAYBE_TERMINATOR = 1 << 1;
        /// Its two operands may be swapped.
        const COMMUTATIVE = 1 << 2;
        /// Its regions use no value from outside.
        const ISOLATED = 1 << 3;
        /// In a region of it that has a single block, uses may precede definitions.
        const GRAPH_REGIONS = 1 << 4;
        /// The blocks of its regions need no terminator.
        const NO_TERMINATOR = 1 << 5;
        /// It has the effects of the ops in its regions as well as its own.
        const RECURSIVE_EFFECTS = 1 << 6;
        /// Its structure is a guess, or its rules are unknown. It is never deleted, merged, moved or
        /// cloned, its operands and successors never change, and nothing crosses the borders of its
        /// regions.
        const SEALED = 1 << 7;
        /// A terminator whose results exist only along its first edge.
        const RESULTS_ON_FIRST_EDGE = 1 << 8;
        /// It must be the first op of its block, which only special edges may enter.
        const LEADS_BLOCK = 1 << 9;
        /// No phase may change the unit that has this op at its top.
        const HANDS_OFF = 1 << 10;
        /// A call whose effects no attribute of it or its callee can narrow.
        const FIXED_EFFECTS = 1 << 11;
        /// The unit that has this op at its top is supplied by its dialect, and is a root.
        const ANNEX = 1 << 12;
        /// An equal value may not do in place of one that it uses, so its format is asked first.
        const PICKY = 1 << 15;
    }
}

/// What an op reduces to.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Folded {
    /// A constant of the result's type.
    Const(Const),
    /// A value that is available wherever the op is.
    Value(Value),
}

/// An op with one result, and what is known of its operands.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct FoldInput<'a> {
    /// The body that holds the op.
    pub body: &'a Body,
    /// The op.
    pub op: Op,
    /// For each operand, its constant if it has one.
    pub constants: &'a [Option<&'a Const>],
}

debug_briefly!(FoldInput<'_> { op, constants });

impl<'a> FoldInput<'a> {
    /// Describes `op`, whose operands have these `constants`.
    pub fn new(body: &'a Body, op: Op, constants: &'a [Option<&'a Const>]) -> Self {
        Self { body, op, constants }
    }
}

type Fold = Arc<dyn Fn(FoldInput<'_>) -> Option<Folded> + Send + Sync>;

/// What all ops of one name have in common. Until told otherwise, they may do anything.
#[derive(Clone)]
pub struct OpSpec {
    name: Atom,
    effects: Effects,
    traits: Traits,
    role: Role,
    fold: Option<Fold>,
}

debug_briefly!(OpSpec { name, effects, traits, role });

impl OpSpec {
    /// Ops called `name`, of which nothing else is known.
    pub fn new(name: &str) -> Self {
        Self {
            name: Atom::new(name),
            effects: Effects::all(),
            traits: Traits::empty(),
            role: Role::Other,
            fold: None,
        }
    }

    /// They only compute their results.
    pub fn pure(self) -> Self {
        self.effects(Effects::empty())
    }

    /// They have at most these effects.
    pub fn effects(self, effects: Effects) -> Self {
        Self { effects, ..self }
    }

    /// They have these traits too.
    pub fn traits(self, traits: Traits) -> Self {
        Self { traits: self.traits | traits, ..self }
    }

    /// They play this role.
    pub fn role(self, role: Role) -> Self {
        Self { role, ..self }
    }

    /// They are folded by `fold`, before their role is consulted.
    pub fn fold(
        self,
        fold: impl Fn(FoldInput<'_>) -> Option<Folded> + Send + Sync + 'static,
    ) -> Self {
        Self { fold: Some(Arc::new(fold)), ..self }
    }

    /// The same under the name `dialect.name`, unless it has that prefix already.
    pub(crate) fn qualified(self, dialect: &str) -> Self {
        let (name, prefix) = (self.name.as_str(), format!("{dialect}."));
        Self {
            name: Atom::new(&[&prefix, name.strip_prefix(&prefix).unwrap_or(name)].concat()),
            ..self
        }
    }

    /// Gives the description an identity, for the life of the process.
    pub fn register(self) -> OpKind {
        OpKind(Box::leak(Box::new(self)))
    }
}

/// A registered [`OpSpec`].
#[derive(Clone, Copy)]
pub struct OpKind(&'static OpSpec);

identity_by_address!(OpKind);

impl OpKind {
    /// The name, such as `add` or `arith.addi`.
    pub fn name(self) -> &'static str {
        self.0.name.as_str()
    }

    /// The effects of an instance whose shape does not say otherwise.
    pub fn effects(self) -> Effects {
        self.0.effects
    }

    /// The traits of an instance whose shape does not say otherwise.
    pub fn traits(self) -> Traits {
        self.0.traits
    }

    /// The role of an instance whose shape does not say otherwise.
    pub fn role(self) -> Role {
        self.0.role
    }

    #[inline]
    pub(crate) fn folder(self) -> Option<&'static Fold> {
        self.0.fold.as_ref()
    }
}

impl fmt::Debug for OpKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
