//! Classes, multiclasses and the statements that make records.

use super::{Parser, RecordScope};
use crate::tablegen::ast::{
    Assertion, Class, ClassId, Expr, ExprKind, Item, Let, NAME_SLOT, Parameter, Part, Statement,
    Use,
};
use crate::tablegen::error::{Fallible, Fault, fail};
use crate::tablegen::lexer::Token;
use crate::tablegen::sources::Loc;
use crate::tablegen::store::{Datum, Symbol};

/// The most fields of one record, and the most template arguments of one class.
const MEMBER_LIMIT: usize = 4096;

impl Parser<'_> {
    pub(super) fn class(&mut self, is_multiclass: bool) -> Fallible {
        let (loc, name) = (self.loc, self.word()?);
        if self.is_deferred {
            return fail(loc, "a class cannot be defined in a loop, an `if` or a multiclass");
        }
        let id = self.declare_class(name, loc, is_multiclass)?;
        let (result, frame_size) = self.in_frame(|this| {
            this.variables.push((this.store.strings.intern("NAME"), ExprKind::Local(NAME_SLOT)));
            if this.eat(b'<') {
                this.list(b'>', |this| this.parameter(id))?;
            }
            if is_multiclass { this.multiclass_body(id) } else { this.class_body(id) }
        });
        let class = &mut self.program.classes[id as usize];
        (class.frame_size, class.is_broken) = (frame_size, result.is_err());
        result
    }

    /// A class may be declared with no members first, and be defined later.
    fn declare_class(&mut self, name: Symbol, loc: Loc, is_multiclass: bool) -> Fallible<ClassId> {
        let program = &mut *self.program;
        let names =
            if is_multiclass { &mut program.multiclass_names } else { &mut program.class_names };
        let Some(id) = names.get(name, &self.store.sources) else {
            names.insert(name, loc.reading, program.classes.len() as ClassId);
            program.classes.push(Class { name, ..Class::default() });
            return Ok(program.classes.len() as ClassId - 1);
        };
        let class = program.class(id);
        if is_multiclass || !class.items.is_empty() || !class.parameters.is_empty() {
            return fail(loc, format!("the class `{}` is defined twice", self.spelling(name)));
        }
        Ok(id)
    }

    fn parameter(&mut self, class: ClassId) -> Fallible {
        let (ty, loc, name) = (self.ty()?, self.loc, self.word()?);
        if self.program.class(class).parameters.len() >= MEMBER_LIMIT {
            return fail(loc, format!("the template arguments pass the limit of {MEMBER_LIMIT}"));
        }
        let default = if self.eat(b'=') { Some(self.value()?) } else { None };
        let slot = self.declare(name);
        self.program.classes[class as usize].parameters.push(Parameter { name, slot, ty, default });
        Ok(())
    }

    fn class_body(&mut self, id: ClassId) -> Fallible {
        let (items, scope) = self.record_body()?;
        let mut fields = scope.fields;
        fields.extend(scope.parents.iter().flat_map(|&parent| &self.program.class(parent).fields));
        fields.sort_unstable();
        fields.dedup();
        if fields.len() > MEMBER_LIMIT {
            return fail(self.loc, format!("the fields pass the limit of {MEMBER_LIMIT}"));
        }
        let class = &mut self.program.classes[id as usize];
        (class.items, class.fields) = (items, fields);
        Ok(())
    }

    fn multiclass_body(&mut self, id: ClassId) -> Fallible {
        (self.is_deferred, self.is_in_multiclass) = (true, true);
        let name = Some(Expr { loc: self.loc, kind: ExprKind::Local(NAME_SLOT) });
        let (multiclasses, items) = self.multiclass_uses()?;
        let mut statements = vec![Statement::Defm { name, multiclasses, items }];
        if !self.eat(b';') {
            statements.extend(self.block()?);
        }
        self.program.classes[id as usize].statements = statements;
        Ok(())
    }

    /// The multiclasses after a colon, and the classes that follow them.
    fn multiclass_uses(&mut self) -> Fallible<(Vec<Use>, Vec<Item>)> {
        let (mut multiclasses, mut items) = (Vec::new(), Vec::new());
        let mut separator = b':';
        while self.eat(separator) {
            let (loc, name) = (self.loc, self.word()?);
            let sources = &self.store.sources;
            let is_class =
                separator == b',' && self.program.class_names.get(name, sources).is_some();
            match self.program.multiclass_names.get(name, sources) {
                _ if is_class => items.push(Item::Inherit(self.class_use(name, loc)?)),
                Some(class) => multiclasses.push(self.arguments(class, loc)?),
                None => return fail(loc, format!("`{}` is not a multiclass", self.spelling(name))),
            }
            separator = b',';
        }
        Ok((multiclasses, items))
    }

    pub(super) fn class_use(&mut self, name: Symbol, loc: Loc) -> Fallible<Use> {
        match self.program.class_names.get(name, &self.store.sources) {
            Some(class) => self.arguments(class, loc),
            None => Err(self.store.undefined(loc, &format!("the class `{}`", self.spelling(name)))),
        }
    }

    fn arguments(&mut self, class: ClassId, loc: Loc) -> Fallible<Use> {
        if self.program.class(class).is_broken {
            return Err(Fault::Reported);
        }
        let mut arguments = vec![None; self.program.class(class).parameters.len()];
        let mut next = 0;
        if self.eat(b'<') {
            self.list(b'>', |this| {
                let (first, loc) = (this.token, this.loc);
                let mut value = this.value()?;
                if let Token::Word(name) = first
                    && this.eat(b'=')
                {
                    let parameters = &this.program.class(class).parameters;
                    next = parameters.iter().position(|own| own.name == name).unwrap_or(usize::MAX);
                    value = this.value()?;
                }
                let Some(place @ None) = arguments.get_mut(next) else {
                    let name = this.spelling(this.program.class(class).name);
                    let message = format!("`{name}` has no such template argument left");
                    if next < arguments.len() {
                        return fail(loc, message);
                    }
                    // A newer version of the class may take it, and the record does without.
                    this.store.report(Fault::New(Box::new((loc, message))));
                    return Ok(());
                };
                *place = Some(value);
                next += 1;
                Ok(())
            })?;
        }
        let mut pairs = self.program.class(class).parameters.iter().zip(&arguments);
        match pairs.find(|(parameter, given)| parameter.default.is_none() && given.is_none()) {
            Some((missing, _)) => {
                let name = self.spelling(missing.name);
                fail(loc, format!("the template argument `{name}` needs a value"))
            }
            None => Ok(Use { loc, class, arguments }),
        }
    }

    /// The name of a `def` or `defm`. In a multiclass it starts with `NAME`, unless it mentions that.
    fn object_name(&mut self) -> Fallible<Option<Expr>> {
        if matches!(self.token, Token::Mark(b':' | b';' | b'{')) {
            return Ok(None);
        }
        self.has_seen_name = false;
        let name = self.name_value()?;
        if !self.is_in_multiclass || self.has_seen_name {
            return Ok(Some(name));
        }
        let (loc, prefix) = (name.loc, ExprKind::Local(NAME_SLOT));
        Ok(Some(Expr { loc, kind: ExprKind::Paste(vec![Expr { loc, kind: prefix }, name]) }))
    }

    pub(super) fn def(&mut self, out: &mut Vec<Statement>) -> Fallible {
        let (loc, name) = (self.loc, self.object_name()?);
        let (items, _) = self.nested(Self::record_body).inspect_err(|_| {
            if let Some(Expr { kind: ExprKind::Constant(Datum::String(name)), .. }) = name {
                out.push(Statement::Broken(name));
            }
        })?;
        out.push(Statement::Def { loc, name, items });
        Ok(())
    }

    pub(super) fn defm(&mut self, out: &mut Vec<Statement>) -> Fallible {
        let name = self.object_name()?;
        if !self.is_at(b':') {
            return self.expected("`:`");
        }
        let (multiclasses, mut items) = self.multiclass_uses()?;
        self.expect(b';')?;
        items.extend(self.lets.iter().cloned().map(Item::Let));
        out.push(Statement::Defm { name, multiclasses, items });
        Ok(())
    }

    fn scope(&mut self) -> &mut RecordScope {
        self.record.get_or_insert_default()
    }

    /// The parents and the body of a class or a `def`.
    fn record_body(&mut self) -> Fallible<(Vec<Item>, RecordScope)> {
        self.scope().first_variable = self.variables.len();
        let (mut items, mut separator) = (Vec::new(), b':');
        while self.eat(separator) {
            let (loc, name) = (self.loc, self.word()?);
            let parent = self.class_use(name, loc)?;
            self.scope().parents.push(parent.class);
            items.push(Item::Inherit(parent));
            separator = b',';
        }
        items.extend(self.lets.iter().cloned().map(Item::Let));
        if !self.eat(b';') {
            self.expect(b'{')?;
            while !self.eat(b'}') {
                items.extend(self.body_item()?);
            }
        }
        Ok((items, self.record.take().unwrap_or_default()))
    }

    fn body_item(&mut self) -> Fallible<Option<Item>> {
        if self.eat_token(Token::Keyword("assert")) {
            return self.assertion().map(|assertion| Some(Item::Assert(assertion)));
        } else if self.eat_token(Token::Keyword("dump")) {
            return self.dump().map(|()| None);
        }
        let item = if self.eat_token(Token::Keyword("let")) {
            Item::Let(self.let_item(b'{', Self::value)?)
        } else if self.eat_token(Token::Keyword("defvar")) {
            let name = self.word()?;
            self.expect(b'=')?;
            let value = self.value()?;
            Item::Variable(self.declare(name), value)
        } else {
            self.field()?
        };
        self.expect(b';').map(|()| Some(item))
    }

    fn field(&mut self) -> Fallible<Item> {
        let has_keyword = self.eat_token(Token::Keyword("field"));
        let (ty, loc, name) = (self.ty()?, self.loc, self.word()?);
        self.scope().fields.push(name);
        if self.scope().fields.len() > MEMBER_LIMIT {
            return fail(loc, format!("the fields pass the limit of {MEMBER_LIMIT}"));
        }
        let unset = Expr { loc, kind: ExprKind::Constant(Datum::Unset) };
        let value = if self.eat(b'=') { self.value()? } else { unset };
        Ok(Item::Declare { name, ty, value, has_keyword })
    }

    /// `name = value`, where `opener` starts a range of bits after the name.
    pub(super) fn let_item(
        &mut self,
        opener: u8,
        value: impl FnOnce(&mut Self) -> Fallible<Expr>,
    ) -> Fallible<Let> {
        let (loc, mut field) = (self.loc, self.word()?);
        let part = match (self.spelling(field), self.token) {
            ("append", Token::Word(_)) => Part::Append,
            ("prepend", Token::Word(_)) => Part::Prepend,
            (_, Token::Mark(mark)) if mark == opener => {
                self.advance();
                Part::Bits(self.pieces(if opener == b'<' { b'>' } else { b'}' })?)
            }
            _ => Part::Whole,
        };
        if let Part::Append | Part::Prepend = part {
            field = self.word()?;
        }
        self.expect(b'=')?;
        Ok(Let { loc, field, part, value: value(self)? })
    }

    pub(super) fn assertion(&mut self) -> Fallible<Assertion> {
        let condition = self.value()?;
        self.expect(b',')?;
        let message = self.value()?;
        self.expect(b';').map(|()| Assertion { condition, message })
    }
}
