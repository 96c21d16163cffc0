//! The built-in phases. They ask about ops' roles, traits and effects, never their names, so each
//! serves every format.

mod beta;
mod cfg_cleanup;
mod closures;
mod cse;
pub(crate) mod dce;
mod dead_args;
mod debug_ops;
mod edges;
mod eta;
mod fold;
mod inline;
mod ipsccp;
mod sccp;
mod schedule;
pub(crate) mod seo;
mod simplify_cfg;
mod structured;

use crate::phase::{Cleanup, Registry};

/// A registry with the built-in phases and pipelines.
pub fn built_in_phases() -> Registry {
    let mut registry = Registry::default();
    registry.add_phase(cfg_cleanup::CfgCleanup);
    registry.add_phase(simplify_cfg::SimplifyCfg);
    registry.add_phase(sccp::Sccp);
    registry.add_phase(cse::Cse);
    registry.add_phase(dce::Dce);
    registry.add_phase(ipsccp::Ipsccp);
    registry.add_phase(inline::Inline::default());
    registry.add_phase(dead_args::DeadArgs);
    registry.add_phase(Cleanup);
    registry.add_phase(seo::phase());
    registry.add_phase(schedule::phase());
    registry.add_phase(beta::Beta);
    registry.add_phase(eta::phase());
    registry.add_phase(fold::phase());
    // `cse` comes early, where it finds the dominators that the verifier has asked for.
    registry.add_pipeline("local", "fix(cfg-cleanup,cse,sccp,simplify-cfg,dce)");
    // `seo` costs as much as all the other local phases, so it waits until they are done.
    registry.add_pipeline(
        "full",
        "fix(ipsccp,inline,cleanup,fix(fix(cfg-cleanup,cse,sccp,simplify-cfg,dce),seo))",
    );
    registry
}
