//! Dead code elimination, by marking what is needed. What only feeds itself is never marked.

mod carried;

use super::debug_ops::forget_debug_operand;
use super::edges::{blocks_with_fixed_arguments, retain_arguments};
use crate::dialect::Conventions;
use crate::ir::{Block, Body, Incoming, Op, Role, Table, Traits, Value, ValueDef};
use crate::phase::{Phase, Rewriter};

pub(super) struct Dce;

impl Phase for Dce {
    fn name(&self) -> &str {
        "dce"
    }

    fn description(&self) -> &str {
        "Removes ops and block arguments that nothing with an effect needs, dead cycles included"
    }

    fn is_safe_on(&self, _format: &dyn Conventions) -> bool {
        true
    }

    /// Marking is transitive. But what goes may have been the last effect within a nested region, or
    /// the closure that kept a block's arguments.
    fn settles(&self, input: &Body) -> bool {
        input.all_regions().len() <= 2 && !input.has_labels()
    }

    fn run(&self, rewriter: &mut Rewriter<'_>) {
        let body = rewriter.input();
        let live = Needed::new(rewriter, body, &blocks_with_fixed_arguments(body));
        let has_dead_op = live.ops.iter().fold(false, |found, (_, &is_live)| found | !is_live);
        for block in body.all_blocks().filter(|&block| live.blocks[block]) {
            match live.narrowable_holder(block) {
                Some(op) if body.entry(body.regions(op)[0]) == Some(block) => {
                    carried::narrow(rewriter, op, |result| live.values[result]);
                }
                _ if !body.has_arguments(block) => {}
                _ => retain_arguments(rewriter, block, live.incoming.of(block), |_, value| {
                    live.values[value]
                }),
            }
            for op in body.ops(block).take_while(|_| has_dead_op).filter(|&op| !live.ops[op]) {
                match body.role(op) {
                    Role::Debug => forget_dead_operands(rewriter, op, &live),
                    _ => rewriter.edit().remove_op(op),
                }
            }
        }
    }
}

/// Whether anything with an effect needs each value of the input.
pub(crate) fn needed_values(rewriter: &Rewriter<'_>) -> Table<Value, bool> {
    let body = rewriter.input();
    Needed::new(rewriter, body, &Table::new(body.all_blocks().len(), false)).values
}

fn forget_dead_operands(rewriter: &mut Rewriter<'_>, op: Op, live: &Needed<'_>) {
    for (index, value) in rewriter.input().operands(op).enumerate() {
        if !live.survives(value) {
            forget_debug_operand(rewriter, op, index);
        }
    }
}

struct Needed<'a> {
    body: &'a Body,
    incoming: Incoming,
    /// The blocks of live ops.
    blocks: Table<Block, bool>,
    ops: Table<Op, bool>,
    values: Table<Value, bool>,
    /// The structured ops whose results live or die one by one.
    can_narrow: Table<Op, bool>,
    /// The values whose definitions a sweep has passed. Only these have to wait in `late_values`.
    is_passed: Table<Value, bool>,
    unswept_blocks: Vec<Block>,
    late_values: Vec<Value>,
}

impl<'a> Needed<'a> {
    /// The arguments of the `anchored` blocks are needed whether they are read or not.
    #[inline(never)]
    fn new(rewriter: &Rewriter<'a>, body: &'a Body, anchored: &Table<Block, bool>) -> Self {
        let mut live = Self {
            body,
            incoming: Incoming::with_arguments(body, body.all_blocks()),
            blocks: Table::new(body.all_blocks().len(), false),
            ops: Table::new(body.all_ops().len(), false),
            values: Table::new(body.all_values().len(), false),
            can_narrow: Table::new(body.all_ops().len(), false),
            is_passed: Table::new(body.all_values().len(), false),
            unswept_blocks: vec![body.top()],
            late_values: Vec::new(),
        };
        for op in body.all_regions().filter_map(|region| body.parent_op(region)) {
            live.can_narrow[op] = carried::can_narrow(rewriter, op);
        }
        loop {
            if let Some(value) = live.late_values.pop() {
                live.mark_definition(value);
            } else if let Some(block) = live.unswept_blocks.pop() {
                live.sweep(rewriter, body, block, anchored[block]);
            } else {
                return live;
            }
        }
    }

