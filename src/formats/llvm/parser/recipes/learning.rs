//! Making a recipe of what the parser has done with a line.

use rustc_hash::FxHashMap;

use super::sharing::{add, share};
use super::{Field, Parser, Product, Recipe, Recipes, Slots, Step};
use crate::formats::llvm::lexer::{Kind, Token};
use crate::formats::llvm::ops::Grammar;
use crate::ir::{Block, Const, Shape};

/// Whether nothing but its own line decides how an instruction is read, where it may stand.
pub(in super::super) fn stands_alone(grammar: Grammar) -> bool {
    use Grammar::{
        Address, Alloca, Binary, Branch, Call, Cast, Compare, Load, Phi, Return, Select, Store,
        Unary, Unreachable,
    };
    matches!(
        grammar,
        Unary
            | Binary
            | Compare
            | Cast
            | Select
            | Alloca
            | Load
            | Store
            | Address
            | Call
            | Phi
            | Branch
            | Return
            | Unreachable
    )
}

impl Parser<'_, '_> {
    /// Parses the instruction on the scanned line, as [`Parser::open_statement`] does, and learns from it.
    #[inline(never)]
    pub(super) fn parse_and_learn(&mut self, recipes: &mut Recipes, block: Block) -> Option<Block> {
        self.go_on_after(self.last_end);
        let (first, last_op) = (self.token, self.unit.body.last_op(block));
        let open = self.open_statement(block);
        let line = &recipes.line;
        if self.last_end == line.end && self.draft.stands_alone && !line.may_hold_comment() {
            let op = self.unit.body.last_op(block).filter(|&op| Some(op) != last_op);
            self.learn_recipe(recipes, op.map(|op| self.unit.body.shape(op)), first);
        }
        open
    }

    /// Learns from the scanned line, which has become an op of `shape` or else a phi.
    fn learn_recipe(&mut self, recipes: &mut Recipes, shape: Option<Shape>, first: Token) {
        let Recipes { known, line } = recipes;
        if !known.contains_key(line.pattern()) {
            let names_result = line.fields().first().is_some_and(|field| {
                field.kind(self.bytes) == Kind::Local && field.span.start as usize == first.start
            });
            let steps = self.steps(&line.fields()[usize::from(names_result)..]);
            let recipe = steps.and_then(|steps| {
                Some(Recipe { names_result, product: self.product(&steps, shape)?, steps })
            });
            add(known, line.pattern(), recipe);
        }
        if let Some(Some(recipe)) = known.get_mut(line.pattern())
            && let Some(variant) = self.variant(recipe, line, &mut Slots::new())
        {
            let variant = shape.map(|shape| (variant, shape));
            share(line.pattern(), recipe, variant.clone());
            recipe.add_variant(variant);
        }
    }

    fn product(&self, steps: &[Step], shape: Option<Shape>) -> Option<Product> {
        let has_variants = steps.iter().any(|step| matches!(step, Step::Slot | Step::Fixed));
        match shape {
            Some(_) if has_variants => Some(Product::Variants(FxHashMap::default())),
            Some(shape) => Some(Product::Op(shape)),
            None if has_variants || self.draft.has_hints() => None,
            None => self.draft.result.map(Product::Phi),
        }
    }

    fn steps(&self, fields: &[Field]) -> Option<Vec<Step>> {
        let draft = &self.draft;
        let mut operands = draft.operands.iter().zip(&draft.operand_starts).peekable();
        let mut steps = Vec::new();
        for field in fields.iter().map(Some).chain([None]) {
            let start = field.map_or(usize::MAX, |field| field.span.start as usize);
            while let Some((&value, _)) = operands.next_if(|&(_, &at)| at < start) {
                let constant = self
                    .unit
                    .body
                    .as_const(value)
                    .filter(|constant| !matches!(constant, Const::Text(_) | Const::Slot(_)));
                steps.push(Step::Spelled(Box::new(constant?.clone())));
            }
            let Some(field) = field else { break };
            steps.push(match (field.kind(self.bytes), operands.next_if(|&(_, &at)| at == start)) {
                (Kind::String, _) => return None,
                (_, Some((&value, _)))
                    if matches!(self.unit.body.as_const(value), Some(Const::Text(_))) =>
                {
                    return None;
                }
                (Kind::Local, Some(_)) => Step::Local,
                (Kind::Int, Some(_)) => Step::Int,
                (_, Some(_)) => Step::Symbol,
                (Kind::Local, _)
                    if draft.successors.iter().any(|&(_, label)| label == field.span) =>
                {
                    Step::Successor
                }
                (Kind::Int, _) => Step::Fixed,
                _ if draft.location == Some(field.span) => Step::Location,
                _ => Step::Slot,
            });
        }
        // A block that is passed as an argument is not recorded as an operand's start.
        (draft.operand_starts.len() == draft.operands.len()).then_some(steps)
    }
}
