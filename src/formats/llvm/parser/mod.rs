//! Reading one unit of LLVM IR.
//!
//! As it reads an op, the parser copies its tokens into a template and leaves holes for operands,
//! labels and module-level names. That text is both how the op is printed and the key by which its
//! shape is found again, so types and flags are worked out once for each shape.

mod attribute_values;
mod attributes;
mod calls;
mod constants;
mod control;
mod debug_nodes;
mod declare;
mod entities;
mod expressions;
mod floats;
mod function;
mod globals;
mod header;
mod inline_assembly;
mod instructions;
mod intrinsic_calls;
mod lines;
mod locals;
mod metadata;
mod nodes;
pub(super) mod patch;
mod phis;
mod recipes;
mod rules;
mod shapes;
mod signatures;
mod suggestions;
mod tokens;
mod types;

pub(super) use declare::declare;
pub(super) use phis::PhiOrders;

use self::locals::Locals;
use self::phis::Phis;
use self::recipes::Recent;
use self::shapes::Draft;
use super::declaration::Declaration;
use super::lexer::{Lexer, Token};
use super::types::MAX_NESTING;
use super::types::{COMMON, Common};
use crate::formats::text::as_text;
use crate::ir::{Name, Type};
use crate::source::{Diagnostic, Env, Extra, Parsed, Span, UnitBuilder};

/// What the printer needs besides the body and its names.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Layout {
    /// The name that each top-level op defines.
    pub(super) names: Vec<Option<Name>>,
    pub(super) phi_orders: PhiOrders,
    /// Whether the unit has a floating-point literal that only LLVM 23 and later read.
    pub(super) has_new_floats: bool,
}

/// A syntax error that has not been reported yet.
type Fallible<T = ()> = Result<T, Box<Diagnostic>>;

struct Parser<'a, 'db> {
    bytes: &'a [u8],
    /// The same, with `?` for each byte that is not UTF-8.
    text: &'a str,
    lexer: Lexer<'a>,
    /// The next token.
    token: Token,
    /// Where the token before it ends.
    last_end: usize,
    /// The template so far, but for the text from `uncopied` on.
    template: String,
    uncopied: usize,
    nesting: usize,
    /// `None` while only the unit's declaration is wanted.
    env: Option<&'a Env<'db>>,
    types: &'static Common,
    unit: UnitBuilder,
    layout: Layout,
    declaration: Declaration,
    draft: Draft,
    locals: Locals<'a>,
    phis: Phis,
    recent: Recent,
    /// The type and name of each parameter that has been read.
    parameters: Vec<(Type, Option<Token>)>,
    /// That of the function, unless its header is broken.
    signature: Option<signatures::Signature<'a>>,
    /// That of the first `landingpad` or `resume`.
    exception_type: Option<Type>,
    /// Whether the function has a garbage collector.
    has_collector: bool,
    /// How many more misspelt names get a suggestion, each of which costs a search.
    suggestions_left: usize,
    /// Whether some of the function could not be read, so that what seems missing may be there.
    is_damaged: bool,
    /// Whether a call that is no debug op takes a local value as metadata, which need not dominate it.
    has_wrapped_values: bool,
    /// Whether a rule has looked at the instruction that defines an operand.
    reads_producers: bool,
    /// Whether numbered nodes are being read, whose references to each other stay text.
    is_in_run: bool,
    /// Whether any have been.
    has_numbers_in_body: bool,
}

pub(super) fn parse(bytes: &[u8], env: &Env<'_>) -> Parsed {
    let text = as_text(bytes);
    let mut parser = Parser::new(bytes, &text, Some(env));
    parser.unit.serve(env);
    parser.unit.allow_any_numbering(env);
    let start = parser.token.start;
    parser.entities();
    if !parser.has_numbers_in_body {
        parser.unit.allow_renumbering();
    }
    let content = Span::new(start, parser.last_end.max(start));
    parser.unit.finish(content, Extra::new(parser.layout))
}

/// The type of a function, with the names in its slots.
pub(super) struct Signature {
    pub(super) parameters: Vec<Type>,
    pub(super) result: Type,
    pub(super) variadic: bool,
    pub(super) slots: Vec<Name>,
}

/// Reads only the header of the function in `bytes`.
pub(super) fn signature(bytes: &[u8]) -> Option<Signature> {
    let text = as_text(bytes);
    let mut parser = Parser::new(bytes, &text, None);
    parser.function_header().ok()?;
    let header = parser.signature.take()?;
    Some(Signature {
        parameters: header.types().collect(),
        result: header.result,
        variadic: header.fixed.is_some(),
        slots: parser.unit.slots().to_vec(),
    })
}

impl<'a, 'db> Parser<'a, 'db> {
    fn new(bytes: &'a [u8], text: &'a str, env: Option<&'a Env<'db>>) -> Self {
        let mut lexer = Lexer::new(bytes, 0);
        let token = lexer.next();
        Self {
            bytes,
            text,
            lexer,
            token,
            last_end: 0,
            template: String::with_capacity(128),
            uncopied: token.start,
            nesting: 0,
            env,
            types: &COMMON,
            unit: UnitBuilder::new(bytes),
            layout: Layout::default(),
            declaration: Declaration::default(),
            draft: Draft::default(),
            locals: Locals::default(),
            phis: Phis::default(),
            recent: Recent::default(),
            parameters: Vec::new(),
            signature: None,
            exception_type: None,
            has_collector: false,
            suggestions_left: suggestions::MAX_PER_UNIT,
            is_damaged: false,
            has_wrapped_values: false,
            reads_producers: false,
            is_in_run: false,
            has_numbers_in_body: false,
        }
    }

    /// Reports that the rule with this `code` is broken. Reading goes on.
    #[cold]
    fn report(&mut self, span: Span, code: &'static str, message: impl Into<String>) {
        self.add_diagnostic(Diagnostic::error(span, message).with_code(code));
    }

    /// Reports a broken rule unless it `holds`.
    #[inline]
    fn demand(&mut self, holds: bool, span: Span, code: &'static str, message: &str) {
        if !holds {
            self.report(span, code, message);
        }
    }

    fn add_diagnostic(&mut self, diagnostic: Diagnostic) {
        self.unit.report(diagnostic);
        (self.draft.stands_alone, self.draft.has_diagnostic) = (false, true);
    }

    /// Runs a rule that may call itself.
    fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Fallible<T>) -> Fallible<T> {
        if self.nesting >= MAX_NESTING {
            return self.refuse(
                self.token.span(),
                "nesting-limit",
                format!("nested deeper than the limit of {MAX_NESTING}"),
            );
        }
        self.nesting += 1;
        let result = stacker::maybe_grow(64 << 10, 1 << 20, || rule(self));
        self.nesting -= 1;
        result
    }
}
