//! Comparing two modules.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};

use super::align::{Hunk, hunks};
use super::definitions::{Class, Definitions, Kind};
use super::error::CompareError;
use super::module::Module;
use super::spirv::{Assembly, assembly};
use super::tokens::Context;
use super::twins;
use crate::analysis::Checker;
use crate::demangle::is_source_name;
use crate::formats::lexer::Notation;
use crate::source::{Db, Diagnostic, File, in_parallel};

/// What has become of a function, a global or anything else.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Change {
    /// Only the new module has it.
    Added,
    /// Only the old module has it.
    Removed,
    /// It means something else.
    Changed,
    /// It is a function with an equal body and another name.
    Renamed {
        /// The old name.
        from: String,
    },
}

impl Change {
    /// The word for it in reports.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Added => "added",
            Self::Removed => "removed",
            Self::Changed => "changed",
            Self::Renamed { .. } => "renamed",
        }
    }
}

/// One thing in which two modules differ.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Difference {
    /// Its name, without a sigil. In a file with several modules, it is like `inner::f`.
    pub name: String,
    /// What it is.
    pub kind: Kind,
    /// What has become of it.
    pub change: Change,
    /// The lines that differ, if they were [asked for](Options::has_lines).
    pub hunks: Vec<Hunk>,
}

/// What a [`diff`] or a [`History`](super::History) is to find.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The only function of interest.
    pub function: Option<String>,
    /// Whether to find the lines that differ, as is the default.
    pub has_lines: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { function: None, has_lines: true }
    }
}

/// Whether a user who asks for `wanted` means the function `name`. The modules around it, its sigil
/// and the parameter types that glslang appends may be left out, and it may be demangled.
pub(super) fn is_called(name: &str, wanted: &str) -> bool {
    let wanted = wanted.strip_prefix(['@', '%']).filter(|_| wanted != name).unwrap_or(wanted);
    name == wanted
        || name.strip_suffix(wanted).is_some_and(|modules| modules.ends_with("::"))
        || name.strip_prefix(wanted).is_some_and(|types| types.starts_with('('))
        || is_source_name(name, wanted)
}

/// A definition that reports can list.
struct Entry<'a> {
    index: u32,
    kind: Kind,
    name: &'a str,
    is_symbol: bool,
    has_body: bool,
    digest: u64,
}

/// The place of a difference in the report: its kind, whether it is a removal, and its index.
type Rank = (Kind, bool, u32);

/// The differences in meaning from `old` to `new`: functions, then globals, then the rest, each in
/// the order of `new` and with the removed ones last.
pub fn diff(
    db: &dyn Db,
    old: File,
    new: File,
    options: &Options,
) -> Result<Vec<Difference>, CompareError> {
    let (files, notation) = ([old, new], Notation::of(db, old));
    if notation != Notation::of(db, new) {
        return Err(CompareError::DifferentFormats);
    }
    if notation != Notation::Llvm || !twins::are_valid(db, files) {
        refuse_errors(files.map(|file| (file, Checker::new(db, file).check(db))))?;
    }
    let texts = match notation {
        Notation::Spirv => Some([assembly(db, old)?, assembly(db, new)?]),
        _ => None,
    };
    let mut forks = [db.fork(), db.fork()];
    let [first, second] = forks.each_mut().map(|fork| &mut **fork);
    let text = |side: usize| texts.as_ref().map(|texts| &texts[side]);
    let modules =
        rayon::join(move || module(first, old, text(0)), move || module(second, new, text(1)));
    let comparison = Comparison { modules: modules.into(), options };
    if let Some(wanted) = options.function.as_ref().filter(|_| !comparison.has_wanted()) {
        return Err(CompareError::NoSuchFunction(wanted.clone()));
    }
    Ok(comparison.differences(db))
}

/// `assembly` is the text of a SPIR-V file.
fn module<'a>(db: &'a dyn Db, file: File, assembly: Option<&'a Vec<u8>>) -> Module<'a> {
    let definitions = match assembly {
        Some(text) => Assembly::new(text).definitions(),
        None => Definitions::of_units(db, file).with_short_titles(),
    };
    Module::new(db, file, definitions)
}

