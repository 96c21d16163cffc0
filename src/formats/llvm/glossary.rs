//! What each instruction and intrinsic does, for an editor to show.

use super::intrinsics::Intrinsic;
use super::lexer::{Kind, tokens};
use super::ops;
use crate::formats::syntax::Explanation;

/// The opcodes that share a syntax, that syntax after the opcode, and what each does.
const INSTRUCTIONS: &[(&str, &[(&str, &str)])] = &[
    (
        "[nuw] [nsw] TYPE A, B",
        &[
            ("add", "The sum, which wraps. With a flag, wrapping gives poison."),
            ("sub", "The difference, which wraps. With a flag, wrapping gives poison."),
            ("mul", "The low half of the product. With a flag, wrapping gives poison."),
            ("shl", "A shifted left by B bits. Poison if B is the width or more."),
        ],
    ),
    (
        "[exact] TYPE A, B",
        &[
            ("udiv", "The unsigned quotient. Undefined behaviour if B is zero."),
            (
                "sdiv",
                "The signed quotient, rounded to zero. Undefined if B is zero or it overflows.",
            ),
            ("lshr", "A shifted right, with zeros coming in. Poison if B is the width or more."),
            ("ashr", "A shifted right, keeping its sign. Poison if B is the width or more."),
        ],
    ),
    (
        "TYPE A, B",
        &[
            ("urem", "The unsigned remainder. Undefined behaviour if B is zero."),
            ("srem", "The remainder, with the sign of A. Undefined where `sdiv` is."),
            ("and", "The bits that are set in both."),
            ("xor", "The bits that are set in exactly one."),
        ],
    ),
    ("[disjoint] TYPE A, B", &[("or", "The bits that are set in either.")]),
    (
        "[FAST-MATH] TYPE A, B",
        &[
            ("fadd", "The floating-point sum."),
            ("fsub", "The floating-point difference."),
            ("fmul", "The floating-point product."),
            ("fdiv", "The floating-point quotient."),
            ("frem", "The floating-point remainder, with the sign of A."),
        ],
    ),
    ("[FAST-MATH] TYPE A", &[("fneg", "A with its sign bit flipped, even if it is a NaN.")]),
    ("TYPE A", &[("freeze", "A, or some fixed value if that is `undef` or poison.")]),
    (
        "[samesign] PREDICATE TYPE A, B",
        &[("icmp", "Compares integers or pointers, and gives an `i1` for each.")],
    ),
    (
        "[FAST-MATH] PREDICATE TYPE A, B",
        &[("fcmp", "Compares floating-point numbers. On a NaN, `o…` is false and `u…` is true.")],
    ),
    (
        "[FAST-MATH] i1 CONDITION, TYPE A, TYPE B",
        &[("select", "A if the condition holds, or else B, without a branch.")],
    ),
    (
        "[FAST-MATH] TYPE [ VALUE, %BLOCK ], ...",
        &[("phi", "The value that is listed for the block from which control came.")],
    ),
    ("VECTOR V, INTEGER I", &[("extractelement", "The element of V at I. Poison past its end.")]),
    ("VECTOR V, TYPE A, INTEGER I", &[("insertelement", "V with A in place of the element at I.")]),
    (
        "VECTOR A, VECTOR B, <N x i32> MASK",
        &[("shufflevector", "The elements of A and then B that the constant mask picks.")],
    ),
    ("AGGREGATE A, INDEX, ...", &[("extractvalue", "A member of a structure or array.")]),
    ("AGGREGATE A, TYPE B, INDEX, ...", &[("insertvalue", "A with B in place of one member.")]),
    ("[nuw] [nsw] TYPE A to TYPE", &[("trunc", "The low bits of an integer.")]),
    (
        "[nneg] TYPE A to TYPE",
        &[
            ("zext", "Widens an integer with zeros."),
            ("uitofp", "The floating-point number nearest to an unsigned integer."),
        ],
    ),
    (
        "TYPE A to TYPE",
        &[
            ("sext", "Widens an integer with copies of its sign bit."),
            ("fptrunc", "Rounds to a narrower floating-point type."),
            ("fpext", "The same number in a wider floating-point type."),
            ("fptoui", "Rounds towards zero to an unsigned integer. Poison if it does not fit."),
            ("fptosi", "Rounds towards zero to a signed integer. Poison if it does not fit."),
            ("sitofp", "The floating-point number nearest to a signed integer."),
            ("bitcast", "The same bits as another type of the same size."),
            ("ptrtoint", "The bits of a pointer. It exposes the pointer's provenance."),
            ("ptrtoaddr", "The address in a pointer, without exposing its provenance."),
            ("inttoptr", "A pointer with these bits."),
            ("addrspacecast", "A pointer to the same place in another address space."),
        ],
    ),
    (
        "TYPE [, INTEGER COUNT] [, align N] [, addrspace(N)]",
        &[("alloca", "Reserves memory on the stack until the function returns.")],
    ),
    (
        "[atomic] [volatile] TYPE, ptr P [ORDERING] [, align N]",
        &[("load", "Reads a value from memory.")],
    ),
    (
        "[atomic] [volatile] TYPE A, ptr P [ORDERING] [, align N]",
        &[("store", "Writes a value to memory.")],
    ),
    (
        "[inbounds] [nusw] [nuw] TYPE, ptr P, INTEGER I, ...",
        &[(
            "getelementptr",
            "An address. The first index steps over the type, and the rest step into it.",
        )],
    ),
    (
        "[syncscope(\"NAME\")] ORDERING",
        &[("fence", "Orders the accesses to memory around it, as other threads see them.")],
    ),
    (
        "[weak] [volatile] ptr P, TYPE OLD, TYPE NEW ORDERING ORDERING",
        &[(
            "cmpxchg",
            "Atomically stores NEW if memory holds OLD. Gives the old value and whether it did.",
        )],
    ),
    (
        "[volatile] OPERATION ptr P, TYPE A ORDERING",
        &[("atomicrmw", "Atomically combines memory with A, and gives what was there before.")],
    ),
    ("ptr LIST, TYPE", &[("va_arg", "Takes the next variadic argument.")]),
    (
        "[CONVENTION] TYPE CALLEE(ARGUMENTS) [ATTRIBUTES]",
        &[("call", "Calls a function, and goes on when it returns.")],
    ),
    (
        "TYPE CALLEE(ARGUMENTS) to label %NEXT unwind label %PAD",
        &[("invoke", "Calls a function, and goes to the pad if it unwinds.")],
    ),
    (
        "TYPE CALLEE(ARGUMENTS) to label %NEXT [label %OTHER, ...]",
        &[("callbr", "Calls inline assembly that may jump to one of the labels.")],
    ),
    ("void | TYPE A", &[("ret", "Returns from the function.")]),
    (
        "label %NEXT | i1 CONDITION, label %THEN, label %ELSE",
        &[("br", "Goes to a block. A condition that is poison is undefined behaviour.")],
    ),
    (
        "INTEGER A, label %DEFAULT [ INTEGER N, label %CASE ... ]",
        &[("switch", "Goes to the block of the case that equals A, or else to the default.")],
    ),
    (
        "ptr ADDRESS, [label %BLOCK, ...]",
        &[("indirectbr", "Goes to the listed block that has this `blockaddress`.")],
    ),
    ("", &[("unreachable", "Promises that control never gets here.")]),
    ("TYPE EXCEPTION", &[("resume", "Goes on unwinding with what a `landingpad` gave.")]),
    (
        "TYPE [cleanup] [catch TYPE A] [filter ARRAY A] ...",
        &[("landingpad", "Receives the exception with which an `invoke` unwinds.")],
    ),
    (
        "within PARENT [label %HANDLER, ...] unwind TARGET",
        &[("catchswitch", "Offers an exception to each handler in turn.")],
    ),
    (
        "within PARENT [ARGUMENTS]",
        &[
            ("catchpad", "Starts a handler, if the personality finds that it matches."),
            ("cleanuppad", "Starts code that runs while an exception passes."),
        ],
    ),
    ("from PAD to label %NEXT", &[("catchret", "Ends a handler, and with it the exception.")]),
    ("from PAD unwind TARGET", &[("cleanupret", "Ends a cleanup, and goes on unwinding.")]),
];

