//! Dominator trees, by the algorithm of Lengauer and Tarjan with path compression.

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

/// A reachable node. Its fields, other than `node`, hold depth-first numbers.
struct Vertex {
    node: Node,
    parent: u32,
    semidominator: u32,
    dominator: u32,
    /// The link in the compressed forest, and the least semidominator's vertex along it.
    ancestor: u32,
    best: u32,
    /// The list of vertices whose semidominator this is.
    first_waiting: u32,
    next_waiting: u32,
}

struct Solver {
    vertices: Vec<Vertex>,
    numbers: Vec<u32>,
    path: Vec<u32>,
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
                    best: number,
                    first_waiting: NONE,
                    next_waiting: NONE,
                });
            }
        });
        Self { vertices, numbers, path: Vec::new() }
    }

    fn at(&mut self, number: u32) -> &mut Vertex {
        &mut self.vertices[number as usize]
    }

    fn solve(&mut self, graph: &Digraph) {
        let count = self.vertices.len() as u32;
        for number in (1..count).rev() {
            self.find_semidominator(graph, number);
            let parent = self.at(number).parent;
            self.at(number).ancestor = parent;
            self.settle_waiting(parent);
        }
        for number in 1..count {
            let guess = self.at(number).dominator;
            if guess != self.at(number).semidominator {
                self.at(number).dominator = self.at(guess).dominator;
            }
        }
    }

    fn find_semidominator(&mut self, graph: &Digraph, number: u32) {
        let mut least = number;
        for &source in graph.sources(self.at(number).node) {
            let source = self.numbers[source as usize];
            if source != NONE {
                let best = self.best_on_path(source);
                least = least.min(self.at(best).semidominator);
            }
        }
        self.at(number).semidominator = least;
        self.at(number).next_waiting = std::mem::replace(&mut self.at(least).first_waiting, number);
    }

    /// Gives each vertex that `parent` semidominates its dominator, or a vertex that shares it.
    fn settle_waiting(&mut self, parent: u32) {
        let mut waiting = std::mem::replace(&mut self.at(parent).first_waiting, NONE);
        while waiting != NONE {
            let best = self.best_on_path(waiting);
            let is_bypassed = self.at(best).semidominator < parent;
            self.at(waiting).dominator = if is_bypassed { best } else { parent };
            waiting = self.at(waiting).next_waiting;
        }
    }

    /// The vertex of least semidominator between `start` and the root of its tree in the forest.
    #[inline]
    fn best_on_path(&mut self, start: u32) -> u32 {
        let ancestor = self.at(start).ancestor;
        match ancestor {
            NONE => start,
            above if self.at(above).ancestor == NONE => self.at(start).best,
            _ => self.compress_path(start),
        }
    }

    fn compress_path(&mut self, start: u32) -> u32 {
        let mut top = start;
        while self.at(top).ancestor != NONE {
            self.path.push(top);
            top = self.at(top).ancestor;
        }
        let Some(mut above) = self.path.pop() else {
            return start;
        };
        while let Some(below) = self.path.pop() {
            let (upper, lower) = (self.at(above).best, self.at(below).best);
            if self.at(upper).semidominator < self.at(lower).semidominator {
                self.at(below).best = upper;
            }
            self.at(below).ancestor = top;
            above = below;
        }
        self.at(start).best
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
