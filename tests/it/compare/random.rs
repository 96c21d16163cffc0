//! Random programs, spelled at random in each format. The oracle is whether their models are equal.

use std::fmt::Write;

use nestdb::compare::Kind;
use rand::rngs::SmallRng;
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};

use super::differences;
use crate::support::setting;

const FUNCTIONS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
struct Op {
    is_product: bool,
    has_flag: bool,
    /// Two parameters come first, then a constant, a global's value and the earlier results.
    operands: [usize; 2],
}

/// A block of ops that branches to one of two returns.
#[derive(Clone, Debug, PartialEq)]
struct Function {
    constant: u32,
    initialiser: u32,
    is_cold: bool,
    ops: Vec<Op>,
    swaps_targets: bool,
}

impl Function {
    fn random(rng: &mut SmallRng) -> Self {
        let ops = (4..rng.random_range(5..12)).map(|known| Op {
            is_product: rng.random(),
            has_flag: rng.random(),
            operands: [(); 2].map(|()| rng.random_range(0..known)),
        });
        let ops = ops.collect();
        let [constant, initialiser] = [(); 2].map(|()| rng.random_range(0..3));
        Self { constant, initialiser, is_cold: rng.random(), ops, swaps_targets: rng.random() }
    }

    /// Every function that differs from this in one thing.
    fn mutants(&self) -> Vec<Self> {
        let mut all = vec![
            Self { constant: self.constant + 1, ..self.clone() },
            Self { initialiser: self.initialiser + 1, ..self.clone() },
            Self { is_cold: !self.is_cold, ..self.clone() },
            Self { swaps_targets: !self.swaps_targets, ..self.clone() },
        ];
        for (index, &op) in self.ops.iter().enumerate() {
            let ([a, b], next) = (op.operands, |operand| (operand + 1) % (index + 4));
            let variants = [
                Op { is_product: !op.is_product, ..op },
                Op { has_flag: !op.has_flag, ..op },
                Op { operands: [next(a), b], ..op },
                Op { operands: [a, next(b)], ..op },
            ];
            for variant in variants {
                all.push(self.clone());
                all.last_mut().unwrap().ops[index] = variant;
            }
        }
        all
    }
}

/// Distinct numbers: one for each value of a function, then those for all else.
struct Names(Vec<u32>);

impl Names {
    fn extras<const N: usize>(&self) -> [u32; N] {
        std::array::from_fn(|index| self.0[16 + index])
    }

    fn ops(&self, function: &Function) -> impl Iterator<Item = (Op, [u32; 3])> {
        let ops = function.ops.iter().zip(&self.0[4..]);
        ops.map(|(&op, &result)| (op, [result, self.0[op.operands[0]], self.0[op.operands[1]]]))
    }

    fn targets(&self, function: &Function) -> [u32; 2] {
        let [first, second] = self.extras();
        if function.swaps_targets { [second, first] } else { [first, second] }
    }
}

type Spelled<'a> = (usize, &'a Function, Names);

fn llvm(functions: &[Spelled<'_>]) -> String {
    let mut text = String::new();
    for (index, function, names) in functions {
        let (&[a, b, c, d, ..], [first, second, test, global]) = (&names.0[..], names.extras())
        else {
            unreachable!()
        };
        let (Function { constant, initialiser, .. }, [yes, no]) =
            (function, names.targets(function));
        let attribute = if function.is_cold { "cold" } else { "hot" };
        _ = write!(
            text,
            "@.str.{global} = private unnamed_addr constant i32 {initialiser}
            attributes #{global} = {{ {attribute} }}
            define i32 @f{index}(i32 %v{a}, i32 %v{b}) #{global} {{ ; {a}
              %v{c} = add i32 0, {constant}
              %v{d} = load i32, ptr @.str.{global}\n"
        );
        for (op, [result, left, right]) in names.ops(function) {
            let (name, flag) =
                (["add", "mul"][op.is_product as usize], ["", "nsw"][op.has_flag as usize]);
            _ = writeln!(text, "%v{result} = {name} {flag} i32 %v{left}, %v{right}");
        }
        _ = write!(
            text,
            "%v{test} = icmp eq i32 %v{a}, %v{b}
            br i1 %v{test}, label %b{yes}, label %b{no}
            b{first}: ret i32 %v{a}
            b{second}: ret i32 %v{b}\n}}\n"
        );
    }
    text
}

