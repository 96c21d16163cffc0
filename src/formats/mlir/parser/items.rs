//! Reading whole units, and the parts of a file that are not ops: aliases, resources, and the two
//! ends of a module. Each of those becomes an op that only knows how to print itself.

use rustc_hash::{FxHashMap, FxHashSet};

use super::draft::{Draft, Mark};
use super::patch::Resumption;
use super::reader::Reader;
use super::text::Writer;
use crate::formats::mlir::dialects::Dialects;
use crate::formats::mlir::lex::group_of;
use crate::formats::mlir::split::outline::{starts_alias, starts_resources};
use crate::formats::mlir::split::{ModuleStart, module_start};
use crate::formats::mlir::state::{State, alias_name};
use crate::formats::mlir::types::cursor::{Cursor, Read};
use crate::formats::mlir::{Written, kinds, lex, note, symbols, types};
use crate::formats::shortcuts;
use crate::formats::text::as_text;
use crate::ir::{Body, Const, Hole, Name, Op, Origin, Template, Traits, Type, Value};
use crate::source::{Env, Extra, LARGE_UNIT, Parsed, Span, UnitText};

/// A typical number of bytes for each op, by which room is reserved.
const BYTES_PER_OP: usize = 80;

/// A longer attribute is data, of which a declaration keeps no copy.
const SHARED_ATTRIBUTE_LENGTH: usize = 4096;

/// What other units may know of one.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Declaration {
    /// The definitions of its aliases, but for those that no rule or phase reads.
    aliases: FxHashMap<Name, Vec<u8>>,
    /// The symbols that it certainly defines, each with its inputs and results if it is a function.
    symbols: Vec<(Name, Option<[Vec<Type>; 2]>)>,
    /// The type of each `memref.global` among them.
    buffers: Vec<(Name, Type)>,
    /// Whether it may be a function such as `setjmp`, whose callers must not be inlined.
    pub(crate) returns_twice: bool,
    /// Whether it is a global of which each thread has its own.
    pub(crate) is_thread_local: bool,
    /// The names of the values that it defines at the module's level.
    pub(crate) values: FxHashSet<String>,
}

impl Declaration {
    /// The symbols that the top ops of `body` define.
    pub(crate) fn of_symbols(body: &Body, slots: &[Name]) -> Self {
        let mut declaration = Self::default();
        for op in body.ops(body.top()) {
            if let Some(slot) = symbols::certain_symbol(body.shape(op)) {
                // A slot means nothing in another unit.
                let portable = |ty: &str| {
                    if ty.contains('\u{1}') { Type::unknown() } else { types::named(ty) }
                };
                let signature = symbols::signature(body.shape(op));
                let signature = signature
                    .map(|lists| lists.map(|list| list.into_iter().map(portable).collect()));
                let shape = body.shape(op);
                let syntax = &shape.parts().syntax;
                let may_hide_attributes = shape.has(Traits::HANDS_OFF)
                    && (syntax.as_str().contains('\\') || syntax.slots().count() > 1);
                declaration.returns_twice |=
                    may_hide_attributes || syntax.as_str().contains("returns_twice");
                declaration.is_thread_local |= syntax.as_str().contains("thread_local");
                let buffer = shape.attribute("type").filter(|_| shape.name() == "memref.global");
                declaration
                    .buffers
                    .extend(buffer.map(|ty| (slots[slot.index()], portable(ty.as_str()))));
                declaration.symbols.push((slots[slot.index()], signature));
            }
        }
        declaration
    }

    /// The text that the alias `name` stands for.
    pub(crate) fn alias(&self, name: Name) -> Option<&[u8]> {
        self.aliases.get(&name).map(Vec::as_slice)
    }

    pub(crate) fn definition_count(&self, name: Name) -> usize {
        self.symbols.iter().filter(|(own, _)| *own == name).count()
    }

    pub(crate) fn buffer(&self, name: Name) -> Option<Type> {
        self.buffers.iter().find(|(own, _)| *own == name).map(|&(_, ty)| ty)
    }

    pub(crate) fn signature(&self, name: Name) -> Option<&[Vec<Type>; 2]> {
        self.symbols.iter().find(|(own, _)| *own == name)?.1.as_ref()
    }
}

