//! Asking about the shapes and elements of types.

use super::{Checked, Halt, known, shown};
use crate::formats::mlir::types::{self, Container, Dimension, Shaped, Structure, structure};
use crate::ir::Type;

pub(super) fn shaped(ty: Type) -> Checked<&'static Shaped> {
    known(types::shaped(ty))
}

/// The dimensions of a ranked type. A builtin type that is not shaped has none.
pub(super) fn dimensions(ty: Type) -> Checked<&'static [Dimension]> {
    match structure(ty) {
        Structure::Shaped(shaped) => known(shaped.dimensions.as_deref()),
        Structure::Unknown | Structure::Dialect(_) => Err(Halt::Unknown),
        _ => Ok(&[]),
    }
}

pub(super) fn rank(ty: Type) -> Checked<usize> {
    dimensions(ty).map(<[_]>::len)
}

/// The size, or the least that a scalable one can be.
pub(super) fn size(dimension: Dimension) -> Option<i64> {
    match dimension {
        Dimension::Static(size) | Dimension::Scalable(size) => Some(size),
        Dimension::Dynamic => None,
    }
}

pub(super) fn sizes(ty: Type) -> Checked<Vec<Option<i64>>> {
    Ok(dimensions(ty)?.iter().copied().map(size).collect())
}

pub(super) fn product(sizes: impl IntoIterator<Item = Option<i64>>) -> Option<i64> {
    sizes.into_iter().try_fold(1_i64, |product, size| product.checked_mul(size?))
}

pub(super) fn element_count(ty: Type) -> Checked<i64> {
    known(product(sizes(ty)?))
}

pub(super) fn dynamic_count(ty: Type) -> Checked<usize> {
    Ok(dimensions(ty)?.iter().filter(|&&size| size == Dimension::Dynamic).count())
}

/// The element type of a shaped type, and any other builtin type itself.
pub(super) fn element(ty: Type) -> Checked<Type> {
    match structure(ty) {
        Structure::Shaped(shaped) => Ok(shaped.element),
        Structure::Unknown | Structure::Dialect(_) => Err(Halt::Unknown),
        _ => Ok(ty),
    }
}

/// The width of an integer or float, or of those in a shaped type.
pub(super) fn width(ty: Type) -> Checked<u32> {
    match *structure(element(ty)?) {
        Structure::Integer { width, .. } | Structure::Float { width, .. } => Ok(width),
        _ => Err(Halt::Unknown),
    }
}

/// Whether two lists of sizes are equal wherever both are static.
pub(super) fn are_compatible(a: &[Option<i64>], b: &[Option<i64>]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.is_none() || b.is_none() || a == b)
}

/// As in `[4, ?]`.
pub(super) fn listed(sizes: &[Option<i64>]) -> String {
    let sizes = sizes.iter().map(|size| size.map_or("?".to_owned(), |size| size.to_string()));
    format!("[{}]", sizes.collect::<Vec<_>>().join(", "))
}

pub(super) fn same_type(a: Type, b: Type) -> Checked {
    ensure!(types::may_be_equal(a, b), "the types `{}` and `{}` differ", shown(a), shown(b));
    Ok(())
}

pub(super) fn same_element(a: Type, b: Type) -> Checked {
    let is_same =
        element(a).ok().zip(element(b).ok()).is_none_or(|(a, b)| types::may_be_equal(a, b));
    ensure!(is_same, "`{}` and `{}` differ in their element type", shown(a), shown(b));
    Ok(())
}

pub(super) fn same_shape(a: Type, b: Type) -> Checked {
    ensure!(dimensions(a)? == dimensions(b)?, "`{}` and `{}` differ in shape", shown(a), shown(b));
    Ok(())
}

pub(super) fn compatible_shape(a: Type, b: Type) -> Checked {
    ensure!(
        are_compatible(&sizes(a)?, &sizes(b)?),
        "`{}` and `{}` differ in shape",
        shown(a),
        shown(b)
    );
    Ok(())
}

