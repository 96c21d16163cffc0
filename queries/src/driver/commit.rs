//! Making the next World of the outcomes of one stage.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::source::SourceWorld;
use crate::ir::Atom;
use crate::phase::{Change, Outcome};
use crate::source::{Db, Diagnostic, File, Span, Unit};
use crate::world::{IdSet, PerUnit, UnitId, UnitState, UnitStates, Units};

/// What a run has to report.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Findings {
    /// Counted from the start of each unit.
    of_units: FxHashMap<Unit, Vec<Diagnostic>>,
    of_module: Vec<Diagnostic>,
}

impl Findings {
    pub(super) fn of(&self, unit: Unit) -> Vec<Diagnostic> {
        let mut found = self.of_units.get(&unit).cloned().unwrap_or_default();
        sort(&mut found);
        found
    }

    /// All diagnostics of `file`, in order: those of its `source` and these.
    pub(super) fn of_file(&self, db: &dyn Db, file: File, source: &SourceWorld) -> Vec<Diagnostic> {
        let mut found = source.found.clone();
        for (&unit, reported) in &self.of_units {
            let of_unit = found.entry(unit).or_default();
            of_unit.extend_from_slice(reported);
            sort(of_unit);
        }
        let mut all = self.of_module.clone();
        sort(&mut all);
        all.extend(file.diagnostics(db, &found));
        all
    }

    fn add(&mut self, unit: Unit, diagnostic: Diagnostic) {
        self.of_units.entry(unit).or_default().push(diagnostic);
    }

    pub(super) fn fail_module(&mut self, failure: String) {
        self.of_module.push(Diagnostic::error(Span::default(), failure).with_code("phase-failed"));
    }

    pub(super) fn fail(&mut self, db: &dyn Db, units: &Units, id: UnitId, failure: &str) {
        let unit = units.unit(id);
        let message = match unit.name(db).filter(|_| !unit.is_built(db)) {
            Some(name) => format!("in `{name}`: {failure}"),
            None => failure.to_owned(),
        };
        if units.added.contains(&id) {
            return self.fail_module(message);
        }
        let map = unit.source_map(db);
        let span = map.definitions().first().map_or(map.content(), |&(_, span)| span);
        self.add(unit, Diagnostic::error(span, message).with_code("phase-failed"));
    }
}

/// The Worlds before and after one stage, and what lies between them.
#[derive(Clone, Default)]
pub(super) struct Commit {
    pub(super) input: UnitStates,
    pub(super) output: UnitStates,
    /// The units whose outcome is yet to be set. A run that is cancelled leaves them here.
    pub(super) pending: IdSet,
    outcomes: PerUnit<Arc<Outcome>>,
    /// How many units each phase has changed.
    changers: FxHashMap<Atom, usize>,
    /// The units whose outcome has something to report.
    diagnosed: IdSet,
    /// How many units require each, and one that did.
    required: FxHashMap<Unit, (usize, UnitId)>,
    added: Vec<UnitId>,
}

impl Commit {
    pub(super) fn set_input(&mut self, input: &UnitStates) {
        self.pending.extend(self.input.differences(input));
        self.input = input.clone();
    }

    pub(super) fn outcome(&self, id: UnitId) -> Option<&Outcome> {
        self.outcomes.get(id).map(Arc::as_ref)
    }

    pub(super) fn set(&mut self, id: UnitId, outcome: Option<Arc<Outcome>>) {
        let state = self.input.get(id);
        let outcome = outcome.filter(|outcome| state.is_some() && !outcome.is_empty());
        let next = outcome.as_ref().map_or(state.cloned(), |outcome| outcome.apply(state?));
        self.output.update(id, next);
        if let Some(old) = self.outcomes.set(id, outcome.clone()) {
            self.count(id, &old, -1);
        }
        if let Some(new) = outcome {
            self.count(id, &new, 1);
        }
    }

    fn count(&mut self, id: UnitId, outcome: &Outcome, sign: isize) {
        for &phase in &outcome.changers {
            let count = self.changers.entry(phase).or_default();
            *count = count.wrapping_add_signed(sign);
        }
        for &unit in &outcome.required {
            let (count, by) = self.required.entry(unit).or_insert((0, id));
            (*count, *by) = (count.wrapping_add_signed(sign), id);
        }
        if sign < 0 {
            self.diagnosed.remove(&id);
        } else if !outcome.diagnostics.is_empty() || matches!(outcome.change, Change::Failed(_)) {
            self.diagnosed.insert(id);
        }
    }

    /// The phases that have changed something.
    pub(super) fn changers(&self) -> impl Iterator<Item = Atom> {
        self.changers.iter().filter(|&(_, &count)| count > 0).map(|(&phase, _)| phase)
    }

    /// Adds the required units to the output, and all that there is to report to `findings`.
    pub(super) fn finish(&mut self, db: &dyn Db, units: &mut Units, findings: &mut Findings) {
        for &id in &self.diagnosed {
            let Some(outcome) = self.outcomes.get(id) else { continue };
            outcome
                .diagnostics
                .iter()
                .for_each(|found| findings.add(units.unit(id), found.clone()));
            if let Change::Failed(failure) = &outcome.change {
                findings.fail(db, units, id, failure);
            }
        }
        self.required.retain(|_, (count, _)| *count > 0);
        for id in std::mem::take(&mut self.added) {
            self.set(id, self.outcomes.get(id).cloned());
        }
        let mut required: Vec<_> =
            self.required.iter().map(|(&unit, &(_, by))| (unit, by)).collect();
        required.sort_by_key(|(unit, _)| unit.text(db));
        for (unit, by) in required {
            let id = units.require(db, unit, units.file(by));
            if let Err(failure) = self.add(db, units, id) {
                findings.fail(db, units, id, &failure);
            }
        }
    }

    fn add(&mut self, db: &dyn Db, units: &Units, id: UnitId) -> Result<(), String> {
        let unit = units.unit(id);
        let is_namesake = |&other: &UnitId| {
            self.output.get(other).is_some()
                && (units.file(other), units.unit(other).name(db))
                    == (units.file(id), unit.name(db))
        };
        if self.output.get(id).is_some() || units.added.iter().any(is_namesake) {
            return Ok(());
        }
        if let Some(error) = unit.diagnostics(db).into_iter().find(Diagnostic::is_error) {
            return Err(format!("a phase requires it, but {}", error.message));
        }
        // What its code uses may be gone too.
        if !units.added.contains(&id) && unit.body(db).all_blocks().len() > 1 {
            return Err("a phase requires it after another has removed it".to_owned());
        }
        let state = UnitState::of_source(db, unit);
        self.added.push(id);
        self.output.set(id, Some(state));
        Ok(())
    }
}

/// Each round of a loop reports what the one before it did.
fn sort(diagnostics: &mut Vec<Diagnostic>) {
    diagnostics.sort_by(|a, b| (a.span, &a.message).cmp(&(b.span, &b.message)));
    diagnostics.dedup();
}
