//! Reading the custom form of a known op by its syntax.

use super::draft::{Draft, Input, Mark, Operand, Successor, holes};
use super::reader::Reader;
use crate::formats::mlir::dialects::syntax::{Element, Group};
use crate::formats::mlir::dialects::{Entry, OpFlags};
use crate::formats::mlir::lex;
use crate::formats::mlir::split::outline::opens_region;
use crate::formats::mlir::types::cursor::{Cursor, Read, Stop, Wanted};
use crate::formats::mlir::{literal, types};
use crate::ir::{Const, Hole, Type};
use crate::source::Span;

/// How many places are tried for the ends of an op's stretches.
const STRETCH_LIMIT: usize = 2048;

/// One attempt to read an op.
struct Matcher<'r, 'a> {
    reader: &'r mut Reader<'a>,
    entry: &'r Entry,
    cursor: Cursor<'a>,
    draft: &'r mut Draft,
    /// Of the choices that failed, the one that got furthest. It makes the best message.
    furthest: Option<Stop>,
    /// How many places have been tried for the ends of stretches.
    tries: usize,
}

impl<'a> Reader<'a> {
    /// Reads all that follows the op's name, up to where another item may start.
    pub(crate) fn custom(
        &mut self,
        cursor: &mut Cursor<'a>,
        draft: &mut Draft,
        entry: &Entry,
    ) -> Read {
        let mut matcher =
            Matcher { reader: self, entry, cursor: *cursor, draft, furthest: None, tries: 0 };
        let result = match &entry.syntax.element {
            Element::Sequence(parts) => matcher.sequence(parts, true),
            other => matcher.sequence(std::slice::from_ref(other), true),
        };
        *cursor = matcher.cursor;
        // A case that is not known says more than whatever else was tried in its place.
        let is_better =
            |far: &Stop, stop: Stop| far.at > stop.at || (far.at == stop.at && far.is_about_case());
        result.map_err(|stop| matcher.furthest.filter(|far| is_better(far, stop)).unwrap_or(stop))
    }
}

impl Matcher<'_, '_> {
    /// With `is_whole`, the op must end after `parts`.
    fn sequence(&mut self, parts: &[Element], is_whole: bool) -> Read {
        for (position, part) in parts.iter().enumerate() {
            match part {
                Element::Stretch => return self.stretch(&parts[position + 1..], is_whole),
                _ => self.element(part)?,
            }
        }
        if !is_whole || self.is_at_end() { Ok(()) } else { self.cursor.stop("the end of the op") }
    }

    /// A syntax that is partly guessed must not leave any of its text to another op.
    fn is_at_end(&self) -> bool {
        let (mut cursor, is_guess) = (self.cursor, OpFlags::DECLARED | OpFlags::LENIENT);
        if !self.entry.flags.contains(is_guess) || cursor.is_done() || cursor.eat("loc") {
            return self.reader.may_follow_op(self.cursor);
        }
        let is_bare_op =
            |word: Span| self.reader.entry_of(&self.reader.text[word.range()]).is_some();
        lex::breaks_line(&cursor.text[cursor.last..cursor.at])
            && (self.reader.outliner().starts_item(cursor.at)
                || cursor.word().is_ok_and(is_bare_op))
    }

    /// Takes as few tokens as it can for `rest` to fit.
    fn stretch(&mut self, rest: &[Element], is_whole: bool) -> Read {
        if rest.is_empty() && !is_whole {
            // Nothing marks its end, and most directives that end a clause are one pair of brackets.
            self.attempt(|this| this.values_in(this.cursor.at, "([<", None).map(drop)).ok();
            return Ok(());
        }
        loop {
            let Err(stop) = self.attempt(|this| this.sequence(rest, is_whole)) else {
                return Ok(());
            };
            self.tries += 1;
            let Cursor { text, at, .. } = self.cursor;
            let is_over = self.cursor.is_done() || self.reader.is_at_next_item(self.cursor);
            match self.cursor.peek() {
                _ if is_over || self.tries > STRETCH_LIMIT => return Err(stop),
                b')' | b']' | b'}' | b'^' => return Err(stop),
                b'{' if opens_region(text, at) => return Err(stop),
                b'(' | b'[' | b'<' | b'{' => drop(self.values_in(at, "([<{", None)?),
                b'%' => self.draft.named_operand(self.cursor.value()?, None),
                b'"' => drop(self.cursor.string()?),
                b'@' => drop(self.cursor.symbol()?),
                b'#' | b'!' => drop(self.cursor.take(lex::extended_end(text, at))),
                _ => drop(self.cursor.take(lex::word_end(text, at).max(at + 1))),
            }
        }
    }

