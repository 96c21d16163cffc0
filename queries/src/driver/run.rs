//! One pipeline on one set of files: all its Worlds, from the source to the result.

use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::commit::Findings;
use super::optimise::Stretch;
use super::plan::{Machine, Plan, Stop};
use super::progress::{Listener, Meter};
use super::source::SourceWorld;
use super::stage::{Done, Local, Stage};
use super::verify::{self, Declarations, broken_by};
use crate::ir::Atom;
use crate::phase::{Phase, Pipeline, RunContext};
use crate::source::{Db, File, Threads, Unit};
use crate::world::{IdSet, Identical, UnitId, UnitState, UnitStates};

/// The stages of this many executions of a step are kept. Later ones all use the last, so a long loop
/// needs no more memory than a short one.
const KEPT_ROUNDS: usize = 16;

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Options {
    pub(super) verify_each: bool,
    pub(super) explain: bool,
    pub(super) only: Option<Unit>,
}

enum Step {
    Local(Identical<Stretch>),
    Module(Arc<dyn Phase>),
}

/// The plan of `pipelines`, whose steps are added to `steps`.
fn plan(pipelines: &[Pipeline], steps: &mut Vec<Step>) -> Vec<Plan<usize>> {
    fn flatten<'a>(pipelines: &'a [Pipeline], flat: &mut Vec<&'a Pipeline>) {
        for pipeline in pipelines {
            match pipeline {
                Pipeline::Seq(items) => flatten(items, flat),
                _ => flat.push(pipeline),
            }
        }
    }
    let mut flat = Vec::new();
    flatten(pipelines, &mut flat);
    let items = flat.chunk_by(|a, b| a.is_local() && b.is_local()).map(|group| {
        let step = match group[0] {
            first if first.is_local() => Step::Local(Identical(Arc::new(Stretch::new(group)))),
            Pipeline::Phase(phase) => Step::Module(phase.clone()),
            Pipeline::Seq(items) | Pipeline::Fix(items) => return Plan::Fix(plan(items, steps)),
        };
        steps.push(step);
        Plan::Step(steps.len() - 1)
    });
    items.collect()
}

pub(super) struct Run {
    plan: Plan<usize>,
    steps: Vec<Step>,
    /// For each step, the stage of each of its executions.
    stages: Vec<Vec<Stage>>,
    verify_each: bool,
    pub(super) source: SourceWorld,
    pub(super) result: UnitStates,
    /// The units that edits have concerned since these were last taken.
    pub(super) concerned: IdSet,
}

/// What one update of a [`Run`] found.
pub(super) struct Update {
    pub(super) findings: Findings,
    pub(super) rounds: usize,
}

impl Run {
    pub(super) fn new(pipeline: &Pipeline, options: Options, threads: Threads) -> Self {
        let mut steps = Vec::new();
        let plan = Plan::Seq(plan(std::slice::from_ref(pipeline), &mut steps));
        let only = options.only.filter(|_| pipeline.is_local());
        Self {
            plan,
            stages: steps.iter().map(|_| Vec::new()).collect(),
            steps,
            verify_each: options.verify_each,
            source: SourceWorld::new(threads, only, options.explain),
            result: UnitStates::default(),
            concerned: IdSet::default(),
        }
    }

    /// Brings every World up to date. If all phases are local, each unit goes from its text to its
    /// final state in the task of its batch, which ends by calling `finish` with that.
    pub(super) fn update(
        &mut self,
        db: &dyn Db,
        files: &[File],
        listener: Option<&Listener>,
        finish: impl Fn(&RunContext<'_>, UnitId, &UnitState) + Sync,
    ) -> Update {
        let steps = if self.verify_each { None } else { Some(&self.steps[..]) };
        let is_fused = matches!(steps, Some([Step::Local(_)]));
        let meter =
            Meter::new(listener, if is_fused { "rewriting" } else { "checking" }, is_fused.into());
        let prepared = Mutex::new(FxHashMap::default());
        let stale = self.source.update(db, files, &meter, |run, batch| match steps {
            Some([Step::Local(stretch)]) => {
                let done = Local { stretch, verify: None }.prepare(run, batch, &finish);
                prepared.lock().extend(done.into_iter().map(|done| (done.id, done)));
            }
            Some([]) => batch.iter().for_each(|&(id, state)| finish(run, id, state)),
            Some([Step::Module(_), ..]) => {
                batch.iter().for_each(|&(id, state)| _ = run.summary(id, state))
            }
            _ => {}
        });
        self.stages.iter_mut().flatten().for_each(|stage| stage.stale.extend(&stale));
        self.concerned.extend(stale);

        let mut pass = Interpreter {
            db,
            listener: listener.filter(|_| !is_fused),
            steps: &self.steps,
            executions: vec![0; self.steps.len()],
            stages: &mut self.stages,
            world: self.source.hand_over(),
            declarations: self.verify_each.then(Declarations::default),
            update: Update { findings: Findings::default(), rounds: 0 },
            source: &mut self.source,
            last_linked: None,
            prepared: prepared.into_inner(),
        };
        let stop = self.plan.run(&mut pass, &mut Vec::new()).err();
        let Interpreter { world, mut update, .. } = pass;
        stop.and_then(|stop| stop.message(""))
            .into_iter()
            .for_each(|it| update.findings.fail_module(it));
        self.result = world;
        update
    }
}

/// One way of a World through the plan.
struct Interpreter<'a> {
    db: &'a dyn Db,
    listener: Option<&'a Listener>,
    steps: &'a [Step],
    stages: &'a mut [Vec<Stage>],
    source: &'a mut SourceWorld,
    executions: Vec<usize>,
    /// The step and the round of the last stage of a module phase.
    last_linked: Option<(usize, usize)>,
    /// What the only stage has made of some units already, in the tasks that read them.
    prepared: FxHashMap<UnitId, Done>,
    world: UnitStates,
    /// Those of `world`, if each stage is verified.
    declarations: Option<Declarations>,
    update: Update,
}

