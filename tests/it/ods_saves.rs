//! Saving a `.td` file: what is read again, and that the result is that of a fresh start.

use std::fs;
use std::path::{Path, PathBuf};

use nestdb::Database;
use nestdb::dialect::{Dialects, OdsSources};
use nestdb::phase::PhaseMan;
use nestdb::source::{Diagnostic, File, Log};
use tempfile::TempDir;

use crate::ods::{TOY_ODS, upstream};

/// Each function uses other ops of the dialect.
pub const USERS: &str = "\
func.func @adds(%a: i32) -> i32 {
  %unused = toy.add wrap %a, %a : i32
  return %a : i32
}
func.func @draws(%p: !toy.point) {
  toy.draw at %p
  return
}
func.func @paints(%a: i32) {
  toy.paints %a
  return
}
func.func @plain(%a: i32) -> i32 {
  %b = call @adds(%a) : (i32) -> i32
  return %b : i32
}
";

/// A folder with a copy of the toy dialect, and a `nestdb.toml` that names it.
pub struct Workspace {
    folder: TempDir,
    root: String,
}

impl Workspace {
    pub fn new() -> Option<Self> {
        let workspace = Self { folder: tempfile::tempdir().unwrap(), root: upstream()? };
        fs::copy(TOY_ODS, workspace.path("toy.td")).unwrap();
        let config = format!("ods = ['toy.td']\ninclude = [{:?}]\n", workspace.root);
        fs::write(workspace.path("nestdb.toml"), config).unwrap();
        Some(workspace)
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Saves the `.td` file with `new` in the place of `old`.
    pub fn save(&self, old: &str, new: &str) {
        let text = fs::read_to_string(self.path("toy.td")).unwrap();
        assert!(text.contains(old), "{old}");
        fs::write(self.path("draft"), text.replacen(old, new, 1)).unwrap();
        fs::rename(self.path("draft"), self.path("toy.td")).unwrap();
    }

    fn dialects(&self) -> Dialects {
        let sources = OdsSources::new(vec![self.path("toy.td")], vec![self.root.clone().into()]);
        let mut dialects = Dialects::default();
        assert_eq!(dialects.load_ods(&sources).unwrap(), []);
        dialects
    }
}

struct Session {
    db: Database,
    file: File,
    phases: PhaseMan,
}

impl Session {
    fn new(workspace: &Workspace, text: &str) -> Self {
        let db = Database::builder().dialects(workspace.dialects()).build();
        let phases = PhaseMan::parse(db.phases(), "full").unwrap().certify(true);
        Self { file: db.load("a.mlir", text).unwrap(), db, phases }
    }

    fn result(&mut self) -> (String, Vec<Diagnostic>) {
        let report = self.phases.run(&mut self.db, self.file);
        (report.text(&self.db), report.diagnostics().to_vec())
    }

    /// Takes the saved file, and tells what ran.
    fn follow(&mut self, workspace: &Workspace, text: &str) -> Log {
        let (Self { db, file, phases }, dialects) = (&mut *self, workspace.dialects());
        let log = db.record(|db| {
            db.update_ods(*file, &dialects).unwrap();
            phases.run(db, *file)
        });
        assert_eq!(self.result(), Self::new(workspace, text).result());
        log
    }
}

#[test]
fn only_the_units_that_use_a_changed_op_are_read_again() {
    let Some(workspace) = Workspace::new() else { return };
    let mut session = Session::new(&workspace, USERS);
    assert!(!session.result().0.contains("%unused"));
    let mut save = |old, new| {
        workspace.save(old, new);
        let log = session.follow(&workspace, USERS);
        let read = ["adds", "draws", "paints", "plain"].into_iter();
        (
            read.filter(|name| log.count("parse", name) > 0).collect::<Vec<_>>(),
            log,
            session.result(),
        )
    };

    save("Adds two integers\";", "Sums\";\n\n").1.assert_nothing_ran();
    save("\"pick\"", "\"choose\"").1.assert_nothing_ran();

    let (read, _, (output, _)) = save("[Pure, Same", "[Same");
    assert!(read == ["adds"] && output.contains("%unused"), "{read:?}");

    // The unknown `toy.paints` is now one slip from an op.
    let (read, _, (_, diagnostics)) = save("\"choose\"", "\"paint\"");
    assert!(read == ["paints"] && diagnostics.iter().any(Diagnostic::is_error), "{read:?}");
    assert_eq!(save("\"paint\"", "\"pick\"").0, ["paints"]);
    assert_eq!(save("`at`", "`on`").0, ["draws"]);
}

#[test]
fn an_op_may_come_go_or_move_the_borders_of_units() {
    let Some(workspace) = Workspace::new() else { return };
    let text = [include_str!("../cases/ods/toy.mlir"), USERS].concat();
    let mut session = Session::new(&workspace, &text);
    session.result();
    let changes = [
        ("<\"func\"", "<\"routine\""),
        ("<\"call\"", "<\"invoke\""),
        ("[FunctionOpInterface, IsolatedFromAbove]", "[SymbolTable]"),
        ("[Terminator, ", "[Commutative, "),
        ("\"saturate\"", "\"clamp\""),
        ("\"point\"", "\"piont\""),
        ("name = \"toy\"", "name = \"tyo\""),
    ];
    for (old, new) in changes {
        for (old, new) in [(old, new), (new, old)] {
            workspace.save(old, new);
            session.follow(&workspace, &text);
        }
    }
}
