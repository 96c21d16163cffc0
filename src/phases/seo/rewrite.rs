//! Applying what the analysis found.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use super::Findings;
use super::slots::{SlotId, Slots, plain_access};
use crate::analysis::{DefKind, Taken};
use crate::graph::{Digraph, DominatorTree};
use crate::ir::{Block, Body, Edge, Incoming, Op, Role, Shape, Traits, Value};
use crate::phase::{InplaceRewrite, Rewriter};
use crate::phases::cfg_cleanup::remove_unreachable;
use crate::phases::debug_ops::forget_debug_operand;
use crate::phases::edges::{Values, keep_only_edge, retain_arguments};

pub(super) struct Rewrite {
    slots: Slots,
    findings: Findings,
    /// For promoted slots, the debug ops that declare them, each with its shape for a value.
    declarations: FxHashMap<SlotId, Vec<(Op, Shape)>>,
    /// Over the edges that may be taken.
    dominators: OnceCell<DominatorTree>,
    promotes: bool,
    drops_arguments: bool,
    drops_edges: bool,
}

impl Rewrite {
    pub(super) fn new(rewriter: &mut Rewriter<'_>, mut slots: Slots, findings: Findings) -> Self {
        let promotes = findings.is_promoted.contains(&true);
        let extended = slots.body.take().filter(|_| promotes);
        let mut rewrite = Self {
            slots,
            findings,
            declarations: FxHashMap::default(),
            dominators: OnceCell::new(),
            promotes,
            drops_arguments: extended.is_some(),
            drops_edges: false,
        };
        if let Some(body) = extended {
            *rewriter.edit() = body;
            rewrite.fill_blanks(rewriter);
        }
        if promotes {
            rewrite.find_declarations(rewriter);
        }
        rewrite
    }

    fn promoted_at(&self, value: Value) -> Option<SlotId> {
        self.slots.at(value).filter(|&slot| self.findings.is_promoted[slot])
    }

    fn fill_blanks(&self, rewriter: &mut Rewriter<'_>) {
        for (slot, &is_promoted) in self.slots.list.iter().zip(&self.findings.is_promoted) {
            if let Some((placeholder, constant)) = slot.blank.as_ref().filter(|_| is_promoted) {
                let ty = rewriter.body().ty(*placeholder);
                if let Some(value) = rewriter.constant(ty, constant, slot.alloca) {
                    rewriter.edit().replace_uses(*placeholder, value);
                }
            }
        }
    }

    fn find_declarations(&mut self, rewriter: &Rewriter<'_>) {
        let body = rewriter.input();
        for op in body.all_ops().filter(|&op| body.role(op) == Role::Debug) {
            if let Some(slot) = body.operands(op).next().and_then(|value| self.promoted_at(value))
                && let Some((_, ty)) = self.slots.list[slot].contents
                && let Some(shape) = rewriter.conventions().debug_value(body.shape(op), ty)
            {
                self.declarations.entry(slot).or_default().push((op, shape));
            }
        }
    }

    /// Tells the debugger that the variables in `slot` have `value` from `before` on.
    fn describe(&self, rewriter: &mut Rewriter<'_>, slot: SlotId, value: Value, before: Op) {
        for &(declaration, shape) in self.declarations.get(&slot).into_iter().flatten() {
            let body = rewriter.input();
            let operands: Values =
                [value].into_iter().chain(body.operands(declaration).skip(1)).collect();
            let op = rewriter.insert(shape, &operands, before);
            rewriter.edit().set_op_origin(op, body.op_origin(declaration));
        }
    }

    fn replace_argument(&self, rewriter: &mut Rewriter<'_>, block: Block, position: usize) -> bool {
        let argument = rewriter.body().arguments(block)[position];
        let def = self.findings.values[argument.index()];
        if !matches!(self.findings.graph.kind(def), DefKind::Immutable(_)) {
            return rewriter.replace_by_def(argument, &self.findings.graph, def);
        }
        // Every edge passes this expression, though perhaps each computes it anew.
        let body = rewriter.body();
        let tree = self.dominators.get_or_init(|| self.find_dominators(rewriter.input()));
        let is_available = |&value: &Value| {
            let home = body.defining_block(value).filter(|&home| home != block);
            home.is_some_and(|home| tree.dominates(home.as_u32(), block.as_u32()))
        };
        let arrivals = self.findings.arrivals[block].iter();
        let mut passed = arrivals.filter_map(|arrival| body.edge_argument(arrival.edge, position));
        let found = passed.find(is_available);
        found.is_some_and(|value| rewriter.replace(argument, value))
    }

    fn find_dominators(&self, body: &Body) -> DominatorTree {
        let mut edges = Vec::new();
        for block in body.all_blocks() {
            let arrivals = self.findings.arrivals[block].iter();
            edges.extend(arrivals.map(|arrival| (arrival.source.as_u32(), block.as_u32())));
            for op in body.ops(block).filter(|&op| !body.role(op).is_plain_branch()) {
                edges.extend(body.mentions(op).map(|target| (block.as_u32(), target.as_u32())));
            }
        }
        DominatorTree::new(&Digraph::new(body.all_blocks().len(), &edges), body.top().as_u32())
    }

