//! The life of a connection: its stages, and where each message goes.

use std::io::{self, BufReader, Read};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use gen_lsp_types as lsp;
use gen_lsp_types::json_rpc::Id;
use gen_lsp_types::{ErrorCodes, LspErrorCodes, LspNotificationMethod, LspRequestMethod};
use parking_lot::Mutex;
use serde_json::Value;

use super::capabilities::Client;
use super::changes::Changes;
use super::document::{language_of, path_of};
use super::documents::Documents;
use super::index::DiskFile;
use super::mailbox::{Mailbox, Snapshot};
use super::requests::{Context, Requests, Services};
use super::routes::{self, uri_in};
use super::transport::{self, Answer, Because, Failure, Message, Outbox, answer, parameters};
use super::workers::{Workers, caught};
use super::workspace::Workspace;
use super::{Ending, NewDatabase, commands, symbols};
use crate::dialect::Dialects;

/// How often the server looks at dialect files. Not every editor watches files for it, and a new one
/// may appear in any folder above a document.
const WATCH_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Starting,
    Serving,
    ShutDown,
}

pub(super) struct Session {
    services: Arc<Services>,
    workers: Workers,
    requests: Requests,
    stage: Stage,
    client: Arc<Client>,
    documents: Documents,
    /// The document in which the user last did something, and where.
    cursor: Option<(String, Option<lsp::Position>)>,
}

