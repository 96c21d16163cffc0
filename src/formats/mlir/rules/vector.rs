//! The rules of `vector`.

use super::buffers::has_elements;
use super::shapes::{
    combines, dimensions, element, element_count, has_dimension, has_dimensions, has_sizes,
    one_for_each_dimension, permuted, rank, same_element, same_shape, size, sizes, width, without,
};
use super::slices::same_memory_space;
use super::transfers::{access, transfer};
use super::{Checked, Instance, contractions, if_known, known, shown};
use crate::formats::mlir::types::Dimension;
use crate::ir::Type;

pub(super) fn check(op: &Instance<'_, '_>, name: &str) -> Checked {
    match name {
        "broadcast" => broadcast(op.operand(0)?, op.result()?),
        "shape_cast" => {
            same_element(op.operand(0)?, op.result()?)?;
            let (from, to) = (op.operand(0)?, op.result()?);
            let is_alike = scalable_count(from)? == scalable_count(to)?;
            ensure!(is_alike, "both its types need as many scalable dimensions");
            has_elements(to, element_count(from)? as usize)
        }
        "bitcast" => bitcast(op.operand(0)?, op.result()?),
        "transpose" => {
            same_element(op.operand(0)?, op.result()?)?;
            has_dimensions(
                op.result()?,
                &permuted(dimensions(op.operand(0)?)?, &op.integers("permutation")?)?,
            )
        }
        "extract" => position(op, op.operand(0)?, op.result()?),
        "insert" => position(op, op.operand(1)?, op.operand(0)?),
        "extract_strided_slice" => extract_strided_slice(op),
        "insert_strided_slice" => insert_strided_slice(op),
        "from_elements" => has_elements(op.result()?, op.operands.len()),
        "reduction" => {
            ensure!(rank(op.operand(0)?)? <= 1, "it reduces vectors of rank 0 or 1");
            combines(op.case("kind", &[])?, op.result()?)
        }
        "multi_reduction" => {
            same_element(op.operand(0)?, op.result()?)?;
            let mut reduced = op.integers("reduction_dims")?;
            reduced.sort_unstable();
            reduced.dedup();
            has_dimensions(op.result()?, &without(dimensions(op.operand(0)?)?, &reduced)?)
        }
        "contract" => contractions::vector(op),
        "outerproduct" => contractions::outer_product(op),
        "scan" => scan(op),
        "interleave" => doubled(op.operand(0)?, op.result()?),
        "deinterleave" => doubled(op.result()?, op.operand(0)?),
        "scalable.insert" => scalable_part(op, op.operand(0)?, op.operand(1)?),
        "scalable.extract" => scalable_part(op, op.result()?, op.operand(0)?),
        "to_elements" if !op.results.is_empty() => has_elements(op.operand(0)?, op.results.len()),
        "type_cast" => type_cast(op.operand(0)?, op.result()?),
        "shuffle" => shuffle(op),
        "create_mask" => mask_sizes(op.operands.len(), op.result()?),
        "constant_mask" => {
            let (mask, ty) = (op.integers("mask_dim_sizes")?, op.result()?);
            mask_sizes(mask.len(), ty)?;
            let fits =
                mask.iter().zip(sizes(ty)?).all(|(&set, size)| set >= 0 && Some(set) <= size);
            ensure!(fits, "{mask:?} does not fit `{}`", shown(ty));
            let is_empty = mask.contains(&0);
            ensure!(!is_empty || mask.iter().all(|&set| set == 0), "with one size of 0, all are 0");
            let is_whole = |(&set, &size)| !matches!(size, Dimension::Scalable(all) if set != all);
            let fits = is_empty || mask.iter().zip(dimensions(ty)?).all(is_whole);
            ensure!(fits, "of a scalable dimension, it sets all or none");
            Ok(())
        }
        "load" | "maskedload" | "expandload" => access(op, op.result()?, "indices"),
        "store" | "maskedstore" | "compressstore" => access(op, op.ty("valueToStore")?, "indices"),
        "gather" | "scatter" => {
            let vector = op.ty("valueToStore").or_else(|_| op.result())?;
            op.types("indices").try_for_each(|indices| if_known(same_shape(indices, vector)))?;
            access(op, vector, "offsets")
        }
        "transfer_read" => transfer(op, op.result()?),
        "transfer_write" => transfer(op, op.operand(0)?),
        _ => Ok(()),
    }
}

