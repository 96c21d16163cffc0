//! What other units may know of metadata: the kinds of nodes, the operands of tuples, and how debug
//! scopes nest.
//!
//! Lines and columns are left out, so moving code in the source program changes no declaration.

use std::cell::Cell;
use std::num::NonZeroU32;

use super::Declaration;
use super::fields::{Fields, items};
use crate::formats::llvm::comments;
use crate::formats::llvm::debug_schema::NodeKind;
use crate::formats::llvm::lexer::{Kind, Lexer, node_number, number, tokens};
use crate::formats::llvm::names::{RUN_LENGTH, metadata_name};
use crate::formats::llvm::plain_nodes::{PlainKind, PlainNode};
use crate::formats::scan;
use crate::source::{Env, Span, leading_number};

bitflags::bitflags! {
    /// The kinds of nodes that rules tell apart. A node of a later LLVM may be any of them.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Kinds: u16 {
        const TUPLE = 1;
        const LOCATION = 1 << 1;
        const SUBPROGRAM = 1 << 2;
        const BLOCK = 1 << 3;
        const LOCAL_VARIABLE = 1 << 4;
        const GLOBAL_VARIABLE = 1 << 5;
        const LABEL = 1 << 6;
        const EXPRESSION = 1 << 7;
        const FILE = 1 << 8;
        const UNIT = 1 << 9;
        const OTHER_SCOPE = 1 << 10;
        const SUBROUTINE_TYPE = 1 << 11;
        const DERIVED_TYPE = 1 << 12;
        const OTHER_TYPE = 1 << 13;
        const OTHER = 1 << 14;
    }
}

impl Kinds {
    pub(crate) const LOCAL_SCOPES: Self = Self::SUBPROGRAM.union(Self::BLOCK);
    pub(crate) const TYPES: Self =
        Self::SUBROUTINE_TYPE.union(Self::DERIVED_TYPE).union(Self::OTHER_TYPE);

    /// That of the node which `text` spells.
    #[inline]
    pub(crate) fn of(text: &[u8]) -> Self {
        match keyword(text) {
            b"" => Self::TUPLE,
            b"DILocation" => Self::LOCATION,
            b"DISubprogram" => Self::SUBPROGRAM,
            b"DILexicalBlock" | b"DILexicalBlockFile" => Self::BLOCK,
            b"DILocalVariable" => Self::LOCAL_VARIABLE,
            b"DIGlobalVariable" => Self::GLOBAL_VARIABLE,
            b"DILabel" => Self::LABEL,
            b"DIExpression" => Self::EXPRESSION,
            b"DIFile" => Self::FILE,
            b"DICompileUnit" => Self::UNIT,
            b"DINamespace" | b"DIModule" | b"DICommonBlock" => Self::OTHER_SCOPE,
            b"DISubroutineType" => Self::SUBROUTINE_TYPE,
            b"DIDerivedType" => Self::DERIVED_TYPE,
            b"DIBasicType" | b"DICompositeType" | b"DIStringType" | b"DISubrangeType"
            | b"DIFixedPointType" => Self::OTHER_TYPE,
            other => {
                let known = str::from_utf8(other).ok().and_then(NodeKind::named);
                known.map_or(Self::all(), |_| Self::OTHER)
            }
        }
    }

    /// Whether it is known to lie within a function.
    pub(crate) fn is_local(self) -> bool {
        (Self::LOCATION | Self::BLOCK | Self::LOCAL_VARIABLE | Self::LABEL).contains(self)
    }
}

/// What follows the `!` of a node, such as `DIFile`. That of a tuple is empty.
#[inline]
pub(crate) fn keyword(node: &[u8]) -> &[u8] {
    let length = scan::find(node, 1, |bytes| bytes.up_to(b'@').or(bytes.any_of(b"{")));
    node.get(1..length).unwrap_or_default()
}

/// The number of a node or none, in four bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Link(Option<NonZeroU32>);

impl Link {
    #[inline]
    fn to(number: u32) -> Self {
        Self(NonZeroU32::new(!number))
    }

