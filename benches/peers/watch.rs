//! Timing `nestdb opt --watch` from a save to its finished output.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use crate::measure::{NESTDB, cost, median, scratch, text};

/// What following one save takes.
pub struct Rebuild {
    pub seconds: f64,
    pub units_rewritten: u64,
}

/// The median of five saves of `after` over `before`, each in a process that has not seen it.
/// The output must equal that of a cold run.
pub fn rebuild(before: &Path, after: &Path, pipeline: &str) -> Rebuild {
    let extension = before.extension().unwrap().to_str().unwrap();
    let [source, output, cold] =
        ["source", "output", "cold"].map(|name| scratch(&format!("{name}.{extension}")));
    cost(&[NESTDB, "opt", "-p", pipeline, text(after), "-o", text(&cold)]);
    let runs = (0..5).map(|_| {
        fs::copy(before, &source).unwrap();
        let run = one_save(&source, after, &output, pipeline);
        assert!(
            fs::read(&output).unwrap() == fs::read(&cold).unwrap(),
            "the output differs from a cold run's"
        );
        run
    });
    let runs: Vec<Rebuild> = runs.collect();
    Rebuild { seconds: median(runs.iter().map(|run| run.seconds).collect()), ..runs[0] }
}

fn one_save(source: &Path, after: &Path, output: &Path, pipeline: &str) -> Rebuild {
    let mut command = Command::new(NESTDB);
    command.args(["opt", "--watch", "--stats", "-p", pipeline, text(source), "-o", text(output)]);
    let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
    let lines = BufReader::new(child.stderr.take().unwrap()).lines();
    let mut reports = lines.map(Result::unwrap).filter(|line| line.starts_with('{'));
    reports.next().expect("the first run reports");

    let draft = scratch("draft");
    fs::copy(after, &draft).unwrap();
    let start = Instant::now();
    fs::rename(&draft, source).unwrap();
    let report = reports.next().expect("the save is followed");
    let seconds = start.elapsed().as_secs_f64();

    child.kill().unwrap();
    child.wait().unwrap();
    let report: serde_json::Value = serde_json::from_str(&report).unwrap();
    Rebuild { seconds, units_rewritten: report["units_rewritten"].as_u64().unwrap() }
}
