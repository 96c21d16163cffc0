//! Where single tokens end. Each function takes an offset and gives another.

use smallvec::SmallVec;

use crate::formats::scan::{self, Bytes, Class, Scan};
use crate::formats::text::BYTE_ORDER_MARK;
use crate::source::Span;

const WORD: u8 = 1;
const NAME: u8 = 2;

static CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0_u8;
    while byte < 128 {
        if byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'.') {
            classes[byte as usize] = WORD | NAME;
        }
        byte += 1;
    }
    classes[b'-' as usize] = NAME;
    classes
};

/// The byte at `at`, or zero past the end.
#[inline]
pub(super) fn byte(text: &[u8], at: usize) -> u8 {
    text.get(at).copied().unwrap_or(0)
}

#[inline]
pub(super) fn starts_word(byte: u8) -> bool {
    byte.is_ascii_alphabetic() || byte == b'_'
}

#[inline]
pub(super) fn is_in_word(byte: u8) -> bool {
    CLASSES[byte as usize] & WORD != 0
}

/// The end of a keyword, an op's name or a number.
#[inline]
pub(super) fn word_end(text: &[u8], mut at: usize) -> usize {
    while is_in_word(byte(text, at)) {
        at += 1;
    }
    at
}

/// The end of the name whose sigil, one of `%^#!`, is at `at`.
#[inline]
pub(super) fn name_end(text: &[u8], mut at: usize) -> usize {
    at += 1;
    if byte(text, at).is_ascii_digit() {
        return digits_end(text, at);
    }
    while CLASSES[byte(text, at) as usize] & NAME != 0 {
        at += 1;
    }
    // In `%a->`, the dash belongs to the arrow.
    at - usize::from(byte(text, at) == b'>' && text[at - 1] == b'-')
}

#[inline]
pub(super) fn digits_end(text: &[u8], mut at: usize) -> usize {
    while byte(text, at).is_ascii_digit() {
        at += 1;
    }
    at
}

/// The end of a use of a value, with its result number.
#[inline]
pub(super) fn use_end(text: &[u8], at: usize) -> usize {
    let end = name_end(text, at);
    let has_number = byte(text, end) == b'#' && byte(text, end + 1).is_ascii_digit();
    if has_number { digits_end(text, end + 1) } else { end }
}

/// The end of the symbol whose `@` is at `at`.
#[inline]
pub(super) fn symbol_end(text: &[u8], at: usize) -> usize {
    if byte(text, at + 1) == b'"' { string_end(text, at + 1) } else { word_end(text, at + 1) }
}

/// The end of the string whose quote is at `at`; or else the end of the line on which it stays open.
#[inline]
pub(super) fn closed_string_end(text: &[u8], mut at: usize) -> Result<usize, usize> {
    loop {
        at = scan::find(text, at + 1, |bytes| bytes.any_of(b"\"\\\n"));
        match byte(text, at) {
            b'"' => return Ok(at + 1),
            b'\\' => at += usize::from(matches!(byte(text, at + 1), b'"' | b'\\')),
            _ => return Err(at),
        }
    }
}

#[inline]
pub(super) fn string_end(text: &[u8], at: usize) -> usize {
    closed_string_end(text, at).unwrap_or_else(|end| end)
}

/// The offset of the next line feed or lone carriage return, or the end.
#[inline]
pub(super) fn line_end(text: &[u8], at: usize) -> usize {
    let end = scan::line_break(text, at);
    end + usize::from(text[end..].starts_with(b"\r\n"))
}

/// Whether a line ends within `gap`.
#[inline]
pub(super) fn breaks_line(gap: &[u8]) -> bool {
    gap.iter().any(|byte| matches!(byte, b'\n' | b'\r'))
}

/// How much of a line is searched for the angles of a dialect's type or attribute.
const LONGEST_BODY: usize = 4096;

