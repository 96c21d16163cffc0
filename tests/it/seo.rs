//! `seo` and `schedule`. Each file in `tests/cases/seo` names its pipeline on its first line.

use nestdb::testing::Fixture;

use crate::nests_random::module;
use crate::support::{cases, nestdb, optimised, run, snapshot, tool};

/// Checks the snapshot of each case in `folder`, and that a second run finds nothing more.
pub fn check_cases(folder: &str) {
    for (name, text) in cases(folder) {
        let pipeline = text.lines().next().unwrap().rsplit(' ').next().unwrap();
        let output = optimised(&name, &text, pipeline);
        snapshot(&format!("{folder}-{}", name.replace('.', "-")), &output);
        assert_eq!(optimised(&name, &output, pipeline), output, "{name}");
        if name.ends_with(".ll")
            && let Some(opt) = tool("opt-22")
        {
            assert_eq!(run(opt, &["-passes=verify", "-disable-output"], &output).err, "", "{name}");
        }
    }
}

#[test]
fn the_cases_match_their_snapshots() {
    check_cases("seo");
}

/// `%flag` escapes only if the counters differ, and they differ only if `%flag` is set.
#[test]
fn seo_solves_what_no_order_of_the_separate_phases_does() {
    let text = include_str!("../cases/seo/all-at-once.ll");
    let solved = optimised("a.ll", text, "seo");
    assert!(solved.contains("ret i32 0") && !solved.contains("alloca"), "{solved}");

    let separate = optimised("a.ll", text, "fix(local,fold,schedule)");
    assert!(separate.contains("alloca") && !separate.contains("ret i32 0"), "{separate}");
    if let Some(opt) = tool("opt-22") {
        let passes = format!("-passes={}", ["mem2reg,sccp,gvn,simplifycfg"; 4].join(","));
        let output = run(opt, &["-S", &passes], text).text();
        assert!(output.contains("alloca") && !output.contains("ret i32 0"), "{output}");
    }
}

#[test]
fn random_programs_print_the_same_afterwards() {
    let Some(lli) = tool("lli-22") else { return };
    let text = module(2, 80);
    let printed = |text: &str| run(&lli, &["-O0"], text).text();
    let expected = printed(&text);
    for pipeline in ["seo", "seo,fix(schedule),fix(beta,eta,fold),fix(seo)"] {
        let output = optimised("a.ll", &text, pipeline);
        assert!(output.matches("alloca").count() < text.matches("alloca").count() / 3);
        assert_eq!(printed(&output), expected, "{pipeline}");
    }
}

#[test]
fn dense_rounds_find_what_sparse_ones_do() {
    let text = module(3, 80);
    let sparse = nestdb(&["opt", "-", "--from", "llvm", "-p", "seo"], &text).text();
    let dense =
        nestdb(&["opt", "-", "--from", "llvm", "-p", "seo", "-X", "seo:dense"], &text).text();
    assert_ne!(sparse, text);
    assert_eq!(sparse, dense);
}

#[test]
fn scheduling_twice_moves_nothing_more() {
    let once = optimised("a.ll", &module(4, 50), "seo,schedule");
    assert_eq!(optimised("a.ll", &once, "schedule"), once);
}

#[test]
fn an_edit_redoes_one_function_and_ends_as_a_cold_run_does() {
    let text = module(5, 6);
    let start = text.find("@f3(i32 %n)").unwrap();
    let factor = start + text[start..].find(", 31\n").unwrap() + 2;
    let log = Fixture::new("a.ll", text, "seo,schedule").edit_range(factor..factor + 2, "37").run();
    log.assert_ran("seo", "f3");
    for query in ["seo", "defs", "nest", "placement"] {
        log.assert_did_not_run(query, "f2");
    }
}

#[test]
fn a_long_chain_of_blocks_needs_no_deep_stack() {
    let steps = (0..10_000).map(|n| {
        format!(
            "b{n}:\n  %v{} = load i32, ptr %p\n  store i32 %v{n}, ptr %p\n  br label %b{0}\n",
            n + 1
        )
    });
    let steps: String = steps.collect();
    let text = format!(
        "define i32 @f(i32 %v0) {{\n  %p = alloca i32\n  store i32 5, ptr %p\n  br label %b0\n\
         {steps}b10000:\n  ret i32 %v10000\n}}\n"
    );
    let output = optimised("a.ll", &text, "schedule,seo,beta");
    assert_eq!(output, "define i32 @f(i32 %v0) {\n  ret i32 %v0\n}\n");
}