fn scalable_count(ty: Type) -> Checked<usize> {
    Ok(dimensions(ty)?.iter().filter(|size| matches!(size, Dimension::Scalable(_))).count())
}

fn scan(op: &Instance<'_, '_>) -> Checked {
    let (source, along) = (op.ty("source")?, op.integer("reduction_dim")?);
    has_dimension(source, along)?;
    has_sizes(op.ty("initial_value")?, &without(&sizes(source)?, &[along])?)?;
    combines(op.case("kind", &[])?, source)
}

/// Checks that the rows of `long` are twice as long as those of `short`.
fn doubled(short: Type, long: Type) -> Checked {
    same_element(short, long)?;
    let mut wanted = dimensions(short)?.to_vec();
    let last = match wanted.pop() {
        Some(Dimension::Scalable(size)) => Dimension::Scalable(size.saturating_mul(2)),
        last => Dimension::Static(last.and_then(size).unwrap_or(1).saturating_mul(2)),
    };
    wanted.push(last);
    has_dimensions(long, &wanted)
}

fn scalable_part(op: &Instance<'_, '_>, part: Type, whole: Type) -> Checked {
    same_element(part, whole)?;
    let position = op.integer("pos").or_else(|_| known(op.integers("static_position")?.pop()))?;
    let count = element_count(part)?;
    ensure!(position.checked_rem(count) == Some(0), "its position must be a multiple of {count}");
    Ok(())
}

/// A memref of vectors has the sizes of both.
fn type_cast(from: Type, to: Type) -> Checked {
    same_memory_space(from, to)?;
    same_element(element(from)?, element(to)?)?;
    let all = |ty| Ok([sizes(ty)?, sizes(element(ty)?)?].concat());
    ensure!(all(from)? == all(to)?, "`{}` and `{}` differ in shape", shown(from), shown(to));
    Ok(())
}

fn has_unit_strides(op: &Instance<'_, '_>) -> Checked {
    ensure!(op.integers("strides")?.iter().all(|&stride| stride == 1), "its strides must be 1");
    Ok(())
}

/// Checks that a slice takes all of each scalable dimension of `whole`.
fn keeps_scalable(part: &[Dimension], whole: &[Dimension]) -> Checked {
    let is_scalable = |size: &Dimension| matches!(size, Dimension::Scalable(_));
    let mut pairs = part.iter().rev().zip(whole.iter().rev());
    let fits = pairs.all(|(a, b)| a == b || !(is_scalable(a) || is_scalable(b)));
    ensure!(fits, "a slice takes all of a scalable dimension");
    Ok(())
}

fn broadcast(from: Type, to: Type) -> Checked {
    same_element(from, to)?;
    let (source, target) = (dimensions(from)?, dimensions(to)?);
    let mut pairs = source.iter().rev().zip(target.iter().rev());
    ensure!(
        source.len() <= target.len() && pairs.all(|(a, b)| a == b || *a == Dimension::Static(1)),
        "`{}` cannot be broadcast to `{}`",
        shown(from),
        shown(to)
    );
    Ok(())
}

fn bitcast(from: Type, to: Type) -> Checked {
    let row = |ty| -> Checked<_> {
        let mut outer = sizes(ty)?;
        let last = outer.pop().flatten().unwrap_or(1);
        Ok((outer, i128::from(last) * i128::from(width(ty)?)))
    };
    ensure!(
        row(from)? == row(to)?,
        "the rows of `{}` and `{}` differ in size",
        shown(from),
        shown(to)
    );
    Ok(())
}

