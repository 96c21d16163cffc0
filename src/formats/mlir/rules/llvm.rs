//! The rules of `llvm`.

use std::cmp::Ordering;

use super::predicates::admits_type;
use super::scalars::resize;
use super::shapes::{element_count, is_float, is_scalable, same_shape, same_type, width};
use super::{Checked, Instance, attributes, if_known, known, llvm_memory, llvm_symbols, shown};
use crate::formats::mlir::dialects::predicate::{AttributeKind, Class, Predicate};
use crate::formats::mlir::literal;
use crate::formats::mlir::types::llvm::{Aggregate, aggregate};
use crate::formats::mlir::types::{self, Structure, structure};
use crate::ir::Type;

pub(super) fn check(op: &Instance<'_, '_>, name: &str) -> Checked {
    let shape = || if_known(same_shape(op.operand(0)?, op.result()?));
    match name {
        "func" => llvm_symbols::function(op),
        "mlir.global" => llvm_symbols::global(op),
        "mlir.alias" => llvm_symbols::alias(op),
        "mlir.global_ctors" => llvm_symbols::structors(op, "ctors"),
        "mlir.global_dtors" => llvm_symbols::structors(op, "dtors"),
        "mlir.constant" => constant(op),
        "sext" | "zext" => shape().and_then(|()| resize(op, Ordering::Greater)),
        "trunc" | "fptrunc" | "fpext" | "sitofp" | "uitofp" | "fptosi" | "fptoui" => shape(),
        "bitcast" => bitcast(op.operand(0)?, op.result()?),
        "getelementptr" => llvm_memory::offset(op),
        "load" => llvm_memory::access(op, op.result()?, ["release", "acq_rel"]),
        "store" => llvm_memory::access(op, op.operand(0)?, ["acquire", "acq_rel"]),
        "fence" => llvm_memory::ordering(op, "ordering", &["not_atomic", "unordered", "monotonic"]),
        "atomicrmw" => llvm_memory::update(op),
        "cmpxchg" => llvm_memory::exchange(op),
        "call" | "invoke" => {
            ensure!(op.results.len() <= 1, "it has at most one result");
            Ok(())
        }
        "call_intrinsic" => {
            ensure!(
                op.attribute("intrin")?.starts_with("\"llvm."),
                "the name must start with `llvm.`"
            );
            Ok(())
        }
        "landingpad" => {
            let cleans_up = op.text.contains("cleanup");
            ensure!(cleans_up || !op.operands.is_empty(), "it needs a clause or `cleanup`");
            Ok(())
        }
        "extractvalue" => member(op, op.ty("container")?, op.result()?),
        "insertvalue" => member(op, op.ty("container")?, op.ty("value")?),
        "shufflevector" => shuffle(op),
        _ => Ok(()),
    }
}

pub(super) fn compatible(ty: Type) -> Checked {
    ensure!(
        admits_type(&Predicate::Class(Class::Llvm), ty) != Some(false),
        "`{}` is no type of LLVM",
        shown(ty)
    );
    Ok(())
}

pub(super) fn is_pointer(ty: Type) -> Checked<bool> {
    match structure(ty) {
        Structure::Dialect("!llvm.ptr") => Ok(true),
        Structure::Unknown | Structure::Dialect(_) => known(None),
        _ => Ok(false),
    }
}

fn bitcast(from: Type, to: Type) -> Checked {
    let [a, b] = [from, to].map(|ty| types::shaped(ty).map_or(ty, |vector| vector.element));
    ensure!(is_pointer(a)? == is_pointer(b)?, "a pointer is cast only to a pointer");
    known(is_pointer(a)?.then_some(()))?;
    ensure!((a == from) == (b == to), "a vector of pointers is cast only to another");
    let is_same = known(types::address_space(a))? == known(types::address_space(b))?;
    ensure!(is_same, "another address space needs `llvm.addrspacecast`");
    Ok(())
}

fn shuffle(op: &Instance<'_, '_>) -> Checked {
    let (source, mask) = (op.operand(0)?, op.integers("mask")?);
    let is_splat = mask.iter().all(|&index| index == 0);
    ensure!(
        is_splat || !is_scalable(source)?,
        "of a scalable vector, it only repeats the first element"
    );
    Ok(())
}

