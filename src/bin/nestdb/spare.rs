//! What `--watch` gets ready between runs, so that a save does not wait for fresh pages.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::thread::{self, JoinHandle};

use crate::memory;

/// For a smaller file, there is less to gain than a thread takes to start.
const MIN_SIZE: u64 = 1 << 20;

const MAX_HEADROOM: usize = 256 << 20;

/// Memory that is mapped, to be freed just before an edit of a file with `size` bytes. One that
/// renumbers names replaces most texts and results, while salsa still holds the old ones.
pub fn headroom(size: usize) -> Vec<u8> {
    let (mut block, wanted) = (Vec::new(), MAX_HEADROOM.min(2 * size));
    memory::IS_FALLIBLE.set(true);
    let is_reserved = size as u64 >= MIN_SIZE && block.try_reserve_exact(wanted).is_ok();
    memory::IS_FALLIBLE.set(false);
    if is_reserved {
        block.resize(wanted, 1);
    }
    block
}

/// A file to write the next output into. Most of the time of a write goes into finding pages for it.
/// It has no name until it is used, so a process that is killed leaves nothing behind.
pub struct Spare {
    folder: PathBuf,
    file: JoinHandle<io::Result<File>>,
}

impl Spare {
    /// Starts to make a spare of `size` bytes in `folder`, if that pays.
    pub fn start(folder: &Path, size: u64) -> Option<Self> {
        (cfg!(target_os = "linux") && size >= MIN_SIZE).then_some(())?;
        let place = folder.to_owned();
        let file = thread::Builder::new().spawn(move || blank(&place, size)).ok()?;
        Some(Self { folder: folder.to_owned(), file })
    }

    /// The file, if it could be made and is in `folder`. It is full of zeros.
    pub fn finish(self, folder: &Path) -> Option<File> {
        self.file.join().ok()?.ok().filter(|_| self.folder == folder)
    }
}

fn blank(folder: &Path, size: u64) -> io::Result<File> {
    let (mut file, zeros) = (create_unnamed(folder)?, [0; 64 << 10]);
    for _ in 0..size.div_ceil(zeros.len() as u64) {
        file.write_all(&zeros)?;
    }
    file.rewind()?;
    Ok(file)
}

cfg_select! {
    target_os = "linux" => {
        use std::os::fd::AsRawFd;

        use rustix::fs::{AtFlags, CWD, Mode, OFlags};

        fn create_unnamed(folder: &Path) -> io::Result<File> {
            let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
            Ok(rustix::fs::open(folder, flags, Mode::RUSR | Mode::WUSR)?.into())
        }

        /// Gives the `file` of a spare the new name `path`.
        pub fn link(file: &File, path: &Path) -> io::Result<()> {
            let unnamed = format!("/proc/self/fd/{}", file.as_raw_fd());
            Ok(rustix::fs::linkat(CWD, unnamed, CWD, path, AtFlags::SYMLINK_FOLLOW)?)
        }
    }
    _ => {
        fn create_unnamed(_: &Path) -> io::Result<File> {
            Err(io::ErrorKind::Unsupported.into())
        }

        pub fn link(_: &File, _: &Path) -> io::Result<()> {
            Err(io::ErrorKind::Unsupported.into())
        }
    }
}
