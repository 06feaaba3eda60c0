//! Reading a tree without changing it.

use crate::node::push_children;
use crate::{Holds, Id, Ir, Node, SortFn};

/// A step of a [`Walk`].
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Event<AnyId> {
    /// Before the children of the node.
    Enter(AnyId),
    /// After them.
    Leave(AnyId),
}

/// A depth-first walk that keeps its own stack. See [`Ir::walk`].
pub struct Walk<'cx, Cx: Ir> {
    cx: &'cx Cx,
    pending: Vec<Event<Cx::AnyId>>,
    /// The node just entered. Its children are queued late, so that they can be skipped.
    entered: Option<Cx::AnyId>,
    children: Vec<Cx::AnyId>,
}

impl<'cx, Cx: Ir> Walk<'cx, Cx> {
    pub(crate) fn new(cx: &'cx Cx, root: Cx::AnyId) -> Self {
        Self { cx, pending: vec![Event::Enter(root)], entered: None, children: Vec::new() }
    }

    /// Makes the next event the `Leave` of the node that was just entered.
    pub fn skip_children(&mut self) {
        self.entered = None;
    }

    /// The nodes of sort `N`, parents before children.
    pub fn ids<N>(self) -> impl Iterator<Item = Id<N>>
    where
        Cx: Holds<N>,
    {
        self.filter_map(|event| match event {
            Event::Enter(id) => Cx::recover(id),
            Event::Leave(_) => None,
        })
    }
}

impl<Cx: Ir> Iterator for Walk<'_, Cx> {
    type Item = Event<Cx::AnyId>;

    fn next(&mut self) -> Option<Self::Item> {
        if let Some(parent) = self.entered.take() {
            Cx::with_sort(parent, PushChildren { cx: self.cx, children: &mut self.children });
            self.pending.extend(self.children.drain(..).rev().map(Event::Enter));
        }
        let event = self.pending.pop()?;
        if let Event::Enter(id) = event {
            self.pending.push(Event::Leave(id));
            self.entered = Some(id);
        }
        Some(event)
    }
}

struct PushChildren<'a, Cx: Ir> {
    cx: &'a Cx,
    children: &'a mut Vec<Cx::AnyId>,
}

impl<Cx: Ir> SortFn<Cx> for PushChildren<'_, Cx> {
    type Output = ();

    fn call<N: Node<Cx>>(self, id: Id<N>)
    where
        Cx: Holds<N>,
    {
        push_children(self.cx.arena().get(id), self.children);
    }
}
