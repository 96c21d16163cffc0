//! Folding branches where control flow must stay [structured](crate::dialect::Conventions::is_structured).
//!
//! The rules that bear on it:
//!
//! - A loop keeps its back edge, even if that can never be taken.
//! - A branch without a marker may choose only if one choice is to leave a construct or to fall
//!   through to another case. So a marker or a case stays while such a branch leads to its block.
//! - Only a switch or a loop can be left from within a construct that it holds.

use rustc_hash::FxHashSet;

use super::Simplifier;
use crate::ir::{Block, Edge, Incoming, Op, Role, Table, ValueDef};
use crate::phases::edges::{Values, replace_by_jump};

/// The op by which a block heads a construct.
#[derive(Clone, Copy)]
pub(super) struct Marker {
    op: Op,
    merge: Block,
    is_loop: bool,
}

impl Simplifier<'_, '_> {
    pub(super) fn marker(&self, block: Block) -> Option<Marker> {
        let body = self.body();
        let op = body.previous_op(body.last_op(block).filter(|_| self.is_structured)?)?;
        match body.def(body.operands(op).next()?) {
            ValueDef::Label(merge) => {
                Some(Marker { op, merge, is_loop: body.operands(op).len() > 1 })
            }
            _ => None,
        }
    }

    pub(super) fn fold_constructs(&mut self) -> bool {
        // Folding only takes edges away, so what this says of a block errs on the safe side.
        let incoming = Incoming::new(self.body(), self.attached_blocks());
        let mut ranks = Table::new(self.body().all_blocks().len(), usize::MAX);
        self.order.iter().enumerate().for_each(|(rank, &block)| ranks[block] = rank);
        let mut has_changed = false;
        for index in (0..self.order.len()).rev() {
            has_changed |= self.fold_header(self.order[index], &incoming, &ranks).is_some();
        }
        has_changed
    }

    fn fold_header(
        &mut self,
        block: Block,
        incoming: &Incoming,
        ranks: &Table<Block, usize>,
    ) -> Option<()> {
        let body = self.body();
        let op = self.plain_branch(block).filter(|&op| body.role(op) != Role::Jump)?;
        let selection = self.marker(block).filter(|marker| !marker.is_loop);
        let taken = self.decided_edge(op).or_else(|| self.past_empty_arms(op, selection?.merge))?;
        let (target, arguments) =
            (body.target(taken), body.edge_arguments(taken).collect::<Values>());
        let targets: FxHashSet<Block> = body.targets(op).collect();

        let is_back_edge =
            |to: Block| ranks[to] <= ranks[block] && self.marker(to).is_some_and(|own| own.is_loop);
        if targets.iter().any(|&lost| lost != target && is_back_edge(lost)) {
            return None;
        }
        let jump = self.rewriter.conventions().jump(body.shape(op))?;
        if let Some(Marker { op: marker, merge, .. }) = selection {
            let is_jumped_to = |to: Block| {
                incoming.of(to).iter().all(|edge| edge.op == op || body.role(edge.op) == Role::Jump)
            };
            if body.role(op) == Role::Branch {
                is_jumped_to(merge).then_some(())?;
            } else if body.edges(op).len() > 1 {
                targets.iter().all(|&case| case == merge || is_jumped_to(case)).then_some(())?;
                self.keep_only_default(op, target, &arguments);
                return Some(());
            } else if !self.is_never_broken(block, merge, incoming) {
                return None;
            }
            self.rewriter.edit().remove_op(marker);
        }
        replace_by_jump(self.rewriter, op, jump, target, &arguments);
        Some(())
    }

    /// An edge to `merge`, if every arm of `op` does nothing but go there with the same values.
    fn past_empty_arms(&self, op: Op, merge: Block) -> Option<Edge> {
        let body = self.body();
        let mut arms = body.edges(op).map(|edge| self.past_empty_block(edge));
        let first = arms.next().filter(|&first| body.target(first) == merge)?;
        let is_alike = |arm| {
            body.target(arm) == merge && body.edge_arguments(arm).eq(body.edge_arguments(first))
        };
        arms.all(is_alike).then_some(first)
    }

    fn keep_only_default(&mut self, switch: Op, target: Block, arguments: &Values) {
        let body = self.rewriter.edit();
        body.set_operands(switch, &[body.operand(switch, 0)]);
        body.clear_edges(switch);
        body.add_edge(switch, target, arguments);
    }

    /// Whether the one case of the switch in `header` comes to `merge` only by running to its end.
    fn is_never_broken(&self, header: Block, merge: Block, incoming: &Incoming) -> bool {
        let body = self.body();
        let entering = incoming.of(merge).len();
        let Some(mut block) =
            body.out_edges(header).next().map(|edge| body.target(edge)).filter(|_| entering == 1)
        else {
            return entering == 0;
        };
        // The bound ends the walk in a module whose structure is not valid.
        for _ in 0..self.order.len() {
            if block == merge {
                return true;
            }
            block = match (self.marker(block), self.jump(block).map(|jump| body.target(jump))) {
                (Some(inner), _) => inner.merge,
                (None, Some(next)) if next == merge || !self.anchored[next] => next,
                _ => return false,
            };
        }
        false
    }
}
