//! Seeing at a glance that an ordinary op is valid, which spares the verifier nearly all of them.

use super::ControlFlow;
use crate::graph::DominatorTree;
use crate::ir::{Block, Body, Edge, Op, Region, Traits, Type, Value, ValueDef};

/// The first op from `op` on that has regions or may break a common rule. The search goes on into the
/// next block of the region if that ends in a terminator, and else stops at the last op before it.
#[inline(never)]
pub(super) fn first_in_doubt(body: &Body, mut op: Op, flow: Option<ControlFlow<'_>>) -> Op {
    let Some(block) = body.block_of(op) else { return op };
    let mut path = FastPath {
        body,
        block,
        region: body.region_of(block),
        first: body.first_op(block).unwrap_or(op),
        flow: flow.map(|flow| (flow, flow.dominators())),
        has_plain_results: !body.has_op_with(Traits::RESULTS_ON_FIRST_EDGE),
    };
    while path.shows_valid(op) {
        let Some(next) = body.next_op(op).or_else(|| path.enter_next_block()) else { break };
        op = next;
    }
    op
}

/// What is known at one block, whose ops are numbered in order.
struct FastPath<'db> {
    body: &'db Body,
    block: Block,
    region: Option<Region>,
    /// The first op of the block. Those that follow it there have the next numbers.
    first: Op,
    flow: Option<(ControlFlow<'db>, &'db DominatorTree)>,
    /// Whether every result is at hand wherever its op dominates.
    has_plain_results: bool,
}

impl FastPath<'_> {
    /// Gives the first op of the next block, if that ends in a terminator.
    #[inline(always)]
    fn enter_next_block(&mut self) -> Option<Op> {
        let (body, block) = (self.body, self.body.next_block(self.block)?);
        body.shape(body.last_op(block)?).has(Traits::TERMINATOR).then_some(())?;
        (self.block, self.first) = (block, body.first_op(block)?);
        Some(self.first)
    }

    /// Whether the op of this block has no regions, and certainly keeps every common rule.
    #[inline(always)]
    fn shows_valid(&self, op: Op) -> bool {
        let body = self.body;
        let shape = body.shape(op);
        let mut stated = shape.parts().operands.iter().copied();
        for value in body.operands(op) {
            if !self.is_valid_use(op, value, stated.next()) {
                return false;
            }
        }
        match body.next_op(op) {
            Some(_) => !shape.has(Traits::TERMINATOR) && !body.has_edges_or_regions(op),
            None => !body.has_regions(op) && self.has_valid_edges(op),
        }
    }

    #[inline(always)]
    fn has_valid_edges(&self, op: Op) -> bool {
        let body = self.body;
        for (edge, target) in body.edges(op).zip(body.targets(op)) {
            let is_inner =
                body.region_of(target) == self.region && body.previous_block(target).is_some();
            let passes_any = body.has_arguments(target) || body.edge_arguments(edge).len() > 0;
            if !is_inner || passes_any && !self.passes_arguments(edge, target) {
                return false;
            }
        }
        true
    }

    #[inline(always)]
    fn passes_arguments(&self, edge: Edge, target: Block) -> bool {
        let body = self.body;
        let (passed, arguments) = (body.edge_arguments(edge), body.arguments(target));
        let fits = |(value, &argument)| self.is_valid_use(edge.op, value, Some(body.ty(argument)));
        passed.len() == arguments.len() && passed.zip(arguments).all(fits)
    }

    #[inline(always)]
    fn is_valid_use(&self, user: Op, value: Value, stated: Option<Type>) -> bool {
        let body = self.body;
        if stated.is_some_and(|stated| stated != body.ty(value) && stated != Type::unknown()) {
            return false;
        }
        let home = match body.def(value) {
            ValueDef::Result(op)
                if !self.has_plain_results && body.shape(op).has(Traits::RESULTS_ON_FIRST_EDGE) =>
            {
                None
            }
            ValueDef::Result(op) if op >= self.first && op < user => return true,
            ValueDef::Result(op) => body.block_of(op).filter(|&home| home != self.block),
            ValueDef::Argument(block) if block == self.block => return true,
            ValueDef::Argument(block) => Some(block),
            ValueDef::Const(_) | ValueDef::Label(_) => return true,
            _ => None,
        };
        home.zip(self.flow).is_some_and(|(home, (cfg, tree))| {
            body.region_of(home) == self.region
                && tree.dominates(cfg.node(home), cfg.node(self.block))
        })
    }
}
