//! Which blocks a block mentions, across the borders of regions.

use crate::graph::{Digraph, Node};
use crate::ir::{Block, Body, Op, Region, Role, Traits, ValueDef};

impl Body {
    /// The block of which `op` makes a [closure](Role::Closure).
    #[inline(always)]
    pub fn closure_block(&self, op: Op) -> Option<Block> {
        if self.role(op) != Role::Closure {
            return None;
        }
        match self.def(self.operands(op).next()?) {
            ValueDef::Label(block) => Some(block),
            _ => None,
        }
    }

    /// The blocks that `op` mentions: the entries of its regions, its successors and its closure's.
    #[inline]
    pub fn mentions(&self, op: Op) -> impl Iterator<Item = Block> {
        let entries = self.regions(op).iter().filter_map(|&region| self.entry(region));
        entries.chain(self.targets(op)).chain(self.closure_block(op))
    }

    /// The graph of [mentions](Body::mentions) over all blocks, whose indices are its nodes. A block
    /// that ends a loop's region mentions the entry of that region too.
    pub fn mention_graph(&self) -> Digraph {
        let mut edges: Vec<(Node, Node)> = Vec::with_capacity(self.all_blocks().len() * 2);
        for block in self.all_blocks() {
            let may_mention = |&op: &Op| self.has_edges_or_regions(op) || self.has_labels();
            for op in self.ops(block).filter(may_mention) {
                self.mentions(op).for_each(|target| edges.push((block.as_u32(), target.as_u32())));
            }
            if self.out_edges(block).next().is_none()
                && let Some(region) = self.region_of(block).filter(|&region| self.repeats(region))
            {
                edges.extend(self.entry(region).map(|entry| (block.as_u32(), entry.as_u32())));
            }
        }
        Digraph::new(self.all_blocks().len(), &edges)
    }

    /// Whether the region runs in the place of its op, so that pure ops may cross its border.
    pub(super) fn lets_ops_cross(&self, region: Region) -> bool {
        self.parent_op(region).is_some_and(|op| {
            let shape = self.shape(op);
            shape.has(Traits::RECURSIVE_EFFECTS)
                && !shape.has(Traits::ISOLATED | Traits::SEALED | Traits::GRAPH_REGIONS)
                && self.block_of(op) != Some(self.top())
        })
    }

    fn repeats(&self, region: Region) -> bool {
        let runs_once = |op| matches!(self.role(op), Role::If | Role::Choice);
        self.lets_ops_cross(region) && !self.parent_op(region).is_some_and(runs_once)
    }
}

impl Body {
    /// All blocks: each reachable one after its dominators, then the others.
    pub(crate) fn dominators_first(&self) -> Vec<Block> {
        let reachable =
            crate::graph::reverse_post_order(&self.mention_graph(), self.top().as_u32());
        let mut is_done = vec![false; self.all_blocks().len()];
        let all = reachable.into_iter().map(Block::from_u32).chain(self.all_blocks());
        all.filter(|block| !std::mem::replace(&mut is_done[block.index()], true)).collect()
    }
}
