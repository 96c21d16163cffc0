//! `nestdb check`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use nestdb::Database;
use nestdb::analysis::Checker;
use nestdb::source::Diagnostic;
use serde_json::Value;

use crate::{Outcome, input, is_closed_pipe, output, report};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Style {
    /// For people, on standard error
    Text,
    /// One array, on standard output
    Json,
}

#[derive(clap::Args)]
pub struct Arguments {
    /// The files; `-` is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,

    /// How to print diagnostics
    #[arg(long, value_enum, default_value_t = Style::Text)]
    format: Style,

    #[command(flatten)]
    input: input::Options,
}

pub fn run(arguments: &Arguments) -> Result<Outcome> {
    arguments.input.start_threads()?;
    let mut json = Vec::new();
    let mut result = Ok(Outcome::Done);
    // A file that cannot be read hides the errors of no other.
    for (index, path) in arguments.files.iter().enumerate() {
        let db = Database::builder().recordable(false).build();
        result = match (result, check(&db, path, arguments, &mut json)) {
            (Err(earlier), Err(error)) => {
                report::failure(&earlier);
                Err(error)
            }
            (Ok(_), worse @ (Err(_) | Ok(Outcome::BadInput))) => worse,
            (result, _) => result,
        };
        if index + 1 == arguments.files.len() {
            // The process is about to end, which frees it faster.
            std::mem::forget(db);
        }
    }
    if arguments.format == Style::Json {
        // The verdict holds even if nobody reads the reasons.
        output::write(None, |out| writeln!(out, "{}", Value::Array(json)))
            .or_else(|error| if is_closed_pipe(&error) { Ok(()) } else { Err(error) })?;
    }
    result
}

fn check(
    db: &Database,
    path: &Path,
    arguments: &Arguments,
    json: &mut Vec<Value>,
) -> Result<Outcome> {
    let (format, name) = (arguments.input.format(path)?, input::name(path));
    let file = match input::load(db, format, path)? {
        Ok(file) => file,
        Err(error) => {
            match arguments.format {
                Style::Text => report::refusal(&name, &error),
                Style::Json => json.push(report::refusal_as_json(&name, &error)),
            }
            return Ok(Outcome::BadInput);
        }
    };
    let diagnostics = Checker::new(db, file).check(db);
    let source = report::Source::new(db, file, &name);
    match arguments.format {
        Style::Text => source.print(&diagnostics),
        Style::Json => json.extend(diagnostics.iter().map(|diagnostic| source.to_json(diagnostic))),
    }
    Ok(if diagnostics.iter().any(Diagnostic::is_error) { Outcome::BadInput } else { Outcome::Done })
}
