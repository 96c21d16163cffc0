//! `nestdb show`, and the queries behind it.

use nestdb::Database;
use nestdb::render::{RenderError, Selection, SelectionError, Style, View, render};
use nestdb::source::File;
use serde_json::{Value, json};

use crate::support::{cases, nestdb, run, snapshot, tool};

const CONTROL_FLOW: [&str; 5] = ["cfg", "dom", "postdom", "regions", "loops"];
const SHAPE_QUERIES: [&str; 5] =
    ["dominators", "post_dominators", "frontiers", "loops", "sese_regions"];

fn case(name: &str) -> String {
    cases("views").into_iter().find(|(own, _)| own == name).unwrap().1
}

fn shown(path: &str, text: &str, view: &str, style: Style) -> Result<String, RenderError> {
    let db = Database::new();
    let selection = Selection::all(&db, db.load(path, text.to_owned()).unwrap());
    assert_eq!(selection.diagnostics(&db), []);
    render(&db, &selection, View::named(view).unwrap(), style)
}

fn json_of(name: &str, view: &str) -> Value {
    serde_json::from_str(&shown(name, &case(name), view, Style::Json).unwrap()).unwrap()
}

/// A function of `depth` loops, each within the last.
fn nested_loops(depth: usize) -> String {
    let mut text = "define void @f(i1 %c) {\n  br label %h1\n".to_owned();
    for n in 1..=depth {
        let inner = if n == depth { format!("l{n}") } else { format!("h{}", n + 1) };
        text += &format!(
            "h{n}:\n  br label %{inner}\nl{n}:\n  br i1 %c, label %h{n}, label %l{}\n",
            n - 1
        );
    }
    text + "l0:\n  ret void\n}\n"
}

#[test]
fn every_case_as_text() {
    for (name, text) in cases("views") {
        let views = CONTROL_FLOW.iter().chain(&["calls"]);
        let texts = views
            .map(|view| format!("# {view}\n{}", shown(&name, &text, view, Style::Text).unwrap()));
        snapshot(&format!("views-{name}"), &texts.collect::<Vec<_>>().join("\n"));
    }
}

#[test]
fn a_picture_has_code_labels_back_edges_dead_blocks_and_frames() {
    snapshot("views-picture", &shown("a.ll", &case("tangle.ll"), "loops", Style::Dot).unwrap());
}

#[test]
fn each_endless_loop_has_one_root() {
    let parents = json!({
        "entry": null, "pick": null, "spin": null, "head": "mid", "mid": "tail", "tail": null, "done": null,
    });
    assert_eq!(
        json_of("postdom-endless-loops.ll", "postdom"),
        json!([{"function": "route", "region": 0, "parents": parents}])
    );
}

#[test]
fn code_that_can_hang_forms_no_region() {
    let functions = json_of("regions-no-exit.ll", "regions");
    let bounds = |function: usize| {
        let regions = functions[function]["regions"].as_array().unwrap().iter();
        Value::from_iter(
            regions.map(|region| json!([region["entry"], region["exit"], region["parent"]])),
        )
    };
    assert_eq!(bounds(0), json!([["entry", null, null]]));
    assert_eq!(bounds(1), json!([["entry", null, null]]));
    assert_eq!(bounds(2), json!([["entry", null, null], ["jump", "join", 0]]));
}

#[test]
fn loops_list_latches_exits_and_irreducible_cycles() {
    let tangle = &json_of("tangle.ll", "loops")[0];
    let loops = json!([
        {"header": "outer", "blocks": ["outer", "left", "right"], "depth": 1, "latches": ["right"], "exits": ["done"]},
        {"header": "left", "blocks": ["left"], "depth": 2, "latches": ["left"], "exits": ["right"]},
    ]);
    assert_eq!(tangle["loops"], loops);
    assert_eq!(
        tangle["irreducible"],
        json!([{"entries": ["left", "right"], "blocks": ["left", "right"]}])
    );
}

#[test]
fn calls_are_counted_and_recursion_is_marked() {
    let calls = json!([{"callee": "log", "count": 2}, {"callee": "guarded", "count": 1, "recursive": true}]);
    assert_eq!(
        json_of("tangle.ll", "calls")[0],
        json!({"function": "tangle", "calls": calls, "indirect": 1})
    );
}

#[test]
fn names_that_differ_only_in_their_quotes_keep_them() {
    let text = "define void @f() {\n  br label %1\n1:\n  br label %\"1\"\n\"1\":\n  br label %\"2\"\n\"2\":\n  ret void\n}\n";
    let shown: Value =
        serde_json::from_str(&shown("a.ll", text, "dom", Style::Json).unwrap()).unwrap();
    assert_eq!(shown[0]["parents"], json!({"0": null, "1": "0", "\"1\"": "1", "2": "\"1\""}));
}

