//! The rules on what the fields of debug nodes refer to, and on which go together.
//!
//! LLVM warns of such a fault and drops the module's debug information. It cannot drop a node that
//! the module's own named metadata leads to, so there the fault is an error.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Checker;
use crate::formats::llvm::debug_schema::argument_count;
use crate::formats::llvm::declaration::Declaration;
use crate::formats::llvm::declaration::fields::{Fields, items};
use crate::formats::llvm::declaration::nodes::{Kinds, Node, NodeTable, keyword};
use crate::formats::llvm::families::family;
use crate::formats::llvm::lexer::{node_number, tokens};
use crate::formats::llvm::names::Feature;
use crate::formats::llvm::plain_nodes::{NodeName, PlainKind, PlainNode};
use crate::formats::text::as_text;
use crate::source::leading_number;

pub(super) const CODE: &str = "invalid-debug-info";

const COMPOSITE_TAGS: [&str; 8] = [
    "array_type",
    "structure_type",
    "union_type",
    "enumeration_type",
    "class_type",
    "variant_part",
    "variant",
    "namelist",
];

impl Checker<'_, '_> {
    pub(super) fn check_debug_nodes(&mut self) {
        let definitions = self.map.definitions();
        if definitions.first().is_none_or(|(name, _)| name.stem() != "!")
            || memchr::memmem::find(self.text, b"!DI").is_none()
        {
            return;
        }
        let text = as_text(self.text);
        let mut kept = None;
        for &(name, span) in definitions {
            let Some(number) = name.number() else { continue };
            if is_valid_location(number, &self.nodes)
                || self.is_valid_plain_node(span.start as usize)
            {
                continue;
            }
            let Some(fault) = node_fault(&text[span.end as usize..], &self.nodes) else { continue };
            match kept.get_or_insert_with(|| self.kept_nodes()).contains(&number) {
                true => self.error(span, CODE, fault),
                false => self.warn(span, CODE, fault),
            }
        }
    }

    /// Whether a plain block or variable starts at `start`, and refers to the right kinds of nodes.
    fn is_valid_plain_node(&self, start: usize) -> bool {
        let may_be = |node: NodeName, kinds| self.nodes.may_be(node.number, kinds);
        PlainNode::read(self.text, start).is_some_and(|node| {
            may_be(node.scope, Kinds::LOCAL_SCOPES)
                && match node.kind {
                    PlainKind::Location { .. } => false,
                    PlainKind::Block { file } => may_be(file, Kinds::FILE),
                    PlainKind::Variable { file, ty } => {
                        may_be(file, Kinds::FILE) && may_be(ty, Kinds::TYPES)
                    }
                }
        })
    }

    /// The nodes that the module's own named metadata lists, or leads to through those of this unit.
    fn kept_nodes(&self) -> FxHashSet<u32> {
        let definitions = self.map.definitions();
        let ends = definitions.iter().skip(1).map(|it| it.1.start as usize);
        let texts = definitions.iter().zip(ends.chain([self.text.len()]));
        let texts = texts.filter_map(|((name, span), end)| {
            Some((name.number()?, self.text.get(span.end as usize..end)?))
        });
        let run: FxHashMap<u32, &[u8]> = texts.collect();
        let lists = self.env.declarations::<Declaration>(Feature::OwnMetadata.name());
        let mut pending = Vec::from_iter(lists.flat_map(|list| list.nodes.listed.iter().copied()));
        let mut kept = FxHashSet::default();
        while let Some(number) = pending.pop() {
            if let Some(text) = run.get(&number).filter(|_| kept.insert(number)) {
                let words = tokens(text).map(|it| &text[it.start..it.end]);
                pending.extend(words.filter_map(node_number));
            }
        }
        kept
    }
}

/// Most nodes are locations, of which the table knows enough.
#[inline]
fn is_valid_location(number: u32, nodes: &NodeTable<'_, '_>) -> bool {
    matches!(nodes.get(number), Some(Node { kind: Kinds::LOCATION, scope: Some(scope), inlined_at, .. })
        if nodes.may_be(scope, Kinds::LOCAL_SCOPES)
            && inlined_at.is_none_or(|call| nodes.may_be(call, Kinds::LOCATION)))
}

/// `text` starts after the name of a node.
fn node_fault(text: &str, nodes: &NodeTable<'_, '_>) -> Option<String> {
    let text = &text[text.bytes().position(|byte| byte == b'!')?..];
    let (own, keyword) = (Kinds::of(text.as_bytes()), keyword(text.as_bytes()));
    if own.contains(Kinds::TUPLE) {
        return None;
    } else if own == Kinds::EXPRESSION {
        return expression_fault(&items(text)?).map(str::to_owned);
    }
    let fields = Fields::of(text)?;
    for (field, value) in fields.references() {
        let Some((needed, kinds)) = demand(own, keyword, field) else { continue };
        let fits = match leading_number(&value[1..]) {
            Some((number, _)) => nodes.may_be(number, kinds),
            None if matches!(value, [_, b'{' | b'A'..=b'Z', ..]) => {
                Kinds::of(value).intersects(kinds)
            }
            None => true,
        };
        if !fits {
            return Some(format!("`{}` must be {needed}", field.escape_ascii()));
        }
    }
    let fault = if own.is_local() { None } else { combination_fault(keyword, &fields) }?;
    Some(format!("`!{}` {fault}", keyword.escape_ascii()))
}

