//! What `check` refuses in LLVM IR, what it suggests, and what it knows of intrinsics.

use nestdb::Database;
use nestdb::analysis::Checker;
use nestdb::ide;
use nestdb::source::{Diagnostic, Severity};

use crate::support::{optimised, run, tool};

fn diagnostics(text: &str) -> Vec<Diagnostic> {
    let db = Database::new();
    Checker::new(&db, db.load("a.ll", text.to_owned()).unwrap()).check(&db)
}

fn in_function(body: &str) -> String {
    let types = "%opaque = type opaque\n%pair = type { i8, i8 }";
    format!("{types}\ndefine void @test(i32 %i, float %f, ptr %p) {{\n{body}\nret void\n}}\n")
}

/// The verdict of each case of `rules.txt`, and its module with the marker still in it.
fn rules() -> impl Iterator<Item = (&'static str, String)> {
    let lines = include_str!("../cases/llvm-rules/rules.txt").lines();
    lines.filter(|line| !line.is_empty() && !line.starts_with('#')).map(|line| {
        let (verdict, text) = line.split_once(": ").unwrap();
        let text = text.replace(" ¶ ", "\n") + "\n";
        (verdict, text.strip_prefix("in ").map_or(text.clone(), in_function))
    })
}

#[test]
fn each_broken_rule_has_its_code_and_place() {
    let wrong = rules().filter_map(|(verdict, marked)| {
        let found = diagnostics(&marked.replace('«', ""));
        let errors = Vec::from_iter(found.iter().map(|it| (it.code, it.span.start as usize)));
        let expected = Vec::from_iter(marked.find('«').map(|start| (verdict, start)));
        (errors != expected || !found.iter().all(Diagnostic::is_error))
            .then(|| format!("{marked}{found:?}\n"))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn llvm_as_agrees_with_each_case() {
    let Some(assembler) = tool("llvm-as-22") else { return };
    let wrong = rules().filter(|(verdict, marked)| {
        let ran = run(&assembler, &["-disable-output"], marked.replace('«', ""));
        *verdict != "other-version" && (ran.status == 0) != (*verdict == "valid")
    });
    assert_eq!(Vec::from_iter(wrong), []);
}

#[test]
fn the_fix_for_a_misspelling_mends_the_module() {
    let modules = [
        in_function("%a = {laod} i32, ptr %p"),
        in_function("%a = add {nws} i32 1, 2"),
        in_function("%a = fadd {flaot} %f, %f"),
        in_function("%total = add i32 1, 2\n%a = add i32 {%totl}, 2"),
        in_function("%a = call i32 {@llvm.samx.i32}(i32 %i, i32 1)"),
        "declare void @f(ptr {nonull})".to_owned(),
        "declare void @f() {nounwnid}".to_owned(),
        "declare {fsatcc} void @f()".to_owned(),
        "declare void @f() memory({agrmem}: read)".to_owned(),
        "declare void @f() memory({raed})".to_owned(),
        "declare i8 {@llvm.ctpp.i8}(i8)".to_owned(),
        "@g = {interanl} global i8 0".to_owned(),
        "!0 = !{DIBasicTpye}()".to_owned(),
        "!0 = !DIBasicType({nmae}: \"a\")".to_owned(),
        "!0 = !DIBasicType(encoding: DW_ATE_{singed})".to_owned(),
    ];
    for marked in modules {
        let is_marker = |&(at, _): &(usize, &str)| !marked.as_bytes()[at + 1].is_ascii_whitespace();
        let (start, _) = marked.match_indices('{').find(is_marker).unwrap();
        let end = start + marked[start..].find('}').unwrap();
        let mut text = [&marked[..start], &marked[start + 1..end], &marked[end + 1..]].concat();
        let fix = diagnostics(&text).into_iter().find_map(|found| found.fix).expect(&marked);
        assert_eq!(fix.span.range(), start..end - 1, "{marked}");
        text.replace_range(fix.span.range(), &fix.replacement);
        assert_eq!(diagnostics(&text), [], "{text}");
    }
}

/// Valid debug information, whose nodes lie in several runs, from `!100000` on.
const DESCRIBED: &str = r#"define void @f(ptr %p) !dbg !101000 {
    #dbg_declare(ptr %p, !107000, !DIExpression(), !105000)
  store i8 0, ptr %p, !dbg !106000, !noalias !108000
  call void @g(), !dbg !105000
  ret void
}
define void @g() !dbg !102000 {
  ret void
}
!llvm.dbg.cu = !{!100000}
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!100000 = distinct !DICompileUnit(language: DW_LANG_C, file: !103000)
!101000 = distinct !DISubprogram(name: "f", unit: !100000, type: !110000, spFlags: DISPFlagDefinition)
!102000 = distinct !DISubprogram(name: "g", unit: !100000, spFlags: DISPFlagDefinition)
!102400 = !DILexicalBlock(scope: !101000)
!103000 = !DIFile(filename: "a.c", directory: "/*")
!103936 = !DILocation(line: 2, scope: !102000)
!105000 = !DILocation(line: 1, scope: !102400)
!106000 = !DILocation(line: 2, scope: !102000, inlinedAt: !105000)
!107000 = !DILocalVariable(name: "a, scope: !102000, b", scope: !101000)
!107008 = distinct !{!107008}
!108000 = !{!109000}
!109000 = distinct !{!109000, !107008}
!110000 = !DISubroutineType(types: null)
"#;

#[test]
fn metadata_of_any_number_is_checked_as_it_is_edited() {
    let (mut db, assembler) = (Database::new(), tool("llvm-as-22"));
    let file = db.load("a.ll", DESCRIBED).unwrap();
    let mut checker = Checker::new(&db, file);
    let complains = |text: &str| {
        assembler.as_ref().map(|it| !run(it, &["-disable-output"], text).err.is_empty())
    };
    assert_ne!(complains(DESCRIBED), Some(true));
    for (old, new, place) in [
        ("Block(scope: !101000", "Block(scope: !102000", "!106000"),
        ("inlinedAt: !105000", "inlinedAt: !103936", "!106000"),
        ("@g(), !dbg !105000", "@g(), !dbg !102400", "!102400"),
        ("@g(), !dbg !105000", "@g()", "call void @g()"),
        ("b\", scope: !101000", "b\", scope: !102000", "#dbg_declare"),
        ("%p, !107000", "%p, !103000", "#dbg_declare"),
        ("!DISubroutineType(types: null)", "!DIBasicType()", "!101000"),
        ("!DILocation(line: 2, scope: !102000)", "!DILocation(line: 2, scope: !103000)", "!103936"),
        ("!{!109000, !107008}", "!{!109000}", "store"),
    ] {
        assert_eq!(checker.check(&db), []);
        let (start, edited) = (DESCRIBED.find(old).unwrap(), DESCRIBED.replace(old, new));
        db.edit(file, start..start + old.len(), new).unwrap();
        let found = checker.check(&db);
        assert_eq!(found, diagnostics(&edited));
        let [found] = &found[..] else { panic!("{new}: {found:?}") };
        let expected = match place {
            "store" => (Severity::Error, "invalid-metadata"),
            _ => (Severity::Warning, "invalid-debug-info"),
        };
        assert_eq!((found.severity, found.code), expected, "{new}");
        assert!(edited[found.span.range()].starts_with(place), "{new}: {found:?}");
        // Nothing leads LLVM to that location.
        assert!(place == "!103936" || complains(&edited) != Some(false), "{new}");
        db.edit(file, start..start + new.len(), old).unwrap();
    }
}

#[test]
fn a_ring_of_scopes_ends() {
    assert_eq!(diagnostics(&DESCRIBED.replace("Block(scope: !101000", "Block(scope: !102400")), []);
}

#[test]
fn an_edit_elsewhere_breaks_and_mends_what_depends_on_it() {
    let text = "@g = global i8 0\n%t = type { i8 }\nattributes #0 = { noinline }\n!0 = !{i8 0, i8 2}
define void @f() optnone #0 {\n  %a = alloca %t\n  %b = load i8, ptr @g, !range !0\n  ret void\n}\n";
    let mut db = Database::new();
    let file = db.load("a.ll", text.to_owned()).unwrap();
    let mut checker = Checker::new(&db, file);
    for (old, new, code) in [
        ("global", "addrspace(1) global", "type-mismatch"),
        ("{ i8 }", "opaque", "unsized-type"),
        ("noinline", "cold", "invalid-attribute"),
        ("i8 2", "i8 0", "invalid-metadata"),
    ] {
        assert_eq!(checker.check(&db), []);
        let start = text.find(old).unwrap();
        db.edit(file, start..start + old.len(), new).unwrap();
        assert_eq!(Vec::from_iter(checker.check(&db).iter().map(|found| found.code)), [code]);
        db.edit(file, start..start + new.len(), old).unwrap();
    }
}

#[test]
fn an_intrinsic_has_its_effects_without_attributes() {
    let calls =
        "%a = call i32 @llvm.smax.i32(i32 %i, i32 1)\n%b = call float @llvm.fabs.f32(float %f)
call void @llvm.memset.p0.i32(ptr %p, i8 0, i32 %i, i1 false)\ncall void @llvm.trap()";
    let text = in_function(calls) + "declare i32 @llvm.smax.i32(i32, i32)\n";
    let output = optimised("a.ll", &text, "local");
    let kept = ["smax", "fabs", "memset", "trap"]
        .map(|name| output.lines().any(|line| line.contains("call ") && line.contains(name)));
    assert_eq!(kept, [false, false, true, true]);
}

#[test]
fn a_hover_explains_instructions_and_intrinsics() {
    let body = "%a = atomicrmw add ptr %p, i32 1 seq_cst ; udiv\n%b = call i32 @llvm.smax.i32(i32 %a, i32 1)";
    let (text, db) = (in_function(body), Database::new());
    let file = db.load("a.ll", text.clone()).unwrap();
    let hover = |word| ide::hover(&db, file, text.find(word).unwrap() + 1);
    let atomic = hover("atomicrmw").unwrap();
    assert_eq!(&text[atomic.span.range()], "atomicrmw");
    assert!(atomic.markdown.starts_with("```llvm\natomicrmw [volatile] OPERATION"));
    assert_eq!((hover("add ptr"), hover("udiv")), (None, None));
    let greater = hover("@llvm.smax").unwrap().markdown;
    assert!(greater.contains("T0 @llvm.smax(T0, T0)") && greater.contains("greater"), "{greater}");
}
