//! Regions against their definition.

use std::collections::BTreeSet;

use super::*;
use crate::graph::{Components, post_order, random};

type Blocks = BTreeSet<Node>;

fn regions_of(graph: &Digraph) -> SeseTree {
    SeseTree::new(graph, &DominatorTree::new(graph, 0), &PostDominatorTree::new(graph))
}

/// Every pair that bounds a region, with what lies between, whether or not the tree lists it.
fn all_regions(graph: &Digraph) -> Vec<(Node, Node, Blocks)> {
    let (live, post) = (random::reached(graph, 0, None), PostDominatorTree::new(graph));
    let mut found = Vec::new();
    for entry in graph.nodes().filter(|&node| live[node as usize]) {
        let bypassing = random::reached(graph, 0, Some(entry));
        for exit in graph.nodes().filter(|&exit| exit != entry && post.post_dominates(exit, entry))
        {
            let inside = random::reached(graph, entry, Some(exit));
            let enters_sideways = |(from, to): (Node, Node)| {
                live[from as usize] && !inside[from as usize] && inside[to as usize] && to != entry
            };
            let blocks: Blocks = graph.nodes().filter(|&node| inside[node as usize]).collect();
            if !graph.edges().any(enters_sideways) && blocks.iter().all(|&n| !bypassing[n as usize])
            {
                found.push((entry, exit, blocks));
            }
        }
    }
    found
}

#[test]
fn the_tree_holds_the_regions_that_are_neither_trivial_nor_a_sequence() {
    for (seed, graph) in random::samples(1500) {
        let (all, post) = (all_regions(&graph), PostDominatorTree::new(&graph));
        let ends_in_another = |(entry, exit, blocks): &(Node, Node, Blocks)| {
            all.iter().any(|(middle, end, _)| {
                end == exit
                    && middle != entry
                    && blocks.contains(middle)
                    && post.post_dominates(*middle, *entry)
            })
        };
        let is_listed = |region: &&(Node, Node, Blocks)| {
            graph.targets(region.0) != [region.1] && !ends_in_another(region)
        };
        let expected: BTreeSet<_> = all.iter().filter(is_listed).cloned().collect();
        let tree = regions_of(&graph);
        let describe =
            |r: SeseRegion| Some((r.entry(), r.exit()?, r.blocks().iter().copied().collect()));
        assert_eq!(
            tree.iter().filter_map(describe).collect::<BTreeSet<_>>(),
            expected,
            "seed {seed}"
        );
    }
}

#[test]
fn questions_about_regions_agree_with_their_blocks() {
    for (seed, graph) in random::samples(300) {
        let tree = regions_of(&graph);
        for region in tree.iter() {
            let live = || graph.edges().filter(|&(from, _)| tree.top().contains(from));
            let entering = live().filter(|&(a, b)| !region.contains(a) && region.contains(b));
            let leaving = live().filter(|&(a, b)| region.contains(a) && !region.contains(b));
            assert_eq!(
                region.is_simple(),
                entering.count() == 1 && leaving.count() == 1,
                "seed {seed}"
            );
            let around = tree.iter().filter(|outer| outer.contains_region(region));
            assert_eq!(around.count(), region.depth() as usize + 1, "seed {seed}");
        }
        for a in graph.nodes() {
            for b in graph.nodes() {
                let holding =
                    tree.iter().filter(|r| r.blocks().contains(&a) && r.blocks().contains(&b));
                assert_eq!(
                    tree.common_region(a, b),
                    holding.max_by_key(|r| r.depth()),
                    "seed {seed}"
                );
            }
        }
        assert_eq!(post_order(&tree, 0).len(), tree.iter().len());
    }
}

/// Collects the blocks that a hierarchical walk finds, and checks each successor on the way.
fn flatten(region: SeseRegion<'_>, blocks: &mut Vec<Node>) {
    let graph = region.hierarchical();
    let start = |node| match graph.element(node) {
        RegionNode::Block(block) => block,
        RegionNode::Region(inner) => inner.entry(),
    };
    for node in post_order(&graph, graph.entry()) {
        let mut expected = match graph.element(node) {
            RegionNode::Block(block) => {
                blocks.push(block);
                region.tree.graph.targets(block).to_vec()
            }
            RegionNode::Region(inner) => {
                assert_eq!(inner.parent(), Some(region));
                flatten(inner, blocks);
                Vec::from_iter(inner.exit())
            }
        };
        expected.retain(|&target| Some(target) != region.exit());
        assert_eq!(graph.successors(node).map(start).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn flattening_the_hierarchical_walk_gives_the_flat_one() {
    for (seed, graph) in random::samples(600) {
        for region in regions_of(&graph).iter() {
            let flat = region.flat();
            let mut expected: Vec<Node> =
                post_order(&flat, flat.entry()).into_iter().map(|node| flat.block(node)).collect();
            let mut blocks = Vec::new();
            flatten(region, &mut blocks);
            expected.sort_unstable();
            blocks.sort_unstable();
            assert_eq!(blocks, expected, "seed {seed}");
            assert_eq!(blocks.len(), region.blocks().len(), "seed {seed}");
        }
    }
}

#[test]
fn a_loop_is_a_component_of_the_flat_graph_but_one_node_of_the_hierarchical() {
    let graph = Digraph::new(4, &[(0, 1), (1, 2), (2, 1), (2, 3)]);
    let tree = regions_of(&graph);
    let sizes = |components: Components| components.iter().map(<[Node]>::len).collect::<Vec<_>>();
    assert_eq!(sizes(Components::new(&tree.top().flat())), [1, 2, 1]);
    assert_eq!(sizes(Components::new(&tree.top().hierarchical())), [1, 1, 1]);
}

/// Loops within loops, all of which the last node can jump back into. Walking up from each entry
/// would take minutes, and recursion would overflow the stack.
#[test]
fn a_deep_nest_needs_no_deep_stack() {
    const DEPTH: Node = 20_000;
    let last = 2 * DEPTH + 1;
    let mut edges: Vec<_> = (0..last).map(|node| (node, node + 1)).collect();
    edges.extend((1..=DEPTH).map(|header| (last - header, header)));
    let nest = regions_of(&Digraph::new(last as usize + 1, &edges));
    assert_eq!(nest.innermost(DEPTH).map(SeseRegion::depth), Some(DEPTH));

    edges.extend((1..=last + 1).map(|target| (last, target)));
    let tangle = regions_of(&Digraph::new(last as usize + 2, &edges));
    assert_eq!(tangle.innermost(DEPTH).map(SeseRegion::depth), Some(1));
}
