//! Pushing the units that an edit concerned through the steps of a program.
//!
//! Each execution of a step is a layer that keeps its output. A layer is handed only the units whose
//! input differs from the last run's, and hands on those whose output does.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Phase;
use super::explain::Causes;
use super::layer::{Layer, Member, Members, Status};
use super::manager::Options;
use super::memo::Memos;
use super::plan::{MAX_ROUNDS, Plan};
use super::program::{Program, Step};
use super::world::{Shared, World};
use crate::ir::Atom;
use crate::source::{Db, File, Unit};

/// The layer whose output is the source.
const SOURCE: usize = 0;

/// All the Worlds of one file.
pub(super) struct Steps {
    file: File,
    layers: Vec<Layer>,
    /// For each step, the layer of each of its executions.
    executions: FxHashMap<usize, Vec<usize>>,
    /// The step and layer of each execution of the last run, in order.
    trail: Vec<(usize, usize)>,
    /// Why a loop over module-level phases did not end.
    failure: Option<String>,
    /// The units as of the last run, for programs to which their order matters.
    order: Vec<Unit>,
    /// The result, which is told from the last run's as a layer's output is.
    result: Layer,
    memos: Memos,
    pub(super) causes: Causes,
    run: u64,
}

/// One run through a program.
struct Pass<'a> {
    steps: &'a mut Steps,
    db: &'a mut dyn Db,
    program: &'a Program,
    options: &'a Options,
    /// Units that were edited, or read what was. Every layer asks for them.
    stale: &'a [Unit],
    is_reordered: bool,
    /// The last layer, and the units in which its output differs from the last run's.
    last: usize,
    delta: FxHashSet<Unit>,
    rounds: usize,
}

/// A loop that a run is in.
struct Loop {
    first_step: usize,
    /// For each round, the layer before it and its first position in the trail.
    rounds: Vec<(usize, usize)>,
}

impl Steps {
    pub(super) fn new(file: File, explain: bool) -> Self {
        Self {
            file,
            layers: vec![Layer::default()],
            executions: FxHashMap::default(),
            trail: Vec::new(),
            failure: None,
            order: Vec::new(),
            result: Layer::default(),
            memos: Memos::default(),
            causes: Causes::new(explain),
            run: 0,
        }
    }

    /// Says what `unit` is in the source; `None` if it is no longer part of the file.
    pub(super) fn set_source(&mut self, unit: Unit, status: Option<Status>) {
        let source = &mut self.layers[SOURCE].output;
        match status {
            Some(status) => source.insert(unit, Member { body: None, status }),
            None => source.remove(&unit),
        };
    }

    /// The final form of `unit`; `None` if it was removed.
    pub(super) fn result(&self, unit: Unit) -> Option<&Member> {
        self.result.output.get(&unit)
    }

    /// Why units, or the whole module, have no result.
    pub(super) fn failures(&self) -> impl Iterator<Item = (Option<Unit>, &str)> {
        let of_layers = self.trail.iter().flat_map(|&(_, layer)| &self.layers[layer].failures);
        let of_loop = self.failure.as_deref().map(|failure| (None, failure));
        of_layers.map(|(unit, failure)| (*unit, failure.as_str())).chain(of_loop)
    }

    /// Brings every World up to date. Returns the units whose result may differ, and the number of
    /// rounds that had work.
    pub(super) fn update(
        &mut self,
        db: &mut dyn Db,
        program: &Program,
        options: &Options,
        stale: &[Unit],
    ) -> (FxHashSet<Unit>, usize) {
        self.run += 1;
        self.memos.start_run(stale);
        self.causes.note_edits(db, stale);
        self.trail.clear();
        let is_reordered = program.crosses_units() && self.order != self.file.units(db);
        let delta = FxHashSet::default();
        let mut pass = Pass {
            steps: self,
            db,
            program,
            options,
            stale,
            is_reordered,
            last: SOURCE,
            delta,
            rounds: 0,
        };
        pass.steps.failure = pass.run().err();
        if is_reordered {
            pass.steps.order = pass.steps.file.units(pass.db).to_vec();
        }
        (pass.finish(), pass.rounds)
    }
}

