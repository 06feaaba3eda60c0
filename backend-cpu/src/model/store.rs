//! The model's state, and the memory that compiled code reaches by address.
//!
//! The registers are in one of two places. They start in the interpreter's world, move to the
//! static words for the first compiled call, and move back whenever the interpreter must run.

use std::io::Write;

use cranelift_entity::EntityRef;
use hashbrown::HashMap;
use jibe_interp::{Failure, Model, PAGE_BYTES, Register, State, Value};
use jibe_ir::{Channel, Clexp, InstrKind, NameId, NameKind};

use super::heap::Heap;
use super::layout::{Kind, LayoutId, Layouts};
use super::marshal::Marshal;

pub(super) const RECENT_PAGES: usize = 256;

/// The position of a word among [`Store::statics`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Static(pub(super) usize);

impl Static {
    /// The address of the runtime, during a call.
    pub(super) const RUNTIME: Self = Self(0);
    /// No frame may start below this address.
    pub(super) const STACK_LIMIT: Self = Self(1);
    /// For each of [`RECENT_PAGES`] rows: the number of a page of the model's memory, and what to
    /// add to an address in it. The world never moves or frees a page.
    pub(super) const PAGES: Self = Self(2);
    /// For each value of a [reference](Kind::Ref): its register's layout, and where that lies.
    pub(super) const REFERENTS: Self = Self(Self::PAGES.0 + 2 * RECENT_PAGES);

    pub(super) fn offset(self) -> i32 {
        self.0 as i32 * 8
    }
}

#[derive(Clone, Copy)]
pub(super) struct Global {
    pub(super) layout: LayoutId,
    pub(super) start: Static,
}

pub(super) struct Store {
    pub(super) model: Model,
    pub(super) layouts: Layouts,
    pub(super) heap: Heap,
    /// Never resized.
    pub(super) statics: Vec<u64>,
    registers: Vec<Register>,
    by_name: HashMap<NameId, Register>,
    globals: Vec<Global>,
    is_loaded: bool,
}

impl Store {
    pub(super) fn new(mut model: Model) -> Self {
        let throws_others = throws_other_unions(&mut model);
        let mut layouts = Layouts::default();
        let mut statics = vec![0; Static::REFERENTS.0 + 2 * (model.globals().count() + 1)];
        // No page and no layout has this number.
        statics[Static::PAGES.0..=Static::REFERENTS.0].fill(u64::MAX);
        let globals = Vec::from_iter(model.globals().map(|(register, _, ty)| {
            let is_opaque = register == Register::CURRENT_EXCEPTION && throws_others;
            let layout = if is_opaque { layouts.add(Kind::Opaque) } else { layouts.of(&model, ty) };
            let start = Static(statics.len());
            statics[Static::REFERENTS.0 + 2 * (register.index() + 1)..][..2]
                .copy_from_slice(&[layout.index() as u64, 8 * start.0 as u64]);
            statics.resize(start.0 + layouts[layout].size.words(), 0);
            Global { layout, start }
        }));
        Self {
            registers: model.globals().map(|(register, ..)| register).collect(),
            by_name: model.globals().map(|(register, name, _)| (name, register)).collect(),
            heap: Heap::default(),
            is_loaded: false,
            model,
            layouts,
            statics,
            globals,
        }
    }

    pub(super) fn register(&self, name: NameId) -> Option<Register> {
        self.by_name.get(&name).copied()
    }

    pub(super) fn global(&self, register: Register) -> Global {
        self.globals[register.index()]
    }

