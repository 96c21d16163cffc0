//! What is particular to MLIR: regions, scopes, unknown dialects and `nestdb.toml`.

use serde_json::{Value, json};

use super::client::{Client, each, strings};
use super::features::tokens;
use crate::ods_saves::{USERS, Workspace};
use crate::support::snapshot;

const NESTED: &str = include_str!("../../cases/ide/nested.mlir");

#[test]
fn columns_are_utf16_and_past_the_end_is_nothing() {
    let mut client = Client::usual();
    client.open("a.mlir", include_str!("../../cases/lsp/utf16-columns.mlir"));
    let mut definition = |line: u32, character: u32| {
        let mut params = client.whole();
        params["position"] = json!({ "line": line, "character": character });
        each(&client.request("textDocument/definition", params), |found| found["range"].clone())
    };
    let [start, end] = [45, 50].map(|character| json!({ "line": 3, "character": character }));
    assert_eq!(definition(5, 64), [json!({ "start": start, "end": end })]);
    assert_eq!([definition(4, 50), definition(99, 0)].concat(), [] as [Value; 0]);
}

fn nested() -> Client {
    let mut client = Client::usual();
    let severities = each(&client.open("a.mlir", NESTED), |found| found["severity"].clone());
    assert!(!severities.contains(&json!(1)));
    client
}

#[test]
fn names_are_found_within_their_scopes() {
    let mut client = nested();
    for (needle, references) in [
        ("%‸inner = arith.subi", &["20:%inner", "21:%inner"][..]),
        ("%‸both#1", &["12:%both", "13:%both", "13:%both"]),
        ("cf.br ^‸done", &["23:^done", "25:^done", "26:^done"]),
        ("(!‸word)", &["1:!word", "4:!word", "12:!word"]),
        ("loc(#‸place", &["2:#place", "10:#place"]),
        ("toy.call @‸generic", &["30:\"generic\"", "36:@generic"]),
        ("func.call @‸generic", &["41:@generic", "42:@generic"]),
        ("twist %‸x", &["34:%x", "35:%x"]),
    ] {
        assert_eq!(client.places("references", needle), references);
    }
}

#[test]
fn rename_follows_the_scopes() {
    let mut client = nested();
    assert_eq!(client.rename("%‸both#1", "two_more"), Ok(NESTED.replace("%both", "%two_more")));
    assert_eq!(client.rename("%‸next = ", "inner"), Ok(NESTED.replace("%next", "%inner")));
    assert_eq!(client.rename("^‸left:", "four"), Ok(NESTED.replace("^left", "^four")));
    let quoted =
        NESTED.replace("\"generic\"", "\"a b\"").replace("toy.call @generic", "toy.call @\"a b\"");
    assert_eq!(client.rename("toy.call @‸generic", "a b"), Ok(quoted));
    assert!(client.rename("func.call @‸generic", "total").is_ok());
    for (needle, name) in
        [("%‸next = ", "%two"), ("%‸two = ", "%both"), ("^‸left:", "^done"), ("@‸pair", "@total")]
    {
        assert_eq!(client.rename(needle, name), Err(format!("`{name}` is already defined")));
    }
}

#[test]
fn completion_sees_outwards_but_not_into_other_regions() {
    let mut client = nested();
    let outer = ["%four", "%two", "%c1", "%c0", "%n", "%flag"];
    let in_loop = ["%both#0", "%both#1", "%i", "%so_far"];
    assert_eq!(client.completions("addi %‸both"), [&in_loop[..], &outer].concat());
    assert_eq!(client.completions("subi %‸sum"), [&["%sum"][..], &outer].concat());
    assert_eq!(
        client.completions("return %‸result"),
        [&["%result", "%chosen", "%sum"][..], &outer].concat()
    );
    assert_eq!(client.completions("toy.return %‸y"), ["%y", "%x"]);
    assert_eq!(client.completions("cf.br ^‸done"), ["^left", "^done"]);
    assert_eq!(
        client.completions("func.call @‸pair"),
        ["@pair", "@total", "@generic", "@foreign", "@inner"]
    );
    assert_eq!(client.completions("= arith.mul‸i")[..2], ["arith.muli", "arith.mulf"]);
}

