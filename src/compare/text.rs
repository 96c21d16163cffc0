//! Reports for a terminal.

use std::io::{self, Write};

use super::align::{Hunk, Line};
use super::diff::{Change, Difference};
use super::history::{History, Moment, Snapshot, Step, StepKind};
use crate::demangle::demangled;

/// How many functions the line of one pass names.
const MAX_NAMES: usize = 4;

const BOLD: &str = "\x1b[1m";
const FAINT: &str = "\x1b[2m";
const RED: &str = "\x1b[31m";
const GREEN: &str = "\x1b[32m";
const CYAN: &str = "\x1b[36m";
const REVERSE: [&str; 2] = ["\x1b[7m", "\x1b[27m"];
const RESET: &str = "\x1b[0m";

pub(super) struct Printer<'a> {
    pub(super) out: &'a mut dyn Write,
    pub(super) has_colour: bool,
}

/// `text` without the characters by which it could steer a terminal.
fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\t', "\u{fffd}")
}

impl Printer<'_> {
    fn line(&mut self, colour: &str, text: &str) -> io::Result<()> {
        match self.has_colour && !colour.is_empty() {
            true => writeln!(self.out, "{colour}{}{RESET}", printable(text)),
            false => writeln!(self.out, "{}", printable(text)),
        }
    }

    pub(super) fn differences(&mut self, all: &[Difference]) -> io::Result<()> {
        for (index, Difference { name, kind, change, hunks }) in all.iter().enumerate() {
            if index > 0 && !(hunks.is_empty() && all[index - 1].hunks.is_empty()) {
                self.line("", "")?;
            }
            let names = match change {
                Change::Renamed { from } => format!("{from} -> {name}"),
                _ => demangled(name).map_or_else(|| name.clone(), |it| format!("{name} ({it})")),
            };
            let kind = Some(kind.name()).filter(|&it| it != "other").map(|it| format!("{it} "));
            self.line(BOLD, &format!("{} {}{names}", change.name(), kind.unwrap_or_default()))?;
            self.hunks(hunks)?;
        }
        Ok(())
    }

    fn hunks(&mut self, hunks: &[Hunk]) -> io::Result<()> {
        for hunk in hunks {
            let old =
                hunk.rows.iter().find_map(|row| Some(format!(" -{}", row.old.as_ref()?.number)));
            let new =
                hunk.rows.iter().find_map(|row| Some(format!(" +{}", row.new.as_ref()?.number)));
            let places: String = old.into_iter().chain(new).collect();
            let remark = if hunk.is_dependency { " what it uses" } else { "" };
            self.line(CYAN, &format!("@@{places} @@{remark}"))?;
            for rows in hunk.rows.chunk_by(|a, b| a.is_changed == b.is_changed) {
                let mut old = rows.iter().filter_map(|row| row.old.as_ref());
                let mut new = rows.iter().filter_map(|row| row.new.as_ref());
                if rows[0].is_changed {
                    old.try_for_each(|line| self.changed('-', RED, line))?;
                    new.try_for_each(|line| self.changed('+', GREEN, line))?;
                } else {
                    new.try_for_each(|line| self.line("", &format!("  {}", line.text)))?;
                }
            }
        }
        Ok(())
    }

    /// Without colour, a line of carets shows the marks.
    fn changed(&mut self, sign: char, colour: &str, line: &Line) -> io::Result<()> {
        let pieces = line.pieces().map(|(text, is_marked)| (printable(text), is_marked));
        if self.has_colour {
            write!(self.out, "{colour}{sign} ")?;
            for (text, is_marked) in pieces {
                let [on, off] = if is_marked { REVERSE } else { [""; 2] };
                write!(self.out, "{on}{text}{off}")?;
            }
            return writeln!(self.out, "{RESET}");
        }
        self.line("", &format!("{sign} {}", line.text))?;
        let mut carets = String::new();
        for (text, is_marked) in pieces {
            let under = if is_marked { '^' } else { ' ' };
            carets.extend(text.chars().map(|c| if c == '\t' { c } else { under }));
        }
        match carets.trim_end() {
            "" => Ok(()),
            carets => self.line("", &format!("? {carets}")),
        }
    }

    pub(super) fn history(&mut self, history: &History) -> io::Result<()> {
        let changing: Vec<_> = history.snapshots.iter().filter(|it| !it.steps.is_empty()).collect();
        if changing.iter().flat_map(|it| &it.steps).any(|step| !step.hunks.is_empty()) {
            changing.iter().try_for_each(|snapshot| self.steps(snapshot))?;
        } else if !changing.is_empty() {
            self.table(&changing)?;
        }
        let (count, total) = (changing.len(), history.snapshots.len());
        self.line("", &format!("{count} of {total} snapshots show a change."))?;
        history.first_invalid().map_or(Ok(()), |snapshot| self.invalid(snapshot))
    }

    fn table(&mut self, snapshots: &[&Snapshot]) -> io::Result<()> {
        const WIDEST_PASS: usize = 60;
        let width =
            snapshots.iter().map(|it| it.pass.len()).max().unwrap_or(0).clamp(4, WIDEST_PASS);
        self.line(FAINT, &format!("{:>8}  {:width$}  {:>21}  functions", "line", "pass", "ops"))?;
        for Snapshot { line, pass, steps, .. } in snapshots {
            let mut names: Vec<_> = steps.iter().take(MAX_NAMES).map(short_title).collect();
            if steps.len() > MAX_NAMES {
                names.push(format!("and {} more", steps.len() - MAX_NAMES));
            }
            let sizes = steps.iter().filter_map(|step| step.sizes);
            let sizes = sizes.reduce(|a, b| (a.0 + b.0, a.1 + b.1)).map(growth).unwrap_or_default();
            self.line("", &format!("{line:>8}  {pass:width$}  {sizes:>21}  {}", names.join(", ")))?;
        }
        self.line("", "")
    }

    fn steps(&mut self, snapshot: &Snapshot) -> io::Result<()> {
        for step in &snapshot.steps {
            let sizes = step.sizes.map(|sizes| format!("ops {}", growth(sizes)));
            let remarks: Vec<_> = sizes.into_iter().chain(step.remark()).collect();
            let (pass, line, function) = (&snapshot.pass, snapshot.line, &step.function);
            self.line(BOLD, &format!("{pass} on {function}, line {line}: {}", remarks.join(", ")))?;
            self.hunks(&step.hunks)?;
            self.line("", "")?;
        }
        Ok(())
    }

    fn invalid(&mut self, snapshot: &Snapshot) -> io::Result<()> {
        let moment = match snapshot.moment {
            Moment::Start => "at",
            Moment::Before => "before",
            Moment::After => "after",
        };
        let (line, title) = (snapshot.line, snapshot.title());
        let text = format!("The first that does not verify is on line {line}, {moment} {title}.");
        self.line(RED, &text)?;
        snapshot.faults().iter().try_for_each(|fault| self.line("", &format!("  {fault}")))
    }
}

fn short_title(step: &Step) -> String {
    let remark = match step.kind {
        StepKind::Attributes { .. } => Some("attributes".to_owned()),
        _ => step.remark(),
    };
    let name = demangled(&step.function).unwrap_or_else(|| step.function.clone());
    remark.map_or_else(|| name.clone(), |remark| format!("{name} ({remark})"))
}

fn growth((old, new): (usize, usize)) -> String {
    format!("{old} -> {new} ({:+})", new as i64 - old as i64)
}
