//! Dialects from ODS files, and the checks that they and the built-in tables give.

use std::fs;
use std::path::{Path, PathBuf};

use nestdb::config::{Config, Loaded};
use nestdb::dialect::{Dialects, OdsSources};
use nestdb::{Database, ide};
use serde_json::{Value, json};

use crate::support::nestdb;

pub const TOY_ODS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases/ods/toy.td");
const TOY: &str = include_str!("../cases/ods/toy.mlir");

/// The folder with MLIR's own `.td` files. Without it a test is skipped, except in CI.
pub fn upstream() -> Option<String> {
    let found = std::env::var("NESTDB_TD").ok();
    assert!(found.is_some() || std::env::var_os("CI").is_none(), "NESTDB_TD is not set");
    found
}

/// The errors and warnings of `text`, each as its severity, its code and all else that it says.
fn findings(text: &str, options: &[&str]) -> Vec<String> {
    let ran =
        nestdb(&[&["check", "-", "--from", "mlir", "--format", "json"], options].concat(), text);
    let found: Vec<Value> = serde_json::from_slice(&ran.out).unwrap();
    let grave = found.iter().filter(|it| it["severity"] != "note");
    grave.map(|it| format!("{} {} {it}", it["severity"], it["code"]).replace('"', "")).collect()
}

fn in_function(line: &str) -> String {
    format!("func.func @f(%a: i32, %f: f32) {{\n  {line}\n  return\n}}\n")
}

#[test]
fn what_resembles_nothing_known_is_no_error() {
    for line in [
        "arith.quantum %a : i32",
        "arith.addf %f, %f fastmath<quantum> : f32",
        "nvvm.barrier1",
        "rocdl.sched.barrier none",
        "gpu.thread_id none",
        "nvvm.cp.async.wait.group f16",
    ] {
        assert_eq!(findings(&in_function(line), &[]), [""; 0]);
    }
    let found = findings(&in_function("airth.addi %a, %a : i32"), &[]);
    assert!(matches!(&found[..], [only] if only.starts_with("warning unknown-op")), "{found:?}");
}

#[test]
fn attributes_may_move_into_the_syntax_of_a_newer_mlir() {
    let text = "func.func @f(%p: !llvm.ptr, %f: f32, %v: vector<4xf32>) {
  %plain = llvm.load %p <alignment = 4> : !llvm.ptr -> f32
  %sum = llvm.fadd %f, %f fastmath<nnan, ninf> : f32
  %streamed = llvm.load %p <alignment = 4, nontemporal> : !llvm.ptr -> f32
  %root = llvm.intr.sqrt(%f) fastmath<fast> : (f32) -> f32
  %turned = llvm.intr.matrix.transpose %v, rows = 2, columns = 2 : vector<4xf32> into vector<4xf32>
  call @f(%p, %f, %v) <no_inline> : (!llvm.ptr, f32, vector<4xf32>) -> ()
  amdgpu.sched_barrier allow = none
  llvm.br ^end(%f : f32) loop_annotation = #llvm.loop_annotation<mustProgress = true>
^end(%last: f32):
  return
}
";
    assert_eq!(findings(text, &[]), [""; 0]);
    assert!(findings(&text.replace("nontemporal", "temporal"), &[])[0].starts_with("error syntax"));
    // The commonest forms are known, so phases go on removing them.
    let known = text.lines().filter(|line| !line.contains("llvm.br") && !line.contains("^end"));
    let output = nestdb(&["opt", "-", "--from", "mlir"], Vec::from_iter(known).join("\n")).text();
    let left = ["%plain", "%sum", "%streamed"].map(|name| output.contains(name));
    assert_eq!(left, [false, false, true], "{output}");
}

#[test]
fn an_inferred_op_has_the_results_that_it_states() {
    let text = in_function("%r = toy.neg %a : (i32) -> i64\n  %s = arith.addi %r, %r : i64");
    assert_eq!(findings(&text, &[]), [""; 0]);
    assert!(findings(&text.replace("-> i64", "-> i8"), &[])[0].starts_with("error type-mismatch"));
}

