//! Whether a type or an attribute satisfies a predicate. `None` means that it cannot be known.

use super::{attributes, shapes};
use crate::formats::mlir::dialects::predicate::{AttributeKind, Class, Predicate};
use crate::formats::mlir::literal;
use crate::formats::mlir::types::{self, Container, Dimension, Signedness, Structure, structure};
use crate::ir::Type;

/// `decisive` if one of `answers` is, and else unknown if one is.
fn combine(answers: impl Iterator<Item = Option<bool>>, decisive: bool) -> Option<bool> {
    let mut combined = Some(!decisive);
    for answer in answers {
        match answer {
            Some(answer) if answer == decisive => return Some(decisive),
            Some(_) => {}
            None => combined = None,
        }
    }
    combined
}

fn evaluate(predicate: &Predicate, leaf: &dyn Fn(&Predicate) -> Option<bool>) -> Option<bool> {
    match predicate {
        Predicate::Unknown => None,
        Predicate::All(parts) => combine(parts.iter().map(|part| evaluate(part, leaf)), false),
        Predicate::Any(parts) => combine(parts.iter().map(|part| evaluate(part, leaf)), true),
        Predicate::Not(inner) => evaluate(inner, leaf).map(|answer| !answer),
        _ => leaf(predicate),
    }
}

fn is_within<T: PartialOrd>(value: T, least: Option<T>, most: Option<T>) -> bool {
    least.is_none_or(|least| least <= value) && most.is_none_or(|most| value <= most)
}

pub(super) fn admits_type(predicate: &Predicate, ty: Type) -> Option<bool> {
    let found = structure(ty);
    if *found == Structure::Unknown {
        return None;
    }
    evaluate(predicate, &|leaf| match (leaf, found) {
        (Predicate::Is(spelling), _) => {
            let own = types::spelled(ty);
            Some(own == spelling || own.bytes().filter(|&it| it != b' ').eq(spelling.bytes()))
        }
        (Predicate::Sizes(wanted), Structure::Shaped(_)) => {
            Some(shapes::sizes(ty).ok()?.into_iter().eq(wanted.iter().copied().map(Some)))
        }
        (&Predicate::ElementCount(wanted), Structure::Shaped(_)) => {
            Some(shapes::element_count(ty).ok()? == wanted)
        }
        (&Predicate::AddressSpace(wanted), _) => Some(types::address_space(ty)? == wanted),
        (Predicate::Named(wanted), Structure::Dialect(name)) => Some(wanted == name),
        // A newer MLIR has made it a builtin type.
        (Predicate::Named(wanted), Structure::Token) => {
            (!wanted.contains("token")).then_some(false)
        }
        (Predicate::Named(_), _) => Some(false),
        (&Predicate::Class(class), _) => is_in(class, ty),
        (
            Predicate::Width(wanted),
            Structure::Integer { width, .. } | Structure::Float { width, .. },
        ) => Some(wanted == width),
        (&Predicate::Rank(least, most), Structure::Shaped(shaped)) => Some(
            shaped.dimensions.as_ref().is_some_and(|it| is_within(it.len(), Some(least), most)),
        ),
        (Predicate::Element(inner), Structure::Shaped(shaped)) => {
            admits_type(inner, shaped.element)
        }
        (Predicate::Element(inner), &Structure::Complex(element)) => admits_type(inner, element),
        _ => None,
    })
}

fn is_in(class: Class, ty: Type) -> Option<bool> {
    let has_sign =
        |wanted| matches!(*structure(ty), Structure::Integer { sign, .. } if sign == wanted);
    let is_a = |container| types::shaped(ty).is_some_and(|shaped| shaped.container == container);
    let sizes = || types::shaped(ty).and_then(|shaped| shaped.dimensions.as_deref());
    Some(match (class, structure(ty)) {
        (Class::Dialect, found) => matches!(found, Structure::Dialect(_)),
        (Class::Llvm, Structure::Dialect(name)) if name.starts_with("!llvm.") => true,
        // These are interfaces, which the types of a dialect may have.
        (Class::Llvm | Class::Shaped | Class::StaticShape, Structure::Dialect(_)) => return None,
        (Class::Float, Structure::Dialect(name)) if !name.starts_with("!llvm.") => return None,
        (Class::Llvm, Structure::Float { .. } | Structure::Token) => true,
        // MLIR asks this of the outermost type, and not of its elements.
        (Class::Llvm, _) if is_a(Container::Vector) => sizes()?.len() == 1,
        (Class::Llvm | Class::Signless, _) => has_sign(Signedness::Signless),
        (Class::Signed, _) => has_sign(Signedness::Signed),
        (Class::Unsigned, _) => has_sign(Signedness::Unsigned),
        (Class::Integer, found) => matches!(found, Structure::Integer { .. }),
        (Class::Float, found) => matches!(found, Structure::Float { .. }),
        (Class::Complex, found) => matches!(found, Structure::Complex(_)),
        (Class::Tuple, found) => matches!(found, Structure::Tuple(_)),
        (Class::Function, found) => matches!(found, Structure::Function { .. }),
        (Class::Shaped, found) => matches!(found, Structure::Shaped(_)),
        (Class::Tensor, _) => is_a(Container::Tensor),
        (Class::MemRef, _) => is_a(Container::MemRef),
        (Class::Vector, _) => is_a(Container::Vector),
        (Class::Scalable, _) => sizes()?.iter().any(|size| matches!(size, Dimension::Scalable(_))),
        (Class::AllScalable, _) => {
            sizes()?.iter().all(|size| matches!(size, Dimension::Scalable(_)))
        }
        (Class::StaticShape, _) => {
            sizes().is_some_and(|sizes| !sizes.contains(&Dimension::Dynamic))
        }
    })
}

/// Unless it `is_listed`, the attribute may be spelled in a short form.
pub(super) fn admits_attribute(predicate: &Predicate, text: &str, is_listed: bool) -> Option<bool> {
    let kind = attributes::kind(text)?;
    let number = || literal::number(text).filter(|_| kind == AttributeKind::Integer);
    evaluate(predicate, &|leaf| match *leaf {
        Predicate::Attribute(wanted) => match (wanted, kind) {
            _ if wanted == kind => Some(true),
            (AttributeKind::Integer, AttributeKind::Bool) => Some(true),
            (AttributeKind::Bool, AttributeKind::Integer)
            | (AttributeKind::Elements, AttributeKind::Dialect) => None,
            _ => is_listed.then_some(false),
        },
        Predicate::OfType(ref inner) => admits_type(inner, attributes::type_of(text, is_listed)?),
        Predicate::Range(least, most) => Some(is_within(number()?, least, most)),
        Predicate::PowerOfTwo => Some(number()?.count_ones() == 1),
        Predicate::Length(least, most) => {
            Some(is_within(attributes::items(text)?.len(), Some(least), most))
        }
        Predicate::Sorted => Some(attributes::integers(text)?.is_sorted()),
        Predicate::Changing => {
            Some(attributes::integers(text)?.windows(2).all(|it| it[0] != it[1]))
        }
        Predicate::Each(ref inner) => {
            let items = attributes::items(text)?.into_iter();
            combine(items.map(|item| admits_attribute(inner, item, true)), false)
        }
        _ => None,
    })
}

pub(crate) fn admits_block_count(predicate: &Predicate, count: usize) -> Option<bool> {
    evaluate(predicate, &|leaf| match *leaf {
        Predicate::Length(least, most) => Some(is_within(count, Some(least), most)),
        _ => None,
    })
}
