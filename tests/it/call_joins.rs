//! The entry facts of functions with many callers, under edits.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use nestdb::Database;
use nestdb::phase::{CallAnalysis, CallFacts, Rewriter, Transfer};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

/// The bits of all constants that are passed on the way to a function. It counts its own work.
#[derive(Default)]
struct PassedBits {
    joins: AtomicUsize,
    transfers: AtomicUsize,
}

impl CallAnalysis for PassedBits {
    type Fact = u64;

    fn name(&self) -> &str {
        "passed-bits"
    }

    fn top(&self) -> u64 {
        u64::MAX
    }

    fn join(&self, fact: &mut u64, other: &u64) -> bool {
        self.joins.fetch_add(1, Ordering::Relaxed);
        std::mem::replace(fact, *fact | other) != *fact
    }

    fn transfer(&self, unit: &Rewriter<'_>, facts: &CallFacts<'_, u64>) -> Transfer<u64> {
        self.transfers.fetch_add(1, Ordering::Relaxed);
        let (body, own) = (unit.input(), Some(*facts.entry()).filter(|&it| it != u64::MAX));
        let calls = body.all_ops().filter_map(|op| {
            let callee = unit.env().name(body.callee(op)?);
            Some((callee, body.at(op).operand(1).as_int()?.to_u128()? as u64 | own.unwrap_or(0)))
        });
        Transfer::new(Some(u64::MAX), calls.collect())
    }
}

/// Whether a function is public, and the callee and the argument of each of its calls.
type Function = (bool, Vec<(usize, u64)>);

fn module(functions: &[Function]) -> String {
    let define = |(index, (is_public, calls)): (usize, &Function)| {
        let linkage = if *is_public { "" } else { "internal " };
        let call = |(callee, bits): &(usize, u64)| format!("  call void @f{callee}(i64 {bits})\n");
        format!(
            "define {linkage}void @f{index}(i64 %x) {{\n{}  ret void\n}}\n",
            String::from_iter(calls.iter().map(call))
        )
    };
    functions.iter().enumerate().map(define).collect()
}

fn naive_entries(functions: &[Function]) -> Vec<Option<u64>> {
    let mut entries =
        Vec::from_iter(functions.iter().map(|(is_public, _)| is_public.then_some(u64::MAX)));
    for _ in 0..functions.len() {
        for (caller, (is_public, calls)) in functions.iter().enumerate() {
            let Some(own) = entries[caller].map(|it| if *is_public { 0 } else { it }) else {
                continue;
            };
            for &(callee, bits) in calls {
                *entries[callee].get_or_insert(0) |= bits | own;
            }
        }
    }
    entries
}

#[test]
fn after_any_edits_an_entry_is_the_join_of_all_calls() {
    const COUNT: usize = 9;
    let mut rng = SmallRng::seed_from_u64(0);
    let (mut functions, mut db) = (vec![Function::default(); COUNT], Database::new());
    let (file, analysis) = (db.load("a.ll", "").unwrap(), Arc::new(PassedBits::default()));
    for _ in 0..300 {
        for _ in 0..rng.random_range(1..3) {
            let calls = (0..rng.random_range(0..4))
                .map(|_| (rng.random_range(0..COUNT), 1 << rng.random_range(0..40)));
            let calls = calls.collect();
            functions[rng.random_range(0..COUNT)] = (rng.random_bool(0.3), calls);
        }
        file.replace(&mut db, module(&functions)).unwrap();
        let entries =
            file.units(&db).iter().map(|&it| file.project(&db).entry(&db, &analysis, it).copied());
        assert_eq!(Vec::from_iter(entries), naive_entries(&functions), "{}", module(&functions));
    }
}

#[test]
fn an_edit_of_one_caller_in_a_thousand_costs_a_few_joins() {
    let callers = (1..=1000).map(|bits| (true, vec![(0, bits)]));
    let mut functions: Vec<Function> = [Function::default()].into_iter().chain(callers).collect();
    let (mut db, analysis) = (Database::new(), Arc::new(PassedBits::default()));
    let file = db.load("a.ll", module(&functions)).unwrap();
    // The entry of the callee, and the joins and transfers that it took.
    let solve = |db: &Database| {
        let entry = file.project(db).entry(db, &analysis, file.units(db)[0]).copied();
        (entry, [&analysis.joins, &analysis.transfers].map(|it| it.swap(0, Ordering::Relaxed)))
    };
    assert_eq!(solve(&db).0, Some(1023));
    for (bits, expected, most_transfers) in [(7, 1023, 1), (1024, 2047, 2), (7, 1023, 2)] {
        functions[500].1[0].1 = bits;
        file.replace(&mut db, module(&functions)).unwrap();
        let (entry, [joins, transfers]) = solve(&db);
        assert_eq!(entry, Some(expected));
        assert!(joins <= 12 && transfers <= most_transfers, "{joins} joins, {transfers} transfers");
    }
}
