//! The lints `constant-condition` and `unreachable-code`.

use super::Linted;
use crate::analysis::IntRange;
use crate::ir::{Block, Body, Op, Role, Table, Traits};
use crate::source::Anchor;

pub(super) fn constant_condition(unit: &mut Linted<'_, '_>) {
    let body = unit.body();
    let decides = |role| {
        use Role::{Branch, Choice, Condition, If, Select, Switch};
        matches!(role, Branch | If | Condition | Switch | Choice | Select)
    };
    for op in unit.running(decides).into_iter().filter(|&op| has_condition(body, op)) {
        // A condition that is spelled as a constant, as in `while (true)`, is meant to be one.
        let Some(condition) = body.operands(op).next().filter(|&it| body.as_const(it).is_none())
        else {
            continue;
        };
        let range = unit.operand(op, 0).filter(|range| range.as_constant().is_some());
        let Some(range) = range.filter(|_| !tests_generated_slot(unit, op)) else { continue };
        // The condition may be constant here only because an earlier branch has tested it.
        let is_always = unit.ranges().fact(condition) == Some(&Some(range));
        let comparison = body
            .producer(condition)
            .filter(|&it| is_always && matches!(body.role(it), Role::IntCompare(_)));
        let reason = comparison.and_then(|comparison| compared(unit, comparison));
        let reason =
            reason.unwrap_or_else(|| (unit.origin(condition), "it comes from here".to_owned()));
        unit.warn(
            comparison.unwrap_or(op),
            format!("this condition is always {range}"),
            Some(reason),
        );
    }
}

/// Whether the first operand of `op` is a condition that the source has written.
fn has_condition(body: &Body, op: Op) -> bool {
    match body.role(op) {
        Role::Choice => body.shape(op).name() == "scf.index_switch",
        // With this, clang has `new[]` fail for a length that is negative or too large.
        Role::Select => {
            let [failure, size] = [1, 2].map(|index| body.at(op).operand(index).as_int());
            !(failure.is_some_and(|it| it.is_all_ones() && it.width() > 1) && size.is_none())
        }
        _ => true,
    }
}

/// Whether `branch` tests a compiler's own flag, such as one that says whether to run a destructor.
fn tests_generated_slot(unit: &Linted<'_, '_>, branch: Op) -> bool {
    let body = unit.body();
    let load = body.operands(branch).next().and_then(|condition| body.producer(condition));
    load.is_some_and(|load| unit.is_generated(load))
}

/// What is known of the first operand of `comparison` that is no constant.
fn compared(unit: &Linted<'_, '_>, comparison: Op) -> Option<(Anchor, String)> {
    let body = unit.body();
    let is_telling = |&(_, range): &(usize, IntRange)| !range.is_full();
    let varying = (0..2).filter(|&index| body.as_const(body.operand(comparison, index)).is_none());
    let (index, range) = varying
        .filter_map(|index| Some((index, unit.operand(comparison, index)?)))
        .find(is_telling)?;
    let verb = if range.as_constant().is_some() { "is" } else { "lies in" };
    Some((
        unit.origin(body.operand(comparison, index)),
        format!("this value {verb} {range} where it is compared"),
    ))
}

/// Warns once of each piece of code that starts behind a way which is never taken, or behind none.
pub(super) fn unreachable_code(unit: &mut Linted<'_, '_>) {
    let body = unit.body();
    let (mut is_entered, mut starts) = (Table::new(body.all_blocks().len(), false), Vec::new());
    for op in body.all_ops() {
        let entries = body.regions(op).iter().filter_map(|&region| body.entry(region));
        for block in body.targets(op).chain(entries) {
            is_entered[block] = true;
            let is_dead = body.first_op(block).is_some_and(|first| !unit.ranges().runs(first));
            let is_guard = is_dead && unit.ranges().runs(op) && !tests_generated_slot(unit, op);
            starts.extend(is_guard.then_some((block, Some(op))));
        }
    }
    let orphans = body.all_blocks().filter(|&block| !is_entered[block] && !body.is_pinned(block));
    starts.extend(orphans.map(|block| (block, None)));
    let mut is_seen = Table::new(body.all_blocks().len(), false);
    for (start, guard) in starts {
        if let Some(first) = first_dead_op(unit, start, &mut is_seen) {
            let reason =
                guard.map(|guard| (Anchor::Op(guard), "this never goes that way".to_owned()));
            unit.warn(first, "this code never runs", reason);
        }
    }
}

/// The first op from `block` on that never runs and does more than pass control on.
fn first_dead_op(
    unit: &Linted<'_, '_>,
    mut block: Block,
    is_seen: &mut Table<Block, bool>,
) -> Option<Op> {
    let body = unit.body();
    while !unit.ranges().runs(body.first_op(block)?)
        && !std::mem::replace(&mut is_seen[block], true)
    {
        if let Some(op) = body.ops(block).find(|&op| does_work(body, op)) {
            return Some(op);
        }
        block = body.successors(block).next()?;
    }
    None
}

fn does_work(body: &Body, op: Op) -> bool {
    match body.role(op) {
        Role::Debug
        | Role::Lifetime
        | Role::Constant
        | Role::Jump
        | Role::Unreachable
        | Role::Yield => false,
        Role::Return => {
            body.operands(op).any(|value| !body.as_const(value).is_some_and(|it| it.is_undefined()))
        }
        _ => !body.shape(op).has(Traits::LEADS_BLOCK),
    }
}
