//! Which files of a project define each external name, and where those files disagree.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::ir::Name;
use crate::source::{
    Changes, Db, Definition, Diagnostic, ExternalSymbol, File, Note, Span, Threads, Unit, UnitEnv,
    UnitKind,
};

/// An external symbol, and where it stands.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ProjectSymbol {
    /// Its file.
    pub file: File,
    /// The unit that defines or declares it.
    pub unit: Unit,
    /// The symbol.
    pub symbol: ExternalSymbol,
}

/// Why a symbol cannot be linked with a definition in another file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LinkError {
    /// The symbol. If it is a strong definition, the two clash; else their types differ.
    pub own: ProjectSymbol,
    /// The definition in the other file.
    pub other: ProjectSymbol,
}

/// The definitions of one name, each list in the order of the files.
#[derive(Default)]
struct Definitions {
    strong: Vec<ProjectSymbol>,
    weak: Vec<ProjectSymbol>,
}

impl Definitions {
    fn like(&mut self, symbol: &ExternalSymbol) -> &mut Vec<ProjectSymbol> {
        if symbol.definition == Definition::Strong { &mut self.strong } else { &mut self.weak }
    }
}

struct FileSymbols {
    changes: Changes,
    /// Units stay here until they are done, so an update that is cancelled loses none.
    pending: FxHashSet<Unit>,
    units: FxHashMap<Unit, Vec<ExternalSymbol>>,
    /// The units that have errors.
    faulty: FxHashSet<Unit>,
}

/// The external symbols of some files. An update asks only the units that edits have concerned.
#[derive(Default)]
pub(crate) struct SymbolTable {
    order: Vec<File>,
    positions: FxHashMap<File, usize>,
    files: FxHashMap<File, FileSymbols>,
    definitions: FxHashMap<Name, Definitions>,
    /// The units that define or declare each name.
    holders: FxHashMap<Name, SmallVec<[(File, Unit); 1]>>,
    /// The names whose holders may have other errors than when those were last looked for.
    unchecked: FxHashSet<Name>,
}

impl SymbolTable {
    pub(crate) fn update(&mut self, db: &dyn Db, files: &[File]) {
        if self.order != files {
            self.set_files(db, files);
        }
        let mut pending = Vec::new();
        for (&file, known) in &mut self.files {
            known.pending.extend(known.changes.take());
            pending.extend(known.pending.iter().map(|&unit| (file, unit)));
        }
        pending.sort_by_key(|(file, _)| self.positions[file]);
        let found = Threads::Own.map(db, &pending, |db, &(file, unit)| {
            if file.has(db, unit) { unit.external_symbols(db).to_vec() } else { Vec::new() }
        });
        for ((file, unit), symbols) in pending.into_iter().zip(found) {
            self.set(file, unit, symbols);
        }
        self.find_faulty(db);
    }

    fn find_faulty(&mut self, db: &dyn Db) {
        let holders = self.unchecked.iter().filter_map(|name| self.holders.get(name)).flatten();
        let pending = self
            .files
            .iter()
            .flat_map(|(&file, known)| known.pending.iter().map(move |&unit| (file, unit)));
        for (file, unit) in holders.copied().chain(pending).collect::<FxHashSet<_>>() {
            let is_faulty = !self.errors(db, file, unit).is_empty();
            let Some(known) = self.files.get_mut(&file) else { continue };
            _ = if is_faulty { known.faulty.insert(unit) } else { known.faulty.remove(&unit) };
        }
        self.unchecked = FxHashSet::default();
        self.files.values_mut().for_each(|known| known.pending = FxHashSet::default());
    }

    fn set_files(&mut self, db: &dyn Db, files: &[File]) {
        for &file in files {
            self.files.entry(file).or_insert_with(|| FileSymbols {
                changes: file.changes(db),
                pending: FxHashSet::default(),
                units: FxHashMap::default(),
                faulty: FxHashSet::default(),
            });
        }
        self.order = files.to_vec();
        self.positions = files.iter().copied().zip(0..).collect();
        let positions = &self.positions;
        self.files.retain(|file, _| positions.contains_key(file));
        self.holders.retain(|_, holders| {
            holders.retain(|(file, _)| positions.contains_key(file));
            !holders.is_empty()
        });
        self.unchecked.extend(self.holders.keys());
        self.definitions.retain(|_, Definitions { strong, weak }| {
            for list in [&mut *strong, &mut *weak] {
                list.retain(|found| positions.contains_key(&found.file));
                list.sort_by_key(|found| positions[&found.file]);
            }
            !strong.is_empty() || !weak.is_empty()
        });
    }

