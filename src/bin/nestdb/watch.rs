//! Running again whenever a file is saved.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use notify::event::{AccessKind, AccessMode, ModifyKind, RenameMode};
use notify::{Event, EventKind, RecursiveMode, Watcher};

use crate::{Outcome, input, report};

/// How long a file that is being written must be quiet before it is read, if its closing is not seen.
const SETTLE: Duration =
    if cfg!(target_os = "linux") { Duration::from_secs(2) } else { Duration::from_millis(30) };

/// Calls `rebuild` now and after every save of `source`. It returns only if watching fails.
pub fn run(
    source: &Path,
    output: &Path,
    mut rebuild: impl FnMut() -> Result<Outcome>,
) -> Result<Outcome> {
    ensure!(!input::is_standard_stream(source), "--watch needs a file, not standard input");
    let real =
        fs::canonicalize(source).with_context(|| format!("cannot read {}", source.display()))?;
    ensure!(
        fs::canonicalize(output).ok().as_ref() != Some(&real),
        "--watch would write over its own input"
    );

    // Editors save by renaming a new file over the old, so it is the folders that are watched: the
    // file's own, and that of the link through which it was named.
    let paths = [in_real_folder(source)?, real];
    let (sender, events) = mpsc::channel();
    let mut watcher = notify::recommended_watcher(sender)?;
    for folder in paths.iter().filter_map(|path| path.parent()) {
        watcher.watch(folder, RecursiveMode::NonRecursive)?;
    }
    loop {
        if let Err(error) = rebuild() {
            report::failure(&error);
        }
        wait_for_save(&events, &paths)?;
    }
}

fn in_real_folder(path: &Path) -> Result<PathBuf> {
    let path = std::path::absolute(path)?;
    let (folder, name) = path.parent().zip(path.file_name()).context("--watch needs a file")?;
    Ok(fs::canonicalize(folder)?.join(name))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Save {
    Nothing,
    Begun,
    Complete,
}

/// Returns once the file has been saved and no further event is waiting.
fn wait_for_save(events: &Receiver<notify::Result<Event>>, paths: &[PathBuf]) -> Result<()> {
    let mut save = Save::Nothing;
    loop {
        let patience = match save {
            Save::Nothing => Duration::MAX,
            Save::Begun => SETTLE,
            Save::Complete => Duration::ZERO,
        };
        match events.recv_timeout(patience) {
            Ok(event) => save = advance(save, &event?, paths),
            Err(RecvTimeoutError::Timeout) => return Ok(()),
            Err(RecvTimeoutError::Disconnected) => bail!("the watcher has stopped"),
        }
    }
}

fn advance(save: Save, event: &Event, paths: &[PathBuf]) -> Save {
    if event.need_rescan() {
        return Save::Complete;
    }
    if !event.paths.iter().any(|path| paths.contains(path)) {
        return save;
    }
    match event.kind {
        // A handle that something inherited may be closed long after its writes were seen.
        EventKind::Access(AccessKind::Close(AccessMode::Write)) if save != Save::Nothing => {
            Save::Complete
        }
        EventKind::Modify(ModifyKind::Name(RenameMode::To | RenameMode::Any)) => Save::Complete,
        EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(RenameMode::From)) => {
            Save::Nothing
        }
        // A rename is told once more as a pair, and reading the file is no save.
        EventKind::Modify(ModifyKind::Name(_)) | EventKind::Access(_) => save,
        _ => Save::Begun,
    }
}
