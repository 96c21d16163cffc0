//! What other units say of a unit's names, and the effects of ops that depend on that.

use std::cell::LazyCell;

use crate::ir::{Body, Const, Effects, Name, Op, Role, Slot, Table, Traits, ValueDef};
use crate::source::{Db, Env, Facts, Format, Unit, UnitEnv, Version};

/// The facts of each slot of `unit`. Renumbering leaves them equal, and checking does not need them.
#[salsa::tracked]
fn link(db: &dyn Db, unit: Unit) -> Vec<Facts> {
    let _span = db.recorder().enter(unit, "link");
    let (format, env) = (unit.format(db), Env::new(db, unit));
    unit.slots(db).iter().map(|&name| format.facts(name, &env)).collect()
}

/// The names that a body has imported. As a key, it spares the reader of their facts from depending
/// on all that goes into those.
#[salsa::tracked]
struct Imported<'db> {
    #[returns(copy)]
    unit: Unit,
    #[tracked]
    names: Vec<Name>,
}

#[salsa::tracked]
fn imported_facts<'db>(db: &'db dyn Db, imported: Imported<'db>) -> Vec<Facts> {
    let unit = imported.unit(db);
    let _span = db.recorder().enter(unit, "link-imports");
    let (format, env) = (unit.format(db), Env::new(db, unit));
    imported.names(db).iter().map(|&name| format.facts(name, &env)).collect()
}

#[salsa::tracked]
fn slot_facts<'db>(db: &'db dyn Db, version: Version<'db>) -> SlotFacts {
    db.recorder().hide();
    SlotFacts::new(db, version.unit(db), version.body(db))
}

/// The facts of each slot of one body.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct SlotFacts(Vec<Facts>);

impl SlotFacts {
    /// Those of a `body` of `unit`. Unless that has imported nothing, it has to be asked in a query.
    pub(crate) fn new(db: &dyn Db, unit: Unit, body: &Body) -> Self {
        let imported: &[Facts] = match body.imports().names() {
            [] => &[],
            names => imported_facts(db, Imported::new(db, unit, names.to_vec())),
        };
        Self([link(db, unit), imported].concat())
    }

    /// Those of the slots of `env`, found without a query.
    pub(crate) fn find(format: &dyn Format, env: &UnitEnv<'_>) -> Self {
        Self(env.slots().iter().map(|&name| format.facts(name, env)).collect())
    }

    /// These, and then those of the `imported` names, found without a query.
    pub(crate) fn followed_by(
        &self,
        format: &dyn Format,
        imported: &[Name],
        env: &Env<'_>,
    ) -> Self {
        let more = imported.iter().map(|&name| format.facts(name, env));
        Self(self.0.iter().copied().chain(more).collect())
    }

    fn of(db: &dyn Db, version: Version<'_>) -> Self {
        match version.body(db).imports().names() {
            [] => Self(link(db, version.unit(db)).clone()),
            _ => slot_facts(db, version).clone(),
        }
    }

    fn facts(&self, slot: Slot) -> Facts {
        self.0.get(slot.index()).copied().unwrap_or_default()
    }

    /// The effects of the call `op`, as its attributes and its callee limit them.
    fn effects_of_call(&self, body: &Body, op: Op) -> Effects {
        let parts = body.shape(op).parts();
        let callee = match body.operands(op).next().map(|callee| body.def(callee)) {
            Some(ValueDef::Const(Const::Slot(slot))) => Some(slot),
            _ => None,
        };
        let (mut allowed, mut required) = (parts.effects, parts.required);
        for &slot in parts.effect_slots.iter().chain(callee) {
            allowed &= self.facts(slot).allowed;
            required |= self.facts(slot).required;
        }
        allowed | required
    }
}

/// The effects of `op` itself. Only those of a call depend on `facts`.
#[inline]
pub(crate) fn own_effects<'a>(
    body: &Body,
    op: Op,
    facts: impl FnOnce() -> &'a SlotFacts,
) -> Effects {
    let parts = body.shape(op).parts();
    if parts.traits.contains(Traits::SEALED) {
        Effects::all()
    } else if matches!(parts.role, Role::Call) && !parts.traits.contains(Traits::FIXED_EFFECTS) {
        facts().effects_of_call(body, op)
    } else {
        parts.effects
    }
}

/// The effects of each op of a compact body, with those of the ops that it holds where they count.
pub(crate) fn all_effects(body: &Body, links: &SlotFacts) -> Table<Op, Effects> {
    let mut effects = Table::new(body.all_ops().len(), Effects::empty());
    // Inner regions come last, so each is complete when its holder takes it up.
    for region in body.all_regions().rev() {
        // Several blocks may form an endless loop.
        let mut all =
            if body.has_many_blocks(region) { Effects::DIVERGE } else { Effects::empty() };
        // In a compact body, the ops of a region are consecutive.
        let first = body.blocks(region).find_map(|block| body.first_op(block));
        let last =
            std::iter::successors(body.last_block(region), |&block| body.previous_block(block))
                .find_map(|block| body.last_op(block));
        for op in first
            .zip(last)
            .map_or(0..0, |(first, last)| first.index()..last.index() + 1)
            .map(Op::new)
        {
            effects[op] |= own_effects(body, op, || links);
            all |= effects[op];
        }
        if let Some(holder) = body.parent_op(region)
            && body.shape(holder).has(Traits::RECURSIVE_EFFECTS)
        {
            effects[holder] |= all;
        }
    }
    effects
}

/// Whether `body` has code that phases may change.
pub(crate) fn is_rewritable<'a>(body: &Body, facts: impl Fn() -> &'a SlotFacts) -> bool {
    let is_off_limits = |op: Op| {
        let shape = body.shape(op);
        let mut slots = shape.parts().effect_slots.iter();
        shape.has(Traits::HANDS_OFF) || slots.any(|&slot| facts().facts(slot).hands_off)
    };
    body.all_blocks().len() > 1 && !body.ops(body.top()).any(is_off_limits)
}

impl<'db> Version<'db> {
    /// The effects of each op, with those of the ops that it holds where they count.
    pub fn effects(self, db: &'db dyn Db) -> Table<Op, Effects> {
        all_effects(self.body(db), &SlotFacts::of(db, self))
    }

    /// Whether the unit has code that phases may change.
    pub fn is_rewritable(self, db: &'db dyn Db) -> bool {
        let facts = LazyCell::new(|| SlotFacts::of(db, self));
        is_rewritable(self.body(db), || &*facts)
    }
}

/// A query of its own, so that a phase that asks does not run again when names are renumbered.
#[salsa::tracked(returns(copy))]
fn is_in_use(db: &dyn Db, unit: Unit) -> bool {
    let _span = db.recorder().enter(unit, "in-use");
    unit.name(db).is_none_or(|name| unit.format(db).is_in_use(name, &Env::new(db, unit)))
}

impl Unit {
    /// Whether its format thinks that it [can ever run](crate::source::Format::is_in_use).
    pub(crate) fn is_in_use(self, db: &dyn Db) -> bool {
        is_in_use(db, self)
    }
}
