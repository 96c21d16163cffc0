//! Lattices within a unit, and their solvers.
//!
//! [`solver`] is the quick one that phases use. [`precise`] works on the [`value_flow`] of a body, in
//! which stack slots and the conditions of branches have become values. [`dense`] has a state for
//! each point, in either direction.

pub(super) mod constants;
pub(super) mod dense;
pub(super) mod exhaustive;
pub(super) mod fields;
mod flatten;
pub(super) mod interval;
pub(super) mod liveness;
pub(super) mod precise;
pub(super) mod ranges;
pub(super) mod reaching;
mod refinements;
pub(super) mod solver;
mod steps;
pub(super) mod stretches;
pub(super) mod value_facts;
pub(super) mod value_flow;
