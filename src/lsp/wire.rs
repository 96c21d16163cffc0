//! The protocol's types, as far as the server reads them or writes many of them.

use serde::{Deserialize, Serialize};

use crate::ide::{self, Kind};

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Position {
    pub(super) line: usize,
    pub(super) character: usize,
}

impl From<Position> for ide::Position {
    fn from(position: Position) -> Self {
        Self { line: position.line, column: position.character }
    }
}

impl From<ide::Position> for Position {
    fn from(position: ide::Position) -> Self {
        Self { line: position.line, character: position.column }
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Range {
    pub(super) start: Position,
    pub(super) end: Position,
}

#[derive(Serialize)]
pub(super) struct Location<'a> {
    pub(super) uri: &'a str,
    pub(super) range: Range,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct TextEdit {
    pub(super) range: Range,
    pub(super) new_text: String,
}

/// A `DocumentSymbol`, or with a `uri` a `CallHierarchyItem`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Symbol<'a> {
    pub(super) name: String,
    pub(super) kind: u8,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) uri: Option<&'a str>,
    pub(super) range: Range,
    pub(super) selection_range: Range,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) children: Vec<Symbol<'a>>,
}

#[derive(Serialize)]
pub(super) struct SymbolInformation<'a> {
    pub(super) name: String,
    pub(super) kind: u8,
    pub(super) location: Location<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct FoldingRange {
    pub(super) start_line: usize,
    pub(super) end_line: usize,
}

#[derive(Serialize)]
pub(super) struct SemanticTokens {
    pub(super) data: Vec<u32>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Opened {
    pub(super) uri: String,
    #[serde(default)]
    pub(super) language_id: String,
    #[serde(default)]
    pub(super) version: i64,
    pub(super) text: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Changed {
    pub(super) text_document: Versioned,
    pub(super) content_changes: Vec<Change>,
}

#[derive(Deserialize)]
pub(super) struct Versioned {
    pub(super) uri: String,
    pub(super) version: Option<i64>,
}

/// New text for a range, or for the whole document.
#[derive(Deserialize)]
pub(super) struct Change {
    pub(super) range: Option<Range>,
    pub(super) text: String,
}

/// The `SymbolKind`.
pub(super) fn symbol_kind(kind: Kind) -> u8 {
    match kind {
        Kind::Function => 12,
        Kind::Value | Kind::Parameter | Kind::Variable => 13,
        Kind::Block => 20,
        Kind::Type => 23,
        Kind::Metadata => 7,
        Kind::Symbol => 19,
        Kind::Op => 25,
    }
}

/// The `CompletionItemKind`.
pub(super) fn completion_kind(kind: Kind) -> u8 {
    match kind {
        Kind::Function => 3,
        Kind::Value | Kind::Parameter | Kind::Variable => 6,
        Kind::Block | Kind::Symbol => 18,
        Kind::Type => 22,
        Kind::Metadata => 10,
        Kind::Op => 14,
    }
}
