//! What a target has to spell.

use super::{Comparison, Function, Global, Operand, Place, Scalar, Signature, Visibility};
use crate::ir::{FloatOp, IntOp, Name};
use crate::source::Span;

/// An operand as its target spells it, with its type.
pub(super) type Typed = (String, Scalar);

/// An instruction that takes one line in every target.
pub(super) enum Instruction<'a> {
    Int(IntOp, Typed, String),
    Float(FloatOp, Typed, String),
    Compare(Comparison, Typed, String),
    Convert(Conversion, Typed, Scalar),
    Select(String, Typed, String),
    Slot(Scalar, Option<u64>),
    Load(&'a Place),
    Store(&'a Place, String),
    Call(&'a Signature, Vec<Typed>),
    Return(Option<Typed>),
    Jump(usize),
    Branch(String, usize, usize),
    Unreachable,
}

/// What LLVM and MLIR call a conversion.
pub(super) type Conversion = [&'static str; 2];

pub(super) fn conversion(from: Scalar, to: Scalar, is_signed: bool) -> Conversion {
    match (from.is_float(), to.is_float(), is_signed) {
        (true, true, _) if from.width() < to.width() => ["fpext", "extf"],
        (true, true, _) => ["fptrunc", "truncf"],
        (true, false, true) => ["fptosi"; 2],
        (true, false, false) => ["fptoui"; 2],
        (false, true, true) => ["sitofp"; 2],
        (false, true, false) => ["uitofp"; 2],
        _ if from.width() > to.width() => ["trunc", "trunci"],
        (.., true) => ["sext", "extsi"],
        (.., false) => ["zext", "extui"],
    }
}

/// What LLVM and MLIR call an operation. LLVM has no instruction for a minimum or maximum.
pub(super) fn int_names(op: IntOp) -> Option<[&'static str; 2]> {
    Some(match op {
        IntOp::Add => ["add", "addi"],
        IntOp::Sub => ["sub", "subi"],
        IntOp::Mul => ["mul", "muli"],
        IntOp::UDiv => ["udiv", "divui"],
        IntOp::SDiv => ["sdiv", "divsi"],
        IntOp::URem => ["urem", "remui"],
        IntOp::SRem => ["srem", "remsi"],
        IntOp::And => ["and", "andi"],
        IntOp::Or => ["or", "ori"],
        IntOp::Xor => ["xor", "xori"],
        IntOp::Shl => ["shl", "shli"],
        IntOp::LShr => ["lshr", "shrui"],
        IntOp::AShr => ["ashr", "shrsi"],
        _ => return None,
    })
}

/// The name of `op` without the `f` that LLVM puts in front of it, and MLIR behind.
pub(super) fn float_name(op: FloatOp) -> &'static str {
    match op {
        FloatOp::Add => "add",
        FloatOp::Mul => "mul",
        FloatOp::Div => "div",
        FloatOp::Rem => "rem",
        _ => "sub",
    }
}

pub(super) trait Syntax: Sync {
    /// The name of its format.
    fn format(&self) -> &'static str;

    fn symbol(&self, name: &str) -> Name;

    fn declaration(&self, signature: &Signature) -> String;

    fn global_declaration(&self, global: &Global) -> String;

    fn global(&self, global: &Global, visibility: Visibility, bits: i64) -> String;

    /// The first line of a function, whose parameters are the values from 0 on.
    fn header(&self, signature: &Signature, visibility: Visibility) -> String;

    fn label(&self, block: usize) -> String;

    fn instruction(&self, instruction: Instruction<'_>) -> String;

    /// The spelling of a constant as an operand in `function`.
    fn constant(&self, function: &mut Function, ty: Scalar, bits: i64) -> String;

    /// The address of `global` in `function`.
    fn address(&self, function: &mut Function, global: &Global, span: Span) -> String;

    fn element(&self, function: &mut Function, array: &Place, index: Operand, span: Span) -> Place;
}
