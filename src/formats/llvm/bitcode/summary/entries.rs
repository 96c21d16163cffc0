//! The summaries of functions, variables and aliases.

use rustc_hash::FxHashMap;

use super::{Slots, joined, labelled, take_list};
use crate::formats::llvm::bitcode::codes::summary as code;
use crate::formats::llvm::bitcode::draft::Budget;
use crate::formats::llvm::bitcode::error::{Result, damaged, entry, keyword, unknown};
use crate::formats::llvm::bitcode::record::{Record, signed};
use crate::formats::llvm::keywords::LINKAGES;

/// The labels of the records from [`code::TYPE_TESTS`] on.
const TYPE_USES: [&str; 5] = [
    "typeTests",
    "typeTestAssumeVCalls",
    "typeCheckedLoadVCalls",
    "typeTestAssumeConstVCalls",
    "typeCheckedLoadConstVCalls",
];

/// What the records before that of a function say of it.
#[derive(Default)]
struct Pending {
    type_uses: [Vec<String>; TYPE_USES.len()],
    allocations: Vec<String>,
    call_sites: Vec<String>,
    parameters: Vec<String>,
}

pub(super) struct Entries<'a> {
    slots: &'a Slots<'a>,
    budget: &'a Budget,
    by_guid: FxHashMap<u64, Vec<String>>,
    pending: Pending,
    /// The frames of profiled call stacks, and the tree in which stacks share them.
    frames: Vec<u64>,
    stack_tree: Vec<u64>,
}

/// Each of `labels` with its bit of `flags`.
fn bits(labels: &[&str], flags: u64) -> String {
    joined(labels.iter().zip(0..).map(|(label, bit)| format!("{label}: {}", flags >> bit & 1)))
}

fn linkage_flags(flags: u64) -> Result<String> {
    Ok(format!(
        "linkage: {}, visibility: {}, {}, importType: {}",
        keyword(LINKAGES, flags & 15, "linkage")?,
        keyword(&["default", "hidden", "protected"], flags >> 8 & 3, "visibility")?,
        bits(&["notEligibleToImport", "live", "dsoLocal", "canAutoHide"], flags >> 4),
        keyword(&["definition", "declaration"], flags >> 10, "flags of a summary,")?,
    ))
}

fn allocation_kind(kind: u64) -> Result<&'static str> {
    keyword(&["none", "notcold", "cold", "notcoldandcold", "hot"], kind, "kind of allocation")
}

/// Takes a range of offsets.
fn offsets(record: &mut Record<'_>) -> Result<String> {
    let (start, end) = (signed(record.next()?), signed(record.next()?));
    Ok(format!("offset: [{start}, {}]", end.wrapping_sub(1)))
}

impl<'a> Entries<'a> {
    pub(super) fn new(slots: &'a Slots<'a>, budget: &'a Budget) -> Self {
        let (by_guid, pending, frames, stack_tree) = Default::default();
        Self { slots, budget, by_guid, pending, frames, stack_tree }
    }

    pub(super) fn of(&self, guid: u64) -> &[String] {
        self.by_guid.get(&guid).map_or(&[], Vec::as_slice)
    }

    pub(super) fn read(&mut self, mut record: Record<'_>) -> Result {
        let (slots, record) = (self.slots, &mut record);
        match record.code {
            code::FUNCTION..=code::COMBINED_ALIAS | code::WEIGHTED_FUNCTION | code::VTABLE => {
                self.global(record)?;
            }
            code::TYPE_TESTS..=code::CHECKED_CONSTANT_CALL => self.type_use(record)?,
            code::PARAMETER_ACCESSES => {
                self.pending.parameters = take_list(record, None, |it| parameter(slots, it))?;
            }
            code::CALL_SITE | code::COMBINED_CALL_SITE => self.call_site(record)?,
            code::ALLOCATION | code::COMBINED_ALLOCATION | code::BARE_ALLOCATION => {
                self.allocation(record)?;
            }
            code::STACK_IDS if slots.version < 12 => self.frames = record.rest.to_vec(),
            code::STACK_IDS => {
                let halves = record.rest.as_chunks().0.iter();
                self.frames = halves.map(|[high, low]| high << 32 | low).collect();
            }
            code::CONTEXT_TREE => self.stack_tree = record.rest.to_vec(),
            // The slots hold these two.
            code::VERSION | code::VALUE_GUID => {}
            // Text has no form for these.
            code::ORIGINAL_NAME
            | code::CFI_DEFINITIONS
            | code::CFI_DECLARATIONS
            | code::CONTEXT_IDS => {}
            code => return Err(unknown("summary record", code)),
        }
        Ok(())
    }

