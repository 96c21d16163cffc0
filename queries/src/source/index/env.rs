//! The one door through which a unit's queries read other units.

use std::any::Any;
use std::cell::{Cell, OnceCell, RefCell};
use std::hash::BuildHasher;
use std::ops::Deref;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::{Definer, Definers, Subscriptions, bucket_of, is_counted_in};
use crate::debug::debug_briefly;
use crate::ir::{Hole, Name, Slot, Template};
use crate::source::file::Shared;
use crate::source::{Db, Extra, Parsed, Spelling, Unit, UnitKind, Version};

/// The other units of a file, as one unit's query sees them. Each lookup records that unit as a
/// reader, so an edit knows whom to ask again.
pub struct Env<'db> {
    db: &'db dyn Db,
    reader: Unit,
    shared: &'db Shared,
    subscriptions: OnceCell<&'db Subscriptions>,
    /// Buckets that were read lately, since names come in runs and attribute groups again and again.
    recent: [Cell<Option<Recent<'db>>>; RECENT],
    /// Each question that was asked, and whether a unit defines its name, if anyone wants to know.
    questions: Option<RefCell<Vec<(Question, bool)>>>,
    redeclared: Option<&'db Redeclared>,
    /// Whether no query keeps what is found, so that no edit need reach the reader.
    is_transient: bool,
    /// Whether a reader must note where values and blocks are used.
    pub(crate) wants_local_mentions: bool,
    /// Whether the body that is read may be a [thinned](crate::ir::Body::is_thinned) one.
    pub(crate) tolerates_garbage: bool,
    /// Whether a printer must note where its lines came from.
    pub(crate) wants_lines: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Question {
    name: Name,
    /// Whether it is about the declarations of the definers, and not only their number and kind.
    declarations: bool,
}

/// A question about other units, with the kind and perhaps the declaration of each definer.
#[derive(Clone, PartialEq)]
pub(crate) struct Lookup(Question, Vec<(UnitKind, Option<Extra>)>);

/// The declarations that phases have changed or added in one file; `None` for a removed one.
pub(crate) type Redeclared = FxHashMap<Name, Option<Extra>>;

debug_briefly!(Env<'_> { reader });

const RECENT: usize = 16;

#[derive(Clone, Copy)]
struct Recent<'db> {
    key: Name,
    /// Whether the reader is recorded as one of its declarations.
    declarations: bool,
    bucket: &'db Definers,
}

impl<'db> Env<'db> {
    pub(crate) fn new(db: &'db dyn Db, reader: Unit) -> Self {
        let shared = reader.shared(db);
        let recent = Default::default();
        Self {
            db,
            reader,
            shared,
            subscriptions: OnceCell::new(),
            recent,
            questions: None,
            redeclared: None,
            is_transient: false,
            wants_local_mentions: true,
            tolerates_garbage: false,
            wants_lines: true,
        }
    }

    pub(crate) fn transient(db: &'db dyn Db, reader: Unit) -> Self {
        Self { is_transient: true, ..Self::new(db, reader) }
    }

    /// The same for a reading that serves no editor, and so needs local mentions only to place an error.
    pub(crate) fn without_local_mentions(self) -> Self {
        Self { wants_local_mentions: false, ..self }
    }

    pub(crate) fn tolerating_garbage(self, tolerates_garbage: bool) -> Self {
        Self { tolerates_garbage, ..self }
    }

    pub(crate) fn recording(db: &'db dyn Db, reader: Unit) -> Self {
        Self { questions: Some(RefCell::default()), ..Self::new(db, reader) }
    }

    /// Whether no unit defines any name that a recording environment was asked for.
    pub(crate) fn has_found_nothing(&self) -> bool {
        self.questions.iter().all(|asked| asked.borrow().iter().all(|&(_, is_defined)| !is_defined))
    }

    /// All that a recording environment has told of other units.
    pub(crate) fn lookups(&self) -> Vec<Lookup> {
        let asked = self.questions.iter().flat_map(RefCell::take).map(|(question, _)| question);
        let distinct: FxHashSet<Question> = asked.collect();
        distinct.into_iter().map(|question| self.look_up(question)).collect()
    }

    /// Whether the question of `lookup` still has that answer.
    pub(crate) fn finds_again(&self, lookup: &Lookup) -> bool {
        self.look_up(lookup.0) == *lookup
    }

    fn look_up(&self, question: Question) -> Lookup {
        let (db, Question { name, declarations }) = (self.db, question);
        let answer = |&(_, unit): &Definer| {
            (unit.kind(db), declarations.then(|| unit.declaration(db).clone()))
        };
        Lookup(question, self.definers(name, declarations).iter().map(answer).collect())
    }

    #[inline]
    fn place_of(&self, key: Name) -> &Cell<Option<Recent<'db>>> {
        &self.recent[FxBuildHasher.hash_one(key) as usize % RECENT]
    }

    #[inline]
    fn definers(&self, name: Name, declarations: bool) -> &'db [Definer] {
        let key = bucket_of(name);
        let place = self.place_of(key);
        let bucket = match place.get() {
            Some(recent) if recent.key == key && (recent.declarations || !declarations) => {
                recent.bucket
            }
            _ => {
                let index = &self.shared.index;
                let binding = match self.is_transient {
                    true => index.known_binding(key),
                    false => Some(index.read(self.db, key, self.subscriber(), declarations)),
                };
                let bucket = binding.map_or(Definers::NONE, |binding| binding.definers(self.db));
                place.set(Some(Recent { key, declarations, bucket }));
                bucket
            }
        };
        let definers = bucket.of(name);
        if let Some(questions) = &self.questions {
            questions.borrow_mut().push((Question { name, declarations }, !definers.is_empty()));
        }
        definers
    }

    fn subscriber(&self) -> (Unit, &'db Subscriptions) {
        (self.reader, self.subscriptions.get_or_init(|| self.reader.subscriptions(self.db)))
    }

    /// The units that define `name`.
    pub(crate) fn defining_units(&self, name: Name) -> impl Iterator<Item = Unit> + use<'db> {
        self.definers(name, false).iter().map(|&(_, unit)| unit)
    }

    /// How often the file defines `name`.
    pub fn definition_count(&self, name: Name) -> usize {
        match self.redeclaration(name) {
            Some(declaration) => usize::from(declaration.is_some()),
            None => self.definers(name, false).len(),
        }
    }

    /// Whether any of `names` `is_miscounted`, which none is that the source defines exactly once.
    /// Within a run of counted names, that shows without a lookup.
    pub(crate) fn any_miscounted(
        &self,
        names: &[Name],
        is_miscounted: impl Fn(Name) -> bool,
    ) -> bool {
        let mut last: Option<Recent<'db>> = None;
        names.iter().any(|&name| {
            let is_defined_once =
                |it: &Recent<'_>| is_counted_in(name, it.key) && it.bucket.of(name).len() == 1;
            if last.as_ref().is_some_and(is_defined_once) {
                return false;
            }
            let is_miscounted = is_miscounted(name);
            last = name.number().and_then(|_| self.place_of(bucket_of(name)).get());
            is_miscounted
        })
    }

    #[inline]
    fn redeclaration(&self, name: Name) -> Option<Option<&'db Extra>> {
        self.redeclared?.get(&name).map(Option::as_ref)
    }

    /// The [declaration](crate::source::Format::declare) of the unit that defines `name`, if there is
    /// exactly one and it is a `T`.
    pub fn declaration<T: Any>(&self, name: Name) -> Option<&'db T> {
        if let Some(declaration) = self.redeclaration(name) {
            return declaration?.get();
        }
        match self.definers(name, true) {
            [(_, unit)] => unit.declaration(self.db).get(),
            _ => None,
        }
    }

    /// Whether the one unit that defines `name` is of this `kind`. Asking first spares a reader from
    /// depending on declarations that it has no use for.
    pub fn is_of_kind(&self, name: Name, kind: UnitKind) -> bool {
        matches!(self.definers(name, false), [(_, unit)] if unit.kind(self.db) == kind)
    }

    /// The declarations of all units that define `name`. Their order depends on the edit history,
    /// so no result may depend on it.
    pub fn declarations<T: Any>(&self, name: Name) -> impl Iterator<Item = &'db T> + use<'db, T> {
        let db = self.db;
        self.definers(name, true).iter().filter_map(move |(_, unit)| unit.declaration(db).get())
    }

    /// Unwinds if an edit is waiting for this query. Long loops call it now and then.
    pub fn check_cancelled(&self) {
        self.db.unwind_if_revision_cancelled();
    }
}

