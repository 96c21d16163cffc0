//! Reading only the instructions of a large function that an edit has touched.

use rustc_hash::FxHashSet;

use super::super::lexer::{Kind, Lexer, Token, number};
use super::Parser;
use super::locals::{Key, Locals, edits_to_suggest};
use crate::formats::name_set::NameSet;
use crate::formats::text::as_text;
use crate::ir::{Body, Op, Origin, Traits, Value};
use crate::source::{Diagnostic, Env, Outsider, Patch, UnitBuilder, near_miss};

/// What a large function keeps for later edits.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Resumption {
    /// Whether a rule has looked at the instruction that defines an operand.
    pub(super) reads_producers: bool,
}

pub(in crate::formats::llvm) fn read(
    patch: &Patch<'_>,
    bytes: &[u8],
    env: &Env<'_>,
) -> Option<UnitBuilder> {
    let (text, earlier) = (as_text(bytes), patch.resumption::<Resumption>()?);
    let landing = patch.landing(|text, end| Lexer::new(text, end).next().start)?;
    let mut parser = Parser::new(bytes, &text, Some(env));
    parser.unit = patch.builder();
    // Some rules compare an instruction with the header.
    parser.start_op();
    parser.function_header().ok()?;
    let names = parser.names_up_to(patch, landing);
    let later = parser.recall_names(patch, &names);
    parser.jump_to(patch.span().start as usize);
    parser.instructions_up_to(patch, landing)?;
    later.into_iter().try_for_each(|value| parser.recall_later_value(value))?;
    // Such a use takes the name from those that follow the patch, up to its definition.
    if parser.confuses_blocks_and_values() {
        return None;
    }
    parser.report_undefined();
    let is_redefinition = |found: &Diagnostic| found.code == "redefinition";
    let is_acceptable = !parser.affects_function()
        && !parser.unit.diagnostics().iter().any(is_redefinition)
        && parser.defines_all(patch, &names.assigned)
        && parser.keeps_numbers(patch)
        && if earlier.reads_producers {
            parser.keeps_producers(patch)
        } else {
            !parser.reads_producers
        };
    is_acceptable.then(|| parser.replace_terminator(patch))??;
    Some(parser.unit)
}

/// Whether reading `op` bears on how other instructions are read.
fn is_shared(body: &Body, op: Op) -> bool {
    body.shape(op).has(Traits::LEADS_BLOCK) || body.shape(op).name() == "resume"
}

/// The local names in the new text of a patch.
struct Names {
    written: Vec<String>,
    /// Those that stand before a `=`.
    assigned: Vec<String>,
}