/// Checks that `ty` is the array that holds the bytes of `string`.
pub(super) fn holds_string(ty: Type, string: &str) -> Checked {
    let inner = known(string.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')))?;
    let length = literal::unescaped(inner.as_bytes()).len();
    let fits = match aggregate(ty).as_deref() {
        Some(&Aggregate::Array(own, element)) => {
            own == length as u64
                && matches!(
                    structure(element),
                    Structure::Integer { width: 8, .. } | Structure::Unknown
                )
        }
        _ => matches!(structure(ty), Structure::Unknown | Structure::Dialect("!llvm.array")),
    };
    ensure!(fits, "its string needs the type `!llvm.array<{length} x i8>`");
    Ok(())
}

fn constant(op: &Instance<'_, '_>) -> Checked {
    // An alias is not followed, which would keep each such line from being reused.
    let (value, ty) = (known(op.all("value").next())?, op.result()?);
    match (known(attributes::kind(value))?, structure(ty)) {
        (_, Structure::Unknown) | (AttributeKind::Integer, Structure::Integer { .. }) => {}
        (AttributeKind::Integer | AttributeKind::Bool, found) => {
            ensure!(
                matches!(found, Structure::Integer { .. }),
                "an integer is no value of `{}`",
                shown(ty)
            );
        }
        (AttributeKind::Float, found) => {
            let own = known(attributes::type_of(value, true))?;
            let fits = own == ty
                || (matches!(found, Structure::Integer { .. }) && width(own)? == width(ty)?);
            ensure!(fits, "a `{}` is no value of `{}`", shown(own), shown(ty));
        }
        (AttributeKind::String, _) => holds_string(ty, value)?,
        (AttributeKind::Elements, _) => {
            let (own, (count, scalar)) = (known(attributes::type_of(value, true))?, flattened(ty)?);
            let fits = (is_scalable(own)? || count.is_none() || count == Some(element_count(own)?))
                && (is_float(own)? || !is_float(scalar)?);
            ensure!(fits && scalar != ty, "a `{}` is no value of `{}`", shown(own), shown(ty));
        }
        (AttributeKind::Array, _) => {
            let count = known(attributes::items(value))?.len();
            let wanted = match aggregate(ty).as_deref() {
                Some(Aggregate::Struct(members)) => members.len() as u64,
                Some(&Aggregate::Array(length, _)) => length,
                None => return Ok(()),
            };
            ensure!(wanted == count as u64, "`{}` has {wanted} members, not {count}", shown(ty));
        }
        (kind, _) => {
            let is_data = kind == AttributeKind::Dialect;
            ensure!(is_data, "its value must be a number, a string, elements or an array");
        }
    }
    Ok(())
}

/// How many scalars nested arrays and vectors hold unless they are scalable, and their type.
fn flattened(mut ty: Type) -> Checked<(Option<i64>, Type)> {
    let mut count = 1_i64;
    while let Some(&Aggregate::Array(length, element)) = aggregate(ty).as_deref() {
        (count, ty) = (count.saturating_mul(known(length.try_into().ok())?), element);
    }
    let count = count.saturating_mul(element_count(ty)?);
    Ok(((!is_scalable(ty)?).then_some(count), super::shapes::element(ty)?))
}

/// The member of `whole` at `index`.
pub(super) fn member_at(whole: Type, index: i64) -> Checked<Type> {
    let found = aggregate(whole);
    let may_hide_members = matches!(
        structure(whole),
        Structure::Unknown | Structure::Dialect("!llvm.struct" | "!llvm.array")
    );
    known((found.is_some() || !may_hide_members).then_some(()))?;
    let member = found.and_then(|found| found.member(index));
    ensure!(member.is_some(), "`{}` has no member {index}", shown(whole));
    known(member)
}

fn member(op: &Instance<'_, '_>, whole: Type, part: Type) -> Checked {
    same_type(op.integers("position")?.into_iter().try_fold(whole, member_at)?, part)
}
