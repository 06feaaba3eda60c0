//! Visiting a tree that is too deep for recursion: each open visit is a frame in the heap.

use super::list_visit::ListVisit;
use super::node_visit::{Entered, NodeVisit};
use super::{Dispatch, Driver, HookFn};
use crate::node::{push_children, with_children};
use crate::{Action, Holds, Id, Ir, List, ListId, Node, Splice};

#[cold]
#[inline(never)]
pub(super) fn visit<'a, Cx: Dispatch<V, E> + 'a, V: 'a, E: 'a>(
    driver: &mut Driver<'_, Cx, V, E>,
    root: Cx::AnyId,
) -> Result<Cx::AnyId, E> {
    let mut frames: Vec<(Cx::AnyId, Box<dyn Frame<Cx, V, E> + 'a>)> = Vec::new();
    let mut step = Step::Descend(root);
    loop {
        let result = match step {
            Step::Descend(id) => match driver.recall(id) {
                Some(result) => Some(result),
                None => match Cx::with_hook(id, Open(driver))? {
                    Opened::Done(result) => {
                        driver.remember(id, result);
                        Some(result)
                    }
                    Opened::Frame(frame) => {
                        frames.push((id, frame));
                        None
                    }
                },
            },
            Step::Finish => match frames.pop() {
                Some((id, frame)) => {
                    let result = frame.finish(driver)?;
                    driver.remember(id, result);
                    Some(result)
                }
                None => None,
            },
        };
        let Some((_, frame)) = frames.last_mut() else { return Ok(result.unwrap_or(root)) };
        step = frame.resume(driver, result)?;
    }
}

enum Step<AnyId> {
    Descend(AnyId),
    Finish,
}

/// A suspended visit.
trait Frame<Cx: Ir, V, E> {
    /// Goes on, given the result of the child that it last asked for.
    fn resume(
        &mut self,
        driver: &mut Driver<'_, Cx, V, E>,
        result: Option<Cx::AnyId>,
    ) -> Result<Step<Cx::AnyId>, E>;

    fn finish(self: Box<Self>, driver: &mut Driver<'_, Cx, V, E>) -> Result<Cx::AnyId, E>;
}

/// The children of a node or of a list item, replaced by their results one at a time.
struct Children<Cx: Ir> {
    ids: Vec<Cx::AnyId>,
    finished: usize,
    changed: bool,
}

impl<Cx: Ir> Children<Cx> {
    fn of(node: &impl Node<Cx>) -> Self {
        let mut ids = Vec::new();
        push_children(node, &mut ids);
        Self { ids, finished: 0, changed: false }
    }

    /// Records a result, and gives the next child to visit.
    fn advance(&mut self, result: Option<Cx::AnyId>) -> Option<Cx::AnyId> {
        if let Some(result) = result {
            self.changed |= std::mem::replace(&mut self.ids[self.finished], result) != result;
            self.finished += 1;
        }
        self.ids.get(self.finished).copied()
    }

    fn rebuild<N: Node<Cx>>(&self, node: &N) -> Option<N> {
        self.changed.then(|| with_children(node, &self.ids))
    }
}

struct NodeFrame<Cx: Ir, V, N, E> {
    visit: NodeVisit<Cx, V, N, E>,
    children: Children<Cx>,
}

impl<Cx: Holds<N>, V, N: Node<Cx>, E> Frame<Cx, V, E> for NodeFrame<Cx, V, N, E> {
    fn resume(
        &mut self,
        _: &mut Driver<'_, Cx, V, E>,
        result: Option<Cx::AnyId>,
    ) -> Result<Step<Cx::AnyId>, E> {
        Ok(self.children.advance(result).map_or(Step::Finish, Step::Descend))
    }

    fn finish(self: Box<Self>, driver: &mut Driver<'_, Cx, V, E>) -> Result<Cx::AnyId, E> {
        let rebuilt = self.children.rebuild(self.visit.node(driver.cx));
        self.visit.leave(driver, rebuilt).map(Cx::erase)
    }
}

struct ListFrame<Cx: Ir, V, T, E, Hook> {
    visit: ListVisit<Cx, V, T, E>,
    hook: Hook,
    current: Option<(T, Children<Cx>)>,
}

impl<Cx: Holds<List<T>>, V, T: Node<Cx>, E, Hook> Frame<Cx, V, E> for ListFrame<Cx, V, T, E, Hook>
where
    Hook: Fn(&mut V, &mut Cx, &[T]) -> Action<Cx, V, Splice<T>, E>,
{
    fn resume(
        &mut self,
        driver: &mut Driver<'_, Cx, V, E>,
        mut result: Option<Cx::AnyId>,
    ) -> Result<Step<Cx::AnyId>, E> {
        loop {
            if let Some((item, children)) = &mut self.current {
                if let Some(child) = children.advance(result.take()) {
                    return Ok(Step::Descend(child));
                }
                self.visit.accept(children.rebuild(item));
            }
            let Some(item) = self.visit.next_item(driver, &self.hook)? else {
                return Ok(Step::Finish);
            };
            let children = Children::of(&item);
            self.current = Some((item, children));
        }
    }

    fn finish(self: Box<Self>, driver: &mut Driver<'_, Cx, V, E>) -> Result<Cx::AnyId, E> {
        self.visit.finish(driver).map(Cx::erase)
    }
}

/// Starts the visit of a node or a list.
struct Open<'d, 'cx, Cx: Ir, V, E>(&'d mut Driver<'cx, Cx, V, E>);

enum Opened<'a, Cx: Ir, V, E> {
    Done(Cx::AnyId),
    Frame(Box<dyn Frame<Cx, V, E> + 'a>),
}

impl<'a, Cx: Ir + 'a, V: 'a, E: 'a> HookFn<'a, Cx, V, E> for Open<'_, '_, Cx, V, E> {
    type Output = Result<Opened<'a, Cx, V, E>, E>;

    fn node<N: Node<Cx> + 'a>(
        self,
        id: Id<N>,
        hook: impl Fn(&mut V, &mut Cx, Id<N>) -> Action<Cx, V, Id<N>, E>,
    ) -> Self::Output
    where
        Cx: Holds<N>,
    {
        Ok(match NodeVisit::enter(self.0, id, hook)? {
            Entered::Done(result) => Opened::Done(Cx::erase(result)),
            Entered::Children(visit) => {
                let children = Children::of(visit.node(self.0.cx));
                Opened::Frame(Box::new(NodeFrame { visit, children }))
            }
        })
    }

    fn list<T: Node<Cx> + 'a>(
        self,
        id: ListId<T>,
        hook: impl Fn(&mut V, &mut Cx, &[T]) -> Action<Cx, V, Splice<T>, E> + 'a,
    ) -> Self::Output
    where
        Cx: Holds<List<T>>,
    {
        let visit = ListVisit::new(self.0.cx, id);
        Ok(Opened::Frame(Box::new(ListFrame { visit, hook, current: None })))
    }
}
