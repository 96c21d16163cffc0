//! The options of every command that reads a file, and reading it.

use std::fs;
use std::io::{self, Read};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result};
use clap::builder::PossibleValuesParser;
use nestdb::config::{Config, Loaded};
use nestdb::dialect::{Dialects, OdsSources};
use nestdb::extensions::Extensions;
use nestdb::formats::{Language, ReadOptions};
use nestdb::source::{Db, File, MAX_FILE_SIZE, SourceError};
use nestdb_queries::source::Format;

use crate::{memory, report};

#[derive(clap::Args)]
pub struct Options {
    /// The format of the input [default: by its extension]
    #[arg(long, value_name = "FORMAT", value_parser = PossibleValuesParser::new(Language::names()))]
    from: Option<String>,

    /// Read the parts between MLIR's `// -----` lines as separate modules
    #[arg(long)]
    pub split_input_file: bool,

    #[command(flatten)]
    pub dialects: DialectOptions,

    /// The number of threads [default: one for each core]
    #[arg(short = 'j', long = "jobs", value_name = "N")]
    threads: Option<NonZeroUsize>,
}

#[derive(clap::Args)]
pub struct DialectOptions {
    /// A file that describes MLIR ops [default: the nearest nestdb.toml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,

    /// A .td file that defines MLIR ops, or a folder of them
    #[arg(long, value_name = "PATH")]
    ods: Vec<PathBuf>,

    /// A folder in which the includes of .td files are looked for
    #[arg(short = 'I', value_name = "DIR")]
    include: Vec<PathBuf>,

    /// What was loaded last, for `--watch`.
    #[arg(skip)]
    loaded: Mutex<Option<Loaded>>,
}

impl DialectOptions {
    /// The ops with which the MLIR file at `path` is read.
    pub fn dialects(&self, path: &Path) -> Result<Dialects> {
        let config = match &self.config {
            Some(named) => Some(Config::read(named)?),
            None => Config::find_dialects(path)?,
        };
        let more = OdsSources::new(self.ods.clone(), self.include.clone());
        let loaded = Loaded::new(Dialects::default(), config.as_ref(), &more)?;
        if let Some(text) = config.and_then(|config| config.replacement_warning()) {
            report::warning("replaced-op", &text);
        }
        loaded.errors.iter().for_each(|error| report::warning("invalid-ods", &error.to_string()));
        Ok(self.loaded().insert(loaded).dialects.clone())
    }

    fn loaded(&self) -> MutexGuard<'_, Option<Loaded>> {
        self.loaded.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether an ODS file has changed since it was read.
    pub fn are_stale(&self) -> bool {
        self.loaded().as_ref().is_some_and(Loaded::is_stale)
    }
}

impl Options {
    /// Sets the threads up. The main thread is one of them.
    pub fn start_threads(&self) -> Result<()> {
        let mut threads = self.threads;
        if let Some(most) = threads_that_fit() {
            let wanted = threads.or_else(|| std::thread::available_parallelism().ok());
            threads = wanted.min(Some(most));
        }
        let pool =
            rayon::ThreadPoolBuilder::new().num_threads(threads.map_or(0, NonZeroUsize::get));
        pool.use_current_thread().build_global().context("cannot start threads")
    }

    /// The language that `--from` names.
    pub fn named_language(&self) -> Option<Language> {
        Language::named(self.from.as_deref()?)
    }

    pub fn extensions(&self) -> Extensions {
        Extensions::new(self.dialects.config.clone())
    }

    pub fn language(&self, path: &Path) -> Result<Language> {
        let language = match self.named_language() {
            None => self.extensions().language(path)?.or_else(|| Language::of_input(path)),
            named => named,
        };
        language.with_context(|| {
            let names = Language::names().collect::<Vec<_>>().join("|");
            format!("cannot tell the format of {}; name it with --from {names}", name(path))
        })
    }

    pub fn format(&self, path: &Path) -> Result<Arc<dyn Format>> {
        let options = self.read_options(path)?;
        Ok(self.language(path)?.format(&options))
    }

    pub fn read_options(&self, path: &Path) -> Result<ReadOptions> {
        let mut options = ReadOptions::default();
        options.split_input_file = self.split_input_file;
        if self.language(path).is_ok_and(|language| language == Language::Mlir) {
            options.dialects = self.dialects.dialects(path)?;
        }
        Ok(options)
    }

    /// The files on which the reading of `path` depends, with that first.
    pub fn inputs(&self, path: &Path) -> Vec<PathBuf> {
        let ods = self.dialects.loaded().as_ref().map(Loaded::files).unwrap_or_default();
        let ods = ods.into_iter().filter(|file| file.exists());
        [path.to_owned()].into_iter().chain(self.config(path)).chain(ods).collect()
    }

    /// The dialect file with which `path` is read.
    pub fn config(&self, path: &Path) -> Option<PathBuf> {
        self.language(path).ok().filter(|&language| language == Language::Mlir)?;
        self.dialects.config.clone().or_else(|| Config::locate_dialects(path))
    }
}

