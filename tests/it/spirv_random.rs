//! Random structured SPIR-V: phases keep it valid and keep its results, and edits give a cold run's.

use std::collections::HashMap;
use std::fmt::Write;

use nestdb::Database;
use nestdb::phase::PhaseMan;
use nestdb::source::{Diagnostic, File};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use crate::spirv::{assembled, disassembled, optimised_binary, reference};

/// Where `break` and `continue` go.
#[derive(Clone, Copy, Default)]
struct Exits {
    breaking: Option<u32>,
    continuing: Option<u32>,
}

/// Writes one function from an integer to an integer, which keeps its state in variables.
struct Generator {
    random: SmallRng,
    text: String,
    last_id: u32,
    name: String,
}

impl Generator {
    fn id(&mut self) -> u32 {
        self.last_id += 1;
        self.last_id
    }

    /// Writes statements, in which `@` starts a local id.
    fn write(&mut self, statements: String) {
        writeln!(self.text, "{}", statements.replace('@', &format!("%{}_", self.name))).unwrap();
    }

    fn result(&mut self, instruction: String) -> String {
        let id = self.id();
        self.write(format!("@{id} = {instruction}"));
        format!("@{id}")
    }

    fn value(&mut self) -> String {
        match self.random.random_range(0..5) {
            0 | 1 => format!("%c{}", self.random.random_range(0..4)),
            2 => "@x".to_owned(),
            variable => self.result(format!("OpLoad %int @v{variable}")),
        }
    }

    fn condition(&mut self) -> String {
        let (a, b) = (self.value(), self.value());
        let compare =
            ["OpSLessThan", "OpIEqual", "OpUGreaterThanEqual"].choose(&mut self.random).unwrap();
        self.result(format!("{compare} %bool {a} {b}"))
    }

    /// Writes the block `label` and what follows it, up to a jump to `next` or some other way out.
    fn arm(&mut self, label: u32, next: u32, depth: u32, exits: Exits) {
        self.write(format!("@{label} = OpLabel"));
        (0..self.random.random_range(0..3)).for_each(|_| self.statement(depth, exits));
        let exit =
            [exits.breaking, exits.continuing, None].choose(&mut self.random).copied().flatten();
        match exit.filter(|_| self.random.random_bool(0.3)) {
            None if self.random.random_bool(0.1) => {
                let value = self.value();
                self.write(format!("OpReturnValue {value}"));
            }
            exit => self.write(format!("OpBranch @{}", exit.unwrap_or(next))),
        }
    }

    fn statement(&mut self, depth: u32, exits: Exits) {
        let [merge, first, second, third] = [(); 4].map(|()| self.id());
        match self.random.random_range(0..if depth == 0 { 2 } else { 6 }) {
            1 if exits.breaking.is_some() => {
                let (condition, exit) = (self.condition(), exits.breaking.unwrap());
                self.write(format!("OpBranchConditional {condition} @{exit} @{merge}"));
            }
            0 | 1 => {
                let (a, b, variable) = (self.value(), self.value(), self.random.random_range(3..5));
                let op = ["OpIAdd", "OpISub", "OpIMul", "OpBitwiseXor"]
                    .choose(&mut self.random)
                    .unwrap();
                let result = self.result(format!("{op} %int {a} {b}"));
                return self.write(format!("OpStore @v{variable} {result}"));
            }
            2 | 3 => {
                let condition = self.condition();
                self.write(format!("OpSelectionMerge @{merge} None OpBranchConditional {condition} @{first} @{second}"));
                [first, second]
                    .into_iter()
                    .for_each(|label| self.arm(label, merge, depth - 1, exits));
            }
            4 => {
                let selector = self.value();
                self.write(format!("OpSelectionMerge @{merge} None OpSwitch {selector} @{third} 0 @{first} 1 @{second} 2 @{merge}"));
                let next = if self.random.random() { second } else { merge };
                for (label, next) in [(first, next), (second, merge), (third, merge)] {
                    self.arm(label, next, depth - 1, Exits { breaking: Some(merge), ..exits });
                }
            }
            _ => {
                self.write(format!("OpBranch @{first} @{first} = OpLabel"));
                let fuel = self.result("OpLoad %int @fuel".to_owned());
                let less = self.result(format!("OpISub %int {fuel} %c1"));
                let has_fuel = self.result(format!("OpSLessThan %bool %c0 {fuel}"));
                self.write(format!("OpStore @fuel {less} OpLoopMerge @{merge} @{third} None"));
                self.write(format!("OpBranchConditional {has_fuel} @{second} @{merge}"));
                self.arm(
                    second,
                    third,
                    depth - 1,
                    Exits { breaking: Some(merge), continuing: Some(third) },
                );
                self.write(format!("@{third} = OpLabel"));
                let again = self.condition();
                self.write(format!("OpBranchConditional {again} @{first} @{merge}"));
            }
        }
        self.write(format!("@{merge} = OpLabel"));
    }
}

