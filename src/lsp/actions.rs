//! Code actions and commands. They copy the document and let go of it before any long work, so
//! neither an edit nor a hover ever waits for a pipeline or for Graphviz.

use serde::Deserialize;
use serde_json::{Value, json};

use super::NewDatabase;
use super::capabilities::Client;
use super::document::{Document, Flag};
use super::transport::{Answer, Code, Failure, answer, parameters};
use super::wire::{Position, Range, TextEdit};
use super::workers::abandon;
use crate::Database;
use crate::ide::{self, Sandbox};
use crate::phase::{PhaseMan, Pipeline};
use crate::render::{Style, View};

pub(super) const ACTION_KIND: &str = "refactor.rewrite";
pub(super) const OPTIMISE: &str = "nestdb.optimise";
pub(super) const PICTURE: &str = "nestdb.picture";

/// The pipeline of the first action, and of a command that names none.
const DEFAULT_PIPELINE: &str = "local";

pub(super) struct Tools<'a> {
    pub(super) new_database: NewDatabase,
    pub(super) is_cancelled: &'a Flag,
}

pub(super) type Action = fn(Document, Value, Tools<'_>) -> Answer;

pub(super) fn named(method: &str) -> Option<Action> {
    Some(match method {
        "textDocument/codeAction" => list,
        "codeAction/resolve" => resolve,
        "workspace/executeCommand" => execute,
        _ => return None,
    })
}

/// The argument of a command, and the data of a code action.
#[derive(Deserialize)]
struct Argument {
    position: Position,
    pipeline: Option<String>,
    view: Option<String>,
    format: Option<String>,
}

impl Argument {
    fn pipeline(&self) -> &str {
        self.pipeline.as_deref().unwrap_or(DEFAULT_PIPELINE)
    }
}

/// A copy of a document, with the cursor in it.
struct Detached {
    sandbox: Sandbox<Database>,
    offset: usize,
    uri: String,
    version: i64,
    client: Client,
    /// Any of these ends the work.
    flags: [Flag; 2],
}

impl Detached {
    fn new(document: Document, position: Position, tools: &Tools<'_>) -> Self {
        Self {
            sandbox: Sandbox::new(&document.db, document.file, (tools.new_database)()),
            offset: document.locator().nearest_offset(position.into()),
            uri: document.uri.to_string(),
            version: document.version,
            client: document.client,
            flags: [document.is_outdated.clone(), tools.is_cancelled.clone()],
        }
    }

    /// Runs `work` with a manager for `pipeline`, on threads that no check needs.
    fn run<R: Send>(
        &mut self,
        pipeline: &str,
        work: fn(&mut Sandbox<Database>, PhaseMan, usize) -> Result<R, ide::SandboxError>,
    ) -> Result<R, Failure> {
        let phases = PhaseMan::parse(self.sandbox.db().phases(), pipeline);
        let flags = self.flags.clone();
        let phases =
            phases.map_err(|error| Code::InvalidParams.because(error))?.on_progress(move |_| {
                if flags.iter().any(Flag::is_raised) {
                    abandon();
                }
            });
        let pool = rayon::ThreadPoolBuilder::new().build();
        let pool = pool.map_err(|error| Code::InternalError.because(error))?;
        let (sandbox, offset) = (&mut self.sandbox, self.offset);
        let result = pool.install(move || work(sandbox, phases, offset));
        result.map_err(|error| Code::RequestFailed.because(error))
    }

    /// The edits that apply `pipeline`: one, or none if it changes nothing.
    fn edits(&mut self, pipeline: &str) -> Result<Vec<TextEdit>, Failure> {
        let edit = self.run(pipeline, Sandbox::edit)?;
        let mut locator =
            ide::Locator::new(self.sandbox.db(), self.sandbox.file(), self.client.encoding);
        let edits = edit.map(|edit| {
            let [start, end] =
                [edit.span.start, edit.span.end].map(|at| locator.position(at as usize).into());
            TextEdit { range: Range { start, end }, new_text: edit.text }
        });
        Ok(Vec::from_iter(edits))
    }

    fn workspace_edit(&self, edits: Vec<TextEdit>) -> Value {
        self.client.workspace_edit(&self.uri, self.version, edits)
    }
}

/// `local`, and each phase that works on one function and is safe on the document's format.
fn offered(document: &Document) -> Vec<String> {
    let registry = document.db.phases();
    let phases = registry.phases().filter(|phase| {
        phase.as_module().is_none()
            && phase.resolves_to().is_none()
            && phase.is_safe_on(document.file.format(&document.db))
    });
    let names = std::iter::once(DEFAULT_PIPELINE).chain(phases.map(|phase| phase.name()));
    names.filter(|name| Pipeline::parse(registry, name).is_ok()).map(str::to_owned).collect()
}

/// A client that cannot ask for an action's edit later gets the actions that change something, each
/// with its edit.
fn list(document: Document, params: Value, tools: Tools<'_>) -> Answer {
    let position = parameters::<Range>(params["range"].clone())?.start;
    let is_wanted = params["context"]["only"].as_array().is_none_or(|kinds| {
        kinds.iter().any(|kind| kind == ACTION_KIND || kind == "refactor" || kind == "")
    });
    let offset = document.locator().nearest_offset(position.into());
    if !is_wanted || ide::rewritable(&document.db, document.file, offset).is_none() {
        return answer(json!([]));
    }
    let pipelines = offered(&document);
    let action =
        |pipeline: &str| json!({ "title": format!("Apply {pipeline}"), "kind": ACTION_KIND });
    let mut actions = Vec::new();
    if document.client.resolves_edits {
        let target = json!({ "uri": &*document.uri, "version": document.version });
        for pipeline in &pipelines {
            let mut action = action(pipeline);
            action["data"] =
                json!({ "textDocument": target, "position": position, "pipeline": pipeline });
            actions.push(action);
        }
        return answer(actions);
    }
    let mut copy = Detached::new(document, position, &tools);
    for pipeline in &pipelines {
        // A phase that fails costs only its own action.
        if let Some(edits) = copy.edits(pipeline).ok().filter(|edits| !edits.is_empty()) {
            let mut action = action(pipeline);
            action["edit"] = copy.workspace_edit(edits);
            actions.push(action);
        }
    }
    answer(actions)
}

fn resolve(document: Document, mut action: Value, tools: Tools<'_>) -> Answer {
    if action["data"]["textDocument"]["version"] != document.version {
        return Err(Code::ContentModified.because("the document has changed"));
    }
    let argument: Argument = parameters(action["data"].clone())?;
    let mut copy = Detached::new(document, argument.position, &tools);
    let edits = copy.edits(argument.pipeline())?;
    action["edit"] = copy.workspace_edit(edits);
    answer(action)
}

fn execute(document: Document, params: Value, tools: Tools<'_>) -> Answer {
    let argument: Argument = parameters(params["arguments"][0].clone())?;
    let mut copy = Detached::new(document, argument.position, &tools);
    answer(match params["command"].as_str().unwrap_or_default() {
        OPTIMISE => copy.run(argument.pipeline(), Sandbox::optimised)?,
        PICTURE => picture(&copy, &argument)?,
        other => return Err(Code::InvalidParams.because(format!("there is no command `{other}`"))),
    })
}

fn picture(copy: &Detached, argument: &Argument) -> Result<String, Failure> {
    let unknown = |what, name| Code::InvalidParams.because(format!("there is no {what} `{name}`"));
    let view = argument.view.as_deref().unwrap_or("cfg");
    let view = View::named(view).ok_or_else(|| unknown("view", view))?;
    let style = match argument.format.as_deref().unwrap_or("dot") {
        "dot" => Style::Dot,
        "svg" => Style::Svg,
        "text" => Style::Text,
        "json" => Style::Json,
        other => return Err(unknown("format", other)),
    };
    copy.sandbox
        .picture(view, style, copy.offset)
        .map_err(|error| Code::RequestFailed.because(error))
}
