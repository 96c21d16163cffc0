//! Finding where ops start and end without knowing their syntax.
//!
//! Newlines mean nothing in MLIR, so this is a guess. It decides the extent of units and of inferred
//! ops, and where reading goes on after an error.

use smallvec::SmallVec;

use crate::formats::mlir::dialects::{Dialects, Entry, OpFlags};
use crate::formats::mlir::lex::{self, Brackets, byte, next_token, word_end};
use crate::ir::Role;
use crate::source::Span;

/// Where a pair of braces ends.
#[derive(Clone, Copy)]
pub(crate) enum Closing {
    /// After its `}`.
    Closed(usize),
    /// It is never closed, and the op that holds it ends here.
    Open(usize),
}

/// The rough structure of one op.
#[derive(Default)]
pub(crate) struct Outline {
    /// The op's name, with its quotes if it is in generic form.
    pub(crate) name: Span,
    pub(crate) end: usize,
    /// Its outermost braces.
    pub(crate) braces: SmallVec<[Span; 4]>,
}

/// Text, and the ops that are known in it.
#[derive(Clone, Copy)]
pub(crate) struct Outliner<'a> {
    pub(crate) text: &'a [u8],
    pub(crate) dialects: &'a Dialects,
    /// Whether `// -----` ends everything.
    pub(crate) splits: bool,
    /// Whether the ops here may have names of a dialect that nothing is known of, without a prefix.
    pub(crate) has_bare_ops: bool,
}

/// The full name of the ops that are commonly written without their dialect.
pub(crate) fn full_name(name: &str) -> &str {
    match name {
        "module" => "builtin.module",
        "unrealized_conversion_cast" => "builtin.unrealized_conversion_cast",
        "return" => "func.return",
        "call" => "func.call",
        "call_indirect" => "func.call_indirect",
        _ => name,
    }
}

/// The offset after the `=` of the list of results that starts at `at`.
#[inline]
pub(crate) fn results_end(text: &[u8], mut at: usize) -> Option<usize> {
    while byte(text, at) == b'%' {
        at = next_token(text, lex::name_end(text, at));
        if byte(text, at) == b':' {
            at = next_token(text, lex::digits_end(text, next_token(text, at + 1)));
        }
        match byte(text, at) {
            b'=' => return Some(at + 1),
            b',' => at = next_token(text, at + 1),
            _ => break,
        }
    }
    None
}

/// The end of the name at `at`, if it starts an op as most do: `%name = `.
#[inline(always)]
pub(crate) fn sole_result_end(text: &[u8], at: usize) -> Option<usize> {
    let end = lex::name_end(text, at);
    (end > at + 1 && text[end..].starts_with(b" = ")).then_some(end)
}

/// Whether an alias is defined at `at`.
pub(crate) fn starts_alias(text: &[u8], at: usize) -> bool {
    matches!(byte(text, at), b'#' | b'!')
        && byte(text, next_token(text, lex::name_end(text, at))) == b'='
}

pub(crate) fn starts_resources(text: &[u8], at: usize) -> bool {
    text[at..].starts_with(b"{-#")
}

/// Whether a word with a dot, such as the full name of an op, starts at `at`.
#[inline]
fn starts_dotted_word(text: &[u8], at: usize) -> bool {
    let ends_prefix = |&&byte: &&u8| byte == b'.' || !lex::is_in_word(byte);
    lex::starts_word(byte(text, at)) && text[at..].iter().find(ends_prefix) == Some(&b'.')
}

fn starts_generic_op(text: &[u8], at: usize) -> bool {
    byte(text, at) == b'"' && byte(text, next_token(text, lex::string_end(text, at))) == b'('
}

fn starts_label(text: &[u8], at: usize, is_first_on_line: bool) -> bool {
    let mut end = lex::name_end(text, at);
    let next = next_token(text, end);
    if byte(text, next) == b'(' {
        end = lex::brackets_end(text, next).unwrap_or(next);
    }
    byte(text, if is_first_on_line { next_token(text, end) } else { end }) == b':'
}

/// Whether the brace at `at` opens a region, and not a dictionary or a list.
pub(crate) fn opens_region(text: &[u8], at: usize) -> bool {
    let first = next_token(text, at + 1);
    // A lone word is an op only if it has a line of its own.
    starts_region(text, first, || lex::breaks_line(&text[at..first]))
}

