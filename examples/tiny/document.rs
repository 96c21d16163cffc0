//! One file of Tiny, as units of nestdb. An edit redoes the items that it touches, and those that use a
//! name whose meaning it changes.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use nestdb::Database;
use nestdb::build::{ItemId, Items, Position};
use nestdb::ir::Name;
use nestdb::source::{BuiltUnit, Diagnostic, File, Span, Unit};

use crate::lower::{self, Declared};
use crate::syntax::{self, Item};

/// An item as it was when it last had no syntax error, so that one such error causes no others.
struct Entry {
    syntax: Item,
    name: String,
    declared: Declared,
    /// The names that lowering it has looked up.
    mentions: Vec<String>,
}

#[derive(Default)]
struct Symbol {
    /// The items that have this name, in order. The first counts.
    definers: Vec<ItemId>,
    declared: Option<Declared>,
    readers: HashSet<ItemId>,
    unit: Option<(Unit, BuiltUnit)>,
}

pub struct Document {
    pub file: File,
    pub items: Items,
    entries: HashMap<ItemId, Entry>,
    symbols: HashMap<String, Symbol>,
    /// The item of each unit.
    owners: HashMap<Name, ItemId>,
    syntax_errors: BTreeMap<ItemId, Diagnostic>,
    /// The names that several items have.
    repeated: BTreeSet<String>,
}

impl Document {
    pub fn open(db: &mut Database, text: &str) -> Self {
        let starts_item = |line: &str| {
            ["fn ", "pub ", "extern ", "var "].iter().any(|word| line.starts_with(word))
        };
        let mut document = Self {
            file: db.load("tiny.ll", "").expect("an empty file loads"),
            items: Items::new(starts_item),
            entries: HashMap::new(),
            symbols: HashMap::new(),
            owners: HashMap::new(),
            syntax_errors: BTreeMap::new(),
            repeated: BTreeSet::new(),
        };
        document.edit(db, None, text.strip_prefix('\u{feff}').unwrap_or(text));
        document
    }

    /// Replaces the text between two positions, or all of it.
    pub fn edit(&mut self, db: &mut Database, range: Option<[Position; 2]>, new: &str) {
        let (mut names, mut stale) = (BTreeSet::new(), BTreeSet::new());
        for item in self.items.edit(range, new) {
            self.parse(item, &mut names);
        }
        for name in names {
            self.bind(db, name, &mut stale);
        }
        stale.into_iter().for_each(|item| self.lower(db, item));
    }

    /// Brings the entry of `item` up to date, and adds its old and its new name to `names`.
    fn parse(&mut self, item: ItemId, names: &mut BTreeSet<String>) {
        self.syntax_errors.remove(&item);
        let syntax = match self.items.text(item).map_or(Ok(None), syntax::parse) {
            Ok(syntax) => syntax,
            Err((message, span)) => {
                self.syntax_errors
                    .insert(item, Diagnostic::error(span, message).with_code("syntax"));
                return;
            }
        };
        self.forget_mentions(item);
        if let Some(old) = self.entries.remove(&item) {
            self.symbol(&old.name).definers.retain(|&other| other != item);
            names.insert(old.name);
        }
        if let Some(syntax) = syntax {
            let (name, declared) = lower::declare(&syntax);
            self.symbol(&name).definers.push(item);
            names.insert(name.clone());
            self.entries.insert(item, Entry { syntax, name, declared, mentions: Vec::new() });
        }
    }

    fn symbol(&mut self, name: &str) -> &mut Symbol {
        self.symbols.entry(name.to_owned()).or_default()
    }

    fn forget_mentions(&mut self, item: ItemId) {
        let mentions = self.entries.get_mut(&item).map(|entry| std::mem::take(&mut entry.mentions));
        for name in mentions.unwrap_or_default() {
            self.symbol(&name).readers.remove(&item);
        }
    }

    /// Settles what `name` means, and adds the items that have to be lowered again to `stale`.
    fn bind(&mut self, db: &mut Database, name: String, stale: &mut BTreeSet<ItemId>) {
        let symbol = self.symbols.entry(name.clone()).or_default();
        symbol.definers.sort_by_key(|&item| self.items.position(item, 0));
        let declared = symbol.definers.first().map(|item| self.entries[item].declared.clone());
        if declared != symbol.declared {
            symbol.declared = declared;
            stale.extend(&symbol.readers);
        }
        stale.extend(symbol.definers.first());
        if let Some((unit, built)) = symbol.unit.take_if(|_| symbol.definers.is_empty()) {
            self.file.remove(db, unit);
            built.name().and_then(|name| self.owners.remove(&name));
        }
        _ = if symbol.definers.len() > 1 {
            self.repeated.insert(name)
        } else {
            self.repeated.remove(&name)
        };
    }

    fn lower(&mut self, db: &mut Database, item: ItemId) {
        self.forget_mentions(item);
        let (Some(entry), symbols) = (self.entries.get_mut(&item), &mut self.symbols) else {
            return;
        };
        if symbols[&entry.name].definers.first() != Some(&item) {
            return;
        }
        let built = lower::lower(&entry.syntax, &mut |name| {
            let symbol = symbols.entry(name.to_owned()).or_default();
            entry.mentions.extend(symbol.readers.insert(item).then(|| name.to_owned()));
            symbol.declared.clone()
        });
        self.owners.extend(built.name().map(|name| (name, item)));
        let unit = self.file.commit(db, built.clone()).expect("the unit is for this file");
        symbols.entry(entry.name.clone()).or_default().unit = Some((unit, built));
    }

    /// The item whose text the spans of the unit `name` refer to, unless that has changed since.
    pub fn item_of(&self, name: Name) -> Option<ItemId> {
        self.owners.get(&name).copied().filter(|item| !self.syntax_errors.contains_key(item))
    }

    /// The unit whose spans refer to the text of `item`.
    pub fn unit_of(&self, item: ItemId) -> Option<&(Unit, BuiltUnit)> {
        let found = self.symbols[&self.entries.get(&item)?.name].unit.as_ref()?;
        (self.item_of(found.1.name()?) == Some(item)).then_some(found)
    }

    /// The errors that keep items from being units.
    pub fn errors(&self) -> impl Iterator<Item = (ItemId, Diagnostic)> {
        let repeated = self.repeated.iter().flat_map(|name| &self.symbols[name].definers[1..]);
        let error = Diagnostic::error(Span::default(), "an earlier item has this name")
            .with_code("redefinition");
        let syntax = self.syntax_errors.iter().map(|(&item, error)| (item, error.clone()));
        syntax.chain(repeated.map(move |&item| (item, error.clone())))
    }

    /// Each unit, with the offset in the file from which its spans count.
    pub fn units(&self) -> impl Iterator<Item = (usize, &BuiltUnit)> {
        let starts = self.items.iter().scan(0, |start, (item, text)| {
            Some((std::mem::replace(start, *start + text.len()), item))
        });
        starts.filter_map(|(start, item)| Some((start, &self.unit_of(item)?.1)))
    }
}
