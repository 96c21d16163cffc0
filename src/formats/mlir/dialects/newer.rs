//! What the main branch of MLIR admits beyond the version that the built-in tables are made from.
//!
//! The rule for all that is not listed here is in [`spelling`](super::spelling): a name that
//! resembles nothing known may be new.

use std::sync::Arc;

use super::definition::{Constraint, Definition};
use super::predicate::{Class, Predicate};
use super::syntax::Syntax;
use crate::formats::mlir::lex;

/// The core dialects whose syntax often gains keywords.
pub(super) const GROWING: [&str; 4] = ["affine", "linalg", "tensor", "vector"];

/// The starts of the names of ops that a newer MLIR spells in quite another way.
const RESPELLED: [&str; 3] = ["amdgpu.", "llvm.intr.masked.", "rocdl."];

/// Whether the built-in op of `definition` may be of a newer MLIR, if its syntax fits only up to `rest`.
///
/// MLIR is moving attributes out of the dictionary and into the syntax, under their own names or a
/// part of those: `<alignment = 4>`, `, rows = 2`, or `fastmath<fast>` for `fastmathFlags`.
pub(crate) fn may_spell(definition: &Definition, syntax: &Syntax, rest: &[u8]) -> bool {
    let start = lex::next_token(rest, usize::from(matches!(lex::byte(rest, 0), b',' | b'<')));
    let word = rest.get(start..lex::word_end(rest, start)).unwrap_or_default();
    let word = str::from_utf8(word).unwrap_or_default();
    let is_named = |name: &str| {
        let has_more = name.strip_prefix(word).is_some_and(|more| more == "Flags" || more == "_");
        name == word || has_more || name.strip_suffix(word).is_some_and(|more| more.ends_with('_'))
    };
    let is_new = !word.is_empty() && !syntax.literals().contains(&word);
    (is_new && definition.attributes().any(|field| is_named(&field.name)))
        || RESPELLED.iter().any(|start| definition.name.starts_with(start))
}

/// The fields of the core op `name` that have come to admit more, and what that is.
fn widened(name: &str) -> Option<(&'static [&'static str], Predicate)> {
    let vector = Predicate::Class(Class::Vector);
    let vector_of =
        |element: Predicate| Predicate::all([vector.clone(), element.within(Predicate::Element)]);
    let index = Predicate::Is("index".to_owned());
    Some(match name {
        "affine.delinearize_index" | "affine.linearize_index" => {
            (&["linear_index", "multi_index"], Predicate::any([index.clone(), vector_of(index)]))
        }
        "vector.compressstore" | "vector.expandload" => {
            (&["mask", "pass_thru", "result", "valueToStore"], vector)
        }
        "vector.step" => {
            (&["result"], vector_of(Predicate::any([index, Predicate::Class(Class::Signless)])))
        }
        _ => return None,
    })
}

pub(super) fn widen(definition: &mut Definition) {
    let Some((names, predicate)) = widened(&definition.name) else { return };
    let constraint = Arc::new(Constraint { predicate, ..Constraint::default() });
    let fields = definition.arguments.iter_mut().chain(&mut definition.results);
    for field in fields.filter(|field| names.contains(&&*field.name)) {
        field.constraint = constraint.clone();
    }
}
