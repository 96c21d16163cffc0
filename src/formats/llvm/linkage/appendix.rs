//! What inlining adds to a module: the locations of inlined instructions, and a declaration.
//!
//! A printed function only says which locations it needs. They are numbered, after all of the
//! source's nodes, when the file is put together.

use std::fmt::Write;
use std::io;
use std::ops::Range;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::callee::MEMCPY;
use crate::formats::llvm::lexer::{Kind, Lexer, node_number, tokens};
use crate::ir::{Imports, Name, Origin};
use crate::source::{Extra, OutputUnit, Spelling, UnitKind};

/// A node of the source as seen through an inlined call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Location {
    node: u32,
    /// The position of that call's location among those of the function.
    inlined_at: Option<usize>,
    /// Whether it is that of a call, which must differ from any other call's in the same place.
    is_call: bool,
}

/// What one printed function needs.
#[derive(Debug, Default, PartialEq, Eq)]
struct Needs {
    /// Each comes after the one at which it is inlined.
    locations: Vec<Location>,
    /// The printed bytes that stand for each.
    mentions: Vec<(Range<usize>, usize)>,
    copies_memory: bool,
}

/// A node of the source, and the inlined call through which it is seen.
type Place = (u32, Option<usize>);

/// Collects the locations of a function's inlined instructions while it is printed.
pub(in crate::formats::llvm) struct InlinedLocations<'a> {
    imports: &'a Imports,
    spelling: &'a Spelling,
    /// For each inlined call, its location, and that location's position once something needs it.
    calls: Vec<(Option<Place>, Option<usize>)>,
    positions: FxHashMap<Location, usize>,
    needs: Needs,
}

impl<'a> InlinedLocations<'a> {
    pub(in crate::formats::llvm) fn new(imports: &'a Imports, spelling: &'a Spelling) -> Self {
        let copies_memory = imports.names().contains(&Name::new(MEMCPY));
        let needs = Needs { copies_memory, ..Needs::default() };
        let mut found =
            Self { imports, spelling, calls: Vec::new(), positions: FxHashMap::default(), needs };
        for call in imports.calls() {
            found.calls.push((found.place(call.origin), None));
        }
        found
    }

    /// An op that has no location of its own has that of its call.
    fn place(&self, origin: Option<Origin>) -> Option<Place> {
        match self.imports.op(origin) {
            Some(op) => node_number(op.location.as_bytes())
                .map(|node| (node, Some(op.call)))
                .or(self.calls[op.call].0),
            None => {
                node_number(self.spelling.op_location(origin).as_bytes()).map(|node| (node, None))
            }
        }
    }

    /// The position of the location of an inlined call.
    fn position(&mut self, call: usize) -> Option<usize> {
        let outward = std::iter::successors(Some(call), |&call| self.calls[call].0?.1);
        let missing: Vec<usize> =
            outward.take_while(|&call| self.calls[call].1.is_none()).collect();
        for call in missing.into_iter().rev() {
            let Some((node, outer)) = self.calls[call].0 else { continue };
            let inlined_at = outer.and_then(|outer| self.calls[outer].1);
            self.calls[call].1 = Some(self.needs.locations.len());
            self.needs.locations.push(Location { node, inlined_at, is_call: true });
        }
        self.calls[call].1
    }

    /// Whether an op of this origin was inlined.
    #[inline]
    pub(in crate::formats::llvm) fn covers(&self, origin: Option<Origin>) -> bool {
        self.imports.op(origin).is_some()
    }

    /// Writes the `!dbg` attachment of an inlined instruction, if it has a location. `out` goes to the
    /// offset `at` of the printed function.
    pub(in crate::formats::llvm) fn attach(
        &mut self,
        origin: Option<Origin>,
        at: usize,
        out: &mut String,
    ) {
        if let Some((node, call)) = self.place(origin) {
            out.push_str(", !dbg ");
            self.write(node, call, at, out);
        }
    }

    /// Writes the location of an inlined debug record, whose own is `node`.
    pub(in crate::formats::llvm) fn of_record(
        &mut self,
        origin: Option<Origin>,
        node: Name,
        at: usize,
        out: &mut String,
    ) {
        let call = self.imports.op(origin).map(|op| op.call);
        self.write(node.number().unwrap_or_default(), call, at, out);
    }

