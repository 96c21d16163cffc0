//! Collecting salsa's events, and what each query says that it runs for.

use std::cell::Cell;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use salsa::{Event, EventKind, IngredientIndex};
use tracing::span::EnteredSpan;

use super::Counters;
use crate::ir::{Atom, Name};
use crate::source::{Db, Execution, Log, Unit};

struct Record {
    /// `None` if the record is left out of logs, unless it has a label.
    ingredient: Option<IngredientIndex>,
    /// An event names only a key. The query says what that stands for once it starts.
    label: Option<Label>,
}

#[derive(Clone, Copy)]
struct Label {
    subject: Subject,
    query: &'static str,
    is_phase: bool,
}

#[derive(Clone, Copy)]
enum Subject {
    Unit(Unit),
    /// Something of the host's own.
    Named(Name),
}

/// Threads that share their records spend longer on the lock than a small query takes.
const SHARDS: usize = 16;

/// The records of some threads, on a cache line of their own.
#[derive(Default)]
#[repr(align(128))]
struct Shard(Mutex<Vec<Record>>);

static NEXT_SHARD: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static OWN_SHARD: usize = NEXT_SHARD.fetch_add(1, Ordering::Relaxed) % SHARDS;
    /// The record of the query that this thread is about to run.
    static STARTING: Cell<Option<usize>> = const { Cell::new(None) };
}

#[derive(Default)]
struct State {
    is_connected: AtomicBool,
    is_on: AtomicBool,
    is_serial: AtomicBool,
    shards: [Shard; SHARDS],
    counters: Mutex<Counters>,
    causes: Mutex<FxHashMap<Unit, String>>,
}

/// Collects the queries that a database and its clones execute, for [`Log::record`]. Its clones
/// share one record.
#[derive(Clone, Default)]
pub struct Recorder(Arc<State>);

/// The span of a query in any trace. Keep it until the query returns.
#[derive(Debug)]
#[must_use = "the span ends when this is dropped"]
pub struct QuerySpan {
    _span: EnteredSpan,
}

impl Recorder {
    /// The callback to give to [`salsa::Storage::new`], or to call from one of your own.
    pub fn callback(&self) -> Box<dyn Fn(Event) + Send + Sync> {
        self.0.is_connected.store(true, Ordering::Relaxed);
        let recorder = self.clone();
        Box::new(move |event| recorder.on_event(&event))
    }

    #[inline]
    fn on_event(&self, event: &Event) {
        if let EventKind::WillExecute { database_key } = event.kind
            && self.is_on()
        {
            self.add_record(Some(database_key.ingredient_index()));
        }
    }

    fn own_records(&self) -> &Mutex<Vec<Record>> {
        &self.0.shards[OWN_SHARD.with(|&shard| shard)].0
    }

    fn add_record(&self, ingredient: Option<IngredientIndex>) {
        let mut records = self.own_records().lock();
        STARTING.set(Some(records.len()));
        records.push(Record { ingredient, label: None });
    }

    #[inline]
    pub(crate) fn is_on(&self) -> bool {
        self.0.is_on.load(Ordering::Relaxed)
    }

    /// Keeps the database's work on the calling thread. Which bodies salsa drops, and so how often a
    /// phase runs again, then does not depend on timing.
    #[doc(hidden)]
    pub fn make_serial(&self) {
        self.0.is_serial.store(true, Ordering::Relaxed);
    }

    pub(crate) fn is_serial(&self) -> bool {
        self.0.is_serial.load(Ordering::Relaxed)
    }

    /// Starts a new record.
    #[doc(hidden)]
    pub fn start(&self) {
        let is_connected = self.0.is_connected.load(Ordering::Relaxed);
        assert!(is_connected, "this database sends no events to its recorder");
        self.0.shards.iter().for_each(|shard| shard.0.lock().clear());
        self.0.counters.lock().clear();
        self.0.causes.lock().clear();
        self.0.is_on.store(true, Ordering::Relaxed);
    }

