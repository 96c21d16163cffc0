//! Diagnostics, for people and as JSON.

use std::cell::RefCell;
use std::io::Write;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet, Title};
use anstream::ColorChoice;
use anstream::adapter::strip_str;
use nestdb::demangle::annotated;
use nestdb::source::{Db, Diagnostic, File, Note, Severity, Span};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use crate::input::Refusal;
use crate::progress;

/// How many bytes of a long line are shown on each side of the place.
const CONTEXT: usize = 120;

/// The bytes between two places of a long line whose columns are remembered.
const STRIDE: usize = 1024;

/// Writes to standard error, without colour unless that is a terminal. If it is closed, there is
/// nobody to tell.
pub fn tell(text: &str) {
    let mut out = anstream::stderr();
    // The stream would take a system call for each stretch between two colours.
    let line = match out.current_choice() {
        ColorChoice::Never => format!("{}\n", strip_str(text)),
        _ => format!("{text}\n"),
    };
    progress::make_way(|| _ = out.write_all(line.as_bytes()));
}

/// Reports an error of usage or I/O.
pub fn failure(error: &anyhow::Error) {
    let title = Level::ERROR.primary_title(format!("{error:#}"));
    tell(&Renderer::styled().render(&[Group::with_title(title)]));
}

/// Reports a warning that has no place.
pub fn warning(code: &str, message: &str) {
    let title = Level::WARNING.primary_title(message).id(code);
    tell(&Renderer::styled().render(&[Group::with_title(title)]));
}

/// Reports a file that was refused as a whole.
pub fn refusal(path: &str, error: &Refusal) {
    tell(&refusal_as_text(path, error));
}

pub fn refusal_as_text(path: &str, error: &Refusal) -> String {
    let origin = Origin::path(path).line(1).char_column(1);
    let title = Level::ERROR.primary_title(error.to_string()).id(error.code());
    Renderer::styled().render(&[title.element(origin)])
}

pub fn refusal_as_json(path: &str, error: &Refusal) -> Value {
    let start = json!({"line": 1, "column": 1});
    json!({
        "path": path,
        "severity": "error",
        "code": error.code(),
        "message": error.to_string(),
        "start": start,
        "end": start,
        "notes": [],
    })
}

/// What messages call each file of a project.
pub type Paths<'a> = FxHashMap<File, &'a str>;

/// A file whose diagnostics are to be shown.
pub struct Source<'a> {
    db: &'a dyn Db,
    file: File,
    path: &'a str,
    /// The files in which its notes may stand.
    others: Option<&'a Paths<'a>>,
    /// For each line, the characters before each multiple of [`STRIDE`] in it. Without this,
    /// many errors in one line would take quadratic time.
    columns: RefCell<FxHashMap<usize, Vec<usize>>>,
}

impl<'s> Source<'s> {
    pub fn new(db: &'s dyn Db, file: File, path: &'s str) -> Self {
        Self { db, file, path, others: None, columns: RefCell::default() }
    }

    pub fn among(self, others: Option<&'s Paths<'s>>) -> Self {
        Self { others, ..self }
    }

    /// The file of `note`, if that is another.
    fn home_of(&self, note: &Note) -> Option<Self> {
        let file = note.file?;
        Some(Self::new(self.db, file, self.others?.get(&file)?))
    }

    pub fn print(&self, diagnostics: &[Diagnostic]) {
        diagnostics.iter().for_each(|diagnostic| tell(&self.to_text(diagnostic)));
    }

