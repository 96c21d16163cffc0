//! `nestdb show`.

use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Result, anyhow, ensure};
use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use nestdb::Database;
use nestdb::render::{
    RenderError, Selection, SelectionError, Style, View, render, render_calls, render_once,
};
use nestdb::source::File;

use crate::batch::{self, Batch, Input, Loaded, Tally};
use crate::{Outcome, input, output, report};

#[derive(Clone, Copy, ValueEnum)]
enum Form {
    /// A tree for people to read
    Text,
    /// One array
    Json,
    /// A graph for Graphviz
    Dot,
    /// A picture; needs Graphviz's `dot`
    Svg,
}

#[derive(clap::Args)]
pub struct Arguments {
    /// What to show
    #[arg(value_parser = view_parser())]
    view: View,

    /// The file; `-` is standard input. `calls` takes any number of files and folders
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Show only this function, and read no other's body
    #[arg(long, value_name = "NAME")]
    function: Option<String>,

    /// The form of the result [default: by the extension of OUT, else text]
    #[arg(long, value_enum)]
    format: Option<Form>,

    /// Where to write the result [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,

    #[command(flatten)]
    input: input::Options,
}

fn view_parser() -> impl TypedValueParser<Value = View> {
    PossibleValuesParser::new(View::names())
        .try_map(|name| View::named(&name).ok_or("no such view"))
}

impl Arguments {
    fn style(&self) -> Style {
        let of_path = |path: &Path| Form::from_str(path.extension()?.to_str()?, true).ok();
        match self.format.or_else(|| of_path(self.output.as_deref()?)) {
            None | Some(Form::Text) => Style::Text,
            Some(Form::Json) => Style::Json,
            Some(Form::Dot) => Style::Dot,
            Some(Form::Svg) => Style::Svg,
        }
    }
}

pub fn run(arguments: &Arguments) -> Result<Outcome> {
    ensure!(
        arguments.view == View::Calls || matches!(&arguments.paths[..], [path] if !path.is_dir()),
        "only the view `calls` takes a folder or several files"
    );
    arguments.input.start_threads()?;
    let mut batch = Batch::find(&arguments.paths, &arguments.input);
    batch.inputs.iter_mut().for_each(|input| input.only.clone_from(&arguments.function));
    if let Some(output) = &arguments.output {
        let inputs = batch.inputs.iter().flat_map(|input| arguments.input.inputs(&input.path));
        output::refuse_inputs(output, &Vec::from_iter(inputs))?;
    }
    // The end of the process frees it faster.
    let db = &*ManuallyDrop::new(Database::builder().recordable(false).build());
    let loaded = batch::load_all(db, &batch);
    let (result, tally) = match arguments.render_once(db, &batch, &loaded) {
        Some(result) => (result, Tally::of(&[])),
        None => {
            let (project, paths) = batch.project(db, &loaded);
            let (selections, tally) = arguments.select(db, &batch, loaded)?;
            let (view, style) = (arguments.view, arguments.style());
            let result = match &selections[..] {
                [] => return Ok(tally.finish("read", &batch)),
                [only] if batch.is_single() => render(db, only, view, style),
                all => render_calls(db, project, all, |file| paths[&file].to_owned(), style),
            };
            (result, tally)
        }
    };
    let result = match result {
        Err(limit @ RenderError::Limit(_)) => {
            report::failure(&limit.into());
            return Ok(Outcome::BadInput);
        }
        result => result?,
    };
    output::write(arguments.output.as_deref(), |out| out.write_all(result.as_bytes()))?;
    Ok(tally.finish("read", &batch))
}

/// What one file has to show, and its diagnostics as text.
struct Selected {
    /// `None` if it has errors.
    selection: Option<Result<Selection, SelectionError>>,
    messages: Vec<String>,
    tally: Tally,
}

impl Arguments {
    /// The result by the shortcut for all of one file.
    fn render_once(
        &self,
        db: &Database,
        batch: &Batch,
        loaded: &[Loaded],
    ) -> Option<Result<String, RenderError>> {
        match loaded {
            [Ok(Ok(file))] if batch.is_single() && self.function.is_none() => {
                render_once(db, *file, self.view, self.style())
            }
            _ => None,
        }
    }

    /// What is to be shown of each file. Errors there are reported, and leave that file out.
    fn select(
        &self,
        db: &Database,
        batch: &Batch,
        loaded: Vec<Loaded>,
    ) -> Result<(Vec<Selection>, Tally)> {
        let (mut tally, mut selections, mut misses) = (Tally::default(), Vec::new(), Vec::new());
        batch.failures.iter().for_each(|reason| tally.fail(&anyhow!("{reason}")));
        let shared = Mutex::new(db.clone());
        let select = |(input, file): (&Input, Loaded)| {
            Ok(match file? {
                Ok(file) => self.select_in(&batch::fork(&shared), file, &input.name),
                Err(refusal) => {
                    let messages = vec![report::refusal_as_text(&input.name, &refusal)];
                    Selected { selection: None, messages, tally: Tally::of_refusal() }
                }
            })
        };
        batch::for_each("checking", batch.inputs.iter().zip(loaded), select, |selected| {
            let Ok(selected) = selected.map_err(|error| tally.fail(&error)) else { return };
            selected.messages.iter().for_each(|message| report::tell(message));
            tally.add(selected.tally);
            match selected.selection {
                Some(Ok(selection)) => selections.push(selection),
                miss => misses.extend(miss.and_then(Result::err)),
            }
        });
        let most_telling = misses.into_iter().min_by_key(|miss| match miss {
            SelectionError::Unknown { nearest, .. } => 1 + u8::from(nearest.is_none()),
            _ => 0,
        });
        match most_telling.filter(|_| selections.is_empty() && !tally.has_errors()) {
            Some(miss) => Err(miss.into()),
            None => Ok((selections, tally)),
        }
    }

    fn select_in(&self, db: &Database, file: File, path: &str) -> Selected {
        let selection = match &self.function {
            Some(function) => Selection::function(db, file, function),
            None => Ok(Selection::all(db, file)),
        };
        let diagnostics = selection.as_ref().map(|it| it.diagnostics(db)).unwrap_or_default();
        let (source, tally) = (report::Source::new(db, file, path), Tally::of(&diagnostics));
        let messages = diagnostics.iter().map(|found| source.to_text(found)).collect();
        Selected { selection: Some(selection).filter(|_| !tally.has_errors()), messages, tally }
    }
}
