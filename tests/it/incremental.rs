//! Which queries an edit reruns, and that any history of edits ends as a cold run does.

use nestdb::Database;
use nestdb::testing::Fixture;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use crate::support::{cases, snapshot};

const MODULE: &str = r#"%struct.anon.1 = type { i32, i32 }
@.str.9 = private constant [2 x i8] c"a\00"

define i32 @f(i32 %x, ptr %p) #0 {
entry:
  %c = icmp sgt i32 %x, <|limit:100|>, !dbg !9 ; <|comment:the limit|>
  br i1 %c, <|targets:label %big, label %done|>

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
  %w = mul i32 %v, <|factor:1|>
  ret i32 %w
}

attributes #0 = { nounwind }
attributes #1 = { <|attribute:cold|> }
!9 = !{}
"#;

fn fixture() -> Fixture {
    Fixture::new("a.ll", MODULE, "local")
}

#[test]
fn a_comment_edit_stops_at_the_parse() {
    assert_eq!(fixture().edit("comment", "a longer remark").run().to_string(), "@f: parse\n");
}

#[test]
fn a_constant_edit_rewrites_one_function_and_leaves_its_dominators_alone() {
    let log = fixture().edit("limit", "101").run();
    assert_eq!((log.units_parsed(), log.units_rewritten()), (1, 1));
    log.assert_ran("sccp", "f").assert_did_not_run("dominators", "f");
    snapshot("incremental-constant-edit", &log.to_string());
}

#[test]
fn an_edit_that_moves_an_edge_reruns_the_dominators() {
    fixture().edit("targets", "label %done, label %big").run().assert_ran("dominators", "f");
}

#[test]
fn renumbering_prints_a_function_with_comments_but_does_not_rewrite_it() {
    let mut fixture = fixture();
    fixture.replace(".str.9", ".str.10").replace("anon.1", "anon.2").replace("!9", "!10");
    let log = fixture.replace("#1", "#2").replace("#0", "#1").run();
    assert_eq!(log.units_rewritten(), 0, "{log}");
    log.assert_ran("print", "f").assert_did_not_run("verify", "f");
}

#[test]
fn numbers_that_become_equal_are_no_mere_renumbering() {
    let text = "@g1 = global i8 0\n@g2 = global i8 0\ndefine i1 @f() {\n  %c = icmp eq ptr @g1, @g2\n  ret i1 %c\n}\n";
    let mut fixture = Fixture::new("a.ll", text, "local");
    fixture.replace("@g1, @g2", "@g2, @g2").run();
    assert!(fixture.output().contains("ret i1 true"));
}

#[test]
fn renaming_a_value_causes_printing_but_no_rewriting() {
    assert_eq!(fixture().replace("%x", "%input").run().to_string(), "@f: parse, print\n");
}

#[test]
fn renaming_a_numbered_function_concerns_none_of_its_neighbours() {
    let function = |n| format!("define i32 @f{n}() {{\n  %r = call i32 @f1()\n  ret i32 %r\n}}\n");
    let mut fixture = Fixture::new("a.ll", (0..4).map(function).collect::<String>(), "local");
    fixture.replace("@f2", "@g2").run().assert_units(&["g2"]);
}

#[test]
fn a_callees_body_concerns_no_caller() {
    fixture().edit("factor", "2").run().assert_units(&["g"]);
}

#[test]
fn equal_text_is_redone_when_an_attribute_group_changes_its_meaning() {
    let mut fixture = fixture();
    let log = fixture.edit("attribute", "memory(read)").run();
    assert_eq!(log.assert_did_not_run("parse", "f").units_rewritten(), 1);
    assert!(fixture.output().contains("add i32 %a, %a"));
}

#[test]
fn a_new_attribute_group_concerns_no_user_of_the_others() {
    let mut fixture = fixture();
    let log = fixture.replace("!9 = ", "attributes #2 = { hot }\n!9 = ").run();
    log.assert_did_not_run("link", "f").assert_did_not_run("verify-format", "f");
}

#[test]
fn an_unchanged_save_and_a_moved_function_run_nothing() {
    let mut fixture = fixture();
    fixture.save(MODULE).run().assert_nothing_ran();
    let text = String::from_utf8(fixture.text().to_vec()).unwrap();
    let g = &text[text.find("\ndefine i32 @g").unwrap()..text.find("\nattributes").unwrap()];
    fixture.replace(g, "").replace("\ndefine i32 @f", &format!("{g}\ndefine i32 @f"));
    fixture.run().assert_nothing_ran();
}

#[test]
fn removing_a_definition_breaks_its_users_until_it_returns() {
    let mut fixture = fixture();
    fixture.replace("define i32 @g", "define i32 @h").run();
    assert_eq!(fixture.diagnostics().len(), 2);
    fixture.replace("@h", "@g").run();
    assert_eq!(fixture.messages(), "");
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
        let mut rng = SmallRng::seed_from_u64(seed);
        let mut fixture = Fixture::new("a.ll", &original, "local");
        for step in 0..60 {
            let (range, new) = random_edit(fixture.text(), &mut rng);
            fixture.edit_range(range, new);
            if step % 4 == 3 {
                fixture.save(&original);
            } else if rng.random() {
                let text = fixture.text().to_vec();
                fixture.save(text);
            }
            // Sometimes several edits come between two runs.
            if rng.random_ratio(3, 4) {
                fixture.run();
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
    let mut db = Database::new();
    let file = db.load("a.ll", "; text").unwrap();
    assert!(db.edit(file, 0..7, "").is_err());
    assert_eq!(file.text(&db, 0..7), b"; text");
}

#[test]
fn a_name_that_has_long_been_gone_still_mends_its_users_when_it_returns() {
    let mut fixture = fixture();
    let name = |length| format!("define i32 @{}(", "g".repeat(length));
    for length in 1..40 {
        fixture.replace(&name(length), &name(length + 1)).run();
        assert_eq!(fixture.diagnostics().len(), 2);
    }
    fixture.replace(&name(40), &name(1)).run();
    assert_eq!(fixture.messages(), "");
}
