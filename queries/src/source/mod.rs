//! Files, their units, and the queries that read them.
//!
//! A [`File`] is cut into [`Unit`]s, one salsa input each. An edit cuts only the damaged stretch
//! again, and sets only the units whose text differs. Queries never see a position within the file:
//! every [`Span`] that they return counts from the start of its unit.

mod built;
mod db;
mod diagnostic;
mod digits;
mod file;
mod format;
mod index;
mod log;
mod parallel;
mod reading;
mod recycling;
mod suggest;
mod text;
mod unit;
mod version;

pub use built::{BuiltUnit, Spelled};
pub use db::Db;
pub use diagnostic::{Anchor, Diagnostic, Fix, Note, Problem, Severity, Span};
pub use digits::{leading_number, plain_number, short_number};
pub use file::{Changes, File, MAX_FILE_SIZE, SourceError};
pub(crate) use format::builder::Names;
pub use format::builder::{Parsed, UnitBuilder};
pub use format::comments::{only_comments, starts_line};
pub use format::external::{ExternalSymbol, ExternalType};
pub use format::extra::Extra;
pub use format::linkage::{
    CallRules, Definition, InlineContext, Inlining, Kept, Linkage, Literal, Root, Symbol,
};
pub use format::map::{Mention, SourceMap, Target};
pub use format::memory::{Displacement, Index, Length, MemoryLayout, Subscript};
pub use format::patch::{LARGE_UNIT, Outsider, Patch};
pub use format::printed::{Printed, PrintedLines, Reference};
pub use format::spelling::Spelling;
pub use format::{Facts, Format, NameRule, OutputUnit, Split, UnitText};
pub(crate) use index::env::Redeclared;
pub use index::env::{Env, UnitEnv};
pub use log::recorder::{QuerySpan, Recorder};
pub use log::{Execution, Log, Vocabulary};
pub use parallel::in_parallel;
pub(crate) use parallel::{Threads, batches};
pub(crate) use recycling::{Pool, recycle, spares};
pub use suggest::{near_miss, nearest_name};
pub use unit::{Unit, UnitKind};
pub use version::Version;
