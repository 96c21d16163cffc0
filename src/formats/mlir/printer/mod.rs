//! Printing a body by filling the holes of each op's template.

pub(super) mod callsites;
pub(super) mod names;
pub(super) mod shadowing;

use self::callsites::CallSites;
use self::names::{Local, Names};
use super::dialects::syntax::HINTS;
use super::kinds::is_generic;
use super::parser::draft::holes;
use super::{Written, literal, types};
use crate::formats::mlir::lex::group_of;
use crate::ir::{
    Block, Body, Const, Edge, Hole, Op, Piece, Region, Role, Slot, Template, Type, Value, ValueDef,
};
use crate::source::{Printed, PrintedLines, Spelling, UnitEnv};

/// Deeper regions are not indented further, or the output would grow with the square of the depth.
const DEEPEST_INDENTATION: usize = 64;

/// Few units need more, and only what is used is kept.
const BYTES_PER_OP: usize = 160;

/// A part of an op's template.
type Pieces = &'static [Piece<'static>];

/// What is left to print, the next thing last.
enum Step {
    /// An op, and those that follow it in its block.
    Op(Op),
    /// The rest of an op's template after one of its regions, and the ops that follow it.
    Rest(Op, Pieces),
    /// A block, and those that follow it in its region.
    Block(Block),
    CloseRegion(Region),
}

pub(super) fn print(body: &Body, env: &UnitEnv<'_>) -> Printed {
    let spelling = env.spelling();
    let margin = spelling.extra().get::<Written>().map_or("", |written| &written.indentation);
    let mut printer = Printer {
        body,
        env,
        spelling,
        names: Names::choose(body, env),
        line_start: [
            spelling.newline(),
            margin,
            &"  ".repeat(DEEPEST_INDENTATION.min(body.all_regions().len())),
        ]
        .concat(),
        outermost: spelling.newline().len() + margin.len(),
        call_sites: CallSites::new(body.imports(), spelling),
        lines: PrintedLines::serving(body, env),
        depth: 0,
        out: String::with_capacity(body.all_ops().len() * BYTES_PER_OP),
        is_quoting: false,
        last_argument: None,
    };
    printer.run();
    let mut printed = Printed::with_lines(printer.out.as_bytes(), &printer.lines);
    printed.extra = printer.call_sites.finish();
    printed
}

struct Printer<'a, 'db> {
    body: &'a Body,
    env: &'a UnitEnv<'db>,
    spelling: &'a Spelling,
    names: Names<'a>,
    /// A line ending, and the indentation of the deepest line.
    line_start: String,
    /// How much of that the unit's outermost lines have.
    outermost: usize,
    call_sites: CallSites<'a>,
    lines: PrintedLines,
    depth: usize,
    out: String,
    /// Whether the next symbol is written as a string.
    is_quoting: bool,
    last_argument: Option<Value>,
}

impl Printer<'_, '_> {
    fn run(&mut self) {
        let body = self.body;
        let mut steps = Vec::from_iter(body.first_op(body.top()).map(Step::Op));
        while let Some(step) = steps.pop() {
            match step {
                Step::Op(op) => self.ops_from(op, &mut steps),
                Step::Rest(op, pieces) => match self.finish_op(op, pieces) {
                    Some(inner) => self.open_region(op, inner, &mut steps),
                    None => steps.extend(body.next_op(op).map(Step::Op)),
                },
                Step::Block(block) => {
                    steps.extend(body.next_block(block).map(Step::Block));
                    self.label(block);
                    if let Some(first) = body.first_op(block) {
                        self.ops_from(first, &mut steps);
                    }
                }
                Step::CloseRegion(region) => {
                    self.lines.region_end(body, region, self.out.len());
                    self.depth -= 1;
                    self.new_line(self.depth);
                    self.out.push('}');
                }
            }
        }
    }

    /// Prints ops up to the end of their block, or to the start of a region.
    fn ops_from(&mut self, first: Op, steps: &mut Vec<Step>) {
        let body = self.body;
        for op in std::iter::successors(Some(first), |&op| body.next_op(op)) {
            let pieces = body.shape(op).pieces();
            // The custom form of its holder leaves a terminator without syntax out.
            if pieces.is_empty() {
                continue;
            }
            let pieces = self.start_op(op, pieces);
            if let Some(inner) = self.finish_op(op, pieces) {
                return self.open_region(op, inner, steps);
            }
        }
    }

