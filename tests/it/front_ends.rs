//! The typed builder, and what holds of every built unit.

use nestdb::build::{Comparison, Function, Global, Operand, Scalar, Signature, Target, Visibility};
use nestdb::dialect::Dialects;
use nestdb::ir::{FloatOp, IntOp, Role, Shape, Type};
use nestdb::phase::{PhaseMan, Repl, Rewriter};
use nestdb::render::{Selection, Style, View, render};
use nestdb::source::{BuiltUnit, File, SourceError, Span};
use nestdb::testing::Fixture;
use nestdb::{Database, FunctionBuilder, ide};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use crate::phase_effects::Local;
use crate::support::{optimised, result, run, tool};

const INT: Scalar = Scalar::I32;
const TARGETS: [(Target, &str); 2] = [(Target::Llvm, "a.ll"), (Target::Mlir, "a.mlir")];

fn at(start: usize) -> Span {
    Span::new(start, start + 1)
}

fn committed(path: &str, units: impl IntoIterator<Item = BuiltUnit>) -> (Database, File) {
    let mut db = Database::new();
    let file = db.load(path, "").unwrap();
    file.commit_all(&mut db, units).unwrap();
    (db, file)
}

fn output(path: &str, units: &[BuiltUnit], pipeline: &str) -> String {
    let (mut db, file) = committed(path, units.to_vec());
    let mut phases = PhaseMan::parse(&db, pipeline).unwrap().verify_each(true);
    result(&mut db, &mut phases, file)
}

/// Statements that read and write `places`, call `callee`, and nest up to `depth` deep.
fn statements(
    f: &mut Function,
    rng: &mut SmallRng,
    places: &[nestdb::build::Place],
    callee: Option<&Signature>,
    depth: u32,
) {
    let span = at(rng.random_range(0..99));
    for _ in 0..rng.random_range(1..4) {
        let (a, b) =
            (f.load(places.choose(rng).unwrap(), span), Operand::int(INT, rng.random_range(-2..9)));
        let value = match (rng.random_range(0..6), callee) {
            (0, Some(callee)) => f.call(callee, &[a], span).unwrap(),
            (1, _) => {
                let float = f.convert(a, Scalar::F32, span);
                let half =
                    f.float_arithmetic(FloatOp::Mul, float, Operand::float(Scalar::F32, 0.1), span);
                f.convert(half, INT, span)
            }
            (2 | 3, _) if depth > 0 => {
                let holds = f.compare(
                    *[Comparison::Less, Comparison::NotEqual].choose(rng).unwrap(),
                    a,
                    b,
                    span,
                );
                f.begin_loop(span);
                f.begin_if(holds, span);
                statements(f, rng, places, callee, depth - 1);
                f.begin_else(span);
                if rng.random() {
                    f.ret(Some(a), span)
                } else {
                    f.break_loop(span)
                }
                f.end(span);
                f.break_unless(Operand::int(Scalar::Bool, 0), span);
                f.end(span);
                continue;
            }
            _ => f.arithmetic(
                *[IntOp::Add, IntOp::Xor, IntOp::SMax].choose(rng).unwrap(),
                a,
                b,
                span,
            ),
        };
        f.store(places.choose(rng).unwrap(), value, span);
    }
}

fn program(target: Target, seed: u64) -> Vec<BuiltUnit> {
    let (mut rng, span) = (SmallRng::seed_from_u64(seed), at(0));
    let table = Global { name: "größe \"1\"".to_owned(), element: INT, length: Some(3) };
    let (helper, main) =
        (Signature::new("hélper", [INT], Some(INT)), Signature::new("main", [], Some(INT)));
    let mut units = vec![target.global(&table, Visibility::Private, 2, span)];
    for (signature, visibility, callee) in
        [(&helper, Visibility::Private, None), (&main, Visibility::Public, Some(&helper))]
    {
        let mut f = target.function(signature, visibility, span);
        let (slot, table) = (f.slot("größe", INT, None, span), f.global(&table, span));
        f.store(&slot, f.parameters().first().copied().unwrap_or(Operand::int(INT, 5)), span);
        let places = [f.element(&table, Operand::int(INT, 1), span), slot];
        statements(&mut f, &mut rng, &places, callee, 2);
        let last = f.load(&places[0], span);
        let byte = f.arithmetic(IntOp::And, last, Operand::int(INT, 63), span);
        f.ret(Some(byte), span);
        units.push(f.finish());
    }
    units
}

#[test]
fn a_built_unit_behaves_as_its_printed_text_does() {
    for (seed, (target, path)) in (0..40).zip(TARGETS.iter().cycle()) {
        let units = program(*target, seed);
        let text = output(path, &units, "");
        for pipeline in ["local", "full"] {
            assert_eq!(output(path, &units, pipeline), optimised(path, &text, pipeline), "{text}");
        }
    }
}

