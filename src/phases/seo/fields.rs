//! Promoting the fields and elements of stack slots.
//!
//! Each field gets a slot of its own, for which the analysis of whole slots then runs. Those slots have
//! the wrong types, so the result counts only if every one of them is gone.

use rustc_hash::FxHashSet;

use crate::analysis::PrivateSlot;
use crate::ir::{Body, Op, Role, Table, Value};
use crate::phase::Rewriter;

/// Runs `promote` with the slots of the input split. Tells whether that has given the result.
pub(super) fn promote_split(
    rewriter: &mut Rewriter<'_>,
    promote: impl FnOnce(&mut Rewriter<'_>),
) -> bool {
    let input = rewriter.input();
    if !may_have_private_fields(input) {
        return false;
    }
    let mut slots = rewriter.private_slots();
    slots.retain(|slot| can_split(rewriter, slot));
    if slots.is_empty() {
        return false;
    }
    let mut body = input.clone();
    slots.iter().for_each(|slot| split(&mut body, slot));
    let body = rewriter.trial(&body, promote);
    let is_done =
        body.all_ops().all(|op| body.role(op) != Role::Alloca || body.op_origin(op).is_some());
    if is_done {
        rewriter.count("split", slots.len());
        rewriter.set_body(body);
    }
    is_done
}

/// Whether some slot has a field, and its address does not plainly escape. Most do, and one pass shows it.
fn may_have_private_fields(body: &Body) -> bool {
    let Some(first) = body.all_ops().find(|&op| body.role(op) == Role::Alloca) else {
        return false;
    };
    let mut slot_of: Table<Value, Option<Op>> = Table::new(body.all_values().len(), None);
    let (mut with_fields, mut escaping) = (Vec::new(), FxHashSet::default());
    for op in body.all_ops().skip(first.index()) {
        let role = body.role(op);
        if role == Role::Alloca {
            body.results(op).for_each(|address| slot_of[address] = Some(op));
        }
        body.for_each_input(op, |value| {
            let Some(slot) = slot_of[value] else { return };
            if body.base_address(op) == Some(value) && body.stored_value(op) != Some(value) {
                with_fields.extend(steps_into_slot(body, op).then_some(slot));
                let offset = body.result(op).filter(|_| role == Role::Offset);
                offset.into_iter().for_each(|address| slot_of[address] = Some(slot));
            } else if !matches!(role, Role::Lifetime | Role::Debug) {
                escaping.insert(slot);
            }
        });
    }
    with_fields.iter().any(|slot| !escaping.contains(slot))
}

/// Whether `op` goes from the start of a stack slot to somewhere within.
fn steps_into_slot(body: &Body, op: Op) -> bool {
    let has_indices = body.operands(op).len() > 1 + usize::from(body.stored_value(op).is_some());
    has_indices
        && body
            .base_address(op)
            .and_then(|it| body.producer(it))
            .is_some_and(|it| body.role(it) == Role::Alloca)
}

fn can_split(rewriter: &Rewriter<'_>, slot: &PrivateSlot) -> bool {
    let body = rewriter.input();
    let mut users = slot.fields.iter().flatten().chain(&slot.other_users);
    let is_free = |&op: &Op| {
        // A debugger would lose the variable.
        body.role(op) != Role::Debug
            && body.region_of_op(op).is_some_and(|region| rewriter.can_change(region))
            && body.results(op).all(|result| rewriter.can_replace(result))
    };
    let can_promote = |accesses: &Vec<Op>| {
        let value = body.stored_value(accesses[0]).or(body.result(accesses[0]));
        value.is_some_and(|it| {
            rewriter.conventions().can_promote(body.ty(it), body.operands(slot.alloca).len())
        })
    };
    users.clone().any(|&op| steps_into_slot(body, op))
        && users.all(is_free)
        && is_free(&slot.alloca)
        && slot.fields.iter().all(can_promote)
}

/// The new slots have no origin.
fn split(body: &mut Body, slot: &PrivateSlot) {
    let (Some(block), sizes) =
        (body.block_of(slot.alloca), Vec::from_iter(body.operands(slot.alloca)))
    else {
        return;
    };
    for accesses in &slot.fields {
        let field = body.create_op(body.shape(slot.alloca), &sizes);
        body.insert_op(block, Some(slot.alloca), field);
        for &access in accesses {
            let mut operands = Vec::from_iter(body.result(field));
            if let (Role::Store { value, .. }, Some(stored)) =
                (body.role(access), body.stored_value(access))
            {
                operands.insert(usize::from(value != 0), stored);
            }
            body.set_operands(access, &operands);
        }
    }
    slot.other_users.iter().chain([&slot.alloca]).for_each(|&op| body.remove_op(op));
}
