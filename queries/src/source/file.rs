//! A file: its units in order, and positions within it.

// Salsa generates constructors without documentation.
#![allow(missing_docs)]

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock, Weak};

use bytes::Bytes;
use dashmap::DashMap;
use parking_lot::{Mutex, RwLock};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use salsa::Setter;

use super::index::Index;
use super::reading::Reading;
use super::text::edit;
use super::text::layout::Layout;
use super::{Db, Diagnostic, Format, Unit, UnitKind, spares};
use crate::debug::debug_briefly;
use crate::ir::{Atom, Name};

/// The largest file, in bytes. It keeps offsets and entity indices within their bits.
pub const MAX_FILE_SIZE: usize = 1 << 30;

/// Why text or a built unit was not taken into the database.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SourceError {
    /// The file would be larger than [`MAX_FILE_SIZE`].
    #[error("the file is larger than the limit of {MAX_FILE_SIZE} bytes")]
    TooLarge,
    /// The range of an edit does not lie within the file.
    #[error("bytes {range:?} are not within a file of {size} bytes")]
    OutOfRange {
        /// The range.
        range: Range<usize>,
        /// The size of the file.
        size: usize,
    },
    /// The bytes are not in the file's format at all, or are bitcode that cannot be decoded.
    #[error("{0}")]
    WrongFormat(String),
    /// A built unit defines no name by which it could be replaced.
    #[error("a built unit must define a name")]
    Unnamed,
    /// Two built units have one name.
    #[error("two built units are called `{0}`")]
    Repeated(Name),
    /// The file has been closed.
    #[error("the file has been closed")]
    Closed,
}

impl SourceError {
    /// The [code](Diagnostic::code) with which to report it.
    pub fn code(&self) -> &'static str {
        match self {
            Self::TooLarge => "limit",
            Self::OutOfRange { .. } => "out-of-range",
            Self::WrongFormat(_) => "wrong-format",
            Self::Unnamed => "invalid-ir",
            Self::Repeated(_) => "redefinition",
            Self::Closed => "closed",
        }
    }
}

/// What a file and its units share.
pub struct Shared {
    /// The last is in use. The others stay, since a reader borrows its format from the database.
    pub(super) formats: boxcar::Vec<Arc<dyn Format>>,
    pub(super) index: Index,
    /// How each unit was last read. It only ever saves time.
    pub(super) readings: DashMap<Unit, Reading, FxBuildHasher>,
    pub(super) layout: RwLock<Layout>,
    /// The units that phases have added, by their state and text. They are no part of the layout.
    pub(super) added: DashMap<(Atom, Atom), Unit, FxBuildHasher>,
    /// How often the list of units has changed.
    reorderings: AtomicU64,
    watchers: Mutex<Vec<Weak<Mutex<FxHashSet<Unit>>>>>,
}

debug_briefly!(Shared {});

impl Shared {
    fn new(format: Arc<dyn Format>) -> Arc<Self> {
        Arc::new(Self {
            formats: boxcar::vec![format],
            index: Index::default(),
            readings: DashMap::default(),
            layout: RwLock::new(Layout::new()),
            added: DashMap::default(),
            reorderings: AtomicU64::default(),
            watchers: Mutex::default(),
        })
    }

    #[inline]
    pub(super) fn format(&self) -> &Arc<dyn Format> {
        &self.formats[self.formats.count() - 1]
    }

    pub(super) fn notify(&self, mut stale: FxHashSet<Unit>) {
        for added in &self.added {
            stale.remove(added.value());
        }
        self.watchers.lock().retain(|watcher| {
            watcher.upgrade().inspect(|units| units.lock().extend(&stale)).is_some()
        });
    }
}

/// The units whose queries may give another answer than when they were last taken: those that were
/// edited, added or removed, and the readers of what changed in them.
#[derive(Debug)]
pub struct Changes(Arc<Mutex<FxHashSet<Unit>>>);

