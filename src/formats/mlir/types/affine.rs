//! Affine maps and integer sets.

use smallvec::SmallVec;

use super::cursor::{Cursor, Read};
use crate::formats::mlir::{lex, literal};

/// One step of an expression in postfix order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Term {
    Dim(usize),
    Symbol(usize),
    Constant(i64),
    Add,
    Mul,
    FloorDiv,
    CeilDiv,
    Mod,
}

/// One result of a map, or one constraint of a set.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Expression(SmallVec<[Term; 3]>);

/// `(d0, d1)[s0] -> (d0 + s0, d1)`. The results of an integer set are its constraints.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct AffineMap {
    pub(crate) dims: usize,
    pub(crate) symbols: usize,
    pub(crate) results: Vec<Expression>,
}

/// Unremarkable values for the inputs of a map, by which two maps are told apart.
fn sample(position: usize, round: i64) -> i64 {
    (position as i64 + 2) * (position as i64 + 37 * round + 11) + round
}

/// `None` if it overflows or divides by a number that is not positive.
fn evaluate(
    terms: &[Term],
    dim: impl Fn(usize) -> i64,
    symbol: impl Fn(usize) -> i64,
) -> Option<i64> {
    let mut stack = SmallVec::<[i64; 8]>::new();
    for &term in terms {
        let value = match term {
            Term::Dim(position) => dim(position),
            Term::Symbol(position) => symbol(position),
            Term::Constant(number) => number,
            operator => {
                let (right, left) = (stack.pop()?, stack.pop()?);
                match operator {
                    Term::Add => left.checked_add(right)?,
                    Term::Mul => left.checked_mul(right)?,
                    _ if right <= 0 => return None,
                    Term::FloorDiv => left.div_euclid(right),
                    Term::CeilDiv => -left.checked_neg()?.div_euclid(right),
                    _ => left.rem_euclid(right),
                }
            }
        };
        stack.push(value);
    }
    stack.pop()
}

/// Whether the value certainly varies with a dimension. That of `d0 - d0` does not.
fn varies_with_dims(terms: &[Term]) -> bool {
    let at = |round| evaluate(terms, |dim| sample(dim, round), |symbol| sample(symbol, 0));
    at(1).zip(at(2)).is_some_and(|(first, second)| first != second)
}

impl Expression {
    /// Joins the operands that begin at `start` and at `middle`. Like MLIR's parser it drops what is
    /// neutral, so that `d0 * 1` is a dimension.
    fn join(&mut self, start: usize, middle: usize, operator: Term) {
        use Term::{Add, CeilDiv, Constant, FloorDiv, Mod, Mul};
        let constant = match (&self.0[start..middle], operator, &self.0[middle..]) {
            (_, Add, [Constant(0)]) | (_, Mul | FloorDiv | CeilDiv, [Constant(1)]) => {
                return self.0.truncate(middle);
            }
            ([Constant(0)], Add, _) | ([Constant(1)], Mul, _) => {
                self.0.remove(start);
                return;
            }
            ([Constant(0)], Mul, _) | (_, Mul, [Constant(0)]) | (_, Mod, [Constant(1)]) => Some(0),
            (&[a @ Constant(_)], _, &[b @ Constant(_)]) => {
                evaluate(&[a, b, operator], |_| 0, |_| 0)
            }
            _ => None,
        };
        self.0.truncate(constant.map_or(self.0.len(), |_| start));
        self.0.push(constant.map_or(operator, Constant));
    }

    /// Negates the operand that begins at `start`.
    fn negate(&mut self, start: usize) {
        self.0.push(Term::Constant(-1));
        self.join(start, self.0.len() - 1, Term::Mul);
    }

    /// The position of the dimension that is all of it.
    pub(crate) fn as_dim(&self) -> Option<usize> {
        if let [Term::Dim(position)] = self.0[..] { Some(position) } else { None }
    }

    /// The dimension at each place where it has one.
    pub(crate) fn dims(&self) -> impl Iterator<Item = usize> {
        self.0.iter().filter_map(|&term| if let Term::Dim(at) = term { Some(at) } else { None })
    }

    /// The number that is all of it.
    pub(crate) fn as_constant(&self) -> Option<i64> {
        if let [Term::Constant(number)] = self.0[..] { Some(number) } else { None }
    }

