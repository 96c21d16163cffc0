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

pub(super) fn offset(op: &Instance<'_, '_>) -> Checked {
    let mut ty = op.type_attribute("elem_type")?;
    let indices = op.mixed(if op.is_generic { "rawConstantIndices" } else { "indices" })?;
    let indices = indices.into_iter().map(|index| index.filter(|&it| it != DYNAMIC));
    let (wanted, found) = (indices.clone().filter(Option::is_none).count() + 1, op.operands.len());
    ensure!(wanted == found, "expected {wanted} operands, but found {found}");
    for index in indices.skip(1) {
        ty = match (aggregate(ty).as_deref(), types::shaped(ty)) {
            (Some(&Aggregate::Array(_, element)), _) => element,
            (_, Some(vector)) => vector.element,
            (Some(_), _) => {
                ensure!(index.is_some(), "an index into `{}` must be a number", shown(ty));
                member_at(ty, known(index)?)?
            }
            _ => member_at(ty, index.unwrap_or(0))?,
        };
    }
    Ok(())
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
