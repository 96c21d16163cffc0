//! A line as its pattern, which many lines share, and the names and numbers that fill it in.

use super::super::lexer::{IS_NAME_BYTE, Kind, name_end};
use crate::formats::scan::{Bytes, Members, Scan, find};
use crate::source::{Span, plain_number};

/// Longer lines, and those with longer patterns, are left to the parser.
const LONGEST_LINE: usize = 4096;
const CAPACITY: usize = 320;
const CHUNK: usize = 32;

/// A name, an integer or a string.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Field {
    pub(super) kind: Kind,
    pub(super) span: Span,
    /// The number, if all of it after any sigil is one, spelled without sign or leading zero.
    pub(super) number: Option<u32>,
}

pub(super) struct Line {
    pattern: [u8; CAPACITY],
    length: usize,
    pub(super) fields: Vec<Field>,
    /// Where the last token ends.
    pub(super) end: usize,
}

impl Default for Line {
    fn default() -> Self {
        Self { pattern: [0; CAPACITY], length: 0, fields: Vec::new(), end: 0 }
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

    /// Whether a comment may hide among the fields, which the scan does not look for everywhere.
    pub(super) fn may_hold_comment(&self) -> bool {
        self.pattern().iter().any(|byte| matches!(byte, b'/' | b';'))
    }

    /// Scans from `start` to the end of its line. `None` if the line is too long or too unusual.
    #[inline]
    pub(super) fn scan(&mut self, text: &[u8], start: usize) -> Option<()> {
        self.fields.clear();
        let text = &text[..text.len().min(start + LONGEST_LINE)];
        let mut scan = Scan::new(text, start, special);
        let (mut position, mut length) = (start, 0);
        loop {
            let found = scan.next()?;
            let first = text[found];
            // Lines differ in little else, so their alignments are part of their patterns.
            if first.is_ascii_digit() && text[..found].ends_with(b"align ") {
                continue;
            }
            length = self.append(&text[position..], found - position, length)?;
            let byte;
            if matches!(first, b'\n' | b'\r' | b';') {
                position = found;
                break;
            } else if let Some(field) = numbered_field(text, found) {
                (byte, position) = (field_byte(first), field.span.end as usize);
                self.fields.push(field);
            } else {
                (byte, position) = self.special(text, found, first)?;
                scan.skip_to(position);
            }
            *self.pattern.get_mut(length)? = byte;
            length += 1;
        }
        let blanks = text[start..position].iter().rev().take_while(|&&byte| byte == b' ').count();
        (self.length, self.end) = (length - blanks, position - blanks);
        Some(())
    }

    /// Puts the first `count` bytes of `text` after the first `length` of the pattern, and gives the sum.
    #[inline(always)]
    fn append(&mut self, text: &[u8], count: usize, length: usize) -> Option<usize> {
        let room = self.pattern.get_mut(length..)?;
        // Runs are short, so a whole chunk is copied and then only the run is kept.
        match text.first_chunk::<CHUNK>().zip(room.first_chunk_mut()) {
            Some((chunk, place)) if count <= CHUNK => *place = *chunk,
            _ => copy_long_run(room.get_mut(..count)?, &text[..count]),
        }
        Some(length + count)
    }

    /// Takes the field that starts at `start`, if one does. Gives its byte in the pattern, and its end.
    #[inline(never)]
    fn special(&mut self, text: &[u8], start: usize, first: u8) -> Option<(u8, usize)> {
        let plain = Some((first, start + 1));
        let (kind, (end, number)) = match first {
            b'0'..=b'9' => (Kind::Int, digits(text, start)),
            b'-' => (Kind::Int, (digits(text, start + 1).0, None)),
            b'%' => (Kind::Local, name(text, start + 1)?),
            // What the name of an intrinsic says is part of the pattern.
            b'@' if text[start..].starts_with(b"@llvm.") => return self.intrinsic(text, start),
            b'@' => (Kind::Global, name(text, start + 1)?),
            b'!' if *text.get(start + 1)? == b' ' => return None,
            b'#' | b'!' if !text.get(start + 1)?.is_ascii_digit() => return plain,
            b'#' => (Kind::Group, digits(text, start + 1)),
            b'!' => (Kind::Metadata, Some(digits(text, start + 1)).filter(|it| it.1.is_some())?),
            b'.' => return plain,
            b'"' => (Kind::String, (plain_string(text, start + 1)?, None)),
            _ => return None,
        };
        let next = *text.get(end)?;
        if IS_NAME_BYTE[next as usize]
            || next == b':'
            || !text[end - 1].is_ascii_digit() && kind == Kind::Int
        {
            // Such as the start of a floating-point number.
            return plain.filter(|_| kind == Kind::Int);
        }
        self.fields.push(Field { kind, span: Span::new(start, end), number });
        Some((field_byte(if first == b'-' { b'0' } else { first }), end))
    }

    fn intrinsic(&mut self, text: &[u8], start: usize) -> Option<(u8, usize)> {
        let (end, _) = name(text, start + 1)?;
        self.fields.push(Field { kind: Kind::Global, span: Span::new(start, end), number: None });
        Some((b'@', start + 1))
    }
}

/// What stands in a pattern for a field with this `first` byte. No byte from 128 on gets there otherwise.
#[inline(always)]
fn field_byte(first: u8) -> u8 {
    0x80 | if first.is_ascii_digit() { b'0' } else { first }
}

/// The kind of a numbered field, by its first byte.
const NUMBERED: [Option<Kind>; 256] = {
    let mut kinds = [None; 256];
    let mut digit = b'0' as usize;
    while digit <= b'9' as usize {
        kinds[digit] = Some(Kind::Int);
        digit += 1;
    }
    kinds[b'%' as usize] = Some(Kind::Local);
    kinds[b'!' as usize] = Some(Kind::Metadata);
    kinds[b'#' as usize] = Some(Kind::Group);
    kinds
};

/// The field at `start`, if it is a plain number with or without a sigil, as most are.
#[inline(always)]
fn numbered_field(text: &[u8], start: usize) -> Option<Field> {
    let bytes: &[u8; 16] = text.get(start..)?.first_chunk()?;
    let (kind, sigils) = (NUMBERED[usize::from(bytes[0])]?, usize::from(bytes[0] < b'0'));
    let (number, count) = plain_number(&bytes[sigils..])?;
    let next = bytes[(sigils + count) % bytes.len()];
    let span = Span::new(start, start + sigils + count);
    (!IS_NAME_BYTE[usize::from(next)] & (next != b':')).then_some(Field {
        kind,
        span,
        number: Some(number),
    })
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

#[inline]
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
            let mut line = Line::default();
            let found = line.special(&text, 0, text[0]);
            assert_eq!(found, Some((field_byte(text[0]), field.span.end as usize)), "{text:?}");
            assert_eq!(line.fields, [field]);
            taken += 1;
        }
        assert!(taken > 5000, "{taken}");
    }
}
