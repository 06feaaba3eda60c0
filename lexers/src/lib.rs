//! The comment mask of C, C++ and CUDA source, found in parallel over the bytes of each file.
//!
//! The lexer is a composition of kernels, so it runs on any [`Device`](jibe_kernel::Device).
//! `docs/comment-mask.md` has the lexical rules and the algorithm. Whole tokenizers are in
//! [`syntax`].
//!
//! ```
//! use jibe_lexers::{CommentLexer, Language};
//!
//! let lexer = CommentLexer::new(&jibe_interp::Interpreter::default().into_device());
//! let source = br#"f("/*"); // call"#;
//!
//! let mask = lexer.mask(Language::C, source)?;
//! assert_eq!(mask.comments().collect::<Vec<_>>(), [9..16]);
//! assert_eq!(mask.to_string(), "0000000002111111");
//! assert_eq!(lexer.strip(Language::C, source)?, br#"f("/*");  "#);
//! # Ok::<(), jibe_kernel::Error>(())
//! ```

mod batch;
mod bits;
mod grammar;
mod language;
mod lexer;
mod mask;
#[cfg(feature = "oracle")]
pub mod oracle;
mod pack;
mod stages;
mod stream;
pub mod syntax;

pub use batch::{Batch, Extent};
pub use language::{Language, UnknownLanguage};
pub use lexer::CommentLexer;
pub use mask::{DeviceMask, Mask};
pub use pack::Input;
pub use stream::{Ending, Piece};
