//! World 0: the units of some files as they are written, kept up to date under edits.

use rustc_hash::{FxHashMap, FxHashSet};

use super::explain::Edits;
use super::progress::Meter;
use crate::phase::{RunContext, Shared};
use crate::source::{Changes, Db, Diagnostic, File, Threads, Unit, batches};
use crate::world::{Causes, Committer, IdSet, Status, UnitId, UnitState, UnitStates, Units};

pub(super) struct SourceWorld {
    pub(super) units: Units,
    pub(super) committer: Committer,
    pub(super) causes: Causes,
    pub(super) states: UnitStates,
    /// The diagnostics of each unit that has any.
    pub(super) found: FxHashMap<Unit, Vec<Diagnostic>>,
    /// Whether units are [retained](crate::world::Retained), since no edit will come.
    pub(super) is_once: bool,
    threads: Threads,
    /// The one unit to take up, if not all.
    only: Option<Unit>,
    changes: FxHashMap<File, (Changes, u64)>,
    /// Units stay here until they are done, so a run that is cancelled loses none.
    pending: IdSet,
    edits: Edits,
}

impl SourceWorld {
    pub(super) fn new(threads: Threads, only: Option<Unit>, explain: bool) -> Self {
        Self {
            units: Units::default(),
            committer: Committer::default(),
            causes: Causes::new(explain),
            states: UnitStates::default(),
            found: FxHashMap::default(),
            is_once: false,
            threads,
            only,
            changes: FxHashMap::default(),
            pending: IdSet::default(),
            edits: Edits::default(),
        }
    }

    pub(super) fn context<'a>(&'a self, db: &'a dyn Db) -> RunContext<'a> {
        let Self { units, committer, causes, threads, .. } = self;
        RunContext { db, shared: Shared { units, committer, causes, threads: *threads } }
    }

    /// Has the next update ask for every unit.
    pub(super) fn distrust(&mut self) {
        self.pending.extend(self.units.ids());
    }

    /// Checks the units that edits have concerned, and returns them. `go_on` is called for each batch
    /// of those that have no errors, on the same thread, while they are in the cache.
    pub(super) fn update(
        &mut self,
        db: &dyn Db,
        files: &[File],
        meter: &Meter<'_>,
        go_on: impl Fn(&RunContext<'_>, &[(UnitId, &UnitState)]) + Sync,
    ) -> Vec<UnitId> {
        self.collect(db, files);
        let ids = self.units.by_priority(self.pending.iter().copied());
        let files: FxHashSet<File> = files.iter().copied().collect();
        let batches = batches(&ids, |&id| self.units.unit(id).text(db).len());
        let checked = self.context(db).map(&batches, |run, batch| {
            let checked = self.check_batch(run.db, batch, &files);
            let states =
                batch.iter().zip(&checked).filter_map(|(&id, it)| Some((id, &it.as_ref()?.0)));
            let valid: Vec<_> =
                states.filter(|(_, state)| state.status != Status::Broken).collect();
            go_on(run, &valid);
            batch.iter().for_each(|_| meter.step(ids.len()));
            checked
        });
        self.edits.note(db, ids.iter().map(|&id| self.units.unit(id)), &self.causes);
        for (&id, checked) in ids.iter().zip(checked.into_iter().flatten()) {
            let (unit, (state, found)) = (self.units.unit(id), checked.unzip());
            self.states.update(id, state);
            match found.filter(|found| !found.is_empty()) {
                Some(found) => self.found.insert(unit, found),
                None => self.found.remove(&unit),
            };
        }
        self.pending = IdSet::default();
        ids
    }

    /// The state and the diagnostics of each unit of `batch` that is still in one of `files`.
    fn check_batch(
        &self,
        db: &dyn Db,
        batch: &[UnitId],
        files: &FxHashSet<File>,
    ) -> Vec<Option<(UnitState, Vec<Diagnostic>)>> {
        let if_there = |id: &UnitId| {
            let (unit, file) = (self.units.unit(*id), self.units.file(*id));
            (files.contains(&file) && file.has(db, unit) && !self.units.added.contains(id))
                .then_some(unit)
        };
        let units: Vec<Option<Unit>> = batch.iter().map(if_there).collect();
        if !self.is_once {
            units.iter().flatten().for_each(|unit| _ = unit.parsed(db));
        }
        units.into_iter().map(|unit| Some(self.check(db, unit?))).collect()
    }

    fn check(&self, db: &dyn Db, unit: Unit) -> (UnitState, Vec<Diagnostic>) {
        if self.is_once && !unit.is_built(db) {
            return UnitState::retain(db, unit);
        }
        let found = unit.diagnostics(db);
        let is_valid = !found.iter().any(Diagnostic::is_error);
        (if is_valid { UnitState::of_source(db, unit) } else { UnitState::BROKEN }, found)
    }

    /// The World, for the first stage. If no edit will come, only the list of its units stays here.
    pub(super) fn hand_over(&mut self) -> UnitStates {
        let world = self.states.clone();
        for id in world.ids().filter(|_| self.is_once) {
            self.states.place(id).iter_mut().for_each(|it| (it.body, it.retained) = (None, None));
        }
        world
    }

    /// Makes `files` those of the World, and takes their changes.
    fn collect(&mut self, db: &dyn Db, files: &[File]) {
        if self.units.files != files {
            // A unit's summary says more once there are other files.
            let is_all = (self.units.files.len() > 1) != (files.len() > 1);
            let kept: FxHashSet<File> = files.iter().copied().collect();
            let is_concerned = |&id: &UnitId| is_all || !kept.contains(&self.units.file(id));
            self.pending.extend(self.states.ids().filter(is_concerned));
            self.changes.retain(|file, _| kept.contains(file));
            self.units.files = files.to_vec();
            self.units.order_stamp += 1;
        }
        for &file in files {
            let (changes, stamp) =
                self.changes.entry(file).or_insert_with(|| (file.changes(db), 0));
            if std::mem::replace(stamp, file.order_stamp(db)) != *stamp {
                self.units.order_stamp += 1;
            }
            let mut changed: Vec<Unit> = changes.take().collect();
            changed.retain(|&unit| self.only.is_none_or(|only| only == unit));
            // Units that were made together are worked on together, and so should share their tables.
            changed.sort_unstable_by_key(salsa::plumbing::AsId::as_id);
            for unit in changed {
                let id = file.has(db, unit).then(|| self.units.insert(db, unit, file));
                id.iter().for_each(|id| _ = self.units.added.remove(id));
                self.pending.extend(id.or_else(|| self.units.id(unit)));
            }
        }
        // No file hands out the units that phases have added.
        self.pending.extend(&self.units.added);
    }
}
