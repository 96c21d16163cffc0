//! The order of blocks. SPIR-V wants each after its dominators, which removing an edge can upset.

use crate::graph::{Digraph, DominatorTree, Node};
use crate::ir::{Block, Body, Region, Table};

/// The blocks of `region` and their dominator tree, unless they are plainly in order.
fn doubtful(body: &Body, region: Region) -> Option<(Vec<Block>, DominatorTree)> {
    if is_reached_forwards(body, region) {
        return None;
    }
    let blocks: Vec<Block> = body.blocks(region).collect();
    let mut nodes = Table::new(body.all_blocks().len(), 0);
    blocks.iter().zip(0..).for_each(|(&block, node)| nodes[block] = node);
    let edges = blocks
        .iter()
        .flat_map(|&block| body.out_edges(block).map(move |edge| (block, body.target(edge))));
    let edges: Vec<(Node, Node)> =
        edges.map(|(source, target)| (nodes[source], nodes[target])).collect();
    let tree = DominatorTree::new(&Digraph::new(blocks.len(), &edges), 0);
    Some((blocks, tree))
}

/// Whether each block that can run is reached by a path that never goes back. Its dominators lie on
/// that path, and so precede it.
fn is_reached_forwards(body: &Body, region: Region) -> bool {
    #[derive(Clone, Copy, PartialEq)]
    enum State {
        Ahead,
        Reached,
        Passed,
    }

    let mut states = Table::new(body.all_blocks().len(), State::Ahead);
    body.entry(region).into_iter().for_each(|entry| states[entry] = State::Reached);
    for block in body.blocks(region) {
        if states[block] != State::Reached {
            states[block] = State::Passed;
            continue;
        }
        for edge in body.out_edges(block) {
            if std::mem::replace(&mut states[body.target(edge)], State::Reached) == State::Passed {
                return false;
            }
        }
    }
    true
}

/// The first block that precedes its immediate dominator, and that dominator.
pub(super) fn first_misplaced(body: &Body, region: Region) -> Option<(Block, Block)> {
    let (blocks, tree) = doubtful(body, region)?;
    misplaced(&blocks, &tree)
}

fn misplaced(blocks: &[Block], tree: &DominatorTree) -> Option<(Block, Block)> {
    let mut numbered = blocks.iter().zip(0..);
    numbered.find_map(|(&block, own)| {
        Some((block, blocks[tree.parent(own).filter(|&parent| parent > own)? as usize]))
    })
}

/// The blocks of `region`, as near to their order as the rule allows.
pub(super) fn dominators_first(body: &Body, region: Region) -> Vec<Block> {
    let Some((blocks, tree)) =
        doubtful(body, region).filter(|(blocks, tree)| misplaced(blocks, tree).is_some())
    else {
        return body.blocks(region).collect();
    };
    // Blocks that cannot run may use values of any block that was before them, so they go last.
    let (running, others): (Vec<Node>, Vec<Node>) =
        (0..blocks.len() as Node).partition(|&own| tree.is_reachable(own));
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
