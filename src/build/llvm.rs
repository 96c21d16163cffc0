//! Spelling LLVM IR.

use super::syntax::{Instruction, Syntax, Typed, float_name, int_names};
use super::{Function, Global, Operand, Place, Scalar, Signature, Visibility};
use crate::formats::llvm_symbol;
use crate::ir::Name;
use crate::source::Span;

pub(super) struct Llvm;

fn ty(scalar: Scalar) -> String {
    match scalar {
        Scalar::F32 => "float".to_owned(),
        Scalar::F64 => "double".to_owned(),
        _ => format!("i{}", scalar.width()),
    }
}

fn memory(element: Scalar, length: Option<u64>) -> String {
    length.map_or_else(|| ty(element), |length| format!("[{length} x {}]", ty(element)))
}

fn typed((value, scalar): &Typed) -> String {
    format!("{} {value}", ty(*scalar))
}

fn literal(scalar: Scalar, bits: i64) -> String {
    match scalar {
        Scalar::Bool => (bits != 0).to_string(),
        _ if scalar.is_float() => format!("0x{bits:016X}"),
        _ => bits.to_string(),
    }
}

fn linkage(visibility: Visibility) -> &'static str {
    if visibility == Visibility::Private { "internal " } else { "" }
}

fn prototype(signature: &Signature, parameters: impl Iterator<Item = String>) -> String {
    let (result, name) =
        (signature.result.map_or("void".to_owned(), ty), llvm_symbol(&signature.name));
    format!("{result} {name}({})", parameters.collect::<Vec<_>>().join(", "))
}

impl Syntax for Llvm {
    fn format(&self) -> &'static str {
        "llvm"
    }

    fn symbol(&self, name: &str) -> Name {
        llvm_symbol(name)
    }

    fn declaration(&self, signature: &Signature) -> String {
        format!("declare {}", prototype(signature, signature.parameters.iter().copied().map(ty)))
    }

    fn global_declaration(&self, global: &Global) -> String {
        format!(
            "{} = external global {}",
            llvm_symbol(&global.name),
            memory(global.element, global.length)
        )
    }

    fn global(&self, global: &Global, visibility: Visibility, bits: i64) -> String {
        let element = literal(global.element, bits);
        let contents = match global.length {
            None => element,
            Some(_) if bits == 0 => "zeroinitializer".to_owned(),
            Some(length) => {
                format!("[{}]", vec![typed(&(element, global.element)); length as usize].join(", "))
            }
        };
        let (name, ty) = (llvm_symbol(&global.name), memory(global.element, global.length));
        format!("{name} = {}global {ty} {contents}", linkage(visibility))
    }

    fn header(&self, signature: &Signature, visibility: Visibility) -> String {
        let parameters =
            signature.parameters.iter().zip(0..).map(|(&it, n)| format!("{} %v{n}", ty(it)));
        format!("define {}{} {{", linkage(visibility), prototype(signature, parameters))
    }

    fn label(&self, block: usize) -> String {
        format!("b{block}:")
    }

    fn instruction(&self, instruction: Instruction<'_>) -> String {
        match instruction {
            Instruction::Int(op, a, b) => {
                format!("{} {}, {b}", int_names(op).unwrap_or_default()[0], typed(&a))
            }
            Instruction::Float(op, a, b) => format!("f{} {}, {b}", float_name(op), typed(&a)),
            Instruction::Compare(comparison, a, b) => {
                let opcode = if a.1.is_float() { "fcmp" } else { "icmp" };
                format!("{opcode} {} {}, {b}", comparison.name(a.1), typed(&a))
            }
            Instruction::Convert([name, _], value, to) => {
                format!("{name} {} to {}", typed(&value), ty(to))
            }
            Instruction::Select(condition, a, b) => {
                format!("select i1 {condition}, {}, {} {b}", typed(&a), ty(a.1))
            }
            Instruction::Slot(element, length) => format!("alloca {}", memory(element, length)),
            Instruction::Load(place) => format!("load {}, ptr {}", ty(place.element), place.base),
            Instruction::Store(place, value) => {
                format!("store {} {value}, ptr {}", ty(place.element), place.base)
            }
            Instruction::Call(callee, arguments) => {
                format!("call {}", prototype(callee, arguments.iter().map(typed)))
            }
            Instruction::Return(value) => {
                format!("ret {}", value.as_ref().map_or("void".to_owned(), typed))
            }
            Instruction::Jump(target) => format!("br label %b{target}"),
            Instruction::Branch(condition, yes, no) => {
                format!("br i1 {condition}, label %b{yes}, label %b{no}")
            }
            Instruction::Unreachable => "unreachable".to_owned(),
        }
    }

    fn constant(&self, _: &mut Function, ty: Scalar, bits: i64) -> String {
        literal(ty, bits)
    }

    fn address(&self, _: &mut Function, global: &Global, _: Span) -> String {
        llvm_symbol(&global.name).to_string()
    }

    fn element(&self, function: &mut Function, array: &Place, index: Operand, span: Span) -> Place {
        let (whole, index) = (memory(array.element, array.length), typed(&function.typed(index)));
        let base = function
            .compute(&format!("getelementptr {whole}, ptr {}, i64 0, {index}", array.base), span);
        Place { base, element: array.element, length: None, index: None }
    }
}
