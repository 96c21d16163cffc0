//! Reading, checking, converting and optimising SPIR-V.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use nestdb::Database;
use nestdb::analysis::Checker;
use nestdb::formats::spirv::{to_assembly, to_binary};
use nestdb::phase::{Phase, PhaseMan, Rewriter};
use nestdb::source::Severity;
use nestdb_queries::source::Target;

use crate::support::{cases, nestdb, optimised, run, snapshot, tool};

const HEADER_SIZE: usize = 20;

pub fn assembled(text: &str) -> Vec<u8> {
    to_binary(text.as_bytes()).unwrap()
}

pub fn disassembled(module: &[u8]) -> String {
    String::from_utf8(to_assembly(module).unwrap()).unwrap()
}

/// What a cold run, verified after each phase, makes of a binary.
#[track_caller]
pub fn optimised_binary(module: &[u8], pipeline: &str, reprint: bool) -> Vec<u8> {
    let mut db = Database::new();
    let file = db.load("a.spv", module.to_vec()).unwrap();
    let mut phases =
        PhaseMan::parse(db.phases(), pipeline).unwrap().verify_each(true).reprint(reprint);
    let report = phases.run(&mut db, file);
    assert!(!report.has_errors(), "{:#?}", report.diagnostics());
    let mut output = Vec::new();
    report.write(&db, &mut output).unwrap();
    output
}

/// Older releases crash on some cases, so outside CI they count as not installed.
fn recent_tool(name: &str) -> Option<std::path::PathBuf> {
    let version = run(tool("spirv-as")?, &["--version"], "").text();
    let is_recent = version.trim_start_matches(|c: char| !c.is_ascii_digit()) >= "2024";
    tool(name).filter(|_| is_recent || std::env::var_os("CI").is_some())
}

/// The output of one of the SPIR-V tools, which has to succeed; `None` if it is not installed.
#[track_caller]
pub fn reference(name: &str, options: &[&str], input: &[u8]) -> Option<Vec<u8>> {
    let streams: &[&str] = if name == "spirv-val" { &["-"] } else { &["-", "-o", "-"] };
    let ran = run(recent_tool(name)?, &[options, streams].concat(), input);
    let text = to_assembly(input).unwrap_or_else(|_| input.to_vec());
    assert_eq!(ran.status, 0, "{}\n{}", ran.err, String::from_utf8_lossy(&text));
    Some(ran.out)
}

fn case(name: &str) -> String {
    cases("spirv").into_iter().find(|(own, _)| own.strip_suffix(".spvasm") == Some(name)).unwrap().1
}

fn swapped(module: &[u8]) -> Vec<u8> {
    module.chunks(4).flat_map(|word| word.iter().rev().copied()).collect()
}

fn set_word(module: &mut [u8], index: usize, word: u32) {
    module[index * 4..][..4].copy_from_slice(&word.to_le_bytes());
}

#[test]
fn cases_give_the_recorded_results() {
    for (name, text) in cases("spirv") {
        let results = ["cfg-cleanup", "local,cleanup"].map(|pipeline| {
            match optimised(&name, &text, pipeline) {
                result if result == text => format!("== {pipeline}: unchanged\n"),
                result => format!("== {pipeline}\n{result}"),
            }
        });
        snapshot(&format!("spirv-{}", name.trim_end_matches(".spvasm")), &results.concat());
    }
}

#[test]
fn modules_come_back_from_every_form() {
    for (name, text) in cases("spirv") {
        let module = assembled(&text);
        assert_eq!(optimised(&name, &text, ""), text);
        assert_eq!(assembled(&disassembled(&module)), module, "{name}");
        let reprinted =
            nestdb(&["opt", "-", "--from", "spvasm", "-p", "", "--reprint"], &text).text();
        assert_eq!(assembled(&reprinted), module, "{name}");
        for form in [swapped(&module), module] {
            assert_eq!(optimised_binary(&form, "", true), form, "{name}");
        }
    }
}

#[test]
fn byte_order_and_line_ends_change_no_result() {
    for (name, text) in cases("spirv") {
        let module = assembled(&text);
        let result = optimised_binary(&module, "local,cleanup", false);
        assert_eq!(
            optimised_binary(&swapped(&module), "local,cleanup", false),
            swapped(&result),
            "{name}"
        );
        assert_eq!(assembled(&text.replace("\n ", "\r ")), module, "{name}");
        let saved = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
        assert_eq!(
            optimised(&name, &saved(&text), "local,cleanup"),
            saved(&optimised(&name, &text, "local,cleanup"))
        );
    }
}

