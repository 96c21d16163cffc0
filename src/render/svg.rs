//! Laying graphs out with Graphviz.

use std::io::{self, Read, Write};
use std::process::{Command, Output, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use super::RenderError;

/// Beyond these, `dot` runs for many minutes or overflows its stack.
const MAX_BOXES: usize = 20_000;
const MAX_CONNECTED_ARROWS: usize = 4_000;
const MAX_DEPTH: u32 = 100;
/// Long arrows can make a smaller graph as slow.
const MAX_TIME: Duration = Duration::from_secs(60);

const ADVICE: &str = "show one function, or write DOT";

/// How large one part of a graph is.
#[derive(Clone, Copy, Default)]
pub(super) struct Size {
    pub(super) boxes: usize,
    pub(super) arrows: usize,
    /// How deeply its frames nest.
    pub(super) depth: u32,
}

/// Draws each graph in `dot`, one below the other.
pub(super) fn lay_out(dot: &str) -> Result<String, RenderError> {
    let output = run_dot(dot, MAX_TIME).map_err(|error| {
        RenderError::Graphviz(format!(
            "cannot run Graphviz's `dot`, which SVG needs and DOT does not: {error}"
        ))
    })?;
    let output = output.ok_or_else(|| {
        RenderError::Limit(format!("Graphviz took longer than the limit of {MAX_TIME:?}; {ADVICE}"))
    })?;
    if !output.status.success() {
        let message = String::from_utf8_lossy(&output.stderr);
        return Err(RenderError::Graphviz(format!(
            "Graphviz's `dot` failed ({}): {}",
            output.status,
            message.trim()
        )));
    }
    stack(&String::from_utf8_lossy(&output.stdout)).ok_or_else(|| {
        RenderError::Graphviz("Graphviz's `dot` wrote SVG without a size".to_owned())
    })
}

/// Makes one document of the documents that `dot` wrote in a row.
fn stack(documents: &str) -> Option<String> {
    let (mut parts, mut width, mut height) = (String::new(), 0.0_f64, 0.0);
    for document in documents.split("<svg ").skip(1) {
        let (attributes, rest) = document.split_once('>')?;
        let (content, _) = rest.rsplit_once("</svg>")?;
        let points =
            |name: &str| attributes.split_once(name)?.1.split_once("pt")?.0.parse::<f64>().ok();
        parts += &format!("<g transform=\"translate(0 {height})\">{content}</g>\n");
        width = width.max(points("width=\"")?);
        height += points("height=\"")?;
    }
    let namespaces =
        r#"xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink""#;
    let size = format!(r#"width="{width}pt" height="{height}pt" viewBox="0 0 {width} {height}""#);
    Some(format!("<svg {size} {namespaces}>\n{parts}</svg>\n"))
}

/// Refuses what `dot` cannot be expected to finish.
pub(super) fn admit(parts: impl Iterator<Item = Size>) -> Result<(), RenderError> {
    let all = parts.fold(Size::default(), |all, part| Size {
        boxes: all.boxes + part.boxes,
        arrows: all.arrows.max(part.arrows),
        depth: all.depth.max(part.depth),
    });
    let (count, what, limit) = if all.boxes > MAX_BOXES {
        (all.boxes, "boxes", MAX_BOXES)
    } else if all.arrows > MAX_CONNECTED_ARROWS {
        (all.arrows, "arrows in one graph", MAX_CONNECTED_ARROWS)
    } else if all.depth > MAX_DEPTH {
        (all.depth as usize, "frames within each other", MAX_DEPTH as usize)
    } else {
        return Ok(());
    };
    Err(RenderError::Limit(format!(
        "the picture has {count} {what}, and the limit for SVG is {limit}; {ADVICE}"
    )))
}

/// What `dot` makes of `graphs`, unless that takes longer than `time`.
fn run_dot(graphs: &str, time: Duration) -> io::Result<Option<Output>> {
    let mut command = Command::new("dot");
    command.arg("-Tsvg").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn()?;
    let (input, out, err) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
    let (out_sender, out_receiver) = mpsc::channel();
    std::thread::scope(|scope| {
        // If `dot` stops reading, its exit status tells why.
        scope.spawn(|| input.map(|mut input| input.write_all(graphs.as_bytes())));
        scope.spawn(move || out_sender.send(drain(out)));
        let err = scope.spawn(|| drain(err));
        let Ok(stdout) = out_receiver.recv_timeout(time) else {
            child.kill()?;
            return child.wait().map(|_| None);
        };
        let (status, stderr) = (child.wait()?, err.join().unwrap_or(Ok(Vec::new()))?);
        Ok(Some(Output { status, stdout: stdout?, stderr }))
    })
}

fn drain(pipe: Option<impl Read>) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    pipe.map(|mut pipe| pipe.read_to_end(&mut bytes)).transpose()?;
    Ok(bytes)
}
