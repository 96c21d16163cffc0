//! Running local phases once, for a caller that will make no edit.
//!
//! A batch of units goes from its text to its printed result in one task, and all in between is then
//! freed. So the next batch works in memory that is mapped already and in the cache.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering};

use rustc_hash::FxHashMap;

use super::optimise::Stretch;
use super::output::Output;
use super::progress::Meter;
use crate::phase::{Change, Pipeline, Transient, Working};
use crate::source::{Db, Diagnostic, Env, File, Printed, Span, Unit, batches, in_parallel};

/// What is left of one unit.
struct Remains {
    diagnostics: Vec<Diagnostic>,
    /// What replaces which part of the source.
    printed: Option<(Span, Printed)>,
}

/// The output and the diagnostics of the local `pipeline` on `file`. It gives up as soon as a phase does
/// more than rewrite a body by itself: that needs the queries and Worlds of an ordinary run.
pub(super) fn run(
    db: &dyn Db,
    file: File,
    pipeline: &Pipeline,
    reprint: bool,
    meter: &Meter<'_>,
) -> Option<(Output, Vec<Diagnostic>)> {
    let (stretch, has_given_up) = (Stretch::new(&[pipeline]), AtomicBool::new(false));
    let mut units = file.units(db).to_vec();
    units.sort_by_cached_key(|unit| unit.priority(db));
    let all = in_parallel(db, &batches(&units, |unit| unit.text(db).len()), |db, batch| {
        if has_given_up.load(Ordering::Relaxed) {
            return None;
        }
        batch.iter().for_each(|_| meter.step(units.len()));
        let remains = finish(db, batch, &stretch, reprint);
        if remains.is_none() {
            has_given_up.store(true, Ordering::Relaxed);
        }
        remains
    });
    let all: Vec<Vec<Remains>> = all.into_iter().collect::<Option<_>>()?;
    let (mut found, mut printed) = (FxHashMap::default(), Vec::with_capacity(units.len()));
    for (&unit, remains) in units.iter().zip(all.into_iter().flatten()) {
        if !remains.diagnostics.is_empty() {
            found.insert(unit, remains.diagnostics);
        }
        printed.extend(remains.printed.map(|(content, text)| (unit, content, text)));
    }
    Some((Output::of_printed(printed.into_iter()), file.diagnostics(db, &found)))
}

fn finish(db: &dyn Db, batch: &[Unit], stretch: &Stretch, reprint: bool) -> Option<Vec<Remains>> {
    let mut units = Vec::with_capacity(batch.len());
    for &unit in batch {
        units.push(Underway::read(db, unit, stretch)?);
    }
    units.iter_mut().for_each(|unit| unit.diagnostics = unit.working.diagnostics(db));
    if !stretch.is_empty() {
        let valid = units.iter_mut().filter(|unit| unit.is_valid());
        let rewritable = valid.map(|unit| &mut unit.working).filter(|it| it.is_rewritable(db));
        stretch.run(db, rewritable, None);
    }
    units.into_iter().map(|unit| unit.print(db, reprint)).collect()
}

/// A unit between its text and its result.
struct Underway {
    source: Rc<Transient>,
    working: Working,
    diagnostics: Vec<Diagnostic>,
}

impl Underway {
    fn read(db: &dyn Db, unit: Unit, stretch: &Stretch) -> Option<Self> {
        if unit.is_built(db) {
            return None;
        }
        let env = Env::transient(db, unit).tolerating_garbage(stretch.tolerates_garbage());
        let parsed = unit.read_through(db, env);
        let source = Rc::new(Transient { parsed, is_published: Cell::new(false) });
        let working = Working::of_transient(unit, source.clone());
        Some(Self { source, working, diagnostics: Vec::new() })
    }

    fn is_valid(&self) -> bool {
        !self.diagnostics.iter().any(Diagnostic::is_error)
    }

    /// `None` if a phase has done more than rewrite the body.
    fn print(mut self, db: &dyn Db, reprint: bool) -> Option<Remains> {
        if reprint {
            self.working.compact();
        }
        let (Working { unit, body, outcome, .. }, parsed) = (&self.working, &self.source.parsed);
        if self.source.is_published.get() || !outcome.only_rewrites() {
            return None;
        }
        let is_printed = self.is_valid() && (reprint || outcome.change != Change::None);
        let printed = is_printed.then(|| {
            let (format, text) = (unit.format(db), unit.text(db));
            let (env, reading) = (self.working.env(db), (!reprint).then_some(parsed));
            (parsed.map.content(), Printed::once(format, body, env, text, reading))
        });
        Some(Remains { diagnostics: self.diagnostics, printed })
    }
}
