//! Reading LLVM bitcode, against `llvm-dis`.

use std::path::{Path, PathBuf};

use nestdb::Database;
use nestdb::phase::PhaseMan;

use crate::support::{nestdb, result, run, tool};

/// `cases/bitcode/current.ll`, as `llvm-as` 22 wrote it.
const CURRENT: &[u8] = include_bytes!("../cases/bitcode/current.bc");

fn path_of(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases/bitcode").join(name)
}

fn case(name: &str) -> String {
    std::fs::read_to_string(path_of(name)).unwrap()
}

/// The output of a tool that has to succeed.
#[track_caller]
fn made_by(program: &Path, arguments: &str, input: impl AsRef<[u8]>) -> Vec<u8> {
    let ran = run(program, &arguments.split_whitespace().collect::<Vec<_>>(), input);
    assert_eq!(ran.status, 0, "{}", ran.err);
    ran.out
}

fn read(name: &str, bytes: &[u8]) -> Result<String, String> {
    let db = Database::new();
    let file = db.load(name, bytes).map_err(|error| error.to_string())?;
    Ok(String::from_utf8(file.text(&db, 0..file.size(&db))).unwrap())
}

struct Llvm {
    assembler: PathBuf,
    disassembler: PathBuf,
    opt: PathBuf,
}

impl Llvm {
    fn find() -> Option<Self> {
        let (assembler, disassembler) = (tool("llvm-as-22")?, tool("llvm-dis-22")?);
        Some(Self { assembler, disassembler, opt: tool("opt-22")? })
    }

    /// What `llvm-dis` prints, without the comment that names the file.
    fn disassemble(&self, bitcode: &[u8]) -> String {
        let text = String::from_utf8(made_by(&self.disassembler, "", bitcode)).unwrap();
        text.split_once('\n').unwrap().1.to_owned()
    }

    /// Structs may come in another order, so both texts go through LLVM.
    #[track_caller]
    fn assert_same_module(&self, bitcode: &[u8]) {
        let checked = nestdb(&["check", "--from", "llvm", "-"], bitcode);
        assert!(checked.status == 0 && !checked.err.contains("warning"), "{}", checked.err);
        let ours = nestdb(&["opt", "-p", "", "--from", "llvm", "-"], bitcode).text();
        let theirs = self.disassemble(bitcode);
        let summary = |text: &str| -> String {
            let entries = text.split_inclusive('\n').filter(|line| line.starts_with('^'));
            entries.filter(|line| !line.contains("path: ")).collect()
        };
        assert_same_lines(&summary(&ours), &summary(&theirs));
        let reprinted = |text: String| {
            let module = text.split("\n^0 = ").next().unwrap();
            String::from_utf8(made_by(&self.opt, "-S", module)).unwrap()
        };
        assert_same_lines(&reprinted(ours), &reprinted(theirs));
    }
}

#[track_caller]
fn assert_same_lines(ours: &str, theirs: &str) {
    for (ours, theirs) in ours.lines().zip(theirs.lines()) {
        assert_eq!(ours, theirs);
    }
    assert_eq!(ours.lines().count(), theirs.lines().count());
}

#[test]
fn every_kind_of_record_is_printed_as_by_llvm_dis() {
    let Some(llvm) = Llvm::find() else { return };
    for bitcode in [CURRENT, &made_by(&llvm.assembler, "", case("current.ll"))] {
        assert_same_lines(&read("a.bc", bitcode).unwrap(), &llvm.disassemble(bitcode));
    }
}

#[test]
fn bitcode_of_llvm_14_is_upgraded() {
    let Some((llvm, old)) = Llvm::find().zip(tool("llvm-as-14")) else { return };
    llvm.assert_same_module(&made_by(&old, "", case("old.ll")));
}

#[test]
fn bitcode_of_the_versions_between_is_printed_as_by_llvm_dis() {
    let Some(llvm) = Llvm::find() else { return };
    for version in [15, 17, 18, 20, 21] {
        let bitcode = std::fs::read(path_of(&format!("llvm-{version}.bc"))).unwrap();
        assert_same_lines(&read("a.bc", &bitcode).unwrap(), &llvm.disassemble(&bitcode));
    }
}

#[test]
fn old_module_flags_and_attributes_of_intrinsics_are_upgraded() {
    let Some((llvm, old)) = Llvm::find().zip(tool("llvm-as-14")) else { return };
    let text = r#"declare i32 @llvm.amdgcn.workitem.id.x()
        declare void @llvm.experimental.guard(i1, ...)
        declare void @llvm.memset.p0i8.i64(i8*, i8, i64, i1)
        declare void @llvm.masked.store.v2i8.p0v2i8(<2 x i8>, <2 x i8>*, i32, <2 x i1>)
        !llvm.module.flags = !{!0, !1, !2, !3}
        !0 = !{i32 7, !"PIC Level", i32 2}
        !1 = !{i32 1, !"sign-return-address-all", i32 0}
        !2 = !{i32 1, !"amdgpu_code_object_version", i32 400}
        !3 = !{i32 1, !"wchar_size", i32 4}"#;
    let bitcode = made_by(&old, "", text);
    assert_same_lines(&read("a.bc", &bitcode).unwrap(), &llvm.disassemble(&bitcode));
}

