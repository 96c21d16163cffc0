//! Evaluating an op whose operands are constants.

use std::cmp::Ordering;

use super::{float, identities};
use crate::ir::{
    Body, CastOp, Const, FloatOp, FoldInput, Folded, Int, IntOp, Op, Predicate, Role, Shape, Type,
    TypeKind, Value,
};

/// Whether [`fold`] can ever succeed on an op of this shape.
#[inline]
pub fn can_fold(shape: Shape) -> bool {
    shape.can_fold()
}

/// What the op's one result reduces to: by its own folder, by evaluation, or by an identity.
///
/// An op without a defined result, such as a division by zero, is left as it is.
pub fn fold(input: FoldInput<'_>) -> Option<Folded> {
    let shape = input.body.shape(input.op);
    if !can_fold(shape) {
        return None;
    }
    let ty = shape.parts().results[0];
    if ty.int_width() > Some(Int::WIDEST) {
        return None;
    }
    let folded = (shape.parts().kind.folder().and_then(|folder| folder(input)))
        .or_else(|| evaluate(input, ty).map(Folded::Const))
        .or_else(|| identities::simplify(input, ty))?;
    let fits = match &folded {
        Folded::Value(value) => input.body.ty(*value) == ty,
        Folded::Const(Const::Int(int)) => ty.int_width() == Some(int.width()),
        Folded::Const(_) => true,
    };
    fits.then_some(folded)
}

/// [Folds](fold) `op`, where `known` gives the constant of each operand that has one.
#[inline(always)]
pub fn fold_with<'a>(
    body: &'a Body,
    op: Op,
    known: impl Fn(Value) -> Option<&'a Const>,
) -> Option<Folded> {
    if is_plainly_stuck(body, op, &known) {
        debug_assert_eq!(fold_fully(body, op, known), None);
        return None;
    }
    fold_fully(body, op, known)
}

#[inline(never)]
fn fold_fully<'a>(
    body: &'a Body,
    op: Op,
    known: impl Fn(Value) -> Option<&'a Const>,
) -> Option<Folded> {
    let operands = body.operands(op);
    let mut few = [None; 4];
    match few.get_mut(..operands.len()) {
        Some(constants) => {
            constants
                .iter_mut()
                .zip(operands)
                .for_each(|(constant, value)| *constant = known(value));
            fold(FoldInput::new(body, op, constants))
        }
        None => fold(FoldInput::new(body, op, &operands.map(known).collect::<Vec<_>>())),
    }
}

/// Whether `op` is one of the commonest that do not fold, which is quickly seen.
#[inline(always)]
fn is_plainly_stuck<'a>(body: &Body, op: Op, known: impl Fn(Value) -> Option<&'a Const>) -> bool {
    let (shape, count) = (body.shape(op), body.operands(op).len());
    if count == 0 || shape.parts().kind.folder().is_some() {
        return false;
    }
    let (first, last) = (body.operand(op, 0), body.operand(op, count - 1));
    let is_cast =
        |value| body.producer(value).is_some_and(|op| matches!(body.role(op), Role::Cast(_)));
    match shape.role() {
        Role::Offset => count > 1 && !known(last).and_then(Const::as_int).is_some_and(Int::is_zero),
        Role::Cast(cast) => cast != CastOp::Bits && known(first).is_none() && !is_cast(first),
        Role::IntCompare(predicate) if count == 2 && first != last && known(first).is_none() => {
            let Some(bound) = known(last).and_then(Const::as_int) else { return true };
            let is_symmetric = bound.width() > 1 && predicate == predicate.swapped();
            (is_symmetric || predicate.contains(Predicate::SIGNED)) && !is_cast(first)
        }
        Role::Int(op) if count == 2 && first != last && known(first).is_none() => {
            let amount = known(last).and_then(Const::as_int);
            let can_be_undone =
                |role| matches!(role, Role::Int(IntOp::Add | IntOp::Sub | IntOp::Xor));
            let may_undo =
                |value| body.producer(value).is_some_and(|op| can_be_undone(body.role(op)));
            match can_be_undone(Role::Int(op)) {
                true => !amount.is_some_and(Int::is_zero) && !may_undo(first) && !may_undo(last),
                false => !amount.is_some_and(|it| it.is_zero() || it.is_one() || it.is_all_ones()),
            }
        }
        _ => false,
    }
}

