//! Whole models as machine code.
//!
//! A [`CompiledModel`] takes over the calls of a [`Model`]. Each function is compiled when it is
//! first called, from its [SSA form](jibe_passes::ssa). Values are words by a [`layout`]; what has
//! no instructions, such as a big integer or a string, takes the [`slow`] path to the interpreter's
//! meaning. Names, set-up and the wording of errors stay the interpreter's.

mod heap;
mod layout;
mod marshal;
mod ownership;
mod runtime;
mod slow;
mod store;
mod translate;

use std::ptr;

use corosensei::stack::{DefaultStack, Stack};
use jibe_interp::{Engine, Entry, Error, HostFunction, Model, Register, Setup, State, Trap, Value};
use jibe_ir::IdentId;

use self::layout::LayoutId;
use self::runtime::{Runtime, Stop};
use self::slow::Operation;
use self::store::{Static, Store};
use crate::JitError;
use crate::jit::Jit;

/// Room for the interpreter's limit on the depth of calls. Only what is used takes memory.
const STACK_BYTES: usize = 1 << 30;
/// Left below the last frame, for the compiler and the host's functions.
const STACK_MARGIN: usize = 32 << 20;

/// A module whose functions run as machine code, with the results and errors of the interpreter.
///
/// It compiles the module as it is, and `%i` and `%bv` are slow, so optimise that first.
///
/// ```
/// use jibe_backend_cpu::CompiledModel;
/// use jibe_interp::{Engine, Model, Value};
///
/// let text = "jib 1
///     val square: (%i64) -> %i64
///     fn square(n) { return n * n; }";
/// let mut cx = jibe_ir::Context::default();
/// let module = jibe_ir::parse(&mut cx, text)?.module;
///
/// let mut compiled = CompiledModel::new(Model::new(cx, module)?)?;
/// assert_eq!(compiled.call("square", &[Value::Int(12)])?, Value::Int(144));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct CompiledModel {
    runtime: Runtime,
    stack: DefaultStack,
    /// By [`Entry::index`].
    doors: Vec<Option<Door>>,
    /// The arguments of a call, and then its result.
    words: Vec<u64>,
    needs_sweep: bool,
}

/// The way from the host into one function.
struct Door {
    /// Of code that takes the address of the words, and gives a status.
    address: usize,
    parameters: Vec<LayoutId>,
    result: LayoutId,
}

/// What a compiled model needs of this machine. A host that can do without gets this first, and
/// keeps its model if there is none.
pub struct Compiler {
    jit: Jit,
    stack: DefaultStack,
}

impl Compiler {
    /// It fails if Cranelift lacks this processor, or the process may not reserve a large stack.
    pub fn new() -> Result<Self, JitError> {
        let stack = DefaultStack::new(STACK_BYTES).map_err(|why| JitError::Stack(why.kind()))?;
        Ok(Self { jit: Jit::new()?, stack })
    }

    /// Takes over a model, before or after its start-up.
    pub fn take_over(self, model: Model) -> CompiledModel {
        let doors = Vec::from_iter(model.declarations().signatures.iter().map(|_| None));
        let (Self { jit, stack }, mut store) = (self, Store::new(model));
        store.statics[Static::STACK_LIMIT.0] = (stack.limit().get() + STACK_MARGIN) as u64;
        CompiledModel {
            runtime: Runtime::new(store, jit),
            stack,
            doors,
            words: Vec::new(),
            needs_sweep: false,
        }
    }
}

impl CompiledModel {
    /// As [`Compiler::take_over`].
    pub fn new(model: Model) -> Result<Self, JitError> {
        Ok(Compiler::new()?.take_over(model))
    }

    /// The functions that have run on the interpreter after all: those that are polymorphic or
    /// huge, or have what only a kernel or Sail's C back end can run.
    pub fn interpreted(&self) -> impl Iterator<Item = IdentId> {
        self.runtime.slow_calls.values().filter_map(|call| match call.operation {
            Operation::Interpret(function) => Some(self.model().signature_of(function).name),
            _ => None,
        })
    }

