//! Taking an [`Analysis`] of values across calls and through internal variables.

use std::sync::Arc;

use super::{CallAnalysis, CallFacts, Transfer};
use crate::analysis::{Analysis, Crossed, Solved, ValueFacts, value_flow};
use crate::ir::{Body, Op, Role, Type, TypeKind, Value, ValueDef};
use crate::phase::{Rewriter, UnitView};
use crate::source::Literal;
use crate::world::{Memoised, UseKinds};

/// An [`Analysis`] as a [`CallAnalysis`]. Its facts must mean the same in every unit, and so may hold
/// no value, op or slot.
#[derive(Clone, Copy, Debug, Default)]
pub struct AcrossCalls<A>(pub A);

/// The facts of a function's arguments or results, or of a variable's contents.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ValueList<F>(Arc<[Option<(Type, F)>]>);

impl<F> Default for ValueList<F> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<F> ValueList<F> {
    /// `None` is top, and does not end a list.
    fn new(facts: impl Iterator<Item = Option<(Type, F)>>) -> Self {
        let mut facts: Vec<_> = facts.collect();
        facts.truncate(facts.iter().rposition(Option::is_some).map_or(0, |last| last + 1));
        Self(facts.into())
    }

    /// The fact at `index`, if there is one for a value of type `ty`.
    pub fn get(&self, index: usize, ty: Type) -> Option<&F> {
        self.0.get(index)?.as_ref().filter(|(own, _)| is_same(*own, ty)).map(|(_, fact)| fact)
    }
}

/// Whether `ty` means the same in every unit. One that names another unit is spelled otherwise
/// elsewhere, but an integer is known by its width.
fn is_portable(ty: Type) -> bool {
    matches!(ty.kind(), TypeKind::Int(_)) || ty.spelling().slots().next().is_none()
}

/// Compares a [portable](is_portable) type with one of any unit.
fn is_same(portable: Type, other: Type) -> bool {
    portable == other || matches!(other.kind(), TypeKind::Int(_)) && portable.kind() == other.kind()
}

impl<A: Analysis<Fact: Memoised>> AcrossCalls<A> {
    /// The facts of the values of `unit`, given the `facts` that cross its border.
    pub fn within(
        &self,
        unit: &Rewriter<'_>,
        facts: &CallFacts<'_, ValueList<A::Fact>>,
    ) -> ValueFacts<A::Fact> {
        self.solve(unit, facts).into_facts(unit.input())
    }

    fn solve<'db>(
        &self,
        unit: &Rewriter<'db>,
        facts: &CallFacts<'_, ValueList<A::Fact>>,
    ) -> Solved<'db, A::Fact> {
        let is_own = |value: Value| value.index() < unit.input().all_values().len();
        let border =
            |value| if is_own(value) { crossed(unit, facts, value) } else { Crossed::Unknown };
        value_flow(unit.db, unit.version()).solve_within(&self.0, &border)
    }

    fn leaving(&self, ty: Type, fact: &A::Fact) -> Option<(Type, A::Fact)> {
        (!self.0.is_top(fact) && is_portable(ty)).then(|| (ty, fact.clone()))
    }

    /// The operands of `op` at these `positions`; `None` while one of them is pending.
    fn operands(
        &self,
        body: &Body,
        op: Op,
        positions: std::ops::Range<usize>,
        facts: &Solved<'_, A::Fact>,
    ) -> Option<ValueList<A::Fact>> {
        let all = positions.map(|index| {
            Some(self.leaving(body.ty(body.operand(op, index)), facts.operand(op, index)?))
        });
        Some(ValueList::new(all.collect::<Option<Vec<_>>>()?.into_iter()))
    }

    fn of_literal(&self, literal: &Literal) -> Option<ValueList<A::Fact>> {
        let (mut body, constant) = (
            Body::new(),
            literal.address().is_none().then(|| literal.constant(|_| unreachable!()))?,
        );
        let value = body.constant(literal.ty(), constant);
        Some(ValueList::new(
            [self.leaving(literal.ty(), &self.0.initial(&body, value))].into_iter(),
        ))
    }

    fn raise(
        &self,
        list: &mut ValueList<A::Fact>,
        other: &ValueList<A::Fact>,
        by: fn(&A, &mut A::Fact, &A::Fact) -> bool,
    ) -> bool {
        let raised = ValueList::new(list.0.iter().enumerate().map(|(index, own)| {
            let (ty, mut fact) = own.clone()?;
            by(&self.0, &mut fact, other.get(index, ty)?);
            self.leaving(ty, &fact)
        }));
        raised != std::mem::replace(list, raised.clone())
    }
}

