//! The blocks that an analysis has yet to visit, round by round.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::graph::{Digraph, Node, reverse_post_order};
use crate::ir::{Block, Body, Table};

/// The order in which a round visits its blocks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Drain {
    /// By their distance from the root.
    #[default]
    BreadthFirst,
    /// Each after the blocks that mention it, except around a cycle. This takes the fewest rounds.
    ReversePostOrder,
}

const UNREACHABLE: u32 = u32::MAX;

pub(super) struct Agenda {
    order: Vec<Node>,
    ranks: Table<Block, u32>,
    is_waiting: Table<Block, bool>,
    this_round: BinaryHeap<Reverse<u32>>,
    next_round: Vec<u32>,
    /// The round has passed the ranks below this one.
    position: u32,
}

impl Agenda {
    pub(super) fn new(body: &Body, drain: Drain) -> Self {
        let (mentions, count) = (body.mention_graph(), body.all_blocks().len());
        let order = match drain {
            Drain::BreadthFirst => breadth_first(&mentions, body.top().as_u32(), count),
            Drain::ReversePostOrder => reverse_post_order(&mentions, body.top().as_u32()),
        };
        let mut ranks = Table::new(count, UNREACHABLE);
        for (rank, &node) in order.iter().enumerate() {
            ranks[Block::from_u32(node)] = rank as u32;
        }
        Self {
            order,
            ranks,
            is_waiting: Table::new(count, false),
            this_round: BinaryHeap::new(),
            next_round: Vec::new(),
            position: 0,
        }
    }

    /// Has `block` visited in this round, or in the next if this one has passed it.
    #[inline]
    pub(super) fn add(&mut self, block: Block) {
        let rank = self.ranks[block];
        if rank == UNREACHABLE || std::mem::replace(&mut self.is_waiting[block], true) {
            return;
        }
        if rank < self.position {
            self.next_round.push(rank);
        } else {
            self.this_round.push(Reverse(rank));
        }
    }

    /// The next block of this round. After the last, the next round begins.
    pub(super) fn next(&mut self) -> Option<Block> {
        let Some(Reverse(rank)) = self.this_round.pop() else {
            self.position = 0;
            self.this_round.extend(self.next_round.drain(..).map(Reverse));
            return None;
        };
        let block = Block::from_u32(self.order[rank as usize]);
        self.is_waiting[block] = false;
        self.position = rank + 1;
        Some(block)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.this_round.is_empty() && self.next_round.is_empty()
    }
}

fn breadth_first(graph: &Digraph, root: Node, count: usize) -> Vec<Node> {
    let mut is_seen = vec![false; count];
    is_seen[root as usize] = true;
    let (mut order, mut done) = (vec![root], 0);
    while let Some(&node) = order.get(done) {
        let targets = graph.targets(node).iter();
        order
            .extend(targets.filter(|&&next| !std::mem::replace(&mut is_seen[next as usize], true)));
        done += 1;
    }
    order
}
