//! Property tests for your own visitors and rules. Needs the feature `laws`.

mod generate;
mod sample;

use std::fmt;
use std::marker::PhantomData;

use hashbrown::HashSet;
pub use jibe_visit_derive::Generate;
use quickcheck::Arbitrary;
pub use quickcheck::Gen;

pub use self::generate::{Generate, below};
pub use self::sample::{Grower, Sample, Sampled, Shrinker};
use crate::caught::caught;
use crate::compare::{Comparison, heads_agree};
use crate::{AnyId, Dispatch, Event, Holds, Id, Rules, StopReason, Walk, driver};

/// What every pass promises.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Law {
    /// If the result equals the input, it has the same id.
    NoChangeKeepsTheId,
    /// A subtree that stays as it was, where it was, is not copied.
    UntouchedSubtreesAreShared,
    /// The input reads the same afterwards.
    OldRootIsIntact,
    /// Skipping by the visitor's interest, and memoising a pure one, change nothing.
    ShortcutsChangeNothing,
    /// Rules reach a fixpoint, at which they do nothing more.
    RulesSettle,
    /// The pass does not panic.
    NoPanic,
    /// The caller's own.
    Property,
}

/// A law that does not hold, and an input that shows it.
#[derive(Clone)]
pub struct Violation {
    /// Which.
    pub law: Law,
    /// The input, as a tree.
    pub input: String,
    /// What went wrong.
    pub detail: String,
}

/// Checks laws on seeded random trees of sort `N`, and shrinks one that breaks them.
pub struct Laws<Cx, N> {
    seed: u64,
    samples: u32,
    sort: PhantomData<fn() -> (Cx, N)>,
}

impl<Cx, N> Default for Laws<Cx, N> {
    fn default() -> Self {
        Self { seed: 0, samples: 500, sort: PhantomData }
    }
}

impl<Cx: Sampled<N>, N: 'static> Laws<Cx, N> {
    /// Draws other trees. The default seed is 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Draws so many trees. The default is 500.
    pub fn samples(self, samples: u32) -> Self {
        Self { samples, ..self }
    }

    /// Checks the first four [`Law`]s for the visitors that `make` makes.
    pub fn visitor<V, E>(&self, mut make: impl FnMut(&mut Cx) -> V) -> Result<(), Violation>
    where
        Cx: Dispatch<V, E>,
    {
        self.search(|cx, root| check_visitor(cx, root, &mut make))
    }

    /// Checks the first three [`Law`]s, and [`Law::RulesSettle`].
    pub fn rules<S: Default>(&self, rules: &Rules<'_, Cx, S>) -> Result<(), Violation> {
        self.search(|cx, root| check_rules(cx, root, rules))
    }

    /// Checks a property of your own, such as that a pass keeps the meaning.
    pub fn property(&self, mut holds: impl FnMut(&mut Cx, Id<N>) -> bool) -> Result<(), Violation> {
        self.search(|cx, root| match holds(cx, root) {
            true => Ok(()),
            false => Err(Violation::new(cx, root, Law::Property, "it is false".to_owned())),
        })
    }

    fn search(
        &self,
        mut check: impl FnMut(&mut Cx, Id<N>) -> Result<(), Violation>,
    ) -> Result<(), Violation> {
        let mut failing = |mut sample: Sample<Cx, N>| {
            let Sample { ref mut cx, root } = sample;
            let verdict = caught(|| check(cx, root));
            let verdict =
                verdict.unwrap_or_else(|panic| Err(Violation::new(cx, root, Law::NoPanic, panic)));
            verdict.err().map(|violation| (sample, violation))
        };
        let mut g = Gen::from_size_and_seed(60, self.seed);
        let first = (0..self.samples).find_map(|_| failing(Sample::arbitrary(&mut g)));
        let smaller = std::iter::successors(first, |(it, _)| it.shrink().find_map(&mut failing));
        smaller.last().map_or(Ok(()), |(_, violation)| Err(violation))
    }
}

