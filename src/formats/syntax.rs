//! What editing needs to know of each format's text, beyond what its reader records.

use super::lexer::{Lexer, Notation, lines};
use crate::ir::Origin;
use crate::source::{Db, File, Span, Unit, UnitKind};

/// A name that is about to change.
pub(crate) struct OldName {
    pub(crate) sigil: char,
    /// The name as a use spells it, without the sigil.
    pub(crate) text: String,
    /// Whether it names a value or a block.
    pub(crate) is_local: bool,
}

/// An edit that keeps the meaning of text which depends on a name without spelling it.
pub(crate) enum SideEdit {
    /// Replaces this span of the unit that defines the name.
    Replace(Span, String),
    /// No edit can keep the number of the unwritten name given here.
    Impossible(String),
}

/// A use of a block of another function.
pub(crate) struct ForeignLabel {
    pub(crate) span: Span,
    pub(crate) function: Unit,
    pub(crate) block: Origin,
}

/// What a word that the format itself defines means, such as the name of an instruction.
pub(crate) struct Explanation {
    /// Where the word is in its line.
    pub(crate) span: Span,
    /// How it is used, in the syntax of the format.
    pub(crate) signature: String,
    /// What it does, as Markdown.
    pub(crate) paragraphs: Vec<String>,
}

/// Where the names of two values or blocks have to differ.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Namespace {
    /// Blocks within a region, and values wherever both are in scope.
    Region,
    /// Within a function, whether they are values or blocks.
    Function,
    /// Everywhere, and from module-level names too.
    Module,
}

/// The rules of one format's text.
pub(crate) trait Syntax: Sync {
    fn notation(&self) -> Notation;

    /// Whether `byte` starts a name.
    fn is_sigil(&self, byte: u8) -> bool;

    fn block_sigil(&self) -> char {
        '%'
    }

    fn namespace(&self) -> Namespace;

    /// How a use spells the name `typed` after its sigil, if `old` may be called that.
    fn spell(&self, old: &OldName, typed: &str) -> Option<String>;

    /// Whether the name itself has a meaning, as an intrinsic's does.
    fn is_reserved(&self, _sigil: char, _name: &str) -> bool {
        false
    }

    /// What replaces the name in the occurrence `written`, for the spelling `new`.
    fn respell(&self, _old: &OldName, _written: &str, new: &str) -> String {
        new.to_owned()
    }

    /// What else must change with `old`, which `home` defines.
    fn side_edit(&self, _db: &dyn Db, _home: Unit, _old: &OldName) -> Option<SideEdit> {
        None
    }

    /// The labels of other functions that `unit` names.
    fn foreign_labels(&self, _db: &dyn Db, _file: File, _unit: Unit) -> Vec<ForeignLabel> {
        Vec::new()
    }

    /// What the definition with this text makes, where the kind of its unit does not tell.
    fn kind_defined(&self, _text: &[u8]) -> Option<UnitKind> {
        None
    }

    /// Explains the word at `column` of `line`, if the format itself defines it.
    fn explain(&self, _line: &[u8], _column: usize) -> Option<Explanation> {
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

pub(super) fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_.$-".contains(&byte)
}

/// The names, keywords, numbers and strings of `text`, without its comments and punctuation. A
/// string that is never closed ends with its line.
pub(crate) fn words<'a>(syntax: &'a dyn Syntax, text: &'a [u8]) -> impl Iterator<Item = Span> + 'a {
    let tokens = lines(text).flat_map(move |line| {
        let end = line.end - usize::from(text[line.end - 1] == b'\n');
        Lexer::new(syntax.notation(), text, line.start..end)
    });
    let starts_word = |first: u8| first == b'"' || is_name_byte(first) || syntax.is_sigil(first);
    tokens.filter(move |it| starts_word(text[it.start])).map(|it| Span::new(it.start, it.end))
}

/// Whether the start of a line ends outside any comment and string.
pub(crate) fn is_code(syntax: &dyn Syntax, line: &[u8]) -> bool {
    let probe = [line, b" x"].concat();
    words(syntax, &probe).last().is_some_and(|word| word.start as usize == probe.len() - 1)
}

/// Where the word starts with which `line` ends; its length if it ends with none.
pub(crate) fn last_word_start(syntax: &dyn Syntax, line: &[u8]) -> usize {
    let last = words(syntax, line).last().filter(|word| word.end as usize == line.len());
    last.map_or(line.len(), |word| word.start as usize)
}

pub(super) fn is_number(name: &str) -> bool {
    name.bytes().all(|byte| byte.is_ascii_digit())
}

/// `name` without the quotes around it.
pub(super) fn unquoted(name: &str) -> &str {
    name.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(name)
}

/// `name` in quotes, unless it would need an escape there.
pub(super) fn quoted(name: &str) -> Option<String> {
    let needs_escape = |c: char| c.is_control() || matches!(c, '"' | '\\');
    (!name.is_empty() && !name.contains(needs_escape)).then(|| format!("\"{name}\""))
}

/// Whether LLVM keeps `name` for its intrinsics, special globals and metadata.
pub(super) fn is_llvm_name(name: &str) -> bool {
    unquoted(name).starts_with("llvm.")
}
