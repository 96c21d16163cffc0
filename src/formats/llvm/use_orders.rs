//! Dropping `uselistorder` directives. One counts the uses of a global or a constant throughout the
//! module, so a change to any unit may falsify it.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::lexer::{Kind, Lexer};
use crate::source::{OutputUnit, Printed, UnitKind};

const KEYWORD: &[u8] = b"uselistorder";

/// The text of a unit that would be copied, without its directives, if it has any.
pub(super) fn without_use_orders(unit: &OutputUnit<'_>) -> Option<Printed> {
    static FINDER: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new(KEYWORD));
    let may_have_any = matches!(unit.source.kind, UnitKind::Function | UnitKind::Other);
    if !may_have_any || unit.printed.is_some() || unit.is_removed {
        return None;
    }
    let text = unit.source.bytes;
    FINDER.find(text)?;
    let (mut lexer, mut kept, mut copied) = (Lexer::new(text, 0), Vec::new(), 0);
    let (mut is_in_directive, mut previous) = (false, [Kind::End; 2]);
    loop {
        let token = lexer.next();
        match (previous, token.kind) {
            (_, Kind::End) => return Some(Printed::new([&kept, &text[copied..]].concat())),
            (_, Kind::Word) if lexer.text(token).starts_with(KEYWORD) => {
                kept.extend(&text[copied..token.start]);
                (is_in_directive, copied) = (true, token.start);
            }
            // Only the list of indices ends in a number without a type.
            ([Kind::Punct(b','), Kind::Int], Kind::Punct(b'}')) if is_in_directive => {
                (is_in_directive, copied) = (false, token.end);
            }
            _ => {}
        }
        previous = [previous[1], token.kind];
    }
}
