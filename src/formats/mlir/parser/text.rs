//! Turning source text into templates: without comments, and with a slot for each module-level name.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::draft::{Draft, Form, Input, Mark, Operand, holes};
use super::reader::Reader;
use crate::formats::mlir::dialects::syntax::HINTS;
use crate::formats::mlir::lex::{self, byte, starts_token};
use crate::formats::mlir::state::{alias_name, inner_scope, symbol_name};
use crate::formats::mlir::types;
use crate::formats::scan::{self, Bytes, Members};
use crate::formats::shortcuts;
use crate::ir::{Atom, Attribute, Const, Hole, Name, Template, Type};
use crate::source::Span;

/// Strings and dense elements longer than this are operands, since shapes are never freed.
const PAYLOAD_LENGTH: usize = 128;

/// Few templates are longer.
const TYPICAL_LENGTH: usize = 1024;

/// How many aliases may stand between a type and its spelling.
const ALIAS_HOPS: usize = 64;

thread_local! {
    /// The types whose spelling is tidy and has no name, so that it means the same everywhere.
    static TIDY_TYPES: RefCell<FxHashMap<&'static [u8], Type>> = RefCell::default();
}

/// Appends `bytes`, with the escapes of a string for whatever a template cannot hold.
pub(crate) fn push_escaped(out: &mut String, bytes: &[u8]) {
    // Most tokens are too short to repay setting up a validation.
    if bytes.len() <= 16 && bytes.iter().all(|byte| matches!(byte, 2..0x80)) {
        return bytes.iter().for_each(|&byte| out.push((byte & 0x7F).into()));
    }
    if let Some(text) = str::from_utf8(bytes).ok().filter(|_| !bytes.contains(&1)) {
        return out.push_str(text);
    }
    for chunk in bytes.utf8_chunks() {
        out.push_str(&chunk.valid().replace('\u{1}', "\\01"));
        out.extend(chunk.invalid().iter().map(|byte| format!("\\{byte:02X}")));
    }
}

/// Whether the `#name` or `!name` from `start` to `end` is an alias, and not a dialect's.
#[inline]
pub(crate) fn is_alias(text: &[u8], start: usize, end: usize) -> bool {
    end > start + 1 && byte(text, end) != b'<' && !text[start..end].contains(&b'.')
}

/// The bytes that mean nothing to a template, wherever they stand.
static IS_PLAIN: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0_u8);
    while byte < 128 {
        table[byte as usize] = matches!(byte, b'$' | b'&'..=b'+' | b'-' | b'.' | b'0'..=b';' | b'='..=b'?' | b'A'..=b'~');
        byte += 1;
    }
    table
};

/// The bytes that may mean something to a template within a dialect's type or attribute.
#[inline(always)]
fn notable_in_opaque(bytes: Bytes) -> Members {
    let elements = bytes.any_of(b"<").and(bytes.before().any_of(b"e"));
    bytes.up_to(b'%').without(bytes.any_of(b" $")).or(bytes.any_of(b"/@\x7f")).or(elements)
}

/// The length of the start of `text` that a template takes as it is: it holds no name and no payload, and its blanks
/// are tidy or count. Most text is such, and copying it token by token would be much of reading.
fn verbatim_run(text: &[u8], is_opaque: bool) -> usize {
    let mut at = 0;
    loop {
        at = match is_opaque {
            true => scan::find(text, at, notable_in_opaque),
            false => at + text[at..].iter().take_while(|&&byte| IS_PLAIN[byte as usize]).count(),
        };
        at += match text[at..] {
            [b',', b' ', next, ..] if starts_token(next) => 2,
            [b' ', next, ..] if at > 0 && is_tidy_blank(text[at - 1], next) => 1,
            [b'<', ..] if !text[..at].ends_with(b"se") => 1,
            // That is how `dense<` and `sparse<` end.
            [b'<', ..] => {
                at -= text[..at].iter().rev().take_while(|&&byte| lex::is_in_word(byte)).count();
                break;
            }
            [b'!', b'l', b'l', b'v', b'm', b'.', b'p', b't', b'r', next, ..]
                if is_delimiter(next) =>
            {
                "!llvm.ptr".len()
            }
            [b'"', ..] => match short_string(&text[at..]) {
                Some(length) => length,
                None => break,
            },
            _ => break,
        };
    }
    at
}