    /// Goes through `block` backwards, and so meets most uses before their definitions.
    #[inline(always)]
    fn sweep(&mut self, rewriter: &Rewriter<'_>, body: &Body, block: Block, is_anchored: bool) {
        self.blocks[block] = true;
        let keeps_all =
            block == body.top() || !body.region_of(block).is_some_and(|r| rewriter.can_change(r));
        if self.narrowable_holder(block).is_some() {
            // The yield stays, but what it passes is needed only as far as its receivers are.
            body.last_op(block).into_iter().for_each(|exit| self.ops[exit] = true);
        } else if is_anchored || keeps_all {
            body.arguments(block).iter().for_each(|&argument| self.mark_value(argument));
        }
        for op in std::iter::successors(body.last_op(block), |&op| body.previous_op(op)) {
            let shape = body.shape(op);
            let mut is_needed = keeps_all
                || shape.has(Traits::TERMINATOR | Traits::LEADS_BLOCK)
                || !rewriter.effects_with_shape(op, shape).is_removable();
            for result in body.results(op) {
                if self.pass(result) {
                    is_needed = true;
                    self.mark_column_of(op, result);
                }
            }
            if is_needed {
                self.mark_op(body, op);
            }
        }
        for &argument in body.arguments(block) {
            if self.pass(argument) {
                self.mark_definition(argument);
            }
        }
    }

    /// Passes the definition of `value`, and tells whether it is needed so far.
    #[inline(always)]
    fn pass(&mut self, value: Value) -> bool {
        self.is_passed[value] = true;
        self.values[value]
    }

    #[inline(always)]
    fn mark_op(&mut self, body: &Body, op: Op) {
        if std::mem::replace(&mut self.ops[op], true) {
            return;
        }
        if !body.has_regions(op) && !body.shape(op).has(Traits::SEALED) {
            for value in body.operands(op) {
                self.mark_value(value);
            }
        } else {
            self.mark_unusual_op(op);
        }
    }

    fn mark_unusual_op(&mut self, op: Op) {
        let body = self.body;
        if self.can_narrow[op] {
            carried::controls(body, op).for_each(|value| self.mark_value(value));
        } else {
            body.operands(op).for_each(|value| self.mark_value(value));
        }
        if body.shape(op).has(Traits::SEALED) {
            body.inputs(op).for_each(|value| self.mark_value(value));
        }
        for &region in body.regions(op) {
            self.unswept_blocks.extend(body.blocks(region));
        }
    }

    #[inline(always)]
    fn mark_value(&mut self, value: Value) {
        if !std::mem::replace(&mut self.values[value], true) & self.is_passed[value] {
            self.late_values.push(value);
        }
    }

    fn mark_definition(&mut self, value: Value) {
        let body = self.body;
        match body.def(value) {
            ValueDef::Result(op) => {
                self.mark_op(body, op);
                self.mark_column_of(op, value);
            }
            ValueDef::Argument(block) => {
                // In a compact body, a block's arguments are consecutive.
                let position = value.index() - body.arguments(block)[0].index();
                if let Some(op) = self.narrowable_holder(block).filter(|_| position > 0) {
                    self.mark_column(op, position - 1);
                }
                for index in 0..self.incoming.of(block).len() {
                    let passed = body.edge_argument(self.incoming.of(block)[index], position);
                    passed.into_iter().for_each(|passed| self.mark_value(passed));
                }
            }
            _ => {}
        }
    }

    #[inline(always)]
    fn mark_column_of(&mut self, op: Op, result: Value) {
        if self.can_narrow[op] {
            let first = self.body.results(op).next().unwrap_or(result);
            self.mark_column(op, result.index() - first.index());
        }
    }

    fn mark_column(&mut self, op: Op, position: usize) {
        carried::column(self.body, op, position)
            .into_iter()
            .for_each(|value| self.mark_value(value));
    }

    fn narrowable_holder(&self, block: Block) -> Option<Op> {
        self.body.parent_op(self.body.region_of(block)?).filter(|&op| self.can_narrow[op])
    }

    fn survives(&self, value: Value) -> bool {
        match self.body.def(value) {
            ValueDef::Result(op) => self.ops[op] && (self.values[value] || !self.can_narrow[op]),
            ValueDef::Argument(_) => self.values[value],
            _ => true,
        }
    }
}
