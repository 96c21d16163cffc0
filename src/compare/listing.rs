//! A definition as lines of tokens, which need no database to be aligned.

use std::ops::Range;

use super::digest::{Digest, tagged};
use super::scanner::{Meaning, Token};
use crate::formats::lexer::count_lines;
use crate::source::Span;

/// A definition, and the digest and text of each type, constant, alias or node that it leads to.
#[derive(Default)]
pub(super) struct Listing {
    pub(super) code: Code,
    pub(super) dependencies: Vec<(u64, Code)>,
}

#[derive(Default)]
pub(super) struct Code {
    text: Vec<u8>,
    /// None is silent or a reference. Their spans count from the start of their line.
    tokens: Vec<Token>,
    /// The number, the text and the tokens of each line.
    lines: Vec<(usize, Range<usize>, Range<usize>)>,
}

#[derive(Clone, Copy)]
pub(super) struct CodeLine<'a> {
    pub(super) number: usize,
    pub(super) text: &'a [u8],
    pub(super) tokens: &'a [Token],
}

impl Code {
    /// Adds the lines that hold `tokens`, which follow the offset and the line number in `start`.
    pub(super) fn add(
        &mut self,
        text: &[u8],
        (mut counted, mut number): (usize, usize),
        tokens: &[Token],
        digest: impl Fn(u32) -> u64,
    ) {
        let is_same_line = |a: &Token, b: &Token| {
            let gap = text.get(a.span.end as usize..b.span.start as usize).unwrap_or_default();
            gap.iter().all(|&byte| byte != b'\n')
        };
        self.tokens.reserve(tokens.len());
        for line in tokens.chunk_by(is_same_line) {
            let (first, end) =
                (line[0].span.start as usize, line[line.len() - 1].span.end as usize);
            let indentation =
                text[..first].iter().rev().take_while(|it| b" \t".contains(it)).count();
            let start = first - indentation;
            number += count_lines(&text[counted..first]);
            counted = first;
            let before = (self.text.len(), self.tokens.len());
            self.text.extend(&text[start..end]);
            self.tokens.extend(line.iter().filter_map(|&Token { span, meaning }| {
                let meaning = match meaning {
                    Meaning::Silent => return None,
                    Meaning::Reference(index) => Meaning::Text(digest(index)),
                    meaning => meaning,
                };
                let span = Span::new(span.start as usize - start, span.end as usize - start);
                Some(Token { span, meaning })
            }));
            self.lines.push((number, before.0..self.text.len(), before.1..self.tokens.len()));
        }
    }

    pub(super) fn lines(&self) -> impl Iterator<Item = CodeLine<'_>> {
        self.lines.iter().map(|(number, text, tokens)| CodeLine {
            number: *number,
            text: &self.text[text.clone()],
            tokens: &self.tokens[tokens.clone()],
        })
    }
}

impl Listing {
    /// Counts its lines as if `count` more came before.
    pub(super) fn shifted(mut self, count: usize) -> Self {
        let all = self.dependencies.iter_mut().map(|(_, code)| code).chain([&mut self.code]);
        all.flat_map(|code| &mut code.lines).for_each(|line| line.0 += count);
        self
    }
}

impl CodeLine<'_> {
    /// The tokens but for the names that it defines.
    pub(super) fn operands(&self) -> impl Iterator<Item = &Token> {
        self.tokens.iter().filter(|token| !matches!(token.meaning, Meaning::Binds(_)))
    }

    /// The values or the block that it defines.
    pub(super) fn bound(&self) -> impl Iterator<Item = u32> {
        self.tokens.iter().filter_map(|token| match token.meaning {
            Meaning::Binds(number) => Some(number),
            _ => None,
        })
    }

    /// A hash of the line in which each local counts as `local` says.
    pub(super) fn key(&self, mut local: impl FnMut(u32) -> u64) -> u64 {
        let keys = self.operands().map(|token| match token.meaning {
            Meaning::Text(hash) => hash,
            Meaning::Local(number) => tagged(b'%', local(number)),
            _ => 0,
        });
        Digest::of(keys).finish()
    }

    pub(super) fn is_label(&self) -> bool {
        self.text.ends_with(b":")
    }
}