#[test]
fn cases_agree_with_the_reference_tools() {
    for (name, text) in cases("spirv") {
        let module = assembled(&text);
        let Some(theirs) = reference("spirv-as", &["--preserve-numeric-ids"], text.as_bytes())
        else {
            return;
        };
        assert_eq!(
            disassembled(&module).split_once("; Bound").unwrap().1,
            disassembled(&theirs).split_once("; Bound").unwrap().1
        );
        let listing = reference("spirv-dis", &["--raw-id"], &module).unwrap();
        assert_eq!(to_binary(&listing).unwrap(), module, "{name}");
        let again =
            reference("spirv-as", &["--preserve-numeric-ids"], disassembled(&module).as_bytes())
                .unwrap();
        assert_eq!(again[HEADER_SIZE..], module[HEADER_SIZE..], "{name}");

        let cleaned =
            reference("spirv-opt", &["--skip-validation", "--cfg-cleanup"], &module).unwrap();
        // spirv-opt repeats and drops line marks as it likes.
        let without_lines = |module: &[u8]| -> Vec<String> {
            disassembled(module)
                .lines()
                .filter(|line| !line.contains("Line"))
                .map(str::to_owned)
                .collect()
        };
        assert_eq!(
            without_lines(&optimised_binary(&module, "cfg-cleanup", false)),
            without_lines(&cleaned)
        );
        reference("spirv-val", &[], &optimised_binary(&module, "full", false));
        reference("spirv-val", &[], &assembled(&optimised(&name, &text, "full")));
    }
}

const HEAD: &str = "OpCapability Shader\nOpMemoryModel Logical GLSL450\nOpEntryPoint GLCompute %main \"main\"\n\
    %void = OpTypeVoid\n%fn = OpTypeFunction %void\n%bool = OpTypeBool\n%int = OpTypeInt 32 1\n\
    %yes = OpConstantTrue %bool\n%one = OpConstant %int 1\n%main = OpFunction %void None %fn\n%start = OpLabel\n";

/// A module whose function goes on with `statements`, in which `/` ends a line.
fn module_with(statements: &str) -> String {
    format!("{HEAD}{}\nOpReturn\nOpFunctionEnd\n", statements.replace(" / ", "\n"))
}

/// Each error of a file: the bytes that it points to, and its message.
fn errors(path: &str, bytes: &[u8]) -> Vec<(Vec<u8>, String)> {
    let db = Database::new();
    let file = db.load(path, bytes.to_vec()).unwrap();
    let found = Checker::new(&db, file).check(&db);
    found.into_iter().map(|error| (bytes[error.span.range()].to_vec(), error.message)).collect()
}

#[test]
fn faults_are_found_in_both_encodings() {
    let diamond = "OpBranchConditional %yes %a %b / %a = OpLabel / %x = OpSNegate %int %one / OpBranch %b / %b = OpLabel";
    let second = "OpReturn / OpFunctionEnd / %g = OpFunction %void None %fn / %other = OpLabel";
    let faults = [
        ("%x = OpIAdd %int %one %nowhere".to_owned(), "%nowhere", "is not defined"),
        ("%x = OpUndef %one".to_owned(), "%one", "is not a type"),
        ("%x = OpSNegate %int %start".to_owned(), "%start", "is a label, not a value"),
        ("OpBranch %one / %a = OpLabel".to_owned(), "%one", "is not a label of this function"),
        (
            "%x = OpUndef %int / %a = OpLabel".to_owned(),
            "%x = OpUndef %int",
            "does not end in a terminator",
        ),
        ("OpKill".to_owned(), "OpKill", "must be the last op of its block"),
        (
            "OpBranch %start / %a = OpLabel".to_owned(),
            "OpBranch %start",
            "the entry block cannot be a successor",
        ),
        (
            "OpSelectionMerge %a None / OpBranch %a / %a = OpLabel".to_owned(),
            "OpSelectionMerge %a None",
            "must directly precede",
        ),
        (
            "%t = OpTypeFloat 32".to_owned(),
            "%t = OpTypeFloat 32",
            "must precede the first function",
        ),
        (
            "OpBranch %b / %a = OpLabel / OpReturn / %b = OpLabel / OpBranch %a / %c = OpLabel"
                .to_owned(),
            "%a",
            "must come after",
        ),
        (format!("{diamond} / %y = OpSNegate %int %x"), "%x", "does not dominate this use"),
        (
            format!("{diamond} / %y = OpPhi %int %x %a %x %start"),
            "%x",
            "does not dominate this use",
        ),
        (
            format!("{diamond} / %y = OpPhi %int %x %a"),
            "%y = OpPhi %int %x %a",
            "no entry for its predecessor",
        ),
        (
            format!("{diamond} / %y = OpPhi %int %x %a %one %start %x %b"),
            "%b",
            "is not a predecessor",
        ),
        (format!("{diamond} / %y = OpPhi %int %x %a %one %start %x %a"), "%a", "has two entries"),
        (format!("{diamond} / %y = OpPhi %int %x %a %yes %start"), "%y", "has type"),
        (
            format!("{diamond} / OpNop / %y = OpPhi %bool %yes %a %yes %start"),
            "%y = OpPhi %bool %yes %a %yes %start",
            "must precede",
        ),
        (
            format!("%x = OpUndef %int / {second} / %x = OpUndef %int"),
            "%x",
            "is defined more than once",
        ),
        (format!("%x = OpUndef %int / {second} / %y = OpSNegate %int %x"), "%x", "defined"),
    ];
    assert_eq!(errors("a.spvasm", module_with(diamond).as_bytes()), []);
    for (statements, place, message) in faults {
        let text = module_with(&statements);
        let found = errors("a.spvasm", text.as_bytes());
        assert!(!found.is_empty(), "{statements}");
        assert!(
            found.iter().all(|(at, own)| at == place.as_bytes() && own.contains(message)),
            "{statements}: {found:?}"
        );
        let found = errors("a.spv", &assembled(&text));
        assert!(
            matches!(&found[..], [(_, own)] if own.contains(message)),
            "{statements}: {found:?}"
        );
    }
}

