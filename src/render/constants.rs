//! Constants as people read them, whatever their format.

use crate::dialect::convert_float;
use crate::ir::{Const, FloatKind, Int, Type};
use crate::source::UnitEnv;

/// The text of a `constant` of type `ty`, in the unit of `env`.
pub(crate) fn constant_text(env: &UnitEnv<'_>, ty: Type, constant: &Const) -> Option<String> {
    Some(match constant {
        Const::Int(int) if int.width() == 1 => (!int.is_zero()).to_string(),
        Const::Int(int) => int.to_string(),
        Const::Float(bits) => float(ty.float_kind()?, bits)?,
        Const::Zero => "zero".to_owned(),
        Const::Undef => "undef".to_owned(),
        Const::Poison => "poison".to_owned(),
        Const::Slot(slot) => env.name(*slot).to_string(),
        Const::Text(text) => env.render(text),
        _ => return None,
    })
}

/// The shortest decimal that gives the number back, or else its bits.
fn float(kind: FloatKind, bits: &Int) -> Option<String> {
    let decimal = match kind.width() {
        ..=32 => convert_float(kind, FloatKind::Single, bits)
            .and_then(|bits| Some(format!("{:?}", f32::from_bits(bits.to_u128()? as u32)))),
        64 => Some(format!("{:?}", f64::from_bits(bits.to_u128()? as u64))),
        _ => None,
    };
    decimal.or_else(|| Some(format!("{:#X}", bits.to_u128()?)))
}
