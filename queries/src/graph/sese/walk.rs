//! The inside of one region as a graph. Nodes are numbered within the region, so that a traversal
//! costs no more than the region is large.

use super::SeseRegion;
use crate::graph::{Graph, Node};

/// What lies directly in a region.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegionNode<'a> {
    /// A node of the control-flow graph.
    Block(Node),
    /// A subregion.
    Region(SeseRegion<'a>),
}

impl<'a> SeseRegion<'a> {
    /// The region as a graph in which each subregion is one node.
    pub fn hierarchical(self) -> HierarchicalGraph<'a> {
        HierarchicalGraph(self)
    }

    /// The region as a graph of all its blocks.
    pub fn flat(self) -> FlatGraph<'a> {
        FlatGraph(self)
    }
}

/// A region's own blocks and its subregions. A subregion's only successor is its exit, and edges to
/// the exit of the region itself are left out.
#[derive(Clone, Copy, Debug)]
pub struct HierarchicalGraph<'a>(SeseRegion<'a>);

impl<'a> HierarchicalGraph<'a> {
    /// The node that starts with the region's entry.
    pub fn entry(self) -> Node {
        0
    }

    /// What `node` stands for.
    pub fn element(self, node: Node) -> RegionNode<'a> {
        let SeseRegion { tree, id } = self.0;
        let element = tree.elements.of(id)[node as usize];
        match element.checked_sub(tree.graph.node_count() as u32) {
            Some(id) => RegionNode::Region(tree.with_id(id)),
            None => RegionNode::Block(element),
        }
    }
}

impl Graph for HierarchicalGraph<'_> {
    fn node_count(&self) -> usize {
        self.0.tree.elements.of(self.0.id).len()
    }

    fn successors(&self, node: Node) -> impl Iterator<Item = Node> {
        let (region, tree) = (self.0, self.0.tree);
        let targets = match self.element(node) {
            RegionNode::Block(block) => tree.graph.targets(block),
            RegionNode::Region(inner) => tree.bounds[inner.id as usize].exit.as_slice(),
        };
        let inside = targets.iter().filter(move |&&target| Some(target) != region.exit());
        inside.map(
            move |&to| if to == region.entry() { self.entry() } else { tree.slots[to as usize] },
        )
    }
}

/// A region's blocks, with those of its subregions. Edges to its exit are left out.
#[derive(Clone, Copy, Debug)]
pub struct FlatGraph<'a>(SeseRegion<'a>);

impl FlatGraph<'_> {
    /// The node of the region's entry.
    pub fn entry(self) -> Node {
        self.node(self.0.entry()).expect("a region holds its entry")
    }

    /// The node of the control-flow graph that `node` stands for.
    pub fn block(self, node: Node) -> Node {
        self.0.blocks()[node as usize]
    }

    /// The node that stands for `block`, if the region holds it.
    pub fn node(self, block: Node) -> Option<Node> {
        self.0.tree.groups.index_in(self.0.id, block)
    }
}

impl Graph for FlatGraph<'_> {
    fn node_count(&self) -> usize {
        self.0.blocks().len()
    }

    fn successors(&self, node: Node) -> impl Iterator<Item = Node> {
        self.0.tree.graph.successors(self.block(node)).filter_map(|target| self.node(target))
    }
}
