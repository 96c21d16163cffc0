//! Building and changing a body. Entities keep their indices until the body is compacted.

use cranelift_entity::packed_option::PackedOption;

use super::storage::{
    BlockData, Def, EdgeData, Links, List, OpData, PackedDef, RegionData, ValueData,
};
use crate::ir::{Block, Body, Edge, Op, Origin, Region, Role, Shape, Type, Value};

/// Regions and blocks.
impl Body {
    /// An empty region that no op holds yet.
    pub fn create_region(&mut self) -> Region {
        self.regions.push(RegionData::default())
    }

    /// An empty block that no region holds yet.
    #[inline]
    pub fn create_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    /// Moves `block` to the end of `region`.
    #[inline]
    pub fn append_block(&mut self, region: Region, block: Block) {
        self.insert_block(region, None, block);
    }

    /// Moves `block` into `region`, in front of `before` or else to the end.
    #[inline]
    pub fn insert_block(&mut self, region: Region, before: Option<Block>, block: Block) {
        if before == Some(block) {
            return;
        }
        self.remove_block(block);
        let previous = match before {
            Some(next) => std::mem::replace(&mut self.blocks[next].previous, block.into()),
            None => std::mem::replace(&mut self.regions[region].last, block.into()),
        };
        match previous.expand() {
            Some(previous) => self.blocks[previous].next = block.into(),
            None => self.regions[region].first = block.into(),
        }
        let data = &mut self.blocks[block];
        (data.region, data.previous, data.next) = (region.into(), previous, before.into());
    }

    /// Takes `block`, with its ops, out of its region.
    #[inline]
    pub fn remove_block(&mut self, block: Block) {
        self.is_rearranged = true;
        let data = &mut self.blocks[block];
        let Some(region) = data.region.take() else {
            return;
        };
        let (previous, next) = (data.previous.take(), data.next.take());
        match previous {
            Some(previous) => self.blocks[previous].next = next.into(),
            None => self.regions[region].first = next.into(),
        }
        match next {
            Some(next) => self.blocks[next].previous = previous.into(),
            None => self.regions[region].last = previous.into(),
        }
    }

    /// Gives `block` the name of a block of the source, which no other may keep.
    pub fn set_block_origin(&mut self, block: Block, origin: Option<Origin>) {
        self.blocks[block].origin = origin.into();
    }

    /// Marks `block` as referred to from outside the body.
    pub fn pin(&mut self, block: Block) {
        self.blocks[block].pinned = true;
    }

    /// Gives `block` one more argument. The edges that enter it are the caller's to extend.
    pub fn add_argument(&mut self, block: Block, ty: Type) -> Value {
        let value = self.create_value(ty, Def::Argument(block));
        let mut list = self.blocks[block].arguments;
        if list.range().end != self.value_pool.len() {
            let moved = self.value_pool.len() as u32;
            self.value_pool.extend_from_within(list.range());
            list.start = moved;
        }
        self.value_pool.push(value);
        list.len += 1;
        self.blocks[block].arguments = list;
        value
    }

    /// Makes `arguments`, each an argument of some block now, all the arguments of `block`.
    pub fn set_arguments(&mut self, block: Block, arguments: &[Value]) {
        for &argument in arguments {
            if let Def::Argument(_) = self.values[argument].def.get() {
                self.values[argument].def = PackedDef::new(Def::Argument(block));
            }
        }
        self.blocks[block].arguments = List::push(&mut self.value_pool, arguments.iter().copied());
    }

    /// Keeps the flags and metadata of a phi, as the hints of `shape`, with its block argument.
    pub fn set_argument_shape(&mut self, argument: Value, shape: Option<Shape>) {
        match shape {
            Some(shape) => self.argument_shapes.insert(argument, shape),
            None => self.argument_shapes.remove(&argument),
        };
    }
}

/// Ops and edges.
impl Body {
    /// An op that no block holds yet.
    #[inline]
    pub fn create_op(&mut self, shape: Shape, operands: &[Value]) -> Op {
        self.push_op(shape, operands, None.into(), None.into())
    }

