//! Reading messages: a `Content-Length` header, an empty line, and so many bytes of JSON.

use std::io::{self, BufRead, BufReader, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, TryRecvError};

use serde_json::Value as Json;

/// A longer message is refused unread.
pub const MAX_MESSAGE_BYTES: u64 = 4 << 20;
/// A longer line of a header is read in pieces, and only its end is kept.
const MAX_LINE_BYTES: usize = 1024;
/// So many messages can wait for their answers before reading stops.
const MAX_WAITING: usize = 64;

const LENGTH_FIELD: &str = "content-length:";

#[derive(Debug, thiserror::Error)]
pub(super) enum Malformed {
    #[error("the header has no `Content-Length`")]
    NoLength,
    #[error("the `Content-Length` {0:?} is no number of bytes")]
    BadLength(String),
    #[error("a message has at most {MAX_MESSAGE_BYTES} bytes, and this one has {0}")]
    TooLong(u64),
    #[error("the message is not JSON: {0}")]
    NotJson(#[from] serde_json::Error),
}

pub(super) enum Delivery {
    Message(Result<Json, Malformed>),
    End,
}

pub(super) struct Inbox {
    messages: Receiver<Result<Json, Malformed>>,
    interrupt: Arc<AtomicBool>,
}

impl Inbox {
    pub(super) fn open(input: impl Read + Send + 'static) -> io::Result<Self> {
        let ((sender, messages), interrupt) =
            (mpsc::sync_channel(MAX_WAITING), Arc::<AtomicBool>::default());
        let (mut input, flag) = (BufReader::new(input), interrupt.clone());
        std::thread::Builder::new().name("requests".to_owned()).spawn(move || {
            while read_message(&mut input).is_some_and(|message| sender.send(message).is_ok()) {
                flag.store(true, Ordering::Release);
            }
            drop(sender);
            flag.store(true, Ordering::Release);
        })?;
        Ok(Self { messages, interrupt })
    }

    /// It is set after each delivery.
    pub(super) fn interrupt(&self) -> Arc<AtomicBool> {
        self.interrupt.clone()
    }

    /// Has the interpreter report its next site, as if a message had come.
    pub(super) fn raise_interrupt(&self) {
        self.interrupt.store(true, Ordering::Relaxed);
    }

    pub(super) fn take_interrupt(&self) -> bool {
        self.interrupt.swap(false, Ordering::Acquire)
    }

    pub(super) fn wait(&self) -> Delivery {
        self.messages.recv().map_or(Delivery::End, Delivery::Message)
    }

    pub(super) fn poll(&self) -> Option<Delivery> {
        match self.messages.try_recv() {
            Ok(message) => Some(Delivery::Message(message)),
            Err(TryRecvError::Empty) => None,
            Err(TryRecvError::Disconnected) => Some(Delivery::End),
        }
    }
}

/// Nothing, once the input has ended or failed.
fn read_message(input: &mut impl BufRead) -> Option<Result<Json, Malformed>> {
    let length = match read_header(input)? {
        Ok(length) if length <= MAX_MESSAGE_BYTES => length,
        Ok(length) => return Some(Err(Malformed::TooLong(length))),
        Err(malformed) => return Some(Err(malformed)),
    };
    let mut body = vec![0; length as usize];
    input.read_exact(&mut body).ok()?;
    Some(serde_json::from_slice(&body).map_err(Malformed::from))
}

/// The field is found anywhere in a line, which passes over what is left of a message that was refused.
fn read_header(input: &mut impl BufRead) -> Option<Result<u64, Malformed>> {
    let mut length = None;
    loop {
        let line = String::from_utf8_lossy(&read_line(input)?).trim().to_ascii_lowercase();
        match line.rsplit_once(LENGTH_FIELD).map(|(_, number)| number.trim()) {
            Some(number) => {
                length = Some(number.parse().map_err(|_| Malformed::BadLength(number.to_owned())))
            }
            None if !line.is_empty() => _ = length.get_or_insert(Err(Malformed::NoLength)),
            None if length.is_some() => return length,
            None => {}
        }
    }
}

fn read_line(input: &mut impl BufRead) -> Option<Vec<u8>> {
    let mut line = Vec::new();
    while !line.ends_with(b"\n") {
        line.drain(..line.len().saturating_sub(MAX_LINE_BYTES));
        let read = input.take(MAX_LINE_BYTES as u64).read_until(b'\n', &mut line);
        read.ok().filter(|&count| count > 0)?;
    }
    Some(line)
}
