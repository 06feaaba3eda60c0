//! The part of C's rules that most text needs: comments, and literals that hold no surprise.
//!
//! Text is *plain* up to its first *suspect*:
//! - a backslash, unless it makes a simple splice or escapes nothing that matters;
//! - a `"` that may open or close a raw string;
//! - a `'` in code that may be a digit separator;
//! - an opener that may lie in a header name.

use jibe_kernel::{ByteSet, Val, Var, Word, if_else, leave_if, repeat, when};

use super::State;
use crate::batch::Tile;
use crate::bits::{after, first, last, only_if, run};

/// A word that is read as if it were plain. The byte before it must be plain too, or no delimiter.
#[derive(Clone, Copy)]
pub(crate) struct Plain<W> {
    pub(crate) tile: Tile<W>,
    pub(crate) word: Val<u32>,
}

/// What [`Plain::read`] finds. It holds up to the first suspect.
pub(crate) struct Reading<W> {
    /// As [`super::Walked::comments`] gives them.
    pub(crate) comments: (Val<W>, Val<W>),
    pub(crate) slashes: Val<W>,
    pub(crate) closes_block: Val<W>,
    pub(crate) quotes: Val<W>,
    pub(crate) suspects: Val<W>,
}

impl<W: Word> Plain<W> {
    /// Where it has any of these bytes.
    pub(crate) fn has(self, bytes: &[u8]) -> Val<W> {
        self.tile.text.classify(self.word, [ByteSet::of(bytes)])[0]
    }

    /// Whether it is plain, and has no slash, no quote and no splice.
    pub(crate) fn is_quiet(self) -> Val<bool> {
        self.has(b"\"'/\\").none()
    }

    /// Whether a line ends within so many words from here, with nothing on the way that can open or
    /// close a token. Then it does not matter how that line began.
    pub(crate) fn line_ends_quietly(self, words: u32) -> Val<bool> {
        let (step, ends) = (Var::new(0), Var::new(false));
        repeat(|| {
            let plain = Self { word: self.word + step.get(), ..self };
            let (newlines, others) = (plain.has(b"\n\r"), plain.has(b"\"'/\\*"));
            ends.set((first(newlines | others) & newlines).any());
            step.update(|step| step + 1);
            (newlines | others).none() & step.get().lt(words)
        });
        ends.get()
    }

    /// The newlines that end a line.
    pub(crate) fn newlines(self) -> Val<W> {
        self.has(b"\n\r") & !(self.has(b"\\") << 1)
    }

    /// What would end any of these states, other than a block comment.
    pub(crate) fn ends_of(self, states: Val<u32>) -> Val<W> {
        let own = [(State::String, b"\""), (State::Char, b"'"), (State::Header, b">")];
        own.into_iter().fold(self.newlines(), |ends, (state, closer)| {
            ends | only_if((states & state.bit()).any(), self.has(closer))
        })
    }

    /// Takes `state` past the word.
    pub(crate) fn read(self, state: Var<u32>) -> Reading<W> {
        let sets = [b"/".as_slice(), b"*", b"\n\r", b"\"'\\"].map(ByteSet::of);
        let [slashes, stars, newlines, rare] = self.tile.text.classify(self.word, sets);
        let (after_slash, after_star) = (self.after(slashes, b'/'), self.after(stars, b'*'));
        let [quotes, apostrophes, separators, suspects] = [W::ZERO; 4].map(Var::<W>::new);
        let closes_line = Var::<W>::new(newlines);
        when(rare.any(), || {
            let backslashes = self.has(b"\\");
            closes_line.set(newlines & !(backslashes << 1));
            when(backslashes.any(), || {
                suspects.set(backslashes & !self.harmless_backslashes(after_slash | after_star));
            });
            when(rare.ne(backslashes), || {
                quotes.set(self.has(b"\""));
                apostrophes.set(rare ^ backslashes ^ quotes.get());
                separators.set(apostrophes.get() & !(self.has(b" \t(,=[") << 1));
                // A splice or the word's edge may lie between the `R` and the quote.
                let raw = ((self.has(b"R") | newlines) << 1) | W::ONE;
                suspects.update(|others| others | (quotes.get() & raw));
                let in_closer = |word: Self| (word.has(b")"), word.has(b" \n"));
                self.suspect_between(in_closer, quotes.get(), suspects);
            });
        });

        let delimiters = Delimiters {
            slashes,
            opens_line: slashes & after_slash,
            opens_block: stars & after_slash,
            closes_line: closes_line.get(),
            closes_block: slashes & after_star,
            quotes: quotes.get(),
            apostrophes: apostrophes.get(),
        };
        let (opened, inside) = delimiters.follow(state);

        // Most comments start their line, or follow its indent, so no header name holds them.
        let indents = run(delimiters.closes_line, self.has(b" "), W::ZERO.into()).visited;
        let within_lines = opened & !(indents << 1);
        when(within_lines.any(), || {
            let in_angles = |word: Self| (word.has(b"<"), word.has(b">") | word.newlines());
            self.suspect_between(in_angles, within_lines, suspects);
        });
        Reading {
            comments: (opened & (slashes | stars), inside),
            slashes,
            closes_block: delimiters.closes_block,
            quotes: delimiters.quotes,
            suspects: suspects.get() | (opened & separators.get()),
        }
    }

