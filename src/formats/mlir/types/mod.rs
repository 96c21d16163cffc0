//! What follows from the spelling of a type.
//!
//! Spellings here are tidy, and have a hole for each alias. The grammar has accepted them already.

mod affine;
mod builtin;
mod compare;
pub(super) mod cursor;
pub(super) mod llvm;
mod structure;

use std::cell::RefCell;

use rustc_hash::FxHashMap;

pub(super) use self::affine::AffineMap;
pub(super) use self::compare::{address_space, may_be_equal};
pub(super) use self::structure::{
    Container, Dimension, Layout, Shaped, Signedness, Structure, structure,
};
use super::lex;
use crate::ir::{FloatKind, Int, Type, TypeKind};

thread_local! {
    static KNOWN: RefCell<FxHashMap<&'static str, Type>> = RefCell::default();
}

/// The type with this spelling.
pub(super) fn named(spelling: &str) -> Type {
    KNOWN.with_borrow_mut(|known| {
        known.get(spelling).copied().unwrap_or_else(|| {
            let ty = Type::new(kind_of(spelling), spelling);
            known.insert(spelled(ty), ty);
            ty
        })
    })
}

pub(super) fn spelled(ty: Type) -> &'static str {
    ty.spelling().as_str()
}

fn kind_of(spelling: &str) -> TypeKind {
    match spelling {
        "index" => TypeKind::Index,
        "f16" => TypeKind::Float(FloatKind::Half),
        "bf16" => TypeKind::Float(FloatKind::BFloat),
        "f32" => TypeKind::Float(FloatKind::Single),
        "f64" => TypeKind::Float(FloatKind::Double),
        "f80" => TypeKind::Float(FloatKind::Extended),
        "f128" => TypeKind::Float(FloatKind::Quad),
        "!llvm.ptr" => TypeKind::Pointer(0),
        "token" | "!llvm.token" => TypeKind::Token,
        _ => match spelling.strip_prefix('i').and_then(|width| width.parse().ok()) {
            Some(width @ 1..=Int::WIDEST) => TypeKind::Int(width),
            _ => TypeKind::Other,
        },
    }
}

/// The items of a list without its brackets.
pub(super) fn items(list: &str) -> Vec<&str> {
    let (bytes, mut items) = (list.as_bytes(), Vec::new());
    let (mut start, mut at) = (0, 0);
    while at < bytes.len() {
        at = match bytes[at] {
            b'"' => lex::string_end(bytes, at),
            b'(' | b'[' | b'{' | b'<' => lex::brackets_end(bytes, at).unwrap_or(bytes.len()),
            b',' => {
                items.push(list[start..at].trim_ascii());
                start = at + 1;
                start
            }
            _ => at + 1,
        };
    }
    items.extend(Some(list[start..].trim_ascii()).filter(|last| !last.is_empty()));
    items
}

pub(super) fn is_scalar_name(word: &[u8]) -> bool {
    let width = [&b"si"[..], b"ui", b"i"].into_iter().find_map(|sign| word.strip_prefix(sign));
    width.is_some_and(|width| !width.is_empty() && width.iter().all(u8::is_ascii_digit))
        || matches!(word, b"index" | b"none" | b"token")
        || matches!(word, b"f16" | b"bf16" | b"tf32" | b"f32" | b"f64" | b"f80" | b"f128")
        || matches!(word, [b'f', b'4' | b'6' | b'8', b'E', _, b'M', ..])
}

/// The parts of a tensor, memref or vector.
pub(super) fn shaped(ty: Type) -> Option<&'static Shaped> {
    match structure(ty) {
        Structure::Shaped(shaped) => Some(shaped),
        _ => None,
    }
}

/// The element type of a tensor, memref or vector.
pub(super) fn element(spelling: &str) -> Option<&str> {
    shaped(named(spelling)).map(|shaped| spelled(shaped.element))
}

/// The type of the result of comparing two values of this type.
pub(super) fn truth_values(ty: Type) -> Option<String> {
    let spelling = spelled(ty);
    let Some(shaped) = shaped(ty) else {
        return (!spelling.contains('\u{1}') && ty != Type::unknown()).then(|| "i1".to_owned());
    };
    // No dimension looks like the start of a type.
    let (container, inner) = spelling.split_once('<')?;
    Some(format!("{container}<{}", inner.replacen(spelled(shaped.element), "i1", 1)))
}

/// The vector type `ty` with `rows` as its first size, unless that is scalable.
pub(super) fn with_rows(ty: Type, rows: usize) -> Option<String> {
    let inner = spelled(ty).strip_prefix("vector<").filter(|_| rows > 0)?;
    let rest = match shaped(ty)?.dimensions.as_deref()? {
        [] => inner,
        [Dimension::Static(_), ..] => inner.split_once('x')?.1,
        _ => return None,
    };
    Some(format!("vector<{rows}x{}", rest.trim_ascii_start()))
}

/// Whether the ops of the `llvm` dialect take values of this type.
pub(super) fn is_llvm_compatible(ty: Type) -> bool {
    let is_scalar = |ty| match *structure(ty) {
        Structure::Integer { sign, .. } => sign == Signedness::Signless,
        Structure::Float { .. } => ty.float_kind().is_some(),
        Structure::Dialect(name) => name.starts_with("!llvm."),
        _ => false,
    };
    match shaped(ty) {
        Some(Shaped { container: Container::Vector, dimensions: Some(sizes), element, .. }) => {
            sizes.len() == 1 && is_scalar(*element)
        }
        _ => is_scalar(ty),
    }
}

/// The inputs and results of a function type.
pub(super) fn signature(spelling: &str) -> Option<(Vec<&str>, Vec<&str>)> {
    sides(spelling).map(|(inputs, results)| (items(inputs), items(results)))
}

/// The results of a function type.
pub(super) fn results(spelling: &str) -> Option<Vec<&str>> {
    sides(spelling).map(|(_, results)| items(results))
}

/// The two lists of a function type, without their brackets.
fn sides(spelling: &str) -> Option<(&str, &str)> {
    let end =
        lex::brackets_end(spelling.as_bytes(), 0).ok().filter(|_| spelling.starts_with('('))?;
    let results = spelling[end..].trim_ascii().strip_prefix("->")?.trim_ascii();
    let results =
        results.strip_prefix('(').and_then(|list| list.strip_suffix(')')).unwrap_or(results);
    Some((&spelling[1..end - 1], results))
}