fn is_delimiter(byte: u8) -> bool {
    matches!(byte, b' ' | b',' | b')')
}

fn is_tidy_blank(before: u8, after: u8) -> bool {
    !matches!(before, b'(' | b'[') && starts_token(after) && !matches!(after, b')' | b']' | b',')
}

/// The length of the string with which `text` starts, if it is no payload and has only plain ASCII.
fn short_string(text: &[u8]) -> Option<usize> {
    let end = scan::find(text, 1, |bytes| bytes.up_to(0x1f).or(bytes.any_of(b"\"\\")));
    (end < PAYLOAD_LENGTH && byte(text, end) == b'"').then_some(end + 1)
}

/// The last symbol and its end, which `::` may follow.
pub(crate) type Path = Option<(Name, usize)>;

/// A template in the making.
#[derive(Default)]
pub(crate) struct Writer {
    pub(crate) out: String,
    /// If line breaks are kept, the indentation of the first line.
    pub(crate) indentation: Option<usize>,
    /// Whether names are noted in the source map.
    pub(crate) mentions: bool,
    /// Whether `#name` and `!name` may be other things than aliases.
    pub(crate) is_guess: bool,
    /// Whether sigils mean nothing.
    is_verbatim: bool,
    /// The position of the first payload among the operands, if there may be payloads.
    first_payload: Option<usize>,
    payloads: Vec<Template>,
    /// The end of the dialect's type or attribute that is being copied, in which every blank counts.
    opaque_end: usize,
    path: Path,
}

impl Writer {
    pub(crate) fn mentioning() -> Self {
        Self { mentions: true, ..Self::default() }
    }

    /// For text that stays as it is laid out, and in which nothing is a name.
    pub(crate) fn keeping_lines() -> Self {
        Self { indentation: Some(0), is_verbatim: true, ..Self::default() }
    }

    /// Writes what becomes of the blanks and comments from `start` to `end`.
    fn gap(&mut self, text: &[u8], start: usize, end: usize) {
        match self.indentation.zip(lex::indentation(text, end)) {
            Some((first, own)) if lex::breaks_line(&text[start..end]) => {
                holes::LINE_BREAK.write(&mut self.out);
                self.out.extend(std::iter::repeat_n(' ', own.saturating_sub(first)));
            }
            _ if self.indentation.is_none()
                && (self.out.ends_with(['(', '[', ' '])
                    || matches!(byte(text, end), b')' | b']' | b',')) => {}
            _ => self.out.push(' '),
        }
    }
}

