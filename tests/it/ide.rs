//! Properties of the editor features, over every file in `tests/cases/ide`.

use nestdb::Database;
use nestdb::analysis::Checker;
use nestdb::ide::{self, Encoding, Locator, Position};
use nestdb::source::{Diagnostic, File, Span};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use crate::support::cases;

fn load(name: &str, text: &str) -> (Database, File) {
    let db = Database::new();
    let file = db.load(name, text.to_owned()).unwrap();
    (db, file)
}

fn errors(name: &str, text: &str) -> Vec<Diagnostic> {
    let (db, file) = load(name, text);
    Checker::new(&db, file).check(&db).into_iter().filter(Diagnostic::is_error).collect()
}

/// The answer of every feature, for the whole file and at `cursors`.
fn answers(db: &Database, file: File, cursors: &[usize]) -> Vec<String> {
    let whole = Span::new(0, file.size(db));
    let tokens: Vec<_> = ide::tokens(db, file, whole).collect();
    assert!(tokens.windows(2).all(|pair| pair[0].span.end <= pair[1].span.start));
    let mut answers = vec![
        format!("{tokens:?}"),
        format!("{:?}", ide::outline(db, file)),
        format!("{:?}", ide::search(db, file, "m", 10)),
        format!("{:?}", ide::folds(db, file)),
        format!("{:?}", ide::hints(db, file, whole)),
    ];
    for &at in cursors {
        answers.extend([
            format!("{:?}", ide::definitions(db, file, at)),
            format!("{:?}", ide::references(db, file, at)),
            format!("{:?}", ide::highlights(db, file, at)),
            format!("{:?}", ide::hover(db, file, at)),
            format!("{:?}", ide::rename(db, file, at, "fresh")),
            format!("{:?}", ide::completions(db, file, at)),
            format!("{:?}", (ide::callers(db, file, at), ide::callees(db, file, at))),
            format!("{:?}", ide::rewritable(db, file, at)),
        ]);
    }
    answers
}

fn random_offset(text: &str, random: &mut SmallRng) -> usize {
    text.floor_char_boundary(random.random_range(0..=text.len()))
}

/// Deletes, types, or pastes some characters or lines of `original`.
fn random_edit<'a>(text: &str, original: &'a str, random: &mut SmallRng) -> (Span, &'a str) {
    let start = random_offset(text, random);
    let end = text.floor_char_boundary(start + random.random_range(0..12));
    let line_start = text[..start].rfind('\n').map_or(0, |feed| feed + 1);
    let line_end = text[start..].find('\n').map_or(text.len(), |feed| start + feed + 1);
    let lines: Vec<&str> = original.split_inclusive('\n').collect();
    let from = random_offset(original, random);
    match random.random_range(0..5) {
        0 => (Span::new(start, end), ""),
        1 => (
            Span::new(start, start),
            ["\"", "{", "}", "\n", "\r\n", "%", "@", "(", "🦀"].choose(random).unwrap(),
        ),
        2 => (Span::new(start, end), &original[from..original.floor_char_boundary(from + 60)]),
        3 => (Span::new(line_start, line_end), ""),
        _ => (Span::new(line_start, line_start), lines.choose(random).unwrap()),
    }
}

#[test]
fn after_any_edits_the_answers_are_those_of_a_fresh_open() {
    let seeds = crate::support::setting("NESTDB_SEEDS", 8);
    for (name, original) in cases("ide") {
        let (mut db, file) = load(&name, &original);
        let mut checker = Checker::new(&db, file);
        for seed in 0..seeds {
            let (random, mut text) = (&mut SmallRng::seed_from_u64(seed), original.clone());
            db.replace(file, &text).unwrap();
            for _ in 0..6 {
                let (span, new) = random_edit(&text, &original, random);
                db.edit(file, span.range(), new).unwrap();
                text.replace_range(span.range(), new);
                let mut cursors = vec![span.start as usize, text.len()];
                cursors.extend((0..6).map(|_| random_offset(&text, random)));

                let (fresh_db, fresh) = load(&name, &text);
                let expected = Checker::new(&fresh_db, fresh).check(&fresh_db);
                assert_eq!(checker.check(&db), expected, "{name}, seed {seed}:\n{text}");
                let pairs = answers(&db, file, &cursors)
                    .into_iter()
                    .zip(answers(&fresh_db, fresh, &cursors));
                pairs.for_each(|(got, expected)| {
                    assert_eq!(got, expected, "{name}, seed {seed}:\n{text}")
                });
            }
        }
    }
}

#[test]
fn renaming_any_name_keeps_the_file_valid_and_its_references_together() {
    for (name, text) in cases("ide") {
        assert_eq!(errors(&name, &text), [], "{name}");
        let (db, file) = load(&name, &text);
        let definitions =
            ide::tokens(&db, file, Span::new(0, text.len())).filter(|token| token.is_definition);
        for at in definitions.map(|token| token.span.start as usize) {
            let edits =
                ide::rename(&db, file, at, "fresh").or_else(|_| ide::rename(&db, file, at, "77"));
            let mut renamed = text.clone();
            for edit in edits.unwrap().iter().rev() {
                renamed.replace_range(edit.span.range(), &edit.text);
            }
            assert_eq!(errors(&name, &renamed), [], "{renamed}");
            let (new_db, new) = load(&name, &renamed);
            let new_at = renamed.find("fresh").or(renamed.find("77")).unwrap();
            let count = ide::references(&db, file, at).len();
            assert_eq!(ide::references(&new_db, new, new_at).len(), count, "{renamed}");
        }
    }
}

