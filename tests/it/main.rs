//! Tests of the library and the command, in one binary so that they link once.

mod support;

mod ipo;
mod ipo_framework;
mod ipo_reuse;
mod pipelines;
mod regions;
mod views;
mod views_llvm;
