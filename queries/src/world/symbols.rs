//! The graph of a module's units and their references to each other.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use super::{Links, Summary, UnitId, Usage, UseKinds};
use crate::graph::{Components, Digraph, Node};
use crate::ir::Name;
use crate::source::{Root, Unit};

/// All units of a World at once, numbered in the order of their files, and what each uses.
#[derive(Clone, Debug, Default)]
pub struct SymbolGraph {
    units: Vec<Unit>,
    summaries: Vec<Arc<Summary>>,
    nodes: FxHashMap<Unit, Node>,
    /// `None` for a name that several nodes define.
    definers: FxHashMap<Name, Option<Node>>,
    /// The definer of each use of each node, and where each node's uses start.
    targets: Vec<Option<Node>>,
    starts: Vec<usize>,
    use_kinds: Vec<UseKinds>,
    /// The nodes that a name may mean which has no definition, or several. They count as externals.
    doubtful: Vec<Node>,
    calls: OnceLock<Order>,
    references: OnceLock<Order>,
}

/// All else follows from the units and their summaries.
impl PartialEq for SymbolGraph {
    fn eq(&self, other: &Self) -> bool {
        self.units == other.units && self.summaries == other.summaries
    }
}

impl Eq for SymbolGraph {}

/// A graph over the nodes of a [`SymbolGraph`], ordered so that what is used comes first.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Order {
    edges: Digraph,
    components: Components,
    levels: Vec<Vec<Node>>,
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

impl SymbolGraph {
    /// The graph of `ids`, which are all that `links` has.
    pub(crate) fn new(links: &Links, ids: &[UnitId]) -> Self {
        let nodes: FxHashMap<UnitId, Node> = ids.iter().copied().zip(0..).collect();
        let mut graph = Self::default();
        for (node, &id) in (0..).zip(ids) {
            let entry = links.entry(id);
            graph.units.push(entry.unit);
            graph.nodes.insert(entry.unit, node);
            graph.summaries.push(entry.summary.clone());
            graph.use_kinds.push(links.use_kinds(id));
            graph.doubtful.extend(links.is_doubtful(id).then_some(node));
            graph.starts.push(graph.targets.len());
            graph.targets.extend(entry.targets.iter().map(|target| target.map(|id| nodes[&id])));
            for &name in &entry.summary.defines {
                let definer = graph.definers.entry(name).or_insert(Some(node));
                *definer = definer.filter(|&first| first == node);
            }
        }
        graph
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
    pub fn summary(&self, node: Node) -> &Summary {
        &self.summaries[node as usize]
    }

    /// The one node that defines `name`. Among several files, [`SymbolGraph::uses`] tells which is meant.
    pub fn definer(&self, name: Name) -> Option<Node> {
        self.definers.get(&name).copied().flatten()
    }

    /// The nodes that `node` uses, by which name and how.
    pub fn uses(&self, node: Node) -> impl Iterator<Item = (Node, Name, &Usage)> {
        let uses = self.summary(node).uses.iter().zip(&self.targets[self.starts[node as usize]..]);
        uses.filter_map(|((name, usage), target)| Some(((*target)?, *name, usage)))
    }

    /// All the ways in which the module uses `node`.
    pub fn use_kinds(&self, node: Node) -> UseKinds {
        self.use_kinds[node as usize]
    }

    /// Whether `node` is internal, and is used in none but these `kinds`.
    pub fn is_only_used(&self, node: Node, kinds: UseKinds) -> bool {
        self.summary(node).symbol.is_internal
            && (kinds | UseKinds::NAME).contains(self.use_kinds(node))
    }

    /// The node of another file that defines what `node` declares, or else `node` itself.
    pub fn definition(&self, node: Node) -> Node {
        let import = self.uses(node).find(|(.., usage)| usage.kinds == UseKinds::IMPORT);
        import.map_or(node, |(definition, ..)| definition)
    }

    /// The graph of direct calls. A call of a declaration leads to its [definition](Self::definition).
    pub fn calls(&self) -> &Order {
        self.calls.get_or_init(|| {
            let mut edges = self.edges(UseKinds::CALL);
            edges.iter_mut().for_each(|(_, callee)| *callee = self.definition(*callee));
            Order::new(self.units.len(), &edges)
        })
    }

    /// The graph of all uses.
    pub fn references(&self) -> &Order {
        self.references.get_or_init(|| Order::new(self.units.len(), &self.edges(UseKinds::all())))
    }

    fn edges(&self, kinds: UseKinds) -> Vec<(Node, Node)> {
        let edges = self.nodes().flat_map(|node| {
            let uses = self.uses(node).filter(move |(.., usage)| usage.kinds.intersects(kinds));
            uses.map(move |(target, ..)| (node, target))
        });
        edges.collect()
    }

    /// The annexes, then the externals.
    pub fn roots(&self) -> impl Iterator<Item = Node> {
        let of_kind =
            move |root| self.nodes().filter(move |&n| self.summary(n).symbol.root == root);
        of_kind(Root::Annex).chain(of_kind(Root::External)).chain(self.doubtful.iter().copied())
    }
}
