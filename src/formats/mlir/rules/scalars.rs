//! The rules of `arith`, `index` and `func`.

use std::cmp::Ordering;

use super::shapes::{element, is_scalable, same_shape, width};
use super::{Checked, Instance, attributes, known, shown};
use crate::formats::mlir::dialects::predicate::AttributeKind as Kind;
use crate::formats::mlir::types::{self, Signedness, Structure, structure};
use crate::ir::Type;

/// Checks that the result of a conversion is wider or narrower than its operand.
pub(super) fn resize(op: &Instance<'_, '_>, wanted: Ordering) -> Checked {
    let (from, to) = (op.operand(0)?, op.result()?);
    let word = match wanted {
        Ordering::Greater => "wider than",
        Ordering::Less => "narrower than",
        Ordering::Equal => "as wide as",
    };
    ensure!(
        width(to)?.cmp(&width(from)?) == wanted,
        "`{}` must be {word} `{}`",
        shown(to),
        shown(from)
    );
    Ok(())
}

fn index_cast(op: &Instance<'_, '_>) -> Checked {
    let is_index = |ty: Type| element(ty).map(|ty| *structure(ty) == Structure::Index);
    ensure!(
        is_index(op.operand(0)?)? != is_index(op.result()?)?,
        "just one of its types must be `index`"
    );
    Ok(())
}

fn constant(op: &Instance<'_, '_>) -> Checked {
    let ty = op.result()?;
    let is_signed =
        matches!(*structure(ty), Structure::Integer { sign, .. } if sign != Signedness::Signless);
    ensure!(!is_signed, "an integer constant must be signless");
    // An alias is not followed, which would keep each such line from being reused.
    let value = known(op.all("value").next())?;
    let is_data = matches!(
        known(attributes::kind(value))?,
        Kind::Integer | Kind::Bool | Kind::Float | Kind::Elements | Kind::Dialect
    );
    ensure!(is_data, "its value must be an integer, a float or elements");
    if let Some(list) = value.strip_prefix("dense<[").filter(|_| is_scalable(ty).unwrap_or(false)) {
        return splat(known(list.split('>').next())?);
    }
    Ok(())
}

/// Checks that the numbers of `list` are equal, if all are decimal.
fn splat(list: &str) -> Checked {
    let number = |item: &str| item.trim_matches([' ', '[', ']']).parse::<f64>().ok();
    let numbers: Vec<_> = known(list.split(',').map(number).collect())?;
    let is_splat = numbers.windows(2).all(|pair| pair[0] == pair[1]);
    ensure!(is_splat, "all elements of a scalable vector must be the same");
    Ok(())
}

pub(super) fn arith(op: &Instance<'_, '_>, name: &str) -> Checked {
    match name {
        "extsi" | "extui" | "extf" | "scaling_extf" => resize(op, Ordering::Greater),
        "trunci" | "truncf" | "scaling_truncf" => resize(op, Ordering::Less),
        "bitcast" => resize(op, Ordering::Equal),
        "index_cast" | "index_castui" => index_cast(op),
        "constant" => constant(op),
        "select" => {
            let condition = op.operand(0)?;
            known(types::shaped(condition))?;
            same_shape(condition, op.result()?)
        }
        _ => Ok(()),
    }
}

pub(super) fn index(op: &Instance<'_, '_>, name: &str) -> Checked {
    if matches!(name, "casts" | "castu") { index_cast(op) } else { Ok(()) }
}

pub(super) fn func(op: &Instance<'_, '_>, name: &str) -> Checked {
    match name {
        "func" if !op.is_generic && op.regions == 0 => {
            let visibility = op.attribute("sym_visibility").unwrap_or("public");
            ensure!(visibility != "public", "a function without a body must be private");
            Ok(())
        }
        "constant" => {
            let ty = op.result()?;
            element(ty)?;
            ensure!(
                matches!(structure(ty), Structure::Function { .. }),
                "`{}` is no function type",
                shown(ty)
            );
            Ok(())
        }
        _ => Ok(()),
    }
}