impl Machine for Interpreter<'_> {
    type Step = usize;
    type State = UnitStates;

    fn execute(&mut self, &step: &usize, changers: &mut Vec<Atom>) -> Result<(), Stop> {
        let round = self.next_stage(step);
        let Some((stage, earlier)) = self.stages[step][..=round].split_last_mut() else {
            unreachable!("the range is not empty")
        };
        let (run, update) = (self.source.context(self.db), &mut self.update);
        stage.commit.set_input(&self.world);
        update.rounds += match &self.steps[step] {
            Step::Local(stretch) => {
                let local = Local { stretch, verify: self.declarations.as_ref() };
                let meter = Meter::new(self.listener, "rewriting", update.rounds + 1);
                let prepared = std::mem::take(&mut self.prepared);
                stage.run_local(&run, local, earlier.last(), prepared, &meter)
            }
            Step::Module(phase) => {
                self.last_linked = Some((step, round));
                let failed = |failure| {
                    update.findings.fail_module(failure);
                    Stop::Failed
                };
                stage.run_module(&run, &**phase).map_err(failed)?.into()
            }
        };
        stage.commit.finish(self.db, &mut self.source.units, &mut update.findings);
        changers.extend(stage.commit.changers());
        self.verify(step, round)?;
        self.world = self.stages[step][round].commit.output.clone();
        if self.source.is_once {
            self.release(step, round);
        }
        Ok(())
    }

    fn state(&self) -> UnitStates {
        self.world.clone()
    }
}

impl Interpreter<'_> {
    /// The number of the stage for this execution of `step`, which is made if there is none.
    fn next_stage(&mut self, step: usize) -> usize {
        let round = self.executions[step].min(KEPT_ROUNDS - 1);
        self.executions[step] += 1;
        if round == self.stages[step].len() {
            let is_released = self.source.is_once && round == 1;
            let stage = match (&self.steps[step], self.stages[step].last(), self.last_linked) {
                (Step::Module(_), Some(twin), _) if !is_released => twin.clone(),
                // Links that nothing shares are updated without being copied.
                (Step::Module(_), _, Some((step, 0))) if self.source.is_once => {
                    std::mem::take(&mut self.stages[step][0])
                }
                (Step::Module(_), _, Some((step, round))) => {
                    Stage::linked_like(&self.stages[step][round])
                }
                _ => Stage::default(),
            };
            self.stages[step].push(stage);
        }
        round
    }

    /// Frees what only an edit would need. The first execution of a step changes most units, so the next
    /// has little use for its decisions, which hold the old bodies. Later ones share nearly everything.
    fn release(&mut self, step: usize, round: usize) {
        self.source.committer.finish_run();
        let is_module = matches!(self.steps[step], Step::Module(_));
        let first = &mut self.stages[step][0];
        *first = match round {
            0 if is_module => Stage::linked_like(first),
            0 => first.only_results(),
            _ => Stage::default(),
        };
    }

    fn verify(&mut self, step: usize, round: usize) -> Result<(), Stop> {
        let Some(before) = &self.declarations else { return Ok(()) };
        let (run, stage) = (self.source.context(self.db), &mut self.stages[step][round]);
        let (output, mut checks) = (&stage.commit.output, Vec::new());
        let after = Declarations::new(&run, &self.source.states, output, &mut checks);
        let (worlds, is_local) =
            ([(&self.world, before), (output, &after)], matches!(self.steps[step], Step::Local(_)));
        let problems = verify::problems(&run, worlds, is_local, &mut checks);
        let phases: Vec<Atom> = stage.commit.changers().collect();
        for (id, problem) in &problems {
            self.update.findings.fail(self.db, run.units, *id, &broken_by(&phases, problem));
        }
        (stage.checks, self.declarations) = (checks, Some(after));
        if problems.is_empty() { Ok(()) } else { Err(Stop::Failed) }
    }
}
