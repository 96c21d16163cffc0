//! What counts in a diff, and how it is shown.

use nestdb::Database;
use nestdb::compare::{CompareError, Options, Style, diff, write_diff};
use nestdb::formats::spirv::to_binary;

use super::{changes, differences};
use crate::support::nestdb;

const NONE: [&str; 0] = [];

#[track_caller]
fn shown(path: &str, old: &str, new: &str) -> String {
    let mut text = Vec::new();
    write_diff(&differences(path, old, new), Style::Text, &mut text).unwrap();
    String::from_utf8(text).unwrap()
}

/// Asserts what differs once `old` is replaced by `new` in `text`.
#[track_caller]
fn assert_edit(path: &str, text: &str, [old, new]: [&str; 2], expected: &[&str]) {
    assert!(text.contains(old), "{old}");
    let edited = text.replace(old, new);
    assert_eq!(changes(path, text, &edited), expected);
    let found = differences(path, text, &edited);
    assert!(found.iter().all(|it| it.change.name() == "renamed" || !it.hunks.is_empty()));
}

#[test]
fn an_inserted_instruction_is_one_line_and_its_user_has_a_mark() {
    let old = "define i32 @f(i32 %0) {\n  %2 = add i32 %0, 1\n  %3 = mul i32 %2, %0\n  \
               %4 = add i32 %3, 1\n  ret i32 %4\n}\n";
    let new = "define i32 @f(i32 %0) {\n  %2 = add i32 %0, 1\n  %3 = xor i32 %0, 7\n  \
               %4 = mul i32 %2, %3\n  %5 = add i32 %4, 1\n  ret i32 %5\n}\n";
    let expected = "\
changed function f
@@ -1 +1 @@
  define i32 @f(i32 %0) {
    %2 = add i32 %0, 1
-   %3 = mul i32 %2, %0
?                    ^^
+   %3 = xor i32 %0, 7
+   %4 = mul i32 %2, %3
?                    ^^
    %5 = add i32 %4, 1
    ret i32 %5
  }
";
    assert_eq!(shown("a.ll", old, new), expected);
    let windows = format!("\u{feff}{}", new.replace('\n', "\r\n"));
    assert_eq!(shown("a.ll", old, &windows), expected);
    assert_eq!(changes("a.ll", new, &windows), NONE);
}

#[test]
fn values_without_written_names_are_told_apart() {
    let text = "define i8 @f(i8, i8) {\n  add i8 %0, 1\n  ret i8 %3\n}\n";
    let named = "define i8 @f(i8 %a, i8 %b) {\nentry:\n  %c = add i8 %a, 1\n  ret i8 %c\n}\n";
    assert_eq!(changes("a.ll", text, named), NONE);
    assert_edit("a.ll", text, ["i8 %0", "i8 %1"], &["changed f"]);
}

#[test]
fn numbered_names_count_by_what_they_stand_for() {
    let text = r#"%struct.anon.1 = type { i8, %struct.anon.2 }
%struct.anon.2 = type { i16 }
@.str.1 = private unnamed_addr constant [1 x i8] c"a"
@g = global i8 1
define i8 @f() #1 {
  %p = getelementptr %struct.anon.1, ptr @.str.1, i32 1
  %v = load i8, ptr @g, !range !1
  ret i8 %v
}
attributes #1 = { nounwind }
!1 = !{i8 0, i8 2}
"#;
    for edit in [["anon.1", "anon.7"], ["str.1", "str.9"], ["#1", "#0"], ["!1", "!8"]] {
        assert_edit("a.ll", text, edit, &[]);
    }
    assert_edit("a.ll", text, ["() #1", "() nounwind"], &[]);
    assert_edit("a.ll", text, ["nounwind", "cold"], &["changed f"]);
    assert_edit("a.ll", text, ["i8 2}", "i8 3}"], &["changed f"]);
    assert_edit("a.ll", text, ["c\"a\"", "c\"b\""], &["changed f", "changed .str.1"]);
    assert_edit("a.ll", text, ["global i8 1", "global i8 2"], &["changed g"]);
    let types = ["changed f", "changed struct.anon.1", "changed struct.anon.2"];
    assert_edit("a.ll", text, ["i16", "i32"], &types);
    assert!(
        shown("a.ll", text, &text.replace("nounwind", "cold"))
            .contains("+ attributes #1 = { cold }")
    );
}

