//! Lowering a language of your own to LLVM IR or MLIR.
//!
//! A [`Target`] makes functions, externs and globals. Each part takes a [`Span`] of your own source, which
//! errors, lints and constants then refer to. Count spans from the start of their function, so that an
//! edit elsewhere leaves the function equal and nothing is redone for it. [`Items`] keeps a source in such
//! pieces under edits.
//!
//! ```
//! use nestdb::Database;
//! use nestdb::build::{Operand, Scalar, Signature, Target, Visibility};
//! use nestdb::ir::IntOp;
//! use nestdb::phase::PhaseMan;
//! use nestdb::source::Span;
//!
//! let (signature, span) = (Signature::new("answer", [], Some(Scalar::I32)), Span::new(0, 5));
//! let mut function = Target::Llvm.function(&signature, Visibility::Public, span);
//! let product = function.arithmetic(IntOp::Mul, Operand::int(Scalar::I32, 6), Operand::int(Scalar::I32, 7), span);
//! function.ret(Some(product), span);
//!
//! let mut db = Database::new();
//! let file = db.load("a.ll", "")?;
//! file.commit(&mut db, function.finish())?;
//! assert!(PhaseMan::parse(&db, "local")?.run(&mut db, file).text(&db).contains("ret i32 42"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! For the ops of any MLIR dialect there is [`FunctionBuilder`].

mod control;
mod debug_info;
mod function;
mod items;
mod llvm;
mod mlir;
mod ops;
mod syntax;
mod values;

pub use debug_info::llvm_with_lines;
pub use function::Function;
pub use items::{ItemId, Items, Position};
pub use ops::FunctionBuilder;
use syntax::Syntax;
pub use values::{Comparison, Global, Operand, Place, Scalar, Signature, Visibility};

use crate::source::{BuiltUnit, Span, Spelled, UnitKind};

/// The format to build for. A unit goes only into a file of its format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Target {
    /// LLVM IR, which clang and llc read.
    Llvm,
    /// MLIR in the dialects `func`, `arith`, `cf` and `memref`, with `llvm.unreachable` where control never arrives.
    Mlir,
}

impl Target {
    fn syntax(self) -> &'static dyn Syntax {
        match self {
            Self::Llvm => &llvm::Llvm,
            Self::Mlir => &mlir::Mlir,
        }
    }

    /// Starts the definition of a function.
    pub fn function(self, signature: &Signature, visibility: Visibility, span: Span) -> Function {
        Function::new(self, signature, visibility, span)
    }

    /// The declaration of a function that is defined in another file, or outside the program.
    pub fn declare(self, signature: &Signature, span: Span) -> BuiltUnit {
        self.line(UnitKind::Function, &signature.name, self.syntax().declaration(signature), span)
    }

    /// The declaration of a global that is defined in another file, or outside the program.
    pub fn declare_global(self, global: &Global, span: Span) -> BuiltUnit {
        self.line(UnitKind::Variable, &global.name, self.syntax().global_declaration(global), span)
    }

    /// The definition of a global. Each of its elements starts as the number `initial`.
    pub fn global(
        self,
        global: &Global,
        visibility: Visibility,
        initial: i64,
        span: Span,
    ) -> BuiltUnit {
        self.line(
            UnitKind::Variable,
            &global.name,
            self.syntax().global(global, visibility, global.element.bits_of(initial)),
            span,
        )
    }

    fn line(self, kind: UnitKind, name: &str, text: String, span: Span) -> BuiltUnit {
        let (format, name) = (self.syntax().format(), self.syntax().symbol(name));
        BuiltUnit::from_spelled(
            kind,
            Spelled { format, name, text, marks: vec![(0, span)], diagnostics: Vec::new() },
        )
    }
}
