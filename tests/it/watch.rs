//! `nestdb opt --watch`.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use serde_json::Value;

use crate::cli::{returning, text};
use crate::ods_saves::{USERS, Workspace};
use crate::support::{nestdb, run, tool};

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

    /// Waits for a run after which `output` holds `wanted`.
    fn until(&self, output: &Path, wanted: &str) {
        while !fs::read_to_string(output).is_ok_and(|text| text.contains(wanted)) {
            self.next();
        }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

#[test]
fn follows_saves_by_write_and_by_rename_and_survives_broken_ones() {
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
fn follows_rebuilds_of_bitcode_and_survives_truncated_ones() {
    let Some(assembler) = tool("llvm-as-22") else { return };
    let assembled = |number| run(&assembler, &[], returning(number)).out;
    let folder = tempfile::tempdir().unwrap();
    let [source, output] = ["a.bc", "out.ll"].map(|name| folder.path().join(name));
    let returns = |wanted| fs::read_to_string(&output).unwrap().contains(wanted);
    fs::write(&source, assembled("1")).unwrap();
    let watch = Watch::start(&source, &output);
    assert!(watch.next()[0] == 0 && returns("ret i32 2\n"));

    fs::write(&source, &assembled("2")[..100]).unwrap();
    assert!(watch.next() == [1, 0, 0] && returns("ret i32 2\n"));

    fs::write(&source, assembled("2")).unwrap();
    assert!(watch.next() == [0, 1, 1] && returns("ret i32 3\n"));
}

#[test]
fn survives_its_folder_being_deleted_and_made_again() {
    let root = tempfile::tempdir().unwrap();
    let [folder, source, output] = ["in", "in/a.ll", "out.ll"].map(|name| root.path().join(name));
    let create = |number| {
        fs::create_dir(&folder).unwrap();
        fs::write(&source, returning(number)).unwrap();
    };
    create("1");
    let watch = Watch::start(&source, &output);
    watch.until(&output, "ret i32 2\n");
    fs::remove_dir_all(&folder).unwrap();
    create("2");
    watch.until(&output, "ret i32 3\n");
    fs::write(&source, returning("3")).unwrap();
    watch.until(&output, "ret i32 4\n");
}

#[cfg(target_os = "linux")]
#[test]
fn publishes_no_file_that_is_open_or_empty() {
    use std::io::Write;

    let folder = tempfile::tempdir().unwrap();
    let [source, output] = ["a.ll", "out.ll"].map(|name| folder.path().join(name));
    let several_polls = Duration::from_millis(800);
    let mut writer = fs::File::create(&source).unwrap();
    writer.write_all(b"declare void @h()\n").unwrap();
    let watch = Watch::start(&source, &output);
    assert!(watch.reports.recv_timeout(several_polls).is_err());
    // Another writer's closing says nothing of the first.
    drop(fs::OpenOptions::new().append(true).open(&source));
    assert!(watch.reports.recv_timeout(several_polls).is_err() && !output.exists());
    writer.write_all(returning("1").as_bytes()).unwrap();
    drop(writer);
    assert_eq!(watch.next(), [0, 3, 2]);

    fs::write(&source, "").unwrap();
    assert!(watch.reports.recv_timeout(several_polls).is_err());
    assert!(fs::read_to_string(&output).unwrap().contains("ret i32 2\n"));
}

#[test]
fn follows_a_hard_link_and_a_replaced_tree() {
    let root = tempfile::tempdir().unwrap();
    let [tree, old, source, twin, output] =
        ["build", "old", "build/ir/a.ll", "twin.ll", "out.ll"].map(|name| root.path().join(name));
    let create = |number| {
        fs::create_dir_all(source.parent().unwrap()).unwrap();
        fs::write(&source, returning(number)).unwrap();
    };
    create("1");
    fs::hard_link(&source, &twin).unwrap();
    let watch = Watch::start(&source, &output);
    watch.until(&output, "ret i32 2\n");
    fs::write(&twin, returning("20")).unwrap();
    watch.until(&output, "ret i32 21\n");
    fs::rename(&tree, &old).unwrap();
    create("3");
    watch.until(&output, "ret i32 4\n");
}

/// A write through a mapping may leave the size and the time as they were.
#[cfg(target_os = "linux")]
#[test]
fn follows_a_write_that_only_the_content_shows() {
    use std::io::Write;

    let folder = tempfile::tempdir().unwrap();
    let [source, output] = ["a.ll", "out.ll"].map(|name| folder.path().join(name));
    fs::write(&source, returning("1")).unwrap();
    let watch = Watch::start(&source, &output);
    watch.until(&output, "ret i32 2\n");
    let mut writer = fs::OpenOptions::new().write(true).open(&source).unwrap();
    let modified = writer.metadata().unwrap().modified().unwrap();
    writer
        .write_all(returning("2").as_bytes())
        .and_then(|()| writer.set_modified(modified))
        .unwrap();
    drop(writer);
    watch.until(&output, "ret i32 3\n");
}

#[test]
fn follows_the_dialect_file() {
    let root = tempfile::tempdir().unwrap();
    let [config, source, output] =
        ["nestdb.toml", "in/a.mlir", "out.mlir"].map(|name| root.path().join(name));
    let describe = |effects: &str| {
        fs::write(&config, format!("[[op]]\nname = 'toy.get'\neffects = '{effects}'\n")).unwrap();
    };
    fs::create_dir(source.parent().unwrap()).unwrap();
    fs::write(&source, "func.func @f() {\n  %x = \"toy.get\"() : () -> i8\n  return\n}\n").unwrap();
    let watch = Watch::start(&source, &output);
    watch.until(&output, "toy.get");
    describe("none");
    watch.until(&output, "{\n  return");
    describe("nonsense");
    while watch.next()[0] == 0 {}
    describe("write");
    watch.until(&output, "toy.get");
}

#[cfg(unix)]
#[test]
fn refuses_to_write_over_its_input_under_any_name() {
    let folder = tempfile::tempdir().unwrap();
    let [source, dotted, link, here, aliased] =
        ["a.ll", "./a.ll", "link.ll", "here", "here/a.ll"].map(|name| folder.path().join(name));
    fs::write(&source, returning("1")).unwrap();
    std::os::unix::fs::symlink(&source, &link).unwrap();
    std::os::unix::fs::symlink(".", &here).unwrap();
    for arguments in [
        &[text(&source), "-o", text(&dotted)][..],
        &[text(&source), "-o", text(&link)],
        &[text(&link), "-o", text(&aliased)],
        &[text(&source), "-o", "/dev/null", "--trace", text(&link)],
    ] {
        let ran = nestdb(&[&["opt", "--watch"], arguments].concat(), "");
        assert!(ran.status == 2 && ran.err.contains("its own input"), "{ran:?}");
    }
    assert_eq!(fs::read_to_string(&source).unwrap(), returning("1"));
}

#[test]
fn ends_when_nobody_reads_its_output() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_nestdb"));
    command.args(["opt", "--watch", "examples/sum.ll", "-o", "-"]);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let ran = command.stdout(writer).output().unwrap();
    assert!(ran.status.success() && ran.stderr.is_empty(), "{ran:?}");
}

#[test]
fn a_saved_ods_file_redoes_only_the_users_of_its_changed_ops() {
    let Some(workspace) = Workspace::new() else { return };
    let [source, output] = ["a.mlir", "out.mlir"].map(|name| workspace.path(name));
    fs::write(&source, USERS).unwrap();
    let watch = Watch::start(&source, &output);
    assert_eq!(watch.next()[..2], [0, 4]);
    assert!(!fs::read_to_string(&output).unwrap().contains("%unused"));

    workspace.save("[Pure, Same", "[Same");
    assert_eq!(watch.next()[..2], [0, 1]);
    assert!(fs::read_to_string(&output).unwrap().contains("%unused"));
    workspace.save("`at`", "`on`");
    assert_eq!(watch.next()[..2], [0, 1]);
    workspace.save("\"wrap\"", "\"warp\"");
    assert_eq!(watch.next()[..2], [1, 1]);
}

#[test]
fn a_large_output_shrinks_and_grows_with_its_source() {
    shrink_and_grow(&tempfile::tempdir().unwrap());
}

/// There it is written through a mapping.
#[cfg(target_os = "linux")]
#[test]
fn a_large_output_in_memory_shrinks_and_grows_with_its_source() {
    shrink_and_grow(&tempfile::tempdir_in("/dev/shm").unwrap());
}

fn shrink_and_grow(folder: &tempfile::TempDir) {
    let [source, draft, output] = ["a.ll", "draft", "out.ll"].map(|name| folder.path().join(name));
    let module = |count: usize| -> String {
        (0..count).map(|n| format!("; {}\n@g{n} = global i64 {count}\n", "x".repeat(999))).collect()
    };
    fs::write(&source, module(3000)).unwrap();
    let watch = Watch::start(&source, &output);
    watch.next();
    for count in [3001, 1500, 3100, 4000, 1] {
        fs::write(&draft, module(count)).unwrap();
        fs::rename(&draft, &source).unwrap();
        watch.until(&output, &format!("i64 {count}\n"));
        assert!(fs::read_to_string(&output).unwrap() == module(count), "{count}");
        assert_eq!(folder.path().read_dir().unwrap().count(), 2);
    }
}
