//! Integers of any width.

use std::cmp::Ordering;
use std::fmt;
use std::num::NonZeroUsize;

use awint::{Awi, Bits};

use super::IntOp;

/// A string of bits, read as signed or unsigned by whatever operates on it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Int(Awi);

/// A type of no bits gets constants of one.
fn bit_width(width: u32) -> NonZeroUsize {
    NonZeroUsize::new(width as usize).unwrap_or(NonZeroUsize::MIN)
}

impl Int {
    /// The widest integer that is evaluated. Each constant takes all its bits, and some operations
    /// take quadratic time, so wider ones are known only by their spelling.
    pub const WIDEST: u32 = 1 << 16;

    /// `value`, truncated or sign-extended to `width` bits.
    pub fn new(width: u32, value: i64) -> Self {
        let mut bits = Awi::zero(bit_width(width));
        bits.i64_(value);
        Self(bits)
    }

    /// `value`, truncated or zero-extended to `width` bits.
    pub fn from_u128(width: u32, value: u128) -> Self {
        let mut bits = Awi::zero(bit_width(width));
        bits.u128_(value);
        Self(bits)
    }

    /// The number that `digits` spell in `radix`, negated if `negative`, truncated to `width` bits.
    #[doc(hidden)]
    pub fn parse(width: u32, negative: bool, digits: &[u8], radix: u8) -> Option<Self> {
        // In an even radix, no earlier digit reaches the low bits.
        let needed = if radix.is_multiple_of(2) { bit_width(width).get() } else { digits.len() };
        let (earlier, digits) = digits.split_at(digits.len().saturating_sub(needed));
        if !earlier.iter().all(|&digit| char::from(digit).is_digit(radix.into())) {
            return None;
        }
        let room = NonZeroUsize::new(digits.len() * 4)?;
        let mut bits = Awi::from_bytes_radix(None, digits, radix, room).ok()?;
        bits.zero_resize(bit_width(width));
        bits.neg_(negative);
        Some(Self(bits))
    }

    /// The number of bits.
    pub fn width(&self) -> u32 {
        self.0.bw() as u32
    }

    /// Whether no bit is set.
    pub fn is_zero(&self) -> bool {
        self.0.is_zero()
    }

    /// Whether only the lowest bit is set.
    pub fn is_one(&self) -> bool {
        self.0.is_uone()
    }

    /// Whether every bit is set.
    pub fn is_all_ones(&self) -> bool {
        self.0.is_umax()
    }

    /// The signed value, if it fits.
    pub fn to_i64(&self) -> Option<i64> {
        let fits =
            self.width() <= 64 || self.resized(64, true).resized(self.width(), true) == *self;
        fits.then(|| self.0.to_i64())
    }

    /// The unsigned value, if it fits.
    pub fn to_u128(&self) -> Option<u128> {
        (self.0.sig() <= 128).then(|| self.0.to_u128())
    }

    /// The value truncated or extended to `width` bits.
    pub fn resized(&self, width: u32, signed: bool) -> Self {
        let mut bits = Awi::zero(bit_width(width));
        bits.resize_(&self.0, signed && self.0.msb());
        Self(bits)
    }

    /// The order of two integers; `None` if their widths differ.
    pub fn compare(&self, other: &Self, signed: bool) -> Option<Ordering> {
        let is_less = if signed { self.0.ilt(&other.0)? } else { self.0.ult(&other.0)? };
        Some(match (is_less, self == other) {
            (true, _) => Ordering::Less,
            (_, true) => Ordering::Equal,
            _ => Ordering::Greater,
        })
    }

