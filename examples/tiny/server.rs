//! Tiny's language server, on standard input and output.

use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use nestdb::build::Position;
use serde_json::{Value, json};

use crate::Result;
use crate::workspace::{Finding, Workspace};

const INCREMENTAL_SYNC: u8 = 2;

pub fn serve() -> Result<()> {
    let (connection, threads) = Connection::stdio();
    connection
        .initialize(json!({"textDocumentSync": INCREMENTAL_SYNC, "inlayHintProvider": true}))?;
    let mut workspace = Workspace::new();
    for message in &connection.receiver {
        let replies = match message {
            Message::Request(request) if connection.handle_shutdown(&request)? => break,
            Message::Request(request) => vec![answer(&workspace, request).into()],
            Message::Notification(notification) => follow(&mut workspace, &notification),
            Message::Response(_) => Vec::new(),
        };
        for reply in replies {
            connection.sender.send(reply)?;
        }
    }
    drop(connection);
    Ok(threads.join()?)
}

fn read_range(range: &Value) -> Option<[Position; 2]> {
    let position =
        |at: &Value| Some((at["line"].as_u64()? as usize, at["character"].as_u64()? as usize));
    Some([position(&range["start"])?, position(&range["end"])?])
}

fn position((line, character): Position) -> Value {
    json!({"line": line, "character": character})
}

fn range([start, end]: [Position; 2]) -> Value {
    json!({"start": position(start), "end": position(end)})
}

fn answer(workspace: &Workspace, Request { id, method, params }: Request) -> Response {
    if method != "textDocument/inlayHint" {
        return Response::new_err(id, ErrorCode::MethodNotFound as i32, method);
    }
    let document =
        params["textDocument"]["uri"].as_str().and_then(|uri| workspace.documents.get(uri));
    let hints = document
        .zip(read_range(&params["range"]))
        .map(|(it, [start, end])| workspace.hints(it, [start.0, end.0]));
    let hint = |(at, value)| json!({"position": position(at), "label": format!("= {value}"), "paddingLeft": true});
    Response::new_ok(id, hints.into_iter().flatten().map(hint).collect::<Vec<_>>())
}

/// Applies a change. Facts cross files, so it publishes the diagnostics of every open one.
fn follow(
    workspace: &mut Workspace,
    Notification { method, params }: &Notification,
) -> Vec<Message> {
    let uri = params["textDocument"]["uri"].as_str().unwrap_or_default();
    match (method.as_str(), workspace.documents.get_mut(uri)) {
        ("textDocument/didOpen", _) => workspace.set(uri, params["textDocument"]["text"].as_str()),
        ("textDocument/didClose", _) => workspace.set(uri, None),
        ("textDocument/didChange", Some(document)) => {
            for change in params["contentChanges"].as_array().into_iter().flatten() {
                document.edit(
                    &mut workspace.db,
                    read_range(&change["range"]),
                    change["text"].as_str().unwrap_or_default(),
                );
            }
        }
        _ => return Vec::new(),
    }
    let open = workspace
        .documents
        .iter()
        .map(|(uri, document)| publish(uri, workspace.findings(document)));
    open.chain((!workspace.documents.contains_key(uri)).then(|| publish(uri, Vec::new()))).collect()
}

fn publish(uri: &str, findings: Vec<Finding>) -> Message {
    let diagnostics = findings.into_iter().map(|Finding { diagnostic, range: place, notes }| {
        let related = notes.into_iter().map(|(at, message)| json!({"location": {"uri": uri, "range": range(at)}, "message": message}));
        json!({
            "range": range(place),
            "severity": if diagnostic.is_error() { 1 } else { 2 },
            "code": diagnostic.code,
            "message": diagnostic.message,
            "relatedInformation": related.collect::<Vec<_>>(),
        })
    });
    let params = json!({"uri": uri, "diagnostics": diagnostics.collect::<Vec<_>>()});
    Notification::new("textDocument/publishDiagnostics".to_owned(), params).into()
}