/// An [`Env`] for a unit that has been read. A query depends on its names only if it asks for them.
pub struct UnitEnv<'db> {
    env: Env<'db>,
    slots: OnceCell<&'db [Name]>,
    /// The version in question, if its body has slots that the unit's source has not.
    importing: Option<Version<'db>>,
    /// What stands in for the slots and the spelling of the unit's own reading.
    reading: Option<(&'db [Name], &'db Spelling)>,
}

debug_briefly!(UnitEnv<'_> { env });

#[salsa::tracked]
fn all_slots<'db>(db: &'db dyn Db, version: Version<'db>) -> Vec<Name> {
    let unit = version.unit(db);
    let _span = db.recorder().enter(unit, "slots");
    [unit.slots(db), version.body(db).imports().names()].concat()
}

impl<'db> UnitEnv<'db> {
    /// The environment of the source of `unit`, for use within one query.
    #[doc(hidden)]
    pub fn new(db: &'db dyn Db, unit: Unit) -> Self {
        Self { env: Env::new(db, unit), slots: OnceCell::new(), importing: None, reading: None }
    }

    /// The environment of `version`, with the slots that its body has [imported](crate::ir::Imports).
    pub fn of(db: &'db dyn Db, version: Version<'db>) -> Self {
        let importing = Some(version).filter(|_| !version.body(db).imports().names().is_empty());
        Self { importing, ..Self::new(db, version.unit(db)) }
    }

