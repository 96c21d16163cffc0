//! The lint `out-of-bounds`.

use smallvec::{SmallVec, smallvec};

use super::Linted;
use crate::ir::{Body, Const, Op, Role, Value};
use crate::source::{Anchor, Length, MemoryLayout, Subscript};

/// An address is followed through at most this many offsets and stack slots.
const MAX_STEPS: usize = 16;

type Reason = Option<(Anchor, String)>;

pub(super) fn out_of_bounds(unit: &mut Linted<'_, '_>) {
    let mut layouts = None;
    for access in unit.running(|role| matches!(role, Role::Load { .. } | Role::Store { .. })) {
        let has_indices = has_indices(unit.body(), access);
        let path = if has_indices { None } else { path(unit, access) };
        if !has_indices && path.is_none() {
            continue;
        }
        let layouts = &*layouts.get_or_insert_with(|| unit.unit().memory_layouts());
        let Some(&first) = layouts.first() else { return };
        let outside_object = || {
            let (steps, object) = path?;
            let is_outside = |(number, &layout)| {
                is_outside(unit, (number, layout), &steps, object) == Some(true)
            };
            layouts.iter().enumerate().all(is_outside).then(|| reason(unit, first, &steps, object))
        };
        let found =
            if has_indices { outside_dimension(unit, first, access) } else { outside_object() };
        if let Some(reason) = found {
            unit.warn(access, "this access is out of bounds", reason);
        }
    }
}

fn has_indices(body: &Body, access: Op) -> bool {
    body.operands(access).len() > 1 + usize::from(body.stored_value(access).is_some())
}

/// Why one subscript of `access` never lies within its dimension, if that is so.
fn outside_dimension(
    unit: &Linted<'_, '_>,
    layout: &dyn MemoryLayout,
    access: Op,
) -> Option<Reason> {
    let body = unit.body();
    let is_outside = |Subscript { operand, length }: Subscript| {
        let (least, greatest) = unit.operand(access, operand)?.bounds(true);
        let longest = match length {
            Length::Operand(op, index)
                if body.operand(op, index) == body.operand(access, operand) =>
            {
                let origin = unit.origin(body.operand(access, operand));
                return Some(Some((
                    origin,
                    "this index is the length of its dimension".to_owned(),
                )));
            }
            Length::Operand(op, index) => unit.operand(op, index).map(|it| it.bounds(true).1),
            Length::Fixed(length) => Some(length.into()),
            Length::Unknown => None,
        };
        let object = || place_of(body, body.base_address(access)?);
        (greatest < 0 || least >= longest?)
            .then(|| varying_index(unit, access, operand).or_else(object))
    };
    layout.subscripts(body, access, &unit.unit().env()).into_iter().find_map(is_outside)
}

/// The access and the offsets before it, and the stack slot or variable from which they start.
fn path(unit: &Linted<'_, '_>, access: Op) -> Option<(SmallVec<[Op; 4]>, Value)> {
    let body = unit.body();
    let (mut steps, mut address): (SmallVec<_>, _) =
        (smallvec![access], body.base_address(access)?);
    for _ in 0..MAX_STEPS {
        address = match body.producer(address).map(|op| (op, body.role(op))) {
            Some((op, Role::Offset)) => {
                steps.push(op);
                body.base_address(op)?
            }
            Some((op, Role::Load { .. })) => body.stored_value(unit.stores().only_store(op)?)?,
            producer => {
                let is_object = matches!(producer, Some((_, Role::Alloca)))
                    || body.as_symbol(address).is_some();
                let is_expression = matches!(body.as_const(address), Some(Const::Text(_)));
                return (is_object && steps.len() > 1 || is_expression).then_some((steps, address));
            }
        };
    }
    None
}

/// Whether no run of the access stays within `object`, in the layout with this number.
fn is_outside(
    unit: &Linted<'_, '_>,
    (number, layout): (usize, &dyn MemoryLayout),
    steps: &[Op],
    object: Value,
) -> Option<bool> {
    let (body, env) = (unit.body(), unit.unit().env());
    let variable = body.as_symbol(object).map(|slot| (slot, 0));
    let variable = variable.or_else(|| layout.constant_address(body, object, &env));
    let size = match variable {
        Some((slot, _)) => unit.variables.get(&env.name(slot))?.get(number).copied(),
        None => body
            .producer(object)
            .filter(|&op| body.role(op) == Role::Alloca)
            .and_then(|op| layout.slot_size(body, op, &env)),
    }?;
    let start = variable.map_or(0, |(_, offset)| i128::from(offset));
    let (mut low, mut high, mut bits) = (start, start, i64::BITS);
    for &step in steps {
        let moved = layout.displacement(body, step, &env)?;
        (low, high) =
            (low.checked_add(moved.constant.into())?, high.checked_add(moved.constant.into())?);
        bits = bits.min(moved.wraps_at.unwrap_or(bits));
        for index in &moved.indices {
            let (least, greatest) = unit.operand(step, index.operand)?.bounds(true);
            low = low.checked_add(least * i128::from(index.stride))?;
            high = high.checked_add(greatest * i128::from(index.stride))?;
        }
    }
    let accessed = layout.access_size(body, steps[0], &env).filter(|&size| size > 0)?;
    // An offset that wraps around the address space may land anywhere.
    let is_exact = low.unsigned_abs().max(high.unsigned_abs()) <= 1 << bits.saturating_sub(1);
    Some(is_exact && (high < 0 || low + i128::from(accessed) > size.into()))
}

/// The last index that is no constant, or else the object.
fn reason(unit: &Linted<'_, '_>, layout: &dyn MemoryLayout, steps: &[Op], object: Value) -> Reason {
    let (body, env) = (unit.body(), unit.unit().env());
    let varying = steps.iter().find_map(|&step| {
        let indices = layout.displacement(body, step, &env)?.indices;
        indices.iter().rev().find_map(|index| varying_index(unit, step, index.operand))
    });
    varying.or_else(|| place_of(body, object))
}

/// What is known of the operand at `index`, unless that is a constant.
fn varying_index(unit: &Linted<'_, '_>, op: Op, index: usize) -> Reason {
    let value = unit.body().operand(op, index);
    let range = unit.operand(op, index).filter(|_| unit.body().as_const(value).is_none())?;
    let verb = if range.as_constant().is_some() { "is" } else { "lies in" };
    Some((unit.origin(value), format!("this index {verb} {range} there")))
}

fn place_of(body: &Body, object: Value) -> Reason {
    Some((Anchor::Op(body.producer(object)?), "it lies outside this".to_owned()))
}
