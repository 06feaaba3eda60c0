//! Garbage collection: mark from the roots, then sweep.

use std::fmt;
use std::sync::{Arc, Weak};

use crate::arena::sealed::Store;
use crate::erased::for_any_sort;
use crate::{AnyId, ChildFn, Children, Holds, Id, Ir, Sort, SortFn};

/// Keeps a node alive through collections. See [`Ir::root`].
pub struct Root<N>(Arc<Id<N>>);

impl<N> Root<N> {
    /// The node that it holds.
    pub fn id(&self) -> Id<N> {
        *self.0
    }
}

impl<N> Clone for Root<N> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<N> fmt::Debug for Root<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Root").field(&self.0).finish()
    }
}

/// The handles that an arena has given out.
#[derive(Clone, Debug)]
pub(crate) struct Roots<N>(Vec<Weak<Id<N>>>);

impl<N> Default for Roots<N> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<N> Roots<N> {
    pub(crate) fn hold(&mut self, id: Id<N>) -> Root<N> {
        if self.0.len() == self.0.capacity() {
            self.0.retain(|root| root.strong_count() > 0);
            // Room for as many again keeps the cost of this pruning constant for each handle.
            self.0.reserve(self.0.len());
        }
        let root = Arc::new(id);
        self.0.push(Arc::downgrade(&root));
        Root(root)
    }
}

/// For each sort, the slots that existed at some moment. A collection can spare those, and so
/// leave valid every id that its caller had then.
#[derive(Default)]
pub(crate) struct Watermark(Vec<usize>);

impl Watermark {
    pub(crate) fn of(cx: &impl Ir) -> Self {
        Self(census(cx).map(|sort| sort.slots).collect())
    }
}

pub(crate) fn collect<Cx: Ir>(cx: &mut Cx, spared: &Watermark) -> usize {
    let before = cx.node_count();
    let marked = census(cx).map(|sort| vec![false; sort.slots]).collect();
    let mut marker = Marker { marked, pending: Vec::new() };
    for sort in 0..Cx::SORTS {
        let spared = spared.0.get(sort as usize).copied().unwrap_or(0);
        Cx::with_sort(Sort(sort), MarkRoots { cx: &*cx, spared, marker: &mut marker });
    }
    while let Some(id) = marker.pending.pop() {
        mark_references(id, cx, &mut marker);
    }
    for (sort, marked) in (0..).map(Sort).zip(&marker.marked) {
        Cx::with_sort(sort, Sweep { cx: &mut *cx, marked });
    }
    before - cx.node_count()
}

struct Marker {
    /// By sort and slot.
    marked: Vec<Vec<bool>>,
    /// Marked nodes whose references are not.
    pending: Vec<AnyId>,
}

impl<Cx: Ir> ChildFn<Cx> for Marker {
    const WANTS_SIDE_DATA: bool = true;

    #[inline]
    fn call<N>(&mut self, id: Id<N>)
    where
        Cx: Holds<N>,
    {
        // An id with no slot is a stale one in side data, which is caught when it is read.
        let mark = self.marked[Cx::SORT.0 as usize].get_mut(id.key.index());
        if mark.is_none_or(|mark| !std::mem::replace(mark, true)) {
            self.pending.push(AnyId::of::<Cx, N>(id));
        }
    }
}

for_any_sort! {
    fn mark_references(id, cx: &'a Cx, marker: &'a mut Marker) -> () {
        if N::HAS_CHILDREN {
            cx.get(id).for_each_child(marker);
        }
    }
}

struct MarkRoots<'a, Cx> {
    cx: &'a Cx,
    spared: usize,
    marker: &'a mut Marker,
}

impl<Cx: Ir> SortFn<Cx> for MarkRoots<'_, Cx> {
    type Output = ();

    fn call<N>(self)
    where
        Cx: Holds<N>,
    {
        let arena = self.cx.store().arena();
        let held = arena.roots.0.iter().filter_map(|root| Some(*root.upgrade()?));
        let spared = arena.ids().take_while(|id| id.key.index() < self.spared);
        held.chain(spared).for_each(|id| ChildFn::<Cx>::call(self.marker, id));
    }
}

struct Sweep<'a, Cx> {
    cx: &'a mut Cx,
    marked: &'a [bool],
}

impl<Cx: Ir> SortFn<Cx> for Sweep<'_, Cx> {
    type Output = ();

    fn call<N>(self)
    where
        Cx: Holds<N>,
    {
        self.cx.store_mut().sweep(self.marked);
    }
}

/// The state of one sort.
pub(crate) struct Count {
    pub(crate) nodes: usize,
    slots: usize,
    pub(crate) epoch: u64,
}

pub(crate) fn census<Cx: Ir>(cx: &Cx) -> impl Iterator<Item = Count> {
    struct Counter<'a, Cx>(&'a Cx);

    impl<Cx: Ir> SortFn<Cx> for Counter<'_, Cx> {
        type Output = Count;

        fn call<N: Children<Cx>>(self) -> Count
        where
            Cx: Holds<N>,
        {
            let arena = self.0.store().arena();
            Count { nodes: arena.node_count(), slots: arena.slot_count(), epoch: arena.epoch }
        }
    }

    (0..Cx::SORTS).map(move |sort| Cx::with_sort(Sort(sort), Counter(cx)))
}
