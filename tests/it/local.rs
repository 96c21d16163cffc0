//! The five local phases on LLVM IR.

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use crate::support::{cases, optimised, run, snapshot, tool};

#[test]
fn every_case() {
    for (name, text) in cases("local").into_iter().chain(cases("run")) {
        let result = optimised(&name, &text, "local");
        assert_eq!(optimised(&name, &result, "local"), result, "{name} is not at a fixed point");
        snapshot(&format!("local-{name}"), &result);
    }
}

#[test]
fn cfg_cleanup_removes_unreachable_blocks_and_nothing_else() {
    let function = |dead: &str, entry: &str| {
        format!(
            "define i32 @f() {{\nentry:\n  %unused = add i32 1, 2\n  br label %join\n{dead}\n\
             join:\n  %r = phi i32 [ 0, %entry ]{entry}\n  ret i32 %r\n}}\n"
        )
    };
    let text = function("\ndead:\n  %x = add i32 %x, 1\n  br label %join\n", ", [ %x, %dead ]");
    assert_eq!(optimised("a.ll", &text, "cfg-cleanup"), function("", ""));
}

/// Each case says in its first lines what it prints.
#[test]
fn the_cases_print_what_they_should() {
    let Some(lli) = tool("lli-22") else { return };
    for (name, text) in cases("run") {
        let expected = text.split('"').nth(1).unwrap();
        assert_eq!(
            run(&lli, &["-O0"], optimised(&name, &text, "local")).text().trim_end(),
            expected,
            "{name}"
        );
    }
}

const OPERATIONS: [&str; 13] = [
    "add", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr", "udiv", "sdiv", "urem", "srem",
];
const PREDICATES: [&str; 10] = ["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"];

/// The constant that each function of `text` returns, if it returns one.
fn returned(text: &str) -> Vec<Option<String>> {
    let values = text.lines().filter_map(|line| line.strip_prefix("  ret ")?.rsplit(' ').next());
    values
        .map(|value| (!value.starts_with('%') && value != "poison").then(|| value.to_owned()))
        .collect()
}

#[test]
fn integers_of_any_width_fold_as_in_llvm() {
    let Some(opt) = tool("opt-22") else { return };
    let mut rng = SmallRng::seed_from_u64(2);
    let functions = (0..1500).map(|index| {
        let width = [2, 5, 8, 32, 63, 64, 65, 128, 200].choose(&mut rng).unwrap();
        let [a, b] = [(); 2].map(|()| rng.random::<i128>() >> rng.random_range(0..128));
        let (operation, b) = (OPERATIONS.choose(&mut rng).unwrap(), if index % 2 == 0 { b } else { b % 70 });
        format!("define i{width} @f{index}() {{\n  %r = {operation} i{width} {a}, {b}\n  ret i{width} %r\n}}\n")
    });
    let text: String = functions.collect();
    let (ours, theirs) = (
        returned(&optimised("a.ll", &text, "sccp")),
        returned(&run(opt, &["-S", "-passes=instsimplify"], &text).text()),
    );
    let defined: Vec<_> =
        ours.iter().zip(&theirs).enumerate().filter(|(_, (_, theirs))| theirs.is_some()).collect();
    assert!(defined.len() > 1000);
    for (index, (ours, theirs)) in defined {
        assert_eq!(ours, theirs, "{}", text.lines().nth(index * 4 + 1).unwrap());
    }
}

/// Straight-line code over `%v0` and `%v1`, with operands that make identities likely.
fn random_expression(rng: &mut SmallRng) -> String {
    let mut code = String::new();
    for index in 2..6 {
        let mut operand = || match rng.random_range(0..3) {
            0 => ["0", "1", "-1", "2"].choose(rng).unwrap().to_string(),
            _ => format!("%v{}", rng.random_range(0..index)),
        };
        let (a, b) = (operand(), operand());
        let (predicate, widen) =
            (PREDICATES.choose(rng).unwrap(), ["zext", "sext"].choose(rng).unwrap());
        code += &match rng.random_range(0..5) {
            0 => format!(
                "  %c{index} = icmp {predicate} i3 {a}, {b}\n  %v{index} = {widen} i1 %c{index} to i3\n"
            ),
            1 => format!(
                "  %c{index} = trunc i3 %v{} to i1\n  %v{index} = select i1 %c{index}, i3 {a}, i3 {b}\n",
                index - 1
            ),
            _ => format!("  %v{index} = {} i3 {a}, {b}\n", OPERATIONS.choose(rng).unwrap()),
        };
    }
    code + "  ret i3 %v5\n"
}

/// What `code` returns for every pair of inputs, found by folding constants alone.
fn truth_table(code: &str) -> Vec<Option<String>> {
    let function = |n: i32| {
        format!(
            "define i3 @f{n}() {{\n{}}}\n",
            code.replace("%v0", &(n / 8 - 4).to_string()).replace("%v1", &(n % 8 - 4).to_string())
        )
    };
    returned(&optimised("a.ll", &(0..64).map(function).collect::<String>(), "sccp"))
}

#[test]
fn identities_hold_for_every_input() {
    let mut rng = SmallRng::seed_from_u64(3);
    for _ in 0..60 {
        let code = random_expression(&mut rng);
        let result =
            optimised("a.ll", &format!("define i3 @f(i3 %v0, i3 %v1) {{\n{code}}}\n"), "local");
        let simpler = result.split_once("{\n").unwrap().1.trim_end_matches("}\n");
        for (before, after) in truth_table(&code).into_iter().zip(truth_table(simpler)) {
            assert!(before.is_none() || before == after, "{code}became\n{simpler}");
        }
    }
}
