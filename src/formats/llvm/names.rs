//! Module-level names.

use std::sync::LazyLock;

use super::lexer::{Kind, Lexer, canonical_name, escape, node_number, number, tokens};
use crate::ir::{Atom, Name};
use crate::source::{Env, NameRule, UnitKind};

/// A run of metadata ends before each node whose number is a multiple of this, so that adding a node
/// moves no other border.
pub(super) const RUN_LENGTH: u32 = 256;

static METADATA: LazyLock<Atom> = LazyLock::new(|| Atom::new("!"));
static ADDRESS_TAKEN: LazyLock<Atom> = LazyLock::new(|| Atom::new("blockaddress"));

/// The name that a token with its sigil spells.
#[inline]
pub(super) fn module_name(token: &[u8]) -> Name {
    match (token[0], number(token[1..].trim_ascii_start())) {
        (b'!', Some(number)) => metadata_name(number),
        (sigil, Some(number)) => {
            Name::numbered(Atom::new(char::from(sigil).encode_utf8(&mut [0; 4])), number)
        }
        (_, None) if let Some(inner) = needlessly_quoted(token) => {
            Name::new(&[as_ascii(&token[..1]), inner].concat())
        }
        (sigil, None) if token.ends_with(b"\"") => {
            Name::new(&format!("{}{}", char::from(sigil), canonical_name(&token[1..])))
        }
        _ => Name::new(as_ascii(token)),
    }
}

/// The text of a quoted name that needs no quotes, as most of Rust's do not.
fn needlessly_quoted(token: &[u8]) -> Option<&str> {
    let [_, b'"', inner @ .., b'"'] = token else { return None };
    // Without branches, the compiler tests many bytes at once.
    let is_plain = |byte: u8| {
        byte.is_ascii_alphanumeric()
            | (byte == b'$')
            | (byte == b'.')
            | (byte == b'_')
            | (byte == b'-')
    };
    let is_name = inner.iter().fold(true, |all, &byte| all & is_plain(byte));
    (is_name && !inner.first()?.is_ascii_digit()).then(|| as_ascii(inner))
}

/// `text` as a string literal.
pub(crate) fn quoted(text: &str) -> String {
    let mut literal = String::from('"');
    escape(text.as_bytes(), |byte| matches!(byte, b'"' | b'\\'), &mut literal);
    literal + "\""
}

/// The global that is called `name`, without sigil, quotes and escapes.
pub(crate) fn plain_symbol(name: &str) -> Name {
    module_name(format!("@{}", quoted(name)).as_bytes())
}

#[inline]
pub(super) fn metadata_name(number: u32) -> Name {
    Name::numbered(*METADATA, number)
}

/// Only a quoted name can hold anything else.
#[inline]
fn as_ascii(token: &[u8]) -> &str {
    std::str::from_utf8(token).unwrap_or_default()
}

/// The name that every unit defines which takes the address of a block of `function`. That is how
/// the function finds them.
pub(super) fn address_takers(function: Name) -> Name {
    function.in_scope(*ADDRESS_TAKEN)
}

/// Something that few modules have. Each unit that has it defines its name, so that the others learn
/// with one lookup that it does not concern them.
#[derive(Clone, Copy)]
pub(super) enum Feature {
    /// A literal such as `f0x3F800000`, which no LLVM before 23 reads.
    NewFloats,
    /// A global with an `addrspace` in the first line of its definition.
    AddressSpaces,
    /// Named metadata that is not LLVM's own.
    OwnMetadata,
}

impl Feature {
    pub(super) fn name(self) -> Name {
        static NAMES: LazyLock<[Name; 3]> =
            LazyLock::new(|| ["new floats", "address spaces", "own metadata"].map(Name::new));
        NAMES[self as usize]
    }

    /// The feature that shows at the start of a unit with this `kind` and `text`.
    pub(super) fn of_definition(kind: UnitKind, text: &[u8]) -> Option<Self> {
        static KEYWORD: LazyLock<memchr::memmem::Finder<'static>> =
            LazyLock::new(|| memchr::memmem::Finder::new("addrspace"));
        let mut lexer = Lexer::new(text, 0);
        let first = lexer.next();
        match kind {
            UnitKind::Function | UnitKind::Variable => {
                let line = &text[first.start..lexer.line_end(first.end)];
                KEYWORD.find(line).map(|_| Self::AddressSpaces)
            }
            UnitKind::Metadata if first.kind == Kind::Metadata => {
                let name = lexer.text(first);
                let is_own = node_number(name).is_none() && !name.starts_with(b"!llvm.");
                is_own.then_some(Self::OwnMetadata)
            }
            _ => None,
        }
    }

    pub(super) fn is_used(self, env: &Env<'_>) -> bool {
        env.definition_count(self.name()) > 0
    }
}

/// Whether `text` has a literal that starts with `f0x`.
pub(super) fn has_new_floats(text: &[u8]) -> bool {
    static PREFIX: LazyLock<memchr::memmem::Finder<'static>> =
        LazyLock::new(|| memchr::memmem::Finder::new("f0x"));
    PREFIX.find(text).is_some()
        && tokens(text).any(|token| token.kind == Kind::Float && text[token.start] == b'f')
}

/// The function and the label of each `blockaddress` in `text`.
pub(super) fn block_addresses(text: &[u8]) -> Vec<(Name, String)> {
    static KEYWORD: LazyLock<memchr::memmem::Finder<'static>> =
        LazyLock::new(|| memchr::memmem::Finder::new("blockaddress"));
    let mut found = Vec::new();
    if KEYWORD.find(text).is_none() {
        return found;
    }
    let mut lexer = Lexer::new(text, 0);
    loop {
        let token = lexer.next();
        if token.kind == Kind::End {
            return found;
        }
        if lexer.text(token) == b"blockaddress" {
            let [_, function, _, label] = [(); 4].map(|()| lexer.next());
            if (function.kind, label.kind) == (Kind::Global, Kind::Local) {
                let label = canonical_name(&lexer.text(label)[1..]).into_owned();
                found.push((module_name(lexer.text(function)), label));
            }
        }
    }
}

#[inline]
pub(super) fn rule(name: Name) -> NameRule {
    match name.stem().as_bytes() {
        b"!" => NameRule::Once,
        // LLVM joins repeated attribute groups and named metadata, and ignores a missing group.
        [b'#' | b'!', ..] => NameRule::Any,
        // It numbers the globals that have the empty name.
        b"@\"\"" => NameRule::Any,
        // It declares an intrinsic by its first call.
        stem if stem.starts_with(b"@llvm.") => NameRule::AtMostOnce,
        _ => NameRule::Once,
    }
}
