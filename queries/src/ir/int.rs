//! Integers of any width.

use std::cmp::Ordering;
use std::fmt;
use std::num::NonZeroUsize;
use std::sync::Arc;

use awint::{Awi, Bits};

use super::IntOp;

/// A string of bits, read as signed or unsigned by whatever operates on it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Int(Digits);

/// Nearly all integers fit a word, and are copied, compared and hashed far more often than computed with.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Digits {
    /// At most 64 bits. Those above `width` are zero.
    Narrow {
        width: u32,
        bits: u64,
    },
    Wide(Arc<Awi>),
}

/// A type of no bits gets constants of one.
fn bit_width(width: u32) -> NonZeroUsize {
    NonZeroUsize::new(width as usize).unwrap_or(NonZeroUsize::MIN)
}

impl Int {
    /// The widest integer that is evaluated. Each constant takes all its bits, and some operations
    /// take quadratic time, so wider ones are known only by their spelling.
    pub const WIDEST: u32 = 1 << 16;

    #[inline]
    fn narrow(width: u32, bits: u64) -> Self {
        let width = width.max(1);
        Self(Digits::Narrow { width, bits: bits & u64::MAX >> (u64::BITS - width) })
    }

    fn from_bits(bits: Awi) -> Self {
        match bits.bw() as u32 {
            width @ ..=u64::BITS => Self::narrow(width, bits.to_u64()),
            _ => Self(Digits::Wide(Arc::new(bits))),
        }
    }

    fn to_bits(&self) -> Awi {
        match &self.0 {
            &Digits::Narrow { width, bits } => {
                let mut wide = Awi::zero(bit_width(width));
                wide.u64_(bits);
                wide
            }
            Digits::Wide(bits) => Awi::clone(bits),
        }
    }

    /// `value`, truncated or sign-extended to `width` bits.
    #[inline]
    pub fn new(width: u32, value: i64) -> Self {
        if width <= u64::BITS {
            return Self::narrow(width, value.cast_unsigned());
        }
        Self::narrow(u64::BITS, value.cast_unsigned()).resized(width, true)
    }

    /// `value`, truncated or zero-extended to `width` bits.
    pub fn from_u128(width: u32, value: u128) -> Self {
        let mut bits = Awi::zero(bit_width(width));
        bits.u128_(value);
        Self::from_bits(bits)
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
        Some(Self::from_bits(bits))
    }

    /// The number of bits.
    #[inline]
    pub fn width(&self) -> u32 {
        match &self.0 {
            Digits::Narrow { width, .. } => *width,
            Digits::Wide(bits) => bits.bw() as u32,
        }
    }

    /// Whether no bit is set.
    #[inline]
    pub fn is_zero(&self) -> bool {
        self.to_u128() == Some(0)
    }

    /// Whether only the lowest bit is set.
    #[inline]
    pub fn is_one(&self) -> bool {
        self.to_u128() == Some(1)
    }

    /// Whether every bit is set.
    #[inline]
    pub fn is_all_ones(&self) -> bool {
        self.to_i64() == Some(-1)
    }

    /// The signed value, if it fits.
    #[inline]
    pub fn to_i64(&self) -> Option<i64> {
        match &self.0 {
            &Digits::Narrow { width, bits } => {
                let unused = u64::BITS - width;
                Some((bits << unused).cast_signed() >> unused)
            }
            Digits::Wide(bits) => {
                let low = bits.to_i64();
                (Self::new(self.width(), low) == *self).then_some(low)
            }
        }
    }

    /// The unsigned value, if it fits.
    #[inline]
    pub fn to_u128(&self) -> Option<u128> {
        match &self.0 {
            &Digits::Narrow { bits, .. } => Some(bits.into()),
            Digits::Wide(bits) => (bits.sig() <= 128).then(|| bits.to_u128()),
        }
    }

