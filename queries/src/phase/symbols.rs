//! The graph of a module's units and their references to each other.

use std::sync::{Arc, OnceLock};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Outline, Usage, Ways};
use crate::graph::{Components, DepthFirst, Digraph, Node, Visit};
use crate::ir::{Atom, Name};
use crate::source::{Root, Unit};

/// The units of a [`World`](super::World), numbered in the order of the file, and what each uses.
#[derive(Clone, Debug, Default)]
pub struct SymbolGraph {
    units: Vec<Unit>,
    outlines: Vec<Arc<Outline>>,
    nodes: FxHashMap<Unit, Node>,
    definers: FxHashMap<Name, Node>,
    /// The definer of each use of each node, and where each node's uses start.
    targets: Vec<Option<Node>>,
    starts: Vec<usize>,
    ways: Vec<Ways>,
    /// The nodes that a name may mean which has no definition, or several. They count as externals.
    doubtful: Vec<Node>,
    calls: OnceLock<Order>,
    references: OnceLock<Order>,
}

/// A graph over the nodes of a [`SymbolGraph`], ordered so that what is used comes first.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Order {
    #[doc(hidden)]
    pub edges: Digraph,
    #[doc(hidden)]
    pub components: Components,
    #[doc(hidden)]
    pub levels: Vec<Vec<Node>>,
}

impl Order {
    /// The edges from users to what they use.
    pub fn edges(&self) -> &Digraph {
        &self.edges
    }

    /// The strongly connected components.
    pub fn components(&self) -> &Components {
        &self.components
    }

    /// The nodes in groups. A group uses only earlier groups and, within a component, itself.
    pub fn levels(&self) -> impl DoubleEndedIterator<Item = &[Node]> + ExactSizeIterator {
        self.levels.iter().map(Vec::as_slice)
    }

    fn new(node_count: usize, edges: &[(Node, Node)]) -> Self {
        let edges = Digraph::new(node_count, edges);
        let components = Components::new(&edges);
        let (mut levels, mut level_of) = (Vec::<Vec<Node>>::new(), Vec::<usize>::new());
        for members in components.iter() {
            let used = members.iter().flat_map(|&member| edges.targets(member));
            let below = used.filter_map(|&node| level_of.get(components.component_of(node)));
            let level = below.max().map_or(0, |level| level + 1);
            level_of.push(level);
            levels.resize_with(levels.len().max(level + 1), Vec::new);
            levels[level].extend(members);
        }
        Self { edges, components, levels }
    }
}

fn unscoped(name: Name) -> Name {
    name.in_scope(Atom::default())
}

impl SymbolGraph {
    pub(super) fn new(units: Vec<Unit>, outlines: Vec<Arc<Outline>>) -> Self {
        let mut graph = Self { ways: vec![Ways::empty(); units.len()], ..Self::default() };
        graph.nodes = units.iter().copied().zip(0..).collect();
        graph.definers.reserve(units.len());
        let (mut contested, mut unresolved) = (FxHashSet::default(), FxHashSet::default());
        for (node, outline) in (0..).zip(&outlines) {
            for &name in &outline.defines {
                if *graph.definers.entry(name).or_insert(node) != node {
                    contested.insert(name);
                }
            }
        }
        for name in contested {
            graph.definers.remove(&name);
            unresolved.insert(unscoped(name));
        }
        for outline in &outlines {
            graph.starts.push(graph.targets.len());
            for (name, usage) in &outline.uses {
                let target = graph.definer(*name);
                match target {
                    Some(node) => graph.ways[node as usize] |= usage.ways,
                    None => drop(unresolved.insert(unscoped(*name))),
                }
                graph.targets.push(target);
            }
        }
        for (node, outline) in (0..).zip(&outlines) {
            if outline.defines.iter().any(|&name| unresolved.contains(&unscoped(name))) {
                graph.ways[node as usize] |= Ways::OTHER;
                graph.doubtful.push(node);
            }
        }
        Self { units, outlines, ..graph }
    }

