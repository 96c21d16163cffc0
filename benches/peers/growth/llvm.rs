//! LLVM IR that grows in one direction.

use super::{Shape, each};

pub const SHAPES: &[Shape] = &[
    ("ladder", 10_000, ladder),
    ("diamonds", 5_000, diamonds),
    ("nested-loops", 3_000, nested_loops),
    ("nested-branches", 5_000, nested_branches),
    ("guarded-loads", 3_000, guarded_loads),
    ("paths-to-a-trap", 5_000, paths_to_a_trap),
    ("switch-cases", 10_000, switch_cases),
    ("stack-slots", 3_000, stack_slots),
    ("many-phis", 5_000, many_phis),
    ("call-chain", 3_000, call_chain),
    ("many-callees", 3_000, many_callees),
    ("long-call", 20_000, long_call),
    ("one-line", 3_000, one_line),
];

/// Each block may leave or go back.
fn ladder(size: usize) -> String {
    let steps = each(size, |n, next| {
        let target = if n % 2 == 1 { "out".to_owned() } else { format!("b{}", n - n % 8) };
        format!(
            "b{n}:\n%v{next} = add i32 %v{n}, %x\n%c{n} = icmp eq i32 %v{next}, {n}\n\
             br i1 %c{n}, label %{target}, label %b{next}\n"
        )
    });
    format!(
        "define i32 @f(i32 %v0, i32 %x) {{\nbr label %b0\n{steps}b{size}:\nret i32 %v{size}\nout:\nret i32 0\n}}\n"
    )
}

fn diamonds(size: usize) -> String {
    let steps = each(size, |n, next| {
        format!(
            "%c{n} = icmp eq i32 %v{n}, {n}\nbr i1 %c{n}, label %t{n}, label %b{next}\n\
             t{n}:\n%w{n} = load volatile i32, ptr %p\nbr label %b{next}\n\
             b{next}:\n%v{next} = phi i32 [ %v{n}, %b{n} ], [ %w{n}, %t{n} ]\n"
        )
    });
    format!("define i32 @f(i32 %v0, ptr %p) {{\nb0:\n{steps}ret i32 %v{size}\n}}\n")
}

/// Every header has a phi of one value, which only the innermost shows to be trivial.
fn nested_loops(size: usize) -> String {
    let headers = each(size, |n, next| {
        format!(
            "h{next}:\n%v{next} = phi i32 [ %v{n}, %h{n} ], [ %v{}, %l{next} ]\n\
             store volatile i32 %v{next}, ptr %p\nbr label %h{}\n",
            size.min(next + 1),
            next + 1
        )
    });
    let latches = each(size, |n, next| {
        format!(
            "l{next}:\n%c{n} = load volatile i1, ptr %p\nbr i1 %c{n}, label %h{next}, label %l{n}\n"
        )
    });
    format!(
        "define void @f(i32 %v0, ptr %p) {{\nh0:\nbr label %h1\n{headers}h{}:\nbr label %l{size}\n{latches}l0:\nret void\n}}\n",
        size + 1
    )
}

fn nested_branches(size: usize) -> String {
    let steps = each(size, |n, next| {
        format!(
            "b{n}:\n%c{n} = icmp eq i32 %x, {n}\nbr i1 %c{n}, label %j{n}, label %b{next}\n\
             j{n}:\n%v{n} = phi i32 [ %x, %b{n} ], [ %v{next}, %j{next} ]\nbr label %j{}\n",
            n as isize - 1
        )
    });
    format!(
        "define i32 @f(i32 %x, i32 %v{size}) {{\n{steps}b{size}:\nbr label %j{size}\n\
         j{size}:\nbr label %j{}\nj-1:\nret i32 %v0\n}}\n",
        size - 1
    )
}

/// Each load is known only once the branch before it is decided.
fn guarded_loads(size: usize) -> String {
    let steps = each(size, |n, next| {
        format!(
            "b{n}:\n%v{n} = load i32, ptr %p\n%c{n} = icmp eq i32 %v{n}, 0\nbr i1 %c{n}, label %b{next}, label %t{n}\n\
             t{n}:\nstore i32 1, ptr %p\nbr label %b{next}\n"
        )
    });
    format!(
        "define void @f(ptr %p) {{\nstore i32 0, ptr %p\nbr label %b0\n{steps}b{size}:\nret void\n}}\n"
    )
}

