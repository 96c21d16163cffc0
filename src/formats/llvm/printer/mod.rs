//! Printing a unit, by filling in the holes of each op's template.

mod calls;
mod constants;
mod numbering;
mod stencils;
mod text;

use std::cell::RefCell;

use smallvec::SmallVec;

use self::numbering::Numbering;
use self::stencils::{Stencil, Stencils, flags, is_attachment};
use self::text::Text;
use super::holes::{CASES, OWN_NAME};
use super::linkage::{InlinedLocations, subprogram};
use super::parser::Layout;
use crate::ir::{
    Block, Body, Edge, Hole, Name, Op, Piece, Region, Role, Shape, Slot, Template, Value, ValueDef,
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
        lines: PrintedLines::new(body),
        own_name: None,
        subprogram: subprogram(body),
        stand_ins: Vec::new(),
        references: Vec::with_capacity(body.all_ops().len()),
        is_renamable: body.imports().calls().is_empty(),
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
    out: Text,
}

/// One item for each entry of a phi.
type Few<T> = SmallVec<[T; 8]>;

/// An edge that enters a block with arguments, and the block that it leaves.
#[derive(Clone, Copy)]
struct Incoming {
    target: Block,
    from: Block,
    edge: Edge,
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
            self.fill(op, stencils.of(body.shape(op)));
            body.regions(op).iter().for_each(|&region| self.function_body(region, stencils));
        }
    }

    fn function_body(&mut self, region: Region, stencils: &mut Stencils) {
        let body = self.body;
        let mut incoming = Vec::with_capacity(body.all_blocks().len());
        for from in body.blocks(region) {
            let edges = body.out_edges(from).zip(body.successors(from));
            let passing = edges.filter(|&(_, target)| !body.arguments(target).is_empty());
            passing.for_each(|(edge, target)| incoming.push(Incoming { target, from, edge }));
        }
        incoming.sort_unstable_by_key(|incoming| {
            (incoming.target, body.block_origin(incoming.from), incoming.edge)
        });
        let mut rest = &incoming[..];

        self.out.push_str(" {");
        for block in body.blocks(region) {
            let is_entry = body.previous_block(block).is_none();
            self.label(block, is_entry);
            if !is_entry && !body.arguments(block).is_empty() {
                let own = rest
                    .split_off(..rest.partition_point(|edge| edge.target == block))
                    .unwrap_or_default();
                (0..body.arguments(block).len())
                    .for_each(|position| self.phi(block, position, own));
            }
            body.ops(block).for_each(|op| self.instruction(op, stencils.of(body.shape(op))));
        }
        self.lines.region_end(body, region, self.out.len());
        self.new_line("}");
    }

    fn label(&mut self, block: Block, is_entry: bool) {
        if is_entry && self.numbering.is_numbered(block) {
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

    #[inline]
    fn instruction(&mut self, op: Op, stencil: &Stencil) {
        let shape = self.body.shape(op);
        let is_record =
            shape.role() == Role::Debug && shape.parts().syntax.as_str().starts_with('#');
        let is_call = shape.role() == Role::Call;
        self.lines.op(self.body, op, self.out.len());
        if is_call {
            self.stand_in_for_constants(op);
        }
        self.new_line("  ");
        if is_record {
            self.out.push_str("  ");
        }
        if let Some(result) = self.body.result(op) {
            self.value(result);
            self.out.push_str(" = ");
        }
        self.fill(op, stencil);
        self.stand_ins.clear();
        let origin = self.body.op_origin(op);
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

    /// Prints the argument of `block` at `position`. `incoming` is ordered by its blocks' origins.
    fn phi(&mut self, block: Block, position: usize, incoming: &[Incoming]) {
        let body = self.body;
        let argument = body.arguments(block)[position];
        let shape = body.argument_shape(argument);
        self.lines.argument(body, argument, self.out.len());
        self.new_line("  ");
        self.value(argument);
        self.out.push_str(" = phi");
        shape.into_iter().flat_map(flags).for_each(|flag| self.out.push_str(flag));
        self.out.push_str(" ");
        self.text(body.ty(argument).spelling());
        for (index, entry) in self.in_written_order(argument, incoming).into_iter().enumerate() {
            self.out.push_str(if index == 0 { " [ " } else { ", [ " });
            body.edge_argument(entry.edge, position)
                .into_iter()
                .for_each(|value| self.value(value));
            self.out.push_str(", ");
            self.block(entry.from);
            self.out.push_str(" ]");
        }
        let origin = body.value_origin(argument);
        self.location(self.spelling.value_location(origin), origin.map(Reference::ValueLocation));
        shape.into_iter().for_each(|shape| self.attachments(shape));
    }

    /// The edges in the order in which the phi listed their blocks, and then any new ones.
    fn in_written_order(&self, argument: Value, incoming: &[Incoming]) -> Few<Incoming> {
        let written = self.layout.phi_orders.of(self.body.value_origin(argument));
        let mut listed: Few<_> =
            written.iter().enumerate().map(|(rank, &origin)| (Some(origin), rank)).collect();
        listed.sort_unstable();
        let mut listed = listed.into_iter().peekable();
        let ranked = incoming.iter().map(|&entry| {
            let origin = self.body.block_origin(entry.from);
            while listed.next_if(|&(other, _)| other < origin).is_some() {}
            (
                listed.next_if(|&(other, _)| other == origin).map_or(usize::MAX, |(_, rank)| rank),
                entry,
            )
        });
        let mut ranked: Few<_> = ranked.collect();
        ranked.sort_unstable_by_key(|&(rank, entry)| (rank, entry.edge));
        ranked.into_iter().map(|(_, entry)| entry).collect()
    }

    #[inline(always)]
    fn fill(&mut self, op: Op, stencil: &Stencil) {
        let body = self.body;
        for part in &stencil.parts {
            self.out.push_padded(&part.padded, part.length);
            match part.hole {
                Some(Hole::Operand(index)) => self.value(body.operand(op, index as usize)),
                Some(hole) => self.fill_hole(op, hole),
                None => {}
            }
        }
    }

    /// Fills a hole that is no operand.
    #[inline(never)]
    fn fill_hole(&mut self, op: Op, hole: Hole) {
        let body = self.body;
        match hole {
            Hole::Successor(index) => self.block(body.target(Edge { op, index })),
            Hole::Slot(slot) => self.slot(slot),
            Hole::Argument(index) => {
                let entry = body.regions(op).first().and_then(|&region| body.entry(region));
                entry
                    .into_iter()
                    .for_each(|entry| self.value(body.arguments(entry)[index as usize]));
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
            self.value(case);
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

    #[inline]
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

    #[inline]
    fn block(&mut self, block: Block) {
        self.out.push_str("%");
        self.numbering.write_block(block, &mut self.out);
    }

    #[inline(always)]
    fn value(&mut self, value: Value) {
        match self.numbering.number_of(value) {
            Some(number) => self.out.push_local(number),
            None => self.unnumbered_value(value),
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
