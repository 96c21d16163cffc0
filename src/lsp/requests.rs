//! The requests that are being worked on. Each gets exactly one response.

use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use salsa::{CancellationToken, Database as _};

use super::document::{Document, Flag};
use super::transport::{Answer, Code, Id, Outbox};
use super::workers::{Workers, caught};

struct Running {
    is_cancelled: Flag,
    queries: Vec<CancellationToken>,
}

pub(super) struct Requests {
    outbox: Outbox,
    running: Arc<Mutex<FxHashMap<Id, Running>>>,
}

impl Requests {
    pub(super) fn new(outbox: Outbox) -> Self {
        Self { outbox, running: Arc::default() }
    }

    /// Lets a worker answer a request about `documents`. `work` also gets a flag that is raised if
    /// the client cancels.
    pub(super) fn start(
        &self,
        workers: &Workers,
        id: Id,
        documents: Vec<Document>,
        work: impl FnOnce(Vec<Document>, &Flag) -> Answer + Send + 'static,
    ) {
        let is_cancelled = Flag::default();
        let queries = documents.iter().map(|document| document.db.cancellation_token()).collect();
        let mut running = self.running.lock();
        if running.contains_key(&id) {
            let failure = Code::InvalidRequest.because("a request with this id is still running");
            return self.outbox.respond(Some(&id), Err(failure));
        }
        running.insert(id.clone(), Running { is_cancelled: is_cancelled.clone(), queries });
        drop(running);

        let (outbox, running) = (self.outbox.clone(), self.running.clone());
        workers.spawn(move || {
            let versions: Vec<Flag> = documents.iter().map(|d| d.is_outdated.clone()).collect();
            let answer = caught(|| work(documents, &is_cancelled)).unwrap_or_else(|reason| {
                Err(match versions.iter().any(Flag::is_raised) {
                    true => Code::ContentModified.because("the document has changed"),
                    false => Code::InternalError.because(reason),
                })
            });
            let mut running = running.lock();
            if !is_cancelled.is_raised() {
                running.remove(&id);
                outbox.respond(Some(&id), answer);
            }
        });
    }

    /// Answers at once, and stops the work as soon as that looks.
    pub(super) fn cancel(&self, id: &Id) {
        let mut running = self.running.lock();
        if let Some(request) = running.remove(id) {
            request.is_cancelled.raise();
            request.queries.iter().for_each(CancellationToken::cancel);
            self.outbox
                .respond(Some(id), Err(Code::Cancelled.because("the request was cancelled")));
        }
    }
}
