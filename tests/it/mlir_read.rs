//! Reading, checking and printing MLIR.

use nestdb::source::{Diagnostic, Severity};
use nestdb::testing::Fixture;
use nestdb_queries::source::Target;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use crate::support::{cases, nestdb, optimised, run, snapshot, tool};

const CIRCUIT: &str = "\
hw.module @top(in %clock : !seq.clock, in %a : i4, out b : i4) {
  %state = seq.compreg %next, %clock : i4
  %next = comb.add bin %state,
                       %a : i4
  sv.always posedge %clock {
    sv.if %unknown {
    } else {
      sv.fwrite %a, \"}\" {x.flag}
    }
  }
  hw.output %state : i4
}
";

fn reprinted(text: &str) -> String {
    nestdb(&["opt", "-", "--from", "mlir", "-p", "", "--reprint"], text).text()
}

fn diagnostics(text: &str) -> Vec<Diagnostic> {
    Fixture::new("a.mlir", text, "").diagnostics().to_vec()
}

/// Each error as `line: message`.
fn errors(text: &str) -> Vec<String> {
    let line = |found: &Diagnostic| text[..found.span.start as usize].split('\n').count();
    let found = diagnostics(text).into_iter().filter(Diagnostic::is_error);
    found.map(|found| format!("{}: {}", line(&found), found.message)).collect()
}

#[test]
fn reprinting_keeps_the_meaning_in_either_form() {
    let Some(mlir_opt) = tool("mlir-opt-22") else { return };
    let flags = ["--allow-unregistered-dialect", "--mlir-print-op-generic"];
    let generic = |text: &str| run(&mlir_opt, &flags, text).text();
    for (name, text) in cases("mlir") {
        let expected = generic(&text);
        assert_eq!(generic(&reprinted(&text)), expected, "{name}");
        assert_eq!(generic(&reprinted(&expected)), generic(&expected), "{name}");
        generic(&optimised(&name, &text, "local"));
        generic(&optimised(&name, &expected, "local"));
    }
}

#[test]
fn reprinting_keeps_names_aliases_and_locations() {
    let printed: String = cases("mlir").iter().map(|(_, text)| reprinted(text)).collect();
    snapshot("mlir_reprinted", &printed);
}

#[test]
fn a_file_reads_alike_however_it_was_saved() {
    for (name, text) in cases("mlir") {
        let expected = reprinted(&text);
        let windows = reprinted(&format!("\u{feff}{}", text.replace('\n', "\r\n")));
        assert!(windows[3..].split_whitespace().eq(expected.split_whitespace()), "{name}");
        assert_eq!(reprinted(text.trim_end()), expected.trim_end(), "{name}");
    }
}

#[test]
fn inferred_ops_print_back_unchanged_with_one_note() {
    assert_eq!(reprinted(CIRCUIT), CIRCUIT);
    let notes = diagnostics(&format!(
        "{CIRCUIT}{}",
        CIRCUIT.replace("@top", "@other").replace("comb.", "my.")
    ));
    let [note] = &notes[..] else { panic!("{notes:?}") };
    assert_eq!(note.severity, Severity::Note);
    assert!(note.message.ends_with(": comb, hw, my, seq, sv"), "{}", note.message);
}

#[test]
fn uses_in_inferred_ops_lead_to_their_definitions() {
    let fixture = Fixture::new("a.mlir", CIRCUIT, "");
    let map = fixture.unit("top").source_map(fixture.db());
    let definition = |usage: &str| {
        let start = CIRCUIT.find(usage).unwrap() as u32;
        let mention = map.mentions().iter().find(|mention| mention.span.start == start).unwrap();
        let Target::Value(origin) = mention.target else { panic!("{mention:?}") };
        map.value(Some(origin)).start as usize
    };
    assert_eq!(definition("%next, "), CIRCUIT.find("%next =").unwrap());
    assert_eq!(definition("%clock {"), CIRCUIT.find("%clock :").unwrap());
    assert_eq!(definition("%a, \""), CIRCUIT.find("%a : i4, out").unwrap());
}

