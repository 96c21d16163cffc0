//! Higher-order programs: their Nests, and the phases on them.

use std::fmt::Write;

use nestdb::Database;
use nestdb::analysis::{FreeVars, Nest, Recursion, Scoping};
use nestdb::ir::Block;
use serde_json::{Value as Json, json};

use crate::seo::check_cases;
use crate::support::{nestdb, optimised};

fn names(list: &Json) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|name| name.as_str().unwrap()).collect()
}

/// A function whose entry mentions the externals, and which has a block for each lambda.
fn as_mlir(program: &Json) -> String {
    let lambdas = program["lambdas"].as_array().unwrap();
    let mut text = String::from("func.func private @use(i32)\nfunc.func @world() {\n");
    let mention = |text: &mut String, from: &str, mentioned: &Json| {
        for name in names(mentioned) {
            let lambda = lambdas.iter().find(|lambda| lambda["name"] == name).unwrap();
            let types = vec!["i32"; names(&lambda["vars"]).len()].join(", ");
            writeln!(text, "  %{from}.{name} = cps.closure ^{name} : !cps.closure<{types}>")
                .unwrap();
        }
        text.push_str("  return\n");
    };
    mention(&mut text, "world", &program["externals"]);
    for lambda in lambdas {
        let name = lambda["name"].as_str().unwrap();
        let vars: Vec<_> =
            names(&lambda["vars"]).iter().map(|var| format!("%{var}: i32")).collect();
        writeln!(text, "^{name}({}):", vars.join(", ")).unwrap();
        for var in names(&lambda["uses_vars"]) {
            writeln!(text, "  call @use(%{var}) : (i32) -> ()").unwrap();
        }
        mention(&mut text, name, &lambda["uses_lambdas"]);
    }
    text + "}\n"
}

fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items = Vec::from_iter(items);
    items.sort();
    items
}

fn check_program(program: &Json) {
    let db = Database::new();
    let unit = db.load("a.mlir", as_mlir(program)).unwrap().unit(&db, "world").unwrap();
    let (version, spelling) = (unit.version(&db), unit.spelling(&db));
    assert_eq!(version.problems(&db), []);
    let (body, defs) = (version.body(&db), version.defs(&db));
    let (nest, free) = (Nest::new(body, defs, Scoping::Variables), FreeVars::new(body, defs));
    let world = Block::new(1);
    let name = |block| match spelling.block(body.block_origin(block)) {
        "" => "<virtual>",
        name => name,
    };
    let components = |block| {
        let found = nest.child_components(block).into_iter().filter(|members| *members != [world]);
        sorted(found.map(|members| sorted(members.into_iter().map(name))))
    };

    let (expected, derived) = (&program["mim"], &program["derived"]);
    assert_eq!(nest.blocks().count() - 2, expected.as_object().unwrap().len());
    assert_eq!(json!(components(nest.root())), derived["root_sccs"]);
    for block in nest.blocks().filter(|&block| block > world) {
        let found = json!({
            "parent": name(nest.parent(block).unwrap()),
            "sibling_deps": sorted(nest.sibling_dependencies(block).map(name)),
            "recursion": match nest.recursion(block) {
                Recursion::None => "none",
                Recursion::Direct => "direct",
                Recursion::Mutual => "mutual",
            },
            "loop_depth": nest.loop_depth(block),
            "sibling_idom": nest.sibling_dominator(block).map(name),
            "child_sccs": components(block),
        });
        assert_eq!(found, expected[name(block)], "{} of {}", name(block), program["name"]);
        assert_eq!(json!(nest.level(block)), derived["level"][name(block)]);
        let vars = free.of(defs.graph().mutable(block)).iter();
        let vars = sorted(vars.map(|&var| spelling.value(body.value_origin(var))));
        assert_eq!(json!(vars), derived["free_vars"][name(block)]);
    }
}

#[test]
fn twelve_programs_have_the_nests_that_mimir_reports() {
    let cases: Json = serde_json::from_str(include_str!("../cases/nests/programs.json")).unwrap();
    assert_eq!(cases["programs"].as_array().unwrap().len(), 12);
    cases["programs"].as_array().unwrap().iter().for_each(check_program);
}

#[test]
fn the_cases_match_their_snapshots() {
    check_cases("closures");
}

#[test]
fn beta_and_eta_settle_together_and_reduce_a_whole_program() {
    let output =
        optimised("a.mlir", include_str!("../cases/closures/beta.mlir"), "fix(beta,eta,local)");
    let once = &output[output.find("@once").unwrap()..];
    assert!(!once.contains('^') && once.contains("arith.constant 9"), "{once}");
}

#[test]
fn closures_print_as_they_were_written() {
    let text = include_str!("../cases/closures/eta.mlir");
    assert_eq!(nestdb(&["opt", "-", "--from", "mlir", "-p", "", "--reprint"], text).text(), text);
}

#[test]
fn closures_and_jumps_are_checked() {
    for (code, message) in [
        ("%k = cps.closure ^b : !cps.closure<f32>\n  return", "the block takes `(i32)`"),
        ("%k = cps.closure ^b : i32\n  return", "`!cps.closure<...>`"),
        ("%k = cps.closure ^a : !cps.closure<>\n  return", "the entry block cannot be a closure"),
        ("%k = cps.closure ^b(%n : i32) : !cps.closure<i32>\n  return", "without arguments"),
        ("%k = cps.closure ^nowhere : !cps.closure<>\n  return", "nowhere"),
        ("cps.jump %c() : !cps.closure<i32>", "the jump passes `()`"),
        ("%k = cps.closure ^b : !cps.closure<i32>\n  cf.br ^c", "does not dominate"),
    ] {
        let text = format!(
            "func.func @f(%n: i32, %c: !cps.closure<i32>) {{\n  {code}\n^c:\n  %late = arith.addi %n, %n : i32\n  \
             return\n^b(%x: i32):\n  %y = arith.addi %x, %n : i32\n  return\n}}\n"
        );
        let text = match message {
            "does not dominate" => text.replace("%x, %n", "%x, %late"),
            "the entry block cannot be a closure" => {
                format!("func.func @f() {{\n^a:\n  {code}\n}}\n")
            }
            _ => text,
        };
        let ran = nestdb(&["check", "-", "--from", "mlir"], text);
        assert!(ran.status == 1 && ran.err.contains(message), "{code}: {}", ran.err);
    }
}
