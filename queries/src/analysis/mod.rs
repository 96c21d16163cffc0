//! Queries over a unit's body: control flow, dominators, facts about its slots, lattices and checks.

mod cfg;
mod check;
mod constants;
mod defs;
mod dense;
mod dominance;
mod evidence;
mod link;
mod solver;
mod verify;

pub use cfg::Cfg;
pub use check::Checker;
pub use constants::Constants;
pub use defs::{
    Def, DefAnalysis, DefGraph, DefKind, Defs, Drain, FreeVars, Lattice, LatticeError, MAX_VISITS,
    Nest, Normal, Placement, Recursion, Scoping,
};
pub use dense::densely;
pub use dominance::{Dominance, Dominator};
pub(crate) use link::{SlotFacts, own_effects};
pub use solver::{Analysis, Solution, Taken, solve};
