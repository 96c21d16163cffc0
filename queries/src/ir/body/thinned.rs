//! Bodies that have garbage but are otherwise in order, so that some phases need no compact copy.

use cranelift_entity::packed_option::PackedOption;

use super::storage::{BlockData, Def, PackedDef};
use crate::ir::{Block, Body, Op, Table, Traits, Value};

impl Body {
    /// How many ops some block holds.
    pub(crate) fn placed_op_count(&self) -> usize {
        self.placed_op_count
    }

    /// Whether this edited copy of `input` is *thinned*: at most one function, without inner regions, whose
    /// blocks and ops stand where they stood, but for removed ops and for constants. No replaced value
    /// still has its definition.
    pub(crate) fn is_thinned(&self, input: &Self) -> bool {
        debug_assert!(self.defined_aliases > 0 || !self.defines_replaced_value());
        self.is_flat()
            && !self.is_rearranged
            && self.regions == input.regions
            && self.blocks.len() == input.blocks.len()
            && self.blocks[self.top()] == input.blocks[input.top()]
            && (self.defined_aliases == 0 || !self.defines_replaced_value())
    }

    /// Whether it has at most one region below the root, and nothing for which phases need tables of all ops.
    fn is_flat(&self) -> bool {
        self.regions.len() <= 2
            && !self.has_labels
            && !self.has_op_with(Traits::SEALED | Traits::PICKY | Traits::RECURSIVE_EFFECTS)
    }

    /// Makes a body that has just been read a [thinned](Body::is_thinned) one, if it can, and tells
    /// whether it did. That takes a fraction of the time of compacting it. Only placeholders may have
    /// been replaced.
    pub(crate) fn thin(&mut self) -> bool {
        let Some(order) = self.blocks_if_in_order() else { return false };
        let mut numbers = Table::new(self.blocks.len(), PackedOption::<Block>::default());
        (0..).zip(&order).for_each(|(index, &block)| numbers[block] = Block::new(index).into());
        if self.edges.iter().any(|edge| numbers[edge.target].is_none()) {
            return false;
        }
        self.renumber_blocks(&order, &numbers);
        if self.has_aliases {
            let mut pool = std::mem::take(&mut self.value_pool);
            pool.iter_mut().for_each(|value| *value = self.resolve(*value));
            self.value_pool = pool;
        }
        (self.has_aliases, self.is_rearranged) = (false, false);
        self.constant_index = Default::default();
        true
    }

    /// The top block and those of the function, if it is flat and they hold all ops in order.
    fn blocks_if_in_order(&self) -> Option<Vec<Block>> {
        let is_held = |region| self.parent_op(region).is_some() && self.entry(region).is_some();
        (self.is_flat() && self.all_regions().skip(1).all(is_held)).then_some(())?;
        let (mut order, mut count) = (Vec::with_capacity(self.blocks.len()), 0);
        for region in self.all_regions() {
            for block in self.blocks(region) {
                (self.first_op(block)? == Op::new(count)).then_some(())?;
                count = self.last_op(block)?.index() + 1;
                order.push(block);
            }
        }
        let mut links = self.ops.values().zip(1..);
        let is_in_order =
            links.all(|(op, next)| op.next.expand().is_none_or(|it| it.as_u32() == next));
        (is_in_order && count == self.ops.len()).then_some(order)
    }

    /// Keeps the blocks of `order`, which get these `numbers`. Their ops have consecutive ones.
    fn renumber_blocks(&mut self, order: &[Block], numbers: &Table<Block, PackedOption<Block>>) {
        let new = |block: PackedOption<Block>| block.expand().map_or(block, |it| numbers[it]);
        let renumbered = order.iter().map(|&block| {
            let data = self.blocks[block];
            BlockData { previous: new(data.previous), next: new(data.next), ..data }
        });
        self.blocks = renumbered.collect();
        for (block, data) in self.blocks.iter().filter(|(_, data)| data.arguments.len > 0) {
            for &argument in &self.value_pool[data.arguments.range()] {
                self.values[argument].def = PackedDef::new(Def::Argument(block));
            }
        }
        for op in self.ops.values_mut() {
            op.block = new(op.block);
        }
        for edge in &mut self.edges {
            edge.target = numbers[edge.target].unwrap();
        }
        for region in self.regions.values_mut() {
            (region.first, region.last) = (new(region.first), new(region.last));
        }
    }

    fn defines_replaced_value(&self) -> bool {
        let is_replaced = |value: Value| self.values[value].def.is_alias();
        let mut joins = self.blocks.values().filter(|block| block.arguments.len > 0);
        let mut ops = self.ops.values().filter(|op| op.block.is_some());
        joins.any(|it| self.value_pool[it.arguments.range()].iter().copied().any(is_replaced))
            || ops.any(|op| match op.shape.parts().results.len() {
                0 => false,
                1 => is_replaced(Value::from_u32(op.first_result)),
                count => (op.first_result..).take(count).map(Value::from_u32).any(is_replaced),
            })
    }
}
