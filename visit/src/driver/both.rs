//! Two visitors in one walk.

use super::node_visit::{Entered, NodeVisit};
use super::{Dispatch, Driver, EnterHook, LeaveHook, Shortcuts, SuffixHook};
use crate::action::Afterwards;
use crate::collect::census;
use crate::id::Key;
use crate::table::Table;
use crate::{Action, Children, Event, Holds, Id, Interest, List, ListId, Splice};

/// A visitor that runs two others in one walk. Nest it for more.
///
/// At each node the first one's hook runs, and the second one sees its answer. They go into the
/// children together, and leave in the same order. Where one of them skips or replaces a node, the
/// other visits the result alone. From where one of them edits a list or leaves a post function on
/// it, they may take turns on the rest of that list.
pub struct Both<'v, Cx, A, B, E> {
    first: Member<'v, Cx, A, E>,
    second: Member<'v, Cx, B, E>,
}

struct Member<'v, Cx, V, E> {
    visitor: &'v mut V,
    /// For what it visits alone, and the epoch of the context in which that holds.
    memo: (Table, u64),
    /// For each open node, its post function, with the sort forgotten.
    posts: Vec<Option<ErasedPost<'v, Cx, V, E>>>,
}

type ErasedPost<'v, Cx, V, E> = Box<dyn FnOnce(&mut V, &mut Cx, Key) -> Result<Key, E> + 'v>;

impl<'v, Cx: Dispatch<V, E> + 'v, V, E: 'v> Member<'v, Cx, V, E> {
    fn new(visitor: &'v mut V) -> Self {
        Self { visitor, memo: Default::default(), posts: Vec::new() }
    }

    fn alone<T>(&mut self, cx: &mut Cx, work: impl FnOnce(&mut Driver<'_, Cx, V, E>) -> T) -> T {
        let epoch = census(cx).next().map_or(0, |sort| sort.epoch);
        let mut driver = Driver::new(cx, self.visitor, Shortcuts::Taken);
        if self.memo.1 == epoch {
            driver.memo = std::mem::take(&mut self.memo.0);
        }
        let result = work(&mut driver);
        self.memo = (driver.memo, epoch);
        result
    }

    /// Visits items alone. The hook's first answer is `answer`, if it has been asked already.
    fn alone_on<T: Children<Cx>>(
        &mut self,
        cx: &mut Cx,
        items: ListId<T>,
        mut answer: Option<Action<Cx, V, Splice<T>, E>>,
        mut hook: impl SuffixHook<Cx, V, T, E>,
    ) -> Result<ListId<T>, E>
    where
        Cx: Holds<List<T>>,
    {
        let hook = |visitor: &mut V, cx: &mut Cx, suffix: &[T]| {
            answer.take().unwrap_or_else(|| hook(visitor, cx, suffix))
        };
        self.alone(cx, |driver| driver.items_of(items, hook, 0))
    }

    fn open<N: 'static>(&mut self, afterwards: Option<Afterwards<Cx, V, Id<N>, E>>) {
        self.posts.push(afterwards.map(|afterwards| {
            Box::new(|visitor: &mut V, cx: &mut Cx, key| {
                afterwards.run(visitor, cx, Id::new(key)).map(|id| id.key)
            }) as _
        }));
    }

    fn post<N>(&mut self, cx: &mut Cx, id: Id<N>) -> Result<Id<N>, E> {
        let Some(Some(post)) = self.posts.pop() else { return Ok(id) };
        post(self.visitor, cx, id.key).map(Id::new)
    }
}

impl<'v, Cx: Dispatch<A, E> + Dispatch<B, E> + 'v, A, B, E: 'v> Both<'v, Cx, A, B, E> {
    /// Joins two visitors for one visit.
    pub fn new(first: &'v mut A, second: &'v mut B) -> Self {
        Self { first: Member::new(first), second: Member::new(second) }
    }
}

// What the derived `impl Visitor for Both` calls.
#[doc(hidden)]
impl<'v, Cx: Dispatch<A, E> + Dispatch<B, E> + 'v, A, B, E: 'v> Both<'v, Cx, A, B, E> {
    pub fn joint_interest(&self) -> Interest {
        Cx::interest(&*self.first.visitor) | Cx::interest(&*self.second.visitor)
    }

