//! Floating-point arithmetic in software, so that results do not depend on the host.
//!
//! Nothing is folded that makes a NaN or involves a denormal: targets differ in the bits of the
//! first and may flush the second.

use std::cmp::Ordering;

use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert, Round, Status};

use crate::ir::{FloatKind, FloatOp, Int};

/// Evaluates `$body` with `$name` as the software type of `$kind`.
macro_rules! with_format {
    ($kind:expr, $name:ident => $body:expr) => {
        with_format!($kind, $name => $body; Half Half, BFloat BFloat, Single Single, Double Double,
            Extended X87DoubleExtended, Quad Quad)
    };
    ($kind:expr, $name:ident => $body:expr; $($variant:ident $format:ident),*) => {
        match $kind {
            $(FloatKind::$variant => {
                type $name = $format;
                $body
            })*
            FloatKind::DoubleDouble => None,
        }
    };
}

fn read<F: Float>(bits: &Int) -> Option<F> {
    Some(F::from_bits(bits.to_u128()?)).filter(|value| !value.is_denormal())
}

fn write<F: Float>(value: F) -> Option<Int> {
    let is_portable = !value.is_nan() && !value.is_denormal();
    is_portable.then(|| Int::from_u128(F::BITS as u32, value.to_bits()))
}

pub(super) fn apply(kind: FloatKind, op: FloatOp, a: &Int, b: &Int) -> Option<Int> {
    with_format!(kind, F => {
        let (a, b) = (read::<F>(a)?, read::<F>(b)?);
        write(match op {
            FloatOp::Add => (a + b).value,
            FloatOp::Sub => (a - b).value,
            FloatOp::Mul => (a * b).value,
            FloatOp::Div => (a / b).value,
            FloatOp::Rem => (a % b).value,
            FloatOp::Neg => -a,
        })
    })
}

/// The order of two numbers, itself `None` if they are unordered.
pub(super) fn compare(kind: FloatKind, a: &Int, b: &Int) -> Option<Option<Ordering>> {
    with_format!(kind, F => Some(read::<F>(a)?.partial_cmp(&read::<F>(b)?)))
}

pub(super) fn round(from: FloatKind, to: FloatKind, bits: &Int) -> Option<Int> {
    with_format!(from, F => with_format!(to, T => {
        write::<T>(read::<F>(bits)?.convert(&mut false).value)
    }))
}

/// The bits of a number in another format, if that holds it exactly. `None` for a NaN.
pub fn convert_float(from: FloatKind, to: FloatKind, bits: &Int) -> Option<Int> {
    with_format!(from, F => with_format!(to, T => {
        let mut is_inexact = false;
        let value: T = F::from_bits(bits.to_u128()?).convert(&mut is_inexact).value;
        (!is_inexact && !value.is_nan()).then(|| Int::from_u128(to.width(), value.to_bits()))
    }))
}

pub(super) fn from_int(kind: FloatKind, value: &Int, signed: bool) -> Option<Int> {
    let wide = value.resized(128, signed);
    if wide.resized(value.width(), signed) != *value {
        return None;
    }
    let bits = wide.to_u128()?;
    with_format!(kind, F => {
        write(if signed { F::from_i128(bits as i128).value } else { F::from_u128(bits).value })
    })
}

/// `None` if the number is out of the integer's range.
pub(super) fn to_int(kind: FloatKind, bits: &Int, width: u32, signed: bool) -> Option<Int> {
    let room = width.clamp(1, 128);
    let converted = with_format!(kind, F => {
        let value = read::<F>(bits)?;
        Some(if signed {
            value.to_i128_r(room as usize, Round::TowardZero, &mut false).map(|int| int as u128)
        } else {
            value.to_u128_r(room as usize, Round::TowardZero, &mut false)
        })
    })?;
    let is_in_range = !converted.status.contains(Status::INVALID_OP);
    is_in_range.then(|| Int::from_u128(room, converted.value).resized(width, signed))
}

/// Whether `x op bits` is `x` for every `x`, zeros of either sign included.
pub(super) fn is_neutral(kind: FloatKind, op: FloatOp, bits: &Int) -> Option<bool> {
    with_format!(kind, F => {
        let value = read::<F>(bits)?;
        Some(match op {
            FloatOp::Add => value.is_neg_zero(),
            FloatOp::Sub => value.is_pos_zero(),
            FloatOp::Mul | FloatOp::Div => value == F::from_u128(1).value,
            FloatOp::Rem | FloatOp::Neg => false,
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn double(value: f64) -> Int {
        Int::from_u128(64, value.to_bits().into())
    }

    #[test]
    fn doubles_agree_with_the_machine() {
        let samples = [0.0, -0.0, 0.1, -3.5, 1e300, 7.0, f64::INFINITY];
        for (a, b) in samples.into_iter().flat_map(|a| samples.map(|b| (a, b))) {
            use FloatOp::{Add, Div, Mul, Rem, Sub};
            for (op, result) in
                [(Add, a + b), (Sub, a - b), (Mul, a * b), (Div, a / b), (Rem, a % b)]
            {
                let expected = (!result.is_nan()).then(|| double(result));
                assert_eq!(
                    apply(FloatKind::Double, op, &double(a), &double(b)),
                    expected,
                    "{a} {op:?} {b}"
                );
            }
        }
    }

    #[test]
    fn conversions_truncate_and_refuse_what_does_not_fit() {
        let convert = |value, signed| to_int(FloatKind::Double, &double(value), 8, signed);
        assert_eq!(convert(-127.9, true), Some(Int::new(8, -127)));
        assert_eq!(convert(200.5, false), Some(Int::new(8, 200)));
        assert_eq!(convert(200.5, true), None);
        assert_eq!(convert(-1.0, false), None);
        assert_eq!(from_int(FloatKind::Double, &Int::new(8, -1), false), Some(double(255.0)));
    }
}
