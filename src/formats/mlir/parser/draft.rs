//! An op as the text has it, and the plan for adding it to a body.

use smallvec::SmallVec;

use super::numbers::Number;
use crate::formats::mlir::dialects::syntax::Group;
use crate::formats::mlir::types::cursor::DictionaryEntry;
use crate::ir::{Const, Hole, Shape, Type};
use crate::source::Span;

/// The holes that only this format's printer fills.
pub(crate) mod holes {
    use crate::ir::Hole;

    /// A new line, indented like the op.
    pub(in crate::formats) const LINE_BREAK: Hole = Hole::Custom(0);
    /// The symbol that follows is written as a string.
    pub(in crate::formats) const QUOTED: Hole = Hole::Custom(1);
    /// The location of the argument that was printed last.
    pub(in crate::formats) const ARGUMENT_LOCATION: Hole = Hole::Custom(2);
    /// All cases of a switch but the default.
    pub(in crate::formats) const CASES: Hole = Hole::Custom(3);
    /// In the generic form of a branch: its operands, with the arguments of its edges.
    pub(in crate::formats) const INPUTS: Hole = Hole::Custom(4);
    /// Their types.
    pub(in crate::formats) const INPUT_TYPES: Hole = Hole::Custom(5);
    /// Its successors.
    pub(in crate::formats) const TARGETS: Hole = Hole::Custom(6);
    /// Its `operandSegmentSizes`.
    pub(in crate::formats) const SEGMENTS: Hole = Hole::Custom(7);
    /// Its `case_operand_segments`.
    pub(in crate::formats) const CASE_SEGMENTS: Hole = Hole::Custom(8);
    /// Its `case_values`.
    pub(in crate::formats) const CASE_VALUES: Hole = Hole::Custom(9);
}

/// What takes the place of a stretch of an op's text in its template.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Mark {
    Hole(Hole),
    /// A hole whose text may mention aliases.
    Summary(Hole),
    /// The hint at this position of the list of hints.
    Hint(usize),
    /// The symbol that the op defines.
    Definition,
}

/// Where an operand comes from.
#[derive(Clone, Debug)]
pub(crate) enum Input {
    /// The value or symbol at this position among the op's tokens.
    Token(usize),
    Const(Const),
}

#[derive(Clone, Debug)]
pub(crate) struct Operand {
    pub(crate) input: Input,
    /// The type that the text states or implies.
    pub(crate) ty: Type,
    pub(crate) group: Option<Group>,
}

/// A successor and the values passed to it, as positions among the op's tokens.
#[derive(Clone, Debug)]
pub(crate) struct Successor {
    pub(crate) label: usize,
    pub(crate) arguments: std::ops::Range<usize>,
    /// The types that the text states for the arguments, if it does.
    pub(crate) types: Vec<Type>,
}

/// An argument of an entry block that the op's own text declares.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Argument {
    pub(crate) name: Span,
    pub(crate) ty: Type,
    pub(crate) location: Span,
    pub(crate) group: Option<Group>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Form {
    #[default]
    Generic,
    Custom,
    Inferred,
}