    pub fn track_both(&mut self, event: Event) {
        Cx::track(self.first.visitor, event);
        Cx::track(self.second.visitor, event);
    }

    pub fn enter_node<N: Children<Cx>>(
        &mut self,
        cx: &mut Cx,
        id: Id<N>,
        (first, second): (impl EnterHook<Cx, A, N, E>, impl EnterHook<Cx, B, N, E>),
        first_leave: impl LeaveHook<Cx, A, N, E>,
    ) -> Result<Action<Cx, Self, Id<N>, E>, E>
    where
        Cx: Holds<N>,
    {
        let action = first(self.first.visitor, cx, id);
        let first = match NodeVisit::obey(cx, id, action)? {
            Entered::Children(visit) => visit,
            Entered::Done(id) => {
                return self.second.alone(cx, |it| it.run(id)).map(Action::ChangeTo);
            }
        };
        self.first.open(first.afterwards);
        let action = second(self.second.visitor, cx, first.subject);
        Ok(match NodeVisit::obey(cx, first.subject, action)? {
            Entered::Children(second) => {
                self.second.open(second.afterwards);
                Action::change_then(second.subject, |_, _, &id| Ok(id))
            }
            Entered::Done(id) => {
                let asked = |_: &mut A, _: &mut Cx, _| Action::DoChildren;
                let id =
                    self.first.alone(cx, |driver| driver.below(0).node(id, asked, first_leave))?;
                Action::ChangeTo(self.first.post(cx, id)?)
            }
        })
    }

    pub fn leave_node<N>(
        &mut self,
        cx: &mut Cx,
        id: Id<N>,
        (first, second): (impl LeaveHook<Cx, A, N, E>, impl LeaveHook<Cx, B, N, E>),
    ) -> Result<Id<N>, E> {
        let id = first(self.first.visitor, cx, id).and_then(|id| self.first.post(cx, id))?;
        second(self.second.visitor, cx, id).and_then(|id| self.second.post(cx, id))
    }

    pub fn enter_suffix<T: Children<Cx>>(
        &mut self,
        cx: &mut Cx,
        suffix: &[T],
        (mut first, mut second): (impl SuffixHook<Cx, A, T, E>, impl SuffixHook<Cx, B, T, E>),
    ) -> Result<Action<Cx, Self, Splice<T>, E>, E>
    where
        Cx: Holds<List<T>>,
    {
        use Action::*;
        let (splice, firsts, seconds) = match first(self.first.visitor, cx, suffix) {
            DoChildren => match second(self.second.visitor, cx, suffix) {
                DoChildren => return Ok(DoChildren),
                Stop(stop) => return Err(stop),
                Replace(mut splice) => {
                    for item in &mut splice.insert {
                        self.first.alone(cx, |driver| item.map_children(&mut driver.below(0)))?;
                    }
                    return Ok(Replace(splice));
                }
                ChangeTo(splice) => (splice, DoChildren, Some(SkipChildren)),
                ChangeDoChildrenPost(splice, post) => {
                    (splice, DoChildren, Some(ChangeDoChildrenPost(Splice::keep(), post)))
                }
                answer => (Splice::keep(), DoChildren, Some(answer)),
            },
            answer => (Splice::keep(), answer, None),
        };
        let rest =
            cx.list(splice.insert.into_iter().chain(suffix.iter().skip(splice.remove).cloned()));
        let rest = self.first.alone_on(cx, rest, Some(firsts), first)?;
        let rest = self.second.alone_on(cx, rest, seconds, second)?;
        Ok(ChangeTo(Splice::replace(suffix.len(), cx.get(rest).iter().cloned())))
    }

    pub fn leave_list<N>(
        &mut self,
        cx: &mut Cx,
        id: Id<N>,
        (first, second): (impl LeaveHook<Cx, A, N, E>, impl LeaveHook<Cx, B, N, E>),
    ) -> Result<Id<N>, E> {
        first(self.first.visitor, cx, id).and_then(|id| second(self.second.visitor, cx, id))
    }
}
