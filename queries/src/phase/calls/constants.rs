//! Constants across calls: arguments, results, and the contents of read-only variables.

use std::cell::{OnceCell, RefCell};
use std::sync::Arc;

use super::formula::{Formula, position};
use super::{CallAnalysis, CallFacts, Transfer};
use crate::analysis::{
    Border, Constants, Level, Propagation, Solution, is_pending, solve, value_flow,
};
use crate::ir::{Body, Importer, Op, Region, Role, Value, ValueDef};
use crate::phase::{Rewriter, UnitView};
use crate::source::{Linkage, Literal, UnitEnv};
use crate::world::UseKinds;

/// The constants that cross the border of a unit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConstantFact(Crossing);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Crossing {
    /// The constants among a function's arguments or results. It does not end in `None`.
    Values(Vec<Option<Literal>>),
    /// How the results of a function follow from its arguments, if none of them is constant.
    Formula(Arc<Formula>),
    /// What a variable always holds.
    Contents(Literal),
}

impl ConstantFact {
    /// The fact that says nothing.
    pub const TOP: Self = Self(Crossing::Values(Vec::new()));

    fn of(mut values: Vec<Option<Literal>>) -> Self {
        values.truncate(values.iter().rposition(Option::is_some).map_or(0, |last| last + 1));
        Self(Crossing::Values(values))
    }

    /// In an entry fact the constant argument at `index`, and in an exit fact the result.
    pub fn value(&self, index: usize) -> Option<&Literal> {
        match &self.0 {
            Crossing::Values(values) => values.get(index)?.as_ref(),
            Crossing::Formula(_) | Crossing::Contents(_) => None,
        }
    }

    /// In the exit fact of a variable, what it always holds.
    pub fn contents(&self) -> Option<&Literal> {
        match &self.0 {
            Crossing::Contents(literal) => Some(literal),
            Crossing::Values(_) | Crossing::Formula(_) => None,
        }
    }

    fn formula(&self) -> Option<&Arc<Formula>> {
        match &self.0 {
            Crossing::Formula(formula) => Some(formula),
            Crossing::Values(_) | Crossing::Contents(_) => None,
        }
    }
}

/// Sparse conditional constant propagation across calls, as `ipsccp` uses it.
///
/// If it is `PRECISE`, it also sees through stack slots and conditions, and finds the results of
/// functions that other modules can call.
#[derive(Clone, Copy, Debug, Default)]
pub struct CallConstants<const PRECISE: bool = false>;

impl<const PRECISE: bool> CallConstants<PRECISE> {
    /// The constants of `unit`, given `facts`. If one is the address of a symbol that the unit does not
    /// name, an importer has its slot.
    pub fn within(
        unit: &Rewriter<'_>,
        facts: &CallFacts<'_, ConstantFact>,
    ) -> (Constants, Option<Importer>) {
        let (border, levels) = Self::solve(unit, facts);
        let importer = border.importer.into_inner().map(RefCell::into_inner);
        (Constants::of_solution(unit.input(), &levels), importer)
    }

    fn solve<'a>(
        unit: &Rewriter<'a>,
        facts: &'a CallFacts<'a, ConstantFact>,
    ) -> (Calls<'a>, Solution<Level>) {
        let propagation = Propagation::new(Calls::new(unit, facts));
        let levels = match PRECISE {
            true => value_flow(unit.db, unit.version()).solve(&propagation).into_solution(),
            false => solve(&propagation, unit.input()),
        };
        (propagation.border, levels)
    }
}

impl<const PRECISE: bool> CallAnalysis for CallConstants<PRECISE> {
    type Fact = ConstantFact;

    fn name(&self) -> &str {
        if PRECISE { "precise-call-constants" } else { "call-constants" }
    }

    fn top(&self) -> ConstantFact {
        ConstantFact::TOP
    }

