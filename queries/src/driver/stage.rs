//! One execution of one step of a plan: it makes a World of the one before, and remembers both.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::commit::Commit;
use super::optimise::{Optimise, Optimised, Stretch};
use super::progress::Meter;
use super::verify::Declarations;
use crate::ir::Atom;
use crate::phase::{Change, Phase, RunContext, Working, World, WorldState, caught};
use crate::source::batches;
use crate::world::{IdSet, Identical, Lease, PerUnit, Status, UnitId, UnitState};

#[derive(Clone, Default)]
pub(super) struct Stage {
    pub(super) commit: Commit,
    /// The units whose queries may answer otherwise than when the stage last ran.
    pub(super) stale: IdSet,
    /// The members that verified its output.
    pub(super) checks: Vec<Lease>,
    /// In a stage of local phases, the member of each unit, and those whose outcomes are volatile.
    members: PerUnit<Lease>,
    volatile: IdSet,
    /// In the stage of a module phase, its decisions.
    world: WorldState,
}

/// What a stage of local phases runs.
#[derive(Clone, Copy)]
pub(super) struct Local<'a> {
    pub(super) stretch: &'a Identical<Stretch>,
    /// The declarations of its input, if it is to verify after each phase.
    pub(super) verify: Option<&'a Declarations>,
}

impl Local<'_> {
    fn optimise(self, run: &RunContext<'_>, id: UnitId, state: &UnitState) -> Done {
        let verify = self.verify.map(|declarations| declarations.seen_by(run, id, state));
        let work = Optimise { stretch: self.stretch.clone(), verify };
        let member = run.committer.commit(run.db, state.input(run.units.unit(id)), work);
        let optimised = member.output::<Optimise>(run.db).clone();
        Done { id, member: Some(member), optimised }
    }

    /// Optimises those of `units` that phases may change, and then calls `finish` with the last state of each.
    pub(super) fn prepare(
        self,
        run: &RunContext<'_>,
        units: &[(UnitId, &UnitState)],
        finish: impl Fn(&RunContext<'_>, UnitId, &UnitState),
    ) -> Vec<Done> {
        let optimise = |&(id, state): &(UnitId, &UnitState)| {
            (state.status == Status::Rewritable).then(|| self.optimise(run, id, state))
        };
        let results: Vec<Option<Done>> = units.iter().map(optimise).collect();
        for (&(id, state), done) in units.iter().zip(&results) {
            let Some(Done { optimised, .. }) = done else {
                finish(run, id, state);
                continue;
            };
            if let Some(last) = optimised.outcome.apply(state) {
                finish(run, id, &last);
            }
        }
        results.into_iter().flatten().collect()
    }

    /// Takes retained units through the phases together, and needs no members. `None` if any unit is not
    /// retained, is to be verified or fails.
    fn optimise_together(
        self,
        run: &RunContext<'_>,
        units: &[(UnitId, &UnitState)],
    ) -> Option<Vec<Done>> {
        // What does not settle is met again in the next round, where its member saves the work.
        (self.verify.is_none() && self.stretch.0.settles()).then_some(())?;
        let start = |&(id, state): &(UnitId, &UnitState)| {
            let input = state.input(run.units.unit(id));
            input.retained.is_some().then(|| Working::new(run.db, &input))
        };
        let mut all: Vec<Working> = units.iter().map(start).collect::<Option<_>>()?;
        let rounds = self.stretch.0.run(run.db, all.iter_mut(), None);
        let finish = |(&(id, _), Working { outcome, .. })| {
            let has_failed = matches!(outcome.change, Change::Failed(_));
            let optimised = Optimised { outcome: Arc::new(outcome), rounds };
            (!has_failed).then_some(Done { id, member: None, optimised })
        };
        units.iter().zip(all).map(finish).collect()
    }

    /// The result of each of `units`, in order.
    fn optimise_all(
        self,
        run: &RunContext<'_>,
        units: &[(UnitId, &UnitState)],
        meter: &Meter<'_>,
    ) -> Vec<Done> {
        // A query takes one unit.
        let batches = match units.iter().any(|(_, state)| state.retained.is_some()) {
            true => batches(units, |&(id, _)| run.units.unit(id).text(run.db).len()),
            false => units.chunks(1).collect(),
        };
        let results = run.map(&batches, |run, batch| {
            let alone = |&(id, state): &(UnitId, &UnitState)| self.optimise(run, id, state);
            let results = self.optimise_together(run, batch);
            let results = results.unwrap_or_else(|| batch.iter().map(alone).collect());
            batch.iter().for_each(|_| meter.step(units.len()));
            results
        });
        results.into_iter().flatten().collect()
    }
}

