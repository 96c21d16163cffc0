//! Taking tokens, and copying them into the template. Any gap between two becomes one space.

use super::super::lexer::{Kind, Token, escape};
use super::super::names::module_name;
use super::{Fallible, Parser};
use crate::ir::{Hole, Name, Slot, Template};
use crate::source::{Diagnostic, Span};

/// A place in the template.
#[derive(Clone, Copy)]
pub(super) struct Mark(usize);

impl<'a> Parser<'a, '_> {
    /// Takes the next token.
    #[inline]
    pub(super) fn bump(&mut self) -> Token {
        let token = self.token;
        if token.has_odd_gap {
            self.copy_up_to_token();
        }
        self.last_end = token.end;
        self.token = self.lexer.next();
        token
    }

    /// Goes on from `position`, as after an error.
    pub(super) fn jump_to(&mut self, position: usize) {
        self.lexer.move_to(position);
        self.token = self.lexer.next();
        self.start_template();
    }

    #[inline]
    pub(super) fn text_of(&self, token: Token) -> &'a str {
        &self.text[token.start..token.end]
    }

    /// The module-level name that stands at `span` with its sigil.
    #[inline]
    pub(super) fn name_at(&self, span: Span) -> Name {
        match self.bytes[span.range()] {
            // Most are known to be text already, and need no unquoting.
            [_, b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'.', ..] => Name::new(&self.text[span.range()]),
            ref token => module_name(token),
        }
    }

    /// The next token if it is a word, or else nothing.
    #[inline]
    pub(super) fn word(&self) -> &'a str {
        if self.token.kind == Kind::Word { self.text_of(self.token) } else { "" }
    }

    #[inline]
    pub(super) fn at(&self, punct: u8) -> bool {
        self.token.kind == Kind::Punct(punct)
    }

    #[inline]
    pub(super) fn eat(&mut self, punct: u8) -> bool {
        let is_there = self.at(punct);
        if is_there {
            self.bump();
        }
        is_there
    }

    #[inline]
    pub(super) fn eat_word(&mut self, word: &str) -> bool {
        let is_there = self.word() == word;
        if is_there {
            self.bump();
        }
        is_there
    }

    /// Takes a comma that does not introduce a metadata attachment.
    #[inline]
    pub(super) fn eat_item_comma(&mut self) -> bool {
        let is_attachment = || match self.bytes.get(self.token.end..self.token.end + 2) {
            Some([b' ', next]) if next.is_ascii_alphabetic() => false,
            _ => self.lexer.peek().kind == Kind::Metadata,
        };
        self.at(b',') && !is_attachment() && self.eat(b',')
    }

    #[inline]
    pub(super) fn expect(&mut self, punct: u8) -> Fallible {
        if self.eat(punct) { Ok(()) } else { self.expected(&format!("`{}`", char::from(punct))) }
    }

    #[inline]
    pub(super) fn expect_word(&mut self, word: &str) -> Fallible {
        if self.eat_word(word) { Ok(()) } else { self.expected(&format!("`{word}`")) }
    }

    /// Takes one of these `words`, which spaces separate.
    pub(super) fn one_of(&mut self, words: &'static str) -> Fallible<&'a str> {
        let word = self.word();
        if words.split(' ').any(|known| known == word) {
            self.bump();
            return Ok(word);
        }
        self.refuse_misspelt(self.token.span(), "keyword", words.split(' '))?;
        self.expected(&format!("one of `{}`", words.replace(' ', "`, `")))
    }

    /// From `start` to the end of the last token.
    #[inline]
    pub(super) fn span_from(&self, start: usize) -> Span {
        Span::new(start, self.last_end.max(start))
    }

    /// Takes a number that is not negative.
    #[inline]
    pub(super) fn count<T: std::str::FromStr>(&mut self) -> Fallible<T> {
        match self.text_of(self.token).parse() {
            Ok(number) if self.token.kind == Kind::Int => {
                self.bump();
                Ok(number)
            }
            _ => self.hexadecimal_count(),
        }
    }

    #[cold]
    fn hexadecimal_count<T: std::str::FromStr>(&mut self) -> Fallible<T> {
        let digits = self.word().strip_prefix("u0x");
        let number = digits.and_then(|digits| u64::from_str_radix(digits, 16).ok());
        let Some(number) = number.and_then(|number| number.to_string().parse().ok()) else {
            return self.expected("a number");
        };
        self.bump();
        Ok(number)
    }

    /// Takes a string. The template gets escapes for whatever in it is not printable ASCII.
    pub(super) fn string(&mut self) -> Fallible {
        if self.token.kind != Kind::String {
            return self.expected("a string");
        }
        let bytes = self.lexer.text(self.token);
        if bytes.iter().fold(true, |is_plain, byte| is_plain & (b' '..=b'~').contains(byte)) {
            self.bump();
        } else {
            self.skip_token();
            escape(bytes, |_| false, &mut self.template);
        }
        Ok(())
    }

    /// Reads `item`s separated by commas, and then `close`.
    #[inline]
    pub(super) fn list(
        &mut self,
        close: u8,
        mut item: impl FnMut(&mut Self) -> Fallible,
    ) -> Fallible {
        if !self.at(close) {
            item(self)?;
            while self.eat(b',') {
                item(self)?;
            }
        }
        self.expect(close)
    }

    /// Takes a module-level name, for which the template gets a hole.
    pub(super) fn slot_in_template(&mut self) -> Slot {
        let token = self.skip_token();
        let slot = self.slot_of(token);
        Hole::Slot(slot).write(&mut self.template);
        slot
    }

    #[inline]
    pub(super) fn slot_of(&mut self, token: Token) -> Slot {
        self.unit.slot(self.name_at(token.span()), token.span())
    }

    #[cold]
    pub(super) fn fail_at<T>(&self, span: Span, message: impl Into<String>) -> Fallible<T> {
        Err(Box::new(Diagnostic::error(span, message)))
    }

    /// Fails because the rule with this `code` is broken.
    #[cold]
    pub(super) fn refuse<T>(
        &self,
        span: Span,
        code: &'static str,
        message: impl Into<String>,
    ) -> Fallible<T> {
        Err(Box::new(Diagnostic::error(span, message).with_code(code)))
    }

    /// Fails at the next token; or, if the line ended too soon, at its end.
    #[cold]
    pub(super) fn expected<T>(&self, what: &str) -> Fallible<T> {
        let found = self.text_of(self.token);
        let is_past_line = self.token.starts_line && self.has_begun();
        match self.token.kind {
            Kind::Unclosed if found.starts_with('/') => self.fail_at(
                Span::new(self.token.start, self.token.start + 2),
                "this comment is never closed",
            ),
            Kind::Unclosed => self.fail_at(self.token.span(), "this string is never closed"),
            kind if kind == Kind::End || is_past_line => self.fail_at(
                Span::new(self.last_end, self.last_end),
                format!("expected {what} after this"),
            ),
            Kind::Word if let Some(error) = self.misspelt_keyword(what) => Err(Box::new(error)),
            _ => {
                let found: String = found.chars().take(40).collect();
                self.fail_at(
                    self.token.span(),
                    format!("expected {what}, found `{}`", found.escape_debug()),
                )
            }
        }
    }

    /// Whether the op that is being read has begun.
    fn has_begun(&self) -> bool {
        self.uncopied < self.token.start || !self.template.is_empty()
    }
}

