//! Comments outlive the phases.

use nestdb::testing::Fixture;

use crate::garbage::run_once;
use crate::support::optimised;

/// Checks the result, also with the other line ending.
#[track_caller]
fn check(path: &str, pipeline: &str, text: &str, expected: &str) {
    assert_eq!(optimised(path, text, pipeline), expected);
    let crlf = |text: &str| text.replace('\n', "\r\n");
    assert_eq!(optimised(path, &crlf(text), pipeline), crlf(expected));
}

const LLVM: &str = r#"define i32 @f(i32 %x, i1 %c) { ; header
entry: ; label
  ; CHECK-NOT: add
  %a = add i32 %x, 0 ; <|remark:goes|>
  ; CHECK: call
  call void asm "; no comment", ""() /* block */
  br i1 %c, label %then, label %end

; before a label
then:                                             ; preds = %entry
  call void asm "", ""()
  br label %end

end:
  %r = phi i32 [ %a, %entry ], [ 1, %then ] ; phi
  ret i32 %r ; last
  ; at the end
}
"#;

#[test]
fn in_llvm_ir_they_stay_with_their_line_or_go_to_the_next() {
    let expected = LLVM
        .replace("%a = add i32 %x, 0 ; <|remark:goes|>", "; goes")
        .replace("%a,", "%x,")
        .replace("                                             ; preds = %entry", "");
    check("a.ll", "local", LLVM, &expected);
}

/// The reader of such a run notes whether a function has any, and reads most lines without its lexer.
#[test]
fn a_run_without_edits_keeps_one_wherever_it_stands() {
    let text = "\
define i32 @f(i32 %0) {
  %2 = add i32 %0, 0
  %3 = add i32 %2, 1
  %4 = add i32 %3, 2
  br label %5

5:                                                ; preds = %1
  %6 = add i32 %4, 3
  br label %5
}
";
    let code = |at: usize| !text[..at].rsplit('\n').next().unwrap().contains(';');
    let gaps = text.match_indices([' ', '\n']).filter(|&(at, _)| code(at) && at + 1 < text.len());
    for (at, gap) in gaps {
        for comment in [" /* kept */", " ; kept"].into_iter().take(1 + usize::from(gap == "\n")) {
            let commented = [&text[..at], comment, &text[at..]].concat();
            let output = run_once("a.ll", &commented, "sccp");
            assert!(output.contains(comment.trim()) && !output.contains("%0, 0"), "{commented}");
            assert_eq!(output, optimised("a.ll", &commented, "sccp"));
        }
    }
}

#[test]
fn an_edited_one_reaches_the_output_and_only_the_parse_runs() {
    let mut fixture = Fixture::new("a.ll", LLVM, "local");
    assert_eq!(fixture.edit("remark", "has gone").run().to_string(), "@f: parse\n");
    assert!(fixture.output().contains("  ; has gone\n  ; CHECK: call"));
}

#[test]
fn in_mlir_they_stay_in_their_region_and_in_their_order() {
    let text = r#"func.func @f(%c: i1, %x: i32) {
  // CHECK: if
  scf.if %c { // then
    // CHECK: first
    %one = arith.constant 1 : i32 // hoisted
    "test.first"(%one) {url = "http://a"} : (i32) -> ()
    // end of then
  } else { // else
    %y = arith.addi %x, %x : i32 // dead
    "test.second"() : () -> () // kept
    // end of else
  } // after
  return
}
"#;
    let expected = r#"func.func @f(%c: i1, %x: i32) {
  %one = arith.constant 1 : i32
  // CHECK: if
  scf.if %c { // then
    // CHECK: first
    // hoisted
    "test.first"(%one) {url = "http://a"} : (i32) -> ()
    // end of then
  } else { // else
    // dead
    "test.second"() : () -> () // kept
    // end of else
  } // after
  return
}
"#;
    check("a.mlir", "local", text, expected);
}

#[test]
fn in_spirv_assembly_those_of_names_stay_too() {
    let module = |name: &str, dead: &str| {
        format!(
            "OpCapability Shader\nOpMemoryModel Logical GLSL450\n\
             OpEntryPoint GLCompute %main \"main;\"\n{name}; name\n\
             %void = OpTypeVoid\n%fn = OpTypeFunction %void\n\
             %main = OpFunction %void None %fn ; header\n%entry = OpLabel\n; CHECK: OpReturn\n\
             OpReturn ; kept\n{dead}; dead\nOpFunctionEnd\n"
        )
    };
    let text = module("OpName %dead \"dead\" ", "%dead = OpLabel\nOpReturn ");
    check("a.spvasm", "cfg-cleanup", &text, &module("", ""));
}

#[test]
fn a_removed_function_leaves_them_behind() {
    let text = "; CHECK-NOT: @f\n; Function Attrs: nounwind\ndefine internal void @f() {\n  \
                ; within\n  ret void ; trailing\n}\n\n@g = global i8 0\n";
    let expected = "; CHECK-NOT: @f\n  ; within\n  ; trailing\n\n@g = global i8 0\n";
    check("a.ll", "cleanup", text, expected);
}

#[test]
fn they_do_not_disturb_the_locations_of_inlined_code() {
    let module = |comment: &str| {
        format!(
            r#"define i32 @g(i32 %x) !dbg !3 {{
  %y = mul i32 %x, %x, !dbg !5
  ret i32 %y
}}
define i32 @f(i32 %x) !dbg !4 {{{comment}
  %r = call i32 @g(i32 %x), !dbg !6
  ret i32 %r
}}
!llvm.dbg.cu = !{{!0}}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1)
!1 = !DIFile(filename: "a.c", directory: "")
!3 = distinct !DISubprogram(name: "g", unit: !0, spFlags: DISPFlagDefinition)
!4 = distinct !DISubprogram(name: "f", unit: !0, spFlags: DISPFlagDefinition)
!5 = !DILocation(line: 1, scope: !3)
!6 = !DILocation(line: 2, scope: !4)
"#
        )
    };
    let plain = optimised("a.ll", &module(""), "inline");
    assert!(plain.contains("inlinedAt"), "{plain}");
    let commented = optimised("a.ll", &module(" ; remark"), "inline");
    assert_eq!(commented, plain.replace("!dbg !4 {", "!dbg !4 { ; remark"));
}

#[test]
fn generated_ones_go_when_their_function_changes() {
    let llvm = "define i8 @f(i8 %x) {\n  %y = add i8 %x, 0 ; <i8> [#uses=1]\n  ret i8 %y\n}\n";
    check("a.ll", "local", llvm, "define i8 @f(i8 %x) {\n  ret i8 %x\n}\n");
    let mlir = "func.func @f() {\n  cf.br ^b\n^a: // no predecessors\n  cf.br ^b\n\
                ^b: // 2 preds: ^bb0, ^a\n  cf.br ^c\n^c: // pred: ^b\n  return\n}\n";
    check("a.mlir", "local", mlir, "func.func @f() {\n  return\n}\n");
}
