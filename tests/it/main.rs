//! Tests of the library and the command, in one binary so that they link once.

mod spirv;
mod spirv_random;
mod support;

mod def_phases;
mod ipo;
mod ipo_framework;
mod ipo_reuse;
mod nests;
mod nests_invariants;
mod nests_random;
mod pipelines;
mod regions;
mod seo;
mod views;
mod views_llvm;
