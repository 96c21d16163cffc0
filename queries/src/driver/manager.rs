//! `PhaseMan`: keeps the result of a pipeline up to date as files are edited.

use std::io;

use rustc_hash::FxHashMap;

use super::commit::Findings;
use super::output::Output;
use super::plan::listed;
use super::progress::{Listener, Meter, Progress};
use super::run::{Options, Run, Update};
use super::transient;
use crate::debug::debug_briefly;
use crate::ir::{Atom, Body, Op};
use crate::phase::{Pipeline, PipelineError, Registry};
use crate::source::{Db, Diagnostic, File, Severity, Span, Threads, Unit, Version, recycle};

/// Runs a pipeline on files, and again after edits, redoing only what they touched.
///
/// It belongs to the database on which it first runs. Once it is dropped, the next edit or run there
/// gives its memory back.
pub struct PhaseMan {
    pipeline: Pipeline,
    options: Options,
    reprint: bool,
    certify: bool,
    listener: Option<Box<Listener>>,
    files: FxHashMap<File, FileRun>,
    /// The result of the last run that kept nothing else.
    transient: Output,
    /// The Worlds behind that result. They stay, since a process that ends frees them faster.
    finished: Option<Run>,
}

debug_briefly!(PhaseMan { pipeline });

impl PhaseMan {
    /// A manager for `pipeline`.
    pub fn new(pipeline: Pipeline) -> Self {
        Self {
            pipeline,
            options: Options::default(),
            reprint: false,
            certify: false,
            listener: None,
            files: FxHashMap::default(),
            transient: Output::default(),
            finished: None,
        }
    }

    /// A manager for the pipeline that `text` spells. `phases` is a [`Registry`], or a database that
    /// has one.
    pub fn parse(phases: &impl AsRef<Registry>, text: &str) -> Result<Self, PipelineError> {
        Pipeline::parse(phases, text).map(Self::new)
    }

    /// Whether to verify after every phase, and name the phase that broke a unit.
    pub fn verify_each(self, verify_each: bool) -> Self {
        Self {
            options: Options { verify_each, ..self.options },
            files: FxHashMap::default(),
            ..self
        }
    }

    /// Whether to print every unit from its body, and not only those that changed. Comments inside units are then dropped.
    pub fn reprint(self, reprint: bool) -> Self {
        Self { reprint, files: FxHashMap::default(), ..self }
    }

    /// Takes up `unit` alone and leaves all others as they are, unless a phase sees the whole module.
    pub fn only(self, unit: Unit) -> Self {
        Self {
            options: Options { only: Some(unit), ..self.options },
            files: FxHashMap::default(),
            ..self
        }
    }

    /// Whether to keep track of [why](Report::cause) each run takes up a unit.
    pub fn explain(self, explain: bool) -> Self {
        Self { options: Options { explain, ..self.options }, files: FxHashMap::default(), ..self }
    }

    /// Whether to ask for every unit again after each run, and report it if anything changes.
    pub fn certify(mut self, certify: bool) -> Self {
        self.certify = certify;
        self
    }

    /// Calls `listener`, from any thread, as units get done.
    pub fn on_progress(mut self, listener: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        self.listener = Some(Box::new(listener));
        self
    }

