//! Turning new text into the fewest changes of unit inputs.

use std::borrow::Cow;
use std::hash::Hash;
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use salsa::Setter;
use smallvec::SmallVec;

use super::entry::{Entry, Lines};
use super::layout::Layout;
use super::split::{Piece, STRETCH, split};
use crate::ir::{Atom, Name};
use crate::source::built::FRAME;
use crate::source::file::Shared;
use crate::source::in_parallel;
use crate::source::index::{Rebinding, one_of_each_bucket};
use crate::source::unit::Head;
use crate::source::{BuiltUnit, Db, Extra, File, Format, Unit};

/// Units differ so much in size that threads finish together only if they take few at a time.
const PIECES_PER_TASK: usize = 32;

/// Creates the units of a new file. They share `text`, where later ones get copies of their own.
pub(crate) fn load(db: &dyn Db, shared: &Arc<Shared>, text: &Bytes) {
    let _span = tracing::info_span!("split").entered();
    let mut rebinding = Rebinding::default();
    let (pieces, _) = split(&**shared.format(), text, Atom::default(), text.len());
    let entries = pieces.into_iter().map(|piece| {
        let text = text.slice(piece.range.clone());
        let unit = Unit::new(db, shared, piece.head, text.clone());
        rebinding.add(unit, &piece.defines);
        piece.into_entry(unit, text)
    });
    let entries: Vec<Entry> = entries.collect();
    shared.index.fill(db, rebinding);
    shared.layout.write().splice(0..0, entries);
}

impl Unit {
    /// The unit with this `text` that a phase adds beside this one.
    pub(crate) fn beside(self, db: &dyn Db, text: Atom) -> Unit {
        let (shared, state) = (self.shared(db), self.head(db).state);
        *shared.added.entry((state, text)).or_insert_with(|| {
            let text = text.as_str().as_bytes();
            let split = shared.format().split(text, state);
            let head = Head::new(&split, state);
            Unit::new(db, shared, head, Bytes::from_static(text))
        })
    }
}

pub(crate) fn edit(db: &mut dyn Db, file: File, range: Range<usize>, text: &[u8]) {
    let shared = file.shared(db).clone();
    let layout = shared.layout.read();
    let damaged = layout.index_at(range.start)..layout.index_at(range.end) + 1;
    let resplit = Resplit::find(&**shared.format(), &layout, damaged, |window| {
        let mut edited = Vec::with_capacity(window.len() + text.len());
        layout.copy(window.start..range.start, &mut edited);
        edited.extend(text);
        layout.copy(range.end..window.end, &mut edited);
        Cow::Owned(edited)
    });
    drop(layout);
    resplit.commit(db, file, &shared);
}

pub(crate) fn replace(db: &mut dyn Db, file: File, text: &[u8]) {
    let shared = file.shared(db).clone();
    let layout = shared.layout.read();
    let Some(damaged) = differing_units(&layout, text) else { return };
    let resplit = Resplit::find(&**shared.format(), &layout, damaged, |window| {
        Cow::Borrowed(&text[window.start..text.len() - (layout.size() - window.end)])
    });
    drop(layout);
    resplit.commit(db, file, &shared);
}

pub(crate) fn set_format(
    db: &mut dyn Db,
    file: File,
    format: Arc<dyn Format>,
    mut is_affected: impl FnMut(&[u8]) -> bool,
) {
    let shared = file.shared(db).clone();
    db.trigger_cancellation();
    let (layout, mut update) = (shared.layout.read(), Update::new(&shared));
    let built: Vec<Entry> = layout.built().iter().map(|&unit| built_entry(db, unit)).collect();
    let affected = layout.entries().filter(|entry| is_affected(&entry.text)).chain(&built);
    let affected: Vec<&Entry> = affected.collect();
    update.remember_declarations(db, &affected);
    update.stale.extend(affected.iter().map(|entry| entry.unit));
    drop(layout);
    shared.formats.push(format);
    // A reading may be of an earlier text, which `is_affected` has not seen.
    shared.readings.clear();
    let added = shared.added.iter().filter(|added| is_affected(added.key().1.as_str().as_bytes()));
    let added: Vec<Unit> = added.map(|added| *added.value()).collect();
    update.stale.iter().chain(&added).for_each(|unit| unit.note_new_format(db));
    update.finish(db);

    // The borders of units may have moved.
    let text = file.text(db, 0..file.size(db));
    let layout = shared.layout.read();
    let all = 0..layout.entry_count();
    let resplit = Resplit::find(&**shared.format(), &layout, all, |_| Cow::Borrowed(&text));
    drop(layout);
    resplit.commit(db, file, &shared);
}

