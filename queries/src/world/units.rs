//! The units of a project, numbered so that each World can keep tables of them.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Input, PerUnit, Retained};
use crate::ir::Body;
use crate::source::{Db, File, Unit};

/// The number of a unit. It depends on the history of edits, so no result may follow its order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct UnitId(u32);

pub(crate) type IdSet = FxHashSet<UnitId>;

impl UnitId {
    pub(crate) fn new(index: usize) -> Self {
        Self(index as u32)
    }

    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    Rewritable,
    /// Valid, but without code that phases may change.
    Fixed,
    /// It has errors, or a phase failed on it.
    Broken,
}

impl Status {
    pub(super) fn of_valid(is_rewritable: bool) -> Self {
        if is_rewritable { Self::Rewritable } else { Self::Fixed }
    }
}

/// A unit within a World.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct UnitState {
    /// `None` is the source's body.
    pub(crate) body: Option<Arc<Body>>,
    pub(crate) status: Status,
    /// What stands in for the queries on its source, in a run that prepares for no edit.
    pub(crate) retained: Option<Retained>,
}

impl UnitState {
    pub(crate) const BROKEN: Self = Self { body: None, status: Status::Broken, retained: None };

    /// The state of the source of `unit`, which has no errors.
    pub(crate) fn of_source(db: &dyn Db, unit: Unit) -> Self {
        let status = Status::of_valid(unit.version(db).is_rewritable(db));
        Self { body: None, status, retained: None }
    }

    pub(crate) fn input(&self, unit: Unit) -> Input {
        let retained = match &self.retained {
            Some(Retained::Code(code)) => Some(code.clone()),
            _ => None,
        };
        Input { unit, body: self.body.clone(), retained }
    }
}

/// The units of one World. It lacks those that were removed.
pub(crate) type UnitStates = PerUnit<UnitState>;

/// Every unit that any World of a project has had.
#[derive(Default)]
pub(crate) struct Units {
    ids: FxHashMap<Unit, UnitId>,
    units: Vec<(Unit, File)>,
    /// That of each unit, when it was last inserted.
    priorities: Vec<u64>,
    pub(crate) files: Vec<File>,
    /// It changes whenever the order of the units may have.
    pub(crate) order_stamp: u64,
    /// Those that phases have added.
    pub(crate) added: IdSet,
}

impl Units {
    pub(crate) fn insert(&mut self, db: &dyn Db, unit: Unit, file: File) -> UnitId {
        let id = *self.ids.entry(unit).or_insert_with(|| {
            self.units.push((unit, file));
            self.priorities.push(0);
            UnitId(self.units.len() as u32 - 1)
        });
        // The unit of a closed file may be used again in another.
        self.units[id.0 as usize].1 = file;
        self.priorities[id.index()] = unit.priority(db);
        id
    }

    /// The number of a unit that a phase requires of `file`, whether that has it or not.
    pub(crate) fn require(&mut self, db: &dyn Db, unit: Unit, file: File) -> UnitId {
        let id = self.insert(db, unit, file);
        if file.start_of(db, unit).is_none() {
            self.added.insert(id);
        }
        id
    }

    pub(crate) fn id(&self, unit: Unit) -> Option<UnitId> {
        self.ids.get(&unit).copied()
    }

    pub(crate) fn unit(&self, id: UnitId) -> Unit {
        self.units[id.0 as usize].0
    }

    pub(crate) fn file(&self, id: UnitId) -> File {
        self.units[id.0 as usize].1
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = UnitId> + use<> {
        (0..self.units.len() as u32).map(UnitId)
    }

    /// The units of the files in order, and then the added ones by their text.
    pub(crate) fn in_order(&self, db: &dyn Db) -> Vec<UnitId> {
        let mut added: Vec<UnitId> = self.added.iter().copied().collect();
        added.sort_by_key(|&id| self.unit(id).text(db));
        let read = self.files.iter().flat_map(|file| file.units(db));
        read.filter_map(|&unit| self.id(unit)).chain(added).collect()
    }

    /// `ids` in the order in which to work on them.
    pub(crate) fn by_priority(&self, ids: impl IntoIterator<Item = UnitId>) -> Vec<UnitId> {
        let mut ids: Vec<UnitId> = ids.into_iter().collect();
        ids.sort_unstable_by_key(|id| self.priorities[id.index()]);
        ids
    }
}