#[test]
fn the_table_gives_each_intrinsic_of_fixed_types_the_attributes_that_llvm_does() {
    let Some(llvm) = Llvm::find() else { return };
    let signatures = include_str!("../../src/formats/llvm/intrinsics/signatures.txt");
    let mut signatures = Vec::from_iter(signatures.lines().map(Some));
    let names = include_str!("../../src/formats/llvm/intrinsics/names.txt").lines();
    // One for each line of the table.
    let declarations = names.filter_map(|line| {
        let (name, number) = line.split_once(' ')?;
        let mut columns = signatures[number.parse::<usize>().unwrap()].take()?.split(';');
        let (results, parameters) = (columns.next()?, columns.next()?);
        let is_type = |word: &&str| *word == "..." || !(*word == "immarg" || word.contains(".."));
        let bare = |it: &str| Vec::from_iter(it.split(' ').filter(is_type)).join(" ");
        let parameters = Vec::from_iter(parameters.split(", ").map(bare)).join(", ");
        let result = match results {
            "" => "void".to_owned(),
            _ if results.contains(", ") => format!("{{ {results} }}"),
            _ => results.to_owned(),
        };
        let types = format!("{result} {parameters},");
        let is_fixed = !["T0", "any", ", ,", "{}"].iter().any(|pattern| types.contains(pattern));
        is_fixed.then(|| format!("declare {result} @llvm.{name}({parameters})\n"))
    });
    let bitcode = made_by(&llvm.assembler, "", declarations.collect::<String>());
    let text = read("a.bc", &bitcode).unwrap();
    assert!(text.matches("declare").count() > 2000);
    assert_same_lines(&text, &llvm.disassemble(&bitcode));
}

#[test]
fn an_invalid_module_is_disassembled_but_not_optimised() {
    let Some(llvm) = Llvm::find() else { return };
    let text = "define i8 @f() {\n  %a = add i8 %a, 1\n  ret i8 %a\n}\n";
    let bitcode = made_by(&llvm.assembler, "-disable-verify", text);
    let run = |pipeline| nestdb(&["opt", "-p", pipeline, "--from", "llvm", "-"], &bitcode);
    assert!(run("").text().ends_with(text));
    assert!(run("dce").status == 1 && run("dce").err.contains("dominance"));
}

#[test]
fn old_lifetime_markers_keep_only_their_alloca() {
    let Some(old) = tool("llvm-as-14") else { return };
    let text = "declare void @llvm.lifetime.end.p0i8(i64, i8*)
        define void @f(i8* %other) {
          %slot = alloca i32
          %cast = bitcast i32* %slot to i8*
          call void @llvm.lifetime.end.p0i8(i64 4, i8* %cast)
          call void @llvm.lifetime.end.p0i8(i64 4, i8* %other)
          ret void
        }";
    let text = read("a.bc", &made_by(&old, "", text)).unwrap();
    assert!(text.contains("to ptr\n  call void @llvm.lifetime.end.p0(ptr %slot)\n  ret"), "{text}");
    assert!(text.contains("declare void @llvm.lifetime.end.p0(ptr captures(none))"), "{text}");
}

#[test]
fn old_data_layouts_are_upgraded() {
    let Some((llvm, old)) = Llvm::find().zip(tool("llvm-as-14")) else { return };
    for (triple, layout) in [
        ("i686-pc-windows-msvc", "e-m:x-p:32:32-i64:64-f80:32-n8:16:32-a:0:32-S32"),
        ("aarch64-linux-gnu", "e-m:e-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128"),
        ("riscv64-linux-gnu", "e-m:e-p:64:64-i64:64-i128:128-n64-S128"),
        ("powerpc64le-linux-gnu", "e-m:e-i64:64-n32:64"),
        ("s390x-linux-gnu", "E-m:e-i1:8:16-i8:8:16-i64:64-f128:64-a:8:16-n32:64"),
        ("wasm32-wasi", "e-m:e-p:32:32-i64:64-n32:64-S128"),
        ("amdgcn-amd-amdhsa", "e-p:64:64-n32:64-S32-A5-G1-ni:7"),
        ("spir64", ""),
    ] {
        let text = format!("target datalayout = \"{layout}\"\ntarget triple = \"{triple}\"");
        let bitcode = made_by(&old, "", text);
        assert_same_lines(&read("a.bc", &bitcode).unwrap(), &llvm.disassemble(&bitcode));
    }
}