#[test]
fn known_ops_are_optimised_around_inferred_ones() {
    let text = "\
func.func @f(%a: i32) -> i32 {
  %one = arith.constant 1 : i32
  %two = arith.addi %one, %one : i32
  %dead = arith.muli %a, %a : i32
  %unused = toy.loop (%i) with %a {
    %kept = arith.addi %one, %one : i32
  }
  return %two : i32
}
";
    let output = optimised("a.mlir", text, "local");
    assert!(output.contains("arith.constant 2 : i32") && !output.contains("%dead"), "{output}");
    assert!(
        output.contains(
            "%unused = toy.loop (%i) with %a {\n    %kept = arith.addi %one, %one : i32\n  }"
        ),
        "{output}"
    );
}

#[test]
fn a_name_that_would_clash_after_a_move_is_replaced() {
    let text = "\
func.func @f(%c: i1, %a: i32) {
  cf.br ^first
^second:
  scf.if %c {
    %x = \"x.inner\"() : () -> i32
  }
  return
^first:
  %x = \"x.outer\"() : () -> i32
  cf.br ^second
}
";
    let output = optimised("a.mlir", text, "simplify-cfg");
    assert!(!output.contains("cf.br") && output.matches("%x =").count() == 1, "{output}");
    assert_eq!(errors(&output), [""; 0]);
}

/// A function in which `^first`, which defines `%x`, runs before `op` but stands after it.
fn with_later_value(op: &str) -> String {
    format!(
        "func.func @f(%a: i32) {{\n  cf.br ^first\n^second:\n  {op}\n  return\n\
         ^first:\n  %x = arith.muli %a, %a : i32\n  cf.br ^second\n}}\n"
    )
}

#[test]
fn a_name_that_moves_above_an_inferred_op_which_binds_it_is_replaced() {
    for op in ["toy.loop %x = %a {\n    toy.use %x\n  }", "toy.scope {\n    %x = toy.make\n  }"] {
        let output = optimised("a.mlir", &with_later_value(op), "simplify-cfg");
        assert!(output.contains("%0 = arith.muli") && output.contains(op), "{output}");
    }
    let hidden_already =
        "func.func @f(%x: i32) {\n  toy.scope {\n    %x = toy.make\n  }\n  return\n}\n";
    assert_eq!(reprinted(hidden_already), hidden_already);
}

#[test]
fn a_value_that_an_inferred_op_may_use_ahead_of_its_definition_stays() {
    let text = with_later_value("toy.when %x {\n    toy.act\n  }");
    assert_eq!(optimised("a.mlir", &text, "local"), text);
}

#[test]
fn a_symbol_may_use_a_later_value_of_its_module_unless_it_is_isolated() {
    let symbol = "\"toy.symbol\"(%x#1) <{sym_name = \"s\"}> ({\n  %y = arith.addi %z, %z : i32\n}) : (i32) -> ()\n";
    let values = "%x:2 = \"toy.pair\"() : () -> (i32, i32)\n%z = arith.constant 1 : i32\n";
    let text = [symbol, values].concat();
    assert_eq!(reprinted(&text), text);
    assert_eq!(optimised("a.mlir", &text, "full"), text);
    assert_eq!(errors(&text.replace("%z = ", "%w = ")), ["2: `%z` is not defined"; 2]);
    let function = "func.func @f() -> i32 {\n  return %z : i32\n}\n";
    assert_eq!(errors(&[function, values].concat()), ["2: `%z` is not defined"]);
}

#[test]
fn an_extra_brace_does_not_close_the_module() {
    let module = |extra: &str, end: &str| {
        format!(
            "module @m {{\n  func.func @f() {{\n    call @g() : () -> ()\n    return\n  }}\n{extra}  \
             func.func @g() {{\n    call @f() : () -> ()\n    return\n  }}\n{end}\n"
        )
    };
    let stray = [6, 7].map(|line| format!("{line}: this `}}` closes nothing"));
    assert_eq!(errors(&module("  }\n", "}")), stray[..1]);
    assert_eq!(errors(&module("  }\n  }\n", "}")), stray);
    assert_eq!(errors(&module("", "    }")), [""; 0]);
}

