//! The syntax of statements and values, with local names resolved.
//!
//! Each class, multiclass and top-level statement has one *frame*, with a slot for every template
//! argument and variable in it. Slot 0 is `NAME`.

use super::sources::{Loc, Names, ReadingId};
use super::store::{Datum, Symbol};

pub(super) type ClassId = u32;
pub(super) type Slot = usize;

pub(super) const NAME_SLOT: Slot = 0;

#[derive(Clone, Debug)]
pub(super) enum Type {
    Bit,
    Bits(usize),
    Int,
    String,
    Dag,
    List(Box<Type>),
    Class(ClassId),
}

#[derive(Clone, Debug)]
pub(super) struct Expr {
    pub(super) loc: Loc,
    pub(super) kind: ExprKind,
}

#[derive(Clone, Debug)]
pub(super) enum ExprKind {
    Constant(Datum),
    Local(Slot),
    /// One of [`Program::shared`].
    Shared(usize),
    /// A field of the record that is being built.
    OwnField(Symbol),
    Global(Symbol),
    Field(Box<Expr>, Symbol),
    List(Vec<Expr>),
    Bits(Vec<Expr>),
    /// The operator comes first.
    Dag(Vec<(Expr, Option<Symbol>)>),
    BitSlice(Box<Expr>, Vec<Piece>),
    ListSlice(Box<Expr>, Vec<Piece>),
    /// `list[index]`, where a list as the index makes it a slice.
    Element(Box<Expr>, Box<Expr>),
    /// The integers of `0...3`.
    Range(Vec<Piece>),
    Paste(Vec<Expr>),
    Instance(Box<Use>),
    Operator(Operator, Option<Box<Type>>, Vec<Expr>),
}

impl Expr {
    /// Whether the variable in `slot` occurs in it.
    pub(super) fn mentions(&self, slot: Slot) -> bool {
        let in_expr = |expr: &Expr| super::with_stack(|| expr.mentions(slot));
        let in_piece = |piece: &Piece| in_expr(&piece.first) || piece.last.iter().any(in_expr);
        match &self.kind {
            ExprKind::Local(own) => *own == slot,
            ExprKind::Constant(_)
            | ExprKind::Shared(_)
            | ExprKind::OwnField(_)
            | ExprKind::Global(_) => false,
            ExprKind::Field(owner, _) => in_expr(owner),
            ExprKind::List(parts)
            | ExprKind::Bits(parts)
            | ExprKind::Paste(parts)
            | ExprKind::Operator(_, _, parts) => parts.iter().any(in_expr),
            ExprKind::Dag(nodes) => nodes.iter().any(|(node, _)| in_expr(node)),
            ExprKind::BitSlice(whole, pieces) | ExprKind::ListSlice(whole, pieces) => {
                in_expr(whole) || pieces.iter().any(in_piece)
            }
            ExprKind::Element(list, index) => in_expr(list) || in_expr(index),
            ExprKind::Range(pieces) => pieces.iter().any(in_piece),
            ExprKind::Instance(used) => used.arguments.iter().flatten().any(in_expr),
        }
    }
}

/// One index, a list of them, or a range with both its ends.
#[derive(Clone, Debug)]
pub(super) struct Piece {
    pub(super) first: Expr,
    pub(super) last: Option<Expr>,
}