    /// Brings the result for `file` up to date. A unit with errors is left as it is.
    pub fn run(&mut self, db: &mut dyn Db, file: File) -> Report<'_> {
        self.files.retain(|&other, _| other == file || !other.is_closed(db));
        recycle(db);
        let (db, listener) = (&*db, self.listener.as_deref());
        let state = self.files.entry(file).or_insert_with(|| {
            let mut refused = Vec::new();
            let pipeline = self.pipeline.safe_on(&[file.format(db)], &mut refused);
            let run = Run::new(&pipeline, self.options, Threads::Pool);
            FileRun { file, run, output: Output::new(self.reprint), refused }
        });
        let (Update { findings, rounds }, changed) = state.update(db, listener);
        let mut diagnostics = state.diagnostics(db, findings);
        let causes = state.run.source.causes.take();
        if db.recorder().is_on() {
            causes.iter().for_each(|(&unit, cause)| db.recorder().note_cause(unit, cause));
        }
        let failed_certification = self.certify && !state.certify(db, &diagnostics);
        if failed_certification {
            let message = "certification failed: asking for every unit gave another result";
            diagnostics.push(Diagnostic::error(Span::default(), message).with_code("phase-failed"));
        }
        Report { state, diagnostics, rounds, changed, causes, failed_certification }
    }

    /// Gives the output and the diagnostics that [`PhaseMan::run`] does, for a file that will not be
    /// edited. Work on a unit is then no query, and little but its result is kept, which saves time and
    /// memory.
    ///
    /// If a phase fails, that attempt is dropped and an ordinary run follows. So it is if all phases are
    /// local and one asks for a [`Version`] or its Defs, adds a unit or reports. A phase may therefore be
    /// called twice for a unit.
    pub fn run_once(&mut self, db: &mut dyn Db, file: File) -> Finished<'_> {
        if let Some((output, diagnostics)) = self.run_without_queries(db, file) {
            self.transient = output;
            return Finished { file, output: &self.transient, diagnostics };
        }
        let Report { state, diagnostics, .. } = self.run(db, file);
        Finished { file, output: &state.output, diagnostics }
    }

    fn run_without_queries(
        &mut self,
        db: &dyn Db,
        file: File,
    ) -> Option<(Output, Vec<Diagnostic>)> {
        let (mut refused, listener) = (Vec::new(), self.listener.as_deref());
        let pipeline = self.pipeline.safe_on(&[file.format(db)], &mut refused);
        if self.options != Options::default() || self.certify || !refused.is_empty() {
            return None;
        }
        if pipeline.is_local() {
            let meter = Meter::new(listener, "rewriting", 1);
            return transient::run(db, file, &pipeline, self.reprint, &meter);
        }
        let mut run = Run::new(&pipeline, self.options, Threads::Pool);
        run.source.is_once = true;
        let mut state = FileRun { file, run, output: Output::new(self.reprint), refused };
        let (update, _) = state.update(db, listener);
        let diagnostics = state.diagnostics(db, update.findings);
        // The phase may rely on being within a query.
        if diagnostics.iter().any(|found| found.code == "phase-failed") {
            return None;
        }
        self.finished = Some(state.run);
        Some((state.output, diagnostics))
    }
}

/// The result of [`PhaseMan::run_once`].
pub struct Finished<'a> {
    file: File,
    output: &'a Output,
    diagnostics: Vec<Diagnostic>,
}

debug_briefly!(Finished<'_> { diagnostics });

impl Finished<'_> {
    /// Every diagnostic of the file and of the phases, in order, counted from the file's start.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// Writes the whole result. Units that no phase changed are copied byte for byte.
    pub fn write(&self, db: &dyn Db, out: &mut dyn io::Write) -> io::Result<()> {
        self.output.write(db, self.file, out)
    }
}

/// All that a manager remembers of one file.
struct FileRun {
    file: File,
    run: Run,
    output: Output,
    /// The phases that are left out for its format.
    refused: Vec<Atom>,
}

impl FileRun {
    /// Returns what the run found, and the units that come out otherwise than they did.
    fn update(&mut self, db: &dyn Db, listener: Option<&Listener>) -> (Update, Vec<Unit>) {
        self.output.start_run();
        let update = self.run.update(db, &[self.file], listener, |run, id, state| {
            self.output.prepare(run, id, state);
        });
        let changed = self.output.update(db, &mut self.run, &Meter::new(listener, "printing", 0));
        self.run.source.committer.finish_run();
        (update, changed)
    }

    /// Whether asking for every unit gives the same output and the same `diagnostics`.
    fn certify(&mut self, db: &dyn Db, diagnostics: &[Diagnostic]) -> bool {
        self.run.source.distrust();
        let (update, changed) = self.update(db, None);
        self.run.source.causes.take();
        changed.is_empty() && self.diagnostics(db, update.findings) == diagnostics
    }

    fn diagnostics(&self, db: &dyn Db, findings: Findings) -> Vec<Diagnostic> {
        let mut all = Vec::new();
        if !self.refused.is_empty() {
            let (phases, format) = (listed(&self.refused), self.file.format(db).name());
            let message =
                format!("left out, as not known to be safe on the format `{format}`: {phases}");
            all.push(
                Diagnostic::new(Severity::Note, Span::default(), message)
                    .with_code("phase-left-out"),
            );
        }
        all.extend(findings.of_file(db, self.file, &self.run.source));
        all
    }
}

