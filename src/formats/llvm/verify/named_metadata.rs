//! The named metadata that LLVM itself reads, such as the flags of the module.

use rustc_hash::FxHashSet;

use super::Checker;
use crate::formats::llvm::declaration::nodes::{Node, NodeTable, Operand};
use crate::formats::llvm::lexer::node_number;

/// How a flag is merged, by the numbers of the first operand.
const REQUIRE: i128 = 3;
const APPEND: i128 = 5;
const APPEND_UNIQUE: i128 = 6;
const MAX: i128 = 7;
const MIN: i128 = 8;

impl Checker<'_, '_> {
    pub(super) fn check_named_metadata(&mut self) {
        let is_flags = match self.env.own_name().map(|name| name.stem()) {
            Some("!llvm.module.flags") => true,
            Some("!llvm.ident" | "!llvm.commandline") => false,
            _ => return,
        };
        let mut keys = FxHashSet::default();
        for span in self.map.mentions().iter().map(|mention| mention.span) {
            let node = node_number(&self.text[span.range()]).and_then(|it| self.nodes.get(it));
            let fault = match node.and_then(Node::operands).as_deref() {
                Some(operands) if is_flags => flag_fault(operands, &mut keys, &self.nodes),
                Some([Operand::String(_)]) | None => None,
                Some(_) => Some("this node must hold one string"),
            };
            fault.into_iter().for_each(|fault| self.error(span, "invalid-metadata", fault));
        }
    }
}

/// `keys` are those of the flags so far.
fn flag_fault<'a>(
    operands: &[Operand<'a>],
    keys: &mut FxHashSet<&'a str>,
    nodes: &NodeTable<'_, 'a>,
) -> Option<&'static str> {
    let &[Operand::Int { value: behaviour @ 1..=MIN, .. }, Operand::String(key), value] = operands
    else {
        return Some("a module flag is a behaviour from 1 to 8, a string and a value");
    };
    let is_pair =
        |node: Node<'_>| node.operands().is_none_or(|it| matches!(it[..], [Operand::String(_), _]));
    let needs_integer =
        matches!(behaviour, MAX | MIN) || matches!(key, "wchar_size" | "SemanticInterposition");
    Some(match behaviour {
        REQUIRE if value.is_node() && value.node(nodes).is_none_or(is_pair) => return None,
        REQUIRE => "a requirement is a node of a string and a value",
        _ if !keys.insert(key) => "the module has a flag of this name already",
        APPEND | APPEND_UNIQUE if !value.is_node() => "a flag that is appended to needs a node",
        _ if needs_integer && !value.is_integer() => "this flag needs an integer",
        _ => return None,
    })
}
