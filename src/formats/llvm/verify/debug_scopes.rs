//! The locations and variables of a function must lie within its own subprogram.
//!
//! LLVM warns of such a fault and drops the module's debug information, so it is a warning here too.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Checker;
use super::debug_info::CODE;
use crate::formats::llvm::declaration::fields::items;
use crate::formats::llvm::declaration::marks::{self, Marks};
use crate::formats::llvm::declaration::nodes::{Kinds, NodeTable};
use crate::ir::{Const, Hole, Op, Role, Shape, Template};
use crate::source::{Span, Target, leading_number};

/// A longer chain of scopes and inlined calls may be a ring, and is not followed.
const MAX_DEPTH: usize = 4096;

type Fault = Option<(Span, String)>;

impl Checker<'_, '_> {
    pub(super) fn check_debug_scopes(&mut self, function: Op) {
        let Some(own) = self.subprogram_of(function) else { return };
        let mut subprograms = FxHashMap::default();
        subprograms.reserve(self.body.all_blocks().count());
        let mut scopes = Scopes { nodes: &self.nodes, own, subprograms, last_own: own };
        let fault = if self.nodes.may_be(own, Kinds::SUBPROGRAM) {
            let of_attachments = self.attached_location_fault(&mut scopes);
            of_attachments
                .or_else(|| self.body.all_ops().find_map(|op| self.op_fault(op, &mut scopes)))
        } else {
            Some((self.own_span(), "a function's `!dbg` must be a `!DISubprogram`".to_owned()))
        };
        fault.into_iter().for_each(|(span, fault)| self.warn(span, CODE, fault));
    }

    fn attached_location_fault(&self, scopes: &mut Scopes<'_, '_>) -> Fault {
        let names = self.map.mentions().iter().filter(|it| matches!(it.target, Target::Name(_)));
        let is_attached =
            |span: &Span| self.text[..span.start as usize].trim_ascii_end().ends_with(b"!dbg");
        // The first is the function's own.
        names.map(|mention| mention.span).filter(is_attached).skip(1).find_map(|span| {
            let digits = self.text[span.start as usize..].strip_prefix(b"!")?.trim_ascii_start();
            Some((span, scopes.location_fault(leading_number(digits)?.0)?))
        })
    }

    #[inline]
    fn op_fault(&self, op: Op, scopes: &mut Scopes<'_, '_>) -> Fault {
        let text = || str::from_utf8(&self.text[self.span_of(op).range()]).ok();
        let fault = match self.body.role(op) {
            Role::Debug => self.record_fault(op, scopes)?,
            Role::Call if self.needs_location(op) && !text()?.contains("!dbg") => {
                "a call that may be inlined needs a `!dbg` location".to_owned()
            }
            _ => return None,
        };
        Some((self.span_of(op), fault))
    }

    fn record_fault(&self, op: Op, scopes: &mut Scopes<'_, '_>) -> Option<String> {
        let record = Record::of(self.body.shape(op))?;
        let number =
            |index| self.env.name(self.body.as_symbol(self.body.operand(op, index))?).number();
        let location = record.location.and_then(number);
        scopes.record_fault(record.is_label, number(record.subject)?, location)
    }

    /// Whether `call` has no location, though its callee has a subprogram.
    fn needs_location(&self, call: Op) -> bool {
        self.env.spelling().op_location(self.body.op_origin(call)).is_empty()
            && matches!(self.body.as_const(self.body.operand(call, 0)), Some(&Const::Slot(callee))
                if marks::of_callee(self.env.name(callee), self.env).contains(Marks::DEBUG_INFO))
    }

    fn subprogram_of(&self, function: Op) -> Option<u32> {
        let template = self.body.shape(function).parts().syntax.as_str();
        let attachments = &template[template.rfind(')')?..];
        let (_, node) = attachments.split_once("!dbg ").filter(|it| !it.1.starts_with('!'))?;
        self.env.name(Template::new(node).slots().next()?).number()
    }
}

