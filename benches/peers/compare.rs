//! `diff`, `history` and `extract`, beside LLVM's tools.

use std::fs;
use std::io::Write;

use crate::measure::{NESTDB, cost, race, report_share, report_speed, scratch, text};
use crate::workloads::{cached, lua_parser, run, workload};

pub fn diff() {
    let (old, new) = (workload("sqlite.ll"), workload("sqlite.string.ll"));
    // Both exit with 1, since the files differ.
    let differs = ["sh", "-c", r#""$@"; [ $? = 1 ]"#, "-"];
    let ours = [&differs[..], &[NESTDB, "diff", text(&old), text(&new)]].concat();
    let theirs = [&differs[..], &["llvm-diff-22", text(&old), text(&new)]].concat();
    let (ours, theirs) = race(&ours, &theirs, 5);
    report_speed("`diff` of two SQLites", ours.seconds, theirs.seconds);
}

pub fn history() {
    let (lua, out) = (lua_parser(), scratch("history"));
    let print = r#"opt-22 -O2 -print-after-all -disable-output "$1" 2>"$2""#;
    let dump =
        cached("lparser.dump.ll", |path| run(&["sh", "-c", print, "-", text(&lua), text(path)]));
    let ours = [NESTDB, "history", text(&dump), "-o", text(&out)];
    let (ours, theirs) = race(&ours, &["sh", "-c", print, "-", text(&lua), "/dev/null"], 3);
    report_speed(
        "`history` of Lua's parser, beside printing its dump",
        ours.seconds,
        theirs.seconds,
    );

    let large = cached("large.dump.ll", |path| {
        let (dump, mut file) = (fs::read(&dump).unwrap(), fs::File::create(path).unwrap());
        (0..(1_usize << 30).div_ceil(dump.len())).for_each(|_| file.write_all(&dump).unwrap());
    });
    let size = large.metadata().unwrap().len() as f64 / f64::from(1 << 20);
    let peak = cost(&[NESTDB, "history", text(&large), "-o", text(&out)]).mebibytes;
    report_share("Memory of `history`, beside the size of the dump", peak, size, "MiB");
}

pub fn extract() {
    let (input, out) = (workload("sqlite.g.ll"), scratch("extracted.ll"));
    let ours = [NESTDB, "extract", text(&input), "-o", text(&out), "--function", "sqlite3_step"];
    let theirs = ["llvm-extract-22", "-S", "--func=sqlite3_step", text(&input), "-o", text(&out)];
    let (ours, theirs) = race(&ours, &theirs, 5);
    report_speed("`extract` from SQLite with debug information", ours.seconds, theirs.seconds);
}
