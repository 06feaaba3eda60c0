//! Building Jib by running Rust.
//!
//! The builder of the kernel in progress belongs to the thread. That is what lets a [`Val`] be a
//! plain `Copy` value with Rust's operators, and no lifetime or context to pass around. In return,
//! all that this module exports panics outside a kernel's closure, as does a `Val` that was carried
//! from one kernel to another.

mod control;
mod invocation;
mod ops;
pub(crate) mod types;
mod val;
pub(crate) mod words;

use std::cell::RefCell;
use std::panic::Location;
use std::sync::atomic::{AtomicU64, Ordering};

use hashbrown::HashMap;
use jibe_ir::{
    BodyId, Builder, Callee, Context, Ctyp, CtypId, CvalId, Declarations, ModuleId, Primitive,
};
use jibe_visit::Ir;

pub use self::control::*;
pub use self::invocation::*;
pub use self::val::{Val, Var};

struct Trace {
    builder: Builder,
    serial: u64,
    /// The types that the module defines for Rust's, and each of those by its path.
    declarations: Declarations,
    rust_types: HashMap<&'static str, CtypId>,
    core_types: HashMap<CtypId, CtypId>,
}

thread_local!(static CURRENT: RefCell<Option<Trace>> = const { RefCell::new(None) });

/// Runs `build` with a new builder.
pub(crate) fn trace<R>(build: impl FnOnce() -> R) -> (Context, ModuleId, R) {
    trace_with(Builder::default(), build)
}

/// Runs `build` with this builder.
pub(crate) fn trace_with<R>(builder: Builder, build: impl FnOnce() -> R) -> (Context, ModuleId, R) {
    static SERIAL: AtomicU64 = AtomicU64::new(0);
    let serial = SERIAL.fetch_add(1, Ordering::Relaxed);
    let (declarations, rust_types, core_types) = Default::default();
    let outer =
        CURRENT.replace(Some(Trace { builder, serial, declarations, rust_types, core_types }));
    let result = build();
    let (cx, module) =
        CURRENT.replace(outer).map(|trace| trace.builder).unwrap_or_default().finish();
    (cx, module, result)
}

fn current<R>(f: impl FnOnce(&mut Trace) -> R) -> R {
    CURRENT.with_borrow_mut(|trace| f(trace.as_mut().expect("a `Val` exists only inside a kernel")))
}

pub(crate) fn build<R>(f: impl FnOnce(&mut Builder) -> R) -> R {
    current(|trace| f(&mut trace.builder))
}

/// As [`build`], for instructions that get the location of the user's code.
#[track_caller]
pub(crate) fn emit<R>(f: impl FnOnce(&mut Builder) -> R) -> R {
    let location = Location::caller();
    build(|b| {
        b.locate(location);
        f(b)
    })
}

/// The instructions that `f` emits.
pub(crate) fn body(f: impl FnOnce()) -> BodyId {
    build(Builder::open_body);
    f();
    build(Builder::close_body)
}

#[track_caller]
pub(crate) fn call_primitive(
    primitive: Primitive,
    arguments: &[CvalId],
    results: &[CtypId],
) -> Vec<CvalId> {
    emit(|b| b.call(Callee::Primitive(primitive), arguments, results))
}

/// Calls a primitive that returns `()`.
#[track_caller]
pub(crate) fn effect(primitive: Primitive, arguments: &[CvalId]) {
    call_primitive(primitive, arguments, &[build(|b| b.add(Ctyp::Unit))]);
}

/// A value that remembers which kernel it belongs to.
#[derive(Clone, Copy)]
pub(crate) struct Operand {
    cval: CvalId,
    serial: u64,
}

impl Operand {
    pub(crate) fn new(cval: CvalId) -> Self {
        Self { cval, serial: current(|trace| trace.serial) }
    }

    pub(crate) fn cval(self) -> CvalId {
        assert_eq!(self.serial, current(|trace| trace.serial), "this `Val` is from another kernel");
        self.cval
    }
}
