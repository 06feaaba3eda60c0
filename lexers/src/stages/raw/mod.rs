//! Raw strings.
//!
//! Inside `R"d(` the lexer's state includes `d`, so there are too many states to scan. But where a
//! raw string ends does not depend on the state: [`pair`] finds that for every opener, whether or
//! not it is live. The state is then just the number of an opener, and [`chase`] follows the one
//! true path through the tiles.

mod chase;
mod delimiter;
mod pair;

use jibe_kernel::*;

use self::chase::Chase;
pub(super) use self::delimiter::Opener;
use self::pair::Pair;
use super::lex::Lexed;
use super::{Plan, Resume};
use crate::batch::Batch;
use crate::grammar::State;

/// The openers of a batch, numbered from 1. Opener 0 is the one that an earlier batch left open.
pub(super) struct Paired {
    /// Their positions, and for each tile how many lie before it.
    openers: Compacted<u32>,
    /// The position of the last byte of the string that each would begin.
    ends: Buffer<u32>,
}

/// `(ends, the number of openers before each tile)`.
pub(super) type Pairing = (In<u32>, In<u32>);

impl Paired {
    pub(super) fn arguments(&self) -> (&Buffer<u32>, &Buffer<u32>) {
        (&self.ends, &self.openers.offsets)
    }
}

pub(super) struct Raw<W: Word> {
    pair: Pair<W>,
    chase: Chase<W>,
}

impl<W: Word> Raw<W> {
    pub(super) fn new(device: &DeviceRef, plan: Plan) -> Self {
        Self { pair: Pair::new(device, plan), chase: Chase::new(device, plan) }
    }

    /// Corrects the state at the start of each tile, and the state in `exit`.
    pub(super) fn run(
        &self,
        batch: &Batch,
        lexed: &mut Lexed<W>,
        entry: Resume,
        exit: &mut Resume,
    ) -> Result<Paired> {
        let paired = self.pair.run(batch, lexed, entry.opener)?;
        lexed.states = self.chase.run(batch, lexed, &paired, entry.state)?;
        exit.state = lexed.states.last()?;
        if let Some(number) = exit.state.checked_sub(State::RAW) {
            let opener = self.pair.opener(batch, &paired, entry.opener, number)?;
            exit.opener = Opener { body: opener.body.saturating_sub(batch.length), ..opener };
            exit.state = State::RAW;
        }
        Ok(paired)
    }
}
