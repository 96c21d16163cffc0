//! Cutting a module into units: one for each top-level entity, or run of metadata nodes.
//!
//! A unit ends where the next entity starts, not where its braces balance, so an unclosed brace
//! damages only its own function. Comments go with the entity that follows them.

use super::declaration::data_layout;
use super::lexer::{Kind, Lexer, Token, node_number};
use super::names::{
    Feature, RUN_LENGTH, address_takers, block_addresses, has_new_floats, metadata_name,
    module_name,
};
use crate::formats::scan;
use crate::source::{Split, UnitKind, leading_number};

/// Finds the first unit of `text`. Its hint tells that it takes no block's address.
pub(super) fn split(text: &[u8]) -> Split {
    let mut cutter = Cutter { text, split: Split::default() };
    let mut lexer = Lexer::new(text, 0);
    let first = lexer.next();
    cutter.split.length = match number_of_node(text, first) {
        Some(_) if lexer.starts_entity(first) => cutter.metadata_run(first),
        _ => cutter.entity(first),
    };
    let mut split = cutter.split;
    let addresses = block_addresses(&text[..split.length]);
    split.hint = addresses.is_empty();
    for (function, _) in addresses {
        if split.defines.last() != Some(&address_takers(function)) {
            split.defines.push(address_takers(function));
        }
    }
    if has_new_floats(&text[..split.length]) {
        split.defines.push(Feature::NewFloats.name());
    }
    split
}

/// The end of a function, the start of a global that follows another, or that of a run of metadata.
pub(super) fn guess_border(text: &[u8]) -> Option<usize> {
    memchr::memchr_iter(b'\n', text).map(|end| end + 1).find(|&start| {
        let starts_run = || {
            number_of_node(text, Lexer::new(text, start).next())
                .is_some_and(|number| number % RUN_LENGTH == 0)
        };
        match text.get(start) {
            _ if text[..start].ends_with(b"\n}\n") => true,
            Some(b'@') => !text[..start].ends_with(b"\n\n"),
            Some(b'!') => starts_run(),
            _ => false,
        }
    })
}

fn number_of_node(text: &[u8], token: Token) -> Option<u32> {
    node_number(&text[token.start..token.end])
}

struct Cutter<'a> {
    text: &'a [u8],
    split: Split,
}

