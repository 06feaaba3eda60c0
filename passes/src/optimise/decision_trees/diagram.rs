//! Decision diagrams over the bits of one word, hash-consed so that equal parts are shared.
//!
//! To improve one, pick the field that the most tests look at, and switch on it. Under each of its
//! values those tests are decided, and so is any other test whose arms have become equal. Then do
//! the same for what is left in each arm.

use hashbrown::{HashMap, HashSet};
use indexmap::{IndexMap, IndexSet};

/// A switch has at most so many cases of its own making.
const MAX_CASES: usize = 256;
/// Improving may take so many steps for each decision.
const FUEL: usize = 8 * MAX_CASES;

/// Names a node. It is greater than those of all that follow it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Decision(usize);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Question {
    /// None: the outcome with this number.
    Leaf(usize),
    /// The bits of the word under this mask.
    Bits(u64),
    /// The test with this number, about something else. Its answers are the indices of its cases.
    Other(usize),
}

type Cases = Vec<(u64, Decision)>;

#[derive(Default)]
pub(super) struct Diagram {
    nodes: IndexSet<(Question, Cases, Decision), hashbrown::DefaultHashBuilder>,
    /// How many questions each asks on average, if answers are random.
    costs: Vec<f64>,
    improved: HashMap<Decision, Decision>,
    fuel: usize,
}

impl Diagram {
    pub(super) fn leaf(&mut self, outcome: usize) -> Decision {
        self.intern(Question::Leaf(outcome), Vec::new(), Decision(0), 0.0)
    }

    pub(super) fn decide(
        &mut self,
        question: Question,
        mut cases: Cases,
        mut default: Decision,
    ) -> Decision {
        let answers = match question {
            Question::Bits(mask) => f64::from(mask.count_ones()).exp2(),
            _ => cases.len() as f64 + 1.0,
        };
        if cases.len() as f64 == answers {
            let mut counts = IndexMap::<Decision, usize>::new();
            cases.iter().for_each(|case| *counts.entry(case.1).or_default() += 1);
            default =
                counts.into_iter().max_by_key(|&(_, count)| count).map_or(default, |most| most.0);
        }
        cases.retain(|case| case.1 != default);
        if cases.is_empty() {
            return default;
        }
        cases.sort_unstable();
        let beyond_default =
            cases.iter().map(|case| self.cost(case.1) - self.cost(default)).sum::<f64>();
        self.intern(question, cases, default, 1.0 + self.cost(default) + beyond_default / answers)
    }

    fn intern(
        &mut self,
        question: Question,
        cases: Cases,
        default: Decision,
        cost: f64,
    ) -> Decision {
        let (index, is_new) = self.nodes.insert_full((question, cases, default));
        self.costs.extend(is_new.then_some(cost));
        Decision(index)
    }

    fn cost(&self, decision: Decision) -> f64 {
        self.costs[decision.0]
    }

    pub(super) fn parts(&self, decision: Decision) -> (Question, &[(u64, Decision)], Decision) {
        let (question, ref cases, default) = self.nodes[decision.0];
        (question, cases, default)
    }

    /// A decision and all that follow it, last first.
    pub(super) fn below(&self, root: Decision) -> Vec<Decision> {
        let (mut all, mut seen, mut next) = (vec![root], HashSet::<_>::from([root]), 0);
        while let Some(&decision) = all.get(next) {
            let (_, cases, default) = self.parts(decision);
            let outcomes =
                cases.iter().map(|case| case.1).chain((!cases.is_empty()).then_some(default));
            all.extend(outcomes.filter(|&outcome| seen.insert(outcome)));
            next += 1;
        }
        all.sort_unstable();
        all
    }

    fn size(&self, root: Decision) -> usize {
        self.below(root).into_iter().map(|decision| 1 + self.parts(decision).1.len()).sum()
    }

    /// An equal diagram that is clearly faster and not much larger, if one is found.
    pub(super) fn improve(&mut self, root: Decision) -> Option<Decision> {
        let size = self.size(root);
        self.fuel = FUEL * size;
        let better = self.switched(root);
        let is_faster = self.cost(better) <= (0.75 * self.cost(root)).min(self.cost(root) - 1.0);
        (is_faster && self.size(better) <= 2 * size + 16).then_some(better)
    }

