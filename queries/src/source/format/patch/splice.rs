//! Putting the ops of a patch in the place of the old ones, with their names and positions.

use std::panic::resume_unwind;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Patch;
use crate::ir::{Body, Name, Op, Origin, Type, Value};
use crate::source::format::builder::{Names, set};
use crate::source::{
    Diagnostic, Env, Format, Mention, NameRule, Parsed, SourceMap, Span, Spelling, Target,
    UnitBuilder,
};

/// The reading that is being made.
struct Splice<'a> {
    patch: &'a Patch<'a>,
    /// What the format has read. Its tables are indexed by entity, where those below are by origin.
    read: UnitBuilder,
    new_ops: Vec<Op>,
    /// Where each new op and each new value stands.
    op_spans: Vec<(Origin, Span)>,
    value_spans: Vec<(Origin, Span)>,
    spelling: Arc<Spelling>,
}

/// From this many ops on, a second thread saves more than it takes to start.
const MANY_OPS: usize = 20_000;

/// The compact copy of `body`, and the result of other `work` that is done meanwhile.
fn compacted_during<R>(body: &Body, work: impl FnOnce() -> R) -> (Body, R) {
    // A thread that waits for the pool may be given another query, so this one is not the pool's.
    std::thread::scope(|scope| {
        let is_worthwhile = body.all_ops().len() >= MANY_OPS && rayon::current_num_threads() > 1;
        let start = || std::thread::Builder::new().spawn_scoped(scope, || body.compacted()).ok();
        let (helper, result) = (is_worthwhile.then(start).flatten(), work());
        match helper {
            Some(helper) => (helper.join().unwrap_or_else(|panic| resume_unwind(panic)), result),
            None => (body.compacted(), result),
        }
    })
}

impl Patch<'_> {
    /// The reading of the new text, if the ops that were read into `unit` can replace the old ones
    /// without a change to anything else.
    pub(crate) fn finish(
        &self,
        unit: UnitBuilder,
        format: &dyn Format,
        env: &Env<'_>,
    ) -> Option<Parsed> {
        let (base, new_ops) = (self.base, self.new_ops(&unit).collect::<Vec<_>>());
        let is_within = |span: Span| span.end > self.old.start && span.start < self.old.end;
        if unit.body.all_blocks().len() != base.body.all_blocks().len()
            || unit.body.all_regions().len() != base.body.all_regions().len()
            || base.diagnostics.iter().any(|note| is_within(note.span))
        {
            return None;
        }
        let (op_spans, value_spans, spelling) = (Vec::new(), Vec::new(), base.spelling.clone());
        let mut splice =
            Splice { patch: self, read: unit, new_ops, op_spans, value_spans, spelling };
        let lost = splice.replace_values()?;
        splice.replace_ops();
        let (body, positions) = compacted_during(&splice.read.body, || {
            let mut map = splice.map();
            splice.replace_mentions(&mut map.mentions, &lost).map(|names| (map, names))
        });
        let (map, (names, has_order)) = positions?;
        let Splice { read, spelling, .. } = splice;

        let is_undefined = |&name: &Name| {
            format.name_rule(name) == NameRule::Once && env.definition_count(name) == 0
        };
        let is_broken = read.diagnostics.iter().any(Diagnostic::is_error)
            || read.slots()[base.names.slot_count..].iter().any(is_undefined);
        // No phase sees a unit with errors, so there the order of the slots does not matter.
        if !has_order && !is_broken {
            return None;
        }
        let resumption =
            base.resumption.clone().filter(|_| !is_broken && read.diagnostics.is_empty());
        let moved = |note: &Diagnostic| Diagnostic { span: self.moved(note.span), ..note.clone() };
        let notes = base.diagnostics.iter().map(moved);
        Some(Parsed {
            body: Arc::new(body),
            names,
            spelling,
            map: Arc::new(map),
            diagnostics: read.diagnostics.into_iter().chain(notes).collect(),
            uncommented: Span::default(),
            is_renumberable: false,
            is_thinned: false,
            resumption,
            memo: Default::default(),
        })
    }
}

