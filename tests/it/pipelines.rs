//! Pipelines, and phases of a host's own.

use nestdb::Database;
use nestdb::ir::{Const, Int, Role};
use nestdb::phase::{Phase, PhaseMan, Pipeline, Rewriter};

/// Changes the constant that a function returns.
struct Returning(&'static str, fn(i64) -> i64);

impl Phase for Returning {
    fn name(&self) -> &str {
        self.0
    }

    fn run(&self, rewriter: &mut Rewriter<'_>) {
        let body = rewriter.input();
        for op in body.all_ops().filter(|&op| body.role(op) == Role::Return) {
            let old = body.operand(op, 0);
            let Some(number) = body.as_const(old).and_then(Const::as_int).and_then(Int::to_i64)
            else {
                continue;
            };
            let new =
                rewriter.edit().constant(body.ty(old), Const::Int(Int::new(32, self.1(number))));
            rewriter.edit().set_operand(op, 0, new);
        }
    }
}

/// Removes ops whose results are still used.
struct Careless;

impl Phase for Careless {
    fn name(&self) -> &str {
        "careless"
    }

    fn run(&self, rewriter: &mut Rewriter<'_>) {
        let body = rewriter.input();
        body.all_ops()
            .filter(|&op| body.result(op).is_some())
            .for_each(|op| rewriter.edit().remove_op(op));
    }
}

fn database() -> Database {
    Database::builder()
        .phase(Returning("halve", |number| number / 2))
        .phase(Returning("up", |number| number + 1))
        .phase(Returning("down", |number| number - 1))
        .phase(Returning("negate", |number| -number))
        .phase(Careless)
        .pipeline("endless", "endless")
        .build()
}

/// What `@f` returns after `pipeline`, or the first error.
fn outcome(pipeline: &str) -> Result<String, String> {
    let mut db = database();
    let file =
        db.load("a.ll", "define i32 @f() {\n  %x = add i32 30, 10\n  ret i32 %x\n}\n").unwrap();
    let mut phases =
        PhaseMan::parse(db.phases(), pipeline).unwrap().verify_each(true).certify(true);
    let report = phases.run(&mut db, file);
    if let Some(error) = report.diagnostics().first() {
        return Err(error.message.clone());
    }
    let mut output = Vec::new();
    report.write(&db, &mut output).unwrap();
    Ok(String::from_utf8(output).unwrap().split_whitespace().nth_back(1).unwrap().to_owned())
}

#[test]
fn seq_runs_once_and_fix_until_nothing_changes() {
    assert_eq!(outcome("").unwrap(), "%x");
    assert_eq!(outcome("halve,sccp").unwrap(), "40");
    assert_eq!(outcome(" sccp , seq(halve, halve), missing?").unwrap(), "10");
    assert_eq!(outcome("fix(seq(halve),sccp),up").unwrap(), "1");
    assert_eq!(outcome("fix(fix(halve),local),up,up").unwrap(), "2");
}

#[test]
fn phases_that_undo_each_other_are_named() {
    assert_eq!(
        outcome("sccp,fix(up,dce,down)").unwrap_err(),
        "in `@f`: phases `down`, `up` undo each other here"
    );
    assert!(outcome("sccp,fix(negate)").unwrap_err().contains("`negate`"));
}

#[test]
fn a_phase_that_never_settles_meets_the_limit() {
    assert_eq!(
        outcome("sccp,fix(up)").unwrap_err(),
        "in `@f`: still changed by `up` at the limit of 1024 rounds"
    );
}

/// So many small functions go through the phases of a single run several at a time.
#[test]
fn each_function_of_a_batch_takes_its_own_number_of_rounds() {
    let function = |number: i32| format!("define i32 @f{number}() {{\n  ret i32 {number}\n}}\n");
    let broken = "define i32 @broken() {\n  ret i32 %missing\n}\n";
    let valid: String = (0..300).map(|index| function(index * index)).collect();
    let pipelines = [
        "halve,fix(down,fix(halve),halve,dce)",
        "down,fix(halve),up",
        "fix(negate)",
        "cleanup,fix(halve)",
        "cleanup,fix(negate)",
    ];
    for (text, pipeline) in
        [valid.clone(), valid + broken].iter().flat_map(|it| pipelines.map(|p| (it, p)))
    {
        let mut db = database();
        let file = db.load("a.ll", text.clone()).unwrap();
        let (mut own, mut expected) = (Vec::new(), Vec::new());
        let [mut first, mut second] = [(); 2].map(|()| PhaseMan::parse(&db, pipeline).unwrap());
        let once = first.run_once(&mut db, file);
        once.write(&db, &mut own).unwrap();
        let alone = second.run(&mut db, file);
        alone.write(&db, &mut expected).unwrap();
        assert_eq!(once.diagnostics(), alone.diagnostics(), "{pipeline}");
        assert_eq!(String::from_utf8(own), String::from_utf8(expected), "{pipeline}");
    }
}

#[test]
fn verify_each_names_the_phase_that_broke_a_unit() {
    assert!(outcome("cse,careless,dce").unwrap_err().contains("phase `careless` broke this unit"));
}

#[test]
fn a_mistake_in_a_pipeline_is_explained() {
    let error = |text| Pipeline::parse(database().phases(), text).err().unwrap().to_string();
    assert_eq!(error("cse,scpp"), "there is no phase `scpp`; did you mean `sccp`?");
    assert_eq!(error("fix(cse"), "expected `,` or `)` at column 8 of the pipeline");
    assert_eq!(error("cse,,dce"), "expected the name of a phase at column 5 of the pipeline");
    assert!(error("endless").contains("limit"));
}
