//! Parsing, verifying and hashing one module or function of a dump.

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::pieces::Extent;
use crate::Database;
use crate::analysis::Checker;
use crate::compare::definitions::{Definitions, Home, Kind, mentions_in};
use crate::compare::diff::{Options, is_called};
use crate::compare::digest::hash;
use crate::compare::listing::Listing;
use crate::compare::module::Module;
use crate::compare::nested::ops_within;
use crate::compare::tokens::Context;
use crate::formats::Language;
use crate::formats::lexer::{Notation, lines, lossy};
use crate::ir::{Body, Op, Role};
use crate::source::{Db, Diagnostic, File, Span, Target};

/// A function as it reads in one [`Context`].
pub(super) struct Form {
    pub(super) digest: u64,
    /// Empty unless lines are wanted.
    pub(super) listing: Listing,
}

/// A function as one snapshot shows it.
pub(super) struct Appearance {
    pub(super) name: String,
    pub(super) text: Vec<u8>,
    /// How many lines of the dump precede the text.
    pub(super) line: usize,
    pub(super) size: usize,
    pub(super) has_body: bool,
    pub(super) alone: Form,
    /// `None` unless the snapshot is a valid module.
    pub(super) whole: Option<Form>,
}

impl Appearance {
    /// The range of the line with LLVM's `define`.
    pub(super) fn header_line(&self) -> Range<usize> {
        let found = lines(&self.text).find(|line| self.text[line.clone()].starts_with(b"define "));
        found.unwrap_or(self.text.len()..self.text.len())
    }

    pub(super) fn header(&self) -> &[u8] {
        &self.text[self.header_line()]
    }

    /// What LLVM's comment says of the attributes, whose group a snapshot of a function lacks.
    pub(super) fn attributes(&self) -> String {
        let comment = self.text.trim_ascii_start().strip_prefix(b"; Function Attrs: ");
        let line = comment.and_then(|rest| rest.split(|&byte| byte == b'\n').next());
        lossy(line.unwrap_or_default().trim_ascii())
    }
}

/// What one text holds.
#[derive(Default)]
pub(super) struct Reading {
    pub(super) functions: Vec<Rc<Appearance>>,
    /// Their spans count from the start of the text.
    pub(super) errors: Vec<Diagnostic>,
}

