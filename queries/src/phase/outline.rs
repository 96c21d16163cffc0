//! What the rest of a module needs to know of a unit: its linkage, and how it uses which names.

use rustc_hash::FxHashSet;

use crate::ir::{Body, Const, Name, Op, Role, Shape, Slot, Traits, ValueDef};
use crate::source::{
    Db, Inlining, Linker, Literal, Root, Symbol, Unit, UnitEnv, UnitKind, Version,
};

bitflags::bitflags! {
    /// How a symbol is used.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Ways: u8 {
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
    }
}

/// How one unit uses one name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Usage {
    /// All the ways.
    pub ways: Ways,
    /// The direct calls.
    pub calls: u32,
    /// Those of them that may be inlined.
    #[doc(hidden)]
    pub inlinable_calls: u32,
    /// Those of them that are marked to be inlined.
    #[doc(hidden)]
    pub forced_calls: u32,
    /// Those of them that stand within the region of an op other than the function.
    #[doc(hidden)]
    pub nested_calls: u32,
    /// The constant that every store writes, if there is one.
    pub stored: Option<Literal>,
}

/// A unit as other units see it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outline {
    /// What the unit holds.
    pub kind: UnitKind,
    /// The names that it defines.
    pub defines: Vec<Name>,
    /// Its linkage.
    pub symbol: Symbol,
    /// The symbols that it uses.
    #[doc(hidden)]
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

impl Outline {
    pub(super) fn new(db: &dyn Db, version: Version<'_>, is_valid: bool) -> Self {
        let (unit, body) = (version.unit(db), version.body(db));
        let defines = unit.parsed(db).names(db).defined.clone();
        let mut outline = Self { kind: unit.kind(db), defines, is_valid, ..Self::default() };
        let linker = unit.format(db).linker();
        let is_symbol = |name: &Name| linker.is_none_or(|linker| linker.is_symbol(*name));
        outline.defines.retain(is_symbol);
        let escaping = |&name: &Name| (name, Usage { ways: Ways::OTHER, ..Usage::default() });
        if !is_valid {
            outline.uses =
                unit.references(db).iter().filter(|n| is_symbol(n)).map(escaping).collect();
            return outline;
        }
        let env = UnitEnv::of(db, version);
        outline.symbol = linker.map(|linker| linker.symbol(body, &env)).unwrap_or_default();
        if body.ops(body.top()).any(|op| body.shape(op).has(Traits::ANNEX)) {
            (outline.symbol.root, outline.symbol.is_internal) = (Root::Annex, false);
        }
        outline.has_code = body.all_blocks().len() > 1;
        outline.is_rewritable = version.is_rewritable(db);
        if outline.symbol.inlining != Inlining::Never
            && !(outline.is_rewritable && is_copyable(body))
        {
            outline.symbol.inlining = Inlining::Never;
        }
        outline.size = body.all_ops().filter(|&op| has_cost(body.role(op))).count() as u32;
        if let Some(kept) = outline.symbol.keeps.take() {
            outline.uses = kept.iter().map(escaping).collect();
            return outline;
        }
        let names = env.slots().iter().copied();
        let used = names.zip(Walk::usages(body, &env, linker));
        outline.uses = used.filter(|(n, usage)| !usage.ways.is_empty() && is_symbol(n)).collect();
        outline.uses.extend(unplaced_names(db, unit).iter().map(escaping));
        outline
    }

    /// Whether the two differ in nothing but size.
    pub(super) fn links_like(&self, other: &Self) -> bool {
        *self == Self { size: self.size, ..other.clone() }
    }
}

fn has_cost(role: Role) -> bool {
    !matches!(role, Role::Debug | Role::Constant | Role::Function | Role::Jump | Role::Return)
}

