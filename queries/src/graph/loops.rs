//! Natural loops, and the cycles that are none.

use super::groups::{Groups, Merger};
use super::{Components, Digraph, DominatorTree, Graph, NONE, Node, Tree};
use crate::debug::debug_briefly;

/// The natural loops of a graph, and its irreducible cycles. Unreachable nodes are in neither.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Loops {
    graph: Digraph,
    /// Every group but the root is a loop, whose first member is its header.
    groups: Groups,
    cycles: Vec<Cycle>,
    /// The parts of all cycles in rising order, each with the index of its cycle.
    cycle_parts: Vec<(Node, usize)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Cycle {
    /// The group in which it lies.
    group: u32,
    /// Nodes of that group, and the headers of the loops directly within that lie on the cycle.
    parts: Vec<Node>,
    entries: Vec<Node>,
}

impl Loops {
    /// The loops of `graph`.
    pub fn new(graph: &Digraph, dominators: &DominatorTree) -> Self {
        let groups = find_loops(graph, dominators.tree());
        let cycles = find_cycles(graph, dominators.tree(), &groups);
        let mut cycle_parts = Vec::new();
        for (index, cycle) in cycles.iter().enumerate() {
            cycle_parts.extend(cycle.parts.iter().map(|&part| (part, index)));
        }
        cycle_parts.sort_unstable();
        Self { graph: graph.clone(), groups, cycles, cycle_parts }
    }

    /// Every loop, each directly followed by those within it.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Loop<'_>> {
        self.groups.tree.pre_order()[1..].iter().map(|&group| Loop { loops: self, group })
    }

    /// The loops that lie within no other.
    pub fn outermost(&self) -> impl Iterator<Item = Loop<'_>> {
        self.groups.tree.children(0).map(|group| Loop { loops: self, group })
    }

    /// The innermost loop that holds `node`.
    pub fn innermost(&self, node: Node) -> Option<Loop<'_>> {
        self.get(self.groups.innermost(node)?)
    }

    /// The number of loops that hold `node`.
    pub fn depth(&self, node: Node) -> u32 {
        self.innermost(node).map_or(0, Loop::depth)
    }

    /// Whether an edge from `from` to `to` returns to the header of a loop.
    pub fn is_back_edge(&self, from: Node, to: Node) -> bool {
        self.innermost(to).is_some_and(|inner| inner.header() == to && inner.contains(from))
    }

    /// The cycles that can be entered at several nodes. The graph is reducible if there is none.
    pub fn irreducible(&self) -> impl ExactSizeIterator<Item = IrreducibleCycle<'_>> {
        self.cycles.iter().map(|cycle| IrreducibleCycle { loops: self, cycle })
    }

    /// The irreducible cycle that has `node` among its [parts](IrreducibleCycle::parts).
    pub fn irreducible_with(&self, node: Node) -> Option<IrreducibleCycle<'_>> {
        let found = self.cycle_parts.binary_search_by_key(&node, |&(part, _)| part).ok()?;
        Some(IrreducibleCycle { loops: self, cycle: &self.cycles[self.cycle_parts[found].1] })
    }

    fn get(&self, group: u32) -> Option<Loop<'_>> {
        (group != 0).then_some(Loop { loops: self, group })
    }
}

/// A header, and the nodes that it dominates and that lead back to it.
#[derive(Clone, Copy)]
pub struct Loop<'a> {
    loops: &'a Loops,
    group: u32,
}

