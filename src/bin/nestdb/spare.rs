//! A file that `--watch` gets ready between runs, to write the next output into.
//!
//! Most of the time of a write goes into finding pages for it, and a spare has its pages already.
//! It has no name until it is used, so a process that is killed leaves nothing behind.

use std::fs::File;
use std::io::{self, IoSlice, Seek, Write};
use std::path::{Path, PathBuf};
use std::thread::{self, JoinHandle};

use memmap2::MmapMut;

/// A smaller output is written in less time than a thread takes to start.
const MIN_SIZE: u64 = 1 << 20;

pub struct Spare {
    folder: PathBuf,
    blank: JoinHandle<io::Result<Blank>>,
}

/// A file that is full of zeros.
pub struct Blank {
    pub file: File,
    /// All its bytes, if they are mapped. The file's position is then at their end, and else at the start.
    pub mapping: Option<MmapMut>,
}

/// Fills the mapping of a [`Blank`], which takes half the time of writing to its file, and goes on in `file`.
pub struct Filler<'a, W> {
    pub room: &'a mut [u8],
    pub file: W,
}

impl<W: Write> Write for Filler<'_, W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.room.is_empty() { self.file.write(bytes) } else { self.room.write(bytes) }
    }

    fn write_vectored(&mut self, pieces: &[IoSlice<'_>]) -> io::Result<usize> {
        match self.room.is_empty() {
            true => self.file.write_vectored(pieces),
            false => self.room.write_vectored(pieces),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl Spare {
    /// Starts to make a spare of `size` bytes in `folder`, if that pays.
    pub fn start(folder: &Path, size: u64) -> Option<Self> {
        (cfg!(target_os = "linux") && size >= MIN_SIZE).then_some(())?;
        let place = folder.to_owned();
        let blank = thread::Builder::new().spawn(move || blank(&place, size)).ok()?;
        Some(Self { folder: folder.to_owned(), blank })
    }

    /// The file, if it could be made and is in `folder`.
    pub fn finish(self, folder: &Path) -> Option<Blank> {
        self.blank.join().ok()?.ok().filter(|_| self.folder == folder)
    }
}

fn blank(folder: &Path, size: u64) -> io::Result<Blank> {
    // Each write wakes the thread that watches the folder, so they are few.
    let (mut file, zeros) = (create_unnamed(folder)?, vec![0; MIN_SIZE as usize]);
    for written in (0..size).step_by(zeros.len()) {
        file.write_all(&zeros[..MIN_SIZE.min(size - written) as usize])?;
    }
    let mapping = map_in_memory(&file);
    if mapping.is_none() {
        file.rewind()?;
    }
    Ok(Blank { file, mapping })
}

cfg_select! {
    target_os = "linux" => {
        use std::os::fd::AsRawFd;

        use rustix::fs::{AtFlags, CWD, Mode, OFlags};

        fn create_unnamed(folder: &Path) -> io::Result<File> {
            let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
            Ok(rustix::fs::open(folder, flags, Mode::RUSR | Mode::WUSR)?.into())
        }

        /// Maps `file` if it lies in memory. On a disk, a write through a mapping may fail, which
        /// would kill the process.
        #[allow(unsafe_code)]
        fn map_in_memory(file: &File) -> Option<MmapMut> {
            let kind = rustix::fs::fstatfs(file).ok()?.f_type;
            (kind == libc::TMPFS_MAGIC as rustix::fs::FsWord).then_some(())?;
            // SAFETY: No other process has a reason to change the file. Until the mapping ends, it has
            // no name or a random one.
            let mapping = unsafe { MmapMut::map_mut(file) }.ok()?;
            mapping.advise(memmap2::Advice::PopulateWrite).ok()?;
            Some(mapping)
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

        fn map_in_memory(_: &File) -> Option<MmapMut> {
            None
        }

        pub fn link(_: &File, _: &Path) -> io::Result<()> {
            Err(io::ErrorKind::Unsupported.into())
        }
    }
}
