//! Worlds: the units of a [`Project`] at one stage of a pipeline, and how they refer to each other.
//!
//! Work on one unit is a salsa query on a *member*, an input that holds a body and what to do with
//! it. Salsa keeps no reverse edges, so the links between units stand beside it. They tell which
//! members an edit concerns, and only those are asked.

mod committer;
mod components;
mod links;
mod member;
mod per_unit;
mod project;
mod retained;
mod summary;
mod symbol_table;
mod symbols;
mod units;

pub(crate) use committer::{Causes, Committer};
pub(crate) use components::{Agenda, Condensation};
pub use components::{Direction, Edges};
pub(crate) use links::{LinkChanges, Links};
pub use member::Memoised;
pub(crate) use member::{Identical, Input, Lease, Work};
pub(crate) use per_unit::PerUnit;
pub use project::Project;
pub(crate) use retained::{Retained, RetainedCode};
pub(crate) use summary::Summarise;
pub use summary::{Summary, Usage, UseKinds, call_inlining};
pub(crate) use symbol_table::SymbolTable;
pub use symbol_table::{LinkError, ProjectSymbol};
pub use symbols::{Order, SymbolGraph};
pub(crate) use units::{IdSet, Status, UnitId, UnitState, UnitStates, Units};