/// Makes `built` the source of the built unit `old`, or else of a new one.
pub(crate) fn commit_built(
    db: &mut dyn Db,
    file: File,
    old: Option<Unit>,
    built: BuiltUnit,
) -> Unit {
    let shared = file.shared(db).clone();
    db.trigger_cancellation();
    let mut update = Update::new(&shared);
    let head = Head { kind: built.kind, name: built.name(), ..Head::default() };
    let piece = Piece {
        range: 0..0,
        head,
        defines: built.defines().to_vec(),
        looked_far: false,
        lines: Lines::default(),
    };
    let unit = match old.map(|unit| built_entry(db, unit)) {
        Some(entry) => {
            update.remember_declarations(db, &[&entry]);
            update.stale.insert(entry.unit);
            let changed = (entry.head != head).then(|| entry.text.clone());
            update.revise(db, &entry, piece, changed).unit
        }
        None => {
            let mut layout = shared.layout.write();
            let unit = update.add(db, layout.spare.pop(), piece, Bytes::from_static(FRAME)).unit;
            layout.push_built(unit);
            file.note_new_units(db);
            unit
        }
    };
    unit.set_built(db).to(Some(built));
    update.finish(db);
    unit
}

/// Puts the built units of `file`, which are `units`, in that order.
pub(crate) fn order_built(db: &mut dyn Db, file: File, units: &[Unit]) {
    let shared = file.shared(db).clone();
    if shared.layout.read().built() != units {
        file.note_new_units(db);
        shared.layout.write().set_built(units.to_vec());
    }
}

pub(crate) fn remove_built(db: &mut dyn Db, file: File, unit: Unit) {
    let shared = file.shared(db).clone();
    let mut update = Update::new(&shared);
    let entry = built_entry(db, unit);
    update.retire(db, &entry);
    unit.set_built(db).to(None);
    let mut layout = shared.layout.write();
    layout.remove_built(unit);
    layout.spare.push(unit);
    file.note_new_units(db);
    drop(layout);
    update.finish(db);
}

fn built_entry(db: &dyn Db, unit: Unit) -> Entry {
    let defines = unit.built(db).iter().flat_map(BuiltUnit::defines).copied().collect();
    Entry {
        unit,
        head: unit.head(db),
        text: Bytes::from_static(FRAME),
        defines,
        looked_far: false,
        lines: Lines::default(),
    }
}

/// The units between those with which `text` starts and those with which it ends.
fn differing_units(layout: &Layout, text: &[u8]) -> Option<Range<usize>> {
    let from_start = || {
        let mut rest = text;
        let equal =
            layout.entries().map_while(|it| rest.strip_prefix(&*it.text).map(|it| rest = it));
        (equal.count(), rest.len())
    };
    let from_end = || {
        let (mut rest, entries) = (text, layout.entries().rev());
        entries.map_while(|it| rest.strip_suffix(&*it.text).map(|it| rest = it)).count()
    };
    let ((leading, mut left), trailing) = match text.len() > STRETCH {
        true => rayon::join(from_start, from_end),
        false => (from_start(), from_end()),
    };
    let mut units = leading..layout.entry_count();
    if units.is_empty() && left == 0 {
        return None;
    }
    // The two may overlap.
    for entry in layout.entries().rev().take(trailing.min(units.len())) {
        let Some(less) = left.checked_sub(entry.text.len()) else { break };
        (left, units.end) = (less, units.end - 1);
    }
    // Text that was added between two units, or at the end, may join either.
    Some(units.start.saturating_sub(1)..units.end + 1)
}

/// The units that take the place of a stretch of old ones.
struct Resplit<'a> {
    window: Range<usize>,
    text: Cow<'a, [u8]>,
    pieces: Vec<Piece>,
}

