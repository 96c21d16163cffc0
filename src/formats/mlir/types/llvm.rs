//! The insides of the types of the `llvm` dialect.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{items, named, spelled};
use crate::formats::mlir::lex;
use crate::ir::Type;

/// An array or a structure.
pub(crate) enum Aggregate {
    Array(u64, Type),
    Struct(Vec<Type>),
}

impl Aggregate {
    pub(crate) fn member(&self, index: i64) -> Option<Type> {
        let index = u64::try_from(index).ok()?;
        match *self {
            Self::Array(length, element) => (index < length).then_some(element),
            Self::Struct(ref members) => members.get(usize::try_from(index).ok()?).copied(),
        }
    }
}

/// What `ty` holds. A named structure may stand without its members, and then that is not known.
pub(crate) fn aggregate(ty: Type) -> Option<Rc<Aggregate>> {
    thread_local! {
        static KNOWN: RefCell<FxHashMap<Type, Option<Rc<Aggregate>>>> = RefCell::default();
    }
    KNOWN.with_borrow_mut(|known| known.entry(ty).or_insert_with(|| read(ty).map(Rc::new)).clone())
}

/// The name of a type of the dialect, and what is between its angles.
fn parts(spelling: &str) -> Option<(&str, &str)> {
    spelling.strip_prefix("!llvm.")?.strip_suffix('>')?.split_once('<')
}

fn read(ty: Type) -> Option<Aggregate> {
    match parts(spelled(ty))? {
        ("array", inner) => {
            // In `0x10 x i8`, the first `x` is a part of the length.
            let (length, element) = inner
                .split_once('x')
                .filter(|(_, rest)| !rest.starts_with(|c: char| c.is_ascii_digit()))?;
            Some(Aggregate::Array(length.trim().parse().ok()?, inner_type(element.trim())))
        }
        ("struct", inner) => {
            let members = *items(inner).last()?;
            let members = members.strip_prefix("packed").unwrap_or(members).trim();
            let members = items(members.strip_prefix('(')?.strip_suffix(')')?);
            Some(Aggregate::Struct(members.into_iter().map(inner_type).collect()))
        }
        _ => None,
    }
}

/// Within a type of its own, the dialect leaves its prefix out.
fn inner_type(spelling: &str) -> Type {
    let head = &spelling[..lex::word_end(spelling.as_bytes(), 0)];
    let is_builtin = matches!(head, "" | "vector" | "tensor" | "memref" | "complex" | "tuple")
        || super::is_scalar_name(head.as_bytes());
    if is_builtin { named(spelling) } else { named(&format!("!llvm.{spelling}")) }
}

/// The parameters of `!llvm.func<i32 (ptr, ...)>`.
pub(crate) fn parameters(spelling: &str) -> Option<Vec<Type>> {
    let inner = parts(spelling).filter(|it| it.0 == "func")?.1.trim_ascii().as_bytes();
    let mut start = 0;
    while *inner.get(start)? != b'(' {
        start =
            if inner[start] == b'<' { lex::brackets_end(inner, start).ok()? } else { start + 1 };
    }
    let list = str::from_utf8(inner[start + 1..].strip_suffix(b")")?).ok()?;
    Some(items(list).into_iter().filter(|&it| it != "...").map(inner_type).collect())
}
