//! Operands for which some equal value will not do.
//!
//! - An affine op takes only dimensions and symbols, and what is one depends on how it is computed.
//! - Within the brackets of an affine access, a value is a dimension or a symbol, and never both.
//! - The verifiers of `scf.parallel` and `linalg.pack` look at operands that are constants.
//! - An op whose verifier is not known keeps all its operands.

use rustc_hash::FxHashSet;

use super::kinds::is_generic;
use crate::dialect::Substitute;
use crate::ir::{Body, Const, Int, Op, Shape, Traits, TypeKind, Value};

/// Whether the core op called `name` has such operands.
pub(super) fn is_picky(name: &str) -> bool {
    match name.strip_prefix("affine.") {
        Some(rest) => !matches!(rest, "yield" | "linearize_index" | "delinearize_index"),
        None => matches!(name, "scf.parallel" | "linalg.pack" | "linalg.unpack"),
    }
}

fn is_affine(shape: Shape) -> bool {
    shape.name().starts_with("affine.")
}

fn is_index(body: &Body, value: Value) -> bool {
    *body.ty(value).kind() == TypeKind::Index
}

/// Whether the op spells expressions of its operands, as in `%m[%i + symbol(%n)]`.
pub(super) fn has_subscripts(body: &Body, op: Op) -> bool {
    let shape = body.shape(op);
    shape.has(Traits::PICKY)
        && !is_generic(body, op)
        && shape
            .name()
            .strip_prefix("affine.")
            .is_some_and(|name| !matches!(name, "for" | "if" | "apply" | "min" | "max"))
}

/// Whether an expression of the op would stop being affine if one of its symbols were a dimension.
fn needs_distinct_operands(body: &Body, op: Op) -> bool {
    let says = |word| body.shape(op).parts().syntax.as_str().contains(word);
    has_subscripts(body, op) && says("symbol") && ["*", "div", "mod"].into_iter().any(says)
}

/// The operands of `op` that must not become just any constant.
fn sizes(body: &Body, op: Op) -> Vec<Value> {
    let (skipped, count) = match body.regions(op).first() {
        Some(&region) if body.shape(op).name() == "scf.parallel" => {
            let loops = body.region_arguments(region).len();
            (2 * loops, loops)
        }
        _ => (0, usize::MAX),
    };
    let operands = body.operands(op).skip(skipped).take(count);
    operands.filter(|&value| is_index(body, value) && body.as_const(value).is_none()).collect()
}

/// Whether the picky `op` stays valid whatever is passed for the parameters of its function.
pub(super) fn takes_any_arguments(body: &Body, op: Op) -> bool {
    match body.shape(op) {
        shape if !is_picky(shape.name()) => !body.operands(op).any(|it| is_parameter(body, it)),
        shape if is_affine(shape) => !needs_distinct_operands(body, op),
        _ => !sizes(body, op).into_iter().any(|value| is_parameter(body, value)),
    }
}

fn is_parameter(body: &Body, value: Value) -> bool {
    body.function().is_some_and(|region| body.region_arguments(region).contains(&value))
}

/// Whether `op` stands directly in a function, where every index is a symbol.
fn is_outermost(body: &Body, op: Op) -> bool {
    body.enclosing_op(op).is_none_or(|holder| body.shape(holder).has(Traits::ISOLATED))
}

/// Whether the results of `op` are symbols although what its regions yield need not be.
fn hides_its_inputs(body: &Body, op: Op) -> bool {
    !body.regions(op).is_empty() && !is_outermost(body, op)
}

pub(super) fn uses(body: &Body, add: &mut dyn FnMut(Value, Op)) {
    let mut seen = FxHashSet::default();
    for user in body.all_ops().filter(|&op| body.shape(op).has(Traits::PICKY)) {
        if !is_picky(body.shape(user).name()) {
            body.operands(user).for_each(|value| add(value, user));
            continue;
        }
        if !is_affine(body.shape(user)) {
            sizes(body, user).into_iter().for_each(|value| add(value, user));
            continue;
        }
        let mut waiting: Vec<_> = body.operands(user).filter(|&it| is_index(body, it)).collect();
        if needs_distinct_operands(body, user) {
            waiting.iter().for_each(|&value| add(value, user));
        }
        while let Some(value) = waiting.pop() {
            let Some(op) = body.producer(value).filter(|_| seen.insert(value)) else { continue };
            // Such an op gives a symbol only as long as `schedule` leaves it where it is.
            let must_stay = is_outermost(body, op)
                && body.shape(op).parts().effects.is_speculatable()
                && body.operands(op).any(|operand| !is_index(body, operand));
            if must_stay || hides_its_inputs(body, op) {
                add(value, user);
            }
            // The size of a buffer is a symbol if it was allocated with one.
            waiting.extend(body.operands(op));
        }
    }
}

pub(super) fn accepts(body: &Body, user: Op, old: Value, new: Substitute<'_>) -> bool {
    let constant = new.as_const(body);
    match body.shape(user).name() {
        name if !is_picky(name) => return false,
        "scf.parallel" => {
            return constant.is_none_or(|step| step.as_int().and_then(Int::to_i64) > Some(0));
        }
        _ if !is_affine(body.shape(user)) => return constant.is_none(),
        _ => {}
    }
    let is_new = |other: Value| {
        let is_equal = |constant: &Const| body.as_const(other) == Some(constant);
        other != old && (new == Substitute::Value(other) || constant.is_some_and(is_equal))
    };
    let stays_a_symbol =
        constant.is_some() || body.producer(old).is_none_or(|op| !hides_its_inputs(body, op));
    stays_a_symbol && !(needs_distinct_operands(body, user) && body.operands(user).any(is_new))
}
