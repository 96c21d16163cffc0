//! The rules of the attributes that dialects put on the ops of others, and on their arguments.

use rustc_hash::FxHashSet;

use super::llvm::is_pointer;
use super::shapes::{element, element_count};
use super::{Attribute, Checked, Instance, attributes, if_known, known, shown};
use crate::formats::mlir::dialects::predicate::AttributeKind;
use crate::formats::mlir::types::{self, Structure, structure};
use crate::formats::mlir::{lex, literal};
use crate::ir::Type;

/// The attributes that only one op may have.
const OWNERS: [(&str, &str); 3] = [
    ("gpu.container_module", "builtin.module"),
    ("nvvm.kernel", "llvm.func"),
    ("rocdl.kernel", "llvm.func"),
];

/// LLVM's attributes of arguments and results, by what they apply to and by their kind.
const OF_POINTERS: &[&str] = &[
    "align",
    "byref",
    "byval",
    "dereferenceable",
    "dereferenceable_or_null",
    "inalloca",
    "nest",
    "noalias",
    "nocapture",
    "nofree",
    "nonnull",
    "preallocated",
    "readnone",
    "readonly",
    "sret",
    "writeonly",
];
const OF_INTEGERS: &[&str] = &["allocalign", "signext", "zeroext"];
const KINDS: [(AttributeKind, &str, &[&str]); 3] = [
    (
        AttributeKind::Integer,
        "an integer",
        &["align", "alignstack", "dereferenceable", "dereferenceable_or_null"],
    ),
    (
        AttributeKind::Type,
        "a type",
        &["byref", "byval", "elementtype", "inalloca", "preallocated", "sret"],
    ),
    (
        AttributeKind::Unit,
        "a flag",
        &[
            "allocalign",
            "inreg",
            "nest",
            "noalias",
            "nocapture",
            "nofree",
            "nonnull",
            "noundef",
            "readnone",
            "readonly",
            "returned",
            "signext",
            "writeonly",
            "zeroext",
        ],
    ),
];

pub(super) fn check(op: &Instance<'_, '_>) -> Checked {
    let name = &*op.definition.name;
    op.attributes.iter().try_for_each(|&attribute| on(name, attribute))?;
    if matches!(name, "func.func" | "llvm.func") {
        op.inner_attributes.iter().try_for_each(|&(ty, it)| if_known(of_argument(ty, it)))?;
    }
    Ok(())
}

/// Checks `attribute` of the op called `op`.
pub(super) fn on(op: &str, Attribute { name, value, .. }: Attribute<'_>) -> Checked {
    if !name.contains('.') {
        let is_own = op != "builtin.module" || matches!(name, "sym_name" | "sym_visibility");
        ensure!(is_own, "the attribute `{name}` needs a dialect, as in `my.{name}`");
        let is_string = name == "sym_visibility" && value.starts_with('"');
        let is_known =
            !is_string || matches!(literal::keyword(value), "public" | "private" | "nested");
        ensure!(is_known, "a symbol is `public`, `private` or `nested`");
        return Ok(());
    }
    if let Some((_, owner)) = OWNERS.iter().find(|it| it.0 == name) {
        ensure!(op == *owner, "only `{owner}` can have the attribute `{name}`");
    }
    if name == "dlti.dl_spec" { if_known(data_layout(value)) } else { Ok(()) }
}

fn of_argument(ty: Type, Attribute { name, value, .. }: Attribute<'_>) -> Checked {
    ensure!(name.contains('.'), "the attribute `{name}` of an argument or result needs a dialect");
    let own = known(name.strip_prefix("llvm."))?;
    let kind = match known(attributes::kind(value))? {
        AttributeKind::Bool => AttributeKind::Integer,
        kind => kind,
    };
    for (_, words, names) in KINDS.into_iter().filter(|it| it.0 != kind) {
        ensure!(!names.contains(&own), "`{name}` must be {words}");
    }
    // Other types are yet to be lowered.
    known(types::is_llvm_compatible(ty).then_some(()))?;
    let fits = match structure(ty) {
        Structure::Integer { .. } => !OF_POINTERS.contains(&own),
        _ if is_pointer(ty)? => !OF_INTEGERS.contains(&own),
        _ => !OF_POINTERS.contains(&own) && !OF_INTEGERS.contains(&own),
    };
    ensure!(fits, "`{name}` does not apply to `{}`", shown(ty));
    Ok(())
}

/// What is between the angles of the attribute `text`, if it starts with `name`.
fn parameters<'t>(text: &'t str, name: &str) -> Option<&'t str> {
    text.strip_prefix(name)?.strip_prefix('<')?.strip_suffix('>')
}

/// The key and the value of `#dlti.dl_entry<key, value>`, or of `key = value`.
fn layout_entry(text: &str) -> Option<(&str, &str)> {
    if let Some(inner) = parameters(text, "#dlti.dl_entry") {
        return <[&str; 2]>::try_from(types::items(inner)).ok().map(Into::into);
    }
    let bytes = text.as_bytes();
    let start = if text.starts_with('"') { lex::string_end(bytes, 0) } else { 0 };
    let at = start + text[start..].find('=')?;
    Some((text[..at].trim_ascii(), text[at + 1..].trim_ascii()))
}

fn data_layout(spec: &str) -> Checked {
    let entries = known(parameters(spec, "#dlti.dl_spec").filter(|it| !it.contains("//")))?;
    let mut keys = FxHashSet::default();
    for (key, value) in types::items(entries).into_iter().filter_map(layout_entry) {
        ensure!(keys.insert(key), "its data layout has `{key}` twice");
        if key == "\"dlti.endianness\"" && !value.starts_with('#') {
            ensure!(
                matches!(value.split('"').nth(1), Some("big" | "little")),
                "the endianness is `big` or `little`"
            );
        } else if !key.starts_with('"') {
            if_known(type_layout(key, value))?;
        }
    }
    Ok(())
}

/// The sizes and alignments that a data layout gives a type.
fn type_layout(key: &str, value: &str) -> Checked {
    let ty = known(attributes::plain_type(key))?;
    // How many numbers it takes, and where among them the two alignments stand.
    let (counts, alignments) = match structure(ty) {
        Structure::Dialect("!llvm.ptr") => (3..=4, 1),
        Structure::Dialect("!llvm.struct") => {
            let is_empty = key.replace(' ', "") == "!llvm.struct<()>";
            ensure!(is_empty, "a data layout describes all structures as `!llvm.struct<()>`");
            (1..=2, 0)
        }
        Structure::Integer { .. } | Structure::Float { .. } => (1..=2, 0),
        _ => return Ok(()),
    };
    let (least, most) = (counts.start(), counts.end());
    let wanted = format!("the layout of `{key}` must be {least} or {most} elements of `i64`");
    ensure!(known(attributes::kind(value))? == AttributeKind::Elements, "{wanted}");
    let own = known(attributes::type_of(value, true))?;
    ensure!(
        element(own)? == types::named("i64") && counts.contains(&element_count(own)?),
        "{wanted}"
    );
    let (_, numbers) = known(attributes::dense_integers(value))?;
    let is_ordered = numbers.get(alignments..alignments + 2).is_none_or(|pair| pair[0] <= pair[1]);
    ensure!(is_ordered, "the preferred alignment of `{key}` is less than that of the ABI");
    Ok(())
}
