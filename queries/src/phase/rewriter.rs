//! What a phase works through: the body, its analyses, and a copy to edit in place.

use std::cell::{Cell, OnceCell};
use std::sync::Arc;

use super::constant_ops::Pools;
use super::{ControlFlow, Outcome, Tidiness, Working};
use crate::analysis::{
    Constants, Defs, Nest, Placement, PrivateSlot, ReachingStores, own_effects, private_slots,
    value_flow,
};
use crate::debug::debug_briefly;
use crate::dialect::{ConstantForm, Conventions, PickyUses, Substitute};
use crate::ir::{
    Atom, Block, Body, Const, Effects, Name, Op, Region, Role, Shape, Table, Traits, Type, Value,
};
use crate::source::{
    Anchor, Db, Diagnostic, Format, Linkage, MemoryLayout, Span, Unit, UnitEnv, Version,
};

/// One run of a phase on one unit.
///
/// The body is copied by the first edit, so a phase that finds nothing costs only its search.
/// Entities keep their indices throughout, so what analyses say of the input still names them.
pub struct Rewriter<'db> {
    pub(super) db: &'db dyn Db,
    working: &'db Working,
    phase: Atom,
    format: &'db dyn Format,
    input: &'db Body,
    edited: Option<Box<Body>>,
    picky: OnceCell<Option<PickyUses>>,
    /// Which values had uses when that was first asked, or have replaced others since.
    used: OnceCell<Table<Value, bool>>,
    pools: Pools,
    diagnostics: Vec<Diagnostic>,
    required: Vec<Unit>,
    /// Whether the phase has had the database, through which it can read anything.
    has_lent_db: Cell<bool>,
}

