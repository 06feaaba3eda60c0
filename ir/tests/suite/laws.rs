//! What the driver promises, for the module that a seed gives. The fuzzer runs these too.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use fastrand::Rng;
use jibe_ir::*;
use jibe_visit::{Action::*, Event, Holds, Id, Ir, List, Sort, Splice};

/// Half of the modules are nested past the depth at which the driver stops recursing.
fn sample(seed: u64) -> (Context, ModuleId) {
    struct Bury;
    impl Visitor for Bury {
        fn instr(&mut self, cx: &mut Context, instr: InstrId) -> Action<Self, InstrId> {
            ChangeTo((0..15).fold(instr, |inner, _| {
                let body = cx.list([inner]);
                cx.replacement(inner, InstrKind::Block(body))
            }))
        }
    }
    let (mut cx, module) = random::module(seed);
    let module = if seed.is_multiple_of(2) { cx.visit(&mut Bury, module) } else { module };
    (cx, module)
}

pub fn identity_keeps_every_id(seed: u64) {
    struct Identity;
    impl Visitor for Identity {}

    /// Answers with a fresh copy of each value and list, which is no change either.
    struct Copier;
    impl Visitor for Copier {
        fn cval(&mut self, cx: &mut Context, cval: CvalId) -> Action<Self, CvalId> {
            Action::change_then(cx.add(cx[cval]), |_, cx: &mut Context, &visited| {
                Ok(cx.add(cx[visited]))
            })
        }

        fn instrs(
            &mut self,
            cx: &mut Context,
            suffix: &[InstrId],
        ) -> Action<Self, Splice<InstrId>> {
            let copy = suffix.first().map(|&first| cx.add(cx[first]));
            Action::change_then(Splice::replace(1, copy), |_, _, _| Ok(Splice::keep()))
        }
    }

    let (mut cx, module) = sample(seed);
    let nodes = cx.node_count();
    assert_eq!(cx.visit(&mut Identity, module), module);
    assert_eq!(cx.transform_up(module, |_, id: CvalId| id), module);
    assert_eq!(cx.node_count(), nodes);
    assert_eq!(cx.visit(&mut Copier, module), module);
}

pub fn one_change_rebuilds_only_its_path(seed: u64) {
    /// Replaces the value that comes after so many others.
    struct ReplaceOne(Option<usize>, CvalId);
    impl Visitor for ReplaceOne {
        fn cval(&mut self, _: &mut Context, _: CvalId) -> Action<Self, CvalId> {
            let is_target = self.0 == Some(0);
            self.0 = self.0.and_then(|left| left.checked_sub(1));
            if is_target { ChangeTo(self.1) } else { DoChildren }
        }
    }

    let (mut cx, module) = sample(seed);
    let (mut depth, mut ancestors_of_each_value, mut old) = (0, Vec::new(), HashSet::new());
    for event in cx.walk(module) {
        match event {
            Event::Enter(id) => {
                ancestors_of_each_value.extend(cx.downcast::<Cval>(id).map(|_| depth));
                old.insert(id);
                depth += 1;
            }
            Event::Leave(_) => depth -= 1,
        }
    }
    let target = Rng::with_seed(seed).usize(..ancestors_of_each_value.len());
    let (before, marker) = (Tree::of(&cx, module), cx.bits(77, 7));
    let nodes = cx.node_count();

    let changed = cx.visit(&mut ReplaceOne(Some(target), marker), module);
    assert_eq!(cx.node_count() - nodes, ancestors_of_each_value[target]);
    let values = cx.walk(changed).ids::<Cval>().map(|id| cx.erase(id));
    let instrs = cx.walk(changed).ids::<Instr>().map(|id| cx.erase(id));
    let new = values.chain(instrs).filter(|id| !old.contains(id)).count();
    assert!((1..=ancestors_of_each_value[target]).contains(&new));
    assert_eq!(Tree::of(&cx, module), before, "the old version is intact");
}

pub fn actions_agree_with_a_naive_traversal(seed: u64) {
    let (mut cx, module) = sample(seed);
    let spares = Spares::of(&cx, module);
    let tree = Tree::of(&cx, module);

    let mut reference = Reference { script: Script::new(seed), spares: spares.trees(&cx) };
    let expected = reference.node(&tree).ok();
    let mut visitor = Scripted { script: Script::new(seed), spares };
    let result = cx.try_visit(&mut visitor, module).ok();

    assert_eq!(visitor.script.log, reference.script.log);
    assert_eq!(result.map(|result| Tree::of(&cx, result)), expected);
}

