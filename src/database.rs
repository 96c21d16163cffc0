//! A ready-made database, for hosts that have none of their own.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use crate::dialect::Dialect;
use crate::formats::mlir::dialects::Dialects;
use crate::formats::{LoadError, ReadOptions};
use crate::phase::{Phase, Registry};
use crate::source::{Db, File, Log, Recorder, SourceError};

/// A salsa database with nestdb's queries and a registry of phases.
///
/// A clone shares all results and serves another thread. An edit cancels the queries of every clone
/// and waits until they are dropped.
#[salsa::db]
#[derive(Clone)]
pub struct Database {
    storage: salsa::Storage<Self>,
    recorder: Recorder,
    phases: Arc<Registry>,
    options: ReadOptions,
}

impl std::fmt::Debug for Database {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Database").field("phases", &self.phases).finish_non_exhaustive()
    }
}

#[salsa::db]
impl salsa::Database for Database {}

#[salsa::db]
impl Db for Database {
    fn recorder(&self) -> &Recorder {
        &self.recorder
    }

    fn fork(&self) -> Box<dyn Db> {
        Box::new(self.clone())
    }
}

impl AsRef<Registry> for Database {
    fn as_ref(&self) -> &Registry {
        &self.phases
    }
}

impl Default for Database {
    fn default() -> Self {
        Self::new()
    }
}

impl Database {
    /// A database with the built-in phases.
    pub fn new() -> Self {
        Self::builder().build()
    }

    /// Starts a database with the built-in phases, to which more can be added.
    pub fn builder() -> DatabaseBuilder {
        DatabaseBuilder {
            is_recordable: true,
            phases: crate::phases::built_in_phases(),
            options: ReadOptions::default(),
        }
    }

    /// The phases and pipelines that can be called by name.
    pub fn phases(&self) -> &Registry {
        &self.phases
    }

    /// How [`Database::load`] reads files.
    pub fn read_options(&self) -> &ReadOptions {
        &self.options
    }

    /// Adds a file in the format that the extension of `path` names. Nothing is read from disk.
    pub fn load(
        &self,
        path: impl AsRef<Path>,
        text: impl Into<Vec<u8>>,
    ) -> Result<File, LoadError> {
        self.options.load(self, path, text)
    }

    /// Replaces the bytes of `file` in `range` by `text`.
    pub fn edit(
        &mut self,
        file: File,
        range: Range<usize>,
        text: impl AsRef<[u8]>,
    ) -> Result<(), SourceError> {
        file.edit(self, range, text)
    }

    /// Replaces the whole text of `file`, by text or by bitcode. Only units that differ are touched.
    pub fn replace(&mut self, file: File, text: impl AsRef<[u8]>) -> Result<(), SourceError> {
        file.replace(self, text)
    }

    /// Gives the MLIR `file` the ops that `dialects` has [from ODS](Dialects::load_ods), in place of
    /// those that it had from there. Only the units that use a changed op are read again.
    pub fn update_ods(&mut self, file: File, dialects: &Dialects) -> Result<(), SourceError> {
        crate::formats::update_ods(self, file, dialects)
    }

    /// Runs `work`, and tells which queries it executed.
    ///
    /// # Panics
    /// If the database is not [recordable](DatabaseBuilder::recordable).
    pub fn record<R>(&mut self, work: impl FnOnce(&mut Self) -> R) -> Log {
        Log::record(self, |db| drop(work(db)))
    }
}

/// A [`Database`] that is being set up.
#[derive(Clone, Debug)]
#[must_use]
pub struct DatabaseBuilder {
    is_recordable: bool,
    phases: Registry,
    options: ReadOptions,
}

impl DatabaseBuilder {
    /// Registers `phase`, in place of any that has its name.
    pub fn phase(mut self, phase: impl Phase) -> Self {
        self.phases.add_phase(phase);
        self
    }

    /// Makes the ops of `dialect` known in MLIR files. See [`Dialects::add`].
    pub fn dialect(mut self, dialect: Dialect) -> Self {
        self.options.dialects.add(&dialect);
        self
    }

    /// Makes `dialects` all that is known of MLIR ops, in place of what was known before.
    pub fn dialects(mut self, dialects: Dialects) -> Self {
        self.options.dialects = dialects;
        self
    }

    /// Lets `name` stand for the pipeline `definition`.
    pub fn pipeline(mut self, name: &str, definition: &str) -> Self {
        self.phases.add_pipeline(name, definition);
        self
    }

    /// Whether [`Database::record`] may be called, as it may by default. Without it, salsa makes no
    /// events, which saves a few percent.
    pub fn recordable(self, is_recordable: bool) -> Self {
        Self { is_recordable, ..self }
    }

    /// The database, with no file yet.
    pub fn build(self) -> Database {
        let recorder = Recorder::default();
        let storage = salsa::Storage::new(self.is_recordable.then(|| recorder.callback()));
        Database { storage, recorder, phases: Arc::new(self.phases), options: self.options }
    }
}
