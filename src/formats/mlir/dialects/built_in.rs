//! The built-in dialects. A dialect is indexed when a file first names it, and an op is read when a
//! file first uses it.
//!
//! `upstream` has what ODS declares. `nestdb dialects --write-tables` makes those files, in which a
//! line is a key, a tab and JSON. The key is the name of an op, the name of a type, or the number of a
//! constraint that ops refer to. `tables` has the syntax, roles and effects of the core dialects.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::definition::Definition;
use super::{Entry, OpFlags, declared, dialect_of, newer, table};

/// The lists of a definition whose items have constraints.
const CONSTRAINED: [&str; 4] = ["arguments", "results", "regions", "successors"];

pub(super) struct BuiltIn {
    pub(super) name: &'static str,
    upstream: &'static str,
    table: &'static str,
    index: OnceLock<Index>,
}

macro_rules! upstream {
    ($name:literal) => {
        include_str!(concat!("upstream/", $name, ".tsv"))
    };
}

macro_rules! table {
    ($name:literal) => {
        include_str!(concat!("tables/", $name, ".toml"))
    };
}

macro_rules! dialects {
    (core: $($core:literal)*; own: $($own:literal)*; declared: $($declared:literal)*;) => {
        pub(super) static DIALECTS: [BuiltIn; [$($core,)* $($own,)* $($declared,)*].len()] = [
            $(BuiltIn::new($core, upstream!($core), table!($core)),)*
            $(BuiltIn::new($own, "", table!($own)),)*
            $(BuiltIn::new($declared, upstream!($declared), ""),)*
        ];
    };
}

dialects! {
    core: "llvm" "arith" "func" "cf" "scf" "memref" "affine" "builtin" "index" "linalg" "math"
        "tensor" "ub" "vector";
    own: "cps";
    declared: "acc" "amdgpu" "amx" "arm_neon" "arm_sme" "arm_sve" "async" "bufferization" "complex"
        "emitc" "gpu" "irdl" "ml_program" "mpi" "nvgpu" "nvvm" "omp" "pdl" "pdl_interp" "ptr" "quant"
        "rocdl" "shape" "shard" "smt" "sparse_tensor" "spirv" "tosa" "transform" "vcix" "wasmssa"
        "x86vector" "xegpu" "xevm";
}

#[derive(Default)]
struct Index {
    ops: FxHashMap<&'static str, Slot>,
    types: Vec<&'static str>,
    constraints: Vec<&'static str>,
}

#[derive(Default)]
struct Slot {
    json: Option<&'static str>,
    row: Option<Box<Entry>>,
    entry: OnceLock<Box<Entry>>,
}

/// The dialect called `name`.
pub(super) fn dialect(name: &str) -> Option<&'static BuiltIn> {
    let initial = name.bytes().next();
    DIALECTS.iter().find(|dialect| dialect.name.bytes().next() == initial && dialect.name == name)
}

/// The op called `name`.
pub(super) fn get(name: &str) -> Option<&'static Entry> {
    let index = index_of(name)?;
    let slot = index.ops.get(name)?;
    Some(slot.entry.get_or_init(|| Box::new(index.entry(name, slot))))
}

/// `name`, if an op is called so. This does not read the op.
pub(super) fn find_name(name: &str) -> Option<&'static str> {
    index_of(name)?.ops.get_key_value(name).map(|(&name, _)| name)
}

/// The index of the dialect in which the op called `name` would be.
fn index_of(name: &str) -> Option<&'static Index> {
    dialect(&name[..name.bytes().position(|byte| byte == b'.')?]).map(BuiltIn::index)
}

impl BuiltIn {
    const fn new(name: &'static str, upstream: &'static str, table: &'static str) -> Self {
        Self { name, upstream, table, index: OnceLock::new() }
    }

    /// Whether a table gives its syntax, which then includes that of MLIR's main branch.
    pub(super) fn is_core(&self) -> bool {
        !self.table.is_empty()
    }

    pub(super) fn op_names(&'static self) -> impl Iterator<Item = &'static str> {
        self.index().ops.keys().copied()
    }

    pub(super) fn type_names(&'static self) -> impl Iterator<Item = &'static str> + Clone {
        self.index().types.iter().copied()
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| {
            let mut index = Index::default();
            for (key, json) in self.upstream.lines().filter_map(|line| line.split_once('\t')) {
                match key.as_bytes()[0] {
                    b'0'..=b'9' => index.constraints.push(json),
                    b'!' => index.types.push(key),
                    _ => index.ops.entry(key).or_default().json = Some(json),
                }
            }
            let (rows, _) =
                table::read(self.table).unwrap_or_else(|error| panic!("built-in table: {error}"));
            for row in rows {
                let slot = index.ops.entry(row.kind.name()).or_default();
                slot.row = Some(Box::new(row));
            }
            index
        })
    }
}

impl Index {
    fn entry(&self, name: &str, slot: &Slot) -> Entry {
        let definition = slot.json.map(|json| {
            let read =
                self.definition(json).unwrap_or_else(|error| panic!("built-in `{name}`: {error}"));
            let mut definition = Definition { name: name.to_owned(), ..read };
            newer::widen(&mut definition);
            Arc::new(definition)
        });
        let mut entry = match (&slot.row, definition) {
            (Some(row), definition) => Entry { definition, ..Entry::clone(row) },
            (None, definition) => declared::entry(definition.unwrap_or_default()),
        };
        entry.flags.set(
            OpFlags::MAY_GROW,
            entry.has(OpFlags::DECLARED) || newer::GROWING.contains(&dialect_of(name)),
        );
        entry
    }

    fn definition(&self, json: &str) -> serde_json::Result<Definition> {
        let mut definition: Value = serde_json::from_str(json)?;
        for constraint in constraints_of(&mut definition) {
            let number = constraint.as_u64().unwrap_or_default() as usize;
            *constraint = serde_json::from_str(self.constraints[number])?;
        }
        serde_json::from_value(definition)
    }
}

fn constraints_of(definition: &mut Value) -> impl Iterator<Item = &mut Value> {
    let lists = definition.as_object_mut().into_iter().flatten();
    let lists = lists.filter(|(key, _)| CONSTRAINED.contains(&key.as_str()));
    let fields = lists.filter_map(|(_, list)| list.as_array_mut()).flatten();
    fields.filter_map(|field| field.get_mut("constraint"))
}

/// The text of the file in `upstream` that holds these ops and types.
pub(super) fn write(ops: &[&Definition], types: &[&str]) -> serde_json::Result<String> {
    let (mut numbers, mut constraints, mut lines) = (BTreeMap::new(), String::new(), String::new());
    for &op in ops {
        let mut json = serde_json::to_value(op)?;
        for constraint in constraints_of(&mut json) {
            let next = numbers.len();
            let number = numbers.entry(constraint.to_string()).or_insert_with_key(|text| {
                constraints += &format!("{next}\t{text}\n");
                next
            });
            *constraint = Value::from(*number);
        }
        lines += &format!("{}\t{json}\n", op.name);
    }
    Ok(lines
        + &types.iter().map(|name| format!("{name}\t{{}}\n")).collect::<String>()
        + &constraints)
}
