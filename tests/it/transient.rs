//! Work that keeps no query gives what the queries give.

use std::path::PathBuf;

use nestdb::Database;
use nestdb::analysis::Checker;
use nestdb::phase::PhaseMan;
use nestdb::render::{Selection, Style, View, render, render_once};
use rand::rngs::SmallRng;
use rand::seq::IteratorRandom;
use rand::{Rng, SeedableRng};

/// Every case that is IR as text.
fn all_cases() -> Vec<(PathBuf, Vec<u8>)> {
    let folders = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases")).unwrap();
    let folders = folders.map(|folder| folder.unwrap().path()).filter(|path| path.is_dir());
    let files = folders.flat_map(|folder| folder.read_dir().unwrap()).map(|it| it.unwrap().path());
    let mut paths = Vec::from_iter(files.filter(|path| {
        path.extension().is_some_and(|it| it == "ll" || it == "mlir" || it == "spvasm")
    }));
    paths.sort();
    paths.into_iter().map(|path| (path.clone(), std::fs::read(path).unwrap())).collect()
}

#[test]
fn running_once_gives_what_a_run_that_keeps_its_queries_gives() {
    let (mut transient, mut across_units) = (0, 0);
    let local = [("local", false), ("", true), ("seo", false)];
    let others =
        [("full", false), ("seo,inline,fix(dead-args,sccp,cleanup)", true), ("ipsccp", false)];
    for (path, text) in all_cases() {
        for (pipeline, reprint) in local.into_iter().chain(others) {
            let mut db = Database::new();
            let file = db.load(&path, text.clone()).unwrap();
            let manager = |db: &Database| PhaseMan::parse(db, pipeline).unwrap().reprint(reprint);
            let (mut first, mut second) = (manager(&db), manager(&db));
            let (mut own, mut expected) = (Vec::new(), Vec::new());
            let once = first.run_once(&mut db, file);
            once.write(&db, &mut own).unwrap();
            let log = db.record(|db| drop(second.run(db, file)));
            let is_local = local.contains(&(pipeline, reprint));
            *(if is_local { &mut transient } else { &mut across_units }) +=
                usize::from(log.units_parsed() == file.units(&db).len());
            let kept = second.run(&mut db, file);
            kept.write(&db, &mut expected).unwrap();
            assert_eq!(once.diagnostics(), kept.diagnostics(), "{path:?} {pipeline}");
            assert!(own == expected, "{path:?} {pipeline}");
        }
    }
    assert!(transient > 200, "only {transient} runs kept no query");
    assert!(across_units > 100, "only {across_units} runs of module phases kept no query");
}

#[test]
fn an_edit_reaches_the_units_that_a_transient_check_has_read() {
    let (mut rng, mut changed) = (SmallRng::seed_from_u64(7), 0);
    let cold = |path: &PathBuf, text: &[u8]| {
        let db = Database::new();
        Checker::new(&db, db.load(path, text.to_vec()).unwrap()).check(&db)
    };
    for (path, text) in all_cases() {
        let before = cold(&path, &text);
        for _ in 0..4 {
            let mut lines = Vec::from_iter(text.split_inclusive(|&byte| byte == b'\n'));
            lines.remove(rng.random_range(0..lines.len()));
            let (shorter, mut db) = (lines.concat(), Database::new());
            let after = cold(&path, &shorter);
            changed += usize::from(before.len() != after.len());
            let mut states = [(&text, &before), (&shorter, &after)];
            states.rotate_left(rng.random_range(0..2));
            let file = db.load(&path, states[0].0.clone()).unwrap();
            let mut checker = Checker::transient(&db, file);
            for (text, expected) in states {
                db.replace(file, text.clone()).unwrap();
                assert_eq!(&checker.check(&db), expected, "{path:?}");
            }
        }
    }
    assert!(changed > 200, "only {changed} edits changed the diagnostics");
}

