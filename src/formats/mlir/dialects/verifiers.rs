//! Which ops phases may change although they have a verifier in C++.
//!
//! Such a verifier may demand what ODS does not say: that an operand is a constant, or that a region
//! holds just one op. So the op keeps its operands and its regions, unless it is listed here or by the
//! user.

use super::definition::Trait;
use super::{Dialects, Entry, OpFlags};
use crate::ir::Traits;

/// Their verifiers look only at types, attributes and numbers of values.
const REWRITABLE: [&str; 9] = [
    "comb.*",
    "complex.*",
    "fir.do_loop",
    "fir.if",
    "fir.result",
    "gpu.return",
    "hw.module",
    "hw.output",
    "tt.return",
];

fn matches(pattern: &str, name: &str) -> bool {
    pattern.strip_suffix('*').map_or(pattern == name, |start| name.starts_with(start))
}

impl Dialects {
    /// The traits that keep phases from breaking the unknown rules of an op.
    pub(crate) fn protection(
        &self,
        entry: &Entry,
        has_operands: bool,
        has_regions: bool,
    ) -> Traits {
        let definition = entry.definition.as_deref().filter(|_| entry.has(OpFlags::DECLARED));
        let Some(definition) = definition.filter(|it| it.has(Trait::Verifier)) else {
            return Traits::empty();
        };
        let mut patterns = self.rewritable.iter().map(String::as_str).chain(REWRITABLE);
        if patterns.any(|pattern| matches(pattern, &definition.name)) {
            return Traits::empty();
        }
        let holds_any_code = definition.has(Trait::Function) || definition.has(Trait::SymbolTable);
        let mut traits = Traits::empty();
        traits.set(Traits::PICKY, has_operands);
        traits.set(Traits::SEALED, has_regions && !holds_any_code);
        traits
    }
}
