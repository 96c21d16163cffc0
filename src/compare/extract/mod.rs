//! Cutting a module down to some of its functions.

mod llvm;
mod mlir;
mod selection;
mod spirv;

use self::selection::Selection;
use super::definitions::title_of;
use super::diff::{is_called, refuse_errors};
use super::error::CompareError;
use super::nested::nested_functions;
use super::spirv::assembly;
use crate::analysis::Checker;
use crate::formats::lexer::Notation;
use crate::formats::spirv::to_binary;
use crate::ir::Name;
use crate::source::{Db, File, Unit, UnitKind, in_parallel};

/// What becomes of the functions and variables that the extracted functions use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Callees {
    /// They are only declared.
    #[default]
    Declared,
    /// They keep their bodies and initialisers, as does all that those use.
    Defined,
}

/// A valid module with the `functions` of `file` and what they need, in the same format.
///
/// In LLVM IR and MLIR only the units that are needed are read, so errors in others do not matter.
pub fn extract(
    db: &dyn Db,
    file: File,
    functions: &[&str],
    callees: Callees,
) -> Result<Vec<u8>, CompareError> {
    let (notation, is_recursive) = (Notation::of(db, file), callees == Callees::Defined);
    if notation == Notation::Spirv {
        refuse_errors([(file, Checker::new(db, file).check(db))])?;
        let text = spirv::extract(&assembly(db, file)?, functions, is_recursive)?;
        return Ok(if file.format(db).word_size().is_some() { to_binary(&text)? } else { text });
    }
    let mut selection = Selection::new(db, file, &find(db, file, functions)?, is_recursive);
    match notation {
        Notation::Llvm => llvm::select(&mut selection),
        _ => mlir::select(&mut selection),
    }
    let units: Vec<Unit> = selection.units().collect();
    let found = in_parallel(db, &units, |db, unit| unit.diagnostics(db));
    let found = units.iter().zip(&found).map(|(&unit, found)| (unit, &found[..]));
    refuse_errors([(file, file.place(db, found))])?;
    Ok(selection.text())
}

/// The function that has each name exactly, or else all that it may mean. Other units are parsed only
/// to look for a function that is no unit.
fn find(db: &dyn Db, file: File, names: &[&str]) -> Result<Vec<(Name, Unit)>, CompareError> {
    let units = file.units(db).iter().copied();
    let functions = units.clone().filter(|unit| unit.kind(db) == UnitKind::Function);
    let mut all: Vec<_> = functions.filter_map(|unit| Some((unit.name(db)?, unit))).collect();
    find_among(&all, names).or_else(|_| {
        for unit in units.filter(|_| Notation::of(db, file) == Notation::Mlir) {
            all.extend(nested_functions(db, unit).iter().map(|function| (function.name, unit)));
        }
        find_among(&all, names)
    })
}

fn find_among(all: &[(Name, Unit)], names: &[&str]) -> Result<Vec<(Name, Unit)>, CompareError> {
    let titled: Vec<_> = all.iter().map(|&function| (title_of(function.0), function)).collect();
    let mut found = Vec::new();
    for &name in names {
        let mut meant: Vec<_> = titled.iter().filter(|(title, _)| is_called(title, name)).collect();
        if meant.iter().any(|(title, _)| title == name) {
            meant.retain(|(title, _)| title == name);
        }
        if meant.is_empty() {
            return Err(CompareError::NoSuchFunction(name.to_owned()));
        }
        found.extend(meant.into_iter().map(|(_, function)| *function));
    }
    Ok(found)
}
