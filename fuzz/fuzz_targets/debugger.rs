//! Messages to the debug adapter: raw bytes, and requests whose arguments the fuzzer chooses.
#![no_main]

use std::io::{self, Cursor, Read, Write};
use std::sync::{Arc, LazyLock, mpsc};

use jibe_debug::{MemoryFiles, serve};
use serde_json::json;

const COMMANDS: [&str; 24] = [
    "initialize",
    "launch",
    "configurationDone",
    "terminate",
    "threads",
    "pause",
    "continue",
    "next",
    "stepIn",
    "stepOut",
    "setBreakpoints",
    "setFunctionBreakpoints",
    "setDataBreakpoints",
    "setExceptionBreakpoints",
    "dataBreakpointInfo",
    "breakpointLocations",
    "source",
    "stackTrace",
    "exceptionInfo",
    "scopes",
    "variables",
    "setVariable",
    "evaluate",
    "setExpression",
];

static FILES: LazyLock<Arc<MemoryFiles>> = LazyLock::new(|| {
    let files: [(&str, &[u8]); 2] = [
        ("/a.ir", include_bytes!("../../jibe/tests/programs/work_cpu.ir")),
        ("/work_cpu.sail", include_bytes!("../../jibe/tests/programs/work_cpu.sail")),
    ];
    Arc::new(MemoryFiles(files.map(|(path, bytes)| (path.into(), bytes.into())).into()))
});

fn request(command: &str, arguments: serde_json::Value) -> Vec<u8> {
    let body = json!({"type": "request", "seq": 1, "command": command, "arguments": arguments})
        .to_string();
    format!("Content-Length: {}\r\n\r\n{body}", body.len()).into()
}

/// A line is a command, a number and a text, which serve as every argument; or else raw bytes.
fn message(line: &[u8]) -> Vec<u8> {
    let [command @ ..0xC0, number, text @ ..] = line else { return [line, b"\r\n"].concat() };
    let text = String::from_utf8_lossy(text);
    let (text, other) = text.split_once(';').unwrap_or((&text, ""));
    let breakpoint = json!({
        "line": number, "column": text.len(), "name": text, "dataId": text,
        ["condition", "hitCondition", "logMessage"][usize::from(*number) % 3]: other,
    });
    let arguments = json!({
        "source": {"path": if other == "jib" { "/a.ir" } else { "/work_cpu.sail" }},
        "breakpoints": [breakpoint], "filters": [text], "line": number, "start": other.len(),
        "frameId": number % 4, "variablesReference": number % 16, "name": text, "expression": text,
        "value": other,
    });
    request(COMMANDS[usize::from(*command) % COMMANDS.len()], arguments)
}

/// The fuzzer's input, which waits until the program has stopped in the midst of its run.
struct AfterStop(Option<mpsc::Receiver<()>>, Cursor<Vec<u8>>);

impl Read for AfterStop {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if let Some(stop) = self.0.take() {
            stop.recv().unwrap();
        }
        self.1.read(buffer)
    }
}

struct Client(mpsc::Sender<()>);

impl Write for Client {
    fn write(&mut self, message: &[u8]) -> io::Result<usize> {
        let (_, body) = str::from_utf8(message).unwrap().split_once("\r\n\r\n").unwrap();
        if serde_json::from_str::<serde_json::Value>(body).unwrap()["event"] == "stopped" {
            _ = self.0.send(());
        }
        Ok(message.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let opening = [
        request("launch", json!({"program": "/a.ir"})),
        request("setBreakpoints", json!({"source": {"path": "/work_cpu.sail"}, "lines": [43]})),
        request("configurationDone", json!({})),
    ];
    let messages = bytes.split(|&byte| byte == b'\n').flat_map(message).collect();
    let (stopped, stop) = mpsc::channel();
    let input = Cursor::new(opening.concat()).chain(AfterStop(Some(stop), Cursor::new(messages)));
    serve(input, Client(stopped), FILES.clone()).unwrap();
});
