//! From what ODS declares of an op to its entry.

use std::sync::Arc;

use super::definition::{Definition, Memory, Trait};
use super::syntax::Syntax;
use super::{Entry, OpFlags, parsers};
use crate::ir::{Effects, OpSpec, Role, Traits};

const TRAITS: [(Trait, Traits); 4] = [
    (Trait::Terminator, Traits::TERMINATOR),
    (Trait::Isolated, Traits::ISOLATED),
    (Trait::GraphRegions, Traits::GRAPH_REGIONS),
    (Trait::NoTerminator, Traits::NO_TERMINATOR),
];

const FLAGS: [(Trait, OpFlags); 2] = [
    (Trait::SymbolTable, OpFlags::SYMBOL_TABLE),
    (Trait::DefaultDialect, OpFlags::DEFAULT_DIALECT),
];

/// A symbol that is an attribute, and one that is the first operand.
const CALLEES: [&str; 2] = ["$callee={ attribute(@#) }", "$callee={ reference }"];

pub(super) fn entry(definition: Arc<Definition>) -> Entry {
    let written = definition.syntax.as_deref().or_else(|| parsers::of_op(&definition));
    let is_partial = definition.syntax.as_deref().is_none_or(|text| text.contains("custom<"));
    let text = written.and_then(|text| parsers::expand_directives(text, &definition));
    let build = |text: Option<&str>| build(&definition, text, is_partial);
    let plain = build(text.as_deref());
    match text.as_deref().and_then(|text| as_call(text, &definition)) {
        // A nested symbol is no callee that a slot can stand for.
        Some(call) => Entry { fallback: Some(Box::new(plain)), ..build(Some(&call)) },
        None => plain,
    }
}

/// `syntax` with its callee as an operand, if that comes before all others.
fn as_call(syntax: &str, definition: &Definition) -> Option<String> {
    let (before, after) = syntax.split_once(CALLEES[0]).filter(|_| definition.has(Trait::Call))?;
    let is_first = !before.contains('%') && !before.contains("stretch");
    is_first.then(|| format!("{before}{}{after}", CALLEES[1]))
}

fn build(definition: &Arc<Definition>, text: Option<&str>, is_partial: bool) -> Entry {
    let mut flags: OpFlags =
        FLAGS.iter().filter(|it| definition.has(it.0)).map(|it| it.1).collect();
    let syntax = text.and_then(|text| Syntax::parse(text).ok());
    flags |= OpFlags::DECLARED;
    flags.set(OpFlags::INFERRED, syntax.is_none());
    flags.set(OpFlags::LENIENT, is_partial);
    let syntax = syntax.unwrap_or_else(|| Syntax::inferred(definition.has(Trait::Symbol)));
    let is_plain = definition.successors.is_empty() && definition.regions.is_empty();
    let role = if syntax.group("input").is_some() && definition.has(Trait::Function) {
        Role::Function
    } else if syntax.has_reference && is_plain {
        Role::Call
    } else {
        Role::Other
    };
    let mut traits: Traits =
        TRAITS.iter().filter(|it| definition.has(it.0)).map(|it| it.1).collect();
    // MLIR gives the trait to ops of three operands too, and to some whose two differ in type.
    let is_symmetric = matches!(&Vec::from_iter(definition.operands())[..], [a, b] if a.constraint == b.constraint);
    traits.set(Traits::COMMUTATIVE, definition.has(Trait::Commutative) && is_symmetric);
    let spec = OpSpec::new(&definition.name).effects(effects(definition)).traits(traits).role(role);
    Entry {
        kind: spec.register(),
        syntax: Arc::new(syntax),
        flags,
        implicit_terminator: definition.terminator.clone(),
        implied: None,
        definition: Some(definition.clone()),
        fallback: None,
    }
}

/// A pure op is merged and removed. It is never hoisted, since its verifier may demand a place.
fn effects(definition: &Definition) -> Effects {
    let is_bound_to_its_place = !definition.regions.is_empty()
        || !definition.parents.is_empty()
        || [Trait::Symbol, Trait::Terminator, Trait::Call].into_iter().any(|it| definition.has(it));
    // Such a directive takes an attribute from the name of the result, so equal texts may differ.
    let is_named = definition.syntax.as_ref().is_some_and(|syntax| syntax.contains("SSAName>"));
    match definition.memory {
        _ if is_bound_to_its_place => Effects::all(),
        Memory::Untouched | Memory::Reads if is_named => {
            Effects::TRAP | Effects::READ | Effects::ALLOCATE
        }
        Memory::Untouched => Effects::TRAP,
        Memory::Reads => Effects::TRAP | Effects::READ,
        Memory::Allocates => Effects::TRAP | Effects::READ | Effects::ALLOCATE,
        Memory::Anything => Effects::all(),
    }
}
