//! Common subexpressions, redundant loads and store forwarding, scoped by dominance.
//!
//! Memory has a *generation*, which every write ends. A read is reused only within its generation.

mod available;
mod chains;
mod keys;

use rustc_hash::FxHashSet;

use self::available::Available;
use self::keys::{Context, Generation, Keys};
use crate::dialect::Conventions;
use crate::graph::{Graph, reverse_post_order};
use crate::ir::{Block, Body, Effects, Op, Region, Role, Table};
use crate::phase::{Phase, Rewriter};

pub(super) struct Cse;

impl Phase for Cse {
    fn name(&self) -> &str {
        "cse"
    }

    fn description(&self) -> &str {
        "Reuses the result of an equal op, load or store that dominates"
    }

    fn is_safe_on(&self, _format: &dyn Conventions) -> bool {
        true
    }

    fn run(&self, rewriter: &mut Rewriter<'_>) {
        let body = rewriter.input();
        let mut walk = Walk {
            body,
            available: Available::new(body.all_ops().len()),
            keys: Keys::default(),
            is_open: Table::new(body.all_blocks().len(), false),
            starts: Table::new(body.all_blocks().len(), None),
            steps: Vec::with_capacity(2 * body.all_blocks().len()),
            may_have_decided: false,
        };
        for op in body.ops(body.top()) {
            walk.enter_regions(rewriter, op, None, body.root());
        }
        while let Some(step) = walk.steps.pop() {
            walk.take(rewriter, step);
        }
        if walk.may_have_decided {
            chains::follow(rewriter);
        }
        hoist_constants(rewriter);
    }
}

/// Equal constants in sibling blocks do not dominate each other, so all go to one place.
fn hoist_constants(rewriter: &mut Rewriter<'_>) {
    let body = rewriter.input();
    if !body.all_ops().any(|op| body.role(op) == Role::Constant) {
        return;
    }
    for region in rewriter.regions() {
        for op in body.region_ops(region).filter(|&op| body.role(op) == Role::Constant) {
            rewriter.hoist_constant(op);
        }
    }
}

enum Step {
    /// Visit a block, whose dominators are open.
    Open(Block, Region),
    /// Go on within a block from this op.
    Resume(Op, Context),
    /// The walk has left all that the block dominates.
    Close(Block),
}

struct Walk<'a> {
    body: &'a Body,
    /// The op that last computed each key. It dominates the current op if its block is open.
    available: Available,
    keys: Keys,
    is_open: Table<Block, bool>,
    starts: Table<Block, Option<Generation>>,
    steps: Vec<Step>,
    /// Whether a load that may decide a way has become a constant.
    may_have_decided: bool,
}

