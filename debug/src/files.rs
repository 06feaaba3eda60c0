//! The debugger's only way to files.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

use jibe_interp::Setup;

/// Reads what a launch or a breakpoint names.
pub trait Files: Send + Sync {
    /// A Sail source or an ELF program.
    fn bytes(&self, path: &Path) -> io::Result<Vec<u8>>;

    /// The text of a Jib file.
    fn jib(&self, path: &Path) -> io::Result<String> {
        String::from_utf8(self.bytes(path)?).map_err(io::Error::other)
    }

    /// The set-up in a configuration file.
    fn setup(&self, _path: &Path) -> io::Result<Setup> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

/// Files that are on no disk, by their absolute paths.
#[derive(Clone, Default, Debug)]
pub struct MemoryFiles(pub HashMap<PathBuf, Vec<u8>>);

impl Files for MemoryFiles {
    fn bytes(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.0.get(path).cloned().ok_or_else(|| io::ErrorKind::NotFound.into())
    }
}
