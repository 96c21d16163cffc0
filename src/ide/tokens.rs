//! Colouring names by what they stand for, and fading what has no effect.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Kind;
use super::fading::Faded;
use super::occurrences::Entity;
use super::site::Site;
use crate::source::{Db, File, Span};

/// Why some text should fade.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fade {
    /// It is a line of a block that never runs, even if only a constant condition says so.
    Unreachable,
    /// It names a value that nothing with an effect needs.
    Dead,
}

/// Some text within one line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Token {
    /// The text.
    pub span: Span,
    /// What it stands for.
    pub kind: Kind,
    /// Whether it is the name in a definition.
    pub is_definition: bool,
    /// Why it should fade, if it should.
    pub fade: Option<Fade>,
}

/// The tokens that reach into `span`, in order. None overlaps another.
pub fn tokens(db: &dyn Db, file: File, span: Span) -> impl Iterator<Item = Token> {
    let all = Site::within(db, file, span).flat_map(|site| {
        let tokens = of_unit(site).into_iter();
        tokens.map(move |token| Token { span: site.absolute(token.span), ..token })
    });
    all.filter(move |token| token.span.end > span.start && token.span.start < span.end)
}

fn of_unit(site: Site<'_>) -> Vec<Token> {
    let faded = Faded::new(site);
    let mut tokens: Vec<Token> =
        faded.blocks.iter().flat_map(|&block| lines(site, block)).collect();
    tokens.extend(names(site, &faded));
    // The line of an unreachable block comes before the names on it, and so hides them.
    tokens.sort_by_key(|token| token.span.start);
    tokens.dedup_by(|next, kept| next.span.start < kept.span.end);
    tokens
}

fn lines(site: Site<'_>, block: Span) -> impl Iterator<Item = Token> {
    let mut end = block.start as usize;
    site.text[block.range()].split_inclusive(|&byte| byte == b'\n').filter_map(move |line| {
        end += line.len();
        let start = end - line.trim_ascii_start().len();
        let span = Span::new(start, start + line.trim_ascii().len());
        let fade = Some(Fade::Unreachable);
        (!span.is_empty()).then_some(Token { span, kind: Kind::Block, is_definition: false, fade })
    })
}

fn names(site: Site<'_>, faded: &Faded) -> Vec<Token> {
    let body = site.body;
    let dead: FxHashSet<_> = faded.values.iter().filter_map(|&v| body.value_origin(v)).collect();
    let parameters = body.all_regions().flat_map(|region| body.region_arguments(region));
    let parameters: FxHashSet<_> = parameters.filter_map(|&v| body.value_origin(v)).collect();
    let mut kinds = FxHashMap::default();

    let occurrences = site.occurrences().into_iter();
    let on_one_line = occurrences.filter(|found| !site.text[found.span.range()].contains(&b'\n'));
    let tokens = on_one_line.map(|found| {
        let (kind, is_dead) = match found.entity {
            Entity::Value(unit, origin) if unit == site.unit => {
                let kind = if parameters.contains(&origin) { Kind::Parameter } else { Kind::Value };
                (kind, dead.contains(&origin))
            }
            Entity::Value(..) => (Kind::Value, false),
            Entity::Block(..) => (Kind::Block, false),
            Entity::Name(name) => {
                (*kinds.entry(name).or_insert_with(|| site.kind_of_name(name)), false)
            }
        };
        let fade = is_dead.then_some(Fade::Dead);
        Token { span: found.span, kind, is_definition: found.is_definition, fade }
    });
    tokens.collect()
}
