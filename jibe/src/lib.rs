//! Jibe: a framework for compiler passes, and the tools that are built with it.
//!
//! This crate gathers the others and picks a device.
//!
//! ```
//! use jibe::lexers::{CommentLexer, Language};
//!
//! let source = b"int x; // a counter";
//! let device = jibe::DeviceRequest::default().for_job_of(source.len() as u64).open()?;
//! let mask = CommentLexer::new(&device).mask(Language::C, source)?;
//! assert_eq!(mask.comments().collect::<Vec<_>>(), [7..19]);
//! # Ok::<(), jibe::kernel::Error>(())
//! ```

mod choice;
mod emulation;
mod files;
mod held;
mod observe;
mod replace;
mod runner;

#[cfg(feature = "cpu")]
pub use jibe_backend_cpu as cpu;
#[cfg(feature = "vulkan")]
pub use jibe_backend_vulkan as vulkan;
pub use {
    jibe_debug as debug, jibe_explore as explore, jibe_interp as interp, jibe_ir as ir,
    jibe_kernel as kernel, jibe_lexers as lexers, jibe_machine as machine, jibe_passes as passes,
    jibe_visit as visit,
};

pub use self::choice::{DeviceKind, DeviceRequest, SMALL_JOB_BYTES};
pub use self::emulation::{Emulation, Finished};
pub use self::files::{DiskFiles, MAX_FILE_BYTES, parse_isla_config, read_jib, read_whole};
pub use self::held::Streams;
pub use self::observe::observe_kernels;
pub use self::replace::replace_file;
pub use self::runner::{Optimise, RunError, Runner};

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
struct Readme;
