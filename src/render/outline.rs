//! Trees as text.

use std::fmt::{Display, Write};

use super::names::visible;

/// Rows below this depth state their depth in place of further indentation, which keeps the text
/// of a deep tree linear in size.
const DEEPEST_INDENT: usize = 24;

/// The rows of some trees, in pre-order.
#[derive(Default)]
pub(super) struct Outline {
    text: String,
    /// Each row's depth, and where its text ends.
    rows: Vec<(usize, usize)>,
}

impl Outline {
    /// Adds a row below the last one whose depth is one less. A root has depth 0.
    pub(super) fn row(&mut self, depth: u32, text: impl Display) {
        let _ = write!(self.text, "{text}");
        self.rows.push((depth as usize, self.text.len()));
    }

    pub(super) fn finish(self) -> String {
        let mut out = String::with_capacity(self.text.len() + 24 * self.rows.len());
        let mut guides: Vec<&str> = Vec::new();
        let mut start = 0;
        for (&(depth, end), continues) in self.rows.iter().zip(self.have_next_sibling()) {
            guides.resize(depth.min(DEEPEST_INDENT + 1).saturating_sub(1), "   ");
            out.extend(guides.iter().copied());
            if depth > DEEPEST_INDENT {
                let _ = write!(out, "[{depth}] ");
            } else if depth > 0 {
                out.push_str(if continues { "├─ " } else { "└─ " });
                guides.push(if continues { "│  " } else { "   " });
            }
            out.push_str(&visible(&self.text[start..end]));
            out.push('\n');
            start = end;
        }
        out
    }

    fn have_next_sibling(&self) -> Vec<bool> {
        let mut found = vec![false; self.rows.len()];
        let mut later_depths: Vec<usize> = Vec::new();
        for (index, &(depth, _)) in self.rows.iter().enumerate().rev() {
            while let Some(later) = later_depths.pop_if(|later| *later >= depth) {
                found[index] = later == depth;
            }
            later_depths.push(depth);
        }
        found
    }
}
