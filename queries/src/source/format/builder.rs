//! What a reader fills in while it reads a unit.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::ir::{Block, Body, Name, Op, Origin, Slot, Value};
use crate::source::{Diagnostic, Env, Extra, Mention, SourceMap, Span, Spelling, Target};

/// The module-level names of one unit.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Names {
    /// The name of each slot, then those that only locations refer to.
    pub(crate) references: Vec<Name>,
    pub(crate) slot_count: usize,
    pub(crate) defined: Vec<Name>,
}

impl Names {
    pub(crate) fn slots(&self) -> &[Name] {
        &self.references[..self.slot_count]
    }
}

/// All that was read from one unit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parsed {
    pub(crate) body: Arc<Body>,
    pub(crate) names: Arc<Names>,
    pub(crate) spelling: Arc<Spelling>,
    pub(crate) map: Arc<SourceMap>,
    pub(crate) diagnostics: Vec<Diagnostic>,
    /// Where no comment has to be kept. A patch does not know, so this is no part of the map.
    pub(crate) uncommented: Span,
    pub(crate) is_renumberable: bool,
    /// Whether the body is [thinned](Body::is_thinned), and not compact.
    pub(crate) is_thinned: bool,
    /// If a later edit may be read as a [patch](super::patch) of this, what the format needs for that.
    pub(crate) resumption: Option<Extra>,
    pub(crate) memo: Extra,
}

/// A body under construction, with the names and positions that are kept beside it.
#[derive(Debug, Default)]
pub struct UnitBuilder {
    /// The body.
    pub body: Body,
    slots: Vec<Name>,
    slot_index: FxHashMap<Name, Slot>,
    /// Names that only locations refer to. They are numbered after the slots when those are known.
    pub(super) others: Vec<(Name, Span)>,
    pub(super) spelling: Spelling,
    pub(super) map: SourceMap,
    pub(super) diagnostics: Vec<Diagnostic>,
    uncommented: Span,
    resumption: Option<Extra>,
    allows_renumbering: bool,
    has_unspelled_slots: bool,
    may_stay_as_read: bool,
    memo: Extra,
}

#[inline]
pub(super) fn set<T: Copy + Default>(entries: &mut Vec<T>, index: usize, entry: T) {
    if let Some(place) = entries.get_mut(index) {
        *place = entry;
        return;
    }
    // Mostly it is the next entry.
    if entries.len() < index {
        entries.resize(index, T::default());
    }
    entries.push(entry);
}

impl UnitBuilder {
    /// A builder for the unit with this text.
    #[doc(hidden)]
    pub fn new(text: &[u8]) -> Self {
        let first_line = &text[..memchr::memchr(b'\n', text).unwrap_or(0)];
        let newline = if first_line.ends_with(b"\r") { "\r\n" } else { "\n" };
        Self { spelling: Spelling { newline, ..Spelling::default() }, ..Self::default() }
    }

    /// Leaves out the mentions of values and blocks, if the one who asks through `env` has no use for them.
    #[doc(hidden)]
    pub fn serve(&mut self, env: &Env<'_>) {
        self.map.lacks_local_mentions = !env.wants_local_mentions;
    }

    /// Promises that no rule of the format depends on how values are numbered, and that only placeholders
    /// are replaced. If the one who asks through `env` tolerates garbage, the body then need not be compacted.
    #[doc(hidden)]
    pub fn allow_any_numbering(&mut self, env: &Env<'_>) {
        self.may_stay_as_read = env.tolerates_garbage;
    }

    /// Promises that `span` starts between two tokens, and holds none of the format's
    /// [comments](crate::source::Format::comments).
    #[doc(hidden)]
    pub fn rule_out_comments(&mut self, span: Span) {
        self.uncommented = span;
    }

    /// A builder with the body and the slots of `earlier`, and no names or positions.
    pub(super) fn resume(earlier: &Parsed) -> Self {
        let mut unit = Self { body: earlier.body.with_room(), ..Self::default() };
        earlier.names.slots().iter().for_each(|&name| _ = unit.reserve_slot(name));
        unit
    }

    /// Makes room for about `ops` more ops.
    #[doc(hidden)]
    pub fn reserve(&mut self, ops: usize) {
        self.body.reserve(ops);
        self.spelling.pool.reserve(ops * 4);
        self.spelling.values.reserve(ops * 3 / 2);
        self.map.ops.reserve(ops);
        self.map.values.reserve(ops * 3 / 2);
        self.map.mentions.reserve(if self.map.lacks_local_mentions {
            ops / 2
        } else {
            ops * 5 / 2
        });
        self.map.blocks.reserve(ops / 4);
        self.spelling.blocks.reserve(ops / 4);
        self.slots.reserve(ops / 8);
        self.slot_index.reserve(ops / 8);
    }

