//! The rules of the `vector` ops that read and write memrefs and tensors.

use super::shapes::{
    container, dimensions, element, element_count, has_dimensions, one_for_each_dimension, rank,
    same_element, same_shape, same_type, sizes, width,
};
use super::slices::has_unit_stride;
use super::{Checked, Instance, if_known, known, shown};
use crate::formats::mlir::types::{self, AffineMap, Container};
use crate::ir::Type;

/// A load, store, gather or scatter, whose field `indices` has an index for each dimension.
pub(super) fn access(op: &Instance<'_, '_>, vector: Type, indices: &str) -> Checked {
    let base = op.ty("base")?;
    if_known(op.count(indices).and_then(|count| one_for_each_dimension(count, "indices", base)))?;
    op.types("mask").try_for_each(|mask| if_known(same_shape(mask, vector)))?;
    op.types("pass_thru").try_for_each(|other| same_type(other, vector))?;
    let stored = element(base)?;
    if types::shaped(stored).is_some() {
        return if op.definition.field("mask").is_none() {
            same_type(stored, vector)
        } else {
            Ok(())
        };
    }
    same_element(stored, vector)?;
    if op.definition.field("mask").is_none() {
        let fits = rank(vector)? <= rank(base)?;
        ensure!(fits, "`{}` has more dimensions than `{}`", shown(vector), shown(base));
        if element_count(vector)? > 1 {
            has_unit_stride(base)?;
        }
    }
    Ok(())
}

pub(super) fn transfer(op: &Instance<'_, '_>, vector: Type) -> Checked {
    let base = op.ty("base")?;
    let is_buffer = matches!(container(base)?, Some(Container::MemRef | Container::Tensor));
    ensure!(is_buffer, "`{}` is no memref or tensor", shown(base));
    ensure!(container(vector)? == Some(Container::Vector), "`{}` is no vector", shown(vector));
    one_for_each_dimension(op.count("indices")?, "indices", base)?;
    let stored = element(base)?;
    op.types("padding").try_for_each(|padding| same_type(padding, stored))?;
    let inner = rank(stored)?;
    ensure!(
        inner <= rank(vector)?,
        "`{}` has fewer dimensions than `{}`",
        shown(vector),
        shown(stored)
    );
    let outer = rank(vector)? - inner;
    if op.has("permutation_map") {
        if_known(op.map("permutation_map").and_then(|map| permutation(op, &map, vector, outer)))?;
    } else {
        let fits = outer <= rank(base)? || element_count(vector)? == 1;
        ensure!(fits, "without a map, `{}` needs the rank of `{}`", shown(base), shown(vector));
    }
    if let Ok(flags) = op.length("in_bounds") {
        ensure!(flags == outer, "it needs {outer} flags in `in_bounds`, but has {flags}");
    }
    ensure!(inner == 0 || op.count("mask")? == 0, "elements that are vectors take no mask");
    let row = |ty| Ok(i128::from(sizes(ty)?.pop().flatten().unwrap_or(1)) * i128::from(width(ty)?));
    ensure!(
        row(vector)?.checked_rem(row(stored)?).is_none_or(|rest| rest == 0),
        "a row of `{}` is no whole number of `{}`",
        shown(vector),
        shown(stored)
    );
    Ok(())
}

/// Each result of `map` is another dimension of the buffer, or 0 to repeat what is read.
fn permutation(op: &Instance<'_, '_>, map: &AffineMap, vector: Type, outer: usize) -> Checked {
    ensure!(map.symbols == 0, "its map cannot have symbols");
    one_for_each_dimension(map.dims, "inputs of its map", op.ty("base")?)?;
    let count = map.results.len();
    ensure!(count == outer, "its map needs {outer} results, but has {count}");
    let mut masked = vec![None; map.dims];
    for (result, &size) in map.results.iter().zip(dimensions(vector)?) {
        match (result.as_dim(), result.as_constant()) {
            (Some(dim), _) => {
                ensure!(masked[dim].replace(size).is_none(), "its map has a dimension twice");
            }
            (_, constant) => {
                ensure!(constant == Some(0), "each result of its map must be a dimension or 0");
                ensure!(op.definition.field("padding").is_some(), "a write cannot broadcast");
            }
        }
    }
    let masked: Vec<_> = masked.into_iter().flatten().collect();
    known((!masked.is_empty()).then_some(()))?;
    has_dimensions(op.ty("mask")?, &masked)
}
