//! A body as a graph of Defs, in which pure ops float and only free variables tie a block to another.
//!
//! [`Defs`] gives each value its [`Def`]. The [`Nest`] orders the blocks by their
//! [free variables](FreeVars), and a [`Placement`] finds a block for each floating op. A
//! [`DefAnalysis`] solves a [`Lattice`] from Def to Def.

mod agenda;
mod dependencies;
mod free;
mod graph;
mod lattice;
mod mentions;
mod nest;
mod placement;
mod solve;
mod view;

pub use agenda::Drain;
pub use free::FreeVars;
pub use graph::{Def, DefGraph, DefKind, Normal};
pub use lattice::Lattice;
pub use nest::{Nest, Recursion, Scoping};
pub use placement::Placement;
pub use solve::{DefAnalysis, LatticeError, MAX_VISITS};
pub use view::Defs;