    fn remove_access(&self, rewriter: &mut Rewriter<'_>, op: Op, slot: SlotId) {
        let body = rewriter.input();
        if let Some((_, Some(stored))) = plain_access(body, op) {
            self.describe(rewriter, slot, stored, op);
        } else if let (Some(result), Some(source)) = (body.result(op), self.slots.access(op).source)
        {
            rewriter.edit().replace_uses(result, source);
        }
        rewriter.edit().remove_op(op);
    }

    fn replace_result(&self, rewriter: &mut Rewriter<'_>, op: Op, result: Value) {
        let Findings { graph, values, .. } = &self.findings;
        let def = values[result.index()];
        let is_replaced = if matches!(graph.kind(def), DefKind::Immutable(_)) {
            let same = rewriter.input().operands(op).find(|value| values[value.index()] == def);
            same.is_some_and(|same| rewriter.replace(result, same))
        } else {
            rewriter.replace_by_def(result, graph, def)
        };
        if is_replaced {
            rewriter.remove_if_effectless(op);
        }
    }

    fn drop_arguments(&self, rewriter: &mut Rewriter<'_>) {
        let incoming = Incoming::new(rewriter.body(), rewriter.body().all_blocks());
        let is_needed = |body: &Body, argument| {
            body.resolve(argument) == argument
                && self.slots.owner(argument).is_none_or(|slot| self.findings.is_promoted[slot])
        };
        for block in rewriter.input().all_blocks() {
            retain_arguments(rewriter, block, incoming.of(block), is_needed);
        }
    }

    /// Removes the promoted slots with their markers. One that a remnant still uses stays.
    fn remove_slots(&self, rewriter: &mut Rewriter<'_>) {
        let mut is_used = vec![false; self.slots.list.len()];
        for op in rewriter.body().all_ops() {
            let body = rewriter.body();
            let uses_slot = body.inputs(op).any(|value| self.promoted_at(value).is_some());
            if !uses_slot || body.region_of_op(op).is_none() {
                continue;
            }
            match body.role(op) {
                Role::Lifetime => rewriter.edit().remove_op(op),
                Role::Debug => self.forget_address(rewriter, op),
                _ => {
                    let slots = body.inputs(op).filter_map(|value| self.promoted_at(value));
                    slots.for_each(|slot| is_used[slot] = true);
                }
            }
        }
        for (id, slot) in self.slots.list.iter().enumerate() {
            if self.findings.is_promoted[id] && !is_used[id] {
                rewriter.edit().remove_op(slot.alloca);
            }
        }
    }

    fn forget_address(&self, rewriter: &mut Rewriter<'_>, op: Op) {
        let operands: Values = rewriter.body().operands(op).collect();
        let declared = self.promoted_at(operands[0]).and_then(|slot| self.declarations.get(&slot));
        if declared.is_some_and(|all| all.iter().any(|&(declaration, _)| declaration == op)) {
            return rewriter.edit().remove_op(op);
        }
        for (index, value) in operands.into_iter().enumerate() {
            if self.promoted_at(value).is_some() {
                forget_debug_operand(rewriter, op, index);
            }
        }
    }
}

impl InplaceRewrite for Rewrite {
    fn prunes(&self, block: Block) -> bool {
        !(self.promotes || self.findings.is_reached[block.index()])
    }

    fn rewrite_block(&mut self, rewriter: &mut Rewriter<'_>, block: Block) {
        if !self.findings.is_reached[block.index()] {
            return;
        }
        let input = rewriter.input();
        for position in 0..rewriter.body().arguments(block).len() {
            let argument = rewriter.body().arguments(block)[position];
            self.drops_arguments |= self.replace_argument(rewriter, block, position);
            if !self.declarations.is_empty()
                && let Some(slot) = self.slots.owner(argument)
                && let Some(first) =
                    input.ops(block).find(|&op| !input.shape(op).has(Traits::LEADS_BLOCK))
            {
                self.describe(rewriter, slot, argument, first);
            }
        }
    }

    fn rewrite_op(&mut self, rewriter: &mut Rewriter<'_>, op: Op) {
        let body = rewriter.input();
        let slot = self.slots.access(op).slot.map(|slot| slot as usize);
        if let Some(slot) = slot.filter(|&slot| self.findings.is_promoted[slot]) {
            return self.remove_access(rewriter, op, slot);
        }
        if let Some(result) = body.result(op) {
            self.replace_result(rewriter, op, result);
        } else if body.role(op).is_plain_branch()
            && let Some(Taken::Only(index)) =
                body.block_of(op).and_then(|at| self.findings.taken[at])
        {
            self.drops_edges |= keep_only_edge(rewriter, Edge { op, index }).is_some();
        }
    }

    fn finalize(&mut self, rewriter: &mut Rewriter<'_>) {
        if self.drops_arguments {
            self.drop_arguments(rewriter);
        }
        if self.drops_edges {
            let regions = rewriter.regions();
            remove_unreachable(rewriter, &regions);
        }
        if self.promotes {
            self.remove_slots(rewriter);
        }
    }
}
