//! Random C programs print the same checksum before and after a pipeline.
//!
//! `CSMITH_COUNT` and `CSMITH_SEED` choose how many programs run, and from which seed. `NESTDB`
//! names another build of the command to test.

use std::path::PathBuf;

use crate::support::{Ran, run, setting, tool};

/// Keeps the stack slots that `-O0` would make, but does not mark functions `optnone`.
const LOWER: &str =
    "-w -I/usr/include/csmith -O1 -Xclang -disable-llvm-passes -S -emit-llvm -x c - -o -";

struct Tools {
    csmith: PathBuf,
    clang: PathBuf,
    opt: PathBuf,
    lli: PathBuf,
}

impl Tools {
    fn find() -> Option<Self> {
        let [csmith, clang, opt, lli] = ["csmith", "clang-22", "opt-22", "lli-22"].map(tool);
        Some(Self { csmith: csmith?, clang: clang?, opt: opt?, lli: lli? })
    }

    /// Two programs in three have their stack slots promoted.
    fn program(&self, seed: u64) -> String {
        // csmith writes a file where it runs.
        let (folder, csmith) = (env!("CARGO_TARGET_TMPDIR"), self.csmith.to_str().unwrap());
        let arguments = ["-C", folder, csmith, "--seed", &seed.to_string(), "--max-funcs", "5"];
        let source = run("env", &arguments, "").text();
        let text = run(&self.clang, &LOWER.split(' ').collect::<Vec<_>>(), source).text();
        match seed % 3 {
            0 => text,
            _ => run(&self.opt, &["-S", "-passes=mem2reg"], text).text(),
        }
    }

    /// Runs `program` for at most `seconds` of processor time.
    fn execute(&self, program: &str, seconds: u32) -> Ran {
        let script = format!("ulimit -c 0; ulimit -t {seconds}; exec \"$0\" -O0");
        run("sh", &["-c", &script, self.lli.to_str().unwrap()], program)
    }
}

#[test]
fn full_keeps_the_checksums() {
    let Some(tools) = Tools::find() else { return };
    let nestdb = setting("NESTDB", PathBuf::from(env!("CARGO_BIN_EXE_nestdb")));
    // Some programs loop for minutes. They do not count.
    let programs = (setting("CSMITH_SEED", 1)..).filter_map(|seed| {
        let program = tools.program(seed);
        let expected = tools.execute(&program, 1);
        (expected.status == 0).then_some((seed, program, expected))
    });
    let mut changed = Vec::new();
    for (seed, program, expected) in programs.take(setting("CSMITH_COUNT", 4)) {
        let result = run(&nestdb, &["opt", "-", "--from=llvm", "-p", "full"], &program);
        let is_kept = result.status == 0 && tools.execute(&result.text(), 20) == expected;
        println!("seed {seed}: {}", if is_kept { "kept" } else { "CHANGED" });
        changed.extend((!is_kept).then_some(seed));
    }
    assert!(changed.is_empty(), "the programs of these seeds changed: {changed:?}");
}
