//! Core form to Cranelift's IR.
//!
//! A kernel becomes one function, the [`Entry`], which runs a range of workgroups. A value becomes
//! the list of its scalars, and a buffer its address and its length. A check that fails leaves the
//! function at once, with the number of its *site*.

mod classify;
mod control;
mod group;
mod locals;
mod primitives;
mod values;

use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{self, AbiParam, Block, InstBuilder, Signature, Value};
use cranelift_codegen::isa::TargetIsa;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use hashbrown::HashMap;
use jibe_ir::{Context, Declarations, Label, LocationId, NameId};
use jibe_kernel::{Error, Failure, Layouts, Result, Source};

use self::control::Construct;
use self::group::Group;
use self::locals::{Homes, Local};
use crate::select::Select;

/// Runs the workgroups `first..end`, of which there must be one. Gives 0, or the site that failed.
/// The scratch memory starts as zeros, and only one thread uses it.
pub(super) type Entry =
    unsafe extern "C" fn(arguments: *const u8, scratch: *mut u64, first: u32, end: u32) -> u32;

/// What the host must know to call an [`Entry`].
#[derive(Default)]
pub(super) struct Convention {
    /// The arguments lie one after the other, without padding.
    pub(super) slots: Vec<Slot>,
    pub(super) scratch_bytes: u32,
    /// Site `n` is entry `n - 1`.
    sites: Vec<(String, Failure)>,
}

/// How a parameter is passed.
#[derive(Clone, Copy)]
pub(super) enum Slot {
    /// In its layout.
    Value { size: u32 },
    /// As eight bytes of address and four of length.
    Buffer { stride: u32 },
}

impl Convention {
    /// The place and the failure that the result of an [`Entry`] stands for, unless it is 0.
    pub(super) fn failure(&self, site: u32) -> Option<(String, Failure)> {
        self.sites.get((site as usize).checked_sub(1)?).cloned()
    }
}

pub(super) fn translate(
    kernel: &Source,
    isa: &dyn TargetIsa,
) -> Result<(ir::Function, Convention)> {
    let cx = &kernel.cx;
    let declarations = Declarations::of(cx, kernel.module);
    let (definition, parameters) = kernel.entry_point(&declarations)?;

    let mut signature = Signature::new(isa.default_call_conv());
    signature.params.extend([I64, I64, I32, I32].map(AbiParam::new));
    signature.returns.push(AbiParam::new(I32));
    let mut function = ir::Function::with_name_signature(Default::default(), signature);
    let mut context = FunctionBuilderContext::new();
    let mut b = FunctionBuilder::new(&mut function, &mut context);
    let [entry, exit] = [(); 2].map(|()| b.create_block());
    b.append_block_params_for_function_params(entry);
    b.append_block_params_for_function_returns(exit);
    b.switch_to_block(entry);
    b.seal_block(entry);
    let [arguments, scratch, first, end] =
        std::array::from_fn(|index| b.block_params(entry)[index]);

    let homes = Homes::of(cx, definition, kernel.group_size);
    let mut translator = Translator {
        cx,
        declarations: &declarations,
        layouts: Layouts::new(cx, &declarations),
        has_shuffle: isa.has_x86_pshufb_lowering(),
        group: Group::open(&mut b, kernel.group_size, homes.has_barriers, scratch, first),
        b,
        homes,
        locals: HashMap::new(),
        constructs: Vec::new(),
        labels: HashMap::new(),
        convention: Convention::default(),
        exit,
        location: None,
    };
    translator.parameters(&parameters, arguments)?;
    translator.body(definition.body)?;
    translator.close_group(end);

    let Translator { mut b, convention, .. } = translator;
    b.switch_to_block(exit);
    let site = b.block_params(exit)[0];
    b.ins().return_(&[site]);
    b.seal_all_blocks();
    b.finalize(isa.frontend_config());
    Ok((function, convention))
}

struct Translator<'a> {
    cx: &'a Context,
    declarations: &'a Declarations,
    layouts: Layouts<'a>,
    /// Whether the processor has x86's `pshufb`.
    has_shuffle: bool,
    b: FunctionBuilder<'a>,
    group: Group,
    homes: Homes,
    locals: HashMap<NameId, Local>,
    constructs: Vec<Construct>,
    labels: HashMap<Label, Block>,
    convention: Convention,
    /// It returns its parameter.
    exit: Block,
    location: Option<LocationId>,
}

impl Translator<'_> {
    /// Ends the current block.
    fn fail(&mut self, failure: Failure) {
        self.convention.sites.push((self.cx.describe(self.location), failure));
        self.leave(self.convention.sites.len());
    }

    fn leave(&mut self, site: usize) {
        let site = self.number(I32, site as u128);
        self.b.ins().jump(self.exit, &[site.into()]);
    }

    /// Goes on in a block to which all jumps have been made.
    fn enter(&mut self, block: Block) {
        self.b.switch_to_block(block);
        self.b.seal_block(block);
    }

    fn unsupported(&self, what: impl std::fmt::Display) -> Error {
        Error::Unsupported(format!("{what}, at {},", self.cx.describe(self.location)))
    }
}

impl<'a> Select<'a> for Translator<'a> {
    fn builder(&mut self) -> &mut FunctionBuilder<'a> {
        &mut self.b
    }

    fn fail_if(&mut self, condition: Value, failure: Failure) {
        let [failed, passed] = [(); 2].map(|()| self.b.create_block());
        self.b.set_cold_block(failed);
        self.b.ins().brif(condition, failed, &[], passed, &[]);
        self.enter(failed);
        self.fail(failure);
        self.enter(passed);
    }
}
