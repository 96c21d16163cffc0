//! Chains in which a stored constant decides a branch or a structured op, and that decides which
//! store is read next.
//!
//! The phases would take a round for each link. This follows the whole chain in one walk.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::keys::{Context, Generation, Keys, may_have_key};
use crate::analysis::Taken;
use crate::dialect::{can_fold, fold_with};
use crate::graph::{Graph, reverse_post_order};
use crate::ir::{Block, Body, Const, Edge, Effects, Folded, Op, Region, Role, Table, Value};
use crate::phase::Rewriter;
use crate::phases::edges::{Values, blocks_with_fixed_arguments};
use crate::phases::structured::few_trips;

/// Replaces what is constant along the branches that can be taken, if a load is among it.
pub(super) fn follow(rewriter: &mut Rewriter<'_>) {
    let input = rewriter.input();
    let is_open = blocks_with_fixed_arguments(input);
    let mut walk = Walk {
        rewriter,
        known: FxHashMap::default(),
        arrivals: FxHashMap::default(),
        is_handled: Table::new(input.all_regions().len(), false),
    };
    for region in rewriter.regions() {
        if !walk.is_handled[region] && !input.is_graph_region(region) {
            walk.region(region, |block| is_open[block]);
        }
    }
    let mut known: Vec<(Value, Const)> = walk.known.into_iter().collect();
    let load =
        |value| input.producer(value).filter(|&op| matches!(input.role(op), Role::Load { .. }));
    if known.iter().all(|&(value, _)| load(value).is_none()) {
        return;
    }
    known.sort_unstable_by_key(|&(value, _)| value);
    for (value, constant) in known {
        rewriter.fold_to_constant(value, &constant);
    }
}

struct Walk<'a, 'db> {
    rewriter: &'a Rewriter<'db>,
    known: FxHashMap<Value, Const>,
    /// The edges into each block that may be taken.
    arrivals: FxHashMap<Block, Vec<Arrival>>,
    /// The regions that were walked, or found not to run, in the place of their op.
    is_handled: Table<Region, bool>,
}

/// One way to the start of a block, or to the end of a structured op.
struct Arrival {
    passed: Values,
    /// The last write before it, if that is known.
    write: Option<Op>,
}

/// A structured op that the walk is within.
struct Holder {
    op: Op,
    /// The last write before it, if that is known.
    write: Option<Op>,
    /// The blocks that may run in its place, and are yet to be walked.
    waiting: SmallVec<[Block; 2]>,
    arrivals: Vec<Arrival>,
}

impl Walk<'_, '_> {
    fn body(&self) -> &Body {
        self.rewriter.body()
    }

    /// Undef and poison are left out, since each use of them may see another value.
    fn constant(&self, value: Value) -> Option<&Const> {
        let constant = self.body().as_const(value).or_else(|| self.known.get(&value));
        constant.filter(|it| matches!(it, Const::Int(_) | Const::Float(_) | Const::Zero))
    }

    fn region(&mut self, region: Region, is_open: impl Fn(Block) -> bool) {
        let input = self.rewriter.input();
        if let Some(only) = input.entry(region).filter(|_| !input.has_many_blocks(region)) {
            return self.block(only, None);
        }
        let Some(cfg) = self.rewriter.control_flow(region) else { return };
        let graph = cfg.graph();
        let mut is_done = vec![false; graph.node_count()];
        for node in reverse_post_order(graph, 0) {
            let block = cfg.block(node);
            let arrivals = self.arrivals.remove(&block).unwrap_or_default();
            // Nothing is assumed of what comes around a loop.
            if is_open(block) || graph.sources(node).iter().any(|&from| !is_done[from as usize]) {
                self.block(block, None);
            } else if !arrivals.is_empty() {
                let write = self.join(input.arguments(block).iter().copied(), &arrivals);
                self.block(block, write);
            }
            is_done[node as usize] = true;
        }
    }

    /// Notes the constants on which `arrivals` agree, and returns the last write if they agree on it.
    fn join(&mut self, receivers: impl Iterator<Item = Value>, arrivals: &[Arrival]) -> Option<Op> {
        for (position, receiver) in receivers.enumerate() {
            let mut passed = arrivals.iter().map(|it| self.constant(*it.passed.get(position)?));
            let first = passed.next().flatten();
            let agreed = first.filter(|_| passed.all(|other| other == first)).cloned();
            self.known.extend(agreed.map(|constant| (receiver, constant)));
        }
        let write = arrivals.first()?.write;
        write.filter(|_| arrivals.iter().all(|it| it.write == write))
    }

