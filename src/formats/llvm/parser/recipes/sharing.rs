//! Passing recipes between threads, each of which would otherwise learn most of them again.

use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;

use super::{Parser, Product, Recipe, Recipes, Slots, Variant};
use crate::ir::Shape;

/// All recipes are forgotten when there are this many, as floating-point constants can bring about.
const MAX_RECIPES: usize = 20_000;

/// Something for each pattern.
pub(super) type ByPattern<T> = FxHashMap<Box<[u8]>, T>;

/// What all threads have learned. Each asks here only for a line that is new to it.
fn shared() -> MutexGuard<'static, ByPattern<Recipe>> {
    static SHARED: LazyLock<Mutex<ByPattern<Recipe>>> = LazyLock::new(Mutex::default);
    SHARED.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn add<T>(known: &mut ByPattern<T>, pattern: &[u8], recipe: T) {
    if known.len() >= MAX_RECIPES {
        known.clear();
    }
    known.insert(pattern.into(), recipe);
}

/// Offers other threads the `recipe` of `pattern`, and the shape of one `variant`.
pub(super) fn share(pattern: &[u8], recipe: &Recipe, variant: Option<(Variant, Shape)>) {
    let mut shared = shared();
    if let Some(known) = shared.get_mut(pattern) {
        return known.add_variant(variant);
    }
    let mut copy = recipe.without_variants();
    copy.add_variant(variant);
    add(&mut shared, pattern, copy);
}

impl Recipe {
    fn without_variants(&self) -> Self {
        let product = match self.product {
            Product::Op(shape) => Product::Op(shape),
            Product::Variants(_) => Product::Variants(FxHashMap::default()),
            Product::Phi(ty) => Product::Phi(ty),
        };
        Self { names_result: self.names_result, steps: self.steps.clone(), product }
    }

    pub(super) fn add_variant(&mut self, variant: Option<(Variant, Shape)>) {
        if let Product::Variants(shapes) = &mut self.product {
            shapes.extend(variant);
        }
    }

    fn shape_of(&self, variant: &Variant) -> Option<Shape> {
        let Product::Variants(shapes) = &self.product else { return None };
        shapes.get(variant).copied()
    }
}

impl Parser<'_, '_> {
    /// Takes over the recipe of the scanned line, or else the shape of its variant, if only other threads
    /// know that. Tells whether it did.
    #[inline(never)]
    pub(super) fn take_over_recipe(&mut self, Recipes { known, line }: &mut Recipes) -> bool {
        let pattern = line.pattern();
        let Some(own) = known.get_mut(pattern) else {
            let theirs = shared().get(pattern).map(Recipe::without_variants);
            return theirs.map(|recipe| add(known, pattern, Some(recipe))).is_some();
        };
        let Some(own @ Recipe { product: Product::Variants(_), .. }) = own else { return false };
        let variant = self.variant(own, line, &mut Slots::new());
        let Some(variant) = variant.filter(|it| own.shape_of(it).is_none()) else { return false };
        let shape = shared().get(pattern).and_then(|it| it.shape_of(&variant));
        own.add_variant(shape.map(|shape| (variant, shape)));
        shape.is_some()
    }
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use crate::Database;
    use crate::formats::shortcuts::without_shortcuts;

    #[test]
    fn a_new_thread_reads_with_the_recipes_of_others_what_the_parser_reads() {
        let forms = [
            "%R = add i37 %x, N",
            "%R = getelementptr [N x i37], ptr @gN, i37 0, i37 N",
            "%R = call i37 @gN(ptr @gN, i37 %x) #N",
            "store i37 N, ptr @gN, !note !N",
            "%R = load i37, ptr inttoptr (i64 N to ptr)",
        ];
        let mut random = SmallRng::seed_from_u64(1);
        for _ in 0..100 {
            let mut text = String::from("define i37 @f(i37 %x) {\n");
            for result in 1..12 {
                let form = forms.choose(&mut random).unwrap().replace('R', &format!("r{result}"));
                let fill = |it| if it == 'N' { random.random_range('0'..'3') } else { it };
                text += &format!("  {}\n", String::from_iter(form.chars().map(fill)));
            }
            text += "  ret i37 %x\n}\n";
            let read = || {
                let db = Database::new();
                let unit = db.load("a.ll", text.clone()).unwrap().units(&db)[0];
                (
                    unit.body(&db).clone(),
                    unit.references(&db).to_vec(),
                    unit.source_map(&db).clone(),
                )
            };
            let found = std::thread::scope(|scope| scope.spawn(read).join().unwrap());
            assert_eq!(found, without_shortcuts(read), "{text}");
        }
    }
}
