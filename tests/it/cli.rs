//! The commands `check`, `opt` and `phases`, as scripts use them.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::{cases, nestdb};

fn returning(number: &str) -> String {
    format!(
        "define i32 @f() {{\n  %x = add i32 {number}, 1\n  ret i32 %x\n}}\ndefine void @g() {{\n  ret void\n}}\n"
    )
}

fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}

#[test]
fn phases_lists_the_phases_and_the_named_pipelines() {
    let listing = nestdb(&["phases"], "").text();
    for name in ["cfg-cleanup", "simplify-cfg", "sccp", "cse", "dce", "local"] {
        assert!(listing.lines().any(|line| line.trim_start().starts_with(name)), "{name}");
    }
}

#[test]
fn check_gives_positions_in_characters_as_json() {
    let ran = nestdb(
        &["check", "--format", "json", "--from", "llvm", "-"],
        "\u{feff}@\"é\" = global ptr @x\n",
    );
    let (start, end) = (json!({"line": 1, "column": 19}), json!({"line": 1, "column": 21}));
    let expected = json!([{
        "path": "<stdin>",
        "severity": "error",
        "message": "`@x` is not defined",
        "start": start,
        "end": end,
        "notes": [],
    }]);
    assert_eq!((ran.status, serde_json::from_slice::<Value>(&ran.out).unwrap()), (1, expected));
}

#[test]
fn usage_and_io_errors_exit_with_two() {
    for arguments in [
        &["check", "missing.ll"][..],
        &["opt", "-"],
        &["opt", "a.ll", "-p", "nope"],
        &["opt", "a.ll", "-X", "cse:x"],
    ] {
        let ran = nestdb(arguments, "");
        assert!(ran.status == 2 && ran.err.starts_with("error") && ran.out.is_empty(), "{ran:?}");
    }
}

#[test]
fn an_unreadable_file_hides_no_other() {
    let ran = nestdb(&["check", "--from", "llvm", "missing.ll", "-"], "nonsense");
    assert!(
        ran.status == 2 && ran.err.contains("missing.ll") && ran.err.contains("<stdin>:1:1"),
        "{ran:?}"
    );
}

#[test]
fn the_output_is_replaced_only_on_success() {
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("out.ll");
    let opt = |input: &str| {
        nestdb(&["opt", "-o", text(&output), "--from", "llvm", "-"], returning(input)).status
    };
    assert_eq!([opt("1"), opt("%nothing")], [0, 1]);
    assert!(fs::read_to_string(&output).unwrap().contains("ret i32 2"));
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn the_output_may_be_a_device_or_a_pipe() {
    let opt = |output| nestdb(&["opt", "--from", "llvm", "-", "-o", output], returning("1")).text();
    assert_eq!(opt("/dev/null"), "");
    assert!(opt("/dev/stdout").contains("ret i32 2"));
}

#[test]
fn the_output_does_not_depend_on_the_number_of_threads() {
    for (_, input) in cases("local") {
        let opt = |threads| {
            nestdb(&["opt", "--certify", "--from", "llvm", "-", "-j", threads], &input).text()
        };
        assert_eq!(opt("1"), opt("4"));
    }
}

/// A running `--watch`, which is ended when this is dropped.
struct Watch {
    process: Child,
    reports: Receiver<Value>,
}

impl Watch {
    fn start(source: &Path, output: &Path) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_nestdb"));
        command.args(["opt", "--watch", "--stats", text(source), "-o", text(output)]);
        let mut process = command.stderr(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(process.stderr.take().unwrap()).lines().map_while(Result::ok);
        let (sender, reports) = mpsc::channel();
        std::thread::spawn(move || {
            lines
                .filter_map(|line| serde_json::from_str(&line).ok())
                .try_for_each(|report| sender.send(report))
        });
        Self { process, reports }
    }

    /// The errors, parsed units and rewritten units of the next run.
    fn next(&self) -> [u64; 3] {
        let report = self.reports.recv_timeout(Duration::from_secs(120)).unwrap();
        ["errors", "units_parsed", "units_rewritten"].map(|key| report[key].as_u64().unwrap())
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

#[test]
fn watch_follows_saves_by_write_and_by_rename_and_survives_broken_ones() {
    let folder = tempfile::tempdir().unwrap();
    let [source, draft, output] = ["a.ll", "draft", "out.ll"].map(|name| folder.path().join(name));
    let returns = |number: &str| {
        fs::read_to_string(&output).unwrap().contains(&format!("ret i32 {number}\n"))
    };
    fs::write(&source, returning("1")).unwrap();
    let watch = Watch::start(&source, &output);
    assert!(watch.next() == [0, 2, 2] && returns("2"));

    fs::write(&source, returning("2")).unwrap();
    assert!(watch.next() == [0, 1, 1] && returns("3"));

    fs::write(&draft, returning("%nothing")).unwrap();
    fs::rename(&draft, &source).unwrap();
    assert!(watch.next() == [1, 1, 0] && returns("3"));

    fs::remove_file(&source).unwrap();
    fs::write(&source, returning("4")).unwrap();
    assert!(watch.next() == [0, 1, 1] && returns("5"));
}

#[test]
fn watch_refuses_to_write_over_its_input() {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("a.ll");
    fs::write(&source, returning("1")).unwrap();
    let ran = nestdb(
        &["opt", "--watch", text(&source), "-o", text(&folder.path().join(".").join("a.ll"))],
        "",
    );
    assert!(ran.status == 2 && ran.err.contains("its own input"), "{ran:?}");
}