fn function(seed: u64) -> String {
    let mut generator = Generator {
        random: SmallRng::seed_from_u64(seed),
        text: String::new(),
        last_id: 0,
        name: format!("f{seed}"),
    };
    generator.write(format!(
        "%f{seed} = OpFunction %int None %fn @x = OpFunctionParameter %int @start = OpLabel"
    ));
    generator.write("@v3 = OpVariable %ptr Function @v4 = OpVariable %ptr Function @fuel = OpVariable %ptr Function".into());
    generator.write("OpStore @v3 @x OpStore @v4 %c2 OpStore @fuel %c3".into());
    (0..3).for_each(|_| generator.statement(3, Exits::default()));
    generator.write("@a = OpLoad %int @v3 @b = OpLoad %int @v4 @r = OpISub %int @a @b OpReturnValue @r OpFunctionEnd".into());
    generator.text
}

/// A library of the functions with these seeds.
fn library(seeds: impl Iterator<Item = u64> + Clone) -> String {
    let mut text =
        "OpCapability Shader OpCapability Linkage OpMemoryModel Logical GLSL450\n".to_owned();
    text.extend(
        seeds
            .clone()
            .map(|seed| format!("OpDecorate %f{seed} LinkageAttributes \"f{seed}\" Export\n")),
    );
    text += "%int = OpTypeInt 32 1 %bool = OpTypeBool %ptr = OpTypePointer Function %int %fn = OpTypeFunction %int %int\n";
    text.extend((0..4).map(|number| format!("%c{number} = OpConstant %int {number}\n")));
    text.extend(seeds.map(function));
    text
}

/// The result of each function of `module` for a few arguments.
fn results(module: &[u8]) -> Vec<i32> {
    let text = disassembled(module);
    let lines: Vec<Vec<&str>> =
        text.lines().map(|line| line.split_whitespace().collect()).collect();
    let (mut constants, mut labels, mut functions) = (HashMap::new(), HashMap::new(), Vec::new());
    for (index, line) in lines.iter().enumerate() {
        match line[..] {
            [id, _, "OpConstant", _, value] => _ = constants.insert(id, value.parse().unwrap()),
            [id, _, opcode @ ("OpConstantTrue" | "OpConstantFalse" | "OpUndef"), _] => {
                constants.insert(id, i32::from(opcode == "OpConstantTrue"));
            }
            [id, _, "OpLabel"] => _ = labels.insert(id, index),
            [_, _, "OpFunction", ..] => functions.push(index),
            _ => {}
        }
    }
    let calls =
        functions.into_iter().flat_map(|start| (-1..4).map(move |argument| (start, argument)));
    calls
        .map(|(start, argument)| interpret(&lines, &labels, constants.clone(), start, argument))
        .collect()
}

