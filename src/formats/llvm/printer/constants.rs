//! Printing constants as LLVM does.

use super::super::names::Feature;
use super::super::types::COMMON;
use super::Printer;
use crate::dialect::convert_float;
use crate::ir::{Const, FloatKind, Int, Type, TypeKind};

impl Printer<'_, '_> {
    #[inline]
    pub(super) fn constant(&mut self, ty: Type, constant: &Const) {
        match constant {
            Const::Int(int) if int.width() == 1 => {
                self.out.push_str(if int.is_zero() { "false" } else { "true" })
            }
            Const::Int(int) => match int.to_i64() {
                Some(small) if let Ok(small) = small.try_into() => self.out.push_number(small),
                Some(small) => self.out.push_str(itoa::Buffer::new().format(small)),
                None => self.out.push_str(&int.to_string()),
            },
            Const::Float(bits) => {
                let kind = ty.float_kind().unwrap_or(FloatKind::Double);
                let old = float(kind, bits);
                // Every version reads an exact decimal. Those after 23 read no bits in the old form.
                let is_new = old.starts_with("0x")
                    && (self.layout.has_new_floats || Feature::NewFloats.is_used(self.others()));
                self.out.push_str(&if is_new { new_float(kind, bits) } else { old });
            }
            Const::Slot(slot) => self.slot(*slot),
            // The nodes of a run are on lines of their own.
            Const::Text(text) if ty == COMMON.metadata && self.spelling.newline() != "\n" => {
                self.text(&text.as_str().replace('\n', self.spelling.newline()).as_str().into())
            }
            Const::Text(text) => self.text(text),
            Const::Zero if matches!(ty.kind(), TypeKind::Pointer(_)) => self.out.push_str("null"),
            Const::Zero => self.out.push_str("zeroinitializer"),
            Const::Undef => self.out.push_str("undef"),
            _ => self.out.push_str("poison"),
        }
    }
}

/// The bits in the form of LLVM 23.
fn new_float(kind: FloatKind, value: &Int) -> String {
    let digits = kind.width() as usize / 4;
    format!("f0x{:0digits$X}", value.to_u128().unwrap_or_default())
}

/// The number in a form that LLVM 23 and all versions before it read.
fn float(kind: FloatKind, value: &Int) -> String {
    let bits = value.to_u128().unwrap_or_default();
    match kind {
        FloatKind::Half => format!("0xH{bits:04X}"),
        FloatKind::BFloat => format!("0xR{bits:04X}"),
        FloatKind::Extended => format!("0xK{bits:020X}"),
        FloatKind::Quad => format!("0xL{:032X}", bits.rotate_left(64)),
        FloatKind::DoubleDouble => format!("0xM{:032X}", bits.rotate_left(64)),
        FloatKind::Single => {
            // A NaN keeps its sign and payload, which a conversion would not promise.
            let as_nan = (bits >> 31) << 63 | 0x7FF << 52 | (bits & 0x7F_FFFF) << 29;
            let widened =
                convert_float(kind, FloatKind::Double, value).and_then(|wide| wide.to_u128());
            double(widened.unwrap_or(as_nan) as u64)
        }
        _ => double(bits as u64),
    }
}

/// Seven digits if they are exact, or else the bits.
fn double(bits: u64) -> String {
    let value = f64::from_bits(bits);
    let short = format!("{value:.6e}");
    let parts = short
        .split_once('e')
        .and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?)));
    match parts {
        Some((digits, exponent)) if short.parse() == Ok(value) => {
            format!("{digits}e{exponent:+03}")
        }
        _ => format!("0x{bits:X}"),
    }
}
