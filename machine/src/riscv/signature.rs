//! The result of one of RISC-V's architecture tests.

use jibe_interp::State;

use super::settings::RAM_BYTES;
use crate::{Address, Program, ProgramError};

const WORD_BYTES: usize = 4;

/// The memory from the symbol `begin_signature` to `end_signature`.
#[derive(Clone, Copy, Debug)]
pub struct TestSignature {
    begin: Address,
    words: usize,
}

impl TestSignature {
    /// Finds it in a program.
    pub fn of(program: &Program) -> Result<Self, ProgramError> {
        let (begin, end) = (program.symbol("begin_signature")?, program.symbol("end_signature")?);
        match end.0.checked_sub(begin.0) {
            Some(bytes @ ..=RAM_BYTES) => {
                Ok(Self { begin, words: (bytes as usize).div_ceil(WORD_BYTES) })
            }
            _ => Err(ProgramError::Misplaced(format!(
                "the signature from {begin} to {end} is backwards, or larger than RAM"
            ))),
        }
    }

    /// A line of eight hexadecimal digits for each word, lowest address first.
    pub fn text(self, state: &dyn State) -> String {
        let bytes = state.read_memory(self.begin.0, self.words * WORD_BYTES);
        let (words, _) = bytes.as_chunks::<WORD_BYTES>();
        words.iter().map(|&word| format!("{:08x}\n", u32::from_le_bytes(word))).collect()
    }
}
