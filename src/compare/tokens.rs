//! The normal form of a definition: its tokens, with what each name stands for in place of the name.
//!
//! It starts from the text and leaves out only what is known not to count. So a flag, an attribute or
//! an op that no reader understands still makes a difference.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::definitions::{Class, Definitions, Home, Id, Part, mentions_in};
use super::digest::{hash, hash_name, tagged};
use super::nested::{nested_functions, ops_within};
use super::numbering::{Numbering, Numbers};
use super::scanner::{Meaning, Scanner, Token};
use crate::formats::lexer::{Notation, is_numbered};
use crate::formats::syntax_of;
use crate::ir::{Name, Op, Origin};
use crate::source::{Db, File, Span, Target, Unit, UnitKind};

/// How much of its module a definition is read with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Context {
    Whole,
    /// Only MLIR's aliases, as when a dump shows a function alone.
    Alone,
}

/// What a source map says of a span.
#[derive(Clone, Copy)]
enum Mark {
    Known(Meaning),
    Name(Name),
    /// The definition's own name.
    Title,
    /// The label of an entry block, which LLVM need not write.
    Entry,
    /// An op of MLIR that is debug information, or a definition of its own.
    LeftOut,
}

/// Reads the parts of the definition with the index `own`.
pub(super) struct Tokenizer<'a, 'text> {
    pub(super) db: &'a dyn Db,
    pub(super) file: File,
    pub(super) definitions: &'a Definitions<'text>,
    pub(super) own: u32,
    pub(super) context: Context,
}

impl Tokenizer<'_, '_> {
    pub(super) fn read(&self, part: &Part<'_>, tokens: &mut Vec<Token>) {
        let marks = match part.home {
            Home::Unit(unit) => self.marks(unit, None, &part.range),
            Home::Nested(unit, function) => self.marks(unit, Some(function), &part.range),
            Home::Line(_) => Vec::new(),
        };
        let (notation, first) = (self.definitions.notation, tokens.len());
        let mut scanner = Scanner::new(notation, part.text, part.range.clone(), tokens);
        scanner.is_declaration = notation == Notation::Llvm && scanner.lexer.peek() == b"declare";
        let mut marks = &marks[..];
        while let Some(token) = scanner.lexer.next() {
            let precedes_marks = marks.first().is_none_or(|it| token.start < it.0.start as usize);
            if precedes_marks && notation != Notation::Spirv {
                scanner.word(token);
                continue;
            }
            while marks.first().is_some_and(|(span, _)| (span.start as usize) < token.start) {
                marks = &marks[1..];
            }
            let count = marks.iter().take_while(|it| it.0.start as usize == token.start).count();
            match &marks[..count] {
                [] if notation == Notation::Spirv => {
                    let meaning =
                        self.id(&part.text[token.clone()], token.start == part.range.start);
                    scanner.push(token, meaning);
                }
                [] => scanner.word(token),
                here => self.marked(&mut scanner, token, here),
            }
        }
        if !self.definitions.may_share_values {
            scanner.hide_undefined_names();
        }
        if self.definitions.all[self.own as usize].class == Class::Alias {
            silence_all_but_value(part.text, &mut tokens[first..]);
        }
    }

    /// The numbers in `unit`, or in one of its nested functions, and the ops there that are left out.
    fn structure(&self, unit: Unit, function: Option<Op>) -> (Numbering, Vec<Op>) {
        let db = self.db;
        if matches!(unit.kind(db), UnitKind::Metadata | UnitKind::Type) {
            return Default::default();
        }
        let body = unit.body(db);
        if self.definitions.notation == Notation::Llvm {
            return (Numbering::of_body(body), Vec::new());
        }
        let (ops, nested) = match function {
            Some(op) => {
                let inner = ops_within(body, body.regions(op), |_| false);
                ([vec![op], inner].concat(), FxHashSet::default())
            }
            None => {
                let nested =
                    FxHashSet::from_iter(nested_functions(db, unit).iter().map(|it| it.op));
                (ops_within(body, &[body.root()], |op| nested.contains(&op)), nested)
            }
        };
        let is_debug = |&op: &Op| body.shape(op).name().starts_with("llvm.intr.dbg.");
        let left_out = ops.iter().copied().filter(is_debug).chain(nested).collect();
        (Numbering::of_ops(body, &ops), left_out)
    }