#[test]
fn a_transient_reading_places_an_error_at_the_use() {
    let text = "define i8 @f() {\n  %a = add i8 1, %b\n  %b = add i8 1, 1\n  ret i8 %a\n}\n";
    let mut db = Database::new();
    let file = db.load("a.ll", text).unwrap();
    let mut all = vec![Checker::transient(&db, file).check(&db)];
    for pipeline in ["local", "full"] {
        let mut phases = PhaseMan::parse(&db, pipeline).unwrap();
        all.push(phases.run_once(&mut db, file).diagnostics().to_vec());
    }
    for found in all {
        assert_eq!(Vec::from_iter(found.iter().map(|it| &text[it.span.range()])), ["%b"]);
    }
}

/// A transient check does not compact a body, whose blocks are numbered as they are first named.
#[test]
fn a_transient_check_finds_what_the_queries_find_in_any_order_of_blocks() {
    let (mut rng, mut faulty) = (SmallRng::seed_from_u64(1), 0);
    for path in ["a.mlir", "a.ll"].repeat(400) {
        let mut text = crate::garbage::flat_function(&mut rng, path == "a.mlir");
        // A use of an earlier value, which need not dominate it.
        if let Some((at, _)) = text.rmatch_indices("%x").choose(&mut rng).filter(|it| it.0 > 20) {
            let defined = text[..at].lines().filter_map(|line| line.split_once(" = "));
            let name = defined.choose(&mut rng).map_or("%y", |it| it.0.trim()).to_owned();
            text.replace_range(at..at + 2, &name);
        }
        let db = Database::new();
        let file = db.load(path, text.clone()).unwrap();
        let found = Checker::transient(&db, file).check(&db);
        assert_eq!(found, Checker::new(&db, file).check(&db), "{text}");
        faulty += usize::from(found.iter().any(|it| it.code == "dominance"));
    }
    assert!(faulty > 20, "only {faulty} functions break dominance");
}

#[test]
fn a_transient_check_keeps_a_unit_that_is_large_for_its_file() {
    let function = |name: &str, bytes: usize| {
        format!("define i32 @{name}() {{\n  ; {}\n  ret i32 1\n}}\n", "-".repeat(bytes))
    };
    for (other, read_again) in [(1000, 1), (3_000_000, 1), (300_000, 0)] {
        let mut db = Database::new();
        let file = db.load("a.ll", function("f", 300_000) + &function("g", other)).unwrap();
        assert_eq!(Checker::transient(&db, file).check(&db), []);
        let log = db.record(|db| file.units(db).iter().for_each(|unit| _ = unit.body(db)));
        assert_eq!(log.units_parsed(), read_again, "beside {other} bytes");
    }
}

#[test]
fn after_a_transient_check_an_edit_reads_only_its_own_unit() {
    let function = |name: &str| format!("define i32 @{name}() {{\n  ret i32 1\n}}\n");
    let (text, mut db) = (["f", "g", "h"].map(function).concat(), Database::new());
    let file = db.load("a.ll", text.clone()).unwrap();
    let mut checker = Checker::transient(&db, file);
    assert_eq!(checker.check(&db), []);
    db.replace(file, text.replacen("i32 1", "i32 %x", 1)).unwrap();
    assert_eq!(db.record(|db| assert_eq!(checker.check(db).len(), 1)).units_parsed(), 1);
    let log = db.record(|db| file.units(db).iter().for_each(|unit| _ = unit.body(db)));
    assert_eq!(log.units_parsed(), 2, "the check has kept a body");
}

#[test]
fn rendering_once_gives_what_the_queries_give() {
    for (path, text) in all_cases() {
        let db = Database::new();
        let file = db.load(&path, text).unwrap();
        let selection = Selection::all(&db, file);
        let is_clean = selection.diagnostics(&db).is_empty();
        for view in [View::Dom, View::PostDom, View::Regions, View::Loops] {
            for style in [Style::Text, Style::Json] {
                let expected = is_clean.then(|| render(&db, &selection, view, style).unwrap());
                let once = render_once(&db, file, view, style).map(Result::unwrap);
                assert_eq!(once, expected, "{path:?} {view:?}");
            }
        }
    }
}
