//! The server: its own database, lint and protocol code, around the features of `nestdb::ide`.

use std::collections::HashMap;

use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use nestdb::analysis::Checker;
use nestdb::formats::ReadOptions;
use nestdb::ide::{self, Encoding, Locator, Position};
use nestdb::render::{Selection, Style, View, render};
use nestdb::source::{Db, Diagnostic, File, Recorder, Severity, Span, Unit};
use serde_json::{Value, json};

use crate::Result;

#[salsa::db]
#[derive(Clone, Default)]
struct Host {
    storage: salsa::Storage<Self>,
    recorder: Recorder,
}

#[salsa::db]
impl salsa::Database for Host {}

#[salsa::db]
impl Db for Host {
    fn recorder(&self) -> &Recorder {
        &self.recorder
    }

    fn fork(&self) -> Box<dyn Db> {
        Box::new(self.clone())
    }
}

/// The project's own lint, as a query over nestdb's. Spans count from the start of the unit.
#[salsa::tracked]
fn loop_warnings(db: &dyn Db, unit: Unit) -> Vec<Diagnostic> {
    let (body, mut warnings) = (unit.body(db), Vec::new());
    for cfg in unit.version(db).cfgs(db) {
        for endless in cfg.loops(db).iter().filter(|found| found.exits().is_empty()) {
            let span = unit.source_map(db).block(body.block_origin(cfg.block(endless.header())));
            warnings.push(Diagnostic::new(Severity::Warning, span, "this loop has no exit"));
        }
    }
    warnings
}

struct Document {
    db: Host,
    file: File,
    checker: Checker,
}

impl Document {
    fn open(uri: &str, text: &str) -> Result<Self> {
        let db = Host::default();
        let file = ReadOptions::default().load(&db, uri, text)?;
        Ok(Self { checker: Checker::new(&db, file), db, file })
    }

    fn change(&mut self, change: &Value) -> Result<()> {
        let (text, range) = (string(&change["text"])?, &change["range"]);
        if range.is_null() {
            return Ok(self.file.replace(&mut self.db, text)?);
        }
        let range = self.offset(&range["start"])?..self.offset(&range["end"])?;
        Ok(self.file.edit(&mut self.db, range, text)?)
    }

    fn diagnostics(&mut self) -> Vec<Value> {
        let mut found = self.checker.check(&self.db);
        for (unit, start) in self.file.starts(&self.db, |_| true) {
            found
                .extend(loop_warnings(&self.db, unit).iter().map(|own| own.clone().shifted(start)));
        }
        let described = found.iter().map(|found| {
            let severity = if found.is_error() { 1 } else { 2 };
            json!({ "range": self.range(found.span), "severity": severity, "message": found.message })
        });
        described.collect()
    }

    /// `None` if the method is not served.
    fn answer(&self, method: &str, params: &Value) -> Result<Option<Value>> {
        let (db, file, uri) = (&self.db, self.file, string(&params["textDocument"]["uri"])?);
        let cursor = || self.offset(&params["position"]);
        Ok(Some(match method {
            "textDocument/hover" => ide::hover(db, file, cursor()?).map_or(
                Value::Null,
                |hover| json!({ "contents": { "kind": "markdown", "value": hover.markdown } }),
            ),
            "textDocument/definition" => {
                let spans = ide::definitions(db, file, cursor()?).into_iter();
                spans.map(|span| json!({ "uri": uri, "range": self.range(span) })).collect()
            }
            "textDocument/rename" => {
                let edits = ide::rename(db, file, cursor()?, string(&params["newName"])?)?;
                let edit = |edit: &ide::Edit| json!({ "range": self.range(edit.span), "newText": edit.text });
                json!({ "changes": { uri: edits.iter().map(edit).collect::<Value>() } })
            }
            "example/dominators" => {
                render(db, &Selection::all(db, file), View::Dom, Style::Text)?.into()
            }
            _ => return Ok(None),
        }))
    }

    fn locator(&self) -> Locator<'_> {
        Locator::new(&self.db, self.file, Encoding::Utf16)
    }

    fn offset(&self, position: &Value) -> Result<usize> {
        let number = |key: &str| position[key].as_u64().ok_or("expected a position");
        let (line, column) = (number("line")? as usize, number("character")? as usize);
        Ok(self.locator().nearest_offset(Position { line, column }))
    }

    fn range(&self, span: Span) -> Value {
        let mut locator = self.locator();
        let [start, end] = [span.range().start, span.range().end].map(|offset| {
            let Position { line, column } = locator.position(offset);
            json!({ "line": line, "character": column })
        });
        json!({ "start": start, "end": end })
    }
}

fn string(value: &Value) -> Result<&str> {
    Ok(value.as_str().ok_or("expected a string")?)
}

#[derive(Default)]
struct Server {
    documents: HashMap<String, Document>,
}

impl Server {
    fn document(&mut self, params: &Value) -> Result<&mut Document> {
        let uri = string(&params["textDocument"]["uri"])?;
        Ok(self.documents.get_mut(uri).ok_or("the document is not open")?)
    }

    fn respond(&mut self, Request { id, method, params }: Request) -> Response {
        match self.document(&params).and_then(|document| document.answer(&method, &params)) {
            Ok(Some(result)) => Response::new_ok(id, result),
            Ok(None) => Response::new_err(id, ErrorCode::MethodNotFound as i32, method),
            Err(error) => Response::new_err(id, ErrorCode::RequestFailed as i32, error.to_string()),
        }
    }

    /// Takes in a notification, and returns the diagnostics of a document that it changed.
    fn take(&mut self, Notification { method, params }: Notification) -> Result<Option<Value>> {
        let uri = || string(&params["textDocument"]["uri"]);
        match method.as_str() {
            "textDocument/didOpen" => {
                let document = Document::open(uri()?, string(&params["textDocument"]["text"])?)?;
                self.documents.insert(uri()?.to_owned(), document);
            }
            "textDocument/didChange" => {
                for change in params["contentChanges"].as_array().into_iter().flatten() {
                    self.document(&params)?.change(change)?;
                }
            }
            "textDocument/didClose" => {
                self.documents.remove(uri()?);
                return Ok(None);
            }
            _ => return Ok(None),
        }
        Ok(Some(json!({ "uri": uri()?, "diagnostics": self.document(&params)?.diagnostics() })))
    }
}

pub fn serve() -> Result<()> {
    let (connection, threads) = Connection::stdio();
    connection.initialize(json!({
        "textDocumentSync": 2,
        "hoverProvider": true,
        "definitionProvider": true,
        "renameProvider": true,
    }))?;
    let mut server = Server::default();
    for message in &connection.receiver {
        match message {
            Message::Request(request) if connection.handle_shutdown(&request)? => break,
            Message::Request(request) => connection.sender.send(server.respond(request).into())?,
            Message::Notification(notification) => match server.take(notification) {
                Ok(Some(found)) => {
                    let method = "textDocument/publishDiagnostics".to_owned();
                    connection.sender.send(Notification::new(method, found).into())?;
                }
                Ok(None) => {}
                Err(error) => eprintln!("error: {error}"),
            },
            Message::Response(_) => {}
        }
    }
    drop(connection);
    Ok(threads.join()?)
}
