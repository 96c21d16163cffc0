//! What the rest of a module needs to know of a unit: its linkage, and how it uses which names.

use std::cell::LazyCell;
use std::sync::{Arc, LazyLock};

use super::{Input, RetainedCode, Units, Work};
use crate::analysis::is_rewritable;
use crate::ir::{Atom, Body, Const, Name, Op, Role, Shape, Slot, Traits};
use crate::source::{
    Db, Definition, Inlining, Linkage, Literal, Root, Symbol, Unit, UnitEnv, UnitKind, Version,
};

bitflags::bitflags! {
    /// How a symbol is used.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct UseKinds: u8 {
        /// It is called directly.
        const CALL = 1;
        /// It is the address of a plain load.
        const LOAD = 1 << 1;
        /// It is the address of a plain store.
        const STORE = 1 << 2;
        /// It is named by an op that only makes its address a value, whose uses count by themselves.
        const NAME = 1 << 3;
        /// Its address escapes.
        const OTHER = 1 << 4;
        /// It is declared here, and defined in another file of the project.
        const IMPORT = 1 << 5;
    }
}

/// How one unit uses one name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Usage {
    /// All the kinds of use.
    pub kinds: UseKinds,
    /// The direct calls.
    pub calls: u32,
    /// Those of them that may be inlined.
    pub inlinable_calls: u32,
    /// Those of them that are marked to be inlined.
    pub forced_calls: u32,
    /// Those of them that stand within the region of an op other than the function.
    pub nested_calls: u32,
    /// The constant that every store writes, if there is one.
    pub stored: Option<Literal>,
}

/// A unit as other units see it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// What the unit holds.
    pub kind: UnitKind,
    /// The names that it defines.
    pub defines: Vec<Name>,
    /// Its linkage.
    pub symbol: Symbol,
    /// The symbols that it uses.
    pub uses: Vec<(Name, Usage)>,
    /// Whether it has no errors. If it has, nothing else is known of it than what it may use.
    pub is_valid: bool,
    /// Whether it is valid and has code, which a declaration has not.
    pub has_code: bool,
    /// Whether phases may change that code.
    pub is_rewritable: bool,
    /// The number of its ops, without those that cost nothing when it runs.
    pub size: u32,
}

impl Summary {
    pub(crate) fn new(db: &dyn Db, version: Version<'_>, is_valid: bool) -> Self {
        let (unit, body) = (version.unit(db), version.body(db));
        let mut summary = Self::named(db, unit, &unit.parsed(db).names(db).defined, is_valid);
        let linkage = unit.format(db).linkage();
        if is_valid {
            let (env, is_rewritable) = (UnitEnv::of(db, version), version.is_rewritable(db));
            summary.describe(linkage, body, &env, is_rewritable, || unplaced_names(db, unit));
        } else {
            let symbols = unit.references(db).iter().filter(|&&name| is_symbol(linkage, name));
            summary.uses = symbols.map(escaping).collect();
        }
        summary
    }

    fn of_retained(db: &dyn Db, unit: Unit, body: &Body, code: &RetainedCode) -> Self {
        let (env, facts) = (code.env(db, unit), LazyCell::new(|| code.facts(db, unit, body)));
        let slots = [env.own_slots(), body.imports().names()].concat();
        let (env, is_rewritable) = (env.with_slots(&slots), is_rewritable(body, || &*facts));
        let mut summary = Self::named(db, unit, &code.defined, true);
        summary.describe(unit.format(db).linkage(), body, &env, is_rewritable, || &code.unplaced);
        summary
    }

    /// A summary that says only which symbols are among the `defined` names.
    pub(super) fn named(db: &dyn Db, unit: Unit, defined: &[Name], is_valid: bool) -> Self {
        let linkage = unit.format(db).linkage();
        let defines = defined.iter().copied().filter(|&name| is_symbol(linkage, name)).collect();
        Self { kind: unit.kind(db), defines, is_valid, ..Self::default() }
    }

