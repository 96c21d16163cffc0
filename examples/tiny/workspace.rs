//! The files of one program, and what nestdb finds in them.

use std::collections::BTreeMap;

use nestdb::Database;
use nestdb::build::{ItemId, Position};
use nestdb::ir::{IntOp, Role};
use nestdb::lints::{Linted, Lints};
use nestdb::phase::Pipeline;
use nestdb::source::{Diagnostic, Project, Span};

use crate::document::Document;

/// A diagnostic in the positions of Tiny's source, with those of its notes.
pub struct Finding {
    pub diagnostic: Diagnostic,
    pub range: [Position; 2],
    pub notes: Vec<([Position; 2], String)>,
}

pub struct Workspace {
    pub db: Database,
    pub documents: BTreeMap<String, Document>,
    project: Project,
    lints: Pipeline,
}

/// Tiny's own lint.
fn useless_remainder(unit: &mut Linted<'_, '_>) {
    for op in unit.running(|role| role == Role::Int(IntOp::SRem)) {
        let [dividend, divisor] =
            [0, 1].map(|index| unit.operand(op, index).map(|it| it.bounds(true)));
        if dividend.zip(divisor).is_some_and(|((low, high), (least, _))| 0 <= low && high < least) {
            unit.warn(op, "this remainder is always its left side", None);
        }
    }
}

impl Workspace {
    pub fn new() -> Self {
        let (db, lints) =
            (Database::new(), Lints::default().with("useless-remainder", useless_remainder));
        Self {
            project: Project::new(&db, []),
            db,
            documents: BTreeMap::new(),
            lints: lints.pipeline(),
        }
    }

    /// Opens the file `name` with this text, or closes it.
    pub fn set(&mut self, name: &str, text: Option<&str>) {
        let old = match text {
            Some(text) => {
                self.documents.insert(name.to_owned(), Document::open(&mut self.db, text))
            }
            None => self.documents.remove(name),
        };
        self.project.set_files(&mut self.db, self.documents.values().map(|document| document.file));
        old.into_iter().for_each(|old| old.file.close(&mut self.db));
    }

    pub fn findings(&self, document: &Document) -> Vec<Finding> {
        let (db, file) = (&self.db, document.file);
        let found = self
            .project
            .check(db, &self.lints, file)
            .into_iter()
            .chain(self.project.link_diagnostics(db, file));
        let placed = found.filter_map(|found| Some((document.item_of(found.built_unit?)?, found)));
        let finding = |(item, diagnostic): (ItemId, Diagnostic)| {
            let range =
                |span: Span| [span.start, span.end].map(|it| document.items.position(item, it));
            // The spans of a note in another file count from an item of that file.
            let notes = diagnostic.notes.iter().filter(|note| note.file.is_none());
            let notes = notes.filter_map(|note| Some((range(note.span?), note.message.clone())));
            Finding { range: range(diagnostic.span), notes: notes.collect(), diagnostic }
        };
        let mut findings: Vec<_> = document.errors().chain(placed).map(finding).collect();
        findings.sort_by_key(|finding| finding.range[0]);
        findings
    }

    /// The end of each variable or call on these `lines` that always has one value, and that value.
    pub fn hints(&self, document: &Document, [first, last]: [usize; 2]) -> Vec<(Position, String)> {
        let (db, mut hints) = (&self.db, Vec::new());
        for item in document.items.on_lines(first..=last) {
            let Some(&(unit, _)) = document.unit_of(item) else { continue };
            let (body, map) = (unit.body(db), unit.source_map(db));
            for (value, constant) in self.project.constants(db, unit).iter() {
                let op = body
                    .producer(value)
                    .filter(|&op| matches!(body.role(op), Role::Load { .. } | Role::Call));
                let hint = op.zip(constant.as_int());
                hints.extend(hint.map(|(op, int)| {
                    (document.items.position(item, map.op(body.op_origin(op)).end), int.to_string())
                }));
            }
        }
        hints
    }
}
