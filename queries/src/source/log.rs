//! Which queries ran, as salsa's events tell it.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use rustc_hash::FxHashSet;
use salsa::{Event, EventKind, IngredientIndex};
use tracing::span::EnteredSpan;

use super::{Db, Unit};
use crate::ir::{Atom, Name};

struct Record {
    ingredient: IngredientIndex,
    /// An event names only a key. The query says what that stands for once it starts.
    label: Option<Label>,
}

#[derive(Clone, Copy)]
struct Label {
    unit: Unit,
    query: &'static str,
    is_phase: bool,
}

thread_local! {
    /// The record of the query that this thread is about to run.
    static STARTING: Cell<Option<usize>> = const { Cell::new(None) };
}

/// For each phase, its counters by name.
pub type Counters = BTreeMap<&'static str, BTreeMap<&'static str, usize>>;

#[derive(Default)]
struct State {
    is_on: AtomicBool,
    records: Mutex<Vec<Record>>,
    counters: Mutex<Counters>,
}

/// Collects the queries that a database and its clones execute. Its clones share one record.
#[derive(Clone, Default)]
pub struct Recorder(Arc<State>);

impl Recorder {
    /// The callback to give to [`salsa::Storage::new`].
    pub fn callback(&self) -> Box<dyn Fn(Event) + Send + Sync> {
        let recorder = self.clone();
        Box::new(move |event| recorder.on_event(&event))
    }

    /// Takes note of an event, for a database that has a callback of its own.
    #[inline]
    pub fn on_event(&self, event: &Event) {
        if let EventKind::WillExecute { database_key } = event.kind
            && self.0.is_on.load(Ordering::Relaxed)
        {
            let mut records = self.0.records.lock();
            STARTING.set(Some(records.len()));
            records.push(Record { ingredient: database_key.ingredient_index(), label: None });
        }
    }

    /// Starts a new record.
    pub fn start(&self) {
        self.0.records.lock().clear();
        self.0.counters.lock().clear();
        self.0.is_on.store(true, Ordering::Relaxed);
    }

    /// Ends the record and returns it.
    pub fn stop(&self, db: &dyn Db) -> Log {
        self.0.is_on.store(false, Ordering::Relaxed);
        let records = std::mem::take(&mut *self.0.records.lock());
        let executions = records.into_iter().map(|Record { ingredient, label }| Execution {
            query: match label {
                Some(label) => label.query,
                None => Atom::new(&db.ingredient_debug_name(ingredient)).as_str(),
            },
            unit: label.map(|label| label.unit),
            name: label.and_then(|label| label.unit.name(db)),
            is_phase: label.is_some_and(|label| label.is_phase),
        });
        let counters = std::mem::take(&mut *self.0.counters.lock());
        Log { executions: executions.collect(), counters }
    }

    /// Adds `amount` to the counter `key` of `phase`, in the record and in any trace.
    #[inline]
    pub(crate) fn count(&self, phase: Atom, key: &'static str, amount: usize) {
        if amount == 0 {
            return;
        }
        tracing::debug!(phase = phase.as_str(), counter = key, amount);
        if self.0.is_on.load(Ordering::Relaxed) {
            *self.0.counters.lock().entry(phase.as_str()).or_default().entry(key).or_default() +=
                amount;
        }
    }

    /// Tells the record, and any trace, that the query which has just started is `query` for `unit`.
    /// It must come before the query calls another.
    #[inline]
    pub fn enter(&self, unit: Unit, query: &'static str) -> EnteredSpan {
        self.label(Label { unit, query, is_phase: false })
    }

    pub(crate) fn enter_phase(&self, unit: Unit, phase: Atom) -> EnteredSpan {
        self.label(Label { unit, query: phase.as_str(), is_phase: true })
    }

    #[inline]
    fn label(&self, label: Label) -> EnteredSpan {
        if self.0.is_on.load(Ordering::Relaxed)
            && let Some(index) = STARTING.take()
            && let Some(record) = self.0.records.lock().get_mut(index)
        {
            record.label = Some(label);
        }
        tracing::debug_span!("query", query = label.query, unit = traced_name(label.unit)).entered()
    }
}

/// The name of `unit` for a trace. It is asked for only while one is taken.
fn traced_name(unit: Unit) -> Option<String> {
    salsa::with_attached_database(|db| Some(unit.head(db).name?.to_string())).flatten()
}

/// One run of one query.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Execution {
    /// The name of the query or phase.
    pub query: &'static str,
    /// The unit that it ran for.
    pub unit: Option<Unit>,
    /// That unit's name when the record ended.
    pub name: Option<Name>,
    /// Whether it was a phase.
    pub is_phase: bool,
}

/// The queries that ran during some stretch of time.
#[derive(Clone, Debug, Default)]
pub struct Log {
    executions: Vec<Execution>,
    counters: Counters,
}

impl Log {
    /// Every execution. Those of one thread are in order.
    pub fn executions(&self) -> &[Execution] {
        &self.executions
    }

    /// What the phases that ran have counted. `changed` is the number of runs that changed a body.
    pub fn counters(&self) -> &Counters {
        &self.counters
    }

    /// How often each query ran.
    pub fn counts(&self) -> BTreeMap<&'static str, usize> {
        let mut counts = BTreeMap::new();
        for execution in &self.executions {
            *counts.entry(execution.query).or_default() += 1;
        }
        counts
    }

    /// How often `query` ran for the unit called `name`, without sigil and quotes.
    pub fn count(&self, query: &str, name: &str) -> usize {
        let of_query = self.executions.iter().filter(|execution| execution.query == query);
        of_query.filter(|execution| execution.name.is_some_and(|own| own.plain() == name)).count()
    }

    /// The number of units that were parsed.
    pub fn units_parsed(&self) -> usize {
        self.count_units(|execution| execution.query == "parse" && !execution.is_phase)
    }

    /// The number of units on which any phase ran.
    pub fn units_rewritten(&self) -> usize {
        self.count_units(|execution| execution.is_phase)
    }

    fn count_units(&self, test: impl Fn(&Execution) -> bool) -> usize {
        let matching = self.executions.iter().filter(|execution| test(execution));
        matching.filter_map(|execution| execution.unit).collect::<FxHashSet<_>>().len()
    }

    /// Asserts that `query` ran for the unit called `name`.
    #[track_caller]
    pub fn assert_ran(&self, query: &str, name: &str) {
        assert!(
            self.count(query, name) > 0,
            "`{query}` did not run for `{name}`; these ran:\n{self}"
        );
    }

    /// Asserts that `query` did not run for the unit called `name`.
    #[track_caller]
    pub fn assert_did_not_run(&self, query: &str, name: &str) {
        assert!(self.count(query, name) == 0, "`{query}` ran for `{name}`; these ran:\n{self}");
    }
}

/// One line for each unit, with its queries in order. It is the same on any number of threads,
/// as long as no two of them work on one unit.
impl std::fmt::Display for Log {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut by_unit: BTreeMap<String, Vec<&str>> = BTreeMap::new();
        for execution in &self.executions {
            let unit =
                execution.name.map_or_else(|| "(unnamed)".to_owned(), |name| name.to_string());
            by_unit.entry(unit).or_default().push(execution.query);
        }
        by_unit.iter().try_for_each(|(unit, queries)| writeln!(f, "{unit}: {}", queries.join(" ")))
    }
}
