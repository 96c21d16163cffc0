//! Views of a file's functions, as text, JSON or pictures.
//!
//! ```
//! use nestdb::Database;
//! use nestdb::render::{Selection, Style, View, render};
//!
//! let db = Database::new();
//! let file = db.load("a.ll", "define void @f() {\na:\n  br label %b\nb:\n  ret void\n}\n")?;
//! let text = render(&db, &Selection::function(&db, file, "f")?, View::Dom, Style::Text)?;
//! assert_eq!(text, "dominators of f\na\n└─ b\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod calls;
mod cfg;
mod code;
mod constants;
mod dataflow;
mod defs;
mod json;
mod listing;
mod loops;
mod names;
mod nest;
mod outline;
mod picture;
mod regions;
mod selection;
mod subject;
mod svg;
mod terms;
mod trees;

use std::fmt::Write;

pub use calls::render_calls;
pub(crate) use constants::constant_text;
use json::Object;
use outline::Outline;
use picture::Picture;
pub use selection::{Selection, SelectionError};
use subject::{Reading, Subject};

use crate::analysis::TransientUnit;
use crate::demangle::demangled;
use crate::source::{Db, File, Unit, in_parallel};

/// What to show.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum View {
    /// Blocks and the edges between them.
    Cfg,
    /// The dominator tree.
    Dom,
    /// The post-dominator tree.
    PostDom,
    /// The tree of single-entry, single-exit regions.
    Regions,
    /// Natural loops and irreducible cycles.
    Loops,
    /// Each block under the deepest binder of its free variables.
    Nest,
    /// Each block's variables and free variables, and the Def and places of each pure op.
    Defs,
    /// The abstract values that `seo` finds.
    Lattice,
    /// Which function calls which.
    Calls,
    /// The values that are live at the start and the end of each block.
    Liveness,
    /// The range of each integer, through stack slots, conditions and calls.
    Ranges,
}

const VIEWS: &[(View, &str)] = &[
    (View::Cfg, "cfg"),
    (View::Dom, "dom"),
    (View::PostDom, "postdom"),
    (View::Regions, "regions"),
    (View::Loops, "loops"),
    (View::Nest, "nest"),
    (View::Defs, "defs"),
    (View::Lattice, "lattice"),
    (View::Liveness, "liveness"),
    (View::Ranges, "ranges"),
    (View::Calls, "calls"),
];

impl View {
    /// The name of each view.
    pub fn names() -> impl Iterator<Item = &'static str> {
        VIEWS.iter().map(|&(_, name)| name)
    }

    /// The view called `name`.
    pub fn named(name: &str) -> Option<Self> {
        VIEWS.iter().find(|&&(_, own)| own == name).map(|&(view, _)| view)
    }

    /// How the view shows one region, unless it shows all functions together.
    fn of_regions(self) -> Option<&'static dyn RegionView> {
        match self {
            Self::Cfg => Some(&cfg::ControlFlow),
            Self::Dom => Some(&trees::Dominators),
            Self::PostDom => Some(&trees::PostDominators),
            Self::Regions => Some(&regions::Regions),
            Self::Loops => Some(&loops::NaturalLoops),
            Self::Nest => Some(&nest::NestView),
            Self::Defs => Some(defs::DEFS),
            Self::Lattice => Some(defs::LATTICE),
            Self::Liveness => Some(dataflow::LIVENESS),
            Self::Ranges => Some(dataflow::RANGES),
            Self::Calls => None,
        }
    }
}

/// A view that shows each region on its own.
trait RegionView: Sync {
    /// What the heading calls it, as in "dominators of main".
    fn title(&self) -> &'static str;

