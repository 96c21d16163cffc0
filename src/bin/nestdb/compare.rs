//! `nestdb diff`, `nestdb history` and `nestdb extract`.

use std::io::{self, Read, Write};
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

use anstream::{AutoStream, ColorChoice};
use anyhow::{Context, Result};
use clap::ValueEnum;
use nestdb::Database;
use nestdb::compare::{self, Callees, CompareError, History, Options, Style};
use nestdb::source::{Db, File};

use crate::{Outcome, emit, input, is_closed_pipe, output, report};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Form {
    /// For people, in colour on a terminal
    Text,
    /// One array
    Json,
    /// One page that needs no other file
    Html,
}

#[derive(clap::Args)]
struct Report {
    /// Report only on this function
    #[arg(long, value_name = "NAME")]
    function: Option<String>,

    /// The form of the result [default: by the extension of OUT, else text]
    #[arg(long, value_enum)]
    format: Option<Form>,

    /// Where to write the result [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct DiffArguments {
    /// The old file; `-` is standard input
    old: PathBuf,

    /// The new file
    new: PathBuf,

    #[command(flatten)]
    report: Report,

    #[command(flatten)]
    input: input::Options,
}

#[derive(clap::Args)]
pub struct HistoryArguments {
    /// What `opt -print-after-all` or the like has printed; `-` is standard input
    dump: PathBuf,

    #[command(flatten)]
    report: Report,

    #[command(flatten)]
    input: input::Options,
}

#[derive(clap::Args)]
#[command(override_usage = "nestdb extract [OPTIONS] <FILE> --function <NAME>...")]
pub struct ExtractArguments {
    /// The file; `-` is standard input
    file: Option<PathBuf>,

    /// The functions to keep
    #[arg(long = "function", value_name = "NAME", required = true, num_args = 1..)]
    functions: Vec<String>,

    /// Keep the bodies and initialisers of all that they use, too
    #[arg(long)]
    recursive: bool,

    /// Where to write the module [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,

    #[command(flatten)]
    input: input::Options,
}

impl Report {
    fn form(&self) -> Form {
        let of_path = |path: &Path| Form::from_str(path.extension()?.to_str()?, true).ok();
        self.format.or_else(|| of_path(self.output.as_deref()?)).unwrap_or(Form::Text)
    }

    fn options(&self, has_lines: bool) -> Options {
        let mut options = Options::default();
        (options.function, options.has_lines) = (self.function.clone(), has_lines);
        options
    }

