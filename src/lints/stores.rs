//! The lints `dead-store` and `uninitialized-read`.

use super::Linted;
use crate::ir::{Body, IntOp, Op, Role, Traits, Uses, Value};
use crate::source::Anchor;

pub(super) fn dead_store(unit: &mut Linted<'_, '_>) {
    let body = unit.body();
    for store in unit.running(|role| matches!(role, Role::Store { .. })) {
        if unit.stores().is_unread(store) && !is_routine(unit, store) && !unit.is_generated(store) {
            let reason = match overwriter(body, store) {
                Some(next) => Some((Anchor::Op(next), "it is overwritten here".to_owned())),
                None => unit
                    .stores()
                    .slot(store)
                    .map(|slot| (Anchor::Op(slot), "this is not read afterwards".to_owned())),
            };
            unit.warn(store, "the value stored here is never read", reason);
        }
    }
}

/// Whether a front end makes `store` whether it is read or not: that of a parameter, of the parts of an
/// exception, of the length of an array, or of the default result of `main`.
fn is_routine(unit: &Linted<'_, '_>, store: Op) -> bool {
    const NEAR: usize = 3;
    let body = unit.body();
    let (Some(value), Some(function)) = (body.stored_value(store), body.function()) else {
        return false;
    };
    let source = |&value: &Value| {
        let op = body.producer(value)?;
        let is_unary = body.operands(op).len() == 1;
        (is_unary && matches!(body.role(op), Role::Cast(_) | Role::Other))
            .then(|| body.operand(op, 0))
    };
    let is_given = std::iter::successors(Some(value), source).take(NEAR).any(|value| {
        body.region_arguments(function).binary_search(&value).is_ok()
            || body.producer(value).is_some_and(|op| body.shape(op).has(Traits::LEADS_BLOCK))
    });
    let previous = body.previous_op(store).filter(|&op| body.role(op) == Role::Alloca);
    let is_length = previous.is_some_and(|slot| body.operands(slot).any(|length| length == value));
    let is_main =
        !unit.unit().is_built() && unit.unit().name().is_some_and(|it| it.plain() == "main");
    let first_op = body.entry(function).and_then(|entry| body.first_op(entry));
    let is_result = is_main && previous.is_some() && unit.stores().slot(store) == first_op;
    is_given || is_length || is_result
}

/// A store to the same address that follows closely.
fn overwriter(body: &Body, store: Op) -> Option<Op> {
    const NEAR: usize = 32;
    let address = |op| body.operands(op).filter(move |&value| Some(value) != body.stored_value(op));
    let mut following =
        std::iter::successors(body.next_op(store), |&op| body.next_op(op)).take(NEAR);
    following.find(|&op| body.stored_value(op).is_some() && address(op).eq(address(store)))
}

pub(super) fn uninitialized_read(unit: &mut Linted<'_, '_>) {
    let body = unit.body();
    let mut loads = unit.running(|role| matches!(role, Role::Load { .. }));
    loads.retain(|&load| unit.stores().is_unwritten(load));
    let Some(uses) = loads.first().map(|_| Uses::new(body)) else { return };
    for load in loads {
        let (Some(slot), Some(value)) = (unit.stores().slot(load), body.result(load)) else {
            continue;
        };
        // The operand of such a slot is no size, but its first value.
        let operands = body.operands(slot).len();
        if operands > 0 && !unit.unit().conventions().can_promote(body.ty(value), operands) {
            continue;
        }
        let is_whole = body.base_address(load) == body.result(slot);
        let counts = |&user: &Op| match body.role(user) {
            Role::Freeze | Role::Debug => false,
            Role::Int(IntOp::And) => !sets_bit_field(unit, &uses, slot, user),
            // Setting one element of a vector reads the others.
            Role::Other if body.result(user).is_some_and(|it| body.ty(it) == body.ty(value)) => {
                false
            }
            // Copying a structure reads all its fields.
            Role::Store { .. } | Role::Call | Role::Other => is_whole,
            _ => true,
        };
        if uses.of(value).iter().any(counts) {
            let reason = (Anchor::Op(slot), "nothing is stored here before that".to_owned());
            unit.warn(load, "this reads memory that was never written", Some(reason));
        }
    }
}

/// Whether `mask` clears a bit field of `slot`: its result only goes back there, with or without the new
/// bits. That reads the neighbours, but uses none of them.
fn sets_bit_field(unit: &Linted<'_, '_>, uses: &Uses, slot: Op, mask: Op) -> bool {
    let body = unit.body();
    let users = |op| body.results(op).flat_map(|result| uses.of(result)).copied();
    let writes_back = |op| unit.stores().slot(op) == Some(slot);
    let is_integer = body.shape(slot).element().is_some_and(|it| it.int_width().is_some());
    !is_integer
        && users(mask).all(|op| {
            writes_back(op) || body.role(op) == Role::Int(IntOp::Or) && users(op).all(writes_back)
        })
}
