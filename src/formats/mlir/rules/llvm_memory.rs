//! The rules of the `llvm` ops that address and access memory.

use super::llvm::{is_pointer, member_at};
use super::shapes::is_float;
use super::{Checked, Instance, if_known, known, shown};
use crate::formats::mlir::types::llvm::{Aggregate, aggregate};
use crate::formats::mlir::types::{self, Structure, structure};
use crate::ir::Type;

/// In the order of their numbers in the generic form.
const ORDERINGS: [&str; 8] =
    ["not_atomic", "unordered", "monotonic", "", "acquire", "release", "acq_rel", "seq_cst"];
const UPDATES: [&str; 15] = [
    "xchg", "add", "sub", "_and", "nand", "_or", "_xor", "max", "min", "umax", "umin", "fadd",
    "fsub", "fmax", "fmin",
];
const TOO_WEAK: [&str; 2] = ["not_atomic", "unordered"];

/// Stands for a value in the generic form of `getelementptr`.
const DYNAMIC: i64 = i32::MIN as i64;

/// The indices of a `getelementptr`; `None` for each that is a value.
fn indices(op: &Instance<'_, '_>) -> Checked<Vec<Option<i64>>> {
    let mut indices = op.mixed(if op.is_generic { "rawConstantIndices" } else { "indices" })?;
    indices.iter_mut().for_each(|index| _ = index.take_if(|it| *it == DYNAMIC));
    Ok(indices)
}

/// The part of `ty` at `index`.
fn step_into(ty: Type, &index: &Option<i64>) -> Checked<Type> {
    match (aggregate(ty).as_deref(), types::shaped(ty)) {
        (Some(&Aggregate::Array(_, element)), _) => Ok(element),
        (_, Some(vector)) => Ok(vector.element),
        (Some(_), _) => {
            ensure!(index.is_some(), "an index into `{}` must be a number", shown(ty));
            member_at(ty, known(index)?)
        }
        _ => member_at(ty, index.unwrap_or(0)),
    }
}

pub(super) fn offset(op: &Instance<'_, '_>) -> Checked {
    let (ty, indices) = (op.type_attribute("elem_type")?, indices(op)?);
    let (wanted, found) = (indices.iter().filter(|it| it.is_none()).count() + 1, op.operands.len());
    ensure!(wanted == found, "expected {wanted} operands, but found {found}");
    indices.iter().skip(1).try_fold(ty, step_into).map(drop)
}

/// The greatest number that the last index of a `getelementptr` may be.
pub(super) fn last_index_limit(op: &Instance<'_, '_>) -> Checked<u32> {
    const ANY: u32 = i32::MAX as u32;
    let (ty, indices) = (op.type_attribute("elem_type")?, indices(op)?);
    let [_, between @ .., _] = &indices[..] else { return Ok(ANY) };
    match known(aggregate(between.iter().try_fold(ty, step_into)?).as_deref())? {
        Aggregate::Array(..) => Ok(ANY),
        Aggregate::Struct(members) => known((members.len() as u32).checked_sub(1)),
    }
}

pub(super) fn ordering(op: &Instance<'_, '_>, name: &str, refused: &[&str]) -> Checked {
    let ordering = op.case(name, &ORDERINGS)?;
    ensure!(!refused.contains(&ordering), "it cannot have the ordering `{ordering}`");
    Ok(())
}

/// Checks that a value of `ty` can be accessed at once. A newer MLIR admits vectors too.
fn atomic_type(ty: Type) -> Checked {
    let fits = match *structure(ty) {
        Structure::Integer { width, .. } | Structure::Float { width, .. } => {
            width >= 8 && width.is_power_of_two()
        }
        Structure::Dialect(name) => !matches!(name, "!llvm.struct" | "!llvm.array"),
        _ => true,
    };
    ensure!(fits, "`{}` cannot be accessed atomically", shown(ty));
    Ok(())
}

/// A load or a store of a value of `ty`.
pub(super) fn access(op: &Instance<'_, '_>, ty: Type, refused: [&str; 2]) -> Checked {
    if !op.has("ordering") || op.case("ordering", &ORDERINGS)? == "not_atomic" {
        ensure!(!op.has("syncscope"), "only an atomic access has a `syncscope`");
        return Ok(());
    }
    ordering(op, "ordering", &refused)?;
    ensure!(op.has("alignment"), "an atomic access needs an `alignment`");
    atomic_type(ty)
}

pub(super) fn update(op: &Instance<'_, '_>) -> Checked {
    if_known(ordering(op, "ordering", &TOO_WEAK))?;
    let (kind, ty) = (op.case("bin_op", &UPDATES)?, op.operand(1)?);
    let fits = match kind {
        "xchg" => return atomic_type(ty),
        _ if is_pointer(ty)? => false,
        _ => kind.starts_with('f') == is_float(ty)?,
    };
    ensure!(fits, "`{kind}` does not apply to `{}`", shown(ty));
    if kind.starts_with('f') { Ok(()) } else { atomic_type(ty) }
}

pub(super) fn exchange(op: &Instance<'_, '_>) -> Checked {
    atomic_type(op.operand(1)?)?;
    ordering(op, "success_ordering", &TOO_WEAK)?;
    ordering(op, "failure_ordering", &[TOO_WEAK, ["release", "acq_rel"]].concat())
}
