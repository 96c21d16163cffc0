//! What is known of MLIR ops: their custom syntax, effects, traits and roles.
//!
//! An op is described by ODS, by a table in the format of a user's `nestdb.toml`, or by both. A
//! [`Dialect`] adds what neither can say, such as a folder written in Rust.

mod built_in;
mod changes;
mod declared;
pub(crate) mod definition;
mod folders;
mod listing;
pub(super) mod newer;
mod ods;
mod parsers;
pub(crate) mod predicate;
mod sources;
pub(crate) mod spelling;
pub(crate) mod syntax;
mod table;
mod verifiers;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::{fs, io};

use rustc_hash::FxHashMap;

use self::definition::{Arity, Definition};
pub use self::listing::OpInfo;
pub use self::sources::OdsSources;
use self::syntax::Syntax;
pub use self::table::TableError;
use crate::dialect::Dialect;
use crate::ir::{Atom, Const, OpKind};
use crate::tablegen;

/// The name of the file in which users describe their ops.
pub(crate) const CONFIG_NAME: &str = "nestdb.toml";

bitflags::bitflags! {
    /// What only the MLIR reader needs to know of an op.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct OpFlags: u16 {
        /// The symbols in its region are a scope of their own.
        const SYMBOL_TABLE = 1;
        /// Something outside the function may refer to its block.
        const PINS_BLOCK = 1 << 1;
        /// Text that does not fit its syntax is read by inference, and is no error.
        const LENIENT = 1 << 2;
        /// It reads and writes those of its operands that are not tensors or scalars.
        const TOUCHES_BUFFERS = 1 << 3;
        /// In its regions, the ops of its dialect may go without the dialect's name.
        const DEFAULT_DIALECT = 1 << 4;
        /// All that is known of it comes from ODS, whose fields are the groups of its syntax.
        const DECLARED = 1 << 5;
        /// Only C++ can read its custom form.
        const INFERRED = 1 << 6;
        /// A newer MLIR may spell more, so a word that resembles nothing known is no error.
        const MAY_GROW = 1 << 7;
    }
}

/// All that is known of the ops of one name.
#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub(crate) kind: OpKind,
    pub(crate) syntax: Arc<Syntax>,
    pub(crate) flags: OpFlags,
    /// The op that ends a region whose custom form leaves its terminator out.
    pub(crate) implicit_terminator: Option<String>,
    /// The value of a constant op that spells none.
    pub(crate) implied: Option<Const>,
    /// What it is checked against.
    pub(crate) definition: Option<Arc<Definition>>,
    /// How text is read that does not fit the syntax.
    pub(crate) fallback: Option<Box<Entry>>,
}

impl Entry {
    pub(crate) fn has(&self, flags: OpFlags) -> bool {
        self.flags.intersects(flags)
    }

    /// Whether `count` results are more than the op has here, but a newer MLIR may give it.
    pub(crate) fn may_have_gained_results(&self, count: usize) -> bool {
        let is_exceeded = |definition: &Arc<Definition>| {
            count > definition.results.len()
                && definition.results.iter().all(|it| it.arity == Arity::One)
        };
        self.flags.contains(OpFlags::DECLARED | OpFlags::MAY_GROW)
            && self.definition.as_ref().is_some_and(is_exceeded)
    }
}

/// What a user's ODS files declare.
#[derive(Clone, Debug, Default)]
struct Declared {
    ops: FxHashMap<&'static str, DeclaredOp>,
    types: BTreeSet<String>,
    files: BTreeSet<PathBuf>,
}

#[derive(Clone, Debug)]
struct DeclaredOp {
    definition: Arc<Definition>,
    /// The sets in which the op means the same share this.
    entry: Arc<OnceLock<Box<Entry>>>,
}

impl DeclaredOp {
    fn entry(&self) -> &Entry {
        self.entry.get_or_init(|| {
            let own = declared::entry(self.definition.clone());
            // A core op keeps its role, for as long as its text fits the built-in syntax.
            let core = built_in::get(own.kind.name()).filter(|it| !it.has(OpFlags::DECLARED));
            Box::new(match core {
                Some(core) => Entry {
                    definition: own.definition.clone(),
                    fallback: (!own.has(OpFlags::INFERRED)).then(|| Box::new(own)),
                    ..core.clone()
                },
                None => own,
            })
        })
    }
}

/// The `arith` of `arith.addi`.
pub(crate) fn dialect_of(name: &str) -> &str {
    name.split_once('.').map_or(name, |(dialect, _)| dialect)
}

/// Why a dialect file could not be loaded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ConfigError {
    /// The file could not be read.
    #[error("cannot read {}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What went wrong.
        source: io::Error,
    },
    /// The file has a mistake.
    #[error("{}:{error}", path.display())]
    Table {
        /// The file.
        path: PathBuf,
        /// The mistake.
        error: TableError,
    },
}

