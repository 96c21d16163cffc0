//! LLVM's rules that the parser cannot see in one line.
//!
//! [`structure`] has those that phases must keep too. The rest concern what the source of a unit
//! assumes of other units.

mod attachments;
mod data_layout;
mod debug_info;
mod debug_scopes;
mod named_metadata;
mod sizes;
mod structure;
mod symbols;

use rustc_hash::FxHashSet;

pub(super) use self::structure::{is_wrapped_in_metadata, verify};
use super::declaration::ScopedType;
use super::declaration::nodes::NodeTable;
use crate::ir::{Body, Op, Role, Shape, Slot, Type};
use crate::source::{Anchor, Diagnostic, Severity, SourceMap, Span, UnitEnv, UnitKind, UnitText};

struct Checker<'a, 'db> {
    text: &'a [u8],
    body: &'a Body,
    map: &'a SourceMap,
    env: &'a UnitEnv<'db>,
    nodes: NodeTable<'a, 'db>,
    found: Vec<Diagnostic>,
    /// What has passed once, and is not checked again.
    sized_types: FxHashSet<Type>,
    intrinsic_calls: FxHashSet<(Shape, Slot)>,
    attachments: FxHashSet<attachments::Key>,
    alias_scopes: FxHashSet<u32>,
}

pub(super) fn check_references(
    unit: UnitText<'_>,
    body: &Body,
    map: &SourceMap,
    env: &UnitEnv<'_>,
) -> Vec<Diagnostic> {
    let mut checker = Checker {
        text: unit.bytes,
        body,
        map,
        env,
        nodes: NodeTable::new(env),
        found: Vec::new(),
        sized_types: FxHashSet::default(),
        intrinsic_calls: FxHashSet::default(),
        attachments: FxHashSet::default(),
        alias_scopes: FxHashSet::default(),
    };
    match unit.kind {
        UnitKind::Function | UnitKind::Variable => checker.check_global(),
        UnitKind::Type => checker.check_recursion(),
        UnitKind::Metadata => {
            checker.check_named_metadata();
            checker.check_debug_nodes();
        }
        _ => checker.found.extend(data_layout::check(unit.bytes)),
    }
    checker.found
}

impl<'db> Checker<'_, 'db> {
    fn check_global(&mut self) {
        let Some(entity) = self.body.first_op(self.body.top()) else { return };
        match self.body.shape(entity).name() {
            "global" => {
                self.check_variable_type(entity);
                self.check_used_list(entity);
            }
            "alias" | "ifunc" => self.check_aliasee(entity),
            _ => {
                self.check_function_attributes(entity);
                self.check_intrinsic_name(entity);
                self.check_debug_scopes(entity);
            }
        }
        for op in self.body.all_ops() {
            self.check_op(op);
        }
        self.check_types_in_parentheses();
        self.check_address_spaces();
    }

    #[inline]
    fn check_op(&mut self, op: Op) {
        let parts = self.body.shape(op).parts();
        match parts.role {
            Role::Call | Role::Lifetime => self.check_callee(op),
            Role::Alloca => self.check_size(op, parts.element),
            Role::Load { .. } => self.check_size(op, parts.results.first().copied()),
            Role::Store { .. } => self.check_size(op, parts.operands.first().copied()),
            Role::Int(_)
            | Role::Float(_)
            | Role::IntCompare(_)
            | Role::FloatCompare(_)
            | Role::Cast(_) => {
                parts.operands.first().into_iter().for_each(|&ty| self.check_arithmetic(op, ty));
            }
            _ => {}
        }
        for hint in parts.hints.iter().filter(|hint| hint.name.as_str().starts_with('!')) {
            self.check_attachment(op, hint);
        }
    }

    fn scoped(&self, ty: Type) -> ScopedType<'db> {
        ScopedType { ty, slots: self.env.slots() }
    }

    fn span_of(&self, op: Op) -> Span {
        self.map.locate(self.body, Anchor::Op(op))
    }

    /// Where the name stands that the unit defines.
    fn own_span(&self) -> Span {
        self.map.definitions().first().map_or(self.map.content(), |&(_, span)| span)
    }

    #[cold]
    fn error(&mut self, span: Span, code: &'static str, message: impl Into<String>) {
        self.found.push(Diagnostic::error(span, message).with_code(code));
    }

    #[cold]
    fn warn(&mut self, span: Span, code: &'static str, message: impl Into<String>) {
        self.found.push(Diagnostic::new(Severity::Warning, span, message).with_code(code));
    }
}
