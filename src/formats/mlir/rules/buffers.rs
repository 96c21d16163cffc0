//! The rules of `memref` and `tensor`.

use super::shapes::{
    combines, compatible_shape, container, dimensions, dynamic_count, element, element_count,
    has_dimension, has_exact_sizes, has_sizes, is_increasing, one_for_each_dimension, rank,
    same_element, same_shape, same_type, shaped, sizes, width, without,
};
use super::slices::{self, reshape, same_memory_space, slice};
use super::{Checked, Halt, Instance, affine, attributes, if_known, known, shown};
use crate::formats::mlir::dialects::predicate::AttributeKind;
use crate::formats::mlir::types::cursor::Cursor;
use crate::formats::mlir::types::{self, AffineMap, Container, Layout};
use crate::ir::Type;

fn indices(op: &Instance<'_, '_>, field: &str) -> Checked {
    one_for_each_dimension(op.count("indices")?, "indices", op.ty(field)?)
}

fn dynamic_sizes(found: usize, ty: Type) -> Checked {
    let wanted = dynamic_count(ty)?;
    ensure!(found == wanted, "`{}` needs {wanted} dynamic sizes, but has {found}", shown(ty));
    Ok(())
}

fn allocation(op: &Instance<'_, '_>) -> Checked {
    let ty = op.result()?;
    dynamic_sizes(op.count("dynamicSizes")?, ty)?;
    let wanted = match &shaped(ty)?.layout {
        Layout::Identity => 0,
        Layout::Map(map) if map.may_equal(&AffineMap::identity(map.dims)) => return Ok(()),
        Layout::Map(map) => map.symbols,
        Layout::Strided { strides, offset } => {
            strides.iter().chain([offset]).filter(|it| it.is_none()).count()
        }
        Layout::Unknown => return Ok(()),
    };
    let found = op.count("symbolOperands")?;
    ensure!(
        found == wanted,
        "the layout of `{}` needs {wanted} symbols, but has {found}",
        shown(ty)
    );
    Ok(())
}

fn dim(op: &Instance<'_, '_>) -> Checked {
    ensure!(rank(op.operand(0)?)? > 0, "a type of rank 0 has no dimension");
    Ok(())
}

/// A reshape by a shape that is an operand.
fn reshape_by_operand(op: &Instance<'_, '_>) -> Checked {
    let (source, result) = (op.operand(0)?, op.result()?);
    same_element(source, result)?;
    rank(result)?;
    let length = known(sizes(op.operand(1)?)?.pop())?;
    ensure!(length.is_some(), "a shape of dynamic length gives a result without a rank");
    one_for_each_dimension(known(length)? as usize, "sizes", result)
}

fn atomic_rmw(op: &Instance<'_, '_>) -> Checked {
    if_known(indices(op, "memref"))?;
    combines(op.case("kind", &[])?, op.operand(0)?)
}

/// Checks that the operand and the result lie in memory without gaps.
fn identity_layouts(op: &Instance<'_, '_>) -> Checked {
    [op.operand(0)?, op.result()?].into_iter().try_for_each(|ty| {
        let is_identity = match &shaped(ty)?.layout {
            Layout::Map(map) => map.may_equal(&AffineMap::identity(map.dims)),
            // Only this one is the identity as a map.
            Layout::Strided { strides, offset } => *strides == [Some(1)] && *offset == Some(0),
            Layout::Identity | Layout::Unknown => true,
        };
        ensure!(is_identity, "`{}` must have no layout", shown(ty));
        Ok(())
    })
}

fn alignment(op: &Instance<'_, '_>) -> Checked {
    let alignment = op.integer("alignment")?;
    ensure!(alignment > 0 && alignment.count_ones() == 1, "its alignment must be a power of two");
    Ok(())
}

