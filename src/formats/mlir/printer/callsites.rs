//! The locations of inlined ops.
//!
//! Within a `callsite`, an alias must have been defined already, and location aliases usually end a
//! file. So each becomes an alias of its own, after all others. It is named after its content, which
//! lets a function be printed without a look at any other.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;

use rustc_hash::FxHashSet;

use crate::formats::mlir::lex;
use crate::formats::mlir::state::State;
use crate::ir::{Imports, Origin};
use crate::source::{Extra, OutputUnit, Spelling, UnitKind};

const PREFIX: &str = "#inlined_";

/// The aliases that a printed unit needs, with their values. Each comes after those that it uses.
#[derive(Debug, Default, PartialEq, Eq)]
struct Aliases(Vec<(String, String)>);

pub(crate) struct CallSites<'a> {
    imports: &'a Imports,
    spelling: &'a Spelling,
    /// The location of each inlined call, without `loc`.
    calls: Vec<String>,
    aliases: Aliases,
}

fn unwrapped(location: &str) -> &str {
    let inner = location.split_once('(').and_then(|(_, rest)| rest.strip_suffix(')'));
    inner.unwrap_or_default()
}

impl<'a> CallSites<'a> {
    pub(crate) fn new(imports: &'a Imports, spelling: &'a Spelling) -> Self {
        let mut sites = Self { imports, spelling, calls: Vec::new(), aliases: Aliases::default() };
        for call in imports.calls() {
            let location = sites.inner(call.origin);
            sites.calls.push(location);
        }
        sites
    }

    /// An op that has no location of its own has that of its call.
    fn inner(&mut self, origin: Option<Origin>) -> String {
        let Some(op) = self.imports.op(origin) else {
            return unwrapped(self.spelling.op_location(origin)).to_owned();
        };
        let (own, call) = (unwrapped(&op.location), &self.calls[op.call]);
        if own.is_empty() || call.is_empty() {
            return call.clone();
        }
        let (value, mut hasher) = (format!("loc(callsite({own} at {call}))"), DefaultHasher::new());
        value.hash(&mut hasher);
        let alias = format!("{PREFIX}{:016x}", hasher.finish());
        self.aliases.0.push((alias.clone(), value));
        alias
    }

    /// The location of an op of this origin, if it was inlined and has one.
    #[inline]
    pub(crate) fn location(&mut self, origin: Option<Origin>) -> Option<String> {
        self.imports.op(origin)?;
        Some(self.inner(origin))
            .filter(|inner| !inner.is_empty())
            .map(|inner| format!("loc({inner})"))
    }

    /// What [`assemble`] has to know of the unit.
    pub(crate) fn finish(self) -> Extra {
        if self.aliases.0.is_empty() { Extra::default() } else { Extra::new(self.aliases) }
    }
}

/// Writes `units`, and at the end of each part of the file the aliases that it needs.
pub(crate) fn assemble(
    units: &[OutputUnit<'_>],
    splits: bool,
    out: &mut dyn io::Write,
) -> io::Result<()> {
    let is_separator = |unit: &OutputUnit<'_>| {
        let (text, start) = (unit.source.bytes, lex::skip_trivia(unit.source.bytes, 0, true));
        start < text.len() && lex::is_separator(text, start)
    };
    for part in units.chunk_by(|_, next| !(splits && is_separator(next))) {
        let mut written = 0;
        for end in (0..part.len()).filter(|&it| ends_emptied_module(&part[it], &part[..it])) {
            OutputUnit::write_all(part[written..end].iter(), out)?;
            out.write_all(b"^bb0: ")?;
            written = end;
        }
        OutputUnit::write_all(part[written..].iter(), out)?;
        let needed = part.iter().filter_map(|unit| unit.printed?.1.extra.get::<Aliases>());
        let mut needed = needed.flat_map(|aliases| &aliases.0).peekable();
        if needed.peek().is_none() {
            continue;
        }
        let is_crlf = part.iter().any(|unit| unit.source.bytes.ends_with(b"\r\n"));
        let (newline, mut defined) = (if is_crlf { "\r\n" } else { "\n" }, earlier_aliases(part));
        for (alias, value) in needed.filter(|(alias, _)| defined.insert(alias.as_bytes())) {
            write!(out, "{newline}{alias} = {value}")?;
        }
        out.write_all(newline.as_bytes())?;
    }
    Ok(())
}

/// Whether `unit` ends a module in generic form that has lost all its ops. Its block then needs a label.
fn ends_emptied_module(unit: &OutputUnit<'_>, before: &[OutputUnit<'_>]) -> bool {
    let text = unit.source.bytes;
    if unit.is_removed || !before.last().is_some_and(|last| last.is_removed) {
        return false;
    }
    let start = lex::next_token(text, 0);
    let depth = |unit: &OutputUnit<'_>| State::read(unit.source.state).depth();
    let opens =
        |first: &OutputUnit<'_>| depth(first) < depth(unit) && !has_label(first.source.bytes);
    lex::byte(text, start) == b'}'
        && lex::byte(text, lex::next_token(text, start + 1)) == b')'
        && before.iter().rfind(|earlier| !earlier.is_removed).is_some_and(opens)
}

fn has_label(module_start: &[u8]) -> bool {
    let braces = memchr::memchr_iter(b'{', module_start);
    braces
        .map(|brace| lex::next_token(module_start, brace + 1))
        .any(|next| lex::byte(module_start, next) == b'^')
}

/// The aliases that an earlier inlining has left in the source.
fn earlier_aliases<'a>(units: &[OutputUnit<'a>]) -> FxHashSet<&'a [u8]> {
    let runs = units.iter().filter(|unit| unit.source.kind == UnitKind::Metadata);
    let names = runs.map(|unit| unit.source.bytes).flat_map(|text| {
        memchr::memmem::find_iter(text, PREFIX).map(move |at| &text[at..lex::name_end(text, at)])
    });
    names.collect()
}
