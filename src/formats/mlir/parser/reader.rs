//! Reading a unit, region by region.
//!
//! All ops of a region are read before the regions that they hold, which wait on a stack. So nothing
//! recurses, and an op is complete, with the types of its arguments, before its regions are read.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::draft::Argument;
use super::items::Declaration;
use super::lines::Lines;
use super::patch::Resumption;
use super::scopes::{Labels, Symbols, Values};
use crate::formats::mlir::dialects::Dialects;
use crate::formats::mlir::split::outline::{Closing, Outline, Outliner};
use crate::formats::mlir::state::{State, values_marker};
use crate::formats::mlir::types::cursor::{Cursor, Read, Stop, Wanted};
use crate::formats::mlir::{kinds, lex};
use crate::ir::{Atom, Block, Name, OpKind, Origin, Region, Role, Shape, Traits, Value};
use crate::source::{Diagnostic, Env, Span, UnitBuilder};

/// How deeply regions may nest.
const DEPTH_LIMIT: u32 = 16_384;

/// What the op that holds a region says about it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Context {
    pub(crate) depth: u32,
    /// Values of regions that are less deep than this may be hidden by new ones.
    pub(crate) horizon: u32,
    /// The dialect whose name ops may leave out.
    pub(crate) default_dialect: Option<&'static str>,
    /// Whether an inferred op is around it.
    pub(crate) is_guess: bool,
    pub(crate) symbols: usize,
    /// Whether `{}` is a region with one empty block, and not with none.
    pub(crate) has_block: bool,
    pub(crate) implicit_terminator: Option<OpKind>,
}

/// A region whose text is yet to be read.
pub(crate) struct Waiting {
    pub(crate) region: Region,
    pub(crate) braces: Span,
    pub(crate) arguments: Vec<Argument>,
    pub(crate) context: Context,
}

enum Task {
    Read(Waiting),
    /// Keep only this many definitions of values.
    Forget(usize),
}

/// The region that is being read.
#[derive(Default)]
pub(crate) struct Current<'a> {
    pub(crate) id: Option<Region>,
    pub(crate) context: Context,
    pub(crate) start: usize,
    pub(crate) end: usize,
    pub(crate) block: Option<Block>,
    pub(crate) labels: Labels<'a>,
    /// Placeholders for the uses that came before any definition.
    pub(crate) forward: Vec<(Value, Span)>,
    pub(crate) inner: Vec<Waiting>,
    /// All values that it defines, once an inferred op has asked.
    pub(crate) names: Option<FxHashSet<&'a str>>,
}

/// What reading asks of other units. It hides the lifetime of an [`Env`], which cannot be shortened.
pub(crate) trait Outside {
    fn is_defined(&self, name: Name) -> bool;
    fn alias(&self, name: Name) -> Option<&[u8]>;
    fn check_cancelled(&self);
    fn has_value(&self, scope: Atom, name: &str) -> bool;
}

impl Outside for Env<'_> {
    fn is_defined(&self, name: Name) -> bool {
        self.definition_count(name) > 0
    }

    fn alias(&self, name: Name) -> Option<&[u8]> {
        self.declaration::<Declaration>(name)?.alias(name)
    }

    fn check_cancelled(&self) {
        Env::check_cancelled(self);
    }

    fn has_value(&self, scope: Atom, name: &str) -> bool {
        let unit = self.declaration::<Declaration>(values_marker(scope));
        unit.is_some_and(|unit| unit.values.contains(name))
    }
}

