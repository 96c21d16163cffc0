//! The intrinsics of LLVM 22, from the tables that `generate.rs` makes of its `.td` files.
//!
//! `names.txt` is sorted, and gives each name the number of a line of `signatures.txt`. That has
//! the [patterns](patterns) of the results, those of the parameters, the attributes of the function,
//! and those of its result and parameters. Both are searched where they lie, so a module pays only
//! for the intrinsics that it uses.

mod patterns;

use std::cell::RefCell;
use std::ops::Range;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::keywords::misspelt;
use crate::ir::Type;

const NAMES: &str = include_str!("names.txt");

const SIGNATURES: &str = include_str!("signatures.txt");

thread_local! {
    /// A module uses few intrinsics, each many times.
    static FOUND: RefCell<FxHashMap<Box<str>, Option<Intrinsic>>> = RefCell::default();
}

/// The parameters that an intrinsic had in earlier versions, which LLVM still upgrades.
const OLD_PARAMETERS: &[(&str, &str)] = &[
    ("lifetime.start lifetime.end", "i64, T0:ptr"),
    ("ctlz cttz", "T0"),
    ("memcpy memmove", "T0:ptr, T1:ptr, T2:int, i32, i1"),
    ("memset", "T0:ptr, i8, T1:int, i32, i1"),
    ("objectsize", "T1:ptr, i1"),
    ("objectsize", "T1:ptr, i1, i1"),
    ("masked.load", "T1:ptr, i32 immarg, lanes(T0 i1), T0"),
    ("masked.store", "T0:vector, T1:ptr, i32 immarg, lanes(T0 i1)"),
    ("masked.gather", "pointers(T0), i32 immarg, lanes(T0 i1), T0"),
    ("masked.scatter", "T0:vector, pointers(T0), i32 immarg, lanes(T0 i1)"),
    ("dbg.value", "metadata, i64, metadata, metadata"),
    ("var.annotation", "ptr, ptr, ptr, i32"),
    ("ptr.annotation", "T0, ptr, ptr, i32"),
];

/// The old and the present name of each intrinsic that has only been renamed.
const RENAMED: &[(&str, &str)] = &[
    ("experimental.stepvector", "stepvector"),
    ("experimental.vector.deinterleave2", "vector.deinterleave2"),
    ("experimental.vector.extract", "vector.extract"),
    ("experimental.vector.insert", "vector.insert"),
    ("experimental.vector.interleave2", "vector.interleave2"),
    ("experimental.vector.partial.reduce.add", "vector.partial.reduce.add"),
    ("experimental.vector.reverse", "vector.reverse"),
    ("flt.rounds", "get.rounding"),
];

/// The families, besides those of targets, whose signatures change from one version to the next.
const UNSTABLE: &str = "coro experimental instrprof objc vp";

/// The first part of the names that belong to a target.
const TARGETS: &str = "aarch64 amdgcn arm bpf dx hexagon loongarch mips nvvm ppc r600 riscv s390
    spv ve wasm x86 xcore";

#[derive(Clone, Copy, Debug)]
pub(super) struct Intrinsic {
    /// Without `llvm.`, and without the types at its end.
    pub(super) name: &'static str,
    results: &'static str,
    parameters: &'static str,
    attributes: &'static str,
    placed_attributes: &'static str,
}

/// What an intrinsic demands of one argument besides its type.
#[derive(Default)]
pub(super) struct Demand {
    pub(super) is_immediate: bool,
    pub(super) range: Option<Range<i64>>,
}

/// The name and the number in the line of `name`.
fn line_of(name: &str) -> Option<(&'static str, &'static str)> {
    let mut rest = NAMES;
    while !rest.is_empty() {
        let start = rest[..rest.len() / 2].rfind('\n').map_or(0, |feed| feed + 1);
        let (line, after) = rest[start..].split_once('\n')?;
        let (known, number) = line.trim_end().split_once(' ')?;
        rest = match name.cmp(known) {
            std::cmp::Ordering::Less => &rest[..start],
            std::cmp::Ordering::Equal => return Some((known, number)),
            std::cmp::Ordering::Greater => after,
        };
    }
    None
}

/// Whether `part` of a name spells a type, as `i32`, `p0` and `v4f32` do.
fn is_mangled_type(part: &str) -> bool {
    matches!(part.as_bytes(), [b'i' | b'f' | b'p' | b'v' | b'a' | b'b', b'0'..=b'9', ..])
        || ["nxv", "bf16", "ppcf128", "s_", "sl_"].iter().any(|start| part.starts_with(start))
}

/// Cuts `name` before the types at its end.
pub(super) fn without_types(name: &str) -> &str {
    let mut dots = name.match_indices('.').map(|(at, _)| at);
    dots.find(|&at| is_mangled_type(&name[at + 1..])).map_or(name, |at| &name[..at])
}

/// What the intrinsic `name`, which has no types at its end, is called today.
pub(super) fn present_name(name: &str) -> &str {
    RENAMED.iter().find(|row| row.0 == name).map_or(name, |row| row.1)
}

/// The known name that `name` likely misspells. Those of targets differ by too little to tell.
pub(super) fn meant_by(name: &str) -> Option<&'static str> {
    static GENERAL: LazyLock<Vec<&str>> = LazyLock::new(|| {
        let names = NAMES.lines().filter_map(|line| Some(line.split_once(' ')?.0));
        names.filter(|name| !belongs_to_target(name)).collect()
    });
    (!belongs_to_target(name)).then(|| misspelt(name, GENERAL.iter().copied()))?
}