    fn block(&mut self, block: Block, write: Option<Op>) {
        let body = self.rewriter.body();
        let write = self.ops(block, write);
        let Some(last) = body.last_op(block) else { return };
        let taken = body.way_taken(last, |value| self.constant(value));
        let is_taken = |edge: &Edge| [Taken::All, Taken::Only(edge.index)].contains(&taken);
        for edge in body.edges(last).filter(is_taken) {
            let arrival = Arrival { passed: body.edge_arguments(edge).collect(), write };
            self.arrivals.entry(body.target(edge)).or_default().push(arrival);
        }
    }

    /// Walks the ops of `block` and those that run once within them. Returns the last write.
    fn ops(&mut self, block: Block, mut write: Option<Op>) -> Option<Op> {
        let body = self.rewriter.body();
        let (mut next, mut holders) = (body.first_op(block), Vec::<Holder>::new());
        loop {
            if let Some(op) = next {
                next = body.next_op(op);
                if let Some(holder) = self.enter(op, write) {
                    holders.push(holder);
                    next = None;
                } else if let Some(holder) = holders.last_mut().filter(|_| next.is_none()) {
                    holder.arrivals.push(Arrival { passed: body.operands(op).collect(), write });
                } else {
                    write = self.step(op, write);
                }
                continue;
            }
            let Some(holder) = holders.last_mut() else { return write };
            if let Some(inner) = holder.waiting.pop() {
                (next, write) = (body.first_op(inner), holder.write);
            } else {
                write = self.join(body.results(holder.op), &holder.arrivals);
                next = body.next_op(holder.op);
                holders.pop();
            }
        }
    }

    /// Evaluates `op`, and returns the last write after it.
    fn step(&mut self, op: Op, write: Option<Op>) -> Option<Op> {
        let result = self.body().result(op).and_then(|it| Some((it, self.evaluate(op, write)?)));
        self.known.extend(result);
        if self.rewriter.effects(op).contains(Effects::WRITE) { Some(op) } else { write }
    }

    /// Starts on `op` if it is an if, or a loop that runs at most once.
    fn enter(&mut self, op: Op, write: Option<Op>) -> Option<Holder> {
        let body = self.rewriter.body();
        let (role, regions) = (body.role(op), body.regions(op));
        let yields = |block| body.last_op(block).is_some_and(|it| body.role(it) == Role::Yield);
        let is_plain = |&region: &Region| {
            self.rewriter.can_change(region)
                && !body.has_many_blocks(region)
                && !body.is_graph_region(region)
                && body.entry(region).is_none_or(yields)
        };
        if !matches!(role, Role::If | Role::For { .. })
            || !body.is_structured(op)
            || !regions.iter().all(is_plain)
        {
            return None;
        }
        let known = |value| self.constant(value);
        let taken = match role {
            Role::For { signed } => Taken::Only(1 - u32::from(few_trips(body, op, signed, known)?)),
            _ => body.way_taken(op, known),
        };
        let mut holder = Holder { op, write, waiting: smallvec![], arrivals: Vec::new() };
        for (index, handover) in (0..).zip(body.handovers(op)) {
            if ![Taken::All, Taken::Only(index)].contains(&taken) {
                continue;
            }
            let mut arrival = Arrival { passed: body.passed(handover).collect(), write };
            let Some(entry) = handover.to.and_then(|region| body.entry(region)) else {
                holder.arrivals.push(arrival);
                continue;
            };
            if role != Role::If {
                // The counter starts at the lower bound.
                arrival.passed.insert(0, body.operand(op, 0));
            }
            self.join(body.arguments(entry).iter().copied(), &[arrival]);
            holder.waiting.push(entry);
        }
        regions.iter().for_each(|&region| self.is_handled[region] = true);
        Some(holder)
    }

    fn evaluate(&self, op: Op, last_write: Option<Op>) -> Option<Const> {
        match self.body().role(op) {
            Role::Load { .. } => self.stored(op, last_write?).cloned(),
            Role::Constant => None,
            _ if !can_fold(self.body().shape(op)) => None,
            _ => match fold_with(self.body(), op, |value| self.constant(value))? {
                Folded::Const(constant) => Some(constant),
                Folded::Value(same) => self.constant(same).cloned(),
                _ => None,
            },
        }
    }

    /// The constant that `load` reads, if `write` has stored one there.
    fn stored(&self, load: Op, write: Op) -> Option<&Const> {
        let body = self.body();
        let Role::Store { value, .. } = body.role(write) else { return None };
        let context = Context { memory: Generation::ANY, horizon: body.root() };
        let mut keys = Keys::default();
        let mut key = |op| {
            let effects = self.rewriter.effects(op);
            may_have_key(body.shape(op), effects).then(|| keys.of(body, op, effects, context))?
        };
        let constant = self.constant(body.operand(write, value.into()))?;
        (key(load)? == key(write)?).then_some(constant)
    }
}
