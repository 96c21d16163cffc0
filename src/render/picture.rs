//! Boxes, arrows and frames in the language of Graphviz.

use std::fmt::Write;

use super::names::visible;
use super::subject::Subject;
use super::{RenderError, Style, code, svg};
use crate::graph::Node;
use crate::ir::Block;

/// A box shows the start and the end of a longer block, and any text the start of a longer line.
const MAX_LINES: usize = 100;
const MAX_COLUMNS: usize = 120;

const PREAMBLE: &str = r##"digraph nestdb {
graph [fontname="Helvetica", fontsize=11, labeljust=l, nodesep=0.35, ranksep=0.35, newrank=true];
node [shape=plain, fontname="Courier", fontsize=10];
edge [fontname="Helvetica", fontsize=10, color="#475569", fontcolor="#334155", arrowsize=0.7];
"##;

/// Trades looks for time, in a graph with more arrows than these. Calls cross far more than branches.
const HURRY: &str = "graph [splines=line, nslimit=1, nslimit1=1, mclimit=0.1];\n";
const MANY_BRANCHES: usize = 1_500;
const MANY_CALLS: usize = 300;

/// The border and the fill of frames, which take turns by depth.
const FRAME_COLOURS: [(&str, &str); 4] = [
    ("#60a5fa", "#eff6ff"),
    ("#4ade80", "#f0fdf4"),
    ("#fbbf24", "#fffbeb"),
    ("#c084fc", "#faf5ff"),
];

/// Names a box within its picture: a letter for its kind, and a number.
#[derive(Clone, Copy)]
pub(super) struct Id(pub(super) char, pub(super) u32);

impl Id {
    pub(super) fn block(block: Block) -> Self {
        Self('b', block.as_u32())
    }
}

/// How a box looks.
#[derive(Clone, Copy)]
pub(super) enum Tone {
    Plain,
    /// It never runs.
    Dead,
    /// It stands for something that is not shown.
    Outside,
}

/// How an arrow looks.
#[derive(Clone, Copy)]
pub(super) enum Line {
    Plain,
    /// It closes a cycle.
    Back,
    /// It is never taken.
    Dead,
    /// It is no flow of control.
    Dotted,
}

/// How a frame looks.
#[derive(Clone, Copy)]
pub(super) enum Frame {
    /// It holds all of one region.
    Title,
    Filled,
    Dashed,
}

/// The part of a graph that shows one unit.
pub(super) struct Picture {
    /// Keeps its names apart from those of the other parts.
    number: usize,
    boxes: String,
    /// Arrows come last, since one within a frame would pull its ends in.
    arrows: String,
    frames: u32,
    open_frames: u32,
    size: svg::Size,
    is_call_graph: bool,
}

impl Picture {
    pub(super) fn new(number: usize) -> Self {
        let (boxes, arrows) = Default::default();
        Self {
            number,
            boxes,
            arrows,
            frames: 0,
            open_frames: 0,
            size: svg::Size::default(),
            is_call_graph: false,
        }
    }

    /// A picture that runs from left to right, which suits many small boxes.
    pub(super) fn call_graph() -> Self {
        Self { boxes: "graph [rankdir=LR];\n".to_owned(), is_call_graph: true, ..Self::new(0) }
    }

    fn is_crowded(&self) -> bool {
        self.size.arrows > if self.is_call_graph { MANY_CALLS } else { MANY_BRANCHES }
    }

    /// Starts a frame within `depth` others, and ends any that are in the way.
    pub(super) fn open(&mut self, depth: u32, frame: Frame, title: &str) {
        self.close_to(depth);
        let (border, fill) = FRAME_COLOURS[depth.saturating_sub(1) as usize % FRAME_COLOURS.len()];
        let (style, border, fill) = match frame {
            Frame::Title => ("rounded", "#cbd5e1", "white"),
            Frame::Filled => ("rounded,filled", border, fill),
            Frame::Dashed => ("rounded,filled,dashed", "#f87171", "#fef2f2"),
        };
        let (number, frame, title) = (self.number, self.frames, html(title));
        let _ = writeln!(self.boxes, "subgraph cluster_{number}_{frame} {{ id=u{number}c{frame};");
        let _ = writeln!(
            self.boxes,
            r#"graph [label=<{title}>, style="{style}", color="{border}", fillcolor="{fill}"];"#
        );
        self.frames += 1;
        self.open_frames += 1;
        self.size.depth = self.size.depth.max(self.open_frames);
    }

    /// Ends frames until `depth` are left.
    pub(super) fn close_to(&mut self, depth: u32) {
        while self.open_frames > depth {
            self.boxes.push_str("}\n");
            self.open_frames -= 1;
        }
    }

