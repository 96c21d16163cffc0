//! Reading an instruction without parsing it, when one of the same pattern has been parsed before.
//!
//! The parser does the same with every line of one [pattern](super::lines). So the first teaches a
//! recipe, which says what each field is, and the rest follow it. The result is exactly the parser's,
//! down to the order in which values are created.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::super::lexer::{Kind, Lexer, Token};
use super::super::names::{metadata_name, module_name};
use super::super::ops::Grammar;
use super::Parser;
use super::constants::integer;
use super::lines::{Field, Line};
use super::locals::Key;
use crate::ir::{Block, Const, Int, Name, Op, Shape, Slot, Type, Value};

/// All recipes are forgotten when there are this many, as floating-point constants can bring about.
const MAX_RECIPES: usize = 20_000;

/// What a field is, or an operand that the pattern spells.
enum Step {
    Result,
    /// The next operand.
    Operand,
    /// The next operand, which has no field.
    Spelled(Const),
    Successor,
    /// A module-level name within the shape.
    Slot,
    /// A number within the shape, such as an alignment.
    Fixed,
    Location,
}

/// The slots and fixed numbers of a line, which with its pattern decide its shape.
type Variant = SmallVec<[u32; 6]>;

struct Recipe {
    steps: Vec<Step>,
    shapes: FxHashMap<Variant, Shape>,
    /// The shape of every line of the pattern, if that has no module-level name and no fixed number.
    only_shape: Option<Shape>,
}

/// What one thread has learned. A pattern without a recipe is one that only the parser can read.
#[derive(Default)]
pub(super) struct Recipes {
    known: FxHashMap<Box<[u8]>, Option<Recipe>>,
    pub(super) line: Line,
}

/// Whether nothing but its own line decides how an instruction is read.
pub(super) fn stands_alone(grammar: Grammar) -> bool {
    use Grammar::{
        Address, Alloca, Binary, Branch, Call, Cast, Compare, Load, Select, Store, Unary,
        Unreachable,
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
            | Branch
            | Unreachable
    )
}

fn token(field: Field) -> Token {
    let (start, end) = (field.span.start as usize, field.span.end as usize);
    Token { kind: field.kind, starts_line: false, has_odd_gap: false, start, end }
}

