//! Slices and reshapes, whose rules memrefs and tensors share.

use super::shapes::{self, listed, one_for_each_dimension, product, same_element, shaped, sizes};
use super::{Checked, Halt, Instance, attributes, known, shown};
use crate::formats::mlir::types::{Container, Layout};
use crate::ir::Type;

type Numbers = Vec<Option<i64>>;

/// The offsets, sizes and strides of an op.
struct Slice {
    offsets: Numbers,
    sizes: Numbers,
    strides: Numbers,
}

impl Slice {
    fn of(op: &Instance<'_, '_>) -> Checked<Self> {
        let [offsets, sizes, strides] =
            ["static_offsets", "static_sizes", "static_strides"].map(|name| op.mixed(name));
        let slice = Self { offsets: offsets?, sizes: sizes?, strides: strides? };
        let mut numbers = slice.offsets.iter().chain(&slice.sizes).flatten();
        ensure!(numbers.all(|&number| number >= 0), "its offsets and sizes cannot be negative");
        Ok(slice)
    }

    fn check_bounds(&self, whole: Type) -> Checked {
        for (dimension, extent) in sizes(whole)?.into_iter().enumerate() {
            let (Some(extent), Some(offset)) = (extent, self.offsets[dimension]) else { continue };
            let steps = self.sizes[dimension].map(|size| size.saturating_sub(1));
            let last =
                product([steps, self.strides[dimension]]).and_then(|it| it.checked_add(offset));
            ensure!(
                steps.is_some_and(|steps| steps < 0)
                    || (offset < extent && last.is_none_or(|last| last < extent)),
                "the slice runs out of `{}` in dimension {dimension}",
                shown(whole)
            );
        }
        Ok(())
    }
}

/// The strides and the offset of a memref.
fn strides(ty: Type) -> Checked<(Numbers, Option<i64>)> {
    match &shaped(ty)?.layout {
        Layout::Strided { strides, offset } => Ok((strides.clone(), *offset)),
        Layout::Identity => {
            let sizes = sizes(ty)?;
            // MLIR's strides for a shape without elements are not those of the rule.
            known((!sizes.contains(&Some(0))).then_some(()))?;
            Ok((
                (1..=sizes.len()).map(|at| product(sizes[at..].iter().copied())).collect(),
                Some(0),
            ))
        }
        _ => Err(Halt::Unknown),
    }
}

/// Whether `reduced` is `full` without some of the items that `may_drop`.
fn is_reduction<T: PartialEq>(full: &[T], reduced: &[T], may_drop: impl Fn(&T) -> bool) -> bool {
    let mut reduced = reduced.iter().peekable();
    full.iter().all(|item| reduced.next_if(|next| *next == item).is_some() || may_drop(item))
        && reduced.next().is_none()
}

/// Checks that `part` is the slice of `whole` that the op describes.
pub(super) fn slice(op: &Instance<'_, '_>, whole: Type, part: Type) -> Checked {
    same_element(whole, part)?;
    let slice = Slice::of(op)?;
    for (list, what) in
        [(&slice.offsets, "offsets"), (&slice.sizes, "sizes"), (&slice.strides, "strides")]
    {
        one_for_each_dimension(list.len(), what, whole)?;
    }
    ensure!(
        is_reduction(&slice.sizes, &sizes(part)?, |&size| size == Some(1)),
        "`{}` should have the shape {}, less any sizes of 1",
        shown(part),
        listed(&slice.sizes)
    );
    slice.check_bounds(whole)
}

pub(super) fn same_memory_space(a: Type, b: Type) -> Checked {
    ensure!(
        shaped(a)?.may_have_annotation_of(shaped(b)?),
        "`{}` and `{}` differ in memory space",
        shown(a),
        shown(b)
    );
    Ok(())
}