#[test]
fn each_mistake_gets_its_own_error() {
    let mistakes = [
        ("%x = arith.addi %a : i32", "expected `,`"),
        ("%x = arith.addi %a, %b : i32", "`%b` is not defined"),
        ("%x = arith.addi %a, %a : i64", "`%a` has type `i32`, but `i64` is expected"),
        ("%x = arith.addi %a, %a : int", "expected a type"),
        ("%x = arith.addi %a, %a#1 : i32", "`%a` has no result number 1"),
        ("%a = arith.constant 1 : i32", "`%a` is defined more than once"),
        ("%x = arith.constant 256 : i8", "this number does not fit its type"),
        ("%x:2 = arith.constant 1 : i8", "the op has 1 results, but 2 are named"),
        ("%x = arith.cmpi less, %a, %a : i32", "expected a case of `predicate`"),
        ("%x = \"arith.select\"(%a) : (i32) -> i32", "expected 3 operands, but found 1"),
        ("\"x.y\"(%a) : () -> ()", "expected one type for each operand"),
        ("\"x.y\"() {a = #none} : () -> ()", "`#none` is not defined"),
        ("\"x.y\"() [^none] : () -> ()", "`^none` is not a block of this region"),
        ("call @none() : () -> ()", "`@none` is not defined"),
        ("call @f() : () -> ()", "`@f` takes `(i32)`, but this has `()`"),
        (
            "%x = scf.execute_region -> i64 { scf.yield %a : i32 }",
            "`scf.execute_region` returns `(i64)`, but this has `(i32)`",
        ),
        ("retrun", "`retrun` is not an op; its name needs a dialect"),
    ];
    for (line, message) in mistakes {
        let text = format!("func.func @f(%a: i32) {{\n  {line}\n  return\n}}\n");
        assert_eq!(errors(&text), [format!("2: {message}")], "{line}");
    }
}

#[test]
fn reading_recovers_from_an_open_brace_or_string() {
    let rest = "  func.func private @g()\n  func.func @h() {\n    call @g() : () -> ()\n    return %x : i32\n  }\n}\n";
    let open_brace = format!("module {{\n  func.func @f() {{\n    return\n{rest}");
    assert_eq!(errors(&open_brace), ["2: this `{` is never closed", "7: `%x` is not defined"]);
    let open_string = format!(
        "module {{\n  func.func @f(%c: i1) {{\n    cf.assert %c, \"oops\n    return\n  }}\n{rest}"
    );
    assert_eq!(
        errors(&open_string),
        ["3: expected a string that is closed on its line", "9: `%x` is not defined"]
    );
    assert_eq!(errors("module {\n  func.func private @g()\n"), ["1: this module is never closed"]);
}

#[test]
fn modules_and_split_parts_have_symbols_of_their_own() {
    let part = "#a = 1\nfunc.func private @f()\nmodule {\n  func.func private @f()\n}\n";
    let text = format!("{part}// -----\n{part}");
    assert_eq!(errors(part), [""; 0]);
    assert_eq!(errors(&text).len(), 4);
    assert_eq!(nestdb(&["check", "-", "--from", "mlir", "--split-input-file"], &text).status, 0);
}

#[test]
fn bytecode_and_deep_nesting_are_refused() {
    let ran = nestdb(&["check", "-", "--from", "mlir"], b"ML\xefR\x0dMLIR22");
    assert!(ran.status == 1 && ran.err.contains("mlir-opt"), "{ran:?}");
    let nest = |depth| {
        format!(
            "func.func @f(%c: i1) {{\n{}{}return\n}}",
            "scf.if %c {\n".repeat(depth),
            "}\n".repeat(depth)
        )
    };
    assert_eq!(errors(&nest(2_000)), [""; 0]);
    let arrays = format!("#a = {}{}", "[".repeat(300), "]".repeat(300));
    for text in [nest(17_000), arrays] {
        assert!(errors(&text)[0].contains("limit"));
    }
}

