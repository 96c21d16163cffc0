//! The view `calls`.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::json::{self, Object};
use super::outline::Outline;
use super::picture::{self, Id, Line, Picture, Tone};
use super::subject::Subject;
use super::{RenderError, Selection, Style, for_units, names};
use crate::analysis::CallSite;
use crate::demangle::demangled;
use crate::graph::{Components, Digraph, Node};
use crate::ir::{Name, Role};
use crate::source::{Db, Definition, File, Project, UnitKind};

/// Which function a name means: one of a file, or an external one that no one file defines.
type Key = (Option<File>, Name);

/// A function with a body.
struct Caller {
    /// The name by which it is called.
    symbol: Option<Key>,
    file: File,
    /// The path of that file, if there are several.
    path: Option<String>,
    name: Option<String>,
    title: String,
    /// In the order of their first calls.
    callees: Vec<Callee>,
    indirect: u32,
}

#[derive(Serialize)]
struct Callee {
    #[serde(skip)]
    symbol: Key,
    #[serde(skip)]
    node: Node,
    #[serde(skip)]
    title: String,
    callee: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    demangled: Option<String>,
    /// The file that defines it, if there are several.
    #[serde(skip_serializing_if = "Option::is_none")]
    path: Option<String>,
    count: u32,
    /// Whether calls of the selected functions lead back to the caller.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    recursive: bool,
}

pub(super) fn render(
    db: &dyn Db,
    selection: &Selection,
    style: Style,
) -> Result<String, RenderError> {
    finish(all_callers(db, selection), style)
}

/// Shows the calls of the selected functions of `project` as those of one program. `path_of` tells
/// what to call a file. Call it outside any query.
pub fn render_calls(
    db: &dyn Db,
    project: Project,
    selections: &[Selection],
    path_of: impl Fn(File) -> String,
    style: Style,
) -> Result<String, RenderError> {
    let mut callers = Vec::new();
    for mut caller in selections.iter().flat_map(|selection| all_callers(db, selection)) {
        // The linker drops a weak definition for another.
        if caller.symbol.is_some_and(|own| resolve(db, project, own) != own) {
            continue;
        }
        let path = path_of(caller.file);
        caller.title += &format!(" [{path}]");
        caller.path = Some(path);
        for callee in &mut caller.callees {
            callee.symbol = resolve(db, project, callee.symbol);
            let home = callee.symbol.0;
            callee.path = home.map(&path_of);
            if let Some(path) = callee.path.as_ref().filter(|_| home != Some(caller.file)) {
                callee.title += &format!(" [{path}]");
            }
        }
        callers.push(caller);
    }
    finish(callers, style)
}

/// What a name of one file means once `project` is linked.
fn resolve(db: &dyn Db, project: Project, (file, name): Key) -> Key {
    let definers = file.into_iter().flat_map(|file| file.definers(db, name));
    let mut symbols = definers.flat_map(|unit| unit.external_symbols(db));
    let replaceable =
        symbols.find(|it| it.local_name == name && it.definition != Definition::Strong);
    let Some(symbol) = replaceable else { return (file, name) };
    match project.resolve(db, symbol.name) {
        Some(kept) => (Some(kept.file), kept.symbol.local_name),
        None if symbol.definition == Definition::Declared => (None, symbol.name),
        None => (file, name),
    }
}

fn all_callers(db: &dyn Db, selection: &Selection) -> Vec<Caller> {
    for_units(db, selection, |db, _, unit| callers(selection, &selection.subjects(db, unit.into())))
        .into_iter()
        .flatten()
        .collect()
}

fn finish(mut callers: Vec<Caller>, style: Style) -> Result<String, RenderError> {
    let outsiders = link(&mut callers);
    match style {
        Style::Text => Ok(text(&callers)),
        Style::Json => Ok(json::array(callers.iter().map(object).collect())),
        Style::Dot | Style::Svg => picture::finish(&[draw(&callers, &outsiders)], style),
    }
}

