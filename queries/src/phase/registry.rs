//! The `Phase` trait, and the open set of phases and named pipelines.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use super::{ModulePhase, Rewriter};
use crate::dialect::Conventions;
use crate::ir::Body;
use crate::source::nearest_name;

/// A transformation of one unit at a time, or of [a whole module](Phase::as_module).
///
/// Its result is remembered, so it must depend on nothing but what the [`Rewriter`] gives, which
/// includes every salsa input of the host.
pub trait Phase: Send + Sync + 'static {
    /// The name by which pipelines refer to it.
    fn name(&self) -> &str;

    /// One line on what it does.
    fn description(&self) -> &str {
        ""
    }

    /// The arguments that [`Phase::with_argument`] accepts, each with one line on what it does.
    fn arguments(&self) -> &[(&str, &str)] {
        &[]
    }

    /// The phase as `argument` changes it, or what is wrong with the argument.
    fn with_argument(&self, _argument: &str) -> Result<Arc<dyn Phase>, String> {
        Err("it takes no argument".to_owned())
    }

    /// Whether the phase keeps to the rules of `format`. If not, it is left out for files in that
    /// format, with a note that says so. By default it is left out where control flow must stay
    /// [structured](crate::dialect::Conventions::is_structured), as in SPIR-V.
    fn is_safe_on(&self, format: &dyn Conventions) -> bool {
        !format.is_structured()
    }

    /// Whether a second run is certain to leave alone what one run makes of `input`. A `fix` then does
    /// not run it again to find that out.
    fn settles(&self, _input: &Body) -> bool {
        false
    }

    /// Whether the phase does the same with an [input](Rewriter::input) that still has the garbage of
    /// the reader or of the phase before it. That spares compacting the body between the two.
    ///
    /// Such an input is at most one function, without inner regions. Ops have been removed from it and their
    /// results replaced, and constant ops may be new or have moved; all else is in order. Of the analyses,
    /// it has [`Rewriter::constants`], [`Rewriter::control_flow`] and [`Rewriter::effects`]. Asking for
    /// one that needs a [`Version`](crate::source::Version) fails the phase.
    fn tolerates_garbage(&self) -> bool {
        false
    }

    /// Rewrites a valid body into another. Whether it changed is found by comparing them.
    ///
    /// # Panics
    /// By default. Only a phase that has [`Phase::as_module`] or [`Phase::resolves_to`] needs no `run`.
    fn run(&self, _rewriter: &mut Rewriter<'_>) {
        panic!("it has no `run`")
    }

    /// What runs in place of [`Phase::run`], for a phase that sees the whole module.
    fn as_module(&self) -> Option<&dyn ModulePhase> {
        None
    }

    /// The pipeline that takes this phase's place when one is parsed. The empty one drops it.
    fn resolves_to(&self) -> Option<String> {
        None
    }
}

impl fmt::Debug for dyn Phase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// The phases and pipelines that can be called by name.
#[derive(Clone, Debug, Default)]
pub struct Registry {
    phases: BTreeMap<String, Arc<dyn Phase>>,
    pipelines: BTreeMap<String, String>,
}

impl AsRef<Registry> for Registry {
    fn as_ref(&self) -> &Registry {
        self
    }
}

impl Registry {
    /// Adds `phase`, in place of any that has its name.
    pub fn add_phase(&mut self, phase: impl Phase) {
        self.pipelines.remove(phase.name());
        self.phases.insert(phase.name().to_owned(), Arc::new(phase));
    }

    /// Lets `name` stand for the pipeline `definition`.
    pub fn add_pipeline(&mut self, name: &str, definition: &str) {
        self.phases.remove(name);
        self.pipelines.insert(name.to_owned(), definition.to_owned());
    }

    /// The phases, by name.
    pub fn phases(&self) -> impl Iterator<Item = &dyn Phase> {
        self.phases.values().map(|phase| &**phase)
    }

    /// The named pipelines with their definitions, by name.
    pub fn pipelines(&self) -> impl Iterator<Item = (&str, &str)> {
        self.pipelines.iter().map(|(name, definition)| (name.as_str(), definition.as_str()))
    }

    /// Gives the phase `name` an argument, for the pipelines that are parsed afterwards.
    pub fn set_argument(&mut self, name: &str, argument: &str) -> Result<(), super::PipelineError> {
        let phase = self.phase(name).ok_or_else(|| self.unknown(name))?;
        let changed =
            phase.with_argument(argument).map_err(|reason| super::PipelineError::Argument {
                phase: name.to_owned(),
                argument: argument.to_owned(),
                reason,
            })?;
        self.phases.insert(name.to_owned(), changed);
        Ok(())
    }

    pub(super) fn phase(&self, name: &str) -> Option<&Arc<dyn Phase>> {
        self.phases.get(name)
    }

    pub(super) fn pipeline(&self, name: &str) -> Option<&str> {
        self.pipelines.get(name).map(String::as_str)
    }

    pub(super) fn unknown(&self, name: &str) -> super::PipelineError {
        let known = self.phases.keys().chain(self.pipelines.keys());
        super::PipelineError::Unknown {
            name: name.to_owned(),
            nearest: nearest_name(name, known).cloned(),
        }
    }
}
