//! The arena that holds one unit's ops, blocks, regions and values, and how to read it.

pub(super) mod builder;
pub(super) mod clone;
pub(super) mod compact;
mod constants;
pub(super) mod cursor;
pub(super) mod dot;
pub(super) mod edit;
pub(super) mod entities;
pub(super) mod imports;
pub(super) mod nesting;
pub(super) mod region;
pub(super) mod relink;
mod spare;
mod storage;
mod thinned;
pub(super) mod uses;
pub(super) mod walk;

use std::collections::BTreeMap;

use cranelift_entity::PrimaryMap;

use self::constants::ConstantIndex;
use self::storage::{BlockData, Def, EdgeData, Links, List, OpData, RegionData, ValueData};
use super::op::shape::Features;
use super::{Block, Const, Edge, Op, Origin, Region, Role, Shape, Traits, Type, Value};

/// Where a value comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ValueDef<'a> {
    /// A result of this op.
    Result(Op),
    /// An argument of this block.
    Argument(Block),
    /// A constant.
    Const(&'a Const),
    /// A reference to this block that is not an edge, such as a merge target.
    Label(Block),
    /// Nowhere: the definition is yet to come, or the unit is broken.
    Missing,
}

/// The meaning of one unit: a root region whose one block holds the unit's top-level ops.
///
/// Editing leaves garbage behind. [`Body::compacted`] drops it and numbers what remains canonically,
/// so that equal programs are equal bodies. Every body that a query returns is compact: the blocks of
/// a region and the ops of a block are consecutive and in order, and outer ones precede inner ones.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Body {
    /// It comes first because it is the quickest way to tell two versions of a body apart.
    value_pool: Vec<Value>,
    ops: PrimaryMap<Op, OpData>,
    blocks: PrimaryMap<Block, BlockData>,
    regions: PrimaryMap<Region, RegionData>,
    values: PrimaryMap<Value, ValueData>,
    constants: Vec<Const>,
    links: Vec<Links>,
    edges: Vec<EdgeData>,
    region_pool: Vec<Region>,
    argument_shapes: BTreeMap<Value, Shape>,
    constant_index: ConstantIndex,
    has_aliases: bool,
    /// At least the number of replaced values that a block, or an op in one, still defines.
    defined_aliases: usize,
    has_labels: bool,
    /// How many ops some block holds.
    placed_op_count: usize,
    /// Whether a block has come or gone since the body was compact, or an op that is no constant has come.
    is_rearranged: bool,
    /// Those of every shape that some op has had.
    features: Features,
    imports: Option<std::sync::Arc<super::Imports>>,
}

impl Default for Body {
    fn default() -> Self {
        Self::new()
    }
}

impl Body {
    /// A body whose top block is empty.
    pub fn new() -> Self {
        let mut body = Self { links: vec![Links::default()], ..Self::without_entries() };
        let root = body.create_region();
        let top = body.create_block();
        body.append_block(root, top);
        body
    }

    /// It lacks even the root, and the links that ops share.
    #[inline]
    fn without_entries() -> Self {
        Self {
            ops: PrimaryMap::new(),
            blocks: PrimaryMap::new(),
            regions: PrimaryMap::new(),
            values: PrimaryMap::new(),
            constants: Vec::new(),
            links: Vec::new(),
            edges: Vec::new(),
            value_pool: Vec::new(),
            region_pool: Vec::new(),
            argument_shapes: BTreeMap::new(),
            constant_index: ConstantIndex::default(),
            has_aliases: false,
            defined_aliases: 0,
            has_labels: false,
            placed_op_count: 0,
            is_rearranged: false,
            features: Features::default(),
            imports: None,
        }
    }

    /// The region that no op holds.
    pub fn root(&self) -> Region {
        Region::new(0)
    }

    /// The block that holds the unit's top-level ops.
    pub fn top(&self) -> Block {
        Block::new(0)
    }

    /// Whether some op may have one of `traits`; in a compact body, whether one has.
    pub fn has_op_with(&self, traits: Traits) -> bool {
        self.features.intersects(traits.into())
    }

    /// The same for ops with the role [`Role::Constant`].
    pub fn has_constant_op(&self) -> bool {
        self.features.intersects(Features::CONSTANT)
    }

    /// The same for ops whose shape has an empty syntax.
    pub(crate) fn has_op_without_syntax(&self) -> bool {
        self.features.intersects(Features::NO_SYNTAX)
    }

