//! Recognising the C++ conditions that MLIR's own constraints are made of. Any other is unknown.

use rustc_hash::FxHashMap;

use crate::formats::mlir::dialects::predicate::{AttributeKind, Class, Predicate};

/// A longer condition is none of the known ones. This also limits the recursion.
const LENGTH_LIMIT: usize = 400;

/// `code` without blanks and without the namespaces of MLIR and LLVM.
pub(super) fn normalised(code: &str) -> String {
    let compact: String = code.split_whitespace().collect();
    ["::mlir::", "::llvm::", "mlir::", "llvm::"]
        .into_iter()
        .fold(compact, |code, namespace| code.replace(namespace, ""))
}

/// The last part of a qualified name.
pub(super) fn unqualified(name: &str) -> &str {
    name.rsplit("::").next().unwrap_or(name).trim()
}

/// The parts of `code` between those `separator`s that are in no brackets.
fn split<'a>(code: &'a str, separator: &str) -> Vec<&'a str> {
    let (mut parts, mut depth, mut start) = (Vec::new(), 0, 0);
    for (at, character) in code.char_indices() {
        match character {
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth -= 1,
            _ if depth == 0 && at >= start && code[at..].starts_with(separator) => {
                parts.push(&code[start..at]);
                start = at + separator.len();
            }
            _ => {}
        }
    }
    parts.push(&code[start..]);
    parts
}

/// What is in the parentheses that enclose all of `code`.
fn parenthesised(code: &str) -> Option<&str> {
    let inner = code.strip_prefix('(')?.strip_suffix(')')?;
    let step = |depth: u32, byte| match byte {
        b'(' => Some(depth + 1),
        b')' => depth.checked_sub(1),
        _ => Some(depth),
    };
    inner.bytes().try_fold(0, step).map(|_| inner)
}

/// The predicates of the C++ classes that the files define as types and attributes.
pub(super) type Classes = FxHashMap<String, Predicate>;

/// The meaning of a [normalised] condition on `$_self`.
pub(super) fn condition(code: &str, classes: &Classes) -> Predicate {
    if code.len() > LENGTH_LIMIT || split(code, "?").len() > 1 {
        return Predicate::Unknown;
    }
    let each = |parts: Vec<&str>| Vec::from_iter(parts.iter().map(|it| condition(it, classes)));
    if let parts @ [_, _, ..] = &split(code, "||")[..] {
        return Predicate::any(each(parts.to_vec()));
    }
    if let parts @ [_, _, ..] = &split(code, "&&")[..] {
        return Predicate::all(each(parts.to_vec()));
    }
    if let Some(inner) = parenthesised(code) {
        return condition(inner, classes);
    }
    if let Some(inner) = code.strip_prefix('!') {
        return condition(inner, classes).within(Predicate::Not);
    }
    if let Some(names) = code.strip_prefix("isa<").and_then(|it| it.strip_suffix(">($_self)")) {
        return Predicate::any(names.split(',').map(|name| class(name, classes)));
    }
    let of_type = code
        .strip_prefix("isa<")
        .and_then(|it| it.strip_suffix(">(cast<TypeAttr>($_self).getValue())"));
    if let Some(name) = of_type {
        return class(name, classes).within(Predicate::OfType);
    }
    let cast = code.strip_prefix("cast<").and_then(|rest| rest.split_once(">($_self)."));
    let found = match (cast, code.strip_prefix("$_self.")) {
        (Some((class, call)), _) => method_of_class(class, call),
        (_, Some(call)) => method(call),
        _ => function(code).or_else(|| numbers(code)).or_else(|| blocks(code)),
    };
    found.unwrap_or_default()
}

