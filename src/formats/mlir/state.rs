//! Where in the file a unit stands, and the scopes of the names that it defines.
//!
//! A symbol's scope is the path of the modules around it. An alias belongs to the outermost scope of
//! its part of the file. A nameless module that is the file's first op shares that scope, so that a
//! symbol means the same in an alias and in the module.

use std::cell::RefCell;

use smallvec::SmallVec;

use super::{lex, literal};
use crate::ir::{Atom, Name};

/// Modules and symbol tables that nest deeper are not told apart from the one around them.
pub(super) const SCOPE_DEPTH: usize = 32;

/// What the splitter carries from one unit to the next.
#[derive(Clone, Debug, Default)]
pub(super) struct State {
    /// How many separators came before.
    part: u32,
    /// How many nameless modules came before in this part.
    nameless: u32,
    has_ops: bool,
    /// The scope of the top level, then that of each open module.
    scopes: SmallVec<[&'static str; 2]>,
    /// How far the start of each open module is indented.
    indentations: SmallVec<[usize; 2]>,
    /// How many of the braces still to come in this part close nothing, once they have been counted.
    pub(super) stray_braces: Option<usize>,
}

/// The scope of the symbols within the op called `name`, which is in the scope `outer`.
pub(super) fn inner_scope(outer: Atom, name: impl std::fmt::Display) -> Atom {
    Atom::new(&format!("{outer}/{name}"))
}

/// The symbol spelled `@name`, `@"name"` or `"name"`.
pub(super) fn symbol_name(spelled: &[u8], scope: Atom) -> Name {
    let plain = spelled.strip_prefix(b"@").unwrap_or(spelled);
    let Some(quoted) = plain.strip_prefix(b"\"") else {
        return plain_name(spelled, scope);
    };
    let inner = quoted.strip_suffix(b"\"").unwrap_or(quoted);
    let needs_no_escape = |byte: &u8| matches!(byte, b' '..=b'~') && !matches!(byte, b'"' | b'\\');
    let has_sigil_and_quotes = spelled.len() == inner.len() + 3;
    if has_sigil_and_quotes && !is_word(inner) && inner.iter().all(needs_no_escape) {
        return plain_name(spelled, scope);
    }
    symbol_of(&literal::unescaped(inner)).in_scope(scope)
}

/// The symbol of the outermost scope that is called `name`, without sigil, quotes and escapes.
pub(crate) fn plain_symbol(name: &str) -> Name {
    symbol_of(name.as_bytes())
}

fn is_word(bytes: &[u8]) -> bool {
    lex::starts_word(lex::byte(bytes, 0)) && lex::word_end(bytes, 0) == bytes.len()
}

/// Each symbol has one name here, whichever escapes the text spells it with.
fn symbol_of(bytes: &[u8]) -> Name {
    let quote = if is_word(bytes) { "" } else { "\"" };
    Name::new(&format!("@{quote}{}{quote}", literal::escaped(bytes)))
}

/// A name that a unit defines if one of its aliases mentions a symbol that is spelled like `symbol`.
pub(super) fn aliased_marker(symbol: Name) -> Name {
    Name::new(&format!("aliased {symbol}"))
}

/// A name that the unit with the values of the module `scope` defines, by which others find it.
pub(super) fn values_marker(scope: Atom) -> Name {
    Name::new("module-level values").in_scope(scope)
}

/// The alias spelled `#name` or `!name`.
pub(super) fn alias_name(spelled: &[u8], scope: Atom) -> Name {
    plain_name(spelled, scope)
}

fn plain_name(spelled: &[u8], scope: Atom) -> Name {
    // The lexer takes only ASCII for a name that has no quotes.
    Name::new(str::from_utf8(spelled).unwrap_or_default()).in_scope(scope)
}

impl State {
    /// A state travels as an atom, which every unit can hold and compare whatever its format.
    pub(super) fn read(atom: Atom) -> Self {
        thread_local! {
            /// Most units have the state of the one before.
            static LAST: RefCell<Option<(Atom, State)>> = const { RefCell::new(None) };
        }
        LAST.with_borrow_mut(|last| {
            last.take_if(|(own, _)| *own != atom);
            last.get_or_insert_with(|| (atom, Self::parse(atom))).1.clone()
        })
    }

