//! Common subexpressions, redundant loads and store forwarding, scoped by dominance.
//!
//! Memory has a *generation*, which every write ends. A read is reused only within its generation.

mod available;
mod chains;
mod keys;

use rustc_hash::FxHashSet;

use self::available::Available;
use self::keys::{Context, Generation, Keys, may_have_key};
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

    fn tolerates_garbage(&self) -> bool {
        true
    }

    fn run(&self, rewriter: &mut Rewriter<'_>) {
        let body = rewriter.input();
        let mut walk = Walk {
            available: Available::new(body.all_ops().len()),
            keys: Keys::default(),
            is_open: Table::new(body.all_blocks().len(), false),
            starts: Table::new(body.all_blocks().len(), None),
            steps: Vec::with_capacity(2 * body.all_blocks().len()),
            may_have_decided: false,
        };
        for op in body.ops(body.top()) {
            walk.enter_regions(rewriter, body, op, None, body.root());
        }
        walk.take_steps(rewriter, body);
        if walk.may_have_decided {
            chains::follow(rewriter);
        }
        hoist_constants(rewriter);
    }
}

/// Equal constants in sibling blocks do not dominate each other, so all go to one place.
fn hoist_constants(rewriter: &mut Rewriter<'_>) {
    let body = rewriter.input();
    if !body.has_constant_op() {
        return;
    }
    for region in rewriter.regions() {
        for op in body.region_ops(region).filter(|&op| body.role(op) == Role::Constant) {
            rewriter.hoist_constant(op);
        }
    }
}

/// Whether the ops of a block run one after the other.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Order {
    Sequence,
    Graph,
}

enum Step {
    /// Visit a block, whose dominators are open, with this horizon.
    Open(Block, Region, Order),
    /// Go on within a block from this op.
    Resume(Op, Context, Order),
    /// The walk has left all that the block dominates.
    Close(Block),
}

struct Walk {
    /// The op that last computed each key. It dominates the current op if its block is open.
    available: Available,
    keys: Keys,
    is_open: Table<Block, bool>,
    starts: Table<Block, Option<Generation>>,
    steps: Vec<Step>,
    /// Whether a load that may decide a way has become a constant.
    may_have_decided: bool,
}

impl Walk {
    #[inline(never)]
    fn take_steps(&mut self, rewriter: &mut Rewriter<'_>, body: &Body) {
        while let Some(step) = self.steps.pop() {
            let (first, context, order) = match step {
                Step::Open(block, horizon, order) => {
                    self.is_open[block] = true;
                    let memory = self.starts[block].unwrap_or(Generation::entering(block));
                    (body.first_op(block), Context { memory, horizon }, order)
                }
                Step::Resume(op, context, order) => (Some(op), context, order),
                Step::Close(block) => {
                    self.is_open[block] = false;
                    continue;
                }
            };
            self.visit_from(rewriter, body, first, context, order);
        }
    }

    #[inline(always)]
    fn visit_from(
        &mut self,
        rewriter: &mut Rewriter<'_>,
        body: &Body,
        mut next: Option<Op>,
        mut context: Context,
        order: Order,
    ) {
        let is_ordered = order == Order::Sequence;
        while let Some(op) = next {
            next = body.next_op(op);
            let (shape, has_regions) = (body.shape(op), body.has_regions(op));
            let (effects, before) = (rewriter.effects_with_shape(op, shape), context.memory);
            if effects.contains(Effects::WRITE) || !is_ordered {
                context.memory = Generation::after(op);
            }
            if has_regions {
                self.steps.extend(next.map(|next| Step::Resume(next, context, order)));
                let runs_once = is_ordered && matches!(shape.role(), Role::If | Role::Choice);
                let memory = match runs_once {
                    true => Some(before),
                    false => Some(context.memory).filter(|_| !effects.contains(Effects::WRITE)),
                };
                return self.enter_regions(rewriter, body, op, memory, context.horizon);
            }
            if may_have_key(shape, effects) {
                self.visit(rewriter, body, op, effects, context);
            }
        }
    }

