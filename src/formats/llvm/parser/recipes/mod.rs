//! Reading an instruction without parsing it, when one of the same pattern has been parsed before.
//!
//! The parser does the same with every line of one [pattern](super::lines). So the first teaches a
//! recipe, which says what each field is, and the rest follow it. The result is exactly the parser's,
//! down to the order in which values are created.

mod learning;
mod recent;
mod sharing;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub(super) use self::learning::stands_alone;
pub(super) use self::recent::Recent;
use self::sharing::ByPattern;
use super::super::lexer::{IS_NAME_BYTE, Kind, Lexer, name_end};
use super::super::names::metadata_name;
use super::Parser;
use super::constants::integer;
use super::lines::{Field, Line};
use super::locals::Key;
use crate::ir::{Block, Const, Int, Name, Region, Role, Shape, Slot, Traits, Type, Value};
use crate::source::Span;

/// What a field after the result is, or an operand that the pattern spells.
#[derive(Clone)]
enum Step {
    /// The next operand, a value of the function.
    Local,
    /// The next operand, an integer.
    Int,
    /// The next operand, a module-level name.
    Symbol,
    /// The next operand, which has no field.
    Spelled(Box<Const>),
    Successor,
    /// A module-level name within the shape.
    Slot,
    /// A number within the shape, such as the length of an inner array.
    Fixed,
    Location,
}

/// The slots and fixed numbers of a line, which with its pattern decide its shape.
type Variant = SmallVec<[u32; 6]>;

struct Recipe {
    /// Whether the first field names the result.
    names_result: bool,
    steps: Vec<Step>,
    product: Product,
}

impl Recipe {
    /// The field of `line` that names the result, and those for the steps.
    #[inline(always)]
    fn fields<'l>(&self, line: &'l Line) -> (Option<&'l Field>, &'l [Field]) {
        match line.fields() {
            [name, rest @ ..] if self.names_result => (Some(name), rest),
            all => (None, all),
        }
    }
}

/// What the lines of a pattern become.
enum Product {
    /// Ops of one shape, since no field is part of that.
    Op(Shape),
    Variants(FxHashMap<Variant, Shape>),
    /// Phis of this type, with neither flags nor metadata other than a location.
    Phi(Type),
}

/// The slot of each module-level name in a line.
type Slots = SmallVec<[Slot; 8]>;

/// What one thread has learned. A pattern without a recipe is one that only the parser can read.
#[derive(Default)]
pub(super) struct Recipes {
    known: ByPattern<Option<Recipe>>,
    line: Line,
}

/// Where the next line's instruction starts, if that shows at a glance. Then the one that has come to
/// `end` does not go on there.
#[inline(always)]
fn next_instruction(text: &[u8], end: usize) -> Option<usize> {
    let starts_one = match text[end..].first_chunk::<9>()? {
        [b'\n', b' ', b' ', b'%', first, ..] => IS_NAME_BYTE[usize::from(*first)],
        [b'\n', b' ', b' ', word @ ..] => {
            word.starts_with(b"br ") || word.starts_with(b"call ") || word == b"store "
        }
        _ => false,
    };
    starts_one.then_some(end + 3)
}

/// The label after the empty line that follows `end`, and where the instruction after it starts, if all
/// that shows at a glance.
#[inline(always)]
fn next_label(text: &[u8], end: usize) -> Option<(Span, usize)> {
    let start = text[end..].starts_with(b"\n\n").then_some(end + 2)?;
    let colon = name_end(text, start);
    (colon > start && *text.get(colon)? == b':').then_some(())?;
    let mut lexer = Lexer::new(text, colon + 1);
    Some((Span::new(start, colon), next_instruction(text, lexer.skip_predecessors())?))
}

impl Parser<'_, '_> {
    /// Reads instructions into `block`, and into the blocks of `region` that follow, by their recipes;
    /// or else parses one and learns from it. Returns the last block, unless it has its terminator.
    #[inline]
    pub(super) fn statements_by_recipe(
        &mut self,
        recipes: &mut Recipes,
        region: Region,
        mut block: Block,
    ) -> Option<Block> {
        let (text, mut start) = (self.bytes, self.token.start);
        // The next token lags behind while one line plainly follows another.
        while recipes.line.scan(text, start).is_some() {
            let end = recipes.line.end;
            let next = next_instruction(text, end);
            let label = next.is_none().then(|| next_label(text, end)).flatten();
            let is_plain = next.is_some() || label.is_some();
            let is_whole = is_plain || self.is_statement_after(end);
            let followed = if is_whole { self.follow_recipe(recipes, block, start) } else { None };
            match (followed, next, label) {
                (None, ..) if is_whole && self.take_over_recipe(recipes) => {}
                (None, ..) => return self.parse_and_learn(recipes, block),
                (Some(false), Some(next), _) => start = next,
                (Some(true), _, Some((label, next))) => {
                    (block, start) = (self.start_labelled_block(region, label), next);
                }
                (Some(is_terminator), ..) => {
                    if is_plain {
                        self.go_on_after(self.last_end);
                    }
                    return (!is_terminator).then_some(block);
                }
            }
        }
        self.go_on_after(self.last_end);
        self.open_statement(block)
    }

