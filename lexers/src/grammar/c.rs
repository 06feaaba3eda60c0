//! The rules of C, C++ and CUDA.
//!
//! A *splice* is a backslash, any blanks, and a newline; the language reads as if it were not
//! there. Whether a backslash starts one depends on what follows, so every backslash and its blanks
//! are skipped on trust. Where no newline comes, the next byte is *interrupted*: a real backslash
//! lies between it and the character before.

use jibe_kernel::{ByteSet, Val, Word};

use super::carry::Lane;
use super::{Carries, Events};
use crate::batch::Tile;
use crate::bits::only_if;

/// Declares a struct with a mask for each set of bytes.
macro_rules! classes {
    ($($name:ident: $set:expr,)*) => {
        struct Classes<W> { $($name: Val<W>,)* }

        impl<W: Word> Classes<W> {
            fn of(tile: &Tile<W>, word: Val<u32>) -> Self {
                let [$($name),*] = tile.text.classify(word, [$($set),*]);
                Self { $($name),* }
            }
        }
    };
}

classes! {
    backslash: ByteSet::of(b"\\"), blank: ByteSet::of(b" \t\x0B\x0C"),
    lf: ByteSet::of(b"\n"), cr: ByteSet::of(b"\r"),
    slash: ByteSet::of(b"/"), star: ByteSet::of(b"*"),
    quote: ByteSet::of(b"\""), apostrophe: ByteSet::of(b"'"),
    hash: ByteSet::of(b"#"), less: ByteSet::of(b"<"), greater: ByteSet::of(b">"),
    digit: ByteSet::range(b'0'..=b'9'),
    word_character: (0..=u8::MAX).filter(|&byte| byte.is_ascii_alphanumeric() || byte == b'_').collect(),
    non_ascii: ByteSet::range(0x80..=0xFF), dollar: ByteSet::of(b"$"), underscore: ByteSet::of(b"_"),
    dot: ByteSet::of(b"."), sign: ByteSet::of(b"+-"), exponent: ByteSet::of(b"eEpP"),
    wide_prefix: ByteSet::of(b"uUL"), eight: ByteSet::of(b"8"), capital_r: ByteSet::of(b"R"),
    right_paren: ByteSet::of(b")"),
    c: ByteSet::of(b"c"), d: ByteSet::of(b"d"), e: ByteSet::of(b"e"), i: ByteSet::of(b"i"),
    l: ByteSet::of(b"l"), m: ByteSet::of(b"m"), n: ByteSet::of(b"n"), o: ByteSet::of(b"o"),
    p: ByteSet::of(b"p"), r: ByteSet::of(b"r"), t: ByteSet::of(b"t"), u: ByteSet::of(b"u"),
    x: ByteSet::of(b"x"),
}

pub(super) fn events<W: Word>(
    tile: &Tile<W>,
    word: Val<u32>,
    carries: &mut Carries<W>,
) -> Events<W> {
    let is = Classes::of(tile, word);
    let mut text = Spliced::new(&is, carries);
    let (newline, escaped) = (text.newline, text.escaped);

    let after_slash = text.after(is.slash);
    let ends_with_slash = text.carries.latest();
    text.carries.follows(b'/');
    let closes_block = is.slash & text.after(is.star);
    let ends_with_star = text.carries.latest();
    text.carries.follows(b'*');
    text.carries.heed_all();

    let starts_token = !text.after(is.word_character | is.dollar | is.non_ascii);
    let (continues_number, betrays_separator) = text.number_rest(&is);
    let opens_raw = only_if(tile.has_raw_strings, text.raw_openers(&is, starts_token));
    let may_close_raw = text.raw_closers(&is, opens_raw);

    Events {
        opens_line: is.slash & after_slash,
        opens_block: is.star & after_slash,
        opens_string: is.quote,
        opens_char: is.apostrophe,
        opens_header: text.header_openers(&is),
        opens_raw,
        closes_line: newline,
        closes_block,
        closes_string: (is.quote & !escaped) | newline,
        closes_char: (is.apostrophe & !escaped) | newline,
        closes_header: is.greater | newline,
        may_close_raw,
        starts_number: is.digit & starts_token,
        continues_number: text.skipped | (continues_number & !after_slash),
        betrays_separator,
        slashes: is.slash,
        stars: is.star,
        ends_with_slash,
        ends_with_star,
        star_serves_twice: false,
    }
}

/// A word with its splices seen through.
struct Spliced<'a, W> {
    carries: &'a mut Carries<W>,
    /// The bytes between a character and the next, and their lane.
    skipped: Val<W>,
    splices: Lane,
    interrupted: Val<W>,
    /// The newlines that are part of no splice.
    newline: Val<W>,
    /// The characters after an odd number of real backslashes.
    escaped: Val<W>,
}

