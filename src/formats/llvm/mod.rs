//! LLVM IR as text or bitcode, from the typed pointers of old files to LLVM 23.
//!
//! Each top-level entity is one op of its unit's top block. Phis are block arguments, constants and
//! globals are operands, and flags and metadata attachments are hints, except that `!dbg` locations
//! are kept beside the body.

mod addresses;
mod attribute_kinds;
mod bitcode;
mod comments;
mod debug_schema;
mod declaration;
mod families;
mod glossary;
mod holes;
pub(super) mod ide;
mod intrinsics;
mod keywords;
mod lexer;
mod linkage;
mod locations;
mod memory;
mod names;
mod ops;
mod parser;
mod phi_edges;
mod plain_nodes;
mod printer;
mod split;
mod summaries;
mod types;
mod use_orders;
mod verify;

use std::borrow::Cow;
use std::io;
use std::sync::LazyLock;

use self::declaration::ScopedType;
use self::names::Feature;
pub(crate) use self::names::{plain_symbol, quoted};
use crate::dialect::{ConstantForm, Conventions, ParallelEdges};
use crate::ir::{Atom, Body, Const, Hole, Name, Shape, Type, TypeKind};
use crate::source::{
    Diagnostic, Env, Extra, Facts, Format, NameRule, OutputUnit, Parsed, Patch, Printed, Problem,
    SourceMap, Span, Split, UnitBuilder, UnitEnv, UnitText,
};

pub(super) struct Llvm;

/// Whether any instruction may carry values of `ty`. That is not so for tokens, AMX tiles and the
/// types of targets.
fn is_plain_data(ty: Type) -> bool {
    use TypeKind::{Array, Float, Int, Named, Pointer, Struct, Vector};
    match ty.kind() {
        Int(_) | Float(_) | Pointer(_) | Named(_) => true,
        Vector { .. } | Array { .. } | Struct { .. } => !ty.spelling().as_str().contains("target("),
        _ => false,
    }
}

impl Conventions for Llvm {
    fn name(&self) -> &str {
        "llvm"
    }

    fn constant(&self, _: Type, _: &Const, _: Shape) -> ConstantForm {
        ConstantForm::Operand
    }

    fn jump(&self, _: Shape) -> Option<Shape> {
        static JUMP: LazyLock<Shape> = LazyLock::new(|| {
            let mut syntax = String::from("br label ");
            Hole::Successor(0).write(&mut syntax);
            let mut parts = Shape::builder(ops::kind("br"));
            parts.syntax = syntax.as_str().into();
            parts.finish()
        });
        Some(*JUMP)
    }

    fn describes_loop(&self, terminator: Shape) -> bool {
        declaration::attachments::describes_loop(terminator)
    }

    fn back_jump(&self, latch: Shape) -> Option<Shape> {
        Some(declaration::attachments::with_loop_node(self.jump(latch)?, latch))
    }

    fn can_pass(&self, _: Shape, ty: Type) -> bool {
        is_plain_data(ty)
    }

    fn can_promote(&self, contents: Type, _: usize) -> bool {
        is_plain_data(contents)
    }

    fn select(&self, ty: Type, _: Shape) -> Option<Shape> {
        // A name may stand for any type.
        if !is_plain_data(ty) || matches!(ty.kind(), TypeKind::Named(_)) {
            return None;
        }
        let mut parts = Shape::builder(ops::kind("select")).result(ty);
        parts.operands = vec![types::COMMON.int(1), ty, ty];
        let mut syntax = String::from("select");
        holes::FLAGS.write(&mut syntax);
        for (index, operand) in (0..).zip(&parts.operands) {
            syntax.extend([if index == 0 { " " } else { ", " }, operand.spelling().as_str(), " "]);
            Hole::Operand(index).write(&mut syntax);
        }
        parts.syntax = syntax.as_str().into();
        Some(parts.finish())
    }

    fn debug_value(&self, declare: Shape, ty: Type) -> Option<Shape> {
        let mut parts = declare.parts().clone();
        let address = parts.operands.first()?.spelling().as_str();
        let rest = parts.syntax.as_str().strip_prefix("#dbg_declare(")?.strip_prefix(address)?;
        // Any other expression computes the variable's address, and means nothing of a value.
        rest.contains("!DIExpression()").then_some(())?;
        parts.syntax = format!("#dbg_value({}{rest}", ty.spelling().as_str()).as_str().into();
        parts.operands[0] = ty;
        Some(parts.finish())
    }