    /// Reads `element`, or else nothing at all.
    fn attempt(&mut self, read: impl FnOnce(&mut Self) -> Read) -> Read {
        let (cursor, progress) = (self.cursor, self.draft.progress());
        read(self).inspect_err(|&stop| {
            if self
                .furthest
                .is_none_or(|far| far.at < stop.at || (far.at == stop.at && stop.is_about_case()))
            {
                self.furthest = Some(stop);
            }
            self.cursor = cursor;
            self.draft.go_back(progress);
        })
    }

    fn maybe(&mut self, element: &Element) -> bool {
        self.attempt(|this| this.element(element)).is_ok()
    }

    fn element(&mut self, element: &Element) -> Read {
        let (start, last) = (self.cursor.at, self.cursor.last);
        match element {
            Element::Sequence(parts) => self.sequence(parts, false)?,
            Element::Stretch => self.stretch(&[], false)?,
            Element::Choice(choices) => self.choice(choices)?,
            Element::Optional(inner) => drop(self.maybe(inner)),
            Element::Repeated { element, has_commas } => self.repeat(element, *has_commas),
            Element::Capture(name, inner) => {
                self.element(inner)?;
                self.draft.captures.push((name, self.cursor.since(start)));
            }
            Element::Hint(position, inner) => {
                self.maybe(inner);
                self.draft.marks.push((Span::new(last, self.cursor.last), Mark::Hint(*position)));
            }
            Element::Dictionary { is_own } => self.dictionary(*is_own)?,
            Element::ArgumentLocation => self.argument_location()?,
            Element::SwitchCases => self.switch_cases()?,
            Element::Literal(token) if !lex::starts_word(self.cursor.peek()) => {
                self.cursor.expect(token)?
            }
            // What is optional must not take the start of the next op for its own.
            _ if self.reader.is_at_next_item(self.cursor) => {
                let mut beyond = Cursor::new(&self.cursor.text[..last], last);
                std::mem::swap(&mut self.cursor, &mut beyond);
                let result = self.token(element);
                self.cursor = beyond;
                result?;
            }
            _ => self.token(element)?,
        }
        Ok(())
    }

    fn choice(&mut self, choices: &[Element]) -> Read {
        let mut best: Option<Stop> = None;
        for choice in choices {
            let Err(stop) = self.attempt(|this| this.element(choice)) else { return Ok(()) };
            best = best.filter(|best| best.at > stop.at).or(Some(stop));
        }
        best.map_or(Ok(()), Err)
    }

    fn repeat(&mut self, element: &Element, has_commas: bool) {
        let mut needs_comma = false;
        loop {
            let before = self.cursor.last;
            let item = self.attempt(|this| {
                if needs_comma {
                    this.cursor.expect(",")?;
                }
                this.element(element)
            });
            if item.is_err() || self.cursor.last == before {
                return;
            }
            needs_comma = has_commas;
        }
    }