#[test]
fn typing_a_function_never_takes_the_rest_of_the_file_away() {
    let llvm =
        "define i32 @\"new one\"(i32 %a) section \"s\" {\n  %b = add i32 %a, 1\n  ret i32 %b\n}";
    let mlir = "func.func @new(%a: i32) -> i32 attributes {s = \"t\"} {\n  %b = arith.addi %a, %a : i32\n  return %b : i32\n}";
    let nested_mlir = "  func.func @new(%a: i1) {\n    scf.if %a {\n      \"x.y\"() ({\n      }) : () -> ()\n    }\n    return\n  }";
    let spirv = "%new = OpFunction %int None %signature\n%a = OpFunctionParameter %int\n%b = OpLabel\nOpReturnValue %a\nOpFunctionEnd";
    let files = std::collections::HashMap::<_, _>::from_iter(cases("ide"));
    for (name, typed) in [
        ("loop.ll", llvm),
        ("nested.mlir", mlir),
        ("nested.mlir", nested_mlir),
        ("branch.spvasm", spirv),
    ] {
        let text = &files[name];
        let (mut db, file) = load(name, text);
        let mut functions =
            ide::outline(&db, file).into_iter().filter(|item| item.kind == ide::Kind::Function);
        let start = text[..functions.nth(1).unwrap().span.start as usize].rfind('\n').unwrap() + 1;
        db.edit(file, start..start, "\n").unwrap();
        let rest = |db: &Database, from: usize| {
            let tokens = ide::tokens(db, file, Span::new(from, file.size(db)));
            let hovers = tokens
                .map(|token| ide::hover(db, file, token.span.start as usize).map(|h| h.markdown));
            hovers.collect::<Vec<_>>()
        };
        let expected = rest(&db, start + 1);
        assert!(expected.len() > 5);
        for length in 0..typed.len() {
            db.edit(file, start + length..start + length, &typed[length..=length]).unwrap();
            let found = rest(&db, start + length + 2);
            let lost = expected.iter().find(|hover| !found.contains(hover));
            assert!(found == expected, "{name}: {:?} loses {lost:?}", &typed[..=length]);
        }
    }
}

#[test]
fn positions_agree_with_counting_from_the_start() {
    let line = "@\"é🦀\" = global i32 0 @b = global i32 0 ; 漢\r\n\n";
    let text = line.repeat(800);
    let (db, file) = load("a.ll", &text);
    let random = &mut SmallRng::seed_from_u64(0);
    for encoding in [Encoding::Utf8, Encoding::Utf16] {
        let mut locator = Locator::new(&db, file, encoding);
        let mut offset = 0;
        for step in 0..300 {
            offset = if step % 5 == 0 {
                random_offset(&text, random)
            } else {
                text.floor_char_boundary(offset + step)
            };
            let before = text[..offset].rsplit('\n').next().unwrap();
            let column = if encoding == Encoding::Utf8 {
                before.len()
            } else {
                before.encode_utf16().count()
            };
            let position = Position { line: text[..offset].matches('\n').count(), column };
            assert_eq!(locator.position(offset), position);
            assert_eq!(locator.offset(position), Some(offset).filter(|_| !before.ends_with('\r')));
        }
    }
}

#[test]
fn a_hover_after_an_edit_reads_only_what_that_touched() {
    let text = include_str!("../cases/ide/loop.ll");
    let (mut db, file) = load("a.ll", text);
    let offset = text.find("%three").unwrap();
    let before = ide::hover(&db, file, offset).unwrap();
    let log = db.record(|db| {
        db.edit(file, offset..offset, "; a remark\n").unwrap();
        assert_eq!(ide::hover(db, file, offset + 11).unwrap().markdown, before.markdown);
    });
    assert_eq!(log.to_string(), "@sum: declare, parse\n");
}

#[test]
fn lines_are_found_within_a_large_unit() {
    let lines =
        (0..600).map(|n| format!(";{}\n", "x".repeat(if n == 300 { 9000 } else { n % 31 })));
    let text =
        format!("@g = global i8 0\ndefine void @f() {{\n{}ret void\n}}", String::from_iter(lines));
    let db = nestdb::Database::new();
    let file = db.load("a.ll", text.clone()).unwrap();
    let mut start = 0;
    for (number, line) in text.split_inclusive('\n').enumerate() {
        let range = start..start + line.len();
        assert!(range.clone().all(|offset| file.line_at(&db, offset) == number));
        start = range.end;
        assert_eq!(file.line_range(&db, number), Some(range));
    }
    assert_eq!(file.line_range(&db, text.lines().count()), None);
}
