//! Reading `.td` files, beside `llvm-tblgen`, and what the built-in dialects add to a start.

use std::fs;

use crate::measure::{NESTDB, race, report_share, report_speed, scratch, text};

pub fn cold() {
    let root = std::env::var("NESTDB_TD").expect("NESTDB_TD is set; see .ci/install");
    let (all, include) = (format!("{root}/mlir/Dialect"), format!("-I{root}"));
    let largest = format!("{all}/SPIRV/IR/SPIRVOps.td");
    let reading = |path| [NESTDB, "dialects", "--ods", path, &include];
    let tblgen = ["llvm-tblgen-22", "--null-backend", &largest, &include];

    let (ours, theirs) = race(&reading(&largest), &tblgen, 5);
    report_speed("Reading the ODS of the `spirv` dialect", ours.seconds, theirs.seconds);
    let (ours, theirs) = race(&reading(&all), &tblgen, 5);
    let work = "Reading the ODS of all of MLIR, beside `llvm-tblgen` on `spirv` alone";
    report_share(work, ours.seconds * 1e3, theirs.seconds * 1e3, "ms");

    let small = scratch("small.mlir");
    let function =
        "func.func @f(%a: i32) -> i32 {\n  %b = arith.addi %a, %a : i32\n  return %b : i32\n}\n";
    fs::write(&small, function).unwrap();
    let (ours, theirs) = race(&[NESTDB, "check", text(&small)], &["mlir-opt-22", text(&small)], 51);
    report_speed("MLIR: checking a file of four lines", ours.seconds, theirs.seconds);
}