/// The origin under which a builder keeps the name and position of the entity with this index.
fn as_read(index: usize) -> Option<Origin> {
    Some(Origin::new(index))
}

impl Splice<'_> {
    fn base(&self) -> &Body {
        self.patch.body()
    }

    /// The positions in the new text, without any mention.
    fn map(&self) -> SourceMap {
        let (patch, map) = (self.patch, &*self.patch.base.map);
        let all = |old: &[Span], new: &[(Origin, Span)]| {
            let mut spans = Vec::with_capacity(old.len() + new.len());
            spans.extend(old.iter().map(|&span| patch.moved(span)));
            new.iter().for_each(|&(origin, span)| set(&mut spans, origin.index(), span));
            spans
        };
        SourceMap {
            lacks_local_mentions: false,
            content: patch.moved(map.content),
            ops: all(&map.ops, &self.op_spans),
            blocks: all(&map.blocks, &[]),
            values: all(&map.values, &self.value_spans),
            mentions: Vec::new(),
            definitions: map
                .definitions
                .iter()
                .map(|&(name, at)| (name, patch.moved(at)))
                .collect(),
            locations: Vec::new(),
        }
    }

    /// Has each new result stand in for the old one of its name. Returns the origins of the old ones
    /// that are gone. `None` if a name is defined twice or a type has changed, either of which may
    /// change how its users are read.
    fn replace_values(&mut self) -> Option<FxHashSet<Origin>> {
        let named = self.patch.results().filter(|(_, name, _)| !name.is_empty());
        let mut old: FxHashMap<&str, Value> = named.map(|(value, name, _)| (name, value)).collect();
        let results = self.new_ops.iter().flat_map(|&op| self.read.body.results(op));
        let mut defined = FxHashSet::default();
        for value in results.collect::<Vec<_>>() {
            let name = self.read.spelling.value(as_read(value.index()));
            (name.is_empty() || defined.insert(name)).then_some(())?;
            let origin = match old.remove(name) {
                Some(before) => {
                    let ty = self.read.body.ty(value);
                    (ty == self.base().ty(before) || ty == Type::unknown()).then_some(())?;
                    self.read.body.replace_uses(before, value);
                    self.base().value_origin(before)?
                }
                None => {
                    let origin = self.fresh_value_origin();
                    let spelling = Arc::make_mut(&mut self.spelling);
                    let kept = spelling.keep(name);
                    set(&mut spelling.values, origin.index(), kept);
                    origin
                }
            };
            self.read.body.set_value_origin(value, Some(origin));
            self.value_spans.push((origin, self.read.map.value(as_read(value.index()))));
        }
        old.into_values().map(|value| self.base().value_origin(value)).collect()
    }

    fn fresh_value_origin(&self) -> Origin {
        // A value without a name has no entry in the map.
        let body = &self.read.body;
        let last = body.all_values().filter_map(|value| body.value_origin(value)).max();
        Origin::new(self.patch.base.map.values.len().max(last.map_or(0, |last| last.index() + 1)))
    }

    /// Moves the new ops to the place of the old ones, whose origins they take as far as those go.
    fn replace_ops(&mut self) {
        let (base, old_ops) = (self.patch.body(), self.patch.ops());
        let last = || base.all_ops().filter_map(|op| base.op_origin(op)).max();
        let first_fresh = std::iter::once_with(|| last().map_or(0, |last| last.index() + 1));
        let fresh = first_fresh.flat_map(|first| first..).map(Origin::new);
        let origins = old_ops.iter().filter_map(|&op| base.op_origin(op)).chain(fresh);
        for (&op, origin) in self.new_ops.iter().zip(origins) {
            self.read.body.insert_op(self.patch.block, Some(old_ops[0]), op);
            self.read.body.set_op_origin(op, Some(origin));
            self.op_spans.push((origin, self.read.map.op(as_read(op.index()))));
            let location = self.read.spelling.op_location(as_read(op.index()));
            if location != self.spelling.op_location(Some(origin)) {
                let spelling = Arc::make_mut(&mut self.spelling);
                let number = spelling.locations.add(location);
                set(&mut spelling.op_locations, origin.index(), number);
            }
        }
        old_ops.iter().for_each(|&op| self.read.body.remove_op(op));
    }

    /// Fills in the `mentions` of the new text. Returns the module-level names, and whether they are in
    /// the order in which reading the whole unit gives them. `None` if a `lost` value is still used.
    fn replace_mentions(
        &self,
        mentions: &mut Vec<Mention>,
        lost: &FxHashSet<Origin>,
    ) -> Option<(Arc<Names>, bool)> {
        let (patch, base) = (self.patch, self.patch.base);
        let all = base.map.mentions();
        let (before, rest) =
            all.split_at(all.partition_point(|it| it.span.start < patch.old.start));
        let (old, after) = rest.split_at(rest.partition_point(|it| it.span.start < patch.old.end));
        let is_lost = |it: &Mention| matches!(it.target, Target::Value(at) if lost.contains(&at));
        if !lost.is_empty() && before.iter().chain(after).any(is_lost) {
            return None;
        }
        let (slot_count, others) =
            (base.names.slot_count, &base.names.references[base.names.slot_count..]);
        let added = self.read.slots().len() - slot_count;
        let mut references = [self.read.slots(), others].concat();
        let new = self.new_mentions(&mut references);
        let has_order = references.len() == base.names.references.len()
            && !patch.reorders_slots.get()
            && self.names_first_used(old).eq(self.names_first_used(&new));

        mentions.reserve_exact(before.len() + new.len() + after.len());
        mentions.extend_from_slice(before);
        mentions.extend_from_slice(&new);
        mentions.extend(after.iter().map(|it| Mention { span: patch.moved(it.span), ..*it }));
        if references.len() == base.names.references.len() {
            return Some((base.names.clone(), has_order));
        }
        // Names that only locations refer to follow the slots.
        let (before, rest) = mentions.split_at_mut(before.len());
        for mention in before.iter_mut().chain(&mut rest[new.len()..]) {
            if let Target::Name(index) = &mut mention.target
                && *index as usize >= slot_count
            {
                *index += added as u32;
            }
        }
        let defined = base.names.defined.clone();
        Some((Arc::new(Names { references, slot_count: slot_count + added, defined }), has_order))
    }

    /// The mentions within the new ops. Names of locations that are not among `references` are added.
    fn new_mentions(&self, references: &mut Vec<Name>) -> Vec<Mention> {
        let body = &self.read.body;
        let with_origin = |mention: &Mention| {
            let target = match mention.target {
                Target::Value(read) => {
                    Target::Value(body.value_origin(body.resolve(Value::new(read.index())))?)
                }
                Target::Block(read) => {
                    Target::Block(body.block_origin(crate::ir::Block::new(read.index()))?)
                }
                name => name,
            };
            Some(Mention { target, ..*mention })
        };
        let mut mentions: Vec<_> = self.read.map.mentions.iter().filter_map(with_origin).collect();
        for &(name, span) in &self.read.others {
            let index = references.iter().position(|&known| known == name).unwrap_or_else(|| {
                references.push(name);
                references.len() - 1
            });
            mentions.push(Mention { span, target: Target::Name(index as u32) });
        }
        // The format may have read the function's header again.
        mentions.retain(|mention| mention.span.start >= self.patch.new.start);
        mentions.sort_by_key(|mention| mention.span.start);
        mentions
    }

    /// The module-level names in `mentions`, but for the slots that the ops before the patch have made.
    fn names_first_used<'m>(&self, mentions: &'m [Mention]) -> impl Iterator<Item = u32> + use<'m> {
        let names = mentions.iter().filter_map(|mention| match mention.target {
            Target::Name(index) => Some(index),
            _ => None,
        });
        let made = names.clone().next().map_or(0, |_| self.patch.slots_before());
        names.filter(move |&index| index as usize >= made)
    }
}
