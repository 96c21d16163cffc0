//! A pipeline as steps over the whole module. Each stretch of local phases is one of them.

use std::sync::Arc;

use super::plan::Plan;
use super::{Phase, Pipeline};
use crate::source::Db;

pub(super) enum Step {
    /// Local phases, through which each unit goes by itself.
    Local {
        plan: Plan,
        /// Whether it ends at a fixed point, so that it would leave its own result alone.
        settles: bool,
    },
    Module(Arc<dyn Phase>),
    /// Starts a loop.
    Begin,
    /// Goes back to the step after the matching `Begin`, unless nothing has changed since.
    Repeat,
}

pub(super) struct Program {
    pub(super) steps: Vec<Step>,
}

impl Program {
    pub(super) fn new(db: &dyn Db, pipeline: &Pipeline, verify_each: bool) -> Self {
        let mut builder = Builder { db, verify_each, steps: Vec::new(), stretch: Vec::new() };
        builder.add(pipeline);
        builder.end_stretch();
        Self { steps: builder.steps }
    }

    pub(super) fn crosses_units(&self) -> bool {
        self.steps.iter().any(|step| matches!(step, Step::Module(_)))
    }
}

fn is_local(pipeline: &Pipeline) -> bool {
    match pipeline {
        Pipeline::Phase(phase) => phase.as_module().is_none(),
        Pipeline::Seq(items) | Pipeline::Fix(items) => items.iter().all(is_local),
    }
}

struct Builder<'a> {
    db: &'a dyn Db,
    verify_each: bool,
    steps: Vec<Step>,
    stretch: Vec<Pipeline>,
}

impl Builder<'_> {
    fn add(&mut self, pipeline: &Pipeline) {
        match pipeline {
            Pipeline::Seq(items) => items.iter().for_each(|item| self.add(item)),
            _ if is_local(pipeline) => self.stretch.push(pipeline.clone()),
            Pipeline::Phase(phase) => self.push(Step::Module(phase.clone())),
            Pipeline::Fix(items) => {
                self.push(Step::Begin);
                items.iter().for_each(|item| self.add(item));
                self.push(Step::Repeat);
            }
        }
    }

    fn push(&mut self, step: Step) {
        self.end_stretch();
        self.steps.push(step);
    }

    fn end_stretch(&mut self) {
        if !self.stretch.is_empty() {
            let settles = matches!(self.stretch[..], [Pipeline::Fix(_)]);
            let stretch = Pipeline::Seq(std::mem::take(&mut self.stretch));
            let plan = Plan::new(self.db, &stretch, self.verify_each);
            self.steps.push(Step::Local { plan, settles });
        }
    }
}
