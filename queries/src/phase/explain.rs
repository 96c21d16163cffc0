//! Why a run took up each unit again.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::Known;
use crate::ir::{Atom, Name};
use crate::source::{BuiltUnit, Db, Recorder, Unit};

/// What is remembered of a unit's source, to tell its own edit from another's.
struct Seen {
    hash: u64,
    built: Option<BuiltUnit>,
    name: Option<Name>,
    defines: Vec<Name>,
}

/// The first reason that the current run met for each unit. It does nothing unless it is on.
#[derive(Default)]
pub(super) struct Causes {
    is_on: bool,
    seen: FxHashMap<Unit, Seen>,
    reasons: FxHashMap<Unit, String>,
}

impl Causes {
    pub(super) fn new(is_on: bool) -> Self {
        Self { is_on, ..Self::default() }
    }

    pub(super) fn of(&self, unit: Unit) -> Option<&str> {
        self.reasons.get(&unit).map(String::as_str)
    }

    /// Adds the reasons to any record that is being made.
    pub(super) fn tell(&self, recorder: &Recorder) {
        if recorder.is_on() {
            self.reasons.iter().for_each(|(&unit, reason)| recorder.note_cause(unit, reason));
        }
    }

    pub(super) fn clear(&mut self) {
        self.reasons.clear();
    }

    pub(super) fn note(&mut self, unit: Unit, reason: impl FnOnce() -> String) {
        if self.is_on {
            self.reasons.entry(unit).or_insert_with(reason);
        }
    }

    /// Notes the units that were edited, and those that read them.
    pub(super) fn note_edits(&mut self, db: &dyn Db, stale: &[Unit]) {
        if !self.is_on {
            return;
        }
        let mut edited = FxHashSet::default();
        for &unit in stale {
            let defines = unit.source_map(db).definitions().iter().map(|&(name, _)| name).collect();
            let (hash, built) = (FxBuildHasher.hash_one(unit.text(db)), unit.built(db).clone());
            let now = Seen { hash, built, name: unit.name(db), defines };
            let before = self.seen.remove(&unit);
            let reason = match &before {
                Some(before) if before.hash == now.hash && before.built == now.built => None,
                Some(before) if before.name == now.name && now.built.is_some() => {
                    Some("it was built anew")
                }
                Some(before) if before.name == now.name => Some("its text was edited"),
                _ => Some("it is new"),
            };
            if let Some(reason) = reason {
                edited.extend(before.iter().chain([&now]).flat_map(|seen| &seen.defines).copied());
                self.note(unit, || reason.to_owned());
            }
            self.seen.insert(unit, now);
        }
        for &unit in stale {
            self.note(unit, || match unit.references(db).iter().find(|n| edited.contains(n)) {
                Some(name) => format!("it reads `{name}`, which was edited"),
                None => "a declaration that it reads was edited".to_owned(),
            });
        }
    }

    /// Notes that `query` runs for `unit`, since it knows something else than `before`.
    pub(super) fn note_knowledge<F: PartialEq>(
        &mut self,
        unit: Unit,
        query: Atom,
        before: Option<&Known<F>>,
        now: &Known<F>,
    ) {
        self.note(unit, || {
            let nothing = Known::default();
            let before = before.unwrap_or(&nothing);
            match first_difference(now, before).or_else(|| first_difference(before, now)) {
                Some(name) => format!("what `{query}` knows of `{name}` changed"),
                None if before.own != now.own => {
                    format!("what `{query}` knows of its callers changed")
                }
                None => format!("`{query}` has use for it now"),
            }
        });
    }
}

fn first_difference<F: PartialEq>(these: &Known<F>, those: &Known<F>) -> Option<Name> {
    let those: FxHashMap<Name, &F> = those.others.iter().map(|(name, f)| (*name, f)).collect();
    these.others.iter().find(|(name, fact)| those.get(name) != Some(&fact)).map(|&(name, _)| name)
}
