//! LLVM bitcode, which is turned into the text that `llvm-dis` prints and then read as any other.
//!
//! [`module::Module`] holds the tables that all functions share. Each function is then read into a
//! [`body::Body`] and printed, on any thread and without regard to the others.

mod attributes;
mod bitstream;
mod body;
mod codes;
mod container;
mod data_layout;
mod draft;
mod error;
mod globals;
mod imports;
mod intrinsics;
mod keywords;
mod literals;
mod metadata;
mod module;
mod module_flags;
mod print;
mod record;
mod schema;
mod summary;
mod types;
mod values;

use self::container::Container;
pub(super) use self::container::is_binary;
use self::draft::Budget;
use self::module::Module;
use crate::source::MAX_FILE_SIZE;

/// The text of the module in `bytes`, or why there is none.
///
/// With `only`, no other function is decoded, and each gets the body `unreachable`.
pub(super) fn disassemble(bytes: &[u8], only: Option<&str>) -> Result<Vec<u8>, String> {
    let budget = Budget::for_input(bytes.len(), MAX_FILE_SIZE);
    let mut container = Container::default();
    let text = container.read(bytes).and_then(|(block, strings)| {
        let mut module = Module::read(block, strings, &budget)?;
        // A later LLVM knows more of its intrinsics than the table does.
        if !container.producer.as_deref().is_some_and(is_later) {
            intrinsics::reset_attributes(
                &mut module.globals,
                &module.types,
                &mut module.attributes,
            );
        }
        print::module(&module, only, &budget)
    });
    text.map_err(|error| error.message(bytes, container.producer.as_deref()))
}

/// Whether `producer` is an LLVM after the one whose text is printed.
fn is_later(producer: &str) -> bool {
    let major = producer.strip_prefix("LLVM").and_then(|version| version.split('.').next());
    major.and_then(|major| major.parse().ok()).is_some_and(|major: u32| major > 22)
}
