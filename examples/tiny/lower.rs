//! From the syntax of one item to a unit of nestdb. Every value of Tiny is a 32-bit integer.

use nestdb::build::{
    Comparison, Function, Global, Operand, Place, Scalar, Signature, Target, Visibility,
};
use nestdb::ir::IntOp;
use nestdb::source::BuiltUnit;

use crate::syntax::{Expression, Item, Kind, Statement, Word};

const INT: Scalar = Scalar::I32;

/// What other items may know of one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Declared {
    Function(Signature),
    Global(Global),
}

/// Looks up an item of the file by its name.
pub type Scope<'a> = &'a mut dyn FnMut(&str) -> Option<Declared>;

pub fn declare(item: &Item) -> (String, Declared) {
    match item {
        Item::Function { name, parameters, .. } => {
            let signature = Signature::new(&name.text, vec![INT; parameters.len()], Some(INT));
            (name.text.clone(), Declared::Function(signature))
        }
        &Item::Global { ref name, length, .. } => (
            name.text.clone(),
            Declared::Global(Global { name: name.text.clone(), element: INT, length }),
        ),
    }
}

pub fn lower(item: &Item, scope: Scope<'_>) -> BuiltUnit {
    match (item, declare(item).1) {
        (Item::Global { name, initial, .. }, Declared::Global(global)) => {
            Target::Llvm.global(&global, Visibility::Private, *initial, name.span)
        }
        (Item::Function { name, body: None, .. }, Declared::Function(signature)) => {
            Target::Llvm.declare(&signature, name.span)
        }
        (
            Item::Function { name, parameters, is_public, body: Some(body) },
            Declared::Function(signature),
        ) => {
            let visibility = if *is_public { Visibility::Public } else { Visibility::Private };
            let function = Target::Llvm.function(&signature, visibility, name.span);
            Lowering { function, scope, locals: Vec::new() }.finish(name, parameters, body)
        }
        _ => unreachable!("an item declares its own kind"),
    }
}

struct Lowering<'a> {
    function: Function,
    scope: Scope<'a>,
    /// The variables in scope, the innermost last.
    locals: Vec<(&'a str, Place)>,
}

impl<'a> Lowering<'a> {
    fn finish(mut self, name: &Word, parameters: &'a [Word], body: &'a [Statement]) -> BuiltUnit {
        for (parameter, value) in parameters.iter().zip(self.function.parameters()) {
            self.local(parameter, None, Some(value));
        }
        self.block(body);
        if self.function.is_reachable() {
            self.function.ret(Some(Operand::int(INT, 0)), name.span);
        }
        self.function.finish()
    }

    fn local(&mut self, name: &'a Word, length: Option<u64>, initial: Option<Operand>) {
        let slot = self.function.slot(&name.text, INT, length, name.span);
        initial.into_iter().for_each(|value| self.function.store(&slot, value, name.span));
        self.locals.push((&name.text, slot));
    }

    fn block(&mut self, statements: &'a [Statement]) {
        let outer = self.locals.len();
        statements.iter().for_each(|statement| self.statement(statement));
        self.locals.truncate(outer);
    }

    fn statement(&mut self, statement: &'a Statement) {
        match statement {
            Statement::Declare { name, length, initial } => {
                let initial = initial.as_ref().map(|initial| self.value(initial));
                self.local(name, *length, initial);
            }
            Statement::Assign(target, value) => {
                let (value, place) = (self.value(value), self.place(target));
                place.inspect(|place| self.function.store(place, value, target.span));
            }
            Statement::If(condition, then, otherwise) => {
                let holds = self.condition(condition);
                self.function.begin_if(holds, condition.span);
                self.block(then);
                self.function.begin_else(condition.span);
                self.block(otherwise);
                self.function.end(condition.span);
            }
            Statement::While(condition, body) => {
                self.function.begin_loop(condition.span);
                let holds = self.condition(condition);
                self.function.break_unless(holds, condition.span);
                self.block(body);
                self.function.end(condition.span);
            }
            Statement::Return(result) => {
                let value = self.value(result);
                self.function.ret(Some(value), result.span);
            }
            Statement::Evaluate(expression) => _ = self.value(expression),
        }
    }

    fn place(&mut self, expression: &Expression) -> Option<Place> {
        let Kind::Variable(name, index) = &expression.kind else {
            self.function.error("only a variable can be assigned to", expression.span);
            return None;
        };
        let local = self.locals.iter().rfind(|(own, _)| *own == name.text);
        let whole = match local {
            Some((_, slot)) => slot.clone(),
            None if let Some(Declared::Global(global)) = (self.scope)(&name.text) => {
                self.function.global(&global, name.span)
            }
            None => {
                self.function.error(format!("there is no variable `{}`", name.text), name.span);
                return None;
            }
        };
        let Some(index) = index.as_ref().map(|index| self.value(index)) else { return Some(whole) };
        Some(self.function.element(&whole, index, expression.span))
    }

    /// A comparison gives a truth value, and all else an integer.
    fn operand(&mut self, expression: &Expression) -> Option<Operand> {
        let span = expression.span;
        match &expression.kind {
            Kind::Number(number) => Some(Operand::int(INT, *number)),
            Kind::Variable(..) => {
                self.place(expression).map(|place| self.function.load(&place, span))
            }
            Kind::Call(name, arguments) => {
                let arguments: Vec<_> = arguments.iter().map(|it| self.value(it)).collect();
                let Some(Declared::Function(callee)) = (self.scope)(&name.text) else {
                    self.function.error(format!("there is no function `{}`", name.text), name.span);
                    return None;
                };
                self.function.call(&callee, &arguments, span)
            }
            Kind::Binary(operator, a, b) => {
                let (a, b) = (self.value(a), self.value(b));
                Some(match operation(operator) {
                    Ok(op) => self.function.arithmetic(op, a, b, span),
                    Err(comparison) => self.function.compare(comparison, a, b, span),
                })
            }
        }
    }

    fn value(&mut self, expression: &Expression) -> Operand {
        let operand = self.operand(expression).unwrap_or(Operand::int(INT, 0));
        self.function.convert(operand, INT, expression.span)
    }

    fn condition(&mut self, expression: &Expression) -> Operand {
        if let Kind::Number(number) = expression.kind {
            return Operand::int(Scalar::Bool, (number != 0).into());
        }
        match self.operand(expression).unwrap_or(Operand::int(INT, 0)) {
            truth if truth.ty() == Scalar::Bool => truth,
            number => self.function.compare(
                Comparison::NotEqual,
                number,
                Operand::int(INT, 0),
                expression.span,
            ),
        }
    }
}

fn operation(operator: &str) -> Result<IntOp, Comparison> {
    match operator {
        "+" => Ok(IntOp::Add),
        "-" => Ok(IntOp::Sub),
        "*" => Ok(IntOp::Mul),
        "/" => Ok(IntOp::SDiv),
        "%" => Ok(IntOp::SRem),
        "==" => Err(Comparison::Equal),
        "!=" => Err(Comparison::NotEqual),
        "<" => Err(Comparison::Less),
        "<=" => Err(Comparison::LessOrEqual),
        ">" => Err(Comparison::Greater),
        _ => Err(Comparison::GreaterOrEqual),
    }
}
