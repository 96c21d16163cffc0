//! JSON-RPC messages and their framing.
//!
//! An answer may take tens of megabytes, so it is serialised straight from its parts.

use std::io::{self, BufRead, Read, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::content;
use crate::source::MAX_FILE_SIZE;

/// Room for the largest file with its escapes.
const MAX_MESSAGE_SIZE: usize = 2 * MAX_FILE_SIZE;
const MAX_HEADER_SIZE: u64 = 4 << 10;

/// The id of a request.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(untagged)]
pub(super) enum Id {
    Number(i64),
    Text(String),
}

/// A request, a notification without an id, or a response without a method.
#[derive(Deserialize)]
pub(super) struct Message {
    pub(super) id: Option<Id>,
    pub(super) method: Option<String>,
    #[serde(default)]
    pub(super) params: Value,
}

#[derive(Clone, Copy)]
pub(super) enum Code {
    ParseError = -32700,
    InvalidRequest = -32600,
    MethodNotFound = -32601,
    InvalidParams = -32602,
    InternalError = -32603,
    NotInitialized = -32002,
    Cancelled = -32800,
    ContentModified = -32801,
    RequestFailed = -32803,
}

/// Why a request has no result.
pub(super) struct Failure {
    code: Code,
    pub(super) message: String,
}

impl Code {
    pub(super) fn because(self, reason: impl ToString) -> Failure {
        Failure { code: self, message: reason.to_string() }
    }
}

/// A result as JSON text.
pub(super) type Answer = Result<String, Failure>;

pub(super) fn answer(result: impl Serialize) -> Answer {
    serde_json::to_string(&result).map_err(|error| Code::InternalError.because(error))
}

pub(super) fn parameters<T: serde::de::DeserializeOwned>(params: Value) -> Result<T, Failure> {
    serde_json::from_value(params).map_err(|error| Code::InvalidParams.because(error))
}

/// The next message, or why its content is none. `None` is the end of the input. After an outer
/// error there is no telling where a message starts.
pub(super) fn read(input: &mut impl BufRead) -> io::Result<Option<Result<Message, Failure>>> {
    let Some(length) = read_headers(input)? else { return Ok(None) };
    let mut rest = input.take(length as u64);
    let message = content::parse(&mut rest, length)?;
    io::copy(&mut rest, &mut io::sink())?;
    if rest.limit() > 0 {
        return Ok(None);
    }
    Ok(Some(message.map_err(|error| match error.is_data() {
        true => Code::InvalidRequest.because(error),
        false => Code::ParseError.because(error),
    })))
}

fn read_headers(input: &mut impl BufRead) -> io::Result<Option<usize>> {
    let invalid = |reason: String| io::Error::new(io::ErrorKind::InvalidData, reason);
    let (mut length, mut line) = (None, String::new());
    loop {
        line.clear();
        if input.take(MAX_HEADER_SIZE).read_line(&mut line)? == 0 {
            return Ok(None);
        }
        match line.trim().split_once(':') {
            Some((name, value)) if name.eq_ignore_ascii_case("Content-Length") => {
                let size = value.trim().parse().ok().filter(|&size| size <= MAX_MESSAGE_SIZE);
                length = Some(size.ok_or_else(|| {
                    invalid(format!(
                        "`{}` is no length within the limit of {MAX_MESSAGE_SIZE}",
                        value.trim()
                    ))
                })?);
            }
            Some(_) => {}
            None if !line.trim().is_empty() => {
                return Err(invalid(format!("expected a header, found {:?}", line.trim())));
            }
            None if length.is_some() => return Ok(length),
            None => {}
        }
    }
}

/// Where messages to the client go. Sending never waits, so no thread that holds a database depends
/// on the client's reading.
#[derive(Clone)]
pub(super) struct Outbox {
    sender: Sender<Option<String>>,
    names: Arc<AtomicU64>,
    order: Arc<Mutex<()>>,
}

pub(super) struct Outgoing(Receiver<Option<String>>);

/// Ends the output when it is dropped, although workers may still hold the outbox.
pub(super) struct Closer(Outbox);

impl Drop for Closer {
    fn drop(&mut self) {
        self.0.push(None);
    }
}

impl Outbox {
    pub(super) fn new() -> (Self, Outgoing) {
        let (sender, receiver) = channel();
        (Self { sender, names: Arc::default(), order: Arc::default() }, Outgoing(receiver))
    }

    pub(super) fn closer(&self) -> Closer {
        Closer(self.clone())
    }

    /// Once the output has ended, nobody is left to tell.
    fn push(&self, content: Option<String>) {
        let _ = self.sender.send(content);
    }

    pub(super) fn respond(&self, id: Option<&Id>, answer: Answer) {
        let id = json!(id);
        self.push(Some(match answer {
            Ok(result) => format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{result}}}"#),
            Err(Failure { code, message }) => {
                let error = json!({ "code": code as i32, "message": message });
                json!({ "jsonrpc": "2.0", "id": id, "error": error }).to_string()
            }
        }));
    }

    pub(super) fn notify(&self, method: &str, params: Value) {
        self.push(Some(format!(r#"{{"jsonrpc":"2.0","method":"{method}","params":{params}}}"#)));
    }

    /// Runs `send`, which decides what to send and sends it, while no other such function runs.
    pub(super) fn in_order(&self, send: impl FnOnce()) {
        let _turn = self.order.lock();
        send();
    }

    /// An id or a token that has not been used yet.
    pub(super) fn fresh_name(&self) -> String {
        format!("nestdb-{}", self.names.fetch_add(1, Ordering::Relaxed))
    }

    /// Sends a request whose answer does not matter.
    pub(super) fn request(&self, method: &str, params: Option<Value>) {
        let mut request = json!({ "jsonrpc": "2.0", "id": self.fresh_name(), "method": method });
        if let Some(params) = params {
            request["params"] = params;
        }
        self.push(Some(request.to_string()));
    }

    /// Tells the user of an error.
    pub(super) fn complain(&self, message: &str) {
        self.notify("window/showMessage", json!({ "type": 1, "message": message }));
    }
}

impl Outgoing {
    /// Writes messages until the outbox is closed.
    pub(super) fn write_all(self, output: &mut impl Write) -> io::Result<()> {
        self.0.into_iter().map_while(|content| content).try_for_each(|content| {
            // In one piece, or the client would wake twice.
            let message = format!("Content-Length: {}\r\n\r\n{content}", content.len());
            output.write_all(message.as_bytes()).and_then(|()| output.flush())
        })
    }
}