    fn parallel_edges(&self) -> ParallelEdges {
        ParallelEdges::EqualArguments
    }
}

impl Format for Llvm {
    fn text_of_binary(&self, bytes: &[u8], only: Option<&str>) -> Result<Option<Vec<u8>>, String> {
        bitcode::is_binary(bytes).then(|| bitcode::disassemble(bytes, only)).transpose()
    }

    fn refuse(&self, bytes: &[u8]) -> Option<String> {
        match bytes {
            [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] => {
                Some("the file is UTF-16; save it as UTF-8".to_owned())
            }
            _ => None,
        }
    }

    fn split(&self, text: &[u8], _: Atom) -> Split {
        let mut split = split::split(text);
        let feature = Feature::of_definition(split.kind, &text[..split.length]);
        // A unit is known by the first name that it defines.
        split.defines.extend(feature.filter(|_| !split.defines.is_empty()).map(Feature::name));
        split
    }

    fn guess_border(&self, text: &[u8]) -> Option<usize> {
        split::guess_border(text)
    }

    fn declare(&self, unit: UnitText<'_>) -> Extra {
        parser::declare(unit)
    }

    fn parse(&self, unit: UnitText<'_>, env: &Env<'_>) -> Parsed {
        parser::parse(unit.bytes, env)
    }

    fn patch(&self, patch: &Patch<'_>, unit: UnitText<'_>, env: &Env<'_>) -> Option<UnitBuilder> {
        parser::patch::read(patch, unit.bytes, env)
    }

    fn complete_made(&self, _: &mut Body, _: crate::ir::Op) -> Result<(), String> {
        Err("in LLVM IR, it needs the shape of an instruction that was read".to_owned())
    }

    fn op_names(&self) -> Vec<&str> {
        ops::instruction_names().collect()
    }

    fn name_rule(&self, name: Name) -> NameRule {
        names::rule(name)
    }

    fn facts(&self, name: Name, env: &Env<'_>) -> Facts {
        declaration::facts(name, env)
    }

    fn linkage(&self) -> Option<&dyn crate::source::Linkage> {
        Some(self)
    }

    fn memory_layouts<'db>(&self, env: &Env<'db>) -> Vec<&'db dyn crate::source::MemoryLayout> {
        memory::layouts(env)
    }

    fn source_line<'a>(
        &self,
        location: &'a str,
        definition: &dyn Fn(Name) -> Option<&'a str>,
    ) -> Option<String> {
        locations::source_line(location, definition)
    }

    fn is_same_type(&self, a: Type, b: Type, env: &UnitEnv<'_>) -> bool {
        let a = ScopedType { ty: a, slots: env.slots() };
        a.is_same(a.with(b), env)
    }

    fn verify(&self, body: &Body, env: &UnitEnv<'_>, problems: &mut Vec<Problem>) {
        verify::verify(body, env, problems);
    }

    fn only_mentions(&self, body: &Body, op: crate::ir::Op, value: crate::ir::Value) -> bool {
        verify::is_wrapped_in_metadata(body, op, value)
    }

    fn check_references(
        &self,
        unit: UnitText<'_>,
        body: &Body,
        map: &SourceMap,
        env: &UnitEnv<'_>,
    ) -> Vec<Diagnostic> {
        verify::check_references(unit, body, map, env)
    }

    fn comments(&self, text: &[u8]) -> Vec<Span> {
        comments::find(text)
    }

    fn print(&self, body: &Body, env: &UnitEnv<'_>) -> Printed {
        printer::print(body, env)
    }

    fn assemble(&self, units: &[OutputUnit<'_>], out: &mut dyn io::Write) -> io::Result<()> {
        let has_changed = units.iter().any(|unit| unit.printed.is_some() || unit.is_removed);
        let strip = |unit: &OutputUnit<'_>| {
            summaries::without_summary(unit).or_else(|| use_orders::without_use_orders(unit))
        };
        let stripped = |(index, unit)| Some((index, has_changed.then(|| strip(unit))??));
        let texts: Vec<(usize, Printed)> = units.iter().enumerate().filter_map(stripped).collect();
        let mut units = Cow::Borrowed(units);
        for (index, text) in &texts {
            let unit = &mut units.to_mut()[*index];
            unit.printed = Some((Span::new(0, unit.source.bytes.len()), text));
        }
        linkage::assemble(&units.iter().collect::<Vec<_>>(), out)
    }
}
