//! Unit tests for queries, phases and analyses: what an edit reruns, and that the result is right.
//!
//! A [`Fixture`] is a file of inline IR under a pipeline. `<|name:text|>` marks a stretch of it, and
//! `<|name|>` a place. Each [run](Fixture::run) gives a [`Log`], and fails unless it ends as a cold
//! run does.
//!
//! ```
//! use nestdb::testing::Fixture;
//!
//! let text = "
//! define i32 @f() {
//!   %x = add i32 1, <|addend:2|>
//!   ret i32 %x
//! }
//! define i32 @g() {
//!   ret i32 0
//! }
//! ";
//! let mut fixture = Fixture::new("a.ll", text, "sccp");
//! let log = fixture.edit("addend", "40").run();
//! log.assert_ran_times("sccp", "f", 1).assert_did_not_run("parse", "g");
//! assert!(fixture.output().contains("ret i32 41"));
//! ```
//!
//! [`check_phase`] and [`check_analysis`] test all of the [properties](Property) in one call.

mod builder;
mod check;
mod entities;
mod fixture;
mod listing;
mod markers;
mod mutations;
mod session;

pub use builder::FixtureBuilder;
pub use check::{Property, Violation, check_analysis, check_phase};
pub use fixture::Fixture;
pub use listing::{by_block, by_value};

#[doc(no_inline)]
pub use crate::source::{Execution, Log};