/// A name stands for all that go on from it with a dot. The longest counts.
const INTRINSICS: &[(&str, &str)] = &[
    ("abs", "The absolute value. The flag makes that of the least integer poison."),
    ("smax smin umax umin", "The greater or lesser of two integers, signed or unsigned."),
    ("scmp ucmp", "-1, 0 or 1, as the first is less than, equal to or greater than the second."),
    ("bswap", "The bytes in reverse order."),
    ("bitreverse", "The bits in reverse order."),
    ("ctpop", "The number of bits that are set."),
    ("ctlz cttz", "The number of leading or trailing zeros. The flag makes that of 0 poison."),
    ("fshl fshr", "Joins two integers, shifts them, and keeps one half. On equal ones it rotates."),
    ("clmul", "The product without carries."),
    ("sadd ssub smul uadd usub umul", "The wrapped result, and whether it overflowed."),
    ("sadd.sat ssub.sat uadd.sat usub.sat sshl ushl", "The result, held within the range of its type."),
    ("smul.fix umul.fix sdiv udiv", "Fixed-point arithmetic, with this many bits after the point."),
    ("fptosi fptoui", "Rounds towards zero to an integer, held within its range. A NaN gives 0."),
    (
        "sqrt sin cos tan asin acos atan atan2 sinh cosh tanh exp exp2 exp10 log log2 log10 pow fabs
        copysign floor ceil trunc round roundeven rint nearbyint lround llround lrint llrint
        ldexp fma",
        "As the C function of this name, but it never sets `errno`.",
    ),
    ("frexp modf sincos sincospi", "As the C function of this name, with both results in a structure."),
    ("powi", "A number to an integer power, multiplied in any order."),
    ("fmuladd", "A product plus a number, rounded once or twice as suits the target."),
    ("minnum maxnum minimumnum maximumnum", "The lesser or greater number. A quiet NaN loses to a number."),
    ("minimum maximum", "The lesser or greater number. A NaN wins, and -0 is less than +0."),
    ("canonicalize", "The target's standard encoding of the number."),
    ("is.fpclass", "Whether the number is in one of the classes of the mask."),
    ("fptrunc.round", "Rounds to a narrower type in the given direction."),
    ("experimental.constrained", "The operation, under a stated rounding mode and exception behaviour."),
    ("memcpy", "Copies bytes between places that are the same or do not overlap."),
    ("memmove", "Copies bytes between places that may overlap."),
    ("memset", "Fills memory with one byte."),
    ("prefetch", "Hints that memory will soon be used."),
    ("ptrmask", "The pointer with some bits of its address cleared."),
    ("objectsize", "The bytes from the pointer to the end of its object, if the optimiser can tell."),
    ("lifetime.start", "The stack slot is in use from here on, with no contents yet."),
    ("lifetime.end", "The stack slot is not in use from here on."),
    ("invariant", "Marks where memory starts or ceases to be unchanging."),
    ("threadlocal.address", "The address of this thread's copy of a variable."),
    ("stacksave stackrestore", "Saves or restores the top of the stack, which frees later `alloca`s."),
    ("frameaddress returnaddress", "The frame or return address of this call, or of one further out."),
    ("va_start va_copy va_end", "Starts, copies or ends a list of variadic arguments."),
    ("assume", "Promises that the condition holds. Otherwise behaviour is undefined."),
    ("expect", "Its first argument, with a hint that this likely equals the second."),
    ("is.constant", "Whether the optimiser finds the argument to be a constant."),
    ("trap ubsantrap", "Stops the program."),
    ("debugtrap", "Stops in the debugger."),
    ("donothing sideeffect fake.use", "Does nothing when run. It serves only the optimiser."),
    ("dbg", "Tells a debugger of a variable or label. It has no effect on the program."),
    ("experimental.noalias.scope.decl", "Marks where an alias scope starts."),
    ("eh.typeid.for", "The selector that a `landingpad` gives for this type of exception."),
    ("masked", "Accesses memory for just those elements whose bit in the mask is set."),
    ("vector.reduce", "Combines all elements of a vector into one."),
    ("vector.extract vector.insert", "Takes a shorter vector out of a longer one, or puts it in."),
    ("vector.reverse", "The elements in reverse order."),
    ("vp", "The operation on the elements that the mask picks, up to the given length."),
    ("vscale", "The factor by which scalable vectors are longer than their type says."),
    ("stepvector", "The vector 0, 1, 2 and so on."),
    ("get.active.lane.mask", "For each element, whether the base plus its position is below the bound."),
    ("matrix", "Works on a matrix that is kept in a vector, column after column."),
    ("coro", "A step in the life of a coroutine, which LLVM lowers by splitting the function."),
    ("ptrauth", "Signs a pointer, or checks or removes its signature."),
    ("instrprof", "Records a count for profiling."),
];

