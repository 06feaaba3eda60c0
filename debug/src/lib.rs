//! A source-level debugger for Sail models.
//!
//! A [`Finder`](finder::Finder) moves a breakpoint to the nearest place to stop, in any tree. A
//! [`SourceMap`] has one for each source of a Jib file. [`serve`] speaks the Debug Adapter
//! Protocol, and runs the model on the interpreter.
//!
//! ```
//! use std::{path::Path, sync::Arc};
//!
//! use jibe_debug::{JibText, MemoryFiles, Search, SourceMap};
//!
//! let text = r#"jib 1
//!     register count: %i
//!     val restart: () -> %unit
//!     fn restart() {
//!       count = 0 at "model/reset.sail":3:2-3:11;
//!       return () at 5:2-5:4;
//!     }"#;
//! let mut cx = jibe_ir::Context::default();
//! let parsed = jibe_ir::parse(&mut cx, text)?;
//! let model = jibe_interp::Model::new(cx, parsed.module)?;
//!
//! let jib = JibText { path: "model.jib".into(), text: text.into(), offsets: &parsed.offsets };
//! let mut map = SourceMap::new(&model, jib, Search::among(Arc::new(MemoryFiles::default())));
//! let source = map.sources_mut().identify(Path::new("reset.sail"))?;
//! assert_eq!(map.locate(source, 4, None)?[0].spot.span.start.line, 5);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod breakpoints;
mod dap;
mod debugger;
mod exceptions;
mod expression;
mod files;
pub mod finder;
mod launch;
mod names;
mod place;
mod rule;
mod source_map;
mod stepping;
mod text;

pub use self::dap::{MAX_MESSAGE_BYTES, serve};
pub use self::files::{Files, MemoryFiles};
pub use self::source_map::{
    JibText, Landing, Nowhere, Search, SourceId, SourceMap, Sources, Spot, Statement,
};
pub use self::text::Text;