#[test]
fn shifted_numbers_rerun_no_phase() {
    let module = |constant: u32, first: u32| {
        let function = |name: &str, constant: u32, n: u32| {
            format!(
                "    func.func @{name}() -> i32 {{\n      %{n} = arith.constant {constant} : i32 loc(#loc{n})\n      \
                 %1{n} = arith.addi %{n}, %{n} : i32 loc(#loc{n})\n      return %1{n} : i32\n    }}\n"
            )
        };
        let (f, g, second) =
            (function("f", constant, first), function("g", 5, first + 1), first + 1);
        format!(
            "module {{\n  module @inner {{\n{f}{g}  }}\n}}\n#loc{first} = loc(\"f\")\n#loc{second} = loc(\"g\")\n"
        )
    };
    let log = Fixture::new("a.mlir", module(1, 1), "local").save(module(2, 7)).run();
    log.assert_ran("sccp", "f");
    log.assert_did_not_run("verify", "g");
    assert_eq!(log.units_rewritten(), 1);
}

/// The edits also break the text in many ways, none of which may cause a panic.
#[test]
fn any_edit_gives_what_a_cold_run_gives() {
    let insertions = [
        "",
        "",
        "",
        "}",
        "{\n",
        "\"",
        "\n",
        "%a",
        "(",
        "<",
        "é",
        "\u{1}",
        "@",
        "^b:",
        "\nmodule {\n",
        " loc(",
    ];
    let mut rng = SmallRng::seed_from_u64(3);
    for original in cases("mlir").into_iter().map(|(_, text)| text).chain([CIRCUIT.to_owned()]) {
        let mut fixture = Fixture::new("a.mlir", &original, "local");
        for _ in 0..50 {
            let start = rng.random_range(0..original.len());
            let end = original.len().min(start + rng.random_range(0..12));
            let mut text = original.clone();
            text.replace_range(start..end, insertions[rng.random_range(0..insertions.len())]);
            fixture.save(text).run();
        }
    }
}

