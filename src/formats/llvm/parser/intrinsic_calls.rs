//! Checking a call of an intrinsic against its signature, and against the rules that it has besides.
//!
//! The intrinsic's name is part of a line's pattern, so most calls are checked once for each pattern.

use smallvec::SmallVec;

use super::super::attribute_kinds::Attributes;
use super::super::intrinsics::Intrinsic;
use super::super::lexer::Token;
use super::super::ops::Opcode;
use super::super::types::{is_pointer, is_typed_pointer, is_unknown, lanes, scalar_width};
use super::Parser;
use super::rules::{Fault, is_valid_cast, unless};
use super::signatures::{Parameter, Signature};
use crate::ir::{Const, Type, ValueDef};
use crate::source::{Diagnostic, Severity};

const CODE: &str = "invalid-intrinsic";

const ROUNDING_MODES: &str = "tonearest tonearestaway downward upward towardzero";

impl Parser<'_, '_> {
    pub(super) fn check_intrinsic_call(&mut self, opcode: Opcode, call: &Signature<'_>) {
        let Some(intrinsic) = Intrinsic::named(&self.text[call.span.range()]) else { return };
        let types: SmallVec<[Type; 8]> = call.types().collect();
        let Some(form) = intrinsic.form_for(call.result, &types) else {
            // Another version of LLVM may have given it this signature.
            let severity = if intrinsic.is_stable() { Severity::Error } else { Severity::Warning };
            let message = format!("the call does not fit `llvm.{}`", intrinsic.name);
            let note = format!("LLVM 22 declares {}", intrinsic.signature());
            let found = Diagnostic::new(severity, call.span, message);
            return self.add_diagnostic(found.with_code(CODE).with_note(None, note));
        };
        self.check_immediates(form, call);
        if call.types().chain([call.result]).any(|ty| is_unknown(ty.scalar())) {
            return;
        }
        let fault = type_fault(form.name, call)
            .or_else(|| {
                unless(opcode.kind.name() != "invoke" || can_be_invoked(form), "cannot be invoked")
            })
            .or_else(|| self.value_fault(form.name, call));
        if let Some(fault) = fault {
            self.report(call.span, CODE, format!("`llvm.{}` {fault}", form.name));
        }
    }

    /// Checks a use of the global `name` as a value.
    #[inline]
    pub(super) fn check_intrinsic_address(&mut self, name: Token) {
        let is_taken = self.is_intrinsic(name)
            && self.draft.callee_start != Some(name.start)
            && !self.is_in_run
            && Intrinsic::named(self.text_of(name)).is_some_and(Intrinsic::is_stable);
        self.demand(!is_taken, name.span(), CODE, "an intrinsic can only be called");
    }

    fn check_immediates(&mut self, intrinsic: Intrinsic, call: &Signature<'_>) {
        for (demand, argument) in intrinsic.demands().zip(&call.parameters) {
            if !demand.is_immediate {
                continue;
            }
            let constant = argument.value.and_then(|value| self.unit.body.as_const(value));
            let is_number = matches!(constant, Some(Const::Int(_) | Const::Float(_)))
                || constant.is_some() && argument.ty.int_width().is_none();
            self.demand(is_number, argument.span, CODE, "this argument must be a literal number");
            if let Some(range) = demand.range.filter(|range| !range.is_empty()) {
                self.draft.stands_alone = false;
                let fits = |value| range.contains(&value) || argument.ty.int_width() == Some(1);
                // A later LLVM may allow more on a target.
                if intrinsic.is_stable() && !self.immediate(argument).is_none_or(fits) {
                    let (least, most) = (range.start, range.end - 1);
                    self.report(
                        argument.span,
                        CODE,
                        format!("this must be from {least} to {most}"),
                    );
                }
            }
        }
    }

    fn immediate(&self, argument: &Parameter) -> Option<i64> {
        self.unit.body.as_const(argument.value?)?.as_int()?.to_i64()
    }

