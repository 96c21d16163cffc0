//! What the text of an attribute says it is.

use crate::formats::mlir::dialects::predicate::AttributeKind;
use crate::formats::mlir::types::cursor::Cursor;
use crate::formats::mlir::{lex, literal, types};
use crate::formats::scan::{Bytes, Scan};
use crate::ir::Type;

/// `None` for an alias, and for what is spelled as only a custom form does.
pub(super) fn kind(text: &str) -> Option<AttributeKind> {
    let word = &text[..lex::word_end(text.as_bytes(), 0)];
    Some(match (lex::byte(text.as_bytes(), 0), word) {
        (0, _) | (_, "unit") => AttributeKind::Unit,
        (b'"', _) => AttributeKind::String,
        (b'[', _) => AttributeKind::Array,
        (b'{', _) => AttributeKind::Dictionary,
        (b'@', _) => AttributeKind::Symbol,
        (b'#', _) if text.contains(['.', '<']) => AttributeKind::Dialect,
        (b'!' | b'(', _) => AttributeKind::Type,
        (b'-' | b'0'..=b'9', _) => {
            let (digits, ty) = text.split_once(':').unwrap_or((text, ""));
            match ty.trim_start().bytes().next() {
                Some(b'!') => return None,
                Some(b'f' | b'b' | b't') => AttributeKind::Float,
                _ if digits.contains('.') => AttributeKind::Float,
                _ => AttributeKind::Integer,
            }
        }
        (_, "true" | "false") => AttributeKind::Bool,
        (_, "dense" | "sparse" | "dense_resource") => AttributeKind::Elements,
        (_, "array") => AttributeKind::DenseArray,
        (_, "affine_map") => AttributeKind::AffineMap,
        (_, "affine_set") => AttributeKind::IntegerSet,
        (_, "tensor" | "memref" | "vector" | "complex" | "tuple") => AttributeKind::Type,
        _ if types::is_scalar_name(word.as_bytes()) => AttributeKind::Type,
        _ => return None,
    })
}

/// The type that `text` spells, if that needs no tidying.
pub(super) fn plain_type(text: &str) -> Option<Type> {
    let text = text.trim();
    let bytes = text.as_bytes();
    let mut sigils = Scan::new(bytes, 0, |it: Bytes| it.any_of(b"!#@/\n\r\t\x01"));
    let is_plain = sigils
        .all(|at| bytes[at] == b'!' && bytes[at..lex::word_end(bytes, at + 1)].contains(&b'.'));
    is_plain.then(|| types::named(text))
}

/// The type that an attribute is, or that its value has. Only if it is `is_listed` does a number
/// without one have the default.
pub(super) fn type_of(text: &str, is_listed: bool) -> Option<Type> {
    let default = match kind(text)? {
        AttributeKind::Type => return plain_type(text),
        AttributeKind::Bool => return Some(types::named("i1")),
        AttributeKind::DenseArray => {
            return plain_type(text.split_once('<')?.1.split([':', '>']).next()?);
        }
        AttributeKind::Integer => Some("i64"),
        AttributeKind::Float => Some("f64"),
        AttributeKind::Elements => None,
        _ => return None,
    };
    let mut cursor = Cursor::new(text.as_bytes(), 0);
    cursor.untyped_attribute().ok()?;
    if cursor.eat(":") {
        plain_type(&text[cursor.at..])
    } else {
        default.filter(|_| is_listed).map(types::named)
    }
}

/// The items of `[1, 2]` or `array<i64: 1, 2>`.
pub(super) fn items(text: &str) -> Option<Vec<&str>> {
    let inner = match text.strip_prefix("array").or_else(|| text.strip_prefix(['[', '('])) {
        Some(dense) if text.starts_with('a') => {
            dense.strip_suffix('>')?.split_once(':').map_or("", |(_, items)| items)
        }
        list => list?.strip_suffix([']', ')'])?,
    };
    (!inner.contains("//")).then(|| types::items(inner))
}

/// The type and the numbers of `dense<[1, 2]> : vector<2xi64>`. One number may stand for all.
pub(super) fn dense_integers(text: &str) -> Option<(Type, Vec<i64>)> {
    let inner = text.strip_prefix("dense<")?.split_once('>')?.0;
    let numbers = inner.trim_matches(['[', ']']).split(',').map(literal::number);
    Some((type_of(text, true)?, numbers.collect::<Option<_>>()?))
}

/// The numbers of such a list. `None` stands for a value, and for MLIR's mark of one.
pub(crate) fn integers(text: &str) -> Option<Vec<Option<i64>>> {
    let number = |item: &str| match item.starts_with('%') {
        true => Some(None),
        false => literal::number(item).map(|number| Some(number).filter(|&it| it != i64::MIN)),
    };
    items(text)?.into_iter().map(number).collect()
}
