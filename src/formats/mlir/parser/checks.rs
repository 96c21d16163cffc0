//! Checking an op while its text is at hand. A line that passes lends its plan to those like it, so
//! most ops of a large file are never checked on their own. The reading of a declaration lends plans
//! too, so it checks although nobody hears of its faults.

use std::cell::Cell;

use super::attributes::PROPERTIES;
use super::declared::in_order;
use super::draft::{Draft, Form};
use super::reader::Reader;
use crate::formats::mlir::dialects::definition::Definition;
use crate::formats::mlir::dialects::spelling::{Meant, slip};
use crate::formats::mlir::dialects::{Entry, OpFlags, newer};
use crate::formats::mlir::rules::{self, Attribute, Instance, Spelled};
use crate::formats::mlir::state::alias_name;
use crate::formats::mlir::types::Structure;
use crate::formats::mlir::types::cursor::{DictionaryEntry, Stop, Wanted};
use crate::formats::mlir::{kinds, lex, types};
use crate::ir::{Type, Value};
use crate::source::{Diagnostic, Severity, Span};

/// The words that start builtin types and attributes.
const BUILTIN_WORDS: [&str; 13] = [
    "tensor",
    "memref",
    "vector",
    "complex",
    "tuple",
    "index",
    "dense",
    "array",
    "strided",
    "affine_map",
    "affine_set",
    "true",
    "false",
];

/// Words of the core dialects that no newer MLIR will give to just any op.
const COMMON_WORDS: [&str; 6] = ["nsw", "nuw", "to", "into", "ins", "outs"];

/// The ops that are commonly written without their dialect.
const BARE_OPS: [&str; 4] = ["return", "call", "call_indirect", "module"];

/// How many aliases may stand between an attribute and its spelling.
const ALIAS_HOPS: usize = 8;

fn listed<'a>(entry: &DictionaryEntry, text: &'a str) -> Attribute<'a> {
    Attribute { name: entry.name(text), value: &text[entry.value.range()], is_listed: true }
}

impl<'a> Reader<'a> {
    /// Reports a fault of the current op, whose line then lends its plan to no other.
    pub(crate) fn report_once(&mut self, diagnostic: Diagnostic) {
        self.is_reusable = false;
        self.unit.report(diagnostic);
    }

    /// Reports the unknown op at `span` if it is a slip for a known one, or lacks its dialect.
    pub(crate) fn check_name(&mut self, span: Span) {
        let written = &self.text[span.range()];
        let name = written.trim_matches('"');
        let start = span.start as usize + usize::from(name != written);
        let place = Span::new(start, start + name.len());
        let unknown =
            |severity, message| Diagnostic::new(severity, span, message).with_code("unknown-op");
        let diagnostic = match self.dialects.meant(name) {
            Some(Meant::Op(meant)) => unknown(Severity::Error, format!("`{name}` is not an op"))
                .with_suggestion(place, meant),
            Some(Meant::Dialect(meant)) => {
                unknown(Severity::Warning, format!("the dialect of `{name}` is not known"))
                    .with_suggestion(place, meant)
            }
            None if name != written || name.contains('.') || self.region.context.is_guess => return,
            None => {
                let error = unknown(
                    Severity::Error,
                    format!("`{name}` is not an op; its name needs a dialect"),
                );
                slip(name, BARE_OPS, false)
                    .into_iter()
                    .fold(error, |error, meant| error.with_suggestion(place, meant))
            }
        };
        self.report_once(diagnostic);
    }

