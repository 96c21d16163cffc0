//! Turning words into tokens, without those that are debug information.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::debug_info::LOOP_PLACES;
use super::digest::hash;
use crate::formats::lexer::{Lexer, Notation, is_numbered};
use crate::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Meaning {
    /// The hash of its spelling.
    Text(u64),
    /// The definition of the value or block with this number.
    Binds(u32),
    /// A use of that.
    Local(u32),
    /// A use of the definition with this index, which is no symbol.
    Reference(u32),
    /// Something of which it is only known where else it is used, by the hash of its name.
    Opaque(u64),
    /// Mere spelling.
    Silent,
}

#[derive(Clone, Copy)]
pub(super) struct Token {
    pub(super) span: Span,
    pub(super) meaning: Meaning,
}

/// The state of reading one part.
pub(super) struct Scanner<'a> {
    notation: Notation,
    pub(super) text: &'a [u8],
    pub(super) lexer: Lexer<'a>,
    tokens: &'a mut Vec<Token>,
    /// The index of the part's first token.
    first: usize,
    /// The latest value of each name, from the first time that one had to be looked up.
    bound: Option<FxHashMap<&'a [u8], u32>>,
    /// Whether the part declares a function of LLVM, whose parameters may have names.
    pub(super) is_declaration: bool,
}

impl<'a> Scanner<'a> {
    /// Appends to `tokens` those in `range` of `text`.
    pub(super) fn new(
        notation: Notation,
        text: &'a [u8],
        range: Range<usize>,
        tokens: &'a mut Vec<Token>,
    ) -> Self {
        let (lexer, first) = (Lexer::new(notation, text, range), tokens.len());
        Self { notation, text, lexer, tokens, first, bound: None, is_declaration: false }
    }

    #[inline]
    pub(super) fn push(&mut self, range: Range<usize>, meaning: Meaning) {
        self.tokens.push(Token { span: Span::new(range.start, range.end), meaning });
    }

