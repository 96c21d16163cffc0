//! The states that a unit's body goes through.

// Salsa generates constructors without documentation.
#![allow(missing_docs)]

use std::sync::Arc;

use super::{Db, Unit};
use crate::debug::debug_briefly;
use crate::ir::Body;

/// One state of a unit's body: as read, or as some phase left it. Analyses are queries on it.
#[salsa::tracked(constructor = with_content)]
pub struct Version<'db> {
    /// The unit whose slot table and names the body goes with.
    #[returns(copy)]
    pub unit: Unit,
    #[tracked]
    content: Content<'db>,
}

impl std::fmt::Debug for Version<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Version({:?})", salsa::plumbing::AsId::as_id(self))
    }
}

#[derive(Clone, PartialEq, Eq, salsa::SalsaValue)]
pub enum Content<'db> {
    Held(Arc<Body>),
    Derived(Derivation<'db>),
}

debug_briefly!(Content<'_> {});

/// A pure function from a version to a different compact body, or to nothing.
pub(crate) type Transform =
    Arc<dyn for<'db> Fn(&'db dyn Db, Version<'db>) -> Option<Body> + Send + Sync>;

#[salsa::input]
pub struct Transformer {
    transform: Transform,
}

/// A transformer and its input. A struct, since salsa would intern several arguments and later
/// reclaim them, which reruns queries that nothing had invalidated.
#[salsa::tracked]
pub struct Derivation<'db> {
    #[returns(copy)]
    input: Version<'db>,
    #[returns(copy)]
    transformer: Transformer,
}

/// Bodies between two phases would be most of a database's memory, and are needed again only if their
/// unit is redone anyway. So salsa keeps what they depend on, and drops all but a few of them.
#[salsa::tracked(lru = 32)]
fn derive<'db>(db: &'db dyn Db, derivation: Derivation<'db>) -> Option<Arc<Body>> {
    derivation.transformer(db).transform(db)(db, derivation.input(db)).map(Arc::new)
}

impl<'db> Version<'db> {
    pub(crate) fn create(db: &'db dyn Db, unit: Unit, body: Arc<Body>) -> Self {
        Self::with_content(db, unit, Content::Held(body))
    }

    /// The body, which is compact.
    pub fn body(self, db: &'db dyn Db) -> &'db Arc<Body> {
        match self.content(db) {
            Content::Held(body) => body,
            Content::Derived(derivation) => {
                derive(db, *derivation).as_ref().unwrap_or_else(|| derivation.input(db).body(db))
            }
        }
    }

    /// What `transformer` makes of this version, unless it leaves it alone.
    pub(crate) fn transformed(self, db: &'db dyn Db, transformer: Transformer) -> Option<Self> {
        let derivation = Derivation::new(db, self, transformer);
        derive(db, derivation).as_ref()?;
        Some(Self::with_content(db, self.unit(db), Content::Derived(derivation)))
    }
}