    /// Adds all that a valid `body` says.
    pub(super) fn describe<'a>(
        &mut self,
        linkage: Option<&dyn Linkage>,
        body: &Body,
        env: &UnitEnv<'_>,
        is_rewritable: bool,
        unplaced: impl FnOnce() -> &'a Vec<Name>,
    ) {
        self.symbol = linkage.map(|linkage| linkage.symbol(body, env)).unwrap_or_default();
        if body.ops(body.top()).any(|op| body.shape(op).has(Traits::ANNEX)) {
            (self.symbol.root, self.symbol.is_internal) = (Root::Annex, false);
        }
        self.has_code = body.all_blocks().len() > 1;
        self.is_rewritable = is_rewritable;
        if self.symbol.inlining != Inlining::Never && !(is_rewritable && is_copyable(body)) {
            self.symbol.inlining = Inlining::Never;
        }
        self.size = body.all_ops().filter(|&op| has_cost(body.role(op))).count() as u32;
        if let Some(kept) = self.symbol.keeps.take() {
            self.uses = kept.iter().map(escaping).collect();
            return;
        }
        let used = env.slots().iter().copied().zip(Walk::usages(body, env, linkage));
        let used =
            used.filter(|(name, usage)| !usage.kinds.is_empty() && is_symbol(linkage, *name));
        self.uses = used.chain(unplaced().iter().map(escaping)).collect();
        self.uses.shrink_to_fit();
    }

    /// Has a declaration use, or a visible definition define, its name in the scopes of the project.
    fn link_files(&mut self) {
        let Some(name) = self.symbol.external_name else { return };
        let [strong, weak] = project_scopes().map(|scope| name.in_scope(scope));
        match self.symbol.definition {
            Definition::Declared => {
                let import = Usage { kinds: UseKinds::IMPORT, ..Usage::default() };
                self.uses.extend([(strong, import.clone()), (weak, import)]);
            }
            Definition::Strong => self.defines.push(strong),
            Definition::Weak => self.defines.push(weak),
        }
    }
}

/// The scopes of the names by which the files of a project refer to each other: that of strong
/// definitions, then that of weak ones. A declaration stands for the first that it finds.
pub(super) fn project_scopes() -> [Atom; 2] {
    static SCOPES: LazyLock<[Atom; 2]> = LazyLock::new(|| ["<strong>", "<weak>"].map(Atom::new));
    *SCOPES
}

/// Finds the summary of a member.
#[derive(PartialEq)]
pub(crate) struct Summarise {
    is_valid: bool,
    /// Whether the World has other files, which may define what this one declares.
    spans_files: bool,
}

impl Summarise {
    pub(crate) fn new(is_valid: bool, units: &Units) -> Self {
        Self { is_valid, spans_files: units.files.len() > 1 }
    }
}

impl Work for Summarise {
    type Output = Arc<Summary>;

    fn run(&self, db: &dyn Db, input: &Input) -> Arc<Summary> {
        let _span = db.recorder().enter(input.unit, "summary");
        let mut summary = match &input.retained {
            Some(code) => Summary::of_retained(db, input.unit, input.body(db), &code.0),
            None => Summary::new(db, input.version(db), self.is_valid),
        };
        if self.spans_files {
            summary.link_files();
        }
        Arc::new(summary)
    }
}

fn has_cost(role: Role) -> bool {
    !matches!(role, Role::Debug | Role::Constant | Role::Function | Role::Jump | Role::Return)
}

/// The symbols that the source mentions outside its body, so that no phase can end their use.
#[salsa::tracked]
fn unplaced_names(db: &dyn Db, unit: Unit) -> Vec<Name> {
    let _span = db.recorder().enter(unit, "unplaced-names");
    unplaced_names_in(db, unit, unit.body(db), unit.references(db), &UnitEnv::new(db, unit))
}

/// Those among the `references` of a source with this `body`.
pub(super) fn unplaced_names_in(
    db: &dyn Db,
    unit: Unit,
    body: &Body,
    references: &[Name],
    env: &UnitEnv<'_>,
) -> Vec<Name> {
    let usages = LazyCell::new(|| Walk::usages(body, env, None));
    let (linkage, own) = (unit.format(db).linkage(), unit.name(db));
    let unplaced = references.iter().enumerate().filter(|&(index, &name)| {
        Some(name) != own
            && is_symbol(linkage, name)
            && usages.get(index).is_none_or(|usage| usage.kinds.is_empty())
    });
    unplaced.map(|(_, &name)| name).collect()
}

fn is_symbol(linkage: Option<&dyn Linkage>, name: Name) -> bool {
    linkage.is_none_or(|linkage| linkage.is_symbol(name))
}

fn escaping(&name: &Name) -> (Name, Usage) {
    (name, Usage { kinds: UseKinds::OTHER, ..Usage::default() })
}

/// Whether the ops of the function in `body` can be copied into another.
fn is_copyable(body: &Body) -> bool {
    let Some(function) = body.function() else { return false };
    let is_copyable = |op: Op| match body.role(op) {
        _ if body.shape(op).has(Traits::SEALED) => false,
        // Any other slot is reserved anew by each run, and would not be given back.
        Role::Alloca => {
            body.block_of(op) == body.entry(function)
                && body.operands(op).all(|size| body.as_const(size).is_some())
        }
        Role::Function => false,
        Role::Return => body.region_of_op(op) == Some(function),
        _ => true,
    };
    body.all_ops().skip(1).all(is_copyable)
        && !body.all_blocks().any(|block| body.is_pinned(block))
        && !body.has_labels()
}

