//! Running again whenever a file is saved.
//!
//! Events make that quick, and polling finds what no event tells: a write through a hard link or a
//! mapping, a tree that has been replaced, or a new input elsewhere.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, bail};
use notify::event::{AccessKind, AccessMode, ModifyKind, RenameMode};
use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher};

use crate::paths::{identity, in_real_folder};
use crate::{Outcome, is_closed_pipe, report};

const POLL: Duration = Duration::from_millis(if cfg!(target_os = "linux") { 250 } else { 50 });

/// The state of an input, as far as that shows without reading it.
#[derive(Clone, PartialEq, Eq)]
struct Stamp {
    path: PathBuf,
    identity: Option<(u64, u64)>,
    size: u64,
    modified: Option<SystemTime>,
}

fn stamp(path: &Path) -> Result<Stamp> {
    let file = fs::metadata(path).with_context(|| format!("cannot read {}", path.display()))?;
    let (identity, size, modified) = (identity(&file), file.len(), file.modified().ok());
    Ok(Stamp { path: path.to_owned(), identity, size, modified })
}

/// The reason for a run.
pub struct Save {
    stamps: Vec<Stamp>,
    /// If not, an input was open for writing, and only its content can tell whether it has changed.
    pub is_certain: bool,
}

impl Save {
    /// Whether no writer has come since the save, so that what has been read is whole.
    pub fn is_intact(&self) -> bool {
        self.stamps.iter().all(|known| stamp(&known.path).is_ok_and(|now| now == *known))
    }
}

/// Calls `rebuild` now and after every save of one of the files that `inputs` lists at the time. The
/// first is the source. It returns only if watching fails, or nobody reads the output any more.
pub fn run(
    inputs: impl Fn() -> Vec<PathBuf>,
    mut rebuild: impl FnMut(&Save) -> Result<Outcome>,
) -> Result<Outcome> {
    let stamps = || inputs().iter().map(|input| stamp(input)).collect::<Result<Vec<_>>>();
    let mut watch = Watch::start(places(&stamps()?)?)?;
    let (mut built, mut seen, mut is_closed, mut is_touched) =
        (Vec::new(), Vec::new(), true, false);
    loop {
        // A file that is missing is waited for.
        if let Ok(now) = stamps() {
            watch.follow(&now);
            let is_settled = std::mem::replace(&mut seen, now.clone()) == now || is_closed;
            let is_written = now.iter().any(|input| watch.is_being_written(&input.path));
            is_touched |= is_closed || is_written;
            let save = Save { is_certain: now != built, stamps: now };
            if (save.is_certain || is_touched) && is_settled && !is_written {
                publish(&save, &mut rebuild)?;
                (built, is_touched) = (save.stamps, false);
            }
        }
        is_closed = watch.wait()?;
    }
}

/// A compiler that fails leaves its output empty, which is a valid module but no save.
fn publish(save: &Save, rebuild: &mut impl FnMut(&Save) -> Result<Outcome>) -> Result<()> {
    if let Some(source) = save.stamps.first().filter(|source| source.size == 0) {
        report::tell(&format!("{} is empty; waiting for the next save", source.path.display()));
        return Ok(());
    }
    match rebuild(save) {
        Err(error) if is_closed_pipe(&error) => return Err(error),
        Err(error) => report::failure(&error),
        Ok(_) => {}
    }
    Ok(())
}

/// A name of an input, and which folder holds it now.
#[derive(PartialEq, Eq)]
struct Place {
    path: PathBuf,
    folder: Option<(u64, u64)>,
}

/// Where each input is named, and where it really is if that name is a link.
fn places(inputs: &[Stamp]) -> Result<Vec<Place>> {
    let names = inputs.iter().flat_map(|it| [in_real_folder(&it.path), fs::canonicalize(&it.path)]);
    let places = names.map(|path| {
        let path = path?;
        let folder = fs::metadata(path.parent().context("--watch needs a file")?)?;
        Ok(Place { path, folder: identity(&folder) })
    });
    places.collect()
}

/// Editors save by renaming a new file over the old, so it is the files' folders that are watched.
struct Watch {
    places: Vec<Place>,
    events: Receiver<notify::Result<Event>>,
    has_lost_folder: bool,
    /// Whether events have told of a write, and not yet of the closing that follows it.
    is_open: bool,
    _watcher: RecommendedWatcher,
}

