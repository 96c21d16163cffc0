//! Reading again only the ops of a large unit that an edit has touched.
//!
//! A format reads the new text of those ops into a copy of the earlier body, and they then take the place
//! of the old ones. The result is what reading the whole unit gives, but for the numbers of its origins.
//! Wherever that might not hold, the patch is refused and the whole unit is read.

mod splice;

use std::cell::Cell;
use std::cmp::Ordering;

use rustc_hash::FxHashSet;

use crate::ir::{Block, Body, Name, Op, Region, Value};
use crate::source::{Parsed, Severity, Span, Spelling, Target, UnitBuilder};

/// A smaller unit is read whole in under a millisecond.
pub const LARGE_UNIT: usize = 32 << 10;

/// An edit that touches more ops or bytes than this is no keystroke.
const MOST_OPS: usize = 256;
const MOST_BYTES: usize = 32 << 10;

/// Consecutive ops of one block, none of which has a region, within whose text an edit lies.
#[derive(Debug)]
pub struct Patch<'a> {
    base: &'a Parsed,
    old_text: &'a [u8],
    block: Block,
    ops: Vec<Op>,
    /// What is read again, in the old text and in the new. The two start at one offset.
    old: Span,
    new: Span,
    /// Whether the format has found that a whole reading would number the slots otherwise.
    reorders_slots: Cell<bool>,
}

/// A value or block that the unit defines outside a [`Patch`].
#[derive(Clone, Copy, Debug)]
pub struct Outsider<'a, T> {
    /// The value or block.
    pub entity: T,
    /// Its name, without sigil.
    pub name: &'a str,
    /// Where that stands in the new text.
    pub span: Span,
}

impl<T> AsRef<str> for Outsider<'_, T> {
    fn as_ref(&self) -> &str {
        self.name
    }
}

/// The bytes of `old` between those with which `new` starts and ends too.
fn damage(old: &[u8], new: &[u8]) -> Span {
    const CHUNK: usize = 1024;
    let equal = |(a, b): &(&[u8], &[u8])| a == b;
    let common = old.len().min(new.len());
    let whole = old.chunks_exact(CHUNK).zip(new.chunks_exact(CHUNK)).take_while(equal).count();
    let start = (whole * CHUNK..common).find(|&at| old[at] != new[at]).unwrap_or(common);
    let (old, new) = (&old[start..], &new[start..]);
    let whole = old.rchunks_exact(CHUNK).zip(new.rchunks_exact(CHUNK)).take_while(equal).count();
    let [old_end, new_end] = [old, new].map(|text| text[..text.len() - whole * CHUNK].iter().rev());
    let ends = old_end.zip(new_end);
    let suffix = whole * CHUNK + ends.take_while(|(a, b)| a == b).count();
    Span::new(start, start + old.len() - suffix)
}

impl<'a> Patch<'a> {
    /// The patch that turns `old_text`, which was read as `base`, into `new_text`.
    pub(crate) fn find(base: &'a Parsed, old_text: &'a [u8], new_text: &[u8]) -> Option<Self> {
        if base.diagnostics.iter().any(|found| found.severity != Severity::Note) {
            return None;
        }
        let (body, damage) = (&*base.body, damage(old_text, new_text));
        let span = |op: Op| base.map.op(body.op_origin(op));
        let is_plain = |&op: &Op| body.regions(op).is_empty() && !span(op).is_empty();
        // An op may take in the tokens that follow it, so one more is read on either side.
        let mut ops = vec![first_op_at(base, old_text, damage.start).filter(is_plain)?];
        ops.splice(..0, body.previous_op(ops[0]).filter(is_plain));
        let mut last = *ops.last()?;
        while span(last).start <= damage.end
            && ops.len() < MOST_OPS
            && let Some(next) = body.next_op(last).filter(is_plain)
        {
            ops.push(next);
            last = next;
        }
        let old = Span {
            start: span(ops[0]).start.min(damage.start),
            end: span(last).end.max(damage.end),
        };
        let new = Span::new(old.start as usize, old.end as usize + new_text.len() - old_text.len());
        let block = body.block_of(last).filter(|&block| block != body.top())?;
        let patch = Self { base, old_text, block, ops, old, new, reorders_slots: false.into() };
        (new.range().len() <= MOST_BYTES).then_some(patch)
    }

