use jibe_kernel::Lend;

#[derive(Lend)]
struct Fields {
    heap: Vec<u32>,
    size: usize,
    pointer: *const u32,
    #[lend(embed)]
    text: String,
    #[lend(embed = "u32")]
    time: std::time::Duration,
}

fn main() {}
