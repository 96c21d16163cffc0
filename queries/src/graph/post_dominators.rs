//! Post-dominator trees, which leave endless loops at the same nodes as LLVM's.

use super::{Components, DepthFirst, Digraph, DominatorTree, Graph, NONE, Node, Tree};

/// Which nodes lie on every path to a virtual exit. That exit follows each node without
/// successors and one node of each endless loop, so every node is in the tree.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PostDominatorTree {
    inverse: DominatorTree,
    roots: Vec<Node>,
}

impl PostDominatorTree {
    /// The post-dominator tree of all nodes of `graph`.
    pub fn new(graph: &Digraph) -> Self {
        let mut roots: Vec<Node> = graph.nodes().filter(|&n| graph.targets(n).is_empty()).collect();
        let mut inverse = dominators_from_exit(graph, &roots);
        if inverse.pre_order().len() <= graph.node_count() {
            roots = find_roots(graph);
            inverse = dominators_from_exit(graph, &roots);
        }
        Self { inverse, roots }
    }

    /// The nodes that the virtual exit follows, in rising order.
    pub fn roots(&self) -> &[Node] {
        &self.roots
    }

    /// The immediate post-dominator; `None` stands for the virtual exit.
    #[inline]
    pub fn parent(&self, node: Node) -> Option<Node> {
        self.inverse.parent(node).filter(|&parent| parent != self.tree().root())
    }

    /// Whether every path from `b` to the virtual exit passes through `a`.
    #[inline]
    pub fn post_dominates(&self, a: Node, b: Node) -> bool {
        self.inverse.dominates(a, b)
    }

    /// The first node that post-dominates both; `None` stands for the virtual exit.
    pub fn nearest_common_post_dominator(&self, a: Node, b: Node) -> Option<Node> {
        Some(self.tree().common_ancestor(a, b)).filter(|&node| node != self.tree().root())
    }

    /// The tree itself. Its root is the virtual exit, whose number is the graph's node count.
    pub fn tree(&self) -> &Tree {
        self.inverse.tree()
    }
}

fn dominators_from_exit(graph: &Digraph, roots: &[Node]) -> DominatorTree {
    let exit = graph.node_count() as Node;
    let mut edges = Vec::with_capacity(graph.edge_count() + roots.len());
    edges.extend(roots.iter().map(|&root| (exit, root)));
    edges.extend(graph.edges().map(|(from, to)| (to, from)));
    DominatorTree::new(&Digraph::new(graph.node_count() + 1, &edges), exit)
}

/// How many times the size of a graph the searches for its roots may take.
const MAX_OVERLAP: usize = 64;

/// One node of each trap, which is a component that no edge leaves.
///
/// LLVM takes each node in turn that reaches no earlier choice, and chooses the last node that a
/// search from there finds. Of those choices it keeps the ones in traps. The searches overlap, so
/// they run here only while they can still decide something. Past [`MAX_OVERLAP`], where LLVM takes
/// quadratic time, each trap that is left is searched from its own lowest node.
fn find_roots(graph: &Digraph) -> Vec<Node> {
    let components = Components::new(graph);
    let mut search = LastFound::new(graph);
    let mut roots = Vec::new();
    let mut is_undecided = vec![false; components.count()];
    let mut undecided = 0;
    for (component, members) in components.iter().enumerate() {
        let is_outside = |&node: &Node| components.component_of(node) != component;
        if members.iter().any(|&member| graph.targets(member).iter().any(is_outside)) {
            continue;
        }
        // A search starts at the trap's lowest node or comes in from outside. If both mean the
        // same node, it does not matter which happens.
        let lowest = members.iter().copied().fold(NONE, Node::min);
        if members.iter().any(|&n| n != lowest && graph.sources(n).iter().any(is_outside)) {
            is_undecided[component] = true;
            undecided += 1;
        } else {
            roots.push(search.starting_at(lowest));
        }
    }

    let inverse = graph.inverse();
    let mut reaches_choice = DepthFirst::new(&inverse);
    for end in graph.nodes().filter(|&node| graph.targets(node).is_empty()) {
        reaches_choice.visit(end, |_| {});
    }
    let budget = MAX_OVERLAP * (graph.node_count() + graph.edge_count());
    for start in graph.nodes() {
        if undecided > 0 && search.steps < budget && !reaches_choice.has_seen(start) {
            let choice = search.starting_at(start);
            reaches_choice.visit(choice, |_| {});
            if std::mem::take(&mut is_undecided[components.component_of(choice)]) {
                roots.push(choice);
                undecided -= 1;
            }
        }
    }
    for (members, _) in components.iter().zip(is_undecided).filter(|&(_, is_left)| is_left) {
        roots.push(search.starting_at(members.iter().copied().fold(NONE, Node::min)));
    }
    roots.sort_unstable();
    roots
}

