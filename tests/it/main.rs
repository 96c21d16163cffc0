//! Tests of the library and the command, in one binary so that they link once.

mod spirv;
mod spirv_random;
mod support;

mod bitcode;
mod built;
mod chains;
mod cli;
mod comments;
mod compare;
mod csmith;
mod dataflow;
mod def_phases;
mod dominance;
mod faults;
#[cfg(unix)]
mod files;
mod front_ends;
mod fuzz;
mod histories;
mod host_queries;
mod ide;
mod incremental;
mod ipo;
mod ipo_framework;
mod ipo_reuse;
mod large_units;
mod layout;
mod limits;
mod lints;
mod llvm_read;
mod llvm_rules;
mod llvm_versions;
mod local;
#[cfg(feature = "lsp")]
mod lsp;
mod manual;
mod mlir_dialects;
mod mlir_phases;
mod mlir_read;
mod nests;
mod nests_invariants;
mod nests_random;
mod ods;
mod ods_saves;
mod phase_effects;
mod pipelines;
mod projects;
mod regions;
mod seo;
mod tablegen;
mod testing;
mod tiny;
mod views;
mod views_llvm;
mod watch;