    /// Ends the record and returns it.
    #[doc(hidden)]
    pub fn stop(&self, db: &dyn Db) -> Log {
        self.0.is_on.store(false, Ordering::Relaxed);
        let records = self.0.shards.each_ref().map(|shard| std::mem::take(&mut *shard.0.lock()));
        let mut executions = Vec::with_capacity(records.iter().map(Vec::len).sum());
        executions.extend(records.into_iter().flatten().filter_map(|record| record.execution(db)));
        let counters = std::mem::take(&mut *self.0.counters.lock());
        Log::new(executions, counters, std::mem::take(&mut *self.0.causes.lock()))
    }

    /// Adds `amount` to the counter `key` of `phase`, in the record and in any trace.
    #[inline]
    pub(crate) fn count(&self, phase: Atom, key: &'static str, amount: usize) {
        if amount == 0 {
            return;
        }
        tracing::debug!(phase = phase.as_str(), counter = key, amount);
        if self.is_on() {
            *self.0.counters.lock().entry(phase.as_str()).or_default().entry(key).or_default() +=
                amount;
        }
    }

    /// Notes why a run took up `unit`, unless a reason is known.
    pub(crate) fn note_cause(&self, unit: Unit, cause: &str) {
        self.0.causes.lock().entry(unit).or_insert_with(|| cause.to_owned());
    }

    /// Tells the record, and any trace, that the query which has just started is `query` for `unit`.
    /// It must come before the query calls another.
    #[inline]
    pub fn enter(&self, unit: Unit, query: &'static str) -> QuerySpan {
        self.enter_unit(unit, query, false)
    }

    /// Like [`Recorder::enter`], for a query on something of your own that is called `name`, such as
    /// a function of your front end.
    pub fn enter_named(&self, name: &str, query: &'static str) -> QuerySpan {
        if self.is_on() {
            self.label(Label { subject: Subject::Named(Name::new(name)), query, is_phase: false });
        }
        QuerySpan { _span: tracing::debug_span!("query", query, unit = name).entered() }
    }

    pub(crate) fn enter_phase(&self, unit: Unit, phase: Atom) -> QuerySpan {
        self.enter_unit(unit, phase.as_str(), true)
    }

    /// Like [`Recorder::enter_phase`], for one of several phases that run within one query.
    pub(crate) fn enter_inner_phase(&self, unit: Unit, phase: Atom) -> QuerySpan {
        if self.is_on() {
            self.add_record(None);
        }
        self.enter_phase(unit, phase)
    }

    /// Leaves the query that has just started out of the record, since it only hands on a result.
    pub(crate) fn hide(&self) {
        if self.is_on() {
            self.amend(|record| record.ingredient = None);
        }
    }

    #[inline]
    fn enter_unit(&self, unit: Unit, query: &'static str, is_phase: bool) -> QuerySpan {
        if self.is_on() {
            self.label(Label { subject: Subject::Unit(unit), query, is_phase });
        }
        let span = tracing::debug_span!("query", query, unit = traced_name(unit));
        QuerySpan { _span: span.entered() }
    }

    fn label(&self, label: Label) {
        self.amend(|record| record.label = Some(label));
    }

    /// Changes the record of the query that has just started.
    fn amend(&self, change: impl FnOnce(&mut Record)) {
        if let Some(index) = STARTING.take()
            && let Some(record) = self.own_records().lock().get_mut(index)
        {
            change(record);
        }
    }
}

impl fmt::Debug for Recorder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recorder").field("is_on", &self.is_on()).finish_non_exhaustive()
    }
}

impl Record {
    fn execution(self, db: &dyn Db) -> Option<Execution> {
        let Some(Label { subject, query, is_phase }) = self.label else {
            let query = Atom::new(&db.ingredient_debug_name(self.ingredient?)).as_str();
            return Some(Execution { query, unit: None, name: None, is_phase: false });
        };
        let (unit, name) = match subject {
            Subject::Unit(unit) => (Some(unit), unit.name(db)),
            Subject::Named(name) => (None, Some(name)),
        };
        Some(Execution { query, unit, name, is_phase })
    }
}

/// The name of `unit` for a trace. It is asked for only while one is taken.
fn traced_name(unit: Unit) -> Option<String> {
    salsa::with_attached_database(|db| Some(unit.head(db).name?.to_string())).flatten()
}