/// Checks that there are as many of `what` as `ty` has dimensions.
pub(super) fn one_for_each_dimension(count: usize, what: &str, ty: Type) -> Checked {
    let rank = rank(ty)?;
    ensure!(count == rank, "`{}` needs {rank} {what}, but has {count}", shown(ty));
    Ok(())
}

/// Checks that `ty` has the `wanted` sizes, but for dynamic ones.
pub(super) fn has_sizes(ty: Type, wanted: &[Option<i64>]) -> Checked {
    ensure!(
        are_compatible(&sizes(ty)?, wanted),
        "`{}` should have the shape {}",
        shown(ty),
        listed(wanted)
    );
    Ok(())
}

/// The items of `list` in the order that `permutation` gives.
pub(super) fn permuted<T: Copy>(list: &[T], permutation: &[i64]) -> Checked<Vec<T>> {
    let mut sorted = permutation.to_vec();
    sorted.sort_unstable();
    ensure!(
        sorted.into_iter().eq(0..list.len() as i64),
        "{permutation:?} is no permutation of {} dimensions",
        list.len()
    );
    Ok(permutation.iter().map(|&position| list[position as usize]).collect())
}

/// The items of `list` but for those at `positions`.
pub(super) fn without<T: Copy>(list: &[T], positions: &[i64]) -> Checked<Vec<T>> {
    let kept = list.iter().zip(0..).filter(|(_, position)| !positions.contains(position));
    let kept: Vec<_> = kept.map(|(&item, _)| item).collect();
    ensure!(
        kept.len() + positions.len() == list.len(),
        "{positions:?} are no distinct dimensions of a shape of rank {}",
        list.len()
    );
    Ok(kept)
}

pub(super) fn is_float(ty: Type) -> Checked<bool> {
    Ok(matches!(structure(element(ty)?), Structure::Float { .. }))
}

pub(super) fn is_scalable(ty: Type) -> Checked<bool> {
    Ok(dimensions(ty)?.iter().any(|size| matches!(size, Dimension::Scalable(_))))
}

/// Checks that `ty` has the `wanted` dimensions, of which the same are scalable.
pub(super) fn has_dimensions(ty: Type, wanted: &[Dimension]) -> Checked {
    has_sizes(ty, &wanted.iter().copied().map(size).collect::<Vec<_>>())?;
    ensure!(dimensions(ty)? == wanted, "other dimensions of `{}` should be scalable", shown(ty));
    Ok(())
}

/// Checks that `ty` has the `wanted` sizes, of which the same are dynamic.
pub(super) fn has_exact_sizes(ty: Type, wanted: &[Option<i64>]) -> Checked {
    ensure!(sizes(ty)? == wanted, "`{}` should have the shape {}", shown(ty), listed(wanted));
    Ok(())
}

/// Checks that `ty` has the dimension at `position`.
pub(super) fn has_dimension(ty: Type, position: i64) -> Checked<usize> {
    ensure!(
        (0..rank(ty)? as i64).contains(&position),
        "`{}` has no dimension {position}",
        shown(ty)
    );
    Ok(position as usize)
}

pub(super) fn is_increasing(numbers: &[i64], what: &str) -> Checked {
    ensure!(numbers.is_sorted_by(|a, b| a < b), "{what} must be in increasing order");
    Ok(())
}

/// Whether `ty` is a tensor, a memref, a vector or none of them.
pub(super) fn container(ty: Type) -> Checked<Option<Container>> {
    element(ty).map(|_| types::shaped(ty).map(|shaped| shaped.container))
}

/// Checks that a reduction of this `kind`, such as `maxsi` or `addf`, applies to `ty`.
pub(super) fn combines(kind: &str, ty: Type) -> Checked {
    let takes_floats = match kind {
        "addf" | "mulf" | "minnumf" | "maxnumf" | "minimumf" | "maximumf" => true,
        "addi" | "muli" | "andi" | "ori" | "xori" | "mins" | "minu" | "maxs" | "maxu" | "minui"
        | "minsi" | "maxui" | "maxsi" | "and" | "or" | "xor" => false,
        _ => return Ok(()),
    };
    ensure!(takes_floats == is_float(ty)?, "`{kind}` does not apply to `{}`", shown(ty));
    Ok(())
}