    fn marks(&self, unit: Unit, function: Option<Op>, range: &Range<usize>) -> Vec<(Span, Mark)> {
        let (db, is_llvm) = (self.db, self.definitions.notation == Notation::Llvm);
        let (map, names) = (unit.source_map(db), unit.references(db));
        let (numbering, left_out) = self.structure(unit, function);
        let own = self.definitions.all[self.own as usize].name;
        let defined = map.definitions();
        let title = defined.get(defined.partition_point(|it| (it.1.start as usize) < range.start));
        let mentions = mentions_in(db, unit, range);
        let mut marks = Vec::with_capacity(
            1 + numbering.values.len() + numbering.blocks.len() + mentions.len(),
        );
        marks.extend(title.filter(|it| Some(it.0) == own).map(|it| (it.1, Mark::Title)));
        let span_of = |op| map.op(unit.body(db).op_origin(op));
        marks.extend(left_out.into_iter().map(|op| (span_of(op), Mark::LeftOut)));
        let binds = |number| Mark::Known(Meaning::Binds(number));
        marks.extend(numbering.values.iter().map(|(it, number)| (map.value(it), binds(number))));
        let entry = numbering.blocks.iter().map(|(_, number)| number).filter(|&it| it > 1).min();
        marks.extend(numbering.blocks.iter().map(|(origin, number)| {
            let is_entry = is_llvm && Some(number) == entry;
            (map.block(origin), if is_entry { Mark::Entry } else { binds(number) })
        }));

        let local = |numbers: &Numbers, origin: Origin| {
            Some(Mark::Known(Meaning::Local(numbers.of(origin)?)))
        };
        marks.extend(mentions.iter().filter_map(|mention| {
            let mark = match mention.target {
                Target::Value(origin) => local(&numbering.values, origin)?,
                Target::Block(origin) => local(&numbering.blocks, origin)?,
                Target::Name(index) => Mark::Name(names[index as usize]),
                _ => return None,
            };
            Some((mention.span, mark))
        }));
        if matches!(unit.kind(db), UnitKind::Function | UnitKind::Variable) {
            marks.extend(self.foreign_labels(unit));
        }
        marks.retain(|(span, _)| !span.is_empty());
        marks.sort_by_key(|(span, _)| span.start);
        marks
    }

    /// The label in a `blockaddress` counts by its position in its function.
    fn foreign_labels(&self, unit: Unit) -> impl Iterator<Item = (Span, Mark)> {
        let labels = syntax_of(unit.format(self.db)).foreign_labels(self.db, self.file, unit);
        labels.into_iter().filter_map(|label| {
            let body = label.function.body(self.db);
            let position =
                body.all_blocks().position(|it| body.block_origin(it) == Some(label.block));
            Some((label.span, Mark::Known(Meaning::Text(tagged(b'b', position? as u64)))))
        })
    }

    fn marked(&self, scanner: &mut Scanner<'_>, token: Range<usize>, marks: &[(Span, Mark)]) {
        let (span, mark) = marks[0];
        let word = &scanner.text[token.clone()];
        let range = token.start..token.end.max(span.end as usize);
        scanner.lexer.at = range.end;
        match mark {
            // A bare `comdat` is the one that has the symbol's name, whichever that is.
            Mark::Name(_) if word == b"comdat" => scanner.push(range, Meaning::Text(hash(word))),
            Mark::Name(_) if word.starts_with(b"@llvm.dbg.") && scanner.drop_debug_call() => {}
            Mark::Name(name) => match self.name(name) {
                Some(meaning) => scanner.push(range, meaning),
                None => scanner.drop_list_element(),
            },
            Mark::LeftOut => scanner.skip_location(),
            Mark::Title => scanner.push(range, Meaning::Silent),
            Mark::Entry => _ = scanner.lexer.eat(b":"),
            Mark::Known(Meaning::Binds(_)) => {
                let numbers = marks.iter().filter_map(|(_, mark)| match *mark {
                    Mark::Known(Meaning::Binds(number)) => Some(number),
                    _ => None,
                });
                scanner.bind(range, numbers);
            }
            Mark::Known(meaning) => {
                // The mention of `%0#1` is just `%0`.
                if scanner.text.get(range.end) == Some(&b'#')
                    && is_numbered(scanner.lexer.peek(), b'#')
                {
                    scanner.lexer.next();
                }
                scanner.push(range.start..scanner.lexer.at, meaning);
            }
        }
    }

