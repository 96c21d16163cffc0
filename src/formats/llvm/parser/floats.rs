//! Reading floating-point literals, in the forms of LLVM 23 and in those before it.

use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float, Round, Status};

use super::super::names::Feature;
use super::{Fallible, Parser};
use crate::dialect::convert_float;
use crate::ir::{Const, FloatKind, Int};

/// The bits of a literal, or `None` if it is kept as text; or else what is wrong with it.
type Literal = Result<Option<Int>, &'static str>;

const MISFIT: &str = "does not fit";

/// No format has a number whose exact decimal form is longer.
const LONGEST_LITERAL: usize = 17_000;

impl Parser<'_, '_> {
    /// Reads a literal of a type with this `format`. `None` if it is known by its spelling alone.
    pub(super) fn float(&mut self, format: FloatKind) -> Fallible<Option<Const>> {
        let token = self.bump();
        let text = self.text_of(token);
        let literal = match text.strip_prefix("0x").filter(|digits| !digits.contains('.')) {
            Some(digits) => old_bits(digits, format),
            None if let Some(bits) = exact_decimal(text, format) => Ok(Some(bits)),
            None if format.width() > 64 && is_bare_decimal(text) && !self.has_new_floats() => {
                Err("needs LLVM 23, which nothing else in this file does, to have")
            }
            None => {
                // A recipe would neither note this nor ask whether the file may have it.
                (self.layout.has_new_floats, self.draft.stands_alone) = (true, false);
                new_literal(text, format)
            }
        };
        literal.map(|bits| bits.map(Const::Float)).or_else(|fault| {
            let message = format!("this literal {fault} type `{}`", type_name(format));
            self.refuse(token.span(), "invalid-constant", message)
        })
    }

    fn has_new_floats(&self) -> bool {
        self.layout.has_new_floats || self.env.is_none_or(|env| Feature::NewFloats.is_used(env))
    }
}

fn type_name(format: FloatKind) -> &'static str {
    super::super::types::COMMON.float(format).spelling().as_str()
}

/// Whether `text` is a decimal without an exponent, which no version of LLVM prints.
fn is_bare_decimal(text: &str) -> bool {
    text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'.' | b'+' | b'-'))
}

/// A decimal as every version reads it: as a `double`, which a narrower type must hold exactly.
#[inline]
fn exact_decimal(text: &str, format: FloatKind) -> Option<Int> {
    if format.width() > 64 || text.ends_with("inf") {
        return None;
    }
    narrowed(text.parse::<f64>().ok()?.to_bits(), format)
}

fn narrowed(double: u64, format: FloatKind) -> Option<Int> {
    let bits = Int::from_u128(64, double.into());
    if format == FloatKind::Double {
        return Some(bits);
    }
    convert_float(FloatKind::Double, format, &bits)
}

/// Reads what follows `0x`: the bits of a `double`, or a letter that names a format and its bits.
fn old_bits(text: &str, format: FloatKind) -> Literal {
    let (written, digits) = match text.split_at_checked(1).ok_or(MISFIT)? {
        ("H", digits) => (FloatKind::Half, digits),
        ("R", digits) => (FloatKind::BFloat, digits),
        ("K", digits) => (FloatKind::Extended, digits),
        ("L", digits) => (FloatKind::Quad, digits),
        ("M", digits) => (FloatKind::DoubleDouble, digits),
        _ => return double_bits(u64::from_str_radix(text, 16).map_err(|_| MISFIT)?, format),
    };
    let bits = u128::from_str_radix(digits, 16).map_err(|_| MISFIT)?;
    if written != format || bits.checked_shr(format.width()).is_some_and(|rest| rest != 0) {
        return Err(MISFIT);
    }
    Ok(match (format, digits.len()) {
        (FloatKind::Half | FloatKind::BFloat, _) | (FloatKind::Extended, 20) => {
            Some(Int::from_u128(format.width(), bits))
        }
        // The low half is written first.
        (FloatKind::Quad, 32) => Some(Int::from_u128(128, bits.rotate_left(64))),
        _ => None,
    })
}

fn double_bits(bits: u64, format: FloatKind) -> Literal {
    let dropped_bits = match format {
        FloatKind::Double => 0,
        FloatKind::Single => 29,
        FloatKind::Half => 42,
        FloatKind::BFloat => 45,
        _ => return Err(MISFIT),
    };
    match narrowed(bits, format) {
        None if !f64::from_bits(bits).is_nan() || bits.trailing_zeros() < dropped_bits => {
            Err(MISFIT)
        }
        narrow => Ok(narrow),
    }
}

fn new_literal(text: &str, format: FloatKind) -> Literal {
    if let Some(digits) = text.strip_prefix("f0x") {
        let bits = u128::from_str_radix(digits, 16).map_err(|_| MISFIT)?;
        if digits.len() * 4 != format.width() as usize {
            return Err("must have one digit for each four bits of");
        }
        let is_pair = format == FloatKind::DoubleDouble;
        return Ok((!is_pair).then(|| Int::from_u128(format.width(), bits)));
    }
    match format {
        FloatKind::Half => value::<Half>(text).map(Some),
        FloatKind::BFloat => value::<BFloat>(text).map(Some),
        FloatKind::Single => value::<Single>(text).map(Some),
        FloatKind::Double => value::<Double>(text).map(Some),
        FloatKind::Extended => value::<X87DoubleExtended>(text).map(Some),
        FloatKind::Quad => value::<Quad>(text).map(Some),
        _ => value::<Quad>(text).map(|_| None),
    }
}

/// Reads an infinity, a NaN, or a number in either base, which is rounded.
fn value<F: Float>(text: &str) -> Result<Int, &'static str> {
    let unsigned = text.trim_start_matches(['+', '-']);
    let payload = |rest: &str| {
        let digits = rest.strip_prefix("(0x").and_then(|rest| rest.strip_suffix(')'));
        digits.and_then(|digits| u128::from_str_radix(digits, 16).ok()).ok_or(MISFIT)
    };
    let magnitude = match unsigned {
        "inf" => F::INFINITY,
        "qnan" => F::qnan(None),
        _ if let Some(rest) = unsigned.strip_prefix("nan") => F::qnan(Some(payload(rest)?)),
        _ if let Some(rest) = unsigned.strip_prefix("snan") => F::snan(Some(payload(rest)?)),
        _ if unsigned.len() > LONGEST_LITERAL => return Err("is too long for"),
        _ => {
            let read = F::from_str_r(unsigned, Round::NearestTiesToEven).map_err(|_| MISFIT)?;
            if read.status.contains(Status::OVERFLOW) {
                return Err("is too large for");
            } else if read.status.contains(Status::UNDERFLOW) && read.value.is_zero() {
                return Err("is too small for");
            }
            read.value
        }
    };
    let signed = if text.starts_with('-') { -magnitude } else { magnitude };
    Ok(Int::from_u128(F::BITS as u32, signed.to_bits()))
}
