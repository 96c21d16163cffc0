//! When an edit renumbers other units, a function's printed text gets the new names in place.

use nestdb::testing::{Fixture, Log};
use rand::prelude::*;

/// Each `<N>` stands for a number that an edit may change.
const MODULE: &str = r#"%struct.anon.<0> = type { i32, i32 }
@.str.<1> = private constant [2 x i8] c"a\00"
@.str.<2> = private constant [2 x i8] c"b\00"

define i32 @f(i32 %x, ptr %p) #<3> !dbg !<4> {
entry:
  %c = icmp sgt i32 %x, 100, !dbg !<5>REMARK
  br i1 %c, label %big, label %done, !dbg !<6>

big:
  %q = getelementptr %struct.anon.<0>, ptr %p, i32 0, i32 1
  %a = call i32 @g(ptr @.str.<1>, double FLOAT) #<7>, !dbg !<5>
  %b = call i32 @g(ptr getelementptr (i8, ptr @.str.<2>, i64 1), double 1.0)LOCATION
  store i32 %a, ptr %q, !note !<8>
    #dbg_value(i32 %b, !<9>, !DIExpression(), !<6>)
  %t = add i32 %b, 0, !dbg !<6>
  br label %done

done:
  %r = phi i32 [ %t, %big ], [ 5, %entry ], !dbg !<5>
  ret i32 %r, !dbg !<6>
}

declare i32 @g(ptr, double)
@d = global double OTHER

attributes #<3> = { nounwind }
attributes #<7> = { cold }
!llvm.dbg.cu = !{!<10>}
!llvm.module.flags = !{!<11>}
!<10> = distinct !DICompileUnit(language: DW_LANG_C11, file: !<12>, emissionKind: FullDebug)
!<11> = !{i32 2, !"Debug Info Version", i32 3}
!<12> = !DIFile(filename: "a.c", directory: "")
!<4> = distinct !DISubprogram(name: "f", file: !<12>, type: !<13>, spFlags: DISPFlagDefinition, unit: !<10>)
!<13> = !DISubroutineType(types: !<8>)
!<5> = !DILocation(line: 1, scope: !<4>)
!<6> = !DILocation(line: 2, scope: !<4>)
!<8> = !{}
!<9> = !DILocalVariable(name: "b", scope: !<4>)
"#;

const NUMBER_COUNT: usize = 14;

/// What may stand for each placeholder. A comment, a call without a location and a number in
/// hexadecimal each need the printer.
const VARIANTS: [(&str, [&str; 2]); 5] = [
    ("REMARK", ["", " ; see @.str.1 and !5"]),
    ("LOCATION", [", !dbg !<5>", ""]),
    ("FLOAT", ["2.0", "0x3FB999999999999A"]),
    ("OTHER", ["1.0", "f0x3FB999999999999A"]),
    ("\n", ["\n", "\r\n"]),
];

fn module(numbers: &[usize], choices: [bool; VARIANTS.len()]) -> String {
    let mut text = MODULE.to_owned();
    for ((word, variants), is_second) in VARIANTS.into_iter().zip(choices) {
        text = text.replace(word, variants[usize::from(is_second)]);
    }
    let fill = |text: String, (index, number): (usize, &usize)| {
        text.replace(&format!("<{index}>"), &number.to_string())
    };
    numbers.iter().enumerate().fold(text, fill)
}

fn renamed(log: &Log) -> usize {
    log.counters().get("print").and_then(|counters| counters.get("renamed")).map_or(0, |&it| it)
}

#[test]
fn renumbering_neither_rewrites_nor_prints() {
    let from = |first| module(&Vec::from_iter(first..first + NUMBER_COUNT), Default::default());
    let log = Fixture::new("a.ll", from(0), "local").save(from(95)).run();
    assert_eq!((log.units_rewritten(), renamed(&log)), (0, 1), "{log}");
    log.assert_did_not_run("print", "f");
}

/// The fixture compares each run with a cold one.
#[test]
fn any_history_of_renumbering_ends_as_a_cold_run_does() {
    let mut total = 0;
    for (seed, pipeline) in (0..8).zip(["local", "full"].into_iter().cycle()) {
        let mut rng = SmallRng::seed_from_u64(seed);
        let mut numbers = Vec::from_iter(0..NUMBER_COUNT);
        let mut choices = [false; VARIANTS.len()];
        let mut fixture = Fixture::new("a.ll", module(&numbers, choices), pipeline);
        for _ in 0..25 {
            match rng.random_range(0..6) {
                0 => choices = choices.map(|_| rng.random_ratio(1, 4)),
                1 => *choices.choose_mut(&mut rng).unwrap() ^= true,
                2 => numbers.shuffle(&mut rng),
                _ => {
                    let (least, step) =
                        (*numbers.choose(&mut rng).unwrap(), rng.random_range(1..99));
                    numbers.iter_mut().filter(|it| **it >= least).for_each(|it| *it += step);
                }
            }
            total += renamed(&fixture.save(module(&numbers, choices)).run());
            assert!(!fixture.output().contains("%t = add"), "{}", fixture.messages());
        }
    }
    assert!(total > 30, "only {total} texts were renamed");
}
