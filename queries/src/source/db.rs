//! The database trait, and running queries on several threads.

use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::Mutex;

use super::Recorder;

/// What nestdb's queries need of a salsa database. Implement it for your own, under `#[salsa::db]`.
#[salsa::db]
pub trait Db: salsa::Database {
    /// A recorder that the database shares with its clones. To make [logs](super::Log::record), give
    /// its [callback](Recorder::callback) to the storage.
    fn recorder(&self) -> &Recorder;

    /// A clone for another thread.
    fn fork(&self) -> Box<dyn Db>;
}

/// Waking another thread costs more than this many typical units do.
const FEW: usize = 4;

/// Maps `items`, in order, on the threads of rayon's current pool. Call it outside any query.
///
/// Threads take the items one by one, so they finish closest together if large ones come first.
pub fn in_parallel<T: Sync, R: Send>(
    db: &dyn Db,
    items: &[T],
    work: impl Fn(&dyn Db, &T) -> R + Sync,
) -> Vec<R> {
    if items.len() <= FEW || rayon::current_num_threads() == 1 || db.recorder().is_serial() {
        return items.iter().map(|item| work(db, item)).collect();
    }
    let next = AtomicUsize::new(0);
    let results: Vec<Mutex<Option<R>>> = items.iter().map(|_| Mutex::new(None)).collect();
    let drain = |db: &dyn Db| {
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(index) else { return };
            *results[index].lock() = Some(work(db, item));
        }
    };
    rayon::in_place_scope(|scope| {
        for _ in 1..rayon::current_num_threads().min(items.len()) {
            let (fork, drain) = (db.fork(), &drain);
            scope.spawn(move |_| drain(&*fork));
        }
        drain(db);
    });
    results.into_iter().filter_map(Mutex::into_inner).collect()
}
