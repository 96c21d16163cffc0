//! MLIR's rules for what crosses functions: the visibility of symbols, and the linkage and
//! attributes of the `llvm` dialect.

mod dictionaries;
mod external;
mod functions;
mod marks;
mod signature;

use self::marks::Marks;
use super::parser::attributes::DECLARED;
use super::parser::items::Declaration;
use super::state::{State, aliased_marker};
use super::{Mlir, literal, picky, symbols, types};
use crate::ir::{
    Atom, Body, Const, Hole, Importer, Name, Op, Piece, Role, Shape, Slot, Traits, Type,
};
use crate::source::{
    CallRules, Definition, ExternalSymbol, InlineContext, Inlining, Kept, Linkage, Literal, Root,
    Symbol, UnitEnv, UnitText,
};

fn says(shape: Shape, words: &[&str]) -> bool {
    words.iter().any(|word| shape.parts().syntax.as_str().contains(word))
}

fn word(shape: Shape, attribute: &str) -> &'static str {
    shape.attribute(attribute).map_or("", |value| value.as_str())
}

impl Linkage for Mlir {
    fn is_symbol(&self, name: Name) -> bool {
        name.stem().starts_with('@')
    }

    fn defined_slot(&self, shape: Shape) -> Option<Slot> {
        symbols::certain_symbol(shape)
    }

    fn symbol(&self, body: &Body, env: &UnitEnv<'_>) -> Symbol {
        let mut symbol = Symbol::default();
        let only = body.first_op(body.top()).filter(|&op| body.next_op(op).is_none());
        // The start of a module is no whole op.
        let is_symbol = |&op: &Op| {
            symbols::certain_symbol(body.shape(op)).is_some()
                && body.shape(op).name() != "builtin.module"
                && body.results(op).len() == 0
        };
        if let Some(op) = only.filter(is_symbol) {
            self.describe(&mut symbol, body, op, env);
        }
        symbol
    }

    /// A module within another is a scope that no other file can reach.
    fn external_symbols(
        &self,
        unit: UnitText<'_>,
        body: &Body,
        env: &UnitEnv<'_>,
    ) -> Vec<ExternalSymbol> {
        let is_outermost = State::read(unit.state).depth() <= 1;
        let ops = body.ops(body.top()).filter(|_| is_outermost);
        ops.filter_map(|op| external::symbol(body, op, env)).collect()
    }

    fn call(&self, body: &Body, call: Op, _: &UnitEnv<'_>) -> CallRules {
        let (shape, mut rules) = (body.shape(call), CallRules::default());
        let marks = Marks::of(shape);
        rules.keeps_results = marks.intersects(Marks::RIGID | Marks::UNKNOWN);
        let is_plain = body.edges(call).len() == 0 && !marks.contains(Marks::SPECIAL_PARAMETER);
        if is_plain && !rules.keeps_results && shape.attribute("no_inline").is_none() {
            let is_forced = shape.attribute("always_inline").is_some();
            rules.inlining = if is_forced { Inlining::Always } else { Inlining::ByCost };
        }
        rules
    }

    fn may_return_twice(&self, body: &Body, call: Op, env: &UnitEnv<'_>) -> bool {
        let is_marked =
            |slot| env.declarations::<Declaration>(env.name(slot)).any(|it| it.returns_twice);
        says(body.shape(call), &["returns_twice"]) || body.callee(call).is_some_and(is_marked)
    }

    fn is_plain_parameter(&self, body: &Body, _: usize) -> bool {
        let is_plain = |op| !Marks::of(body.shape(op)).contains(Marks::SPECIAL_PARAMETER);
        body.first_op(body.top()).is_some_and(is_plain)
    }

    /// Each thread has its own address for a thread-local. And an access through a global is no
    /// access through an argument, which the memory effects of a function or a call tell apart.
    fn lets_cross(&self, body: &Body, op: Op, literal: &Literal, env: &UnitEnv<'_>) -> bool {
        let marks = Marks::of(body.shape(op));
        let is_shared = |name| !env.declarations::<Declaration>(name).any(|it| it.is_thread_local);
        !marks.contains(Marks::UNKNOWN)
            && literal
                .address()
                .is_none_or(|name| !marks.contains(Marks::MEMORY) && is_shared(name))
    }

    fn narrowed(&self, body: &Body, op: Op, kept: &Kept, _: &UnitEnv<'_>) -> Option<Shape> {
        signature::narrowed(body, op, kept)
    }

