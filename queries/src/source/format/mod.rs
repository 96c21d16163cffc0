//! What a format supplies: cutting, reading, checking and printing.

pub(super) mod builder;
pub(super) mod comments;
pub(super) mod external;
pub(super) mod extra;
pub(super) mod host_spans;
pub(super) mod linkage;
pub(super) mod map;
pub(super) mod memory;
pub(super) mod patch;
pub(super) mod printed;
pub(super) mod rename;
pub(super) mod renumber;
pub(super) mod spelling;

use std::io;

use super::{
    Diagnostic, Env, Extra, Parsed, Patch, Printed, Problem, SourceMap, Span, Unit, UnitBuilder,
    UnitEnv, UnitKind,
};
use crate::dialect::Conventions;
use crate::ir::{Atom, Body, Effects, Name, Op, Type, Value};

/// As many as one system call takes.
const PIECES_PER_WRITE: usize = 1024;

/// The first unit of some text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Split {
    /// Its length in bytes.
    pub length: usize,
    /// What it holds.
    pub kind: UnitKind,
    /// The names that it defines. The first gives the unit its identity across edits.
    pub defines: Vec<Name>,
    /// The state in which the next unit starts.
    pub next_state: Atom,
    /// Whether finding its end took a look beyond the end of the next unit. Each edit after such a
    /// unit cuts the rest of the file again.
    pub looked_far: bool,
    /// A fact about its text that [spares its reader](UnitText::hint) a search. The format says which.
    #[doc(hidden)]
    pub hint: bool,
}

/// A unit as [`Format::split`] cut it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct UnitText<'a> {
    /// Its bytes.
    pub bytes: &'a [u8],
    /// What it holds.
    pub kind: UnitKind,
    /// The state in which it starts.
    pub state: Atom,
    /// The [`Split::hint`]. Only speed may depend on it.
    #[doc(hidden)]
    pub hint: bool,
}

/// How many units may define a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NameRule {
    /// Exactly one.
    Once,
    /// One or none.
    AtMostOnce,
    /// Any number.
    Any,
}

/// What phases may know of a module-level name. It holds no name, so renumbering keeps it equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Facts {
    /// The only effects of a call that has this as its callee or among its attributes.
    pub allowed: Effects,
    /// Effects that such a call has, whatever else limits it.
    pub required: Effects,
    /// Whether a function with this among its attributes must be left alone.
    pub hands_off: bool,
}

impl Default for Facts {
    fn default() -> Self {
        Self { allowed: Effects::all(), required: Effects::empty(), hands_off: false }
    }
}

/// One unit of the output.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct OutputUnit<'a> {
    /// The unit.
    pub unit: Unit,
    /// Its source.
    pub source: UnitText<'a>,
    /// What replaces which part of the source, if the unit was printed.
    pub printed: Option<(Span, &'a Printed)>,
    /// Whether a phase has removed the unit.
    pub is_removed: bool,
    /// What stays of a removed unit: its comments.
    pub(crate) remainder: &'a [u8],
}

impl<'a> OutputUnit<'a> {
    /// Writes the source, with its content replaced if the unit was printed.
    pub fn write(&self, out: &mut dyn io::Write) -> io::Result<()> {
        self.pieces().into_iter().try_for_each(|piece| out.write_all(piece))
    }

