//! An edit within a large function reads only the ops that it touches, and gives what a cold run gives.

use std::fmt::Write;

use nestdb::Database;
use nestdb::analysis::Checker;
use nestdb::ir::{Body, Value, ValueDef};
use nestdb::phase::PhaseMan;
use nestdb::source::{Db, File, Unit};
use nestdb_queries::ir::{Hole, Piece};
use nestdb_queries::source::Target;
use rand::prelude::*;

use crate::support::{result, setting};

/// A comment that makes its function large, and costs little to read.
fn padding(sigil: &str) -> String {
    format!("{sigil} {}", "-".repeat(33_000))
}

fn llvm() -> String {
    let mut text = format!(
        "declare void @s(ptr)\n%pair = type {{ i32, i64 }}\ndeclare i32 @g(i32)\ndeclare i32 @h(i32)\n{}\n\
         define i32 @f(i32 %0, ptr %p) {{\n  %e = alloca swifterror ptr\n  br label %head0\n",
        padding(";")
    );
    for n in 0..4 {
        let (first, from) = (2 + 3 * n, if n == 0 { "1".into() } else { format!("body{}", n - 1) });
        let passed = if n == 0 { 0 } else { first - 1 };
        write!(
            text,
            "\nhead{n}: ; a label\n  %{first} = phi i32 [ %{passed}, %{from} ], [ %sum{n}, %head{n} ]\n  \
             %sum{n} = add nsw i32 %{first}, {n}, !note !0\n  \
             %less{n} = icmp slt i32 %sum{n}, 100 ; the limit\n  \
             br i1 %less{n}, label %head{n}, label %body{n}\n\nbody{n}:\n  \
             %field{n} = getelementptr %pair, ptr %p, i32 0, i32 0\n  \
             %{} = load i32, ptr %field{n}, align 4\n  store i32 %sum{n}, ptr %p\n  \
             %{} = call i32 @g(i32 %{})\n  %unused{n} = call i32 @h(i32 7)\n  br label %head{}\n",
            first + 1,
            first + 2,
            first + 1,
            n + 1
        )
        .unwrap();
    }
    text + "\nhead4:\n  ret i32 %13\n}\n!0 = !{}\n"
}

fn mlir_blocks() -> String {
    let mut text = format!(
        "!word = i32\nfunc.func private @g(i32) -> (i32, i32)\n{}\n\
         func.func @f(%x: i32) -> i32 {{\n  cf.br ^bb0(%x : i32)\n",
        padding("//")
    );
    for n in 0..4 {
        write!(
            text,
            "^bb{n}(%a{n}: i32): // a label\n  %c{n} = arith.constant {n} : i32\n  \
             %{n} = arith.addi %a{n}, %c{n} : !word loc(#here)\n  \
             %r{n}:2 = func.call @g(%{n}) : (i32) -> (i32, i32)\n  toy.log %r{n}#1, %x : i32\n  \
             %less{n} = arith.cmpi slt, %r{n}#0, %x {{note = 1}} : i32\n  \
             cf.cond_br %less{n}, ^bb{n}(%{n} : i32), ^bb{}(%r{n}#1 : i32)\n",
            n + 1
        )
        .unwrap();
    }
    text + "^bb4(%z: i32):\n  return %z : i32\n}\n#here = loc(\"a.c\":1:1)\n"
}

fn mlir_regions() -> String {
    let mut text = format!(
        "{}\nfunc.func @f(%v0: f32, %m: memref<8xf32>, %n: index) -> f32 {{\n",
        padding("//")
    );
    for n in 0..3 {
        write!(
            text,
            "  %one{n} = arith.constant 1 : index\n  scf.for %i = %one{n} to %n step %one{n} {{\n    \
             %0 = memref.load %m[%i] : memref<8xf32>\n    %1 = arith.addf %0, %v{n} : f32\n    \
             memref.store %1, %m[%i] : memref<8xf32>\n  }}\n  \
             %less{n} = arith.cmpf olt, %v{n}, %v0 : f32\n  %v{} = scf.if %less{n} -> f32 {{\n    \
             %0 = arith.mulf %v{n}, %v{n} : f32\n    scf.yield %0 : f32\n  }} else {{\n    \
             scf.yield %v0 : f32\n  }}\n",
            n + 1
        )
        .unwrap();
    }
    text + "  return %v3 : f32 // done\n}\n"
}

