//! Queries over a unit's body: control flow, dominators, facts about its slots, lattices and checks.

mod call_sites;
mod cfg;
mod check;
mod control_flow;
mod dataflow;
mod defs;
mod dominance;
mod fast_path;
mod link;
mod verify;

pub use call_sites::CallSite;
pub use cfg::Cfg;
pub use check::{Checker, TransientUnit};
pub use control_flow::ControlFlow;
pub(crate) use control_flow::ControlFlows;
pub use dataflow::constants::Constants;
pub(crate) use dataflow::constants::{Border, Level, Propagation, constant_of, is_pending};
pub use dataflow::dense::{DenseAnalysis, States, solve_dense};
pub use dataflow::exhaustive::densely;
pub use dataflow::fields::PrivateSlot;
pub(crate) use dataflow::fields::private_slots;
pub use dataflow::interval::IntRange;
pub use dataflow::liveness::{LiveValues, Liveness};
pub(crate) use dataflow::precise::Crossed;
pub use dataflow::ranges::Ranges;
pub use dataflow::reaching::ReachingStores;
pub use dataflow::solver::{Analysis, Solution, Taken, solve};
pub use dataflow::stretches::Way;
pub(crate) use dataflow::value_facts::Solved;
pub use dataflow::value_facts::ValueFacts;
pub(crate) use dataflow::value_flow::value_flow;
pub use defs::{
    Def, DefAnalysis, DefGraph, DefKind, Defs, Drain, FreeVars, Lattice, LatticeError, MAX_VISITS,
    Nest, Normal, Placement, Recursion, Scoping,
};
pub use dominance::{Dominance, Dominator};
pub(crate) use link::{SlotFacts, all_effects, is_rewritable, own_effects};
