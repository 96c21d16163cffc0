//! LLVM's rules for what crosses functions: linkage, and what may be inlined and how.

mod appendix;
mod callee;
mod contents;
mod external;
mod signature;
mod unwinding;

pub(super) use appendix::{InlinedLocations, assemble};

use self::contents::Contents;
use super::Llvm;
use super::declaration::marks::{self, Marks};
use super::declaration::{attachments, attributes};
use super::types::COMMON;
use crate::ir::{Body, Edge, Hole, Importer, Name, Op, Piece, Role, Shape, Slot, TypeKind};
use crate::source::{
    CallRules, Definition, ExternalSymbol, InlineContext, Inlining, Kept, Linkage, Literal, Root,
    Symbol, UnitEnv, UnitText,
};

impl Linkage for Llvm {
    fn is_symbol(&self, name: Name) -> bool {
        name.stem().starts_with(['@', '$'])
    }

    fn symbol(&self, body: &Body, env: &UnitEnv<'_>) -> Symbol {
        let mut symbol = Symbol::default();
        let Some(op) = body.first_op(body.top()).filter(|&op| body.next_op(op).is_none()) else {
            return symbol;
        };
        match body.shape(op).name() {
            "comdat" => symbol.root = Root::No,
            "define" | "declare" | "global" | "alias" | "ifunc" => {
                describe(&mut symbol, body, op, env)
            }
            _ => {}
        }
        symbol
    }

    fn external_symbols(
        &self,
        unit: UnitText<'_>,
        body: &Body,
        env: &UnitEnv<'_>,
    ) -> Vec<ExternalSymbol> {
        Vec::from_iter(external::symbol(unit.bytes, body, env))
    }

    fn call(&self, body: &Body, call: Op, env: &UnitEnv<'_>) -> CallRules {
        let shape = body.shape(call);
        let marks = marks::of_op(shape, env);
        let mut rules = CallRules::default();
        // A guaranteed tail call is one only as long as its result is what is returned.
        rules.keeps_results = marks.intersects(Marks::MUST_TAIL | Marks::BUNDLE)
            || marks.contains(Marks::TAIL | Marks::SPECIAL_CONVENTION);
        let is_refused =
            Marks::NO_INLINE | Marks::OPAQUE | Marks::TIES_CALLER | Marks::SPECIAL_CONVENTION;
        if !rules.keeps_results
            && !marks.intersects(is_refused)
            && shape.hints().all(attachments::is_droppable)
            && unwinding::can_forward(body, call)
            && !lacks_location(body, call, env)
        {
            let is_forced = marks.contains(Marks::ALWAYS_INLINE);
            rules.inlining = if is_forced { Inlining::Always } else { Inlining::ByCost };
        }
        rules
    }

    fn may_return_twice(&self, body: &Body, call: Op, env: &UnitEnv<'_>) -> bool {
        let of_callee = body.callee(call).map(|slot| marks::of_callee(env.name(slot), env));
        // This is `__builtin_setjmp`, which has no attribute that says so.
        let is_built_in = |slot| env.name(slot).stem() == "@llvm.eh.sjlj.setjmp";
        (marks::of_op(body.shape(call), env) | of_callee.unwrap_or_default())
            .contains(Marks::RETURNS_TWICE)
            || body.callee(call).is_some_and(is_built_in)
    }

    fn is_plain_parameter(&self, body: &Body, index: usize) -> bool {
        !Marks::read(callee::parameter_text(body, index))
            .intersects(Marks::BY_VALUE | Marks::OPAQUE)
    }

    fn lets_cross(&self, body: &Body, op: Op, literal: &Literal, env: &UnitEnv<'_>) -> bool {
        // A coroutine on the way may resume on another thread, where the address is another.
        if literal.address().is_some_and(|name| marks::is_thread_local(name, env)) {
            return false;
        }
        if body.role(op) == Role::Return || !matches!(literal.ty().kind(), TypeKind::Pointer(_)) {
            return true;
        }
        // An access through a constant is no access of argument memory, if it is one at all.
        let marks = marks::of_op(body.shape(op), env);
        let is_invalid_null = literal.address().is_none()
            && literal.ty() == COMMON.pointer
            && body.role(op) == Role::Function
            && !marks.contains(Marks::NULL_IS_VALID);
        is_invalid_null || !marks.contains(Marks::ARGUMENT_MEMORY)
    }

    fn narrowed(&self, body: &Body, op: Op, kept: &Kept, env: &UnitEnv<'_>) -> Option<Shape> {
        signature::narrowed(body, op, kept, env)
    }

    fn merge_attributes(&self, body: &mut Body, callees: &[&InlineContext], env: &UnitEnv<'_>) {
        attributes::merge(body, callees, env);
    }

    fn prepare_callee(&self, body: &mut Body, importer: &mut Importer, env: &UnitEnv<'_>) {
        callee::prepare(body, importer, env);
    }