#[test]
fn both_targets_compute_the_same() {
    let [Some(lli), Some(mlir_opt), Some(runner)] =
        ["lli-22", "mlir-opt-22", "mlir-runner-22"].map(tool)
    else {
        return;
    };
    for seed in 0..4 {
        let expected = run(&lli, &[], output("a.ll", &program(Target::Llvm, seed), ""));
        assert_eq!(expected.err, "");
        let lowered = run(
            &mlir_opt,
            &["--convert-to-llvm"],
            output("a.mlir", &program(Target::Mlir, seed), "full"),
        )
        .text();
        assert_eq!(
            run(&runner, &["--entry-point-result=i32"], lowered).text().trim(),
            expected.status.to_string()
        );
    }
}

#[test]
fn all_but_zero_converts_to_true() {
    for value in [Operand::int(Scalar::I32, 2), Operand::float(Scalar::F64, 1.0)] {
        let signature = Signature::new("f", [], Some(Scalar::Bool));
        let mut function = Target::Llvm.function(&signature, Visibility::Public, at(0));
        let truth = function.convert(value, Scalar::Bool, at(1));
        function.ret(Some(truth), at(2));
        assert!(output("a.ll", &[function.finish()], "local").contains("ret i1 true"));
    }
}

#[test]
fn mistakes_are_errors_at_the_spans_of_the_host() {
    for (target, path) in TARGETS {
        let mut f = target.function(
            &Signature::new("f", [INT, Scalar::I64], None),
            Visibility::Public,
            at(1),
        );
        let missing =
            f.global(&Global { name: "missing".to_owned(), element: INT, length: None }, at(3));
        f.load(&missing, at(3));
        let mut g = target.function(
            &Signature::new("g", [INT, Scalar::I64], None),
            Visibility::Public,
            at(1),
        );
        g.arithmetic(IntOp::Add, g.parameters()[1], g.parameters()[0], at(5));
        g.break_loop(at(7));
        let (db, file) = committed(path, [f.finish(), g.finish()]);
        let found = nestdb::analysis::Checker::new(&db, file).check(&db);
        let found: Vec<_> =
            found.iter().map(|it| (it.built_unit.unwrap().plain(), it.span)).collect();
        assert_eq!(
            found,
            [("f", 3), ("g", 5), ("g", 7)].map(|(name, start)| (name.to_owned(), at(start))),
            "{path}"
        );
    }
    let (mut db, file) = committed("a.ll", []);
    let refused = file.commit(&mut db, program(Target::Mlir, 0).remove(0));
    assert!(matches!(refused, Err(SourceError::WrongFormat(_))));
}

#[test]
fn a_declared_global_is_linked_with_its_definition() {
    for (target, path) in TARGETS {
        let global = |element| Global { name: "g".to_owned(), element, length: None };
        let (mut db, user) = committed(path, [target.declare_global(&global(INT), at(4))]);
        let definer = db.load(format!("other-{path}"), "").unwrap();
        let project = nestdb::source::Project::new(&db, [user, definer]);
        for (element, expected) in
            [(INT, None), (Scalar::F64, Some(("link-mismatch", at(4)))), (INT, None)]
        {
            definer
                .commit(&mut db, target.global(&global(element), Visibility::Public, 1, at(0)))
                .unwrap();
            assert_eq!(nestdb::analysis::Checker::new(&db, user).check(&db), []);
            let found = project.link_diagnostics(&db, user);
            assert_eq!(found.first().map(|it| (it.code, it.span)), expected, "{path}");
        }
    }
}

#[test]
fn inlined_code_knows_its_spans_and_those_of_its_calls() {
    for (target, path) in TARGETS {
        let [leaf, top] = ["leaf", "top"].map(|name| Signature::new(name, [INT], Some(INT)));
        let (mut f, mut g) = (
            target.function(&leaf, Visibility::Private, at(0)),
            target.function(&top, Visibility::Public, at(0)),
        );
        let square = f.arithmetic(IntOp::Mul, f.parameters()[0], f.parameters()[0], at(4));
        f.ret(Some(square), at(5));
        let called = g.call(&leaf, &g.parameters(), at(8));
        g.ret(called, at(9));
        let (mut db, file) = committed(path, [f.finish(), g.finish()]);
        let [leaf, top] = ["leaf", "top"].map(|name| file.unit(&db, name).unwrap());
        let mut phases = PhaseMan::parse(&db, "full").unwrap();
        let report = phases.run(&mut db, file);
        let body = report.body(&db, top);
        let product = body.all_ops().find(|&op| body.role(op) == Role::Int(IntOp::Mul)).unwrap();
        assert_eq!(report.spans(&db, top, product), [(leaf, at(4)), (top, at(8))]);

        assert!(
            render(&db, &Selection::all(&db, file), View::Cfg, Style::Dot).unwrap().contains("mul")
        );
        let mut sandbox = ide::Sandbox::new(&db, file, Database::new());
        let copy = sandbox.file().unit(sandbox.db(), "top").unwrap();
        assert!(
            sandbox
                .optimised_unit(PhaseMan::parse(&db, "full").unwrap(), copy)
                .unwrap()
                .contains("mul")
        );
    }
}

