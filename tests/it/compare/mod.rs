//! `diff`, `history`, `extract` and their page.

mod diff;
mod extract;
mod history;
mod page;
mod random;

use nestdb::Database;
use nestdb::compare::{Difference, Options};

/// The differences between two texts in the format of `path`.
#[track_caller]
fn differences(path: &str, old: &str, new: &str) -> Vec<Difference> {
    let db = Database::new();
    let [old_file, new_file] = [old, new].map(|text| db.load(path, text).unwrap());
    nestdb::compare::diff(&db, old_file, new_file, &Options::default())
        .unwrap_or_else(|error| panic!("{error:?}\n{old}\n{new}"))
}

/// Each difference as `changed f`.
#[track_caller]
fn changes(path: &str, old: &str, new: &str) -> Vec<String> {
    let found = differences(path, old, new);
    found.iter().map(|it| format!("{} {}", it.change.name(), it.name)).collect()
}

/// A shader whose workgroups get their size from a constant that nothing uses.
const WORKGROUP: &str = r#"OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %f "f"
OpExecutionMode %f LocalSize 1 1 1
OpDecorate %size BuiltIn WorkgroupSize
%void = OpTypeVoid
%type = OpTypeFunction %void
%u = OpTypeInt 32 0
%u3 = OpTypeVector %u 3
%x = OpConstant %u 64
%one = OpConstant %u 1
%size = OpConstantComposite %u3 %x %one %one
%f = OpFunction %void None %type
%entry = OpLabel
OpReturn
OpFunctionEnd
"#;
