//! From a definition to tables.
//!
//! All rules become one [`graph`]. What is live in it at a place depends only on the rest of the
//! line, and is called the *outlook* there. A deterministic automaton finds the outlooks from right
//! to left. With them, a walk from left to right takes the first live branch at each fork, which is
//! the match that backtracking would find, and never has to go back.

mod choice;
mod graph;
mod javascript;
mod moves;
mod outlooks;
mod pattern;
mod progress;
mod rules;
mod states;
mod tables;
mod template;
mod words;

use self::states::Compiler;
use super::{Definition, DefinitionError, Grammar, Problem};

impl Definition {
    /// Checks the definition, and turns it into tables for a [`Tokenizer`](super::Tokenizer).
    pub fn compile(&self) -> Result<Grammar, DefinitionError> {
        let start = self.start.as_ref().or(self.states.keys().next());
        let start = start.ok_or_else(|| Problem::Malformed("`tokenizer` has no state".into()))?;
        let mut compiler = Compiler::new(self);
        compiler.add_states_from(start)?;
        // A state that nothing reaches is checked too. Its own name serves as its arguments.
        let mut checker = Compiler::new(self);
        for name in self.states.keys().filter(|name| !compiler.used.contains(name.as_str())) {
            checker.add_states_from(&[name.as_str(); 4].join("."))?;
        }
        tables::write(compiler)
    }
}