    fn merge_attributes(&self, body: &mut Body, callees: &[&InlineContext], env: &UnitEnv<'_>) {
        if let Some(op) = body.first_op(body.top()).filter(|_| !callees.is_empty()) {
            body.set_shape(op, functions::merge(body.shape(op), callees, env));
        }
    }

    fn prepare_callee(&self, body: &mut Body, _: &mut Importer, _: &UnitEnv<'_>) {
        for op in body.all_ops().skip(1) {
            // A loop's annotation holds locations in its function.
            let mut shape = body.shape(op).with_hints(|hint| hint.name.as_str() != "annotations");
            // A tail call promises to leave its function's stack slots alone, and those become more.
            if shape.role() == Role::Call && Marks::of(shape).contains(Marks::TAIL) {
                shape = without_tail(shape);
            }
            body.set_shape(op, shape);
        }
    }
}

fn without_tail(call: Shape) -> Shape {
    if call.attribute("TailCallKind").is_some() {
        return dictionaries::with_attribute(call, "TailCallKind", "#llvm.tailcallkind<none>");
    }
    let mut parts = call.parts().clone();
    parts.syntax = dictionaries::on_one_line(call).replacen(" tail ", " ", 1).as_str().into();
    parts.finish()
}

impl Mlir {
    /// Whether all is known of the symbol that `shape` defines, and of who may use it.
    fn knows_symbol(&self, shape: Shape, env: &UnitEnv<'_>) -> bool {
        let is_aliased = |slot| env.definition_count(aliased_marker(env.name(slot))) > 0;
        self.dialects.op(shape.name()).is_some()
            && !Marks::of(shape).contains(Marks::UNKNOWN)
            && (comdat(shape).is_some() || !says(shape, &["comdat(", "comdat ="]))
            && !symbols::certain_symbol(shape).is_some_and(is_aliased)
    }

    fn describe(&self, symbol: &mut Symbol, body: &Body, op: Op, env: &UnitEnv<'_>) {
        let (shape, linkage) = (body.shape(op), word(body.shape(op), "linkage"));
        let is_private =
            word(shape, "sym_visibility") == "private" || matches!(linkage, "private" | "internal");
        let is_equivalent = matches!(linkage, "weak_odr" | "linkonce_odr" | "available_externally");
        // Such are `weak`, `linkonce` and `common`, and an alias may stand for any of them.
        let is_replaceable = !is_equivalent
            && !matches!(linkage, "" | "external" | "private" | "internal" | "appending");
        symbol.definition = external::definition(body, op);
        // A declaration is private only because MLIR demands that.
        if symbol.definition == Definition::Declared || !is_private {
            symbol.external_name = env.own_name().map(|name| name.in_scope(Atom::default()));
        }
        symbol.group = comdat(shape).map(|slot| env.name(slot));
        let is_known = self.knows_symbol(shape, env);
        let is_private = is_private && is_known;
        // An alias belongs to the comdat of what it names, and other modules may count on it there.
        let is_discardable =
            matches!(linkage, "linkonce" | "linkonce_odr" | "available_externally")
                && !matches!(shape.name(), "llvm.mlir.alias" | "llvm.mlir.ifunc");
        if is_private || (is_discardable && is_known) {
            symbol.root = Root::No;
        }
        // A call of a symbol within it would be taken for one of its own.
        let has_inner_symbols =
            body.all_ops().skip(1).any(|inner| body.shape(inner).attribute("sym_name").is_some());
        if has_inner_symbols || is_replaceable || shape.attribute(DECLARED).is_some() {
            return;
        }
        if shape.name() == "llvm.mlir.global"
            && is_known
            && !says(shape, &["externally_initialized"])
        {
            symbol.initial = initial(body, op, env);
            symbol.is_constant = shape.attribute("constant").is_some();
            symbol.is_internal = is_private && !says(shape, &["section"]);
        }
        if body.function().is_some() {
            // A naked function may return in ways that its ops do not show.
            symbol.is_exact = !is_equivalent && !says(shape, &["naked"]);
            symbol.is_internal = is_private;
            self.describe_function(symbol, body, shape, env);
        }
    }

    fn describe_function(&self, symbol: &mut Symbol, body: &Body, shape: Shape, env: &UnitEnv<'_>) {
        let marks = Marks::of(shape);
        // A function that is not understood, or whose entry block must stay whole, takes in no other.
        let is_closed =
            marks.contains(Marks::UNKNOWN) || body.all_ops().any(|op| escapes_frame(body, op, env));
        symbol.context = Atom::new(if is_closed { "closed" } else { shape.name() });
        symbol.needs_function_scope =
            body.all_ops().any(|inner| body.shape(inner).name().starts_with("affine."));
        symbol.inlining = match shape.attribute("no_inline") {
            Some(_) => Inlining::Refused,
            None => Inlining::ByCost,
        };
        if shape.name() == "llvm.func" {
            let (inlining, context) = functions::inlining(shape, passes_vectors(body), env);
            (symbol.inlining, symbol.attributes) = (inlining, Some(context).filter(|_| !is_closed));
        }
        if is_closed || marks.contains(Marks::SPECIAL_PARAMETER) || !self.is_movable(body, env) {
            symbol.inlining = Inlining::Never;
        }
    }

