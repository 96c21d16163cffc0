//! Bodies that have lost ops but are otherwise in order, so that some phases need no compact copy.

use super::storage::OpData;
use crate::ir::{Body, Op, Role, Traits, Value};

impl Body {
    /// How many ops some block holds.
    pub(crate) fn placed_op_count(&self) -> usize {
        self.ops.values().filter(|op| op.block.is_some()).count()
    }

    /// Whether this edited copy of `input` is *thinned*: one function without inner regions, whose
    /// blocks and ops stand where they stood, but for removed ops and for constants. No replaced value
    /// still has its definition.
    pub(crate) fn is_thinned(&self, input: &Self) -> bool {
        let needs_tables = Traits::SEALED | Traits::PICKY | Traits::RECURSIVE_EFFECTS;
        self.regions.len() == 2
            && self.regions == input.regions
            && self.blocks[self.top()] == input.blocks[input.top()]
            && !self.has_labels
            && !self.has_op_with(needs_tables)
            && self.has_blocks_of(input)
            && self.ops.iter().all(|(op, data)| self.is_gone_or_in_place(op, data, input))
    }

    fn has_blocks_of(&self, input: &Self) -> bool {
        let mut pairs = self.blocks.values().zip(input.blocks.values());
        self.blocks.len() == input.blocks.len()
            && pairs.all(|(own, old)| {
                let arguments = &self.value_pool[own.arguments.range()];
                (own.region, own.next) == (old.region, old.next)
                    && !arguments.iter().any(|&argument| self.is_replaced(argument))
            })
    }

    /// Nearly every op passes the first test, which takes no branch.
    #[inline(always)]
    fn is_gone_or_in_place(&self, op: Op, data: &OpData, input: &Self) -> bool {
        let has_stayed = input.ops.get(op).is_some_and(|old| old.block == data.block)
            & data.next.expand().is_none_or(|next| next > op);
        // Without a result, this is that of a later op.
        let first = self.values.get(Value::from_u32(data.first_result));
        let is_plain =
            (data.shape.parts().results.len() <= 1) & first.is_none_or(|it| !it.def.is_alias());
        data.block.is_none() | has_stayed & is_plain || self.is_in_place(op, input)
    }

    fn is_in_place(&self, op: Op, input: &Self) -> bool {
        let is_constant = |op| matches!(self.role(op), Role::Constant);
        let has_stayed = input.ops.get(op).is_some_and(|old| old.block == self.ops[op].block)
            && self.next_op(op).is_none_or(|next| next > op || is_constant(next));
        (has_stayed || is_constant(op)) && !self.results(op).any(|result| self.is_replaced(result))
    }

    #[inline(always)]
    fn is_replaced(&self, value: Value) -> bool {
        self.values[value].def.is_alias()
    }
}
