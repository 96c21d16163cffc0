//! All of a module but the bodies of its functions, which stay blocks that have not been opened.

use rustc_hash::FxHashMap;

use super::attributes::Attributes;
use super::bitstream::{Block, BlockInfo, Entry};
use super::codes::{block, metadata, module as code};
use super::draft::Budget;
use super::error::{Result, damaged, keyword, unknown};
use super::globals::{Global, table_string};
use super::metadata::{Locations, Table};
use super::record::Record;
use super::types::{Type, Types};
use super::values::{Definition, Value, Values};
use super::{data_layout, imports, intrinsics, literals, module_flags};

pub(super) struct Comdat<'a> {
    pub name: &'a [u8],
    pub selection: &'static str,
}

#[derive(Default)]
pub(super) struct Module<'a> {
    pub info: BlockInfo,
    pub strings: &'a [u8],
    pub source_filename: Vec<u8>,
    pub triple: Vec<u8>,
    pub data_layout: Vec<u8>,
    pub assembly: Vec<u8>,
    /// The address spaces in which functions and `alloca`s lie by default.
    pub program_space: u64,
    pub stack_space: u64,
    pub types: Types,
    pub attributes: Attributes,
    pub comdats: Vec<Comdat<'a>>,
    /// These four hold spellings, with their quotes.
    pub sections: Vec<String>,
    pub collectors: Vec<String>,
    pub bundle_tags: Vec<String>,
    pub sync_scopes: Vec<String>,
    pub globals: Vec<Global<'a>>,
    /// The indices of the globals that are functions, in the order of printing.
    pub functions: Vec<usize>,
    /// Whether any of them has an [upgrade](Global::upgrade).
    pub has_upgrades: bool,
    pub values: Values,
    pub metadata: Table<'a>,
    pub locations: Locations,
    pub named_metadata: Vec<(String, Vec<u64>)>,
    pub attachment_kinds: FxHashMap<u64, String>,
    pub hash: Vec<u64>,
    pub summary: Option<Block<'a>>,
    /// The paths of the modules that the summary combines, if the file is an index.
    pub summarised_modules: Option<Block<'a>>,
}

impl<'a> Module<'a> {
    pub(super) fn read(block: Block<'a>, strings: &'a [u8], budget: &Budget) -> Result<Self> {
        let mut module = Self { strings, types: Types::basic(), ..Self::default() };
        // Attributes name types, but come before them.
        let (mut attributes, mut bodies) = ([None, None], Vec::new());
        let none = BlockInfo::default();
        let (mut reader, mut fields) = (block.open(&none), Vec::new());
        while let Some(entry) = reader.next(&mut fields)? {
            match entry {
                Entry::Record(code) => module
                    .read_record(Record::new(code, &fields), budget)
                    .map_err(|error| error.at(reader.address()))?,
                Entry::Block(inner) => match inner.id {
                    block::ATTRIBUTE_GROUPS => attributes[0] = Some(inner),
                    block::ATTRIBUTE_LISTS => attributes[1] = Some(inner),
                    block::FUNCTION => bodies.push(inner),
                    _ => module.read_block(inner, budget)?,
                },
            }
            fields.clear();
        }
        module.attributes = Attributes::read(attributes, &module.info, &module.types, budget)?;
        module.assign_bodies(bodies)?;
        module.name_globals();
        module.upgrade(budget)?;
        module.program_space = data_layout::address_space(&module.data_layout, b'P');
        module.stack_space = data_layout::address_space(&module.data_layout, b'A');
        Ok(module)
    }

    /// Brings what an older LLVM wrote up to date.
    fn upgrade(&mut self, budget: &Budget) -> Result {
        self.functions = intrinsics::upgrade(&mut self.globals, &self.types);
        self.has_upgrades = self.globals.iter().any(|global| global.upgrade.is_some());
        self.data_layout = data_layout::upgrade(&self.data_layout, &self.triple);
        let listed = |wanted: &str| {
            let list = self.named_metadata.iter().find(|(name, _)| name == wanted);
            list.map_or(&[][..], |(_, nodes)| nodes)
        };
        module_flags::upgrade(&mut self.metadata, &self.values, listed("!llvm.module.flags"));
        imports::upgrade(&mut self.metadata, listed("!llvm.dbg.cu"), budget)
    }