    /// Makes the token that follows `end` the next.
    #[inline]
    fn go_on_after(&mut self, end: usize) {
        self.lexer.move_to(end);
        self.token = self.lexer.next_in_body();
    }

    /// Goes on after the line that has come to `end`, and tells whether its instruction ends there too.
    #[inline(never)]
    fn is_statement_after(&mut self, end: usize) -> bool {
        self.go_on_after(end);
        matches!(self.token.kind, Kind::Label | Kind::Local) || self.at_statement()
    }

    /// Reads the scanned line, from `start` on, into `block`, and tells whether it is a terminator.
    /// `None` if there is no recipe for it.
    #[inline(always)]
    fn follow_recipe(&mut self, recipes: &Recipes, block: Block, start: usize) -> Option<bool> {
        let line = &recipes.line;
        let recipe = recipes.known.get(line.pattern())?.as_ref()?;
        let (mut slots, (name, fields)) = (Slots::new(), recipe.fields(line));
        let shape = match &recipe.product {
            Product::Op(shape) => *shape,
            Product::Variants(shapes) => *shapes.get(&self.variant(recipe, line, &mut slots)?)?,
            Product::Phi(ty) => return self.follow_phi(recipe, line, *ty, block, start),
        };
        let stated = &shape.parts().operands;
        if matches!(shape.role(), Role::Return) && !self.returns(stated.first().copied()) {
            return None;
        }
        // Only a callee has no stated type.
        let common = self.types;
        let type_at = |index: usize| {
            stated.get(index).copied().filter(|&ty| ty != common.unknown).unwrap_or(common.pointer)
        };
        self.last_end = line.end;
        self.take_steps(&recipe.steps, fields, &slots, type_at);
        let op = self.create_op(shape, block, start);
        if let Some(result) = self.unit.body.result(op) {
            self.define_result(result, name, start);
        }
        Some(shape.has(Traits::TERMINATOR))
    }

    /// Whether the function is declared to return just `ty`, or else nothing.
    fn returns(&self, ty: Option<Type>) -> bool {
        self.signature.as_ref().is_some_and(|own| own.result == ty.unwrap_or(self.types.void))
    }

    #[inline(never)]
    fn follow_phi(
        &mut self,
        recipe: &Recipe,
        line: &Line,
        ty: Type,
        block: Block,
        start: usize,
    ) -> Option<bool> {
        if self.misplaced_phi(block).is_some() {
            return None;
        }
        let (name, fields) = recipe.fields(line);
        self.draft.clear();
        self.last_end = line.end;
        self.take_steps(&recipe.steps, fields, &[], |_| ty);
        self.draft.result = Some(ty);
        let argument = self.add_phi(block, start);
        self.define_result(argument, name, start);
        Some(false)
    }

    #[inline(always)]
    fn define_result(&mut self, result: Value, name: Option<&Field>, start: usize) {
        match name {
            Some(&Field { number: Some(number), span, .. }) => {
                self.define_numbered_value(result, number, span)
            }
            name => self.define_unnumbered(result, name.map(|name| name.span), start),
        }
    }

    /// Defines the result of the instruction at `start`, which has a text for its `name` or none.
    #[inline(never)]
    fn define_unnumbered(&mut self, result: Value, name: Option<Span>, start: usize) {
        let span = name.unwrap_or_else(|| Lexer::new(self.bytes, start).next().span());
        self.define_value(result, name.map(|name| self.key_at(name)), span);
    }

