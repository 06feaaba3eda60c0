//! Structural equality, which is how the driver tells a change from a fresh but equal node.

use hashbrown::HashSet;

use crate::node::{push_children, with_children};
use crate::{Holds, Id, Ir, Node, SortFn};

pub(crate) fn equal<Cx: Ir>(cx: &Cx, a: Cx::AnyId, b: Cx::AnyId) -> bool {
    let (mut lefts, mut rights) = (vec![a], vec![b]);
    // Without this, a DAG would be compared once for each of its paths.
    let mut compared = HashSet::new();
    while let Some((a, b)) = lefts.pop().zip(rights.pop()) {
        if a != b
            && compared.insert((a, b))
            && !Cx::with_sort(
                a,
                EqualButForChildren { cx, b, lefts: &mut lefts, rights: &mut rights },
            )
        {
            return false;
        }
    }
    true
}

/// Compares two nodes apart from their children, which it queues.
struct EqualButForChildren<'a, Cx: Ir> {
    cx: &'a Cx,
    b: Cx::AnyId,
    lefts: &'a mut Vec<Cx::AnyId>,
    rights: &'a mut Vec<Cx::AnyId>,
}

impl<Cx: Ir> SortFn<Cx> for EqualButForChildren<'_, Cx> {
    type Output = bool;

    fn call<N: Node<Cx>>(self, a: Id<N>) -> bool
    where
        Cx: Holds<N>,
    {
        let Some(b) = Cx::recover(self.b) else { return false };
        let (a, b) = (self.cx.arena().get(a), self.cx.arena().get(b));
        let first_child = self.rights.len();
        push_children(a, self.lefts);
        push_children(b, self.rights);
        self.lefts.len() == self.rights.len() && with_children(a, &self.rights[first_child..]) == *b
    }
}
