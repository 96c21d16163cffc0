//! The life of a connection: its stages, its open documents, and where each message goes.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufReader, Read};
use std::path::PathBuf;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::Value;

use super::capabilities::Client;
use super::check::{check, failure, publish};
use super::config::{Config, Configs};
use super::document::{Document, language_of, path_of};
use super::requests::Requests;
use super::transport::{self, Answer, Code, Failure, Id, Message, Outbox, answer, parameters};
use super::wire::{Changed, Opened};
use super::workers::{Workers, caught};
use super::{Ending, NewDatabase, actions, features};
use crate::formats::{Language, ReadOptions};

/// How often the server looks at dialect files. Not every editor watches files for it, and a new one
/// may appear in any folder above a document.
const WATCH_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Starting,
    Serving,
    ShutDown,
}

enum Handler {
    Feature(features::Feature),
    Action(actions::Action),
}

pub(super) struct Session {
    new_database: NewDatabase,
    outbox: Outbox,
    workers: Workers,
    requests: Requests,
    stage: Stage,
    client: Client,
    documents: BTreeMap<String, Document>,
    /// The documents that have changed since their last check began.
    unchecked: BTreeSet<String>,
    /// The path of each MLIR document that has one, and the dialect file with which it was read.
    watched: BTreeMap<String, (PathBuf, Option<Config>)>,
    configs: Configs,
}

impl Session {
    pub(super) fn run(
        new_database: NewDatabase,
        mut input: BufReader<impl Read>,
        outbox: Outbox,
    ) -> io::Result<Ending> {
        let session = &Mutex::new(Self {
            new_database,
            requests: Requests::new(outbox.clone()),
            outbox,
            workers: Workers::default(),
            stage: Stage::Starting,
            client: Client::default(),
            documents: BTreeMap::new(),
            unchecked: BTreeSet::new(),
            watched: BTreeMap::new(),
            configs: Configs::default(),
        });
        std::thread::scope(|scope| {
            let (_is_running, ticks) = channel::<()>();
            scope.spawn(move || {
                while ticks.recv_timeout(WATCH_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                    session.lock().follow_configs();
                }
            });
            Self::read_messages(session, &mut input)
        })?;
        let has_shut_down = session.lock().stage == Stage::ShutDown;
        Ok(if has_shut_down { Ending::Orderly } else { Ending::Abrupt })
    }

    fn read_messages(session: &Mutex<Self>, input: &mut BufReader<impl Read>) -> io::Result<()> {
        while let Some(message) = transport::read(input)? {
            if message.as_ref().is_ok_and(|message| message.method.as_deref() == Some("exit")) {
                break;
            }
            let mut session = session.lock();
            session.receive(message);
            // Checks wait until no more has arrived, so a burst of edits gets one and needs no timer.
            if input.buffer().trim_ascii().is_empty() {
                session.start_checks();
            }
        }
        Ok(())
    }

    fn receive(&mut self, message: Result<Message, Failure>) {
        match message {
            Ok(Message { id: Some(id), method: Some(method), params }) => {
                if let Some(answer) = self.request(&id, &method, params) {
                    self.outbox.respond(Some(&id), answer);
                }
            }
            Ok(Message { method: Some(method), params, .. }) if self.stage == Stage::Serving => {
                if let Err(failure) = self.notification(&method, params) {
                    self.outbox.complain(&format!("cannot read `{method}`: {}", failure.message));
                }
            }
            Ok(_) => {}
            Err(failure) => self.outbox.respond(None, Err(failure)),
        }
    }

    /// Answers a request, unless a worker is going to.
    fn request(&mut self, id: &Id, method: &str, params: Value) -> Option<Answer> {
        Some(match (self.stage, method) {
            (Stage::Starting, "initialize") => {
                (self.stage, self.client) = (Stage::Serving, Client::new(&params["capabilities"]));
                answer(self.client.greeting())
            }
            (Stage::Starting, _) => {
                Err(Code::NotInitialized.because("`initialize` must come first"))
            }
            (Stage::ShutDown, _) => Err(Code::InvalidRequest.because("the server has shut down")),
            (_, "initialize") => {
                Err(Code::InvalidRequest.because("the server is initialised already"))
            }
            (_, "shutdown") => {
                self.start_checks();
                self.workers.finish();
                self.stage = Stage::ShutDown;
                answer(Value::Null)
            }
            (_, "workspace/symbol") => {
                let all = self.documents.values().cloned().collect();
                let work = move |all: Vec<_>, _: &_| features::workspace_symbols(&all, &params);
                self.requests.start(&self.workers, id.clone(), all, work);
                return None;
            }
            _ => return self.document_request(id, method, params),
        })
    }

    fn document_request(&self, id: &Id, method: &str, params: Value) -> Option<Answer> {
        let feature = features::named(method).map(Handler::Feature);
        let Some(handler) = feature.or_else(|| actions::named(method).map(Handler::Action)) else {
            return Some(Err(
                Code::MethodNotFound.because(format!("there is no method `{method}`"))
            ));
        };
        let Some(uri) = uri_in(&params) else {
            return Some(Err(Code::InvalidParams.because("the request names no document")));
        };
        let Some(document) = self.documents.get(uri) else {
            return Some(match method.starts_with("textDocument/") {
                true => answer(Value::Null),
                false => Err(Code::RequestFailed.because(format!("{uri} is not open"))),
            });
        };
        let new_database = self.new_database.clone();
        let documents = vec![document.clone()];
        self.requests.start(
            &self.workers,
            id.clone(),
            documents,
            move |mut documents, is_cancelled| match handler {
                Handler::Feature(feature) => feature(&documents[0], params),
                Handler::Action(action) => action(
                    documents.remove(0),
                    params,
                    actions::Tools { new_database, is_cancelled },
                ),
            },
        );
        None
    }

