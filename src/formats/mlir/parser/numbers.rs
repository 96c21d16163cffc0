//! Lines that differ from an earlier one only in a number that is an operand, as constants and offsets do.

use std::ops::Range;

use super::draft::{Draft, Input, Mark, Plan};
use crate::formats::mlir::lex;
use crate::ir::{Const, Hole, Int};
use crate::source::{Span, plain_number};

/// The number is looked for among this many bytes of a key.
const REACH: usize = 72;

/// The operand of a plan that its line's [number](find) gives.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Number {
    operand: usize,
    /// With any number from zero up to this, the op is valid and has the same shape.
    limit: u32,
}

/// The first number of `key` that ends a list or has a type, and where it stands.
pub(super) fn find(key: &[u8]) -> Option<(u32, Range<usize>)> {
    let starts =
        |&at: &usize| key[at].is_ascii_digit() && matches!(key[at - 1], b' ' | b'(' | b'[');
    (1..key.len().min(REACH)).filter(starts).find_map(|start| {
        let (number, count) = plain_number(&key[start..])?;
        let end = start + count;
        let is_last = end == key.len() || lex::byte(key, end) == b']';
        (is_last || key[end..].starts_with(b" :")).then_some((number, start..end))
    })
}

impl Number {
    /// The last operand of `plan`, if it is an integer, and where `draft` has it.
    pub(super) fn last_of(plan: &Plan, draft: &Draft, limit: u32) -> Option<(Self, Span)> {
        let operand = plan.operands.len().checked_sub(1)?;
        matches!(plan.operands[operand].input, Input::Const(Const::Int(_))).then_some(())?;
        let is_own = |mark| matches!(mark, Mark::Hole(Hole::Operand(it)) if it as usize == operand);
        let &(span, _) = draft.marks.iter().find(|&&(_, mark)| is_own(mark))?;
        Some((Self { operand, limit }, span))
    }
}

impl Plan {
    /// The plan for the same line with another `number`, unless that may break a rule.
    pub(super) fn with_number(&self, number: u32) -> Option<Self> {
        let Number { operand, .. } = self.number.filter(|it| number <= it.limit)?;
        let mut plan = self.clone();
        let Input::Const(Const::Int(int)) = &mut plan.operands[operand].input else { return None };
        *int = Int::new(int.width(), number.into());
        Some(plan)
    }
}
