//! The open documents: opening, changing, checking and closing them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use gen_lsp_types::{TextDocumentItem, Uri};

use super::capabilities::Client;
use super::changes::Change;
use super::check::{check, failure, publish};
use super::config::Found;
use super::document::{Document, language_of, path_of};
use super::mailbox::Mailbox;
use super::requests::Services;
use super::transport::Outbox;
use super::workers::{Workers, caught};
use crate::Database;
use crate::config::Config;
use crate::formats::Language;
use crate::source::{Format, SourceError};

pub(super) struct Documents {
    services: Arc<Services>,
    open: BTreeMap<String, Mailbox>,
    /// Those that have changed since their last check began.
    unchecked: BTreeSet<String>,
    /// The path of each MLIR document that has one, and the dialect file with which it was read.
    watched: BTreeMap<String, (PathBuf, Found)>,
}

impl Documents {
    pub(super) fn new(services: Arc<Services>) -> Self {
        let (open, unchecked, watched) = Default::default();
        Self { services, open, unchecked, watched }
    }

    pub(super) fn get(&self, uri: &str) -> Option<&Mailbox> {
        self.open.get(uri)
    }

    pub(super) fn all(&self) -> Vec<(String, Mailbox)> {
        self.open.iter().map(|(uri, mailbox)| (uri.clone(), mailbox.clone())).collect()
    }

    pub(super) fn open(&mut self, item: TextDocumentItem, client: &Arc<Client>, workers: &Workers) {
        let TextDocumentItem { uri, language_id, version, text } = item;
        let Some(language) = language_of(&uri.0, language_id.as_str()) else { return };
        self.forget(&uri.0, workers);
        let (db, format) = self.reader(&uri.0, language);
        let (text, name, client) = (text.into_bytes(), (uri.clone(), version), client.clone());
        match workers.run(|| fallibly(|| Document::new(db, format, text, name, client))) {
            Ok(document) => {
                self.open.insert(uri.0.clone(), Mailbox::new(document));
                self.unchecked.insert(uri.0);
            }
            Err((code, reason)) => {
                let (outbox, diagnostics) = (&self.services.outbox, vec![failure(code, reason)]);
                outbox.in_order(|| publish(outbox, uri, Some(version), diagnostics));
            }
        }
    }

    /// A new database for the document at `uri`, and the format in which it is to be read.
    fn reader(&mut self, uri: &str, language: Language) -> (Database, Arc<dyn Format>) {
        let path = path_of(uri);
        let (db, format, config) = self.services.reader(path.as_deref(), language);
        self.watched.extend(path.zip(config).map(|watched| (uri.to_owned(), watched)));
        (db, format)
    }

    pub(super) fn change(&mut self, uri: String, version: Option<i32>, changes: Vec<Change>) {
        self.edit(uri, move |document| {
            document.version = version.unwrap_or(document.version);
            document.change(changes)
        });
    }

    /// Gives a document up, since a change of it could not be read.
    pub(super) fn lose(&mut self, uri: &str, reason: String) {
        let Some(mailbox) = self.open.get(uri) else { return };
        let outbox = self.services.outbox.clone();
        mailbox.post(move |document| give_up(document, ("out-of-sync", reason), &outbox));
    }

    fn edit(
        &mut self,
        uri: String,
        edit: impl FnOnce(&mut Document) -> Result<(), SourceError> + Send + 'static,
    ) {
        let Some(mailbox) = self.open.get(&uri) else { return };
        let outbox = self.services.outbox.clone();
        mailbox.edit(move |document| {
            if !document.is_broken
                && let Err(fault) = fallibly(|| edit(document))
            {
                give_up(document, fault, &outbox);
            }
        });
        self.unchecked.insert(uri);
    }

    /// Reads those again whose dialect files have changed, come or gone, and tells whether there are any.
    pub(super) fn follow_configs(&mut self) -> bool {
        let stale = self.services.configs.lock().take_stale();
        let mut has_changed = false;
        for (uri, (path, config)) in self.watched.clone() {
            if Config::find_dialects(&path) != config {
                let (db, format) = self.reader(&uri, Language::Mlir);
                self.edit(uri, move |document| document.read_again(db, format));
            } else if stale.contains(&config) {
                let dialects = self.services.dialects(&config);
                self.edit(uri, move |document| document.update_ods(&dialects));
            } else {
                continue;
            }
            has_changed = true;
        }
        has_changed
    }

    pub(super) fn close(&mut self, uri: Uri, workers: &Workers) {
        self.forget(&uri.0, workers);
        let outbox = &self.services.outbox;
        outbox.in_order(|| publish(outbox, uri, None, Vec::new()));
    }

    /// Frees a document once its requests are answered.
    fn forget(&mut self, uri: &str, workers: &Workers) {
        self.watched.remove(uri);
        if let Some(mailbox) = self.open.remove(uri) {
            mailbox.is_closed.raise();
            workers.spawn(move || drop(mailbox));
        }
    }

    pub(super) fn start_checks(&mut self, workers: &Workers) {
        for uri in std::mem::take(&mut self.unchecked) {
            let Some(snapshot) = self.open.get(&uri).map(Mailbox::snapshot) else { continue };
            let outbox = self.services.outbox.clone();
            workers.spawn(move || snapshot.wait().iter().for_each(|found| check(found, &outbox)));
        }
    }
}

/// The code and the message of a diagnostic for a whole file.
type Fault = (&'static str, String);

/// The server's text is no longer the editor's, so any answer could be wrong.
fn give_up(document: &mut Document, (code, reason): Fault, outbox: &Outbox) {
    document.is_broken = true;
    document.is_outdated.raise();
    if !document.is_closed.is_raised() {
        let error = failure(code, format!("{reason}; close the file and open it again"));
        let (uri, version) = (document.uri.clone(), Some(document.version));
        outbox.in_order(|| publish(outbox, uri, version, vec![error]));
    }
}

/// Runs `work`, and tells why if it fails or panics.
fn fallibly<R>(work: impl FnOnce() -> Result<R, SourceError>) -> Result<R, Fault> {
    let result = caught(work).map_err(|unwound| ("internal", unwound.to_string()))?;
    result.map_err(|error| (error.code(), error.to_string()))
}