impl Changes {
    pub(crate) fn new(units: FxHashSet<Unit>) -> Self {
        Self(Arc::new(Mutex::new(units)))
    }

    /// Takes the units, in no particular order.
    pub fn take(&self) -> impl ExactSizeIterator<Item = Unit> + use<> {
        std::mem::take(&mut *self.0.lock()).into_iter()
    }
}

/// A module in some format.
///
/// Methods that deal in offsets or lines are not tracked, so queries must not call them.
#[salsa::input(constructor = create)]
pub struct File {
    pub(super) shared: Arc<Shared>,
    /// It is made from the layout when it is needed, which after most edits it is not.
    unit_list: OnceLock<Vec<Unit>>,
}

impl std::fmt::Debug for File {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "File({:?})", salsa::plumbing::AsId::as_id(self))
    }
}

/// Checks `bytes`, and gives the text to take in their place if they are a binary form.
fn admit(format: &dyn Format, bytes: &[u8]) -> Result<Option<Vec<u8>>, SourceError> {
    let check_size = |text: &[u8]| match text.len() {
        ..=MAX_FILE_SIZE => Ok(()),
        _ => Err(SourceError::TooLarge),
    };
    check_size(bytes)?;
    if let Some(reason) = format.refuse(bytes) {
        return Err(SourceError::WrongFormat(reason));
    }
    let decoded = format.text_of_binary(bytes, None).map_err(SourceError::WrongFormat)?;
    decoded.as_deref().map_or(Ok(()), check_size).map(|()| decoded)
}

impl File {
    /// Cuts `text` into units. None of them is parsed until something asks.
    #[doc(hidden)]
    pub fn new(
        db: &dyn Db,
        format: Arc<dyn Format>,
        text: impl Into<Bytes>,
    ) -> Result<Self, SourceError> {
        let text = text.into();
        let text = admit(&*format, &text)?.map_or(text, Bytes::from);
        Ok(Self::admitted(db, format, &text))
    }

    /// A file that has no text yet, even if its format refuses the empty one.
    #[doc(hidden)]
    pub fn empty(db: &dyn Db, format: Arc<dyn Format>) -> Self {
        Self::admitted(db, format, &Bytes::new())
    }

    /// A file of the database `other` with the same format, text and built units.
    #[doc(hidden)]
    pub fn copy(self, db: &dyn Db, other: &mut dyn Db) -> Self {
        let text = self.text(db, 0..MAX_FILE_SIZE);
        let copy = Self::admitted(other, self.shared(db).format().clone(), &text.into());
        let units = self.shared(db).layout.read().built().to_vec();
        for built in units.into_iter().filter_map(|unit| unit.built(db).clone()) {
            edit::commit_built(other, copy, None, built);
        }
        copy
    }

    fn admitted(db: &dyn Db, format: Arc<dyn Format>, text: &Bytes) -> Self {
        let shared = Shared::new(format);
        edit::load(db, &shared, text);
        Self::create(db, shared, OnceLock::new())
    }

    /// Replaces the bytes in `range` by `text`.
    pub fn edit(
        self,
        db: &mut dyn Db,
        range: Range<usize>,
        text: impl AsRef<[u8]>,
    ) -> Result<(), SourceError> {
        self.check_open(db)?;
        let (size, text) = (self.size(db), text.as_ref());
        if range.start > range.end || range.end > size {
            return Err(SourceError::OutOfRange { range, size });
        }
        if size - range.len() + text.len() > MAX_FILE_SIZE {
            return Err(SourceError::TooLarge);
        }
        edit::edit(db, self, range, text);
        Ok(())
    }

    /// Replaces the whole text. Only units that differ are touched.
    pub fn replace(self, db: &mut dyn Db, text: impl AsRef<[u8]>) -> Result<(), SourceError> {
        self.check_open(db)?;
        let decoded = admit(self.format(db), text.as_ref())?;
        edit::replace(db, self, decoded.as_deref().unwrap_or(text.as_ref()));
        Ok(())
    }

