//! Lints: warnings that follow from dataflow. Each says only what is certain.
//!
//! [`Lints`] is a phase that changes nothing. [`Project::check`](crate::source::Project::check) keeps its
//! warnings up to date for a file, and a query gets those of one unit from
//! [`Project::reported`](crate::source::Project::reported).
//!
//! ```
//! use nestdb::Database;
//! use nestdb::lints::Lints;
//!
//! let db = Database::new();
//! let file = db.load("a.ll", "define i8 @f(i8 %x) {\n  %zero = and i8 %x, 0\n  %y = udiv i8 1, %zero\n  ret i8 %y\n}\n")?;
//! let warnings = file.project(&db).check(&db, &Lints::default().pipeline(), file);
//! assert_eq!(warnings[0].code, "division-by-zero");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod arithmetic;
mod bounds;
mod control;
mod generated;
mod linted;
mod stores;

use std::fmt;
use std::sync::Arc;

pub use linted::Linted;

use crate::analysis::Ranges;
use crate::dialect::Conventions;
use crate::phase::{AcrossCalls, ModulePhase, Phase, Pipeline, Rewriter, UseKinds, World};
use crate::source::UnitKind;

type Check = dyn Fn(&mut Linted<'_, '_>) + Send + Sync;

/// Some lints, each with the [code](crate::source::Diagnostic::code) of its warnings. The default has
/// all that are built in.
#[derive(Clone)]
pub struct Lints(Arc<Vec<(&'static str, Arc<Check>)>>);

impl Default for Lints {
    fn default() -> Self {
        Self(Arc::default())
            .with("unreachable-code", control::unreachable_code)
            .with("constant-condition", control::constant_condition)
            .with("dead-store", stores::dead_store)
            .with("uninitialized-read", stores::uninitialized_read)
            .with("division-by-zero", arithmetic::division_by_zero)
            .with("out-of-bounds", bounds::out_of_bounds)
    }
}

impl Lints {
    /// Adds the lint `code`, in place of any that has that code. `check` is called for each unit that has
    /// code and no error, and again only if something that it can see has changed.
    pub fn with(
        self,
        code: &'static str,
        check: impl Fn(&mut Linted<'_, '_>) + Send + Sync + 'static,
    ) -> Self {
        let mut lints = self.without(code);
        Arc::make_mut(&mut lints.0).push((code, Arc::new(check)));
        lints
    }

    /// Leaves out the lint `code`.
    pub fn without(mut self, code: &str) -> Self {
        Arc::make_mut(&mut self.0).retain(|(own, _)| *own != code);
        self
    }

    /// The pipeline that runs just these lints. Keep it, since results are kept for it.
    pub fn pipeline(self) -> Pipeline {
        Pipeline::Phase(Arc::new(self))
    }
}

impl fmt::Debug for Lints {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.0.iter().map(|(code, _)| code)).finish()
    }
}

/// Only clones are equal.
impl PartialEq for Lints {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Lints {}

impl Phase for Lints {
    fn name(&self) -> &str {
        "lint"
    }

    fn description(&self) -> &str {
        "Warns of code that never runs, dead stores and undefined behaviour, and changes nothing"
    }

    fn is_safe_on(&self, _format: &dyn Conventions) -> bool {
        true
    }

    fn as_module(&self) -> Option<&dyn ModulePhase> {
        Some(self)
    }
}

/// The size of the variable in `unit` in each of its layouts.
fn variable_sizes(unit: &Rewriter<'_>, (): &()) -> Option<Vec<u64>> {
    unit.memory_layouts()
        .iter()
        .map(|layout| layout.variable_size(unit.input(), &unit.env()))
        .collect()
}

impl ModulePhase for Lints {
    fn run_module(&self, world: &mut World<'_>) {
        let ranges = world.facts(&Arc::new(AcrossCalls(Ranges)));
        let sizes = world.for_each((), |unit, ()| {
            let is_indexed = unit.summary().kind == UnitKind::Variable
                && unit.use_kinds().contains(UseKinds::OTHER);
            is_indexed.then(|| unit.ask("variable-size", (), variable_sizes))??
        });
        world.for_each((self.clone(), ranges, sizes), |unit, (lints, ranges, sizes)| {
            unit.summary().has_code.then_some(())?;
            let known = ranges.known_if_called(**unit);
            let sizes =
                unit.uses().filter_map(|used| Some((used.name, used.unit.get(*sizes)?.clone())));
            unit.rewrite(
                (lints.clone(), known, sizes.collect::<Vec<_>>()),
                |unit, (lints, known, sizes)| {
                    let mut linted = Linted::new(unit, known, sizes);
                    for (code, check) in lints.0.iter() {
                        linted.code = code;
                        check(&mut linted);
                    }
                },
            )
        });
    }
}