    fn parse(atom: Atom) -> Self {
        let mut fields = atom.as_str().split('\n');
        let mut number = || fields.next().and_then(|field| field.parse().ok()).unwrap_or(0);
        let (part, nameless, has_ops) = (number(), number(), number() == 1);
        let stray_braces = fields.next().and_then(|field| field.parse().ok());
        let indentations = fields.next().unwrap_or_default().split(' ');
        let indentations = indentations.filter_map(|field| field.parse().ok()).collect();
        let mut scopes: SmallVec<_> = fields.collect();
        if scopes.is_empty() {
            scopes.push("");
        }
        Self { part, nameless, has_ops, scopes, indentations, stray_braces }
    }

    pub(super) fn write(&self) -> Atom {
        let numbers = [self.part, self.nameless, self.has_ops.into()].map(|it| it.to_string());
        let stray_braces = self.stray_braces.map(|count| count.to_string()).unwrap_or_default();
        let indentations: Vec<_> = self.indentations.iter().map(usize::to_string).collect();
        let rest = [stray_braces, indentations.join(" "), self.scopes.join("\n")];
        Atom::new(&[numbers, rest].concat().join("\n"))
    }

    /// The scope of symbols.
    pub(super) fn scope(&self) -> Atom {
        Atom::new(self.scopes.last().unwrap_or(&""))
    }

    /// The scope of the top level, then that of each open module.
    pub(super) fn scopes(&self) -> impl Iterator<Item = Atom> {
        self.scopes.iter().map(|scope| Atom::new(scope))
    }

    /// The scope of aliases.
    pub(super) fn alias_scope(&self) -> Atom {
        if self.part == 0 { Atom::default() } else { Atom::new(&self.part.to_string()) }
    }

    /// The innermost open module that has a name.
    pub(super) fn named_module(&self) -> Option<Name> {
        self.scopes.windows(2).rev().find_map(|pair| {
            let own = pair[1].strip_prefix(pair[0])?.strip_prefix('/')?;
            own.starts_with('@').then(|| Name::new(own).in_scope(Atom::new(pair[0])))
        })
    }

    /// How many modules are open.
    pub(super) fn depth(&self) -> usize {
        self.scopes.len() - 1
    }

    /// How far the start of the innermost module is indented.
    pub(super) fn indentation(&self) -> Option<usize> {
        self.indentations.last().copied()
    }

    /// A name that the end of the innermost module defines, by which its start knows of it.
    pub(super) fn end_marker(&self) -> Name {
        Name::new("}").in_scope(self.scope())
    }

    pub(super) fn start_part(&mut self) {
        *self = Self { part: self.part + 1, ..Self::default() };
        self.scopes.push(self.alias_scope().as_str());
    }

    /// Tells whether that changed anything.
    pub(super) fn note_op(&mut self) -> bool {
        !std::mem::replace(&mut self.has_ops, true)
    }

    pub(super) fn open_module(&mut self, name: Option<Name>, indentation: usize) {
        let outer = self.scope();
        let inner = match name {
            Some(name) => inner_scope(outer, name),
            None if !self.has_ops => {
                self.scopes[0] = inner_scope(outer, "outside").as_str();
                outer
            }
            None => {
                self.nameless += 1;
                inner_scope(outer, self.nameless)
            }
        };
        self.has_ops = true;
        self.scopes.push(inner.as_str());
        self.indentations.push(indentation);
    }

    pub(super) fn close_module(&mut self) {
        self.scopes.pop();
        self.indentations.pop();
    }
}
