//! What compiled code calls, and all that it works on.
//!
//! A compiled function returns a status before its result. After a failure each open function adds
//! its frames to the [`Trap`] and returns, so nothing unwinds, and no signal is ever raised.

use std::any::Any;
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use cranelift_entity::{PrimaryMap, entity_impl};
use jibe_interp::{Entry, Failure, State, Trap, Value, calls_too_deep};
use jibe_ir::{CdefKind, Declarations, LocationId};

use super::heap::{ELEMENTS, Heap, Object};
use super::layout::{LayoutId, Size};
use super::slow::SlowCall;
use super::store::Store;
use super::translate;
use crate::jit::Jit;

pub(super) struct Runtime {
    pub(super) store: Store,
    /// Code keeps a share of each of these for ever, so they are never changed or swept.
    constants: Heap,
    pub(super) sites: PrimaryMap<SiteId, Site>,
    pub(super) slow_calls: PrimaryMap<SlowCallId, SlowCall>,
    /// The functions, without `throw` and `try`.
    pub(super) bodies: Declarations,
    /// Each with the address of its code, which is zero until it first runs.
    pub(super) units: PrimaryMap<UnitId, (Unit, Box<Cell<u64>>)>,
    /// By [`Entry::index`].
    functions: Vec<Option<UnitId>>,
    pub(super) jit: Jit,
    /// Why the open calls are returning.
    pub(super) stop: Option<Stop>,
}

/// What is compiled at one time.
#[derive(Clone)]
pub(super) enum Unit {
    Function(Entry),
    Arm(translate::Arm),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct UnitId(u32);
entity_impl!(UnitId);

pub(super) enum Stop {
    Trap(Trap),
    /// In a function of the host. It goes on once no compiled frame is left.
    Panic(Box<dyn Any + Send>),
}

/// A place from which a function can return without a result.
pub(super) struct Site {
    pub(super) definition: CdefKind,
    pub(super) location: Option<LocationId>,
    /// Nothing if what it called has failed.
    pub(super) failure: Option<Failure>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct SiteId(u32);
entity_impl!(SiteId);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct SlowCallId(u32);
entity_impl!(SlowCallId);

impl Runtime {
    pub(super) fn new(mut store: Store, jit: Jit) -> Self {
        let (module, _, cx) = store.model.module();
        let explicit = jibe_passes::sail::fix_exception(cx, module);
        let marked = store.model.marked(explicit);
        Self {
            bodies: Declarations::of(store.model.context(), marked),
            units: PrimaryMap::new(),
            functions: vec![None; store.model.declarations().signatures.len()],
            constants: Heap::default(),
            sites: PrimaryMap::new(),
            slow_calls: PrimaryMap::new(),
            stop: None,
            store,
            jit,
        }
    }

    pub(super) fn add_unit(&mut self, unit: Unit) -> UnitId {
        self.units.push((unit, Box::default()))
    }

    pub(super) fn unit_of(&mut self, function: Entry) -> UnitId {
        let known = self.functions[function.index()];
        let unit = known.unwrap_or_else(|| self.add_unit(Unit::Function(function)));
        *self.functions[function.index()].insert(unit)
    }

    /// Makes each function be compiled again. No call may be open.
    pub(super) fn forget_code(&mut self) {
        self.functions.fill(None);
        (self.units, self.sites, self.slow_calls) = Default::default();
    }

    /// The words of a value that code may hold, unless it does not fit the layout.
    pub(super) fn constant(&mut self, layout: LayoutId, value: &Value) -> Option<Vec<u64>> {
        let mut words = vec![0; self.store.layouts[layout].size.words()];
        self.store.marshal().pack(&mut self.constants, layout, value, &mut words).ok()?;
        Some(words)
    }

    /// The address of some words that code may read.
    pub(super) fn table(&mut self, words: &[u64]) -> u64 {
        let mut table = self.constants.allocate(words.len(), Size::PLAIN);
        table.words_mut().copy_from_slice(words);
        table.word() + ELEMENTS as u64
    }

