//! The attributes of a drafted op: which of them its shape keeps, and which make it opaque.

use std::cell::LazyCell;

use smallvec::SmallVec;

use super::draft::{Draft, Form, Input, Mark, Operand};
use super::reader::Reader;
use crate::formats::mlir::dialects::syntax::{HINTS, Syntax};
use crate::formats::mlir::dialects::{Entry, OpFlags};
use crate::formats::mlir::types::cursor::{Cursor, DictionaryEntry};
use crate::formats::mlir::understood::is_understood;
use crate::formats::mlir::{lex, literal, types};
use crate::ir::{Atom, Attribute, Effects, Role, Template};
use crate::source::Span;

/// Most longer attributes are only part of the syntax, since shapes are never freed.
const ATTRIBUTE_LENGTH: usize = 128;

/// The name under which a shape keeps an alias that stands for all the properties of its op.
pub(crate) const PROPERTIES: &str = "<properties>";

/// Marks a symbol or a call of which only ODS tells. What crosses functions leaves those alone.
pub(crate) const DECLARED: &str = "<declared>";

/// The entries of a generic branch that its custom form has as hints, and the names of those.
const BRANCH_HINTS: [(&str, &str); 2] =
    [("branch_weights", "weights"), ("loop_annotation", "annotations")];

/// The stretches of text that the marks of `draft` cover, in order and apart.
fn marked_text(draft: &Draft) -> SmallVec<[Span; 8]> {
    let spans = draft.marks.iter().map(|&(span, _)| span);
    let mut spans: SmallVec<[Span; 8]> = spans.filter(|span| !span.is_empty()).collect();
    spans.sort_unstable();
    spans.dedup_by(|next, earlier| {
        let overlaps = next.start < earlier.end;
        if overlaps {
            earlier.end = earlier.end.max(next.end);
        }
        overlaps
    });
    spans
}

impl Reader<'_> {
    /// Whether the meaning of every attribute of the op is known.
    pub(crate) fn is_understood(&self, draft: &Draft, entry: &Entry) -> bool {
        let (op, role) = (entry.kind.name(), entry.kind.role());
        let declared = entry.definition.as_deref().filter(|_| entry.has(OpFlags::DECLARED));
        let value = |name| draft.attribute(self.text, name).map(|span| &self.text[span.range()]);
        let is_known = |entry: &DictionaryEntry| {
            let name = entry.name(self.text);
            match declared {
                Some(definition) => {
                    name.ends_with("SegmentSizes") || definition.field(name).is_some()
                }
                None => is_understood(op, name),
            }
        };
        let is_symbol = |operand: &Operand| match operand.input {
            Input::Token(at) => self.bytes[draft.tokens[at].start as usize] == b'@',
            _ => false,
        };
        match role {
            _ if value(PROPERTIES).is_some() => false,
            // Their other attributes bear only on what crosses functions.
            Role::Function => true,
            Role::Call if declared.is_some() => draft.operands.first().is_some_and(is_symbol),
            Role::Call => value("callee").is_none_or(|callee| callee.starts_with('@')),
            // Another value may stand for a partial poison.
            _ if op == "ub.poison"
                && value("value").is_some_and(|it| !it.contains("#ub.poison")) =>
            {
                false
            }
            _ => draft.entries.iter().chain(&self.annotations(draft)).all(is_known),
        }
    }

    /// The entries of the dictionary that a branch in custom form has as a hint.
    fn annotations(&self, draft: &Draft) -> Vec<DictionaryEntry> {
        let mut entries = Vec::new();
        for (span, mark) in &draft.marks {
            if matches!(*mark, Mark::Hint(position) if HINTS[position] == "annotations") {
                let mut cursor = Cursor::new(&self.bytes[..span.end as usize], span.start as usize);
                cursor.dictionary(|entry| entries.push(entry)).ok();
            }
        }
        entries
    }

    /// Makes hints of the weights and the loop's annotation of a generic branch, each with a comma.
    /// Tells whether it could.
    pub(crate) fn mark_branch_hints(&self, draft: &mut Draft) -> bool {
        let mut taken = 0;
        for entry in &draft.entries {
            let hint = BRANCH_HINTS.iter().find(|(name, _)| *name == entry.name(self.text));
            let Some(position) = hint.and_then(|hint| HINTS.iter().position(|&it| it == hint.1))
            else {
                continue;
            };
            let (mut start, mut end) = (entry.key.start as usize, entry.value.end as usize);
            let (before, next) =
                (self.bytes[..start].trim_ascii_end(), lex::next_token(self.bytes, end));
            match (before.last(), lex::byte(self.bytes, next)) {
                (_, b',') => end = next + 1,
                (Some(b','), _) if before.len() > taken => start = before.len() - 1,
                (Some(b'{'), _) => {}
                _ => return false,
            }
            taken = end;
            draft.marks.push((Span::new(start, end), Mark::Hint(position)));
        }
        true
    }

    /// The effects of the op that the short form of `linalg.map` or `linalg.reduce` names.
    pub(crate) fn effects_of_payload(&self, braces: Span) -> Effects {
        let mut cursor = Cursor::new(&self.bytes[..braces.end as usize], braces.start as usize + 1);
        let name = cursor.word().map_or("", |name| &self.text[name.range()]);
        let mut is_plain = true;
        cursor.dictionary(|entry| is_plain &= is_understood(name, entry.name(self.text))).ok();
        let entry = self.dialects.get(name).filter(|_| is_plain && cursor.eat("}"));
        entry.map_or(Effects::all(), |entry| entry.kind.effects())
    }

    /// The short attributes by name, spelled alike in the generic and the custom form where it matters.
    pub(crate) fn attributes(
        &mut self,
        draft: &Draft,
        syntax: Option<&Syntax>,
        role: Role,
    ) -> Vec<Attribute> {
        let text = self.text;
        let entries = draft.entries.iter().map(|entry| (entry.name(text), entry.value));
        // Text that is a hole or a hint may change, which would leave its attribute behind.
        let marked = LazyCell::new(|| marked_text(draft));
        let is_fixed = |value: Span| {
            let spans: &[Span] = &marked;
            let next = spans.get(spans.partition_point(|span| span.end <= value.start));
            next.is_none_or(|span| value.end <= span.start)
        };
        let mut attributes = Vec::new();
        let mut add = |name: &str, value: &str| {
            attributes.push(Attribute { name: Atom::new(name), value: value.into() })
        };
        for (name, value) in draft.captures.iter().copied().chain(entries) {
            let is_needed = || matches!(name, "function_type" | PROPERTIES);
            if (value.range().len() <= ATTRIBUTE_LENGTH || is_needed()) && is_fixed(value) {
                let value = self.tidy(value);
                let is_keyword = matches!(name, "sym_visibility" | "linkage");
                add(name, if is_keyword { literal::keyword(&value) } else { &value });
            }
        }
        if let Some(symbol) = draft.symbol {
            let name = self.symbols.own(&self.bytes[symbol.range()]);
            add("sym_name", Template::slot(self.unit.slot_without_mention(name)).as_str());
        }
        if let Some(syntax) =
            syntax.filter(|_| role == Role::Function && draft.form == Form::Custom)
        {
            let [inputs, outputs] = ["input", "output"].map(|name| {
                let stated =
                    draft.stated.iter().filter(|&&(group, _)| Some(group) == syntax.group(name));
                stated.map(|&(_, ty)| types::spelled(ty)).collect::<Vec<_>>().join(", ")
            });
            add("function_type", &format!("({inputs}) -> ({outputs})"));
        }
        attributes
    }
}