#[test]
fn the_built_in_tables_are_those_of_the_generator() {
    let Some(root) = upstream() else { return };
    let folder = tempfile::tempdir().unwrap();
    let (dialects, builtin) =
        (format!("{root}/mlir/Dialect"), format!("{root}/mlir/IR/BuiltinOps.td"));
    let out = folder.path().to_str().unwrap();
    nestdb(
        &["dialects", "--ods", &dialects, "--ods", &builtin, "-I", &root, "--write-tables", out],
        "",
    )
    .text();
    let tables = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/formats/mlir/dialects/upstream");
    for table in tables.read_dir().unwrap().map(Result::unwrap) {
        let written = fs::read(folder.path().join(table.file_name())).unwrap();
        assert!(fs::read(table.path()).unwrap() == written, "{table:?} is outdated");
    }
}

#[test]
fn every_built_in_op_is_listed() {
    let ops: Vec<Value> =
        serde_json::from_str(&nestdb(&["dialects", "--format", "json"], "").text()).unwrap();
    assert!(ops.len() > 2500);
    let wanted = json!({"name": "arith.addi", "arguments": ["lhs", "rhs", "overflowFlags"], "results": ["result"],
                        "summary": null, "path": null, "line": null});
    assert!(ops.contains(&wanted));
}

#[test]
fn a_dialect_is_checked_and_optimised_by_its_ods() {
    let Some(root) = upstream() else { return };
    let options = ["--ods", TOY_ODS, "-I", &root];
    let command =
        |start: &[&str]| nestdb(&[start, &["-", "--from", "mlir"], &options].concat(), TOY);
    assert!(command(&["check", "--stats"]).err.contains("\"ops_inferred\":0"));
    for (part, wrong, says) in [
        ("saturate", "satruate", "saturate"),
        ("toy.draw", "toy.darw", "toy.draw"),
        ("wrap %b, %same : i32", "wrap %w, %w : f32", "integer"),
        ("at %p", "at %a", "toy.point"),
        (
            "%p: !toy.point, %w: f32) -> i32 {\n  %r",
            "%p: !toy.piont, %w: f32) -> i32 {\n  %r",
            "!toy.point",
        ),
        (
            "toy.add saturate %a, %b : i32",
            "\"toy.add\"(%a, %b) <{mode = 2 : i32}> : (i32, i32) -> i32",
            "not a case",
        ),
        ("toy.func @main", "func.func @main", "must stand in"),
    ] {
        let found = findings(&TOY.replace(part, wrong), &options);
        assert!(found.iter().any(|it| it.contains(says)), "{wrong}: {found:?}");
    }
    let output = command(&["opt", "-p", "full"]).text();
    assert_eq!(
        (output.matches("toy.add").count(), output.matches("toy.call").count()),
        (2, 1),
        "{output}"
    );
    let calls = command(&["show", "calls"]).text();
    assert!(calls.contains("twice") && calls.contains("main"), "{calls}");
}

#[test]
fn lists_whose_types_match_do_so_one_by_one() {
    let Some(root) = upstream() else { return };
    let found = |ty| {
        let line = format!("%r:2 = toy.wait %a, %f : i32, f32\n  %s = arith.negf %r#1 : {ty}");
        findings(&in_function(&line), &["--ods", TOY_ODS, "-I", &root])
    };
    assert_eq!(found("f32"), [""; 0]);
    assert!(found("f64")[0].starts_with("error type-mismatch"));
}

