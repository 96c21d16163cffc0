//! Following the plan of a [scanned line](super::lines), and keeping one for the lines to come.

use smallvec::SmallVec;

use super::draft::{Argument, Draft, Form, Header, Plan, Reference};
use super::lines::{Line, Lines};
use super::numbers::Number;
use super::reader::Reader;
use crate::formats::mlir::types::cursor::Cursor;
use crate::ir::{Name, Op, Role, Slot};
use crate::source::{Span, Target};

/// The most symbols that a header with a plan refers to.
const MOST_REFERENCES: usize = 8;

impl<'a> Reader<'a> {
    /// Whether nothing at the cursor can belong to the op before it, but for a location.
    #[inline(always)]
    fn is_after_line(&self, mut cursor: Cursor<'_>) -> bool {
        cursor.is_done() || self.is_at_next_item(cursor) || cursor.eat("loc")
    }

    /// Adds the op of the scanned line, which starts at the cursor, if its plan is known.
    #[inline]
    pub(crate) fn reuse(
        &mut self,
        Lines { plans, line }: &mut Lines,
        cursor: &mut Cursor<'a>,
    ) -> Option<Op> {
        let plan = match plans.get(line) {
            Some(plan) => plan,
            None => {
                self.scan_aliases(line);
                plans.find(line)?
            }
        };
        if let Some(header) = &plan.header {
            return self.reuse_header((plan, header), line, cursor);
        }
        let mut after = *cursor;
        after.take(line.end);
        if !self.is_after_line(after) {
            return None;
        }
        *cursor = after;
        for &(name, span) in &line.aliases {
            self.unit.slot(name, span);
        }
        Some(self.add_op(plan, &line.tokens))
    }

    #[inline(never)]
    fn reuse_header(
        &mut self,
        (plan, header): (&Plan, &Header),
        line: &Line,
        cursor: &mut Cursor<'a>,
    ) -> Option<Op> {
        let (mut after, mut braces) = (*cursor, Span::default());
        if header.regions.contains(&true) {
            after.take(line.end - 1);
            // The syntax may try a dictionary first.
            if { after }.dictionary(|_| {}).is_ok() {
                return None;
            }
            braces = self.take_region(&mut after).ok()?;
        } else {
            after.take(line.end);
        }
        // The shape has its symbols in the first slots.
        if !self.unit.slots().is_empty() || !self.is_after_line(after) {
            return None;
        }
        let (&symbol, rest) = line.tokens.split_first()?;
        let (names, references) =
            rest.split_at_checked(rest.len().checked_sub(header.references.len())?)?;
        for name in self.slots_of_header(header, symbol, references)? {
            self.unit.slot_without_mention(name);
        }
        for (reference, &span) in header.references.iter().zip(references) {
            self.unit.mention_slot(Slot::new(reference.slot), span);
        }
        *cursor = after;
        let arguments = header.arguments.iter().zip(names);
        let draft = Draft {
            form: Form::Custom,
            symbol: Some(symbol),
            arguments: arguments.map(|(&argument, &name)| Argument { name, ..argument }).collect(),
            regions: header
                .regions
                .iter()
                .map(|&is_written| if is_written { braces } else { Span::default() })
                .collect(),
            ..Draft::default()
        };
        let op = self.add_op(plan, &[]);
        self.add_regions(op, &draft, self.dialects.get(plan.shape.name()));
        Some(op)
    }

    /// The name for each slot of a header with this `symbol` and these `references`, if they fit it.
    fn slots_of_header(
        &self,
        header: &Header,
        symbol: Span,
        references: &[Span],
    ) -> Option<SmallVec<[Name; 4]>> {
        let own = self.symbols.own(&self.bytes[symbol.range()]);
        let (mut slots, mut path) = (SmallVec::from_elem(own, 1 + references.len()), None);
        for (reference, &span) in header.references.iter().zip(references) {
            let name = self.symbol_on(&mut path, self.bytes, span);
            let fits =
                reference.spelling.as_deref().is_none_or(|it| *it == self.bytes[span.range()]);
            (fits && !slots.contains(&name)).then_some(())?;
            slots[reference.slot] = name;
        }
        Some(slots)
    }

    /// What a header needs to know of its `tokens`, if each is a symbol with a slot of its own.
    fn references(&self, draft: &Draft, tokens: &[Span]) -> Option<Vec<Reference>> {
        let mentions = self.unit.map().mentions();
        let mentions = &mentions[mentions.len().checked_sub(tokens.len())?..];
        let entries = draft.entries.iter().chain(draft.inner_entries.iter().map(|(_, it)| it));
        let attributes = entries.map(|it| it.value).chain(draft.captures.iter().map(|it| it.1));
        let references = mentions.iter().zip(tokens).map(|(mention, &span)| {
            let Target::Name(slot) = mention.target else { return None };
            let is_in_attribute =
                attributes.clone().any(|it| it.start <= span.start && span.end <= it.end);
            let spelling = is_in_attribute.then(|| self.bytes[span.range()].into());
            (mention.span == span).then_some(Reference { slot: slot as usize, spelling })
        });
        let is_possible =
            tokens.len() <= MOST_REFERENCES && self.unit.slots().len() == 1 + tokens.len();
        is_possible.then(|| references.collect())?
    }

    /// Keeps the plan of the op that has been read up to the cursor, if the scanned line is just that op.
    pub(crate) fn remember(
        &self,
        Lines { plans, line }: &mut Lines,
        (draft, plan): (Draft, Plan),
        cursor: Cursor<'_>,
        may_be_header: bool,
    ) {
        if !self.is_after_line(cursor) {
            return;
        }
        let is_plain =
            draft.regions.is_empty() && draft.symbol.is_none() && !self.has_written_symbol;
        if is_plain && line.end == cursor.last && line.tokens == *draft.tokens {
            let number = self.number_limit.and_then(|limit| Number::last_of(&plan, &draft, limit));
            plans.remember(line, plan, number);
        } else if may_be_header
            // In any other op, the length of a symbol may decide what becomes a payload.
            && (plan.shape.role() == Role::Function || !self.has_written_symbol)
            && let Some(references) =
                line.rest_of_header(&draft).and_then(|tokens| self.references(&draft, tokens))
        {
            let regions = draft.regions.iter().map(|braces| !braces.is_empty()).collect();
            let header = Some(Box::new(Header { arguments: draft.arguments, references, regions }));
            plans.remember(line, Plan { header, ..plan }, None);
        }
    }
}
