//! Rooted trees that answer questions about ancestors quickly.

use super::{Graph, NONE, Node};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Place {
    parent: Node,
    /// An ancestor, at a distance that lets any other be found in logarithmically many steps.
    jump: Node,
    depth: u32,
    /// The node's position in the pre-order; `NONE` if it is not in the tree.
    first: u32,
    /// The number of nodes in its subtree.
    size: u32,
}

/// A tree over some of the nodes below a count. As a [`Graph`], its edges lead to children.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tree {
    places: Vec<Place>,
    pre_order: Vec<Node>,
}

impl Tree {
    /// The tree with these `(child, parent)` links. A node's own link must precede those of its
    /// children, which keep their order.
    #[doc(hidden)]
    pub fn new(
        node_count: usize,
        root: Node,
        links: impl DoubleEndedIterator<Item = (Node, Node)> + Clone,
    ) -> Self {
        let absent = Place { parent: NONE, jump: root, depth: 0, first: NONE, size: 1 };
        let mut places = vec![absent; node_count];
        for (child, parent) in links.clone().rev() {
            places[parent as usize].size += places[child as usize].size;
        }
        places[root as usize].first = 0;
        let mut pre_order = vec![root; places[root as usize].size as usize];
        let mut next_free = vec![1; node_count];
        for (child, parent) in links {
            let (first, size) = (next_free[parent as usize], places[child as usize].size);
            next_free[parent as usize] += size;
            next_free[child as usize] = first + 1;
            pre_order[first as usize] = child;
            // Two equally long jumps in a row merge into one, as digits do in skew binary.
            let above = places[parent as usize];
            let middle = places[above.jump as usize];
            let top = places[middle.jump as usize];
            let merges = above.depth - middle.depth == middle.depth - top.depth;
            let jump = if merges { middle.jump } else { parent };
            places[child as usize] = Place { parent, jump, depth: above.depth + 1, first, size };
        }
        Self { places, pre_order }
    }

    /// The node without a parent.
    pub fn root(&self) -> Node {
        self.pre_order[0]
    }

    /// Whether `node` is in the tree.
    #[inline]
    pub fn contains(&self, node: Node) -> bool {
        self.places[node as usize].first != NONE
    }

    /// The parent; `None` for the root and for nodes outside the tree.
    #[inline]
    pub fn parent(&self, node: Node) -> Option<Node> {
        Some(self.places[node as usize].parent).filter(|&parent| parent != NONE)
    }

    /// The children, in order.
    pub fn children(&self, node: Node) -> impl Iterator<Item = Node> {
        let mut rest = self.subtree(node).get(1..).unwrap_or_default();
        std::iter::from_fn(move || {
            let child = *rest.first()?;
            rest = &rest[self.places[child as usize].size as usize..];
            Some(child)
        })
    }

    /// The number of ancestors above `node`.
    #[inline]
    pub fn depth(&self, node: Node) -> u32 {
        self.places[node as usize].depth
    }

    /// The nodes of the tree, each directly followed by its descendants.
    pub fn pre_order(&self) -> &[Node] {
        &self.pre_order
    }

    /// The index in [`Tree::pre_order`] of a node of the tree.
    #[inline]
    #[doc(hidden)]
    pub fn position(&self, node: Node) -> usize {
        self.places[node as usize].first as usize
    }

    /// The part of [`Tree::pre_order`] that holds `node` and its descendants.
    #[inline]
    #[doc(hidden)]
    pub fn span(&self, node: Node) -> std::ops::Range<usize> {
        let Place { first, size, .. } = self.places[node as usize];
        if first == NONE { 0..0 } else { first as usize..(first + size) as usize }
    }

    /// `node` and its descendants, in pre-order.
    pub fn subtree(&self, node: Node) -> &[Node] {
        &self.pre_order[self.span(node)]
    }

    /// Whether `b` is in the subtree of `a`, in constant time.
    #[inline]
    pub fn is_ancestor(&self, a: Node, b: Node) -> bool {
        let (a, b) = (self.places[a as usize], self.places[b as usize]);
        b.first != NONE && a.first <= b.first && b.first - a.first < a.size
    }

    /// The lowest of `node` and its ancestors that `accepts`, or else the root, in logarithmic time.
    /// `accepts` must hold of all ancestors of a node of which it holds.
    pub(crate) fn lowest_ancestor_where(
        &self,
        mut node: Node,
        accepts: impl Fn(Node) -> bool,
    ) -> Node {
        while let Some(parent) = self.parent(node).filter(|_| !accepts(node)) {
            let jump = self.places[node as usize].jump;
            node = if accepts(jump) { parent } else { jump };
        }
        node
    }

    /// The highest ancestor of `node` that is no ancestor of `other`, in logarithmic time. Both
    /// must be in the tree.
    pub(crate) fn highest_ancestor_without(&self, mut node: Node, other: Node) -> Option<Node> {
        assert!(self.contains(node) && self.contains(other), "a node is not in the tree");
        if self.is_ancestor(node, other) {
            return None;
        }
        loop {
            let Place { parent, jump, .. } = self.places[node as usize];
            if self.is_ancestor(parent, other) {
                return Some(node);
            }
            node = if self.is_ancestor(jump, other) { parent } else { jump };
        }
    }

    /// The deepest node whose subtree holds `a` and `b`. Both must be in the tree.
    pub fn common_ancestor(&self, a: Node, b: Node) -> Node {
        self.highest_ancestor_without(a, b).map_or(a, |top| self.places[top as usize].parent)
    }
}

impl Graph for Tree {
    fn node_count(&self) -> usize {
        self.places.len()
    }

    fn successors(&self, node: Node) -> impl Iterator<Item = Node> {
        self.children(node)
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::SmallRng;
    use rand::{Rng, SeedableRng};

    use super::*;

    #[test]
    fn ancestors_are_those_found_by_climbing() {
        for seed in 0..20 {
            let mut rng = SmallRng::seed_from_u64(seed);
            let links: Vec<(Node, Node)> =
                (1..60).map(|n: Node| (n, n.saturating_sub(rng.random_range(1..4)))).collect();
            let tree = Tree::new(60, 0, links.iter().copied());
            let climb = |node| std::iter::successors(Some(node), |&node| tree.parent(node));
            for a in 0..60 {
                assert_eq!(tree.depth(a) as usize + 1, climb(a).count());
                let children = links.iter().filter(|link| link.1 == a).map(|link| link.0);
                assert!(tree.children(a).eq(children));
                for b in 0..60 {
                    let common = climb(a).find(|&above| climb(b).any(|other| other == above));
                    assert_eq!(Some(tree.common_ancestor(a, b)), common);
                }
            }
        }
    }
}
