//! `--emit`: writing SPIR-V in the other of its two encodings.

use std::io::{self, Write};
use std::path::Path;

use anyhow::{Result, ensure};
use nestdb::formats::Language;
use nestdb::formats::spirv::{to_assembly, to_binary};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Encoding {
    /// A SPIR-V binary
    Spv,
    /// SPIR-V assembly
    Spvasm,
}

impl Encoding {
    fn of(language: Language) -> Option<Self> {
        match language {
            Language::SpirvBinary => Some(Self::Spv),
            Language::SpirvAssembly => Some(Self::Spvasm),
            _ => None,
        }
    }
}

/// The encoding to which the result is converted, unless that is the input's own.
pub fn conversion(
    input: Language,
    emit: Option<Encoding>,
    output: Option<&Path>,
) -> Result<Option<Encoding>> {
    let Some(own) = Encoding::of(input) else {
        ensure!(emit.is_none(), "--emit is only for SPIR-V input");
        return Ok(None);
    };
    let wanted = emit.or_else(|| Encoding::of(Language::of_path(output?)?));
    Ok(wanted.filter(|&wanted| wanted != own))
}

/// Sends what `content` writes to `out`, after any `conversion`.
pub fn write(
    conversion: Option<Encoding>,
    out: &mut dyn Write,
    content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let convert = match conversion {
        None => return content(out),
        Some(Encoding::Spv) => to_binary,
        Some(Encoding::Spvasm) => to_assembly,
    };
    let mut module = Vec::new();
    content(&mut module)?;
    out.write_all(&convert(&module).map_err(io::Error::other)?)
}