    /// Whether some value may be a [label](ValueDef::Label); in a compact body, whether one is. Without
    /// one there is no closure either.
    pub fn has_labels(&self) -> bool {
        self.has_labels
    }

    /// Every op that was created; in a compact body, every op.
    #[inline]
    pub fn all_ops(&self) -> impl DoubleEndedIterator<Item = Op> + ExactSizeIterator + use<> {
        (0..self.ops.len()).map(Op::new)
    }

    /// The ops of this edited copy of `input` that are new, or have another shape.
    pub(crate) fn ops_unlike(&self, input: &Self) -> impl Iterator<Item = Op> {
        let pairs = self.ops.values().zip(input.ops.values()).enumerate();
        let reshaped =
            pairs.filter(|(_, (own, old))| own.shape != old.shape).map(|(index, _)| index);
        reshaped.chain(input.ops.len()..self.ops.len()).map(Op::new)
    }

    /// Every block that was created; in a compact body, every block.
    #[inline]
    pub fn all_blocks(&self) -> impl DoubleEndedIterator<Item = Block> + ExactSizeIterator + use<> {
        (0..self.blocks.len()).map(Block::new)
    }

    /// Every region that was created; in a compact body, every region.
    pub fn all_regions(
        &self,
    ) -> impl DoubleEndedIterator<Item = Region> + ExactSizeIterator + use<> {
        (0..self.regions.len()).map(Region::new)
    }

    /// Every value that was created; in a compact body, every value.
    pub fn all_values(&self) -> impl DoubleEndedIterator<Item = Value> + ExactSizeIterator + use<> {
        (0..self.values.len()).map(Value::new)
    }
}

/// Regions.
impl Body {
    /// The first block.
    #[inline]
    pub fn entry(&self, region: Region) -> Option<Block> {
        self.regions[region].first.expand()
    }

    /// The last block.
    #[inline]
    pub fn last_block(&self, region: Region) -> Option<Block> {
        self.regions[region].last.expand()
    }

    /// The blocks, in order.
    #[inline]
    pub fn blocks(&self, region: Region) -> impl Iterator<Item = Block> + Clone {
        std::iter::successors(self.entry(region), |&block| self.next_block(block))
    }

    /// Whether the region has two blocks or more.
    #[inline]
    pub fn has_many_blocks(&self, region: Region) -> bool {
        self.entry(region) != self.last_block(region)
    }

    /// The op that holds the region; `None` for the root.
    #[inline]
    pub fn parent_op(&self, region: Region) -> Option<Op> {
        self.regions[region].parent.expand()
    }

    /// Whether uses in the region may precede their definitions.
    #[inline]
    pub fn is_graph_region(&self, region: Region) -> bool {
        let allows_it = |op| self.shape(op).has(Traits::GRAPH_REGIONS);
        !self.has_many_blocks(region) && self.parent_op(region).is_none_or(allows_it)
    }
}

/// Blocks.
impl Body {
    /// The arguments.
    #[inline]
    pub fn arguments(&self, block: Block) -> &[Value] {
        &self.value_pool[self.blocks[block].arguments.range()]
    }

    /// Whether the block has any argument.
    #[inline]
    pub fn has_arguments(&self, block: Block) -> bool {
        self.blocks[block].arguments.len > 0
    }

    /// The ops, in order.
    #[inline]
    pub fn ops(&self, block: Block) -> impl Iterator<Item = Op> + Clone {
        std::iter::successors(self.first_op(block), |&op| self.next_op(op))
    }

    /// The first op.
    #[inline]
    pub fn first_op(&self, block: Block) -> Option<Op> {
        self.blocks[block].first.expand()
    }

    /// The last op, which is the terminator if the block has one.
    #[inline]
    pub fn last_op(&self, block: Block) -> Option<Op> {
        self.blocks[block].last.expand()
    }

    /// The edges that leave the block.
    #[inline]
    pub fn out_edges(&self, block: Block) -> impl Iterator<Item = Edge> + Clone + use<> {
        let last = self.last_op(block);
        let count = last.map_or(0, |op| self.links_of(op).edges.len);
        let op = last.unwrap_or(Op::new(0));
        (0..count).map(move |index| Edge { op, index })
    }

    /// The target of each edge that leaves the block.
    #[inline]
    pub fn successors(&self, block: Block) -> impl ExactSizeIterator<Item = Block> + Clone {
        let edges = self.last_op(block).map_or_else(List::default, |op| self.links_of(op).edges);
        self.edges[edges.range()].iter().map(|edge| edge.target)
    }