    /// Writes each of `units`. A file takes them from where they lie, without a copy in between.
    #[doc(hidden)]
    pub fn write_all(
        units: impl Iterator<Item = &'a Self>,
        out: &mut dyn io::Write,
    ) -> io::Result<()> {
        let pieces = units.flat_map(Self::pieces).filter(|piece| !piece.is_empty());
        let mut rest = &mut pieces.map(io::IoSlice::new).collect::<Vec<_>>()[..];
        while !rest.is_empty() {
            match out.write_vectored(&rest[..rest.len().min(PIECES_PER_WRITE)]) {
                Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
                Ok(written) => io::IoSlice::advance_slices(&mut rest, written),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    fn pieces(&self) -> [&'a [u8]; 3] {
        let bytes = self.source.bytes;
        match self.printed {
            _ if self.is_removed => [self.remainder, &[], &[]],
            Some((content, printed)) => {
                [&bytes[..content.start as usize], &printed.bytes, &bytes[content.end as usize..]]
            }
            None => [bytes, &[], &[]],
        }
    }
}

/// A file format. Every method is a pure function of its arguments and of what it asks its `env`.
pub trait Format: Conventions + std::any::Any {
    /// For a binary format, the size of the words in which positions are counted. Text has lines.
    fn word_size(&self) -> Option<usize> {
        None
    }

    /// For a binary format, each instruction of `unit` as one line of text, with its position.
    fn listing(&self, _unit: UnitText<'_>, _env: &Env<'_>) -> Vec<(Span, String)> {
        Vec::new()
    }

    /// For formats whose names are mere numbers: what `unit` says that people call them.
    fn debug_names(&self, _unit: UnitText<'_>) -> Vec<(Name, String)> {
        Vec::new()
    }

    /// The spelling of the nearest symbol around `unit`, such as a named module.
    fn enclosing_symbol(&self, _unit: UnitText<'_>) -> Option<Name> {
        None
    }

    /// The text that `bytes` stand for, if they are a binary form of a format that is read as text.
    /// With `only`, the body of every other function may be left out.
    fn text_of_binary(
        &self,
        _bytes: &[u8],
        _only: Option<&str>,
    ) -> Result<Option<Vec<u8>>, String> {
        Ok(None)
    }

    /// Why a file that starts with `bytes` is not in this format at all.
    fn refuse(&self, _bytes: &[u8]) -> Option<String> {
        None
    }

    /// Finds the first unit of `text`, which is not empty. A file starts in the empty `state`.
    ///
    /// Unless it says that it [looked far](Split::looked_far), the answer must depend only on
    /// `state` and on the bytes of this unit and the next.
    fn split(&self, text: &[u8], state: Atom) -> Split;

    /// For formats whose names are mere numbers: a hash of each of these consecutive units that
    /// renumbering leaves equal. After an edit, units with equal hashes keep their identity.
    fn fingerprints(&self, _units: &[UnitText<'_>]) -> Vec<Option<u64>> {
        Vec::new()
    }

    /// Where in `text`, which starts anywhere in a file, a unit is likely to start. It lets threads
    /// share the cutting of a large file, and a wrong guess costs only time.
    fn guess_border(&self, _text: &[u8]) -> Option<usize> {
        None
    }

    /// What other units may know of this one. When an edit leaves it equal, none of them is asked
    /// again.
    fn declare(&self, unit: UnitText<'_>) -> Extra;

    /// Gives the ops of a [built unit](super::BuiltUnit) what reading them would have: their syntax,
    /// and the roles that follow from their attributes. Reports those that cannot be spelled.
    fn complete_built(&self, body: &mut Body, problems: &mut Vec<Problem>) {
        if let Some(op) =
            body.all_ops().find(|&op| body.shape(op).parts().syntax.as_str().is_empty())
        {
            let (name, format) = (body.shape(op).name(), self.name());
            problems.push(Problem::new(
                super::Anchor::Op(op),
                format!("the format `{format}` cannot spell `{name}`"),
            ));
        }
    }

    /// Like [`Format::complete_built`], for one op without a syntax that a phase has made.
    fn complete_made(&self, _body: &mut Body, _op: Op) -> Result<(), String> {
        Ok(())
    }

    /// Like [`Format::declare`], for a [built unit](super::BuiltUnit) with these names in its slots.
    fn declare_built(&self, _body: &Body, _slots: &[Name]) -> Extra {
        Extra::default()
    }

    /// Reads a unit, as far as it can be read.
    fn parse(&self, unit: UnitText<'_>, env: &Env<'_>) -> Parsed;

    /// Exactly what parsing `unit` would give, if that follows more cheaply from the `earlier` reading
    /// of its `old` text. It is asked if that reading was [remembered](super::UnitBuilder::remember).
    fn reread(
        &self,
        _earlier: &Parsed,
        _old: UnitText<'_>,
        _unit: UnitText<'_>,
        _env: &Env<'_>,
    ) -> Option<Parsed> {
        None
    }

    /// Reads the ops of `patch` from the new text of `unit` into the patch's builder, unless they may
    /// bear on how the rest is read. It is asked if the earlier reading
    /// [allowed](UnitBuilder::allow_patching) it.
    fn patch(
        &self,
        _patch: &Patch<'_>,
        _unit: UnitText<'_>,
        _env: &Env<'_>,
    ) -> Option<UnitBuilder> {
        None
    }

    /// Checks the rules that span all `units` of a file, counting positions from its start. It is no
    /// query, and runs in full after every edit, so it must be no more than a quick pass.
    fn survey(&self, _units: &mut dyn Iterator<Item = UnitText<'_>>) -> Vec<Diagnostic> {
        Vec::new()
    }

    /// Replaces those of a file's ordered `diagnostics` that say the same of many units by one.
    fn merge_diagnostics(&self, _diagnostics: &mut Vec<Diagnostic>) {}

    /// How many units may define `name`.
    fn name_rule(&self, _name: Name) -> NameRule {
        NameRule::Once
    }

    /// Whether the function `name` can ever run. `cfg-cleanup` leaves one that cannot as it is.
    fn is_in_use(&self, _name: Name, _env: &Env<'_>) -> bool {
        true
    }

    /// What phases may know of `name`.
    fn facts(&self, _name: Name, _env: &Env<'_>) -> Facts {
        Facts::default()
    }

    /// The rules for what crosses units. Without them every unit is a root, and no fact crosses.
    fn linkage(&self) -> Option<&dyn super::Linkage> {
        None
    }

    /// The sizes of things in memory, on each kind of target that the file may be for. Only what holds
    /// on all of them counts. Without any, a stack slot is followed only as a whole.
    fn memory_layouts<'db>(&self, _env: &Env<'db>) -> Vec<&'db dyn super::MemoryLayout> {
        Vec::new()
    }

    /// If the first operand of a [choice](crate::ir::Role::Choice) selects one of its regions: the value
    /// that selects each, and `None` for the one that runs otherwise.
    fn switch_cases(
        &self,
        _body: &Body,
        _op: crate::ir::Op,
    ) -> Option<Vec<Option<crate::ir::Int>>> {
        None
    }

    /// The file, line and column that a debug `location` stands for. `definition` gives what follows
    /// a name on the line that defines it.
    fn source_line<'a>(
        &self,
        _location: &'a str,
        _definition: &dyn Fn(Name) -> Option<&'a str>,
    ) -> Option<String> {
        None
    }

    /// Whether two different types are spellings of one.
    fn is_same_type(&self, _a: Type, _b: Type, _env: &UnitEnv<'_>) -> bool {
        false
    }

    /// Checks the format's own rules on a body that has passed the common ones.
    fn verify(&self, _body: &Body, _env: &UnitEnv<'_>, _problems: &mut Vec<Problem>) {}

    /// Whether `op` only mentions `value`, which then need not dominate it.
    #[doc(hidden)]
    fn only_mentions(&self, _body: &Body, _op: Op, _value: Value) -> bool {
        false
    }

    /// Checks what the source of a unit without errors assumes of other units. Unlike
    /// [`Format::verify`], it knows positions, may warn, and never sees a rewritten body.
    #[doc(hidden)]
    fn check_references(
        &self,
        _unit: UnitText<'_>,
        _body: &Body,
        _map: &SourceMap,
        _env: &UnitEnv<'_>,
    ) -> Vec<Diagnostic> {
        Vec::new()
    }

    /// The comments in the `text` of a unit that must outlive a rewrite of it, in order.
    fn comments(&self, _text: &[u8]) -> Vec<Span> {
        Vec::new()
    }

    /// Prints a valid body of the unit that `env` describes.
    fn print(&self, body: &Body, env: &UnitEnv<'_>) -> Printed;

    /// The names of the ops that it knows, in any order, for an editor to offer.
    fn op_names(&self) -> Vec<&str> {
        Vec::new()
    }

    /// Writes a whole file.
    fn assemble(&self, units: &[OutputUnit<'_>], out: &mut dyn io::Write) -> io::Result<()> {
        OutputUnit::write_all(units.iter(), out)
    }
}
