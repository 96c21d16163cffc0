//! `check` and `show` on folders.

use serde_json::{Value, json};

use super::folder;
use crate::cli::text;
use crate::support::{Ran, nestdb};

const GOOD: &str = "define void @f() {\n  ret void\n}\n";
const BAD: &str = "@g = global ptr @nothing\n";
const CALLER: &str = "declare void @f()\ndefine void @main() {\n  call void @f()\n  ret void\n}\n";

/// Runs a command on a folder of `files`, whose own path is left out of what it prints.
fn on_folder(command: &str, files: &[(&str, &str)]) -> Ran {
    let folder = folder(files);
    let arguments = Vec::from_iter(command.split(' ').chain([text(folder.path())]));
    let Ran { status, out, err } = nestdb(&arguments, "");
    let relative = |printed: &str| printed.replace(&format!("{}/", text(folder.path())), "");
    Ran { status, out: relative(&String::from_utf8(out).unwrap()).into(), err: relative(&err) }
}

fn json(ran: &Ran) -> Value {
    serde_json::from_slice(&ran.out).unwrap()
}

#[test]
fn a_folder_is_checked_in_order_and_summed_up() {
    let files =
        [("z.ll", BAD), ("a/b.LLIR", BAD), ("k.ttgir", ""), ("notes.txt", "?"), (".git/x.ll", BAD)];
    let ran = on_folder("check -j4", &files);
    assert!(ran.err.find("a/b.LLIR:1:17").unwrap() < ran.err.find("z.ll:1:17").unwrap());
    let summary = "checked 3 files: 2 errors in 2 files, 1 other file skipped";
    assert_eq!((ran.status, ran.err.lines().last()), (1, Some(summary)));
    assert_eq!(on_folder("check --from mlir", &files).status, 0);
    assert_eq!(on_folder("check", &files[3..]).status, 2);
}

#[test]
fn a_file_that_is_named_twice_is_one_file() {
    let folder = folder(&[("a.ll", GOOD)]);
    let file = folder.path().join("./a.ll");
    let ran = nestdb(&["check", "--link", text(folder.path()), text(&file)], "");
    assert_eq!((ran.status, ran.err.as_str()), (0, "checked 1 file: no errors\n"));
}

#[test]
fn the_configuration_adds_extensions() {
    let config = |format: &str| format!("[extensions]\nir = \"{format}\"\n");
    let check = |format| {
        on_folder("check", &[("nestdb.toml", &config(format)), ("a/b.IR", BAD), ("c.mlir", "")])
    };
    assert!(check("llvm").err.contains("checked 2 files: 1 error in 1 file"));
    let ran = check("cobol");
    assert!(ran.status == 2 && ran.err.contains("nestdb.toml:2: `cobol`"), "{ran:?}");
}

#[test]
fn a_mistake_in_the_configuration_is_told_once_and_stops_no_other_file() {
    let files = [("a/nestdb.toml", "nope = 1"), ("a/b.mlir", ""), ("a/c.mlir", ""), ("d.ll", GOOD)];
    let ran = on_folder("check", &files);
    assert_eq!((ran.status, ran.err.matches("nestdb.toml").count()), (2, 1), "{ran:?}");
    assert!(
        ran.err.ends_with("checked 1 file: no errors, 1 failure to read, 1 other file skipped\n")
    );
}

#[test]
fn link_errors_point_at_both_files() {
    let files = [("a.ll", "\ndeclare i32 @f()\n"), ("b.ll", GOOD)];
    assert_eq!(on_folder("check", &files).status, 0);
    let ran = on_folder("check --link", &files);
    assert!(
        ran.status == 1 && ran.err.contains("a.ll:2:13") && ran.err.contains("b.ll:1:13"),
        "{ran:?}"
    );
    let found = json(&on_folder("check --link --format json", &files));
    let note = &found[0]["notes"][0];
    assert_eq!(
        (&note["path"], &note["start"]),
        (&json!("b.ll"), &json!({"line": 1, "column": 13}))
    );
}