    #[inline]
    fn number(self) -> Option<u32> {
        self.0.map(|inverted| !inverted.get())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Entry {
    number: u32,
    kind: Kinds,
    is_distinct: bool,
    /// A tuple has no scope, and so keeps its position in [`Nodes::tuples`] here.
    scope: Link,
    inlined_at: Link,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Nodes {
    /// Ordered by number.
    entries: Vec<Entry>,
    /// Where `tuple_text` has each tuple.
    tuples: Vec<Span>,
    tuple_text: Vec<u8>,
    /// The nodes that named metadata lists.
    pub(crate) listed: Vec<u32>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Node<'a> {
    pub(crate) kind: Kinds,
    pub(crate) is_distinct: bool,
    /// Its text, if it is a tuple.
    tuple: &'a [u8],
    /// These two are known only of [local](Kinds::is_local) nodes that give them by number.
    pub(crate) scope: Option<u32>,
    pub(crate) inlined_at: Option<u32>,
}

/// The numbered nodes of a module. A unit's references lead into few runs, so it keeps those at hand.
pub(crate) struct NodeTable<'a, 'db> {
    env: &'a Env<'db>,
    runs: [Cell<Option<&'db Nodes>>; 32],
}

/// An operand of a tuple, or a field of a specialised node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operand<'a> {
    Null,
    Reference(u32),
    /// A node that is written in place.
    Inline(&'a str),
    /// Without its quotes.
    String(&'a str),
    Int {
        width: u32,
        value: i128,
    },
    Other(&'a str),
}

impl Nodes {
    /// Reads a run of nodes, or named metadata. A node that does not start its line is missed.
    pub(crate) fn read(text: &str) -> Self {
        let (bytes, mut nodes) = (text.as_bytes(), Self::default());
        let first = Lexer::new(bytes, 0).next();
        if first.kind != Kind::Metadata {
            return nodes;
        } else if node_number(&bytes[first.start..first.end]).is_none() {
            let listed = tokens(bytes).filter_map(|it| node_number(&bytes[it.start..it.end]));
            return Self { listed: listed.collect(), ..nodes };
        }
        // Such a comment could hold what looks like a node.
        let is_block = |comment: &Span| bytes[comment.start as usize] == b'/';
        if memchr::memmem::find(bytes, b"/*").is_some()
            && comments::find(bytes).iter().any(is_block)
        {
            return nodes;
        }
        nodes.entries.reserve(RUN_LENGTH as usize);
        let mut start = first.start;
        while start < bytes.len() {
            if let Some(plain) = PlainNode::read(bytes, start) {
                nodes.add_plain(plain);
                start = plain.end + 1;
            } else {
                let end = memchr::memchr(b'\n', &bytes[start..]);
                let length = end.map_or(bytes.len() - start, |end| end + 1);
                nodes.read_line(&text[start..], length);
                start += length;
            }
        }
        nodes.entries.sort_by_key(|entry| entry.number);
        nodes
    }

    #[inline]
    fn add_plain(&mut self, plain: PlainNode) {
        let (kind, inlined_at) = match plain.kind {
            PlainKind::Location { inlined_at } => (Kinds::LOCATION, inlined_at),
            PlainKind::Block { .. } => (Kinds::BLOCK, None),
            PlainKind::Variable { .. } => (Kinds::LOCAL_VARIABLE, None),
        };
        self.entries.push(Entry {
            number: plain.name.number,
            kind,
            is_distinct: kind == Kinds::BLOCK,
            scope: Link::to(plain.scope.number),
            inlined_at: inlined_at.map_or_else(Link::default, |call| Link::to(call.number)),
        });
    }

    /// Reads the node, if any, that starts in the first `length` bytes of `text`.
    fn read_line(&mut self, text: &str, length: usize) -> Option<()> {
        let line = text.as_bytes()[..length].trim_ascii_start();
        let digits = line.strip_prefix(b"!")?.trim_ascii_start();
        let (number, count) = leading_number(digits)?;
        let rest = digits[count..].trim_ascii_start().strip_prefix(b"=")?.trim_ascii_start();
        let node = rest.strip_prefix(b"distinct").map_or(rest, <[u8]>::trim_ascii_start);
        let kind = node.starts_with(b"!").then(|| Kinds::of(node))?;
        let [scope, inlined_at] = match node {
            [b'!', b'{', ..] => [self.add_tuple(node.trim_ascii_end()), Link::default()],
            _ if kind.is_local() => links(&text[length - node.len()..]).unwrap_or_default(),
            _ => Default::default(),
        };
        let is_distinct = node.len() < rest.len();
        self.entries.push(Entry { number, kind, is_distinct, scope, inlined_at });
        Some(())
    }

    fn add_tuple(&mut self, text: &[u8]) -> Link {
        let start = self.tuple_text.len();
        self.tuple_text.extend(text);
        self.tuples.push(Span::new(start, self.tuple_text.len()));
        Link::to(self.tuples.len() as u32 - 1)
    }

    #[inline(always)]
    fn get(&self, number: u32) -> Option<Node<'_>> {
        // Numbers are mostly dense.
        let guess =
            self.entries.get((number % RUN_LENGTH) as usize).filter(|it| it.number == number);
        let search = || self.entries.binary_search_by_key(&number, |entry| entry.number).ok();
        let entry = guess.or_else(|| Some(&self.entries[search()?]))?;
        let (scope, tuple) = match (entry.kind, entry.scope.number()) {
            (Kinds::TUPLE, Some(position)) => {
                (None, &self.tuple_text[self.tuples[position as usize].range()])
            }
            (_, scope) => (scope, &[][..]),
        };
        let (kind, is_distinct) = (entry.kind, entry.is_distinct);
        Some(Node { kind, is_distinct, tuple, scope, inlined_at: entry.inlined_at.number() })
    }
}

/// The `scope` and the `inlinedAt` of the node with which `text` starts, unless one is written in place.
fn links(text: &str) -> Option<[Link; 2]> {
    let mut links = [Link::default(); 2];
    for (field, value) in Fields::of(text)?.references() {
        let index = match field {
            b"scope" => 0,
            b"inlinedAt" => 1,
            _ => continue,
        };
        links[index] = Link::to(leading_number(&value[1..])?.0);
    }
    Some(links)
}

impl<'a, 'db> NodeTable<'a, 'db> {
    pub(crate) fn new(env: &'a Env<'db>) -> Self {
        Self { env, runs: Default::default() }
    }

    /// `None` if nothing is known of it.
    #[inline(always)]
    pub(crate) fn get(&self, number: u32) -> Option<Node<'db>> {
        match self.place(number).get().and_then(|run| run.get(number)) {
            Some(node) => Some(node),
            None => self.fetch(number),
        }
    }

    #[inline]
    fn place(&self, number: u32) -> &Cell<Option<&'db Nodes>> {
        &self.runs[(number / RUN_LENGTH) as usize % self.runs.len()]
    }

    fn fetch(&self, number: u32) -> Option<Node<'db>> {
        let run = &self.env.declaration::<Declaration>(metadata_name(number))?.nodes;
        self.place(number).set(Some(run));
        run.get(number)
    }

    /// Whether the node may be of one of these `kinds`.
    #[inline]
    pub(crate) fn may_be(&self, number: u32, kinds: Kinds) -> bool {
        self.get(number).is_none_or(|node| node.kind.intersects(kinds))
    }
}

impl<'a> Node<'a> {
    pub(crate) fn inline(text: &'a str) -> Self {
        let tuple = if text.starts_with("!{") { text.as_bytes() } else { b"" };
        let kind = Kinds::of(text.as_bytes());
        Self { kind, is_distinct: false, tuple, scope: None, inlined_at: None }
    }

    /// `None` unless it is a tuple that ends in its line.
    pub(crate) fn operands(self) -> Option<Vec<Operand<'a>>> {
        Some(items(str::from_utf8(self.tuple).ok()?)?.into_iter().map(Operand::read).collect())
    }
}

impl<'a> Operand<'a> {
    pub(crate) fn read(text: &'a str) -> Self {
        match text.as_bytes() {
            b"null" => Self::Null,
            [b'!', b'"', .., b'"'] => Self::String(&text[2..text.len() - 1]),
            bytes @ [b'!', ..] => node_number(bytes).map_or(Self::Inline(text), Self::Reference),
            _ => Self::integer(text).unwrap_or(Self::Other(text)),
        }
    }