/// Many blocks lead to one endless loop, and their other successors are found last.
fn paths_to_a_trap(size: usize) -> String {
    let cases = each(size, |n, _| format!("i32 {n}, label %s{n}\n"));
    let starts = each(size, |n, _| {
        format!("s{n}:\nbr i1 %c, label %side{n}, label %t1\nside{n}:\nbr label %t0\n")
    });
    let ring = each(size, |n, next| format!("t{n}:\nbr label %t{}\n", next % size));
    format!(
        "define void @f(i32 %x, i1 %c) {{\nswitch i32 %x, label %s0 [\n{cases}]\n{starts}{ring}}}\n"
    )
}

fn switch_cases(size: usize) -> String {
    let cases = each(size, |n, _| format!("i32 {n}, label %b{n}\n"));
    let blocks = each(size, |n, _| format!("b{n}:\nbr label %join\n"));
    let values = each(size, |n, _| format!(", [ {n}, %b{n} ]"));
    format!(
        "define i32 @f(i32 %x) {{\nentry:\nswitch i32 %x, label %join [\n{cases}]\n{blocks}\
         join:\n%r = phi i32 [ %x, %entry ]{values}\nret i32 %r\n}}\n"
    )
}

/// As a front end writes variables, each of which is set under a condition.
fn stack_slots(size: usize) -> String {
    let slots = each(size, |n, _| format!("%s{n} = alloca i32\n"));
    let steps = each(size, |n, next| {
        format!(
            "store i32 {n}, ptr %s{n}\nbr i1 %c, label %t{n}, label %b{n}\nt{n}:\nstore i32 %v{n}, ptr %s{n}\n\
             br label %b{n}\nb{n}:\n%v{next} = load i32, ptr %s{n}\n"
        )
    });
    format!("define i32 @f(i32 %v0, i1 %c) {{\n{slots}{steps}ret i32 %v{size}\n}}\n")
}

/// A loop in which each value moves on to the next phi.
fn many_phis(size: usize) -> String {
    let phis =
        each(size, |n, next| format!("%v{next} = phi i32 [ 0, %entry ], [ %v{n}, %loop ]\n"));
    format!(
        "define i32 @f(i32 %v0, i1 %c) {{\nentry:\nbr label %loop\nloop:\n{phis}\
         br i1 %c, label %loop, label %done\ndone:\nret i32 %v{size}\n}}\n"
    )
}

fn call_chain(size: usize) -> String {
    let functions = each(size, |n, next| {
        format!(
            "define internal i32 @f{n}(i32 %x) {{\n%y = add i32 %x, 1\n%r = call i32 @f{next}(i32 %y)\nret i32 %r\n}}\n"
        )
    });
    format!(
        "{functions}declare i32 @f{size}(i32)\ndefine i32 @main() {{\n%r = call i32 @f0(i32 7)\nret i32 %r\n}}\n"
    )
}

fn many_callees(size: usize) -> String {
    let functions = each(size, |n, _| {
        format!("define internal i32 @f{n}(i32 %x) {{\n%r = mul i32 %x, {n}3\nret i32 %r\n}}\n")
    });
    let calls = each(size, |n, next| format!("%v{next} = call i32 @f{n}(i32 %v{n})\n"));
    format!("{functions}define i32 @main(i32 %v0) {{\n{calls}ret i32 %v{size}\n}}\n")
}

fn long_call(size: usize) -> String {
    let arguments = each(size, |n, _| format!(", i32 {n}"));
    format!(
        "declare void @g(i32, ...)\ndefine void @f() {{\n%x = add i32 1, 2\n\
         call void (i32, ...) @g(i32 %x{arguments})\nret void\n}}\n"
    )
}

fn one_line(size: usize) -> String {
    many_callees(size).replace('\n', " ")
}
