//! What differs between two modules, which pass did it, and a module with just the functions concerned.
//!
//! ```
//! use nestdb::Database;
//! use nestdb::compare::{Change, Options, diff};
//!
//! let db = Database::new();
//! let old = db.load("old.ll", "define i8 @f(i8 %a) {\n  %b = add i8 %a, 1\n  ret i8 %b\n}")?;
//! let renamed = db.load("new.ll", "define i8 @f(i8) {\n  %2 = add i8 %0, 1\n  ret i8 %2\n}")?;
//! let changed = db.load("new.ll", "define i8 @f(i8) {\n  %2 = add i8 %0, 2\n  ret i8 %2\n}")?;
//!
//! assert_eq!(diff(&db, old, renamed, &Options::default())?, []);
//! let found = diff(&db, old, changed, &Options::default())?;
//! assert_eq!((found[0].name.as_str(), &found[0].change), ("f", &Change::Changed));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod align;
mod debug_info;
mod definitions;
mod diff;
mod digest;
mod error;
mod extract;
mod history;
mod listing;
mod module;
mod nested;
mod numbering;
mod page;
mod report;
mod scanner;
mod spirv;
mod text;
mod tokens;
mod twins;

pub use self::align::{Hunk, Line, Row};
pub use self::definitions::Kind;
pub use self::diff::{Change, Difference, Options, diff};
pub use self::error::CompareError;
pub use self::extract::{Callees, extract};
pub use self::history::{History, Moment, Snapshot, SnapshotError, Step, StepKind};
pub use self::report::{Style, write_diff, write_history};