debug_briefly!(Loop<'_> {});

impl<'a> Loop<'a> {
    /// Its position in [`Loops::iter`].
    pub fn index(self) -> usize {
        self.loops.groups.tree.position(self.group) - 1
    }

    /// The only node at which it is entered.
    pub fn header(self) -> Node {
        self.blocks()[0]
    }

    /// Its own nodes, from the header on, then those of the loops within.
    pub fn blocks(self) -> &'a [Node] {
        self.loops.groups.members(self.group)
    }

    /// Whether it holds `node`, in constant time.
    pub fn contains(self, node: Node) -> bool {
        self.loops.groups.contains(self.group, node)
    }

    /// 1 for an outermost loop, and one more for each loop around it.
    pub fn depth(self) -> u32 {
        self.loops.groups.tree.depth(self.group)
    }

    /// The loop directly around it.
    pub fn parent(self) -> Option<Self> {
        self.loops.get(self.loops.groups.tree.parent(self.group)?)
    }

    /// The loops directly within it.
    pub fn children(self) -> impl Iterator<Item = Self> {
        self.loops.groups.tree.children(self.group).map(move |group| Self { group, ..self })
    }

    /// Its nodes with an edge to the header, in rising order.
    pub fn latches(self) -> Vec<Node> {
        let sources = self.loops.graph.sources(self.header()).iter().copied();
        sorted(sources.filter(|&source| self.contains(source)))
    }

    /// Its nodes with an edge that leaves it, in rising order.
    pub fn exiting(self) -> Vec<Node> {
        sorted(self.exit_edges().map(|(from, _)| from))
    }

    /// The nodes outside it that its edges lead to, in rising order.
    pub fn exits(self) -> Vec<Node> {
        sorted(self.exit_edges().map(|(_, to)| to))
    }

    fn exit_edges(self) -> impl Iterator<Item = (Node, Node)> {
        let edges_of =
            move |&from: &Node| self.loops.graph.successors(from).map(move |to| (from, to));
        self.blocks().iter().flat_map(edges_of).filter(move |&(_, to)| !self.contains(to))
    }
}

/// Nodes that all reach each other without passing the header of a loop around them, and of which
/// none dominates the others.
#[derive(Clone, Copy)]
pub struct IrreducibleCycle<'a> {
    loops: &'a Loops,
    cycle: &'a Cycle,
}

debug_briefly!(IrreducibleCycle<'_> {});

impl<'a> IrreducibleCycle<'a> {
    /// The two or more nodes at which it is entered, in rising order.
    pub fn entries(self) -> &'a [Node] {
        &self.cycle.entries
    }

    /// The innermost loop around it.
    pub fn parent(self) -> Option<Loop<'a>> {
        self.loops.get(self.cycle.group)
    }

    /// Its nodes, in rising order, of which a loop on the cycle gives only its header.
    pub fn parts(self) -> &'a [Node] {
        &self.cycle.parts
    }

    /// Its nodes, with all those of the loops that lie on it, in rising order.
    pub fn blocks(self) -> Vec<Node> {
        let groups = &self.loops.groups;
        let expand = |part: &'a Node| match groups.innermost(*part) {
            Some(group) if group != self.cycle.group => groups.members(group),
            _ => std::slice::from_ref(part),
        };
        sorted(self.cycle.parts.iter().flat_map(expand).copied())
    }
}

fn sorted(nodes: impl Iterator<Item = Node>) -> Vec<Node> {
    let mut nodes: Vec<Node> = nodes.collect();
    nodes.sort_unstable();
    nodes.dedup();
    nodes
}

/// Walks back from each header's latches, inner loops first. A finished loop counts as one node.
fn find_loops(graph: &Digraph, dominators: &Tree) -> Groups {
    let count = graph.node_count();
    let mut is_header = vec![false; count];
    let mut header_around = vec![NONE; count];
    let (mut merger, mut pending) = (Merger::new(count), Vec::new());
    for &header in dominators.pre_order().iter().rev() {
        let is_latch = |&&source: &&Node| dominators.is_ancestor(header, source);
        pending.extend(graph.sources(header).iter().filter(is_latch));
        is_header[header as usize] = !pending.is_empty();
        while let Some(node) = pending.pop() {
            let part = merger.find(node);
            if part != header {
                merger.merge(part, header);
                header_around[part as usize] = header;
                pending.extend(graph.sources(part).iter().filter(|&&n| dominators.contains(n)));
            }
        }
    }

    let (mut parents, mut innermost) = (Vec::new(), vec![NONE; count]);
    for &node in dominators.pre_order() {
        let mut group = match header_around[node as usize] {
            NONE => 0,
            header => innermost[header as usize],
        };
        if is_header[node as usize] {
            parents.push(group);
            group = parents.len() as u32;
        }
        innermost[node as usize] = group;
    }
    Groups::new(&parents, innermost, dominators.pre_order())
}

