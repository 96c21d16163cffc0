//! `PhaseMan`: keeps the result of a pipeline up to date as files are edited.

use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};

use rustc_hash::{FxHashMap, FxHashSet};

use super::layer::{Member, Status};
use super::output::Output;
use super::plan::listed;
use super::program::Program;
use super::steps::Steps;
use super::{Pipeline, PipelineError, Registry};
use crate::analysis::Checker;
use crate::debug::debug_briefly;
use crate::ir::{Atom, Body};
use crate::source::{Db, Diagnostic, File, Severity, Span, Unit, in_parallel};

/// How far a run has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// What it is doing: `checking`, `rewriting` or `printing`.
    pub activity: &'static str,
    /// The round, from 1, while it is rewriting; else 0.
    pub round: usize,
    /// The units that are done with this activity in this round.
    pub done: usize,
    /// The units that take part in it.
    pub total: usize,
}

type Listener = Box<dyn Fn(Progress) + Send + Sync>;

#[derive(Default)]
pub(super) struct Options {
    pub(super) verify_each: bool,
    explain: bool,
    certify: bool,
    reprint: bool,
    only: Option<Unit>,
    listener: Option<Listener>,
    /// Counts the units of the current activity for the listener.
    done: AtomicUsize,
}

impl Options {
    pub(super) fn step(&self, activity: &'static str, round: usize, total: usize) {
        if let Some(listener) = &self.listener {
            let done = self.done.fetch_add(1, Ordering::Relaxed) + 1;
            if done >= total {
                self.done.store(0, Ordering::Relaxed);
            }
            listener(Progress { activity, round, done, total });
        }
    }
}

/// Runs a pipeline on files, and again after edits, redoing only what they touched.
///
/// It belongs to the database on which it first runs.
pub struct PhaseMan {
    pipeline: Pipeline,
    options: Options,
    /// The program for each list of phases that some file's format refuses.
    programs: FxHashMap<Vec<Atom>, Program>,
    runs: FxHashMap<File, Run>,
}

debug_briefly!(PhaseMan { pipeline });

impl PhaseMan {
    /// A manager for `pipeline`.
    pub fn new(pipeline: Pipeline) -> Self {
        Self {
            pipeline,
            options: Options::default(),
            programs: FxHashMap::default(),
            runs: FxHashMap::default(),
        }
    }

    /// A manager for the pipeline that `text` spells. `phases` is a [`Registry`], or a database that
    /// has one.
    pub fn parse(phases: &impl AsRef<Registry>, text: &str) -> Result<Self, PipelineError> {
        Pipeline::parse(phases, text).map(Self::new)
    }

    /// Whether to verify after every phase, and name the phase that broke a unit.
    pub fn verify_each(self, verify_each: bool) -> Self {
        Self { options: Options { verify_each, ..self.options }, ..Self::new(self.pipeline) }
    }

    /// Whether to print every unit from its body, and not only those that changed.
    pub fn reprint(self, reprint: bool) -> Self {
        Self { options: Options { reprint, ..self.options }, ..Self::new(self.pipeline) }
    }

    /// Takes up `unit` alone and leaves all others as they are, unless a phase sees the whole module.
    pub fn only(self, unit: Unit) -> Self {
        Self { options: Options { only: Some(unit), ..self.options }, ..Self::new(self.pipeline) }
    }

    /// Whether to keep track of [why](Report::cause) each run takes up a unit.
    pub fn explain(self, explain: bool) -> Self {
        Self { options: Options { explain, ..self.options }, ..Self::new(self.pipeline) }
    }

    /// Whether to ask for every unit again after each run, and report it if anything changes.
    pub fn certify(mut self, certify: bool) -> Self {
        self.options.certify = certify;
        self
    }

    /// Calls `listener`, from any thread, as units get done.
    pub fn on_progress(mut self, listener: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        self.options.listener = Some(Box::new(listener));
        self
    }

    /// Brings the result for `file` up to date. A unit with errors is left as it is.
    pub fn run(&mut self, db: &mut dyn Db, file: File) -> Report<'_> {
        let options = &self.options;
        let mut refused = Vec::new();
        let pipeline = self.pipeline.safe_on(file.format(db), &mut refused);
        let program = self.programs.entry(refused.clone());
        let program = program.or_insert_with(|| Program::new(db, &pipeline, options.verify_each));
        let only = options.only.filter(|_| !program.crosses_units());
        let run = self.runs.entry(file).or_insert_with(|| Run::new(db, file, options, only));
        run.steps.causes.clear();
        let rounds = run.update(db, program, options).rounds;
        let mut diagnostics = run.diagnostics(db);
        run.steps.causes.tell(db.recorder());
        let mut failed_certification = false;
        if options.certify {
            run.checker = Checker::new(db, file).only(only);
            if run.update(db, program, options).has_changed || run.diagnostics(db) != diagnostics {
                failed_certification = true;
                let message = "certification failed: asking for every unit gave another result";
                diagnostics.push(Diagnostic::error(Span::default(), message));
            }
        }
        if !refused.is_empty() {
            let (phases, format) = (listed(&refused), file.format(db).name());
            let message =
                format!("left out, as not known to be safe on the format `{format}`: {phases}");
            diagnostics.insert(0, Diagnostic::new(Severity::Note, Span::default(), message));
        }
        Report { run, diagnostics, rounds, failed_certification }
    }
}

