//! Units whose source is a body that a host built, and not text.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::format::host_spans::{Marks, with_host_spans};
use super::text::edit;
use super::{
    Db, Diagnostic, Env, Extra, File, Format, Parsed, SourceError, Span, Unit, UnitBuilder,
    UnitEnv, UnitKind, UnitText,
};
use crate::ir::{Atom, Name, ValueDef};

/// What a built unit has for text: its printed form goes between these two line feeds.
pub(super) const FRAME: &[u8] = b"\n\n";

/// A finished unit, ready for [`File::commit`]. It is cheap to clone and can be compared, so a host's own
/// query may return it.
///
/// Once it is committed it is spelled in the file's format and read again, so it behaves exactly as its
/// text would. Only its spans stay the host's own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BuiltUnit {
    pub(super) kind: UnitKind,
    source: Source,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Source {
    Body(Arc<Parsed>),
    Text(Arc<Spelled>),
}

/// A unit that a builder has spelled in one format.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Spelled {
    /// The [name](crate::dialect::Conventions::name) of the format.
    pub format: &'static str,
    /// The name that it defines.
    pub name: Name,
    /// Its text.
    pub text: String,
    /// The host's span for the text from each of these offsets on, which rise.
    pub marks: Vec<(u32, Span)>,
    /// The mistakes that its text does not show, at the host's spans.
    pub diagnostics: Vec<Diagnostic>,
}

impl BuiltUnit {
    /// The unit that a builder has `spelled`.
    #[doc(hidden)]
    pub fn from_spelled(kind: UnitKind, spelled: Spelled) -> Self {
        Self { kind, source: Source::Text(Arc::new(spelled)) }
    }

    /// What it was made [from](BuiltUnit::from_spelled), if that is text.
    #[doc(hidden)]
    pub fn spelled(&self) -> Option<&Spelled> {
        match &self.source {
            Source::Text(spelled) => Some(spelled),
            Source::Body(_) => None,
        }
    }

    /// The first name that it defines, which is its identity within a file.
    pub fn name(&self) -> Option<Name> {
        self.defines().first().copied()
    }

    pub(super) fn defines(&self) -> &[Name] {
        match &self.source {
            Source::Body(parsed) => &parsed.names.defined,
            Source::Text(spelled) => std::slice::from_ref(&spelled.name),
        }
    }

    fn unit_text<'a>(&self, bytes: &'a [u8]) -> UnitText<'a> {
        UnitText { bytes, kind: self.kind, state: Atom::default(), hint: false }
    }

    /// What stands in for reading `unit`, which this is the source of.
    pub(super) fn read(&self, db: &dyn Db, unit: Unit) -> Parsed {
        let (format, env) = (unit.format(db), Env::new(db, unit));
        let built = match &self.source {
            Source::Body(built) => completed(built, format),
            Source::Text(spelled) => {
                let text = self.unit_text(spelled.text.as_bytes());
                let mut parsed = with_host_spans(format.parse(text, &env), Marks(&spelled.marks));
                parsed.diagnostics.extend_from_slice(&spelled.diagnostics);
                return parsed;
            }
        };
        let is_missing = |value| built.body.def(value) == ValueDef::Missing;
        if built.diagnostics.iter().any(Diagnostic::is_error)
            || built.body.all_values().any(is_missing)
        {
            return built;
        }
        let printed = format.print(&built.body, &UnitEnv::of_reading(Env::new(db, unit), &built));
        let marks = printed.marks(&built.map);
        let mut parsed =
            with_host_spans(format.parse(self.unit_text(&printed.bytes), &env), Marks(&marks));
        parsed.diagnostics.extend(built.diagnostics);
        parsed
    }

    /// What other units may know of it. It must not depend on them, as reading does.
    pub(super) fn declare(&self, format: &dyn Format) -> Extra {
        match &self.source {
            Source::Body(built) => {
                format.declare_built(&completed(built, format).body, &built.names.references)
            }
            Source::Text(spelled) => format.declare(self.unit_text(spelled.text.as_bytes())),
        }
    }
}

