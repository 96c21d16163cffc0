//! The interpreter of pipelines. It takes a unit through local phases, and a World through stages.

use crate::ir::Atom;
use crate::phase::MAX_ROUNDS;

/// Most loops end before this round, and so never pay for a look at their state.
const FIRST_CHECKPOINT: usize = 4;

pub(super) enum Plan<S> {
    Step(S),
    Seq(Vec<Self>),
    Fix(Vec<Self>),
}

/// What a plan runs on.
pub(super) trait Machine {
    type Step;
    type State: PartialEq;

    /// Runs `step`, and adds the phases that changed something to `changers`.
    fn execute(&mut self, step: &Self::Step, changers: &mut Vec<Atom>) -> Result<(), Stop>;

    fn state(&self) -> Self::State;

    /// Hears that a loop starts another round.
    fn repeat(&mut self) {}
}

/// Why a plan ends early.
pub(super) enum Stop {
    /// A step has failed, and said why.
    Failed,
    /// A loop came back to an earlier state through these phases.
    Cycle(String),
    /// A loop was still changed by these phases in its last round.
    Limit(String),
}

impl Stop {
    /// What is left to report. `place` follows the statement of a cycle.
    pub(super) fn message(self, place: &str) -> Option<String> {
        match self {
            Self::Failed => None,
            Self::Cycle(phases) => Some(format!("phases {phases} undo each other{place}")),
            Self::Limit(phases) => {
                Some(format!("still changed by {phases} at the limit of {MAX_ROUNDS} rounds"))
            }
        }
    }
}

impl<S> Plan<S> {
    pub(super) fn run(
        &self,
        machine: &mut impl Machine<Step = S>,
        changers: &mut Vec<Atom>,
    ) -> Result<(), Stop> {
        match self {
            Self::Step(step) => machine.execute(step, changers),
            Self::Seq(items) => items.iter().try_for_each(|item| item.run(machine, changers)),
            Self::Fix(items) => Self::fix(items, machine, changers),
        }
    }

    /// Calls `visit` with each step that another always follows, and with that other.
    pub(super) fn for_each_pair(&self, visit: &mut impl FnMut(&S, &S)) {
        let (Self::Seq(items) | Self::Fix(items)) = self else { return };
        items.iter().for_each(|item| item.for_each_pair(visit));
        for pair in items.windows(2) {
            if let [Self::Step(step), Self::Step(next)] = pair {
                visit(step, next);
            }
        }
    }

    /// Cycles are found as Brent does, by one checkpoint that moves at each power of two.
    fn fix(
        items: &[Self],
        machine: &mut impl Machine<Step = S>,
        changers: &mut Vec<Atom>,
    ) -> Result<(), Stop> {
        let (mut checkpoint, mut round) = (None, 1);
        loop {
            let start = changers.len();
            items.iter().try_for_each(|item| item.run(machine, changers))?;
            if changers.len() == start {
                return Ok(());
            }
            if let Some((state, since)) = &checkpoint
                && *state == machine.state()
            {
                return Err(Stop::Cycle(listed(&changers[*since..])));
            }
            if round == MAX_ROUNDS {
                return Err(Stop::Limit(listed(&changers[start..])));
            }
            if round >= FIRST_CHECKPOINT && round.is_power_of_two() {
                checkpoint = Some((machine.state(), changers.len()));
            }
            round += 1;
            machine.repeat();
        }
    }
}

/// The names of `phases` for a message, each once.
pub(super) fn listed(phases: &[Atom]) -> String {
    let mut names: Vec<String> = phases.iter().map(|name| format!("`{name}`")).collect();
    names.sort();
    names.dedup();
    names.join(", ")
}