/// The template.
impl Parser<'_, '_> {
    #[inline]
    pub(super) fn start_template(&mut self) {
        self.template.clear();
        self.uncopied = self.token.start;
    }

    #[inline]
    fn copy_up_to_token(&mut self) {
        if self.uncopied < self.token.start {
            if self.token.has_odd_gap {
                self.copy_taken();
                self.template.push(' ');
            } else {
                self.template.push_str(&self.text[self.uncopied..self.token.start]);
            }
            self.uncopied = self.token.start;
        }
    }

    /// Copies the tokens that have been taken.
    #[inline]
    fn copy_taken(&mut self) {
        if self.uncopied < self.last_end {
            self.template.push_str(&self.text[self.uncopied..self.last_end]);
            self.uncopied = self.last_end;
        }
    }

    /// The place where the next token will start.
    #[inline]
    pub(super) fn mark(&mut self) -> Mark {
        self.copy_up_to_token();
        Mark(self.template.len())
    }

    /// The place where the last token ends.
    #[inline]
    pub(super) fn mark_end(&mut self) -> Mark {
        self.copy_taken();
        Mark(self.template.len())
    }

    /// What has been read since `mark`.
    #[inline]
    pub(super) fn since(&mut self, mark: Mark) -> &str {
        self.copy_taken();
        &self.template[mark.0..]
    }

    /// Forgets what has been read since `mark`.
    #[inline]
    pub(super) fn erase(&mut self, mark: Mark) {
        self.template.truncate(mark.0);
        self.uncopied = self.uncopied.max(self.last_end);
    }

    /// Moves what has been read since `mark` into a template of its own.
    pub(super) fn cut(&mut self, mark: Mark) -> Template {
        let cut = Template::new(self.since(mark));
        self.erase(mark);
        cut
    }

    /// Takes the next token and leaves it out of the template.
    #[inline]
    pub(super) fn skip_token(&mut self) -> Token {
        self.copy_up_to_token();
        let token = self.token;
        (self.last_end, self.uncopied) = (token.end, token.end);
        self.token = self.lexer.next();
        token
    }

    /// Puts a hole right after the last token.
    #[inline]
    pub(super) fn hole(&mut self, hole: Hole) {
        self.copy_taken();
        hole.write(&mut self.template);
    }
}
