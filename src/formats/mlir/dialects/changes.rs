//! Going from one reading of ODS files to the next, and which texts that concerns.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{DeclaredOp, Dialects};
use crate::formats::mlir::lex;

/// The difference between two sets of ops.
pub(crate) struct Changes {
    old: Dialects,
    new: Dialects,
    /// The words by which a text can name a changed op: with its dialect, and without.
    words: FxHashSet<&'static [u8]>,
    /// Whether an op or a type has come or gone, so that an unknown name may now be a slip for another.
    has_other_names: bool,
    /// For each name that was asked about, whether it is.
    slips: FxHashMap<String, bool>,
}

impl Dialects {
    /// These ops with what ODS declares for `source`. Those that mean the same keep their kinds, so
    /// what was read with them stays valid.
    pub(crate) fn with_ods_of(&self, source: &Self) -> Changes {
        let (mut new, mut changed) = (self.clone(), FxHashSet::default());
        new.declared = source.declared.clone();
        for (&name, op) in &mut Arc::make_mut(&mut new.declared).ops {
            match self.declared.ops.get(name) {
                Some(old) if old.definition == op.definition => *op = old.clone(),
                Some(old) if old.definition.means_the_same(&op.definition) => {
                    op.entry = old.entry.clone();
                }
                _ => {
                    changed.insert(name);
                }
            }
        }
        changed.extend(self.declared.ops.keys().filter(|&it| !new.declared.ops.contains_key(it)));
        let is_in_both =
            |name| [self, &new].iter().all(|dialects| dialects.declared.ops.contains_key(name));
        let has_other_names =
            !changed.iter().all(is_in_both) || self.declared.types != new.declared.types;
        // A text holds a terminator without naming it.
        let holds_changed = |op: &DeclaredOp| {
            op.definition.terminator.as_deref().is_some_and(|name| changed.contains(name))
        };
        let holders = new.declared.ops.iter().filter(|(_, op)| holds_changed(op));
        let names = holders.map(|(&name, _)| name).chain(changed.iter().copied());
        let spellings = names.flat_map(|name| [name, name.split_once('.').map_or(name, |it| it.1)]);
        let first_word = |name: &'static str| &name.as_bytes()[..lex::word_end(name.as_bytes(), 0)];
        let words = spellings.map(first_word).collect();
        new.renew_identity();
        Changes { old: self.clone(), new, words, has_other_names, slips: FxHashMap::default() }
    }
}

impl Changes {
    pub(crate) fn new_dialects(&self) -> &Dialects {
        &self.new
    }

    /// Whether `text` may be read in another way than before.
    pub(crate) fn affect(&mut self, text: &[u8]) -> bool {
        let mut at = 0;
        while at < text.len() && (self.has_other_names || !self.words.is_empty()) {
            let end = match text[at] {
                b'%' | b'^' | b'@' | b'#' | b'!' => lex::word_end(text, at + 1),
                _ => lex::word_end(text, at).max(at + 1),
            };
            if (lex::starts_word(text[at]) || text[at] == b'!') && self.affect_word(&text[at..end])
            {
                return true;
            }
            at = end;
        }
        false
    }

    fn affect_word(&mut self, word: &[u8]) -> bool {
        if self.words.contains(word) {
            return true;
        }
        let name = str::from_utf8(word).unwrap_or_default();
        if !self.has_other_names || !name.contains('.') || self.new.get(name).is_some() {
            return false;
        }
        let differs = || match name.starts_with('!') {
            true => self.old.meant_type(name) != self.new.meant_type(name),
            false => self.old.meant(name) != self.new.meant(name),
        };
        *self.slips.entry(name.to_owned()).or_insert_with(differs)
    }
}