fn class(name: &str, classes: &Classes) -> Predicate {
    let is = |spelling: &str| Predicate::Is(spelling.to_owned());
    let ranked = |class| Predicate::all([Predicate::Class(class), Predicate::Rank(0, None)]);
    let unranked = |class| {
        Predicate::all([Predicate::Class(class), Predicate::Rank(0, None).within(Predicate::Not)])
    };
    let [vector, scalable] = [Class::Vector, Class::Scalable].map(Predicate::Class);
    match name {
        "IntegerType" => Predicate::Class(Class::Integer),
        "FloatType" => Predicate::Class(Class::Float),
        "IndexType" => is("index"),
        "NoneType" => is("none"),
        "BFloat16Type" => is("bf16"),
        "FloatTF32Type" => is("tf32"),
        "ComplexType" => Predicate::Class(Class::Complex),
        "TupleType" => Predicate::Class(Class::Tuple),
        "FunctionType" => Predicate::Class(Class::Function),
        "ShapedType" => Predicate::Class(Class::Shaped),
        "TensorType" => Predicate::Class(Class::Tensor),
        "RankedTensorType" => ranked(Class::Tensor),
        "UnrankedTensorType" => unranked(Class::Tensor),
        "BaseMemRefType" => Predicate::Class(Class::MemRef),
        "MemRefType" => ranked(Class::MemRef),
        "UnrankedMemRefType" => unranked(Class::MemRef),
        "VectorType" => vector,
        "ScalableVectorType" => Predicate::all([scalable, vector]),
        "FixedVectorType" => Predicate::all([scalable.within(Predicate::Not), vector]),
        "quant::QuantizedType" => {
            Predicate::all([Predicate::Class(Class::Dialect), Predicate::Unknown])
        }
        _ => match name.strip_prefix("Float").and_then(|rest| rest.strip_suffix("Type")) {
            Some(format) if format.starts_with(char::is_numeric) => is(&format!("f{format}")),
            _ => attribute_class(name).or_else(|| classes.get(name).cloned()).unwrap_or_default(),
        },
    }
}

fn attribute_class(name: &str) -> Option<Predicate> {
    let kind = match name {
        "IntegerAttr" => AttributeKind::Integer,
        "BoolAttr" => AttributeKind::Bool,
        "FloatAttr" => AttributeKind::Float,
        "StringAttr" => AttributeKind::String,
        "UnitAttr" => AttributeKind::Unit,
        "ArrayAttr" => AttributeKind::Array,
        "DictionaryAttr" => AttributeKind::Dictionary,
        "TypeAttr" => AttributeKind::Type,
        "SymbolRefAttr" | "FlatSymbolRefAttr" => AttributeKind::Symbol,
        "AffineMapAttr" => AttributeKind::AffineMap,
        "IntegerSetAttr" => AttributeKind::IntegerSet,
        "DenseIntElementsAttr" | "DenseFPElementsAttr" => {
            let element = match name {
                "DenseFPElementsAttr" => Predicate::Class(Class::Float),
                _ => method("isIntOrIndex()")?,
            };
            let typed = element.within(Predicate::Element).within(Predicate::OfType);
            return Some(Predicate::all([Predicate::Attribute(AttributeKind::Elements), typed]));
        }
        _ if name.ends_with("ElementsAttr") && !name.contains("::") => AttributeKind::Elements,
        _ => {
            let element = name.strip_prefix("Dense")?.strip_suffix("ArrayAttr")?.to_lowercase();
            let element = match &*element {
                "" => Predicate::Unknown,
                "bool" => Predicate::Is("i1".to_owned()),
                _ => Predicate::Is(element),
            };
            let kind = Predicate::Attribute(AttributeKind::DenseArray);
            return Some(Predicate::all([kind, element.within(Predicate::OfType)]));
        }
    };
    Some(Predicate::Attribute(kind))
}