impl Watch {
    fn start(places: Vec<Place>) -> Result<Self> {
        let (sender, events) = mpsc::channel();
        let mut watcher = notify::recommended_watcher(sender)?;
        for folder in places.iter().filter_map(|place| place.path.parent()) {
            watcher.watch(folder, RecursiveMode::NonRecursive)?;
        }
        Ok(Self { places, events, has_lost_folder: false, is_open: false, _watcher: watcher })
    }

    /// Moves to where the inputs are now. If that fails, the next poll tries again.
    fn follow(&mut self, inputs: &[Stamp]) {
        if let Ok(places) = places(inputs)
            && (self.has_lost_folder || places != self.places)
            && let Ok(renewed) = Self::start(places)
        {
            *self = renewed;
        }
    }

    fn is_being_written(&self, path: &Path) -> bool {
        has_writer(path).unwrap_or(self.is_open)
    }

    /// Returns true once a file has been closed or renamed into place and no further event is
    /// waiting, and false when it is time to poll.
    fn wait(&mut self) -> Result<bool> {
        let (mut is_closed, deadline) = (false, Instant::now() + POLL);
        loop {
            let patience = deadline.saturating_duration_since(Instant::now());
            if patience.is_zero() {
                return Ok(is_closed);
            }
            match self.events.recv_timeout(if is_closed { Duration::ZERO } else { patience }) {
                Ok(event) => is_closed = self.take_note(&event?).unwrap_or(is_closed),
                Err(RecvTimeoutError::Timeout) => return Ok(is_closed),
                Err(RecvTimeoutError::Disconnected) => bail!("the watcher has stopped"),
            }
        }
    }

    /// Whether `event` ends a save or begins one, if it does either.
    fn take_note(&mut self, event: &Event) -> Option<bool> {
        let mut paths = self.places.iter().map(|place| &*place.path);
        let concerns = |path: &Path| event.paths.iter().any(|own| own == path);
        self.has_lost_folder |=
            matches!(event.kind, EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_)))
                && paths.clone().filter_map(Path::parent).any(concerns);
        let is_closed = match event.kind {
            _ if event.need_rescan() => true,
            _ if !paths.any(concerns) => return None,
            EventKind::Access(AccessKind::Close(AccessMode::Write))
            | EventKind::Modify(ModifyKind::Name(RenameMode::To | RenameMode::Any)) => true,
            EventKind::Modify(ModifyKind::Data(_)) => false,
            _ => return None,
        };
        // Only Linux tells of a closing.
        self.is_open = !is_closed && cfg!(target_os = "linux");
        Some(is_closed)
    }
}

/// Whether any process has the file open for writing. Linux grants a read lease just if none has,
/// and answers only the file's owner and root.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn has_writer(path: &Path) -> Option<bool> {
    use std::os::fd::AsRawFd;
    const F_SETSIG: libc::c_int = 10;

    // To open a pipe would wait for its writer. The lease ends when the file is closed.
    let file = path.is_file().then(|| fs::File::open(path))?.ok()?;
    // SAFETY: These commands take an integer, and touch no memory.
    let control =
        |command, value: libc::c_int| unsafe { libc::fcntl(file.as_raw_fd(), command, value) };
    // A writer that comes during the lease raises a signal. Unlike the usual one, this is ignored.
    if control(F_SETSIG, libc::SIGURG) == 0 && control(libc::F_SETLEASE, libc::F_RDLCK) == 0 {
        return Some(false);
    }
    let is_refused = std::io::Error::last_os_error().kind() == std::io::ErrorKind::WouldBlock;
    (is_refused && !is_remote(&file)).then_some(true)
}

/// NFS and SMB refuse a lease without any writer.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn is_remote(file: &fs::File) -> bool {
    use std::os::fd::AsRawFd;
    const NFS_CIFS_AND_SMB2: [u32; 3] = [0x6969, 0xff53_4d42, 0xfe53_4d42];

    // SAFETY: The structure holds only integers, and the call writes no more than it.
    let system = unsafe {
        let mut system: libc::statfs = std::mem::zeroed();
        libc::fstatfs(file.as_raw_fd(), &raw mut system);
        system
    };
    NFS_CIFS_AND_SMB2.contains(&(system.f_type as u32))
}

#[cfg(not(target_os = "linux"))]
fn has_writer(_: &Path) -> Option<bool> {
    None
}
