//! The built-in formats.

mod function_attributes;
pub(crate) mod lexer;
mod llvm;
pub(crate) mod mlir;
mod name_set;
mod scan;
pub(crate) mod shortcuts;
pub mod spirv;
pub(crate) mod syntax;
pub(crate) mod text;

use std::path::Path;
use std::sync::Arc;

pub(crate) use self::llvm::{plain_symbol as llvm_symbol, quoted as llvm_string};
use self::mlir::dialects::Dialects;
pub(crate) use self::mlir::plain_symbol as mlir_symbol;
use crate::source::{Db, File, Format, SourceError};

/// Why a file could not be loaded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    /// The path's extension names no format.
    #[error("the extension does not name a format")]
    UnknownExtension,
    /// The text was refused.
    #[error(transparent)]
    Source(#[from] SourceError),
}

/// A built-in format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Language {
    /// LLVM IR as text, or as bitcode, which is read as the text that `llvm-dis` prints.
    Llvm,
    /// MLIR as text.
    Mlir,
    /// A SPIR-V binary.
    SpirvBinary,
    /// SPIR-V assembly.
    SpirvAssembly,
}

/// Each language with its name, and the extensions of its files. MLIR's bytecode is listed so that
/// it gets a message of its own.
const LANGUAGES: &[(Language, &str, &[&str])] = &[
    (Language::Llvm, "llvm", &["ll", "llir", "bc"]),
    (Language::Mlir, "mlir", &["mlir", "ttir", "ttgir", "fir", "cir", "mlirbc"]),
    (Language::SpirvBinary, "spv", &["spv"]),
    (Language::SpirvAssembly, "spvasm", &["spvasm"]),
];

/// How files are read.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ReadOptions {
    /// Whether MLIR's `// -----` separates independent modules.
    pub split_input_file: bool,
    /// The MLIR ops that are known.
    pub dialects: Dialects,
}

impl ReadOptions {
    /// Adds a file to `db`, in the format that the extension of `path` names. Nothing is read from
    /// disk, and no unit is parsed until something asks.
    pub fn load(
        &self,
        db: &dyn Db,
        path: impl AsRef<Path>,
        text: impl Into<Vec<u8>>,
    ) -> Result<File, LoadError> {
        let language = Language::of_input(path.as_ref()).ok_or(LoadError::UnknownExtension)?;
        Ok(self.load_as(db, language, text)?)
    }

    /// Like [`ReadOptions::load`], for a file in `language`.
    pub fn load_as(
        &self,
        db: &dyn Db,
        language: Language,
        text: impl Into<Vec<u8>>,
    ) -> Result<File, SourceError> {
        File::new(db, language.format(self), text.into())
    }
}

impl Language {
    /// The name of each language.
    pub fn names() -> impl Iterator<Item = &'static str> {
        LANGUAGES.iter().map(|&(_, name, _)| name)
    }

    /// The language called `name`.
    pub fn named(name: &str) -> Option<Self> {
        LANGUAGES.iter().find(|&&(_, own, _)| own == name).map(|&(language, ..)| language)
    }

    /// The language that the extension of `path` names, in upper or lower case.
    pub fn of_path(path: &Path) -> Option<Self> {
        let extension = path.extension()?;
        let matches =
            |known: &[&str]| known.iter().any(|known| extension.eq_ignore_ascii_case(known));
        LANGUAGES.iter().find(|(.., known)| matches(known)).map(|&(language, ..)| language)
    }

    /// Like [`Language::of_path`], but an object file is taken to hold LLVM bitcode.
    pub fn of_input(path: &Path) -> Option<Self> {
        let extension = path.extension()?;
        let is_object = ["o", "obj"].iter().any(|object| extension.eq_ignore_ascii_case(object));
        if is_object { Some(Self::Llvm) } else { Self::of_path(path) }
    }

    /// The reader and printer of the language.
    #[doc(hidden)]
    pub fn format(self, options: &ReadOptions) -> Arc<dyn Format> {
        match self {
            Self::Llvm => Arc::new(llvm::Llvm),
            Self::Mlir => Arc::new(mlir::Mlir {
                dialects: options.dialects.clone(),
                splits: options.split_input_file,
            }),
            Self::SpirvBinary => Arc::new(spirv::Spirv::Binary),
            Self::SpirvAssembly => Arc::new(spirv::Spirv::Assembly),
        }
    }
}

/// The ops that `format` knows, if it is MLIR.
pub(crate) fn dialects_of(format: &dyn Format) -> Option<&Dialects> {
    (format as &dyn std::any::Any).downcast_ref::<mlir::Mlir>().map(|mlir| &mlir.dialects)
}

/// See [`Database::update_ods`](crate::Database::update_ods).
pub(crate) fn update_ods(
    db: &mut dyn Db,
    file: File,
    source: &Dialects,
) -> Result<(), SourceError> {
    let format: &dyn std::any::Any = file.format(db);
    let Some(old) = format.downcast_ref::<mlir::Mlir>() else { return Ok(()) };
    let mut changes = old.dialects.with_ods_of(source);
    let new = mlir::Mlir { dialects: changes.new_dialects().clone(), splits: old.splits };
    file.set_format(db, Arc::new(new), |text| changes.affect(text))
}

/// The rules for editing `format`. A host's own format is taken to look like MLIR, as the IR does.
pub(crate) fn syntax_of(format: &dyn Format) -> &'static dyn syntax::Syntax {
    match format.name() {
        "llvm" => &llvm::ide::LlvmSyntax,
        "spvasm" => &spirv::ide::SpirvSyntax,
        _ => &mlir::ide::MlirSyntax,
    }
}