    /// The value truncated or extended to `width` bits.
    pub fn resized(&self, width: u32, signed: bool) -> Self {
        let (old, mut new) = (self.to_bits(), Awi::zero(bit_width(width)));
        new.resize_(&old, signed && old.msb());
        Self::from_bits(new)
    }

    /// The order of two integers of one width.
    pub fn compare(&self, other: &Self, signed: bool) -> Option<Ordering> {
        let (a, b) = (self.to_bits(), other.to_bits());
        let is_less = if signed { a.ilt(&b)? } else { a.ult(&b)? };
        Some(match (is_less, self == other) {
            (true, _) => Ordering::Less,
            (_, true) => Ordering::Equal,
            _ => Ordering::Greater,
        })
    }

    /// The wrapping result of `op`. `None` if it has none: a division by zero, a signed division
    /// that overflows, a shift by the width or more, or operands of different widths.
    pub fn apply(&self, op: IntOp, other: &Self) -> Option<Self> {
        let (mut bits, right) = (self.to_bits(), other.to_bits());
        match op {
            IntOp::Add => bits.add_(&right)?,
            IntOp::Sub => bits.sub_(&right)?,
            IntOp::Mul => {
                bits.zero_();
                bits.mul_add_(&self.to_bits(), &right)?;
            }
            IntOp::And => bits.and_(&right)?,
            IntOp::Or => bits.or_(&right)?,
            IntOp::Xor => bits.xor_(&right)?,
            IntOp::Shl => bits.shl_(other.to_usize()?)?,
            IntOp::LShr => bits.lshr_(other.to_usize()?)?,
            IntOp::AShr => bits.ashr_(other.to_usize()?)?,
            IntOp::UDiv => bits = divide(bits, right, false)?.0,
            IntOp::SDiv => bits = divide(bits, right, true)?.0,
            IntOp::URem => bits = divide(bits, right, false)?.1,
            IntOp::SRem => bits = divide(bits, right, true)?.1,
            IntOp::UMin | IntOp::SMin | IntOp::UMax | IntOp::SMax => {
                let order = self.compare(other, matches!(op, IntOp::SMin | IntOp::SMax))?;
                if order.is_lt() != matches!(op, IntOp::UMin | IntOp::SMin) {
                    bits = right;
                }
            }
        }
        Some(Self::from_bits(bits))
    }

    fn to_usize(&self) -> Option<usize> {
        self.to_u128()?.try_into().ok()
    }
}

/// The quotient and the remainder, unless the division is undefined.
fn divide(mut dividend: Awi, mut divisor: Awi, signed: bool) -> Option<(Awi, Awi)> {
    let mut quotient = Awi::zero(dividend.nzbw());
    let mut remainder = quotient.clone();
    if !signed {
        Bits::udivide(&mut quotient, &mut remainder, &dividend, &divisor)?;
    } else if dividend.is_imin() && divisor.is_umax() {
        return None;
    } else {
        Bits::idivide(&mut quotient, &mut remainder, &mut dividend, &mut divisor)?;
    }
    Some((quotient, remainder))
}

/// As a signed decimal.
impl fmt::Display for Int {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.to_i64() {
            Some(value) => write!(f, "{value}"),
            None => {
                let bits = self.to_bits();
                let digits = Awi::bits_to_string_radix(&bits, true, 10, false, 1);
                let sign = if bits.msb() { "-" } else { "" };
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
    fn a_number_keeps_its_value_at_every_width_that_holds_it() {
        for (width, value) in
            (1..=130).flat_map(|width| [0, -1, 1, -77, i64::MIN].map(|value| (width, value)))
        {
            let int = Int::new(width, value);
            let unused = 128 - width.min(128);
            let expected = (i128::from(value) << unused >> unused) as i64;
            assert_eq!((int.width(), int.to_i64()), (width, Some(expected)));
            assert_eq!((int.is_zero(), int.is_all_ones()), (expected == 0, expected == -1));
            assert_eq!(int.resized(200, true).resized(width, false), int);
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
