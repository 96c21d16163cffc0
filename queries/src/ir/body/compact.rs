//! Renumbering a body canonically, so that equality does not depend on the edits that made it.

use cranelift_entity::PrimaryMap;
use cranelift_entity::packed_option::PackedOption;

use super::storage::{
    BlockData, Def, EdgeData, Links, List, OpData, PackedDef, RegionData, ValueData,
};
use crate::ir::{Block, Body, Op, Region, Table, Value};

impl Body {
    /// A copy without garbage, numbered in program order, region by region from the outside in.
    ///
    /// A use of a value whose definition was removed becomes [`ValueDef::Missing`], and an edge to a
    /// removed block enters an empty detached one. The verifier reports both.
    ///
    /// [`ValueDef::Missing`]: crate::ir::ValueDef::Missing
    pub fn compacted(&self) -> Body {
        let mut copier = Copier::new(self);
        copier.copy_layout();
        copier.copy_references();
        copier.finish()
    }

    /// Whether the verifier finds in this what it finds in a compact copy. That takes one function without
    /// inner regions or garbage, whose entry has the first number of its blocks, and whose ops are numbered
    /// in order within each block.
    pub(crate) fn is_verifiable_as_read(&self) -> bool {
        let (inner, entry) = (Region::new(1), Block::new(1));
        let is_in_order = |(op, data): (Op, &OpData)| {
            data.block.is_some() & data.next.expand().is_none_or(|it| it.index() == op.index() + 1)
        };
        self.regions.len() == 2
            && !(self.has_labels || self.has_aliases)
            && self.parent_op(inner).is_some()
            && self.entry(inner) == Some(entry)
            && self.blocks.values().skip(1).all(|block| block.region == inner.into())
            && self.ops.iter().all(is_in_order)
    }
}

/// Until `copy_references` has run, the new body holds the old values and blocks that ops refer to.
struct Copier<'a> {
    old: &'a Body,
    new: Body,
    blocks: Table<Block, PackedOption<Block>>,
    values: Table<Value, PackedOption<Value>>,
    /// The old region of each new one.
    regions: Vec<Region>,
}

/// Appends the `list` of `old` to `new`.
#[inline(always)]
fn copy_list(old: &[Value], list: List, new: &mut Vec<Value>) -> List {
    const FEW: usize = 4;
    let start = new.len();
    // Lengths are short and hard to predict, so it pays to copy too much and take some back.
    match old.get(list.start as usize..list.start as usize + FEW) {
        Some(few) if list.len as usize <= FEW => {
            new.extend_from_slice(few);
            new.truncate(start + list.len as usize);
        }
        _ => new.extend_from_slice(&old[list.range()]),
    }
    List { start: start as u32, len: list.len }
}

impl<'a> Copier<'a> {
    fn new(old: &'a Body) -> Self {
        let blocks = old.blocks.values().filter(|block| block.region.is_some()).count();
        let mut new = Body {
            ops: PrimaryMap::with_capacity(old.placed_op_count()),
            blocks: PrimaryMap::with_capacity(blocks),
            regions: PrimaryMap::with_capacity(old.regions.len()),
            values: PrimaryMap::with_capacity(old.values.len()),
            constants: Vec::with_capacity(old.constants.len()),
            links: Vec::with_capacity(blocks + 1),
            edges: Vec::with_capacity(old.edges.len()),
            value_pool: Vec::with_capacity(old.value_pool.len() + 4),
            region_pool: Vec::with_capacity(old.regions.len() - 1),
            imports: old.imports.clone(),
            ..Body::without_entries()
        };
        new.links.push(Links::default());
        new.regions.push(RegionData::default());
        let mut regions = Vec::with_capacity(old.regions.len());
        regions.push(old.root());
        Self {
            old,
            new,
            blocks: Table::new(old.blocks.len(), None.into()),
            values: Table::new(old.values.len(), None.into()),
            regions,
        }
    }

    /// Numbers every definition, since uses may precede them.
    fn copy_layout(&mut self) {
        let mut index = 0;
        while let Some(&old) = self.regions.get(index) {
            let (region, first) = (Region::new(index), self.new.blocks.next_key());
            for block in self.old.blocks(old) {
                self.copy_block(block, region);
            }
            if self.old.entry(old).is_some() {
                let data = &mut self.new.regions[region];
                (data.first, data.last) =
                    (first.into(), Block::new(self.new.blocks.len() - 1).into());
            }
            index += 1;
        }
    }

