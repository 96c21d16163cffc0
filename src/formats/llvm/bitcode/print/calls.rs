//! `call`, `invoke` and `callbr`.

use smallvec::SmallVec;

use super::control::{Successor, Successors};
use super::instructions::FastMath;
use super::nodes::Inline;
use super::{Bare, BlockName, Operand, Print, Printer, When};
use crate::formats::llvm::bitcode::attributes::List;
use crate::formats::llvm::bitcode::body::{CALL_HAS_FAST_MATH, Instruction};
use crate::formats::llvm::bitcode::codes::{constant, function as code};
use crate::formats::llvm::bitcode::draft::Hole;
use crate::formats::llvm::bitcode::error::{Result, damaged, entry, unknown};
use crate::formats::llvm::bitcode::globals::Upgrade;
use crate::formats::llvm::bitcode::record::Record;
use crate::formats::llvm::bitcode::types::{Kind, TypeId};
use crate::formats::llvm::families::family;

/// In the flags of a `call`.
const TAIL: u64 = 1;
const MUST_TAIL: u64 = 1 << 14;
const NO_TAIL: u64 = 1 << 16;

/// In an operand bundle: the next field is metadata.
const METADATA_FOLLOWS: u64 = 1 << 31;

/// A calling convention after a space, unless it is that of C.
pub(super) struct Convention(pub u64);

impl Print for Convention {
    #[inline]
    fn print(self, printer: &mut Printer<'_>) -> Result {
        if self.0 != 0 {
            match family("convention").word(self.0) {
                Some(word) => emit!(printer, " ", word),
                None => emit!(printer, " cc", self.0),
            }
        }
        Ok(())
    }
}

/// A set of attributes after a space, if there is one.
pub(super) struct Spelled(pub Option<u32>);

impl Print for Spelled {
    #[inline]
    fn print(self, printer: &mut Printer<'_>) -> Result {
        if let Some(set) = self.0.map(|set| &printer.module.attributes.sets[set as usize]) {
            emit!(printer, " ", &set.spelling);
            printer.mentioned.extend(&set.types);
        }
        Ok(())
    }
}

/// The number of a set's group after a space, if there is a set.
pub(super) struct Grouped(pub Option<u32>);

impl Print for Grouped {
    #[inline]
    fn print(self, printer: &mut Printer<'_>) -> Result {
        if let Some(set) = self.0 {
            printer.put(" #");
            printer.out.hole(Hole::Group(set));
            printer.mentioned.extend(&printer.module.attributes.sets[set as usize].types);
        }
        Ok(())
    }
}

struct Call<'a> {
    attributes: &'a List,
    flags: u64,
    convention: u64,
    fast_math: u64,
    /// The block in which it goes on, and those to which it may go instead.
    successors: Option<(u64, &'a [u64])>,
    signature: TypeId,
    callee: Operand,
    upgrade: Option<Upgrade>,
    /// The id of one whose type is `label` or `metadata` is that of a block or of metadata.
    arguments: SmallVec<[Operand; 8]>,
}