    /// [Creates](Body::create_op) an op at the end of `block`.
    #[inline(always)]
    #[doc(hidden)]
    pub fn append_new_op(&mut self, block: Block, shape: Shape, operands: &[Value]) -> Op {
        let (op, data) = (self.ops.next_key(), &mut self.blocks[block]);
        let previous = std::mem::replace(&mut data.last, op.into());
        match previous.expand() {
            Some(previous) => self.ops[previous].next = op.into(),
            None => data.first = op.into(),
        }
        (self.placed_op_count, self.is_rearranged) = (self.placed_op_count + 1, true);
        self.push_op(shape, operands, block.into(), previous)
    }

    #[inline(always)]
    fn push_op(
        &mut self,
        shape: Shape,
        operands: &[Value],
        block: PackedOption<Block>,
        previous: PackedOption<Op>,
    ) -> Op {
        let start = self.value_pool.len() as u32;
        // They are too few for a bulk copy to pay.
        operands.iter().for_each(|&operand| self.value_pool.push(operand));
        let op = self.ops.push(OpData {
            shape,
            operands: List { start, len: operands.len() as u32 },
            first_result: self.values.len() as u32,
            links: 0,
            block,
            previous,
            next: None.into(),
            origin: None.into(),
        });
        self.features.add(shape);
        for &ty in &shape.parts().results {
            self.create_value(ty, Def::Result(op));
        }
        op
    }

    /// Moves `op` to the end of `block`.
    #[inline]
    pub fn append_op(&mut self, block: Block, op: Op) {
        self.insert_op(block, None, op);
    }

    /// Moves `op` into `block`, in front of `before` or else to the end.
    #[inline(always)]
    pub fn insert_op(&mut self, block: Block, before: Option<Op>, op: Op) {
        if before == Some(op) {
            return;
        }
        self.remove_op(op);
        let previous = match before {
            Some(next) => std::mem::replace(&mut self.ops[next].previous, op.into()),
            None => std::mem::replace(&mut self.blocks[block].last, op.into()),
        };
        match previous.expand() {
            Some(previous) => self.ops[previous].next = op.into(),
            None => self.blocks[block].first = op.into(),
        }
        let data = &mut self.ops[op];
        (data.block, data.previous, data.next) = (block.into(), previous, before.into());
        self.placed_op_count += 1;
        self.is_rearranged |= !matches!(data.shape.role(), Role::Constant);
        self.defined_aliases += usize::from(self.has_replaced_result(op));
    }

    #[inline]
    fn has_replaced_result(&self, op: Op) -> bool {
        self.has_aliases && self.result(op).is_some_and(|it| self.values[it].def.is_alias())
    }

    /// Takes `op`, with its regions, out of its block. Uses of its results are the caller's to end.
    #[inline]
    pub fn remove_op(&mut self, op: Op) {
        let data = &mut self.ops[op];
        let Some(block) = data.block.take() else {
            return;
        };
        self.placed_op_count -= 1;
        let (previous, next) = (data.previous.take(), data.next.take());
        match previous {
            Some(previous) => self.ops[previous].next = next.into(),
            None => self.blocks[block].first = next.into(),
        }
        match next {
            Some(next) => self.ops[next].previous = previous.into(),
            None => self.blocks[block].last = previous.into(),
        }
        self.defined_aliases -= usize::from(self.has_replaced_result(op));
    }

    /// Gives `op` another shape.
    ///
    /// # Panics
    /// If the new shape has other result types.
    pub fn set_shape(&mut self, op: Op, shape: Shape) {
        assert_eq!(self.shape(op).parts().results, shape.parts().results);
        // A constant may have moved.
        self.is_rearranged |= self.role(op) == Role::Constant && shape.role() != Role::Constant;
        self.ops[op].shape = shape;
        self.features.add(shape);
    }

    /// Replaces the operand at `index`.
    pub fn set_operand(&mut self, op: Op, index: usize, value: Value) {
        self.value_pool[self.ops[op].operands.range()][index] = value;
    }

    /// Replaces all operands.
    pub fn set_operands(&mut self, op: Op, operands: &[Value]) {
        self.ops[op].operands = List::push(&mut self.value_pool, operands.iter().copied());
    }

    /// Makes `regions` all the regions of `op`.
    pub fn set_regions(&mut self, op: Op, regions: &[Region]) {
        for position in self.links_of(op).regions.range() {
            self.regions[self.region_pool[position]].parent = None.into();
        }
        for &region in regions {
            self.regions[region].parent = op.into();
        }
        self.links_mut(op).regions = List::push(&mut self.region_pool, regions.iter().copied());
    }

