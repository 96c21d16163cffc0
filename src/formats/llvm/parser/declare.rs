//! Reading no more of a unit than others may know of it.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::Parser;
use crate::formats::llvm::declaration::Declaration;
use crate::formats::llvm::declaration::data_layout::{NamedSpaces, Sizes};
use crate::formats::llvm::declaration::marks::Linking;
use crate::formats::llvm::declaration::nodes::Nodes;
use crate::formats::llvm::declaration::symbol::Symbol;
use crate::formats::llvm::lexer::{Kind, Lexer, node_number};
use crate::formats::llvm::names::block_addresses;
use crate::formats::shortcuts;
use crate::formats::text::as_text;
use crate::source::{Extra, UnitKind, UnitText};

/// All patterns are forgotten when there are this many.
const MAX_PATTERNS: usize = 4096;

thread_local! {
    /// The declaration of each [pattern](pattern_of) of a header.
    static BY_PATTERN: RefCell<FxHashMap<Vec<u8>, Extra>> = RefCell::default();
}

/// What other units may know of `unit`.
pub(in super::super) fn declare(unit: UnitText<'_>) -> Extra {
    let bytes = unit.bytes;
    let mut declaration = match unit.kind {
        UnitKind::Variable => {
            let (linking, symbol) = (Linking::of_variable(bytes), Symbol::of_variable(bytes));
            Declaration { linking, symbol, ..Declaration::default() }
        }
        UnitKind::Other => Declaration {
            named_spaces: NamedSpaces::read(bytes),
            sizes: Sizes::read(bytes),
            ..Declaration::default()
        },
        UnitKind::Metadata => {
            let text = as_text(bytes);
            let (linking, nodes) = (Linking::of_metadata(bytes), Nodes::read(&text));
            Declaration { linking, nodes, ..parsed(bytes, &text) }
        }
        _ => match header_of(unit).and_then(by_header) {
            Some(declaration) => return declaration,
            None => parsed(bytes, &as_text(bytes)),
        },
    };
    if !unit.hint {
        declaration.block_addresses = block_addresses(bytes);
    }
    Extra::new(declaration)
}

fn parsed(bytes: &[u8], text: &str) -> Declaration {
    let mut parser = Parser::new(bytes, text, None);
    match parser.declared() {
        Ok(()) => parser.declaration,
        Err(_) => Declaration::default(),
    }
}

/// The text up to the first brace that ends a line, if nothing after a header can matter. The body of
/// a function is then not touched, which spares fetching it from memory.
fn header_of(unit: UnitText<'_>) -> Option<&[u8]> {
    (unit.hint && shortcuts::are_on()).then_some(())?;
    memchr::memchr_iter(b'\n', unit.bytes).find_map(|end| {
        let header = &unit.bytes[..end];
        Some(header.strip_suffix(b"\r").unwrap_or(header)).filter(|it| it.ends_with(b"{"))
    })
}

/// The declaration of a function, if all of `header` is one.
fn by_header(header: &[u8]) -> Option<Extra> {
    let pattern = pattern_of(header);
    let known = BY_PATTERN.with_borrow(|known| known.get(pattern.as_ref()?).cloned());
    if known.is_some() {
        return known;
    }
    let text = as_text(header);
    let mut parser = Parser::new(header, &text, None);
    parser.declared().ok()?;
    (parser.at(b'{') && parser.token.end == header.len()).then_some(())?;
    let declaration = Extra::new(parser.declaration);
    BY_PATTERN.with_borrow_mut(|known| {
        if known.len() == MAX_PATTERNS {
            known.clear();
        }
        known.extend(pattern.map(|pattern| (pattern, declaration.clone())));
    });
    Some(declaration)
}

/// `header` without the function's name, and with zero for the number of its subprogram. A declaration depends on
/// neither, unless the name is that of an intrinsic or stands for that of a comdat.
fn pattern_of(header: &[u8]) -> Option<Vec<u8>> {
    let start = Lexer::new(header, 0).next().start;
    let sigil = start + header[start..].iter().position(|byte| b"@\";/".contains(byte))?;
    let name = Lexer::new(header, sigil).next();
    let rest = header[name.end..].strip_suffix(b" {")?;
    let (front, last) = rest.split_at(memchr::memrchr(b' ', rest).map_or(0, |space| space + 1));
    let last = if front.ends_with(b" !dbg ") && node_number(last).is_some() { b"!0" } else { last };
    let name_text = &header[sigil + 1..name.end];
    let name_text = name_text.strip_prefix(b"\"").unwrap_or(name_text);
    let is_plain = (name.kind, name.start) == (Kind::Global, sigil)
        && rest.starts_with(b"(")
        && !name_text.starts_with(b"llvm.")
        && !name_text.contains(&b'\\')
        && !rest.windows(6).any(|word| word == b"comdat");
    is_plain.then(|| [&header[start..=sigil], front, last].concat())
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    #[test]
    fn a_header_with_a_known_pattern_declares_what_its_own_text_does() {
        let parts: [&[&str]; 6] = [
            &["define ", "; @lead {\ndefine ", "define internal ", "define linkonce_odr fastcc "],
            &["void ", "noundef i32 ", "%T ", "%\"a@b\" ", "ptr addrspace(1) "],
            &["@f", "@g.1", "@7", "@\"a b\"", "@llvm.trap", "@\"llvm.trap\"", "@\"\\6clvm.trap\""],
            &["()", "(i32 %x)", "(ptr readonly %p, ...)", "(ptr byval(%T) %p)", "(i32"],
            &["", " #0", " #1", " comdat", " comdat($c)", " personality ptr @f", " section \"s\""],
            &[
                " {",
                " !dbg !0 {",
                " !dbg !12 {",
                " !dbg !99999999999 {",
                " !prof !1 {",
                " !prof !2 {",
            ],
        ];
        let (mut random, mut shared) = (SmallRng::seed_from_u64(1), 0);
        for _ in 0..20_000 {
            let header = parts.map(|choices| *choices.choose(&mut random).unwrap()).concat();
            let is_known = |pattern| BY_PATTERN.with_borrow(|known| known.contains_key(&pattern));
            shared += usize::from(pattern_of(header.as_bytes()).is_some_and(is_known));
            if let Some(found) = by_header(header.as_bytes()) {
                let text = format!("{header}\n  unreachable\n}}\n");
                assert_eq!(found, Extra::new(parsed(text.as_bytes(), &text)), "{header}");
            }
        }
        assert!(shared > 1000, "{shared}");
    }
}
