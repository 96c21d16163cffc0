//! What the traits and interfaces of an op say of it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::constraints::text;
use super::cpp::{normalised, unqualified};
use crate::formats::mlir::dialects::definition::{
    Arity, Aspect, Chips, Definition, Derivation, Field, Memory, Relation, Trait,
};
use crate::tablegen::Record;

/// The ops of each C++ class name, with the namespace of their dialect.
#[derive(Default)]
pub(super) struct OpClasses<'a>(FxHashMap<&'a str, Vec<(String, String)>>);

fn namespace(op: Record<'_>) -> String {
    normalised(&format!("{}::", text(op, "cppNamespace")))
}

impl<'a> OpClasses<'a> {
    pub(super) fn add(&mut self, op: Record<'a>, name: &str) {
        let class = op.name().split_once('_').map_or(op.name(), |(_, class)| class);
        self.0.entry(class).or_default().push((namespace(op), name.to_owned()));
    }

    /// The name of the op that the C++ name `class` means within the op `user`.
    fn find(&self, class: &str, user: Record<'_>) -> Option<String> {
        let (class, own) = (normalised(class), namespace(user));
        let qualifier = class.strip_suffix(unqualified(&class))?;
        let wanted = if qualifier.is_empty() { &own } else { qualifier };
        let mut found = self.0.get(unqualified(&class))?.iter().filter(|it| it.0 == wanted);
        let (_, name) = found.next()?;
        found.all(|(_, other)| other == name).then(|| name.clone())
    }
}

