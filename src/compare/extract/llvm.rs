//! What stays of the definitions of an LLVM module.

use super::selection::{DefinitionText, Excerpt, Group, LINKAGES, Selection};
use crate::formats::lexer::{Lexer, Notation, is_numbered, lossy};
use crate::formats::syntax_of;
use crate::ir::Name;
use crate::source::{Unit, UnitKind};

/// A constant of the module's own that is no longer than this, such as a string, keeps its value.
const SHORT_CONSTANT: usize = 256;

pub(super) fn select(selection: &mut Selection<'_>) {
    let db = selection.db;
    let mut lists = Vec::new();
    for &unit in selection.file.units(db) {
        let text = unit.text(db);
        let mut words = Lexer::new(Notation::Llvm, text, 0..text.len()).words();
        match (unit.kind(db), words.next().unwrap_or_default()) {
            (UnitKind::Other, b"source_filename" | b"target") | (_, b"!llvm.module.flags") => {
                selection.keep(unit, selection.source(unit).whole());
            }
            (UnitKind::Metadata, name @ [b'!', ..]) if !is_numbered(name, b'!') => lists.push(unit),
            _ => {}
        }
    }
    selection.complete(trim);
    lists.into_iter().for_each(|unit| keep_named_metadata(selection, unit));
    selection.complete(trim);
}

fn trim<'a>(selection: &mut Selection<'a>, source: &DefinitionText<'a>) -> Excerpt {
    let excerpt = match source.unit.kind(selection.db) {
        UnitKind::Function if source.lexer.peek() == b"declare" => return source.whole(),
        UnitKind::Function
            if selection.is_recursive || selection.defined.contains(&source.unit) =>
        {
            selection.defined.insert(source.unit);
            without_use_orders(source)
        }
        UnitKind::Function => return declared_function(source),
        UnitKind::Variable if selection.is_recursive || is_short_constant(selection, source) => {
            without_debug_attachment(source)
        }
        UnitKind::Variable => return declared_variable(source),
        UnitKind::Metadata => return without_lists_of_compile_unit(source),
        _ => return source.whole(),
    };
    // A `blockaddress` needs the body that it points into.
    let (db, file) = (selection.db, selection.file);
    for label in syntax_of(file.format(db)).foreign_labels(db, file, source.unit) {
        if selection.defined.insert(label.function) {
            label.function.name(db).into_iter().for_each(|name| selection.need_again(name));
        }
    }
    excerpt
}

/// Keeps the elements of a list such as `!llvm.dbg.cu` or `!nvvm.annotations` that are needed anyway,
/// or that are about a function with a body.
fn keep_named_metadata(selection: &mut Selection<'_>, unit: Unit) {
    let source = selection.source(unit);
    let (mut excerpt, mut has_any) = (source.whole(), false);
    let mut end = source.range.start;
    for token in source.lexer {
        let word = &source.text[token.clone()];
        if is_numbered(word, b'!') {
            let names = selection.names_in(unit, &token);
            match names.into_iter().any(|name| is_about_selection(selection, name)) {
                true if !has_any => {
                    excerpt.remove(end..token.start);
                    has_any = true;
                }
                true => {}
                false => excerpt.remove(end..token.end),
            }
        }
        if word != b"," {
            end = token.end;
        }
    }
    if has_any {
        selection.keep(unit, excerpt);
    }
}

fn is_about_selection(selection: &mut Selection<'_>, node: Name) -> bool {
    let sources = selection.sources(node);
    let names = sources.iter().flat_map(|source| selection.names_in(source.unit, &source.range));
    let mut definers = names.flat_map(|name| selection.file.definers(selection.db, name));
    selection.needed.contains(&node) || definers.any(|unit| selection.defined.contains(&unit))
}

fn is_short_constant(selection: &Selection<'_>, source: &DefinitionText<'_>) -> bool {
    let has = |wanted: &[u8]| source.lexer.words().any(|word| word == wanted);
    let is_symbol = |name: &Name| name.stem().starts_with('@');
    source.range.len() <= SHORT_CONSTANT
        && has(b"constant")
        && (has(b"private") || has(b"internal"))
        && !selection.names_in(source.unit, &source.range).iter().any(is_symbol)
}

/// A directive counts the uses of a constant throughout the module.
fn without_use_orders(source: &DefinitionText<'_>) -> Excerpt {
    let (mut excerpt, mut lexer) = (source.whole(), source.lexer);
    if let Some(first) = lexer.find(|token| &source.text[token.clone()] == b"uselistorder") {
        let start = source.text[..first.start].trim_ascii_end().len();
        excerpt.replace(start..source.range.end, "\n}");
    }
    excerpt
}

