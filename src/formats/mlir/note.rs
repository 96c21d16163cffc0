//! The one note for each file that names the dialects whose ops were inferred.

use std::collections::BTreeSet;

use crate::source::{Diagnostic, Severity, Span};

const START: &str = "the structure of custom ops was inferred in: ";

pub(super) fn inferred(dialects: &[&str], span: Span) -> Diagnostic {
    Diagnostic::new(Severity::Note, span, format!("{START}{}", dialects.join(", ")))
        .with_code("inferred-op")
        .with_note(
            None,
            "no phase changes such an op, unless .td files or a nestdb.toml describe it",
        )
}

/// Replaces the notes of single units by one, in the place of the first.
pub(super) fn merge(diagnostics: &mut Vec<Diagnostic>) {
    let is_ours =
        |found: &Diagnostic| found.severity == Severity::Note && found.message.starts_with(START);
    let Some(first) = diagnostics.iter().position(is_ours) else { return };
    let notes: Vec<_> = diagnostics.extract_if(first.., |found| is_ours(found)).collect();
    let dialects: BTreeSet<_> = notes.iter().map(|note| &note.message[START.len()..]).collect();
    diagnostics.insert(first, inferred(&Vec::from_iter(dialects), notes[0].span));
}