/// A node as an ordinary tree.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
struct Tree {
    hook: Option<Hook>,
    /// All of the node but its ids.
    label: String,
    children: Vec<Tree>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
enum Hook {
    Ctyp,
    Name,
    Cval,
    Instr,
    Instrs,
}

impl Hook {
    const SORTS: [(Self, Sort); 5] = [
        (Self::Ctyp, <Context as Holds<Ctyp>>::SORT),
        (Self::Name, <Context as Holds<Name>>::SORT),
        (Self::Cval, <Context as Holds<Cval>>::SORT),
        (Self::Instr, <Context as Holds<Instr>>::SORT),
        (Self::Instrs, <Context as Holds<List<InstrId>>>::SORT),
    ];
}

impl Tree {
    fn of<N>(cx: &Context, root: Id<N>) -> Self
    where
        Context: Holds<N>,
    {
        let mut open = vec![Vec::new()];
        for event in cx.walk(root) {
            let Event::Leave(id) = event else {
                open.push(Vec::new());
                continue;
            };
            let hook = Hook::SORTS.iter().find(|&&(_, sort)| sort == id.sort()).map(|it| it.0);
            let label = Some(cx.label(id)).filter(|it| !it.starts_with('[')).unwrap_or_default();
            let children = open.pop().unwrap();
            open.last_mut().unwrap().push(Self { hook, label, children });
        }
        open.pop().unwrap().pop().unwrap()
    }
}

/// What a hook does next. Both traversals follow one script, and log what they see.
#[derive(Clone, Copy)]
enum Move {
    Skip,
    Change(usize),
    Children,
    ChildrenThenLog,
    /// The spare to visit in the node's place, and the one for the post function to answer with.
    ChangeThen(Option<usize>, Option<usize>),
    Stop,
}

struct Script {
    rng: Rng,
    log: Vec<(&'static str, u64)>,
}

struct Stopped;

impl Script {
    fn new(seed: u64) -> Self {
        Self { rng: Rng::with_seed(seed), log: Vec::new() }
    }

    fn next(&mut self, seen: &[Tree]) -> Move {
        self.note("hook", seen);
        let [first, second] = [(); 2].map(|()| self.rng.usize(..1 << 20));
        match self.rng.u32(..4000) {
            0 => Move::Stop,
            1..40 => Move::Skip,
            40..80 => Move::Change(first),
            80..400 => Move::ChildrenThenLog,
            // A spare can be larger than what it replaces, so the script must dry up.
            400..700 if self.log.len() < 1000 => Move::ChangeThen(
                (first % 3 == 0).then_some(first),
                (second % 3 == 0).then_some(second),
            ),
            _ => Move::Children,
        }
    }

    fn note(&mut self, what: &'static str, seen: &[Tree]) {
        let mut hasher = DefaultHasher::new();
        seen.hash(&mut hasher);
        self.log.push((what, hasher.finish()));
    }
}

/// Nodes to put in the place of others.
struct Spares {
    ctyps: Vec<CtypId>,
    names: Vec<NameId>,
    cvals: Vec<CvalId>,
    instrs: Vec<InstrId>,
}

impl Spares {
    fn of(cx: &Context, module: ModuleId) -> Self {
        let instrs =
            cx.walk(module).ids::<Instr>().filter(|&instr| cx.walk(instr).count() < 100).collect();
        Self {
            ctyps: cx.walk(module).ids().collect(),
            names: cx.walk(module).ids().collect(),
            cvals: cx.walk(module).ids().collect(),
            instrs,
        }
    }

    /// By [`Hook`].
    fn trees(&self, cx: &Context) -> [Vec<Tree>; 4] {
        [
            trees(cx, &self.ctyps),
            trees(cx, &self.names),
            trees(cx, &self.cvals),
            trees(cx, &self.instrs),
        ]
    }
}

fn trees<N>(cx: &Context, ids: &[Id<N>]) -> Vec<Tree>
where
    Context: Holds<N>,
{
    ids.iter().map(|&id| Tree::of(cx, id)).collect()
}

fn pick<T: Clone>(spares: &[T], choice: usize) -> T {
    spares[choice % spares.len()].clone()
}

/// How many items of a suffix to remove, and what to put there.
fn edit<T: Clone>(spares: &[T], choice: Option<usize>) -> (usize, Vec<T>) {
    choice.map_or((0, Vec::new()), |choice| {
        (choice % 4, (0..choice / 4 % 4).map(|index| pick(spares, choice + index)).collect())
    })
}

struct Scripted {
    script: Script,
    spares: Spares,
}

impl Scripted {
    fn node<N: 'static>(
        &mut self,
        cx: &Context,
        id: Id<N>,
        spares: fn(&Spares) -> &[Id<N>],
    ) -> Action<Self, Id<N>, Stopped>
    where
        Context: Holds<N>,
    {
        let spare_or = move |this: &Self, choice: Option<usize>, id| {
            choice.map_or(id, |choice| pick(spares(&this.spares), choice))
        };
        match self.script.next(&trees(cx, &[id])) {
            Move::Skip => SkipChildren,
            Move::Change(choice) => ChangeTo(spare_or(self, Some(choice), id)),
            Move::Children => DoChildren,
            Move::ChildrenThenLog => Action::then(Self::log_effect),
            Move::ChangeThen(before, after) => Action::change_then(
                spare_or(self, before, id),
                move |this: &mut Self, cx, &visited| {
                    this.script.note("post", &trees(cx, &[visited]));
                    Ok(spare_or(this, after, visited))
                },
            ),
            Move::Stop => Stop(Stopped),
        }
    }

