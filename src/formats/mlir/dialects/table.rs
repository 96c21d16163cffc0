//! Reading a dialect file.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde::Deserialize;
use toml::Spanned;

use super::syntax::Syntax;
use super::{Entry, OpFlags, folders};
use crate::ir::{Atom, CastOp, Const, Effects, FloatOp, IntOp, OpSpec, Predicate, Role, Traits};

/// A mistake in a dialect file.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{line}:{column}: {message}")]
#[non_exhaustive]
pub struct TableError {
    /// The line, from 1.
    pub line: usize,
    /// The character within the line, from 1.
    pub column: usize,
    /// What is wrong.
    pub message: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    dialect: Option<String>,
    #[serde(default)]
    lenient: bool,
    #[serde(default)]
    op: Vec<Row>,
    #[serde(default)]
    rewritable: Vec<String>,
    /// They concern no op, and are read with the names of files.
    #[serde(default, rename = "extensions")]
    _extensions: BTreeMap<String, String>,
    // `Config` reads these, and here only their form is checked.
    #[serde(default, rename = "ods")]
    _ods: Vec<String>,
    #[serde(default, rename = "include")]
    _include: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Row {
    name: Spanned<Words>,
    syntax: Option<Spanned<String>>,
    #[serde(default)]
    types: BTreeMap<String, Spanned<String>>,
    effects: Option<Spanned<Words>>,
    #[serde(default)]
    terminator: bool,
    regions: Option<Spanned<String>>,
    #[serde(default)]
    isolated: bool,
    implicit_terminator: Option<String>,
    traits: Option<Spanned<Words>>,
    role: Option<Spanned<Words>>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a string of words or a list of strings")]
enum Words {
    Text(String),
    List(Vec<String>),
}

impl Words {
    fn list(&self) -> Vec<&str> {
        match self {
            Self::Text(text) => text.split_whitespace().collect(),
            Self::List(words) => words.iter().map(String::as_str).collect(),
        }
    }
}

struct Mistake(Range<usize>, String);

const EFFECTS: [(&str, Effects); 8] = [
    ("none", Effects::empty()),
    ("read", Effects::READ),
    ("write", Effects::WRITE),
    ("allocate", Effects::ALLOCATE),
    ("trap", Effects::TRAP),
    ("diverge", Effects::DIVERGE),
    ("unwind", Effects::UNWIND),
    ("convergent", Effects::CONVERGENT),
];

const REGION_KINDS: [(&str, Traits); 2] =
    [("cfg", Traits::empty()), ("graph", Traits::GRAPH_REGIONS)];

const TRAITS: [(&str, (Traits, OpFlags)); 10] = [
    ("annex", (Traits::ANNEX, OpFlags::empty())),
    ("commutative", (Traits::COMMUTATIVE, OpFlags::empty())),
    ("no-terminator", (Traits::NO_TERMINATOR, OpFlags::empty())),
    ("recursive-effects", (Traits::RECURSIVE_EFFECTS, OpFlags::empty())),
    ("leads-block", (Traits::LEADS_BLOCK, OpFlags::empty())),
    ("sealed", (Traits::SEALED, OpFlags::empty())),
    ("symbol-table", (Traits::empty(), OpFlags::SYMBOL_TABLE)),
    ("pins-block", (Traits::empty(), OpFlags::PINS_BLOCK)),
    ("touches-buffers", (Traits::empty(), OpFlags::TOUCHES_BUFFERS)),
    ("default-dialect", (Traits::empty(), OpFlags::DEFAULT_DIALECT)),
];

/// A comparison gets its predicate, and an access its addressing, from the op that has the role.
fn roles(addressing: Atom) -> Vec<(&'static str, Role)> {
    vec![
        ("none", Role::Other),
        ("constant", Role::Constant),
        ("undef", Role::Constant),
        ("poison", Role::Constant),
        ("zero", Role::Constant),
        ("add", Role::Int(IntOp::Add)),
        ("sub", Role::Int(IntOp::Sub)),
        ("mul", Role::Int(IntOp::Mul)),
        ("udiv", Role::Int(IntOp::UDiv)),
        ("sdiv", Role::Int(IntOp::SDiv)),
        ("urem", Role::Int(IntOp::URem)),
        ("srem", Role::Int(IntOp::SRem)),
        ("and", Role::Int(IntOp::And)),
        ("or", Role::Int(IntOp::Or)),
        ("xor", Role::Int(IntOp::Xor)),
        ("shl", Role::Int(IntOp::Shl)),
        ("lshr", Role::Int(IntOp::LShr)),
        ("ashr", Role::Int(IntOp::AShr)),
        ("umin", Role::Int(IntOp::UMin)),
        ("smin", Role::Int(IntOp::SMin)),
        ("umax", Role::Int(IntOp::UMax)),
        ("smax", Role::Int(IntOp::SMax)),
        ("fadd", Role::Float(FloatOp::Add)),
        ("fsub", Role::Float(FloatOp::Sub)),
        ("fmul", Role::Float(FloatOp::Mul)),
        ("fdiv", Role::Float(FloatOp::Div)),
        ("frem", Role::Float(FloatOp::Rem)),
        ("fneg", Role::Float(FloatOp::Neg)),
        ("icmp", Role::IntCompare(Predicate::empty())),
        ("fcmp", Role::FloatCompare(Predicate::empty())),
        ("zext", Role::Cast(CastOp::Unsigned)),
        ("sext", Role::Cast(CastOp::Signed)),
        ("trunc", Role::Cast(CastOp::Unsigned)),
        ("fpcast", Role::Cast(CastOp::Float)),
        ("fptoui", Role::Cast(CastOp::FloatToUnsigned)),
        ("fptosi", Role::Cast(CastOp::FloatToSigned)),
        ("uitofp", Role::Cast(CastOp::UnsignedToFloat)),
        ("sitofp", Role::Cast(CastOp::SignedToFloat)),
        ("bitcast", Role::Cast(CastOp::Bits)),
        ("select", Role::Select),
        ("freeze", Role::Freeze),
        ("offset", Role::Offset),
        ("alloca", Role::Alloca),
        ("load", Role::Load { addressing }),
        ("store", Role::Store { addressing, value: 0 }),
        ("call", Role::Call),
        ("function", Role::Function),
        ("return", Role::Return),
        ("jump", Role::Jump),
        ("branch", Role::Branch),
        ("switch", Role::Switch),
        ("closure", Role::Closure),
        ("indirect-jump", Role::IndirectJump),
        ("lifetime", Role::Lifetime),
        ("unreachable", Role::Unreachable),
        ("if", Role::If),
        ("choice", Role::Choice),
        ("for", Role::For { signed: true }),
        ("while", Role::While),
        ("condition", Role::Condition),
        ("yield", Role::Yield),
    ]
}

fn look_up<T: Copy>(
    choices: &[(&str, T)],
    word: &str,
    what: &str,
    span: Range<usize>,
) -> Result<T, Mistake> {
    let found = choices.iter().find(|(name, _)| *name == word).map(|&(_, value)| value);
    found.ok_or_else(|| {
        let names = choices.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ");
        Mistake(span, format!("`{word}` is not {what}; choose from {names}"))
    })
}

/// The entries that the text of a dialect file describes, and its list `rewritable`.
pub(super) fn read(text: &str) -> Result<(Vec<Entry>, Vec<String>), TableError> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    let table = toml::from_str::<Table>(text)
        .map_err(|error| Mistake(error.span().unwrap_or_default(), error.message().to_owned()));
    table.and_then(|table| Ok((table.entries()?, table.rewritable))).map_err(
        |Mistake(span, message)| {
            let before = text.get(..span.start).unwrap_or(text);
            let line = before.rsplit('\n').next().unwrap_or(before);
            TableError {
                line: before.split('\n').count(),
                column: line.chars().count() + 1,
                message,
            }
        },
    )
}

impl Table {
    fn entries(&self) -> Result<Vec<Entry>, Mistake> {
        let (mut entries, mut seen) = (Vec::new(), FxHashSet::default());
        for row in &self.op {
            for entry in self.entries_of(row)? {
                let name = entry.kind.name();
                if !seen.insert(name) {
                    return Err(Mistake(row.name.span(), format!("`{name}` is described twice")));
                }
                entries.push(entry);
            }
        }
        Ok(entries)
    }

