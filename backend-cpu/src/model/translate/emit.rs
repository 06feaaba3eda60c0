//! What every operation is built from: words in memory, marks, failures and the slow path.

use cranelift_codegen::cursor::FuncCursor;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, BlockArg, InstBuilder, MemFlagsData, Value};
use cranelift_codegen::isa::CallConv;
use cranelift_frontend::FunctionBuilder;
use jibe_interp::Failure;
use jibe_ir::CtypId;

use super::{Translator, Words, signature};
use crate::model::layout::{Kind, LayoutId};
use crate::model::ownership::Mark;
use crate::model::runtime::{Helper, Site};
use crate::model::slow::{Operation, SlowCall};
use crate::model::store::Static;
use crate::select::Select;

const TRUSTED: MemFlagsData = MemFlagsData::trusted();

#[derive(Clone, Copy)]
pub(super) struct HelperCaller {
    statics: u64,
    convention: CallConv,
}

impl HelperCaller {
    pub(super) fn call(
        self,
        cursor: &mut FuncCursor<'_>,
        helper: Helper,
        words: &[Value],
    ) -> Value {
        let signature =
            cursor.func.import_signature(signature(self.convention, 1 + words.len(), 1));
        let statics = cursor.ins().iconst(I64, self.statics.cast_signed());
        let runtime = cursor.ins().load(I64, TRUSTED, statics, Static::RUNTIME.offset());
        let address = cursor.ins().iconst(I64, helper.address() as i64);
        let call = cursor.ins().call_indirect(signature, address, &[&[runtime], words].concat());
        cursor.func.dfg.first_result(call)
    }
}

impl<'f> Select<'f> for Translator<'f> {
    fn builder(&mut self) -> &mut FunctionBuilder<'f> {
        &mut self.builder
    }

    fn fail_if(&mut self, condition: Value, failure: Failure) {
        self.stop_if(condition, Some(failure));
    }
}