fn global(op: &Instance<'_, '_>) -> Checked {
    if_known(alignment(op))?;
    let ty = op.type_attribute("type")?;
    let is_static = container(ty)? == Some(Container::MemRef)
        && dynamic_count(ty).is_ok_and(|count| count == 0);
    ensure!(is_static, "`{}` is no memref of static shape", shown(ty));
    if op.is_generic {
        let value = op.attribute("initial_value")?;
        let kind = known(attributes::kind(value))?;
        let is_data = matches!(kind, AttributeKind::Unit | AttributeKind::Elements);
        ensure!(is_data || kind == AttributeKind::Dialect, "its value must be elements");
        let own = known(attributes::type_of(value, true))?;
        return same_element(own, ty).and_then(|()| same_shape(own, ty));
    }
    let mut cursor = Cursor::new(op.text.as_bytes(), known(op.text.find('@'))?);
    known(cursor.symbol().and_then(|_| cursor.expect(":")).and_then(|()| cursor.ty()).ok())?;
    known(cursor.eat("=").then_some(()))?;
    let is_scalar = matches!(cursor.peek(), b'"' | b'-' | b'[' | b'0'..=b'9');
    ensure!(!is_scalar, "its value must be elements");
    cursor.check_value(types::spelled(ty)).map_err(|stop| Halt::Broken(stop.message()))
}

fn transpose(op: &Instance<'_, '_>) -> Checked {
    let (source, result) = (op.operand(0)?, op.result()?);
    same_element(source, result)?;
    let map = match op.is_generic {
        true => op.map("permutation")?,
        false => known(Cursor::new(op.attribute("map")?.as_bytes(), 0).affine_map().ok())?,
    };
    let order = map.as_projection().filter(|order| order.len() == map.dims);
    ensure!(order.is_some(), "its map must be a permutation");
    one_for_each_dimension(map.dims, "inputs of its map", source)?;
    slices::transposed(source, &known(order)?, result)
}

pub(super) fn memref(op: &Instance<'_, '_>, name: &str) -> Checked {
    match name {
        "alloc" | "alloca" => allocation(op),
        "load" | "store" | "prefetch" | "generic_atomic_rmw" => indices(op, "memref"),
        "atomic_rmw" => atomic_rmw(op),
        "dim" => dim(op),
        "cast" => slices::memref_cast(op.operand(0)?, op.result()?),
        "subview" => slices::subview(op),
        "reinterpret_cast" => slices::reinterpret_cast(op),
        "expand_shape" => reshape(op, op.result()?, op.operand(0)?),
        "collapse_shape" => reshape(op, op.operand(0)?, op.result()?),
        "reshape" => if_known(identity_layouts(op)).and_then(|()| reshape_by_operand(op)),
        "realloc" => {
            same_element(op.operand(0)?, op.result()?)?;
            same_memory_space(op.operand(0)?, op.result()?)?;
            identity_layouts(op)?;
            dynamic_sizes(op.operands.len() - 1, op.result()?)
        }
        "view" => {
            same_memory_space(op.operand(0)?, op.result()?)?;
            identity_layouts(op)?;
            dynamic_sizes(op.count("sizes")?, op.result()?)
        }
        "transpose" => transpose(op),
        "global" => global(op),
        "assume_alignment" => alignment(op),
        "dma_start" | "dma_wait" => affine::dma(op, |list| Some(attributes::items(list)?.len())),
        "distinct_objects" => {
            ensure!(!op.operands.is_empty(), "it needs an operand");
            Ok(())
        }
        "memory_space_cast" => {
            let (from, to) = (op.operand(0)?, op.result()?);
            same_element(from, to)?;
            let (a, b) = (shaped(from)?, shaped(to)?);
            let is_alike = a.dimensions == b.dimensions && a.may_have_layout_of(b);
            ensure!(is_alike, "`{}` and `{}` differ in shape or layout", shown(from), shown(to));
            Ok(())
        }
        "extract_strided_metadata" => {
            let (source, found) = (op.operand(0)?, op.results.len());
            let wanted = 2 + 2 * rank(source)?;
            ensure!(found == wanted, "expected {wanted} results, but found {found}");
            same_element(source, op.result()?)?;
            same_memory_space(source, op.result()?)
        }
        _ => Ok(()),
    }
}

fn pad(op: &Instance<'_, '_>) -> Checked {
    let (source, result) = (op.operand(0)?, op.result()?);
    let (low, high) = (op.mixed("static_low")?, op.mixed("static_high")?);
    one_for_each_dimension(low.len(), "low paddings", source)?;
    one_for_each_dimension(high.len(), "high paddings", source)?;
    let padded = |((size, low), high): ((Option<i64>, Option<i64>), Option<i64>)| {
        size?.checked_add(low?)?.checked_add(high?)
    };
    has_sizes(
        result,
        &sizes(source)?.into_iter().zip(low).zip(high).map(padded).collect::<Vec<_>>(),
    )
}

