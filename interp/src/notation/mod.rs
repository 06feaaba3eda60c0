//! Values as people type and read them: `ITYPE(0x005, 0b00000, RISCV_ADDI)`.

mod read;
mod show;
mod syntax;

pub use self::syntax::split_call;