    fn global(&mut self, record: &mut Record<'_>) -> Result {
        let guid = self.slots.guid(record.next()?)?;
        let is_combined = is_combined(record.code);
        let module = self.slots.modules.get(&if is_combined { record.next()? } else { 0 });
        let module = module.ok_or_else(|| damaged("a summary names no module"))?;
        let flags = linkage_flags(record.next()?)?;
        let (kind, rest) = match record.code {
            code::ALIAS | code::COMBINED_ALIAS => {
                ("alias", format!("aliasee: {}", self.slots.global_or_null(record.next()?)))
            }
            code::VARIABLE | code::COMBINED_VARIABLE | code::VTABLE => {
                ("variable", self.variable(record)?)
            }
            _ => ("function", self.function(record)?),
        };
        let summary = format!("{kind}: (module: ^{module}, flags: ({flags}), {rest})");
        self.budget.spend(summary.len())?;
        self.by_guid.entry(guid).or_default().push(summary);
        Ok(())
    }

    fn variable(&self, record: &mut Record<'_>) -> Result<String> {
        let flags = record.next()?;
        let count = if record.code == code::VTABLE { Some(record.next()?) } else { None };
        let references = take_list(record, count, |it| self.slots.global(it.next()?))?;
        let functions = take_list(record, None, |it| {
            Ok(format!("(virtFunc: {}, offset: {})", self.slots.global(it.next()?)?, it.next()?))
        })?;
        let mut text =
            format!("varFlags: ({}", bits(&["readonly", "writeonly", "constant"], flags));
        if !functions.is_empty() {
            text += &format!(", vcall_visibility: {}", flags >> 3);
        }
        Ok(text + ")" + &labelled("vTableFuncs", &functions) + &labelled("refs", &references))
    }

    fn function(&mut self, record: &mut Record<'_>) -> Result<String> {
        const FLAGS: [&str; 10] = [
            "readNone",
            "readOnly",
            "noRecurse",
            "returnDoesNotAlias",
            "noInline",
            "alwaysInline",
            "noUnwind",
            "mayThrow",
            "hasUnknownCall",
            "mustBeUnreachable",
        ];
        let mut text = format!("insts: {}", record.next()?);
        if let flags @ 1.. = record.next()? {
            text += &format!(", funcFlags: ({})", bits(&FLAGS, flags));
        }
        // An index has an entry count here, which is no longer used.
        record.take(is_combined(record.code).into())?;
        let (count, read, written) = (record.next()?, record.next()?, record.next()?);
        let mut references = take_list(record, Some(count), |it| self.slots.global(it.next()?))?;
        for (reference, from_end) in
            references.iter_mut().rev().zip(0..read.saturating_add(written))
        {
            reference.insert_str(0, if from_end < written { "writeonly " } else { "readonly " });
        }
        text += &labelled("calls", &take_list(record, None, |it| call(self.slots, it))?);

        let pending = std::mem::take(&mut self.pending);
        let uses =
            TYPE_USES.iter().zip(&pending.type_uses).map(|(label, uses)| labelled(label, uses));
        if let Some(uses) = uses.collect::<String>().strip_prefix(", ") {
            text += &format!(", typeIdInfo: ({uses})");
        }
        text += &labelled("allocs", &pending.allocations);
        text += &labelled("callsites", &pending.call_sites);
        text += &labelled("params", &pending.parameters);
        Ok(text + &labelled("refs", &references))
    }

    fn type_use(&mut self, record: &mut Record<'_>) -> Result {
        let (slots, code) = (self.slots, record.code);
        let uses = take_list(record, None, |record| match code {
            code::TYPE_TESTS => Ok(slots.tested_type(record.next()?)),
            code::ASSUMED_CALLS | code::CHECKED_CALLS => slots.virtual_function(record),
            _ => {
                let function = slots.virtual_function(record)?;
                let arguments = take_list(record, None, |it| Ok(it.next()?.to_string()))?;
                Ok(format!("({function}{})", labelled("args", &arguments)))
            }
        })?;
        self.pending.type_uses[(code - code::TYPE_TESTS) as usize].extend(uses);
        Ok(())
    }

