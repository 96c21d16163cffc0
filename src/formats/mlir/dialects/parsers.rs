//! Syntax for what ODS leaves to C++: `custom` directives, and the parsers of whole ops.
//!
//! These cover the usual spellings. An op that does not fit one is inferred, and is no error.

use super::definition::{Definition, Trait};

/// `@0` stands for the field of the directive's first argument, and so on.
const DIRECTIVES: &[(&str, &str)] = &[
    ("LaunchFuncOperands", "{ args ( { %@0 : type(@0) },* ) }?"),
    ("OperationOpAttributes", "{ `{` { string = %@0 },* `}` }?"),
    ("CreateOperationOpAttributes", "{ `{` { string = %@0 },* `}` }?"),
    ("CombinedConstructsLoop", "word"),
    (
        "DynamicIndexList",
        "[ { %@0 { : type(@0) }? | integer | [ { %@0 { : type(@0) }? | integer } ] },* ] \
         | ( { %@0 { : type(@0) }? | integer },* )",
    ),
    ("AsyncDependencies", "{ async }? { [ %@1* ] }?"),
    ("SemiFunctionType", "( type(@0) ) -> type-list(@1) | type(@0)"),
    ("SymbolVisibility", "$@0={ private | public | nested }?"),
    ("SingleBlockRegion", "region"),
    ("ElseRegion", "{ else region }?"),
    ("Var", "{ varPtr | var } ( %@0"),
    ("AccVar", "{ accPtr | accVar } ( %@0 : type(@0) )"),
    ("VarPtrType", "type(@0) ) { varType ( type ) }?"),
    (
        "LoopControl",
        "{ control ( { arg(counter) : type(counter) },* ) = brackets to brackets step brackets }? region",
    ),
    (
        "SequenceOpOperands",
        "{ %@0 { , %@2 }* : { ( type(@0) { , type(@2) }* ) | type(@0) { , type(@2) }* } }?",
    ),
    ("ClauseAttr", "word"),
    ("LLVMLinkage", "word"),
    ("Token", "{ [ { %@0 }? ] }?"),
    ("BarriersAndPreds", "{ , %@0 [ %@1 ] }*"),
    ("LoopTransformClis", "{ ( %@0* ) < - }? ( %@1* )"),
    (
        "PrivateRegion PrivateReductionRegion InReductionPrivateRegion TargetOpRegion \
         InReductionPrivateReductionRegion TaskReductionRegion UseDeviceAddrUseDevicePtrRegion",
        "{ word ( { mod : word , }? { { byref }? { attribute(@) }? %outer -> arg(inner) { brackets }? },* \
         : types(outer, inner) ) | private_barrier }* region",
    ),
];

const FUNCTION: &str = "$sym_visibility={ private | public | nested }? symbol function-signature \
                        attr-dict-with-keyword { region }?";

const CALL: &str = "$callee={ reference } ( %arguments* ) { word brackets }* attr-dict : \
                    ( { type(arguments) dictionary },* ) -> type-list(all_results)";

/// TOSA writes the cases of enumerations bare, so its dictionaries are no builtin ones.
const TOSA: &str =
    "%all_operands* { braces }? : ( { type(all_operands) },* ) -> type-list(all_results)";

