//! The types that a custom op states, and those that the rules of its table imply.

use smallvec::SmallVec;

use super::draft::Draft;
use super::reader::Reader;
use crate::formats::mlir::dialects::syntax::{Group, RESULT, Rule, Syntax};
use crate::formats::mlir::{rules, types};
use crate::ir::Type;

pub(super) type Types = SmallVec<[Type; 4]>;

impl Reader<'_> {
    /// Gives the operands, arguments and results of a custom op the types that it states or implies.
    /// The text has `named` results.
    pub(crate) fn assign_types(
        &mut self,
        draft: &mut Draft,
        syntax: &Syntax,
        named: usize,
    ) -> Result<(), String> {
        let mut lists = vec![Types::new(); syntax.groups.len()];
        draft.stated.iter().for_each(|&(group, ty)| lists[group].push(ty));
        if let Some((attribute, group)) = draft.constant.zip(syntax.group("value")) {
            lists[group].push(self.type_of_attribute(attribute));
        }
        let is_open: SmallVec<[bool; 8]> = lists.iter().map(SmallVec::is_empty).collect();
        // One rule may build on another, in any order.
        for &(group, ref rules) in syntax.rules.iter().chain(&syntax.rules) {
            if is_open[group] {
                let derived = rules.iter().flat_map(|rule| self.derive(rule, &lists, draft, named));
                lists[group] = derived.collect();
            }
        }
        for (group, list) in lists.iter().enumerate() {
            let operands = draft.operands.iter_mut().filter(|operand| operand.group == Some(group));
            let arguments =
                draft.arguments.iter_mut().filter(|argument| argument.group == Some(group));
            let members: SmallVec<[&mut Type; 4]> = operands
                .map(|operand| &mut operand.ty)
                .chain(arguments.map(|argument| &mut argument.ty))
                .collect();
            let is_loose = list.len() <= 1 && !syntax.counted.contains(&group);
            if !is_loose && !members.is_empty() && members.len() != list.len() {
                return Err(format!("{} values are given {} types", members.len(), list.len()));
            }
            members.into_iter().zip(list.iter().cycle()).for_each(|(member, &ty)| *member = ty);
        }
        draft.results = match syntax.group("each").and_then(|group| lists[group].first()) {
            Some(&ty) => vec![ty; named],
            None => lists[RESULT].to_vec(),
        };
        Ok(())
    }

    fn derive(&mut self, rule: &Rule, lists: &[Types], draft: &Draft, named: usize) -> Types {
        let first = |group: Group| lists[group].first().copied().unwrap_or(Type::unknown());
        let spelling = match *rule {
            Rule::Same(group) => return lists[group].clone(),
            Rule::Tensors(group) => {
                let is_buffer = |ty| types::spelled(ty).starts_with("memref");
                // While only a declaration is read, an alias is of an unknown type.
                let is_tensor =
                    |&ty: &Type| !is_buffer(ty) && (named > 0 || types::shaped(ty).is_some());
                return lists[group].iter().copied().filter(is_tensor).collect();
            }
            Rule::Any => return Types::from_elem(Type::unknown(), named),
            Rule::Unknown => None,
            Rule::Literal(ref spelling) => return Types::from_elem(types::named(spelling), 1),
            Rule::Element(group) => types::element(types::spelled(first(group))).map(str::to_owned),
            Rule::Bool(group) => types::truth_values(first(group)),
            Rule::Shuffled(group) => draft.attribute(self.text, "mask").and_then(|mask| {
                let rows = rules::integers(&self.text[mask.range()])?.len();
                types::with_rows(first(group), rows)
            }),
            Rule::Member(group) => draft.attribute(self.text, "position").and_then(|position| {
                let mut indices = self.text[position.range()].trim_matches(['[', ']']).split(',');
                let member = indices.try_fold(first(group), |whole, index| {
                    let member =
                        types::llvm::aggregate(whole)?.member(index.trim().parse().ok()?)?;
                    Some(self.type_spelled(types::spelled(member).to_owned()))
                });
                member.map(|ty| types::spelled(ty).to_owned())
            }),
        };
        Types::from_elem(
            spelling.map_or(Type::unknown(), |spelling| self.type_spelled(spelling)),
            1,
        )
    }
}
