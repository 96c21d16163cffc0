//! Gives the target-independent intrinsics of older versions their present names, parameters
//! and attributes.

use rustc_hash::FxHashSet;

use super::attributes::{Attributes, FUNCTION};
use super::codes::{function as record, module};
use super::globals::{Global, Upgrade};
use super::literals;
use super::types::{Kind, TypeId, Types};
use crate::formats::llvm::intrinsics::{self, Intrinsic};

/// No intrinsic is overloaded on a type that has more parts than this.
const MAX_MANGLED_PARTS: usize = 64;

/// Upgrades the declarations among `globals`, and gives the functions in the order of printing.
/// As in LLVM, a declaration that has changed moves to the end.
pub(super) fn upgrade(globals: &mut [Global<'_>], types: &Types) -> Vec<usize> {
    let (mut kept, mut moved) = (Vec::new(), Vec::new());
    for (index, global) in globals.iter_mut().enumerate() {
        let name = str::from_utf8(global.name).unwrap_or_default();
        if global.code != module::FUNCTION {
            continue;
        } else if global.is_defined || !name.starts_with("llvm.") {
            kept.push(index);
            continue;
        }
        let signature = &types[global.ty].parts;
        global.upgrade = call_upgrade(name, &signature[1..], types);
        if let Some(Upgrade::DebugRecord(_) | Upgrade::DebugAddress) = global.upgrade {
            continue;
        }
        let new = present_name(name, signature, types);
        let is_changed =
            new != name || global.upgrade.and_then(Upgrade::dropped_parameter).is_some();
        global.spelling = literals::name(b'@', new.as_bytes());
        if is_changed { &mut moved } else { &mut kept }.push(index);
    }
    if !moved.is_empty() {
        // Names that differed only in what a pointer pointed at are now the same.
        let mut seen: FxHashSet<_> = kept.iter().map(|&index| &globals[index].spelling).collect();
        kept.extend(moved.into_iter().filter(|&index| seen.insert(&globals[index].spelling)));
    }
    kept
}

/// Gives each declaration of an intrinsic the attributes of LLVM's table, in place of the file's.
pub(super) fn reset_attributes(
    globals: &mut [Global<'_>],
    types: &Types,
    attributes: &mut Attributes,
) {
    let is_declaration = |it: &&mut Global<'_>| it.code == module::FUNCTION && !it.is_defined;
    for function in globals.iter_mut().filter(is_declaration) {
        if let Some(spelled) = present_attributes(function, types) {
            function.attributes = attributes.add_spelled(spelled);
        }
    }
}

/// Each with its place. `None` unless `function` is an intrinsic whose type they fit.
fn present_attributes(function: &Global<'_>, types: &Types) -> Option<Vec<(u64, String)>> {
    let name = function.name.starts_with(b"llvm.").then(|| function.spelling.replace('"', ""))?;
    let (intrinsic, signature) = (Intrinsic::named(&name)?, &types[function.ty].parts);
    let dropped = function.upgrade.and_then(Upgrade::dropped_parameter);
    let is_variadic = types[function.ty].kind == Kind::Function { is_variadic: true };
    if !intrinsic.has_parameters(signature.len() - 1 - usize::from(dropped.is_some()), is_variadic)
    {
        return None;
    }
    let placed = intrinsic.placed_attributes().map(|(place, attribute)| {
        let place = place + usize::from(dropped.is_some_and(|dropped| place > dropped));
        let ty = &types[*signature.get(place)?];
        let scalar = if let Kind::Vector { .. } = ty.kind { &types[ty.parts[0]] } else { ty };
        let spelling = match (attribute.strip_prefix("range("), &scalar.kind) {
            (Some(bounds), &Kind::Integer(width)) => {
                let signed =
                    |it: &str| Some(literals::sign_extend(it.parse::<i64>().ok()? as u64, width));
                let (low, high) = bounds.strip_suffix(')')?.split_once(", ")?;
                format!("range(i{width} {}, {})", signed(low)?, signed(high)?)
            }
            (None, Kind::Pointer { .. }) => attribute.to_owned(),
            _ if matches!(attribute, "immarg" | "noundef" | "returned") => attribute.to_owned(),
            _ => return None,
        };
        Some((place as u64, spelling))
    });
    intrinsic.attributes().map(|it| Some((FUNCTION, it.to_owned()))).chain(placed).collect()
}

fn call_upgrade(name: &str, parameters: &[TypeId], types: &Types) -> Option<Upgrade> {
    let element_type = |pointer: usize| match types[parameters[pointer]].kind {
        Kind::Pointer { pointee, .. } => {
            Some(Upgrade::ElementType { pointer, pointee: types.id(pointee?).ok()? })
        }
        _ => None,
    };
    let words: Vec<&str> = name.split('.').skip(1).collect();
    match (&words[..], parameters.len()) {
        (["dbg", "value"], 3) => Some(Upgrade::DebugRecord(record::DEBUG_VALUE)),
        (["dbg", "declare"], 3) => Some(Upgrade::DebugRecord(record::DEBUG_DECLARE)),
        (["dbg", "assign"], 6) => Some(Upgrade::DebugRecord(record::DEBUG_ASSIGN)),
        (["dbg", "label"], 1) => Some(Upgrade::DebugRecord(record::DEBUG_LABEL)),
        (["dbg", "addr"], 3) => Some(Upgrade::DebugAddress),
        (["lifetime", "start" | "end", ..], 2) => Some(Upgrade::Lifetime),
        (["masked", "load" | "gather", ..], 4) => Some(Upgrade::Alignment { pointer: 0 }),
        (["masked", "store" | "scatter", ..], 4) => Some(Upgrade::Alignment { pointer: 1 }),
        (["aarch64", "ldxr" | "ldaxr", ..] | ["arm", "ldrex" | "ldaex", ..], 1) => element_type(0),
        (["aarch64", "stxr" | "stlxr", ..] | ["arm", "strex" | "stlex", ..], 2) => element_type(1),
        _ => None,
    }
}

fn present_name(name: &str, signature: &[TypeId], types: &Types) -> String {
    let stem = intrinsics::without_types(&name["llvm.".len()..]);
    let types_named = &name["llvm.".len() + stem.len()..];
    let mut name = format!("llvm.{}{types_named}", intrinsics::present_name(stem));
    // These have become overloaded on the types at some places of their signatures.
    let places: &[usize] = match &name["llvm.".len()..] {
        "stacksave" | "thread.pointer" => &[0],
        "eh.typeid.for" | "stackrestore" | "va_start" | "va_end" | "va_copy" | "lifetime.start"
        | "lifetime.end" => &[1],
        "var.annotation" => &[1, 2],
        rest if rest.matches('.').count() == 1 && rest.starts_with("annotation.") => &[2],
        rest if rest.matches('.').count() == 2 && rest.starts_with("ptr.annotation.") => &[2],
        _ => &[],
    };
    let added =
        places.iter().filter_map(|&place| Mangler::mangle(types, *signature.get(place)?, false));
    added.for_each(|suffix| name.extend([".", &suffix]));

    name.push('.');
    let results = types[signature[0]].parts.iter();
    for &ty in signature.iter().chain(results).take(MAX_MANGLED_PARTS) {
        if let [Some(old), Some(new)] = [true, false].map(|it| Mangler::mangle(types, ty, it)) {
            name = name.replacen(&format!(".{old}."), &format!(".{new}."), 1);
        }
    }
    name.pop();
    name
}

/// Spells a type as the names of overloaded intrinsics do.
struct Mangler<'a> {
    types: &'a Types,
    has_pointees: bool,
    parts_left: usize,
}

impl Mangler<'_> {
    fn mangle(types: &Types, ty: TypeId, has_pointees: bool) -> Option<String> {
        Mangler { types, has_pointees, parts_left: MAX_MANGLED_PARTS }.one(ty)
    }

    fn all(&mut self, parts: &[TypeId]) -> Option<String> {
        parts.iter().map(|&part| self.one(part)).collect()
    }

    fn one(&mut self, id: TypeId) -> Option<String> {
        self.parts_left = self.parts_left.checked_sub(1)?;
        let ty = &self.types[id];
        Some(match &ty.kind {
            Kind::Pointer { space, pointee: Some(pointee) } if self.has_pointees => {
                format!("p{space}{}", self.one(self.types.id(*pointee).ok()?)?)
            }
            Kind::Pointer { space, .. } => format!("p{space}"),
            Kind::Array(length) => format!("a{length}{}", self.all(&ty.parts)?),
            Kind::Vector { length, is_scalable } => {
                let scale = if *is_scalable { "nx" } else { "" };
                format!("{scale}v{length}{}", self.all(&ty.parts)?)
            }
            Kind::Struct { name: Some(name), .. } => format!("s_{}s", str::from_utf8(name).ok()?),
            Kind::Struct { name: None, .. } => format!("sl_{}s", self.all(&ty.parts)?),
            Kind::Function { is_variadic } => {
                format!("f_{}{}f", self.all(&ty.parts)?, if *is_variadic { "vararg" } else { "" })
            }
            _ => match &*ty.spelling {
                "void" => "isVoid",
                "half" => "f16",
                "bfloat" => "bf16",
                "float" => "f32",
                "double" => "f64",
                "x86_fp80" => "f80",
                "fp128" => "f128",
                "ppc_fp128" => "ppcf128",
                other => other,
            }
            .to_owned(),
        })
    }
}
