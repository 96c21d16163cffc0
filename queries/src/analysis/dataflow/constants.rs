//! The constant lattice: which values are constant, and which blocks can run.

use std::cell::RefCell;

use crate::analysis::{Analysis, Solution, Taken, solve};
use crate::dialect::{can_fold, fold_with};
use crate::ir::{Block, Body, Const, Folded, Op, Predicate, Role, Table, Value, ValueDef};
use crate::source::{Db, Version};

/// What sparse conditional constant propagation finds in one body.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Constants {
    /// The results and arguments that are constant, in order.
    known: Vec<(Value, Const)>,
    executable: Table<Block, bool>,
    /// The ops that reduced to another value at some time during the search, in order.
    identities: Vec<Op>,
}

impl Constants {
    /// Those of a compact or [thinned](Body::is_thinned) body by itself.
    pub(crate) fn new(body: &Body) -> Self {
        let propagation = Propagation::new(NoBorder);
        let solution = solve(&propagation, body);
        let mut identities = propagation.identities.into_inner();
        identities.sort_unstable();
        identities.dedup();
        Self { identities, ..Self::of_solution(body, &solution) }
    }

    /// Those that `solution` has for `body`, or for a form of it with more entities.
    pub(crate) fn of_solution(body: &Body, solution: &Solution<Level>) -> Self {
        let (mut known, levels) = (Vec::new(), solution.facts.entries());
        for (value, level) in body.all_values().zip(levels) {
            if let Some(Level::Known(constant)) = level
                && body.defining_block(value).is_some()
            {
                known.push((value, constant.clone()));
            }
        }
        let executable = &solution.executable.entries()[..body.all_blocks().len()];
        let executable = executable.iter().copied().collect();
        Self { known, executable, identities: Vec::new() }
    }

    pub(crate) fn retain(&mut self, keep: impl Fn(&Const) -> bool) {
        self.known.retain(|(_, constant)| keep(constant));
    }

    /// The constant that a result or block argument always has.
    pub fn get(&self, value: Value) -> Option<&Const> {
        let index = self.known.binary_search_by_key(&value, |&(known, _)| known).ok()?;
        Some(&self.known[index].1)
    }

    /// Every result and block argument that is constant.
    pub fn iter(&self) -> impl Iterator<Item = (Value, &Const)> {
        self.known.iter().map(|(value, constant)| (*value, constant))
    }

    /// Whether `block` may run.
    pub fn is_executable(&self, block: Block) -> bool {
        self.executable[block]
    }

    /// The ops that may reduce to another value, in order. Of the constants of a body by itself, no
    /// other op that can run does.
    pub fn identities(&self) -> &[Op] {
        &self.identities
    }
}

#[salsa::tracked]
fn constants<'db>(db: &'db dyn Db, version: Version<'db>) -> Constants {
    let _span = db.recorder().enter(version.unit(db), "constants");
    Constants::new(version.body(db))
}

impl<'db> Version<'db> {
    /// The constant lattice of the body by itself.
    /// [`Project::constants`](crate::world::Project::constants) sees through slots and calls too.
    pub fn constants(self, db: &'db dyn Db) -> &'db Constants {
        constants(db, self)
    }
}

/// An element of the lattice. Poison lies below undef, and that below each defined constant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Level {
    /// It stems from a call that is not known to return.
    Pending,
    Known(Const),
    Varying,
}

/// What comes into a body from other units.
pub(crate) trait Border {
    /// Whether anything does. Undefined constants then count as varying: only a phase that sees their
    /// uses knows what may stand in for them.
    const IS_CROSSED: bool = true;

    /// The level of a value that nothing in the body defines.
    fn argument(&self, body: &Body, value: Value) -> Level;

    /// The level of a `result` of `op`, which cannot be folded.
    fn result(&self, body: &Body, op: Op, result: Value, levels: &Solution<Level>) -> Level;
}

struct NoBorder;

impl Border for NoBorder {
    const IS_CROSSED: bool = false;

    fn argument(&self, _: &Body, _: Value) -> Level {
        Level::Varying
    }

    #[inline]
    fn result(&self, _: &Body, _: Op, _: Value, _: &Solution<Level>) -> Level {
        Level::Varying
    }
}

/// Constant propagation within a border.
pub(crate) struct Propagation<B> {
    pub(crate) border: B,
    identities: RefCell<Vec<Op>>,
}

impl<B: Border> Propagation<B> {
    pub(crate) fn new(border: B) -> Self {
        Self { border, identities: RefCell::default() }
    }

    #[inline]
    fn level(constant: Const) -> Level {
        match constant {
            Const::Undef | Const::Poison | Const::Text(_) if B::IS_CROSSED => Level::Varying,
            _ => Level::Known(constant),
        }
    }