pub(super) fn subview(op: &Instance<'_, '_>) -> Checked {
    let (whole, part) = (op.operand(0)?, op.result()?);
    same_memory_space(whole, part)?;
    slice(op, whole, part)?;
    let (slice, (outer, start), (found, offset)) =
        (Slice::of(op)?, strides(whole)?, strides(part)?);
    // Zero times a dynamic number is zero.
    let times = |a: Option<i64>, b: Option<i64>| {
        if a == Some(0) || b == Some(0) { Some(0) } else { product([a, b]) }
    };
    let mut moves =
        outer.iter().zip(&slice.offsets).map(|(&stride, &offset)| times(stride, offset));
    let wanted_offset =
        start.and_then(|start| moves.try_fold(start, |sum, step| sum.checked_add(step?)));
    let wanted: Numbers = outer.iter().zip(&slice.strides).map(|(&a, &b)| times(a, b)).collect();
    let with_sizes = |sizes: &[Option<i64>], strides: &[Option<i64>]| {
        sizes.iter().copied().zip(strides.iter().copied()).collect::<Vec<_>>()
    };
    let (full, reduced) = (with_sizes(&slice.sizes, &wanted), with_sizes(&sizes(part)?, &found));
    ensure!(
        offset == wanted_offset && is_reduction(&full, &reduced, |&(size, _)| size == Some(1)),
        "`{}` should have the strides {} and the offset {}",
        shown(part),
        listed(&wanted),
        listed(&[wanted_offset]).trim_matches(['[', ']'])
    );
    Ok(())
}

pub(super) fn reinterpret_cast(op: &Instance<'_, '_>) -> Checked {
    let (source, result, slice) = (op.operand(0)?, op.result()?, Slice::of(op)?);
    same_element(source, result)?;
    same_memory_space(source, result)?;
    one_for_each_dimension(slice.strides.len(), "strides", result)?;
    ensure!(slice.offsets.len() == 1, "it takes one offset");
    shapes::has_sizes(result, &slice.sizes)?;
    let (found, offset) = strides(result)?;
    ensure!(
        shapes::are_compatible(&found, &slice.strides)
            && shapes::are_compatible(&[offset], &slice.offsets),
        "`{}` should have the strides {} and the offset {}",
        shown(result),
        listed(&slice.strides),
        listed(&slice.offsets)
    );
    Ok(())
}

pub(super) fn memref_cast(from: Type, to: Type) -> Checked {
    same_element(from, to)?;
    same_memory_space(from, to)?;
    let has_rank = shaped(from)?.dimensions.is_some() || shaped(to)?.dimensions.is_some();
    ensure!(has_rank, "one of its types must have a rank");
    shapes::compatible_shape(from, to)?;
    let ((a, a_offset), (b, b_offset)) = (strides(from)?, strides(to)?);
    // The stride of a dimension of size 1 has no meaning.
    let matters =
        sizes(from)?.into_iter().zip(sizes(to)?).map(|(a, b)| a != Some(1) && b != Some(1));
    let mut pairs = a
        .into_iter()
        .zip(b)
        .zip(matters)
        .filter(|it| it.1)
        .map(|it| it.0)
        .chain([(a_offset, b_offset)]);
    ensure!(
        pairs.all(|(a, b)| shapes::are_compatible(&[a], &[b])),
        "`{}` and `{}` differ in layout",
        shown(from),
        shown(to)
    );
    Ok(())
}

/// Checks that `result` has the sizes and strides of `source`, in this `order`.
pub(super) fn transposed(source: Type, order: &[usize], result: Type) -> Checked {
    let ordered = |numbers: Numbers| order.iter().map(|&at| numbers[at]).collect::<Numbers>();
    shapes::has_exact_sizes(result, &ordered(sizes(source)?))?;
    has_strides(result, &ordered(strides(source)?.0))
}

/// The stride of a dimension of size 1 has no meaning.
fn has_strides(ty: Type, wanted: &[Option<i64>]) -> Checked {
    let mut all = strides(ty)?.0.into_iter().zip(wanted).zip(sizes(ty)?);
    ensure!(
        all.all(
            |((own, &wanted), size)| size == Some(1) || shapes::are_compatible(&[own], &[wanted])
        ),
        "`{}` should have the strides {}",
        shown(ty),
        listed(wanted)
    );
    Ok(())
}

