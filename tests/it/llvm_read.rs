//! Reading, checking and printing LLVM IR.

use nestdb::Database;
use nestdb::analysis::Checker;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use crate::support::{cases, nestdb, optimised, run, snapshot, tool};

fn reprinted(text: &str) -> String {
    nestdb(&["opt", "-p", "", "--reprint", "--from", "llvm", "-"], text).text()
}

fn errors(text: impl Into<Vec<u8>>) -> Vec<String> {
    let db = Database::new();
    let file = db.load("a.ll", text.into()).unwrap();
    Checker::new(&db, file).check(&db).into_iter().map(|found| found.message).collect()
}

#[test]
fn what_no_phase_changed_comes_back_byte_for_byte() {
    for (name, text) in cases("llvm-read") {
        assert_eq!(optimised(&name, &text, ""), text);
    }
    let latin1 = b"; caf\xE9\n@s = constant [1 x i8] c\"\xE9\"\n";
    assert_eq!(nestdb(&["opt", "--from", "llvm", "-"], latin1).out, latin1);
    let reprinted = nestdb(&["opt", "--reprint", "--from", "llvm", "-"], latin1).out;
    assert_eq!(reprinted, b"; caf\xE9\n@s = constant [1 x i8] c\"\\E9\"\n");
}

#[test]
fn a_reprint_keeps_only_the_comments_between_units() {
    let text = reprinted("; outer\ndefine void @f() {\n  ; inner\n  ret void\n}\n");
    assert_eq!(text, "; outer\ndefine void @f() {\n  ret void\n}\n");
}

#[test]
fn reprinting_is_stable() {
    for (name, text) in cases("llvm-read") {
        let once = reprinted(&text);
        assert_eq!(reprinted(&once), once, "{name}");
        snapshot(&format!("llvm-read-{name}"), &once);
    }
}

#[test]
fn llvm_reads_the_same_module_from_a_reprint_and_accepts_its_optimised_form() {
    let Some(opt) = tool("opt-22") else { return };
    let canonical = |text: &str| {
        let printed = run(&opt, &["-S"], text).text();
        printed
            .lines()
            .map(|line| line.split("; preds").next().unwrap())
            .collect::<Vec<_>>()
            .join("\n")
    };
    for (name, text) in cases("llvm-read").into_iter().chain(cases("local")) {
        assert_eq!(canonical(&reprinted(&text)), canonical(&text), "{name}");
        run(&opt, &["-disable-output"], optimised(&name, &text, "local")).text();
    }
}

#[test]
fn every_error_is_reported_with_its_line() {
    for (name, text) in cases("llvm-errors") {
        let ran = nestdb(&["check", "--from", "llvm", "-"], text);
        assert_eq!(ran.status, 1);
        snapshot(&format!("llvm-errors-{name}"), &ran.err);
    }
}

#[test]
fn a_file_as_people_save_it_optimises_the_same() {
    for (name, text) in
        cases("local").into_iter().chain(cases("llvm-read")).filter(|(name, _)| name != "layout.ll")
    {
        let clean = optimised(&name, &text, "local");
        assert_eq!(
            optimised("A.LL", &text.replace('\n', "\r\n"), "local"),
            clean.replace('\n', "\r\n")
        );
        assert_eq!(
            optimised(&name, &format!("\u{feff}{text}"), "local"),
            format!("\u{feff}{clean}")
        );
        assert_eq!(optimised(&name, text.trim_end(), "local"), clean.trim_end());
        let old_mac = optimised(&name, &text.replace('\n', "\r"), "local");
        assert!(old_mac.split_whitespace().eq(clean.split_whitespace()), "{name}");
        let tabbed = optimised(&name, &text.replace("\n  ", "\n\t"), "local");
        assert!(tabbed.split_whitespace().eq(clean.split_whitespace()), "{name}");
    }
}

/// A line with a tab in it has no pattern, so the parser itself reads every one.
#[test]
fn a_line_of_a_known_pattern_is_read_as_the_parser_reads_it() {
    for (name, text) in cases("llvm-read").into_iter().chain(cases("local")).chain(cases("run")) {
        let with_tab =
            |text: String, word: &str| text.replace(&format!("{word} "), &format!("{word}\t"));
        let tabbed = [" =", "  br", "  store", "  ret"].into_iter().fold(text.clone(), with_tab);
        let db = Database::new();
        // The first reading teaches the patterns.
        let [_, known, parsed] = [&text, &text, &tabbed].map(|text| {
            let file = db.load(&name, text.clone()).unwrap();
            assert!(file.units(&db).iter().all(|unit| unit.diagnostics(&db).is_empty()));
            file.units(&db)
        });
        assert_eq!(known.len(), parsed.len());
        for (known, parsed) in known.iter().zip(parsed) {
            assert_eq!(known.body(&db), parsed.body(&db), "{name}");
            assert_eq!(known.references(&db), parsed.references(&db));
            assert_eq!(known.source_map(&db), parsed.source_map(&db));
            assert_eq!(known.spelling(&db), parsed.spelling(&db));
        }
    }
}

#[test]
fn a_known_pattern_excuses_no_error() {
    let function = |line: &str| {
        format!(
            "define void @f(ptr %p) {{\n  store i8 0, ptr %p, align 4\n  {line}\n  ret void\n}}\n"
        )
    };
    assert_eq!(
        errors(function("store i8 0, ptr %p, align 3")),
        ["an alignment must be a power of two, up to 2^32"]
    );
    for alignment in ["align 3", "align(0)"] {
        let call = format!("call void @f(ptr align 4 %p)\n  call void @f(ptr {alignment} %p)");
        assert_eq!(errors(function(&call)), ["an alignment must be a power of two, up to 2^32"]);
    }
    assert_eq!(errors(function("store i8 0, ptr %q, align 4")), ["`%q` is not defined"]);
    assert_eq!(errors("!0 = !{!0}\n!1 = !{!2}\n"), ["`!2` is not defined"]);
}

