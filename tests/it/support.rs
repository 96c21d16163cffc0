//! Running nestdb and the reference tools.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use nestdb::Database;
use nestdb::phase::PhaseMan;
use nestdb::source::File;
use nestdb::testing::Fixture;

/// What a process left behind.
#[derive(Debug, PartialEq, Eq)]
pub struct Ran {
    pub status: i32,
    pub out: Vec<u8>,
    pub err: String,
}

impl Ran {
    /// The standard output of a run that has to succeed.
    #[track_caller]
    pub fn text(self) -> String {
        assert_eq!(self.status, 0, "{}", self.err);
        String::from_utf8(self.out).unwrap()
    }
}

/// Runs `program` with `input` on its standard input.
pub fn run(program: impl AsRef<Path>, arguments: &[&str], input: impl AsRef<[u8]>) -> Ran {
    let mut command = Command::new(program.as_ref());
    command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref().to_vec());
    let feeder = std::thread::spawn(move || stdin.write_all(&input));
    let output = child.wait_with_output().unwrap();
    // A program may end without reading all of its input.
    drop(feeder.join().unwrap());
    let err = String::from_utf8_lossy(&output.stderr).into_owned();
    Ran { status: output.status.code().unwrap_or(-1), out: output.stdout, err }
}

/// Runs the `nestdb` command.
pub fn nestdb(arguments: &[&str], input: impl AsRef<[u8]>) -> Ran {
    run(env!("CARGO_BIN_EXE_nestdb"), arguments, input)
}

/// A reference tool on the path, such as `opt-22`. Without it a test is skipped, except in CI.
pub fn tool(name: &str) -> Option<PathBuf> {
    let folders = std::env::var_os("PATH").unwrap_or_default();
    let found =
        std::env::split_paths(&folders).map(|folder| folder.join(name)).find(|path| path.is_file());
    if found.is_none() {
        assert!(std::env::var_os("CI").is_none(), "the reference tool `{name}` is missing");
        eprintln!("skipped: `{name}` is not installed");
    }
    found
}

/// Brings the result of `phases` up to date and returns it. The file must have no error.
#[track_caller]
pub fn result(db: &mut Database, phases: &mut PhaseMan, file: File) -> String {
    let report = phases.run(db, file);
    assert!(!report.has_errors(), "{:#?}", report.diagnostics());
    report.text(db)
}

/// What a cold run of `pipeline`, verified after each phase, makes of a file called `path`.
#[track_caller]
pub fn optimised(path: &str, text: &str, pipeline: &str) -> String {
    Fixture::builder(path, text).pipeline(pipeline).verify_each(true).build().output()
}

/// The name and text of each file in `tests/cases/FOLDER`, by name.
pub fn cases(folder: &str) -> Vec<(String, String)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases").join(folder);
    let mut paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    assert!(!paths.is_empty());
    let name = |path: &Path| path.file_name().unwrap().to_str().unwrap().to_owned();
    paths.iter().map(|path| (name(path), std::fs::read_to_string(path).unwrap())).collect()
}

/// Compares `text` with the snapshot `snapshots/NAME.snap`.
#[track_caller]
pub fn snapshot(name: &str, text: &str) {
    let mut settings = insta::Settings::new();
    settings.set_snapshot_path(Path::new(env!("CARGO_MANIFEST_DIR")).join("snapshots"));
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    settings.bind(|| insta::assert_snapshot!(name, text));
}

/// The value of the environment variable `name`, with which a test can be made to run longer.
pub fn setting<T: std::str::FromStr>(name: &str, default: T) -> T {
    let Ok(text) = std::env::var(name) else { return default };
    text.parse().unwrap_or_else(|_| panic!("{name} cannot be `{text}`"))
}
