//! Attributes. A list gives a set to a function, its result and each of its parameters.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::bitstream::{Block, BlockInfo};
use super::draft::Budget;
use super::error::{Result, damaged, entry, keyword, unknown};
use super::literals::{self, quoted};
use super::record::Record;
use super::types::{TypeId, Types};
use crate::formats::llvm::families::family;

/// The place of the function itself.
pub(super) const FUNCTION: u64 = u32::MAX as u64;
const NO_CAPTURE: u64 = 11;

/// What `memory(...)` allows, in two bits for each of [`LOCATIONS`].
const ANY_MEMORY: u64 = 0xFFF;
const LOCATIONS: [&str; 6] =
    ["argmem", "inaccessiblemem", "errnomem", "other", "target_mem0", "target_mem1"];

/// The attributes of one place, in the order in which they are printed.
#[derive(Clone, Default)]
struct Group {
    /// By their rank among the keywords.
    keywords: BTreeMap<usize, String>,
    strings: BTreeMap<Vec<u8>, Vec<u8>>,
    types: Vec<TypeId>,
}

impl Group {
    fn add(&mut self, name: &str, spelling: String) {
        let attributes = family("attribute");
        let rank = attributes.code(name).and_then(|code| attributes.rank(code));
        self.keywords.insert(rank.expect("it is an attribute"), spelling);
    }

    /// Replaces string attributes that have had another spelling since LLVM 11.
    fn upgrade_strings(&mut self) {
        let mut take = |key: &str| self.strings.remove(key.as_bytes());
        let (all, non_leaf) =
            (take("no-frame-pointer-elim"), take("no-frame-pointer-elim-non-leaf"));
        if take("null-pointer-is-valid").is_some_and(|value| value == b"true") {
            self.add("null_pointer_is_valid", "null_pointer_is_valid".to_owned());
        }
        let kept = match (all, non_leaf) {
            (Some(all), _) if all == b"true" => "all",
            (_, Some(_)) => "non-leaf",
            (Some(_), None) => "none",
            (None, None) => return,
        };
        self.strings.insert(b"frame-pointer".into(), kept.into());
    }

    fn into_set(self) -> Set {
        let keywords = self.keywords.into_values().collect::<Vec<_>>().join(" ");
        let mut spelling = keywords.clone();
        for (key, value) in &self.strings {
            spelling.extend([if spelling.is_empty() { "" } else { " " }, &quoted(key)]);
            if !value.is_empty() {
                spelling.extend(["=", &quoted(value)]);
            }
        }
        Set { spelling, keywords_length: keywords.len(), types: self.types }
    }
}

#[derive(Default)]
pub(super) struct Set {
    pub spelling: String,
    keywords_length: usize,
    pub types: Vec<TypeId>,
}

impl Set {
    /// The spelling without the string attributes.
    pub(super) fn keywords(&self) -> &str {
        &self.spelling[..self.keywords_length]
    }

    /// The spelling in the definition of a group.
    pub(super) fn in_group(&self) -> String {
        let stack = self.keywords().split_once("alignstack(");
        match stack.and_then(|(before, rest)| Some((before, rest.split_once(')')?))) {
            Some((before, (alignment, after))) => {
                let strings = &self.spelling[self.keywords_length..];
                format!("{before}alignstack={alignment}{after}{strings}")
            }
            None => self.spelling.clone(),
        }
    }
}

/// Indices of [`Attributes::sets`].
#[derive(Clone, Default)]
pub(super) struct List {
    pub function: Option<u32>,
    /// The result is at 0, and the parameters follow. They are in order.
    places: Vec<(u64, u32)>,
}

impl List {
    pub(super) fn result(&self) -> Option<u32> {
        self.at(0)
    }

    pub(super) fn parameter(&self, index: usize) -> Option<u32> {
        self.at(index as u64 + 1)
    }

    fn at(&self, place: u64) -> Option<u32> {
        let found = self.places.binary_search_by_key(&place, |&(place, _)| place);
        found.ok().map(|index| self.places[index].1)
    }
}

#[derive(Default)]
pub(super) struct Attributes {
    pub sets: Vec<Set>,
    by_spelling: FxHashMap<String, u32>,
    /// The first is empty.
    lists: Vec<List>,
}

impl Attributes {
    pub(super) fn list(&self, field: u64) -> Result<&List> {
        entry(&self.lists, field, "list of attributes")
    }

    fn intern(&mut self, set: Set) -> Option<u32> {
        if set.spelling.is_empty() {
            return None;
        }
        Some(*self.by_spelling.entry(set.spelling.clone()).or_insert_with(|| {
            self.sets.push(set);
            self.sets.len() as u32 - 1
        }))
    }

