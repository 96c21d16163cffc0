//! The dimensions of memrefs, and the indices of their accesses.

use crate::formats::mlir::aliases::resolve_type;
use crate::formats::mlir::types::{self, Container, Dimension, Layout};
use crate::ir::{Body, Op, Value};
use crate::source::{Displacement, Index, Length, Subscript, UnitEnv};

/// The sizes of `memref`, if they are static and its elements lie side by side.
fn static_sizes(body: &Body, memref: Value) -> Option<Vec<i64>> {
    let shaped = types::shaped(body.ty(memref))?;
    let is_plain = shaped.container == Container::MemRef && shaped.layout == Layout::Identity;
    let size = |dimension: &Dimension| {
        if let Dimension::Static(size) = *dimension { Some(size) } else { None }
    };
    shaped.dimensions.as_ref().filter(|_| is_plain)?.iter().map(size).collect()
}

pub(super) fn is_element_access(body: &Body, op: Op) -> bool {
    matches!(body.shape(op).name(), "memref.load" | "memref.store")
}

/// The memref that `op` loads from or stores to, and the position of its first index.
fn accessed(body: &Body, op: Op) -> Option<(Value, usize)> {
    let memref = body.base_address(op).filter(|_| is_element_access(body, op))?;
    Some((memref, 1 + usize::from(body.stored_value(op).is_some())))
}

pub(super) fn slot_size(body: &Body, op: Op) -> Option<u64> {
    static_sizes(body, body.result(op)?)?.into_iter().try_fold(1, i64::checked_mul)?.try_into().ok()
}

pub(super) fn displacement(body: &Body, op: Op) -> Option<Displacement> {
    let (memref, first) = accessed(body, op)?;
    let sizes = static_sizes(body, memref)?;
    (body.operands(op).len() == first + sizes.len()).then_some(())?;
    let (mut moved, mut stride) = (Displacement::default(), 1);
    for (position, &size) in sizes.iter().enumerate().rev() {
        moved.indices.push(Index {
            operand: first + position,
            stride,
            bound: size.try_into().ok(),
        });
        stride = stride.checked_mul(size)?;
    }
    Some(moved)
}

pub(super) fn subscripts(body: &Body, op: Op, env: &UnitEnv<'_>) -> Option<Vec<Subscript>> {
    let (memref, first) = accessed(body, op)?;
    let dimensions = types::shaped(resolve_type(body.ty(memref), env))?.dimensions.as_ref()?;
    (body.operands(op).len() == first + dimensions.len()).then_some(())?;
    // It takes the dynamic sizes as its first operands.
    let allocation = body
        .producer(memref)
        .filter(|&it| matches!(body.shape(it).name(), "memref.alloc" | "memref.alloca"));
    let mut sizes = allocation
        .into_iter()
        .flat_map(|it| (0..body.operands(it).len()).map(move |n| Length::Operand(it, n)));
    let subscripts = dimensions.iter().enumerate().map(|(position, dimension)| {
        let operand = first + position;
        let stated = match *dimension {
            Dimension::Static(size) => size.try_into().ok().map(Length::Fixed),
            Dimension::Dynamic | Dimension::Scalable(_) => sizes.next(),
        };
        let is_length = is_length_of(body, body.operand(op, operand), memref, position);
        let length = if is_length {
            Length::Operand(op, operand)
        } else {
            stated.unwrap_or(Length::Unknown)
        };
        Subscript { operand, length }
    });
    Some(subscripts.collect())
}

/// Whether `value` is the `memref.dim` of the dimension of `memref` at `position`.
fn is_length_of(body: &Body, value: Value, memref: Value, position: usize) -> bool {
    let dim = body.at(value).producer("memref.dim").filter(|dim| dim.operands().len() == 2);
    dim.is_some_and(|dim| {
        dim.operand(0).id() == memref
            && dim.operand(1).as_int().and_then(|it| it.to_u128()) == Some(position as u128)
    })
}
