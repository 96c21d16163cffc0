//! Finding the comments of a unit.

use super::lex::{self, byte};
use crate::formats::scan;
use crate::source::{Span, starts_line};

/// The comments of `text`, but for those by which MLIR's printer lists a block's predecessors. A
/// rewrite would make these false. A dialect's type or attribute has none, since it is kept whole.
pub(super) fn find(text: &[u8]) -> Vec<Span> {
    let (mut comments, mut at) = (Vec::new(), 0);
    // Mostly there is none to keep, and then it does not matter which slashes start one.
    let finder = memchr::memmem::Finder::new(b"//");
    let next = |at: usize| Some(rest_of_line(text, at + finder.find(&text[at..])?));
    let mut candidates = std::iter::successors(next(0), |line| next(line.end as usize));
    let is_alone = |line: Span| !text[line.range()][2..].contains(&b'/');
    if candidates.all(|line| is_generated(text, line) && is_alone(line)) {
        return comments;
    }
    while at < text.len() {
        let start = scan::find(text, at, |bytes| bytes.any_of(b"\"/#!"));
        at = match byte(text, start) {
            b'"' => lex::string_end(text, start),
            b'/' if byte(text, start + 1) == b'/' => {
                let comment = rest_of_line(text, start);
                comments.extend(Some(comment).filter(|&it| !is_generated(text, it)));
                comment.end as usize
            }
            b'#' | b'!' => extended_end(text, start),
            _ => start + 1,
        };
    }
    comments
}

fn rest_of_line(text: &[u8], at: usize) -> Span {
    Span::new(at, scan::line_break(text, at))
}

fn is_generated(text: &[u8], span: Span) -> bool {
    let words = text[span.range()][2..].trim_ascii();
    let count = words.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let is_on_edges = words == b"no predecessors"
        || words.starts_with(b"pred: ^")
        || words[count..].starts_with(b" preds: ^");
    is_on_edges && !starts_line(text, span)
}

/// The end of the type or attribute whose sigil is at `start`.
fn extended_end(text: &[u8], start: usize) -> usize {
    let end = lex::name_end(text, start).max(start + 1);
    if byte(text, end) == b'<' { lex::brackets_end(text, end).unwrap_or(end) } else { end }
}
