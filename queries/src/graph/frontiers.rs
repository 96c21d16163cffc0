//! Dominance frontiers, in linear space.

use smallvec::{SmallVec, smallvec};

use super::{Digraph, DominatorTree, Graph, NONE, Node};

/// For each node, where its dominance ends: the nodes that it does not strictly dominate, although
/// it dominates one of their predecessors.
///
/// Written out, the frontiers of nested loops are quadratic in size. So this keeps only the edges,
/// and finds each member of a frontier in logarithmic time.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frontiers {
    /// The target of each edge that adds to some frontier. The edges from one subtree of the
    /// dominator tree are consecutive.
    targets: Vec<Node>,
    subtrees: Vec<Subtree>,
    /// A binary heap of minima. The leaf of an edge is the depth of the highest node to whose
    /// frontier it is the first to add its target.
    reach: Vec<u32>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Subtree {
    edges: std::ops::Range<u32>,
    depth: u32,
}

impl Frontiers {
    /// The frontiers of the reachable nodes of `graph`.
    pub fn new(graph: &Digraph, dominators: &DominatorTree) -> Self {
        let tree = dominators.tree();
        let (mut targets, mut depths, mut starts) = (Vec::new(), Vec::new(), vec![0]);
        let mut last_source = vec![NONE; graph.node_count()];
        for &from in tree.pre_order() {
            for &to in graph.targets(from) {
                let mut highest = tree.depth(to);
                let earlier = std::mem::replace(&mut last_source[to as usize], from);
                if earlier != NONE {
                    highest = highest.max(tree.depth(tree.common_ancestor(earlier, from)) + 1);
                }
                if highest <= tree.depth(from) {
                    targets.push(to);
                    depths.push(highest);
                }
            }
            starts.push(targets.len() as u32);
        }
        let subtree = |node| {
            let span = tree.span(node);
            Subtree { edges: starts[span.start]..starts[span.end], depth: tree.depth(node) }
        };
        Self { targets, subtrees: graph.nodes().map(subtree).collect(), reach: minima(&depths) }
    }

    /// The frontier of `node`, in rising order. It is empty if the node is unreachable.
    pub fn of(&self, node: Node) -> Vec<Node> {
        let Subtree { edges, depth } = &self.subtrees[node as usize];
        let mut frontier = Vec::new();
        let mut pending: SmallVec<[_; 32]> = smallvec![(1, 0, self.reach.len() as u32 / 2)];
        while let Some((cell, start, end)) = pending.pop() {
            if end <= edges.start || edges.end <= start || self.reach[cell] > *depth {
                continue;
            }
            if end - start == 1 {
                frontier.push(self.targets[start as usize]);
            } else {
                let middle = start.midpoint(end);
                pending.push((2 * cell, start, middle));
                pending.push((2 * cell + 1, middle, end));
            }
        }
        frontier.sort_unstable();
        frontier
    }
}

fn minima(leaves: &[u32]) -> Vec<u32> {
    let width = leaves.len().next_power_of_two();
    let mut heap = vec![u32::MAX; 2 * width];
    heap[width..][..leaves.len()].copy_from_slice(leaves);
    for cell in (1..width).rev() {
        heap[cell] = heap[2 * cell].min(heap[2 * cell + 1]);
    }
    heap
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::graph::random;

    #[test]
    fn a_frontier_is_where_dominance_ends() {
        for (seed, graph) in random::samples(500) {
            let dominators = DominatorTree::new(&graph, 0);
            let (frontiers, tree) = (Frontiers::new(&graph, &dominators), dominators.tree());
            for a in graph.nodes() {
                let ends_at = |&b: &Node| {
                    (a == b || !tree.is_ancestor(a, b))
                        && graph.sources(b).iter().any(|&source| tree.is_ancestor(a, source))
                };
                let expected: Vec<Node> = graph.nodes().filter(ends_at).collect();
                assert_eq!(frontiers.of(a), expected, "seed {seed}: node {a}");
            }
        }
    }
}
