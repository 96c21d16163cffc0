//! The rules that ODS declares.

use super::predicates::{admits_attribute, admits_type};
use super::shapes::{self, compatible_shape, same_element, same_shape, same_type};
use super::{Attribute, Checked, Fault, Instance, Spelled, attributes, if_known, known, shown};
use crate::formats::mlir::dialects::definition::{
    Arity, Aspect, Derivation, Field, FieldKind, Relation, Trait,
};
use crate::formats::mlir::dialects::predicate::AttributeKind;
use crate::formats::mlir::dialects::spelling::slip;
use crate::formats::mlir::literal;
use crate::formats::mlir::types::{self, Container, Structure, structure};
use crate::ir::Type;
use crate::source::near_miss;

type Faulty<'text> = Result<(), Fault<'text>>;

pub(super) fn check<'text>(op: &Instance<'_, 'text>) -> Faulty<'text> {
    let as_fault =
        |code, checked| super::as_fault(code, &op.definition.name, checked).map_or(Ok(()), Err);
    as_fault("invalid-op", counts(op))?;
    op.attributes.iter().try_for_each(|attribute| check_attribute(op, attribute))?;
    required_attributes(op)?;
    as_fault("type-mismatch", constraints(op))?;
    op.definition
        .relations
        .iter()
        .try_for_each(|it| as_fault("type-mismatch", relation(op, it)))?;
    if op.definition.has(Trait::Elementwise) {
        as_fault("type-mismatch", elementwise(op))?;
    }
    if op.definition.has(Trait::Broadcasts) {
        as_fault("type-mismatch", broadcast(op))?;
    }
    Ok(())
}

fn count<'a>(fields: impl Iterator<Item = &'a Field>, found: usize, what: &str) -> Checked {
    let (least, most) = fields.fold((0, 0_usize), |(least, most), field| match field.arity {
        Arity::One => (least + 1, most.saturating_add(1)),
        Arity::Optional => (least, most.saturating_add(1)),
        Arity::Variadic | Arity::Nested => (least, usize::MAX),
    });
    let (bound, wanted) = if found < least { ("at least ", least) } else { ("at most ", most) };
    let (bound, plural) =
        (if least == most { "" } else { bound }, if wanted == 1 { "" } else { "s" });
    ensure!(
        (least..=most).contains(&found),
        "expected {bound}{wanted} {what}{plural}, but found {found}"
    );
    Ok(())
}

fn counts(op: &Instance<'_, '_>) -> Checked {
    let definition = op.definition;
    if op.spelled == Spelled::Loosely {
        return Ok(());
    }
    count(definition.operands(), op.operands.len(), "operand")?;
    count(definition.results.iter(), op.results.len(), "result")?;
    count(definition.successors.iter(), op.successors, "successor")?;
    if op.spelled == Spelled::Generic {
        count(definition.regions.iter(), op.regions, "region")?;
        segments(op)?;
    }
    Ok(())
}

fn segments(op: &Instance<'_, '_>) -> Checked {
    known(op.definition.has(Trait::OperandSegments).then_some(()))?;
    // Another number of segments may be that of another version of the op.
    let sizes = op.integers("operandSegmentSizes")?;
    let sum = sizes.iter().fold(0_i64, |sum, &size| sum.saturating_add(size));
    let count = op.operands.len();
    ensure!(sizes.iter().all(|&size| size >= 0), "`operandSegmentSizes` has a negative size");
    if sizes.len() == op.definition.operands().count() {
        for (field, &size) in op.definition.operands().zip(&sizes) {
            let what = format!("`{}` operand", field.name);
            self::count([field].into_iter(), size as usize, &what)?;
        }
    }
    ensure!(
        sum == count as i64,
        "`operandSegmentSizes` counts {sum} operands, but there are {count}"
    );
    Ok(())
}

fn required_attributes<'text>(op: &Instance<'_, 'text>) -> Faulty<'text> {
    if op.spelled == Spelled::Loosely {
        return Ok(());
    }
    let is_given =
        |field: &Field| op.has(&field.name) || (field.name == "sym_name" && op.has_symbol);
    let mut required = op.definition.attributes().filter(|field| field.arity == Arity::One);
    let Some(missing) = required.find(|field| !field.is_unnamed && !is_given(field)) else {
        return Ok(());
    };
    let mut names = op.attributes.iter().map(|attribute| attribute.name);
    let wrong = names.find(|name| slip(name, [&*missing.name], false).is_some());
    let message = format!("`{}` needs the attribute `{}`", op.definition.name, missing.name);
    Err(Fault {
        code: "invalid-attribute",
        message,
        fix: wrong.map(|it| (it, missing.name.clone())),
    })
}

