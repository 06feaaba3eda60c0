//! Reading a tree without changing it.

use hashbrown::HashSet;

use crate::erased::{for_any_sort, push_children};
use crate::{AnyId, Holds, Id, Interest, Ir};

/// A step of a [`Walk`], or of the driver.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Event {
    /// Before the children of the node.
    Enter(AnyId),
    /// After them.
    Leave(AnyId),
}

/// A depth-first walk that keeps its own stack. See [`Ir::walk`].
pub struct Walk<'cx, Cx> {
    cx: &'cx Cx,
    pending: Vec<Event>,
    /// The node just entered. Its children are queued late, so that they can be skipped.
    entered: Option<AnyId>,
    children: Vec<AnyId>,
    interest: Interest,
    seen: Option<HashSet<AnyId>>,
}

impl<'cx, Cx: Ir> Walk<'cx, Cx> {
    pub(crate) fn new(cx: &'cx Cx, root: AnyId) -> Self {
        let (pending, children) = (vec![Event::Enter(root)], Vec::new());
        Self { cx, pending, entered: None, children, interest: Interest::ALL, seen: None }
    }

    /// Leaves out all but the first occurrence of a shared node.
    pub fn distinct(self) -> Self {
        Self { seen: Some(HashSet::new()), ..self }
    }

    /// Leaves out the subtrees that are known to be of no interest.
    pub fn within(self, interest: Interest) -> Self {
        Self { interest, ..self }
    }

    /// Makes the next event the `Leave` of the node that was just entered.
    pub fn skip_children(&mut self) {
        self.entered = None;
    }

    /// The nodes of all sorts, parents before children.
    pub fn any_ids(self) -> impl Iterator<Item = AnyId> {
        self.filter_map(|event| if let Event::Enter(id) = event { Some(id) } else { None })
    }

    /// The nodes of sort `N`, parents before children.
    pub fn ids<N>(self) -> impl Iterator<Item = Id<N>>
    where
        Cx: Holds<N>,
    {
        self.any_ids().filter_map(AnyId::typed::<Cx, N>)
    }

    /// The nodes of sort `N`, children before parents.
    pub fn ids_up<N>(self) -> impl Iterator<Item = Id<N>>
    where
        Cx: Holds<N>,
    {
        self.filter_map(|event| match event {
            Event::Enter(_) => None,
            Event::Leave(id) => id.typed::<Cx, N>(),
        })
    }
}

impl<Cx: Ir> Iterator for Walk<'_, Cx> {
    type Item = Event;

    fn next(&mut self) -> Option<Event> {
        if let Some(parent) = self.entered.take() {
            push_children(parent, self.cx, &mut self.children);
            self.pending.extend(self.children.drain(..).rev().map(Event::Enter));
        }
        loop {
            let event = self.pending.pop()?;
            let Event::Enter(id) = event else { return Some(event) };
            if may_hold(id, self.cx, self.interest)
                && self.seen.as_mut().is_none_or(|seen| seen.insert(id))
            {
                self.pending.push(Event::Leave(id));
                self.entered = Some(id);
                return Some(event);
            }
        }
    }
}

for_any_sort! {
    fn may_hold(id, cx: &'a Cx, interest: Interest) -> bool {
        cx.may_hold(id, interest)
    }
}
