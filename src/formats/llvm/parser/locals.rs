//! The names of a function's values and blocks, which share one namespace.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::super::lexer::{Token, canonical_name, number};
use super::Parser;
use crate::ir::{Block, Type, Value};
use crate::source::{Diagnostic, Outsider, Span, near_miss};

/// A name without its sigil.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Key<'a> {
    Number(u32),
    Text(Cow<'a, str>),
}

impl<'a> Key<'a> {
    /// The key of a name in its one spelling.
    fn spelled(name: &'a str) -> Self {
        number(name.as_bytes()).map_or(Self::Text(Cow::Borrowed(name)), Self::Number)
    }
}

/// By how many edits a suggestion may differ from the misspelt `name`.
pub(super) fn edits_to_suggest(name: &str) -> usize {
    (name.len() / 3).min(2)
}

impl std::fmt::Display for Key<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Number(number) => write!(f, "`%{number}`"),
            Self::Text(text) => write!(f, "`%{text}`"),
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Local {
    #[default]
    Unused,
    Value(Value),
    Block(Block),
    /// Used, but not defined yet.
    ComingValue(Value),
    ComingBlock(Block),
}

#[derive(Default)]
pub(super) struct Locals<'a> {
    /// Numbers below this limit are found in `numbered`. It is zero outside a function.
    dense_limit: usize,
    numbered: Vec<Local>,
    named: FxHashMap<Key<'a>, Local>,
    /// The number of the next value or block that has no name.
    next_number: u32,
    /// Uses that came before any definition.
    early_uses: Vec<(Span, Local)>,
    /// How many of the values and blocks that were made for such uses have not been defined.
    coming: usize,
}

impl<'a> Locals<'a> {
    /// The names of a function of `size` bytes.
    pub(super) fn new(size: usize) -> Self {
        let (numbered, early_uses) =
            (vec![Local::Unused; size / 40], Vec::with_capacity(size / 128));
        Self { dense_limit: size, numbered, early_uses, ..Self::default() }
    }

    /// The names of a patch, whose first result with a number has `next_number`.
    pub(super) fn of_patch(next_number: u32) -> Self {
        Self { dense_limit: 1, next_number, ..Self::default() }
    }

    pub(super) fn recall_value(&mut self, value: Outsider<'a, Value>) {
        *self.at(&Key::spelled(value.name)) = Local::Value(value.entity);
    }

    pub(super) fn recall_block(&mut self, block: Outsider<'a, Block>) {
        *self.at(&Key::spelled(block.name)) = Local::Block(block.entity);
    }

    #[inline]
    pub(super) fn is_in_function(&self) -> bool {
        self.dense_limit > 0
    }

    #[inline(always)]
    fn at(&mut self, key: &Key<'a>) -> &mut Local {
        match *key {
            Key::Number(number) if (number as usize) < self.numbered.len() => {
                &mut self.numbered[number as usize]
            }
            _ => self.at_name_or_new_number(key),
        }
    }

    fn at_name_or_new_number(&mut self, key: &Key<'a>) -> &mut Local {
        match *key {
            Key::Number(number) if (number as usize) < self.dense_limit => {
                self.numbered.resize(self.dense_limit.min(number as usize * 2 + 64), Local::Unused);
                &mut self.numbered[number as usize]
            }
            _ => {
                if self.named.capacity() == 0 {
                    self.named.reserve(self.dense_limit / 64);
                }
                self.named.entry(key.clone()).or_default()
            }
        }
    }
}

