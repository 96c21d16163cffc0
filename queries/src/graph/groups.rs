//! What loops and regions share: groups of nodes that nest.

use super::{Graph, NONE, Node, Tree};

/// A tree of groups, and the nodes in each. Group 0 is the root, and holds every reachable node.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Groups {
    pub(super) tree: Tree,
    /// Each node's innermost group, or `NONE`.
    innermost: Vec<u32>,
    /// The nodes, ordered so that those of a group and of the groups within are consecutive.
    members: Vec<Node>,
    /// Where in `members` each group starts, by its position in the tree's pre-order.
    starts: Vec<u32>,
    /// Where in `members` each node is.
    places: Vec<u32>,
}

impl Groups {
    /// Group `n + 1` lies within `parents[n]`, which is lower. `order` lists the nodes that have a
    /// group, and each group's own nodes keep that order.
    pub(super) fn new(parents: &[u32], innermost: Vec<u32>, order: &[Node]) -> Self {
        let links = parents.iter().enumerate().map(|(n, &parent)| (n as u32 + 1, parent));
        let tree = Tree::new(parents.len() + 1, 0, links);
        let position = |node: Node| tree.position(innermost[node as usize]);
        let mut starts = vec![0; tree.node_count() + 1];
        for &node in order {
            starts[position(node)] += 1;
        }
        for index in 1..starts.len() {
            starts[index] += starts[index - 1];
        }
        let (mut members, mut places) = (vec![NONE; order.len()], vec![NONE; innermost.len()]);
        for &node in order.iter().rev() {
            let place = &mut starts[position(node)];
            *place -= 1;
            members[*place as usize] = node;
            places[node as usize] = *place;
        }
        Self { tree, innermost, members, starts, places }
    }

    pub(super) fn innermost(&self, node: Node) -> Option<u32> {
        Some(self.innermost[node as usize]).filter(|&group| group != NONE)
    }

    pub(super) fn contains(&self, group: u32, node: Node) -> bool {
        self.innermost(node).is_some_and(|inner| self.tree.is_ancestor(group, inner))
    }

    /// The group's own nodes, then those of the groups within.
    pub(super) fn members(&self, group: u32) -> &[Node] {
        let span = self.tree.span(group);
        &self.members[self.starts[span.start] as usize..self.starts[span.end] as usize]
    }

    /// The index of `node` among the members of `group`.
    pub(super) fn index_in(&self, group: u32, node: Node) -> Option<u32> {
        let start = self.starts[self.tree.position(group)];
        self.contains(group, node).then(|| self.places[node as usize] - start)
    }
}

/// Sets of nodes that only ever merge, each named by the node that the others were merged into.
pub(super) struct Merger(Vec<Node>);

impl Merger {
    pub(super) fn new(node_count: usize) -> Self {
        Self((0..node_count as Node).collect())
    }

    pub(super) fn find(&mut self, mut node: Node) -> Node {
        while self.0[node as usize] != node {
            let above = self.0[self.0[node as usize] as usize];
            self.0[node as usize] = above;
            node = above;
        }
        node
    }

    /// Merges the set named `set` into that of `into`.
    pub(super) fn merge(&mut self, set: Node, into: Node) {
        self.0[set as usize] = into;
    }
}
