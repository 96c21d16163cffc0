//! What editing needs to know of each format's text, beyond what its reader records.

mod llvm;
mod mlir;
mod spirv;

use super::occurrences::Occurrence;
use super::rename::{RenameError, Renaming};
use super::site::Site;
use super::{Edit, Kind};
use crate::source::{Format, Span};

/// Where the names of two values or blocks have to differ.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Namespace {
    /// Blocks within a region, and values wherever both are in scope.
    Region,
    /// Within a function, whether they are values or blocks.
    Function,
    /// Everywhere, and from module-level names too.
    Module,
}

/// The rules of one format's text.
pub(super) trait Syntax: Sync {
    /// What starts a comment that runs to the end of its line.
    fn comment(&self) -> &'static [u8];

    /// Whether `byte` starts a name.
    fn is_sigil(&self, byte: u8) -> bool;

    /// Whether `\"` goes on with a string.
    fn escapes_quotes(&self) -> bool {
        true
    }

    fn block_sigil(&self) -> char {
        '%'
    }

    fn namespace(&self) -> Namespace;

    /// How a use spells the name `typed` after its sigil, if the entity may be called that.
    fn spell(&self, renaming: &Renaming<'_>, typed: &str) -> Option<String>;

    /// What replaces the name in the occurrence `written`, for the spelling `new`.
    fn respell(&self, _renaming: &Renaming<'_>, _written: &str, new: &str) -> String {
        new.to_owned()
    }

    /// The edits which keep the meaning of text that depends on the old name without spelling it.
    fn side_edits(&self, _renaming: &Renaming<'_>) -> Result<Vec<Edit>, RenameError> {
        Ok(Vec::new())
    }

    /// The labels of other functions that the unit names.
    fn foreign_labels(&self, _site: Site<'_>) -> Vec<Occurrence> {
        Vec::new()
    }

    /// What the definition with this text makes, where the kind of its unit does not tell.
    fn kind_defined(&self, _text: &[u8]) -> Option<Kind> {
        None
    }

    /// Whether only a label can follow the start of a line.
    fn expects_label(&self, _line: &str) -> bool {
        false
    }

    /// Whether a line starts a phi, whose operands need not dominate it.
    fn is_phi(&self, _line: &str) -> bool {
        false
    }
}

/// The rules of `format`. A host's own format is taken to look like MLIR, as the IR does.
pub(super) fn of(format: &dyn Format) -> &'static dyn Syntax {
    match format.name() {
        "llvm" => &llvm::Llvm,
        "spvasm" => &spirv::Spirv,
        _ => &mlir::Mlir,
    }
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_.$-".contains(&byte)
}

/// The names, keywords, numbers and strings of `text`, without its comments and punctuation. A
/// string that is never closed ends with its line.
pub(super) fn words<'a>(syntax: &'a dyn Syntax, text: &'a [u8]) -> impl Iterator<Item = Span> + 'a {
    let mut position = 0;
    std::iter::from_fn(move || {
        loop {
            let (start, &first) = (position, text.get(position)?);
            if text[start..].starts_with(syntax.comment()) {
                position += memchr::memchr(b'\n', &text[start..])?;
                continue;
            }
            position += usize::from(syntax.is_sigil(first));
            position += match text.get(position) {
                Some(b'"') => string_length(syntax, &text[position..]),
                _ => text[position..].iter().take_while(|&&byte| is_name_byte(byte)).count(),
            };
            if position > start {
                return Some(Span::new(start, position));
            }
            position += 1;
        }
    })
}

fn string_length(syntax: &dyn Syntax, text: &[u8]) -> usize {
    let mut length = 1;
    loop {
        match text[length..] {
            [] | [b'\n', ..] => return length,
            [b'"', ..] => return length + 1,
            [b'\\', b'"' | b'\\', ..] if syntax.escapes_quotes() => length += 2,
            _ => length += 1,
        }
    }
}

/// Whether the start of a line ends outside any comment and string.
pub(super) fn is_code(syntax: &dyn Syntax, line: &[u8]) -> bool {
    let probe = [line, b" x"].concat();
    words(syntax, &probe).last().is_some_and(|word| word.start as usize == probe.len() - 1)
}

/// Where the word starts with which `line` ends; its length if it ends with none.
pub(super) fn last_word_start(syntax: &dyn Syntax, line: &[u8]) -> usize {
    let last = words(syntax, line).last().filter(|word| word.end as usize == line.len());
    last.map_or(line.len(), |word| word.start as usize)
}

fn is_number(name: &str) -> bool {
    name.bytes().all(|byte| byte.is_ascii_digit())
}

/// `name` without the quotes around it.
fn unquoted(name: &str) -> &str {
    name.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(name)
}

/// `name` in quotes, unless it would need an escape there.
fn quoted(name: &str) -> Option<String> {
    let needs_escape = |c: char| c.is_control() || matches!(c, '"' | '\\');
    (!name.is_empty() && !name.contains(needs_escape)).then(|| format!("\"{name}\""))
}
