//! What `docs/limits.md` states: input below a limit works, and input past one is refused.

use crate::support::{Ran, nestdb, optimised};

#[track_caller]
fn assert_refused(ran: Ran) {
    assert!(ran.status == 1 && ran.err.contains("limit"), "{}: {}", ran.status, ran.err);
}

/// A function whose regions, its own included, nest `depth` deep.
pub fn nested_regions(depth: usize) -> String {
    let (openings, closings) = ("scf.if %c {\n".repeat(depth - 1), "}\n".repeat(depth - 1));
    format!(
        "func.func @f(%c: i1) {{\n{openings}%x = arith.andi %c, %c : i1\n\
         \"test.use\"(%x) : (i1) -> ()\n{closings}return\n}}\n"
    )
}

#[test]
fn ten_thousand_nested_regions_are_optimised_and_shown() {
    let text = nested_regions(10_000);
    assert!(optimised("a.mlir", &text, "local,full").contains("\"test.use\"(%c)"));
    for view in nestdb::render::View::names() {
        assert!(nestdb(&["show", view, "--from=mlir", "-"], &text).text().contains('f'), "{view}");
    }
}

#[cfg(target_os = "linux")]
mod under_a_cap_on_memory {
    use super::*;
    use crate::support::run;

    /// Runs nestdb with more threads than would fit.
    fn capped(cap: &str, arguments: &[&str], input: impl AsRef<[u8]>) -> Ran {
        let script = format!("ulimit {cap} 400000; exec \"$@\" -j 64");
        let command = ["-c", &script, "sh", env!("CARGO_BIN_EXE_nestdb")];
        run("sh", &[&command[..], arguments].concat(), input)
    }

    #[test]
    fn a_huge_or_endless_file_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let sparse = folder.path().join("sparse");
        for size in [900 << 20, 1 << 34] {
            std::fs::File::create(&sparse).unwrap().set_len(size).unwrap();
            assert_refused(capped("-v", &["opt", "--from=llvm", sparse.to_str().unwrap()], ""));
        }
        assert_refused(capped("-v", &["check", "--from=mlir", "/dev/zero"], ""));
    }

    #[test]
    fn nesting_past_the_limit_is_refused() {
        for cap in ["-v", "-d"] {
            assert_refused(capped(cap, &["check", "--from=mlir", "-"], nested_regions(17_000)));
        }
    }

    #[test]
    fn the_widest_integers_take_little_room() {
        let steps = (0..1000).map(|n| {
            format!("%z{n} = zext i32 {n} to i8388608\nstore i8388608 %z{n}, ptr %p\nstore i8388608 {n}, ptr %p\n")
        });
        let text = format!(
            "define i8388608 @f(ptr %p) {{\n{}ret i8388608 {}\n}}\n",
            steps.collect::<String>(),
            "7".repeat(500_000)
        );
        let result =
            capped("-v", &["opt", "--from=llvm", "-", "-p=full", "--reprint"], &text).text();
        assert!(result.split_whitespace().eq(text.split_whitespace()));
    }
}

#[test]
fn a_long_number_is_truncated_to_its_type() {
    let text =
        format!("define i8 @f() {{\n%x = add i8 {}01, 1\nret i8 %x\n}}\n", "7".repeat(500_000));
    // The last eight digits decide: 77,777,701 is 37 modulo 256.
    assert!(optimised("a.ll", &text, "local").contains("ret i8 38\n"));
}

#[test]
fn columns_are_right_far_into_a_line() {
    let text: String = (100..400).map(|n| format!("@\"é{n}\" = global ptr @x ")).collect();
    let ran = nestdb(&["check", "--from=llvm", "--format=json", "-"], format!("\u{feff}{text}"));
    let errors: Vec<serde_json::Value> = serde_json::from_slice(&ran.out).unwrap();
    let columns = errors.iter().map(|error| error["start"]["column"].as_u64().unwrap() as usize);
    let expected = text.match_indices("@x").map(|(at, _)| text[..at].chars().count() + 1);
    assert_eq!(columns.collect::<Vec<_>>(), expected.collect::<Vec<_>>());
}
