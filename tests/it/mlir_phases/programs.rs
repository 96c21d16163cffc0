//! Seeded random functions in arith, cf, scf and memref, all of whose behaviour is defined.

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

/// A function `@fSEED(i32, i32) -> i32`.
pub fn function(seed: u64) -> String {
    let mut writer = Writer {
        rng: SmallRng::seed_from_u64(seed),
        text: format!("func.func @f{seed}(%a: i32, %b: i32) -> i32 {{\n"),
        scope: Scope { ints: vec!["%a".into(), "%b".into()], ..Scope::default() },
        depth: 0,
    };
    let zero = writer.constant(0, "index");
    for cell in ["%m", "%n"] {
        writer.line(format!("{cell} = memref.alloca() : memref<2xi32>"));
        writer.line(format!("memref.store %a, {cell}[{zero}] : memref<2xi32>"));
        let one = writer.constant(1, "index");
        writer.line(format!("memref.store %b, {cell}[{one}] : memref<2xi32>"));
    }
    writer.blocks();
    let mut sum = writer.load();
    for _ in 0..4 {
        let (factor, term) = (writer.constant(31, "i32"), writer.int());
        let product = writer.define(format!("arith.muli {sum}, {factor} : i32"));
        sum = writer.define(format!("arith.addi {product}, {term} : i32"));
    }
    writer.line(format!("return {sum} : i32"));
    writer.text + "}\n"
}

#[derive(Clone, Default)]
struct Scope {
    ints: Vec<String>,
    /// Expressions that may be computed again.
    expressions: Vec<String>,
    /// Sibling regions reuse names, as MLIR's printer has them do.
    names: usize,
}

struct Writer {
    rng: SmallRng,
    text: String,
    scope: Scope,
    depth: usize,
}

impl Writer {
    fn line(&mut self, line: String) {
        self.text += &format!("{}{line}\n", "  ".repeat(self.depth + 1));
    }

    fn name(&mut self) -> String {
        self.scope.names += 1;
        format!("%v{}", self.scope.names)
    }

    fn define(&mut self, expression: String) -> String {
        let name = self.name();
        self.line(format!("{name} = {expression}"));
        name
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        *choices.choose(&mut self.rng).unwrap()
    }

    fn constant(&mut self, value: i64, ty: &str) -> String {
        self.define(format!("arith.constant {value} : {ty}"))
    }

    fn int(&mut self) -> String {
        if self.rng.random_bool(0.3) {
            let value = self.pick(&[0, 0, 1, 1, -1, 2, 7, i32::MIN, i32::MAX]);
            return self.constant(value.into(), "i32");
        }
        let recent = self.scope.ints.len().saturating_sub(6);
        self.scope.ints[recent..].choose(&mut self.rng).unwrap().clone()
    }

    fn ints(&mut self, count: usize) -> Vec<String> {
        (0..count).map(|_| self.int()).collect()
    }

    /// An index of at most `mask`.
    fn index(&mut self, mask: i64) -> String {
        if self.rng.random_bool(0.6) {
            let value = self.rng.random_range(0..=mask);
            return self.constant(value, "index");
        }
        let (value, mask) = (self.int(), self.constant(mask, "i32"));
        let small = self.define(format!("arith.andi {value}, {mask} : i32"));
        self.define(format!("arith.index_cast {small} : i32 to index"))
    }

    fn condition(&mut self) -> String {
        let (a, b) = (self.int(), self.int());
        let predicate = self.pick(&["eq", "ne", "slt", "sge", "ult", "ugt"]);
        self.define(format!("arith.cmpi {predicate}, {a}, {b} : i32"))
    }

    fn address(&mut self) -> String {
        format!("{}[{}] : memref<2xi32>", self.pick(&["%m", "%n"]), self.index(1))
    }

    fn load(&mut self) -> String {
        let address = self.address();
        self.define(format!("memref.load {address}"))
    }

    fn expression(&mut self) -> String {
        let (a, b) = (self.int(), self.int());
        match self.rng.random_range(0..10) {
            0 => format!("arith.select {}, {a}, {b} : i32", self.condition()),
            1 => format!("arith.extui {} : i1 to i32", self.condition()),
            2 => {
                let op = self.pick(&["divsi", "remui", "shli", "shrsi", "shrui"]);
                format!("arith.{op} {a}, {} : i32", self.constant(3, "i32"))
            }
            3..6 => format!("memref.load {}", self.address()),
            _ => {
                let op =
                    self.pick(&["addi", "subi", "muli", "andi", "ori", "xori", "minsi", "maxui"]);
                format!("arith.{op} {a}, {b} : i32")
            }
        }
    }

    fn statements(&mut self) {
        for _ in 0..self.rng.random_range(0..7 - self.depth.min(4)) {
            match self.rng.random_range(0..if self.depth < 3 { 16 } else { 9 }) {
                0..7 => {
                    let again = self.scope.expressions.choose(&mut self.rng).cloned();
                    let again = again.filter(|_| self.rng.random_bool(0.4));
                    let expression = again.unwrap_or_else(|| self.expression());
                    let value = self.define(expression.clone());
                    self.scope.ints.push(value);
                    self.scope.expressions.push(expression);
                }
                7..9 => {
                    let store = format!("memref.store {}, {}", self.int(), self.address());
                    self.line(store);
                }
                9..12 => self.conditional(),
                12..14 => self.counted_loop(),
                14 => self.while_loop(),
                _ => self.holding(1, "scf.execute_region -> i32 {".into(), |this| {
                    this.blocks();
                    this.yielding(1);
                }),
            }
        }
    }