/// A method that every type has.
fn method(call: &str) -> Option<Predicate> {
    let (name, argument) = call.strip_suffix(')')?.split_once('(')?;
    let width = if argument.is_empty() { None } else { Some(argument.parse::<u32>().ok()?) };
    let integer = |prefix, class| match width {
        Some(width) => Predicate::Is(format!("{prefix}{width}")),
        None => Predicate::Class(class),
    };
    let index = Predicate::Is("index".to_owned());
    let [any_integer, signless, float] =
        [Class::Integer, Class::Signless, Class::Float].map(Predicate::Class);
    Some(match name {
        "isSignlessInteger" => integer("i", Class::Signless),
        "isSignedInteger" => integer("si", Class::Signed),
        "isUnsignedInteger" => integer("ui", Class::Unsigned),
        "isInteger" => Predicate::all([any_integer].into_iter().chain(width.map(Predicate::Width))),
        "isIndex" => index,
        "isIntOrIndex" => Predicate::any([any_integer, index]),
        "isIntOrFloat" => Predicate::any([any_integer, float]),
        "isSignlessIntOrIndex" => Predicate::any([signless, index]),
        "isSignlessIntOrFloat" => Predicate::any([signless, float]),
        "isSignlessIntOrIndexOrFloat" => Predicate::any([signless, index, float]),
        "isBF16" | "isTF32" | "isF16" | "isF32" | "isF64" | "isF80" | "isF128" => {
            Predicate::Is(name["is".len()..].to_lowercase())
        }
        // Dialects give the trait to types of their own.
        "hasTrait<ValueSemantics>" => Predicate::any([
            Predicate::Class(Class::Vector),
            Predicate::Class(Class::Tensor),
            Predicate::all([Predicate::Class(Class::Dialect), Predicate::Unknown]),
        ]),
        _ => return None,
    })
}

/// The bounds that a comparison such as `>=2` sets.
fn bounds(comparison: &str) -> Option<(Option<i64>, Option<i64>)> {
    let digits = comparison.trim_start_matches(['<', '>', '=']);
    let number: i64 = digits.parse().ok()?;
    Some(match &comparison[..comparison.len() - digits.len()] {
        "==" => (Some(number), Some(number)),
        ">=" => (Some(number), None),
        ">" => (Some(number.checked_add(1)?), None),
        "<=" => (None, Some(number)),
        "<" => (None, Some(number.checked_sub(1)?)),
        _ => return None,
    })
}

fn counts(comparison: &str, make: fn(usize, Option<usize>) -> Predicate) -> Option<Predicate> {
    let (least, most) = bounds(comparison)?;
    let most = most.map(usize::try_from).transpose().ok()?;
    Some(make(least.unwrap_or(0).try_into().ok()?, most))
}

fn method_of_class(class: &str, call: &str) -> Option<Predicate> {
    let is_shaped = matches!(
        class,
        "ShapedType" | "VectorType" | "RankedTensorType" | "TensorType" | "MemRefType"
    );
    let (name, rest) = call.split_once("()")?;
    let equal = || rest.strip_prefix("==")?.parse().ok();
    match (class, name, rest) {
        (_, "hasRank", "") if is_shaped => Some(Predicate::Rank(0, None)),
        (_, "hasStaticShape", "") if is_shaped => Some(Predicate::Class(Class::StaticShape)),
        ("VectorType", "isScalable", "") => Some(Predicate::Class(Class::Scalable)),
        ("VectorType", "allDimsScalable", "") => Some(Predicate::Class(Class::AllScalable)),
        (_, "getNumElements", _) if is_shaped => equal().map(Predicate::ElementCount),
        (_, "getShape", _) if is_shaped => sizes(rest),
        ("LLVM::LLVMPointerType", "getAddressSpace", _) => equal().map(Predicate::AddressSpace),
        ("transform::OperationType", "getOperationName", _) => {
            Some(Predicate::Is(format!("!transform.op<{}>", rest.strip_prefix("==")?)))
        }
        (_, "getRank", _) if is_shaped => counts(rest, Predicate::Rank),
        ("ArrayAttr" | "DenseArrayAttr", "size", _) => counts(rest, Predicate::Length),
        ("IntegerAttr" | "FloatAttr", "getType", _) => {
            Some(method(rest.strip_prefix('.')?)?.within(Predicate::OfType))
        }
        ("DenseIntElementsAttr" | "DenseFPElementsAttr" | "DenseElementsAttr", "getType", _) => {
            let of_type = match rest.strip_prefix(".getElementType().") {
                Some(call) => method(call)?.within(Predicate::Element),
                None => method_of_class("ShapedType", rest.strip_prefix('.')?)?,
            };
            Some(of_type.within(Predicate::OfType))
        }
        ("IntegerAttr", "getInt", _) => {
            bounds(rest).map(|(least, most)| Predicate::Range(least, most))
        }
        ("IntegerAttr", "getValue", ".isStrictlyPositive()") => {
            Some(Predicate::Range(Some(1), None))
        }
        ("IntegerAttr", "getValue", ".isNegative()") => Some(Predicate::Range(None, Some(-1))),
        ("IntegerAttr", "getValue", ".isPowerOf2()") => Some(Predicate::PowerOfTwo),
        _ => None,
    }
}

