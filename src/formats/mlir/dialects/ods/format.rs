//! Translating an `assemblyFormat` into the [syntax](super::super::syntax) of a table.

use super::constraints::{base_attribute, enumeration, text, undecorated};
use super::cpp::unqualified;
use crate::formats::mlir::dialects::definition::{
    ALL_OPERANDS, ALL_RESULTS, Arity, Definition, FieldKind,
};
use crate::tablegen::Record;

const NESTING_LIMIT: usize = 12;

/// Stands for text that only C++ can read.
const OPAQUE: &str = "custom<Opaque>()";

type Translated = Result<String, String>;

/// The syntax for `format`, or what is wrong with that.
pub(super) fn translate(format: &str, op: Record<'_>, definition: &Definition) -> Translated {
    let mut translator = Translator { rest: format, op, definition, depth: 0 };
    let syntax = translator.sequence(false)?;
    if translator.rest.is_empty() { Ok(syntax) } else { Err(translator.unexpected()) }
}

struct Translator<'a> {
    rest: &'a str,
    op: Record<'a>,
    definition: &'a Definition,
    depth: usize,
}

impl<'a> Translator<'a> {
    fn eat(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(token).inspect(|rest| self.rest = rest).is_some()
    }

    fn unexpected(&self) -> String {
        match self.rest.split_whitespace().next() {
            Some(token) => format!("`{token}` is not expected"),
            None => "it ends too early".to_owned(),
        }
    }

    fn expect(&mut self, token: &str) -> Result<(), String> {
        if self.eat(token) { Ok(()) } else { Err(self.unexpected()) }
    }

