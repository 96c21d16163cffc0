//! Reading only the ops of a large unit that an edit has touched.

use rustc_hash::{FxHashMap, FxHashSet};

use super::lines::Lines;
use super::reader::{Context, Current, Reader, pair_braces};
use super::scopes::{Binding, Label, Symbols};
use crate::formats::mlir::dialects::Dialects;
use crate::formats::mlir::lex::{self, group_of};
use crate::formats::mlir::note;
use crate::formats::mlir::split::outline::starts_region;
use crate::formats::mlir::state::State;
use crate::formats::mlir::types::cursor::Cursor;
use crate::formats::name_set::NameSet;
use crate::formats::text::as_text;
use crate::ir::{Body, Name, Op, Origin, Region, Traits, Value};
use crate::source::{Env, Patch, Span, UnitBuilder, UnitText};

/// What a large unit keeps, so that reading can start again within any of its regions.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Resumption {
    /// The context of each region, by the origin of its op and its position there.
    pub(crate) contexts: FxHashMap<(Origin, usize), Context>,
    pub(crate) symbols: Symbols,
}

pub(crate) fn read(
    patch: &Patch<'_>,
    unit: UnitText<'_>,
    dialects: &Dialects,
    env: &Env<'_>,
) -> Option<UnitBuilder> {
    let resumption = patch.resumption::<Resumption>()?;
    let landing = patch.landing(lex::next_token)?;
    let ((old_text, old), new) = (patch.replaced(), patch.span());
    balanced_braces(old_text, old)?;
    (keeps_region(patch, unit.bytes) && keeps_closing(patch, unit.bytes, landing)).then_some(())?;
    let (text, state) = (as_text(unit.bytes), State::read(unit.state));
    let mut reader = Reader::new(&text, unit.bytes, &state, dialects, Some(env));
    (reader.unit, reader.symbols) = (patch.builder(), resumption.symbols.clone());
    reader.braces = Some(balanced_braces(unit.bytes, new)?);
    reader.resume(patch, resumption, landing)?;
    reader.recall_names(patch, landing)?;
    reader.read_up_to(landing)?;
    let is_acceptable = !reader.uses_foreign_value
        && reader.shadows.is_empty()
        && reader.region.inner.is_empty()
        && reader.unit.map().definitions().is_empty()
        && reader.keeps_ending(patch)
        && reader.has_only_unseen_names(patch);
    is_acceptable.then(|| reader.note_inferred_dialects(patch))??;
    reader.compare_slots(patch, &state, landing)?;
    Some(reader.unit)
}

/// Whether the braces around `patch` are still a region. Their first op tells them from a dictionary.
fn keeps_region(patch: &Patch<'_>, text: &[u8]) -> bool {
    let is_first = patch.body().previous_op(patch.ops()[0]).is_none();
    !is_first || starts_region(text, lex::next_token(text, patch.span().start as usize), || false)
}

/// Whether a `}` at the `landing` still counts. An open string or a comment on its line would hide it.
fn keeps_closing(patch: &Patch<'_>, text: &[u8], landing: usize) -> bool {
    lex::byte(text, landing) != b'}'
        || lex::braces(&text[..=landing], patch.span().start as usize).last() == Some(landing)
}

/// The pairs of the braces within `span`, if each has its partner there.
fn balanced_braces(text: &[u8], span: Span) -> Option<Vec<(u32, u32)>> {
    let within = &text[span.range()];
    let pairs = pair_braces(within);
    let is_balanced =
        pairs.iter().all(|&(_, end)| end > 0) && lex::braces(within, 0).count() == 2 * pairs.len();
    let moved = |(start, end)| (start + span.start, end + span.start);
    is_balanced.then(|| pairs.into_iter().map(moved).collect())
}

/// The names after `sigil` within `span`, and perhaps some that only seem to be.
fn names_in(text: &str, span: Span, sigil: u8) -> impl Iterator<Item = &str> {
    let sigils = memchr::memchr_iter(sigil, &text.as_bytes()[span.range()]);
    let sigils = sigils.map(move |offset| span.start as usize + offset);
    sigils.map(|at| &text[at + 1..lex::name_end(text.as_bytes(), at)])
}