    fn integer(text: &str) -> Option<Self> {
        let (ty, digits) = text.split_once([' ', '\t'])?;
        let width = number(ty.strip_prefix('i')?.as_bytes())?;
        let value = match digits.trim_start() {
            "true" => 1,
            "false" | "zeroinitializer" => 0,
            digits => digits.parse().ok()?,
        };
        Some(Self::Int { width, value })
    }

    pub(crate) fn is_node(self) -> bool {
        matches!(self, Self::Reference(_) | Self::Inline(_))
    }

    /// Whether it has an integer type. Its value may be too large to have been read.
    pub(crate) fn is_integer(self) -> bool {
        match self {
            Self::Other(text) => matches!(text.as_bytes(), [b'i', b'0'..=b'9', ..]),
            _ => matches!(self, Self::Int { .. }),
        }
    }

    #[inline]
    pub(crate) fn node<'e: 'a>(self, nodes: &NodeTable<'_, 'e>) -> Option<Node<'a>> {
        match self {
            Self::Reference(number) => nodes.get(number),
            Self::Inline(text) => Some(Node::inline(text)),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_node_that_is_defined_twice_is_wholly_one_of_the_two() {
        let nodes =
            Nodes::read("!0 = !{}\n!1 = distinct !{!1}\n!1 = !{!0}\n!1 = !{!0}\n!2 = !{}\n");
        let node = nodes.get(1).unwrap();
        assert_eq!(node.tuple, if node.is_distinct { b"!{!1}" } else { b"!{!0}" });
    }

    #[test]
    fn a_plain_location_is_read_like_any_other() {
        let text = "!1 = !DILocation(line: 1, scope: !7)\n!2 = !{!1}
!3 = !DILocation(line: 20, column: 3, scope: !0, inlinedAt: !1)
!4 = !DILocation(line: 1, scope: !7, inlinedAt: !DILocation(line: 1, scope: !8))
!5 = !DILocation(line: 1, inlinedAt: !3, scope: !7)\n";
        let nodes = Nodes::read(text);
        assert_eq!(nodes, Nodes::read(&text.replace('\n', "\r\n")));
        let links =
            [1, 3, 4, 5].map(|it| nodes.get(it).map(|it| [it.scope, it.inlined_at]).unwrap());
        assert_eq!(links, [[Some(7), None], [Some(0), Some(1)], [None; 2], [Some(7), Some(3)]]);
    }
}