    fn token(&mut self, element: &Element) -> Read {
        let cursor = &mut self.cursor;
        match *element {
            Element::Literal(token) => cursor.expect(token)?,
            Element::Operand(group) => self.draft.named_operand(cursor.value()?, Some(group)),
            Element::Argument(group) => self.draft.argument(cursor.value_name()?, Some(group)),
            Element::Reference => self.reference()?,
            Element::Attribute(starts) => {
                if !starts.is_empty() && !starts.as_bytes().contains(&cursor.peek()) {
                    return Err(Stop { at: cursor.at, wanted: Wanted::OtherAttribute });
                }
                cursor.untyped_attribute()?;
            }
            Element::TypedAttribute => drop(cursor.attribute()?),
            Element::Cases(name) => self.cases(name)?,
            Element::Subscripts(group) => {
                let start = cursor.at;
                cursor.subscripts()?;
                self.add_values(start, Some(group));
            }
            Element::Word => drop(cursor.word()?),
            Element::String => drop(cursor.string()?),
            Element::Integer => drop(cursor.integer()?),
            Element::Braces => {
                if self.values_in(self.cursor.at, "{", None)? {
                    return self.cursor.stop("braces without a value in them");
                }
            }
            Element::Brackets(group, openers) => {
                self.values_in(self.cursor.at, openers, Some(group))?;
            }
            Element::Position => {
                let (ty, span) = (types::named("i32"), cursor.integer()?);
                let position = self.integer(span, ty)?;
                self.draft.operand(span, Input::Const(position), ty, None);
            }
            Element::Type(ref groups) => {
                let ty = self.ty(groups)?;
                self.draft.stated.extend(groups.iter().map(|&group| (group, ty)));
            }
            Element::Constant => self.constant()?,
            Element::Symbol => {
                let span = cursor.symbol()?;
                self.draft.marks.push((span, Mark::Definition));
                self.draft.symbol = Some(span);
            }
            Element::Successor => {
                let hole = Hole::Successor(self.draft.successors.len() as u32);
                let span = self.successor()?;
                self.draft.marks.push((span, Mark::Summary(hole)));
            }
            Element::Label => {
                let (hole, span) =
                    (Hole::Successor(self.draft.successors.len() as u32), cursor.label()?);
                self.draft.marks.push((span, Mark::Hole(hole)));
                let label = self.draft.token(span);
                self.draft.successors.push(Successor { label, arguments: 0..0, types: Vec::new() });
            }
            Element::Region => {
                let braces = self.reader.take_region(cursor)?;
                self.draft.region(braces);
            }
            _ => return self.element(element),
        }
        Ok(())
    }

    /// Where ODS admits only one type of a dialect, the text may leave out its name.
    fn ty(&mut self, groups: &[Group]) -> Read<Type> {
        let field =
            || self.entry.definition.as_ref()?.field(&self.entry.syntax.groups[*groups.first()?]);
        if self.cursor.peek() != b'<' {
            return Ok(self.reader.type_at(self.cursor.ty()?));
        }
        let Some(field) = field().filter(|_| self.entry.has(OpFlags::DECLARED)) else {
            return self.cursor.stop("a type");
        };
        self.cursor.brackets("<")?;
        // Its blanks and aliases are not those of a whole type, so it is not compared.
        Ok(field.constraint.only_type.as_deref().map_or(Type::unknown(), types::named))
    }

    /// One case of the enumeration of the attribute `name`, or several if it is a set of flags.
    fn cases(&mut self, name: &'static str) -> Read {
        let field = self.entry.definition.as_ref().and_then(|definition| definition.field(name));
        let constraint = field.map(|field| &*field.constraint).filter(|it| !it.cases.is_empty());
        let is_case = |word: &str| {
            constraint.is_none_or(|it| it.cases.iter().any(|case| case == word.trim()))
        };
        let case = |this: &mut Self| {
            let stop = Stop { at: this.cursor.at, wanted: Wanted::Case(name) };
            let span = this.cursor.word().or_else(|_| this.cursor.string()).or(Err(stop))?;
            let words = this.reader.text[span.range()].trim_matches('"');
            if is_case(words) || words.split(['|', ',']).all(is_case) { Ok(()) } else { Err(stop) }
        };
        case(self)?;
        let separator = match constraint.map_or(Some(','), |constraint| constraint.separator) {
            Some('|') => "|",
            Some(_) => ",",
            None => return Ok(()),
        };
        while self.attempt(|this| this.cursor.expect(separator).and_then(|()| case(this))).is_ok() {
        }
        Ok(())
    }

