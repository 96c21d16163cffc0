//! The text of MLIR.

use super::{Namespace, Renaming, Syntax, is_name_byte, is_number, quoted, unquoted};

pub(super) struct Mlir;

impl Syntax for Mlir {
    fn comment(&self) -> &'static [u8] {
        b"//"
    }

    fn is_sigil(&self, byte: u8) -> bool {
        b"%^@#!".contains(&byte)
    }

    fn block_sigil(&self) -> char {
        '^'
    }

    fn namespace(&self) -> Namespace {
        Namespace::Region
    }

    fn spell(&self, renaming: &Renaming<'_>, typed: &str) -> Option<String> {
        let name = if renaming.sigil == '@' { unquoted(typed) } else { typed };
        let is_word =
            name.bytes().all(is_name_byte) && !name.starts_with(|c: char| c.is_ascii_digit());
        let is_bare = match renaming.sigil {
            '@' => {
                name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
                    && is_word
                    && !name.contains('-')
            }
            // A dot would make it the attribute or type of a dialect.
            '#' | '!' => is_word && !name.contains('.'),
            _ => is_word || is_number(name),
        };
        if is_bare { Some(name.to_owned()) } else { quoted(name).filter(|_| renaming.sigil == '@') }
    }

    /// The generic form defines a symbol by a string.
    fn respell(&self, _: &Renaming<'_>, written: &str, new: &str) -> String {
        if written.starts_with('"') { format!("\"{}\"", unquoted(new)) } else { new.to_owned() }
    }
}