    fn copy_block(&mut self, old: Block, region: Region) {
        let (data, block) = (self.old.blocks[old], self.new.blocks.next_key());
        self.blocks[old] = block.into();
        for &argument in self.old.arguments(old) {
            let value = self.define(argument, Def::Argument(block));
            if let Some(shape) = self.old.argument_shape(argument) {
                self.new.argument_shapes.insert(value, shape);
            }
        }
        let arguments =
            List { start: (self.new.values.len() as u32) - data.arguments.len, ..data.arguments };
        let first = self.new.ops.len();
        self.copy_ops(data.first, block);
        self.new.blocks.push(BlockData {
            arguments,
            first: data.first.map(|_| Op::new(first)).into(),
            last: data.first.map(|_| Op::new(self.new.ops.len() - 1)).into(),
            region: region.into(),
            previous: data.previous.map(|_| Block::new(block.index() - 1)).into(),
            next: data.next.map(|_| Block::new(block.index() + 1)).into(),
            ..data
        });
    }

    #[inline]
    fn copy_ops(&mut self, mut next: PackedOption<Op>, block: Block) {
        let (old, mut previous) = (self.old, None.into());
        while let Some(data) = next.expand().map(|op| &old.ops[op]) {
            let (op, parts) = (self.new.ops.next_key(), data.shape.parts());
            let links = if data.links == 0 { 0 } else { self.copy_links(data.links, op) };
            let operands = copy_list(&old.value_pool, data.operands, &mut self.new.value_pool);
            self.new.ops.push(OpData {
                operands,
                first_result: self.new.values.len() as u32,
                links,
                block: block.into(),
                previous,
                next: data.next.map(|_| Op::new(op.index() + 1)).into(),
                ..*data
            });
            self.new.traits |= parts.traits;
            for result in 0..parts.results.len() {
                self.define(Value::new(data.first_result as usize + result), Def::Result(op));
            }
            (previous, next) = (op.into(), data.next);
        }
    }

    /// Copies the edges and regions of an op that becomes `op`, and gives their place in `links`.
    fn copy_links(&mut self, old: u32, op: Op) -> u32 {
        let Links { edges, regions } = self.old.links[old as usize];
        if edges.len + regions.len == 0 {
            return 0;
        }
        let mut links = Links {
            edges: List { start: self.new.edges.len() as u32, ..edges },
            ..Links::default()
        };
        for edge in &self.old.edges[edges.range()] {
            let arguments =
                copy_list(&self.old.value_pool, edge.arguments, &mut self.new.value_pool);
            self.new.edges.push(EdgeData { arguments, ..*edge });
        }
        if regions.len > 0 {
            self.regions.extend(&self.old.region_pool[regions.range()]);
            let empty = RegionData { parent: op.into(), ..RegionData::default() };
            let created = regions.range().map(|_| self.new.regions.push(empty));
            links.regions = List::push(&mut self.new.region_pool, created);
        }
        self.new.links.push(links);
        self.new.links.len() as u32 - 1
    }

    #[inline(always)]
    fn define(&mut self, old: Value, def: Def) -> Value {
        let data = self.old.values[old];
        let value = self.new.values.push(ValueData { def: PackedDef::new(def), ..data });
        // The definition of a replaced value may stay, but its uses do not.
        self.values[old] = Some(value).filter(|_| !data.def.is_alias()).into();
        value
    }

    fn copy_references(&mut self) {
        let mut pool = std::mem::take(&mut self.new.value_pool);
        for value in &mut pool {
            *value = self.values[*value].expand().unwrap_or_else(|| self.copy_unplaced(*value));
        }
        // So far, the list of a block's arguments has held the values themselves.
        for block in self.new.blocks.values_mut().filter(|block| block.region.is_some()) {
            let start = pool.len() as u32;
            block.arguments.range().for_each(|argument| pool.push(Value::new(argument)));
            block.arguments.start = start;
        }
        self.new.value_pool = pool;
        let mut edges = std::mem::take(&mut self.new.edges);
        for edge in &mut edges {
            edge.target = self.block(edge.target);
        }
        self.new.edges = edges;
    }

    /// Copies a value that has been replaced, or that no op or block defines, at its first use.
    #[inline(never)]
    fn copy_unplaced(&mut self, used: Value) -> Value {
        let old = self.old.resolve(used);
        let value = self.values[old].expand().unwrap_or_else(|| self.copy_free(old));
        self.values[used] = value.into();
        value
    }

    #[inline]
    fn copy_free(&mut self, old: Value) -> Value {
        let def = match self.old.values[old].def.get() {
            Def::Const(index) => {
                self.new.constants.push(self.old.constants[index].clone());
                Def::Const(self.new.constants.len() - 1)
            }
            Def::Label(block) => {
                self.new.has_labels = true;
                Def::Label(self.block(block))
            }
            _ => Def::Missing,
        };
        self.define(old, def)
    }

    #[inline]
    fn block(&mut self, old: Block) -> Block {
        self.blocks[old].expand().unwrap_or_else(|| {
            let origin = self.old.blocks[old].origin;
            let detached = self.new.blocks.push(BlockData { origin, ..BlockData::default() });
            self.blocks[old] = detached.into();
            detached
        })
    }

    fn finish(mut self) -> Body {
        self.new.values.shrink_to_fit();
        self.new.value_pool.shrink_to_fit();
        self.new.edges.shrink_to_fit();
        self.new
    }
}
