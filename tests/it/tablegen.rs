//! The TableGen reader, on its own and against `llvm-tblgen --dump-json`.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use nestdb::tablegen::{Reader, Record, Records, Value};
use serde_json::Value as Json;

use crate::support::{run, tool};

/// Compares our records with those that `llvm-tblgen` dumped.
struct Comparison<'a> {
    dump: &'a Json,
    /// The anonymous records that were compared already, with their names in the dump.
    seen: HashSet<(usize, &'a str)>,
}

/// `text` without the numbers of anonymous records, which differ.
fn unnumbered(text: &str) -> Vec<&str> {
    let parts = text.split("anonymous_").enumerate();
    parts.map(|(n, part)| part.trim_start_matches(|c: char| n > 0 && c.is_ascii_digit())).collect()
}

impl<'a> Comparison<'a> {
    fn record(&mut self, ours: Record<'_>, name: &'a str) {
        assert_eq!(unnumbered(ours.name()), unnumbered(name));
        if !self.seen.insert((ours.id(), name)) {
            return;
        }
        let theirs = &self.dump[name];
        let sorted = |mut names: Vec<String>| {
            names.sort();
            names.dedup();
            names
        };
        let listed = |key: &str| sorted(serde_json::from_value(theirs[key].clone()).unwrap());
        assert_eq!(sorted(ours.classes().map(str::to_owned).collect()), listed("!superclasses"));
        let fields = theirs.as_object().unwrap().keys().filter(|key| !key.starts_with('!'));
        assert_eq!(ours.fields().count(), fields.count(), "the fields of {name}");
        for (field, value) in ours.fields() {
            let is_same = self.value(value, &theirs[field]);
            assert!(is_same, "{name}.{field} is {value:?}, not {}", theirs[field]);
        }
    }

    fn value(&mut self, ours: Value<'_>, theirs: &'a Json) -> bool {
        match (ours, theirs) {
            (Value::Unset, _) => theirs.is_null() || theirs["kind"] == "varbit",
            (Value::Int(number), _) => theirs == number,
            (Value::String(text), Json::String(other)) => unnumbered(text) == unnumbered(other),
            (Value::List(list) | Value::Bits(list), Json::Array(items)) => {
                list.iter().len() == items.len()
                    && list.iter().zip(items).all(|(ours, theirs)| self.value(ours, theirs))
            }
            (Value::Dag(dag), _) if let Some(arguments) = theirs["args"].as_array() => {
                self.value(dag.operator(), &theirs["operator"])
                    && dag.arguments().len() == arguments.len()
                    && dag.arguments().zip(arguments).all(|((value, name), theirs)| {
                        name == theirs[1].as_str() && self.value(value, &theirs[0])
                    })
            }
            (Value::Record(record), _) if let Some(name) = theirs["def"].as_str() => {
                self.record(record, name);
                true
            }
            _ => false,
        }
    }
}

fn compare(tblgen: &Path, path: &Path, include: &Path) {
    let arguments = ["--dump-json", path.to_str().unwrap(), "-I", include.to_str().unwrap()];
    let dump: Json = serde_json::from_str(&run(tblgen, &arguments, "").text()).unwrap();
    let records = Reader::new().include(include).read([path]);
    assert_eq!(records.errors(), []);
    let is_named = |name: &str| !name.starts_with('!') && !name.contains("anonymous_");
    let names: HashSet<_> = dump
        .as_object()
        .unwrap()
        .keys()
        .map(String::as_str)
        .filter(|name| is_named(name))
        .collect();
    let named: Vec<_> = records.iter().filter(|record| is_named(record.name())).collect();
    assert_eq!(named.len(), names.len());
    let mut comparison = Comparison { dump: &dump, seen: HashSet::default() };
    named
        .into_iter()
        .for_each(|record| comparison.record(record, names.get(record.name()).unwrap()));
}

#[test]
fn the_cases_give_the_records_of_llvm_tblgen() {
    let Some(tblgen) = tool("llvm-tblgen-22") else { return };
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases/tablegen");
    for entry in folder.read_dir().unwrap() {
        compare(&tblgen, &entry.unwrap().path(), &folder);
    }
}

/// The folder that holds upstream's `mlir/IR/OpBase.td`. Without it a test is skipped, except in CI.
pub fn upstream() -> Option<PathBuf> {
    let folder = std::env::var_os("NESTDB_TD").map(PathBuf::from);
    assert!(folder.is_some() || std::env::var_os("CI").is_none(), "NESTDB_TD is not set");
    folder
}

