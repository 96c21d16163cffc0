//! The language server beside `mlir-lsp-server`, on SQLite as MLIR, and in a large workspace.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Instant;

use serde_json::{Value, json};

use crate::measure::{NESTDB, median, report_share, report_speed, text};
use crate::projects::folder;
use crate::workloads::workload;

const QUERIES: [&str; 2] = ["hover", "definition"];

/// A server with one file open, and the cursor on an operand in it.
struct Editor {
    server: Child,
    input: BufReader<ChildStdout>,
    uri: String,
    version: usize,
    line: usize,
    column: usize,
    /// The operand as it is written now.
    operand: String,
}

impl Editor {
    /// Starts a server and opens the file. Also gives the seconds until its diagnostics came.
    fn open(command: &[&str]) -> (Self, f64) {
        Self::open_in(command, &workload("sqlite.mlir"), None)
    }

    fn open_in(command: &[&str], path: &Path, root: Option<&Path>) -> (Self, f64) {
        let source = std::fs::read_to_string(path).unwrap();
        let (line, column, operand) = operand_after(&source, source.lines().count() / 2);
        let mut server = Command::new(command[0]);
        server.args(&command[1..]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut server = server.spawn().expect("the server is installed; see .ci/install");
        let input = BufReader::new(server.stdout.take().unwrap());
        let uri = format!("file://{}", text(path));
        let root = root.map(|root| format!("file://{}", text(root)));
        let mut editor = Self { server, input, uri, version: 0, line, column, operand };
        editor.request(
            "initialize",
            json!({ "processId": null, "rootUri": root, "capabilities": {} }),
        );
        editor.send(json!({ "method": "initialized", "params": {} }));

        let document =
            json!({ "uri": editor.uri, "languageId": "mlir", "version": 0, "text": source });
        let (errors, seconds) = editor.synchronise("didOpen", json!({ "textDocument": document }));
        assert_eq!(errors, 0, "{command:?} finds errors");
        (editor, seconds)
    }

    /// Gives the time at which the message began to be written.
    fn send(&mut self, mut message: Value) -> Instant {
        message["jsonrpc"] = "2.0".into();
        let content = message.to_string();
        let message = format!("Content-Length: {}\r\n\r\n{content}", content.len());
        let start = Instant::now();
        self.server.stdin.as_ref().unwrap().write_all(message.as_bytes()).unwrap();
        start
    }

    /// Sends a message. Gives the first reply that `is_awaited`, and the seconds until it came.
    fn exchange(&mut self, message: Value, is_awaited: impl Fn(&Value) -> bool) -> (Value, f64) {
        let start = self.send(message);
        let reply = std::iter::repeat_with(|| self.receive()).find(is_awaited).unwrap();
        (reply, start.elapsed().as_secs_f64())
    }

    fn receive(&mut self) -> Value {
        let headers =
            self.input.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty());
        let lengths =
            headers.filter_map(|line| line.strip_prefix("Content-Length: ")?.parse().ok());
        let mut content = vec![0; lengths.last().expect("the server is still running")];
        self.input.read_exact(&mut content).unwrap();
        serde_json::from_slice(&content).unwrap()
    }

    fn request(&mut self, method: &str, params: Value) -> f64 {
        let request = json!({ "id": 1, "method": method, "params": params });
        let (reply, seconds) = self.exchange(request, |reply| reply["id"] == 1);
        assert!(!reply["result"].is_null() && reply["result"] != json!([]), "{method}: {reply}");
        seconds
    }

    /// Gives the number of errors in the new version, and the seconds until they came.
    fn synchronise(&mut self, method: &str, params: Value) -> (usize, f64) {
        let version = self.version;
        let message = json!({ "method": format!("textDocument/{method}"), "params": params });
        let (reply, seconds) =
            self.exchange(message, |reply| reply["params"]["version"] == version);
        let diagnostics = reply["params"]["diagnostics"].as_array().unwrap();
        (diagnostics.iter().filter(|found| found["severity"] == 1).count(), seconds)
    }

