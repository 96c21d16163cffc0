//! A line as its pattern, which many lines share, and the names and numbers that fill it in.

use super::super::lexer::{IS_NAME_BYTE, Kind, name_end};
use crate::formats::scan::{Bytes, Members, Scan, find};
use crate::source::{Span, short_number};

/// Longer lines, and those with longer patterns, are left to the parser.
const LONGEST_LINE: usize = 4096;
const CAPACITY: usize = 320;
const CHUNK: usize = 32;
const MOST_FIELDS: usize = 128;

/// A name, an integer or a string.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Field {
    pub(super) span: Span,
    /// The number, if all of it after any sigil is one, spelled without sign or leading zero.
    pub(super) number: Option<u32>,
}

impl Field {
    /// Its kind of token, if it stands in `text`.
    #[inline]
    pub(super) fn kind(&self, text: &[u8]) -> Kind {
        match text[self.span.start as usize] {
            b'%' => Kind::Local,
            b'@' => Kind::Global,
            b'!' => Kind::Metadata,
            b'#' => Kind::Group,
            b'"' => Kind::String,
            _ => Kind::Int,
        }
    }
}

pub(super) struct Line {
    pattern: [u8; CAPACITY + CHUNK],
    length: usize,
    fields: [Field; MOST_FIELDS],
    field_count: usize,
    /// Where the last token ends.
    pub(super) end: usize,
}

impl Default for Line {
    fn default() -> Self {
        let fields = [Field { span: Span::default(), number: None }; MOST_FIELDS];
        Self { pattern: [0; CAPACITY + CHUNK], length: 0, fields, field_count: 0, end: 0 }
    }
}

/// Bytes that need a closer look than being copied into the pattern.
#[inline(always)]
fn special(bytes: Bytes) -> Members {
    // From the minus to the semicolon, with the digits between. Few comparisons matter more than few bytes.
    let starts = bytes.between(b'-', b';').and(bytes.before().any_of(b" "));
    bytes.up_to(b'%').without(bytes.any_of(b" ")).or(bytes.any_of(b"@")).or(starts)
}

impl Line {
    /// The line with a byte in place of each field.
    #[inline]
    pub(super) fn pattern(&self) -> &[u8] {
        &self.pattern[..self.length]
    }

    #[inline]
    pub(super) fn fields(&self) -> &[Field] {
        &self.fields[..self.field_count]
    }

    /// Whether a comment may hide among the fields, which the scan does not look for everywhere.
    pub(super) fn may_hold_comment(&self) -> bool {
        self.pattern().iter().any(|byte| matches!(byte, b'/' | b';'))
    }

    /// Scans from `start` to the end of its line. `None` if the line is too long or too unusual.
    #[inline(never)]
    pub(super) fn scan(&mut self, text: &[u8], start: usize) -> Option<()> {
        let text = text.get(..start + LONGEST_LINE).unwrap_or(text);
        let (mut position, mut length, mut count) = (start, 0, 0);
        // Most lines start with the number of a result.
        if text.get(start) == Some(&b'%')
            && let Some(result) = numbered_field(text, start)
        {
            (self.pattern[0], self.fields[0]) = (FIELD_BYTES[usize::from(b'%')], result);
            (position, length, count) = (result.span.end as usize, 1, 1);
        }
        let mut scan = Scan::new(text, position, special);
        loop {
            let found = scan.next()?;
            let first = *text.get(found)?;
            // Lines differ in little else, so their alignments are part of their patterns.
            if first.is_ascii_digit() && text[..found].ends_with(b"align ") {
                continue;
            }
            length = self.append(text, position, found, length)?;
            if first == b'\n' || first == b'\r' || first == b';' {
                (self.length, self.field_count, self.end) = (length, count, found);
                if text[..found].ends_with(b" ") {
                    self.trim();
                }
                return Some(());
            } else if let Some(field) = numbered_field(text, found) {
                self.pattern[length] = FIELD_BYTES[usize::from(first)];
                *self.fields.get_mut(count)? = field;
                (position, length, count) = (field.span.end as usize, length + 1, count + 1);
            } else {
                (position, count) = self.add_other(text, found, length, count)?;
                length += 1;
                scan.skip_to(position);
            }
        }
    }

    #[cold]
    fn trim(&mut self) {
        let blanks = self.pattern().iter().rev().take_while(|&&byte| byte == b' ').count();
        (self.length, self.end) = (self.length - blanks, self.end - blanks);
    }

    /// Puts the bytes from `start` to `end` after the first `length` of the pattern, and gives the sum.
    #[inline(always)]
    fn append(&mut self, text: &[u8], start: usize, end: usize, length: usize) -> Option<usize> {
        let count = end - start;
        (length < CAPACITY).then_some(())?;
        // Runs are short, so a whole chunk is copied and then only the run is kept.
        match text.get(start..).and_then(<[u8]>::first_chunk::<CHUNK>) {
            Some(chunk) if count < CHUNK => self.pattern[length..][..CHUNK].copy_from_slice(chunk),
            _ => copy_long_run(
                self.pattern[..CAPACITY].get_mut(length..length + count)?,
                &text[start..end],
            ),
        }
        Some(length + count)
    }

