//! Measures nestdb beside the tools that do the same job, in one run, and prints a Markdown table.
//!
//! `cargo bench` runs every group, and `cargo bench -- llvm-edit` those whose names contain that.
//! It needs the tools that `.ci/install` installs, and builds its workloads on first use.

mod bitcode;
mod compare;
mod flat;
mod full;
mod growth;
mod llvm;
#[cfg(feature = "lsp")]
mod lsp;
mod measure;
mod mlir;
mod ods;
mod projects;
mod rust;
mod spirv;
mod tiny;
mod views;
mod watch;
mod workloads;

// The example language, without its command line and its server.
#[allow(dead_code, reason = "only its compiler lists the units")]
#[path = "../../examples/tiny/document.rs"]
mod document;
#[path = "../../examples/tiny/lower.rs"]
mod lower;
#[path = "../../examples/tiny/syntax.rs"]
mod syntax;
#[allow(dead_code, reason = "only its server asks for hints and places")]
#[path = "../../examples/tiny/workspace.rs"]
mod workspace;

const GROUPS: &[(&str, fn())] = &[
    ("llvm-cold", llvm::cold),
    ("llvm-rust", llvm::rust),
    ("llvm-edit", llvm::edits),
    ("llvm-library", llvm::library),
    ("bitcode-cold", bitcode::cold),
    ("mlir-cold", mlir::cold),
    ("ods-cold", ods::cold),
    ("views-cold", views::cold),
    ("compare-diff", compare::diff),
    ("compare-history", compare::history),
    ("compare-extract", compare::extract),
    ("full-sqlite", full::sqlite),
    ("full-random", full::random_programs),
    ("full-ring", full::ring),
    ("full-flat", flat::run),
    ("project-check", projects::check),
    ("project-link", projects::link),
    ("lints", llvm::lints),
    ("tiny", tiny::run),
    ("growth", growth::run),
    ("spirv-cold", spirv::cold),
    ("spirv-edit", spirv::edit),
    #[cfg(feature = "lsp")]
    ("lsp-latency", lsp::latency),
    #[cfg(feature = "lsp")]
    ("lsp-huge", lsp::huge_function),
    #[cfg(feature = "lsp")]
    ("lsp-memory", lsp::memory),
    #[cfg(feature = "lsp")]
    ("lsp-workspace", lsp::workspace),
];

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    // `cargo test --all-targets` runs this too, without the flag and without optimisation.
    if !arguments.iter().any(|argument| argument == "--bench") {
        return;
    }
    let filters: Vec<&String> =
        arguments.iter().filter(|argument| !argument.starts_with('-')).collect();
    println!("| Work | nestdb | Peer | Ratio |\n|---|--:|--:|--:|");
    for (name, run) in GROUPS {
        if filters.is_empty() || filters.iter().any(|filter| name.contains(filter.as_str())) {
            run();
        }
    }
}
