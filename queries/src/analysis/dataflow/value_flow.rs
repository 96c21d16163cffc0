//! A form of a body in which all that an analysis can learn passes through values.
//!
//! Structured ops have become blocks, and the contents of private stack slots block arguments. The result
//! of a load of such a slot is replaced by what was stored, and a value has a new name after each branch
//! that shows something of it. Every entity of the body keeps its index.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::fields::stack_slots;
use super::flatten::{Flattened, flatten, jump};
use super::reaching::{Contents, ReachingStores};
use super::refinements::{Refinements, refine};
use super::steps::Steps;
use crate::graph::{Digraph, DominatorTree, Graph, JoinFinder, Loops, reverse_post_order};
use crate::ir::{Block, Body, Incoming, Op, Role, Shape, Table, Traits, Value, ValueDef};
use crate::source::{Db, UnitEnv, Version};

const UNREACHABLE: u32 = u32::MAX;

pub(crate) struct ValueFlow {
    pub(super) body: Body,
    /// Nothing is followed through a broken body, and its uses may precede their definitions.
    pub(super) is_valid: bool,
    pub(super) stand_ins: FxHashMap<Op, Op>,
    pub(crate) reaching: Arc<ReachingStores>,
    pub(super) refinements: Refinements,
    /// The reachable blocks in reverse post-order, with the blocks of each loop before its exits.
    pub(super) order: Vec<Block>,
    pub(super) ranks: Table<Block, u32>,
    pub(super) dominators: DominatorTree,
    /// The edges from reachable blocks.
    pub(super) incoming: Incoming,
    /// The blocks that are entered in other ways than along edges that say what they pass.
    pub(super) is_open: Table<Block, bool>,
    /// Each load that is followed, and its result. Its one operand is now what it reads.
    pub(super) loads: Vec<(Op, Value)>,
    /// The values that neither an op nor a block defines, such as constants.
    pub(super) given: Vec<Value>,
    pub(super) steps: Steps,
}

/// It is larger than the body, and cheap to make again.
#[salsa::tracked(lru = 256, no_eq)]
pub(crate) fn value_flow<'db>(db: &'db dyn Db, version: Version<'db>) -> ValueFlow {
    let unit = version.unit(db);
    let _span = db.recorder().enter(unit, "value-flow");
    let (original, is_valid) = (version.body(db), version.is_well_formed(db));
    let Flattened { mut body, stand_ins } = match is_valid {
        true => flatten(original, unit.format(db)),
        false => Flattened { body: Body::clone(original), stand_ins: FxHashMap::default() },
    };
    split_critical_edges(&mut body);
    let (graph, root) = (body.mention_graph(), body.top().as_u32());
    let finder = JoinFinder::new(&graph, root);
    let dominators = finder.dominators();
    let order = loops_first(&graph, dominators);
    let incoming = Incoming::new(&body, order.iter().copied());
    let is_open = open_blocks(&body);
    let (mut reaching, mut refinements, mut loads) = Default::default();
    if is_valid {
        let env = UnitEnv::of(db, version);
        let slots = stack_slots(&body, &order, Some(dominators), unit.format(db), &env);
        reaching = ReachingStores::new(&body, &slots, &finder, &incoming);
        loads = promote(&mut body, &reaching, &order, dominators);
        refinements = refine(&mut body, dominators, &incoming, &is_open);
        keep_original_operands(&mut refinements, original, &stand_ins, &reaching);
    }
    ValueFlow {
        ranks: ranks(&order, body.all_blocks().len()),
        given: given_values(&body, &refinements),
        steps: Steps::new(&body, original, dominators, &reaching, &refinements),
        reaching: Arc::new(reaching),
        dominators: dominators.clone(),
        body,
        is_valid,
        stand_ins,
        refinements,
        order,
        incoming,
        is_open,
        loads,
    }
}

fn ranks(order: &[Block], block_count: usize) -> Table<Block, u32> {
    let mut ranks = Table::new(block_count, UNREACHABLE);
    order.iter().zip(0..).for_each(|(&block, rank)| ranks[block] = rank);
    ranks
}

fn given_values(body: &Body, refinements: &Refinements) -> Vec<Value> {
    let is_given = |&value: &Value| {
        body.resolve(value) == value
            && !matches!(body.def(value), ValueDef::Result(_) | ValueDef::Argument(_))
            && !refinements.is_name(value)
    };
    body.all_values().filter(is_given).collect()
}

/// Leaves the renamed operands that ops of `original` have. A stand-in has only its op's condition.
fn keep_original_operands(
    refinements: &mut Refinements,
    original: &Body,
    stand_ins: &FxHashMap<Op, Op>,
    reaching: &ReachingStores,
) {
    let replaced: FxHashMap<Op, Op> = stand_ins.iter().map(|(&op, &new)| (new, op)).collect();
    refinements.operands.retain_mut(|(op, ..)| {
        if op.index() < original.all_ops().len() {
            return reaching.contents(*op).is_none();
        }
        replaced.get(op).inspect(|&&replaced| *op = replaced).is_some()
    });
}

