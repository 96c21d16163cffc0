//! Files, their units, and the queries that read them.
//!
//! A [`File`] is cut into [`Unit`]s, one salsa input each. An edit cuts only the damaged stretch
//! again, and sets only the units whose text differs. Queries never see a position within the file:
//! every [`Span`] that they return counts from the start of its unit.

mod builder;
mod built;
mod cut;
mod db;
mod diagnostic;
mod edit;
mod env;
mod extra;
mod file;
mod format;
mod index;
mod layout;
mod linker;
mod log;
mod map;
mod recorder;
mod rename;
mod renumber;
mod spelling;
mod unit;
mod version;

pub use builder::{Parsed, UnitBuilder};
pub use built::BuiltUnit;
pub use db::{Db, in_parallel};
pub use diagnostic::{Anchor, Diagnostic, Note, Problem, Severity, Span};
pub use env::{Env, UnitEnv};
pub use extra::Extra;
pub use file::{Changes, File, MAX_FILE_SIZE, SourceError};
pub use format::{Facts, Format, NameRule, OutputUnit, Printed, Split, UnitText};
pub use linker::{CallRules, Inlining, Linker, Literal, Root, Symbol};
pub use log::{Execution, Log, Vocabulary};
pub use map::{Mention, SourceMap, Target};
pub use recorder::{QuerySpan, Recorder};
pub use spelling::Spelling;
pub use unit::{Unit, UnitKind};
pub use version::Version;
pub(crate) use version::{Transform, Transformer};
