//! What other units may know of metadata: the kinds of nodes, the operands of tuples, and how debug
//! scopes nest.
//!
//! Lines and columns are left out, so moving code in the source program changes no declaration.

use std::cell::Cell;
use std::num::NonZeroU32;

use smallvec::SmallVec;

use super::Declaration;
use crate::formats::llvm::comments;
use crate::formats::llvm::debug_schema::NodeKind;
use crate::formats::llvm::lexer::{Kind, Lexer, node_number, number, tokens};
use crate::formats::llvm::names::{RUN_LENGTH, metadata_name};
use crate::formats::scan::Scan;
use crate::source::{Env, Span};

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

    /// That of the node which `text` spells.
    #[inline]
    fn of(text: &str) -> Self {
        if text.starts_with("!DILocation(") {
            return Self::LOCATION;
        }
        match keyword(text) {
            "" => Self::TUPLE,
            "DILocation" => Self::LOCATION,
            "DISubprogram" => Self::SUBPROGRAM,
            "DILexicalBlock" | "DILexicalBlockFile" => Self::BLOCK,
            "DILocalVariable" => Self::LOCAL_VARIABLE,
            "DIGlobalVariable" => Self::GLOBAL_VARIABLE,
            "DILabel" => Self::LABEL,
            "DIExpression" => Self::EXPRESSION,
            "DIFile" => Self::FILE,
            "DICompileUnit" => Self::UNIT,
            "DINamespace" | "DIModule" | "DICommonBlock" => Self::OTHER_SCOPE,
            "DISubroutineType" => Self::SUBROUTINE_TYPE,
            "DIDerivedType" => Self::DERIVED_TYPE,
            "DIBasicType" | "DICompositeType" | "DIStringType" | "DISubrangeType"
            | "DIFixedPointType" => Self::OTHER_TYPE,
            other => NodeKind::named(other).map_or(Self::all(), |_| Self::OTHER),
        }
    }

    /// Whether it is known to lie within a function.
    pub(crate) fn is_local(self) -> bool {
        (Self::LOCATION | Self::BLOCK | Self::LOCAL_VARIABLE | Self::LABEL).contains(self)
    }
}

/// What follows the `!` of a node, such as `DIFile`. That of a tuple is empty.
pub(crate) fn keyword(node: &str) -> &str {
    let rest = node.get(1..).unwrap_or_default();
    &rest[..rest.bytes().take_while(u8::is_ascii_alphanumeric).count()]
}

/// The number of a node or none, in four bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Link(Option<NonZeroU32>);

impl Link {
    fn to(node: &str) -> Option<Self> {
        Some(Self(NonZeroU32::new(!node_number(node.trim_ascii_start().as_bytes())?)))
    }

