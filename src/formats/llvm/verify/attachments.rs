//! What the nodes that are attached to instructions must hold.

use super::Checker;
use crate::formats::llvm::declaration::nodes::{Node, NodeTable, Operand};
use crate::ir::{Atom, Attribute, Op, Role, Slot, Type};

/// All that decides whether an attachment is right: its kind, its node, the type of the result, and
/// the number of successors.
pub(super) type Key = (Atom, Slot, Option<Type>, usize);

type Fault = Option<&'static str>;

fn unless(holds: bool, fault: &'static str) -> Fault {
    (!holds).then_some(fault)
}

impl Checker<'_, '_> {
    #[inline]
    pub(super) fn check_attachment(&mut self, op: Op, hint: &Attribute) {
        let is_about_aliasing = match hint.name.as_str() {
            "!range" | "!prof" | "!nonnull" | "!align" | "!fpmath" | "!annotation" => false,
            "!dereferenceable" | "!dereferenceable_or_null" => false,
            "!alias.scope" | "!noalias" | "!llvm.access.group" => true,
            _ => return,
        };
        if let Some(fault) = self.attachment_fault(op, hint, is_about_aliasing) {
            let message = format!("`{}` {fault}", hint.name.as_str());
            self.error(self.span_of(op), "invalid-metadata", message);
        }
    }

    fn attachment_fault(&mut self, op: Op, hint: &Attribute, is_about_aliasing: bool) -> Fault {
        if hint.value.as_str().starts_with('!') {
            return self.node_fault(op, hint, Node::inline(&self.env.render(&hint.value)));
        }
        let slot = hint.value.slots().next()?;
        let number = self.env.name(slot).number()?;
        let result = self.body.shape(op).results().next().filter(|_| !is_about_aliasing);
        let key = (hint.name, slot, result, self.weights_of(op));
        if !self.attachments.insert(key) {
            return None;
        }
        self.node_fault(op, hint, self.nodes.get(number)?)
    }

    fn is_new_scope(&mut self, scope: Operand<'_>) -> bool {
        !matches!(scope, Operand::Reference(number) if !self.alias_scopes.insert(number))
    }

    /// How many branch weights `op` takes.
    fn weights_of(&self, op: Op) -> usize {
        match (self.body.role(op), self.body.edges(op).len()) {
            (Role::Select, _) => 2,
            (Role::Call | Role::Lifetime | Role::Debug, 0) => 1,
            (_, successors) => successors,
        }
    }

    fn node_fault(&mut self, op: Op, hint: &Attribute, node: Node<'_>) -> Fault {
        let (operands, shape) = (node.operands()?, self.body.shape(op));
        match (hint.name.as_str(), &operands[..]) {
            ("!range", bounds) => {
                range_fault(bounds, shape.results().next()?.scalar().int_width()?)
            }
            ("!prof", [Operand::String("branch_weights"), rest @ ..]) => {
                let weights = &rest[usize::from(matches!(rest, [Operand::String(_), ..]))..];
                let has_count = weights.len() == self.weights_of(op)
                    || weights.len() == 1 && shape.name() == "invoke";
                unless(has_count, "needs one branch weight for each way that control can go")
                    .or(unless(weights.iter().all(|it| it.is_integer()), "needs integer weights"))
            }
            ("!prof", rest) => {
                unless(matches!(rest, [Operand::String(_), ..]), "must start with a string")
            }
            ("!nonnull", rest) => unless(rest.is_empty(), "needs an empty node"),
            ("!align", &[Operand::Int { width: 64, value }]) => unless(
                value.count_ones() == 1 && (1..=1 << 32).contains(&value),
                "needs a power of two, up to 2^32",
            ),
            ("!align" | "!dereferenceable" | "!dereferenceable_or_null", rest) => {
                unless(matches!(rest, [Operand::Int { width: 64, .. }]), "needs one `i64`")
            }
            ("!fpmath", rest) => {
                let is_positive =
                    |text: &str| text.starts_with("float ") && !text.starts_with("float -");
                unless(
                    matches!(rest, [Operand::Other(it)] if is_positive(it)),
                    "needs one positive `float`",
                )
            }
            ("!annotation", rest) => {
                let is_text = |it: &Operand<'_>| it.is_node() || matches!(it, Operand::String(_));
                unless(
                    !rest.is_empty() && rest.iter().all(is_text),
                    "needs strings, or nodes of them",
                )
            }
            ("!llvm.access.group", []) => None,
            ("!llvm.access.group", groups) => {
                let is_group =
                    |it: Node<'_>| it.is_distinct && it.operands().is_none_or(|it| it.is_empty());
                let fits =
                    |it: &Operand<'_>| it.is_node() && it.node(&self.nodes).is_none_or(is_group);
                unless(groups.iter().all(fits), "needs empty `distinct` nodes")
            }
            (_, scopes) => unless(
                scopes
                    .iter()
                    .all(|&scope| !self.is_new_scope(scope) || is_scope(scope, &self.nodes)),
                "needs a list of scopes, each with its own identity and a domain",
            ),
        }
    }
}

/// A scope is its identity, a domain and perhaps a name.
fn is_scope(scope: Operand<'_>, nodes: &NodeTable<'_, '_>) -> bool {
    match scope.node(nodes).and_then(Node::operands).as_deref() {
        Some(&[identity, domain] | &[identity, domain, Operand::String(_)]) => {
            (identity == scope || matches!(identity, Operand::String(_))) && domain.is_node()
        }
        operands => operands.is_none() && scope.is_node(),
    }
}

fn range_fault(bounds: &[Operand<'_>], width: u32) -> Fault {
    if bounds.is_empty() || !bounds.len().is_multiple_of(2) {
        return Some("needs pairs of bounds");
    }
    let mut signed = Vec::with_capacity(bounds.len());
    for bound in bounds {
        match *bound {
            Operand::Int { width: own, value } if own == width && (1..=128).contains(&width) => {
                signed.push(value << (128 - width) >> (128 - width));
            }
            // It is too wide to have been read.
            _ if bound.is_integer() && width >= 128 => return None,
            _ => return Some("needs bounds of the result's type"),
        }
    }
    let ranges = signed.as_chunks::<2>().0;
    let are_apart = |pair: &[[i128; 2]]| pair[0][0] < pair[0][1] && pair[0][1] < pair[1][0];
    // Only the last may wrap around, and then it must end before the first.
    let ([first, _], [last, end]) = (ranges[0], ranges[ranges.len() - 1]);
    let ends_in_time = ranges.len() == 1 || last < end || end < first;
    unless(ranges.iter().all(|[low, high]| low != high), "cannot have an empty or full range").or(
        unless(
            ranges.windows(2).all(are_apart) && ends_in_time,
            "needs ranges that rise, with gaps between them",
        ),
    )
}
