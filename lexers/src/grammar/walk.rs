//! Following the events of one word from a known state: one round for each comment or literal.
//!
//! Each round waits for the one before, so the rounds are pure arithmetic, with no comparison in
//! the way. They only collect the openers and closers that count; all else is derived afterwards.

use jibe_kernel::{In, Val, Var, Word, repeat};

use super::{Events, State};
use crate::bits::{Run, after, at, before, first, only_if, run};

/// The outcome of a walk.
#[derive(Clone, Copy)]
pub(crate) struct Walked<W> {
    pub(crate) entry: Val<u32>,
    pub(crate) state: Val<u32>,
    /// The openers and the closers that counted.
    pub(crate) opened: Val<W>,
    pub(crate) closed: Val<W>,
}

/// Where raw strings end. Without this, a walk reads them as ordinary strings.
#[derive(Clone, Copy)]
pub(crate) struct RawStrings {
    /// The position of the last byte of the string that each opener would begin.
    pub(crate) ends: In<u32>,
    /// The number of the first opener in this word or after it.
    pub(crate) next_opener: Val<u32>,
    /// The position of this word.
    pub(crate) position: Val<u32>,
}

pub(crate) fn walk<W: Word>(
    events: &Events<W>,
    entry: Val<u32>,
    raw: Option<RawStrings>,
) -> Walked<W> {
    let is_joined = State::is_joined(entry);
    let entry = State::unjoined(entry);
    let in_code = entry.eq(State::Code);
    let visible = !events.joined_to(is_joined.to_word());

    // What is left of the word for the code to open something in, and for the entry state to close.
    let code = Var::<W>::new(only_if(in_code, visible));
    let entry_closers = Var::<W>::new(events.closers(entry, raw) & visible);
    let in_number = Var::<W>::new((in_code & is_joined).to_word::<W>());
    let [opened, closed, open_at_end, numbers_visited, ends_in_number] =
        [W::ZERO; 5].map(Var::<W>::new);
    let find_numbers =
        || run(events.starts_number & code.get(), events.continues_number, in_number.get());

    repeat(|| {
        let numbers = find_numbers();
        let opener = events.opener(code.get(), &numbers, raw);
        let closer = first(entry_closers.get() | events.closers_after(&opener, raw));
        opened.update(|opened| opened | opener.bit);
        closed.update(|closed| closed | closer);
        open_at_end.set(only_if(closer.none(), opener.bit));
        numbers_visited.set(numbers.visited);
        ends_in_number.set(only_if(closer.none(), numbers.leaves));

        code.set(after(closer) & !events.joined_to(closer << 1));
        entry_closers.set(W::ZERO);
        in_number.set(W::ZERO);
        (events.openers() & code.get()).any()
    });

    let (opened, closed) = (opened.get(), closed.get());
    let unclosed = events.classify(open_at_end.get(), numbers_visited.get(), raw);
    let state = unclosed.state(events, raw) | only_if::<u32>(closed.none(), entry);

    // Whether the word's last delimiter completed a block's opener or closer.
    let delimiters = events.slashes | events.stars;
    let used = (closed & events.slashes)
        | only_if(!Val::from(events.star_serves_twice), opened & events.opens_block);
    let ends_joined = used.gt(delimiters ^ used) | (is_joined & delimiters.none());
    let ends_in_number = (ends_in_number.get() | find_numbers().leaves).any();
    let joins_code =
        state.eq(State::Code) & (ends_in_number | (ends_joined & events.ends_with_slash));
    let joins_block = state.eq(State::Block) & ends_joined & events.ends_with_star;
    Walked { state: state + (joins_code | joins_block).to_word::<u32>(), entry, opened, closed }
}

impl<W: Word> Walked<W> {
    /// The second characters of the comments' openers, and the bytes of the comments from there on.
    pub(crate) fn comments(&self, events: &Events<W>) -> (Val<W>, Val<W>) {
        let entry = State::unjoined(self.entry);
        let was_inside = entry.eq(State::Line) | entry.eq(State::Block);
        let opened = self.opened & (events.opens_line | events.opens_block);
        let contents = run(opened, !self.closed, was_inside.to_word()).visited;
        (opened, opened | (contents & !(self.closed & events.closes_line)))
    }
}

/// The opener of one round: one bit, or none if the code runs to the end of the word.
struct Opener<W> {
    bit: Val<W>,
    /// The same bit, if it follows a `'` that was taken for a digit separator. The character literal
    /// then began before it, and may end on it.
    late_char: Val<W>,
    /// The same bit, if it opens a raw string.
    raw: Val<W>,
}