#[test]
fn bad_assembly_is_reported_where_it_is() {
    let faults = [
        ("%x = OpIAd %int %one %one", "OpIAd", "is not an instruction"),
        ("%x = OpIAdd %int %one", "%x = OpIAdd %int %one", "needs more operands"),
        ("%x = OpIAdd %int %one 2", "2", "expected an id"),
        ("%x = OpSNegate %int %one 2", "2", "expected the next instruction"),
        ("OpUndef %int", "OpUndef %int", "needs a result"),
        ("%x = OpNop", "%x", "has no result"),
        ("%x = OpVariable %int Funktion", "Funktion", "StorageClass"),
        (
            "OpSwitch %one %a 4294967296 %a / %a = OpLabel",
            "4294967296",
            "a signed integer of 32 bits",
        ),
    ];
    for (statements, place, message) in faults {
        let found = errors("a.spvasm", module_with(statements).as_bytes());
        assert!(
            matches!(&found[..], [(at, own)] if at == place.as_bytes() && own.contains(message)),
            "{statements}: {found:?}"
        );
    }
}

#[test]
fn a_damaged_binary_gets_a_word_offset() {
    let module = assembled(&case("cleanup-names-decorations"));
    let complaint = |bytes: &[u8]| {
        let ran = nestdb(&["check", "-", "--from", "spv"], bytes);
        assert_eq!(ran.status, 1);
        ran.err
    };
    assert!(complaint(&module[..12]).contains("truncated"));
    let cut = complaint(&module[..32]);
    assert!(cut.contains("truncated") && cut.contains("at word 7"), "{cut}");
    assert!(complaint(&module[..module.len() - 4]).contains("ends without `OpFunctionEnd`"));
    assert!(complaint(&module[..HEADER_SIZE]).contains("ends without `OpMemoryModel`"));
    let modelless = module_with("OpNop").replace("OpMemoryModel Logical GLSL450", "");
    assert!(complaint(&assembled(&modelless)).contains("ends without `OpMemoryModel`"));
    assert!(complaint(b"OpCapability Shader").contains("--from spvasm"));
    let with_word = |index, word| {
        let mut damaged = module.clone();
        set_word(&mut damaged, index, word);
        complaint(&damaged)
    };
    assert!(with_word(3, u32::MAX).contains("limit"));
    assert!(with_word(3, 4).contains("the id bound, 4\n--> <stdin>: word "));
    assert!(with_word(5, 17).contains("word count of 0"));
    let named = assembled(&module_with("OpNop").replace("%void =", "OpName %99 \"x\" %void ="));
    assert_eq!(
        errors("a.spv", &named),
        [(99_u32.to_le_bytes().to_vec(), "`%99` is not defined".to_owned())]
    );
}

#[test]
fn an_unknown_instruction_is_kept_whole() {
    let unknown = "OpUnknown(60000, 4) %int %made 77 / %x = OpIAdd %int %made %made / OpReturn / %dead = OpLabel";
    let text = module_with(unknown)
        .replace("%void =", "OpName %made \"made\" OpDecorate %x !60000 5 %void =");
    let module = assembled(&text);
    assert_eq!(optimised("a.spvasm", &text, "full"), text);
    assert_eq!(optimised_binary(&module, "full", true), module);
    assert_eq!(assembled(&disassembled(&module)), module);
    if let Some(theirs) =
        reference("spirv-as", &["--preserve-numeric-ids"], disassembled(&module).as_bytes())
    {
        assert_eq!(theirs[HEADER_SIZE..], module[HEADER_SIZE..]);
    }
}

