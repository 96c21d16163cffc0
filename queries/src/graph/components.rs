//! Strongly connected components, by Tarjan's algorithm.

use super::{DepthFirst, Graph, NONE, Node, Visit};

/// The strongly connected components of a graph. They are numbered so that no edge leads to a
/// higher number: callees come before callers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Components {
    /// The nodes, one component after the other.
    nodes: Vec<Node>,
    /// Where each component starts in `nodes`, and where the last one ends.
    starts: Vec<u32>,
    component_of: Vec<u32>,
}

impl Components {
    /// The components of all nodes of `graph`.
    pub fn new(graph: &impl Graph) -> Self {
        let count = graph.node_count();
        let mut found = Self {
            nodes: Vec::with_capacity(count),
            starts: vec![0],
            component_of: vec![NONE; count],
        };
        // The entered nodes that have no component yet, and for each of them the lowest index in
        // `open` that it is known to reach.
        let mut open = Vec::new();
        let mut lowest = vec![NONE; count];
        let mut search = DepthFirst::new(graph);
        for root in 0..count as Node {
            search.visit(root, |step| match step {
                Visit::Enter { node, .. } => {
                    lowest[node as usize] = open.len() as u32;
                    open.push(node);
                }
                Visit::Leave(node) => {
                    let own = lowest[node as usize];
                    let low = graph.successors(node).map(|next| lowest[next as usize]);
                    lowest[node as usize] = low.fold(own, u32::min);
                    if lowest[node as usize] == own {
                        for member in open.drain(own as usize..) {
                            lowest[member as usize] = NONE;
                            found.component_of[member as usize] = found.count() as u32;
                            found.nodes.push(member);
                        }
                        found.starts.push(found.nodes.len() as u32);
                    }
                }
            });
        }
        found
    }

    /// The number of components.
    pub fn count(&self) -> usize {
        self.starts.len() - 1
    }

    /// The number of the component that holds `node`.
    #[inline]
    pub fn component_of(&self, node: Node) -> usize {
        self.component_of[node as usize] as usize
    }

    /// The nodes of a component, in depth-first order.
    pub fn members(&self, component: usize) -> &[Node] {
        &self.nodes[self.starts[component] as usize..self.starts[component + 1] as usize]
    }

    /// The nodes of each component, by rising number.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &[Node]> + ExactSizeIterator {
        (0..self.count()).map(|component| self.members(component))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::graph::random;

    #[test]
    fn a_component_is_the_nodes_that_reach_each_other() {
        for seed in 0..300 {
            let graph = random::graph(seed);
            let components = Components::new(&graph);
            let reached: Vec<_> = graph.nodes().map(|n| random::reached(&graph, n, None)).collect();
            for a in graph.nodes() {
                assert!(components.members(components.component_of(a)).contains(&a));
                for b in graph.nodes().filter(|&b| reached[a as usize][b as usize]) {
                    let (from, to) = (components.component_of(a), components.component_of(b));
                    assert!(from >= to, "seed {seed}");
                    assert_eq!(from == to, reached[b as usize][a as usize], "seed {seed}");
                }
            }
            assert_eq!(components.iter().flatten().count(), graph.node_count());
        }
    }
}
