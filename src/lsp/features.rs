//! The requests that only read a document.

use serde_json::{Value, json};

use super::document::Document;
use super::transport::{Answer, Code, Failure, answer, parameters};
use super::wire::{self, Location, Position, Range, Symbol, SymbolInformation, TextEdit};
use crate::ide::{self, Calls, Fade, Item, Kind, Token};
use crate::source::{Db, File, Span};

const MAX_WORKSPACE_SYMBOLS: usize = 500;

pub(super) const TOKEN_TYPES: [&str; 8] =
    ["variable", "parameter", "label", "function", "type", "decorator", "property", "comment"];
pub(super) const TOKEN_MODIFIERS: [&str; 4] = ["definition", "static", "unreachable", "unused"];

pub(super) type Feature = fn(&Document, Value) -> Answer;

pub(super) fn named(method: &str) -> Option<Feature> {
    Some(match method {
        "textDocument/definition" => definition,
        "textDocument/references" => references,
        "textDocument/documentHighlight" => highlights,
        "textDocument/prepareRename" => prepare_rename,
        "textDocument/rename" => rename,
        "textDocument/hover" => hover,
        "textDocument/completion" => completion,
        "textDocument/inlayHint" => hints,
        "textDocument/documentSymbol" => outline,
        "textDocument/foldingRange" => folds,
        "textDocument/semanticTokens/full" => |document, _| tokens(document, document.whole()),
        "textDocument/semanticTokens/range" => {
            |document, params| tokens(document, document.span_in(&params)?)
        }
        "textDocument/prepareCallHierarchy" => prepare_calls,
        "callHierarchy/incomingCalls" => {
            |document, params| calls(document, &params, ide::callers, "from")
        }
        "callHierarchy/outgoingCalls" => {
            |document, params| calls(document, &params, ide::callees, "to")
        }
        _ => return None,
    })
}

impl Document {
    /// What `feature` says of the request's position. Past the end of a line or the file there is nothing.
    fn at_cursor<R>(
        &self,
        params: &Value,
        feature: impl FnOnce(&dyn Db, File, usize) -> R,
    ) -> Result<Option<R>, Failure> {
        let position: Position = parameters(params["position"].clone())?;
        Ok(self
            .locator()
            .offset(position.into())
            .map(|offset| feature(&self.db, self.file, offset)))
    }

    fn span_in(&self, params: &Value) -> Result<Span, Failure> {
        Ok(self.span(parameters(params["range"].clone())?))
    }
}

fn definition(document: &Document, params: Value) -> Answer {
    answer(document.locations(document.at_cursor(&params, ide::definitions)?.unwrap_or_default()))
}

fn references(document: &Document, params: Value) -> Answer {
    let wants_definitions = params["context"]["includeDeclaration"] != false;
    let found = document.at_cursor(&params, ide::references)?.into_iter().flatten();
    let wanted = found.filter(|found| wants_definitions || !found.is_definition);
    answer(document.locations(wanted.map(|found| found.span)))
}

fn highlights(document: &Document, params: Value) -> Answer {
    let mut ranges = document.ranges();
    let found = document.at_cursor(&params, ide::highlights)?.into_iter().flatten();
    let highlights = found.map(|found| {
        json!({ "range": ranges(found.span), "kind": if found.is_definition { 3 } else { 2 } })
    });
    answer(Vec::from_iter(highlights))
}

fn prepare_rename(document: &Document, params: Value) -> Answer {
    match document.at_cursor(&params, ide::renamable)? {
        None | Some(Err(ide::RenameError::NoName)) => answer(Value::Null),
        Some(Err(error)) => Err(Code::RequestFailed.because(error)),
        Some(Ok(span)) => answer(document.ranges()(span)),
    }
}

fn rename(document: &Document, params: Value) -> Answer {
    let name: String = parameters(params["newName"].clone())?;
    let edits =
        document.at_cursor(&params, |db, file, offset| ide::rename(db, file, offset, &name))?;
    let edits = edits.transpose().map_err(|error| Code::RequestFailed.because(error))?;
    answer(edits.map(|edits| {
        let mut ranges = document.ranges();
        let edits = edits
            .into_iter()
            .map(|edit| TextEdit { range: ranges(edit.span), new_text: edit.text });
        document.client.workspace_edit(&document.uri, document.version, edits.collect())
    }))
}

fn hover(document: &Document, params: Value) -> Answer {
    answer(document.at_cursor(&params, ide::hover)?.flatten().map(|hover| {
        let contents = json!({ "kind": "markdown", "value": hover.markdown });
        json!({ "contents": contents, "range": document.ranges()(hover.span) })
    }))
}

fn completion(document: &Document, params: Value) -> Answer {
    let found = document.at_cursor(&params, ide::completions)?.unwrap_or_default();
    let range = document.ranges()(found.span);
    let items = found.items.into_iter().enumerate().map(|(rank, item)| {
        let mut entry = json!({
            "label": item.text,
            "kind": wire::completion_kind(item.kind),
            "sortText": format!("{rank:04}"),
            "textEdit": TextEdit { range, new_text: item.text.clone() },
        });
        if let Some(detail) = item.detail {
            entry["detail"] = detail.into();
        }
        entry
    });
    answer(json!({ "isIncomplete": found.is_cut_short, "items": Vec::from_iter(items) }))
}