impl Translator<'_> {
    pub(super) fn layout(&mut self, ty: CtypId) -> LayoutId {
        let store = &mut self.runtime.store;
        store.layouts.of(&store.model, store.model.context()[ty])
    }

    pub(super) fn kind(&self, layout: LayoutId) -> &Kind {
        &self.runtime.store.layouts[layout].kind
    }

    pub(super) fn word(&mut self, word: u64) -> Value {
        self.number(I64, word.into())
    }

    /// A comparison's result as a value of Jib.
    pub(super) fn truth(&mut self, flag: Value) -> Words {
        Words::plain(self.runtime.store.layouts.add(Kind::Bool), [self.resize(flag, I64)])
    }

    pub(super) fn words(&self, layout: LayoutId, words: &mut impl Iterator<Item = Value>) -> Words {
        let size = self.size(layout);
        let plain = words.take(size.plain.into()).collect();
        Words { layout, plain, counted: words.take(size.counted.into()).collect() }
    }

    /// The same, for words that come with their shares.
    pub(super) fn owned(
        &mut self,
        layout: LayoutId,
        words: &mut impl Iterator<Item = Value>,
    ) -> Words {
        let words = self.words(layout, words);
        self.own(&words);
        words
    }

    pub(super) fn load_word(&mut self, address: Value, offset: i32) -> Value {
        self.builder.ins().load(I64, TRUSTED, address, offset)
    }

    pub(super) fn store_word(&mut self, word: Value, address: Value, offset: i32) {
        self.builder.ins().store(TRUSTED, word, address, offset);
    }

    pub(super) fn load(&mut self, layout: LayoutId, address: Value, offset: i32) -> Words {
        let offsets = (offset..).step_by(8).take(self.size(layout).words());
        let words = Vec::from_iter(offsets.map(|offset| self.load_word(address, offset)));
        self.words(layout, &mut words.into_iter())
    }

    pub(super) fn store(&mut self, words: &Words, address: Value, offset: i32) {
        for (word, offset) in words.all().zip((offset..).step_by(8)) {
            self.store_word(word, address, offset);
        }
    }

    pub(super) fn statics(&mut self) -> Value {
        self.word(self.helper_caller().statics)
    }

    /// The address of so many words of this frame, which start with these.
    pub(super) fn spill(&mut self, words: &[Value], room: usize) -> Value {
        let slot = &mut self.builder.func.sized_stack_slots[self.scratch];
        slot.size = slot.size.max(8 * room.max(words.len()).max(1) as u32);
        let address = self.builder.ins().stack_addr(I64, self.scratch, 0);
        (words.iter().zip((0..).step_by(8)))
            .for_each(|(&word, at)| self.store_word(word, address, at));
        address
    }

    pub(super) fn mark(&mut self, mark: Mark) {
        let place = self.builder.ins().nop();
        if let Some(block) = self.builder.current_block() {
            self.marks.by_block[block].push((place, mark));
        }
    }

    pub(super) fn mark_all(&mut self, words: &Words, mark: fn(Value) -> Mark) {
        for &word in &words.counted {
            if self.constant(word) != Some(0) {
                self.mark(mark(word));
            }
        }
    }

    pub(super) fn own(&mut self, words: &Words) {
        self.mark_all(words, Mark::Own);
    }

    pub(super) fn give(&mut self, words: &Words) {
        self.mark_all(words, Mark::Give);
    }

    pub(super) fn keep(&mut self, words: &Words) {
        self.mark_all(words, Mark::Keep);
    }

    pub(super) fn clobber(&mut self) {
        self.mark(Mark::Clobber);
        self.lent.clear();
    }

    pub(super) fn helper_caller(&self) -> HelperCaller {
        HelperCaller {
            statics: self.runtime.store.statics.as_ptr().expose_provenance() as u64,
            convention: self.runtime.jit.isa().default_call_conv(),
        }
    }

    pub(super) fn helper(&mut self, helper: Helper, words: &[Value]) -> Value {
        self.helper_caller().call(&mut self.builder.cursor(), helper, words)
    }

    /// A block that takes these values.
    pub(super) fn block_for(&mut self, layouts: &[LayoutId]) -> Block {
        let block = self.builder.create_block();
        let count: usize = layouts.iter().map(|&layout| self.size(layout).words()).sum();
        (0..count).for_each(|_| _ = self.builder.append_block_param(block, I64));
        block
    }

    pub(super) fn enter(&mut self, block: Block, layouts: &[LayoutId]) -> Vec<Words> {
        self.builder.switch_to_block(block);
        let mut words = self.builder.block_params(block).to_vec().into_iter();
        layouts.iter().map(|&layout| self.owned(layout, &mut words)).collect()
    }

    pub(super) fn jump(&mut self, block: Block, arguments: &[Words]) {
        arguments.iter().for_each(|argument| self.give(argument));
        let words = Vec::from_iter(arguments.iter().flat_map(Words::all).map(BlockArg::Value));
        self.builder.ins().jump(block, &words);
    }

    /// Goes to a block if the condition holds, and gives the block for the usual path.
    pub(super) fn branch_aside(&mut self, condition: Value, aside: Block) -> Block {
        let usual = self.builder.create_block();
        self.builder.ins().brif(condition, aside, [], usual, []);
        self.builder.set_cold_block(aside);
        usual
    }

    pub(super) fn start_doomed(&mut self, block: Block) {
        self.builder.switch_to_block(block);
        self.builder.set_cold_block(block);
        self.marks.doomed.insert(block);
    }

    /// Ends the block with a failure: this one, or else that of what was called.
    pub(super) fn stop(&mut self, failure: Option<Failure>) {
        let Some(definition) = self.definition else {
            self.builder.ins().jump(self.failed, []);
            return;
        };
        let site = self.runtime.sites.push(Site { definition, location: self.location, failure });
        let site = self.word(site.as_u32().into());
        self.builder.ins().jump(self.unwind, &[BlockArg::Value(site)]);
    }

    pub(super) fn stop_if(&mut self, condition: Value, failure: Option<Failure>) {
        let doomed = self.builder.create_block();
        let usual = self.branch_aside(condition, doomed);
        self.start_doomed(doomed);
        self.stop(failure);
        self.builder.switch_to_block(usual);
    }

    /// Gives up the fast path if the condition holds.
    pub(super) fn slow_if(&mut self, condition: Value) {
        if self.constant(condition) != Some(0) {
            let slow = *self.slow.get_or_insert_with(|| self.builder.create_block());
            let usual = self.branch_aside(condition, slow);
            self.builder.switch_to_block(usual);
        }
    }

    /// The result of `fast`, where it has one of this layout, and else that of the operation.
    pub(super) fn with_slow_path(
        &mut self,
        operation: Operation,
        operands: &[Words],
        result: LayoutId,
        fast: impl FnOnce(&mut Self) -> Option<Words>,
    ) -> Words {
        let outer = self.slow.take();
        let quick = fast(self).filter(|words| words.layout == result);
        let (quick, slow) = match (quick, std::mem::replace(&mut self.slow, outer)) {
            (Some(quick), None) => return quick,
            (None, None) => return self.slow_call(operation, operands, result),
            (quick, Some(slow)) => (quick, slow),
        };
        let after = self.block_for(&[result]);
        match quick {
            Some(quick) => self.jump(after, &[quick]),
            None => self.jump(slow, &[]),
        }
        self.builder.switch_to_block(slow);
        let exact = self.slow_call(operation, operands, result);
        self.builder.current_block().inspect(|&block| self.builder.set_cold_block(block));
        self.jump(after, &[exact]);
        self.enter(after, &[result]).remove(0)
    }

    pub(super) fn slow_call(
        &mut self,
        operation: Operation,
        operands: &[Words],
        result: LayoutId,
    ) -> Words {
        let words = Vec::from_iter(operands.iter().flat_map(Words::all));
        let room = words.len().max(self.size(result).words());
        let (address, clobbers) = (self.spill(&words, room), operation.may_write_registers());
        let layouts = operands.iter().map(|operand| operand.layout).collect();
        let call = self.runtime.slow_calls.push(SlowCall { operation, operands: layouts, result });
        let [call, room] = [call.as_u32().into(), room as u64].map(|word| self.word(word));
        if clobbers {
            self.clobber();
        }
        let status = self.helper(Helper::Slow, &[call, address, room]);
        self.stop_if(status, None);
        let words = self.load(result, address, 0);
        self.own(&words);
        operands.iter().for_each(|operand| self.keep(operand));
        words
    }
}