    pub fn to_text(&self, diagnostic: &Diagnostic) -> String {
        let level = match diagnostic.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            _ => Level::NOTE,
        };
        let title = level.primary_title(annotated(&diagnostic.message)).id(diagnostic.code);
        let mut groups = vec![self.group(title, Some(diagnostic.span))];
        groups.extend(diagnostic.notes.iter().map(|note| {
            let title = Level::NOTE.primary_title(annotated(&note.message));
            self.home_of(note).as_ref().unwrap_or(self).group(title, note.span)
        }));
        format!("{}\n", Renderer::styled().render(&groups))
    }

    fn group<'a>(&self, title: Title<'a>, span: Option<Span>) -> Group<'a>
    where
        's: 'a,
    {
        let group = Group::with_title(title);
        let Some(span) = span else { return group };
        if let Some(word) = self.word(span.start) {
            return group.element(Origin::path(format!("{}: word {word}", self.path)));
        }
        let (line, column) = self.position(span.start as usize);
        let (text, marked) = self.excerpt(line - 1, span.range());
        let is_from_line_start = text[..marked.start].chars().count() + 1 == column;
        let snippet =
            Snippet::source(text).line_start(line).annotation(AnnotationKind::Primary.span(marked));
        if is_from_line_start {
            return group.element(snippet.path(self.path));
        }
        // The renderer would count the column from the start of the excerpt.
        group.element(Origin::path(self.path).line(line).char_column(column)).element(snippet)
    }

    /// The word that holds `offset`, from 0, if the file is a binary.
    fn word(&self, offset: u32) -> Option<usize> {
        self.file.format(self.db).word_size().map(|size| offset as usize / size)
    }

    fn text(&self, range: Range<usize>) -> String {
        String::from_utf8_lossy(&self.file.text(self.db, range)).into_owned()
    }

    /// The line and the column in characters, both from 1.
    fn position(&self, offset: usize) -> (usize, usize) {
        let line = self.file.line_at(self.db, offset);
        let start = self.file.line_range(self.db, line).map_or(0, |range| range.start);
        let strides = offset.saturating_sub(start) / STRIDE;
        let stride_start = |index: usize| start + index * STRIDE;
        let mut columns = self.columns.borrow_mut();
        let known = columns.entry(line).or_insert_with(|| vec![0]);
        for index in known.len() - 1..strides {
            let stride = stride_start(index)..stride_start(index + 1);
            known.push(known[index] + self.characters(stride));
        }
        (line + 1, known[strides] + self.characters(stride_start(strides)..offset) + 1)
    }

    /// How many characters start in `range`. A byte-order mark is none.
    fn characters(&self, range: Range<usize>) -> usize {
        let text = self.file.text(self.db, range.clone());
        let is_marked = range.start == 0 && text.starts_with("\u{feff}".as_bytes());
        let is_continuation = |byte: u8| byte & 0xc0 == 0x80;
        text.iter().filter(|&&byte| !is_continuation(byte)).count() - usize::from(is_marked)
    }

    /// The part of `line` around `span`, and where in it the span lies.
    fn excerpt(&self, line: usize, span: Range<usize>) -> (String, Range<usize>) {
        let line = self.file.line_range(self.db, line).unwrap_or_default();
        let end = span.end.min(line.end).min(span.start + CONTEXT);
        let before = self.text(line.start.max(span.start.saturating_sub(CONTEXT))..span.start);
        let before = before.trim_start_matches('\u{feff}');
        let (marked, after) =
            (self.text(span.start..end), self.text(end..line.end.min(end + CONTEXT)));
        let text = format!("{before}{marked}{after}").trim_end_matches(['\r', '\n']).to_owned();
        let marked = text.len().min(before.len())..text.len().min(before.len() + marked.len());
        (text, marked)
    }

    fn position_as_json(&self, offset: u32) -> Value {
        if let Some(word) = self.word(offset) {
            return json!({"line": 1, "column": word + 1, "word": word});
        }
        let (line, column) = self.position(offset as usize);
        json!({"line": line, "column": column})
    }

    fn note_as_json(&self, note: &Note) -> Value {
        let other = self.home_of(note);
        let position = |offset| other.as_ref().unwrap_or(self).position_as_json(offset);
        let (start, end) = note.span.map(|span| (position(span.start), position(span.end))).unzip();
        let mut json = json!({"message": annotated(&note.message), "start": start, "end": end});
        other.iter().for_each(|other| json["path"] = other.path.into());
        json
    }

    pub fn to_json(&self, diagnostic: &Diagnostic) -> Value {
        let position = |offset| self.position_as_json(offset);
        let notes = diagnostic.notes.iter().map(|note| self.note_as_json(note));
        json!({
            "path": self.path,
            "severity": match diagnostic.severity {
                Severity::Error => "error",
                Severity::Warning => "warning",
                _ => "note",
            },
            "code": diagnostic.code,
            "message": annotated(&diagnostic.message),
            "start": position(diagnostic.span.start),
            "end": position(diagnostic.span.end),
            "notes": notes.collect::<Vec<_>>(),
        })
    }
}
