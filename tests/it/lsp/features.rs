//! Each feature, on LLVM IR and SPIR-V.

use serde_json::{Value, json};

use super::client::{Client, each, strings, usual_capabilities};
use super::{BRANCH, LOOP};
use crate::support::{optimised, snapshot};

#[test]
fn diagnostics_are_complete_and_point_to_related_places() {
    let mut client = Client::with("a.ll", LOOP);
    client.edit("ret i32 %i", "ret i32 %next");
    let found = client.edit("ptr @seed", "ptr @sed");
    assert_eq!(each(&found, |found| client.show(&found["range"])), ["22:%next", "26:@sed"]);
    assert_eq!(strings(&found, "code"), ["dominance", "undefined-name"]);
    assert_eq!(client.show(&found[0]["relatedInformation"][0]["location"]["range"]), "17:%next");
    client.edit("ret i32 %next", "ret i32 %i");
    assert_eq!(client.edit("@sed", "@seed"), json!([]));
    client.finish();
}

#[test]
fn every_kind_of_name_has_a_definition_and_references() {
    let mut client = Client::with("a.ll", LOOP);
    for (needle, references, definition) in [
        ("[ %ne‸xt", &["13:%next", "17:%next"][..], 1),
        ("%i, %n‸\n", &["7:%n", "10:%n", "10:%n", "14:%n"], 0),
        ("label ‸%head", &["11:%head", "12:head", "18:%head"], 1),
        ("@jump, %‸target", &["3:%target", "36:%target", "37:target"], 2),
        ("call i32 @‸sum", &["7:@sum", "27:@sum", "31:@sum"], 0),
        ("load %‸pair", &["1:%pair", "4:%pair", "26:%pair"], 0),
        ("!prof !‸0", &["15:!0", "42:!0"], 1),
        ("#‸0 {", &["25:#0", "41:#0"], 1),
    ] {
        assert_eq!(client.places("references", needle), references);
        assert_eq!(client.places("documentHighlight", needle), references);
        assert_eq!(client.places("definition", needle), [references[definition]]);
    }
    assert_eq!(client.places("definition", "%3, %‸1"), ["26:%2 = load %pair, ptr @seed"]);
    let mut params = client.at("%‸three = ");
    params["context"] = json!({ "includeDeclaration": false });
    let uses = client.request("textDocument/references", params);
    assert_eq!(each(&uses, |found| client.show(&found["range"])), ["17:%three"]);
}

#[test]
fn a_spirv_id_is_one_name_in_the_whole_module() {
    let mut client = Client::with("a.spvasm", BRANCH);
    for needle in ["OpName %‸three", "%‸three = ", "%n %‸three"] {
        assert_eq!(client.places("references", needle), ["4:%three", "14:%three", "15:%three"]);
        assert!(client.hover(needle).contains("Always `3`"));
    }
    assert_eq!(client.rename("%‸yes = ", "then"), Ok(BRANCH.replace("%yes", "%then")));
    assert_eq!(client.rename("%one %‸two", "second"), Ok(BRANCH.replace("%two", "%second")));
    assert_eq!(
        client.rename("%‸twice = ", "result"),
        Err("`%result` is already defined".to_owned())
    );
    let outline = client.request("textDocument/documentSymbol", client.whole());
    assert_eq!(
        strings(&outline, "name"),
        ["%bool", "%int", "%one", "%two", "%signature", "%pick", "%outer"]
    );
    assert!(client.hover("Call %int %‸pick").ends_with("Callers: `%outer`"));
    assert_eq!(client.completions("OpBranch %‸merge"), ["%yes", "%merge"]);
    assert!(client.completions("= OpIM‸ul").contains(&"OpIMul".to_owned()));
}