debug_briefly!(Rewriter<'_> { phase });

impl<'db> Rewriter<'db> {
    pub(super) fn new(db: &'db dyn Db, working: &'db Working, phase: Atom) -> Self {
        Self {
            db,
            working,
            phase,
            format: working.unit.format(db),
            input: &working.body,
            edited: None,
            picky: OnceCell::new(),
            used: OnceCell::new(),
            pools: Pools::default(),
            diagnostics: Vec::new(),
            required: Vec::new(),
            has_lent_db: Cell::new(false),
        }
    }

    /// Calls `analyze` with a rewriter for `version` whose edits go nowhere, so that the analysis of a
    /// phase can be a query by itself.
    pub fn inspect<R>(
        db: &dyn Db,
        version: Version<'_>,
        analyze: impl FnOnce(&mut Rewriter<'_>) -> R,
    ) -> R {
        analyze(&mut Rewriter::new(db, &Working::of_version(db, version), Atom::default()))
    }

    /// The result, if it differs from the input, and all else that the phase has said.
    pub(super) fn finish(mut self, wanted: Tidiness) -> (Option<(Arc<Body>, Tidiness)>, Outcome) {
        self.spell_new_ops();
        let output = self.edited.and_then(|edited| self.working.successor(edited, wanted));
        self.db.recorder().count(self.phase, "changed", output.is_some().into());
        let Self { diagnostics, required, has_lent_db, .. } = self;
        let is_volatile = has_lent_db.get();
        (output, Outcome { diagnostics, required, is_volatile, ..Outcome::default() })
    }

    /// Has the format find a syntax for each op that the phase made, or gave a shape, without one.
    fn spell_new_ops(&mut self) {
        let Some(body) = self.edited.as_mut().filter(|body| body.has_op_without_syntax()) else {
            return;
        };
        let mut unlike = Vec::new();
        body.ops_unlike(self.input).for_each(|op| unlike.push(op));
        for op in unlike {
            if body.shape(op).parts().syntax.as_str().is_empty()
                && body.block_of(op).is_some()
                && let Err(reason) = self.format.complete_made(body, op)
            {
                panic!("its new `{}` cannot be printed: {reason}", body.shape(op).name());
            }
        }
    }

    /// Adds `amount` to the phase's counter `key`. Records and traces list the counters of the
    /// phases that really ran.
    #[inline]
    pub fn count(&self, key: &'static str, amount: usize) {
        self.db.recorder().count(self.phase, key, amount);
    }

    /// The rules of the unit's format for what crosses units.
    pub fn linkage(&self) -> Option<&'db dyn Linkage> {
        self.format.linkage()
    }

    /// The names in the slots of the input, and the door to other units' declarations.
    pub fn env(&self) -> UnitEnv<'db> {
        self.working.env(self.db)
    }

    /// The first name that the unit defines.
    pub fn name(&self) -> Option<Name> {
        self.working.unit.name(self.db)
    }

    /// Whether the unit was built by a front end, and not read from text.
    pub fn is_built(&self) -> bool {
        self.working.unit.is_built(self.db)
    }

    /// The database, for reading the host's own inputs and queries, or any query on
    /// [`Rewriter::version`]. The phase runs again when anything that it has read changes.
    ///
    /// No index knows what that is, so after every edit salsa is asked about each unit for which a
    /// phase has called this. The other methods have no such cost.
    pub fn db(&self) -> &'db dyn Db {
        self.has_lent_db.set(true);
        self.db
    }

    /// The version that the phase started from.
    pub fn version(&self) -> Version<'db> {
        self.working.version(self.db)
    }

    /// The control flow of a region of the input, unless that has fewer than two blocks.
    pub fn control_flow(&self, region: Region) -> Option<ControlFlow<'db>> {
        self.working.control_flow(self.db, region)
    }

    /// The constant lattice of the input.
    pub fn constants(&self) -> &'db Constants {
        self.working.constants()
    }

    /// The input as Defs.
    pub fn defs(&self) -> &'db Defs {
        self.version().defs(self.db)
    }

    /// The nest of the input.
    pub fn nest(&self) -> &'db Nest {
        self.version().nest(self.db)
    }

    /// The places of the input's immutables in its nest.
    pub fn placement(&self) -> &'db Placement {
        self.version().placement(self.db)
    }

    /// What each op of the input may do.
    pub fn all_effects(&self) -> &'db Table<Op, Effects> {
        self.working.effects(self.db)
    }

    /// Whether the unit can ever run. In SPIR-V, a function that nothing calls cannot.
    pub fn is_in_use(&self) -> bool {
        self.working.unit.is_in_use(self.db)
    }

    /// The stores that each load of a stack slot of the input may read.
    pub fn reaching_stores(&self) -> Arc<ReachingStores> {
        value_flow(self.db, self.version()).reaching.clone()
    }

    /// The stack slots of the input whose fields behave as variables.
    pub fn private_slots(&self) -> Vec<PrivateSlot> {
        let body = self.working.compact_body();
        private_slots(body, &body.dominators_first(), self.format, &self.env())
    }

    /// The sizes of things in memory, on each kind of target that the file may be for. Only what holds
    /// on all of them counts, and without any nothing does.
    pub fn memory_layouts(&self) -> Vec<&'db dyn MemoryLayout> {
        self.format.memory_layouts(&self.env())
    }

    /// What `work` makes of `body`, an edited copy of the input, when that is its input. It is no part
    /// of the result unless it is [set](Rewriter::set_body).
    pub fn trial(&self, body: &Body, work: impl FnOnce(&mut Rewriter<'_>)) -> Body {
        let working = self.working.with_body(body.compacted());
        let mut trial = Rewriter::new(self.db, &working, self.phase);
        work(&mut trial);
        self.has_lent_db.set(self.has_lent_db.get() || trial.has_lent_db.get());
        trial.spell_new_ops();
        trial.edited.map_or_else(|| Body::clone(&working.body), |body| body.compacted())
    }

    /// The place of `anchor` in the source, for a note of a diagnostic.
    pub fn span(&self, anchor: Anchor) -> Span {
        self.working.source_map(self.db).locate(self.input, anchor)
    }

    /// The file, line and column that the debug information gives for `op`, such as `a.c:3:7`. It is
    /// read from the text of other units, so this costs what [`Rewriter::db`] does if there is any.
    pub fn source_line(&self, op: Op) -> Option<String> {
        let env = self.env();
        let location = Some(env.spelling().op_location(self.input.op_origin(op)))
            .filter(|it| !it.is_empty())?;
        let db = self.db();
        self.format.source_line(location, &|name| {
            let unit = env.defining_units(name).next()?;
            let (_, span) =
                unit.source_map(db).definitions().iter().find(|(own, _)| *own == name)?;
            let rest = &unit.text(db)[span.end as usize..];
            str::from_utf8(rest.split(|&byte| byte == b'\n').next()?).ok()
        })
    }

    /// Adds `diagnostic` to the report of the pipeline, at the place of `anchor` in the input.
    pub fn report(&mut self, anchor: Anchor, diagnostic: Diagnostic) {
        self.diagnostics.push(Diagnostic { span: self.span(anchor), ..diagnostic });
    }

    /// Makes sure that the module has the symbol which `text` declares or defines in the unit's format,
    /// and returns its name, for an [`Importer`](crate::ir::Importer) to give it a slot. If the file
    /// has that name already, `text` is not used.
    ///
    /// # Panics
    /// If `text` defines no name, or the format takes no new units, as SPIR-V does not.
    pub fn require(&mut self, text: &str) -> Name {
        assert!(
            !self.format.is_structured(),
            "the format `{}` takes no new units",
            self.format.name()
        );
        let added = self.working.unit.beside(self.db, Atom::new(&format!("\n{}\n", text.trim())));
        let name = added.name(self.db).unwrap_or_else(|| panic!("`{text}` defines no name"));
        let unit = self.env().defining_units(name).next().unwrap_or(added);
        if !self.required.contains(&unit) {
            self.required.push(unit);
        }
        name
    }

    /// The body that the phase started from. It is compact, unless the phase
    /// [tolerates garbage](super::Phase::tolerates_garbage).
    #[inline]
    pub fn input(&self) -> &'db Body {
        self.input
    }

    /// The body with the edits so far.
    #[inline]
    pub fn body(&self) -> &Body {
        self.edited.as_deref().unwrap_or(self.input)
    }

    /// The body, for editing.
    #[inline]
    pub fn edit(&mut self) -> &mut Body {
        self.edited.get_or_insert_with(|| Box::new(self.input.with_room()))
    }

    /// Makes `body`, an edited copy of the input, the result in place of any edits so far.
    pub fn set_body(&mut self, body: Body) {
        (self.edited, self.pools, self.used) =
            (Some(Box::new(body)), Pools::default(), OnceCell::new());
    }

    /// How the unit's format spells what phases make up.
    pub fn conventions(&self) -> &'db dyn Conventions {
        self.format
    }

    /// What `op` may do.
    #[inline(always)]
    pub fn effects(&self, op: Op) -> Effects {
        let own = (op.index() < self.input.all_ops().len()).then(|| self.input.shape(op));
        own.and_then(Shape::certain_effects).unwrap_or_else(|| self.effects_beyond_shape(op))
    }

    /// Like [`Rewriter::effects`], for a caller that has the `shape` of `op` in the input at hand.
    #[inline(always)]
    pub fn effects_with_shape(&self, op: Op, shape: Shape) -> Effects {
        shape.certain_effects().unwrap_or_else(|| self.effects_beyond_shape(op))
    }

    fn effects_beyond_shape(&self, op: Op) -> Effects {
        if op.index() >= self.input.all_ops().len() {
            self.body().shape(op).effects()
        } else if self.input.shape(op).has(Traits::RECURSIVE_EFFECTS) {
            self.all_effects()[op]
        } else {
            own_effects(self.input, op, || self.working.facts(self.db))
        }
    }

    /// The regions of the input that a phase may change, outer ones first: all but the root and
    /// those within a [sealed](Traits::SEALED) op.
    pub fn regions(&self) -> Vec<Region> {
        self.input.all_regions().skip(1).filter(|&region| self.can_change(region)).collect()
    }

    /// Whether a phase may change the ops and blocks of `region`.
    #[inline]
    pub fn can_change(&self, region: Region) -> bool {
        self.working.sealed().is_none_or(|sealed| !sealed.covers(region))
    }

    /// Whether `block` may be deleted, which one that holds a sealed op may not.
    pub fn can_remove(&self, block: Block) -> bool {
        self.working.sealed().is_none_or(|sealed| !sealed.is_within(block))
    }

    /// Whether any equal value may replace `value`. None may if it is used by or within a sealed op,
    /// and not every one if a [picky](Traits::PICKY) op uses it.
    #[inline]
    pub fn can_replace(&self, value: Value) -> bool {
        !self.is_sealed(value) && self.picky_users(value).is_empty()
    }

    /// Whether every user of `old` takes `new` in its place.
    #[inline]
    pub fn can_replace_with(&self, old: Value, new: Substitute<'_>) -> bool {
        let accepts = |&user: &Op| self.format.accepts(self.body(), user, old, new);
        !self.is_sealed(old) && self.picky_users(old).iter().all(accepts)
    }

    #[inline]
    fn is_sealed(&self, value: Value) -> bool {
        self.working.sealed().is_some_and(|sealed| sealed.touches(value))
    }

    #[inline]
    fn picky_users(&self, value: Value) -> &[Op] {
        let picky = self.picky.get_or_init(|| PickyUses::find(self.input, self.format));
        picky.as_ref().map_or(&[], |picky| picky.of(value))
    }

    /// Makes every use of `old` a use of `new`, if that is allowed and they differ.
    pub fn replace(&mut self, old: Value, new: Value) -> bool {
        let new = self.body().resolve(new);
        let is_possible = new != old && self.can_replace_with(old, Substitute::Value(new));
        if is_possible {
            self.edit().replace_uses(old, new);
            if let Some(Some(picky)) = self.picky.get_mut() {
                picky.forward(old, new);
            }
            if let Some(used) = self.used.get_mut().filter(|used| used.get(new).is_some()) {
                used[new] = true;
            }
        }
        is_possible
    }

    /// Removes `op`, whose results are no longer used, if it has no effect that must stay.
    pub fn remove_if_effectless(&mut self, op: Op) {
        if self.effects(op).is_removable() && !self.body().shape(op).has(Traits::TERMINATOR) {
            self.edit().remove_op(op);
        }
    }

    /// A value for `constant` that is available at `before`, if the format can spell it.
    ///
    /// A constant op goes to the start of the function, or is one that stands there already.
    pub fn constant(&mut self, ty: Type, constant: &Const, before: Op) -> Option<Value> {
        match self.conventions().constant(ty, constant, self.body().shape(before)) {
            ConstantForm::Operand => Some(self.edit().constant(ty, constant.clone())),
            ConstantForm::Op(shape) => {
                let operand = self.edit().constant(ty, constant.clone());
                let body = self.edited.as_mut()?;
                let home = self.pools.home(body, before)?;
                let op = self.pools.find(body, home, shape, operand).unwrap_or_else(|| {
                    let op = body.create_op(shape, &[operand]);
                    body.set_op_origin(op, body.op_origin(before));
                    self.pools.add(body, home, op);
                    op
                });
                body.result(op)
            }
            ConstantForm::Unavailable => None,
        }
    }

    /// Moves a [`Role::Constant`] op to where [`Rewriter::constant`] puts new ones, unless it is in
    /// that block. If an equal op stands there, that replaces it.
    pub fn hoist_constant(&mut self, op: Op) {
        let body = self.edited.as_deref().unwrap_or(self.input);
        let home = self.pools.home(body, op).filter(|&home| body.block_of(op) != Some(home));
        let (Some(home), Some(result)) = (home, body.result(op)) else { return };
        let Some(operand) = body.operands(op).next().filter(|_| !self.is_sealed(result)) else {
            return;
        };
        let body = self.edited.get_or_insert_with(|| Box::new(self.input.with_room()));
        match self.pools.find(body, home, body.shape(op), operand).and_then(|op| body.result(op)) {
            Some(known) => {
                if self.replace(result, known) {
                    self.edit().remove_op(op);
                }
            }
            None => self.pools.add(body, home, op),
        }
    }

    /// Whether `value` has uses, or had some earlier in this run.
    fn may_be_used(&self, value: Value) -> bool {
        let used = self.used.get_or_init(|| {
            let body = self.body();
            let mut used = Table::new(body.all_values().len(), false);
            let is_garbage = |op: Op| {
                op.index() < self.input.all_ops().len() && self.input.block_of(op).is_none()
            };
            for op in body.all_ops().filter(|&op| !is_garbage(op)) {
                body.for_each_input(op, |value| used[value] = true);
            }
            used
        });
        used.get(value) != Some(&false)
    }

    /// Makes every use of the result or block argument `value` a use of `constant`, if that is
    /// allowed, the format can spell it, and `value` is not such a spelling already.
    pub fn replace_by_constant(&mut self, value: Value, constant: &Const) -> bool {
        let body = self.body();
        let place = match body.producer(value) {
            Some(op) => Some(op).filter(|&op| body.role(op) != Role::Constant),
            None => body.defining_block(value).and_then(|block| body.first_op(block)),
        };
        let ty = body.ty(value);
        // An op made for a value that stays without uses would be made again by every run.
        let is_wasted = |op| {
            let form = self.conventions().constant(ty, constant, body.shape(op));
            matches!(form, ConstantForm::Op(_)) && !self.may_be_used(value)
        };
        match place
            .filter(|_| self.can_replace_with(value, Substitute::Constant(constant)))
            .filter(|&op| !is_wasted(op))
            .and_then(|op| self.constant(ty, constant, op))
        {
            Some(new) => self.replace(value, new),
            None => false,
        }
    }

    /// [Replaces](Rewriter::replace_by_constant) a `value` of the input by `constant`. Its op is then
    /// [removed](Rewriter::remove_if_effectless), unless that has other results.
    pub fn fold_to_constant(&mut self, value: Value, constant: &Const) -> bool {
        let is_replaced = self.replace_by_constant(value, constant);
        let only_result_of =
            self.input.producer(value).filter(|&op| self.input.results(op).len() == 1);
        if let Some(op) = only_result_of.filter(|_| is_replaced) {
            self.remove_if_effectless(op);
        }
        is_replaced
    }

    /// Adds an op in front of `before`, with that op's location.
    pub fn insert(&mut self, shape: Shape, operands: &[Value], before: Op) -> Op {
        let body = self.edit();
        let op = body.create_op(shape, operands);
        body.set_op_origin(op, body.op_origin(before));
        if let Some(block) = body.block_of(before) {
            body.insert_op(block, Some(before), op);
        }
        op
    }
}
