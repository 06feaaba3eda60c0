//! Writing responses and events, with the program's output in its place among them.

use std::io::{self, Write};

use serde_json::{Value as Json, json};

use super::Shared;

/// Output is sent line by line, or once there is this much of a line.
const MAX_HELD_BYTES: usize = 4096;

#[derive(Clone, Copy, PartialEq, Eq, serde_derive::Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Category {
    /// The debugger's own.
    Console,
    Stdout,
    Stderr,
}

#[derive(Clone)]
pub(super) struct Outbox(Shared<State>);

struct State {
    output: Box<dyn Write + Send>,
    sent: u64,
    held: Vec<u8>,
    category: Category,
    error: Option<io::Error>,
}

/// One of the program's streams.
struct Stream(Outbox, Category);

impl Outbox {
    pub(super) fn new(output: impl Write + Send + 'static) -> Self {
        let (output, category) = (Box::new(output), Category::Stdout);
        Self(Shared::new(State { output, sent: 0, held: Vec::new(), category, error: None }))
    }

    pub(super) fn send(&self, message: Json) {
        let mut state = self.0.lock();
        state.release(Release::All);
        state.send(message);
    }

    pub(super) fn event(&self, name: &str, body: Json) {
        self.send(event(name, body));
    }

    pub(super) fn line(&self, category: Category, text: &str) {
        self.send(output(category, &format!("{text}\n")));
    }

    pub(super) fn stream(&self, category: Category) -> impl Write + Send + use<> {
        Stream(self.clone(), category)
    }

    pub(super) fn has_failed(&self) -> bool {
        self.0.lock().error.is_some()
    }

    pub(super) fn result(&self) -> io::Result<()> {
        self.0.lock().error.take().map_or(Ok(()), Err)
    }
}

enum Release {
    All,
    /// The rest of the last character may still come.
    WholeCharacters,
}

impl State {
    fn send(&mut self, mut message: Json) {
        self.sent += 1;
        message["seq"] = self.sent.into();
        let body = message.to_string();
        let framed = format!("Content-Length: {}\r\n\r\n{body}", body.len());
        if self.error.is_none() {
            self.error =
                self.output.write_all(framed.as_bytes()).and_then(|()| self.output.flush()).err();
        }
    }

    fn release(&mut self, release: Release) {
        let kept = match release {
            Release::All => 0,
            Release::WholeCharacters => {
                self.held.utf8_chunks().last().map_or(0, |it| it.invalid().len())
            }
        };
        let released = Vec::from_iter(self.held.drain(..self.held.len() - kept));
        if !released.is_empty() {
            self.send(output(self.category, &String::from_utf8_lossy(&released)));
        }
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let Self(Outbox(state), category) = self;
        let mut state = state.lock();
        if state.category != *category {
            state.release(Release::All);
            state.category = *category;
        }
        state.held.extend(bytes);
        if bytes.contains(&b'\n') || state.held.len() >= MAX_HELD_BYTES {
            state.release(Release::WholeCharacters);
        }
        state.error.as_ref().map_or(Ok(bytes.len()), |error| Err(error.kind().into()))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.0.lock().release(Release::WholeCharacters);
        Ok(())
    }
}

fn event(name: &str, body: Json) -> Json {
    json!({"type": "event", "event": name, "body": body})
}

fn output(category: Category, text: &str) -> Json {
    event("output", json!({"category": category, "output": text}))
}