fn declared_function(source: &DefinitionText<'_>) -> Excerpt {
    let (mut excerpt, groups) = (source.whole(), source.groups());
    let name = groups.iter().position(|group| group.word[0] == b'@').unwrap_or(0);
    for (index, Group { range, word }) in groups.iter().enumerate() {
        let before = groups[index.saturating_sub(1)].range.end;
        match *word {
            b"define" => excerpt.replace(range.clone(), "declare"),
            word if index < name && LINKAGES.contains(&word) => excerpt.remove(before..range.end),
            _ if index <= name => {}
            b"comdat" => {
                let named = groups.get(index + 1).filter(|next| next.word == b"(");
                excerpt.remove(before..named.map_or(range.end, |name| name.range.end));
            }
            b"prefix" | b"prologue" | b"personality" | [b'!' | b'{', ..] => {
                excerpt.remove(before..source.range.end);
                break;
            }
            _ => {}
        }
    }
    excerpt
}

fn without_debug_attachment(source: &DefinitionText<'_>) -> Excerpt {
    let mut excerpt = source.whole();
    for run in
        source.groups().windows(3).filter(|run| run[0].word == b"," && run[1].word == b"!dbg")
    {
        if is_numbered(run[2].word, b'!') {
            excerpt.remove(run[0].range.start..run[2].range.end);
        }
    }
    excerpt
}

/// The index of the first group after the type that starts at `start`.
fn type_end(groups: &[Group<'_>], start: usize) -> usize {
    let goes_on = |group: &&Group<'_>| matches!(group.word, b"*" | b"(" | b"addrspace");
    groups.len().min(start + 1 + groups.iter().skip(start + 1).take_while(goes_on).count())
}

fn declared_variable(source: &DefinitionText<'_>) -> Excerpt {
    let groups = source.groups();
    let is_keyword = |word: &[u8]| matches!(word, b"global" | b"constant" | b"alias" | b"ifunc");
    let Some(keyword) = groups.iter().position(|group| is_keyword(group.word)) else {
        return source.whole();
    };
    let has = |wanted: &[u8]| groups[..keyword].iter().any(|group| group.word == wanted);
    let is_alias = matches!(groups[keyword].word, b"alias" | b"ifunc");
    if !is_alias && (has(b"external") || has(b"extern_weak")) {
        return without_debug_attachment(source);
    }
    let (mut excerpt, end) = (source.whole(), type_end(&groups, keyword + 1));
    let (last, first_of_last) = (&groups[end - 1].range, groups[end - 1].word);
    if is_alias
        && first_of_last == b"("
        && !matches!(groups[end - 2].word, b"addrspace" | b"target")
    {
        excerpt.replace(source.range.start..groups[keyword + 1].range.start, "declare ");
        let name = lossy(groups[0].word);
        excerpt.replace(last.start..last.start, name);
        excerpt.remove(last.end..source.range.end);
        return excerpt;
    }
    excerpt.replace(groups[1].range.end..groups[1].range.end, " external");
    for pair in groups[1..keyword].windows(2) {
        if LINKAGES.contains(&pair[1].word) || pair[1].word == b"external" {
            excerpt.remove(pair[0].range.end..pair[1].range.end);
        }
    }
    if is_alias {
        // The type of the aliasee tells the address space.
        let space = groups[end..].windows(2).take(4).find(|pair| pair[0].word == b"addrspace");
        let space =
            space.map_or(&[][..], |pair| &source.text[pair[0].range.start..pair[1].range.end]);
        let text = format!("{} global", lossy(space));
        excerpt.replace(groups[keyword].range.clone(), text.trim_start().to_owned());
    }
    let alignment =
        groups[end..].windows(3).find(|run| run[0].word == b"," && run[1].word == b"align");
    let kept = alignment.map_or(last.end..last.end, |run| run[0].range.start..run[2].range.end);
    excerpt.remove(last.end..kept.start);
    excerpt.remove(kept.end..source.range.end);
    excerpt
}

/// A compile unit lists the types, variables and imports of the whole module.
fn without_lists_of_compile_unit(source: &DefinitionText<'_>) -> Excerpt {
    const LISTS: [&[u8]; 5] = [b"enums", b"retainedTypes", b"globals", b"imports", b"macros"];
    let mut excerpt = source.whole();
    if source.lexer.words().take(4).any(|word| word == b"!DICompileUnit") {
        let tokens: Vec<_> =
            source.lexer.map(|range| Group { word: &source.text[range.clone()], range }).collect();
        for run in tokens.windows(4) {
            if run[0].word == b"," && LISTS.contains(&run[1].word) && is_numbered(run[3].word, b'!')
            {
                excerpt.remove(run[0].range.start..run[3].range.end);
            }
        }
    }
    excerpt
}