    /// Gives `op` one more successor.
    pub fn add_edge(&mut self, op: Op, target: Block, arguments: &[Value]) -> Edge {
        let mut list = self.links_of(op).edges;
        if list.range().end != self.edges.len() {
            let moved = self.edges.len() as u32;
            self.edges.extend_from_within(list.range());
            list.start = moved;
        }
        let arguments = List::push(&mut self.value_pool, arguments.iter().copied());
        self.edges.push(EdgeData { target, arguments });
        self.links_mut(op).edges = List { len: list.len + 1, ..list };
        Edge { op, index: list.len }
    }

    /// Makes `targets` all the successors of `op`, with edges that pass nothing.
    #[inline]
    #[doc(hidden)]
    pub fn set_successors(&mut self, op: Op, targets: impl Iterator<Item = Block>) {
        let start = self.edges.len() as u32;
        targets.for_each(|target| self.edges.push(EdgeData { target, arguments: List::default() }));
        self.links_mut(op).edges = List { start, len: self.edges.len() as u32 - start };
    }

    /// Takes every successor from `op`.
    pub fn clear_edges(&mut self, op: Op) {
        self.links_mut(op).edges = List::default();
    }

    /// Sends `edge` to `target` with `arguments`.
    pub fn set_edge(&mut self, edge: Edge, target: Block, arguments: &[Value]) {
        let arguments = List::push(&mut self.value_pool, arguments.iter().copied());
        let position = self.edge_position(edge);
        self.edges[position] = EdgeData { target, arguments };
    }

    /// Replaces the value that `edge` passes at `index`.
    pub fn set_edge_argument(&mut self, edge: Edge, index: usize, value: Value) {
        let arguments = self.edges[self.edge_position(edge)].arguments;
        self.value_pool[arguments.range()][index] = value;
    }

    /// Gives `op` the location of an op of the source.
    pub fn set_op_origin(&mut self, op: Op, origin: Option<Origin>) {
        self.ops[op].origin = origin.into();
    }

    #[inline]
    fn links_mut(&mut self, op: Op) -> &mut Links {
        if self.ops[op].links == 0 {
            self.ops[op].links = self.links.len() as u32;
            self.links.push(Links::default());
        }
        &mut self.links[self.ops[op].links as usize]
    }
}

/// Values.
impl Body {
    /// A value that refers to `block`.
    pub fn label(&mut self, ty: Type, block: Block) -> Value {
        self.has_labels = true;
        self.create_value(ty, Def::Label(block))
    }

    /// A value to use ahead of its definition, and then to replace by [`Body::replace_uses`].
    pub fn placeholder(&mut self, ty: Type) -> Value {
        self.create_value(ty, Def::Missing)
    }

    /// Makes every use of `old`, present and future, a use of `new`. It takes constant time.
    ///
    /// `old` is a result, an argument or a placeholder. Its definition should be removed as well.
    #[inline]
    pub fn replace_uses(&mut self, old: Value, new: Value) {
        let new = self.resolve(new);
        if old != new {
            let def = std::mem::replace(&mut self.values[old].def, PackedDef::new(Def::Alias(new)));
            self.defined_aliases +=
                usize::from(matches!(def.get(), Def::Result(_) | Def::Argument(_)));
            self.has_aliases = true;
        }
    }

    /// Gives `value` the name of a value of the source, which no other may keep.
    pub fn set_value_origin(&mut self, value: Value, origin: Option<Origin>) {
        self.values[value].origin = origin.into();
    }

    #[inline]
    pub(super) fn create_value(&mut self, ty: Type, def: Def) -> Value {
        self.values.push(ValueData { ty, def: PackedDef::new(def), origin: None.into() })
    }

    /// Makes this body a source: the index of each entity becomes its origin.
    pub(crate) fn stamp_origins(&mut self) {
        for (op, data) in self.ops.iter_mut() {
            data.origin = Origin::new(op.index()).into();
        }
        for (block, data) in self.blocks.iter_mut() {
            data.origin = Origin::new(block.index()).into();
        }
        for (value, data) in self.values.iter_mut() {
            if matches!(data.def.get(), Def::Result(_) | Def::Argument(_)) {
                data.origin = Origin::new(value.index()).into();
            }
        }
    }
}