/// The end of the `#name` or `!name` at `at`, with the angles after it if they close on its line.
/// MLIR finds their end without a thought of comments.
pub(crate) fn extended_end(text: &[u8], at: usize) -> usize {
    let name = name_end(text, at);
    if byte(text, name) != b'<' {
        return name;
    }
    let near = &text[..text.len().min(name + LONGEST_BODY)];
    closing_bracket(&near[..line_end(near, name)], name, |_, _| false).unwrap_or(name)
}

/// Whether a comment starts at `at`, which is in no string. None does in `#toy.path<a//b>`.
pub(super) fn starts_comment(text: &[u8], at: usize) -> bool {
    if !text[at..].starts_with(b"//") {
        return false;
    }
    let first = at.saturating_sub(LONGEST_BODY);
    let mut place = match memchr::memrchr2(b'\n', b'\r', &text[first..at]) {
        Some(offset) => first + offset + 1,
        None if first == 0 => 0,
        None => return true,
    };
    while place < at {
        let Some(offset) = memchr::memchr3(b'#', b'!', b'"', &text[place..at]) else { return true };
        let start = place + offset;
        place =
            if text[start] == b'"' { string_end(text, start) } else { extended_end(text, start) };
    }
    place == at
}

/// Whether the comment at `at` parts two independent modules. A longer rule of dashes does not.
#[inline]
pub(super) fn is_separator(text: &[u8], at: usize) -> bool {
    text[at..].strip_prefix(b"// -----").is_some_and(|rest| !rest.starts_with(b"-"))
}

/// The start of the next token, or of the next separator if those count.
#[inline]
pub(super) fn skip_trivia(text: &[u8], mut at: usize, stops_at_separator: bool) -> usize {
    loop {
        match byte(text, at) {
            b' ' | b'\n' | b'\t' | b'\r' => at += 1,
            b'/' if byte(text, at + 1) == b'/' => {
                if stops_at_separator && is_separator(text, at) {
                    return at;
                }
                at = line_end(text, at);
            }
            0xef if text[at..].starts_with(BYTE_ORDER_MARK) => at += BYTE_ORDER_MARK.len(),
            _ => return at,
        }
    }
}

/// Whether `byte` is certainly no part of a blank or a comment.
#[inline(always)]
pub(super) fn starts_token(byte: u8) -> bool {
    byte.is_ascii_graphic() && byte != b'/'
}

#[inline(always)]
pub(super) fn next_token(text: &[u8], at: usize) -> usize {
    match text.get(at..).and_then(<[u8]>::first_chunk::<6>) {
        Some(&[first, ..]) if starts_token(first) => at,
        Some(&[b' ', second, ..]) if starts_token(second) => at + 1,
        // This is what precedes most ops of a function.
        Some(&[b'\n', b' ', b' ', b' ', b' ', sixth]) if starts_token(sixth) => at + 5,
        _ => skip_trivia(text, at, false),
    }
}

/// How far the token at `at` is indented, if it is the first of its line.
pub(super) fn indentation(text: &[u8], at: usize) -> Option<usize> {
    let blanks = text[..at].iter().rev().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
    let before = &text[..at - blanks];
    (matches!(before.last(), None | Some(b'\n' | b'\r')) || before == BYTE_ORDER_MARK)
        .then_some(blanks)
}

/// The closing brackets that are still to come.
#[derive(Default)]
pub(super) struct Brackets(SmallVec<[u8; 16]>);

impl Brackets {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Takes in the punctuation at `at`. Tells whether it fits what came before.
    #[inline]
    pub(super) fn step(&mut self, text: &[u8], at: usize) -> bool {
        match text[at] {
            b'(' => self.0.push(b')'),
            b'[' => self.0.push(b']'),
            b'{' => self.0.push(b'}'),
            b'<' if byte(text, at + 1) != b'=' => self.0.push(b'>'),
            b'>' if self.0.last() == Some(&b'>') && text[at - 1] != b'-' => drop(self.0.pop()),
            closer @ (b')' | b']' | b'}') => {
                // An angle that is still open was a comparison.
                while self.0.last() == Some(&b'>') {
                    self.0.pop();
                }
                return self.0.pop() == Some(closer);
            }
            _ => {}
        }
        true
    }
}

