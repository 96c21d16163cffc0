//! The rules on what the fields of debug nodes refer to, and on which go together.
//!
//! LLVM warns of such a fault and drops the module's debug information. It cannot drop a node that
//! the module's own named metadata leads to, so there the fault is an error.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::Checker;
use crate::formats::llvm::debug_schema::argument_count;
use crate::formats::llvm::declaration::Declaration;
use crate::formats::llvm::declaration::nodes::{Kinds, Node, NodeTable, Operand, items, keyword};
use crate::formats::llvm::families::family;
use crate::formats::llvm::lexer::{node_number, tokens};
use crate::formats::llvm::names::Feature;
use crate::formats::text::as_text;

pub(super) const CODE: &str = "invalid-debug-info";

const COMPOSITE_TAGS: &str = "array_type structure_type union_type enumeration_type class_type
    variant_part variant namelist";

fn has(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|known| known == word)
}

/// A specialised node: its kind, and the name and value of each field.
struct Fields<'a> {
    kind: &'a str,
    fields: SmallVec<[(&'a str, &'a str); 16]>,
}

impl Checker<'_, '_> {
    pub(super) fn check_debug_nodes(&mut self) {
        let definitions = self.map.definitions();
        if definitions.first().is_none_or(|(name, _)| name.stem() != "!")
            || memchr::memmem::find(self.text, b"!DI").is_none()
        {
            return;
        }
        let text = as_text(self.text);
        let ends = definitions.iter().skip(1).map(|it| it.1.start as usize).chain([text.len()]);
        let nodes = definitions.iter().zip(ends).filter_map(|(&(name, span), end)| {
            Some((name.number()?, span, text.get(span.end as usize..end)?))
        });
        let mut kept = None;
        for (number, span, text) in nodes.clone() {
            let Some(fault) = node_fault(number, text, &self.nodes) else { continue };
            let texts = || nodes.clone().map(|(number, _, text)| (number, text)).collect();
            match kept.get_or_insert_with(|| self.kept_nodes(&texts())).contains(&number) {
                true => self.error(span, CODE, fault),
                false => self.warn(span, CODE, fault),
            }
        }
    }

    /// The nodes that the module's own named metadata lists, or leads to through those of this `run`.
    fn kept_nodes(&self, run: &FxHashMap<u32, &str>) -> FxHashSet<u32> {
        let lists = self.env.declarations::<Declaration>(Feature::OwnMetadata.name());
        let mut pending = Vec::from_iter(lists.flat_map(|list| list.nodes.listed.iter().copied()));
        let mut kept = FxHashSet::default();
        while let Some(number) = pending.pop() {
            if let Some(text) = run.get(&number).filter(|_| kept.insert(number)) {
                let words = tokens(text.as_bytes()).map(|it| &text.as_bytes()[it.start..it.end]);
                pending.extend(words.filter_map(node_number));
            }
        }
        kept
    }
}

/// `text` follows the name of the node with this `number`.
#[inline]
fn node_fault(number: u32, text: &str, nodes: &NodeTable<'_, '_>) -> Option<String> {
    match nodes.get(number) {
        // Most nodes are locations, of which the table knows enough.
        Some(Node { kind: Kinds::LOCATION, scope: Some(scope), inlined_at, .. }) => {
            let fault = |field, it| reference_fault(Kinds::LOCATION, "", field, nodes.get(it)?);
            fault("scope", scope).or_else(|| fault("inlinedAt", inlined_at?))
        }
        _ => fields_fault(&text[text.bytes().position(|byte| byte == b'!')?..], nodes),
    }
}

fn fields_fault(text: &str, nodes: &NodeTable<'_, '_>) -> Option<String> {
    let (own, kind) = (Node::inline(text).kind, keyword(text));
    if own.contains(Kinds::TUPLE) {
        return None;
    }
    let items = items(text)?;
    if own == Kinds::EXPRESSION {
        return expression_fault(&items).map(str::to_owned);
    }
    let fields = items.iter().filter_map(|item| {
        let colon = item.bytes().position(|byte| byte == b':')?;
        Some((&item[..colon], item[colon + 1..].trim_ascii_start()))
    });
    let node = Fields { kind, fields: fields.filter(|field| field.1 != "null").collect() };
    let mut references = node.fields.iter().filter(|field| field.1.starts_with('!'));
    let fault = references.find_map(|&(field, value)| {
        reference_fault(own, kind, field, Operand::read(value).node(nodes)?)
    });
    fault.or_else(|| node.fault().map(|fault| format!("`!{kind}` {fault}")))
}