    /// Runs Rust code for compiled code, and gives its status.
    fn guarded(&mut self, work: impl FnOnce(&mut Self) -> Result<(), Trap>) -> u64 {
        self.stop = match catch_unwind(AssertUnwindSafe(|| work(self))) {
            Ok(Ok(())) => return 0,
            Ok(Err(trap)) => Some(Stop::Trap(trap)),
            Err(panic) => Some(Stop::Panic(panic)),
        };
        1
    }
}

/// Declares the functions that compiled code calls. Each takes the runtime and some words, and
/// gives a word.
macro_rules! helpers {
    ($runtime:ident; $($(#[$doc:meta])* $name:ident($($parameter:ident),*) $body:block)*) => {
        #[derive(Clone, Copy)]
        pub(super) enum Helper { $($(#[$doc])* $name),* }

        impl Helper {
            pub(super) fn address(self) -> usize {
                match self {
                    $(Self::$name => {
                        #[allow(unused_variables)]
                        extern "C" fn run($runtime: &mut Runtime, $($parameter: u64),*) -> u64 $body
                        (run as *const ()).expose_provenance()
                    })*
                }
            }
        }
    };
}

helpers! { runtime;
    /// Fills in the address of a unit, and gives a status.
    Compile(unit) {
        runtime.guarded(|runtime| {
            let unit = UnitId(unit as u32);
            let address = translate::unit(runtime, runtime.units[unit].0.clone())?;
            runtime.units[unit].1.set(address as u64);
            Ok(())
        })
    }
    /// Works on so many words at an address, and gives a status.
    Slow(call, words, count) {
        runtime.guarded(|runtime| {
            runtime.slow_calls[SlowCallId(call as u32)].run(&mut runtime.store, scratch(words, count))
        })
    }
    /// Adds the frames of a site to the backtrace.
    Unwind(site) {
        let Site { definition, location, ref failure } = runtime.sites[SiteId(site as u32)];
        if let Some(failure) = failure {
            runtime.stop = Some(Stop::Trap(failure.clone().into()));
        }
        if let Some(Stop::Trap(trap)) = &mut runtime.stop {
            runtime.store.model.unwind(trap, definition, location);
        }
        1
    }
    TooDeep(depth) {
        runtime.guarded(|_| Err(calls_too_deep((depth as usize).saturating_sub(1)).into()))
    }
    Allocate(length, plain, counted) {
        let element = Size { plain: plain as u16, counted: counted as u16 };
        runtime.store.heap.allocate(length as usize, element).word()
    }
    Fill(vector) {
        Object::at(vector).map_or(0, |object| (object.fill(), vector).1)
    }
    Unshare(vector) {
        Object::at(vector).map_or(0, |shared| runtime.store.heap.unshare(shared).word())
    }
    Release(object) {
        runtime.store.heap.release_all(&[object]);
        0
    }
    ReadMemory(address) {
        runtime.store.read_word(address)
    }
    WriteMemory(address, length, data) {
        runtime.store.write_memory(address, &data.to_le_bytes()[..length as usize]);
        0
    }
    /// These three work on two `i128`s at an address, and give 1 if the result is none.
    Multiply(words) { on_pair(scratch(words, 4), i128::checked_mul) }
    Divide(words) { on_pair(scratch(words, 4), i128::checked_div) }
    Remainder(words) { on_pair(scratch(words, 4), i128::checked_rem) }
}

#[inline]
fn on_pair(words: &mut [u64], operator: impl Fn(i128, i128) -> Option<i128>) -> u64 {
    let [a, b] =
        [0, 2].map(|low| i128::from(words[low + 1].cast_signed()) << 64 | i128::from(words[low]));
    let Some(result) = operator(a, b) else { return 1 };
    [words[0], words[1]] = [result as u64, (result >> 64) as u64];
    0
}

/// The part of its frame that compiled code hands to a helper.
#[allow(unsafe_code)]
fn scratch<'frame>(address: u64, count: u64) -> &'frame mut [u64] {
    let start = std::ptr::with_exposed_provenance_mut(address as usize);
    // SAFETY: a helper gets the aligned address and the size of a stack slot of its caller, which
    // has written its operands there, and waits until the helper returns.
    unsafe { std::slice::from_raw_parts_mut(start, count as usize) }
}