    /// The last byte before it.
    pub(crate) fn previous(self) -> Val<u32> {
        self.tile.text.quad(self.word * W::BITS - 1) >> 24
    }

    /// The bytes after the marks, which are those of this byte.
    fn after(self, marks: Val<W>, byte: u8) -> Val<W> {
        (marks << 1) | self.previous().eq(u32::from(byte)).to_word()
    }

    /// Where a backslash would be plain: before a byte of this word that means nothing to it, or as
    /// a simple splice, which ends with its LF before the word does, and cuts no delimiter.
    fn harmless_backslashes(self, after_delimiter: Val<W>) -> Val<W> {
        let splices = (self.has(b"\n") >> 1) & (!self.has(b"\r") >> 2) & !after_delimiter;
        splices | (!(self.has(b" \t\x0B\x0C\n\r") | self.has(b"\"'\\")) >> 1)
    }

    /// Suspects the marks that may lie between a start and the next end, which `bounds` gives.
    fn suspect_between(
        self,
        bounds: impl Fn(Self) -> (Val<W>, Val<W>),
        marks: Val<W>,
        suspects: Var<W>,
    ) {
        let (starts, ends) = bounds(self);
        let between = |enters| marks & run(starts, !ends, enters).visited;
        when(between(W::ONE.into()).any(), || {
            let (starts, ends) = bounds(Self { word: self.word - 1, ..self });
            suspects.update(|others| others | between(run(starts, !ends, W::ONE.into()).leaves));
        });
    }
}

/// The [`Events`](super::Events) of a plain word.
#[derive(Clone, Copy)]
struct Delimiters<W> {
    slashes: Val<W>,
    opens_line: Val<W>,
    opens_block: Val<W>,
    closes_line: Val<W>,
    closes_block: Val<W>,
    quotes: Val<W>,
    apostrophes: Val<W>,
}

impl<W: Word> Delimiters<W> {
    /// Takes `state` past the word. Gives the openers that count, and the comments from theirs on.
    fn follow(self, state: Var<u32>) -> (Val<W>, Val<W>) {
        let outcome = Var::new((W::ZERO, W::ZERO));
        let is_simple = state.get().eq(State::Code) | state.get().eq(State::Line);
        if_else(
            is_simple & (self.opens_block | self.quotes | self.apostrophes).none(),
            || outcome.set(Val::join(self.line_comments(state))),
            || outcome.set(Val::join(self.walk(state))),
        );
        outcome.get().parts()
    }

    /// Where each line ends in code, one addition reads them all.
    fn line_comments(self, state: Var<u32>) -> (Val<W>, Val<W>) {
        let was_inside = state.get().eq(State::Line).to_word();
        let contents = run(self.opens_line, !self.closes_line, was_inside);
        state.set(contents.leaves.cast::<u32>() * State::Line);
        let inside = (self.opens_line | contents.visited) & !self.closes_line;
        (self.opens_line & !contents.visited, inside)
    }

    /// With no number and no splice in a delimiter, it takes little of a [`walk`](super::walk()).
    fn walk(self, state: Var<u32>) -> (Val<W>, Val<W>) {
        let visible = !State::is_joined(state.get()).to_word::<W>();
        state.update(State::unjoined);
        let is = |own: State| state.get().eq(own);
        let (was_inside, literals) =
            (is(State::Line) | is(State::Block), self.quotes | self.apostrophes);
        let code = Var::<W>::new(only_if(is(State::Code), W::ONES));
        let of_line = self.closes_line
            | only_if(is(State::String), self.quotes)
            | only_if(is(State::Char), self.apostrophes);
        let closers = is(State::Block).select::<W>(self.closes_block & visible, of_line);
        let closers = Var::<W>::new(closers & !code.get());
        let [opened, closed] = [W::ZERO; 2].map(Var::<W>::new);
        repeat(|| {
            let closer = first(closers.get());
            let slash = closer & self.slashes;
            closed.update(|closed| closed | closer);
            state.update(|state| closer.any().select(last(slash).cast::<u32>(), state));
            let openers =
                ((self.opens_line | self.opens_block) & visible & !(slash << 1)) | literals;
            let opener = first(openers & (code.get() | after(closer)));
            leave_if(opener.none());

            let block =
                (last(opener).cast::<u32>() + State::Block, self.closes_block & !(opener << 1));
            let others = [
                (self.slashes, State::Line, self.closes_line),
                (self.quotes, State::String, self.closes_line | self.quotes),
                (self.apostrophes, State::Char, self.closes_line | self.apostrophes),
            ];
            let (next, own) =
                others.into_iter().fold(block, |(next, own), (marks, state, closers)| {
                    let is = (opener & marks).any();
                    (is.select::<u32>(state, next), is.select::<W>(closers, own))
                });
            state.set(next);
            closers.set(own & after(opener));
            opened.update(|opened| opened | opener);
            code.set(W::ZERO);
            true.into()
        });
        let (comments, closed) = (opened.get() & !literals, closed.get());
        let contents = run(comments, !closed, was_inside.to_word()).visited;
        (opened.get(), comments | (contents & !(closed & self.closes_line)))
    }
}