    /// Replaces an outline by one that [links like](Outline::links_like) it.
    pub(super) fn resize(&mut self, node: Node, outline: Arc<Outline>) {
        self.outlines[node as usize] = outline;
    }

    pub(super) fn shared_outline(&self, unit: Unit) -> Option<&Arc<Outline>> {
        self.node(unit).map(|node| &self.outlines[node as usize])
    }

    /// Every node, in the order of the file.
    pub fn nodes(&self) -> std::ops::Range<Node> {
        0..self.units.len() as Node
    }

    /// The node of `unit`, unless an earlier phase has removed it.
    pub fn node(&self, unit: Unit) -> Option<Node> {
        self.nodes.get(&unit).copied()
    }

    /// The unit of `node`.
    pub fn unit(&self, node: Node) -> Unit {
        self.units[node as usize]
    }

    /// What other units see of `node`.
    pub fn outline(&self, node: Node) -> &Outline {
        &self.outlines[node as usize]
    }

    /// The node that defines `name`.
    pub fn definer(&self, name: Name) -> Option<Node> {
        self.definers.get(&name).copied()
    }

    /// The nodes that `node` uses, by which name and how.
    pub fn uses(&self, node: Node) -> impl Iterator<Item = (Node, Name, &Usage)> {
        let uses = self.outline(node).uses.iter().zip(&self.targets[self.starts[node as usize]..]);
        uses.filter_map(|((name, usage), target)| Some(((*target)?, *name, usage)))
    }

    /// All the ways in which the module uses `node`.
    pub fn ways(&self, node: Node) -> Ways {
        self.ways[node as usize]
    }

    /// Whether `node` is internal, and is used in none but these `ways`.
    pub fn is_only_used(&self, node: Node, ways: Ways) -> bool {
        self.outline(node).symbol.is_internal && (ways | Ways::NAME).contains(self.ways(node))
    }

    /// The graph of direct calls.
    pub fn calls(&self) -> &Order {
        self.calls.get_or_init(|| Order::new(self.units.len(), &self.edges(Ways::CALL)))
    }

    /// The graph of all uses.
    pub fn references(&self) -> &Order {
        self.references.get_or_init(|| Order::new(self.units.len(), &self.edges(Ways::all())))
    }

    fn edges(&self, ways: Ways) -> Vec<(Node, Node)> {
        let edges = self.nodes().flat_map(|node| {
            let uses = self.uses(node).filter(move |(.., usage)| usage.ways.intersects(ways));
            uses.map(move |(target, ..)| (node, target))
        });
        edges.collect()
    }

    /// The annexes, then the externals.
    pub fn roots(&self) -> impl Iterator<Item = Node> {
        let of_kind =
            move |root| self.nodes().filter(move |&n| self.outline(n).symbol.root == root);
        of_kind(Root::Annex).chain(of_kind(Root::External)).chain(self.doubtful.iter().copied())
    }

    /// For each node the kind of root that reaches it first, which is [`Root::No`] for garbage.
    pub fn reached_by(&self) -> Vec<Root> {
        let mut edges = self.edges(Ways::all());
        let mut groups = FxHashMap::default();
        for node in self.nodes() {
            if let Some(group) = self.outline(node).symbol.group {
                let first = *groups.entry(group).or_insert(node);
                edges.extend([(node, first), (first, node)]);
            }
        }
        let edges = Digraph::new(self.units.len(), &edges);
        let mut reached = vec![Root::No; self.units.len()];
        let mut search = DepthFirst::new(&edges);
        for root in self.roots() {
            search.visit(root, |step| {
                if let Visit::Leave(node) = step {
                    let is_annex = self.outline(root).symbol.root == Root::Annex;
                    reached[node as usize] = if is_annex { Root::Annex } else { Root::External };
                }
            });
        }
        reached
    }
}