    fn notification(&mut self, method: &str, mut params: Value) -> Result<(), Failure> {
        let mut take = |key| params.get_mut(key).map(Value::take).unwrap_or_default();
        match method {
            "textDocument/didOpen" => self.open(parameters(take("textDocument"))?),
            "textDocument/didChange" => self.change(parameters(params)?),
            "textDocument/didClose" => {
                self.close(uri_in(&params).unwrap_or_default(), None, Vec::new())
            }
            "workspace/didChangeWatchedFiles" | "textDocument/didSave" => self.follow_configs(),
            "$/cancelRequest" => self.requests.cancel(&parameters(take("id"))?),
            _ => {}
        }
        Ok(())
    }

    fn open(&mut self, Opened { uri, language_id, version, text }: Opened) {
        if let Some(language) = language_of(&uri, &language_id) {
            self.load(uri, version, language, text.into_bytes());
        }
    }

    fn load(&mut self, uri: String, version: i64, language: Language, text: Vec<u8>) {
        self.forget(&uri);
        let db = (self.new_database)();
        let mut options = ReadOptions { split_input_file: true, ..db.read_options().clone() };
        if let Some(path) = path_of(&uri).filter(|_| language == Language::Mlir) {
            let config = Config::find(&path);
            if let Some(config) = &config {
                options.dialects = self.configs.dialects(&options.dialects, config, &self.outbox);
            }
            self.watched.insert(uri.clone(), (path, config));
        }
        let format = language.format(&options);
        match fallibly(|| Document::new(db, format, text, (&uri, version), self.client)) {
            Ok(document) => {
                self.documents.insert(uri.clone(), document);
                self.unchecked.insert(uri);
            }
            Err(reason) => self.close(&uri, Some(version), vec![failure(&reason)]),
        }
    }

    /// Reads the documents again whose `nestdb.toml` has changed, come or gone.
    fn follow_configs(&mut self) {
        let changed =
            self.watched.iter().filter(|(_, (path, config))| Config::find(path) != *config);
        let changed: Vec<Document> =
            changed.filter_map(|(uri, _)| self.documents.get(uri).cloned()).collect();
        if changed.is_empty() || self.stage != Stage::Serving {
            return;
        }
        for old in changed {
            let text = old.file.text(&old.db, old.whole().range());
            self.load(old.uri.to_string(), old.version, Language::Mlir, text);
        }
        self.start_checks();
        if self.client.refreshes_tokens {
            self.outbox.request("workspace/semanticTokens/refresh", None);
        }
        if self.client.refreshes_hints {
            self.outbox.request("workspace/inlayHint/refresh", None);
        }
    }

    fn change(&mut self, Changed { text_document, content_changes }: Changed) {
        let Some(document) = self.documents.get_mut(&text_document.uri) else { return };
        document.version = text_document.version.unwrap_or(document.version);
        match fallibly(|| document.change(content_changes)) {
            Ok(()) => drop(self.unchecked.insert(text_document.uri)),
            // The server's text is no longer the editor's, so any answer could be wrong.
            Err(reason) => {
                let error = failure(&format!("{reason}; close the file and open it again"));
                self.close(&text_document.uri, text_document.version, vec![error]);
            }
        }
    }

    /// Forgets a document, and leaves these diagnostics for it.
    fn close(&mut self, uri: &str, version: Option<i64>, diagnostics: Vec<Value>) {
        if self.forget(uri) || !diagnostics.is_empty() {
            self.outbox.in_order(|| publish(&self.outbox, uri, version, diagnostics));
        }
    }

    /// Frees a document once its requests are answered, and tells whether it was open.
    fn forget(&mut self, uri: &str) -> bool {
        self.watched.remove(uri);
        let Some(document) = self.documents.remove(uri) else { return false };
        document.is_closed.raise();
        self.workers.spawn(move || drop(document));
        true
    }

    fn start_checks(&mut self) {
        for uri in std::mem::take(&mut self.unchecked) {
            if let Some(document) = self.documents.get(&uri).cloned() {
                let outbox = self.outbox.clone();
                self.workers.spawn(move || check(&document, &outbox));
            }
        }
    }
}

/// The document that a request is about.
fn uri_in(params: &Value) -> Option<&str> {
    let places = [
        "/textDocument/uri",
        "/item/uri",
        "/data/textDocument/uri",
        "/arguments/0/textDocument/uri",
    ];
    places.iter().find_map(|place| params.pointer(place)?.as_str())
}

/// Runs `work`, and tells why if it fails or panics.
fn fallibly<R, E: ToString>(work: impl FnOnce() -> Result<R, E>) -> Result<R, String> {
    caught(work)?.map_err(|error| error.to_string())
}
