//! Running again whenever a file is saved.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use notify::event::{AccessKind, AccessMode, ModifyKind, RenameMode};
use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher};

use crate::{Outcome, is_closed_pipe, report};

/// How long a file that is being written must be quiet before it is read, if its closing is not seen.
const SETTLE: Duration =
    if cfg!(target_os = "linux") { Duration::from_secs(2) } else { Duration::from_millis(30) };

/// How often to look for what no event tells: a folder that is back, or a new input elsewhere.
const POLL: Duration = Duration::from_millis(500);

/// Calls `rebuild` now and after every save of one of the files that `inputs` lists at the time. It
/// returns only if watching fails, or nobody reads the output any more.
pub fn run(
    inputs: impl Fn() -> Vec<PathBuf>,
    mut rebuild: impl FnMut() -> Result<Outcome>,
) -> Result<Outcome> {
    let locate = || inputs().iter().map(|input| places(input)).collect::<Result<Vec<_>>>();
    let mut watch = Watch::start(locate()?.concat())?;
    loop {
        match rebuild() {
            Err(error) if is_closed_pipe(&error) => return Err(error),
            Err(error) => report::failure(&error),
            Ok(_) => {}
        }
        loop {
            let is_saved = watch.wait_for_save()?;
            // A file that is missing is waited for.
            let Ok(paths) = locate().map(|places| places.concat()) else { continue };
            if watch.has_lost_folder || paths != watch.paths {
                let Ok(renewed) = Watch::start(paths) else { continue };
                watch = renewed;
                break;
            } else if is_saved {
                break;
            }
        }
    }
}

/// Where `file` is named, and where it really is if that name is a link.
fn places(file: &Path) -> Result<[PathBuf; 2]> {
    let real = fs::canonicalize(file).with_context(|| format!("cannot read {}", file.display()))?;
    let path = std::path::absolute(file)?;
    let (folder, name) = path.parent().zip(path.file_name()).context("--watch needs a file")?;
    Ok([fs::canonicalize(folder)?.join(name), real])
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Save {
    Nothing,
    Begun,
    Complete,
}

/// Editors save by renaming a new file over the old, so it is the files' folders that are watched.
struct Watch {
    paths: Vec<PathBuf>,
    events: Receiver<notify::Result<Event>>,
    has_lost_folder: bool,
    _watcher: RecommendedWatcher,
}

impl Watch {
    fn start(paths: Vec<PathBuf>) -> Result<Self> {
        let (sender, events) = mpsc::channel();
        let mut watcher = notify::recommended_watcher(sender)?;
        for folder in paths.iter().filter_map(|path| path.parent()) {
            watcher.watch(folder, RecursiveMode::NonRecursive)?;
        }
        Ok(Self { paths, events, has_lost_folder: false, _watcher: watcher })
    }

    /// Returns true once a file has been saved and no further event is waiting, and false if none
    /// has been touched for a while.
    fn wait_for_save(&mut self) -> Result<bool> {
        let (mut save, mut deadline) = (Save::Nothing, Instant::now() + POLL);
        loop {
            let patience = deadline.saturating_duration_since(Instant::now());
            let event = match self.events.recv_timeout(patience) {
                Ok(event) => event?,
                Err(RecvTimeoutError::Timeout) => return Ok(save != Save::Nothing),
                Err(RecvTimeoutError::Disconnected) => bail!("the watcher has stopped"),
            };
            self.has_lost_folder |= self.takes_folder_away(&event);
            if event.need_rescan() || event.paths.iter().any(|path| self.paths.contains(path)) {
                save = advance(save, &event);
                deadline = Instant::now()
                    + match save {
                        Save::Nothing => POLL,
                        Save::Begun => SETTLE,
                        Save::Complete => Duration::ZERO,
                    };
            }
        }
    }

    fn takes_folder_away(&self, event: &Event) -> bool {
        let mut folders = self.paths.iter().filter_map(|path| path.parent());
        matches!(event.kind, EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_)))
            && folders.any(|folder| event.paths.iter().any(|path| path == folder))
    }
}

fn advance(save: Save, event: &Event) -> Save {
    match event.kind {
        _ if event.need_rescan() => Save::Complete,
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
