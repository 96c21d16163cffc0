//! The lattice of integer ranges.

use std::fmt;

use crate::ir::{Int, IntOp, Predicate};

/// Wider integers have no range.
const MAX_WIDTH: u32 = 64;

/// The least and the greatest of some numbers.
type Bounds = (i128, i128);

/// What is known of an integer: its bounds if it is read as signed, and if it is read as unsigned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct IntRange {
    width: u32,
    signed: (i64, i64),
    unsigned: (u64, u64),
}

#[inline]
fn limits(width: u32, signed: bool) -> Bounds {
    let spare = MAX_WIDTH - width;
    match signed {
        true => ((i64::MIN >> spare).into(), (i64::MAX >> spare).into()),
        false => (0, (u64::MAX >> spare).into()),
    }
}

/// What `bounds` become in `width` bits. Unless they wrap as a whole, that is everything.
#[inline]
fn wrapped((low, high): Bounds, width: u32, signed: bool) -> Bounds {
    let (least, greatest) = limits(width, signed);
    if least <= low && high <= greatest {
        return (low, high);
    }
    let shift = low.saturating_sub(least) >> width << width;
    match (low.checked_sub(shift), high.checked_sub(shift)) {
        (Some(low), Some(high)) if least <= low && high <= greatest => (low, high),
        _ => (least, greatest),
    }
}

#[inline]
fn common<T: Ord>(a: (T, T), b: (T, T)) -> Option<(T, T)> {
    Some((a.0.max(b.0), a.1.min(b.1))).filter(|(low, high)| low <= high)
}

/// The bounds of an operation that is monotone in each operand. `None` if one overflows.
fn corners(a: Bounds, b: Bounds, operation: fn(i128, i128) -> Option<i128>) -> Option<Bounds> {
    let all =
        [operation(a.0, b.0)?, operation(a.0, b.1)?, operation(a.1, b.0)?, operation(a.1, b.1)?];
    all.into_iter().min().zip(all.into_iter().max())
}

impl IntRange {
    /// Every integer of `width` bits; `None` if that is more than 64.
    #[inline]
    pub fn full(width: u32) -> Option<Self> {
        (1..=MAX_WIDTH)
            .contains(&width)
            .then(|| Self::new(width, limits(width, true), limits(width, false)))
    }

    /// Just `int`.
    pub fn of(int: &Int) -> Option<Self> {
        let (full, unsigned) = (Self::full(int.width())?, int.to_u128()? as u64);
        let signed = full.sign_extended(unsigned);
        Some(Self { signed: (signed, signed), unsigned: (unsigned, unsigned), ..full })
    }

    #[inline]
    fn new(width: u32, signed: Bounds, unsigned: Bounds) -> Self {
        Self {
            width,
            signed: (signed.0 as i64, signed.1 as i64),
            unsigned: (unsigned.0 as u64, unsigned.1 as u64),
        }
    }

    /// The number of bits.
    pub fn width(self) -> u32 {
        self.width
    }

    /// The least and the greatest value, read as `signed` or not.
    #[inline]
    pub fn bounds(self, signed: bool) -> (i128, i128) {
        match signed {
            true => (self.signed.0.into(), self.signed.1.into()),
            false => (self.unsigned.0.into(), self.unsigned.1.into()),
        }
    }

    /// The one value that it holds, if it holds no other.
    pub fn as_constant(self) -> Option<Int> {
        (self.signed.0 == self.signed.1).then(|| Int::new(self.width, self.signed.0))
    }

    /// Whether it holds `int`.
    pub fn contains(self, int: &Int) -> bool {
        Self::of(int).is_some_and(|one| one.width == self.width && self.joined(one) == self)
    }

    /// Whether it says nothing.
    #[inline]
    pub fn is_full(self) -> bool {
        Self::full(self.width) == Some(self)
    }

    /// The numbers within `bounds`, wrapped to this width.
    fn between(self, bounds: Bounds) -> Self {
        Self::new(self.width, wrapped(bounds, self.width, true), wrapped(bounds, self.width, false))
    }

    #[inline]
    fn sign_extended(self, bits: u64) -> i64 {
        let spare = MAX_WIDTH - self.width;
        (bits << spare).cast_signed() >> spare
    }

    /// With `bounds` for one reading; `None` if they hold nothing.
    #[inline]
    fn with(self, (low, high): Bounds, signed: bool) -> Option<Self> {
        (low <= high).then_some(match signed {
            true => Self { signed: (low as i64, high as i64), ..self },
            false => Self { unsigned: (low as u64, high as u64), ..self },
        })
    }

