//! Reading a unit after an edit, by a shortcut from its earlier reading where there is one.

use bytes::Bytes;

use super::index::env::Lookup;
use super::unit::Head;
use super::{Db, Env, Format, Parsed, Patch, Unit, UnitText};

/// How a unit was read. Keeping it only ever saves time.
#[derive(Clone)]
pub(crate) struct Reading {
    pub(crate) text: Bytes,
    head: Head,
    pub(crate) parsed: Parsed,
    /// What the reader found of other units, if a shortcut depends on that.
    lookups: Vec<Lookup>,
}

/// What parsing the text of `unit` gives.
pub(super) fn read(db: &dyn Db, unit: Unit, earlier: Option<Reading>) -> Parsed {
    let shortcut = earlier.as_ref().and_then(|earlier| {
        let env = Env::recording(db, unit);
        Some((earlier.read_again(db, unit, &env)?, env))
    });
    let (mut parsed, env) = shortcut.unwrap_or_else(|| {
        let env = Env::recording(db, unit);
        (unit.format(db).parse(unit.source(db), &env), env)
    });
    // What it has found would be under other names after renumbering.
    parsed.is_renumberable &= env.has_found_nothing();
    let needs_lookups = parsed.is_renumberable || parsed.resumption.is_some();
    let kept = if needs_lookups || parsed.memo.is_some() {
        let lookups = if needs_lookups { env.lookups() } else { Vec::new() };
        let (text, head) = (unit.bytes(db).clone(), unit.head(db));
        Some(Reading { text, head, parsed: parsed.clone(), lookups })
    } else {
        // While a line is being typed, each keystroke is a patch of the last text without errors.
        earlier.filter(|earlier| earlier.parsed.resumption.is_some())
    };
    kept.into_iter().for_each(|reading| drop(unit.shared(db).readings.insert(unit, reading)));
    parsed
}

impl Reading {
    /// What parsing the present text of `unit` gives, if some shortcut finds it.
    fn read_again(&self, db: &dyn Db, unit: Unit, env: &Env<'_>) -> Option<Parsed> {
        let (format, source) = (unit.format(db), unit.source(db));
        if self.parsed.memo.is_some() {
            return format.reread(&self.parsed, self.head.with_text(&self.text), source, env);
        }
        if self.head != unit.head(db) || !self.lookups.iter().all(|it| env.finds_again(it)) {
            return None;
        }
        self.renumbered(source.bytes).or_else(|| {
            let parsed = self.patched(format, source, env)?;
            db.recorder().count("parse".into(), "patched", 1);
            Some(parsed)
        })
    }

    /// The reading of a text that differs only within a few ops.
    fn patched(&self, format: &dyn Format, source: UnitText<'_>, env: &Env<'_>) -> Option<Parsed> {
        self.parsed.resumption.as_ref()?;
        if self.text == source.bytes {
            return Some(self.parsed.clone());
        }
        let patch = Patch::find(&self.parsed, &self.text, source.bytes)?;
        patch.finish(format.patch(&patch, source, env)?, format, env)
    }
}
