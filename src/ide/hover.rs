//! What is known of the name under the cursor.

use super::Kind;
use super::calls::callers_of;
use super::navigation::name_at;
use super::occurrences::Entity;
use super::ops;
use super::site::Site;
use crate::analysis::Cfg;
use crate::dialect::OpInfo;
use crate::ir::{Block, Name, Value};
use crate::source::{Db, File, Span};

/// How many names a list shows.
const MAX_NAMES: usize = 20;
/// How much of a definition, a type or a constant is quoted.
const MAX_QUOTED_BYTES: usize = 1000;

/// A description of a name.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hover {
    /// The name.
    pub span: Span,
    /// The description. Text from the file stands in code spans and code blocks only.
    pub markdown: String,
}

impl Hover {
    /// The description for an editor that shows no Markdown.
    pub fn plain_text(&self) -> String {
        let (mut plain, mut rest) = (String::new(), &*self.markdown);
        while let Some(start) = rest.find('`') {
            plain.push_str(&rest[..start]);
            let is_block = rest[..start].ends_with('\n') || plain.is_empty();
            let opened = rest[start..].trim_start_matches('`');
            let fence = &rest[start..rest.len() - opened.len()];
            let (code, after) = opened.split_once(fence).unwrap_or((opened, ""));
            let without_language = code.split_once('\n').filter(|_| is_block);
            plain.push_str(without_language.map_or(code, |(_, lines)| lines).trim());
            rest = after;
        }
        plain + rest
    }
}

/// Describes the value, block, module-level name or instruction at `offset`.
pub fn hover(db: &dyn Db, file: File, offset: usize) -> Option<Hover> {
    let both = [of_name(db, file, offset), of_built_in(db, file, offset)].into_iter().flatten();
    both.reduce(|a, b| Hover { markdown: format!("{}\n\n{}", a.markdown, b.markdown), ..a })
}

/// Describes a word that the format itself defines.
fn of_built_in(db: &dyn Db, file: File, offset: usize) -> Option<Hover> {
    let (site, offset) = Site::at(db, file, offset)?;
    let line = site.line(offset).range();
    let found = site.syntax.explain(&site.text[line.clone()], offset.checked_sub(line.start)?)?;
    let markdown =
        [vec![code_block(site, &found.signature)], found.paragraphs].concat().join("\n\n");
    Some(Hover { span: site.absolute(found.span.shifted(line.start)), markdown })
}

/// Describes an MLIR op by what ODS says of it.
fn of_op(db: &dyn Db, file: File, offset: usize) -> Option<Hover> {
    let (site, offset) = Site::at(db, file, offset)?;
    let (span, info) = ops::op_named_at(site, offset)?;
    Some(Hover { span: site.absolute(span), markdown: op(site, info).join("\n\n") })
}

fn of_name(db: &dyn Db, file: File, offset: usize) -> Option<Hover> {
    let Some((site, found)) = name_at(db, file, offset) else { return of_op(db, file, offset) };
    let paragraphs = match found.entity {
        Entity::Value(unit, origin) => {
            let home = site.other(unit)?;
            let mut paragraphs = value(home, home.value(origin)?);
            let operand = ops::operand_at(site, found.span.start as usize);
            paragraphs.extend(
                operand.map(|(name, op)| format!("Operand {} of {}", code(name), code(op))),
            );
            paragraphs
        }
        Entity::Block(unit, origin) => {
            let home = site.other(unit)?;
            block(home, home.block(origin)?)?
        }
        Entity::Name(name) => symbol(site, name)?,
    };
    Some(Hover { span: site.absolute(found.span), markdown: paragraphs.join("\n\n") })
}

/// The prose of a `.td` file is quoted like all other text from a file.
fn op(site: Site<'_>, op: OpInfo<'_>) -> Vec<String> {
    let mut paragraphs = vec![code_block(site, &op.signature())];
    paragraphs.extend(op.summary().filter(|summary| !summary.is_empty()).map(code));
    paragraphs.extend(op.description().map(|text| {
        let fence = fence(&text, 3);
        format!("{fence}markdown\n{text}\n{fence}")
    }));
    let traits = Some(op.traits()).filter(|traits| !traits.is_empty());
    paragraphs
        .extend(traits.map(|traits| format!("Traits: {}", list(traits.iter().map(|it| code(it))))));
    paragraphs
}

fn value(site: Site<'_>, value: Value) -> Vec<String> {
    let name = site.value_name(value).unwrap_or_default();
    let heading = match site.type_name(site.body.ty(value)) {
        Some(ty) => format!("{name}: {ty}"),
        None => name,
    };
    let mut paragraphs = vec![code_block(site, &heading)];
    let range = || {
        // Finding ranges analyses the whole file, and only integers have them.
        site.body.ty(value).int_width()?;
        site.file
            .project(site.db)
            .ranges(site.db, site.unit)
            .fact(value)?
            .filter(|it| !it.is_full())
    };
    paragraphs.extend(match site.constant(value) {
        Some(constant) => Some(format!("Always {}", code(&constant))),
        None => range().map(|range| format!("Within {}", code(&range.to_string()))),
    });
    paragraphs.extend(match site.body.producer(value) {
        Some(op) => Some(format!("Result of {}", code(site.body.shape(op).name()))),
        None => {
            site.body.defining_block(value).map(|at| format!("Argument of {}", label(site, at)))
        }
    });
    paragraphs
}

