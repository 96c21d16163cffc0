//! Resolving a unit's module-level names, and the effects of ops that depend on them.

use crate::ir::{Body, Const, Effects, Name, Op, Role, Slot, Table, Traits, ValueDef};
use crate::source::{Db, Env, Facts, NameRule, Unit, Version};

/// What the rest of the file says about one unit's names. Renumbering leaves it equal.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Links {
    facts: Vec<Facts>,
    /// Positions in the unit's references, in order.
    pub(super) undefined: Vec<u32>,
    /// Names that this unit defines and another does too.
    pub(super) repeated: Vec<Name>,
}

#[salsa::tracked]
pub(super) fn link(db: &dyn Db, unit: Unit) -> Links {
    let _span = db.recorder().enter(unit, "link");
    let (format, env, names) = (unit.format(db), Env::new(db, unit), unit.parsed(db).names(db));
    let mut facts = Vec::with_capacity(names.slot_count);
    let mut undefined = Vec::new();
    for (index, &name) in names.references.iter().enumerate() {
        if index < names.slot_count {
            facts.push(format.facts(name, &env));
        }
        if format.name_rule(name) == NameRule::Once && env.definition_count(name) == 0 {
            undefined.push(index as u32);
        }
    }
    let is_repeated =
        |&name: &Name| format.name_rule(name) != NameRule::Any && env.definition_count(name) > 1;
    Links {
        facts,
        undefined,
        repeated: names.defined.iter().copied().filter(is_repeated).collect(),
    }
}

#[salsa::tracked]
fn imported_facts<'db>(db: &'db dyn Db, version: Version<'db>) -> Vec<Facts> {
    let unit = version.unit(db);
    let _span = db.recorder().enter(unit, "link-imports");
    let (format, env) = (unit.format(db), Env::new(db, unit));
    version.body(db).imports().names().iter().map(|&name| format.facts(name, &env)).collect()
}

/// The facts of each slot of one version.
struct SlotFacts<'db> {
    own: &'db [Facts],
    imported: &'db [Facts],
}

impl<'db> SlotFacts<'db> {
    fn new(db: &'db dyn Db, version: Version<'db>) -> Self {
        let has_imports = !version.body(db).imports().names().is_empty();
        let imported: &[Facts] = if has_imports { imported_facts(db, version) } else { &[] };
        Self { own: &link(db, version.unit(db)).facts, imported }
    }

    fn facts(&self, slot: Slot) -> Facts {
        let imported = || self.imported.get(slot.index() - self.own.len());
        self.own.get(slot.index()).or_else(imported).copied().unwrap_or_default()
    }

    /// The effects of `op` itself, as its attributes and its callee limit them.
    #[inline]
    fn own_effects(&self, body: &Body, op: Op) -> Effects {
        let parts = body.shape(op).parts();
        if parts.traits.contains(Traits::SEALED) {
            return Effects::all();
        }
        if parts.role != Role::Call || parts.traits.contains(Traits::FIXED_EFFECTS) {
            return parts.effects;
        }
        let callee = match body.operands(op).next().map(|callee| body.def(callee)) {
            Some(ValueDef::Const(Const::Slot(slot))) => Some(slot),
            _ => None,
        };
        let (mut allowed, mut required) = (parts.effects, Effects::empty());
        for &slot in parts.effect_slots.iter().chain(callee) {
            allowed &= self.facts(slot).allowed;
            required |= self.facts(slot).required;
        }
        allowed | required
    }
}

impl<'db> Version<'db> {
    /// The effects of each op, with those of the ops that it holds where they count.
    pub fn effects(self, db: &'db dyn Db) -> Table<Op, Effects> {
        let (body, links) = (self.body(db), SlotFacts::new(db, self));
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
                effects[op] |= links.own_effects(body, op);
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

    /// Whether the unit has code that phases may change.
    pub fn is_rewritable(self, db: &'db dyn Db) -> bool {
        let body = self.body(db);
        let is_off_limits = |op: Op| {
            let shape = body.shape(op);
            let mut slots = shape.parts().effect_slots.iter();
            shape.has(Traits::HANDS_OFF)
                || slots.any(|&slot| SlotFacts::new(db, self).facts(slot).hands_off)
        };
        body.all_blocks().len() > 1 && !body.ops(body.top()).any(is_off_limits)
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
    #[doc(hidden)]
    pub fn is_in_use(self, db: &dyn Db) -> bool {
        is_in_use(db, self)
    }
}