    /// Its value for these dimensions, unless it has a symbol.
    pub(crate) fn at(&self, dims: &[i64]) -> Option<i64> {
        let is_closed = !self.0.iter().any(|term| matches!(term, Term::Symbol(_)));
        evaluate(&self.0, |dim| dims[dim], |_| 0).filter(|_| is_closed)
    }

    fn sample(&self, round: i64) -> Option<i64> {
        evaluate(&self.0, |dim| sample(dim, round), |symbol| sample(symbol + 5, round))
    }
}

impl AffineMap {
    pub(crate) fn identity(dims: usize) -> Self {
        let dim = |position| Expression(SmallVec::from_slice(&[Term::Dim(position)]));
        Self { dims, symbols: 0, results: (0..dims).map(dim).collect() }
    }

    /// The map of the attribute `affine_map<..>`, or the constraints of `affine_set<..>`.
    pub(crate) fn of_attribute(text: &str) -> Option<Self> {
        let mut cursor = Cursor::new(text.as_bytes(), 0);
        let is_set = cursor.eat("affine_set");
        (is_set || cursor.eat("affine_map")).then_some(())?;
        cursor.expect("<").ok()?;
        if is_set { cursor.integer_set().ok() } else { cursor.affine_map().ok() }
    }

    /// The dimension that each result is, if all are different ones.
    pub(crate) fn as_projection(&self) -> Option<Vec<usize>> {
        let dims: Vec<usize> =
            self.results.iter().map(Expression::as_dim).collect::<Option<_>>()?;
        let mut seen = vec![false; self.dims];
        dims.iter().all(|&dim| !std::mem::replace(&mut seen[dim], true)).then_some(dims)
    }

    /// False only if the two differ however MLIR simplifies them.
    pub(crate) fn may_equal(&self, other: &Self) -> bool {
        let agree = |(a, b): (&Expression, &Expression)| {
            (1..3).all(|round| a.sample(round).zip(b.sample(round)).is_none_or(|(a, b)| a == b))
        };
        (self.dims, self.results.len()) == (other.dims, other.results.len())
            && self.results.iter().zip(&other.results).all(agree)
    }
}

/// The names of the dimensions, then those of the symbols.
struct Inputs<'a> {
    names: SmallVec<[&'a [u8]; 8]>,
    dims: usize,
    /// Whether the expressions are of values, and not of names.
    has_values: bool,
}

/// Few maps have more than ten inputs, and each name is looked for among all.
const INPUT_LIMIT: usize = 1024;

impl<'a> Cursor<'a> {
    /// `(d0)[s0] -> (d0 + s0)`.
    pub(crate) fn affine_map(&mut self) -> Read<AffineMap> {
        let inputs = self.affine_inputs()?;
        self.expect("->")?;
        self.affine_results(&inputs, |cursor, terms| cursor.sum(&inputs, terms))
    }

    /// `(d0)[s0] : (d0 - s0 >= 0)`.
    pub(crate) fn integer_set(&mut self) -> Read<AffineMap> {
        let inputs = self.affine_inputs()?;
        self.expect(":")?;
        self.affine_results(&inputs, |cursor, terms| {
            cursor.sum(&inputs, terms)?;
            if !([">", "<", "="].into_iter().any(|first| cursor.eat(first)) && cursor.eat("=")) {
                return cursor.stop("`>=`, `<=` or `==`");
            }
            cursor.sum(&inputs, terms)?;
            terms.0.extend([Term::Constant(-1), Term::Mul, Term::Add]);
            Ok(())
        })
    }

    /// `[%i + 1, symbol(%n)]`, or the same in parentheses. Tells how many expressions it has.
    pub(crate) fn subscripts(&mut self) -> Read<usize> {
        let (inputs, mut count) = (Inputs { names: SmallVec::new(), dims: 0, has_values: true }, 0);
        let closer = if self.eat("(") { ")" } else { self.expect("[").map(|()| "]")? };
        self.list(closer, |cursor| {
            count += 1;
            cursor.sum(&inputs, &mut Expression::default())
        })?;
        Ok(count)
    }