/// The line of [`SIGNATURES`] with this `number`.
fn signature(number: usize) -> Option<&'static str> {
    static STARTS: LazyLock<Vec<usize>> = LazyLock::new(|| {
        let ends = memchr::memchr_iter(b'\n', SIGNATURES.as_bytes());
        std::iter::once(0).chain(ends.map(|end| end + 1)).collect()
    });
    SIGNATURES[*STARTS.get(number)?..].lines().next()
}

pub(super) fn belongs_to_target(name: &str) -> bool {
    is_of(TARGETS, name)
}

fn is_of(families: &str, name: &str) -> bool {
    let family = name.split('.').next();
    families.split_ascii_whitespace().any(|known| Some(known) == family)
}

fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split(", ").filter(|item| !item.is_empty())
}

impl Intrinsic {
    /// The intrinsic that a global with this `name`, such as `@llvm.smax.i32`, is.
    pub(super) fn named(name: &str) -> Option<Self> {
        let name = name.strip_prefix("@llvm.")?;
        FOUND.with_borrow_mut(|found| match found.get(name) {
            Some(&known) => known,
            None => *found.entry(name.into()).or_insert(Self::search(name)),
        })
    }

    fn search(name: &str) -> Option<Self> {
        // Any other ending may belong to the name of a later intrinsic.
        let cuts = name.rmatch_indices('.').filter(|&(at, _)| is_mangled_type(&name[at + 1..]));
        let mut stems = std::iter::once(name).chain(cuts.map(|(at, _)| &name[..at]));
        let (known, number) = stems.find_map(|stem| match stem {
            // It has been split in two, each with its signature.
            "experimental.vector.splice" | "vector.splice" => line_of("vector.splice.left"),
            _ => line_of(present_name(stem)),
        })?;
        let mut parts = signature(number.parse().ok()?)?.split(';');
        let [results, parameters, attributes, placed_attributes] =
            [parts.next()?, parts.next()?, parts.next()?, parts.next()?];
        Some(Self { name: known, results, parameters, attributes, placed_attributes })
    }

    /// Those of the function itself, as they are written.
    pub(super) fn attributes(self) -> impl Iterator<Item = &'static str> {
        self.attributes.split_terminator('|')
    }

    /// Those of the result, at 0, and of the parameters. A `range` lacks its type.
    pub(super) fn placed_attributes(self) -> impl Iterator<Item = (usize, &'static str)> {
        self.placed_attributes.split_terminator('|').filter_map(|entry| {
            let (place, attribute) = entry.split_once('=')?;
            Some((place.parse().ok()?, attribute))
        })
    }

    /// Whether it has `count` parameters, and then a `...` just if `is_variadic`.
    pub(super) fn has_parameters(self, count: usize, is_variadic: bool) -> bool {
        self.parameters.ends_with("...") == is_variadic
            && items(self.parameters).count() == count + usize::from(is_variadic)
    }

    /// Whether every version of LLVM gives it a signature that is known here.
    pub(super) fn is_stable(self) -> bool {
        self.name.starts_with("experimental.constrained.")
            || !is_of(UNSTABLE, self.name) && !belongs_to_target(self.name)
    }

    /// It, or the older form of it, that takes these `arguments` and gives `result`.
    pub(super) fn form_for(self, result: Type, arguments: &[Type]) -> Option<Self> {
        let old = OLD_PARAMETERS.iter().filter(|row| row.0.split(' ').any(|it| it == self.name));
        let mut forms =
            std::iter::once(self).chain(old.map(|&(_, parameters)| Self { parameters, ..self }));
        forms.find(|form| patterns::fit(form.results, form.parameters, result, arguments))
    }

    /// One for each parameter.
    pub(super) fn demands(self) -> impl Iterator<Item = Demand> {
        items(self.parameters).map(move |parameter| {
            let (_, is_immediate, range) = patterns::parts(parameter);
            // Later versions let a splice have any offset.
            Demand { is_immediate: is_immediate && !self.name.starts_with("vector.splice"), range }
        })
    }

    /// Such as `T0 @llvm.smax(T0, T0), where T0 is any integer type`.
    pub(super) fn signature(self) -> String {
        let mut clauses = Vec::new();
        let [results, parameters] = [self.results, self.parameters].map(|list| {
            Vec::from_iter(items(list).map(|item| patterns::describe(item, &mut clauses)))
        });
        let result = match &results[..] {
            [] => "void".to_owned(),
            [one] => one.clone(),
            many => format!("{{ {} }}", many.join(", ")),
        };
        let call = format!("{result} @llvm.{}({})", self.name, parameters.join(", "));
        if clauses.is_empty() { call } else { format!("{call} ; {}", clauses.join(", ")) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_search_finds_each_line_and_nothing_between() {
        for line in NAMES.lines() {
            let (name, number) = line.split_once(' ').unwrap();
            assert_eq!(line_of(name), Some((name, number)));
            assert_eq!(line_of(&format!("{name}!")), None);
            assert!(Intrinsic::named(&format!("@llvm.{name}")).is_some(), "{name}");
        }
    }
}