#[test]
fn an_op_with_a_verifier_keeps_its_operands_and_regions_unless_it_is_listed() {
    let Some(root) = upstream() else { return };
    let text = "func.func @f(%a: i32) {
  %first = toy.add wrap %a, %a : i32
  %second = toy.add wrap %a, %a : i32
  toy.check %first
  toy.check %second
  toy.guard {
    %unused = toy.add saturate %a, %a : i32
  }
  return
}
";
    let folder = tempfile::tempdir().unwrap();
    let config = folder.path().join("nestdb.toml");
    let optimised = |more: &str| {
        fs::write(&config, format!("ods = [{TOY_ODS:?}]\ninclude = [{root:?}]\n{more}")).unwrap();
        let config = config.to_str().unwrap();
        nestdb(&["opt", "-", "--from", "mlir", "-p", "full", "--config", config], text).text()
    };
    assert_eq!(optimised(""), text);
    let left = |output: String| ["%second", "%unused"].map(|name| output.contains(name));
    assert_eq!(left(optimised("rewritable = ['toy.check']")), [false, true]);
    assert_eq!(left(optimised("rewritable = ['toy.*']")), [false, false]);
}

#[test]
fn an_unused_op_stays_if_it_allocates_more_than_its_results() {
    let Some(root) = upstream() else { return };
    let kept =
        "func.func @f(%a: i32, %p: !toy.point) {\n  %n = toy.name %a\n  toy.grow %p\n  return\n}\n";
    let text = kept.replace("  return", "  %unused = toy.new\n  return");
    let ran = nestdb(&["opt", "-", "--from", "mlir", "--ods", TOY_ODS, "-I", &root], &text);
    assert_eq!(ran.text(), kept);
}

#[test]
fn ops_that_are_named_by_their_results_are_not_merged() {
    let Some(root) = upstream() else { return };
    let text =
        in_function("%left = toy.wire\n  %right = toy.wire\n  toy.wait %left, %right : i32, i32");
    let ran = nestdb(&["opt", "-", "--from", "mlir", "--ods", TOY_ODS, "-I", &root], &text);
    assert_eq!(ran.text(), text);
}

#[test]
fn a_format_may_leave_out_the_sizes_of_groups_and_the_name_of_a_type() {
    let Some(root) = upstream() else { return };
    let text = "func.func @f(%a: i32, %row: !toy<row[3]>) {
  toy.group (%a, %a), () : (i32, i32), ()
  toy.fill %row : [3]
  return
}
";
    let ran =
        nestdb(&["check", "-", "--from", "mlir", "--stats", "--ods", TOY_ODS, "-I", &root], text);
    assert_eq!(ran.err.trim(), r#"{"files":1,"ops":4,"ops_inferred":0}"#);
}

/// Only C++ tells which operands go to a block, and which of its arguments the op produces.
#[test]
fn the_parentheses_after_a_successor_belong_to_the_format() {
    let Some(root) = upstream() else { return };
    for values in ["", "%a", "%a, %a"] {
        let text = in_function(&format!("toy.jump ^next({values})\n^next(%b: i32):"));
        let ran = nestdb(&["opt", "-", "--from", "mlir", "--ods", TOY_ODS, "-I", &root], &text);
        assert_eq!(ran.err, "");
        assert_eq!(ran.text(), text);
    }
    let wrong = in_function("toy.jump ^next(%f)\n^next(%b: i32):");
    assert!(
        findings(&wrong, &["--ods", TOY_ODS, "-I", &root])[0].starts_with("error type-mismatch")
    );
}

#[test]
fn the_clauses_of_directives_give_their_regions_typed_arguments() {
    let text = "func.func @f(%p: !llvm.ptr, %n: i32) {
  omp.parallel private(@own %p -> %q : !llvm.ptr) reduction(byref @sum %p -> %r : !llvm.ptr) {
    llvm.store %n, %r : i32, !llvm.ptr
    omp.terminator
  }
  %loop = omp.new_cli
  omp.canonical_loop(%loop) %k : i32 in range(%n) {
    %twice = arith.addi %k, %k : i32
    omp.terminator
  }
  omp.unroll_heuristic(%loop)
  acc.loop combined(parallel) gang control(%j : i32) = (%n : i32) to (%n : i32) step (%n : i32) {
    acc.yield
  }
  return
}
";
    let ran = nestdb(&["check", "-", "--from", "mlir", "--stats"], text);
    assert!(ran.err.contains("\"ops_inferred\":0"), "{}", ran.err);
    assert_eq!(findings(text, &[]), [""; 0]);
    for (right, wrong) in
        [("%r : i32, !llvm.ptr", "%r : i32, !llvm.ptr<1>"), ("%k, %k : i32", "%k, %k : i8")]
    {
        assert!(findings(&text.replace(right, wrong), &[])[0].starts_with("error type-mismatch"));
    }
}