    /// The region that holds the block, unless it is detached.
    #[inline]
    pub fn region_of(&self, block: Block) -> Option<Region> {
        self.blocks[block].region.expand()
    }

    /// The block that follows in the region.
    #[inline]
    pub fn next_block(&self, block: Block) -> Option<Block> {
        self.blocks[block].next.expand()
    }

    /// The block that precedes in the region.
    #[inline]
    pub fn previous_block(&self, block: Block) -> Option<Block> {
        self.blocks[block].previous.expand()
    }

    /// Whether something outside the body refers to the block, so that it must stay.
    #[inline]
    pub fn is_pinned(&self, block: Block) -> bool {
        self.blocks[block].pinned
    }

    /// The block of the source that this one stems from.
    #[inline]
    pub fn block_origin(&self, block: Block) -> Option<Origin> {
        self.blocks[block].origin.expand()
    }
}

/// Ops and edges.
impl Body {
    /// All of the op but its operands, successors and regions.
    #[inline]
    pub fn shape(&self, op: Op) -> Shape {
        self.ops[op].shape
    }

    /// The part that the op plays.
    #[inline]
    pub fn role(&self, op: Op) -> Role {
        self.shape(op).role()
    }

    /// The operands, without the arguments of its edges.
    #[inline]
    pub fn operands(&self, op: Op) -> impl ExactSizeIterator<Item = Value> + Clone {
        self.resolved(self.ops[op].operands)
    }

    /// The operand at `index`.
    ///
    /// # Panics
    /// If the op has no such operand.
    #[inline]
    pub fn operand(&self, op: Op, index: usize) -> Value {
        self.resolve(self.value_pool[self.ops[op].operands.range()][index])
    }

    /// The operands, then the arguments of each edge.
    #[inline]
    pub fn inputs(&self, op: Op) -> impl Iterator<Item = Value> {
        self.operands(op).chain(self.edges(op).flat_map(|edge| self.edge_arguments(edge)))
    }

    /// Calls `visit` for each of the op's [inputs](Body::inputs), faster than iterating over them.
    #[inline]
    pub fn for_each_input(&self, op: Op, mut visit: impl FnMut(Value)) {
        let data = &self.ops[op];
        self.resolved(data.operands).for_each(&mut visit);
        if data.links != 0 {
            for edge in &self.edges[self.links[data.links as usize].edges.range()] {
                self.resolved(edge.arguments).for_each(&mut visit);
            }
        }
    }

    /// Whether the op has any successor or region. Most have neither.
    #[inline]
    pub(crate) fn has_edges_or_regions(&self, op: Op) -> bool {
        self.ops[op].links != 0 && self.links_of(op).edges.len + self.links_of(op).regions.len > 0
    }

    /// The results.
    #[inline]
    pub fn results(&self, op: Op) -> impl ExactSizeIterator<Item = Value> + Clone + use<> {
        let data = &self.ops[op];
        let first = data.first_result as usize;
        (first..first + data.shape.parts().results.len()).map(Value::new)
    }

    /// The result of an op that has exactly one.
    #[inline]
    pub fn result(&self, op: Op) -> Option<Value> {
        let mut results = self.results(op);
        if results.len() == 1 { results.next() } else { None }
    }

    /// The regions that the op holds.
    #[inline]
    pub fn regions(&self, op: Op) -> &[Region] {
        &self.region_pool[self.links_of(op).regions.range()]
    }

    /// Whether the op holds any region.
    #[inline]
    pub fn has_regions(&self, op: Op) -> bool {
        self.ops[op].links != 0 && self.links_of(op).regions.len > 0
    }

    /// The edges to the op's successors.
    #[inline]
    pub fn edges(&self, op: Op) -> impl ExactSizeIterator<Item = Edge> + Clone + use<> {
        (0..self.links_of(op).edges.len).map(move |index| Edge { op, index })
    }

    /// The block that each of the op's edges enters.
    #[inline]
    pub fn targets(&self, op: Op) -> impl ExactSizeIterator<Item = Block> + Clone {
        self.edges[self.links_of(op).edges.range()].iter().map(|edge| edge.target)
    }

    /// The block that the edge enters.
    #[inline]
    pub fn target(&self, edge: Edge) -> Block {
        self.edges[self.edge_position(edge)].target
    }

    /// The values that the edge passes to its target's arguments.
    #[inline(always)]
    pub fn edge_arguments(&self, edge: Edge) -> impl ExactSizeIterator<Item = Value> + Clone {
        self.resolved(self.edges[self.edge_position(edge)].arguments)
    }

