//! From the SSA form of a function to Cranelift's.
//!
//! Every word is an `i64`. Each operation has a *fast path*, which may be missing or give up at any
//! point, and the one [slow path](Translator::with_slow_path) that all share.

mod aggregates;
mod arms;
mod bits;
mod calls;
mod control;
mod emit;
mod globals;
mod integers;
mod library;
mod limbs;
mod loose;
mod memory;
mod nested;
mod node;
mod register_files;
mod vectors;

use std::collections::BTreeMap;
use std::fmt::Display;
use std::rc::Rc;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self, AbiParam, Block, InstBuilder, StackSlot, Value};
use cranelift_codegen::isa::CallConv;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use hashbrown::HashMap;
use jibe_interp::{Entry, Failure, MAX_CALL_DEPTH, Meaning, Trap};
use jibe_ir::{Callee, CdefKind, LocationId};
use jibe_passes::{analysis, ssa};
use smallvec::SmallVec;

pub(super) use self::arms::Arm;
use self::arms::Lifted;
use super::Door;
use super::layout::{LayoutId, Size};
use super::ownership::{Marks, count_shares};
use super::runtime::{Helper, Runtime, Unit};
use super::slow::Operation;
use super::store::Static;
use crate::select::Select;

/// Cranelift's time grows faster than a function does, so a larger one is interpreted.
const MAX_NODES: usize = 200_000;

/// A value, as the words of its layout.
#[derive(Clone)]
struct Words {
    layout: LayoutId,
    plain: SmallVec<[Value; 2]>,
    counted: SmallVec<[Value; 2]>,
}

struct Translator<'f> {
    builder: FunctionBuilder<'f>,
    runtime: &'f mut Runtime,
    marks: Marks,
    /// Nothing in code that is no frame of the model.
    definition: Option<CdefKind>,
    location: Option<LocationId>,
    /// How many calls were open before this one.
    depth: Option<Value>,
    /// Takes a site, adds its frames to the backtrace, and goes to `failed`.
    unwind: Block,
    /// Returns the status of a failure.
    failed: Block,
    /// Where the fast path in progress gives up, if it may.
    slow: Option<Block>,
    /// For operands that a helper takes by address.
    scratch: StackSlot,
    values: HashMap<ssa::Value, Words>,
    /// Those that something has jumped to.
    blocks: HashMap<analysis::Block, Block>,
    /// Those among them that are still empty.
    pending: BTreeMap<analysis::Block, Block>,
    /// For each update that was begun early, its vector with a gap in it.
    vacated: HashMap<ssa::Value, Words>,
    /// The counted words that registers are known to hold.
    lent: HashMap<Static, Value>,
}

/// The layouts of a function's parameters and result.
struct Heading {
    parameters: Vec<LayoutId>,
    result: LayoutId,
    /// The depth and the parameters, to a status and the result.
    signature: ir::Signature,
}

impl Heading {
    fn of(runtime: &mut Runtime, function: Entry) -> Self {
        let (model, layouts) = (&runtime.store.model, &mut runtime.store.layouts);
        let (cx, val) = (model.context(), model.signature_of(function));
        let parameters =
            Vec::from_iter(cx[val.parameters].iter().map(|&ty| layouts.of(model, cx[ty])));
        let result = layouts.of(model, cx[val.result]);
        let words =
            |all: &[LayoutId]| 1 + all.iter().map(|&it| layouts[it].size.words()).sum::<usize>();
        let signature = signature(CallConv::Tail, words(&parameters), words(&[result]));
        Self { parameters, result, signature }
    }
}

fn signature(call_conv: CallConv, parameters: usize, results: usize) -> ir::Signature {
    let words = |count| vec![AbiParam::new(I64); count];
    ir::Signature { params: words(parameters), returns: words(results), call_conv }
}

/// Compiles a unit, and gives the address of its code.
pub(super) fn unit(runtime: &mut Runtime, unit: Unit) -> Result<usize, Failure> {
    let (definition, code) = match unit {
        Unit::Function(entry) => {
            (CdefKind::Val(runtime.store.model.signature_of(entry)), function(runtime, entry))
        }
        Unit::Arm(arm) => (arm.definition(), arm.translate(runtime)),
    };
    define(runtime, &definition.describe(runtime.store.model.context()), code)
}

/// The code of a function, or else a call of the interpreter.
fn function(runtime: &mut Runtime, function: Entry) -> Option<ir::Function> {
    let heading = Heading::of(runtime, function);
    let name = runtime.store.model.signature_of(function).name;
    let has_body = matches!(runtime.store.model.meaning(Callee::Function(name)), Meaning::Body(_));
    let definition = runtime.bodies.functions.get(&name).copied().map(CdefKind::Fundef);
    let (_, declarations, cx) = runtime.store.model.module();
    let body = definition.filter(|_| has_body).and_then(|it| ssa::lift(cx, declarations, it));
    let body = body.filter(|body| body.placed().count() <= MAX_NODES);

    let compiled = definition.zip(body).and_then(|(definition, body)| {
        let lifted = Rc::new(Lifted::new(definition, body, heading.result));
        build(runtime, &heading.signature, Some(definition), |this, words| {
            let arguments = this.prologue(&heading, words);
            this.blocks_from(&lifted, analysis::Block::ENTRY, &arguments)
        })
    });
    compiled.or_else(|| {
        build(runtime, &heading.signature, None, |this, words| {
            let arguments = this.prologue(&heading, words);
            let result = this.slow_call(Operation::Interpret(function), &arguments, heading.result);
            this.give_back(&result);
            Some(())
        })
    })
}