impl<'a> Printer<'a> {
    fn take_call(&self, record: &mut Record<'a>) -> Result<Call<'a>> {
        let (attributes, flags) = (self.module.attributes.list(record.next()?)?, record.next()?);
        let has_fast_math = record.code == code::CALL && flags & CALL_HAS_FAST_MATH != 0;
        let fast_math = if has_fast_math { record.next()? } else { 0 };
        if flags >> 18 != 0 {
            return Err(unknown("flags of a call,", flags));
        }
        let (convention, successors) = match record.code {
            code::CALL => (flags >> 1, None),
            code::INVOKE => (flags, Some((record.next()?, record.take(1)?))),
            _ => {
                let (default, count) = (record.next()?, record.next()?);
                (flags >> 1, Some((default, record.take(count)?)))
            }
        };
        let (signature, callee) = (self.take_type(record)?, self.take_operand(record)?);
        let mut arguments = SmallVec::new();
        for &ty in self.module.types[signature].parts.iter().skip(1) {
            arguments.push(match self.types[ty].kind {
                Kind::Label => Operand { id: record.next()? as u32, ty },
                _ => self.take_of(ty, record)?,
            });
        }
        while !record.rest.is_empty() {
            arguments.push(self.take_operand(record)?);
        }
        let function = self.module.globals.get(callee.id as usize);
        let upgrade = function.filter(|it| it.ty == signature).and_then(|it| it.upgrade);
        let convention = convention & 0x3FF;
        Ok(Call {
            attributes,
            flags,
            convention,
            fast_math,
            successors,
            signature,
            callee,
            upgrade,
            arguments,
        })
    }

    /// Prints what has taken the place of a call to an old intrinsic, if that is no longer a call.
    #[inline]
    pub(super) fn replace_call(&mut self, instruction: &Instruction) -> Result<bool> {
        if instruction.has_result || !self.module.has_upgrades {
            return Ok(false);
        }
        let call = self.take_call(&mut self.body.record(code::CALL, instruction.fields))?;
        let (code, is_address) = match call.upgrade {
            Some(Upgrade::DebugRecord(code)) => (code, false),
            Some(Upgrade::DebugAddress) => (code::DEBUG_VALUE, true),
            Some(Upgrade::Lifetime) => return Ok(self.alloca_of(call.arguments[1]).is_none()),
            _ => return Ok(false),
        };
        let location =
            instruction.location.ok_or_else(|| damaged("a debug call has no location"))?;
        let operands = call.arguments.iter().map(|argument| argument.id);
        self.debug_call(code, operands.chain([location]), is_address)?;
        Ok(true)
    }

    fn alloca_of(&self, pointer: Operand) -> Option<u32> {
        self.local(pointer.id)?.alloca
    }

    pub(super) fn call(
        &mut self,
        record: &mut Record<'a>,
        instruction: &Instruction,
    ) -> Result<TypeId> {
        let mut call = self.take_call(record)?;
        let signature = &self.module.types[call.signature];
        let is_variadic = signature.kind == Kind::Function { is_variadic: true };
        self.put(match record.code {
            code::INVOKE => "invoke",
            code::CALL_BRANCH => "callbr",
            _ if call.flags & MUST_TAIL != 0 => "musttail call",
            _ if call.flags & NO_TAIL != 0 => "notail call",
            _ if call.flags & TAIL != 0 => "tail call",
            _ => "call",
        });
        if call.upgrade.and_then(Upgrade::dropped_parameter).is_some() {
            // LLVM makes a new call, which has no attributes.
            call.attributes = self.module.attributes.list(0)?;
        }
        emit!(self, FastMath(call.fast_math), Convention(call.convention));
        emit!(self, Spelled(call.attributes.result()));
        if let Kind::Pointer { space, .. } = self.types[call.callee.ty].kind
            && (space != 0 || self.module.program_space != 0)
        {
            emit!(self, " addrspace(", space, ")");
        }
        emit!(self, " ", if is_variadic { call.signature } else { signature.parts[0] }, " ");
        self.callee(&mut call, record.code)?;
        self.put("(");
        self.arguments(&call)?;
        let is_forwarding = record.code == code::CALL && call.flags & MUST_TAIL != 0 && is_variadic;
        emit!(
            self,
            When(is_forwarding && !call.arguments.is_empty(), ", "),
            When(is_forwarding, "...")
        );
        emit!(self, ")", Grouped(call.attributes.function));
        self.bundles(instruction)?;
        if let Some((next, others)) = call.successors {
            emit!(self, "\n          to ", Successor(next));
            match (record.code, others) {
                (code::INVOKE, &[unwind]) => emit!(self, " unwind ", Successor(unwind)),
                _ => emit!(self, " ", Successors(others)),
            }
        }
        Ok(signature.parts[0])
    }

    fn callee(&mut self, call: &mut Call<'_>, code: u64) -> Result {
        if let (code::CALL_BRANCH, Some((_, labels))) = (code, call.successors)
            && let Some((_, assembly)) = self.constant(call.callee.id)?
            && assembly.code == constant::INLINE_ASM
        {
            let were_arguments = self.inline_assembly(assembly, labels.len())?;
            call.arguments.truncate(call.arguments.len().saturating_sub(were_arguments));
            return Ok(());
        }
        Bare(call.callee.id).print(self)
    }

    fn arguments(&mut self, call: &Call<'_>) -> Result {
        let dropped = call.upgrade.and_then(Upgrade::dropped_parameter);
        let arguments =
            call.arguments.iter().enumerate().filter(|&(index, _)| Some(index) != dropped);
        self.list(arguments, |this, (index, &(mut argument))| {
            if let (Some(Upgrade::Lifetime), Some(alloca)) =
                (call.upgrade, this.alloca_of(argument))
            {
                argument = this.absolute(alloca.into())?;
            }
            emit!(this, argument.ty, Spelled(call.attributes.parameter(index)));
            this.upgraded_attribute(call, index)?;
            this.put(" ");
            match this.types[argument.ty].kind {
                Kind::Label => BlockName(argument.id.into()).print(this),
                Kind::Metadata => Inline(argument.id).print(this),
                _ => Bare(argument.id).print(this),
            }
        })
    }

    #[inline]
    fn upgraded_attribute(&mut self, call: &Call<'_>, index: usize) -> Result {
        match call.upgrade {
            Some(Upgrade::ElementType { pointer, pointee }) if pointer == index => {
                emit!(self, " elementtype(", pointee, ")");
            }
            Some(Upgrade::Alignment { pointer }) if pointer == index => {
                if let Some(alignment @ 1..) = self.integer(call.arguments[index + 1].id)? {
                    emit!(self, " align ", alignment);
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn bundles(&mut self, instruction: &Instruction) -> Result {
        let bundles = instruction.bundles.of(&self.body.extras);
        emit!(self, When(!bundles.is_empty(), " [ "));
        self.list(bundles, |this, &(code, fields)| {
            let record = &mut this.body.record(code, fields);
            emit!(this, entry(&this.module.bundle_tags, record.next()?, "tag of a bundle")?, "(");
            while let [first, rest @ ..] = record.rest {
                if *first == METADATA_FOLLOWS {
                    record.rest = rest;
                    emit!(this, "metadata ", Inline(this.take_bare(record)?.0));
                } else {
                    emit!(this, this.take_operand(record)?);
                }
                emit!(this, When(!record.rest.is_empty(), ", "));
            }
            ")".print(this)
        })?;
        When(!bundles.is_empty(), " ]").print(self)
    }
}
