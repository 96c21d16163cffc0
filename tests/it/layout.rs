//! The rules of the source tree: who may import whom, and what built-in phases may use.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// The text, without comments, of each Rust file at or under `path`.
fn sources(path: &Path) -> Vec<(PathBuf, String)> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(path);
    if path.is_dir() {
        return path
            .read_dir()
            .unwrap()
            .flat_map(|entry| sources(&entry.unwrap().path()))
            .collect();
    }
    let path = if path.exists() { path } else { path.with_extension("rs") };
    let is_rust = path.extension().is_some_and(|extension| extension == "rs");
    let code = |text: String| {
        text.lines().filter(|it| !it.trim().starts_with("//")).collect::<Vec<_>>().join("\n")
    };
    is_rust
        .then(|| (path.clone(), code(std::fs::read_to_string(path).unwrap())))
        .into_iter()
        .collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// The names that follow `prefix` in paths, and all those in the braces of a list.
fn named_after<'a>(text: &'a str, prefix: &str) -> Vec<&'a str> {
    let starts = text.match_indices(prefix).filter(|&(at, _)| !text[..at].ends_with("::"));
    let names = starts.map(|(at, _)| &text[at + prefix.len()..]).flat_map(|rest| {
        match rest.strip_prefix('{') {
            Some(list) => words(list.split(';').next().unwrap()).collect(),
            None => Vec::from_iter(words(rest).next()),
        }
    });
    names.collect()
}

/// Asserts that each of `rooms`, which are modules of `folder`, imports only those before it.
#[track_caller]
fn assert_leftwards(folder: &str, rooms: &str) {
    let (root, rooms) = (Path::new(folder), Vec::from_iter(rooms.split_whitespace()));
    let module = folder.split_once("src").unwrap().1.replace('/', "::");
    for (position, room) in rooms.iter().enumerate() {
        for (path, text) in sources(&root.join(room)) {
            let inner =
                path.iter().skip_while(|part| !part.eq_ignore_ascii_case(room)).count().max(1);
            let depth = inner - usize::from(path.ends_with("mod.rs"));
            let imports = [format!("crate{module}::"), "super::".repeat(depth)]
                .map(|it| named_after(&text, &it));
            let wrong =
                imports.concat().into_iter().find(|name| rooms[position + 1..].contains(name));
            assert_eq!(wrong, None, "{} imports what lies to its right", path.display());
        }
    }
    let listed = |name: &str| {
        rooms.contains(&name) || ["mod", "lib", "bin", "surface", "manual"].contains(&name)
    };
    for entry in Path::new(env!("CARGO_MANIFEST_DIR")).join(root).read_dir().unwrap() {
        let path = entry.unwrap().path();
        assert!(
            listed(path.file_stem().unwrap().to_str().unwrap()),
            "{} has no place",
            path.display()
        );
    }
}

#[test]
fn modules_import_only_leftwards() {
    assert_leftwards("queries/src", "debug graph ir dialect source analysis world phase driver");
    assert_leftwards(
        "src",
        "demangle expected tablegen formats config extensions phases lints database \
         build compare render ide testing lsp",
    );
    assert_leftwards(
        "src/compare",
        "digest error nested numbering definitions debug_info spirv scanner tokens twins \
         listing module align diff history extract text page report",
    );
    assert_leftwards(
        "src/formats/llvm",
        "comments holes lexer types attribute_kinds families keywords debug_schema ops names \
         plain_nodes intrinsics bitcode glossary ide summaries use_orders declaration addresses locations \
         memory phi_edges parser linkage split verify printer",
    );
    assert_leftwards(
        "src/formats/mlir",
        "lex dialects ide kinds literal understood note comments picky state types split \
         locations switches symbols rules parser aliases memory built printer verify linkage conventions",
    );
    assert_leftwards(
        "src/formats/spirv",
        "encoding ide order decorations notes globals convert fingerprint names \
         parser split verify conventions linkage printer",
    );
}

#[test]
fn built_in_phases_use_only_what_is_promised() {
    let surface = &sources(Path::new("src/surface.rs"))[0].1;
    let promised: BTreeSet<&str> = words(surface).collect();
    let (library, mut hidden, mut shown) =
        (sources(Path::new("queries/src")), BTreeSet::new(), BTreeSet::new());
    for (_, text) in &library {
        for (before, after) in text.match_indices("fn ").map(|(at, _)| text.split_at(at)) {
            let is_hidden = before.rsplit(['}', ';', '{']).next().unwrap().contains("doc(hidden)");
            if is_hidden { &mut hidden } else { &mut shown }.extend(words(after).nth(1));
        }
    }
    assert!(hidden.contains("make_serial") && !shown.contains("make_serial"));
    for (path, text) in sources(Path::new("src/phases")) {
        for module in ["graph", "ir", "dialect", "source", "analysis", "phase"] {
            let items = named_after(&text, &format!("crate::{module}::"));
            assert_eq!(
                items.iter().find(|item| !promised.contains(*item)),
                None,
                "{}",
                path.display()
            );
        }
        // Those of iterators and strings cannot be told from ours by name.
        assert!(!text.contains(".parts()"), "{}", path.display());
        let mut own =
            hidden.difference(&shown).filter(|name| !["map", "position", "parse"].contains(name));
        assert_eq!(
            own.find(|name| text.contains(&format!(".{name}("))),
            None,
            "{}",
            path.display()
        );
    }
}
