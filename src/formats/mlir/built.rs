//! Spelling ops that have no text: those of a built unit, and structured ops that have lost results.

use std::ops::Range;

use super::parser::draft::holes;
use super::parser::meaning;
use super::{Mlir, types};
use crate::dialect::{ConstantForm, Conventions};
use crate::ir::{
    Attribute, Body, Const, Hole, Op, Role, Shape, ShapeBuilder, Template, Traits, Type, Value,
    ValueDef,
};
use crate::source::{Anchor, Problem};

fn holes_for(positions: Range<usize>, kind: fn(u32) -> Hole) -> String {
    positions.map(|position| kind(position as u32).text()).collect::<Vec<_>>().join(", ")
}

fn listed(list: &[Type]) -> String {
    list.iter().copied().map(types::spelled).collect::<Vec<_>>().join(", ")
}

/// The custom form of `scf.if`, `scf.for` or `scf.yield` for results of these `types`. Ops with an
/// attribute dictionary are left alone, since only their text holds it.
pub(super) fn carrying(shape: Shape, types: &[Type]) -> Option<Shape> {
    let mut parts = Some(shape.parts()).filter(|old| !old.syntax.as_str().contains('{'))?.clone();
    let [first, second, third] = [0, 1, 2].map(|position| Hole::Operand(position).text());
    let [region, other_region] = [0, 1].map(|position| Hole::Region(position).text());
    let unless_none = |text: String| if types.is_empty() { String::new() } else { text };
    let (list, mut syntax) = (listed(types), shape.name().to_owned());
    match shape.name() {
        "scf.yield" => {
            // The custom form of its holder leaves out a yield of nothing.
            syntax = unless_none(format!(
                "{syntax} {} : {list}",
                holes_for(0..types.len(), Hole::Operand)
            ));
            parts.operands = types.to_vec();
        }
        "scf.if" => {
            let results = unless_none(format!(" -> ({list})"));
            syntax += &format!(" {first}{results} {region} else {other_region}");
            parts.results = types.to_vec();
        }
        "scf.for" => {
            let pair = |at| {
                format!("{} = {}", Hole::Argument(at + 1).text(), Hole::Operand(at + 3).text())
            };
            let pairs = (0..types.len() as u32).map(pair).collect::<Vec<_>>().join(", ");
            if shape.role() == (Role::For { signed: false }) {
                syntax += " unsigned";
            }
            syntax += &format!(" {} = {first} to {second} step {third}", Hole::Argument(0).text());
            syntax += &unless_none(format!(" iter_args({pairs}) -> ({list})"));
            match types::spelled(*parts.operands.first()?) {
                "index" => syntax += &format!(" {region}"),
                counter => syntax += &format!(" : {counter} {region}"),
            }
            parts.operands.splice(3.., types.iter().copied());
            parts.results = types.to_vec();
        }
        _ => return None,
    }
    parts.syntax = Template::new(&syntax);
    Some(parts.finish())
}

impl Mlir {
    /// Gives each op without a syntax its generic form, and each constant operand an op.
    pub(super) fn complete(&self, body: &mut Body, problems: &mut Vec<Problem>) {
        for op in body.all_ops() {
            if body.shape(op).parts().syntax.as_str().is_empty()
                && let Err(message) = self.complete_op(body, op)
            {
                let message = format!("`{}`: {message}", body.shape(op).name());
                problems.push(Problem::new(Anchor::Op(op), message));
            }
        }
    }

    /// Gives `op` its generic form, unless it is a terminator that the custom form of its holder
    /// leaves out.
    pub(super) fn complete_unless_implicit(&self, body: &mut Body, op: Op) -> Result<(), String> {
        let holder = body.enclosing_op(op).map(|holder| body.shape(holder));
        let custom = holder.filter(|holder| {
            holder.parts().syntax.as_str().bytes().next().is_some_and(|first| first != b'"')
        });
        let implicit = custom.and_then(|holder| self.dialects.get(holder.name()));
        let implicit = implicit.and_then(|entry| entry.implicit_terminator.as_deref());
        if body.operands(op).len() == 0 && implicit == Some(body.shape(op).name()) {
            return Ok(());
        }
        self.complete_op(body, op)
    }

    fn complete_op(&self, body: &mut Body, op: Op) -> Result<(), String> {
        let mut parts = body.shape(op).parts().clone();
        let counts = [
            body.operands(op).len(),
            parts.results.len(),
            body.edges(op).len(),
            body.regions(op).len(),
        ];
        meaning::check_counts(parts.role, counts)?;
        let spelled = spelled_operands(body, op);
        for position in (0..counts[0]).filter(|position| !spelled.contains(position)) {
            let value = self.materialise(body, body.operand(op, position), op)?;
            body.set_operand(op, position, value);
        }
        for edge in body.edges(op) {
            if !parts.role.is_plain_branch() && parts.role != Role::Closure {
                // Nothing says which operands of such an op go to its successors.
                parts.traits |= Traits::SEALED;
            }
            for (position, value) in body.edge_arguments(edge).enumerate().collect::<Vec<_>>() {
                let value = self.materialise(body, value, op)?;
                body.set_edge_argument(edge, position, value);
            }
        }
        parts.operands = body.operands(op).map(|value| body.ty(value)).collect();
        if let Some(entry) = self.dialects.get(parts.kind.name()) {
            let (given, types) = (body.shape(op), parts.operands.clone());
            meaning::specialise(
                &mut parts,
                entry,
                |name| Some(given.attribute(name)?.as_str()),
                types,
            )?;
            let has_regions = !body.regions(op).is_empty();
            parts.traits |= self.dialects.protection(entry, counts[0] > 0, has_regions);
        }
        parts.syntax = Template::new(&generic_syntax(body, op, &parts, spelled));
        body.set_shape(op, parts.finish());
        Ok(())
    }

