//! `$classify` on vectors of 16 bytes: a test sets the top bit of each member, and a move-mask
//! gathers those bits.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8X16, I16X8, I32};
use cranelift_codegen::ir::{Endianness, InstBuilder, MemFlagsData, Opcode, Value};
use jibe_ir::ByteSet;
use smallvec::SmallVec;

use super::Translator;
use super::primitives::CHECKED;
use super::values::Scalars;
use crate::select::{Select, holder};

const LANES: usize = 16;

/// A byte for each value of a nibble.
type Table = [u8; LANES];

/// How to find the members of a set, from the cheapest way to the one that always works.
enum Test {
    /// The bytes that have this bit.
    Bit(u32),
    Equal(u8),
    /// So many bytes, from the first on.
    Range {
        first: u8,
        length: u8,
    },
    /// ASCII bytes whose low nibbles differ: each is its own entry in the table.
    Listed(Table),
    /// The entries of a byte's low and high nibble share a bit, in some pair of tables.
    Nibbles(Vec<[Table; 2]>),
}

impl Test {
    fn of(set: ByteSet) -> Self {
        let members: Vec<_> = (0..=u8::MAX).filter(|&byte| set.contains(byte)).collect();
        let mut starts = members.iter().filter(|&&byte| !set.contains(byte.wrapping_sub(1)));
        // No byte is the entry of its low nibble in this table, until it is listed.
        let mut table = std::array::from_fn(|nibble| nibble as u8 ^ 1);
        members.iter().for_each(|&byte| table[usize::from(byte & 15)] = byte);
        let is_listed = |&byte: &u8| byte.is_ascii() && table[usize::from(byte & 15)] == byte;
        match (starts.next(), starts.next(), members.len()) {
            (Some(&first), _, 0x80)
                if first.is_power_of_two() && members.iter().all(|byte| byte & first != 0) =>
            {
                Self::Bit(first.ilog2())
            }
            (Some(&byte), None, 1) => Self::Equal(byte),
            (Some(&first), None, length) => Self::Range { first, length: length as u8 },
            _ if members.iter().all(is_listed) => Self::Listed(table),
            _ => Self::Nibbles(nibble_tables(set)),
        }
    }
}

/// Each distinct row of the set, seen as 16 rows of 16, gets one bit of a pair of tables.
fn nibble_tables(set: ByteSet) -> Vec<[Table; 2]> {
    let rows: [[bool; LANES]; LANES] = std::array::from_fn(|high| {
        std::array::from_fn(|low| set.contains((high << 4 | low) as u8))
    });
    let mut distinct: Vec<_> = rows.into_iter().filter(|row| row.contains(&true)).collect();
    distinct.sort_unstable();
    distinct.dedup();
    let pair = |eight: &[[bool; LANES]]| {
        let bits = |has: &dyn Fn(&[bool; LANES]) -> bool| {
            eight.iter().rev().fold(0, |bits, row| bits << 1 | u8::from(has(row)))
        };
        [std::array::from_fn(|low| bits(&|row| row[low])), rows.map(|own| bits(&|row| *row == own))]
    };
    distinct.chunks(8).map(pair).collect()
}

impl Translator<'_> {
    /// For each set, the mask of its members among `width` bytes.
    pub(super) fn classify(&mut self, address: Value, width: u32, sets: &[ByteSet]) -> Scalars {
        let load = |offset: i32| (offset, self.b.ins().load(I8X16, CHECKED, address, offset));
        let vectors: SmallVec<[_; 4]> = (0..width as i32).step_by(LANES).map(load).collect();
        let mask_of = |&set| {
            let (test, none) = (Test::of(set), self.number(holder(width), 0));
            vectors.iter().fold(none, |mask, &(offset, bytes)| {
                let members = self.test(&test, bytes);
                let bits = self.b.ins().vhigh_bits(holder(width), members);
                let placed = self.shift_by(Opcode::Ishl, bits, offset as u32);
                if offset == 0 { placed } else { self.b.ins().bor(mask, placed) }
            })
        };
        sets.iter().map(mask_of).collect()
    }

    fn test(&mut self, test: &Test, bytes: Value) -> Value {
        let (condition, left, right) = match *test {
            Test::Bit(7) => return bytes,
            // x86 cannot shift single bytes, and what a pair's low byte loses does not reach the top.
            Test::Bit(bit) => {
                let lanes = MemFlagsData::new().with_endianness(Endianness::Little);
                let (pairs, distance) =
                    (self.b.ins().bitcast(I16X8, lanes, bytes), self.number(I32, (7 - bit).into()));
                let raised = self.b.ins().ishl(pairs, distance);
                return self.b.ins().bitcast(I8X16, lanes, raised);
            }
            Test::Equal(byte) => (IntCC::Equal, bytes, self.vector([byte; LANES])),
            // x86 compares only with signs, so the range moves to the lowest signed bytes.
            Test::Range { first, length } => {
                let distance = self.vector([0x80u8.wrapping_sub(first); LANES]);
                let moved = self.b.ins().iadd(bytes, distance);
                (IntCC::SignedLessThan, moved, self.vector([length ^ 0x80; LANES]))
            }
            Test::Listed(table) if self.has_shuffle => {
                // It reads only the low nibble, and gives 0 if the top bit is set.
                let table = self.vector(table);
                (IntCC::Equal, self.b.ins().x86_pshufb(table, bytes), bytes)
            }
            Test::Listed(table) => {
                let [low, _] = self.nibbles(bytes);
                (IntCC::Equal, self.look_up(table, low), bytes)
            }
            Test::Nibbles(ref pairs) => {
                let ([low, high], zero) = (self.nibbles(bytes), self.vector([0; LANES]));
                let shared = pairs.iter().fold(zero, |shared, &[lows, highs]| {
                    let (low, high) = (self.look_up(lows, low), self.look_up(highs, high));
                    let both = self.b.ins().band(low, high);
                    if shared == zero { both } else { self.b.ins().bor(shared, both) }
                });
                (IntCC::NotEqual, shared, zero)
            }
        };
        self.b.ins().icmp(condition, left, right)
    }

    fn nibbles(&mut self, bytes: Value) -> [Value; 2] {
        let (mask, four) = (self.vector([15; LANES]), self.number(I32, 4));
        [self.b.ins().band(bytes, mask), self.b.ins().ushr(bytes, four)]
    }

    fn look_up(&mut self, table: Table, nibbles: Value) -> Value {
        let table = self.vector(table);
        match self.has_shuffle {
            true => self.b.ins().x86_pshufb(table, nibbles),
            false => self.b.ins().swizzle(table, nibbles),
        }
    }

    fn vector(&mut self, bytes: Table) -> Value {
        let constant = self.b.func.dfg.constants.insert(bytes[..].into());
        self.b.ins().vconst(I8X16, constant)
    }
}