/// The traits of `op`, with those of lists and of the interfaces that its interfaces extend.
pub(super) fn flattened(op: Record<'_>) -> Vec<Record<'_>> {
    let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
    let mut waiting: Vec<_> = op.get("traits").records().collect();
    waiting.reverse();
    while let Some(record) = waiting.pop() {
        if !seen.insert(record.id()) {
            continue;
        }
        if record.is_a("TraitList") {
            waiting.extend(record.get("traits").records().collect::<Vec<_>>().into_iter().rev());
        } else {
            waiting.extend(record.get("baseInterfaces").records());
            found.push(record);
        }
    }
    found
}

/// The name of a trait or interface in C++, and what is between its angles.
pub(super) fn name_of(record: Record<'_>) -> (&str, &str) {
    let name = record.get("cppInterfaceName").as_str().unwrap_or_else(|| text(record, "trait"));
    let (name, parameters) = name.split_once('<').unwrap_or((name, ""));
    let name = name.strip_suffix("::Trait").unwrap_or(name);
    (unqualified(name), parameters.rsplit_once('>').map_or("", |(inner, _)| inner))
}

fn simple_trait(name: &str) -> Option<Trait> {
    Some(match name {
        "IsTerminator" => Trait::Terminator,
        "IsCommutative" => Trait::Commutative,
        "IsIsolatedFromAbove" => Trait::Isolated,
        "RegionKindInterface" | "HasOnlyGraphRegion" => Trait::GraphRegions,
        "NoTerminator" => Trait::NoTerminator,
        "SingleBlock" => Trait::SingleBlock,
        "NoRegionArguments" => Trait::NoRegionArguments,
        "SymbolOpInterface" => Trait::Symbol,
        "SymbolTable" => Trait::SymbolTable,
        "FunctionOpInterface" => Trait::Function,
        "CallOpInterface" => Trait::Call,
        "AttrSizedOperandSegments" => Trait::OperandSegments,
        "Elementwise" => Trait::Elementwise,
        "ResultsBroadcastableShape" => Trait::Broadcasts,
        _ => return None,
    })
}

/// Completes `definition`, which has its fields, with what the `traits` of `op` say.
pub(super) fn apply(
    definition: &mut Definition,
    op: Record<'_>,
    traits: &[Record<'_>],
    classes: &OpClasses<'_>,
) {
    for &record in traits {
        let (name, parameters) = name_of(record);
        definition.traits.extend(simple_trait(name));
        match name {
            "HasParent" => {
                let parents = parameters.split(',').map(|class| classes.find(class, op));
                definition.parents = parents.collect::<Option<_>>().unwrap_or_default();
            }
            "SingleBlockImplicitTerminator" => {
                definition.terminator = classes.find(parameters, op);
                // Nothing can be put in the place of a terminator that the files do not define.
                definition
                    .traits
                    .extend(definition.terminator.is_none().then_some(Trait::NoTerminator));
            }
            "NVVMRequiresSM" => definition.chips = parameters.parse().ok().map(Chips::From),
            "NVVMRequiresSMa" => {
                let numbers = parameters.split(',').map(|number| number.trim().parse().ok());
                definition.chips = numbers.collect::<Option<_>>().map(Chips::Specific);
            }
            "" => definition.relations.extend(predicate_relation(record, definition)),
            _ => definition.relations.extend(native_relation(name, definition)),
        }
        let mut methods = record.get("alwaysOverriddenMethods").items();
        if methods.any(|method| method.as_str() == Some("getDefaultDialect")) {
            definition.traits.push(Trait::DefaultDialect);
        }
    }
    if text(op, "extraClassDeclaration").contains("getDefaultDialect") {
        definition.traits.push(Trait::DefaultDialect);
    }
    if ["hasVerifier", "hasRegionVerifier"].iter().any(|&field| op.get(field).is_true()) {
        definition.traits.push(Trait::Verifier);
    }
    if definition.field("sym_name").is_some() {
        definition.traits.push(Trait::Symbol);
    }
    definition.traits.sort_unstable();
    definition.traits.dedup();
    definition.memory = memory(op, traits);
}

fn native_relation(name: &str, definition: &Definition) -> Option<Relation> {
    let (aspect, has_results) = match name {
        "SameOperandsAndResultType" => (Aspect::CompatibleType, true),
        "SameTypeOperands" => (Aspect::Type, false),
        "SameOperandsAndResultElementType" => (Aspect::Element, true),
        "SameOperandsElementType" => (Aspect::Element, false),
        "SameOperandsAndResultShape" => (Aspect::CompatibleShape, true),
        "SameOperandsShape" => (Aspect::CompatibleShape, false),
        "SameOperandsAndResultRank" => (Aspect::Rank, true),
        _ => return None,
    };
    let fields = definition.operands().chain(definition.results.iter().filter(|_| has_results));
    Some(Relation::Same(aspect, fields.map(|field| field.name.clone()).collect()))
}

fn predicate_relation(record: Record<'_>, definition: &Definition) -> Option<Relation> {
    let is_list =
        |name: &String| definition.field(name).is_some_and(|it| it.arity == Arity::Variadic);
    if record.is_a("TypesMatchWith") {
        let derivation = derivation(&normalised(text(record, "transformer")))?;
        let [from, to] = ["lhs", "rhs"].map(|side| text(record, side).to_owned());
        let condition = normalised(record.get("predicate").get("predExpr").as_str()?);
        let is_equality =
            condition.contains("std::equal_to<>()") || condition.starts_with("(equal(");
        return is_equality.then_some(match derivation {
            Derivation::Same if is_list(&from) && is_list(&to) => {
                Relation::Pairwise(vec![from, to])
            }
            _ => Relation::Derived(from, derivation, to),
        });
    }
    let aspect = record.classes().find_map(|class| match class {
        "AllTypesMatch" => Some(Aspect::Type),
        "AllElementTypesMatch" => Some(Aspect::Element),
        "AllShapesMatch" => Some(Aspect::Shape),
        "AllRanksMatch" => Some(Aspect::Rank),
        "AllElementCountsMatch" => Some(Aspect::ElementCount),
        _ => None,
    });
    let names = record.get("values").items().filter_map(|name| Some(name.as_str()?.to_owned()));
    let names: Vec<_> = names.collect();
    match aspect {
        Some(Aspect::Type) if names.iter().all(is_list) => Some(Relation::Pairwise(names)),
        Some(aspect) => Some(Relation::Same(aspect, names)),
        None => same_elements(record.get("predicate").as_record()?, definition),
    }
}

fn derivation(code: &str) -> Option<Derivation> {
    let cast = code.strip_prefix("cast<").and_then(|rest| rest.split_once(">($_self)"));
    match (code.trim_start_matches("::"), cast) {
        ("$_self", _) | (_, Some(("Type", ""))) => Some(Derivation::Same),
        ("getI1SameShape($_self)", _) => Some(Derivation::TruthValues),
        ("getElementTypeOrSelf($_self)", _) => Some(Derivation::Element),
        (_, Some((class, ".getElementType()"))) => {
            let builtin = ["Shaped", "Vector", "Tensor", "RankedTensor", "MemRef", "Complex"];
            builtin.contains(&class.strip_suffix("Type")?).then_some(Derivation::Element)
        }
        _ => None,
    }
}

/// The relation of `TCresVTEtIsSameAsOp` and its kin, which count operands and results.
fn same_elements(predicate: Record<'_>, definition: &Definition) -> Option<Relation> {
    fn nth<'a>(fields: impl Iterator<Item = &'a Field>, position: &str) -> Option<String> {
        let mut single = fields.take_while(|field| field.arity == Arity::One);
        Some(single.nth(position.parse().ok()?)?.name.clone())
    }
    let side = |code: &str| {
        let call = code.strip_prefix("getElementTypeOrSelf($_op.get")?.strip_suffix("))")?;
        match call.split_once('(')? {
            ("Operand", position) => nth(definition.operands(), position),
            ("Result", position) => nth(definition.results.iter(), position),
            _ => None,
        }
    };
    let conjuncts = predicate.get("children").records().filter(|_| predicate.is_a("And"));
    conjuncts.chain([predicate]).find_map(|part| {
        let code = normalised(part.get("predExpr").as_str()?);
        let (left, right) = code.strip_prefix('(')?.strip_suffix(')')?.split_once("==")?;
        Some(Relation::Same(Aspect::Element, vec![side(left)?, side(right)?]))
    })
}

fn memory(op: Record<'_>, traits: &[Record<'_>]) -> Memory {
    let is_about_memory = |record: &&Record<'_>| name_of(**record).0 == "MemoryEffectOpInterface";
    let (listed, in_cpp): (Vec<Record<'_>>, Vec<_>) = traits
        .iter()
        .filter(is_about_memory)
        .partition(|record| record.is_a("SideEffectsTraitBase"));
    let of_op = listed.iter().flat_map(|record| record.get("effects").records());
    let others = of_op.chain(decorators(op, "arguments")).map(|it| effect(it, false));
    let worst = others.chain(decorators(op, "results").map(|it| effect(it, true))).max();
    let stated = worst.or((!listed.is_empty()).then_some(Memory::Untouched));
    stated.filter(|_| in_cpp.is_empty()).unwrap_or_default()
}

/// The effects that `op` has on its arguments or on its results.
fn decorators<'a>(op: Record<'a>, side: &str) -> impl Iterator<Item = Record<'a>> {
    let fields = op.get(side).as_dag().into_iter().flat_map(|dag| dag.arguments());
    fields.flat_map(|(it, _)| it.get("decorators").records()).filter(|it| it.is_a("SideEffect"))
}

/// MLIR removes an unused op only if all that it allocates is a result. Dialects rely on that for ops
/// that allocate into an operand, and declare an allocation just to keep an op alive.
fn effect(record: Record<'_>, is_on_result: bool) -> Memory {
    match unqualified(text(record, "effect")) {
        "Read" => Memory::Reads,
        "Allocate" if is_on_result => Memory::Allocates,
        _ => Memory::Anything,
    }
}