fn check_attribute<'text>(op: &Instance<'_, 'text>, attribute: &Attribute<'text>) -> Faulty<'text> {
    let &Attribute { name, value, is_listed } = attribute;
    let Some(field) = op.definition.field(name).filter(|it| it.kind != FieldKind::Value) else {
        return Ok(());
    };
    let (predicate, cases) = (&field.constraint.predicate, &field.constraint.cases);
    if admits_attribute(predicate, value, is_listed) == Some(false) {
        let message =
            format!("`{}`: the attribute `{name}` must be: {predicate}", op.definition.name);
        return Err(Fault::new("invalid-attribute", message));
    }
    if cases.is_empty() {
        return Ok(());
    }
    let numbers = &field.constraint.numbers;
    let is_case = |number| numbers.is_empty() || numbers.contains(&number);
    if is_listed
        && attributes::kind(value) == Some(AttributeKind::Integer)
        && !literal::number(value).is_none_or(is_case)
    {
        return Err(Fault::new(
            "invalid-attribute",
            format!("`{value}` is not a case of `{name}`"),
        ));
    }
    case_words(value).try_for_each(|word| check_case(op, name, word, cases))
}

/// The words of `#arith.fastmath<nnan, ninf>`, or the last of `#gpu<dim x>`.
fn case_words(value: &str) -> impl Iterator<Item = &str> {
    let inner = value.strip_prefix('#').and_then(|rest| rest.strip_suffix('>')?.rsplit_once('<'));
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_ ,|".contains(&byte);
    let lists = inner.map(|it| it.1).filter(|it| it.bytes().all(is_plain)).into_iter();
    lists.flat_map(|it| it.split([',', '|'])).filter_map(|it| it.split_whitespace().next_back())
}

/// The user's own files list all cases. A word that resembles none of the built-in ones may be new.
pub(super) fn check_case<'text>(
    op: &Instance<'_, 'text>,
    name: &str,
    word: &'text str,
    cases: &[String],
) -> Faulty<'text> {
    if cases.iter().any(|case| case == word) || word == "none" {
        return Ok(());
    }
    let (cases, is_own) = (cases.iter().map(String::as_str), op.definition.source.is_some());
    let meant =
        if op.may_grow && !is_own { slip(word, cases, true) } else { near_miss(word, cases, 1) };
    if meant.is_none() && !is_own {
        return Ok(());
    }
    let (message, fix) = (format!("`{word}` is not a case of `{name}`"), meant.map(str::to_owned));
    Err(Fault { code: "invalid-attribute", message, fix: fix.map(|meant| (word, meant)) })
}

fn constraints(op: &Instance<'_, '_>) -> Checked {
    for (what, values) in [("operand", &op.operands), ("result", &op.results)] {
        for (field, ty) in values.iter().filter_map(|&(field, ty)| Some((field?, ty))) {
            let (name, predicate) = (&field.name, &field.constraint.predicate);
            ensure!(
                admits_type(predicate, ty) != Some(false),
                "the {what} `{name}` has type `{}`, but must be: {predicate}",
                shown(ty)
            );
        }
    }
    Ok(())
}

/// The type that `derivation` makes of `ty`.
pub(crate) fn derived(ty: Type, derivation: Derivation) -> Option<Type> {
    match (derivation, structure(ty)) {
        (Derivation::Same, _) => Some(ty),
        (Derivation::Element, &Structure::Complex(element)) => Some(element),
        (Derivation::Element, Structure::Shaped(shaped)) => Some(shaped.element),
        (Derivation::Element, _) | (_, Structure::Dialect(_)) => None,
        (Derivation::TruthValues, _) => types::truth_values(ty).map(|it| types::named(&it)),
    }
}

