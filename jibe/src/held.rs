//! Holding back what a trial run prints.

use std::io::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use jibe_ir::Channel;

/// A model's standard output and standard error.
pub struct Streams {
    /// The first.
    pub stdout: Box<dyn Write + Send>,
    /// The second.
    pub stderr: Box<dyn Write + Send>,
}

impl Streams {
    /// From any two writers.
    pub fn new(stdout: impl Write + Send + 'static, stderr: impl Write + Send + 'static) -> Self {
        Self { stdout: Box::new(stdout), stderr: Box::new(stderr) }
    }

    fn get(&mut self, channel: Channel) -> &mut dyn Write {
        match channel {
            Channel::Stdout => &mut self.stdout,
            Channel::Stderr => &mut self.stderr,
        }
    }
}

/// Stands for one of the streams until it is known whether the trial counts.
pub(crate) struct Held {
    state: Arc<Mutex<State>>,
    channel: Channel,
}

enum State {
    /// In the order that it was printed.
    Holding(Vec<(Channel, Vec<u8>)>),
    Released(Streams),
}

impl Held {
    /// For the standard output.
    pub(crate) fn new() -> Self {
        Self { state: Arc::new(Mutex::new(State::Holding(Vec::new()))), channel: Channel::Stdout }
    }

    pub(crate) fn for_channel(&self, channel: Channel) -> Self {
        Self { state: self.state.clone(), channel }
    }

    /// Writes what was held, and passes on all that follows.
    pub(crate) fn release(self, mut streams: Streams) -> io::Result<()> {
        let mut state = self.state();
        if let State::Holding(pieces) = &*state {
            for (channel, bytes) in pieces {
                let stream = streams.get(*channel);
                stream.write_all(bytes).and_then(|()| stream.flush())?;
            }
        }
        *state = State::Released(streams);
        Ok(())
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Write for Held {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match &mut *self.state() {
            State::Released(streams) => return streams.get(self.channel).write(bytes),
            State::Holding(pieces) => match pieces.last_mut() {
                Some((channel, held)) if *channel == self.channel => held.extend(bytes),
                _ => pieces.push((self.channel, bytes.to_vec())),
            },
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        match &mut *self.state() {
            State::Released(streams) => streams.get(self.channel).flush(),
            State::Holding(_) => Ok(()),
        }
    }
}
