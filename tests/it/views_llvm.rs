//! The trees of random functions against those that `opt` prints.

use std::collections::BTreeSet;

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use serde_json::Value;

use crate::support::{nestdb, run, tool};

/// Functions with irreducible, endless and unreachable parts. No two blocks share a name.
fn random_functions() -> String {
    let mut rng = SmallRng::seed_from_u64(4);
    let mut text = String::new();
    for function in 0..400 {
        let (size, reach): (i32, i32) = (rng.random_range(2..20), rng.random_range(2..8));
        text += &format!("define void @f{function}(i1 %c) {{\n");
        for block in 0..size {
            let [a, b] = [1, reach].map(|back| {
                let target = (block + rng.random_range(-back..=reach)).clamp(1, size - 1);
                format!("label %f{function}.{target}")
            });
            let end = match rng.random_range(0..16) {
                _ if block == size - 1 && function % 3 != 0 => "ret void".to_owned(),
                0 => "unreachable".to_owned(),
                1..8 => format!("br {a}"),
                _ => format!("br i1 %c, {a}, {b}"),
            };
            text += &format!("f{function}.{block}:\n  {end}\n");
        }
        text += "}\n";
    }
    text
}

/// What `opt`'s printer says of the random functions, and the value of `key` for each in `view`.
fn both(printer: &str, view: &str, key: &str) -> Option<(String, Vec<Value>)> {
    let text = random_functions();
    let theirs =
        run(tool("opt-22")?, &[&format!("-passes=print<{printer}>"), "-disable-output"], &text);
    assert_eq!(theirs.status, 0, "{}", theirs.err);
    let ours = nestdb(&["show", view, "-", "--from", "llvm", "--format", "json"], &text).text();
    let ours: Vec<Value> = serde_json::from_str(&ours).unwrap();
    Some((theirs.err, ours.iter().map(|function| function[key].clone()).collect()))
}

/// Each node with its parent, from lines such as `[2] name`. `name_of` picks the name out.
fn links(dump: &str, name_of: impl Fn(&str) -> Option<&str>) -> BTreeSet<(String, Option<String>)> {
    let (mut links, mut path) = (BTreeSet::new(), Vec::new());
    for line in dump.lines() {
        let Some((depth, rest)) =
            line.trim().strip_prefix('[').and_then(|line| line.split_once("] "))
        else {
            continue;
        };
        let name = name_of(rest).map(str::to_owned);
        path.resize(depth.parse().unwrap(), None);
        links.extend(name.clone().map(|name| (name, path.last().cloned().flatten())));
        path.push(name);
    }
    links
}

#[test]
fn dominators_and_post_dominators_are_llvms() {
    for (printer, view) in [("domtree", "dom"), ("postdomtree", "postdom")] {
        let Some((theirs, ours)) = both(printer, view, "parents") else { return };
        let ours = ours.iter().flat_map(|parents| parents.as_object().unwrap());
        let ours = ours.map(|(block, parent)| (block.clone(), parent.as_str().map(str::to_owned)));
        assert_eq!(
            BTreeSet::from_iter(ours),
            links(&theirs, |rest| rest.strip_prefix('%')?.split(' ').next())
        );
    }
}

#[test]
fn regions_are_llvms() {
    let Some((theirs, ours)) = both("regions", "regions", "regions") else { return };
    let name = |region: &Value| {
        let exit = region["exit"].as_str().unwrap_or("<Function Return>");
        format!("{} => {exit}", region["entry"].as_str().unwrap())
    };
    let ours = ours.iter().flat_map(|regions| {
        let parent = |region: &Value| Some(name(&regions[region["parent"].as_u64()? as usize]));
        regions.as_array().unwrap().iter().map(move |region| (name(region), parent(region)))
    });
    assert_eq!(BTreeSet::from_iter(ours), links(&theirs, |rest| Some(rest)));
}

#[test]
fn loops_are_llvms() {
    let Some((theirs, ours)) = both("loops", "loops", "loops") else { return };
    let theirs = theirs.lines().filter_map(|line| {
        let (depth, blocks) = line.split_once("Loop at depth ")?.1.split_once(" containing: ")?;
        let blocks = blocks.split(',').map(|block| {
            let name = block[1..].split('<').next().unwrap();
            (name, block.contains("<header>"), block.contains("<latch>"))
        });
        Some((depth.parse::<u64>().unwrap(), BTreeSet::from_iter(blocks)))
    });
    let ours = ours.iter().flat_map(|loops| loops.as_array().unwrap()).map(|found| {
        let blocks = found["blocks"].as_array().unwrap().iter().map(|block| {
            let is_latch = found["latches"].as_array().unwrap().contains(block);
            (block.as_str().unwrap(), found["header"] == *block, is_latch)
        });
        (found["depth"].as_u64().unwrap(), BTreeSet::from_iter(blocks))
    });
    assert_eq!(BTreeSet::from_iter(ours), BTreeSet::from_iter(theirs));
}