/// Gives each edge of a branch a block of its own, in which what the branch shows holds.
fn split_critical_edges(body: &mut Body) {
    let incoming = Incoming::new(body, body.all_blocks());
    for target in body.all_blocks() {
        let is_own = incoming.of(target).len() == 1 && body.arguments(target).is_empty();
        for &edge in incoming.of(target).iter().filter(|_| !is_own) {
            if let (Role::Branch | Role::Switch, Some(region)) =
                (body.role(edge.op), body.region_of(target))
            {
                let passed: Vec<Value> = body.edge_arguments(edge).collect();
                let between = body.add_block(region);
                body.append_jump(between, jump(), edge.op, target, &passed);
                body.set_edge(edge, between, &[]);
            }
        }
    }
}

/// A search that takes the exits of a loop first puts them after all its blocks. So each loop settles
/// before what follows it is looked at.
fn loops_first(graph: &Digraph, dominators: &DominatorTree) -> Vec<Block> {
    let search = |graph| {
        let order = reverse_post_order(graph, dominators.tree().root());
        order.into_iter().map(Block::from_u32).collect()
    };
    if !graph.edges().any(|(from, to)| dominators.dominates(to, from)) {
        return search(graph);
    }
    let loops = Loops::new(graph, dominators);
    let stays = |&(from, to): &(u32, u32)| loops.innermost(from).is_some_and(|it| it.contains(to));
    let (inner, mut edges): (Vec<_>, Vec<_>) = graph.edges().partition(stays);
    edges.extend(inner);
    search(&Digraph::new(graph.node_count(), &edges))
}

fn open_blocks(body: &Body) -> Table<Block, bool> {
    let mut is_open: Table<Block, bool> =
        body.all_blocks().map(|block| body.previous_block(block).is_none()).collect();
    let has_any = body.has_labels() || body.has_op_with(Traits::SEALED);
    for op in body.all_ops().take_while(|_| has_any) {
        if body.role(op) == Role::Closure || body.shape(op).has(Traits::SEALED) {
            body.mentions(op).for_each(|block| is_open[block] = true);
        }
    }
    is_open
}

/// Makes an argument of each join, and replaces the result of each load, which it returns.
fn promote(
    body: &mut Body,
    reaching: &ReachingStores,
    order: &[Block],
    dominators: &DominatorTree,
) -> Vec<(Op, Value)> {
    let mut joins: Vec<usize> = (0..reaching.joins.len()).collect();
    joins.sort_by_key(|&index| reaching.joins[index].block);
    let mut arguments = vec![None; joins.len()];
    for &index in &joins {
        let join = &reaching.joins[index];
        arguments[index] = Some(body.add_argument(join.block, join.ty));
    }
    let value_of = |body: &mut Body, contents, ty| {
        let known = match contents {
            Contents::Left(op) => body.stored_value(op),
            Contents::Joined(join) => arguments[join as usize],
        };
        known.unwrap_or_else(|| body.placeholder(ty))
    };
    let (mut loads, mut casts) = (Vec::new(), Casts::default());
    for &block in order {
        let mut next = body.first_op(block);
        while let Some(op) = next {
            if let Some((contents, result)) =
                reaching.contents(op).and_then(|it| Some((it, body.result(op)?)))
            {
                let value = value_of(body, contents, body.ty(result));
                body.set_operands(op, &[value]);
                // What a branch shows of one load then holds for every other of the same value.
                body.replace_uses(result, value);
                loads.push((op, result));
            } else if let Role::Cast(_) = body.role(op) {
                casts.merge(body, op, block, dominators);
            }
            next = body.next_op(op);
        }
    }
    let mut passed = Vec::new();
    for group in joins.chunk_by(|&a, &b| reaching.joins[a].block == reaching.joins[b].block) {
        let first = &reaching.joins[group[0]];
        // The joins of one block list its edges in the same order.
        for (position, &(edge, _)) in first.incoming.iter().enumerate() {
            passed.clear();
            passed.extend(body.edge_arguments(edge));
            for join in group.iter().map(|&index| &reaching.joins[index]) {
                passed.push(value_of(body, join.incoming[position].1, join.ty));
            }
            body.set_edge(edge, first.block, &passed);
        }
    }
    loads
}

/// The latest cast of each shape and operand, and its block.
#[derive(Default)]
struct Casts(FxHashMap<(Shape, Value), (Block, Value)>);

impl Casts {
    /// C widens a small variable anew at each use. What a branch shows of one such cast holds for the
    /// later ones.
    fn merge(&mut self, body: &mut Body, cast: Op, block: Block, dominators: &DominatorTree) {
        let Some((operand, result)) = body.operands(cast).next().zip(body.result(cast)) else {
            return;
        };
        if body.region_of(block).is_none_or(|region| body.is_graph_region(region)) {
            return;
        }
        let first = self.0.entry((body.shape(cast), operand)).or_insert((block, result));
        if first.1 != result && dominators.dominates(first.0.as_u32(), block.as_u32()) {
            body.replace_uses(result, first.1);
        } else {
            *first = (block, result);
        }
    }
}
