//! Printing a unit, by filling in the holes of each op's template.

mod calls;
mod constants;
mod numbering;
mod phis;
mod stencils;
mod text;

use std::cell::RefCell;

use self::numbering::Numbering;
use self::phis::incoming_edges;
use self::stencils::{Stencil, Stencils, is_attachment};
use self::text::Text;
use super::holes::{CASES, OWN_NAME};
use super::linkage::{InlinedLocations, subprogram};
use super::parser::Layout;
use crate::ir::{
    Block, Body, Const, Edge, Hole, Name, Op, Piece, Region, Role, Shape, Slot, Template, Value,
    ValueDef,
};
use crate::source::{Printed, PrintedLines, Reference, Span, Spelling, UnitEnv};

thread_local! {
    static STENCILS: RefCell<Stencils> = RefCell::default();
}

/// Few units need more, and only what is used is kept.
const BYTES_PER_OP: usize = 96;

pub(super) fn print(body: &Body, env: &UnitEnv<'_>) -> Printed {
    let (spelling, no_layout) = (env.spelling(), Layout::default());
    let mut printer = Printer {
        body,
        env,
        slots: env.slots(),
        spelling,
        layout: spelling.extra().get().unwrap_or(&no_layout),
        numbering: Numbering::new(body, spelling),
        inlined: InlinedLocations::new(body.imports(), spelling),
        lines: PrintedLines::serving(body, env),
        own_name: None,
        subprogram: subprogram(body),
        stand_ins: Vec::new(),
        references: Vec::with_capacity(body.all_ops().len()),
        is_renamable: body.imports().calls().is_empty(),
        line_start: match spelling.newline() {
            "\n" => (*b"\n       ", 3),
            _ => (*b"\r\n      ", 4),
        },
        out: Text::with_capacity(body.all_ops().len() * BYTES_PER_OP),
    };
    STENCILS.with_borrow_mut(|stencils| printer.entities(stencils));
    let mut printed = Printed::with_lines(printer.out.as_bytes(), &printer.lines);
    printed.extra = printer.inlined.finish();
    if printer.is_renamable {
        printed.allow_renaming(printer.references.clone());
    }
    printed
}

struct Printer<'a, 'db> {
    body: &'a Body,
    env: &'a UnitEnv<'db>,
    slots: &'a [Name],
    spelling: &'a Spelling,
    layout: &'a Layout,
    numbering: Numbering<'a>,
    inlined: InlinedLocations<'a>,
    lines: PrintedLines,
    own_name: Option<Name>,
    subprogram: Option<Slot>,
    /// The constants that the current instruction has to use by these names.
    stand_ins: Vec<(Value, String)>,
    references: Vec<(Span, Reference)>,
    /// Whether names have only been copied so far, and no other unit has been asked.
    is_renamable: bool,
    /// A line break and blanks, of which this many bytes precede an instruction.
    line_start: ([u8; 8], u8),
    out: Text,
}

/// The integer that `value` is, if it is printed as a few digits. Most constants are such.
#[inline(always)]
fn natural_number(body: &Body, value: Value) -> Option<u32> {
    let ValueDef::Const(Const::Int(int)) = body.def(value) else { return None };
    int.to_i64().filter(|_| int.width() > 1)?.try_into().ok()
}

impl<'a, 'db> Printer<'a, 'db> {
    /// The door to other units, on which the text then depends.
    fn others(&mut self) -> &'a UnitEnv<'db> {
        self.is_renamable = false;
        self.env
    }

    #[inline(always)]
    fn new_line(&mut self, indent: &str) {
        match self.spelling.newline() {
            "\n" => self.out.push_str("\n"),
            other => self.out.push_str(other),
        }
        self.out.push_str(indent);
    }

    fn entities(&mut self, stencils: &mut Stencils) {
        let body = self.body;
        for (index, op) in body.ops(body.top()).enumerate() {
            self.lines.op(body, op, self.out.len());
            if index > 0 {
                self.new_line("");
            }
            self.own_name = self.layout.names.get(index).copied().flatten();
            self.fill(body, op, stencils.of(body.shape(op)));
            body.regions(op).iter().for_each(|&region| self.function_body(body, region, stencils));
        }
    }

    /// `body` is the printer's own.
    #[inline(never)]
    fn function_body(&mut self, body: &Body, region: Region, stencils: &mut Stencils) {
        let incoming = incoming_edges(body, region);
        let mut rest = &incoming[..];

        self.out.push_str(" {");
        for block in body.blocks(region) {
            let is_entry = body.previous_block(block).is_none();
            self.label(block, is_entry);
            if !is_entry && body.has_arguments(block) {
                let own = rest
                    .split_off(..rest.partition_point(|edge| edge.target == block))
                    .unwrap_or_default();
                (0..body.arguments(block).len())
                    .for_each(|position| self.phi(block, position, own));
            }
            for op in body.ops(block) {
                self.instruction(body, op, stencils.of(body.shape(op)));
            }
        }
        self.lines.region_end(body, region, self.out.len());
        self.new_line("}");
    }

    fn label(&mut self, block: Block, is_entry: bool) {
        if is_entry && self.numbering.number_of_block(block).is_some() {
            return;
        }
        if !is_entry {
            self.new_line("");
        }
        self.lines.label(self.body, block, self.out.len());
        self.new_line("");
        self.numbering.write_block(block, &mut self.out);
        self.out.push_str(":");
    }