    /// Each level of its recursion decides at least one bit.
    fn switched(&mut self, root: Decision) -> Decision {
        if let Some(&known) = self.improved.get(&root) {
            return known;
        }
        let order = self.below(root);
        let Some((field, values)) = self.choose_field(&order) else { return root };
        let Some(fuel) = self.fuel.checked_sub(order.len() * (values.len() + 1)) else {
            return root;
        };
        self.fuel = fuel;
        let mut arm = |value| {
            let rest = self.given(&order, field, value);
            self.switched(rest)
        };
        let (cases, default) =
            (values.iter().map(|&value| (value, arm(Some(value)))).collect(), arm(None));
        let switch = self.decide(Question::Bits(field), cases, default);
        let best = if self.cost(switch) < self.cost(root) { switch } else { root };
        *self.improved.entry(root).or_insert(best)
    }

    /// The best bits to look at first, and those of their values that some test looks for.
    fn choose_field(&self, order: &[Decision]) -> Option<(u64, Vec<u64>)> {
        let tests = || {
            order.iter().filter_map(|&decision| match self.parts(decision) {
                (Question::Bits(mask), cases, _) => Some((mask, cases)),
                _ => None,
            })
        };
        let mut counts = IndexMap::<u64, u32>::new();
        tests().for_each(|(mask, _)| *counts.entry(mask).or_default() += 1);
        (counts.values().sum::<u32>() > 1).then_some(())?;
        // A test of only some of its bits would be repeated for each value of the others.
        let score = |&field: &u64| {
            let (mut covering, mut free) = (0, 0);
            for (&mask, &count) in counts.iter().filter(|&(mask, _)| mask & field != 0) {
                covering += if mask & field == field { count } else { 0 };
                free = free.max((field & !mask).count_ones());
            }
            64 * covering * field.count_ones().min(8) / (1 + free)
        };
        let mut field = counts.keys().copied().rev().take(64).max_by_key(score)?;
        loop {
            let mut values = HashSet::new();
            let overlapping = tests().filter(|(mask, _)| mask & field != 0);
            let mut matching = overlapping.flat_map(|(mask, cases)| {
                cases.iter().flat_map(move |case| {
                    subsets(field & !mask).map(move |free| case.0 & field | free)
                })
            });
            if matching.all(|value| !values.insert(value) || values.len() <= MAX_CASES) {
                let mut values = Vec::from_iter(values);
                values.sort_unstable();
                return Some((field, values));
            }
            while 1 << field.count_ones().min(63) > MAX_CASES as u64 {
                field ^= 1 << field.ilog2();
            }
        }
    }

    /// What is left of the last of `order` if the field has this value, or one that no test looks for.
    fn given(&mut self, order: &[Decision], field: u64, value: Option<u64>) -> Decision {
        let mut left: Vec<Decision> = Vec::with_capacity(order.len());
        for &decision in order {
            let (question, cases, default) = self.parts(decision);
            let now = |old: Decision| order.binary_search(&old).map_or(old, |index| left[index]);
            let (question, known) = match question {
                Question::Leaf(_) => {
                    left.push(decision);
                    continue;
                }
                Question::Bits(mask) => (Question::Bits(mask & !field), mask & field),
                other => (other, 0),
            };
            let is_possible = |answer: u64| {
                known == 0 || value.is_some_and(|value| (answer ^ value) & known == 0)
            };
            let possible = cases.iter().filter(|case| is_possible(case.0));
            let (cases, default) =
                (possible.map(|case| (case.0 & !known, now(case.1))).collect(), now(default));
            left.push(self.decide(question, cases, default));
        }
        left[order.len() - 1]
    }
}

/// Every value that has no bit outside the mask.
fn subsets(mask: u64) -> impl Iterator<Item = u64> {
    std::iter::successors(Some(0), move |&subset: &u64| {
        Some(subset.wrapping_sub(mask) & mask).filter(|&next| next != 0)
    })
}
