//! From a draft to a shape: what the attributes and types of one op say about its role and effects.

use super::attributes::DECLARED;
use super::draft::{Draft, Form, Input, Mark, Operand, Plan, holes};
use super::reader::Reader;
use crate::formats::mlir::dialects::definition::Arity;
use crate::formats::mlir::dialects::{Entry, OpFlags};
use crate::formats::mlir::literal::keyword;
use crate::formats::mlir::types::cursor::Cursor;
use crate::formats::mlir::{kinds, literal, picky, types};
use crate::ir::{
    Const, Effects, Hole, Int, Predicate, Role, Shape, ShapeBuilder, Template, Traits, Type,
    TypeKind,
};
use crate::source::Span;

/// In the order of their numbers in the generic form.
const INT_PREDICATES: [&str; 10] =
    ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"];
const FLOAT_PREDICATES: [&str; 16] = [
    "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "ueq", "ugt", "uge", "ult", "ule",
    "une", "uno", "true",
];

/// The zero of a scalar type, or else the one that stands for any.
fn zero(ty: Type) -> Const {
    match (ty.int_width(), ty.float_kind()) {
        (Some(width), _) => Const::Int(Int::new(width, 0)),
        (_, Some(kind)) => Const::Float(Int::new(kind.width(), 0)),
        _ => Const::Zero,
    }
}

/// How many operands, results, successors and regions an op with `role` has, where that is fixed.
fn arity(role: Role, operands: usize) -> [Option<usize>; 4] {
    let computes = |operands| [Some(operands), Some(1), Some(0), Some(0)];
    let at_least = |least: usize| Some(operands.max(least));
    match role {
        Role::Float(crate::ir::FloatOp::Neg) | Role::Constant | Role::Cast(_) | Role::Freeze => {
            computes(1)
        }
        Role::Int(_) | Role::Float(_) | Role::IntCompare(_) | Role::FloatCompare(_) => computes(2),
        Role::Select => computes(3),
        Role::Load { .. } | Role::Offset => computes(operands.max(1)),
        Role::Alloca => computes(operands),
        Role::Store { .. } => [at_least(2), Some(0), Some(0), Some(0)],
        Role::Call => [at_least(1), None, None, Some(0)],
        Role::Jump => [Some(0), Some(0), Some(1), Some(0)],
        Role::Closure => [Some(0), Some(1), Some(1), Some(0)],
        Role::IndirectJump => [at_least(1), Some(0), Some(0), Some(0)],
        Role::Branch => [Some(1), Some(0), Some(2), Some(0)],
        Role::Switch => [at_least(1), Some(0), at_least(1), Some(0)],
        Role::Condition => [at_least(1), Some(0), Some(0), Some(0)],
        Role::Return | Role::Yield | Role::Unreachable => [None, Some(0), Some(0), Some(0)],
        Role::If => [Some(1), None, Some(0), Some(2)],
        Role::For { .. } => [at_least(3), Some(operands.saturating_sub(3)), Some(0), Some(1)],
        Role::While => [None, None, Some(0), Some(2)],
        Role::Function => [None, Some(0), Some(0), Some(1)],
        _ => [None; 4],
    }
}

fn check_arity(role: Role, draft: &Draft) -> Result<(), String> {
    let found =
        [draft.operands.len(), draft.results.len(), draft.successors.len(), draft.regions.len()];
    check_counts(role, found)?;
    if role == Role::Closure && !draft.successors[0].arguments.is_empty() {
        return Err("a closure names its block without arguments".to_owned());
    }
    Ok(())
}

/// Checks the numbers of an op's operands, results, successors and regions.
pub(crate) fn check_counts(role: Role, found: [usize; 4]) -> Result<(), String> {
    let parts = ["operand", "result", "successor", "region"].into_iter();
    for ((part, found), wanted) in parts.zip(found).zip(arity(role, found[0])) {
        if let Some(wanted) = wanted.filter(|&wanted| wanted != found) {
            return Err(format!(
                "expected {wanted} {part}{}, but found {found}",
                if wanted == 1 { "" } else { "s" }
            ));
        }
    }
    Ok(())
}