impl Cutter<'_> {
    fn define(&mut self, token: Token) {
        self.split.defines.push(module_name(&self.text[token.start..token.end]));
    }

    /// Finds the end of the entity that starts with `first`, and what it defines.
    fn entity(&mut self, first: Token) -> usize {
        let lexer = Lexer::new(self.text, first.end);
        let (kind, name) = match (first.kind, lexer.text(first)) {
            _ if !lexer.starts_entity(first) => (UnitKind::Other, None),
            (Kind::Word, b"define" | b"declare") => (UnitKind::Function, function_name(lexer)),
            (Kind::Word, b"attributes") => {
                (UnitKind::Metadata, Some(lexer.peek()).filter(|name| name.kind == Kind::Group))
            }
            (Kind::Global, _) => (UnitKind::Variable, Some(first)),
            (Kind::Local, _) => (UnitKind::Type, Some(first)),
            (Kind::Metadata, _) => (UnitKind::Metadata, Some(first)),
            (Kind::Comdat, _) => (UnitKind::Other, Some(first)),
            _ => (UnitKind::Other, None),
        };
        self.split.kind = kind;
        name.into_iter().for_each(|name| self.define(name));
        if lexer.text(first) == b"target" && lexer.text(lexer.peek()) == b"datalayout" {
            self.split.defines.push(data_layout::name());
        }
        let has_body = lexer.text(first) == b"define";
        match has_body {
            true => self.end_of(self.opening_brace(first).unwrap_or(first), true),
            false => self.end_of_one_line(first).unwrap_or_else(|| self.end_of(first, false)),
        }
    }

    /// What [`Cutter::end_of`] gives for an entity that has one line to itself, as globals and types do.
    fn end_of_one_line(&self, first: Token) -> Option<usize> {
        let end = self.plain_line_end(first)? + 1;
        let mut lexer = Lexer::new(self.text, end);
        let next = lexer.next();
        (first.kind != Kind::Unclosed && lexer.starts_entity(next)).then_some(end)
    }

    /// The brace that ends the line of a function's header, if it is the only one there.
    fn opening_brace(&self, first: Token) -> Option<Token> {
        let end = self.plain_line_end(first)?;
        let before = self.text[first.end..end].strip_suffix(b" {")?;
        let brace = Token { kind: Kind::Punct(b'{'), start: end - 1, end, ..first };
        memchr::memchr2(b'{', b'}', before).is_none().then_some(brace)
    }

    /// The line feed after `first`, found without reading tokens. `None` if anything before it might
    /// start another entity.
    fn plain_line_end(&self, first: Token) -> Option<usize> {
        const KEYWORDS: [&[u8]; 7] = [
            b"attributes",
            b"declare",
            b"define",
            b"module",
            b"source_filename",
            b"target",
            b"uselistorder",
        ];
        let text = self.text;
        let start = first.end + if text[first.end..].starts_with(b" = ") { 3 } else { 0 };
        let mut scan = scan::Scan::new(text, start, |bytes| {
            let initials = bytes.any_of(b"admstu").without(bytes.before().between(b'a', b'z'));
            initials.or(bytes.any_of(b"\n\"=/;"))
        });
        loop {
            let found = scan.next()?;
            match text[found] {
                b'\n' => return Some(found),
                b'"' => {
                    let last = found + 1 + memchr::memchr2(b'"', b'\n', &text[found + 1..])?;
                    (text[last] == b'"').then(|| scan.skip_to(last + 1))?;
                }
                b'=' | b'/' | b';' => return None,
                _ if KEYWORDS.iter().any(|word| text[found..].starts_with(word)) => return None,
                _ => {}
            }
        }
    }

    fn metadata_run(&mut self, mut node: Token) -> usize {
        self.split.kind = UnitKind::Metadata;
        self.split.defines.reserve(RUN_LENGTH as usize);
        self.define(node);
        loop {
            let (end, next, number) = self.plain_line(node).unwrap_or_else(|| {
                let end = self.end_of(node, false);
                let next = Lexer::new(self.text, end).next();
                (end, next, number_of_node(self.text, next))
            });
            match number.filter(|number| number % RUN_LENGTH != 0) {
                Some(number) => self.split.defines.push(metadata_name(number)),
                None => return end,
            }
            node = next;
        }
    }

    /// The end of a node that has a line to itself before another, and the name and the number of that
    /// other. They are found without reading tokens.
    #[inline]
    fn plain_line(&self, node: Token) -> Option<(usize, Token, Option<u32>)> {
        self.text[node.end..].strip_prefix(b" = ")?;
        let start = scan::find(self.text, node.end + 3, |bytes| bytes.any_of(b"\n=*")) + 1;
        let next = self.text[start - 1..].strip_prefix(b"\n!")?;
        let (number, digits) = leading_number(next)?;
        let name = Token { start, end: start + 1 + digits, ..node };
        next[digits..].starts_with(b" = ").then_some((start, name, Some(number)))
    }

    /// The end of the entity that goes on after `first`, which is its first token or opens its body.
    fn end_of(&mut self, first: Token, mut may_skip_body: bool) -> usize {
        let mut lexer = Lexer::new(self.text, first.end);
        let mut last_end = first.end;
        let mut depth = i32::from(may_skip_body && first.kind == Kind::Punct(b'{'));
        self.split.looked_far |= first.kind == Kind::Unclosed;
        loop {
            let token = lexer.next();
            let is_directive = depth <= 0 && lexer.text(token).starts_with(b"uselistorder");
            if token.kind == Kind::End {
                return self.text.len();
            } else if is_directive || lexer.starts_entity(token) {
                return self.border(last_end, token);
            }
            match token.kind {
                Kind::Punct(b'{') => depth += 1,
                Kind::Punct(b'}') => depth -= 1,
                Kind::Unclosed => self.split.looked_far = true,
                _ => {}
            }
            last_end = token.end;
            if may_skip_body && depth == 1 && token.starts_line {
                may_skip_body = false;
                last_end = self.skip_body(token).unwrap_or(last_end);
                lexer = Lexer::new(self.text, last_end);
            }
        }
    }

    /// Where the line before a function's closing brace ends, found without reading the body's
    /// tokens. `None` unless the brace starts a line before the next entity does.
    fn skip_body(&self, first: Token) -> Option<usize> {
        let lexer = Lexer::new(self.text, first.end);
        let is_border = |end: usize| {
            let line = &self.text[end + 1..];
            let indent = line.iter().take_while(|&&byte| byte == b' ' || byte == b'\t').count();
            match line.get(indent) {
                None | Some(b'}') => true,
                Some(b'd' | b'@' | b'!' | b'$' | b'^') => lexer.line_starts_entity(end + 1),
                Some(b'%' | b'a' | b't' | b's' | b'm') => {
                    indent == 0 && lexer.line_starts_entity(end + 1)
                }
                _ => false,
            }
        };
        let is_comment = |at: usize| self.text[at] == b'*';
        let end =
            unusual_places(self.text, first.end).find(|&at| is_comment(at) || is_border(at))?;
        let is_closing =
            self.text[end + 1..].iter().find(|byte| !matches!(byte, b' ' | b'\t')) == Some(&b'}');
        // Such a comment could hide the line that would be found.
        (is_closing && !is_comment(end)).then_some(end)
    }

    /// Where to cut between a token that ends at `last_end` and the entity `next`.
    fn border(&self, last_end: usize, next: Token) -> usize {
        let gap = &self.text[last_end..next.start];
        match memchr::memchr(b'\n', gap) {
            Some(length) if !gap[..length].windows(2).any(|pair| pair == b"/*") => {
                last_end + length + 1
            }
            _ => last_end,
        }
    }
}

