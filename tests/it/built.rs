//! Units whose source is a built body.

use nestdb::dialect::{Dialect, Dialects};
use nestdb::ir::{
    Builder, Const, Int, Name, OpKind, OpSpec, Slot, Template, Type, TypeKind, Value,
};
use nestdb::phase::PhaseMan;
use nestdb::source::{BuiltUnit, File, SourceError, Span, UnitBuilder, UnitKind};
use nestdb::{Database, FunctionBuilder};

use crate::support::{optimised, result, run, snapshot, tool};

const CALLER: &str = "func.func @main() -> i32 {
  %x = arith.constant 3 : i32
  %y = call @built(%x) : (i32) -> i32
  return %y : i32
}
func.func @twice(%x: i32) -> i32 {
  %y = arith.addi %x, %x : i32
  return %y : i32
}";

fn kind(name: &str) -> OpKind {
    Dialects::default().op(name).unwrap()
}

fn int(builder: &mut Builder<'_>, value: i64) -> Value {
    builder.constant(Type::int(32), Const::Int(Int::new(32, value)))
}

/// A function of one argument. `fill` gets that, and the slot of `@twice`.
fn function(name: &str, ty: Type, fill: impl FnOnce(&mut Builder<'_>, Value, Slot)) -> BuiltUnit {
    let mut unit = UnitBuilder::default();
    unit.define(Name::new(name), Span::default());
    let [own, twice] = [name, "@twice"].map(|name| unit.slot(Name::new(name), Span::default()));
    let mut builder = unit.body.builder(unit.body.top());
    let region = builder.region(&[ty], |builder, arguments| fill(builder, arguments[0], twice));
    let op =
        builder.op(kind("func.func")).region(region).attribute("sym_name", Template::slot(own));
    op.attribute("function_type", format!("({ty:?}) -> i32").as_str()).finish();
    unit.name_value(unit.body.region_arguments(region)[0], "x", Span::default());
    unit.build(UnitKind::Function)
}

/// `if 1 < 2 { match x { 3 => twice(x) + 6 * factor, _ => 0 } } else { x }`
fn branching(name: &str, factor: i64) -> BuiltUnit {
    let i32 = Type::int(32);
    function(name, i32, |builder, x, twice| {
        let [zero, one, two, three, factor] = [0, 1, 2, 3, factor].map(|value| int(builder, value));
        let [choose, compute] = [(); 2].map(|()| builder.add_block(&[]));
        let exit = builder.add_block(&[i32]);
        let compare = builder.op(kind("arith.cmpi")).attribute("predicate", "2 : i64");
        let is_less = compare.operands([one, two]).value(Type::int(1));
        let branch = builder.op(kind("cf.cond_br")).operands([is_less]);
        branch.successor(choose, &[]).successor(exit, &[x]).finish();

        builder.move_to_end(choose);
        let switch = builder.op(kind("cf.switch")).operands([x, three]);
        switch.successor(exit, &[zero]).successor(compute, &[]).finish();

        builder.move_to_end(compute);
        let callee = builder.constant(Type::unknown(), Const::Slot(twice));
        let doubled = builder.op(kind("func.call")).operands([callee, x]).value(i32);
        let six = int(builder, 6);
        let six = builder.op(kind("arith.constant")).operands([six]).value(i32);
        let product = builder.op(kind("arith.muli")).operands([six, factor]).value(i32);
        let sum = builder.op(kind("arith.addi")).operands([doubled, product]).value(i32);
        builder.op(kind("cf.br")).successor(exit, &[sum]).finish();

        builder.move_to_end(exit);
        let returned = builder.body().arguments(exit)[0];
        builder.op(kind("func.return")).operands([returned]).finish();
    })
}

fn start(text: &str, pipeline: &str) -> (Database, PhaseMan, File) {
    let db = Database::new();
    let file = db.load("a.mlir", text.to_owned()).unwrap();
    let phases = PhaseMan::parse(db.phases(), pipeline).unwrap().verify_each(true);
    (db, phases, file)
}

fn messages(db: &mut Database, phases: &mut PhaseMan, file: File) -> Vec<String> {
    phases.run(db, file).diagnostics().iter().map(|found| found.message.clone()).collect()
}

#[test]
fn a_built_unit_is_optimised_and_printed_as_mlir() {
    for (name, pipeline) in [("built-plain", ""), ("built-local", "local"), ("built-full", "full")]
    {
        let (mut db, mut phases, file) = start(CALLER, pipeline);
        file.commit(&mut db, branching("@built", 7)).unwrap();
        let output = result(&mut db, &mut phases, file);
        assert_eq!(optimised("a.mlir", &output, ""), output);
        if pipeline != "full" {
            snapshot(name, &output);
        }
        if let Some((mlir_opt, runner)) = tool("mlir-opt-22").zip(tool("mlir-runner-22")) {
            let lowered = run(mlir_opt, &["--convert-to-llvm"], output).text();
            assert_eq!(run(runner, &["--entry-point-result=i32"], lowered).text().trim(), "48");
        }
    }
}

#[test]
fn replacing_a_built_unit_redoes_it_alone_and_equals_a_cold_run() {
    let (mut db, mut phases, file) = start(CALLER, "local");
    let unit = file.commit(&mut db, branching("@built", 7)).unwrap();
    file.commit(&mut db, branching("@other", 1)).unwrap();
    phases.run(&mut db, file);

    let mut commit = |built| {
        db.record(|db| {
            assert_eq!(file.commit(db, built), Ok(unit));
            phases.run(db, file);
        })
    };
    assert_eq!(commit(branching("@built", 7)).executions().len(), 0);
    let log = commit(branching("@built", 8));
    assert_eq!((log.units_parsed(), log.units_rewritten()), (1, 1));
    log.assert_ran("sccp", "built");
    log.assert_did_not_run("dominators", "built");

    let (mut cold_db, mut cold_phases, cold) = start(CALLER, "local");
    cold.commit(&mut cold_db, branching("@built", 8)).unwrap();
    cold.commit(&mut cold_db, branching("@other", 1)).unwrap();
    assert_eq!(result(&mut db, &mut phases, file), result(&mut cold_db, &mut cold_phases, cold));
}

#[test]
fn text_and_built_units_see_each_other_come_change_and_go() {
    let (mut db, mut phases, file) = start(CALLER, "local");
    assert_eq!(messages(&mut db, &mut phases, file), ["`@built` is not defined"]);
    let unit = file.commit(&mut db, branching("@built", 7)).unwrap();
    assert_eq!(messages(&mut db, &mut phases, file), [""; 0]);

    db.replace(file, CALLER.replace("@twice", "@double")).unwrap();
    assert_eq!(messages(&mut db, &mut phases, file), ["in `@built`: `@twice` is not defined"]);

    let float = Type::new(TypeKind::Float(nestdb::ir::FloatKind::Single), "f32");
    let retyped = function("@built", float, |builder, _, _| {
        let zero = int(builder, 0);
        builder.op(kind("func.return")).operands([zero]).finish();
    });
    file.commit(&mut db, retyped).unwrap();
    assert_eq!(
        messages(&mut db, &mut phases, file),
        ["`@built` takes `(f32)`, but this has `(i32)`"]
    );

    assert!(file.remove(&mut db, unit) && !file.remove(&mut db, unit));
    assert_eq!(messages(&mut db, &mut phases, file), ["`@built` is not defined"]);
    let text = format!("{CALLER}\nfunc.func private @built(i32) -> i32\n");
    db.replace(file, &text).unwrap();
    assert_eq!(result(&mut db, &mut phases, file), text);
}

#[test]
fn a_wrong_body_gets_errors_that_name_it() {
    let (mut db, mut phases, file) = start("", "local");
    let nameless = UnitBuilder::default().build(UnitKind::Other);
    assert_eq!(file.commit(&mut db, nameless), Err(SourceError::Unnamed));
    let wrong = function("@f", Type::int(32), |builder, x, _| {
        let sum = builder.op(kind("arith.addi")).operands([x]).value(Type::int(32));
        builder.op(kind("func.return")).operands([sum]).finish();
    });
    file.commit(&mut db, wrong).unwrap();
    let expected = ["in `@f`: `arith.addi`: expected 2 operands, but found 1"];
    assert_eq!(messages(&mut db, &mut phases, file), expected);
}

/// A function that returns `callee()`, or a private one that returns 1.
fn forwarding(name: &str, callee: Option<&str>) -> BuiltUnit {
    let mut function = FunctionBuilder::new(name, &[], &[Type::int(32)]);
    let value = match callee {
        Some(callee) => function.call(callee).value(Type::int(32)),
        None => function.int(Type::int(32), 1),
    };
    function.op("func.return").operands([value]).finish();
    if callee.is_some() { function } else { function.private() }.finish()
}

#[test]
fn committing_all_units_removes_and_orders_them_and_redoes_no_equal_one() {
    let odd = "a \"name\" é";
    let [leaf, f, g] =
        [forwarding(odd, None), forwarding("f", Some(odd)), forwarding("g", Some("f"))];
    let (mut db, mut phases, file) = start("", "local");
    file.commit_all(&mut db, [g, leaf.clone(), f.clone()]).unwrap();
    result(&mut db, &mut phases, file);

    let mut output = String::new();
    let log = db.record(|db| {
        file.commit_all(db, [f.clone(), leaf.clone()]).unwrap();
        output = result(db, &mut phases, file);
    });
    assert_eq!(log.units_rewritten(), 0, "{log}");
    let (mut cold_db, mut cold_phases, cold) = start("", "local");
    cold.commit_all(&mut cold_db, [f.clone(), leaf]).unwrap();
    assert_eq!(output, result(&mut cold_db, &mut cold_phases, cold));
    assert_eq!(optimised("a.mlir", &output, "full").matches("func.func").count(), 1);
    if let Some(mlir_opt) = tool("mlir-opt-22") {
        run(mlir_opt, &[], &output).text();
    }

    let refused = file.commit_all(&mut db, [f.clone(), f]);
    assert_eq!(refused, Err(SourceError::Repeated(Name::new("@f"))));
    assert_eq!(result(&mut db, &mut phases, file), output);
}

#[test]
fn a_built_function_can_have_regions_names_and_ops_of_its_hosts_dialect() {
    let (int, mut dialects) = (Type::int(32), Dialects::default());
    dialects.add(&Dialect::new("toy").op(OpSpec::new("neg").pure()));
    let mut function = FunctionBuilder::new("f", &[int], &[int]).with_dialects(&dialects);
    let x = function.parameters()[0];
    function.unit().name_value(x, "x", Span::default());
    let [then, otherwise] = [true, false].map(|negates| {
        function.region(&[], |inner, _| {
            let value = if negates { inner.op("toy.neg").operands([x]).value(int) } else { x };
            inner.op("scf.yield").operands([value]).finish();
        })
    });
    let condition = function.int(Type::int(1), 1);
    let choice = function.op("scf.if").operands([condition]).region(then).region(otherwise);
    let value = choice.value(int);
    function.op("func.return").operands([value]).finish();

    let mut db = Database::builder().dialects(dialects).build();
    let file = db.load("a.mlir", "").unwrap();
    file.commit(&mut db, function.finish()).unwrap();
    let mut phases = PhaseMan::parse(&db, "local").unwrap().verify_each(true);
    let output = result(&mut db, &mut phases, file);
    assert!(output.contains("\"toy.neg\"(%x)") && !output.contains("scf.if"), "{output}");
}
