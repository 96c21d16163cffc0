//! What stays of the definitions of an MLIR file.

use rustc_hash::FxHashMap;

use super::selection::{DefinitionText, Excerpt, Group, LINKAGES, Selection};
use crate::compare::nested::nested_functions;
use crate::formats::lexer::{Lexer, Notation};
use crate::ir::Role;
use crate::source::{Unit, UnitKind};

pub(super) fn select(selection: &mut Selection<'_>) {
    // The attributes of a module may name symbols in other modules.
    loop {
        selection.complete(trim);
        let missing = missing_frames(selection);
        if missing.is_empty() {
            break;
        }
        missing.into_iter().for_each(|unit| selection.keep(unit, selection.source(unit).whole()));
    }
}

/// The starts and ends of the modules around what is kept, and the resources if anything uses one.
fn missing_frames(selection: &Selection<'_>) -> Vec<Unit> {
    let db = selection.db;
    let (mut open, mut frames, mut uses_resources) = (Vec::new(), Vec::new(), false);
    for &unit in selection.file.units(db) {
        let is_kept = selection.has(unit);
        uses_resources |= is_kept && memchr::memmem::find(unit.text(db), b"resource<").is_some();
        let first = (unit.kind(db) == UnitKind::Other).then(|| selection.source(unit));
        let is_needed = match first.map(|source| (source.lexer.peek(), source.lexer.words().last()))
        {
            Some((b"module" | b"builtin.module" | b"\"builtin.module\"", Some(b"{" | b":"))) => {
                open.push((unit, is_kept));
                false
            }
            Some((b"}", _)) => match open.pop() {
                Some((start, true)) => {
                    frames.extend([start, unit]);
                    true
                }
                _ => false,
            },
            Some((b"{", _)) => {
                frames.extend(uses_resources.then_some(unit));
                false
            }
            _ => is_kept,
        };
        open.last_mut().into_iter().for_each(|(_, has_any)| *has_any |= is_needed);
    }
    frames.retain(|&unit| !selection.has(unit));
    frames
}

fn trim<'a>(selection: &mut Selection<'a>, source: &DefinitionText<'a>) -> Excerpt {
    let is_callee = source.unit.kind(selection.db) == UnitKind::Function
        && !selection.is_recursive
        && !selection.defined.contains(&source.unit);
    is_callee
        .then(|| declared(selection, source))
        .flatten()
        .unwrap_or_else(|| without_unneeded(selection, source))
}

/// All of `source` but for the nested functions that nothing needs.
fn without_unneeded(selection: &mut Selection<'_>, source: &DefinitionText<'_>) -> Excerpt {
    let nested = nested_functions(selection.db, source.unit);
    let mut unneeded: FxHashMap<_, _> = nested.iter().map(|it| (it.name, &it.range)).collect();
    // Following the calls among them here spares trimming the unit again for each.
    let mut pending =
        Vec::from_iter(unneeded.keys().copied().filter(|it| selection.needed.contains(it)));
    while let Some(name) = pending.pop() {
        if let Some(range) = unneeded.remove(&name) {
            selection.needed.insert(name);
            pending.extend(selection.names_in(source.unit, range));
        }
    }
    let mut excerpt = source.whole();
    for function in nested.iter().filter(|function| unneeded.contains_key(&function.name)) {
        let mut after =
            Lexer::new(Notation::Mlir, source.text, function.range.end..source.range.end);
        if after.eat(b"loc") {
            after.skip_group();
        }
        excerpt.remove(source.text[..function.range.start].trim_ascii_end().len()..after.at);
    }
    excerpt
}

/// `None` for an op of which it is not known how to declare it.
fn declared(selection: &Selection<'_>, source: &DefinitionText<'_>) -> Option<Excerpt> {
    let body = source.unit.body(selection.db);
    let op = body.first_op(body.top()).filter(|&op| body.role(op) == Role::Function)?;
    body.entry(*body.regions(op).first()?)?;
    let (mut excerpt, groups) = (source.whole(), source.groups());
    let name_end = groups[0].range.end;
    match groups[0].word {
        b"\"func.func\"" => return declared_generically(source, &groups),
        b"func.func" => excerpt.replace(name_end..name_end, " private"),
        b"llvm.func" => {}
        _ => return None,
    }
    let symbol = groups.iter().position(|group| group.word[0] == b'@')?;
    let region = groups.iter().rposition(|group| group.word == b"{")?;
    for (index, pair) in groups[..=region].windows(2).enumerate() {
        let (word, range) = (pair[1].word, pair[0].range.end..pair[1].range.end);
        let is_linkage = LINKAGES.contains(&word) || matches!(word, b"public" | b"nested");
        let is_comdat = word == b"comdat" || pair[0].word == b"comdat";
        if (index < symbol && is_linkage) || is_comdat || index + 1 == region {
            excerpt.remove(range);
        }
    }
    Some(excerpt)
}

/// Empties the region of `"func.func"() <{…}> ({…})`, and makes the symbol private.
fn declared_generically(source: &DefinitionText<'_>, groups: &[Group<'_>]) -> Option<Excerpt> {
    let region = groups.iter().filter(|group| group.word == b"(").nth(1)?.range.clone();
    let outside = source.lexer.filter(|token| !region.contains(&token.start));
    let tokens: Vec<_> =
        outside.map(|range| Group { word: &source.text[range.clone()], range }).collect();
    let position = |key: &[u8]| tokens.iter().position(|group| group.word == key);
    let visibility = match position(b"sym_visibility") {
        Some(key) => (tokens.get(key + 2)?.range.clone(), "\"private\""),
        None => {
            let end = tokens.get(position(b"sym_name")? + 2)?.range.end;
            (end..end, ", sym_visibility = \"private\"")
        }
    };
    let (mut edits, mut excerpt) = ([visibility, (region, "({})")], source.whole());
    edits.sort_by_key(|(range, _)| range.start);
    edits.into_iter().for_each(|(range, text)| excerpt.replace(range, text));
    Some(excerpt)
}