fn evaluate(input: FoldInput<'_>, ty: Type) -> Option<Const> {
    let first = (*input.constants.first()?)?;
    let operand_type = input.body.ty(input.body.operand(input.op, 0));
    match (input.body.role(input.op), first, &input.constants[1..]) {
        (Role::Constant, _, [])
        | (Role::Freeze, Const::Int(_) | Const::Float(_) | Const::Zero, []) => Some(first.clone()),
        (Role::Int(op), Const::Int(a), [Some(Const::Int(b))]) => {
            let result = a.apply(op, b)?;
            // An index may have 32 bits on the target, where the result must be the same.
            let is_portable = *ty.kind() != TypeKind::Index
                || a.resized(32, false).apply(op, &b.resized(32, false))?
                    == result.resized(32, false);
            is_portable.then_some(Const::Int(result))
        }
        (Role::IntCompare(predicate), Const::Int(a), [Some(Const::Int(b))]) => {
            let signed = predicate.contains(Predicate::SIGNED);
            let holds = predicate.holds(a.compare(b, signed));
            let is_portable = *operand_type.kind() != TypeKind::Index
                || holds
                    == predicate.holds(a.resized(32, false).compare(&b.resized(32, false), signed));
            is_portable.then(|| Const::bool(holds))
        }
        (Role::IntCompare(predicate), Const::Zero, [Some(Const::Zero)]) => {
            Some(Const::bool(predicate.holds(Some(Ordering::Equal))))
        }
        (Role::Float(FloatOp::Neg), Const::Float(a), []) => {
            float::apply(ty.float_kind()?, FloatOp::Neg, a, a).map(Const::Float)
        }
        (Role::Float(op), Const::Float(a), [Some(Const::Float(b))]) => {
            float::apply(ty.float_kind()?, op, a, b).map(Const::Float)
        }
        (Role::FloatCompare(predicate), Const::Float(a), [Some(Const::Float(b))]) => {
            Some(Const::bool(predicate.holds(float::compare(operand_type.float_kind()?, a, b)?)))
        }
        (Role::Cast(op), _, []) => cast(op, first, operand_type, ty),
        _ => None,
    }
}

fn cast(op: CastOp, operand: &Const, from: Type, to: Type) -> Option<Const> {
    let signed = matches!(op, CastOp::Signed | CastOp::FloatToSigned | CastOp::SignedToFloat);
    Some(match (op, operand) {
        (CastOp::Signed | CastOp::Unsigned, Const::Int(int)) => {
            let result = int.resized(to.int_width()?, signed);
            // An index may have 32 bits on the target, where the result must be the same.
            let is_portable = *from.kind() != TypeKind::Index
                || int.resized(32, false).resized(result.width(), signed) == result;
            is_portable.then_some(Const::Int(result))?
        }
        (CastOp::SignedToFloat | CastOp::UnsignedToFloat, Const::Int(int)) => {
            Const::Float(float::from_int(to.float_kind()?, int, signed)?)
        }
        (CastOp::FloatToSigned | CastOp::FloatToUnsigned, Const::Float(bits)) => {
            Const::Int(float::to_int(from.float_kind()?, bits, to.int_width()?, signed)?)
        }
        (CastOp::Float, Const::Float(bits)) => {
            Const::Float(float::round(from.float_kind()?, to.float_kind()?, bits)?)
        }
        // Wider formats have layouts that depend on the target.
        (CastOp::Bits, Const::Int(bits) | Const::Float(bits)) if bits.width() <= 64 => {
            match to.kind() {
                TypeKind::Int(width) if *width == bits.width() => Const::Int(bits.clone()),
                TypeKind::Float(kind) if kind.width() == bits.width() => Const::Float(bits.clone()),
                _ => return None,
            }
        }
        _ => return None,
    })
}