    /// The rules that one line of a pattern may keep and the next break.
    fn value_fault(&mut self, name: &str, call: &Signature<'_>) -> Fault {
        let number = |index: usize| self.immediate(call.parameters.get(index)?);
        let is_within =
            |index, least, most| number(index).is_none_or(|it| (least..=most).contains(&it));
        let length = |ty| lanes(ty).map_or(1, |(length, _)| i64::from(length as u32));
        let is_power = |index| number(index).is_none_or(|it| (it as u64).is_power_of_two());
        let fault = match name {
            "prefetch" => unless(
                is_within(1, 0, 1) && is_within(2, 0, 3) && is_within(3, 0, 1),
                "needs an access of 0 or 1, a locality from 0 to 3, and a cache of 0 or 1",
            ),
            "is.fpclass" => unless(is_within(1, 0, 1023), "needs a mask from 0 to 1023"),
            _ if name.contains("mul.fix") || name.contains("div.fix") => {
                let most = i64::from(scalar_width(call.result)) - i64::from(name.starts_with('s'));
                unless(is_within(2, 0, most), "needs a scale that fits the width of its operands")
            }
            _ if name.ends_with(".element.unordered.atomic") => {
                let is_aligned = |it: &Parameter| {
                    !is_pointer(it.ty) || it.attributes.contains(Attributes::ALIGN)
                };
                unless(is_power(3), "needs an element size that is a power of two").or(unless(
                    call.parameters.iter().all(is_aligned),
                    "needs `align` on its pointers",
                ))
            }
            "vector.extract" | "vector.insert" => {
                let (first, last) = (call.parameters[0].ty, call.parameters.len() - 1);
                let part = if last == 1 { call.result } else { call.parameters[1].ty };
                let is_comparable = lanes(part).map(|it| it.1) == lanes(first).map(|it| it.1);
                let is_aligned = number(last).is_none_or(|index| index % length(part).max(1) == 0);
                unless(part.scalar() == first.scalar(), "needs vectors with one type of element")
                    .or(unless(
                        is_aligned,
                        "needs an index that is a multiple of the part's length",
                    ))
                    .or(unless(
                        !is_comparable || is_within(last, 0, length(first) - length(part)),
                        "needs a part that lies within the whole",
                    ))
            }
            "matrix.transpose" => {
                let size =
                    number(1).zip(number(2)).map(|(rows, columns)| rows.saturating_mul(columns));
                unless(
                    size.is_none_or(|it| it == length(call.result)),
                    "needs rows times columns elements",
                )
            }
            "matrix.multiply" => {
                let sizes = [
                    (2, 3, call.parameters[0].ty),
                    (3, 4, call.parameters[1].ty),
                    (2, 4, call.result),
                ];
                let fits = |(rows, columns, ty)| {
                    number(rows)
                        .zip(number(columns))
                        .is_none_or(|(a, b)| a.saturating_mul(b) == length(ty))
                };
                unless(
                    sizes.into_iter().all(fits),
                    "needs rows times columns elements in each matrix",
                )
            }
            "va_start" => {
                let is_variadic = self.signature.as_ref().is_none_or(|own| own.fixed.is_some());
                unless(is_variadic, "needs a variadic function")
            }
            "gcroot" | "gcread" | "gcwrite" | "experimental.gc.statepoint" => {
                let has_root = name != "gcroot" || self.may_be_slot(&call.parameters[0]);
                unless(self.has_collector, "needs a function with `gc`")
                    .or(unless(has_root, "needs an `alloca`"))
            }
            "stackprotector" => unless(self.may_be_slot(&call.parameters[1]), "needs an `alloca`"),
            "localescape" => unless(
                call.parameters.iter().all(|it| self.may_be_slot(it)),
                "takes only `alloca`s",
            ),
            "experimental.guard" | "experimental.deoptimize" => {
                unless(call.has_deopt_state, "needs a `\"deopt\"` bundle")
            }
            // The form of LLVM 21 and before has an alignment.
            "masked.load" | "masked.store" if call.parameters.len() == 4 => {
                unless(is_power(1 + usize::from(name == "masked.store")), "needs a power of two")
            }
            "vector.splice.left" | "vector.splice.right" => {
                let is_fixed = lanes(call.result).is_some_and(|(_, is_scalable)| !is_scalable);
                let fits = !is_fixed || is_within(2, -length(call.result), length(call.result));
                unless(fits, "needs an offset of at most the length of its vectors")
            }
            "fptrunc.round" => {
                let mode = self.metadata_string(&call.parameters[1]);
                unless(
                    mode.is_some_and(is_rounding_mode),
                    "needs a rounding mode, such as `round.upward`",
                )
            }
            _ if name.starts_with("experimental.constrained.") => {
                self.environment_fault(name, call)
            }
            _ => return None,
        };
        self.draft.stands_alone = false;
        fault
    }