/// As [`Laws::visitor`], on one tree of your own.
pub fn check_visitor<Cx: Holds<N> + Dispatch<V, E>, N, V, E>(
    cx: &mut Cx,
    root: Id<N>,
    mut make: impl FnMut(&mut Cx) -> V,
) -> Result<(), Violation> {
    let (mut visitor, mut twin) = (make(cx), make(cx));
    let result = check_sharing(cx, root, |cx| cx.try_visit(&mut visitor, root).ok())?;
    match driver::recheck(cx, &mut twin, root, result.as_ref()) {
        Some(detail) => Err(Violation::new(cx, root, Law::ShortcutsChangeNothing, detail)),
        None => Ok(()),
    }
}

/// As [`Laws::rules`], on one tree of your own.
pub fn check_rules<Cx: Holds<N>, N, S: Default>(
    cx: &mut Cx,
    root: Id<N>,
    rules: &Rules<'_, Cx, S>,
) -> Result<(), Violation> {
    let mut unsettled = None;
    check_sharing(cx, root, |cx| {
        let (result, first) = rules.apply(cx, root);
        if first.stop != StopReason::Fixpoint {
            unsettled = Some(first.to_string());
            return None;
        }
        let (again, second) = rules.apply(cx, result);
        unsettled = (!cx.equivalent(again, result)).then(|| format!("a second run {second}"));
        Some(result)
    })?;
    unsettled.map_or(Ok(()), |detail| Err(Violation::new(cx, root, Law::RulesSettle, detail)))
}

/// `run` gives nothing if it stopped early.
fn check_sharing<Cx: Holds<N>, N>(
    cx: &mut Cx,
    root: Id<N>,
    run: impl FnOnce(&mut Cx) -> Option<Id<N>>,
) -> Result<Option<Id<N>>, Violation> {
    let input = cx.tree(root).to_string();
    let result = run(cx);
    let afterwards = cx.tree(root).to_string();
    let (law, detail) = match result {
        _ if afterwards != input => (Law::OldRootIsIntact, format!("it became\n{afterwards}")),
        Some(new) if new != root && cx.equal(root, new) => {
            (Law::NoChangeKeepsTheId, "the result is a copy".to_owned())
        }
        Some(new) if let Some(copy) = find_copy(cx, root, new) => {
            (Law::UntouchedSubtreesAreShared, format!("this was copied:\n{}", cx.tree(copy)))
        }
        _ => return Ok(result),
    };
    Err(Violation { law, input, detail })
}

/// A new subtree that equals the one whose place it has, and not by chance.
fn find_copy<Cx: Holds<N>, N>(cx: &Cx, root: Id<N>, new: Id<N>) -> Option<AnyId> {
    let olds: HashSet<_> = cx.walk(root).distinct().any_ids().collect();
    let (mut pending, mut seen) = (vec![(cx.erase(root), cx.erase(new))], HashSet::new());
    while let Some((old, new)) = pending.pop() {
        if olds.contains(&new) || !seen.insert((old, new)) {
            continue;
        }
        let children = cx.children(old);
        if !children.is_empty()
            && Comparison::EQUAL.holds_throughout(cx, old, new)
            && has_own_leaf(cx, root, old)
        {
            return Some(new);
        }
        if heads_agree(old, cx, new, Comparison::EQUAL) {
            pending.extend(children.into_iter().zip(cx.children(new)));
        }
    }
    None
}

/// Whether a subtree has a leaf like no other in the tree, so that it cannot be built from others.
fn has_own_leaf<Cx: Holds<N>, N>(cx: &Cx, root: Id<N>, subtree: AnyId) -> bool {
    let (mut walk, mut outside, mut occurrences) = (cx.walk(root).distinct(), HashSet::new(), 0);
    while let Some(event) = walk.next() {
        match event {
            Event::Enter(id) if id == subtree => walk.skip_children(),
            Event::Enter(id) => {
                occurrences += cx.children(id).iter().filter(|&&child| child == subtree).count();
                outside.insert(cx.label(id));
            }
            Event::Leave(_) => {}
        }
    }
    let mut leaves =
        Walk::new(cx, subtree).distinct().any_ids().filter(|id| !id.key.has_children());
    occurrences == 1 && leaves.any(|leaf| !outside.contains(&cx.label(leaf)))
}

impl Violation {
    fn new<N>(cx: &impl Holds<N>, root: Id<N>, law: Law, detail: String) -> Self {
        Self { law, input: cx.tree(root).to_string(), detail }
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} does not hold for\n{}{}", self.law, self.input, self.detail)
    }
}

// So that `unwrap` shows the trees line by line.
impl fmt::Debug for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Violation {}
