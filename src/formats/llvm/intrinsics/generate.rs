//! Condenses LLVM's `Intrinsics.td` into `names.txt` and `signatures.txt`.
//!
//! Usage: `cargo run --example llvm-intrinsics -- LLVM/include src/formats/llvm/intrinsics`

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::path::PathBuf;

use nestdb::tablegen::{Reader, Record, Records, Value};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [include, out] = &arguments[..] else {
        return Err("expected LLVM's include folder, and a folder to write to".into());
    };
    let records = Reader::new().include(include).read([include.join("llvm/IR/Intrinsics.td")]);
    if let Some(error) = records.errors().first() {
        return Err(error.to_string().into());
    }
    let elements = scalars_by_encoding(&records);
    let rows = records.instances_of("Intrinsic").map(|it| (name(it), signature(it, &elements)));
    let rows: BTreeMap<String, String> = rows.collect();
    let signatures = Vec::from_iter(rows.values().map(String::as_str).collect::<BTreeSet<_>>());
    let line = |(name, own): (&String, &String)| {
        format!("{name} {}\n", signatures.partition_point(|&other| other < own.as_str()))
    };
    std::fs::write(out.join("names.txt"), rows.iter().map(line).collect::<String>())?;
    std::fs::write(out.join("signatures.txt"), signatures.join("\n") + "\n")?;
    Ok(())
}

fn name(intrinsic: Record<'_>) -> String {
    match intrinsic.get("LLVMName").as_str().and_then(|name| name.strip_prefix("llvm.")) {
        Some(name) => name.to_owned(),
        None => intrinsic.name().trim_start_matches("int_").replace('_', "."),
    }
}

type Elements = BTreeMap<Vec<i64>, String>;

/// `LLVMScalarOrSameVectorWidth` keeps nothing of its element type but the encoding.
fn scalars_by_encoding(records: &Records) -> Elements {
    let named = records.instances_of("LLVMType").filter(|ty| !ty.is_anonymous());
    let fixed = named.filter(|ty| !ty.get("isAny").is_true() && !ty.is_a("LLVMMatchType"));
    fixed.map(|ty| (encoding(ty), fixed_type(ty))).collect()
}

fn encoding(ty: Record<'_>) -> Vec<i64> {
    ty.get("Sig").items().filter_map(Value::as_int).collect()
}

fn number(record: Record<'_>, field: &str) -> i64 {
    record.get(field).as_int().unwrap_or(0)
}

fn signature(intrinsic: Record<'_>, elements: &Elements) -> String {
    let mut overloads = 0;
    let [results, mut parameters] = ["RetTypes", "ParamTypes"].map(|field| {
        let types = intrinsic.get(field).records();
        types.map(|ty| pattern(ty, &mut overloads, elements)).collect::<Vec<_>>()
    });
    for property in intrinsic.get("IntrProperties").records() {
        let index = usize::try_from(number(property, "ArgNo") - 1).ok();
        let Some(parameter) = index.and_then(|index| parameters.get_mut(index)) else { continue };
        if property.is_a("ImmArg") {
            *parameter += " immarg";
        } else if property.is_a("Range") {
            *parameter += &format!(" {}..{}", number(property, "Lower"), number(property, "Upper"));
        }
    }
    let (own, placed) = (function_attributes(intrinsic), placed_attributes(intrinsic));
    [results.join(", "), parameters.join(", "), own.join("|"), placed.join("|")].join(";")
}

fn pattern(ty: Record<'_>, overloads: &mut usize, elements: &Elements) -> String {
    let base = number(ty, "Number");
    let derived = |name: &str| format!("{name}(T{base})");
    match ty.classes().rfind(|class| class.starts_with("LLVM")).unwrap_or_default() {
        _ if ty.get("isAny").is_true() => {
            let classes = ["any", "int", "float", "vector", "ptr"];
            *overloads += 1;
            format!("T{}:{}", *overloads - 1, classes[number(ty, "ArgCode") as usize])
        }
        "LLVMMatchType" => format!("T{base}"),
        "LLVMExtendedType" => derived("wider"),
        "LLVMTruncatedType" => derived("narrower"),
        "LLVMVectorElementType" => derived("element"),
        "LLVMVectorOfAnyPointersToElt" => derived("pointers"),
        "LLVMVectorOfBitcastsToInt" => derived("bits"),
        "LLVMSubdivide2VectorType" => format!("subdivided(T{base} 2)"),
        "LLVMSubdivide4VectorType" => format!("subdivided(T{base} 4)"),
        "LLVMOneNthElementsVectorType" => format!("part(T{base} {})", encoding(ty)[2]),
        "LLVMScalarOrSameVectorWidth" => {
            let element = elements.get(&encoding(ty)[2..]).map_or("any", String::as_str);
            format!("lanes(T{base} {element})")
        }
        _ => fixed_type(ty),
    }
}

fn fixed_type(ty: Record<'_>) -> String {
    match (ty.is_a("LLVMQualPointerType"), &encoding(ty)[..]) {
        (true, [_, space]) => format!("ptr addrspace({space})"),
        (true, _) => "ptr".to_owned(),
        _ => ty.get("VT").as_record().map_or("any".to_owned(), value_type),
    }
}

