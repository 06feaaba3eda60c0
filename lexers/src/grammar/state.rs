//! The states between two words, and functions from states to states.

use jibe_kernel::Val;

/// What the lexer is inside. In a kernel it is a `u32`, and [`State::RAW`] plus `n` is the raw
/// string that the opener with the number `n` began.
#[derive(Clone, Copy)]
pub(crate) enum State {
    Code,
    /// In code, where the last character takes the next out of play: it is in a number, or it is
    /// the slash that closed a comment.
    CodeJoined,
    Line,
    Block,
    /// In a block comment, where the last star is the one that opened it.
    BlockJoined,
    String,
    Char,
    Header,
}

impl State {
    /// The number of states without raw strings.
    pub(crate) const RAW: u32 = 8;

    /// The set of the states that any word may change. The others last until their closer.
    pub(crate) const ALWAYS_DISTURBED: u32 =
        Self::Code.bit() | Self::CodeJoined.bit() | Self::BlockJoined.bit();

    pub(crate) const fn bit(self) -> u32 {
        1 << self as u32
    }

    pub(super) fn is_joined(state: Val<u32>) -> Val<bool> {
        state.eq(Self::CodeJoined) | state.eq(Self::BlockJoined)
    }

    /// Each joined state is numbered one above its plain form.
    pub(super) fn unjoined(state: Val<u32>) -> Val<u32> {
        state - Self::is_joined(state).to_word::<u32>()
    }
}

impl From<State> for Val<u32> {
    fn from(state: State) -> Self {
        (state as u32).into()
    }
}

/// A function on the numbers below 8, in one word: nibble `n` is its value for `n`.
#[derive(Clone, Copy)]
pub(crate) struct Transition(pub(crate) Val<u32>);

const EACH_NIBBLE: u32 = 0x1111_1111;

impl Transition {
    pub(crate) const IDENTITY: u32 = 0x7654_3210;

    pub(crate) fn constant(state: Val<u32>) -> Self {
        Self(state * EACH_NIBBLE)
    }

    /// The function with these values for 0, 1 and so on.
    pub(crate) fn of(values: impl IntoIterator<Item = Val<u32>>) -> Self {
        Self((0..).zip(values).fold(0.into(), |all, (state, value)| all | (value << (state * 4))))
    }

    pub(crate) fn apply(self, state: impl Into<Val<u32>>) -> Val<u32> {
        (self.0 >> ((state.into() & 7) << 2)) & 7
    }

    pub(crate) fn then(self, next: Self) -> Self {
        Self::of((0..State::RAW).map(|state| next.apply(self.apply(state))))
    }

    /// What to XOR with the function so that where it gave `from` it gives `to`.
    pub(crate) fn redirection(self, from: Val<u32>, to: Val<u32>) -> Val<u32> {
        let differs = (self.0 ^ Self::constant(from).0) + 7 * EACH_NIBBLE;
        ((!differs >> 3) & EACH_NIBBLE) * (from ^ to)
    }
}
