//! Cutting a file into units.
//!
//! A unit is one op of a module, a run of aliases, or the start or the end of a module. Ops that may
//! share values at a module's level stay together in one unit.

pub(super) mod outline;

use self::outline::{Closing, Outline, Outliner, opens_region, starts_alias};
use super::dialects::OpFlags;
use super::lex::{self, byte, next_token};
use super::state::{
    SCOPE_DEPTH, State, alias_name, aliased_marker, inner_scope, symbol_name, values_marker,
};
use crate::ir::{Atom, Name, Role, Traits};
use crate::source::{Span, Split, UnitKind};

/// The most attribute aliases in one unit.
const ALIAS_RUN: usize = 256;

/// How many levels of symbols within a unit's op other units can find.
const NESTED_SYMBOL_DEPTH: usize = 4;

/// The start of a module whose ops are units of their own.
pub(super) struct ModuleStart {
    pub(super) symbol: Option<Span>,
    /// The offset after its brace, or after the label of its block.
    pub(super) end: usize,
}

/// Recognises `module @name attributes {..} {` and `"builtin.module"() <{..}> ({`.
pub(super) fn module_start(
    outliner: Outliner<'_>,
    start: usize,
    state: &State,
) -> Option<ModuleStart> {
    let (text, name) = (outliner.text, outliner.op_name(start));
    let is_generic = &text[name.range()] == b"\"builtin.module\"";
    let is_module = is_generic || matches!(&text[name.range()], b"module" | b"builtin.module");
    if !is_module || name.start as usize != start || state.depth() >= SCOPE_DEPTH {
        return None;
    }
    let after = |at: usize, token: &[u8]| {
        text[at..].starts_with(token).then(|| outliner.next(at + token.len()))
    };
    let mut header = Outline { name, ..Outline::default() };
    let mut dictionary = |at: usize| {
        let end = lex::brackets_end(text, at).ok().filter(|_| text[at] == b'{')?;
        header.braces.push(Span::new(at, end));
        Some(outliner.next(end))
    };
    let mut at = outliner.next(name.end as usize);
    if is_generic {
        at = after(after(at, b"(")?, b")")?;
        if let Some(properties) = after(at, b"<") {
            at = after(dictionary(properties)?, b">")?;
        }
        at = after(at, b"(")?;
    } else {
        if byte(text, at) == b'@' {
            at = outliner.next(lex::symbol_end(text, at));
        }
        if let Some(attributes) = after(at, b"attributes") {
            at = dictionary(attributes)?;
        }
    }
    let first = after(at, b"{")?;
    header.end = match byte(text, first) {
        b'^' => {
            let colon = outliner.next(lex::name_end(text, first));
            (byte(text, colon) == b':').then_some(colon + 1)?
        }
        _ => at + 1,
    };
    Some(ModuleStart { symbol: outliner.symbol(start, &header), end: header.end })
}

/// Finds the first unit of the outliner's text. Its hint tells that its
/// [outermost braces](lex::outermost_braces) are a pair.
pub(super) fn split(outliner: Outliner<'_>, state: Atom) -> Split {
    let mut splitter =
        Splitter { outliner, state: State::read(state), split: Split::default(), last_pair: None };
    splitter.split.next_state = state;
    let mut end = splitter.unit();
    while let Some(brace) = splitter.stray_brace(end) {
        end = brace + 1;
    }
    let (text, mut split) = (outliner.text, splitter.split);
    // The rest of the last line goes with the unit, unless another op starts on it.
    let blanks = text[end..].iter().take_while(|byte| matches!(byte, b' ' | b'\t' | b'\r')).count();
    let rest = &text[end + blanks..];
    let ends_line =
        rest.starts_with(b"\n") || (rest.starts_with(b"//") && !outliner.is_end(end + blanks));
    split.length = if ends_line { text.len().min(lex::line_end(text, end) + 1) } else { end };
    let is_outermost = |pair| lex::outermost_braces(&text[..split.length]) == Some(pair);
    split.hint = splitter.last_pair.is_some_and(is_outermost);
    split
}

/// How many braces from `start` to the end of its part close one that was opened before.
fn unopened_braces(outliner: Outliner<'_>, start: usize) -> usize {
    let (mut open, mut unopened) = (0_usize, 0);
    for at in lex::braces(outliner.text, start) {
        match outliner.text[at] {
            b'{' => open += 1,
            b'}' if open > 0 => open -= 1,
            b'}' => unopened += 1,
            _ if outliner.splits => break,
            _ => {}
        }
    }
    unopened
}

struct Splitter<'a> {
    outliner: Outliner<'a>,
    state: State,
    split: Split,
    /// The braces that were last found to be a pair.
    last_pair: Option<Span>,
}