/// Whether braces whose first token is at `first` are a region.
pub(crate) fn starts_region(text: &[u8], first: usize, is_lone_word_op: impl Fn() -> bool) -> bool {
    match byte(text, first) {
        b'^' => starts_label(text, first, true),
        b'%' => results_end(text, first).is_some_and(|end| {
            let name = next_token(text, end);
            lex::starts_word(byte(text, name)) || byte(text, name) == b'"'
        }),
        b'"' => starts_generic_op(text, first),
        start if lex::starts_word(start) => {
            let end = word_end(text, first);
            match byte(text, next_token(text, end)) {
                b'=' | b',' => false,
                b'}' => is_lone_word_op(),
                b':' => text[first..end].contains(&b'.'),
                _ => true,
            }
        }
        _ => false,
    }
}

impl<'a> Outliner<'a> {
    /// The start of the next token or separator.
    pub(crate) fn next(&self, at: usize) -> usize {
        lex::skip_trivia(self.text, at, self.splits)
    }

    /// Whether the text or its module ends at `at`, where [`Self::next`] has stopped.
    pub(crate) fn is_end(&self, at: usize) -> bool {
        at >= self.text.len() || (self.splits && lex::is_separator(self.text, at))
    }

    /// What is known of the op whose name, quoted or not, stands at `name`.
    pub(crate) fn entry(&self, name: Span) -> Option<&'a Entry> {
        let name = str::from_utf8(&self.text[name.range()]).ok()?;
        self.dialects.get(full_name(name.trim_matches('"')))
    }

    pub(crate) fn word(&self, at: usize) -> Span {
        Span::new(at, word_end(self.text, at))
    }

    /// The name of the op that starts at `start`, or else one token that stands in its place.
    pub(crate) fn op_name(&self, start: usize) -> Span {
        let at = results_end(self.text, start).map_or(start, |end| self.next(end));
        let end = match byte(self.text, at) {
            b'"' => lex::string_end(self.text, at),
            b'#' | b'!' | b'%' | b'^' => lex::name_end(self.text, at),
            _ => word_end(self.text, at),
        };
        Span::new(at, end)
    }

    /// Whether an op or a label clearly starts at `at`, the first token of its line.
    #[inline(always)]
    pub(crate) fn starts_item(&self, at: usize) -> bool {
        let has_one_result =
            byte(self.text, at) == b'%' && sole_result_end(self.text, at).is_some();
        has_one_result || self.starts_other_item(at)
    }

    fn starts_other_item(&self, at: usize) -> bool {
        let text = self.text;
        match byte(text, at) {
            b'^' if byte(text, lex::name_end(text, at)) == b':' => true,
            _ => starts_dotted_word(text, at) || self.starts_rare_item(at),
        }
    }

    fn starts_rare_item(&self, at: usize) -> bool {
        let text = self.text;
        match byte(text, at) {
            b'%' => results_end(text, at).is_some(),
            b'^' => starts_label(text, at, true),
            b'"' => starts_generic_op(text, at),
            b'#' | b'!' => starts_alias(text, at),
            b'{' => starts_resources(text, at),
            first if lex::starts_word(first) => {
                let word = self.word(at);
                // In `module(@m)` or `call = 1`, the word is a keyword of the op before it.
                let is_keyword = || b"([<=,:".contains(&byte(text, self.next(word.end as usize)));
                self.entry(word).is_some() && !is_keyword()
            }
            _ => false,
        }
    }

    /// Whether the token at `at` can only be the start of an op, wherever it stands.
    fn is_unmistakable(&self, at: usize) -> bool {
        let text = self.text;
        let is_dotted = |at| starts_dotted_word(text, at);
        match results_end(text, at).map(|end| self.next(end)) {
            Some(name) => is_dotted(name) || starts_generic_op(text, name),
            None => is_dotted(at) && self.entry(self.word(at)).is_some(),
        }
    }

    /// Whether an op that is known to define a function starts at `at`, in custom form.
    pub(crate) fn starts_function(&self, at: usize) -> bool {
        self.entry(self.word(at)).is_some_and(|entry| entry.kind.role() == Role::Function)
    }

    /// Whether the token at `at` is no part of the op that has come as far as `last`.
    fn ends_op(&self, last: usize, at: usize, is_outermost: bool, own_indentation: usize) -> bool {
        let text = self.text;
        let is_due = match text[last - 1] {
            b',' | b'=' | b':' => true,
            b'>' => text[..last].ends_with(b"->"),
            _ => false,
        };
        let is_free = is_outermost && !is_due;
        let Some(indentation) = lex::indentation(text, at) else {
            return is_free
                && last < at
                && (self.is_unmistakable(at)
                    || (text[at] == b'^' && starts_label(text, at, false)));
        };
        let is_aligned = indentation <= own_indentation;
        if !is_free {
            let starts_item =
                self.is_unmistakable(at) || (starts_alias(text, at) && indentation == 0);
            return (is_aligned && starts_item) || self.starts_function(at);
        }
        let is_bare_op = self.has_bare_ops && is_aligned && lex::starts_word(text[at]);
        let continues = || matches!(&text[self.word(at).range()], b"loc" | b"else" | b"attributes");
        self.starts_item(at) || (is_bare_op && !continues())
    }

    /// Outlines the op, alias or stray text at `start`. `close` finds the end of a pair of braces.
    pub(crate) fn outline(&self, start: usize, mut close: impl FnMut(usize) -> Closing) -> Outline {
        let text = self.text;
        let name = self.op_name(start);
        let own_indentation = lex::indentation(text, start).unwrap_or(0);
        let mut outline = Outline { name, ..Outline::default() };
        let mut open = Brackets::default();
        let mut last = name.end as usize;
        let is_alias = starts_alias(text, start);
        loop {
            let at = self.next(last);
            if self.is_end(at)
                || (is_alias && open.is_empty() && starts_alias(text, at))
                || (last > start
                    && (text[at] == b'}'
                        || self.ends_op(last, at, open.is_empty(), own_indentation)))
            {
                break;
            }
            last = match text[at] {
                b'"' => lex::string_end(text, at),
                b'%' | b'^' => lex::name_end(text, at),
                b'#' | b'!' => lex::extended_end(text, at),
                b'{' => {
                    let closing = close(at);
                    let (Closing::Closed(end) | Closing::Open(end)) = closing;
                    outline.braces.push(Span::new(at, end));
                    if let Closing::Open(_) = closing {
                        return Outline { end, ..outline };
                    }
                    end
                }
                first if lex::is_in_word(first) => word_end(text, at),
                // With blanks on both sides it is a comparison.
                b'<' if last < at && byte(text, at + 1) == b' ' => at + 1,
                _ => {
                    open.step(text, at);
                    at + 1
                }
            };
        }
        Outline { end: last, ..outline }
    }

    /// Where the outlined op names the symbol that it defines: `@name`, or a string.
    pub(crate) fn symbol(&self, start: usize, outline: &Outline) -> Option<Span> {
        let text = &self.text[..outline.end];
        if byte(text, outline.name.start as usize) == b'"' {
            let mut dictionaries =
                outline.braces.iter().filter(|braces| !opens_region(text, braces.start as usize));
            return dictionaries.find_map(|&braces| symbol_entry(text, braces));
        }
        // Where only C++ knows the syntax, the symbol is found as that of any inferred op.
        let is_read =
            |entry: &&Entry| !entry.has(OpFlags::INFERRED) || !entry.syntax.defines_symbol;
        let entry = self.entry(outline.name).filter(is_read);
        let can_define =
            entry.map_or(byte(text, start) != b'%', |entry| entry.syntax.defines_symbol);
        let mut at = next_token(text, outline.name.end as usize);
        while can_define && at < text.len() {
            let end = match text[at] {
                b'@' => return Some(Span::new(at, lex::symbol_end(text, at))),
                b'"' if entry.is_some() => lex::string_end(text, at),
                b'<' | b'(' if entry.is_some() => lex::brackets_end(text, at).ok()?,
                first if lex::starts_word(first) => word_end(text, at),
                _ => break,
            };
            at = next_token(text, end);
        }
        None
    }
}

/// The string that the dictionary at `braces` gives for `sym_name`.
fn symbol_entry(text: &[u8], braces: Span) -> Option<Span> {
    let text = &text[..braces.end as usize];
    let mut at = next_token(text, braces.start as usize + 1);
    while at < text.len() {
        let end = match text[at] {
            b'"' => lex::string_end(text, at),
            b'(' | b'[' | b'{' | b'<' => lex::brackets_end(text, at).ok()?,
            _ => word_end(text, at).max(at + 1),
        };
        let next = next_token(text, end);
        if matches!(&text[at..end], b"sym_name" | b"\"sym_name\"") && byte(text, next) == b'=' {
            let value = next_token(text, next + 1);
            return (byte(text, value) == b'"')
                .then(|| Span::new(value, lex::string_end(text, value)));
        }
        at = next;
    }
    None
}
