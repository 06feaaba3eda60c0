//! General compositions: kernels built from closures, and the launches that tie them together.

mod compact;
mod map;
mod scan;
mod sort;

pub use compact::{Compact, Compacted, PackedBytes, Sink};
pub use map::Map;
pub use scan::Scan;
pub use sort::Sort;