    fn write(&mut self, node: u32, call: Option<usize>, at: usize, out: &mut String) {
        let start = at + out.len();
        out.extend(["!", itoa::Buffer::new().format(node)]);
        let Some(inlined_at) = call.and_then(|call| self.position(call)) else { return };
        let location = Location { node, inlined_at: Some(inlined_at), is_call: false };
        let position = *self.positions.entry(location).or_insert_with(|| {
            self.needs.locations.push(location);
            self.needs.locations.len() - 1
        });
        self.needs.mentions.push((start..at + out.len(), position));
    }

    /// What [`assemble`] has to know of the function.
    pub(in crate::formats::llvm) fn finish(self) -> Extra {
        if self.needs == Needs::default() { Extra::default() } else { Extra::new(self.needs) }
    }
}

fn needs_of<'a>(unit: &OutputUnit<'a>) -> Option<&'a Needs> {
    unit.printed?.1.extra.get()
}

/// Writes `units`, and then what their inlined code needs.
pub(in crate::formats::llvm) fn assemble(
    units: &[&OutputUnit<'_>],
    out: &mut dyn io::Write,
) -> io::Result<()> {
    let all_needs = || units.iter().filter_map(|unit| needs_of(unit));
    let has_locations = all_needs().any(|needs| !needs.locations.is_empty());
    let mut nodes = if has_locations { Nodes::read(units) } else { Nodes::default() };
    let last = units.iter().rev().find_map(|unit| needs_of(unit).and(unit.printed));
    let is_crlf = last.is_some_and(|(_, printed)| printed.bytes.ends_with(b"\r\n}"));
    let newline = if is_crlf { "\r\n" } else { "\n" };
    nodes.newline = newline;
    for run in units.chunk_by(|a, b| needs_of(a).or(needs_of(b)).is_none()) {
        let unit = run[0];
        let Some((needs, (content, printed))) = needs_of(unit).zip(unit.printed) else {
            OutputUnit::write_all(run.iter().copied(), out)?;
            continue;
        };
        let (source, numbers, mut done) = (unit.source.bytes, nodes.add(&needs.locations), 0);
        out.write_all(&source[..content.start as usize])?;
        for (range, position) in &needs.mentions {
            let range = printed.moved(range);
            out.write_all(&printed.bytes[done..range.start])?;
            write!(out, "!{}", numbers[*position])?;
            done = range.end;
        }
        out.write_all(&printed.bytes[done..])?;
        out.write_all(&source[content.end as usize..])?;
    }
    let mut lines = nodes.added;
    if all_needs().any(|needs| needs.copies_memory)
        && !units.iter().any(|unit| declares_memcpy(unit))
    {
        lines += &format!("declare void {MEMCPY}(ptr, ptr, i64, i1){newline}");
    }
    if lines.is_empty() { Ok(()) } else { write!(out, "{newline}{lines}") }
}

fn declares_memcpy(unit: &OutputUnit<'_>) -> bool {
    let name = || tokens(unit.source.bytes).find(|token| token.kind == Kind::Global);
    unit.source.kind == UnitKind::Function
        && !unit.is_removed
        && name().is_some_and(|name| &unit.source.bytes[name.start..name.end] == MEMCPY.as_bytes())
}

/// A `!DILocation` of the source.
#[derive(Clone, Copy)]
struct SourceLocation<'a> {
    node: u32,
    is_distinct: bool,
    /// Its fields, as the text before and after `inlinedAt`.
    fields: [&'a [u8]; 2],
    inlined_at: Option<u32>,
}

#[derive(Default)]
struct Nodes<'a> {
    locations: Vec<SourceLocation<'a>>,
    /// The position there of each node that is a location.
    positions: FxHashMap<u32, u32>,
    next: u64,
    /// The copy of each node of the source for each call at which it is inlined.
    copies: FxHashMap<(u32, u64), u64>,
    /// The lines that define the new nodes.
    added: String,
    newline: &'static str,
}

impl<'a> Nodes<'a> {
    fn read(units: &[&OutputUnit<'a>]) -> Self {
        let runs = units.iter().filter(|unit| unit.source.kind == UnitKind::Metadata);
        let runs: Vec<&[u8]> = runs.map(|unit| unit.source.bytes).collect();
        let (ends, locations): (Vec<u64>, Vec<_>) = runs.into_par_iter().map(read_run).unzip();
        let locations = locations.concat();
        Self {
            positions: locations.iter().enumerate().map(|(at, it)| (it.node, at as u32)).collect(),
            locations,
            next: ends.into_iter().max().unwrap_or(0),
            ..Self::default()
        }
    }

    fn location(&self, node: u32) -> Option<SourceLocation<'a>> {
        Some(self.locations[*self.positions.get(&node)? as usize])
    }