impl Splitter<'_> {
    /// Describes the unit, and gives the end of its last token.
    fn unit(&mut self) -> usize {
        let (outliner, text) = (self.outliner, self.outliner.text);
        let start = outliner.next(0);
        if start >= text.len() {
            return start;
        }
        if starts_alias(text, start) {
            return self.aliases(start);
        }
        let end = if outliner.is_end(start) {
            self.state.start_part();
            lex::line_end(text, start)
        } else if text[start] == b'}' && self.state.depth() > 0 {
            self.split.defines.push(self.state.end_marker());
            self.state.close_module();
            self.outline(start).end
        } else if let Some(module) = module_start(outliner, start, &self.state) {
            let name =
                module.symbol.map(|span| symbol_name(&text[span.range()], self.state.scope()));
            self.split.defines.extend(name);
            self.state.open_module(name, lex::indentation(text, start).unwrap_or(0));
            module.end
        } else {
            let end = self.ops(start);
            if !self.state.note_op() {
                return end;
            }
            end
        };
        self.split.next_state = self.state.write();
        end
    }

    /// The brace that follows `end`, if it is indented too far to close the module, and the file has
    /// one too many. It joins the unit before it, so that the rest stays within the module.
    fn stray_brace(&mut self, end: usize) -> Option<usize> {
        let (text, at) = (self.outliner.text, self.outliner.next(end));
        if byte(text, at) != b'}' || lex::indentation(text, at)? <= self.state.indentation()? {
            return None;
        }
        let count = self.state.stray_braces.unwrap_or_else(|| {
            self.split.looked_far = true;
            unopened_braces(self.outliner, at).saturating_sub(self.state.depth())
        });
        self.state.stray_braces = Some(count.saturating_sub(1));
        self.split.next_state = self.state.write();
        (count > 0).then_some(at)
    }

    fn aliases(&mut self, mut start: usize) -> usize {
        let text = self.outliner.text;
        // Other units read the definition of a type, so each is a unit of its own.
        let is_type = text[start] == b'!';
        self.split.kind = if is_type { UnitKind::Type } else { UnitKind::Metadata };
        loop {
            let outline = self.outline(start);
            self.define_alias(&outline);
            start = self.outliner.next(outline.end);
            let goes_on = !is_type && byte(text, start) == b'#' && starts_alias(text, start);
            if !goes_on || self.split.defines.len() >= ALIAS_RUN {
                return outline.end;
            }
        }
    }

    fn define_alias(&mut self, outline: &Outline) {
        let text = &self.outliner.text[..outline.end];
        self.split.defines.push(alias_name(&text[outline.name.range()], self.state.alias_scope()));
        let mut at = outline.name.end as usize;
        while let Some(start) = memchr::memchr2(b'@', b'"', &text[at..]).map(|found| at + found) {
            if text[start] == b'"' {
                at = lex::string_end(text, start);
            } else {
                at = lex::symbol_end(text, start);
                let symbol = symbol_name(&text[start..at], Atom::default());
                self.split.defines.push(aliased_marker(symbol));
            }
        }
    }

    /// Takes the op at `start`, and all up to the last op of the module that may share a value with it.
    fn ops(&mut self, start: usize) -> usize {
        let (outliner, text) = (self.outliner, self.outliner.text);
        let first = self.outline(start);
        let symbol = self.define(start, &first);
        let entry = outliner.entry(first.name);
        let has_values = |start: usize, outline: &Outline| {
            let is_isolated = outliner
                .entry(outline.name)
                .is_some_and(|entry| entry.kind.traits().contains(Traits::ISOLATED));
            text[start] == b'%'
                || (!is_isolated && memchr::memchr(b'%', &text[start..outline.end]).is_some())
        };
        if symbol.is_some() && text[start] != b'%' {
            let is_function = match entry {
                Some(entry) => entry.kind.role() == Role::Function,
                None => first.braces.iter().any(|braces| opens_region(text, braces.start as usize)),
            };
            self.split.kind = if is_function { UnitKind::Function } else { UnitKind::Variable };
            return first.end;
        }
        if !has_values(start, &first) {
            return first.end;
        }
        self.split.looked_far = true;
        let (mut end, mut defined) = (first.end, self.split.defines.len());
        let mut at = outliner.next(end);
        while !outliner.is_end(at) && text[at] != b'}' {
            let outline = self.outline(at);
            self.define(at, &outline);
            if has_values(at, &outline) {
                (end, defined) = (outline.end, self.split.defines.len());
            }
            at = outliner.next(outline.end);
        }
        self.split.defines.truncate(defined);
        self.split.defines.push(values_marker(self.state.scope()));
        end
    }

    /// Notes the names that an item of the module defines, and gives its own symbol.
    fn define(&mut self, start: usize, outline: &Outline) -> Option<Name> {
        let text = self.outliner.text;
        if starts_alias(text, start) {
            self.define_alias(outline);
            return None;
        }
        self.define_symbols(start, outline, self.state.scope(), 0)
    }

    fn define_symbols(
        &mut self,
        start: usize,
        outline: &Outline,
        scope: Atom,
        depth: usize,
    ) -> Option<Name> {
        let (outliner, text) = (self.outliner, self.outliner.text);
        let span = outliner.symbol(start, outline)?;
        let entry = outliner.entry(outline.name);
        let regions =
            outline.braces.iter().filter(|braces| opens_region(text, braces.start as usize));
        let is_inferred = entry.is_none() && text[span.start as usize] == b'@';
        if depth > 0 && is_inferred && regions.clone().next().is_none() {
            return None;
        }
        let name = symbol_name(&text[span.range()], scope);
        self.split.defines.push(name);
        if depth < NESTED_SYMBOL_DEPTH
            && entry.is_none_or(|entry| entry.flags.contains(OpFlags::SYMBOL_TABLE))
        {
            for region in regions {
                let mut at = next_token(text, region.start as usize + 1);
                while at + 1 < region.end as usize {
                    let inner = self.outline(at);
                    self.define_symbols(at, &inner, inner_scope(scope, name), depth + 1);
                    at = next_token(text, inner.end);
                }
            }
        }
        Some(name)
    }

    fn outline(&mut self, start: usize) -> Outline {
        let outliner = self.outliner;
        outliner.outline(start, |brace| self.close(start, brace))
    }

    /// Finds the end of the braces at `open`, which belong to the op at `start`.
    fn close(&mut self, start: usize, open: usize) -> Closing {
        let (outliner, text) = (self.outliner, self.outliner.text);
        let mut depth = 0_usize;
        let mut can_recover = true;
        for at in lex::braces(text, open) {
            match text[at] {
                b'{' => depth += 1,
                b'}' if depth == 1 => {
                    self.last_pair = Some(Span::new(open, at + 1));
                    return Closing::Closed(at + 1);
                }
                b'}' => depth -= 1,
                _ if outliner.splits => return Closing::Open(at),
                _ => {}
            }
            if can_recover
                && depth > 1
                && text[at] == b'{'
                && matches!(byte(text, at + 1), b'\n' | b'\r')
            {
                let line = memchr::memrchr(b'\n', &text[open..at]).map(|offset| open + offset + 1);
                if line.is_some_and(|line| self.starts_sibling(start, open, line)) {
                    match self.first_sibling(start, open) {
                        Some(sibling) => {
                            self.split.looked_far |= Some(sibling) != line;
                            return Closing::Open(sibling);
                        }
                        None => can_recover = false,
                    }
                } else if let Some(line) = line
                    && depth == 2
                    && [start, outliner.next(line)].iter().all(|&op| outliner.starts_function(op))
                {
                    // No function holds another directly, however the two are indented.
                    return Closing::Open(line);
                }
            }
        }
        self.split.looked_far = true;
        Closing::Open(self.first_sibling(start, open).unwrap_or(text.len()))
    }

    /// Whether the line at `line` starts a definition that belongs beside the op at `start`, which
    /// shows that the brace at `open` was never closed.
    fn starts_sibling(&self, start: usize, open: usize, line: usize) -> bool {
        let (outliner, text) = (self.outliner, self.outliner.text);
        let at = line + text[line..].iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
        let Some(indentation) = lex::indentation(text, start).filter(|&own| at - line <= own)
        else {
            return false;
        };
        let (own, other) = (outliner.op_name(start), outliner.op_name(at));
        let is_function =
            |name| outliner.entry(name).is_some_and(|entry| entry.kind.role() == Role::Function);
        if outliner.entry(own).is_some() {
            return is_function(own) && is_function(other);
        }
        // An unknown op may hold its like, so only the layout can tell.
        let is_indented = lex::indentation(text, next_token(text, open + 1)) > Some(indentation);
        is_indented
            && text[own.range()] == text[other.range()]
            && text[own.start as usize] != b'"'
            && byte(text, next_token(text, other.end as usize)) != b'{'
            && text[start] != b'%'
    }

    /// The first line after `open` that starts a sibling, unless a nested module explains it.
    fn first_sibling(&self, start: usize, open: usize) -> Option<usize> {
        let text = self.outliner.text;
        let mut lines = memchr::memchr_iter(b'\n', &text[open..]).map(|offset| open + offset + 1);
        let line = lines.find(|&line| self.starts_sibling(start, open, line))?;
        let opens_module = |line: &[u8]| {
            let name = line
                .trim_ascii_start()
                .split(|byte| matches!(byte, b' ' | b'('))
                .next()
                .unwrap_or(line);
            name.ends_with(b"module") || name.ends_with(b"module\"")
        };
        let is_known = self.outliner.entry(self.outliner.op_name(start)).is_some();
        (!is_known || !text[open..line].split(|&byte| byte == b'\n').any(opens_module))
            .then_some(line)
    }
}