#[test]
fn bitcode_of_clang() {
    let Some((llvm, clang)) = Llvm::find().zip(tool("clang-22")) else { return };
    for options in [
        "-g -emit-llvm",
        "-O2 -g -flto=thin",
        "-O1 -flto=thin -fwhole-program-vtables -fno-split-lto-unit -fvisibility=hidden",
        "-O1 -g -flto --target=x86_64-pc-windows-msvc",
        // This one has a wrapper header.
        "-O2 -flto -fno-discard-value-names --target=arm64-apple-macos11",
    ] {
        let arguments = format!("-xc++ -c - -o - {options}");
        llvm.assert_same_module(&made_by(&clang, &arguments, case("program.cpp")));
    }
}

#[test]
fn bitcode_of_rustc() {
    let Some((llvm, rustc)) = Llvm::find().zip(tool("rustc")) else { return };
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("a.bc");
    for options in ["-g", "-g -O"] {
        let arguments =
            format!("- --crate-type lib --emit llvm-bc -o {} {options}", output.display());
        made_by(&rustc, &arguments, case("program.rs"));
        llvm.assert_same_module(&std::fs::read(&output).unwrap());
    }
}

#[test]
fn summaries_of_modules_and_indices() {
    let Some(llvm) = Llvm::find() else { return };
    llvm.assert_same_module(&made_by(&llvm.assembler, "", case("index.ll")));
    let options = "-module-summary -write-relbf-to-summary";
    llvm.assert_same_module(&made_by(&llvm.opt, options, case("profiled.ll")));
}

#[test]
fn bitcode_within_object_files() {
    let Some(clang) = tool("clang-22") else { return };
    let compile = |options| made_by(&clang, &format!("-xc -c - -o - {options}"), "void f(void) {}");
    for options in [
        "-flto -ffat-lto-objects --target=x86_64-linux-gnu",
        "-fembed-bitcode --target=arm64-apple-macos11",
        "-Xclang -fembed-bitcode=all --target=x86_64-pc-windows-msvc",
    ] {
        assert!(read("a.o", &compile(options)).unwrap().contains("void @f()"), "{options}");
    }
    assert!(read("a.o", &compile("")).unwrap_err().contains("holds no bitcode"));
}

#[test]
fn a_rebuild_rewrites_only_the_function_that_changed() {
    let Some(clang) = tool("clang-22") else { return };
    // The longer body shifts the numbers of all later metadata, and the string those of values.
    let compile = |first| {
        let source = format!(
            "int puts(char *); int f(int x) {{ {first} }}\nint g(int x) {{ return x + 0; }}"
        );
        made_by(&clang, "-xc -c - -o - -emit-llvm -g -O1 -Xclang -disable-llvm-passes", source)
    };
    let mut db = Database::new();
    let file = db.load("a.bc", compile("return x;")).unwrap();
    let mut phases = PhaseMan::parse(db.phases(), "local").unwrap();
    result(&mut db, &mut phases, file);

    let (new, mut warm) = (compile("int y = x * 2; puts(\"new\"); return y;"), String::new());
    let log = db.record(|db| {
        db.replace(file, &new).unwrap();
        warm = result(db, &mut phases, file);
    });
    log.assert_ran("optimise", "f").assert_did_not_run("optimise", "g");
    assert_eq!(warm, nestdb(&["opt", "-p", "local", "--from", "llvm", "-"], &new).text());
}

#[test]
fn one_function_is_shown_without_decoding_the_others() {
    let show =
        |bitcode| nestdb(&["show", "cfg", "--from", "llvm", "-", "--function", "jumps"], bitcode);
    let shown = show(read("a.bc", CURRENT).unwrap().into_bytes()).text();
    // Finds a place that lies in the body of another function.
    let damaged = (0..CURRENT.len() - 4).rev().step_by(32).find_map(|at| {
        let damaged = [&CURRENT[..at], &[0xFF; 4], &CURRENT[at + 4..]].concat();
        read("a.bc", &damaged).is_err_and(|error| error.contains("in `@values`")).then_some(damaged)
    });
    assert_eq!(show(damaged.unwrap()).text(), shown);
}

#[test]
fn each_view_of_one_function_is_that_of_the_text() {
    let Some(clang) = tool("clang-22") else { return };
    let bitcode = made_by(&clang, "-xc++ -c - -o - -emit-llvm", case("program.cpp"));
    let text = read("a.bc", &bitcode).unwrap();
    for view in ["cfg", "loops", "calls"] {
        let arguments = ["show", view, "--from", "llvm", "-", "--function", "total"];
        assert_eq!(nestdb(&arguments, &bitcode).text(), nestdb(&arguments, &text).text(), "{view}");
    }
}

