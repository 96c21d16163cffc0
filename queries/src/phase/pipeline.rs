//! Pipelines, and their text form: `a,fix(b,seq(c,d?))`.

use std::sync::Arc;

use super::{Phase, Registry};
use crate::ir::Atom;
use crate::source::Format;

/// Groups and named pipelines nest at most this deep, which also ends a name that refers to itself.
const MAX_DEPTH: usize = 64;

/// Why a pipeline could not be made.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PipelineError {
    /// No phase or pipeline has this name.
    #[error("there is no phase `{name}`{}", nearest.as_ref().map(|n| format!("; did you mean `{n}`?")).unwrap_or_default())]
    Unknown {
        /// The name.
        name: String,
        /// The most similar name that exists.
        nearest: Option<String>,
    },
    /// The text is not a pipeline.
    #[error("expected {expected} at column {column} of the pipeline")]
    Syntax {
        /// What would have been right.
        expected: &'static str,
        /// Where, from 1.
        column: usize,
    },
    /// Groups or names nest too deeply.
    #[error("the pipeline nests deeper than the limit of {MAX_DEPTH}")]
    TooDeep,
    /// A phase refused an argument.
    #[error("phase `{phase}` refuses `{argument}`: {reason}")]
    Argument {
        /// The phase.
        phase: String,
        /// The argument.
        argument: String,
        /// Why.
        reason: String,
    },
}

/// Which phases run, in what order, and how often.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Pipeline {
    /// One phase.
    Phase(Arc<dyn Phase>),
    /// Each in turn, once.
    Seq(Vec<Pipeline>),
    /// Each in turn, until a round changes nothing.
    Fix(Vec<Pipeline>),
}

impl Pipeline {
    /// Reads a comma-separated list of names, `name?`, `fix(...)` and `seq(...)`.
    pub fn parse(phases: &impl AsRef<Registry>, text: &str) -> Result<Self, PipelineError> {
        Parser { registry: phases.as_ref(), text, rest: text, depth: 0 }.whole()
    }

    /// The pipeline without the phases that are not safe on `format`, which are added to `refused`.
    pub(super) fn safe_on(&self, format: &dyn Format, refused: &mut Vec<Atom>) -> Self {
        let mut each =
            |items: &[Self]| items.iter().map(|item| item.safe_on(format, refused)).collect();
        match self {
            Self::Seq(items) => Self::Seq(each(items)),
            Self::Fix(items) => Self::Fix(each(items)),
            Self::Phase(phase) if phase.is_safe_on(format) => self.clone(),
            Self::Phase(phase) => {
                refused.push(Atom::new(phase.name()));
                Self::Seq(Vec::new())
            }
        }
    }
}

struct Parser<'a> {
    registry: &'a Registry,
    text: &'a str,
    rest: &'a str,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn whole(mut self) -> Result<Pipeline, PipelineError> {
        let items = self.list()?;
        if self.rest.is_empty() { Ok(Pipeline::Seq(items)) } else { Err(self.expected("`,`")) }
    }

    fn list(&mut self) -> Result<Vec<Pipeline>, PipelineError> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(PipelineError::TooDeep);
        }
        let mut items = Vec::new();
        self.rest = self.rest.trim_start();
        let mut has_more = !self.rest.is_empty() && !self.rest.starts_with(')');
        while has_more {
            items.extend(self.item()?);
            has_more = self.eat(',');
        }
        self.depth -= 1;
        Ok(items)
    }

    fn item(&mut self) -> Result<Option<Pipeline>, PipelineError> {
        let name = self.name()?;
        if matches!(name, "fix" | "seq") && self.eat('(') {
            let items = self.list()?;
            if !self.eat(')') {
                return Err(self.expected("`,` or `)`"));
            }
            return Ok(Some(if name == "fix" {
                Pipeline::Fix(items)
            } else {
                Pipeline::Seq(items)
            }));
        }
        let is_optional = self.eat('?');
        if let Some(phase) = self.registry.phase(name) {
            let Some(text) = &phase.resolves_to() else {
                return Ok(Some(Pipeline::Phase(phase.clone())));
            };
            return Parser { text, rest: text, ..*self }.whole().map(Some);
        }
        match self.registry.pipeline(name) {
            Some(text) => Parser { text, rest: text, ..*self }.whole().map(Some),
            None if is_optional => Ok(None),
            None => Err(self.registry.unknown(name)),
        }
    }

    fn name(&mut self) -> Result<&'a str, PipelineError> {
        let end = self.rest.find(|c: char| c.is_whitespace() || ",()?".contains(c));
        let (name, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        if name.is_empty() {
            return Err(self.expected("the name of a phase"));
        }
        self.rest = rest.trim_start();
        Ok(name)
    }

    fn eat(&mut self, token: char) -> bool {
        self.rest.strip_prefix(token).inspect(|rest| self.rest = rest.trim_start()).is_some()
    }

    fn expected(&self, expected: &'static str) -> PipelineError {
        let read = &self.text[..self.text.len() - self.rest.len()];
        PipelineError::Syntax { expected, column: read.chars().count() + 1 }
    }
}