    fn position(&self, offset: usize) -> Value {
        json!({ "line": self.line, "character": self.column + offset })
    }

    /// The median seconds of a request at the cursor.
    fn query(&mut self, method: &str) -> f64 {
        let (document, context) =
            (json!({ "uri": self.uri }), json!({ "includeDeclaration": true }));
        let params =
            json!({ "textDocument": document, "position": self.position(1), "context": context });
        median(
            (0..21)
                .map(|_| self.request(&format!("textDocument/{method}"), params.clone()))
                .collect(),
        )
    }

    /// The median seconds of `count` edits, which break the operand and repair it in turn.
    /// Each breaks it with another name, so that no result can be used again.
    fn edits(&mut self, count: usize) -> f64 {
        let original = self.operand.clone();
        let times = (0..count).map(|index| {
            self.version += 1;
            let breaks = index % 2 == 0;
            let new = if breaks { format!("%undefined_{}", self.version) } else { original.clone() };
            let range = json!({ "start": self.position(0), "end": self.position(self.operand.len()) });
            let document = json!({ "uri": self.uri, "version": self.version });
            let params = json!({ "textDocument": document, "contentChanges": [{ "range": range, "text": new }] });
            let (errors, seconds) = self.synchronise("didChange", params);
            assert_eq!(errors > 0, breaks, "wrong diagnostics");
            self.operand = new;
            seconds
        });
        median(times.collect())
    }

    /// The seconds of an edit that is sent as a whole new text.
    fn edit_whole_text(&mut self) -> f64 {
        self.version += 1;
        let text = std::fs::read_to_string(workload("sqlite.mlir")).unwrap() + "\n";
        let document = json!({ "uri": self.uri, "version": self.version });
        let params = json!({ "textDocument": document, "contentChanges": [{ "text": text }] });
        let (errors, seconds) = self.synchronise("didChange", params);
        assert_eq!(errors, 0, "wrong diagnostics");
        seconds
    }

    /// The mebibytes of a line in the server's status: `VmHWM` for the peak, or `VmRSS`.
    fn memory(&self, key: &str) -> f64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.server.id())).unwrap();
        let line = status.lines().find(|line| line.starts_with(key)).unwrap();
        line.split_whitespace().nth(1).unwrap().parse::<f64>().unwrap() / 1024.0
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        let _ = self.server.kill().and_then(|()| self.server.wait());
    }
}

/// The line, column and text of the first operand of an op with a result, from line `first` on.
fn operand_after(source: &str, first: usize) -> (usize, usize, String) {
    let mut lines = source.lines().enumerate().skip(first);
    let found = lines.find_map(|(number, line)| {
        let equals =
            line.find(" = ").filter(|_| line.is_ascii() && line.trim_start().starts_with('%'))?;
        let column = equals + line[equals..].find('%')?;
        let length = line[column + 1..].bytes().take_while(u8::is_ascii_alphanumeric).count();
        Some((number, column, line[column..=column + length].to_owned()))
    });
    found.expect("the workload has an operand")
}

pub fn latency() {
    let measure = |command: &[&str], edit: fn(&mut Editor) -> f64| {
        let (mut editor, open) = Editor::open(command);
        let queries = QUERIES.map(|method| editor.query(method));
        (open, queries, edit(&mut editor), editor.memory("VmHWM"))
    };
    let (open, queries, edit, peak) = measure(&[NESTDB, "lsp"], |editor| editor.edits(100));
    // It misapplies range edits to this file, and then stops early at a syntax error of its own making.
    let theirs = measure(&["mlir-lsp-server-22", "--log=error"], Editor::edit_whole_text);
    let (their_open, their_queries, their_edit, their_peak) = theirs;
    report_speed("sqlite.mlir in an editor: open", open, their_open);
    report_speed("sqlite.mlir in an editor: edit to diagnostics", edit, their_edit);
    for (method, (ours, theirs)) in QUERIES.iter().zip(queries.into_iter().zip(their_queries)) {
        report_speed(&format!("sqlite.mlir in an editor: {method}"), ours, theirs);
    }
    report_share("sqlite.mlir in an editor: peak memory", peak, their_peak, "MiB");
}