    fn last(&self) -> &'a [u8] {
        self.tokens[self.first..].last().map_or(&[], |token| &self.text[token.span.range()])
    }

    fn drop_last(&mut self, word: &[u8]) -> bool {
        self.last() == word && self.tokens.pop().is_some()
    }

    fn silence_next(&mut self, words: &[&[u8]]) {
        let mut ahead = self.lexer;
        if let Some(token) = ahead.next().filter(|it| words.contains(&&self.text[it.clone()])) {
            self.lexer = ahead;
            self.push(token, Meaning::Silent);
        }
    }

    /// A token of which the source map says nothing.
    #[inline]
    pub(super) fn word(&mut self, token: Range<usize>) {
        let word = &self.text[token.clone()];
        let meaning = match (self.notation, word) {
            (Notation::Llvm, [b'!' | b'#' | b'u', ..]) if self.drop_llvm_debug(word) => return,
            (Notation::Llvm, [b'%', ..]) if self.is_declaration => Some(Meaning::Silent),
            (Notation::Mlir, b"loc") if self.is_debug_location() => return self.lexer.skip_group(),
            (Notation::Mlir, b"distinct") if self.lexer.eat(b"[") => {
                let number = hash(self.lexer.peek());
                self.lexer.nth(1);
                return self.push(token.start..self.lexer.at, Meaning::Opaque(number));
            }
            (Notation::Mlir, [b'%', ..]) => self.lookup(word).map(Meaning::Local),
            _ => None,
        };
        self.push(token, meaning.unwrap_or_else(|| Meaning::Text(hash(word))));
    }

    /// Whether the `loc` that has just been read gives the place of an op, an argument or a loop. A
    /// location may also be an attribute's value, and a dialect may use the word as it likes.
    fn is_debug_location(&self) -> bool {
        if self.lexer.peek() != b"(" {
            return false;
        }
        let mut before =
            self.tokens[self.first..].iter().rev().map(|it| &self.text[it.span.range()]);
        let mut after = self.lexer;
        after.skip_group();
        match before.next().unwrap_or_default() {
            b"=" => before.next().is_some_and(|key| LOOP_PLACES.contains(&key)),
            b"," | b":" | b"(" | b"[" | b"<" => false,
            _ => {
                !self.lexer.is_in_dialect_text()
                    && !matches!(after.peek(), b":" | b"loc" | b"-" | b"]")
            }
        }
    }

    /// Skips the location of an op or an argument, if one comes next.
    pub(super) fn skip_location(&mut self) {
        if self.lexer.words().take(2).eq([&b"loc"[..], b"("]) {
            self.lexer.next();
            self.lexer.skip_group();
        }
    }

    /// An inferred op may repeat the name of an argument without the reader noting that.
    fn lookup(&mut self, name: &[u8]) -> Option<u32> {
        let bindings = self.tokens[self.first..].iter().filter_map(|token| match token.meaning {
            Meaning::Binds(number) => Some((&self.text[token.span.range()], number)),
            _ => None,
        });
        self.bound.get_or_insert_with(|| bindings.collect()).get(name).copied()
    }

    /// Makes each name of a value that the part never defines opaque. Such is the parameter of a
    /// declaration, or the argument of an inferred op whose empty region was taken for a dictionary.
    pub(super) fn hide_undefined_names(&mut self) {
        let Some(bound) = &self.bound else { return };
        for token in &mut self.tokens[self.first..] {
            let word = &self.text[token.span.range()];
            if let (Meaning::Text(hash), [b'%', ..]) = (token.meaning, word)
                && !bound.contains_key(word)
            {
                token.meaning = Meaning::Opaque(hash);
            }
        }
    }

    /// The name of one value or block, or of a group of values such as `%0:2`.
    pub(super) fn bind(&mut self, range: Range<usize>, numbers: impl Iterator<Item = u32>) {
        for number in numbers {
            self.push(range.clone(), Meaning::Binds(number));
            if let Some(bound) = &mut self.bound {
                bound.insert(&self.text[range.clone()], number);
            }
        }
        if self.notation == Notation::Llvm {
            return self.silence_next(&[b"=", b":"]);
        }
        let mut ahead = self.lexer.words();
        let is_count = |word: &[u8]| word.iter().all(u8::is_ascii_digit);
        if self.text[range.start] == b'%'
            && ahead.next() == Some(b":")
            && ahead.next().is_some_and(is_count)
        {
            self.lexer.nth(1);
        }
        self.skip_location();
        self.silence_next(&[b","]);
    }

    /// Skips the attachment, record or directive that starts with `word`, if it does not count.
    fn drop_llvm_debug(&mut self, word: &[u8]) -> bool {
        match word {
            b"!dbg" | b"!srcloc" | b"!heapallocsite" | b"!DIAssignID"
                if self.lexer.peek().starts_with(b"!") =>
            {
                self.drop_last(b",");
                if !is_numbered(self.lexer.peek(), b'!') {
                    self.lexer.next();
                }
                self.lexer.skip_group();
            }
            _ if word.starts_with(b"#dbg_") => self.lexer.skip_group(),
            // A node that counts is read like any other definition.
            [b'!', b'D', b'I', ..] if matches!(self.last(), b"=" | b"distinct") => return false,
            [b'!', b'D', b'I', ..] if self.lexer.peek() == b"(" => {
                self.lexer.skip_group();
                self.drop_list_element();
            }
            b"uselistorder" => {
                while !self.lexer.eat(b",") && !self.lexer.peek().is_empty() {
                    self.lexer.skip_group();
                }
                self.lexer.skip_group();
            }
            _ => return false,
        }
        true
    }

    /// Drops a call whose callee, a debug intrinsic, has just been read.
    pub(super) fn drop_debug_call(&mut self) -> bool {
        let words = self.tokens[self.first..].iter().rev().map(|it| &self.text[it.span.range()]);
        if !words.take(2).eq([b"void", b"call"]) {
            return false;
        }
        self.tokens.truncate(self.tokens.len() - 2);
        self.drop_last(b"tail");
        self.lexer.skip_group();
        if is_numbered(self.lexer.peek(), b'#') {
            self.lexer.next();
        }
        true
    }

    /// Drops the comma, and the name of the attachment, that go with an element which has been skipped.
    pub(super) fn drop_list_element(&mut self) {
        self.drop_last(b"!llvm.loop");
        let _ = self.drop_last(b",") || self.lexer.eat(b",");
    }
}

/// The tokens of some blocks of LLVM IR, which cannot be parsed without their function. A local's
/// number is a hash of its name.
pub(super) fn of_blocks(text: &[u8], range: Range<usize>) -> Vec<Token> {
    let mut tokens = Vec::new();
    let mut scanner = Scanner::new(Notation::Llvm, text, range, &mut tokens);
    while let Some(token) = scanner.lexer.next() {
        let word = &text[token.clone()];
        let number = || hash(word.strip_prefix(b"%").unwrap_or(word)) as u32;
        let is_label = text.get(token.end) == Some(&b':') && text[..token.start].ends_with(b"\n");
        match word {
            _ if is_label || (word[0] == b'%' && text[token.end..].starts_with(b" =")) => {
                scanner.push(token, Meaning::Binds(number()));
                scanner.silence_next(&[b"=", b":"]);
            }
            [b'%', ..] => scanner.push(token, Meaning::Local(number())),
            [b'@', ..] if word.starts_with(b"@llvm.dbg.") && scanner.drop_debug_call() => {}
            _ if is_numbered(word, b'!') || is_numbered(word, b'#') => {
                scanner.push(token, Meaning::Opaque(hash(word)));
            }
            _ => scanner.word(token),
        }
    }
    tokens
}