    /// Makes room for about `count` definitions, each of which refers to a name or two.
    #[doc(hidden)]
    pub fn reserve_names(&mut self, count: usize) {
        self.map.definitions.reserve(count);
        self.others.reserve(count * 3 / 2);
    }

    /// The slot for `name`, which stands at `span`.
    #[inline]
    pub fn slot(&mut self, name: Name, span: Span) -> Slot {
        let slot = self.reserve_slot(name);
        self.mention_slot(slot, span);
        slot
    }

    /// Notes a use of the name in `slot`.
    #[inline]
    #[doc(hidden)]
    pub fn mention_slot(&mut self, slot: Slot, span: Span) {
        self.map.mentions.push(Mention { span, target: Target::Name(slot.as_u32()) });
    }

    /// The slot for `name`, which the text does not spell here.
    #[inline]
    #[doc(hidden)]
    pub fn slot_without_mention(&mut self, name: Name) -> Slot {
        self.has_unspelled_slots = true;
        self.reserve_slot(name)
    }

    /// Whether it has made a [slot without a mention](UnitBuilder::slot_without_mention).
    #[doc(hidden)]
    pub fn has_unspelled_slots(&self) -> bool {
        self.has_unspelled_slots
    }

    /// The slot for `name`, whose mention is yet to be [noted](UnitBuilder::mention_slot).
    #[inline]
    #[doc(hidden)]
    pub fn reserve_slot(&mut self, name: Name) -> Slot {
        *self.slot_index.entry(name).or_insert_with(|| {
            self.slots.push(name);
            Slot::new(self.slots.len() - 1)
        })
    }

    /// The name of each slot so far.
    pub fn slots(&self) -> &[Name] {
        &self.slots
    }

    /// Notes a use of `name` that is no part of the body's meaning, as in a debug location.
    #[inline]
    #[doc(hidden)]
    pub fn refer(&mut self, name: Name, span: Span) {
        self.others.push((name, span));
    }

    /// Notes that the unit defines `name` at `span`.
    pub fn define(&mut self, name: Name, span: Span) {
        self.map.definitions.push((name, span));
    }

    /// Notes where all of `op` stands.
    #[inline]
    pub fn place_op(&mut self, op: Op, span: Span) {
        set(&mut self.map.ops, op.index(), span);
    }

    /// Gives `value` a name without sigil, defined at `span`.
    #[inline]
    pub fn name_value(&mut self, value: Value, name: &str, span: Span) {
        let kept = self.spelling.keep(name);
        set(&mut self.spelling.values, value.index(), kept);
        set(&mut self.map.values, value.index(), span);
    }

    /// Gives `block` a name without sigil, defined at `span`.
    #[inline]
    pub fn name_block(&mut self, block: Block, name: &str, span: Span) {
        let kept = self.spelling.keep(name);
        set(&mut self.spelling.blocks, block.index(), kept);
        set(&mut self.map.blocks, block.index(), span);
    }

    /// Gives `op` a debug location.
    #[inline]
    pub fn locate_op(&mut self, op: Op, location: &str) {
        let number = self.spelling.locations.add(location);
        set(&mut self.spelling.op_locations, op.index(), number);
    }

    /// Gives the block argument `value` a debug location.
    pub fn locate_value(&mut self, value: Value, location: &str) {
        let number = self.spelling.locations.add(location);
        self.spelling.value_locations.insert(Origin::new(value.index()), number);
    }

    /// Notes that the location which was just given is a copy of the text at `span`.
    #[inline]
    #[doc(hidden)]
    pub fn place_location(&mut self, span: Span) {
        self.map.locations.push(span);
    }

    /// Promises that the numbers which end the names of references had no bearing on what was read,
    /// beyond telling names apart. After an edit that only renumbers them, the unit is then not parsed
    /// again, provided that each of its locations was [placed](UnitBuilder::place_location).
    #[doc(hidden)]
    pub fn allow_renumbering(&mut self) {
        self.allows_renumbering = true;
    }

    /// Asks that the format be offered a [patch](crate::source::Format::patch) after the next edit,
    /// unless the unit has errors. The patch hands `resumption` back.
    #[doc(hidden)]
    pub fn allow_patching(&mut self, resumption: Extra) {
        self.resumption = Some(resumption);
    }

    /// The diagnostics so far.
    #[doc(hidden)]
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// Keeps this reading, unless it has diagnostics, for the format to [use again](crate::source::Format::reread).
    #[doc(hidden)]
    pub fn remember(&mut self, memo: Extra) {
        self.memo = memo;
    }