    fn write(
        &self,
        title: &str,
        content: impl FnOnce(Style<'_>, &mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        let is_for_terminal = self.output.as_deref().is_none_or(input::is_standard_stream)
            && AutoStream::choice(&io::stdout()) != ColorChoice::Never;
        let style = match self.form() {
            Form::Text if is_for_terminal => Style::ColouredText,
            Form::Text => Style::Text,
            Form::Json => Style::Json,
            Form::Html => Style::Html { title },
        };
        // The verdict holds even if nobody reads the reasons.
        output::write(self.output.as_deref(), |out| content(style, out))
            .or_else(|error| if is_closed_pipe(&error) { Ok(()) } else { Err(error) })
    }
}

/// Makes sure that no input is overwritten, and starts the threads.
fn prepare(options: &input::Options, inputs: &[&Path], output: Option<&Path>) -> Result<()> {
    let inputs: Vec<_> = inputs.iter().flat_map(|path| options.inputs(path)).collect();
    output.iter().try_for_each(|output| output::refuse_inputs(output, &inputs))?;
    options.start_threads()
}

/// The file that was `loaded` from `path`, or else reports why it is refused.
fn admitted(loaded: Result<File, input::Refusal>, path: &Path) -> Option<File> {
    loaded.inspect_err(|refusal| report::refusal(&input::name(path), refusal)).ok()
}

fn print_errors(db: &dyn Db, error: &CompareError, files: &[(File, &Path)]) {
    let CompareError::Invalid(invalid) = error else { return };
    for (file, errors) in invalid {
        let path = files.iter().find(|(own, _)| own == file).map(|(_, path)| input::name(path));
        report::Source::new(db, *file, &path.unwrap_or_default()).print(errors);
    }
}

pub fn diff(arguments: &DiffArguments) -> Result<Outcome> {
    let DiffArguments { old, new, report, input } = arguments;
    let both_streams = input::is_standard_stream(old) && input::is_standard_stream(new);
    anyhow::ensure!(!both_streams, "only one of the two files can be standard input");
    prepare(input, &[old, new], report.output.as_deref())?;
    // The end of the process frees it faster.
    let db = &*ManuallyDrop::new(Database::builder().recordable(false).build());
    // A pipe, or the `/dev/null` that git gives for a new file, is read like the other file.
    let format = |own: &Path, other: &Path| {
        input.format(if input.language(own).is_ok() { own } else { other })
    };
    let formats = (format(old, new)?, format(new, old)?);
    let forks = (db.fork(), db.fork());
    let loaded = rayon::join(
        move || input::load(&*forks.0, formats.0, old, None),
        move || input::load(&*forks.1, formats.1, new, None),
    );
    let admit = |loaded, path| admitted(loaded, path).context("the files cannot be compared");
    let files = [(admit(loaded.0?, old)?, old.as_path()), (admit(loaded.1?, new)?, new.as_path())];
    let options = report.options(report.form() != Form::Json);
    let found = compare::diff(db, files[0].0, files[1].0, &options)
        .inspect_err(|error| print_errors(db, error, &files))?;
    let title = format!("{} → {}", input::name(old), input::name(new));
    report.write(&title, |style, out| compare::write_diff(&found, style, out))?;
    Ok(if found.is_empty() { Outcome::Done } else { Outcome::Different })
}

pub fn history(arguments: &HistoryArguments) -> Result<Outcome> {
    let HistoryArguments { dump: path, report, input } = arguments;
    prepare(input, &[path], report.output.as_deref())?;
    let (name, dialects) = (input::name(path), input.read_options(path)?.dialects);
    let mut db =
        ManuallyDrop::new(Database::builder().dialects(dialects).recordable(false).build());
    let dump: Box<dyn Read> = match input::is_standard_stream(path) {
        true => Box::new(io::stdin().lock()),
        false => {
            Box::new(std::fs::File::open(path).with_context(|| format!("cannot read {name}"))?)
        }
    };
    let has_lines = match report.form() {
        Form::Text => report.function.is_some(),
        form => form == Form::Html,
    };
    let history = History::read(&mut db, dump, &report.options(has_lines))
        .with_context(|| format!("cannot follow the passes in {name}"))?;
    report.write(&name, |style, out| compare::write_history(&history, style, out))?;
    Ok(Outcome::Done)
}

pub fn extract(arguments: &ExtractArguments) -> Result<Outcome> {
    let ExtractArguments { file, functions, recursive, output, input } = arguments;
    // A file that follows the names is taken for one of them.
    let (path, functions) = match (file, &functions[..]) {
        (Some(path), all) => (path.as_path(), all),
        (None, [names @ .., path]) if !names.is_empty() => (Path::new(path), names),
        (None, _) => anyhow::bail!("the file to extract from is missing"),
    };
    prepare(input, &[path], output.as_deref())?;
    let language = input.language(path)?;
    output.iter().try_for_each(|output| emit::check_name(output, path, language))?;
    let conversion = emit::conversion(language, None, output.as_deref())?;
    let db = &*ManuallyDrop::new(Database::builder().recordable(false).build());
    let loaded = input::load(db, input.format(path)?, path, None)?;
    let Some(file) = admitted(loaded, path) else { return Ok(Outcome::BadInput) };
    let names: Vec<&str> = functions.iter().map(String::as_str).collect();
    let callees = if *recursive { Callees::Defined } else { Callees::Declared };
    let module = match compare::extract(db, file, &names, callees) {
        Err(error @ CompareError::Invalid(_)) => {
            print_errors(db, &error, &[(file, path)]);
            return Ok(Outcome::BadInput);
        }
        module => module?,
    };
    output::write(output.as_deref(), |out| {
        emit::write(conversion, out, |out| out.write_all(&module))
    })?;
    Ok(Outcome::Done)
}