impl<'a> Resplit<'a> {
    /// Splits from just before the `damaged` units, until the borders fall in step with the old ones.
    /// `new_text` gives what replaces a range of old bytes that includes all the damage.
    fn find(
        format: &dyn Format,
        layout: &Layout,
        damaged: Range<usize>,
        new_text: impl Fn(Range<usize>) -> Cow<'a, [u8]>,
    ) -> Self {
        let _span = tracing::info_span!("split").entered();
        let count = layout.entry_count();
        let mut window = damaged.start.saturating_sub(1)..count.min(damaged.end);
        if let Some(far) = layout.first_far().filter(|&far| far < window.end) {
            window = window.start.min(far)..count;
        }
        let state = layout.get(window.start).map(|entry| entry.head.state).unwrap_or_default();
        loop {
            // The unit after the window is in view, since a border may depend on it.
            let next = layout.get(window.end);
            let in_view = next.map_or(0, |entry| entry.text.len());
            let text = new_text(layout.start(window.start)..layout.start(window.end) + in_view);
            let until = text.len() - in_view;
            let (pieces, next_state) = split(format, &text, state, until);
            let is_in_step = |next: &Entry| {
                pieces.last().map_or(0, |piece| piece.range.end) == until
                    && next_state == next.head.state
                    && !pieces.iter().any(|piece| piece.looked_far)
            };
            if next.is_none_or(is_in_step) {
                return Self { window, text, pieces };
            }
            window.end = count.min(window.end + window.len());
        }
    }

    fn commit(self, db: &mut dyn Db, file: File, shared: &Arc<Shared>) {
        // Readers on other threads must be gone before the layout moves under them.
        db.trigger_cancellation();
        let mut layout = shared.layout.write();
        let mut spare = std::mem::take(&mut layout.spare);
        let old: Vec<&Entry> =
            layout.entries_from(self.window.start).take(self.window.len()).collect();
        let (matches, unmatched) = match_units(&**shared.format(), &old, &self.pieces, &self.text);

        let texts = changed_texts(self.text, &self.pieces, &matches);

        let mut update = Update::new(shared);
        let revised = matches.iter().zip(&texts).filter_map(|(&old, text)| text.as_ref().and(old));
        update.remember_declarations(db, &revised.collect::<Vec<_>>());
        for entry in unmatched {
            update.retire(db, entry);
            spare.push(entry.unit);
        }
        let new =
            self.pieces.into_iter().zip(matches).zip(texts).map(|((piece, old), text)| match old {
                Some(old) => update.revise(db, old, piece, text),
                None => update.add(db, spare.pop(), piece, text.unwrap_or_default()),
            });
        let new: Vec<Entry> = new.collect();

        let is_same_list =
            new.iter().map(|entry| entry.unit).eq(old.iter().map(|entry| entry.unit));
        layout.spare = spare;
        layout.splice(self.window, new);
        if !is_same_list {
            file.note_new_units(db);
        }
        drop(layout);
        update.finish(db);
    }
}

/// The text of each piece, unless its old entry is just the same. So that a unit keeps no memory of others
/// alive, that is a copy, unless the piece is nearly all of an owned `text`.
fn changed_texts(
    text: Cow<'_, [u8]>,
    pieces: &[Piece],
    matches: &[Option<&Entry>],
) -> Vec<Option<Bytes>> {
    let owner;
    let (text, owned) = match text {
        Cow::Borrowed(text) => (text, None),
        Cow::Owned(text) => {
            let nearly_all = text.capacity() - text.capacity() / 8;
            owner = Bytes::from(text);
            (&*owner, Some((&owner, nearly_all)))
        }
    };
    let changed = |(piece, old): (&Piece, &Option<&Entry>)| {
        let own = &text[piece.range.clone()];
        old.is_none_or(|old| old.text != own || old.head != piece.head).then(|| match owned {
            Some((owner, nearly_all)) if own.len() >= nearly_all => owner.slice_ref(own),
            _ => Bytes::copy_from_slice(own),
        })
    };
    if text.len() > 2 * STRETCH {
        pieces.par_iter().zip(matches).with_max_len(PIECES_PER_TASK).map(changed).collect()
    } else {
        pieces.iter().zip(matches).map(changed).collect()
    }
}

/// For each piece, the old entry that it continues; and the old entries that are left over.
fn match_units<'e>(
    format: &dyn Format,
    old: &[&'e Entry],
    pieces: &[Piece],
    text: &[u8],
) -> (Vec<Option<&'e Entry>>, Vec<&'e Entry>) {
    let key = |head: Head| Some((head.name, head.kind));
    let old_names = || old.iter().map(|entry| key(entry.head));
    let new_names = || pieces.iter().map(|piece| key(piece.head));
    let mut matching = Matching {
        left: old.iter().copied().map(Some).collect(),
        matches: vec![None; pieces.len()],
    };
    if !old.is_empty() && !old_names().eq(new_names()) {
        let source = |bytes, head: Head| head.with_text(bytes);
        let before: Vec<_> = old.iter().map(|entry| source(&*entry.text, entry.head)).collect();
        let after: Vec<_> =
            pieces.iter().map(|piece| source(&text[piece.range.clone()], piece.head)).collect();
        matching.pair(format.fingerprints(&before), format.fingerprints(&after));
    }
    matching.pair(old_names(), new_names());
    (matching.matches, matching.left.into_iter().flatten().collect())
}