/// How deeply `region` and those around it nest.
fn depths(body: &Body, region: Region) -> FxHashMap<Region, u32> {
    let outer = |&region: &Region| body.region_of_op(body.parent_op(region)?);
    let regions: Vec<Region> = std::iter::successors(Some(region), outer).collect();
    regions.into_iter().rev().zip(0..).collect()
}

impl<'a> Reader<'a> {
    /// Makes the region and the block of `patch` those that are being read.
    fn resume(&mut self, patch: &Patch<'_>, resumption: &Resumption, landing: usize) -> Option<()> {
        let body = patch.body();
        let region = body.region_of(patch.block())?;
        let holder = body.parent_op(region)?;
        let position = body.regions(holder).iter().position(|&own| own == region)?;
        let context = *resumption.contexts.get(&(body.op_origin(holder)?, position))?;
        self.symbols.current = context.symbols;
        let (start, block) = (patch.span().start as usize, Some(patch.block()));
        self.region =
            Current { id: Some(region), context, start, end: landing, block, ..Current::default() };
        // Those of the rest of the region are recalled.
        self.region.names = Some(self.names_in_region());
        if lex::byte(self.bytes, landing) != b'}' {
            self.region.end = patch.span_of(holder).end as usize;
        }
        Some(())
    }

    /// Makes known the values and blocks that the patch may name. `None` if one name may mean two.
    fn recall_names(&mut self, patch: &Patch<'a>, landing: usize) -> Option<()> {
        let (body, span) = (patch.body(), Span { end: landing as u32, ..patch.span() });
        let labels: NameSet<'_> = names_in(self.text, span, b'^').collect();
        for block in patch.blocks(|name| labels.contains(name)) {
            let label = Label { block: block.entity, span: block.span, is_defined: true };
            self.region.labels.get_or_insert(block.name.as_bytes(), || label);
        }
        let own: FxHashSet<&str> = patch.results().map(|(_, name, _)| group_of(name)).collect();
        let wanted: NameSet<'_> = names_in(self.text, span, b'%').chain(own.clone()).collect();
        let depths = depths(body, self.region.id?);
        // Within a group, the first stands for all.
        let is_wanted = |name: &str| wanted.contains(name.strip_suffix("#0").unwrap_or(name));
        for value in patch.other_values(is_wanted) {
            let name = group_of(value.name);
            let region = body.region_of(body.defining_block(value.entity)?)?;
            let Some(&depth) = depths.get(&region) else { continue };
            let producer = body.producer(value.entity);
            let results = producer.into_iter().flat_map(|op| body.results(op));
            let is_member =
                |&it: &Value| group_of(patch.spelling().value(body.value_origin(it))) == name;
            let binding = Binding {
                first: value.entity,
                count: results.filter(is_member).count().max(1) as u32,
                span: value.span,
                from: producer.map_or(value.span.start, |op| patch.span_of(op).end - 1),
                depth,
            };
            if own.contains(name) || self.values.define(name.as_bytes(), binding).is_some() {
                return None;
            }
        }
        Some(())
    }

    /// Reads ops, if the last of them ends before the token at `landing`.
    fn read_up_to(&mut self, landing: usize) -> Option<()> {
        let mut cursor = Cursor::new(&self.bytes[..self.region.end], self.region.start);
        // The op before must end where it did.
        let starts_line = lex::indentation(self.bytes, cursor.at).is_some();
        (starts_line && self.outliner().starts_item(cursor.at)).then_some(())?;
        let mut lines = Lines::default();
        while cursor.at < landing {
            (cursor.peek() != b'^').then_some(())?;
            self.read_item(&mut cursor, &mut lines);
        }
        (lex::next_token(self.bytes, cursor.last) == landing).then(|| self.resolve_forward_uses())
    }

