//! Following all the states that a tile may start in at once.

use jibe_kernel::*;

use crate::bits::{at, only_if};
use crate::grammar::{Events, State, Transition, Walked, walk};

const ALL_STATES: u32 = (1 << State::RAW) - 1;

/// Where each start state has got to.
pub(super) struct Tracks {
    /// From the start of the tile. It means nothing for a state that was not live there.
    transition: Var<u32>,
    /// The set of the states that are possible.
    live: Var<u32>,
    /// The one among them that the mask is written for.
    guess: Var<u32>,
}

impl Tracks {
    /// For text after text that is not known.
    pub(super) fn new() -> Self {
        Self {
            transition: Var::new(Transition::IDENTITY),
            live: Var::new(ALL_STATES),
            guess: Var::new(State::Code),
        }
    }

    /// Starts a new transition, and returns the guess.
    pub(super) fn start_tile(&self, starts_file: Val<bool>) -> Val<u32> {
        self.transition.set(only_if::<u32>(!starts_file, Transition::IDENTITY));
        self.live.update(|live| starts_file.select::<u32>(State::Code.bit(), live));
        self.guess.update(|guess| starts_file.select::<u32>(State::Code, guess));
        self.guess.get()
    }

    /// Makes every state possible again, at the end of a tile.
    pub(super) fn widen_if(&self, condition: Val<bool>) {
        self.live.update(|live| condition.select::<u32>(ALL_STATES, live));
    }

    pub(super) fn transition(&self) -> Transition {
        Transition(self.transition.get())
    }

    /// The state that the guess has got to, and the set of the other live ones.
    pub(super) fn split(&self) -> (Val<u32>, Val<u32>) {
        let guess = self.guess.get();
        (guess, self.live.get() & !at::<u32>(guess))
    }

    /// Follows text that disturbs no other state.
    pub(super) fn move_guess(&self, to: Val<u32>) {
        let (guess, others) = self.split();
        self.transition.update(|so_far| so_far ^ Transition(so_far).redirection(guess, to));
        self.live.set(others | at::<u32>(to));
        self.guess.set(to);
    }

    /// Walks a word from each live state that it disturbs. Returns the walk of the guess.
    pub(super) fn advance<W: Word>(&self, events: &Events<W>) -> Walked<W> {
        let so_far = self.transition();
        let (guess, others) = self.split();
        let pending = Var::<u32>::new(others & events.disturbs());
        self.live.set(others ^ pending.get());

        let (opened, closed) = (Var::new(W::ZERO), Var::new(W::ZERO));
        // The guess goes last, so its walk is the one that stays in the variables.
        repeat(|| {
            let is_other = pending.get().any();
            let from = is_other.select(pending.get().trailing_zeros(), guess);
            let walked = walk(events, from, None);
            self.transition
                .update(|transition| transition ^ so_far.redirection(from, walked.state));
            self.live.update(|live| live | at::<u32>(walked.state));
            pending.update(|pending| pending & (pending - 1));
            self.guess.set(walked.state);
            closed.set(walked.closed);
            opened.set(walked.opened);
            is_other
        });
        Walked { entry: guess, state: self.guess.get(), closed: closed.get(), opened: opened.get() }
    }
}
