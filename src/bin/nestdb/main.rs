//! The `nestdb` command.

mod batch;
mod check;
mod compare;
mod completions;
mod dialects;
mod emit;
mod explain;
mod input;
mod memory;
mod opt;
mod output;
mod paths;
mod phases;
mod progress;
mod report;
mod sarif;
mod show;
mod spare;
mod trace;
mod watch;

use std::io;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// An incremental compiler database.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Parse and verify files and folders, and report every error
    Check(check::Arguments),
    /// Run a pipeline of phases on a file
    Opt(opt::Arguments),
    /// Show the control flow, the analyses or the calls of functions
    Show(show::Arguments),
    /// Show how two files differ in meaning
    Diff(compare::DiffArguments),
    /// Show which passes changed which functions, from what LLVM or MLIR printed after each
    History(compare::HistoryArguments),
    /// Write a module with only some functions and what they need
    Extract(compare::ExtractArguments),
    /// List the MLIR ops that are known
    Dialects(dialects::Arguments),
    /// List the phases, their arguments and the named pipelines
    Phases,
    /// Print a script with which a shell completes nestdb's arguments
    Completions {
        /// The shell that is to read it
        shell: clap_complete::Shell,
    },
    /// Run the language server on standard input and output
    #[cfg(feature = "lsp")]
    Lsp {
        /// Changes nothing; some editors pass it
        #[arg(long, hide = true)]
        stdio: bool,
    },
}

/// How a command that could do its work ended. Errors of usage and I/O are `Err`s instead.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Outcome {
    Done,
    /// The input has errors or is past a limit, which has been reported.
    BadInput,
    /// Two files differ.
    Different,
    /// Some of the work could not be done for an error of usage or I/O, which has been reported.
    Failed,
}

fn main() -> ExitCode {
    let result = match Arguments::parse().command {
        Command::Check(arguments) => check::run(arguments),
        Command::Opt(arguments) => opt::run(&arguments),
        Command::Show(arguments) => show::run(&arguments),
        Command::Diff(arguments) => compare::diff(&arguments),
        Command::History(arguments) => compare::history(&arguments),
        Command::Extract(arguments) => compare::extract(&arguments),
        Command::Dialects(arguments) => dialects::run(&arguments),
        Command::Phases => phases::run(),
        Command::Completions { shell } => completions::run(shell),
        #[cfg(feature = "lsp")]
        Command::Lsp { .. } => {
            memory::keep_freed(memory::SERVER_MILLISECONDS);
            return nestdb::lsp::Server::new().serve_stdio();
        }
    };
    match result {
        Ok(Outcome::Done) => ExitCode::SUCCESS,
        Ok(Outcome::BadInput | Outcome::Different) => ExitCode::from(1),
        Ok(Outcome::Failed) => ExitCode::from(2),
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            report::failure(&error);
            ExitCode::from(2)
        }
    }
}

/// A reader that has seen enough, such as `head`, is no failure.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
