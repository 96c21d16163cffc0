//! MLIR as text, in any dialect.
//!
//! An op is read in generic form, by the syntax that [`Dialects`] has for it, or else by inference.
//! Whichever it was, its shape keeps its text as a template, so it is printed in the same form.
//!
//! What a body holds, for those who write phases:
//!
//! - A constant op has one constant operand. A direct callee, or the symbol whose address an op takes,
//!   is a `Const::Slot` first operand. Every other symbol and alias is a slot in a template.
//! - An op that defines a symbol has the attribute `sym_name`, which is its slot. The attributes
//!   `sym_visibility` and `linkage` are plain words, and a function has a `function_type`.
//! - Other short attributes keep their names and spellings. They are only for reading.
//! - An op with an empty syntax is a terminator that the text leaves out.
//! - An inferred op is `Traits::SEALED`, and its results have `Type::unknown()` unless its text
//!   plainly states them.
//! - An op with an attribute that is not [understood] has no role, and every effect.
//! - Aliases are units outside every module, so a symbol that one mentions is in the outermost scope.
//!   MLIR looks it up from where the alias is used, so no phase touches a symbol of that name elsewhere.

mod aliases;
mod built;
mod comments;
mod conventions;
pub(crate) mod dialects;
pub(super) mod ide;
mod kinds;
mod lex;
mod linkage;
mod literal;
mod locations;
mod memory;
mod note;
mod parser;
mod picky;
mod printer;
mod rules;
mod split;
mod state;
mod switches;
mod symbols;
mod types;
mod understood;
mod verify;

use rustc_hash::FxHashSet;

use self::dialects::Dialects;
pub(crate) use self::lex::extended_end;
pub(crate) use self::parser::operands::{op_name, operand_name};
pub(crate) use self::state::plain_symbol;
use crate::ir::{Atom, Body, Name, Op, Origin, Type};
use crate::source::{
    Diagnostic, Env, Extra, Format, Linkage, NameRule, OutputUnit, Parsed, Patch, Printed, Problem,
    Span, Split, UnitBuilder, UnitEnv, UnitText,
};

const BYTECODE_MAGIC: &[u8] = b"ML\xefR";

pub(super) struct Mlir {
    pub(super) dialects: Dialects,
    /// Whether `// -----` separates independent modules.
    pub(super) splits: bool,
}

/// What the printer needs to know of a unit's text.
#[derive(Debug, PartialEq, Eq)]
struct Written {
    /// The blanks before its first token, which its other lines get too.
    indentation: String,
    /// Whether it has no region within a region, so that no two of its values share a name.
    is_flat: bool,
    /// Each value whose name another takes within an isolated or inferred op, and that other.
    shadows: FxHashSet<[Origin; 2]>,
    /// Where it stands in the file, as a [`state::State`].
    state: Atom,
}

impl Format for Mlir {
    fn refuse(&self, bytes: &[u8]) -> Option<String> {
        let message = "this is MLIR bytecode; turn it into text with `mlir-opt FILE -o FILE.mlir`";
        bytes.starts_with(BYTECODE_MAGIC).then(|| message.to_owned())
    }

    fn split(&self, text: &[u8], state: Atom) -> Split {
        let (dialects, splits) = (&self.dialects, self.splits);
        split::split(
            split::outline::Outliner { text, dialects, splits, has_bare_ops: false },
            state,
        )
    }

    fn enclosing_symbol(&self, unit: UnitText<'_>) -> Option<Name> {
        state::State::read(unit.state).named_module()
    }

    /// The end of a function within a module, as MLIR prints it.
    fn guess_border(&self, text: &[u8]) -> Option<usize> {
        let closing = memchr::memmem::find(text, b"\n  }")? + 1;
        Some(closing + memchr::memchr(b'\n', &text[closing..])? + 1)
    }

    fn declare(&self, unit: UnitText<'_>) -> Extra {
        Extra::new(parser::items::declare(unit, &self.dialects))
    }

    fn complete_built(&self, body: &mut Body, problems: &mut Vec<Problem>) {
        self.complete(body, problems);
    }

    fn declare_built(&self, body: &Body, slots: &[Name]) -> Extra {
        Extra::new(parser::items::Declaration::of_symbols(body, slots))
    }

    fn parse(&self, unit: UnitText<'_>, env: &Env<'_>) -> Parsed {
        parser::items::parse(unit, &self.dialects, env)
    }

    fn patch(&self, patch: &Patch<'_>, unit: UnitText<'_>, env: &Env<'_>) -> Option<UnitBuilder> {
        parser::patch::read(patch, unit, &self.dialects, env)
    }

    /// An inferred op may name a symbol without defining it, and any attribute may name one that does
    /// not exist. So [`verify`] checks the symbols for which that is certain.
    fn name_rule(&self, name: Name) -> NameRule {
        if name.stem().starts_with(['#', '!']) { NameRule::Once } else { NameRule::Any }
    }

    fn complete_made(&self, body: &mut Body, op: Op) -> Result<(), String> {
        self.complete_unless_implicit(body, op)
    }

    fn is_same_type(&self, a: Type, b: Type, env: &UnitEnv<'_>) -> bool {
        types::may_be_equal(aliases::resolve_type(a, env), aliases::resolve_type(b, env))
    }

    fn verify(&self, body: &Body, env: &UnitEnv<'_>, problems: &mut Vec<Problem>) {
        verify::verify(body, env, &self.dialects, problems);
    }

    fn merge_diagnostics(&self, diagnostics: &mut Vec<Diagnostic>) {
        note::merge(diagnostics);
    }

    fn op_names(&self) -> Vec<&str> {
        self.dialects.op_names()
    }

    fn comments(&self, text: &[u8]) -> Vec<Span> {
        comments::find(text)
    }

    fn print(&self, body: &Body, env: &UnitEnv<'_>) -> Printed {
        printer::print(body, env)
    }

    fn assemble(
        &self,
        units: &[OutputUnit<'_>],
        out: &mut dyn std::io::Write,
    ) -> std::io::Result<()> {
        printer::callsites::assemble(units, self.splits, out)
    }

    fn memory_layouts<'db>(&self, _: &Env<'db>) -> Vec<&'db dyn crate::source::MemoryLayout> {
        memory::layouts()
    }

    fn switch_cases(&self, body: &Body, op: Op) -> Option<Vec<Option<crate::ir::Int>>> {
        switches::cases(body.shape(op), body.regions(op).len())
    }

    fn source_line<'a>(
        &self,
        location: &'a str,
        definition: &dyn Fn(Name) -> Option<&'a str>,
    ) -> Option<String> {
        locations::source_line(location, definition)
    }

    fn linkage(&self) -> Option<&dyn Linkage> {
        Some(self)
    }
}
