//! Units, the grain of reuse, and the queries that read their text.

// Salsa generates constructors without documentation.
#![allow(missing_docs)]

use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use salsa::{Durability, Setter};

use super::file::Shared;
use super::format::builder::Names;
use super::index::Subscriptions;
use super::reading::read;
use super::{BuiltUnit, Db, Diagnostic, Env, Extra, Format, SourceMap, Spelling, UnitText};
use super::{Parsed, Span, Version, spares};
use crate::ir::{Atom, Body, Name};

/// What a unit holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum UnitKind {
    /// A function, with or without a body.
    Function,
    /// A global variable or constant, or an alias of one.
    Variable,
    /// The definition of a type.
    Type,
    /// Metadata, attributes or locations.
    Metadata,
    /// Anything else, or nothing but comments.
    #[default]
    Other,
}

/// What cutting the file found out about a unit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Head {
    pub(super) kind: UnitKind,
    pub(super) name: Option<Name>,
    pub(super) state: Atom,
    pub(super) hint: bool,
}

impl Head {
    /// The head of the unit that was `split` off in this `state`.
    pub(super) fn new(split: &super::Split, state: Atom) -> Self {
        Self { kind: split.kind, name: split.defines.first().copied(), state, hint: split.hint }
    }

    pub(super) fn with_text(self, bytes: &[u8]) -> UnitText<'_> {
        UnitText { bytes, kind: self.kind, state: self.state, hint: self.hint }
    }
}

/// A function, a global or a run of metadata: one salsa input.
///
/// A unit keeps its identity while its name does. One that an edit removed may later stand for
/// another.
#[salsa::input(constructor = create)]
pub struct Unit {
    shared_cell: OnceLock<Arc<Shared>>,
    head_cell: OnceLock<Head>,
    /// Empty exactly while the unit is no part of its file.
    bytes_cell: OnceLock<Bytes>,
    /// What stands in for reading the bytes.
    #[default]
    pub(crate) built: Option<BuiltUnit>,
    /// It only ever saves time, and so is changed without being set.
    #[default]
    pub(super) subscriptions: Subscriptions,
}

impl std::fmt::Debug for Unit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Unit({:?})", salsa::plumbing::AsId::as_id(self))
    }
}

/// Each field is a dependency of its own, so a comment, which moves only `map`, reruns nothing else.
#[salsa::tracked]
pub(crate) struct ParsedUnit<'db> {
    #[returns(copy)]
    pub(crate) version: Version<'db>,
    #[tracked]
    pub(crate) names: Arc<Names>,
    #[tracked]
    pub(crate) spelling: Arc<Spelling>,
    #[tracked]
    pub(crate) map: Arc<SourceMap>,
    #[tracked]
    pub(crate) diagnostics: Vec<Diagnostic>,
    #[tracked]
    #[returns(copy)]
    pub(crate) uncommented: Span,
}

#[salsa::tracked(returns(copy))]
fn parse<'db>(db: &'db dyn Db, unit: Unit) -> ParsedUnit<'db> {
    let _span = db.recorder().enter(unit, "parse");
    let earlier = unit.shared(db).readings.remove(&unit).map(|(_, reading)| reading);
    let parsed = match unit.built(db) {
        Some(built) => built.read(db, unit),
        None if unit.is_live(db) => read(db, unit, earlier),
        None => super::UnitBuilder::default().finish(Span::default(), Extra::default()),
    };
    let Parsed { body, names, spelling, map, diagnostics, uncommented, .. } = parsed;
    let version = Version::create(db, unit, body);
    ParsedUnit::new(db, version, names, spelling, map, diagnostics, uncommented)
}

#[salsa::tracked]
fn declare(db: &dyn Db, unit: Unit) -> Extra {
    let _span = db.recorder().enter(unit, "declare");
    match unit.built(db) {
        Some(built) => built.declare(unit.format(db)),
        None => unit.format(db).declare(unit.source(db)),
    }
}

/// The fields, which are [filled once](super::recycling) in a spare unit.
impl Unit {
    pub(super) fn new(db: &dyn Db, shared: &Arc<Shared>, head: Head, text: Bytes) -> Self {
        let fill = |unit: Self| {
            unit.shared_cell(db).set(shared.clone()).is_ok()
                && unit.head_cell(db).set(head).is_ok()
                && unit.bytes_cell(db).set(text.clone()).is_ok()
        };
        spares(db).units.take(fill).unwrap_or_else(|| {
            let builder = Self::builder(shared.clone().into(), head.into(), text.into());
            builder.shared_cell_durability(Durability::HIGH).new(db)
        })
    }

    #[inline]
    pub(super) fn shared(self, db: &dyn Db) -> &Arc<Shared> {
        let closed = || spares(db).closed.get().expect("a spare comes from a closed file").clone();
        self.shared_cell(db).get_or_init(closed)
    }

    #[inline]
    pub(super) fn head<D: salsa::Database + ?Sized>(self, db: &D) -> Head {
        *self.head_cell(db).get_or_init(Head::default)
    }

    #[inline]
    pub(crate) fn bytes(self, db: &dyn Db) -> &Bytes {
        self.bytes_cell(db).get_or_init(Bytes::new)
    }