const ALIKE: &str = "\
#map = affine_map<(d) -> (d)>
llvm.func @declared(i32) -> i32
llvm.func @also_declared(i32) -> i32
llvm.mlir.global internal @a(\"%x // loc(\") {addr_space = 0 : i32}
llvm.mlir.global internal @b(\"%y // loc(\") {addr_space = 0 : i32}
func.func @f(%a: i32, %b: index) -> i32 {
  %0 = arith.addi %a, %a {note = \"%a #map\"} : i32
  %1 = arith.addi %0, %a {note = \"%b #map\"} : i32
  %2 = affine.apply #map(%b)
  return %1 : i32
}
func.func @g(%x: i32, %y: index) -> i32 {
  %7 = llvm.call @declared(%x) : (i32) -> i32
  %8 = llvm.call @also_declared(%7) : (i32) -> i32 loc(\"a.c\":1:2)
  %9 = affine.apply #map(%y)
  return %8 : i32
} loc(unknown)
llvm.comdat @all {
  llvm.comdat_selector @c any
  llvm.comdat_selector @d any
}
llvm.func @c() comdat(@all::@c) attributes {personality = @declared} {
  llvm.return
}
llvm.func @d() comdat(@all::@d) attributes {personality = @declared} {
  llvm.return
}
llvm.func @e() comdat(@all::@d) attributes {personality = @e} {
  llvm.return
}
llvm.func @h() comdat(@h) attributes {personality = @declared} {
  llvm.return
}
llvm.func @i() comdat(@all) attributes {personality = @declared} {
  llvm.return
}
llvm.func @j() comdat(@j) attributes {personality = @declared} {
  llvm.return
}
";

/// Functions of one op each, which differ only in a number. Not every number is valid.
fn with_numbers(random: &mut SmallRng) -> String {
    let offset = |indices: &str, ty: &str| {
        format!("llvm.getelementptr %p[{indices}] : (!llvm.ptr) -> !llvm.ptr, {ty}")
    };
    let nested = "!llvm.struct<(i8, struct<(i8, i16)>, array<2 x i8>)>";
    let ops = [
        "arith.constant N : i1".to_owned(),
        "arith.constant N : i8".to_owned(),
        "arith.constant N : i64".to_owned(),
        "arith.constant N : index".to_owned(),
        "arith.constant N : f32".to_owned(),
        "arith.constant {tag = N : i8} 1 : i32".to_owned(),
        "index.constant N".to_owned(),
        "llvm.mlir.constant(N : i8) : i8".to_owned(),
        "llvm.mlir.constant(N : i8) : i32".to_owned(),
        "llvm.mlir.constant(N : i32) : i8".to_owned(),
        "llvm.mlir.constant(N) : i8".to_owned(),
        "llvm.extractvalue %s[N] : !llvm.struct<(i8, i16)>".to_owned(),
        offset("N", "i8"),
        offset("0, N", "i8"),
        offset("0, N", nested),
        offset("0, 1, N", nested),
        offset("0, 2, N", nested),
        offset("0, N, 1", nested),
    ];
    let op = ops.choose(random).unwrap();
    let numbers =
        ["0", "1", "2", "3", "02", "127", "128", "255", "256", "-1", "999999999", "4294967296"];
    let function = |index| {
        let op = op.replace('N', numbers.choose(random).unwrap());
        let parameters = "%p: !llvm.ptr, %s: !llvm.struct<(i8, i16)>";
        format!("func.func @f{index}({parameters}) {{\n  %0 = {op}\n  func.return\n}}\n")
    };
    (0..8).map(function).collect()
}

/// A line that is padded far enough is too long to have a plan, so the grammar itself reads every one.
#[test]
fn a_line_with_a_known_plan_is_read_as_the_grammar_reads_it() {
    let padding = " ".repeat(5000) + "\n";
    let mut texts = cases("mlir-phases");
    texts.push(("alike.mlir".to_owned(), ALIKE.to_owned()));
    // A long attribute is not kept by its name.
    let long = format!("= @{}}}", "long".repeat(40));
    texts.push(("long.mlir".to_owned(), ALIKE.replacen("= @declared}", &long, 1)));
    let mut random = SmallRng::seed_from_u64(1);
    texts
        .extend((0..150).map(|round| (format!("numbers-{round}.mlir"), with_numbers(&mut random))));
    for round in 0..120 {
        let mut broken = ALIKE.to_owned();
        broken.remove(random.random_range(0..broken.len()));
        texts.push((format!("broken-{round}.mlir"), broken));
    }
    for (name, text) in texts {
        let (db, padded) = (nestdb::Database::new(), text.replace('\n', &padding));
        // The first reading teaches the plans.
        let [_, known, parsed] = [&text, &text, &padded].map(|text| {
            let units = db.load(&name, text.clone()).unwrap().units(&db).iter();
            let read = units.map(|unit| {
                // An alias on a line that has an error may have a slot, although nothing mentions it.
                let names = unit.references(&db);
                let targets = unit.source_map(&db).mentions().iter().map(|it| match it.target {
                    Target::Name(index) => Err(names[index as usize]),
                    local => Ok(local),
                });
                let messages = unit.diagnostics(&db).into_iter().map(|found| found.message);
                let is_valid = unit.diagnostics(&db).is_empty();
                let meaning = is_valid.then(|| (unit.body(&db), unit.spelling(&db), names));
                (meaning, Vec::from_iter(targets), Vec::from_iter(messages))
            });
            read.collect::<Vec<_>>()
        });
        assert_eq!(known, parsed, "{name}");
    }
}

#[test]
fn a_lone_carriage_return_ends_a_line() {
    let mut texts = cases("mlir-phases");
    texts.push(("circuit.mlir".to_owned(), format!("// A comment.\n{CIRCUIT}")));
    for (name, text) in texts {
        let words =
            |text: &str| Vec::from_iter(reprinted(text).split_whitespace().map(str::to_owned));
        assert_eq!(words(&text.replace('\n', "\r")), words(&text), "{name}");
    }
}

#[test]
fn an_inferred_op_that_names_a_symbol_does_not_define_it_again() {
    let one_unit =
        |second| format!("%a = toy.value\nfunc.func private @f()\n{second} @f()\ntoy.use %a\n");
    assert_eq!(errors(&one_unit("toy.bind")), [""; 0]);
    assert_eq!(
        errors(&one_unit("func.func private")),
        [2, 3].map(|line| format!("{line}: `@f` is defined more than once"))
    );
}
