//! A tiny language with a salsa front end of its own, lowered through the builder and optimised.
//! Editing one function lowers and optimises that function alone.
//!
//! `cargo run --example tiny_language`

mod front_end;
mod syntax;

use std::error::Error;

use front_end::{Host, Program, functions, lower};
use nestdb::formats::ReadOptions;
use nestdb::phase::PhaseMan;
use nestdb::source::File;
use nestdb::testing::Log;
use salsa::Setter;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

struct Compiler {
    program: Program,
    /// The MLIR module that holds the lowered functions. It has no text.
    module: File,
    phases: PhaseMan,
}

impl Compiler {
    fn new(db: &Host) -> Result<Self> {
        Ok(Self {
            program: Program::new(db, String::new()),
            module: ReadOptions::default().load(db, "program.mlir", "")?,
            phases: PhaseMan::parse(&nestdb::phase::built_in_phases(), "local")?.explain(true),
        })
    }

    fn compile(&mut self, db: &mut Host, text: &str) -> Result<String> {
        self.program.set_text(db).to(text.to_owned());
        let mut units = Vec::new();
        for &function in functions(db, self.program) {
            units.push(lower(db, function)?);
        }
        self.module.commit_all(db, units)?;
        let report = self.phases.run(db, self.module);
        match report.diagnostics().iter().find(|diagnostic| diagnostic.is_error()) {
            Some(error) => Err(error.message.as_str().into()),
            None => Ok(report.text(db)),
        }
    }
}

fn compile_cold(text: &str) -> Result<String> {
    let mut db = Host::default();
    Compiler::new(&db)?.compile(&mut db, text)
}

const PROGRAM: &str = "
square(x) = x * x
scale(x) = if 2 - 2 then 0 else x * (6 * 7)
main(a, b) = if a then square(a) else scale(b)
";

fn main() -> Result<()> {
    let mut db = Host::default();
    let mut compiler = Compiler::new(&db)?;
    let output = compiler.compile(&mut db, PROGRAM)?;
    println!("{output}");
    assert!(output.contains("arith.constant 42 : i64"));
    assert_eq!(output.matches("cf.cond_br").count(), 1, "only the branch of `main` is left");

    let (edited, mut output) = (PROGRAM.replace("6 * 7", "6 * 8"), Ok(String::new()));
    let log = Log::record(&mut db, |db| output = compiler.compile(db, &edited));
    println!("After an edit of `scale`:\n{log:#}");
    log.assert_ran_times("lower", "scale", 1).assert_ran("sccp", "scale").assert_units(&["scale"]);
    assert_eq!(log.cause("scale"), Some("it was built anew"));
    let output = output?;
    assert!(output.contains("arith.constant 48 : i64"));
    assert_eq!(output, compile_cold(&edited)?);

    // nestdb checks calls, so the front end need not.
    let error = compiler.compile(&mut db, &edited.replace("square(x) = x * x", "")).unwrap_err();
    assert_eq!(error.to_string(), "in `@main`: `@square` is not defined");
    assert_eq!(compiler.compile(&mut db, &edited)?, output);
    Ok(())
}
