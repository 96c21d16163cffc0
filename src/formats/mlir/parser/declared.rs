//! Matching the operands and results of an op with the fields of its ODS definition, and giving them
//! the types that the definition implies.

use smallvec::SmallVec;

use super::draft::{Draft, Form, Input};
use super::reader::Reader;
use super::stated::Types;
use crate::formats::mlir::dialects::definition::{
    ALL_OPERANDS, ALL_RESULTS, Arity, Aspect, Definition, Derivation, Field, Relation,
};
use crate::formats::mlir::dialects::{Entry, OpFlags};
use crate::formats::mlir::{rules, types};
use crate::ir::Type;

/// The field of each of some values, where that is certain.
pub(crate) type Fields<'d> = SmallVec<[Option<&'d Field>; 4]>;

/// The fields of `count` values that stand in the order of their declaration.
pub(crate) fn in_order<'d>(
    fields: impl Iterator<Item = &'d Field> + Clone,
    count: usize,
) -> Fields<'d> {
    let single = fields.clone().filter(|field| field.arity == Arity::One).count();
    let (variable, spare) = (fields.clone().count() - single, count.saturating_sub(single));
    let mut found = Fields::new();
    for field in fields {
        match field.arity {
            Arity::One => found.push(Some(field)),
            _ if variable == 1 || spare == 0 => {
                found.extend(std::iter::repeat_n(Some(field), spare))
            }
            _ => break,
        }
    }
    found.resize(count, None);
    found
}

impl Reader<'_> {
    /// The positions of the draft's operands that are values, and not symbols or constants.
    pub(crate) fn value_operands(&self, draft: &Draft) -> SmallVec<[usize; 4]> {
        let is_value = |&position: &usize| match draft.operands[position].input {
            Input::Token(token) => self.bytes[draft.tokens[token].start as usize] == b'%',
            Input::Const(_) => false,
        };
        (0..draft.operands.len()).filter(is_value).collect()
    }

    /// The field of each of those operands. A group that is called like a field is that field.
    pub(crate) fn operand_fields<'d>(
        &self,
        draft: &Draft,
        positions: &[usize],
        entry: &Entry,
        definition: &'d Definition,
    ) -> Fields<'d> {
        if draft.form == Form::Generic {
            let sizes = draft.attribute(self.text, "operandSegmentSizes");
            let sizes = sizes.and_then(|span| rules::integers(&self.text[span.range()]));
            return match sizes.filter(|sizes| sizes.len() == definition.operands().count()) {
                Some(sizes) => {
                    let counts = sizes.into_iter().map(|size| size.unwrap_or(0).max(0) as usize);
                    let fields = definition.operands().zip(counts);
                    let fields =
                        fields.flat_map(|(field, count)| std::iter::repeat_n(Some(field), count));
                    fields.chain(std::iter::repeat(None)).take(positions.len()).collect()
                }
                None => in_order(definition.operands(), positions.len()),
            };
        }
        let group =
            |position: usize| draft.operands[position].group.map(|it| &*entry.syntax.groups[it]);
        let named =
            |position| definition.operands().find(|field| Some(&*field.name) == group(position));
        let mut fields: Fields<'d> = positions.iter().copied().map(named).collect();
        let is_ordered =
            |position| !entry.has(OpFlags::DECLARED) || group(position) == Some(ALL_OPERANDS);
        let open: SmallVec<[usize; 4]> = (0..fields.len())
            .filter(|&at| fields[at].is_none() && is_ordered(positions[at]))
            .collect();
        let rest = definition.operands().filter(|field| entry.syntax.group(&field.name).is_none());
        let rest = if entry.has(OpFlags::DECLARED) {
            in_order(definition.operands(), open.len())
        } else {
            in_order(rest, open.len())
        };
        open.into_iter().zip(rest).for_each(|(at, field)| fields[at] = field);
        fields
    }

    /// Gives the operands, arguments and results of a declared op their types. The text has `named` results.
    pub(crate) fn assign_declared_types(
        &mut self,
        draft: &mut Draft,
        entry: &Entry,
        definition: &Definition,
        named: usize,
    ) -> Result<(), String> {
        let positions = self.value_operands(draft);
        let fields = self.operand_fields(draft, &positions, entry, definition);
        let syntax = &*entry.syntax;
        let stated = |draft: &Draft, name: &str| -> Types {
            let group = syntax.group(name);
            draft.stated.iter().filter(|it| Some(it.0) == group).map(|it| it.1).collect()
        };
        for (group, name) in syntax.groups.iter().enumerate() {
            let list = stated(draft, name);
            let is_field = definition.operands().any(|field| field.name == *name);
            let mut members: SmallVec<[usize; 4]> = (0..positions.len())
                .filter(|&at| {
                    name == ALL_OPERANDS
                        || draft.operands[positions[at]].group == Some(group)
                        || fields[at].is_some_and(|field| field.name == *name)
                })
                .collect();
            if name == ALL_OPERANDS {
                // The types stand in the order of the fields, which a stretch does not tell.
                if positions.iter().any(|&at| draft.operands[at].group.is_none()) {
                    continue;
                }
                let place =
                    |own: &Field| definition.operands().position(|field| std::ptr::eq(field, own));
                members.sort_by_key(|&at| fields[at].and_then(place).unwrap_or(usize::MAX));
            }
            let arguments = draft.arguments.iter_mut().filter(|it| it.group == Some(group));
            arguments.zip(list.iter().cycle()).for_each(|(argument, &ty)| argument.ty = ty);
            let is_counted = is_field || name == ALL_OPERANDS;
            let is_exact =
                !entry.has(OpFlags::LENIENT) && is_counted && syntax.counted.contains(&group);
            let may_differ =
                !is_exact && (members.is_empty() || list.len() <= usize::from(!is_counted));
            if members.len() != list.len() && !may_differ {
                return Err(format!("{} values are given {} types", members.len(), list.len()));
            }
            for (at, &ty) in members.into_iter().zip(list.iter().cycle()) {
                draft.operands[positions[at]].ty = ty;
            }
        }
        let results = results(definition, entry, named, |name| stated(draft, name));
        let operands =
            fields.iter().zip(&positions).map(|(&field, &at)| (field, draft.operands[at].ty));
        let mut values: Vec<_> = operands.chain(results).collect();
        self.infer_types(&mut values, draft, definition);
        let (operands, results) = values.split_at(positions.len());
        positions.iter().zip(operands).for_each(|(&at, &(_, ty))| draft.operands[at].ty = ty);
        draft.results = results.iter().map(|&(_, ty)| ty).collect();
        Ok(())
    }

    /// Replaces the unknown types of `values` that their constraints and relations settle.
    fn infer_types(
        &mut self,
        values: &mut [(Option<&Field>, Type)],
        draft: &Draft,
        definition: &Definition,
    ) {
        for (field, ty) in values.iter_mut().filter(|(_, ty)| *ty == Type::unknown()) {
            let only = field.and_then(|field| field.constraint.only_type.as_deref());
            *ty = only.map_or(*ty, types::named);
        }
        // One relation may build on another, in any order.
        for relation in definition.relations.iter().chain(&definition.relations) {
            let (ty, targets) = match relation {
                Relation::Same(Aspect::Type | Aspect::CompatibleType, names) => (
                    names.iter().find_map(|name| self.type_of_field(name, values, draft)),
                    &names[..],
                ),
                Relation::Same(..) => continue,
                Relation::Pairwise(names) => {
                    infer_pairwise(values, names);
                    continue;
                }
                Relation::Derived(from, derivation, to) => {
                    let is_list =
                        definition.field(from).is_some_and(|it| it.arity == Arity::Variadic);
                    let source = self.type_of_field(from, values, draft).filter(|_| !is_list);
                    (source.and_then(|ty| self.derived(ty, *derivation)), std::slice::from_ref(to))
                }
            };
            for (field, own) in values.iter_mut().filter(|(_, own)| *own == Type::unknown()) {
                *own = ty
                    .filter(|_| field.is_some_and(|it| targets.contains(&it.name)))
                    .unwrap_or(*own);
            }
        }
    }

    fn type_of_field(
        &mut self,
        name: &str,
        values: &[(Option<&Field>, Type)],
        draft: &Draft,
    ) -> Option<Type> {
        let own = values.iter().filter(|(field, _)| field.is_some_and(|field| field.name == name));
        let of_value = own.map(|&(_, ty)| ty).find(|&ty| ty != Type::unknown());
        let attribute = draft.attribute(self.text, name).filter(|span| !span.is_empty());
        let typed = attribute.filter(|span| self.text[span.range()].contains(':'));
        of_value
            .or_else(|| Some(self.type_of_attribute(typed?)).filter(|&ty| ty != Type::unknown()))
    }

    fn derived(&mut self, ty: Type, derivation: Derivation) -> Option<Type> {
        let derived = rules::derived(ty, derivation)?;
        Some(self.type_spelled(types::spelled(derived).to_owned()))
    }
}