pub(crate) struct Reader<'a> {
    /// The unit's text, with a question mark for each byte that is not UTF-8.
    pub(crate) text: &'a str,
    pub(crate) bytes: &'a [u8],
    pub(crate) dialects: &'a Dialects,
    /// `None` while only the unit's declaration is wanted.
    pub(crate) env: Option<&'a dyn Outside>,
    pub(crate) unit: UnitBuilder,
    scope: Atom,
    pub(crate) alias_scope: Atom,
    pub(crate) symbols: Symbols,
    pub(crate) values: Values<'a>,
    pub(crate) region: Current<'a>,

    /// Room for the inputs of the op that is being added.
    pub(crate) inputs: Vec<Value>,
    /// The start of the op that is being read.
    pub(crate) op_start: usize,
    /// Whether the op's plan follows from the key of its line alone.
    pub(crate) is_reusable: bool,
    /// Whether the op's shape holds the slot of a symbol that it refers to.
    pub(crate) has_written_symbol: bool,
    /// What the rules allow as the op's [last operand](crate::formats::mlir::rules::number_limit).
    pub(crate) number_limit: Option<u32>,
    /// Where each inferred dialect is first used.
    pub(crate) inferred: BTreeMap<&'a str, Span>,
    /// As in [`Written`](crate::formats::mlir::Written).
    pub(crate) shadows: FxHashSet<[Origin; 2]>,
    /// Whether it uses a value that a later unit defines.
    pub(crate) uses_foreign_value: bool,
    /// Whether what was taken for an argument of an inferred op could be a use of a later value.
    pub(crate) may_hide_a_use: bool,
    /// The offset of each `{`, and the end of its `}` or else zero.
    pub(crate) braces: Option<Vec<(u32, u32)>>,
    /// A pair that the splitter has found. Most units ask for no other.
    pub(crate) known_braces: Option<Span>,
    /// What a large unit keeps for later edits.
    pub(crate) resumption: Option<Resumption>,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(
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
            scope: state.scope(),
            alias_scope: state.alias_scope(),
            symbols: Symbols::new(state.scope()),
            values: Values::default(),
            region: Current { id, block, end: bytes.len(), ..Current::default() },

            inputs: Vec::new(),
            op_start: 0,
            is_reusable: false,
            has_written_symbol: false,
            number_limit: None,
            inferred: BTreeMap::new(),
            shadows: FxHashSet::default(),
            uses_foreign_value: false,
            may_hide_a_use: false,
            braces: None,
            known_braces: None,
            resumption: None,
        }
    }

    pub(crate) fn error(&mut self, span: Span, message: impl Into<String>) {
        self.unit.report(Diagnostic::error(span, message));
    }

    /// Reports a syntax error in the item that starts at `start`. If the item's text has run out, the
    /// error points to its last token.
    pub(crate) fn report(&mut self, start: usize, stop: Stop) {
        let error = self.syntax_error(start, stop);
        self.unit.report(error);
    }

    pub(crate) fn syntax_error(&mut self, start: usize, stop: Stop) -> Diagnostic {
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
        Diagnostic::error(span, stop.message()).with_code(stop.code())
    }

    pub(crate) fn is_defined(&mut self, name: Name) -> bool {
        self.is_reusable = false;
        self.env.is_some_and(|env| env.is_defined(name))
    }

    /// Whether another unit defines the value `name` at the module's level, and it may be used here.
    pub(crate) fn is_foreign_value(&self, name: &str) -> bool {
        let body = &self.unit.body;
        let mut holders = self.region.id.into_iter().flat_map(|region| body.parent_ops(region));
        self.env.is_some_and(|env| env.has_value(self.scope, name))
            && holders.all(|op| !body.shape(op).has(Traits::ISOLATED))
    }

    /// The text that the alias `name` stands for.
    pub(crate) fn alias(&mut self, name: Name) -> Option<&'a [u8]> {
        self.is_reusable = false;
        self.env?.alias(name)
    }

    #[inline]
    pub(crate) fn outliner(&self) -> Outliner<'a> {
        let (text, dialects) = (&self.bytes[..self.region.end], self.dialects);
        Outliner { text, dialects, splits: false, has_bare_ops: self.region.context.is_guess }
    }

    pub(crate) fn outline(&mut self, start: usize) -> Outline {
        self.outliner().outline(start, |brace| self.closing(brace))
    }

    fn closing(&mut self, open: usize) -> Closing {
        let known = self.known_braces.filter(|pair| pair.start as usize == open);
        let end = known.map_or_else(|| self.partner(open), |pair| pair.end);
        match end as usize {
            end if end > 0 && end <= self.region.end => Closing::Closed(end),
            _ => Closing::Open(self.region.end),
        }
    }

    /// The end of the `}` that closes the `{` at `open`, or else zero.
    fn partner(&mut self, open: usize) -> u32 {
        let bytes = self.bytes;
        let braces = self.braces.get_or_insert_with(|| pair_braces(bytes));
        let found = braces.binary_search_by_key(&(open as u32), |&(open, _)| open);
        found.map_or(0, |index| braces[index].1)
    }

    /// Passes over a region, which is read later. One that is never closed takes all the rest.
    pub(crate) fn take_region(&mut self, cursor: &mut Cursor<'a>) -> Read<Span> {
        if cursor.peek() != b'{' {
            return Err(Stop { at: cursor.at, wanted: Wanted::Token("{") });
        }
        let (Closing::Closed(end) | Closing::Open(end)) = self.closing(cursor.at);
        Ok(cursor.take(end.min(cursor.text.len())))
    }

    pub(crate) fn is_at_top(&self) -> bool {
        self.region.context.depth == 0
    }

    pub(crate) fn is_in_graph_region(&self) -> bool {
        self.region.id.is_some_and(|region| self.unit.body.is_graph_region(region))
    }

    pub(crate) fn op_indentation(&self) -> usize {
        lex::indentation(self.bytes, self.op_start).unwrap_or(0)
    }

    /// Whether the cursor is at the start of a line with another op or a label.
    #[inline(always)]
    pub(crate) fn is_at_next_item(&self, cursor: Cursor<'_>) -> bool {
        lex::breaks_line(&self.bytes[cursor.last..cursor.at])
            && !matches!(self.bytes[cursor.last - 1], b',' | b'(' | b'[' | b'=' | b':')
            && self.outliner().starts_item(cursor.at)
    }

    /// Whether an op may end at the cursor.
    pub(crate) fn may_follow_op(&self, mut cursor: Cursor<'_>) -> bool {
        cursor.is_done()
            || cursor.peek() == b'}'
            || self.outliner().starts_item(cursor.at)
            || (lex::starts_word(cursor.peek())
                && lex::indentation(self.bytes, cursor.at).is_some())
            || cursor.eat("loc")
    }

    /// Reads the ops of the unit's top level from `start` on, and gives the end of the last.
    pub(crate) fn read_top(&mut self, start: usize) -> usize {
        self.region.start = start;
        self.read_items()
    }

    /// Reads the regions of the ops so far, and all within them.
    pub(crate) fn read_regions(&mut self) {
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
        self.keep_context(region, context);
        let holder = self.unit.body.parent_op(region).map(|op| self.unit.body.shape(op));
        if !arguments.is_empty() {
            // An inferred op's argument may belong to another region, so this one may hide it.
            let is_guess = holder.is_some_and(kinds::is_inferred);
            let entry = self.block();
            self.region.context.depth -= u32::from(is_guess);
            arguments.into_iter().for_each(|argument| self.add_argument(entry, argument));
            self.region.context = context;
        }
        self.read_items();
        if holder.is_some_and(|holder| self.may_need_its_blocks(holder)) {
            self.pin_blocks(region);
        }
        if context.has_block {
            self.block();
        }
        if let Some(kind) = context.implicit_terminator {
            self.end_block(region, kind);
        }
    }

    fn keep_context(&mut self, region: Region, context: Context) {
        let body = &self.unit.body;
        if let Some((resumption, holder)) = self.resumption.as_mut().zip(body.parent_op(region)) {
            // The regions of an op are created together.
            let position = region.index() - body.regions(holder)[0].index();
            resumption.contexts.insert((Origin::new(holder.index()), position), context);
        }
    }

    /// Whether an op may demand more of its blocks than is known, as a `spirv.mlir.loop` does.
    fn may_need_its_blocks(&self, holder: Shape) -> bool {
        let is_described = |entry| self.dialects.is_added(entry);
        holder.role() == Role::Other && !self.dialects.get(holder.name()).is_some_and(is_described)
    }

    fn pin_blocks(&mut self, region: Region) {
        let body = &mut self.unit.body;
        if body.has_many_blocks(region) {
            body.blocks(region).collect::<Vec<_>>().into_iter().for_each(|block| body.pin(block));
        }
    }

    fn read_items(&mut self) -> usize {
        let mut cursor = Cursor::new(&self.bytes[..self.region.end], self.region.start);
        Lines::lend(|lines| {
            while !cursor.is_done() {
                self.read_item(&mut cursor, lines);
            }
        });
        self.resolve_forward_uses();
        self.report_undefined_labels();
        cursor.last
    }

    #[inline(always)]
    pub(crate) fn read_item(&mut self, cursor: &mut Cursor<'a>, lines: &mut Lines) {
        let start = cursor.at;
        let result = match cursor.peek() {
            b'^' if !self.is_at_top() => {
                self.env.inspect(|env| env.check_cancelled());
                self.read_label(cursor)
            }
            b'#' | b'!' | b'{' if self.is_at_top() => self.read_file_item(cursor),
            b'}' => {
                self.error(cursor.take(start + 1), "this `}` closes nothing");
                Ok(())
            }
            _ => self.read_op(cursor, lines),
        };
        if let Err(stop) = result {
            self.report(start, stop);
            let end = self.outline(start).end.max(cursor.last).max(start + 1);
            *cursor = Cursor::new(cursor.text, end);
        }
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
}

pub(crate) fn pair_braces(text: &[u8]) -> Vec<(u32, u32)> {
    let (mut pairs, mut open) = (Vec::new(), Vec::new());
    for at in lex::braces(text, 0) {
        if text[at] == b'{' {
            open.push(pairs.len());
            pairs.push((at as u32, 0));
        } else if let Some(index) = open.pop_if(|_| text[at] == b'}') {
            pairs[index].1 = at as u32 + 1;
        }
    }
    pairs
}