#[test]
fn unknown_ops_are_part_of_the_structure() {
    let mut client = nested();
    let outline = client.request("textDocument/documentSymbol", client.whole());
    let names =
        ["!word", "#place", "@pair", "@total", "@generic", "@foreign", "@inner", "@generic"];
    assert_eq!(strings(&outline, "name"), names);
    let needles = [
        "toy.call @‸generic",
        "@‸foreign",
        "@‸total",
        "%‸four = ",
        "%‸both#1",
        "%‸y = ",
        "^‸left:",
    ];
    snapshot("lsp-hover-mlir", &needles.map(|needle| client.hover(needle)).join("\n\n---\n\n"));
    assert_eq!(
        strings(&client.request("textDocument/inlayHint", client.whole()), "label"),
        ["= 4"]
    );
    let action = client.ask("codeAction", "‸%four = ")[0].clone();
    assert!(client.applied(&action["edit"]).contains("arith.constant 4 : i32"));
}

#[test]
fn a_dialect_file_takes_effect_without_a_restart() {
    let folder = tempfile::tempdir().unwrap();
    let text = "func.func @f(%a: i32) {\n  %b = \"toy.neg\"(%a) : (i32) -> i32\n  return\n}\n";
    let mut client =
        Client::new(json!({ "workspace": { "semanticTokens": { "refreshSupport": true } } }));
    client.open(&format!("{}/a.mlir", folder.path().display()), text);
    let style_of_operand =
        |client: &mut Client| tokens(client, "range", client.at("(%‸a)")).concat();
    assert_eq!(style_of_operand(&mut client), "2:%a parameter");

    let config = folder.path().join("nestdb.toml");
    let save = |text| {
        let draft = folder.path().join("draft");
        std::fs::write(&draft, text).and_then(|()| std::fs::rename(&draft, &config)).unwrap();
    };
    save("[[op]]\nname = \"toy.neg\"\neffects = \"none\"\n");
    client.wait(|message| message["method"] == "workspace/semanticTokens/refresh");
    assert_eq!(client.diagnostics(), json!([]));
    assert_eq!(style_of_operand(&mut client), "2:%a comment.unused");

    save("[[op]]\nname = 1\n");
    client.notify("workspace/didChangeWatchedFiles", json!({ "changes": [] }));
    let complaint = client.wait(|message| message["method"] == "window/showMessage");
    assert!(
        complaint["params"]["message"].as_str().unwrap().contains("nestdb.toml:2:8: "),
        "{complaint}"
    );
    assert_eq!(style_of_operand(&mut client), "2:%a parameter");
}

#[test]
fn a_saved_ods_file_updates_diagnostics_and_hover() {
    let Some(workspace) = Workspace::new() else { return };
    let mut client = Client::usual();
    let errors = |diagnostics: Value| {
        let errors = diagnostics.as_array().unwrap().iter().filter(|it| it["severity"] == 1);
        errors.map(|it| it["range"]["start"]["line"].as_u64().unwrap()).collect::<Vec<_>>()
    };
    assert_eq!(errors(client.open(workspace.path("a.mlir").to_str().unwrap(), USERS)), [0; 0]);
    assert!(client.hover("toy.‸add").contains("Adds two integers"));

    workspace.save("\"wrap\"", "\"warp\"");
    assert_eq!(errors(client.diagnostics()), [1]);
    assert_eq!(errors(client.edit("wrap", "warp")), [0; 0]);

    workspace.save("Adds two integers", "Sums");
    client.notify("workspace/didChangeWatchedFiles", json!({ "changes": [] }));
    assert_eq!(errors(client.diagnostics()), [0; 0]);
    assert!(client.hover("toy.‸add").contains("Sums"));
}

#[test]
fn ten_thousand_nested_regions_are_served() {
    let mut client = Client::usual();
    assert_eq!(client.open("a.mlir", &crate::limits::nested_regions(10_000)), json!([]));
    assert_eq!(client.places("definition", "use\"(%‸x").len(), 1);
    assert!(client.hover("%‸x = ").contains("i1"));
    for feature in ["foldingRange", "documentSymbol", "semanticTokens/full"] {
        let answer = client.request(&format!("textDocument/{feature}"), client.whole());
        assert!(!answer.is_null() && answer != json!([]), "{feature}");
    }
    assert_eq!(client.edit("andi %c", "andi %none").as_array().unwrap().len(), 1);
}
