//! What a phase can do besides rewriting: read its host's inputs, report, and add units.

use std::sync::{Arc, OnceLock};

use nestdb::Database;
use nestdb::ir::{Const, Importer, Int, Role};
use nestdb::phase::{Cleanup, ModulePhase, Phase, PhaseMan, Rewriter, World};
use nestdb::source::{Anchor, Diagnostic, Severity, Span};
use nestdb::testing::Fixture;
use salsa::Setter;

use crate::support::result;

const MODULE: &str = "\
declare void @old()
define i32 @f() {
  call void @old()
  ret i32 1
}
define i32 @g() {
  ret i32 2
}
";

#[salsa::input]
pub struct Setting {
    #[returns(copy)]
    pub number: i64,
}

pub type SharedSetting = Arc<OnceLock<Setting>>;

/// A local phase made of a closure.
pub struct Local<F>(pub &'static str, pub F);

impl<F: Fn(&mut Rewriter<'_>) + Send + Sync + 'static> Phase for Local<F> {
    fn name(&self) -> &str {
        self.0
    }

    fn run(&self, unit: &mut Rewriter<'_>) {
        self.1(unit);
    }
}

/// A module phase made of a closure.
pub struct Whole<F>(pub &'static str, pub F);

impl<F: Fn(&mut World<'_>) + Send + Sync + 'static> Phase for Whole<F> {
    fn name(&self) -> &str {
        self.0
    }

    fn as_module(&self) -> Option<&dyn ModulePhase> {
        Some(self)
    }
}

impl<F: Fn(&mut World<'_>)> ModulePhase for Whole<F> {
    fn run_module(&self, world: &mut World<'_>) {
        self.1(world);
    }
}

/// Has each `ret` of the number `old` give `new`.
pub fn change_result(unit: &mut Rewriter<'_>, old: i64, new: i64) {
    let body = unit.input();
    for op in body.all_ops().filter(|&op| body.role(op) == Role::Return) {
        let value = body.operand(op, 0);
        if body.as_const(value).and_then(Const::as_int).and_then(Int::to_i64) == Some(old) {
            let new = unit.edit().constant(body.ty(value), Const::Int(Int::new(32, new)));
            unit.edit().set_operand(op, 0, new);
        }
    }
}

/// A database in which `set-one`, and the module phase `set-two`, put a setting for those results.
pub fn with_setting(number: i64) -> (Database, Setting) {
    let shared = SharedSetting::default();
    let (one, two) = (shared.clone(), shared.clone());
    let set_one = Local("set-one", move |unit: &mut Rewriter<'_>| {
        change_result(unit, 1, one.get().unwrap().number(unit.db()));
    });
    let set_two = Whole("set-two", move |world: &mut World<'_>| {
        world.for_each(two.get().unwrap().number(world.db()), |unit, &number| {
            unit.rewrite(number, |unit, &number| change_result(unit, 2, number))
        });
    });
    let db = Database::builder().phase(set_one).phase(set_two).build();
    let setting = *shared.get_or_init(|| Setting::new(&db, number));
    (db, setting)
}

#[test]
fn a_phase_runs_again_when_an_input_of_its_host_changes() {
    for pipeline in ["set-one,set-two", "set-two,fix(set-one,dce),cleanup", "fix(set-one,set-two)"]
    {
        let (mut db, setting) = with_setting(7);
        let file = db.load("a.ll", MODULE).unwrap();
        let mut phases = PhaseMan::parse(&db, pipeline).unwrap();
        assert_eq!(result(&mut db, &mut phases, file).matches("ret i32 7").count(), 2);
        db.record(|db| drop(phases.run(db, file))).assert_nothing_ran();
        setting.set_number(&mut db).to(8);
        assert_eq!(
            result(&mut db, &mut phases, file).matches("ret i32 8").count(),
            2,
            "{pipeline}"
        );
    }
}

#[test]
fn work_in_a_loop_gets_the_argument_of_its_own_turn() {
    let phase = Whole("count", |world: &mut World<'_>| {
        for old in 1..5 {
            world.for_each(old, |unit, &old| {
                unit.rewrite(old, |unit, &old| change_result(unit, old, old + 1))
            });
        }
    });
    let fixture = Fixture::builder("a.ll", MODULE).phase(phase).pipeline("count").build();
    assert_eq!(fixture.output().matches("ret i32 5").count(), 2);
}

#[test]
fn a_phase_reports_at_the_place_of_an_op_and_only_once() {
    let phase = Local("note-calls", |unit: &mut Rewriter<'_>| {
        let body = unit.input();
        for call in body.all_ops().filter(|&op| body.role(op) == Role::Call) {
            unit.report(
                Anchor::Op(call),
                Diagnostic::new(Severity::Warning, Span::default(), "a call"),
            );
        }
    });
    let text = MODULE.replace("ret i32 1", "%x = add i32 1, 1\n  ret i32 %x");
    let builder = Fixture::builder("a.ll", text).phase(phase);
    let mut fixture = builder.pipeline("fix(note-calls,sccp,cleanup)").build();
    assert_eq!(fixture.messages(), "3:3: warning: a call\n");
    fixture.replace("@f() {\n", "@f() {\n\n").run();
    assert_eq!(fixture.messages(), "4:3: warning: a call\n");
    fixture.replace("  call void @old()\n", "").run();
    assert_eq!(fixture.messages(), "");
}