    /// Adds what starts at `start` to a line with a pattern of this `length` and `count` fields. Gives
    /// its end, and the new count.
    #[cold]
    #[inline(never)]
    fn add_other(
        &mut self,
        text: &[u8],
        start: usize,
        length: usize,
        count: usize,
    ) -> Option<(usize, usize)> {
        let first = text[start];
        let Some(field) = any_field(text, start)? else {
            self.pattern[length] = first;
            return Some((start + 1, count));
        };
        *self.fields.get_mut(count)? = field;
        // What the name of an intrinsic says is part of the pattern.
        let is_spelled = text[start..].starts_with(b"@llvm.");
        self.pattern[length] = if is_spelled { first } else { FIELD_BYTES[usize::from(first)] };
        Some((if is_spelled { start + 1 } else { field.span.end as usize }, count + 1))
    }
}

/// The field at `start`, if one starts there. The outer `None` leaves the line to the parser.
#[inline(always)]
fn any_field(text: &[u8], start: usize) -> Option<Option<Field>> {
    let (end, number) = match text[start] {
        b'%' | b'@' => name(text, start + 1)?,
        b'0'..=b'9' => digits(text, start),
        b'-' => (digits(text, start + 1).0, None),
        b'!' if *text.get(start + 1)? == b' ' => return None,
        b'#' | b'!' if !text.get(start + 1)?.is_ascii_digit() => return Some(None),
        b'#' => digits(text, start + 1),
        b'!' => Some(digits(text, start + 1)).filter(|it| it.1.is_some())?,
        b'.' => return Some(None),
        b'"' => (plain_string(text, start + 1)?, None),
        _ => return None,
    };
    let is_int = matches!(text[start], b'-' | b'0'..=b'9');
    if !ENDS_FIELD[usize::from(*text.get(end)?)] || is_int && !text[end - 1].is_ascii_digit() {
        // Such as the start of a floating-point number.
        return is_int.then_some(None);
    }
    Some(Some(Field { span: Span::new(start, end), number }))
}

/// What stands in a pattern for a field, by its first byte. No byte from 128 on gets there otherwise.
static FIELD_BYTES: [u8; 256] = {
    let (mut bytes, mut first) = ([0; 256], 0_u8);
    while first < 128 {
        let is_int = first.is_ascii_digit() || first == b'-';
        bytes[first as usize] = 0x80 | if is_int { b'0' } else { first };
        first += 1;
    }
    bytes
};

/// The bytes before which a name or a number is whole, and is no label.
static ENDS_FIELD: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0);
    while byte < 256 {
        table[byte] = !IS_NAME_BYTE[byte] && byte != b':' as usize;
        byte += 1;
    }
    table
};

/// The sigils that a number may follow.
static MAY_BE_NUMBERED: [bool; 256] = {
    let mut table = [false; 256];
    (table[b'%' as usize], table[b'!' as usize], table[b'#' as usize]) = (true, true, true);
    table
};

/// The field at `start`, if it is a short number with or without a sigil, as most are.
#[inline(always)]
fn numbered_field(text: &[u8], start: usize) -> Option<Field> {
    let digits = start + usize::from(MAY_BE_NUMBERED[usize::from(text[start])]);
    let word: &[u8; 8] = text.get(digits..digits + 8)?.try_into().ok()?;
    let (number, count) = short_number(*word)?;
    let span = Span::new(start, digits + count);
    ENDS_FIELD[usize::from(word[count % 8])].then_some(Field { span, number: Some(number) })
}

/// If this were inlined, the compiler would make one call of `memcpy` of it and the copy of a chunk.
#[cold]
#[inline(never)]
fn copy_long_run(place: &mut [u8], run: &[u8]) {
    place.copy_from_slice(run);
}

/// Where the digits from `start` on end, and their number.
#[inline]
fn digits(text: &[u8], start: usize) -> (usize, Option<u32>) {
    let (mut end, mut number) = (start, 0_u32);
    while let Some(digit) =
        text.get(end).map(|byte| byte.wrapping_sub(b'0')).filter(|&digit| digit < 10)
    {
        number = number.wrapping_mul(10).wrapping_add(digit.into());
        end += 1;
    }
    let is_plain = end == start + 1 || ((2..10).contains(&(end - start)) && text[start] != b'0');
    (end, is_plain.then_some(number))
}

#[inline(always)]
fn name(text: &[u8], start: usize) -> Option<(usize, Option<u32>)> {
    match *text.get(start)? {
        b'0'..=b'9' => Some(digits(text, start)),
        b'"' => Some((plain_string(text, start + 1)?, None)),
        _ => {
            let end = name_end(text, start);
            (end > start).then_some((end, None))
        }
    }
}

/// Where a string of nothing but printable ASCII ends.
fn plain_string(text: &[u8], start: usize) -> Option<usize> {
    let end = find(text, start, |bytes| bytes.up_to(0x1f).or(bytes.any_of(b"\"\x7f")));
    (*text.get(end)? == b'"').then_some(end + 1)
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    #[test]
    fn a_numbered_field_is_the_one_that_reading_byte_by_byte_finds() {
        let (mut random, mut taken) = (SmallRng::seed_from_u64(1), 0);
        for _ in 0..20_000 {
            let mut text = vec![*b"%!#@-019".choose(&mut random).unwrap()];
            text.extend((0..random.random_range(0..12)).map(|_| random.random_range(b'0'..=b'9')));
            text.extend((0..16).map(|_| random.random::<u8>()));
            let Some(field) = numbered_field(&text, 0) else { continue };
            assert_eq!(any_field(&text, 0), Some(Some(field)), "{text:?}");
            taken += 1;
        }
        assert!(taken > 5000, "{taken}");
    }
}