    /// Notes a use of `value`, which may still be a placeholder.
    #[inline]
    #[doc(hidden)]
    pub fn mention_value(&mut self, value: Value, span: Span) {
        self.mention_local(Target::Value(Origin::new(value.index())), span);
    }

    /// Notes a use of `block`.
    #[inline]
    #[doc(hidden)]
    pub fn mention_block(&mut self, block: Block, span: Span) {
        self.mention_local(Target::Block(Origin::new(block.index())), span);
    }

    #[inline]
    fn mention_local(&mut self, target: Target, span: Span) {
        if !self.map.lacks_local_mentions {
            self.map.mentions.push(Mention { span, target });
        }
    }

    /// Reports an error, a warning or a note. Without a code of its own it gets `syntax`.
    pub fn report(&mut self, mut diagnostic: Diagnostic) {
        if diagnostic.code == Diagnostic::OTHER {
            diagnostic.code = "syntax";
        }
        self.diagnostics.push(diagnostic);
    }

    /// The names and locations so far. An entity's origin is its index in the body being built.
    #[doc(hidden)]
    pub fn spelling(&self) -> &Spelling {
        &self.spelling
    }

    /// The positions so far.
    #[doc(hidden)]
    pub fn map(&self) -> &SourceMap {
        &self.map
    }

    /// Ends the unit. `content` is its text without the comments around it, and `extra` is handed to
    /// the printer.
    #[doc(hidden)]
    pub fn finish(mut self, content: Span, extra: Extra) -> Parsed {
        self.body.stamp_origins();
        self.resolve_mentions();
        let slot_count = self.slots.len();
        self.number_other_names();
        self.map.content = content;
        self.spelling.extra = extra;
        let is_thinned = self.may_stay_as_read && self.body.thin();
        if !is_thinned {
            self.trim();
            self.body = self.body.into_compacted();
        }
        let defined = self.map.definitions.iter().map(|&(name, _)| name).collect();
        let is_renumberable = self.allows_renumbering
            && !self.has_unspelled_slots
            && self.diagnostics.is_empty()
            && self.map.locations.len() == self.spelling.locations.ends.len()
            && self.slots.iter().any(|name| name.number().is_some());
        Parsed {
            body: Arc::new(self.body),
            names: Arc::new(Names { references: self.slots, slot_count, defined }),
            spelling: Arc::new(self.spelling),
            map: Arc::new(self.map),
            resumption: self
                .resumption
                .filter(|_| !self.diagnostics.iter().any(Diagnostic::is_error)),
            memo: if self.diagnostics.is_empty() { self.memo } else { Extra::default() },
            diagnostics: self.diagnostics,
            uncommented: self.uncommented,
            is_renumberable,
            is_thinned,
        }
    }

    /// Points mentions of placeholders to the definitions, and drops those that have none.
    fn resolve_mentions(&mut self) {
        let (body, mut are_all_defined) = (&self.body, true);
        let is_missing = |origin: Origin| body.is_missing(Value::new(origin.index()));
        for mention in &mut self.map.mentions {
            if let Target::Value(origin) = &mut mention.target {
                *origin = Origin::new(body.resolve(Value::new(origin.index())).index());
                are_all_defined &= !is_missing(*origin);
            }
        }
        if !are_all_defined {
            self.map
                .mentions
                .retain(|it| !matches!(it.target, Target::Value(of) if is_missing(of)));
        }
    }

    fn number_other_names(&mut self) {
        self.slot_index.reserve(self.others.len());
        self.slots.reserve(self.others.len());
        self.map.mentions.reserve(self.others.len());
        // Neighbours often name the same location or scope, which is then found without hashing.
        let mut recent = [Slot::new(0); 64];
        for (name, span) in std::mem::take(&mut self.others) {
            let slot = &mut recent[name.number().unwrap_or(0) as usize % 64];
            if self.slots.get(slot.index()) != Some(&name) {
                *slot = self.reserve_slot(name);
            }
            self.mention_slot(*slot, span);
        }
        // A stable sort merges the two ordered runs in linear time.
        self.map.mentions.sort_by_key(|mention| mention.span.start);
    }

    /// Copies, since an allocator may shrink in place and give nothing back. What was reserved then
    /// serves the next unit, and is still in the cache.
    fn trim(&mut self) {
        self.slots = self.slots.clone();
        self.spelling = self.spelling.clone();
        // Such a map is soon dropped.
        if !self.map.lacks_local_mentions {
            self.map = self.map.clone();
        }
    }
}
