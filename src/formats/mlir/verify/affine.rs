//! Which values the ops of `affine` take as dimensions and as symbols.
//!
//! A symbol is fixed within its function. A dimension is a symbol, the counter of an affine loop, or
//! computed from those. MLIR keeps admitting more ways to compute one, so only the sources are checked.

use super::Verifier;
use crate::formats::mlir::kinds::is_generic;
use crate::formats::mlir::picky;
use crate::ir::{Block, Body, Hole, Op, Piece, Role, TypeKind, Value};

/// Each op around a value is looked at, up to this many.
const DEPTH_LIMIT: usize = 64;

/// The op in whose region `value` is defined, unless that may start a scope for symbols of its own.
fn enclosing_loop(body: &Body, value: Value) -> Option<Op> {
    loop_around(body, body.defining_block(value)?)
}

/// The op that holds `block`, if only ops of `affine` and `scf` stand between that and a function.
fn loop_around(body: &Body, block: Block) -> Option<Op> {
    let region = body.region_of(block)?;
    let is_transparent =
        |op| ["affine.", "scf."].iter().any(|it| body.shape(op).name().starts_with(it));
    let scope = body.parent_ops(region).take(DEPTH_LIMIT).find(|&op| !is_transparent(op))?;
    body.parent_op(region).filter(|&op| op != scope && body.role(scope) == Role::Function)
}

/// Whether `value` certainly is no symbol, and whether it is no dimension either.
fn varies(body: &Body, value: Value) -> [bool; 2] {
    let Some(holder) = enclosing_loop(body, value) else { return [false; 2] };
    let name = body.shape(holder).name();
    match body.producer(value) {
        Some(op) => [matches!(body.role(op), Role::Load { .. } | Role::Call); 2],
        None if name.starts_with("affine.") => [true, false],
        None => [matches!(name, "scf.for" | "scf.while"); 2],
    }
}

/// The positions of the operands that the custom form of `op` has as symbols.
fn symbols(body: &Body, op: Op) -> Vec<usize> {
    let (mut positions, mut is_symbol) = (Vec::new(), false);
    let has_subscripts = picky::has_subscripts(body, op);
    for piece in body.shape(op).parts().syntax.pieces() {
        match piece {
            Piece::Text(text) if has_subscripts => is_symbol = text.ends_with("symbol("),
            Piece::Text(text) => {
                is_symbol = text.ends_with('[') || (is_symbol && text.trim_ascii() == ",");
            }
            Piece::Hole(Hole::Operand(position)) if is_symbol => positions.push(position as usize),
            Piece::Hole(_) => {}
        }
    }
    positions
}

impl Verifier<'_, '_> {
    pub(super) fn check_affine_operands(&mut self, op: Op) {
        let (body, name) = (self.body, self.body.shape(op).name());
        let is_checked = matches!(
            name.strip_prefix("affine."),
            Some("apply" | "if" | "for" | "load" | "store" | "vector_load" | "vector_store")
        );
        // Within another op, such as `gpu.launch`, the counters of the loops around that may be symbols.
        let is_in_loop = || body.block_of(op).and_then(|block| loop_around(body, block)).is_some();
        if !is_checked || is_generic(body, op) || !is_in_loop() {
            return;
        }
        // The values that a loop carries, and one that is stored, may be any.
        let first = usize::from(name.ends_with("store"));
        let carried = if name == "affine.for" { body.results(op).len() } else { 0 };
        let end = body.operands(op).len().saturating_sub(carried);
        let indices = body.operands(op).enumerate().take(end).skip(first);
        for (position, value) in indices.filter(|it| *body.ty(it.1).kind() == TypeKind::Index) {
            let kind = match varies(body, value) {
                // `affine.apply` refuses only a dimension in the place of a symbol.
                [_, true] if name == "affine.apply" => continue,
                [_, true] => "dimension",
                [true, _] if symbols(body, op).contains(&position) => "symbol",
                _ => continue,
            };
            return self.report(op, format!("an operand of `{name}` is no valid affine {kind}"));
        }
    }
}