    /// Also gives the line's module-level names their `slots`, as the parser would.
    #[inline]
    fn variant(&mut self, recipe: &Recipe, line: &Line, slots: &mut Slots) -> Option<Variant> {
        let (mut variant, mut fields) = (Variant::new(), recipe.fields(line).1.iter());
        for step in recipe.steps.iter().filter(|step| !matches!(step, Step::Spelled(_))) {
            let field = fields.next()?;
            match step {
                Step::Fixed => variant.push(field.number?),
                Step::Symbol => slots.push(self.slot_of_field(field)),
                Step::Slot => {
                    let slot = self.slot_of_field(field);
                    slots.push(slot);
                    variant.push(slot.as_u32());
                }
                _ => {}
            }
        }
        Some(variant)
    }

    /// Takes the line's operands, successors and location into the draft. `slots` has those of its
    /// module-level names, if they have been looked up. `type_at` gives the type of each operand.
    #[inline(always)]
    fn take_steps(
        &mut self,
        steps: &[Step],
        fields: &[Field],
        slots: &[Slot],
        type_at: impl Fn(usize) -> Type,
    ) -> Option<()> {
        self.draft.operands.clear();
        self.draft.successors.clear();
        self.draft.location = None;
        let (mut fields, mut slots) = (fields.iter(), slots.iter().copied());
        for step in steps {
            let position = self.draft.operands.len();
            let ty = || type_at(position);
            let operand = match step {
                Step::Local => match *fields.next()? {
                    Field { number: Some(number), span, .. } => {
                        self.use_value_as(&Key::Number(number), span, ty)
                    }
                    Field { span, .. } => self.use_value(span, ty()),
                },
                Step::Int => self.int_of_field(fields.next()?, ty()),
                Step::Symbol => self.symbol_of_field(fields.next()?, ty(), slots.next()),
                Step::Spelled(constant) => self.spelled_constant(constant, ty()),
                _ => {
                    self.take_other_step(step, fields.next()?, &mut slots);
                    continue;
                }
            };
            self.draft.operands.push(operand);
        }
        Some(())
    }

    /// Takes a step that gives no operand.
    #[inline(always)]
    fn take_other_step(
        &mut self,
        step: &Step,
        field: &Field,
        slots: &mut impl Iterator<Item = Slot>,
    ) {
        match step {
            Step::Successor => {
                let block = match field.number {
                    Some(number) => self.use_block_as(&Key::Number(number), field.span),
                    None => self.use_block(field.span),
                };
                self.draft.successors.push((block, field.span));
            }
            Step::Slot => {
                slots.next().into_iter().for_each(|slot| self.unit.mention_slot(slot, field.span))
            }
            Step::Location => {
                self.unit.refer(self.name_of_field(field), field.span);
                self.draft.location = Some(field.span);
            }
            _ => {}
        }
    }

    #[inline(never)]
    fn spelled_constant(&mut self, constant: &Const, ty: Type) -> Value {
        self.unit.body.constant(ty, constant.clone())
    }

    #[inline(always)]
    fn int_of_field(&mut self, field: &Field, ty: Type) -> Value {
        let known = field.number.and_then(|number| self.recent.int(number, ty));
        known.unwrap_or_else(|| self.new_int_of_field(field, ty))
    }

    #[inline(never)]
    fn new_int_of_field(&mut self, field: &Field, ty: Type) -> Value {
        let width = ty.int_width().unwrap_or_default();
        let constant = match field.number.filter(|_| width <= Int::WIDEST) {
            Some(small) => Some(Const::Int(Int::new(width, small.into()))),
            None => integer(&self.text[field.span.range()], width),
        };
        let value = self.unit.body.constant(ty, constant.unwrap_or(Const::Poison));
        field.number.into_iter().for_each(|number| self.recent.add_int(number, ty, value));
        value
    }

    #[inline(never)]
    fn symbol_of_field(&mut self, field: &Field, ty: Type, slot: Option<Slot>) -> Value {
        let slot = slot.unwrap_or_else(|| self.slot_of_field(field));
        self.unit.mention_slot(slot, field.span);
        self.unit.body.constant(ty, Const::Slot(slot))
    }

    #[inline(always)]
    fn slot_of_field(&mut self, field: &Field) -> Slot {
        self.recent.slot(self.bytes, field.span).unwrap_or_else(|| self.new_slot_of_field(field))
    }

    #[inline(never)]
    fn new_slot_of_field(&mut self, field: &Field) -> Slot {
        let slot = self.unit.reserve_slot(self.name_of_field(field));
        self.recent.add_slot(self.bytes, field.span, slot);
        slot
    }

    #[inline]
    fn name_of_field(&self, field: &Field) -> Name {
        match (field.kind(self.bytes), field.number) {
            (Kind::Metadata, Some(number)) => metadata_name(number),
            _ => self.name_at(field.span),
        }
    }
}
