//! The bang operators.

use std::cmp::Ordering;

use regex_automata::meta::Regex;

use super::values::Values;
use super::{Cell, Env, Evaluator};
use crate::tablegen::ast::{Expr, ExprKind, Operator, Type};
use crate::tablegen::error::{Fallible, fail};
use crate::tablegen::sources::Loc;
use crate::tablegen::store::{Datum, RecordId, Status};

/// What compiling a regular expression counts for, in steps.
const REGEX_COST: usize = 2000;

pub(super) fn truth(holds: bool) -> Datum {
    Datum::Int(holds.into())
}

/// A key by which `a2` comes before `a10`.
fn natural_order(name: &str) -> Vec<(u8, usize, &[u8])> {
    let runs = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit());
    runs.map(|run| (if run[0].is_ascii_digit() { b'0' } else { run[0] }, run.len(), run)).collect()
}

/// What the `body` of a `!foldl` appends to `total`, if that is its only use of it.
fn appended<'p>(total: &Expr, body: &'p Expr) -> Option<&'p [Expr]> {
    let (ExprKind::Paste(parts)
    | ExprKind::Operator(Operator::ListConcat | Operator::StrConcat, _, parts)) = &body.kind
    else {
        return None;
    };
    let (first, rest) = parts.split_first()?;
    let (&ExprKind::Local(total), &ExprKind::Local(first)) = (&total.kind, &first.kind) else {
        return None;
    };
    (first == total && !rest.iter().any(|part| part.mentions(total))).then_some(rest)
}

impl<'p> Evaluator<'p> {
    pub(super) fn operator(
        &mut self,
        operator: Operator,
        ty: Option<&Type>,
        operands: &'p [Expr],
        loc: Loc,
        env: Env,
    ) -> Fallible<Datum> {
        use Operator::*;
        match (operator, operands) {
            (If, [condition, taken, other]) => {
                let chosen = if self.int(condition, env)? != 0 { taken } else { other };
                return self.value(chosen, env);
            }
            (Cond, _) => return self.cond(operands, loc, env),
            (And | Or, _) => return self.bitwise(operator == And, operands, env),
            (Foreach, [variable, sequence, body]) => {
                let sequence = self.value(sequence, env)?;
                return self.map(sequence, variable, body, env);
            }
            (Filter, [variable, list, test]) => return self.filter(variable, list, test, env),
            (Foldl, [start, list, total, item, body]) => {
                let (start, list) = (self.value(start, env)?, self.list(list, env)?);
                return self.fold(start, &list, [total, item], body, env);
            }
            _ => {}
        }
        let values = self.values(operands, env)?;
        if let Some(ty) = ty {
            return self.typed_operator(operator, ty, &values, loc);
        }
        match operator {
            Add | Sub | Mul | Div | Xor | Shl | Sra | Srl | Not | LogTwo => {
                self.arithmetic(operator, &values, loc).map(Datum::Int)
            }
            Eq | Ne | Lt | Le | Gt | Ge => {
                self.compare(operator, values[0], values[1], loc).map(truth)
            }
            Con | ListConcat | StrConcat => self.concatenate(&values, loc),
            Size => self.size(values[0], loc).map(|size| Datum::Int(size as i64)),
            Empty => self.size(values[0], loc).map(|size| truth(size == 0)),
            Initialized => Ok(truth(values[0] != Datum::Unset)),
            Repr => self.repr(values[0], loc),
            Range => self.range_operator(&values, loc),
            Subst if !matches!(values[2], Datum::String(_)) => {
                Ok(if values[2] == values[0] { values[1] } else { values[2] })
            }
            Subst | Substr | Find | Match | ToLower | ToUpper => {
                self.string_operator(operator, &values, loc)
            }
            Head | Tail | Interleave | ListFlatten | ListRemove | ListSplat => {
                self.list_operator(operator, &values, loc)
            }
            Dag => self.make_dag(&values, loc),
            _ => self.dag_operator(operator, &values, loc),
        }
    }

    fn cond(&mut self, cases: &'p [Expr], loc: Loc, env: Env) -> Fallible<Datum> {
        for [condition, value] in cases.as_chunks().0 {
            if self.int(condition, env)? != 0 {
                return self.value(value, env);
            }
        }
        fail(loc, "no condition of this `!cond` holds")
    }

    /// `!and` and `!or` stop at the operand that decides them.
    fn bitwise(&mut self, is_and: bool, operands: &'p [Expr], env: Env) -> Fallible<Datum> {
        let decided = if is_and { 0 } else { -1 };
        let mut result = !decided;
        for operand in operands {
            let next = self.int(operand, env)?;
            result = if is_and { result & next } else { result | next };
            if result == decided {
                break;
            }
        }
        Ok(Datum::Int(result))
    }

