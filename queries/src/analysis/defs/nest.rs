//! The tree in which each block lies under the deepest binder of its free variables.

use super::dependencies::{Dependencies, block_at, node_of};
use super::{Def, DefKind, Defs};
use crate::graph::{Components, Digraph, DominatorTree, Node, Tree};
use crate::ir::{Block, Body, Table};
use crate::source::{Db, Version};

/// What ties a block to those around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scoping {
    /// Its free variables, and a hidden one that the entry of its region binds.
    Regions,
    /// Its free variables alone, so that a closed block leaves its function.
    Variables,
}

/// How a block depends on itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recursion {
    /// It does not, though a block that nests it may.
    None,
    /// It, or a block that it nests, mentions it.
    Direct,
    /// It lies on a cycle of siblings.
    Mutual,
}

/// The nest of a body's reachable blocks. Its root is virtual: the [top block](Body::top), whose
/// children are the closed blocks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Nest {
    tree: Tree,
    siblings: Digraph,
    components: Components,
    /// Over the sibling dependencies, entered from each parent's own mentions.
    dominators: DominatorTree,
    loop_depths: Table<Block, u32>,
    /// For each Def, the deepest binder of its free variables, or the root; `None` if it is dead.
    binders: Vec<Option<Block>>,
}

#[salsa::tracked]
fn nest<'db>(db: &'db dyn Db, version: Version<'db>) -> Nest {
    let _span = db.recorder().enter(version.unit(db), "nest");
    Nest::new(version.body(db), version.defs(db), Scoping::Regions)
}

impl<'db> Version<'db> {
    /// The nest of the body's [Defs](Version::defs), in which every block stays within its region.
    pub fn nest(self, db: &'db dyn Db) -> &'db Nest {
        nest(db, self)
    }
}

impl Nest {
    /// The nest of `defs`, which describe `body`, in nearly linear time.
    pub fn new(body: &Body, defs: &Defs, scoping: Scoping) -> Self {
        let mut dependencies = Dependencies::new(body, defs, scoping);
        let binders = deepest_binders(body, defs, &mut dependencies);
        let (count, root) = (body.all_blocks().len(), body.top().as_u32());
        let order = dependencies.post_order.iter().rev().skip(1);
        let links: Vec<(Node, Node)> = order
            .filter_map(|&node| Some((block_at(defs, node)?, binders[node as usize]?)))
            .map(|(block, parent)| (block.as_u32(), parent.as_u32()))
            .collect();
        let tree = Tree::new(count, root, links.iter().copied());
        let (mut edges, from_parents) = split_mentions(defs, &dependencies.graph, &tree);
        let siblings = Digraph::new(count, &edges);
        edges.extend(from_parents);
        let mut nest = Self {
            components: Components::new(&siblings),
            dominators: DominatorTree::new(&Digraph::new(count, &edges), root),
            loop_depths: Table::new(count, 0),
            tree,
            siblings,
            binders,
        };
        for (block, parent) in links {
            let (block, parent) = (Block::from_u32(block), Block::from_u32(parent));
            let is_recursive = nest.recursion(block) != Recursion::None;
            nest.loop_depths[block] = nest.loop_depths[parent] + u32::from(is_recursive);
        }
        nest
    }

    /// The virtual root.
    pub fn root(&self) -> Block {
        Block::from_u32(self.tree.root())
    }

    /// Whether the root reaches `block`.
    pub fn contains(&self, block: Block) -> bool {
        self.tree.contains(block.as_u32())
    }

    /// The root and all that it reaches, each directly followed by the blocks that it nests.
    pub fn blocks(&self) -> impl DoubleEndedIterator<Item = Block> {
        self.tree.pre_order().iter().copied().map(Block::from_u32)
    }

    /// The deepest binder of the block's free variables, or the root if it has none. `None` for the
    /// root and for unreachable blocks.
    #[inline]
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.tree.parent(block.as_u32()).map(Block::from_u32)
    }

    /// The blocks whose parent this is.
    pub fn children(&self, block: Block) -> impl Iterator<Item = Block> {
        self.tree.children(block.as_u32()).map(Block::from_u32)
    }

    /// The number of the block's ancestors, the root included.
    pub fn level(&self, block: Block) -> u32 {
        self.tree.depth(block.as_u32())
    }

    /// Whether `outer` is a proper ancestor of `inner`, in constant time.
    #[inline]
    pub fn nests(&self, outer: Block, inner: Block) -> bool {
        outer != inner && self.tree.is_ancestor(outer.as_u32(), inner.as_u32())
    }

    /// The deepest binder of the free variables of a mutable or an immutable, or the root if it has
    /// none. `None` if no reachable block needs it.
    #[inline]
    pub fn binder(&self, def: Def) -> Option<Block> {
        self.binders[def.index()]
    }

    /// Whether `outer` nests `def`. It nests neither its own variables nor an immutable that uses
    /// no deeper ones.
    pub fn nests_def(&self, body: &Body, defs: &Defs, outer: Block, def: Def) -> bool {
        let inner = match defs.graph().kind(def) {
            DefKind::Mutable(block) => Some(block),
            DefKind::Var(value) => body.defining_block(value),
            _ => self.binder(def),
        };
        inner.is_some_and(|inner| self.nests(outer, inner))
    }