    /// With each reading tightened by the other, where that does not wrap around in it. `None` if they
    /// have nothing in common.
    fn tightened(mut self) -> Option<Self> {
        let mask = u64::MAX >> (MAX_WIDTH - self.width);
        let by_signed = |own: Self| {
            let (low, high) =
                (own.signed.0.cast_unsigned() & mask, own.signed.1.cast_unsigned() & mask);
            if low <= high { common(own.unsigned, (low, high)) } else { Some(own.unsigned) }
        };
        self.unsigned = by_signed(self)?;
        let (low, high) =
            (self.sign_extended(self.unsigned.0), self.sign_extended(self.unsigned.1));
        if low <= high {
            self.signed = common(self.signed, (low, high))?;
            self.unsigned = by_signed(self)?;
        }
        Some(self)
    }

    /// What both hold; `None` if that is nothing.
    fn meet(self, other: Self) -> Option<Self> {
        let signed = common(self.signed, other.signed)?;
        Self { signed, unsigned: common(self.unsigned, other.unsigned)?, ..self }.tightened()
    }

    /// Without the one value of `other`, where that is a bound.
    fn without(self, other: Self) -> Option<Self> {
        let trim = |own: Self, signed| {
            let ((low, high), (value, last)) = (own.bounds(signed), other.bounds(signed));
            let is_cut = |bound| i128::from(value == last && bound == value);
            own.with((low + is_cut(low), high - is_cut(high)), signed)
        };
        trim(trim(self, true)?, false)?.tightened()
    }

    pub(super) fn joined(self, other: Self) -> Self {
        let signed = (self.signed.0.min(other.signed.0), self.signed.1.max(other.signed.1));
        let unsigned =
            (self.unsigned.0.min(other.unsigned.0), self.unsigned.1.max(other.unsigned.1));
        Self { signed, unsigned, ..self }
    }

    /// The join, with each bound that moves taken to its limit.
    pub(super) fn widened(self, other: Self) -> Self {
        let [signed, unsigned] = [true, false].map(|signed| {
            let (old, new, limit) =
                (self.bounds(signed), other.bounds(signed), limits(self.width, signed));
            (
                if new.0 < old.0 { limit.0 } else { old.0 },
                if new.1 > old.1 { limit.1 } else { old.1 },
            )
        });
        Self::new(self.width, signed, unsigned)
    }

    /// Its values that can compare as `relation` to one of `other`; `None` if none can.
    pub(super) fn refined(self, relation: Predicate, other: Self) -> Option<Self> {
        let signed = relation.contains(Predicate::SIGNED);
        let outcomes = relation - Predicate::SIGNED;
        if outcomes == Predicate::EQUAL {
            return self.meet(other);
        }
        if outcomes == Predicate::LESS | Predicate::GREATER {
            return self.without(other);
        }
        let ((mut low, mut high), (least, greatest)) = (self.bounds(signed), other.bounds(signed));
        let gap = i128::from(!relation.contains(Predicate::EQUAL));
        if !relation.contains(Predicate::GREATER) {
            high = high.min(greatest - gap);
        }
        if !relation.contains(Predicate::LESS) {
            low = low.max(least + gap);
        }
        self.with((low, high), signed)?.tightened()
    }

    /// The result of a comparison, if it is the same for all values.
    pub(super) fn compare(self, relation: Predicate, other: Self) -> Option<bool> {
        let signed = relation.contains(Predicate::SIGNED);
        let (a, b) = (self.bounds(signed), other.bounds(signed));
        let mut possible = Predicate::empty();
        possible.set(Predicate::LESS, a.0 < b.1);
        possible.set(Predicate::GREATER, a.1 > b.0);
        possible.set(Predicate::EQUAL, self.meet(other).is_some());
        let (may_hold, must_hold) = (relation.intersects(possible), relation.contains(possible));
        (may_hold == must_hold).then_some(may_hold)
    }

    /// Truncated, or extended as `signed` or not, to the width of `target`.
    pub(super) fn resized(self, target: Self, signed: bool) -> Self {
        let own = target.between(self.bounds(signed));
        let other = (target.width <= self.width).then(|| target.between(self.bounds(!signed)));
        other.and_then(|other| own.meet(other)).unwrap_or(own)
    }

    /// The results of `op`, leaving out those that are undefined.
    pub(super) fn apply(self, op: IntOp, other: Self) -> Self {
        let exact = self.as_constant().and_then(|own| own.apply(op, &other.as_constant()?));
        if let Some(exact) = exact.as_ref().and_then(Self::of) {
            return exact;
        }
        let [signed, unsigned] = [true, false].map(|signed| {
            let bounds = results(op, self.bounds(signed), other.bounds(signed), signed, self.width);
            self.between(bounds.unwrap_or(limits(self.width, signed)))
        });
        signed.meet(unsigned).unwrap_or(signed)
    }
}

