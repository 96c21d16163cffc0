//! What a host's queries can ask of a [`Project`].

use std::sync::Arc;

use crate::analysis::{Analysis, Constants, IntRange, Ranges, ValueFacts};
use crate::ir::Const;
use crate::phase::{
    AcrossCalls, CallAnalysis, CallConstants, CallFacts, ConstantFact, Known, Pipeline, Rewriter,
    SolvedCalls, Use,
};
use crate::source::{Db, Diagnostic, File, Unit, Version};
use crate::world::{Identical, Input, Memoised, Project, SymbolGraph, Usage, Work};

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
        self.member(db, unit, PreciseConstants(self)).into_output::<PreciseConstants>(db)
    }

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
        self.member(db, unit, Solve(self, Identical(analysis.clone()))).into_output::<Solve<A>>(db)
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

#[salsa::tracked]
fn graph(db: &dyn Db, project: Project) -> Arc<SymbolGraph> {
    db.recorder().hide();
    project.linked(db, &(), |_| (), |linked| linked.world.graph(&linked.source.context(db)))
}

fn optimised(db: &dyn Db, project: Project, pipeline: &Pipeline, unit: Unit) -> Option<Input> {
    project
        .after(db, pipeline, |run, _| Some(run.result.get(run.source.units.id(unit)?)?.input(unit)))
}
