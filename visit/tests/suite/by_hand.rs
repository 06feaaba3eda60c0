//! An IR with no derive at all.

use std::convert::Infallible;
use std::hash::Hasher;

use jibe_visit::*;

#[derive(Clone, Debug)]
struct Rose(u32, Vec<Id<Rose>>);

impl Node for Rose {
    fn is_like(&self, other: &Self, likeness: Likeness) -> bool {
        self.0 == other.0 && self.1.is_like(&other.1, likeness)
    }

    fn digest<H: Hasher>(&self, state: &mut H) {
        self.0.digest(state);
        self.1.digest(state);
    }
}

impl Children<Garden> for Rose {
    fn for_each_child<F: ChildFn<Garden>>(&self, f: &mut F) {
        self.1.iter().for_each(|&child| f.call(child));
    }

    fn map_children<F: ChildMap<Garden>>(&mut self, f: &mut F) -> Result<(), F::Stop> {
        self.1.map_children(f)
    }
}

#[derive(Default)]
struct Garden(Interner<Rose>);

impl Ir for Garden {
    const SORTS: u32 = 1;

    fn with_sort<F: SortFn<Self>>(_: Sort, f: F) -> F::Output {
        f.call::<Rose>()
    }
}

impl Holds<Rose> for Garden {
    const SORT: Sort = Sort(0);
    type Store = Interner<Rose>;

    fn store(&self) -> &Self::Store {
        &self.0
    }

    fn store_mut(&mut self) -> &mut Self::Store {
        &mut self.0
    }
}

struct Sum(u32);

impl Dispatch<Sum, Infallible> for Garden {
    fn with_hooks<'a, F: HookFn<'a, Self, Sum, Infallible>>(_: Sort, f: F) -> F::Output {
        let enter = |sum: &mut Sum, cx: &mut Self, id| {
            sum.0 += cx.get::<Rose>(id).0;
            Action::DoChildren
        };
        f.node::<Rose>(enter, |_: &mut Sum, _: &mut Self, id| Ok(id))
    }
}

#[test]
fn it_gets_visitors_rules_and_printing() {
    let mut cx = Garden::default();
    let bud = cx.add(Rose(3, vec![]));
    let root = cx.add(Rose(1, vec![bud, bud]));
    let rules = rules!(|cx: &mut Garden| { count_down: Rose(n @ 2.., buds) => Rose(n - 1, buds) });
    let (root, report) = rules.apply(&mut cx, root);
    assert_eq!(cx.tree(root).to_string(), "Rose(1, [_, _])\n  Rose(1, [])\n  Rose(1, [])\n");

    let mut sum = Sum(0);
    cx.visit(&mut sum, root);
    assert_eq!((sum.0, report.fired("count_down")), (3, 2));
}
