//! Shrinking a module while a test keeps accepting it.
//!
//! An [`Edit`] lists the *sites* where it could apply. The search tries it at all of them at once,
//! then at each half, each quarter and so on, and goes round the edits until none gains anything.
//! An edit need not keep the meaning, nor even the types: the verifier and the test decide.

mod definitions;
mod edit;
mod instructions;
mod values;
mod version;

use std::hash::{BuildHasher, RandomState};

use hashbrown::HashSet;
use jibe_ir::SyntaxError;

use self::edit::Edit;
use self::version::Version;

/// Those that remove the most for each test come first.
const EDITS: &[Edit] = &[
    definitions::remove,
    definitions::remove_types,
    instructions::remove_unreachable,
    instructions::remove_unused_names,
    instructions::remove,
    instructions::remove_unused_names,
    instructions::take_jumps,
    instructions::keep_first_arms,
    instructions::keep_last_arms,
    values::zero,
    values::make_true,
    values::forward_copies,
    values::keep_operands,
    definitions::remove_members,
    definitions::inline,
];

/// Holds the smallest module so far that a test has accepted.
///
/// If the input verifies, so does each candidate, and it is in the input's form where that can
/// spell the input. Other candidates are in the readable form.
pub struct Reducer {
    best: Version,
    tests: u64,
    rejected: HashSet<u64>,
    hasher: RandomState,
}

impl Reducer {
    /// Starts from a module's text, which it writes again.
    pub fn new(text: &str) -> Result<Self, SyntaxError> {
        let (tests, rejected, hasher) = Default::default();
        Ok(Self { best: Version::first(text)?, tests, rejected, hasher })
    }

    /// The smallest text so far.
    pub fn text(&self) -> &str {
        &self.best.text
    }

    /// How many instructions it has, labels too.
    pub fn instructions(&self) -> usize {
        self.best.size.instructions
    }

    /// How many candidates have been tested.
    pub fn tests(&self) -> u64 {
        self.tests
    }

    /// Shrinks until no edit helps, and calls `on_progress` after each that does. An error from
    /// either function ends the search, and leaves the best so far in place.
    pub fn run<E>(
        &mut self,
        mut accepts: impl FnMut(&str) -> Result<bool, E>,
        mut on_progress: impl FnMut(&Self) -> Result<(), E>,
    ) -> Result<(), E> {
        loop {
            let before = self.best.size;
            for &edit in EDITS {
                self.search(edit, &mut accepts, &mut on_progress)?;
            }
            if self.best.size == before {
                return Ok(());
            }
        }
    }

    /// From the last site to the first, so that uses go before what they use, and so that the sites
    /// still to be tried keep their numbers.
    fn search<E>(
        &mut self,
        edit: Edit,
        accepts: &mut impl FnMut(&str) -> Result<bool, E>,
        on_progress: &mut impl FnMut(&Self) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut sites = self.best.sites(edit);
        let mut chunk = sites.count;
        while chunk > 0 {
            let mut end = sites.count;
            while end > 0 {
                let start = end.saturating_sub(chunk);
                if let Some(candidate) = self.best.edited(&sites, start..end)
                    && self.test(&candidate.text, accepts)?
                {
                    self.best = candidate;
                    on_progress(self)?;
                    sites = self.best.sites(edit);
                }
                end = start.min(sites.count);
            }
            chunk = if chunk == 1 { 0 } else { chunk.min(sites.count).div_ceil(2) };
        }
        Ok(())
    }

    fn test<E>(
        &mut self,
        text: &str,
        accepts: &mut impl FnMut(&str) -> Result<bool, E>,
    ) -> Result<bool, E> {
        let hash = self.hasher.hash_one(text);
        if self.rejected.contains(&hash) {
            return Ok(false);
        }
        self.tests += 1;
        let is_accepted = accepts(text)?;
        self.rejected.extend((!is_accepted).then_some(hash));
        Ok(is_accepted)
    }
}
