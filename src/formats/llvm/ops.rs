//! The instructions and top-level entities of LLVM IR, with their grammars and properties.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::ir::{Atom, CastOp, Effects, FloatOp, IntOp, OpKind, OpSpec, Role, Traits};

/// How what follows an opcode is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Grammar {
    /// `ty a`, of the same type.
    Unary,
    /// `ty a, b`, of the same type.
    Binary,
    Compare,
    /// `ty a to ty`
    Cast,
    Select,
    Phi,
    Alloca,
    Load,
    Store,
    Address,
    Fence,
    CompareExchange,
    ReadModifyWrite,
    ExtractElement,
    InsertElement,
    Shuffle,
    ExtractValue,
    InsertValue,
    VariadicArgument,
    Call,
    Invoke,
    CallBranch,
    Return,
    Branch,
    Switch,
    IndirectBranch,
    Resume,
    Unreachable,
    LandingPad,
    /// `catchpad` and `cleanuppad`.
    FuncletPad,
    CatchSwitch,
    CatchReturn,
    CleanupReturn,
    /// Not an instruction.
    Entity,
}

#[derive(Clone, Copy)]
pub(super) struct Opcode {
    pub(super) kind: OpKind,
    pub(super) grammar: Grammar,
}

static OPCODES: LazyLock<FxHashMap<&'static str, Opcode>> = LazyLock::new(|| {
    let groups = [arithmetic(), conversions(), memory(), control(), entities()];
    let registered = groups
        .into_iter()
        .flatten()
        .map(|(grammar, spec)| Opcode { kind: spec.register(), grammar });
    registered.map(|opcode| (opcode.kind.name(), opcode)).collect()
});

/// The instruction that starts with `word`.
#[inline]
pub(super) fn instruction(word: &str) -> Option<Opcode> {
    OPCODES.get(word).copied().filter(|opcode| opcode.grammar != Grammar::Entity)
}

pub(super) fn instruction_names() -> impl Iterator<Item = &'static str> {
    OPCODES.keys().copied().filter(|name| instruction(name).is_some())
}

/// The kind of op called `name`, which must be one of this file's.
pub(super) fn kind(name: &str) -> OpKind {
    OPCODES[name].kind
}

type Group = Vec<(Grammar, OpSpec)>;

fn pure(name: &str, role: Role) -> OpSpec {
    OpSpec::new(name).pure().role(role)
}

fn arithmetic() -> Group {
    let int = |name, op| (Grammar::Binary, pure(name, Role::Int(op)));
    let division = |name, op| (Grammar::Binary, pure(name, Role::Int(op)).effects(Effects::TRAP));
    let float = |name, op| (Grammar::Binary, pure(name, Role::Float(op)));
    vec![
        int("add", IntOp::Add),
        int("sub", IntOp::Sub),
        int("mul", IntOp::Mul),
        int("and", IntOp::And),
        int("or", IntOp::Or),
        int("xor", IntOp::Xor),
        int("shl", IntOp::Shl),
        int("lshr", IntOp::LShr),
        int("ashr", IntOp::AShr),
        division("udiv", IntOp::UDiv),
        division("sdiv", IntOp::SDiv),
        division("urem", IntOp::URem),
        division("srem", IntOp::SRem),
        float("fadd", FloatOp::Add),
        float("fsub", FloatOp::Sub),
        float("fmul", FloatOp::Mul),
        float("fdiv", FloatOp::Div),
        float("frem", FloatOp::Rem),
        (Grammar::Unary, pure("fneg", Role::Float(FloatOp::Neg))),
        (Grammar::Unary, pure("freeze", Role::Freeze)),
        (Grammar::Compare, pure("icmp", Role::Other)),
        (Grammar::Compare, pure("fcmp", Role::Other)),
        (Grammar::Select, pure("select", Role::Select)),
        (Grammar::Phi, pure("phi", Role::Other)),
        (Grammar::ExtractElement, pure("extractelement", Role::Other)),
        (Grammar::InsertElement, pure("insertelement", Role::Other)),
        (Grammar::Shuffle, pure("shufflevector", Role::Other)),
        (Grammar::ExtractValue, pure("extractvalue", Role::Other)),
        (Grammar::InsertValue, pure("insertvalue", Role::Other)),
    ]
}

