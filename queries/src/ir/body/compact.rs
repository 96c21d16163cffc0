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
        copier.copy_layout(self);
        copier.copy_references(self);
        copier.finish()
    }
}

/// Until `copy_references` has run, the new ops have the old lists and links.
struct Copier {
    new: Body,
    blocks: Table<Block, PackedOption<Block>>,
    values: Table<Value, PackedOption<Value>>,
    /// The old region of each new one.
    regions: Vec<Region>,
}

impl Copier {
    fn new(old: &Body) -> Self {
        let blocks = old.blocks.values().filter(|block| block.region.is_some()).count();
        let mut new = Body {
            ops: PrimaryMap::with_capacity(old.placed_op_count),
            blocks: PrimaryMap::with_capacity(blocks),
            regions: PrimaryMap::with_capacity(old.regions.len()),
            values: PrimaryMap::with_capacity(old.values.len()),
            constants: Vec::with_capacity(old.constants.len()),
            links: Vec::with_capacity(blocks + 1),
            edges: Vec::with_capacity(old.edges.len()),
            value_pool: Vec::with_capacity(old.value_pool.len()),
            region_pool: Vec::with_capacity(old.regions.len() - 1),
            imports: old.imports.clone(),
            ..Body::without_entries()
        };
        new.links.push(Links::default());
        new.regions.push(RegionData::default());
        let mut regions = Vec::with_capacity(old.regions.len());
        regions.push(old.root());
        Self {
            new,
            blocks: Table::new(old.blocks.len(), None.into()),
            values: Table::new(old.values.len(), None.into()),
            regions,
        }
    }

    /// Numbers every definition, since uses may precede them.
    #[inline(never)]
    fn copy_layout(&mut self, old: &Body) {
        let mut index = 0;
        while let Some(&source) = self.regions.get(index) {
            let (region, first) = (Region::new(index), self.new.blocks.next_key());
            for block in old.blocks(source) {
                self.copy_block(old, block, region);
            }
            if old.entry(source).is_some() {
                let last = Block::new(self.new.blocks.len() - 1);
                let data = &mut self.new.regions[region];
                (data.first, data.last) = (first.into(), last.into());
                self.new.blocks[first].previous = None.into();
                self.new.blocks[last].next = None.into();
            }
            index += 1;
        }
    }

    #[inline(always)]
    fn copy_block(&mut self, old: &Body, source: Block, region: Region) {
        let (data, block) = (&old.blocks[source], self.new.blocks.next_key());
        self.blocks[source] = block.into();
        let arguments = List { start: self.new.values.len() as u32, ..data.arguments };
        if arguments.len > 0 {
            self.copy_arguments(old, source, block);
        }
        let ends = data.first.map(|first| self.copy_ops(old, first, block));
        self.new.blocks.push(BlockData {
            arguments,
            first: ends.map(|[first, _]| first).into(),
            last: ends.map(|[_, last]| last).into(),
            region: region.into(),
            previous: Block::from_u32(block.as_u32().saturating_sub(1)).into(),
            next: Block::from_u32(block.as_u32() + 1).into(),
            ..*data
        });
    }

    #[inline(never)]
    fn copy_arguments(&mut self, old: &Body, source: Block, block: Block) {
        for &argument in old.arguments(source) {
            let value = self.define(old, argument, Def::Argument(block));
            if let Some(shape) = old.argument_shape(argument) {
                self.new.argument_shapes.insert(value, shape);
            }
        }
    }

    /// Copies `source` and the ops that follow it into `block`. Returns the first copy and the last.
    #[inline(always)]
    fn copy_ops(&mut self, old: &Body, mut source: Op, block: Block) -> [Op; 2] {
        let (first, mut previous) = (self.new.ops.next_key(), None.into());
        loop {
            let (data, op) = (&old.ops[source], self.new.ops.next_key());
            self.new.ops.push(OpData {
                first_result: self.new.values.len() as u32,
                block: block.into(),
                previous,
                next: Op::from_u32(op.as_u32() + 1).into(),
                ..*data
            });
            self.new.features.add(data.shape);
            match data.shape.parts().results.len() {
                0 => {}
                1 => _ = self.define(old, Value::from_u32(data.first_result), Def::Result(op)),
                _ => self.copy_results(old, source, op),
            }
            if old.has_regions(source) {
                self.add_regions(old, source, op);
            }
            let Some(next) = data.next.expand() else {
                self.new.ops[op].next = None.into();
                return [first, op];
            };
            (previous, source) = (op.into(), next);
        }
    }