/// `==ArrayRef<int64_t>({2,3})`.
fn sizes(comparison: &str) -> Option<Predicate> {
    let list = comparison.strip_prefix("==ArrayRef<int64_t>({")?.strip_suffix("})")?;
    let sizes = list.split_terminator(',').map(|size| size.parse().ok());
    sizes.collect::<Option<_>>().map(Predicate::Sizes)
}

/// A condition on the numbers of a dense array.
fn numbers(code: &str) -> Option<Predicate> {
    let (function, rest) = code.split_once("(cast<Dense")?;
    let (element, rest) = rest.split_once("ArrayAttr>($_self).asArrayRef()")?;
    match function {
        _ if !element.starts_with('I') => None,
        "is_sorted" if rest == ")" => Some(Predicate::Sorted),
        "all_of" => {
            let comparison = rest.strip_prefix(",[&](autov){returnv")?.strip_suffix(";})")?;
            let (least, most) = bounds(comparison)?;
            Some(Predicate::Range(least, most).within(Predicate::Each))
        }
        _ => function
            .ends_with("{returnstd::adjacent_find(std::begin(a),std::end(a))==std::end(a);}")
            .then_some(Predicate::Changing),
    }
}

/// A condition on the number of a region's blocks.
fn blocks(code: &str) -> Option<Predicate> {
    let (function, count) = code.strip_suffix(')')?.split_once("($_self,")?;
    let count = count.parse().ok()?;
    match function {
        "hasNItems" => Some(Predicate::Length(count, Some(count))),
        "hasNItemsOrMore" => Some(Predicate::Length(count, None)),
        "hasNItemsOrLess" => Some(Predicate::Length(0, Some(count))),
        _ => None,
    }
}

fn function(code: &str) -> Option<Predicate> {
    Some(match code {
        "true" => Predicate::all([]),
        "LLVM::isCompatibleType($_self)" | "LLVM::isCompatibleOuterType($_self)" => {
            Predicate::Class(Class::Llvm)
        }
        "LLVM::isCompatibleFloatingPointType($_self)" => Predicate::any([
            Predicate::Class(Class::Float),
            Predicate::Named("!llvm.ppc_fp128".to_owned()),
        ]),
        "LLVM::isLoadableType($_self)" => {
            Predicate::all([Predicate::Class(Class::Llvm), Predicate::Unknown])
        }
        "LLVM::isCompatibleVectorType($_self)" => {
            Predicate::all([Predicate::Class(Class::Vector), Predicate::Rank(1, Some(1))])
        }
        "LLVM::isScalableVectorType($_self)" => Predicate::Class(Class::Scalable),
        "isa<IndexType>(cast<IntegerAttr>($_self).getType())" => {
            Predicate::Is("index".to_owned()).within(Predicate::OfType)
        }
        _ => return None,
    })
}