impl Walk<'_> {
    fn take(&mut self, rewriter: &mut Rewriter<'_>, step: Step) {
        match step {
            Step::Open(block, horizon) => {
                self.is_open[block] = true;
                let memory = self.starts[block].unwrap_or(Generation::Entering(block));
                self.visit_from(rewriter, self.body.first_op(block), Context { memory, horizon });
            }
            Step::Resume(op, context) => self.visit_from(rewriter, Some(op), context),
            Step::Close(block) => self.is_open[block] = false,
        }
    }

    fn visit_from(
        &mut self,
        rewriter: &mut Rewriter<'_>,
        mut next: Option<Op>,
        mut context: Context,
    ) {
        let body = self.body;
        let region = next.and_then(|op| body.region_of(body.block_of(op)?));
        let is_ordered = region.is_some_and(|region| !body.is_graph_region(region));
        while let Some(op) = next {
            next = body.next_op(op);
            let (effects, before) = (rewriter.effects(op), context.memory);
            if effects.contains(Effects::WRITE) || !is_ordered {
                context.memory = Generation::After(op);
            }
            if !body.has_regions(op) {
                self.visit(rewriter, op, effects, context);
            } else {
                self.steps.extend(next.map(|next| Step::Resume(next, context)));
                let runs_once = is_ordered && matches!(body.role(op), Role::If | Role::Choice);
                let memory = match runs_once {
                    true => Some(before),
                    false => Some(context.memory).filter(|_| !effects.contains(Effects::WRITE)),
                };
                return self.enter_regions(rewriter, op, memory, context.horizon);
            }
        }
    }

    /// Queues the blocks of the regions of `op`, which find memory in the state `memory` if they run
    /// in its place.
    fn enter_regions(
        &mut self,
        rewriter: &Rewriter<'_>,
        op: Op,
        memory: Option<Generation>,
        horizon: Region,
    ) {
        let is_transparent = self.body.is_transparent(op) && horizon != self.body.root();
        for &region in self.body.regions(op).iter().filter(|&&region| rewriter.can_change(region)) {
            let Some(entry) = self.body.entry(region) else { continue };
            self.starts[entry] = memory.filter(|_| is_transparent);
            let horizon = if is_transparent { horizon } else { region };
            let first = self.steps.len();
            if self.body.has_many_blocks(region) {
                self.find_starts(rewriter, region);
                self.queue_dominator_tree(rewriter, region, horizon);
            } else {
                self.steps.extend([Step::Open(entry, horizon), Step::Close(entry)]);
            }
            self.steps[first..].reverse();
        }
    }

    fn queue_dominator_tree(&mut self, rewriter: &Rewriter<'_>, region: Region, horizon: Region) {
        let Some(cfg) = rewriter.control_flow(region) else { return };
        let tree = cfg.dominators();
        let mut path = Vec::new();
        for &node in tree.pre_order() {
            while let Some(done) = path.pop_if(|&mut above| Some(above) != tree.parent(node)) {
                self.steps.push(Step::Close(cfg.block(done)));
            }
            self.steps.push(Step::Open(cfg.block(node), horizon));
            path.push(node);
        }
        self.steps.extend(path.into_iter().map(|done| Step::Close(cfg.block(done))));
    }

    /// Finds the generation at the start of each block: that of its predecessors if they agree.
    fn find_starts(&mut self, rewriter: &Rewriter<'_>, region: Region) {
        let Some(cfg) = rewriter.control_flow(region) else { return };
        let graph = cfg.graph();
        let order = reverse_post_order(graph, 0);
        let mut ends = vec![None; graph.node_count()];
        // A closure runs at some later time, with whatever memory there is then.
        let ops = self.body.region_ops(region).take_while(|_| self.body.has_labels());
        let closures = ops.filter_map(|op| self.body.closure_block(op));
        let closures: FxHashSet<Block> = closures.collect();
        for node in order {
            let block = cfg.block(node);
            let mut incoming = graph.sources(node).iter().map(|&source| ends[source as usize]);
            if let Some(first) = incoming.next().filter(|_| !closures.contains(&block)) {
                self.starts[block] = first.filter(|_| incoming.all(|other| other == first));
            }
            let mut backwards =
                std::iter::successors(self.body.last_op(block), |&op| self.body.previous_op(op));
            let last_write = backwards.find(|&op| rewriter.effects(op).contains(Effects::WRITE));
            let start = self.starts[block].unwrap_or(Generation::Entering(block));
            ends[node as usize] = Some(last_write.map_or(start, Generation::After));
        }
    }

    #[inline]
    fn visit(&mut self, rewriter: &mut Rewriter<'_>, op: Op, effects: Effects, context: Context) {
        let Some(key) = self.keys.of(rewriter.body(), op, effects, context) else { return };
        let Some(earlier) = self.available.find_or_add(key, op) else { return };
        let dominates = self.body.block_of(*earlier).is_some_and(|block| self.is_open[block]);
        if dominates && reuse(rewriter, op, *earlier) {
            self.may_have_decided |= may_decide(self.body, rewriter.body(), op);
        } else {
            *earlier = op;
        }
    }
}

/// Whether `op` of the `input` is a load that may decide a way, and is a constant in the `edited`
/// body.
fn may_decide(input: &Body, edited: &Body, op: Op) -> bool {
    let is_constant = |result| edited.as_const(edited.resolve(result)).is_some();
    let is_choice = |last| matches!(input.role(last), Role::Branch | Role::Switch);
    let has_inner_regions = input.all_regions().len() > 2;
    matches!(input.role(op), Role::Load { .. })
        && input.result(op).is_some_and(is_constant)
        && (has_inner_regions
            || input.block_of(op).and_then(|block| input.last_op(block)).is_some_and(is_choice))
}

/// Replaces `op` by what `earlier` computed or stored. Fails if a user refuses that.
fn reuse(rewriter: &mut Rewriter<'_>, op: Op, earlier: Op) -> bool {
    let input = rewriter.input();
    if let Role::Store { value, .. } = input.role(earlier) {
        let stored = rewriter.body().operand(earlier, value.into());
        if !input.results(op).all(|result| rewriter.replace(result, stored)) {
            return false;
        }
    } else {
        let pairs = input.results(op).zip(input.results(earlier));
        let replaced = pairs.take_while(|&(old, new)| rewriter.replace(old, new)).count();
        if replaced > 0 {
            // The earlier op now answers for both, so it may promise only what both did.
            let body = rewriter.edit();
            body.set_shape(earlier, body.shape(earlier).with_common_hints(body.shape(op)));
        }
        if replaced < input.results(op).len() {
            return false;
        }
    }
    rewriter.edit().remove_op(op);
    true
}