    /// Queues the blocks of the regions of `op`, which find memory in the state `memory` if they run
    /// in its place.
    #[inline(never)]
    fn enter_regions(
        &mut self,
        rewriter: &Rewriter<'_>,
        body: &Body,
        op: Op,
        memory: Option<Generation>,
        horizon: Region,
    ) {
        let is_transparent = body.is_transparent(op) && horizon != body.root();
        for &region in body.regions(op).iter().filter(|&&region| rewriter.can_change(region)) {
            let Some(entry) = body.entry(region) else { continue };
            self.starts[entry] = memory.filter(|_| is_transparent);
            let horizon = if is_transparent { horizon } else { region };
            let first = self.steps.len();
            if body.has_many_blocks(region) {
                self.find_starts(rewriter, body, region);
                self.queue_dominator_tree(rewriter, region, horizon);
            } else {
                let order =
                    if body.is_graph_region(region) { Order::Graph } else { Order::Sequence };
                self.steps.extend([Step::Open(entry, horizon, order), Step::Close(entry)]);
            }
            self.steps[first..].reverse();
        }
    }

    fn queue_dominator_tree(&mut self, rewriter: &Rewriter<'_>, region: Region, horizon: Region) {
        let Some(cfg) = rewriter.control_flow(region) else { return };
        let tree = cfg.dominators();
        let mut path = Vec::with_capacity(tree.pre_order().len());
        for &node in tree.pre_order() {
            let parent = tree.parent(node);
            while let Some(done) = path.pop_if(|&mut above| Some(above) != parent) {
                self.steps.push(Step::Close(cfg.block(done)));
            }
            self.steps.push(Step::Open(cfg.block(node), horizon, Order::Sequence));
            path.push(node);
        }
        self.steps.extend(path.into_iter().map(|done| Step::Close(cfg.block(done))));
    }

    /// Finds the generation at the start of each block: that of its predecessors if they agree.
    fn find_starts(&mut self, rewriter: &Rewriter<'_>, body: &Body, region: Region) {
        let Some(cfg) = rewriter.control_flow(region) else { return };
        let graph = cfg.graph();
        let order = reverse_post_order(graph, 0);
        let mut ends = vec![None; graph.node_count()];
        // A closure runs at some later time, with whatever memory there is then.
        let ops = body.region_ops(region).take_while(|_| body.has_labels());
        let closures = ops.filter_map(|op| body.closure_block(op));
        let closures: FxHashSet<Block> = closures.collect();
        for node in order {
            let block = cfg.block(node);
            let mut incoming = graph.sources(node).iter().map(|&source| ends[source as usize]);
            if let Some(first) = incoming.next().filter(|_| !closures.contains(&block)) {
                self.starts[block] = first.filter(|_| incoming.all(|other| other == first));
            }
            let mut backwards =
                std::iter::successors(body.last_op(block), |&op| body.previous_op(op));
            let effects = |op| rewriter.effects_with_shape(op, body.shape(op));
            let last_write = backwards.find(|&op| effects(op).contains(Effects::WRITE));
            let start = self.starts[block].unwrap_or(Generation::entering(block));
            ends[node as usize] = Some(last_write.map_or(start, Generation::after));
        }
    }

    #[inline(always)]
    fn visit(
        &mut self,
        rewriter: &mut Rewriter<'_>,
        body: &Body,
        op: Op,
        effects: Effects,
        context: Context,
    ) {
        let Some(key) = self.keys.of(rewriter.body(), op, effects, context) else { return };
        let Some(earlier) = self.available.find_or_add(key, op) else { return };
        let dominates = body.block_of(*earlier).is_some_and(|block| self.is_open[block]);
        if dominates && reuse(rewriter, op, *earlier) {
            self.may_have_decided |= may_decide(body, rewriter.body(), op);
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
#[inline(never)]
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
            if body.shape(earlier) != body.shape(op) {
                body.set_shape(earlier, body.shape(earlier).with_common_hints(body.shape(op)));
            }
        }
        if replaced < input.results(op).len() {
            return false;
        }
    }
    rewriter.edit().remove_op(op);
    true
}
