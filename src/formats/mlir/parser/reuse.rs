//! Following the plan of a [scanned line](super::lines), and keeping one for the lines to come.

use super::draft::{Argument, Draft, Form, Header, Plan};
use super::lines::{Line, Lines};
use super::reader::Reader;
use crate::formats::mlir::types::cursor::Cursor;
use crate::ir::Op;
use crate::source::Span;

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
        if !plan.is_checked && self.env.is_some() {
            return None;
        }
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
        // The shape has the symbol in the first slot.
        if !self.unit.slots().is_empty() || !self.is_after_line(after) {
            return None;
        }
        *cursor = after;
        let (&symbol, names) = line.tokens.split_first()?;
        self.unit.slot_without_mention(self.symbols.own(&self.bytes[symbol.range()]));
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
        let is_plain = draft.regions.is_empty() && draft.symbol.is_none();
        if is_plain && line.end == cursor.last && line.tokens == draft.tokens {
            plans.remember(line, plan);
        } else if may_be_header && self.unit.slots().len() == 1 && line.is_header_of(&draft) {
            let regions = draft.regions.iter().map(|braces| !braces.is_empty()).collect();
            let header = Some(Header { arguments: draft.arguments, regions });
            plans.remember(line, Plan { header, ..plan });
        }
    }
}