/// Compiles the way from the host into a function, and makes `words` large enough for it.
pub(super) fn door(
    runtime: &mut Runtime,
    function: Entry,
    words: &mut Vec<u64>,
) -> Result<Door, Trap> {
    let heading = Heading::of(runtime, function);
    let ir::Signature { params, returns, .. } = &heading.signature;
    words.resize(words.len().max(params.len()).max(returns.len()), 0);
    let outer = signature(runtime.jit.isa().default_call_conv(), 1, 1);
    let code = build(runtime, &outer, None, |this, words| {
        let (mut arguments, mut offset) = (Vec::new(), 0);
        for &layout in &heading.parameters {
            arguments.push(this.load(layout, words[0], offset));
            offset += 8 * this.size(layout).words() as i32;
        }
        arguments.iter().for_each(|argument| this.own(argument));
        let depth = this.word(0);
        let result = this.call_at_depth(function, &arguments, depth);
        this.give(&result);
        this.store(&result, words[0], 0);
        let status = this.word(0);
        this.builder.ins().return_(&[status]);
        Some(())
    });
    let Heading { parameters, result, .. } = heading;
    Ok(Door { address: define(runtime, "a call from the host", code)?, parameters, result })
}

fn define(runtime: &mut Runtime, name: &str, code: Option<ir::Function>) -> Result<usize, Failure> {
    let refused = |why: &dyn Display| Failure::Other(format!("in {name}: {why}"));
    let code = code.ok_or_else(|| refused(&"a constant does not fit its type"))?;
    runtime.jit.define(name, code).map_err(|error| refused(&error))
}

/// A function whose entry `emit` fills, given its parameters. Nothing if that gives up.
fn build(
    runtime: &mut Runtime,
    signature: &ir::Signature,
    definition: Option<CdefKind>,
    emit: impl FnOnce(&mut Translator<'_>, &[Value]) -> Option<()>,
) -> Option<ir::Function> {
    let mut function = ir::Function::with_name_signature(Default::default(), signature.clone());
    let mut context = FunctionBuilderContext::new();
    let mut builder = FunctionBuilder::new(&mut function, &mut context);
    let [entry, unwind, failed] = [(); 3].map(|()| builder.create_block());
    let scratch = builder.create_sized_stack_slot(ir::StackSlotData::new(
        ir::StackSlotKind::ExplicitSlot,
        0,
        3,
    ));
    builder.append_block_params_for_function_params(entry);
    builder.switch_to_block(entry);
    let site = builder.append_block_param(unwind, I64);
    let parameters = builder.block_params(entry).to_vec();
    let (marks, location, depth, slow, values, blocks, pending, vacated, lent) = Default::default();
    let mut this = Translator {
        builder,
        runtime,
        marks,
        definition,
        location,
        depth,
        unwind,
        failed,
        slow,
        scratch,
        values,
        blocks,
        pending,
        vacated,
        lent,
    };
    this.builder.ensure_inserted_block();
    emit(&mut this, &parameters)?;

    this.start_doomed(unwind);
    this.helper(Helper::Unwind, &[site]);
    this.builder.ins().jump(failed, []);
    this.start_doomed(failed);
    let one = this.word(1);
    this.builder.ins().return_(&vec![one; signature.returns.len()]);

    let (caller, Translator { mut builder, marks, runtime, .. }) = (this.helper_caller(), this);
    builder.seal_all_blocks();
    builder.finalize(runtime.jit.isa().frontend_config());
    count_shares(&mut function, &marks, &|cursor, word| {
        _ = caller.call(cursor, Helper::Release, &[word])
    });
    Some(function)
}

impl Translator<'_> {
    /// Checks that there is room for this call, and gives its arguments.
    fn prologue(&mut self, heading: &Heading, words: &[Value]) -> Vec<Words> {
        let depth = *self.depth.insert(words[0]);
        let [too_deep, counted, fits] = [(); 3].map(|()| self.builder.create_block());
        let is_too_deep = self.compare(IntCC::UnsignedGreaterThan, depth, MAX_CALL_DEPTH as u64);
        self.builder.ins().brif(is_too_deep, too_deep, [], counted, []);
        self.builder.switch_to_block(counted);
        let limit = self.runtime.store.statics[Static::STACK_LIMIT.0];
        let top = self.builder.ins().get_stack_pointer(I64);
        let is_full = self.compare(IntCC::UnsignedLessThan, top, limit);
        self.builder.ins().brif(is_full, too_deep, [], fits, []);
        self.start_doomed(too_deep);
        self.helper(Helper::TooDeep, &[depth]);
        self.builder.ins().jump(self.failed, []);

        self.builder.switch_to_block(fits);
        let mut rest = words[1..].iter().copied();
        heading.parameters.iter().map(|&layout| self.owned(layout, &mut rest)).collect()
    }

    fn size(&self, layout: LayoutId) -> Size {
        self.runtime.store.layouts[layout].size
    }
}

impl Words {
    fn all(&self) -> impl Iterator<Item = Value> {
        self.plain.iter().chain(&self.counted).copied()
    }

    fn plain(layout: LayoutId, words: impl IntoIterator<Item = Value>) -> Self {
        Self { layout, plain: words.into_iter().collect(), counted: SmallVec::new() }
    }

    fn object(layout: LayoutId, word: Value) -> Self {
        Self { layout, plain: SmallVec::new(), counted: SmallVec::from_elem(word, 1) }
    }
}
