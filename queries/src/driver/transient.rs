//! Running local phases once, for a caller that will make no edit.
//!
//! Each unit goes from its text to its printed result in one task, and all in between is then freed.
//! So the next unit works in memory that is mapped already and in the cache.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering};

use rustc_hash::FxHashMap;

use super::optimise::Stretch;
use super::output::Output;
use super::progress::Meter;
use crate::phase::{Change, Pipeline, Transient, Working};
use crate::source::{Db, Diagnostic, File, Printed, Span, Unit, in_parallel};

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
    let all = in_parallel(db, &units, |db, &unit| {
        if has_given_up.load(Ordering::Relaxed) {
            return None;
        }
        meter.step(units.len());
        let remains = finish(db, unit, &stretch, reprint);
        if remains.is_none() {
            has_given_up.store(true, Ordering::Relaxed);
        }
        remains
    });
    let (mut found, mut printed) = (FxHashMap::default(), Vec::new());
    for (&unit, remains) in units.iter().zip(all) {
        let remains = remains?;
        if !remains.diagnostics.is_empty() {
            found.insert(unit, remains.diagnostics);
        }
        printed.extend(remains.printed.map(|(content, text)| (unit, content, text)));
    }
    Some((Output::of_printed(printed.into_iter()), file.diagnostics(db, &found)))
}

fn finish(db: &dyn Db, unit: Unit, stretch: &Stretch, reprint: bool) -> Option<Remains> {
    if unit.is_built(db) {
        return None;
    }
    let source = Transient { parsed: unit.read_transient(db), is_published: Cell::new(false) };
    let source = Rc::new(source);
    let mut working = Working::of_transient(unit, source.clone());
    let diagnostics = working.diagnostics(db);
    if diagnostics.iter().any(Diagnostic::is_error) {
        return Some(Remains { diagnostics, printed: None });
    }
    if !stretch.is_empty() && working.is_rewritable(db) {
        stretch.run(db, &mut working, None);
    }
    let outcome = &working.outcome;
    if source.is_published.get() || !outcome.only_rewrites() {
        return None;
    }
    let printed = (reprint || outcome.change != Change::None).then(|| {
        let (format, parsed) = (unit.format(db), &source.parsed);
        let printed = format.print(&working.body, &working.env(db));
        let commented = || {
            printed.with_comments(
                format,
                unit.text(db),
                &parsed.body,
                &parsed.map,
                &parsed.spelling,
            )
        };
        let commented = (!reprint).then(commented).flatten();
        (parsed.map.content(), commented.unwrap_or(printed).without_lines())
    });
    Some(Remains { diagnostics, printed })
}