    /// The siblings that the block, or one that it nests, mentions, in program order.
    pub fn sibling_dependencies(&self, block: Block) -> impl Iterator<Item = Block> {
        self.siblings.targets(block.as_u32()).iter().copied().map(Block::from_u32)
    }

    /// The strongly connected components of the block's children, users first.
    pub fn child_components(&self, block: Block) -> Vec<Vec<Block>> {
        let children = self.tree.children(block.as_u32());
        let mut numbers: Vec<_> = children.map(|node| self.components.component_of(node)).collect();
        numbers.sort_unstable();
        numbers.dedup();
        let members = |number| self.components.members(number).iter().copied().map(Block::from_u32);
        numbers.into_iter().rev().map(|number| members(number).collect()).collect()
    }

    /// How the block depends on itself.
    pub fn recursion(&self, block: Block) -> Recursion {
        let node = block.as_u32();
        if self.components.members(self.components.component_of(node)).len() > 1 {
            Recursion::Mutual
        } else if self.siblings.targets(node).binary_search(&node).is_ok() {
            Recursion::Direct
        } else {
            Recursion::None
        }
    }

    /// How many of the block and its ancestors are recursive. This is not the depth of natural
    /// loops: an exit that uses a loop's counter counts as inside.
    #[inline]
    pub fn loop_depth(&self, block: Block) -> u32 {
        self.loop_depths[block]
    }

    /// The last sibling through which every mention of the block passes, or else its parent. `None`
    /// for closed blocks.
    pub fn sibling_dominator(&self, block: Block) -> Option<Block> {
        let parent = self.parent(block).filter(|&parent| parent != self.root())?;
        Some(self.dominators.parent(block.as_u32()).map_or(parent, Block::from_u32))
    }

    /// The lowest block that both reach by climbing [sibling dominators](Nest::sibling_dominator).
    /// It dominates both.
    pub fn lca(&self, a: Block, b: Block) -> Block {
        let common = self.dominators.nearest_common_dominator(a.as_u32(), b.as_u32());
        common.map_or(self.root(), Block::from_u32)
    }

    /// The lowest of `block` and its ancestors whose loop depth is at most `depth`.
    pub(super) fn leave_loops(&self, block: Block, depth: u32) -> Block {
        let is_shallow = |node| self.loop_depths[Block::from_u32(node)] <= depth;
        Block::from_u32(self.tree.lowest_ancestor_where(block.as_u32(), is_shallow))
    }
}

/// Walks back from the uses of each binder's variables, deepest binder first, and claims what no
/// other has. A claimed node is entered only through its binder, so later walks skip to that.
fn deepest_binders(
    body: &Body,
    defs: &Defs,
    dependencies: &mut Dependencies,
) -> Vec<Option<Block>> {
    let Dependencies { graph, post_order, uses } = dependencies;
    let count = defs.graph().count();
    let mut binders = vec![None; count];
    let mut finish = vec![u32::MAX; count];
    for (position, &node) in post_order.iter().enumerate() {
        binders[node as usize] = Some(body.top());
        finish[node as usize] = position as u32;
    }
    uses.retain(|found| finish[node_of(defs, found.binder) as usize] != u32::MAX);
    uses.sort_unstable_by_key(|found| finish[node_of(defs, found.binder) as usize]);
    let mut claimants: Vec<Node> = (0..count as Node).collect();
    let mut stack = Vec::new();
    for found in uses.iter() {
        let binder = node_of(defs, found.binder);
        stack.push(found.user);
        while let Some(node) = stack.pop() {
            let node = unclaimed_above(&mut claimants, node);
            // Only in a body that does not verify does this stop at anything live but the binder.
            if finish[node as usize] < finish[binder as usize] {
                claimants[node as usize] = binder;
                binders[node as usize] = Some(found.binder);
                stack.extend(graph.sources(node));
            }
        }
    }
    binders
}

fn unclaimed_above(claimants: &mut [Node], mut node: Node) -> Node {
    while claimants[node as usize] != node {
        claimants[node as usize] = claimants[claimants[node as usize] as usize];
        node = claimants[node as usize];
    }
    node
}

type Edges = Vec<(Node, Node)>;

/// Sorts the mentions into dependencies between siblings and those of a child by its parent.
fn split_mentions(defs: &Defs, graph: &Digraph, tree: &Tree) -> (Edges, Edges) {
    let (mut siblings, mut from_parents) = (Vec::new(), Vec::new());
    for &user in tree.pre_order() {
        let targets = graph.targets(node_of(defs, Block::from_u32(user))).iter();
        for mentioned in targets.filter_map(|&node| block_at(defs, node)).map(Block::as_u32) {
            match tree.parent(mentioned) {
                Some(parent) if parent == user => from_parents.push((user, mentioned)),
                Some(parent) if tree.is_ancestor(parent, user) => {
                    let sibling = tree.highest_ancestor_without(user, parent);
                    siblings.extend(sibling.map(|sibling| (sibling, mentioned)));
                }
                _ => {}
            }
        }
    }
    siblings.sort_unstable();
    siblings.dedup();
    (siblings, from_parents)
}
