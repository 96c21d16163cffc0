//! What of `nestdb-queries` is part of this crate's interface, item by item.
//!
//! The globs serve this crate alone: they bring in what only formats and tools need.

pub mod graph {
    //! Directed graphs, their dominators, loops and regions. Nothing recurses on the size of a graph.
    //!
    //! A [`Cfg`](crate::analysis::Cfg) gives each of these as a query.

    pub use nestdb_queries::graph::{
        Components, DepthFirst, Digraph, DominatorTree, FlatGraph, Frontiers, Graph,
        HierarchicalGraph, Inverse, IrreducibleCycle, JoinFinder, Joins, Loop, Loops, Node,
        PostDominatorTree, RegionNode, SeseRegion, SeseTree, Tree, Visit, post_order,
        reverse_post_order,
    };
}

pub mod ir {
    //! One IR for every format: ops, blocks with arguments, and nested regions.
    //!
    //! A [`Body`] holds the meaning of one unit and nothing else. Positions and local names are found
    //! through each entity's [`Origin`], and module-wide names through [`Slot`]s. So an edit that
    //! changes no meaning leaves the body equal.
    //!
    //! [`Atom`]s, [`Type`]s and [`Shape`]s are interned for the life of the process. Their hashes
    //! depend on history, so no result may follow the order of a hash map of them.

    pub(crate) use nestdb_queries::ir::*;
    pub use nestdb_queries::ir::{
        At, Atom, Attribute, Block, Body, Builder, CastOp, Const, Edge, Effects, Entity, FloatKind,
        FloatOp, FoldInput, Folded, Handover, Importer, Imports, Incoming, InlinedCall, InlinedOp,
        Int, IntOp, Mapping, Name, Op, OpBuilder, OpKind, OpSpec, Origin, Predicate, Region,
        Relinker, Role, Shape, ShapeBuilder, Slot, Table, Template, Traits, Type, TypeKind, Uses,
        Value, ValueDef, Walk,
    };
}

pub mod dialect {
    //! What ops mean: dialects in Rust and in files, folding, and the conventions of formats.

    pub(crate) use nestdb_queries::dialect::*;
    pub use nestdb_queries::dialect::{
        ConstantForm, Conventions, Dialect, ParallelEdges, Substitute, can_fold, fold, fold_with,
    };

    pub use crate::formats::mlir::dialects::{
        ConfigError, Dialects, OdsSources, OpInfo, TableError,
    };
}

pub mod source {
    //! The database trait, files, their units, and diagnostics.
    //!
    //! A [`File`] is cut into [`Unit`]s, one salsa input each, and an edit sets only those whose text
    //! differs. Each state of a unit's body is a [`Version`], on which analyses are asked. Queries
    //! never see a position within the file: their [`Span`]s count from the start of their unit.

    pub(crate) use nestdb_queries::source::*;
    pub use nestdb_queries::source::{
        Anchor, BuiltUnit, CallRules, Changes, Db, Definition, Diagnostic, Displacement, Execution,
        ExternalSymbol, ExternalType, File, Fix, Index, InlineContext, Inlining, Kept, Length,
        Linkage, Literal, Log, MAX_FILE_SIZE, MemoryLayout, Note, QuerySpan, Recorder, Root,
        Severity, SourceError, SourceMap, Span, Spelling, Subscript, Symbol, Unit, UnitBuilder,
        UnitEnv, UnitKind, Version,
    };
    pub use nestdb_queries::world::{LinkError, Project, ProjectSymbol};
}

pub mod analysis {
    //! Queries on a [`Version`](crate::source::Version) of a body, and solvers for your own.
    //!
    //! | For | See |
    //! |---|---|
    //! | Every diagnostic of a file | [`Checker`] |
    //! | Control flow and dominance | [`Cfg`], [`Dominance`] |
    //! | Floating ops and nested blocks | [`Defs`], [`FreeVars`], [`Nest`], [`Placement`] |
    //! | Constants | [`Constants`] |
    //! | Ranges, liveness and reaching stores | [`IntRange`], [`Liveness`], [`ReachingStores`] |
    //! | Facts of your own type, for each value | [`Analysis`], [`solve`], [`ValueFacts`] |
    //! | A state of your own type, at each point | [`DenseAnalysis`], [`solve_dense`] |
    //! | Facts that are expressions | [`DefAnalysis`], [`Lattice`] |
    //! | Facts that cross calls | [`CallAnalysis`](crate::phase::CallAnalysis) |

    pub(crate) use nestdb_queries::analysis::*;
    pub use nestdb_queries::analysis::{
        Analysis, CallSite, Cfg, Checker, Constants, Def, DefAnalysis, DefGraph, DefKind, Defs,
        DenseAnalysis, Dominance, Dominator, Drain, FreeVars, IntRange, Lattice, LatticeError,
        LiveValues, Liveness, MAX_VISITS, Nest, Normal, Placement, PrivateSlot, Ranges,
        ReachingStores, Recursion, Scoping, Solution, States, Taken, ValueFacts, Way, solve,
        solve_dense,
    };

    pub use crate::phases::seo::{SeoLattice, seo_lattice};
}

pub mod phase {
    //! Phases, pipelines of them, and the manager that keeps a pipeline's result up to date.
    //!
    //! A [`Phase`] rewrites one body into the next. A [`ModulePhase`] sees a whole [`World`], and makes
    //! a comparable [`Decision`] for each unit. [`PhaseMan`] commits what they do as the inputs of
    //! the next World, never overwriting the source, and stops when a round changes nothing.

    pub use nestdb_queries::driver::{Finished, PhaseMan, Progress, Report};
    pub use nestdb_queries::phase::{
        AcrossCalls, CallAnalysis, CallConstants, CallFacts, CallSolution, Cleanup, ClosedMutPhase,
        Column, ConstantFact, ControlFlow, Decision, InplaceRewrite, InplaceRwPhase, Known,
        MAX_ROUNDS, ModulePhase, NestPhase, Phase, Pipeline, PipelineError, Rebuild, Rebuilder,
        Registry, Repl, Replacement, Rewriter, RwPhase, SolvedCalls, Transfer, UnitView, Use,
        ValueList, World,
    };
    pub use nestdb_queries::world::{
        Direction, Edges, Memoised, Order, Summary, SymbolGraph, Usage, UseKinds, call_inlining,
    };

    pub use crate::phases::built_in_phases;
}
