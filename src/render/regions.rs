//! The view `regions`.

use serde::Serialize;

use super::json::Object;
use super::outline::Outline;
use super::picture::{Frame, Picture};
use super::subject::Subject;
use super::{RegionView, RenderError, cfg};
use crate::graph::{Graph, Node, SeseRegion, SeseTree};

pub(super) struct Regions;

#[derive(Serialize)]
struct RegionEntry<'a> {
    entry: &'a str,
    exit: Option<&'a str>,
    parent: Option<usize>,
    depth: u32,
    simple: bool,
    blocks: Vec<&'a str>,
}

impl RegionView for Regions {
    fn title(&self) -> &'static str {
        "regions"
    }

    fn text(&self, subject: &Subject<'_>, outline: &mut Outline) {
        let tree = subject.sese_regions();
        for region in tree.iter() {
            let (bounds, blocks) =
                (bounds(subject, region), subject.names(own_blocks(tree, region)));
            let separator = if blocks.is_empty() { "" } else { ": " };
            outline.row(region.depth(), format_args!("{bounds}{separator}{}", blocks.join(", ")));
        }
    }

    fn json(&self, subject: &Subject<'_>, object: &mut Object) -> Result<(), RenderError> {
        let tree = subject.sese_regions();
        let entries = tree.iter().map(|region| RegionEntry {
            entry: subject.name(region.entry()),
            exit: region.exit().map(|exit| subject.name(exit)),
            parent: region.parent().map(SeseRegion::index),
            depth: region.depth(),
            simple: region.is_simple(),
            blocks: subject.names(own_blocks(tree, region)),
        });
        object.add("regions", &entries.collect::<Vec<_>>());
        Ok(())
    }

    fn draw(&self, subject: &Subject<'_>, picture: &mut Picture) {
        let tree = subject.sese_regions();
        for region in tree.iter() {
            if region.depth() > 0 {
                picture.open(region.depth(), Frame::Filled, &bounds(subject, region));
            }
            picture.blocks(subject, own_blocks(tree, region));
        }
        picture.close_to(1);
        picture.blocks(subject, subject.graph().nodes().filter(|&node| !tree.top().contains(node)));
        cfg::draw_edges(subject, picture);
    }
}

fn bounds(subject: &Subject<'_>, region: SeseRegion<'_>) -> String {
    let exit = region.exit().map_or("<exit>", |exit| subject.name(exit));
    let simple = if region.is_simple() { " (simple)" } else { "" };
    format!("{} => {exit}{simple}", subject.name(region.entry()))
}

/// The blocks that are in no subregion.
fn own_blocks<'a>(tree: &'a SeseTree, region: SeseRegion<'a>) -> impl Iterator<Item = Node> {
    region.blocks().iter().copied().take_while(move |&node| tree.innermost(node) == Some(region))
}