fn crossed<F: Clone>(
    unit: &Rewriter<'_>,
    facts: &CallFacts<'_, ValueList<F>>,
    value: Value,
) -> Crossed<F> {
    let body = unit.input();
    let (list, index) = match body.def(value) {
        ValueDef::Result(op) => match body.callee(op).or_else(|| body.accessed_symbol(op)) {
            Some(slot) => (facts.exit(slot), body.results(op).position(|own| own == value)),
            None => return Crossed::Unknown,
        },
        _ => {
            let parameters =
                body.function().map_or(&[][..], |function| body.region_arguments(function));
            let is_plain = |&index: &usize| {
                unit.linkage().is_some_and(|it| it.is_plain_parameter(body, index))
            };
            let has_fact = |&index: &usize| facts.entry().get(index, body.ty(value)).is_some();
            (
                Some(facts.entry()),
                parameters.binary_search(&value).ok().filter(has_fact).filter(is_plain),
            )
        }
    };
    let Some(list) = list else { return Crossed::Pending };
    index
        .and_then(|index| list.get(index, body.ty(value)))
        .cloned()
        .map_or(Crossed::Unknown, Crossed::Fact)
}

impl<A: Analysis<Fact: Memoised> + Send + Sync + 'static> CallAnalysis for AcrossCalls<A> {
    type Fact = ValueList<A::Fact>;

    /// Each further turn solves most functions again, and gains little.
    const TURNS: usize = 1;

    fn name(&self) -> &str {
        "across-calls"
    }

    fn top(&self) -> Self::Fact {
        ValueList::default()
    }

    fn join(&self, fact: &mut Self::Fact, other: &Self::Fact) -> bool {
        self.raise(fact, other, A::join)
    }

    fn widen(&self, fact: &mut Self::Fact, other: &Self::Fact) -> bool {
        self.raise(fact, other, A::widen)
    }

    fn initial(&self, variable: UnitView<'_>) -> Option<Self::Fact> {
        self.of_literal(variable.summary().symbol.initial.as_ref()?)
    }

    fn given(&self, unit: UnitView<'_>) -> Option<Self::Fact> {
        let is_read_only = unit.summary().symbol.is_constant || unit.is_only_used(UseKinds::LOAD);
        self.initial(unit).filter(|_| is_read_only)
    }

    /// Nothing is rewritten, so a function that phases may not change counts too.
    fn trusts(&self, unit: UnitView<'_>) -> bool {
        unit.summary().symbol.is_exact
    }

    fn transfer(
        &self,
        unit: &Rewriter<'_>,
        known: &CallFacts<'_, Self::Fact>,
    ) -> Transfer<Self::Fact> {
        let (body, env, facts) = (unit.input(), unit.env(), self.solve(unit, known));
        let function = body.function();
        let (mut exit, mut calls) = (function.is_none().then(ValueList::default), Vec::new());
        for op in facts.outlets() {
            let (count, is_outermost) =
                (body.operands(op).len(), body.region_of_op(op) == function);
            let passed = match body.role(op) {
                Role::Call => body.callee(op).map(|callee| (callee, 1..count)),
                Role::Store { value, .. } => {
                    body.accessed_symbol(op).map(|it| (it, value.into()..usize::from(value) + 1))
                }
                _ => None,
            };
            calls.extend(passed.and_then(|(slot, at)| {
                Some((env.name(slot), self.operands(body, op, at, &facts)?))
            }));
            let leaves = is_outermost && body.next_op(op).is_none() && body.edges(op).len() == 0;
            let returned = match body.role(op) {
                Role::Return if is_outermost => self.operands(body, op, 0..count, &facts),
                Role::Unreachable => None,
                role => (leaves || role == Role::Return).then(ValueList::default),
            };
            match (&mut exit, returned) {
                (Some(exit), Some(returned)) => _ = self.join(exit, &returned),
                (exit @ None, returned) => *exit = returned,
                (Some(_), None) => {}
            }
        }
        Transfer::new(exit, calls)
    }
}