/// A phase that redirects the calls of `@old` to the function that `text` declares.
fn redirecting(text: &'static str) -> impl Phase {
    Local("redirect", move |unit: &mut Rewriter<'_>| {
        let (body, env) = (unit.input(), unit.env());
        let is_old = |&op: &_| body.callee(op).is_some_and(|slot| env.name(slot).plain() == "old");
        let Some(call) = body.all_ops().find(is_old) else { return };
        let mut importer = Importer::new(body, env.own_slots());
        let slot = importer.slot(unit.require(text));
        let callee = unit.edit().constant(body.ty(body.operand(call, 0)), Const::Slot(slot));
        unit.edit().set_operand(call, 0, callee);
        importer.finish(unit.edit());
    })
}

#[test]
fn a_phase_adds_the_unit_that_it_requires_unless_the_file_has_it() {
    let builder = Fixture::builder("a.ll", MODULE).phase(redirecting("declare void @new()"));
    let mut fixture = builder.pipeline("cleanup,redirect,full").verify_each(true).build();
    let declarations = |fixture: &Fixture| {
        fixture
            .output()
            .lines()
            .filter(|line| line.starts_with("declare"))
            .collect::<Vec<_>>()
            .join("\n")
    };
    assert_eq!(declarations(&fixture), "declare void @new()");
    fixture.replace("define i32 @g", "declare void @new() cold\ndefine i32 @g").run();
    assert_eq!(declarations(&fixture), "declare void @new() cold");
    fixture.replace("declare void @new() cold\n", "").replace("  call void @old()\n", "").run();
    assert_eq!(declarations(&fixture), "");
}

#[test]
fn a_required_unit_goes_into_the_module_of_its_user() {
    let text = "module @m {\n  func.func private @old()\n  func.func @f() {\n    call @old() : () -> ()\n    return\n  }\n}\n";
    let builder = Fixture::builder("a.mlir", text).phase(redirecting("func.func private @new()"));
    let output = builder.pipeline("redirect,cleanup").verify_each(true).build().output();
    assert!(output.contains("call @new()") && !output.contains("@old"), "{output}");
    assert_eq!(Fixture::new("a.mlir", &output, "").messages(), "");
}

#[test]
fn a_report_lists_the_units_that_were_added() {
    let mut db = Database::builder().phase(redirecting("declare void @new()")).build();
    let file = db.load("a.ll", MODULE).unwrap();
    let mut phases = PhaseMan::parse(&db, "redirect").unwrap();
    let report = phases.run(&mut db, file);
    let names = report.added_units().iter().filter_map(|unit| unit.name(&db));
    assert_eq!(Vec::from_iter(names.map(|name| name.plain())), ["new"]);
}

#[test]
fn a_required_unit_with_an_error_is_reported() {
    let builder = Fixture::builder("a.ll", MODULE).phase(redirecting("declare %no @new()"));
    let messages = builder.pipeline("redirect").build().messages();
    assert!(
        messages.contains("in `@new`: a phase requires it, but `%no` is not defined"),
        "{messages}"
    );
}

#[test]
fn verifying_finds_a_use_of_what_a_phase_has_removed() {
    let phase = Whole("careless", |world: &mut World<'_>| world.remove(0));
    let builder = Fixture::builder("a.ll", MODULE).phase(phase).phase(Cleanup).pipeline("careless");
    let messages = builder.verify_each(true).build().messages();
    assert!(messages.contains("phase `careless` broke this unit: it uses `@old`"), "{messages}");
}

#[test]
fn a_report_lists_the_changed_units_and_has_their_versions() {
    let mut db = Database::new();
    let text =
        "define i32 @f() {\n  br label %a\na:\n  ret i32 1\n}\ndefine i32 @g() {\n  ret i32 2\n}\n";
    let file = db.load("a.ll", text).unwrap();
    let (f, mut phases) = (file.unit(&db, "f").unwrap(), PhaseMan::parse(&db, "full").unwrap());
    let report = phases.run(&mut db, file);
    assert_eq!(report.changed_units().len(), 2);
    assert_eq!([f.version(&db), report.version(&db, f)].map(|it| it.cfgs(&db).len()), [1, 0]);
    assert_eq!(phases.run(&mut db, file).changed_units(), []);
    db.replace(file, text.replace("i32 1", "i32 3")).unwrap();
    assert_eq!(phases.run(&mut db, file).changed_units(), [f]);
}