/// The end of the brackets that open at `at`; or else where they go wrong.
pub(super) fn brackets_end(text: &[u8], start: usize) -> Result<usize, usize> {
    closing_bracket(text, start, starts_comment)
}

fn closing_bracket(
    text: &[u8],
    start: usize,
    is_comment: fn(&[u8], usize) -> bool,
) -> Result<usize, usize> {
    let mut open = Brackets::default();
    let mut scan = Scan::new(text, start, |bytes: Bytes| bytes.any_of(b"\"/()[]{}<>"));
    while let Some(at) = scan.next() {
        match text[at] {
            b'"' => scan.skip_to(closed_string_end(text, at).map_err(|_| at)?),
            b'/' if is_comment(text, at) => scan.skip_to(line_end(text, at)),
            b'/' => {}
            _ if !open.step(text, at) => return Err(at),
            _ if open.is_empty() => return Ok(at + 1),
            _ => {}
        }
    }
    Err(text.len())
}

/// The offsets of the braces from `start` on that are in no string or comment, and of the separators
/// of modules.
#[inline]
pub(super) fn braces(text: &[u8], start: usize) -> impl Iterator<Item = usize> {
    let (mut scan, mut searched) = (Scan::new(text, start, |it: Bytes| it.any_of(b"{}\"/")), 0);
    std::iter::from_fn(move || next_brace(text, &mut scan, &mut searched))
}

/// `searched` is how far the current line is known to go on without a brace.
#[inline(always)]
fn next_brace(text: &[u8], scan: &mut Scan<'_, impl Class>, searched: &mut usize) -> Option<usize> {
    loop {
        let at = scan.next()?;
        if matches!(text[at], b'{' | b'}') {
            return Some(at);
        }
        // Strings and comments end with their line, so they matter only before a brace or a separator.
        if at >= *searched && !is_separator(text, at) {
            let rest = at + 1 + usize::from(text[at..].starts_with(b"//"));
            *searched = scan::find(text, rest, |bytes| bytes.any_of(b"{}/\n"));
            if byte(text, *searched) == b'\n' {
                scan.skip_to(*searched);
                continue;
            }
        }
        if text[at] == b'"' {
            scan.skip_to(string_end(text, at));
        } else if starts_comment(text, at) {
            scan.skip_to(line_end(text, at));
            if is_separator(text, at) {
                return Some(at);
            }
        }
    }
}

/// From the first `{` that ends a line to the last `}`. In most units, these are a pair.
pub(super) fn outermost_braces(text: &[u8]) -> Option<Span> {
    let after = scan::find(text, 0, |it| it.any_of(b"\n\r").and(it.before().any_of(b"{")));
    Some(Span::new(after.checked_sub(1)?, after + memchr::memrchr(b'}', &text[after..])? + 1))
}

/// The `x` of the value names `x` and `x#1`.
pub(super) fn group_of(name: &str) -> &str {
    name.bytes().position(|byte| byte == b'#').map_or(name, |hash| &name[..hash])
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    #[test]
    fn a_search_for_braces_finds_what_a_loop_over_tokens_finds() {
        let parts = ["{", "}", "\"", "\\", "/", "//", "// -----", "\n", "\r", "#a<", ">", " word "];
        let mut random = SmallRng::seed_from_u64(1);
        for _ in 0..20_000 {
            let text: String = (0..24).map(|_| *parts.choose(&mut random).unwrap()).collect();
            let (bytes, mut at, mut expected) = (text.as_bytes(), 0, Vec::new());
            while at < bytes.len() {
                let is_comment = starts_comment(bytes, at);
                if matches!(bytes[at], b'{' | b'}') || (is_comment && is_separator(bytes, at)) {
                    expected.push(at);
                }
                at = match bytes[at] {
                    b'"' => string_end(bytes, at),
                    _ if is_comment => line_end(bytes, at),
                    _ => at + 1,
                };
            }
            assert_eq!(Vec::from_iter(braces(bytes, 0)), expected, "{text:?}");
        }
    }
}
