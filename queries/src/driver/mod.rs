//! Running pipelines, and keeping their results up to date under edits.
//!
//! A pipeline is a plan of *stages*, each of which makes one World of another: a module phase, or a
//! stretch of local phases. A stage remembers the World that it last saw, and takes up only the units
//! that differ in the next one, or whose queries an edit has concerned.

mod commit;
mod explain;
mod linking;
mod live;
mod manager;
mod optimise;
mod output;
mod plan;
mod probe;
mod progress;
mod queries;
mod run;
mod source;
mod stage;
mod transient;
mod verify;

pub use manager::{Finished, PhaseMan, Report};
pub use progress::Progress;
