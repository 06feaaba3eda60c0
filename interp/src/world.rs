//! All that a running program can change, and what its calls lead to.

use std::io::{self, Write};
use std::ops::{Index, IndexMut, Range};

use hashbrown::{HashMap, HashSet};
use jibe_ir::{CdefKind, Channel, Ctyp};
use jibe_kernel::Failure;

use crate::code::{Code, FunctionId, RoutineId};
use crate::deadline::Deadline;
use crate::defaults::Defaults;
use crate::externs::{self, Native};
use crate::{HostFunction, State, Value};

/// Memory is made in pieces of this size, as it is written.
pub const PAGE_BYTES: usize = 4096;

/// A register or a `let` of one model. Index its [`World`] with it.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Register(pub(crate) u32);

impl Register {
    /// What was thrown last.
    pub const CURRENT_EXCEPTION: Self = Self(0);
    /// Whether that is still to be caught.
    pub const HAVE_EXCEPTION: Self = Self(1);
    /// Where it was thrown.
    pub const THROW_LOCATION: Self = Self(2);

    /// Its position among the [globals](crate::Model::globals).
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The state of a model: its registers, its memory and its output streams.
pub struct World {
    pub(crate) registers: Vec<Value>,
    pub(crate) outside: Outside,
    /// By [`FunctionId`].
    pub(crate) targets: Vec<Target>,
    /// While the model starts: the `let`s, or fields of them, that keep what the host gave them.
    pub(crate) pinned: Vec<(Part, Value)>,
    pub(crate) deadline: Deadline,
}

/// A register, or a field of one.
#[derive(Clone)]
pub struct Part {
    /// The whole.
    pub register: Register,
    pub(crate) path: Vec<usize>,
    pub(crate) ty: Ctyp,
}

impl Part {
    /// Its value, given that of the whole.
    pub fn within(&self, mut whole: Value) -> Value {
        whole.part_mut(&self.path).map(std::mem::take).unwrap_or_default()
    }
}

/// What externs work on.
pub(crate) struct Outside {
    pub(crate) stdout: Box<dyn Write + Send>,
    pub(crate) stderr: Box<dyn Write + Send>,
    pages: HashMap<u64, Box<[u8; PAGE_BYTES]>>,
    pub(crate) tags: HashSet<u64>,
    pub(crate) cycles: i64,
}

pub(crate) enum Target {
    Routine(RoutineId),
    Native(Native),
    Host(HostFunction),
    Missing,
}

impl World {
    pub(crate) fn new(code: &Code) -> Result<Self, Failure> {
        let mut defaults = Defaults::new(code);
        let first_value = |(&name, &ty)| {
            let named =
                |failure| Failure::Other(format!("in `{}`: {failure}", code.cx.display(name)));
            defaults.of(ty).map_err(named)
        };
        let registers = code.globals.iter().map(first_value).collect::<Result<_, _>>()?;
        let bodies: HashMap<_, _> = (code.definitions())
            .filter_map(|(routine, kind)| {
                if let CdefKind::Fundef(function) = kind {
                    Some((function.name, routine))
                } else {
                    None
                }
            })
            .collect();
        let targets = code.functions().map(|function| {
            let (name, external_name, _) = code.heading(function);
            // An extern may have a body too, for hosts that lack it.
            match (externs::find(code.host_name(function)), bodies.get(&name)) {
                (Some(native), body) if body.is_none() || external_name.is_some() => {
                    Target::Native(native)
                }
                (_, Some(&routine)) => Target::Routine(routine),
                (_, None) => Target::Missing,
            }
        });
        Ok(Self {
            registers,
            outside: Outside::new(io::stdout(), io::stderr()),
            targets: targets.collect(),
            pinned: Vec::new(),
            deadline: Deadline::default(),
        })
    }

    /// Sends what the program prints elsewhere than to the process's own streams.
    pub fn redirect(
        &mut self,
        stdout: impl Write + Send + 'static,
        stderr: impl Write + Send + 'static,
    ) {
        (self.outside.stdout, self.outside.stderr) = (Box::new(stdout), Box::new(stderr));
    }

