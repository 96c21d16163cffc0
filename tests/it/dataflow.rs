//! Ranges, liveness and reaching stores, each against a naive oracle on random functions.

use std::collections::BTreeSet;

use nestdb::Database;
use nestdb::analysis::{DenseAnalysis, Way, solve_dense};
use nestdb::ir::{Block, Body, Const, Int, Op, Role, Value};
use nestdb::render::View;
use nestdb::source::Version;
use nestdb::testing::Fixture;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use crate::support::optimised;

const SLOTS: [&str; 3] = ["%s", "%first", "%second"];

/// A function on `i4` with any control flow, whose variables are a slot and two fields of another.
fn function(seed: u64) -> String {
    let mut rng = SmallRng::seed_from_u64(seed);
    let mut text = "define i4 @f(i4 %x) {\n  %s = alloca i4\n  %pair = alloca [2 x i4]\n  \
                    %first = getelementptr [2 x i4], ptr %pair, i32 0, i32 0\n  \
                    %second = getelementptr [2 x i4], ptr %pair, i32 0, i32 1\n  \
                    store i4 %x, ptr %s\n  store i4 1, ptr %first\n  store i4 0, ptr %second\n  br label %b0\n".to_owned();
    let blocks = rng.random_range(2..7);
    for n in 0..blocks {
        let [from, to] = [(); 2].map(|()| SLOTS.choose(&mut rng).unwrap());
        let op = ["add", "add", "sub", "and", "lshr", "mul"].choose(&mut rng).unwrap();
        let relation = ["slt", "ult", "sgt", "ne", "eq"].choose(&mut rng).unwrap();
        let (step, [yes, no]) =
            (rng.random_range(1..4), [(); 2].map(|()| rng.random_range(0..=blocks)));
        let bound = ["%x", "2", "5", "-3"].choose(&mut rng).unwrap();
        let branch = |condition| format!("br i1 {condition}, label %b{yes}, label %b{no}");
        let end = match rng.random_range(0..6) {
            0 => format!(
                "switch i4 %v{n}, label %b{no} [ i4 0, label %b{yes} i4 {step}, label %b{} ]",
                n + 1
            ),
            1 => format!(
                "%m{n} = select i1 %c{n}, i4 %v{n}, i4 {bound}\n  store i4 %m{n}, ptr {to}\n  br label %b{yes}"
            ),
            2 => {
                let arms = [format!("i1 %d{n}, i1 false"), format!("i1 true, i1 %d{n}")];
                let (arms, end) = (arms.choose(&mut rng).unwrap(), branch(format!("%e{n}")));
                format!("%d{n} = icmp sgt i4 %l{n}, 0\n  %e{n} = select i1 %c{n}, {arms}\n  {end}")
            }
            _ => branch(format!("%c{n}")),
        };
        text += &format!(
            "b{n}:\n  %l{n} = load i4, ptr {from}\n  %v{n} = {op} i4 %l{n}, {step}\n  store i4 %v{n}, ptr {to}\n  \
             %c{n} = icmp {relation} i4 %v{n}, {bound}\n  {end}\n"
        );
    }
    text + &format!("b{blocks}:\n  %r = load i4, ptr %second\n  ret i4 %r\n}}\n")
}