    #[cold]
    fn copy_results(&mut self, old: &Body, source: Op, op: Op) {
        old.results(source).for_each(|result| _ = self.define(old, result, Def::Result(op)));
    }

    /// Gives `op` an empty region for each of those of `source`, which wait for their turn.
    #[cold]
    fn add_regions(&mut self, old: &Body, source: Op, op: Op) {
        for &region in old.regions(source) {
            self.regions.push(region);
            self.new.regions.push(RegionData { parent: op.into(), ..RegionData::default() });
        }
    }

    #[inline(always)]
    fn define(&mut self, old: &Body, source: Value, def: Def) -> Value {
        let data = old.values[source];
        let value = self.new.values.push(ValueData { def: PackedDef::new(def), ..data });
        // The definition of a replaced value may stay, but its uses do not.
        if !data.def.is_alias() {
            self.values[source] = value.into();
        }
        value
    }

    #[inline(never)]
    fn copy_references(&mut self, old: &Body) {
        let mut ops = std::mem::take(&mut self.new.ops);
        let mut pool = std::mem::take(&mut self.new.value_pool);
        for op in ops.values_mut() {
            if op.links != 0 {
                op.links = self.copy_links(old, op.links, &mut pool);
            }
            op.operands = self.copy_list(old, op.operands, &mut pool);
        }
        // So far, the list of a block's arguments has held the values themselves.
        for block in self.new.blocks.values_mut().filter(|block| block.region.is_some()) {
            let start = pool.len() as u32;
            block.arguments.range().for_each(|argument| pool.push(Value::new(argument)));
            block.arguments.start = start;
        }
        (self.new.ops, self.new.value_pool) = (ops, pool);
    }

    /// Copies the edges and the list of regions at `source` in the old `links`, and gives their new place.
    #[inline(always)]
    fn copy_links(&mut self, old: &Body, source: u32, pool: &mut Vec<Value>) -> u32 {
        let Links { edges, regions } = old.links[source as usize];
        if edges.len | regions.len == 0 {
            return 0;
        }
        let mut links = Links {
            edges: List { start: self.new.edges.len() as u32, ..edges },
            ..Links::default()
        };
        for edge in &old.edges[edges.range()] {
            let target = self.block(old, edge.target);
            let arguments = self.copy_list(old, edge.arguments, pool);
            self.new.edges.push(EdgeData { target, arguments });
        }
        if regions.len > 0 {
            // Regions are numbered in the order of their ops, after the root.
            let numbers = (self.new.region_pool.len() + 1..).take(regions.len as usize);
            links.regions = List::push(&mut self.new.region_pool, numbers.map(Region::new));
        }
        self.new.links.push(links);
        self.new.links.len() as u32 - 1
    }

    /// Appends the new value for each of the old `list` to `pool`.
    #[inline(always)]
    fn copy_list(&mut self, old: &Body, list: List, pool: &mut Vec<Value>) -> List {
        let start = pool.len() as u32;
        for &used in &old.value_pool[list.range()] {
            pool.push(self.values[used].expand().unwrap_or_else(|| self.copy_unplaced(old, used)));
        }
        List { start, ..list }
    }

    /// Copies a value that has been replaced, or that no op or block defines, at its first use.
    #[cold]
    #[inline(never)]
    fn copy_unplaced(&mut self, old: &Body, used: Value) -> Value {
        let source = old.resolve(used);
        let value = self.values[source].expand().unwrap_or_else(|| self.copy_free(old, source));
        self.values[used] = value.into();
        value
    }

    #[inline]
    fn copy_free(&mut self, old: &Body, source: Value) -> Value {
        let def = match old.values[source].def.get() {
            Def::Const(index) => {
                self.new.constants.push(old.constants[index].clone());
                Def::Const(self.new.constants.len() - 1)
            }
            Def::Label(block) => {
                self.new.has_labels = true;
                Def::Label(self.block(old, block))
            }
            _ => Def::Missing,
        };
        self.define(old, source, def)
    }

    #[inline(always)]
    fn block(&mut self, old: &Body, source: Block) -> Block {
        self.blocks[source].expand().unwrap_or_else(|| self.copy_detached(old, source))
    }

    #[cold]
    fn copy_detached(&mut self, old: &Body, source: Block) -> Block {
        let origin = old.blocks[source].origin;
        let detached = self.new.blocks.push(BlockData { origin, ..BlockData::default() });
        self.blocks[source] = detached.into();
        detached
    }

    fn finish(mut self) -> Body {
        self.new.placed_op_count = self.new.ops.len();
        self.new.values.shrink_to_fit();
        self.new.value_pool.shrink_to_fit();
        self.new.edges.shrink_to_fit();
        self.new
    }
}
