//! Reusing the plan of an earlier line that differs only in its values, blocks and symbols.
//!
//! Most lines of a large file are such, so the grammar runs on few of them. Nothing but speed may
//! depend on what is remembered: a line gives the same op and the same slots either way.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::draft::Plan;
use super::lex::{self, byte};
use super::reader::Reader;
use super::state::alias_name;
use super::text::is_alias;
use crate::ir::Name;
use crate::source::Span;

const LONGEST_LINE: usize = 1024;
const MOST_PLANS: usize = 1 << 16;

thread_local! {
    static PLANS: RefCell<FxHashMap<Box<[u8]>, Rc<Plan>>> = RefCell::default();
}

/// The bytes at which a line's key may differ from its text.
static IS_SPECIAL: [bool; 256] = {
    let mut table = [false; 256];
    let (special, mut index) = (b"%^@#!\"/(\r\n", 0);
    while index < special.len() {
        table[special[index] as usize] = true;
        index += 1;
    }
    table
};

/// The rest of a line from an op's name on, without its location.
#[derive(Default)]
pub(super) struct Line {
    /// Its text without the names of its tokens, after all else that its meaning depends on.
    key: Vec<u8>,
    pub(super) tokens: Vec<Span>,
    pub(super) aliases: Vec<(Name, Span)>,
    pub(super) end: usize,
}

impl Line {
    pub(super) fn plan(&self) -> Option<Rc<Plan>> {
        PLANS.with_borrow(|plans| plans.get(&*self.key).cloned())
    }

    pub(super) fn remember(&self, plan: Rc<Plan>) {
        PLANS.with_borrow_mut(|plans| {
            if plans.len() == MOST_PLANS {
                plans.clear();
            }
            plans.insert(self.key[..].into(), plan);
        });
    }
}

impl Reader<'_> {
    /// Fills `line` from `start`, for an op with `named` results. Tells whether it is short enough.
    #[inline]
    pub(super) fn scan_line(&mut self, line: &mut Line, start: usize, named: usize) -> bool {
        let text = &self.bytes[..self.region.end.min(start + LONGEST_LINE)];
        line.key.clear();
        line.tokens.clear();
        line.aliases.clear();
        line.key.extend((self.dialects.identity() as u32).to_le_bytes());
        line.key.extend((named as u32).to_le_bytes());
        let (mut copied, mut at) = (start, start);
        while let Some(offset) = text[at..].iter().position(|&byte| IS_SPECIAL[byte as usize]) {
            at += offset;
            let token_end = match text[at] {
                b'%' => lex::use_end(text, at),
                b'^' => lex::name_end(text, at),
                b'@' => lex::symbol_end(text, at),
                b'"' => {
                    at = lex::string_end(text, at);
                    continue;
                }
                b'#' | b'!' => {
                    at = self.scan_extended(line, text, at);
                    continue;
                }
                b'(' if !text[start..at].ends_with(b" loc") => {
                    at += 1;
                    continue;
                }
                b'/' if byte(text, at + 1) != b'/' => return false,
                last => {
                    let rest = &text[copied..if last == b'(' { at - 3 } else { at }];
                    line.key.extend_from_slice(rest.trim_ascii_end());
                    line.end = copied + rest.trim_ascii_end().len();
                    return true;
                }
            };
            if token_end == at + 1
                || (text[at + 1] == b'"' && lex::closed_string_end(text, at + 1).is_err())
            {
                return false;
            }
            line.key.extend_from_slice(&text[copied..=at]);
            line.tokens.push(Span::new(at, token_end));
            (copied, at) = (token_end, token_end);
        }
        false
    }

    /// A shape holds the slot of an alias, so that is part of the key.
    #[inline]
    fn scan_extended(&mut self, line: &mut Line, text: &[u8], at: usize) -> usize {
        let end = lex::name_end(text, at);
        if is_alias(text, at, end) && end < text.len() {
            let name = alias_name(&text[at..end], self.alias_scope);
            line.aliases.push((name, Span::new(at, end)));
            line.key.push(b'\n');
            line.key.extend(self.unit.slot_without_mention(name).as_u32().to_le_bytes());
        }
        end
    }
}
