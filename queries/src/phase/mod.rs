//! Phases, and pipelines of them.
//!
//! A [`Phase`] rewrites one body into the next, through a [`Rewriter`]. A [`ModulePhase`] sees a whole
//! [`World`], and makes a comparable [`Decision`] for each unit. Unless a pipeline runs only once, both do
//! their work in salsa queries on the members of a World.

mod calls;
mod constant_ops;
mod kinds;
mod module;
mod outcome;
mod pipeline;
mod rebuilder;
mod registry;
mod rewriter;
mod sealed;
mod working;

pub use crate::analysis::ControlFlow;
pub use calls::constants::{CallConstants, ConstantFact};
pub use calls::lifted::{AcrossCalls, ValueList};
pub use calls::solver::{CallSolution, SolvedCalls};
pub use calls::{CallAnalysis, CallFacts, Known, Transfer};
pub use kinds::closed::ClosedMutPhase;
pub use kinds::inplace::{InplaceRewrite, InplaceRwPhase, NestPhase};
pub use kinds::rebuild::{Cleanup, Rebuild, RwPhase};
pub use kinds::repl::{Repl, Replacement};
pub use module::{Column, Decision, ModulePhase, UnitView, Use, World};
pub(crate) use module::{RunContext, Shared, WorldState};
pub use outcome::panic_message;
pub(crate) use outcome::{Change, Outcome, caught};
pub use pipeline::{MAX_ROUNDS, Pipeline, PipelineError};
pub use rebuilder::Rebuilder;
pub use registry::{Phase, Registry};
pub use rewriter::Rewriter;
pub(crate) use working::{Tidiness, Transient, Working};
