//! Running units through a plan, round by round, and committing each round as inputs.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use salsa::{Durability, Setter};

use super::guard::caught;
use super::plan::{Cursor, Plan};
use super::sweep::{Entry, Swept, Task, sweep};
use crate::ir::{Atom, Body};
use crate::source::{Db, Unit, in_parallel};

/// The final body of a unit, where `None` is the source's, and the phases that changed it; or why
/// it has none.
pub(super) type Outcome = Result<(Option<Arc<Body>>, Vec<Atom>), String>;

/// The Worlds of one file: for each unit, its input in each round that it has ever needed.
#[derive(Default)]
pub(super) struct Worlds {
    entries: FxHashMap<Unit, Vec<Entry>>,
}

impl Worlds {
    /// Takes `units` from their bodies through `plan`. Returns their outcomes and the number of rounds.
    ///
    /// A unit that has come to the end takes no part in later rounds. `progress` hears of each unit
    /// that is done with a round, of that round, and of the number of units in it.
    pub(super) fn run(
        &mut self,
        db: &mut dyn Db,
        plan: &Plan,
        units: Vec<(Unit, Option<Arc<Body>>)>,
        progress: &(dyn Fn(usize, usize) + Sync),
    ) -> (Vec<(Unit, Outcome)>, usize) {
        let mut outcomes = Vec::with_capacity(units.len());
        let mut active: Vec<(Unit, Cursor)> =
            units.into_iter().map(|(unit, body)| (unit, Cursor::new(body))).collect();
        // The sources are held here, since asking for one after a commit would verify it again.
        let sources: FxHashMap<Unit, Arc<Body>> =
            active.iter().map(|&(unit, _)| (unit, unit.version(db).body(db).clone())).collect();
        for round in 0.. {
            let mut entries = Vec::with_capacity(active.len());
            active.retain_mut(|(unit, cursor)| {
                let source = &sources[unit];
                match cursor.next_task(plan, source) {
                    Ok(Some(task)) => entries.push(self.commit(db, *unit, round, task)),
                    Ok(None) => {
                        let body = cursor.body.take().filter(|body| body != source);
                        outcomes.push((*unit, Ok((body, std::mem::take(&mut cursor.changes)))));
                    }
                    Err(failure) => outcomes.push((*unit, Err(failure))),
                }
                outcomes.last().is_none_or(|(done, _)| done != unit)
            });
            if active.is_empty() {
                return (outcomes, round);
            }
            let _span = tracing::info_span!("round", round, units = entries.len()).entered();
            let mut results =
                sweep_all(db, &entries, &|| progress(round, entries.len())).into_iter();
            active.retain_mut(|(unit, cursor)| {
                let swept = results.next().unwrap_or_default();
                cursor.advance(&swept);
                swept.failure.map(|failure| outcomes.push((*unit, Err(failure)))).is_none()
            });
        }
        unreachable!("every loop of a plan ends within its limit")
    }

    /// Makes `task` the input of `unit` in `round`. A setter always invalidates, so it compares first.
    /// Returns the entry as [`sweep_all`] takes it.
    fn commit(&mut self, db: &mut dyn Db, unit: Unit, round: usize, task: Task) -> (Entry, usize) {
        let entries = self.entries.entry(unit).or_default();
        let size_if_new = if round < entries.len() { 0 } else { unit.text(db).len() };
        match entries.get(round) {
            Some(entry) if *entry.task(db) == task => {}
            Some(entry) => drop(entry.set_task(db).to(task)),
            None => {
                entries.push(Entry::builder(unit, task).unit_durability(Durability::HIGH).new(db))
            }
        }
        (entries[round], size_if_new)
    }
}

/// Each thread sweeps about this many bytes of source before the bodies between phases are dropped.
const BATCH_SIZE: usize = 600 << 10;

/// Takes each entry with the size of its source if it is new. Most others are only found to be current.
fn sweep_all(
    db: &mut dyn Db,
    mut entries: &[(Entry, usize)],
    progress: &(dyn Fn() + Sync),
) -> Vec<Swept> {
    let mut results = Vec::with_capacity(entries.len());
    loop {
        let threads = if db.recorder().is_serial() { 1 } else { rayon::current_num_threads() };
        let mut room = BATCH_SIZE * threads;
        let fitting = entries.iter().take_while(|&&(_, size)| {
            let has_room = room > 0;
            room = room.saturating_sub(size);
            has_room
        });
        let batch;
        (batch, entries) = entries.split_at(fitting.count());
        results.extend(in_parallel(db, batch, |db, &(entry, _)| {
            let swept = caught(|| sweep(db, entry).clone());
            progress();
            swept.unwrap_or_else(|failure| Swept { failure: Some(failure), ..Swept::default() })
        }));
        if entries.is_empty() {
            return results;
        }
        db.trigger_lru_eviction();
    }
}