    /// `value`, or if that is a constant, the result of an op for it in front of `user`.
    fn materialise(&self, body: &mut Body, value: Value, user: Op) -> Result<Value, String> {
        let ValueDef::Const(constant) = body.def(value) else { return Ok(value) };
        let (form, block) =
            (self.constant(body.ty(value), constant, body.shape(user)), body.block_of(user));
        let (ConstantForm::Op(shape), Some(block)) = (form, block) else {
            return Err("an operand is a constant that needs a constant op of its own".to_owned());
        };
        let op = body.create_op(shape, &[value]);
        body.insert_op(block, Some(user), op);
        Ok(body.result(op).unwrap_or(value))
    }
}

/// The operands that MLIR has as attributes: a constant's value, a direct callee, a switch's cases.
fn spelled_operands(body: &Body, op: Op) -> Range<usize> {
    match body.role(op) {
        Role::Constant => 0..1,
        Role::Call if matches!(body.def(body.operand(op, 0)), ValueDef::Const(Const::Slot(_))) => {
            0..1
        }
        Role::Switch => 1..body.operands(op).len(),
        _ => 0..0,
    }
}

fn generic_syntax(body: &Body, op: Op, parts: &ShapeBuilder, spelled: Range<usize>) -> String {
    let mut syntax = format!("\"{}\"", parts.kind.name());
    let mut input_types = holes::INPUT_TYPES.text();
    if parts.role.is_plain_branch() {
        syntax += &format!("({})[{}]", holes::INPUTS.text(), holes::TARGETS.text());
    } else {
        input_types = listed(&parts.operands[spelled.end..]);
        syntax += &format!("({})", holes_for(spelled.end..parts.operands.len(), Hole::Operand));
        if body.edges(op).len() > 0 {
            syntax += &format!("[{}]", holes_for(0..body.edges(op).len(), Hole::Successor));
        }
    }
    if !body.regions(op).is_empty() {
        syntax += &format!(" ({})", holes_for(0..body.regions(op).len(), Hole::Region));
    }
    // MLIR takes an op's properties from its dictionary too.
    let mut entries = implied_entries(body, op, spelled);
    entries.extend(parts.attributes.iter().map(entry));
    if !entries.is_empty() {
        syntax += &format!(" {{{}}}", entries.join(", "));
    }
    match parts.results[..] {
        [only] if !types::spelled(only).starts_with('(') => {
            format!("{syntax} : ({input_types}) -> {}", types::spelled(only))
        }
        _ => format!("{syntax} : ({input_types}) -> ({})", listed(&parts.results)),
    }
}

/// The dictionary entries that the IR holds as operands and edges.
fn implied_entries(body: &Body, op: Op, spelled: Range<usize>) -> Vec<String> {
    let first = Hole::Operand(0).text();
    let segments = format!("operandSegmentSizes = {}", holes::SEGMENTS.text());
    match body.role(op) {
        Role::Constant => {
            let value = body.operand(op, 0);
            vec![match (body.def(value), body.ty(value)) {
                (ValueDef::Const(Const::Slot(_)), _)
                    if body.shape(op).name().starts_with("llvm.") =>
                {
                    format!("global_name = {first}")
                }
                (ValueDef::Const(Const::Int(_) | Const::Float(_)), ty)
                    if ty.int_width() != Some(1) =>
                {
                    format!("value = {first} : {}", types::spelled(ty))
                }
                (ValueDef::Const(Const::Zero | Const::Undef | Const::Poison), _) => {
                    return Vec::new();
                }
                _ => format!("value = {first}"),
            }]
        }
        Role::Call if !spelled.is_empty() => vec![format!("callee = {first}")],
        Role::Branch => vec![segments],
        Role::Switch => {
            let mut entries =
                vec![segments, format!("case_operand_segments = {}", holes::CASE_SEGMENTS.text())];
            entries.extend(
                (!spelled.is_empty())
                    .then(|| format!("case_values = {}", holes::CASE_VALUES.text())),
            );
            entries
        }
        _ => Vec::new(),
    }
}

fn entry(Attribute { name, value }: &Attribute) -> String {
    match (name.as_str(), value.as_str()) {
        (_, "") => name.to_string(),
        ("sym_name", slot) => format!("{name} = {}{slot}", holes::QUOTED.text()),
        ("sym_visibility", word) => format!("{name} = \"{word}\""),
        ("linkage", word) if !word.starts_with('#') => format!("{name} = #llvm.linkage<{word}>"),
        (_, value) => format!("{name} = {value}"),
    }
}
