//! The requests that are being worked on. Each gets exactly one response.

use std::path::Path;
use std::sync::Arc;

use gen_lsp_types::json_rpc::Id;
use gen_lsp_types::{ErrorCodes, LspErrorCodes};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use salsa::{CancellationToken, Database as _};

use super::NewDatabase;
use super::config::{Configs, Found};
use super::document::{Document, Flag};
use super::index::Index;
use super::mailbox::Mailbox;
use super::transport::{Answer, Because, Outbox};
use super::workers::{Workers, caught};
use crate::Database;
use crate::config::Config;
use crate::dialect::Dialects;
use crate::formats::{Language, ReadOptions};
use crate::source::Format;

/// What lasts as long as the session, and serves every thread.
pub(super) struct Services {
    pub(super) new_database: NewDatabase,
    pub(super) outbox: Outbox,
    /// The files in which the results of commands are shown.
    pub(super) shown_files: Mutex<Vec<tempfile::TempPath>>,
    pub(super) index: Index,
    pub(super) configs: Mutex<Configs>,
}

impl Services {
    pub(super) fn new(new_database: NewDatabase, outbox: Outbox) -> Self {
        let (shown_files, index, configs) = Default::default();
        Self { new_database, outbox, shown_files, index, configs }
    }

    /// A new database for the file at `path`, the format in which that is to be read, and the
    /// `nestdb.toml` on which the format depends.
    pub(super) fn reader(
        &self,
        path: Option<&Path>,
        language: Language,
    ) -> (Database, Arc<dyn Format>, Option<Found>) {
        let db = (self.new_database)();
        let mut options = ReadOptions { split_input_file: true, ..db.read_options().clone() };
        let config = path.filter(|_| language == Language::Mlir).map(Config::find_dialects);
        if let Some(config) = &config {
            options.dialects =
                self.configs.lock().dialects(&options.dialects, config, &self.outbox);
        }
        (db, language.format(&options), config)
    }

    /// The ops that `config` gives now.
    pub(super) fn dialects(&self, config: &Found) -> Dialects {
        let db = (self.new_database)();
        self.configs.lock().dialects(&db.read_options().dialects, config, &self.outbox)
    }
}

/// What a request about one document has to work with.
pub(super) struct Context {
    pub(super) document: Document,
    pub(super) is_cancelled: Flag,
    pub(super) services: Arc<Services>,
    /// All open documents, by their URIs.
    pub(super) open: Vec<(String, Mailbox)>,
}

/// The means to stop the work on a request.
#[derive(Default)]
pub(super) struct Running {
    pub(super) is_cancelled: Flag,
    queries: Mutex<Vec<CancellationToken>>,
}

impl Running {
    /// Makes cancelling the request stop the queries on `document`.
    pub(super) fn reads(&self, document: &Document) {
        self.queries.lock().push(document.db.cancellation_token());
    }
}

pub(super) struct Requests {
    outbox: Outbox,
    running: Arc<Mutex<FxHashMap<Id, Arc<Running>>>>,
}

impl Requests {
    pub(super) fn new(outbox: Outbox) -> Self {
        Self { outbox, running: Arc::default() }
    }

    /// Lets a worker answer a request.
    pub(super) fn start(
        &self,
        workers: &Workers,
        id: Id,
        work: impl FnOnce(&Running) -> Answer + Send + 'static,
    ) {
        let request = Arc::new(Running::default());
        let mut running = self.running.lock();
        if running.contains_key(&id) {
            let reason = "a request with this id is still running";
            return self.outbox.respond(&id, Err(ErrorCodes::InvalidRequest.because(reason)));
        }
        running.insert(id.clone(), request.clone());
        drop(running);

        let (outbox, running) = (self.outbox.clone(), self.running.clone());
        workers.spawn(move || {
            let answer = caught(|| work(&request)).unwrap_or_else(|unwound| {
                Err(match unwound.is_cancellation {
                    true => LspErrorCodes::ContentModified.because("the document has changed"),
                    false => ErrorCodes::InternalError.because(unwound),
                })
            });
            let mut running = running.lock();
            if !request.is_cancelled.is_raised() {
                running.remove(&id);
                outbox.respond(&id, answer);
            }
        });
    }

    /// Answers at once, and stops the work as soon as that looks.
    pub(super) fn cancel(&self, id: &Id) {
        let mut running = self.running.lock();
        if let Some(request) = running.remove(id) {
            request.is_cancelled.raise();
            request.queries.lock().iter().for_each(CancellationToken::cancel);
            let failure = LspErrorCodes::RequestCancelled.because("the request was cancelled");
            self.outbox.respond(id, Err(failure));
        }
    }
}
