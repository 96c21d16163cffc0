//! Reading a unit after an edit, by a shortcut from its earlier reading where there is one.

use bytes::Bytes;

use super::index::env::Lookup;
use super::unit::Head;
use super::{Db, Env, Parsed, Patch, Unit, UnitText};
use crate::ir::Name;

/// How a unit was read. Keeping it only ever saves time.
#[derive(Clone)]
pub(crate) struct Reading {
    pub(crate) text: Bytes,
    head: Head,
    pub(crate) parsed: Parsed,
    /// The names that the reader looked up, if no unit defined any of them.
    pub(crate) absent: Option<Vec<Name>>,
    /// All that it found of other units, if it may be patched.
    lookups: Vec<Lookup>,
}

/// What parsing the text of `unit` gives.
pub(super) fn read(db: &dyn Db, unit: Unit, earlier: Option<Reading>) -> Parsed {
    let shortcut = earlier.as_ref().and_then(|earlier| {
        let mut shortcuts = [Reading::renamed, Reading::patched].into_iter();
        shortcuts.find_map(|shortcut| {
            let env = Env::recording(db, unit);
            Some((shortcut(earlier, db, unit, &env)?, env))
        })
    });
    let (parsed, env) = shortcut.unwrap_or_else(|| {
        let env = Env::recording(db, unit);
        (unit.format(db).parse(unit.source(db), &env), env)
    });
    let absent = env.absent_names().filter(|_| parsed.is_renumberable);
    let kept = if absent.is_some() || parsed.memo.is_some() || parsed.is_patchable {
        let lookups = if parsed.is_patchable { env.lookups() } else { Vec::new() };
        let (text, head) = (unit.bytes(db).clone(), unit.head(db));
        Some(Reading { text, head, parsed: parsed.clone(), absent, lookups })
    } else {
        // While a line is being typed, each keystroke is a patch of the last text without errors.
        earlier.filter(|earlier| earlier.parsed.is_patchable)
    };
    kept.into_iter().for_each(|reading| drop(unit.shared(db).readings.insert(unit, reading)));
    parsed
}

impl Reading {
    /// The reading of a text that differs only in its numbers.
    fn renamed(&self, db: &dyn Db, unit: Unit, env: &Env<'_>) -> Option<Parsed> {
        if self.parsed.memo.is_some() {
            let old = UnitText { bytes: &self.text, kind: self.head.kind, state: self.head.state };
            return unit.format(db).reread(&self.parsed, old, unit.source(db), env);
        }
        (self.head == unit.head(db)).then(|| self.renumbered(unit.text(db), env))?
    }

    /// The reading of a text that differs only within a few ops.
    fn patched(&self, db: &dyn Db, unit: Unit, env: &Env<'_>) -> Option<Parsed> {
        if !self.parsed.is_patchable || self.head != unit.head(db) {
            return None;
        }
        self.lookups.iter().all(|lookup| env.finds_again(lookup)).then_some(())?;
        let (format, source) = (unit.format(db), unit.source(db));
        let parsed = if self.text == source.bytes {
            self.parsed.clone()
        } else {
            let patch = Patch::find(&self.parsed, &self.text, source.bytes)?;
            patch.finish(format.patch(&patch, source, env)?, format, env)?
        };
        db.recorder().count("parse".into(), "patched", 1);
        Some(parsed)
    }
}