impl Pass<'_> {
    fn run(&mut self) -> Result<(), String> {
        let (mut position, mut loops) = (0, Vec::new());
        let mut counts = vec![0; self.program.steps.len()];
        while let Some(step) = self.program.steps.get(position) {
            match step {
                Step::Begin => {
                    let rounds = vec![(self.last, self.steps.trail.len())];
                    loops.push(Loop { first_step: position + 1, rounds });
                }
                Step::Repeat => {
                    if let Some(mut current) = loops.pop()
                        && self.goes_on(&current)?
                    {
                        current.rounds.push((self.last, self.steps.trail.len()));
                        position = current.first_step;
                        loops.push(current);
                        continue;
                    }
                }
                _ => {
                    self.execute(position, counts[position]);
                    counts[position] += 1;
                }
            }
            position += 1;
        }
        Ok(())
    }

    /// Whether `layer` stood where it does now in the last run.
    fn is_continued(&self, layer: &Layer) -> bool {
        layer.ran_after == Some((self.last, self.steps.run - 1))
    }

    /// The units for which the input of `layer` may differ from the one that it last saw.
    fn dirty(&mut self, layer: &Layer) -> FxHashSet<Unit> {
        let mut dirty = std::mem::take(&mut self.delta);
        dirty.extend(self.stale);
        if !self.is_continued(layer) {
            let input = &self.steps.layers[self.last].output;
            dirty.extend(input.keys().chain(layer.output.keys()).chain(&layer.changed));
        }
        dirty
    }

    /// Executes the step at `position`, as it has been `count` times in this run.
    fn execute(&mut self, position: usize, count: usize) {
        let Steps { layers, executions, .. } = &mut *self.steps;
        let executions = executions.entry(position).or_default();
        if executions.len() == count {
            executions.push(layers.len());
            layers.push(Layer::default());
        }
        let (index, twin) = (executions[count], count.checked_sub(1).map(|n| executions[n]));
        // If this is cancelled, the layer is lost, and the next run starts it afresh.
        let mut layer = std::mem::take(&mut layers[index]);
        // A layer that sat out the last run may have missed a move.
        let is_reordered = self.is_reordered || !self.is_continued(&layer);
        let dirty = self.dirty(&layer);
        match &self.program.steps[position] {
            Step::Local { plan, settles } => self.local(&mut layer, plan, twin, *settles, dirty),
            Step::Module(phase) => self.module((index, &mut layer), phase, &dirty, is_reordered),
            Step::Begin | Step::Repeat => {}
        }
        layer.ran_after = Some((self.last, self.steps.run));
        self.steps.layers[index] = layer;
        self.steps.trail.push((position, index));
        self.last = index;
    }

    /// `twin` is the layer of the same step in the round before, whose work need not be repeated.
    fn local(
        &mut self,
        layer: &mut Layer,
        plan: &Plan,
        twin: Option<usize>,
        settles: bool,
        dirty: FxHashSet<Unit>,
    ) {
        let layers = &self.steps.layers;
        let input = &layers[self.last].output;
        let twin = twin.and_then(|twin| Some((&layers[layers[twin].ran_after?.0], &layers[twin])));
        let mut work = Vec::new();
        for unit in dirty {
            layer.failures.remove(&Some(unit));
            layer.changers.remove(&unit);
            let member = input.get(&unit);
            let known = match (member, twin) {
                (Some(Member { status: Status::Fixed | Status::Broken, .. }) | None, _) => member,
                (_, Some((_, twin))) if settles && twin.output.get(&unit) == member => member,
                (_, Some((before, twin))) if before.output.get(&unit) == member => {
                    layer
                        .changers
                        .extend(twin.changers.get(&unit).map(|names| (unit, names.clone())));
                    twin.output.get(&unit)
                }
                (Some(member), _) => {
                    work.push((unit, member.body.clone()));
                    continue;
                }
            };
            layer.set(input, unit, known.cloned(), &mut self.delta);
        }
        work.sort_by_cached_key(|(unit, _)| unit.turn(self.db));
        let (options, earlier) = (self.options, self.rounds);
        let progress = |round, total| options.step("rewriting", earlier + round + 1, total);
        let (outcomes, rounds) = layer.rounds.run(self.db, plan, work, &progress);
        self.rounds += rounds;
        for (unit, outcome) in outcomes {
            let member = match outcome {
                Ok((body, changers)) => {
                    layer.changers.insert(unit, changers);
                    Member::rewritten(body)
                }
                Err(failure) => {
                    layer.failures.insert(Some(unit), failure);
                    Member::BROKEN
                }
            };
            layer.set(input, unit, Some(member), &mut self.delta);
        }
    }

    fn module(
        &mut self,
        (index, layer): (usize, &mut Layer),
        phase: &Arc<dyn Phase>,
        dirty: &FxHashSet<Unit>,
        is_reordered: bool,
    ) {
        if dirty.is_empty() && !is_reordered {
            return;
        }
        self.rounds += 1;
        let _span =
            tracing::info_span!("phase", phase = phase.name(), units = dirty.len()).entered();
        let Steps { file, layers, memos, causes, .. } = &mut *self.steps;
        let input = (&layers[self.last].output, dirty);
        let verify_each = self.options.verify_each;
        let shared = Shared { file: *file, memos, causes, verify_each, is_reordered };
        let changes = World::run(self.db, shared, (index, &mut layer.module), phase, input);
        self.delta = layer.apply(input, changes, (phase.name(), causes));
    }

    /// Whether a loop needs another round; an error if it cannot end.
    fn goes_on(&self, current: &Loop) -> Result<bool, String> {
        let layers = &self.steps.layers;
        let changed_since = |start: usize| {
            self.steps.trail[start..].iter().flat_map(|&(_, layer)| &layers[layer].changed)
        };
        let start = current.rounds.last().map_or(0, |&(_, start)| start);
        if changed_since(start).next().is_none() {
            return Ok(false);
        }
        let now: &Members = &layers[self.last].output;
        let repeated = current.rounds.iter().find(|&&(before, start)| {
            changed_since(start).all(|unit| layers[before].output.get(unit) == now.get(unit))
        });
        if let Some(&(_, since)) = repeated {
            return Err(format!("phases {} undo each other", self.changers_since(since)));
        }
        if current.rounds.len() >= MAX_ROUNDS {
            let phases = self.changers_since(start);
            return Err(format!("still changed by {phases} at the limit of {MAX_ROUNDS} rounds"));
        }
        Ok(true)
    }

    fn changers_since(&self, start: usize) -> String {
        let mut names = Vec::new();
        for &(position, layer) in &self.steps.trail[start..] {
            let layer = &self.steps.layers[layer];
            match &self.program.steps[position] {
                Step::Module(phase) if !layer.changed.is_empty() => {
                    names.push(Atom::new(phase.name()));
                }
                _ => names.extend(layer.changers.values().flatten()),
            }
        }
        super::plan::listed(&names)
    }

    /// Takes the last World as the result, and returns the units for which that may differ.
    fn finish(&mut self) -> FxHashSet<Unit> {
        let mut result = std::mem::take(&mut self.steps.result);
        let dirty = self.dirty(&result);
        let input = &self.steps.layers[self.last].output;
        let mut delta: FxHashSet<Unit> = self.stale.iter().copied().collect();
        for unit in dirty {
            result.set(input, unit, input.get(&unit).cloned(), &mut delta);
        }
        result.ran_after = Some((self.last, self.steps.run));
        self.steps.result = result;
        delta
    }
}
