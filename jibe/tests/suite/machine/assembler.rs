//! RISC-V machine code for the tests, and its place in memory.

use super::elf::{EM_RISCV, Elf};

pub const CODE: u64 = 0x8000_0000;
pub const TOHOST: u64 = 0x8010_0000;
pub const DATA: u64 = 0x8010_1000;
pub const SIGNATURE: u64 = 0x8020_0000;

/// The number of an integer or a floating-point register.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Reg(pub u32);

pub const ZERO: Reg = Reg(0);

/// The assembler's own: two for passing values, and where the signature goes on.
pub const SCRATCH: Reg = Reg(29);
pub const POINTER: Reg = Reg(30);
const LOG: Reg = Reg(31);

#[derive(Clone, Copy)]
pub enum Opcode {
    Load = 0x03,
    LoadFloat = 0x07,
    Immediate = 0x13,
    Auipc = 0x17,
    ImmediateWord = 0x1B,
    Store = 0x23,
    StoreFloat = 0x27,
    Atomic = 0x2F,
    Register = 0x33,
    Lui = 0x37,
    RegisterWord = 0x3B,
    MultiplyAdd = 0x43,
    MultiplySubtract = 0x47,
    NegatedMultiplySubtract = 0x4B,
    NegatedMultiplyAdd = 0x4F,
    Float = 0x53,
    Branch = 0x63,
    Jalr = 0x67,
    Jal = 0x6F,
    System = 0x73,
}

#[derive(Clone, Copy)]
pub enum Csr {
    Fflags = 0x001,
    Frm = 0x002,
    Satp = 0x180,
    Mstatus = 0x300,
    Misa = 0x301,
    Mtvec = 0x305,
    Mepc = 0x341,
    Mcause = 0x342,
}

/// `funct3` of an access to memory.
pub const WORD: u32 = 2;
pub const DOUBLEWORD: u32 = 3;

/// `funct7` of `lr` and `sc`.
pub const LOAD_RESERVED: u32 = 0b0001000;
pub const STORE_CONDITIONAL: u32 = 0b0001100;

pub const MRET: u32 = 0x3020_0073;

#[derive(Clone)]
pub struct Assembler {
    xlen: u32,
    code: Vec<u8>,
    /// It is loaded at [`DATA`].
    pub data: Vec<u8>,
    /// Of the signature so far.
    pub logged_bytes: u64,
}

impl Assembler {
    pub fn new(xlen: u32) -> Self {
        let mut this = Self { xlen, code: Vec::new(), data: Vec::new(), logged_bytes: 0 };
        this.load_address(LOG, SIGNATURE);
        this
    }

    pub fn here(&self) -> u64 {
        CODE + self.code.len() as u64
    }

    pub fn word(&mut self, word: u32) {
        self.code.extend(word.to_le_bytes());
    }

    pub fn word_at(&self, address: u64) -> u32 {
        u32::from_le_bytes(*self.code[(address - CODE) as usize..].first_chunk().unwrap())
    }

    pub fn half(&mut self, half: u16) {
        self.code.extend(half.to_le_bytes());
    }

    pub fn r_type(&mut self, opcode: Opcode, [funct3, funct7]: [u32; 2], [rd, rs1, rs2]: [Reg; 3]) {
        self.i_type(opcode, funct3, rd, rs1, (funct7 << 5 | rs2.0) as i32);
    }

    pub fn i_type(&mut self, opcode: Opcode, funct3: u32, rd: Reg, rs1: Reg, immediate: i32) {
        self.u_type(opcode, rd, (immediate as u32) << 8 | rs1.0 << 3 | funct3);
    }

    pub fn u_type(&mut self, opcode: Opcode, rd: Reg, upper: u32) {
        self.word(upper << 12 | rd.0 << 7 | opcode as u32);
    }

