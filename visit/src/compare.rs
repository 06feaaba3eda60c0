//! Structural equality, which is how the driver tells a change from a fresh but equal node.

use hashbrown::HashSet;

use crate::erased::{for_any_sort, push_children};
use crate::{AnyId, Flags, Holds, Id, Ir, Likeness, Node};

/// A way to compare trees.
#[derive(Clone, Copy)]
pub(crate) struct Comparison {
    likeness: Likeness,
    /// Whether a unique node equals only itself.
    keeps_identity: bool,
}

impl Comparison {
    pub(crate) const EQUAL: Self = Self { likeness: Likeness::Equal, keeps_identity: true };
    pub(crate) const EQUIVALENT: Self =
        Self { likeness: Likeness::Equivalent, keeps_identity: true };

    /// For the results of two runs, each of which made its own unique nodes.
    pub(crate) fn without_identity(self) -> Self {
        Self { keeps_identity: false, ..self }
    }

    #[inline]
    pub(crate) fn holds<Cx: Holds<N>, N>(self, cx: &Cx, a: Id<N>, b: Id<N>) -> bool {
        if a == b {
            cx.get(a);
            return true;
        }
        self.holds_throughout(cx, cx.erase(a), cx.erase(b))
    }

    #[inline]
    pub(crate) fn holds_throughout<Cx: Ir>(self, cx: &Cx, a: AnyId, b: AnyId) -> bool {
        a == b
            || may_be_equal(a, cx, b, self) && (!a.key.has_children() || self.holds_below(cx, a, b))
    }

    #[inline]
    fn holds_for_heads<N: Node>(self, a: &N, b: &N) -> bool {
        a.is_like(b, self.likeness) && !(self.keeps_identity && a.flags().contains(Flags::UNIQUE))
    }

    #[inline(never)]
    fn holds_below<Cx: Ir>(self, cx: &Cx, mut a: AnyId, mut b: AnyId) -> bool {
        let (mut lefts, mut rights) = (Vec::new(), Vec::new());
        // Without this, a DAG would be compared once for each of its paths.
        let mut compared = HashSet::new();
        loop {
            let first = lefts.len();
            push_children(a, cx, &mut lefts);
            push_children(b, cx, &mut rights);
            // All siblings before any of their children, so that a near difference ends it soon.
            let mut pairs = lefts[first..].iter().zip(&rights[first..]);
            if !pairs.all(|(&a, &b)| a == b || may_be_equal(a, cx, b, self)) {
                return false;
            }
            let mut pending = std::iter::from_fn(|| lefts.pop().zip(rights.pop()));
            let Some(next) = pending.find(|&(a, b)| a != b && compared.insert((a, b))) else {
                return true;
            };
            (a, b) = next;
        }
    }
}

for_any_sort! {
    /// Whether two nodes with different ids agree, apart from their children.
    pub(crate) fn heads_agree(a, cx: &'a Cx, b: AnyId, comparison: Comparison) -> bool {
        cx.downcast(b).is_some_and(|b| comparison.holds_for_heads::<N>(cx.get(a), cx.get(b)))
    }
}

for_any_sort! {
    fn may_be_equal(a, cx: &'a Cx, b: AnyId, comparison: Comparison) -> bool {
        cx.downcast(b).is_some_and(|b| {
            let (own, others) = (cx.summary(a), cx.summary(b));
            own.may_have_size_of(others)
                && !(comparison.keeps_identity && own.is_exact() && others.is_exact())
                && comparison.holds_for_heads::<N>(cx.get(a), cx.get(b))
        })
    }
}