impl<'a> Reader<'a> {
    /// Plans a drafted op, whose name is written at `written`.
    pub(crate) fn plan(
        &mut self,
        draft: &mut Draft,
        written: Span,
        entry: Option<&Entry>,
    ) -> Result<Plan, String> {
        let Some(entry) = entry else { return Ok(self.plan_unknown(draft, written)) };
        let mut parts = Shape::builder(entry.kind);
        self.refine(&mut parts, draft, entry)?;
        Ok(self.finish_plan(parts, draft, written, Some(entry)))
    }

    pub(crate) fn plan_unknown(&mut self, draft: &mut Draft, written: Span) -> Plan {
        let name = self.text[written.range()].trim_matches('"');
        let mut parts = Shape::builder(kinds::unknown(name));
        if self.dialects.op(name).is_some_and(|kind| kind.traits().contains(Traits::TERMINATOR)) {
            parts.traits |= Traits::TERMINATOR;
        }
        parts.traits.set(Traits::SEALED, draft.form == Form::Inferred);
        self.finish_plan(parts, draft, written, None)
    }

    fn finish_plan(
        &mut self,
        mut parts: ShapeBuilder,
        draft: &mut Draft,
        written: Span,
        entry: Option<&Entry>,
    ) -> Plan {
        if draft.form == Form::Generic && !draft.successors.is_empty() && !draft.has_edge_arguments
        {
            (parts.role, parts.traits) = (Role::Other, parts.traits | Traits::SEALED);
        }
        // A function without a body may name arguments that no block has.
        if draft.regions.first().is_none_or(|braces| braces.is_empty()) {
            draft.marks.retain(|(_, mark)| {
                !matches!(*mark, Mark::Hole(Hole::Argument(_) | holes::ARGUMENT_LOCATION))
            });
        }
        parts.attributes = self.attributes(draft, entry.map(|entry| &*entry.syntax), parts.role);
        if entry.is_some_and(|entry| entry.has(OpFlags::DECLARED))
            && (draft.symbol.is_some() || parts.role == Role::Call)
        {
            parts = parts.attribute(DECLARED, "");
        }
        // The printer decides whether the dialect's name may be left out where the op ends up.
        let spelled = match entry {
            Some(entry)
                if draft.form == Form::Custom && !entry.kind.name().starts_with("builtin.") =>
            {
                entry.kind.name()
            }
            _ => &self.text[written.range()],
        };
        let allows_payloads = parts.role == Role::Other;
        (parts.syntax, parts.hints) = self.template(draft, (spelled, written), allows_payloads);
        parts.operands = draft.operands.iter().map(|operand| operand.ty).collect();
        parts.results = std::mem::take(&mut draft.results);
        Plan {
            shape: parts.finish(),
            operands: std::mem::take(&mut draft.operands),
            successors: std::mem::take(&mut draft.successors),
            pins_block: entry.is_some_and(|entry| entry.flags.contains(OpFlags::PINS_BLOCK)),
            header: None,
            number: None,
        }
    }