    fn word(&mut self) -> &'a str {
        self.rest = self.rest.trim_start();
        let is_part = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-');
        let (word, rest) =
            self.rest.split_at(self.rest.find(|c| !is_part(c)).unwrap_or(self.rest.len()));
        self.rest = rest;
        word
    }

    fn up_to(&mut self, closer: char) -> Result<&'a str, String> {
        let (inner, rest) = self.rest.split_once(closer).ok_or(format!("a {closer} is missing"))?;
        self.rest = rest;
        Ok(inner)
    }

    /// In an optional group, the first element decides whether the group is there.
    fn sequence(&mut self, is_optional: bool) -> Translated {
        self.depth += 1;
        if self.depth > NESTING_LIMIT {
            return Err(format!("groups nest deeper than the limit of {NESTING_LIMIT}"));
        }
        let mut parts = Vec::new();
        loop {
            self.rest = self.rest.trim_start();
            if self.rest.is_empty() || self.rest.starts_with([')', '|']) {
                self.depth -= 1;
                return Ok(parts.join(" "));
            }
            let part = self.element(is_optional && parts.is_empty())?;
            parts.extend(Some(part).filter(|part| !part.is_empty()));
            self.eat("^");
        }
    }

    fn element(&mut self, is_guard: bool) -> Translated {
        if self.eat("`") {
            return self.up_to('`').map(literal);
        }
        if self.eat("$") {
            let name = self.word();
            return self.variable(name, is_guard);
        }
        if self.eat("(") {
            return self.optional_group();
        }
        Ok(match self.word() {
            directive @ ("attr-dict" | "attr-dict-with-keyword") => directive.to_owned(),
            "prop-dict" => "{ < attr-dict > }?".to_owned(),
            "operands" => format!("%{ALL_OPERANDS}*"),
            "regions" => "{ region },*".to_owned(),
            "successors" => "{ successor-label },*".to_owned(),
            "type" => self.types(is_guard)?,
            "qualified" => {
                self.expect("(")?;
                let inner = self.sequence(is_guard)?;
                self.expect(")").map(|()| inner)?
            }
            "functional-type" => {
                let (inputs, results) = match &self.arguments()?[..] {
                    [inputs, results] => (inputs.clone(), results.clone()),
                    _ => return Err("`functional-type` takes two arguments".to_owned()),
                };
                format!(
                    "( {{ type({inputs}) }},* ) -> {{ ( {{ type({results}) }},* ) | type({results}) }}"
                )
            }
            "oilist" => self.clauses()?,
            "custom" => {
                self.expect("<")?;
                let name = self.up_to('>')?.trim();
                format!("custom<{name}>({})", self.arguments()?.join(", "))
            }
            "" => return Err(self.unexpected()),
            other => return Err(format!("`{other}` is not a directive")),
        })
    }

    fn optional_group(&mut self) -> Translated {
        let present = self.sequence(true)?;
        self.expect(")")?;
        let mut group = format!("{{ {present} }}?");
        if self.eat(":") {
            self.expect("(")?;
            group = format!("{{ {present} | {} }}", self.sequence(false)?);
            self.expect(")")?;
        }
        self.expect("?").map(|()| group)
    }

    /// The clauses of an `oilist`, which may come in any order.
    fn clauses(&mut self) -> Translated {
        self.expect("(")?;
        let mut clauses = vec![self.sequence(false)?];
        while self.eat("|") {
            clauses.push(self.sequence(false)?);
        }
        self.expect(")").map(|()| format!("{{ {} }}*", clauses.join(" | ")))
    }

    /// The field that each argument of a directive is about, or `_` if it only reads one.
    fn arguments(&mut self) -> Result<Vec<String>, String> {
        self.expect("(")?;
        let mut names = Vec::new();
        while !self.eat(")") {
            let (mut open, mut is_read) = (0, true);
            let name = loop {
                if self.eat("\"") {
                    break self.cpp_string().map(|()| "_")?;
                }
                if self.eat("$") {
                    break self.word();
                }
                match self.word() {
                    "operands" => break ALL_OPERANDS,
                    "results" => break ALL_RESULTS,
                    "attr-dict" | "prop-dict" => break "_",
                    wrapper @ ("type" | "ref" | "qualified") => is_read &= wrapper != "ref",
                    _ => return Err(self.unexpected()),
                }
                self.expect("(")?;
                open += 1;
            };
            (0..open).try_for_each(|_| self.expect(")"))?;
            names.push(if is_read { name } else { "_" }.to_owned());
            self.eat(",");
        }
        Ok(names)
    }

    fn cpp_string(&mut self) -> Result<(), String> {
        while self.up_to('"')?.ends_with('\\') {}
        Ok(())
    }

    fn types(&mut self, is_guard: bool) -> Translated {
        let name = self.arguments()?.pop().ok_or("`type` takes an argument")?;
        let arity = match self.definition.field(&name) {
            Some(field) => field.arity,
            None if name == ALL_OPERANDS || name == ALL_RESULTS => Arity::Variadic,
            None => return Err(format!("`${name}` is no operand or result")),
        };
        let ty = match self.has_odd_type(&name) {
            true => format!("{{ type({name}) | {OPAQUE} }}"),
            false => format!("type({name})"),
        };
        Ok(repeated(&ty, arity, is_guard))
    }

    /// Whether the field `name` has a dialect's type that, without its name, does not start with `<`.
    fn has_odd_type(&self, name: &str) -> bool {
        let dags = ["arguments", "results"].into_iter().filter_map(|it| self.op.get(it).as_dag());
        let field = dags.flat_map(|dag| dag.arguments()).find(|(_, own)| *own == Some(name));
        field.and_then(|(value, _)| value.as_record()).map(undecorated).is_some_and(|record| {
            let ty = record.get("baseType").as_record().unwrap_or(record);
            let format = text(ty, "assemblyFormat").split('`');
            let mut literals = format.skip(1).step_by(2).filter(|it| !it.trim().is_empty());
            ty.is_a("TypeDef") && literals.next().is_some_and(|first| first != "<")
        })
    }

    fn variable(&self, name: &str, is_guard: bool) -> Translated {
        let Definition { arguments, regions, successors, .. } = self.definition;
        for (fields, element) in [(regions, "region"), (successors, "successor-label")] {
            if let Some(field) = fields.iter().find(|field| field.name == name) {
                return Ok(repeated(element, field.arity, is_guard));
            }
        }
        let position = arguments.iter().position(|field| field.name == name);
        let position =
            position.ok_or_else(|| format!("`${name}` is no argument, region or successor"))?;
        let field = &arguments[position];
        if field.kind == FieldKind::Value {
            return Ok(repeated(&format!("%{name}"), field.arity, is_guard));
        }
        let record =
            self.op.get("arguments").as_dag().and_then(|dag| dag.arguments().nth(position));
        let Some(record) = record.and_then(|(value, _)| value.as_record()) else {
            return Ok(OPAQUE.to_owned());
        };
        let base = base_attribute(undecorated(record));
        let spelling = match base.name() {
            "SymbolNameAttr" if name == "sym_name" => Some("symbol".to_owned()),
            "SymbolNameAttr" => Some("attribute(@)".to_owned()),
            "UnitAttr" | "UnitProp" => Some(if is_guard { "unit" } else { "{ unit }?" }.to_owned()),
            _ => attribute(name, base, is_guard),
        };
        let suffix = if field.arity == Arity::Optional && !is_guard { "?" } else { "" };
        Ok(match spelling {
            Some(symbol) if symbol == "symbol" => format!("{{ symbol }}{suffix}"),
            Some(spelling) => format!("${name}={{ {spelling} }}{suffix}"),
            None => OPAQUE.to_owned(),
        })
    }
}

