//! What a host's queries can ask of a [`Project`].
//!
//! The Worlds behind an answer live beside salsa, and are brought up to date once in each revision, by
//! the first query that needs them. Each answer is read by a *probe*: a small query that runs in every
//! revision. Salsa compares its result, so its readers run again only if that differs.

use std::sync::Arc;

use dashmap::DashMap;
use parking_lot::Mutex;
use rustc_hash::FxBuildHasher;
use salsa::Revision;

use super::commit::Findings;
use super::progress::Meter;
use super::run::{Options, Run};
use super::source::{Source, summarise};
use crate::analysis::{Analysis, Constants, IntRange, Ranges, ValueFacts};
use crate::dialect::Conventions;
use crate::ir::{Atom, Const};
use crate::phase::{
    AcrossCalls, CallAnalysis, CallConstants, CallFacts, ConstantFact, Known, Pipeline, Rewriter,
    SolvedCalls, UnitView, Use, World, WorldState,
};
use crate::source::{Db, Diagnostic, File, Threads, Unit, Version};
use crate::world::{Identical, Input, Lease, Memoised, Project, SymbolGraph, Usage, Work};

impl Project {
    /// The version of `unit` after `pipeline`; `None` if that removes it, or it is no part of the
    /// project. A unit with errors stays as it is.
    ///
    /// Results are kept for [equal](Pipeline#impl-PartialEq-for-Pipeline) pipelines, so parse them
    /// from one registry.
    pub fn optimised<'db>(
        self,
        db: &'db dyn Db,
        pipeline: &Pipeline,
        unit: Unit,
    ) -> Option<Version<'db>> {
        self.probe(db, unit, pipeline.clone(), optimised).version(db)
    }

    /// All units and their references to each other, the call graph among them. Making it takes time
    /// in proportion to the project, which [`Project::uses`] and [`Project::users`] do not.
    pub fn graph(self, db: &dyn Db) -> &SymbolGraph {
        graph(db, self)
    }

    /// The units that `unit` calls or otherwise uses, and how.
    pub fn uses(self, db: &dyn Db, unit: Unit) -> &[(Unit, Usage)] {
        self.answer::<_, Vec<_>>(db, unit, (), |db, project, (), unit| {
            project.view(db, unit, |unit| unit.uses().map(owned).collect()).unwrap_or_default()
        })
    }

    /// The units that call or otherwise use `unit`, and how, in the order of the project.
    pub fn users(self, db: &dyn Db, unit: Unit) -> &[(Unit, Usage)] {
        self.answer::<_, Vec<_>>(db, unit, (), |db, project, (), unit| {
            let mut users: Vec<_> = project
                .view(db, unit, |unit| unit.users().map(owned).collect())
                .unwrap_or_default();
            users.sort_by_cached_key(|&(user, _)| {
                let mut files = project.files(db).iter().enumerate();
                files.find_map(|(index, file)| Some((index, file.start_of(db, user)?)))
            });
            users
        })
    }

    /// The entry fact that `analysis` finds for `unit`; `None` if nothing that may run calls it.
    pub fn entry<'db, A: CallAnalysis>(
        self,
        db: &'db dyn Db,
        analysis: &Arc<A>,
        unit: Unit,
    ) -> Option<&'db A::Fact> {
        let entry =
            self.answer(db, unit, Identical(analysis.clone()), |db, project, analysis, unit| {
                project.solved(db, analysis, unit, SolvedCalls::entry)?
            });
        entry.as_ref()
    }

    /// The exit fact that `analysis` finds for `unit`; `None` is bottom.
    pub fn exit<'db, A: CallAnalysis>(
        self,
        db: &'db dyn Db,
        analysis: &Arc<A>,
        unit: Unit,
    ) -> Option<&'db A::Fact> {
        let exit =
            self.answer(db, unit, Identical(analysis.clone()), |db, project, analysis, unit| {
                project.solved(db, analysis, unit, SolvedCalls::exit)?
            });
        exit.as_ref()
    }

    /// All facts of `analysis` that concern `unit`, for [`CallFacts::new`]. Of a function that nothing
    /// calls, nothing is known.
    pub fn known<'db, A: CallAnalysis>(
        self,
        db: &'db dyn Db,
        analysis: &Arc<A>,
        unit: Unit,
    ) -> &'db Known<Option<A::Fact>> {
        self.answer(db, unit, Identical(analysis.clone()), |db, project, analysis, unit| {
            project.solved(db, analysis, unit, SolvedCalls::known_if_called).unwrap_or_default()
        })
    }

    /// The constants of the source of `unit`, through stack slots, conditions, calls and read-only
    /// variables.
    pub fn constants(self, db: &dyn Db, unit: Unit) -> &Constants {
        self.member(db, unit, PreciseConstants(self)).output::<PreciseConstants>(db)
    }
}