#[test]
fn equal_things_with_an_identity_are_told_apart() {
    let text = "@0 = internal global i8 0\n@1 = internal global i8 0
define void @f(ptr %p) {
  store i8 1, ptr @0, !alias.scope !0
  store i8 1, ptr %p, !noalias !0
  ret void
}
!0 = !{!2}\n!1 = !{!3}\n!2 = distinct !{!2, !4}\n!3 = distinct !{!3, !4}\n!4 = distinct !{!4}\n";
    assert_edit("a.ll", text, ["ptr @0", "ptr @1"], &["changed f"]);
    assert_edit("a.ll", text, ["!noalias !0", "!noalias !1"], &["changed f"]);
    assert_edit("a.ll", text, [" !0\n", " !1\n"], &[]);
}

#[test]
fn an_unchanged_function_is_still_checked_against_its_new_module() {
    let text = "@g = global i8 0\ndefine void @f() #0 {\n  store i8 1, ptr @g\n  ret void\n}\n";
    for edit in [
        "@h = global",
        "@g = addrspace(1) global",
        "@g = global i8 1\n@g = global",
        "attributes #0 = { optnone }\n@g = global",
    ] {
        let db = Database::new();
        let old = db.load("a.ll", text).unwrap();
        let new = db.load("b.ll", text.replace("@g = global", edit)).unwrap();
        let error = diff(&db, old, new, &Options::default()).unwrap_err();
        assert!(matches!(error, CompareError::Invalid(files) if files[0].0 == new), "{edit}");
    }
}

#[test]
fn types_that_contain_each_other_count_in_any_order() {
    let [a, b] = ["%a = type { %b*, i8 }\n", "%b = type { %a*, i16 }\n"];
    let text = format!("{a}{b}declare void @f(%a*)\n");
    assert_edit("a.ll", &text, [&format!("{a}{b}"), &format!("{b}{a}")], &[]);
    assert_edit("a.ll", &text, ["(%a*)", "(%b*)"], &["changed f"]);
}

#[test]
fn a_block_address_counts_by_its_block() {
    let text = "@t = global ptr blockaddress(@f, %one)
define void @f() {\n  br label %one\none:\n  br label %two\ntwo:\n  ret void\n}\n";
    assert_edit("a.ll", text, ["one", "first"], &[]);
    assert_edit("a.ll", text, ["@f, %one", "@f, %two"], &["changed t"]);
}

#[test]
fn debug_information_does_not_count() {
    let bare = "define void @f(i8 %a) {\n  br label %l\nl:\n  br label %l, !llvm.loop !0\n}
!0 = distinct !{!0, !1}\n!1 = !{!\"llvm.loop.mustprogress\"}\n";
    let described = r#"define void @f(i8 %a) !dbg !4 {
  call void @llvm.dbg.value(metadata i8 %a, metadata !6, metadata !DIExpression()), !dbg !5
  br label %l, !dbg !5
l:
  br label %l, !dbg !5, !llvm.loop !0
}
declare void @llvm.dbg.value(metadata, metadata, metadata)
!llvm.dbg.cu = !{!2}
!0 = distinct !{!0, !5, !1}
!1 = !{!"llvm.loop.mustprogress"}
!2 = distinct !DICompileUnit(language: DW_LANG_C11, file: !3)
!3 = !DIFile(filename: "a.c", directory: "")
!4 = distinct !DISubprogram(name: "f", unit: !2, spFlags: DISPFlagDefinition)
!5 = !DILocation(line: 3, scope: !4)
!6 = !DILocalVariable(name: "a", scope: !4)
"#;
    assert_eq!(changes("a.ll", bare, described), NONE);
    assert_edit("a.ll", described, ["mustprogress", "unroll.disable"], &["changed f"]);
}

#[test]
fn a_function_with_an_equal_body_is_renamed_and_a_declaration_is_not() {
    let text = "define void @old() {\n  call void @old()\n  ret void\n}\ndeclare void @x()\n";
    assert_edit("a.ll", text, ["@old", "@new"], &["renamed new"]);
    assert_edit("a.ll", text, ["@x", "@y"], &["added y", "removed x"]);
}

#[test]
fn the_target_counts_and_the_name_of_the_source_does_not() {
    let text = "source_filename = \"a.c\"\ntarget triple = \"x86_64\"\n";
    assert_edit("a.ll", text, ["a.c", "b.c"], &[]);
    assert_edit("a.ll", text, ["x86_64", "aarch64"], &["changed target triple"]);
}

#[test]
fn an_mlir_alias_counts_as_its_text() {
    let text = "#map = affine_map<(d0) -> (d0 + 1)>
func.func @f(%i: index) -> index {
  %0:2 = \"test.two\"() : () -> (index, index)
  %1 = affine.apply #map(%0#1)
  return %1 : index
}\n";
    assert_edit("a.mlir", text, ["apply #map", "apply affine_map<(d0) -> (d0 + 1)>"], &[]);
    assert_edit("a.mlir", text, ["+ 1", "+ 2"], &["changed f"]);
    assert_edit("a.mlir", text, ["%0#1", "%0#0"], &["changed f"]);
    assert_eq!(
        changes("a.mlir", text, &text.replace("%0:2", "%a, %b").replace("%0#1", "%b")),
        NONE
    );
    assert_eq!(
        changes("a.mlir", text, &(text.replace("func.func", "module {\nfunc.func") + "}")),
        NONE
    );
}

