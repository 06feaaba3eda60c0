//! Looking into a module: what a function gives for [every input](sweep), its graphs, what each pass
//! does to it, and how little of it a bug needs.
//!
//! ```
//! use jibe_explore::Reducer;
//!
//! let text = "jib 1
//!     val f: (%bv8) -> %bv8
//!     fn f(x) { var y: %bv8 = x + 0x01; y = y * 0x03; y = y / 0x00; return y; }";
//! let mut reducer = Reducer::new(text)?;
//! reducer.run(|candidate| Ok::<_, std::io::Error>(candidate.contains("/ 0x00")), |_| Ok(()))?;
//! assert!(reducer.text().contains("y = 0x00 / 0x00;") && !reducer.text().contains("0x03"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bisect;
mod command;
pub mod dot;
mod page;
mod reduce;
pub mod sweep;
mod symptom;

pub use self::bisect::{BisectError, bisect};
pub use self::command::{Outcome, TestCommand};
pub use self::page::PassPage;
pub use self::reduce::Reducer;
pub use self::symptom::{Symptom, SymptomError};
