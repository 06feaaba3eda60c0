//! The rules of vyre-libs' oracle. Unlike C's, a splice is exactly `\` LF or `\` CR LF, at most one
//! joins the two characters of a delimiter, and a literal runs on over the ends of lines.

use jibe_kernel::{ByteSet, Val, Var, Word, when};

use super::{Carries, Events};
use crate::batch::Tile;
use crate::bits::last;

pub(super) fn events<W: Word>(
    tile: &Tile<W>,
    word: Val<u32>,
    carries: &mut Carries<W>,
) -> Events<W> {
    let [backslash, lf, cr, slash, star, quote, apostrophe] =
        tile.text.classify(word, b"\\\n\r/*\"'".map(|byte| ByteSet::of(&[byte])));

    // The byte after each mark, or after one splice there; and the bytes on the way to it.
    let mut after = |marks: Val<W>| {
        let adjacent = carries.next(marks);
        let after_backslash = carries.next(adjacent & backslash);
        let splice_end = lf & (after_backslash | carries.next(after_backslash & cr));
        let on_the_way = marks | (adjacent & backslash) | (after_backslash & cr) | splice_end;
        (adjacent | carries.next(splice_end), on_the_way)
    };
    let ((after_slash, waits_after_slash), (after_star, _)) = (after(slash), after(star));

    let backslashes = carries.lane(backslash);
    let escaped = carries.after_odd(backslash, backslashes);

    // The CR of a CR LF that ends a comment is not part of it: the one look ahead.
    let (next_word, before_lf) = ((word + 1) * W::BITS, Var::<W>::new(lf >> 1));
    when(last(cr).any() & next_word.lt(tile.file_end), || {
        let lf_follows = tile.text.byte(next_word).eq(u32::from(b'\n'));
        before_lf.update(|mask| mask | (lf_follows.to_word::<W>() << (W::BITS - 1)));
    });
    let after_backslash = carries.next(backslash);
    let is_spliced = after_backslash | carries.next(after_backslash & cr);

    let none = W::ZERO.into();
    Events {
        opens_line: slash & after_slash,
        opens_block: star & after_slash,
        opens_string: quote,
        opens_char: apostrophe,
        opens_header: none,
        opens_raw: none,
        closes_line: (lf & !is_spliced) | (cr & before_lf.get() & !after_backslash),
        closes_block: slash & after_star,
        closes_string: quote & !escaped,
        closes_char: apostrophe & !escaped,
        closes_header: none,
        may_close_raw: none,
        starts_number: none,
        continues_number: none,
        betrays_separator: none,
        slashes: slash,
        stars: star,
        ends_with_slash: last(waits_after_slash).any(),
        ends_with_star: false.into(),
        star_serves_twice: true,
    }
}