    /// The value that the edge passes to its target's argument at `index`.
    #[inline]
    pub fn edge_argument(&self, edge: Edge, index: usize) -> Option<Value> {
        let arguments = self.edges[self.edge_position(edge)].arguments;
        self.value_pool[arguments.range()].get(index).map(|&value| self.resolve(value))
    }

    /// The block that holds the op, unless it is detached.
    #[inline]
    pub fn block_of(&self, op: Op) -> Option<Block> {
        self.ops[op].block.expand()
    }

    /// The op that follows in the block.
    #[inline]
    pub fn next_op(&self, op: Op) -> Option<Op> {
        self.ops[op].next.expand()
    }

    /// The op that precedes in the block.
    #[inline]
    pub fn previous_op(&self, op: Op) -> Option<Op> {
        self.ops[op].previous.expand()
    }

    /// The op of the source whose location this one has.
    #[inline]
    pub fn op_origin(&self, op: Op) -> Option<Origin> {
        self.ops[op].origin.expand()
    }

    #[inline]
    fn links_of(&self, op: Op) -> Links {
        self.links[self.ops[op].links as usize]
    }

    #[inline]
    pub(super) fn edge_position(&self, edge: Edge) -> usize {
        let edges = self.links_of(edge.op).edges;
        assert!(edge.index < edges.len, "{edge:?} does not exist");
        (edges.start + edge.index) as usize
    }
}

/// Values.
impl Body {
    /// The type.
    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.values[value].ty
    }

    /// Where the value, or the one that replaced it, comes from.
    #[inline(always)]
    pub fn def(&self, value: Value) -> ValueDef<'_> {
        match self.values[self.resolve(value)].def.get() {
            Def::Result(op) => ValueDef::Result(op),
            Def::Argument(block) => ValueDef::Argument(block),
            Def::Const(index) => ValueDef::Const(&self.constants[index]),
            Def::Label(block) => ValueDef::Label(block),
            Def::Alias(_) | Def::Missing => ValueDef::Missing,
        }
    }

    /// The values that no op or block defines and that have not been replaced, such as constants.
    #[inline]
    pub(crate) fn free_values(&self) -> impl Iterator<Item = Value> {
        let is_free = |data: &ValueData| {
            matches!(data.def.get(), Def::Const(_) | Def::Label(_) | Def::Missing)
        };
        self.values.iter().filter(move |(_, data)| is_free(data)).map(|(value, _)| value)
    }

    /// Whether a value that has not been replaced comes from [nowhere](ValueDef::Missing).
    #[inline]
    pub(crate) fn is_missing(&self, value: Value) -> bool {
        matches!(self.values[value].def.get(), Def::Missing)
    }

    /// The op whose result the value is.
    #[inline(always)]
    pub fn producer(&self, value: Value) -> Option<Op> {
        match self.def(value) {
            ValueDef::Result(op) => Some(op),
            _ => None,
        }
    }

    /// The block that defines the value, by an argument or by one of its ops.
    #[inline(always)]
    pub fn defining_block(&self, value: Value) -> Option<Block> {
        match self.def(value) {
            ValueDef::Result(op) => self.block_of(op),
            ValueDef::Argument(block) => Some(block),
            _ => None,
        }
    }

    /// The constant that the value is, itself or as the result of a [`Role::Constant`] op.
    #[inline(always)]
    pub fn as_const(&self, value: Value) -> Option<&Const> {
        let def = match self.def(value) {
            ValueDef::Result(op) if self.role(op) == Role::Constant => {
                self.def(self.operands(op).next()?)
            }
            def => def,
        };
        match def {
            ValueDef::Const(constant) => Some(constant),
            _ => None,
        }
    }

    /// The hints of a block argument that was a phi with flags or metadata.
    pub fn argument_shape(&self, argument: Value) -> Option<Shape> {
        self.argument_shapes.get(&argument).copied()
    }

    /// The value of the source whose name this one has.
    #[inline]
    pub fn value_origin(&self, value: Value) -> Option<Origin> {
        self.values[value].origin.expand()
    }

    /// The value that has replaced `value`, or else `value` itself.
    #[inline]
    pub fn resolve(&self, mut value: Value) -> Value {
        if self.has_aliases {
            while let Def::Alias(next) = self.values[value].def.get() {
                value = next;
            }
        }
        value
    }

    #[inline]
    fn resolved(&self, list: List) -> impl ExactSizeIterator<Item = Value> + Clone {
        self.value_pool[list.range()].iter().map(|&value| self.resolve(value))
    }
}
