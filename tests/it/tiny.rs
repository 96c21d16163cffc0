//! The example language: its compiler with clang, and its server over standard input and output.

use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use lsp_server::{Message, Notification, Request};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use serde_json::{Value, json};

use crate::support::{run, tool};

/// `cargo test` builds the examples, unless it is told to build one test alone.
fn tiny() -> Option<PathBuf> {
    let path = Path::new(env!("CARGO_BIN_EXE_nestdb"))
        .with_file_name("examples")
        .join(format!("tiny{}", std::env::consts::EXE_SUFFIX));
    assert!(path.exists() || std::env::var_os("CI").is_none(), "the example was not built");
    path.exists().then_some(path)
}

#[test]
fn clang_builds_what_the_compiler_writes() {
    let (Some(tiny), Some(clang), folder) =
        (tiny(), tool("clang-22"), tempfile::tempdir().unwrap())
    else {
        return;
    };
    let out = folder.path().to_str().unwrap();
    let [primes, library] = ["primes", "library"]
        .map(|it| format!("{}/examples/tiny/{it}.tiny", env!("CARGO_MANIFEST_DIR")));
    let built = run(tiny, &["build", out, &primes, &library], "");
    assert_eq!((built.status, &*built.err), (0, ""));
    let [primes, library, program] =
        ["primes.ll", "library.ll", "primes"].map(|name| format!("{out}/{name}"));
    assert!(std::fs::read_to_string(&primes).unwrap().contains("!DILocation(line: 20, column: 13"));
    let linked = run(clang, &["-Wno-override-module", &primes, &library, "-o", &program], "");
    assert_eq!((linked.status, &*linked.err), (0, ""));
    assert_eq!(
        run(program, &[], "").text().replace('\n', " "),
        "2 3 5 7 11 13 17 19 23 29 31 37 41 43 47 15 "
    );
}

const MAIN: &str = "extern fn limit();
pub fn main() {
    var größe = limit(); var unset;
    var cells[4];
    if größe > 9 { cells[größe] = unset; }
    return 1 / (größe - 8) + größe % 100;
}
";

struct Server {
    process: Child,
    output: BufReader<ChildStdout>,
}

impl Server {
    fn start() -> Option<Self> {
        let mut command = Command::new(tiny()?);
        let mut process =
            command.arg("serve").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut server = Self { output: BufReader::new(process.stdout.take().unwrap()), process };
        server.exchange("initialize", json!({"capabilities": {}}), 1);
        server.exchange("initialized", json!({}), 0);
        Some(server)
    }

    /// Sends a message, and gives the last of that many replies.
    fn exchange(&mut self, method: &str, params: Value, replies: usize) -> Value {
        let message: Message =
            match ["initialize", "textDocument/inlayHint", "shutdown"].contains(&method) {
                true => Request::new(1.into(), method.to_owned(), params).into(),
                false => Notification::new(method.to_owned(), params).into(),
            };
        message.write(self.process.stdin.as_mut().unwrap()).unwrap();
        json!((0..replies).map(|_| Message::read(&mut self.output).unwrap()).last())
    }

    fn stop(mut self) {
        self.exchange("shutdown", Value::Null, 1);
        self.exchange("exit", Value::Null, 0);
        assert!(self.process.wait().unwrap().success());
    }
}

fn open(uri: &str, text: &str) -> Value {
    json!({"textDocument": {"uri": uri, "text": text}})
}

fn change(range: Value, text: &str) -> Value {
    json!({"textDocument": {"uri": "a"}, "contentChanges": [{"range": range, "text": text}]})
}

#[test]
fn the_server_shows_lints_and_hints_in_its_own_source_and_across_files() {
    let Some(mut server) = Server::start() else { return };
    let mut exchange = |method, params, replies| server.exchange(method, params, replies);
    let codes = |published: Value| {
        let found = published["params"]["diagnostics"].as_array().unwrap().iter();
        let start = |it: &Value| {
            format!("{}:{}", it["range"]["start"]["line"], it["range"]["start"]["character"])
        };
        found
            .map(|it| format!("{} {}", start(it), it["code"].as_str().unwrap()))
            .collect::<Vec<_>>()
            .join(", ")
    };
    let range = |line, start, end| json!({"start": {"line": line, "character": start}, "end": {"line": line, "character": end}});
    exchange("textDocument/didOpen", open("a", "pub fn limit() {\n    return 8;\n}\n"), 1);
    assert_eq!(
        codes(exchange("textDocument/didOpen", open("b", MAIN), 2)),
        "4:7 constant-condition, 4:34 unreachable-code, 5:11 division-by-zero, 5:29 useless-remainder"
    );
    assert_eq!(
        codes(exchange("textDocument/didChange", change(range(1, 11, 12), "400"), 2)),
        "4:7 constant-condition, 4:19 out-of-bounds, 4:34 uninitialized-read"
    );
    let hints = exchange(
        "textDocument/inlayHint",
        json!({"textDocument": {"uri": "b"}, "range": range(2, 0, 9)}),
        1,
    );
    assert_eq!(
        (&hints["result"][0]["position"], &hints["result"][0]["label"]),
        (&range(2, 23, 0)["start"], &json!("= 400"))
    );
    assert!(
        codes(exchange("textDocument/didChange", change(range(0, 13, 13), "x"), 2))
            .starts_with("0:10 link-mismatch")
    );
    server.stop();
}

/// One line that defines one of a few names, and may use another.
fn random_item(rng: &mut SmallRng) -> String {
    let [name, other] = [(); 2].map(|()| ["a", "b", "größe"].choose(rng).unwrap());
    let (visibility, number) = (["", "pub "].choose(rng).unwrap(), rng.random_range(0..3));
    match rng.random_range(0..7) {
        0 => format!("var {} = {number};\n", ["v", "v", "v", name].choose(rng).unwrap()),
        1 => format!("{visibility}fn {name}(x) {{ return 1 / v; }}\n"),
        2 | 3 => format!("{visibility}fn {name}(x) {{ return 6 / x + {other}({number}); }}\n"),
        4 => format!("{visibility}fn {name}(x) {{ return {number}; }}\n"),
        5 => format!("{visibility}fn {name}(x) {{ return 1 / {other}(x); }}\n"),
        _ => "// Nothing.\n".to_owned(),
    }
}

#[test]
fn after_any_edits_the_server_says_what_it_says_of_a_new_file() {
    let Some((mut edited, mut fresh)) = Server::start().zip(Server::start()) else { return };
    let (mut rng, mut lines, mut warned) = (SmallRng::seed_from_u64(0), Vec::<String>::new(), 0);
    edited.exchange("textDocument/didOpen", open("a", ""), 1);
    for _ in 0..300 {
        let start = rng.random_range(0..=lines.len());
        let end = lines.len().min(start + rng.random_range(0..3) + usize::from(lines.len() > 5));
        let new = Vec::from_iter((0..rng.random_range(0..4)).map(|_| random_item(&mut rng)));
        let range =
            json!({"start": {"line": start, "character": 0}, "end": {"line": end, "character": 0}});
        let found = edited.exchange("textDocument/didChange", change(range, &new.concat()), 1);
        lines.splice(start..end, new);
        let text = lines.concat();
        assert_eq!(found, fresh.exchange("textDocument/didOpen", open("a", &text), 1), "{text}");
        warned += usize::from(found.to_string().contains("division-by-zero"));
    }
    assert!(warned > 5);
    edited.stop();
    fresh.stop();
}