#[test]
fn rename_reaches_every_use_and_keeps_the_meaning() {
    let mut client = Client::with("a.ll", LOOP);
    let range = client.ask("prepareRename", "%‸three = ");
    assert_eq!(client.show(&range), "9:three");
    assert_eq!(client.rename("%‸three = ", "%step"), Ok(LOOP.replace("%three", "%step")));
    assert_eq!(client.rename("‸target:", "a b"), Ok(LOOP.replace("target", "\"a b\"")));
    assert_eq!(client.rename("!prof !‸0", "7"), Ok(LOOP.replace("!0", "!7")));
    let own_comdat = LOOP.replace("@sum", "@total").replace("comdat {", "comdat($sum) {");
    assert_eq!(client.rename("@‸sum", "total"), Ok(own_comdat));
    let other_comdat = LOOP.replace("$sum", "$group").replace("comdat {", "comdat($group) {");
    assert_eq!(client.rename("$‸sum", "group"), Ok(other_comdat));
    let numbered_entry = LOOP.replace("%0", "%count").replace("#0 {\n", "#0 {\n1:\n");
    assert_eq!(client.rename("@main(i32 %‸0", "count"), Ok(numbered_entry));
}

#[test]
fn rename_refuses_clashes_and_invalid_names() {
    let mut client = Client::with("a.ll", LOOP);
    for (needle, name, reason) in [
        ("%‸three = ", "next", "`%next` is already defined"),
        ("%‸three = ", "\"head\"", "`%head` is already defined"),
        ("@‸sum", "main", "`@main` is already defined"),
        ("%‸three = ", "12", "`12` is not a valid name here"),
        ("%‸three = ", "", "`` is not a valid name here"),
        ("!prof !‸0", "x", "`x` is not a valid name here"),
        ("%3, %‸1", "x", "`%1` has no written definition"),
        ("@‸sum", "llvm.sum", "`@llvm.sum` is a reserved name"),
        ("ad‸d i32", "x", "there is no name here"),
    ] {
        assert_eq!(client.rename(needle, name), Err(reason.to_owned()));
    }
}

#[test]
fn rename_refuses_intrinsics() {
    let mut client = Client::with("a.ll", "declare void @llvm.trap()\n!llvm.ident = !{}\n");
    for name in ["@llvm.trap", "!llvm.ident"] {
        let needle = name.replace('.', "‸.");
        assert_eq!(client.rename(&needle, "x"), Err(format!("`{name}` is a reserved name")));
    }
}

#[test]
fn hover_tells_what_the_analyses_know() {
    let mut client = Client::with("a.ll", LOOP);
    let needles =
        ["%i, %‸three", "%‸i = ", "‸head:", "‸body:", "‸lost:", "@‸sum", "ptr @‸seed", "!prof !‸0"];
    snapshot("lsp-hover", &needles.map(|needle| client.hover(needle)).join("\n\n---\n\n"));
}

#[test]
fn a_name_cannot_break_out_of_its_code_span() {
    let text = "define void @\"``` *x*\"() {\n  call void @\"``` *x*\"()\n  ret void\n}\n";
    let hover = Client::with("a.ll", text).hover("@‸");
    assert!(
        hover.starts_with("````llvm\n") && hover.ends_with("```` @\"``` *x*\" ````"),
        "{hover}"
    );
}

#[test]
fn hints_show_constants() {
    let mut client = Client::with("a.ll", LOOP);
    let hints = client.request("textDocument/inlayHint", client.whole());
    assert_eq!(strings(&hints, "label"), ["= 3"]);
    assert_eq!(hints[0]["position"], client.at("%three‸")["position"]);
    assert_eq!(client.ask("inlayHint", "‸ret void"), json!([]));
}

#[test]
fn outline_folds_and_workspace_symbols_show_the_structure() {
    let mut client = Client::with("a.ll", LOOP);
    let outline = client.request("textDocument/documentSymbol", client.whole());
    assert_eq!(
        strings(&outline, "name"),
        ["%pair", "$sum", "@table", "@seed", "@sum", "@main", "@jump"]
    );
    assert_eq!(
        strings(&outline[4]["children"], "name"),
        ["%entry", "%head", "%body", "%lost", "%done"]
    );
    assert_eq!(client.show(&outline[4]["selectionRange"]), "7:@sum");

    let folds = client.request("textDocument/foldingRange", client.whole());
    let folds = each(&folds, |fold| format!("{}-{}", fold["startLine"], fold["endLine"]));
    assert_eq!(folds[..4], ["6-22", "7-10", "11-14", "15-17"]);

    client.open("b.ll", "declare void @SUMMARY()\n");
    let found = client.request("workspace/symbol", json!({ "query": "@sm" }));
    assert_eq!(strings(&found, "name"), ["@sum", "@SUMMARY"]);
    assert_eq!(found[1]["location"]["uri"], client.uri);
}

