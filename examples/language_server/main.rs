//! Another project's language server, built on `lsp-server` and reusing `nestdb::ide`.
//!
//! With `--stdio` it serves an editor. `cargo run --example language_server` starts that server as a
//! child process, and plays the editor.

mod server;

use std::env;
use std::error::Error;
use std::io::BufReader;
use std::process::{ChildStdin, ChildStdout, Command, Stdio};

use lsp_server::{Message, Notification, Request, Response};
use serde_json::{Value, json};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const URI: &str = "file:///example.ll";

const TEXT: &str = "\
define i32 @f(i1 %c) {
entry:
  %x = add i32 1, 2
  br i1 %c, label %spin, label %done
spin:
  br label %spin
done:
  ret i32 %x
}
";

struct Editor {
    to_server: ChildStdin,
    from_server: BufReader<ChildStdout>,
    requests: i32,
}

impl Editor {
    fn request(&mut self, method: &str, params: Value) -> Result<Value> {
        self.requests += 1;
        let request = Request::new(self.requests.into(), method.to_owned(), params);
        Message::from(request).write(&mut self.to_server)?;
        match Message::read(&mut self.from_server)? {
            Some(Message::Response(Response { response_result: Ok(result), .. })) => Ok(result),
            other => Err(format!("`{method}` was answered by {other:?}").into()),
        }
    }

    fn notify(&mut self, method: &str, params: Value) -> Result<()> {
        Ok(Message::from(Notification::new(method.to_owned(), params))
            .write(&mut self.to_server)?)
    }

    /// The next diagnostics, each as `line: message`.
    fn diagnostics(&mut self) -> Result<Vec<String>> {
        let Some(Message::Notification(published)) = Message::read(&mut self.from_server)? else {
            return Err("expected diagnostics".into());
        };
        let all = published.params["diagnostics"].as_array().into_iter().flatten();
        let text = |found: &Value| found["message"].as_str().unwrap_or_default().to_owned();
        Ok(all
            .map(|found| format!("{}: {}", found["range"]["start"]["line"], text(found)))
            .collect())
    }

    fn change(&mut self, line: u32, columns: [u32; 2], text: &str) -> Result<Vec<String>> {
        let [start, end] = columns.map(|column| json!({ "line": line, "character": column }));
        let changes = json!([{ "range": { "start": start, "end": end }, "text": text }]);
        let params = json!({ "textDocument": { "uri": URI }, "contentChanges": changes });
        self.notify("textDocument/didChange", params)?;
        self.diagnostics()
    }
}

fn edit_a_file(editor: &mut Editor) -> Result<()> {
    let document = json!({ "uri": URI, "languageId": "llvm", "version": 1, "text": TEXT });
    editor.notify("textDocument/didOpen", json!({ "textDocument": document }))?;
    assert_eq!(editor.diagnostics()?, ["4: this loop has no exit"]);

    let position = json!({ "line": 7, "character": 11 });
    let at_x = json!({ "textDocument": { "uri": URI }, "position": position, "newName": "sum" });
    let definitions = editor.request("textDocument/definition", at_x.clone())?;
    assert_eq!(definitions[0]["range"]["start"], json!({ "line": 2, "character": 2 }));
    let renamed = editor.request("textDocument/rename", at_x.clone())?;
    assert_eq!(renamed["changes"][URI].as_array().map(Vec::len), Some(2));
    let tree = editor.request("example/dominators", at_x.clone())?;
    assert_eq!(tree, "dominators of f\nentry\n├─ spin\n└─ done\n");

    assert_eq!(editor.change(5, [11, 16], "%done")?, [""; 0]);
    assert_eq!(editor.change(2, [18, 19], "%y")?, ["2: `%y` is not defined"]);
    assert_eq!(editor.change(2, [18, 20], "41")?, [""; 0]);
    let hover = editor.request("textDocument/hover", at_x)?;
    let markdown = hover["contents"]["value"].as_str().unwrap_or_default();
    println!("{markdown}");
    assert!(markdown.contains("Always `42`"));
    Ok(())
}

fn main() -> Result<()> {
    if env::args().any(|argument| argument == "--stdio") {
        return server::serve();
    }
    let mut command = Command::new(env::current_exe()?);
    let mut child = command.arg("--stdio").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (to_server, output) = child.stdin.take().zip(child.stdout.take()).ok_or("no pipes")?;
    let mut editor = Editor { to_server, from_server: BufReader::new(output), requests: 0 };

    let greeting = editor.request("initialize", json!({ "capabilities": {} }))?;
    assert_eq!(greeting["capabilities"]["hoverProvider"], true);
    editor.notify("initialized", json!({}))?;
    edit_a_file(&mut editor)?;
    editor.request("shutdown", Value::Null)?;
    editor.notify("exit", Value::Null)?;
    assert!(child.wait()?.success());
    Ok(())
}