impl Project {
    /// The facts of the values of the source of `unit`, through stack slots, conditions, calls and
    /// internal variables. Those of a unit with errors say nothing of other units.
    pub fn solve<'db, A>(
        self,
        db: &'db dyn Db,
        analysis: &Arc<AcrossCalls<A>>,
        unit: Unit,
    ) -> &'db ValueFacts<A::Fact>
    where
        A: Analysis<Fact: Memoised> + Send + Sync + 'static,
    {
        self.member(db, unit, Solve(self, Identical(analysis.clone()))).output::<Solve<A>>(db)
    }

    /// The range of each integer in the source of `unit`.
    pub fn ranges(self, db: &dyn Db, unit: Unit) -> &ValueFacts<Option<IntRange>> {
        self.solve(db, &Arc::new(AcrossCalls(Ranges)), unit)
    }

    /// Every diagnostic of `file`, with what the phases of `pipeline`, such as lints, report. It costs what
    /// edits have changed, and cancels no reader. It deals in offsets, so it is no query.
    pub fn check(self, db: &dyn Db, pipeline: &Pipeline, file: File) -> Vec<Diagnostic> {
        self.after(db, pipeline, |run, findings| findings.of_file(db, file, &run.source))
    }

    /// What the phases of `pipeline`, such as lints, report of `unit`, counted from the unit's start.
    pub fn reported<'db>(
        self,
        db: &'db dyn Db,
        pipeline: &Pipeline,
        unit: Unit,
    ) -> &'db [Diagnostic] {
        self.answer::<_, Vec<_>>(db, unit, pipeline.clone(), |db, project, pipeline, unit| {
            project.after(db, pipeline, |_, findings| findings.of(unit))
        })
    }
}

struct Solve<A>(Project, Identical<AcrossCalls<A>>);

impl<A> Clone for Solve<A> {
    fn clone(&self) -> Self {
        Self(self.0, self.1.clone())
    }
}

impl<A> PartialEq for Solve<A> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0 && self.1 == other.1
    }
}

impl<A: Analysis<Fact: Memoised> + Send + Sync + 'static> Work for Solve<A> {
    type Output = ValueFacts<A::Fact>;

    fn run(&self, db: &dyn Db, input: &Input) -> Self::Output {
        let (Self(project, Identical(analysis)), unit) = (self, input.unit);
        let _span = db.recorder().enter(unit, "value-facts");
        let known = project.known(db, analysis, unit);
        Rewriter::inspect(db, input.version(db), |unit| {
            analysis.within(unit, &CallFacts::new(unit, known, analysis.top()))
        })
    }
}

fn owned(found: Use<'_>) -> (Unit, Usage) {
    (found.unit.unit(), found.usage.clone())
}

#[derive(Clone, PartialEq)]
struct PreciseConstants(Project);

impl Work for PreciseConstants {
    type Output = Constants;

    fn run(&self, db: &dyn Db, input: &Input) -> Constants {
        let (unit, version) = (input.unit, input.version(db));
        let _span = db.recorder().enter(unit, "precise-constants");
        if !version.is_well_formed(db) {
            return version.constants(db).clone();
        }
        let known = self.0.known(db, &Arc::new(CallConstants::<true>), unit);
        let (mut constants, _) = Rewriter::inspect(db, version, |unit| {
            CallConstants::<true>::within(unit, &CallFacts::new(unit, known, ConstantFact::TOP))
        });
        // The source has no slot for the address of a symbol that it does not name.
        constants
            .retain(|it| !matches!(it, Const::Slot(slot) if slot.index() >= unit.slots(db).len()));
        constants
    }
}

/// Something of a project that is kept up to date beside salsa.
struct Live<K, S> {
    key: K,
    state: Mutex<(Option<Revision>, S)>,
}

/// World 0 with its links, and what has been solved on it.
struct Linked<R> {
    source: Source,
    world: WorldState,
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

    fn linked<K: Memoised, S: Send + 'static, R>(
        self,
        db: &dyn Db,
        key: &K,
        solve: impl FnOnce(&mut World<'_>) -> S,
        read: impl FnOnce(&Linked<S>) -> R,
    ) -> R {
        let source = || Source::new(Threads::Own, None, false);
        let new = || Linked { source: source(), world: WorldState::default(), solved: None };
        let update = |Linked { source, world, solved }: &mut Linked<S>| {
            let stale = source.update(db, self.files(db), &Meter::new(None, "", 0), summarise);
            world.set_input(&source.states, stale.into_iter());
            *solved = Some(World::run(&source.context(db), world, Atom::default(), solve));
            world.touched.clear();
            source.committer.finish_run();
        };
        self.live(db, key, new, update, read)
    }

    fn view<R>(self, db: &dyn Db, unit: Unit, read: impl FnOnce(UnitView<'_>) -> R) -> Option<R> {
        self.linked(db, &(), |_| (), |linked| linked.world.read(&linked.source.units, unit, read))
    }

    fn solved<A: CallAnalysis, R>(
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
}

#[salsa::tracked]
fn graph(db: &dyn Db, project: Project) -> Arc<SymbolGraph> {
    db.recorder().hide();
    project.linked(db, &(), |_| (), |linked| linked.world.graph(&linked.source.context(db)))
}

fn optimised(db: &dyn Db, project: Project, pipeline: &Pipeline, unit: Unit) -> Option<Input> {
    project
        .after(db, pipeline, |run, _| Some(run.result.get(run.source.units.id(unit)?)?.input(unit)))
}

impl Project {
    /// What `read` finds once `pipeline` has run.
    fn after<R>(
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
    fn member<W: Work + Clone>(self, db: &dyn Db, unit: Unit, work: W) -> Lease {
        let new = || Members { work: work.clone(), members: DashMap::default() };
        let all = self.cache(db, |all: &Members<W>| all.work == work, new);
        let commit = || Lease::commit(db, Input { unit, body: None }, work.clone());
        all.members.entry(unit).or_insert_with(commit).clone()
    }

    fn probe<K: Memoised, R: Memoised>(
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
        self.probe(db, unit, key, read).output::<Probe<K, R>>(db)
    }
}