#[test]
fn the_call_hierarchy_goes_both_ways() {
    let mut client = Client::with("a.ll", LOOP);
    let sum = client.ask("prepareCallHierarchy", "call i32 @‸sum")[0].clone();
    let incoming = client.request("callHierarchy/incomingCalls", json!({ "item": sum }));
    assert_eq!(each(&incoming, |call| call["from"]["name"].clone()), ["@main"]);
    assert_eq!(
        each(&incoming[0]["fromRanges"], |range| client.show(range)),
        ["27:@sum", "31:@sum"]
    );
    let outgoing =
        client.request("callHierarchy/outgoingCalls", json!({ "item": incoming[0]["from"] }));
    assert_eq!(each(&outgoing, |call| call["to"].clone()), [sum]);
    assert_eq!(outgoing[0]["fromRanges"], incoming[0]["fromRanges"]);
}

/// Each token as its line, its text, its type and its modifiers.
pub fn tokens(client: &mut Client, method: &str, params: Value) -> Vec<String> {
    let hello = Client::of(nestdb::lsp::Server::new()).request("initialize", json!({}));
    let legend = &hello["capabilities"]["semanticTokensProvider"]["legend"];
    let data = client.request(&format!("textDocument/semanticTokens/{method}"), params);
    let (mut line, mut column) = (0, 0);
    let data = each(&data["data"], |number| number.as_u64().unwrap() as usize);
    let tokens = data.chunks(5).map(|token| {
        (line, column) = (line + token[0], token[1] + if token[0] == 0 { column } else { 0 });
        let [start, end] =
            [column, column + token[2]].map(|at| json!({ "line": line, "character": at }));
        let modifiers =
            (0..4).filter(|bit| token[4] >> bit & 1 == 1).map(|bit| &legend["tokenModifiers"][bit]);
        let style = [&legend["tokenTypes"][token[3]]].into_iter().chain(modifiers);
        let style: Vec<&str> = style.map(|name| name.as_str().unwrap()).collect();
        format!("{} {}", client.show(&json!({ "start": start, "end": end })), style.join("."))
    });
    tokens.collect()
}

#[test]
fn tokens_colour_names_and_fade_what_has_no_effect() {
    let mut client = Client::with("a.ll", LOOP);
    let whole = client.whole();
    snapshot("lsp-tokens", &tokens(&mut client, "full", whole).join("\n"));
    let cursor = client.at("%un‸used");
    assert_eq!(tokens(&mut client, "range", cursor), ["10:%unused comment.definition.unused"]);
}

#[test]
fn completion_offers_what_may_stand_at_the_cursor() {
    let mut client = Client::with("a.ll", LOOP);
    client.edit("  ret i32 %i", "  %new = add i32 %\n  ret i32 %i");
    let dominating = ["%more", "%i", "%unused", "%three", "%n"];
    let others = ["%head", "%body", "%lost", "%done", "%pair"];
    assert_eq!(client.completions("add i32 %‸\n"), [dominating, others].concat());
    assert_eq!(client.completions("br label %‸head"), others[..4]);
    assert_eq!(client.completions("call i32 @s‸um"), ["@seed", "@sum"]);
    assert_eq!(client.completions("= icm‸p"), ["icmp", "atomicrmw"]);
    assert_eq!(client.completions("[ %ne‸xt")[..1], ["%next"]);
    assert_eq!(client.completions("; Adds‸"), [""; 0]);
    let item = &client.ask("completion", "%i, %th‸ree")["items"][0];
    assert_eq!(
        (client.show(&item["textEdit"]["range"]), &item["detail"]),
        ("17:%th".to_owned(), &json!("i32"))
    );
}

