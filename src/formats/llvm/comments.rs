//! Finding the comments of a unit.

use crate::formats::scan;
use crate::source::{Span, starts_line};

/// How the comment starts that LLVM's printer puts behind a label.
pub(super) const PREDECESSORS: &[u8] = b"; preds = ";

/// The comments of `text`, but for those by which LLVM's printer describes the code. A rewrite would
/// make these false.
pub(super) fn find(text: &[u8]) -> Vec<Span> {
    let (mut comments, mut at) = (Vec::new(), 0);
    while let Some(start) = memchr::memchr3(b';', b'"', b'/', &text[at..]).map(|skip| at + skip) {
        let rest = &text[start + 1..];
        let (length, is_comment) = match (text[start], rest) {
            (b';', _) => (Some(scan::line_break(text, start) - start - 1), true),
            (b'"', _) => (memchr::memchr(b'"', rest).map(|quote| quote + 1), false),
            (_, [b'*', inner @ ..]) => {
                (memchr::memmem::find(inner, b"*/").map(|end| end + 3), true)
            }
            _ => (Some(0), false),
        };
        at = start + 1 + length.unwrap_or(rest.len());
        if is_comment && !is_generated(text, Span::new(start, at)) {
            comments.push(Span::new(start, at));
        }
    }
    comments
}

#[inline]
pub(super) fn is_generated(text: &[u8], span: Span) -> bool {
    let comment = &text[span.range()];
    let is_on_edges = comment.starts_with(PREDECESSORS) || comment == b"; No predecessors!";
    // Old releases wrote the type and the number of uses behind each definition.
    let is_on_uses = comment.starts_with(b"; <")
        && comment.ends_with(b"]")
        && memchr::memmem::find(comment, b" [#uses=").is_some();
    ((is_on_edges || is_on_uses) && follows_code(text, span))
        || comment.starts_with(b"; Function Attrs: ")
}

fn follows_code(text: &[u8], comment: Span) -> bool {
    // A label is padded with blanks up to its comment, and its line is quicker to find than its end.
    const LABEL_WIDTH: usize = 50;
    let start = comment.start as usize;
    let before = text[..start].last_chunk::<{ LABEL_WIDTH + 1 }>();
    let is_label = |line: &[u8]| {
        line[0].is_ascii_graphic() && scan::line_break(text, start - LABEL_WIDTH) > start
    };
    matches!(before, Some([b'\n', line @ ..]) if is_label(line)) || !starts_line(text, comment)
}
