//! Choosing the names of values and blocks for printing.
//!
//! Each keeps its name from the source, unless a phase has moved things so that the name would mean
//! another. Those and the new ones are numbered past the highest number in use.

use rustc_hash::FxHashSet;

use super::is_generic;
use super::shadowing::take_misleading_names;
use crate::formats::mlir::lex::group_of;
use crate::formats::mlir::parser::items::Declaration;
use crate::formats::mlir::state::{State, values_marker};
use crate::formats::mlir::{Written, picky};
use crate::ir::{Block, Body, Op, Table, Traits, TypeKind, Value, ValueDef};
use crate::source::{Spelling, UnitEnv};

/// The name of a value or block, without its sigil.
#[derive(Clone, Copy)]
pub(crate) enum Local<'a> {
    Kept(&'a str),
    Fresh(u64),
}

pub(crate) struct Names<'a> {
    pub(crate) values: Table<Value, Local<'a>>,
    pub(crate) blocks: Table<Block, Local<'a>>,
    /// What comes before the number of a fresh value.
    pub(crate) prefix: &'static str,
    /// The ops whose results have no names and need none.
    pub(crate) nameless: FxHashSet<Op>,
}

/// A number that is higher than any of `names`.
fn first_free<'a>(names: impl Iterator<Item = &'a str>) -> u64 {
    let numbers = names.filter_map(|name| group_of(name).parse::<u64>().ok());
    numbers.filter(|&number| number < u64::MAX / 2).max().map_or(0, |highest| highest + 1)
}

impl<'a> Names<'a> {
    pub(crate) fn choose(body: &Body, env: &UnitEnv<'a>) -> Self {
        let spelling = env.spelling();
        let mut values: Table<Value, &str> =
            body.all_values().map(|value| spelling.value(body.value_origin(value))).collect();
        let nameless = nameless_ops(body, &values);
        let written = spelling.extra().get::<Written>();
        // Only an op with regions may have lost all results of a group but one.
        body.all_ops()
            .filter(|&op| body.results(op).len() > 1 || body.has_regions(op))
            .for_each(|op| drop_broken_groups(body, op, &mut values));
        body.all_ops().for_each(|op| split_subscripted_groups(body, op, &mut values));
        // A phase may have dissolved the regions that kept equal names apart.
        if !written.is_some_and(|text| text.is_flat) || body.all_regions().len() > 2 {
            take_misleading_names(body, written, &mut values);
        }
        // Other units may use the values of one that is not isolated.
        let hides = |op| body.shape(op).has(Traits::ISOLATED) && !is_generic(body, op);
        let prefix = if body.ops(body.top()).all(hides) { "" } else { "new" };
        Self {
            values: number_values(body, &values, prefix, || outer_names(written, env)),
            blocks: number_blocks(body, spelling),
            prefix,
            nameless,
        }
    }
}

/// The ops whose results the source did not name, and which nothing uses.
fn nameless_ops(body: &Body, names: &Table<Value, &str>) -> FxHashSet<Op> {
    let was_nameless = |value| names[value].is_empty() && body.value_origin(value).is_some();
    let holders = body.all_values().filter(|&value| was_nameless(value)).filter_map(|value| {
        body.producer(value).filter(|&op| body.results(op).next() == Some(value))
    });
    let mut ops: FxHashSet<Op> = holders.filter(|&op| body.results(op).all(was_nameless)).collect();
    if !ops.is_empty() {
        for used in
            body.all_ops().flat_map(|op| body.inputs(op)).filter_map(|value| body.producer(value))
        {
            ops.remove(&used);
        }
    }
    ops
}

/// Takes the names from the results of `op` if those of a group are not all there, in order.
fn drop_broken_groups(body: &Body, op: Op, names: &mut Table<Value, &str>) {
    let mut previous = ("", 0);
    let is_whole = body.results(op).all(|value| {
        let Some((group, number)) = names[value].split_once('#') else {
            previous = ("", 0);
            return true;
        };
        let number: u32 = number.parse().unwrap_or(0);
        let follows = (number == 0 && body.results(op).len() > 1)
            || previous == (group, number.wrapping_sub(1));
        previous = (group, number);
        follows
    });
    if !is_whole {
        body.results(op).for_each(|value| names[value] = "");
    }
}

/// Takes the names from each group of results that the subscripts of `op` mention twice, since MLIR
/// cannot read `%m[%r#0, %r#1]`.
fn split_subscripted_groups(body: &Body, op: Op, names: &mut Table<Value, &str>) {
    if !picky::has_subscripts(body, op) {
        return;
    }
    let mut groups = FxHashSet::default();
    for value in body.operands(op).filter(|&value| *body.ty(value).kind() == TypeKind::Index) {
        if let Some(producer) = body.producer(value).filter(|_| names[value].contains('#'))
            && !groups.insert(producer)
        {
            body.results(producer).for_each(|result| names[result] = "");
        }
    }
}

/// The values of the modules around the unit. MLIR lets no name hide them, even in an isolated op.
fn outer_names<'a>(written: Option<&Written>, env: &UnitEnv<'a>) -> Vec<&'a str> {
    let state = State::read(written.map(|written| written.state).unwrap_or_default());
    let units = state.scopes().flat_map(|it| env.declarations::<Declaration>(values_marker(it)));
    units.flat_map(|unit| &unit.values).map(String::as_str).collect()
}

fn number_values<'a>(
    body: &Body,
    names: &Table<Value, &'a str>,
    prefix: &str,
    outer_names: impl Fn() -> Vec<&'a str>,
) -> Table<Value, Local<'a>> {
    let mut next = None;
    let local = |(value, &name): (Value, &&'a str)| {
        if !name.is_empty()
            || !matches!(body.def(value), ValueDef::Result(_) | ValueDef::Argument(_))
        {
            return Local::Kept(name);
        }
        let next = next.get_or_insert_with(|| {
            let taken = names.iter().map(|(_, &name)| name).chain(outer_names());
            first_free(taken.filter_map(|name| name.strip_prefix(prefix)))
        });
        *next += 1;
        Local::Fresh(*next - 1)
    };
    names.iter().map(local).collect()
}

fn number_blocks<'a>(body: &Body, spelling: &'a Spelling) -> Table<Block, Local<'a>> {
    let mut locals = Table::new(body.all_blocks().len(), Local::Kept(""));
    let name = |block| spelling.block(body.block_origin(block));
    let mut seen = FxHashSet::default();
    for region in body.all_regions() {
        let mut next = None;
        // Only a block that came from another region can have the name of one that is here.
        let may_repeat = body.all_regions().len() > 2;
        for block in body.blocks(region) {
            let is_usable =
                !name(block).is_empty() && (!may_repeat || seen.insert((region, name(block))));
            locals[block] = if is_usable {
                Local::Kept(name(block))
            } else {
                let numbered =
                    body.blocks(region).filter_map(|block| name(block).strip_prefix("bb"));
                let is_entry = body.previous_block(block).is_none();
                let next = match is_entry && !body.blocks(region).any(|block| name(block) == "bb0")
                {
                    true => &mut 0,
                    false => next.get_or_insert_with(|| first_free(numbered).max(1)),
                };
                *next += 1;
                Local::Fresh(*next - 1)
            };
        }
    }
    locals
}
