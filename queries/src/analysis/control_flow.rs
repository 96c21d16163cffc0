//! The control flow of a region, whether a query keeps it or only the work at hand does.

use std::cell::OnceCell;

use super::cfg::{Cfg, graph_of};
use crate::graph::{Digraph, DominatorTree, Node};
use crate::ir::{Block, Body, Region, Table};
use crate::source::Db;

/// The control flow of a region with several blocks. Node 0 is the entry, and the nodes follow the
/// order of the blocks.
#[derive(Clone, Copy, Debug)]
pub struct ControlFlow<'a> {
    entry: Block,
    graph: &'a Digraph,
    dominators: Dominators<'a>,
}

#[derive(Clone, Copy, Debug)]
enum Dominators<'a> {
    Known(&'a DominatorTree),
    Lazy(&'a OnceCell<DominatorTree>),
}

impl<'a> ControlFlow<'a> {
    /// The node of a block of the region.
    #[inline]
    pub fn node(self, block: Block) -> Node {
        block.as_u32() - self.entry.as_u32()
    }

    /// The block of a node.
    #[inline]
    pub fn block(self, node: Node) -> Block {
        Block::from_u32(self.entry.as_u32() + node)
    }

    /// The edges.
    pub fn graph(self) -> &'a Digraph {
        self.graph
    }

    /// The dominator tree.
    pub fn dominators(self) -> &'a DominatorTree {
        match self.dominators {
            Dominators::Known(tree) => tree,
            Dominators::Lazy(tree) => tree.get_or_init(|| DominatorTree::new(self.graph, 0)),
        }
    }
}

impl<'db> Cfg<'db> {
    pub(crate) fn control_flow(self, db: &'db dyn Db) -> ControlFlow<'db> {
        let dominators = Dominators::Known(self.dominators(db));
        ControlFlow { entry: self.block(0), graph: self.graph(db), dominators }
    }
}

/// The control flow of one body outside salsa. That of each region is found when it is first asked for.
#[derive(Default)]
pub(crate) struct ControlFlows(OnceCell<Table<Region, OnceCell<Box<RegionGraph>>>>);

type RegionGraph = (Digraph, OnceCell<DominatorTree>);

impl ControlFlows {
    /// That of `region`, unless it has fewer than two blocks.
    pub(crate) fn of(&self, body: &Body, region: Region) -> Option<ControlFlow<'_>> {
        let entry = body.entry(region).filter(|_| body.has_many_blocks(region))?;
        let graphs = || body.all_regions().map(|_| OnceCell::new()).collect();
        let new = || Box::new((graph_of(body, region, entry), OnceCell::new()));
        let (graph, tree) = &**self.0.get_or_init(graphs)[region].get_or_init(new);
        Some(ControlFlow { entry, graph, dominators: Dominators::Lazy(tree) })
    }
}
