//! How units find each other.
//!
//! In assembly every id is a module-level name, since names and decorations point into functions.
//! Names in a scope are not in the text: by defining one, a unit lets others learn something about it.

use std::sync::{Arc, LazyLock};

use rustc_hash::FxHashSet;

use super::globals::Globals;
use crate::ir::{Atom, Name};
use crate::source::Env;

static MODULE: LazyLock<Name> = LazyLock::new(|| Name::new("module").in_scope("module".into()));
static CALLED: LazyLock<Atom> = LazyLock::new(|| "called".into());
static GUESSED: LazyLock<Atom> = LazyLock::new(|| "guessed".into());

/// Defined by all that precedes the first function. Its declaration is the [`Globals`].
pub(super) fn module() -> Name {
    *MODULE
}

/// Defined by each function that calls `function`.
pub(super) fn call_of(function: Name) -> Name {
    function.in_scope(*CALLED)
}

/// Defined by a unit in which an instruction that the grammar lacks may have the result `id`.
pub(super) fn guess_of(id: Name) -> Name {
    id.in_scope(*GUESSED)
}

/// Defined by each unit that has an instruction that the grammar lacks.
pub(super) fn any_guess() -> Name {
    guess_of(module())
}

/// The declaration of a function: its id.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct FunctionId(pub(super) Name);

pub(super) fn globals<'db>(env: &Env<'db>) -> &'db Arc<Globals> {
    static NONE: LazyLock<Arc<Globals>> = LazyLock::new(Arc::default);
    env.declaration(module()).unwrap_or(&NONE)
}

/// The name under which to refer to `id`: one that needs no definition if it may be the result of an
/// unknown instruction.
pub(super) fn referent(id: Name, env: &Env<'_>) -> Name {
    let is_guessed = env.definition_count(id) == 0 && env.definition_count(guess_of(id)) > 0;
    if is_guessed { guess_of(id) } else { id }
}

/// A function with more direct and indirect callers than this counts as called, which keeps the
/// search for all functions linear.
const MAX_CALLERS: usize = 1000;

/// Whether calls lead to `function` from an entry point or an exported function.
pub(super) fn is_called(function: Name, env: &Env<'_>) -> bool {
    let globals = globals(env);
    let (mut seen, mut waiting) = (FxHashSet::from_iter([function]), vec![function]);
    while let Some(callee) = waiting.pop() {
        if globals.is_root(callee) || seen.len() > MAX_CALLERS {
            return true;
        }
        let callers = env.declarations::<FunctionId>(call_of(callee)).map(|caller| caller.0);
        waiting.extend(callers.filter(|&caller| seen.insert(caller)));
    }
    false
}
