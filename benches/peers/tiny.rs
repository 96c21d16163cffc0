//! A keystroke in the example language, up to fresh warnings.

use std::time::Instant;

use crate::measure::{median, report_share};
use crate::workspace::Workspace;

/// The line within a function and the column of one character, and two others for it, each with the
/// number of warnings that it gives.
struct Keystroke {
    line: usize,
    column: usize,
    texts: [(&'static str, usize); 2],
}

const IN_A_BODY: Keystroke = Keystroke { line: 2, column: 11, texts: [("7", 2), ("2", 0)] };
const IN_A_NAME: Keystroke = Keystroke { line: 0, column: 7, texts: [("g", 0), ("f", 0)] };

fn seconds(functions: usize, Keystroke { line, column, texts }: &Keystroke) -> f64 {
    let function = |n| {
        format!(
            "pub fn f{n}(x) {{\n    var y = x % 5;\n    if y > 2 {{\n        return half(y);\n    }}\n    return y;\n}}\n"
        )
    };
    let text =
        (0..functions).map(function).collect::<String>() + "fn half(x) {\n    return x / 2;\n}\n";
    let mut workspace = Workspace::new();
    workspace.set("a.tiny", Some(&text));
    assert!(workspace.findings(&workspace.documents["a.tiny"]).is_empty());
    let line = functions / 2 * 7 + line;
    let times = (0..201).map(|step| {
        let (start, (text, warnings)) = (Instant::now(), texts[step % 2]);
        let document = workspace.documents.get_mut("a.tiny").unwrap();
        document.edit(&mut workspace.db, Some([(line, *column), (line, column + 1)]), text);
        assert_eq!(workspace.findings(&workspace.documents["a.tiny"]).len(), warnings);
        start.elapsed().as_secs_f64()
    });
    median(times.collect())
}

pub fn run() {
    for (place, keystroke) in [("", IN_A_BODY), (" in a name", IN_A_NAME)] {
        let work = format!("Tiny: keystroke{place} to warnings among 10,000 functions, beside 100");
        report_share(
            &work,
            seconds(10_000, &keystroke) * 1e6,
            seconds(100, &keystroke) * 1e6,
            "µs",
        );
    }
}
