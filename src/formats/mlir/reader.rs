//! Reading a unit, region by region.
//!
//! All ops of a region are read before the regions that they hold, which wait on a stack. So nothing
//! recurses, and an op is complete, with the types of its arguments, before its regions are read.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::cursor::{Cursor, Read, Stop, Wanted};
use super::draft::Argument;
use super::items::Declaration;
use super::lex::{self, Braces};
use super::lines::Line;
use super::outline::{Closing, Outline, Outliner};
use super::scopes::{Binding, Symbols, Values};
use super::state::{State, alias_name};
use super::text::is_alias;
use crate::dialects::Dialects;
use crate::ir::{Atom, Block, Name, OpKind, Region, Shape, Traits, Type, Value};
use crate::source::{Diagnostic, Env, Span, UnitBuilder};

/// How deeply regions may nest.
const DEPTH_LIMIT: u32 = 16_384;

/// What the op that holds a region says about it.
#[derive(Clone, Copy, Default)]
pub(super) struct Context {
    pub(super) depth: u32,
    /// Values of regions that are less deep than this may be hidden by new ones.
    pub(super) horizon: u32,
    /// The dialect whose name ops may leave out.
    pub(super) default_dialect: Option<&'static str>,
    /// Whether an inferred op is around it.
    pub(super) is_guess: bool,
    pub(super) symbols: usize,
    /// Whether `{}` is a region with one empty block, and not with none.
    pub(super) has_block: bool,
    pub(super) implicit_terminator: Option<OpKind>,
}

/// A region whose text is yet to be read.
pub(super) struct Waiting {
    pub(super) region: Region,
    pub(super) braces: Span,
    pub(super) arguments: Vec<Argument>,
    pub(super) context: Context,
}

enum Task {
    Read(Waiting),
    /// Keep only this many definitions of values.
    Forget(usize),
}

struct Label {
    block: Block,
    /// Where it is defined, or else first used.
    span: Span,
    is_defined: bool,
}

/// The region that is being read.
#[derive(Default)]
pub(super) struct Current<'a> {
    id: Option<Region>,
    pub(super) context: Context,
    pub(super) start: usize,
    pub(super) end: usize,
    block: Option<Block>,
    labels: FxHashMap<&'a str, Label>,
    /// Placeholders for the uses that came before any definition.
    forward: Vec<(Value, Span)>,
    pub(super) inner: Vec<Waiting>,
    /// All values that it defines, once an inferred op has asked.
    pub(super) names: Option<FxHashSet<&'a str>>,
}

/// What reading asks of other units. It hides the lifetime of an [`Env`], which cannot be shortened.
pub(super) trait Outside {
    fn is_defined(&self, name: Name) -> bool;
    fn type_alias(&self, name: Name) -> Option<&[u8]>;
}

impl Outside for Env<'_> {
    fn is_defined(&self, name: Name) -> bool {
        self.definition_count(name) > 0
    }

    fn type_alias(&self, name: Name) -> Option<&[u8]> {
        self.declaration::<Declaration>(name)?.type_alias(name)
    }
}

