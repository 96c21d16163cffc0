//! The rules of MLIR's dialects, against `mlir-opt`.
//!
//! A line of `tests/cases/mlir-rules` is an op, `=>`, and a part of the error. In the op, each
//! `‹right|wrong›` gives the valid text and the mistake. The op stands in a function that has the
//! [`VALUES`], or after `top` in a module.

use nestdb::Database;
use nestdb::analysis::Checker;

use crate::support::{cases, run, tool};

const VALUES: &str = "%a: i32, %c: i1, %f: f32, %i: index, %p: !llvm.ptr, %global: !llvm.ptr<1>, \
    %handle: !transform.any_op, %m: memref<4x8xf32>, %gaps: memref<4x8xf32, strided<[16, 1]>>, \
    %any: memref<?x?xf32>, %cube: memref<?x?x?xf32>, %scalar: memref<f32>, %u: memref<*xf32>, \
    %bytes: memref<64xi8>, %shape: memref<?xindex>, %t: tensor<4x8xf32>, %three: tensor<3xf32>, \
    %square: tensor<2x2xf32>, %places: tensor<3x2xindex>, %v: vector<4xf32>, \
    %grid: vector<4x4xf32>, %scalable: vector<[8]xf32>, %mask: vector<4xi1>";

struct Case {
    right: String,
    wrong: String,
    says: String,
}

fn module(op: &str, is_right: bool) -> String {
    let pieces = op.split(['‹', '›']).enumerate();
    let text = pieces.map(|(position, piece)| match piece.split_once('|') {
        Some((right, wrong)) if position % 2 == 1 => [wrong, right][usize::from(is_right)],
        _ => piece,
    });
    let text: String = text.collect();
    match text.strip_prefix("top ") {
        Some(top) => format!("\n{top}\n\n\n"),
        None => format!("func.func @f({VALUES}) {{\n  {text}\n  return\n}}\n"),
    }
}

fn all_cases() -> Vec<Case> {
    let case = |line: &str| {
        let (op, says) = line.rsplit_once(" => ").unwrap();
        Case { right: module(op, true), wrong: module(op, false), says: says.to_owned() }
    };
    cases("mlir-rules").iter().flat_map(|(_, text)| text.lines().map(case)).collect()
}

/// All that each error of `text` says.
fn errors(text: &str) -> Vec<String> {
    let db = Database::new();
    let file = db.load("a.mlir", text).unwrap();
    let found = Checker::new(&db, file).check(&db);
    found.iter().filter(|it| it.is_error()).map(|it| format!("{it:?}")).collect()
}

#[test]
fn each_mistake_is_refused_and_its_correction_is_not() {
    let mut failures = Vec::new();
    for Case { right, wrong, says } in all_cases() {
        let [of_right, of_wrong] = [&right, &wrong].map(|text| errors(text));
        if !of_right.is_empty() || !of_wrong.iter().any(|error| error.contains(&says)) {
            failures.push(format!("{}\n{of_right:?}\n{of_wrong:?}", wrong.lines().nth(1).unwrap()));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

/// The use has the symbol's declaration read first, which checks nothing.
#[test]
fn a_symbol_is_checked_after_its_use_too() {
    let cases = [
        (
            "%m = memref.get_global @g : memref<7xi32>",
            "memref.global @g : memref<7xi32> {alignment = 3}",
            "power of two",
        ),
        (
            "func.call @g() : () -> ()",
            "func.func private @g() attributes {sym_visibility = \"secret\"}",
            "`nested`",
        ),
    ];
    for (user, symbol, says) in cases {
        let found = errors(&format!("func.func @f() {{\n  {user}\n  return\n}}\n{symbol}\n"));
        assert!(matches!(&found[..], [only] if only.contains(says)), "{symbol}: {found:?}");
    }
}

/// MLIR compares the sizes of a `linalg` op only if all its loops are static.
#[test]
fn sizes_may_disagree_beside_a_dynamic_loop() {
    let op = "linalg.matmul ins(%any, %m : memref<?x?xf32>, memref<4x8xf32>) \
              outs(%wide : memref<4x9xf32>)";
    let text = module(&format!("%wide = memref.alloc() : memref<4x9xf32> {op}"), true);
    assert_eq!(errors(&text), [""; 0]);
}

#[test]
fn mlir_opt_agrees() {
    let Some(reference) = tool("mlir-opt-22") else { return };
    let modules: Vec<_> = all_cases().into_iter().flat_map(|it| [it.right, it.wrong]).collect();
    let options =
        ["--allow-unregistered-dialect", "--split-input-file", "--mlir-disable-threading"];
    let output = run(reference, &options, modules.join("// -----\n")).out;
    let output = String::from_utf8(output).unwrap();
    let printed: Vec<_> = output.split("// -----\n").collect();
    assert_eq!(printed.len(), modules.len());
    let verdicts = modules.iter().zip(printed).enumerate();
    let odd = verdicts.filter(|(position, (_, printed))| printed.is_empty() == (position % 2 == 0));
    let odd: Vec<_> = odd.filter_map(|(_, (module, _))| module.lines().nth(1)).collect();
    assert!(odd.is_empty(), "{}", odd.join("\n"));
}
