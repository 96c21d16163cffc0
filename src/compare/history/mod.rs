//! Following functions through the dump of a pipeline of LLVM or MLIR passes.

mod banner;
mod loops;
mod pieces;
mod reading;
mod record;
mod tracker;

use std::io::Read;

pub use self::banner::Moment;
pub use self::record::{History, Snapshot, SnapshotError, Step, StepKind};
use self::tracker::Tracker;
use super::diff::Options;
use super::error::CompareError;
use crate::Database;

impl History {
    /// Reads a dump as it arrives, and keeps only the last state of each function. Its banners tell
    /// whether it is LLVM IR or MLIR. The files that it adds to `db` are closed again.
    pub fn read(
        db: &mut Database,
        dump: impl Read,
        options: &Options,
    ) -> Result<Self, CompareError> {
        let mut tracker = Tracker::new(db, options);
        banner::for_each_section(dump, |banner, place, text| tracker.section(banner, place, text))?;
        if tracker.has_seen_diff {
            return Err(CompareError::DumpOfDiffs);
        }
        let missing = options.function.clone().filter(|_| !tracker.has_seen_wanted);
        let history = tracker.finish();
        match missing {
            _ if history.snapshots.is_empty() => Err(CompareError::NotADump),
            Some(name) => Err(CompareError::NoSuchFunction(name)),
            None => Ok(history),
        }
    }

    /// The first snapshot that has errors or is cut short.
    pub fn first_invalid(&self) -> Option<&Snapshot> {
        self.snapshots.iter().find(|snapshot| snapshot.error_count > 0 || snapshot.is_cut_short)
    }

    pub(crate) fn has_banner(text: &[u8]) -> bool {
        banner::banners(text).next().is_some()
    }
}
