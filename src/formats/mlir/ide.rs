//! What an editor needs to know of MLIR's text.

use crate::formats::lexer::Notation;
use crate::formats::syntax::{
    Namespace, OldName, Syntax, is_llvm_name, is_name_byte, is_number, quoted, unquoted,
};

pub(crate) struct MlirSyntax;

impl Syntax for MlirSyntax {
    fn notation(&self) -> Notation {
        Notation::Mlir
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

    fn spell(&self, old: &OldName, typed: &str) -> Option<String> {
        let name = if old.sigil == '@' { unquoted(typed) } else { typed };
        let is_word =
            name.bytes().all(is_name_byte) && !name.starts_with(|c: char| c.is_ascii_digit());
        let is_bare = match old.sigil {
            '@' => {
                name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
                    && is_word
                    && !name.contains('-')
            }
            // A dot would make it the attribute or type of a dialect.
            '#' | '!' => is_word && !name.contains('.'),
            _ => is_word || is_number(name),
        };
        if is_bare { Some(name.to_owned()) } else { quoted(name).filter(|_| old.sigil == '@') }
    }

    /// The LLVM dialect hands such a symbol on to LLVM.
    fn is_reserved(&self, sigil: char, name: &str) -> bool {
        sigil == '@' && is_llvm_name(name)
    }

    /// The generic form defines a symbol by a string.
    fn respell(&self, _: &OldName, written: &str, new: &str) -> String {
        if written.starts_with('"') { format!("\"{}\"", unquoted(new)) } else { new.to_owned() }
    }
}
