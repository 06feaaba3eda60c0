//! A client of the adapter, which runs on a thread and reads files from memory.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, PipeReader, PipeWriter, Read, Write};
use std::sync::Arc;
use std::thread::JoinHandle;

use jibe_debug::MemoryFiles;
use serde_json::{Value as Json, json};

/// The text of a file of Sail's test programs.
pub fn program_file(name: &str) -> String {
    std::fs::read_to_string(format!("{}/../jibe/tests/programs/{name}", env!("CARGO_MANIFEST_DIR")))
        .unwrap()
}

pub struct Client {
    requests: PipeWriter,
    messages: BufReader<PipeReader>,
    adapter: JoinHandle<io::Result<()>>,
    sent: u64,
    events: VecDeque<Json>,
    /// All that the program and the debugger have printed.
    pub output: String,
    /// The body of the last `stopped` event.
    pub stop: Json,
    /// Where [`Client::break_at`] sets breakpoints.
    pub source: String,
}

impl Client {
    pub fn new(files: &[(&str, &[u8])]) -> Self {
        let files =
            MemoryFiles(files.iter().map(|&(path, bytes)| (path.into(), bytes.into())).collect());
        let ((input, requests), (messages, output)) = (io::pipe().unwrap(), io::pipe().unwrap());
        let adapter = std::thread::spawn(move || jibe_debug::serve(input, output, Arc::new(files)));
        let (events, output, stop, source) = Default::default();
        let messages = BufReader::new(messages);
        let mut client =
            Self { requests, messages, adapter, sent: 0, events, output, stop, source };
        client.ask("initialize", json!({"adapterID": "jibe"}));
        client.event("initialized");
        client
    }

    /// With one of Sail's test programs launched.
    pub fn of_program(name: &str, options: Json) -> Self {
        let [jib, sail] = ["ir", "sail"].map(|extension| format!("{name}.{extension}"));
        let files =
            [&*jib, &sail, "kit.sail"].map(|name| (format!("/p/{name}"), program_file(name)));
        let client = Self::new(&files.each_ref().map(|(path, text)| (&**path, text.as_bytes())));
        client.launched(&files[0].0, &files[1].0, options)
    }

    /// With a Jib text launched.
    pub fn of_text(text: &str, options: Json) -> Self {
        Self::new(&[("/p/model.jib", text.as_bytes())]).launched(
            "/p/model.jib",
            "/p/model.jib",
            options,
        )
    }

    pub fn launched(mut self, program: &str, source: &str, mut options: Json) -> Self {
        options["program"] = program.into();
        self.ask("launch", options);
        self.source = source.to_owned();
        self
    }

    pub fn write(&mut self, bytes: &[u8]) {
        self.requests.write_all(bytes).unwrap();
    }

    pub fn write_message(&mut self, body: &str) {
        self.write(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes());
    }

    /// The body of the next response, or its message.
    pub fn response(&mut self) -> Result<Json, String> {
        loop {
            let message = self.read();
            match message["success"].as_bool() {
                Some(true) => return Ok(message["body"].clone()),
                Some(false) => return Err(text(&message["message"])),
                None => self.events.push_back(message),
            }
        }
    }

    pub fn attempt(&mut self, command: &str, arguments: Json) -> Result<Json, String> {
        self.sent += 1;
        let request = json!({"type": "request", "seq": self.sent, "command": command, "arguments": arguments});
        self.write_message(&request.to_string());
        self.response()
    }

    pub fn ask(&mut self, command: &str, arguments: Json) -> Json {
        self.attempt(command, arguments).unwrap()
    }

    /// The body of the next event of this name.
    pub fn event(&mut self, name: &str) -> Json {
        self.event_among(&[name])["body"].take()
    }

    /// Makes a request that lets the program run, and says where it stopped or how it ended.
    pub fn go(&mut self, command: &str) -> String {
        self.ask(command, json!({"threadId": 1}));
        let mut event = self.event_among(&["stopped", "exited"]);
        if event["event"] == "exited" {
            return format!("exit {}", event["body"]["exitCode"]);
        }
        self.stop = event["body"].take();
        format!("{} in {}", text(&self.stop["reason"]), self.stack()[0])
    }