impl<'a> Parser<'a, '_> {
    /// The name that these bytes of the text spell.
    #[inline(always)]
    pub(super) fn key(&self, start: usize, end: usize) -> Key<'a> {
        let bytes = &self.bytes[start..end];
        match number(bytes) {
            Some(number) => Key::Number(number),
            None if bytes.starts_with(b"\"") => Key::Text(canonical_name(bytes)),
            None => Key::Text(Cow::Borrowed(&self.text[start..end])),
        }
    }

    /// The name of a `%` token.
    #[inline]
    pub(super) fn key_of(&self, token: Token) -> Key<'a> {
        self.key_at(token.span())
    }

    /// The name that stands at `span` with its sigil.
    #[inline]
    pub(super) fn key_at(&self, span: Span) -> Key<'a> {
        self.key(span.start as usize + 1, span.end as usize)
    }

    pub(super) fn use_value(&mut self, span: Span, ty: Type) -> Value {
        self.use_value_as(&self.key_at(span), span, || ty)
    }

    #[inline(always)]
    pub(super) fn use_value_as(
        &mut self,
        key: &Key<'a>,
        span: Span,
        ty: impl FnOnce() -> Type,
    ) -> Value {
        let local = self.locals.at(key);
        let value = match *local {
            Local::Value(value) => value,
            Local::ComingValue(value) => self.used_early(span, Local::ComingValue(value), value),
            other => {
                let value = self.unit.body.placeholder(ty());
                if other == Local::Unused {
                    *local = Local::ComingValue(value);
                }
                self.locals.coming += 1;
                self.used_early(span, Local::ComingValue(value), value)
            }
        };
        self.unit.mention_value(value, span);
        value
    }

    pub(super) fn use_block(&mut self, span: Span) -> Block {
        self.use_block_as(&self.key_at(span), span)
    }

    #[inline(always)]
    pub(super) fn use_block_as(&mut self, key: &Key<'a>, span: Span) -> Block {
        let local = self.locals.at(key);
        let block = match *local {
            Local::Block(block) => block,
            Local::ComingBlock(block) => self.used_early(span, Local::ComingBlock(block), block),
            other => {
                let block = self.unit.body.create_block();
                if other == Local::Unused {
                    *local = Local::ComingBlock(block);
                }
                self.locals.coming += 1;
                self.used_early(span, Local::ComingBlock(block), block)
            }
        };
        self.unit.mention_block(block, span);
        block
    }

    #[inline]
    fn used_early<T>(&mut self, span: Span, local: Local, entity: T) -> T {
        self.locals.early_uses.push((span, local));
        entity
    }

    /// The name of a definition at `span`: the written one, or else the next number.
    #[inline(always)]
    fn defined_key(&mut self, written: Option<Key<'a>>, span: Span) -> Key<'a> {
        let next = self.locals.next_number;
        let key = match written {
            Some(Key::Text(text)) if text == "\"\"" => Key::Number(next),
            Some(key) => key,
            None => Key::Number(next),
        };
        if let Key::Number(number) = key {
            if number < next {
                self.report_disorder(number, span);
            }
            self.locals.next_number = next.max(number.saturating_add(1));
        }
        key
    }

    /// Defines `value`. If it has no `written` name, `span` is where errors about its number go.
    #[inline(always)]
    pub(super) fn define_value(&mut self, value: Value, written: Option<Key<'a>>, span: Span) {
        let place = if written.is_some() { span } else { Span::default() };
        match &self.bind_value(value, written, span) {
            Key::Number(number) => {
                self.unit.name_value(value, itoa::Buffer::new().format(*number), place)
            }
            Key::Text(text) => self.unit.name_value(value, text, place),
        }
    }

    /// The same for a name at `span` that spells `number` as a printer would.
    #[inline(always)]
    pub(super) fn define_numbered_value(&mut self, value: Value, number: u32, span: Span) {
        self.bind_value(value, Some(Key::Number(number)), span);
        self.unit.name_value(value, &self.text[span.start as usize + 1..span.end as usize], span);
    }

    /// Lets the name of a definition stand for `value`, and gives that name.
    #[inline(always)]
    fn bind_value(&mut self, value: Value, written: Option<Key<'a>>, span: Span) -> Key<'a> {
        let key = self.defined_key(written, span);
        let local = self.locals.at(&key);
        match std::mem::replace(local, Local::Value(value)) {
            Local::ComingValue(placeholder) => {
                self.locals.coming -= 1;
                self.unit.body.replace_uses(placeholder, value);
            }
            first @ (Local::Value(_) | Local::Block(_)) => self.report_repeated(&key, first, span),
            Local::Unused | Local::ComingBlock(_) => {}
        }
        key
    }

    /// Defines a value that follows a patch. `None` if the patch has defined its name too.
    pub(super) fn recall_later_value(&mut self, value: Outsider<'a, Value>) -> Option<()> {
        let local = self.locals.at(&Key::spelled(value.name));
        match std::mem::replace(local, Local::Value(value.entity)) {
            Local::ComingValue(placeholder) => {
                self.unit.body.replace_uses(placeholder, value.entity)
            }
            Local::Value(_) | Local::Block(_) => return None,
            Local::Unused | Local::ComingBlock(_) => {}
        }
        Some(())
    }

    /// Defines a block, as [`Parser::define_value`] does a value.
    #[inline(always)]
    pub(super) fn define_block(&mut self, written: Option<Key<'a>>, span: Span) -> Block {
        let place = if written.is_some() { span } else { Span::default() };
        let key = self.defined_key(written, span);
        let local = self.locals.at(&key);
        let block = match *local {
            Local::ComingBlock(block) => block,
            _ => self.unit.body.create_block(),
        };
        match std::mem::replace(local, Local::Block(block)) {
            Local::ComingBlock(_) => self.locals.coming -= 1,
            first @ (Local::Value(_) | Local::Block(_)) => self.report_repeated(&key, first, span),
            Local::Unused | Local::ComingValue(_) => {}
        }
        match &key {
            Key::Number(_) if matches!(self.bytes[place.range()], [b'1'..=b'9', ..]) => {
                self.unit.name_block(block, &self.text[place.range()], place)
            }
            Key::Number(number) => {
                self.unit.name_block(block, itoa::Buffer::new().format(*number), place)
            }
            Key::Text(text) => self.unit.name_block(block, text, place),
        }
        block
    }

    /// Reports a `number` that comes too late, unless that follows from another error.
    #[cold]
    fn report_disorder(&mut self, number: u32, span: Span) {
        let local = self.locals.at(&Key::Number(number));
        if matches!(local, Local::Value(_) | Local::Block(_)) || self.is_damaged {
            return;
        }
        let next = self.locals.next_number;
        self.report(
            span,
            "numbering",
            format!("`%{number}` is out of order: the next number must be at least {next}"),
        );
    }

    #[cold]
    fn report_repeated(&mut self, key: &Key<'a>, first: Local, span: Span) {
        let origin = |index| Some(crate::ir::Origin::new(index));
        let place = match first {
            Local::Value(value) | Local::ComingValue(value) => {
                self.unit.map().value(origin(value.index()))
            }
            Local::Block(block) | Local::ComingBlock(block) => {
                self.unit.map().block(origin(block.index()))
            }
            Local::Unused => Span::default(),
        };
        let error = Diagnostic::error(span, format!("{key} is defined more than once"))
            .with_code("redefinition");
        self.unit.report(if place.is_empty() {
            error
        } else {
            error.with_note(Some(place), "first defined here")
        });
        self.is_damaged = true;
    }

    /// The block called `label`, if there is one.
    pub(super) fn block_named(&mut self, label: &str) -> Option<Block> {
        let key = number(label.as_bytes())
            .map_or_else(|| Key::Text(Cow::Owned(label.to_owned())), Key::Number);
        match *self.locals.at(&key) {
            Local::Block(block) => Some(block),
            _ => None,
        }
    }

    /// Whether a block has been used as a value, or a value as a block.
    pub(super) fn confuses_blocks_and_values(&mut self) -> bool {
        (0..self.locals.early_uses.len()).any(|index| {
            let (span, used) = self.locals.early_uses[index];
            let key = self.key_at(span);
            matches!(
                (used, *self.locals.at(&key)),
                (Local::ComingValue(_), Local::Block(_)) | (Local::ComingBlock(_), Local::Value(_))
            )
        })
    }

    /// Reports the uses that no definition has followed.
    pub(super) fn report_undefined(&mut self) {
        let early_uses = std::mem::take(&mut self.locals.early_uses);
        if self.locals.coming == 0 && !self.is_damaged {
            return;
        }
        for (span, used) in early_uses {
            let key = self.key_at(span);
            let (code, fault) = match (used, *self.locals.at(&key)) {
                (Local::ComingValue(_), Local::Value(_))
                | (Local::ComingBlock(_), Local::Block(_)) => continue,
                (_, Local::Value(_)) => ("type-mismatch", "is a value, not a block"),
                (_, Local::Block(_)) => ("type-mismatch", "is a block, not a value"),
                _ => ("undefined-name", "is not defined"),
            };
            let error = Diagnostic::error(span, format!("{key} {fault}")).with_code(code);
            match self.local_meant_by(&key, used) {
                Some(meant) => self.add_diagnostic(error.with_suggestion(span, meant)),
                None => self.add_diagnostic(error),
            }
        }
    }

    /// The value or block, whichever was `used`, whose name `key` misspells.
    fn local_meant_by(&mut self, key: &Key<'a>, used: Local) -> Option<String> {
        let Key::Text(name) = key else { return None };
        self.suggestions_left = self.suggestions_left.checked_sub(1)?;
        let known = self.locals.named.iter().filter_map(|entry| match (used, entry) {
            (Local::ComingValue(_), (Key::Text(known), Local::Value(_)))
            | (Local::ComingBlock(_), (Key::Text(known), Local::Block(_))) => Some(known),
            _ => None,
        });
        near_miss(name, known, edits_to_suggest(name)).map(|meant| format!("%{meant}"))
    }
}
