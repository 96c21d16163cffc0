//! `nestdb completions`.

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

use crate::{Arguments, Outcome, output};

pub fn run(shell: Shell) -> Result<Outcome> {
    // The generator panics if a write fails, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "nestdb", &mut script);
    output::write(None, |out| out.write_all(&script))?;
    Ok(Outcome::Done)
}