    /// Goes on in `format`, which must read a text as the old one does unless it `is_affected`.
    /// Built units are always read again.
    #[doc(hidden)]
    pub fn set_format(
        self,
        db: &mut dyn Db,
        format: Arc<dyn Format>,
        is_affected: impl FnMut(&[u8]) -> bool,
    ) -> Result<(), SourceError> {
        self.check_open(db)?;
        edit::set_format(db, self, format, is_affected);
        Ok(())
    }

    /// The format.
    #[doc(hidden)]
    pub fn format(self, db: &dyn Db) -> &dyn Format {
        &**self.shared(db).format()
    }

    /// The units, in order.
    pub fn units(self, db: &dyn Db) -> &[Unit] {
        self.unit_list(db).get_or_init(|| self.shared(db).layout.read().units())
    }

    /// Whether `unit` is a part of the file now.
    pub fn has(self, db: &dyn Db, unit: Unit) -> bool {
        unit.is_live(db) && Arc::ptr_eq(unit.shared(db), self.shared(db))
    }

    pub(super) fn note_new_units(self, db: &mut dyn Db) {
        self.set_unit_list(db).to(OnceLock::new());
        self.shared(db).reorderings.fetch_add(1, Ordering::Relaxed);
    }

    /// A number that rises whenever the list of units changes. It is not tracked.
    pub(crate) fn order_stamp(self, db: &dyn Db) -> u64 {
        self.shared(db).reorderings.load(Ordering::Relaxed)
    }

    /// Whether the file has been closed.
    pub fn is_closed(self, db: &dyn Db) -> bool {
        let shared = self.shared(db);
        spares(db).closed.get().is_some_and(|closed| Arc::ptr_eq(closed, shared))
    }

    pub(super) fn check_open(self, db: &dyn Db) -> Result<(), SourceError> {
        if self.is_closed(db) { Err(SourceError::Closed) } else { Ok(()) }
    }

    /// Makes spares of all the file's inputs, and leaves it empty for good.
    pub(crate) fn release(self, db: &mut dyn Db) {
        if self.is_closed(db) {
            return;
        }
        let new = || Shared::new(self.shared(db).format().clone());
        let closed = spares(db).closed.get_or_init(new).clone();
        let shared = self.set_shared(db).to(closed);
        self.note_new_units(db);
        let layout = std::mem::replace(&mut *shared.layout.write(), Layout::new());
        shared.notify(layout.units().into_iter().collect());

        let added = shared.added.iter().map(|added| *added.value()).collect();
        let units = [layout.units(), layout.spare, added, spares(db).units.take_retired()].concat();
        units.iter().for_each(|unit| unit.empty(db));
        spares(db).units.add_empty(units);
        let bindings = [shared.index.bindings(), spares(db).bindings.take_retired()].concat();
        bindings.iter().for_each(|binding| binding.empty(db));
        spares(db).bindings.add_empty(bindings);
    }

    /// The units that define `name`, in no particular order.
    pub fn definers(self, db: &dyn Db, name: Name) -> impl Iterator<Item = Unit> {
        let binding = self.shared(db).index.binding(db, name);
        binding.definers(db).of(name).iter().map(|&(_, unit)| unit)
    }

    /// The first unit whose name, without sigil and quotes, is `name`. Functions come first.
    pub fn unit(self, db: &dyn Db, name: &str) -> Option<Unit> {
        let units = self.units(db).iter().copied();
        let named = units.filter(|unit| unit.name(db).is_some_and(|own| own.plain() == name));
        named.min_by_key(|unit| unit.kind(db) != UnitKind::Function)
    }