    /// The model, to change what its calls mean.
    fn reopen(&mut self) -> &mut Model {
        self.doors.fill_with(|| None);
        self.runtime.forget_code();
        self.runtime.store.unload()
    }

    #[inline]
    fn run(&mut self, function: Entry, arguments: &[Value]) -> Result<Value, Error> {
        let Self { runtime, stack, doors, words, .. } = self;
        runtime.store.load().map_err(Trap::from)?;
        let door = match &mut doors[function.index()] {
            Some(door) => door,
            closed => closed.insert(translate::door(runtime, function, words)?),
        };

        let store = &mut runtime.store;
        let is_counted = arguments.len() == door.parameters.len();
        let arguments =
            if is_counted { arguments } else { store.model.arguments_for(function, arguments)? };
        let mut rest = &mut words[..];
        for (&layout, argument) in door.parameters.iter().zip(arguments) {
            if let Err(why) = store.pack(layout, argument, rest) {
                store.model.arguments_for(function, arguments)?;
                return Err(Error::BadValue(format!("{argument:?} does not fit its type: {why}")));
            }
            rest = &mut rest[store.layouts[layout].size.words()..];
        }

        runtime.store.statics[Static::RUNTIME.0] =
            ptr::from_mut(runtime).expose_provenance() as u64;
        corosensei::on_stack(&mut *stack, || door.enter(words));
        match runtime.stop.take() {
            Some(Stop::Trap(trap)) => return Err(trap.into()),
            Some(Stop::Panic(panic)) => std::panic::resume_unwind(panic),
            None => {}
        }

        let store = &mut runtime.store;
        let (result, size) =
            (store.marshal().unpack(door.result, words), store.layouts[door.result].size);
        store.heap.release_all(&words[size.plain.into()..size.words()]);
        if store.statics[store.global(Register::HAVE_EXCEPTION).start.0] != 0 {
            let thrown =
                [Register::HAVE_EXCEPTION, Register::CURRENT_EXCEPTION, Register::THROW_LOCATION];
            store.lend(&thrown, Model::catch_exception)?;
        }
        debug_assert!(store.is_balanced());
        Ok(result)
    }
}

impl Door {
    #[allow(unsafe_code)]
    fn enter(&self, words: &mut [u64]) {
        let code: *const () = ptr::with_exposed_provenance(self.address);
        // SAFETY: `translate::door` made this code with this signature, and `words` large enough.
        // The runtime that owns it is in the static words, and nothing else uses that meanwhile.
        unsafe {
            std::mem::transmute::<*const (), extern "C" fn(*mut u64) -> u64>(code)(
                words.as_mut_ptr(),
            )
        };
    }
}

impl Engine for CompiledModel {
    fn model(&self) -> &Model {
        &self.runtime.store.model
    }

    fn find_function(&self, name: &str) -> Result<Entry, Error> {
        self.model().find_function(name)
    }

    fn enter(&mut self, function: Entry, arguments: &[Value]) -> Result<Value, Error> {
        // It stays set unless the call ends well.
        if std::mem::replace(&mut self.needs_sweep, true) {
            self.runtime.store.sweep();
        }
        self.run(function, arguments).inspect(|_| self.needs_sweep = false)
    }

    fn register(&self, path: &str) -> Result<Value, Error> {
        let part = self.model().part(path)?;
        Ok(part.within(self.runtime.store.get(part.register)))
    }

    fn set_register(&mut self, path: &str, value: Value) -> Result<(), Error> {
        let register = self.find_register(path)?;
        self.runtime.store.lend(&[register], |model| model.set_register(path, value))
    }

    fn find_register(&self, name: &str) -> Result<Register, Error> {
        self.model().find_register(name)
    }

    fn state(&mut self) -> &mut dyn State {
        &mut self.runtime.store
    }

    fn implement(&mut self, name: &str, function: HostFunction) -> Result<(), Error> {
        self.reopen().implement(name, function)
    }

    fn begin_setup(&mut self, setup: &Setup) -> Result<(), Error> {
        self.reopen().begin_setup(setup)
    }

    fn finish_setup(&mut self, setup: &Setup) -> Result<(), Error> {
        self.runtime.store.unload().finish_setup(setup)
    }
}