#[test]
fn a_known_return_or_phi_is_refused_where_it_may_not_stand() {
    let known =
        "define i32 @f(i32 %a) {\n  br label %b\nb:\n  %p = phi i32 [ %a, %0 ]\n  ret i32 %p\n}\n";
    let after_known = |from: &str, to: &str| {
        errors(known.to_owned() + &known.replace("@f", "@g").replace(from, to))
    };
    assert_eq!(after_known("i32 @g", "i64 @g"), ["the function returns `i64`, not `i32`"]);
    assert_eq!(after_known("i32 @g", "void @g"), ["the function returns `void`, not `i32`"]);
    assert_eq!(
        after_known("b:\n", "b:\n  %s = add i32 %a, 1\n"),
        ["a phi must precede the other instructions of its block"]
    );
    assert_eq!(after_known("  br label %b\nb:\n", ""), ["the entry block cannot have a phi"]);
}

#[test]
fn a_literal_of_llvm_23_counts_in_each_function_that_has_it() {
    let function = |name: &str| {
        format!(
            "define double @{name}(double %x) {{\n  %y = fadd double %x, +inf\n  ret double %y\n}}\n"
        )
    };
    let printed = reprinted(&(function("f") + &function("g")));
    assert_eq!(printed.matches("f0x7FF0000000000000").count(), 2, "{printed}");
}

#[test]
fn a_name_in_a_comment_is_no_field_of_a_pattern() {
    let line = |name: &str| format!("  store i8 0,/*@{name}*/ ptr %p\n");
    let text = format!("define void @f(ptr %p) {{\n{}{}  ret void\n}}\n", line("a"), line("b"));
    assert_eq!(errors(text), [""; 0]);
}

#[test]
fn a_brace_that_ends_a_line_need_not_end_the_header() {
    let pure = "memory(none) nounwind willreturn";
    for header in [
        format!("; {{\ndefine void @f() {pure}"),
        format!("define void @f() section \"{{\n\" {pure}"),
        format!("define void @f() /* {{\n*/ {pure}"),
        format!("define void @f() {pure} prefix {{\n i8 }} {{\n i8 0 }}"),
    ] {
        let caller = "define void @g() {\n  call void @f()\n  ret void\n}\n";
        let text = format!("{header} {{\n  ret void\n}}\n{caller}");
        assert!(!optimised("a.ll", &text, "dce").contains("call"), "{header}");
    }
}

#[test]
fn functions_that_share_a_line_have_their_own_numbers() {
    let function =
        |name: &str| format!("define i8 @{name}(i8 %0) {{ %2 = add i8 %0, 1 ret i8 %2 }} ");
    let text = format!("define void @f() {{\n  ret void }} {}{}", function("g"), function("h"));
    assert_eq!(errors(text + "define i8 @i() { ret i8 %2\n}\n"), ["`%2` is not defined"]);
}

#[test]
fn a_name_for_a_type_or_an_address_space_follows_its_definition() {
    let uses = "define ptr addrspace(5) @f(ptr addrspace(\"A\") %p, %v %a) {\n  \
        %e = extractelement %v %a, i32 0\n  store i32 %e, ptr addrspace(5) %p\n  ret ptr addrspace(5) null\n}\n";
    let mut db = Database::new();
    let file = db.load("a.ll", "").unwrap();
    let mut checker = Checker::new(&db, file);
    for (layout, element, count) in [("A5", 32, 0), ("A4", 32, 1), ("A4", 8, 2), ("A5", 32, 0)] {
        let text = format!("target datalayout = \"{layout}\"\n%v = type <2 x i{element}>\n{uses}");
        db.replace(file, text).unwrap();
        assert_eq!(checker.check(&db).len(), count, "{layout}, i{element}");
    }
}

#[test]
fn damaged_text_gets_a_result_or_a_message() {
    let mut rng = SmallRng::seed_from_u64(1);
    let mut refused = 0;
    for (_, text) in cases("llvm-read").into_iter().chain(cases("local")) {
        for _ in 0..60 {
            let mut bytes = text.clone().into_bytes();
            let (start, other) =
                (rng.random_range(0..bytes.len()), rng.random_range(0..bytes.len() - 9));
            let inserted = bytes[other..other + rng.random_range(0..9)].to_vec();
            bytes.splice(start..bytes.len().min(start + rng.random_range(0..20)), inserted);
            let mut db = Database::new();
            let file = db.load("a.ll", bytes).unwrap();
            let mut phases = nestdb::phase::PhaseMan::parse(db.phases(), "local")
                .unwrap()
                .verify_each(true)
                .reprint(true);
            let report = phases.run(&mut db, file);
            assert!(
                report.diagnostics().iter().all(|found| !found.message.contains("phase")),
                "{:?}",
                report.diagnostics()
            );
            refused += usize::from(report.has_errors());
        }
    }
    assert!(refused > 200, "{refused}");
}

#[test]
fn nesting_past_the_limit_is_refused() {
    let nested =
        |depth| format!("@g = external global {}i8{}", "[1 x ".repeat(depth), "]".repeat(depth));
    assert!(errors(nested(900)).is_empty());
    assert_eq!(errors(nested(1_000_000)), ["nested deeper than the limit of 1000"]);
    assert_eq!(
        errors(format!("@g = external global i8{}", "*".repeat(1_000_000))),
        ["nested deeper than the limit of 1000"]
    );
}
