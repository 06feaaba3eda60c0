//! Lowering a function of a model to one on 32-bit words, which a kernel can call.
//!
//! The function is *walked* in SSA form, as an interpreter would run it, but with a `Datum` in
//! place of each value: some words, known or computed, and a `Form` that says what they mean. A
//! call is walked into, a test of what is known is decided, and any other test goes both ways.
//! So widths and constants flow through calls, structs, unions and registers, and a recursion
//! unfolds if constants end it.
//!
//! - Where paths meet, their forms are joined. If a loop brings a wider form back to its start,
//!   the walk starts again with that.
//! - A value with no fixed form carries the reason. That is an error only where the value is
//!   needed, so what is unused, or only feeds a message, costs nothing.
//! - A failure ends its path with a result like any other.
//!
//! The steps of the optimiser then tidy the words, and drop the payloads that nobody asks for.

mod bits;
mod constants;
mod datum;
mod form;
mod inputs;
mod integers;
mod joins;
mod library;
mod lowered;
mod nodes;
mod operators;
mod prepare;
mod subject;
mod symbols;
mod views;
mod walk;
mod words;

use std::fmt;

use jibe_interp::Frame;
use jibe_ir::Context;

use self::datum::Datum;
use self::form::{Flaw, Form, PartsKind};
pub use self::form::{MAX_BITS, MAX_WORDS};
use self::joins::Loops;
pub use self::joins::MAX_ROUNDS;
pub use self::lowered::{Lowered, Outcome};
pub use self::subject::{Effort, Subject};
use self::symbols::{Symbol, Symbols};
pub use self::views::Detail;
use self::walk::Walk;
use self::words::{Emitter, Word};

/// Why a function cannot be lowered.
#[derive(Clone, PartialEq, Eq, Debug, thiserror::Error)]
pub struct LowerError {
    /// The value, and what is wrong with it.
    pub problem: String,
    /// The calls that reach it, innermost first.
    pub calls: Vec<Frame>,
}

impl fmt::Display for LowerError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.problem)?;
        let mut calls = self.calls.iter();
        calls.try_for_each(|Frame { function, place }| write!(f, "\n  in {function} at {place}"))
    }
}

/// A function from an input to so much [detail](Detail) of how the call ends.
pub fn lower(subject: &mut Subject, detail: Detail) -> Result<Lowered, LowerError> {
    with_retry([subject], |[subject]| {
        until_loops_fit(|e, symbols, [loops]| {
            let mut walk = Walk::new(e, symbols, loops, subject);
            let input = walk.input()?;
            let result = walk.outcome(&input, detail)?;
            let Walk { unchecked, lost_message, .. } = walk;
            Ok(Walked { input_bits: input.width, result, unchecked, lost_message })
        })
    })
}

/// A function from an input to whether two functions differ on it, and if they do, to how each
/// call ends: in full for [`Detail::Value`], and otherwise by constructor.
pub fn lower_comparison(
    subjects: [&mut Subject; 2],
    detail: Detail,
) -> Result<Lowered, LowerError> {
    with_retry(subjects, |[left, right]| {
        until_loops_fit(|e, symbols, [left_loops, right_loops]| {
            let mut walk = Walk::new(e, symbols, left_loops, left);
            let input = walk.input()?;
            let first = walk.outcome(&input, Detail::Value)?;
            let Walk { unchecked, lost_message, .. } = walk;
            let mut walk = Walk::new(e, symbols, right_loops, right);
            let same_input = walk.input_like(&input, left)?;
            let second = walk.outcome(&same_input, Detail::Value)?;
            Ok(Walked {
                input_bits: input.width,
                result: e.comparison([&first, &second], detail),
                unchecked: unchecked.or(walk.unchecked),
                lost_message: lost_message.or(walk.lost_message),
            })
        })
    })
}

/// The optimiser hides the names and calls that a refusal should give. So the function is tried
/// again as it was written, and that refusal is the one to show if it is about the same place.
fn with_retry<const N: usize>(
    mut subjects: [&mut Subject; N],
    attempt: impl Fn([&Subject; N]) -> Result<Lowered, LowerError>,
) -> Result<Lowered, LowerError> {
    attempt(subjects.each_ref().map(|subject| &**subject)).or_else(|first| {
        subjects.iter_mut().for_each(|subject| subject.unoptimise());
        attempt(subjects.each_ref().map(|subject| &**subject)).map_err(|plain| {
            let places = first.calls.first().zip(plain.calls.first());
            let is_same =
                places.is_some_and(|(first, plain)| first.place.starts_with(&plain.place));
            if is_same { plain } else { first }
        })
    })
}

/// What a walk leaves beside its code.
struct Walked {
    input_bits: u32,
    result: Datum,
    unchecked: Option<Flaw>,
    lost_message: Option<Flaw>,
}

fn until_loops_fit<const N: usize>(
    build: impl Fn(&Emitter, &mut Symbols, &mut [Loops; N]) -> Result<Walked, LowerError>,
) -> Result<Lowered, LowerError> {
    let (mut symbols, mut loops) = (Symbols::default(), [(); N].map(|()| Loops::default()));
    loop {
        let mut cx = Context::default();
        let emitter = Emitter::new(&mut cx);
        let built = build(&emitter, &mut symbols, &mut loops);
        // A refusal may come of a form that was too narrow.
        if loops.iter_mut().map(Loops::take_widened).max() != Some(true) {
            return Ok(Lowered::new(cx, emitter, symbols, built?));
        }
    }
}

impl Emitter {
    /// A verdict, and two outcomes that are all zeros if it is [`Symbol::RETURNS`].
    fn comparison(&self, outcomes: [&Datum; 2], detail: Detail) -> Datum {
        let [left, right] = outcomes.map(|it| self.coerce(it, &views::essence(&it.form)));
        let differ = self.not(self.same(&left, &right));
        let gives_up = self.any(outcomes.map(|outcome| self.is_built(outcome, Symbol::GIVES_UP)));
        let is_no_input = self.is_built(&left, Symbol::NO_INPUT);
        let verdicts = [
            (differ, Symbol::FAILS),
            (is_no_input, Symbol::NO_INPUT),
            (gives_up, Symbol::GIVES_UP),
        ];
        let verdict = verdicts.into_iter().fold(Word::ZERO, |otherwise, (holds, verdict)| {
            self.select(holds, verdict.word(), otherwise)
        });
        let [left, right] = outcomes.map(|outcome| {
            let shown = match detail {
                Detail::Value => outcome.clone(),
                _ => self.coerce(outcome, &views::kinds(&outcome.form)),
            };
            self.either(self.any([differ, gives_up]), &shown, &Datum::zeros(shown.form.clone()))
        });
        Datum::of_parts(PartsKind::Row, &[Datum::of_word(Form::Text, verdict), left, right])
    }
}