pub(crate) fn parse(unit: UnitText<'_>, dialects: &Dialects, env: &Env<'_>) -> Parsed {
    let (text, state) = (as_text(unit.bytes), State::read(unit.state));
    let mut reader = Reader::new(&text, unit.bytes, &state, dialects, Some(env));
    reader.known_braces = known_braces(unit);
    reader.unit.serve(env);
    reader.unit.allow_any_numbering(env);
    reader.unit.reserve(text.len() / BYTES_PER_OP);
    reader.values.reserve(text.len() / BYTES_PER_OP);
    reader.resumption = (text.len() >= LARGE_UNIT).then(Resumption::default);
    let content = reader.read_outermost(state);
    reader.read_regions();
    for (dialect, span) in std::mem::take(&mut reader.inferred) {
        reader.unit.report(note::inferred(&[dialect], span));
    }
    let start = content.start as usize;
    let indentation = &text[start - lex::indentation(unit.bytes, start).unwrap_or(0)..start];
    let body = &mut reader.unit.body;
    let has_branches = || body.all_regions().any(|region| body.has_many_blocks(region));
    let is_off_limits = reader.uses_foreign_value || reader.may_hide_a_use && has_branches();
    if is_off_limits {
        keep_phases_off(body);
    }
    let is_flat = body.all_regions().len() <= 2;
    // What a symbol means depends on which of the unit's own have been read by then.
    let can_resume = !is_off_limits && reader.unit.map().definitions().len() <= 1;
    if let Some(resumption) = reader.resumption.filter(|_| can_resume) {
        reader
            .unit
            .allow_patching(Extra::new(Resumption { symbols: reader.symbols, ..resumption }));
    }
    let (indentation, shadows) = (indentation.to_owned(), reader.shadows);
    let written = Written { indentation, is_flat, shadows, state: unit.state };
    reader.unit.finish(content, Extra::new(written))
}

fn known_braces(unit: UnitText<'_>) -> Option<Span> {
    (unit.hint && shortcuts::are_on()).then(|| lex::outermost_braces(unit.bytes))?
}

fn keep_phases_off(body: &mut Body) {
    if let Some(op) = body.first_op(body.top()) {
        let mut parts = body.shape(op).parts().clone();
        parts.traits |= Traits::HANDS_OFF;
        body.set_shape(op, parts.finish());
    }
}

/// Whether other units may want to read this attribute. Debug information changes with most edits,
/// and each change would have them asked again.
fn is_worth_sharing(attribute: &[u8]) -> bool {
    attribute.len() <= SHARED_ATTRIBUTE_LENGTH
        && ![&b"loc"[..], b"#llvm.di_"].iter().any(|start| attribute.starts_with(start))
}

pub(crate) fn declare(unit: UnitText<'_>, dialects: &Dialects) -> Declaration {
    let (text, state) = (as_text(unit.bytes), State::read(unit.state));
    let mut reader = Reader::new(&text, unit.bytes, &state, dialects, None);
    reader.known_braces = known_braces(unit);
    reader.read_outermost(state);
    let (body, mut declaration) =
        (&reader.unit.body, Declaration::of_symbols(&reader.unit.body, reader.unit.slots()));
    for op in body.ops(body.top()) {
        let name = |value: Value| reader.unit.spelling().value(Some(Origin::new(value.index())));
        declaration.values.extend(body.results(op).map(|value| group_of(name(value)).to_owned()));
        let span = reader.unit.map().op(Some(Origin::new(op.index())));
        let mut cursor = Cursor::new(&unit.bytes[..span.end as usize], span.start as usize);
        if matches!(cursor.peek(), b'!' | b'#') {
            let name = cursor.take(lex::name_end(cursor.text, cursor.at));
            cursor.eat("=");
            let name = alias_name(&unit.bytes[name.range()], reader.alias_scope);
            let definition = &cursor.text[cursor.at..];
            if name.stem().starts_with('!') || is_worth_sharing(definition) {
                declaration.aliases.insert(name, definition.to_vec());
            }
        }
    }
    declaration
}

impl<'a> Reader<'a> {
    /// Reads the unit but for the insides of its regions, and gives its content.
    fn read_outermost(&mut self, state: State) -> Span {
        let mut cursor = Cursor::new(self.bytes, 0);
        let start = cursor.at;
        self.op_start = start;
        let read = if cursor.peek() == b'}' && state.depth() > 0 {
            self.read_module_end(&mut cursor)
        } else if let Some(module) = module_start(self.outliner(), start, &state) {
            self.read_module_start(&mut cursor, &module, state)
        } else {
            Ok(())
        };
        if let Err(stop) = read {
            self.report(start, stop);
            return Span::new(start, self.bytes.len());
        }
        Span::new(start, self.read_top(cursor.last).max(start))
    }

