//! The keywords of LLVM IR that are neither opcodes nor types.

use super::attribute_kinds::{attribute_kind, attribute_names};
use super::families::family;
use crate::source::near_miss;

/// Defines a test for some keywords, and a list of them for suggestions.
macro_rules! keywords {
    ($(#[$doc:meta])* $test:ident, $list:ident: $($word:literal)+) => {
        pub(super) const $list: &[&str] = &[$($word),+];

        $(#[$doc])*
        #[inline]
        pub(super) fn $test(word: &str) -> bool {
            matches!(word, $($word)|+)
        }
    };
}

keywords! {
    /// The list is in the order of their codes in a summary.
    is_linkage, LINKAGES:
    "external" "available_externally" "linkonce" "linkonce_odr" "weak" "weak_odr" "appending"
    "internal" "private" "extern_weak" "common"
}

keywords! {
    /// What may follow a global variable's initialiser or a function's attributes.
    is_global_property, GLOBAL_PROPERTIES:
    "section" "partition" "comdat" "align" "prefalign" "gc" "code_model" "no_sanitize_address"
    "no_sanitize_hwaddress" "sanitize_address_dyninit" "sanitize_memtag" "unnamed_addr"
    "local_unnamed_addr" "addrspace"
}

keywords! {
    /// Flags that promise something of an op's operands or result, and may be dropped.
    is_flag, FLAGS:
    "nsw" "nuw" "exact" "disjoint" "nneg" "samesign" "inbounds" "nusw" "fast" "nnan" "ninf" "nsz"
    "arcp" "contract" "afn" "reassoc"
}

keywords! {
    /// The list is in the order of their codes in bitcode.
    is_ordering, ORDERINGS: "unordered" "monotonic" "acquire" "release" "acq_rel" "seq_cst"
}

keywords! {
    /// The list is in the order of their codes in bitcode.
    is_atomic_operation, ATOMIC_OPERATIONS:
    "xchg" "add" "sub" "and" "nand" "or" "xor" "max" "min" "umax" "umin" "fadd" "fsub" "fmax" "fmin"
    "uinc_wrap" "udec_wrap" "usub_cond" "usub_sat" "fmaximum" "fminimum" "fmaximumnum" "fminimumnum"
}

/// The calling conventions that LLVM 22 never prints.
const UNPRINTED_CONVENTIONS: [&str; 4] = ["ccc", "webkit_jscc", "x86_64_win64cc", "m68k_intrcc"];

/// The keywords that no rule needs a list of.
const OTHERS: &str = "
    define declare global constant alias ifunc attributes source_filename target triple datalayout
    module asm type opaque any exactmatch largest nodeduplicate samesize uselistorder distinct
    dso_local dso_preemptable default hidden protected dllimport dllexport thread_local
    externally_initialized localdynamic initialexec localexec prefix prologue personality
    void ptr half bfloat float double x86_fp80 fp128 ppc_fp128 x86_amx label metadata token vscale
    i1 i8 i16 i32 i64 i128 true false null none undef poison zeroinitializer splat blockaddress
    dso_local_equivalent no_cfi ptrauth inrange sideeffect inteldialect tail musttail notail
    atomic volatile weak syncscope to from within unwind caller cleanup catch filter
    eq ne ugt uge ult ule sgt sge slt sle oeq ogt oge olt ole one ord ueq une uno";

#[inline]
pub(super) fn is_attribute(word: &str) -> bool {
    attribute_kind(word).is_some()
}

/// Whether `word` looks like a calling convention. Later versions of LLVM may have more.
pub(super) fn is_calling_convention(word: &str) -> bool {
    let is_numbered =
        word.strip_prefix("cc").is_some_and(|rest| rest.bytes().all(|byte| byte.is_ascii_digit()));
    is_numbered
        || word.ends_with("cc")
        || ["aarch64_", "amdgpu_", "spir_", "ptx_"].iter().any(|family| word.starts_with(family))
}

pub(super) fn calling_conventions() -> impl Iterator<Item = &'static str> + Clone {
    let without_argument = |word: &'static str| word.split_once('(').map_or(word, |it| it.0);
    family("convention").words().map(without_argument).chain(UNPRINTED_CONVENTIONS)
}

/// Every keyword that is no opcode.
pub(super) fn all() -> impl Iterator<Item = &'static str> {
    let lists = [LINKAGES, GLOBAL_PROPERTIES, FLAGS, ORDERINGS, ATOMIC_OPERATIONS];
    let words = lists.into_iter().flatten().copied().chain(OTHERS.split_ascii_whitespace());
    words.chain(calling_conventions()).chain(attribute_names())
}

/// The one of `known` that `word` is a slip away from, unless it is itself known.
///
/// This tells a misspelling from a word of a later LLVM, which may well differ in a number.
pub(super) fn misspelt<'k>(
    word: &str,
    known: impl Iterator<Item = &'k str> + Clone,
) -> Option<&'k str> {
    if known.clone().any(|known| known == word) {
        return None;
    }
    let letters = |text: &str| text.replace(|c: char| c.is_ascii_digit(), "");
    near_miss(word, known, 1).filter(|meant| letters(meant) != letters(word))
}

/// Whether `opcode` takes `flag`.
pub(super) fn takes_flag(opcode: &str, flag: &str) -> bool {
    match flag {
        "nsw" => matches!(opcode, "add" | "sub" | "mul" | "shl" | "trunc"),
        "nuw" => takes_flag(opcode, "nsw") || opcode == "getelementptr",
        "inbounds" | "nusw" => opcode == "getelementptr",
        "exact" => matches!(opcode, "udiv" | "sdiv" | "lshr" | "ashr"),
        "disjoint" => opcode == "or",
        "nneg" => matches!(opcode, "zext" | "uitofp"),
        "samesign" => opcode == "icmp",
        _ if opcode.starts_with('f') => !matches!(opcode, "freeze" | "fptoui" | "fptosi"),
        _ => matches!(opcode, "call" | "phi" | "select" | "uitofp" | "sitofp"),
    }
}

pub(super) fn is_fast_math_flag(flag: &str) -> bool {
    is_flag(flag) && takes_flag("fadd", flag)
}