/// All that a manager remembers of one file.
struct Run {
    file: File,
    checker: Checker,
    /// Units stay here until they are done, so a run that is cancelled loses none.
    pending: Vec<Unit>,
    unprinted: FxHashSet<Unit>,
    steps: Steps,
    output: Output,
}

struct Update {
    rounds: usize,
    has_changed: bool,
}

impl Run {
    fn new(db: &dyn Db, file: File, options: &Options, only: Option<Unit>) -> Self {
        Self {
            file,
            checker: Checker::new(db, file).only(only),
            pending: Vec::new(),
            unprinted: FxHashSet::default(),
            steps: Steps::new(file, options.explain),
            output: Output::default(),
        }
    }

    fn update(&mut self, db: &mut dyn Db, program: &Program, options: &Options) -> Update {
        let checked = self.checker.update(db, &|_, total| options.step("checking", 0, total));
        let unfinished: FxHashSet<Unit> = self.pending.iter().copied().collect();
        self.pending.extend(checked.into_iter().filter(|unit| !unfinished.contains(unit)));

        let found = self.checker.found();
        let statuses =
            in_parallel(db, &self.pending, |db, &unit| status(db, unit, found.get(&unit)));
        for (&unit, status) in self.pending.iter().zip(statuses) {
            self.steps.set_source(unit, status);
        }
        let (concerned, rounds) = self.steps.update(db, program, options, &self.pending);
        self.unprinted.extend(concerned);

        let (mut has_changed, mut bodies) = (false, Vec::new());
        for &unit in &self.unprinted {
            match self.steps.result(unit) {
                None if unit.is_live(db) => has_changed |= self.output.remove(db, unit),
                Some(Member { body, status: Status::Rewritable | Status::Fixed })
                    if body.is_some() || options.reprint || unit.is_built(db) =>
                {
                    bodies.push((unit, body.clone()));
                }
                _ => has_changed |= self.output.keep_source(unit),
            }
        }
        has_changed |= self.output.print(db, bodies, &|total| options.step("printing", 0, total));
        (self.pending, self.unprinted) = Default::default();
        Update { rounds, has_changed }
    }

    fn diagnostics(&self, db: &dyn Db) -> Vec<Diagnostic> {
        let (mut found, mut of_module) = (self.checker.found().clone(), Vec::new());
        for (unit, failure) in self.steps.failures() {
            let Some(unit) = unit else {
                of_module.push(Diagnostic::error(Span::default(), failure));
                continue;
            };
            let map = unit.source_map(db);
            let span = map.definitions().first().map_or(map.content(), |&(_, span)| span);
            let message = match unit.name(db).filter(|_| !unit.is_built(db)) {
                Some(name) => format!("in `{name}`: {failure}"),
                None => failure.to_owned(),
            };
            found.entry(unit).or_default().push(Diagnostic::error(span, message));
        }
        of_module.dedup();
        of_module.extend(self.file.place(db, &found));
        of_module
    }
}

/// What phases may do with `unit`, in which the checker has `found` these; `None` if it is gone.
fn status(db: &dyn Db, unit: Unit, found: Option<&Vec<Diagnostic>>) -> Option<Status> {
    if !unit.is_live(db) {
        None
    } else if found.into_iter().flatten().any(Diagnostic::is_error) {
        Some(Status::Broken)
    } else if unit.version(db).is_rewritable(db) {
        Some(Status::Rewritable)
    } else {
        Some(Status::Fixed)
    }
}

/// The result of a pipeline on a file. It holds until the file is edited.
pub struct Report<'a> {
    run: &'a Run,
    diagnostics: Vec<Diagnostic>,
    rounds: usize,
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
        self.run.steps.causes.of(unit)
    }

    /// Whether a phase has removed `unit`.
    pub fn is_removed(&self, unit: Unit) -> bool {
        self.run.output.is_removed(unit)
    }

    /// The final body of `unit`.
    pub fn body<'db>(&self, db: &'db dyn Db, unit: Unit) -> &'db Body {
        self.run.output.body(db, unit)
    }

    /// Writes the final form of `unit`.
    pub fn write_unit(&self, db: &dyn Db, unit: Unit, out: &mut dyn io::Write) -> io::Result<()> {
        self.run.output.unit(db, unit).write(out)
    }

    /// The whole result of a text format. Bytes that are no UTF-8 become U+FFFD, which
    /// [`Report::write`] avoids.
    ///
    /// # Panics
    /// If the format is binary.
    pub fn text(&self, db: &dyn Db) -> String {
        assert!(self.run.file.format(db).word_size().is_none(), "a binary format has no text");
        let mut bytes = Vec::new();
        self.write(db, &mut bytes).expect("text can be written to memory");
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// Writes the whole result. Units that no phase changed are copied byte for byte.
    pub fn write(&self, db: &dyn Db, out: &mut dyn io::Write) -> io::Result<()> {
        self.run.output.write(db, self.run.file, out)
    }
}
