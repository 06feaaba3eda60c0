//! The CUDA tokenizer: tiny tiles on the interpreter against long ones as machine code and on Vulkan.
#![no_main]

use std::sync::LazyLock;

use jibe_backend_cpu::Processor;
use jibe_interp::Interpreter;
use jibe_kernel::Shape;
use jibe_lexers::oracle;
use jibe_lexers::syntax::{Definition, Tokenizer, spans};

static TOKENIZERS: LazyLock<[Tokenizer; 3]> = LazyLock::new(|| {
    let shape =
        Shape { group_size: 2, run_length: 2, tile_words: 1, batch_bytes: 256, ..Shape::CPU };
    let interpreter = Interpreter { shape, ..Interpreter::default() }.into_device();
    let grammar = Definition::cuda().compile().unwrap();
    let vulkan = jibe::vulkan::open(&Default::default()).unwrap();
    [interpreter, vulkan, Processor::default().open().unwrap()]
        .map(|device| Tokenizer::new(&device, &grammar).unwrap())
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // Tables give coverage no branches to follow, so help it to hard inputs.
    let seed = bytes.iter().fold(0u64, |seed, &byte| seed.rotate_left(7) ^ u64::from(byte));
    let source = [bytes, &oracle::hard_source(&mut fastrand::Rng::with_seed(seed), 100)].concat();

    let [tiled, on_vulkan, whole] = TOKENIZERS.each_ref().map(|it| it.tokenize(&source).unwrap());
    assert_eq!([&tiled, &on_vulkan], [&whole; 2], "b\"{}\"", source.escape_ascii());
    assert!(spans(&whole, source.len()).all(|(bytes, _)| !bytes.is_empty()));
});
