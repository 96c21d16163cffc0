//! Tokens, with `include` and the preprocessor carried out.

use std::sync::Arc;

use memchr::{memchr, memmem};

use super::error::{Fallible, Fault, fail};
use super::sources::{FileId, Loc, ReadingId};
use super::store::{Store, Symbol};

/// How deep files may include each other.
const INCLUDE_DEPTH_LIMIT: usize = 200;
/// How often one root may include files.
const INCLUDE_COUNT_LIMIT: usize = 20_000;

/// The first symbols of every store, so that a word's number tells whether it is a keyword.
pub(super) const KEYWORDS: [&str; 24] = [
    "assert",
    "bit",
    "bits",
    "class",
    "code",
    "dag",
    "def",
    "defm",
    "defset",
    "deftype",
    "defvar",
    "dump",
    "else",
    "field",
    "foreach",
    "if",
    "in",
    "include",
    "int",
    "let",
    "list",
    "multiclass",
    "string",
    "then",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Token {
    End,
    /// Text that is no token. It has been reported.
    Invalid,
    Mark(u8),
    Ellipsis,
    Keyword(&'static str),
    Word(Symbol),
    /// `$name`
    Name(Symbol),
    /// `!name`
    Bang(Symbol),
    String(Symbol),
    Code(Symbol),
    Int(i64),
    /// `0b0101`, with the number of its digits.
    Binary(i64, u32),
}

/// A file that is being read.
struct Input {
    text: Arc<str>,
    at: usize,
    reading: ReadingId,
    /// Where each `#ifdef` is that has not been closed.
    conditions: Vec<Loc>,
}

pub(super) struct Lexer {
    input: Input,
    includers: Vec<Input>,
    include_count: usize,
    /// How many braces are open.
    pub(super) depth: usize,
    is_between_statements: bool,
}

impl Lexer {
    pub(super) fn new(store: &mut Store, root: FileId, macros: &[String]) -> Self {
        let reading = store.sources.start_root(root);
        for name in macros {
            store.sources.macros.insert(store.strings.intern(name), reading, ());
        }
        let (input, includers) = (Input::new(store, reading), Vec::new());
        Self { input, includers, include_count: 0, depth: 0, is_between_statements: true }
    }

    pub(super) fn next(&mut self, store: &mut Store) -> (Token, Loc) {
        loop {
            let (token, loc) = self.input.next(store);
            match token {
                Token::Keyword("include") => {
                    self.include(store).unwrap_or_else(|fault| store.report(fault));
                    continue;
                }
                Token::End => {
                    if let Some(includer) = self.includers.pop() {
                        self.input = includer;
                        continue;
                    }
                }
                Token::Mark(b'{') => self.depth += 1,
                Token::Mark(b'}') => self.depth = self.depth.saturating_sub(1),
                _ => {}
            }
            self.is_between_statements = matches!(token, Token::Mark(b';' | b'}'));
            return (token, loc);
        }
    }

    /// Whether the token that was read last, which is at `loc`, is in the first column.
    pub(super) fn starts_line(&self, loc: Loc) -> bool {
        self.input.text.as_bytes()[..loc.offset as usize].ends_with(b"\n")
    }

    fn include(&mut self, store: &mut Store) -> Fallible {
        let (token, loc) = self.input.next(store);
        let Token::String(name) = token else { return fail(loc, "expected the name of a file") };
        self.include_count += 1;
        if self.includers.len() >= INCLUDE_DEPTH_LIMIT || self.include_count > INCLUDE_COUNT_LIMIT {
            store.is_stopped = true;
            let limits = format!("{INCLUDE_DEPTH_LIMIT} deep and {INCLUDE_COUNT_LIMIT} in all");
            return fail(loc, format!("includes pass the limit of {limits}"));
        }
        let name = &store.strings[name];
        let Some(file) = store.sources.find(name, store.sources.file_of(loc.reading)) else {
            if !store.missing.insert(name.clone()) {
                return Err(Fault::Reported);
            }
            return fail(loc, format!("cannot find `{name}`; name the folder it is in with `-I`"));
        };
        let is_top_level = self.depth == 0 && self.is_between_statements;
        if let Some(reading) = store.sources.include(file, loc.reading, is_top_level) {
            self.includers.push(std::mem::replace(&mut self.input, Input::new(store, reading)));
        }
        Ok(())
    }
}

fn is_word_part(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

impl Input {
    fn new(store: &Store, reading: ReadingId) -> Self {
        let text = store.sources.text(store.sources.file_of(reading));
        Self { text, at: 0, reading, conditions: Vec::new() }
    }

    fn loc(&self) -> Loc {
        Loc { reading: self.reading, offset: self.at as u32 }
    }

    fn rest(&self) -> &[u8] {
        &self.text.as_bytes()[self.at..]
    }

    fn skip_while(&mut self, is_part: impl Fn(u8) -> bool) -> &str {
        let start = self.at;
        self.at += self.rest().iter().take_while(|&&byte| is_part(byte)).count();
        &self.text[start..self.at]
    }

    fn next(&mut self, store: &mut Store) -> (Token, Loc) {
        let found = self.skip_to_token(store).and_then(|()| {
            let loc = self.loc();
            Ok((self.token(store)?, loc))
        });
        found.unwrap_or_else(|fault| {
            store.report(fault);
            (Token::Invalid, self.loc())
        })
    }

    fn skip_to_token(&mut self, store: &mut Store) -> Fallible {
        loop {
            self.skip_while(|byte| byte.is_ascii_whitespace());
            match *self.rest() {
                [b'/', b'/', ..] => {
                    self.at += memchr(b'\n', self.rest()).unwrap_or(self.rest().len())
                }
                [b'/', b'*', ..] => self.skip_comment()?,
                [b'#', ..] => {
                    if !self.directive(store)? {
                        return Ok(());
                    }
                }
                [] => {
                    let open = self.conditions.pop();
                    return open
                        .map_or(Ok(()), |open| fail(open, "this condition has no `#endif`"));
                }
                _ => return Ok(()),
            }
        }
    }

    fn skip_comment(&mut self) -> Fallible {
        let (start, mut depth) = (self.loc(), 0);
        loop {
            let (change, length) = match self.rest() {
                [b'/', b'*', ..] => (1, 2),
                [b'*', b'/', ..] => (-1, 2),
                [] => return fail(start, "this comment is not closed"),
                _ => (0, 1),
            };
            depth += change;
            self.at += length;
            if depth == 0 {
                return Ok(());
            }
        }
    }

    /// Takes `#ifdef` or the like, if that is what the `#` here starts.
    fn directive_name(&mut self) -> Option<&'static str> {
        let before = &self.text[..self.at].trim_end_matches([' ', '\t']);
        if !(before.is_empty() || before.ends_with('\n') || before.ends_with("*/")) {
            return None;
        }
        let rest = &self.rest()[1..];
        let word = &rest[..rest.iter().take_while(|&&byte| is_word_part(byte)).count()];
        let names = ["ifdef", "ifndef", "else", "endif", "define"];
        let name = names.into_iter().find(|name| name.as_bytes() == word)?;
        self.at += 1 + name.len();
        Some(name)
    }

    fn directive(&mut self, store: &mut Store) -> Fallible<bool> {
        let loc = self.loc();
        let Some(directive) = self.directive_name() else { return Ok(false) };
        if let "else" | "endif" = directive {
            if self.conditions.is_empty() {
                return fail(loc, format!("`#{directive}` has no `#ifdef` before it"));
            } else if directive == "else" {
                self.skip_branch();
            } else {
                self.conditions.pop();
            }
            return Ok(true);
        }
        self.skip_while(|byte| byte == b' ' || byte == b'\t');
        let name = match self.skip_while(is_word_part) {
            "" => return fail(loc, format!("`#{directive}` needs the name of a macro")),
            name => store.strings.intern(name),
        };
        let is_defined = store.sources.is_defined(name);
        let tested = &mut store.sources.reading_mut(self.reading).conditions;
        if directive == "define" {
            tested.retain(|&(other, _)| other != name);
            store.sources.macros.insert(name, self.reading, ());
        } else {
            tested.push((name, is_defined));
            self.conditions.push(loc);
            if is_defined != (directive == "ifdef") {
                self.skip_branch();
            }
        }
        Ok(true)
    }

    /// Skips past the `#else` or `#endif` of the innermost condition.
    fn skip_branch(&mut self) {
        let mut depth = 0;
        while let Some(distance) = memchr(b'#', self.rest()) {
            self.at += distance;
            match self.directive_name() {
                Some("ifdef" | "ifndef") => depth += 1,
                Some("else") if depth == 0 => return,
                Some("endif") if depth == 0 => {
                    return self.conditions.truncate(self.conditions.len() - 1);
                }
                Some("endif") => depth -= 1,
                Some(_) => {}
                None => self.at += 1,
            }
        }
        self.at = self.text.len();
    }

    fn token(&mut self, store: &mut Store) -> Fallible<Token> {
        let loc = self.loc();
        Ok(match *self.rest() {
            [] => Token::End,
            [b'"', ..] => Token::String(self.string(store)?),
            [b'[', b'{', ..] => {
                let start = self.at + 2;
                let Some(length) = memmem::find(&self.rest()[2..], b"}]") else {
                    self.at = self.text.len();
                    return fail(loc, "this `[{` is not closed");
                };
                self.at = start + length + 2;
                Token::Code(store.strings.intern(&self.text[start..start + length]))
            }
            [b'.', b'.', b'.', ..] => {
                self.at += 3;
                Token::Ellipsis
            }
            [sigil @ (b'$' | b'!'), b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => {
                self.at += 1;
                let name = store.strings.intern(self.skip_while(is_word_part));
                if sigil == b'$' { Token::Name(name) } else { Token::Bang(name) }
            }
            [b'-' | b'+', b'0'..=b'9', ..] => {
                self.at += 1;
                self.skip_while(|byte| byte.is_ascii_digit());
                let number = self.text[loc.offset as usize..self.at].parse();
                number.map(Token::Int).or_else(|_| fail(loc, "this number is out of range"))?
            }
            [first, ..] if is_word_part(first) => word(self.skip_while(is_word_part), loc, store)?,
            [mark, ..] if b"-+[]{}()<>:;,.=?#".contains(&mark) => {
                self.at += 1;
                Token::Mark(mark)
            }
            _ => {
                let found = self.text[self.at..].chars().next().unwrap_or_default();
                self.at += found.len_utf8();
                return fail(loc, format!("{found:?} has no meaning here"));
            }
        })
    }

    fn string(&mut self, store: &mut Store) -> Fallible<Symbol> {
        let (loc, mut value) = (self.loc(), String::new());
        self.at += 1;
        loop {
            value.push_str(self.skip_while(|byte| !matches!(byte, b'"' | b'\\' | b'\n')));
            value.push(match *self.rest() {
                [b'"', ..] => break,
                [b'\\', b'n', ..] => '\n',
                [b'\\', b't', ..] => '\t',
                [b'\\', plain @ (b'\\' | b'\'' | b'"'), ..] => char::from(plain),
                [b'\\', ..] => {
                    let escape = self.loc();
                    self.skip_while(|byte| byte != b'\n');
                    return fail(escape, r#"the escapes are \\, \', \", \t and \n"#);
                }
                _ => return fail(loc, "this string is not closed on its line"),
            });
            self.at += 2;
        }
        self.at += 1;
        Ok(store.strings.intern(&value))
    }
}

/// A number, a keyword or an identifier, which may start with digits too.
fn word(text: &str, loc: Loc, store: &mut Store) -> Fallible<Token> {
    let (digits, radix) = match text.split_at_checked(2) {
        Some(("0x", digits)) => (digits, 16),
        Some(("0b", digits)) => (digits, 2),
        _ => (text, 10),
    };
    if digits.is_empty() || !digits.chars().all(|digit| digit.is_digit(radix)) {
        let name = store.strings.intern(text);
        return Ok(match KEYWORDS.get(name as usize) {
            Some(keyword) => Token::Keyword(keyword),
            None if text == "true" => Token::Int(1),
            None if text == "false" => Token::Int(0),
            None => Token::Word(name),
        });
    }
    match u64::from_str_radix(digits, radix) {
        Ok(number) if radix == 2 => Ok(Token::Binary(number as i64, digits.len() as u32)),
        Ok(number) => Ok(Token::Int(number as i64)),
        Err(_) => fail(loc, "this number is out of range"),
    }
}