/// What local phases have made of one unit.
pub(super) struct Done {
    pub(super) id: UnitId,
    member: Option<Lease>,
    optimised: Optimised,
}

impl Stage {
    /// A stage for a module phase that starts from the links of `other`.
    pub(super) fn linked_like(other: &Self) -> Self {
        Self { world: other.world.without_columns(), ..Self::default() }
    }

    /// All that the next round asks of this stage of local phases: where it has left its units.
    pub(super) fn only_results(&self) -> Self {
        let (mut stage, Commit { input, output, .. }) = (Self::default(), &self.commit);
        (stage.commit.input, stage.commit.output) = (output.clone(), output.clone());
        for added in output.ids().filter(|&id| input.get(id).is_none()) {
            stage.commit.input.set(added, None);
        }
        stage
    }

    /// Whether its stretch has ended at `state` for this unit, and would again.
    fn has_settled(&self, id: UnitId, state: &UnitState) -> bool {
        self.commit.output.get(id) == Some(state)
            && self.commit.input.get(id).is_some()
            && self.commit.outcome(id).is_none_or(|outcome| !outcome.is_volatile)
    }

    /// Takes the pending units through local phases, and returns the most rounds that any took. `twin`
    /// is the same step's stage in the round before, whose results need no second look. Nor do those that
    /// the current run has `prepared`.
    pub(super) fn run_local(
        &mut self,
        run: &RunContext<'_>,
        local: Local<'_>,
        twin: Option<&Self>,
        mut prepared: FxHashMap<UnitId, Done>,
        meter: &Meter<'_>,
    ) -> usize {
        let commit = &mut self.commit;
        commit.pending.extend(std::mem::take(&mut self.stale).iter().chain(&self.volatile));
        if local.verify.is_some() {
            commit.pending.extend(commit.input.ids());
        }
        let twin = twin.filter(|_| local.stretch.0.settles());
        let (ids, input) = (run.units.by_priority(commit.pending.iter().copied()), &commit.input);
        let is_due = |id, state: &UnitState| {
            state.status == Status::Rewritable
                && !prepared.contains_key(&id)
                && twin.is_none_or(|twin| !twin.has_settled(id, state))
        };
        let states = ids.iter().filter_map(|&id| Some((id, input.get(id)?)));
        let due: Vec<_> = states.filter(|&(id, state)| is_due(id, state)).collect();
        let mut results = local.optimise_all(run, &due, meter).into_iter().peekable();
        commit.pending = IdSet::default();
        let mut rounds = 0;
        for id in ids {
            let result = results.next_if(|done| done.id == id).or_else(|| prepared.remove(&id));
            let (member, optimised) = result.map(|done| (done.member, done.optimised)).unzip();
            self.members.update(id, member.flatten());
            rounds = rounds.max(optimised.as_ref().map_or(0, |it| it.rounds));
            let outcome = optimised.map(|it| it.outcome);
            if outcome.as_ref().is_some_and(|outcome| outcome.is_volatile) {
                self.volatile.insert(id);
            } else {
                self.volatile.remove(&id);
            }
            commit.set(id, outcome);
        }
        rounds
    }

    /// Brings the decisions of `phase` up to date. Tells whether it had any unit to take up.
    pub(super) fn run_module(
        &mut self,
        run: &RunContext<'_>,
        phase: &dyn Phase,
    ) -> Result<bool, String> {
        let (name, Self { commit, world, stale, .. }) = (Atom::new(phase.name()), self);
        let has_work = !(commit.pending.is_empty() && stale.is_empty());
        let _span = tracing::info_span!("phase", phase = phase.name()).entered();
        world.set_input(&commit.input, std::mem::take(stale).into_iter());
        let module = phase.as_module().expect("a stage has local phases or a module phase");
        caught(name, || World::run(run, world, name, |world| module.run_module(world)))?;
        world.touched.extend(std::mem::take(&mut commit.pending));
        for id in std::mem::take(&mut world.touched) {
            let outcome = Some(world.outcome(name, id)).filter(|outcome| !outcome.is_empty());
            commit.set(id, outcome.map(Arc::new));
        }
        Ok(has_work)
    }
}
