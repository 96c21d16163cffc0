//! The lints, on C and on structured MLIR.

use std::collections::BTreeSet;

use nestdb::Database;
use nestdb::ir::Role;
use nestdb::lints::Lints;
use nestdb::source::Diagnostic;
use nestdb::testing::Fixture;

use crate::support::{nestdb, run, tool};

const C: &str = include_str!("../cases/lints/examples.c");
const MLIR: &str = include_str!("../cases/lints/structured.mlir");

fn warnings(path: &str, text: &str, lints: Lints) -> Vec<Diagnostic> {
    let db = Database::new();
    let file = db.load(path, text.to_owned()).unwrap();
    file.project(&db).check(&db, &lints.pipeline(), file)
}

fn lowered(options: &[&str]) -> Option<String> {
    let arguments =
        [&["-w", "-O0", "-S", "-emit-llvm", "-x", "c", "-", "-o", "-"], options].concat();
    Some(run(tool("clang-22")?, &arguments, C).text())
}

/// Asserts that each function of `text`, which goes from `start` to `end`, gets the lint in its name.
fn assert_named_lints(path: &str, text: &str, [start, end]: [&str; 2], skipped: &[&str]) {
    let (found, mut wrong) = (warnings(path, text, Lints::default()), Vec::new());
    for (start, _) in text.match_indices(start) {
        let (header, rest) = text[start + 1..].split_once('\n').unwrap();
        let name = header.split(['@', '(']).nth(1).unwrap();
        if !header.ends_with('{') || skipped.contains(&name) {
            continue;
        }
        let within = start..start + header.len() + rest.find(end).unwrap() + 2;
        let own = found.iter().filter(|it| within.contains(&(it.span.start as usize)));
        let codes: BTreeSet<_> = own.map(|it| it.code).collect();
        let is_right = match &*name.rsplit_once('_').unwrap().0.replace('_', "-") {
            "clean" => codes.is_empty(),
            kind => kind == "helper" || codes.contains(kind),
        };
        wrong.extend((!is_right).then_some((name, codes)));
    }
    assert_eq!(wrong, []);
}

#[test]
fn each_function_gets_the_lint_that_it_is_named_after() {
    for options in
        [&[][..], &["-g", "-Xclang", "-disable-O0-optnone"], &["--target=i386-linux-gnu"]]
    {
        let Some(text) = lowered(options) else { return };
        assert_named_lints("a.ll", &text, ["\ndefine ", "\n}"], &[]);
    }
}

#[test]
fn the_llvm_dialect_gets_the_same_lints() {
    let Some((text, translate)) = lowered(&[]).zip(tool("mlir-translate-22")) else { return };
    let text = run(translate, &["--import-llvm"], text).text();
    // Two index by bytes, which needs a data layout. The third looks like the clearing of a bit field.
    let skipped = ["out_of_bounds_5", "out_of_bounds_6", "uninitialized_read_7"];
    assert_named_lints("a.mlir", &text, ["\n  llvm.func ", "\n  }"], &skipped);
}

#[test]
fn the_command_warns_with_the_reason_and_the_line_of_the_source() {
    let Some(text) = lowered(&["-g"]) else { return };
    let ran = nestdb(&["check", "--lint", "--from=llvm", "-"], &text);
    assert_eq!(ran.status, 0);
    assert!(ran.err.contains("in the source at <stdin>:5:48"), "{}", ran.err);
    assert!(ran.err.contains("this value lies in 0..=9 where it is compared"), "{}", ran.err);
    assert_eq!(nestdb(&["check", "--from=llvm", "-"], &text).err, "");
}

/// Asserts that the warnings of `text` are those that its comments name, and returns them.
fn assert_commented_lints(path: &str, text: &str) -> Vec<Diagnostic> {
    let found = warnings(path, text, Lints::default());
    let mark = if path.ends_with(".mlir") { "// " } else { "; " };
    let line = |found: &Diagnostic| text[..found.span.start as usize].matches('\n').count();
    let expected =
        text.lines().enumerate().filter_map(|(n, line)| Some((n, line.split_once(mark)?.1)));
    assert_eq!(
        Vec::from_iter(found.iter().map(|it| (line(it), it.code))),
        Vec::from_iter(expected)
    );
    found
}

#[test]
fn lints_see_through_structured_ops() {
    let found = assert_commented_lints("a.mlir", MLIR);
    assert_eq!(found.last().unwrap().notes[1].message, "in the source at a.py:3:4");
}

#[test]
fn lints_see_through_switches_selects_and_dynamic_dimensions() {
    assert_commented_lints("a.mlir", include_str!("../cases/lints/choices.mlir"));
}

#[test]
fn lints_see_through_the_calls_and_initialisers_of_a_shader() {
    assert_commented_lints("a.spvasm", include_str!("../cases/lints/shader.spvasm"));
}

