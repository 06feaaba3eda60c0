//! Every kind of field that the derives take.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use expect_test::expect;
use indexmap::IndexMap;
use jibe_visit::laws::{Gen, Generate, Laws};
use jibe_visit::{Arena, Id, Interner, Ir, List, ListId, Node};

/// Neither `Clone`, `PartialEq` nor `Hash`.
#[derive(Debug)]
struct Schema;

#[derive(Clone, PartialEq, Debug, Generate)]
struct Scalar(f32);

#[derive(Clone, Copy, PartialEq, Default, Debug)]
struct Span(u32);

#[derive(Clone, Debug, Node, Generate)]
enum Tree<T> {
    Leaf(u8),
    Float(f64),
    Text(String),
    Scalar(#[node(payload)] Scalar),
    Generic(#[node(payload)] T),
    Table(
        #[node(payload)]
        #[generate(with = |_: &mut Gen| Arc::new(Schema))]
        Arc<Schema>,
    ),
    #[node(unique)]
    Random,
    Spanned(Id<Self>, #[node(side, payload)] Span),
    Noted(Id<Self>, #[node(side)] Option<Id<Note>>),
    Everything(Box<Fields<Id<Self>>>, ListId<(char, Id<Self>)>),
}

#[derive(Clone, Debug, Node, Generate)]
struct Fields<C> {
    optional: Option<C>,
    vector: Vec<(C, Option<C>, bool)>,
    array: [C; 2],
    sorted: BTreeMap<String, C>,
    ordered: IndexMap<u8, Vec<C>>,
    hashed: HashMap<char, C>,
}

#[derive(Clone, Debug, Node, Generate)]
struct Note(String);

#[derive(Clone, Ir)]
struct Forest<T: Clone + PartialEq + std::fmt::Debug> {
    tree: Interner<Tree<T>>,
    note: Arena<Note>,
    labelled: Arena<List<(char, Id<Tree<T>>)>>,
}

type Context = Forest<Option<bool>>;
type TreeId = Id<Tree<Option<bool>>>;

impl Default for Context {
    fn default() -> Self {
        Self { tree: Interner::default(), note: Arena::default(), labelled: Arena::default() }
    }
}

fn everything(cx: &mut Context, first: u8) -> TreeId {
    let [a, b, c, d, e, f, g, h, i, j] =
        std::array::from_fn(|n| cx.add(Tree::Leaf(first + n as u8)));
    let fields = Fields {
        optional: Some(a),
        vector: vec![(b, Some(c), true)],
        array: [d, e],
        sorted: [("key".to_owned(), f)].into(),
        ordered: [(7, vec![g])].into(),
        hashed: [('z', i), ('y', h)].into(),
    };
    let labelled = cx.list([('x', j)]);
    cx.add(Tree::Everything(Box::new(fields), labelled))
}

struct Increment;

impl Visitor<Option<bool>> for Increment {
    fn tree(&mut self, cx: &mut Context, id: TreeId) -> Action<Option<bool>, Self, TreeId> {
        match cx[id] {
            Tree::Leaf(n) => Action::ChangeTo(cx.add(Tree::Leaf(n.wrapping_add(1)))),
            _ => Action::DoChildren,
        }
    }
}

#[test]
fn a_change_is_reached_through_every_kind_of_field() {
    let mut cx = Context::default();
    let [before, expected] = [0, 1].map(|first| everything(&mut cx, first));
    let leaves = cx.walk(before).ids().filter_map(|id: TreeId| match cx[id] {
        Tree::Leaf(n) => Some(n),
        _ => None,
    });
    assert!(leaves.eq(0..10), "children are in the order of their fields and keys");
    let after = cx.visit(&mut Increment, before);
    assert!(cx.equal(after, expected) && !cx.equal(before, expected));
    Laws::<Context, Tree<_>>::default().samples(100).visitor(|_| Increment).unwrap();
}

#[test]
fn consing_joins_exactly_the_identical() {
    let mut cx = Context::default();
    let (leaf, schema) = (cx.add(Tree::Leaf(0)), Arc::new(Schema));
    let mut are_one = |a, b| {
        let (a, b) = (cx.add(a), cx.add(b));
        assert_eq!(a == b, cx.equal(a, b));
        a == b
    };
    assert!(are_one(Tree::Float(f64::NAN), Tree::Float(f64::NAN)));
    assert!(!are_one(Tree::Float(0.0), Tree::Float(-0.0)));
    assert!(are_one(Tree::Text("a".into()), Tree::Text("a".into())));
    assert!(are_one(Tree::Scalar(Scalar(1.0)), Tree::Scalar(Scalar(1.0))));
    assert!(!are_one(Tree::Scalar(Scalar(1.0)), Tree::Scalar(Scalar(2.0))));
    assert!(!are_one(Tree::Generic(None), Tree::Generic(Some(true))));
    assert!(are_one(Tree::Table(schema.clone()), Tree::Table(schema.clone())));
    assert!(!are_one(Tree::Table(schema), Tree::Table(Arc::new(Schema))));
    assert!(!are_one(Tree::Random, Tree::Random));
    assert!(!are_one(Tree::Spanned(leaf, Span(1)), Tree::Spanned(leaf, Span(2))));
}

#[test]
fn side_data_is_kept_alive_but_not_visited_or_counted() {
    let mut cx = Context::default();
    let (leaf, note) = (cx.add(Tree::Leaf(0)), cx.add(Note("why".into())));
    let [noted, plain] = [Some(note), None].map(|note| cx.add(Tree::Noted(leaf, note)));
    assert!(cx.equivalent(noted, plain) && !cx.equal(noted, plain));
    assert_eq!((cx.walk(noted).ids::<Note>().count(), cx.diff(noted, plain)), (0, vec![]));
    let _root = cx.root(noted);
    assert_eq!((cx.collect_garbage(), cx[note].0.as_str()), (1, "why"));
}

#[test]
fn any_root_prints_as_a_tree() {
    let mut cx = Context::default();
    let text = cx.add(Tree::Text("two\nlines".into()));
    let shared = cx.add(Tree::Spanned(text, Span(3)));
    let list = cx.list([('a', shared), ('b', text), ('c', shared)]);
    expect![[r#"
        [('a', _), ('b', _), ('c', _)]
          #1=Spanned(_, Span(3))
            Text("two\nlines")
          Text("two\nlines")
          #1
    "#]]
    .assert_eq(&cx.tree(list).to_string());
}

#[test]
fn a_context_is_send_and_sync() {
    let mut cx = Context::default();
    let tree = everything(&mut cx, 0);
    let root = cx.root(tree);
    let count = std::thread::scope(|scope| scope.spawn(|| cx.walk(root.id()).count()).join());
    assert_eq!(std::thread::spawn(move || cx.node_count()).join().unwrap() * 2, count.unwrap());
}

#[test]
fn a_repeated_variable_and_a_generic_float_compare_as_nodes_do() {
    let mut cx = Forest::<f64> {
        tree: Default::default(),
        note: Arena::default(),
        labelled: Arena::default(),
    };
    let [zero, negative, again] = [0.0, -0.0, 0.0].map(|it| cx.add(Tree::Generic(it)));
    assert!(zero == again && !cx.equal(zero, negative));

    let mut cx = Context::default();
    let rules = jibe_visit::rules!(|cx: &mut Context| {
        twins: Tree::Everything(_, [(_, Tree::Float(x)), (_, Tree::Float(x))]) => Tree::Leaf(0),
    });
    for (other, firings) in [(0.0, 1), (-0.0, 0)] {
        let root = everything(&mut cx, 0);
        let Tree::Everything(fields, _) = cx[root].clone() else { panic!() };
        let floats = [0.0, other].map(|it| ('f', cx.add(Tree::Float(it))));
        let floats = cx.list(floats);
        let root = cx.add(Tree::Everything(fields, floats));
        assert_eq!(rules.apply(&mut cx, root).1.fired("twins"), firings);
    }
}