fn interpret<'a>(
    lines: &[Vec<&'a str>],
    labels: &HashMap<&str, usize>,
    mut values: HashMap<&'a str, i32>,
    mut at: usize,
    argument: i32,
) -> i32 {
    let (mut block, mut previous, mut on_entry) = ("", "", HashMap::new());
    loop {
        let value = |id: &str| values[id];
        let line = &lines[at];
        at += 1;
        let result =
            match line[..] {
                ["OpReturnValue", id] => return value(id),
                ["OpStore", variable, id] => Some((variable, value(id))),
                [id, _, "OpFunctionParameter", _] => Some((id, argument)),
                [id, _, "OpLoad", _, variable] => Some((id, value(variable))),
                [id, _, "OpPhi", _, ref entries @ ..] => Some((
                    id,
                    on_entry[entries.chunks(2).find(|entry| entry[1] == previous).unwrap()[0]],
                )),
                [id, _, "OpLabel"] => {
                    (previous, block, on_entry) = (block, id, values.clone());
                    None
                }
                [_, _, "OpFunction" | "OpVariable", ..]
                | ["OpSelectionMerge" | "OpLoopMerge", ..] => None,
                [id, "=", opcode, _, a, b] => Some((id, compute(opcode, value(a), value(b)))),
                _ => {
                    at =
                        labels[match line[..] {
                            ["OpBranch", target] => target,
                            ["OpBranchConditional", condition, yes, no] => {
                                if value(condition) != 0 { yes } else { no }
                            }
                            ["OpSwitch", selector, default, ref cases @ ..] => cases
                                .chunks(2)
                                .find(|case| case[0].parse() == Ok(value(selector)))
                                .map_or(default, |case| case[1]),
                            _ => panic!("cannot run {line:?}"),
                        }];
                    None
                }
            };
        values.extend(result);
    }
}

fn compute(opcode: &str, a: i32, b: i32) -> i32 {
    match opcode {
        "OpIAdd" => a.wrapping_add(b),
        "OpISub" => a.wrapping_sub(b),
        "OpIMul" => a.wrapping_mul(b),
        "OpBitwiseXor" => a ^ b,
        "OpSLessThan" => (a < b).into(),
        "OpIEqual" => (a == b).into(),
        "OpUGreaterThanEqual" => (a as u32 >= b as u32).into(),
        _ => panic!("cannot run {opcode}"),
    }
}

#[test]
fn local_keeps_results_and_structure() {
    let module = assembled(&library(0..60));
    let with_phis = reference("spirv-opt", &["--ssa-rewrite"], &module);
    let expected = results(&module);
    for input in std::iter::once(module).chain(with_phis) {
        let output = optimised_binary(&input, "local", false);
        assert!(output.len() < input.len() * 3 / 4);
        assert_eq!(results(&output), expected);
        reference("spirv-val", &[], &output);
    }
}

/// The diagnostics of `file`, and its result unless it has errors.
fn outcome(db: &mut Database, phases: &mut PhaseMan, file: File) -> (Vec<Diagnostic>, Vec<u8>) {
    let report = phases.run(db, file);
    let mut output = Vec::new();
    if !report.has_errors() {
        report.write(db, &mut output).unwrap();
    }
    (report.diagnostics().to_vec(), output)
}

fn cold_outcome(path: &str, bytes: &[u8], pipeline: &str) -> (Vec<Diagnostic>, Vec<u8>) {
    let mut db = Database::new();
    let file = db.load(path, bytes.to_vec()).unwrap();
    let mut phases = PhaseMan::parse(db.phases(), pipeline).unwrap();
    outcome(&mut db, &mut phases, file)
}

#[test]
fn shifted_ids_rewrite_only_the_changed_function() {
    let mut db = Database::new();
    let file = db.load("a.spv", assembled(&library(1..8))).unwrap();
    let mut phases = PhaseMan::parse(db.phases(), "local").unwrap();
    phases.run(&mut db, file);
    // A new first function gives each other one the id of its neighbour, and shifts all later ids.
    let edited = library(0..8).replace("%f3_r = OpISub", "%f3_r = OpIAdd");
    for (text, changed) in [
        (library(0..8), 1),
        (edited.clone(), 1),
        (edited.replace("%int =", "%new = OpTypeVoid %int ="), 0),
    ] {
        let module = assembled(&text);
        let log = db.record(|db| {
            db.replace(file, &module).unwrap();
            phases.run(db, file);
        });
        assert_eq!(log.units_rewritten(), changed);
        assert_eq!(outcome(&mut db, &mut phases, file), cold_outcome("a.spv", &module, "local"));
    }
}