    /// Whether each op of a function is known to mean the same in another.
    fn is_movable(&self, body: &Body, env: &UnitEnv<'_>) -> bool {
        let mut shapes = rustc_hash::FxHashSet::default();
        // An intrinsic may be about the function that calls it, as `llvm.va_start` is.
        let ties_caller = |slot| {
            is_intrinsic(env.name(slot))
                || env.declarations::<Declaration>(env.name(slot)).any(|it| it.returns_twice)
        };
        body.all_ops().skip(1).all(|op| {
            let shape = body.shape(op);
            let leaves_oddly = shape.has(Traits::TERMINATOR)
                && body.edges(op).len() == 0
                && body.enclosing_op(op) == body.first_op(body.top())
                && !matches!(shape.role(), Role::Return | Role::Unreachable);
            let is_known = || {
                self.dialects.op(shape.name()).is_some()
                    && !Marks::of(shape).intersects(Marks::UNKNOWN | Marks::TIED | Marks::RIGID)
            };
            !leaves_oddly
                && !body.callee(op).is_some_and(ties_caller)
                && (!shape.has(Traits::PICKY) || picky::takes_any_arguments(body, op))
                && (!shapes.insert(shape) || is_known())
        })
    }
}

fn is_intrinsic(name: Name) -> bool {
    name.stem().trim_start_matches(['@', '"']).starts_with("llvm.")
}

/// Whether `op` is a call of `llvm.localescape`, which has to stay in the entry block.
fn escapes_frame(body: &Body, op: Op, env: &UnitEnv<'_>) -> bool {
    let shape = body.shape(op);
    match body.callee(op) {
        Some(callee) => env.name(callee).stem() == "@llvm.localescape",
        None => shape.name() == "llvm.call_intrinsic" && says(shape, &["llvm.localescape"]),
    }
}

/// Whether a call in the function may pass or return a vector.
fn passes_vectors(body: &Body) -> bool {
    let may_hold_vector =
        |ty: &Type| ["vec", "\u{1}"].iter().any(|part| types::spelled(*ty).contains(part));
    let mut calls = body.all_ops().filter(|&op| body.role(op) == Role::Call);
    calls.any(|call| {
        let parts = body.shape(call).parts();
        parts.operands.iter().chain(&parts.results).any(may_hold_vector)
    })
}

/// The selector in `comdat(@table::@selector)`, or in the attribute that says the same.
fn comdat(shape: Shape) -> Option<Slot> {
    let pieces = shape.parts().syntax.pieces();
    let mut after =
        pieces.skip_while(|piece| !matches!(piece, Piece::Text(text) if text.contains("comdat")));
    match after.nth(3)? {
        Piece::Hole(Hole::Slot(slot)) => Some(slot),
        _ => None,
    }
}

/// The scalar with which an `llvm.mlir.global` starts.
fn initial(body: &Body, op: Op, env: &UnitEnv<'_>) -> Option<Literal> {
    let (shape, name) = (body.shape(op), |slot| env.name(slot));
    if let Some(entry) = body.regions(op).first().and_then(|&region| body.entry(region)) {
        let exit = body.last_op(entry).filter(|&exit| body.role(exit) == Role::Return)?;
        let value = body.operands(exit).next()?;
        return Literal::new(body.ty(value), body.as_const(value)?, name);
    }
    let written = || match shape.parts().syntax.pieces().nth(2)? {
        Piece::Text(text) => Some(text.trim_start().strip_prefix('(')?.split_once(')')?.0),
        Piece::Hole(_) => None,
    };
    let value = shape.attribute("value").map(|value| value.as_str()).or_else(written)?;
    let (number, ty) = match value.trim() {
        truth @ ("true" | "false") => (truth, "i1"),
        typed => typed.split_once(':')?,
    };
    let is_scalar = ty.trim().starts_with(['i', 'f', 'b']) && !ty.contains(['<', '\u{1}']);
    let ty = is_scalar.then(|| types::named(ty.trim()))?;
    let constant: Const = literal::read(number.trim(), ty)?;
    Literal::new(ty, &constant, name)
}