#[test]
fn names_stay_text() {
    let (function, entry, side) = (r#"a"<b>&amp;\N"#, "</td>]]>", r#"\G " \"#);
    let parents = json!({entry: null, side: entry, "\x1b[2J\n": entry});
    assert_eq!(
        json_of("names.ll", "dom"),
        json!([{"function": function, "region": 0, "parents": parents}])
    );
    let ran =
        nestdb(&["show", "dom", "-", "--from", "llvm", "--function", function], case("names.ll"));
    assert!(!ran.text().contains('\x1b'));

    if tool("dot").is_some() {
        let svg = shown("a.ll", &case("names.ll"), "regions", Style::Svg).unwrap();
        for text in
            [r"regions of a&quot;&lt;b&gt;&amp;amp;\N<", ">&lt;/td&gt;]]&gt;<", r">\G &quot; \<"]
        {
            assert!(svg.contains(text), "{text} is not in {svg}");
        }
    }
}

#[test]
fn graphviz_draws_every_view_without_complaint() {
    let Some(dot) = tool("dot") else { return };
    let mut graphs = String::new();
    for (name, text) in cases("views") {
        graphs.extend(View::names().map(|view| shown(&name, &text, view, Style::Dot).unwrap()));
    }
    let ran = run(dot, &["-Tsvg"], graphs);
    assert_eq!((ran.status, ran.err.as_str()), (0, ""));
}

#[test]
fn the_functions_of_a_file_are_stacked_in_one_svg() {
    if tool("dot").is_none() {
        return;
    }
    let svg = shown("a.ll", &case("tangle.ll"), "cfg", Style::Svg).unwrap();
    assert_eq!((svg.matches("<svg ").count(), svg.matches("</svg>").count()), (1, 1));
    assert_eq!(svg.matches(r#"<g transform="translate(0 "#).count(), 2);
    assert_eq!(svg.matches(r#"<g transform="translate(0 0)"#).count(), 1);
}

#[test]
fn the_picture_in_the_docs_shows_what_the_command_draws() {
    if tool("dot").is_none() {
        return;
    }
    // Positions differ between versions of Graphviz, and words do not.
    let words = |svg: &str| {
        let texts = svg.lines().filter_map(|line| line.strip_suffix("</text>")?.rsplit_once('>'));
        let mut words: Vec<String> = texts.map(|(_, text)| text.to_owned()).collect();
        words.sort();
        words
    };
    let drawn = words(&shown("a.ll", &case("collatz.ll"), "regions", Style::Svg).unwrap());
    assert!(drawn.contains(&"ret i32 %count".to_owned()));
    assert_eq!(words(include_str!("../../docs/regions.svg")), drawn);
}

#[test]
fn a_file_as_people_save_it_gives_the_same_picture() {
    let text = case("collatz.ll");
    let saved =
        format!("\u{feff}{}", text.trim_end().replace("\n  ", "\n\t").replace('\n', "\r\n"));
    assert_eq!(
        shown("A.LL", &saved, "cfg", Style::Dot).unwrap(),
        shown("a.ll", &text, "cfg", Style::Dot).unwrap()
    );
}

#[test]
fn a_binary_is_drawn_as_its_assembly_and_its_functions_go_by_their_debug_names() {
    let assembly = case("count.spvasm");
    let binary =
        nestdb(&["opt", "-p", "", "-", "--from", "spvasm", "--emit", "spv"], &assembly).out;
    let arguments =
        |from| ["show", "loops", "-", "--from", from, "--function", "count", "--format", "dot"];
    let picture = nestdb(&arguments("spv"), binary).text();
    assert!(
        picture.contains("loops of 2 (count)")
            && picture.contains(">%22 = OpPhi %5 %7 %20 %24 %23<"),
        "{picture}"
    );
    assert_eq!(picture, nestdb(&arguments("spvasm"), assembly).text());
}

#[test]
fn nested_regions_are_numbered_within_their_nearest_symbol() {
    let places = |objects: Value| {
        let objects = objects.as_array().unwrap().iter();
        Value::from_iter(objects.map(|object| json!([object["function"], object["region"]])))
    };
    let expected = json!([
        ["sum", 0],
        ["sum", 1],
        ["sum", 2],
        ["sum", 3],
        ["kernels", 0],
        ["in\"ner", 0],
        ["sum", 0],
        ["library", 0],
        [null, 0],
    ]);
    assert_eq!(places(json_of("nested.mlir", "dom")), expected);
    let arguments =
        ["show", "dom", "-", "--from", "mlir", "--format", "json", "--function", "in\"ner"];
    let inner = nestdb(&arguments, case("nested.mlir")).text();
    assert_eq!(places(serde_json::from_str(&inner).unwrap()), json!([["in\"ner", 0]]));
}

#[test]
fn a_box_leaves_out_the_regions_that_have_their_own() {
    let picture = shown("a.mlir", &case("nested.mlir"), "cfg", Style::Dot).unwrap();
    assert!(picture.contains(">scf.if %c {<br/>  …<br/>}<br/>%next = "), "{picture}");
    assert_eq!(picture.matches("func.call @log").count(), 1);
    assert_eq!(picture.matches("style=dotted").count(), 3);
}

#[test]
fn a_deep_tree_stays_linear_as_text_and_past_a_limit_is_refused() {
    let text = nested_loops(5_000);
    let db = Database::new();
    let selection = Selection::all(&db, db.load("a.ll", text.clone()).unwrap());
    for view in CONTROL_FLOW {
        let shown = render(&db, &selection, View::named(view).unwrap(), Style::Text).unwrap();
        assert!(shown.len() < 5 * text.len(), "{view}");
    }
    for style in [Style::Json, Style::Svg] {
        let error = render(&db, &selection, View::Loops, style).unwrap_err();
        assert!(
            matches!(&error, RenderError::Limit(message) if message.contains("limit")),
            "{error}"
        );
    }
}

#[test]
fn one_function_is_shown_without_parsing_another() {
    let mut db = Database::new();
    let file = db.load("a.ll", case("tangle.ll")).unwrap();
    let log = db.record(|db| {
        let selection = Selection::function(db, file, "@guarded").unwrap();
        assert_eq!(selection.diagnostics(db), []);
        for view in CONTROL_FLOW.iter().chain(&["calls"]) {
            render(db, &selection, View::named(view).unwrap(), Style::Dot).unwrap();
        }
    });
    log.assert_ran("parse", "guarded");
    assert_eq!(log.units_parsed(), 1);
    assert_eq!(
        Selection::function(&db, file, "log").unwrap_err(),
        SelectionError::NoBody("log".into())
    );
}

#[test]
fn the_command_reports_unknown_functions_and_only_the_errors_of_what_it_shows() {
    let text = case("tangle.ll") + "define void @broken() {\n  br label %nowhere\n}\n";
    let show =
        |more: &[&str]| nestdb(&[&["show", "dom", "-", "--from", "llvm"], more].concat(), &text);
    let unknown = show(&["--function", "tangel"]);
    assert!(unknown.status == 2 && unknown.err.contains("did you mean `tangle`?"), "{unknown:?}");
    assert_eq!(show(&["--function", "guarded"]).text(), "dominators of guarded\n0\n├─ 1\n└─ 2\n");
    for broken in [show(&[]), show(&["--function", "broken"])] {
        assert!(
            broken.status == 1 && broken.out.is_empty() && broken.err.contains("<stdin>:37:"),
            "{broken:?}"
        );
    }
}

#[test]
fn the_extension_of_the_output_names_the_format() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.JSON");
    nestdb(
        &["show", "dom", "-", "--from", "llvm", "-o", path.to_str().unwrap()],
        case("collatz.ll"),
    )
    .text();
    let written: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    assert_eq!(written, json_of("collatz.ll", "dom"));
}

/// Asks every query on the shape of `collatz`, and returns every view of the file.
fn ask_everything(db: &Database, file: File) -> Vec<String> {
    file.unit(db, "collatz").unwrap().version(db).cfgs(db)[0].frontiers(db);
    let show = |view| {
        render(db, &Selection::all(db, file), View::named(view).unwrap(), Style::Dot).unwrap()
    };
    CONTROL_FLOW.map(show).to_vec()
}

#[test]
fn only_an_edit_that_moves_an_edge_reruns_the_queries() {
    let mut text = case("collatz.ll");
    let mut db = Database::new();
    let file = db.load("a.ll", text.clone()).unwrap();
    ask_everything(&db, file);
    let edits = [
        ("%n, 3", "%n, 5", 0),
        ("  %down =", "  %spare = add i64 %n, %n\n  %down =", 0),
        ("parity", "test", 0),
        (
            "%more = add i32 %count, 1\n  br label %head",
            "%more = add i32 %count, 1\n  br i1 true, label %head, label %done",
            1,
        ),
    ];
    for (old, new, runs) in edits {
        assert!(text.contains(old));
        text = text.replace(old, new);
        db.replace(file, &text).unwrap();
        let mut views = Vec::new();
        let log = db.record(|db| views = ask_everything(db, file));
        log.assert_ran("parse", "collatz");
        assert_eq!(SHAPE_QUERIES.map(|query| log.count(query, "collatz")), [runs; 5], "{log}");
        let cold = Database::new();
        assert_eq!(views, ask_everything(&cold, cold.load("a.ll", text.clone()).unwrap()));
    }
}