/// Gives each list of values that `names` has the types of one whose types are known.
fn infer_pairwise(values: &mut [(Option<&Field>, Type)], names: &[String]) {
    let is_in = |field: Option<&Field>, name: &String| field.is_some_and(|it| it.name == *name);
    let list = |name| values.iter().filter(|it| is_in(it.0, name)).map(|it| it.1).collect();
    let is_known = |list: &Types| !list.is_empty() && !list.contains(&Type::unknown());
    let Some(known) = names.iter().map(list).find(is_known) else { return };
    for name in names {
        let members = values.iter_mut().filter(|it| is_in(it.0, name)).zip(&known);
        for ((_, own), &ty) in members.filter(|(member, _)| member.1 == Type::unknown()) {
            *own = ty;
        }
    }
}

/// The results of an op whose text names `named`, with the types that it states.
fn results<'d>(
    definition: &'d Definition,
    entry: &Entry,
    named: usize,
    stated: impl Fn(&str) -> Types,
) -> Vec<(Option<&'d Field>, Type)> {
    let is_stated = |name: &str| entry.syntax.group(name).is_some();
    if is_stated(ALL_RESULTS) {
        let all = stated(ALL_RESULTS);
        return in_order(definition.results.iter(), all.len()).into_iter().zip(all).collect();
    }
    let mut lists: Vec<_> =
        definition.results.iter().map(|field| (field, stated(&field.name))).collect();
    for (field, list) in &mut lists {
        if field.arity == Arity::One {
            list.resize(1, Type::unknown());
        }
    }
    // The results that the text names beyond these go to a field whose types it does not state.
    let spare = named.saturating_sub(lists.iter().map(|(_, list)| list.len()).sum());
    let is_open = |field: &Field| entry.has(OpFlags::LENIENT) || !is_stated(&field.name);
    let open = lists.iter().filter(|(field, list)| list.is_empty() && is_open(field)).count();
    let mut results = Vec::new();
    let mut spare = Some(spare).filter(|_| open > 0);
    for (field, list) in lists {
        match spare.take_if(|_| list.is_empty() && is_open(field)) {
            Some(count) => {
                results.extend(vec![(Some(field).filter(|_| open == 1), Type::unknown()); count])
            }
            None => results.extend(list.into_iter().map(|ty| (Some(field), ty))),
        }
    }
    results
}