/// The functions of one unit, and anything else in it that makes calls.
fn callers(selection: &Selection, subjects: &[Subject<'_>]) -> Vec<Caller> {
    let mut scopes: Vec<&Subject<'_>> = subjects.iter().collect();
    scopes.sort_by_key(|subject| subject.scope);
    let callers = scopes.chunk_by(|a, b| a.scope == b.scope).filter_map(|regions| {
        let caller = Caller::new(selection, regions);
        let is_function = regions[0].body.role(regions[0].scope) == Role::Function;
        (is_function || caller.indirect > 0 || !caller.callees.is_empty()).then_some(caller)
    });
    callers.collect()
}

impl Caller {
    fn new(selection: &Selection, regions: &[&Subject<'_>]) -> Self {
        let &Subject { db, unit, body, ref function, ref debug_name, .. } = regions[0];
        let file = selection.file;
        let is_function =
            |name: Name| file.definers(db, name).any(|unit| unit.kind(db) == UnitKind::Function);
        let own: FxHashSet<_> = regions.iter().map(|subject| Some(subject.region)).collect();
        let mut calls: Vec<&CallSite> = unit.call_sites(db).iter().collect();
        calls.retain(|call| {
            own.contains(&body.region_of_op(call.op))
                && (!call.is_guess || call.callee.is_some_and(is_function))
        });
        calls.sort_by_key(|call| unit.source_map(db).op(body.op_origin(call.op)).start);

        let indirect = calls.iter().filter(|call| call.callee.is_none()).count() as u32;
        let (mut callees, mut positions) = (Vec::new(), FxHashMap::default());
        for symbol in calls.iter().filter_map(|call| call.callee) {
            let position = *positions.entry(symbol).or_insert_with(|| {
                let callee = names::symbol(symbol);
                let title = names::with_debug_name(&callee, selection.debug_name(symbol));
                callees.push(Callee {
                    symbol: (Some(file), symbol),
                    node: 0,
                    title,
                    demangled: demangled(&callee),
                    path: None,
                    callee,
                    count: 0,
                    recursive: false,
                });
                callees.len() - 1
            });
            callees[position].count += 1;
        }
        let name = function.as_deref();
        let title = names::with_debug_name(name.unwrap_or("<top level>"), debug_name.as_deref());
        let symbol = regions[0].symbol.map(|symbol| (Some(file), symbol));
        Self { symbol, file, path: None, name: name.map(str::to_owned), title, callees, indirect }
    }
}

/// Gives each callee its node, and finds the recursive calls. The callers are the first nodes;
/// the names of the others are returned.
fn link(callers: &mut [Caller]) -> Vec<String> {
    let defined = callers.iter().zip(0..).filter_map(|(caller, node)| Some((caller.symbol?, node)));
    let mut nodes: FxHashMap<Key, Node> = defined.collect();
    let (count, mut outsiders, mut edges) = (callers.len(), Vec::new(), Vec::new());
    for (from, caller) in (0..).zip(callers.iter_mut()) {
        for callee in &mut caller.callees {
            callee.node = *nodes.entry(callee.symbol).or_insert_with(|| {
                outsiders.push(callee.title.clone());
                (count + outsiders.len() - 1) as Node
            });
            edges.push((from, callee.node));
        }
    }
    let components = Components::new(&Digraph::new(count + outsiders.len(), &edges));
    for (from, caller) in (0..).zip(callers) {
        for callee in &mut caller.callees {
            callee.recursive =
                components.component_of(from) == components.component_of(callee.node);
        }
    }
    outsiders
}

fn times(count: u32) -> String {
    if count > 1 { format!(" ×{count}") } else { String::new() }
}

fn text(callers: &[Caller]) -> String {
    let mut outline = Outline::default();
    for caller in callers {
        outline.row(0, &caller.title);
        for Callee { title, count, recursive, .. } in &caller.callees {
            let note = if *recursive { " (recursive)" } else { "" };
            outline.row(1, format_args!("{title}{}{note}", times(*count)));
        }
        if caller.indirect > 0 {
            outline.row(1, format_args!("<indirect>{}", times(caller.indirect)));
        }
    }
    outline.finish()
}

fn object(caller: &Caller) -> Object {
    let mut object = Object::default();
    object.add("function", &caller.name);
    for (key, value) in
        [("demangled", &caller.name.as_deref().and_then(demangled)), ("path", &caller.path)]
    {
        value.iter().for_each(|value| object.add(key, value));
    }
    object.add("calls", &caller.callees);
    object.add("indirect", &caller.indirect);
    object
}

fn draw(callers: &[Caller], outsiders: &[String]) -> Picture {
    let mut picture = Picture::call_graph();
    let id = |node: Node| Id('f', node);
    for (node, caller) in (0..).zip(callers) {
        let indirect =
            (caller.indirect > 0).then(|| format!("indirect call{}", times(caller.indirect)));
        picture.node(id(node), Tone::Plain, &caller.title, indirect.as_slice());
        for callee in &caller.callees {
            let line = if callee.recursive { Line::Back } else { Line::Plain };
            picture.edge(id(node), id(callee.node), line, times(callee.count).trim_start());
        }
    }
    for (node, name) in (callers.len() as Node..).zip(outsiders) {
        picture.node(id(node), Tone::Outside, name, &[]);
    }
    picture
}