const PARSERS: &[(&str, &str)] = &[
    (
        "bufferization.alloc_tensor",
        "( %dynamic_sizes* ) { copy ( %copy ) }? { size_hint = %size_hint }? attr-dict : type(result)",
    ),
    ("fir.alloca", "type stretch attr-dict"),
    ("fir.allocmem", "type stretch attr-dict"),
    (
        "fir.field_index fir.len_param_index",
        "word , type { brackets : types(typeparams) }? attr-dict",
    ),
    ("fir.string_lit", "typed-attribute ( integer ) : type(all_results) attr-dict"),
    ("fir.type_desc", "type attr-dict"),
    (
        "fir.coordinate_of",
        "%ref { , { %coor | word } }* attr-dict : ( { type(all_operands) },* ) -> type(all_results)",
    ),
    (
        "fir.global",
        "{ word }? symbol { ( typed-attribute ) }? attr-dict { constant | target }* : type { region }?",
    ),
    (
        "fir.iterate_while",
        "( arg(counter) = %lowerBound to %upperBound step %step ) and ( arg(ok) = %iterateIn ) \
         { iter_args ( { arg(carried) = %initArgs },* ) }? { -> type-list(stated) }? \
         attr-dict-with-keyword region",
    ),
    (
        "fir.select fir.select_case fir.select_rank fir.select_type",
        "%selector : type(selector) [ { attribute { , %compareArgs }* , successor },* ] attr-dict",
    ),
    (
        "fir.do_concurrent.loop",
        "( { arg(counter) },* ) = ( %lowerBound* ) to ( %upperBound* ) step ( %step* ) \
         { word ( { { byref }? attribute(@) { attribute(#) }? %outer -> arg(inner) },* : types(outer, inner) ) }* \
         region attr-dict",
    ),
    ("fir.dt_entry", "string , attribute(@) { deferred }? attr-dict"),
    ("fir.cmpc", "string , %lhs , %rhs attr-dict : type(lhs)"),
    ("fir.load", "%memref attr-dict : type(memref)"),
    ("fir.store", "%value to %memref attr-dict : type(memref)"),
    ("fir.if", "%condition { -> type-list(all_results) }? region { else region }? attr-dict"),
    (
        "fir.do_loop",
        "arg(counter) = %lowerBound to %upperBound step %step { unordered }? \
         { iter_args ( { arg(carried) = %initArgs },* ) }? { -> type-list(all_results) }? \
         attr-dict-with-keyword region",
    ),
    ("smt.eq smt.distinct", "%values* attr-dict : type(values)"),
    ("smt.int.constant", "integer attr-dict"),
    (
        "gpu.func",
        "symbol function-signature { { workgroup | private } ( { arg(buffer) : type(buffer) dictionary },* ) }* \
         { kernel }? attr-dict-with-keyword region",
    ),
    (
        "gpu.launch",
        "{ async }? { [ %asyncDependencies* ] }? blocks ( arg(id) , arg(id) , arg(id) ) in \
         ( arg(id) = %size , arg(id) = %size , arg(id) = %size ) threads ( arg(id) , arg(id) , arg(id) ) in \
         ( arg(id) = %size , arg(id) = %size , arg(id) = %size ) { dynamic_shared_memory_size %bytes }? \
         { { module | function } ( attribute ) }* \
         { { workgroup | private } ( { arg(buffer) : type(buffer) },* ) }* region attr-dict",
    ),
    (
        "gpu.warp_execute_on_lane_0",
        "( %laneid ) [ integer ] { args ( %args* : types(args) ) }? { -> type-list(all_results) }? region attr-dict",
    ),
    ("spirv.module", "{ symbol }? word word { requires attribute }? attr-dict-with-keyword region"),
    ("spirv.func", "symbol function-signature string attr-dict-with-keyword { region }?"),
    (
        "spirv.Constant",
        "attribute : type : type(constant) | attribute(-0123456789) : type(constant) | typed-attribute",
    ),
    ("spirv.Load", "string %ptr { brackets }? attr-dict : type(value)"),
    ("spirv.Store", "string %ptr , %value { brackets }? : type(value) attr-dict"),
    ("spirv.Variable", "{ init ( %initializer ) }? { word brackets }* attr-dict : type(pointer)"),
    ("spirv.GlobalVariable", "symbol { word brackets }* attr-dict : type"),
    ("spirv.SpecConstant", "symbol { spec_id brackets }? = typed-attribute"),
    ("spirv.EntryPoint", "string { attribute(@) },*"),
    ("spirv.ExecutionMode", "attribute(@) string { , integer }*"),
    ("spirv.CompositeExtract", "%composite brackets : type(composite)"),
    ("spirv.CompositeInsert", "%object , %composite brackets : type(object) into type(composite)"),
    (
        "spirv.mlir.selection spirv.mlir.loop",
        "{ control brackets }? { -> types(all_results) }? region",
    ),
    ("spirv.BranchConditional", "%condition { brackets }? , successor , successor"),
    (
        "async.execute",
        "{ [ %dependencies* ] }? { ( { %bodyOperands as arg(value) : type(bodyOperands) },* ) }? \
         { -> type-list(bodyResults) }? attr-dict-with-keyword region",
    ),
    (
        "emitc.for",
        "arg(counter) = %lowerBound to %upperBound step %step { : type(counter) }? region attr-dict",
    ),
    ("emitc.if", "%condition region { else region }? attr-dict"),
    ("pdl_interp.foreach", "arg(item) : type(item) in %values region attr-dict -> successor"),
    (
        "tosa.cond_if",
        "%condition : type(condition) { -> type-list(all_results) }? region { else region }? attr-dict",
    ),
    ("shape.const_shape", "attr-dict brackets : type(result)"),
    ("shape.assuming", "%witness { -> type-list(all_results) }? region attr-dict"),
    (
        "omp.loop_nest",
        "( { arg(counter) },* ) : type(counter, bound) = ( %bound* ) to ( %bound* ) { inclusive }? \
      step ( %bound* ) { word brackets }* region attr-dict",
    ),
    (
        "omp.canonical_loop",
        "{ ( %cli ) }? arg(counter) : type(counter, tripCount) in range ( %tripCount ) region attr-dict",
    ),
    ("omp.unroll_heuristic", "( %applyee ) attr-dict"),
    ("transform.print", "{ %target }? attr-dict { : type(target) }?"),
    ("smt.bv.repeat", "integer times %input attr-dict : type(input)"),
];