    pub(super) fn marshal(&self) -> Marshal<'_> {
        Marshal { layouts: &self.layouts, registers: &self.registers }
    }

    #[inline]
    pub(super) fn pack(
        &mut self,
        layout: LayoutId,
        value: &Value,
        words: &mut [u64],
    ) -> Result<(), Failure> {
        let marshal = Marshal { layouts: &self.layouts, registers: &self.registers };
        marshal.pack(&mut self.heap, layout, value, words)
    }

    /// Eight bytes of memory, whose page compiled code can then read by itself.
    pub(super) fn read_word(&mut self, address: u64) -> u64 {
        let (world, number) = (self.model.world(), address / PAGE_BYTES as u64);
        if let Some(page) = world.page(number) {
            let distance =
                (page.as_ptr().expose_provenance() as u64).wrapping_sub(number * PAGE_BYTES as u64);
            let row = Static::PAGES.0 + 2 * (number as usize % RECENT_PAGES);
            self.statics[row..][..2].copy_from_slice(&[number, distance]);
        }
        world.read_word(address)
    }

    /// Makes the registers ready for compiled code.
    #[inline]
    pub(super) fn load(&mut self) -> Result<(), Failure> {
        if !self.is_loaded {
            for index in 0..self.registers.len() {
                let register = self.registers[index];
                let value = self.model.world().get(register);
                self.write(register, &value)?;
            }
        }
        self.is_loaded = true;
        Ok(())
    }

    /// Makes them ready for the interpreter.
    pub(super) fn unload(&mut self) -> &mut Model {
        for index in 0..self.registers.len() {
            self.copy_to_world(self.registers[index]);
        }
        self.is_loaded = false;
        &mut self.model
    }

    /// Frees what failed calls have left behind. No call may be open.
    pub(super) fn sweep(&mut self) {
        self.unload();
        let first = self.globals[0].start;
        self.statics[first.0..].fill(0);
        self.heap = Heap::default();
    }

    /// Lets the interpreter work on a few registers, and on no others.
    pub(super) fn lend<T>(
        &mut self,
        registers: &[Register],
        work: impl FnOnce(&mut Model) -> T,
    ) -> T {
        registers.iter().for_each(|&register| self.copy_to_world(register));
        let result = work(&mut self.model);
        for &register in registers {
            let value = self.model.world().get(register);
            self.set(register, value);
        }
        result
    }

    fn copy_to_world(&mut self, register: Register) {
        let value = self.get(register);
        self.model.world().set(register, value);
    }

    fn write(&mut self, register: Register, value: &Value) -> Result<(), Failure> {
        let Global { layout, start } = self.global(register);
        let size = self.layouts[layout].size;
        let mut new = smallvec::SmallVec::<[u64; 8]>::from_elem(0, size.words());
        let packed = self.pack(layout, value, &mut new);
        if packed.is_ok() {
            self.statics[start.0..][..size.words()].swap_with_slice(&mut new);
        }
        self.heap.release_all(&new[size.plain.into()..]);
        packed
    }

    /// Whether every share of an object is accounted for, while no call is open.
    pub(super) fn is_balanced(&self) -> bool {
        self.heap.is_balanced(self.globals.iter().flat_map(|&Global { layout, start }| {
            let size = self.layouts[layout].size;
            self.statics[start.0..][size.plain.into()..size.words()].iter().copied()
        }))
    }
}

/// Sail throws only its `exception`, and Jib may throw any union.
fn throws_other_unions(model: &mut Model) -> bool {
    let usual = model.globals().nth(Register::CURRENT_EXCEPTION.index()).map(|(.., ty)| ty);
    let (module, _, cx) = model.module();
    let is_thrown = |name: NameId| cx[name].kind == NameKind::CurrentException;
    cx.all_instructions(module).any(|instr| match cx[instr].kind {
        InstrKind::Throw(value) => cx.type_of(value).ok() != usual,
        kind => kind.places(cx).iter().any(|&place| matches!(cx[place], Clexp::Id(name, ty) if is_thrown(name) && Some(cx[ty]) != usual)),
    })
}

impl State for Store {
    #[inline]
    fn get(&self, register: Register) -> Value {
        if !self.is_loaded {
            return self.model.state_now().get(register);
        }
        let Global { layout, start } = self.global(register);
        self.marshal().unpack(layout, &self.statics[start.0..])
    }

    /// A value of the wrong type waits in the world, and the next [`Store::load`] reports it.
    fn set(&mut self, register: Register, value: Value) {
        if !self.is_loaded {
            self.model.world().set(register, value);
        } else if self.write(register, &value).is_err() {
            self.unload().world().set(register, value);
        }
    }

    fn read_memory(&self, address: u64, length: usize) -> Vec<u8> {
        self.model.state_now().read_memory(address, length)
    }

    fn write_memory(&mut self, address: u64, bytes: &[u8]) {
        self.model.world().write_memory(address, bytes);
    }

    fn stream(&mut self, channel: Channel) -> &mut dyn Write {
        self.model.world().stream(channel)
    }
}
