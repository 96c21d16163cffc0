//! A progress bar for runs that take long, shown only on a terminal.

use std::io::{self, IsTerminal};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use nestdb::phase::Progress;

/// A shorter run shows no bar, which would only flicker.
const DELAY: Duration = Duration::from_millis(500);

struct State {
    start: Instant,
    bar: Option<ProgressBar>,
}

#[derive(Clone)]
pub struct Bar(Arc<Mutex<State>>);

impl Bar {
    /// `None` unless standard error is a terminal.
    pub fn on_terminal() -> Option<Self> {
        let state = State { start: Instant::now(), bar: None };
        io::stderr().is_terminal().then(|| Self(Arc::new(Mutex::new(state))))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn start(&self) {
        self.state().start = Instant::now();
    }

    pub fn update(&self, progress: Progress) {
        let mut state = self.state();
        if state.start.elapsed() < DELAY {
            return;
        }
        let message = match progress.round {
            0 => progress.activity.to_owned(),
            round => format!("{}, round {round}", progress.activity),
        };
        let bar = state.bar.get_or_insert_with(|| {
            let style = ProgressStyle::with_template("{msg:20} {bar:40} {pos}/{len} units");
            ProgressBar::no_length()
                .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
                .with_message(message.clone())
        });
        bar.set_length(progress.total as u64);
        bar.set_position(progress.done as u64);
        bar.set_message(message);
    }

    pub fn clear(&self) {
        if let Some(bar) = self.state().bar.take() {
            bar.finish_and_clear();
        }
    }
}