fn block(site: Site<'_>, block: Block) -> Option<Vec<String>> {
    let (db, version) = (site.db, site.unit.version(site.db));
    let region = site.body.region_of(block)?;
    let mut facts = match version.cfg(db, region) {
        Some(cfg) => flow_facts(site, cfg, block),
        None => vec!["The only block of its region".to_owned()],
    };
    let nest = version.nest(db);
    facts.extend(nest.parent(block).map(|parent| match parent == nest.root() {
        true => "Nest parent: the root".to_owned(),
        false => format!("Nest parent: {}", label(site, parent)),
    }));
    let list: Vec<String> = facts.iter().map(|fact| format!("- {fact}")).collect();
    Some(vec![code_block(site, &site.block_name(block)?), list.join("\n")])
}

fn flow_facts(site: Site<'_>, cfg: Cfg<'_>, block: Block) -> Vec<String> {
    let (db, node) = (site.db, cfg.node(block));
    let name = |node| label(site, cfg.block(node));
    let or_exit = |node: Option<_>| node.map_or("the exit".to_owned(), name);
    let mut sources = cfg.graph(db).sources(node).to_vec();
    sources.sort_unstable();
    sources.dedup();

    let mut facts = vec![format!("Predecessors: {}", list(sources.into_iter().map(name)))];
    facts.push(match cfg.dominators(db).is_reachable(node) {
        true => format!("Immediate dominator: {}", list(cfg.dominators(db).parent(node).map(name))),
        false => "Unreachable".to_owned(),
    });
    facts.push(format!(
        "Immediate post-dominator: {}",
        or_exit(cfg.post_dominators(db).parent(node))
    ));
    if let Some(around) = cfg.loops(db).innermost(node) {
        facts.push(format!("Loop: header {}, depth {}", name(around.header()), around.depth()));
    }
    if let Some(cycle) = cfg.loops(db).irreducible_with(node) {
        let entries = cycle.entries().iter().copied().map(name);
        facts.push(format!("Irreducible cycle: entered at {}", list(entries)));
    }
    if let Some(region) = cfg.sese_regions(db).innermost(node) {
        facts.push(format!("SESE region: {} to {}", name(region.entry()), or_exit(region.exit())));
    }
    facts
}

fn symbol(site: Site<'_>, name: Name) -> Option<Vec<String>> {
    let (home, item) = site.item_named(name)?;
    let mut paragraphs = vec![code_block(site, &signature(home, home.definition_of(name)?))];
    paragraphs.extend(item.demangled.as_deref().map(code));
    if item.kind == Kind::Function {
        let callers = callers_of(site, name).into_iter().map(|calls| calls.function);
        let names = callers.map(|caller| code(&caller.demangled.unwrap_or(caller.name)));
        let heading = if item.external.is_some() { "Callers in this file" } else { "Callers" };
        paragraphs.push(format!("{heading}: {}", list(names)));
    }
    Some(paragraphs)
}

/// The text of the definition whose name stands at `name`, without its body.
fn signature(site: Site<'_>, name: Span) -> String {
    let offset = name.start as usize;
    let span = site.op_at(offset).map_or_else(
        || site.line(offset),
        |op| {
            let body = site.body.regions(op).iter().find_map(|&region| site.region_start(region));
            let span = site.op_span(op);
            body.map_or(span, |body| Span::new(span.start as usize, body.max(span.start as usize)))
        },
    );
    let text = site.slice(span);
    let lines: Vec<&str> = text.lines().map(str::trim_end).collect();
    let text = lines.join("\n");
    let text = text.trim();
    text.strip_suffix('{').unwrap_or(text).trim_end().to_owned()
}

fn label(site: Site<'_>, block: Block) -> String {
    site.block_name(block).map_or("the entry block".to_owned(), |name| code(&name))
}

fn list(names: impl IntoIterator<Item = String>) -> String {
    let mut names = names.into_iter();
    let shown = names.by_ref().take(MAX_NAMES).collect::<Vec<_>>().join(", ");
    match names.count() {
        0 if shown.is_empty() => "none".to_owned(),
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

fn clipped(text: &str) -> String {
    let end = text.floor_char_boundary(MAX_QUOTED_BYTES);
    format!("{}{}", &text[..end], if end < text.len() { "…" } else { "" })
}

/// More backticks in a row than `text` has, so that nothing in it can end the code.
fn fence(text: &str, at_least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(at_least.max(longest + 1))
}

fn code(text: &str) -> String {
    let text = clipped(text).replace(['\r', '\n'], " ");
    let (fence, gap) = (fence(&text, 1), if text.contains('`') { " " } else { "" });
    format!("{fence}{gap}{text}{gap}{fence}")
}

fn code_block(site: Site<'_>, text: &str) -> String {
    let text = clipped(text);
    let fence = fence(&text, 3);
    format!("{fence}{}\n{text}\n{fence}", site.file.format(site.db).name())
}
