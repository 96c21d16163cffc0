//! Renumbering a body canonically, so that equality does not depend on the edits that made it.

use cranelift_entity::packed_option::PackedOption;

use super::body::{
    BlockData, Def, EdgeData, Links, List, OpData, PackedDef, RegionData, ValueData,
};
use super::{Block, Body, Op, Region, Table, Value};

impl Body {
    /// A copy without garbage, numbered in program order, region by region from the outside in.
    ///
    /// A use of a value whose definition was removed becomes [`ValueDef::Missing`], and an edge to a
    /// removed block enters an empty detached one. The verifier reports both.
    ///
    /// [`ValueDef::Missing`]: super::ValueDef::Missing
    pub fn compacted(&self) -> Body {
        let mut copier = Copier::new(self);
        copier.copy_layout();
        copier.copy_references();
        copier.finish()
    }
}

struct Copier<'a> {
    old: &'a Body,
    new: Body,
    blocks: Table<Block, PackedOption<Block>>,
    values: Table<Value, PackedOption<Value>>,
    /// The old region of each new one.
    regions: Vec<Region>,
    /// The old op of each new one.
    ops: Vec<Op>,
}

impl<'a> Copier<'a> {
    fn new(old: &'a Body) -> Self {
        let blocks = old.blocks.values().filter(|block| block.region.is_some()).count();
        let ops = old.ops.values().filter(|op| op.block.is_some()).count();
        let mut new = Body::without_root();
        new.inherit_imports(old);
        new.ops.reserve_exact(ops);
        new.blocks.reserve_exact(blocks);
        new.regions.reserve_exact(old.regions.len());
        new.values.reserve_exact(old.values.len());
        new.constants.reserve_exact(old.constants.len());
        new.links.reserve_exact(blocks);
        new.edges.reserve_exact(old.edges.len());
        new.value_pool.reserve_exact(old.value_pool.len());
        new.regions.push(RegionData::default());
        Self {
            old,
            new,
            blocks: Table::new(old.blocks.len(), None.into()),
            values: Table::new(old.values.len(), None.into()),
            regions: vec![old.root()],
            ops: Vec::with_capacity(ops),
        }
    }

    /// Numbers every definition, since uses may precede them.
    fn copy_layout(&mut self) {
        let mut index = 0;
        while let Some(&region) = self.regions.get(index) {
            for block in self.old.blocks(region) {
                self.copy_block(block, Region::new(index));
            }
            index += 1;
        }
    }

    fn copy_block(&mut self, old: Block, region: Region) {
        let data = self.old.blocks[old];
        let block = self.new.blocks.push(BlockData {
            origin: data.origin,
            pinned: data.pinned,
            ..BlockData::default()
        });
        self.new.append_block(region, block);
        self.blocks[old] = block.into();

        let start = self.new.value_pool.len() as u32;
        for &argument in self.old.arguments(old) {
            let value = self.define(argument, Def::Argument(block));
            self.new.value_pool.push(value);
            if let Some(shape) = self.old.argument_shape(argument) {
                self.new.argument_shapes.insert(value, shape);
            }
        }
        self.new.blocks[block].arguments = List { start, len: data.arguments.len };

        if data.first.is_some() {
            self.new.blocks[block].first = self.new.ops.next_key().into();
            for op in self.old.ops(old) {
                self.copy_op(op, block);
            }
            self.new.blocks[block].last = Op::new(self.new.ops.len() - 1).into();
        }
    }

    #[inline]
    fn copy_op(&mut self, old: Op, block: Block) {
        let data = self.old.ops[old];
        let index = self.new.ops.len();
        let op = self.new.ops.push(OpData {
            first_result: self.new.values.len() as u32,
            links: 0,
            block: block.into(),
            previous: data.previous.map(|_| Op::new(index - 1)).into(),
            next: data.next.map(|_| Op::new(index + 1)).into(),
            ..data
        });
        self.ops.push(old);
        self.new.traits |= data.shape.parts().traits;
        for result in self.old.results(old) {
            self.define(result, Def::Result(op));
        }
        if self.old.has_edges_or_regions(old) {
            self.copy_regions(old, op);
        }
    }

    fn copy_regions(&mut self, old: Op, op: Op) {
        let mut links = Links::default();
        let regions = self.old.regions(old);
        if !regions.is_empty() {
            self.regions.extend(regions);
            let empty = RegionData { parent: op.into(), ..RegionData::default() };
            let created = regions.iter().map(|_| self.new.regions.push(empty));
            links.regions = List::push(&mut self.new.region_pool, created);
        }
        self.new.ops[op].links = self.new.links.len() as u32;
        self.new.links.push(links);
    }

    #[inline]
    fn define(&mut self, old: Value, def: Def) -> Value {
        let data = ValueData { def: PackedDef::new(def), ..self.old.values[old] };
        let value = self.new.values.push(data);
        // The definition of a replaced value may stay, but its uses do not.
        if !matches!(self.old.values[old].def.get(), Def::Alias(_)) {
            self.values[old] = value.into();
        }
        value
    }

    fn copy_references(&mut self) {
        // Each new op still holds the list of its old operands.
        let mut ops = std::mem::take(&mut self.new.ops);
        for (data, old) in ops.values_mut().zip(std::mem::take(&mut self.ops)) {
            data.operands = self.copy_values(data.operands);
            if data.links != 0 {
                self.new.links[data.links as usize].edges =
                    self.copy_edges(self.old.links_of(old).edges);
            }
        }
        self.new.ops = ops;
    }

    fn copy_edges(&mut self, list: List) -> List {
        let start = self.new.edges.len() as u32;
        for edge in &self.old.edges[list.range()] {
            let target = self.block(edge.target);
            let arguments = self.copy_values(edge.arguments);
            self.new.edges.push(EdgeData { target, arguments });
        }
        List { start, len: list.len }
    }

    #[inline(always)]
    fn copy_values(&mut self, list: List) -> List {
        let start = self.new.value_pool.len() as u32;
        for &old in &self.old.value_pool[list.range()] {
            let value = self.values[old].expand().unwrap_or_else(|| self.copy_unplaced(old));
            self.new.value_pool.push(value);
        }
        List { start, len: list.len }
    }

    /// Copies a value that has been replaced, or that no op or block defines, at its first use.
    fn copy_unplaced(&mut self, used: Value) -> Value {
        let old = self.old.resolve(used);
        let value = self.values[old].expand().unwrap_or_else(|| self.copy_free(old));
        self.values[used] = value.into();
        value
    }

    fn copy_free(&mut self, old: Value) -> Value {
        let def = match self.old.values[old].def.get() {
            Def::Const(index) => {
                self.new.constants.push(self.old.constants[index].clone());
                Def::Const(self.new.constants.len() - 1)
            }
            Def::Label(block) => Def::Label(self.block(block)),
            _ => Def::Missing,
        };
        self.define(old, def)
    }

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