#[test]
fn sarif_has_rules_regions_and_related_places() {
    let log = json(&on_folder("check --link --format sarif", &[("a b.ll", GOOD), ("c.ll", GOOD)]));
    let (run, result) = (&log["runs"][0], &log["runs"][0]["results"][0]);
    assert_eq!(run["tool"]["driver"]["rules"], json!([{"id": "link-clash"}]));
    let region = json!({"startLine": 1, "startColumn": 13, "endLine": 1, "endColumn": 15});
    let place = |name: &str| json!({"artifactLocation": {"uri": format!("file://{name}")}, "region": region});
    assert_eq!(result["locations"][0]["physicalLocation"], place("a%20b.ll"));
    assert_eq!(result["relatedLocations"][0]["physicalLocation"], place("c.ll"));

    let log = json(&nestdb(&["check", "--format", "sarif", "missing.ll"], ""));
    assert_eq!(log["runs"][0]["invocations"][0]["executionSuccessful"], false);
}

#[test]
fn errors_must_be_on_just_the_expected_lines() {
    for (above, beside, below, codes) in [
        ("// expected-error @+1 {{any words}}", "", "", ""),
        ("// expected-error@below{{a}}\n// expected-note @below {{b}}", "", "", ""),
        ("", "// expected-error-re {{a{{.*}}}}", "", ""),
        ("", "", "// expected-error @above {{a}}\r", ""),
        ("", "", "// expected-error@-1 {{a}}", ""),
        ("// expected-warning @+1 {{a}}", "", "", "undefined-name"),
        ("// expected-error {{a}}", "", "", "missing-error undefined-name"),
        ("// expected-error @-9 {{a}}", "// expected-error {{a}}", "", "missing-error"),
    ] {
        let text = format!(
            "func.func @f() {{\n  return\n}}\n// -----\nfunc.func @f() -> i32 {{\n{above}\n  return %x : i32 {beside}\n{below}\n}}\n"
        );
        let ran =
            nestdb(&["check", "--verify-diagnostics", "--format=json", "--from=mlir", "-"], &text);
        let found = json(&ran);
        let found =
            Vec::from_iter(found.as_array().unwrap().iter().map(|it| it["code"].as_str().unwrap()));
        assert_eq!(
            (ran.status, found.join(" ").as_str()),
            (i32::from(!codes.is_empty()), codes),
            "{text}"
        );
    }
}

#[test]
fn stats_count_the_inferred_ops() {
    let mlir = "func.func @f() {\n  %x = novel.op : i32\n  return\n}\n";
    let ran = on_folder("check --stats", &[("a.mlir", mlir), ("b.ll", GOOD)]);
    assert_eq!(
        ran.err.lines().find(|line| line.starts_with('{')),
        Some(r#"{"files":2,"ops":5,"ops_inferred":1}"#)
    );
}

#[test]
fn calls_cross_files_and_outlive_a_bad_one() {
    let private = GOOD.replace("define", "define internal");
    let ran = on_folder(
        "show calls",
        &[("a.ll", CALLER), ("b.ll", GOOD), ("c.ll", &private), ("d.ll", BAD)],
    );
    assert_eq!(
        String::from_utf8(ran.out).unwrap(),
        "main [a.ll]\n└─ f [b.ll]\nf [b.ll]\nf [c.ll]\n"
    );
    assert!(
        ran.status == 1 && ran.err.ends_with("read 4 files: 1 error in 1 file\n"),
        "{}",
        ran.err
    );
    let one = on_folder("show calls --function main", &[("a.ll", CALLER), ("b.ll", GOOD)]);
    assert_eq!(one.text(), "main [a.ll]\n└─ f [b.ll]\n");
    assert_eq!(on_folder("show cfg", &[("a.ll", GOOD)]).status, 2);
}

#[test]
fn people_read_and_type_demangled_names() {
    let module = CALLER.replace("@f", "@_Z1fv").replace("@main", "@_ZN2ns3runEic");
    let show = |function, format| {
        nestdb(
            &["show", "calls", "-", "--from=llvm", "--function", function, "--format", format],
            &module,
        )
        .text()
    };
    for function in ["_ZN2ns3runEic", "ns::run", "ns::run(int,char)"] {
        assert_eq!(show(function, "text"), "ns::run(int, char)\n└─ f()\n");
    }
    let caller = &serde_json::from_str::<Value>(&show("ns::run", "json")).unwrap()[0];
    assert_eq!(
        [&caller["function"], &caller["demangled"]],
        ["_ZN2ns3runEic", "ns::run(int, char)"]
    );
    assert_eq!(caller["calls"], json!([{"callee": "_Z1fv", "demangled": "f()", "count": 1}]));
    let ran = nestdb(&["check", "-", "--from=llvm"], "@g = global ptr @_Z1fv\n");
    assert!(ran.err.contains("`@_Z1fv` (f()) is not defined"), "{ran:?}");
}