    /// Flushes what the program has printed.
    pub fn flush(&mut self) -> io::Result<()> {
        self.outside.stdout.flush().and(self.outside.stderr.flush())
    }

    pub(crate) fn write(&mut self, part: &Part, value: Value) {
        if let Some(old) = self[part.register].part_mut(&part.path) {
            *old = value;
        }
    }

    #[cold]
    pub(crate) fn restore_pinned(&mut self) {
        for (part, value) in self.pinned.clone() {
            self.write(&part, value);
        }
    }

    pub(crate) fn call_host(
        &mut self,
        code: &Code,
        function: FunctionId,
        arguments: &[Value],
    ) -> Result<Value, Failure> {
        match &self.targets[function.0] {
            Target::Host(host) => host.clone()(self, arguments),
            Target::Native(native) => {
                native(&mut self.outside, &self.registers, &Vec::from_iter(arguments))
                    .map_err(|failure| *failure)
            }
            _ => Err(externs::missing(code.host_name(function))),
        }
    }

    /// Eight bytes of memory, as a little-endian number.
    pub fn read_word(&self, address: u64) -> u64 {
        let mut word = [0; 8];
        self.outside.read(address, &mut word);
        u64::from_le_bytes(word)
    }

    /// A page of memory, if it was ever written. It stays where it is while the world lives.
    pub fn page(&self, number: u64) -> Option<&[u8; PAGE_BYTES]> {
        self.outside.pages.get(&number).map(|page| &**page)
    }
}

impl State for World {
    fn get(&self, register: Register) -> Value {
        self[register].clone()
    }

    fn set(&mut self, register: Register, value: Value) {
        self[register] = value;
    }

    fn read_memory(&self, address: u64, length: usize) -> Vec<u8> {
        let mut bytes = vec![0; length];
        self.outside.read(address, &mut bytes);
        bytes
    }

    fn write_memory(&mut self, address: u64, bytes: &[u8]) {
        self.outside.write(address, bytes);
    }

    fn stream(&mut self, channel: Channel) -> &mut dyn Write {
        match channel {
            Channel::Stdout => &mut self.outside.stdout,
            Channel::Stderr => &mut self.outside.stderr,
        }
    }
}

impl Index<Register> for World {
    type Output = Value;

    fn index(&self, Register(index): Register) -> &Value {
        &self.registers[index as usize]
    }
}

impl IndexMut<Register> for World {
    fn index_mut(&mut self, Register(index): Register) -> &mut Value {
        &mut self.registers[index as usize]
    }
}

impl Outside {
    pub(crate) fn new(
        stdout: impl Write + Send + 'static,
        stderr: impl Write + Send + 'static,
    ) -> Self {
        let (pages, tags) = Default::default();
        Self { stdout: Box::new(stdout), stderr: Box::new(stderr), pages, tags, cycles: 0 }
    }

    /// `bytes` must be zero, and stays so where nothing was written.
    pub(crate) fn read(&self, address: u64, bytes: &mut [u8]) {
        for (page, inside, part) in pieces(address, bytes.len()) {
            if let Some(page) = self.pages.get(&page) {
                bytes[part].copy_from_slice(&page[inside]);
            }
        }
    }

    pub(crate) fn write(&mut self, address: u64, bytes: &[u8]) {
        for (page, inside, part) in pieces(address, bytes.len()) {
            let page = self.pages.entry(page).or_insert_with(|| Box::new([0; PAGE_BYTES]));
            page[inside].copy_from_slice(&bytes[part]);
        }
    }
}

/// Each page of an access, with the bytes of the page and those of the access that meet.
fn pieces(address: u64, length: usize) -> impl Iterator<Item = (u64, Range<usize>, Range<usize>)> {
    let mut done = 0;
    std::iter::from_fn(move || {
        let (at, start) = (address.wrapping_add(done as u64), done);
        let offset = at as usize % PAGE_BYTES;
        let count = (PAGE_BYTES - offset).min(length - done);
        done += count;
        (count > 0).then_some((at / PAGE_BYTES as u64, offset..offset + count, start..done))
    })
}
