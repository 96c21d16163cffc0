//! Turning branches that have no real choice into jumps.

use super::Simplifier;
use super::bypass::may_only_jump;
use crate::ir::{Body, Edge, Op, Role, Shape, TypeKind};
use crate::phases::edges::{Values, can_enter, keep_only_edge, replace_by_jump};

/// More selects than this cost more than the branch that they replace.
const MAX_SELECTS: usize = 2;

/// Rules out, at a glance, jumps and the many branches that choose between two blocks that do something.
#[inline(always)]
fn may_fold(body: &Body, op: Op) -> bool {
    if matches!(body.role(op), Role::Jump) {
        return false;
    }
    let mut targets = body.targets(op);
    let (Some(yes), Some(no), None) = (targets.next(), targets.next(), targets.next()) else {
        return true;
    };
    yes == no
        || may_only_jump(body, yes)
        || may_only_jump(body, no)
        || body.operands(op).next().is_some_and(|selector| body.as_const(selector).is_some())
}

impl Simplifier<'_, '_> {
    pub(super) fn fold_branches(&mut self) -> bool {
        let (mut has_changed, mut end) = (false, self.order.len());
        while let Some(op) = self.previous_branch(&mut end, may_fold) {
            has_changed |= self.fold_decided(op).or_else(|| self.fold_into_selects(op)).is_some();
        }
        has_changed
    }

    /// The edge of a branch on a constant, or of one whose edges are all alike.
    pub(super) fn decided_edge(&self, op: Op) -> Option<Edge> {
        let body = self.body();
        let first = body.edges(op).next()?;
        let is_like_first = |edge| {
            body.target(edge) == body.target(first)
                && body.edge_arguments(edge).eq(body.edge_arguments(first))
        };
        let selector = body.as_const(body.operands(op).next()?);
        let taken = selector.and_then(|constant| body.edge_taken(op, constant));
        taken.or_else(|| body.edges(op).all(is_like_first).then_some(first))
    }

    fn fold_decided(&mut self, op: Op) -> Option<()> {
        let edge = self.decided_edge(op)?;
        keep_only_edge(self.rewriter, edge)
    }

    /// Folds a branch whose arms do nothing but pass different values to one block.
    fn fold_into_selects(&mut self, op: Op) -> Option<()> {
        let (body, conventions) = (self.body(), self.rewriter.conventions());
        if body.role(op) != Role::Branch || self.describes_loop(op) {
            return None;
        }
        let [yes, no] = [0, 1].map(|index| self.past_empty_block(Edge { op, index }));
        let target = body.target(yes);
        if body.target(no) != target {
            return None;
        }
        if [yes, no].iter().any(|&jump| jump.op != op && !self.keeps_loops_apart(op, jump)) {
            return None;
        }
        let pairs: Vec<_> = body.edge_arguments(yes).zip(body.edge_arguments(no)).collect();
        let differing = || {
            let arguments = body.arguments(target).iter().zip(&pairs);
            arguments.filter(|(_, (a, b))| a != b).map(|(&argument, _)| body.ty(argument))
        };
        if differing().count() > MAX_SELECTS || differing().any(|ty| *ty.kind() == TypeKind::Token)
        {
            return None;
        }
        let selects: Option<Vec<Shape>> =
            differing().map(|ty| conventions.select(ty, body.shape(op))).collect();
        let (mut selects, jump) = (selects?.into_iter(), conventions.jump(body.shape(op))?);
        if !can_enter(self.rewriter, jump, target) {
            return None;
        }
        let condition = body.operand(op, 0);
        let mut arguments = Values::new();
        for (a, b) in pairs {
            if a == b {
                arguments.push(a);
            } else {
                let select = self.rewriter.insert(selects.next()?, &[condition, a, b], op);
                arguments.push(self.body().result(select)?);
            }
        }
        [yes, no].into_iter().filter(|jump| jump.op != op).for_each(|jump| self.note_bypass(jump));
        replace_by_jump(self.rewriter, op, jump, target, &arguments);
        Some(())
    }

    /// The jump of the block that `edge` enters, if that block does nothing else; or else `edge`.
    pub(super) fn past_empty_block(&self, edge: Edge) -> Edge {
        let block = self.body().target(edge);
        self.only_jump(block).filter(|_| self.body().arguments(block).is_empty()).unwrap_or(edge)
    }
}
