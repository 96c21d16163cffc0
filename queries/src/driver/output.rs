//! Printing changed units, and splicing them between the others.

use std::io;
use std::sync::Arc;

use bytes::Bytes;
use dashmap::DashMap;
use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::progress::Meter;
use super::run::Run;
use crate::ir::Body;
use crate::phase::{RunContext, Working};
use crate::source::{Db, File, OutputUnit, Printed, Span, Spelling, Unit, UnitKind, Version};
use crate::source::{Names, only_comments};
use crate::world::{
    Input, Lease, Retained, RetainedCode, Status, UnitId, UnitState, UnitStates, Work,
};

/// Prints a body, unless the source's text will do.
#[derive(PartialEq)]
struct Print {
    reprint: bool,
}

impl Work for Print {
    type Output = Option<Arc<Printed>>;

    fn run(&self, db: &dyn Db, input: &Input) -> Self::Output {
        let unit = input.unit;
        let _span = db.recorder().enter(unit, "print");
        let working = Working::new(db, input);
        is_printed(db, input, self.reprint)
            .then(|| Arc::new(unit.format(db).print(&working.body, &working.env(db))))
    }
}

/// Whether the source's text will not do for `input`.
fn is_printed(db: &dyn Db, input: &Input, reprint: bool) -> bool {
    reprint || input.body(db) != input.unit.version(db).body(db)
}

/// How one unit comes out. It is kept outside salsa, so that writing the file asks no query.
struct Written {
    /// The source; empty once a run has found that it has changed.
    text: Mutex<Bytes>,
    form: Form,
    member: Option<Lease>,
    /// There is one if the result can be renamed.
    model: Option<Model>,
}

/// What a unit was printed from.
struct Model {
    body: Arc<Body>,
    names: Arc<Names>,
    spelling: Arc<Spelling>,
}

impl Model {
    fn new(db: &dyn Db, input: &Input) -> Self {
        let parsed = input.unit.parsed(db);
        let (names, spelling) = (parsed.names(db).clone(), parsed.spelling(db).clone());
        Self { body: input.body(db).clone(), names, spelling }
    }
}

enum Form {
    Source,
    /// What replaces which part of the source.
    Printed(Span, Arc<Printed>),
    /// Only its comments stay.
    Removed(Vec<u8>),
}

impl Written {
    fn new(text: Bytes, form: Form) -> Self {
        Self { text: text.into(), form, member: None, model: None }
    }

    fn has_text(&self, text: &[u8]) -> bool {
        let own = self.text.lock();
        std::ptr::eq(&**own, text) || *own == text
    }

    /// What printing `new` gives, if that differs from this in nothing but the names of other units.
    /// One new string or line of C renumbers them throughout a module.
    fn renamed(&self, db: &dyn Db, unit: Unit, new: &Model) -> Option<Arc<Printed>> {
        let (Form::Printed(_, printed), Some(old)) = (&self.form, &self.model) else { return None };
        (old.body == new.body && old.spelling.is_like(&new.spelling)).then_some(())?;
        let text = unit.text(db);
        if self.has_text(text) && (&old.names, &old.spelling) == (&new.names, &new.spelling) {
            return Some(printed.clone());
        }
        let has_comments = !unit.inner_comments(db).is_empty();
        (!has_comments && new.body.imports().names().is_empty()).then_some(())?;
        db.recorder().count("print".into(), "renamed", 1);
        printed.renamed(new.names.slots(), &new.spelling).map(Arc::new)
    }

    fn reads_like(&self, other: &Self) -> bool {
        self.has_text(&other.text.lock())
            && match (&self.form, &other.form) {
                (Form::Printed(_, own), Form::Printed(_, other)) => own.reads_like(other),
                (Form::Source, Form::Source) | (Form::Removed(_), Form::Removed(_)) => true,
                _ => false,
            }
    }
}

