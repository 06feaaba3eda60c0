//! Analyses, cached by the id of the node that they are about.

use std::any::{Any, TypeId};
use std::rc::Rc;

use hashbrown::HashMap;

use crate::erased::is_alive;
use crate::{AnyId, Holds, Id, Ir};

/// A fact about one node and what is under it.
pub trait Analysis<Cx>: 'static {
    /// The sort of that node.
    type Of;

    /// Computes it, perhaps from other analyses.
    fn compute(cx: &Cx, id: Id<Self::Of>, analyses: &mut Analyses) -> Self;
}

/// The results so far. A change gives a node a new id, which invalidates exactly the results about
/// it and its ancestors, so no pass has to declare what it preserves.
#[derive(Default)]
pub struct Analyses(HashMap<(TypeId, AnyId), Rc<dyn Any>>);

impl Analyses {
    /// The result for a node, computed if it is not known.
    pub fn get<A: Analysis<Cx>, Cx: Holds<A::Of>>(&mut self, cx: &Cx, id: Id<A::Of>) -> Rc<A> {
        let key = (TypeId::of::<A>(), cx.erase(id));
        self.0.get(&key).and_then(|known| known.clone().downcast().ok()).unwrap_or_else(|| {
            let result = Rc::new(A::compute(cx, id, self));
            self.0.insert(key, result.clone());
            result
        })
    }

    pub(super) fn forget_dead(&mut self, cx: &impl Ir) {
        self.0.retain(|&(_, id), _| is_alive(id, cx));
    }
}
