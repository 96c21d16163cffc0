//! Finding the IR in the text after a banner, which goes on with whatever else was printed.
//!
//! Both printers start each top-level entity, and nothing else but labels, in the first column.

use std::ops::Range;

use crate::formats::lexer::{Notation, lines};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Extent {
    Module,
    /// A function, or another op, without the module around it.
    Function,
    /// Some blocks of a function.
    Loop,
}

pub(super) struct Piece {
    pub(super) extent: Extent,
    pub(super) range: Range<usize>,
    /// Whether a brace in it is never closed.
    pub(super) is_cut_short: bool,
}

pub(super) fn pieces(notation: Notation, text: &[u8]) -> Vec<Piece> {
    if notation == Notation::Mlir {
        return mlir_op(text).into_iter().collect();
    }
    let start = text.len() - text.trim_ascii_start().len();
    let first = &text[start..];
    if first.starts_with(b"; ModuleID") {
        vec![llvm_module(text, start)]
    } else if first.starts_with(b"; Preheader:") || is_label(first) {
        let end = lines(text).find(|line| !is_in_block(&text[line.clone()]));
        let range = 0..end.map_or(text.len(), |line| line.start);
        let is_cut_short = !text[range.clone()].ends_with(b"\n");
        vec![Piece { extent: Extent::Loop, range, is_cut_short }]
    } else {
        llvm_functions(text)
    }
}

/// The pass manager indents some of its remarks, as in ` Running pass 7`, and those are sentences.
fn is_in_block(line: &[u8]) -> bool {
    let is_sentence = line.trim_ascii_start().first().is_some_and(u8::is_ascii_uppercase);
    (b" \t\r\n;".contains(&line[0]) && !is_sentence) || is_label(line)
}

/// Whether the `text` after a banner is a diff of LLVM's, whose first line is the entry block's
/// label, if any, after the space that marks it as unchanged.
pub(super) fn is_diff(text: &[u8]) -> bool {
    let first = lines(text).nth(1).and_then(|line| text[line].strip_prefix(b" "));
    first.is_some_and(|label| matches!(label, b"\n" | b"\r\n") || is_label(label))
}

fn is_label(line: &[u8]) -> bool {
    let line = &line[..memchr::memchr(b'\n', line).unwrap_or(line.len())];
    let code = line.split(|&byte| byte == b';').next().unwrap_or(line).trim_ascii_end();
    code.ends_with(b":") && (code.ends_with(b"\":") || !code.contains(&b' '))
}

/// The end of the line at `start`, with its line ending.
fn line_end(text: &[u8], start: usize) -> usize {
    memchr::memchr(b'\n', &text[start..]).map_or(text.len(), |length| start + length + 1)
}

/// The end of the entity whose first line is at `start`, unless it is cut short.
fn entity_end(text: &[u8], start: usize, has_body: bool) -> Option<usize> {
    let (mut end, mut is_open) = (line_end(text, start), has_body);
    while is_open {
        let closing = end + memchr::memmem::find(&text[end - 1..], b"\n}")?;
        end = line_end(text, closing);
        is_open = opens_region(&text[closing..end]);
    }
    Some(end)
}

fn opens_region(line: &[u8]) -> bool {
    line.trim_ascii_end().ends_with(b"{")
}

fn llvm_module(text: &[u8], start: usize) -> Piece {
    const STARTS: [&str; 7] =
        ["define ", "declare ", "attributes #", "target ", "source_filename", "module ", "uselist"];
    let mut at = line_end(text, start);
    while let Some(first) = text.get(at) {
        let line = &text[at..line_end(text, at)];
        let is_definition =
            b"@%!$^".contains(first) && memchr::memmem::find(line, b" = ").is_some();
        let is_ir = is_definition
            || line.trim_ascii().is_empty()
            || (*first == b';' && !line.starts_with(b"; ModuleID"))
            || STARTS.iter().any(|start| line.starts_with(start.as_bytes()));
        if !is_ir {
            break;
        }
        match entity_end(text, at, line.starts_with(b"define ")) {
            Some(end) => at = end,
            None => {
                return Piece {
                    extent: Extent::Module,
                    range: start..text.len(),
                    is_cut_short: true,
                };
            }
        }
    }
    let is_cut_short = !text[..at].ends_with(b"\n") && !text[..at].ends_with(b"}");
    Piece { extent: Extent::Module, range: start..at, is_cut_short }
}

/// Each function, with the comment on its attributes.
fn llvm_functions(text: &[u8]) -> Vec<Piece> {
    let (mut found, mut at, mut comment) = (Vec::new(), 0, None);
    // A module that follows is the tool's own output.
    while at < text.len() && !text[at..].starts_with(b"; ModuleID") {
        let (line, start) = (&text[at..], at);
        at = line_end(text, at);
        if line.starts_with(b"define ") || line.starts_with(b"declare ") {
            let end = entity_end(text, start, line.starts_with(b"define "));
            at = end.unwrap_or(text.len());
            let range = comment.unwrap_or(start)..at;
            found.push(Piece { extent: Extent::Function, range, is_cut_short: end.is_none() });
        }
        comment = line.starts_with(b"; Function Attrs:").then_some(start);
    }
    found
}

/// The first op, with the aliases before and after it.
fn mlir_op(text: &[u8]) -> Option<Piece> {
    let is_alias = |line: &[u8]| matches!(line.first(), Some(b'#' | b'!'));
    let is_op = |line: &[u8]| {
        let name = line.trim_ascii_end().split(|byte| b" (".contains(byte)).next().unwrap_or(line);
        let is_name = |&byte: &u8| byte.is_ascii_alphanumeric() || b"._$\"".contains(&byte);
        name == b"module" || (name.contains(&b'.') && name.iter().all(is_name))
    };
    let mut start = None;
    let first = lines(text).find(|line| {
        let own = &text[line.clone()];
        if is_alias(own) || is_op(own) {
            start.get_or_insert(line.start);
        }
        is_op(own)
    })?;
    let header = &text[first.clone()];
    let end = entity_end(text, first.start, opens_region(header));
    let mut at = end.unwrap_or(text.len());
    while is_alias(&text[at..]) {
        at = line_end(text, at);
    }
    let is_module = header.starts_with(b"module") || header.starts_with(b"\"builtin.module\"");
    let extent = if is_module { Extent::Module } else { Extent::Function };
    Some(Piece { extent, range: start?..at, is_cut_short: end.is_none() })
}
