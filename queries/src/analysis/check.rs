//! All diagnostics of a unit, and of a file as it is edited.

use rustc_hash::{FxHashMap, FxHashSet};

use super::verify::common_problems;
use super::{ControlFlow, ControlFlows};
use crate::debug::debug_briefly;
use crate::ir::{Body, Name, Region};
use crate::source::{
    Changes, Db, Diagnostic, Env, File, NameRule, Names, Parsed, Problem, SourceMap, Spelling,
    Target, Unit, UnitEnv, batches, in_parallel,
};

/// Queries keep the reading of a large unit, so that its first edit can be a patch. Such a unit has
/// this many bytes, and this share of its file. Any other is read in a small part of the time of a check.
const KEPT_BYTES: usize = 256 * 1024;
const KEPT_SHARE: usize = 10;

impl Unit {
    /// What reading, resolving and verifying find, in order, counted from the unit's start.
    pub fn diagnostics(self, db: &dyn Db) -> Vec<Diagnostic> {
        let (parsed, version) = (self.parsed(db), self.version(db));
        let source = Verified {
            body: version.body(db),
            names: parsed.names(db),
            map: parsed.map(db),
            of_reader: parsed.diagnostics(db),
            problems: version.problems(db),
        };
        source.diagnostics(db, self, &UnitEnv::new(db, self))
    }

    /// Like [`Unit::diagnostics`], for a reading that no query keeps.
    pub(crate) fn diagnostics_of<'a>(
        self,
        db: &dyn Db,
        env: Env<'a>,
        parsed: &'a Parsed,
        flows: &ControlFlows,
    ) -> Vec<Diagnostic> {
        let Parsed { body, names, map, diagnostics: of_reader, .. } = parsed;
        let (format, env) = (self.format(db), UnitEnv::of_reading(env, parsed));
        let is_complete = !of_reader.iter().any(Diagnostic::is_error);
        let flow_of = |region| flows.of(body, region);
        let mut problems = common_problems(body, &flow_of, format, &env, is_complete);
        if problems.is_empty() && is_complete {
            format.verify(body, &env, &mut problems);
        }
        let verified = Verified { body, names, map, of_reader, problems: &problems };
        let found = verified.diagnostics(db, self, &env);
        if !map.lacks_local_mentions || found == *of_reader {
            return found;
        }
        // A diagnostic may point to a use.
        let whole = format.parse(self.source(db), &Env::transient(db, self));
        Verified { map: &whole.map, ..verified }.diagnostics(db, self, &env)
    }
}

/// A unit that has been read and checked outside any query. Dropping it frees all that was found.
pub struct TransientUnit {
    parsed: Parsed,
    flows: ControlFlows,
    diagnostics: Vec<Diagnostic>,
}

debug_briefly!(TransientUnit { diagnostics });

impl TransientUnit {
    /// Reads the text of `unit`, which is not a built one. An edit to what it uses still reaches it.
    pub fn read(db: &dyn Db, unit: Unit) -> Self {
        Unchecked::read(db, unit, Env::new(db, unit)).check(db)
    }

    /// As [`Unit::body`].
    pub fn body(&self) -> &Body {
        &self.parsed.body
    }

    /// As [`Unit::slots`].
    pub fn slots(&self) -> &[Name] {
        self.parsed.names.slots()
    }

    /// As [`Unit::spelling`].
    pub fn spelling(&self) -> &Spelling {
        &self.parsed.spelling
    }

    /// As [`Unit::diagnostics`].
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// The control flow of `region`, unless it has fewer than two blocks.
    pub fn control_flow(&self, region: Region) -> Option<ControlFlow<'_>> {
        self.flows.of(self.body(), region)
    }
}

/// A [`TransientUnit`] between its two steps.
struct Unchecked {
    unit: Unit,
    parsed: Parsed,
}

impl Unchecked {
    fn read(db: &dyn Db, unit: Unit, env: Env<'_>) -> Self {
        let _span = db.recorder().enter(unit, "parse");
        Self { unit, parsed: unit.read_through(db, env) }
    }

    fn check(self, db: &dyn Db) -> TransientUnit {
        let (Self { unit, parsed }, flows) = (self, ControlFlows::default());
        let diagnostics = unit.diagnostics_of(db, Env::new(db, unit), &parsed, &flows);
        TransientUnit { parsed, flows, diagnostics }
    }
}

/// The source of a unit, with what its reader and the verifier have found.
struct Verified<'a> {
    body: &'a Body,
    names: &'a Names,
    map: &'a SourceMap,
    of_reader: &'a [Diagnostic],
    problems: &'a [Problem],
}