    /// The body as it was.
    pub fn body(&self) -> &'a Body {
        &self.base.body
    }

    /// What the format [kept](UnitBuilder::allow_patching), if that is a `T`.
    pub fn resumption<T: std::any::Any>(&self) -> Option<&'a T> {
        self.base.resumption.as_ref()?.get()
    }

    /// Its local names.
    pub fn spelling(&self) -> &'a Spelling {
        &self.base.spelling
    }

    /// The block of the ops.
    pub fn block(&self) -> Block {
        self.block
    }

    /// The ops that are read again. There is at least one.
    pub fn ops(&self) -> &[Op] {
        &self.ops
    }

    /// What there is to read of the new text.
    pub fn span(&self) -> Span {
        self.new
    }

    /// The old text, and what of it is replaced.
    pub fn replaced(&self) -> (&'a [u8], Span) {
        (self.old_text, self.old)
    }

    /// The notes that the reader left, with their places in the old text.
    pub fn notes(&self) -> &'a [crate::source::Diagnostic] {
        &self.base.diagnostics
    }

    /// Where an op outside the patch stands in the new text.
    pub fn span_of(&self, op: Op) -> Span {
        self.moved(self.base.map.op(self.body().op_origin(op)))
    }

    /// Where reading the new text has to arrive: at the token that `next_token` finds after the last
    /// old op. `None` if the edit has touched that token.
    pub fn landing(&self, next_token: impl FnOnce(&[u8], usize) -> usize) -> Option<usize> {
        let last = self.base.map.op(self.body().op_origin(*self.ops.last()?));
        let after =
            next_token(self.old_text, last.end as usize).checked_sub(self.old.end as usize)?;
        Some(self.new.end as usize + after)
    }

    /// The name of each result of the ops, and whether the text spells it.
    pub fn results(&self) -> impl Iterator<Item = (Value, &'a str, bool)> {
        let (Parsed { body, map, spelling, .. }, ops) = (self.base, self.ops.iter());
        ops.flat_map(|&op| body.results(op)).map(|value| {
            let origin = body.value_origin(value);
            (value, spelling.value(origin), !map.value(origin).is_empty())
        })
    }

    /// The values that no op of the patch defines, and whose names are `wanted`.
    pub fn other_values(
        &self,
        wanted: impl Fn(&str) -> bool,
    ) -> impl Iterator<Item = Outsider<'a, Value>> {
        let Parsed { body, map, spelling, .. } = self.base;
        let own = self.results().next().map_or(0, |(first, ..)| first.index());
        let own = own..own + self.results().count();
        body.all_values().filter_map(move |entity| {
            let origin = body.value_origin(entity);
            let name = spelling.value(origin);
            (!name.is_empty() && wanted(name) && !own.contains(&entity.index())).then(|| Outsider {
                entity,
                name,
                span: self.moved(map.value(origin)),
            })
        })
    }

    /// The blocks of the patch's region whose names are `wanted`.
    pub fn blocks(
        &self,
        wanted: impl Fn(&str) -> bool,
    ) -> impl Iterator<Item = Outsider<'a, Block>> {
        let Parsed { body, map, spelling, .. } = self.base;
        let blocks = body.region_of(self.block).into_iter().flat_map(|region| body.blocks(region));
        blocks.filter_map(move |entity| {
            let origin = body.block_origin(entity);
            let name = spelling.block(origin);
            (!name.is_empty() && wanted(name)).then(|| Outsider {
                entity,
                name,
                span: self.moved(map.block(origin)),
            })
        })
    }

    /// A builder that has the old body and slots. The new ops are to go to the end of the
    /// [block](Patch::block).
    pub fn builder(&self) -> UnitBuilder {
        UnitBuilder::resume(self.base)
    }

    /// The ops that have been read into `unit`.
    pub fn new_ops(&self, unit: &UnitBuilder) -> impl Iterator<Item = Op> + Clone + use<> {
        (self.body().all_ops().len()..unit.body.all_ops().len()).map(Op::new)
    }

    /// Tells the names whose slots the old ops and the new ones ask for, in order. A format has to if
    /// its mentions do not show that.
    pub fn compare_slots(&self, old: &[Name], new: &[Name]) {
        if old != new {
            let made: FxHashSet<_> =
                self.base.names.slots()[..self.slots_before()].iter().collect();
            let is_fresh = |name: &&Name| !made.contains(name);
            self.reorders_slots.set(old.iter().filter(is_fresh).ne(new.iter().filter(is_fresh)));
        }
    }

    /// How many slots the ops before the patch have certainly made. A format may read nested regions
    /// out of order, so there the text shows nothing.
    fn slots_before(&self) -> usize {
        let is_flat = self.body().all_regions().len() <= 2;
        let mentions = self.base.map.mentions().iter();
        let before = mentions.take_while(|it| is_flat && it.span.start < self.old.start);
        let counts = before.filter_map(|mention| match mention.target {
            Target::Name(index) => Some(index as usize + 1),
            _ => None,
        });
        // A debug location mentions metadata without making its slot, which a later op may.
        let is_made = |name: &Name| !name.stem().starts_with(['#', '!']);
        let slots = self.base.names.slots();
        counts.filter(|&count| slots.get(count - 1).is_some_and(is_made)).max().unwrap_or(0)
    }

    /// Where what stood at `span` outside the patch, or around it, stands in the new text.
    #[inline]
    fn moved(&self, span: Span) -> Span {
        let growth = self.new.end.wrapping_sub(self.old.end);
        let moved = |at: u32| if at >= self.old.end { at.wrapping_add(growth) } else { at };
        Span { start: moved(span.start), end: moved(span.end) }
    }
}

