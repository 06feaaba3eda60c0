use jibe_visit::{Arena, Ir, Mirror, Node, rules};

#[derive(Clone, Debug, Node)]
enum Marks {
    Misspelt(#[node(paylod)] u8),
    Misplaced(#[node(unique)] u8),
    #[node(side)]
    OnVariant,
}

#[derive(Clone, Debug, Node)]
enum Boxed {
    Neg(Box<Boxed>),
    Sum(Vec<Self>),
}

#[derive(Clone, Debug, Node)]
struct Borrowed<'a>(&'a str);

#[derive(Clone, Debug, Node, Mirror)]
struct Unpaired;

#[derive(Ir)]
struct NoStore {
    count: u32,
}

#[derive(Ir)]
struct Twice {
    first: Arena<Unpaired>,
    second: Arena<Unpaired>,
}

fn main() {
    rules!(|cx: &mut Twice| { Neg(x) => x });
    rules!(|cx: &mut Twice| { same: Neg(x) => x, same: Sum(x) => x });
}
