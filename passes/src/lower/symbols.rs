//! Names as numbers. Two functions that share a table agree on what has the same name.

use indexmap::IndexSet;
use jibe_ir::{Context, IdentId};

use super::words::Word;

/// An index into [`Symbols`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub(super) struct Symbol(pub(super) u32);

/// How a call ends. These are the constructors of the union that a lowered function returns.
impl Symbol {
    pub(super) const RETURNS: Self = Self(0);
    pub(super) const THROWS: Self = Self(1);
    pub(super) const FAILS: Self = Self(2);
    pub(super) const GIVES_UP: Self = Self(3);
    pub(super) const NO_INPUT: Self = Self(4);

    const ENDINGS: [&str; 5] = ["returns", "throws", "fails", "gives up", "is no input"];

    pub(super) fn word(self) -> Word {
        Word::Known(self.0)
    }
}

/// The spellings of constructors, members, fields and registers, and strings.
#[derive(Clone, Debug)]
pub(super) struct Symbols(IndexSet<Box<[u8]>>);

impl Default for Symbols {
    fn default() -> Self {
        Self(Symbol::ENDINGS.iter().map(|ending| ending.as_bytes().into()).collect())
    }
}

impl Symbols {
    pub(super) fn of(&mut self, text: impl AsRef<[u8]>) -> Symbol {
        let known = self.0.get_index_of(text.as_ref());
        Symbol(known.unwrap_or_else(|| self.0.insert_full(text.as_ref().into()).0) as u32)
    }

    pub(super) fn of_ident(&mut self, cx: &Context, name: IdentId) -> Symbol {
        self.of(cx[name].0.as_bytes())
    }

    pub(super) fn bytes(&self, Symbol(index): Symbol) -> &[u8] {
        self.0.get_index(index as usize).map_or(&[], |bytes| bytes)
    }

    pub(super) fn text(&self, symbol: Symbol) -> String {
        String::from_utf8_lossy(self.bytes(symbol)).into_owned()
    }

    pub(super) fn all(&self) -> impl ExactSizeIterator<Item = String> {
        (0..self.0.len() as u32).map(|index| self.text(Symbol(index)))
    }
}