/// The results of one pipeline on one file.
#[derive(Default)]
pub(super) struct Output {
    reprint: bool,
    world: UnitStates,
    written: FxHashMap<Unit, Written>,
    /// What the current run has [prepared](Output::prepare), and of which states.
    prepared: DashMap<UnitId, (UnitState, Written), FxBuildHasher>,
    /// The units that phases have added, by their text.
    pub(super) added: Vec<Unit>,
    versions: Mutex<FxHashMap<Unit, Lease>>,
}

impl Output {
    pub(super) fn new(reprint: bool) -> Self {
        Self { reprint, ..Self::default() }
    }

    /// An output in which these units are printed, each in place of a part of its source.
    pub(super) fn of_printed(printed: impl Iterator<Item = (Unit, Span, Printed)>) -> Self {
        let written = printed.map(|(unit, content, printed)| {
            let form = Form::Printed(content, Arc::new(printed));
            (unit, Written::new(Bytes::new(), form))
        });
        Self { written: written.collect(), ..Self::default() }
    }

    /// Forgets what a cancelled run has prepared.
    pub(super) fn start_run(&mut self) {
        if !self.prepared.is_empty() {
            self.prepared.clear();
        }
    }

    /// Works out how a unit comes out if `state` is its last, while its text and body are in the cache.
    pub(super) fn prepare(&self, run: &RunContext<'_>, id: UnitId, state: &UnitState) {
        self.prepared.insert(id, (state.clone(), self.written(run, id, Some(state))));
        // An edit may change most of a file. The rest of the run then takes the memory of the old
        // texts, which is much faster than fresh pages.
        let unit = run.units.unit(id);
        if let Some(old) = self.written.get(&unit).filter(|old| !old.has_text(unit.text(run.db))) {
            *old.text.lock() = Bytes::new();
        }
    }

    fn written(&self, run: &RunContext<'_>, id: UnitId, state: Option<&UnitState>) -> Written {
        let (db, unit) = (run.db, run.units.unit(id));
        let (text, reprint) = (unit.bytes(db).clone(), self.reprint || unit.is_built(db));
        let form = match state {
            None => Form::Removed(only_comments(&text, &unit.format(db).comments(&text))),
            Some(state @ UnitState { retained: Some(Retained::Code(code)), .. }) => {
                self.form_of_retained(db, &state.input(unit), &code.0)
            }
            Some(state) if state.status != Status::Broken && (state.body.is_some() || reprint) => {
                return self.printed(run, &state.input(unit), reprint);
            }
            Some(_) => Form::Source,
        };
        Written::new(text, form)
    }

    /// How a valid unit comes out whose work is done by queries.
    fn printed(&self, run: &RunContext<'_>, input: &Input, reprint: bool) -> Written {
        let (db, unit) = (run.db, input.unit);
        let member = run.committer.commit(db, input.clone(), Print { reprint });
        let model = Model::new(db, input);
        let old = self.written.get(&unit).filter(|_| is_printed(db, input, reprint));
        let printed = old
            .and_then(|old| old.renamed(db, unit, &model))
            .or_else(|| Some(self.with_comments(db, unit, member.output::<Print>(db).clone()?)));
        let is_renamable = printed.as_ref().is_some_and(|printed| printed.is_renamable());
        Written {
            text: unit.bytes(db).clone().into(),
            form: printed
                .map_or(Form::Source, |it| Form::Printed(unit.source_map(db).content(), it)),
            member: Some(member),
            model: is_renamable.then_some(model),
        }
    }

    fn with_comments(&self, db: &dyn Db, unit: Unit, printed: Arc<Printed>) -> Arc<Printed> {
        if self.reprint {
            return printed;
        }
        let (map, spelling) = (unit.source_map(db), unit.spelling(db));
        let (text, comments) = (unit.text(db), unit.inner_comments(db));
        let commented = printed.with_comments(&comments, text, unit.body(db), map, spelling);
        commented.map_or(printed, Arc::new)
    }