/// The MLIR ops that a reader knows. The default has the built-in dialects. A clone is cheap.
#[derive(Clone, Debug, Default)]
pub struct Dialects {
    added: Arc<FxHashMap<&'static str, Entry>>,
    declared: Arc<Declared>,
    /// The ops that phases may change despite their [verifiers].
    rewritable: Arc<Vec<String>>,
    /// Equal for sets that are known to be equal, so that what was read with one serves the other.
    identity: u64,
}

impl Dialects {
    /// The nearest `nestdb.toml` in the folder of the file at `path`, or in one above it.
    pub fn find_config(path: &Path) -> Option<PathBuf> {
        let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path)).ok()?;
        path.ancestors().skip(1).map(|folder| folder.join(CONFIG_NAME)).find(|file| file.is_file())
    }

    /// Adds the ops that the dialect file at `path` describes itself. [`Config`](crate::config::Config)
    /// reads the ODS files that it lists too.
    pub fn load(&mut self, path: &Path) -> Result<(), ConfigError> {
        let text = fs::read_to_string(path)
            .map_err(|source| ConfigError::Io { path: path.to_owned(), source })?;
        self.add_table(&text).map_err(|error| ConfigError::Table { path: path.to_owned(), error })
    }

    /// Adds the ops that ODS files define, in place of built-in ones with their names. It gives the
    /// mistakes in the files, each of which costs only the ops that need what is broken.
    pub fn load_ods(&mut self, sources: &OdsSources) -> Result<Vec<tablegen::Error>, ConfigError> {
        let reader =
            sources.include.iter().fold(tablegen::Reader::new(), tablegen::Reader::include);
        Ok(self.add_records(&reader.read(sources.files()?)))
    }

    /// Like [`Dialects::load_ods`], for files that have been read.
    pub fn add_records(&mut self, records: &tablegen::Records) -> Vec<tablegen::Error> {
        let (read, declared) = (ods::read(records), Arc::make_mut(&mut self.declared));
        for definition in read.ops {
            let name = Atom::new(&definition.name).as_str();
            declared
                .ops
                .insert(name, DeclaredOp { definition: definition.into(), entry: Arc::default() });
        }
        declared.types.extend(read.types);
        declared.files.extend(records.files().map(Path::to_owned));
        self.renew_identity();
        read.errors
    }

    /// The ODS files that have been read, included ones too.
    pub fn ods_files(&self) -> impl Iterator<Item = &Path> {
        self.declared.files.iter().map(PathBuf::as_path)
    }

    /// Adds the ops that the text of a dialect file describes, in place of any with their names.
    pub fn add_table(&mut self, text: &str) -> Result<(), TableError> {
        let (entries, rewritable) = table::read(text)?;
        Arc::make_mut(&mut self.rewritable).extend(rewritable);
        self.extend(entries);
        Ok(())
    }

    /// Adds the ops of `dialect`, in place of any with their names.
    ///
    /// An op keeps the syntax that a table gave it. Without one it is read in generic form and in
    /// the usual custom form, `toy.add %a, %b {attributes} : types`.
    pub fn add(&mut self, dialect: &Dialect) {
        let entry = |&kind: &OpKind| match self.get(kind.name()) {
            Some(known) if !known.has(OpFlags::INFERRED) => {
                Entry { kind, fallback: None, ..known.clone() }
            }
            _ => Entry {
                kind,
                syntax: Syntax::usual(),
                flags: OpFlags::LENIENT,
                implicit_terminator: None,
                implied: None,
                definition: None,
                fallback: None,
            },
        };
        self.extend(dialect.ops().iter().map(entry).collect());
    }

    /// Every known op, ordered by name.
    pub fn ops(&self) -> Vec<OpKind> {
        self.op_names().into_iter().filter_map(|name| self.op(name)).collect()
    }

    /// The op called `name`, such as `arith.addi`.
    pub fn op(&self, name: &str) -> Option<OpKind> {
        self.get(name).map(|entry| entry.kind)
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Entry> {
        let declared = || self.declared.ops.get(name).map(DeclaredOp::entry);
        self.added.get(name).or_else(declared).or_else(|| built_in::get(name))
    }

    /// Whether a dialect file or a [`Dialect`] describes the op.
    pub(crate) fn is_added(&self, entry: &Entry) -> bool {
        self.added.contains_key(entry.kind.name())
    }

    pub(crate) fn identity(&self) -> u64 {
        self.identity
    }

    fn own_op_names(&self) -> impl Iterator<Item = &'static str> {
        self.added.keys().chain(self.declared.ops.keys()).copied()
    }

    fn extend(&mut self, entries: Vec<Entry>) {
        let named = entries.into_iter().map(|entry| (entry.kind.name(), entry));
        Arc::make_mut(&mut self.added).extend(named);
        self.renew_identity();
    }

    fn renew_identity(&mut self) {
        static NEXT_IDENTITY: AtomicU64 = AtomicU64::new(1);
        self.identity = NEXT_IDENTITY.fetch_add(1, Ordering::Relaxed);
    }
}
