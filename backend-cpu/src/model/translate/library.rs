//! The fast paths of Sail's library. The optimiser turns most of its calls into operators; those
//! that it leaves have a size that is not constant, or work on a vector or on memory.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{InstBuilder, Value};
use jibe_interp::Library;
use jibe_ir::Op;

use super::loose::Loose;
use super::{Translator, Words};
use crate::model::layout::{Kind, LayoutId};
use crate::model::store::Static;
use crate::select::Select;

/// The library takes no larger one.
const MAX_INDEX: u64 = u32::MAX as u64 - 1;

impl Translator<'_> {
    /// A `val` may claim any types, so nothing here relies on them.
    pub(super) fn library_call(
        &mut self,
        name: &str,
        arguments: &[Words],
        result: LayoutId,
        destination: Option<Static>,
    ) -> Option<Words> {
        let first = self.kind(arguments.first()?.layout).clone();
        match (name, first, arguments) {
            (_, first, _) if let Some(op) = Library::operator(name) => match first {
                Kind::Bits(..=64) | Kind::AnyBits => self.on_loose(op, arguments, result),
                Kind::Bits(_) => None,
                _ => self.fast_operator(op, arguments, result),
            },
            ("sail_assert" | "sail_assume", Kind::Bool, [holds, ..]) => {
                let fails = self.compare(IntCC::Equal, holds.plain[0], 0);
                self.slow_if(fails);
                self.unit()
            }
            ("vector_access" | "vector_access_inc", Kind::Vector(_), [vector, index]) => {
                let element = self.small(index).and_then(|index| self.element(vector, index))?;
                Some(self.coerce(element, result))
            }
            ("vector_update" | "vector_update_inc", Kind::Vector(_), [vector, index, new])
                if vector.layout == result =>
            {
                self.small(index)
                    .and_then(|index| self.with_element(vector, index, new, destination))
            }
            ("length", Kind::Vector(_), [vector]) => {
                self.length(vector).and_then(|it| self.integer(it, result))
            }
            ("undefined_vector" | "vector_init", _, [length, value]) => {
                self.small(length).and_then(|length| self.repeat(length, value, result))
            }
            ("cons", _, [head, tail]) if *self.kind(tail.layout) == Kind::List(head.layout) => {
                Some(self.cons(head, tail))
            }
            _ if Library::is_ignored(name) => self.unit(),
            _ => (self.memory_extern(name, arguments, result))
                .or_else(|| self.bits_extern(name, arguments, result))
                .or_else(|| self.integer_extern(name, arguments, result)),
        }
    }

    pub(super) fn unit(&mut self) -> Option<Words> {
        Some(Words::plain(self.runtime.store.layouts.add(Kind::Unit), []))
    }

    fn bits_extern(&mut self, name: &str, arguments: &[Words], result: LayoutId) -> Option<Words> {
        let vector = match (name, arguments) {
            ("length", [v]) => return self.loose(v).and_then(|v| self.integer(v.width, result)),
            ("sail_unsigned", [_]) => return self.on_loose(Op::Unsigned(64), arguments, result),
            ("sail_signed", [_]) => return self.on_loose(Op::Signed(64), arguments, result),
            ("add_bits_int" | "sub_bits_int", [v, n]) => {
                let (op, v, n) = (
                    if name == "add_bits_int" { Op::Bvadd } else { Op::Bvsub },
                    self.loose(v)?,
                    self.small(n)?,
                );
                return self.on_two_loose(op, v, Loose { bits: n, ..v }, result);
            }
            ("shiftl" | "shiftr" | "arith_shiftr", [v, n]) => {
                let op = match name {
                    "shiftl" => Op::Bvshl,
                    "shiftr" => Op::Bvlshr,
                    _ => Op::Bvashr,
                };
                let amount = self.small(n)?;
                self.slow_above(amount, i64::MAX.cast_unsigned());
                let amount = Words::plain(self.runtime.store.layouts.add(Kind::Bits(64)), [amount]);
                return self.as_operator(op, &[v, &amount], v.layout, result);
            }
            ("zeros" | "undefined_bitvector" | "ones" | "sail_ones", [width]) => {
                let (bits, width) = (
                    self.number(I64, if name.ends_with("ones") { !0 } else { 0 }),
                    self.small(width)?,
                );
                self.extended(Loose { bits, width }, width, false)
            }
            ("zero_extend" | "sign_extend", [v, width]) => {
                let (v, width) = (self.loose(v)?, self.small(width)?);
                self.extended(v, width, name == "sign_extend")
            }
            ("get_slice_int", [length, n, start]) => {
                let (width, n, start) = (self.small(length)?, self.small(n)?, self.small(start)?);
                self.slow_above(start, 63);
                let bits = self.builder.ins().sshr(n, start);
                self.extended(Loose { bits, width }, width, false)
            }
            ("vector_access", [v, index]) => {
                let bit = self.runtime.store.layouts.add(Kind::Bits(1));
                return self.as_operator(Op::Bvaccess, &[v, index], bit, result);
            }
            ("sail_truncate", [v, length]) => {
                let (start, length) = (self.word(0), self.small(length)?);
                return self.piece(v, start, length, result);
            }
            ("slice", [v, start, length]) => {
                let (start, length) = (self.small(start)?, self.small(length)?);
                return self.piece(v, start, length, result);
            }
            ("vector_subrange", [v, high, low]) => {
                let (high, low) = (self.small(high)?, self.small(low)?);
                self.slow_above(high, MAX_INDEX);
                let distance = self.builder.ins().isub(high, low);
                let length = self.builder.ins().iadd_imm_u(distance, 1);
                return self.piece(v, low, length, result);
            }
            ("vector_update", [v, start, part]) | ("set_slice", [_, _, v, start, part]) => {
                return self.as_operator(Op::SetSlice, &[v, start, part], v.layout, result);
            }
            ("vector_update_subrange", [v, high, low, part]) => {
                self.small(high).map(|high| self.slow_above(high, MAX_INDEX))?;
                return self.as_operator(Op::SetSlice, &[v, low, part], v.layout, result);
            }
            _ => return None,
        };
        self.tighten(vector, result)
    }

    /// An operator on a bit vector, whose own result has the layout `natural`.
    fn as_operator(
        &mut self,
        op: Op,
        operands: &[&Words],
        natural: LayoutId,
        result: LayoutId,
    ) -> Option<Words> {
        let is_bits =
            |operand: &&Words| matches!(self.kind(operand.layout), Kind::Bits(_) | Kind::AnyBits);
        let are_bits = match *operands {
            [v, index, part] => is_bits(&v) && !is_bits(&index) && is_bits(&part),
            [v, other] => is_bits(&v) && is_bits(&other) != (op == Op::Bvaccess),
            _ => false,
        };
        let operands = Vec::from_iter(operands.iter().copied().cloned());
        let value = are_bits.then(|| self.on_bit_vectors(op, &operands, natural))??;
        Some(self.coerce(value, result))
    }

    /// So many bits of a vector, from a position on.
    fn piece(
        &mut self,
        vector: &Words,
        start: Value,
        length: Value,
        result: LayoutId,
    ) -> Option<Words> {
        let Some(width @ 65..) = self.width(vector.layout) else {
            let piece = self.loose(vector).map(|vector| self.slice(vector, start, length))?;
            return self.tighten(piece, result);
        };
        self.slow_above(start, width.into());
        self.slow_above(length, width.into());
        let end = self.builder.ins().iadd(start, length);
        self.slow_above(end, width.into());
        if let Some(wanted) = self.width(result) {
            let differs = self.compare(IntCC::NotEqual, length, wanted.into());
            self.slow_if(differs);
            return Some(self.window(&vector.plain, start, result));
        }
        let word = self.runtime.store.layouts.add(Kind::Bits(64));
        let bits = self.window(&vector.plain, start, word).plain[0];
        let piece = self.extended(Loose { bits, width: length }, length, false);
        self.tighten(piece, result)
    }
}
