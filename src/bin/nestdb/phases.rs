//! `nestdb phases`.

use anyhow::Result;

use crate::{Outcome, output};

pub fn run() -> Result<Outcome> {
    let registry = nestdb::phase::built_in_phases();
    output::write(None, |out| {
        writeln!(out, "Phases:")?;
        for phase in registry.phases() {
            writeln!(out, "  {:14}{}", phase.name(), phase.description())?;
            for (argument, description) in phase.arguments() {
                writeln!(out, "  {:14}-X {}:{argument}  {description}", "", phase.name())?;
            }
        }
        writeln!(out, "\nPipelines:")?;
        registry
            .pipelines()
            .try_for_each(|(name, definition)| writeln!(out, "  {name:14}{definition}"))
    })?;
    Ok(Outcome::Done)
}
