//! Reading the definitions of ops from the records of ODS files.

mod constraints;
mod cpp;
mod format;
mod traits;

use self::constraints::{Constraints, text, type_name};
use self::traits::OpClasses;
use super::definition::{Definition, Source};
use crate::tablegen::{Error, Record, Records};

/// What some ODS files declare.
pub(super) struct Declared {
    pub(super) ops: Vec<Definition>,
    /// The names of types, as in `!toy.point`.
    pub(super) types: Vec<String>,
    pub(super) errors: Vec<Error>,
}

pub(super) fn read(records: &Records) -> Declared {
    let ops: Vec<_> =
        records.instances_of("Op").filter_map(|op| Some((op, op_name(op)?))).collect();
    let mut reader = Reader {
        constraints: Constraints::new(records),
        classes: OpClasses::default(),
        errors: records.errors().to_vec(),
    };
    ops.iter().for_each(|(op, name)| reader.classes.add(*op, name));
    let ops = ops.into_iter().map(|(op, name)| reader.definition(op, name)).collect();
    let types = records.instances_of("TypeDef").filter_map(type_name).collect();
    Declared { ops, types, errors: reader.errors }
}

fn op_name(op: Record<'_>) -> Option<String> {
    Some(format!("{}.{}", op.get("opDialect").get("name").as_str()?, op.get("opName").as_str()?))
}

struct Reader<'a> {
    constraints: Constraints<'a>,
    classes: OpClasses<'a>,
    errors: Vec<Error>,
}

impl Reader<'_> {
    fn definition(&mut self, op: Record<'_>, name: String) -> Definition {
        let mut fields = |list, stem| self.constraints.fields(op.get(list), stem);
        let mut definition = Definition {
            name,
            arguments: fields("arguments", "argument"),
            results: fields("results", "result"),
            regions: fields("regions", "region"),
            successors: fields("successors", "successor"),
            ..Definition::default()
        };
        let traits = traits::flattened(op);
        traits::apply(&mut definition, op, &traits, &self.classes);
        if let Some(format) = op.get("assemblyFormat").as_str() {
            match format::translate(format, op, &definition) {
                Ok(syntax) => definition.syntax = Some(syntax),
                Err(reason) => self.errors.push(Error {
                    position: op.position(),
                    message: format!("in the assembly format of `{}`: {reason}", definition.name),
                }),
            }
        }
        Definition { source: Some(source(op)), ..definition }
    }
}

fn source(op: Record<'_>) -> Source {
    let name = |record: Record<'_>| match (record.is_anonymous(), traits::name_of(record).0) {
        (false, _) => Some(record.name().to_owned()),
        (true, "") => record.classes().next_back().map(str::to_owned),
        (true, name) => Some(name.to_owned()),
    };
    let position = op.position();
    Source {
        path: position.path,
        line: position.line,
        summary: text(op, "summary").trim().to_owned(),
        description: text(op, "description").to_owned(),
        traits: op.get("traits").records().filter_map(name).collect(),
    }
}