#[test]
fn actions_rewrite_only_the_function_under_the_cursor() {
    let text = format!("{LOOP}define i32 @other() {{\n  %x = add i32 1, 1\n  ret i32 %x\n}}\n");
    let mut client = Client::with("a.ll", &text);
    let actions = client.ask("codeAction", "‸%x = ");
    let titles = strings(&actions, "title");
    assert!(
        titles.contains(&"Apply sccp".to_owned()) && !titles.contains(&"Apply cse".to_owned()),
        "{titles:?}"
    );
    let expected = format!("{LOOP}define i32 @other() {{\n  ret i32 2\n}}\n");
    assert_eq!((&*titles[0], client.applied(&actions[0]["edit"])), ("Apply local", expected));
    assert_eq!(client.ask("codeAction", "‸@seed = "), json!([]));
}

#[test]
fn an_action_is_worked_out_when_it_is_chosen() {
    let mut code_action = usual_capabilities()["textDocument"]["codeAction"].clone();
    code_action["resolveSupport"] = json!({ "properties": ["edit"] });
    code_action["dataSupport"] = true.into();
    let workspace = json!({ "workspaceEdit": { "documentChanges": true } });
    let mut client = Client::new(
        json!({ "textDocument": { "codeAction": code_action }, "workspace": workspace }),
    );
    client.open("a.spvasm", BRANCH);
    let action = client.ask("codeAction", "‸%small = ")[0].clone();
    assert_eq!(action["edit"], Value::Null);
    let edit = client.request("codeAction/resolve", action.clone())["edit"].clone();
    assert_eq!(edit["documentChanges"][0]["textDocument"]["version"], 1);
    assert_eq!(client.applied(&edit), optimised("a.spvasm", BRANCH, "local"));
    client.edit("%int 2", "%int 5");
    assert_eq!(client.error("codeAction/resolve", action)["code"], -32801);
}

#[test]
fn commands_return_optimised_text_and_pictures() {
    let mut client = Client::with("a.ll", LOOP);
    let command = |client: &Client, name: &str, options: &[(&str, &str)]| {
        let mut argument = client.at("‸%three = ");
        options.iter().for_each(|&(key, value)| argument[key] = value.into());
        json!({ "command": name, "arguments": [argument] })
    };
    let mut run = |name, options| {
        let result = client.request("workspace/executeCommand", command(&client, name, options));
        result.as_str().unwrap().to_owned()
    };
    let local = run("nestdb.optimise", &[]);
    assert!(
        local.contains("add i32 %i, 3") && optimised("a.ll", LOOP, "local").contains(&local),
        "{local}"
    );
    assert!(run("nestdb.optimise", &[("pipeline", "dce")]).contains("add i32 %i, %three"));
    assert!(run("nestdb.picture", &[]).starts_with("digraph"));
    assert!(
        run("nestdb.picture", &[("view", "dom"), ("format", "text")])
            .starts_with("dominators of sum")
    );
    let error = client.error(
        "workspace/executeCommand",
        command(&client, "nestdb.optimise", &[("pipeline", "scp")]),
    );
    assert_eq!(error["message"], "there is no phase `scp`; did you mean `sccp`?");
}

#[test]
fn a_broken_line_still_takes_part() {
    let mut client = Client::with("a.ll", LOOP);
    assert_ne!(client.edit("  %next = add i32 %i,", "  %next = ad @main i32 %i,"), json!([]));
    assert_eq!(client.places("definition", "%i, %‸three"), ["9:%three"]);
    assert_eq!(client.places("references", "define i32 @‸main"), ["17:@main", "25:@main"]);
    assert_eq!(client.rename("%‸three = ", "step"), Ok(client.text.replace("%three", "%step")));
    assert!(client.hover("‸body:").contains("Predecessors: `%head`"));
}

#[test]
fn a_setting_turns_the_lints_on_and_a_hover_shows_a_range() {
    let text =
        "define i8 @f(i8 %x) {\n  %low = and i8 %x, 0\n  %y = udiv i8 1, %low\n  ret i8 %y\n}\n";
    Client::with("a.ll", text);
    let mut client = Client::of(nestdb::lsp::Server::new());
    let settings = json!({ "lint": true });
    client.request(
        "initialize",
        json!({ "capabilities": usual_capabilities(), "initializationOptions": settings }),
    );
    client.notify("initialized", json!({}));
    assert_eq!(strings(&client.open("a.ll", text), "code"), ["division-by-zero"]);
    assert_eq!(client.edit("%x, 0", "%x, 3"), json!([]));
    assert!(client.hover("%‸low").contains("Within `0..=3`"));
}