    fn join(&self, fact: &mut ConstantFact, other: &ConstantFact) -> bool {
        if fact == other {
            return false;
        }
        let count = if let Crossing::Values(values) = &fact.0 { values.len() } else { 0 };
        let common = (0..count).map(|n| fact.value(n).filter(|&it| other.value(n) == Some(it)));
        let joined = ConstantFact::of(common.map(|value| value.cloned()).collect());
        joined != std::mem::replace(fact, joined.clone())
    }

    /// A variable keeps its initial value if it is constant, or if that is all that is stored to it.
    fn given(&self, unit: UnitView<'_>) -> Option<ConstantFact> {
        let symbol = &unit.summary().symbol;
        let initial = symbol.initial.as_ref()?;
        let is_never_changed = || {
            let mut stores = unit.users().filter(|user| user.usage.kinds.contains(UseKinds::STORE));
            unit.is_only_used(UseKinds::LOAD | UseKinds::STORE)
                && stores.all(|store| store.usage.stored.as_ref() == Some(initial))
        };
        (symbol.is_constant || is_never_changed())
            .then(|| ConstantFact(Crossing::Contents(initial.clone())))
    }

    fn trusts(&self, unit: UnitView<'_>) -> bool {
        let summary = unit.summary();
        summary.symbol.is_exact
            && summary.is_rewritable
            && (PRECISE || unit.is_only_used(UseKinds::CALL))
    }

    fn imported(&self, exit: &ConstantFact) -> ConstantFact {
        let is_number = |literal: &Literal| literal.address().is_none();
        match &exit.0 {
            Crossing::Values(values) => {
                ConstantFact::of(values.iter().map(|it| it.clone().filter(is_number)).collect())
            }
            Crossing::Contents(literal) if !is_number(literal) => ConstantFact::TOP,
            Crossing::Contents(_) | Crossing::Formula(_) => exit.clone(),
        }
    }

    fn transfer(
        &self,
        unit: &Rewriter<'_>,
        facts: &CallFacts<'_, ConstantFact>,
    ) -> Transfer<ConstantFact> {
        let (body, (border, levels)) = (unit.input(), Self::solve(unit, facts));
        let mut exit = border.function.is_none().then_some(ConstantFact::TOP);
        let mut calls = Vec::new();
        for block in body.all_blocks().filter(|&block| levels.is_executable(block)) {
            for op in body.ops(block) {
                if let Some(callee) = body.callee(op) {
                    let passed = border.leaving(&levels, op, body.operands(op).skip(1));
                    calls.extend(passed.map(|passed| (border.env.name(callee), passed)));
                }
            }
            match (&mut exit, body.last_op(block).and_then(|op| border.exit(&levels, op))) {
                (Some(exit), Some(returned)) => _ = self.join(exit, &returned),
                (None, returned) => exit = returned,
                (Some(_), None) => {}
            }
        }
        if exit == Some(ConstantFact::TOP)
            && let Some(formula) = Formula::new(body, |op| facts.exit(body.callee(op)?)?.formula())
        {
            exit = Some(ConstantFact(Crossing::Formula(Arc::new(formula))));
        }
        Transfer::new(exit, calls)
    }
}

/// What comes into one unit through calls and variables.
struct Calls<'a> {
    body: &'a Body,
    env: UnitEnv<'a>,
    linkage: Option<&'a dyn Linkage>,
    facts: &'a CallFacts<'a, ConstantFact>,
    function: Option<Region>,
    /// Gives slots to the addresses that come in from other units.
    importer: OnceCell<RefCell<Importer>>,
}

impl<'a> Calls<'a> {
    fn new(unit: &Rewriter<'a>, facts: &'a CallFacts<'a, ConstantFact>) -> Self {
        let (body, env, linkage) = (unit.input(), unit.env(), unit.linkage());
        Self { body, env, linkage, facts, function: body.function(), importer: OnceCell::new() }
    }

