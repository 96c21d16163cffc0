//! `nestdb opt`.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use nestdb::Database;
use nestdb::phase::PhaseMan;
use nestdb::source::{Db, Diagnostic, File, Log, UnitKind};
use nestdb_queries::source::Format;
use serde_json::json;

use crate::input::Refusal;
use crate::paths::{in_real_folder, is_same_file};
use crate::progress::Bar;
use crate::spare::Spare;
use crate::watch::Save;
use crate::{Outcome, emit, explain, input, memory, output, report, trace, watch};

const MILLISECONDS_BETWEEN_SAVES: u16 = 60_000;

#[derive(clap::Args)]
pub struct Arguments {
    /// The input; `-` is standard input
    file: PathBuf,

    /// Phases, `fix(...)` and `seq(...)`, separated by commas; see `nestdb phases`
    #[arg(short, long, default_value = "local")]
    pipeline: String,

    /// Where to write the result [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,

    /// An argument for a phase
    #[arg(short = 'X', value_name = "PHASE:ARG")]
    phase_arguments: Vec<String>,

    /// Print every unit from the IR, copying no unit's text
    #[arg(long)]
    reprint: bool,

    /// For SPIR-V, the encoding of the result [default: by the extension of OUT, else the input's]
    #[arg(long, value_enum, value_name = "ENCODING")]
    emit: Option<emit::Encoding>,

    /// Stay, and bring the output up to date on every save
    #[arg(long, requires = "output")]
    watch: bool,

    /// Print one JSON line on standard error after each run
    #[arg(long)]
    stats: bool,

    /// After each run, say which units were redone, and why
    #[arg(long)]
    explain: bool,

    /// Write a Chrome trace of queries and phases, with their counters
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,

    /// Verify after every phase, and name the phase that broke a unit
    #[arg(long)]
    verify_each: bool,

    /// After each run, ask for every unit again, and fail if anything changes
    #[arg(long)]
    certify: bool,

    #[command(flatten)]
    input: input::Options,
}

impl Arguments {
    /// The files on which the result depends.
    fn inputs(&self) -> Vec<PathBuf> {
        self.input.inputs(&self.file)
    }

    fn records_queries(&self) -> bool {
        self.stats || self.explain || self.trace.is_some()
    }

    /// The text of the dialect file, if that is being watched.
    fn watched_config(&self) -> Option<Vec<u8>> {
        fs::read(self.watch.then(|| self.input.config(&self.file))??).ok()
    }

    /// Fails if an output would replace an input or the other output, under any name.
    fn check_outputs(&self) -> Result<()> {
        let inputs = self.inputs();
        if let Some(trace) = &self.trace {
            output::refuse_inputs(trace, &inputs)?;
        }
        let Some(output) = &self.output else { return Ok(()) };
        let is_traced = self.trace.as_ref().is_some_and(|trace| is_same_file(trace, output));
        ensure!(!is_traced, "-o and --trace name the same file");
        output::refuse_inputs(output, &inputs[usize::from(self.is_in_place(output))..])
    }

    /// Whether all that is wanted of a binary file is its text.
    fn only_disassembles(&self) -> bool {
        let needs_ir = self.reprint || self.watch || self.verify_each || self.certify;
        self.pipeline.is_empty() && !needs_ir && !self.records_queries()
    }

    /// Whether `output` is meant to replace the source: it names that itself, and no link to it.
    fn is_in_place(&self, output: &Path) -> bool {
        let is_same_name = in_real_folder(output).ok() == in_real_folder(&self.file).ok();
        !self.watch && (is_same_name || input::is_standard_stream(&self.file))
    }
}

pub fn run(arguments: &Arguments) -> Result<Outcome> {
    let is_piped = input::is_standard_stream(&arguments.file);
    ensure!(!(arguments.watch && is_piped), "--watch needs a file, not standard input");
    arguments.check_outputs()?;
    if arguments.watch {
        memory::keep_freed(MILLISECONDS_BETWEEN_SAVES);
    }
    arguments.input.start_threads()?;
    let mut session = Session::new(arguments)?;
    let trace = arguments.trace.as_deref().map(trace::Trace::start).transpose()?;
    let mut rebuild = |save: Option<&Save>| {
        let outcome = session.rebuild(save);
        trace.iter().try_for_each(|trace| trace.write()).and(outcome)
    };
    if arguments.watch {
        return watch::run(|| arguments.inputs(), |save| rebuild(Some(save)));
    }
    let outcome = rebuild(None);
    // The process is about to end, which frees it faster.
    std::mem::forget(session);
    outcome
}