    pub(super) fn set_source(self, db: &mut dyn Db, head: Head, text: Bytes) {
        if self.head(db) != head {
            self.set_head_cell(db).to(head.into());
        }
        self.set_bytes_cell(db).to(text.into());
    }

    /// Outdates every query that has asked for the unit's format.
    pub(super) fn note_new_format(self, db: &mut dyn Db) {
        let shared = self.shared(db).clone();
        self.set_shared_cell(db).to(shared.into());
    }

    /// Makes a spare of the unit. Salsa frees a result only when its query runs again.
    pub(super) fn empty(self, db: &mut dyn Db) {
        let clear = |db: &mut dyn Db| {
            self.set_shared_cell(db).to(OnceLock::new());
            self.set_head_cell(db).to(OnceLock::new());
            self.set_bytes_cell(db).to(OnceLock::new());
            self.subscriptions(db).clear();
        };
        if self.is_built(db) {
            self.set_built(db).to(None);
        }
        clear(db);
        parse(db, self);
        clear(db);
    }
}

impl Unit {
    /// The format of its file.
    #[doc(hidden)]
    pub fn format(self, db: &dyn Db) -> &dyn Format {
        &**self.shared(db).format()
    }

    /// What it holds.
    pub fn kind(self, db: &dyn Db) -> UnitKind {
        self.head(db).kind
    }

    /// The first name that it defines.
    pub fn name(self, db: &dyn Db) -> Option<Name> {
        self.head(db).name
    }

    /// Its bytes, with the comments that precede it. Those of a built unit are blank.
    pub fn text(self, db: &dyn Db) -> &[u8] {
        self.bytes(db)
    }

    /// Whether it is still part of its file.
    pub fn is_live(self, db: &dyn Db) -> bool {
        !self.text(db).is_empty()
    }

    /// Its body as read, on which analyses can be asked.
    pub fn version(self, db: &dyn Db) -> Version<'_> {
        self.parsed(db).version(db)
    }

    /// Its body as read.
    pub fn body(self, db: &dyn Db) -> &Body {
        self.version(db).body(db)
    }

    /// The name in each of its slots.
    pub fn slots(self, db: &dyn Db) -> &[Name] {
        self.parsed(db).names(db).slots()
    }

    /// Every module-level name that it uses: its slots, then those in debug locations.
    pub fn references(self, db: &dyn Db) -> &[Name] {
        &self.parsed(db).names(db).references
    }

    /// Its local names and debug locations.
    pub fn spelling(self, db: &dyn Db) -> &Spelling {
        self.parsed(db).spelling(db)
    }

    /// Its positions.
    pub fn source_map(self, db: &dyn Db) -> &SourceMap {
        self.parsed(db).map(db)
    }

    /// Lets the unit be read as a revision of `model`, whose file has the same format and options.
    /// That only ever saves time.
    #[doc(hidden)]
    pub fn read_like(self, db: &dyn Db, model: Self) {
        model.parsed(db);
        let reading = model.shared(db).readings.get(&model).map(|reading| reading.clone());
        if let Some(reading) = reading {
            self.shared(db).readings.entry(self).or_insert(reading);
        }
    }

    /// Its [instructions as text](Format::listing), if its format is binary.
    #[doc(hidden)]
    pub fn listing(self, db: &dyn Db) -> Vec<(Span, String)> {
        self.format(db).listing(self.source(db), &Env::new(db, self))
    }

    /// The [names for people](Format::debug_names) that it gives to those of any unit.
    #[doc(hidden)]
    pub fn debug_names(self, db: &dyn Db) -> Vec<(Name, String)> {
        self.format(db).debug_names(self.source(db))
    }

    /// The [nearest symbol around it](Format::enclosing_symbol).
    #[doc(hidden)]
    pub fn enclosing_symbol(self, db: &dyn Db) -> Option<Name> {
        self.format(db).enclosing_symbol(self.source(db))
    }

    /// The order in which to work on units. Large ones come first, so that threads finish together.
    /// Those of about one size go in the order in which they lie in memory.
    #[doc(hidden)]
    pub fn priority(self, db: &dyn Db) -> u64 {
        let smallness = (self.text(db).len() / 1024).leading_zeros();
        u64::from(smallness) << 32 | u64::from(salsa::plumbing::AsId::as_id(&self).index())
    }

    pub(crate) fn source(self, db: &dyn Db) -> UnitText<'_> {
        self.head(db).with_text(self.text(db))
    }

    pub(crate) fn parsed(self, db: &dyn Db) -> ParsedUnit<'_> {
        parse(db, self)
    }

    /// Reads its text for a caller that keeps nothing.
    pub(crate) fn read_transient(self, db: &dyn Db) -> Parsed {
        self.read_through(db, Env::transient(db, self))
    }

    /// Reads its text outside any query, for a caller that serves no editor.
    pub(crate) fn read_through(self, db: &dyn Db, env: Env<'_>) -> Parsed {
        self.format(db).parse(self.source(db), &env.without_local_mentions())
    }

    pub(crate) fn declaration(self, db: &dyn Db) -> &Extra {
        declare(db, self)
    }
}
