//! The externs that read and write up to eight bytes of memory.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{BlockArg, Endianness, InstBuilder, MemFlagsData, Value};
use jibe_interp::PAGE_BYTES;

use super::{Translator, Words};
use crate::model::layout::{Kind, LayoutId};
use crate::model::runtime::Helper;
use crate::model::store::{RECENT_PAGES, Static};
use crate::select::Select;

impl Translator<'_> {
    pub(super) fn memory_extern(
        &mut self,
        name: &str,
        arguments: &[Words],
        result: LayoutId,
    ) -> Option<Words> {
        let (address, length, data) = match (name, arguments) {
            (
                "platform_read_mem" | "read_mem" | "read_mem_ifetch" | "read_mem_exclusive",
                [_, _, address, length],
            )
            | ("read_ram", [_, length, _, address]) => (address, length, None),
            (
                "platform_write_mem" | "write_mem" | "write_mem_exclusive",
                [_, _, address, length, data],
            )
            | ("write_ram", [_, length, _, address, data]) => (address, length, Some(data)),
            _ => return None,
        };
        let (address, length) = (self.loose(address)?.bits, self.small(length)?);
        self.slow_above(length, 8);
        let Some(data) = data else {
            let width = match self.constant(length) {
                Some(length) => self.word(length.wrapping_mul(8)),
                None => self.builder.ins().ishl_imm_u(length, 3),
            };
            let word = self.read_word(address);
            let vector = self.wrapped(word, width);
            return self.tighten(vector, result);
        };
        let data = self.loose(data)?.bits;
        self.helper(Helper::WriteMemory, &[address, length, data]);
        let done = self.word(1);
        if *self.kind(result) == Kind::Unit { self.unit() } else { Some(self.truth(done)) }
    }

    /// Eight bytes, with no call if they lie in a page that was read of late.
    fn read_word(&mut self, address: Value) -> Value {
        let (statics, page_bits) = (self.statics(), i64::from(PAGE_BYTES.ilog2()));
        let page = self.builder.ins().ushr_imm_u(address, page_bits);
        let row = self.builder.ins().band_imm_u(page, RECENT_PAGES as i64 - 1);
        let row = self.builder.ins().ishl_imm_u(row, 4);
        let row = self.builder.ins().iadd(statics, row);
        // The next page has another row, so a word that reaches into it misses.
        let last = self.builder.ins().iadd_imm_u(address, 7);
        let last_page = self.builder.ins().ushr_imm_u(last, page_bits);
        let known = self.load_word(row, Static::PAGES.offset());
        let misses = self.builder.ins().icmp(IntCC::NotEqual, known, last_page);
        let [miss, after] = [(); 2].map(|()| self.builder.create_block());
        let hit = self.branch_aside(misses, miss);

        self.builder.switch_to_block(miss);
        let word = self.helper(Helper::ReadMemory, &[address]);
        self.builder.ins().jump(after, &[BlockArg::Value(word)]);
        self.builder.switch_to_block(hit);
        let distance = self.load_word(row, Static::PAGES.offset() + 8);
        let (flags, own) =
            (MemFlagsData::new().with_notrap(), self.builder.ins().iadd(address, distance));
        let word = self.builder.ins().load(I64, flags.with_endianness(Endianness::Little), own, 0);
        self.builder.ins().jump(after, &[BlockArg::Value(word)]);
        let word = self.builder.append_block_param(after, I64);
        self.builder.switch_to_block(after);
        word
    }
}
