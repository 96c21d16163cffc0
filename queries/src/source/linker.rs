//! What phases that cross functions ask of a format: linkage, initialisers and the rules of calls.

use super::UnitEnv;
use crate::ir::{Body, Const, Name, Op, Type};

/// Why a unit stays although nothing refers to it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Root {
    /// It does not.
    No,
    /// Other modules can see it, or it is no symbol at all.
    #[default]
    External,
    /// A dialect or the toolchain supplies it. Annexes are visited before externals.
    Annex,
}

/// Whether a function may be inlined, or a call of one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Inlining {
    /// It may not.
    #[default]
    Never,
    /// It is marked to stay a call, but a call that is marked otherwise overrides that.
    Refused,
    /// If it is cheap enough.
    ByCost,
    /// Whatever it costs.
    Always,
}

/// How a unit takes part in its module. The default is a root of which nothing is known.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Symbol {
    /// Why it stays although nothing refers to it.
    pub root: Root,
    /// Whether this module holds its definition and all of its uses.
    pub is_internal: bool,
    /// Whether the definition here is the one that runs, and no linker may put in another.
    pub is_exact: bool,
    /// The name of a group whose members stay or go together, such as a comdat.
    pub group: Option<Name>,
    /// Whether it is a variable that is never written.
    pub is_constant: bool,
    /// The value with which a variable starts, if that is certain.
    pub initial: Option<(Type, Const)>,
    /// Whether a function may be inlined.
    pub inlining: Inlining,
    /// The names that it keeps alive, where those are not just the names that its body mentions.
    pub keeps: Option<Vec<Name>>,
}

/// What may be done to one call.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CallRules {
    /// Whether it may be inlined.
    pub inlining: Inlining,
    /// Whether its results must be used as they are, as those of a forced tail call must.
    pub keeps_results: bool,
}

/// A format's rules for what crosses units. Each default forbids what it is asked about.
pub trait Linker: Send + Sync {
    /// Whether `name` can be that of a unit which is no root. Other names are not followed.
    fn is_symbol(&self, _name: Name) -> bool {
        true
    }

    /// How the unit with this valid body takes part in its module.
    fn symbol(&self, body: &Body, env: &UnitEnv<'_>) -> Symbol;

    /// What may be done to `call`.
    fn call(&self, _body: &Body, _call: Op, _env: &UnitEnv<'_>) -> CallRules {
        CallRules::default()
    }

    /// Whether the parameter at `index` of the function in `body` is just what its callers pass,
    /// and not a copy of what that points to, say.
    fn is_plain_parameter(&self, _body: &Body, _index: usize) -> bool {
        false
    }
}