/// In the body of a circuit, uses may precede definitions.
fn mlir_circuit() -> String {
    let mut text = format!("{}\nhw.module @f(in %w0: i8) {{\n", padding("//"));
    for n in 0..12 {
        writeln!(text, "  %w{} = comb.add %w{n}, %w{} : i8", n + 1, (n + 5) % 12).unwrap();
    }
    text + "  hw.output %w12 : i8\n}\n"
}

fn samples() -> [(&'static str, String); 4] {
    [
        ("a.ll", llvm()),
        ("blocks.mlir", mlir_blocks()),
        ("regions.mlir", mlir_regions()),
        ("circuit.mlir", mlir_circuit()),
    ]
}

/// All that was read from `unit`, with each origin replaced by what it stands for.
fn reading(db: &dyn Db, unit: Unit) -> Vec<String> {
    let (body, map, spelling): (&Body, _, _) =
        (unit.body(db), unit.source_map(db), unit.spelling(db));
    let value = |value: Value| match body.def(value) {
        ValueDef::Const(nestdb::ir::Const::Slot(slot)) => unit.slots(db)[slot.index()].to_string(),
        def => {
            let origin = body.value_origin(value);
            let ty = std::mem::discriminant(body.ty(value).kind());
            format!("{def:?} {ty:?} {} {:?}", spelling.value(origin), map.value(origin))
        }
    };
    let ops = body.all_ops().map(|op| {
        let origin = body.op_origin(op);
        let values: Vec<_> = body.results(op).chain(body.inputs(op)).map(value).collect();
        let targets: Vec<_> = body.edges(op).map(|edge| body.target(edge)).collect();
        let (shape, location) = (body.shape(op), spelling.op_location(origin));
        let slot = |slot: nestdb::ir::Slot| unit.slots(db)[slot.index()];
        let pieces = shape.pieces().iter().map(|piece| match piece {
            Piece::Hole(Hole::Slot(index)) => slot(*index).to_string(),
            other => format!("{other:?}"),
        });
        let name = format!("{} {} {:?}", shape.name(), shape.hints().len(), Vec::from_iter(pieces));
        format!("{name} {:?} {location} {values:?} {targets:?}", map.op(origin))
    });
    let mentions = map.mentions().iter().map(|mention| match mention.target {
        Target::Value(origin) => format!("{:?} {:?}", mention.span, map.value(Some(origin))),
        Target::Block(origin) => format!("{:?} {:?}", mention.span, map.block(Some(origin))),
        Target::Name(index) => {
            format!("{:?} {}", mention.span, unit.references(db)[index as usize])
        }
        _ => unreachable!(),
    });
    let blocks = body.all_blocks().map(|block| {
        let arguments: Vec<_> = body.arguments(block).iter().copied().map(value).collect();
        format!("{arguments:?} {} {:?}", body.is_pinned(block), map.block(body.block_origin(block)))
    });
    ops.chain(blocks)
        .chain(mentions)
        .chain([format!("{:?} {:?}", map.content(), map.definitions())])
        .collect()
}

struct Editor {
    path: &'static str,
    text: String,
    db: Database,
    file: File,
    checker: Checker,
    phases: PhaseMan,
}

impl Editor {
    fn open(path: &'static str, text: &str) -> Self {
        let db = Database::new();
        let file = db.load(path, text.to_owned()).unwrap();
        let phases = PhaseMan::parse(&db, "local").unwrap().reprint(true);
        let mut checker = Checker::new(&db, file);
        checker.check(&db);
        Self { path, text: text.to_owned(), db, file, checker, phases }
    }

    /// Makes an edit, holds the result to a cold run, and tells whether it was read as a patch.
    fn edit(&mut self, range: std::ops::Range<usize>, new: &str) -> bool {
        self.text.replace_range(range.clone(), new);
        self.db.edit(self.file, range, new).unwrap();
        let mut found = Vec::new();
        let log = self.db.record(|db| found = self.checker.check(db));
        let mut cold = Self::open(self.path, &self.text);
        let shown = self.text.replace(&"-".repeat(33_000), "");
        assert_eq!(found, cold.checker.check(&cold.db), "{shown}");
        for (&warm, &fresh) in self.file.units(&self.db).iter().zip(cold.file.units(&cold.db)) {
            let (own, expected) = (reading(&self.db, warm), reading(&cold.db, fresh));
            own.iter()
                .zip(&expected)
                .for_each(|(own, expected)| assert_eq!(own, expected, "{shown}"));
            assert_eq!(own.len(), expected.len(), "{shown}");
        }
        if !found.iter().any(|found| found.is_error()) {
            assert_eq!(self.names(), cold.names(), "{shown}");
            assert_eq!(self.output(), cold.output(), "{shown}");
        }
        log.counters().get("parse").is_some_and(|counters| counters.contains_key("patched"))
    }

    fn names(&self) -> Vec<String> {
        let names =
            |unit: &Unit| format!("{:?} {:?}", unit.slots(&self.db), unit.references(&self.db));
        self.file.units(&self.db).iter().map(names).collect()
    }

    fn output(&mut self) -> String {
        result(&mut self.db, &mut self.phases, self.file)
    }

    fn replace(&mut self, old: &str, new: &str) -> bool {
        let start = self.text.find(old).unwrap();
        self.edit(start..start + old.len(), new)
    }

    /// Types `line` before the first `place`, and gives the share of the keystrokes that were patches.
    fn type_before(&mut self, place: &str, line: &str) -> f64 {
        let start = self.text.find(place).unwrap();
        self.edit(start..start, "\n  ");
        let keys = (0..line.len()).filter(|&at| self.edit(start + at..start + at, &line[at..=at]));
        keys.count() as f64 / line.len() as f64
    }
}

#[test]
fn everyday_keystrokes_are_patches() {
    let mut editor = Editor::open("a.ll", &llvm());
    assert!(editor.replace("%sum1, 100", "%sum1, 101"));
    assert!(editor.replace("store i32 %sum2", "store i32 %sun2"));
    assert!(editor.replace("%sun2", "%sum2"));
    assert!(editor.replace("i1 %less2", "i1 %less1"));
    assert!(editor.type_before("store i32 %sum1", "%new = mul i32 %sum1, %6") > 0.9);

    let mut editor = Editor::open("a.mlir", &mlir_blocks());
    assert!(editor.replace("constant 2", "constant 25"));
    assert!(editor.replace("cond_br %less2", "cond_br %nothing"));
    assert!(editor.replace("%nothing", "%less2"));
    assert!(editor.type_before("%less2 =", "%new = arith.muli %2, %x : i32") > 0.75);

    assert!(Editor::open("a.mlir", &mlir_regions()).replace("addf %0, %v1", "addf %0, %v0"));
    assert!(Editor::open("a.mlir", &mlir_circuit()).replace("add %w5,", "xor %w9,"));
}

#[test]
fn a_patch_of_a_function_large_enough_for_two_threads_is_no_different() {
    let ops = (0..20_000).map(|n| format!("  %{} = arith.negf %{n} : f32\n", n + 1));
    let text = format!("func.func @f(%0: f32) {{\n{}  return\n}}\n", String::from_iter(ops));
    assert!(Editor::open("a.mlir", &text).replace("negf %1000 ", "negf %undefined "));
}

#[test]
fn an_edit_that_bears_on_the_rest_of_the_function_is_no_patch() {
    assert!(!Editor::open("a.mlir", &mlir_regions()).replace("done\n}", "done}"));
    let on_one_line = mlir_circuit().replace("i8\n}", "i8 }");
    assert!(!Editor::open("a.mlir", &on_one_line).replace("%w12 : i8 }", "%w12 \": i8 }"));
    let with_stray_name = mlir_circuit().replace("add %w1,", "add %stray,");
    assert!(!Editor::open("a.mlir", &with_stray_name).replace("hw.output", "%stray: = hw.output"));

    let mut editor = Editor::open("a.ll", &llvm());
    assert!(!editor.replace("store i32 %sum2, ptr %p", "call void @s(ptr swifterror %e)"));
    assert!(!editor.replace("alloca swifterror", "alloca"));
    assert!(!Editor::open("a.ll", &llvm()).replace("i32 0, i32 0", "i32 %head3 i32 0"));

    let broken_and_phi = "store i32\n  %q = phi i32 [ 0, %head1 ], [ 1, %head1 ]";
    assert!(!Editor::open("a.ll", &llvm()).replace("store i32 %sum1, ptr %p", broken_and_phi));
    assert!(!Editor::open("a.ll", &llvm()).replace("!note !0\n  %less2", "!note\n  {%less2"));
    assert!(!Editor::open("a.ll", &llvm()).replace("%6 = load", "%\"\" = load"));
}

#[test]
fn a_slot_without_a_mention_comes_and_goes_as_in_a_cold_run() {
    let text = format!("!pair = tuple<!word>\n{}", mlir_blocks());
    let edits = [
        ("toy.log %r1#1", "toy.log %;r1#1", "toy.\"log %;r1#1"),
        ("toy.log %r1#1", "toy.log #a #b %r1#1", "toy.log #b #a %r1#1"),
        ("toy.log %r1#1", "toy.log #here %r1#1", "toy.log  %r1#1"),
        ("%x {note = 1}", "%x {note = #toy.of<#a>}", "%x {note = 2}"),
        ("toy.log %r0#1, %x : i32", "\"toy.a\"() : () -> !pair", "toy.a !pair"),
    ];
    for (old, first, second) in edits {
        let mut editor = Editor::open("a.mlir", &text.replacen(old, first, 1));
        editor.replace(first, second);
        editor.replace(second, first);
    }

    let text = format!("%outer = type {{ %inner }}\n%inner = type {{ i8 }}\n{}", llvm());
    let (plain, naming) = ("freeze %outer undef", "extractvalue %outer undef, 0");
    let mut editor = Editor::open("a.ll", &text.replacen("call i32 @h(i32 7)", plain, 1));
    editor.replace(plain, naming);
    editor.replace(naming, plain);
}

#[test]
fn a_change_to_what_the_unit_has_read_of_another_is_no_patch() {
    let mut editor = Editor::open("a.mlir", &mlir_blocks());
    let text =
        editor.text.replace("!word = i32", "!word = i64").replace("constant 2", "constant 3");
    assert!(!editor.edit(0..editor.text.len(), &text));
}

#[test]
fn the_first_op_decides_whether_the_braces_of_an_inferred_op_are_a_region() {
    let circuit = "hw.module @f() {\n  %a = comb.add %b, %b : i8\n  %b = comb.add %a, %a : i8\n}\n";
    let text = format!("{}\n%outer = comb.add %x, %y : i8\n{circuit}", padding("//"));
    assert!(!Editor::open("a.mlir", &text).replace("%a = ", "%a = 0"));
}

#[test]
fn any_keystrokes_give_what_a_cold_run_gives() {
    let (mut patches, mut edits) = (0, 0);
    for seed in 0..setting("NESTDB_SEEDS", 12) {
        let random = &mut SmallRng::seed_from_u64(seed);
        let (path, text) = &samples()[seed as usize % 4];
        let mut editor = Editor::open(path, text);
        let first = text.rfind("---").unwrap() + 4;
        let words: Vec<&str> = text[first..].split_inclusive([' ', ',', '\n']).collect();
        let lines: Vec<&str> = text[first..].split_inclusive('\n').collect();
        let (mut start, mut undo) = (first, Vec::new());
        for _ in 0..40 {
            start = match undo.is_empty() {
                true => random.random_range(first..editor.text.len()),
                false => {
                    (start + random.random_range(0..80) - 40).clamp(first, editor.text.len() - 1)
                }
            };
            let line_start = editor.text[..start].rfind('\n').unwrap() + 1;
            let rest = &editor.text[start..];
            let up_to = |ends: &[char]| start + rest.find(ends).map_or(0, |end| end + 1);
            let (range, new) = match random.random_range(0..6) {
                0 => (start..start + 1, ""),
                1 => (start..start + 1, *["0", "1", "2", "a"].choose(random).unwrap()),
                2 => (
                    start..start,
                    *["%", " ", "\n", "{", "}", "\"", ",", ":", "(", ";", "//"]
                        .choose(random)
                        .unwrap(),
                ),
                3 => (start..up_to(&[' ', ',']), *words.choose(random).unwrap()),
                4 => (line_start..line_start, *lines.choose(random).unwrap()),
                _ => (line_start..up_to(&['\n']), ""),
            };
            let old = editor.text[range.clone()].to_owned();
            patches += usize::from(editor.edit(range.clone(), new));
            edits += 1;
            undo.push((range.start..range.start + new.len(), old));
            if !editor.checker.check(&editor.db).iter().any(|found| found.is_error()) {
                undo.clear();
            } else if random.random_ratio(2, 3) {
                undo.drain(..).rev().for_each(|(range, old)| _ = editor.edit(range, &old));
            }
        }
    }
    assert!(patches * 4 > edits, "only {patches} of {edits} edits were patches");
}