#[test]
fn a_new_call_brings_a_function_into_use() {
    let text = crate::support::cases("spirv")
        .into_iter()
        .find(|(name, _)| name.contains("names-decorations"))
        .unwrap()
        .1;
    let calling =
        text.replace("%kept = OpFAdd", "%call = OpFunctionCall %void %uncalled %kept = OpFAdd");
    let mut db = Database::new();
    let file = db.load("a.spvasm", text.clone()).unwrap();
    let mut phases = PhaseMan::parse(db.phases(), "cfg-cleanup").unwrap();
    for (text, stays) in [(&text, true), (&calling, false), (&text, true)] {
        db.replace(file, text).unwrap();
        assert_eq!(
            crate::support::result(&mut db, &mut phases, file).contains("%stays = OpLabel"),
            stays
        );
    }
}

#[test]
fn damage_and_repair_give_what_a_cold_run_gives() {
    let text = disassembled(&assembled(&library(4..7)));
    let mut random = SmallRng::seed_from_u64(6);
    for (path, whole, grain) in [("a.spv", assembled(&text), 4), ("a.spvasm", text.into_bytes(), 1)]
    {
        let mut db = Database::new();
        let file = db.load(path, whole.clone()).unwrap();
        let mut phases = PhaseMan::parse(db.phases(), "local,cleanup").unwrap();
        for _ in 0..60 {
            let mut bytes = whole.clone();
            let mut place = || random.random_range(20 / grain..whole.len() / grain - 12) * grain;
            let (at, from) = (place(), place());
            match random.random_range(0..4) {
                0 => bytes.truncate(at),
                1 => _ = bytes.drain(at..at + 12),
                2 => bytes.copy_within(from..from + 4, at),
                _ => {}
            }
            if db.replace(file, &bytes).is_err() {
                assert!(db.load(path, bytes).is_err());
                continue;
            }
            assert_eq!(
                outcome(&mut db, &mut phases, file),
                cold_outcome(path, &bytes, "local,cleanup")
            );
        }
    }
}

/// The first run's reading of a function is used again only if the head says the same of its ids.
#[test]
fn shifted_ids_that_stand_for_something_else_are_read_again() {
    let text = crate::support::cases("spirv")
        .into_iter()
        .find(|(name, _)| name == "local.spvasm")
        .unwrap()
        .1;
    let text = text
        .replace("%void =", "%file = OpString \"a\" %void =")
        .replace("%x =", "OpLine %file 1 2 %x =");
    let changes = [
        ("OpConstant %int 2", "OpConstant %int 7"),
        ("OpSpecConstant %int 1", "OpConstant %int 1"),
        ("OpDecorate %exact", "OpDecorate %loose"),
        ("OpDecorate %helper Volatile", ""),
        ("OpCapability Shader", "OpCapability Shader OpCapability RoundingModeRTZ"),
        ("%picked %spec", "%picked %picked"),
        ("%scaled %again", "%scaled %scaled"),
        ("%big = OpConstant %float 1.5", "%big = OpConstant %int 1"),
        ("%three = OpConstant", "%four = OpConstant"),
        ("", ""),
    ];
    let mut db = Database::new();
    let file = db.load("a.spv", assembled(&text)).unwrap();
    let mut phases = PhaseMan::parse(db.phases(), "local").unwrap().reprint(true);
    for (old, new) in changes {
        assert!(text.contains(old));
        for shift in ["", "%shift = OpExtInstImport \"GLSL.std.450\" "] {
            let changed = text
                .replacen(old, new, 1)
                .replace("OpMemoryModel", &format!("{shift}OpMemoryModel"));
            for module in [assembled(&text), assembled(&changed)] {
                db.replace(file, &module).unwrap();
                assert_eq!(
                    outcome(&mut db, &mut phases, file),
                    cold_outcome("a.spv", &module, "local"),
                    "{new}"
                );
            }
        }
    }
}