    /// Also a branch, forwards by an even offset under 2,048.
    pub fn s_type(&mut self, opcode: Opcode, funct3: u32, [rs1, rs2]: [Reg; 2], offset: u32) {
        self.r_type(opcode, [funct3, offset >> 5], [Reg(offset & 31), rs1, rs2]);
    }

    pub fn addi(&mut self, rd: Reg, rs1: Reg, immediate: i32) {
        self.i_type(Opcode::Immediate, 0, rd, rs1, immediate);
    }

    pub fn slli(&mut self, rd: Reg, amount: u32) {
        self.i_type(Opcode::Immediate, 1, rd, rd, amount as i32);
    }

    /// Puts the old value in `rd`.
    pub fn swap_csr(&mut self, rd: Reg, csr: Csr, rs1: Reg) {
        self.i_type(Opcode::System, 1, rd, rs1, csr as i32);
    }

    pub fn read_csr(&mut self, rd: Reg, csr: Csr) {
        self.i_type(Opcode::System, 2, rd, ZERO, csr as i32);
    }

    pub fn load_address(&mut self, rd: Reg, address: u64) {
        let offset = address.wrapping_sub(self.here()) as i32;
        self.u_type(Opcode::Auipc, rd, (offset.wrapping_add(0x800) >> 12) as u32);
        self.addi(rd, rd, offset);
    }

    pub fn load_number(&mut self, rd: Reg, number: u64) {
        self.addi(rd, ZERO, 0);
        for byte in number.to_be_bytes().into_iter().skip_while(|&byte| byte == 0) {
            self.slli(rd, 8);
            self.addi(rd, rd, byte.into());
        }
    }

    pub fn write_csr(&mut self, csr: Csr, number: u64) {
        self.load_number(SCRATCH, number);
        self.swap_csr(ZERO, csr, SCRATCH);
    }

    pub fn enable_floats(&mut self) {
        self.write_csr(Csr::Mstatus, 1 << 13);
    }

    /// Adds eight bytes to the signature.
    pub fn log(&mut self, register: Reg) {
        self.log_with(Opcode::Store, register);
    }

    pub fn log_float(&mut self, register: Reg) {
        self.log_with(Opcode::StoreFloat, register);
    }

    fn log_with(&mut self, store: Opcode, register: Reg) {
        self.s_type(store, if self.xlen == 64 { DOUBLEWORD } else { WORD }, [LOG, register], 0);
        self.addi(LOG, LOG, 8);
        self.logged_bytes += 8;
    }

    pub fn log_csr(&mut self, csr: Csr) {
        self.read_csr(SCRATCH, csr);
        self.log(SCRATCH);
    }

    pub fn print(&mut self, text: &str) {
        text.bytes().for_each(|byte| self.send(0x0101 << 48 | u64::from(byte)));
    }

    pub fn exit(&mut self, code: u64) {
        self.send(code << 1 | 1);
        self.spin();
    }

    pub fn spin(&mut self) {
        self.u_type(Opcode::Jal, ZERO, 0);
    }

    fn send(&mut self, command: u64) {
        self.load_address(POINTER, TOHOST);
        let parts = match self.xlen {
            64 => vec![(DOUBLEWORD, 0, command)],
            _ => vec![(WORD, 0, command & 0xFFFF_FFFF), (WORD, 4, command >> 32)],
        };
        for (size, offset, part) in parts {
            self.load_number(SCRATCH, part);
            self.s_type(Opcode::Store, size, [POINTER, SCRATCH], offset);
        }
    }

    pub fn elf(&self) -> Elf {
        Elf {
            word: self.xlen as usize / 8,
            machine: EM_RISCV,
            segments: vec![(CODE, self.code.clone()), (DATA, self.data.clone())],
            symbols: vec![
                ("tohost", TOHOST),
                ("fromhost", TOHOST + 8),
                ("begin_signature", SIGNATURE),
                ("end_signature", SIGNATURE + self.logged_bytes),
            ],
        }
    }
}
