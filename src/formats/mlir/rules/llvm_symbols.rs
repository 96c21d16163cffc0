//! The rules of the functions and globals of `llvm`.

use super::declared::check_case;
use super::llvm::{compatible, holds_string};
use super::{Checked, Fault, Instance, if_known, known, shown};
use crate::formats::mlir::literal;
use crate::formats::mlir::types::cursor::Cursor;
use crate::formats::mlir::types::{Structure, structure};

/// The attributes that the custom forms spell as words in front of their symbol or callee.
const KEYWORDS: [&str; 5] = ["linkage", "CConv", "TailCallKind", "visibility_", "unnamed_addr"];

/// The first of those words that is a slip for a case.
pub(super) fn misspelt_keyword<'text>(
    op: &Instance<'_, 'text>,
    name: &str,
) -> Option<Fault<'text>> {
    if op.is_generic || !matches!(name, "func" | "call" | "invoke" | "mlir.global" | "mlir.alias") {
        return None;
    }
    let words = op.text.split_ascii_whitespace().skip(1);
    let words =
        words.take_while(|word| word.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'_'));
    let fields = || KEYWORDS.into_iter().filter_map(|name| op.definition.field(name));
    words.filter(|&word| (name, word) != ("mlir.global", "constant")).find_map(|word| {
        let is_case = fields().any(|it| it.constraint.cases.iter().any(|case| case == word));
        let mut fields = fields().filter(|_| !is_case && op.definition.source.is_none());
        fields.find_map(|it| check_case(op, &it.name, word, &it.constraint.cases).err())
    })
}

pub(super) fn function(op: &Instance<'_, '_>) -> Checked {
    op.signature.iter().try_for_each(|&(_, ty)| compatible(ty))?;
    ensure!(
        op.signature.iter().filter(|(is_input, _)| !is_input).count() <= 1,
        "it has at most one result"
    );
    let is_void = |&(is_input, ty): &(bool, _)| {
        is_input && *structure(ty) == Structure::Dialect("!llvm.void")
    };
    ensure!(!op.signature.iter().any(is_void), "an argument cannot be `!llvm.void`");
    let has_body = !op.is_generic && op.regions > 0;
    let is_torn = has_body && op.has("no_inline") && op.has("always_inline");
    ensure!(!is_torn, "`no_inline` and `always_inline` exclude each other");
    let is_plain = !has_body || !op.has("optimize_none") || op.has("no_inline");
    ensure!(is_plain, "`optimize_none` needs `no_inline`");
    let linkage = op.case("linkage", &[])?;
    ensure!(linkage != "common", "a function cannot have `common` linkage");
    ensure!(
        op.is_generic || has_body || matches!(linkage, "external" | "extern_weak"),
        "a function without a body needs `external` or `extern_weak` linkage"
    );
    Ok(())
}

/// What the custom form has in the parentheses after its symbol.
fn value<'text>(op: &Instance<'_, 'text>) -> Checked<&'text str> {
    if op.is_generic {
        return Ok(op.all("value").next().unwrap_or_default());
    }
    let mut cursor = Cursor::new(op.text.as_bytes(), known(op.text.find('@'))?);
    let span = known(cursor.symbol().and_then(|_| cursor.brackets("(")).ok())?.range();
    Ok(op.text[span.start + 1..span.end - 1].trim_ascii())
}

pub(super) fn global(op: &Instance<'_, '_>) -> Checked {
    let value = value(op)?;
    let has_region = !op.is_generic && op.regions > 0;
    ensure!(value.is_empty() || !has_region, "it cannot have both a value and a region");
    ensure!(op.has("global_type") || value.starts_with(['"', '#']), "it needs a type");
    if let Ok(alignment) = op.integer("alignment") {
        ensure!(alignment.count_ones() == 1, "its alignment must be a power of two");
    }
    let ty = op.type_attribute("global_type")?;
    compatible(ty)?;
    let has_no_size = matches!(
        structure(ty),
        Structure::Token
            | Structure::Dialect("!llvm.void" | "!llvm.token" | "!llvm.metadata" | "!llvm.label")
    );
    ensure!(!has_no_size, "a global cannot have the type `{}`", shown(ty));
    if value.starts_with('"') {
        if_known(holds_string(ty, value))?;
    }
    match op.case("linkage", &[])? {
        "appending" => {
            let is_array =
                matches!(structure(ty), Structure::Unknown | Structure::Dialect("!llvm.array"));
            ensure!(is_array, "`appending` linkage needs an array");
        }
        "common" => {
            let is_zero = literal::number(value).is_none_or(|it| it == 0);
            ensure!(is_zero, "`common` linkage needs the value zero");
        }
        _ => {}
    }
    Ok(())
}

pub(super) fn alias(op: &Instance<'_, '_>) -> Checked {
    let linkage = op.case("linkage", &[])?;
    let is_refused = matches!(linkage, "appending" | "common" | "extern_weak");
    ensure!(!is_refused, "an alias cannot have `{linkage}` linkage");
    Ok(())
}

/// The `functions` that run at the start or at the end.
pub(super) fn structors(op: &Instance<'_, '_>, functions: &str) -> Checked {
    let count = op.length(functions)?;
    for name in ["priorities", "data"] {
        ensure!(op.length(name)? == count, "`{functions}` and `{name}` differ in length");
    }
    Ok(())
}
