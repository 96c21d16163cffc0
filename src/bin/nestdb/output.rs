//! Writing results, so that a failure leaves the old file whole.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result};

use crate::input::is_standard_stream;

const BUFFER_SIZE: usize = 256 << 10;

/// Sends what `content` writes to `path`, or else to standard output.
pub fn write(
    path: Option<&Path>,
    content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    match path.filter(|path| !is_standard_stream(path)) {
        Some(path) => {
            write_file(path, content).with_context(|| format!("cannot write {}", path.display()))
        }
        None => buffered(io::stdout().lock(), content).context("cannot write to standard output"),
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

fn write_file(
    path: &Path,
    content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        // A device or a pipe cannot be replaced.
        return buffered(fs::OpenOptions::new().write(true).open(path)?, content);
    }
    // Through a link, it is the file that is replaced.
    let path =
        if existing.is_some() { fs::canonicalize(path)? } else { std::path::absolute(path)? };
    let folder = path.parent().unwrap_or(&path);
    let create = |draft: &Path| fs::File::create_new(draft);
    let draft = tempfile::Builder::new().prefix(".nestdb-").make_in(folder, create)?;
    if let Some(existing) = existing {
        draft.as_file().set_permissions(existing.permissions())?;
    }
    buffered(draft.as_file(), content)?;
    draft.persist(&path)?;
    Ok(())
}
