//! Simplifying control flow. Each step is one pass over the blocks, and none adds a block.

mod arguments;
mod branches;
mod bypass;
mod constructs;
mod loops;
mod merge;
mod trivial;

use std::cell::OnceCell;

use super::cfg_cleanup::remove_all_but;
use super::edges::{anchored_blocks, blocks_with_fixed_arguments};
use crate::dialect::Conventions;
use crate::graph::{DepthFirst, Graph, Visit};
use crate::ir::{Block, Body, Edge, Op, Region, Role, Table, Traits, Value};
use crate::phase::{Phase, Rewriter};

pub(super) struct SimplifyCfg;

impl Phase for SimplifyCfg {
    fn name(&self) -> &str {
        "simplify-cfg"
    }

    fn description(&self) -> &str {
        "Folds constant branches, merges and bypasses blocks, drops trivial and dead block arguments"
    }

    fn is_safe_on(&self, _format: &dyn Conventions) -> bool {
        true
    }

    /// The steps on blocks repeat until none applies, but dissolving a nested region, or removing
    /// the label that anchored a block, may give them more.
    fn settles(&self, input: &Body) -> bool {
        input.all_regions().len() <= 2 && !input.has_labels()
    }

    fn tolerates_garbage(&self) -> bool {
        true
    }

    fn run(&self, rewriter: &mut Rewriter<'_>) {
        let mut regions = rewriter.regions();
        regions.retain(|&region| rewriter.input().has_many_blocks(region));
        if !regions.is_empty() {
            let mut simplifier = Simplifier {
                anchored: anchored_blocks(rewriter.input()),
                has_fixed_arguments: blocks_with_fixed_arguments(rewriter.input()),
                is_structured: rewriter.conventions().is_structured(),
                rewriter,
                regions,
                order: Vec::new(),
                headers: OnceCell::new(),
                is_tidy: false,
                use_counts: None,
            };
            simplifier.refresh();
            while simplifier.pass() || simplifier.drop_dead_arguments() {}
        }
        super::structured::simplify(rewriter);
    }
}

struct Simplifier<'a, 'db> {
    rewriter: &'a mut Rewriter<'db>,
    regions: Vec<Region>,
    anchored: Table<Block, bool>,
    has_fixed_arguments: Table<Block, bool>,
    is_structured: bool,
    /// The blocks that can run, in reverse post-order.
    order: Vec<Block>,
    /// They are found once in each pass, if it needs them.
    headers: OnceCell<Option<loops::Headers>>,
    /// Whether no argument is trivial and no block can be merged, as is so until an edge moves.
    is_tidy: bool,
    /// What bypassing has counted in the last pass. It is exact if that has changed nothing.
    use_counts: Option<Table<Value, u32>>,
}

impl Simplifier<'_, '_> {
    /// Takes each step once. Tells whether any changed something.
    fn pass(&mut self) -> bool {
        self.headers.take();
        let is_rerouted = match self.is_structured {
            true => self.fold_constructs(),
            false => self.bypass_empty_blocks() | self.fold_branches(),
        };
        if is_rerouted {
            self.refresh();
        } else if self.is_tidy {
            debug_assert!(!self.tidy_up(), "no edge has moved");
            return false;
        }
        is_rerouted | self.tidy_up()
    }

    fn tidy_up(&mut self) -> bool {
        // A picky op may refuse one value, and take what replaces that.
        self.is_tidy = !self.is_structured && !self.body().has_op_with(Traits::PICKY);
        self.drop_trivial_arguments() | self.merge_blocks()
    }

    /// Removes the blocks that edges no longer reach, and orders the rest.
    fn refresh(&mut self) {
        self.order = reverse_post_order(self.rewriter.body(), &self.regions);
        if self.order.len() < self.attached_blocks().count() {
            remove_all_but(self.rewriter, &self.regions, &self.order);
        }
    }

    #[inline(always)]
    fn body(&self) -> &Body {
        self.rewriter.body()
    }

    /// Every block of the regions, whether or not it can run.
    fn attached_blocks(&self) -> impl Iterator<Item = Block> {
        self.regions.iter().flat_map(|&region| self.body().blocks(region))
    }

    /// The last [plain branch](Self::plain_branch) before the position `end` of the order that passes
    /// `test`. `end` becomes its position.
    #[inline(always)]
    fn previous_branch(&self, end: &mut usize, test: impl Fn(&Body, Op) -> bool) -> Option<Op> {
        let body = self.body();
        let (index, op) =
            self.order[..*end].iter().enumerate().rev().find_map(|(index, &block)| {
                Some((index, self.plain_branch(block).filter(|&op| test(body, op))?))
            })?;
        *end = index;
        Some(op)
    }

    /// The terminator of `block`, if all that it does is choose an edge.
    #[inline(always)]
    fn plain_branch(&self, block: Block) -> Option<Op> {
        self.body().last_op(block).filter(|&op| self.body().role(op).is_plain_branch())
    }

    /// The edge of the jump with which `block` ends.
    #[inline(always)]
    fn jump(&self, block: Block) -> Option<Edge> {
        let op =
            self.body().last_op(block).filter(|&op| matches!(self.body().role(op), Role::Jump))?;
        self.body().edges(op).next()
    }
}

/// Walks the edited body itself, for which no query has a graph.
#[inline(never)]
fn reverse_post_order(body: &Body, regions: &[Region]) -> Vec<Block> {
    struct Blocks<'a>(&'a Body);

    impl Graph for Blocks<'_> {
        fn node_count(&self) -> usize {
            self.0.all_blocks().len()
        }

        fn successors(&self, node: u32) -> impl Iterator<Item = u32> {
            self.0.successors(Block::from_u32(node)).map(Block::as_u32)
        }
    }

    let graph = Blocks(body);
    let mut search = DepthFirst::new(&graph);
    let mut order = Vec::with_capacity(body.all_blocks().len());
    for entry in regions.iter().rev().filter_map(|&region| body.entry(region)) {
        search.visit(entry.as_u32(), |step| {
            if let Visit::Leave(node) = step {
                order.push(Block::from_u32(node));
            }
        });
    }
    order.reverse();
    order
}
