//! Writing results, so that no file is lost: a failure leaves the old one whole, and a success
//! changes nothing of it but its content.

use std::fs::{self, File, Metadata, OpenOptions};
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use memmap2::MmapMut;
use tempfile::NamedTempFile;

use crate::input::{self, is_standard_stream};
use crate::paths::{Destination, is_same_file};
use crate::spare::{self, Blank, Filler, Spare};

const BUFFER_SIZE: usize = 256 << 10;

/// Fails if `output` is one of `inputs`, under any name.
pub fn refuse_inputs(output: &Path, inputs: &[PathBuf]) -> Result<()> {
    for path in inputs.iter().filter(|_| !is_standard_stream(output)) {
        let real = if is_standard_stream(path) { Path::new("/dev/stdin") } else { path };
        ensure!(
            !is_same_file(output, real),
            "writing {} would make nestdb replace its own input, {}",
            output.display(),
            input::name(path)
        );
    }
    Ok(())
}

/// Sends what `content` writes to `path`, or else to standard output.
pub fn write(
    path: Option<&Path>,
    content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    write_with(path, None, content)
}

/// Starts a spare for the next output to `path`, which is likely to be as large as the last.
pub fn start_spare(path: &Path) -> Option<Spare> {
    let Destination::File(path) = Destination::of(path).ok()? else { return None };
    Spare::start(path.parent()?, fs::metadata(&path).ok()?.len())
}

/// Like [`write`], through `spare` if that can replace the file.
pub fn write_with(
    path: Option<&Path>,
    spare: Option<Spare>,
    content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let Some(path) = path.filter(|path| !is_standard_stream(path)) else {
        return buffered(io::stdout().lock(), content).context("cannot write to standard output");
    };
    let written = Destination::of(path).and_then(|destination| match destination {
        Destination::File(path) => replace(&path, spare, content),
        stream => buffered(stream.open()?, content),
    });
    written.with_context(|| format!("cannot write {}", path.display()))
}

impl Destination {
    /// Opens it for writing in place. A file is emptied.
    pub fn open(&self) -> io::Result<Box<dyn Write + Send>> {
        Ok(match self {
            Self::StandardOutput => Box::new(io::stdout()),
            Self::StandardError => Box::new(io::stderr()),
            Self::Stream(path) => Box::new(OpenOptions::new().append(true).open(path)?),
            Self::File(path) => Box::new(create(path)?),
        })
    }
}

/// Creates or empties a regular file.
pub fn create(path: &Path) -> io::Result<File> {
    fs::metadata(path).iter().try_for_each(refuse_read_only)?;
    File::create(path)
}

/// The system would let root through.
fn refuse_read_only(file: &Metadata) -> io::Result<()> {
    match file.permissions().readonly() {
        true => Err(io::Error::new(io::ErrorKind::PermissionDenied, "the file is read-only")),
        false => Ok(()),
    }
}

fn buffered(
    sink: impl Write,
    content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(BUFFER_SIZE, sink);
    content(&mut out)?;
    out.flush()
}

/// Renames a draft over the file, or writes into it where a new file could not stand for it.
fn replace(
    path: &Path,
    spare: Option<Spare>,
    content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let spare = spare.and_then(|spare| spare.finish(path.parent()?));
    let (draft, mapping) = match fs::metadata(path) {
        Err(_) => (draft_beside(path, |draft| File::create_new(draft))?, None),
        Ok(old) => {
            refuse_read_only(&old)?;
            match twin(path, &old, spare)? {
                Some(draft) => draft,
                None => {
                    let mut bytes = Vec::new();
                    content(&mut bytes)?;
                    return overwrite(path, &bytes);
                }
            }
        }
    };
    fill(draft.as_file(), mapping, content)?;
    match draft.persist(path) {
        Ok(_) => Ok(()),
        // The file is a mount point, as in a container.
        Err(failed) if failed.error.kind() == io::ErrorKind::ResourceBusy => {
            overwrite(path, &fs::read(&failed.file)?)
        }
        Err(failed) => Err(failed.error),
    }
}

/// Writes a draft, which may be a [`Blank`] with its `mapping`.
fn fill(
    mut file: &File,
    mut mapping: Option<MmapMut>,
    content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let room = mapping.as_deref_mut().unwrap_or_default();
    let mut out = Filler { room, file: BufWriter::with_capacity(BUFFER_SIZE, file) };
    content(&mut out)?;
    out.flush()?;
    // A spare may be longer.
    let size = file.stream_position()? - out.room.len() as u64;
    drop(mapping);
    file.set_len(size)
}

fn draft_beside(
    path: &Path,
    create: impl FnMut(&Path) -> io::Result<File>,
) -> io::Result<NamedTempFile> {
    tempfile::Builder::new().prefix(".nestdb-").make_in(path.parent().unwrap_or(path), create)
}

/// A draft with the owner and the mode of the `old` file, if there can be one and that has no other name.
/// If it is the `spare`, that may have a mapping.
fn twin(
    path: &Path,
    old: &Metadata,
    mut spare: Option<Blank>,
) -> io::Result<Option<(NamedTempFile, Option<MmapMut>)>> {
    let mut mapping = None;
    let create = |draft: &Path| match spare.take().filter(|it| spare::link(&it.file, draft).is_ok())
    {
        Some(blank) => {
            mapping = blank.mapping;
            Ok(blank.file)
        }
        None => File::create_new(draft),
    };
    let draft = draft_beside(path, create).and_then(|draft| {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            if old.nlink() > 1 {
                return Ok(None);
            }
            fchown(draft.as_file(), Some(old.uid()), Some(old.gid()))?;
        }
        draft.as_file().set_permissions(old.permissions())?;
        Ok(Some(draft))
    });
    match draft {
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => Ok(None),
        draft => Ok(draft?.map(|draft| (draft, mapping))),
    }
}

/// The file grows before any old byte is touched, so a full disk leaves it as it was.
fn overwrite(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = OpenOptions::new().write(true).open(path)?;
    let old_size = file.seek(SeekFrom::End(0))?;
    let (start, growth) = bytes.split_at(bytes.len().min(old_size as usize));
    if let Err(error) = file.write_all(growth) {
        file.set_len(old_size)?;
        return Err(error);
    }
    file.rewind()?;
    file.write_all(start)?;
    file.set_len(bytes.len() as u64)
}