/// What lives from one run to the next.
struct Session<'a> {
    arguments: &'a Arguments,
    db: Database,
    format: Arc<dyn Format>,
    /// The text of the dialect file from which `format` was made.
    config: Option<Vec<u8>>,
    conversion: Option<emit::Encoding>,
    phases: PhaseMan,
    bar: Option<Bar>,
    file: Option<File>,
    /// Reused, since fresh pages cost more than reading into them.
    buffer: Vec<u8>,
    spare: Option<Spare>,
    revision: usize,
}

enum Input {
    File(File),
    /// The text of bitcode. It is not verified, so that the user can see what a diagnostic means.
    Disassembly(Vec<u8>),
}

/// What one run found.
#[derive(Default)]
struct Tally {
    errors: usize,
    rounds: usize,
    /// The queries that ran, if the record has been ended.
    log: Option<Log>,
}

impl<'a> Session<'a> {
    fn new(arguments: &'a Arguments) -> Result<Self> {
        let mut registry = nestdb::phase::built_in_phases();
        for text in &arguments.phase_arguments {
            let (phase, argument) = text
                .split_once(':')
                .with_context(|| format!("-X takes PHASE:ARG, not `{text}`"))?;
            registry.set_argument(phase, argument)?;
        }
        let mut phases = PhaseMan::parse(&registry, &arguments.pipeline)?
            .verify_each(arguments.verify_each)
            .explain(arguments.explain)
            .reprint(arguments.reprint)
            .certify(arguments.certify);
        let bar = Bar::on_terminal();
        if let Some(bar) = bar.clone() {
            phases = phases.on_progress(move |progress| bar.update(progress));
        }
        let config = arguments.watched_config();
        let format = arguments.input.format(&arguments.file)?;
        let language = arguments.input.language(&arguments.file)?;
        if let Some(output) = &arguments.output {
            emit::check_name(output, &arguments.file, language)?;
        }
        let conversion = emit::conversion(language, arguments.emit, arguments.output.as_deref())?;
        Ok(Self {
            arguments,
            db: Database::builder().recordable(arguments.records_queries()).build(),
            format,
            config,
            conversion,
            phases,
            bar,
            file: None,
            buffer: Vec::new(),
            spare: None,
            revision: 0,
        })
    }

    /// Reads the input as it is now, and writes its result unless it has errors.
    fn rebuild(&mut self, save: Option<&Save>) -> Result<Outcome> {
        let start = Instant::now();
        if save.is_some_and(|save| !save.is_certain) && self.is_up_to_date() {
            return Ok(Outcome::Done);
        }
        // A link may have been changed since the last run.
        let ready = self.arguments.check_outputs().and_then(|()| self.follow_config());
        let read = ready.and_then(|()| input::read(&self.arguments.file, &mut self.buffer));
        if save.is_some_and(|save| !save.is_intact()) {
            return Ok(Outcome::Done);
        }
        self.revision += 1;
        if self.arguments.stats || self.arguments.explain {
            self.db.recorder().start();
        }
        let mut tally = Tally::default();
        // Freeing the old output takes milliseconds, which this puts off until the new one is announced.
        let previous =
            self.arguments.output.as_deref().filter(|path| self.arguments.watch && path.is_file());
        let _previous = previous.filter(|_| cfg!(unix)).map(fs::File::open);
        let result = read.and_then(|read| self.optimise(read, &mut tally));
        if self.arguments.watch && self.spare.is_none() {
            self.spare = self.arguments.output.as_deref().and_then(output::start_spare);
        }
        if self.arguments.stats {
            tally.errors += usize::from(result.is_err());
            self.print_stats(start, &mut tally);
        }
        result.map(|()| if tally.errors == 0 { Outcome::Done } else { Outcome::BadInput })
    }

    /// Whether the inputs are as the last run read them.
    fn is_up_to_date(&self) -> bool {
        !self.has_other_dialects()
            && fs::read(&self.arguments.file).is_ok_and(|text| text == self.buffer)
    }