fn value_type(ty: Record<'_>) -> String {
    if let Some(element) =
        ty.get("ElementType").as_record().filter(|_| ty.get("isVector").is_true())
    {
        let scale = if ty.get("isScalable").is_true() { "vscale x " } else { "" };
        return format!("<{scale}{} x {}>", number(ty, "nElem"), value_type(element));
    }
    let spelling = match ty.name() {
        "f16" => "half",
        "bf16" => "bfloat",
        "f32" => "float",
        "f64" => "double",
        "f80" => "x86_fp80",
        "f128" => "fp128",
        "ppcf128" => "ppc_fp128",
        "x86amx" => "x86_amx",
        "x86mmx" => "<1 x i64>",
        "aarch64svcount" => "target(\"aarch64.svcount\")",
        "externref" => "ptr addrspace(10)",
        "funcref" => "ptr addrspace(20)",
        "MetadataVT" => "metadata",
        "OtherVT" => "{}",
        "isVoid" => "...",
        name if name == "token" || ty.get("isInteger").is_true() => name,
        _ => "any",
    };
    spelling.to_owned()
}

fn function_attributes(intrinsic: Record<'_>) -> Vec<String> {
    let has = |name: &str| intrinsic.get("IntrProperties").records().any(|it| it.name() == name);
    let has_default = |name| has(name) || !intrinsic.get("DisableDefaultAttributes").is_true();
    let keywords = [
        ("cold", has("IntrCold")),
        ("convergent", has("IntrConvergent")),
        ("nocallback", has_default("IntrNoCallback")),
        ("nocreateundeforpoison", has("IntrNoCreateUndefOrPoison")),
        ("noduplicate", has("IntrNoDuplicate")),
        ("nofree", has_default("IntrNoFree")),
        ("nomerge", has("IntrNoMerge")),
        ("noreturn", has("IntrNoReturn")),
        ("nosync", has_default("IntrNoSync")),
        ("nounwind", !has("Throws")),
        ("speculatable", has("IntrSpeculatable")),
        ("strictfp", has("IntrStrictFP")),
        ("willreturn", has_default("IntrWillReturn") && !has("IntrNoReturn")),
    ];
    let accesses = LOCATIONS.map(|(location, _)| access(intrinsic, location));
    let says_nothing =
        accesses == [READ | WRITE; 5] || accesses == [0; 5] && has("IntrHasSideEffects");
    let keywords = keywords.into_iter().filter(|it| it.1).map(|it| it.0.to_owned());
    keywords.chain((!says_nothing).then(|| memory(accesses))).collect()
}

const READ: usize = 1;
const WRITE: usize = 2;

/// The parts of memory, as records and as `memory(...)` call them. The first is all the rest.
const LOCATIONS: [(&str, &str); 5] = [
    ("", ""),
    ("ArgMem", "argmem: "),
    ("InaccessibleMem", "inaccessiblemem: "),
    ("TargetMem0", "target_mem0: "),
    ("TargetMem1", "target_mem1: "),
];

/// Whether `intrinsic` may read and write `location`.
fn access(intrinsic: Record<'_>, location: &str) -> usize {
    let denied = |property: Record<'_>| {
        let is_listed = || property.get("MemLoc").records().any(|it| it.name() == location);
        match (property.name(), location) {
            ("IntrArgMemOnly" | "IntrInaccessibleMemOrArgMemOnly", "ArgMem")
            | ("IntrInaccessibleMemOnly" | "IntrInaccessibleMemOrArgMemOnly", "InaccessibleMem") => {
                0
            }
            ("IntrNoMem" | "IntrArgMemOnly", _)
            | ("IntrInaccessibleMemOnly" | "IntrInaccessibleMemOrArgMemOnly", _) => READ | WRITE,
            ("IntrReadMem", _) => WRITE,
            ("IntrWriteMem", _) => READ,
            _ if property.is_a("IntrRead") && !is_listed() => READ,
            _ if property.is_a("IntrWrite") && !is_listed() => WRITE,
            _ => 0,
        }
    };
    intrinsic.get("IntrProperties").records().fold(READ | WRITE, |left, it| left & !denied(it))
}

fn memory(accesses: [usize; 5]) -> String {
    let is_printed = |&index: &usize| match index {
        0 => accesses[0] != 0 || accesses == [0; 5],
        _ => accesses[index] != accesses[0],
    };
    let spell = |index: usize| {
        LOCATIONS[index].1.to_owned() + ["none", "read", "write", "readwrite"][accesses[index]]
    };
    format!("memory({})", Vec::from_iter((0..5).filter(is_printed).map(spell)).join(", "))
}

/// Those of the result and the parameters, each after its place. That of the result is 0.
fn placed_attributes(intrinsic: Record<'_>) -> Vec<String> {
    let placed = intrinsic.get("IntrProperties").records().filter_map(|property| {
        let field = |name| number(property, name);
        let attribute = match property.classes().next_back()? {
            "NoCapture" => "captures(none)".to_owned(),
            "Align" => format!("align {}", field("Align")),
            "Dereferenceable" => format!("dereferenceable({})", field("Bytes")),
            "Range" => format!("range({}, {})", field("Lower"), field("Upper")),
            plain @ ("NoAlias" | "NoUndef" | "NonNull" | "Returned" | "ImmArg" | "ReadOnly"
            | "WriteOnly" | "ReadNone") => plain.to_lowercase(),
            _ => return None,
        };
        Some(format!("{}={attribute}", field("ArgNo")))
    });
    placed.collect::<BTreeSet<_>>().into_iter().collect()
}