pub fn memory() {
    let (mut editor, _) = Editor::open(&[NESTDB, "lsp"]);
    editor.edits(100);
    let early = editor.memory("VmRSS");
    editor.edits(19_900);
    let work = "sqlite.mlir in an editor: memory after 20,000 edits, beside that after 100";
    report_share(work, editor.memory("VmRSS"), early, "MiB");
}

/// Each row sets a workspace of 1,000 files and 200 MB beside one of its files alone.
pub fn workspace() {
    const FILE_SIZE: usize = 200_000;
    let folder = folder("ll", FILE_SIZE);
    let measure = |root| {
        let (mut editor, open) = Editor::open_in(&[NESTDB, "lsp"], &folder.join("1.ll"), root);
        let cursor =
            json!({ "textDocument": { "uri": editor.uri }, "position": editor.position(1) });
        let hover = open + editor.request("textDocument/hover", cursor);
        let while_indexing = editor.edits(100);
        editor.request("workspace/symbol", json!({ "query": "f1_0" }));
        ([hover, while_indexing, editor.edits(100)], editor.memory("VmHWM"))
    };
    let ((ours, peak), (alone, _)) = (measure(Some(folder.as_path())), measure(None));
    let rows = ["open to first hover", "a keystroke while indexing", "a keystroke afterwards"];
    for (row, (ours, alone)) in rows.iter().zip(ours.into_iter().zip(alone)) {
        let work = format!("A workspace of 200 MB: {row}, beside the file alone");
        report_share(&work, ours * 1e6, alone * 1e6, "µs");
    }
    let size = (crate::projects::FILES * FILE_SIZE) as f64 / f64::from(1 << 20);
    report_share("A workspace of 200 MB: peak memory, beside its text", peak, size, "MiB");
}

/// Each row sets a keystroke in a file that is one function of 10 MB beside opening that file.
pub fn huge_function() {
    const SIZE: usize = 10_000_000;
    let llvm = |n: usize| {
        format!(
            "b{n}:\n  %a{n} = mul nsw i32 %v{n}, {n}\n  %s{n} = xor i32 %a{n}, %v{n}\n  \
             store i32 %s{n}, ptr %p\n  %v{0} = add i32 %s{n}, %v0\n  br label %b{0}\n",
            n + 1
        )
    };
    let mlir = |n: usize| {
        format!(
            "  %a{n} = arith.mulf %v{n}, %v0 : f32\n  %v{} = arith.addf %a{n}, %v{n} : f32\n",
            n + 1
        )
    };
    let function = |header: &str, step: &dyn Fn(usize) -> String, end: &dyn Fn(usize) -> String| {
        let (mut text, mut steps) = (header.to_owned(), 0);
        while text.len() < SIZE {
            (text, steps) = (text + &step(steps), steps + 1);
        }
        text + &end(steps)
    };
    let files = [
        (
            "huge.ll",
            function("define i32 @f(i32 %v0, ptr %p) {\n", &llvm, &|n| {
                format!("b{n}:\n  ret i32 %v{n}\n}}\n")
            }),
        ),
        (
            "huge.mlir",
            function("func.func @f(%v0: f32) -> f32 {\n", &mlir, &|n| {
                format!("  return %v{n} : f32\n}}\n")
            }),
        ),
    ];
    let folder = tempfile::tempdir().unwrap();
    for (name, source) in files {
        let path = folder.path().join(name);
        std::fs::write(&path, source).unwrap();
        let (mut editor, open) = Editor::open_in(&[NESTDB, "lsp"], &path, None);
        let work = format!("{name}, one function of 10 MB: a keystroke, beside opening");
        report_share(&work, editor.edits(20) * 1e3, open * 1e3, "ms");
    }
}
