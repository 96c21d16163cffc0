//! A pipeline as a flat program, and one unit's way through it.

use std::sync::Arc;

use salsa::Durability;

use super::Pipeline;
use super::sweep::{Stage, StagePhase, Swept, Task, stage_phase};
use crate::ir::{Atom, Body};
use crate::source::Db;

/// A `fix` that still changes a unit after this many rounds is an error.
pub const MAX_ROUNDS: usize = 1024;

enum Step {
    Sweep(Stage),
    /// Starts a loop.
    Begin,
    /// Goes back to the step after the matching `Begin`, unless nothing has changed since.
    Repeat,
}

pub(super) struct Plan {
    steps: Vec<Step>,
}

impl Plan {
    pub(super) fn new(db: &dyn Db, pipeline: &Pipeline, verify_each: bool) -> Self {
        let mut builder = PlanBuilder { db, verify_each, steps: Vec::new(), phases: Vec::new() };
        builder.add(pipeline);
        builder.end_stage();
        Self { steps: builder.steps }
    }
}

struct PlanBuilder<'a> {
    db: &'a dyn Db,
    verify_each: bool,
    steps: Vec<Step>,
    phases: Vec<StagePhase>,
}

impl PlanBuilder<'_> {
    fn add(&mut self, pipeline: &Pipeline) {
        match pipeline {
            Pipeline::Phase(phase) => self.phases.push(stage_phase(self.db, phase.clone())),
            Pipeline::Seq(items) => items.iter().for_each(|item| self.add(item)),
            Pipeline::Fix(items) => {
                self.end_stage();
                self.steps.push(Step::Begin);
                items.iter().for_each(|item| self.add(item));
                self.end_stage();
                self.steps.push(Step::Repeat);
            }
        }
    }

    fn end_stage(&mut self) {
        if !self.phases.is_empty() {
            let stage = Stage::builder(std::mem::take(&mut self.phases), self.verify_each);
            self.steps.push(Step::Sweep(stage.durability(Durability::HIGH).new(self.db)));
        }
    }
}

/// A loop that a unit is in.
struct Loop {
    first_step: usize,
    /// For each round so far, the body at its start and how many changes had been made by then.
    rounds: Vec<(Option<Arc<Body>>, usize)>,
}

/// Where one unit stands in a plan. Units do not wait for each other's loops.
#[derive(Default)]
pub(super) struct Cursor {
    step: usize,
    loops: Vec<Loop>,
    /// The current body; `None` is the source's.
    pub(super) body: Option<Arc<Body>>,
    /// Each phase that has changed the unit, in order.
    pub(super) changes: Vec<Atom>,
    /// The step of the last sweep, and the first of its phases that need not see the body again.
    settled: Option<(usize, usize)>,
}

impl Cursor {
    /// The start of a plan for a unit with this body.
    pub(super) fn new(body: Option<Arc<Body>>) -> Self {
        Self { body, ..Self::default() }
    }

    /// Moves on to the next sweep. `None` at the end of the plan; an error if a loop cannot end.
    pub(super) fn next_task(&mut self, plan: &Plan, source: &Body) -> Result<Option<Task>, String> {
        while let Some(step) = plan.steps.get(self.step) {
            match step {
                Step::Sweep(stage) => {
                    let settled = self.settled.filter(|&(step, _)| step == self.step);
                    let settled_from = settled.map_or(usize::MAX, |(_, position)| position);
                    return Ok(Some(Task { stage: *stage, body: self.body.clone(), settled_from }));
                }
                Step::Begin => {
                    self.step += 1;
                    let rounds = vec![(self.body.clone(), self.changes.len())];
                    self.loops.push(Loop { first_step: self.step, rounds });
                }
                Step::Repeat => self.end_round(source)?,
            }
        }
        Ok(None)
    }

    /// Takes the result of the sweep that [`Cursor::next_task`] asked for.
    pub(super) fn advance(&mut self, swept: &Swept) {
        if let Some(body) = &swept.body {
            self.body = Some(body.clone());
        }
        self.changes.extend(&swept.changed_by);
        self.settled = swept.body.as_ref().map(|_| (self.step, swept.settled_from));
        self.step += 1;
    }

    fn end_round(&mut self, source: &Body) -> Result<(), String> {
        let Some(mut current) = self.loops.pop() else { return Ok(()) };
        let changes_before = current.rounds.last().map_or(0, |&(_, changes)| changes);
        if changes_before == self.changes.len() {
            self.step += 1;
            return Ok(());
        }
        let now = self.body.as_deref().unwrap_or(source);
        let repeated =
            current.rounds.iter().find(|(body, _)| body.as_deref().unwrap_or(source) == now);
        if let Some(&(_, since)) = repeated {
            return Err(format!("phases {} undo each other here", self.changers_since(since)));
        }
        if current.rounds.len() >= MAX_ROUNDS {
            let phases = self.changers_since(changes_before);
            return Err(format!("still changed by {phases} at the limit of {MAX_ROUNDS} rounds"));
        }
        current.rounds.push((self.body.clone(), self.changes.len()));
        self.step = current.first_step;
        self.loops.push(current);
        Ok(())
    }

    fn changers_since(&self, since: usize) -> String {
        listed(&self.changes[since..])
    }
}

/// The names of `phases` for a message, each once.
pub(super) fn listed(phases: &[Atom]) -> String {
    let mut names: Vec<String> = phases.iter().map(|name| format!("`{name}`")).collect();
    names.sort();
    names.dedup();
    names.join(", ")
}
