//! Working out values, but for the bang operators.

use std::sync::Arc;

use smallvec::SmallVec;

use super::{Cell, Env, Evaluator};
use crate::tablegen::ast::{Expr, ExprKind, Piece, Type};
use crate::tablegen::error::{Fallible, Fault, fail};
use crate::tablegen::sources::Loc;
use crate::tablegen::store::{Datum, Node, Symbol};

pub(super) type Values = SmallVec<[Datum; 8]>;

impl<'p> Evaluator<'p> {
    pub(super) fn value(&mut self, expr: &'p Expr, env: Env) -> Fallible<Datum> {
        match expr.kind {
            ExprKind::Constant(value) => Ok(value),
            ExprKind::Local(slot) if let Cell::Known(value) = self.cells[env.frame + slot] => {
                Ok(value)
            }
            ExprKind::Global(name) => self.global(name, expr.loc),
            _ => self.deeper(expr.loc, |this| this.compound(expr, env)),
        }
    }

    pub(super) fn values(&mut self, exprs: &'p [Expr], env: Env) -> Fallible<Values> {
        let mut values = Values::new();
        for expr in exprs {
            values.push(self.value(expr, env)?);
        }
        Ok(values)
    }

    pub(super) fn typed(&mut self, expr: &'p Expr, env: Env, ty: &Type) -> Fallible<Datum> {
        let value = self.value(expr, env)?;
        self.convert(value, ty, expr.loc)
    }

    pub(super) fn int(&mut self, expr: &'p Expr, env: Env) -> Fallible<i64> {
        let value = self.value(expr, env)?;
        self.to_int(value, expr.loc)
    }

    pub(super) fn string(&mut self, expr: &'p Expr, env: Env) -> Fallible<Arc<str>> {
        let value = self.value(expr, env)?;
        self.to_string(value, expr.loc)
    }

    pub(super) fn list(&mut self, expr: &'p Expr, env: Env) -> Fallible<Arc<[Datum]>> {
        let value = self.value(expr, env)?;
        self.to_list(value, expr.loc)
    }

    pub(super) fn global(&self, name: Symbol, loc: Loc) -> Fallible<Datum> {
        match self.store.globals.get(name, &self.store.sources) {
            Some(Some(Datum::Record(record))) => self.usable(record),
            Some(value) => value.ok_or(Fault::Reported),
            None => Err(self.store.undefined(loc, &format!("`{}`", self.spelling(name)))),
        }
    }

    fn compound(&mut self, expr: &'p Expr, env: Env) -> Fallible<Datum> {
        let loc = expr.loc;
        match &expr.kind {
            ExprKind::Constant(_) | ExprKind::Global(_) => self.value(expr, env),
            ExprKind::Local(slot) => self.force(env.frame + slot, loc),
            ExprKind::Shared(index) => self.shared(*index, env),
            ExprKind::OwnField(name) => self.own_field(env.builder, *name, loc),
            ExprKind::Field(owner, name) => match self.value(owner, env)? {
                Datum::Record(record) => self.field(record, *name, loc),
                other => self.mismatch(other, "a record", loc),
            },
            ExprKind::List(items) => self.values(items, env).map(|items| self.store.list(&items)),
            ExprKind::Bits(items) => self.bits(items, env),
            ExprKind::Dag(nodes) => {
                let node = |(value, name): &'p (Expr, _)| Ok((self.value(value, env)?, *name));
                let nodes = nodes.iter().map(node).collect::<Fallible<SmallVec<[Node; 8]>>>()?;
                Ok(self.store.dag(&nodes))
            }
            ExprKind::BitSlice(whole, pieces) => self.bit_slice(whole, pieces, env),
            ExprKind::ListSlice(list, pieces) => {
                let (list, indices) = (self.list(list, env)?, self.range(pieces, env)?);
                self.select(&list, &indices, loc).map(|items| self.store.list(&items))
            }
            ExprKind::Element(list, index) => {
                match (self.list(list, env)?, self.value(index, env)?) {
                    (list, Datum::List(indices)) => {
                        let items = self.select(&list, &self.store.lists[indices], loc)?;
                        Ok(self.store.list(&items))
                    }
                    (list, index) => self.select(&list, &[index], loc).map(|items| items[0]),
                }
            }
            ExprKind::Range(pieces) => self.range(pieces, env).map(|items| self.store.list(&items)),
            ExprKind::Paste(parts) => self.paste(parts, env),
            ExprKind::Instance(used) => self.instance(used, env),
            ExprKind::Operator(operator, ty, operands) => {
                self.operator(*operator, ty.as_deref(), operands, loc, env)
            }
        }
    }

    fn force(&mut self, cell: usize, loc: Loc) -> Fallible<Datum> {
        let waiting = self.cells[cell];
        let (expr, env, ty) = match waiting {
            Cell::Known(value) => return Ok(value),
            Cell::Waiting(expr, env, ty) => (expr, env, ty),
            Cell::Busy => return fail(loc, "this value depends on itself"),
        };
        self.cells[cell] = Cell::Busy;
        let result = match ty {
            Some(ty) => self.typed(expr, env, ty),
            None => self.value(expr, env),
        };
        self.cells[cell] = result.as_ref().map_or(waiting, |&value| Cell::Known(value));
        result
    }

    fn shared(&mut self, index: usize, env: Env) -> Fallible<Datum> {
        if let Some(&value) = self.store.shared.get(&index) {
            return Ok(value);
        }
        let (expr, frame_size) = &self.program.shared[index];
        let env = self.new_frame(*frame_size, env.builder);
        let value = self.value(expr, env)?;
        self.store.shared.insert(index, value);
        Ok(value)
    }