    /// Whether `argument` is an `alloca`, or may be a cast of one.
    fn may_be_slot(&mut self, argument: &Parameter) -> bool {
        self.reads_producers = true;
        let body = &self.unit.body;
        argument.value.is_none_or(|value| {
            match body.producer(value).map(|op| body.shape(op).name()) {
                Some(name) => {
                    matches!(name, "alloca" | "bitcast" | "addrspacecast" | "getelementptr")
                }
                None => body.def(value) == ValueDef::Missing,
            }
        })
    }

    /// What is between the quotes of `metadata !"..."`.
    fn metadata_string(&self, argument: &Parameter) -> Option<&str> {
        self.text[argument.span.range()].split('"').nth(1)
    }

    fn environment_fault(&self, name: &str, call: &Signature<'_>) -> Fault {
        let metadata = call.parameters.iter().filter(|it| it.ty == self.types.metadata);
        let mut strings = metadata.map(|it| self.metadata_string(it).unwrap_or_default()).rev();
        let is_behaviour =
            |it| matches!(it, "fpexcept.ignore" | "fpexcept.maytrap" | "fpexcept.strict");
        let is_mode = |it| it == "round.dynamic" || is_rounding_mode(it) || name.contains("fcmp");
        unless(
            strings.next().is_none_or(is_behaviour),
            "needs a behaviour, such as `fpexcept.strict`",
        )
        .or(unless(strings.all(is_mode), "needs a rounding mode, such as `round.dynamic`"))
    }
}

fn is_rounding_mode(text: &str) -> bool {
    ROUNDING_MODES.split(' ').any(|mode| text.strip_prefix("round.") == Some(mode))
}

fn can_be_invoked(intrinsic: Intrinsic) -> bool {
    !intrinsic.is_stable() || intrinsic.name == "donothing" || intrinsic.name.starts_with("seh.")
}

/// The rules on types that a signature cannot express.
fn type_fault(name: &str, call: &Signature<'_>) -> Fault {
    let result = call.result;
    let first = call.parameters.first().map_or(result, |first| first.ty);
    let is_int = |ty: Type| ty.scalar().int_width().is_some();
    let has_equal_lanes = unless(lanes(result) == lanes(first), "must keep the number of elements");
    let conversion = name.strip_prefix("experimental.constrained.").or(name.strip_prefix("vp."));
    match name {
        "bswap" => unless(scalar_width(result).is_multiple_of(16), "needs an even number of bytes"),
        "get.active.lane.mask" => unless(
            lanes(result).is_some() && scalar_width(result) == 1,
            "must return a vector of `i1`",
        ),
        "scmp" | "ucmp" => unless(scalar_width(result) > 1, "needs a result of at least 2 bits")
            .or(has_equal_lanes),
        "lrint" | "llrint" | "lround" | "llround" | "fptosi.sat" | "fptoui.sat" => has_equal_lanes,
        "stepvector" => unless(
            is_int(result) && scalar_width(result) >= 8,
            "must return integers of 8 bits or more",
        ),
        "experimental.gc.statepoint" => {
            let callee = call.parameters[2];
            let is_typed = callee.attributes.contains(Attributes::ELEMENTTYPE);
            unless(is_typed || is_typed_pointer(callee.ty), "needs `elementtype` on its callee")
        }
        "ptrmask" => unless(is_pointer(first.scalar()), "needs pointers"),
        "aarch64.ldxr"
        | "aarch64.ldaxr"
        | "aarch64.stxr"
        | "aarch64.stlxr"
        | "arm.ldrex"
        | "arm.ldaex"
        | "arm.strex"
        | "arm.stlex"
        | "preserve.array.access.index"
        | "preserve.struct.access.index" => {
            let address = call.parameters.iter().find(|it| is_pointer(it.ty))?;
            let is_typed = address.attributes.contains(Attributes::ELEMENTTYPE);
            unless(is_typed || is_typed_pointer(address.ty), "needs `elementtype` on its pointer")
        }
        _ if let Some(operation) = name.strip_prefix("vector.reduce.") => {
            let vector = call.parameters.last()?.ty;
            match operation.starts_with('f') {
                true => {
                    unless(vector.scalar().float_kind().is_some(), "needs floating-point numbers")
                }
                false => unless(is_int(vector), "needs integers"),
            }
        }
        _ => {
            let is_valid = is_valid_cast(conversion?, first, result)?;
            unless(is_valid, "cannot convert between these types")
        }
    }
}