    fn log_effect(&mut self, _: &mut Context) -> Result<(), Stopped> {
        self.script.note("effect", &[]);
        Ok(())
    }

    fn splice(&self, choice: Option<usize>) -> Splice<InstrId> {
        let (remove, insert) = edit(&self.spares.instrs, choice);
        Splice::replace(remove, insert)
    }
}

impl Visitor<Stopped> for Scripted {
    fn ctyp(&mut self, cx: &mut Context, id: CtypId) -> Action<Self, CtypId, Stopped> {
        self.node(cx, id, |spares| &spares.ctyps)
    }

    fn name(&mut self, cx: &mut Context, id: NameId) -> Action<Self, NameId, Stopped> {
        self.node(cx, id, |spares| &spares.names)
    }

    fn cval(&mut self, cx: &mut Context, id: CvalId) -> Action<Self, CvalId, Stopped> {
        self.node(cx, id, |spares| &spares.cvals)
    }

    fn instr(&mut self, cx: &mut Context, id: InstrId) -> Action<Self, InstrId, Stopped> {
        self.node(cx, id, |spares| &spares.instrs)
    }

    fn instrs(
        &mut self,
        cx: &mut Context,
        suffix: &[InstrId],
    ) -> Action<Self, Splice<InstrId>, Stopped> {
        match self.script.next(&trees(cx, suffix)) {
            Move::Skip => SkipChildren,
            Move::Change(choice) => ChangeTo(self.splice(Some(choice))),
            Move::Children => DoChildren,
            Move::ChildrenThenLog => Action::then(Self::log_effect),
            Move::ChangeThen(before, after) => Action::change_then(
                self.splice(before),
                move |this: &mut Self, cx, visited: &[InstrId]| {
                    this.script.note("post", &trees(cx, visited));
                    Ok(this.splice(after))
                },
            ),
            Move::Stop => Stop(Stopped),
        }
    }
}

/// Sail's definition of the actions, by recursion and copying.
struct Reference {
    script: Script,
    spares: [Vec<Tree>; 4],
}

impl Reference {
    fn node(&mut self, tree: &Tree) -> Result<Tree, Stopped> {
        let children = |this: &mut Self, tree: &Tree| {
            let children =
                tree.children.iter().map(|child| this.node(child)).collect::<Result<_, _>>()?;
            Ok(Tree { hook: tree.hook, label: tree.label.clone(), children })
        };
        match tree.hook {
            None => children(self, tree),
            Some(Hook::Instrs) => Ok(Tree {
                hook: tree.hook,
                label: String::new(),
                children: self.suffix(&tree.children)?,
            }),
            Some(hook) => {
                let change = |this: &Self, choice: Option<usize>, old: &[Tree]| {
                    choice.map_or(old.to_vec(), |choice| {
                        vec![pick(&this.spares[hook as usize], choice)]
                    })
                };
                let visit = |this: &mut Self, trees: &[Tree]| Ok(vec![children(this, &trees[0])?]);
                Ok(self.act(std::slice::from_ref(tree), change, visit)?.remove(0))
            }
        }
    }

    fn suffix(&mut self, items: &[Tree]) -> Result<Vec<Tree>, Stopped> {
        let change = |this: &Self, choice, old: &[Tree]| {
            let (remove, insert) = edit(&this.spares[Hook::Instr as usize], choice);
            insert.into_iter().chain(old.iter().skip(remove).cloned()).collect()
        };
        self.act(items, change, |this, items| match items {
            [] => Ok(Vec::new()),
            [first, rest @ ..] => Ok([vec![this.node(first)?], this.suffix(rest)?].concat()),
        })
    }

    fn act(
        &mut self,
        subject: &[Tree],
        change: impl Fn(&Self, Option<usize>, &[Tree]) -> Vec<Tree>,
        visit_children: impl Fn(&mut Self, &[Tree]) -> Result<Vec<Tree>, Stopped>,
    ) -> Result<Vec<Tree>, Stopped> {
        match self.script.next(subject) {
            Move::Skip => Ok(subject.to_vec()),
            Move::Change(choice) => Ok(change(self, Some(choice), subject)),
            Move::Children => visit_children(self, subject),
            Move::ChildrenThenLog => {
                visit_children(self, subject).inspect(|_| self.script.note("effect", &[]))
            }
            Move::ChangeThen(before, after) => {
                let visited = visit_children(self, &change(self, before, subject))?;
                self.script.note("post", &visited);
                Ok(change(self, after, &visited))
            }
            Move::Stop => Err(Stopped),
        }
    }
}
