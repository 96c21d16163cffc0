//! The range of each integer value.

use rustc_hash::FxHashSet;

use super::interval::IntRange;
use crate::analysis::{Analysis, Solution, Taken, ValueFacts};
use crate::ir::{
    Body, CastOp, Const, Edge, Int, IntOp, Op, Predicate, Role, Traits, Type, TypeKind, Value,
};
use crate::source::{Db, Version};

/// The analysis of integer ranges. The fact of any other value is `None`.
///
/// Arithmetic wraps, whatever its flags promise. An `index` may have 32 bits or 64, so it is followed
/// only where both give the same.
#[derive(Clone, Copy, Debug, Default)]
pub struct Ranges;

type Facts = Solution<Option<IntRange>>;

#[inline]
fn full(ty: Type) -> Option<IntRange> {
    match ty.kind() {
        TypeKind::Int(width) => IntRange::full(*width),
        TypeKind::Index => IntRange::full(64),
        _ => None,
    }
}

/// Whether the values in `range` are the same numbers, read as `signed` or not, in any type like `ty`.
fn is_portable(ty: Type, range: IntRange, signed: bool) -> bool {
    let (low, high) = range.bounds(signed);
    *ty.kind() != TypeKind::Index || i32::try_from(low).is_ok() && i32::try_from(high).is_ok()
}

fn of_constant(ty: Type, constant: &Const) -> Option<IntRange> {
    let range = IntRange::of(constant.as_int()?).filter(|&range| is_portable(ty, range, true))?;
    Some(range).filter(|range| full(ty).is_some_and(|full| full.width() == range.width()))
}

/// The range of the one result of `op`, if its operands say anything of that.
fn computed(body: &Body, op: Op, result: IntRange, facts: &Facts) -> Option<IntRange> {
    let operand = |index| *facts.fact(body.operands(op).nth(index)?)?;
    let portable = |index, signed| {
        operand(index).filter(|&it| is_portable(body.ty(body.operand(op, index)), it, signed))
    };
    let is_like_result = |range: &IntRange| range.width() == result.width();
    match body.role(op) {
        Role::Constant => operand(0).filter(is_like_result),
        Role::Int(kind) => {
            use IntOp::{LShr, UDiv, UMax, UMin, URem};
            let signed = !matches!(kind, UDiv | URem | LShr | UMin | UMax);
            let [a, b] = [0, 1].map(|index| portable(index, signed).filter(is_like_result));
            Some(a?.apply(kind, b?))
        }
        Role::IntCompare(relation) => {
            let holds = operand(0)?.compare(
                relation,
                operand(1).filter(|b| Some(b.width()) == operand(0).map(IntRange::width))?,
            )?;
            IntRange::of(&Int::new(1, holds.into())).filter(is_like_result)
        }
        Role::Cast(CastOp::Signed) => Some(portable(0, true)?.resized(result, true)),
        Role::Cast(CastOp::Unsigned) => Some(portable(0, false)?.resized(result, false)),
        Role::Select => {
            let [a, b] = [1, 2].map(|index| operand(index).filter(is_like_result));
            match operand(0).and_then(IntRange::as_constant) {
                Some(condition) if condition.is_zero() => b,
                Some(_) => a,
                None => Some(a?.joined(b?)),
            }
        }
        _ => None,
    }
}

fn raise(
    fact: &mut Option<IntRange>,
    other: Option<IntRange>,
    by: fn(IntRange, IntRange) -> IntRange,
) -> bool {
    let raised = fact.zip(other).filter(|(a, b)| a.width() == b.width()).map(|(a, b)| by(a, b));
    std::mem::replace(fact, raised) != raised
}

impl Analysis for Ranges {
    type Fact = Option<IntRange>;

    const FOLLOWS_HANDOVERS: bool = true;
    const NARROWING_ROUNDS: usize = 2;

    fn initial(&self, body: &Body, value: Value) -> Option<IntRange> {
        let ty = body.ty(value);
        body.as_const(value).and_then(|constant| of_constant(ty, constant)).or_else(|| full(ty))
    }

    fn join(&self, fact: &mut Option<IntRange>, other: &Option<IntRange>) -> bool {
        raise(fact, *other, IntRange::joined)
    }

    fn widen(&self, fact: &mut Option<IntRange>, other: &Option<IntRange>) -> bool {
        raise(fact, *other, IntRange::widened)
    }

    fn refine(&self, fact: &mut Option<IntRange>, relation: Predicate, other: &Option<IntRange>) {
        let both = fact.zip(*other).filter(|(own, other)| own.width() == other.width());
        *fact = both.and_then(|(own, other)| own.refined(relation, other)).or(*fact);
    }

    #[inline]
    fn is_top(&self, fact: &Option<IntRange>) -> bool {
        fact.is_none_or(IntRange::is_full)
    }

    #[inline]
    fn transfer(&self, body: &Body, op: Op, result: Value, facts: &Facts) -> Option<IntRange> {
        let ty = body.ty(result);
        let any = full(ty)?;
        let is_sound =
            |&it: &IntRange| !body.shape(op).has(Traits::SEALED) && is_portable(ty, it, true);
        computed(body, op, any, facts).filter(is_sound).or(Some(any))
    }

    fn taken(&self, body: &Body, op: Op, facts: &Facts) -> Taken {
        let selector =
            body.operands(op).next().and_then(|value| facts.fact(value)?.as_ref()?.as_constant());
        let edge = selector.and_then(|selector| body.edge_taken(op, &Const::Int(selector)));
        edge.map_or(Taken::All, |edge| Taken::Only(edge.index))
    }

    fn may_take(&self, body: &Body, edge: Edge, facts: &Facts) -> bool {
        let range = |value| *facts.fact(value)?;
        let Some(selector) = range(body.operand(edge.op, 0)) else { return true };
        let case = |value| range(value).filter(|case| case.width() == selector.width());
        match edge.index {
            0 => !covers(body.operands(edge.op).skip(1).map(case), selector),
            index => case(body.operand(edge.op, index as usize))
                .is_none_or(|case| selector.compare(Predicate::EQUAL, case) != Some(false)),
        }
    }
}

/// Whether each value of `selector` is one of the `cases` of a switch.
fn covers(
    cases: impl ExactSizeIterator<Item = Option<IntRange>> + Clone,
    selector: IntRange,
) -> bool {
    [true, false].into_iter().any(|signed| {
        let (low, high) = selector.bounds(signed);
        let within = cases.clone().flatten().map(|case| case.bounds(signed));
        let within = within.filter(|&(first, last)| first == last && (low..=high).contains(&first));
        high - low < cases.len() as i128
            && within.collect::<FxHashSet<_>>().len() as i128 > high - low
    })
}

#[salsa::tracked]
fn ranges<'db>(db: &'db dyn Db, version: Version<'db>) -> ValueFacts<Option<IntRange>> {
    let _span = db.recorder().enter(version.unit(db), "ranges");
    version.solve(db, &Ranges)
}

impl<'db> Version<'db> {
    /// The range of each integer of the body by itself.
    /// [`Project::solve`](crate::world::Project::solve) sees through calls and globals too.
    pub fn ranges(self, db: &'db dyn Db) -> &'db ValueFacts<Option<IntRange>> {
        ranges(db, self)
    }
}
