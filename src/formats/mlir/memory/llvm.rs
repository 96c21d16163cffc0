//! The stack slots, globals and addresses of the `llvm` dialect.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::sizes::{Measured, Members, Target};
use crate::formats::mlir::aliases::resolve_type;
use crate::formats::mlir::{lex, types};
use crate::ir::{Body, Op, Role, Shape, Type};
use crate::source::{Displacement, Index, UnitEnv};

/// Without `inbounds`, an address may wrap around at this few bits.
const LEAST_INDEX_BITS: u32 = 16;

/// The type that follows the last `marker` of `text` which is in no brackets.
fn type_after(text: &str, marker: &str) -> Option<Type> {
    let (bytes, mut at, mut found) = (text.as_bytes(), 0, None);
    while at < bytes.len() {
        if bytes[at..].starts_with(marker.as_bytes()) {
            found = Some(at + marker.len());
        }
        at = match bytes[at] {
            b'"' => lex::string_end(bytes, at),
            b'(' | b'[' | b'{' | b'<' => lex::brackets_end(bytes, at).ok()?,
            _ => at + 1,
        };
    }
    let rest = text[found?..].trim_start();
    let name = match rest.strip_prefix('\u{1}') {
        // The hole of an alias.
        Some(hole) => hole.find('s')? + 2,
        None => rest
            .find(|c: char| !c.is_ascii_alphanumeric() && !"!._".contains(c))
            .unwrap_or(rest.len()),
    };
    let end = if rest[name..].starts_with('<') {
        lex::brackets_end(rest.as_bytes(), name).ok()?
    } else {
        name
    };
    (end > 0).then(|| types::named(&rest[..end]))
}

/// The type that an op reserves, defines or steps through. A long one is no attribute of its shape.
fn element_type(shape: Shape) -> Option<Type> {
    thread_local!(static KNOWN: RefCell<FxHashMap<Shape, Option<Type>>> = RefCell::default());
    let read = || {
        let syntax = shape.parts().syntax.as_str();
        match shape.name() {
            _ if syntax.starts_with('"') => {
                Some(types::named(shape.attribute("elem_type")?.as_str()))
            }
            "llvm.alloca" => type_after(syntax, " x "),
            "llvm.getelementptr" => type_after(syntax, ","),
            _ => type_after(syntax, ":"),
        }
    };
    KNOWN.with_borrow_mut(|known| *known.entry(shape).or_insert_with(read))
}

fn element(target: Target, shape: Shape, env: &UnitEnv<'_>) -> Option<Rc<Measured>> {
    target.measure(resolve_type(element_type(shape)?, env))
}

pub(super) fn slot_size(target: Target, body: &Body, op: Op, env: &UnitEnv<'_>) -> Option<u64> {
    let count = body.as_const(body.operands(op).next()?)?.as_int()?.to_u128()?;
    element(target, body.shape(op), env)?.stride.checked_mul(count.try_into().ok()?)
}

pub(super) fn variable_size(target: Target, body: &Body, env: &UnitEnv<'_>) -> Option<u64> {
    let op = body.first_op(body.top()).filter(|&op| body.shape(op).name() == "llvm.mlir.global")?;
    let (shape, syntax) = (body.shape(op), body.shape(op).parts().syntax.as_str());
    let has_value = body.all_blocks().len() > 1 || !syntax.contains("()");
    let is_final = match shape.attribute("linkage").map_or("external", |it| it.as_str()) {
        "private" | "internal" => true,
        linkage => linkage == "external" && has_value,
    };
    // What stands in a section of its own may be reached from its neighbours.
    (is_final && !syntax.contains("section")).then_some(())?;
    Some(element(target, shape, env)?.stride)
}

pub(super) fn access_size(target: Target, body: &Body, op: Op, env: &UnitEnv<'_>) -> Option<u64> {
    let ty = body.ty(body.stored_value(op).or(body.result(op))?);
    Some(target.measure(resolve_type(ty, env))?.accessed)
}

pub(super) fn displacement(
    target: Target,
    body: &Body,
    op: Op,
    env: &UnitEnv<'_>,
) -> Option<Displacement> {
    let (shape, mut moved) = (body.shape(op), Displacement::default());
    if shape.role() != Role::Offset {
        return Some(moved);
    }
    let whole = element(target, shape, env)?;
    let mut ty = &*whole;
    for (operand, index) in body.operands(op).enumerate().skip(1) {
        body.ty(index).int_width()?;
        match &ty.members {
            _ if operand == 1 => {}
            Members::Elements(element) => ty = element,
            Members::Fields(fields) => {
                let position = usize::try_from(body.as_const(index)?.as_int()?.to_i64()?).ok()?;
                let (start, field) = fields.get(position)?;
                moved.constant = moved.constant.checked_add_unsigned(*start)?;
                ty = field;
                continue;
            }
            Members::None => return None,
        }
        moved.indices.push(Index { operand, stride: ty.stride.try_into().ok()?, bound: None });
    }
    let is_in_bounds = shape.hints().any(|hint| hint.value.as_str().contains("inbounds"));
    moved.wraps_at = Some(LEAST_INDEX_BITS).filter(|_| !is_in_bounds);
    Some(moved)
}
