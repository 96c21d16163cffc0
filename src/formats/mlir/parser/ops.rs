//! Reading one op, in whichever form, and adding it to the body.

use smallvec::SmallVec;

use super::draft::{Draft, Form, Input, Plan};
use super::lines::Lines;
use super::reader::{Context, Reader, Waiting};
use crate::formats::mlir::dialects::{Entry, OpFlags};
use crate::formats::mlir::split::outline::{full_name, sole_result_end};
use crate::formats::mlir::types::cursor::{Cursor, Read};
use crate::ir::{Const, Op, Role, Traits, Type, Value};
use crate::source::Span;

/// The most results that one name may stand for.
const GROUP_LIMIT: u32 = 1 << 16;

/// The names before an op's `=`, each with the number of results that it stands for.
type Results = SmallVec<[(Span, u32); 2]>;

#[inline]
fn read_results(cursor: &mut Cursor<'_>, results: &mut Results) -> Read {
    if cursor.peek() != b'%' {
        return Ok(());
    }
    let Some(end) = sole_result_end(cursor.text, cursor.at) else {
        return read_result_list(cursor, results);
    };
    results.push((Span::new(cursor.at, end), 1));
    cursor.take(end + " =".len());
    Ok(())
}

fn read_result_list(cursor: &mut Cursor<'_>, results: &mut Results) -> Read {
    while cursor.peek() == b'%' {
        results.push((cursor.value_name()?, 1));
        if cursor.eat(":") {
            let before = *cursor;
            let digits = str::from_utf8(&cursor.text[cursor.integer()?.range()]).ok();
            match digits.and_then(|digits| digits.parse().ok()).zip(results.last_mut()) {
                Some((count @ 1..=GROUP_LIMIT, last)) => last.1 = count,
                _ => return before.stop("a number of results from 1 to the limit of 65536"),
            }
        }
        if !cursor.eat(",") {
            return cursor.expect("=");
        }
    }
    cursor.stop("the name of a value")
}

impl<'a> Reader<'a> {
    #[inline]
    pub(crate) fn read_op(&mut self, cursor: &mut Cursor<'a>, lines: &mut Lines) -> Read {
        let start = cursor.at;
        self.op_start = start;
        let mut results = Results::new();
        read_results(cursor, &mut results)?;
        let named = results.iter().map(|&(_, count)| count as usize).sum();

        let is_scanned = self.scan_line(&mut lines.line, cursor.at, named);
        let op = match is_scanned.then(|| self.reuse(lines, cursor)).flatten() {
            Some(op) => op,
            None => self.read_afresh(cursor, named, is_scanned.then_some(lines))?,
        };

        let mut next = self.unit.body.results(op).next().map_or(0, Value::index);
        for &(span, count) in &results {
            self.define_values(span, Value::new(next), count, cursor.last as u32 - 1);
            next += count as usize;
        }
        let location = cursor.location()?;
        if !location.is_empty() {
            let location = self.location(location);
            self.unit.locate_op(op, &location);
        }
        self.unit.place_op(op, cursor.since(start));
        Ok(())
    }