struct Matching<'e> {
    left: Vec<Option<&'e Entry>>,
    matches: Vec<Option<&'e Entry>>,
}

impl Matching<'_> {
    /// Pairs, in order, the entries and pieces that have no match yet and have equal keys.
    fn pair<K: Eq + Hash>(
        &mut self,
        old_keys: impl IntoIterator<Item = Option<K>, IntoIter: DoubleEndedIterator + ExactSizeIterator>,
        new_keys: impl IntoIterator<Item = Option<K>>,
    ) {
        let old_keys = old_keys.into_iter();
        let mut waiting: FxHashMap<K, SmallVec<[u32; 2]>> =
            FxHashMap::with_capacity_and_hasher(old_keys.len(), Default::default());
        for (index, key) in old_keys.enumerate().rev() {
            if let (Some(key), Some(Some(_))) = (key, self.left.get(index)) {
                waiting.entry(key).or_default().push(index as u32);
            }
        }
        for (key, found) in new_keys.into_iter().zip(&mut self.matches) {
            *found = found.or_else(|| self.left[waiting.get_mut(&key?)?.pop()? as usize].take());
        }
    }
}

/// Sets inputs, and collects the units that this may concern.
struct Update<'a> {
    shared: &'a Arc<Shared>,
    rebinding: Rebinding,
    stale: FxHashSet<Unit>,
    /// Declarations that other units have read, as they were before the edit.
    declarations: Vec<(Unit, Extra, Vec<Name>)>,
}

impl<'a> Update<'a> {
    fn new(shared: &'a Arc<Shared>) -> Self {
        Self {
            shared,
            rebinding: Rebinding::default(),
            stale: FxHashSet::default(),
            declarations: Vec::new(),
        }
    }

    fn remember_declarations(&mut self, db: &dyn Db, entries: &[&Entry]) {
        let index = &self.shared.index;
        let read = in_parallel(db, entries, |db, entry| {
            let buckets = one_of_each_bucket(&entry.defines);
            let is_read = index.has_declaration_readers(&buckets);
            is_read.then(|| (entry.unit, entry.unit.declaration(db).clone(), buckets))
        });
        self.declarations.extend(read.into_iter().flatten());
    }

    fn set(&mut self, db: &mut dyn Db, unit: Unit, head: Head, text: Bytes) {
        unit.set_source(db, head, text);
        self.stale.insert(unit);
    }

    fn retire(&mut self, db: &mut dyn Db, entry: &Entry) {
        self.set(db, entry.unit, Head::default(), Bytes::new());
        self.rebinding.remove(entry.unit, &entry.defines);
        // If the input is used again at once for the same names, no binding changes.
        self.shared.index.add_readers(&entry.defines, &mut self.stale);
    }

    fn revise(
        &mut self,
        db: &mut dyn Db,
        old: &Entry,
        piece: Piece,
        changed: Option<Bytes>,
    ) -> Entry {
        if old.defines != piece.defines {
            self.rebinding.remove(old.unit, &old.defines);
            self.rebinding.add(old.unit, &piece.defines);
        }
        let Some(text) = changed else { return piece.into_entry(old.unit, old.text.clone()) };
        self.set(db, old.unit, piece.head, text.clone());
        piece.into_entry(old.unit, text)
    }

    fn add(&mut self, db: &mut dyn Db, spare: Option<Unit>, piece: Piece, text: Bytes) -> Entry {
        let unit = match spare {
            Some(unit) => {
                self.set(db, unit, piece.head, text.clone());
                unit
            }
            None => Unit::new(db, self.shared, piece.head, text.clone()),
        };
        self.stale.insert(unit);
        self.rebinding.add(unit, &piece.defines);
        piece.into_entry(unit, text)
    }

    fn finish(mut self, db: &mut dyn Db) {
        crate::source::recycle(db);
        let index = &self.shared.index;
        index.rebind(db, self.rebinding, &mut self.stale);
        let differs = in_parallel(db, &self.declarations, |db, (unit, before, _)| {
            unit.declaration(db) != before
        });
        for ((.., names), _) in
            self.declarations.iter().zip(differs).filter(|&(_, differs)| differs)
        {
            index.add_declaration_readers(names, &mut self.stale);
        }
        self.shared.notify(self.stale);
    }
}