/// What this `field` must refer to, in a node that is `own` and starts with `keyword`.
#[inline]
fn demand(own: Kinds, keyword: &[u8], field: &[u8]) -> Option<(&'static str, Kinds)> {
    let scopes =
        Kinds::LOCAL_SCOPES | Kinds::FILE | Kinds::UNIT | Kinds::OTHER_SCOPE | Kinds::TYPES;
    let bounds =
        Kinds::LOCAL_VARIABLE | Kinds::GLOBAL_VARIABLE | Kinds::EXPRESSION | Kinds::DERIVED_TYPE;
    Some(match (keyword, field) {
        (_, b"scope") if own.is_local() => ("a subprogram or a block", Kinds::LOCAL_SCOPES),
        (b"DIModule", _) => return None,
        (_, b"file") => ("a file", Kinds::FILE),
        (_, b"scope") => ("a scope", scopes),
        (_, b"inlinedAt") => ("a location", Kinds::LOCATION),
        (_, b"unit") => ("a compile unit", Kinds::UNIT),
        (_, b"var") => ("a global variable", Kinds::GLOBAL_VARIABLE),
        (_, b"expr") => ("an expression", Kinds::EXPRESSION),
        (b"DISubprogram", b"type") => ("a subroutine type", Kinds::SUBROUTINE_TYPE),
        (b"DISubprogram", b"declaration") => ("a subprogram", Kinds::SUBPROGRAM),
        (_, b"type" | b"baseType" | b"containingType" | b"vtableHolder") => {
            ("a type", Kinds::TYPES)
        }
        (b"DISubrange" | b"DIGenericSubrange", _) => ("a number, variable or expression", bounds),
        (_, b"elements" | b"types" | b"templateParams" | b"retainedNodes" | b"thrownTypes")
        | (_, b"enums" | b"retainedTypes" | b"globals" | b"imports" | b"macros" | b"nodes") => {
            ("a tuple", Kinds::TUPLE)
        }
        _ => return None,
    })
}

/// What is wrong with the `fields` of a node together.
fn combination_fault(keyword: &[u8], fields: &Fields<'_>) -> Option<&'static str> {
    let has = |name| fields.get(name).is_some();
    let has_flag = |name, flag| fields.get(name).is_some_and(|flags| flags.contains(flag));
    let tag = || fields.get("tag")?.strip_prefix("DW_TAG_");
    let lacks_tag = |tags: &[&str]| {
        tag().is_some_and(|tag| !tags.contains(&tag) && family("DW_TAG_").code(tag).is_some())
    };
    let is_definition = || has_flag("spFlags", "Definition") || has_flag("isDefinition", "true");
    let is_both_references = |flags: &str| {
        flags.contains('|')
            && flags.contains("LValueReference")
            && flags.contains("RValueReference")
    };
    Some(match keyword {
        b"DIBasicType" if lacks_tag(&["base_type", "unspecified_type", "string_type"]) => {
            "cannot have this tag"
        }
        b"DICompositeType" if lacks_tag(&COMPOSITE_TAGS) => "cannot have this tag",
        b"DIDerivedType" if tag().is_some_and(|tag| COMPOSITE_TAGS.contains(&tag)) => {
            "cannot have this tag"
        }
        b"DICompositeType"
            if ["dataLocation", "associated", "allocated", "rank"].into_iter().any(has)
                && lacks_tag(&["array_type"]) =>
        {
            "has a field that only an array can have"
        }
        b"DICompositeType" if has("discriminator") && lacks_tag(&["variant_part"]) => {
            "has a discriminator, which only a variant part can have"
        }
        b"DISubrange" | b"DIGenericSubrange" if has("count") && has("upperBound") => {
            "cannot have both `count` and `upperBound`"
        }
        b"DIGenericSubrange" if !has("lowerBound") || !has("stride") => {
            "needs `lowerBound` and `stride`"
        }
        b"DISubprogram" if !has("unit") && is_definition() => "is a definition, so it needs `unit`",
        b"DIGlobalVariable" if !has("type") && is_definition() => {
            "is a definition, so it needs `type`"
        }
        b"DIFile" if !has_whole_checksum(fields) => "has a checksum that does not fit its kind",
        _ if fields.get("flags").is_some_and(is_both_references) => {
            "cannot be both kinds of reference"
        }
        _ => return None,
    })
}

fn has_whole_checksum(file: &Fields<'_>) -> bool {
    let digits = match file.get("checksumkind") {
        Some("CSK_MD5") => 32,
        Some("CSK_SHA1") => 40,
        Some("CSK_SHA256") => 64,
        _ => return true,
    };
    let checksum = file.get("checksum").unwrap_or_default().trim_matches('"');
    checksum.len() == digits && checksum.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn expression_fault(mut elements: &[&str]) -> Option<&'static str> {
    while let [first, rest @ ..] = elements {
        let operation = first.strip_prefix("DW_OP_")?;
        if operation == "entry_value" {
            return Some("an expression has `DW_OP_LLVM_entry_value` instead");
        }
        let arguments = argument_count(family("DW_OP_").code(operation)?);
        let Some(after) = rest.get(arguments..) else {
            return Some("an operation of the expression lacks an argument");
        };
        match (operation, after.first()) {
            ("stack_value", Some(&"DW_OP_LLVM_fragment")) => {}
            ("stack_value" | "LLVM_fragment", Some(_)) => {
                return Some("a stack value or fragment must end its expression");
            }
            _ => {}
        }
        elements = after;
    }
    None
}
