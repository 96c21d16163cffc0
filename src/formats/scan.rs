//! Finding the bytes of a class, many at a time. Most of a text is passed over this way.

use wide::{i8x16, u8x16};

/// How many bytes are classified at once.
const WINDOW: usize = 32;

/// Some consecutive bytes, and the byte before each.
#[derive(Clone, Copy)]
pub(super) struct Bytes(i8x16, i8x16);

/// Those of some [`Bytes`] that belong to a class.
#[derive(Clone, Copy)]
pub(super) struct Members(i8x16);

impl Bytes {
    /// The byte before each of these, which at the start of the text is zero.
    #[inline(always)]
    pub(super) fn before(self) -> Self {
        Self(self.1, i8x16::ZERO)
    }

    #[inline(always)]
    pub(super) fn other_than(self, byte: u8) -> Members {
        self.any_of(&[byte]).others()
    }

    /// The letters of ASCII, in either case.
    #[inline(always)]
    pub(super) fn letters(self) -> Members {
        Self(self.0 | i8x16::splat(0x20), self.1).between(b'a', b'z')
    }

    #[inline(always)]
    pub(super) fn between(self, first: u8, last: u8) -> Members {
        // Moved to the bottom of the signed bytes, the range takes one comparison.
        let moved = self.0 + i8x16::splat(i8::MIN.wrapping_sub_unsigned(first));
        Members(moved.simd_lt(i8x16::splat(i8::MIN.wrapping_add_unsigned(last - first + 1))))
    }

    #[inline(always)]
    pub(super) fn any_of<const N: usize>(self, wanted: &[u8; N]) -> Members {
        let equal = wanted.iter().map(|&byte| self.0.simd_eq(i8x16::splat(byte.cast_signed())));
        Members(equal.fold(i8x16::ZERO, |all, more| all | more))
    }

    /// The ASCII bytes up to `last`, and all that are not ASCII.
    #[inline(always)]
    pub(super) fn up_to(self, last: u8) -> Members {
        Members(self.0.simd_lt(i8x16::splat(last.cast_signed() + 1)))
    }
}

impl Members {
    /// A bit for each member.
    #[inline(always)]
    pub(super) fn bits(self) -> u32 {
        self.0.to_bitmask()
    }

    #[inline(always)]
    pub(super) fn others(self) -> Self {
        Self(!self.0)
    }

    #[inline(always)]
    pub(super) fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    #[inline(always)]
    pub(super) fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    #[inline(always)]
    pub(super) fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

/// Picks the members of a class.
pub(super) trait Class: Fn(Bytes) -> Members + Copy {}

impl<F: Fn(Bytes) -> Members + Copy> Class for F {}

/// A bit for each member of `class` in `window`, whose first byte only precedes the others.
#[inline(always)]
fn classify(window: &[u8; WINDOW + 1], class: impl Class) -> u32 {
    let load = |at: usize| u8x16::from(&window[at..at + 16]).cast_signed();
    let half = |at: usize| class(Bytes(load(at + 1), load(at))).bits();
    half(0) | half(16) << 16
}

/// A bit for each member of `class` in the window of `text` that starts at `at`.
#[inline(always)]
fn members_at(text: &[u8], at: usize, class: impl Class) -> u32 {
    match text.get(at.wrapping_sub(1)..).and_then(<[u8]>::first_chunk) {
        Some(window) => classify(window, class),
        None => members_at_edge(text, at, class),
    }
}

#[cold]
#[inline(never)]
fn members_at_edge(text: &[u8], at: usize, class: impl Class) -> u32 {
    let rest = text.get(at..).unwrap_or_default();
    let (mut window, length) = ([0; WINDOW + 1], rest.len().min(WINDOW));
    window[0] = text.get(at.wrapping_sub(1)).copied().unwrap_or(0);
    window[1..=length].copy_from_slice(&rest[..length]);
    classify(&window, class) & ((1_u64 << length) - 1) as u32
}

/// The offset of the first member of `class` from `at` on, or else the end of the text.
#[inline(always)]
pub(super) fn find(text: &[u8], at: usize, class: impl Class) -> usize {
    Scan::new(text, at, class).next().unwrap_or(text.len())
}

/// The first line feed or carriage return from `at` on, or else the end of the text. Most lines are too
/// short for a call of `memchr` to pay.
#[inline(always)]
pub(super) fn line_break(text: &[u8], at: usize) -> usize {
    find(text, at, |bytes| bytes.any_of(b"\n\r"))
}

/// The offsets of the members of a class, in order.
pub(super) struct Scan<'a, C> {
    text: &'a [u8],
    class: C,
    window: usize,
    /// The members in that window that are still to come.
    members: u32,
}

impl<'a, C: Class> Scan<'a, C> {
    #[inline(always)]
    pub(super) fn new(text: &'a [u8], at: usize, class: C) -> Self {
        Self { text, class, window: at, members: members_at(text, at, class) }
    }

    /// Goes on at `at`, which lies after the last member that was found.
    #[inline(always)]
    pub(super) fn skip_to(&mut self, at: usize) {
        if at - self.window < WINDOW {
            self.members &= u32::MAX << (at - self.window);
        } else {
            *self = Self::new(self.text, at, self.class);
        }
    }
}

impl<C: Class> Iterator for Scan<'_, C> {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        while self.members == 0 {
            if self.window + WINDOW >= self.text.len() {
                return None;
            }
            self.window += WINDOW;
            self.members = members_at(self.text, self.window, self.class);
        }
        let found = self.window + self.members.trailing_zeros() as usize;
        self.members &= self.members - 1;
        Some(found)
    }
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    #[test]
    fn a_scan_finds_what_a_loop_over_bytes_finds() {
        let class = |bytes: Bytes| {
            let numbers = bytes.between(b'0', b'9').and(bytes.before().any_of(b"a"));
            bytes.up_to(b'!').without(bytes.any_of(b" ")).or(bytes.any_of(b"{}")).or(numbers)
        };
        let is_member = |text: &[u8]| matches!(text, [.., 0..=0x1f | b'!' | b'{' | b'}' | 0x80..] | [.., b'a', b'0'..=b'9']);
        let mut random = SmallRng::seed_from_u64(1);
        for _ in 0..2000 {
            let length = random.random_range(0..150);
            let byte = |_| if random.random_ratio(1, 8) { random.random() } else { b'a' };
            let text: Vec<u8> = (0..length).map(byte).collect();
            let mut at = random.random_range(0..=length);
            let mut scan = Scan::new(&text, at, class);
            while let Some(expected) = (at..length).find(|&at| is_member(&text[..=at])) {
                assert_eq!(scan.next(), Some(expected));
                at = expected + random.random_range(1..40);
                scan.skip_to(at);
            }
            assert_eq!(scan.next(), None);
        }
    }
}
