//! One graph of what depends on what, over blocks and immutables, from which free variables follow.

use super::{Def, DefKind, Defs, Scoping};
use crate::graph::{Digraph, Node, post_order};
use crate::ir::{Block, Body, Region, Traits, Value};

/// A use of a variable by a block or an immutable.
#[derive(Clone, Copy)]
pub(super) struct VarUse {
    pub(super) binder: Block,
    /// `None` is the hidden variable of the region whose entry is the binder.
    pub(super) var: Option<Value>,
    pub(super) user: Node,
}

/// The nodes are the indices of Defs. The root is the mutable of the top block.
pub(super) struct Dependencies {
    pub(super) graph: Digraph,
    /// The nodes that the root reaches, each before those that dominate it.
    pub(super) post_order: Vec<Node>,
    /// The uses by those nodes.
    pub(super) uses: Vec<VarUse>,
}

impl Dependencies {
    pub(super) fn new(body: &Body, defs: &Defs, scoping: Scoping) -> Self {
        let mut collector = Collector { body, defs, scoping, edges: Vec::new(), uses: Vec::new() };
        let mentions = body.mention_graph();
        for block in body.all_blocks() {
            collector.add_block(block, mentions.targets(block.as_u32()));
        }
        for (def, _) in defs.immutables() {
            let user = def.index() as Node;
            defs.graph().operands(def).for_each(|operand| collector.add(user, operand));
            collector.add_hidden(user, defs.graph().scope(def));
        }
        let Collector { edges, mut uses, .. } = collector;
        let graph = Digraph::new(defs.graph().count(), &edges);
        let post_order = post_order(&graph, node_of(defs, body.top()));
        let mut is_live = vec![false; defs.graph().count()];
        post_order.iter().for_each(|&node| is_live[node as usize] = true);
        uses.retain(|found| is_live[found.user as usize]);
        Self { graph, post_order, uses }
    }
}

#[inline]
pub(super) fn node_of(defs: &Defs, block: Block) -> Node {
    defs.graph().mutable(block).index() as Node
}

#[inline]
pub(super) fn block_at(defs: &Defs, node: Node) -> Option<Block> {
    match defs.graph().kind(Def::at(node as usize)) {
        DefKind::Mutable(block) => Some(block),
        _ => None,
    }
}

struct Collector<'a> {
    body: &'a Body,
    defs: &'a Defs,
    scoping: Scoping,
    edges: Vec<(Node, Node)>,
    uses: Vec<VarUse>,
}

impl Collector<'_> {
    fn add_block(&mut self, block: Block, mentioned: &[Node]) {
        let (body, defs) = (self.body, self.defs);
        let user = node_of(defs, block);
        if block == body.top() {
            return defs.roots.iter().for_each(|&root| self.add(user, defs.graph().mutable(root)));
        }
        for &target in mentioned {
            self.add(user, defs.graph().mutable(Block::from_u32(target)));
        }
        for op in defs.anchors(body, block) {
            body.inputs(op).for_each(|value| self.add(user, defs.of(value)));
        }
        let Some(region) = body.region_of(block) else { return };
        let is_isolated = |op| body.shape(op).has(Traits::ISOLATED);
        if body.entry(region) != Some(block) {
            self.add_hidden(user, Some(region));
        } else if !body.parent_op(region).is_some_and(is_isolated) {
            self.add_hidden(user, body.parent_region(region));
        }
    }

    #[inline]
    fn add(&mut self, user: Node, def: Def) {
        match self.defs.graph().kind(def) {
            DefKind::Var(var) => {
                let binder = self.body.defining_block(var);
                self.uses.extend(binder.map(|binder| VarUse { binder, var: Some(var), user }));
            }
            DefKind::Mutable(_) | DefKind::Immutable(_) => {
                self.edges.push((user, def.index() as Node));
            }
            DefKind::Const(_) | DefKind::Proxy => {}
        }
    }

    fn add_hidden(&mut self, user: Node, region: Option<Region>) {
        if self.scoping == Scoping::Regions
            && let Some(binder) = region.and_then(|region| self.body.entry(region))
        {
            self.uses.push(VarUse { binder, var: None, user });
        }
    }
}