fn for_random_functions(check: impl Fn(&Database, Version<'_>, &str)) {
    for text in (0..150).map(function) {
        let db = Database::new();
        let unit = db.load("a.ll", text.clone()).unwrap().units(&db)[0];
        check(&db, unit.version(&db), &text);
    }
}

fn next_ops(body: &Body, op: Op) -> Vec<Op> {
    body.next_op(op)
        .into_iter()
        .chain(body.edges(op).filter_map(|it| body.first_op(body.target(it))))
        .collect()
}

/// The ops that a path from `start` reaches, which ends at each op that `stops` it.
fn reached(body: &Body, start: Vec<Op>, stops: impl Fn(Op) -> bool) -> BTreeSet<Op> {
    let (mut seen, mut waiting) = (BTreeSet::new(), start);
    while let Some(op) = waiting.pop() {
        if seen.insert(op) && !stops(op) {
            waiting.extend(next_ops(body, op));
        }
    }
    seen
}

fn first_op(body: &Body) -> Op {
    body.first_op(body.entry(body.function().unwrap()).unwrap()).unwrap()
}

/// Runs the function for a while, and tells `see` of each op with the integers so far. Gives the result.
fn interpret(body: &Body, argument: i64, mut see: impl FnMut(Op, &[Option<Int>])) -> Option<Int> {
    let mut values: Vec<_> =
        body.all_values().map(|it| body.as_const(it).and_then(Const::as_int).cloned()).collect();
    values[body.region_arguments(body.function()?)[0].index()] = Some(Int::new(4, argument));
    let (mut memory, mut op) = (values.clone(), first_op(body));
    for _ in 0..400 {
        let operand = |index| values[body.operand(op, index).index()].clone();
        let (mut next, mut result) = (body.next_op(op), None);
        match body.role(op) {
            Role::Int(kind) => result = operand(0)?.apply(kind, &operand(1)?),
            Role::IntCompare(relation) => {
                let order = operand(0)?
                    .compare(&operand(1)?, relation.contains(nestdb::ir::Predicate::SIGNED));
                result = Some(Int::new(1, relation.holds(order).into()));
            }
            Role::Load { .. } => result = memory[body.operand(op, 0).index()].clone(),
            Role::Store { .. } => memory[body.operand(op, 1).index()] = operand(0),
            Role::Return => return operand(0),
            Role::Select => result = operand(1 + usize::from(operand(0)?.is_zero())),
            Role::Jump | Role::Branch | Role::Switch => {
                let edge = body.edges(op).nth(match body.role(op) {
                    Role::Branch => usize::from(operand(0)?.is_zero()),
                    _ => (1..body.operands(op).len())
                        .find(|&it| operand(it) == operand(0))
                        .unwrap_or(0),
                })?;
                let passed: Vec<_> =
                    body.edge_arguments(edge).map(|it| values[it.index()].clone()).collect();
                body.arguments(body.target(edge))
                    .iter()
                    .zip(passed)
                    .for_each(|(to, it)| values[to.index()] = it);
                next = body.first_op(body.target(edge));
            }
            _ => {}
        }
        body.result(op).into_iter().for_each(|value| values[value.index()] = result.clone());
        see(op, &values);
        op = next?;
    }
    None
}

#[test]
fn each_value_of_each_run_lies_in_its_range() {
    let narrow = std::cell::Cell::new(0);
    for_random_functions(|db, version, text| {
        let (body, ranges) = (version.body(db), version.ranges(db));
        for argument in 0..16 {
            interpret(body, argument, |op, values| {
                assert!(ranges.runs(op), "{text}");
                let operands =
                    body.operands(op).enumerate().map(|(n, it)| (it, ranges.operand(body, op, n)));
                for (value, range) in
                    operands.chain(body.results(op).map(|it| (it, ranges.fact(it))))
                {
                    let Some(int) = &values[value.index()] else { continue };
                    let range = range.unwrap().unwrap();
                    assert!(range.contains(int), "{int} of {value:?} is not in {range}:\n{text}");
                    narrow.set(
                        narrow.get()
                            + usize::from(!range.is_full() && body.as_const(value).is_none()),
                    );
                }
            });
        }
    });
    assert!(narrow.get() > 10_000);
}

#[test]
fn a_value_is_live_where_a_path_reads_it_before_it_is_defined() {
    for_random_functions(|db, version, text| {
        let body = version.body(db);
        for block in body.blocks(body.function().unwrap()) {
            let is_live = |&value: &Value| {
                let ops = reached(body, vec![body.first_op(block).unwrap()], |op| {
                    body.producer(value) == Some(op)
                });
                body.defining_block(value).is_some_and(|home| home != block)
                    && ops.iter().any(|&op| body.operands(op).any(|it| it == value))
            };
            assert_eq!(
                version.liveness(db).live_in(block),
                Vec::from_iter(body.all_values().filter(is_live)),
                "{text}"
            );
        }
    });
}

#[test]
fn a_store_reaches_the_loads_that_a_path_finds_before_another_store() {
    for_random_functions(|db, version, text| {
        let (body, found) = (version.body(db), version.reaching_stores(db));
        let running = reached(body, vec![first_op(body)], |_| false);
        for &load in running.iter().filter(|&&op| matches!(body.role(op), Role::Load { .. })) {
            let writes = |op| {
                body.stored_value(op).is_some() && body.base_address(op) == body.base_address(load)
            };
            let stores = running.iter().copied().filter(|&op| {
                writes(op) && reached(body, next_ops(body, op), writes).contains(&load)
            });
            assert_eq!(found.of(load), Some(stores.collect()), "{text}");
        }
    });
}

#[test]
fn a_load_is_followed_unless_a_path_from_an_escape_reaches_it() {
    let mut early = 0;
    for seed in 0..200 {
        let escape =
            format!("  call void @g(ptr %s)\n  %{}{} =", ["l", "v"][seed % 2], seed / 2 % 2);
        let text = function(seed as u64).replacen(escape.split_once('\n').unwrap().1, &escape, 1);
        let db = Database::new();
        let file = db.load("a.ll", text.clone() + "declare void @g(ptr)\n").unwrap();
        let version = file.units(&db)[0].version(&db);
        let (body, found) = (version.body(&db), version.reaching_stores(&db));
        let (slot, running) =
            (body.result(first_op(body)), reached(body, vec![first_op(body)], |_| false));
        let escapes =
            Vec::from_iter(running.iter().copied().filter(|&op| body.role(op) == Role::Call));
        let late = reached(body, escapes.clone(), |_| false);
        for &access in running.iter().filter(|&&op| body.base_address(op) == slot) {
            if body.stored_value(access).is_some() {
                assert!(escapes.is_empty() || !found.is_unread(access), "{text}");
            } else {
                assert_eq!(found.of(access).is_none(), late.contains(&access), "{text}");
                early += usize::from(!escapes.is_empty() && !late.contains(&access));
            }
        }
    }
    assert!(early > 10);
}

#[test]
fn seo_promotes_fields_of_the_llvm_dialect_unless_they_need_a_data_layout() {
    let function = |address: &str| {
        format!(
            "llvm.func @f(%x: i32, %y: i32) -> i32 {{\n  %one = llvm.mlir.constant(1 : i32) : i32\n  \
             %s = llvm.alloca %one x !llvm.struct<(i32, i32)> : (i32) -> !llvm.ptr\n  \
             %a = llvm.getelementptr %s[0, 1] : (!llvm.ptr) -> !llvm.ptr, !llvm.struct<(i32, i32)>\n  \
             %b = llvm.getelementptr {address}\n  llvm.store %x, %a : i32, !llvm.ptr\n  \
             llvm.store %y, %b : i32, !llvm.ptr\n  %r = llvm.load %a : !llvm.ptr -> i32\n  llvm.return %r : i32\n}}\n"
        )
    };
    for (index, result) in [(0, "%x"), (1, "%y")] {
        let text = function(&format!("%s[{index}] : (!llvm.ptr) -> !llvm.ptr, i32"));
        let expected = format!("{{\n  llvm.return {result} : i32\n}}\n");
        assert!(optimised("a.mlir", &text, "seo,dce").ends_with(&expected), "{text}");
    }
    let text = function("%s[4] : (!llvm.ptr) -> !llvm.ptr, i8");
    assert_eq!(optimised("a.mlir", &text, "seo"), text);
}

#[test]
fn seo_promotes_fields_and_keeps_every_result() {
    for_random_functions(|db, version, text| {
        let promoted = optimised("a.ll", text, "cfg-cleanup,seo");
        assert!(!promoted.contains("alloca"), "{promoted}");
        let other = db.load("b.ll", promoted).unwrap().units(db)[0].body(db);
        for argument in 0..16 {
            let expected = interpret(version.body(db), argument, |_, _| {});
            assert!(
                expected.is_none() || interpret(other, argument, |_, _| {}) == expected,
                "{text}"
            );
        }
    });
}

#[test]
fn seo_leaves_fields_that_overlap_escape_or_lie_outside() {
    for access in [
        "store i64 0, ptr %s",
        "call void @f(ptr %b)",
        "%c = getelementptr i32, ptr %s, i32 2\n  store i32 0, ptr %c",
    ] {
        let text = format!(
            "define i32 @f(ptr %p) {{\n  %s = alloca {{ i32, i32 }}\n  %b = getelementptr {{ i32, i32 }}, ptr %s, i32 0, i32 1\n  \
             store i32 1, ptr %b\n  {access}\n  %r = load i32, ptr %b\n  ret i32 %r\n}}\n"
        );
        assert_eq!(optimised("a.ll", &text, "seo"), text);
    }
    let text = "func.func @f(%x: i8) -> i8 {\n  %i = arith.constant 1 : index\n  %s = memref.alloca() : memref<2xi8>\n  \
                memref.store %x, %s[%i] : memref<2xi8>\n  %y = memref.load %s[%i] : memref<2xi8>\n  return %y : i8\n}\n";
    assert!(optimised("a.mlir", text, "seo,dce").ends_with("{\n  return %x : i8\n}\n"));
}

const LOOP: &str = "func.func @f(%n: i32, %x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %ten = arith.constant 10 : i32
  %r = scf.for %i = %zero to %ten step %one iter_args(%sum = %x) -> (i32) : i32 {
    %twice = arith.addi %i, %i : i32
    %next = arith.addi %sum, %twice : i32
    scf.yield %next : i32
  }
  %s = arith.addi %r, %n : i32
  return %s : i32
}
";

