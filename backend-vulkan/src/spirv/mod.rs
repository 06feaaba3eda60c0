//! Core form to SPIR-V 1.3.
//!
//! A value becomes the list of its scalars, in the order of its [layout](jibe_kernel::Layout). A local that is never
//! assigned is just those ids; any other is one variable for each, which the driver turns into SSA.
//!
//! Binding 0 is the status buffer, and the kernel's buffers follow. The push constants are the
//! [`Header`], then the words of each value and the length of each buffer.
//!
//! An invocation cannot stop a launch. When a check fails it notes the *site* and goes on with a
//! harmless value, and as it ends it reports the first site that it noted.

mod assembler;
mod control;
mod memory;
mod operators;
mod primitives;
mod values;

use hashbrown::{HashMap, HashSet};
use jibe_ir::{Context, Declarations, LocationId, NameId};
use jibe_kernel::{Error, Failure, Layouts, Result, Scalar, Source};
use rspirv::binary::{Assemble, Disassemble};
use rspirv::spirv::{Op, Word};

use self::assembler::Assembler;
use self::control::Construct;
use self::memory::Buffer;
use self::values::Local;

/// The length of the loop that tests whether the driver still runs loops. A compiler may peel the
/// first round off, so two would not be enough.
const PROBE_ROUNDS: u32 = 4;

/// A kernel as SPIR-V, with what the host must know to launch it.
pub struct Shader {
    words: Vec<u32>,
    name: String,
    /// How each parameter is passed.
    pub(crate) slots: Vec<Slot>,
    pub(crate) constant_count: u32,
    pub(crate) workgroup_bytes: u64,
    /// Site `n` is entry `n - 1`.
    sites: Vec<(String, Failure)>,
}

#[derive(Clone, Copy)]
pub(crate) enum Slot {
    Value { size: u32 },
    Buffer { stride: u32, is_written: bool },
}

/// The push constants that every kernel gets, in their order.
#[derive(Clone, Copy)]
pub(crate) enum Header {
    /// A launch with more workgroups than one dispatch allows is split into several.
    FirstGroup,
    /// The word of the status buffer that belongs to this dispatch.
    StatusIndex,
    /// [`PROBE_ROUNDS`], where the driver's compiler cannot see it.
    ProbeRounds,
}

impl Header {
    pub(crate) fn words(first_group: u32, status_index: u32) -> [u32; 3] {
        [first_group, status_index, PROBE_ROUNDS]
    }
}

impl Shader {
    /// Translates a kernel in core form; see [`jibe_passes::to_core_form`].
    pub fn translate(kernel: &Source) -> Result<Self> {
        let cx = &kernel.cx;
        let declarations = Declarations::of(cx, kernel.module);
        let (function, parameters) = kernel.entry_point(&declarations)?;
        let mut asm = Assembler::new(kernel.group_size);
        let mut translator = Translator {
            cx,
            declarations: &declarations,
            assigned: cx
                .instructions(function.body)
                .flat_map(|instr| cx[instr].kind.assigned(cx))
                .collect(),
            failed_site: asm.variable(Scalar::Bits32),
            asm,
            locals: HashMap::new(),
            layouts: Layouts::new(cx, &declarations),
            buffers: Vec::new(),
            constructs: Vec::new(),
            sites: Vec::new(),
            location: None,
            has_loop: false,
        };
        let parameters = translator.prologue(&parameters)?;
        translator.body(function.body)?;

        let Translator { asm, buffers, sites, .. } = translator;
        let slots = parameters.into_iter().map(|parameter| parameter.slot(&buffers)).collect();
        let workgroup_bytes = buffers.iter().map(Buffer::workgroup_bytes).sum();
        let (module, constant_count) = asm.finish();
        Ok(Self {
            words: module.assemble(),
            name: kernel.name().to_owned(),
            slots,
            constant_count,
            workgroup_bytes,
            sites,
        })
    }

    /// The binary module.
    pub fn words(&self) -> &[u32] {
        &self.words
    }

    /// The module as assembly text.
    pub fn disassemble(&self) -> String {
        rspirv::dr::load_words(&self.words)
            .map_or_else(|error| error.to_string(), |module| module.disassemble())
    }

    /// A line for each binding and push constant, given what each parameter of the kernel is.
    pub fn describe_bindings(&self, parameters: &[String]) -> String {
        let mut buffers = vec!["words that a failure makes other than 0".to_owned()];
        let mut constants = vec![
            "the number of the first workgroup".to_owned(),
            "which word of binding 0 to use".to_owned(),
            format!("always {PROBE_ROUNDS}"),
        ];
        for (slot, what) in self.slots.iter().zip(parameters) {
            match *slot {
                Slot::Value { size } => constants.extend(vec![what.clone(); size as usize / 4]),
                Slot::Buffer { stride, .. } => {
                    let binding = buffers.len();
                    constants.push(format!(
                        "the length of binding {binding}, in units of {stride} bytes"
                    ));
                    buffers.push(what.clone());
                }
            }
        }
        let list = |kind: &str, step: usize, items: Vec<String>| {
            let lines = (0..).step_by(step).zip(items);
            String::from_iter(lines.map(|(number, what)| format!("  {kind} {number}: {what}\n")))
        };
        let (buffers, constants) = (list("binding", 1, buffers), list("byte", 4, constants));
        format!("storage buffers, in set 0:\n{buffers}push constants, a word each:\n{constants}")
    }

    pub(crate) fn binding_count(&self) -> u32 {
        1 + self.slots.iter().filter(|slot| matches!(slot, Slot::Buffer { .. })).count() as u32
    }

    /// The error that a word of the status buffer stands for, unless it is 0.
    pub(crate) fn failure(&self, status: u32) -> Option<Error> {
        let (place, failure) = self.sites.get((status as usize).checked_sub(1)?)?.clone();
        Some(Error::Failed { kernel: self.name.clone(), place, failure })
    }
}

struct Translator<'a> {
    cx: &'a Context,
    declarations: &'a Declarations,
    asm: Assembler,
    /// The locals that change after their declaration.
    assigned: HashSet<NameId>,
    locals: HashMap<NameId, Local>,
    layouts: Layouts<'a>,
    /// The status buffer, the parameters, and workgroup memory.
    buffers: Vec<Buffer>,
    constructs: Vec<Construct>,
    sites: Vec<(String, Failure)>,
    /// The variable that holds the first site that failed, or 0.
    failed_site: Word,
    location: Option<LocationId>,
    has_loop: bool,
}

impl Translator<'_> {
    /// Notes `failure` unless `holds`.
    fn check(&mut self, holds: Word, failure: Failure) {
        self.sites.push((self.cx.describe(self.location), failure));
        let asm = &mut self.asm;
        let (zero, site) = (asm.word(0), asm.word(self.sites.len() as u32));
        let (earlier, is_first) = self.failed_so_far();
        let asm = &mut self.asm;
        let here = asm.op(Op::Select, Scalar::Bits32, [holds, zero, site]);
        let first = asm.op(Op::Select, Scalar::Bits32, [is_first, here, earlier]);
        asm.store(self.failed_site, first);
    }

    /// The site that has failed, and whether none has.
    fn failed_so_far(&mut self) -> (Word, Word) {
        let (site, zero) =
            (self.asm.op(Op::Load, Scalar::Bits32, [self.failed_site]), self.asm.word(0));
        (site, self.asm.op(Op::IEqual, Scalar::Bool, [site, zero]))
    }

    fn unsupported(&self, what: impl std::fmt::Display) -> Error {
        Error::Unsupported(format!("{what}, at {},", self.cx.describe(self.location)))
    }
}