/// The op that starts after only blanks from the start of the line with `offset` on, or else the last
/// that starts before it.
fn first_op_at(base: &Parsed, text: &[u8], offset: u32) -> Option<Op> {
    let line = memchr::memrchr(b'\n', &text[..offset as usize]).map_or(0, |end| end + 1);
    let reach = offset.max((text.len() - text[line..].trim_ascii_start().len()) as u32);
    let (body, mut last) = (&*base.body, None);
    let span = |op: Op| base.map.op(body.op_origin(op));
    // The ops of a compact body are ordered by region, and then as in the text. One without text ends its region.
    let last_of = |&region: &Region| {
        let is_before = |op| match body.region_of_op(op).cmp(&Some(region)) {
            Ordering::Equal => !span(op).is_empty() && span(op).start <= reach,
            other => other.is_lt(),
        };
        last_op_where(body, is_before).filter(|&op| body.region_of_op(op) == Some(region))
    };
    let mut regions = &[body.root()][..];
    while let Some(op) = regions.iter().filter_map(last_of).max_by_key(|&op| span(op).start) {
        (last, regions) = (Some(op), body.regions(op));
    }
    last.filter(|&op| span(op).start == reach || span(op).start <= offset)
}

/// The last op that `is_before` some place, as are all ops before it.
fn last_op_where(body: &Body, is_before: impl Fn(Op) -> bool) -> Option<Op> {
    let mut open = 0..body.all_ops().len();
    while !open.is_empty() {
        let middle = open.start.midpoint(open.end);
        open = if is_before(Op::new(middle)) { middle + 1..open.end } else { open.start..middle };
    }
    open.start.checked_sub(1).map(Op::new)
}