/// `TABLEGEN_FILES` lists other files to compare.
#[test]
fn upstream_files_give_the_records_of_llvm_tblgen() {
    let Some((tblgen, folder)) = tool("llvm-tblgen-22").zip(upstream()) else { return };
    let usual = "mlir/Dialect/Arith/IR/ArithOps.td mlir/Dialect/Vector/IR/VectorOps.td".to_owned();
    for file in crate::support::setting("TABLEGEN_FILES", usual).split_whitespace() {
        compare(&tblgen, &folder.join(file), &folder);
    }
}

fn names(records: &Records) -> Vec<&str> {
    records.iter().filter(|record| !record.is_anonymous()).map(Record::name).collect()
}

fn errors(records: &Records) -> Vec<String> {
    records.errors().iter().map(ToString::to_string).collect()
}

#[test]
fn a_mistake_costs_only_the_records_that_need_it() {
    let text = "class A<int n> { int v = !div(8, n); }\n\
                class Lacking : Missing;\n\
                def a : A<0>;\n\
                def b { A uses = a; }\n\
                def c : Lacking;\n\
                def d : A<1> { int x = ; }\n\
                def e : A<\"one\">;\n\
                def unclosed { int x = 1;\n\
                def sound : A<2>;\n\
                include \"absent.td\"\n\
                let v = 1 in { def f : A<1, 2>; def also_sound : A<4>; }\n";
    let records = Reader::new().read_text("a.td", text);
    assert_eq!(names(&records), ["sound", "f", "also_sound"]);
    let expected = [
        "a.td:2:17: the class `Missing` is not defined",
        "a.td:1:26: this operator is not defined for these numbers, for `a` at a.td:3:5",
        "a.td:6:24: expected a value",
        "a.td:7:11: expected a value of type `int`, but this is `\"one\"`",
        "a.td:9:1: expected a type",
        "a.td:10:9: cannot find `absent.td`; name the folder it is in with `-I`",
        "a.td:11:29: `A` has no such template argument left",
    ];
    assert_eq!(errors(&records), expected);
}

#[test]
fn roots_share_what_they_include_and_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let files = [
        ("part.td", "def part : Base<Own.n>;"),
        ("base.td", "#ifndef B\n#define B\nclass Base<int x> { int n = x; }\ndef shared;\n#endif"),
        ("a.td", "include \"base.td\"\ndef Own : Base<1>;\ninclude \"part.td\""),
        ("b.td", "include \"base.td\"\ninclude \"base.td\"\ndef Own : Base<2>;"),
        ("c.td", "def c : Base<3>;"),
    ];
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    let records = Reader::new().read(files.map(|(name, _)| folder.path().join(name)));
    assert_eq!(names(&records), ["shared", "Own", "part", "Own"]);
    assert_eq!(records.get("part").unwrap().get("n").as_int(), Some(1));
    assert!(matches!(records.errors(), [only] if only.position.path.ends_with("c.td")));
}

#[test]
fn a_file_from_windows_reads_the_same() {
    let records =
        Reader::new().read_text("a.td", "\u{feff}#define A\r\ndef a { code c = [{\r\n}]; }");
    assert_eq!(records.get("a").unwrap().get("c").as_str(), Some("\n"));
}

#[test]
fn let_can_append_and_prepend() {
    let text =
        "class A { string s = \"b\"; } def a : A { let append s = \"c\"; let prepend s = \"a\"; }";
    let records = Reader::new().read_text("a.td", text);
    assert_eq!(records.get("a").unwrap().get("s").as_str(), Some("abc"));
}

/// Keeping each prefix of these results would pass the limit on memory many times over.
#[test]
fn a_long_fold_that_appends_stays_within_the_limits() {
    let text = "def a {
        int text = !size(!foldl(\"\", !range(100000), all, n, all # \"ab\"));
        int items = !size(!foldl([0], !range(100000), all, n, !listconcat(all, [n])));
    }";
    let records = Reader::new().read_text("a.td", text);
    assert_eq!(records.errors(), []);
    let size = |field| records.get("a").unwrap().get(field).as_int();
    assert_eq!([size("text"), size("items")], [Some(200_000), Some(100_001)]);
}

#[test]
fn endless_input_meets_a_limit() {
    let deep = format!("defvar v = {};", "[".repeat(100_000));
    let texts = [
        "class A<int n> { int v = A<!add(n, 1)>.v; } def a : A<0>;",
        "multiclass M { defm x : M; } defm a : M;",
        "class A : A; def a : A;",
        "defvar v = !range(9999999999);",
        "defvar v = !foldl(\"x\", !range(99), all, n, all # all);",
        &deep,
    ];
    for text in texts {
        let found = errors(&Reader::new().read_text("a.td", text));
        assert!(found[0].contains("the limit of"), "{found:?}");
    }
}