fn literal(token: &str) -> String {
    match token {
        "" | " " | "\\n" | "\n" => String::new(),
        "->" | "(" | ")" | "[" | "]" | "<" | ">" | "," | ":" | "=" => token.to_owned(),
        _ => format!("`{token}`"),
    }
}

/// A guard matches at least once.
fn repeated(element: &str, arity: Arity, is_guard: bool) -> String {
    match (arity, is_guard) {
        (Arity::One, _) | (Arity::Optional, true) => element.to_owned(),
        (Arity::Optional, false) => format!("{{ {element} }}?"),
        (Arity::Variadic, true) => format!("{element} {{ , {element} }}*"),
        (Arity::Variadic, false) => format!("{{ {element} }},*"),
        (Arity::Nested, _) => {
            repeated(&format!("( {{ {element} }},* )"), Arity::Variadic, is_guard)
        }
    }
}

/// How a custom form spells the attribute or property `name`, unless only C++ knows.
fn attribute(name: &str, record: Record<'_>, is_guard: bool) -> Option<String> {
    let is_of_dialect =
        record.is_a("AttrDef") && record.get("dialect").get("name").as_str() != Some("builtin");
    if is_of_dialect {
        return dialect_attribute(name, record, is_guard);
    }
    if enumeration(record).is_some() {
        return Some(match record.get("mnemonic").as_str() {
            Some(mnemonic) => format!("`{mnemonic}` < enum({name}) >"),
            None => format!("enum({name})"),
        });
    }
    let storage = unqualified(text(record, "storageType"));
    let has_fixed_type = record.get("valueType").as_record().is_some();
    let spelling = match storage {
        "bool" | "BoolAttr" => "true | false | integer | attribute(#)",
        _ if record.is_a("IntProp") => "integer",
        "string" => "string",
        _ if record.is_a("ArrayProp") => "attribute([)",
        _ if record.is_a("Property") => return None,
        "IntegerAttr" if has_fixed_type => "integer | true | false | attribute(#)",
        "StringAttr" if has_fixed_type => "string | attribute(#)",
        "SymbolRefAttr" | "FlatSymbolRefAttr" => "attribute(@#)",
        "ArrayAttr" => "attribute([#)",
        _ if storage.starts_with("Dense") && storage.ends_with("ArrayAttr") => "attribute([#a)",
        _ if has_fixed_type => "attribute",
        _ if record.is_a("DialectAttr") && !is_guard => "typed-attribute | brackets",
        _ => "typed-attribute",
    };
    Some(spelling.to_owned())
}

/// An attribute of a dialect may go without its `#dialect.name`.
fn dialect_attribute(name: &str, record: Record<'_>, is_guard: bool) -> Option<String> {
    let format = text(record, "assemblyFormat").trim();
    if enumeration(record).is_some() && !format.is_empty() {
        let token = |token: &str| match token {
            "$value" => Some(format!("enum({name})")),
            _ => Some(literal(token.strip_prefix('`')?.strip_suffix('`')?)),
        };
        if let Some(tokens) = format.split_whitespace().map(token).collect::<Option<Vec<_>>>() {
            return Some(format!("attribute(#) | {}", tokens.join(" ").trim()));
        }
    }
    let mut parameters =
        record.get("parameters").as_dag().into_iter().flat_map(|dag| dag.arguments());
    let is_typed = parameters
        .any(|(it, _)| it.as_record().is_some_and(|it| it.is_a("AttributeSelfTypeParameter")));
    let typed = if is_typed { " { : type }?" } else { "" };
    let has_brackets = ["`<`", "`[`", "`(`"].iter().any(|opener| format.starts_with(opener));
    match (has_brackets, is_guard) {
        (true, false) => Some(format!("{{ attribute(#) | brackets }}{typed}")),
        (_, true) => Some(format!("{{ attribute(#) | angles }}{typed}")),
        (false, false) => None,
    }
}
