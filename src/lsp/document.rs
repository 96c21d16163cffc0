//! An open file, and snapshots of it for other threads.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use gen_lsp_types as lsp;
use gen_lsp_types::{Location, Position, Range, TextEdit, Uri};
use parking_lot::Mutex;

use super::capabilities::{Client, DocumentEdits};
use super::changes::replace_lone_returns;
use super::wire::{Ranges, from_position};
use crate::Database;
use crate::analysis::Checker;
use crate::dialect::Dialects;
use crate::extensions::Extensions;
use crate::formats::Language;
use crate::ide::{Edit, Locator};
use crate::source::{Db, File, Format, SourceError, Span};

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
    pub(super) uri: Uri,
    pub(super) version: i32,
    /// Whether the editor has it, and has given it its version.
    pub(super) is_open: bool,
    pub(super) client: Arc<Client>,
    pub(super) is_outdated: Flag,
    pub(super) is_closed: Flag,
    /// Whether its text is no longer the editor's.
    pub(super) is_broken: bool,
    /// Where a line feed stands for a carriage return, in order.
    pub(super) lone_returns: Arc<Vec<usize>>,
    pub(super) checker: Arc<Mutex<Checker>>,
}

impl Document {
    pub(super) fn new(
        db: Database,
        format: Arc<dyn Format>,
        mut text: Vec<u8>,
        (uri, version): (Uri, i32),
        client: Arc<Client>,
    ) -> Result<Self, SourceError> {
        let lone_returns = Arc::new(replace_lone_returns(&mut text));
        let file = File::new(&db, format, text)?;
        Ok(Self {
            checker: Arc::new(Mutex::new(match client.lints {
                // Lints need every body.
                Some(_) => Checker::new(&db, file),
                None => Checker::transient(&db, file),
            })),
            db,
            file,
            uri,
            version,
            is_open: true,
            client,
            is_outdated: Flag::default(),
            is_closed: Flag::default(),
            is_broken: false,
            lone_returns,
        })
    }

    /// Starts afresh with the same text.
    pub(super) fn read_again(
        &mut self,
        db: Database,
        format: Arc<dyn Format>,
    ) -> Result<(), SourceError> {
        self.is_outdated.raise();
        let (text, name) =
            (self.editor_text(self.whole().range()), (self.uri.clone(), self.version));
        let new = Self::new(db, format, text, name, self.client.clone())?;
        *self = Self { is_closed: self.is_closed.clone(), ..new };
        Ok(())
    }

    /// Takes what the ODS files say now.
    pub(super) fn update_ods(&mut self, dialects: &Dialects) -> Result<(), SourceError> {
        std::mem::take(&mut self.is_outdated).raise();
        self.db.update_ods(self.file, dialects)
    }

    /// Whether there is a clone, for which an edit would wait.
    pub(super) fn has_readers(&self) -> bool {
        Arc::strong_count(&self.checker) > 1
    }

    pub(super) fn identifier(&self) -> lsp::VersionedTextDocumentIdentifier {
        let text_document_identifier = lsp::TextDocumentIdentifier { uri: self.uri.clone() };
        lsp::VersionedTextDocumentIdentifier { version: self.version, text_document_identifier }
    }

    pub(super) fn locator(&self) -> Locator<'_> {
        Locator::new(&self.db, self.file, self.client.encoding)
    }

    /// The offset of `position`, or else of the end of its line or of the file.
    pub(super) fn offset(&self, position: Position) -> usize {
        self.locator().nearest_offset(from_position(position))
    }

    /// What `feature` says of `position`.
    pub(super) fn at<R>(&self, position: Position, feature: fn(&dyn Db, File, usize) -> R) -> R {
        feature(&self.db, self.file, self.offset(position))
    }

    pub(super) fn span(&self, range: Range) -> Span {
        let [a, b] = [range.start, range.end].map(|end| self.offset(end));
        Span::new(a.min(b), a.max(b))
    }

    pub(super) fn whole(&self) -> Span {
        Span::new(0, self.file.size(&self.db))
    }

    pub(super) fn ranges(&self, spans: impl IntoIterator<Item = Span>) -> Ranges {
        Ranges::new(self.locator(), spans)
    }

    pub(super) fn range(&self, span: Span) -> Range {
        self.ranges([span]).of(span)
    }

    pub(super) fn location(&self, range: Range) -> Location {
        Location { uri: self.uri.clone(), range }
    }

    pub(super) fn locations(&self, spans: &[Span]) -> Vec<Location> {
        let ranges = self.ranges(spans.iter().copied());
        spans.iter().map(|&span| self.location(ranges.of(span))).collect()
    }

    pub(super) fn edits(&self, edits: Vec<Edit>) -> DocumentEdits {
        let ranges = self.ranges(edits.iter().map(|edit| edit.span));
        let edit = |Edit { span, text }| TextEdit { range: ranges.of(span), new_text: text };
        let edits = edits.into_iter().map(edit).collect();
        DocumentEdits {
            uri: self.uri.clone(),
            version: self.is_open.then_some(self.version),
            edits,
        }
    }
}

/// The `file:` URI of an absolute path.
pub(super) fn uri_of(path: &Path) -> Uri {
    const ESCAPED: &percent_encoding::AsciiSet = &percent_encoding::NON_ALPHANUMERIC
        .remove(b'/')
        .remove(b'-')
        .remove(b'.')
        .remove(b'_')
        .remove(b'~');
    let path = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    let path = percent_encoding::utf8_percent_encode(path.trim_start_matches('/'), ESCAPED);
    format!("file:///{path}").into()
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
    let by_extension = match &path {
        Some(path) => Extensions::default().language(path).ok().flatten(),
        None => Language::of_path(Path::new(uri)),
    };
    let language = by_extension.or_else(|| {
        Language::named(match language_id {
            "ll" | "llvm-ir" => "llvm",
            "spirv" | "spirv-asm" => "spvasm",
            name => name,
        })
    })?;
    // An editor that opens a binary shows its disassembly.
    Some(if language == Language::SpirvBinary { Language::SpirvAssembly } else { language })
}
