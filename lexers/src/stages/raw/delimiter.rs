//! The delimiters of raw strings. They are compared from their last character, as *digits*: digit
//! `k` is the character `k` places before the end, or 0 if the delimiter is shorter.

use jibe_kernel::*;

use crate::batch::Text;
use crate::bits::only_if;

const MAX_LENGTH: u32 = 16;

/// What follows an `R"`.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug, Lend)]
pub(crate) struct Opener {
    /// The digits of the delimiter, four to a word.
    pub(super) digits: [u32; 4],
    pub(super) length: u32,
    /// Without a valid delimiter and a `(`, it ends at the next quote, as it does for clang.
    pub(super) is_well_formed: bool,
    /// The first position at which its closing quote can be.
    pub(super) body: u32,
}

/// A `)`, a delimiter and a quote.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug, Lend)]
pub(super) struct Closer {
    pub(super) quote: u32,
    length: u32,
}

impl OpenerParts {
    pub(super) fn read<W: Word>(text: Text<W>, quote: Val<u32>, file_end: Val<u32>) -> Self {
        let (digits, length, is_well_formed) = (Var::new([0; 4]), Var::new(0), Var::new(false));
        repeat(|| {
            let position = quote + 1 + length.get();
            let byte = only_if::<u32>(position.lt(file_end), text.byte(position));
            let goes_on = is_delimiter_character(byte) & length.get().lt(MAX_LENGTH);
            is_well_formed.set(byte.eq(u32::from(b'(')));
            when(goes_on, || {
                let [a, b, c, d] = digits.get().parts();
                digits.set(Val::join([
                    (a << 8) | byte,
                    (b << 8) | (a >> 24),
                    (c << 8) | (b >> 24),
                    (d << 8) | (c >> 24),
                ]));
                length.update(|length| length + 1);
            });
            goes_on
        });
        let is_well_formed = is_well_formed.get();
        let length = only_if::<u32>(is_well_formed, length.get());
        Self { digits: digits.get(), length, is_well_formed, body: quote + 1 + length }
    }

    fn digit(&self, place: Val<u32>) -> Val<u32> {
        let [a, b, c, d] = self.digits.parts();
        let word: Val<u32> =
            place.lt(8).select(place.lt(4).select::<u32>(a, b), place.lt(12).select::<u32>(c, d));
        only_if(place.lt(self.length), (word >> ((place & 3) << 3)) & 0xFF)
    }

    /// The first digits of this delimiter and of the closer's that differ, or two zeros.
    pub(super) fn first_difference<W: Word>(
        &self,
        text: Text<W>,
        closer: CloserParts,
    ) -> (Val<u32>, Val<u32>) {
        let (digits, place) = (Var::new((0, 0)), Var::new(0));
        repeat(|| {
            let (own, other) = (self.digit(place.get()), closer.digit(text, place.get()));
            digits.set(Val::join((own, other)));
            place.update(|place| place + 1);
            own.eq(other) & own.any()
        });
        digits.get().parts()
    }
}

impl CloserParts {
    /// Runs `found` if this quote ends a closer whose delimiter has at most `longest` characters.
    pub(super) fn read<W: Word>(
        text: Text<W>,
        quote: Val<u32>,
        longest: Val<u32>,
        found: impl FnOnce(Self),
    ) {
        let (length, byte) = (Var::new(0), Var::new(0));
        repeat(|| {
            byte.set(text.byte(quote - 1 - length.get()));
            let goes_on = is_delimiter_character(byte.get()) & length.get().lt(longest);
            length.update(|length| length + goes_on.to_word::<u32>());
            goes_on
        });
        when(byte.get().eq(u32::from(b')')), || found(Self { quote, length: length.get() }));
    }

    pub(super) fn digit<W: Word>(&self, text: Text<W>, place: Val<u32>) -> Val<u32> {
        only_if(place.lt(self.length), text.byte(self.quote - 1 - place))
    }
}

fn is_delimiter_character(byte: Val<u32>) -> Val<bool> {
    let is_visible = byte.gt(u32::from(b' ')) & byte.lt(0x7F);
    b"()\\$@`"
        .iter()
        .fold(is_visible, |is_allowed, &excluded| is_allowed & byte.ne(u32::from(excluded)))
}