    fn value_of(&self, draft: &Draft, name: &str) -> Option<&'a str> {
        draft.attribute(self.text, name).map(|span| &self.text[span.range()])
    }

    fn refine(
        &mut self,
        parts: &mut ShapeBuilder,
        draft: &mut Draft,
        entry: &Entry,
    ) -> Result<(), String> {
        let is_understood = self.is_understood(draft, entry)
            && (!draft.has_edge_arguments || self.mark_branch_hints(draft));
        let role = parts.role;
        match role {
            Role::Constant => self.add_constant(draft, entry)?,
            Role::Call => draft.results.retain(|&ty| types::spelled(ty) != "!llvm.void"),
            // The custom form leaves out a region that has no block.
            Role::Function if draft.regions.is_empty() => draft.regions.push(Span::default()),
            Role::If if draft.regions.len() == 1 => draft.regions.push(Span::default()),
            _ => {}
        }
        if !is_understood {
            (parts.role, parts.effects) = (Role::Other, Effects::all());
        } else if draft.form == Form::Custom || !role.is_plain_branch() || draft.has_edge_arguments
        {
            check_arity(role, draft)?;
        }
        // Nothing says which operands of such an op go to its successors.
        if entry.has(OpFlags::DECLARED)
            && !draft.successors.is_empty()
            && passes_operands(draft, entry)
        {
            parts.traits |= Traits::SEALED;
        }
        parts.traits |=
            self.dialects.protection(entry, !draft.operands.is_empty(), !draft.regions.is_empty());
        if let Some(braces) =
            draft.attribute(self.text, "payload").filter(|_| !entry.has(OpFlags::DECLARED))
        {
            parts.effects |= self.effects_of_payload(braces);
        }
        let types = draft.operands.iter().map(|operand| operand.ty);
        specialise(parts, entry, |name| self.value_of(draft, name), types)
    }

    /// The literal of an attribute, and the type that follows it.
    fn typed(&mut self, attribute: Span) -> (Span, Option<Type>) {
        let mut cursor =
            Cursor::new(&self.bytes[..attribute.end as usize], attribute.start as usize);
        let literal = cursor.untyped_attribute().unwrap_or(attribute);
        (
            literal,
            cursor.eat(":").then(|| self.type_at(Span::new(cursor.at, attribute.end as usize))),
        )
    }

    pub(crate) fn type_of_attribute(&mut self, attribute: Span) -> Type {
        let (literal, ty) = self.typed(attribute);
        let literal = &self.text[literal.range()];
        ty.unwrap_or_else(|| match literal.as_bytes()[0] {
            b't' | b'f' => types::named("i1"),
            b'-' | b'0'..=b'9' => types::named(if literal.contains('.') { "f64" } else { "i64" }),
            _ => Type::unknown(),
        })
    }

    /// Gives a constant op the operand that is its value.
    fn add_constant(&mut self, draft: &mut Draft, entry: &Entry) -> Result<(), String> {
        let Some(&ty) = draft.results.first() else { return Ok(()) };
        if let Some(implied) = &entry.implied {
            let value = if *implied == Const::Zero { zero(ty) } else { implied.clone() };
            draft.operands.push(Operand { input: Input::Const(value), ty, group: None });
        } else if let Some(attribute) = draft.constant {
            let (span, value) = match self.scalar(attribute, ty)? {
                Some(scalar) => scalar,
                None => (attribute, Const::Text(Template::new(&self.mention(attribute)))),
            };
            draft.operand(span, Input::Const(value), ty, None);
        } else if let Some(symbol) = draft.operands.first_mut() {
            symbol.ty = ty;
        }
        Ok(())
    }

    /// The value of `attribute` as a constant of type `ty`, and the text that printing it replaces.
    fn scalar(&mut self, attribute: Span, ty: Type) -> Result<Option<(Span, Const)>, String> {
        let (span, stated) = self.typed(attribute);
        let literal = &self.text[span.range()];
        if !literal
            .starts_with(|first: char| first.is_ascii_digit() || matches!(first, '-' | 't' | 'f'))
        {
            return Ok(None);
        }
        let own = stated.unwrap_or_else(|| self.type_of_attribute(attribute));
        let Some(value) = literal::read(literal, own) else {
            let is_wrong =
                own.int_width().is_some() || (own.float_kind().is_some() && !literal.contains('.'));
            let ty = types::spelled(own);
            return if is_wrong {
                Err(format!("`{literal}` is not a value of type `{ty}`"))
            } else {
                Ok(None)
            };
        };
        Ok(match (value, ty.int_width()) {
            // A truth value is printed as a keyword, which takes no type.
            (value, Some(1)) => (own == ty).then_some((attribute, value)),
            (value, _) if own == ty => Some((span, value)),
            // LLVM's constants may have an attribute of another integer type.
            (Const::Int(int), Some(width)) if int.width() > 1 => {
                let resized = int.resized(width, true);
                (resized.resized(int.width(), true) == int).then_some((span, Const::Int(resized)))
            }
            _ => None,
        })
    }
}

