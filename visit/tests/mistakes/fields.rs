use jibe_visit::{Id, Node};

#[derive(Clone, Debug)]
struct Opaque;

#[derive(Clone, Debug, Node)]
struct Unmarked {
    schema: Opaque,
}

#[derive(Clone, Debug, Node)]
struct Incomparable {
    #[node(payload)]
    schema: Opaque,
}

type Input = Option<Id<Hidden>>;

#[derive(Clone, Debug, Node)]
struct Hidden {
    #[node(payload)]
    input: Input,
}

fn main() {}