    #[inline(always)]
    fn instruction(&mut self, body: &Body, op: Op, stencil: &Stencil) {
        let (shape, origin, result) = (body.shape(op), body.op_origin(op), body.result(op));
        let (is_record, is_call) = (stencil.is_record, matches!(shape.role(), Role::Call));
        self.lines.op(body, op, self.out.len());
        if is_call {
            self.stand_in_for_constants(op);
        }
        self.out.push_padded(&self.line_start.0, self.line_start.1 + 2 * u8::from(is_record));
        if let Some(result) = result {
            self.value(body, result);
        }
        self.fill(body, op, stencil);
        if is_call {
            self.stand_ins.clear();
        }
        let location = if is_record { "" } else { self.spelling.op_location(origin) };
        if self.inlined.covers(origin) {
            self.inlined_location(op, is_record);
        } else if is_call && location.is_empty() {
            self.locate_call(op);
        }
        self.location(location, origin.map(Reference::OpLocation));
        if stencil.has_attachments {
            self.attachments(shape);
        }
    }

    /// Completes the instruction `op`, which was written in another function, by its location.
    fn inlined_location(&mut self, op: Op, is_record: bool) {
        let (body, origin) = (self.body, self.body.op_origin(op));
        let mut location = String::new();
        if !is_record {
            self.inlined.attach(origin, self.out.len(), &mut location);
        } else if let Some(slot) = body.operands(op).last().and_then(|node| body.as_symbol(node))
            && let Some(start) = memchr::memrchr(b'!', self.out.as_bytes())
        {
            // A record's location is its last operand.
            self.out.truncate(start);
            self.inlined.of_record(origin, self.slots[slot.index()], start, &mut location);
            location.push(')');
        }
        self.out.push_str(&location);
    }

    #[inline(always)]
    fn fill(&mut self, body: &Body, op: Op, stencil: &Stencil) {
        for part in &stencil.parts {
            self.out.push_padded(&part.padded, part.length);
            match part.hole {
                Some(Hole::Operand(index)) => self.value(body, body.operand(op, index as usize)),
                Some(Hole::Successor(index)) => self.block(body.target(Edge { op, index })),
                Some(Hole::Slot(slot)) => self.slot(slot),
                Some(hole) => self.fill_hole(op, hole),
                None => {}
            }
        }
    }

    /// Fills one of the rarer holes.
    #[inline(never)]
    fn fill_hole(&mut self, op: Op, hole: Hole) {
        let body = self.body;
        match hole {
            Hole::Argument(index) => {
                let entry = body.regions(op).first().and_then(|&region| body.entry(region));
                entry
                    .into_iter()
                    .for_each(|entry| self.value(body, body.arguments(entry)[index as usize]));
            }
            OWN_NAME => self.own_name.into_iter().for_each(|name| self.name(name)),
            CASES => self.cases(op),
            // The space that follows completes the indentation.
            _ => self.new_line("         "),
        }
    }

    /// Prints a type, a constant or metadata, whose only holes are slots.
    fn text(&mut self, template: &Template) {
        for piece in template.pieces() {
            match piece {
                Piece::Text(text) => self.out.push_str(text),
                Piece::Hole(Hole::Slot(slot)) => self.slot(slot),
                Piece::Hole(_) => {}
            }
        }
    }

    fn cases(&mut self, op: Op) {
        let body = self.body;
        for (case, edge) in body.operands(op).zip(body.edges(op)).skip(1) {
            self.new_line("    ");
            self.text(body.ty(case).spelling());
            self.out.push_str(" ");
            self.value(body, case);
            self.out.push_str(", label ");
            self.block(body.target(edge));
        }
        self.new_line("  ");
    }

    #[inline(always)]
    fn location(&mut self, location: &str, reference: Option<Reference>) {
        if let Some(reference) = reference.filter(|_| !location.is_empty()) {
            self.out.push_str(", !dbg ");
            let start = self.out.len();
            self.out.push_str(location);
            self.references.push((Span::new(start, self.out.len()), reference));
        }
    }

    fn attachments(&mut self, shape: Shape) {
        for attachment in shape.hints().filter(|hint| is_attachment(hint)) {
            [", ", attachment.name.as_str(), " "].iter().for_each(|it| self.out.push_str(it));
            self.text(&attachment.value);
        }
    }

    #[inline(never)]
    fn slot(&mut self, slot: Slot) {
        let start = self.out.len();
        self.name(self.slots[slot.index()]);
        self.references.push((Span::new(start, self.out.len()), Reference::Slot(slot)));
    }

    #[inline]
    fn name(&mut self, name: Name) {
        self.out.push_str(name.stem());
        if let Some(number) = name.number() {
            self.out.push_number(number);
        }
    }

    #[inline(always)]
    fn block(&mut self, block: Block) {
        match self.numbering.number_of_block(block) {
            Some(number) => self.out.push_local(number),
            None => self.unnumbered_block(block),
        }
    }

    #[inline(never)]
    fn unnumbered_block(&mut self, block: Block) {
        self.out.push_str("%");
        self.numbering.write_block(block, &mut self.out);
    }

    #[inline(always)]
    fn value(&mut self, body: &Body, value: Value) {
        if let Some(number) = self.numbering.number_of(value) {
            self.out.push_local(number);
        } else if let Some(number) = natural_number(body, value) {
            self.out.push_number(number);
        } else {
            self.unnumbered_value(value);
        }
    }

    #[inline(never)]
    fn unnumbered_value(&mut self, value: Value) {
        match self.body.def(value) {
            ValueDef::Const(constant) => match self.stand_ins.iter().find(|it| it.0 == value) {
                Some((_, name)) => self.out.push_str(name),
                None => self.constant(self.body.ty(value), constant),
            },
            ValueDef::Label(block) => self.block(block),
            // Only a debug record may outlive what it describes.
            ValueDef::Missing => self.out.push_str("poison"),
            _ => {
                self.out.push_str("%");
                self.numbering.write_value(value, &mut self.out);
            }
        }
    }
}
