//! The host's own database and queries, from the text of a program to built units.

use nestdb::FunctionBuilder;
use nestdb::ir::{Type, Value};
use nestdb::source::{BuiltUnit, Db, Recorder};

use crate::syntax::{self, Expression};

/// One salsa database for the front end's queries and nestdb's.
#[salsa::db]
#[derive(Clone)]
pub struct Host {
    storage: salsa::Storage<Self>,
    recorder: Recorder,
}

#[salsa::db]
impl salsa::Database for Host {}

#[salsa::db]
impl Db for Host {
    fn recorder(&self) -> &Recorder {
        &self.recorder
    }

    fn fork(&self) -> Box<dyn Db> {
        Box::new(self.clone())
    }
}

impl Default for Host {
    fn default() -> Self {
        let recorder = Recorder::default();
        Self { storage: salsa::Storage::new(Some(recorder.callback())), recorder }
    }
}

#[salsa::input]
pub struct Program {
    pub text: String,
}

/// A function keeps its identity while its name does, wherever it stands.
#[salsa::tracked]
pub struct Function<'db> {
    name: String,
    #[tracked]
    source: String,
}

#[salsa::tracked]
pub fn functions<'db>(db: &'db dyn Db, program: Program) -> Vec<Function<'db>> {
    let lines = program.text(db).lines().filter(|line| !line.trim().is_empty());
    let parts = lines.map(|line| line.split_at(line.find('(').unwrap_or(line.len())));
    parts.map(|(name, source)| Function::new(db, name.trim().into(), source.into())).collect()
}

#[salsa::tracked(returns(clone))]
pub fn lower<'db>(db: &'db dyn Db, function: Function<'db>) -> Result<BuiltUnit, String> {
    let name = function.name(db);
    let _span = db.recorder().enter_named(name, "lower");
    let definition = syntax::parse(function.source(db))?;
    let types = vec![int(); definition.parameters.len()];
    let mut builder = FunctionBuilder::new(name, &types, &[int()]);
    let result = value_of(&definition.body, &definition.parameters, &mut builder)?;
    builder.op("func.return").operands([result]).finish();
    Ok(builder.finish())
}

fn int() -> Type {
    Type::int(64)
}

fn value_of(
    expression: &Expression,
    parameters: &[String],
    builder: &mut FunctionBuilder,
) -> Result<Value, String> {
    let mut values_of = |expressions: &[Expression]| -> Result<Vec<Value>, String> {
        expressions.iter().map(|inner| value_of(inner, parameters, builder)).collect()
    };
    Ok(match expression {
        Expression::Number(number) => builder.int(int(), *number),
        Expression::Variable(name) => {
            let position = parameters.iter().position(|parameter| parameter == name);
            builder.parameters()[position.ok_or_else(|| format!("`{name}` is no parameter"))?]
        }
        Expression::Binary(operator, operands) => {
            let operands = values_of(&operands[..])?;
            let name = match operator {
                '+' => "arith.addi",
                '-' => "arith.subi",
                _ => "arith.muli",
            };
            builder.op(name).operands(operands).value(int())
        }
        Expression::Call(callee, arguments) => {
            let arguments = values_of(arguments)?;
            builder.call(callee).operands(arguments).value(int())
        }
        Expression::If(parts) => choice(parts, parameters, builder)?,
    })
}

/// Branches on whether the condition is not zero. The value is an argument of the block after.
fn choice(
    [condition, then, otherwise]: &[Expression; 3],
    parameters: &[String],
    builder: &mut FunctionBuilder,
) -> Result<Value, String> {
    let operands = [value_of(condition, parameters, builder)?, builder.int(int(), 0)];
    let not_equal = builder.op("arith.cmpi").attribute("predicate", "1 : i64");
    let holds = not_equal.operands(operands).value(Type::int(1));
    let (yes, no) = (builder.add_block(&[]), builder.add_block(&[]));
    let after = builder.add_block(&[int()]);
    builder.op("cf.cond_br").operands([holds]).successor(yes, &[]).successor(no, &[]).finish();
    for (block, expression) in [(yes, then), (no, otherwise)] {
        builder.move_to_end(block);
        let value = value_of(expression, parameters, builder)?;
        builder.op("cf.br").successor(after, &[value]).finish();
    }
    builder.move_to_end(after);
    Ok(builder.arguments(after)[0])
}
