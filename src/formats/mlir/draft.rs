//! An op as the text has it, and the plan for adding it to a body.

use super::cursor::DictionaryEntry;
use crate::dialects::syntax::Group;
use crate::ir::{Const, Hole, Shape, Type};
use crate::source::Span;

/// The holes that only this format's printer fills.
pub(super) mod holes {
    use crate::ir::Hole;

    /// A new line, indented like the op.
    pub(in super::super) const LINE_BREAK: Hole = Hole::Custom(0);
    /// The symbol that follows is written as a string.
    pub(in super::super) const QUOTED: Hole = Hole::Custom(1);
    /// The location of the argument that was printed last.
    pub(in super::super) const ARGUMENT_LOCATION: Hole = Hole::Custom(2);
    /// All cases of a switch but the default.
    pub(in super::super) const CASES: Hole = Hole::Custom(3);
    /// In the generic form of a branch: its operands, with the arguments of its edges.
    pub(in super::super) const INPUTS: Hole = Hole::Custom(4);
    /// Their types.
    pub(in super::super) const INPUT_TYPES: Hole = Hole::Custom(5);
    /// Its successors.
    pub(in super::super) const TARGETS: Hole = Hole::Custom(6);
    /// Its `operandSegmentSizes`.
    pub(in super::super) const SEGMENTS: Hole = Hole::Custom(7);
    /// Its `case_operand_segments`.
    pub(in super::super) const CASE_SEGMENTS: Hole = Hole::Custom(8);
    /// Its `case_values`.
    pub(in super::super) const CASE_VALUES: Hole = Hole::Custom(9);
}

/// What takes the place of a stretch of an op's text in its template.
#[derive(Clone, Copy, Debug)]
pub(super) enum Mark {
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
pub(super) enum Input {
    /// The value or symbol at this position among the op's tokens.
    Token(usize),
    Const(Const),
}

#[derive(Clone, Debug)]
pub(super) struct Operand {
    pub(super) input: Input,
    /// The type that the text states or implies.
    pub(super) ty: Type,
    pub(super) group: Option<Group>,
}

/// A successor and the values passed to it, as positions among the op's tokens.
#[derive(Clone, Debug)]
pub(super) struct Successor {
    pub(super) label: usize,
    pub(super) arguments: std::ops::Range<usize>,
}

/// An argument of an entry block that the op's own text declares.
#[derive(Clone, Copy, Debug)]
pub(super) struct Argument {
    pub(super) name: Span,
    pub(super) ty: Type,
    pub(super) location: Span,
    pub(super) group: Option<Group>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Form {
    #[default]
    Generic,
    Custom,
    Inferred,
}

/// All that was found in the text of one op, apart from the insides of its regions.
#[derive(Default)]
pub(super) struct Draft {
    pub(super) form: Form,
    /// The op's text, from its name on and without its location.
    pub(super) span: Span,
    /// The values, blocks and symbols that are inputs, in the order of the text.
    pub(super) tokens: Vec<Span>,
    pub(super) marks: Vec<(Span, Mark)>,
    pub(super) operands: Vec<Operand>,
    pub(super) successors: Vec<Successor>,
    pub(super) arguments: Vec<Argument>,
    /// Whether a generic op has handed the arguments of its edges to them.
    pub(super) has_edge_arguments: bool,
    /// Each region, with its braces.
    pub(super) regions: Vec<Span>,
    pub(super) stated: Vec<(Group, Type)>,
    pub(super) results: Vec<Type>,
    /// Entries of the op's dictionaries.
    pub(super) entries: Vec<DictionaryEntry>,
    /// Attributes that a custom form spells without their names.
    pub(super) captures: Vec<(&'static str, Span)>,
    pub(super) symbol: Option<Span>,
    /// The attribute that is the value of a constant op.
    pub(super) constant: Option<Span>,
}

/// How far a draft had come, for going back there.
#[derive(Clone, Copy)]
pub(super) struct Progress([usize; 9], Option<Span>, Option<Span>);

impl Draft {
    pub(super) fn progress(&self) -> Progress {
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
        ];
        Progress(lengths, self.symbol, self.constant)
    }

    pub(super) fn go_back(&mut self, Progress(lengths, symbol, constant): Progress) {
        self.tokens.truncate(lengths[0]);
        self.marks.truncate(lengths[1]);
        self.operands.truncate(lengths[2]);
        self.successors.truncate(lengths[3]);
        self.arguments.truncate(lengths[4]);
        self.regions.truncate(lengths[5]);
        self.stated.truncate(lengths[6]);
        self.entries.truncate(lengths[7]);
        self.captures.truncate(lengths[8]);
        (self.symbol, self.constant) = (symbol, constant);
    }

    pub(super) fn token(&mut self, span: Span) -> usize {
        self.tokens.push(span);
        self.tokens.len() - 1
    }

    /// Adds an operand that is printed in place of the text at `span`.
    pub(super) fn operand(&mut self, span: Span, input: Input, ty: Type, group: Option<Group>) {
        self.marks.push((span, Mark::Hole(Hole::Operand(self.operands.len() as u32))));
        self.operands.push(Operand { input, ty, group });
    }

    /// Adds the value or symbol at `span` as an operand.
    pub(super) fn named_operand(&mut self, span: Span, group: Option<Group>) {
        let input = Input::Token(self.token(span));
        self.operand(span, input, Type::unknown(), group);
    }

    pub(super) fn argument(&mut self, name: Span, group: Option<Group>) {
        self.marks.push((name, Mark::Hole(Hole::Argument(self.arguments.len() as u32))));
        self.arguments.push(Argument {
            name,
            ty: Type::unknown(),
            location: Span::default(),
            group,
        });
    }

    pub(super) fn region(&mut self, braces: Span) {
        self.marks.push((braces, Mark::Hole(Hole::Region(self.regions.len() as u32))));
        self.regions.push(braces);
    }

    /// The value of the attribute `name`; empty if it is a flag.
    pub(super) fn attribute(&self, text: &str, name: &str) -> Option<Span> {
        let captured = self.captures.iter().find(|(own, _)| *own == name).map(|&(_, value)| value);
        let is_named = |entry: &&DictionaryEntry| entry.name(text) == name;
        captured.or_else(|| self.entries.iter().find(is_named).map(|entry| entry.value))
    }
}

/// How to make an op from its tokens. Lines that differ only in their tokens share one.
#[derive(Debug)]
pub(super) struct Plan {
    pub(super) shape: Shape,
    pub(super) operands: Vec<Operand>,
    pub(super) successors: Vec<Successor>,
    pub(super) pins_block: bool,
    pub(super) header: Option<Header>,
}

/// What a plan needs besides, if its line defines a symbol, as that of a function does. The first
/// token is the symbol, and the others are the arguments.
#[derive(Debug)]
pub(super) struct Header {
    pub(super) arguments: Vec<Argument>,
    /// For each region, whether it is written. The line ends with the brace of the only one that is.
    pub(super) regions: Vec<bool>,
}