#[test]
fn a_broken_record_costs_only_its_op() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.td");
    let text = r#"include "gone.td"
        include "gone.td"
        class Dialect { string name = "d"; }
        def D : Dialect;
        class Op<string name> { string opName = name; Dialect opDialect = D; }
        def Lost : Op<"lost">, Missing;
        def Kept : Op<"kept">;
        def Newer : Op<"newer", "surplus">;"#;
    fs::write(&path, text).unwrap();
    let ran = nestdb(&["dialects", "--ods", path.to_str().unwrap()], "");
    assert!(ran.err.contains("a.td:1:") && ran.err.contains("-I"), "{}", ran.err);
    // What follows from the missing include is not reported.
    assert!(ran.err.matches("gone.td").count() == 1 && !ran.err.contains("Missing"), "{}", ran.err);
    let listed = ran.text();
    assert!(listed.contains("d.kept") && listed.contains("d.newer") && !listed.contains("d.lost"));
}

#[test]
fn a_configuration_or_a_build_names_the_files_and_notices_a_save() {
    let Some(root) = upstream() else { return };
    let folder = tempfile::tempdir().unwrap();
    let (ods, input) = (folder.path().join("toy.td"), folder.path().join("a.mlir"));
    fs::copy(TOY_ODS, &ods).unwrap();
    let load = || {
        let config = Config::find_dialects(&input).unwrap();
        Loaded::new(Dialects::default(), config.as_ref(), &OdsSources::default()).unwrap()
    };
    fs::create_dir(folder.path().join("build")).unwrap();
    let list = format!(
        "--- !FileInfo:\n  filepath: \"{}\"\n  includes: \"/gone;{root}\"\n",
        ods.display()
    );
    fs::write(folder.path().join("build/tablegen_compile_commands.yml"), list).unwrap();
    assert!(load().dialects.op("toy.add").is_some());

    fs::write(folder.path().join("nestdb.toml"), format!("ods = [\".\"]\ninclude = [{root:?}]\n"))
        .unwrap();
    let loaded = load();
    assert!(loaded.errors.is_empty() && !loaded.is_stale());
    fs::write(&ods, fs::read_to_string(&ods).unwrap().replace("\"add\"", "\"plus\"")).unwrap();
    assert!(loaded.is_stale() && load().dialects.op("toy.plus").is_some());
}

#[test]
fn the_editor_knows_what_ods_says() {
    let Some(root) = upstream() else { return };
    let mut dialects = Dialects::default();
    assert_eq!(
        dialects.load_ods(&OdsSources::new(vec![TOY_ODS.into()], vec![root.into()])).unwrap(),
        []
    );
    let db = Database::builder().dialects(dialects).build();
    let (file, at) = (db.load("a.mlir", TOY).unwrap(), |needle| TOY.find(needle).unwrap() + 1);
    let hover = |needle| ide::hover(&db, file, at(needle)).unwrap().markdown;
    for part in ["Adds two integers", "an overflow gives", "lhs: integer", "`Pure`"] {
        assert!(hover("toy.add").contains(part), "{}", hover("toy.add"));
    }
    assert!(hover("%same : i32").contains("Operand `rhs` of `toy.add`"));
    let place = ide::ods_definition(&db, file, at("toy.add")).unwrap();
    assert_eq!((place.path, place.line), (PathBuf::from(TOY_ODS), 14));
    let first = |needle| ide::completions(&db, file, at(needle)).items.remove(0).text;
    assert_eq!(["saturate", "!toy", "toy.draw"].map(first), ["saturate", "!toy.point", "toy.add"]);
}