    fn inlined_call(&self, shape: Shape, site: Shape) -> Shape {
        callee::inlined_call(shape, site)
    }

    fn adopt_unwinder(&self, body: &mut Body, unwinder: Slot) -> Option<()> {
        unwinding::adopt_personality(body, unwinder)
    }

    fn unwind_along(&self, body: &mut Body, op: Op, callee: Option<Name>, edge: Edge) -> Op {
        unwinding::forward(body, op, callee, edge).unwrap_or(op)
    }
}

fn describe(symbol: &mut Symbol, body: &Body, op: Op, env: &UnitEnv<'_>) {
    let shape = body.shape(op);
    let marks = marks::of_op(shape, env);
    symbol.external_name = external::name(marks, env);
    symbol.definition = external::definition(body, op, marks);
    let is_declaration = symbol.definition == Definition::Declared;
    let is_replaceable = marks.contains(Marks::REPLACEABLE)
        || !is_declaration
            && !marks.intersects(Marks::LOCAL | Marks::NOT_PREEMPTED | Marks::EQUIVALENT)
            && marks::has_semantic_interposition(env);
    symbol.root = match marks {
        _ if marks.contains(Marks::APPENDING) => Root::Annex,
        _ if is_declaration || marks.intersects(Marks::LOCAL | Marks::DISCARDABLE) => Root::No,
        _ => Root::External,
    };
    let is_understood = !marks.intersects(Marks::OPAQUE | Marks::TIES_CALLER);
    // What stands in a section of its own can be reached by that section's bounds.
    symbol.is_internal = is_understood
        && marks.contains(Marks::LOCAL)
        && !(marks.contains(Marks::SECTION) && shape.name() == "global");
    symbol.is_exact =
        is_understood && !is_declaration && !is_replaceable && !marks.contains(Marks::EQUIVALENT);
    if marks.contains(Marks::COMDAT) {
        symbol.group = marks::comdat_among(env.own_slots());
    } else if shape.name() == "alias" {
        symbol.group = env.own_slots().iter().find_map(|&name| marks::comdat_of(name, env));
    }
    if shape.name() == "global"
        && !is_declaration
        && !is_replaceable
        && !marks.intersects(Marks::PRESET | Marks::OPAQUE)
    {
        let initial = body.operand(op, 0);
        let literal = |constant| Literal::new(body.ty(initial), constant, |slot| env.name(slot));
        symbol.initial = body.as_const(initial).and_then(literal);
        symbol.is_constant = marks.contains(Marks::CONSTANT);
    }
    if shape.name() == "define" {
        symbol.unwinder = unwinding::personality(body, op, env);
        describe_inlining(symbol, body, shape, marks, env);
        if is_replaceable {
            symbol.inlining = Inlining::Never;
        }
    }
}

/// Says whether the function in `body` may be inlined, and what may be inlined into it.
fn describe_inlining(
    symbol: &mut Symbol,
    body: &Body,
    header: Shape,
    marks: Marks,
    env: &UnitEnv<'_>,
) {
    let contents = Contents::of(body, env);
    let meaning = attributes::meaning(header, contents.passed_vector_bits > 0, env);
    // Under a wider limit, the function would pass its vectors in other registers.
    let vector_bits = contents.passed_vector_bits.max(contents.own_vector_bits);
    if contents.is_anchored || vector_bits > meaning.legal_vector_bits {
        return;
    }
    symbol.attributes = Some(meaning.context);
    symbol.inlining = match meaning.inlining {
        _ if contents.is_tied || !callee::has_plain_header(body, marks, env) => Inlining::Never,
        _ if !unwinding::is_ordinary(body) => Inlining::Never,
        Inlining::ByCost if callee::has_large_frame(body, env) => Inlining::Refused,
        inlining => inlining,
    };
}

/// The debug information of the function in `body`, if it has any.
pub(super) fn subprogram(body: &Body) -> Option<Slot> {
    body.shape(body.first_op(body.top())?).pieces().windows(2).find_map(|pair| match *pair {
        [Piece::Text(text), Piece::Hole(Hole::Slot(node))] => {
            text.trim_end().ends_with("!dbg").then_some(node)
        }
        _ => None,
    })
}

/// Whether `name` is a function, and not a variable or an alias.
pub(super) fn is_function(name: Name, env: &UnitEnv<'_>) -> bool {
    marks::of_callee(name, env).contains(Marks::FUNCTION)
}

/// Whether a function with debug information must give its calls of `callee` a location.
pub(super) fn needs_located_calls(callee: Name, env: &UnitEnv<'_>) -> bool {
    marks::of_callee(callee, env).contains(Marks::DEBUG_INFO)
}

/// Calls that came in through such a call would have no location either, which LLVM forbids.
fn lacks_location(body: &Body, call: Op, env: &UnitEnv<'_>) -> bool {
    let origin = body.op_origin(call);
    body.imports().op(origin).is_none()
        && env.spelling().op_location(origin).is_empty()
        && subprogram(body).is_some()
}