    /// What each [reference](Unit::references) of `unit` stands for, if its meaning depends on nothing
    /// else outside its text.
    pub(super) fn references(&self, unit: Unit) -> Option<Vec<Meaning>> {
        // MLIR's `distinct[0]` may be shared with an alias, and is no reference.
        let has_identities = self.definitions.notation == Notation::Mlir
            && memchr::memmem::find(unit.text(self.db), b"distinct").is_some();
        let is_closed = !has_identities && self.foreign_labels(unit).next().is_none();
        let names = unit.references(self.db).iter();
        is_closed.then(|| names.map(|&name| self.name(name).unwrap_or(Meaning::Silent)).collect())
    }

    /// `None` for debug information.
    fn name(&self, name: Name) -> Option<Meaning> {
        let found = self.definitions.by_name.get(&name).copied();
        let class = found.map(|index| self.definitions.all[index as usize].class);
        let is_llvm = self.definitions.notation == Notation::Llvm;
        let is_known =
            self.context == Context::Whole || (!is_llvm && !name.stem().starts_with('@'));
        Some(match (found, class) {
            (Some(index), _) if index == self.own && class == Some(Class::Symbol) => itself(),
            (_, Some(Class::Debug)) if is_known => return None,
            (Some(index), _) if is_known && class != Some(Class::Symbol) => {
                Meaning::Reference(index)
            }
            _ if is_llvm && matches!(name.stem(), "!" | "#") => Meaning::Opaque(hash_name(name)),
            _ => Meaning::Text(hash_name(name)),
        })
    }

    /// What a word of SPIR-V stands for.
    fn id(&self, word: &[u8], is_result: bool) -> Meaning {
        let id = Some(word).filter(|word| word[0] == b'%');
        match id.and_then(|id| self.definitions.ids.get(id)) {
            None => Meaning::Text(hash(word)),
            Some(&Id::Local { function, number }) if function != self.own => {
                Meaning::Text(tagged(b'b', u64::from(function) << 32 | u64::from(number)))
            }
            Some(&Id::Local { number, .. }) if is_result => Meaning::Binds(number),
            Some(&Id::Local { number, .. }) => Meaning::Local(number),
            Some(&Id::Global(index)) if index == self.own => itself(),
            Some(&Id::Global(index)) => {
                let target = &self.definitions.all[index as usize];
                match (target.class, &target.title) {
                    (Class::Debug, _) => Meaning::Silent,
                    (Class::Symbol, Some((_, title))) => {
                        Meaning::Text(tagged(b's', hash(title.as_bytes())))
                    }
                    _ => Meaning::Reference(index),
                }
            }
        }
    }
}

/// A definition's use of its own name, which stays equal when it is renamed.
fn itself() -> Meaning {
    Meaning::Text(tagged(b'i', 0))
}

/// Silences the `#name =` of an alias, and the `attributes #0 = {` and `}` of a group.
fn silence_all_but_value(text: &[u8], tokens: &mut [Token]) {
    let is_group = tokens.first().is_some_and(|first| &text[first.span.range()] == b"attributes");
    let (before, after) = if is_group { (4, 1) } else { (2, 0) };
    tokens.iter_mut().take(before).for_each(|token| token.meaning = Meaning::Silent);
    tokens.iter_mut().rev().take(after).for_each(|token| token.meaning = Meaning::Silent);
}
