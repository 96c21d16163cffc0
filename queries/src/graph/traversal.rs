//! Depth-first traversals.

use super::{Graph, Node};
use crate::debug::debug_briefly;

/// Room for a path of this many nodes spares most traversals from growing their stack.
const TYPICAL_DEPTH: usize = 64;

/// One step of a [`DepthFirst`] traversal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visit {
    /// The node is reached for the first time.
    Enter {
        /// The node.
        node: Node,
        /// The node whose edge led here; `None` for a root.
        parent: Option<Node>,
    },
    /// Everything that the node reaches has been entered.
    Leave(Node),
}

/// A depth-first traversal, which can be continued from further roots.
pub struct DepthFirst<'g, G> {
    graph: &'g G,
    seen: Vec<bool>,
}

debug_briefly!(DepthFirst<'_, G> {});

impl<'g, G: Graph> DepthFirst<'g, G> {
    /// A traversal that has seen no node yet.
    pub fn new(graph: &'g G) -> Self {
        Self { graph, seen: vec![false; graph.node_count()] }
    }

    /// Whether the traversal has entered `node`.
    pub fn has_seen(&self, node: Node) -> bool {
        self.seen[node as usize]
    }

    /// Visits the unseen nodes that `root` reaches, taking each node's edges in order.
    pub fn visit(&mut self, root: Node, mut step: impl FnMut(Visit)) {
        if std::mem::replace(&mut self.seen[root as usize], true) {
            return;
        }
        step(Visit::Enter { node: root, parent: None });
        let mut stack = Vec::with_capacity(self.seen.len().min(TYPICAL_DEPTH));
        let (graph, seen) = (self.graph, &mut self.seen[..]);
        let (mut node, mut successors) = (root, graph.successors(root));
        loop {
            match successors.next() {
                Some(next) if std::mem::replace(&mut seen[next as usize], true) => {}
                Some(next) => {
                    step(Visit::Enter { node: next, parent: Some(node) });
                    stack.push((node, successors));
                    (node, successors) = (next, graph.successors(next));
                }
                None => {
                    step(Visit::Leave(node));
                    let Some(above) = stack.pop() else { return };
                    (node, successors) = above;
                }
            }
        }
    }
}

/// The nodes that `root` reaches, each after those that it was first to reach.
pub fn post_order(graph: &impl Graph, root: Node) -> Vec<Node> {
    let mut order = Vec::with_capacity(graph.node_count());
    DepthFirst::new(graph).visit(root, |step| {
        if let Visit::Leave(node) = step {
            order.push(node);
        }
    });
    order
}

/// The nodes that `root` reaches, each before its successors except along back edges.
pub fn reverse_post_order(graph: &impl Graph, root: Node) -> Vec<Node> {
    let mut order = post_order(graph, root);
    order.reverse();
    order
}