    /// Tells `patch` which slots its ops ask for. Mentions do not show that: what only seems to be an
    /// alias has a slot too, and so has one within the definition of another.
    fn compare_slots(&self, patch: &Patch<'_>, state: &State, landing: usize) -> Option<()> {
        let ((old_bytes, old), new) = (patch.replaced(), patch.span());
        let has_names = |bytes: &[u8], span: Span| {
            let lines = span.start as usize..lex::line_end(bytes, span.end as usize);
            memchr::memchr3(b'#', b'!', b'@', &bytes[lines]).is_some()
        };
        if has_names(old_bytes, old) || has_names(self.bytes, new) {
            let ends = [landing, self.region.end];
            let old_ends = ends.map(|end| end + old_bytes.len() - self.bytes.len());
            patch.compare_slots(
                &self.slots_alone((&as_text(old_bytes), old_bytes), state, old, old_ends)?,
                &self.slots_alone((self.text, self.bytes), state, new, ends)?,
            );
        }
        Some(())
    }

    /// The slots of a unit that has only the ops at `span`, read as those of the current region.
    fn slots_alone(
        &self,
        (text, bytes): (&str, &[u8]),
        state: &State,
        span: Span,
        [landing, end]: [usize; 2],
    ) -> Option<Vec<Name>> {
        let mut reader = Reader::new(text, bytes, state, self.dialects, self.env);
        (reader.symbols, reader.braces) =
            (self.symbols.clone(), Some(balanced_braces(bytes, span)?));
        let Current { context, start, .. } = self.region;
        reader.region =
            Current { context, start, end, names: Some(FxHashSet::default()), ..reader.region };
        reader.read_up_to(landing)?;
        Some(reader.unit.slots().to_vec())
    }

    /// Whether the block needs a terminator added, and has to stay, just as before.
    fn keeps_ending(&self, patch: &Patch<'_>) -> bool {
        let body = &self.unit.body;
        let ending = |op: Op| {
            body.shape(op).parts().traits & (Traits::TERMINATOR | Traits::MAYBE_TERMINATOR)
        };
        let (old, new) = (patch.ops().last().copied(), patch.new_ops(&self.unit).last());
        let is_last = old
            .and_then(|op| patch.body().next_op(op))
            .is_none_or(|op| patch.span_of(op).is_empty());
        let may_add_terminator = is_last && self.region.context.implicit_terminator.is_some();
        let kind = |op: Op| body.shape(op).kind();
        let keeps_kinds =
            || patch.new_ops(&self.unit).map(kind).eq(patch.ops().iter().copied().map(kind));
        new.is_some()
            && (!may_add_terminator || old.map(ending) == new.map(ending))
            && (!body.is_pinned(patch.block()) || keeps_kinds())
    }

    /// Adds the note for each dialect that only the new ops infer. `None` if an earlier note may have to move.
    fn note_inferred_dialects(&mut self, patch: &Patch<'_>) -> Option<()> {
        let body = patch.body();
        // Nested regions are read after what follows them.
        let is_in_order = body.all_regions().len() <= 2;
        for (dialect, span) in std::mem::take(&mut self.inferred) {
            let own = note::inferred(&[dialect], span);
            let Some(note) = patch.notes().iter().find(|note| note.message == own.message) else {
                self.unit.report(own);
                continue;
            };
            let was_inferred = |&op: &Op| {
                let shape = body.shape(op);
                shape.has(Traits::SEALED) && shape.name().split('.').next() == Some(dialect)
            };
            let is_earlier = is_in_order && note.span.end <= patch.span().start;
            (is_earlier || patch.ops().iter().any(was_inferred)).then_some(())?;
        }
        Some(())
    }

    /// Whether no other text has a name that only the new ops define. It might now mean something else.
    fn has_only_unseen_names(&self, patch: &Patch<'_>) -> bool {
        let old: FxHashSet<&str> = patch.results().map(|(_, name, _)| group_of(name)).collect();
        let results = patch.new_ops(&self.unit).flat_map(|op| self.unit.body.results(op));
        let name =
            |value: Value| group_of(self.unit.spelling().value(Some(Origin::new(value.index()))));
        // An inferred op takes a name for a use even if the op that would define it is broken.
        let names = results.map(name).chain(self.region.names.iter().flatten().copied());
        names.filter(|name| !name.is_empty() && !old.contains(name)).all(|name| {
            let spelled = format!("%{name}");
            let mut places = memchr::memmem::find_iter(self.bytes, &spelled);
            places.all(|at| {
                patch.span().range().contains(&at)
                    || lex::name_end(self.bytes, at) != at + spelled.len()
            })
        })
    }
}
