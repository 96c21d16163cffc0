//! Analyses whose abstract values are Defs, and the rounds that solve them.

use super::{Def, Lattice};
use crate::ir::{Block, Op};

/// An analysis fails once it has made this many visits for each block of the body.
pub const MAX_VISITS: usize = 1024;

/// Why a [`DefAnalysis`] has no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LatticeError {
    /// [`Lattice::set`] was asked to lower an entry from top.
    #[error("the analysis is not monotone: it lowered {def:?} from top to {to:?}")]
    Descent {
        /// The entry.
        def: Def,
        /// The value that was refused.
        to: Def,
    },
    /// The lattice never settled.
    #[error("the lattice still changes at the limit of {MAX_VISITS} visits for each block")]
    Limit,
}

/// An analysis whose abstract values are expressions of the program itself. For a lattice of your
/// own type, see [`Analysis`](crate::analysis::Analysis).
///
/// [`Lattice::solve`] visits blocks in rounds. Each visit calls [`enter`](DefAnalysis::enter), then
/// [`transfer`](DefAnalysis::transfer) for each op, then [`leave`](DefAnalysis::leave). The default
/// methods together number the values of the body.
pub trait DefAnalysis {
    /// Runs before each round.
    fn prepare(&mut self, _lattice: &mut Lattice<'_>) {}

    /// Gives the arguments of `block` their values. By default it pins them.
    fn enter(&mut self, lattice: &mut Lattice<'_>, block: Block) {
        for &argument in lattice.body().arguments(block) {
            lattice.pin(Def::of(argument));
        }
    }

    /// Gives the results of `op` their values, and [reaches](Lattice::reach) the blocks that it may
    /// run. By default it is [`Lattice::interpret`].
    fn transfer(&mut self, lattice: &mut Lattice<'_>, op: Op) {
        lattice.interpret(op);
    }

    /// Runs after the last op of `block`.
    fn leave(&mut self, _lattice: &mut Lattice<'_>, _block: Block) {}

    /// Runs whenever no block is left to visit. If it changes the lattice, the rounds go on.
    fn finalize(&mut self, _lattice: &mut Lattice<'_>) {}
}

impl Lattice<'_> {
    /// Runs `analysis` from the top block until nothing changes.
    pub fn solve(&mut self, analysis: &mut impl DefAnalysis) -> Result<(), LatticeError> {
        let body = self.body();
        let limit = MAX_VISITS * body.all_blocks().len();
        self.reach(body.top());
        loop {
            let before = self.version();
            self.round(analysis);
            let mut is_quiet =
                self.agenda.is_empty() && !(self.is_dense && self.version() > before);
            if is_quiet {
                let before = self.version();
                analysis.finalize(self);
                is_quiet = self.version() == before && self.agenda.is_empty();
            }
            match self.error {
                Some(error) => return Err(error),
                None if is_quiet => return Ok(()),
                None if self.visits().max(self.rounds) > limit => return Err(LatticeError::Limit),
                None => {}
            }
        }
    }

    fn round(&mut self, analysis: &mut impl DefAnalysis) {
        let body = self.body();
        self.rounds += 1;
        analysis.prepare(self);
        if self.is_dense {
            let reached: Vec<_> = body.all_blocks().filter(|&at| self.is_reached(at)).collect();
            reached.into_iter().for_each(|block| self.revisit(block));
        }
        while let Some(block) = self.agenda.next() {
            self.begin_visit(block);
            analysis.enter(self, block);
            body.ops(block).for_each(|op| analysis.transfer(self, op));
            analysis.leave(self, block);
            self.end_visit();
        }
    }

    /// Gives the result of `op` what it [evaluates](Lattice::evaluate) to, or else pins its results,
    /// and reaches every block that it mentions.
    pub fn interpret(&mut self, op: Op) {
        let (body, value) = (self.body(), self.evaluate(op));
        for result in body.results(op).map(Def::of) {
            self.force(result, value.map_or(result, |normal| normal.def()));
        }
        body.mentions(op).for_each(|block| self.reach(block));
    }
}
