//! Reading runs of numbered metadata nodes, which are most of a module with debug information.
//!
//! No phase looks into them, so a whole run is one op that holds their text. A line whose
//! [pattern](super::lines) the parser has accepted before needs only its names noted.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::super::lexer::{Kind, node_number};
use super::super::names::metadata_name;
use super::super::ops;
use super::super::plain_nodes::PlainNode;
use super::lines::{Field, Line};
use super::{Fallible, Parser};
use crate::ir::{Const, Hole, Shape, Template};

/// All patterns are forgotten when there are this many.
const MAX_PATTERNS: usize = 20_000;

/// About the fewest bytes that nodes take, for reserving memory.
const BYTES_PER_NODE: usize = 56;

/// The position of each field of a pattern whose number has a limit, with that limit.
type Limits = SmallVec<[(u32, u32); 2]>;

/// The patterns of the valid nodes that one thread has read.
#[derive(Default)]
pub(super) struct NodePatterns {
    valid: FxHashMap<Box<[u8]>, Limits>,
    line: Line,
}

impl Parser<'_, '_> {
    pub(super) fn at_numbered_node(&self) -> bool {
        node_number(self.lexer.text(self.token)).is_some()
    }

    pub(super) fn node_run(&mut self, patterns: &mut NodePatterns) {
        let mut run = String::with_capacity(self.bytes.len() - self.token.start);
        self.is_in_run = true;
        self.unit.reserve_names(self.bytes.len() / BYTES_PER_NODE);
        while self.at_numbered_node() {
            let start = self.token.start;
            if let Some(end) = self.plain_nodes(start) {
                run.push_str(&self.text[start..=end]);
                continue;
            }
            let line = patterns
                .line
                .scan(self.bytes, start)
                .map(|()| &patterns.line)
                .filter(|line| has_only_nodes(line, self.bytes));
            if let Some(line) = line.filter(|line| patterns.is_valid(line)) {
                self.note_names(line);
                run.extend([&self.text[start..line.end], "\n"]);
            } else if let Err(error) = self.node() {
                self.unit.report(*error);
                self.skip_to_entity(start);
            } else {
                let is_typical = |line: &&Line| self.template == self.text[start..line.end];
                if let Some(line) = line.filter(is_typical).filter(|_| !self.draft.has_diagnostic) {
                    patterns.learn(line.pattern().into(), self.limits_of(line));
                }
                run.extend([&self.template, "\n"]);
            }
        }
        (self.is_in_run, self.has_numbers_in_body) = (false, true);
        self.finish_run(run.trim_end());
    }

    /// Takes all plain nodes that follow each other from `start` on, and gives the end of the last.
    fn plain_nodes(&mut self, mut start: usize) -> Option<usize> {
        let mut end = None;
        while let Some(plain) = PlainNode::read(self.bytes, start) {
            self.unit.define(metadata_name(plain.name.number), plain.name.span);
            plain.for_each_reference(|it| self.unit.refer(metadata_name(it.number), it.span));
            (end, start) = (Some(plain.end), plain.end + 1);
        }
        self.go_on_after_line(end?);
        end
    }

    fn go_on_after_line(&mut self, end: usize) {
        self.jump_to(end);
        self.last_end = end;
    }

    fn node(&mut self) -> Fallible {
        self.start_op();
        self.draft.limits.clear();
        let name = self.bump();
        self.unit.define(self.name_at(name.span()), name.span());
        self.expect(b'=')?;
        self.defined_node()?;
        self.mark_end();
        Ok(())
    }

    /// Those of the node that has just been read from `line`.
    fn limits_of(&self, line: &Line) -> Limits {
        let position = |span| line.fields().iter().position(|field| field.span == span);
        let limits = self.draft.limits.iter();
        limits.filter_map(|&(span, most)| Some((position(span)? as u32, most))).collect()
    }

    #[inline]
    fn note_names(&mut self, line: &Line) {
        let text = self.bytes;
        let names = line.fields().iter().filter(|field| field.kind(text) == Kind::Metadata);
        let mut names = names.filter_map(|field| Some((metadata_name(field.number?), field.span)));
        names.next().into_iter().for_each(|(name, span)| self.unit.define(name, span));
        names.for_each(|(name, span)| self.unit.refer(name, span));
        self.go_on_after_line(line.end);
    }

    fn finish_run(&mut self, text: &str) {
        let mut syntax = String::new();
        Hole::Operand(0).write(&mut syntax);
        let mut parts = Shape::builder(ops::kind("metadata"));
        parts.syntax = Template::new(&syntax);
        let body = &mut self.unit.body;
        let payload = body.constant(self.types.metadata, Const::Text(Template::new(text)));
        let op = body.create_op(parts.finish(), &[payload]);
        body.append_op(body.top(), op);
    }
}

/// Whether the line refers to nothing but numbered nodes.
fn has_only_nodes(line: &Line, text: &[u8]) -> bool {
    let is_plain = |field: &Field| match field.kind(text) {
        Kind::Metadata => field.number.is_some(),
        kind => matches!(kind, Kind::Int | Kind::String),
    };
    line.fields().iter().all(is_plain)
}

impl NodePatterns {
    #[inline]
    fn is_valid(&self, line: &Line) -> bool {
        let is_within = |&(position, most): &(u32, u32)| {
            line.fields()[position as usize].number.is_some_and(|number| number <= most)
        };
        self.valid.get(line.pattern()).is_some_and(|limits| limits.iter().all(is_within))
    }

    fn learn(&mut self, pattern: Box<[u8]>, limits: Limits) {
        if self.valid.len() >= MAX_PATTERNS {
            self.valid.clear();
        }
        // A number within a type is checked, so what held for this line may not hold for the next.
        let has = |text: &&str| memchr::memmem::find(&pattern, text.as_bytes()).is_some();
        if !["<", "[", "addrspace", "target"].iter().any(has) {
            self.valid.insert(pattern, limits);
        }
    }
}
