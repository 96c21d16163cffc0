//! Telling the stack slots that a compiler made for itself from the variables of the source.

use rustc_hash::FxHashSet;

use crate::ir::{Body, Op, Role, TypeKind, Uses, Value};
use crate::phase::Rewriter;

/// A cleanup is looked for within this many ops.
const NEAR: usize = 32;

/// The ops that reserve such slots. With debug information, they are those that it does not describe, and
/// the copies that rustc makes for a debugger.
pub(super) fn slots(unit: &Rewriter<'_>) -> FxHashSet<Op> {
    let body = unit.input();
    let with_role = |role| body.all_ops().filter(move |&op| body.role(op) == role);
    let slots = with_role(Role::Alloca);
    if with_role(Role::Debug).next().is_some() {
        let described: FxHashSet<_> =
            with_role(Role::Debug).flat_map(|op| body.inputs(op)).collect();
        let (spelling, uses) = (unit.env().spelling(), Uses::new(body));
        let is_generated = |address: Value| {
            !described.contains(&address)
                || spelling.value(body.value_origin(address)).contains(".dbg.spill")
                || (!unit.is_built() && is_copy_for_debugger(body, &uses, address))
        };
        return slots.filter(|&slot| body.result(slot).is_some_and(is_generated)).collect();
    }
    if unit.is_built() {
        return FxHashSet::default();
    }
    let uses = Uses::new(body);
    slots
        .filter(|&slot| is_flag(body, &uses, slot) || is_cleanup_destination(unit, &uses, slot))
        .collect()
}

/// Whether the slot at `address` gets one value, which the code uses in its place.
fn is_copy_for_debugger(body: &Body, uses: &Uses, address: Value) -> bool {
    let users = |value| uses.of(value).iter().copied().filter(|&op| body.role(op) != Role::Debug);
    let mut accesses = users(address);
    let (Some(store), None) = (accesses.next(), accesses.next()) else { return false };
    let stored = body.stored_value(store).filter(|&value| body.as_const(value).is_none());
    stored.is_some_and(|value| users(value).any(|user| user != store))
}

/// The width of the integers that go to `slot`, if it holds one and is only loaded and stored.
fn width(body: &Body, uses: &Uses, slot: Op) -> Option<u32> {
    let address =
        body.result(slot).filter(|&it| matches!(body.ty(it).kind(), TypeKind::Pointer(_)))?;
    let mut widths = uses.of(address).iter().map(|&user| match body.role(user) {
        Role::Load { .. } => body.ty(body.result(user)?).int_width(),
        _ => body.ty(body.stored_value(user)?).int_width(),
    });
    let first = widths.next()??;
    widths.all(|width| width == Some(first)).then_some(first)
}

/// Whether `slot` has one bit, which no variable of C, C++ or Rust has. Such a flag says whether to run a
/// destructor.
fn is_flag(body: &Body, uses: &Uses, slot: Op) -> bool {
    let stated = body.shape(slot).element().map(|element| element.int_width());
    stated.unwrap_or_else(|| width(body, uses, slot)) == Some(1)
}

/// Whether `slot` looks like the one in which clang notes where to go on after leaving a scope: it
/// gets only constants, one of them on the way to a cleanup, and only switches read it.
fn is_cleanup_destination(unit: &Rewriter<'_>, uses: &Uses, slot: Op) -> bool {
    let body = unit.input();
    let Some(address) = body.result(slot).filter(|_| width(body, uses, slot) == Some(32)) else {
        return false;
    };
    let fits = |&access: &Op| match body.stored_value(access) {
        Some(stored) => body.as_const(stored).is_some(),
        None => {
            body.results(access).flat_map(|it| uses.of(it)).all(|&it| body.role(it) == Role::Switch)
        }
    };
    let mut stores = uses.of(address).iter().filter(|&&access| body.stored_value(access).is_some());
    uses.of(address).iter().all(fits) && stores.any(|&store| leads_to_cleanup(unit, store))
}

/// Whether the first effect after `store` may be that of a destructor, of the end of a variable's life, or
/// of the end of a handler.
fn leads_to_cleanup(unit: &Rewriter<'_>, store: Op) -> bool {
    let body = unit.input();
    let is_address = |value| matches!(body.ty(value).kind(), TypeKind::Pointer(_));
    // Destructors stand behind tests of flags and of the ends of arrays.
    let is_guard = |branch| {
        let condition = body.producer(body.operand(branch, 0));
        condition.is_some_and(|it| body.operands(it).next().is_some_and(is_address))
    };
    let next = |&op: &Op| match body.role(op) {
        Role::Jump => body.first_op(body.target(body.edges(op).next()?)),
        _ => body.next_op(op),
    };
    let mut following = std::iter::successors(next(&store), next).take(NEAR);
    let verdict = following.find_map(|op| match body.role(op) {
        Role::Lifetime => Some(true),
        Role::Branch => Some(is_guard(op)),
        Role::Call => {
            let is_runtime = |callee| unit.env().name(callee).plain().starts_with("__");
            Some(
                body.operands(op).nth(1).is_some_and(is_address)
                    || body.callee(op).is_some_and(is_runtime),
            )
        }
        Role::Store { .. } => Some(false),
        _ => None,
    });
    verdict == Some(true)
}