/// Checks that the innermost dimension of the memref `ty` has no gaps.
pub(super) fn has_unit_stride(ty: Type) -> Checked {
    let is_unit = strides(ty)?.0.last().is_none_or(|&stride| stride == Some(1));
    ensure!(is_unit, "the last stride of `{}` must be 1", shown(ty));
    Ok(())
}

/// Checks that each group of dimensions of the memref `expanded` lies in one piece, as the
/// dimension of `collapsed` does that it stands for.
fn reshaped_layout(groups: &[Numbers], expanded: Type, collapsed: Type) -> Checked {
    same_memory_space(expanded, collapsed)?;
    let ((wide, offset), (_, own)) = (strides(expanded)?, strides(collapsed)?);
    let is_same = shapes::are_compatible(&[offset], &[own]);
    ensure!(is_same, "`{}` and `{}` differ in their offset", shown(expanded), shown(collapsed));
    let (mut dimensions, mut wanted) = (sizes(expanded)?.into_iter().zip(wide), Numbers::new());
    for group in groups {
        let group = dimensions.by_ref().take(group.len()).filter(|it| it.0 != Some(1));
        let group: Vec<_> = group.collect();
        for pair in group.windows(2) {
            let is_whole = shapes::are_compatible(&[pair[0].1], &[product([pair[1].0, pair[1].1])]);
            ensure!(is_whole, "a group of `{}` does not lie in one piece", shown(expanded));
        }
        wanted.push(group.last().and_then(|&(size, stride)| size.and(stride)));
    }
    has_strides(collapsed, &wanted)
}

/// Checks that the op's `reassociation` gathers the dimensions of `expanded` into those of `collapsed`.
pub(super) fn reshape(op: &Instance<'_, '_>, expanded: Type, collapsed: Type) -> Checked {
    same_element(expanded, collapsed)?;
    let is_memref = shaped(expanded)?.container == Container::MemRef;
    if let Ok(shape) = op.mixed("static_output_shape") {
        one_for_each_dimension(shape.len(), "sizes in `output_shape`", expanded)?;
        if is_memref {
            shapes::has_sizes(expanded, &shape)?;
        }
    }
    let groups = op.items(op.attribute("reassociation")?)?.into_iter().map(attributes::integers);
    let groups: Vec<Numbers> = known(groups.collect())?;
    let (wide, narrow) = (sizes(expanded)?, sizes(collapsed)?);
    one_for_each_dimension(groups.len(), "groups", collapsed)?;
    if groups.is_empty() {
        ensure!(
            !is_memref || wide.iter().all(|&size| size == Some(1)),
            "only sizes of 1 collapse to rank 0"
        );
        return Ok(());
    }
    ensure!(
        groups.iter().flatten().copied().eq((0..wide.len() as i64).map(Some)),
        "its groups must list the {} dimensions of `{}` in order",
        wide.len(),
        shown(expanded)
    );
    let mut wide = wide.into_iter();
    let wanted =
        groups.iter().map(|group| product(wide.by_ref().take(group.len()).collect::<Vec<_>>()));
    let wanted: Numbers = wanted.collect();
    ensure!(
        shapes::are_compatible(&wanted, &narrow),
        "`{}` should have the shape {}",
        shown(collapsed),
        listed(&wanted)
    );
    let hides_dynamic =
        |(wanted, own): (&Option<i64>, &Option<i64>)| wanted.is_none() && own.is_some();
    if is_memref
        || op.definition.name.ends_with("collapse_shape")
        || wanted.iter().zip(&narrow).any(hides_dynamic)
    {
        shapes::has_exact_sizes(collapsed, &wanted)?;
    }
    if is_memref { reshaped_layout(&groups, expanded, collapsed) } else { Ok(()) }
}
