//! Chains in which a stored constant decides a branch, and that branch which store is read next.
//!
//! The phases would take a round for each link. This follows the whole chain in one walk.

use rustc_hash::FxHashMap;

use super::keys::{Context, Generation, Keys};
use crate::analysis::Taken;
use crate::dialect::{can_fold, fold_with};
use crate::graph::{Graph, reverse_post_order};
use crate::ir::{Block, Body, Const, Edge, Effects, Folded, Op, Region, Role, Value};
use crate::phase::Rewriter;
use crate::phases::edges::blocks_with_fixed_arguments;

/// Replaces what is constant along the branches that can be taken, if a load is among it.
pub(super) fn follow(rewriter: &mut Rewriter<'_>) {
    let input = rewriter.input();
    let is_open = blocks_with_fixed_arguments(input);
    let mut walk = Walk { rewriter, known: FxHashMap::default(), arrivals: FxHashMap::default() };
    for region in rewriter.regions().into_iter().filter(|&region| input.has_many_blocks(region)) {
        walk.region(region, |block| is_open[block]);
    }
    let mut known: Vec<(Value, Const)> = walk.known.into_iter().collect();
    let load =
        |value| input.producer(value).filter(|&op| matches!(input.role(op), Role::Load { .. }));
    if known.iter().all(|&(value, _)| load(value).is_none()) {
        return;
    }
    known.sort_unstable_by_key(|&(value, _)| value);
    for (value, constant) in known {
        if rewriter.replace_by_constant(value, &constant)
            && let Some(op) = input.producer(value)
        {
            rewriter.remove_if_effectless(op);
        }
    }
}

struct Walk<'a, 'db> {
    rewriter: &'a Rewriter<'db>,
    known: FxHashMap<Value, Const>,
    /// The edges into each block that may be taken, each with the last write before it, if known.
    arrivals: FxHashMap<Block, Vec<(Edge, Option<Op>)>>,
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
        let db = self.rewriter.db();
        let Some(cfg) = self.rewriter.version().cfg(db, region) else { return };
        let graph = cfg.graph(db);
        let mut is_done = vec![false; graph.node_count()];
        for node in reverse_post_order(graph, 0) {
            let block = cfg.block(node);
            let arrivals = self.arrivals.remove(&block).unwrap_or_default();
            // Nothing is assumed of what comes around a loop.
            if is_open(block) || graph.sources(node).iter().any(|&from| !is_done[from as usize]) {
                self.block(block, None);
            } else if let Some(&(_, write)) = arrivals.first() {
                self.join_arguments(block, &arrivals);
                self.block(block, write.filter(|_| arrivals.iter().all(|it| it.1 == write)));
            }
            is_done[node as usize] = true;
        }
    }

    fn join_arguments(&mut self, block: Block, arrivals: &[(Edge, Option<Op>)]) {
        let body = self.rewriter.body();
        for (position, &argument) in body.arguments(block).iter().enumerate() {
            let mut passed = arrivals
                .iter()
                .map(|&(edge, _)| self.constant(body.edge_argument(edge, position)?));
            let first = passed.next().flatten();
            let agreed = first.filter(|_| passed.all(|other| other == first)).cloned();
            self.known.extend(agreed.map(|constant| (argument, constant)));
        }
    }

    fn block(&mut self, block: Block, mut last_write: Option<Op>) {
        let body = self.rewriter.body();
        for op in body.ops(block) {
            let result = body.result(op).and_then(|it| Some((it, self.evaluate(op, last_write)?)));
            self.known.extend(result);
            if self.rewriter.effects(op).contains(Effects::WRITE) {
                last_write = Some(op);
            }
        }
        let Some(last) = body.last_op(block) else { return };
        let taken = body.way_taken(last, |value| self.constant(value));
        let is_taken = |edge: &Edge| [Taken::All, Taken::Only(edge.index)].contains(&taken);
        for edge in body.edges(last).filter(is_taken) {
            self.arrivals.entry(body.target(edge)).or_default().push((edge, last_write));
        }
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
        let context = Context { memory: Generation::Any, horizon: body.root() };
        let mut keys = Keys::default();
        let mut key = |op| keys.of(body, op, self.rewriter.effects(op), context);
        let constant = self.constant(body.operand(write, value.into()))?;
        (key(load)? == key(write)?).then_some(constant)
    }
}