/// The star of each `/*` from `start` on, and the line feeds, but for many that an ordinary instruction follows.
fn unusual_places(text: &[u8], start: usize) -> impl Iterator<Item = usize> {
    let is_ordinary = move |at: usize| match text[at..] {
        [b'\n', b' ', b' ', first, ..] => matches!(first, b'%' | b'a'..=b'c' | b'e'..=b'z'),
        [b'\n', first, ..] => matches!(first, b'\n' | b';' | b'0'..=b'9'),
        [b'*', ..] => !text[..at].ends_with(b"/"),
        _ => false,
    };
    scan::Scan::new(text, start, |bytes| bytes.any_of(b"\n*")).filter(move |&at| !is_ordinary(at))
}

fn function_name(mut lexer: Lexer<'_>) -> Option<Token> {
    loop {
        let token = lexer.next();
        match token.kind {
            _ if lexer.starts_entity(token) => return None,
            Kind::Global => return Some(token),
            Kind::End | Kind::Label => return None,
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    #[test]
    fn an_entity_of_one_line_ends_where_its_tokens_do() {
        let pieces = "@a|%t|!0|$c|#1|^2|=| = | | | |\n|\n|\r\n|\"|\"x=y\"|c|;|/*|*/|{|}|1|1.0|0x|...|:|\\|é|\
            type|align|define|declare|target|module|attributes|source_filename|uselistorder";
        let pieces: Vec<&str> = pieces.split('|').collect();
        let (mut random, mut taken) = (SmallRng::seed_from_u64(1), 0);
        for _ in 0..50_000 {
            let length = random.random_range(1..10);
            let line: String = (0..length).map(|_| *pieces.choose(&mut random).unwrap()).collect();
            let text = format!("{}{line}\n@next = global i8 0\n", ["@g = ", ""][length % 2]);
            let mut cutter = Cutter { text: text.as_bytes(), split: Split::default() };
            let first = Lexer::new(cutter.text, 0).next();
            if let Some(end) = cutter.end_of_one_line(first) {
                assert_eq!(
                    (cutter.end_of(first, false), cutter.split.looked_far),
                    (end, false),
                    "{text:?}"
                );
                taken += 1;
            }
        }
        assert!(taken > 5000, "{taken}");
    }

    #[test]
    fn a_function_ends_where_the_tokens_of_its_header_do() {
        let pieces =
            "@a|%t|!0|#1|=| | | | |(|)|i8|\"|\"{\"|;|/*|*/|{|}|:|type|declare|target|uselistorder";
        let pieces: Vec<&str> = pieces.split('|').collect();
        let (mut random, mut taken) = (SmallRng::seed_from_u64(1), 0);
        for _ in 0..20_000 {
            let length = random.random_range(1..6);
            let line: String = (0..length).map(|_| *pieces.choose(&mut random).unwrap()).collect();
            let text =
                format!("define {line} {{\n  ret void\n}}\nuselistorder\n@next = global i8 0\n");
            let mut cutter = Cutter { text: text.as_bytes(), split: Split::default() };
            let first = Lexer::new(cutter.text, 0).next();
            if let Some(brace) = cutter.opening_brace(first) {
                let end = cutter.end_of(brace, true);
                let expected = (cutter.end_of(first, true), cutter.split.looked_far);
                assert_eq!((end, false), expected, "{text:?}");
                taken += 1;
            }
        }
        assert!(taken > 2000, "{taken}");
    }
}