    fn open_region(&mut self, op: Op, (region, rest): (Region, Pieces), steps: &mut Vec<Step>) {
        self.out.push('{');
        self.depth += 1;
        steps.extend([Step::Rest(op, rest), Step::CloseRegion(region)]);
        steps.extend(self.body.entry(region).map(Step::Block));
    }

    #[inline]
    fn new_line(&mut self, depth: usize) {
        let length = self.line_start.len().min(self.outermost + 2 * depth);
        self.out.push_str(&self.line_start[..length]);
    }

    #[inline]
    fn location(&mut self, location: &str) {
        if !location.is_empty() {
            self.out.push(' ');
            self.out.push_str(location);
        }
    }

    fn separated<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut print: impl FnMut(&mut Self, T),
    ) {
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 {
                self.out.push_str(", ");
            }
            print(self, item);
        }
    }

    /// Prints the op's results, and gives the pieces that are still to print.
    #[inline]
    fn start_op(&mut self, op: Op, pieces: Pieces) -> Pieces {
        let body = self.body;
        self.lines.op(body, op, self.out.len());
        if !self.out.is_empty() {
            self.new_line(self.depth);
        }
        if body.results(op).len() > 0 && !self.names.nameless.contains(&op) {
            match body.result(op) {
                Some(result) => self.value(result),
                None => self.results(op),
            }
            self.out.push_str(" = ");
        }
        // As in MLIR's own output, a function's ops go without the name of its dialect.
        if matches!(body.role(op), Role::Return | Role::Call)
            && body.shape(op).parts().syntax.as_str().starts_with("func.")
            && let Some(holder) =
                body.block_of(op).and_then(|block| body.parent_op(body.region_of(block)?))
            && body.shape(holder).parts().syntax.as_str().starts_with("func.func")
            && let [Piece::Text(text), rest @ ..] = pieces
        {
            self.out.push_str(&text["func.".len()..]);
            return rest;
        }
        pieces
    }

    fn results(&mut self, op: Op) {
        let results: Vec<Value> = self.body.results(op).collect();
        let group = |value: Value| match self.names.values[value] {
            Local::Kept(name) if name.contains('#') => Some(group_of(name)),
            _ => None,
        };
        let runs = results.chunk_by(|&a, &b| group(a).is_some() && group(a) == group(b));
        let runs: Vec<_> = runs.map(|run| (run, group(run[0]))).collect();
        self.separated(runs, |this, (run, group)| match group {
            Some(group) => {
                this.out.extend(["%", group, ":", itoa::Buffer::new().format(run.len())])
            }
            None => this.value(run[0]),
        });
    }

    /// Prints pieces up to the op's end, or else gives its next region and the pieces after that.
    #[inline(always)]
    fn finish_op(&mut self, op: Op, mut pieces: Pieces) -> Option<(Region, Pieces)> {
        let body = self.body;
        while let Some(&piece) = pieces.split_off_first() {
            match piece {
                Piece::Text(text) => self.out.push_str(text),
                Piece::Hole(Hole::Operand(index)) => self.value(body.operand(op, index as usize)),
                Piece::Hole(Hole::Region(index)) => match body.regions(op).get(index as usize) {
                    Some(&region) => return Some((region, pieces)),
                    None => break,
                },
                Piece::Hole(hole) => self.hole(op, hole),
            }
        }
        match self.call_sites.location(body.op_origin(op)) {
            Some(inlined) => self.location(&inlined),
            None => self.location(self.spelling.op_location(body.op_origin(op))),
        }
        None
    }

    fn hole(&mut self, op: Op, hole: Hole) {
        let body = self.body;
        match hole {
            Hole::Slot(slot) => self.slot(slot),
            Hole::Successor(index) => match body.closure_block(op) {
                Some(block) => self.block_name(block),
                None => self.successor(Edge { op, index }),
            },
            Hole::Hints(position) => {
                let mut hints = body.shape(op).parts().hints.iter();
                if let Some(hint) =
                    hints.find(|hint| hint.name.as_str() == HINTS[position as usize])
                {
                    self.out.push(' ');
                    self.template(&hint.value);
                }
            }
            Hole::Argument(index) => {
                let entry = body.regions(op).first().and_then(|&region| body.entry(region));
                self.last_argument =
                    entry.and_then(|entry| body.arguments(entry).get(index as usize).copied());
                self.last_argument.into_iter().for_each(|argument| self.value(argument));
            }
            holes::ARGUMENT_LOCATION => {
                let origin =
                    self.last_argument.take().and_then(|argument| body.value_origin(argument));
                self.location(self.spelling.value_location(origin));
            }
            holes::LINE_BREAK => self.new_line(self.depth),
            holes::QUOTED => self.is_quoting = true,
            holes::CASES => self.cases(op),
            _ => self.generic_branch(op, hole),
        }
    }

    /// Prints a template whose holes need no op.
    fn template(&mut self, template: &Template) {
        for piece in template.pieces() {
            match piece {
                Piece::Text(text) => self.out.push_str(text),
                Piece::Hole(Hole::Slot(slot)) => self.slot(slot),
                Piece::Hole(_) => self.new_line(self.depth),
            }
        }
    }

    fn ty(&mut self, ty: Type) {
        self.template(ty.spelling());
    }

    fn slot(&mut self, slot: Slot) {
        let name = self.env.name(slot);
        if std::mem::take(&mut self.is_quoting) {
            let plain = &name.to_string()[1..];
            let quote = if plain.starts_with('"') { "" } else { "\"" };
            return self.out.extend([quote, plain, quote]);
        }
        self.out.push_str(name.stem());
        if let Some(number) = name.number() {
            self.out.push_str(itoa::Buffer::new().format(number));
        }
    }

    #[inline(always)]
    fn value(&mut self, value: Value) {
        match self.names.values[value] {
            Local::Kept("") => self.constant(value),
            Local::Kept(name) => {
                self.out.push('%');
                self.out.push_str(name);
            }
            Local::Fresh(number) => self.fresh_value(number),
        }
    }

    fn fresh_value(&mut self, number: u64) {
        self.out.extend(["%", self.names.prefix, itoa::Buffer::new().format(number)]);
    }

    fn constant(&mut self, value: Value) {
        match (self.body.def(value), self.body.ty(value).float_kind()) {
            (ValueDef::Const(Const::Int(int)), _) if int.width() == 1 => {
                self.out.push_str(if int.is_zero() { "false" } else { "true" });
            }
            (ValueDef::Const(Const::Int(int)), _) => literal::write_integer(&mut self.out, int),
            (ValueDef::Const(Const::Float(bits)), Some(kind)) => {
                literal::write_float(&mut self.out, bits, kind)
            }
            (ValueDef::Const(Const::Slot(slot)), _) => self.slot(*slot),
            (ValueDef::Const(Const::Text(text)), _) => self.template(text),
            _ => self.out.push_str("%<missing>"),
        }
    }

    fn block_name(&mut self, block: Block) {
        match self.names.blocks[block] {
            Local::Kept(name) => {
                self.out.push('^');
                self.out.push_str(name);
            }
            Local::Fresh(number) => self.out.extend(["^bb", itoa::Buffer::new().format(number)]),
        }
    }

    /// The first argument of an entry block that its label declares; `None` if it needs no label.
    fn undeclared_arguments(&self, entry: Block) -> Option<usize> {
        let body = self.body;
        let region = body.region_of(entry)?;
        let holder = body.parent_op(region)?;
        let shape = body.shape(holder);
        let positions = shape.parts().syntax.pieces().filter_map(|piece| match piece {
            Piece::Hole(Hole::Argument(index)) => Some(index as usize + 1),
            _ => None,
        });
        let is_guess = super::kinds::is_inferred(shape);
        // The syntax is as long as its regions are many, so it is not searched for each of them.
        let may_declare =
            body.regions(holder)[0] == region || (is_guess && !body.arguments(entry).is_empty());
        let declared = if may_declare { positions.max().unwrap_or(0) } else { 0 };
        let is_labelled =
            matches!(self.names.blocks[entry], Local::Kept(_)) && (declared == 0 || is_guess);
        let would_vanish = body.first_op(entry).is_none() && is_generic(body, holder);
        (is_labelled || would_vanish || body.arguments(entry).len() > declared).then_some(declared)
    }

    fn label(&mut self, block: Block) {
        let body = self.body;
        let is_entry = body.previous_block(block).is_none();
        let Some(first) = (if is_entry { self.undeclared_arguments(block) } else { Some(0) })
        else {
            return;
        };
        self.lines.label(body, block, self.out.len());
        self.new_line(self.depth - 1);
        self.block_name(block);
        let arguments = body.arguments(block).get(first..).unwrap_or_default();
        if !arguments.is_empty() {
            self.out.push('(');
            self.separated(arguments, |this, &argument| {
                this.value(argument);
                this.out.push_str(": ");
                this.ty(body.ty(argument));
                this.location(this.spelling.value_location(body.value_origin(argument)));
            });
            self.out.push(')');
        }
        self.out.push(':');
    }

    /// The types are the target's, which are known even where an inferred op made the values.
    fn successor(&mut self, edge: Edge) {
        let body = self.body;
        self.block_name(body.target(edge));
        if body.edge_arguments(edge).len() > 0 {
            self.out.push('(');
            self.separated(body.edge_arguments(edge), Self::value);
            self.out.push_str(" : ");
            self.separated(body.arguments(body.target(edge)), |this, &argument| {
                this.ty(body.ty(argument))
            });
            self.out.push(')');
        }
    }

    fn case_value(&mut self, op: Op, index: usize) {
        match self.body.as_const(self.body.operand(op, index)) {
            Some(Const::Int(int)) if int.width() == 1 => {
                self.out.push(if int.is_zero() { '0' } else { '1' })
            }
            _ => self.value(self.body.operand(op, index)),
        }
    }

    fn cases(&mut self, op: Op) {
        for edge in self.body.edges(op).skip(1) {
            if !self.out.ends_with('[') {
                self.out.push(',');
            }
            self.new_line(self.depth + 1);
            self.case_value(op, edge.index as usize);
            self.out.push_str(": ");
            self.successor(edge);
        }
        self.new_line(self.depth);
    }

    /// Fills a hole of a branch in generic form, which lists the arguments of its edges as operands.
    fn generic_branch(&mut self, op: Op, hole: Hole) {
        let body = self.body;
        let sizes = || body.edges(op).map(|edge| body.edge_arguments(edge).len());
        let selector = body.shape(op).parts().operands.first().copied();
        match hole {
            holes::INPUTS => {
                let passed = body.edges(op).flat_map(|edge| body.edge_arguments(edge));
                self.separated(body.operands(op).take(1).chain(passed), Self::value);
            }
            holes::INPUT_TYPES => {
                let passed = body.edges(op).flat_map(|edge| body.arguments(body.target(edge)));
                self.separated(
                    selector.into_iter().chain(passed.map(|&argument| body.ty(argument))),
                    Self::ty,
                );
            }
            holes::TARGETS => {
                self.separated(body.edges(op), |this, edge| this.block_name(body.target(edge)))
            }
            holes::SEGMENTS => self.sizes(&[1, sizes().take(1).sum(), sizes().skip(1).sum()]),
            holes::CASE_SEGMENTS => self.sizes(&sizes().skip(1).collect::<Vec<_>>()),
            _ => {
                let count = body.operands(op).len();
                self.out.push_str("dense<[");
                self.separated(1..count, |this, index| this.value(body.operand(op, index)));
                let element = selector.map_or("", types::spelled);
                self.out.extend([
                    "]> : vector<",
                    itoa::Buffer::new().format(count - 1),
                    "x",
                    element,
                    ">",
                ]);
            }
        }
    }

    fn sizes(&mut self, sizes: &[usize]) {
        self.out.push_str(if sizes.is_empty() { "array<i32" } else { "array<i32: " });
        self.separated(sizes, |this, &size| this.out.push_str(itoa::Buffer::new().format(size)));
        self.out.push('>');
    }
}
