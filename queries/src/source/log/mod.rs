//! Which queries ran, and assertions about that.

pub(super) mod recorder;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Db, Unit};
use crate::ir::Name;

/// For each phase, its counters by name.
pub(super) type Counters = BTreeMap<&'static str, BTreeMap<&'static str, usize>>;

/// One run of one query.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Execution {
    /// The name of the query or phase.
    pub query: &'static str,
    /// The unit that it ran for.
    pub unit: Option<Unit>,
    /// That unit's name when the record ended, or the [name that the query
    /// gave](super::Recorder::enter_named).
    pub name: Option<Name>,
    /// Whether it was a phase.
    pub is_phase: bool,
}

impl Execution {
    fn is_labelled(&self) -> bool {
        self.unit.is_some() || self.name.is_some()
    }

    fn is_for(&self, name: &str) -> bool {
        self.name.is_some_and(|own| own.plain() == name)
    }

    fn heading(&self) -> String {
        match (self.name, self.unit) {
            (Some(name), _) => name.to_string(),
            (None, Some(_)) => "(unnamed)".to_owned(),
            (None, None) => "(no unit)".to_owned(),
        }
    }
}

/// The names that assertions may use. Any other is a slip, which would pass for "did not run".
#[derive(Clone, Debug, Default)]
pub struct Vocabulary {
    /// The names of queries and phases.
    pub queries: BTreeSet<String>,
    /// The names of units, without sigil and quotes.
    pub units: BTreeSet<String>,
}

/// The queries that ran during some stretch of time.
///
/// Units go by their names without sigil and quotes. A failed assertion lists what did run, and why
/// if a manager that [explains](crate::driver::PhaseMan::explain) took the unit up.
#[derive(Clone, Debug, Default)]
pub struct Log {
    executions: Vec<Execution>,
    counters: Counters,
    causes: FxHashMap<Unit, String>,
    vocabulary: Option<Vocabulary>,
}

impl Log {
    pub(super) fn new(
        executions: Vec<Execution>,
        counters: Counters,
        causes: FxHashMap<Unit, String>,
    ) -> Self {
        Self { executions, counters, causes, vocabulary: None }
    }

    /// Runs `work`, and tells which queries `db` and its clones executed meanwhile.
    ///
    /// # Panics
    /// If the database's storage was not given the [callback](super::Recorder::callback) of its
    /// recorder.
    pub fn record<D: Db>(db: &mut D, work: impl FnOnce(&mut D)) -> Self {
        db.recorder().start();
        work(db);
        db.recorder().stop(db)
    }

    /// Every execution. Those of one thread are in order.
    pub fn executions(&self) -> &[Execution] {
        &self.executions
    }

    /// For each phase that ran, what it has counted. `changed` is the number of runs that changed a
    /// body.
    pub fn counters(&self) -> &BTreeMap<&'static str, BTreeMap<&'static str, usize>> {
        &self.counters
    }

    /// How often each query ran.
    pub fn counts(&self) -> BTreeMap<&'static str, usize> {
        let mut counts: FxHashMap<&'static str, usize> = FxHashMap::default();
        for execution in &self.executions {
            *counts.entry(execution.query).or_default() += 1;
        }
        counts.into_iter().collect()
    }

    /// How often `query` ran for the unit called `name`.
    pub fn count(&self, query: &str, name: &str) -> usize {
        self.executions_of(query).filter(|execution| execution.is_for(name)).count()
    }

    /// The names of the units for which anything ran, in alphabetical order.
    pub fn units(&self) -> Vec<String> {
        let names = self.executions.iter().filter_map(|execution| Some(execution.name?.plain()));
        names.collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// Why anything ran for the unit called `name`, if that is known.
    pub fn cause(&self, name: &str) -> Option<&str> {
        let mut own = self.executions.iter().filter(|execution| execution.is_for(name));
        own.find_map(|execution| self.cause_of(execution))
    }

    /// The number of units that were parsed.
    pub fn units_parsed(&self) -> usize {
        self.count_units(|execution| execution.query == "parse" && !execution.is_phase)
    }

    /// The number of units on which any phase ran.
    pub fn units_rewritten(&self) -> usize {
        self.count_units(|execution| execution.is_phase)
    }

    /// Takes the causes of `other` for units that have none.
    #[doc(hidden)]
    pub fn adopt_causes(&mut self, other: Self) {
        for (unit, cause) in other.causes {
            self.causes.entry(unit).or_insert(cause);
        }
    }

    /// Has assertions refuse all names but these.
    #[doc(hidden)]
    pub fn restrict_to(&mut self, vocabulary: Vocabulary) {
        self.vocabulary = Some(vocabulary);
    }

    fn executions_of(&self, query: &str) -> impl Iterator<Item = &Execution> {
        self.executions.iter().filter(move |execution| execution.query == query)
    }

    fn cause_of(&self, execution: &Execution) -> Option<&str> {
        self.causes.get(&execution.unit?).map(String::as_str)
    }

    fn count_units(&self, test: impl Fn(&Execution) -> bool) -> usize {
        let matching = self.executions.iter().filter(|execution| test(execution));
        matching.filter_map(|execution| execution.unit).collect::<FxHashSet<_>>().len()
    }
}

