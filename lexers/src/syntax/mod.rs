//! Languages as data, and the tokenizers that they compile to.
//!
//! A [`Definition`] has the shape and the meaning of one for Monarch, the tokenizer of the Monaco
//! editor. It compiles to a [`Grammar`], which a [`Tokenizer`] runs on any device.
//! `docs/languages.md` has the rules and the algorithm.
//!
//! ```
//! use jibe_lexers::syntax::{Definition, Tokenizer};
//!
//! let mut hip = Definition::cuda().derive("hip", ".hip");
//! hip.add_words("keywords", ["__constant__"]);
//! let grammar = hip.compile()?;
//!
//! let device = jibe_interp::Interpreter::default().into_device();
//! let tokens = Tokenizer::new(&device, &grammar)?.tokenize(b"__constant__ x")?;
//! let classes = Vec::from_iter(tokens.iter().map(|token| &grammar[token.class]));
//! assert_eq!(classes, ["keyword.--constant--.hip", "", "identifier.hip"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod batch;
mod builtin;
mod compile;
mod definition;
mod error;
mod grammar;
mod json;
mod kernels;
mod registry;
mod render;
mod token;
mod tokenizer;

pub use definition::{Action, Bracket, Definition, Rule, Transition};
pub use error::{DefinitionError, Problem, RulePlace};
pub use grammar::{Grammar, MAX_ARGUMENT_BYTES, MAX_DEPTH};
pub use registry::Registry;
pub use render::Highlighted;
pub use token::{ClassId, Token, spans};
pub use tokenizer::{DeviceText, DeviceTokens, LineState, Tokenizer};
