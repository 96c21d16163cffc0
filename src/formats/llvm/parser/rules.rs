//! Which types each instruction accepts. They are all spelled in its text, so this is asked once for
//! each shape. A named type may be an alias of anything, and passes.

use crate::ir::{Role, ShapeBuilder, Type, TypeKind};

/// What is wrong with the shape, to follow the instruction's name in a message.
pub(super) fn fault(shape: &ShapeBuilder) -> Option<&'static str> {
    let unless = |holds: bool, fault| (!holds).then_some(fault);
    let result = shape.results.first().copied();
    let is_named = |ty: &Type| matches!(ty.scalar().kind(), TypeKind::Named(_));
    if shape.operands.iter().chain(&result).any(is_named) {
        return None;
    }
    match (shape.kind.name(), shape.role, &shape.operands[..]) {
        (_, Role::Int(_), [a, _]) => unless(is_int(a.scalar()), "needs integers"),
        (_, Role::Float(_) | Role::FloatCompare(_), [a, ..]) => {
            unless(is_float(a.scalar()), "needs floating-point numbers")
        }
        (_, Role::IntCompare(_), [a, _]) => {
            unless(is_int(a.scalar()) || is_pointer(a.scalar()), "needs integers or pointers")
        }
        (_, Role::Branch, [condition]) => {
            unless(*condition.kind() == TypeKind::Int(1), "needs a condition of type `i1`")
        }
        (_, Role::Switch, [selector, ..]) => unless(is_int(*selector), "needs an integer"),
        (_, Role::Select, [condition, a, b]) => {
            let fits = *condition.scalar().kind() == TypeKind::Int(1)
                && (lanes(*condition).is_none() || lanes(*condition) == lanes(*a));
            unless(fits, "needs a condition of type `i1`, or one for each element")
                .or(unless(is_alike(*a, *b), "needs two values of one type"))
        }
        ("alloca", _, count) => {
            unless(shape.element.is_some_and(is_sized), "needs a type that has a size")
                .or(unless(count.iter().copied().all(is_int), "needs an integer count"))
        }
        ("load", _, [address]) | ("store", _, [_, address]) => unless(
            is_pointer(*address),
            "needs a pointer",
        )
        .or(unless(is_sized(result.unwrap_or(shape.operands[0])), "needs a type that has a size")),
        ("getelementptr", _, [base, indices @ ..]) => unless(
            is_pointer(base.scalar()),
            "needs a pointer",
        )
        .or(unless(indices.iter().all(|index| is_int(index.scalar())), "needs integer indices")),
        ("cmpxchg", _, [address, a, b]) => unless(
            is_pointer(*address) && is_alike(*a, *b),
            "needs a pointer and two values of one type",
        ),
        ("atomicrmw" | "indirectbr", _, [address, ..]) => {
            unless(is_pointer(*address), "needs a pointer")
        }
        ("extractelement", _, [vector, index]) => {
            unless(lanes(*vector).is_some() && is_int(*index), "needs a vector and an integer")
        }
        ("insertelement", _, [vector, new, index]) => {
            let fits =
                lanes(*vector).is_some() && is_alike(vector.scalar(), *new) && is_int(*index);
            unless(fits, "needs a vector, one of its elements and an integer")
        }
        ("shufflevector", _, [a, b, mask]) => {
            let fits = lanes(*a).is_some() && is_alike(*a, *b) && lanes(*mask).is_some();
            unless(
                fits && *mask.scalar().kind() == TypeKind::Int(32),
                "needs two vectors of one type and a mask of `i32`",
            )
        }
        (name, _, [from]) => {
            unless(is_valid_cast(name, *from, result?)?, "cannot convert between these types")
        }
        _ => None,
    }
}

/// `None` if `name` is no cast.
pub(super) fn is_valid_cast(name: &str, from: Type, to: Type) -> Option<bool> {
    use TypeKind::{Float, Int, Named, Pointer};
    let kinds = (from.scalar().kind(), to.scalar().kind());
    let is_valid = match (name, kinds) {
        (_, (Named(_), _) | (_, Named(_))) => return Some(true),
        ("bitcast", (Pointer(a), Pointer(b))) => {
            return Some(
                a == b && lanes(from).unwrap_or((1, false)) == lanes(to).unwrap_or((1, false)),
            );
        }
        ("bitcast", (Pointer(_), _) | (_, Pointer(_))) => false,
        ("bitcast", (TypeKind::Other, _) | (_, TypeKind::Other)) => return Some(true),
        ("bitcast", _) => return Some(bits(from).is_some() && bits(from) == bits(to)),
        ("trunc", kinds) => matches!(kinds, (Int(a), Int(b)) if a > b),
        ("zext" | "sext", kinds) => matches!(kinds, (Int(a), Int(b)) if a < b),
        ("fptrunc", kinds) => matches!(kinds, (Float(a), Float(b)) if a.width() > b.width()),
        ("fpext", kinds) => matches!(kinds, (Float(a), Float(b)) if a.width() < b.width()),
        ("fptoui" | "fptosi", kinds) => matches!(kinds, (Float(_), Int(_))),
        ("uitofp" | "sitofp", kinds) => matches!(kinds, (Int(_), Float(_))),
        ("ptrtoint" | "ptrtoaddr", kinds) => matches!(kinds, (Pointer(_), Int(_))),
        ("inttoptr", kinds) => matches!(kinds, (Int(_), Pointer(_))),
        ("addrspacecast", kinds) => matches!(kinds, (Pointer(a), Pointer(b)) if a != b),
        _ => return None,
    };
    Some(is_valid && lanes(from) == lanes(to))
}

fn is_int(ty: Type) -> bool {
    matches!(ty.kind(), TypeKind::Int(_))
}

fn is_float(ty: Type) -> bool {
    matches!(ty.kind(), TypeKind::Float(_))
}

fn is_pointer(ty: Type) -> bool {
    matches!(ty.kind(), TypeKind::Pointer(_))
}

fn is_sized(ty: Type) -> bool {
    !matches!(ty.kind(), TypeKind::Void | TypeKind::Function { .. } | TypeKind::Token)
        && !matches!(ty.spelling().as_str(), "label" | "metadata")
}

/// Whether two types may be one. Those that hold typed pointers or names can be spelled in many ways.
fn is_alike(a: Type, b: Type) -> bool {
    let is_ambiguous =
        |ty: Type| ty.spelling().as_str().contains('*') || ty.spelling().slots().next().is_some();
    a == b || is_ambiguous(a) || is_ambiguous(b)
}

fn lanes(ty: Type) -> Option<(u64, bool)> {
    match ty.kind() {
        TypeKind::Vector { length, scalable, .. } => Some((*length, *scalable)),
        _ => None,
    }
}

fn bits(ty: Type) -> Option<(u64, bool)> {
    let width = ty.scalar().int_width().or(ty.scalar().float_kind().map(|kind| kind.width()))?;
    let (length, scalable) = lanes(ty).unwrap_or((1, false));
    Some((length.checked_mul(width.into())?, scalable))
}
