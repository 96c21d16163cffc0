//! The query that takes one unit through a stretch of local phases, to its end.

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::plan::{Machine, Plan, Stop};
use super::verify::broken_by;
use crate::ir::{Atom, Body};
use crate::phase::{Change, Outcome, Phase, Pipeline, Tidiness, Working};
use crate::source::{Db, Redeclared};
use crate::world::{Identical, Input, Work};

/// Local phases that follow each other in a pipeline.
pub(super) struct Stretch {
    plan: Plan<usize>,
    phases: Vec<(Atom, Arc<dyn Phase>)>,
    /// How tidy each has to leave a body for the one that follows.
    wanted: Vec<Tidiness>,
}

impl Stretch {
    pub(super) fn new(pipelines: &[&Pipeline]) -> Self {
        let mut phases = Vec::new();
        let mut items: Vec<_> = pipelines.iter().map(|it| Self::plan(it, &mut phases)).collect();
        let plan = if items.len() == 1 { items.remove(0) } else { Plan::Seq(items) };
        let mut wanted = vec![Tidiness::Compact; phases.len()];
        plan.for_each_pair(&mut |&step, &next| {
            if phases[next].1.tolerates_garbage() {
                wanted[step] = Tidiness::Thinned;
            }
        });
        Self { plan, phases, wanted }
    }

    fn plan(pipeline: &Pipeline, phases: &mut Vec<(Atom, Arc<dyn Phase>)>) -> Plan<usize> {
        let mut all = |items: &[Pipeline]| items.iter().map(|it| Self::plan(it, phases)).collect();
        match pipeline {
            Pipeline::Seq(items) => Plan::Seq(all(items)),
            Pipeline::Fix(items) => Plan::Fix(all(items)),
            Pipeline::Phase(phase) => {
                phases.push((Atom::new(phase.name()), phase.clone()));
                Plan::Step(phases.len() - 1)
            }
        }
    }

    /// Takes all `units` through each phase in turn, and returns how many rounds that took. Each ends as
    /// it would alone, unless one fails. With `verify`, each body is verified among those declarations.
    pub(super) fn run<'a>(
        &self,
        db: &dyn Db,
        units: impl Iterator<Item = &'a mut Working>,
        verify: Option<&Redeclared>,
    ) -> usize {
        let start = |working: &'a mut Working| Progress {
            input: working.body.clone(),
            is_input_thinned: working.is_thinned(),
            working,
            is_quiet: smallvec![false; self.phases.len()],
        };
        let units = units.map(start).collect();
        let mut optimiser = Optimiser { db, stretch: self, verify, units, rounds: 1 };
        let stop = self.plan.run(&mut optimiser, &mut Vec::new()).err();
        let failure = stop.and_then(|stop| stop.message(" here"));
        for Progress { working, input, is_input_thinned, .. } in optimiser.units {
            // Another unit may have failed between two phases.
            working.compact_result();
            let is_input = |body: &Body| match is_input_thinned {
                true => body.all_ops().len() == input.all_ops().len() && *body == input.compacted(),
                false => *body == *input,
            };
            let outcome = &mut working.outcome;
            if let Some(failure) = &failure {
                outcome.change = Change::Failed(failure.clone());
            } else if matches!(&outcome.change, Change::Body(body) if is_input(body)) {
                (outcome.change, outcome.changers) = (Change::None, Vec::new());
            }
        }
        optimiser.rounds
    }

    pub(super) fn is_empty(&self) -> bool {
        self.phases.is_empty()
    }

    /// Whether its first phase does.
    pub(super) fn tolerates_garbage(&self) -> bool {
        self.phases.first().is_some_and(|(_, phase)| phase.tolerates_garbage())
    }

    /// Whether it ends at a fixed point, and so would leave its own result alone.
    pub(super) fn settles(&self) -> bool {
        matches!(self.plan, Plan::Fix(_))
    }
}

#[derive(PartialEq)]
pub(super) struct Optimise {
    pub(super) stretch: Identical<Stretch>,
    /// To verify after each phase: how the World differs from the source in the names that it uses.
    pub(super) verify: Option<Redeclared>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Optimised {
    pub(super) outcome: Arc<Outcome>,
    pub(super) rounds: usize,
}

impl Work for Optimise {
    type Output = Optimised;

    fn run(&self, db: &dyn Db, input: &Input) -> Optimised {
        let _span = db.recorder().enter(input.unit, "optimise");
        let mut working = Working::new(db, input);
        let rounds = self.stretch.0.run(db, [&mut working].into_iter(), self.verify.as_ref());
        Optimised { outcome: Arc::new(working.outcome), rounds }
    }
}

struct Optimiser<'a, 'unit> {
    db: &'a dyn Db,
    stretch: &'a Stretch,
    verify: Option<&'a Redeclared>,
    units: Vec<Progress<'unit>>,
    rounds: usize,
}

/// How far one unit has come.
struct Progress<'a> {
    working: &'a mut Working,
    input: Arc<Body>,
    is_input_thinned: bool,
    /// Whether each phase is known to leave the current body alone. So a unit whose loop has ended
    /// does nothing in the rounds that others still need.
    is_quiet: SmallVec<[bool; 16]>,
}

impl Machine for Optimiser<'_, '_> {
    type Step = usize;
    type State = Vec<Arc<Body>>;

    fn execute(&mut self, &step: &usize, changers: &mut Vec<Atom>) -> Result<(), Stop> {
        let (db, (name, phase)) = (self.db, &self.stretch.phases[step]);
        let wanted = self.verify.map_or(self.stretch.wanted[step], |_| Tidiness::Compact);
        for Progress { working, is_quiet, .. } in &mut self.units {
            if std::mem::replace(&mut is_quiet[step], true) {
                continue;
            }
            db.unwind_if_revision_cancelled();
            if working.is_thinned() && !phase.tolerates_garbage() {
                working.compact();
            }
            let before = working.body.clone();
            let span = db.recorder().enter_inner_phase(working.unit, *name);
            let ran = working.run(db, *name, wanted, |rewriter| phase.run(rewriter));
            drop(span);
            let ((), has_changed) = ran.ok_or(Stop::Failed)?;
            if wanted == Tidiness::Compact {
                working.compact_result();
            }
            if has_changed {
                changers.push(*name);
                is_quiet.fill(false);
                is_quiet[step] = phase.settles(&before);
                self.verify.map_or(Ok(()), |among| verify(db, working, among, *name))?;
            }
        }
        Ok(())
    }

    fn state(&self) -> Vec<Arc<Body>> {
        self.units.iter().map(|unit| unit.working.body.clone()).collect()
    }

    fn repeat(&mut self) {
        self.rounds += 1;
    }
}

/// Verifies what `phase` has left of a unit, `among` these declarations.
fn verify(db: &dyn Db, working: &mut Working, among: &Redeclared, phase: Atom) -> Result<(), Stop> {
    let mut redeclared = among.clone();
    for &unit in &working.outcome.required {
        if let Some(name) = unit.name(db) {
            redeclared.entry(name).or_default().get_or_insert_with(|| unit.declaration(db).clone());
        }
    }
    let Some(problem) = working.version(db).problem_among(db, &redeclared) else {
        return Ok(());
    };
    working.outcome.change = Change::Failed(broken_by(&[phase], &problem.message));
    Err(Stop::Failed)
}
