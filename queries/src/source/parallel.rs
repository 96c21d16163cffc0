//! Running queries on several threads.

use std::panic::resume_unwind;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::Db;

/// Larger batches gain little, and hold more bodies at a time.
const BATCH_BYTES: usize = 256 << 10;

/// Batches shrink towards the end, so that threads finish together: each has at most this share of a
/// thread's part of what is left.
const SHARE_OF_REST: usize = 4;

/// Smaller batches would gain nothing, unless the whole file is small.
const LEAST_BATCH_BYTES: usize = 32 << 10;

/// A small file has smaller batches, so that each thread gets at least about this many.
const BATCHES_PER_THREAD: usize = 16;

/// A unit costs about as much as this many more bytes of its text would.
const UNIT_BYTES: usize = 256;

/// A few items are shared too, once they have taken this long. Starting a thread takes less.
const PATIENCE: Duration = Duration::from_micros(200);

/// Cuts `units` into runs by their `size` of text, for work in which all units of a run take each step
/// before any takes the next. The code of all steps together overflows a core's caches and its branch
/// predictor, so a small unit by itself spends a tenth of its time on that.
pub(crate) fn batches<T>(units: &[T], size: impl Fn(&T) -> usize) -> Vec<&[T]> {
    let (threads, cost) = (rayon::current_num_threads(), |unit: &T| size(unit) + UNIT_BYTES);
    let mut rest: usize = units.iter().map(cost).sum();
    let most = BATCH_BYTES.min(rest / (BATCHES_PER_THREAD * threads));
    let mut taken = 0;
    let ends_batch = |unit: &T| {
        taken += cost(unit);
        let is_full = taken >= most.min(LEAST_BATCH_BYTES.max(rest / (SHARE_OF_REST * threads)));
        if is_full {
            rest -= std::mem::take(&mut taken);
        }
        is_full
    };
    units.split_inclusive(ends_batch).collect()
}

/// Maps `items`, in order, on the threads of rayon's current pool. Within a query, whose reads
/// only its own thread can record, it uses that thread alone.
///
/// Threads take the items one by one, so they finish closest together if large ones come first.
pub fn in_parallel<T: Sync, R: Send>(
    db: &dyn Db,
    items: &[T],
    work: impl Fn(&dyn Db, &T) -> R + Sync,
) -> Vec<R> {
    Threads::Pool.map(db, items, work)
}

/// Which threads help with a piece of work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Threads {
    /// Those of rayon's current pool.
    Pool,
    /// As many new ones, for a caller that holds a lock for which the pool may be waiting. Salsa does
    /// not record their reads, so a query that uses them has to report an untracked read.
    Own,
}

impl Threads {
    fn can_help(self, db: &dyn Db) -> bool {
        let is_allowed = self == Self::Own || salsa::with_attached_database(|_| ()).is_none();
        is_allowed && rayon::current_num_threads() > 1 && !db.recorder().is_serial()
    }

    /// Waking a thread costs as much as a few typical units do, and starting one as much as many.
    fn is_worthwhile_for(self, items: usize) -> bool {
        items > if self == Self::Pool { 4 } else { 64 }
    }

    /// Maps `items`, in order.
    pub(crate) fn map<T: Sync, R: Send>(
        self,
        db: &dyn Db,
        items: &[T],
        work: impl Fn(&dyn Db, &T) -> R + Sync,
    ) -> Vec<R> {
        if items.len() < 3 || !self.can_help(db) {
            return items.iter().map(|item| work(db, item)).collect();
        } else if self.is_worthwhile_for(items.len()) {
            return self.map_together(db, items, work);
        }
        let (start, mut results) = (Instant::now(), Vec::with_capacity(items.len()));
        for (index, item) in items.iter().enumerate() {
            if index + 1 < items.len() && start.elapsed() > PATIENCE {
                results.extend(self.map_together(db, &items[index..], work));
                break;
            }
            results.push(work(db, item));
        }
        results
    }

    fn map_together<T: Sync, R: Send>(
        self,
        db: &dyn Db,
        items: &[T],
        work: impl Fn(&dyn Db, &T) -> R + Sync,
    ) -> Vec<R> {
        let helpers = rayon::current_num_threads().min(items.len()) - 1;
        let next = AtomicUsize::new(0);
        let results: Vec<Mutex<Option<R>>> = items.iter().map(|_| Mutex::new(None)).collect();
        // Neighbours lie together in memory, so threads take them in batches that grow with the index.
        let batch =
            |done: usize| (done / 64).min(items.len().saturating_sub(done) / 64).clamp(1, 32);
        self.share(db, helpers, &|db| {
            loop {
                let size = batch(next.load(Ordering::Relaxed));
                let first = next.fetch_add(size, Ordering::Relaxed);
                if first >= items.len() {
                    return;
                }
                for index in first..items.len().min(first + size) {
                    *results[index].lock() = Some(work(db, &items[index]));
                }
            }
        });
        results.into_iter().filter_map(Mutex::into_inner).collect()
    }

    /// Runs `drain` on this thread and on `helpers` more.
    fn share(self, db: &dyn Db, helpers: usize, drain: &(dyn Fn(&dyn Db) + Sync)) {
        let forks = (0..helpers).map(|_| db.fork());
        match self {
            Self::Pool => rayon::in_place_scope(|scope| {
                forks.for_each(|fork| scope.spawn(move |_| drain(&*fork)));
                drain(db);
            }),
            Self::Own => std::thread::scope(|scope| {
                let threads: Vec<_> =
                    forks.map(|fork| scope.spawn(move || drain(&*fork))).collect();
                drain(db);
                for thread in threads {
                    thread.join().unwrap_or_else(|payload| resume_unwind(payload));
                }
            }),
        }
    }
}