    pub(crate) fn entry_of(&self, written: &str) -> Option<&'a Entry> {
        if written.contains(['.', '"']) {
            return self.dialects.get(written.trim_matches('"'));
        }
        let context = self.region.context;
        let own = context
            .default_dialect
            .and_then(|dialect| self.dialects.get(&format!("{dialect}.{written}")));
        own.or_else(|| {
            self.dialects
                .get(full_name(written))
                .filter(|_| !context.is_guess || written == "module")
        })
    }

    #[inline(never)]
    fn read_afresh(
        &mut self,
        cursor: &mut Cursor<'a>,
        named: usize,
        lines: Option<&mut Lines>,
    ) -> Read<Op> {
        let name = match cursor.peek() {
            b'"' => cursor.string(),
            _ => cursor.word().or_else(|_| cursor.stop("an op")),
        };
        let name = match name {
            Ok(name) => name,
            Err(stop) if named == 0 => return Err(stop),
            Err(stop) => {
                self.report(self.op_start, stop);
                return Ok(self.read_inferred(cursor, named));
            }
        };
        let written = &self.text[name.range()];
        let entry = self.entry_of(written);
        let is_bare = !written.contains('.');
        (self.is_reusable, self.has_written_symbol, self.number_limit) = (!is_bare, false, None);
        // The syntax of a user's op might tell a region from other braces by what is in them.
        let may_be_header = self.unit.slots().is_empty()
            && entry.is_some_and(|entry| {
                !self.dialects.is_added(entry) && !entry.has(OpFlags::DECLARED)
            });
        let mut after = *cursor;
        let Some((draft, plan, entry)) = self.read_known(&mut after, name, entry, named) else {
            return Ok(self.read_inferred(cursor, named));
        };
        *cursor = after;
        let op = self.add_op(&plan, &draft.tokens);
        self.add_regions(op, &draft, entry);
        if let Some(lines) = lines.filter(|_| self.is_reusable) {
            self.remember(lines, (draft, plan), *cursor, may_be_header);
        }
        Ok(op)
    }

    /// Reads a generic op, or a custom one by its syntax. If that fails, it says why.
    fn read_known(
        &mut self,
        cursor: &mut Cursor<'a>,
        name: Span,
        entry: Option<&'a Entry>,
        named: usize,
    ) -> Option<(Draft, Plan, Option<&'a Entry>)> {
        let is_generic = self.bytes[name.start as usize] == b'"';
        if entry.is_none() {
            self.check_name(name);
        }
        let (start, mut draft) = (*cursor, Draft::default());
        let read = match entry {
            _ if is_generic => self.generic(cursor, &mut draft, entry),
            Some(entry) if !entry.has(OpFlags::INFERRED) => {
                draft.form = Form::Custom;
                self.custom(cursor, &mut draft, entry)
            }
            _ => {
                self.note_inferred(name, entry);
                return None;
            }
        };
        draft.span = cursor.since(name.start as usize);
        let planned = read.map(|()| self.plan_known(&mut draft, name, entry, named));
        match (planned, entry.filter(|_| !is_generic)) {
            (Ok(Ok(plan)), _) => return Some((draft, plan, entry)),
            (_, Some(Entry { fallback: Some(fallback), .. })) => {
                *cursor = start;
                return self.read_known(cursor, name, Some(fallback), named);
            }
            (Err(stop), Some(own)) => {
                if !self.report_misfit(stop, own) {
                    self.note_inferred(name, entry);
                }
            }
            (_, Some(own)) if own.has(OpFlags::LENIENT) || own.may_have_gained_results(named) => {
                self.note_inferred(name, entry)
            }
            (Ok(Err(message)), _) => self.error(name, message),
            (Err(stop), None) => self.report(self.op_start, stop),
        }
        None
    }

    fn plan_known(
        &mut self,
        draft: &mut Draft,
        name: Span,
        entry: Option<&Entry>,
        named: usize,
    ) -> Result<Plan, String> {
        if let Some(entry) = entry.filter(|_| draft.form == Form::Custom) {
            match entry.definition.as_deref().filter(|_| entry.has(OpFlags::DECLARED)) {
                Some(definition) => self.assign_declared_types(draft, entry, definition, named)?,
                None => self.assign_types(draft, &entry.syntax, named)?,
            }
            if draft.results.is_empty()
                && !entry.syntax.states_results
                && self.dialects.is_added(entry)
            {
                draft.results = vec![Type::unknown(); named];
            }
        }
        let count = draft.results.len();
        if named != 0 && named != count {
            return Err(format!("the op has {count} results, but {named} are named"));
        }
        let fault = self.check_type_names(draft).or_else(|| self.check_op(draft, name, entry?));
        let plan = self.plan(draft, name, entry)?;
        fault.into_iter().for_each(|fault| self.report_once(fault));
        Ok(plan)
    }

    fn note_inferred(&mut self, name: Span, entry: Option<&Entry>) {
        let full = entry.map_or(&self.text[name.range()], |entry| entry.kind.name());
        if let Some((dialect, _)) = full.split_once('.') {
            self.inferred.entry(dialect).or_insert(name);
        }
    }

    /// Reads the op that started last by inference, which also saves what it can of a broken one.
    fn read_inferred(&mut self, cursor: &mut Cursor<'a>, named: usize) -> Op {
        let outline = self.outline(self.op_start);
        let mut draft = self.infer(self.op_start, &outline, named);
        *cursor = Cursor::new(cursor.text, draft.span.end as usize);
        let plan = self.plan_unknown(&mut draft, outline.name);
        let op = self.add_op(&plan, &draft.tokens);
        self.add_regions(op, &draft, None);
        op
    }

    #[inline(always)]
    pub(crate) fn add_op(&mut self, plan: &Plan, tokens: &[Span]) -> Op {
        let mut inputs = std::mem::take(&mut self.inputs);
        inputs.clear();
        for operand in &plan.operands {
            inputs.push(match operand.input {
                Input::Token(index) if self.bytes[tokens[index].start as usize] == b'%' => {
                    self.use_value(tokens[index])
                }
                Input::Token(index) => {
                    let name = self.symbols.resolve(&self.bytes[tokens[index].range()]);
                    let slot = self.unit.slot(name, tokens[index]);
                    self.unit.body.constant(operand.ty, Const::Slot(slot))
                }
                Input::Const(ref constant) => self.unit.body.constant(operand.ty, constant.clone()),
            });
        }
        let block = self.block();
        let op = self.unit.body.append_new_op(block, plan.shape, &inputs);
        for successor in &plan.successors {
            let target = self.use_label(tokens[successor.label]);
            if plan.shape.role() == Role::Closure {
                let label = self.unit.body.label(Type::unknown(), target);
                self.unit.body.set_operands(op, &[label]);
                continue;
            }
            inputs.clear();
            inputs.extend(
                tokens[successor.arguments.clone()].iter().map(|&span| self.use_value(span)),
            );
            self.check_edge(&inputs, &successor.types, &tokens[successor.arguments.clone()]);
            self.unit.body.add_edge(op, target, &inputs);
        }
        if plan.pins_block {
            self.unit.body.pin(block);
        }
        self.inputs = inputs;
        op
    }

    /// Defines the op's symbol, and gives it regions that wait to be read.
    pub(crate) fn add_regions(&mut self, op: Op, draft: &Draft, entry: Option<&Entry>) {
        let symbol = draft.symbol.map(|span| {
            let name = self.symbols.own(&self.bytes[span.range()]);
            self.symbols.define(name);
            self.unit.define(name, span);
            name
        });
        if draft.regions.is_empty() {
            return;
        }
        let mut context = self.inner_context(op, draft.form, entry);
        let is_table = entry.is_some_and(|entry| entry.flags.contains(OpFlags::SYMBOL_TABLE));
        if is_table || (entry.is_none() && symbol.is_some()) {
            context.symbols = self.symbols.open(symbol, is_table);
        }
        let regions: Vec<_> =
            draft.regions.iter().map(|_| self.unit.body.create_region()).collect();
        self.unit.body.set_regions(op, &regions);
        for (index, (&region, &braces)) in regions.iter().zip(&draft.regions).enumerate() {
            // Nothing says to which region of an inferred op an argument belongs, so each gets it.
            let has_arguments = index == 0 || draft.form == Form::Inferred;
            let arguments = if has_arguments { draft.arguments.clone() } else { Vec::new() };
            if !braces.is_empty() {
                self.region.inner.push(Waiting { region, braces, arguments, context });
            }
        }
    }

    fn inner_context(&self, op: Op, form: Form, entry: Option<&Entry>) -> Context {
        let outer = self.region.context;
        let shape = self.unit.body.shape(op);
        let depth = outer.depth + 1;
        let custom = entry.filter(|_| form == Form::Custom);
        let own_dialect = custom.filter(|entry| entry.flags.contains(OpFlags::DEFAULT_DIALECT));
        let own_dialect = own_dialect.and_then(|entry| entry.kind.name().split('.').next());
        let terminator = custom.and_then(|entry| entry.implicit_terminator.as_deref());
        Context {
            depth,
            horizon: if form == Form::Inferred || shape.has(Traits::ISOLATED) {
                depth
            } else {
                outer.horizon
            },
            default_dialect: own_dialect
                .or(outer.default_dialect.filter(|_| form != Form::Inferred)),
            is_guess: form == Form::Inferred || (outer.is_guess && own_dialect.is_none()),
            symbols: outer.symbols,
            has_block: custom.is_some_and(|entry| {
                !entry.has(OpFlags::DECLARED)
                    || terminator.is_some()
                    || shape.has(Traits::NO_TERMINATOR)
            }),
            implicit_terminator: terminator.and_then(|name| self.dialects.op(name)),
        }
    }
}
