//! Threads that are there at once. A job holds a clone of a database, and an edit waits for every
//! clone, so a job must not wait in line behind a long one.
//!
//! Each worker shares its parallel work with a pool of its own. In a common pool, the check of one
//! file could not end, nor that file be edited, before the check of another had.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::mpsc::sync_channel;
use std::time::Duration;

use parking_lot::{Condvar, Mutex, MutexGuard};

/// Only past this many jobs at a time does one wait.
const MAX_THREADS: usize = 64;
const IDLE_LIFE: Duration = Duration::from_secs(60);
/// As much as a main thread has.
pub(super) const STACK_SIZE: usize = 8 << 20;
/// The most threads that share one job.
const MAX_POOL_SIZE: usize = 16;

#[derive(Default)]
struct Queue {
    jobs: VecDeque<Box<dyn FnOnce() + Send>>,
    threads: usize,
    idle: usize,
    is_closed: bool,
}

impl Queue {
    fn is_busy(&self) -> bool {
        !self.jobs.is_empty() || self.idle < self.threads
    }

    fn has_only_idle_threads(&self) -> bool {
        self.threads > 0 && !self.is_busy()
    }
}

#[derive(Default)]
struct Shared {
    queue: Mutex<Queue>,
    has_job: Condvar,
    is_idle: Condvar,
}

#[derive(Default)]
pub(super) struct Workers(Arc<Shared>);

impl Workers {
    /// Runs `job`, which must catch its own panics.
    pub(super) fn spawn(&self, job: impl FnOnce() + Send + 'static) {
        let mut queue = self.0.queue.lock();
        queue.jobs.push_back(Box::new(job));
        if queue.jobs.len() > queue.idle && queue.threads < MAX_THREADS {
            let (shared, thread) = (self.0.clone(), std::thread::Builder::new());
            let started = thread.stack_size(STACK_SIZE).spawn(move || shared.work_in_pool());
            queue.threads += usize::from(started.is_ok());
        }
        drop(queue);
        self.0.has_job.notify_one();
    }

    /// Waits for `job`, which must catch its own panics. If the workers have nothing else to do, one of
    /// them runs it, so that the job which follows finds that pool's memory mapped and its caches filled.
    pub(super) fn run<R: Send + 'static>(&self, job: impl FnOnce() -> R + Send + 'static) -> R {
        if !self.0.queue.lock().has_only_idle_threads() {
            return job();
        }
        let (sender, receiver) = sync_channel(1);
        self.spawn(move || _ = sender.send(job()));
        self.finish();
        receiver.recv().expect("the job catches its panics")
    }

    /// Starts the threads that will receive, cut and check the first file, and has one of them `prepare`
    /// for that.
    pub(super) fn warm_up(&self, prepare: fn()) {
        // A thread's first allocation maps memory for it.
        let allocate = |_: rayon::BroadcastContext<'_>| drop(std::hint::black_box(Box::new(0)));
        rayon::spawn_broadcast(allocate);
        self.spawn(move || {
            rayon::spawn_broadcast(allocate);
            prepare();
        });
    }

    /// Waits until every job is done.
    pub(super) fn finish(&self) {
        self.0.is_idle.wait_while(&mut self.0.queue.lock(), |queue| queue.is_busy());
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        self.0.queue.lock().is_closed = true;
        self.0.has_job.notify_all();
    }
}

impl Shared {
    fn work_in_pool(&self) {
        let size = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_POOL_SIZE);
        match rayon::ThreadPoolBuilder::new().num_threads(size).stack_size(STACK_SIZE).build() {
            Ok(pool) => pool.install(|| self.work()),
            Err(_) => self.work(),
        }
    }

    fn work(&self) {
        let mut queue = self.queue.lock();
        while !queue.is_closed {
            if let Some(job) = queue.jobs.pop_front() {
                MutexGuard::unlocked(&mut queue, job);
                continue;
            }
            queue.idle += 1;
            self.is_idle.notify_all();
            let wait = self.has_job.wait_for(&mut queue, IDLE_LIFE);
            queue.idle -= 1;
            if wait.timed_out() && queue.jobs.is_empty() {
                break;
            }
        }
        queue.threads -= 1;
    }
}

/// Why work has ended early.
#[derive(Debug, thiserror::Error)]
#[error("internal error: {reason}")]
pub(super) struct Unwound {
    /// Whether an edit or the client has ended it, and no panic.
    pub(super) is_cancellation: bool,
    reason: String,
}

pub(super) fn caught<R>(work: impl FnOnce() -> R) -> Result<R, Unwound> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        let reason = nestdb_queries::phase::panic_message(&*payload);
        Unwound {
            is_cancellation: payload.is::<salsa::Cancelled>(),
            reason: reason.unwrap_or("a query was interrupted").to_owned(),
        }
    })
}

/// Leaves work that nobody waits for any more, as a cancelled query does.
pub(super) fn abandon() -> ! {
    resume_unwind(Box::new(salsa::Cancelled::Local))
}
