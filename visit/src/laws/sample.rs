//! Random trees, for quickcheck.

use std::fmt;

use hashbrown::HashMap;
use quickcheck::{Arbitrary, Gen};

use super::{Generate, below};
use crate::{AnyId, ChildMap, Children, EachSort, Holds, Id, Ir, PerSort, Sort};

/// A random tree of sort `N` in a context of its own, with some nodes shared. Every sort of the
/// context must implement [`Generate`].
///
/// It shrinks by putting a node in the place of an ancestor, and by making one node simpler.
pub struct Sample<Cx, N> {
    /// Holds the tree.
    pub cx: Cx,
    /// The tree.
    pub root: Id<N>,
}

/// A context from which [`Sample`]s of the sort `N` can be drawn.
pub trait Sampled<N>:
    Clone + Default + Holds<N> + for<'g> EachSort<Grower<'g>> + EachSort<Shrinker<N>> + 'static
{
}

impl<N, Cx> Sampled<N> for Cx where
    Cx: Clone + Default + Holds<N> + for<'g> EachSort<Grower<'g>> + EachSort<Shrinker<N>> + 'static
{
}

impl<Cx: Clone, N> Clone for Sample<Cx, N> {
    fn clone(&self) -> Self {
        Self { cx: self.cx.clone(), root: self.root }
    }
}

impl<Cx: Holds<N>, N> fmt::Debug for Sample<Cx, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.cx.tree(self.root))
    }
}

impl<Cx: Sampled<N>, N: 'static> Arbitrary for Sample<Cx, N> {
    /// Builds from the leaves up, so it ends whatever the grammar, and takes the largest tree.
    fn arbitrary(g: &mut Gen) -> Self {
        let (mut cx, steps) = (Cx::default(), 1 + below(g, g.size() * Cx::SORTS as usize));
        let pools = (0..Cx::SORTS).map(|_| Pool::default()).collect();
        let mut grower = Grower { largest: 10 * steps, g, pools, sizes: HashMap::new() };
        for step in 1..=steps + 10_000 {
            let sort = Sort(below(grower.g, Cx::SORTS as usize) as u32);
            cx.with_own_sort(sort, &mut grower);
            let roots = grower.pools[Cx::SORT.0 as usize].all.iter();
            if step >= steps
                && let Some(root) = roots.max_by_key(|&id| grower.sizes[id])
            {
                return Self { cx, root: Id::new(root.key) };
            }
        }
        panic!("no finite `{}` could be generated", std::any::type_name::<N>())
    }

    fn shrink(&self) -> Box<dyn Iterator<Item = Self>> {
        let Self { mut cx, root } = self.clone();
        let held = cx.root(root);
        cx.collect_garbage();
        drop(held);
        let descendants = cx.walk(root).distinct().ids().skip(1).collect();
        let mut shrinker = Shrinker { root, candidates: descendants };
        (0..Cx::SORTS).for_each(|sort| cx.with_own_sort(Sort(sort), &mut shrinker));
        Box::new(shrinker.candidates.into_iter().map(move |root| Self { cx: cx.clone(), root }))
    }
}

/// Adds one random node over those made so far.
pub struct Grower<'g> {
    g: &'g mut Gen,
    pools: Vec<Pool>,
    /// With shared nodes counted at each occurrence, as a visitor will meet them.
    sizes: HashMap<AnyId, usize>,
    largest: usize,
}

#[derive(Default)]
struct Pool {
    all: Vec<AnyId>,
    orphans: Vec<AnyId>,
}

impl<Cx: Holds<N>, N: Children<Cx> + Generate> PerSort<Cx, N> for Grower<'_> {
    fn call(&mut self, cx: &mut Cx) {
        let mut node = N::generate(self.g);
        if node.map_children(self).is_err() {
            return;
        }
        let id = AnyId::of::<Cx, N>(cx.add(node));
        let size = 1 + cx.children(id).iter().map(|child| self.sizes[child]).sum::<usize>();
        if size <= self.largest {
            self.sizes.insert(id, size);
            let pool = &mut self.pools[id.sort.0 as usize];
            pool.all.push(id);
            pool.orphans.push(id);
        }
    }
}

/// Fills a hole, or stops if there is no node of its sort yet.
impl<Cx: Ir> ChildMap<Cx> for Grower<'_> {
    type Stop = ();

    fn call<N>(&mut self, _: Id<N>) -> Result<Id<N>, ()>
    where
        Cx: Holds<N>,
    {
        let pool = &mut self.pools[Cx::SORT.0 as usize];
        let orphan = if below(self.g, 4) == 0 { None } else { pool.orphans.pop() };
        orphan.or_else(|| self.g.choose(&pool.all).copied()).map(|id| Id::new(id.key)).ok_or(())
    }
}

/// Lists the trees that are a step smaller.
pub struct Shrinker<N> {
    root: Id<N>,
    candidates: Vec<Id<N>>,
}

impl<Cx: Holds<M> + Holds<N>, M: Children<Cx> + Generate, N> PerSort<Cx, M> for Shrinker<N> {
    fn call(&mut self, cx: &mut Cx) {
        for old in cx.walk(self.root).distinct().ids::<M>().collect::<Vec<_>>() {
            let mut smaller: Vec<_> = cx.walk(old).distinct().ids::<M>().skip(1).take(4).collect();
            smaller.extend(cx.get(old).simpler().into_iter().map(|node| cx.add(node)));
            for new in smaller {
                let root = cx.transform_down(self.root, |_, id| if id == old { new } else { id });
                self.candidates.extend((root != self.root).then_some(root));
            }
        }
    }
}