/// Assertions. Each returns the log, so that they chain.
impl Log {
    /// Asserts that `query` ran for the unit called `name`.
    #[track_caller]
    pub fn assert_ran(&self, query: &str, name: &str) -> &Self {
        let holds = self.checked_count(query, name) > 0;
        self.verdict(holds, format_args!("`{query}` did not run for `{name}`"))
    }

    /// Asserts that `query` did not run for the unit called `name`.
    #[track_caller]
    pub fn assert_did_not_run(&self, query: &str, name: &str) -> &Self {
        let holds = self.checked_count(query, name) == 0;
        self.verdict(holds, format_args!("`{query}` ran for `{name}`"))
    }

    /// Asserts that `query` ran exactly `times` times for the unit called `name`.
    #[track_caller]
    pub fn assert_ran_times(&self, query: &str, name: &str, times: usize) -> &Self {
        let count = self.checked_count(query, name);
        let complaint =
            format_args!("the runs of `{query}` for `{name}` number {count}, not {times}");
        self.verdict(count == times, complaint)
    }

    /// Asserts that something ran for each of the units called `names`, and nothing for any other
    /// that has a name.
    #[track_caller]
    pub fn assert_units(&self, names: &[&str]) -> &Self {
        let expected: BTreeSet<&str> = names.iter().copied().collect();
        let found = self.units();
        let holds = found.iter().eq(&expected);
        self.verdict(holds, format_args!("queries ran for {found:?}, not for just {names:?}"))
    }

    /// Asserts that no query ran at all.
    #[track_caller]
    pub fn assert_nothing_ran(&self) -> &Self {
        self.verdict(self.executions.is_empty(), format_args!("queries ran"))
    }

    /// [`Log::count`], unless that could be zero for the wrong reason.
    #[track_caller]
    fn checked_count(&self, query: &str, name: &str) -> usize {
        self.verdict(
            self.executions_of(query).all(Execution::is_labelled),
            format_args!(
                "`{query}` does not say what it runs for: start it with `Recorder::enter`"
            ),
        );
        if let Some(Vocabulary { queries, units }) = &self.vocabulary {
            assert!(queries.contains(query), "there is no query `{query}`, only {queries:?}");
            assert!(units.contains(name), "there is no unit `{name}`, only {units:?}");
        }
        self.count(query, name)
    }

    #[track_caller]
    fn verdict(&self, holds: bool, complaint: fmt::Arguments<'_>) -> &Self {
        if self.executions.is_empty() {
            assert!(holds, "{complaint}; nothing ran");
        }
        assert!(holds, "{complaint}; these ran:\n{self:#}");
        self
    }
}

/// One line for each unit, with its queries and how often they ran: `@f: cse (2), parse`. Both are
/// in alphabetical order, so the text suits a snapshot. `{:#}` adds why each unit was taken up.
impl fmt::Display for Log {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lines: BTreeMap<String, (BTreeMap<&str, usize>, BTreeSet<&str>)> = BTreeMap::new();
        for execution in &self.executions {
            let (counts, causes) = lines.entry(execution.heading()).or_default();
            *counts.entry(execution.query).or_default() += 1;
            causes.extend(self.cause_of(execution).filter(|_| f.alternate()));
        }
        for (heading, (counts, causes)) in lines {
            let queries = counts.into_iter().map(|(query, count)| match count {
                1 => query.to_owned(),
                _ => format!("{query} ({count})"),
            });
            writeln!(f, "{heading}: {}", queries.collect::<Vec<_>>().join(", "))?;
            causes.iter().try_for_each(|cause| writeln!(f, "  because {cause}"))?;
        }
        Ok(())
    }
}
