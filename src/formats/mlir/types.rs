//! What follows from the spelling of a type.
//!
//! Spellings here are tidy, and have a hole for each alias. The grammar has accepted them already.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::cursor::Cursor;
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
        "!llvm.token" => TypeKind::Token,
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

/// The parts of `memref<4x?xf32, 1>`: `memref`, `4x?x`, `f32` and `1`.
struct Shaped<'a> {
    container: &'a str,
    dimensions: &'a str,
    element: &'a str,
    attributes: Vec<&'a str>,
}

fn shaped(spelling: &str) -> Option<Shaped<'_>> {
    let (container, inner) = spelling.strip_suffix('>')?.split_once('<')?;
    let container =
        Some(container.trim()).filter(|name| matches!(*name, "tensor" | "memref" | "vector"))?;
    let mut cursor = Cursor::new(inner.as_bytes(), 0);
    cursor.dimensions().ok()?;
    let (dimensions, rest) = inner.split_at(cursor.at);
    let mut attributes = items(rest);
    let element = (!attributes.is_empty()).then(|| attributes.remove(0))?;
    Some(Shaped { container, dimensions, element, attributes })
}

/// The element type of a tensor, memref or vector.
pub(super) fn element(spelling: &str) -> Option<&str> {
    shaped(spelling).map(|shaped| shaped.element)
}

/// The type of the result of comparing two values of this type.
pub(super) fn truth_values(ty: Type) -> Option<String> {
    let spelling = spelled(ty);
    let Some(Shaped { container, dimensions, attributes, .. }) = shaped(spelling) else {
        return (!spelling.contains('\u{1}') && ty != Type::unknown()).then(|| "i1".to_owned());
    };
    let attributes: String = attributes.iter().flat_map(|attribute| [", ", attribute]).collect();
    Some(format!("{container}<{dimensions}i1{attributes}>"))
}

/// The type of the member at `index` of an LLVM structure or array.
pub(super) fn member(spelling: &str, index: usize) -> Option<String> {
    let (container, inner) = spelling.strip_prefix("!llvm.")?.strip_suffix('>')?.split_once('<')?;
    let member = match container {
        "array" => inner.split_once('x')?.1.trim(),
        "struct" => {
            let fields = *items(inner).last()?;
            let fields = fields.strip_prefix("packed").unwrap_or(fields).trim();
            *items(fields.strip_prefix('(')?.strip_suffix(')')?).get(index)?
        }
        _ => return None,
    };
    // Within a type of its own, the dialect leaves its prefix out.
    let head = &member[..lex::word_end(member.as_bytes(), 0)];
    let is_own =
        matches!(head, "ptr" | "struct" | "array" | "func" | "target" | "ppc_fp128" | "x86_amx");
    Some(if is_own { format!("!llvm.{member}") } else { member.to_owned() })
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

/// Whether two spellings may be those of one type. Only a dialect knows when its types are equal,
/// and layouts, memory spaces and encodings have many spellings, so none of those is compared.
pub(super) fn may_be_equal(mut a: &str, mut b: &str) -> bool {
    let is_blank = |c: &char| c.is_whitespace();
    while let (Some(first), Some(second)) = (shaped(a), shaped(b)) {
        let [these, those] =
            [&first, &second].map(|ty| ty.dimensions.chars().filter(|c| !is_blank(c)));
        if first.container != second.container || !these.eq(those) {
            return false;
        }
        (a, b) = (first.element, second.element);
    }
    let is_alias = |spelling: &str| spelling.starts_with(['\u{1}', '?']);
    // `!toy<point>` is `!toy.point`, so only two dotted names can be compared.
    let head = |spelling: &'_ str| {
        spelling[..spelling.find(['<', '(', ' ']).unwrap_or(spelling.len())].to_owned()
    };
    let (first, second) = (head(a), head(b));
    let is_opaque = |head: &str, other: &str| {
        head.starts_with('!')
            && (!head.contains('.') || head.starts_with("!builtin."))
            && other.starts_with(head)
    };
    is_alias(a)
        || is_alias(b)
        || first == second
        || is_opaque(&first, &second)
        || is_opaque(&second, &first)
}
