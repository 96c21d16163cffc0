//! Control-flow graphs, and the queries that depend on nothing but their shape.

use crate::debug::debug_briefly;
use crate::graph::{Digraph, DominatorTree, Frontiers, Loops, Node, PostDominatorTree, SeseTree};
use crate::ir::{Block, Body, Region};
use crate::source::{Db, Unit, Version};

/// The shape of one region's control flow. An edit that moves no edge leaves it equal, so queries
/// keyed on it do not run again.
#[salsa::tracked]
pub(crate) struct Flow<'db> {
    #[returns(copy)]
    pub(crate) unit: Unit,
    #[tracked]
    pub(crate) graph: Digraph,
}

/// The control-flow graph of a region with several blocks. Node 0 is the entry, and the nodes follow
/// the order of the blocks.
#[derive(Clone, Copy, PartialEq, Eq, salsa::SalsaValue)]
pub struct Cfg<'db> {
    pub(crate) flow: Flow<'db>,
    region: u32,
    entry: u32,
}

debug_briefly!(Cfg<'_> { region });

#[salsa::tracked]
fn cfg<'db>(db: &'db dyn Db, version: Version<'db>) -> Vec<Cfg<'db>> {
    let unit = version.unit(db);
    let _span = db.recorder().enter(unit, "cfg");
    let body = version.body(db);
    let branching = body.all_regions().filter(|&region| body.has_many_blocks(region));
    let graphs = branching.filter_map(|region| {
        let entry = body.entry(region)?;
        let flow = Flow::new(db, unit, graph_of(body, region, entry));
        Some(Cfg { flow, region: region.as_u32(), entry: entry.as_u32() })
    });
    graphs.collect()
}

/// The blocks of `region` have consecutive numbers from its `entry` on, in any order.
pub(super) fn graph_of(body: &Body, region: Region, entry: Block) -> Digraph {
    let node = |block: Block| block.as_u32() - entry.as_u32();
    let expected = body.last_block(region).map_or(0, |last| node(last) as usize + 1);
    let (mut edges, mut count) = (Vec::with_capacity(expected * 2), 0);
    for block in body.blocks(region) {
        count += 1;
        // In a broken body an edge may leave its region.
        let mut enter = |target| {
            if body.region_of(target) == Some(region) {
                edges.push((node(block), node(target)));
            }
        };
        body.successors(block).for_each(&mut enter);
        if body.has_labels() {
            // A block counts as entered from where it is made a closure.
            body.ops(block).filter_map(|op| body.closure_block(op)).for_each(enter);
        }
    }
    Digraph::new(count, &edges)
}

#[salsa::tracked]
pub(super) fn dominators<'db>(db: &'db dyn Db, flow: Flow<'db>) -> DominatorTree {
    let _span = db.recorder().enter(flow.unit(db), "dominators");
    DominatorTree::new(flow.graph(db), 0)
}

#[salsa::tracked]
pub(super) fn post_dominators<'db>(db: &'db dyn Db, flow: Flow<'db>) -> PostDominatorTree {
    let _span = db.recorder().enter(flow.unit(db), "post_dominators");
    PostDominatorTree::new(flow.graph(db))
}

#[salsa::tracked]
fn frontiers<'db>(db: &'db dyn Db, flow: Flow<'db>) -> Frontiers {
    let _span = db.recorder().enter(flow.unit(db), "frontiers");
    Frontiers::new(flow.graph(db), dominators(db, flow))
}

#[salsa::tracked]
fn loops<'db>(db: &'db dyn Db, flow: Flow<'db>) -> Loops {
    let _span = db.recorder().enter(flow.unit(db), "loops");
    Loops::new(flow.graph(db), dominators(db, flow))
}

#[salsa::tracked]
fn sese_regions<'db>(db: &'db dyn Db, flow: Flow<'db>) -> SeseTree {
    let _span = db.recorder().enter(flow.unit(db), "sese_regions");
    SeseTree::new(flow.graph(db), dominators(db, flow), post_dominators(db, flow))
}

impl<'db> Version<'db> {
    /// The graph of every region that has several blocks, in the order of the regions.
    pub fn cfgs(self, db: &'db dyn Db) -> &'db [Cfg<'db>] {
        let body = self.body(db);
        if body.all_regions().any(|region| body.has_many_blocks(region)) {
            cfg(db, self)
        } else {
            &[]
        }
    }

    /// The graph of `region`, unless that has fewer than two blocks.
    pub fn cfg(self, db: &'db dyn Db, region: Region) -> Option<Cfg<'db>> {
        if !self.body(db).has_many_blocks(region) {
            return None;
        }
        let graphs = cfg(db, self);
        graphs.binary_search_by_key(&region, |graph| graph.region()).ok().map(|index| graphs[index])
    }
}

impl<'db> Cfg<'db> {
    /// The region.
    pub fn region(self) -> Region {
        Region::from_u32(self.region)
    }

    /// The node of a block of the region.
    #[inline]
    pub fn node(self, block: Block) -> Node {
        block.as_u32() - self.entry
    }

    /// The block of a node.
    #[inline]
    pub fn block(self, node: Node) -> Block {
        Block::from_u32(self.entry + node)
    }

    /// The edges.
    pub fn graph(self, db: &'db dyn Db) -> &'db Digraph {
        self.flow.graph(db)
    }

    /// The dominator tree.
    pub fn dominators(self, db: &'db dyn Db) -> &'db DominatorTree {
        dominators(db, self.flow)
    }

    /// The post-dominator tree.
    pub fn post_dominators(self, db: &'db dyn Db) -> &'db PostDominatorTree {
        post_dominators(db, self.flow)
    }

    /// The dominance frontiers.
    pub fn frontiers(self, db: &'db dyn Db) -> &'db Frontiers {
        frontiers(db, self.flow)
    }

    /// The natural loops and the irreducible cycles.
    pub fn loops(self, db: &'db dyn Db) -> &'db Loops {
        loops(db, self.flow)
    }

    /// The tree of single-entry, single-exit regions.
    pub fn sese_regions(self, db: &'db dyn Db) -> &'db SeseTree {
        sese_regions(db, self.flow)
    }
}