impl Verified<'_> {
    fn diagnostics(&self, db: &dyn Db, unit: Unit, env: &UnitEnv<'_>) -> Vec<Diagnostic> {
        let (Self { body, names, map, .. }, format) = (self, unit.format(db));
        let mut found = self.of_reader.to_vec();
        let is_undefined = |name: Name| {
            format.name_rule(name) == NameRule::Once && env.definition_count(name) == 0
        };
        if env.any_miscounted(&names.references, is_undefined) {
            found.extend(map.mentions().iter().filter_map(|mention| {
                let Target::Name(index) = mention.target else { return None };
                let name = names.references[index as usize];
                is_undefined(name).then(|| {
                    Diagnostic::error(mention.span, format!("`{name}` is not defined"))
                        .with_code("undefined-name")
                })
            }));
        }
        let is_repeated =
            |name: Name| format.name_rule(name) != NameRule::Any && env.definition_count(name) > 1;
        if env.any_miscounted(&names.defined, is_repeated) {
            let repeated = map.definitions().iter().filter(|&&(name, _)| is_repeated(name));
            found.extend(repeated.map(|(name, span)| {
                Diagnostic::error(*span, format!("`{name}` is defined more than once"))
                    .with_code("redefinition")
            }));
        }
        found.extend(self.problems.iter().map(|problem| map.diagnose(body, problem)));
        if !found.iter().any(Diagnostic::is_error) {
            found.extend(format.check_references(unit.source(db), body, map, env));
        }
        found.sort_by_key(|diagnostic| diagnostic.span.start);
        found.dedup();
        found
    }
}

/// Keeps the diagnostics of a file up to date, asking only the units that an edit concerned.
#[derive(Debug)]
pub struct Checker {
    file: File,
    changes: Changes,
    /// Units stay here until they are done, so a cancelled update loses none.
    pending: FxHashSet<Unit>,
    found: FxHashMap<Unit, Vec<Diagnostic>>,
    /// Whether the next check keeps no bodies.
    is_transient: bool,
}

impl Checker {
    /// A checker that has looked at nothing yet.
    pub fn new(db: &dyn Db, file: File) -> Self {
        Self {
            file,
            changes: file.changes(db),
            pending: FxHashSet::default(),
            found: FxHashMap::default(),
            is_transient: false,
        }
    }

    /// Like [`Checker::new`], but the first check keeps only diagnostics. It is faster and takes less
    /// memory, and a unit is read again when its body is first asked for.
    pub fn transient(db: &dyn Db, file: File) -> Self {
        Self { is_transient: true, ..Self::new(db, file) }
    }

    /// Checks what has changed, and returns every diagnostic of the file, in order.
    pub fn check(&mut self, db: &dyn Db) -> Vec<Diagnostic> {
        self.check_with_progress(db, &|_| {})
    }

    /// Like [`Checker::check`]. `progress` is called, from any thread, for each unit that is done,
    /// with the number of all that had to be checked.
    #[doc(hidden)]
    pub fn check_with_progress(
        &mut self,
        db: &dyn Db,
        progress: &(dyn Fn(usize) + Sync),
    ) -> Vec<Diagnostic> {
        self.pending.extend(self.changes.take());
        let mut units: Vec<Unit> = self.pending.iter().copied().collect();
        units.sort_by_cached_key(|unit| unit.priority(db));
        // After a cancelled check the next keeps its work, or steady typing would let none finish.
        let kept_size = match std::mem::take(&mut self.is_transient) {
            true => KEPT_BYTES.max(self.file.size(db) / KEPT_SHARE),
            false => 0,
        };
        let results = in_parallel(db, &batches(&units, |unit| unit.text(db).len()), |db, batch| {
            let found = self.check_batch(db, batch, kept_size);
            batch.iter().for_each(|_| progress(units.len()));
            found
        });
        for (&unit, found) in units.iter().zip(results.into_iter().flatten()) {
            if found.is_empty() {
                self.found.remove(&unit);
            } else {
                self.found.insert(unit, found);
            }
        }
        self.pending = FxHashSet::default();
        self.file.diagnostics(db, &self.found)
    }

    /// Queries keep what they find of units with at least `kept_size` bytes.
    fn check_batch(&self, db: &dyn Db, batch: &[Unit], kept_size: usize) -> Vec<Vec<Diagnostic>> {
        let read = |&unit: &Unit| {
            let is_dropped =
                unit.text(db).len() < kept_size && self.file.has(db, unit) && !unit.is_built(db);
            is_dropped
                .then(|| Unchecked::read(db, unit, Env::new(db, unit).tolerating_garbage(true)))
        };
        let readings: Vec<_> = batch.iter().map(read).collect();
        let check = |(&unit, reading): (&Unit, Option<Unchecked>)| match reading {
            Some(reading) => reading.check(db).diagnostics,
            None if self.file.has(db, unit) => unit.diagnostics(db),
            None => Vec::new(),
        };
        batch.iter().zip(readings).map(check).collect()
    }
}
