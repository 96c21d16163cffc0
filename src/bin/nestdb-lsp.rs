//! The language server as a program of its own, for editors that take a path and no arguments.

use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const HELP: &str = "\
A language server for LLVM IR, MLIR and SPIR-V assembly, on standard input and output.

Usage: nestdb-lsp [--help | --version]

Other arguments, such as those meant for mlir-lsp-server, are ignored.";

fn main() -> ExitCode {
    for argument in std::env::args_os().skip(1) {
        match argument.to_str() {
            Some("--help" | "-help" | "-h") => println!("{HELP}"),
            Some("--version" | "-version" | "-V") => {
                println!("nestdb-lsp {}", env!("CARGO_PKG_VERSION"))
            }
            _ => continue,
        }
        return ExitCode::SUCCESS;
    }
    nestdb::lsp::Server::new().serve_stdio()
}