impl<'a> Parser<'a, '_> {
    /// Reads the instruction on the scanned line into `block`, if there is a recipe for it.
    #[inline]
    pub(super) fn follow_recipe(&mut self, recipes: &Recipes, block: Block) -> Option<Op> {
        let line = &recipes.line;
        let recipe = recipes.known.get(line.pattern())?.as_ref()?;
        let mut slots = SmallVec::new();
        let shape = match recipe.only_shape {
            Some(shape) => shape,
            None => *recipe.shapes.get(&self.variant(&recipe.steps, line, &mut slots)?)?,
        };
        let (start, before) = (self.token.start, (self.lexer, self.token));
        self.lexer = Lexer::new(self.bytes, line.end);
        self.token = self.lexer.next_in_body();
        let is_common = self.token.starts_line
            && matches!(self.lexer.text(self.token), b"br" | b"store" | b"call");
        if self.token.kind != Kind::Local && !is_common && !self.at_statement() {
            // The instruction may go on in the next line.
            (self.lexer, self.token) = before;
            return None;
        }
        self.last_end = line.end;
        self.start_op();
        self.take_steps(&recipe.steps, line, &slots, shape);
        let op = self.create_op(shape, block, start);
        if let Some(result) = self.unit.body.result(op) {
            let name =
                line.fields.first().filter(|_| matches!(recipe.steps.first(), Some(Step::Result)));
            self.define_value(
                result,
                name.map(|&name| self.key_of_field(name)),
                name.map_or(before.1.span(), |name| name.span),
            );
        }
        Some(op)
    }

    /// Also gives the line's module-level names their `slots`, as the parser would.
    #[inline]
    fn variant(
        &mut self,
        steps: &[Step],
        line: &Line,
        slots: &mut SmallVec<[Slot; 8]>,
    ) -> Option<Variant> {
        let mut variant = Variant::new();
        let with_fields = steps.iter().filter(|step| !matches!(step, Step::Spelled(_)));
        for (step, field) in with_fields.zip(&line.fields) {
            match (step, field.kind) {
                (Step::Fixed, _) => variant.push(field.number?),
                (Step::Slot, _) | (Step::Operand, Kind::Global | Kind::Metadata) => {
                    let slot = self.unit.reserve_slot(self.name_of_field(*field));
                    slots.push(slot);
                    if matches!(step, Step::Slot) {
                        variant.push(slot.as_u32());
                    }
                }
                (_, Kind::Metadata) => drop(field.number?),
                _ => {}
            }
        }
        Some(variant)
    }

    #[inline]
    fn take_steps(&mut self, steps: &[Step], line: &Line, slots: &[Slot], shape: Shape) {
        let (mut fields, mut slots) = (line.fields.iter().copied(), slots.iter().copied());
        // Only a callee has no stated type.
        let (pointer, unknown) = (self.types.pointer, Type::unknown());
        let mut types =
            shape.parts().operands.iter().map(|&ty| if ty == unknown { pointer } else { ty });
        for step in steps {
            if let Step::Spelled(constant) = step {
                let value =
                    self.unit.body.constant(types.next().unwrap_or(unknown), constant.clone());
                self.draft.operands.push(value);
                continue;
            }
            let Some(field) = fields.next() else { return };
            match step {
                Step::Operand => {
                    let value =
                        self.field_value(field, types.next().unwrap_or(unknown), &mut slots);
                    self.draft.operands.push(value);
                }
                Step::Successor => {
                    let block = self.use_block_as(&self.key_of_field(field), token(field));
                    self.draft.successors.push(block);
                }
                Step::Slot => slots
                    .next()
                    .into_iter()
                    .for_each(|slot| self.unit.mention_slot(slot, field.span)),
                Step::Location => {
                    self.unit.refer(self.name_of_field(field), field.span);
                    self.draft.location = Some(field.span);
                }
                Step::Result | Step::Fixed | Step::Spelled(_) => {}
            }
        }
    }

    #[inline]
    fn field_value(
        &mut self,
        field: Field,
        ty: Type,
        slots: &mut impl Iterator<Item = Slot>,
    ) -> Value {
        let constant = match (field.kind, ty.int_width()) {
            (Kind::Local, _) => {
                return self.use_value_as(&self.key_of_field(field), token(field), ty);
            }
            (Kind::Int, Some(width)) => match field.number.filter(|_| width <= Int::WIDEST) {
                Some(small) => Some(Const::Int(Int::new(width, small.into()))),
                None => integer(&self.text[field.span.range()], width),
            },
            _ => slots
                .next()
                .inspect(|&slot| self.unit.mention_slot(slot, field.span))
                .map(Const::Slot),
        };
        self.unit.body.constant(ty, constant.unwrap_or(Const::Poison))
    }

    #[inline]
    fn name_of_field(&self, field: Field) -> Name {
        let text = &self.text[field.span.range()];
        match (field.kind, field.number) {
            (Kind::Metadata, Some(number)) => metadata_name(number),
            _ if matches!(text.as_bytes()[1], b'"' | b'0'..=b'9') => module_name(text.as_bytes()),
            _ => Name::new(text),
        }
    }

    #[inline]
    fn key_of_field(&self, field: Field) -> Key<'a> {
        field.number.map_or_else(|| self.key_of(token(field)), Key::Number)
    }

    /// Learns from `op`, which the parser has just read from the scanned line.
    pub(super) fn learn_recipe(&mut self, recipes: &mut Recipes, op: Op, first: Token) {
        let Recipes { known, line } = recipes;
        if self.last_end != line.end || !self.draft.stands_alone {
            return;
        }
        if known.len() >= MAX_RECIPES {
            known.clear();
        }
        if !known.contains_key(line.pattern()) {
            let recipe = self.steps(line, first).map(|steps| Recipe {
                steps,
                shapes: FxHashMap::default(),
                only_shape: None,
            });
            known.insert(line.pattern().into(), recipe);
        }
        if let Some(Some(recipe)) = known.get_mut(line.pattern())
            && let Some(variant) = self.variant(&recipe.steps, line, &mut SmallVec::new())
        {
            let shape = self.unit.body.shape(op);
            let is_local = |field: &Field| matches!(field.kind, Kind::Local | Kind::Int);
            recipe.only_shape =
                Some(shape).filter(|_| variant.is_empty() && line.fields.iter().all(is_local));
            recipe.shapes.insert(variant, shape);
        }
    }

    fn steps(&self, line: &Line, first: Token) -> Option<Vec<Step>> {
        let draft = &self.draft;
        let mut operands = draft.operands.iter().zip(&draft.operand_starts).peekable();
        let mut steps = Vec::new();
        for field in line.fields.iter().map(Some).chain([None]) {
            let start = field.map_or(usize::MAX, |field| field.span.start as usize);
            while let Some((&value, _)) = operands.next_if(|&(_, &at)| at < start) {
                let constant = self
                    .unit
                    .body
                    .as_const(value)
                    .filter(|constant| !matches!(constant, Const::Text(_) | Const::Slot(_)));
                steps.push(Step::Spelled(constant?.clone()));
            }
            let Some(field) = field else { break };
            steps.push(match (field.kind, operands.next_if(|&(_, &at)| at == start)) {
                (Kind::String, _) => return None,
                (_, Some((&value, _)))
                    if matches!(self.unit.body.as_const(value), Some(Const::Text(_))) =>
                {
                    return None;
                }
                (_, Some(_)) => Step::Operand,
                (Kind::Local, _) if start == first.start => Step::Result,
                (Kind::Local, _) if draft.successor_starts.contains(&start) => Step::Successor,
                (Kind::Int, _) => Step::Fixed,
                _ if draft.location == Some(field.span) => Step::Location,
                _ => Step::Slot,
            });
        }
        // A block that is passed as an argument is not recorded as an operand's start.
        (draft.operand_starts.len() == draft.operands.len()).then_some(steps)
    }
}