    fn stack(&self, indices: &[u64]) -> Result<String> {
        self.budget.spend(indices.len() * 20)?;
        let frames = indices.iter().map(|&index| entry(&self.frames, index, "frame"));
        Ok(format!("stackIds: ({})", joined(frames.collect::<Result<Vec<_>>>()?)))
    }

    fn call_site(&mut self, record: &mut Record<'_>) -> Result {
        let callee = self.slots.global_or_null(record.next()?);
        let (stack, clones) = match record.code {
            code::CALL_SITE => (record.take_all(), &[0][..]),
            _ => {
                let (frames, clones) = (record.next()?, record.next()?);
                (record.take(frames)?, record.take(clones)?)
            }
        };
        let site =
            format!("(callee: {callee}, clones: ({}), {})", joined(clones), self.stack(stack)?);
        self.pending.call_sites.push(site);
        Ok(())
    }

    fn allocation(&mut self, record: &mut Record<'_>) -> Result {
        let count = if self.slots.version < 10 { None } else { Some(record.next()?) };
        let versions = if record.code == code::ALLOCATION { None } else { Some(record.next()?) };
        let contexts = take_list(record, count, |record| {
            let kind = allocation_kind(record.next()?)?;
            Ok(format!("(type: {kind}, {})", self.stack(&self.context(record)?)?))
        })?;
        let versions = versions.map_or(Ok(&[0][..]), |count| record.take(count))?;
        let versions = versions.iter().map(|&kind| allocation_kind(kind));
        let versions = joined(versions.collect::<Result<Vec<_>>>()?);
        self.pending
            .allocations
            .push(format!("(versions: ({versions}), memProf: ({}))", joined(contexts)));
        Ok(())
    }

    /// Takes a call stack, as the indices of its frames.
    fn context(&self, record: &mut Record<'_>) -> Result<Vec<u64>> {
        if record.code == code::BARE_ALLOCATION {
            return Ok(Vec::new());
        }
        let mut at = record.next()?;
        if self.stack_tree.is_empty() {
            return Ok(record.take(at)?.to_vec());
        }
        // A length is followed by frames. A negative one says how far ahead the stack goes on.
        let node = |at| entry(&self.stack_tree, at, "frame").copied();
        let frames = (0..node(at)?).map(|_| {
            at += 1;
            if let jump @ ..0 = node(at)? as i32 {
                at += u64::from(jump.unsigned_abs());
            }
            node(at)
        });
        frames.collect()
    }
}

fn is_combined(code: u64) -> bool {
    matches!(code, code::COMBINED_FUNCTION..=code::COMBINED_VARIABLE | code::COMBINED_ALIAS)
}

fn call(slots: &Slots<'_>, record: &mut Record<'_>) -> Result<String> {
    const WEIGHT_BITS: u32 = 28;
    let mut text = format!("(callee: {}", slots.global(record.next()?)?);
    let is_tail = match record.code {
        code::PROFILED_FUNCTION | code::COMBINED_PROFILED_FUNCTION => {
            let flags = record.next()?;
            if let Some(hotness) = (flags & 7).checked_sub(1) {
                text += ", hotness: ";
                text += keyword(&["cold", "none", "hot", "critical"], hotness, "hotness")?;
            }
            flags & 8 != 0
        }
        code::WEIGHTED_FUNCTION => {
            let flags = record.next()?;
            if let weight @ 1.. = flags & ((1 << WEIGHT_BITS) - 1) {
                text += &format!(", relbf: {weight}");
            }
            flags >> WEIGHT_BITS != 0
        }
        _ => false,
    };
    Ok(text + if is_tail { ", tail: 1)" } else { ")" })
}

/// Takes what is known of the accesses through one parameter.
fn parameter(slots: &Slots<'_>, record: &mut Record<'_>) -> Result<String> {
    let (index, range, count) = (record.next()?, offsets(record)?, record.next()?);
    let calls = take_list(record, Some(count), |record| {
        let (index, callee) = (record.next()?, slots.global(record.next()?)?);
        Ok(format!("(callee: {callee}, param: {index}, {})", offsets(record)?))
    })?;
    Ok(format!("(param: {index}, {range}{})", labelled("calls", &calls)))
}