    /// Adds a box to the innermost frame.
    pub(super) fn node(&mut self, Id(kind, index): Id, tone: Tone, title: &str, lines: &[String]) {
        let (border, head, fill, ink) = match tone {
            Tone::Plain => ("#475569", "#e2e8f0", "white", "#0f172a"),
            Tone::Dead => ("gray75", "gray90", "gray96", "gray55"),
            Tone::Outside => ("#94a3b8", "white", "white", "#475569"),
        };
        let (out, number) = (&mut self.boxes, self.number);
        let _ = write!(out, r#"u{number}{kind}{index} [fontcolor="{ink}", label=<"#);
        let _ = write!(
            out,
            r#"<table border="1" cellborder="0" cellspacing="0" cellpadding="4" color="{border}" bgcolor="{fill}">"#
        );
        let _ = write!(
            out,
            r#"<tr><td align="left" bgcolor="{head}"><b>{}</b></td></tr>"#,
            html(title)
        );
        if !lines.is_empty() {
            out.push_str(r#"<tr><td align="left" balign="left">"#);
            for line in shortened(lines) {
                let _ = write!(out, "{line}<br/>");
            }
            out.push_str("</td></tr>");
        }
        out.push_str("</table>>];\n");
        self.size.boxes += 1;
    }

    /// Adds blocks with their code, and an arrow to each region that their ops hold.
    pub(super) fn blocks(&mut self, subject: &Subject<'_>, nodes: impl Iterator<Item = Node>) {
        let (body, dominators) = (subject.body, subject.dominators());
        for node in nodes {
            let block = subject.block(node);
            let tone = if dominators.is_reachable(node) { Tone::Plain } else { Tone::Dead };
            self.node(Id::block(block), tone, subject.name(node), &code::lines(subject, block));
            if node == 0
                && let Some(holder) = body.parent_op(subject.region)
                && holder != subject.scope
                && let Some(outer) = body.block_of(holder)
            {
                self.edge(Id::block(outer), Id::block(block), Line::Dotted, "");
            }
        }
    }

    pub(super) fn edge(&mut self, from: Id, to: Id, line: Line, label: &str) {
        let look = match line {
            Line::Plain => "style=solid",
            Line::Back => r##"style=dashed, penwidth=1.6, color="#dc2626", fontcolor="#dc2626""##,
            Line::Dead => "color=gray75, fontcolor=gray55",
            Line::Dotted => "style=dotted, arrowhead=empty",
        };
        let (out, number) = (&mut self.arrows, self.number);
        let _ = write!(out, "u{number}{}{} -> u{number}{}{} [{look}", from.0, from.1, to.0, to.1);
        if !label.is_empty() {
            // The weight draws the arms of a branch up to it. Otherwise Graphviz puts them in any row
            // that has room, even one for labels, where they touch their neighbours.
            let _ = write!(out, ", weight=3, label=< {} >", html(label));
        }
        out.push_str("];\n");
        self.size.arrows += 1;
    }
}

/// The pictures as one graph, or as one drawing if `style` asks for that.
pub(super) fn finish(pictures: &[Picture], style: Style) -> Result<String, RenderError> {
    if style != Style::Svg {
        return Ok(graph(pictures));
    }
    svg::admit(pictures.iter().map(|picture| picture.size))?;
    // Graphviz lays many small graphs out much faster than their union.
    let graphs = pictures.chunks(1).filter(|part| part[0].size.boxes > 0).map(graph);
    svg::lay_out(&graphs.collect::<String>())
}

fn graph(pictures: &[Picture]) -> String {
    let mut dot = PREAMBLE.to_owned();
    if let [only] = pictures {
        // It prefixes each id in the SVG.
        let _ = writeln!(dot, "graph [id=u{}];", only.number);
    }
    if pictures.iter().any(Picture::is_crowded) {
        dot.push_str(HURRY);
    }
    for picture in pictures {
        dot.push_str(&picture.boxes);
        dot.push_str(&"}\n".repeat(picture.open_frames as usize));
        dot.push_str(&picture.arrows);
    }
    dot + "}\n"
}

fn shortened(lines: &[String]) -> Vec<String> {
    let escaped = |lines: &[String]| lines.iter().map(|line| html(line)).collect::<Vec<_>>();
    if lines.len() <= MAX_LINES + 1 {
        return escaped(lines);
    }
    let (start, end) = (&lines[..MAX_LINES / 2], &lines[lines.len() - MAX_LINES / 2..]);
    let gap = format!("<i>… {} more lines …</i>", lines.len() - MAX_LINES);
    [escaped(start), vec![gap], escaped(end)].concat()
}

/// One line of text for an HTML-like label, where Graphviz reads backslashes too.
fn html(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for (column, c) in visible(text).chars().enumerate() {
        match c {
            _ if column == MAX_COLUMNS => return out + "…",
            '&' => out.push_str("&amp;"),
            '<' => out.push_str("&lt;"),
            '>' => out.push_str("&gt;"),
            '"' => out.push_str("&quot;"),
            // Graphviz passes brackets to its XML parser in a way that lets `]]` fail.
            ']' => out.push_str("&#93;"),
            '\\' => out.push_str("\\\\"),
            _ => out.push(c),
        }
    }
    // Graphviz refuses an element without text.
    if out.is_empty() { " ".to_owned() } else { out }
}