    fn affine_inputs(&mut self) -> Read<Inputs<'a>> {
        let mut inputs = Inputs { names: SmallVec::new(), dims: 0, has_values: false };
        self.expect("(")?;
        self.list(")", |cursor| cursor.affine_input(&mut inputs))?;
        inputs.dims = inputs.names.len();
        if self.eat("[") {
            self.list("]", |cursor| cursor.affine_input(&mut inputs))?;
        }
        Ok(inputs)
    }

    fn affine_input(&mut self, inputs: &mut Inputs<'a>) -> Read {
        let start = *self;
        let name = self.word().or_else(|_| start.stop("the name of a dimension or a symbol"))?;
        let name = &self.text[name.range()];
        if inputs.names.contains(&name) {
            return start.invalid_attribute("this name is declared twice");
        }
        if inputs.names.len() == INPUT_LIMIT {
            return start.invalid_attribute("the map has more inputs than the limit of 1024");
        }
        inputs.names.push(name);
        Ok(())
    }

    fn affine_results(
        &mut self,
        inputs: &Inputs<'_>,
        read: impl Fn(&mut Self, &mut Expression) -> Read,
    ) -> Read<AffineMap> {
        let mut results = Vec::new();
        self.expect("(")?;
        self.list(")", |cursor| {
            let mut result = Expression::default();
            read(cursor, &mut result).map(|()| results.push(result))
        })?;
        Ok(AffineMap { dims: inputs.dims, symbols: inputs.names.len() - inputs.dims, results })
    }

    fn sum(&mut self, inputs: &Inputs<'_>, terms: &mut Expression) -> Read {
        let start = terms.0.len();
        self.product(inputs, terms)?;
        while let sign @ (b'+' | b'-') = self.peek() {
            self.take(self.at + 1);
            let middle = terms.0.len();
            self.product(inputs, terms)?;
            if sign == b'-' {
                terms.negate(middle);
            }
            terms.join(start, middle, Term::Add);
        }
        Ok(())
    }

    fn product(&mut self, inputs: &Inputs<'_>, terms: &mut Expression) -> Read {
        let operators = [
            ("*", Term::Mul),
            ("floordiv", Term::FloorDiv),
            ("ceildiv", Term::CeilDiv),
            ("mod", Term::Mod),
        ];
        let start = terms.0.len();
        self.factor(inputs, terms)?;
        loop {
            let (place, middle) = (*self, terms.0.len());
            let Some((_, operator)) = operators.into_iter().find(|(word, _)| self.eat(word)) else {
                return Ok(());
            };
            self.factor(inputs, terms)?;
            if varies_with_dims(&terms.0[middle..]) {
                if operator != Term::Mul {
                    return place.invalid_attribute("a divisor must not depend on a dimension");
                }
                if varies_with_dims(&terms.0[start..middle]) {
                    return place.invalid_attribute("only one factor may depend on a dimension");
                }
            }
            terms.join(start, middle, operator);
        }
    }

    fn factor(&mut self, inputs: &Inputs<'_>, terms: &mut Expression) -> Read {
        let start = *self;
        if self.eat("(") {
            self.nested(|cursor| cursor.sum(inputs, terms))?;
            return self.expect(")");
        }
        if self.eat("-") {
            let operand = terms.0.len();
            self.nested(|cursor| cursor.factor(inputs, terms))?;
            terms.negate(operand);
        } else if inputs.has_values && (self.peek() == b'%' || self.eat("symbol")) {
            let is_symbol = self.eat("(");
            self.value()?;
            // What is a dimension follows from where the value is defined, which is not known here.
            terms.0.push(Term::Symbol(0));
            return if is_symbol { self.expect(")") } else { Ok(()) };
        } else if lex::starts_word(self.peek()) {
            let name = &self.text[self.word()?.range()];
            terms.0.push(match inputs.names.iter().position(|&known| known == name) {
                Some(position) if position < inputs.dims => Term::Dim(position),
                Some(position) => Term::Symbol(position - inputs.dims),
                None => return start.invalid_attribute("no dimension or symbol has this name"),
            });
        } else {
            let span = self.integer().or_else(|_| start.stop("an affine expression"))?;
            let Some(number) = literal::number(self.slice(span)) else {
                return start.invalid_attribute("this number is too large for an index");
            };
            terms.0.push(Term::Constant(number));
        }
        Ok(())
    }
}