fn mlir(functions: &[Spelled<'_>]) -> String {
    let mut text = String::new();
    for (index, function, names) in functions {
        let (&[a, b, c, d, ..], [first, second, test, alias]) = (&names.0[..], names.extras())
        else {
            unreachable!()
        };
        let (Function { constant, initialiser, is_cold, .. }, [yes, no]) =
            (function, names.targets(function));
        _ = write!(
            text,
            "#loc{test} = loc(\"a.c\":{a}:{b})
#attr{alias} = {initialiser} : i32
func.func @f{index}(%{a}: i32, %{b}: i32) -> i32 attributes {{test.cold = {is_cold}}} {{
              %{c} = arith.constant {constant} : i32 loc(#loc{test})
              %{d} = \"test.get\"() {{value = #attr{alias}}} : () -> i32 // {a}\n"
        );
        for (op, [result, left, right]) in names.ops(function) {
            let (name, flag) = (
                ["addi", "muli"][op.is_product as usize],
                ["", "overflow<nsw>"][op.has_flag as usize],
            );
            _ = writeln!(text, "  %{result} = arith.{name} %{left}, %{right} {flag} : i32");
        }
        _ = write!(
            text,
            "  %{test} = arith.cmpi eq, %{a}, %{b} : i32
            cf.cond_br %{test}, ^bb{yes}, ^bb{no}
            ^bb{first}: return %{a} : i32
            ^bb{second}: return %{b} : i32\n}}\n"
        );
    }
    text
}

fn spirv(functions: &[Spelled<'_>]) -> String {
    let [mut debug, mut decorations, mut globals, mut code] = [(); 4].map(|()| String::new());
    let [.., int, bool, pointer, signature] = functions[0].2.extras::<12>();
    for (index, function, names) in functions {
        let (&[a, b, c, d, ..], [first, second, test, id, entry, literal, start, variable]) =
            (&names.0[..], names.extras())
        else {
            unreachable!()
        };
        let (Function { constant, initialiser, .. }, [yes, no]) =
            (function, names.targets(function));
        let control = if function.is_cold { "DontInline" } else { "None" };
        _ = writeln!(debug, "OpName %{id} \"f{index}\"\nOpName %{a} \"v{a}\"");
        _ = writeln!(
            globals,
            "%{literal} = OpConstant %{int} {constant}
            %{start} = OpConstant %{int} {}
            %{variable} = OpVariable %{pointer} Private %{start}
            ",
            10 * *index as u32 + initialiser
        );
        _ = writeln!(decorations, "OpDecorate %{variable} UserSemantic \"g{index}\"");
        _ = write!(
            code,
            "%{id} = OpFunction %{int} {control} %{signature}
            %{a} = OpFunctionParameter %{int}
            %{b} = OpFunctionParameter %{int}
            %{entry} = OpLabel
            %{c} = OpCopyObject %{int} %{literal}
            %{d} = OpLoad %{int} %{variable}\n"
        );
        for (op, [result, left, right]) in names.ops(function) {
            let name = ["OpIAdd", "OpIMul"][op.is_product as usize];
            _ = writeln!(code, "%{result} = {name} %{int} %{left} %{right}");
            if op.has_flag {
                _ = writeln!(decorations, "OpDecorate %{result} NoSignedWrap");
            }
        }
        _ = write!(
            code,
            "%{test} = OpIEqual %{bool} %{a} %{b}
            OpBranchConditional %{test} %{yes} %{no}
            %{first} = OpLabel
            OpReturnValue %{a}
            %{second} = OpLabel
            OpReturnValue %{b}
            OpFunctionEnd\n"
        );
    }
    format!(
        "OpCapability Kernel
        OpCapability Linkage
        OpMemoryModel Logical OpenCL
        {debug}{decorations}
        %{int} = OpTypeInt 32 0
        %{bool} = OpTypeBool
        %{pointer} = OpTypePointer Private %{int}
        %{signature} = OpTypeFunction %{int} %{int} %{int}
        {globals}{code}"
    )
}

/// The functions in any order and with any names.
fn spell<'a>(functions: &'a [Function], rng: &mut SmallRng) -> Vec<Spelled<'a>> {
    let mut numbers: Vec<u32> = (1..=32 * FUNCTIONS as u32).collect();
    numbers.shuffle(rng);
    let names = numbers.chunks(32).map(|chunk| Names(chunk.to_vec()));
    let all = functions.iter().enumerate().zip(names);
    let mut all: Vec<_> = all.map(|((index, function), names)| (index, function, names)).collect();
    all.shuffle(rng);
    all
}

fn check(path: &str, print: fn(&[Spelled<'_>]) -> String) {
    for seed in 0..setting("DIFF_PROGRAMS", 4) {
        let rng = &mut SmallRng::seed_from_u64(seed);
        let functions: Vec<_> = (0..FUNCTIONS).map(|_| Function::random(rng)).collect();
        let same_names = rng.clone();
        let old = print(&spell(&functions, rng));
        for _ in 0..5 {
            assert_eq!(differences(path, &old, &print(&spell(&functions, rng))), [], "{old}");
        }
        let chosen = rng.random_range(0..FUNCTIONS);
        for mutant in functions[chosen].mutants() {
            let mut mutated = functions.clone();
            mutated[chosen] = mutant;
            // Functions whose text stays, or is only renumbered, are compared by a shortcut.
            let alike = print(&spell(&mutated, &mut same_names.clone()));
            let renumbered = alike.replace("@.str.", "@.str.7").replace("#attr", "#attr7");
            for new in [print(&spell(&mutated, rng)), alike, renumbered] {
                let mut found = differences(path, &old, &new);
                found.retain(|it| it.kind == Kind::Function);
                let names: Vec<_> = found.iter().map(|it| it.name.clone()).collect();
                assert_eq!(names, [format!("f{chosen}")], "{old}\n{new}");
                assert!(!found[0].hunks.is_empty(), "{old}\n{new}");
            }
        }
    }
}

#[test]
fn llvm_differs_under_every_mutation_and_no_renaming() {
    check("a.ll", llvm);
}

#[test]
fn mlir_differs_under_every_mutation_and_no_renaming() {
    check("a.mlir", mlir);
}

#[test]
fn spirv_differs_under_every_mutation_and_no_renaming() {
    check("a.spvasm", spirv);
}
