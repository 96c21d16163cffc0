//! The rules of single ops: all that ODS declares, and those of the core dialects that it leaves to C++.
//!
//! A rule that needs something which is not known, such as a type behind an alias, passes.

/// Ends the rule with a message unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::formats::mlir::rules::Halt::Broken(format!($($message)+)));
        }
    };
}

mod affine;
mod attributes;
mod buffers;
mod contractions;
mod declared;
mod discardable;
mod instance;
mod linalg;
mod llvm;
mod llvm_memory;
mod llvm_symbols;
mod loops;
mod predicates;
mod scalars;
mod shapes;
mod slices;
mod transfers;
mod transform;
mod vector;

pub(super) use self::attributes::integers;
pub(super) use self::declared::derived;
pub(super) use self::instance::{Attribute, Instance, Spelled};
pub(super) use self::predicates::admits_block_count;
use super::dialects::definition::{Chips, Definition};
use super::types;
use crate::ir::{Template, Type};

/// A rule that an op breaks.
pub(super) struct Fault<'text> {
    pub(super) code: &'static str,
    pub(super) message: String,
    /// A part of the op's text, and what was probably meant by it.
    pub(super) fix: Option<(&'text str, String)>,
}

impl Fault<'_> {
    pub(super) fn new(code: &'static str, message: String) -> Self {
        Self { code, message, fix: None }
    }
}

/// Why a rule goes no further.
enum Halt {
    Unknown,
    Broken(String),
}

type Checked<T = ()> = Result<T, Halt>;

fn known<T>(value: Option<T>) -> Checked<T> {
    value.ok_or(Halt::Unknown)
}

/// Lets a rule go on after a part of it that could not be decided.
fn if_known(part: Checked) -> Checked {
    part.or_else(|halt| if matches!(halt, Halt::Unknown) { Ok(()) } else { Err(halt) })
}

/// Whether the op of `definition` exists on `chip`, such as `sm_90a`, as far as that is certain.
pub(super) fn runs_on(definition: &Definition, chip: &str) -> Option<bool> {
    let number = chip.strip_prefix("sm_")?;
    let (is_specific, number) = (number.ends_with(['a', 'f']), number.trim_end_matches(['a', 'f']));
    let number: u32 = number.parse().ok()?;
    // NVIDIA has renamed `sm_101` to `sm_110`.
    let family = |number: u32| if number == 101 { 11 } else { number / 10 };
    match definition.chips.as_ref()? {
        &Chips::From(oldest) => Some(number >= oldest),
        // A newer MLIR gives such an op to the other chips of a family too.
        Chips::Specific(numbers) => {
            Some(is_specific && numbers.iter().any(|&own| family(own) == family(number)))
        }
    }
}

/// How a message spells `ty`.
pub(super) fn shown(ty: Type) -> String {
    Template::new(types::spelled(ty)).render(|_, out| out.push('…'))
}

/// The first rule that `op` breaks.
pub(super) fn check<'text>(op: &Instance<'_, 'text>) -> Option<Fault<'text>> {
    if let Err(fault) = declared::check(op) {
        return Some(fault);
    }
    let (dialect, name) = op.definition.name.split_once('.')?;
    let checked = match dialect {
        "affine" => affine::check(op, name),
        "arith" => scalars::arith(op, name),
        "func" => scalars::func(op, name),
        "index" => scalars::index(op, name),
        "linalg" => linalg::check(op, name),
        "llvm" => llvm::check(op, name),
        "memref" => buffers::memref(op, name),
        "scf" => loops::scf(op, name),
        "tensor" => buffers::tensor(op, name),
        "transform" => transform::check(op, name),
        "vector" => vector::check(op, name),
        _ => Ok(()),
    };
    let own = &op.definition.name;
    as_fault("invalid-op", own, checked)
        .or_else(|| as_fault("invalid-attribute", own, discardable::check(op)))
        .or_else(|| (dialect == "llvm").then(|| llvm_symbols::misspelt_keyword(op, name))?)
}

/// If the last operand of a valid `op` is a number, the greatest for which that is certain to stay valid,
/// as it does for all from zero on.
pub(super) fn number_limit(op: &Instance<'_, '_>) -> Option<u32> {
    match &*op.definition.name {
        _ if op.is_generic || op.definition.source.is_some() => None,
        "arith.constant" | "index.constant" | "llvm.mlir.constant" => {
            let (value, ty) = (op.all("value").next()?, op.result().ok()?);
            let own = attributes::type_of(value, false);
            let width =
                ty.int_width().filter(|&width| width > 1 && own.is_none_or(|it| it == ty))?;
            Some(u32::MAX >> (u32::BITS + 1 - width.min(u32::BITS)))
        }
        "llvm.getelementptr" => llvm_memory::last_index_limit(op).ok(),
        _ => None,
    }
}

/// The first rule that the `attributes` of a module break.
pub(super) fn check_module<'text>(
    mut attributes: impl Iterator<Item = Attribute<'text>>,
) -> Option<Fault<'text>> {
    const NAME: &str = "builtin.module";
    as_fault("invalid-attribute", NAME, attributes.try_for_each(|it| discardable::on(NAME, it)))
}

fn as_fault(code: &'static str, op: &str, checked: Checked) -> Option<Fault<'static>> {
    match checked {
        Err(Halt::Broken(message)) => Some(Fault::new(code, format!("`{op}`: {message}"))),
        _ => None,
    }
}