    fn integer(&self, span: Span, ty: Type) -> Read<Const> {
        let value = literal::integer(&self.reader.text[span.range()], ty.int_width().unwrap_or(64));
        let wanted = Wanted::Thing("an integer that fits its type");
        value.map(Const::Int).ok_or(Stop { at: span.start as usize, wanted })
    }

    /// A symbol that is an operand.
    fn reference(&mut self) -> Read {
        let span = self.cursor.symbol()?;
        self.draft.named_operand(span, None);
        Ok(())
    }

    /// Takes brackets, and makes each value in them an operand. Tells whether there was one.
    fn values_in(&mut self, at: usize, openers: &'static str, group: Option<Group>) -> Read<bool> {
        self.cursor.brackets(openers)?;
        Ok(self.add_values(at, group))
    }

    /// Makes an operand of each value from `at` up to the cursor. Tells whether there was one.
    fn add_values(&mut self, mut at: usize, group: Option<Group>) -> bool {
        let text = &self.cursor.text[..self.cursor.last];
        let before = self.draft.operands.len();
        while at < text.len() {
            let end = match text[at] {
                b'"' => lex::string_end(text, at),
                b'%' => lex::use_end(text, at),
                _ => at + 1,
            };
            if text[at] == b'%' {
                self.draft.named_operand(Span::new(at, end), group);
            }
            at = lex::next_token(text, end);
        }
        self.draft.operands.len() > before
    }

    fn dictionary(&mut self, is_own: bool) -> Read {
        let Cursor { text, at, .. } = self.cursor;
        if self.cursor.peek() != b'{'
            || crate::formats::mlir::split::outline::starts_resources(text, at)
        {
            return Ok(());
        }
        let result = self.attempt(|this| {
            this.cursor.dictionary(|entry| match is_own {
                true => this.draft.entries.push(entry),
                false => this.draft.inner_entries.push((this.draft.stated.len(), entry)),
            })
        });
        if result.is_err() && opens_region(text, at) { Ok(()) } else { result }
    }

    fn argument_location(&mut self) -> Read {
        let last = self.cursor.last;
        let location = self.cursor.location()?;
        if let Some(argument) = self.draft.arguments.last_mut() {
            argument.location = location;
            let mark = Mark::Hole(holes::ARGUMENT_LOCATION);
            self.draft.marks.push((Span::new(last, self.cursor.last), mark));
        }
        Ok(())
    }

    fn constant(&mut self) -> Read {
        self.draft.constant = Some(self.cursor.attribute()?);
        Ok(())
    }

    fn successor(&mut self) -> Read<Span> {
        let start = self.cursor.at;
        let label = self.draft.token(self.cursor.label()?);
        let mut types = Vec::new();
        if self.cursor.eat("(") && !self.cursor.eat(")") {
            loop {
                self.draft.token(self.cursor.value()?);
                if !self.cursor.eat(",") {
                    break;
                }
            }
            self.cursor.expect(":")?;
            for position in label + 1..self.draft.tokens.len() {
                if position > label + 1 {
                    self.cursor.expect(",")?;
                }
                types.push(self.reader.type_at(self.cursor.ty()?));
            }
            self.cursor.expect(")")?;
        }
        self.draft.successors.push(Successor {
            label,
            arguments: label + 1..self.draft.tokens.len(),
            types,
        });
        Ok(self.cursor.since(start))
    }

    /// The cases of a switch, whose values have the type that was stated last.
    fn switch_cases(&mut self) -> Read {
        let start = self.cursor.last;
        let ty = self.draft.stated.last().map_or(Type::unknown(), |&(_, ty)| ty);
        while self.cursor.eat(",") || matches!(self.cursor.peek(), b'-' | b'0'..=b'9') {
            let span = self.cursor.integer()?;
            let input = Input::Const(self.integer(span, ty)?);
            self.draft.operands.push(Operand { input, ty, group: None });
            self.cursor.expect(":")?;
            self.successor()?;
        }
        self.draft.marks.push((Span::new(start, self.cursor.at), Mark::Summary(holes::CASES)));
        Ok(())
    }
}