    fn bits(&mut self, items: &'p [Expr], env: Env) -> Fallible<Datum> {
        let mut bits = Vec::new();
        for item in items.iter().rev() {
            match self.value(item, env)? {
                Datum::Bits(inner) => bits.extend_from_slice(&self.store.lists[inner]),
                other => bits.push(self.convert(other, &Type::Bit, item.loc)?),
            }
            self.reserve(bits.len(), item.loc)?;
        }
        Ok(self.store.bits(&bits))
    }

    fn bit_slice(&mut self, whole: &'p Expr, pieces: &'p [Piece], env: Env) -> Fallible<Datum> {
        let value = match self.value(whole, env)? {
            bits @ Datum::Bits(_) => bits,
            other => self.convert(other, &Type::Bits(64), whole.loc)?,
        };
        let Datum::Bits(bits) = value else { return self.mismatch(value, "bits", whole.loc) };
        let indices = self.range(pieces, env)?;
        let mut chosen = self.select(&self.store.lists[bits], &indices, whole.loc)?;
        chosen.reverse();
        Ok(self.store.bits(&chosen))
    }

    fn select(&self, items: &[Datum], indices: &[Datum], loc: Loc) -> Fallible<Values> {
        let item = |&index: &Datum| {
            let index = self.to_int(index, loc)?;
            match usize::try_from(index).ok().and_then(|index| items.get(index)) {
                Some(&item) => Ok(item),
                None => {
                    let message = format!("there is no item {index} among {}", items.len());
                    Err(Fault::Unresolved(Box::new((loc, message))))
                }
            }
        };
        indices.iter().map(item).collect()
    }

    /// The values that `pieces` list. A range may run downwards.
    fn range(&mut self, pieces: &'p [Piece], env: Env) -> Fallible<Vec<Datum>> {
        let mut items = Vec::new();
        for Piece { first, last } in pieces {
            match (self.value(first, env)?, last) {
                (Datum::List(list), None) => items.extend_from_slice(&self.store.lists[list]),
                (single, None) => items.push(Datum::Int(self.to_int(single, first.loc)?)),
                (from, Some(last)) => {
                    let (from, to) = (self.to_int(from, first.loc)?, self.int(last, env)?);
                    self.reserve(from.abs_diff(to).try_into().unwrap_or(usize::MAX), first.loc)?;
                    let step = if from <= to { 1 } else { -1 };
                    items.extend((0..=(to - from).abs()).map(|n| Datum::Int(from + n * step)));
                }
            }
            self.reserve(items.len(), first.loc)?;
        }
        Ok(items)
    }

    pub(super) fn indices(&mut self, pieces: &'p [Piece], env: Env) -> Fallible<Vec<usize>> {
        let index = |item| match item {
            Datum::Int(index) => usize::try_from(index).unwrap_or(usize::MAX),
            _ => usize::MAX,
        };
        Ok(self.range(pieces, env)?.into_iter().map(index).collect())
    }

    /// Joins lists, or else strings.
    fn paste(&mut self, parts: &'p [Expr], env: Env) -> Fallible<Datum> {
        let mut values = Values::from_elem(self.value(&parts[0], env)?, 1);
        self.push_pasted(&mut values, &parts[1..], env)?;
        match values[0] {
            Datum::List(_) => self.concatenate(&values, parts[0].loc),
            _ => self.join(&values, "", parts[0].loc),
        }
    }

    /// Adds what follows a `#`. Unless the first value is a list, a global name stands for itself.
    pub(super) fn push_pasted(
        &mut self,
        values: &mut Values,
        parts: &'p [Expr],
        env: Env,
    ) -> Fallible {
        let is_list = matches!(values[0], Datum::List(_));
        for part in parts {
            values.push(match part.kind {
                ExprKind::Global(word) if !is_list => Datum::String(word),
                _ => self.value(part, env)?,
            });
        }
        Ok(())
    }

    /// Joins lists, dags or strings.
    pub(super) fn concatenate(&mut self, parts: &[Datum], loc: Loc) -> Fallible<Datum> {
        match parts[0] {
            Datum::List(_) => {
                let mut items = Values::new();
                for &part in parts {
                    items.extend_from_slice(&self.to_list(part, loc)?);
                    if items.len() > super::LENGTH_LIMIT {
                        break;
                    }
                }
                self.reserve(items.len().max(parts.len()), loc)?;
                Ok(self.store.list(&items))
            }
            Datum::Dag(_) => self.join_dags(parts, loc),
            _ => self.join(parts, "", loc),
        }
    }

    fn join_dags(&mut self, parts: &[Datum], loc: Loc) -> Fallible<Datum> {
        let mut nodes: Vec<Node> = vec![(Datum::Unset, None)];
        for &part in parts {
            let dag = self.to_dag(part, loc)?;
            let (operator, name) = match (nodes[0], dag[0]) {
                ((Datum::Unset, name), (operator, other))
                | ((operator, name), (Datum::Unset, other)) => (operator, name.or(other)),
                ((operator, name), (same, other)) if operator == same => (operator, name.or(other)),
                _ => return fail(loc, "these dags have different operators"),
            };
            nodes[0] = (operator, name);
            nodes.extend_from_slice(&dag[1..]);
            self.reserve(nodes.len(), loc)?;
        }
        Ok(self.store.dag(&nodes))
    }

    pub(super) fn join(&mut self, parts: &[Datum], separator: &str, loc: Loc) -> Fallible<Datum> {
        let mut text = String::with_capacity(256);
        for (index, &part) in parts.iter().enumerate() {
            text.push_str(if index > 0 { separator } else { "" });
            self.append_text(&mut text, part, loc)?;
            if text.len() > super::LENGTH_LIMIT {
                break;
            }
        }
        self.reserve(text.len() + parts.len(), loc)?;
        Ok(self.store.string(&text))
    }
}
