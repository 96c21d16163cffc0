//! What ODS declares of an op. The built-in tables are these structures, written as JSON.

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::predicate::Predicate;

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// The group of a syntax that stands for all operands, in the order of their declaration.
pub(crate) const ALL_OPERANDS: &str = "all_operands";
/// The same for results.
pub(crate) const ALL_RESULTS: &str = "all_results";

/// The declaration of one op.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Definition {
    #[serde(skip)]
    pub(crate) name: String,
    /// Its `assemblyFormat` in our notation, with one group for each operand and result. Each
    /// `custom<Name>(..)` is still in it.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) syntax: Option<String>,
    /// Operands, attributes and properties.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) arguments: Vec<Field>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) results: Vec<Field>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) regions: Vec<Field>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) successors: Vec<Field>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) traits: Vec<Trait>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) memory: Memory,
    /// The ops that may hold it; any if there are none.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) parents: Vec<String>,
    /// The op that ends its regions, which the custom form may leave out.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) terminator: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) relations: Vec<Relation>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) chips: Option<Chips>,
    #[serde(skip)]
    pub(crate) source: Option<Source>,
}

/// The NVIDIA chips that have an op, by their numbers: 90 for `sm_90`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Chips {
    From(u32),
    /// Only these, and only with the features of their own architecture, as in `sm_90a`.
    Specific(Vec<u32>),
}

/// Where a user's op is defined, and its prose.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Source {
    pub(crate) path: PathBuf,
    pub(crate) line: usize,
    pub(crate) summary: String,
    pub(crate) description: String,
    /// All its traits and interfaces, as the file names them.
    pub(crate) traits: Vec<String>,
}

/// An operand, attribute, property, result, region or successor.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Field {
    pub(crate) name: String,
    /// Whether ODS gives it no name, so that one was made up.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) is_unnamed: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) kind: FieldKind,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) arity: Arity,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) constraint: Arc<Constraint>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum FieldKind {
    #[default]
    Value,
    Attribute,
    Property,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Arity {
    #[default]
    One,
    Optional,
    Variadic,
    /// Any number of lists.
    Nested,
}

/// What a field admits.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Constraint {
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) predicate: Predicate,
    /// The only type that it admits, which a custom form need not state.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) only_type: Option<String>,
    /// The keywords of an enumeration.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) cases: Vec<String>,
    /// Their numbers, where the generic form has one. A newer MLIR may have more than the built-in
    /// tables, which therefore leave them out.
    #[serde(skip)]
    pub(crate) numbers: Vec<i64>,
    /// What stands between cases, if several may be given.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) separator: Option<char>,
}

/// The traits and interfaces that bear on reading, checking or optimising.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Trait {
    Terminator,
    Commutative,
    Isolated,
    GraphRegions,
    NoTerminator,
    SingleBlock,
    NoRegionArguments,
    Symbol,
    SymbolTable,
    Function,
    Call,
    DefaultDialect,
    /// The generic form has `operandSegmentSizes`.
    OperandSegments,
    Elementwise,
    Broadcasts,
    /// It has further rules in C++.
    Verifier,
}

/// What an op does to memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Memory {
    Untouched,
    Reads,
    /// It may read too.
    Allocates,
    #[default]
    Anything,
}

/// A rule that binds the types of fields, which it names.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Relation {
    Same(Aspect, Vec<String>),
    /// The type of the first field gives that of the second.
    Derived(String, Derivation, String),
    /// These lists of values have the same types, one by one.
    Pairwise(Vec<String>),
}

/// What the types of several fields have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Aspect {
    Type,
    /// The type, but that a dynamic size fits any.
    CompatibleType,
    Element,
    Shape,
    CompatibleShape,
    Rank,
    ElementCount,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Derivation {
    Same,
    Element,
    /// `i1`, in the same shape.
    TruthValues,
}

impl Definition {
    pub(crate) fn has(&self, wanted: Trait) -> bool {
        self.traits.contains(&wanted)
    }

    /// Whether the two differ at most in their place and prose.
    pub(crate) fn means_the_same(&self, other: &Self) -> bool {
        *self == Self { source: self.source.clone(), ..other.clone() }
    }

    pub(crate) fn operands(&self) -> impl Iterator<Item = &Field> + Clone {
        self.arguments.iter().filter(|field| field.kind == FieldKind::Value)
    }

    /// Its attributes and properties.
    pub(crate) fn attributes(&self) -> impl Iterator<Item = &Field> {
        self.arguments.iter().filter(|field| field.kind != FieldKind::Value)
    }

    /// The argument or result called `name`.
    pub(crate) fn field(&self, name: &str) -> Option<&Field> {
        self.arguments.iter().chain(&self.results).find(|field| field.name == name)
    }
}

impl Field {
    /// Its name in ODS.
    pub(crate) fn given_name(&self) -> Option<&str> {
        (!self.is_unnamed).then_some(&self.name)
    }
}