/// All that was found in the text of one op, apart from the insides of its regions.
#[derive(Default)]
pub(crate) struct Draft {
    pub(crate) form: Form,
    /// The op's text, from its name on and without its location.
    pub(crate) span: Span,
    /// The values, blocks and symbols that are inputs, in the order of the text.
    pub(crate) tokens: SmallVec<[Span; 8]>,
    pub(crate) marks: SmallVec<[(Span, Mark); 8]>,
    pub(crate) operands: SmallVec<[Operand; 3]>,
    pub(crate) successors: Vec<Successor>,
    pub(crate) arguments: Vec<Argument>,
    /// Whether a generic op has handed the arguments of its edges to them.
    pub(crate) has_edge_arguments: bool,
    /// Each region, with its braces.
    pub(crate) regions: Vec<Span>,
    pub(crate) stated: SmallVec<[(Group, Type); 8]>,
    pub(crate) results: Vec<Type>,
    /// Entries of the op's dictionaries.
    pub(crate) entries: SmallVec<[DictionaryEntry; 8]>,
    /// Entries of dictionaries about a part of it, each with the number of types stated before.
    pub(crate) inner_entries: Vec<(usize, DictionaryEntry)>,
    /// Attributes that a custom form spells without their names.
    pub(crate) captures: SmallVec<[(&'static str, Span); 4]>,
    pub(crate) symbol: Option<Span>,
    /// The attribute that is the value of a constant op.
    pub(crate) constant: Option<Span>,
}

/// How far a draft had come, for going back there.
#[derive(Clone, Copy)]
pub(crate) struct Progress([usize; 10], Option<Span>, Option<Span>);

impl Draft {
    pub(crate) fn progress(&self) -> Progress {
        let lengths = [
            self.tokens.len(),
            self.marks.len(),
            self.operands.len(),
            self.successors.len(),
            self.arguments.len(),
            self.regions.len(),
            self.stated.len(),
            self.entries.len(),
            self.captures.len(),
            self.inner_entries.len(),
        ];
        Progress(lengths, self.symbol, self.constant)
    }

    pub(crate) fn go_back(&mut self, Progress(lengths, symbol, constant): Progress) {
        self.tokens.truncate(lengths[0]);
        self.marks.truncate(lengths[1]);
        self.operands.truncate(lengths[2]);
        self.successors.truncate(lengths[3]);
        self.arguments.truncate(lengths[4]);
        self.regions.truncate(lengths[5]);
        self.stated.truncate(lengths[6]);
        self.entries.truncate(lengths[7]);
        self.captures.truncate(lengths[8]);
        self.inner_entries.truncate(lengths[9]);
        (self.symbol, self.constant) = (symbol, constant);
    }

    pub(crate) fn token(&mut self, span: Span) -> usize {
        self.tokens.push(span);
        self.tokens.len() - 1
    }

    /// Adds an operand that is printed in place of the text at `span`.
    pub(crate) fn operand(&mut self, span: Span, input: Input, ty: Type, group: Option<Group>) {
        self.marks.push((span, Mark::Hole(Hole::Operand(self.operands.len() as u32))));
        self.operands.push(Operand { input, ty, group });
    }

    /// Adds the value or symbol at `span` as an operand.
    pub(crate) fn named_operand(&mut self, span: Span, group: Option<Group>) {
        let input = Input::Token(self.token(span));
        self.operand(span, input, Type::unknown(), group);
    }

    pub(crate) fn argument(&mut self, name: Span, group: Option<Group>) {
        self.marks.push((name, Mark::Hole(Hole::Argument(self.arguments.len() as u32))));
        self.arguments.push(Argument {
            name,
            ty: Type::unknown(),
            location: Span::default(),
            group,
        });
    }

    pub(crate) fn region(&mut self, braces: Span) {
        self.marks.push((braces, Mark::Hole(Hole::Region(self.regions.len() as u32))));
        self.regions.push(braces);
    }

    /// The value of the attribute `name`; empty if it is a flag.
    pub(crate) fn attribute(&self, text: &str, name: &str) -> Option<Span> {
        let captured = self.captures.iter().find(|(own, _)| *own == name).map(|&(_, value)| value);
        let is_named = |entry: &&DictionaryEntry| entry.name(text) == name;
        captured.or_else(|| self.entries.iter().find(is_named).map(|entry| entry.value))
    }
}

/// How to make an op from its tokens. Lines that differ only in their tokens share one.
#[derive(Clone, Debug)]
pub(crate) struct Plan {
    pub(crate) shape: Shape,
    /// Few plans are in the cache, so most have their operands with them.
    pub(crate) operands: SmallVec<[Operand; 3]>,
    pub(crate) successors: Vec<Successor>,
    pub(crate) pins_block: bool,
    pub(crate) header: Option<Box<Header>>,
    pub(crate) number: Option<Number>,
}

/// What a plan needs besides, if its line defines a symbol, as that of a function does. The first
/// token is the symbol. The arguments follow it, and then the symbols that its text refers to.
#[derive(Clone, Debug)]
pub(crate) struct Header {
    pub(crate) arguments: Vec<Argument>,
    pub(crate) references: Vec<Reference>,
    /// For each region, whether it is written. The line ends with the brace of the only one that is.
    pub(crate) regions: Vec<bool>,
}

/// A symbol in the text of a [`Header`], such as its comdat.
#[derive(Clone, Debug)]
pub(crate) struct Reference {
    pub(crate) slot: usize,
    /// How it has to be spelled, if it is part of an attribute, whose text bears on the shape.
    pub(crate) spelling: Option<Box<[u8]>>,
}
