//! The Worlds behind the answers of a [`Project`].
//!
//! They live beside salsa, and are brought up to date once in each revision, by the first query that
//! needs them.

use parking_lot::Mutex;
use salsa::Revision;

use super::commit::Findings;
use super::progress::Meter;
use super::run::{Options, Run};
use super::source::SourceWorld;
use crate::dialect::Conventions;
use crate::ir::Atom;
use crate::phase::{CallAnalysis, Pipeline, SolvedCalls, UnitView, World, WorldState};
use crate::source::{Db, Threads, Unit};
use crate::world::{Identical, Memoised, Project};

/// Something of a project that is kept up to date beside salsa.
struct Live<K, S> {
    key: K,
    state: Mutex<(Option<Revision>, S)>,
}

/// World 0 with its links, and what has been solved on it.
pub(super) struct Linked<R> {
    pub(super) source: SourceWorld,
    pub(super) world: WorldState,
    solved: Option<R>,
}

impl Project {
    /// What `read` finds in the state for `key`, once `update` has seen the current revision.
    pub(super) fn live<K: Memoised, S: Send + 'static, R>(
        self,
        db: &dyn Db,
        key: &K,
        new: impl FnOnce() -> S,
        update: impl FnOnce(&mut S),
        read: impl FnOnce(&S) -> R,
    ) -> R {
        db.report_untracked_read();
        let new = || Live { key: key.clone(), state: Mutex::new((None, new())) };
        let live = self.cache(db, |live: &Live<K, S>| live.key == *key, new);
        let (seen, state) = &mut *live.state.lock();
        let revision = Some(salsa::plumbing::current_revision(db));
        if *seen != revision {
            update(state);
            *seen = revision;
        }
        read(state)
    }

    pub(super) fn linked<K: Memoised, S: Send + 'static, R>(
        self,
        db: &dyn Db,
        key: &K,
        solve: impl FnOnce(&mut World<'_>) -> S,
        read: impl FnOnce(&Linked<S>) -> R,
    ) -> R {
        let source = || SourceWorld::new(Threads::Own, None, false);
        let new = || Linked { source: source(), world: WorldState::default(), solved: None };
        let update = |Linked { source, world, solved }: &mut Linked<S>| {
            let stale =
                source.update(db, self.files(db), &Meter::new(None, "", 0), |run, batch| {
                    batch.iter().for_each(|&(id, state)| _ = run.summary(id, state))
                });
            world.set_input(&source.states, stale.into_iter());
            *solved = Some(World::run(&source.context(db), world, Atom::default(), solve));
            world.touched.clear();
            source.committer.finish_run();
        };
        self.live(db, key, new, update, read)
    }

    pub(super) fn view<R>(
        self,
        db: &dyn Db,
        unit: Unit,
        read: impl FnOnce(UnitView<'_>) -> R,
    ) -> Option<R> {
        self.linked(db, &(), |_| (), |linked| linked.world.read(&linked.source.units, unit, read))
    }

    pub(super) fn solved<A: CallAnalysis, R>(
        self,
        db: &dyn Db,
        analysis: &Identical<A>,
        unit: Unit,
        read: impl FnOnce(&SolvedCalls<A>, UnitView<'_>) -> R,
    ) -> Option<R> {
        self.linked(
            db,
            analysis,
            |world| world.facts(&analysis.0),
            |linked| {
                let solved = linked.solved.as_ref()?;
                linked.world.read(&linked.source.units, unit, |unit| read(solved, unit))
            },
        )
    }

    /// What `read` finds once `pipeline` has run.
    pub(super) fn after<R>(
        self,
        db: &dyn Db,
        pipeline: &Pipeline,
        read: impl FnOnce(&Run, &Findings) -> R,
    ) -> R {
        let files = self.files(db);
        let formats: Vec<&dyn Conventions> =
            files.iter().map(|file| file.format(db) as _).collect();
        let pipeline = pipeline.safe_on(&formats, &mut Vec::new());
        let update = |(run, findings): &mut (Run, Findings)| {
            *findings = run.update(db, files, None, |_, _, _| {}).findings;
            run.source.committer.finish_run();
        };
        let new = || (Run::new(&pipeline, Options::default(), Threads::Own), Findings::default());
        self.live(db, &pipeline, new, update, |(run, findings)| read(run, findings))
    }
}
