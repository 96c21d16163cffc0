//! Which functions to show.

use rustc_hash::{FxHashMap, FxHashSet};

use super::names;
use super::subject::{Reading, Subject};
use crate::analysis::Checker;
use crate::demangle::{demangled, is_source_name};
use crate::ir::Name;
use crate::source::nearest_name;
use crate::source::{Db, Diagnostic, File, Unit, UnitKind};

/// Why a function cannot be shown.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SelectionError {
    /// The file has no such function.
    #[error("there is no function `{name}`{}", suggestion(.nearest))]
    Unknown {
        /// The name that was asked for.
        name: String,
        /// The most similar name that the file has.
        nearest: Option<String>,
    },
    /// The function is only declared.
    #[error("`{0}` is declared without a body")]
    NoBody(String),
}

fn suggestion(nearest: &Option<String>) -> String {
    nearest.as_ref().map(|name| format!("; did you mean `{name}`?")).unwrap_or_default()
}

/// Some of a file's functions. It holds until the file is edited.
#[derive(Clone, Debug)]
pub struct Selection {
    pub(super) file: File,
    units: Vec<Unit>,
    /// If the units have other functions too, the name of the one that is meant.
    nested: Option<String>,
    debug_names: FxHashMap<Name, String>,
}

impl Selection {
    /// Everything in `file`.
    pub fn all(db: &dyn Db, file: File) -> Self {
        let mut all = Self {
            file,
            units: file.units(db).to_vec(),
            nested: None,
            debug_names: FxHashMap::default(),
        };
        for (name, text) in all.units.iter().flat_map(|unit| unit.debug_names(db)) {
            // glslang appends the parameters' types, as in `shade(vf3;`.
            let text = text.split('(').next().unwrap_or_default();
            if !text.is_empty() && text != name.plain() {
                all.debug_names.insert(name, text.to_owned());
            }
        }
        all
    }

    /// Everything in one unit of `file`.
    pub fn unit(file: File, unit: Unit) -> Self {
        Self { file, units: vec![unit], nested: None, debug_names: FxHashMap::default() }
    }

    /// The functions called `name`, with or without its sigil, or so called by debug information.
    /// A demangled name without its parameters means every overload.
    /// Unless they lie within other units, nothing else is parsed.
    pub fn function(db: &dyn Db, file: File, name: &str) -> Result<Self, SelectionError> {
        let mut selection = Self::all(db, file);
        selection
            .units
            .retain(|unit| !matches!(unit.kind(db), UnitKind::Type | UnitKind::Metadata));
        let is_called = |own: Name| {
            own.to_string() == name
                || names::symbol(own) == name
                || own.plain() == name
                || selection.debug_name(own) == Some(name)
        };
        let is_demangled =
            |own: Name| is_source_name(selection.debug_name(own).unwrap_or(&own.to_string()), name);
        let named = |is_meant: &dyn Fn(Name) -> bool| -> Vec<Unit> {
            let functions =
                selection.units.iter().filter(|unit| unit.kind(db) == UnitKind::Function);
            functions.filter(|unit| unit.name(db).is_some_and(is_meant)).copied().collect()
        };
        let mut units = named(&is_called);
        if units.is_empty() {
            units = named(&is_demangled);
        }
        if units.is_empty() {
            return selection.narrowed_to_nested(db, name);
        }
        let is_declaration = |&unit: &Unit| {
            Subject::all(db, file, unit.into()).is_empty()
                && !unit.diagnostics(db).iter().any(Diagnostic::is_error)
        };
        if units.iter().all(is_declaration) {
            return Err(SelectionError::NoBody(name.to_owned()));
        }
        Ok(Self { units, ..selection })
    }

    fn narrowed_to_nested(self, db: &dyn Db, name: &str) -> Result<Self, SelectionError> {
        let plain = name.strip_prefix('@').unwrap_or(name);
        let (mut units, mut known) = (Vec::new(), Vec::new());
        for &unit in &self.units {
            for subject in
                self.subjects(db, unit.into()).into_iter().filter(|subject| subject.number == 0)
            {
                if subject.function.as_deref() == Some(plain) && units.last() != Some(&unit) {
                    units.push(unit);
                }
                known.extend(subject.function.as_deref().map(str::to_owned));
                known.extend(subject.function.as_deref().and_then(demangled));
                known.extend(subject.debug_name);
            }
        }
        if units.is_empty() {
            let nearest = nearest_name(plain, known).map(|name| names::visible(&name).into_owned());
            return Err(SelectionError::Unknown { name: name.to_owned(), nearest });
        }
        Ok(Self { units, nested: Some(plain.to_owned()), ..self })
    }

    pub(super) fn debug_name(&self, name: Name) -> Option<&str> {
        self.debug_names.get(&name).map(String::as_str)
    }

    /// The units that hold the functions, in order.
    pub fn units(&self) -> &[Unit] {
        &self.units
    }

    /// The diagnostics of those units, in order, counted from the start of the file.
    pub fn diagnostics(&self, db: &dyn Db) -> Vec<Diagnostic> {
        if self.units.len() == self.file.units(db).len() {
            return Checker::new(db, self.file).check(db);
        }
        let selected: FxHashSet<Unit> = self.units.iter().copied().collect();
        let starts = self.file.starts(db, |unit| selected.contains(&unit));
        let placed = starts.into_iter().flat_map(|(unit, start)| {
            unit.diagnostics(db).into_iter().map(move |diagnostic| diagnostic.shifted(start))
        });
        placed.collect()
    }

    /// The selected regions of one of the units.
    pub(super) fn subjects<'db>(
        &self,
        db: &'db dyn Db,
        reading: Reading<'db>,
    ) -> Vec<Subject<'db>> {
        let mut subjects = Subject::all(db, self.file, reading);
        if let Some(name) = &self.nested {
            subjects.retain(|subject| subject.function.as_deref() == Some(name));
        }
        if let Some(debug_name) = reading.unit.name(db).and_then(|name| self.debug_name(name)) {
            subjects
                .iter_mut()
                .for_each(|subject| subject.debug_name = Some(debug_name.to_owned()));
        }
        subjects
    }
}
