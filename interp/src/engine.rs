//! What a host needs of anything that runs a module, be it an interpreter or compiled code.

use std::io::Write;
use std::sync::Arc;

use jibe_ir::Channel;
use jibe_kernel::Failure;

use crate::{Error, Model, Register, Setup, Value};

/// Something that runs the functions of a module. Names are decoded: `decode`, not `zdecode`.
///
/// An [`Entry`] or a [`Register`] spares a loop the search for a name. It serves only the engine
/// that gave it.
pub trait Engine {
    /// Calls a function. One that takes only a unit may be called with no arguments.
    fn call(&mut self, function: &str, arguments: &[Value]) -> Result<Value, Error> {
        self.enter(self.find_function(function)?, arguments)
    }

    /// The module that it runs, for its types and its notation.
    fn model(&self) -> &Model;

    /// A handle to a function that the host may call.
    fn find_function(&self, name: &str) -> Result<Entry, Error>;

    /// As [`Engine::call`], by handle.
    fn enter(&mut self, function: Entry, arguments: &[Value]) -> Result<Value, Error>;

    /// The value of a register or a `let`, or of a field of one: `mstatus.bits`.
    fn register(&self, path: &str) -> Result<Value, Error>;

    /// Changes such a value.
    fn set_register(&mut self, path: &str, value: Value) -> Result<(), Error>;

    /// A handle to a whole register or `let`.
    fn find_register(&self, name: &str) -> Result<Register, Error>;

    /// Its registers, memory and output streams.
    fn state(&mut self) -> &mut dyn State;

    /// Adds or overrides the function that has this name, and the externs that have this string.
    fn implement(&mut self, name: &str, function: HostFunction) -> Result<(), Error>;

    /// Puts in the stubs and the `let`s of a set-up, and runs the module's own start-up.
    fn begin_setup(&mut self, setup: &Setup) -> Result<(), Error>;

    /// Makes the calls of a set-up, and then its settings.
    fn finish_setup(&mut self, setup: &Setup) -> Result<(), Error>;
}

/// A function of one engine: its position among the module's signatures.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Entry(pub(crate) usize);

impl Entry {
    /// That position.
    pub fn index(self) -> usize {
        self.0
    }
}

/// A function of the host, which the module calls with these arguments.
pub type HostFunction =
    Arc<dyn Fn(&mut dyn State, &[Value]) -> Result<Value, Failure> + Send + Sync>;

/// What a host can reach, between calls and from within one.
pub trait State {
    /// The value of a register.
    fn get(&self, register: Register) -> Value;

    /// Changes a register to a value, which must be of its type.
    fn set(&mut self, register: Register, value: Value);

    /// Bytes of memory, which is zero where it was never written.
    fn read_memory(&self, address: u64, length: usize) -> Vec<u8>;

    /// Writes bytes of memory.
    fn write_memory(&mut self, address: u64, bytes: &[u8]);

    /// One of the streams that the module prints to.
    fn stream(&mut self, channel: Channel) -> &mut dyn Write;
}