    fn qualified(&self, name: &str) -> String {
        match &self.dialect {
            Some(dialect) if !name.starts_with(&format!("{dialect}.")) => {
                format!("{dialect}.{name}")
            }
            _ => name.to_owned(),
        }
    }

    fn entries_of(&self, row: &Row) -> Result<Vec<Entry>, Mistake> {
        let (syntax, effects) = (row.syntax()?, row.effects()?);
        let (traits, mut flags) = row.traits()?;
        flags.set(OpFlags::LENIENT, self.lenient || row.syntax.is_none());
        let names = row.name.get_ref().list();
        let role_words = row.role_words(names.len())?;
        let entry = |(name, role_word): (&str, &str)| {
            let name = self.qualified(name);
            let Some((dialect, _)) = name.split_once('.') else {
                let message = format!("`{name}` needs a dialect, as in `toy.{name}`");
                return Err(Mistake(row.name.span(), message));
            };
            let span = row.role.as_ref().map_or(0..0, Spanned::span);
            let role = look_up(&roles(Atom::new(dialect)), role_word, "a role", span)?;
            let mut spec = OpSpec::new(&name).effects(effects).traits(traits).role(role);
            if let Some(folder) = folders::of(&name) {
                spec = spec.fold(folder);
            }
            Ok(Entry {
                kind: spec.register(),
                syntax: syntax.clone(),
                flags,
                implicit_terminator: row.implicit_terminator.as_ref().map(|op| self.qualified(op)),
                implied: implied_constant(role_word),
                definition: None,
                fallback: None,
            })
        };
        names.into_iter().zip(role_words).map(entry).collect()
    }
}

fn implied_constant(role_word: &str) -> Option<Const> {
    match role_word {
        "undef" => Some(Const::Undef),
        "poison" => Some(Const::Poison),
        "zero" => Some(Const::Zero),
        _ => None,
    }
}

impl Row {
    fn syntax(&self) -> Result<Arc<Syntax>, Mistake> {
        let mut syntax = match &self.syntax {
            Some(text) => {
                Arc::new(Syntax::parse(text.get_ref()).map_err(|why| Mistake(text.span(), why))?)
            }
            None => Syntax::usual(),
        };
        for (group, rules) in &self.types {
            let added = Arc::make_mut(&mut syntax).add_rules(group, rules.get_ref());
            added.map_err(|why| Mistake(rules.span(), why))?;
        }
        Ok(syntax)
    }

