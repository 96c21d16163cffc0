//! Following passes through dumps.

use std::io::Read;

use nestdb::Database;
use nestdb::compare::{History, Options, StepKind};
use serde_json::{Value, json};

use crate::support::{nestdb, run, tool};

const SUM: &str = r#"%pair = type { i32, i32 }
@g = global i32 0
declare void @log(ptr)
define internal i32 @square(i32 %x) {
  %y = mul i32 %x, %x
  ret i32 %y
}
define i32 @sum(ptr %p, i32 %n) {
  %slot = alloca i32
  store i32 0, ptr %slot
  br label %head
head:
  %i = phi i32 [ 0, %0 ], [ %next, %body ]
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %exit
body:
  %q = getelementptr %pair, ptr %p, i32 %i, i32 1
  %v = load i32, ptr %q, !range !0
  %w = call i32 @square(i32 %v)
  %k = load i32, ptr @g
  %old = load i32, ptr %slot
  %part = add i32 %w, %k
  %new = add i32 %old, %part
  store i32 %new, ptr %slot
  %next = add i32 %i, 1
  br label %head
exit:
  call void @log(ptr %p) nounwind
  %result = load i32, ptr %slot
  ret i32 %result
}
!0 = !{i32 0, i32 100}
"#;

fn history(dump: impl Read) -> History {
    History::read(&mut Database::new(), dump, &Options::default()).unwrap()
}

/// Each change as `Pass function`.
fn steps(history: &History) -> Vec<String> {
    let steps = history.snapshots.iter().flat_map(|snapshot| {
        let changes = snapshot.steps.iter().filter(|step| step.is_difference());
        changes.map(|step| format!("{} {}", snapshot.pass, step.function))
    });
    steps.collect()
}

pub(super) fn snapshot(pass: &str, body: &str) -> String {
    format!("; *** IR Dump After {pass} on f ***\ndefine i32 @f(i32 %a) #0 {{\n{body}\n}}\n")
}

#[test]
fn every_kind_of_llvm_dump_blames_the_same_passes() {
    let Some(opt) = tool("opt-22") else { return };
    let passes = "-passes=function(dce,sroa,dce),cgscc(inline),function(loop-mssa(loop-rotate,licm,licm),\
                  dce,instnamer),verify";
    let kinds: [&[&str]; 5] = [
        &["-print-after-all"],
        &["-print-before-all"],
        &["-print-before-all", "-print-after-all"],
        &["-print-after-all", "-print-module-scope"],
        &["-print-changed"],
    ];
    for kind in kinds {
        let dump = run(&opt, &[&[passes, "-disable-output"], kind].concat(), SUM).err;
        let mut history = history(dump.as_bytes());
        assert_eq!(history.first_invalid(), None, "{kind:?}");
        // Rotation also changes a block outside the loop, which only the next pass shows.
        for snapshot in &mut history.snapshots {
            snapshot.steps.retain(|step| step.kind != StepKind::ChangedSinceLoops);
        }
        let mut found = steps(&history);
        found.retain(|step| step.ends_with(" sum"));
        let blamed = ["SROAPass", "InlinerPass", "LCSSAPass", "LoopRotatePass", "LICMPass"];
        assert_eq!(found, blamed.map(|pass| format!("{pass} sum")), "{kind:?}");
    }
}

#[test]
fn the_pass_after_a_loop_pass_is_not_blamed_for_its_work() {
    let Some(opt) = tool("opt-22") else { return };
    let passes = "-passes=function(sroa),cgscc(inline),function(lcssa,loop-mssa(licm),dce)";
    let dump = run(opt, &[passes, "-disable-output", "-print-after-all"], SUM).err;
    let history = history(dump.as_bytes());
    assert_eq!(steps(&history).last().unwrap(), "LICMPass sum");
    let last = history.snapshots.iter().rfind(|it| !it.steps.is_empty()).unwrap();
    assert_eq!((last.pass.as_str(), &last.steps[0].kind), ("DCEPass", &StepKind::LeftByLoops));
}