    fn form_of_retained(&self, db: &dyn Db, input: &Input, code: &RetainedCode) -> Form {
        let (unit, working) = (input.unit, Working::new(db, input));
        if !self.reprint && code.equals_source(db, unit, &working.body) {
            return Form::Source;
        }
        let (format, text) = (unit.format(db), unit.text(db));
        let source = code.commented.as_ref().filter(|_| !self.reprint);
        let printed = Printed::once(format, &working.body, working.env(db), text, source);
        Form::Printed(code.content, Arc::new(printed))
    }

    /// Takes the result of `run`, and returns the units that come out otherwise than they did.
    pub(super) fn update(&mut self, db: &dyn Db, run: &mut Run, meter: &Meter<'_>) -> Vec<Unit> {
        run.concerned.extend(self.world.differences(&run.result));
        let (context, source, result) = (run.source.context(db), &run.source.states, &run.result);
        let ids = context.units.by_priority(run.concerned.iter().copied());
        let all = context.map(&ids, |run, id| {
            let is_there = result.get(id).or(source.get(id)).is_some();
            let written = is_there.then(|| match self.prepared.remove(&id) {
                Some((_, (state, written))) if Some(&state) == result.get(id) => written,
                _ => self.written(run, id, result.get(id)),
            });
            let is_same = match (self.written.get(&run.units.unit(id)), &written) {
                (Some(old), Some(new)) => old.reads_like(new),
                (old, new) => old.is_none() && new.is_none(),
            };
            meter.step(ids.len());
            (written, is_same)
        });
        let mut changed = Vec::new();
        for (id, (new, is_same)) in ids.into_iter().zip(all) {
            let unit = context.units.unit(id);
            if !is_same {
                changed.push(unit);
                self.versions.get_mut().remove(&unit);
            }
            match new {
                Some(new) => self.written.insert(unit, new),
                None => self.written.remove(&unit),
            };
        }
        let added = context.units.added.iter().filter(|&&id| result.get(id).is_some());
        self.added = added.map(|&id| context.units.unit(id)).collect();
        self.added.sort_by_key(|unit| unit.text(db));
        (self.world, run.concerned) = (run.result.clone(), Default::default());
        changed
    }

    fn form(&self, unit: Unit) -> &Form {
        self.written.get(&unit).map_or(&Form::Source, |written| &written.form)
    }

    pub(super) fn is_removed(&self, unit: Unit) -> bool {
        matches!(self.form(unit), Form::Removed(_))
    }

    /// The final body of `unit`, unless that is the source's.
    pub(super) fn body<'db>(&self, db: &'db dyn Db, unit: Unit) -> Option<&'db Arc<Body>> {
        self.written.get(&unit)?.member.as_ref()?.body(db)
    }

    pub(super) fn version<'db>(&self, db: &'db dyn Db, unit: Unit) -> Version<'db> {
        let Some(body) = self.body(db, unit) else { return unit.version(db) };
        let (member, version) = Lease::publish(db, unit, body.clone());
        self.versions.lock().insert(unit, member);
        version
    }

    pub(super) fn unit<'a>(&'a self, db: &'a dyn Db, unit: Unit) -> OutputUnit<'a> {
        let (printed, remainder) = match self.form(unit) {
            Form::Source => (None, None),
            Form::Printed(content, printed) => (Some((*content, &**printed)), None),
            Form::Removed(remainder) => (None, Some(&remainder[..])),
        };
        let (is_removed, remainder) = (remainder.is_some(), remainder.unwrap_or_default());
        OutputUnit { unit, source: unit.source(db), printed, is_removed, remainder }
    }

    pub(super) fn write(&self, db: &dyn Db, file: File, out: &mut dyn io::Write) -> io::Result<()> {
        let mut units: Vec<_> = file.units(db).iter().map(|&unit| self.unit(db, unit)).collect();
        for added in self.added.iter().map(|&unit| self.unit(db, unit)) {
            // It follows the last function of its scope.
            let is_peer = |other: &OutputUnit<'_>| {
                other.source.state == added.source.state && other.source.kind == UnitKind::Function
            };
            units.insert(
                units.iter().rposition(is_peer).map_or(units.len(), |last| last + 1),
                added,
            );
        }
        file.format(db).assemble(&units, out)
    }
}
