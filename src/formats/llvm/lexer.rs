//! Tokens of LLVM IR.

use std::borrow::Cow;
use std::fmt::Write;

use super::comments::{PREDECESSORS, is_generated};
use crate::formats::scan;
use crate::formats::text::BYTE_ORDER_MARK;
use crate::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// A keyword or a type's name.
    Word,
    /// `%x`
    Local,
    /// `@x`
    Global,
    /// `$x`
    Comdat,
    /// `!x` or `!0`
    Metadata,
    /// `#0`
    Group,
    /// `#dbg_value`
    Record,
    /// `^0`
    Summary,
    /// `x:`, `0:` or `"x":`
    Label,
    Int,
    Float,
    String,
    Ellipsis,
    Punct(u8),
    /// A quote with the rest of its line, or a comment with the rest of the text.
    Unclosed,
    Invalid,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token {
    pub(super) kind: Kind,
    pub(super) starts_line: bool,
    /// Whether anything but one space, or nothing, precedes it.
    pub(super) has_odd_gap: bool,
    pub(super) start: usize,
    pub(super) end: usize,
}

impl Token {
    #[inline]
    pub(super) fn span(self) -> Span {
        Span::new(self.start, self.end)
    }
}

pub(super) const IS_NAME_BYTE: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0_u8;
    while byte < 128 {
        table[byte as usize] =
            byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'$' | b'.' | b'_');
        byte += 1;
    }
    table
};

/// Where the bytes of a name end that go on from `start`.
#[inline]
pub(super) fn name_end(text: &[u8], start: usize) -> usize {
    scan::find(text, start, |bytes| {
        let dash_to_nine = bytes.between(b'-', b'9').without(bytes.any_of(b"/"));
        bytes.letters().or(dash_to_nine).or(bytes.any_of(b"$_")).others()
    })
}

#[derive(Clone, Copy)]
pub(super) struct Lexer<'a> {
    bytes: &'a [u8],
    position: usize,
    /// Whether it has skipped one of the comments that a printed unit [keeps](super::comments::find).
    pub(super) has_passed_comment: bool,
}

impl<'a> Lexer<'a> {
    pub(super) fn new(bytes: &'a [u8], position: usize) -> Self {
        let has_mark = position == 0 && bytes.starts_with(BYTE_ORDER_MARK);
        let position = if has_mark { BYTE_ORDER_MARK.len() } else { position };
        Self { bytes, position, has_passed_comment: false }
    }

    /// Goes on from `position`.
    #[inline]
    pub(super) fn move_to(&mut self, position: usize) {
        self.position = Self::new(self.bytes, position).position;
    }

    #[inline]
    fn byte(&self, position: usize) -> u8 {
        self.bytes.get(position).copied().unwrap_or(0)
    }

