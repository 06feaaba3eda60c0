//! Random RV64IMAFDC programs that never trap, and put each result in their signature.

use fastrand::Rng;

use super::assembler::Opcode::*;
use super::assembler::*;

/// The data is three pools of so many doublewords.
const POOL_SIZE: u32 = 64;

#[derive(Clone, Copy)]
enum Pool {
    /// Stores go here too.
    Integers,
    Singles,
    Doubles,
}

pub struct RandomProgram {
    pub code: Assembler,
    /// The address of the instruction behind each doubleword of the signature.
    pub origins: Vec<u64>,
    rng: Rng,
}

impl RandomProgram {
    pub fn new(seed: u64, length: usize) -> Self {
        let (code, rng) = (Assembler::new(64), Rng::with_seed(seed));
        let mut this = Self { code, origins: Vec::new(), rng };
        for pool in [Pool::Integers, Pool::Singles, Pool::Doubles] {
            for _ in 0..POOL_SIZE {
                let number = this.number(pool);
                this.code.data.extend(number.to_le_bytes());
            }
        }
        this.code.enable_floats();
        this.code.load_address(POINTER, DATA);
        (1..SCRATCH.0).for_each(|number| this.fill(Reg(number), Pool::Integers));
        (0..32).for_each(|number| this.fill(Reg(number), Pool::Doubles));
        for _ in 0..length {
            match this.rng.u32(..12) {
                0..3 => this.arithmetic(),
                3 => this.access(),
                4 => this.atomic(),
                5 => this.control(),
                6 | 7 => this.compressed(),
                _ => this.float(),
            }
        }
        this
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    /// Often at an edge.
    fn number(&mut self, pool: Pool) -> u64 {
        let (any, few) = (self.rng.u64(..), self.rng.u64(..) << self.rng.u32(..64));
        let mut float = |exponent_bits: u32, fraction_bits: u32| {
            let (top, sign) = ((1 << exponent_bits) - 1, self.rng.u64(..2));
            let bias = top / 2;
            let edges = [0, 1, bias - 126, bias - 1, bias, bias + 31, bias + 63, top - 1, top];
            let (edge, near) = (self.pick(&edges), bias - 4 + self.rng.u64(..32));
            let exponent = self.pick(&[edge, edge, near, any & top]);
            let fraction = self.pick(&[0, 1 << (64 - fraction_bits), !0, any, few]);
            (sign << exponent_bits | exponent) << fraction_bits | fraction >> (64 - fraction_bits)
        };
        match pool {
            Pool::Singles => !0 << 32 | float(8, 23),
            Pool::Doubles => float(11, 52),
            Pool::Integers => self.pick(&[0, 1, !0, 1 << 63, !0 << 31, any, any, few, few >> 32]),
        }
    }

    /// Of an aligned place in a pool.
    fn offset(&mut self, pool: Pool, size: u32) -> u32 {
        pool as u32 * POOL_SIZE * 8 + (self.rng.u32(..POOL_SIZE * 8) >> size << size)
    }

    fn fill(&mut self, register: Reg, pool: Pool) {
        let load = if let Pool::Integers = pool { Load } else { LoadFloat };
        let offset = self.offset(pool, DOUBLEWORD);
        self.code.i_type(load, DOUBLEWORD, register, POINTER, offset as i32);
    }

    fn register(&mut self) -> Reg {
        Reg(self.rng.u32(..SCRATCH.0))
    }

    /// A register that holds an earlier result, or a number of this pool.
    fn operand(&mut self, pool: Pool) -> Reg {
        let register = self.register();
        if self.rng.u32(..4) > 0 {
            self.fill(register, pool);
        }
        register
    }

    /// Points a register at an aligned integer, less `below`.
    fn point(&mut self, register: Reg, size: u32, below: u32) -> u32 {
        let offset = self.offset(Pool::Integers, size);
        self.code.addi(register, POINTER, offset as i32 - below as i32);
        offset
    }

    /// Runs `emit`, whose first instruction is behind all that it logs.
    fn record(&mut self, emit: impl FnOnce(&mut Assembler)) {
        let origin = self.code.here();
        emit(&mut self.code);
        self.origins.resize(self.code.logged_bytes as usize / 8, origin);
    }

    fn arithmetic(&mut self) {
        let [rd, a, b] =
            [self.register(), self.operand(Pool::Integers), self.operand(Pool::Integers)];
        let opcode =
            self.pick(&[Register, Register, RegisterWord, Immediate, ImmediateWord, Lui, Auipc]);
        let (funct3, any) = (self.rng.u32(..8), self.rng.u32(..1 << 12));
        let alternate = self.pick(&[0, 0x20 << 5]);
        let (funct3, upper) = match (opcode, funct3) {
            (Register, _) | (RegisterWord, 0 | 4..) if self.rng.bool() => (funct3, 1 << 5 | b.0),
            (Register | RegisterWord, 0 | 5) => (funct3, alternate | b.0),
            (Register, _) => (funct3, b.0),
            (RegisterWord, _) => (1, b.0),
            (Immediate, 1) => (1, any & 63),
            (Immediate, 5) => (5, alternate | any & 63),
            (ImmediateWord, 1 | 2) => (1, any & 31),
            (ImmediateWord, 5 | 6) => (5, alternate | any & 31),
            (ImmediateWord, _) => (0, any),
            _ => (funct3, any),
        };
        self.record(|code| {
            code.i_type(opcode, funct3, rd, a, upper as i32);
            code.log(rd);
        });
    }

    /// A store, and a load from the same doubleword.
    fn access(&mut self) {
        let (rd, value, is_float) = (self.register(), self.register(), self.rng.u32(..3) == 0);
        let (store, load, size, kind) = match is_float {
            true => (StoreFloat, LoadFloat, self.rng.u32(2..4), self.rng.u32(2..4)),
            false => (Store, Load, self.rng.u32(..4), self.rng.u32(..7)),
        };
        let offset = self.offset(Pool::Integers, size);
        self.record(|code| {
            code.s_type(store, size, [POINTER, value], offset);
            code.i_type(load, kind, rd, POINTER, (offset >> (kind & 3) << (kind & 3)) as i32);
            if is_float { code.log_float(rd) } else { code.log(rd) }
        });
    }

    fn atomic(&mut self) {
        let (rd, value, size) = (self.register(), self.operand(Pool::Integers), self.rng.u32(2..4));
        let operation = self.pick(&[0, 1, 3, 3, 3, 4, 8, 12, 16, 20, 24, 28]) << 2;
        let is_reserved = operation == STORE_CONDITIONAL && self.rng.u32(..4) > 0;
        let (ordering, stray) = (self.pick(&[0, 3]), self.pick(&[0, 0, 0, 64]));
        self.point(SCRATCH, size, 0);
        self.record(|code| {
            if is_reserved {
                code.r_type(Atomic, [size, LOAD_RESERVED | ordering], [rd, SCRATCH, ZERO]);
                code.addi(SCRATCH, SCRATCH, stray);
            }
            code.r_type(Atomic, [size, operation | ordering], [rd, SCRATCH, value]);
            code.i_type(Load, size, SCRATCH, SCRATCH, 0);
            [rd, SCRATCH].into_iter().for_each(|register| code.log(register));
        });
    }

    /// A branch or a jump over one instruction.
    fn control(&mut self) {
        let [rd, a, b] =
            [self.register(), self.operand(Pool::Integers), self.operand(Pool::Integers)];
        let (kind, condition) = (self.rng.u32(..8), self.pick(&[0, 1, 4, 5, 6, 7]));
        let short = Reg(self.rng.u32(8..16));
        self.record(|code| {
            // The compressed ones are `c.j`, `c.beqz`, `c.bnez` and `c.jalr`.
            match kind {
                0 => code.u_type(Jal, rd, 8 << 8),
                1 => {
                    code.load_address(SCRATCH, code.here() + 16 + 100);
                    code.i_type(Jalr, 0, rd, SCRATCH, -99);
                }
                2 => code.half(0xA019),
                3 => code.half((0xC019 | (condition & 1) << 13 | (short.0 - 8) << 7) as u16),
                4 => {
                    code.load_address(SCRATCH, code.here() + 14);
                    code.half((0x9002 | SCRATCH.0 << 7) as u16);
                }
                _ => code.s_type(Branch, condition, [a, b], 8),
            }
            code.addi(rd, rd, 1);
            code.log(rd);
        });
    }

    fn compressed(&mut self) {
        let (half, rd, access) = loop {
            let half = self.rng.u16(..);
            if let Some((rd, access)) = compressed_effect(half) {
                break (half, rd, access);
            }
        };
        if let Some(base) = access {
            // Offsets are multiples of the size, and under 512: they stay in the data.
            self.code.addi(base, POINTER, 0);
        }
        let is_float = half & 1 == 0 && half >> 13 & 3 == 1;
        self.record(|code| {
            code.half(half);
            if is_float { code.log_float(rd) } else { code.log(rd) }
        });
    }

    fn float(&mut self) {
        let format = self.rng.u32(..2);
        let [own, other] =
            [format, 1 - format].map(|it| [Pool::Singles, Pool::Doubles][it as usize]);
        let (rd, [a, b, c]) = (self.register(), [(); 3].map(|()| self.operand(own)));
        let (mode, variant) = (self.pick(&[0, 1, 2, 3, 4, 7]), self.rng.u32(..3));
        let integer_type = Reg(self.rng.u32(..4));
        let (opcode, funct5, funct3, a, b) = match self.rng.u32(..17) {
            basic @ 0..6 => (Float, basic % 4, mode, a, b),
            6 => (Float, 0b00100, variant, a, b),
            7 => (Float, 0b00101, variant & 1, a, b),
            8 => (Float, 0b01000, mode, self.operand(other), Reg(1 - format)),
            9 => (Float, 0b01011, mode, a, ZERO),
            10 => (Float, 0b10100, variant, a, b),
            11 => (Float, 0b11000, mode, a, integer_type),
            12 => (Float, 0b11010, mode, self.operand(Pool::Integers), integer_type),
            13 => (Float, 0b11100, variant & 1, a, ZERO),
            14 => (Float, 0b11110, 0, self.operand(Pool::Integers), ZERO),
            _ => {
                let fused =
                    [MultiplyAdd, MultiplySubtract, NegatedMultiplySubtract, NegatedMultiplyAdd];
                (self.pick(&fused), c.0, mode, a, b)
            }
        };
        if funct3 == 7 {
            let dynamic = self.rng.u64(..5);
            self.code.write_csr(Csr::Frm, dynamic);
        }
        let gives_integer = matches!((opcode, funct5), (Float, 0b10100 | 0b11000 | 0b11100));
        self.record(|code| {
            code.r_type(opcode, [funct3, funct5 << 2 | format], [rd, a, b]);
            if gives_integer {
                code.log(rd)
            } else {
                code.log_float(rd)
            }
            code.swap_csr(SCRATCH, Csr::Fflags, ZERO);
            code.log(SCRATCH);
        });
    }
}

/// The register that a compressed instruction sets or stores, and the base of its access. There is
/// nothing if it jumps, is reserved or a hint, or sets one of the assembler's registers.
fn compressed_effect(half: u16) -> Option<(Reg, Option<Reg>)> {
    let bits = |high: u32, low: u32| u32::from(half) >> low & ((2 << (high - low)) - 1);
    let (full, stack) = (Reg(bits(11, 7)), Some(Reg(2)));
    let (short_high, short_low) = (Reg(8 + bits(9, 7)), Reg(8 + bits(4, 2)));
    let has_immediate = bits(12, 12) | bits(6, 2) != 0;
    let is_usable = (1..SCRATCH.0).contains(&full.0);
    match (bits(1, 0), bits(15, 13)) {
        (0, 0) if bits(12, 5) != 0 => Some((short_low, None)),
        (0, 1..=3 | 5..=7) => Some((short_low, Some(short_high))),
        (1, 0..=3) | (2, 0) if is_usable && has_immediate => Some((full, None)),
        (1, 4) if has_immediate && (bits(12, 10), bits(6, 6)) != (0b111, 1) => {
            Some((short_high, None))
        }
        (2, 1..=3) if is_usable => Some((full, stack)),
        (2, 4) if is_usable && bits(6, 2) != 0 => Some((full, None)),
        (2, 5..=7) => Some((Reg(bits(6, 2)), stack)),
        _ => None,
    }
}
