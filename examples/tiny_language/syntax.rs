//! The language: one function of integers on each line, as in `area(w, h) = if w then w * h else 0`.

pub struct Definition {
    pub parameters: Vec<String>,
    pub body: Expression,
}

pub enum Expression {
    Number(i64),
    Variable(String),
    Binary(char, Box<[Expression; 2]>),
    If(Box<[Expression; 3]>),
    Call(String, Vec<Expression>),
}

type Parsed<T> = Result<T, String>;

/// Reads what follows the name of a function.
pub fn parse(text: &str) -> Parsed<Definition> {
    let mut parser = Parser { rest: text.trim_start() };
    parser.expect("(")?;
    let parameters = parser.list(Parser::word)?;
    parser.expect("=")?;
    let body = parser.expression()?;
    match parser.rest {
        "" => Ok(Definition { parameters, body }),
        rest => Err(format!("expected the end at `{rest}`")),
    }
}

struct Parser<'a> {
    rest: &'a str,
}

impl Parser<'_> {
    fn expression(&mut self) -> Parsed<Expression> {
        self.chain(&['+', '-'], |parser| parser.chain(&['*'], Self::atom))
    }

    fn chain(
        &mut self,
        operators: &[char],
        operand: fn(&mut Self) -> Parsed<Expression>,
    ) -> Parsed<Expression> {
        let mut left = operand(self)?;
        while let Some(&operator) = operators.iter().find(|sign| self.eat(&sign.to_string())) {
            left = Expression::Binary(operator, Box::new([left, operand(self)?]));
        }
        Ok(left)
    }

    fn atom(&mut self) -> Parsed<Expression> {
        if self.eat("(") {
            let inner = self.expression()?;
            return self.expect(")").map(|()| inner);
        }
        let word = self.word()?;
        Ok(if let Ok(number) = word.parse() {
            Expression::Number(number)
        } else if word == "if" {
            let condition = self.expression()?;
            let then = self.expect("then").and_then(|()| self.expression())?;
            let otherwise = self.expect("else").and_then(|()| self.expression())?;
            Expression::If(Box::new([condition, then, otherwise]))
        } else if self.eat("(") {
            Expression::Call(word, self.list(Self::expression)?)
        } else {
            Expression::Variable(word)
        })
    }

    /// Items between commas, up to a closing parenthesis.
    fn list<T>(&mut self, item: fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(")") {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn word(&mut self) -> Parsed<String> {
        let word: String = self.rest.chars().take_while(char::is_ascii_alphanumeric).collect();
        if word.is_empty() {
            return Err(format!("expected a name or a number at `{}`", self.rest));
        }
        self.expect(&word).map(|()| word)
    }

    fn expect(&mut self, token: &str) -> Parsed<()> {
        self.eat(token)
            .then_some(())
            .ok_or_else(|| format!("expected `{token}` at `{}`", self.rest))
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).inspect(|rest| self.rest = rest.trim_start()).is_some()
    }
}
