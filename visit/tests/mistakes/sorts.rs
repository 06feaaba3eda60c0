use jibe_visit::{Arena, Id, Ir, Node};

#[derive(Clone, Debug, Node)]
struct Type;

#[derive(Clone, Debug, Node)]
struct Expr {
    ty: Id<Type>,
}

#[derive(Ir)]
struct Context {
    expr: Arena<Expr>,
}

fn main() {}
