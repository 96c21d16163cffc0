//! Printing the arguments of blocks as phis.

use smallvec::{SmallVec, smallvec};

use super::super::phi_edges::edges_to_phis;
use super::Printer;
use super::stencils::flags;
use crate::ir::{Block, Body, Edge, Origin, Region};
use crate::source::Reference;

/// An edge that enters a block with arguments, and the block that it leaves.
#[derive(Clone, Copy)]
pub(super) struct Incoming {
    pub(super) target: Block,
    from: Block,
    origin: Option<Origin>,
    edge: Edge,
}

/// Those of `region`, ordered by their targets and then by the origins of the blocks that they leave.
pub(super) fn incoming_edges(body: &Body, region: Region) -> Vec<Incoming> {
    let entry =
        |target, from, edge| Incoming { target, from, origin: body.block_origin(from), edge };
    let mut incoming = edges_to_phis(body, region, entry);
    incoming.sort_unstable_by_key(|it| (it.target, it.origin, it.edge));
    incoming
}

/// Visits the `incoming` edges, which are ordered by origin, in the order in which a phi has `written`
/// their blocks, and then any new ones.
#[inline(always)]
fn in_written_order(written: &[Origin], incoming: &[Incoming], mut visit: impl FnMut(&Incoming)) {
    // For the first edge from each block, how many from there have been visited.
    let mut counts: SmallVec<[u32; 16]> = smallvec![0; incoming.len()];
    let first_of = |origin| incoming.partition_point(|entry| entry.origin < origin);
    let listed = written.iter().filter_map(|&origin| {
        let first = first_of(Some(origin));
        let is_own = |entry: &&Incoming| entry.origin == Some(origin);
        let count = incoming.get(first).filter(is_own).map(|_| &mut counts[first])?;
        let entry = incoming.get(first + *count as usize).filter(is_own)?;
        *count += 1;
        Some(entry)
    });
    let visited = listed.inspect(|entry| visit(entry)).count();
    if visited < incoming.len() {
        let mut left: SmallVec<[&Incoming; 8]> = SmallVec::new();
        for group in incoming.chunk_by(|a, b| a.origin == b.origin) {
            let listed = counts[first_of(group[0].origin)] as usize;
            group[listed..].iter().for_each(|entry| left.push(entry));
        }
        left.sort_unstable_by_key(|entry| entry.edge);
        left.into_iter().for_each(visit);
    }
}

impl Printer<'_, '_> {
    /// Prints the argument of `block` at `position`. `incoming` is ordered by its blocks' origins.
    #[inline(never)]
    pub(super) fn phi(&mut self, block: Block, position: usize, incoming: &[Incoming]) {
        let body = self.body;
        let argument = body.arguments(block)[position];
        let shape = body.argument_shape(argument);
        self.lines.argument(body, argument, self.out.len());
        self.new_line("  ");
        self.value(body, argument);
        self.out.push_str(" = phi");
        shape.into_iter().flat_map(flags).for_each(|flag| self.out.push_str(flag));
        self.out.push_str(" ");
        self.text(body.ty(argument).spelling());
        let written = self.layout.phi_orders.of(body.value_origin(argument));
        let mut is_first = true;
        in_written_order(written, incoming, |entry| {
            match std::mem::take(&mut is_first) {
                true => self.out.push_str(" [ "),
                false => self.out.push_str(", [ "),
            }
            if let Some(value) = body.edge_argument(entry.edge, position) {
                self.value(body, value);
            }
            self.out.push_str(", ");
            self.block(entry.from);
            self.out.push_str(" ]");
        });
        let origin = body.value_origin(argument);
        self.location(self.spelling.value_location(origin), origin.map(Reference::ValueLocation));
        shape.into_iter().for_each(|shape| self.attachments(shape));
    }
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;
    use crate::ir::Op;

    #[test]
    fn edges_come_in_the_order_that_searching_for_each_block_gives() {
        let mut random = SmallRng::seed_from_u64(1);
        for _ in 0..2000 {
            let edge = |index| {
                let origin =
                    random.random_ratio(5, 6).then(|| Origin::new(random.random_range(0..5)));
                let (block, edge) = (Block::new(0), Edge { op: Op::new(0), index });
                Incoming { target: block, from: block, origin, edge }
            };
            let mut left: Vec<Incoming> = (0..6).map(edge).collect();
            let mut incoming = left.clone();
            incoming.sort_by_key(|entry| entry.origin);
            let count = random.random_range(0..9);
            let written =
                Vec::from_iter((0..count).map(|_| Origin::new(random.random_range(0..6))));

            let take = |&origin: &Origin| {
                let position = left.iter().position(|entry| entry.origin == Some(origin))?;
                Some(left.remove(position).edge)
            };
            let mut expected: Vec<Edge> = written.iter().filter_map(take).collect();
            expected.extend(left.iter().map(|entry| entry.edge));
            let mut found = Vec::new();
            in_written_order(&written, &incoming, |entry| found.push(entry.edge));
            assert_eq!(found, expected);
        }
    }
}