impl<'a> Parser<'a, '_> {
    fn names_up_to(&self, patch: &Patch<'a>, landing: usize) -> Names {
        let mut lexer = Lexer::new(self.bytes, patch.span().start as usize);
        let tokens = std::iter::repeat_with(|| lexer.next()).take_while(|it| it.start < landing);
        let tokens: Vec<Token> = tokens.collect();
        let spelled = |token: &Token| match self.key_of(*token) {
            Key::Number(number) => number.to_string(),
            Key::Text(name) => name.into_owned(),
        };
        let is_assignment =
            |pair: &&[Token]| [pair[0].kind, pair[1].kind] == [Kind::Local, Kind::Punct(b'=')];
        Names {
            written: tokens.iter().filter(|it| it.kind == Kind::Local).map(spelled).collect(),
            assigned: tokens.windows(2).filter(is_assignment).map(|it| spelled(&it[0])).collect(),
        }
    }

    /// Makes known the values and blocks that the patch may name, or that a misspelt name may be
    /// meant as. Returns the values that are defined after it.
    fn recall_names(&mut self, patch: &Patch<'a>, names: &Names) -> Vec<Outsider<'a, Value>> {
        let wanted: NameSet<'_> = names.written.iter().map(String::as_str).collect();
        let mut values: Vec<_> = patch.other_values(|name| wanted.contains(name)).collect();
        let mut blocks: Vec<_> = patch.blocks(|name| wanted.contains(name)).collect();

        let known = values.iter().map(|it| it.name).chain(blocks.iter().map(|it| it.name));
        let known: FxHashSet<&str> =
            known.chain(names.assigned.iter().map(String::as_str)).collect();
        let is_text = |name: &str| !name.starts_with(|first: char| first.is_ascii_digit());
        for name in wanted.iter().filter(|name| !known.contains(name) && is_text(name)) {
            let edits = edits_to_suggest(name);
            values.extend(near_miss(name, patch.other_values(is_text), edits));
            blocks.extend(near_miss(name, patch.blocks(is_text), edits));
        }
        values.sort_by_key(|value| value.entity);
        values.dedup_by_key(|value| value.entity);

        let first_number = patch.results().find_map(|(_, name, _)| number(name.as_bytes()));
        self.locals = Locals::of_patch(first_number.unwrap_or_default());
        blocks.into_iter().for_each(|block| self.locals.recall_block(block));
        let is_later = |value: &mut Outsider<'_, Value>| {
            let producer = patch.body().producer(value.entity);
            producer.is_some_and(|op| op > patch.ops()[0])
        };
        let later = values.extract_if(.., is_later).collect();
        values.into_iter().for_each(|value| self.locals.recall_value(value));
        later
    }

    /// Reads instructions, if the last of them ends before the token at `landing`.
    fn instructions_up_to(&mut self, patch: &Patch<'_>, landing: usize) -> Option<()> {
        // The instruction before must end where it did.
        self.token.starts_line = true;
        let mut is_open = self.at_statement();
        while self.token.start < landing {
            let is_instruction = !matches!(self.token.kind, Kind::Label | Kind::Punct(b'}'));
            (is_open && is_instruction).then_some(())?;
            is_open = self.open_statement(patch.block()).is_some();
        }
        (self.token.start == landing).then_some(())
    }

    /// Whether what was read has a bearing on the rest of the function.
    fn affects_function(&self) -> bool {
        self.has_wrapped_values
            || self.unit.has_unspelled_slots()
            || self.layout.has_new_floats
            || self.exception_type.is_some()
            || self.phis.has_started
    }

    /// The results of the new instructions, each with its name.
    fn new_results(&self, patch: &Patch<'_>) -> impl Iterator<Item = (Value, &str)> {
        let results = patch.new_ops(&self.unit).filter_map(|op| self.unit.body.result(op));
        results.map(|value| (value, self.unit.spelling().value(Some(Origin::new(value.index())))))
    }

    /// Whether each of the `names` has been defined. Recovery from an error may pass over one, and
    /// nothing was recalled that its uses may be meant as.
    fn defines_all(&self, patch: &Patch<'_>, names: &[String]) -> bool {
        names.iter().all(|name| self.new_results(patch).any(|(_, own)| own == name))
    }

    /// Whether the same numbers are defined, all in writing. Those that follow depend on them.
    fn keeps_numbers(&self, patch: &Patch<'_>) -> bool {
        let is_written = |value: Value| {
            let span = self.unit.map().value(Some(Origin::new(value.index())));
            !matches!(&self.text[span.range()], "" | "%\"\"")
        };
        let old = patch.results().filter_map(|(_, name, _)| number(name.as_bytes()));
        patch.results().all(|(.., is_written)| is_written)
            && self.new_results(patch).all(|(value, _)| is_written(value))
            && self.new_results(patch).filter_map(|(_, name)| number(name.as_bytes())).eq(old)
    }

    /// Whether each value comes from the same kind of instruction, and from the same `alloca`.
    fn keeps_producers(&self, patch: &Patch<'_>) -> bool {
        let body = &self.unit.body;
        let producer = |value| {
            let shape = body.shape(body.producer(value)?);
            Some((shape.name(), (shape.name() == "alloca").then_some(shape)))
        };
        patch.results().all(|(old, name, _)| {
            self.new_results(patch).all(|(new, own)| own != name || producer(new) == producer(old))
        })
    }

    /// Gives a new terminator what the phis have listed for the edges of the old one. `None` unless
    /// both have the same edges, or the new one is broken.
    fn replace_terminator(&mut self, patch: &Patch<'_>) -> Option<()> {
        let (old, new) = (*patch.ops().last()?, patch.new_ops(&self.unit).last()?);
        let body = &self.unit.body;
        let mut all = patch.ops().iter().copied().chain(patch.new_ops(&self.unit));
        let ends_block = |op| body.shape(op).has(Traits::TERMINATOR);
        if all.any(|op| is_shared(body, op)) {
            return None;
        }
        if !ends_block(old) {
            return (!ends_block(new)).then_some(());
        }
        if body.shape(new).has(Traits::MAYBE_TERMINATOR) {
            // Without a label, the next block would go on in this one.
            return matches!(self.token.kind, Kind::Label | Kind::Punct(b'}')).then_some(());
        }
        let targets = |op| body.targets(op);
        (ends_block(new) && targets(new).eq(targets(old))).then_some(())?;
        for (from, to) in body.edges(old).zip(body.edges(new)) {
            let passed: Vec<Value> = self.unit.body.edge_arguments(from).collect();
            let target = self.unit.body.target(from);
            self.unit.body.set_edge(to, target, &passed);
        }
        Some(())
    }
}
