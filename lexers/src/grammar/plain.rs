//! The part of C's rules that most text needs: slashes, stars and newlines.
//!
//! Text is *plain* up to its first *suspect*: a quote, the opener of a comment that may lie in a
//! header name, or a backslash other than that of a simple splice, as the lines of a macro have.

use jibe_kernel::{ByteSet, Val, Var, Word, leave_if, repeat, when};

use super::State;
use crate::batch::Tile;
use crate::bits::{Run, after, first, last, only_if, run};

/// A word that is read as if it were plain. The byte before it must be plain too, or no delimiter.
#[derive(Clone, Copy)]
pub(crate) struct Plain<W> {
    pub(crate) tile: Tile<W>,
    pub(crate) word: Val<u32>,
}

impl<W: Word> Plain<W> {
    /// Where it has any of these bytes.
    pub(crate) fn has(self, bytes: &[u8]) -> Val<W> {
        self.tile.text.classify(self.word, [ByteSet::of(bytes)])[0]
    }

    /// Whether it is plain, and has no slash and no splice.
    pub(crate) fn is_quiet(self) -> Val<bool> {
        self.has(b"\"'/\\").none()
    }

    /// The newlines that end a line.
    pub(crate) fn newlines(self) -> Val<W> {
        self.has(b"\n\r") & !(self.has(b"\\") << 1)
    }

    /// What would end any of these states, other than a block comment.
    pub(crate) fn ends_of(self, states: Val<u32>) -> Val<W> {
        self.newlines() | only_if((states & State::Header.bit()).any(), self.has(b">"))
    }

    /// Its delimiters, and its suspects.
    pub(crate) fn read(self) -> (Delimiters<W>, Val<W>) {
        let [slashes, stars, newlines, quotes, backslash] = self
            .tile
            .text
            .classify(self.word, [b"/".as_slice(), b"*", b"\n\r", b"\"'", b"\\"].map(ByteSet::of));
        let previous = self.tile.text.byte(self.word * W::BITS - 1);
        let after = |marks: Val<W>, byte: u8| (marks << 1) | previous.eq(u32::from(byte)).to_word();
        let (after_slash, after_star) = (after(slashes, b'/'), after(stars, b'*'));
        let delimiters = Delimiters {
            slashes,
            openers: (slashes | stars) & after_slash,
            closes_line: newlines & !(backslash << 1),
            closes_block: slashes & after_star,
        };

        let suspects = Var::<W>::new(quotes);
        let within_lines = delimiters.openers & !(delimiters.closes_line << 2);
        when(within_lines.any(), || {
            let in_angles = |enters| within_lines & self.in_angles(enters).visited;
            when(in_angles(W::ONE.into()).any(), || {
                let before = Self { word: self.word - 1, ..self }.in_angles(W::ONE.into());
                suspects.update(|others| others | in_angles(before.leaves));
            });
        });
        when(backslash.any(), || {
            // A simple splice ends with its LF, before the word does, and cuts no delimiter.
            let simple =
                (self.has(b"\n") >> 1) & (!self.has(b"\r") >> 2) & !(after_slash | after_star);
            suspects.update(|others| others | (backslash & !simple));
        });
        (delimiters, suspects.get())
    }

    /// The bytes after a `<` of their line, up to a `>`.
    fn in_angles(self, enters: Val<W>) -> Run<W> {
        run(self.has(b"<"), !(self.has(b">") | self.newlines()), enters)
    }
}

/// The [`Events`](super::Events) of a plain word.
#[derive(Clone, Copy)]
pub(crate) struct Delimiters<W> {
    pub(crate) slashes: Val<W>,
    openers: Val<W>,
    closes_line: Val<W>,
    pub(crate) closes_block: Val<W>,
}

impl<W: Word> Delimiters<W> {
    /// Takes `state` past the word, which with two kinds of token and no splice in a delimiter needs
    /// little of a [`walk`](super::walk()). Gives what [`super::Walked::comments`] does.
    pub(crate) fn walk(self, state: Var<u32>) -> (Val<W>, Val<W>) {
        let is = |own: State| state.get().eq(own);
        let visible = !State::is_joined(state.get()).to_word::<W>();
        let in_code = state.get().lt(State::Line);
        // The comment in hand begins at `from`, and ends at the first of `closers`.
        let from = Var::<W>::new((!in_code).to_word::<W>());
        let closers = is(State::Line).select::<W>(self.closes_line, self.closes_block & visible);
        let closers = Var::<W>::new(only_if(!in_code, closers));
        let code = Var::<W>::new(only_if(in_code, visible));
        let [opened, inside] = [W::ZERO; 2].map(Var::<W>::new);
        state.update(State::unjoined);
        repeat(|| {
            let closer = first(closers.get());
            let slash = closer & self.slashes;
            inside.update(|inside| inside | (closer - from.get()) | slash);
            state.update(|state| closer.any().select(last(slash).cast::<u32>(), state));
            let opener = first(self.openers & (code.get() | (after(closer) & !(slash << 1))));
            leave_if(opener.none());

            let is_line = (opener & self.slashes).any();
            let own = is_line.select::<W>(self.closes_line, self.closes_block & !(opener << 1));
            closers.set(own & after(opener));
            state
                .set(is_line.select::<u32>(State::Line, last(opener).cast::<u32>() + State::Block));
            opened.update(|opened| opened | opener);
            from.set(opener);
            code.set(W::ZERO);
            true.into()
        });
        (opened.get(), inside.get())
    }
}
