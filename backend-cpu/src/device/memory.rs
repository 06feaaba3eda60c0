//! Buffers in the host's memory.
//!
//! The first touch of a page costs more than lexing it, so large buffers ask for huge pages, and
//! freed ones are kept for the next batch.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use jibe_kernel::{Contents, Error, Memory, Result};
use memmap2::MmapMut;
use parking_lot::{Mutex, RwLock, RwLockReadGuard};

/// A buffer of this size gets pages of its own.
const LARGE_BYTES: usize = 64 << 10;
const HUGE_PAGE_BYTES: usize = 2 << 20;

/// The freed pages that are kept come to at most this.
const SPARE_BYTES: usize = 256 << 20;

#[derive(Default)]
pub(super) struct Allocator {
    /// The oldest first.
    spare: Mutex<VecDeque<MmapMut>>,
}

enum Storage {
    Small(Vec<u64>),
    Large(MmapMut),
}

impl Storage {
    fn bytes(&mut self) -> &mut [u8] {
        match self {
            Self::Small(words) => bytemuck::cast_slice_mut(words),
            Self::Large(pages) => pages,
        }
    }
}

impl Allocator {
    pub(super) fn allocate(
        self: &Arc<Self>,
        size: usize,
        contents: Contents<'_>,
    ) -> Result<HostMemory> {
        let (mut storage, is_zero) = match size {
            ..LARGE_BYTES => (Storage::Small(vec![0; size.div_ceil(8)]), true),
            _ if let Some(pages) = self.reuse(size) => (Storage::Large(pages), false),
            _ => (Storage::Large(map(size)?), true),
        };
        if !(is_zero && matches!(contents, Contents::Zeros)) {
            contents.write(&mut storage.bytes()[..size])?;
        }
        let address = storage.bytes().as_mut_ptr().expose_provenance();
        Ok(HostMemory { storage: RwLock::new(storage), address, size, allocator: self.clone() })
    }

    /// The pages that were freed last, and so may be in the cache, among those that fit well.
    fn reuse(&self, size: usize) -> Option<MmapMut> {
        let mut spare = self.spare.lock();
        let index = spare.iter().rposition(|pages| (pages.len() / 2..=pages.len()).contains(&size));
        spare.remove(index?)
    }

    fn keep(&self, pages: MmapMut) {
        let mut spare = self.spare.lock();
        spare.push_back(pages);
        while spare.iter().map(|pages| pages.len()).sum::<usize>() > SPARE_BYTES {
            spare.pop_front();
        }
    }
}

/// New pages, all zero. Sizes are rounded up, so that those of one batch fit the next.
fn map(size: usize) -> Result<MmapMut> {
    let pages =
        MmapMut::map_anon(size.next_multiple_of(size.next_power_of_two().min(HUGE_PAGE_BYTES)))
            .map_err(|error| Error::Device(format!("cannot allocate {size} bytes: {error}")))?;
    // Only advice: small pages work too.
    #[cfg(target_os = "linux")]
    let _ = pages.advise(memmap2::Advice::HugePage);
    Ok(pages)
}

pub(super) struct HostMemory {
    /// Launches share the lock and use `address`. Rust sees the bytes only while it has it alone.
    storage: RwLock<Storage>,
    address: usize,
    pub(super) size: usize,
    allocator: Arc<Allocator>,
}

/// Leave for machine code to read and write a buffer.
pub(super) struct Loan<'a> {
    pub(super) address: usize,
    _lock: RwLockReadGuard<'a, Storage>,
}

impl HostMemory {
    pub(super) fn lend(&self) -> Loan<'_> {
        // One launch may take several views of a buffer.
        Loan { address: self.address, _lock: self.storage.read_recursive() }
    }
}

impl Memory for HostMemory {
    fn read(&self, bytes: Range<usize>) -> Result<Vec<u8>> {
        let out_of_range = Error::OutOfRange { end: bytes.end, length: self.size };
        Ok(self.storage.write().bytes()[..self.size].get(bytes).ok_or(out_of_range)?.to_vec())
    }
}

impl Drop for HostMemory {
    fn drop(&mut self) {
        let storage = std::mem::replace(self.storage.get_mut(), Storage::Small(Vec::new()));
        if let Storage::Large(pages) = storage {
            self.allocator.keep(pages);
        }
    }
}
