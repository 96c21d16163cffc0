//! Which functions a module needs, and who may call them.

mod external;

use super::parser::shapes;
use super::{Spirv, names};
use crate::ir::Body;
use crate::source::{Definition, ExternalSymbol, Linkage, Root, Symbol, UnitEnv, UnitText};

impl Linkage for Spirv {
    fn symbol(&self, body: &Body, env: &UnitEnv<'_>) -> Symbol {
        let mut symbol = Symbol::default();
        let Some(function) = body.first_op(body.top()) else {
            // The slots of the head hold its entry points and exports.
            symbol.keeps = Some(env.slots().to_vec());
            return symbol;
        };
        // An unknown instruction could refer to any function, and a decoration could export this one.
        if env.definition_count(names::any_guess()) == 0 && !shapes::is_fixed(body.shape(function))
        {
            symbol.root = Root::No;
        }
        let linked = env.own_name().and_then(|id| names::globals(env).linked.get(&id));
        if let Some(&(name, definition)) = linked {
            (symbol.external_name, symbol.definition) = (Some(name), definition);
        }
        let has_code = body.function().is_some();
        symbol.is_internal = has_code && symbol.root == Root::No && linked.is_none();
        symbol.is_exact = symbol.is_internal || has_code && symbol.definition == Definition::Strong;
        symbol
    }

    fn is_plain_parameter(&self, _: &Body, _: usize) -> bool {
        true
    }

    fn external_symbols(
        &self,
        unit: UnitText<'_>,
        _: &Body,
        env: &UnitEnv<'_>,
    ) -> Vec<ExternalSymbol> {
        external::symbols(*self, unit, env)
    }
}