    #[inline]
    pub(super) fn text(&self, token: Token) -> &'a [u8] {
        &self.bytes[token.start..token.end]
    }

    #[inline]
    pub(super) fn peek(mut self) -> Token {
        self.next()
    }

    #[inline]
    pub(super) fn next(&mut self) -> Token {
        let mut start = self.position + usize::from(self.byte(self.position) == b' ');
        let (mut starts_line, mut has_odd_gap) = (false, false);
        if matches!(self.byte(start), b' ' | b'\n' | b'\r' | b'\t' | b';' | b'/') {
            (start, starts_line) = self.skip_gap(start);
            has_odd_gap = true;
        }
        let (kind, end) = self.scan(start);
        self.position = end;
        Token { kind, starts_line, has_odd_gap, start, end }
    }

    /// Like [`Lexer::next`], but faster where the next line starts as most do.
    #[inline(always)]
    pub(super) fn next_in_body(&mut self) -> Token {
        let (label, instruction) = (self.position + 2, self.position + 3);
        let (start, (kind, end)) = match self.bytes[self.position..].first_chunk() {
            Some([b'\n', b' ', b' ', b'%']) => (instruction, self.name(Kind::Local, instruction)),
            Some([b'\n', b' ', b' ', b'a'..=b'z']) => (instruction, self.word(instruction)),
            Some([b'\n', b'\n', b'0'..=b'9', _]) => (label, self.number(label)),
            _ => return self.next(),
        };
        self.position = end;
        Token { kind, starts_line: true, has_odd_gap: true, start, end }
    }

    /// Skips the list of predecessors that may follow a label. Gives the new position.
    #[inline]
    pub(super) fn skip_predecessors(&mut self) -> usize {
        let start = scan::find(self.bytes, self.position, |bytes| bytes.other_than(b' '));
        if self.bytes[start..].starts_with(PREDECESSORS) {
            self.position = scan::line_break(self.bytes, start);
        }
        self.position
    }

    /// Skips blanks and comments. Also tells whether a line ended among them.
    fn skip_gap(&mut self, mut position: usize) -> (usize, bool) {
        // This is what precedes most instructions.
        if let Some([b'\n', b' ', b' ', b'%' | b'a'..=b'z']) =
            self.bytes.get(position..position + 4)
        {
            return (position + 3, true);
        }
        let mut has_line_end = false;
        loop {
            match self.byte(position) {
                // Labels are padded out to their comments.
                b' ' if self.byte(position + 1) == b' ' => {
                    position = scan::find(self.bytes, position, |bytes| bytes.other_than(b' '));
                }
                b' ' | b'\t' | b'\r' => position += 1,
                b'\n' => (position, has_line_end) = (position + 1, true),
                b';' => {
                    let comment = Span::new(position, scan::line_break(self.bytes, position));
                    self.has_passed_comment =
                        self.has_passed_comment || !is_generated(self.bytes, comment);
                    position = comment.end as usize;
                }
                b'/' if self.byte(position + 1) == b'*' => {
                    self.has_passed_comment = true;
                    match memchr::memmem::find(&self.bytes[position + 2..], b"*/") {
                        Some(length) => position += length + 4,
                        None => return (position, has_line_end),
                    }
                }
                _ => return (position, has_line_end),
            }
        }
    }

    /// Where the line that holds `position` ends, before its line feed.
    pub(super) fn line_end(&self, position: usize) -> usize {
        memchr::memchr(b'\n', &self.bytes[position..])
            .map_or(self.bytes.len(), |length| position + length)
    }

    #[inline]
    fn scan(&self, start: usize) -> (Kind, usize) {
        let Some(&first) = self.bytes.get(start) else { return (Kind::End, start) };
        match first {
            b'a'..=b'z' | b'A'..=b'Z' | b'_' => self.word(start),
            b'%' => self.name(Kind::Local, start),
            b',' | b'=' | b'(' | b')' | b'[' | b']' | b'{' | b'}' | b'<' | b'>' | b'*' | b'|'
            | b':' => (Kind::Punct(first), start + 1),
            b'0'..=b'9' | b'-' | b'+' => self.number(start),
            b'@' => self.name(Kind::Global, start),
            b'!' => self.metadata(start),
            b'"' => match self.string(Kind::String, start) {
                (Kind::String, end) if self.byte(end) == b':' => (Kind::Label, end + 1),
                string => string,
            },
            b'#' if self.byte(start + 1).is_ascii_digit() => self.name(Kind::Group, start),
            b'#' => self.name(Kind::Record, start),
            b'^' => self.name(Kind::Summary, start),
            b'$' | b'.' => match self.word(start) {
                label @ (Kind::Label, _) => label,
                _ if first == b'$' => self.name(Kind::Comdat, start),
                _ if self.bytes[start..].starts_with(b"...") => (Kind::Ellipsis, start + 3),
                (_, end) => (Kind::Invalid, end),
            },
            b'/' if self.byte(start + 1) == b'*' => (Kind::Unclosed, self.bytes.len()),
            _ => (Kind::Invalid, self.skip(start + 1, |byte| !byte.is_ascii())),
        }
    }

    #[inline]
    fn skip(&self, position: usize, test: impl Fn(u8) -> bool) -> usize {
        position + self.bytes[position..].iter().take_while(|&&byte| test(byte)).count()
    }

    #[inline]
    fn name_end(&self, position: usize) -> usize {
        self.skip(position, |byte| IS_NAME_BYTE[byte as usize])
    }

    #[inline]
    fn word(&self, start: usize) -> (Kind, usize) {
        let end = self.name_end(start + 1);
        match self.byte(end) {
            b':' => (Kind::Label, end + 1),
            _ if self.byte(start + 1) == b'0' && self.bytes[start..].starts_with(b"f0x") => {
                (Kind::Float, end)
            }
            _ => (Kind::Word, end),
        }
    }

    #[inline(always)]
    fn name(&self, kind: Kind, sigil: usize) -> (Kind, usize) {
        match self.byte(sigil + 1) {
            b'0'..=b'9' => (kind, self.skip(sigil + 2, |byte| byte.is_ascii_digit())),
            b'"' => self.string(kind, sigil + 1),
            first if IS_NAME_BYTE[first as usize] => (kind, name_end(self.bytes, sigil + 2)),
            _ => (Kind::Invalid, sigil + 1),
        }
    }

    fn metadata(&self, start: usize) -> (Kind, usize) {
        // Blanks may part a node's number from its sigil.
        let digits = self.skip(start + 1, |byte| byte == b' ' || byte == b'\t');
        let end = match self.byte(digits) {
            b'0'..=b'9' => self.skip(digits, |byte| byte.is_ascii_digit()),
            _ => self.skip(start + 1, |byte| IS_NAME_BYTE[byte as usize] || byte == b'\\'),
        };
        (if end == start + 1 { Kind::Punct(b'!') } else { Kind::Metadata }, end)
    }

    #[inline]
    fn number(&self, start: usize) -> (Kind, usize) {
        let digits = self.skip(start + 1, |byte| byte.is_ascii_digit());
        let has_digit = self.byte(digits - 1).is_ascii_digit();
        let end = self.name_end(digits);
        match self.byte(digits) {
            _ if self.byte(end) == b':' => (Kind::Label, end + 1),
            _ if !has_digit => self.special_float(start + 1, end),
            b'.' => (Kind::Float, self.fraction_end(digits + 1)),
            b'x' if end > digits + 1 => self.hexadecimal(start, digits, end),
            _ => (Kind::Int, digits),
        }
    }

    /// What follows the sign in `+inf`, `-qnan` or `+nan(0x1)`.
    #[cold]
    fn special_float(&self, start: usize, end: usize) -> (Kind, usize) {
        match &self.bytes[start..end] {
            b"inf" | b"qnan" => (Kind::Float, end),
            b"nan" | b"snan" if self.byte(end) == b'(' => match self.name_end(end + 1) {
                close if self.byte(close) == b')' => (Kind::Float, close + 1),
                _ => (Kind::Invalid, end),
            },
            _ => (Kind::Invalid, end),
        }
    }

    /// Bits such as `0xH3C00`, or a number such as `-0x1.8p+3`, whose `x` is at `marker`.
    fn hexadecimal(&self, start: usize, marker: usize, end: usize) -> (Kind, usize) {
        if !matches!(&self.bytes[start..marker], b"0" | b"-0" | b"+0") {
            return (Kind::Int, marker);
        }
        match &self.bytes[end - 1..] {
            [b'p' | b'P', b'+', ..] => (Kind::Float, self.name_end(end + 1)),
            _ => (Kind::Float, end),
        }
    }

    fn fraction_end(&self, position: usize) -> usize {
        let end = self.skip(position, |byte| byte.is_ascii_digit());
        let exponent = end + 1 + usize::from(matches!(self.byte(end + 1), b'-' | b'+'));
        if matches!(self.byte(end), b'e' | b'E') && self.byte(exponent).is_ascii_digit() {
            return self.skip(exponent, |byte| byte.is_ascii_digit());
        }
        end
    }

    /// A string may span lines, but not one that starts a definition, so a missing quote does not
    /// swallow the file.
    fn string(&self, kind: Kind, quote: usize) -> (Kind, usize) {
        let mut position = quote + 1;
        while let Some(length) = memchr::memchr2(b'"', b'\n', &self.bytes[position..]) {
            position += length + 1;
            if self.bytes[position - 1] == b'"' {
                return (kind, position);
            }
            if self.line_starts_entity(position) {
                break;
            }
        }
        (Kind::Unclosed, self.line_end(quote))
    }

    /// Whether the line that starts at `position` starts a top-level entity.
    pub(super) fn line_starts_entity(&self, position: usize) -> bool {
        let mut line = Self { bytes: &self.bytes[..self.line_end(position)], position, ..*self };
        let first = line.next();
        line.starts_entity(first)
    }

    /// Whether `token`, which was just read, starts a top-level entity wherever it stands.
    pub(super) fn starts_entity(mut self, token: Token) -> bool {
        match token.kind {
            Kind::Word => match self.text(token) {
                b"define" | b"declare" | b"attributes" | b"source_filename" | b"module" => true,
                b"target" => self.peek().kind == Kind::Word,
                _ => false,
            },
            Kind::Global | Kind::Comdat | Kind::Metadata | Kind::Summary => {
                self.peek().kind == Kind::Punct(b'=')
            }
            Kind::Local => {
                self.next().kind == Kind::Punct(b'=') && self.text(self.peek()) == b"type"
            }
            _ => false,
        }
    }
}

