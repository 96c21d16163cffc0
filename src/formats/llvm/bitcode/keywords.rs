//! The words that numbers in records stand for.

use super::error::{Result, keyword, unknown};
use crate::formats::llvm::keywords::{ATOMIC_OPERATIONS, ORDERINGS};

/// The keyword of a linkage.
pub(super) fn linkage(code: u64) -> Result<&'static str> {
    Ok(match code {
        0 | 5 | 6 | 15 => "external",
        2 => "appending",
        3 => "internal",
        7 => "extern_weak",
        8 => "common",
        9 | 13 | 14 => "private",
        12 => "available_externally",
        1 | 16 => "weak",
        10 | 17 => "weak_odr",
        4 | 18 => "linkonce",
        11 | 19 => "linkonce_odr",
        _ => return Err(unknown("linkage", code)),
    })
}

pub(super) fn binary_operator(code: u64, is_float: bool) -> Result<&'static str> {
    const INTEGER: [&str; 13] = [
        "add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr", "and", "or",
        "xor",
    ];
    match (is_float, code) {
        (false, _) => keyword(&INTEGER, code, "binary operator"),
        (true, 0) => Ok("fadd"),
        (true, 1) => Ok("fsub"),
        (true, 2) => Ok("fmul"),
        (true, 4) => Ok("fdiv"),
        (true, 6) => Ok("frem"),
        (true, _) => Err(unknown("floating-point operator", code)),
    }
}

pub(super) fn cast(code: u64) -> Result<&'static str> {
    const CASTS: [&str; 14] = [
        "trunc",
        "zext",
        "sext",
        "fptoui",
        "fptosi",
        "uitofp",
        "sitofp",
        "fptrunc",
        "fpext",
        "ptrtoint",
        "inttoptr",
        "bitcast",
        "addrspacecast",
        "ptrtoaddr",
    ];
    keyword(&CASTS, code, "cast")
}

/// The instruction that compares by a predicate, and the predicate.
pub(super) fn predicate(code: u64) -> Result<(&'static str, &'static str)> {
    const FLOAT: [&str; 16] = [
        "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge",
        "ult", "ule", "une", "true",
    ];
    const INTEGER: [&str; 10] =
        ["eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"];
    match code {
        32..42 => Ok(("icmp", INTEGER[code as usize - 32])),
        _ => Ok(("fcmp", keyword(&FLOAT, code, "predicate")?)),
    }
}

pub(super) fn atomic_operator(code: u64) -> Result<&'static str> {
    keyword(ATOMIC_OPERATIONS, code, "operator of `atomicrmw`")
}

pub(super) fn ordering(code: u64) -> Result<&'static str> {
    keyword(ORDERINGS, code.wrapping_sub(1), "atomic ordering")
}

/// The flags of an instruction other than `getelementptr` or one on floats, each after a space.
pub(super) fn integer_flags(instruction: &str, flags: u64) -> Result<&'static str> {
    let words: &[&str] = match instruction {
        _ if flags == 0 => return Ok(""),
        "add" | "sub" | "mul" | "shl" | "trunc" => &["", " nuw", " nsw", " nuw nsw"],
        "udiv" | "sdiv" | "lshr" | "ashr" => &["", " exact"],
        "or" => &["", " disjoint"],
        "zext" | "uitofp" => &["", " nneg"],
        "icmp" => &["", " samesign"],
        _ => &[],
    };
    let found = words.get(flags as usize).copied();
    found.ok_or_else(|| unknown(format_args!("flags of `{instruction}`,"), flags))
}

pub(super) fn gep_flags(flags: u64) -> Result<&'static str> {
    const FLAGS: [&str; 8] = [
        "",
        " inbounds",
        " nusw",
        " inbounds",
        " nuw",
        " inbounds nuw",
        " nusw nuw",
        " inbounds nuw",
    ];
    keyword(&FLAGS, flags, "flags of `getelementptr`,")
}

/// Fast-math flags, each after a space.
pub(super) fn fast_math_flags(flags: u64) -> Result<impl Iterator<Item = &'static str>> {
    const FAST: u64 = 1;
    const FLAGS: [(u64, &str); 8] = [
        (FAST, " fast"),
        (128, " reassoc"),
        (2, " nnan"),
        (4, " ninf"),
        (8, " nsz"),
        (16, " arcp"),
        (32, " contract"),
        (64, " afn"),
    ];
    let flags = match flags {
        256.. => return Err(unknown("fast-math flags", flags)),
        _ if flags & FAST != 0 || flags == 254 => FAST,
        _ => flags,
    };
    Ok(FLAGS.into_iter().filter(move |(bit, _)| flags & bit != 0).map(|(_, word)| word))
}
