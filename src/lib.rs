//! An incremental compiler database. It reads IR into one op, block and region form, and after an
//! edit redoes only what the edit touched, with exactly the result of a cold run.
//!
//! ```
//! use nestdb::Database;
//! use nestdb::phase::PhaseMan;
//!
//! let text = "define i32 @f() {\n  %x = add i32 1, 2\n  ret i32 %x\n}\n";
//! let mut db = Database::new();
//! let file = db.load("a.ll", text)?;
//! let mut phases = PhaseMan::parse(db.phases(), "local")?;
//! phases.run(&mut db, file);
//!
//! let two = text.find(", 2").unwrap() + 2;
//! db.edit(file, two..two + 1, "40")?;
//! let mut output = Vec::new();
//! phases.run(&mut db, file).write(&db, &mut output)?;
//! assert_eq!(output, b"define i32 @f() {\n  ret i32 41\n}\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![warn(missing_debug_implementations, unreachable_pub)]

mod builder;
mod database;
mod dialects;
pub mod formats;
pub mod ide;
#[cfg(feature = "lsp")]
pub mod lsp;
mod phases;
pub mod render;
mod surface;
pub mod testing;

pub use builder::FunctionBuilder;
pub use database::{Database, DatabaseBuilder};
pub use salsa;
pub use surface::{analysis, dialect, graph, ir, phase, source};

#[cfg(doctest)]
#[doc = include_str!("../docs/phases.md")]
struct PhasesManual;