impl Session {
    pub(super) fn run(
        new_database: NewDatabase,
        mut input: BufReader<impl Read>,
        outbox: Outbox,
    ) -> io::Result<Ending> {
        let services = Arc::new(Services::new(new_database, outbox));
        let session = &Mutex::new(Self {
            workers: Workers::default(),
            requests: Requests::new(services.outbox.clone()),
            stage: Stage::Starting,
            client: Arc::default(),
            documents: Documents::new(services.clone()),
            cursor: None,
            services,
        });
        std::thread::scope(|scope| {
            let (_is_running, ticks) = channel::<()>();
            scope.spawn(move || {
                while ticks.recv_timeout(WATCH_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                    session.lock().follow_configs();
                }
            });
            let result = Self::read_messages(session, &mut input);
            session.lock().services.index.is_stopped.raise();
            result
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
        let outbox = self.services.outbox.clone();
        match message {
            Ok(Message { id: Some(id), method: Some(method), params, .. }) => {
                if let Some(answer) = self.request(&id, method.as_str().into(), params) {
                    outbox.respond(&id, answer);
                }
            }
            Ok(Message { id: Some(id), error, .. }) => outbox.answered(&id, error.is_none()),
            Ok(Message { method: Some(method), params, .. }) if self.stage == Stage::Serving => {
                if let Err(failure) = self.notification(method.as_str().into(), params) {
                    outbox.complain(&format!("cannot read `{method}`: {}", failure.message));
                }
            }
            Ok(_) => {}
            Err(failure) => outbox.respond(&Id::Null, Err(failure)),
        }
    }

    /// Answers a request, unless a worker is going to.
    fn request(&mut self, id: &Id, method: LspRequestMethod<'_>, params: Value) -> Option<Answer> {
        Some(match (self.stage, method) {
            (Stage::Starting, LspRequestMethod::Initialize) => {
                self.stage = Stage::Serving;
                self.client = Arc::new(Client::new(
                    &params["capabilities"],
                    &params["initializationOptions"],
                ));
                self.services.index.change_folders(folders_in(&params), &[]);
                self.workers.warm_up(load_common_dialects);
                answer(self.client.greeting())
            }
            (Stage::Starting, _) => {
                Err(ErrorCodes::ServerNotInitialized.because("`initialize` must come first"))
            }
            (Stage::ShutDown, _) => {
                Err(ErrorCodes::InvalidRequest.because("the server has shut down"))
            }
            (_, LspRequestMethod::Initialize) => {
                Err(ErrorCodes::InvalidRequest.because("the server is initialised already"))
            }
            (_, LspRequestMethod::Shutdown) => {
                self.start_checks();
                self.services.index.is_stopped.raise();
                self.workers.finish();
                self.stage = Stage::ShutDown;
                answer(())
            }
            (_, LspRequestMethod::WorkspaceSymbol) => {
                let (services, client) = (self.services.clone(), self.client.clone());
                let open = self.documents.all();
                self.requests.start(&self.workers, id.clone(), move |running| {
                    let params: lsp::WorkspaceSymbolParams = parameters(params)?;
                    let workspace =
                        Workspace::new(services, client, open, running.is_cancelled.clone());
                    answer(symbols::search(&workspace, &params.query))
                });
                return None;
            }
            (_, LspRequestMethod::WorkspaceExecuteCommand) => return self.command(id, params),
            // The action came with its edit.
            (_, LspRequestMethod::CodeActionResolve) if params["data"].is_null() => answer(params),
            _ => return self.document_request(id, method, params),
        })
    }

    fn command(&mut self, id: &Id, params: Value) -> Option<Answer> {
        let mut command: lsp::ExecuteCommandParams = match parameters(params) {
            Ok(command) => command,
            Err(failure) => return Some(Err(failure)),
        };
        if command.command == commands::APPLY {
            return Some(commands::apply(command, &self.services.outbox).and_then(answer));
        }
        if let Some((uri, position)) = &self.cursor
            && command.arguments.as_ref().is_none_or(Vec::is_empty)
        {
            command.arguments = Some(vec![commands::implied_argument(uri, *position)]);
        }
        let params = serde_json::to_value(command).unwrap_or_default();
        self.document_request(id, LspRequestMethod::WorkspaceExecuteCommand, params)
    }

    fn document_request(
        &mut self,
        id: &Id,
        method: LspRequestMethod<'_>,
        params: Value,
    ) -> Option<Answer> {
        let Some(handler) = routes::handler(method) else {
            let reason = format!("there is no method `{method}`");
            return Some(Err(ErrorCodes::MethodNotFound.because(reason)));
        };
        let Some(uri) = uri_in(&params) else {
            return Some(Err(ErrorCodes::InvalidParams.because("the request names no document")));
        };
        let not_open = match method.as_str().starts_with("textDocument/") {
            true => answer(()),
            false => Err(LspErrorCodes::RequestFailed.because(format!("{uri} is not open"))),
        };
        let snapshot = self.documents.get(uri).map(Mailbox::snapshot);
        // A call hierarchy leads into files that are not open.
        let on_disk =
            (snapshot.is_none() && method.as_str().starts_with("callHierarchy/")).then(|| {
                Some(DiskFile {
                    path: path_of(uri)?,
                    uri: uri.into(),
                    language: language_of(uri, "")?,
                })
            });
        if snapshot.is_none() && on_disk.is_none() {
            return Some(not_open);
        }
        if let Some(position) = routes::cursor_in(method, &params) {
            self.cursor = Some((uri.to_owned(), Some(position)));
        }
        let (services, client, open) =
            (self.services.clone(), self.client.clone(), self.documents.all());
        self.requests.start(&self.workers, id.clone(), move |running| {
            let load = || on_disk.flatten()?.load(&services, &client);
            let Some(document) = snapshot.map_or_else(load, Snapshot::wait) else {
                return not_open;
            };
            running.reads(&document);
            let is_cancelled = running.is_cancelled.clone();
            handler(Context { document, is_cancelled, services, open }, params)
        });
        None
    }

    fn notification(
        &mut self,
        method: LspNotificationMethod<'_>,
        params: Value,
    ) -> Result<(), Failure> {
        use LspNotificationMethod as Method;
        match method {
            Method::Initialized => {
                if self.client.registers_commands {
                    commands::register(&self.client, &self.services.outbox);
                }
                self.start_indexing();
            }
            Method::WorkspaceDidChangeWorkspaceFolders => {
                let lsp::DidChangeWorkspaceFoldersParams { event } = parameters(params)?;
                let [added, removed] = [event.added, event.removed].map(|folders| {
                    Vec::from_iter(folders.iter().filter_map(|folder| path_of(&folder.uri.0)))
                });
                self.services.index.change_folders(added, &removed);
                self.start_indexing();
            }
            Method::TextDocumentDidOpen => {
                let lsp::DidOpenTextDocumentParams { text_document } = parameters(params)?;
                let uri = text_document.uri.0.clone();
                self.documents.open(text_document, &self.client, &self.workers);
                if self.documents.get(&uri).is_some() {
                    self.cursor = Some((uri, None));
                }
            }
            Method::TextDocumentDidChange => self.change(params)?,
            Method::TextDocumentDidClose => {
                let lsp::DidCloseTextDocumentParams { text_document } = parameters(params)?;
                self.documents.close(text_document.uri, &self.workers);
                self.services.index.note_change();
            }
            Method::WorkspaceDidChangeWatchedFiles | Method::TextDocumentDidSave => {
                self.services.index.note_change();
                self.follow_configs();
            }
            Method::CancelRequest => {
                let lsp::CancelParams { id } = parameters(params)?;
                self.requests.cancel(&id.into());
            }
            _ => {}
        }
        Ok(())
    }

    fn change(&mut self, params: Value) -> Result<(), Failure> {
        let uri = uri_in(&params).unwrap_or_default().to_owned();
        let Changes { text_document, content_changes } =
            parameters(params).inspect_err(|failure| {
                self.documents.lose(&uri, format!("cannot read a change: {}", failure.message));
            })?;
        if let Some(range) = content_changes.last().and_then(|change| change.range) {
            self.cursor = Some((uri.clone(), Some(range.start)));
        }
        self.documents.change(uri, text_document.version, content_changes);
        Ok(())
    }

    fn follow_configs(&mut self) {
        if self.stage != Stage::Serving || !self.documents.follow_configs() {
            return;
        }
        self.start_checks();
        if self.client.refreshes_tokens {
            self.services.outbox.request::<lsp::SemanticTokensRefreshRequest>(());
        }
        if self.client.refreshes_hints {
            self.services.outbox.request::<lsp::InlayHintRefreshRequest>(());
        }
    }

    fn start_indexing(&self) {
        if self.services.index.has_folders() {
            let (services, client) = (self.services.clone(), self.client.clone());
            // What is left undone here is done by the first request that needs it.
            self.workers.spawn(move || _ = caught(|| services.index.fill(&services, &client)));
        }
    }

    fn start_checks(&mut self) {
        self.documents.start_checks(&self.workers);
    }
}

/// The folders that the parameters of `initialize` name. Older clients name just a root.
fn folders_in(params: &Value) -> Vec<PathBuf> {
    let uris = match params["workspaceFolders"].as_array() {
        Some(folders) => folders.iter().map(|folder| &folder["uri"]).collect(),
        None => vec![&params["rootUri"]],
    };
    uris.into_iter().filter_map(|uri| path_of(uri.as_str()?)).collect()
}

/// Reads the tables that most MLIR files need, while the editor is getting its first file ready.
fn load_common_dialects() {
    let dialects = Dialects::default();
    for op in ["builtin.module", "func.func", "arith.constant", "llvm.func"] {
        dialects.op(op);
    }
}
