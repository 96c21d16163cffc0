//! The language server as a program of its own, for editors that take a path and no arguments.

#[path = "nestdb/memory.rs"]
mod memory;

use std::io::{self, Write};
use std::process::ExitCode;

const VERSION: &str = concat!("nestdb-lsp ", env!("CARGO_PKG_VERSION"));

const HELP: &str = "\
A language server for LLVM IR, MLIR and SPIR-V assembly, on standard input and output.

Usage: nestdb-lsp [--help | --version]

Other arguments, such as those meant for mlir-lsp-server, are ignored.";

fn main() -> ExitCode {
    for argument in std::env::args_os().skip(1) {
        let answer = match argument.to_str() {
            Some("--help" | "-help" | "-h") => HELP,
            Some("--version" | "-version" | "-V") => VERSION,
            _ => continue,
        };
        // A closed pipe is no failure.
        let _ = writeln!(io::stdout(), "{answer}");
        return ExitCode::SUCCESS;
    }
    memory::keep_freed(memory::SERVER_MILLISECONDS);
    nestdb::lsp::Server::new().serve_stdio()
}
