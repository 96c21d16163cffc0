//! Directed graphs and the algorithms over them. Nothing here recurses on the size of a graph.

mod digraph;
mod dominators;
#[cfg(test)]
mod random;
mod traversal;

pub use digraph::Digraph;
pub use dominators::DominatorTree;
pub use traversal::{DepthFirst, Visit, post_order, reverse_post_order};

/// A node of a [`Graph`]: a number below its node count.
pub type Node = u32;

/// A directed graph whose nodes are numbered densely from zero.
pub trait Graph {
    /// One more than the highest node.
    fn node_count(&self) -> usize;

    /// The targets of the edges that leave `node`, in order, once for each edge.
    fn successors(&self, node: Node) -> impl Iterator<Item = Node>;
}