/// Whether the direct `call` of `callee` may be inlined. One that came out of that very callee may
/// not, or inlining would never end.
pub fn call_inlining(linkage: &dyn Linkage, body: &Body, call: Op, env: &UnitEnv<'_>) -> Inlining {
    let Some(callee) = body.callee(call).map(|slot| env.name(slot)) else { return Inlining::Never };
    match body.imports().history(body.op_origin(call)).any(|earlier| earlier.callee == callee) {
        true => Inlining::Never,
        false => linkage.call(body, call, env).inlining,
    }
}

struct Walk<'a> {
    body: &'a Body,
    names: &'a [Name],
    linkage: Option<&'a dyn Linkage>,
    usages: Vec<Usage>,
}

impl<'a> Walk<'a> {
    /// The usage of each slot. Calls count as inlinable only if there is a `linkage` to say so.
    fn usages(
        body: &'a Body,
        env: &'a UnitEnv<'_>,
        linkage: Option<&'a dyn Linkage>,
    ) -> Vec<Usage> {
        let usages = vec![Usage::default(); env.slots().len()];
        let mut walk = Self { body, names: env.slots(), linkage, usages };
        let function = body.function();
        for op in body.all_ops() {
            walk.shape(body.shape(op));
            walk.inputs(op);
            if let (Some(slot), Some(linkage)) = (body.callee(op), linkage) {
                let (usage, inlining) =
                    (&mut walk.usages[slot.index()], call_inlining(linkage, body, op, env));
                usage.calls += 1;
                usage.inlinable_calls += u32::from(inlining.is_allowed());
                usage.nested_calls += u32::from(body.region_of_op(op) != function);
                usage.forced_calls += u32::from(inlining == Inlining::Always);
            }
        }
        for &argument in body.all_blocks().flat_map(|block| body.arguments(block)) {
            walk.escape(body.ty(argument).spelling().slots());
            body.argument_shape(argument).into_iter().for_each(|shape| walk.shape(shape));
        }
        walk.usages
    }

    fn escape(&mut self, slots: impl IntoIterator<Item = Slot>) {
        slots.into_iter().for_each(|slot| self.usages[slot.index()].kinds |= UseKinds::OTHER);
    }

    #[inline]
    fn shape(&mut self, shape: Shape) {
        self.escape(shape.parts().effect_slots.iter().copied());
        if shape.slots().is_empty() {
            return;
        }
        let defined = self.linkage.and_then(|linkage| linkage.defined_slot(shape));
        let is_named_once =
            |&own: &Slot| shape.parts().syntax.slots().filter(|&it| it == own).count() <= 1;
        let defined = defined.filter(is_named_once);
        self.escape(shape.slots().iter().copied().filter(|&slot| Some(slot) != defined));
    }

    #[inline]
    fn inputs(&mut self, op: Op) {
        let (body, mut position) = (self.body, 0);
        body.for_each_input(op, |value| {
            match body.as_const(value) {
                Some(&Const::Slot(slot)) => self.symbol(op, position, slot),
                Some(Const::Text(text)) if body.producer(value).is_none() => {
                    self.escape(text.slots())
                }
                _ => {}
            }
            position += 1;
        });
    }

    fn symbol(&mut self, op: Op, position: usize, slot: Slot) {
        let (body, usage) = (self.body, &mut self.usages[slot.index()]);
        usage.kinds |= match body.role(op) {
            Role::Constant => UseKinds::NAME,
            Role::Call if position == 0 && body.callee(op).is_some() => UseKinds::CALL,
            Role::Load { .. } if body.accessed_symbol(op).is_some() => UseKinds::LOAD,
            Role::Store { value, .. }
                if position != usize::from(value) && body.accessed_symbol(op).is_some() =>
            {
                let value = body.operand(op, value.into());
                let name = |slot: Slot| self.names[slot.index()];
                let stored = body
                    .as_const(value)
                    .and_then(|known| Literal::new(body.ty(value), known, name));
                let is_first = !usage.kinds.contains(UseKinds::STORE);
                usage.stored = stored.filter(|new| is_first || usage.stored.as_ref() == Some(new));
                UseKinds::STORE
            }
            _ => UseKinds::OTHER,
        };
    }
}