    fn add_item(&mut self, name: &str, syntax: &str, operands: &[Value], span: Span) -> Op {
        self.add_shaped_item(kinds::item(name, syntax), operands, span)
    }

    fn add_shaped_item(&mut self, shape: crate::ir::Shape, operands: &[Value], span: Span) -> Op {
        let (top, op) = (self.unit.body.top(), self.unit.body.create_op(shape, operands));
        self.unit.body.append_op(top, op);
        self.unit.place_op(op, span);
        op
    }

    fn read_module_start(
        &mut self,
        cursor: &mut Cursor<'a>,
        module: &ModuleStart,
        mut state: State,
    ) -> Read {
        let start = cursor.at;
        let written = self.outliner().op_name(start);
        let mut draft =
            Draft { span: Span::new(start, module.end), symbol: module.symbol, ..Draft::default() };
        draft.marks.extend(module.symbol.map(|span| (span, Mark::Definition)));
        let name = module.symbol.map(|span| self.symbols.own(&self.bytes[span.range()]));
        if let Some((name, span)) = name.zip(module.symbol) {
            self.unit.define(name, span);
        }
        // A dictionary comes before the brace of the region.
        let braces: Vec<_> = lex::braces(&self.bytes[..module.end], start).take(2).collect();
        if let [first, _] = braces[..] {
            Cursor::new(self.bytes, first).dictionary(|entry| draft.entries.push(entry))?;
        }
        self.check_module(&draft.entries, written);
        let plan = self.plan_unknown(&mut draft, written);
        let mut parts = plan.shape.parts().clone();
        parts.kind = self.dialects.op("builtin.module").unwrap_or(parts.kind);
        let payloads = plan.operands.into_iter().filter_map(|operand| match operand.input {
            super::draft::Input::Const(payload) => {
                Some(self.unit.body.constant(operand.ty, payload))
            }
            super::draft::Input::Token(_) => None,
        });
        let payloads: Vec<_> = payloads.collect();
        self.add_shaped_item(parts.finish(), &payloads, cursor.take(module.end));
        state.open_module(name, 0);
        if !self.is_defined(state.end_marker()) {
            self.error(written, "this module is never closed");
        }
        Ok(())
    }

    fn read_module_end(&mut self, cursor: &mut Cursor<'a>) -> Read {
        let start = cursor.at;
        cursor.expect("}")?;
        if cursor.eat(")") {
            if cursor.peek() == b'{' {
                let mut entries = Vec::new();
                cursor.dictionary(|entry| entries.push(entry))?;
                self.check_module(&entries, cursor.since(start));
            }
            cursor.expect(":")?;
            cursor.ty()?;
        }
        let syntax = self.mention(cursor.since(start));
        let location = cursor.location()?;
        let op = self.add_item("end of module", &syntax, &[], cursor.since(start));
        let location = self.location(location);
        self.unit.locate_op(op, &location);
        Ok(())
    }

    /// Reads an alias, or the resources of the file.
    pub(crate) fn read_file_item(&mut self, cursor: &mut Cursor<'a>) -> Read {
        let (start, mut syntax) = (cursor.at, String::new());
        if starts_resources(cursor.text, start) {
            let span = cursor.brackets("{")?;
            let mut writer = Writer::keeping_lines();
            self.write(&mut writer, self.bytes, span);
            let payload = self.payload(&writer.out);
            Hole::Operand(0).write(&mut syntax);
            self.add_item("resources", &syntax, &[payload], span);
            return Ok(());
        }
        if !starts_alias(cursor.text, start) {
            return cursor.stop("an op");
        }
        let span = cursor.take(lex::name_end(cursor.text, start));
        let name = alias_name(&self.bytes[span.range()], self.alias_scope);
        self.unit.define(name, span);
        cursor.expect("=")?;
        let value = if self.bytes[start] == b'!' { cursor.ty()? } else { cursor.attribute()? };
        let slot = self.unit.slot_without_mention(name);
        let value = self.mention(value);
        let operands =
            [self.unit.body.constant(Type::unknown(), Const::Slot(slot)), self.payload(&value)];
        Hole::Operand(0).write(&mut syntax);
        syntax.push_str(" = ");
        Hole::Operand(1).write(&mut syntax);
        self.add_item("alias", &syntax, &operands, cursor.since(start));
        Ok(())
    }

    fn payload(&mut self, text: &str) -> Value {
        self.unit.body.constant(Type::unknown(), Const::Text(Template::new(text)))
    }
}
