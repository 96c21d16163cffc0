//! SPIR-V assembly that grows in one direction.

use super::{Shape, each};

pub const SHAPES: &[Shape] = &[
    ("diamonds", 3_000, diamonds),
    ("nested-selections", 1_000, nested_selections),
    ("nested-constant-selections", 1_000, nested_constant_selections),
    ("switch-cases", 3_000, switch_cases),
    ("many-callees", 3_000, many_callees),
    ("one-line", 3_000, one_line),
];

/// A module that exports one function with this body.
fn module(others: &str, body: &str) -> String {
    format!(
        "OpCapability Shader\nOpCapability Linkage\nOpMemoryModel Logical GLSL450\n\
         OpDecorate %f LinkageAttributes \"f\" Export\n%int = OpTypeInt 32 1\n%bool = OpTypeBool\n\
         %true = OpConstantTrue %bool\n%one = OpConstant %int 1\n%fn = OpTypeFunction %int %int\n{others}\
         %f = OpFunction %int None %fn\n%v0 = OpFunctionParameter %int\n%b0 = OpLabel\n\
         %c = OpIEqual %bool %v0 %one\n{body}OpFunctionEnd\n"
    )
}

fn diamonds(size: usize) -> String {
    let steps = each(size, |n, next| {
        format!(
            "OpSelectionMerge %b{next} None\nOpBranchConditional %c %t{n} %b{next}\n\
             %t{n} = OpLabel\n%w{n} = OpIMul %int %v{n} %v0\nOpBranch %b{next}\n\
             %b{next} = OpLabel\n%v{next} = OpPhi %int %v{n} %b{n} %w{n} %t{n}\n"
        )
    });
    module("", &format!("{steps}OpReturnValue %v{size}\n"))
}

fn selections_on(condition: &str, size: usize) -> String {
    let openings = each(size, |n, next| {
        format!(
            "OpSelectionMerge %j{n} None\nOpBranchConditional {condition} %b{next} %j{n}\n\
             %b{next} = OpLabel\n%v{next} = OpIMul %int %v{n} %v0\n"
        )
    });
    let closings = each(size, |done, _| {
        let (n, next) = (size - done - 1, size - done);
        format!(
            "OpBranch %j{n}\n%j{n} = OpLabel\n%r{n} = OpPhi %int %v{n} %b{n} %r{next} %j{next}\n"
        )
    });
    let innermost =
        format!("OpBranch %j{size}\n%j{size} = OpLabel\n%r{size} = OpIAdd %int %v{size} %one\n");
    module("", &format!("{openings}{innermost}{closings}OpReturnValue %r0\n"))
}

fn nested_selections(size: usize) -> String {
    selections_on("%c", size)
}

fn nested_constant_selections(size: usize) -> String {
    selections_on("%true", size)
}

fn switch_cases(size: usize) -> String {
    let cases = each(size, |n, _| format!(" {n} %t{n}"));
    let blocks = each(size, |n, _| {
        format!("%t{n} = OpLabel\n%w{n} = OpIMul %int %v0 %v0\nOpBranch %join\n")
    });
    let values = each(size, |n, _| format!(" %w{n} %t{n}"));
    let join = format!("%join = OpLabel\n%r = OpPhi %int %v0 %b0{values}\nOpReturnValue %r\n");
    module("", &format!("OpSelectionMerge %join None\nOpSwitch %v0 %join{cases}\n{blocks}{join}"))
}

fn many_callees(size: usize) -> String {
    let functions = each(size, |n, _| {
        format!(
            "%g{n} = OpFunction %int None %fn\n%x{n} = OpFunctionParameter %int\n%l{n} = OpLabel\n\
             %y{n} = OpIMul %int %x{n} %x{n}\n%z{n} = OpIMul %int %y{n} %one\nOpReturnValue %z{n}\nOpFunctionEnd\n"
        )
    });
    let calls = each(size, |n, next| format!("%v{next} = OpFunctionCall %int %g{n} %v{n}\n"));
    module(&functions, &format!("{calls}OpReturnValue %v{size}\n"))
}

fn one_line(size: usize) -> String {
    many_callees(size).replace('\n', " ")
}
