//! MLIR that grows in one direction.

use super::{Shape, each};

pub const SHAPES: &[Shape] = &[
    ("ladder", 5_000, ladder),
    ("switch-cases", 5_000, switch_cases),
    ("switch-regions", 3_000, switch_regions),
    ("wide-op", 3_000, wide_op),
    ("nested-calls", 1_000, nested_calls),
    ("nested-ifs", 1_000, nested_ifs),
    ("nested-constant-ifs", 1_000, nested_constant_ifs),
    ("nested-loops", 1_000, nested_loops),
    ("nested-unknown-ops", 1_000, nested_unknown_ops),
    ("nested-modules", 1_000, nested_modules),
    ("many-callees", 3_000, many_callees),
    ("one-line", 3_000, one_line),
];

fn function(body: &str) -> String {
    format!("func.func @f(%v0: i32, %c: i1, %i: index) -> i32 {{\n{body}}}\n")
}

fn ladder(size: usize) -> String {
    let steps = each(size, |n, next| {
        format!(
            "^b{n}(%a{n}: i32):\n%v{next} = arith.addi %a{n}, %v0 : i32\n\
             cf.cond_br %c, ^b{}(%v{next} : i32), ^b{next}(%v{next} : i32)\n",
            n - n % 8
        )
    });
    function(&format!("cf.br ^b0(%v0 : i32)\n{steps}^b{size}(%r: i32):\nreturn %r : i32\n"))
}

fn switch_cases(size: usize) -> String {
    let cases = each(size, |n, _| format!(",\n{n}: ^b{n}"));
    let blocks = each(size, |n, _| {
        format!("^b{n}:\n%k{n} = arith.constant {n} : i32\ncf.br ^join(%k{n} : i32)\n")
    });
    function(&format!(
        "cf.switch %v0 : i32, [default: ^join(%v0 : i32){cases}]\n{blocks}^join(%r: i32):\nreturn %r : i32\n"
    ))
}

fn switch_regions(size: usize) -> String {
    let cases = each(size, |n, _| {
        format!("case {n} {{\n%k = arith.constant {n} : i32\nscf.yield %k : i32\n}}\n")
    });
    function(&format!(
        "%r = scf.index_switch %i -> i32\n{cases}default {{\nscf.yield %v0 : i32\n}}\nreturn %r : i32\n"
    ))
}

fn wide_op(size: usize) -> String {
    let (operands, types) = ("%v0, ".repeat(size), "i32, ".repeat(size));
    let attributes = each(size, |n, _| format!("a{n} = {n}, "));
    function(&format!(
        "\"test.use\"({operands}%v0) {{{attributes}last}} : ({types}i32) -> ()\nreturn %v0 : i32\n"
    ))
}

fn nested_calls(size: usize) -> String {
    let callee = "func.func private @g(%x: i32) {\n\"test.use\"(%x) : (i32) -> ()\nreturn\n}\n";
    let openings = "scf.if %c {\nfunc.call @g(%v0) : (i32) -> ()\n".repeat(size);
    callee.to_owned() + &function(&format!("{openings}{}return %v0 : i32\n", "}\n".repeat(size)))
}

fn ifs_on(condition: &str, size: usize) -> String {
    let openings = each(size, |n, next| {
        format!("%v{next} = arith.muli %v{n}, %v0 : i32\n%r{n} = scf.if {condition} -> i32 {{\n")
    });
    let closings = each(size, |n, _| {
        format!("scf.yield %r{} : i32\n}} else {{\nscf.yield %v0 : i32\n}}\n", size - n)
    });
    function(&format!(
        "%true = arith.constant true\n{openings}%r{size} = arith.addi %v{size}, %v0 : i32\n{closings}return %r0 : i32\n"
    ))
}

fn nested_ifs(size: usize) -> String {
    ifs_on("%c", size)
}

fn nested_constant_ifs(size: usize) -> String {
    ifs_on("%true", size)
}

/// Every loop carries a value that none changes.
fn nested_loops(size: usize) -> String {
    let openings = each(size, |n, next| {
        format!(
            "%r{n} = scf.for %i{n} = %zero to %i step %i iter_args(%v{next} = %v{n}) -> (i32) {{\n\
             \"test.use\"(%v{next}) : (i32) -> ()\n"
        )
    });
    let closings = each(size - 1, |_, next| format!("scf.yield %r{} : i32\n}}\n", size - next));
    function(&format!(
        "%zero = arith.constant 0 : index\n{openings}scf.yield %v{size} : i32\n}}\n{closings}return %r0 : i32\n"
    ))
}

fn nested_unknown_ops(size: usize) -> String {
    let openings = each(size, |n, next| {
        format!("%v{next} = arith.addi %v{n}, %v0 : i32\ntest.scope %v{next} : i32 {{\n")
    });
    function(&format!("{openings}{}return %v0 : i32\n", "}\n".repeat(size)))
}

fn nested_modules(size: usize) -> String {
    let openings =
        each(size, |n, _| format!("module @m{n} {{\n{}", function("return %v0 : i32\n")));
    openings + &"}\n".repeat(size)
}

fn many_callees(size: usize) -> String {
    let functions = each(size, |n, _| {
        format!(
            "func.func private @g{n}(%x: i32) -> i32 {{\n%k = arith.constant {n}3 : i32\n\
             %r = arith.muli %x, %k : i32\nreturn %r : i32\n}}\n"
        )
    });
    let calls = each(size, |n, next| format!("%v{next} = call @g{n}(%v{n}) : (i32) -> i32\n"));
    functions + &function(&format!("{calls}return %v{size} : i32\n"))
}

fn one_line(size: usize) -> String {
    many_callees(size).replace('\n', " ")
}