pub(super) fn refuse_errors(
    files: impl IntoIterator<Item = (File, Vec<Diagnostic>)>,
) -> Result<(), CompareError> {
    let mut invalid: Vec<_> = files.into_iter().collect();
    invalid.iter_mut().for_each(|(_, found)| found.retain(Diagnostic::is_error));
    invalid.retain(|(_, errors)| !errors.is_empty());
    if invalid.is_empty() { Ok(()) } else { Err(CompareError::Invalid(invalid)) }
}

struct Comparison<'a> {
    modules: [Module<'a>; 2],
    options: &'a Options,
}

impl Comparison<'_> {
    fn is_wanted(&self, kind: Kind, name: &str) -> bool {
        self.options
            .function
            .as_ref()
            .is_none_or(|it| kind == Kind::Function && is_called(name, it))
    }

    fn has_wanted(&self) -> bool {
        let all = self.modules.iter().flat_map(|module| &module.definitions.all);
        all.filter_map(|it| it.title.as_ref()).any(|(kind, name)| self.is_wanted(*kind, name))
    }

    fn differences(&self, db: &dyn Db) -> Vec<Difference> {
        let namesakes = self.namesakes();
        let entries = [0, 1].map(|side| {
            self.entries(db, side, &namesakes.iter().map(|indices| indices[side]).collect())
        });
        let mut pairs = differing_pairs(&entries, self.modules[0].definitions.notation);
        pairs.retain(|pair| pair.iter().flatten().any(|it| self.is_wanted(it.kind, it.name)));
        let mut found = in_parallel(db, &namesakes, |db, &indices| self.of_namesakes(db, indices));
        found.extend(in_parallel(db, &pairs, |db, &pair| self.of_pair(db, pair)));
        let mut found: Vec<_> = found.into_iter().flatten().collect();
        found.sort_unstable_by_key(|&(rank, _)| rank);
        found.into_iter().map(|(_, difference)| difference).collect()
    }

    /// The indices of the symbols that both modules have under one name. Large ones come first.
    fn namesakes(&self) -> Vec<[u32; 2]> {
        let [old, new] = self.modules.each_ref().map(|module| &module.definitions);
        let pairs = (0..).zip(&new.all).filter_map(|(index, own)| {
            let earlier = *old.by_name.get(&own.name?)?;
            let other = &old.all[earlier as usize];
            let are_symbols = own.class == Class::Symbol && other.class == Class::Symbol;
            (are_symbols && own.title == other.title).then_some([earlier, index])
        });
        let mut pairs: Vec<_> = pairs.collect();
        pairs.sort_by_key(|&[_, index]| Reverse(new.all[index as usize].parts[0].range.len()));
        pairs
    }

    fn of_namesakes(&self, db: &dyn Db, indices: [u32; 2]) -> Option<(Rank, Difference)> {
        let sides = [0, 1].map(|side| (&self.modules[side], indices[side]));
        let (kind, name) = self.modules[1].definitions.all[indices[1] as usize].title.as_ref()?;
        if !self.is_wanted(*kind, name) || Module::are_plainly_equal(db, sides) {
            return None;
        }
        let tokens = sides.map(|(module, index)| module.tokens(db, index, Context::Whole));
        let [old, new] = [0, 1].map(|side| self.modules[side].digest_of_symbol(&tokens[side]));
        (old != new).then(|| {
            let listing = |side: usize| self.modules[side].listing(db, &tokens[side]);
            let hunks = self.options.has_lines.then(|| hunks(&listing(0), &listing(1)));
            let (name, change, hunks) = (name.clone(), Change::Changed, hunks.unwrap_or_default());
            ((*kind, false, indices[1]), Difference { name, kind: *kind, change, hunks })
        })
    }

    /// Those of one side, but for the ones that are `paired` already.
    fn entries(&self, db: &dyn Db, side: usize, paired: &FxHashSet<u32>) -> Vec<Entry<'_>> {
        let module = &self.modules[side];
        let listed = (0..).zip(&module.definitions.all).filter_map(|(index, definition)| {
            let (kind, name) = definition.title.as_ref().filter(|_| !paired.contains(&index))?;
            Some((index, definition, *kind, name.as_str()))
        });
        in_parallel(db, &listed.collect::<Vec<_>>(), |db, &(index, definition, kind, name)| Entry {
            index,
            kind,
            name,
            is_symbol: definition.class == Class::Symbol,
            has_body: definition.has_body,
            digest: module.digest(db, index, Context::Whole),
        })
    }

    fn of_pair(&self, db: &dyn Db, pair: Pair<'_>) -> Option<(Rank, Difference)> {
        let (entry, change) = match pair {
            [Some(old), Some(new)] if old.digest == new.digest => {
                (new, Change::Renamed { from: old.name.to_owned() })
            }
            [Some(_), Some(new)] => (new, Change::Changed),
            [None, new] => (new?, Change::Added),
            [old, None] => (old?, Change::Removed),
        };
        let listing = |side: usize| {
            let module = &self.modules[side];
            let tokens = pair[side].map(|entry| module.tokens(db, entry.index, Context::Whole));
            tokens.map(|tokens| module.listing(db, &tokens)).unwrap_or_default()
        };
        let has_lines = self.options.has_lines && !matches!(change, Change::Renamed { .. });
        let hunks = if has_lines { hunks(&listing(0), &listing(1)) } else { Vec::new() };
        let rank = (entry.kind, change == Change::Removed, entry.index);
        Some((rank, Difference { name: entry.name.to_owned(), kind: entry.kind, change, hunks }))
    }
}

