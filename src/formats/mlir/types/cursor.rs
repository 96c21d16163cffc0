//! Tokens, and the grammar of builtin types and attributes.

use super::builtin::Keys;
use super::{Container, Dimension, Layout, is_scalar_name};
use crate::formats::mlir::lex::{self, byte};
use crate::formats::mlir::literal;
use crate::source::Span;

/// How deeply attributes and types may nest.
const NESTING_LIMIT: u32 = 200;

fn is_too_wide(scalar: &[u8]) -> bool {
    let width = str::from_utf8(scalar).unwrap_or_default().split_once('i').map(|it| it.1);
    width.is_some_and(|width| !width.parse::<u32>().is_ok_and(|width| width < 1 << 24))
}

/// What should have stood somewhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Wanted {
    Token(&'static str),
    Thing(&'static str),
    /// A case of the enumeration of the attribute with this name.
    Case(&'static str),
    /// An attribute of another kind.
    OtherAttribute,
    ShallowerNesting,
    /// The text fits the grammar, but breaks this rule of types.
    ValidType(&'static str),
    /// The same for attributes.
    ValidAttribute(&'static str),
}

/// Where and why the text does not fit the grammar.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stop {
    pub(crate) at: usize,
    pub(crate) wanted: Wanted,
}

impl Stop {
    pub(crate) fn message(self) -> String {
        match self.wanted {
            Wanted::Token(token) => format!("expected `{token}`"),
            Wanted::Thing(thing) => format!("expected {thing}"),
            Wanted::Case(name) => format!("expected a case of `{name}`"),
            Wanted::OtherAttribute => "expected an attribute of another kind".to_owned(),
            Wanted::ShallowerNesting => {
                format!("attributes and types nest deeper than the limit of {NESTING_LIMIT}")
            }
            Wanted::ValidType(rule) | Wanted::ValidAttribute(rule) => rule.to_owned(),
        }
    }

    pub(crate) fn code(self) -> &'static str {
        match self.wanted {
            Wanted::ValidType(_) => "invalid-type",
            Wanted::ValidAttribute(_) | Wanted::Case(_) => "invalid-attribute",
            _ => "syntax",
        }
    }

    pub(crate) fn is_about_case(self) -> bool {
        matches!(self.wanted, Wanted::Case(_))
    }
}

pub(crate) type Read<T = ()> = Result<T, Stop>;

/// One entry of a dictionary. A unit attribute has an empty value.
#[derive(Clone, Copy)]
pub(crate) struct DictionaryEntry {
    pub(crate) key: Span,
    pub(crate) value: Span,
}

impl DictionaryEntry {
    /// The key, without quotes.
    pub(crate) fn name(self, text: &str) -> &str {
        let key = &text[self.key.range()];
        key.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(key)
    }
}

/// A place between two tokens. To go back, keep a copy.
#[derive(Clone, Copy)]
pub(crate) struct Cursor<'a> {
    pub(crate) text: &'a [u8],
    /// The start of the next token.
    pub(crate) at: usize,
    /// The end of the previous token.
    pub(crate) last: usize,
    depth: u32,
}

impl<'a> Cursor<'a> {
    pub(crate) fn new(text: &'a [u8], at: usize) -> Self {
        Self { text, at: lex::next_token(text, at), last: at, depth: 0 }
    }

    #[inline]
    pub(crate) fn peek(&self) -> u8 {
        byte(self.text, self.at)
    }

    #[inline]
    pub(crate) fn is_done(&self) -> bool {
        self.at >= self.text.len()
    }

    /// Takes the text up to `end` as one token.
    #[inline]
    pub(crate) fn take(&mut self, end: usize) -> Span {
        let span = Span::new(self.at, end);
        (self.last, self.at) = (end, lex::next_token(self.text, end));
        span
    }

    /// The tokens from `start` up to here.
    pub(crate) fn since(&self, start: usize) -> Span {
        Span::new(start.min(self.last), self.last)
    }

    pub(crate) fn stop<T>(&self, thing: &'static str) -> Read<T> {
        Err(Stop { at: self.at, wanted: Wanted::Thing(thing) })
    }

    pub(crate) fn invalid_type<T>(&self, rule: &'static str) -> Read<T> {
        Err(Stop { at: self.at, wanted: Wanted::ValidType(rule) })
    }

    pub(crate) fn invalid_attribute<T>(&self, rule: &'static str) -> Read<T> {
        Err(Stop { at: self.at, wanted: Wanted::ValidAttribute(rule) })
    }

    /// The text of a token that has only ASCII.
    pub(crate) fn slice(&self, span: Span) -> &'a str {
        str::from_utf8(&self.text[span.range()]).unwrap_or_default()
    }

    /// Takes this keyword or punctuation, if it is next.
    #[inline(always)]
    pub(crate) fn eat(&mut self, token: &str) -> bool {
        let end = self.at + token.len();
        // The first byte mostly settles it, without a call to compare the rest.
        let is_next = token.as_bytes().first().is_none_or(|&first| first == self.peek())
            && self.text[self.at..].starts_with(token.as_bytes())
            && !(lex::starts_word(self.peek()) && lex::is_in_word(byte(self.text, end)));
        if is_next {
            self.take(end);
        }
        is_next
    }

    #[inline(always)]
    pub(crate) fn expect(&mut self, token: &'static str) -> Read {
        if self.eat(token) {
            Ok(())
        } else {
            Err(Stop { at: self.at, wanted: Wanted::Token(token) })
        }
    }

    /// Reads items separated by commas, up to and with `closer`.
    pub(crate) fn list(
        &mut self,
        closer: &'static str,
        mut item: impl FnMut(&mut Self) -> Read,
    ) -> Read {
        if self.eat(closer) {
            return Ok(());
        }
        item(self)?;
        while self.eat(",") {
            item(self)?;
        }
        self.expect(closer)
    }

    pub(crate) fn word(&mut self) -> Read<Span> {
        if !lex::starts_word(self.peek()) {
            return self.stop("a keyword");
        }
        Ok(self.take(lex::word_end(self.text, self.at)))
    }

    pub(crate) fn string(&mut self) -> Read<Span> {
        if self.peek() != b'"' {
            return self.stop("a string");
        }
        match lex::closed_string_end(self.text, self.at) {
            Ok(end) => Ok(self.take(end)),
            Err(_) => self.stop("a string that is closed on its line"),
        }
    }

    #[inline]
    fn named(
        &mut self,
        sigil: u8,
        end: fn(&[u8], usize) -> usize,
        thing: &'static str,
    ) -> Read<Span> {
        match (self.peek() == sigil).then(|| end(self.text, self.at)) {
            Some(end) if end > self.at + 1 => Ok(self.take(end)),
            _ => self.stop(thing),
        }
    }

    /// A use of a value.
    pub(crate) fn value(&mut self) -> Read<Span> {
        self.named(b'%', lex::use_end, "a value")
    }

    /// The name of a value that is being defined.
    #[inline]
    pub(crate) fn value_name(&mut self) -> Read<Span> {
        self.named(b'%', lex::name_end, "the name of a value")
    }

    #[inline]
    pub(crate) fn label(&mut self) -> Read<Span> {
        self.named(b'^', lex::name_end, "a block")
    }

    pub(crate) fn symbol(&mut self) -> Read<Span> {
        if self.peek() == b'@' && byte(self.text, self.at + 1) == b'"' {
            Self { at: self.at + 1, ..*self }.string()?;
        }
        self.named(b'@', lex::symbol_end, "a symbol")
    }

    pub(crate) fn integer(&mut self) -> Read<Span> {
        let mut cursor = *self;
        let span = cursor.number().ok().filter(|span| !self.text[span.range()].contains(&b'.'));
        span.inspect(|_| *self = cursor).map_or_else(|| self.stop("an integer"), Ok)
    }

    pub(crate) fn number(&mut self) -> Read<Span> {
        let text = self.text;
        let first = if self.peek() == b'-' { lex::next_token(text, self.at + 1) } else { self.at };
        let mut end = lex::digits_end(text, first);
        if end == first {
            return self.stop("a number");
        }
        if text[first..].starts_with(b"0x") && byte(text, end + 1).is_ascii_hexdigit() {
            end += 1 + text[end + 1..].iter().take_while(|byte| byte.is_ascii_hexdigit()).count();
        } else if byte(text, end) == b'.' {
            end = lex::digits_end(text, end + 1);
            let digits = end + 1 + usize::from(matches!(byte(text, end + 1), b'+' | b'-'));
            if matches!(byte(text, end), b'e' | b'E') && byte(text, digits).is_ascii_digit() {
                end = lex::digits_end(text, digits);
            }
        }
        Ok(self.take(end))
    }

    /// Brackets that open with one of `openers`, and whatever is in them.
    pub(crate) fn brackets(&mut self, openers: &'static str) -> Read<Span> {
        if !openers.as_bytes().contains(&self.peek()) {
            let wanted =
                if openers.len() == 1 { Wanted::Token(openers) } else { Wanted::Thing("brackets") };
            return Err(Stop { at: self.at, wanted });
        }
        match lex::brackets_end(self.text, self.at) {
            Ok(end) => Ok(self.take(end)),
            Err(_) => self.stop("brackets and quotes that are closed"),
        }
    }

    /// A trailing `loc(..)`, or an empty span.
    #[inline(always)]
    pub(crate) fn location(&mut self) -> Read<Span> {
        match self.text.get(self.at..) {
            Some([b'l', b'o', b'c', ..]) => self.keyword_location(),
            _ => Ok(Span::new(self.last, self.last)),
        }
    }

    fn keyword_location(&mut self) -> Read<Span> {
        let mut cursor = *self;
        if !cursor.eat("loc") {
            return Ok(Span::new(self.last, self.last));
        }
        cursor.brackets("(")?;
        let span = cursor.since(self.at);
        *self = cursor;
        Ok(span)
    }

    /// Reads something that may hold its like, within the limit on nesting.
    pub(crate) fn nested(&mut self, read: impl FnOnce(&mut Self) -> Read) -> Read<Span> {
        if self.depth == NESTING_LIMIT {
            return Err(Stop { at: self.at, wanted: Wanted::ShallowerNesting });
        }
        let start = self.at;
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result.map(|()| self.since(start))
    }

    /// An alias, or a dialect's type or attribute.
    fn extended(&mut self) -> Read {
        let end = lex::name_end(self.text, self.at);
        if end == self.at + 1 {
            return self.stop("a name after the sigil");
        }
        self.take(end);
        if byte(self.text, end) == b'<' {
            self.brackets("<")?;
        }
        Ok(())
    }

    pub(crate) fn ty(&mut self) -> Read<Span> {
        self.nested(Self::type_body)
    }

    fn type_body(&mut self) -> Read {
        if self.peek() == b'!' {
            return self.extended();
        }
        if self.eat("(") {
            self.types(")")?;
            self.expect("->")?;
            return if self.eat("(") { self.types(")") } else { self.ty().map(drop) };
        }
        let end = lex::word_end(self.text, self.at);
        match &self.text[self.at..end] {
            word @ (b"tensor" | b"memref" | b"vector" | b"complex" | b"tuple") => {
                self.take(end);
                self.expect("<")?;
                if word == b"tuple" {
                    return self.types(">");
                }
                match word {
                    b"vector" => self.shaped(Container::Vector)?,
                    b"memref" => self.shaped(Container::MemRef)?,
                    b"tensor" => self.shaped(Container::Tensor)?,
                    _ => self.element_type(None)?,
                }
                self.expect(">")
            }
            word if is_scalar_name(word) => {
                if word.len() > 8 && is_too_wide(word) {
                    return self.invalid_type("an integer has at most 16777215 bits");
                }
                self.take(end);
                Ok(())
            }
            _ => self.stop("a type"),
        }
    }

    fn types(&mut self, closer: &'static str) -> Read {
        self.list(closer, |cursor| cursor.ty().map(drop))
    }

    /// The `4x?x[8]x` of a shaped type. Tells whether that has a rank.
    pub(crate) fn dimensions(
        &mut self,
        container: Container,
        mut each: impl FnMut(Dimension),
    ) -> Read<bool> {
        let is_vector = container == Container::Vector;
        if !is_vector && self.eat("*") {
            return self.times().map(|()| false);
        }
        loop {
            let start = *self;
            let dimension = match self.peek() {
                b'?' => self.expect("?").map(|()| Dimension::Dynamic)?,
                b'[' if is_vector => {
                    self.expect("[")?;
                    let size = self.size()?;
                    self.expect("]").map(|()| Dimension::Scalable(size))?
                }
                b'0'..=b'9' => Dimension::Static(self.size()?),
                _ => return Ok(true),
            };
            if is_vector
                && matches!(
                    dimension,
                    Dimension::Dynamic | Dimension::Static(0) | Dimension::Scalable(0)
                )
            {
                return start.invalid_type("the sizes of a vector must be positive constants");
            }
            each(dimension);
            self.times()?;
        }
    }

    fn size(&mut self) -> Read<i64> {
        let (start, digits) = (*self, self.take(lex::digits_end(self.text, self.at)));
        self.slice(digits).parse().or_else(|_| start.stop("a size that fits 63 bits"))
    }

    /// The `x` after a dimension, which the next word follows without a blank.
    fn times(&mut self) -> Read {
        if self.peek() != b'x' {
            return Err(Stop { at: self.at, wanted: Wanted::Token("x") });
        }
        self.take(self.at + 1);
        Ok(())
    }

    /// What follows the keyword of `strided<[4, 1], offset: ?>`.
    pub(crate) fn strided_layout(&mut self) -> Read<Layout> {
        let (mut strides, mut offset) = (Vec::new(), Some(0));
        self.expect("<")?;
        self.expect("[")?;
        self.list("]", |cursor| cursor.stride().map(|stride| strides.push(stride)))?;
        if self.eat(",") {
            self.expect("offset")?;
            self.expect(":")?;
            offset = self.stride()?;
        }
        self.expect(">").map(|()| Layout::Strided { strides, offset })
    }

    fn stride(&mut self) -> Read<Option<i64>> {
        if self.eat("?") {
            return Ok(None);
        }
        let start = *self;
        let number = self.integer().ok().and_then(|span| literal::number(self.slice(span)));
        number.map_or_else(|| start.stop("a 64-bit integer or `?`"), |number| Ok(Some(number)))
    }

    /// An attribute, with the type that may follow it.
    pub(crate) fn attribute(&mut self) -> Read<Span> {
        let start = *self;
        self.untyped_attribute()?;
        // These are whole as they are, so a colon after one is not theirs.
        let is_whole = matches!(start.peek(), b'[' | b'{' | b'@');
        if !is_whole && self.eat(":") {
            let ty = self.ty()?;
            start.check_value(self.slice(ty))?;
        }
        Ok(self.since(start.at))
    }

    pub(crate) fn untyped_attribute(&mut self) -> Read<Span> {
        self.nested(Self::attribute_body)
    }

    fn attribute_body(&mut self) -> Read {
        match self.peek() {
            b'"' => self.string().map(drop),
            b'-' | b'0'..=b'9' => self.number().map(drop),
            b'#' => self.extended(),
            b'{' => self.dictionary(|_| {}),
            b'[' => {
                self.take(self.at + 1);
                self.list("]", |cursor| cursor.attribute().map(drop))
            }
            b'@' => {
                self.symbol()?;
                while self.eat("::") {
                    self.symbol()?;
                }
                Ok(())
            }
            _ => self.keyword_attribute(),
        }
    }

    fn keyword_attribute(&mut self) -> Read {
        let (start, end) = (self.at, lex::word_end(self.text, self.at));
        let brackets: &[&str] = match &self.text[start..end] {
            b"true" | b"false" | b"unit" => &[],
            b"loc" => &["("],
            b"distinct" => &["[", "<"],
            b"dense" | b"dense_resource" | b"sparse" => &["<"],
            word @ (b"array" | b"strided" | b"affine_map" | b"affine_set") => {
                self.take(end);
                return self.builtin_attribute(word);
            }
            _ => {
                return self.type_body().or_else(|stop| {
                    if stop.at == start { self.stop("an attribute") } else { Err(stop) }
                });
            }
        };
        self.take(end);
        brackets.iter().try_for_each(|opener| self.brackets(opener).map(drop))
    }

    pub(crate) fn dictionary(&mut self, mut each: impl FnMut(DictionaryEntry)) -> Read {
        self.expect("{")?;
        let mut keys = Keys::default();
        self.list("}", |cursor| {
            let start = *cursor;
            let key = match cursor.peek() {
                b'"' => cursor.string()?,
                _ => cursor.word().or_else(|_| cursor.stop("the name of an attribute"))?,
            };
            if key.range().len() == 2 && start.peek() == b'"' {
                return start.invalid_attribute("the name of an attribute cannot be empty");
            }
            if !keys.insert(&cursor.text[key.range()]) {
                return start.invalid_attribute("the dictionary has this name twice");
            }
            let value =
                if cursor.eat("=") { cursor.attribute()? } else { cursor.since(cursor.last) };
            each(DictionaryEntry { key, value });
            Ok(())
        })
    }
}
