//! The instructions that address and access memory.

use super::{Alignment, Printer, When};
use crate::formats::llvm::bitcode::codes::function as code;
use crate::formats::llvm::bitcode::error::{Result, damaged, entry, unknown};
use crate::formats::llvm::bitcode::keywords;
use crate::formats::llvm::bitcode::record::Record;
use crate::formats::llvm::bitcode::types::{Kind, Type, TypeId};

impl Printer<'_> {
    /// Notes the `alloca` at whose start the present instruction's result points.
    pub(super) fn note_alloca(&mut self, alloca: Option<u32>) {
        self.locals[(self.base - self.body.values.first) as usize].alloca = alloca;
    }

    pub(super) fn alloca(&mut self, record: &mut Record<'_>) -> Result<TypeId> {
        let (ty, _) = (self.take_type(record)?, record.next()?);
        let (count, flags) = (self.absolute(record.next()?)?, record.next()?);
        let space = record.optional().unwrap_or(self.module.stack_space);
        if flags >> 11 != 0 || flags & 64 == 0 {
            return Err(unknown("flags of `alloca`,", flags));
        }
        emit!(self, "alloca ", When(flags & 32 != 0, "inalloca "));
        emit!(self, When(flags & 128 != 0, "swifterror "), ty);
        if self.types[count.ty].kind != Kind::Integer(32) || self.integer(count.id)? != Some(1) {
            emit!(self, ", ", count);
        }
        emit!(self, Alignment(", align ", flags & 31 | flags >> 8 << 5));
        self.note_alloca(Some(self.base));
        if space == 0 {
            return Ok(self.module.types.pointer);
        }
        emit!(self, ", addrspace(", space, ")");
        Ok(self.types.intern(Type::pointer(space, None)))
    }

    pub(super) fn gep(&mut self, record: &mut Record<'_>) -> Result<TypeId> {
        let flags = keywords::gep_flags(record.next()?)?;
        let (element, pointer) = (self.take_type(record)?, self.take_operand(record)?);
        emit!(self, "getelementptr", flags, " ", element, ", ", pointer);
        let mut ty = pointer.ty;
        let mut alloca = self.local(pointer.id).and_then(|local| local.alloca);
        while !record.rest.is_empty() {
            let index = self.take_operand(record)?;
            emit!(self, ", ", index);
            if self.types.scalar(ty) == ty {
                ty = self.types.shaped_like(index.ty, ty);
            }
            if alloca.is_some() && !self.is_null(index.id)? {
                alloca = None;
            }
        }
        self.note_alloca(alloca);
        Ok(ty)
    }

    fn ordering(&mut self, ordering: u64, scope: u64) -> Result {
        const SYSTEM: u64 = 1;
        match scope {
            SYSTEM => {}
            0 => self.put(" syncscope(\"singlethread\")"),
            _ => emit!(self, " syncscope(", entry(&self.module.sync_scopes, scope, "scope")?, ")"),
        }
        emit!(self, " ", keywords::ordering(ordering)?);
        Ok(())
    }

    /// Prints `keyword` with the flags of a load or store, then its `operands`, and then the rest.
    fn access(
        &mut self,
        keyword: &str,
        record: &mut Record<'_>,
        operands: impl FnOnce(&mut Self) -> Result,
    ) -> Result {
        let is_atomic = matches!(record.code, code::ATOMIC_LOAD | code::ATOMIC_STORE);
        let alignment = record.next()?;
        emit!(self, keyword, When(is_atomic, "atomic "), volatile(record)?);
        operands(self)?;
        if is_atomic {
            self.ordering(record.next()?, record.next()?)?;
        }
        emit!(self, Alignment(", align ", alignment));
        Ok(())
    }

    pub(super) fn load(&mut self, record: &mut Record<'_>) -> Result<TypeId> {
        let (pointer, ty) = (self.take_operand(record)?, self.take_type(record)?);
        self.access("load ", record, |this| {
            emit!(this, ty, ", ", pointer);
            Ok(())
        })?;
        Ok(ty)
    }

    pub(super) fn store(&mut self, record: &mut Record<'_>) -> Result {
        let (pointer, value) = (self.take_operand(record)?, self.take_operand(record)?);
        self.access("store ", record, |this| {
            emit!(this, value, ", ", pointer);
            Ok(())
        })
    }

    pub(super) fn fence(&mut self, record: &mut Record<'_>) -> Result {
        self.put("fence");
        self.ordering(record.next()?, record.next()?)
    }

    pub(super) fn compare_and_exchange(&mut self, record: &mut Record<'_>) -> Result<TypeId> {
        let (pointer, expected) = (self.take_operand(record)?, self.take_operand(record)?);
        let (new, volatile) = (self.take_of(expected.ty, record)?, volatile(record)?);
        let &[success, scope, failure, weak] = record.take(4)? else {
            return Err(damaged("a record has too few fields"));
        };
        emit!(self, "cmpxchg ", When(weak != 0, "weak "), volatile);
        emit!(self, pointer, ", ", expected, ", ", new);
        self.ordering(success, scope)?;
        emit!(self, " ", keywords::ordering(failure)?, Alignment(", align ", record.or_zero()));
        let pair = Kind::Struct { name: None, is_packed: false, is_opaque: false };
        Ok(self.types.compose(pair, &[expected.ty, self.module.types.i1]))
    }

    pub(super) fn read_modify_write(&mut self, record: &mut Record<'_>) -> Result<TypeId> {
        let (pointer, value) = (self.take_operand(record)?, self.take_operand(record)?);
        let operator = keywords::atomic_operator(record.next()?)?;
        emit!(self, "atomicrmw ", volatile(record)?, operator, " ", pointer, ", ", value);
        self.ordering(record.next()?, record.next()?)?;
        emit!(self, Alignment(", align ", record.or_zero()));
        Ok(value.ty)
    }
}

fn volatile(record: &mut Record<'_>) -> Result<When> {
    match record.next()? {
        flag @ (0 | 1) => Ok(When(flag == 1, "volatile ")),
        flags => Err(unknown("flags of an access to memory,", flags)),
    }
}
