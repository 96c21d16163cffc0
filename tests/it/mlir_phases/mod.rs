//! The local phases on MLIR: nested regions, structured control flow and constant ops.

mod programs;

use std::collections::HashSet;

use nestdb::source::Diagnostic;
use nestdb::testing::Fixture;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use crate::support::{cases, optimised, run, snapshot, tool};

fn case(name: &str) -> String {
    cases("mlir-phases").into_iter().find(|case| case.0 == name).unwrap().1
}

/// What `mlir-runner` makes `@main` return; `None` if the tools are missing.
fn value_of(text: &str, result: &str) -> Option<String> {
    let passes = ["--convert-scf-to-cf", "--convert-to-llvm", "--reconcile-unrealized-casts"];
    let lowered = run(tool("mlir-opt-22")?, &passes, text).text();
    let result = format!("--entry-point-result={result}");
    Some(run(tool("mlir-runner-22")?, &["-O0", &result], lowered).text())
}

/// Each case starts with a comment that says what is right.
#[test]
fn cases_come_out_as_recorded_and_valid() {
    let mut all = Vec::new();
    for (name, text) in cases("mlir-phases") {
        let output = optimised(&name, &text, "local");
        assert_eq!(optimised(&name, &output, "local"), output, "{name} had not settled");
        snapshot(&format!("mlir-phases-{}", name.trim_end_matches(".mlir")), &output);
        all.extend(Some(output).filter(|output| !output.contains("toy.")));
    }
    if let Some(mlir_opt) = tool("mlir-opt-22") {
        let options = ["--allow-unregistered-dialect", "--split-input-file"];
        run(mlir_opt, &options, all.join("// -----\n")).text();
    }
}

#[test]
fn a_store_in_a_nested_region_ends_the_reuse_of_loads() {
    let output = optimised("a.mlir", &case("cse-effects-nested.mlir"), "cse");
    assert_eq!(output.matches("= memref.alloca").count(), 2);
    assert!(!output.contains("%again =") && output.contains("%after = memref.load"), "{output}");
    assert!(value_of(&output, "i32").is_none_or(|value| value.trim() == "546"));
}

#[test]
fn an_op_stays_if_a_stored_constant_decides_only_one_of_its_results() {
    let text = "func.func @f(%m: memref<i32>, %c: i1, %a: i32, %b: i32) -> (i32, i32) {
      %one = arith.constant 1 : i32
      memref.store %one, %m[] : memref<i32>
      %first = memref.load %m[] : memref<i32>
      %is_one = arith.cmpi eq, %first, %one : i32
      scf.if %is_one {
        memref.store %one, %m[] : memref<i32>
      }
      %second = memref.load %m[] : memref<i32>
      %known, %unknown = scf.if %c -> (i32, i32) {
        scf.yield %second, %a : i32, i32
      } else {
        scf.yield %one, %b : i32, i32
      }
      return %known, %unknown : i32, i32
    }";
    let output = optimised("a.mlir", text, "cse");
    assert!(
        output.contains("%unknown = scf.if") && output.contains("return %one, %unknown"),
        "{output}"
    );
}

#[test]
fn uses_in_an_unreachable_block_need_no_dominance() {
    let text = case("dominance-unreachable-block.mlir");
    assert_eq!(optimised("a.mlir", &text, ""), text);
    let reachable = text.replace("^left, ^right", "^left, ^island");
    let messages = Fixture::new("a.mlir", reachable, "").messages();
    assert_eq!(messages.matches("does not dominate").count(), 3, "{messages}");
}

/// The functions with these seeds, and a `@main` that mixes what they give for several arguments.
fn program(seeds: std::ops::Range<u64>) -> String {
    let mut text: String = seeds.clone().map(programs::function).collect();
    text += "func.func @main() -> i64 {\n%prime = arith.constant 1099511628211 : i64\n";
    text += "%h0 = arith.constant 0 : i64\n";
    let calls = seeds.flat_map(|seed| [(0, 1), (7, -3), (-90, 2), (5, 5)].map(|pair| (seed, pair)));
    let mut count = 0;
    for (seed, (a, b)) in calls {
        let (n, next) = (count, count + 1);
        text += &format!(
            "%a{n} = arith.constant {a} : i32\n%b{n} = arith.constant {b} : i32\n\
             %r{n} = call @f{seed}(%a{n}, %b{n}) : (i32, i32) -> i32\n\
             %w{n} = arith.extui %r{n} : i32 to i64\n%x{n} = arith.xori %h{n}, %w{n} : i64\n\
             %h{next} = arith.muli %x{n}, %prime : i64\n"
        );
        count = next;
    }
    text + &format!("return %h{count} : i64\n}}\n")
}

/// `NESTDB_SEEDS=N` tries that many functions, for a longer search.
#[test]
fn random_programs_keep_their_value() {
    let count = crate::support::setting("NESTDB_SEEDS", 20);
    for first in (0..count).step_by(20) {
        let text = program(first..first + 20);
        let Some(expected) = value_of(&text, "i64") else { return };
        for pipeline in ["local", "sccp,simplify-cfg,dce,cse", "full"] {
            let value = value_of(&optimised("a.mlir", &text, pipeline), "i64");
            assert_eq!(value.as_ref(), Some(&expected), "`{pipeline}`, seeds from {first}");
        }
    }
}

#[test]
fn each_phase_settles_and_local_leaves_each_constant_once() {
    for seed in 0..8 {
        let text = programs::function(seed);
        for phase in ["sccp", "cse", "dce", "simplify-cfg"] {
            optimised("a.mlir", &text, &format!("fix({phase})"));
        }
        let output = optimised("a.mlir", &text, "local");
        let mut seen = HashSet::new();
        let mut constants = output.lines().filter_map(|line| line.split_once("arith.constant"));
        assert!(constants.all(|(_, constant)| seen.insert(constant)), "{output}");
    }
}

/// A range of `text` and what to put there. Many of these edits break the file.
fn random_edit(text: &str, rng: &mut SmallRng) -> (std::ops::Range<usize>, String) {
    let (pattern, replacement) = match rng.random_range(0..9) {
        0 => ("constant 1 ", "constant 0 ".into()),
        1 => ("arith.addi", "arith.subi".into()),
        2 => ("arith.muli", "toy.mul".into()),
        3 => ("func.func", programs::function(rng.random_range(100..200)) + "func.func"),
        4 => ("\n", " // note\n".into()),
        5 => ("}", String::new()),
        6 => ("@f", "@g".into()),
        7 => ("%a", "%v9".into()),
        _ => ("module @inner", "module @renamed".into()),
    };
    let places: Vec<usize> = text.match_indices(pattern).map(|(place, _)| place).collect();
    match places.len() {
        0 => (0..0, "\n".into()),
        count => {
            let place = places[rng.random_range(0..count)];
            (place..place + pattern.len(), replacement)
        }
    }
}

#[test]
fn an_edit_history_gives_what_a_cold_run_gives() {
    for seed in 0..3 {
        let mut rng = SmallRng::seed_from_u64(seed);
        let inner = programs::function(seed + 50);
        let text = format!("module @inner {{\n{inner}}}\n{}", program(seed..seed + 1));
        let mut fixture = Fixture::new("a.mlir", text, "local");
        for _ in 0..12 {
            let before = String::from_utf8(fixture.text().to_vec()).unwrap();
            let (range, new) = random_edit(&before, &mut rng);
            fixture.edit_range(range, new).run();
            if fixture.diagnostics().iter().any(Diagnostic::is_error) {
                fixture.save(before);
            }
        }
    }
}
