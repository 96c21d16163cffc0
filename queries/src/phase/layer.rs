//! One execution of one step of a program, with the World that it leaves.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::explain::Causes;
use super::rounds::Worlds;
use super::world::{Changes, ModuleState};
use crate::ir::{Atom, Body};
use crate::source::Unit;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Status {
    Rewritable,
    /// Valid, but without code that phases may change.
    Fixed,
    /// It has errors, or a phase failed on it.
    Broken,
}

/// A unit within a World.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Member {
    /// `None` is the source's body.
    pub(super) body: Option<Arc<Body>>,
    pub(super) status: Status,
}

impl Member {
    pub(super) const BROKEN: Self = Self { body: None, status: Status::Broken };

    pub(super) fn rewritten(body: Option<Arc<Body>>) -> Self {
        Self { body, status: Status::Rewritable }
    }
}

/// A World. It lacks the units that were removed.
pub(super) type Members = FxHashMap<Unit, Member>;

#[derive(Default)]
pub(super) struct Layer {
    /// The layer whose output was its input, and in which run.
    pub(super) ran_after: Option<(usize, u64)>,
    pub(super) output: Members,
    /// The units whose output differs from their input.
    pub(super) changed: FxHashSet<Unit>,
    /// The local phases that changed each of them.
    pub(super) changers: FxHashMap<Unit, Vec<Atom>>,
    pub(super) failures: FxHashMap<Option<Unit>, String>,
    pub(super) rounds: Worlds,
    pub(super) module: ModuleState,
}

impl Layer {
    /// Makes `member` the output for `unit`, and adds that to `delta` if it was another before.
    pub(super) fn set(
        &mut self,
        input: &Members,
        unit: Unit,
        member: Option<Member>,
        delta: &mut FxHashSet<Unit>,
    ) {
        if input.get(&unit) == member.as_ref() {
            self.changed.remove(&unit);
        } else {
            self.changed.insert(unit);
        }
        if self.output.get(&unit) != member.as_ref() {
            delta.insert(unit);
        }
        match member {
            Some(member) => self.output.insert(unit, member),
            None => self.output.remove(&unit),
        };
    }

    /// Takes all that a module-level phase did, and returns the units that come out differently.
    pub(super) fn apply(
        &mut self,
        (input, dirty): (&Members, &FxHashSet<Unit>),
        changes: Changes,
        (phase, causes): (&str, &mut Causes),
    ) -> FxHashSet<Unit> {
        let mut concerned = self.changed.clone();
        concerned.extend(dirty.iter().chain(changes.units.keys()));
        concerned.extend(changes.failures.keys().flatten());
        let mut delta = FxHashSet::default();
        for unit in concerned {
            let member = match changes.units.get(&unit) {
                _ if changes.failures.contains_key(&Some(unit)) => Some(Member::BROKEN),
                Some(body) => body.clone().map(|body| Member::rewritten(Some(body))),
                None => input.get(&unit).cloned(),
            };
            self.set(input, unit, member, &mut delta);
        }
        for &unit in &delta {
            causes.note(unit, || format!("`{phase}` decides otherwise about it"));
        }
        self.failures = changes.failures;
        delta
    }
}
