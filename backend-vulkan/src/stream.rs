//! The work that is waiting for the compute queue. It is submitted as one, when a result is needed.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use jibe_kernel::{Error, Result};
use parking_lot::Mutex;
use vulkano::buffer::Subbuffer;

use crate::memory::{Allocator, Placement};
use crate::queue::{Command, Queue};
use crate::{Shader, failed};

/// So many commands can wait. Each has a word of the status buffer, to report a failure in.
const CAPACITY: usize = 256;

/// What the stream knows about one piece of memory.
#[derive(Default)]
pub(crate) struct Progress {
    /// How many waiting commands use it.
    users: AtomicUsize,
    /// Why it holds no valid result. Whichever thread flushed, no thread may read it as one.
    failure: OnceLock<Error>,
}

impl Progress {
    pub(crate) fn check(&self) -> Result<()> {
        self.failure.get().cloned().map_or(Ok(()), Err)
    }
}

pub(crate) struct Entry {
    pub(crate) command: Command,
    pub(crate) shader: Option<Arc<Shader>>,
    /// Each piece of memory that it uses, and whether it writes it.
    pub(crate) uses: Vec<(Arc<Progress>, bool)>,
}

pub(crate) struct Stream {
    queue: Queue,
    status: Subbuffer<[u32]>,
    waiting: Mutex<Vec<Entry>>,
}

impl Stream {
    pub(crate) fn new(queue: Queue, allocator: &Allocator) -> Result<Self> {
        let status: Subbuffer<[u32]> =
            allocator.buffer(CAPACITY * 4, Placement::HostReads)?.reinterpret();
        status.write().map_err(failed("map memory"))?.fill(0);
        Ok(Self { queue, status, waiting: Mutex::default() })
    }

    pub(crate) fn status_buffer(&self) -> Subbuffer<[u8]> {
        self.status.as_bytes().clone()
    }

    /// Adds the entry that `make` builds for a word of the status buffer.
    pub(crate) fn push(&self, make: impl FnOnce(u32) -> Entry) -> Result<()> {
        let mut waiting = self.waiting.lock();
        if waiting.len() == CAPACITY {
            self.run(&mut waiting)?;
        }
        let entry = make(waiting.len() as u32);
        entry.uses.iter().for_each(|(memory, _)| _ = memory.users.fetch_add(1, Ordering::AcqRel));
        waiting.push(entry);
        Ok(())
    }

    pub(crate) fn flush(&self) -> Result<()> {
        self.run(&mut self.waiting.lock())
    }

    /// Waits until nothing is left to use this memory. Finished memory does not wait for others.
    pub(crate) fn settle(&self, memory: &Progress) -> Result<()> {
        if memory.users.load(Ordering::Acquire) > 0 {
            self.flush()?;
        }
        memory.check()
    }

    fn run(&self, waiting: &mut Vec<Entry>) -> Result<()> {
        if waiting.is_empty() {
            return Ok(());
        }
        let ran = self.queue.run(waiting.iter().map(|entry| &entry.command));
        let result = ran.and_then(|()| self.take_first_failure(waiting));
        for (memory, is_written) in waiting.drain(..).flat_map(|entry| entry.uses) {
            if let (true, Err(error)) = (is_written, &result) {
                memory.failure.get_or_init(|| error.clone());
            }
            memory.users.fetch_sub(1, Ordering::AcqRel);
        }
        result
    }

    fn take_first_failure(&self, entries: &[Entry]) -> Result<()> {
        let status = self.status.read().map_err(failed("map memory"))?;
        let failure = entries
            .iter()
            .zip(status.iter())
            .find_map(|(entry, &word)| entry.shader.as_ref()?.failure(word));
        drop(status);
        let Some(failure) = failure else { return Ok(()) };
        self.status.write().map_err(failed("map memory"))?.fill(0);
        Err(failure)
    }
}
