//! Publishing diagnostics, and the progress of a long check.

use parking_lot::Mutex;
use serde_json::{Value, json};

use super::document::Document;
use super::transport::Outbox;
use super::wire::{Location, Range};
use super::workers::{abandon, caught};
use crate::source::{Diagnostic, Severity, Span};

/// A check of fewer units is over before a progress bar could be seen.
const MANY_UNITS: usize = 200;

/// Checks `document` and publishes the result, unless a later version has come in between.
pub(super) fn check(document: &Document, outbox: &Outbox) {
    let Document { is_outdated, is_closed, uri, client, .. } = document;
    let is_stale = || is_outdated.is_raised() || is_closed.is_raised();
    let mut checker = document.checker.lock();
    let bar = Bar { uri, is_wanted: client.shows_progress, outbox, state: Mutex::default() };
    let step = |total| if is_stale() { abandon() } else { bar.step(total) };
    let checked = caught(|| {
        let mut ranges = document.ranges();
        let found = checker.check_with_progress(&document.db, &step);
        found.iter().map(|found| diagnostic(uri, found, &mut ranges)).collect()
    });
    drop(bar);
    // A later version publishes only after this one has seen that it is stale, or has published.
    outbox.in_order(|| {
        if !is_stale() {
            let diagnostics = checked.unwrap_or_else(|reason| vec![failure(&reason)]);
            publish(outbox, uri, Some(document.version), diagnostics);
        }
    });
}

pub(super) fn publish(outbox: &Outbox, uri: &str, version: Option<i64>, diagnostics: Vec<Value>) {
    let mut params = json!({ "uri": uri });
    if let Some(version) = version {
        params["version"] = version.into();
    }
    params["diagnostics"] = diagnostics.into();
    outbox.notify("textDocument/publishDiagnostics", params);
}

/// An error of the whole file.
pub(super) fn failure(message: &str) -> Value {
    let start = json!({ "line": 0, "character": 0 });
    let range = json!({ "start": start, "end": start });
    json!({ "range": range, "severity": 1, "source": "nestdb", "message": message })
}

fn diagnostic(uri: &str, found: &Diagnostic, ranges: &mut impl FnMut(Span) -> Range) -> Value {
    let severity = match found.severity {
        Severity::Error => 1,
        Severity::Warning => 2,
        _ => 3,
    };
    let (range, mut message, mut related) = (ranges(found.span), found.message.clone(), Vec::new());
    for note in &found.notes {
        match note.span.map(|span| Location { uri, range: ranges(span) }) {
            Some(location) => {
                related.push(json!({ "location": location, "message": note.message }))
            }
            None => message.extend(["\n", &note.message]),
        }
    }
    json!({
        "range": range,
        "severity": severity,
        "source": "nestdb",
        "message": message,
        "relatedInformation": related,
    })
}

/// A progress bar, which starts with the first step of a long check and ends when it is dropped.
struct Bar<'a> {
    uri: &'a str,
    is_wanted: bool,
    outbox: &'a Outbox,
    /// The token, once the bar is shown, and the number of units that are done.
    state: Mutex<(Option<String>, usize)>,
}

impl Bar<'_> {
    fn step(&self, total: usize) {
        if total < MANY_UNITS || !self.is_wanted {
            return;
        }
        let (token, done) = &mut *self.state.lock();
        let token = token.get_or_insert_with(|| self.begin());
        *done += 1;
        let percentage = *done * 100 / total;
        if percentage / 5 > (*done - 1) * 100 / total / 5 {
            self.send(token, json!({ "kind": "report", "percentage": percentage }));
        }
    }

    fn begin(&self) -> String {
        let token = self.outbox.fresh_name();
        self.outbox.request("window/workDoneProgress/create", Some(json!({ "token": token })));
        let name = self.uri.rsplit('/').next().unwrap_or_default();
        let name = percent_encoding::percent_decode_str(name).decode_utf8_lossy();
        self.send(
            &token,
            json!({ "kind": "begin", "title": "Checking", "message": name, "percentage": 0 }),
        );
        token
    }

    fn send(&self, token: &str, value: Value) {
        self.outbox.notify("$/progress", json!({ "token": token, "value": value }));
    }
}

impl Drop for Bar<'_> {
    fn drop(&mut self) {
        if let Some(token) = &self.state.lock().0 {
            self.send(token, json!({ "kind": "end" }));
        }
    }
}
