//! What attributes say of the effects of a call, and the effects that it has although they seem to
//! deny them.

use super::intrinsics::{self, Class};
use crate::formats::function_attributes;
use crate::formats::llvm::intrinsics::Intrinsic;
use crate::ir::{Effects, Name};
use crate::source::Facts;

/// Those of an op that may be deleted, but is neither merged with another nor moved.
pub(crate) const DISTINCT: Effects = Effects::ALLOCATE;

/// Those of a call that also stays although nothing uses it.
const OPAQUE: Effects = Effects::READ.union(Effects::WRITE);

/// What an `attribute` of a function, a call, a parameter or a result adds. A string has its quotes.
#[inline]
pub(crate) fn of_attribute(attribute: &str) -> Effects {
    match attribute {
        // The call may be valid only behind its guards, even if its callee is `speculatable`.
        "noundef" | "dereferenceable" | "dereferenceable_or_null" | "noreturn" => Effects::TRAP,
        "nomerge" => DISTINCT,
        "strictfp" | "returns_twice" => OPAQUE,
        _ if !attribute.starts_with('"') => Effects::empty(),
        string if function_attributes::is_known(string.trim_matches('"')) => Effects::empty(),
        _ => OPAQUE,
    }
}

/// What phases may believe of the function `name`, whose attributes say `facts`.
pub(crate) fn of_function(name: Name, mut facts: Facts) -> Facts {
    facts.required |= match intrinsics::class(name) {
        Some(Class::MaybeVolatile) if facts.allowed.contains(Effects::READ) => OPAQUE,
        Some(Class::Tied) => DISTINCT,
        Some(Class::Anchored) => OPAQUE,
        _ => Effects::empty(),
    };
    // What a call says of itself holds only where it stands, so it cannot make up for its callee.
    if facts.allowed.intersects(OPAQUE | Effects::DIVERGE | Effects::UNWIND) {
        facts.allowed |= Effects::TRAP;
    }
    // What changes nothing must not make callers be looked at again.
    facts.required -= facts.allowed & Effects::TRAP;
    facts
}

/// Adds to `facts` what the function attribute `word` with these `arguments` says.
pub(crate) fn learn(word: &str, arguments: &str, facts: &mut Facts) {
    match word {
        "nounwind" => facts.allowed -= Effects::UNWIND,
        "willreturn" => facts.allowed -= Effects::DIVERGE,
        "speculatable" => facts.allowed -= Effects::TRAP,
        "readnone" => facts.allowed -= Effects::READ | Effects::WRITE,
        "readonly" => facts.allowed -= Effects::WRITE,
        // A later `memory` overrides an earlier one, so what any of them grants must count.
        "memory" => {
            let mut granted = Effects::empty();
            granted.set(Effects::READ, arguments.contains("read") || arguments.contains("write"));
            granted.set(Effects::WRITE, arguments.contains("write"));
            facts.allowed -= (Effects::READ | Effects::WRITE) - granted;
            facts.required |= granted;
        }
        "convergent" => facts.required |= Effects::CONVERGENT,
        // A coroutine may resume on another thread, where even a call that reads no memory differs.
        "optnone" | "naked" | "presplitcoroutine" => facts.hands_off = true,
        _ => {}
    }
}

/// What LLVM's table says of the intrinsic `name`.
pub(crate) fn of_intrinsic(name: Name) -> Option<Facts> {
    let text = name.stem().starts_with("@llvm.").then(|| name.to_string())?;
    let (intrinsic, mut facts) = (Intrinsic::named(&text)?, Facts::default());
    let split = |attribute: &'static str| attribute.split_once('(').unwrap_or((attribute, ""));
    for (word, arguments) in intrinsic.attributes().map(split) {
        learn(word, arguments, &mut facts);
        facts.required |= of_attribute(word);
    }
    for (_, attribute) in intrinsic.placed_attributes() {
        facts.required |= of_attribute(split(attribute).0);
    }
    Some(facts)
}