/// Whether only C++ knows what a declared branch passes to its successors. An `assemblyFormat` never
/// tells; a syntax for a C++ parser does, unless the op has regions or further operands.
fn passes_operands(draft: &Draft, entry: &Entry) -> bool {
    entry.definition.as_ref().is_some_and(|definition| {
        let single = definition.operands().filter(|field| field.arity == Arity::One);
        definition.syntax.is_some()
            || !draft.regions.is_empty()
            || draft.operands.len() > single.count()
    })
}

/// Settles the role, effects and traits of an op whose attributes `value_of` gives.
pub(crate) fn specialise<'a>(
    parts: &mut ShapeBuilder,
    entry: &Entry,
    value_of: impl Fn(&str) -> Option<&'a str>,
    operand_types: impl IntoIterator<Item = Type>,
) -> Result<(), String> {
    let role = parts.role;
    let has = |name| value_of(name).is_some();
    let has_fast_math = ["fastmath", "fastmathFlags"]
        .into_iter()
        .any(|name| value_of(name).is_some_and(|flags| keyword(flags) != "none"));
    let is_atomic = value_of("ordering")
        .is_some_and(|order| order != "not_atomic" && literal::number(order) != Some(0));
    let is_alias = |value: &str| value.starts_with('#') && !value.contains('<');
    let has_aliased_predicate = || value_of("predicate").or(value_of("pred")).is_some_and(is_alias);
    parts.role = match role {
        Role::IntCompare(_) | Role::FloatCompare(_) if has_aliased_predicate() => Role::Other,
        Role::IntCompare(_) => {
            Role::IntCompare(predicate(&value_of, &INT_PREDICATES, Predicate::int)?)
        }
        Role::FloatCompare(_) => {
            let predicate = predicate(&value_of, &FLOAT_PREDICATES, Predicate::float)?;
            // Comparisons are merged by role, and these flags could not be dropped.
            if has_fast_math { Role::Other } else { Role::FloatCompare(predicate) }
        }
        Role::Load { .. } | Role::Store { .. } if has("volatile_") || is_atomic => {
            parts.effects = Effects::all();
            Role::Other
        }
        Role::Cast(_) | Role::Float(_) if has("roundingmode") => Role::Other,
        Role::Offset if has("rawConstantIndices") => Role::Other,
        Role::For { .. } => Role::For { signed: !has("unsignedCmp") },
        _ => role,
    };
    if role == Role::Function
        && (has("optimize_none") || value_of("passthrough").is_some_and(may_forbid_changes))
    {
        parts.traits |= Traits::HANDS_OFF;
    }
    if has("dereferenceable") {
        parts.effects |= Effects::TRAP;
    }
    if picky::is_picky(parts.kind.name()) {
        parts.traits |= Traits::PICKY;
    }
    if entry.flags.contains(OpFlags::TOUCHES_BUFFERS)
        && !operand_types.into_iter().all(is_plain_data)
    {
        parts.effects |= Effects::READ | Effects::WRITE;
    }
    if parts.role.is_commutative() {
        parts.traits |= Traits::COMMUTATIVE;
    }
    Ok(())
}

/// Whether a function with these LLVM attributes may be one that no phase is to change. An alias or
/// an escape could spell any.
fn may_forbid_changes(passthrough: &str) -> bool {
    let words = ["\"naked\"", "\"optnone\"", "\"presplitcoroutine\"", "\\", "#"];
    words.iter().any(|word| passthrough.contains(word))
}

fn predicate<'a>(
    value_of: impl Fn(&str) -> Option<&'a str>,
    names: &[&str],
    read: fn(&str) -> Option<Predicate>,
) -> Result<Predicate, String> {
    let value = value_of("predicate").or_else(|| value_of("pred"));
    let value = value.ok_or("the comparison has no predicate")?;
    let number = literal::number(value).and_then(|number| usize::try_from(number).ok());
    let name =
        number.and_then(|number| names.get(number).copied()).unwrap_or_else(|| keyword(value));
    read(name.trim_start_matches('_'))
        .ok_or_else(|| format!("`{name}` is not a predicate of this comparison"))
}

/// Whether an operand of this type is known to be no buffer.
fn is_plain_data(ty: Type) -> bool {
    *ty.kind() != TypeKind::Other
        || ["tensor", "vector", "complex"].iter().any(|name| types::spelled(ty).starts_with(name))
}