    /// The level of `value`, if it is always `literal`.
    fn level(&self, value: Value, literal: Option<&Literal>) -> Level {
        let Some(literal) = literal.filter(|literal| literal.ty() == self.body.ty(value)) else {
            return Level::Varying;
        };
        let new = || RefCell::new(Importer::new(self.body, self.env.own_slots()));
        Level::Known(
            literal.constant(|name| self.importer.get_or_init(new).borrow_mut().slot(name)),
        )
    }

    fn lets_cross(&self, op: Op, literal: &Literal) -> bool {
        self.linkage.is_some_and(|linkage| linkage.lets_cross(self.body, op, literal, &self.env))
    }

    /// Whether the results of `call` must be used as they are.
    fn keeps_results(&self, call: Op) -> bool {
        self.linkage.is_none_or(|linkage| linkage.call(self.body, call, &self.env).keeps_results)
    }

    /// What the `values` that `op` hands on are to other units; `None` while one of them is pending.
    fn leaving(
        &self,
        levels: &Solution<Level>,
        op: Op,
        values: impl Iterator<Item = Value>,
    ) -> Option<ConstantFact> {
        let name = |slot| match self.importer.get() {
            Some(importer) => importer.borrow().name(slot, self.env.own_slots()),
            None => self.env.name(slot),
        };
        let literals = values.map(|value| match levels.fact(value) {
            Some(Level::Pending) => None,
            Some(Level::Known(constant)) => {
                let literal = Literal::new(self.body.ty(value), constant, name);
                Some(literal.filter(|literal| self.lets_cross(op, literal)))
            }
            _ => Some(None),
        });
        literals.collect::<Option<_>>().map(ConstantFact::of)
    }

    /// What the function returns by the last op of a block.
    fn exit(&self, levels: &Solution<Level>, last: Op) -> Option<ConstantFact> {
        let (body, is_outermost) = (self.body, self.body.region_of_op(last) == self.function);
        match body.role(last) {
            Role::Return if is_outermost => self.leaving(levels, last, body.operands(last)),
            Role::Return => Some(ConstantFact::TOP),
            Role::Unreachable => None,
            _ => (is_outermost && body.edges(last).len() == 0).then_some(ConstantFact::TOP),
        }
    }
}

/// The `body` of these methods may be a [form](value_flow) of the unit's that has more entities.
impl Border for Calls<'_> {
    fn argument(&self, body: &Body, value: Value) -> Level {
        let entry = self.function.and_then(|function| self.body.entry(function));
        let Some(entry) = entry.filter(|&entry| body.def(value) == ValueDef::Argument(entry))
        else {
            return Level::Varying;
        };
        let (body, index) = (self.body, position(self.body, entry, value));
        let is_plain = |literal: &&Literal| {
            self.linkage.is_some_and(|linkage| linkage.is_plain_parameter(body, index))
                && body.first_op(body.top()).is_some_and(|op| self.lets_cross(op, literal))
        };
        self.level(value, self.facts.entry().value(index).filter(is_plain))
    }

    #[inline]
    fn result(&self, body: &Body, op: Op, result: Value, levels: &Solution<Level>) -> Level {
        if op.index() >= self.body.all_ops().len() {
            return Level::Varying;
        }
        let Some(callee) = self.body.callee(op) else {
            let variable = self.body.accessed_symbol(op).and_then(|slot| self.facts.exit(slot));
            return self.level(result, variable.and_then(ConstantFact::contents));
        };
        let Some(exit) = self.facts.exit(callee) else { return Level::Pending };
        let level = match exit.formula() {
            Some(_) if is_pending(body, op, levels) => Level::Pending,
            Some(formula) => formula.apply(body, op, result, levels),
            None => {
                let index = body.results(op).position(|own| own == result);
                self.level(result, index.and_then(|index| exit.value(index)))
            }
        };
        let is_kept = matches!(level, Level::Known(_)) && self.keeps_results(op);
        if is_kept { Level::Varying } else { level }
    }
}