    fn has_other_dialects(&self) -> bool {
        self.arguments.watched_config() != self.config
            || (self.arguments.watch && self.arguments.input.dialects.are_stale())
    }

    /// Takes the changed ops of ODS files. After a change of the dialect file itself, which may give
    /// any op another role, it starts afresh.
    fn follow_config(&mut self) -> Result<()> {
        match self.file {
            _ if !self.has_other_dialects() => {}
            Some(file) if self.arguments.watched_config() == self.config => {
                let dialects = self.arguments.input.dialects.dialects(&self.arguments.file)?;
                self.db.update_ods(file, &dialects)?;
            }
            _ => *self = Self { revision: self.revision, ..Self::new(self.arguments)? },
        }
        Ok(())
    }

    fn optimise(&mut self, read: Result<(), Refusal>, tally: &mut Tally) -> Result<()> {
        let path = input::name(&self.arguments.file);
        self.bar.iter().for_each(Bar::start);
        let is_first = self.file.is_none();
        let file = match read.and_then(|()| self.load()) {
            Ok(Input::File(file)) => file,
            Ok(Input::Disassembly(text)) => {
                self.bar.iter().for_each(Bar::clear);
                return output::write(self.arguments.output.as_deref(), |out| out.write_all(&text));
            }
            Err(error) => {
                report::refusal(&path, &error);
                tally.errors = 1;
                return Ok(());
            }
        };
        let (arguments, conversion, bar) = (self.arguments, self.conversion, &self.bar);
        let show = |db: &Database, found: &[Diagnostic]| {
            bar.iter().for_each(Bar::clear);
            report::Source::new(db, file, &path).print(found);
            found.iter().filter(|found| found.is_error()).count()
        };
        let mut save =
            |errors: usize, content: &dyn Fn(&mut dyn Write) -> io::Result<()>| match errors {
                0 => output::write_with(arguments.output.as_deref(), self.spare.take(), |out| {
                    emit::write(conversion, out, content)
                }),
                _ => Ok(()),
            };
        if !arguments.watch && !arguments.records_queries() {
            let result = self.phases.run_once(&mut self.db, file);
            tally.errors = show(&self.db, result.diagnostics());
            return save(tally.errors, &|out| result.write(&self.db, out));
        }
        let result = self.phases.run(&mut self.db, file);
        (tally.errors, tally.rounds) = (show(&self.db, result.diagnostics()), result.rounds());
        if arguments.explain {
            let log = tally.log.insert(self.db.recorder().stop(&self.db));
            report::tell(&explain::explain(&self.db, file, &result, log, is_first));
        }
        save(tally.errors, &|out| result.write(&self.db, out))
    }

    fn load(&mut self) -> Result<Input, Refusal> {
        let format = self.format.clone();
        if self.arguments.only_disassembles()
            && let Some(text) = input::disassembly(&*format, &self.buffer, None)?
        {
            return Ok(Input::Disassembly(text));
        }
        if !self.arguments.watch {
            let file = File::new(&self.db, format, std::mem::take(&mut self.buffer))?;
            return Ok(Input::File(*self.file.insert(file)));
        }
        // Each unit gets a copy of its own, which an edit can free, and the buffer stays for the next save.
        let file = *self.file.get_or_insert_with(|| File::empty(&self.db, format));
        self.db.replace(file, &self.buffer)?;
        Ok(Input::File(file))
    }

    fn print_stats(&self, start: Instant, tally: &mut Tally) {
        let milliseconds = start.elapsed().as_micros() as f64 / 1000.0;
        let log = tally.log.take().unwrap_or_else(|| self.db.recorder().stop(&self.db));
        let units = self.file.map_or(&[][..], |file| file.units(&self.db));
        let functions = units.iter().filter(|unit| unit.kind(&self.db) == UnitKind::Function);
        let stats = json!({
            "revision": self.revision,
            "ms": milliseconds,
            "errors": tally.errors,
            "units": units.len(),
            "functions": functions.count(),
            "units_parsed": log.units_parsed(),
            "units_rewritten": log.units_rewritten(),
            "rounds": tally.rounds,
            "queries": log.counts(),
            "counters": log.counters(),
        });
        report::tell(&stats.to_string());
    }
}
