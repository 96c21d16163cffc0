//! How a query reads what lives beside salsa.
//!
//! Each answer is read by a *probe*: a small query that runs in every revision. Salsa compares its
//! result, so its readers run again only if that differs.

use dashmap::DashMap;
use rustc_hash::FxBuildHasher;

use crate::source::{Db, Unit};
use crate::world::{Input, Lease, Memoised, Project, Work};

type Read<K, R> = fn(&dyn Db, Project, &K, Unit) -> R;

#[derive(Clone)]
struct Probe<K, R> {
    project: Project,
    key: K,
    read: Read<K, R>,
}

impl<K: PartialEq, R> PartialEq for Probe<K, R> {
    fn eq(&self, other: &Self) -> bool {
        self.project == other.project
            && self.key == other.key
            && std::ptr::fn_addr_eq(self.read, other.read)
    }
}

impl<K: Memoised, R: Memoised> Work for Probe<K, R> {
    type Output = R;

    fn run(&self, db: &dyn Db, input: &Input) -> R {
        db.recorder().hide();
        (self.read)(db, self.project, &self.key, input.unit)
    }
}

/// The members that do one piece of work on the sources of a project.
struct Members<W> {
    work: W,
    members: DashMap<Unit, Lease, FxBuildHasher>,
}

impl Project {
    /// The member that does `work` on the source of `unit`. The project keeps it.
    pub(super) fn member<W: Work + Clone>(self, db: &dyn Db, unit: Unit, work: W) -> Lease {
        let new = || Members { work: work.clone(), members: DashMap::default() };
        let all = self.cache(db, |all: &Members<W>| all.work == work, new);
        let commit = || Lease::commit(db, Input::new(unit, None), work.clone());
        all.members.entry(unit).or_insert_with(commit).clone()
    }

    pub(super) fn probe<K: Memoised, R: Memoised>(
        self,
        db: &dyn Db,
        unit: Unit,
        key: K,
        read: Read<K, R>,
    ) -> Lease {
        self.member(db, unit, Probe { project: self, key, read })
    }

    pub(super) fn answer<K: Memoised, R: Memoised>(
        self,
        db: &dyn Db,
        unit: Unit,
        key: K,
        read: Read<K, R>,
    ) -> &R {
        self.probe(db, unit, key, read).into_output::<Probe<K, R>>(db)
    }
}
