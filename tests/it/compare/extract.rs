//! Pulling functions out of a module.

use nestdb::Database;
use nestdb::compare::{Callees, extract};

use super::changes;
use crate::support::{nestdb, run, tool};

/// The module with the function `f`, which must mean what it did, and which `verifier` must accept.
#[track_caller]
fn extracted(path: &str, text: &str, callees: Callees, verifier: &[&str]) -> String {
    let db = Database::new();
    let module = extract(&db, db.load(path, text).unwrap(), &["f"], callees).unwrap();
    let module = String::from_utf8(module).unwrap();
    if let Some(program) = tool(verifier[0]) {
        let ran = run(program, &verifier[1..], &module);
        assert_eq!((ran.status, ran.err.as_str()), (0, ""), "{module}");
    }
    assert!(!changes(path, text, &module).contains(&"removed f".to_owned()), "{module}");
    module
}

const LLVM: &str = r#"target triple = "x86_64"
%used = type { i8 }
%unused = type { i16 }
$g = comdat any
@.str = private constant [1 x i8] c"a"
@table = internal global <{ ptr, i8 }> <{ ptr @h, i8 0 }>, section "s", align 8
@alias = alias void (i8), ptr @h
define void @f() #0 {
  call void @g(ptr byval(%used) @table)
  call void @alias(i8 0)
  %c = load i8, ptr @.str, !range !0
  ret void
}
define linkonce_odr void @g(ptr byval(%used) %p) #1 comdat align 2 personality ptr @h {
  ret void
}
define internal void @h(i8 %x) #2 {
  ret void
}
define void @other() {
  ret void
}
attributes #0 = { cold }
attributes #1 = { hot }
attributes #2 = { nounwind }
!kernels = !{!2, !1}
!0 = !{i8 0, i8 2}
!1 = !{ptr @f}
!2 = !{ptr @other}
"#;

#[test]
fn llvm_keeps_only_what_is_needed() {
    let expected = r#"target triple = "x86_64"
%used = type { i8 }
@.str = private constant [1 x i8] c"a"
@table = external global <{ ptr, i8 }>, align 8
declare void @alias(i8)

define void @f() #0 {
  call void @g(ptr byval(%used) @table)
  call void @alias(i8 0)
  %c = load i8, ptr @.str, !range !0
  ret void
}

declare void @g(ptr byval(%used) %p) #1 align 2
attributes #0 = { cold }
attributes #1 = { hot }
!kernels = !{!1}
!0 = !{i8 0, i8 2}
!1 = !{ptr @f}
"#;
    assert_eq!(extracted("a.ll", LLVM, Callees::Declared, &["opt-22", "-S"]), expected);
    let whole = extracted("a.ll", LLVM, Callees::Defined, &["opt-22", "-S"]);
    assert_eq!(
        changes("a.ll", LLVM, &whole),
        ["removed other", "changed kernels", "removed unused"]
    );
}

#[test]
fn a_block_address_keeps_the_body_that_it_points_into() {
    let text = "define ptr @f() {\n  ret ptr blockaddress(@g, %b)\n}
define void @g() {\n  br label %b\nb:\n  ret void\n}\n";
    let module = extracted("a.ll", text, Callees::Declared, &["opt-22", "-S"]);
    assert_eq!(changes("a.ll", text, &module), [""; 0]);
}

#[test]
fn mlir_keeps_its_modules_and_the_aliases_in_use() {
    let text = "#used = affine_map<(d0) -> (d0)>
#unused = affine_map<(d0) -> (d0 + 1)>
module attributes {test.flag} {
  func.func @f(%i: index) {
    %0 = affine.apply #used(%i)
    call @g(%0) : (index) -> ()
    return
  }
  func.func @g(%i: index) attributes {test.flag} {
    %0 = affine.apply #unused(%i)
    return
  }
  module @inner {
    func.func private @other()
  }
}
";
    let expected = "#used = affine_map<(d0) -> (d0)>
module attributes {test.flag} {
  func.func @f(%i: index) {
    %0 = affine.apply #used(%i)
    call @g(%0) : (index) -> ()
    return
  }
  func.func private @g(%i: index) attributes {test.flag}
}
";
    assert_eq!(extracted("a.mlir", text, Callees::Declared, &["mlir-opt-22"]), expected);
    assert!(extracted("a.mlir", text, Callees::Defined, &["mlir-opt-22"]).contains("#unused ="));
    if let Some(opt) = tool("mlir-opt-22") {
        let generic = run(opt, &["--mlir-print-op-generic"], text).text();
        let module = extracted("a.mlir", &generic, Callees::Declared, &["mlir-opt-22"]);
        assert_eq!(module.matches("affine.apply").count(), 1, "{module}");
    }
}

#[test]
fn spirv_imports_what_it_calls() {
    let text = r#"OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
OpName %f "f"
OpName %g "g"
OpName %one "one"
%void = OpTypeVoid
%int = OpTypeInt 32 0
%one = OpConstant %int 1
%type = OpTypeFunction %void
%main = OpFunction %void None %type
%1 = OpLabel
%2 = OpFunctionCall %void %f
OpReturn
OpFunctionEnd
%f = OpFunction %void None %type
%3 = OpLabel
%4 = OpFunctionCall %void %g
OpReturn
OpFunctionEnd
%g = OpFunction %void None %type
%5 = OpLabel
%6 = OpIAdd %int %one %one
OpReturn
OpFunctionEnd
"#;
    for (callees, has_callee) in [(Callees::Declared, false), (Callees::Defined, true)] {
        let module = extracted("a.spvasm", text, callees, &["spirv-as", "-", "-o", "-"]);
        assert!(module.contains("LinkageAttributes \"f\" Export") && !module.contains("main"));
        assert_eq!(module.contains("%one"), has_callee, "{module}");
        assert_eq!(module.contains("LinkageAttributes \"g\" Import"), !has_callee, "{module}");
        if let Some(validator) = tool("spirv-val") {
            let binary = nestdb::formats::spirv::to_binary(module.as_bytes()).unwrap();
            run(validator, &["-"], binary).text();
        }
    }
}

#[test]
fn only_errors_in_what_is_needed_stop_the_command() {
    let text = "define void @f() {\n  ret void\n}\ndefine i8 @broken() {\n  ret i8 %x\n}\n";
    let run = |name| nestdb(&["extract", "-", "--from", "llvm", "--function", name], text);
    assert_eq!(run("f").text(), "define void @f() {\n  ret void\n}\n");
    let file_last = nestdb(&["extract", "--from", "llvm", "--function", "f", "-"], text);
    assert_eq!(file_last, run("f"));
    assert_eq!([run("broken").status, run("missing").status], [1, 2]);
}

#[test]
fn an_entry_point_keeps_the_size_of_its_workgroups() {
    let verifier = ["spirv-as", "-", "-o", "-"];
    assert_eq!(
        extracted("a.spvasm", super::WORKGROUP, Callees::Defined, &verifier),
        super::WORKGROUP
    );
}

#[test]
fn a_function_within_another_op_keeps_that_and_its_callees() {
    let kept = "gpu.module @k {\n  func.func @g() {\n    return\n  }\n  \
                gpu.func @f() kernel {\n    func.call @g() : () -> ()\n    gpu.return\n  }\n";
    let other = "  gpu.func @h() kernel {\n    gpu.return\n  } loc(\"a\":1:1)\n";
    let module =
        extracted("a.mlir", &[kept, other, "}\n"].concat(), Callees::Declared, &["mlir-opt-22"]);
    assert_eq!(module, [kept, "}\n"].concat());
}