    fn bind(&mut self, variable: &Expr, value: Datum, env: Env) {
        if let ExprKind::Local(slot) = variable.kind {
            self.cells[env.frame + slot] = Cell::Known(value);
        }
    }

    fn apply(&mut self, variable: &Expr, item: Datum, body: &'p Expr, env: Env) -> Fallible<Datum> {
        self.spend(1, body.loc)?;
        self.bind(variable, item, env);
        self.value(body, env)
    }

    /// A fold that only appends is joined once. Interning each prefix would take quadratic memory.
    fn fold(
        &mut self,
        start: Datum,
        list: &[Datum],
        [total, item]: [&Expr; 2],
        body: &'p Expr,
        env: Env,
    ) -> Fallible<Datum> {
        let is_sequence = matches!(start, Datum::String(_) | Datum::List(_));
        let Some(parts) = appended(total, body).filter(|_| is_sequence) else {
            return list.iter().try_fold(start, |so_far, &next| {
                self.bind(total, so_far, env);
                self.apply(item, next, body, env)
            });
        };
        self.reserve(list.len() * parts.len(), body.loc)?;
        let mut values = Values::from_elem(start, 1);
        for &next in list {
            self.spend(parts.len(), body.loc)?;
            self.bind(item, next, env);
            match body.kind {
                ExprKind::Paste(_) => self.push_pasted(&mut values, parts, env)?,
                _ => values.extend(self.values(parts, env)?),
            }
        }
        self.concatenate(&values, body.loc)
    }

    fn map(
        &mut self,
        sequence: Datum,
        variable: &Expr,
        body: &'p Expr,
        env: Env,
    ) -> Fallible<Datum> {
        let Datum::Dag(dag) = sequence else {
            let list = self.to_list(sequence, body.loc)?;
            let items = list.iter().map(|&item| self.apply(variable, item, body, env));
            return items.collect::<Fallible<Values>>().map(|items| self.store.list(&items));
        };
        let mut nodes = self.store.dags[dag].to_vec();
        for (item, _) in &mut nodes {
            *item = match *item {
                Datum::Dag(_) => {
                    self.deeper(body.loc, |this| this.map(*item, variable, body, env))?
                }
                _ => self.apply(variable, *item, body, env)?,
            };
        }
        Ok(self.store.dag(&nodes))
    }

    fn filter(
        &mut self,
        variable: &Expr,
        list: &'p Expr,
        test: &'p Expr,
        env: Env,
    ) -> Fallible<Datum> {
        let mut kept = Values::new();
        for &item in &*self.list(list, env)? {
            let verdict = self.apply(variable, item, test, env)?;
            kept.extend((self.to_int(verdict, test.loc)? != 0).then_some(item));
        }
        Ok(self.store.list(&kept))
    }

    fn arithmetic(&self, operator: Operator, values: &[Datum], loc: Loc) -> Fallible<i64> {
        let first = self.to_int(values[0], loc)?;
        let undefined = || fail(loc, "this operator is not defined for these numbers");
        match operator {
            Operator::Not => return Ok((first == 0).into()),
            Operator::LogTwo => {
                return first.checked_ilog2().map_or_else(undefined, |log| Ok(log.into()));
            }
            _ => {}
        }
        values[1..].iter().try_fold(first, |left, &right| {
            let right = self.to_int(right, loc)?;
            let count = u32::try_from(right).unwrap_or(u32::MAX);
            let result = match operator {
                Operator::Add => Some(left.wrapping_add(right)),
                Operator::Sub => Some(left.wrapping_sub(right)),
                Operator::Mul => Some(left.wrapping_mul(right)),
                Operator::Div => left.checked_div(right),
                Operator::Shl => left.checked_shl(count),
                Operator::Sra => left.checked_shr(count),
                Operator::Srl => (left as u64).checked_shr(count).map(|result| result as i64),
                _ => Some(left ^ right),
            };
            result.map_or_else(undefined, Ok)
        })
    }

    fn compare(&self, operator: Operator, left: Datum, right: Datum, loc: Loc) -> Fallible<bool> {
        let order = match (left, right) {
            (Datum::Record(a), Datum::Record(b))
                if matches!(operator, Operator::Eq | Operator::Ne) =>
            {
                a.cmp(&b)
            }
            (Datum::String(a), Datum::String(b)) => self.spelling(a).cmp(self.spelling(b)),
            _ => self.to_int(left, loc)?.cmp(&self.to_int(right, loc)?),
        };
        Ok(match operator {
            Operator::Eq => order == Ordering::Equal,
            Operator::Ne => order != Ordering::Equal,
            Operator::Lt => order == Ordering::Less,
            Operator::Le => order != Ordering::Greater,
            Operator::Gt => order == Ordering::Greater,
            _ => order != Ordering::Less,
        })
    }

