//! The Debug Adapter Protocol.
//!
//! One thread reads messages and raises the interpreter's interrupt. The other runs the model, and
//! answers them from within its hook: at once while it runs, and in a loop while it is stopped.

mod breakpoints;
mod frames;
mod inbox;
mod outbox;
mod protocol;
mod session;
mod values;

use std::io::{self, Read, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use jibe_interp::{Event, Failure, Inspector, Observer};

use self::inbox::Inbox;
pub use self::inbox::MAX_MESSAGE_BYTES;
use self::outbox::{Category, Outbox};
use self::session::Session;
use crate::Files;

/// Serves one client until it disconnects or its input ends. Only a failure to write is an error.
pub fn serve(
    input: impl Read + Send + 'static,
    output: impl Write + Send + 'static,
    files: Arc<dyn Files>,
) -> io::Result<()> {
    let (inbox, outbox) = (Inbox::open(input)?, Outbox::new(output));
    let interrupt = inbox.interrupt();
    let session = Shared::new(Session::new(inbox, outbox.clone(), files));
    let configured = session.lock().configure();
    if let Some(mut debuggee) = configured {
        debuggee
            .model
            .world()
            .redirect(outbox.stream(Category::Stdout), outbox.stream(Category::Stderr));
        debuggee.model.observe(session.clone(), interrupt);
        session.lock().prepare(&mut debuggee.model.inspect());
        let end = debuggee.run(|| session.lock().begin());
        session.lock().conclude(end);
    }
    outbox.result()
}

impl Observer for Shared<Session> {
    fn notice(&mut self, event: Event<'_>, inspector: &mut Inspector<'_>) -> Result<(), Failure> {
        self.lock().notice(event, inspector)
    }
}

/// What a model holds on to while its owner still needs it.
struct Shared<T>(Arc<Mutex<T>>);

impl<T> Shared<T> {
    fn new(value: T) -> Self {
        Self(Arc::new(Mutex::new(value)))
    }

    fn lock(&self) -> MutexGuard<'_, T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}