#[test]
fn the_names_and_locations_of_arguments_do_not_count_where_nothing_uses_them() {
    let text = "func.func private @g(%a: i8)
func.func @f() {\n  affine.for %i = 0 to 8 {\n  }\n  x.loop %k = 0 to 8 {\n  }\n  return\n}\n";
    for edit in [["%a", "%b"], ["%i", "%j loc(\"a.c\":1:2)"], ["%k", "%l"]] {
        assert_edit("a.mlir", text, edit, &[]);
    }
    let shared = "%a = x.make 1\n%b = x.make 2\nx.func @f() {\n  x.use %a : i8\n}\n";
    assert_edit("a.mlir", shared, ["use %a", "use %b"], &["changed top-level ops"]);
}

#[test]
fn a_function_in_a_named_module_has_a_qualified_name() {
    let module =
        |name: &str, ty: &str| format!("module @{name} {{\n  func.func private @f({ty})\n}}\n");
    let text = module("a", "i8") + &module("b", "i16");
    assert_edit("a.mlir", &text, ["i16", "i32"], &["changed b::f"]);
    assert_edit("a.mlir", &module("a", "i8"), ["i8", "i32"], &["changed f"]);
}

#[test]
fn a_long_chain_of_doubling_aliases_is_not_expanded() {
    let links: String = (1..2000).map(|n| format!("#a{n} = [#a{0}, #a{0}]\n", n - 1)).collect();
    let text = format!("#a0 = [7]\n{links}func.func private @f() attributes {{x.y = #a1999}}\n");
    assert_edit("a.mlir", &text, ["[7]", "[8]"], &["changed f"]);
}

#[test]
fn a_spirv_binary_equals_its_assembly() {
    let (db, text) = (Database::new(), include_str!("../../cases/ide/branch.spvasm"));
    let binary = db.load("a.spv", to_binary(text.as_bytes()).unwrap()).unwrap();
    let assembly = db.load("a.spvasm", text).unwrap();
    assert_eq!(diff(&db, assembly, binary, &Options::default()).unwrap(), []);
}

#[test]
fn the_command_tells_by_its_exit_code() {
    let folder = tempfile::tempdir().unwrap();
    let (path, text) = (folder.path().join("a.ll"), "define void @f() {\n  ret void\n}\n");
    std::fs::write(&path, text).unwrap();
    let run = |options: &[&str], new: &str| {
        let ran = nestdb(&[&["diff", path.to_str().unwrap(), "-"], options].concat(), new);
        (ran.status, String::from_utf8(ran.out).unwrap())
    };
    assert_eq!(run(&["--format", "json"], text), (0, "[]\n".to_owned()));
    let removed = "[{\"name\":\"f\",\"kind\":\"function\",\"change\":\"removed\"}]\n";
    assert_eq!(run(&["--format", "json"], ""), (1, removed.to_owned()));
    assert_eq!(run(&[], &text.replace("@f", "@g")), (1, "renamed function f -> g\n".to_owned()));
    assert_eq!(run(&["--function", "f"], &format!("{text}@g = global i8 0")).0, 0);
    assert_eq!(run(&["--function", "g"], text).0, 2);
    assert_eq!(run(&[], &text.replace("ret void", "ret i8 %x")).0, 2);
    assert_eq!(run(&["-o", path.to_str().unwrap()], "").0, 2);
    assert_eq!(std::fs::read_to_string(&path).unwrap(), text);
}

#[test]
fn nodes_that_name_themselves_are_distinct() {
    let text = "define void @f(ptr %p) {\n  store i8 0, ptr %p, !alias.scope !0, !noalias !1\n  ret void\n}\n\
                !0 = !{!2}\n!1 = !{!3}\n!2 = !{!2, !4}\n!3 = !{!3, !4}\n!4 = !{!4}\n";
    assert_edit("a.ll", text, ["!noalias !1", "!noalias !0"], &["changed f"]);
    assert_edit("a.ll", text, ["!3", "!7"], &[]);
}

