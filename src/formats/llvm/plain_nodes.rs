//! Locations, lexical blocks and local variables as LLVM prints them, which are nine in ten of a
//! module's nodes.
//!
//! Such a line is valid by itself, so the parser, the declaration and the verifier all take what they
//! need from here.

use crate::formats::{scan, shortcuts};
use crate::source::{Span, plain_number};

/// The number of a node, and where it stands with its sigil.
#[derive(Clone, Copy)]
pub(super) struct NodeName {
    pub(super) number: u32,
    pub(super) span: Span,
}

#[derive(Clone, Copy)]
pub(super) enum PlainKind {
    Location { inlined_at: Option<NodeName> },
    Block { file: NodeName },
    Variable { file: NodeName, ty: NodeName },
}

#[derive(Clone, Copy)]
pub(super) struct PlainNode {
    pub(super) name: NodeName,
    pub(super) scope: NodeName,
    pub(super) kind: PlainKind,
    /// Where its line feed stands.
    pub(super) end: usize,
}

impl PlainNode {
    /// The one that starts at `start` of `text` and has the rest of that line to itself.
    #[inline(always)]
    pub(super) fn read(text: &[u8], start: usize) -> Option<Self> {
        shortcuts::are_on().then_some(())?;
        let mut line = Line { rest: text.get(start..)?, size: text.len() };
        let name = line.name(b"!")?;
        let (scope, kind) = if line.number(b" = !DILocation(line: ").is_some() {
            line.short(b", column: ")?;
            let scope = line.name(b", scope: !")?;
            (scope, PlainKind::Location { inlined_at: line.name(b", inlinedAt: !") })
        } else if let Some(scope) = line.name(b" = distinct !DILexicalBlock(scope: !") {
            let file = line.name(b", file: !")?;
            line.number(b", line: ")?;
            line.short(b", column: ")?;
            (scope, PlainKind::Block { file })
        } else {
            line.string(b" = !DILocalVariable(name: \"")?;
            line.short(b", arg: ")?;
            let (scope, file) = (line.name(b", scope: !")?, line.name(b", file: !")?);
            line.number(b", line: ")?;
            let ty = line.name(b", type: !")?;
            line.number(b", align: ");
            (scope, PlainKind::Variable { file, ty })
        };
        line.rest.starts_with(b")\n").then_some(Self { name, scope, kind, end: line.offset() + 1 })
    }

    /// Calls `visit` with each node that it refers to, in order.
    #[inline(always)]
    pub(super) fn for_each_reference(self, mut visit: impl FnMut(NodeName)) {
        visit(self.scope);
        match self.kind {
            PlainKind::Location { inlined_at } => inlined_at.into_iter().for_each(visit),
            PlainKind::Block { file } => visit(file),
            PlainKind::Variable { file, ty } => [file, ty].into_iter().for_each(visit),
        }
    }
}

/// What is left of a text of `size` bytes. A method whose label is not there leaves it as it is.
struct Line<'a> {
    rest: &'a [u8],
    size: usize,
}

impl Line<'_> {
    #[inline(always)]
    fn offset(&self) -> usize {
        self.size - self.rest.len()
    }

    #[inline(always)]
    fn number<const N: usize>(&mut self, label: &[u8; N]) -> Option<u32> {
        let (_, digits) = self.rest.split_first_chunk().filter(|(start, _)| *start == label)?;
        let (number, count) = plain_number(digits)?;
        self.rest = digits.get(count..)?;
        Some(number)
    }

    /// `label` ends with the name's sigil.
    #[inline(always)]
    fn name<const N: usize>(&mut self, label: &[u8; N]) -> Option<NodeName> {
        let start = self.offset() + N - 1;
        Some(NodeName { number: self.number(label)?, span: Span::new(start, self.offset()) })
    }

    /// Takes a field of 16 bits if it is there. `None` if it has over four digits, and so may be too large.
    #[inline(always)]
    fn short<const N: usize>(&mut self, label: &[u8; N]) -> Option<()> {
        let start = self.offset();
        self.number(label);
        (self.offset() - start <= N + 4).then_some(())
    }

    /// Takes a string of printable ASCII without escapes. `label` ends with its opening quote.
    #[inline(always)]
    fn string<const N: usize>(&mut self, label: &[u8; N]) -> Option<()> {
        self.rest.starts_with(label).then_some(())?;
        let end = scan::find(self.rest, N, |bytes| bytes.up_to(0x1f).or(bytes.any_of(b"\"\\\x7f")));
        self.rest = self.rest[end..].strip_prefix(b"\"")?;
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use crate::Database;
    use crate::analysis::Checker;
    use crate::formats::shortcuts::without_shortcuts;
    use crate::source::Db;

    #[test]
    fn plain_nodes_are_read_and_checked_as_any_others() {
        let forms = [
            "!DILocation(line: N, column: N, scope: !R)",
            "!DILocation(line: N, scope: !R, inlinedAt: !R)",
            "distinct !DILexicalBlock(scope: !R, file: !R, line: N, column: N)",
            "distinct !DILexicalBlock(scope: !R, file: !R, line: N)",
            "distinct !DISubprogram(name: \"f\", spFlags: 0)",
            "!DIFile(filename: \"a.c\", directory: \"\")",
            "!DILocalVariable(name: \"S\", arg: N, scope: !R, file: !R, line: N, type: !R)",
            "!DILocalVariable(name: \"S\", scope: !R, file: !R, line: N, type: !R, align: N)",
            "!DIBasicType(name: \"int\")",
        ];
        let odd = ["007", "65535", "65536", "999999999", "4294967295", "4294967296", "-1", ""];
        let strings =
            ["x", "x", "", "a: !1, (b);", "/* c", "\\22", "\\", "é", "\u{1}", "\x7f", "\"", "\n"];
        let (mut random, mut warned) = (SmallRng::seed_from_u64(1), 0);
        for _ in 0..600 {
            let mut text = String::from("define void @f() !dbg !4 {\n  ret void, !dbg !0\n}\n");
            for (number, form) in forms.iter().enumerate() {
                let form = if random.random() { form } else { forms.choose(&mut random).unwrap() };
                let form =
                    form.replace("\"S", &format!("\"{}", strings.choose(&mut random).unwrap()));
                text += &format!("!{number} = ");
                text.extend(form.split_inclusive(['N', 'R']).map(|part| {
                    match part.strip_suffix(['N', 'R']) {
                        Some(label) if random.random_ratio(1, 40) => {
                            label.to_owned() + odd.choose(&mut random).unwrap()
                        }
                        Some(label) => format!("{label}{}", random.random_range(0..forms.len())),
                        None => part.to_owned(),
                    }
                }));
                text += ["\n", "\n", "\n", "\n", " ; note\n", "\r\n", "\n\n"]
                    .choose(&mut random)
                    .unwrap();
            }
            let read = || {
                let db = Database::new();
                db.recorder().make_serial();
                let file = db.load("a.ll", text.clone()).unwrap();
                let run = *file.units(&db).last().unwrap();
                let names = (run.references(&db).to_vec(), run.source_map(&db).clone());
                (Checker::new(&db, file).check(&db), run.body(&db).clone(), names)
            };
            let found = read();
            assert_eq!(found, without_shortcuts(read), "{text}");
            warned += usize::from(found.0.iter().any(|it| it.code == "invalid-debug-info"));
        }
        assert!(warned > 100, "{warned}");
    }
}
