//! A module whose definitions can be hashed and listed by their meaning.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::definitions::{Class, Definitions, Home, Part};
use super::digest::{Digest, hash, tagged};
use super::listing::{Code, Listing};
use super::scanner::{Meaning, Token};
use super::tokens::{Context, Tokenizer};
use super::twins::are_twins;
use crate::formats::lexer::{Notation, count_lines};
use crate::graph::{Components, Digraph};
use crate::source::{Db, File, Unit, in_parallel};

/// The most definitions that are listed below the one that uses them.
const MAX_DEPENDENCIES: usize = 1000;

/// What is known of a definition that is no symbol.
#[derive(Clone, Default)]
struct Resolved {
    /// What a use of it adds to the digest of its user.
    digest: Digest,
    /// Whether it is, or leads to, something that differs from others with the same content.
    has_identity: bool,
    /// The references and opaque names in it.
    uses: Vec<Meaning>,
}

/// The tokens of one definition.
pub(super) struct Tokens {
    index: u32,
    all: Vec<Token>,
    /// Where those of each part end.
    ends: SmallVec<[usize; 1]>,
}

pub(super) struct Module<'a> {
    file: File,
    pub(super) definitions: Definitions<'a>,
    resolved: Vec<Resolved>,
}

impl<'a> Module<'a> {
    pub(super) fn new(db: &dyn Db, file: File, definitions: Definitions<'a>) -> Self {
        let resolved = vec![Resolved::default(); definitions.all.len()];
        let mut module = Self { file, definitions, resolved };
        module.resolve(db);
        module
    }

