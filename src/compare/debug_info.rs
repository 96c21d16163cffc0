//! The debug information that counts after all, and the metadata that is nothing else.

use super::definitions::{Class, Definitions, Home, Part, mentions_in};
use crate::formats::lexer::{Lexer, Notation};
use crate::source::{Db, Target};

/// The attachment by which BPF relocates a field. Its operand is the debug information of the type.
const RELOCATION: &[u8] = b"!llvm.preserve.access.index";

/// The keys under which MLIR's `llvm` dialect notes where a loop is in the source.
pub(super) const LOOP_PLACES: [&[u8]; 2] = [b"startLoc", b"endLoc"];

impl Definitions<'_> {
    /// Corrects the classes that the text of a definition alone has suggested.
    pub(super) fn reclassify_debug(&mut self, db: &dyn Db) {
        if self.all.iter().all(|definition| definition.class != Class::Debug) {
            return;
        }
        let indices = 0..self.all.len() as u32;
        let places: Vec<_> = indices.clone().filter(|&it| self.is_place_of_loop(db, it)).collect();
        places.into_iter().for_each(|index| self.all[index as usize].class = Class::Debug);

        let mut pending: Vec<_> = indices.flat_map(|index| self.cited_by(db, index)).collect();
        let mut is_seen = vec![false; self.all.len()];
        while let Some(index) = pending.pop() {
            if std::mem::replace(&mut is_seen[index as usize], true) {
                continue;
            }
            if let Some(class) = self.class_if_cited(index) {
                self.all[index as usize].class = class;
                pending.extend(self.uses(db, self.first_part(index)).map(|(_, used)| used));
            }
        }
    }

    fn first_part(&self, index: u32) -> &Part<'_> {
        &self.all[index as usize].parts[0]
    }

    /// The words after `name =`.
    fn words(&self, index: u32) -> impl Iterator<Item = &[u8]> {
        let part = self.first_part(index);
        Lexer::new(self.notation, part.text, part.range.clone()).words().skip(2)
    }

    /// Where `part` names another definition, and its index.
    fn uses(&self, db: &dyn Db, part: &Part<'_>) -> impl Iterator<Item = (usize, u32)> {
        let (mentions, names) = match part.home {
            Home::Unit(unit) | Home::Nested(unit, _) => {
                (mentions_in(db, unit, &part.range), unit.references(db))
            }
            Home::Line(_) => Default::default(),
        };
        mentions.iter().filter_map(|mention| {
            let Target::Name(name) = mention.target else { return None };
            Some((mention.span.start as usize, *self.by_name.get(&names[name as usize])?))
        })
    }

    /// Whether it is an `!llvm.loop` node that holds only itself and locations.
    fn is_place_of_loop(&self, db: &dyn Db, index: u32) -> bool {
        if self.all[index as usize].class != Class::Distinct {
            return false;
        }
        let uses: Vec<_> = self.uses(db, self.first_part(index)).map(|(_, used)| used).collect();
        let [own, rest @ ..] = &uses[..] else { return false };
        *own == index
            && !rest.is_empty()
            && rest.iter().all(|&used| self.all[used as usize].class == Class::Debug)
            && self.words(index).filter(|&word| word == b",").count() == rest.len()
    }

    /// What the definition names in a place where even debug information has a meaning.
    fn cited_by(&self, db: &dyn Db, index: u32) -> Vec<u32> {
        let definition = &self.all[index as usize];
        let may_cite = |part: &&Part<'_>| match self.notation {
            Notation::Llvm => {
                definition.has_body
                    && memchr::memmem::find(&part.text[part.range.clone()], RELOCATION).is_some()
            }
            _ => definition.class != Class::Debug,
        };
        let cited = definition.parts.iter().filter(may_cite).flat_map(|part| {
            self.uses(db, part).filter(|&(at, used)| {
                self.all[used as usize].class == Class::Debug && self.cites(&part.text[..at])
            })
        });
        cited.map(|(_, used)| used).collect()
    }

    /// Whether a name that follows `before` is in such a place.
    fn cites(&self, before: &[u8]) -> bool {
        let before = before.trim_ascii_end();
        if self.notation == Notation::Llvm {
            return before.ends_with(RELOCATION);
        }
        let key = before.strip_suffix(b"=").unwrap_or_default().trim_ascii_end();
        !before.ends_with(b"loc(") && !LOOP_PLACES.iter().any(|place| key.ends_with(place))
    }

    /// How the definition counts if code cites it: a location of MLIR, or a part of a type of LLVM.
    fn class_if_cited(&self, index: u32) -> Option<Class> {
        match self.words(index).find(|&word| word != b"distinct")? {
            b"loc" => Some(Class::Alias),
            b"!" => Some(self.all[index as usize].class),
            b"!DIBasicType" | b"!DICompositeType" | b"!DIDerivedType" | b"!DISubroutineType"
            | b"!DIEnumerator" | b"!DISubrange" => Some(Class::Value),
            _ => None,
        }
    }
}
