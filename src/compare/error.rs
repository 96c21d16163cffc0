//! Why a comparison or an extraction could not be done.

use crate::formats::spirv::ConversionError;
use crate::source::{Diagnostic, File};

/// Why [`diff`](super::diff), [`extract`](super::extract) or a [`History`](super::History) failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CompareError {
    /// These files have these errors.
    #[error("the input has errors")]
    Invalid(Vec<(File, Vec<Diagnostic>)>),
    /// The files are in formats that cannot be compared.
    #[error("the two files are in different formats")]
    DifferentFormats,
    /// No function has this name.
    #[error("there is no function called `{0}`")]
    NoSuchFunction(String),
    /// The text has no banner of a pass.
    #[error("this is no dump of passes, since no line has an `IR Dump` banner")]
    NotADump,
    /// The dump has LLVM's own diffs in place of snapshots.
    #[error("it holds diffs and no snapshots; use `-print-changed` without `=diff` or `=cdiff`")]
    DumpOfDiffs,
    /// The dump could not be read.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// A SPIR-V module could not be turned into assembly or back.
    #[error(transparent)]
    Conversion(#[from] ConversionError),
}
