//! `nestdb check`.

use std::mem::ManuallyDrop;
use std::path::PathBuf;
use std::sync::{LazyLock, Mutex};

use anyhow::{Result, anyhow};
use nestdb::analysis::Checker;
use nestdb::ir::{Shape, Traits};
use nestdb::lints::Lints;
use nestdb::phase::Pipeline;
use nestdb::source::{Diagnostic, File, Project};
use nestdb::{Database, expected};
use serde_json::{Value, json};

use crate::batch::{self, Batch, Input, Tally};
use crate::input::Refusal;
use crate::report::Paths;
use crate::{Outcome, input, is_closed_pipe, output, report, sarif};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Style {
    /// For people, on standard error
    Text,
    /// One array, on standard output
    Json,
    /// A SARIF 2.1.0 log, on standard output
    Sarif,
}

#[derive(clap::Args)]
pub struct Arguments {
    /// The files and folders; `-` is standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Take the files as one program, and report symbols that clash or do not match
    #[arg(long)]
    link: bool,

    /// Also warn of code that never runs, dead stores and certain undefined behaviour
    #[arg(long)]
    lint: bool,

    /// Succeed if errors are on just the lines that `expected-error` comments name
    #[arg(long)]
    verify_diagnostics: bool,

    /// Print the numbers of files and ops as one JSON line on standard error
    #[arg(long)]
    stats: bool,

    /// How to print diagnostics
    #[arg(long, value_enum, default_value_t = Style::Text)]
    format: Style,

    #[command(flatten)]
    input: input::Options,
}

/// What one file adds to the output, or all so far.
#[derive(Default)]
struct Findings {
    tally: Tally,
    /// Those of the style `text`, which are printed and not kept.
    messages: Vec<String>,
    json: Vec<Value>,
    failures: Vec<String>,
    ops: usize,
    ops_inferred: usize,
}

impl Findings {
    fn add(&mut self, found: Result<Self>) {
        match found {
            Ok(found) => {
                found.messages.iter().for_each(|message| report::tell(message));
                self.tally.add(found.tally);
                self.json.extend(found.json);
                self.ops += found.ops;
                self.ops_inferred += found.ops_inferred;
            }
            Err(error) => {
                self.tally.fail(&error);
                self.failures.push(format!("{error:#}"));
            }
        }
    }

    fn count_ops(&mut self, db: &Database, file: File) {
        for body in file.units(db).iter().map(|unit| unit.body(db)) {
            self.ops += body.all_ops().len();
            self.ops_inferred += body.all_ops().filter(|&op| is_inferred(body.shape(op))).count();
        }
    }
}

pub fn run(mut arguments: Arguments) -> Result<Outcome> {
    arguments.input.split_input_file |= arguments.verify_diagnostics;
    arguments.input.start_threads()?;
    let (batch, mut all) = (Batch::find(&arguments.paths, &arguments.input), Findings::default());
    batch.failures.iter().for_each(|reason| all.add(Err(anyhow!("{reason}"))));
    match arguments.link {
        true => arguments.check_together(&batch, &mut all),
        false => arguments.check_apart(&batch, &mut all),
    }
    let log = match arguments.format {
        Style::Text => None,
        Style::Json => Some(Value::Array(all.json)),
        Style::Sarif => Some(sarif::log(&all.json, &all.failures)),
    };
    if let Some(log) = log {
        // The verdict holds even if nobody reads the reasons.
        output::write(None, |out| writeln!(out, "{log}"))
            .or_else(|error| if is_closed_pipe(&error) { Ok(()) } else { Err(error) })?;
    }
    if arguments.stats {
        let stats =
            json!({"files": all.tally.files, "ops": all.ops, "ops_inferred": all.ops_inferred});
        report::tell(&stats.to_string());
    }
    Ok(all.tally.finish("checked", &batch))
}

/// Whether the structure of an op was guessed. Nothing is known of such an op, not even whether it
/// ends its block.
fn is_inferred(shape: Shape) -> bool {
    shape.has(Traits::SEALED) && shape.has(Traits::MAYBE_TERMINATOR)
}

fn new_database() -> Database {
    Database::builder().recordable(false).build()
}

impl Arguments {
    /// Gives each file a database of its own, so that only those at work take memory.
    fn check_apart(&self, batch: &Batch, all: &mut Findings) {
        let check = |input: &Input| {
            let db = new_database();
            let found = self.check(&db, input, input.load(&db)?, None);
            if batch.is_single() {
                // The process is about to end, which frees it faster.
                std::mem::forget(db);
            }
            Ok(found)
        };
        batch::for_each("checking", batch.inputs.iter(), check, |found| all.add(found));
    }

    fn check_together(&self, batch: &Batch, all: &mut Findings) {
        let db = &*ManuallyDrop::new(new_database());
        let loaded = batch::load_all(db, batch);
        let (project, paths) = batch.project(db, &loaded);
        // The first question reads the symbols of all files, which the other threads would wait for.
        if let Some(&first) = project.files(db).first() {
            project.link_diagnostics(db, first);
        }
        let shared = Mutex::new(db.clone());
        let check = |(input, file): (&Input, Result<_>)| {
            Ok(self.check(&batch::fork(&shared), input, file?, Some((project, &paths))))
        };
        batch::for_each("checking", batch.inputs.iter().zip(loaded), check, |found| all.add(found));
    }

    fn check(
        &self,
        db: &Database,
        input: &Input,
        file: Result<File, Refusal>,
        linked: Option<(Project, &Paths<'_>)>,
    ) -> Findings {
        let mut found = Findings::default();
        let file = match file {
            Ok(file) => file,
            Err(refusal) => return self.refused(input, &refusal),
        };
        let (project, paths) = linked.unzip();
        let diagnostics = self.diagnostics(db, file, project);
        let source = report::Source::new(db, file, &input.name).among(paths);
        match self.format {
            Style::Text => found.messages.extend(diagnostics.iter().map(|it| source.to_text(it))),
            _ => found.json.extend(diagnostics.iter().map(|it| source.to_json(it))),
        }
        if self.stats {
            found.count_ops(db, file);
        }
        Findings { tally: Tally::of(&diagnostics), ..found }
    }

    fn refused(&self, input: &Input, refusal: &Refusal) -> Findings {
        let mut found = Findings { tally: Tally::of_refusal(), ..Findings::default() };
        match self.format {
            Style::Text => found.messages.push(report::refusal_as_text(&input.name, refusal)),
            _ => found.json.push(report::refusal_as_json(&input.name, refusal)),
        }
        found
    }

    /// All that is to be said of `file`, in order.
    fn diagnostics(&self, db: &Database, file: File, project: Option<Project>) -> Vec<Diagnostic> {
        static LINTS: LazyLock<Pipeline> = LazyLock::new(|| Lints::default().pipeline());
        let mut found = match self.lint {
            true => project.unwrap_or_else(|| file.project(db)).check(db, &LINTS, file),
            false if self.stats || self.link => Checker::new(db, file).check(db),
            false => Checker::transient(db, file).check(db),
        };
        if let Some(project) = project {
            found.extend(project.link_diagnostics(db, file));
            found.sort_by_key(|diagnostic| diagnostic.span.start);
        }
        if self.verify_diagnostics { expected::verify(db, file, found) } else { found }
    }
}