#[test]
fn the_output_is_encoded_as_asked_or_as_it_is_named() {
    let (folder, text) = (tempfile::tempdir().unwrap(), case("literals"));
    let path = folder.path().join("a.SPV");
    let path = path.to_str().unwrap();
    nestdb(&["opt", "-", "--from", "spvasm", "-p", "", "-o", path], &text).text();
    assert_eq!(std::fs::read(path).unwrap(), assembled(&text));
    assert_eq!(nestdb(&["opt", path, "-p", ""], "").out, assembled(&text));
    assert_eq!(
        nestdb(&["opt", path, "-p", "", "--emit", "spvasm"], "").text(),
        disassembled(&assembled(&text))
    );
    assert_eq!(nestdb(&["opt", "-", "--from", "llvm", "--emit", "spv"], "").status, 2);
    assert!(
        disassembled(&assembled(&format!("; SPIR-V\n; Version: 1.2\n{text}")))
            .contains("; Version: 1.2\n")
    );
}

#[test]
fn a_phase_that_is_not_known_to_be_safe_is_left_out_with_a_note() {
    struct Reckless;

    impl Phase for Reckless {
        fn name(&self) -> &str {
            "reckless"
        }

        fn run(&self, _: &mut Rewriter<'_>) {
            panic!("it ran");
        }
    }

    let mut db = Database::builder().phase(Reckless).build();
    let file = db.load("a.spvasm", case("local")).unwrap();
    let mut phases = PhaseMan::parse(db.phases(), "fix(reckless,dce)").unwrap();
    let [note] = phases.run(&mut db, file).diagnostics().to_vec().try_into().unwrap();
    assert_eq!(note.severity, Severity::Note);
    assert!(
        note.message.contains("`reckless`") && !note.message.contains("dce"),
        "{}",
        note.message
    );
    let other = db.load("a.ll", "define void @f() {\n  ret void\n}\n").unwrap();
    assert!(phases.run(&mut db, other).has_errors());
}

#[test]
fn every_id_of_broken_assembly_is_in_the_source_map() {
    let broken = "%x = OpIAd %int %one %later / %later = OpIAdd %int %x 1 %x / OpBranch %a / %a = OpLabel / %p = OpPhi %int %x %start %x";
    let text = module_with(broken).replace("%void =", "OpName %x \"x\"\n%void =");
    let db = Database::new();
    let file = db.load("a.spvasm", text.clone()).unwrap();
    let (mut places, mut local_uses) = (Vec::new(), 0);
    for (unit, start) in file.starts(&db, |_| true) {
        let map = unit.source_map(&db);
        places.extend(map.definitions().iter().map(|(_, span)| start + span.start as usize));
        places.extend(map.mentions().iter().map(|mention| start + mention.span.start as usize));
        local_uses += map
            .mentions()
            .iter()
            .filter(|mention| !matches!(mention.target, Target::Name(_)))
            .count();
    }
    places.sort_unstable();
    assert_eq!(places, text.match_indices('%').map(|(at, _)| at).collect::<Vec<_>>());
    assert_eq!(local_uses, 7);
}

#[test]
fn watching_a_binary_writes_its_result() {
    let (folder, module) = (tempfile::tempdir().unwrap(), assembled(&case("local")));
    let [source, output] = ["a.spv", "b.spv"].map(|name| folder.path().join(name));
    std::fs::write(&source, &module).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_nestdb"));
    command.args(["opt", "--watch", "--stats", "-o"]).args([&output, &source]);
    let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
    let report = BufReader::new(child.stderr.take().unwrap()).lines().next();
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(
        std::fs::read(output).ok(),
        Some(optimised_binary(&module, "local", false)),
        "{report:?}"
    );
}

#[test]
fn a_pattern_runs_only_if_it_is_declared_safe() {
    let text = include_str!("../cases/spirv/local.spvasm");
    let first_operand =
        || nestdb::phase::Repl::new("first", |op, _| Some(op.matches("OpIAdd")?.operand(0)));
    let sums = [first_operand(), first_operand().on_every_format()].map(|phase| {
        let fixture = nestdb::testing::Fixture::builder("a.spvasm", text).phase(phase);
        fixture.pipeline("first").build().output().matches("OpIAdd").count()
    });
    assert_eq!(sums, [text.matches("OpIAdd").count(), 0]);
    assert!(sums[0] > 0);
}
