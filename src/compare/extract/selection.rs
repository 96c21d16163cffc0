//! Collecting the definitions of an LLVM or MLIR file that some functions need.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::compare::definitions::{mentions_in, parts_of};
use crate::formats::lexer::{Lexer, Notation};
use crate::ir::Name;
use crate::source::{Db, File, Target, Unit};

/// A stretch of a unit, with some changes.
pub(super) struct Excerpt {
    range: Range<usize>,
    /// What replaces which bytes, in order.
    edits: Vec<(Range<usize>, String)>,
}

impl Excerpt {
    /// Edits have to come in order. One that overlaps the last starts where that ends.
    pub(super) fn replace(&mut self, range: Range<usize>, text: impl Into<String>) {
        let start = self.edits.last().map_or(self.range.start, |last| last.0.end).max(range.start);
        self.edits.push((start..range.end.max(start), text.into()));
    }

    pub(super) fn remove(&mut self, range: Range<usize>) {
        self.replace(range, "");
    }

    /// Each stretch that stays, and the text that follows it.
    fn stretches(&self) -> impl Iterator<Item = (Range<usize>, &str)> {
        let starts = [self.range.start].into_iter().chain(self.edits.iter().map(|it| it.0.end));
        let ends =
            self.edits.iter().map(|it| (it.0.start, it.1.as_str())).chain([(self.range.end, "")]);
        starts.zip(ends).map(|(start, (end, text))| (start..end, text))
    }
}

/// A token, or all from an opening bracket to its partner.
pub(super) struct Group<'a> {
    pub(super) range: Range<usize>,
    /// Its first token.
    pub(super) word: &'a [u8],
}

/// The linkages of LLVM that only a definition can have.
pub(super) const LINKAGES: [&[u8]; 9] = [
    b"private",
    b"internal",
    b"available_externally",
    b"linkonce",
    b"linkonce_odr",
    b"weak",
    b"weak_odr",
    b"common",
    b"appending",
];

/// One definition in the source.
pub(super) struct DefinitionText<'a> {
    pub(super) unit: Unit,
    pub(super) text: &'a [u8],
    pub(super) range: Range<usize>,
    pub(super) lexer: Lexer<'a>,
    notation: Notation,
}

impl<'a> DefinitionText<'a> {
    fn new(db: &'a dyn Db, notation: Notation, unit: Unit, range: Range<usize>) -> Self {
        let text = unit.text(db);
        Self { unit, text, lexer: Lexer::new(notation, text, range.clone()), range, notation }
    }

    pub(super) fn whole(&self) -> Excerpt {
        Excerpt { range: self.range.clone(), edits: Vec::new() }
    }

    /// The tokens and the bracketed groups that lie within no brackets.
    pub(super) fn groups(&self) -> Vec<Group<'a>> {
        let (mut lexer, mut groups) = (self.lexer, Vec::new());
        while let Some(first) = { lexer }.next() {
            lexer.skip_group();
            let word = &self.text[first.clone()];
            // In MLIR, `>` also ends an arrow.
            if word == b"<" && self.notation == Notation::Llvm {
                while !lexer.eat(b">") && !lexer.peek().is_empty() {
                    lexer.skip_group();
                }
            }
            groups.push(Group { range: first.start..lexer.at, word });
        }
        groups
    }
}

pub(super) struct Selection<'a> {
    pub(super) db: &'a dyn Db,
    pub(super) file: File,
    notation: Notation,
    /// The functions that keep their bodies.
    pub(super) defined: FxHashSet<Unit>,
    pub(super) is_recursive: bool,
    pub(super) needed: FxHashSet<Name>,
    waiting: Vec<Name>,
    /// Where each name is defined within the units that have been looked into.
    ranges: FxHashMap<Unit, FxHashMap<Name, Range<usize>>>,
    /// What stays of each unit, by where it starts.
    kept: FxHashMap<Unit, BTreeMap<usize, Excerpt>>,
}

