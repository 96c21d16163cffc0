//! Random LLVM functions with any control flow, whose variables live in stack slots.

use std::fmt::Write;

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

const VARIABLES: usize = 4;

/// A module whose `main` prints what `count` random functions return. Every run of it ends.
pub fn module(seed: u64, count: usize) -> String {
    let mut text = String::from(
        r#"@fuel = global i32 0
@format = constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)
define void @bump(ptr %p) {
  %old = load i32, ptr %p
  %new = add i32 %old, 7
  store i32 %new, ptr %p
  ret void
}
define i1 @burn() {
  call void @bump(ptr @fuel)
  %used = load i32, ptr @fuel
  %left = icmp ult i32 %used, 300
  ret i1 %left
}
"#,
    );
    let mut main = String::from("define i32 @main() {\n");
    for index in 0..count {
        let rng = SmallRng::seed_from_u64(seed * 1000 + index as u64);
        text += &Function { rng, text: String::new(), values: Vec::new(), names: 0 }.write(index);
        for input in 0..3 {
            let result = format!("%r{index}.{input}");
            writeln!(
                main,
                "  store i32 0, ptr @fuel\n  {result} = call i32 @f{index}(i32 {input})"
            )
            .unwrap();
            writeln!(main, "  call i32 (ptr, ...) @printf(ptr @format, i32 {result})").unwrap();
        }
    }
    text + &main + "  ret i32 0\n}\n"
}

struct Function {
    rng: SmallRng,
    text: String,
    /// The integers that the current block may use.
    values: Vec<String>,
    names: usize,
}

impl Function {
    fn write(mut self, index: usize) -> String {
        self.text = format!("define i32 @f{index}(i32 %n) {{\nentry:\n  %p = alloca ptr\n");
        for variable in 0..VARIABLES {
            let first = ["0", "0", "1", "%n"].choose(&mut self.rng).unwrap();
            self.line(format!("%x{variable} = alloca i32\n  store i32 {first}, ptr %x{variable}"));
        }
        self.line("store ptr %x0, ptr %p\n  br label %b0".to_owned());
        let blocks = self.rng.random_range(1..9);
        (0..blocks).for_each(|block| self.block(block, blocks));
        self.text += &format!("b{blocks}:\n");
        let mut sum = "0".to_owned();
        for variable in 0..VARIABLES {
            let value = self.define(format!("load i32, ptr %x{variable}"));
            let scaled = self.define(format!("mul i32 {sum}, 31"));
            sum = self.define(format!("add i32 {scaled}, {value}"));
        }
        self.text + &format!("  ret i32 {sum}\n}}\n")
    }

    fn line(&mut self, line: String) {
        writeln!(self.text, "  {line}").unwrap();
    }

    fn define(&mut self, op: String) -> String {
        self.names += 1;
        let name = format!("%v{}", self.names);
        self.line(format!("{name} = {op}"));
        name
    }

    fn address(&mut self) -> String {
        match self.rng.random_range(0..10) {
            0 => self.define("load ptr, ptr %p".to_owned()),
            _ => format!("%x{}", self.rng.random_range(0..VARIABLES)),
        }
    }

    fn value(&mut self) -> String {
        if self.rng.random_bool(0.5) {
            return self.values.choose(&mut self.rng).unwrap().clone();
        }
        let address = self.address();
        self.define(format!("load i32, ptr {address}"))
    }

    fn statement(&mut self) {
        let (address, a, b) = (self.address(), self.value(), self.value());
        let op = ["add", "sub", "mul", "xor", "and"].choose(&mut self.rng).unwrap();
        match self.rng.random_range(0..20) {
            0 => self.line(format!("call void @bump(ptr {address})")),
            1 => self.line(format!("store ptr {address}, ptr %p")),
            2..6 => self.line(format!("store i32 {a}, ptr {address}")),
            // Two variables that move in step.
            6..10 => {
                for variable in ["%x1", "%x2"] {
                    let old = self.define(format!("load i32, ptr {variable}"));
                    let new = self.define(format!("{op} i32 {old}, {a}"));
                    self.line(format!("store i32 {new}, ptr {variable}"));
                }
            }
            _ => {
                let result = self.define(format!("{op} i32 {a}, {b}"));
                self.line(format!("store i32 {result}, ptr {address}"));
                self.values.push(result);
            }
        }
    }

    /// Writes a block that may go to any other, and back only while there is fuel.
    fn block(&mut self, block: usize, exit: usize) {
        self.text += &format!("b{block}:\n");
        self.values = ["0", "1", "2", "%n"].map(str::to_owned).to_vec();
        (0..self.rng.random_range(0..3)).for_each(|_| self.statement());
        let (a, b) = (self.value(), self.value());
        let relation = ["eq", "ne", "slt"].choose(&mut self.rng).unwrap();
        let mut condition = self.define(format!("icmp {relation} i32 {a}, {b}"));
        let (any, later) = (self.rng.random_range(0..=exit), self.rng.random_range(1..3));
        if any <= block {
            let has_fuel = self.define("call i1 @burn()".to_owned());
            condition = self.define(format!("and i1 {condition}, {has_fuel}"));
        }
        self.line(format!("br i1 {condition}, label %b{any}, label %b{}", exit.min(block + later)));
    }
}
