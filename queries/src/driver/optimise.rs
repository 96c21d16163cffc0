//! The query that takes one unit through a stretch of local phases, to its end.

use std::sync::Arc;

use super::plan::{Machine, Plan, Stop};
use super::verify::broken_by;
use crate::ir::{Atom, Body};
use crate::phase::{Change, Outcome, Phase, Pipeline, Working};
use crate::source::{Db, Redeclared};
use crate::world::{Identical, Input, Work};

/// Local phases that follow each other in a pipeline.
pub(super) struct Stretch {
    plan: Plan<usize>,
    phases: Vec<(Atom, Arc<dyn Phase>)>,
}

impl Stretch {
    pub(super) fn new(pipelines: &[&Pipeline]) -> Self {
        let mut phases = Vec::new();
        let mut items: Vec<_> = pipelines.iter().map(|it| Self::plan(it, &mut phases)).collect();
        let plan = if items.len() == 1 { items.remove(0) } else { Plan::Seq(items) };
        Self { plan, phases }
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

    /// Takes `working` through the phases, and returns how many rounds that took. With `verify`, each
    /// body is verified among those declarations.
    pub(super) fn run(
        &self,
        db: &dyn Db,
        working: &mut Working,
        verify: Option<&Redeclared>,
    ) -> usize {
        let (input, is_quiet) = (working.body.clone(), vec![false; self.phases.len()]);
        let mut unit = Optimiser { db, stretch: self, verify, working, is_quiet, rounds: 1 };
        let stop = self.plan.run(&mut unit, &mut Vec::new()).err();
        let outcome = &mut unit.working.outcome;
        if let Some(failure) = stop.and_then(|stop| stop.message(" here")) {
            outcome.change = Change::Failed(failure);
        } else if matches!(&outcome.change, Change::Body(body) if *body == input) {
            (outcome.change, outcome.changers) = (Change::None, Vec::new());
        }
        unit.rounds
    }

    pub(super) fn is_empty(&self) -> bool {
        self.phases.is_empty()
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
        let rounds = self.stretch.0.run(db, &mut working, self.verify.as_ref());
        Optimised { outcome: Arc::new(working.outcome), rounds }
    }
}

struct Optimiser<'a> {
    db: &'a dyn Db,
    stretch: &'a Stretch,
    verify: Option<&'a Redeclared>,
    working: &'a mut Working,
    /// Whether each phase is known to leave the current body alone.
    is_quiet: Vec<bool>,
    rounds: usize,
}

impl Machine for Optimiser<'_> {
    type Step = usize;
    type State = Arc<Body>;

    fn execute(&mut self, &step: &usize, changers: &mut Vec<Atom>) -> Result<(), Stop> {
        let (db, (name, phase)) = (self.db, &self.stretch.phases[step]);
        if std::mem::replace(&mut self.is_quiet[step], true) {
            return Ok(());
        }
        db.unwind_if_revision_cancelled();
        let before = self.working.body.clone();
        let span = db.recorder().enter_inner_phase(self.working.unit, *name);
        let ran = self.working.run(db, *name, |rewriter| phase.run(rewriter));
        drop(span);
        let ((), has_changed) = ran.ok_or(Stop::Failed)?;
        if !has_changed {
            return Ok(());
        }
        changers.push(*name);
        self.is_quiet.fill(false);
        self.is_quiet[step] = phase.settles(&before);
        self.verify(*name)
    }

    fn state(&self) -> Arc<Body> {
        self.working.body.clone()
    }

    fn repeat(&mut self) {
        self.rounds += 1;
    }
}

impl Optimiser<'_> {
    fn verify(&mut self, phase: Atom) -> Result<(), Stop> {
        let (db, Some(mut redeclared)) = (self.db, self.verify.cloned()) else { return Ok(()) };
        for &unit in &self.working.outcome.required {
            if let Some(name) = unit.name(db) {
                redeclared
                    .entry(name)
                    .or_default()
                    .get_or_insert_with(|| unit.declaration(db).clone());
            }
        }
        let Some(problem) = self.working.version(db).problem_among(db, &redeclared) else {
            return Ok(());
        };
        self.working.outcome.change = Change::Failed(broken_by(&[phase], &problem.message));
        Err(Stop::Failed)
    }
}
