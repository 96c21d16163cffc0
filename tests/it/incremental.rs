//! Which queries an edit reruns, and that any history of edits ends as a cold run does.

use nestdb::Database;
use nestdb::phase::PhaseMan;
use nestdb::source::{Diagnostic, File, Log};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use crate::support::{cases, snapshot};

const MODULE: &str = r#"%struct.anon.1 = type { i32, i32 }
@.str.9 = private constant [2 x i8] c"a\00"

define i32 @f(i32 %x, ptr %p) #0 {
entry:
  %c = icmp sgt i32 %x, 100, !dbg !9 ; the limit
  br i1 %c, label %big, label %done

big:
  %q = getelementptr %struct.anon.1, ptr %p, i32 0, i32 1
  %a = call i32 @g(ptr @.str.9, ptr %q) #1
  %b = call i32 @g(ptr @.str.9, ptr %q) #1
  %s = add i32 %a, %b, !note !9
  %t = add i32 %s, 0
  br label %done

done:
  %r = phi i32 [ %t, %big ], [ 5, %entry ]
  ret i32 %r
}

define i32 @g(ptr %s, ptr %p) {
  %v = load i32, ptr %p
  %w = mul i32 %v, 1
  ret i32 %w
}

attributes #0 = { nounwind }
attributes #1 = { cold }
!9 = !{}
"#;

/// A file that is being edited, and its text kept apart for comparison.
struct Session {
    db: Database,
    file: File,
    phases: PhaseMan,
    text: Vec<u8>,
}

impl Session {
    fn new(text: impl Into<Vec<u8>>) -> Self {
        let (db, text) = (Database::new(), text.into());
        let file = db.load("a.ll", text.clone()).unwrap();
        let phases = PhaseMan::parse(db.phases(), "local").unwrap();
        let mut session = Self { db, file, phases, text };
        session.outcome();
        session
    }

    fn outcome(&mut self) -> (String, Vec<Diagnostic>) {
        let report = self.phases.run(&mut self.db, self.file);
        let mut output = Vec::new();
        report.write(&self.db, &mut output).unwrap();
        (String::from_utf8_lossy(&output).into_owned(), report.diagnostics().to_vec())
    }

    #[track_caller]
    fn assert_equals_cold_run(&mut self) {
        let (text, mut cold) =
            (String::from_utf8_lossy(&self.text).into_owned(), Self::new(self.text.clone()));
        assert_eq!(self.file.text(&self.db, 0..usize::MAX), self.text);
        assert_eq!(self.outcome(), cold.outcome(), "{text}");
        let (units, cold_units) = (self.file.units(&self.db), cold.file.units(&cold.db));
        assert_eq!(units.len(), cold_units.len(), "{text}");
        for (unit, cold_unit) in units.iter().zip(cold_units) {
            assert_eq!(unit.source_map(&self.db), cold_unit.source_map(&cold.db), "{text}");
        }
    }

    /// Replaces every `old` by its `new`, as a whole new text, and tells what then ran.
    #[track_caller]
    fn save(&mut self, changes: &[(&str, &str)]) -> Log {
        let text = String::from_utf8(self.text.clone()).unwrap();
        self.text = changes
            .iter()
            .fold(text, |text, (old, new)| {
                assert!(text.contains(old), "{old}");
                text.replace(old, new)
            })
            .into_bytes();
        let log = self.db.record(|db| {
            db.replace(self.file, &self.text).unwrap();
            self.phases.run(db, self.file);
        });
        self.assert_equals_cold_run();
        log
    }
}

#[test]
fn a_comment_edit_stops_at_the_parse() {
    let log = Session::new(MODULE).save(&[("the limit", "a longer remark")]);
    assert_eq!(log.to_string(), "@f: parse\n");
}

#[test]
fn a_constant_edit_rewrites_one_function_and_leaves_its_dominators_alone() {
    let log = Session::new(MODULE).save(&[("100", "101")]);
    assert_eq!((log.units_parsed(), log.units_rewritten()), (1, 1));
    log.assert_ran("sccp", "f");
    log.assert_did_not_run("dominators", "f");
    snapshot("incremental-constant-edit", &log.to_string());
}

#[test]
fn an_edit_that_moves_an_edge_reruns_the_dominators() {
    Session::new(MODULE)
        .save(&[("label %big, label %done", "label %done, label %big")])
        .assert_ran("dominators", "f");
}

#[test]
fn renumbering_causes_printing_but_no_rewriting() {
    let shifts =
        [(".str.9", ".str.10"), ("anon.1", "anon.2"), ("#1", "#2"), ("#0", "#1"), ("!9", "!10")];
    let log = Session::new(MODULE).save(&shifts);
    assert_eq!(log.units_rewritten(), 0, "{log}");
    log.assert_ran("print", "f");
    log.assert_did_not_run("verify", "f");
}

#[test]
fn numbers_that_become_equal_are_no_mere_renumbering() {
    let text = "@g1 = global i8 0\n@g2 = global i8 0\ndefine i1 @f() {\n  %c = icmp eq ptr @g1, @g2\n  ret i1 %c\n}\n";
    let mut session = Session::new(text);
    session.save(&[("@g1, @g2", "@g2, @g2")]);
    assert!(session.outcome().0.contains("ret i1 true"));
}

