//! Types and values.

use super::Parser;
use crate::tablegen::ast::{Expr, ExprKind, OPERATORS, Operator, Piece, Type};
use crate::tablegen::error::{Fallible, fail};
use crate::tablegen::lexer::Token;
use crate::tablegen::sources::Loc;
use crate::tablegen::store::{Datum, Symbol};

/// The widest `bits` type.
const WIDTH_LIMIT: i64 = 1 << 16;

impl Parser<'_> {
    pub(super) fn ty(&mut self) -> Fallible<Type> {
        let (token, loc) = (self.token, self.loc);
        if !matches!(token, Token::Word(_) | Token::Keyword(_)) {
            return self.expected("a type");
        }
        let ty = match token {
            Token::Keyword("bit") => Type::Bit,
            Token::Keyword("int") => Type::Int,
            Token::Keyword("string" | "code") => Type::String,
            Token::Keyword("dag") => Type::Dag,
            Token::Keyword("list") => {
                self.advance();
                return Ok(Type::List(self.type_argument()?));
            }
            Token::Keyword("bits") => {
                self.advance();
                self.expect(b'<')?;
                let Token::Int(width @ 0..=WIDTH_LIMIT) = self.token else {
                    return self.expected(&format!("a width up to the limit of {WIDTH_LIMIT}"));
                };
                self.advance();
                return self.expect(b'>').map(|()| Type::Bits(width as usize));
            }
            Token::Word(name) => self.named_type(name, loc)?,
            _ => return self.expected("a type"),
        };
        self.advance();
        Ok(ty)
    }

    fn named_type(&self, name: Symbol, loc: Loc) -> Fallible<Type> {
        let (program, sources) = (&self.program, &self.store.sources);
        match (program.alias_names.get(name, sources), program.class_names.get(name, sources)) {
            (Some(alias), _) => Ok(program.aliases[alias].clone()),
            (_, Some(class)) => Ok(Type::Class(class)),
            _ => Err(self.store.undefined(loc, &format!("the class `{}`", self.spelling(name)))),
        }
    }

    fn type_argument(&mut self) -> Fallible<Box<Type>> {
        self.expect(b'<')?;
        let (loc, ty) = (self.loc, self.nested(Self::ty)?);
        // An alias may bring depth of its own.
        let lists = std::iter::successors(Some(&ty), |ty| match ty {
            Type::List(element) => Some(element),
            _ => None,
        });
        if lists.count() > super::NESTING_LIMIT {
            return fail(
                loc,
                format!("this nests deeper than the limit of {}", super::NESTING_LIMIT),
            );
        }
        self.expect(b'>').map(|()| Box::new(ty))
    }

    pub(super) fn value(&mut self) -> Fallible<Expr> {
        self.nested(|this| this.pasted(false))
    }

    /// The name of a record, in which a word that is no variable stands for itself.
    pub(super) fn name_value(&mut self) -> Fallible<Expr> {
        self.nested(|this| this.pasted(true))
    }

    fn pasted(&mut self, is_name: bool) -> Fallible<Expr> {
        let mut first = self.suffixed(is_name)?;
        if let (true, ExprKind::Global(word)) = (is_name, &first.kind) {
            first.kind = ExprKind::Constant(Datum::String(*word));
        }
        if !self.is_at(b'#') {
            return Ok(first);
        }
        let (loc, mut parts) = (first.loc, vec![first]);
        while self.eat(b'#') && !matches!(self.token, Token::Mark(b':' | b';' | b'{')) {
            parts.push(self.suffixed(true)?);
        }
        Ok(Expr { loc, kind: ExprKind::Paste(parts) })
    }

    /// After a name, a brace starts the body of the record.
    fn suffixed(&mut self, is_name: bool) -> Fallible<Expr> {
        let (nesting, mut value) = (self.nesting, self.simple_value()?);
        loop {
            let loc = self.loc;
            let kind = if self.eat(b'.') {
                ExprKind::Field(Box::new(value), self.word()?)
            } else if !is_name && self.eat(b'{') {
                ExprKind::BitSlice(Box::new(value), self.pieces(b'}')?)
            } else if self.eat(b'[') {
                self.slice(Box::new(value))?
            } else {
                self.nesting = nesting;
                return Ok(value);
            };
            self.deepen()?;
            value = Expr { loc, kind };
        }
    }

    fn slice(&mut self, list: Box<Expr>) -> Fallible<ExprKind> {
        let first = self.piece()?;
        if first.last.is_none() && self.eat(b']') {
            return Ok(ExprKind::Element(list, Box::new(first.first)));
        }
        let mut pieces = vec![first];
        if !self.eat(b']') {
            self.expect(b',')?;
            pieces.extend(self.pieces(b']')?);
        }
        Ok(ExprKind::ListSlice(list, pieces))
    }

    pub(super) fn pieces(&mut self, closer: u8) -> Fallible<Vec<Piece>> {
        self.list(closer, Self::piece)
    }

    pub(super) fn piece(&mut self) -> Fallible<Piece> {
        let (first, loc) = (self.value()?, self.loc);
        let last = match self.token {
            Token::Ellipsis | Token::Mark(b'-') => {
                self.advance();
                Some(self.value()?)
            }
            // `3-0` is the tokens `3` and `-0`.
            Token::Int(negated @ ..=0) => {
                self.advance();
                Some(Expr { loc, kind: ExprKind::Constant(Datum::Int(negated.wrapping_neg())) })
            }
            _ => None,
        };
        Ok(Piece { first, last })
    }

    fn simple_value(&mut self) -> Fallible<Expr> {
        let (token, loc) = (self.token, self.loc);
        match token {
            Token::Mark(b'?' | b'[' | b'{' | b'(') => {}
            Token::Mark(_) | Token::Keyword(_) | Token::Name(_) => return self.expected("a value"),
            Token::End | Token::Invalid | Token::Ellipsis => return self.expected("a value"),
            _ => {}
        }
        self.advance();
        let kind = match token {
            Token::Int(number) => ExprKind::Constant(Datum::Int(number)),
            Token::Binary(number, width) => {
                let bit = |index| Datum::Int(number.checked_shr(index).unwrap_or(0) & 1);
                ExprKind::Constant(self.store.bits(&(0..width).map(bit).collect::<Vec<_>>()))
            }
            Token::Code(text) => ExprKind::Constant(Datum::String(text)),
            Token::String(text) => ExprKind::Constant(self.adjacent_strings(text)),
            Token::Word(name) if self.is_at(b'<') => {
                ExprKind::Instance(Box::new(self.class_use(name, loc)?))
            }
            Token::Word(name) => return Ok(self.resolve(name, loc)),
            Token::Bang(name) => self.operator(name, loc)?,
            Token::Mark(b'[') => self.list_value(loc)?,
            Token::Mark(b'{') => ExprKind::Bits(self.list(b'}', Self::value)?),
            Token::Mark(b'(') => {
                let mut nodes = vec![self.dag_node()?];
                nodes.extend(self.list(b')', Self::dag_node)?);
                ExprKind::Dag(nodes)
            }
            _ => ExprKind::Constant(Datum::Unset),
        };
        Ok(Expr { loc, kind })
    }

    fn adjacent_strings(&mut self, first: Symbol) -> Datum {
        if !matches!(self.token, Token::String(_)) {
            return Datum::String(first);
        }
        let mut text = self.spelling(first).to_owned();
        while let Token::String(next) = self.token {
            text.push_str(self.spelling(next));
            self.advance();
        }
        self.store.string(&text)
    }

    fn list_value(&mut self, loc: Loc) -> Fallible<ExprKind> {
        let kind = ExprKind::List(self.list(b']', Self::value)?);
        if !self.is_at(b'<') {
            return Ok(kind);
        }
        let ty = Box::new(Type::List(self.type_argument()?));
        Ok(ExprKind::Operator(Operator::Cast, Some(ty), vec![Expr { loc, kind }]))
    }

    fn dag_node(&mut self) -> Fallible<(Expr, Option<Symbol>)> {
        let value = match self.token {
            Token::Name(_) => Expr { loc: self.loc, kind: ExprKind::Constant(Datum::Unset) },
            _ => {
                let value = self.value()?;
                if !self.eat(b':') {
                    return Ok((value, None));
                }
                value
            }
        };
        let Token::Name(name) = self.token else { return self.expected("a name, as in `$x`") };
        self.advance();
        Ok((value, Some(name)))
    }

    fn operator(&mut self, name: Symbol, loc: Loc) -> Fallible<ExprKind> {
        let spelling = match self.spelling(name) {
            "getop" => "getdagop",
            "setop" => "setdagop",
            other => other,
        };
        let Some(&(operator, spelling, least, most)) =
            OPERATORS.iter().find(|row| row.1 == spelling)
        else {
            return fail(loc, format!("`!{spelling}` is not an operator"));
        };
        let has_type = match operator {
            Operator::Cast | Operator::IsA | Operator::Exists => true,
            Operator::Instances | Operator::GetDagArg => true,
            Operator::GetDagOp => self.is_at(b'<'),
            _ => false,
        };
        let ty = if has_type { Some(self.type_argument()?) } else { None };
        self.expect(b'(')?;
        let operands = match operator {
            Operator::Foreach | Operator::Filter => self.nested(Self::mapping)?,
            Operator::Foldl => self.nested(Self::folding)?,
            Operator::Cond => self.list(b')', Self::case)?.into_iter().flatten().collect(),
            _ => self.list(b')', Self::value)?,
        };
        if !(least..=most).contains(&operands.len()) {
            return fail(loc, format!("`!{spelling}` cannot take {} operands", operands.len()));
        }
        Ok(ExprKind::Operator(operator, ty, operands))
    }

    fn case(&mut self) -> Fallible<[Expr; 2]> {
        let condition = self.value()?;
        self.expect(b':')?;
        Ok([condition, self.value()?])
    }

    fn value_before(&mut self, mark: u8) -> Fallible<Expr> {
        let value = self.value()?;
        self.expect(mark).map(|()| value)
    }

    fn word_before_comma(&mut self) -> Fallible<Symbol> {
        let name = self.word()?;
        self.expect(b',').map(|()| name)
    }

    fn variable(&mut self, name: Symbol) -> Expr {
        Expr { loc: self.loc, kind: ExprKind::Local(self.declare(name)) }
    }

    /// `variable, sequence, value)`
    fn mapping(&mut self) -> Fallible<Vec<Expr>> {
        let (name, sequence) = (self.word_before_comma()?, self.value_before(b',')?);
        Ok(vec![self.variable(name), sequence, self.value_before(b')')?])
    }

    /// `start, list, accumulator, variable, value)`
    fn folding(&mut self) -> Fallible<Vec<Expr>> {
        let (start, list) = (self.value_before(b',')?, self.value_before(b',')?);
        let (total, item) = (self.word_before_comma()?, self.word_before_comma()?);
        Ok(vec![start, list, self.variable(total), self.variable(item), self.value_before(b')')?])
    }
}
