//! From the records of operands, results and attributes to fields.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::cpp::{self, Classes, normalised};
use crate::formats::mlir::dialects::definition::{Arity, Constraint, Field, FieldKind};
use crate::formats::mlir::dialects::predicate::{AttributeKind, Predicate};
use crate::tablegen::{Record, Records, Value};

/// How deeply predicates may nest, and wrappers such as `OptionalAttr`.
const DEPTH_LIMIT: usize = 32;

/// How many records make up one predicate. Those beyond it are unknown.
const SIZE_LIMIT: usize = 4096;

pub(super) fn text<'a>(record: Record<'a>, field: &str) -> &'a str {
    record.get(field).as_str().unwrap_or_default()
}

/// The constraint within an `Arg` or a `Res`.
pub(super) fn undecorated(record: Record<'_>) -> Record<'_> {
    record.get("constraint").as_record().filter(|_| record.is_a("OpVariable")).unwrap_or(record)
}

/// The attribute or property within wrappers such as `OptionalAttr`.
pub(super) fn base_attribute(record: Record<'_>) -> Record<'_> {
    let inner = std::iter::successors(Some(record), |outer| {
        outer.get("baseAttr").as_record().or_else(|| outer.get("baseProperty").as_record())
    });
    inner.take(DEPTH_LIMIT).last().unwrap_or(record)
}

/// The enumeration of which an attribute or property holds a case.
pub(super) fn enumeration(attribute: Record<'_>) -> Option<Record<'_>> {
    let info = attribute.get("enum").as_record().unwrap_or(attribute);
    info.get("enumerants").records().next().map(|_| info)
}

/// The name of the type that a `TypeDef` defines, as in `!llvm.ptr`.
pub(super) fn type_name(record: Record<'_>) -> Option<String> {
    let dialect = record.get("dialect").get("name").as_str().filter(|&name| name != "builtin")?;
    let mnemonic = record.get("mnemonic").as_str().filter(|mnemonic| !mnemonic.is_empty())?;
    record.is_a("TypeDef").then(|| format!("!{dialect}.{mnemonic}"))
}

/// Reads each constraint once.
pub(super) struct Constraints<'a> {
    /// The enumerations by their names in C++; `None` for a name that several have.
    enumerations: FxHashMap<&'a str, Option<Record<'a>>>,
    classes: Classes,
    known: FxHashMap<usize, Arc<Constraint>>,
    conditions: FxHashMap<usize, Predicate>,
    /// How many more records the current predicate may have.
    budget: usize,
}

impl<'a> Constraints<'a> {
    pub(super) fn new(records: &'a Records) -> Self {
        let mut classes = Classes::default();
        for record in records.instances_of("AttrOrTypeDef") {
            let dialect = record.get("dialect");
            let predicate = match type_name(record) {
                Some(name) => Predicate::Named(name),
                None if record.is_a("AttrDef")
                    && dialect.get("name").as_str() != Some("builtin") =>
                {
                    Predicate::all([
                        Predicate::Attribute(AttributeKind::Dialect),
                        Predicate::Unknown,
                    ])
                }
                None => continue,
            };
            let namespace =
                record.get("cppNamespace").as_str().or(dialect.get("cppNamespace").as_str());
            let class =
                format!("{}::{}", namespace.unwrap_or_default(), text(record, "cppClassName"));
            classes.insert(normalised(&class), predicate);
        }
        let mut enumerations = FxHashMap::default();
        for info in records.instances_of("EnumInfo") {
            let known = enumerations.entry(text(info, "className"));
            known.and_modify(|known| *known = None).or_insert(Some(info));
        }
        let (known, conditions) = Default::default();
        Self { enumerations, classes, known, conditions, budget: 0 }
    }

    /// The enumeration that is all of an attribute's value, as in `#llvm.linkage<weak>`.
    fn wrapped_enumeration(&self, attribute: Record<'_>) -> Option<Record<'a>> {
        let class = match attribute.get("parameters").as_dag() {
            Some(dag) if dag.arguments().len() == 1 => dag.arguments().next()?.0.as_str()?,
            None if attribute.is_a("DialectAttr") => text(attribute, "returnType"),
            _ => return None,
        };
        let info = (*self.enumerations.get(cpp::unqualified(class))?)?;
        let namespace = attribute.get("dialect").get("cppNamespace").as_str()?;
        let is_own = normalised(text(info, "cppNamespace")).starts_with(&normalised(namespace));
        let is_spelled_by_cpp = attribute.get("hasCustomAssemblyFormat").is_true()
            || text(attribute, "assemblyFormat").contains("custom<");
        (is_own && !is_spelled_by_cpp).then_some(info)
    }

    /// The fields of a dag such as `(ins I32:$a)`. One without a name is called `stem` and a number.
    pub(super) fn fields(&mut self, dag: Value<'_>, stem: &str) -> Vec<Field> {
        let arguments = dag.as_dag().into_iter().flat_map(|dag| dag.arguments());
        let field = |(position, (value, name)): (usize, (Value<'_>, Option<&str>))| Field {
            name: name.map_or_else(|| format!("{stem}_{position}"), str::to_owned),
            is_unnamed: name.is_none(),
            ..value.as_record().map(|record| self.field(undecorated(record))).unwrap_or_default()
        };
        let mut fields: Vec<_> = arguments.enumerate().map(field).collect();
        // The parentheses of a `VariadicOfVariadic` give the attribute that holds its sizes.
        for (value, _) in dag.as_dag().into_iter().flat_map(|dag| dag.arguments()) {
            let sizes = value.as_record().map(|it| text(undecorated(it), "segmentAttrName"));
            if let Some(field) = fields.iter_mut().find(|field| Some(&*field.name) == sizes) {
                field.arity = Arity::Optional;
            }
        }
        fields
    }

    fn field(&mut self, record: Record<'_>) -> Field {
        let (mut kind, mut arity) = (FieldKind::Value, Arity::One);
        for class in record.classes() {
            match class {
                "Attr" => kind = FieldKind::Attribute,
                "Property" => (kind, arity) = (FieldKind::Property, Arity::Optional),
                "Optional" => arity = Arity::Optional,
                "Variadic" | "VariadicRegion" | "VariadicSuccessor" => arity = Arity::Variadic,
                "VariadicOfVariadic" => arity = Arity::Nested,
                _ => {}
            }
        }
        if kind == FieldKind::Attribute
            && (record.get("isOptional").is_true() || !text(record, "defaultValue").is_empty())
        {
            arity = Arity::Optional;
        }
        let constraint = self.known.get(&record.id()).cloned().unwrap_or_else(|| {
            let constraint = Arc::new(self.constraint(record, kind));
            self.known.insert(record.id(), constraint.clone());
            constraint
        });
        Field { kind, arity, constraint, ..Field::default() }
    }

    fn constraint(&mut self, record: Record<'_>, kind: FieldKind) -> Constraint {
        self.budget = SIZE_LIMIT;
        let mut constraint = Constraint::default();
        if kind == FieldKind::Value {
            constraint.predicate = self.predicate(record.get("predicate"), 0);
            let base = record.get("baseType").as_record().filter(|_| !record.is_a("TypeDef"));
            let base = base.filter(|_| record.is_a("Variadic") || record.is_a("Optional"));
            let base = base.unwrap_or(record);
            let is_plain =
                base.get("parameters").as_dag().is_some_and(|it| it.arguments().len() == 0);
            constraint.only_type = match &constraint.predicate {
                Predicate::Is(spelling) => Some(spelling.clone()),
                _ => type_name(base)
                    .filter(|_| is_plain && !base.get("hasCustomAssemblyFormat").is_true()),
            };
            return constraint;
        }
        let base = base_attribute(record);
        if let Some(info) = enumeration(base).or_else(|| self.wrapped_enumeration(base)) {
            let cases = info.get("enumerants").records();
            constraint.cases = cases.map(|case| text(case, "str").to_owned()).collect();
            let numbers = info.get("enumerants").records().map(|case| case.get("value").as_int());
            let is_number = kind == FieldKind::Attribute && base.is_a("IntEnumAttr");
            constraint.numbers = numbers.flatten().filter(|_| is_number).collect();
            constraint.separator = text(info, "separator").trim().chars().next();
        }
        // The conditions of an enumeration of integers would only repeat its cases.
        if kind == FieldKind::Attribute && (constraint.cases.is_empty() || base.is_a("AttrDef")) {
            constraint.predicate = self.predicate(record.get("predicate"), 0);
        }
        constraint
    }

    fn predicate(&mut self, value: Value<'_>, depth: usize) -> Predicate {
        let Some(record) = value.as_record().filter(|_| depth < DEPTH_LIMIT && self.budget > 0)
        else {
            return Predicate::Unknown;
        };
        self.budget -= 1;
        if let Some(code) = record.get("predExpr").as_str() {
            let read = || cpp::condition(&normalised(code), &self.classes);
            return self.conditions.entry(record.id()).or_insert_with(read).clone();
        }
        let children = record.get("children").items();
        let children: Vec<_> = children.map(|child| self.predicate(child, depth + 1)).collect();
        match record.get("kind").as_record().map_or("", Record::name) {
            "PredCombinerAnd" => Predicate::all(children),
            "PredCombinerOr" => Predicate::any(children),
            "PredCombinerNot" => Predicate::all(children).within(Predicate::Not),
            "PredCombinerSubstLeaves" => substituted(record, Predicate::all(children)),
            "PredCombinerConcat" => self.wrapped(record, depth),
            _ => Predicate::Unknown,
        }
    }

    /// A lambda that is applied to the element type, or to each item of an array.
    fn wrapped(&mut self, record: Record<'_>, depth: usize) -> Predicate {
        let [prefix, suffix] = ["prefix", "suffix"].map(|field| normalised(text(record, field)));
        let outer = match &*suffix {
            ";}(cast<ShapedType>($_self).getElementType())" => Predicate::Element,
            _ if prefix.starts_with("all_of(cast<ArrayAttr>($_self),") => Predicate::Each,
            _ => return Predicate::Unknown,
        };
        let renaming = record.get("children").records().next().filter(|it| it.is_a("SubstLeaves"));
        let inner = renaming.and_then(|renaming| renaming.get("children").items().next());
        inner.map_or(Predicate::Unknown, |inner| self.predicate(inner, depth + 1).within(outer))
    }
}

/// `inner`, asked of what `record` puts in the place of `$_self`.
fn substituted(record: Record<'_>, inner: Predicate) -> Predicate {
    let replacement = normalised(text(record, "replacement"));
    let cast = replacement.strip_prefix("cast<").and_then(|rest| rest.split_once(">($_self)."));
    match cast.filter(|_| text(record, "pattern") == "$_self") {
        Some(("TypeAttr", "getValue()")) => inner.within(Predicate::OfType),
        Some((
            "ShapedType" | "VectorType" | "TensorType" | "MemRefType" | "ComplexType",
            "getElementType()",
        )) => inner.within(Predicate::Element),
        _ => Predicate::Unknown,
    }
}
