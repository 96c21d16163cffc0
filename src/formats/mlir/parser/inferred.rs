//! Guessing the structure of a custom op whose syntax is unknown.
//!
//! `^name` is a successor and `{` a region, unless it reads as a dictionary. `%name` is a use if the
//! value is in scope, and else an argument of the op's regions. Whatever is unclear stays text, so
//! that it causes no error.

use rustc_hash::{FxHashMap, FxHashSet};

use super::draft::{Draft, Form, Mark, Successor, holes};
use super::reader::Reader;
use crate::formats::mlir::lex::{self, byte, next_token};
use crate::formats::mlir::split::outline::{Outline, opens_region};
use crate::formats::mlir::types;
use crate::formats::mlir::types::cursor::Cursor;
use crate::ir::{Hole, Type};
use crate::source::Span;

impl<'a> Reader<'a> {
    /// Drafts the outlined op at `start`, for which the text names `named` results.
    pub(crate) fn infer(&mut self, start: usize, outline: &Outline, named: usize) -> Draft {
        let text = &self.bytes[..outline.end];
        let mut draft = Draft {
            form: Form::Inferred,
            results: vec![Type::unknown(); named],
            ..Draft::default()
        };
        let has_regions =
            outline.braces.iter().any(|braces| opens_region(text, braces.start as usize));
        let symbol = self.outliner().symbol(start, outline);
        draft.symbol = symbol
            .filter(|span| has_regions || self.is_at_top() || text[span.start as usize] == b'"');
        draft.marks.extend(draft.symbol.map(|span| (span, Mark::Definition)));

        let mut arguments = FxHashMap::default();
        let mut colon = None;
        let mut last = outline.name.end as usize;
        let mut cursor = Cursor::new(text, last);
        while !cursor.is_done() {
            let at = cursor.at;
            let mut after_location = cursor;
            let location = after_location.location().ok().filter(|location| !location.is_empty());
            match (text[at], location) {
                (_, Some(_)) if after_location.is_done() => break,
                (_, Some(location)) => {
                    self.infer_location(&mut draft, last, location);
                    cursor = after_location;
                }
                (b'%', _) if let Ok(span) = cursor.value() => {
                    self.infer_value(&mut draft, span, has_regions, &mut arguments);
                }
                (b'^', _) if let Ok(span) = cursor.label() => {
                    draft
                        .marks
                        .push((span, Mark::Hole(Hole::Successor(draft.successors.len() as u32))));
                    let label = draft.token(span);
                    draft.successors.push(Successor { label, arguments: 0..0, types: Vec::new() });
                }
                (b'{', _)
                    if opens_region(text, at)
                        && let Ok(braces) = self.take_region(&mut cursor) =>
                {
                    draft.region(braces);
                }
                (b'#' | b'!', _) if !text[at..lex::extended_end(text, at)].contains(&b'%') => {
                    cursor.take(lex::extended_end(text, at));
                }
                (b':', _) => colon = Some(cursor.take(at + 1).start as usize),
                (b'"', _) => drop(cursor.take(lex::string_end(text, at))),
                _ => drop(cursor.take(lex::word_end(text, at).max(at + 1))),
            }
            last = cursor.last;
        }
        draft.span = Span::new(outline.name.start as usize, last);
        if let Some(colon) = colon.filter(|_| named > 0 && draft.regions.is_empty()) {
            self.infer_results(&mut draft, Cursor::new(&text[..last], colon + 1));
        }
        draft
    }

    /// An op plainly states its results if it ends with a function type that fits its numbers of
    /// operands and results. Its operands may stand in another order, so they get no types.
    fn infer_results(&mut self, draft: &mut Draft, mut cursor: Cursor<'_>) {
        let Some(span) = cursor.ty().ok().filter(|_| cursor.is_done()) else { return };
        let ty = self.tidy(span);
        let Some((inputs, results)) = types::signature(&ty) else { return };
        // This may make slots, which must not depend on the values in scope.
        let results =
            Vec::from_iter(results.into_iter().map(|ty| self.type_spelled(ty.to_owned())));
        if (inputs.len(), results.len()) == (draft.operands.len(), draft.results.len()) {
            draft.results = results;
        }
    }

    /// A location within the op belongs to the argument before it, if that has none yet.
    fn infer_location(&mut self, draft: &mut Draft, last: usize, location: Span) {
        let follows_argument =
            matches!(draft.marks.last(), Some((_, Mark::Hole(Hole::Argument(_)))));
        if let Some(argument) = draft
            .arguments
            .last_mut()
            .filter(|argument| follows_argument && argument.location.is_empty())
            && draft.marks.last().is_some_and(|&(span, _)| span == argument.name)
        {
            argument.location = location;
            draft.marks.push((
                Span::new(last, location.end as usize),
                Mark::Hole(holes::ARGUMENT_LOCATION),
            ));
        }
    }

    fn infer_value(
        &mut self,
        draft: &mut Draft,
        span: Span,
        has_regions: bool,
        arguments: &mut FxHashMap<&'a str, u32>,
    ) {
        let spelled = &self.text[span.range()][1..];
        let name = spelled.split_once('#').map_or(spelled, |(name, _)| name);
        if let Some(&position) = arguments.get(spelled) {
            return draft.marks.push((span, Mark::Hole(Hole::Argument(position))));
        }
        let follower = byte(self.bytes, next_token(self.bytes, span.end as usize));
        let is_parameter = draft.symbol.is_some() && follower == b':';
        let is_use = match self.values.defined_at(name) {
            _ if is_parameter => false,
            Some(place) if place < span.start => true,
            _ if has_regions && follower == b'=' => false,
            later if has_regions && !self.is_in_graph_region() => {
                self.may_hide_a_use |= later.is_some() || self.is_defined_ahead(name);
                false
            }
            later => later.is_some() || self.is_defined_ahead(name),
        };
        if is_use {
            draft.named_operand(span, None);
        } else if has_regions && name == spelled {
            arguments.insert(name, draft.arguments.len() as u32);
            draft.argument(span, None);
        }
    }

    /// Whether the region that is being read defines `name`, perhaps further on.
    fn is_defined_ahead(&mut self, name: &str) -> bool {
        if self.region.names.is_none() {
            self.region.names = Some(self.names_in_region());
        }
        self.region.names.as_ref().is_some_and(|names| names.contains(name))
    }

    pub(crate) fn names_in_region(&mut self) -> FxHashSet<&'a str> {
        let (outliner, mut names) = (self.outliner(), FxHashSet::default());
        let text = outliner.text;
        let mut at = next_token(text, self.region.start);
        while at < text.len() {
            let (names_end, end) = if text[at] == b'^' {
                let next = next_token(text, lex::name_end(text, at));
                let end = if byte(text, next) == b'(' {
                    lex::brackets_end(text, next).unwrap_or(next)
                } else {
                    next
                };
                (end, text.len().min(next_token(text, end) + 1))
            } else {
                let outline = self.outline(at);
                (outline.name.start as usize, outline.end)
            };
            let sigils = memchr::memchr_iter(b'%', &text[at..names_end]).map(|offset| at + offset);
            names.extend(sigils.map(|sigil| &self.text[sigil + 1..lex::name_end(text, sigil)]));
            at = next_token(text, end);
        }
        names
    }
}