/// The tokens of `text`.
pub(super) fn tokens(text: &[u8]) -> impl Iterator<Item = Token> {
    let mut lexer = Lexer::new(text, 0);
    std::iter::repeat_with(move || lexer.next()).take_while(|token| token.kind != Kind::End)
}

/// The one spelling of a name without its sigil: quoted and escaped only where it has to be.
#[inline]
pub(super) fn canonical_name(written: &[u8]) -> Cow<'_, str> {
    match written {
        [b'"', inner @ .., b'"'] => Cow::Owned(quote_if_needed(&unescape(inner))),
        _ => String::from_utf8_lossy(written),
    }
}

pub(super) fn unescape(mut text: &[u8]) -> Vec<u8> {
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    let mut bytes = Vec::with_capacity(text.len());
    loop {
        let (byte, length) = match text {
            [] => return bytes,
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', high, low, ..] if let (Some(high), Some(low)) = (digit(high), digit(low)) => {
                ((high * 16 + low) as u8, 3)
            }
            [byte, ..] => (*byte, 1),
        };
        bytes.push(byte);
        text = &text[length..];
    }
}

/// The length of what [`unescape`] gives.
pub(super) fn unescaped_length(text: &[u8]) -> usize {
    let (mut length, mut escaped_up_to) = (text.len(), 0);
    for start in memchr::memchr_iter(b'\\', text) {
        let extra = match text[start + 1..] {
            _ if start < escaped_up_to => continue,
            [b'\\', ..] => 1,
            [high, low, ..] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() => 2,
            _ => 0,
        };
        (length, escaped_up_to) = (length - extra, start + 1 + extra);
    }
    length
}

