//! Cutting a module into units: one for each top-level entity, or run of metadata nodes.
//!
//! A unit ends where the next entity starts, not where its braces balance, so an unclosed brace
//! damages only its own function. Comments go with the entity that follows them.

use super::declaration::data_layout;
use super::lexer::{Kind, Lexer, Token, node_number};
use super::names::{
    Feature, RUN_LENGTH, address_takers, block_addresses, has_new_floats, module_name,
};
use crate::source::{Split, UnitKind};

pub(super) fn split(text: &[u8]) -> Split {
    let mut cutter = Cutter { text, split: Split::default() };
    let mut lexer = Lexer::new(text, 0);
    let first = lexer.next();
    cutter.split.length = match number_of_node(text, first) {
        Some(_) if lexer.starts_entity(first) => cutter.metadata_run(first),
        _ => cutter.entity(first),
    };
    let mut split = cutter.split;
    for (function, _) in block_addresses(&text[..split.length]) {
        if split.defines.last() != Some(&address_takers(function)) {
            split.defines.push(address_takers(function));
        }
    }
    if has_new_floats(&text[..split.length]) {
        split.defines.push(Feature::NewFloats.name());
    }
    split
}

/// The end of a function, or the start of a run of metadata.
pub(super) fn guess_border(text: &[u8]) -> Option<usize> {
    memchr::memchr_iter(b'\n', text).map(|end| end + 1).find(|&start| {
        let starts_run = || {
            number_of_node(text, Lexer::new(text, start).next())
                .is_some_and(|number| number % RUN_LENGTH == 0)
        };
        text[..start].ends_with(b"\n}\n") || (text.get(start) == Some(&b'!') && starts_run())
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
        self.end_of(first, lexer.text(first) == b"define")
    }

    fn metadata_run(&mut self, mut node: Token) -> usize {
        self.split.kind = UnitKind::Metadata;
        loop {
            self.define(node);
            let end = self.end_of_plain_line(node).unwrap_or_else(|| self.end_of(node, false));
            let mut lexer = Lexer::new(self.text, end);
            node = lexer.next();
            if number_of_node(self.text, node).is_none_or(|number| number % RUN_LENGTH == 0) {
                return end;
            }
        }
    }

    /// The end of a node that has a line to itself before another, found without reading its tokens.
    fn end_of_plain_line(&self, node: Token) -> Option<usize> {
        let rest = self.text[node.end..].strip_prefix(b" = ")?;
        let length =
            memchr::memchr3(b'\n', b'=', b'*', rest).filter(|&length| rest[length] == b'\n')?;
        let next = rest[length + 1..].strip_prefix(b"!")?;
        let digits = next.iter().take_while(|byte| byte.is_ascii_digit()).count();
        (digits > 0 && next[digits..].starts_with(b" = ")).then_some(node.end + 3 + length + 1)
    }

    fn end_of(&mut self, first: Token, mut may_skip_body: bool) -> usize {
        let mut lexer = Lexer::new(self.text, first.end);
        let (mut last_end, mut depth) = (first.end, 0);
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
        let end = unusual_line_ends(self.text, first.end).find(|&end| is_border(end))?;
        let is_closing =
            self.text[end + 1..].iter().find(|byte| !matches!(byte, b' ' | b'\t')) == Some(&b'}');
        // Such a comment could hide the line that was found.
        (is_closing && memchr::memmem::find(&self.text[first.end..end], b"/*").is_none())
            .then_some(end)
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

/// The line feeds from `start` on, leaving out many that an ordinary instruction follows.
fn unusual_line_ends(text: &[u8], start: usize) -> impl Iterator<Item = usize> {
    const CHUNK: usize = 32;
    // Without branches, the compiler tests a whole chunk at once.
    let is_ordinary = |chunk: &[u8; CHUNK + 3]| {
        (0..CHUNK).fold(true, |all, at| {
            let is_indented = (chunk[at + 1] == b' ') & (chunk[at + 2] == b' ');
            let opens_instruction = (chunk[at + 3] == b'%')
                | (chunk[at + 3] == b'b')
                | (chunk[at + 3] == b's')
                | (chunk[at + 3] == b'c');
            let is_blank_or_number =
                (chunk[at + 1] == b'\n') | (chunk[at + 1].wrapping_sub(b'0') < 10);
            all & ((chunk[at] != b'\n') | (is_indented & opens_instruction) | is_blank_or_number)
        })
    };
    let chunks = (start..text.len())
        .step_by(CHUNK)
        .filter(move |&at| !text[at..].first_chunk().is_some_and(is_ordinary));
    chunks.flat_map(move |at| (at..text.len().min(at + CHUNK)).filter(move |&at| text[at] == b'\n'))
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