/// The result of a pipeline on a file. It holds until the file is edited.
pub struct Report<'a> {
    state: &'a FileRun,
    diagnostics: Vec<Diagnostic>,
    rounds: usize,
    changed: Vec<Unit>,
    causes: FxHashMap<Unit, String>,
    failed_certification: bool,
}

debug_briefly!(Report<'_> { diagnostics, rounds });

impl Report<'_> {
    /// Every diagnostic of the file and of the phases, in order, counted from the file's start.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// Whether any diagnostic is an error.
    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }

    /// Whether [asking for every unit](PhaseMan::certify) gave another result, which is an error too.
    pub fn failed_certification(&self) -> bool {
        self.failed_certification
    }

    /// The rounds that this run took.
    pub fn rounds(&self) -> usize {
        self.rounds
    }

    /// Why this run took up `unit`, if it did and was asked to [explain](PhaseMan::explain).
    pub fn cause(&self, unit: Unit) -> Option<&str> {
        self.causes.get(&unit).map(String::as_str)
    }

    /// Whether a phase has removed `unit`.
    pub fn is_removed(&self, unit: Unit) -> bool {
        self.state.output.is_removed(unit)
    }

    /// The units that come out otherwise than in the run before, in no particular order. After the
    /// first run, those are all. An edit that a cancelled run has seen counts even if it was then undone.
    pub fn changed_units(&self) -> &[Unit] {
        &self.changed
    }

    /// The units that phases have [added](crate::phase::Rewriter::require).
    pub fn added_units(&self) -> &[Unit] {
        &self.state.output.added
    }

    /// The final body of `unit`.
    pub fn body<'db>(&self, db: &'db dyn Db, unit: Unit) -> &'db Body {
        self.state.output.body(db, unit).map_or_else(|| unit.body(db), AsRef::as_ref)
    }

    /// The final version of `unit`, on which analyses can be asked. From within a query, ask
    /// [`Project::optimised`](crate::world::Project::optimised).
    pub fn version<'db>(&self, db: &'db dyn Db, unit: Unit) -> Version<'db> {
        self.state.output.version(db, unit)
    }

    /// Where `op` of the final body of `unit` was written, and then each call through which it was inlined.
    /// Each span counts from the start of its unit, or is the host's own. Within a function that was
    /// read from text and then inlined, it is empty.
    pub fn spans(&self, db: &dyn Db, unit: Unit, op: Op) -> Vec<(Unit, Span)> {
        let (body, file) = (self.body(db, unit), self.state.file);
        let (imports, first) = (body.imports(), body.op_origin(op));
        let origins = [first].into_iter().chain(imports.history(first).map(|call| call.origin));
        let place = |origin| {
            let Some(inlined) = imports.op(origin) else {
                return Some((unit, unit.source_map(db).op(origin)));
            };
            let home = file.definers(db, imports.calls()[inlined.call].callee).next()?;
            Some((home, home.source_map(db).op(inlined.origin)))
        };
        origins.filter_map(place).collect()
    }

    /// Writes the final form of `unit`.
    pub fn write_unit(&self, db: &dyn Db, unit: Unit, out: &mut dyn io::Write) -> io::Result<()> {
        self.state.output.unit(db, unit).write(out)
    }

    /// The whole result of a text format. Bytes that are no UTF-8 become U+FFFD, which
    /// [`Report::write`] avoids.
    ///
    /// # Panics
    /// If the format is binary.
    pub fn text(&self, db: &dyn Db) -> String {
        assert!(self.state.file.format(db).word_size().is_none(), "a binary format has no text");
        let mut bytes = Vec::new();
        self.write(db, &mut bytes).expect("text can be written to memory");
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// Writes the whole result. Units that no phase changed are copied byte for byte.
    pub fn write(&self, db: &dyn Db, out: &mut dyn io::Write) -> io::Result<()> {
        self.state.output.write(db, self.state.file, out)
    }
}
