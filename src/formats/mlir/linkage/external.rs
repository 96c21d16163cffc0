//! What other files see of a function or a global.

use super::{comdat, says, word};
use crate::formats::mlir::{aliases, symbols, types};
use crate::ir::{Atom, Body, Hole, Op, Piece, Role, Shape, Type};
use crate::source::{Definition, ExternalSymbol, ExternalType, UnitEnv, UnitKind};

pub(super) fn symbol(body: &Body, op: Op, env: &UnitEnv<'_>) -> Option<ExternalSymbol> {
    let shape = body.shape(op);
    let local_name = env.name(symbols::certain_symbol(shape)?);
    let kind = match shape.name() {
        _ if shape.role() == Role::Function => UnitKind::Function,
        "llvm.mlir.global" | "memref.global" => UnitKind::Variable,
        "llvm.mlir.alias" | "llvm.mlir.ifunc" => UnitKind::Other,
        _ => return None,
    };
    let definition = definition(body, op);
    // A declaration is private only because MLIR demands that.
    let is_private = word(shape, "sym_visibility") == "private"
        || matches!(word(shape, "linkage"), "private" | "internal" | "appending");
    if is_private && definition != Definition::Declared || super::is_intrinsic(local_name) {
        return None;
    }
    let name = local_name.in_scope(Atom::default());
    let mut symbol = ExternalSymbol::new(name, local_name, definition);
    symbol.kind = kind;
    let ty = match shape.name() {
        "memref.global" => buffer(shape, env),
        _ => signature(shape, definition, env),
    };
    symbol.ty = ty.unwrap_or(ExternalType::Unknown);
    Some(symbol)
}

pub(super) fn definition(body: &Body, op: Op) -> Definition {
    let shape = body.shape(op);
    let has_block = body.regions(op).iter().any(|&region| body.entry(region).is_some());
    let is_defined = match shape.name() {
        _ if shape.role() == Role::Function => has_block,
        "llvm.mlir.global" | "memref.global" => has_block || has_initialiser(shape),
        _ => return Definition::Weak,
    };
    match word(shape, "linkage") {
        // A global with any other linkage is defined here even without a value.
        "" | "external" | "extern_weak" if !is_defined => Definition::Declared,
        "" | "external" if comdat(shape).is_none() => Definition::Strong,
        _ => Definition::Weak,
    }
}

fn has_initialiser(global: Shape) -> bool {
    let syntax = &global.parts().syntax;
    if syntax.as_str().starts_with('"') {
        return says(global, &["value =", "value="]);
    }
    let is_name = |piece: &Piece<'_>| matches!(piece, Piece::Hole(Hole::Slot(_)));
    let after_name = syntax.pieces().skip_while(|piece| !is_name(piece)).skip(1);
    let text = after_name.map(|piece| if let Piece::Text(text) = piece { text } else { "_" });
    let text: String = text.flat_map(str::split_whitespace).collect();
    match global.name() {
        "memref.global" => text.split('{').next().unwrap_or_default().contains('='),
        _ => !text.starts_with("()"),
    }
}

fn signature(function: Shape, definition: Definition, env: &UnitEnv<'_>) -> Option<ExternalType> {
    let spelling = aliases::resolve(function.attribute("function_type")?, env);
    let (parameters, mut results) = types::signature(&spelling)?;
    let variadic = function.name() == "llvm.func" && says(function, &["...)"]);
    // That is a C function without a prototype.
    if variadic && parameters.is_empty() && definition == Definition::Declared {
        return None;
    }
    results.retain(|&ty| ty != "!llvm.void");
    let [parameters, results] =
        [parameters, results].map(|list| list.into_iter().map(portable).collect());
    Some(ExternalType::Function { parameters, results, variadic })
}

fn buffer(global: Shape, env: &UnitEnv<'_>) -> Option<ExternalType> {
    Some(ExternalType::Variable(portable(&aliases::resolve(global.attribute("type")?, env))))
}

/// Each file may have its own name for a structure, and an alias may be too large to resolve.
fn portable(ty: &str) -> Type {
    match ty.contains("struct<\"") || ty.contains('\u{1}') {
        true => Type::unknown(),
        false => types::named(ty),
    }
}