#[test]
fn a_location_counts_where_it_is_a_value() {
    let text = r#"#place = loc("x":1:2)
#outer = loc(callsite(#place at #place))
#own = loc("own":7:7)
func.func @f() {
  "a.b"() {inline = loc("y":3:4), list = [loc("z":5:6)], alias = #outer} : () -> () loc(#own)
  "a.c"() {k = #a.at<the loc(8)>, url = #a.url<a//b>} : () -> !a.reg<loc(9)> loc(#place)
  return loc("r":1:1)
}
"#;
    for edit in [
        ["1:2", "1:3"],
        ["3:4", "3:5"],
        ["5:6", "5:7"],
        ["(8)", "(0)"],
        ["(9)", "(0)"],
        ["//b", "//c"],
    ] {
        assert_edit("a.mlir", text, edit, &["changed f"]);
    }
    for edit in [["7:7", "8:8"], ["1:1", "2:2"], [" loc(#place)", ""], ["#outer", "#other"]] {
        assert_edit("a.mlir", text, edit, &[]);
    }
}

#[test]
fn the_type_by_which_bpf_relocates_a_field_counts() {
    let text = r#"define ptr @f(ptr %p) {
  %q = call ptr @llvm.preserve.union.access.index.p0.p0(ptr %p, i32 0), !llvm.preserve.access.index !0
  ret ptr %q
}
!0 = distinct !DICompositeType(tag: DW_TAG_union_type, name: "u", file: !3, elements: !1)
!1 = !{!2}
!2 = !DIDerivedType(tag: DW_TAG_member, name: "m", scope: !0, baseType: null)
!3 = !DIFile(filename: "a.c", directory: "")
"#;
    assert_edit("a.ll", text, ["\"u\"", "\"v\""], &["changed f"]);
    assert_edit("a.ll", text, ["\"m\"", "\"n\""], &["changed f"]);
    assert_edit("a.ll", text, ["a.c", "b.c"], &[]);
}

#[test]
fn a_debug_op_hides_nothing_on_its_line() {
    let text = r#"#s = #llvm.di_subprogram<name = "f">
#v = #llvm.di_local_variable<scope = #s, name = "a">
llvm.func @f(%a: i32, %b: i32) -> i32 {
  llvm.intr.dbg.value #v = %a : i32 loc("a":1:1) llvm.return %a : i32
}
"#;
    assert_edit("a.mlir", text, ["return %a", "return %b"], &["changed f"]);
    assert_edit("a.mlir", text, ["llvm.intr.dbg.value #v = %a : i32 loc(\"a\":1:1)", ""], &[]);
}

#[test]
fn top_level_ops_without_a_symbol_keep_their_order() {
    let [x, y] = ["\"a.x\"() : () -> ()\n", "\"a.y\"() : () -> ()\n"];
    assert_eq!(changes("a.mlir", &[x, y].concat(), &[y, x].concat()), ["changed top-level ops"]);
}

#[test]
fn the_places_of_a_loop_and_the_parameters_of_a_declaration_do_not_count() {
    let text = r#"declare void @g(i32 %x)
define void @f() {
  br label %l
l:
  br label %l, !llvm.loop !0
}
!0 = distinct !{!0, !1}
!1 = !DILocation(line: 1, scope: !2)
!2 = distinct !DISubprogram(name: "f")
"#;
    assert_edit("a.ll", text, [", !llvm.loop !0", ""], &[]);
    assert_edit(
        "a.ll",
        text,
        ["!0, !1}", "!0, !1, !{!\"llvm.loop.mustprogress\"}}"],
        &["changed f"],
    );
    assert_edit("a.ll", text, ["i32 %x", "i32 %y"], &[]);
    assert_edit("a.ll", text, ["i32 %x", "i32"], &[]);
}

#[test]
fn the_functions_of_a_gpu_module_are_compared_one_by_one() {
    let function = |name: &str, ops: &str| {
        format!(
            "  gpu.func @{name}(%x: i32) kernel {{\n{ops}    %y = arith.addi %x, %x : i32\n    gpu.return\n  }}\n"
        )
    };
    let module =
        |functions: [&String; 2]| format!("gpu.module @k {{\n{}{}}}\n", functions[0], functions[1]);
    let (a, b) = (function("a", ""), function("b", ""));
    let longer = function("a", "    %c = arith.constant 1 : i32\n");
    assert_eq!(changes("a.mlir", &module([&a, &b]), &module([&b, &a])), NONE);
    assert_eq!(changes("a.mlir", &module([&a, &b]), &module([&longer, &b])), ["changed k::a"]);
    assert_edit("a.mlir", &module([&a, &b]), ["@k {", "@k attributes {a.b} {"], &["changed k"]);
}

#[test]
fn the_size_of_a_workgroup_counts_without_a_use() {
    assert_edit("a.spvasm", super::WORKGROUP, ["%u 64", "%u 256"], &["changed size"]);
}