fn quote_if_needed(name: &[u8]) -> String {
    let starts_well = name.first().is_some_and(|first| !first.is_ascii_digit());
    if starts_well && name.iter().all(|&byte| IS_NAME_BYTE[byte as usize]) {
        return String::from_utf8_lossy(name).into_owned();
    }
    let mut quoted = String::from('"');
    escape(name, |byte| byte == b'"' || byte == b'\\', &mut quoted);
    quoted + "\""
}

/// Appends `bytes`, with `\XX` for those that are not printable ASCII or that `is_special` picks.
pub(super) fn escape(bytes: &[u8], is_special: impl Fn(u8) -> bool, out: &mut String) {
    for &byte in bytes {
        if (b' '..=b'~').contains(&byte) && !is_special(byte) {
            out.push(byte.into());
        } else {
            // Writing to a string cannot fail.
            let _ = write!(out, "\\{byte:02X}");
        }
    }
}

/// The number that `digits` spell, if they are digits and it fits.
#[inline]
pub(super) fn number(digits: &[u8]) -> Option<u32> {
    digits.first()?;
    digits.iter().try_fold(0_u32, |number, digit| {
        let digit = digit.checked_sub(b'0').filter(|&digit| digit < 10)?;
        number.checked_mul(10)?.checked_add(digit.into())
    })
}

/// The number of the metadata node that `token` spells, if it spells one.
#[inline]
pub(super) fn node_number(token: &[u8]) -> Option<u32> {
    number(token.strip_prefix(b"!")?.trim_ascii_start())
}
