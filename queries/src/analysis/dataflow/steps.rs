//! What a solver has to do in each block of a [value flow](super::value_flow), listed once for all solves.

use std::ops::Range;

use super::reaching::ReachingStores;
use super::refinements::Refinements;
use crate::graph::{Csr, DominatorTree};
use crate::ir::{Block, Body, Op, Role, Table, Value};

#[derive(Clone, Copy)]
pub(super) enum Step {
    /// Finds the fact of one result.
    Compute { op: Op, result: Value },
    /// The same for a direct call or a load of a symbol, of which other units may know more.
    Import { op: Op, result: Value },
    /// Finds the fact of the [refinement](Refinements::all) at this position.
    Refine(u32),
    /// Follows the edges of an op, and enters its regions or its closure.
    Leave(Op),
}

pub(super) struct Steps {
    all: Vec<Step>,
    of_blocks: Table<Block, Range<u32>>,
    /// For each value, the blocks that have to be visited again when its fact changes.
    readers: Csr<Block>,
    /// The direct calls, the stores to symbols, and the ops behind which control goes to no block.
    pub(super) outlets: Vec<Op>,
}

impl Steps {
    /// Those of the reachable blocks of `body`, which was made of `original`.
    pub(super) fn new(
        body: &Body,
        original: &Body,
        dominators: &DominatorTree,
        reaching: &ReachingStores,
        refinements: &Refinements,
    ) -> Self {
        let (mut all, mut outlets) = (Vec::with_capacity(body.all_ops().len()), Vec::new());
        let mut of_blocks = Table::new(body.all_blocks().len(), 0..0);
        let mut reads = Vec::with_capacity(body.all_ops().len());
        let mut refined = (0..).zip(&refinements.all).peekable();
        for block in dominators.pre_order().iter().map(|&node| Block::from_u32(node)) {
            let start = all.len();
            for op in body.ops(block) {
                while let Some((position, _)) = refined.next_if(|(_, it)| it.before == op) {
                    all.push(Step::Refine(position));
                }
                if reaching.slot(op).is_none() {
                    add_steps(body, original, op, &mut all, &mut outlets);
                }
            }
            of_blocks[block] = start as u32..all.len() as u32;
            add_reads(body, refinements, block, &all[start..], &mut reads);
        }
        let readers = Csr::new(body.all_values().len(), || reads.iter().copied());
        Self { all, of_blocks, readers, outlets }
    }

    #[inline]
    pub(super) fn of(&self, block: Block) -> &[Step] {
        let Range { start, end } = self.of_blocks[block];
        &self.all[start as usize..end as usize]
    }

    #[inline]
    pub(super) fn readers(&self, value: Value) -> &[Block] {
        self.readers.of(value.as_u32())
    }
}

#[inline]
fn add_steps(body: &Body, original: &Body, op: Op, steps: &mut Vec<Step>, outlets: &mut Vec<Op>) {
    let (role, is_original) = (body.role(op), op.index() < original.all_ops().len());
    // Links between units follow from the original, in which no address has come out of a slot.
    let names_symbol = match role {
        Role::Call => original.callee(op).is_some(),
        Role::Load { .. } | Role::Store { .. } => original.accessed_symbol(op).is_some(),
        _ => false,
    };
    for result in body.results(op) {
        let step =
            if names_symbol { Step::Import { op, result } } else { Step::Compute { op, result } };
        steps.push(step);
    }
    if body.has_edges_or_regions(op) || role == Role::Closure {
        steps.push(Step::Leave(op));
    }
    let is_last = body.next_op(op).is_none() && body.edges(op).len() == 0;
    if is_original && (names_symbol && !matches!(role, Role::Load { .. }) || is_last) {
        outlets.push(op);
    }
}

fn add_reads(
    body: &Body,
    refinements: &Refinements,
    block: Block,
    steps: &[Step],
    reads: &mut Vec<(u32, Block)>,
) {
    let is_ordered = body.region_of(block).is_some_and(|region| !body.is_graph_region(region));
    // A constant never changes, and what an ordered block defines is up to date when it reads that.
    let may_change = |&value: &Value| match refinements.home(body, value) {
        Some(home) => !is_ordered || home != block,
        None => false,
    };
    let read = |value: Value| (value.as_u32(), block);
    for &step in steps {
        match step {
            Step::Compute { op, result } | Step::Import { op, result } => {
                if body.results(op).next() == Some(result) {
                    reads.extend(body.operands(op).filter(may_change).map(read));
                }
            }
            Step::Refine(position) => {
                let refinement = &refinements.all[position as usize];
                reads.extend(
                    [refinement.value, refinement.other].into_iter().filter(may_change).map(read),
                );
            }
            Step::Leave(op) => {
                reads.extend(body.operands(op).filter(may_change).map(read));
                for edge in body.edges(op) {
                    reads.extend(
                        body.edge_arguments(edge).map(|it| (it.as_u32(), body.target(edge))),
                    );
                }
            }
        }
    }
}