/// The symbols that the source mentions outside its body, so that no phase can end their use.
#[salsa::tracked]
fn unplaced_names(db: &dyn Db, unit: Unit) -> Vec<Name> {
    let _span = db.recorder().enter(unit, "unplaced-names");
    let usages = Walk::usages(unit.body(db), &UnitEnv::new(db, unit), None);
    let (linker, own) = (unit.format(db).linker(), unit.name(db));
    let unplaced = unit.references(db).iter().enumerate().filter(|&(index, &name)| {
        usages.get(index).is_none_or(|usage| usage.ways.is_empty())
            && Some(name) != own
            && linker.is_none_or(|linker| linker.is_symbol(name))
    });
    unplaced.map(|(_, &name)| name).collect()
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
pub fn call_inlining(linker: &dyn Linker, body: &Body, call: Op, env: &UnitEnv<'_>) -> Inlining {
    let Some(callee) = body.callee(call).map(|slot| env.name(slot)) else { return Inlining::Never };
    match body.imports().history(body.op_origin(call)).any(|earlier| earlier.callee == callee) {
        true => Inlining::Never,
        false => linker.call(body, call, env).inlining,
    }
}

struct Walk<'a> {
    body: &'a Body,
    names: &'a [Name],
    linker: Option<&'a dyn Linker>,
    usages: Vec<Usage>,
    shapes: FxHashSet<Shape>,
}

impl<'a> Walk<'a> {
    /// The usage of each slot. Calls count as inlinable only if there is a `linker` to say so.
    fn usages(body: &'a Body, env: &UnitEnv<'a>, linker: Option<&'a dyn Linker>) -> Vec<Usage> {
        let usages = vec![Usage::default(); env.slots().len()];
        let mut walk =
            Self { body, names: env.slots(), linker, usages, shapes: FxHashSet::default() };
        let function = body.function();
        for op in body.all_ops() {
            walk.shape(body.shape(op));
            walk.inputs(op);
            if let (Some(slot), Some(linker)) = (body.callee(op), linker) {
                let (usage, inlining) =
                    (&mut walk.usages[slot.index()], call_inlining(linker, body, op, env));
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
        slots.into_iter().for_each(|slot| self.usages[slot.index()].ways |= Ways::OTHER);
    }

    fn shape(&mut self, shape: Shape) {
        if !self.shapes.insert(shape) {
            return;
        }
        let parts = shape.parts();
        let types = parts.results.iter().chain(&parts.operands).map(|ty| ty.spelling());
        let attributes = parts.attributes.iter().chain(&parts.hints).map(|found| &found.value);
        let defined = self.linker.and_then(|linker| linker.defined_slot(shape));
        let defined =
            defined.filter(|&own| parts.syntax.slots().filter(|&slot| slot == own).count() <= 1);
        let slots = types.chain(attributes).chain([&parts.syntax]).flat_map(|text| text.slots());
        self.escape(slots.filter(|&slot| Some(slot) != defined));
        self.escape(parts.effect_slots.iter().copied());
    }

    fn inputs(&mut self, op: Op) {
        let body = self.body;
        for (position, value) in body.inputs(op).enumerate() {
            if let Some(slot) = body.as_symbol(value) {
                self.symbol(op, position, slot);
            } else if let ValueDef::Const(Const::Text(text)) = body.def(value) {
                self.escape(text.slots());
            }
        }
    }

    fn symbol(&mut self, op: Op, position: usize, slot: Slot) {
        let (body, usage) = (self.body, &mut self.usages[slot.index()]);
        usage.ways |= match body.role(op) {
            Role::Constant => Ways::NAME,
            Role::Call if position == 0 && body.callee(op).is_some() => Ways::CALL,
            Role::Load { .. } if body.accessed_symbol(op).is_some() => Ways::LOAD,
            Role::Store { value, .. }
                if position != usize::from(value) && body.accessed_symbol(op).is_some() =>
            {
                let value = body.operand(op, value.into());
                let name = |slot: Slot| self.names[slot.index()];
                let stored = body
                    .as_const(value)
                    .and_then(|known| Literal::new(body.ty(value), known, name));
                let is_first = !usage.ways.contains(Ways::STORE);
                usage.stored = stored.filter(|new| is_first || usage.stored.as_ref() == Some(new));
                Ways::STORE
            }
            _ => Ways::OTHER,
        };
    }
}