#[test]
fn an_mlir_function_equals_itself_in_its_module() {
    let Some(opt) = tool("mlir-opt-22") else { return };
    let text = "func.func private @h(index) -> index
    func.func @f(%i: index) -> index {
      %0 = affine.apply affine_map<(d0) -> (d0 + 1)>(%i)
      %1 = affine.apply affine_map<(d0) -> (d0 + 1)>(%i)
      %2 = arith.addi %0, %1 : index
      %3 = func.call @h(%2) : (index) -> index
      return %3 : index
    }";
    let pipeline = "--pass-pipeline=builtin.module(sccp,func.func(cse),cse,symbol-dce)";
    for extra in [&[][..], &["--mlir-print-debuginfo"], &["--mlir-print-op-generic"]] {
        let options = [pipeline, "--mlir-print-ir-after-all", "--mlir-disable-threading"];
        let ran = run(&opt, &[&options, extra].concat(), text);
        let history = history(ran.err.as_bytes().chain(&ran.out[..]));
        assert_eq!(history.first_invalid(), None, "{extra:?}");
        assert_eq!(steps(&history), ["CSE f"], "{extra:?}");
    }
}

#[test]
fn a_function_is_followed_into_and_out_of_its_named_module() {
    let banner = |pass: &str| format!("// -----// IR Dump After {pass} (x) //----- //\n");
    let function = |ty: &str| format!("func.func private @f({ty})\n");
    let module = format!("module @top {{\n  {}}}\n", function("i16"));
    let dump = [banner("A"), function("i8"), banner("B"), module, banner("C"), function("i32")];
    assert_eq!(steps(&history(dump.concat().as_bytes())), ["B f", "C f"]);
}

#[test]
fn the_members_of_an_absent_type_cause_no_error() {
    let body =
        "  %p = insertvalue %pair poison, i32 %a, 1\n  %b = extractvalue %pair %p, 1\n  ret i32 %b";
    assert_eq!(history(snapshot("A", body).as_bytes()).first_invalid(), None);
    let broken = history(snapshot("A", &body.replace("%pair %p", "%pair %q")).as_bytes());
    assert!(broken.first_invalid().is_some());
}

#[test]
fn other_output_and_a_crash_are_borne() {
    let call = "  %b = call i32 @g(ptr @s), !range !7\n  ret i32 %b";
    let dump = [
        "warning: early\n",
        &snapshot("First", call),
        "remark: a.c:3: *** IR Dump After nothing ***\n",
        &snapshot("Renames", &call.replace("%b", "%c").replace("!7", "!9")),
        &snapshot("Breaks", "  ret i32 %lost"),
        "; *** IR Dump After Crashes on f ***\ndefine i32 @f(i32 %a) #0 {\n  %b = ca",
        "Stack dump:\n0.\tProgram arguments: opt\n",
    ]
    .concat();
    for dump in [dump.clone(), format!("\u{feff}{}", dump.replace('\n', "\r\n"))] {
        let json = nestdb(&["history", "-", "--format", "json"], &dump).text();
        let json: Value = serde_json::from_str(&json).unwrap();
        assert_eq!(
            json[1],
            json!({"pass": "Renames", "subject": "f", "line": 8, "changed": [], "errors": 0})
        );
        assert_eq!(
            json[2],
            json!({"pass": "Breaks", "subject": "f", "line": 13, "changed": ["f"], "errors": 1})
        );
        assert_eq!(json[3]["changed"], json!([]));
        assert_ne!(json[3]["errors"], 0);
        let text = nestdb(&["history", "-"], &dump).text();
        assert!(text.contains("2 -> 1 (-1)  f\n"), "{text}");
        assert!(text.contains("on line 13, after Breaks on f.\n  line 15: "), "{text}");
    }
    let text = nestdb(&["history", "-", "--function", "f"], &dump).text();
    assert!(text.contains("Breaks on f, line 13: ops 2 -> 1 (-1)\n@@"), "{text}");
    assert_eq!(nestdb(&["history", "-", "--function", "g"], &dump).status, 2);
    assert_eq!(nestdb(&["history", "-"], SUM).status, 2);
}

#[test]
fn modules_show_what_is_added_removed_and_redefined() {
    let module = |pass: &str, rest: &str| {
        format!("; *** IR Dump After {pass} on [module] ***\n; ModuleID = 'a'\n{rest}")
    };
    let f = "define void @f() #0 {\n  ret void\n}\nattributes #0 = { cold }\n";
    let dump = module("A", f)
        + &module("B", &format!("{f}define void @g() {{\n  ret void\n}}\n"))
        + &module("C", &f.replace("cold", "hot"));
    let history = history(dump.as_bytes());
    let kinds = history.snapshots.iter().flat_map(|it| &it.steps).map(|it| it.kind.clone());
    assert_eq!(kinds.collect::<Vec<_>>(), [StepKind::Added, StepKind::Changed, StepKind::Removed]);
    assert_eq!(steps(&history), ["B g", "C f", "C g"]);
}