#[test]
fn a_unit_built_op_by_op_is_checked_as_text_is_and_prints_readable_names() {
    let sum = |second: Type| {
        let mut f = FunctionBuilder::new("f", &[Type::int(32), second], &[Type::int(32)]);
        let operands = f.parameters().to_vec();
        f.unit().name_value(operands[0], "größe", at(2));
        let sum = f.op("arith.addi").operands(operands).value(Type::int(32));
        f.op("func.return").operands([sum]).finish();
        f.finish()
    };
    assert!(
        optimised("a.mlir", &output("a.mlir", &[sum(Type::int(32))], ""), "").contains("%gr__e")
    );
    let (db, file) = committed("a.ll", [sum(Type::int(32))]);
    assert!(file.units(&db)[0].diagnostics(&db)[0].message.contains("cannot spell"));
}

#[test]
fn an_op_that_gets_another_shape_is_printed() {
    let phase = Local("subtract", |unit: &mut Rewriter<'_>| {
        let op = unit.input().all_ops().nth(1).unwrap();
        let shape =
            Shape::builder(Dialects::default().op("arith.subi").unwrap()).result(Type::int(8));
        unit.edit().set_shape(op, shape.finish());
    });
    let text = "func.func @f(%x: i8) -> i8 {\n  %y = arith.addi %x, %x : i8\n  return %y : i8\n}\n";
    let output =
        Fixture::builder("a.mlir", text).phase(phase).pipeline("subtract").build().output();
    assert!(output.contains("%y = \"arith.subi\"(%x, %x)"), "{output}");
}

#[test]
fn a_pattern_replaces_several_results() {
    let swap = Repl::new("swap", |op, new| {
        new.finish_all(&[op.matches("toy.swap")?.operand(1).id(), op.operand(0).id()])
    });
    let text = "func.func @f(%x: i8, %y: f32) -> f32 {\n  %r:2 = \"toy.swap\"(%x, %y) : (i8, f32) -> (f32, i8)\n  return %r#0 : f32\n}\n";
    let fixture =
        Fixture::builder("a.mlir", text).phase(swap.with_several_results()).pipeline("swap");
    assert!(fixture.build().output().ends_with("{\n  return %y : f32\n}\n"));
}

#[test]
fn a_fixture_holds_the_source_of_a_front_end() {
    let lower = |db: &mut Database, file: File, text: &str| {
        let functions =
            text.lines().filter_map(|line| line.split_once(" = ")).map(|(name, number)| {
                let mut f = Target::Llvm.function(
                    &Signature::new(name, [], Some(INT)),
                    Visibility::Public,
                    at(0),
                );
                f.ret(Some(Operand::int(INT, number.parse().unwrap())), at(0));
                f.finish()
            });
        file.commit_all(db, functions).unwrap();
    };
    let mut fixture = Fixture::builder("a.ll", "a = <|first:1|>\nb = 2\n")
        .front_end(lower)
        .pipeline("local")
        .build();
    fixture.edit("first", "30").run().assert_units(&["a"]);
    assert!(fixture.output().contains("ret i32 30"));
}

#[test]
fn a_loop_continues_and_a_byte_widens_without_its_sign() {
    for (target, path) in TARGETS {
        let (span, number) = (at(0), |value| Operand::int(INT, value));
        let signature = Signature::new("f", [], Some(INT));
        let mut f = target.function(&signature, Visibility::Public, span);
        let sum = f.slot("sum", INT, None, span);
        f.store(&sum, number(0), span);
        f.begin_loop(span);
        let (old, byte) = (f.load(&sum, span), Operand::int(Scalar::I8, -1));
        let is_done = f.compare(Comparison::NotEqual, old, number(0), span);
        f.begin_if(is_done, span);
        f.ret(Some(old), span);
        f.end(span);
        let widened = f.convert_unsigned(byte, INT, span);
        f.store(&sum, widened, span);
        f.continue_loop(span);
        f.ret(Some(number(7)), span);
        f.end(span);
        let text = output(path, &[f.finish()], "local");
        assert!(text.contains("255") && !text.contains("-1") && !text.contains('7'), "{text}");
    }
}