pub(super) struct Reader<'a> {
    /// The unit's text, with a question mark for each byte that is not UTF-8.
    pub(super) text: &'a str,
    pub(super) bytes: &'a [u8],
    pub(super) dialects: &'a Dialects,
    /// `None` while only the unit's declaration is wanted.
    env: Option<&'a dyn Outside>,
    pub(super) unit: UnitBuilder,
    pub(super) alias_scope: Atom,
    pub(super) symbols: Symbols,
    pub(super) values: Values<'a>,
    pub(super) region: Current<'a>,
    pub(super) line: Line,
    /// The start of the op that is being read.
    pub(super) op_start: usize,
    /// Whether the op's plan follows from the key of its line alone.
    pub(super) is_reusable: bool,
    /// Where each inferred dialect is first used.
    pub(super) inferred: BTreeMap<&'a str, Span>,
    /// The offset of each `{`, and the end of its `}` or else zero.
    braces: Option<Vec<(u32, u32)>>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(
        text: &'a str,
        bytes: &'a [u8],
        state: &State,
        dialects: &'a Dialects,
        env: Option<&'a dyn Outside>,
    ) -> Self {
        let unit = UnitBuilder::new(bytes);
        let (id, block) = (Some(unit.body.root()), Some(unit.body.top()));
        Self {
            text,
            bytes,
            dialects,
            env,
            unit,
            alias_scope: state.alias_scope(),
            symbols: Symbols::new(state.scope()),
            values: Values::default(),
            region: Current { id, block, end: bytes.len(), ..Current::default() },
            line: Line::default(),
            op_start: 0,
            is_reusable: false,
            inferred: BTreeMap::new(),
            braces: None,
        }
    }

    pub(super) fn error(&mut self, span: Span, message: impl Into<String>) {
        self.unit.report(Diagnostic::error(span, message));
    }

    /// Reports a syntax error in the item that starts at `start`. If the item's text has run out, the
    /// error points to its last token.
    pub(super) fn report(&mut self, start: usize, stop: Stop) {
        let text = &self.bytes[..self.region.end];
        let mut at = stop.at.min(text.len());
        let is_missing = at >= text.len()
            || text[at].is_ascii_whitespace()
            || (lex::indentation(text, at).is_some() && self.outliner().starts_item(at));
        let span = if is_missing && at > start {
            at = self.outline(start).end.min(at).max(start + 1);
            Span::new(self.text.floor_char_boundary(at - 1), self.text.ceil_char_boundary(at))
        } else {
            let end = lex::word_end(text, at + 1).min(text.len());
            Span::new(self.text.floor_char_boundary(at), self.text.ceil_char_boundary(end))
        };
        self.error(span, stop.message());
    }

    pub(super) fn is_defined(&mut self, name: Name) -> bool {
        self.is_reusable = false;
        self.env.is_some_and(|env| env.is_defined(name))
    }

    /// The text of the type that the alias `name` stands for.
    pub(super) fn type_alias(&mut self, name: Name) -> Option<&'a [u8]> {
        self.is_reusable = false;
        self.env?.type_alias(name)
    }

    pub(super) fn outliner(&self) -> Outliner<'a> {
        let (text, dialects) = (&self.bytes[..self.region.end], self.dialects);
        Outliner { text, dialects, splits: false, has_bare_ops: self.region.context.is_guess }
    }

    pub(super) fn outline(&mut self, start: usize) -> Outline {
        self.outliner().outline(start, |brace| self.closing(brace))
    }

    fn closing(&mut self, open: usize) -> Closing {
        let bytes = self.bytes;
        let braces = self.braces.get_or_insert_with(|| pair_braces(bytes));
        let found = braces.binary_search_by_key(&(open as u32), |&(open, _)| open);
        match found.map_or(0, |index| braces[index].1 as usize) {
            end if end > 0 && end <= self.region.end => Closing::Closed(end),
            _ => Closing::Open(self.region.end),
        }
    }

    /// Passes over a region, which is read later. One that is never closed takes all the rest.
    pub(super) fn take_region(&mut self, cursor: &mut Cursor<'a>) -> Read<Span> {
        if cursor.peek() != b'{' {
            return Err(Stop { at: cursor.at, wanted: Wanted::Token("{") });
        }
        let (Closing::Closed(end) | Closing::Open(end)) = self.closing(cursor.at);
        Ok(cursor.take(end.min(cursor.text.len())))
    }

    pub(super) fn is_at_top(&self) -> bool {
        self.region.context.depth == 0
    }

    pub(super) fn is_in_graph_region(&self) -> bool {
        self.region.id.is_some_and(|region| self.unit.body.is_graph_region(region))
    }

    pub(super) fn op_indentation(&self) -> usize {
        lex::indentation(self.bytes, self.op_start).unwrap_or(0)
    }

    /// Whether the cursor is at the start of a line with another op or a label.
    #[inline]
    pub(super) fn is_at_next_item(&self, cursor: Cursor<'_>) -> bool {
        let gap = &self.bytes[cursor.last..cursor.at];
        gap.contains(&b'\n')
            && !matches!(self.bytes[cursor.last - 1], b',' | b'(' | b'[' | b'=' | b':')
            && self.outliner().starts_item(cursor.at)
    }

    /// Whether an op may end at the cursor.
    pub(super) fn may_follow_op(&self, mut cursor: Cursor<'_>) -> bool {
        cursor.is_done()
            || self.outliner().starts_item(cursor.at)
            || (lex::starts_word(cursor.peek())
                && lex::indentation(self.bytes, cursor.at).is_some())
            || cursor.eat("loc")
    }

    /// Reads the ops of the unit's top level from `start` on, and gives the end of the last.
    pub(super) fn read_top(&mut self, start: usize) -> usize {
        self.region.start = start;
        self.read_items()
    }

    /// Reads the regions of the ops so far, and all within them.
    pub(super) fn read_regions(&mut self) {
        let mut tasks = Vec::new();
        loop {
            tasks.extend(self.region.inner.drain(..).rev().map(Task::Read));
            match tasks.pop() {
                Some(Task::Read(waiting)) => {
                    // The last region of all need not tidy up.
                    if !tasks.is_empty() {
                        tasks.push(Task::Forget(self.values.count()));
                    }
                    self.read_region(waiting);
                }
                Some(Task::Forget(count)) => self.values.truncate(count),
                None => return,
            }
        }
    }

    fn read_region(&mut self, Waiting { region, braces, arguments, context }: Waiting) {
        let open = Span::new(braces.start as usize, braces.start as usize + 1);
        if context.depth > DEPTH_LIMIT {
            return self
                .error(open, format!("regions nest deeper than the limit of {DEPTH_LIMIT}"));
        }
        self.region.end = braces.end as usize;
        let end = match self.closing(open.start as usize) {
            Closing::Closed(end) => end - 1,
            Closing::Open(end) => {
                self.error(open, "this `{` is never closed");
                end
            }
        };
        self.region = Current {
            id: Some(region),
            context,
            start: open.end as usize,
            end,
            ..Current::default()
        };
        self.symbols.current = context.symbols;
        if !arguments.is_empty() {
            let entry = self.block();
            arguments.into_iter().for_each(|argument| self.add_argument(entry, argument));
        }
        self.read_items();
        if context.has_block {
            self.block();
        }
        if let Some(kind) = context.implicit_terminator {
            self.end_block(region, kind);
        }
    }

    fn read_items(&mut self) -> usize {
        let mut cursor = Cursor::new(&self.bytes[..self.region.end], self.region.start);
        while !cursor.is_done() {
            let start = cursor.at;
            let result = match cursor.peek() {
                b'^' if !self.is_at_top() => self.read_label(&mut cursor),
                b'#' | b'!' | b'{' if self.is_at_top() => self.read_file_item(&mut cursor),
                _ => self.read_op(&mut cursor),
            };
            if let Err(stop) = result {
                self.report(start, stop);
                let end = self.outline(start).end.max(cursor.last).max(start + 1);
                cursor = Cursor::new(cursor.text, end);
            }
        }
        self.resolve_forward_uses();
        let undefined = self.region.labels.values().filter(|label| !label.is_defined);
        for span in undefined.map(|label| label.span).collect::<std::collections::BTreeSet<_>>() {
            self.error(
                span,
                format!("`{}` is not a block of this region", &self.text[span.range()]),
            );
        }
        cursor.last
    }

    /// Adds the terminator that the custom form leaves out. It has no syntax, so it is not printed.
    fn end_block(&mut self, region: Region, kind: OpKind) {
        let body = &mut self.unit.body;
        let Some(block) = body.entry(region).filter(|_| !body.has_many_blocks(region)) else {
            return;
        };
        let has_results = body.parent_op(region).is_some_and(|op| body.results(op).len() > 0);
        let ending = if has_results {
            Traits::TERMINATOR | Traits::MAYBE_TERMINATOR
        } else {
            Traits::TERMINATOR
        };
        if !body.last_op(block).is_some_and(|op| body.shape(op).has(ending)) {
            let op = body.create_op(Shape::builder(kind).finish(), &[]);
            body.append_op(block, op);
        }
    }

    /// The block that takes the next op.
    #[inline]
    pub(super) fn block(&mut self) -> Block {
        self.region.block.unwrap_or_else(|| {
            let block = self.unit.body.create_block();
            self.enter(block);
            block
        })
    }

    fn enter(&mut self, block: Block) {
        self.region.block = Some(block);
        self.unit.body.append_block(self.region.id.unwrap_or(self.unit.body.root()), block);
    }

    /// The block called by the label at `span`, which may be defined later.
    #[inline]
    pub(super) fn use_label(&mut self, span: Span) -> Block {
        let label =
            self.region.labels.entry(&self.text[span.start as usize + 1..span.end as usize]);
        let block = label
            .or_insert_with(|| Label {
                block: self.unit.body.create_block(),
                span,
                is_defined: false,
            })
            .block;
        self.unit.mention_block(block, span);
        block
    }

    fn read_label(&mut self, cursor: &mut Cursor<'a>) -> Read {
        let span = cursor.label()?;
        let name = &self.text[span.range()][1..];
        let known =
            self.region.labels.get(name).map(|label| (label.block, label.span, label.is_defined));
        // The op's own text may have made the entry block, by declaring its arguments.
        let body = &mut self.unit.body;
        let is_unlabelled = self.region.labels.is_empty();
        let entry =
            self.region.block.filter(|&block| is_unlabelled && body.first_op(block).is_none());
        let block = match known {
            Some((block, _, false)) => block,
            _ => entry.unwrap_or_else(|| body.create_block()),
        };
        if let Some((_, first, true)) = known {
            let error = Diagnostic::error(span, format!("`^{name}` is defined more than once"));
            self.unit.report(error.with_note(Some(first), "first defined here"));
        } else {
            self.region.labels.insert(name, Label { block, span, is_defined: true });
        }
        self.enter(block);
        self.unit.name_block(block, name, span);
        if cursor.eat("(") {
            cursor.list(")", |cursor| self.read_argument(cursor, block))?;
        }
        cursor.expect(":")
    }

    fn read_argument(&mut self, cursor: &mut Cursor<'a>, block: Block) -> Read {
        let name = cursor.value_name()?;
        let rest = cursor.expect(":").and_then(|()| Ok((cursor.ty()?, cursor.location()?)));
        let (ty, location) = rest.map_or((Type::unknown(), Span::default()), |(ty, location)| {
            if self.bytes[ty.range()].iter().any(|byte| matches!(byte, b'!' | b'#' | b'@'))
                && &self.text[ty.range()] != "!llvm.ptr"
            {
                self.mention(ty);
            }
            (self.type_at(ty), location)
        });
        self.add_argument(block, Argument { name, ty, location, group: None });
        rest.map(drop)
    }

    fn add_argument(&mut self, block: Block, Argument { name, ty, location, .. }: Argument) {
        let value = self.unit.body.add_argument(block, ty);
        self.define_values(name, value, 1, name.start);
        if !location.is_empty() {
            let location = self.location(location);
            self.unit.locate_value(value, &location);
        }
    }

    /// The text of a location, whose aliases are noted but get no slots.
    pub(super) fn location(&mut self, span: Span) -> std::borrow::Cow<'a, str> {
        let text = &self.bytes[..span.end as usize];
        let mut at = span.start as usize;
        while let Some(offset) = memchr::memchr2(b'#', b'"', &text[at..]) {
            let start = at + offset;
            at = if text[start] == b'"' {
                lex::string_end(text, start)
            } else {
                lex::name_end(text, start)
            };
            if text[start] == b'#' && is_alias(text, start, at) {
                self.unit
                    .refer(alias_name(&text[start..at], self.alias_scope), Span::new(start, at));
            }
        }
        if self.text[span.range()].as_bytes() == &text[span.range()] {
            return self.text[span.range()].into();
        }
        let mut escaped = String::new();
        super::text::push_escaped(&mut escaped, &text[span.range()]);
        escaped.into()
    }

    /// Gives the name at `span` to `count` values from `first` on. Those of a group are `name#0`,
    /// `name#1` and so on.
    #[inline]
    pub(super) fn define_values(&mut self, span: Span, first: Value, count: u32, from: u32) {
        let name = &self.text[span.start as usize + 1..span.end as usize];
        if count == 1 {
            self.unit.name_value(first, name, span);
        } else {
            for index in 0..count as usize {
                self.unit.name_value(
                    Value::new(first.index() + index),
                    &format!("{name}#{index}"),
                    span,
                );
            }
        }
        let Context { depth, horizon, .. } = self.region.context;
        let hidden = self.values.define(name, Binding { first, count, span, from, depth });
        if let Some(hidden) = hidden.filter(|hidden| hidden.depth >= horizon && hidden.from <= from)
        {
            let error = Diagnostic::error(span, format!("`%{name}` is defined more than once"));
            self.unit.report(error.with_note(Some(hidden.span), "first defined here"));
        }
    }

    /// The name and the result number of the use at `span`.
    #[inline]
    fn used_name(&self, span: Span) -> (&'a str, u32) {
        let spelled = &self.text[span.start as usize + 1..span.end as usize];
        match spelled.bytes().position(|byte| byte == b'#') {
            Some(hash) => (&spelled[..hash], spelled[hash + 1..].parse().unwrap_or(u32::MAX)),
            None => (spelled, 0),
        }
    }

    #[inline]
    pub(super) fn use_value(&mut self, span: Span) -> Value {
        let (name, number) = self.used_name(span);
        // A later definition in an outer region counts only if this region turns out to have none.
        let value = match self.values.get(name) {
            Some(binding) if binding.from < span.start && number < binding.count => {
                Value::new(binding.first.index() + number as usize)
            }
            _ => {
                let placeholder = self.unit.body.placeholder(Type::unknown());
                self.region.forward.push((placeholder, span));
                placeholder
            }
        };
        self.unit.mention_value(value, Span { end: span.start + 1 + name.len() as u32, ..span });
        value
    }

    fn resolve_forward_uses(&mut self) {
        for (placeholder, span) in std::mem::take(&mut self.region.forward) {
            let (name, number) = self.used_name(span);
            match self.values.get(name) {
                Some(binding) if number < binding.count => {
                    self.unit.body.replace_uses(
                        placeholder,
                        Value::new(binding.first.index() + number as usize),
                    );
                }
                Some(binding) => {
                    let error =
                        Diagnostic::error(span, format!("`%{name}` has no result number {number}"));
                    self.unit.report(error.with_note(Some(binding.span), "defined here"));
                }
                None => self.error(span, format!("`%{name}` is not defined")),
            }
        }
    }
}

fn pair_braces(text: &[u8]) -> Vec<(u32, u32)> {
    let (mut pairs, mut open) = (Vec::new(), Vec::new());
    for at in Braces::new(text, 0) {
        if text[at] == b'{' {
            open.push(pairs.len());
            pairs.push((at as u32, 0));
        } else if let Some(index) = open.pop_if(|_| text[at] == b'}') {
            pairs[index].1 = at as u32 + 1;
        }
    }
    pairs
}
