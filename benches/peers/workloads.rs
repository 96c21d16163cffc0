//! Real programs as IR, built once under the target directory.
//!
//! The C sources come in the crates `libsqlite3-sys` and `lua-src`. They are compiled at `-O0`, but
//! without the `optnone` and `noinline` which that adds, and their stack slots are promoted.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::measure::text;

const MANIFEST: &str = r#"
[package]
name = "workloads"
edition = "2021"

[lib]
path = "lib.rs"

[dependencies]
libsqlite3-sys = "=0.41.0"
lua-src = "=551.1.1"

[workspace]
"#;

/// Edits of SQLite as a programmer makes them: each one's name, a piece of source, and what precedes
/// or replaces it.
const EDITS: [(&str, &str, &str); 3] = [
    ("const", "  LogEst y = 40;\n", "  LogEst y = 41;\n"),
    (
        "string",
        "  pMutex = statMutex[op] ? ",
        "  if( resetFlag ) sqlite3_log(SQLITE_NOTICE, \"status %d reset\", op);\n  pMutex = statMutex[op] ? ",
    ),
    (
        "func",
        "SQLITE_API int sqlite3_status(int op, int *pCurrent, int *pHighwater, int resetFlag){",
        "__attribute__((cold)) int sqlite3_status_sum(int n){\n  struct { int i, s; } t = {0, 0};\n  \
         for(; t.i<n; t.i++) t.s += (int)sqlite3StatusValue(t.i);\n  return t.s;\n}\n\
         SQLITE_API int sqlite3_status(int op, int *pCurrent, int *pHighwater, int resetFlag){",
    ),
];

/// Runs a tool, which must succeed.
pub fn run(command: &[&str]) {
    let output = Command::new(command[0]).args(&command[1..]).output();
    let output = output
        .unwrap_or_else(|error| panic!("cannot run {}: {error}; see .ci/install", command[0]));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
}

/// The file or folder `name`, which `build` writes to the path that it is given unless it exists.
pub fn cached(name: &str, build: impl FnOnce(&Path)) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("workloads");
    let (path, draft) = (folder.join(name), folder.join(format!("draft-{name}")));
    if !path.exists() {
        eprintln!("building {name}");
        fs::create_dir_all(&folder).unwrap();
        build(&draft);
        fs::rename(draft, &path).unwrap();
    }
    path
}

/// A workload by name: `lua` or `sqlite`, then any of `.g` for debug information, `.slots` for no
/// promotion, and `.const`, `.string` or `.func` for an edit; then `.ll` or `.mlir`.
pub fn workload(name: &str) -> PathBuf {
    cached(name, |path| match name.strip_suffix(".mlir") {
        Some(stem) => run(&[
            "mlir-translate-22",
            "--import-llvm",
            text(&workload(&format!("{stem}.ll"))),
            "-o",
            text(path),
        ]),
        None => compile(name, path),
    })
}

fn sources() -> PathBuf {
    cached("sources", |folder| {
        fs::create_dir_all(folder).unwrap();
        fs::write(folder.join("lib.rs"), "").unwrap();
        let (manifest, vendor) = (folder.join("Cargo.toml"), folder.join("vendor"));
        fs::write(&manifest, MANIFEST).unwrap();
        run(&[
            env!("CARGO"),
            "vendor",
            "--respect-source-config",
            "--manifest-path",
            text(&manifest),
            text(&vendor),
        ]);
    })
    .join("vendor")
}

/// Without this, clang marks each function of `-O0` as one that no pass may change.
const OPTIMISABLE: &str = "-Xclang=-disable-O0-optnone";

fn emit_llvm(source: &Path, flags: &[&str], path: &Path) {
    let clang = ["clang-22", "-w", "-O0", "-S", "-emit-llvm", text(source), "-o", text(path)];
    run(&[&clang, flags].concat());
}

fn compile(name: &str, path: &Path) {
    let has = |part: &str| name.split('.').any(|own| own == part);
    let mut source = if has("lua") {
        lua()
    } else {
        fs::read_to_string(sources().join("libsqlite3-sys/sqlite3/sqlite3.c")).unwrap()
    };
    for (_, old, new) in EDITS.into_iter().filter(|(edit, ..)| has(edit)) {
        assert!(source.contains(old), "the source has no `{old}`");
        source = source.replacen(old, new, 1);
    }
    // Every variant has one name, which the IR mentions.
    let file = path.with_file_name("source.c");
    fs::write(&file, source).unwrap();
    let debug = if has("g") { "-g" } else { "-g0" };
    emit_llvm(&file, &[debug, OPTIMISABLE], path);

    let lowered = fs::read_to_string(path).unwrap();
    let lines = lowered.split_inclusive('\n').map(|line| match line.starts_with("attributes #") {
        true => line.replace(" noinline", ""),
        false => line.to_owned(),
    });
    fs::write(path, lines.collect::<String>()).unwrap();
    if !has("slots") {
        run(&["opt-22", "-S", "-passes=mem2reg", text(path), "-o", text(path)]);
    }
}

/// A folder with the IR of each of Lua's files.
pub fn lua_project() -> PathBuf {
    cached("lua-project", |folder| {
        fs::create_dir_all(folder).unwrap();
        for source in lua_files() {
            let path = folder.join(source.file_name().unwrap()).with_extension("ll");
            emit_llvm(&source, &[], &path);
        }
    })
}

/// The IR of Lua's parser, ready to be optimised.
pub fn lua_parser() -> PathBuf {
    cached("lparser.ll", |path| {
        let source = lua_files().into_iter().find(|file| file.ends_with("lparser.c")).unwrap();
        emit_llvm(&source, &[OPTIMISABLE], path);
    })
}

fn lua_files() -> Vec<PathBuf> {
    let folder = sources().join("lua-src/lua-5.4.9");
    let mut files: Vec<PathBuf> =
        folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    files.retain(|file| file.extension().is_some_and(|extension| extension == "c"));
    files.sort();
    files
}

/// All of Lua as one translation unit.
fn lua() -> String {
    let mut files = lua_files();
    files.insert(0, files[0].with_file_name("lprefix.h"));
    let includes: String =
        files.iter().map(|file| format!("#include \"{}\"\n", text(file))).collect();
    format!("#define LUA_CORE\n#define LUA_LIB\n{includes}")
}
