//! A compact, comparable graph that knows its edges in both directions.

use super::{Graph, Node};

/// For each node a list of nodes, all in one allocation.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Adjacency {
    /// `node_count + 1` offsets into this same vector, then the lists.
    words: Vec<u32>,
}

impl Adjacency {
    /// Groups `pairs` by their first node, keeping their order within each group.
    pub(super) fn new(
        node_count: usize,
        pairs: impl DoubleEndedIterator<Item = (Node, Node)> + ExactSizeIterator + Clone,
    ) -> Self {
        let mut words = vec![0; node_count + 1 + pairs.len()];
        for (from, _) in pairs.clone() {
            words[from as usize] += 1;
        }
        let mut end = node_count as u32 + 1;
        for offset in &mut words[..=node_count] {
            end += *offset;
            *offset = end;
        }
        for (from, to) in pairs.rev() {
            words[from as usize] -= 1;
            let place = words[from as usize] as usize;
            words[place] = to;
        }
        Self { words }
    }

    #[inline]
    pub(super) fn of(&self, node: Node) -> &[Node] {
        let node = node as usize;
        &self.words[self.words[node] as usize..self.words[node + 1] as usize]
    }
}

/// A directed graph with parallel edges, which lists predecessors as well as successors.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Digraph {
    forward: Adjacency,
    backward: Adjacency,
}

impl Digraph {
    /// The graph with these `(from, to)` edges. Each node's edges keep their order.
    pub fn new(node_count: usize, edges: &[(Node, Node)]) -> Self {
        Self {
            forward: Adjacency::new(node_count, edges.iter().copied()),
            backward: Adjacency::new(node_count, edges.iter().map(|&(from, to)| (to, from))),
        }
    }

    /// The targets of the edges that leave `node`.
    #[inline]
    pub fn targets(&self, node: Node) -> &[Node] {
        self.forward.of(node)
    }

    /// The sources of the edges that enter `node`.
    #[inline]
    pub fn sources(&self, node: Node) -> &[Node] {
        self.backward.of(node)
    }

    /// The number of edges.
    pub fn edge_count(&self) -> usize {
        self.forward.words.len() - self.forward.words[0] as usize
    }

    /// Every edge as `(from, to)`, ordered by its source.
    pub fn edges(&self) -> impl Iterator<Item = (Node, Node)> {
        self.nodes().flat_map(|from| self.successors(from).map(move |to| (from, to)))
    }

    /// The same graph with every edge turned round.
    pub fn inverse(&self) -> Inverse<'_> {
        Inverse(self)
    }
}

impl Graph for Digraph {
    fn node_count(&self) -> usize {
        self.forward.words[0] as usize - 1
    }

    fn successors(&self, node: Node) -> impl Iterator<Item = Node> {
        self.targets(node).iter().copied()
    }
}

/// A view of a [`Digraph`] in which each node's successors are its predecessors.
#[derive(Clone, Copy, Debug)]
pub struct Inverse<'g>(&'g Digraph);

impl Graph for Inverse<'_> {
    fn node_count(&self) -> usize {
        self.0.node_count()
    }

    fn successors(&self, node: Node) -> impl Iterator<Item = Node> {
        self.0.sources(node).iter().copied()
    }
}
