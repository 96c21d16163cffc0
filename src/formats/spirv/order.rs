//! The order of blocks. SPIR-V wants each after its dominators, which removing an edge can upset.

use crate::graph::{Digraph, DominatorTree, Node};
use crate::ir::{Block, Body, Region};

/// The blocks of a region of a compact body, as near to their order as that rule allows.
pub(super) fn dominators_first(body: &Body, region: Region) -> Vec<Block> {
    let blocks: Vec<Block> = body.blocks(region).collect();
    let node = |block: Block| block.as_u32() - blocks[0].as_u32();
    let edges = blocks
        .iter()
        .flat_map(|&block| body.out_edges(block).map(move |edge| (block, body.target(edge))));
    let edges: Vec<(Node, Node)> =
        edges.map(|(source, target)| (node(source), node(target))).collect();
    let tree = DominatorTree::new(&Digraph::new(blocks.len(), &edges), 0);
    let nodes = 0..blocks.len() as Node;
    if nodes.clone().all(|own| tree.parent(own).is_none_or(|parent| parent < own)) {
        return blocks;
    }
    // Blocks that cannot run may use values of any block that was before them, so they go last.
    let (running, others): (Vec<Node>, Vec<Node>) = nodes.partition(|&own| tree.is_reachable(own));
    let mut is_placed = vec![false; blocks.len()];
    let mut order = Vec::with_capacity(blocks.len());
    for own in running.into_iter().chain(others) {
        let start = order.len();
        let upwards = std::iter::successors(Some(own), |&below| tree.parent(below));
        let unplaced =
            upwards.take_while(|&above| !std::mem::replace(&mut is_placed[above as usize], true));
        order.extend(unplaced.map(|above| blocks[above as usize]));
        order[start..].reverse();
    }
    order
}