/// Holds a file for each sort of text. A snapshot is a new revision of it, so only the units that
/// differ from the one before are parsed.
pub(super) struct Reader<'a> {
    db: &'a mut Database,
    options: &'a Options,
    files: Vec<((Notation, Extent), File, Checker)>,
    /// The functions of the last module, by the hash of their text.
    known: FxHashMap<u64, Rc<Appearance>>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(db: &'a mut Database, options: &'a Options) -> Self {
        Self { db, options, files: Vec::new(), known: FxHashMap::default() }
    }

    /// Reads `text`, which `line` lines of the dump precede.
    pub(super) fn read(&mut self, sort: (Notation, Extent), text: &[u8], line: usize) -> Reading {
        let position = self.files.iter().position(|(own, ..)| *own == sort).unwrap_or_else(|| {
            let language = if sort.0 == Notation::Mlir { Language::Mlir } else { Language::Llvm };
            let file = File::empty(self.db, language.format(self.db.read_options()));
            self.files.push((sort, file, Checker::new(self.db, file)));
            self.files.len() - 1
        });
        let (_, file, checker) = &mut self.files[position];
        let file = *file;
        if let Err(error) = self.db.replace(file, text) {
            let error =
                Diagnostic::error(Span::default(), error.to_string()).with_code(error.code());
            return Reading { functions: Vec::new(), errors: vec![error] };
        }
        let (db, is_module) = (&*self.db, sort.1 == Extent::Module);
        let mut errors = checker.check(db);
        errors.retain(|it| it.is_error() && (is_module || !is_about_absent_module(db, file, it)));
        let functions = self.functions(file, line, is_module && errors.is_empty());
        if is_module {
            self.known = functions.iter().map(|it| (hash(&it.text), it.clone())).collect();
        }
        Reading { functions, errors }
    }

    fn functions(&self, file: File, line: usize, is_whole: bool) -> Vec<Rc<Appearance>> {
        let db = &*self.db;
        let module = Module::new(db, file, Definitions::of_units(db, file));
        let found = (0..).zip(&module.definitions.all).filter_map(|(index, definition)| {
            let Some((Kind::Function, name)) = &definition.title else { return None };
            let part = &definition.parts[0];
            let (unit, range, op) = match part.home {
                Home::Unit(unit) => (unit, 0..part.text.len(), None),
                Home::Nested(unit, op) => (unit, part.range.clone(), Some(op)),
                Home::Line(_) => return None,
            };
            let (text, body) = (&part.text[range.clone()], unit.body(db));
            let whole = is_whole.then(|| module.digest(db, index, Context::Whole));
            let is_same = |known: &&Rc<Appearance>| {
                is_whole && known.name == *name && known.whole.as_ref().map(|it| it.digest) == whole
            };
            if let Some(known) = self.known.get(&hash(text)).filter(is_same) {
                return Some(known.clone());
            }
            let wanted = self.options.function.as_ref();
            let has_lines = self.options.has_lines && wanted.is_none_or(|it| is_called(name, it));
            let form = |digest, context| {
                let tokens = has_lines.then(|| module.tokens(db, index, context));
                let listing = tokens.map(|tokens| module.listing(db, &tokens).shifted(line));
                Form { digest, listing: listing.unwrap_or_default() }
            };
            Some(Rc::new(Appearance {
                name: name.clone(),
                text: text.to_vec(),
                line: line + file.line_at(db, file.start_of(db, unit)? + range.start),
                size: op.map_or_else(
                    || size(body, module.definitions.notation),
                    |op| nested_size(body, op),
                ),
                has_body: definition.has_body,
                alone: form(module.digest(db, index, Context::Alone), Context::Alone),
                whole: whole.map(|digest| form(digest, Context::Whole)),
            }))
        });
        found.collect()
    }
}

impl Drop for Reader<'_> {
    fn drop(&mut self) {
        for (_, file, _) in self.files.drain(..) {
            file.close(self.db);
        }
    }
}

/// The ops of a function. Debug ops do not count, and phis do.
fn size(body: &Body, notation: Notation) -> usize {
    let ops = body.all_ops().filter(|&op| body.role(op) != Role::Debug).count();
    let later = body.all_blocks().filter(|&block| body.previous_block(block).is_some());
    let arguments = later.map(|block| body.arguments(block).len());
    ops.saturating_sub(1) + if notation == Notation::Llvm { arguments.sum() } else { 0 }
}

fn nested_size(body: &Body, function: Op) -> usize {
    ops_within(body, body.regions(function), |op| body.role(op) == Role::Debug).len()
}

/// Whether `error` may be due to nothing but the absence of the rest of the module.
fn is_about_absent_module(db: &dyn Db, file: File, error: &Diagnostic) -> bool {
    let at = error.span.start as usize;
    let Some((unit, start)) = file.unit_at(db, at) else { return false };
    let absent_in = |range: Range<usize>| {
        let mentions =
            mentions_in(db, unit, &(range.start.saturating_sub(start)..range.end - start));
        let names = mentions.iter().filter_map(move |mention| match mention.target {
            Target::Name(index) => Some(unit.references(db)[index as usize]),
            _ => None,
        });
        names.filter(move |&name| file.definers(db, name).next().is_none())
    };
    let line = file.line_range(db, file.line_at(db, at)).unwrap_or(at..at);
    if error.code == "misplaced-op" {
        // Only the op of the snapshot itself is not indented.
        return file.text(db, line).first().is_some_and(|first| !first.is_ascii_whitespace());
    }
    if error.code == "undefined-name" {
        return absent_in(error.span.range()).next().is_some();
    }
    // Nothing can be said of the members of a type that is not there.
    error.code != "dominance" && absent_in(line).any(|name| name.stem().starts_with('%'))
}
