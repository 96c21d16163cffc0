//! What the client and the server can do.

use serde_json::{Value, json};

use super::actions::{ACTION_KIND, OPTIMISE, PICTURE};
use super::features::{TOKEN_MODIFIERS, TOKEN_TYPES};
use super::wire::TextEdit;
use crate::ide::Encoding;

/// What the client has offered.
#[derive(Clone, Copy, Default)]
pub(super) struct Client {
    pub(super) encoding: Encoding,
    pub(super) shows_progress: bool,
    pub(super) resolves_edits: bool,
    pub(super) checks_edit_versions: bool,
    pub(super) refreshes_tokens: bool,
    pub(super) refreshes_hints: bool,
    /// It has said that it cannot show an outline as a tree.
    pub(super) needs_flat_outline: bool,
    pub(super) max_folds: Option<usize>,
}

impl Client {
    pub(super) fn new(capabilities: &Value) -> Self {
        let at = |path| capabilities.pointer(path).unwrap_or(&Value::Null);
        let lists =
            |path, item: &str| at(path).as_array().is_some_and(|all| all.contains(&json!(item)));
        let has_utf8 = lists("/general/positionEncodings", "utf-8");
        Self {
            encoding: if has_utf8 { Encoding::Utf8 } else { Encoding::Utf16 },
            shows_progress: at("/window/workDoneProgress") == true,
            resolves_edits: lists("/textDocument/codeAction/resolveSupport/properties", "edit"),
            checks_edit_versions: at("/workspace/workspaceEdit/documentChanges") == true,
            refreshes_tokens: at("/workspace/semanticTokens/refreshSupport") == true,
            refreshes_hints: at("/workspace/inlayHint/refreshSupport") == true,
            needs_flat_outline: at(
                "/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport",
            ) == false,
            max_folds: at("/textDocument/foldingRange/rangeLimit").as_u64().map(|max| max as usize),
        }
    }

    /// A `WorkspaceEdit` of one document, with its version if the client checks that.
    pub(super) fn workspace_edit(self, uri: &str, version: i64, edits: Vec<TextEdit>) -> Value {
        if !self.checks_edit_versions {
            return json!({ "changes": { uri: edits } });
        }
        let document = json!({ "uri": uri, "version": version });
        json!({ "documentChanges": [{ "textDocument": document, "edits": edits }] })
    }

    /// The result of `initialize`.
    pub(super) fn greeting(self) -> Value {
        let capabilities = json!({
            "positionEncoding": if self.encoding == Encoding::Utf8 { "utf-8" } else { "utf-16" },
            "textDocumentSync": { "openClose": true, "change": 2 },
            "definitionProvider": true,
            "referencesProvider": true,
            "documentHighlightProvider": true,
            "renameProvider": { "prepareProvider": true },
            "hoverProvider": true,
            "inlayHintProvider": true,
            "documentSymbolProvider": true,
            "workspaceSymbolProvider": true,
            "callHierarchyProvider": true,
            "foldingRangeProvider": true,
            "semanticTokensProvider": {
                "legend": { "tokenTypes": TOKEN_TYPES, "tokenModifiers": TOKEN_MODIFIERS },
                "full": true,
                "range": true,
            },
            "completionProvider": { "triggerCharacters": ["%", "@", "^", "!", "#", "$"] },
            "codeActionProvider": { "codeActionKinds": [ACTION_KIND], "resolveProvider": true },
            "executeCommandProvider": { "commands": [OPTIMISE, PICTURE] },
        });
        let about = json!({ "name": "nestdb", "version": env!("CARGO_PKG_VERSION") });
        json!({ "capabilities": capabilities, "serverInfo": about })
    }
}