/// Repeated depth-first searches that try each node's highest successor first.
struct LastFound<'g> {
    graph: &'g Digraph,
    /// The number of the last search that found each node.
    found_in: Vec<u32>,
    searches: u32,
    /// The edges that all searches have followed.
    steps: usize,
}

impl<'g> LastFound<'g> {
    fn new(graph: &'g Digraph) -> Self {
        Self { graph, found_in: vec![0; graph.node_count()], searches: 0, steps: 0 }
    }

    fn starting_at(&mut self, start: Node) -> Node {
        self.searches += 1;
        let (mut last, mut stack) = (start, vec![start]);
        while let Some(node) = stack.pop() {
            self.steps += 1;
            if std::mem::replace(&mut self.found_in[node as usize], self.searches) != self.searches
            {
                last = node;
                let height = stack.len();
                stack.extend(self.graph.targets(node));
                stack[height..].sort_unstable();
            }
        }
        last
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::graph::random;

    /// Makes every choice, then drops those that reach another.
    fn plain_roots(graph: &Digraph) -> Vec<Node> {
        let reaches = |from: Node, to: Node| random::reached(graph, from, None)[to as usize];
        let mut choices: Vec<Node> =
            graph.nodes().filter(|&n| graph.targets(n).is_empty()).collect();
        for start in graph.nodes() {
            if !choices.iter().any(|&choice| reaches(start, choice)) {
                choices.push(LastFound::new(graph).starting_at(start));
            }
        }
        let is_needed = |a: Node| choices.iter().all(|&b| a == b || !reaches(a, b));
        graph.nodes().filter(|&node| choices.contains(&node) && is_needed(node)).collect()
    }

    #[test]
    fn a_trap_gets_a_root_however_much_the_searches_overlap() {
        // Each of the first nodes enters the ring at its second node, and has a side that is found last.
        let (size, ring) = (1000, 2000);
        let edges: Vec<(Node, Node)> = (0..size)
            .flat_map(|n| {
                let (start, side, next) = (2 * n, 2 * n + 1, ring + (n + 1) % size);
                [(start, side), (start, ring + 1), (side, ring), (ring + n, next)]
            })
            .collect();
        assert_eq!(PostDominatorTree::new(&Digraph::new(3000, &edges)).roots(), [2999]);
    }

    #[test]
    fn a_post_dominator_is_a_node_whose_deletion_cuts_the_other_off_from_the_roots() {
        for (seed, graph) in random::samples(600) {
            let tree = PostDominatorTree::new(&graph);
            assert_eq!(tree.roots(), plain_roots(&graph), "seed {seed}");
            for a in graph.nodes() {
                for b in graph.nodes() {
                    let reached = random::reached(&graph, b, Some(a));
                    let escapes = tree.roots().iter().any(|&root| reached[root as usize]);
                    assert_eq!(tree.post_dominates(a, b), !escapes, "seed {seed}: {a} over {b}");
                    let mut above_a = std::iter::successors(Some(a), |&node| tree.parent(node));
                    let common = above_a.find(|&node| tree.post_dominates(node, b));
                    assert_eq!(tree.nearest_common_post_dominator(a, b), common, "seed {seed}");
                }
            }
        }
    }
}
