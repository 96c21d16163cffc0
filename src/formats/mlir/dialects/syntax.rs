//! The small language in which a table gives an op's custom form. `docs/dialect-files.md` defines it.
//!
//! A syntax is a parsing expression: choices are tried in order, and repetition is greedy.

use std::sync::{Arc, LazyLock};

use crate::ir::Atom;

/// A named list of operands or region arguments, with the types that are stated for them.
pub(crate) type Group = usize;

/// The group whose types are those of the results.
pub(crate) const RESULT: Group = 0;

/// The flags that may be dropped from an op. A hole refers to one by its position here.
pub(crate) const HINTS: [&str; 8] =
    ["overflow", "fastmath", "exact", "disjoint", "nneg", "inbounds", "weights", "annotations"];

const OPENERS: &str = "([<";

const NESTING_LIMIT: usize = 32;

/// A part of a custom form.
#[derive(Clone, Debug)]
pub(crate) enum Element {
    Sequence(Vec<Element>),
    Choice(Vec<Element>),
    Optional(Box<Element>),
    Repeated {
        element: Box<Element>,
        has_commas: bool,
    },
    Literal(&'static str),
    /// Keeps the text of the element as the attribute with this name.
    Capture(&'static str, Box<Element>),
    /// An optional element that is the hint at this position of [`HINTS`].
    Hint(usize, Box<Element>),
    Operand(Group),
    /// An integer that becomes a constant operand.
    Position,
    /// Brackets that open with one of these bytes, in which every value is an operand.
    Brackets(Group, &'static str),
    Argument(Group),
    ArgumentLocation,
    /// One more type for each of these groups.
    Type(Vec<Group>),
    /// An attribute without a type after it, which starts with one of these bytes if there are any.
    Attribute(&'static str),
    TypedAttribute,
    /// Cases of the enumeration that ODS gives for the attribute with this name.
    Cases(&'static str),
    /// Affine expressions of values, with commas between.
    Subscripts(Group),
    /// Any tokens, up to where the rest of its sequence fits. Each value in them is an operand.
    Stretch,
    /// Braces with any text but values in them.
    Braces,
    Constant,
    Word,
    String,
    Integer,
    /// An optional dictionary, whose entries are the op's attributes or else just text.
    Dictionary {
        is_own: bool,
    },
    Symbol,
    Reference,
    Successor,
    /// A successor without values in parentheses.
    Label,
    SwitchCases,
    Region,
}

/// How a type that the text leaves out follows from the others.
#[derive(Clone, Debug)]
pub(crate) enum Rule {
    Same(Group),
    Element(Group),
    /// Those of the group's types that are not memrefs.
    Tensors(Group),
    /// Truth values in the shape of the group's type.
    Bool(Group),
    /// The part of the group's type that the attribute `position` selects.
    Member(Group),
    /// The group's vector type with a row for each number of the attribute `mask`.
    Shuffled(Group),
    Literal(String),
    Unknown,
    /// As many results of unknown type as the text names.
    Any,
}

/// The custom form of an op.
#[derive(Clone, Debug)]
pub(crate) struct Syntax {
    pub(crate) element: Element,
    pub(crate) groups: Vec<String>,
    /// The groups that need as many types as they have members.
    pub(crate) counted: Vec<Group>,
    pub(crate) rules: Vec<(Group, Vec<Rule>)>,
    pub(crate) defines_symbol: bool,
    pub(crate) has_reference: bool,
    pub(crate) states_results: bool,
}

impl Syntax {
    /// Reads a syntax, or tells what is wrong with it.
    pub(super) fn parse(text: &str) -> Result<Self, String> {
        let mut syntax = Self {
            element: Element::Sequence(Vec::new()),
            groups: vec!["result".to_owned()],
            counted: Vec::new(),
            rules: Vec::new(),
            defines_symbol: false,
            has_reference: false,
            states_results: false,
        };
        syntax.element = Parser { rest: text, syntax: &mut syntax, depth: 0 }.whole()?;
        let mut counted = Vec::new();
        find_counted(&syntax.element, false, &mut counted);
        Ok(Self { counted, ..syntax })
    }

    /// The form of an op that was described without one. A lone type is that of all its results.
    pub(super) fn usual() -> Arc<Self> {
        static USUAL: LazyLock<Arc<Syntax>> = LazyLock::new(|| {
            let text = "%operands* attr-dict { : { signature(operands) \
                        | types(stated) { -> | to } type-list(result) | type(each) { , type(stated) }* } }?";
            let mut syntax = Syntax::parse(text).expect("the usual syntax is well formed");
            syntax.counted.clear();
            syntax.states_results = false;
            Arc::new(syntax)
        });
        USUAL.clone()
    }

    /// Stands in for a form that only C++ can read.
    pub(super) fn inferred(defines_symbol: bool) -> Self {
        Self { defines_symbol, ..Self::parse("").expect("an empty syntax is well formed") }
    }

    /// Every keyword and mark in it.
    pub(crate) fn literals(&self) -> Vec<&'static str> {
        let (mut literals, mut waiting) = (Vec::new(), vec![&self.element]);
        while let Some(element) = waiting.pop() {
            match element {
                Element::Sequence(parts) | Element::Choice(parts) => waiting.extend(parts),
                Element::Optional(inner)
                | Element::Capture(_, inner)
                | Element::Hint(_, inner)
                | Element::Repeated { element: inner, .. } => waiting.push(inner),
                Element::Literal(token) => literals.push(*token),
                _ => {}
            }
        }
        literals
    }

    /// Adds the rules for the types of the group `name`, separated by commas.
    pub(super) fn add_rules(&mut self, name: &str, text: &str) -> Result<(), String> {
        let group = self.known_group(name)?;
        let rules = text.split(',').map(|rule| self.rule(rule.trim())).collect::<Result<_, _>>()?;
        self.states_results |= group == RESULT;
        self.rules.push((group, rules));
        Ok(())
    }

    /// The group called `name`.
    pub(crate) fn group(&self, name: &str) -> Option<Group> {
        self.groups.iter().position(|known| known == name)
    }

    fn known_group(&self, name: &str) -> Result<Group, String> {
        self.group(name).ok_or_else(|| format!("the syntax has no group `{name}`"))
    }

    fn rule(&self, text: &str) -> Result<Rule, String> {
        let call = text.strip_suffix(')').and_then(|text| text.split_once('('));
        let is_scalar =
            |width: &str| !width.is_empty() && width.bytes().all(|b| b.is_ascii_digit());
        Ok(match (text, call) {
            ("?", _) => Rule::Unknown,
            ("...", _) => Rule::Any,
            (_, Some(("element", group))) => Rule::Element(self.known_group(group)?),
            (_, Some(("tensors", group))) => Rule::Tensors(self.known_group(group)?),
            (_, Some(("bool", group))) => Rule::Bool(self.known_group(group)?),
            (_, Some(("shuffled", group))) => Rule::Shuffled(self.known_group(group)?),
            (_, Some(("member", group))) => Rule::Member(self.known_group(group)?),
            _ if self.group(text).is_none()
                && (matches!(text, "index" | "bf16" | "none")
                    || text.starts_with('!')
                    || text.ends_with('>')
                    || text.strip_prefix(['i', 'f']).is_some_and(is_scalar)) =>
            {
                Rule::Literal(text.to_owned())
            }
            _ => Rule::Same(self.known_group(text)?),
        })
    }
}

/// Collects the groups whose types are stated within a repetition.
fn find_counted(element: &Element, is_repeated: bool, counted: &mut Vec<Group>) {
    match element {
        Element::Sequence(parts) | Element::Choice(parts) => {
            parts.iter().for_each(|part| find_counted(part, is_repeated, counted));
        }
        Element::Optional(inner) | Element::Capture(_, inner) | Element::Hint(_, inner) => {
            find_counted(inner, is_repeated, counted);
        }
        Element::Repeated { element, .. } => find_counted(element, true, counted),
        Element::Type(groups) if is_repeated => counted.extend(groups),
        _ => {}
    }
}

struct Parser<'a> {
    rest: &'a str,
    syntax: &'a mut Syntax,
    depth: usize,
}

type Parsed = Result<Element, String>;

impl<'a> Parser<'a> {
    fn whole(mut self) -> Parsed {
        let element = self.choice()?;
        if self.rest.is_empty() { Ok(element) } else { Err("this `}` closes no group".to_owned()) }
    }

    fn expand(&mut self, text: &str) -> Parsed {
        Parser { rest: text, syntax: self.syntax, depth: self.depth }.whole()
    }

    fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).inspect(|rest| self.rest = rest).is_some()
    }

    fn choice(&mut self) -> Parsed {
        let mut choices = vec![self.sequence()?];
        while self.eat("|") {
            choices.push(self.sequence()?);
        }
        Ok(if choices.len() == 1 { choices.remove(0) } else { Element::Choice(choices) })
    }

    fn sequence(&mut self) -> Parsed {
        let mut parts = Vec::new();
        loop {
            self.rest = self.rest.trim_start();
            if self.rest.is_empty() || self.rest.starts_with(['|', '}']) {
                return Ok(Element::Sequence(parts));
            }
            parts.push(self.element()?);
        }
    }

    fn word(&mut self) -> &'a str {
        let is_part = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '-');
        let word = &self.rest[..self.rest.find(|c| !is_part(c)).unwrap_or(self.rest.len())];
        let word = word.strip_suffix('-').unwrap_or(word);
        self.rest = &self.rest[word.len()..];
        word
    }

    fn name_after(&mut self, sigil: char) -> Result<&'a str, String> {
        let name = Some(self.word()).filter(|name| !name.is_empty());
        name.ok_or_else(|| format!("`{sigil}` needs a name after it"))
    }

    fn group(&mut self, name: &str) -> Group {
        self.syntax.group(name).unwrap_or_else(|| {
            self.syntax.groups.push(name.to_owned());
            self.syntax.groups.len() - 1
        })
    }

    fn element(&mut self) -> Parsed {
        if self.eat("{") {
            let inner = self.braces()?;
            Ok(self.suffixed(inner))
        } else if self.eat("%") {
            let name = self.name_after('%')?;
            let operand = Element::Operand(self.group(name));
            Ok(if self.eat("*") { repeated(operand, true) } else { operand })
        } else if self.eat("$") {
            let name = Atom::new(self.name_after('$')?).as_str();
            let inner = if self.eat("={") { self.braces()? } else { Element::Attribute("") };
            Ok(self.suffixed(Element::Capture(name, Box::new(inner))))
        } else if self.eat("~") {
            self.hint()
        } else if self.eat("`") {
            let (text, rest) = self.rest.split_once('`').ok_or("a backquote is not closed")?;
            self.rest = rest;
            Ok(literal(text))
        } else if self.rest.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_') {
            let word = self.word();
            if self.eat("(") { self.call(word) } else { self.plain_word(word) }
        } else {
            self.punctuation()
        }
    }

    fn punctuation(&mut self) -> Parsed {
        let marks = ["->", "...", "(", ")", "[", "]", "<", ">", ",", ":", "=", "+", "-", "*", "?"];
        let found = marks.into_iter().find(|mark| self.eat(mark));
        let next = self.rest.chars().next().unwrap_or(' ');
        found.map(Element::Literal).ok_or_else(|| format!("`{next}` has no meaning in a syntax"))
    }

    fn braces(&mut self) -> Parsed {
        self.depth += 1;
        if self.depth > NESTING_LIMIT {
            return Err(format!("groups nest deeper than the limit of {NESTING_LIMIT}"));
        }
        let inner = self.choice()?;
        self.depth -= 1;
        if self.eat("}") { Ok(inner) } else { Err("a `{` is not closed".to_owned()) }
    }

    fn suffixed(&mut self, inner: Element) -> Element {
        if self.eat("?") {
            Element::Optional(Box::new(inner))
        } else if self.eat(",*") {
            repeated(inner, true)
        } else if self.eat("*") {
            repeated(inner, false)
        } else {
            inner
        }
    }

    fn hint(&mut self) -> Parsed {
        let name = self.name_after('~')?;
        let position = HINTS
            .iter()
            .position(|&known| known == name)
            .ok_or_else(|| format!("`{name}` is not a hint; the hints are {}", HINTS.join(", ")))?;
        let inner = if self.eat("={") { self.braces()? } else { literal(name) };
        Ok(Element::Hint(position, Box::new(inner)))
    }

    fn plain_word(&mut self, word: &str) -> Parsed {
        Ok(match word {
            "attr-dict" => Element::Dictionary { is_own: true },
            "attr-dict-with-keyword" => return self.expand("{ attributes attr-dict }?"),
            "dictionary" => Element::Dictionary { is_own: false },
            "attribute" => Element::Attribute(""),
            "typed-attribute" => Element::TypedAttribute,
            "stretch" => Element::Stretch,
            "angles" => Element::Brackets(self.group("_"), "<"),
            "braces" => Element::Braces,
            "word" => Element::Word,
            "string" => Element::String,
            "integer" => Element::Integer,
            "integer-operand" => Element::Position,
            "reference" => {
                self.syntax.has_reference = true;
                Element::Reference
            }
            "successor" => Element::Successor,
            "successor-label" => Element::Label,
            "cases" => Element::SwitchCases,
            "region" => Element::Region,
            "arg-location" => Element::ArgumentLocation,
            "brackets" => Element::Brackets(self.group("_"), OPENERS),
            "type" => Element::Type(Vec::new()),
            "constant-value" => {
                self.group("value");
                Element::Constant
            }
            "symbol" => {
                self.syntax.defines_symbol = true;
                Element::Symbol
            }
            "function-signature" => {
                return self.expand(
                    "( { { arg(input) : }? type(input) dictionary arg-location },* { { , }? $variadic={ ... } }? ) \
                     { -> { ( { type(output) dictionary },* ) | type(output) } }?",
                );
            }
            _ if word.contains('-') => return Err(format!("`{word}` is not a directive")),
            _ => literal(word),
        })
    }

    fn call(&mut self, directive: &str) -> Parsed {
        let (list, rest) =
            self.rest.split_once(')').ok_or_else(|| format!("`{directive}(` is not closed"))?;
        self.rest = rest;
        match directive {
            "attribute" => return Ok(Element::Attribute(Atom::new(list).as_str())),
            "enum" => return Ok(Element::Cases(Atom::new(list.trim()).as_str())),
            _ => {}
        }
        let names: Vec<_> = list.split(',').map(str::trim).collect();
        let is_name = |name: &str| {
            !name.is_empty()
                && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        };
        let is_directive = matches!(
            directive,
            "type"
                | "types"
                | "type-list"
                | "signature"
                | "arg"
                | "brackets"
                | "subscripts"
                | "indices"
        );
        if !is_directive {
            return Err(format!("`{directive}(` is not a directive; put a space after a keyword"));
        }
        if let Some(name) = names.iter().find(|name| !is_name(name)) {
            return Err(format!("`{directive}` takes names of groups, not `{name}`"));
        }
        let groups: Vec<_> = names.into_iter().map(|name| self.group(name)).collect();
        self.syntax.states_results |= groups.contains(&RESULT);
        match (directive, &groups[..]) {
            ("type", _) => Ok(Element::Type(groups)),
            ("types", _) => self.expand(&format!("type({list}) {{ , type({list}) }}*")),
            ("type-list", _) => {
                self.expand(&format!("( {{ type({list}) dictionary }},* ) | type({list})"))
            }
            ("signature", _) => {
                self.expand(&format!("( {{ type({list}) dictionary }},* ) -> type-list(result)"))
            }
            ("arg", &[group]) => Ok(Element::Argument(group)),
            ("brackets", &[group]) => Ok(Element::Brackets(group, OPENERS)),
            ("subscripts", &[group]) => Ok(Element::Subscripts(group)),
            ("indices", [_]) => self.expand(&format!("[ {{ %{list} | integer }},* ]")),
            _ => Err(format!("`{directive}` takes one group")),
        }
    }
}

fn literal(text: &str) -> Element {
    Element::Literal(Atom::new(text).as_str())
}

fn repeated(element: Element, has_commas: bool) -> Element {
    Element::Repeated { element: Box::new(element), has_commas }
}