impl<'a> Selection<'a> {
    pub(super) fn new(
        db: &'a dyn Db,
        file: File,
        functions: &[(Name, Unit)],
        is_recursive: bool,
    ) -> Self {
        let (needed, waiting, ranges, kept) = Default::default();
        let (notation, defined) =
            (Notation::of(db, file), functions.iter().map(|it| it.1).collect());
        let mut selection =
            Self { db, file, notation, defined, is_recursive, needed, waiting, ranges, kept };
        functions.iter().for_each(|&(name, _)| selection.need(name));
        selection
    }

    /// All of `unit` but for the comments around it.
    pub(super) fn source(&self, unit: Unit) -> DefinitionText<'a> {
        DefinitionText::new(
            self.db,
            self.notation,
            unit,
            unit.source_map(self.db).content().range(),
        )
    }

    /// The definitions of `name`.
    pub(super) fn sources(&mut self, name: Name) -> Vec<DefinitionText<'a>> {
        let (db, notation) = (self.db, self.notation);
        let sources = self.file.definers(db, name).map(|unit| {
            let ranges = self.ranges.entry(unit).or_insert_with(|| {
                parts_of(db, unit).filter_map(|(name, part)| Some((name?, part.range))).collect()
            });
            let content = || unit.source_map(db).content().range();
            DefinitionText::new(
                db,
                notation,
                unit,
                ranges.get(&name).cloned().unwrap_or_else(content),
            )
        });
        sources.collect()
    }

    pub(super) fn need(&mut self, name: Name) {
        if self.needed.insert(name) {
            self.waiting.push(name);
        }
    }

    /// Has the definition of `name` trimmed afresh.
    pub(super) fn need_again(&mut self, name: Name) {
        self.needed.remove(&name);
        self.need(name);
    }

    /// The names that `range` of `unit` uses.
    pub(super) fn names_in(&self, unit: Unit, range: &Range<usize>) -> Vec<Name> {
        let mentions = mentions_in(self.db, unit, range).iter();
        let names = mentions.filter_map(|mention| match mention.target {
            Target::Name(index) => Some(unit.references(self.db)[index as usize]),
            _ => None,
        });
        names.collect()
    }

    /// Keeps `excerpt`, in place of any that starts there, and asks for what it uses.
    pub(super) fn keep(&mut self, unit: Unit, excerpt: Excerpt) {
        for (range, _) in excerpt.stretches() {
            self.names_in(unit, &range).into_iter().for_each(|name| self.need(name));
        }
        self.kept.entry(unit).or_default().insert(excerpt.range.start, excerpt);
    }

    pub(super) fn has(&self, unit: Unit) -> bool {
        self.kept.contains_key(&unit)
    }

    /// Keeps what `trim` leaves of each definition that is needed, until none is missing.
    pub(super) fn complete(&mut self, trim: fn(&mut Self, &DefinitionText<'a>) -> Excerpt) {
        while let Some(name) = self.waiting.pop() {
            for source in self.sources(name) {
                let excerpt = trim(self, &source);
                self.keep(source.unit, excerpt);
            }
        }
    }

    /// The units of which something is kept, in order.
    pub(super) fn units(&self) -> impl Iterator<Item = Unit> {
        self.file.units(self.db).iter().copied().filter(|&unit| self.has(unit))
    }

    /// The module, with a blank line around each function that has a body.
    pub(super) fn text(&self) -> Vec<u8> {
        let (mut out, mut is_after_body) = (Vec::new(), false);
        for unit in self.units() {
            let (text, has_body) = (unit.text(self.db), self.defined.contains(&unit));
            let newline = unit.spelling(self.db).newline().as_bytes();
            if (has_body || is_after_body) && !out.is_empty() && self.notation == Notation::Llvm {
                out.extend(newline);
            }
            is_after_body = has_body;
            for excerpt in self.kept[&unit].values() {
                let before = &text[..excerpt.range.start];
                let blanks = before.iter().rev().take_while(|byte| b" \t".contains(byte)).count();
                out.extend(&before[before.len() - blanks..]);
                for (range, replacement) in excerpt.stretches() {
                    out.extend(text[range].iter().chain(replacement.as_bytes()));
                }
                out.truncate(out.trim_ascii_end().len());
                out.extend(newline);
            }
        }
        out
    }
}
