//! ELF programs on ISA models.

mod assembler;
mod command;
mod elf;
mod models;
mod platform;
mod qemu;
mod random;
