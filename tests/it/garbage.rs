//! A phase that tolerates garbage does what it does with a compact body.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use nestdb::Database;
use nestdb::phase::{Phase, PhaseMan, Rewriter};
use rand::prelude::*;

use crate::support::{cases, result, setting};

/// Tolerates garbage, and shows its input to a function.
struct Onlooker<F>(F);

impl<F: Fn(&mut Rewriter<'_>) + Send + Sync + 'static> Phase for Onlooker<F> {
    fn name(&self) -> &str {
        "onlooker"
    }

    fn tolerates_garbage(&self) -> bool {
        true
    }

    fn run(&self, rewriter: &mut Rewriter<'_>) {
        self.0(rewriter);
    }
}

fn has_garbage(rewriter: &Rewriter<'_>) -> bool {
    let body = rewriter.input();
    body.all_ops().any(|op| body.block_of(op).is_none())
}

/// A function of plain blocks, with many ops that are dead, constant or repeated.
pub fn flat_function(rng: &mut SmallRng, is_mlir: bool) -> String {
    let mut text = String::from(match is_mlir {
        true => "func.func @f(%x: i32, %y: i32) -> i32 {\n",
        false => "define i32 @f(i32 %x, i32 %y) {\nb0:\n",
    });
    let (blocks, mut of_entry) = (rng.random_range(1..7), vec!["%x".to_owned(), "%y".to_owned()]);
    for block in 0..blocks {
        let mut values = of_entry.clone();
        if block > 0 {
            text += &format!("{}b{block}:\n", if is_mlir { "^" } else { "" });
        }
        for index in 0..rng.random_range(0..7) {
            let [a, b] = [(); 2].map(|()| values.choose(rng).unwrap().clone());
            let (value, number) = (format!("%v{block}_{index}"), rng.random_range(0..3));
            let op = ["add", "mul", "and", "sub"].choose(rng).unwrap();
            text += &match (rng.random_ratio(1, 3), is_mlir) {
                (true, true) => format!("  {value} = arith.constant {number} : i32\n"),
                (true, false) => format!("  {value} = add i32 {number}, 0\n"),
                (false, true) => format!("  {value} = arith.{op}i {a}, {b} : i32\n"),
                (false, false) => format!("  {value} = {op} i32 {a}, {b}\n"),
            };
            values.push(value);
        }
        let [a, b] = [(); 2].map(|()| values.choose(rng).unwrap());
        let (next, other) = (block + 1, rng.random_range(1..blocks.max(2)));
        text += &match (next == blocks, is_mlir) {
            (true, true) => format!("  return {a} : i32\n"),
            (true, false) => format!("  ret i32 {a}\n"),
            (false, true) => format!(
                "  %c{block} = arith.cmpi eq, {a}, {b} : i32\n  cf.cond_br %c{block}, ^b{next}, ^b{other}\n"
            ),
            (false, false) => format!(
                "  %c{block} = icmp eq i32 {a}, {b}\n  br i1 %c{block}, label %b{next}, label %b{other}\n"
            ),
        };
        if block == 0 {
            of_entry = values;
        }
    }
    text + "}\n"
}

/// In such a run, the first phase gets a body as the reader has left it.
pub fn run_once(path: &str, text: &str, pipeline: &str) -> String {
    let mut db = Database::builder().phase(Onlooker(|_: &mut Rewriter<'_>| {})).build();
    let (file, mut out) = (db.load(path, text.to_owned()).unwrap(), Vec::new());
    let mut phases = PhaseMan::parse(&db, pipeline).unwrap();
    phases.run_once(&mut db, file).write(&db, &mut out).unwrap();
    String::from_utf8(out).unwrap()
}

/// Verifying after each phase makes every body compact, which is the oracle.
#[test]
fn garbage_between_phases_changes_no_result() {
    let mut programs = cases("local");
    for seed in 0..setting("NESTDB_SEEDS", 100) {
        let mut rng = SmallRng::seed_from_u64(seed);
        programs.push(("a.ll".into(), flat_function(&mut rng, false)));
        programs.push(("a.mlir".into(), flat_function(&mut rng, true)));
        programs.push(("a.ll".into(), crate::nests_random::module(seed, 1)));
    }
    let seen = Arc::new(AtomicUsize::new(0));
    let pipelines = [
        "local",
        "dce,onlooker,sccp,simplify-cfg",
        "cse,sccp,onlooker,sccp,dce,simplify-cfg",
        "fix(sccp,simplify-cfg,cse,simplify-cfg,dce)",
        "sccp,cse,dce,cfg-cleanup,cse",
    ];
    for ((path, text), pipeline) in programs.iter().flat_map(|it| pipelines.map(|line| (it, line)))
    {
        let [thinned, compact] = [false, true].map(|verify_each| {
            let seen = seen.clone();
            let count = move |rewriter: &mut Rewriter<'_>| {
                assert!(!(verify_each && has_garbage(rewriter)));
                seen.fetch_add(usize::from(has_garbage(rewriter)), Ordering::Relaxed);
            };
            let mut db = Database::builder().phase(Onlooker(count)).build();
            let file = db.load(path, text.clone()).unwrap();
            let mut phases = PhaseMan::parse(&db, pipeline).unwrap().verify_each(verify_each);
            result(&mut db, &mut phases, file)
        });
        assert_eq!(thinned, compact, "{pipeline}\n{text}");
        assert_eq!(run_once(path, text, pipeline), compact, "{pipeline}\n{text}");
    }
    assert!(seen.load(Ordering::Relaxed) > 100, "only {seen:?} inputs had garbage");
}

const WITH_DEAD_OP: &str = "define i32 @f(i32 %x) {\n  %dead = add i32 %x, 1\n  ret i32 %x\n}\n";

#[test]
fn the_result_is_compact_although_the_last_phase_changes_nothing() {
    let look = |rewriter: &mut Rewriter<'_>| assert!(has_garbage(rewriter));
    let mut db = Database::builder().phase(Onlooker(look)).build();
    let file = db.load("a.ll", WITH_DEAD_OP).unwrap();
    let mut phases = PhaseMan::parse(&db, "dce,onlooker").unwrap().certify(false);
    assert_eq!(
        result(&mut db, &mut phases, file),
        WITH_DEAD_OP.replace("  %dead = add i32 %x, 1\n", "")
    );
}

#[test]
fn a_body_that_comes_back_to_what_was_read_keeps_its_text() {
    struct Swap;

    impl Phase for Swap {
        fn name(&self) -> &str {
            "swap"
        }

        fn tolerates_garbage(&self) -> bool {
            true
        }

        fn run(&self, rewriter: &mut Rewriter<'_>) {
            let body = rewriter.input();
            let sum = body.all_ops().find(|&op| body.shape(op).name() == "add").unwrap();
            rewriter.edit().set_operands(sum, &[body.operand(sum, 1), body.operand(sum, 0)]);
        }
    }

    let text = "define i32 @f(i32 %x) {\n  %sum = add   i32 %x, 1\n  ret i32 %sum\n}\n";
    for (pipeline, is_as_written) in [("swap,swap", true), ("swap", false)] {
        let mut db = Database::builder().phase(Swap).build();
        let (file, mut out) = (db.load("a.ll", text).unwrap(), Vec::new());
        let mut phases = PhaseMan::parse(&db, pipeline).unwrap();
        phases.run_once(&mut db, file).write(&db, &mut out).unwrap();
        assert_eq!(out == text.as_bytes(), is_as_written, "{pipeline}");
    }
}

#[test]
fn an_analysis_that_needs_a_compact_body_fails_the_phase() {
    let look = |rewriter: &mut Rewriter<'_>| _ = rewriter.defs();
    let mut db = Database::builder().phase(Onlooker(look)).build();
    let file = db.load("a.ll", WITH_DEAD_OP).unwrap();
    let mut phases = PhaseMan::parse(&db, "dce,onlooker").unwrap();
    let report = phases.run(&mut db, file);
    let message = &report.diagnostics()[0].message;
    assert!(message.contains("onlooker") && message.contains("tolerates garbage"), "{message}");
}