#[test]
fn a_truncated_file_is_an_error() {
    // The last few bytes may be padding.
    for length in 4..CURRENT.len() - 4 {
        let error = read("a.bc", &CURRENT[..length]).unwrap_err();
        assert!(error.contains("damaged") || error.contains("cut short"), "{length}: {error}");
    }
    let ran = nestdb(&["check", "--from", "llvm", "-"], &CURRENT[..100]);
    assert!(ran.status == 1 && ran.err.contains("damaged near byte 32"), "{ran:?}");
}

/// Writes a bitstream without abbreviations.
#[derive(Default)]
struct Stream(Vec<bool>);

impl Stream {
    fn fixed(mut self, value: u64, width: u32) -> Self {
        self.0.extend((0..width).map(|bit| value >> bit & 1 == 1));
        self
    }

    fn vbr(self, value: u64, width: u32) -> Self {
        let rest = value >> (width - 1);
        let this = self.fixed(value, width - 1).fixed((rest != 0).into(), 1);
        if rest == 0 { this } else { this.vbr(rest, width) }
    }

    fn aligned(mut self) -> Self {
        self.0.resize(self.0.len().next_multiple_of(32), false);
        self
    }

    fn record(self, code: u64, fields: &[u64]) -> Self {
        let start = self.fixed(3, 2).vbr(code, 6).vbr(fields.len() as u64, 6);
        fields.iter().fold(start, |stream, &field| stream.vbr(field, 6))
    }

    fn block(self, id: u64, contents: Self) -> Self {
        let contents = contents.fixed(0, 2).aligned().0;
        let header = self.fixed(1, 2).vbr(id, 8).vbr(2, 4).aligned();
        Self([header.fixed(contents.len() as u64 / 32, 32).0, contents].concat())
    }

    /// The error for a file in which this is the module's block.
    fn error(self) -> String {
        let producer = Self::default().record(1, &b"LLVM99.1".map(u64::from));
        let file = Self::default().fixed(0xDEC0_4342, 32).block(13, producer).block(8, self);
        let bits = file.block(23, Self::default().record(1, &[])).0;
        let byte = |bits: &[bool]| bits.iter().rfold(0, |byte, &bit| byte << 1 | u8::from(bit));
        read("a.bc", &bits.chunks(8).map(byte).collect::<Vec<_>>()).unwrap_err()
    }
}

#[test]
fn a_record_of_a_newer_llvm_is_named_with_its_producer() {
    let new = Stream::default;
    for (module, what) in [
        (new().record(99, &[]), "module record 99"),
        (new().block(77, new()), "block 77"),
        (new().block(17, new().record(88, &[])), "type record 88"),
        (new().block(11, new().record(66, &[])), "constant record 66"),
        (new().block(15, new().record(55, &[0])), "metadata record 55"),
        (new().block(15, new().record(22, &[0, 0, 0, 0, 0, 1])), "field of `!DILexicalBlock`, 5"),
    ] {
        let error = module.error();
        assert!(
            error.contains(&format!("unknown {what} ")) && error.contains("LLVM99.1"),
            "{error}"
        );
    }
}

#[test]
fn a_malformed_abbreviation_that_is_never_used_does_no_harm() {
    // As Zig defines it: a code and two arrays, of which only one can be the last operand.
    let start = Stream::default().fixed(2, 2).vbr(5, 5).fixed(1, 1).vbr(26, 8);
    let array = |stream: Stream, _| stream.fixed(3 << 1, 4).fixed(4 << 1, 4);
    let error = (0..2).fold(start, array).record(99, &[]).error();
    assert!(error.contains("unknown module record 99"), "{error}");
}

#[test]
fn claimed_counts_and_shared_parts_cannot_exhaust_memory() {
    let new = Stream::default;
    let error = new().fixed(3, 2).vbr(2, 6).vbr(1 << 40, 6).error();
    assert!(error.contains("claims more fields"), "{error}");

    // Each struct holds the one before it twice.
    let doubling =
        (0..60).fold(new().record(7, &[8]), |types, last| types.record(18, &[0, last, last]));
    let error = new().block(17, doubling).error();
    assert!(error.contains("larger than the limit"), "{error}");

    // A variable whose initialiser is an array of itself.
    let types = new().record(7, &[8]).record(11, &[1, 0]);
    let constants = new().record(1, &[1]).record(7, &[1]);
    let error =
        new().block(17, types).record(7, &[0, 0, 1, 2, 2, 0, 0, 0]).block(11, constants).error();
    assert!(error.contains("deeper than the limit"), "{error}");
}