impl<W: Word> Opener<W> {
    /// The bit, if it is among `openers` and has no other meaning.
    fn among(&self, openers: Val<W>) -> Val<W> {
        self.bit & openers & !(self.late_char | self.raw)
    }

    /// The state after it.
    fn state(&self, events: &Events<W>, raw: Option<RawStrings>) -> Val<u32> {
        let plain = events.tokens().map(|(state, openers, _)| (self.among(openers), state.into()));
        let in_raw = raw.map(|raw| (self.raw, State::raw(events, self.raw, raw)));
        let cases = plain.into_iter().chain([(self.late_char, State::Char.into())]).chain(in_raw);
        cases.fold(State::Code.into(), |others, (bit, state): (_, Val<u32>)| {
            others | only_if::<u32>(bit.any(), state)
        })
    }
}

impl State {
    /// The state inside the raw string that this opener begins.
    fn raw<W: Word>(events: &Events<W>, opener: Val<W>, raw: RawStrings) -> Val<u32> {
        raw.next_opener + (events.opens_raw & before(opener)).count_ones() + Self::RAW
    }
}

impl RawStrings {
    /// The last byte of the string, if `is_raw` and that byte is in this word.
    fn closer<W: Word>(self, is_raw: Val<bool>, state: Val<u32>) -> Val<W> {
        only_if(
            is_raw,
            at(self.ends.load(only_if::<u32>(is_raw, state - State::RAW)) - self.position),
        )
    }
}

impl<W: Word> Events<W> {
    /// The states that this word could change, as a set of bits.
    pub(crate) fn disturbs(&self) -> Val<u32> {
        let each =
            self.tokens().map(|(state, _, closers)| only_if::<u32>(closers.any(), state.bit()));
        each.into_iter().fold(State::ALWAYS_DISTURBED.into(), |all, state| all | state)
    }

    /// Each kind of token, with its openers and its closers.
    fn tokens(&self) -> [(State, Val<W>, Val<W>); 5] {
        [
            (State::Line, self.opens_line, self.closes_line),
            (State::Block, self.opens_block, self.closes_block),
            (State::String, self.opens_string, self.closes_string),
            (State::Char, self.opens_char, self.closes_char),
            (State::Header, self.opens_header, self.closes_header),
        ]
    }

    fn openers(&self) -> Val<W> {
        self.tokens().into_iter().fold(W::ZERO.into(), |all, (_, openers, _)| all | openers)
    }

    /// The first delimiter from `bit` on, if it pairs with one before `bit`, which is used up.
    fn joined_to(&self, bit: Val<W>) -> Val<W> {
        (!(self.slashes | self.stars) + bit)
            & (self.opens_line | self.opens_block | self.closes_block)
    }

    fn opener(&self, code: Val<W>, numbers: &Run<W>, raw: Option<RawStrings>) -> Opener<W> {
        let in_numbers = (self.openers() & !self.continues_number) | self.betrays_separator;
        let candidates = (self.openers() & !numbers.visited) | (in_numbers & numbers.visited);
        self.classify(first(candidates & code), numbers.visited, raw)
    }

    fn classify(&self, bit: Val<W>, after_number: Val<W>, raw: Option<RawStrings>) -> Opener<W> {
        // In `1.R"`, the `R` is part of the number.
        let raw = raw.map_or(W::ZERO.into(), |_| bit & self.opens_raw & !after_number);
        Opener { bit, late_char: bit & after_number & self.betrays_separator, raw }
    }

    fn closers_after(&self, opener: &Opener<W>, raw: Option<RawStrings>) -> Val<W> {
        let plain = self.tokens().map(|(state, openers, closers)| {
            let closers = after(opener.among(openers)) & closers;
            let joins = matches!(state, State::Block) && !self.star_serves_twice;
            if joins { closers & !self.joined_to(opener.bit << 1) } else { closers }
        });
        let of_raw = raw.map(|raw| raw.closer(opener.raw.any(), State::raw(self, opener.raw, raw)));
        plain
            .into_iter()
            .chain(of_raw)
            .fold(-opener.late_char & self.closes_char, |all, closers| all | closers)
    }

    fn closers(&self, state: Val<u32>, raw: Option<RawStrings>) -> Val<W> {
        let plain = self.tokens().map(|(own, _, closers)| only_if(state.eq(own), closers));
        let of_raw = raw.map(|raw| raw.closer(state.ge(State::RAW), state));
        plain.into_iter().chain(of_raw).fold(W::ZERO.into(), |all, closers| all | closers)
    }
}
