//! Import and export.

use std::collections::BTreeMap;
use std::rc::Rc;

use jibe_visit::{Arena, Id, Interner, Ir, List, ListId, Mirror, Node};

use crate::scale::{MILLION, on_a_small_stack};

#[derive(Clone, Copy, PartialEq, Debug, Node)]
pub enum Operator {
    Plus,
    Minus,
}

mod ast {
    use super::*;

    #[derive(PartialEq, Debug)]
    pub enum Expr {
        Nil,
        Not(Box<Expr>),
        Binary(Operator, Rc<Expr>, Option<Box<Expr>>),
        Call { name: String, arguments: Vec<Argument>, options: BTreeMap<u8, (Expr, f64)> },
        Block(Vec<Statement>),
    }

    #[derive(PartialEq, Debug)]
    pub struct Argument {
        pub value: Expr,
        pub span: std::ops::RangeInclusive<u8>,
    }

    #[derive(PartialEq, Debug)]
    pub struct Statement(pub Expr);
}

#[derive(Clone, Debug, Node, Mirror)]
#[mirror(of = ast::Expr, context = Context)]
enum Expr {
    Nil,
    Not(Id<Expr>),
    Binary(Operator, Id<Expr>, Option<Id<Expr>>),
    Call { name: String, arguments: Vec<Argument>, options: BTreeMap<u8, (Id<Expr>, f64)> },
    Block(ListId<Id<Statement>>),
}

#[derive(Clone, Debug, Node, Mirror)]
#[mirror(of = ast::Argument, context = Context)]
struct Argument {
    value: Id<Expr>,
    #[node(side, payload)]
    span: std::ops::RangeInclusive<u8>,
}

#[derive(Clone, Debug, Node, Mirror)]
#[mirror(of = ast::Statement, context = Context)]
struct Statement(Id<Expr>);

#[derive(Default, Ir)]
struct Context {
    expr: Interner<Expr>,
    statement: Arena<Statement>,
    statements: Arena<List<Id<Statement>>>,
}

fn around(inner: ast::Expr, level: u8) -> ast::Expr {
    use ast::Expr::*;
    let arguments = vec![ast::Argument { value: Not(Box::new(Nil)), span: 1..=level }];
    let call =
        Call { name: "f".into(), arguments, options: [(1, (Nil, 0.5)), (2, (inner, 1.5))].into() };
    let sum = Binary(Operator::Minus, Rc::new(Nil), Some(Box::new(call)));
    Block(vec![ast::Statement(Binary(Operator::Plus, Rc::new(sum), None)), ast::Statement(Nil)])
}

#[test]
fn every_kind_of_field_comes_back_at_any_depth() {
    for depth in [0, 1, 60] {
        let (mut cx, tree) = (Context::default(), (0..depth).fold(ast::Expr::Nil, around));
        let root = cx.import::<Expr>(&tree);
        assert_eq!(cx.export(root), tree);
        assert_eq!(cx.walk(root).ids::<Statement>().count(), 2 * usize::from(depth));
    }
}

#[test]
fn a_million_boxes_go_in_and_out() {
    /// Takes it apart, as its own drop would overflow the stack.
    fn depth(mut tree: ast::Expr) -> usize {
        let mut depth = 0;
        while let ast::Expr::Not(inner) = tree {
            (tree, depth) = (*inner, depth + 1);
        }
        depth
    }
    on_a_small_stack(|| {
        let tree = (0..MILLION).fold(ast::Expr::Nil, |inner, _| ast::Expr::Not(Box::new(inner)));
        let mut cx = Context::default();
        let root = cx.import::<Expr>(&tree);
        assert_eq!([depth(tree), depth(cx.export(root)), cx.node_count() - 1], [MILLION; 3]);
    });
}
