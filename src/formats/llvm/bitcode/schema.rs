//! The layout of each record of debug information, from `nodes.txt`.

use std::sync::LazyLock;

use super::error::{Result, unknown};
use crate::formats::llvm::families::{Family, family};

/// How the number in a field is to be understood.
#[derive(Clone, Copy)]
pub(super) enum Form {
    Number,
    Signed,
    /// A number plus one, or zero for none.
    PlusOne,
    Bool,
    SecondBit,
    Keyword(&'static Family),
    Flags,
    SubprogramFlags,
    String,
    Node,
    /// A number, or since LLVM 21 metadata.
    Size,
    /// Metadata, of which an integer is printed as a plain number.
    Bound,
    /// Metadata, of which a constant expression is printed as a plain number.
    GenericBound,
    Language,
    VirtualIndex,
    PointerAuthentication,
    /// The value of an enumerator, which takes the rest of the record.
    Enumerator,
    /// The factor or the ratio of a fixed-point type, which takes the rest of the record.
    Scale,
}

impl Form {
    fn named(name: &str) -> Self {
        match name {
            "number" => Self::Number,
            "signed" => Self::Signed,
            "plus_one" => Self::PlusOne,
            "bool" => Self::Bool,
            "second_bit" => Self::SecondBit,
            "flags" => Self::Flags,
            "subprogram_flags" => Self::SubprogramFlags,
            "string" => Self::String,
            "node" => Self::Node,
            "size" => Self::Size,
            "bound" => Self::Bound,
            "generic_bound" => Self::GenericBound,
            "language" => Self::Language,
            "virtual_index" => Self::VirtualIndex,
            "pointer_authentication" => Self::PointerAuthentication,
            "enumerator" => Self::Enumerator,
            "scale" => Self::Scale,
            _ => Self::Keyword(family(name)),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Field {
    pub label: &'static str,
    pub index: usize,
    pub form: Form,
    pub default: u64,
    pub is_required: bool,
}

impl Field {
    fn parse(text: &'static str) -> Option<Self> {
        let (label, rest) = text.trim_end_matches('!').split_once(':')?;
        let (index, form) = rest.split_once(':')?;
        let (form, default) = form.split_once('=').unwrap_or((form, "0"));
        let (index, default) = (index.parse().ok()?, default.parse().ok()?);
        let is_required = text.ends_with('!');
        Some(Self { label, index, form: Form::named(form), default, is_required })
    }

    pub(super) fn value(&self, record: &[u64]) -> u64 {
        record.get(self.index).copied().unwrap_or(self.default)
    }
}

#[derive(Default)]
pub(super) struct Schema {
    pub name: &'static str,
    pub fields: Vec<Field>,
    operands: Vec<Field>,
    /// How many fields a record may have.
    length: usize,
    version: u64,
    sizes: u64,
}

/// By the code of the record. Gaps have no name.
static SCHEMAS: LazyLock<Vec<Schema>> = LazyLock::new(|| {
    let mut schemas = Vec::<Schema>::new();
    let lines = include_str!("nodes.txt").lines().filter(|line| !line.starts_with('#'));
    for (key, rest) in lines.filter_map(|line| line.split_once(' ')) {
        match key.parse() {
            Ok(code) => {
                schemas.resize_with(code, Schema::default);
                schemas.push(Schema { name: rest, length: 1, ..Schema::default() });
            }
            Err(_) => schemas
                .last_mut()
                .and_then(|schema| schema.add(key, rest))
                .expect("nodes.txt is well formed"),
        }
    }
    schemas
});

impl Schema {
    fn add(&mut self, key: &str, words: &'static str) -> Option<()> {
        for word in words.split(' ') {
            match key {
                "version" => self.version = word.parse().ok()?,
                "sizes" => self.sizes = word.parse().ok()?,
                "operands" => self.operands.push(*self.fields.iter().find(|it| it.label == word)?),
                _ => {
                    let field = Field::parse(word)?;
                    let takes_rest = matches!(field.form, Form::Enumerator | Form::Scale);
                    self.length =
                        if takes_rest { usize::MAX } else { self.length.max(field.index + 1) };
                    self.fields.push(field);
                }
            }
        }
        Some(())
    }

    pub(super) fn of(code: u64) -> Result<&'static Self> {
        let schema = SCHEMAS.get(code as usize).filter(|schema| !schema.name.is_empty());
        schema.ok_or_else(|| unknown("metadata record", code))
    }

    /// Fails if `record` is of a version that the schema does not describe.
    pub(super) fn admit(&self, record: &[u64]) -> Result {
        let first = record.first().copied().unwrap_or(0);
        if first & self.version != self.version || first > 7 {
            return Err(unknown(format_args!("version of `!{}`,", self.name), first >> 1));
        }
        match record.iter().skip(self.length).position(|&field| field != 0) {
            Some(at) => Err(unknown(format_args!("field of `!{}`,", self.name), self.length + at)),
            None => Ok(()),
        }
    }

    pub(super) fn has_sizes_as_metadata(&self, record: &[u64]) -> bool {
        record.first().is_some_and(|first| first & self.sizes != 0)
    }

    /// The fields of `record` that may refer to nodes.
    pub(super) fn operands(&self, record: &[u64]) -> impl DoubleEndedIterator<Item = u64> {
        let has_sizes = self.has_sizes_as_metadata(record);
        let is_metadata = move |field: &&Field| has_sizes || !matches!(field.form, Form::Size);
        self.operands.iter().filter(is_metadata).map(|field| field.value(record))
    }
}
