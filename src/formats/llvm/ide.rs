//! What an editor needs to know of LLVM IR's text.

use std::borrow::Cow;

use super::glossary;
use crate::formats::lexer::Notation;
use crate::formats::syntax::{
    Explanation, ForeignLabel, Namespace, OldName, SideEdit, Syntax, is_llvm_name, is_name_byte,
    is_number, quoted, unquoted, words,
};
use crate::source::{Db, File, Span, Target, Unit};

pub(crate) struct LlvmSyntax;

impl Syntax for LlvmSyntax {
    fn notation(&self) -> Notation {
        Notation::Llvm
    }

    fn is_sigil(&self, byte: u8) -> bool {
        b"%@!#$".contains(&byte)
    }

    fn namespace(&self) -> Namespace {
        Namespace::Function
    }

    /// Nodes and attribute groups have numbers, in any order. All other numbers follow from the order
    /// of the definitions, so none can be chosen.
    fn spell(&self, old: &OldName, typed: &str) -> Option<String> {
        let name = unquoted(typed);
        let is_bare =
            name.bytes().all(is_name_byte) && name.starts_with(|c: char| !c.is_ascii_digit());
        match old.sigil {
            '!' | '#' if is_number(&old.text) => {
                Some(typed.parse::<u32>().ok().filter(|_| is_number(typed))?.to_string())
            }
            _ if is_bare => Some(name.to_owned()),
            '!' => None,
            _ => quoted(name).filter(|_| !is_number(typed)),
        }
    }

    fn respell(&self, old: &OldName, written: &str, new: &str) -> String {
        match (old.sigil, written) {
            ('$', "comdat") => format!("comdat(${new})"),
            _ => new.to_owned(),
        }
    }

    fn is_reserved(&self, sigil: char, name: &str) -> bool {
        matches!(sigil, '@' | '!') && is_llvm_name(name)
    }

    fn side_edit(&self, db: &dyn Db, home: Unit, old: &OldName) -> Option<SideEdit> {
        match old.is_local {
            true => spell_out_number(db, home, old.text.parse::<u64>().ok()? + 1),
            false => spell_out_comdat(db, home, old),
        }
    }

    fn foreign_labels(&self, db: &dyn Db, file: File, unit: Unit) -> Vec<ForeignLabel> {
        let text = unit.text(db);
        if memchr::memmem::find(text, b"blockaddress").is_none() {
            return Vec::new();
        }
        let words: Vec<Span> = words(self, text).collect();
        let addresses = words.windows(3).filter(|run| slice(db, unit, run[0]) == "blockaddress");
        addresses.filter_map(|run| block_address(db, file, unit, [run[1], run[2]])).collect()
    }

    fn explain(&self, line: &[u8], column: usize) -> Option<Explanation> {
        glossary::explain(line, column)
    }

    fn expects_label(&self, line: &str) -> bool {
        line.split([' ', '\t', ',', '[']).rfind(|word| !word.is_empty()) == Some("label")
    }

    fn is_phi(&self, line: &str) -> bool {
        line.split_whitespace().nth(2) == Some("phi")
    }
}

fn slice(db: &dyn Db, unit: Unit, span: Span) -> Cow<'_, str> {
    String::from_utf8_lossy(&unit.text(db)[span.range()])
}

/// The use of a block in `blockaddress(function, label)`.
fn block_address(
    db: &dyn Db,
    file: File,
    unit: Unit,
    [function, label]: [Span; 2],
) -> Option<ForeignLabel> {
    let mentions = unit.source_map(db).mentions();
    let index =
        mentions.binary_search_by_key(&function.start, |mention| mention.span.start).ok()?;
    let Target::Name(index) = mentions[index].target else { return None };
    let definers = file.definers(db, unit.references(db)[index as usize]);
    let function = definers.min_by_key(|&definer| file.start_of(db, definer))?;
    let written = slice(db, unit, label);
    let name = unquoted(written.strip_prefix('%')?);
    let (body, spelling) = (function.body(db), function.spelling(db));
    let mut origins = body.all_blocks().filter_map(|block| body.block_origin(block));
    let block = origins.find(|&origin| unquoted(spelling.block(Some(origin))) == name)?;
    Some(ForeignLabel { span: label, function, block })
}

/// A bare `comdat` means the one that is called as its global is.
fn spell_out_comdat(db: &dyn Db, home: Unit, old: &OldName) -> Option<SideEdit> {
    let mut mentions = home.source_map(db).mentions().iter().filter(|_| old.sigil == '@');
    let keyword = mentions.find(|mention| slice(db, home, mention.span) == "comdat")?;
    Some(SideEdit::Replace(keyword.span, format!("comdat(${})", old.text)))
}

/// What has no written name takes the number after the last one. When that last one gets a name, the
/// `number` that followed it has to be written out, or uses of it and of later ones would go astray.
fn spell_out_number(db: &dyn Db, home: Unit, number: u64) -> Option<SideEdit> {
    let (body, map, spelling) = (home.body(db), home.source_map(db), home.spelling(db));
    let uses_unwritten_name = map.mentions().iter().any(|mention| match mention.target {
        Target::Value(origin) => map.value(Some(origin)).is_empty(),
        Target::Block(origin) => map.block(Some(origin)).is_empty(),
        _ => false,
    });
    let name = number.to_string();
    let block = body.all_blocks().find(|&block| spelling.block(body.block_origin(block)) == name);
    let block = block.filter(|&block| map.block(body.block_origin(block)).is_empty());
    let value = body.all_values().find(|&value| spelling.value(body.value_origin(value)) == name);
    let value = value.filter(|&value| map.value(body.value_origin(value)).is_empty());
    let op_span = |op| map.op(body.op_origin(op));
    let insert = |offset, text| Some(SideEdit::Replace(Span::new(offset, offset), text));
    match (block, value.map(|value| body.producer(value))) {
        (None, None) => None,
        _ if !uses_unwritten_name && !block.is_some_and(|block| body.is_pinned(block)) => None,
        // The phis of a later block come before its first op.
        (Some(block), _)
            if body.previous_block(block).is_none() || body.arguments(block).is_empty() =>
        {
            let start = body.ops(block).map(op_span).find(|span| !span.is_empty())?.start as usize;
            let before = &home.text(db)[..start];
            let line = memchr::memrchr(b'\n', before).map_or(0, |feed| feed + 1);
            match before[line..].trim_ascii().is_empty() {
                true => insert(line, format!("{name}:{}", spelling.newline())),
                false => insert(start, format!("{name}: ")),
            }
        }
        (_, Some(Some(op))) => insert(op_span(op).start as usize, format!("%{name} = ")),
        _ => Some(SideEdit::Impossible(format!("%{name}"))),
    }
}