fn relation(op: &Instance<'_, '_>, relation: &Relation) -> Checked {
    let of_attribute = |name: &str| {
        let attribute = op.attributes.iter().find(|attribute| attribute.name == name)?;
        let is_value = attributes::kind(attribute.value)? != AttributeKind::Type;
        attributes::type_of(attribute.value, attribute.is_listed).filter(|_| is_value)
    };
    match relation {
        Relation::Same(aspect, names) => {
            let types = names.iter().flat_map(|name| op.types(name).chain(of_attribute(name)));
            let mut types = types.filter(|&ty| ty != Type::unknown());
            let first = known(types.next())?;
            types.filter(|&ty| ty != first).try_for_each(|ty| if_known(same(*aspect, first, ty)))
        }
        Relation::Pairwise(names) => names.windows(2).try_for_each(|pair| {
            let [a, b] = [&pair[0], &pair[1]].map(|name| Vec::from_iter(op.types(name)));
            known(
                (op.spelled != Spelled::Loosely && !a.is_empty() && !b.is_empty()).then_some(()),
            )?;
            ensure!(a.len() == b.len(), "`{}` and `{}` differ in length", pair[0], pair[1]);
            a.into_iter().zip(b).try_for_each(|(a, b)| same_type(a, b))
        }),
        Relation::Derived(from, derivation, to) => {
            known(op.definition.field(from).filter(|field| field.arity != Arity::Variadic))?;
            let wanted = known(derived(op.ty(from)?, *derivation))?;
            op.types(to).try_for_each(|ty| {
                ensure!(
                    types::may_be_equal(ty, wanted),
                    "`{to}` has type `{}`, but must have `{}`",
                    shown(ty),
                    shown(wanted)
                );
                Ok(())
            })
        }
    }
}

fn same(aspect: Aspect, a: Type, b: Type) -> Checked {
    let agree = |is_same: bool, what| {
        ensure!(is_same, "`{}` and `{}` differ in {what}", shown(a), shown(b));
        Ok(())
    };
    match aspect {
        Aspect::CompatibleType if types::shaped(a).and(types::shaped(b)).is_some() => {
            same_element(a, b).and_then(|()| compatible_shape(a, b))
        }
        Aspect::Type | Aspect::CompatibleType => same_type(a, b),
        Aspect::Element => same_element(a, b),
        Aspect::Shape => same_shape(a, b),
        Aspect::CompatibleShape => compatible_shape(a, b),
        Aspect::Rank => {
            shapes::shaped(a).and(shapes::shaped(b))?;
            agree(shapes::rank(a)? == shapes::rank(b)?, "rank")
        }
        Aspect::ElementCount => agree(
            shapes::element_count(a)? == shapes::element_count(b)?,
            "their number of elements",
        ),
    }
}

/// Scalar operands are allowed among vectors or tensors, which must all be alike.
fn elementwise(op: &Instance<'_, '_>) -> Checked {
    let container =
        |ty| types::shaped(ty).map(|it| it.container).filter(|&it| it != Container::MemRef);
    let all = || op.operands.iter().chain(&op.results).map(|&(_, ty)| ty);
    let Some(first) = all().find(|&ty| container(ty).is_some()) else { return Ok(()) };
    all().try_for_each(|ty| shapes::element(ty).map(drop))?;
    ensure!(
        op.operands.iter().any(|&(_, ty)| container(ty).is_some())
            && op.results.iter().all(|&(_, ty)| container(ty).is_some()),
        "its results must have the shape of its operands"
    );
    all().filter(|&ty| container(ty).is_some()).try_for_each(|ty| {
        ensure!(
            container(ty) == container(first),
            "`{}` and `{}` cannot be mixed",
            shown(first),
            shown(ty)
        );
        compatible_shape(first, ty)
    })
}

/// The operands are aligned at their last dimensions, and a size of 1 stretches.
fn broadcast(op: &Instance<'_, '_>) -> Checked {
    let mut merged: Vec<Option<i64>> = Vec::new();
    for &(_, ty) in &op.operands {
        for (position, size) in shapes::sizes(ty)?.into_iter().rev().enumerate() {
            merged.resize(merged.len().max(position + 1), Some(1));
            merged[position] = match (merged[position], size) {
                (Some(1), other) | (other, Some(1)) | (None, other) | (other, None) => other,
                (a, b) => {
                    ensure!(a == b, "the shapes of its operands cannot be broadcast");
                    a
                }
            };
        }
    }
    merged.reverse();
    op.results.iter().try_for_each(|&(_, ty)| shapes::has_sizes(ty, &merged))
}
