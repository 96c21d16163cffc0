//! A dialect, a pattern and an analysis across calls of your own, in a pipeline with built-in phases.
//!
//! The analysis finds the functions that never print, even through recursion. A phase then drops
//! the `toy.flush` that follows a call of one.
//!
//! `cargo run --example own_dialect`

use std::error::Error;

use nestdb::Database;
use nestdb::dialect::Dialect;
use nestdb::ir::{Const, Effects, FoldInput, Folded, Int, IntOp, OpKind, OpSpec, Role};
use nestdb::phase::{CallAnalysis, CallFacts, PhaseMan, Repl, Rewriter, RwPhase, Transfer};
use nestdb::testing::Fixture;

fn toy() -> Dialect {
    Dialect::new("toy")
        .op(OpSpec::new("neg").pure().fold(fold_neg))
        .op(OpSpec::new("twice").pure())
        .op(OpSpec::new("print").effects(Effects::WRITE))
        .op(OpSpec::new("flush").effects(Effects::WRITE))
}

/// `sccp` calls this, as it does the folders of built-in ops.
fn fold_neg(input: FoldInput<'_>) -> Option<Folded> {
    let operand = input.constants.first().copied()??.as_int()?;
    Some(Folded::Const(Const::Int(Int::new(operand.width(), 0).apply(IntOp::Sub, operand)?)))
}

/// `neg(neg(x))` is `x`, and `x + x` is `twice(x)`.
fn peephole(twice: OpKind) -> Repl {
    Repl::new("peephole", move |op, new| {
        if let Some(outer) = op.matches("toy.neg") {
            return Some(outer.operand(0).producer("toy.neg")?.operand(0));
        }
        let operand =
            op.matches("arith.addi").filter(|sum| sum.operand(0) == sum.operand(1))?.operand(0);
        let doubled = new.value(twice, &[operand.id()], operand.ty());
        new.finish(doubled)
    })
}

/// Whether a function may print.
struct Prints;

impl CallAnalysis for Prints {
    type Fact = bool;

    fn name(&self) -> &str {
        "prints"
    }

    fn top(&self) -> bool {
        true
    }

    fn join(&self, fact: &mut bool, other: &bool) -> bool {
        *other && !std::mem::replace(fact, true)
    }

    fn transfer(&self, unit: &Rewriter<'_>, facts: &CallFacts<'_, bool>) -> Transfer<bool> {
        let body = unit.input();
        let prints = body.all_ops().any(|op| match body.role(op) {
            Role::Call => body.callee(op).is_none_or(|callee| facts.exit(callee) == Some(&true)),
            _ => body.shape(op).name() == "toy.print",
        });
        Transfer::upwards(unit, prints, self.top())
    }
}

fn skip_flush() -> RwPhase {
    RwPhase::with_analysis("skip-flush", Prints, |unit, _, facts| {
        let body = unit.input();
        for flush in body.all_ops().filter(|&op| body.shape(op).name() == "toy.flush") {
            let callee = body.previous_op(flush).and_then(|call| body.callee(call));
            if callee.is_some_and(|callee| facts.exit(callee) == Some(&false)) {
                unit.edit().remove_op(flush);
            }
        }
    })
}

const PIPELINE: &str = "fix(peephole,sccp,dce,skip-flush)";

const MODULE: &str = "\
func.func private @leaf(%x: i32) {
  // quiet
  return
}
func.func private @again(%x: i32) {
  call @leaf(%x) : (i32) -> ()
  call @again(%x) : (i32) -> ()
  return
}
func.func @caller(%x: i32) {
  call @again(%x) : (i32) -> ()
  \"toy.flush\"() : () -> ()
  return
}
func.func @sums(%x: i32) -> (i32, i32) {
  %five = arith.constant 5 : i32
  %a = toy.neg %five : i32
  %b = toy.neg %x : i32
  %c = toy.neg %b : i32
  %d = arith.addi %c, %x : i32
  return %a, %d : i32, i32
}
";

fn main() -> Result<(), Box<dyn Error>> {
    let toy = toy();
    let twice = toy.kind("twice").ok_or("the dialect has no `twice`")?;
    let builder = Database::builder().dialect(toy.clone());
    let mut db = builder.phase(peephole(twice)).phase(skip_flush()).build();
    let file = db.load("a.mlir", MODULE)?;
    let mut phases = PhaseMan::parse(&db, PIPELINE)?.explain(true);

    let report = phases.run(&mut db, file);
    let output = report.text(&db);
    println!("{output}");
    assert_eq!(report.diagnostics(), []);
    assert!(output.contains("arith.constant -5") && output.contains("\"toy.twice\"(%x)"));
    assert!(!output.contains("toy.neg") && !output.contains("toy.flush"));

    // Once the leaf prints, the flush is back, and the function that is not concerned is left alone.
    db.replace(file, MODULE.replace("// quiet", "\"toy.print\"(%x) : (i32) -> ()"))?;
    let log = db.record(|db| assert!(phases.run(db, file).text(db).contains("toy.flush")));
    println!("After an edit of `leaf`:\n{log:#}");
    log.assert_units(&["leaf", "again", "caller"]).assert_did_not_run("parse", "caller");

    // Incremental equals cold, sparse equals dense, and a second run finds nothing.
    let fixture = Fixture::builder("a.mlir", MODULE).dialect(toy).pipeline(PIPELINE);
    fixture.phase(peephole(twice)).phase(skip_flush()).build().check()?;
    Ok(())
}
