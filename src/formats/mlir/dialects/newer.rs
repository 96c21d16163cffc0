//! What the main branch of MLIR admits beyond the version that the built-in tables are made from.
//!
//! The rule for all that is not listed here is in [`spelling`](super::spelling): a name that
//! resembles nothing known may be new.

use std::sync::Arc;

use super::definition::{Constraint, Definition};
use super::predicate::{Class, Predicate};

/// The core dialects whose syntax often gains keywords.
pub(super) const GROWING: [&str; 4] = ["affine", "linalg", "tensor", "vector"];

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