    /// Starts to collect changes. At first they hold every unit.
    pub fn changes(self, db: &dyn Db) -> Changes {
        let changes = Changes::new(self.units(db).iter().copied().collect());
        self.shared(db).watchers.lock().push(Arc::downgrade(&changes.0));
        changes
    }

    /// The length in bytes.
    pub fn size(self, db: &dyn Db) -> usize {
        self.shared(db).layout.read().size()
    }

    /// A copy of the bytes in `range`, or of as many of them as there are.
    pub fn text(self, db: &dyn Db, range: Range<usize>) -> Vec<u8> {
        let mut text = Vec::new();
        self.shared(db).layout.read().copy(range, &mut text);
        text
    }

    /// The unit that holds `offset`, and where it starts. Past the end, that is the last.
    pub fn unit_at(self, db: &dyn Db, offset: usize) -> Option<(Unit, usize)> {
        let layout = self.shared(db).layout.read();
        let index = layout.index_at(offset);
        Some((layout.get(index)?.unit, layout.start(index)))
    }

    /// Where `unit` starts, if it is part of the file.
    pub fn start_of(self, db: &dyn Db, unit: Unit) -> Option<usize> {
        let layout = self.shared(db).layout.read();
        Some(layout.start(layout.index_of(unit)?))
    }

    /// The units that `wanted` accepts, in order, and where each starts.
    pub fn starts(self, db: &dyn Db, mut wanted: impl FnMut(Unit) -> bool) -> Vec<(Unit, usize)> {
        let found = self.units(db).iter().enumerate().filter(|&(_, &unit)| wanted(unit));
        let found: Vec<_> = found.collect();
        let layout = self.shared(db).layout.read();
        found.into_iter().map(|(index, &unit)| (unit, layout.start(index))).collect()
    }

    /// The line, from zero, that holds `offset`.
    pub fn line_at(self, db: &dyn Db, offset: usize) -> usize {
        self.shared(db).layout.read().line_at(offset)
    }

    /// The bytes of `line`, counted from zero, with its line ending.
    pub fn line_range(self, db: &dyn Db, line: usize) -> Option<Range<usize>> {
        let layout = self.shared(db).layout.read();
        Some(layout.line_start(line)?..layout.line_start(line + 1).unwrap_or(layout.size()))
    }

    /// Moves the diagnostics of some units from the start of each to the start of the file, in the
    /// order of the units.
    pub fn place<'a>(
        self,
        db: &dyn Db,
        found: impl IntoIterator<Item = (Unit, &'a [Diagnostic])>,
    ) -> Vec<Diagnostic> {
        let layout = self.shared(db).layout.read();
        let found =
            found.into_iter().filter_map(|(unit, all)| Some((layout.index_of(unit)?, unit, all)));
        let mut found: Vec<_> = found.collect();
        found.sort_by_key(|&(index, ..)| index);
        let placed = found.into_iter().flat_map(|(index, unit, all)| {
            let start = layout.start(index);
            all.iter().map(move |diagnostic| unit.place(db, diagnostic.clone(), start))
        });
        placed.collect()
    }

    /// All diagnostics of the file, in order: those `found` in its units, and those of the format's
    /// [survey](Format::survey).
    #[doc(hidden)]
    pub fn diagnostics(
        self,
        db: &dyn Db,
        found: &FxHashMap<Unit, Vec<Diagnostic>>,
    ) -> Vec<Diagnostic> {
        // Most formats survey nothing, and then the list of units is not made.
        let units = std::iter::once(self).flat_map(|file| file.units(db));
        let mut surveyed = self.format(db).survey(&mut units.map(|unit| unit.source(db)));
        let mut all = self.place(db, found.iter().map(|(&unit, all)| (unit, &all[..])));
        if !surveyed.is_empty() {
            all.append(&mut surveyed);
            all.sort_by_key(|diagnostic| diagnostic.span.start);
            all.dedup();
        }
        self.format(db).merge_diagnostics(&mut all);
        all
    }
}