fn concat(op: &Instance<'_, '_>) -> Checked {
    let (result, along) = (op.result()?, op.integer("dim")?);
    let mut wanted = sizes(result)?;
    ensure!(!op.operands.is_empty(), "it needs an operand");
    let (along, mut sum) = (has_dimension(result, along)?, Some(0_i64));
    wanted[along] = None;
    for &(_, input) in &op.operands {
        same_element(input, result)?;
        has_sizes(input, &wanted)?;
        sum = sum.zip(sizes(input)?[along]).and_then(|(sum, size)| sum.checked_add(size));
    }
    wanted[along] = sum;
    has_sizes(result, &wanted)
}

/// Checks that `parts` holds the slices of `whole` at `indices`.
fn gathered(op: &Instance<'_, '_>, name: &str, [whole, indices, parts]: [Type; 3]) -> Checked {
    same_element(whole, parts)?;
    let (dims, mut outer, mut inner) = (op.integers(name)?, sizes(indices)?, sizes(whole)?);
    ensure!(!dims.is_empty(), "`{name}` must not be empty");
    is_increasing(&dims, &format!("`{name}`"))?;
    let reduced = without(&inner, &dims)?;
    let count = dims.len();
    ensure!(
        outer.pop() == Some(Some(count as i64)),
        "each of its indices needs {count} coordinates"
    );
    dims.iter().for_each(|&dim| inner[dim as usize] = Some(1));
    has_exact_sizes(parts, &[&outer[..], &reduced].concat())
        .or_else(|_| has_exact_sizes(parts, &[outer, inner].concat()))
}

/// Checks that `ty` has `count` elements.
pub(super) fn has_elements(ty: Type, count: usize) -> Checked {
    let wanted = element_count(ty)?;
    ensure!(wanted == count as i64, "`{}` has {wanted} elements, not {count}", shown(ty));
    Ok(())
}

pub(super) fn tensor(op: &Instance<'_, '_>, name: &str) -> Checked {
    match name {
        "empty" | "generate" => dynamic_sizes(op.operands.len(), op.result()?),
        "splat" => dynamic_sizes(op.count("dynamicSizes")?, op.result()?),
        "extract" => indices(op, "tensor"),
        "insert" => indices(op, "dest"),
        "dim" => dim(op),
        "cast" => {
            same_element(op.operand(0)?, op.result()?)?;
            compatible_shape(op.operand(0)?, op.result()?)
        }
        "bitcast" => {
            let (from, to) = (op.operand(0)?, op.result()?);
            ensure!(
                width(from)? == width(to)?,
                "`{}` and `{}` differ in width",
                shown(from),
                shown(to)
            );
            compatible_shape(from, to)
        }
        "extract_slice" => slice(op, op.operand(0)?, op.result()?),
        "insert_slice" | "parallel_insert_slice" => slice(op, op.operand(1)?, op.operand(0)?),
        "expand_shape" => reshape(op, op.result()?, op.operand(0)?),
        "collapse_shape" => reshape(op, op.operand(0)?, op.result()?),
        "reshape" => {
            if_known(reshape_by_operand(op))?;
            has_elements(op.result()?, element_count(op.operand(0)?)? as usize)
        }
        "from_elements" => {
            let result = op.result()?;
            dimensions(result)?;
            op.operands.iter().try_for_each(|&(_, ty)| same_type(ty, element(result)?))?;
            has_elements(result, op.operands.len())
        }
        "pad" => pad(op),
        "concat" => concat(op),
        "gather" => gathered(op, "gather_dims", [op.operand(0)?, op.operand(1)?, op.result()?]),
        "scatter" => {
            ensure!(op.has("unique"), "it needs `unique`");
            same_type(op.operand(1)?, op.result()?)?;
            gathered(op, "scatter_dims", [op.operand(1)?, op.operand(2)?, op.operand(0)?])
        }
        _ => Ok(()),
    }
}