/// Checks that `part` is what stands at the op's position in `whole`.
fn position(op: &Instance<'_, '_>, whole: Type, part: Type) -> Checked {
    same_element(whole, part)?;
    let (position, sizes) = (op.mixed("static_position")?, sizes(whole)?);
    ensure!(
        position.len() <= sizes.len(),
        "`{}` has fewer dimensions than the position",
        shown(whole)
    );
    for (index, size) in position.iter().zip(&sizes).filter_map(|(index, size)| index.zip(*size)) {
        // The index -1 gives poison.
        ensure!((-1..size).contains(&index), "the index {index} is out of `{}`", shown(whole));
    }
    // Older files take a vector of one element for a scalar.
    known((position.len() < sizes.len() || element_count(part)? != 1).then_some(()))?;
    has_dimensions(part, &dimensions(whole)?[position.len()..])
}

fn fits_within(offsets: &[i64], part: &[Option<i64>], whole: Type) -> Checked {
    let mut spans = offsets.iter().zip(part).zip(sizes(whole)?);
    ensure!(
        spans.all(|((&offset, size), extent)| offset >= 0
            && Some(offset.saturating_add(size.unwrap_or(0))) <= extent),
        "the slice runs out of `{}`",
        shown(whole)
    );
    Ok(())
}

fn extract_strided_slice(op: &Instance<'_, '_>) -> Checked {
    let (whole, part) = (op.operand(0)?, op.result()?);
    same_element(whole, part)?;
    let (offsets, mut wanted) = (op.integers("offsets")?, op.mixed("sizes")?);
    ensure!(
        offsets.len() == wanted.len() && offsets.len() == op.integers("strides")?.len(),
        "it needs as many offsets as sizes and strides"
    );
    ensure!(offsets.len() <= rank(whole)?, "`{}` has fewer dimensions than offsets", shown(whole));
    ensure!(wanted.iter().all(|&size| size > Some(0)), "its sizes must be positive");
    has_unit_strides(op)?;
    fits_within(&offsets, &wanted, whole)?;
    wanted.extend(sizes(whole)?.into_iter().skip(offsets.len()));
    has_sizes(part, &wanted)?;
    keeps_scalable(dimensions(part)?, dimensions(whole)?)
}

fn insert_strided_slice(op: &Instance<'_, '_>) -> Checked {
    let (part, whole, offsets) = (op.operand(0)?, op.operand(1)?, op.integers("offsets")?);
    one_for_each_dimension(offsets.len(), "offsets", whole)?;
    one_for_each_dimension(op.integers("strides")?.len(), "strides", part)?;
    ensure!(
        rank(part)? <= offsets.len(),
        "`{}` has more dimensions than `{}`",
        shown(part),
        shown(whole)
    );
    has_unit_strides(op)?;
    keeps_scalable(dimensions(part)?, dimensions(whole)?)?;
    let mut padded = vec![Some(1); offsets.len() - rank(part)?];
    padded.extend(sizes(part)?);
    fits_within(&offsets, &padded, whole)
}

fn shuffle(op: &Instance<'_, '_>) -> Checked {
    let (a, b) = (op.operand(0)?, op.operand(1)?);
    let (first, second) = (sizes(a)?, sizes(b)?);
    ensure!(
        first.get(1..) == second.get(1..),
        "`{}` and `{}` may differ only in their first size",
        shown(a),
        shown(b)
    );
    let length = |sizes: &[Option<i64>]| sizes.first().copied().flatten().unwrap_or(1);
    let count = length(&first).saturating_add(length(&second));
    let mask = op.integers("mask")?;
    ensure!(!mask.is_empty(), "its mask must not be empty");
    let is_inside = mask.iter().all(|index| (-1..count).contains(index));
    ensure!(is_inside, "its mask selects beyond {count} elements");
    ensure!(first.len() == second.len(), "`{}` and `{}` differ in rank", shown(a), shown(b));
    let rest = first.into_iter().skip(1);
    has_sizes(op.result()?, &Vec::from_iter([Some(mask.len() as i64)].into_iter().chain(rest)))
}

/// A mask of rank 0 takes one size.
fn mask_sizes(count: usize, ty: Type) -> Checked {
    if rank(ty)? == 0 && count == 1 { Ok(()) } else { one_for_each_dimension(count, "sizes", ty) }
}