/// Which operands of a debug record are the numbered nodes that it is about.
#[derive(Clone, Copy)]
struct Record {
    is_label: bool,
    /// The label or the variable.
    subject: usize,
    location: Option<usize>,
}

thread_local! {
    static RECORDS: RefCell<FxHashMap<Shape, Option<Record>>> = RefCell::default();
}

impl Record {
    fn of(shape: Shape) -> Option<Self> {
        RECORDS.with_borrow_mut(|known| *known.entry(shape).or_insert_with(|| Self::read(shape)))
    }

    fn read(shape: Shape) -> Option<Self> {
        let syntax = shape.parts().syntax.as_str();
        let (is_label, arguments) =
            (syntax.strip_prefix("#dbg_")?.starts_with("label"), items(syntax)?);
        let operand = |argument: &&str| {
            let is_hole = |&index: &usize| Hole::Operand(index as u32).text() == *argument;
            (0..shape.parts().operands.len()).find(is_hole)
        };
        let subject = operand(arguments.get(usize::from(!is_label))?)?;
        Some(Self { is_label, subject, location: arguments.last().and_then(operand) })
    }
}

/// The scopes that one function's nodes lie in.
struct Scopes<'a, 'db> {
    nodes: &'a NodeTable<'a, 'db>,
    /// The function's subprogram.
    own: u32,
    subprograms: FxHashMap<u32, Option<u32>>,
    /// The node that was last found to lie in the function's subprogram. Neighbours share their scope.
    last_own: u32,
}

impl Scopes<'_, '_> {
    /// The subprogram around a scope, or around the outermost call of an inlined location.
    #[inline]
    fn subprogram(&mut self, node: u32) -> Option<u32> {
        if node == self.last_own || node == self.own {
            return Some(self.own);
        }
        let found = self.subprograms.get(&node).copied().unwrap_or_else(|| self.search(node));
        if found == Some(self.own) {
            self.last_own = node;
        }
        found
    }

    fn search(&mut self, mut number: u32) -> Option<u32> {
        let mut path = SmallVec::<[u32; 8]>::new();
        let found = loop {
            if let Some(&known) = self.subprograms.get(&number) {
                break known;
            }
            path.push(number);
            let node = self.nodes.get(number).filter(|_| path.len() <= MAX_DEPTH);
            match node.map(|node| (node.kind, node.inlined_at.or(node.scope))) {
                Some((Kinds::SUBPROGRAM, _)) => break Some(number),
                Some((_, Some(outer))) => number = outer,
                _ => break None,
            }
        };
        self.subprograms.extend(path.into_iter().map(|number| (number, found)));
        found
    }

    #[inline]
    fn location_fault(&mut self, number: u32) -> Option<String> {
        let (location, own) = (self.nodes.get(number)?, self.own);
        if !location.kind.contains(Kinds::LOCATION) {
            return Some("a location must be a `!DILocation`".to_owned());
        }
        let found = self.subprogram(location.inlined_at.or(location.scope)?)?;
        (found != own)
            .then(|| format!("this location is in `!{found}`, but the function is `!{own}`"))
    }

    /// What is wrong with a debug record about the label or variable `number`.
    fn record_fault(
        &mut self,
        is_label: bool,
        number: u32,
        location: Option<u32>,
    ) -> Option<String> {
        let (kind, keyword) = match is_label {
            true => (Kinds::LABEL, "DILabel"),
            false => (Kinds::LOCAL_VARIABLE, "DILocalVariable"),
        };
        let subject = self.nodes.get(number)?;
        if !subject.kind.contains(kind) {
            return Some(format!("`!{number}` must be a `!{keyword}`"));
        }
        let location = location?;
        self.location_fault(location).or_else(|| {
            let declared = self.subprogram(subject.scope?)?;
            let located = self.subprogram(self.nodes.get(location)?.scope?)?;
            (declared != located).then(|| {
                format!("`!{number}` belongs to `!{declared}`, but the location is in `!{located}`")
            })
        })
    }
}
