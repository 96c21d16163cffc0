//! The conditions that ODS puts on types and attributes, as far as they can be known without C++.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A condition on a type or an attribute. Its answer is yes, no or unknown.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Predicate {
    /// Only C++ could tell.
    #[default]
    Unknown,
    All(Vec<Predicate>),
    Any(Vec<Predicate>),
    Not(Box<Predicate>),
    /// The type with this spelling.
    Is(String),
    /// A dialect's type with this name, as in `!llvm.ptr`.
    Named(String),
    Class(Class),
    /// A scalar of this many bits.
    Width(u32),
    /// A shaped type whose rank is within these bounds.
    Rank(usize, Option<usize>),
    /// A shaped type of just these sizes.
    Sizes(Vec<i64>),
    /// A shaped type with this many elements.
    ElementCount(i64),
    /// An `!llvm.ptr` into this address space.
    AddressSpace(i64),
    /// A shaped or complex type whose elements satisfy this.
    Element(Box<Predicate>),
    Attribute(AttributeKind),
    /// An attribute that is a type which satisfies this, or a number that has one.
    OfType(Box<Predicate>),
    /// An integer attribute within these bounds.
    Range(Option<i64>, Option<i64>),
    PowerOfTwo,
    /// An array whose length is within these bounds, or a region with so many blocks.
    Length(usize, Option<usize>),
    /// An array whose items satisfy this.
    Each(Box<Predicate>),
    /// An array of numbers that never fall.
    Sorted,
    /// An array of numbers in which no two neighbours are equal.
    Changing,
}

/// A set of types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Class {
    Integer,
    Signless,
    Signed,
    Unsigned,
    Float,
    Complex,
    Tuple,
    Function,
    Shaped,
    Tensor,
    MemRef,
    Vector,
    Scalable,
    AllScalable,
    StaticShape,
    Llvm,
    /// Any type that is not builtin.
    Dialect,
}

/// A kind of builtin attribute, or else that of a dialect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum AttributeKind {
    Integer,
    Bool,
    Float,
    String,
    Unit,
    Array,
    DenseArray,
    Dictionary,
    Type,
    Symbol,
    Elements,
    AffineMap,
    IntegerSet,
    Dialect,
}

impl Predicate {
    pub(crate) fn all(parts: impl IntoIterator<Item = Self>) -> Self {
        let parts = parts.into_iter().flat_map(|part| match part {
            Self::All(inner) => inner,
            other => vec![other],
        });
        Self::joined(parts, Self::All)
    }

    pub(crate) fn any(parts: impl IntoIterator<Item = Self>) -> Self {
        let parts = parts.into_iter().flat_map(|part| match part {
            Self::Any(inner) => inner,
            other => vec![other],
        });
        Self::joined(parts, Self::Any)
    }

    fn joined(parts: impl Iterator<Item = Self>, join: fn(Vec<Self>) -> Self) -> Self {
        let mut distinct = Vec::new();
        for part in parts {
            if !distinct.contains(&part) {
                distinct.push(part);
            }
        }
        if distinct.len() == 1 { distinct.remove(0) } else { join(distinct) }
    }

    /// Puts `self` into a predicate that has one part.
    pub(crate) fn within(self, outer: fn(Box<Self>) -> Self) -> Self {
        if self == Self::Unknown { self } else { outer(Box::new(self)) }
    }

    /// Whether it says anything that can be put in words.
    pub(crate) fn is_telling(&self) -> bool {
        match self {
            Self::Unknown => false,
            Self::All(parts) => parts.iter().any(Self::is_telling),
            Self::Any(parts) => parts.iter().all(Self::is_telling),
            Self::Not(inner) | Self::Element(inner) | Self::OfType(inner) | Self::Each(inner) => {
                inner.is_telling()
            }
            _ => true,
        }
    }
}

fn bounds<T: fmt::Display + PartialEq>(least: Option<T>, most: Option<T>) -> String {
    match (least, most) {
        (Some(least), Some(most)) if least == most => least.to_string(),
        (Some(least), Some(most)) => format!("{least} to {most}"),
        (Some(least), None) => format!("at least {least}"),
        (None, Some(most)) => format!("at most {most}"),
        (None, None) => "any".to_owned(),
    }
}

impl fmt::Display for Predicate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let nested = |part: &Self| match part {
            Self::Any(_) => format!("({part})"),
            _ => part.to_string(),
        };
        match self {
            Self::Unknown => f.write_str("any"),
            Self::All(parts) => {
                let telling = parts.iter().filter(|part| part.is_telling());
                f.write_str(&telling.map(nested).collect::<Vec<_>>().join(" "))
            }
            Self::Any(parts) => {
                f.write_str(&parts.iter().map(nested).collect::<Vec<_>>().join(" or "))
            }
            Self::Not(inner) => write!(f, "not {}", nested(inner)),
            Self::Is(name) | Self::Named(name) => f.write_str(name),
            Self::Class(class) => f.write_str(class.words()),
            Self::Width(width) => write!(f, "of {width} bits"),
            Self::Rank(0, None) => f.write_str("with a rank"),
            Self::Rank(least, most) => write!(f, "of rank {}", bounds(Some(least), most.as_ref())),
            Self::Element(inner) | Self::OfType(inner) | Self::Each(inner) => {
                write!(f, "of {}", nested(inner))
            }
            Self::Sizes(sizes) => write!(f, "of shape {sizes:?}"),
            Self::ElementCount(count) => write!(f, "with {count} elements"),
            Self::AddressSpace(space) => write!(f, "in address space {space}"),
            Self::Sorted => f.write_str("in order"),
            Self::Changing => f.write_str("without repeats"),
            Self::Attribute(kind) => f.write_str(kind.words()),
            Self::Range(least, most) => write!(f, "that is {}", bounds(*least, *most)),
            Self::PowerOfTwo => f.write_str("that is a power of two"),
            Self::Length(least, most) => {
                write!(f, "of length {}", bounds(Some(least), most.as_ref()))
            }
        }
    }
}

impl Class {
    fn words(self) -> &'static str {
        match self {
            Self::Integer => "integer",
            Self::Signless => "signless integer",
            Self::Signed => "signed integer",
            Self::Unsigned => "unsigned integer",
            Self::Float => "float",
            Self::Complex => "complex",
            Self::Tuple => "tuple",
            Self::Function => "function",
            Self::Shaped => "shaped type",
            Self::Tensor => "tensor",
            Self::MemRef => "memref",
            Self::Vector => "vector",
            Self::Scalable => "scalable",
            Self::AllScalable => "scalable in all dimensions",
            Self::StaticShape => "of static shape",
            Self::Llvm => "LLVM type",
            Self::Dialect => "type of a dialect",
        }
    }
}

impl AttributeKind {
    fn words(self) -> &'static str {
        match self {
            Self::Integer => "integer",
            Self::Bool => "boolean",
            Self::Float => "float",
            Self::String => "string",
            Self::Unit => "unit",
            Self::Array => "array",
            Self::DenseArray => "dense array",
            Self::Dictionary => "dictionary",
            Self::Type => "type",
            Self::Symbol => "symbol",
            Self::Elements => "elements",
            Self::AffineMap => "affine map",
            Self::IntegerSet => "integer set",
            Self::Dialect => "attribute of a dialect",
        }
    }
}