/// What is wrong with `target` in this `field` of a node that is `own` and starts with `keyword`.
#[inline]
fn reference_fault(own: Kinds, keyword: &str, field: &str, target: Node<'_>) -> Option<String> {
    let types = Kinds::SUBROUTINE_TYPE | Kinds::DERIVED_TYPE | Kinds::OTHER_TYPE;
    let scopes = Kinds::LOCAL_SCOPES | Kinds::FILE | Kinds::UNIT | Kinds::OTHER_SCOPE | types;
    let bounds =
        Kinds::LOCAL_VARIABLE | Kinds::GLOBAL_VARIABLE | Kinds::EXPRESSION | Kinds::DERIVED_TYPE;
    let (needed, kinds) = match (keyword, field) {
        (_, "scope") if own.is_local() => ("a subprogram or a block", Kinds::LOCAL_SCOPES),
        ("DIModule", _) => return None,
        (_, "file") => ("a file", Kinds::FILE),
        (_, "scope") => ("a scope", scopes),
        (_, "inlinedAt") => ("a location", Kinds::LOCATION),
        (_, "unit") => ("a compile unit", Kinds::UNIT),
        (_, "var") => ("a global variable", Kinds::GLOBAL_VARIABLE),
        (_, "expr") => ("an expression", Kinds::EXPRESSION),
        ("DISubprogram", "type") => ("a subroutine type", Kinds::SUBROUTINE_TYPE),
        ("DISubprogram", "declaration") => ("a subprogram", Kinds::SUBPROGRAM),
        (_, "type" | "baseType" | "containingType" | "vtableHolder") => ("a type", types),
        ("DISubrange" | "DIGenericSubrange", _) => ("a number, variable or expression", bounds),
        (_, "elements" | "types" | "templateParams" | "retainedNodes" | "thrownTypes")
        | (_, "enums" | "retainedTypes" | "globals" | "imports" | "macros" | "nodes") => {
            ("a tuple", Kinds::TUPLE)
        }
        _ => return None,
    };
    (!kinds.intersects(target.kind)).then(|| format!("`{field}` must be {needed}"))
}

impl Fields<'_> {
    fn get(&self, name: &str) -> Option<&str> {
        self.fields.iter().find(|field| field.0 == name).map(|field| field.1)
    }

    fn has_any(&self, names: &str) -> bool {
        self.fields.iter().any(|field| has(names, field.0))
    }

    fn fault(&self) -> Option<&'static str> {
        let tag = self.get("tag").and_then(|tag| tag.strip_prefix("DW_TAG_"));
        let tag = tag.filter(|&tag| family("DW_TAG_").code(tag).is_some());
        let lacks_tag = |tags| tag.is_some_and(|tag| !has(tags, tag));
        let has_flag = |field, flag| self.get(field).is_some_and(|flags| flags.contains(flag));
        let is_definition = has_flag("spFlags", "Definition") || has_flag("isDefinition", "true");
        Some(match self.kind {
            "DIBasicType" if lacks_tag("base_type unspecified_type string_type") => {
                "cannot have this tag"
            }
            "DICompositeType" if lacks_tag(COMPOSITE_TAGS) => "cannot have this tag",
            "DIDerivedType" if tag.is_some_and(|tag| has(COMPOSITE_TAGS, tag)) => {
                "cannot have this tag"
            }
            "DICompositeType"
                if lacks_tag("array_type")
                    && self.has_any("dataLocation associated allocated rank") =>
            {
                "has a field that only an array can have"
            }
            "DICompositeType" if lacks_tag("variant_part") && self.has_any("discriminator") => {
                "has a discriminator, which only a variant part can have"
            }
            "DISubrange" | "DIGenericSubrange"
                if self.has_any("count") && self.has_any("upperBound") =>
            {
                "cannot have both `count` and `upperBound`"
            }
            "DIGenericSubrange" if !self.has_any("lowerBound") || !self.has_any("stride") => {
                "needs `lowerBound` and `stride`"
            }
            "DISubprogram" if is_definition && !self.has_any("unit") => {
                "is a definition, so it needs `unit`"
            }
            "DIGlobalVariable" if is_definition && !self.has_any("type") => {
                "is a definition, so it needs `type`"
            }
            "DIFile" if !self.has_whole_checksum() => "has a checksum that does not fit its kind",
            _ if has_flag("flags", "LValueReference") && has_flag("flags", "RValueReference") => {
                "cannot be both kinds of reference"
            }
            _ => return None,
        })
    }

    fn has_whole_checksum(&self) -> bool {
        let digits = match self.get("checksumkind") {
            Some("CSK_MD5") => 32,
            Some("CSK_SHA1") => 40,
            Some("CSK_SHA256") => 64,
            _ => return true,
        };
        let checksum = self.get("checksum").unwrap_or_default().trim_matches('"');
        checksum.len() == digits && checksum.bytes().all(|byte| byte.is_ascii_hexdigit())
    }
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
