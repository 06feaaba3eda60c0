use jibe_kernel::Lend;

#[derive(Lend)]
#[lend(crate = "jibe_kernel", crate = "jibe_kernel")]
#[lend(free = "T", free = "T", free = "U", bound = "T +", packed)]
struct Options<T> {
    #[lend(embed, embed)]
    twice: Vec<T>,
    #[lend(embed = u64)]
    unquoted: usize,
    #[lend(embed = "not a type")]
    no_type: usize,
    #[lend(skip, embed)]
    both: Vec<T>,
    #[lend(hide)]
    unknown: u32,
}

#[derive(Lend)]
enum Variant {
    #[lend(skip)]
    Skipped,
}

#[derive(Lend)]
enum Empty {}

#[derive(Lend)]
union Either {
    word: u32,
    float: f32,
}

fn main() {}
