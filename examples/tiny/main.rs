//! Tiny: a language with loops, arrays, globals and calls. `docs/tutorial.md` goes through it.
//!
//! ```sh
//! cargo run --example tiny -- build OUT FILE...    # checks, and writes OUT/NAME.ll for each file
//! cargo run --example tiny -- serve                # a language server
//! ```

mod document;
mod lower;
mod server;
mod syntax;
mod workspace;

use std::fs;
use std::path::Path;

use nestdb::build::llvm_with_lines;
use nestdb::phase::PhaseMan;

use crate::workspace::{Finding, Workspace};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result<()> {
    match &std::env::args().skip(1).collect::<Vec<_>>()[..] {
        [command] if command == "serve" => server::serve(),
        [command, folder, paths @ ..] if command == "build" => build(Path::new(folder), paths),
        _ => Err("usage: tiny build OUT FILE... | tiny serve".into()),
    }
}

fn build(folder: &Path, paths: &[String]) -> Result<()> {
    let sources = paths.iter().map(fs::read_to_string).collect::<std::io::Result<Vec<_>>>()?;
    let (mut workspace, mut has_errors) = (Workspace::new(), false);
    paths.iter().zip(&sources).for_each(|(path, source)| workspace.set(path, Some(source)));
    for (path, document) in &workspace.documents {
        for Finding { diagnostic, range: [(line, column), _], .. } in workspace.findings(document) {
            eprintln!(
                "{path}:{}:{}: {}: {}",
                line + 1,
                column + 1,
                diagnostic.code,
                diagnostic.message
            );
            has_errors |= diagnostic.is_error();
        }
    }
    if has_errors {
        return Err("the program has errors".into());
    }
    fs::create_dir_all(folder)?;
    let Workspace { mut db, documents, .. } = workspace;
    let mut phases = PhaseMan::parse(&db, "full")?;
    for (path, source) in paths.iter().zip(&sources) {
        let source = source.strip_prefix('\u{feff}').unwrap_or(source);
        let module =
            llvm_with_lines(path, source, documents[path].units()).ok_or("a unit is no LLVM IR")?;
        let output =
            folder.join(Path::new(path).file_name().unwrap_or_default()).with_extension("ll");
        let file = db.load(&output, module)?;
        fs::write(output, phases.run(&mut db, file).text(&db))?;
    }
    Ok(())
}