    /// Reports where an op does not fit its syntax, unless the syntax may be at fault. Tells which.
    pub(crate) fn report_misfit(&mut self, stop: Stop, entry: &Entry) -> bool {
        let text = &self.bytes[..self.region.end];
        let at = stop.at.min(text.len());
        let start = at + usize::from(stop.is_about_case() && lex::byte(text, at) == b'"');
        let span = Span::new(start, lex::word_end(text, start));
        let word = self.text.get(span.range()).unwrap_or_default();
        let attributes = entry.definition.iter().flat_map(|definition| definition.attributes());
        let mut known: Vec<&str> =
            attributes.flat_map(|it| &it.constraint.cases).map(String::as_str).collect();
        known.extend(entry.syntax.literals());
        known.extend(BUILTIN_WORDS);
        let is_built_in =
            entry.definition.as_ref().is_none_or(|definition| definition.source.is_none());
        // The predicates of comparisons are complete.
        let is_closed = matches!(stop.wanted, Wanted::Case("predicate" | "pred"));
        let may_grow =
            !is_closed && (entry.has(OpFlags::MAY_GROW) || (stop.is_about_case() && is_built_in));
        // The name of a type may be a new case too, also of an attribute that has become an enumeration.
        let may_be_case =
            word == "none" || matches!(stop.wanted, Wanted::Case(_) | Wanted::OtherAttribute);
        let is_familiar = known.contains(&word)
            || COMMON_WORDS.contains(&word)
            || (types::is_scalar_name(word.as_bytes()) && !may_be_case)
            || word.contains('.');
        let is_word = lex::starts_word(lex::byte(text, start));
        let is_respelled = |it: &Definition| newer::may_spell(it, &entry.syntax, &text[at..]);
        let is_guess = entry.has(OpFlags::LENIENT)
            || (is_built_in && entry.definition.as_deref().is_some_and(is_respelled));
        let meant = slip(word, known, may_grow || is_guess)
            .filter(|_| is_word && !is_familiar && word.len() > 2);
        let may_be_newer = match stop.wanted {
            Wanted::ValidType(_) | Wanted::ValidAttribute(_) => false,
            // Properties follow the operands in angles.
            _ => may_grow && ((is_word && !is_familiar) || lex::byte(text, at) == b'<'),
        };
        let is_sure = meant.is_some() && entry.definition.is_some();
        if !is_sure && (is_guess || may_be_newer) {
            return false;
        }
        let error = self.syntax_error(self.op_start, stop);
        self.report_once(
            meant.into_iter().fold(error, |error, meant| error.with_suggestion(span, meant)),
        );
        true
    }

    /// Checks the types that a branch states for the values that it passes, as far as those are defined.
    #[inline]
    pub(crate) fn check_edge(&mut self, values: &[Value], stated: &[Type], spans: &[Span]) {
        for ((&value, &stated), &span) in values.iter().zip(stated).zip(spans) {
            let own = self.unit.body.ty(value);
            if own != stated && !types::may_be_equal(own, stated) {
                let [own, stated] = [own, stated].map(rules::shown);
                let message = format!(
                    "`{}` has type `{own}`, but is used as `{stated}`",
                    &self.text[span.range()]
                );
                self.unit.report(Diagnostic::error(span, message).with_code("type-mismatch"));
            }
        }
    }

