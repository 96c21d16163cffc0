//! Reading specialised nodes such as `!DIFile(...)`, and checking their fields.
//!
//! Each version of LLVM adds kinds, fields and constants. So an unknown one passes, unless it is one
//! slip away from a known one.

use smallvec::SmallVec;

use super::super::debug_schema::{Content, NodeKind};
use super::super::families::family;
use super::super::lexer::{Kind, Token};
use super::{Fallible, Parser};
use crate::source::Span;

pub(super) const CODE: &str = "invalid-metadata";

impl<'a> Parser<'a, '_> {
    pub(super) fn specialised_node(&mut self, as_operands: bool, is_distinct: bool) -> Fallible {
        let keyword = self.token;
        let span = Span::new(keyword.start + 1, keyword.end);
        let kind = NodeKind::named(&self.text[span.range()]);
        if kind.is_none() {
            self.refuse_misspelt(span, "kind of node", NodeKind::all().map(|kind| kind.name))?;
            if !self.text[span.range()].starts_with("DI") {
                return self.expected("a node");
            }
        }
        self.bump();
        self.expect(b'(')?;
        match kind {
            Some(kind) if kind.name == "DIExpression" => self.list(b')', Self::expression_element),
            Some(kind) if kind.is_positional() => self.list(b')', |it| it.metadata(as_operands)),
            Some(kind) => self.fields(kind, keyword, is_distinct),
            None => self.list(b')', |parser| {
                parser.field_name();
                parser.any_value()
            }),
        }
    }

    fn expression_element(&mut self) -> Fallible {
        match self.word() {
            "" => self.number_up_to(u64::MAX),
            word if word.starts_with("DW_ATE_") => self.named_constant("DW_ATE_"),
            _ => self.named_constant("DW_OP_"),
        }
    }

    fn field_name(&mut self) -> Option<Span> {
        let is_there = self.token.kind == Kind::Label && !self.text_of(self.token).starts_with('"');
        is_there.then(|| self.bump()).map(|label| Span::new(label.start, label.end - 1))
    }

    fn fields(&mut self, kind: NodeKind, keyword: Token, is_distinct: bool) -> Fallible {
        let mut seen = SmallVec::<[&str; 16]>::new();
        let mut is_definition = kind.name == "DISubprogram";
        self.list(b')', |parser| {
            let Some(span) = parser.field_name() else {
                return parser.expected("a field, such as `name:`");
            };
            let (name, start) = (&parser.text[span.range()], parser.token.start);
            if seen.contains(&name) {
                return parser.refuse(span, CODE, format!("`{name}` is given more than once"));
            }
            // Only known fields are kept, of which there are few.
            seen.extend(parser.field(kind, span)?.then_some(name));
            let value = &parser.text[start..parser.last_end];
            match name {
                "spFlags" => is_definition = value.contains("DISPFlagDefinition"),
                "isDefinition" => is_definition &= value == "true",
                _ => {}
            }
            Ok(())
        })?;
        let must_be_distinct = is_definition || matches!(kind.name, "DICompileUnit" | "DIAssignID");
        let has = |name| seen.contains(&name);
        let missing = kind.fields().find(|&(name, is_required, _)| is_required && !has(name));
        let fault = match missing {
            Some((name, ..)) => format!("needs the field `{name}`"),
            None if must_be_distinct && !is_distinct => "must be `distinct`".to_owned(),
            None if has("checksum") != has("checksumkind") => {
                "needs both `checksum` and `checksumkind`, or neither".to_owned()
            }
            None if kind.name == "DICompileUnit"
                && has("language") == has("sourceLanguageName") =>
            {
                "needs one of `language` and `sourceLanguageName`".to_owned()
            }
            None => return Ok(()),
        };
        self.refuse(keyword.span(), CODE, format!("`!{}` {fault}", kind.name))
    }

    /// Reads the value of the field whose name is at `span`, and tells whether that is a known one.
    fn field(&mut self, kind: NodeKind, span: Span) -> Fallible<bool> {
        let name = &self.text[span.range()];
        let Some((.., may_be_null)) = kind.fields().find(|field| field.0 == name) else {
            if !NodeKind::all().flat_map(NodeKind::fields).any(|field| field.0 == name) {
                self.refuse_misspelt(span, "field", kind.fields().map(|field| field.0))?;
            }
            return self.any_value().map(|()| false);
        };
        match kind.content(name) {
            Content::Unsigned(most) => self.number_up_to(most)?,
            Content::Boolean => drop(self.one_of("true false")?),
            Content::String => self.string()?,
            Content::NumberOrNode if self.token.kind == Kind::Int => drop(self.bump()),
            _ if self.word() == "null" && !may_be_null => {
                return self.refuse(self.token.span(), CODE, format!("`{name}` cannot be `null`"));
            }
            Content::Node | Content::NumberOrNode => self.tuple_element()?,
            Content::Constant(prefix, most) => loop {
                match self.token.kind {
                    Kind::Int => self.number_up_to(most)?,
                    _ => self.named_constant(prefix)?,
                }
                if !prefix.ends_with("Flag") || !self.eat(b'|') {
                    break;
                }
            },
            Content::Any => self.any_value()?,
        }
        Ok(true)
    }

    fn number_up_to(&mut self, most: u64) -> Fallible {
        let span = self.token.span();
        if self.count::<u64>()? > most {
            return self.refuse(span, CODE, format!("this number cannot be greater than {most}"));
        }
        self.draft.limits.push((span, most.try_into().unwrap_or(u32::MAX)));
        Ok(())
    }

    fn named_constant(&mut self, prefix: &'static str) -> Fallible {
        let Some(rest) = self.word().strip_prefix(prefix) else {
            return self.expected(&format!("a name that starts with `{prefix}`"));
        };
        // Short names, such as those of operations, differ from each other by one slip.
        if rest.len() > 4 {
            let span = Span::new(self.token.start + prefix.len(), self.token.end);
            self.refuse_misspelt(span, &format!("ending of `{prefix}`"), family(prefix).words())?;
        }
        self.bump();
        Ok(())
    }

    /// Reads the value of a field of which nothing is known.
    fn any_value(&mut self) -> Fallible {
        loop {
            match self.token.kind {
                Kind::Int => drop(self.bump()),
                Kind::Word if !self.at_type() => drop(self.bump()),
                Kind::String => self.string()?,
                Kind::Punct(b'{') => {
                    self.bump();
                    self.nested(|parser| parser.list(b'}', Self::tuple_element))?;
                }
                _ => self.metadata(false)?,
            }
            if !self.eat(b'|') {
                return Ok(());
            }
        }
    }
}
