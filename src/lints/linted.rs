//! What a lint works with.

use std::cell::OnceCell;
use std::fmt;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::generated;
use crate::analysis::{IntRange, Ranges, ReachingStores, ValueFacts};
use crate::ir::{Body, Name, Op, Role, Value};
use crate::phase::{AcrossCalls, CallFacts, Known, Rewriter, ValueList};
use crate::source::{Anchor, Diagnostic, Severity, Span};

/// One unit, and what is known of it through stack slots, conditions, calls and internal variables.
pub struct Linted<'a, 'db> {
    unit: &'a mut Rewriter<'db>,
    ranges: ValueFacts<Option<IntRange>>,
    stores: Arc<ReachingStores>,
    /// The size of each variable that it indexes, in each layout.
    pub(super) variables: FxHashMap<Name, &'a [u64]>,
    pub(super) code: &'static str,
    generated: OnceCell<FxHashSet<Op>>,
}

impl fmt::Debug for Linted<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Linted").field("code", &self.code).finish_non_exhaustive()
    }
}

impl<'a, 'db> Linted<'a, 'db> {
    pub(super) fn new(
        unit: &'a mut Rewriter<'db>,
        known: &Known<Option<ValueList<Option<IntRange>>>>,
        variables: &'a [(Name, Vec<u64>)],
    ) -> Self {
        let ranges =
            AcrossCalls(Ranges).within(unit, &CallFacts::new(unit, known, ValueList::default()));
        Self {
            ranges,
            stores: unit.reaching_stores(),
            unit,
            variables: variables.iter().map(|(name, sizes)| (*name, &sizes[..])).collect(),
            code: Diagnostic::OTHER,
            generated: OnceCell::new(),
        }
    }

    /// Whether the load or store `access` is to a slot that a compiler made for itself.
    pub(super) fn is_generated(&self, access: Op) -> bool {
        let generated = || self.generated.get_or_init(|| generated::slots(self.unit));
        self.stores.slot(access).is_some_and(|slot| generated().contains(&slot))
    }

    /// The body.
    pub fn body(&self) -> &'db Body {
        self.unit.input()
    }

    /// The unit as a phase sees it, with its names, its other analyses and the database.
    pub fn unit(&self) -> &Rewriter<'db> {
        self.unit
    }

    /// The range of each integer, the ops that may run, and the ways that they may take.
    pub fn ranges(&self) -> &ValueFacts<Option<IntRange>> {
        &self.ranges
    }

    /// The stores that each load of a stack slot may read.
    pub fn stores(&self) -> &ReachingStores {
        &self.stores
    }

    /// The ops that may run and whose role `wanted` accepts.
    pub fn running(&self, wanted: impl Fn(Role) -> bool) -> Vec<Op> {
        let body = self.body();
        body.all_ops().filter(|&op| wanted(body.role(op)) && self.ranges.runs(op)).collect()
    }

    /// The range of the operand at `index`, given all that is known where `op` runs.
    pub fn operand(&self, op: Op, index: usize) -> Option<IntRange> {
        *self.ranges.operand(self.body(), op, index)?
    }

    /// Where `value` comes from: past conversions and stack slots, the store or other op that gives it.
    pub fn origin(&self, value: Value) -> Anchor {
        let (body, mut anchor) = (self.body(), Anchor::Value(value));
        let mut next = Some(value);
        while let Some(op) = next.take().and_then(|value| body.producer(value)) {
            let source = self.stores.only_store(op);
            anchor = Anchor::Op(source.unwrap_or(op));
            next = body.operands(op).next().filter(|_| matches!(body.role(op), Role::Cast(_)));
        }
        anchor
    }

    /// Warns of `op`, with the `reason` as a related place.
    pub fn warn(&mut self, op: Op, message: impl Into<String>, reason: Option<(Anchor, String)>) {
        let mut warning =
            Diagnostic::new(Severity::Warning, Span::default(), message).with_code(self.code);
        if let Some((place, reason)) = reason {
            warning = warning.with_note(Some(self.unit.span(place)), reason);
        }
        if let Some(line) = self.unit.source_line(op) {
            warning = warning.with_note(None, format!("in the source at {line}"));
        }
        self.unit.report(Anchor::Op(op), warning);
    }
}