    fn effects(&self) -> Result<Effects, Mistake> {
        let Some(words) = &self.effects else { return Ok(Effects::all()) };
        let effect = |word| look_up(&EFFECTS, word, "an effect", words.span());
        words.get_ref().list().into_iter().map(effect).collect()
    }

    fn traits(&self) -> Result<(Traits, OpFlags), Mistake> {
        let (mut traits, mut flags) = (Traits::empty(), OpFlags::empty());
        traits.set(Traits::TERMINATOR, self.terminator);
        traits.set(Traits::ISOLATED, self.isolated);
        if let Some(kind) = &self.regions {
            traits |= look_up(&REGION_KINDS, kind.get_ref(), "a kind of region", kind.span())?;
        }
        if let Some(words) = &self.traits {
            for word in words.get_ref().list() {
                let found = look_up(&TRAITS, word, "a trait", words.span())?;
                traits |= found.0;
                flags |= found.1;
            }
        }
        Ok((traits, flags))
    }

    /// One role for each of `count` names.
    fn role_words(&self, count: usize) -> Result<Vec<&str>, Mistake> {
        if count == 0 {
            return Err(Mistake(self.name.span(), "the op needs a name".to_owned()));
        }
        let Some(words) = &self.role else { return Ok(vec!["none"; count]) };
        match words.get_ref().list() {
            roles if roles.len() == count => Ok(roles),
            roles if roles.len() == 1 => Ok(roles.repeat(count)),
            roles => Err(Mistake(
                words.span(),
                format!("{} roles are given for {count} ops", roles.len()),
            )),
        }
    }
}