    /// The globals whose records have `code`.
    pub(super) fn globals_of(&self, code: u64) -> impl Iterator<Item = &Global<'a>> {
        self.globals.iter().filter(move |global| global.code == code)
    }

    fn read_record(&mut self, mut record: Record<'_>, budget: &Budget) -> Result {
        match record.code {
            code::VERSION => match record.next()? {
                2 => {}
                version => return Err(unknown("module version", version)),
            },
            code::TRIPLE => self.triple = record.string(),
            code::DATA_LAYOUT => self.data_layout = record.string(),
            code::ASM => self.assembly = record.string(),
            code::SOURCE_FILENAME => self.source_filename = record.string(),
            code::SECTION => self.sections.push(literals::quoted(&record.string())),
            code::COLLECTOR => self.collectors.push(literals::quoted(&record.string())),
            code::COMDAT => {
                const KINDS: [&str; 5] =
                    ["any", "exactmatch", "largest", "nodeduplicate", "samesize"];
                let name = table_string(&mut record, self.strings)?;
                let selection = keyword(&KINDS, record.next()?.wrapping_sub(1), "kind of comdat")?;
                self.comdats.push(Comdat { name, selection });
            }
            code::VARIABLE | code::FUNCTION | code::ALIAS | code::IFUNC => {
                if self.values.entries.len() != self.globals.len() {
                    return Err(damaged("a global follows the constants"));
                }
                let global = Global::read(record, self.strings, &self.types)?;
                budget.spend(global.name.len())?;
                let ty = self.types.intern(Type::pointer(global.space, None));
                self.values.entries.push(Value { ty, definition: Definition::Global });
                self.globals.push(global);
            }
            code::HASH => self.hash = record.rest.to_vec(),
            code::NAMES_OFFSET => {}
            code => return Err(unknown("module record", code)),
        }
        Ok(())
    }

    fn read_block(&mut self, block: Block<'a>, budget: &Budget) -> Result {
        match block.id {
            block::INFO => self.info = BlockInfo::read(block)?,
            block::TYPES if self.values.entries.is_empty() && self.metadata.entries.is_empty() => {
                self.types = Types::read(block, &self.info, budget)?;
            }
            block::TYPES => return Err(damaged("the types follow their uses")),
            block::CONSTANTS => self.values.read_constants(block, &self.info, &self.types)?,
            block::METADATA => self.read_metadata(block)?,
            block::METADATA_KINDS => block.for_each_record(&self.info, |mut record, _| {
                let id = record.next()?;
                self.attachment_kinds.insert(id, literals::metadata_name(&record.string()));
                Ok(())
            })?,
            block::BUNDLE_TAGS => self.bundle_tags = read_strings(block, &self.info)?,
            block::SYNC_SCOPES => self.sync_scopes = read_strings(block, &self.info)?,
            block::THIN_SUMMARY | block::FULL_SUMMARY => self.summary = Some(block),
            block::SUMMARISED_MODULES => self.summarised_modules = Some(block),
            // These hold the offsets of functions, and the order of uses in memory.
            block::VALUE_NAMES | block::USE_LISTS => {}
            id => return Err(unknown("block", id).at(block.address())),
        }
        Ok(())
    }

    fn read_metadata(&mut self, block: Block<'a>) -> Result {
        let mut name = String::new();
        self.metadata.read(block, &self.info, &self.types, &mut self.locations, |mut record| {
            match record.code {
                metadata::NAME => name = literals::metadata_name(&record.string()),
                metadata::NAMED_NODE => {
                    self.named_metadata.push((std::mem::take(&mut name), record.rest.to_vec()));
                }
                _ => {
                    let global = self.globals.get_mut(record.next()? as usize);
                    let global = global.ok_or_else(|| damaged("an attachment has no global"))?;
                    global.attachments.extend(record.rest);
                }
            }
            Ok(())
        })
    }

    /// Bodies are in the order of the functions that have one.
    fn assign_bodies(&mut self, bodies: Vec<Block<'a>>) -> Result {
        let mut bodies = bodies.into_iter();
        for function in self.globals.iter_mut().filter(|global| global.is_defined) {
            function.body = Some(bodies.next().ok_or_else(|| damaged("a function has no body"))?);
        }
        bodies.next().map_or(Ok(()), |_| Err(damaged("a body has no function")))
    }

    fn name_globals(&mut self) {
        let mut unnamed = 0;
        for code in [code::VARIABLE, code::ALIAS, code::IFUNC, code::FUNCTION] {
            for global in self.globals.iter_mut().filter(|global| global.code == code) {
                global.spelling = if global.name.is_empty() {
                    unnamed += 1;
                    format!("@{}", unnamed - 1)
                } else {
                    literals::name(b'@', global.name)
                };
            }
        }
    }
}

fn read_strings(block: Block<'_>, info: &BlockInfo) -> Result<Vec<String>> {
    let mut strings = Vec::new();
    block.for_each_record(info, |mut record, _| {
        strings.push(literals::quoted(&record.string()));
        Ok(())
    })?;
    Ok(strings)
}
