//! Cutting the text of any format into tokens, which is all that comparing and editing need of its
//! grammar. The readers have lexers of their own, which also tell what each token is.

use std::ops::Range;

use super::Language;
use super::mlir::extended_end;
use super::text::BYTE_ORDER_MARK;
use crate::source::{Db, File};

/// A family of formats with the same tokens, whose files can be compared with each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Notation {
    Llvm,
    Mlir,
    Spirv,
}

impl Notation {
    /// A host's own format is taken to look like MLIR, as the IR does.
    pub(crate) fn of(db: &dyn Db, file: File) -> Self {
        match Language::named(file.format(db).name()) {
            Some(Language::Mlir) | None => Self::Mlir,
            Some(Language::SpirvBinary | Language::SpirvAssembly) => Self::Spirv,
            Some(_) => Self::Llvm,
        }
    }
}

static IS_IN_WORD: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0);
    while byte < 128_u8 {
        table[byte as usize] =
            byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$' | b'-');
        byte += 1;
    }
    table
};

/// Gives the range of each word, name, string and punctuation mark, and skips comments.
#[derive(Clone, Copy)]
pub(crate) struct Lexer<'a> {
    notation: Notation,
    text: &'a [u8],
    /// Where the last token ended.
    pub(crate) at: usize,
    /// The end of the last type or attribute of an MLIR dialect, with its angles.
    dialect_text_end: usize,
}

impl<'a> Lexer<'a> {
    pub(crate) fn new(notation: Notation, text: &'a [u8], range: Range<usize>) -> Self {
        let has_mark = text[range.clone()].starts_with(BYTE_ORDER_MARK);
        let at = range.start + if has_mark { BYTE_ORDER_MARK.len() } else { 0 };
        Self { notation, text: &text[..range.end], at, dialect_text_end: 0 }
    }

    /// The text of each token.
    pub(crate) fn words(self) -> impl Iterator<Item = &'a [u8]> + Clone {
        self.map(move |token| &self.text[token])
    }

    /// The text of the next token, which is empty at the end.
    pub(crate) fn peek(self) -> &'a [u8] {
        self.words().next().unwrap_or_default()
    }

    /// Skips the next token if it is `word`.
    pub(crate) fn eat(&mut self, word: &[u8]) -> bool {
        self.peek() == word && self.next().is_some()
    }

    /// Skips the next token and, if that opens a bracket, all up to the one that closes it.
    pub(crate) fn skip_group(&mut self) {
        let (text, mut depth) = (self.text, 0);
        for token in self {
            match text[token.start] {
                b'(' | b'[' | b'{' => depth += 1,
                b')' | b']' | b'}' => depth -= 1,
                _ => {}
            }
            if depth <= 0 {
                break;
            }
        }
    }

    /// Whether the last token was within angles such as those of `#toy.path<a//b>`.
    pub(crate) fn is_in_dialect_text(self) -> bool {
        self.at < self.dialect_text_end
    }

    pub(crate) fn skip_line(&mut self) {
        let length = memchr::memchr(b'\n', &self.text[self.at..]);
        self.at = length.map_or(self.text.len(), |length| self.at + length);
    }

    #[inline]
    fn word_end(&self, start: usize) -> usize {
        start + self.text[start..].iter().take_while(|&&byte| IS_IN_WORD[byte as usize]).count()
    }

    fn string_end(&self, quote: usize) -> usize {
        let mut at = quote + 1;
        while let Some(length) = self.text.get(at..).and_then(|it| memchr::memchr2(b'"', b'\\', it))
        {
            at += length + 1;
            if self.text[at - 1] == b'"' {
                return at;
            }
            at += usize::from(self.notation != Notation::Llvm);
        }
        self.text.len()
    }
}

impl Iterator for Lexer<'_> {
    type Item = Range<usize>;

    /// Most tokens are plain, and follow at most one space.
    #[inline(always)]
    fn next(&mut self) -> Option<Range<usize>> {
        let start = self.at + usize::from(self.text.get(self.at) == Some(&b' '));
        self.at = match self.text.get(start..)? {
            [b'%', b'0'..=b'9' | b'a'..=b'z', ..] => self.word_end(start + 2),
            [b'0'..=b'9' | b'a'..=b'z', ..] => self.word_end(start + 1),
            [b',' | b'=' | b'(' | b')' | b':', ..] => start + 1,
            _ => return self.any_token(),
        };
        Some(start..self.at)
    }
}

impl Lexer<'_> {
    fn any_token(&mut self) -> Option<Range<usize>> {
        loop {
            let start = self.at;
            let follower = || self.text.get(start + 1).copied();
            self.at = match (*self.text.get(start)?, self.notation) {
                (b' ' | b'\n' | b'\t' | b'\r', _) => {
                    self.at +=
                        1 + self.text[start + 1..].iter().take_while(|it| **it == b' ').count();
                    continue;
                }
                (b';', Notation::Llvm | Notation::Spirv) => {
                    self.skip_line();
                    continue;
                }
                (b'/', Notation::Mlir)
                    if follower() == Some(b'/') && !self.is_in_dialect_text() =>
                {
                    self.skip_line();
                    continue;
                }
                (b'/', Notation::Llvm) if follower() == Some(b'*') => {
                    let length = memchr::memmem::find(&self.text[start + 2..], b"*/");
                    self.at = length.map_or(self.text.len(), |length| start + length + 4);
                    continue;
                }
                (b'"', _) => self.string_end(start),
                (b'!' | b'#', Notation::Mlir) if !self.is_in_dialect_text() => {
                    self.dialect_text_end = extended_end(self.text, start);
                    self.word_end(start + 1)
                }
                (b'%' | b'@' | b'!' | b'#' | b'^' | b'$', _) => match follower() {
                    Some(b'"') => self.string_end(start + 1),
                    _ => self.word_end(start + 1),
                },
                (0x80.., _) => {
                    start + self.text[start..].iter().take_while(|byte| !byte.is_ascii()).count()
                }
                _ => self.word_end(start).max(start + 1),
            };
            return Some(start..self.at);
        }
    }
}

/// The range of each line of `text`, with its line ending.
pub(crate) fn lines(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let rest = text.get(start..).filter(|rest| !rest.is_empty())?;
        let length = memchr::memchr(b'\n', rest).map_or(rest.len(), |length| length + 1);
        start += length;
        Some(start - length..start)
    })
}

pub(crate) fn count_lines(text: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', text).count()
}

pub(crate) fn lossy(text: &[u8]) -> String {
    String::from_utf8_lossy(text).into_owned()
}

/// A name or a string without its sigil and quotes.
pub(crate) fn plain(word: &[u8]) -> String {
    let name = word.strip_prefix(b"@").or(word.strip_prefix(b"%")).unwrap_or(word);
    lossy(name.strip_prefix(b"\"").and_then(|rest| rest.strip_suffix(b"\"")).unwrap_or(name))
}

/// Whether `word` is `sigil` and a number, as `!12` is.
pub(crate) fn is_numbered(word: &[u8], sigil: u8) -> bool {
    word.len() > 1 && word[0] == sigil && word[1..].iter().all(u8::is_ascii_digit)
}