    fn size(&self, value: Datum, loc: Loc) -> Fallible<usize> {
        match value {
            Datum::String(text) => Ok(self.spelling(text).len()),
            Datum::List(list) => Ok(self.store.lists[list].len()),
            Datum::Dag(dag) => Ok(self.store.dags[dag].len() - 1),
            _ => self.mismatch(value, "a string, a list or a dag", loc),
        }
    }

    fn range_operator(&mut self, values: &[Datum], loc: Loc) -> Fallible<Datum> {
        let (start, end, step) = match *values {
            [list @ Datum::List(_)] => (0, self.size(list, loc)? as i64, 1),
            [end] => (0, self.to_int(end, loc)?, 1),
            _ => {
                let step = values.get(2).map_or(Ok(1), |&step| self.to_int(step, loc))?;
                (self.to_int(values[0], loc)?, self.to_int(values[1], loc)?, step)
            }
        };
        if step == 0 {
            return fail(loc, "the step of a range cannot be 0");
        }
        let is_empty = (start < end) != (step > 0);
        let count = if is_empty { 0 } else { start.abs_diff(end).div_ceil(step.unsigned_abs()) };
        self.reserve(count.try_into().unwrap_or(usize::MAX), loc)?;
        let item = |index| Datum::Int(start.wrapping_add(step.wrapping_mul(index as i64)));
        Ok(self.store.list(&(0..count).map(item).collect::<Vec<_>>()))
    }

    fn typed_operator(
        &mut self,
        operator: Operator,
        ty: &Type,
        values: &[Datum],
        loc: Loc,
    ) -> Fallible<Datum> {
        let value = match (operator, values, ty) {
            (Operator::Instances, _, _) => return self.instances(ty, values.first().copied(), loc),
            (Operator::IsA, &[value], _) => {
                return Ok(truth(value != Datum::Unset && self.converted(value, ty).is_some()));
            }
            (Operator::Exists, &[name], _) => {
                let Datum::String(name) = name else { return self.mismatch(name, "a string", loc) };
                let found = self.global(name, loc).ok().filter(|it| matches!(it, Datum::Record(_)));
                return Ok(truth(found.and_then(|record| self.converted(record, ty)).is_some()));
            }
            (Operator::Cast, &[Datum::String(name)], Type::Class(_)) => self.global(name, loc)?,
            (Operator::Cast, &[value], Type::String) if value != Datum::Unset => {
                return self.join(values, "", loc);
            }
            (Operator::Cast, &[value], _) => value,
            _ => self.dag_operator(operator, values, loc)?,
        };
        match operator {
            Operator::GetDagArg => Ok(self.converted(value, ty).unwrap_or(Datum::Unset)),
            _ => self.convert(value, ty, loc),
        }
    }

    pub(super) fn regex(&mut self, pattern: Datum, loc: Loc) -> Fallible<Regex> {
        let pattern = self.to_string(pattern, loc)?;
        let Ok(regex) = Regex::new(&pattern) else {
            return fail(loc, format!("`{pattern}` is not a regular expression"));
        };
        self.spend(REGEX_COST + regex.memory_usage(), loc).map(|()| regex)
    }

    fn instances(&mut self, ty: &Type, pattern: Option<Datum>, loc: Loc) -> Fallible<Datum> {
        let Type::Class(class) = ty else { return fail(loc, "`!instances` needs a class") };
        let regex = pattern.map(|pattern| self.regex(pattern, loc)).transpose()?;
        self.spend(self.store.records.len(), loc)?;
        let name = |record: RecordId| self.spelling(self.store.record(record).name);
        let is_wanted = |&record: &RecordId| {
            let data = self.store.record(record);
            data.status == Status::Complete
                && self.store.sources.is_visible(data.reading)
                && self.store.classes_of(record).contains(class)
                && regex.as_ref().is_none_or(|regex| regex.is_match(name(record)))
        };
        let mut found: Vec<_> =
            (0..self.store.records.len() as RecordId).filter(is_wanted).collect();
        found.sort_by_cached_key(|&record| natural_order(name(record)));
        Ok(self.store.list(&found.into_iter().map(Datum::Record).collect::<Vec<_>>()))
    }
}
