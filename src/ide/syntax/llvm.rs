//! The text of LLVM IR.

use super::{Namespace, Syntax, is_name_byte, is_number, quoted, unquoted, words};
use crate::ide::Edit;
use crate::ide::occurrences::{Entity, Occurrence};
use crate::ide::rename::{RenameError, Renaming};
use crate::ide::site::Site;
use crate::source::{Span, Target};

pub(super) struct Llvm;

impl Syntax for Llvm {
    fn comment(&self) -> &'static [u8] {
        b";"
    }

    fn is_sigil(&self, byte: u8) -> bool {
        b"%@!#$".contains(&byte)
    }

    fn escapes_quotes(&self) -> bool {
        false
    }

    fn namespace(&self) -> Namespace {
        Namespace::Function
    }

    /// Nodes and attribute groups have numbers, in any order. All other numbers follow from the order
    /// of the definitions, so none can be chosen.
    fn spell(&self, renaming: &Renaming<'_>, typed: &str) -> Option<String> {
        let name = unquoted(typed);
        let is_bare =
            name.bytes().all(is_name_byte) && name.starts_with(|c: char| !c.is_ascii_digit());
        match renaming.sigil {
            '!' | '#' if is_number(&renaming.old) => {
                Some(typed.parse::<u32>().ok().filter(|_| is_number(typed))?.to_string())
            }
            _ if is_bare => Some(name.to_owned()),
            '!' => None,
            _ => quoted(name).filter(|_| !is_number(typed)),
        }
    }

    fn respell(&self, renaming: &Renaming<'_>, written: &str, new: &str) -> String {
        match (renaming.sigil, written) {
            ('$', "comdat") => format!("comdat(${new})"),
            _ => new.to_owned(),
        }
    }

    fn side_edits(&self, renaming: &Renaming<'_>) -> Result<Vec<Edit>, RenameError> {
        let edit = match (renaming.entity, renaming.old.parse::<u64>()) {
            (Entity::Name(_), _) => spell_out_comdat(renaming),
            (_, Ok(number)) => spell_out_number(renaming.home, number + 1)?,
            _ => None,
        };
        Ok(Vec::from_iter(edit))
    }

    fn foreign_labels(&self, site: Site<'_>) -> Vec<Occurrence> {
        if memchr::memmem::find(site.text, b"blockaddress").is_none() {
            return Vec::new();
        }
        let words: Vec<Span> = words(self, site.text).collect();
        let addresses = words.windows(3).filter(|run| site.slice(run[0]) == "blockaddress");
        addresses.filter_map(|run| block_address(site, run[1], run[2])).collect()
    }

    fn expects_label(&self, line: &str) -> bool {
        line.split([' ', '\t', ',', '[']).rfind(|word| !word.is_empty()) == Some("label")
    }

    fn is_phi(&self, line: &str) -> bool {
        line.split_whitespace().nth(2) == Some("phi")
    }
}

/// The use of a block in `blockaddress(function, label)`.
fn block_address(site: Site<'_>, function: Span, label: Span) -> Option<Occurrence> {
    let mentions = site.map.mentions();
    let index =
        mentions.binary_search_by_key(&function.start, |mention| mention.span.start).ok()?;
    let Target::Name(index) = mentions[index].target else { return None };
    let home = *site.definers(site.unit.references(site.db)[index as usize]).first()?;
    let written = site.slice(label);
    let name = unquoted(written.strip_prefix('%')?);
    let mut origins = home.body.all_blocks().filter_map(|block| home.body.block_origin(block));
    let origin = origins.find(|&origin| unquoted(home.spelling.block(Some(origin))) == name)?;
    Some(Occurrence::usage(label, Entity::Block(home.unit, origin)))
}

/// A bare `comdat` means the one that is called as its global is.
fn spell_out_comdat(renaming: &Renaming<'_>) -> Option<Edit> {
    let site = Some(renaming.home).filter(|_| renaming.sigil == '@')?;
    let keyword =
        site.map.mentions().iter().find(|mention| site.slice(mention.span) == "comdat")?;
    Some(Edit { span: site.absolute(keyword.span), text: format!("comdat(${})", renaming.old) })
}

/// What has no written name takes the number after the last one. When that last one gets a name, the
/// `number` that followed it has to be written out, or uses of it and of later ones would go astray.
fn spell_out_number(site: Site<'_>, number: u64) -> Result<Option<Edit>, RenameError> {
    let Site { body, map, spelling, .. } = site;
    let uses_unwritten_name = map.mentions().iter().any(|mention| match mention.target {
        Target::Value(origin) => map.value(Some(origin)).is_empty(),
        Target::Block(origin) => map.block(Some(origin)).is_empty(),
        _ => false,
    });
    let name = number.to_string();
    let block = body.all_blocks().find(|&block| spelling.block(body.block_origin(block)) == name);
    let block = block.filter(|&block| site.label_span(block).is_empty());
    let value = body.all_values().find(|&value| spelling.value(body.value_origin(value)) == name);
    let value = value.filter(|&value| site.value_span(value).is_empty());
    let insert = |offset: u32, text| {
        Ok(Some(Edit { span: site.absolute(Span { start: offset, end: offset }), text }))
    };
    match (block, value.map(|value| body.producer(value))) {
        (None, None) => Ok(None),
        _ if !uses_unwritten_name && !block.is_some_and(|block| body.is_pinned(block)) => Ok(None),
        // The phis of a later block come before its first op.
        (Some(block), _)
            if body.previous_block(block).is_none() || body.arguments(block).is_empty() =>
        {
            let start = site.block_span(block).start;
            let line = site.line(start as usize).start;
            match site.slice(Span { start: line, end: start }).trim().is_empty() {
                true => insert(line, format!("{name}:{}", spelling.newline())),
                false => insert(start, format!("{name}: ")),
            }
        }
        (_, Some(Some(op))) => insert(site.op_span(op).start, format!("%{name} = ")),
        _ => Err(RenameError::Renumbers(format!("%{name}"))),
    }
}