    /// Writes an op with `count` results that starts with `head`, and whose regions `fill` writes.
    fn holding(&mut self, count: usize, head: String, fill: impl FnOnce(&mut Self)) {
        let results: Vec<String> = (0..count).map(|_| self.name()).collect();
        self.line(if count == 0 { head } else { format!("{} = {head}", results.join(", ")) });
        let outer = self.scope.clone();
        self.depth += 1;
        fill(self);
        self.depth -= 1;
        self.line("}".into());
        self.scope = outer;
        self.scope.ints.extend(results);
    }

    fn yielding(&mut self, count: usize) {
        if count > 0 {
            let values = self.ints(count).join(", ");
            self.line(format!("scf.yield {values} : {}", types(count)));
        }
    }

    fn conditional(&mut self) {
        let (count, condition) = (self.rng.random_range(0..3), self.condition());
        let results = if count == 0 { String::new() } else { format!("-> ({}) ", types(count)) };
        self.holding(count, format!("scf.if {condition} {results}{{"), |this| {
            let outer = this.scope.clone();
            this.statements();
            this.yielding(count);
            if count > 0 || this.rng.random_bool(0.5) {
                this.scope = outer;
                this.line("} else {".into());
                this.statements();
                this.yielding(count);
            }
        });
    }

    fn counted_loop(&mut self) {
        let (count, step) = (self.rng.random_range(0..3), self.rng.random_range(1..3));
        let (lower, upper, step) = (self.index(1), self.index(3), self.constant(step, "index"));
        let (counter, mut carried) = (self.name(), Vec::new());
        let mut head = format!("scf.for {counter} = {lower} to {upper} step {step} ");
        if count > 0 {
            carried = (0..count).map(|_| self.name()).collect();
            let pairs = carried
                .iter()
                .zip(self.ints(count))
                .map(|(name, first)| format!("{name} = {first}"));
            head += &format!(
                "iter_args({}) -> ({}) ",
                pairs.collect::<Vec<_>>().join(", "),
                types(count)
            );
        }
        self.holding(count, head + "{", |this| {
            let counter = this.define(format!("arith.index_cast {counter} : index to i32"));
            this.scope.ints.push(counter);
            this.scope.ints.extend(carried);
            this.statements();
            this.yielding(count);
        });
    }

    fn while_loop(&mut self) {
        let trips = self.rng.random_range(0..3);
        let (first, trips, one) =
            (self.int(), self.constant(trips, "i32"), self.constant(1, "i32"));
        let (value, left) = (self.name(), self.name());
        let head = format!(
            "scf.while ({value} = {first}, {left} = {trips}) : (i32, i32) -> (i32, i32) {{"
        );
        self.holding(2, head, |this| {
            let outer = this.scope.clone();
            this.scope.ints.push(value.clone());
            this.statements();
            let (more, passed) =
                (this.define(format!("arith.cmpi sge, {left}, {one} : i32")), this.int());
            this.line(format!("scf.condition({more}) {left}, {passed} : i32, i32"));
            this.scope = outer;
            this.line(format!("}} do {{ ^after({left}: i32, {value}: i32):"));
            this.scope.ints.push(value);
            this.statements();
            let (fewer, passed) =
                (this.define(format!("arith.subi {left}, {one} : i32")), this.int());
            this.line(format!("scf.yield {passed}, {fewer} : i32, i32"));
        });
    }

    /// Statements, with diamonds and loops of blocks between them.
    fn blocks(&mut self) {
        self.statements();
        for _ in 0..self.rng.random_range(0..3) {
            if self.rng.random_bool(0.6) {
                self.diamond()
            } else {
                self.block_loop()
            }
            self.statements();
        }
    }

    fn diamond(&mut self) {
        let (condition, merged) = (self.condition(), self.name());
        let label = merged.replace('%', "^");
        self.line(format!("cf.cond_br {condition}, {label}.yes, {label}.no"));
        for arm in ["yes", "no"] {
            let before = self.scope.clone();
            self.line(format!("{label}.{arm}:"));
            self.statements();
            let passed = self.int();
            self.line(format!("cf.br {label}({passed} : i32)"));
            self.scope = Scope { names: self.scope.names, ..before };
        }
        self.line(format!("{label}({merged}: i32):"));
        self.scope.ints.push(merged);
    }

    fn block_loop(&mut self) {
        let trips = self.rng.random_range(1..3);
        let (first, trips, one) =
            (self.int(), self.constant(trips, "i32"), self.constant(1, "i32"));
        let (value, left) = (self.name(), self.name());
        let label = value.replace('%', "^");
        self.line(format!("cf.br {label}({first}, {trips} : i32, i32)"));
        self.line(format!("{label}({value}: i32, {left}: i32):"));
        self.scope.ints.push(value);
        self.statements();
        let (next, fewer) = (self.int(), self.define(format!("arith.subi {left}, {one} : i32")));
        let more = self.define(format!("arith.cmpi sge, {fewer}, {one} : i32"));
        self.line(format!("cf.cond_br {more}, {label}({next}, {fewer} : i32, i32), {label}.end"));
        self.line(format!("{label}.end:"));
    }
}

fn types(count: usize) -> String {
    vec!["i32"; count].join(", ")
}
