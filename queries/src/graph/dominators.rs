//! Dominator trees, by the algorithm of Lengauer and Tarjan with path halving.

use super::{DepthFirst, Digraph, Graph, NONE, Node, Tree, Visit};

/// Which nodes lie on every path from a root. Dominance is answered in constant time.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DominatorTree {
    tree: Tree,
}

impl DominatorTree {
    /// The dominator tree of the nodes that `root` reaches.
    pub fn new(graph: &Digraph, root: Node) -> Self {
        let mut solver = Solver::new(graph, root);
        solver.solve(graph);
        let vertices = &solver.vertices;
        let link = |vertex: &Vertex| (vertex.node, vertices[vertex.dominator as usize].node);
        Self { tree: Tree::new(graph.node_count(), root, vertices[1..].iter().map(link)) }
    }

    /// Whether the root reaches `node`.
    #[inline]
    pub fn is_reachable(&self, node: Node) -> bool {
        self.tree.contains(node)
    }

    /// The immediate dominator; `None` for the root and for unreachable nodes.
    #[inline]
    pub fn parent(&self, node: Node) -> Option<Node> {
        self.tree.parent(node)
    }

    /// Whether every path from the root to `b` passes through `a`. That holds for any `a` if no
    /// path reaches `b`.
    #[inline]
    pub fn dominates(&self, a: Node, b: Node) -> bool {
        !self.tree.contains(b) || self.tree.is_ancestor(a, b)
    }

    /// The last node that dominates both, in logarithmic time; `None` if either is unreachable.
    pub fn nearest_common_dominator(&self, a: Node, b: Node) -> Option<Node> {
        (self.is_reachable(a) && self.is_reachable(b)).then(|| self.tree.common_ancestor(a, b))
    }

    /// The reachable nodes, each directly followed by those that it dominates.
    pub fn pre_order(&self) -> &[Node] {
        self.tree.pre_order()
    }

    /// The tree itself, with its depths, children and subtrees.
    pub fn tree(&self) -> &Tree {
        &self.tree
    }
}

/// A semidominator, and a vertex that has it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Best(u64);

impl Best {
    fn new(semidominator: u32, vertex: u32) -> Self {
        Self(u64::from(semidominator) << 32 | u64::from(vertex))
    }

    fn semidominator(self) -> u32 {
        (self.0 >> 32) as u32
    }

    fn vertex(self) -> u32 {
        self.0 as u32
    }
}

/// A reachable node. Its fields, other than `node`, hold depth-first numbers.
struct Vertex {
    node: Node,
    parent: u32,
    semidominator: u32,
    dominator: u32,
    /// The link in the compressed forest, and the least semidominator along it.
    ancestor: u32,
    best: Best,
    /// The list of vertices whose semidominator this is.
    first_waiting: u32,
    next_waiting: u32,
}

struct Solver {
    vertices: Vec<Vertex>,
    numbers: Vec<u32>,
}

impl Solver {
    fn new(graph: &Digraph, root: Node) -> Self {
        let mut numbers = vec![NONE; graph.node_count()];
        let mut vertices = Vec::with_capacity(graph.node_count());
        DepthFirst::new(graph).visit(root, |step| {
            if let Visit::Enter { node, parent } = step {
                let number = vertices.len() as u32;
                numbers[node as usize] = number;
                vertices.push(Vertex {
                    node,
                    parent: parent.map_or(0, |parent| numbers[parent as usize]),
                    semidominator: number,
                    dominator: 0,
                    ancestor: NONE,
                    best: Best::new(number, number),
                    first_waiting: NONE,
                    next_waiting: NONE,
                });
            }
        });
        Self { vertices, numbers }
    }

    fn at(&mut self, number: u32) -> &mut Vertex {
        &mut self.vertices[number as usize]
    }

    fn solve(&mut self, graph: &Digraph) {
        let count = self.vertices.len() as u32;
        for number in (1..count).rev() {
            let least = self.semidominator(graph, number);
            let vertex = self.at(number);
            let parent = vertex.parent;
            (vertex.semidominator, vertex.ancestor, vertex.dominator) = (least, parent, parent);
            vertex.best = Best::new(least, number);
            // As for most vertices, a semidominator that is the parent is the dominator.
            if least != parent {
                let others = std::mem::replace(&mut self.at(least).first_waiting, number);
                self.at(number).next_waiting = others;
            }
            self.settle_waiting(parent);
        }
        for number in 1..count {
            let guess = self.at(number).dominator;
            if guess != self.at(number).semidominator {
                self.at(number).dominator = self.at(guess).dominator;
            }
        }
    }

    #[inline]
    fn semidominator(&mut self, graph: &Digraph, number: u32) -> u32 {
        let mut least = number;
        for &source in graph.sources(self.at(number).node) {
            let source = self.numbers[source as usize];
            if source <= number {
                least = least.min(source);
            } else if source != NONE {
                least = least.min(self.best_on_path(source).semidominator());
            }
        }
        least
    }

    /// Gives each vertex that `parent` semidominates its dominator, or a vertex that shares it.
    #[inline]
    fn settle_waiting(&mut self, parent: u32) {
        let mut waiting = std::mem::replace(&mut self.at(parent).first_waiting, NONE);
        while waiting != NONE {
            let best = self.best_on_path(waiting);
            let is_bypassed = best.semidominator() < parent;
            self.at(waiting).dominator = if is_bypassed { best.vertex() } else { parent };
            waiting = self.at(waiting).next_waiting;
        }
    }

    /// The least semidominator between `start` and the root of its tree in the forest, and its vertex.
    #[inline]
    fn best_on_path(&mut self, start: u32) -> Best {
        let (mut best, mut number) = (self.at(start).best, start);
        loop {
            let ancestor = self.at(number).ancestor;
            let Some(&Vertex { ancestor: further, best: above, .. }) =
                self.vertices.get(ancestor as usize)
            else {
                return best;
            };
            let vertex = self.at(number);
            if further == NONE {
                return best.min(vertex.best);
            }
            (vertex.best, vertex.ancestor) = (vertex.best.min(above), further);
            (best, number) = (best.min(vertex.best), further);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::graph::random;

    #[test]
    fn a_dominator_is_a_node_whose_deletion_cuts_the_other_off() {
        for seed in 0..500 {
            let graph = random::graph(seed);
            let tree = DominatorTree::new(&graph, 0);
            for b in 0..graph.node_count() as Node {
                assert_eq!(tree.is_reachable(b), random::reached(&graph, 0, None)[b as usize]);
                for a in 0..graph.node_count() as Node {
                    let expected = !random::reached(&graph, 0, Some(a))[b as usize];
                    assert_eq!(tree.dominates(a, b), expected, "seed {seed}: {a} over {b}");
                }
            }
        }
    }
}