    /// The wrapping result of `op`. `None` if it has none: a division by zero, a signed division
    /// that overflows, a shift by the width or more, or operands of different widths.
    pub fn apply(&self, op: IntOp, other: &Self) -> Option<Self> {
        let mut bits = self.0.clone();
        match op {
            IntOp::Add => bits.add_(&other.0)?,
            IntOp::Sub => bits.sub_(&other.0)?,
            IntOp::Mul => {
                bits.zero_();
                bits.mul_add_(&self.0, &other.0)?;
            }
            IntOp::And => bits.and_(&other.0)?,
            IntOp::Or => bits.or_(&other.0)?,
            IntOp::Xor => bits.xor_(&other.0)?,
            IntOp::Shl => bits.shl_(other.to_usize()?)?,
            IntOp::LShr => bits.lshr_(other.to_usize()?)?,
            IntOp::AShr => bits.ashr_(other.to_usize()?)?,
            IntOp::UDiv => bits = self.divide(other, false)?.0,
            IntOp::SDiv => bits = self.divide(other, true)?.0,
            IntOp::URem => bits = self.divide(other, false)?.1,
            IntOp::SRem => bits = self.divide(other, true)?.1,
            IntOp::UMin | IntOp::SMin | IntOp::UMax | IntOp::SMax => {
                let order = self.compare(other, matches!(op, IntOp::SMin | IntOp::SMax))?;
                if order.is_lt() != matches!(op, IntOp::UMin | IntOp::SMin) {
                    bits = other.0.clone();
                }
            }
        }
        Some(Self(bits))
    }

    fn to_usize(&self) -> Option<usize> {
        self.to_u128()?.try_into().ok()
    }

    fn divide(&self, divisor: &Self, signed: bool) -> Option<(Awi, Awi)> {
        let mut quotient = Awi::zero(self.0.nzbw());
        let mut remainder = quotient.clone();
        if !signed {
            Bits::udivide(&mut quotient, &mut remainder, &self.0, &divisor.0)?;
        } else if self.0.is_imin() && divisor.is_all_ones() {
            return None;
        } else {
            let (mut dividend, mut divisor) = (self.0.clone(), divisor.0.clone());
            Bits::idivide(&mut quotient, &mut remainder, &mut dividend, &mut divisor)?;
        }
        Some((quotient, remainder))
    }
}

/// Signed decimal.
impl fmt::Display for Int {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.to_i64() {
            Some(value) => write!(f, "{value}"),
            None => {
                let digits = Awi::bits_to_string_radix(&self.0, true, 10, false, 1);
                let sign = if self.0.msb() { "-" } else { "" };
                write!(f, "{sign}{}", digits.map_err(|_| fmt::Error)?)
            }
        }
    }
}

impl fmt::Debug for Int {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "i{} {self}", self.width())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn eight_bits_agree_with_the_machine() {
        let samples = [-128_i8, -100, -8, -1, 0, 1, 3, 7, 8, 127];
        for (a, b) in samples.into_iter().flat_map(|a| samples.map(|b| (a, b))) {
            let (ua, ub) = (a as u8, b as u8);
            let expected = [
                (IntOp::Add, Some(a.wrapping_add(b))),
                (IntOp::Sub, Some(a.wrapping_sub(b))),
                (IntOp::Mul, Some(a.wrapping_mul(b))),
                (IntOp::SDiv, a.checked_div(b)),
                (IntOp::SRem, a.checked_rem(b)),
                (IntOp::UDiv, ua.checked_div(ub).map(|x| x as i8)),
                (IntOp::URem, ua.checked_rem(ub).map(|x| x as i8)),
                (IntOp::Shl, a.checked_shl(ub.into())),
                (IntOp::AShr, a.checked_shr(ub.into())),
                (IntOp::LShr, ua.checked_shr(ub.into()).map(|x| x as i8)),
                (IntOp::SMin, Some(a.min(b))),
                (IntOp::UMax, Some(ua.max(ub) as i8)),
            ];
            for (op, result) in expected {
                let got = Int::new(8, a.into()).apply(op, &Int::new(8, b.into()));
                assert_eq!(got, result.map(|x| Int::new(8, x.into())), "{op:?} {a} {b}");
            }
        }
    }

    #[test]
    fn wide_integers_print_as_they_were_read() {
        let digits = "1606938044258990275541962092341162602522202993782792835301375";
        let value = Int::parse(256, true, digits.as_bytes(), 10).unwrap();
        assert_eq!(value.to_string(), format!("-{digits}"));
        assert_eq!(Int::parse(8, false, b"257", 10), Some(Int::new(8, 1)));
    }
}
