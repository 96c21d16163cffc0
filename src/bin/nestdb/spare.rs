//! A file that `--watch` gets ready between runs, to write the next output into.
//!
//! Most of the time of a write goes into finding pages for it, and a spare has its pages already.
//! It has no name until it is used, so a process that is killed leaves nothing behind.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::thread::{self, JoinHandle};

/// A smaller output is written in less time than a thread takes to start.
const MIN_SIZE: u64 = 1 << 20;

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
    // Each write wakes the thread that watches the folder, so they are few.
    let (mut file, zeros) = (create_unnamed(folder)?, vec![0; MIN_SIZE as usize]);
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