macro_rules! operators {
    ($($name:ident $spelling:literal $least:literal $most:expr,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(super) enum Operator { $($name),* }

        /// Each operator with its spelling, and the least and the most operands that it takes.
        pub(super) const OPERATORS: &[(Operator, &str, usize, usize)] =
            &[$((Operator::$name, $spelling, $least, $most)),*];
    };
}

const MANY: usize = usize::MAX;

operators! {
    Add "add" 2 MANY, And "and" 2 MANY, Cast "cast" 1 1, Con "con" 2 MANY, Cond "cond" 2 MANY,
    Dag "dag" 3 3, Div "div" 2 2, Empty "empty" 1 1, Eq "eq" 2 2, Exists "exists" 1 1,
    Filter "filter" 3 3, Find "find" 2 3, Foldl "foldl" 5 5, Foreach "foreach" 3 3, Ge "ge" 2 2,
    GetDagArg "getdagarg" 2 2, GetDagName "getdagname" 2 2, GetDagOp "getdagop" 1 1,
    GetDagOpName "getdagopname" 1 1, Gt "gt" 2 2, Head "head" 1 1, If "if" 3 3,
    Initialized "initialized" 1 1, Instances "instances" 0 1, Interleave "interleave" 2 2,
    IsA "isa" 1 1, Le "le" 2 2, ListConcat "listconcat" 2 MANY, ListFlatten "listflatten" 1 1,
    ListRemove "listremove" 2 2, ListSplat "listsplat" 2 2, LogTwo "logtwo" 1 1, Lt "lt" 2 2,
    Match "match" 2 2, Mul "mul" 2 MANY, Ne "ne" 2 2, Not "not" 1 1, Or "or" 2 MANY,
    Range "range" 1 3, Repr "repr" 1 1, SetDagArg "setdagarg" 3 3, SetDagName "setdagname" 3 3,
    SetDagOp "setdagop" 2 2, SetDagOpName "setdagopname" 2 2, Shl "shl" 2 2, Size "size" 1 1,
    Sra "sra" 2 2, Srl "srl" 2 2, StrConcat "strconcat" 2 MANY, Sub "sub" 2 2, Subst "subst" 3 3,
    Substr "substr" 2 3, Tail "tail" 1 1, ToLower "tolower" 1 1, ToUpper "toupper" 1 1,
    Xor "xor" 2 MANY,
}

/// A class or multiclass with its template arguments, in the order of the parameters.
#[derive(Clone, Debug)]
pub(super) struct Use {
    pub(super) loc: Loc,
    pub(super) class: ClassId,
    pub(super) arguments: Vec<Option<Expr>>,
}

#[derive(Debug)]
pub(super) struct Parameter {
    pub(super) name: Symbol,
    pub(super) slot: Slot,
    pub(super) ty: Type,
    pub(super) default: Option<Expr>,
}

/// Which part of a field a `let` sets.
#[derive(Clone, Debug)]
pub(super) enum Part {
    Whole,
    Bits(Vec<Piece>),
    Append,
    Prepend,
}

#[derive(Clone, Debug)]
pub(super) struct Let {
    pub(super) loc: Loc,
    pub(super) field: Symbol,
    pub(super) part: Part,
    pub(super) value: Expr,
}

#[derive(Debug)]
pub(super) struct Assertion {
    pub(super) condition: Expr,
    pub(super) message: Expr,
}

/// One step in building a record.
#[derive(Debug)]
pub(super) enum Item {
    Inherit(Use),
    /// A field with the keyword `field` may have a value that cannot be worked out.
    Declare {
        name: Symbol,
        ty: Type,
        value: Expr,
        has_keyword: bool,
    },
    Let(Let),
    Variable(Slot, Expr),
    Assert(Assertion),
}

/// A class or a multiclass.
#[derive(Debug, Default)]
pub(super) struct Class {
    pub(super) name: Symbol,
    pub(super) parameters: Vec<Parameter>,
    pub(super) frame_size: usize,
    /// The names of its fields, inherited ones too.
    pub(super) fields: Vec<Symbol>,
    pub(super) items: Vec<Item>,
    /// The body of a multiclass.
    pub(super) statements: Vec<Statement>,
    pub(super) is_broken: bool,
}

#[derive(Debug)]
pub(super) enum Statement {
    Def {
        loc: Loc,
        name: Option<Expr>,
        items: Vec<Item>,
    },
    /// The `items` are added to each record of the multiclasses.
    Defm {
        name: Option<Expr>,
        multiclasses: Vec<Use>,
        items: Vec<Item>,
    },
    Defset {
        loc: Loc,
        name: Symbol,
        ty: Type,
        body: Vec<Statement>,
    },
    Global(Symbol, Expr),
    /// A record or variable that could not be parsed.
    Broken(Symbol),
    Variable(Slot, Expr),
    Foreach(Slot, Expr, Vec<Statement>),
    If(Expr, Vec<Statement>, Vec<Statement>),
    Assert(Assertion),
}

/// What one statement at the top of a file comes to.
#[derive(Debug)]
pub(super) struct TopLevel {
    pub(super) reading: ReadingId,
    pub(super) frame_size: usize,
    pub(super) statements: Vec<Statement>,
}

/// The declarations that have been parsed so far.
#[derive(Debug, Default)]
pub(super) struct Program {
    pub(super) classes: Vec<Class>,
    pub(super) class_names: Names<ClassId>,
    pub(super) multiclass_names: Names<ClassId>,
    pub(super) aliases: Vec<Type>,
    pub(super) alias_names: Names<usize>,
    /// Values of `let` and `defvar` outside any loop or multiclass, which a class may use too. Each
    /// has a frame of its own, of this size.
    pub(super) shared: Vec<(Expr, usize)>,
}

impl Program {
    pub(super) fn class(&self, class: ClassId) -> &Class {
        &self.classes[class as usize]
    }
}
