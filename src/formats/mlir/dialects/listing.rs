//! What users are told of the known ops.

use std::collections::BTreeMap;
use std::path::Path;

use super::definition::{Arity, Definition, Field, Source};
use super::{Dialects, built_in, dialect_of};

/// What is known of one op.
#[derive(Clone, Copy, Debug)]
pub struct OpInfo<'a> {
    name: &'a str,
    origin: Origin<'a>,
}

#[derive(Clone, Copy, Debug)]
enum Origin<'a> {
    User(Option<&'a Definition>),
    /// Its definition is read when asked for, which a list of names never does.
    BuiltIn,
}

impl<'a> OpInfo<'a> {
    /// Its name, such as `arith.addi`.
    pub fn name(self) -> &'a str {
        self.name
    }

    /// The names of its operands, attributes and properties in ODS.
    pub fn arguments(self) -> impl Iterator<Item = Option<&'a str>> {
        self.definition().into_iter().flat_map(|it| &it.arguments).map(Field::given_name)
    }

    /// The names of its results in ODS.
    pub fn results(self) -> impl Iterator<Item = Option<&'a str>> {
        self.definition().into_iter().flat_map(|it| &it.results).map(Field::given_name)
    }

    fn definition(self) -> Option<&'a Definition> {
        match self.origin {
            Origin::User(definition) => definition,
            Origin::BuiltIn => built_in::get(self.name)?.definition.as_deref(),
        }
    }

    fn source(self) -> Option<&'a Source> {
        let Origin::User(definition) = self.origin else { return None };
        definition?.source.as_ref()
    }

    /// The `.td` file that defines it and the line, from 1. A built-in op has none.
    pub fn place(self) -> Option<(&'a Path, usize)> {
        self.source().map(|source| (&*source.path, source.line))
    }

    /// Its summary in a `.td` file.
    pub fn summary(self) -> Option<&'a str> {
        self.source().map(|source| &*source.summary)
    }

    /// Its description in a `.td` file, which is Markdown, without the indentation that all lines share.
    pub fn description(self) -> Option<String> {
        let text = &self.source()?.description;
        let indentation = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
        let filled = text.lines().skip(1).filter(|line| !line.trim().is_empty());
        let shared = filled.map(indentation).min().unwrap_or(0);
        let lines = text.lines().map(|line| &line[shared.min(indentation(line))..]);
        Some(lines.collect::<Vec<_>>().join("\n").trim().to_owned()).filter(|it| !it.is_empty())
    }

    /// Its name, arguments and results, each with what it admits.
    pub fn signature(self) -> String {
        let Some(definition) = self.definition() else { return self.name.to_owned() };
        let list = |fields: &[Field]| fields.iter().map(describe).collect::<Vec<_>>().join(", ");
        let mut signature = format!("{}({})", self.name, list(&definition.arguments));
        if !definition.results.is_empty() {
            signature += &format!(" -> ({})", list(&definition.results));
        }
        signature
    }

    /// Its traits: as its `.td` file names them, or else those that nestdb acts on.
    pub fn traits(self) -> Vec<String> {
        let known = self.definition().into_iter().flat_map(|it| &it.traits);
        self.source()
            .map_or_else(|| known.map(|it| format!("{it:?}")).collect(), |it| it.traits.clone())
    }

    /// The cases of all its enumerations.
    pub fn cases(self) -> impl Iterator<Item = &'a str> {
        let arguments = self.definition().into_iter().flat_map(|it| &it.arguments);
        arguments.flat_map(|field| &field.constraint.cases).map(String::as_str)
    }
}

/// Longer constraints are left out of a signature.
const CONSTRAINT_LENGTH: usize = 60;

fn describe(field: &Field) -> String {
    let suffix = match field.arity {
        Arity::One => "",
        Arity::Optional => "?",
        Arity::Variadic | Arity::Nested => "...",
    };
    let predicate = &field.constraint.predicate;
    let admitted = match &field.constraint.cases[..] {
        [] => predicate.is_telling().then(|| predicate.to_string()),
        cases => Some(cases.join(" | ")),
    };
    match admitted.filter(|words| words.len() <= CONSTRAINT_LENGTH) {
        Some(words) => format!("{}{suffix}: {words}", field.name),
        None => format!("{}{suffix}", field.name),
    }
}

impl Dialects {
    /// What is known of the op called `name`.
    pub fn info(&self, name: &str) -> Option<OpInfo<'_>> {
        if let Some((&name, op)) = self.declared.ops.get_key_value(name) {
            return Some(OpInfo { name, origin: Origin::User(Some(&op.definition)) });
        }
        if let Some((&name, entry)) = self.added.get_key_value(name) {
            return Some(OpInfo { name, origin: Origin::User(entry.definition.as_deref()) });
        }
        built_in::find_name(name).map(|name| OpInfo { name, origin: Origin::BuiltIn })
    }

    /// The names of all known ops, in order.
    pub fn op_names(&self) -> Vec<&'static str> {
        let built_in = built_in::DIALECTS.iter().flat_map(|dialect| dialect.op_names());
        let mut names: Vec<_> = built_in.chain(self.own_op_names()).collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    /// The names of all known types of dialects, as in `!llvm.ptr`, in order.
    pub fn type_names(&self) -> Vec<&str> {
        let mut names: Vec<&str> =
            built_in::DIALECTS.iter().flat_map(|it| it.type_names()).collect();
        names.extend(self.declared.types.iter().map(String::as_str));
        names.sort_unstable();
        names.dedup();
        names
    }

    /// For each dialect that was read from ODS, its name and the text of its built-in table.
    #[doc(hidden)]
    pub fn tables(&self) -> serde_json::Result<Vec<(&str, String)>> {
        let mut dialects: BTreeMap<&str, Vec<&Definition>> = BTreeMap::new();
        for (name, op) in &self.declared.ops {
            dialects.entry(dialect_of(name)).or_default().push(&op.definition);
        }
        let tables = dialects.into_iter().map(|(dialect, mut ops)| {
            ops.sort_by_key(|op| &op.name);
            let types = self.declared.types.iter().map(String::as_str);
            let types: Vec<_> = types.filter(|name| dialect_of(&name[1..]) == dialect).collect();
            Ok((dialect, built_in::write(&ops, &types)?))
        });
        tables.collect()
    }
}