    /// The level of the result of an op that can be folded.
    #[inline(always)]
    fn folded(&self, body: &Body, op: Op, levels: &Solution<Level>) -> Level {
        if B::IS_CROSSED && is_pending(body, op, levels) {
            return Level::Pending;
        }
        match fold_with(body, op, |value| constant_of(levels, value)) {
            Some(Folded::Const(constant)) => Self::level(constant),
            Some(Folded::Value(same)) => {
                if !B::IS_CROSSED {
                    self.identities.borrow_mut().push(op);
                }
                let is_operand = body.operands(op).any(|operand| operand == same);
                levels.fact(same).filter(|_| is_operand).cloned().unwrap_or(Level::Varying)
            }
            None => Level::Varying,
        }
    }
}

#[inline]
pub(crate) fn constant_of(levels: &Solution<Level>, value: Value) -> Option<&Const> {
    match levels.fact(value)? {
        Level::Known(constant) => Some(constant),
        _ => None,
    }
}

pub(crate) fn is_pending(body: &Body, op: Op, levels: &Solution<Level>) -> bool {
    body.operands(op).any(|value| matches!(levels.fact(value), Some(Level::Pending)))
}

/// Whether `stronger` may be used wherever `weaker` is.
fn refines(stronger: &Const, weaker: &Const) -> bool {
    match weaker {
        Const::Poison => true,
        // A constant known only by its spelling may be or hold poison.
        Const::Undef => !matches!(stronger, Const::Poison | Const::Text(_)),
        _ => stronger == weaker,
    }
}

impl<B: Border> Analysis for Propagation<B> {
    type Fact = Level;

    const FOLLOWS_HANDOVERS: bool = true;

    #[inline(always)]
    fn initial(&self, body: &Body, value: Value) -> Level {
        match body.def(value) {
            ValueDef::Const(constant) => Self::level(constant.clone()),
            _ => self.border.argument(body, value),
        }
    }

    #[inline]
    fn join(&self, level: &mut Level, other: &Level) -> bool {
        *level = match (&*level, other) {
            (Level::Varying, _) | (_, Level::Pending) => return false,
            (Level::Pending, _) => other.clone(),
            (Level::Known(old), Level::Known(new)) if refines(old, new) => return false,
            (Level::Known(old), Level::Known(new)) if refines(new, old) => other.clone(),
            _ => Level::Varying,
        };
        true
    }

    fn refine(&self, level: &mut Level, relation: Predicate, other: &Level) {
        let is_number = matches!(other, Level::Known(Const::Int(_)));
        if relation - Predicate::SIGNED == Predicate::EQUAL && is_number && *level == Level::Varying
        {
            *level = other.clone();
        }
    }

    #[inline]
    fn is_top(&self, level: &Level) -> bool {
        matches!(level, Level::Varying)
    }

    #[inline(always)]
    fn transfer(&self, body: &Body, op: Op, result: Value, levels: &Solution<Level>) -> Level {
        match can_fold(body.shape(op)) {
            true => self.folded(body, op, levels),
            false => self.border.result(body, op, result, levels),
        }
    }

    #[inline(always)]
    fn taken(&self, body: &Body, op: Op, levels: &Solution<Level>) -> Taken {
        if B::IS_CROSSED && body.role(op).is_plain_branch() && is_pending(body, op, levels) {
            return Taken::None;
        }
        body.way_taken(op, |value| constant_of(levels, value))
    }
}

impl Body {
    /// The edges or handovers that `op` may take, given the operands that `known` finds constant.
    #[inline(always)]
    pub fn way_taken<'a>(&self, op: Op, known: impl Fn(Value) -> Option<&'a Const>) -> Taken {
        let Some(first) = self.operands(op).next().and_then(&known) else { return Taken::All };
        let second = self.operands(op).nth(1).and_then(known);
        self.only_way(op, first, second).map_or(Taken::All, Taken::Only)
    }

    /// The edge or handover that `op` takes when its operands start with these constants.
    fn only_way(&self, op: Op, first: &Const, second: Option<&Const>) -> Option<u32> {
        match self.role(op) {
            Role::If | Role::Condition => Some(u32::from(first.as_int()?.is_zero())),
            Role::For { signed } => {
                Some(u32::from(first.as_int()?.compare(second?.as_int()?, signed)?.is_ge()))
            }
            _ => Some(self.edge_taken(op, first)?.index),
        }
    }

    /// The edge that a branch or switch takes when its first operand is `selector`.
    pub fn edge_taken(&self, op: Op, selector: &Const) -> Option<crate::ir::Edge> {
        let int = selector.as_int()?;
        let index = match self.role(op) {
            Role::Branch => usize::from(int.is_zero()),
            Role::Switch => {
                // A case that is known only by its spelling may be the one that matches.
                let cases =
                    self.operands(op).map(|case| self.as_const(case).and_then(Const::as_int));
                let found =
                    cases.enumerate().skip(1).find(|(_, case)| case.is_none_or(|case| case == int));
                found.map_or(Some(0), |(index, case)| case.map(|_| index))?
            }
            _ => return None,
        };
        self.edges(op).nth(index)
    }
}