/// Explains the instruction or intrinsic at `column` of `line`.
pub(super) fn explain(line: &[u8], column: usize) -> Option<Explanation> {
    let token = tokens(line).find(|token| token.end > column).filter(|it| it.start <= column)?;
    let word = std::str::from_utf8(&line[token.start..token.end]).ok()?;
    let before = tokens(&line[..token.start]).map(|it| &line[it.start..it.end]);
    let (signature, paragraphs) = match token.kind {
        Kind::Global => intrinsic(word)?,
        // Its operations have the names of instructions.
        Kind::Word if before.last().is_none_or(|last| !is_part_of_atomic(last)) => {
            instruction(word)?
        }
        _ => return None,
    };
    Some(Explanation { span: token.span(), signature, paragraphs })
}

fn is_part_of_atomic(word: &[u8]) -> bool {
    matches!(word, b"atomicrmw" | b"volatile" | b"elementwise")
}

fn instruction(word: &str) -> Option<(String, Vec<String>)> {
    ops::instruction(word)?;
    INSTRUCTIONS.iter().find_map(|(syntax, rows)| {
        let (_, meaning) = rows.iter().find(|(name, _)| *name == word)?;
        Some((format!("{word} {syntax}").trim_end().to_owned(), vec![(*meaning).to_owned()]))
    })
}

fn intrinsic(name: &str) -> Option<(String, Vec<String>)> {
    let intrinsic = Intrinsic::named(name)?;
    let of_family = |family| {
        INTRINSICS.iter().find(|row| row.0.split_ascii_whitespace().any(|known| known == family))
    };
    let families = std::iter::successors(Some(intrinsic.name), |it| Some(it.rsplit_once('.')?.0));
    let mut paragraphs =
        Vec::from_iter(families.filter_map(of_family).take(1).map(|it| it.1.to_owned()));
    let attributes = Vec::from_iter(intrinsic.attributes()).join(" ");
    if !attributes.is_empty() {
        paragraphs.push(format!("Attributes: `{attributes}`"));
    }
    Some((intrinsic.signature(), paragraphs))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_instruction_is_explained() {
        let unexplained = ops::instruction_names().filter(|name| instruction(name).is_none());
        assert_eq!(Vec::from_iter(unexplained), [""; 0]);
    }
}