    pub fn start(&mut self) -> String {
        self.go("configurationDone")
    }

    /// The lines that so many steps of one kind stop on.
    pub fn lines(&mut self, command: &str, count: usize) -> String {
        let line = |stop: String| stop.split(':').nth(1).unwrap_or(&stop).to_owned();
        Vec::from_iter((0..count).map(|_| line(self.go(command)))).join(" ")
    }

    pub fn frames(&mut self) -> Vec<Json> {
        list(self.ask("stackTrace", json!({"threadId": 1})), "stackFrames")
    }

    /// `FUNCTION:LINE:COLUMN` for each frame.
    pub fn stack(&mut self) -> Vec<String> {
        self.frames()
            .iter()
            .map(|it| format!("{}:{}:{}", text(&it["name"]), it["line"], it["column"]))
            .collect()
    }

    pub fn break_at(&mut self, breakpoints: Json) -> Vec<Json> {
        let arguments = json!({"source": {"path": self.source}, "breakpoints": breakpoints});
        list(self.ask("setBreakpoints", arguments), "breakpoints")
    }

    /// The `variablesReference` of a scope of the innermost frame.
    pub fn scope(&mut self, name: &str) -> Json {
        let frame = self.frames()[0]["id"].take();
        let scopes = list(self.ask("scopes", json!({"frameId": frame})), "scopes");
        scopes.iter().find(|scope| scope["name"] == name).unwrap()["variablesReference"].clone()
    }

    /// `NAME = VALUE` for each variable.
    pub fn children(&mut self, arguments: Json) -> String {
        let variables = list(self.ask("variables", arguments), "variables");
        Vec::from_iter(
            variables.iter().map(|it| format!("{} = {}", text(&it["name"]), text(&it["value"]))),
        )
        .join("; ")
    }

    pub fn variables(&mut self, scope: &str) -> String {
        let scope = self.scope(scope);
        self.children(json!({"variablesReference": scope}))
    }

    /// Its value, or the error.
    pub fn evaluate(&mut self, expression: &str) -> String {
        let result = self.attempt("evaluate", json!({"expression": expression, "context": "repl"}));
        result.map_or_else(|error| format!("error: {error}"), |body| text(&body["result"]))
    }

    pub fn disconnect(mut self) {
        self.ask("disconnect", Json::Null);
        self.adapter.join().unwrap().unwrap();
    }

    /// As if the editor had died.
    pub fn vanish(self) {
        drop(self.requests);
        self.adapter.join().unwrap().unwrap();
    }

    fn event_among(&mut self, names: &[&str]) -> Json {
        loop {
            let event = self.events.pop_front().unwrap_or_else(|| self.read());
            if names.iter().any(|&name| event["event"] == name) {
                return event;
            }
            assert_ne!(
                event["event"], "terminated",
                "no {names:?} came; the output was {}",
                self.output
            );
        }
    }

    fn read(&mut self) -> Json {
        let mut header = String::new();
        while !header.ends_with("\r\n\r\n") {
            assert_ne!(self.messages.read_line(&mut header).unwrap(), 0, "the adapter has gone");
        }
        let mut body =
            vec![0; header.trim().strip_prefix("Content-Length: ").unwrap().parse().unwrap()];
        self.messages.read_exact(&mut body).unwrap();
        let message: Json = serde_json::from_slice(&body).unwrap();
        self.output += message["body"]["output"].as_str().unwrap_or_default();
        message
    }
}

pub fn text(value: &Json) -> String {
    value.as_str().unwrap().to_owned()
}

pub fn list(mut body: Json, key: &str) -> Vec<Json> {
    std::mem::take(body[key].as_array_mut().unwrap())
}

/// Counts for ever in a function that begins with a loop.
pub const ENDLESS: &str = "jib 1
register count: %i
val main: (%unit) -> %unit
fn main(u) {
  loop {
    count = count + 1;
  }
}";