/// The syntax in the row of `table` that has `name` among its words.
fn listed(table: &[(&str, &'static str)], name: &str) -> Option<&'static str> {
    table.iter().find(|(names, _)| names.split(' ').any(|own| own == name)).map(|row| row.1)
}

/// The syntax of an op that has no `assemblyFormat`.
pub(super) fn of_op(definition: &Definition) -> Option<&'static str> {
    let name = &*definition.name;
    listed(PARSERS, name).or(match definition.regions.len() {
        1 if definition.has(Trait::Function) => Some(FUNCTION),
        0 if definition.has(Trait::Call) && definition.successors.is_empty() => Some(CALL),
        0 if name.starts_with("tosa.") && !definition.has(Trait::Symbol) => Some(TOSA),
        _ => None,
    })
}

/// `syntax` without `custom` directives. One that is not known becomes a `stretch`, unless it could
/// hide a region, a successor or the op's symbol.
pub(super) fn expand_directives(mut syntax: &str, definition: &Definition) -> Option<String> {
    let mut expanded = String::new();
    while let Some((before, directive)) = syntax.split_once("custom<") {
        let (name, rest) = directive.split_once(">(")?;
        let (arguments, after) = rest.split_once(')')?;
        let arguments: Vec<_> = arguments.split(", ").collect();
        let mut structure = definition.regions.iter().chain(&definition.successors);
        let is_opaque = !structure.any(|field| arguments.contains(&&*field.name))
            && !arguments.contains(&"sym_name");
        expanded += before;
        expanded +=
            &known_directive(name, &arguments).or(is_opaque.then(|| "stretch".to_owned()))?;
        syntax = after;
    }
    Some(expanded + syntax)
}

fn known_directive(name: &str, arguments: &[&str]) -> Option<String> {
    let mut syntax = format!("{{ {} }}", listed(DIRECTIVES, name)?);
    for (position, argument) in arguments.iter().enumerate().take(10) {
        syntax = syntax.replace(&format!("@{position}"), argument);
    }
    let lacks_argument = syntax.split('@').skip(1).any(|rest| !rest.starts_with(')'));
    (!lacks_argument).then_some(syntax)
}
