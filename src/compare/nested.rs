//! The functions that lie within a unit of MLIR, such as those of a `gpu.module`.

use std::ops::Range;

use crate::ir::{Body, Name, Op, Region, Role, Traits};
use crate::source::{Db, Unit, UnitKind};

/// A function that is no unit of its own.
pub(super) struct Nested {
    pub(super) op: Op,
    pub(super) name: Name,
    pub(super) range: Range<usize>,
}

/// The outermost such functions of `unit`, in order. They use no value from outside.
pub(super) fn nested_functions(db: &dyn Db, unit: Unit) -> Vec<Nested> {
    if !matches!(unit.kind(db), UnitKind::Variable | UnitKind::Other) {
        return Vec::new();
    }
    let (body, map) = (unit.body(db), unit.source_map(db));
    let is_function =
        |&op: &Op| body.role(op) == Role::Function && body.shape(op).has(Traits::ISOLATED);
    let nested = |op: Op| {
        let (range, defined) = (map.op(body.op_origin(op)).range(), map.definitions());
        let first = defined.partition_point(|(_, span)| (span.start as usize) < range.start);
        let &(name, _) = defined.get(first).filter(|(_, span)| span.end as usize <= range.end)?;
        Some(Nested { op, name, range })
    };
    let mut found: Vec<_> = body.all_ops().filter(is_function).filter_map(nested).collect();
    found.sort_unstable_by_key(|function| function.range.start);
    found.dedup_by(|inner, outer| inner.range.start < outer.range.end);
    found
}

/// The ops in `regions`, at any depth, but for those that `is_left_out` and all within them. Their order
/// follows from the structure alone.
pub(super) fn ops_within(
    body: &Body,
    regions: &[Region],
    is_left_out: impl Fn(Op) -> bool,
) -> Vec<Op> {
    let (mut ops, mut pending) = (Vec::new(), regions.to_vec());
    while let Some(region) = pending.pop() {
        for op in
            body.blocks(region).flat_map(|block| body.ops(block)).filter(|&op| !is_left_out(op))
        {
            ops.push(op);
            pending.extend(body.regions(op));
        }
    }
    ops
}
