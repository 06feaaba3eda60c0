//! What a back end provides.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use jibe_ir::{Binding, Context, Declarations, Function, IdentId, ModuleId};

use crate::{Error, Result};

/// A shared handle to a device.
pub type DeviceRef = Arc<dyn Device>;

/// Something that runs kernels. All devices give the same answer or an error.
///
/// Launches run in the order that they were made, perhaps later; a failure in one is reported by
/// the next [`Device::finish`], or [`Memory::read`] of a buffer that it took. A thread may fill or read one buffer while
/// another thread's kernels run on others, and on a GPU the two overlap.
pub trait Device: Send + Sync {
    /// A name for people.
    fn name(&self) -> &str;

    /// How work is best cut up here.
    fn shape(&self) -> Shape;

    /// Whether it compares bytes side by side, so that `$classify` stays in a kernel's core form.
    fn keeps_classify(&self) -> bool {
        false
    }

    /// Makes a kernel ready to launch.
    fn compile(&self, source: Source) -> Result<Arc<dyn Program>>;

    /// Allocates `size` bytes, a positive multiple of 4 up to [`Shape::max_buffer_bytes`].
    fn allocate(&self, size: usize, contents: Contents<'_>) -> Result<Arc<dyn Memory>>;

    /// Waits for all launches so far.
    fn finish(&self) -> Result<()>;
}

/// A compiled kernel.
pub trait Program: Send + Sync {
    /// Runs `groups` workgroups, with one argument for each parameter.
    fn launch(&self, groups: u32, arguments: &[Argument]) -> Result<()>;
}

/// Bytes on a device.
pub trait Memory: Any + Send + Sync {
    /// Waits for the launches that use this memory, and copies a part of it to the host.
    fn read(&self, bytes: Range<usize>) -> Result<Vec<u8>>;
}

/// What new memory holds.
#[derive(Clone, Copy)]
pub enum Contents<'a> {
    /// Anything. It must be written before it is read.
    Undefined,
    /// Zeros.
    Zeros,
    /// These bytes, and zeros after them.
    Bytes(&'a [u8]),
    /// What this writes, which must be every byte. It saves a copy.
    Written(&'a dyn Fn(&mut [u8])),
}

impl Contents<'_> {
    /// Puts them in memory that the host can write.
    pub fn write(self, memory: &mut [u8]) -> Result<()> {
        match self {
            Self::Undefined => {}
            Self::Zeros => memory.fill(0),
            Self::Bytes(bytes) => {
                let (head, rest) = (memory.split_at_mut_checked(bytes.len()))
                    .ok_or(Error::Arguments("a buffer is shorter than its contents"))?;
                head.copy_from_slice(bytes);
                rest.fill(0);
            }
            Self::Written(write) => write(memory),
        }
        Ok(())
    }
}

/// The value of one parameter.
#[derive(Clone)]
pub enum Argument {
    /// A buffer of so many elements.
    Buffer(Arc<dyn Memory>, u32),
    /// Any other value, in its [`crate::Layout`].
    Value(Vec<u8>),
}

/// How a device likes its work cut up, and its limits. Compositions are right for any shape.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Shape {
    /// The invocations in a workgroup.
    pub group_size: u32,
    /// How many elements an invocation should fold in a scan; at least 2.
    pub run_length: u32,
    /// The width of the masks that a lexer should work on.
    pub mask_width: MaskWidth,
    /// How many masks' worth of bytes an invocation should own: from 1 to the mask's width.
    pub tile_words: u32,
    /// How many bytes of a stream should go to the device at a time.
    pub batch_bytes: usize,
    /// The size of the largest buffer.
    pub max_buffer_bytes: usize,
}

impl Shape {
    /// What a GPU gets: many invocations with little work each, in 32-bit registers.
    pub const GPU: Self = Self {
        group_size: 256,
        run_length: 8,
        mask_width: MaskWidth::Bits32,
        tile_words: 32,
        batch_bytes: 16 << 20,
        max_buffer_bytes: 1 << 31,
    };

    /// What a processor gets: few invocations, with long tiles.
    pub const CPU: Self = Self {
        group_size: 1,
        run_length: 64,
        mask_width: MaskWidth::Bits64,
        tile_words: 64,
        batch_bytes: 8 << 20,
        max_buffer_bytes: 1 << 31,
    };
}

/// The width of a mask, which has one bit for each byte of a piece of text.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum MaskWidth {
    /// A `u32`.
    Bits32,
    /// A `u64`.
    Bits64,
}

/// A kernel as Jib: a function that returns `%unit`, with all that it needs.
#[derive(Clone)]
pub struct Source {
    /// The nodes.
    pub cx: Context,
    /// The definitions.
    pub module: ModuleId,
    /// The function that each invocation runs.
    pub entry: IdentId,
    /// The invocations in a workgroup.
    pub group_size: u32,
}

impl Source {
    /// The name of the kernel.
    pub fn name(&self) -> &str {
        &self.cx[self.entry].0
    }

    /// The entry function and its parameters.
    pub fn entry_point(&self, declarations: &Declarations) -> Result<(Function, Vec<Binding>)> {
        let function = declarations.functions.get(&self.entry).copied();
        (function.zip(declarations.parameters(&self.cx, self.entry)))
            .ok_or_else(|| Error::Unsupported(format!("`{}`, which has no body,", self.name())))
    }
}