#[test]
fn the_views_follow_structured_ops() {
    let fixture = Fixture::new("a.mlir", LOOP, "");
    let (ranges, liveness) = (fixture.view(View::Ranges, "f"), fixture.view(View::Liveness, "f"));
    assert!(ranges.contains("%i: 0..=9") && ranges.contains("%twice: 0..=18"), "{ranges}");
    assert!(liveness.contains("in %n, %one, %ten"), "{liveness}");
}

/// The most additions that can have run, up to a limit to which loops are widened.
struct Additions;

impl DenseAnalysis for Additions {
    type State = u32;

    fn boundary(&self, _: &Body) -> u32 {
        0
    }

    fn join(&self, count: &mut u32, &other: &u32) -> bool {
        std::mem::replace(count, other.max(*count)) < other
    }

    fn widen(&self, count: &mut u32, other: &u32) -> bool {
        *other > *count && self.join(count, &u32::MAX)
    }

    fn transfer(&self, body: &Body, op: Op, count: &mut u32) {
        *count = count.saturating_add(matches!(body.role(op), Role::Int(_)).into());
    }

    fn follow(&self, body: &Body, way: &Way, _: &mut u32) -> bool {
        body.role(way.from) != Role::Branch
            || way.index == 0
            || body.as_const(body.operand(way.from, 0)).is_none()
    }
}

#[test]
fn a_dense_analysis_widens_around_loops_and_can_rule_ways_out() {
    let at_end = |path: &str, text: &str| {
        let db = Database::new();
        let body = db.load(path, text.to_owned()).unwrap().units(&db)[0].body(&db);
        let last: Block = body.last_block(body.function().unwrap()).unwrap();
        solve_dense(&Additions, body).before(body.last_op(last).unwrap())
    };
    assert_eq!(at_end("a.mlir", LOOP), Some(u32::MAX));
    let text = "define void @f(i1 %c) {\n  br i1 %c, label %b, label %a\na:\n  %x = add i8 1, 1\n  br label %b\nb:\n  ret void\n}\n";
    assert_eq!(at_end("a.ll", text), Some(1));
    assert_eq!(at_end("a.ll", &text.replace("br i1 %c", "br i1 true")), Some(0));
}
