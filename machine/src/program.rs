//! Programs, from ELF files.

use std::fmt;

use hashbrown::HashMap;
use object::read::elf::{FileHeader, ProgramHeader, Sym};
use object::{Endianness, FileKind, elf};

use crate::Address;

/// A linked program.
#[derive(Clone, Debug)]
pub struct Program {
    /// What it was built for.
    pub target: Target,
    /// Its first instruction.
    pub entry: Address,
    /// What it puts in memory. All else is zero.
    pub segments: Vec<Segment>,
    symbols: HashMap<Vec<u8>, Address>,
}

/// The part of a `PT_LOAD` segment that is in the file.
#[derive(Clone, Debug)]
pub struct Segment {
    /// Its physical address.
    pub address: Address,
    /// Its contents.
    pub bytes: Vec<u8>,
}

/// A kind of processor, as an ELF header names it.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Target {
    /// `e_machine`.
    pub machine: elf::Machine,
    /// Of an address: 32 or 64, by the file's class.
    pub bits: u32,
    /// The order of bytes.
    pub endianness: Endianness,
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let order = if self.endianness == Endianness::Big { "big-endian " } else { "" };
        match self.machine.name() {
            Some(name) => write!(f, "{}-bit {order}{}", self.bits, name.trim_start_matches("EM_")),
            None => write!(f, "{}-bit {order}machine {}", self.bits, self.machine),
        }
    }
}

/// Why a file cannot be run.
#[derive(Clone, PartialEq, Eq, Debug, thiserror::Error)]
pub enum ProgramError {
    /// It does not start as one.
    #[error("this is not an ELF file")]
    NotElf,
    /// A header or a table is wrong, or points outside the file.
    #[error("the ELF file is truncated or damaged: {0}")]
    Damaged(String),
    /// It is an object file, say.
    #[error("the ELF file has no segment to load; link it first")]
    NothingToLoad,
    /// The model is of another processor.
    #[error("the ELF file has the wrong {}: it is for {found}, and the model is {expected}", found.differs_in(*expected))]
    WrongTarget {
        /// The file's.
        found: Target,
        /// The model's.
        expected: Target,
    },
    /// The platform needs this symbol.
    #[error("the program has no symbol `{0}`; it must define one, and not be stripped")]
    NoSymbol(String),
    /// Its symbols or its entry point make no sense for the platform.
    #[error("{0}")]
    Misplaced(String),
}

impl From<object::Error> for ProgramError {
    fn from(error: object::Error) -> Self {
        Self::Damaged(error.to_string())
    }
}

impl Target {
    fn differs_in(self, other: Self) -> &'static str {
        if self.machine != other.machine {
            "machine"
        } else if self.bits != other.bits {
            "class"
        } else {
            "byte order"
        }
    }
}

impl Program {
    /// Reads an ELF file of either class and byte order.
    pub fn parse(file: &[u8]) -> Result<Self, ProgramError> {
        if !file.starts_with(&elf::ELFMAG) {
            return Err(ProgramError::NotElf);
        }
        match FileKind::parse(file)? {
            FileKind::Elf32 => Self::parse_class::<elf::FileHeader32<Endianness>>(file),
            _ => Self::parse_class::<elf::FileHeader64<Endianness>>(file),
        }
    }

    /// The value of a symbol that the program defines. A global one wins over a local one.
    pub fn symbol(&self, name: &str) -> Result<Address, ProgramError> {
        let found = self.symbols.get(name.as_bytes()).copied();
        found.ok_or_else(|| ProgramError::NoSymbol(name.to_owned()))
    }

    /// Fails unless the program was built for this processor.
    pub fn require(&self, expected: Target) -> Result<(), ProgramError> {
        match self.target == expected {
            true => Ok(()),
            false => Err(ProgramError::WrongTarget { found: self.target, expected }),
        }
    }

    fn parse_class<H: FileHeader<Endian = Endianness>>(file: &[u8]) -> Result<Self, ProgramError> {
        let header = H::parse(file)?;
        let endianness = header.endian()?;

        let (mut segments, mut loaded_bytes) = (Vec::new(), 0);
        let headers = header.program_headers(endianness, file)?;
        for segment in headers.iter().filter(|it| it.p_type(endianness) == elf::PT_LOAD) {
            let damaged = |problem: &str| ProgramError::Damaged(problem.to_owned());
            let bytes = segment.data(endianness, file);
            let bytes = bytes.map_err(|()| damaged("a segment runs past the end of the file"))?;
            // Neighbours may share a page of the file, but many copies of it would exhaust memory.
            loaded_bytes += bytes.len();
            if loaded_bytes / 2 > file.len() {
                return Err(damaged("the segments are much larger than the file"));
            }
            let address = Address(segment.p_paddr(endianness).into());
            segments.push(Segment { address, bytes: bytes.to_vec() });
        }
        if segments.is_empty() {
            return Err(ProgramError::NothingToLoad);
        }

        // ELF puts the local symbols first, so the global ones replace them.
        let table =
            header.sections(endianness, file)?.symbols(endianness, file, elf::SHT_SYMTAB)?;
        let mut symbols = HashMap::new();
        for symbol in table.iter().filter(|symbol| !symbol.is_undefined(endianness)) {
            let name = table.symbol_name(endianness, symbol)?;
            symbols.insert(name.to_vec(), Address(symbol.st_value(endianness).into()));
        }

        let bits = if header.is_type_64() { 64 } else { 32 };
        let target = Target { machine: header.e_machine(endianness), bits, endianness };
        Ok(Self { target, entry: Address(header.e_entry(endianness).into()), segments, symbols })
    }
}