impl<'a, W: Word> Spliced<'a, W> {
    fn new(is: &Classes<W>, carries: &'a mut Carries<W>) -> Self {
        let blanks = carries.lane(is.blank);
        let after_backslash = carries.past(is.backslash, blanks) ^ is.blank;
        let line_end = is.lf | is.cr;
        let interrupted = after_backslash & !(is.blank | line_end);
        // In a splice, CR LF and LF CR are each one newline.
        let second_half = (carries.next(after_backslash & is.lf) & is.cr)
            | (carries.next(after_backslash & is.cr) & is.lf);
        let on_trust = is.backslash | (after_backslash & !interrupted) | second_half;

        // A real backslash escapes what comes next: the interrupted byte, or else a blank.
        let toggles = interrupted & carries.next(is.backslash);
        let blank_was_escaped = interrupted ^ toggles;
        let backslashes = carries.lane(on_trust & !blank_was_escaped);
        let escaped =
            toggles ^ (carries.after_odd(toggles & on_trust, backslashes) & !blank_was_escaped);

        let skipped = on_trust & !interrupted;
        Self {
            splices: carries.lane(skipped),
            carries,
            skipped,
            interrupted,
            newline: line_end & !on_trust,
            escaped,
        }
    }

    /// The character after each mark. The result means nothing on skipped bytes.
    fn after(&mut self, marks: Val<W>) -> Val<W> {
        self.carries.past(marks, self.splices) & !self.interrupted
    }

    /// The last characters of `spelling`, where it follows a mark.
    fn then<const N: usize>(&mut self, marks: Val<W>, spelling: [Val<W>; N]) -> Val<W> {
        spelling.into_iter().fold(marks, |marks, character| character & self.after(marks))
    }

    /// The characters that go on with a preprocessing number, and those that betray a separator.
    fn number_rest(&mut self, is: &Classes<W>) -> (Val<W>, Val<W>) {
        let after_apostrophe = self.carries.past(is.apostrophe, self.splices) & !self.skipped;
        self.carries.heed_latest();
        let word_character = is.word_character & !self.interrupted;
        let signed_exponent = is.sign & self.after(is.exponent & !after_apostrophe);
        let others = is.dot | is.non_ascii | is.apostrophe | signed_exponent;
        (
            word_character | (others & !(after_apostrophe | self.interrupted)),
            after_apostrophe & !word_character,
        )
    }

    /// The quotes of `R"`, `LR"`, `uR"`, `UR"` and `u8R"`.
    fn raw_openers(&mut self, is: &Classes<W>, starts_token: Val<W>) -> Val<W> {
        let prefix = (is.wide_prefix & starts_token) | self.then(is.u & starts_token, [is.eight]);
        let r = is.capital_r & (starts_token | self.after(prefix));
        self.then(r, [is.quote])
    }

    /// The quotes after `)` and what may be a delimiter, and the next quote after each opener, at
    /// which one with a malformed delimiter ends. A raw string has no splices.
    fn raw_closers(&mut self, is: &Classes<W>, openers: Val<W>) -> Val<W> {
        let in_delimiter = !(is.right_paren | is.blank | is.lf | is.cr | is.backslash);
        let (delimiters, contents) =
            (self.carries.lane(in_delimiter), self.carries.lane(!is.quote));
        let closers =
            !self.carries.past(is.right_paren, delimiters) | self.carries.past(openers, contents);
        self.carries.heed_latest();
        is.quote & closers
    }

    /// The `<` of a line that starts with `#include <`, `#include_next <` or `#import <`.
    fn header_openers(&mut self, is: &Classes<W>) -> Val<W> {
        let (gaps, plain) = (self.carries.lane(self.skipped | is.blank), !self.interrupted);
        let hash = is.hash & plain & self.carries.past_from_start(self.newline, gaps);
        let Self { splices, interrupted, skipped, newline, escaped, .. } = *self;
        self.carries.rarely(hash, |carries| {
            let i = is.i & plain & carries.past(hash, gaps);
            let mut text = Spliced { carries, splices, interrupted, skipped, newline, escaped };
            let after_i = text.after(i);
            let include = text.then(is.n & after_i, [is.c, is.l, is.u, is.d, is.e]);
            let include_nex = text.then(include, [is.underscore, is.n, is.e, is.x]);
            let impor = text.then(is.m & after_i, [is.p, is.o, is.r]);
            let directive = include | text.then(include_nex | impor, [is.t]);
            is.less & plain & text.carries.past(directive, gaps)
        })
    }
}