fn conversions() -> Group {
    let cast = |name, op| (Grammar::Cast, pure(name, Role::Cast(op)));
    let of_pointer = |name| (Grammar::Cast, pure(name, Role::Other));
    vec![
        cast("trunc", CastOp::Unsigned),
        cast("zext", CastOp::Unsigned),
        cast("sext", CastOp::Signed),
        cast("fptrunc", CastOp::Float),
        cast("fpext", CastOp::Float),
        cast("fptoui", CastOp::FloatToUnsigned),
        cast("fptosi", CastOp::FloatToSigned),
        cast("uitofp", CastOp::UnsignedToFloat),
        cast("sitofp", CastOp::SignedToFloat),
        cast("bitcast", CastOp::Bits),
        of_pointer("ptrtoint"),
        of_pointer("ptrtoaddr"),
        of_pointer("inttoptr"),
        of_pointer("addrspacecast"),
    ]
}

/// The effects of an access that is atomic or volatile.
pub(super) const ORDERED_ACCESS: Effects = Effects::READ.union(Effects::WRITE).union(Effects::TRAP);

fn memory() -> Group {
    let addressing = Atom::new("ptr");
    let ordered = |name| OpSpec::new(name).effects(ORDERED_ACCESS);
    let load = OpSpec::new("load").effects(Effects::READ | Effects::TRAP);
    let store = OpSpec::new("store").effects(Effects::WRITE | Effects::TRAP);
    vec![
        (Grammar::Alloca, OpSpec::new("alloca").effects(Effects::ALLOCATE).role(Role::Alloca)),
        (Grammar::Load, load.role(Role::Load { addressing })),
        (Grammar::Store, store.role(Role::Store { addressing, value: 0 })),
        (Grammar::Address, pure("getelementptr", Role::Offset)),
        (Grammar::Fence, ordered("fence")),
        (Grammar::CompareExchange, ordered("cmpxchg")),
        (Grammar::ReadModifyWrite, ordered("atomicrmw")),
        (Grammar::VariadicArgument, ordered("va_arg")),
    ]
}

fn control() -> Group {
    let call = |name| {
        OpSpec::new(name)
            .role(Role::Call)
            .effects(ORDERED_ACCESS | Effects::DIVERGE | Effects::UNWIND)
    };
    let exit = |name, role| pure(name, role).traits(Traits::TERMINATOR);
    let unwinding = |name| OpSpec::new(name).traits(Traits::TERMINATOR);
    let pad = |name| OpSpec::new(name).traits(Traits::LEADS_BLOCK);
    vec![
        (Grammar::Call, call("call")),
        (
            Grammar::Invoke,
            call("invoke").traits(Traits::TERMINATOR | Traits::RESULTS_ON_FIRST_EDGE),
        ),
        (Grammar::CallBranch, call("callbr").traits(Traits::TERMINATOR)),
        (Grammar::Return, exit("ret", Role::Return)),
        (Grammar::Branch, exit("br", Role::Jump)),
        (Grammar::Switch, exit("switch", Role::Switch)),
        (Grammar::IndirectBranch, exit("indirectbr", Role::Other)),
        (Grammar::Unreachable, exit("unreachable", Role::Unreachable)),
        (Grammar::Resume, unwinding("resume")),
        (Grammar::CatchReturn, unwinding("catchret")),
        (Grammar::CleanupReturn, unwinding("cleanupret")),
        (Grammar::CatchSwitch, unwinding("catchswitch").traits(Traits::LEADS_BLOCK)),
        (Grammar::LandingPad, pad("landingpad")),
        (Grammar::FuncletPad, pad("catchpad")),
        (Grammar::FuncletPad, pad("cleanuppad")),
    ]
}

fn entities() -> Group {
    let function = |name| OpSpec::new(name).role(Role::Function).traits(Traits::ISOLATED);
    let plain = [
        "global",
        "alias",
        "ifunc",
        "type",
        "comdat",
        "attributes",
        "metadata",
        "directive",
        "uselistorder",
    ];
    let special = [
        function("define"),
        function("declare"),
        pure("#dbg", Role::Debug),
        // An instruction that could not be read. It keeps its result's name defined.
        OpSpec::new("broken").traits(Traits::SEALED | Traits::MAYBE_TERMINATOR),
    ];
    plain.map(OpSpec::new).into_iter().chain(special).map(|spec| (Grammar::Entity, spec)).collect()
}