    /// Checks the drafted op, whose name is at `name`, against its definition and its dialect's rules.
    pub(crate) fn check_op(
        &mut self,
        draft: &Draft,
        name: Span,
        entry: &Entry,
    ) -> Option<Diagnostic> {
        let (definition, env) = (entry.definition.as_deref()?, self.env);
        let (scope, has_read_alias) = (self.alias_scope, Cell::new(false));
        let resolve = |mut text: &'a str| {
            for _ in 0..ALIAS_HOPS {
                if !text.starts_with('#') || text.contains(['.', '<']) {
                    return Some(text);
                }
                has_read_alias.set(true);
                text = str::from_utf8(env?.alias(alias_name(text.as_bytes(), scope))?).ok()?;
            }
            None
        };
        let instance = self.instance(draft, entry, definition, &resolve);
        let fault = rules::check(&instance);
        self.number_limit =
            rules::number_limit(&instance).filter(|_| !self.dialects.is_added(entry));
        self.is_reusable &= !has_read_alias.get();
        let fault = fault.or_else(|| self.check_parent(definition))?;
        Some(self.diagnostic(fault, name))
    }

    /// Finds a type of the drafted op whose name is a slip for a known one.
    pub(crate) fn check_type_names(&self, draft: &Draft) -> Option<Diagnostic> {
        let mut stated = draft.stated.iter().map(|it| it.1).chain(draft.results.iter().copied());
        // Most dialects have a type that nearly every op repeats.
        let mut passed = None;
        stated.find_map(|ty| {
            let &Structure::Dialect(name) = types::structure(ty) else { return None };
            (passed.replace(name) != Some(name)).then_some(())?;
            let meant = self.dialects.meant_type(name)?;
            let start = draft.span.start as usize + self.text[draft.span.range()].find(name)?;
            let span = Span::new(start, start + name.len());
            let error = Diagnostic::error(span, format!("`{name}` is not a type"));
            Some(error.with_code("invalid-type").with_suggestion(span, meant))
        })
    }

    /// Checks the attributes of a module, whose name is at `name`.
    pub(crate) fn check_module(&mut self, entries: &[DictionaryEntry], name: Span) {
        let text = self.text;
        let attributes = entries.iter().map(|entry| listed(entry, text));
        if let Some(fault) = self.env.and_then(|_| rules::check_module(attributes)) {
            self.unit.report(self.diagnostic(fault, name));
        }
    }

    fn diagnostic(&self, fault: rules::Fault<'_>, name: Span) -> Diagnostic {
        let error = Diagnostic::error(name, fault.message).with_code(fault.code);
        let Some((wrong, meant)) = fault.fix else { return error };
        // The word is a part of the unit's text, unless an alias stood for it.
        let start = wrong.as_ptr().addr().wrapping_sub(self.text.as_ptr().addr());
        match start < self.text.len() {
            true => error.with_suggestion(Span::new(start, start + wrong.len()), meant),
            false => error,
        }
    }

    fn instance<'i>(
        &self,
        draft: &Draft,
        entry: &Entry,
        definition: &'i Definition,
        resolve: &'i dyn Fn(&'a str) -> Option<&'a str>,
    ) -> Instance<'i, 'a> {
        let (text, positions) = (self.text, self.value_operands(draft));
        let fields = self.operand_fields(draft, &positions, entry, definition);
        let attribute =
            |name, span: Span| Attribute { name, value: &text[span.range()], is_listed: false };
        let parameter = |&(count, ref entry): &(usize, _)| {
            Some((draft.stated.get(count.checked_sub(1)?)?.1, listed(entry, text)))
        };
        let captured = draft.captures.iter().map(|&(name, span)| attribute(name, span));
        let constant = draft.constant.filter(|_| draft.form == Form::Custom);
        let is_exact = entry.has(OpFlags::DECLARED) && !entry.has(OpFlags::LENIENT);
        let is_whole = !draft.has_edge_arguments && draft.attribute(text, PROPERTIES).is_none();
        let results = in_order(definition.results.iter(), draft.results.len());
        let input = entry.syntax.group("input");
        let signature = draft.stated.iter().filter(|_| input.is_some());
        Instance {
            definition,
            spelled: match draft.form {
                _ if entry.may_have_gained_results(draft.results.len()) => Spelled::Loosely,
                Form::Generic if is_whole => Spelled::Generic,
                Form::Custom if is_exact => Spelled::Declared,
                _ => Spelled::Loosely,
            },
            is_generic: draft.form == Form::Generic,
            operands: fields
                .into_iter()
                .zip(positions)
                .map(|(field, at)| (field, draft.operands[at].ty))
                .collect(),
            results: results.into_iter().zip(draft.results.iter().copied()).collect(),
            attributes: (draft.entries.iter().map(|entry| listed(entry, text)))
                .chain(captured)
                .chain(constant.map(|it| attribute("value", it)))
                .collect(),
            signature: signature.map(|&(group, ty)| (Some(group) == input, ty)).collect(),
            inner_attributes: draft.inner_entries.iter().filter_map(parameter).collect(),
            text: &text[draft.span.range()],
            may_grow: entry.has(OpFlags::MAY_GROW),
            arguments: draft.arguments.len(),
            regions: draft.regions.len(),
            successors: draft.successors.len(),
            has_symbol: draft.symbol.is_some(),
            resolve,
        }
    }

    fn check_parent(&mut self, definition: &Definition) -> Option<rules::Fault<'a>> {
        if definition.parents.is_empty() {
            return None;
        }
        self.is_reusable = false;
        let body = &self.unit.body;
        let holder =
            self.region.id.and_then(|region| body.parent_op(region)).map(|op| body.shape(op));
        let name = holder.map_or("builtin.module", |holder| holder.name());
        // A guessed op may be another than it seems, and a newer MLIR may admit an unknown one.
        let is_unsure = self.dialects.op(name).is_none() && definition.source.is_none()
            || holder.is_some_and(kinds::is_inferred);
        (!is_unsure && !definition.parents.iter().any(|parent| parent == name)).then(|| {
            let parents = definition.parents.join("` or `");
            rules::Fault::new(
                "misplaced-op",
                format!("`{}` must stand in `{parents}`", definition.name),
            )
        })
    }
}