/// The body with a syntax for each op.
fn completed(built: &Parsed, format: &dyn Format) -> Parsed {
    let (mut parsed, mut problems) = (built.clone(), Vec::new());
    format.complete_built(Arc::make_mut(&mut parsed.body), &mut problems);
    let found = problems.iter().map(|problem| parsed.map.diagnose(&parsed.body, problem));
    parsed.diagnostics.extend(found);
    Parsed { body: Arc::new(parsed.body.compacted()), ..parsed }
}

impl UnitBuilder {
    /// Ends a unit that has no text. The spans that it was given are the host's own, and may be empty.
    /// In the names of values and blocks, each character that a format might not read becomes `_`.
    pub fn build(self, kind: UnitKind) -> BuiltUnit {
        let mut parsed = self.finish(Span::new(1, 1), Extra::default());
        let spelling = Arc::make_mut(&mut parsed.spelling);
        spelling.newline = "\n";
        spelling.make_names_plain();
        BuiltUnit { kind, source: Source::Body(Arc::new(parsed)) }
    }
}

impl File {
    /// Makes `built` a unit of the file, in place of the built unit that has its name, if any.
    ///
    /// Built units follow all text, in the order of their first commits, and edits of the text leave
    /// them alone. They are no part of [`File::text`], and are printed in every result. Committing
    /// an equal unit again changes nothing.
    pub fn commit(self, db: &mut dyn Db, built: BuiltUnit) -> Result<Unit, SourceError> {
        self.check_open(db)?;
        let name = built.name().ok_or(SourceError::Unnamed)?;
        if let Some(spelled) = built.spelled().filter(|it| it.format != self.format(db).name()) {
            let own = self.format(db).name();
            return Err(SourceError::WrongFormat(format!(
                "`{name}` was built for `{}`, not `{own}`",
                spelled.format
            )));
        }
        let is_namesake = |unit: &Unit| unit.is_built(db) && unit.name(db) == Some(name);
        let old = self.definers(db, name).find(is_namesake);
        Ok(match old {
            Some(unit) if unit.built(db).as_ref() == Some(&built) => unit,
            _ => edit::commit_built(db, self, old, built),
        })
    }

    /// Makes `built` all the built units of the file, in this order. Those that are equal to what was
    /// committed before are not touched, so a front end can hand over everything after each edit.
    pub fn commit_all(
        self,
        db: &mut dyn Db,
        built: impl IntoIterator<Item = BuiltUnit>,
    ) -> Result<Vec<Unit>, SourceError> {
        self.check_open(db)?;
        let built: Vec<BuiltUnit> = built.into_iter().collect();
        let mut names = FxHashSet::default();
        for unit in &built {
            let name = unit.name().ok_or(SourceError::Unnamed)?;
            if !names.insert(name) {
                return Err(SourceError::Repeated(name));
            }
        }
        let old = self.shared(db).layout.read().built().to_vec();
        for unit in old {
            if unit.name(db).is_none_or(|name| !names.contains(&name)) {
                edit::remove_built(db, self, unit);
            }
        }
        let units = built.into_iter().map(|built| self.commit(db, built));
        let units = units.collect::<Result<Vec<Unit>, SourceError>>()?;
        edit::order_built(db, self, &units);
        Ok(units)
    }

    /// Removes a built unit. Tells whether `unit` was one of this file's.
    pub fn remove(self, db: &mut dyn Db, unit: Unit) -> bool {
        let is_own = unit.is_built(db) && self.has(db, unit);
        if is_own {
            edit::remove_built(db, self, unit);
        }
        is_own
    }
}

impl Unit {
    /// Whether its source is a [`BuiltUnit`], and not text.
    pub fn is_built(self, db: &dyn Db) -> bool {
        self.built(db).is_some()
    }

    /// Moves a diagnostic of this unit, which starts at `start`, to its place in the file. That of a
    /// built unit keeps the host's spans. Without any, its message names the unit.
    pub(crate) fn place(self, db: &dyn Db, mut found: Diagnostic, start: usize) -> Diagnostic {
        let Some(name) = self.built(db).as_ref().and_then(BuiltUnit::name) else {
            return found.shifted(start);
        };
        if found.span.is_empty() {
            found.message = format!("in `{name}`: {}", found.message);
            found.span = Span::default();
        }
        found.notes.retain(|note| note.span.is_none_or(|span| !span.is_empty()));
        Diagnostic { built_unit: Some(name), ..found }
    }
}