impl Reader<'_> {
    /// Appends the part `span` of `text` to the template.
    pub(crate) fn write(&mut self, writer: &mut Writer, text: &[u8], span: Span) {
        let (mut at, end) = (span.start as usize, span.end as usize);
        while at < end {
            let is_opaque = at < writer.opaque_end;
            let run_end = if is_opaque { end.min(writer.opaque_end) } else { end };
            let run = at..at + verbatim_run(&text[at..run_end], is_opaque);
            if !run.is_empty() {
                at = run.end;
                match std::ptr::eq(text, self.bytes) {
                    // It has only ASCII, which need not be validated again.
                    true => writer.out.push_str(&self.text[run]),
                    false => push_escaped(&mut writer.out, &text[run]),
                }
                continue;
            }
            let next = match text[at] {
                b'\r' if is_opaque => at + 1,
                b' ' | b'\t' | b'\r' | b'\n' | b'/'
                    if !is_opaque && lex::next_token(text, at) > at =>
                {
                    let next = lex::next_token(text, at);
                    writer.gap(text, at, next);
                    next
                }
                b',' if !is_opaque && writer.indentation.is_none() => {
                    writer.out.push_str(", ");
                    at + 1
                }
                b'#' | b'!' if !writer.is_verbatim => self.write_extended(writer, text, at),
                b'@' if lex::symbol_end(text, at) > at + 1 => self.write_symbol(writer, text, at),
                _ => self.write_plain(writer, &text[..end], at),
            };
            at = next;
        }
    }

    fn write_plain(&mut self, writer: &mut Writer, text: &[u8], at: usize) -> usize {
        let mut end = match text[at] {
            b'"' => lex::string_end(text, at),
            b'/' if lex::starts_comment(text, at) => lex::line_end(text, at),
            b'%' => lex::use_end(text, at),
            0x80.. => at + text[at..].iter().take_while(|byte| !byte.is_ascii()).count(),
            _ => lex::word_end(text, at).max(at + 1),
        };
        let is_elements = matches!(&text[at..end], b"dense" | b"sparse") && byte(text, end) == b'<';
        let whole = if is_elements { lex::brackets_end(text, end).unwrap_or(end) } else { end };
        match writer.first_payload {
            Some(first) if whole - at > PAYLOAD_LENGTH => {
                let mut payload = Writer::default();
                self.write(&mut payload, text, Span::new(at, whole));
                Hole::Operand((first + writer.payloads.len()) as u32).write(&mut writer.out);
                writer.payloads.push(Template::new(&payload.out));
                end = whole;
            }
            _ => push_escaped(&mut writer.out, &text[at..end]),
        }
        end
    }

    fn write_extended(&mut self, writer: &mut Writer, text: &[u8], at: usize) -> usize {
        let end = lex::name_end(text, at);
        let is_opaque = at < writer.opaque_end;
        if !is_alias(text, at, end) {
            if !is_opaque && byte(text, end) == b'<' {
                writer.opaque_end = lex::brackets_end(text, end).unwrap_or(end);
            }
            push_escaped(&mut writer.out, &text[at..end]);
            return end;
        }
        let name = alias_name(&text[at..end], self.alias_scope);
        let is_certain = !is_opaque && !writer.is_guess;
        let slot = match writer.mentions && (is_certain || self.is_defined(name)) {
            true => self.unit.slot(name, Span::new(at, end)),
            false => self.unit.slot_without_mention(name),
        };
        Hole::Slot(slot).write(&mut writer.out);
        end
    }

    /// The symbol that is referred to at `span`, which becomes the end of `path`.
    pub(crate) fn symbol_on(&self, path: &mut Path, text: &[u8], span: Span) -> Name {
        let (at, spelled) = (span.start as usize, &text[span.range()]);
        let name = match *path {
            Some((outer, last))
                if last < at
                    && text[last..at].trim_ascii() == b"::"
                    && outer.scope().as_str().len() < 4096 =>
            {
                symbol_name(spelled, inner_scope(outer.scope(), outer))
            }
            _ => self.symbols.resolve(spelled),
        };
        *path = Some((name, span.end as usize));
        name
    }

    fn write_symbol(&mut self, writer: &mut Writer, text: &[u8], at: usize) -> usize {
        let end = lex::symbol_end(text, at);
        let name = self.symbol_on(&mut writer.path, text, Span::new(at, end));
        self.has_written_symbol = true;
        let slot = match writer.mentions {
            true => self.unit.slot(name, Span::new(at, end)),
            false => self.unit.slot_without_mention(name),
        };
        Hole::Slot(slot).write(&mut writer.out);
        end
    }

    /// The tidy text at `span`. Whatever names it has are noted by another call.
    pub(crate) fn tidy(&mut self, span: Span) -> String {
        let mut writer =
            Writer { out: String::with_capacity(span.range().len()), ..Writer::default() };
        self.write(&mut writer, self.bytes, span);
        writer.out
    }

    /// The tidy text at `span`, whose names are noted.
    pub(crate) fn mention(&mut self, span: Span) -> String {
        let mut writer = Writer::mentioning();
        self.write(&mut writer, self.bytes, span);
        writer.out
    }

    pub(crate) fn type_at(&mut self, span: Span) -> Type {
        let spelling = &self.text[span.range()];
        if spelling.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
            return types::named(spelling);
        }
        let known = TIDY_TYPES.with_borrow(|known| known.get(&self.bytes[span.range()]).copied());
        known.filter(|_| shortcuts::are_on()).unwrap_or_else(|| {
            let tidy = self.tidy(span);
            // Whether slashes start a comment depends on the rest of their line.
            if tidy != spelling || memchr::memchr2(1, b'/', tidy.as_bytes()).is_some() {
                return self.type_spelled(tidy);
            }
            let ty = types::named(spelling);
            TIDY_TYPES.with_borrow_mut(|known| known.insert(types::spelled(ty).as_bytes(), ty));
            ty
        })
    }

    /// The type with a tidy spelling. An alias gives way to its definition, but aliases within a
    /// type stay, or a few lines could spell a huge one.
    pub(crate) fn type_spelled(&mut self, mut spelling: String) -> Type {
        for _ in 0..ALIAS_HOPS {
            if !spelling.starts_with('\u{1}') {
                return types::named(&spelling);
            }
            let slot = Template::new(&spelling).slots().next();
            let name = slot.map(|slot| self.unit.slots()[slot.index()]);
            let Some(definition) = name.and_then(|name| self.alias(name)) else { break };
            let mut writer = Writer::default();
            self.write(&mut writer, definition, Span::new(0, definition.len()));
            spelling = writer.out;
        }
        Type::unknown()
    }

    /// The template and the hints of an op whose name is spelled `name`. Payloads join its operands.
    pub(crate) fn template(
        &mut self,
        draft: &mut Draft,
        (name, written): (&str, Span),
        allows_payloads: bool,
    ) -> (Template, Vec<Attribute>) {
        let keeps_lines = draft.form == Form::Inferred
            || !draft.regions.is_empty()
            || !draft.successors.is_empty();
        let mut writer = Writer {
            indentation: keeps_lines.then(|| self.op_indentation()),
            is_guess: draft.form == Form::Inferred,
            first_payload: allows_payloads.then_some(draft.operands.len()),
            ..Writer::mentioning()
        };
        writer.out.reserve(draft.span.range().len().min(TYPICAL_LENGTH));
        push_escaped(&mut writer.out, name.as_bytes());
        let mut hints = Vec::new();
        let mut at = written.end;
        draft.marks.sort_by_key(|(span, _)| *span);
        for &(span, mark) in &draft.marks {
            // A hole that stands for a whole list hides those of its items.
            if span.start < at {
                continue;
            }
            self.write(&mut writer, self.bytes, Span { start: at, end: span.start });
            at = span.end;
            self.write_mark(&mut writer, &mut hints, span, mark);
        }
        self.write(&mut writer, self.bytes, Span { start: at, end: draft.span.end.max(at) });
        draft.operands.extend(writer.payloads.into_iter().map(|payload| Operand {
            input: Input::Const(Const::Text(payload)),
            ty: Type::unknown(),
            group: None,
        }));
        (Template::new(&writer.out), hints)
    }

    /// Writes the hole that takes the place of the text at `span`.
    fn write_mark(
        &mut self,
        writer: &mut Writer,
        hints: &mut Vec<Attribute>,
        span: Span,
        mark: Mark,
    ) {
        match mark {
            Mark::Hole(hole) => hole.write(&mut writer.out),
            Mark::Summary(hole) => {
                self.mention(span);
                hole.write(&mut writer.out);
            }
            Mark::Hint(position) => {
                if !span.is_empty() {
                    let value = Template::new(self.mention(span).trim());
                    hints.push(Attribute { name: Atom::new(HINTS[position]), value });
                }
                Hole::Hints(position as u32).write(&mut writer.out);
            }
            Mark::Definition => {
                if self.bytes[span.start as usize] == b'"' {
                    holes::QUOTED.write(&mut writer.out);
                }
                let name = self.symbols.own(&self.bytes[span.range()]);
                Hole::Slot(self.unit.slot_without_mention(name)).write(&mut writer.out);
            }
        }
    }
}