    fn set(&mut self, file: File, unit: Unit, symbols: Vec<ExternalSymbol>) {
        let Some(known) = self.files.get_mut(&file) else { return };
        let old = match symbols.is_empty() {
            true => known.units.remove(&unit),
            false => known.units.insert(unit, symbols.clone()),
        };
        let old = old.unwrap_or_default();
        if old == symbols {
            return;
        }
        self.unchecked.extend(old.iter().chain(&symbols).map(|symbol| symbol.name));
        for symbol in &old {
            let holders = self.holders.entry(symbol.name).or_default();
            holders.retain(|holder| *holder != (file, unit));
            if holders.is_empty() {
                self.holders.remove(&symbol.name);
            }
            let Some(all) = self.definitions.get_mut(&symbol.name) else { continue };
            all.like(symbol).retain(|found| (found.file, found.unit) != (file, unit));
            if all.strong.is_empty() && all.weak.is_empty() {
                self.definitions.remove(&symbol.name);
            }
        }
        symbols.iter().for_each(|it| self.holders.entry(it.name).or_default().push((file, unit)));
        // Within a file, the order follows from the symbols alone, and so from no history of edits.
        let order = |found: &ProjectSymbol| {
            let ExternalSymbol { local_name: name, ty, kind, .. } = &found.symbol;
            (name.scope().as_str(), name.to_string(), ty.to_string(), *kind as u8)
        };
        for symbol in symbols.into_iter().filter(|it| it.definition != Definition::Declared) {
            let list = self.definitions.entry(symbol.name).or_default().like(&symbol);
            let new = ProjectSymbol { file, unit, symbol };
            let index = list.partition_point(|found| match found.file == file {
                true => order(found) < order(&new),
                false => self.positions[&found.file] < self.positions[&file],
            });
            list.insert(index, new);
        }
    }

    /// The definition that a linker keeps: the only strong one, or else the first weak one.
    pub(crate) fn resolve(&self, name: Name) -> Option<&ProjectSymbol> {
        let Definitions { strong, weak } = self.definitions.get(&name)?;
        match &strong[..] {
            [] => weak.first(),
            [only] => Some(only),
            _ => None,
        }
    }

    /// What `own` cannot be linked with. A file's own checks see to what is wrong within it.
    fn conflict(&self, db: &dyn Db, own: &ProjectSymbol) -> Option<&ProjectSymbol> {
        let name = own.symbol.name;
        if own.symbol.definition == Definition::Strong {
            return self.definitions[&name].strong.iter().find(|other| other.file != own.file);
        }
        self.resolve(name).filter(|other| other.file != own.file && !own.fits(db, other))
    }

    pub(crate) fn errors(&self, db: &dyn Db, file: File, unit: Unit) -> Vec<LinkError> {
        let symbols = self.files.get(&file).and_then(|known| known.units.get(&unit));
        let errors = symbols.into_iter().flatten().filter_map(|symbol| {
            let own = ProjectSymbol { file, unit, symbol: symbol.clone() };
            Some(LinkError { other: self.conflict(db, &own)?.clone(), own })
        });
        errors.collect()
    }

    /// The errors of all units of `file`, in no particular order.
    pub(crate) fn errors_of_file(&self, db: &dyn Db, file: File) -> Vec<LinkError> {
        let units = self.files.get(&file).into_iter().flat_map(|known| &known.faulty);
        units.flat_map(|&unit| self.errors(db, file, unit)).collect()
    }
}

impl ProjectSymbol {
    fn has_kind_of(&self, other: &Self) -> bool {
        let kinds = [self.symbol.kind, other.symbol.kind];
        kinds[0] == kinds[1] || kinds.contains(&UnitKind::Other)
    }

    /// The types of two formats cannot be compared.
    fn fits(&self, db: &dyn Db, other: &Self) -> bool {
        let (format, env) = (self.file.format(db), UnitEnv::new(db, self.unit));
        let is_same = |a, b| format.is_same_type(a, b, &env);
        self.has_kind_of(other)
            && (format.name() != other.file.format(db).name()
                || self.symbol.ty.fits(&other.symbol.ty, is_same))
    }

    /// A diagnostic at the symbol's name, counted from the start of its file.
    fn diagnostic(&self, db: &dyn Db, message: String) -> Diagnostic {
        let map = self.unit.source_map(db);
        let defined = map.definitions().iter().find(|(name, _)| *name == self.symbol.local_name);
        let start = Span { end: map.content().start, ..map.content() };
        let found = Diagnostic::error(defined.map_or(start, |&(_, span)| span), message);
        self.unit.place(db, found, self.file.start_of(db, self.unit).unwrap_or_default())
    }
}

impl LinkError {
    /// The error at its place in the file, with a note at the other definition.
    pub(crate) fn diagnostic(&self, db: &dyn Db) -> Diagnostic {
        let Self { own, other } = self;
        let name = own.symbol.name;
        let (code, message, note) = match own.symbol.definition {
            Definition::Strong => {
                let message = format!("`{name}` is also defined in another file");
                ("link-clash", message, "the other definition is here")
            }
            _ => {
                let describe = |found: &ProjectSymbol| match found.symbol.kind {
                    _ if own.has_kind_of(other) => format!("has the type `{}`", found.symbol.ty),
                    UnitKind::Function => "is a function".to_owned(),
                    _ => "is a variable".to_owned(),
                };
                let (here, there) = (describe(own), describe(other));
                let message = format!("`{name}` {here} here, but its definition {there}");
                ("link-mismatch", message, "defined here")
            }
        };
        let mut found = own.diagnostic(db, message).with_code(code);
        let span = Some(other.diagnostic(db, String::new()).span).filter(|span| !span.is_empty());
        found.notes.extend(span.map(|span| Note {
            message: note.to_owned(),
            span: Some(span),
            file: Some(other.file),
        }));
        found
    }
}