/// Each thread reserves some 100 MiB for its stack and the allocators' arenas. Under a cap on memory,
/// they may take a fifth of it.
#[cfg(target_os = "linux")]
fn threads_that_fit() -> Option<NonZeroUsize> {
    let caps = [rlimit::Resource::AS, rlimit::Resource::DATA].map(|resource| resource.get_soft());
    let cap = caps.into_iter().flatten().filter(|&cap| cap != rlimit::INFINITY).min()?;
    NonZeroUsize::new(usize::try_from(cap / (512 << 20)).ok()?.max(1))
}

#[cfg(not(target_os = "linux"))]
fn threads_that_fit() -> Option<NonZeroUsize> {
    None
}

pub fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
}

/// What messages call the file.
pub fn name(path: &Path) -> String {
    if is_standard_stream(path) { "<stdin>".to_owned() } else { path.display().to_string() }
}

/// Why a file is refused as a whole.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error(transparent)]
    Source(#[from] SourceError),
    #[error("the file does not fit within the limit on this process's memory")]
    OutOfMemory,
}

impl Refusal {
    pub fn code(&self) -> &'static str {
        match self {
            Self::Source(error) => error.code(),
            Self::OutOfMemory => "out-of-memory",
        }
    }
}

/// Reads the file at `path` into `db`. Of bitcode, `only` names the one function whose body is
/// needed. The inner error is the file's own fault.
pub fn load(
    db: &dyn Db,
    format: Arc<dyn Format>,
    path: &Path,
    only: Option<&str>,
) -> Result<Result<File, Refusal>> {
    let mut bytes = Vec::new();
    Ok(read(path, &mut bytes)?.and_then(|()| {
        let text = match only {
            Some(_) => disassembly(&*format, &bytes, only)?,
            None => None,
        };
        Ok(File::new(db, format, text.unwrap_or(bytes))?)
    }))
}

/// The text that `bytes` stand for, if they are bitcode. `only` is as for [`load`].
pub fn disassembly(
    format: &dyn Format,
    bytes: &[u8],
    only: Option<&str>,
) -> Result<Option<Vec<u8>>, Refusal> {
    Ok(format.text_of_binary(bytes, only).map_err(SourceError::WrongFormat)?)
}

/// Replaces the contents of `buffer` by those of the file. The inner error is the file's own fault.
pub fn read(path: &Path, buffer: &mut Vec<u8>) -> Result<Result<(), Refusal>> {
    if !is_standard_stream(path) && read_in_parallel(path, buffer).is_some() {
        return Ok(Ok(()));
    }
    buffer.clear();
    let is_complete = if is_standard_stream(path) {
        read_within_limit(io::stdin().lock(), 0, buffer)
    } else {
        fs::File::open(path)
            .and_then(|file| read_within_limit(&file, file.metadata()?.len(), buffer))
    };
    let refusal = match is_complete {
        Ok(true) => return Ok(Ok(())),
        Ok(false) => SourceError::TooLarge.into(),
        Err(error) if error.kind() == io::ErrorKind::OutOfMemory => Refusal::OutOfMemory,
        Err(error) => return Err(error).with_context(|| format!("cannot read {}", name(path))),
    };
    *buffer = Vec::new();
    Ok(Err(refusal))
}

/// Threads share the copying of a large file. `None` unless all of it is read.
#[cfg(unix)]
fn read_in_parallel(path: &Path, buffer: &mut Vec<u8>) -> Option<()> {
    use std::os::unix::fs::FileExt;

    use rayon::prelude::*;
    const CHUNK: usize = 1 << 20;

    // To open a pipe would take its text.
    let size = usize::try_from(fs::metadata(path).ok()?.len()).ok()?;
    ((CHUNK..=MAX_FILE_SIZE).contains(&size) && rayon::current_num_threads() > 1).then_some(())?;
    let file = fs::File::open(path).ok()?;
    fallibly(|| make_room(buffer, size)).ok()?;
    buffer.truncate(size);
    buffer.par_extend(rayon::iter::repeat_n(0, size - buffer.len()));
    let chunks = buffer.par_chunks_mut(CHUNK).with_max_len(1).enumerate();
    chunks.try_for_each(|(index, chunk)| file.read_exact_at(chunk, (index * CHUNK) as u64)).ok()?;
    (file.read_at(&mut [0], size as u64).ok()? == 0).then_some(())
}

#[cfg(not(unix))]
fn read_in_parallel(_: &Path, _: &mut Vec<u8>) -> Option<()> {
    None
}

fn read_within_limit(source: impl Read, expected: u64, buffer: &mut Vec<u8>) -> io::Result<bool> {
    let limit = MAX_FILE_SIZE as u64;
    if expected > limit {
        return Ok(false);
    }
    let size = fallibly(|| {
        make_room(buffer, expected as usize)?;
        source.take(limit + 1).read_to_end(buffer)
    });
    Ok(size? <= MAX_FILE_SIZE)
}

/// Runs `work`, which allocates only in ways that can report a failure.
fn fallibly<R>(work: impl FnOnce() -> R) -> R {
    memory::IS_FALLIBLE.set(true);
    let result = work();
    memory::IS_FALLIBLE.set(false);
    result
}

fn make_room(buffer: &mut Vec<u8>, size: usize) -> io::Result<()> {
    if buffer.capacity() <= size {
        buffer.clear();
        // With room to grow, the next save lands in pages that are mapped already.
        buffer.try_reserve_exact(size + size / 16 + 1)?;
    }
    Ok(())
}
