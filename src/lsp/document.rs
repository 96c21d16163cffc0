//! An open file, and snapshots of it for other threads.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;

use super::capabilities::Client;
use super::wire::{Change, Location, Position, Range};
use crate::Database;
use crate::analysis::Checker;
use crate::formats::Language;
use crate::ide::Locator;
use crate::source::{File, Format, SourceError, Span};

/// Tells the work on one state of a document that a later state has replaced it.
#[derive(Clone, Default)]
pub(super) struct Flag(Arc<AtomicBool>);

impl Flag {
    pub(super) fn raise(&self) {
        self.0.store(true, Ordering::Release);
    }

    pub(super) fn is_raised(&self) -> bool {
        self.0.load(Ordering::Acquire)
    }
}

/// A document at one version. An edit cancels the queries on every clone and waits until those are
/// dropped.
#[derive(Clone)]
pub(super) struct Document {
    pub(super) db: Database,
    pub(super) file: File,
    pub(super) uri: Arc<str>,
    pub(super) version: i64,
    pub(super) client: Client,
    pub(super) is_outdated: Flag,
    pub(super) is_closed: Flag,
    pub(super) checker: Arc<Mutex<Checker>>,
}

impl Document {
    pub(super) fn new(
        db: Database,
        format: Arc<dyn Format>,
        text: Vec<u8>,
        (uri, version): (&str, i64),
        client: Client,
    ) -> Result<Self, SourceError> {
        let file = File::new(&db, format, with_line_feeds(text))?;
        let checker = Arc::new(Mutex::new(Checker::new(&db, file)));
        let (is_outdated, is_closed) = Default::default();
        Ok(Self { db, file, uri: uri.into(), version, client, is_outdated, is_closed, checker })
    }

    pub(super) fn change(&mut self, changes: Vec<Change>) -> Result<(), SourceError> {
        std::mem::take(&mut self.is_outdated).raise();
        changes.into_iter().try_for_each(|Change { range, text }| {
            let text = with_line_feeds(text.into_bytes());
            match range {
                Some(range) => self.db.edit(self.file, self.span(range).range(), text),
                None => self.db.replace(self.file, text),
            }
        })
    }

    pub(super) fn locator(&self) -> Locator<'_> {
        Locator::new(&self.db, self.file, self.client.encoding)
    }

    /// The text in `range`, which ends no later than its lines and the file do.
    pub(super) fn span(&self, range: Range) -> Span {
        let [a, b] = [range.start, range.end].map(|end| self.locator().nearest_offset(end.into()));
        Span::new(a.min(b), a.max(b))
    }

    pub(super) fn whole(&self) -> Span {
        Span::new(0, self.file.size(&self.db))
    }

    /// A converter to ranges, which is fastest for spans that come in order.
    pub(super) fn ranges(&self) -> impl FnMut(Span) -> Range {
        let (mut starts, mut ends) = (self.locator(), self.locator());
        move |span| Range {
            start: Position::from(starts.position(span.start as usize)),
            end: Position::from(ends.position(span.end as usize)),
        }
    }

    pub(super) fn locations(&self, spans: impl IntoIterator<Item = Span>) -> Vec<Location<'_>> {
        spans
            .into_iter()
            .map(self.ranges())
            .map(|range| Location { uri: &self.uri, range })
            .collect()
    }
}

/// For the protocol a lone carriage return ends a line too. A line feed takes its place.
fn with_line_feeds(mut text: Vec<u8>) -> Vec<u8> {
    let returns = memchr::memchr_iter(b'\r', &text);
    let lone: Vec<usize> = returns.filter(|&index| text.get(index + 1) != Some(&b'\n')).collect();
    lone.into_iter().for_each(|index| text[index] = b'\n');
    text
}

/// The path of a `file:` URI.
pub(super) fn path_of(uri: &str) -> Option<PathBuf> {
    let path = uri.strip_prefix("file:")?;
    let path = path.strip_prefix("//localhost").or(path.strip_prefix("//")).unwrap_or(path);
    let path = percent_encoding::percent_decode_str(path).decode_utf8().ok()?;
    let has_drive = cfg!(windows) && path.get(2..3) == Some(":");
    Some(PathBuf::from(&path[usize::from(has_drive)..]))
}

/// The language that the extension names, or else the one that the editor does.
pub(super) fn language_of(uri: &str, language_id: &str) -> Option<Language> {
    let path = path_of(uri);
    let language = Language::of_path(path.as_deref().unwrap_or(Path::new(uri))).or_else(|| {
        Language::named(match language_id {
            "ll" | "llvm-ir" => "llvm",
            "spirv" | "spirv-asm" => "spvasm",
            name => name,
        })
    })?;
    // An editor that opens a binary shows its disassembly.
    Some(if language == Language::SpirvBinary { Language::SpirvAssembly } else { language })
}