    /// The environment of a `reading` that no query keeps.
    pub(crate) fn of_reading(env: Env<'db>, reading: &'db Parsed) -> Self {
        Self::of_parts(env, reading.names.slots(), &reading.spelling)
    }

    /// The environment of a reading of which only `slots` and `spelling` are left.
    pub(crate) fn of_parts(env: Env<'db>, slots: &'db [Name], spelling: &'db Spelling) -> Self {
        Self { env, slots: OnceCell::new(), importing: None, reading: Some((slots, spelling)) }
    }

    /// The same environment for a body that has these names in all its slots.
    pub(crate) fn with_slots(self, slots: &'db [Name]) -> Self {
        Self { slots: slots.into(), ..self }
    }

    pub(crate) fn wanting_lines(mut self, wants_lines: bool) -> Self {
        self.env.wants_lines = wants_lines;
        self
    }

    /// The same environment in a World where phases have `redeclared` some names.
    pub(crate) fn among(mut self, redeclared: &'db Redeclared) -> Self {
        self.env.redeclared = Some(redeclared);
        self
    }

    /// The name in each slot.
    #[inline]
    pub fn slots(&self) -> &'db [Name] {
        self.slots.get_or_init(|| match self.importing {
            Some(version) => all_slots(self.env.db, version),
            None => self.own_slots(),
        })
    }

    /// The first name that the unit defines.
    pub fn own_name(&self) -> Option<Name> {
        self.env.reader.name(self.env.db)
    }

    /// The name in each slot that the unit's source has.
    pub fn own_slots(&self) -> &'db [Name] {
        self.reading.map_or_else(|| self.env.reader.slots(self.env.db), |(slots, _)| slots)
    }

    /// The name in `slot`.
    #[inline]
    pub fn name(&self, slot: Slot) -> Name {
        self.slots()[slot.index()]
    }

    /// The unit's local names and debug locations.
    pub fn spelling(&self) -> &'db Spelling {
        self.reading.map_or_else(|| self.env.reader.spelling(self.env.db), |(_, spelling)| spelling)
    }

    /// The text of a type or constant, with the names of its slots filled in.
    pub fn render(&self, template: &Template) -> String {
        template.render(|hole, text| {
            if let Hole::Slot(slot) = hole {
                text.push_str(&self.name(slot).to_string());
            }
        })
    }
}

#[doc(hidden)]
impl<'db> Deref for UnitEnv<'db> {
    type Target = Env<'db>;

    fn deref(&self) -> &Env<'db> {
        &self.env
    }
}
