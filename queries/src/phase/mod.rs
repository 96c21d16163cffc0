//! Phases, pipelines of them, and the manager that runs a pipeline to its fixed point.
//!
//! A phase is a pure query from one version of a body to the next. [`PhaseMan`] commits the result
//! of each round as new inputs, never overwriting the source, and stops when a round changes nothing.

mod manager;
mod output;
mod pipeline;
mod plan;
mod pool;
mod registry;
mod rewriter;
mod rounds;
mod sealed;
mod sweep;

pub use manager::{PhaseMan, Progress, Report};
pub use pipeline::{Pipeline, PipelineError};
pub use plan::MAX_ROUNDS;
pub use registry::{Phase, Registry, nearest_name};
pub use rewriter::Rewriter;