/// The bounds of `op` before wrapping, if they follow from those of its operands in this reading.
fn results(op: IntOp, a: Bounds, b: Bounds, signed: bool, width: u32) -> Option<Bounds> {
    use IntOp::*;
    let is_shift = 0 <= b.0 && b.1 < width.into();
    let all_ones = |bound: i128| (1 << (128 - bound.leading_zeros())) - 1;
    match (op, signed) {
        (Add, _) => Some((a.0 + b.0, a.1 + b.1)),
        (Sub, _) => Some((a.0 - b.1, a.1 - b.0)),
        (Mul, _) => corners(a, b, i128::checked_mul),
        (UDiv, false) => corners(a, (b.0.max(1), b.1.max(1)), i128::checked_div),
        (SDiv, true) if b.0 > 0 || b.1 < 0 => corners(a, b, i128::checked_div),
        (URem, false) | (SRem, true) => {
            let most = (b.0.abs().max(b.1.abs()) - 1).max(0);
            Some((a.0.clamp(-most, 0), a.1.clamp(0, most)))
        }
        (And, false) => Some((0, a.1.min(b.1))),
        (Or, false) => Some((a.0.max(b.0), all_ones(a.1.max(b.1)))),
        (Xor, false) => Some((0, all_ones(a.1.max(b.1)))),
        (Shl, _) if is_shift => corners(a, b, |a, b| a.checked_mul(1 << b)),
        (LShr, false) | (AShr, true) if is_shift => corners(a, b, |a, b| Some(a >> b)),
        (UMin, false) | (SMin, true) => Some((a.0.min(b.0), a.1.min(b.1))),
        (UMax, false) | (SMax, true) => Some((a.0.max(b.0), a.1.max(b.1))),
        _ => None,
    }
}

/// It shows the narrower reading, as `0..=9` or `unsigned 1..=255`.
impl fmt::Display for IntRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (signed, unsigned) = (self.bounds(true), self.bounds(false));
        match signed {
            _ if self.width == 1 && signed.0 == signed.1 => write!(f, "{}", signed.0 != 0),
            (low, high) if low == high => write!(f, "{low}"),
            (low, high) if high - low <= unsigned.1 - unsigned.0 => write!(f, "{low}..={high}"),
            _ => write!(f, "unsigned {}..={}", unsigned.0, unsigned.1),
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::SmallRng;
    use rand::{Rng, SeedableRng};

    use super::*;

    /// A few numbers, often near a limit, and the range that holds them.
    fn sample(rng: &mut SmallRng, width: u32) -> (Vec<Int>, IntRange) {
        let centre = [0, i64::MIN >> (64 - width), rng.random()][rng.random_range(0..3)];
        let number = |_| Int::new(width, centre.wrapping_add(rng.random_range(-5..6)));
        let ints: Vec<Int> = (0..3).map(number).collect();
        let range = ints.iter().filter_map(IntRange::of).reduce(IntRange::joined).unwrap();
        (ints, range)
    }

    #[test]
    fn each_operation_holds_what_it_gives_for_single_numbers() {
        use IntOp::*;
        let mut rng = SmallRng::seed_from_u64(0);
        for width in [1, 4, 8, 64].into_iter().cycle().take(1200) {
            let ((xs, a), (ys, b)) = (sample(&mut rng, width), sample(&mut rng, width));
            for (x, y) in xs.iter().flat_map(|x| ys.iter().map(move |y| (x, y))) {
                for op in [
                    Add, Sub, Mul, UDiv, SDiv, URem, SRem, And, Or, Xor, Shl, LShr, AShr, UMin,
                    SMin, UMax, SMax,
                ] {
                    let holds =
                        x.apply(op, y).is_none_or(|result| a.apply(op, b).contains(&result));
                    assert!(holds, "{x} {op:?} {y} in {a:?} and {b:?}");
                }
                for name in ["eq", "ne", "ult", "ule", "ugt", "slt", "sge"] {
                    let relation = Predicate::int(name).unwrap();
                    let holds = relation.holds(x.compare(y, relation.contains(Predicate::SIGNED)));
                    assert_ne!(a.compare(relation, b), Some(!holds), "{x} {name} {y}");
                    assert!(
                        !holds || a.refined(relation, b).unwrap().contains(x),
                        "{x} {name} {y}"
                    );
                }
                for (target, signed) in [(3, true), (3, false), (16, true), (64, false)] {
                    assert!(
                        a.resized(IntRange::full(target).unwrap(), signed)
                            .contains(&x.resized(target, signed))
                    );
                }
                assert!(a.widened(b).contains(x) && a.widened(b).contains(y));
            }
        }
    }
}