fn hints(document: &Document, params: Value) -> Answer {
    let mut locator = document.locator();
    let found = ide::hints(&document.db, document.file, document.span_in(&params)?).into_iter();
    let hints = found.map(|hint| {
        let position = Position::from(locator.position(hint.offset));
        json!({ "position": position, "label": format!("= {}", hint.constant), "paddingLeft": true })
    });
    answer(Vec::from_iter(hints))
}

fn outline(document: &Document, _: Value) -> Answer {
    let items = ide::outline(&document.db, document.file);
    if document.client.needs_flat_outline {
        return answer(informations(document, items));
    }
    let mut ranges = [document.ranges(), document.ranges()];
    answer(Vec::from_iter(items.into_iter().map(|item| symbol(item, None, &mut ranges))))
}

/// `ranges` convert whole items and their names, so that each goes through the file once.
fn symbol<'a>(
    item: Item,
    uri: Option<&'a str>,
    ranges: &mut [impl FnMut(Span) -> Range; 2],
) -> Symbol<'a> {
    Symbol {
        name: item.name,
        kind: wire::symbol_kind(item.kind),
        uri,
        range: ranges[0](item.span),
        selection_range: ranges[1](item.name_span),
        children: item.children.into_iter().map(|child| symbol(child, uri, ranges)).collect(),
    }
}

fn informations(document: &Document, items: Vec<Item>) -> Vec<SymbolInformation<'_>> {
    let mut ranges = document.ranges();
    let informations = items.into_iter().map(|item| SymbolInformation {
        kind: wire::symbol_kind(item.kind),
        location: Location { uri: &document.uri, range: ranges(item.name_span) },
        name: item.name,
    });
    informations.collect()
}

pub(super) fn workspace_symbols(documents: &[Document], params: &Value) -> Answer {
    let query = params["query"].as_str().unwrap_or_default();
    let found = documents.iter().flat_map(|document| {
        informations(
            document,
            ide::search(&document.db, document.file, query, MAX_WORKSPACE_SYMBOLS),
        )
    });
    answer(Vec::from_iter(found))
}

fn folds(document: &Document, _: Value) -> Answer {
    let mut spans = ide::folds(&document.db, document.file);
    if let Some(max) = document.client.max_folds.filter(|&max| max < spans.len()) {
        spans.sort_by_key(|span| std::cmp::Reverse(span.range().len()));
        spans.truncate(max);
        spans.sort_unstable();
    }
    let folds = spans
        .into_iter()
        .map(document.ranges())
        .map(|range| wire::FoldingRange { start_line: range.start.line, end_line: range.end.line });
    answer(Vec::from_iter(folds))
}

fn tokens(document: &Document, span: Span) -> Answer {
    let (mut locator, mut last, mut data) =
        (document.locator(), ide::Position::default(), Vec::new());
    for token in ide::tokens(&document.db, document.file, span) {
        let [start, end] =
            [token.span.start, token.span.end].map(|at| locator.position(at as usize));
        let gap = start.column - if start.line == last.line { last.column } else { 0 };
        data.extend([start.line - last.line, gap, end.column - start.column].map(|n| n as u32));
        data.extend(style(token));
        last = start;
    }
    answer(wire::SemanticTokens { data })
}

/// A token's place in [`TOKEN_TYPES`] and its bits of [`TOKEN_MODIFIERS`]. What fades has the type of
/// a comment, which every theme dims.
fn style(token: Token) -> [u32; 2] {
    let ty = match token.kind {
        _ if token.fade.is_some() => 7,
        Kind::Value | Kind::Variable => 0,
        Kind::Parameter => 1,
        Kind::Block => 2,
        Kind::Function => 3,
        Kind::Type => 4,
        Kind::Metadata => 5,
        Kind::Symbol | Kind::Op => 6,
    };
    let modifiers = [
        token.is_definition,
        token.kind == Kind::Variable,
        token.fade == Some(Fade::Unreachable),
        token.fade == Some(Fade::Dead),
    ];
    [ty, modifiers.iter().rev().fold(0, |bits, &is_set| bits << 1 | u32::from(is_set))]
}

fn call_item(document: &Document, item: Item) -> Symbol<'_> {
    symbol(item, Some(&document.uri), &mut [document.ranges(), document.ranges()])
}

fn prepare_calls(document: &Document, params: Value) -> Answer {
    answer(
        document
            .at_cursor(&params, ide::function_at)?
            .flatten()
            .map(|item| [call_item(document, item)]),
    )
}

fn calls(
    document: &Document,
    params: &Value,
    find: fn(&dyn Db, File, usize) -> Vec<Calls>,
    key: &str,
) -> Answer {
    let cursor = json!({ "position": params["item"]["selectionRange"]["start"] });
    let mut ranges = document.ranges();
    let found = document.at_cursor(&cursor, find)?.into_iter().flatten().map(|calls| {
        let from: Vec<Range> = calls.spans.into_iter().map(&mut ranges).collect();
        json!({ key: call_item(document, calls.function), "fromRanges": from })
    });
    answer(Vec::from_iter(found))
}