#[test]
fn a_condition_that_is_tested_twice_is_constant_only_at_its_second_branch() {
    let text = "define void @f(i8 %x) {\n  %c = icmp eq i8 %x, 0\n  br i1 %c, label %a, label %b\n\
                a:\n  br i1 %c, label %b, label %b\nb:\n  ret void\n}\n";
    let found = warnings("a.ll", text, Lints::default());
    assert_eq!(
        Vec::from_iter(found.iter().map(|it| &text[it.span.range()])),
        ["br i1 %c, label %b, label %b"]
    );
}

#[test]
fn what_clang_adds_of_its_own_gets_no_warning() {
    let source = include_str!("../cases/lints/cleanups.cpp");
    let Some(clang) = tool("clang-22") else { return };
    for options in [
        &["-g0"][..],
        &["-g"],
        &["-fno-exceptions", "-DNO_EXCEPTIONS"],
        &["-O1", "-Xclang", "-disable-llvm-passes"],
    ] {
        let arguments = [options, &["-S", "-emit-llvm", "-x", "c++", "-", "-o", "-"]].concat();
        let text = run(&clang, &arguments, source).text();
        assert!(text.contains("switch i32"));
        let found = warnings("a.ll", &text, Lints::default());
        let function = |at: usize| text[..at].rsplit("\ndefine ").next().unwrap().lines().next();
        let found = found.iter().map(|it| (it.code, function(it.span.start as usize)));
        assert_eq!(Vec::from_iter(found), [], "{options:?}");
    }
}

#[test]
fn an_address_that_wraps_around_may_be_in_bounds() {
    let text = "target datalayout = \"p:32:32\"\ndefine i32 @f() {\n  %v = alloca [4 x i32]\n  \
                %p = getelementptr i32, ptr %v, i32 1073741824\n  %x = load i32, ptr %p\n  ret i32 %x\n}\n";
    assert_eq!(warnings("a.ll", text, Lints::default()), []);
}

#[test]
fn a_host_adds_and_drops_lints() {
    let lints = Lints::default().without("dead-store").with("no-allocas", |unit| {
        unit.running(|role| role == Role::Alloca)
            .into_iter()
            .for_each(|op| unit.warn(op, "a slot", None));
    });
    let codes: Vec<_> = warnings("a.mlir", MLIR, lints).iter().map(|it| it.code).collect();
    assert!(codes.contains(&"no-allocas") && !codes.contains(&"dead-store"), "{codes:?}");
}

#[test]
fn an_edit_lints_again_just_the_units_whose_facts_it_changes() {
    let text = "define i8 @level() {\n  ret i8 <|level:1|>\n}\ndefine i8 @other() {\n  ret i8 1\n}\n\
                define i8 @f(i8 %x) {\n  %l = call i8 @level()\n  %y = udiv i8 %x, %l\n  ret i8 %y\n}\n";
    let mut fixture =
        Fixture::builder("a.ll", text).phase(Lints::default()).pipeline("lint").build();
    fixture.edit("level", "0").run().assert_units(&["f", "level"]);
    assert_eq!(fixture.messages(), "9:3: warning: this divides by zero\n");
    fixture.check().unwrap();
}

#[test]
fn a_copy_for_the_debugger_is_no_dead_store() {
    let dead_stores = |slot: &str, stored: &str| {
        let text = format!(
            "define i32 @f(i32 %a) !dbg !1 {{\n  %{slot} = alloca i32\n  %b = xor i32 %a, 1\n  %c = xor i32 %a, 2\n  \
             store i32 {stored}, ptr %{slot}\n    #dbg_declare(ptr %{slot}, !2, !DIExpression(), !3)\n  ret i32 %b\n}}\n\
             !1 = distinct !DISubprogram(name: \"f\")\n!2 = !DILocalVariable(scope: !1)\n!3 = !DILocation(scope: !1)\n"
        );
        warnings("a.ll", &text, Lints::default())
            .iter()
            .filter(|it| it.code == "dead-store")
            .count()
    };
    assert_eq!([dead_stores("x", "%b"), dead_stores("x.dbg.spill", "3")], [0, 0]);
    assert_eq!([dead_stores("x", "%c"), dead_stores("x", "3")], [1, 1]);
}

#[test]
fn no_slot_is_followed_past_the_built_in_setjmp() {
    let text = "declare void @jump()\ndefine i32 @f(ptr %b) {\n  %x = alloca i32\n  store i32 0, ptr %x\n  \
                %r = call i32 @llvm.eh.sjlj.setjmp(ptr %b)\n  %v = load i32, ptr %x\n  %q = sdiv i32 10, %v\n  \
                store i32 1, ptr %x\n  call void @jump()\n  ret i32 %q\n}\n";
    assert_eq!(warnings("a.ll", text, Lints::default()), []);
}