    /// Defines a function's `locations`, and gives their numbers.
    fn add(&mut self, locations: &[Location]) -> Vec<u64> {
        let mut numbers: Vec<u64> = Vec::with_capacity(locations.len());
        for location in locations {
            let own = self.location(location.node).and_then(|source| source.inlined_at);
            let outer = match location.inlined_at.map(|position| numbers[position]) {
                Some(call) => Some(self.chain(own, call)),
                None => own.map(u64::from),
            };
            numbers.push(self.define(location.node, outer, location.is_call));
        }
        numbers
    }

    /// A copy of the calls from `first` outwards, which the source had inlined, that ends in `call`.
    fn chain(&mut self, first: Option<u32>, call: u64) -> u64 {
        let outward = std::iter::successors(first, |node| self.location(*node)?.inlined_at);
        let (mut missing, mut outer) = (Vec::new(), call);
        for node in outward.take(self.positions.len()) {
            if let Some(&copy) = self.copies.get(&(node, call)) {
                outer = copy;
                break;
            }
            missing.push(node);
        }
        for node in missing.into_iter().rev() {
            outer = self.define(node, Some(outer), true);
            self.copies.insert((node, call), outer);
        }
        outer
    }

    fn define(&mut self, node: u32, inlined_at: Option<u64>, is_call: bool) -> u64 {
        let Some(source) = self.location(node) else { return node.into() };
        let [before, after] = source.fields.map(String::from_utf8_lossy);
        let inlined_at = inlined_at.map(|outer| format!("inlinedAt: !{outer}")).unwrap_or_default();
        let fields = [&*before, &inlined_at, &*after].map(|text| text.trim_matches([' ', ',']));
        let distinct = if is_call || source.is_distinct { "distinct " } else { "" };
        _ = write!(self.added, "!{} = {distinct}!DILocation(", self.next);
        for (index, field) in fields.into_iter().filter(|it| !it.trim().is_empty()).enumerate() {
            self.added.extend([if index == 0 { "" } else { ", " }, field]);
        }
        self.added.extend([")", self.newline]);
        self.next += 1;
        self.next - 1
    }
}

/// The first number above those of all nodes in `text`, and the locations among them.
fn read_run(text: &[u8]) -> (u64, Vec<SourceLocation<'_>>) {
    let (mut lexer, mut end, mut locations) = (Lexer::new(text, 0), 0, Vec::new());
    let mut previous = lexer.next();
    while previous.kind != Kind::End {
        let token = lexer.next();
        if token.kind == Kind::Punct(b'=')
            && let Some(node) = node_number(lexer.text(previous))
        {
            end = end.max(u64::from(node) + 1);
            locations.extend(read_location(node, text, &mut lexer));
        }
        previous = token;
    }
    (end, locations)
}

/// Reads what follows the `=` of `node`, if that is a location.
fn read_location<'a>(
    node: u32,
    text: &'a [u8],
    lexer: &mut Lexer<'a>,
) -> Option<SourceLocation<'a>> {
    let mut first = lexer.next();
    let is_distinct = lexer.text(first) == b"distinct";
    if is_distinct {
        first = lexer.next();
    }
    if lexer.text(first) != b"!DILocation" {
        return None;
    }
    let (start, mut depth) = (lexer.next().end, 1);
    let (mut field, mut inlined_at) = (None, None);
    loop {
        let token = lexer.next();
        match token.kind {
            Kind::End => return None,
            Kind::Punct(b'(') => depth += 1,
            Kind::Punct(b')') if depth > 1 => depth -= 1,
            Kind::Punct(b')') => {
                let field: Range<usize> = field.unwrap_or(token.start..token.start);
                let fields = [&text[start..field.start], &text[field.end..token.start]];
                return Some(SourceLocation { node, is_distinct, fields, inlined_at });
            }
            Kind::Label if depth == 1 && lexer.text(token) == b"inlinedAt:" => {
                let value = lexer.next();
                inlined_at = node_number(lexer.text(value));
                field = Some(token.start..value.end);
                // A location that is written out in place is not followed.
                if lexer.peek().kind == Kind::Punct(b'(') {
                    return None;
                }
            }
            _ => {}
        }
    }
}