    fn number(self) -> Option<u32> {
        self.0.map(|inverted| !inverted.get())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Entry {
    number: u32,
    kind: Kinds,
    is_distinct: bool,
    tuple: Span,
    scope: Link,
    inlined_at: Link,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Nodes {
    tuples: String,
    /// Ordered by number.
    entries: Vec<Entry>,
    /// The nodes that named metadata lists.
    pub(crate) listed: Vec<u32>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Node<'a> {
    pub(crate) kind: Kinds,
    pub(crate) is_distinct: bool,
    /// Its text, if it is a tuple.
    tuple: &'a str,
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
        let (lines, mut start) = (&text[first.start..], 0);
        for end in memchr::memchr_iter(b'\n', lines.as_bytes()).chain([lines.len()]) {
            nodes.read_line(&lines[start..end]);
            start = end + 1;
        }
        nodes.entries.sort_by_key(|entry| entry.number);
        nodes
    }

    fn read_line(&mut self, line: &str) -> Option<()> {
        let equals = line.bytes().position(|byte| byte == b'=')?;
        let number = node_number(line.as_bytes()[..equals].trim_ascii())?;
        let rest = line[equals + 1..].trim_ascii_start();
        let node = rest.strip_prefix("distinct").map_or(rest, str::trim_ascii_start);
        let (kind, start) = (node.starts_with('!').then(|| Kinds::of(node))?, self.tuples.len());
        if node.starts_with("!{") {
            self.tuples.push_str(node.trim_ascii_end());
        }
        let [scope, inlined_at] =
            kind.is_local().then(|| links(node)).flatten().unwrap_or_default();
        let (is_distinct, tuple) = (node.len() < rest.len(), Span::new(start, self.tuples.len()));
        self.entries.push(Entry { number, kind, is_distinct, tuple, scope, inlined_at });
        Some(())
    }

    #[inline]
    fn get(&self, number: u32) -> Option<Node<'_>> {
        // Numbers are mostly dense.
        let guess =
            self.entries.get((number % RUN_LENGTH) as usize).filter(|it| it.number == number);
        let search = || self.entries.binary_search_by_key(&number, |entry| entry.number).ok();
        let entry = guess.or_else(|| Some(&self.entries[search()?]))?;
        Some(Node {
            kind: entry.kind,
            is_distinct: entry.is_distinct,
            tuple: &self.tuples[entry.tuple.range()],
            scope: entry.scope.number(),
            inlined_at: entry.inlined_at.number(),
        })
    }
}

/// The `scope` and the `inlinedAt` of `node`, unless one is written in place.
fn links(node: &str) -> Option<[Link; 2]> {
    let mut links = [Link::default(); 2];
    for field in items(node)? {
        if let Some(scope) = field.strip_prefix("scope:") {
            links[0] = Link::to(scope)?;
        } else if let Some(call) = field.strip_prefix("inlinedAt:") {
            links[1] = Link::to(call).or_else(|| call.ends_with("null").then(Link::default))?;
        }
    }
    Some(links)
}

impl<'a, 'db> NodeTable<'a, 'db> {
    pub(crate) fn new(env: &'a Env<'db>) -> Self {
        Self { env, runs: Default::default() }
    }

    /// `None` if nothing is known of it.
    #[inline]
    pub(crate) fn get(&self, number: u32) -> Option<Node<'db>> {
        let place = &self.runs[(number / RUN_LENGTH) as usize % self.runs.len()];
        place.get().and_then(|run| run.get(number)).or_else(|| {
            let run = &self.env.declaration::<Declaration>(metadata_name(number))?.nodes;
            place.set(Some(run));
            run.get(number)
        })
    }
}

impl<'a> Node<'a> {
    pub(crate) fn inline(text: &'a str) -> Self {
        let (kind, tuple) = (Kinds::of(text), if text.starts_with("!{") { text } else { "" });
        Self { kind, is_distinct: false, tuple, scope: None, inlined_at: None }
    }

    /// `None` unless it is a tuple that ends in its line.
    pub(crate) fn operands(self) -> Option<Vec<Operand<'a>>> {
        Some(items(self.tuple)?.into_iter().map(Operand::read).collect())
    }
}

/// What stands between the commas in the first brackets of `text`, unless they are not closed or
/// hold a comment.
#[inline]
pub(crate) fn items(text: &str) -> Option<SmallVec<[&str; 16]>> {
    let bytes = text.as_bytes();
    let mut marks = Scan::new(bytes, 0, |bytes| bytes.any_of(b",()[]{}<>\";/"));
    let mut start = marks.next().filter(|&at| matches!(bytes[at], b'(' | b'{'))? + 1;
    let (mut found, mut depth) = (SmallVec::new(), 0_usize);
    loop {
        let at = marks.next()?;
        match bytes[at] {
            b',' | b')' | b'}' if depth == 0 => {
                match text[start..at].trim_ascii() {
                    "" => {}
                    item => found.push(item),
                }
                if bytes[at] != b',' {
                    return Some(found);
                }
                start = at + 1;
            }
            b',' => {}
            b'"' => marks.skip_to(at + 2 + memchr::memchr(b'"', &bytes[at + 1..])?),
            b'(' | b'{' | b'[' | b'<' => depth += 1,
            b';' | b'/' => return None,
            _ => depth = depth.checked_sub(1)?,
        }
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
