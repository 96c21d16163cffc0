//! Spelling MLIR.

use super::syntax::{Instruction, Syntax, Typed, float_name, int_names};
use super::{Function, Global, Operand, Place, Scalar, Signature, Visibility};
use crate::formats::mlir_symbol;
use crate::ir::Name;
use crate::source::Span;

pub(super) struct Mlir;

fn ty(scalar: Scalar) -> String {
    format!("{}{}", if scalar.is_float() { 'f' } else { 'i' }, scalar.width())
}

fn memref(element: Scalar, length: Option<u64>) -> String {
    format!(
        "memref<{}{}>",
        length.map(|length| format!("{length}x")).unwrap_or_default(),
        ty(element)
    )
}

fn access(place: &Place) -> String {
    let index = place.index.as_deref().unwrap_or_default();
    format!("{}[{index}] : {}", place.base, memref(place.element, place.length))
}

fn literal(scalar: Scalar, bits: i64) -> String {
    match scalar {
        Scalar::Bool => (bits != 0).to_string(),
        Scalar::F32 => format!("0x{:08X}", (f64::from_bits(bits.cast_unsigned()) as f32).to_bits()),
        Scalar::F64 => format!("0x{bits:016X}"),
        _ => bits.to_string(),
    }
}

fn listed(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

fn prototype(signature: &Signature, parameters: impl Iterator<Item = String>) -> String {
    let result = signature.result.map(|result| format!(" -> {}", ty(result))).unwrap_or_default();
    format!("{}({}){result}", mlir_symbol(&signature.name), listed(parameters))
}

fn call(callee: &Signature, arguments: &[Typed]) -> String {
    let (values, types) = (
        listed(arguments.iter().map(|it| it.0.clone())),
        listed(arguments.iter().map(|it| ty(it.1))),
    );
    format!(
        "func.call {}({values}) : ({types}) -> {}",
        mlir_symbol(&callee.name),
        callee.result.map_or("()".to_owned(), ty)
    )
}

impl Syntax for Mlir {
    fn format(&self) -> &'static str {
        "mlir"
    }

    fn symbol(&self, name: &str) -> Name {
        mlir_symbol(name)
    }

    fn declaration(&self, signature: &Signature) -> String {
        format!(
            "func.func private {}",
            prototype(signature, signature.parameters.iter().copied().map(ty))
        )
    }

    fn global_declaration(&self, global: &Global) -> String {
        let (name, ty) = (mlir_symbol(&global.name), memref(global.element, global.length));
        format!("memref.global \"private\" {name} : {ty}")
    }

    fn global(&self, global: &Global, visibility: Visibility, bits: i64) -> String {
        let visibility = if visibility == Visibility::Private { "\"private\" " } else { "" };
        let (name, ty) = (mlir_symbol(&global.name), memref(global.element, global.length));
        format!(
            "memref.global {visibility}{name} : {ty} = dense<{}>",
            literal(global.element, bits)
        )
    }

    fn header(&self, signature: &Signature, visibility: Visibility) -> String {
        let visibility = if visibility == Visibility::Private { "private " } else { "" };
        let parameters =
            signature.parameters.iter().zip(0..).map(|(&it, n)| format!("%v{n}: {}", ty(it)));
        format!("func.func {visibility}{} {{", prototype(signature, parameters))
    }

    fn label(&self, block: usize) -> String {
        format!("^b{block}:")
    }

    fn instruction(&self, instruction: Instruction<'_>) -> String {
        match instruction {
            Instruction::Int(op, a, b) => {
                format!("arith.{} {}, {b} : {}", int_names(op).unwrap_or_default()[1], a.0, ty(a.1))
            }
            Instruction::Float(op, a, b) => {
                format!("arith.{}f {}, {b} : {}", float_name(op), a.0, ty(a.1))
            }
            Instruction::Compare(comparison, a, b) => {
                let name = if a.1.is_float() { "cmpf" } else { "cmpi" };
                format!("arith.{name} {}, {}, {b} : {}", comparison.name(a.1), a.0, ty(a.1))
            }
            Instruction::Convert([_, name], value, to) => {
                format!("arith.{name} {} : {} to {}", value.0, ty(value.1), ty(to))
            }
            Instruction::Select(condition, a, b) => {
                format!("arith.select {condition}, {}, {b} : {}", a.0, ty(a.1))
            }
            Instruction::Slot(element, length) => {
                format!("memref.alloca() : {}", memref(element, length))
            }
            Instruction::Load(place) => format!("memref.load {}", access(place)),
            Instruction::Store(place, value) => format!("memref.store {value}, {}", access(place)),
            Instruction::Call(callee, arguments) => call(callee, &arguments),
            Instruction::Return(None) => "return".to_owned(),
            Instruction::Return(Some((value, scalar))) => {
                format!("return {value} : {}", ty(scalar))
            }
            Instruction::Jump(target) => format!("cf.br ^b{target}"),
            Instruction::Branch(condition, yes, no) => {
                format!("cf.cond_br {condition}, ^b{yes}, ^b{no}")
            }
            Instruction::Unreachable => "llvm.unreachable".to_owned(),
        }
    }

    fn constant(&self, function: &mut Function, scalar: Scalar, bits: i64) -> String {
        let ty = if scalar == Scalar::Bool { String::new() } else { format!(" : {}", ty(scalar)) };
        function.hoist(
            "v",
            &format!("arith.constant {}{ty}", literal(scalar, bits)),
            Span::default(),
        )
    }

    fn address(&self, function: &mut Function, global: &Global, span: Span) -> String {
        let (name, ty) = (mlir_symbol(&global.name), memref(global.element, global.length));
        function.hoist("v", &format!("memref.get_global {name} : {ty}"), span)
    }

    fn element(&self, function: &mut Function, array: &Place, index: Operand, span: Span) -> Place {
        let (index, scalar) = function.typed(index);
        let index =
            function.compute(&format!("arith.index_cast {index} : {} to index", ty(scalar)), span);
        Place { index: Some(index), ..array.clone() }
    }
}