    fn add_list(&mut self, sets: impl IntoIterator<Item = (u64, Set)>) {
        let mut list = List::default();
        for (place, set) in sets {
            match self.intern(set) {
                set if place == FUNCTION => list.function = set,
                set => list.places.extend(set.map(|set| (place, set))),
            }
        }
        self.lists.push(list);
    }

    /// Adds the list of these attributes, each with its place, and gives the field that refers to it.
    pub(super) fn add_spelled(&mut self, attributes: Vec<(u64, String)>) -> u64 {
        let mut places = BTreeMap::<u64, Group>::new();
        for (place, spelling) in attributes {
            let name = spelling.split(['(', ' ']).next().unwrap_or_default();
            places.entry(place).or_default().add(name, spelling.clone());
        }
        self.add_list(places.into_iter().map(|(place, group)| (place, group.into_set())));
        self.lists.len() as u64 - 1
    }

    pub(super) fn read(
        [groups, lists]: [Option<Block<'_>>; 2],
        info: &BlockInfo,
        types: &Types,
        budget: &Budget,
    ) -> Result<Self> {
        let mut attributes =
            Self { sets: vec![], by_spelling: FxHashMap::default(), lists: vec![List::default()] };
        let (Some(groups), Some(lists)) = (groups, lists) else { return Ok(attributes) };
        let mut known = FxHashMap::default();
        groups.for_each_record(info, |mut record, _| {
            if record.code != 3 {
                return Err(unknown("attribute group record", record.code));
            }
            let (id, place) = (record.next()?, record.next()?);
            known.insert(id, (place, read_group(record, place, types, budget)?));
            Ok(())
        })?;
        lists.for_each_record(info, |record, _| {
            if record.code != 2 {
                return Err(unknown("attribute list record", record.code));
            }
            let mut places = BTreeMap::<u64, Group>::new();
            for id in record.rest {
                let missing = || damaged(format_args!("there is no group of attributes {id}"));
                let (place, group) = known.get(id).ok_or_else(missing)?;
                let strings = group.strings.iter().map(|(key, value)| 1 + key.len() + value.len());
                budget.spend(strings.chain(group.keywords.values().map(String::len)).sum())?;
                let merged = places.entry(*place).or_default();
                merged.keywords.extend(group.keywords.clone());
                merged.strings.extend(group.strings.clone());
                merged.types.extend(&group.types);
            }
            attributes.add_list(places.into_iter().map(|(place, group)| (place, group.into_set())));
            Ok(())
        })?;
        Ok(attributes)
    }
}

fn read_group(mut record: Record<'_>, place: u64, types: &Types, budget: &Budget) -> Result<Group> {
    let (mut group, mut memory) = (Group::default(), ANY_MEMORY);
    let attributes = family("attribute");
    while let Some(form) = record.optional() {
        if let 3 | 4 = form {
            let mut string = || -> Vec<u8> {
                let characters = std::iter::from_fn(|| record.optional().filter(|&c| c != 0));
                characters.map(|character| character as u8).collect()
            };
            let key = string();
            group.strings.insert(key, if form == 4 { string() } else { Vec::new() });
            continue;
        }
        let code = record.next()?;
        if let Some(allowed) = old_memory_attribute(code).filter(|_| place == FUNCTION) {
            memory &= allowed;
            continue;
        } else if code == NO_CAPTURE {
            group.add("captures", "captures(none)".to_owned());
            continue;
        }
        let known = attributes.word(code).zip(attributes.rank(code));
        let (name, rank) = known.ok_or_else(|| unknown("attribute", code))?;
        let spelling = match form {
            0 => name.to_owned(),
            1 => with_integer(name, record.next()?)?,
            6 => {
                let ty = types.id(record.next()?)?;
                group.types.push(ty);
                format!("{name}({})", types[ty].spelling)
            }
            7 => {
                let width = record.next()?;
                format!("{name}(i{width} {})", literals::range(&mut record, width)?)
            }
            8 => {
                let (count, width) = (record.next()?, record.next()?);
                let ranges = (0..count).map(|_| literals::range(&mut record, width));
                format!("{name}(({}))", ranges.collect::<Result<Vec<_>>>()?.join("), ("))
            }
            _ => return Err(unknown(format_args!("form of the attribute `{name}`,"), form)),
        };
        budget.spend(spelling.len())?;
        group.keywords.insert(rank, spelling);
    }
    if memory != ANY_MEMORY {
        group.add("memory", spell_memory(memory));
    }
    group.upgrade_strings();
    group.types.retain(|&ty| types[ty].names_struct);
    Ok(group)
}

/// What an attribute of a function allowed, before LLVM 16 had `memory(...)`.
fn old_memory_attribute(code: u64) -> Option<u64> {
    Some(match code {
        20 => 0,      // readnone
        21 => 0x555,  // readonly
        52 => 0xAAA,  // writeonly
        45 => 0b0011, // argmemonly
        49 => 0b1100, // inaccessiblememonly
        50 => 0b1111, // inaccessiblemem_or_argmemonly
        _ => return None,
    })
}

fn with_integer(name: &str, value: u64) -> Result<String> {
    let (high, low) = (value >> 32, value & 0xFFFF_FFFF);
    Ok(match name {
        "align" => format!("align {value}"),
        "uwtable" => keyword(&["", "uwtable(sync)", "uwtable"], value, "kind of `uwtable`")?.into(),
        "allocsize" if low == 0xFFFF_FFFF => format!("allocsize({high})"),
        "allocsize" | "vscale_range" => format!("{name}({high},{low})"),
        "allockind" => {
            const KINDS: [&str; 6] =
                ["alloc", "realloc", "free", "uninitialized", "zeroed", "aligned"];
            let masks = (0..).map(|bit| 1 << bit).zip(KINDS);
            format!("allockind(\"{}\")", split_flags(name, value, masks)?.join(","))
        }
        "nofpclass" => format!("nofpclass({})", split_flags(name, value, FLOAT_CLASSES)?.join(" ")),
        "memory" => spell_memory(upgrade_memory(value)?),
        "captures" => spell_captures(value)?,
        "denormal_fpenv" => spell_denormals(value)?,
        "dead_on_return" if value == u64::MAX => name.to_owned(),
        _ => format!("{name}({value})"),
    })
}

const FLOAT_CLASSES: [(u64, &str); 16] = [
    (0x3FF, "all"),
    (0x3, "nan"),
    (0x1, "snan"),
    (0x2, "qnan"),
    (0x204, "inf"),
    (0x4, "ninf"),
    (0x200, "pinf"),
    (0x60, "zero"),
    (0x20, "nzero"),
    (0x40, "pzero"),
    (0x90, "sub"),
    (0x10, "nsub"),
    (0x80, "psub"),
    (0x108, "norm"),
    (0x8, "nnorm"),
    (0x100, "pnorm"),
];

/// The words whose masks make up `flags`. Earlier masks are preferred.
fn split_flags(
    attribute: &str,
    mut flags: u64,
    masks: impl IntoIterator<Item = (u64, &'static str)>,
) -> Result<Vec<&'static str>> {
    let mut words = Vec::new();
    for (mask, word) in masks {
        if flags & mask == mask {
            flags &= !mask;
            words.push(word);
        }
    }
    if flags != 0 {
        return Err(unknown(format_args!("flags of `{attribute}`,"), flags));
    }
    Ok(words)
}

/// The top byte is a version. Before version 1, `errno` counted as other memory.
fn upgrade_memory(value: u64) -> Result<u64> {
    match (value >> 56, value << 8 >> 8) {
        (0, effects @ 0..0x40) => Ok(effects | (effects >> 4) << 6),
        (1 | 2, effects @ 0..=ANY_MEMORY) => Ok(effects),
        _ => Err(unknown("value of `memory`,", value)),
    }
}

fn spell_memory(effects: u64) -> String {
    let access = |index: usize| {
        ["none", "read", "write", "readwrite"][(effects >> (2 * index) & 3) as usize]
    };
    let other = access(3);
    let default = (other != "none" || effects == 0).then(|| other.to_owned());
    let differing = LOCATIONS.iter().enumerate().filter(|&(index, _)| access(index) != other);
    let parts = differing.map(|(index, location)| format!("{location}: {}", access(index)));
    format!("memory({})", default.into_iter().chain(parts).collect::<Vec<_>>().join(", "))
}

fn spell_captures(value: u64) -> Result<String> {
    const PARTS: [(u64, &str); 4] =
        [(3, "address"), (1, "address_is_null"), (12, "provenance"), (4, "read_provenance")];
    let spell = |parts| match parts {
        0 => Ok("none".to_owned()),
        _ => split_flags("captures", parts, PARTS).map(|words| words.join(", ")),
    };
    Ok(match (value >> 4, value & 15) {
        (other, result) if other == result => format!("captures({})", spell(other)?),
        (0, result) => format!("captures(ret: {})", spell(result)?),
        (other, result) => format!("captures({}, ret: {})", spell(other)?, spell(result)?),
    })
}

fn spell_denormals(value: u64) -> Result<String> {
    let spell = |mode: u64| {
        let [output, input] = [mode & 3, mode >> 2]
            .map(|kind| ["ieee", "preservesign", "positivezero", "dynamic"][kind as usize]);
        if input == output { output.to_owned() } else { format!("{output}|{input}") }
    };
    Ok(match (value & 15, value >> 4) {
        (_, 16..) => return Err(unknown("value of `denormal_fpenv`,", value)),
        (default, float) if default == float => format!("denormal_fpenv({})", spell(default)),
        (0, float) => format!("denormal_fpenv(float: {})", spell(float)),
        (default, float) => format!("denormal_fpenv({}, float: {})", spell(default), spell(float)),
    })
}