#[test]
fn renaming_a_value_causes_printing_but_no_rewriting() {
    let log = Session::new(MODULE).save(&[("%x", "%input")]);
    assert_eq!(log.to_string(), "@f: parse print\n");
}

#[test]
fn a_callees_body_concerns_no_caller() {
    let log = Session::new(MODULE).save(&[("%v, 1", "%v, 2")]);
    assert!(
        log.executions().iter().all(|execution| execution.name.unwrap().plain() == "g"),
        "{log}"
    );
}

#[test]
fn equal_text_is_redone_when_an_attribute_group_changes_its_meaning() {
    let mut session = Session::new(MODULE);
    let log = session.save(&[("{ cold }", "{ memory(read) }")]);
    log.assert_did_not_run("parse", "f");
    assert_eq!(log.units_rewritten(), 1);
    assert!(session.outcome().0.contains("add i32 %a, %a"));
}

#[test]
fn an_unchanged_save_and_a_moved_function_run_nothing() {
    let mut session = Session::new(MODULE);
    assert_eq!(session.save(&[]).to_string(), "");
    let g = &MODULE[MODULE.find("\ndefine i32 @g").unwrap()..MODULE.find("\nattributes").unwrap()];
    assert_eq!(
        session.save(&[(g, ""), ("\ndefine i32 @f", &format!("{g}\ndefine i32 @f"))]).to_string(),
        ""
    );
}

#[test]
fn removing_a_definition_breaks_its_users_until_it_returns() {
    let mut session = Session::new(MODULE);
    session.save(&[("define i32 @g", "define i32 @h")]);
    assert_eq!(session.outcome().1.len(), 2);
    session.save(&[("@h", "@g")]);
    assert!(session.outcome().1.is_empty());
}

/// A range of `text` and what replaces it: a number, a line, a stretch from elsewhere, or a slip.
fn random_edit(text: &[u8], rng: &mut SmallRng) -> (std::ops::Range<usize>, Vec<u8>) {
    let places = |test: fn(&u8) -> bool| {
        (0..text.len()).filter(|&at| test(&text[at])).chain([0]).collect::<Vec<_>>()
    };
    let stretch = |rng: &mut SmallRng, lines: usize| {
        let ends = places(|&byte| byte == b'\n');
        let first = rng.random_range(0..ends.len());
        let last = ends[(first + rng.random_range(0..lines)).min(ends.len() - 1)];
        ends[first]..last.max(ends[first])
    };
    match rng.random_range(0..6) {
        0..3 => {
            let at = *places(u8::is_ascii_digit).choose(rng).unwrap();
            (at..text.len().min(at + 1), rng.random_range(0..12).to_string().into())
        }
        3 => (stretch(rng, 3), text[stretch(rng, 12)].to_vec()),
        4 => (stretch(rng, 12), Vec::new()),
        _ => {
            let at = rng.random_range(0..=text.len());
            let slips = [
                "{",
                "}",
                "\"",
                ";",
                "\n",
                "/*",
                "*/",
                "\ndefine ",
                "@x = ",
                "%",
                "!9",
                " optnone ",
            ];
            (
                at..text.len().min(at + rng.random_range(0..3)),
                slips.choose(rng).unwrap().as_bytes().to_vec(),
            )
        }
    }
}

#[test]
fn any_history_of_edits_ends_as_a_cold_run_does() {
    let texts = cases("llvm-read").into_iter().chain(cases("local")).map(|(_, text)| text);
    for (seed, original) in (0..).zip(texts.chain([MODULE.to_owned()])) {
        let (mut rng, mut session) =
            (SmallRng::seed_from_u64(seed), Session::new(original.clone()));
        for step in 0..60 {
            let (range, new) = random_edit(&session.text, &mut rng);
            session.text.splice(range.clone(), new.clone());
            if step % 4 == 3 {
                session.text = original.clone().into();
            }
            if step % 4 == 3 || rng.random() {
                session.db.replace(session.file, &session.text).unwrap();
            } else {
                session.db.edit(session.file, range, new).unwrap();
            }
            // Sometimes several edits come between two runs.
            if rng.random_ratio(3, 4) {
                session.assert_equals_cold_run();
            }
        }
    }
}

#[test]
fn a_large_file_is_cut_the_same_on_any_number_of_threads() {
    // Within the comments, what looks like the end of a function is none.
    let function = |n: usize| {
        let comment = if n.is_multiple_of(3) {
            format!("/*\n}}\n{}\n}}\n*/", "x".repeat(9000))
        } else {
            String::new()
        };
        format!("define void @f{n}() {{\n  ret void ; {}\n{comment}\n}}\n", "y".repeat(2000))
    };
    let text: String = (0..1500).map(function).collect();
    let lengths = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| {
            let db = Database::new();
            let file = db.load("a.ll", text.clone()).unwrap();
            file.units(&db).iter().map(|unit| unit.text(&db).len()).collect::<Vec<_>>()
        })
    };
    assert_eq!(lengths(1), (0..1500).map(|n| function(n).len()).collect::<Vec<_>>());
    assert_eq!(lengths(3), lengths(1));
}

#[test]
fn an_edit_outside_the_file_is_refused() {
    let mut session = Session::new(MODULE);
    assert!(session.db.edit(session.file, 0..MODULE.len() + 1, "").is_err());
    session.assert_equals_cold_run();
}