type Pair<'a> = [Option<&'a Entry<'a>>; 2];

/// The entries that are not paired yet, and the pairs.
struct Pairing<'a> {
    rest: [Vec<&'a Entry<'a>>; 2],
    pairs: Vec<Pair<'a>>,
}

impl<'a> Pairing<'a> {
    /// Pairs the entries of one kind that have the same key, in order.
    fn by<K: Hash + Eq>(&mut self, key: impl Fn(&'a Entry<'a>) -> Option<K>) {
        let mut waiting: FxHashMap<(Kind, K), VecDeque<&Entry<'_>>> = FxHashMap::default();
        let [old, new] = &mut self.rest;
        for entry in std::mem::take(old) {
            match key(entry) {
                Some(key) => waiting.entry((entry.kind, key)).or_default().push_back(entry),
                None => old.push(entry),
            }
        }
        new.retain(|&entry| {
            let found = key(entry).and_then(|key| waiting.get_mut(&(entry.kind, key))?.pop_front());
            self.pairs.extend(found.map(|found| [Some(found), Some(entry)]));
            found.is_none()
        });
        old.extend(waiting.into_values().flatten());
        old.sort_unstable_by_key(|entry| entry.index);
    }
}

fn differing_pairs<'a>(entries: &'a [Vec<Entry<'a>>; 2], notation: Notation) -> Vec<Pair<'a>> {
    let rest = entries.each_ref().map(|side| side.iter().collect());
    let mut pairing = Pairing { rest, pairs: Vec::new() };
    pairing.by(|it| Some((it.is_symbol, it.name, it.digest)));
    pairing.by(|it| (!it.is_symbol).then_some(it.digest));
    pairing.pairs.clear();
    pairing.by(|it| it.is_symbol.then_some(it.name));
    pairing.by(|it| it.has_body.then_some(it.digest));
    // What is left of SPIR-V's nameless functions has ids that say nothing.
    pairing.by(|it| (notation == Notation::Spirv && it.has_body && !it.is_symbol).then_some(()));
    pairing.by(|it| Some(it.name));

    let Pairing { rest: [removed, added], mut pairs } = pairing;
    pairs.extend(added.into_iter().map(|entry| [None, Some(entry)]));
    pairs.extend(removed.into_iter().map(|entry| [Some(entry), None]));
    pairs
}
