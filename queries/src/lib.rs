//! The IR, the queries and the phase framework of nestdb.
//!
//! This crate does no I/O and knows no concrete format. Its modules import only leftwards:
//! [`graph`] < [`ir`] < [`dialect`] < [`source`] < [`analysis`] < [`phase`]. The first three know
//! nothing of salsa.

pub mod analysis;
pub mod dialect;
pub mod graph;
pub mod ir;
pub mod phase;
pub mod source;