/// Drops the back edges, and lets an edge that leaves loops start at the header of the outermost of
/// them. Whatever cycle remains is irreducible, and lies within one group.
fn find_cycles(graph: &Digraph, dominators: &Tree, groups: &Groups) -> Vec<Cycle> {
    let mut edges = Vec::with_capacity(graph.edge_count());
    for (from, to) in graph.edges() {
        if let (Some(source), Some(target)) = (groups.innermost(from), groups.innermost(to))
            && !dominators.is_ancestor(to, from)
        {
            let left = groups.tree.highest_ancestor_without(source, target);
            edges.push((left.map_or(from, |group| groups.members(group)[0]), to));
        }
    }
    let forward = Digraph::new(graph.node_count(), &edges);
    let components = Components::new(&forward);
    let cycles = components.iter().rev().filter(|members| members.len() > 1).map(|members| {
        let (first, parts) = (members[0], sorted(members.iter().copied()));
        let is_outside = |&n: &Node| components.component_of(n) != components.component_of(first);
        let is_entry = |&part: &Node| forward.sources(part).iter().any(is_outside);
        let inner = groups.innermost(first).unwrap_or(0);
        let heads_loop = groups.members(inner)[0] == first;
        let group = groups.tree.parent(inner).filter(|_| heads_loop).unwrap_or(inner);
        Cycle { group, entries: parts.iter().copied().filter(is_entry).collect(), parts }
    });
    cycles.collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::graph::random;

    #[test]
    fn a_loop_is_what_reaches_a_latch_without_passing_the_header() {
        for (seed, graph) in random::samples(600) {
            let dominators = DominatorTree::new(&graph, 0);
            let (loops, tree) = (Loops::new(&graph, &dominators), dominators.tree());
            let mut depths = vec![0; graph.node_count()];
            for header in graph.nodes() {
                let sources = graph.sources(header).iter().copied();
                let latches = sorted(sources.filter(|&source| tree.is_ancestor(header, source)));
                let found = loops.iter().find(|found| found.header() == header);
                assert_eq!(found.map(Loop::latches).unwrap_or_default(), latches, "seed {seed}");
                let Some(found) = found else { continue };
                let is_inside = |&node: &Node| {
                    let reached = random::reached(&graph, node, Some(header));
                    let returns = latches.iter().any(|&latch| reached[latch as usize]);
                    node == header || (tree.contains(node) && returns)
                };
                let blocks = sorted(graph.nodes().filter(is_inside));
                assert_eq!(sorted(found.blocks().iter().copied()), blocks, "seed {seed}");
                let leaving =
                    || graph.edges().filter(|(a, b)| blocks.contains(a) && !blocks.contains(b));
                assert_eq!(found.exiting(), sorted(leaving().map(|edge| edge.0)), "seed {seed}");
                assert_eq!(found.exits(), sorted(leaving().map(|edge| edge.1)), "seed {seed}");
                blocks.iter().for_each(|&block| depths[block as usize] += 1);
            }
            assert!(graph.nodes().map(|node| loops.depth(node)).eq(depths), "seed {seed}");
        }
    }

    #[test]
    fn every_cycle_without_a_back_edge_is_reported_with_its_entries() {
        let mut reported = 0;
        for (seed, graph) in random::samples(600) {
            let dominators = DominatorTree::new(&graph, 0);
            let loops = Loops::new(&graph, &dominators);
            let is_live = |&(from, _): &(Node, Node)| dominators.is_reachable(from);
            let forward: Vec<_> =
                graph.edges().filter(is_live).filter(|&(a, b)| !loops.is_back_edge(a, b)).collect();
            let components = Components::new(&Digraph::new(graph.node_count(), &forward));
            let tangled: Vec<_> = components.iter().filter(|members| members.len() > 1).collect();
            assert_eq!(tangled.is_empty(), loops.irreducible().len() == 0, "seed {seed}");
            for members in tangled {
                let holds =
                    |cycle: IrreducibleCycle| members.iter().all(|n| cycle.blocks().contains(n));
                assert!(loops.irreducible().any(holds), "seed {seed}");
            }
            for cycle in loops.irreducible() {
                let blocks = cycle.blocks();
                let entering =
                    graph.edges().filter(is_live).filter(|(from, _)| !blocks.contains(from));
                let entries = sorted(entering.map(|(_, to)| to).filter(|to| blocks.contains(to)));
                assert_eq!(cycle.entries(), entries, "seed {seed}");
                assert!(entries.len() > 1, "seed {seed}");
                reported += 1;
            }
        }
        assert!(reported > 50);
    }
}