    fn tokenizer<'s>(&'s self, db: &'s dyn Db, own: u32, context: Context) -> Tokenizer<'s, 'a> {
        Tokenizer { db, file: self.file, definitions: &self.definitions, own, context }
    }

    pub(super) fn tokens(&self, db: &dyn Db, index: u32, context: Context) -> Tokens {
        let parts = &self.definitions.all[index as usize].parts;
        let mut all = Vec::with_capacity(parts.iter().map(|part| part.range.len() / 3).sum());
        let tokenizer = self.tokenizer(db, index, context);
        let ends = parts.iter().map(|part| {
            tokenizer.read(part, &mut all);
            all.len()
        });
        Tokens { index, ends: ends.collect(), all }
    }

    /// Hashes the definitions that count by their content, each after those that it uses.
    fn resolve(&mut self, db: &dyn Db) {
        let is_wanted = |&index: &u32| {
            !matches!(self.definitions.all[index as usize].class, Class::Symbol | Class::Debug)
        };
        let wanted: Vec<u32> = (0..self.resolved.len() as u32).filter(is_wanted).collect();
        if wanted.is_empty() {
            return;
        }
        let mut tokens =
            in_parallel(db, &wanted, |db, &it| self.tokens(db, it, Context::Whole).all);
        self.tell_variables_apart(&wanted, &mut tokens);
        let node_of = |index: u32| wanted.partition_point(|&other| other < index) as u32;
        let mut edges = Vec::new();
        for (node, own) in (0..).zip(&tokens) {
            let uses = uses(own);
            edges.extend(references(&uses).map(|index| (node, node_of(index))));
            self.resolved[wanted[node as usize] as usize].uses = uses;
        }
        let components = Components::new(&Digraph::new(wanted.len(), &edges));
        for nodes in components.iter() {
            let members = nodes.iter().map(|&it| (wanted[it as usize], &tokens[it as usize][..]));
            self.resolve_component(&members.collect());
        }
    }

    /// Ends each variable with the count of the earlier ones that look like it.
    fn tell_variables_apart(&self, indices: &[u32], tokens: &mut [Vec<Token>]) {
        let mut counts: FxHashMap<u64, u64> = FxHashMap::default();
        for (&index, tokens) in indices.iter().zip(tokens) {
            let definition = &self.definitions.all[index as usize];
            if definition.class == Class::Variable {
                let stem = hash(definition.name.map_or("", |name| name.stem()).as_bytes());
                let looks = self.digest_of(tokens, |_| None).finish() ^ stem;
                let count = counts.entry(looks).and_modify(|count| *count += 1).or_default();
                let meaning = Meaning::Text(tagged(b'v', looks ^ *count));
                tokens.push(Token { span: Default::default(), meaning });
            }
        }
    }

    /// Hashes one definition, or several that use each other.
    fn resolve_component(&mut self, members: &FxHashMap<u32, &[Token]>) {
        let shallow = |index: u32| {
            self.digest_of(members[&index], |it| members.contains_key(&it).then_some(0))
        };
        let Some((_, root)) = members.keys().map(|&it| (shallow(it).finish(), it)).min() else {
            return;
        };
        // From a root that its content singles out, the order does not depend on that of the file.
        let (mut order, mut positions) = (vec![root], FxHashMap::from_iter([(root, 0)]));
        let (mut whole, mut has_identity) = (Digest::default(), false);
        for position in 0..members.len() {
            let index = order[position];
            let uses = &self.resolved[index as usize].uses;
            for used in references(uses).filter(|used| members.contains_key(used)) {
                positions.entry(used).or_insert_with(|| {
                    order.push(used);
                    order.len() as u64 - 1
                });
            }
            // LLVM merges no two nodes that lie on a cycle, whether or not they are called `distinct`.
            has_identity |= self.definitions.all[index as usize].class == Class::Distinct
                || references(uses).any(|used| members.contains_key(&used))
                || uses.iter().any(|&used| self.has_identity(used));
            let digest = self.digest_of(members[&index], |it| positions.get(&it).copied());
            match members.len() {
                1 => whole = digest,
                _ => whole.push(digest.finish()),
            }
        }
        for (position, index) in (0..).zip(order) {
            let is_alias = self.definitions.all[index as usize].class == Class::Alias;
            let resolved = &mut self.resolved[index as usize];
            resolved.has_identity = has_identity;
            resolved.digest = match is_alias && members.len() == 1 {
                true => whole,
                false => Digest::of([tagged(b'm', whole.finish() ^ position)]),
            };
        }
    }

    fn has_identity(&self, meaning: Meaning) -> bool {
        match meaning {
            Meaning::Reference(index) => self.resolved[index as usize].has_identity,
            _ => true,
        }
    }

    /// The digest of `tokens`. `pending` numbers the definitions that have none of their own yet.
    fn digest_of(&self, tokens: &[Token], pending: impl Fn(u32) -> Option<u64>) -> Digest {
        let mut digest = Digest::default();
        for token in tokens {
            match token.meaning {
                Meaning::Text(hash) => digest.push(hash),
                // LLVM numbers what has no written name, so the name's presence says nothing.
                Meaning::Binds(_) if self.definitions.notation == Notation::Llvm => {}
                Meaning::Binds(number) => digest.push(tagged(b'=', number.into())),
                Meaning::Local(number) => digest.push(tagged(b'%', number.into())),
                Meaning::Reference(index) => match pending(index) {
                    Some(position) => digest.push(tagged(b'p', position)),
                    None => digest.append(self.resolved[index as usize].digest),
                },
                Meaning::Opaque(_) => digest.push(tagged(b'?', 0)),
                Meaning::Silent => {}
            }
        }
        digest
    }

    /// Adds which of the things with an identity that `uses` lead to are one and the same.
    fn add_identities(&self, digest: &mut Digest, mut uses: Vec<Meaning>) {
        let mut numbers: FxHashMap<(bool, u64), u64> = FxHashMap::default();
        while let Some(used) = uses.pop() {
            let (key, inner) = match used {
                Meaning::Reference(index) if self.has_identity(used) => {
                    ((true, index.into()), &self.resolved[index as usize].uses[..])
                }
                Meaning::Opaque(name) => ((false, name), &[][..]),
                _ => continue,
            };
            let next = numbers.len() as u64;
            let number = *numbers.entry(key).or_insert(next);
            digest.push(tagged(b'#', number));
            if number == next {
                uses.extend(inner);
            }
        }
    }

    /// A hash that two definitions share only if they mean the same, whatever they are called.
    pub(super) fn digest(&self, db: &dyn Db, index: u32, context: Context) -> u64 {
        if self.definitions.all[index as usize].class == Class::Symbol {
            return self.digest_of_symbol(&self.tokens(db, index, context));
        }
        let mut digest = self.resolved[index as usize].digest;
        self.add_identities(&mut digest, vec![Meaning::Reference(index)]);
        digest.finish()
    }

    pub(super) fn digest_of_symbol(&self, tokens: &Tokens) -> u64 {
        let mut digest = self.digest_of(&tokens.all, |_| None);
        self.add_identities(&mut digest, uses(&tokens.all));
        digest.finish()
    }

    /// Whether a symbol of each module is [a twin](super::twins) of the other, with references that
    /// stand for the same. Then their digests are equal.
    pub(super) fn are_plainly_equal(db: &dyn Db, sides: [(&Self, u32); 2]) -> bool {
        let [Some(old), Some(new)] = sides.map(|(module, index)| module.unit_of(db, index)) else {
            return false;
        };
        let digest =
            |(module, index): (&Self, u32), unit| module.digest_of_references(db, index, unit);
        are_twins(db, [old, new])
            && digest(sides[0], old).is_some_and(|it| Some(it) == digest(sides[1], new))
    }

    /// The unit that is just this definition.
    fn unit_of(&self, db: &dyn Db, index: u32) -> Option<Unit> {
        match &self.definitions.all[index as usize].parts[..] {
            [Part { home: Home::Unit(unit), range, .. }] => {
                (*range == unit.source_map(db).content().range()).then_some(*unit)
            }
            _ => None,
        }
    }

    fn digest_of_references(&self, db: &dyn Db, index: u32, unit: Unit) -> Option<u64> {
        let mut meanings = self.tokenizer(db, index, Context::Whole).references(unit)?;
        let mut digest = Digest::of(meanings.iter().map(|&meaning| match meaning {
            Meaning::Text(hash) => hash,
            Meaning::Reference(index) => self.resolved[index as usize].digest.finish(),
            Meaning::Opaque(_) => tagged(b'?', 0),
            _ => 0,
        }));
        meanings.retain(is_use);
        self.add_identities(&mut digest, meanings);
        Some(digest.finish())
    }

    /// The lines of a definition, and of those that count as a part of it.
    pub(super) fn listing(&self, db: &dyn Db, tokens: &Tokens) -> Listing {
        let (index, code, uses) = (tokens.index, self.code(db, tokens), uses(&tokens.all));
        let mut seen = FxHashSet::from_iter([index]);
        let mut order: Vec<u32> = references(&uses).filter(|&it| seen.insert(it)).collect();
        let mut dependencies = Vec::new();
        while let Some(&used) =
            order.get(dependencies.len()).filter(|_| dependencies.len() < MAX_DEPENDENCIES)
        {
            let resolved = &self.resolved[used as usize];
            order.extend(references(&resolved.uses).filter(|&it| seen.insert(it)));
            let code = self.code(db, &self.tokens(db, used, Context::Whole));
            dependencies.push((resolved.digest.finish(), code));
        }
        Listing { code, dependencies }
    }

    fn code(&self, db: &dyn Db, tokens: &Tokens) -> Code {
        let (mut code, mut first) = (Code::default(), 0);
        let parts = &self.definitions.all[tokens.index as usize].parts;
        for (part, &end) in parts.iter().zip(&tokens.ends) {
            let digest = |used: u32| self.resolved[used as usize].digest.finish();
            let start = (part.range.start, self.line_of(db, part));
            code.add(part.text, start, &tokens.all[first..end], digest);
            first = end;
        }
        code
    }

    fn line_of(&self, db: &dyn Db, part: &Part<'_>) -> usize {
        match part.home {
            Home::Line(line) => line,
            Home::Unit(unit) | Home::Nested(unit, _) => {
                let start = self.file.start_of(db, unit).unwrap_or(0);
                self.file.line_at(db, start) + count_lines(&part.text[..part.range.start]) + 1
            }
        }
    }
}

fn is_use(meaning: &Meaning) -> bool {
    matches!(meaning, Meaning::Reference(_) | Meaning::Opaque(_))
}

fn uses(tokens: &[Token]) -> Vec<Meaning> {
    tokens.iter().map(|token| token.meaning).filter(is_use).collect()
}

fn references(uses: &[Meaning]) -> impl Iterator<Item = u32> {
    uses.iter().filter_map(|&used| match used {
        Meaning::Reference(index) => Some(index),
        _ => None,
    })
}