    fn text(&self, subject: &Subject<'_>, outline: &mut Outline);

    /// Adds the view's keys to the region's object.
    fn json(&self, subject: &Subject<'_>, object: &mut Object) -> Result<(), RenderError>;

    fn draw(&self, subject: &Subject<'_>, picture: &mut Picture);
}

/// The form of the result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Style {
    /// A tree for people to read.
    Text,
    /// One array.
    Json,
    /// One graph in the language of Graphviz.
    Dot,
    /// That graph, laid out by Graphviz's `dot`, which must be on the path.
    Svg,
}

/// Why there is no result.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RenderError {
    /// The result would be too large.
    #[error("{0}")]
    Limit(String),
    /// Graphviz is missing, or has failed.
    #[error("{0}")]
    Graphviz(String),
}

/// Shows the selected functions, as far as they could be read. Call it outside any query.
pub fn render(
    db: &dyn Db,
    selection: &Selection,
    view: View,
    style: Style,
) -> Result<String, RenderError> {
    let Some(view) = view.of_regions() else {
        return calls::render(db, selection, style);
    };
    match style {
        Style::Text => Ok(join_texts(for_units(db, selection, |db, _, unit| {
            texts(view, &selection.subjects(db, unit.into()))
        }))),
        Style::Json => join_objects(for_units(db, selection, |db, _, unit| {
            objects(view, &selection.subjects(db, unit.into()))
        })),
        Style::Dot | Style::Svg => {
            let pictures = for_units(db, selection, |db, number, unit| {
                draw(view, number, &selection.subjects(db, unit.into()))
            });
            picture::finish(&pictures, style)
        }
    }
}

/// Checks all of `file` and shows it, keeping nothing. For a caller that asks only once, that is faster
/// than [`render`]. `None` if there are diagnostics, or if the view needs more than control flow.
pub fn render_once(
    db: &dyn Db,
    file: File,
    view: View,
    style: Style,
) -> Option<Result<String, RenderError>> {
    let is_of_graph = matches!(view, View::Dom | View::PostDom | View::Regions | View::Loops);
    let view = view.of_regions().filter(|_| is_of_graph)?;
    match style {
        Style::Text => Some(Ok(join_texts(for_clean_units(db, file, |it| texts(view, it))?))),
        Style::Json => Some(join_objects(for_clean_units(db, file, |it| objects(view, it))?)),
        Style::Dot | Style::Svg => None,
    }
}

/// Maps each selected unit and its position, on several threads.
fn for_units<R: Send>(
    db: &dyn Db,
    selection: &Selection,
    work: impl Fn(&dyn Db, usize, Unit) -> R + Sync,
) -> Vec<R> {
    let mut units: Vec<(usize, Unit)> = selection.units().iter().copied().enumerate().collect();
    units.sort_by_cached_key(|(_, unit)| unit.priority(db));
    let mut results =
        in_parallel(db, &units, |db, &(number, unit)| (number, work(db, number, unit)));
    results.sort_unstable_by_key(|&(number, _)| number);
    results.into_iter().map(|(_, result)| result).collect()
}

/// Maps the regions of each unit from a transient reading, unless `file` has diagnostics.
fn for_clean_units<R: Send>(
    db: &dyn Db,
    file: File,
    work: impl Fn(&[Subject<'_>]) -> R + Sync,
) -> Option<Vec<R>> {
    let selection = Selection::all(db, file);
    let results = for_units(db, &selection, |db, _, unit| {
        let read = (!unit.is_built(db)).then(|| TransientUnit::read(db, unit))?;
        let reading = Reading { unit, transient: Some(&read) };
        read.diagnostics().is_empty().then(|| work(&selection.subjects(db, reading)))
    });
    let results = results.into_iter().collect::<Option<_>>()?;
    file.diagnostics(db, &Default::default()).is_empty().then_some(results)
}

fn texts(view: &dyn RegionView, subjects: &[Subject<'_>]) -> Vec<String> {
    subjects.iter().map(|subject| text(view, subject)).collect()
}

fn join_texts(of_units: Vec<Vec<String>>) -> String {
    of_units.into_iter().flatten().collect::<Vec<_>>().join("\n")
}

fn objects(view: &dyn RegionView, subjects: &[Subject<'_>]) -> Result<Vec<Object>, RenderError> {
    subjects.iter().map(|subject| object(view, subject)).collect()
}

fn join_objects(of_units: Vec<Result<Vec<Object>, RenderError>>) -> Result<String, RenderError> {
    let of_units = of_units.into_iter().collect::<Result<Vec<_>, _>>()?;
    Ok(json::array(of_units.into_iter().flatten().collect()))
}

fn heading(view: &dyn RegionView, subject: &Subject<'_>) -> String {
    let function = subject.function.as_deref().unwrap_or("the top level");
    let function = names::with_debug_name(function, subject.debug_name.as_deref());
    let mut heading = format!("{} of {function}", view.title());
    if subject.number > 0 || subject.symbol.is_none() {
        let _ = write!(heading, ", region {}", subject.number);
        if let Some(holder) = subject.body.parent_op(subject.region) {
            let _ = write!(heading, " ({})", subject.body.shape(holder).name());
        }
    }
    heading
}

fn text(view: &dyn RegionView, subject: &Subject<'_>) -> String {
    let mut outline = Outline::default();
    outline.row(0, heading(view, subject));
    view.text(subject, &mut outline);
    outline.finish()
}

fn object(view: &dyn RegionView, subject: &Subject<'_>) -> Result<Object, RenderError> {
    let mut object = Object::default();
    object.add("function", &subject.function.as_deref());
    if let Some(demangled) = subject.function.as_deref().and_then(demangled) {
        object.add("demangled", &demangled);
    }
    object.add("region", &subject.number);
    view.json(subject, &mut object)?;
    Ok(object)
}

fn draw(view: &dyn RegionView, number: usize, subjects: &[Subject<'_>]) -> Picture {
    let mut picture = Picture::new(number);
    for subject in subjects {
        picture.open(0, picture::Frame::Title, &heading(view, subject));
        view.draw(subject, &mut picture);
    }
    picture
}