#[test]
fn a_change_of_the_comment_on_attributes_is_reported_apart() {
    let with = |pass, comment: &str| {
        snapshot(pass, "  ret i32 0")
            .replace("define", &format!("; Function Attrs: {comment}\ndefine"))
    };
    let json =
        nestdb(&["history", "-", "--format", "json"], with("A", "cold") + &with("B", "hot")).text();
    assert!(
        json.ends_with("\"changed\":[],\"errors\":0,\"changed_attributes\":[\"f\"]}]\n"),
        "{json}"
    );
}

#[test]
fn remarks_of_the_pass_manager_change_nothing_and_its_diffs_are_refused() {
    let Some(opt) = tool("opt-22") else { return };
    let dump =
        |options: &[&str]| run(&opt, &[&["-O2", "-disable-output"], options].concat(), SUM).err;
    let changes = |options: &[&str]| steps(&history(dump(options).as_bytes())).len();
    for remarks in ["-print-pass-numbers", "-debug-pass-manager"] {
        assert_eq!(changes(&["-print-after-all", remarks]), changes(&["-print-after-all"]));
    }
    for diffs in ["-print-changed=diff", "-print-changed=cdiff-quiet"] {
        let ran = nestdb(&["history", "-"], dump(&[diffs]));
        assert!(ran.status == 2 && ran.err.contains("holds diffs"), "{ran:?}");
    }
}

#[test]
fn an_unchanged_snapshot_is_not_parsed_again() {
    let parses = |repeats: usize| {
        let both = snapshot("A", "  ret i32 0") + &snapshot("A", "  ret i32 1").replace("@f", "@g");
        let dump = both.repeat(repeats);
        let log = Database::new()
            .record(|db| History::read(db, dump.as_bytes(), &Options::default()).unwrap());
        log.counts()["parse"]
    };
    assert_eq!(parses(50), parses(1));
}

#[test]
fn places_hold_in_a_dump_that_is_read_in_many_chunks() {
    let dump: String =
        (0..9000).map(|n| snapshot("P", &format!("  ret i32 {}", n / 3000))).collect();
    let history = history(dump.as_bytes());
    assert_eq!((history.snapshots.len(), steps(&history).len()), (9000, 2));
    for (index, snapshot) in history.snapshots.iter().enumerate() {
        assert_eq!(snapshot.line, 4 * index + 1);
        assert_eq!(&dump[snapshot.banner.clone()], "; *** IR Dump After P on f ***");
    }
}

#[test]
fn a_kernel_is_followed_out_of_its_gpu_module() {
    let banner = |pass: &str| format!("// -----// IR Dump After {pass} (x) //----- //\n");
    let kernel = |ty: &str| format!("gpu.func @f(%x: {ty}) kernel {{\n  gpu.return\n}}\n");
    let nested: String = kernel("i8").lines().map(|line| format!("    {line}\n")).collect();
    let module = format!("module {{\n  gpu.module @k {{\n{nested}  }}\n}}\n");
    let dump = [banner("A"), module, banner("B"), kernel("i8"), banner("C"), kernel("i16")];
    let history = history(dump.concat().as_bytes());
    assert_eq!(steps(&history), ["C k::f"]);
    assert!(history.snapshots.iter().all(|snapshot| snapshot.error_count == 0));
}

#[test]
fn a_lone_function_is_the_namesake_that_it_resembles() {
    let banner = |pass: &str| format!("// -----// IR Dump After {pass} (x) //----- //\n");
    let [outer, inner] = ["i8", "i16"].map(|ty| format!("func.func private @f({ty})\n"));
    let module = format!("module {{\n  {outer}  module @in {{\n    {inner}  }}\n}}\n");
    let dump = [banner("A"), module, banner("B"), outer, banner("B"), inner];
    assert_eq!(steps(&history(dump.concat().as_bytes())), [""; 0]);
}
